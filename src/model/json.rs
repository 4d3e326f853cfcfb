//! Values as JSON, the same in suites, lock files and the driver protocol.

use serde_json::Value as Json;

use super::{Model, Scalar, Value};

/// A variant is its name, a bad enum value its code, and a duration its nanoseconds. A decimal with
/// more digits than a JSON number reliably keeps is a string.
pub(crate) fn value(model: &Model, value: &Value) -> Json {
    match *value {
        Value::Bool(holds) => holds.into(),
        Value::Int(number) | Value::Duration(number) => number.into(),
        Value::Decimal { units, scale } if units.unsigned_abs() < 10_u64.pow(f64::DIGITS) => {
            (units as f64 / 10_i64.pow(scale.into()) as f64).into()
        }
        Value::Float(bits) => f64::from_bits(bits).into(),
        Value::Variant(id, code) if model[id].variant(code).is_none() => code.into(),
        Value::Decimal { .. } | Value::String(_) | Value::Variant(..) => value.cell(model).into(),
    }
}

/// The inverse of [`value`]. `None` if the JSON is no value of the scalar; a decimal may be off by
/// the error of a float, and no more.
pub(crate) fn parse(model: &Model, scalar: Scalar, json: &Json) -> Option<Value> {
    match (scalar, json) {
        (Scalar::Bool, _) => json.as_bool().map(Value::Bool),
        (Scalar::String, _) => json.as_str().map(|text| Value::String(text.into())),
        (Scalar::Float, _) => json.as_f64().map(Value::float),
        (Scalar::Enum(id), Json::String(name)) => {
            let variant = model[id].variants.iter().find(|variant| variant.header.name == *name)?;
            Some(Value::Variant(id, variant.code))
        }
        (Scalar::Decimal(_), Json::String(digits)) => Value::read(model, scalar, digits, None),
        (Scalar::Decimal(scale), _) => {
            let units = json.as_f64()? * 10_i64.pow(scale.into()) as f64;
            let is_whole =
                (units - units.round()).abs() <= units.abs().max(1.0) * 8.0 * f64::EPSILON;
            (is_whole && units.abs() < 1e15)
                .then(|| Value::Decimal { units: units.round() as i64, scale })
        }
        _ => json.as_i64().map(|word| Value::from_word(scalar, word)),
    }
}
