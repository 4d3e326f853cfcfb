//! Values as JSON, the same in suites, lock files and the driver protocol.

use std::fmt::Display;

use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use super::{Data, Model, Port, Scalar, Shape, Value};
use crate::text::words::is_alike;

const NO_ENTRIES: &str = "is no array of `[key, value]` pairs";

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

/// Where JSON is no value of a scalar, and why.
pub(crate) struct Misfit {
    /// From the whole value: `.items[1].quantity`, or nothing.
    pub path: String,
    /// The start of the JSON that stands there.
    pub given: String,
    /// "is no `Int`"
    pub problem: String,
}

impl Misfit {
    fn new(json: &Json, problem: String) -> Self {
        Self { path: String::new(), given: format!("{:.200}", json.to_string()), problem }
    }

    fn inside(self, step: impl Display) -> Self {
        Self { path: format!("{step}{}", self.path), ..self }
    }
}

/// The inverse of [`value`]. A decimal may be off by the error of a float, and no more. A record
/// may have other keys too, and may leave out an optional field, which then is `none`.
pub(crate) fn read(model: &Model, scalar: Scalar, json: &Json) -> Result<Value, Misfit> {
    Reader { model, author: Author::Driver }.value(scalar, json)
}

/// [`read`], where it does not matter what is wrong.
pub(crate) fn parse(model: &Model, scalar: Scalar, json: &Json) -> Option<Value> {
    read(model, scalar, json).ok()
}

/// A value that was stored before its records were edited. A new field has its nominal value, and
/// members that a dropped field told apart become one.
pub(crate) fn recall(model: &Model, scalar: Scalar, json: &Json) -> Option<Value> {
    Reader { model, author: Author::Store }.value(scalar, json).ok()
}

/// A value in a log, which was not written for tspec. Each scalar in it is read as a log's field is,
/// a record's keys may be in another letter case, and a map may be an object.
pub(crate) fn read_logged(
    model: &Model,
    scalar: Scalar,
    json: &Json,
    bare_unit: Option<i64>,
) -> Result<Value, Misfit> {
    Reader { model, author: Author::Log { bare_unit } }.value(scalar, json)
}

#[derive(Clone, Copy, PartialEq)]
enum Author {
    Driver,
    Store,
    Log { bare_unit: Option<i64> },
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    model: &'a Model,
    author: Author,
}

impl Reader<'_> {
    fn is_of_log(self) -> bool {
        matches!(self.author, Author::Log { .. })
    }

    fn value(self, scalar: Scalar, json: &Json) -> Result<Value, Misfit> {
        let model = self.model;
        let misfit = || Misfit::new(json, format!("is no `{}`", scalar.name(model)));
        let Scalar::Data(shape) = scalar else {
            let value = match (self.author, json) {
                (Author::Log { bare_unit }, Json::String(text)) => {
                    Value::read(model, scalar, text, bare_unit)
                }
                (Author::Log { bare_unit }, Json::Number(_) | Json::Bool(_)) => {
                    Value::read(model, scalar, &json.to_string(), bare_unit)
                }
                _ => simple(model, scalar, json),
            };
            return value.ok_or_else(misfit);
        };
        let mut contents = Vec::new();
        match (shape, json) {
            (Shape::Optional(_), Json::Null) => {}
            (Shape::Optional(inner), _) => contents.push(self.value(model[inner], json)?),
            (Shape::Record(id), Json::Object(_)) => {
                for field in &model[id].fields {
                    contents.push(self.field(field, json)?);
                }
            }
            (Shape::List(member) | Shape::Set(member), Json::Array(items)) => {
                for (index, item) in items.iter().enumerate() {
                    let item = self.value(model[member], item);
                    contents.push(item.map_err(|it| it.inside(format_args!("[{index}]")))?);
                }
            }
            (Shape::Map { key, value }, Json::Array(entries)) => {
                for entry in entries {
                    contents.extend(self.entry([model[key], model[value]], entry, json)?);
                }
            }
            (Shape::Map { key, value }, Json::Object(entries)) if self.is_of_log() => {
                for (name, given) in entries {
                    let entry = Json::Array(vec![name.as_str().into(), given.clone()]);
                    contents.extend(self.entry([model[key], model[value]], &entry, json)?);
                }
            }
            (Shape::Map { .. }, _) if !self.is_of_log() => {
                return Err(Misfit::new(json, NO_ENTRIES.to_owned()));
            }
            _ => return Err(misfit()),
        }
        // Of two members or keys that are equal, either might be the wrong one.
        let mut seen = FxHashSet::default();
        let mut keys = contents.iter().step_by(shape.stride());
        if shape.is_keyed()
            && self.author != Author::Store
            && let Some(key) = keys.find(|&key| !seen.insert(key))
        {
            return Err(Misfit::new(json, format!("has {} twice", key.spell(model))));
        }
        Ok(Value::build(shape, contents))
    }

    fn field(self, field: &Port, record: &Json) -> Result<Value, Misfit> {
        let (name, scalar) = (&field.header.name, field.declared.scalar);
        let lacks = || Misfit::new(record, format!("has no field `{name}`"));
        let alike = || {
            let mut entries = record.as_object().filter(|_| self.is_of_log())?.iter();
            entries.find(|(key, _)| is_alike(key, name)).map(|(_, given)| given)
        };
        match record.get(name).or_else(alike) {
            Some(given) => {
                self.value(scalar, given).map_err(|it| it.inside(format_args!(".{name}")))
            }
            None if self.author == Author::Store => {
                field.nominal().value().cloned().ok_or_else(lacks)
            }
            None => self.value(scalar, &Json::Null).map_err(|_| lacks()),
        }
    }

    fn entry(self, scalars: [Scalar; 2], entry: &Json, map: &Json) -> Result<[Value; 2], Misfit> {
        let Some([key, value]) = entry.as_array().map(Vec::as_slice) else {
            return Err(Misfit::new(map, NO_ENTRIES.to_owned()));
        };
        let key = self.value(scalars[0], key).map_err(|_| {
            let (key, scalar) = (key.to_string(), scalars[0].name(self.model));
            Misfit::new(map, format!("has a key, {key:.200}, that is no `{scalar}`"))
        })?;
        let value = self.value(scalars[1], value);
        let value = value.map_err(|it| it.inside(format_args!("[{}]", key.spell(self.model))))?;
        Ok([key, value])
    }
}

/// A value that is no structure.
fn simple(model: &Model, scalar: Scalar, json: &Json) -> Option<Value> {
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
