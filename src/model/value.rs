//! Types and their values.
//!
//! Every value but a string or a structure fits one 64-bit word, and that word is what the engines compute on.

use std::sync::Arc;

use super::{
    Arithmetic, Comparison, Data, EnumId, Expression, Header, Logic, Model, Shape, Structure, Term,
};
use crate::syntax::{Literal, NameRole, spell_name};
use crate::text::{duration, number, words};

/// What an expression yields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Scalar {
    Bool,
    Int,
    /// An exact number with this many digits after the point.
    Decimal(u8),
    /// Always finite.
    Float,
    String,
    Duration,
    Enum(EnumId),
    /// A record, an optional or a collection. The engines see only its leaves.
    Data(Shape),
    /// Stands in after a mistake that has been reported.
    Error,
}

impl Scalar {
    pub fn is_number(self) -> bool {
        matches!(self, Self::Int | Self::Decimal(_) | Self::Float)
    }

    /// The digits after the point of an exact number.
    pub fn scale(self) -> Option<u8> {
        match self {
            Self::Int => Some(0),
            Self::Decimal(scale) => Some(scale),
            _ => None,
        }
    }

    /// Whether it says how a call ended.
    pub fn is_exception(self, model: &Model) -> bool {
        model.exceptions.map(Self::Enum) == Some(self)
    }

    pub fn shape(self) -> Option<Shape> {
        if let Self::Data(shape) = self { Some(shape) } else { None }
    }

    pub fn name(self, model: &Model) -> String {
        let name = match self {
            Self::Bool => "Bool",
            Self::Int => "Int",
            Self::Decimal(_) => "Decimal",
            Self::Float => "Float",
            Self::String => "String",
            Self::Duration => "Duration",
            Self::Enum(id) => &model[id].header.name,
            Self::Data(shape) => return shape.name(model),
            Self::Error => "unknown",
        };
        name.to_owned()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Value {
    Bool(bool),
    Int(i64),
    Decimal {
        units: i64,
        scale: u8,
    },
    /// The bits of a finite number that is not negative zero; see [`Value::float`].
    Float(u64),
    String(Arc<str>),
    /// Nanoseconds.
    Duration(i64),
    /// A code, which need not be any variant's: tests pass bad ones on purpose.
    Variant(EnumId, i64),
    Data(Arc<Data>),
}

impl Value {
    pub fn float(number: f64) -> Self {
        // Adding zero turns negative zero into zero, so that equal numbers have equal bits.
        Self::Float((number + 0.0).to_bits())
    }

    pub fn scalar(&self) -> Scalar {
        match self {
            Self::Bool(_) => Scalar::Bool,
            Self::Int(_) => Scalar::Int,
            Self::Decimal { scale, .. } => Scalar::Decimal(*scale),
            Self::Float(_) => Scalar::Float,
            Self::String(_) => Scalar::String,
            Self::Duration(_) => Scalar::Duration,
            Self::Variant(id, _) => Scalar::Enum(*id),
            Self::Data(data) => Scalar::Data(data.shape),
        }
    }

    /// The value as the engines hold it. A string has a word only in an `ir::Texts`.
    pub fn word(&self) -> Option<i64> {
        match *self {
            Self::Bool(value) => Some(value.into()),
            Self::Int(word) | Self::Duration(word) | Self::Variant(_, word) => Some(word),
            Self::Decimal { units, .. } => Some(units),
            Self::Float(bits) => Some(bits as i64),
            Self::String(_) | Self::Data(_) => None,
        }
    }

    /// The inverse of [`Value::word`]; a string's word comes back as an integer.
    pub fn from_word(scalar: Scalar, word: i64) -> Self {
        match scalar {
            Scalar::Bool => Self::Bool(word != 0),
            Scalar::Decimal(scale) => Self::Decimal { units: word, scale },
            Scalar::Float => Self::float(f64::from_bits(word as u64)),
            Scalar::Duration => Self::Duration(word),
            Scalar::Enum(id) => Self::Variant(id, word),
            Scalar::Int | Scalar::String | Scalar::Data(_) | Scalar::Error => Self::Int(word),
        }
    }

    /// The value that a text from outside the spec stands for. `bare_unit` is the size of a duration
    /// that is written as a bare number. A structure is written in JSON.
    pub fn read(model: &Model, scalar: Scalar, text: &str, bare_unit: Option<i64>) -> Option<Self> {
        match scalar {
            Scalar::Bool => words::truth(text).map(Self::Bool),
            Scalar::Int => number::integer(text).map(Self::Int),
            Scalar::Decimal(scale) => {
                number::decimal(text, scale).map(|units| Self::Decimal { units, scale })
            }
            Scalar::Float => number::float(text).map(Self::float),
            Scalar::String => Some(Self::String(text.into())),
            Scalar::Duration => duration::read(text, bare_unit).map(Self::Duration),
            Scalar::Enum(id) => {
                let named = |fits: fn(&str, &str) -> bool| {
                    model[id].variants.iter().find(|variant| fits(&variant.header.name, text))
                };
                let variant = named(|name, text| name == text)
                    .or_else(|| named(str::eq_ignore_ascii_case))
                    .or_else(|| model[id].variant(number::integer(text)?))?;
                Some(Self::Variant(id, variant.code))
            }
            Scalar::Data(_) => super::json::parse(model, scalar, &serde_json::from_str(text).ok()?),
            Scalar::Error => None,
        }
    }

    /// The order of two values of one scalar.
    pub fn compare(&self, other: &Self) -> std::cmp::Ordering {
        match (self, other) {
            (Self::String(left), Self::String(right)) => left.cmp(right),
            (Self::Float(left), Self::Float(right)) => {
                f64::from_bits(*left).total_cmp(&f64::from_bits(*right))
            }
            (Self::Data(left), Self::Data(right)) => left.compare(right),
            _ => self.word().cmp(&other.word()),
        }
    }

    /// The value as it is written in a spec. A bad enum value is its code.
    pub fn spell(&self, model: &Model) -> String {
        let literal = match *self {
            Self::Bool(value) => Literal::Bool(value),
            Self::Int(value) => Literal::Int(value),
            Self::Decimal { units, scale } => Literal::Decimal { units, scale },
            Self::Float(bits) => Literal::Float(f64::from_bits(bits)),
            Self::String(ref text) => Literal::String(text.to_string()),
            Self::Duration(nanoseconds) => Literal::Duration(nanoseconds),
            Self::Data(ref data) => return data.spell(model),
            Self::Variant(id, code) => match model[id].variant(code) {
                Some(variant) => {
                    return spell_name(&variant.header.name, NameRole::Other).into_owned();
                }
                None => Literal::Int(code),
            },
        };
        literal.to_string()
    }

    /// The value as a table shows it: a string or a variant has no quotes.
    pub fn cell(&self, model: &Model) -> String {
        match self {
            Self::String(text) => text.to_string(),
            Self::Variant(..) => self.spell(model).trim_matches('`').to_owned(),
            _ => self.spell(model),
        }
    }
}

/// A declared type: a scalar, and the values of it that are allowed.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Type {
    pub scalar: Scalar,
    pub domain: Domain,
}

/// Never empty.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Domain {
    /// Any `Int`, `Float`, `String` or `Duration`.
    All,
    /// The words `low`, `low + step`, … `high` of integers, decimals or durations.
    Range {
        low: i64,
        high: i64,
        step: i64,
    },
    /// A range of floats.
    Interval {
        low: f64,
        high: f64,
    },
    /// Distinct values in the order written. `Bool` and enums are lists too.
    List(Arc<[Value]>),
    Data(Arc<Structure>),
}

