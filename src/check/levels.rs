//! The few values that stand for a type, as the levels of a factor.

use indexmap::IndexSet;

use crate::model::{Domain, Scalar, Shape, Structure, Type, Value};

/// A type with more values than this stands for a few of them.
const LISTED: usize = 10;

/// Every value of a small type. For a large range they are its ends, their neighbours and its
/// middle; for a collection the empty one, a single member, a full one and a repeated member.
pub(super) fn representatives(declared: &Type) -> Option<Vec<Value>> {
    match declared.domain {
        Domain::All => None,
        Domain::List(ref values) => Some(values.to_vec()),
        Domain::Interval { low, high } => {
            let mut values = [low, low.midpoint(high), high].map(Value::float).to_vec();
            values.dedup();
            Some(values)
        }
        Domain::Range { low, high, step } => declared.values(LISTED).or_else(|| {
            let middle =
                low.wrapping_add((high.abs_diff(low) / step as u64 / 2 * step as u64) as i64);
            let words = [low, low + step, middle, high - step, high];
            Some(words.map(|word| Value::from_word(declared.scalar, word)).to_vec())
        }),
        Domain::Data(ref structure) => declared.values(LISTED).or_else(|| structures(structure)),
    }
}

fn structures(structure: &Structure) -> Option<Vec<Value>> {
    let build = |contents: Vec<Value>| Value::build(structure.shape, contents);
    let (members, capacity) = (&structure.parts[0], structure.capacity());
    let all: IndexSet<_> = match structure.shape {
        Shape::Record(_) => {
            let fields: Vec<_> = structure.parts.iter().map(some_values).collect();
            let nth =
                |at: usize| fields.iter().map(|field| field[at % field.len()].clone()).collect();
            (0..fields.iter().map(Vec::len).max()?).map(|at| build(nth(at))).collect()
        }
        Shape::Optional(_) => {
            let present = some_values(members).into_iter().map(|value| vec![value]);
            [Vec::new()].into_iter().chain(present).map(build).collect()
        }
        Shape::List(_) => {
            let (items, full) = (some_values(members), capacity?);
            let repeated = vec![items.last()?.clone(); full.min(2)];
            let full = items.iter().cycle().take(full).cloned().collect();
            [Vec::new(), items[..1].to_vec(), full, repeated].into_iter().map(build).collect()
        }
        Shape::Set(_) | Shape::Map { .. } => {
            let keys = distinct(members, capacity?);
            let values = structure.parts.get(1).map(some_values);
            let entry = |(at, key): (usize, &Value)| {
                [key.clone()].into_iter().chain(values.as_ref().map(|it| it[at % it.len()].clone()))
            };
            let first = |count| keys.iter().take(count).enumerate().flat_map(entry).collect();
            [0, 1, keys.len()].map(first).into_iter().map(build).collect()
        }
    };
    Some(Vec::from_iter(all))
}

/// Inside a structure, even a type without end needs a few.
fn some_values(declared: &Type) -> Vec<Value> {
    representatives(declared).unwrap_or_else(|| distinct(declared, 2))
}

/// So many different values of a type, or as many as can be found.
fn distinct(declared: &Type, count: usize) -> Vec<Value> {
    let nth = |at: usize| match (&declared.domain, declared.scalar) {
        (Domain::All, Scalar::String) => Some(Value::String(format!("text {}", at + 1).into())),
        (Domain::All, Scalar::Float) => Some(Value::float(at as f64)),
        (Domain::All, scalar) => Some(Value::from_word(scalar, at as i64)),
        (&Domain::Range { low, step, .. }, scalar) => {
            Some(Value::from_word(scalar, low.checked_add(step.checked_mul(at as i64)?)?))
        }
        (&Domain::Interval { low, high }, _) => {
            Some(Value::float(low + (high - low) / (at + 1) as f64))
        }
        (Domain::List(_) | Domain::Data(_), _) => None,
    };
    let listed = declared.values(count.max(crate::model::MOST_KEYS));
    let known = representatives(declared).into_iter().chain(listed).flatten();
    let counted = (0..count).filter_map(nth).filter(|value| declared.contains(value));
    known.chain(counted).collect::<IndexSet<_>>().into_iter().take(count).collect()
}
