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
    /// With its operands, and its name as an input in case the chart does not give the list's value.
    List(ListOperation, Vec<Term>, String),
}

/// In all but a literal, the first operand is a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum ListOperation {
    Literal,
    Length,
    Contains,
    /// At an index that may lie outside the list.
    Item,
    /// At an index that is known to lie inside it.
    PresentItem,
    /// The list with a value at an index.
    Replace,
    Concatenate,
    Take,
    Drop,
}

impl Term {
    pub fn compare(comparison: Comparison, left: Self, right: Self) -> Self {
        Self::binary(Operator::Compare(comparison), left, right)
    }

    pub fn arithmetic(sign: Arithmetic, left: Self, right: Self) -> Self {
        Self::binary(Operator::Arithmetic(sign), left, right)
    }

    /// Worked out, if the operands are constant.
    pub fn list(operation: ListOperation, operands: Vec<Self>, name: &str) -> Self {
        use ListOperation::*;
        let literal = |items: &[Self]| Some(Self::List(Literal, items.to_vec(), String::new()));
        let items = operands
            .first()
            .and_then(Self::items)
            .filter(|_| operands.iter().all(Self::is_constant));
        let folded = items.and_then(|items| match (operation, &operands[1..]) {
            (Length, []) => Some(Self::Int(items.len() as i64)),
            (Contains, [item]) => Some(Self::Bool(items.contains(item))),
            (PresentItem, &[Self::Int(index)]) => items.get(usize::try_from(index).ok()?).cloned(),
            (Replace, [Self::Int(index), item]) => {
                let mut items = items.to_vec();
                *items.get_mut(usize::try_from(*index).ok()?)? = item.clone();
                literal(&items)
            }
            (Concatenate, [more]) => literal(&[items, more.items()?].concat()),
            (Take | Drop, &[Self::Int(count)]) => {
                let (taken, rest) = items.split_at(count.clamp(0, items.len() as i64) as usize);
                literal(if operation == Take { taken } else { rest })
            }
            _ => None,
        });
        folded.unwrap_or_else(|| Self::List(operation, operands, name.to_owned()))
    }

    /// Those of a list that is written out.
    pub fn items(&self) -> Option<&[Self]> {
        if let Self::List(ListOperation::Literal, items, _) = self { Some(items) } else { None }
    }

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
            || self.items().is_some_and(|items| items.iter().all(Self::is_constant))
    }

    pub fn negated(self) -> Self {
        match self {
            Self::Bool(value) => Self::Bool(!value),
            Self::Not(operand) => *operand,
            Self::Binary(Operator::Compare(comparison), left, right) => {
                Self::Binary(Operator::Compare(comparison.opposite()), left, right)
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

    /// The term with each leaf or list that `replace` answers for replaced, and then worked out.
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
            Self::List(operation, operands, name) => replace(self).unwrap_or_else(|| {
                Self::list(
                    *operation,
                    operands.iter().map(|it| it.replaced(replace)).collect(),
                    name,
                )
            }),
            leaf => replace(leaf).unwrap_or_else(|| leaf.clone()),
        }
    }

    pub fn operands(&self) -> Vec<&Self> {
        match self {
            Self::Not(operand) => vec![operand],
            Self::Binary(_, left, right) => vec![left, right],
            Self::If(condition, then, otherwise) => vec![condition, then, otherwise],
            Self::List(_, operands, _) => operands.iter().collect(),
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

    /// The term that this one says is equal to a constant.
    pub fn equated(&self) -> Option<&Self> {
        match self {
            Self::Binary(Operator::Compare(Comparison::Equal), left, right) => {
                right.is_constant().then_some(left)
            }
            _ => None,
        }
    }

    /// Whether the two conditions are shown never to hold together.
    pub fn excludes(&self, other: &Self) -> bool {
        const MOST_CASES: usize = 500;
        !Self::all([self.clone(), other.clone()]).may_hold(&mut { MOST_CASES })
    }

    /// Tries each side of each constant that a term is compared with, and both values of any other condition.
    fn may_hold(&self, cases: &mut usize) -> bool {
        if let Self::Bool(value) = self {
            return *value;
        }
        let Some(left) = cases.checked_sub(1) else { return true };
        *cases = left;
        let is_atom =
            |part: &&Self| !matches!(part, Self::Not(_) | Self::Binary(Operator::Logic(_), ..));
        let Some(atom) = self.parts().find(is_atom) else { return true };
        let Some((subject, ..)) = atom.bound() else {
            let (atom, _) = atom.clone().polarised();
            return [true, false].into_iter().any(|value| {
                let decide = |other: &Self| {
                    let (other, is_positive) = other.clone().polarised();
                    (other == atom).then_some(value == is_positive)
                };
                self.decided(&decide).may_hold(cases)
            });
        };
        let bounds = self.parts().filter_map(Self::bound).filter(|(other, ..)| *other == subject);
        let mut values = bounds.flat_map(|(.., constant)| match constant {
            Self::Int(at) => [-1, 0, 1].map(|by| Self::Int(at.saturating_add(by))).to_vec(),
            Self::Text(text) => vec![constant.clone(), Self::Text(format!("{text}\0"))],
            _ => vec![Self::Bool(true), Self::Bool(false)],
        });
        values.any(|value| {
            let decide = |other: &Self| {
                let (_, comparison, constant) = other.bound().filter(|(it, ..)| *it == subject)?;
                Some(comparison.holds(value.order(constant)?))
            };
            self.decided(&decide).may_hold(cases)
        })
    }

    /// The parts of a comparison with a constant.
    fn bound(&self) -> Option<(&Self, Comparison, &Self)> {
        let Self::Binary(Operator::Compare(comparison), left, right) = self else { return None };
        match (left.is_constant(), right.is_constant()) {
            (false, true) => Some((left, *comparison, right)),
            (true, false) => Some((right, comparison.mirrored(), left)),
            _ => None,
        }
    }

    /// The condition with the values that `decide` gives to its atoms.
    fn decided(&self, decide: &impl Fn(&Self) -> Option<bool>) -> Self {
        match self {
            Self::Not(operand) => operand.decided(decide).negated(),
            Self::Binary(logic @ Operator::Logic(_), left, right) => {
                Self::binary(*logic, left.decided(decide), right.decided(decide))
            }
            atom => decide(atom).map_or_else(|| atom.clone(), Self::Bool),
        }
    }

    pub fn variables(&self) -> impl Iterator<Item = &String> {
        self.parts().filter_map(|part| match part {
            Self::Variable(name) => Some(name),
            _ => None,
        })
    }
}