impl Type {
    pub const ERROR: Self = Self { scalar: Scalar::Error, domain: Domain::All };

    /// The type of every value of a scalar that is neither an enum nor a structure.
    pub fn whole(scalar: Scalar) -> Self {
        let domain = match scalar {
            Scalar::Bool => Domain::List([Value::Bool(false), Value::Bool(true)].into()),
            _ => Domain::All,
        };
        Self { scalar, domain }
    }

    /// How many values there are, unless they are floats or strings without end.
    pub fn count(&self) -> Option<u128> {
        match self.domain {
            Domain::All if matches!(self.scalar, Scalar::Float | Scalar::String) => None,
            Domain::All => Some(1 << 64),
            Domain::Range { low, high, step } => {
                Some(u128::from(high.abs_diff(low) / step as u64) + 1)
            }
            Domain::Interval { .. } => None,
            Domain::List(ref values) => Some(values.len() as u128),
            Domain::Data(ref structure) => structure.count,
        }
    }

    /// Every value in order, if there are at most `most`.
    pub fn values(&self, most: usize) -> Option<Vec<Value>> {
        let count = self.count().filter(|&count| count <= most as u128)?;
        match self.domain {
            Domain::Range { low, step, .. } => {
                let word = |index| (i128::from(low) + index as i128 * i128::from(step)) as i64;
                Some((0..count).map(|index| Value::from_word(self.scalar, word(index))).collect())
            }
            Domain::List(ref values) => Some(values.to_vec()),
            Domain::Data(ref structure) => structure.values(),
            Domain::All | Domain::Interval { .. } => None,
        }
    }

