//! The expressions of a chart. They have no spans, so equal conditions compare equal.

use std::cmp::Ordering;

use crate::syntax::{Arithmetic, Comparison, Logic, Operator};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Term {
    Bool(bool),
    Int(i64),
    Text(String),
    /// Also a call or anything else whose value the chart does not give.
    Variable(String),
    /// Whether a state is active.
    In(usize),
    Not(Box<Term>),
    Binary(Operator, Box<Term>, Box<Term>),
    If(Box<Term>, Box<Term>, Box<Term>),
}

impl Term {
    pub fn all(terms: impl IntoIterator<Item = Self>) -> Self {
        let and = |left, right| Self::binary(Operator::Logic(Logic::And), left, right);
        terms.into_iter().fold(Self::Bool(true), and)
    }

    pub fn any(terms: impl IntoIterator<Item = Self>) -> Self {
        let or = |left, right| Self::binary(Operator::Logic(Logic::Or), left, right);
        terms.into_iter().fold(Self::Bool(false), or)
    }

    /// Worked out, where constants decide it.
    pub fn binary(operator: Operator, left: Self, right: Self) -> Self {
        let folded = match (operator, &left, &right) {
            (Operator::Logic(logic), Self::Bool(known), other)
            | (Operator::Logic(logic), other, Self::Bool(known)) => {
                let decides = *known == (logic == Logic::Or);
                Some(if decides { Self::Bool(*known) } else { other.clone() })
            }
            (Operator::Compare(comparison), ..) => {
                left.order(&right).map(|order| Self::Bool(comparison.holds(order)))
            }
            (Operator::Arithmetic(sign), &Self::Int(left), &Self::Int(right)) => match sign {
                Arithmetic::Add => left.checked_add(right),
                Arithmetic::Subtract => left.checked_sub(right),
                Arithmetic::Multiply => left.checked_mul(right),
                Arithmetic::Remainder => left.checked_rem(right),
                _ => None,
            }
            .map(Self::Int),
            _ => None,
        };
        folded.unwrap_or_else(|| Self::Binary(operator, Box::new(left), Box::new(right)))
    }

    fn order(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Bool(left), Self::Bool(right)) => Some(left.cmp(right)),
            (Self::Int(left), Self::Int(right)) => Some(left.cmp(right)),
            (Self::Text(left), Self::Text(right)) => Some(left.cmp(right)),
            _ => None,
        }
    }

    pub fn is_constant(&self) -> bool {
        matches!(self, Self::Bool(_) | Self::Int(_) | Self::Text(_))
    }

    pub fn negated(self) -> Self {
        use Comparison::*;
        match self {
            Self::Bool(value) => Self::Bool(!value),
            Self::Not(operand) => *operand,
            Self::Binary(Operator::Compare(comparison), left, right) => {
                let opposite = match comparison {
                    Equal => NotEqual,
                    NotEqual => Equal,
                    Less => GreaterOrEqual,
                    GreaterOrEqual => Less,
                    Greater => LessOrEqual,
                    LessOrEqual => Greater,
                };
                Self::Binary(Operator::Compare(opposite), left, right)
            }
            other => Self::Not(Box::new(other)),
        }
    }

    /// One form for a condition and its negation, and which of the two this is.
    pub fn polarised(self) -> (Self, bool) {
        use Comparison::{GreaterOrEqual, LessOrEqual, NotEqual};
        match self {
            Self::Not(_)
            | Self::Binary(Operator::Compare(NotEqual | GreaterOrEqual | LessOrEqual), ..) => {
                (self.negated(), false)
            }
            other => (other, true),
        }
    }

    /// The term with each leaf that `replace` answers for replaced, and then worked out.
    pub fn replaced(&self, replace: &mut impl FnMut(&Self) -> Option<Self>) -> Self {
        match self {
            Self::Not(operand) => operand.replaced(replace).negated(),
            Self::Binary(operator, left, right) => {
                Self::binary(*operator, left.replaced(replace), right.replaced(replace))
            }
            Self::If(condition, then, otherwise) => match condition.replaced(replace) {
                Self::Bool(true) => then.replaced(replace),
                Self::Bool(false) => otherwise.replaced(replace),
                open => {
                    let [then, otherwise] = [then, otherwise].map(|part| part.replaced(replace));
                    Self::If(Box::new(open), Box::new(then), Box::new(otherwise))
                }
            },
            leaf => replace(leaf).unwrap_or_else(|| leaf.clone()),
        }
    }

    pub fn operands(&self) -> Vec<&Self> {
        match self {
            Self::Not(operand) => vec![operand],
            Self::Binary(_, left, right) => vec![left, right],
            Self::If(condition, then, otherwise) => vec![condition, then, otherwise],
            _ => Vec::new(),
        }
    }

    /// The term and all that it holds, from left to right.
    pub fn parts(&self) -> impl Iterator<Item = &Self> {
        let mut waiting = vec![self];
        std::iter::from_fn(move || {
            let part = waiting.pop()?;
            waiting.extend(part.operands().into_iter().rev());
            Some(part)
        })
    }

    pub fn variables(&self) -> impl Iterator<Item = &String> {
        self.parts().filter_map(|part| match part {
            Self::Variable(name) => Some(name),
            _ => None,
        })
    }
}
