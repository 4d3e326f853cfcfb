//! Interval arithmetic on floats (Moore, Interval Analysis, 1966).
//!
//! Rounding keeps the order of numbers, so an operation's results on the corners of a box of
//! operands bound all its results inside the box.

use super::terms::Term;
use super::word::Word;
use super::{Literal, Solver};
use crate::model::{Arithmetic, Comparison, Operation};

/// An end is infinite only in a result, where it means that the operation may overflow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    pub const FINITE: Self = Self { low: f64::MIN, high: f64::MAX };
    const UNBOUNDED: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };

    pub fn around(numbers: impl IntoIterator<Item = f64>) -> Self {
        let empty = Self { low: f64::INFINITY, high: f64::NEG_INFINITY };
        numbers.into_iter().fold(empty, |Self { low, high }, number| Self {
            low: low.min(number),
            high: high.max(number),
        })
    }

    pub fn finite(self) -> Self {
        Self::around([self.low, self.high].map(|end| end.clamp(f64::MIN, f64::MAX)))
    }

    pub fn contains(self, number: f64) -> bool {
        (self.low..=self.high).contains(&number)
    }

    /// The results of an operation, wherever it has one.
    pub fn image(operation: Operation, left: Self, right: Self) -> Self {
        let corners = |right: Self, apply: fn(f64, f64) -> f64| {
            let each = [left.low, left.high].map(|x| [apply(x, right.low), apply(x, right.high)]);
            Self::around(each.into_iter().flatten())
        };
        match operation {
            Operation::Float(Arithmetic::Add) => corners(right, |x, y| x + y),
            Operation::Float(Arithmetic::Subtract) => corners(right, |x, y| x - y),
            Operation::Float(Arithmetic::Multiply) => corners(right, |x, y| x * y),
            Operation::Float(Arithmetic::Divide) | Operation::ToFloat => {
                let divisors = Self {
                    low: if right.low == 0.0 { 0_f64.next_up() } else { right.low },
                    high: if right.high == 0.0 { 0_f64.next_down() } else { right.high },
                };
                if divisors.contains(0.0) {
                    Self::UNBOUNDED
                } else {
                    corners(divisors, |x, y| x / y)
                }
            }
            Operation::FloatMin => corners(right, f64::min),
            Operation::FloatMax => corners(right, f64::max),
            Operation::FloatAbs => Self::around(
                [left.low, left.high, 0_f64.max(left.low).min(left.high)].map(f64::abs),
            ),
            Operation::Sqrt => Self::around([left.low, left.high].map(|end| end.max(0.0).sqrt())),
            _ => Self::UNBOUNDED,
        }
    }
}

impl Solver {
    /// Where a word that is a float lies.
    pub(super) fn interval(&self, float: &Word) -> Interval {
        match &float.bits {
            Some(bits) => self.intervals.get(bits).copied().unwrap_or(Interval::FINITE),
            None => Interval::around(float.cases.iter().map(|case| f64::from_bits(case.0 as u64)))
                .finite(),
        }
    }

    /// One of two words. If they are floats, it lies where they do.
    pub(super) fn choose(&mut self, condition: Literal, then: &Word, otherwise: &Word) -> Word {
        let mut word = self.gates.choose_word(condition, then, otherwise);
        let sides = [then, otherwise].map(|side| self.term_of(side));
        word.term = Some(self.term(Term::If(condition, sides)));
        let is_float = |side: &Word| side.bits.iter().any(|it| self.intervals.contains_key(it));
        if let Some(bits) = word.bits.clone().filter(|_| is_float(then) || is_float(otherwise)) {
            let ends =
                [then, otherwise].map(|side| self.interval(side)).map(|it| [it.low, it.high]);
            self.intervals.entry(bits).or_insert(Interval::around(ends.into_iter().flatten()));
        }
        word
    }

    /// Whether a float lies in a finite interval.
    pub(super) fn lies_in(&mut self, float: &Word, interval: Interval) -> Literal {
        let order = self.gates.in_float_order(float);
        let ends = [(interval.low, Comparison::Less), (interval.high, Comparison::Greater)];
        let is_outside = ends.map(|(end, outside)| {
            let end = self.gates.in_float_order(&Word::constant((end + 0.0).to_bits() as i64));
            self.gates.compare(outside, &order, &end)
        });
        !self.any(is_outside)
    }
}