    /// The value used where nothing picks another: the first, or for an unbounded type zero.
    pub fn first(&self) -> Value {
        match self.domain {
            Domain::All if self.scalar == Scalar::String => Value::String("".into()),
            Domain::All => Value::from_word(self.scalar, 0),
            Domain::Range { low, .. } => Value::from_word(self.scalar, low),
            Domain::Interval { low, .. } => Value::float(low),
            Domain::List(ref values) => values[0].clone(),
            Domain::Data(ref structure) => structure.first.clone(),
        }
    }

    /// The least and greatest values, of a type that states them.
    pub fn ends(&self) -> Option<(Value, Value)> {
        match self.domain {
            Domain::All | Domain::Data(_) => None,
            Domain::List(_) if self.scalar.shape().is_some() => None,
            Domain::Range { low, high, .. } => {
                Some((Value::from_word(self.scalar, low), Value::from_word(self.scalar, high)))
            }
            Domain::Interval { low, high } => Some((Value::float(low), Value::float(high))),
            Domain::List(ref values) => {
                let least = values.iter().min_by(|left, right| left.compare(right))?;
                let greatest = values.iter().max_by(|left, right| left.compare(right))?;
                Some((least.clone(), greatest.clone()))
            }
        }
    }

    pub fn contains(&self, value: &Value) -> bool {
        let word = value.word().unwrap_or_default();
        match self.domain {
            Domain::All => true,
            Domain::Range { low, high, step } => {
                (low..=high).contains(&word) && word.abs_diff(low).is_multiple_of(step as u64)
            }
            Domain::Interval { low, high } => (low..=high).contains(&f64::from_bits(word as u64)),
            Domain::List(ref values) => values.contains(value),
            Domain::Data(ref structure) => {
                value.data().is_some_and(|data| structure.contains(data))
            }
        }
    }

    /// Whether it has every value of its scalar, and so goes by that scalar's name.
    pub fn is_whole(&self, model: &Model) -> bool {
        match (&self.domain, self.scalar) {
            (Domain::All, _) => true,
            (Domain::List(values), Scalar::Bool) => values.len() == 2,
            (Domain::List(values), Scalar::Enum(id)) => values.len() == model[id].variants.len(),
            _ => false,
        }
    }

    /// The condition that [`Type::contains`] the value of an expression.
    pub fn membership(&self, value: &Expression) -> Expression {
        let span = value.span;
        let constant = |value| Expression::constant(value, span);
        let condition = |term| Expression::new(term, Scalar::Bool, span);
        let subject = Box::new(value.clone());
        if let Domain::Data(structure) = &self.domain {
            return structure.membership(value).unwrap_or(constant(Value::Bool(true)));
        }
        if let Domain::List(values) = &self.domain {
            let list = values.iter().cloned().map(constant).collect();
            return condition(Term::InList { value: subject, list, negated: false });
        }
        let Some((low, high)) = self.ends() else { return constant(Value::Bool(true)) };
        let [low, high] = [low, high].map(|end| Box::new(constant(end)));
        let within = condition(Term::InRange { value: subject, low, high, negated: false });
        let Domain::Range { low, step: step @ 2.., .. } = self.domain else { return within };
        let word = |word| constant(Value::from_word(self.scalar, word));
        let apply = |operator, left, right| {
            let term = Term::Arithmetic(operator, Box::new(left), Box::new(word(right)));
            Expression::new(term, self.scalar, span)
        };
        let offset = apply(Arithmetic::Subtract, value.clone(), low);
        let rest = apply(Arithmetic::Remainder, offset, step);
        Expression::logic(Logic::And, within, Expression::compare(Comparison::Equal, rest, word(0)))
    }

    /// The type as it is written in a spec.
    pub fn spell(&self, model: &Model) -> String {
        let spell = |word| Value::from_word(self.scalar, word).spell(model);
        match self.domain {
            Domain::Range { low, high, step: 1 } if !matches!(self.scalar, Scalar::Decimal(_)) => {
                format!("{}..={}", spell(low), spell(high))
            }
            Domain::Range { low, high, step } => {
                format!("{}..={} step {}", spell(low), spell(high), spell(step))
            }
            Domain::Interval { low, high } => format!("{low:?}..={high:?}"),
            Domain::List(ref values) if !self.is_whole(model) => {
                let values: Vec<_> = values.iter().map(|value| value.spell(model)).collect();
                format!("[{}]", values.join(", "))
            }
            Domain::Data(ref structure) => structure.spell(model),
            Domain::All | Domain::List(_) => self.scalar.name(model),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Enum {
    pub header: Header,
    /// Their codes are distinct.
    pub variants: Vec<Variant>,
}

#[derive(Clone, Debug)]
pub(crate) struct Variant {
    pub header: Header,
    pub code: i64,
}

impl Enum {
    pub fn variant(&self, code: i64) -> Option<&Variant> {
        self.variants.iter().find(|variant| variant.code == code)
    }
}
