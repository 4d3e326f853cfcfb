//! Random arithmetic, to be spelt in a spec and to be worked out here.

use std::fmt;

use fastrand::Rng;

/// A name in the spec, its position among the values, and its greatest value.
#[derive(Clone, Copy)]
pub struct Name {
    pub text: &'static str,
    pub position: usize,
    pub most: i64,
}

/// Never negative where its names are not.
pub enum Number {
    Read(Name),
    Sum(Box<Self>, Box<Self>),
    Scaled(Box<Self>, i64),
    Quotient(Box<Self>, i64),
    Remainder(Box<Self>, i64),
}

impl Number {
    pub fn new(random: &mut Rng, names: &[Name], depth: u32) -> Self {
        let kind = if depth == 0 { 0 } else { random.u32(..6) };
        let inner = |random: &mut Rng| Box::new(Self::new(random, names, depth - 1));
        match kind {
            0 | 1 => Self::Read(names[random.usize(..names.len())]),
            2 => Self::Sum(inner(random), inner(random)),
            3 => Self::Scaled(inner(random), random.i64(2..8)),
            4 => Self::Quotient(inner(random), random.i64(2..8)),
            _ => Self::Remainder(inner(random), random.i64(3..40)),
        }
    }

    pub fn value(&self, values: &[i64]) -> i64 {
        match self {
            Self::Read(name) => values[name.position],
            Self::Sum(left, right) => left.value(values) + right.value(values),
            Self::Scaled(inner, factor) => inner.value(values) * factor,
            Self::Quotient(inner, divisor) => inner.value(values) / divisor,
            Self::Remainder(inner, divisor) => inner.value(values) % divisor,
        }
    }

    fn most(&self) -> i64 {
        match self {
            Self::Read(name) => name.most,
            Self::Sum(left, right) => left.most() + right.most(),
            Self::Scaled(inner, factor) => inner.most() * factor,
            Self::Quotient(inner, divisor) => inner.most() / divisor,
            Self::Remainder(inner, divisor) => inner.most().min(divisor - 1),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Read(name) => write!(formatter, "{}", name.text),
            Self::Sum(left, right) => write!(formatter, "({left} + {right})"),
            Self::Scaled(inner, factor) => write!(formatter, "({inner} * {factor})"),
            Self::Quotient(inner, divisor) => write!(formatter, "({inner} / {divisor})"),
            Self::Remainder(inner, divisor) => write!(formatter, "({inner} % {divisor})"),
        }
    }
}

/// A number beside a constant that it may or may not reach.
pub struct Condition {
    number: Number,
    operator: &'static str,
    pub limit: i64,
}

impl Condition {
    pub fn new(random: &mut Rng, names: &[Name], operators: &[&'static str]) -> Self {
        let number = Number::new(random, names, 2);
        let limit = random.i64(0..=number.most() + 2);
        Self { number, operator: operators[random.usize(..operators.len())], limit }
    }

    pub fn holds(&self, values: &[i64]) -> bool {
        let number = self.number.value(values);
        match self.operator {
            "==" => number == self.limit,
            "!=" => number != self.limit,
            "<=" => number <= self.limit,
            _ => number > self.limit,
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {} {}", self.number, self.operator, self.limit)
    }
}
