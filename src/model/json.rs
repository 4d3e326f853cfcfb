//! Values as JSON, the same in suites, lock files and the driver protocol.

use serde_json::Value as Json;

use super::{Data, Model, Scalar, Shape, Value};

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
        Value::Data(ref data) => structure(model, data),
    }
}

/// A record is an object, a map an array of `[key, value]`, and `none` null.
fn structure(model: &Model, data: &Data) -> Json {
    let mut contents = data.contents().into_iter().map(|part| value(model, &part));
    match data.shape {
        Shape::Record(id) => {
            let names = model[id].fields.iter().map(|field| field.header.name.clone());
            Json::Object(names.zip(contents).collect())
        }
        Shape::Optional(_) => contents.next().unwrap_or(Json::Null),
        Shape::List(_) | Shape::Set(_) => contents.collect(),
        Shape::Map { .. } => contents.collect::<Vec<_>>().chunks(2).map(Json::from).collect(),
    }
}

/// A record may have other keys too, and may leave out an optional field, which then is `none`. A
/// set or a map that names one key twice is not taken: either of the two might be the wrong one.
fn parse_structure(model: &Model, shape: Shape, json: &Json) -> Option<Value> {
    let contents = match shape {
        Shape::Record(id) => {
            let (object, fields) = (json.as_object()?, model[id].fields.iter());
            let each = fields.map(|field| {
                let json = object.get(&field.header.name).unwrap_or(&Json::Null);
                parse(model, field.declared.scalar, json)
            });
            each.collect::<Option<_>>()?
        }
        Shape::Optional(_) if json.is_null() => Vec::new(),
        Shape::Optional(inner) => vec![parse(model, model[inner], json)?],
        Shape::List(member) | Shape::Set(member) => json
            .as_array()?
            .iter()
            .map(|it| parse(model, model[member], it))
            .collect::<Option<_>>()?,
        Shape::Map { key, value } => {
            let mut contents = Vec::new();
            for entry in json.as_array()? {
                let [own_key, own_value] = &entry.as_array()?[..] else { return None };
                contents.push(parse(model, model[key], own_key)?);
                contents.push(parse(model, model[value], own_value)?);
            }
            contents
        }
    };
    let (count, value) = (contents.len(), Value::build(shape, contents));
    value.data().is_some_and(|data| data.keys.len() + data.items.len() == count).then_some(value)
}

/// The inverse of [`value`]. `None` if the JSON is no value of the scalar; a decimal may be off by
/// the error of a float, and no more.
pub(crate) fn parse(model: &Model, scalar: Scalar, json: &Json) -> Option<Value> {
    match (scalar, json) {
        (Scalar::Data(shape), _) => parse_structure(model, shape, json),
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
