//! The floats and strings worth trying, made from the constants that the requirements hold them against.

use indexmap::IndexSet;
use regex_syntax::hir::{Class, Hir, HirKind};

use crate::model::{Builtin, Expression, Term, Value};

/// The longest string that is built to meet a length.
const LONGEST: usize = 1 << 17;
/// How many strings are built from pieces.
const MOST_BUILT: usize = 600;

fn constants<'a>(conditions: &[&'a Expression]) -> impl Iterator<Item = &'a Value> {
    conditions
        .iter()
        .flat_map(|condition| condition.walk())
        .filter_map(Expression::value)
        .flat_map(Value::scalars)
}

pub(crate) fn floats(conditions: &[&Expression], [low, high]: [f64; 2]) -> Vec<f64> {
    let mut samples = vec![0.0, 1.0, -1.0, 2.0, 0.5];
    if high < f64::MAX {
        samples.extend(
            (0..=8).map(|part| low / 8.0 * f64::from(8 - part) + high / 8.0 * f64::from(part)),
        );
    }
    for constant in constants(conditions) {
        if let Value::Float(bits) = *constant {
            let x = f64::from_bits(bits);
            samples.extend([x, x.next_down(), x.next_up(), x - 1.0, x + 1.0, x / 2.0, x * 2.0]);
        }
    }
    samples.extend([10.0, 100.0, 1e3, 1e6, 1e-3].iter().flat_map(|&x| [x, -x]));
    samples.retain(|sample| (low..=high).contains(sample));
    samples
}

/// Each constant, and the pieces that conditions look for: all, each alone, all but each and none,
/// padded to each length that is asked about.
pub(crate) fn strings(conditions: &[&Expression]) -> Vec<String> {
    let mut samples: IndexSet<String> = ["", "a", "b", "~"].map(String::from).into();
    let mut pieces = IndexSet::<Piece>::new();
    let mut lengths = IndexSet::from([0]);
    for constant in constants(conditions) {
        if let Value::Int(length) = *constant
            && let Ok(length @ ..LONGEST) = usize::try_from(length)
        {
            lengths.extend([length.saturating_sub(1), length, length + 1]);
        }
    }
    for part in conditions.iter().flat_map(|condition| condition.walk()) {
        match &part.term {
            Term::Constant(value) => {
                samples.extend(value.scalars().into_iter().filter_map(|it| match it {
                    Value::String(text) => Some(text.to_string()),
                    _ => None,
                }))
            }
            Term::Builtin(builtin, arguments) => {
                if let Some(Value::String(text)) = arguments.get(1).and_then(Expression::value) {
                    let order = match builtin {
                        Builtin::StartsWith => Order::First,
                        Builtin::EndsWith => Order::Last,
                        _ => Order::Middle,
                    };
                    pieces.insert(Piece { order, text: text.to_string() });
                }
            }
            Term::Matches(_, pattern) => {
                let Ok(pattern) = regex_syntax::parse(pattern.0.as_str()) else { continue };
                for branch in 0..3 {
                    let shortest = example(&pattern, branch, &mut 0).chars().count();
                    let spare = lengths.iter().map(|length| length.saturating_sub(shortest));
                    let spare = spare.chain([1, 4]).take(MOST_BUILT / 8);
                    samples.extend(spare.map(|mut spare| example(&pattern, branch, &mut spare)));
                }
                let is_anchored = pattern.properties().look_set_prefix().contains_anchor();
                let order = if is_anchored { Order::First } else { Order::Middle };
                pieces.insert(Piece { order, text: example(&pattern, 0, &mut 0) });
            }
            _ => {}
        }
    }
    pieces.sort_by_key(|piece| piece.order);
    let all: Vec<_> = pieces.iter().collect();
    let alone = all.iter().map(|&piece| vec![piece]);
    let without = (0..all.len()).map(|index| [&all[..index], &all[index + 1..]].concat());
    let choices = [Vec::new(), all.clone()].into_iter().chain(alone).chain(without);
    let lengths = &lengths;
    let built = choices.flat_map(|choice| {
        let join = |is_last: bool| -> String {
            let chosen = choice.iter().filter(|piece| (piece.order == Order::Last) == is_last);
            chosen.map(|piece| piece.text.as_str()).collect()
        };
        let (head, tail) = (join(false), join(true));
        let used = head.chars().count() + tail.chars().count();
        let fillers = [head.chars().last().unwrap_or('a'), 'a', '_'];
        lengths.iter().flat_map(move |length| {
            fillers.map(|filler| {
                format!("{head}{}{tail}", filler.to_string().repeat(length.saturating_sub(used)))
            })
        })
    });
    samples.extend(built.take(MOST_BUILT));
    samples.into_iter().collect()
}

/// A text that a condition looks for, and where in a string.
#[derive(PartialEq, Eq, Hash)]
struct Piece {
    order: Order,
    text: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Order {
    First,
    Middle,
    Last,
}

/// A string that the pattern should match. Repeats use up `spare` characters as early as they can.
fn example(pattern: &Hir, branch: usize, spare: &mut usize) -> String {
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) => String::new(),
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).into_owned(),
        HirKind::Class(class) => {
            let ranges: Vec<_> = match class {
                Class::Unicode(set) => {
                    set.iter().map(|range| range.start()..=range.end()).collect()
                }
                Class::Bytes(set) => {
                    set.iter().map(|range| range.start().into()..=range.end().into()).collect()
                }
            };
            let plain = ('a'..='z').chain('0'..='9').chain(' '..='~');
            let mut members =
                plain.filter(|letter| ranges.iter().any(|range| range.contains(letter)));
            let first = ranges.first().map(|range| *range.start());
            members.next().or(first).into_iter().collect()
        }
        HirKind::Repetition(repetition) => {
            let part = example(&repetition.sub, branch, &mut 0);
            let most = repetition.max.map_or(usize::MAX, |most| most as usize);
            let (least, width) = (repetition.min as usize, part.chars().count().max(1));
            let more = (*spare / width).min(most - least);
            *spare -= more * width;
            part.repeat((least + more).min(LONGEST / width))
        }
        HirKind::Capture(capture) => example(&capture.sub, branch, spare),
        HirKind::Concat(parts) => parts.iter().map(|part| example(part, branch, spare)).collect(),
        HirKind::Alternation(branches) => {
            example(&branches[branch % branches.len()], branch, spare)
        }
    }
}
