//! Expressions lowered once to a small core, which both engines and the solver share.
//!
//! Every value is one 64-bit word: a condition is 0 or 1, a decimal its units, a variant its code,
//! a float its bits, and a string its symbol in a [`Texts`]. Operands are evaluated left to right,
//! and only `And`, `Or` and `If` skip any. A structure is many words; see `data`.

mod bounds;
mod data;
mod lower;
mod made;
#[cfg(feature = "jit")]
mod specialise;
mod texts;

pub(crate) use data::{Block, Store, lower_assignments, lower_leaves};
pub(crate) use lower::{Frame, Leaves, lower};
#[cfg(feature = "jit")]
pub(crate) use specialise::{Known, specialise};
pub(crate) use texts::{Epoch, Texts};

use smallvec::{SmallVec, smallvec};

use crate::model::{Builtin, Comparison, Expression, Lack, Need, Operation, Regex, Site, Term};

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
    /// Each in order, for the word of the last. No sequence stands inside another.
    Sequence(Vec<Node>),
    /// The word of an earlier node of the sequence.
    Local(usize),
}

/// The word that a leaf holds while it is unused, which it is wherever the need is not met.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "jit"), expect(dead_code))]
pub(crate) struct Blank {
    pub need: Need,
    pub word: i64,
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
    Join,
    /// Of the first operand, which is an integer.
    Digits,
}

impl TextOperation {
    /// Of a `matches`, or of a built-in function that is not arithmetic.
    fn of(expression: &Expression) -> Self {
        match &expression.term {
            Term::Matches(_, pattern) => Self::Matches(pattern.clone()),
            Term::Builtin(Builtin::Len, _) => Self::Length,
            Term::Builtin(Builtin::Contains, _) => Self::Contains,
            Term::Builtin(Builtin::StartsWith, _) => Self::StartsWith,
            Term::Builtin(Builtin::EndsWith, _) => Self::EndsWith,
            Term::Builtin(Builtin::Join, _) => Self::Join,
            Term::Builtin(Builtin::Text, _) => Self::Digits,
            _ => unreachable!("this is no operation on strings"),
        }
    }

    pub fn is_condition(&self) -> bool {
        !matches!(self, Self::Length | Self::Join | Self::Digits)
    }

    /// The string that it yields, if it yields one.
    fn string(&self, left: i64, right: i64, texts: &Texts) -> Option<String> {
        match self {
            Self::Join => Some([texts.get(left), texts.get(right)].concat()),
            Self::Digits => Some(left.to_string()),
            _ => None,
        }
    }

    pub fn apply(&self, first: i64, second: i64, texts: &Texts) -> i64 {
        let (left, right) = (texts.get(first), texts.get(second));
        match self {
            Self::Length => left.chars().count() as i64,
            Self::Contains => left.contains(right).into(),
            Self::StartsWith => left.starts_with(right).into(),
            Self::EndsWith => left.ends_with(right).into(),
            Self::Compare(comparison) => comparison.holds(left.cmp(right)).into(),
            Self::Matches(pattern) => pattern.0.is_match(left).into(),
            Self::Join | Self::Digits => {
                texts.make(&self.string(first, second, texts).unwrap_or_default())
            }
        }
    }

    /// The same while lowering, when a new string becomes one of the spec's constants.
    fn fold(&self, left: i64, right: i64, texts: &mut Texts) -> i64 {
        match self.string(left, right, texts) {
            Some(made) => texts.intern(&made),
            None => self.apply(left, right, texts),
        }
    }
}

/// The operands of a node, by reference or by mutable reference.
macro_rules! operands {
    ($node:expr, $($borrow:tt)+) => {
        match $node {
            Node::Constant(_) | Node::Slot(_) | Node::Local(_) => smallvec![],
            Node::Not(only) | Node::Member(only, _) => smallvec![$($borrow)+ **only],
            Node::And(left, right) | Node::Or(left, right) | Node::Compare(_, left, right)
            | Node::CompareFloats(_, left, right) | Node::Apply(_, left, right, _)
            | Node::Text(_, left, right) => smallvec![$($borrow)+ **left, $($borrow)+ **right],
            Node::If(condition, then, otherwise) => {
                smallvec![$($borrow)+ **condition, $($borrow)+ **then, $($borrow)+ **otherwise]
            }
            Node::Sequence(steps) => SmallVec::from_iter(steps),
        }
    };
}

