//! Expressions lowered once to a small core, which both engines and the solver share.
//!
//! Every value is one 64-bit word: a condition is 0 or 1, a decimal its units, a variant its code,
//! a float its bits, and a string its symbol in a [`Texts`]. Operands are evaluated left to right,
//! and only `And`, `Or` and `If` skip any.

mod lower;
mod texts;

pub(crate) use lower::{Frame, lower};
pub(crate) use texts::Texts;

use crate::model::{Comparison, Operation, Regex, Site};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Node {
    Constant(i64),
    /// A word that the caller supplies.
    Slot(usize),
    Not(Box<Node>),
    And(Box<Node>, Box<Node>),
    Or(Box<Node>, Box<Node>),
    If(Box<Node>, Box<Node>, Box<Node>),
    /// Of signed words. Equality serves every scalar, since equal values have equal words.
    Compare(Comparison, Box<Node>, Box<Node>),
    CompareFloats(Comparison, Box<Node>, Box<Node>),
    /// Checked arithmetic; an operation of one operand ignores the second. The site names a fault.
    Apply(Operation, Box<Node>, Box<Node>, Site),
    /// Whether the word is one of these, which are sorted and distinct.
    Member(Box<Node>, Vec<i64>),
    /// The only nodes that look inside strings, and so the only ones that call back into Rust.
    /// Lowering avoids them where the frame lists the strings that a place can hold.
    Text(TextOperation, Box<Node>, Box<Node>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum TextOperation {
    /// Of the first operand, in characters.
    Length,
    Contains,
    StartsWith,
    EndsWith,
    Compare(Comparison),
    /// Of the first operand.
    Matches(Regex),
}

impl TextOperation {
    pub fn apply(&self, left: &str, right: &str) -> i64 {
        match self {
            Self::Length => left.chars().count() as i64,
            Self::Contains => left.contains(right).into(),
            Self::StartsWith => left.starts_with(right).into(),
            Self::EndsWith => left.ends_with(right).into(),
            Self::Compare(comparison) => comparison.holds(left.cmp(right)).into(),
            Self::Matches(pattern) => pattern.0.is_match(left).into(),
        }
    }
}

impl Node {
    pub fn and(left: Self, right: Self) -> Self {
        Self::And(Box::new(left), Box::new(right))
    }

    pub fn compare(comparison: Comparison, left: Self, right: Self) -> Self {
        Self::Compare(comparison, Box::new(left), Box::new(right))
    }

    /// Whether a slot's word lies between two others, or on one.
    pub fn between(slot: usize, low: i64, high: i64) -> Self {
        let [above, below] = [(Comparison::GreaterOrEqual, low), (Comparison::LessOrEqual, high)]
            .map(|(side, end)| Self::compare(side, Self::Slot(slot), Self::Constant(end)));
        Self::and(above, below)
    }

    pub fn operands(&self) -> smallvec::SmallVec<[&Self; 3]> {
        use smallvec::smallvec;
        match self {
            Self::Constant(_) | Self::Slot(_) => smallvec![],
            Self::Not(only) | Self::Member(only, _) => smallvec![&**only],
            Self::And(left, right)
            | Self::Or(left, right)
            | Self::Compare(_, left, right)
            | Self::CompareFloats(_, left, right)
            | Self::Apply(_, left, right, _)
            | Self::Text(_, left, right) => smallvec![&**left, &**right],
            Self::If(condition, then, otherwise) => smallvec![&**condition, &**then, &**otherwise],
        }
    }

    /// A copy in which `replace` has given each slot another.
    pub fn with_slots(&self, replace: &mut dyn FnMut(usize) -> usize) -> Self {
        let mut own = |operand: &Self| Box::new(operand.with_slots(replace));
        match self {
            Self::Constant(_) => self.clone(),
            Self::Slot(slot) => Self::Slot(replace(*slot)),
            Self::Not(only) => Self::Not(own(only)),
            Self::And(left, right) => Self::And(own(left), own(right)),
            Self::Or(left, right) => Self::Or(own(left), own(right)),
            Self::If(test, then, otherwise) => Self::If(own(test), own(then), own(otherwise)),
            Self::Compare(how, left, right) => Self::Compare(*how, own(left), own(right)),
            Self::CompareFloats(how, left, right) => {
                Self::CompareFloats(*how, own(left), own(right))
            }
            Self::Apply(how, left, right, site) => Self::Apply(*how, own(left), own(right), *site),
            Self::Member(only, words) => Self::Member(own(only), words.clone()),
            Self::Text(how, left, right) => Self::Text(how.clone(), own(left), own(right)),
        }
    }

    /// This node and all inside it, each before its operands.
    pub fn walk(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.operands().into_iter().rev());
            Some(next)
        })
    }
}
