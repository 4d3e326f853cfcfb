//! The functions that look back, as a rule calls them on the events of one kind.
//!
//! An event that lacks a value which a function needs is no sample of that function. So a blank cell
//! neither breaks a run nor counts as zero.

use std::sync::Arc;

use super::{Expression, Logic, Place, Scalar, Term};
use crate::diagnostic::Span;

#[derive(Clone, Debug)]
pub(crate) struct Lookback {
    /// The whole call, for printing.
    pub name: Arc<str>,
    pub span: Span,
    /// The events of this binding's kind are the samples, and the value is that at the bound one.
    pub binding: usize,
    pub function: LookbackFunction,
    /// They read no other binding, and only earlier lookbacks. `old` has its first value second, and
    /// `since` its trigger.
    pub operands: Vec<Expression>,
}

/// Times are in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum LookbackFunction {
    Old,
    Rose,
    Fell,
    LastedFor(i64),
    LastedSamples(i64),
    Occurred(Ages),
    Since(Ages),
    Window(Statistic, i64),
}

/// How old a sample may be, with both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Ages {
    pub least: i64,
    /// `None` for any age.
    pub most: Option<i64>,
}

/// The operand of a mean or a deviation is a float.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Statistic {
    Mean,
    Total,
    Lowest,
    Highest,
    Deviation,
}

impl Lookback {
    /// Whether some events have no value of it.
    pub fn is_optional(&self) -> bool {
        let may_lack = |operand: &Expression| operand.sampled().1.is_some();
        match self.function {
            LookbackFunction::Occurred(_) => false,
            LookbackFunction::Old => may_lack(&self.operands[1]),
            _ => may_lack(&self.operands[0]),
        }
    }

    /// Its value, where it is the rule's lookback of this index.
    pub fn read(&self, index: usize) -> Expression {
        let place = Place::Lookback { binding: self.binding, index, optional: self.is_optional() };
        Expression::read(place, self.name.clone(), self.operands[0].scalar, self.span)
    }
}

impl Expression {
    /// What a function that looks back takes from an event, and the condition under which the event
    /// has it, unless every event has.
    pub fn sampled(&self) -> (Self, Option<Self>) {
        if self.scalar != Scalar::Bool {
            return (self.clone(), self.presence());
        }
        match self.certainties() {
            Some([is_true, is_false]) => {
                (is_true.clone(), Some(Self::logic(Logic::Or, is_true, is_false)))
            }
            None => (self.clone(), None),
        }
    }

    /// When a condition is true, and when it is false, whatever its absent values would have been:
    /// Kleene's logic of three values. `None` if it reads nothing that may be absent.
    fn certainties(&self) -> Option<[Self; 2]> {
        let swapped = |[is_true, is_false]: [Self; 2]| [is_false, is_true];
        let (logic, left, right) = match &self.term {
            Term::Not(operand) => return operand.certainties().map(swapped),
            Term::Logic(logic, left, right) => (*logic, left, right),
            _ => {
                let is_false =
                    Self::logic(Logic::And, self.presence_guard()?, self.clone().negated());
                return Some([self.clone(), is_false]);
            }
        };
        let (of_left, of_right) = (left.certainties(), right.certainties());
        if of_left.is_none() && of_right.is_none() {
            return None;
        }
        let plain = |side: &Self| [side.clone(), side.clone().negated()];
        let (left, right) =
            (of_left.unwrap_or_else(|| plain(left)), of_right.unwrap_or_else(|| plain(right)));
        let both = |[left_true, left_false]: [Self; 2], [right_true, right_false]: [Self; 2]| {
            [
                Self::logic(Logic::And, left_true, right_true),
                Self::logic(Logic::Or, left_false, right_false),
            ]
        };
        Some(match logic {
            Logic::And => both(left, right),
            Logic::Or => swapped(both(swapped(left), swapped(right))),
            Logic::Implies => swapped(both(left, swapped(right))),
        })
    }
}