impl std::ops::Not for Node {
    type Output = Self;

    /// Of a condition.
    fn not(self) -> Self {
        match self {
            Self::Constant(word) => Self::Constant((word == 0).into()),
            Self::Not(operand) => *operand,
            _ => Self::Not(Box::new(self)),
        }
    }
}

impl Node {
    pub const TRUE: Self = Self::Constant(1);
    pub const FALSE: Self = Self::Constant(0);

    /// The conditions from left to right, without those that decide nothing.
    pub fn all(conditions: impl IntoIterator<Item = Self>) -> Self {
        Self::joined(conditions, Self::FALSE, Self::And)
    }

    pub fn any(conditions: impl IntoIterator<Item = Self>) -> Self {
        Self::joined(conditions, Self::TRUE, Self::Or)
    }

    /// A balanced tree, so that a long list is not a deep one.
    fn joined(
        conditions: impl IntoIterator<Item = Self>,
        deciding: Self,
        join: fn(Box<Self>, Box<Self>) -> Self,
    ) -> Self {
        let neutral = !deciding.clone();
        let mut parts: Vec<_> = conditions.into_iter().filter(|it| *it != neutral).collect();
        if let Some(last) = parts.iter().position(|part| *part == deciding) {
            let may_fault =
                parts[..last].iter().flat_map(Self::walk).any(|it| matches!(it, Self::Apply(..)));
            parts.truncate(last + 1);
            parts.drain(..if may_fault { 0 } else { last });
        }
        if parts.len() <= 1 {
            return parts.pop().unwrap_or(neutral);
        }
        let second_half = parts.split_off(parts.len() / 2);
        join(
            Self::joined(parts, deciding.clone(), join).into(),
            Self::joined(second_half, deciding, join).into(),
        )
    }

    /// `condition` cannot fault.
    pub fn select(condition: Self, then: Self, otherwise: Self) -> Self {
        match condition {
            Self::Constant(0) => otherwise,
            Self::Constant(_) => then,
            _ if then == otherwise => then,
            _ => Self::If(condition.into(), then.into(), otherwise.into()),
        }
    }

    pub fn replace_locals(&mut self, replacement: &dyn Fn(usize) -> Self) {
        match *self {
            Self::Local(step) => *self = replacement(step),
            _ => self.operands_mut().into_iter().for_each(|it| it.replace_locals(replacement)),
        }
    }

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

    /// Whether it stands for an expression that was too large to compile. It then always faults,
    /// which says nothing of what the expression means.
    pub fn is_outgrown(&self) -> bool {
        let Self::Apply(Operation::Require(Lack::Room), _, has_room, _) = self else {
            return false;
        };
        **has_room == Self::Constant(0)
    }

    /// Whether its word is there to be read, with no work.
    #[cfg(feature = "jit")]
    pub fn is_at_hand(&self) -> bool {
        matches!(self, Self::Constant(_) | Self::Slot(_) | Self::Local(_))
    }

    pub fn operands(&self) -> SmallVec<[&Self; 3]> {
        operands!(self, &)
    }

    pub fn operands_mut(&mut self) -> SmallVec<[&mut Self; 3]> {
        operands!(self, &mut)
    }

    /// A copy in which `replace` has given each slot another.
    pub fn with_slots(&self, replace: &mut dyn FnMut(usize) -> usize) -> Self {
        fn renumber(node: &mut Node, replace: &mut dyn FnMut(usize) -> usize) {
            match node {
                Node::Slot(slot) => *slot = replace(*slot),
                _ => node.operands_mut().into_iter().for_each(|operand| renumber(operand, replace)),
            }
        }
        let mut copy = self.clone();
        renumber(&mut copy, replace);
        copy
    }

    /// Every slot that it reads, with repeats.
    pub fn slots(&self) -> impl Iterator<Item = usize> {
        self.walk().filter_map(|part| if let Self::Slot(slot) = part { Some(*slot) } else { None })
    }

    /// Whether its own operation can fault, other than by a float's overflow.
    pub fn may_fault_exactly(&self) -> bool {
        use crate::model::Arithmetic::Divide;
        use Operation::{Abs, Float, Integer, Require, Sqrt};
        matches!(self, Self::Apply(Integer(_) | Abs | Require(_) | Sqrt | Float(Divide), ..))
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
