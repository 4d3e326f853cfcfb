//! The wrong values that a constant may have.

use crate::model::{Model, Value};

/// Of an enum's variants, so many are tried in place of one.
const VARIANTS: usize = 4;

/// The values next to this one.
pub(super) fn neighbours(value: &Value, model: &Model) -> Vec<Value> {
    let stepped = |word: i64, step: i64| {
        let words = [word.checked_sub(step), word.checked_add(step)].into_iter().flatten();
        let words = words.filter(|&word| word != i64::MIN);
        words.map(|word| Value::from_word(value.scalar(), word)).collect()
    };
    match *value {
        Value::Bool(holds) => vec![Value::Bool(!holds)],
        Value::Int(word) | Value::Decimal { units: word, .. } => stepped(word, 1),
        Value::Duration(nanoseconds) => {
            let units = [1_000_000_000, 1_000_000, 1_000].into_iter();
            let mut units = units.filter(|&unit| nanoseconds % unit == 0);
            let unit =
                units.find(|&unit| nanoseconds.unsigned_abs() > unit as u64 || unit < 1 << 20);
            stepped(nanoseconds, unit.unwrap_or(1))
        }
        Value::Float(bits) => {
            let number = f64::from_bits(bits);
            let step = if number == 0.0 { 0.01 } else { number.abs() / 100.0 };
            let rounded = [number - step, number + step].map(|it| format!("{it:.3e}").parse().ok());
            let others = rounded.into_iter().flatten().filter(|it: &f64| it.is_finite());
            others.map(Value::float).filter(|other| other != value).collect()
        }
        Value::String(ref text) => vec![Value::String(format!("{text}x").into())],
        Value::Variant(id, code) => {
            let codes: Vec<_> = model[id].variants.iter().map(|variant| variant.code).collect();
            let own = codes.iter().position(|&other| other == code).unwrap_or(0);
            let mut others: Vec<_> = (0..codes.len()).filter(|&at| codes[at] != code).collect();
            others.sort_by_key(|at| at.abs_diff(own));
            others.into_iter().take(VARIANTS).map(|at| Value::Variant(id, codes[at])).collect()
        }
        Value::Data(_) => Vec::new(),
    }
}
