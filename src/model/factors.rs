//! Factors and their levels. In a block's expressions, `Place::Input` is a factor.

use super::{ActionId, Expression, Header, Place, Type, Value};
use crate::diagnostic::Span;
use crate::options::{Design, Strength};

#[derive(Clone, Debug)]
pub(crate) struct Factors {
    pub header: Header,
    pub action: Option<ActionId>,
    /// For each of its inputs: a factor, or a record whose fields are made of factors.
    pub arguments: Vec<Expression>,
    pub factors: Vec<Factor>,
    /// The action's `require` lines, then the block's.
    pub requires: Vec<Expression>,
    pub strength: Strength,
    /// `strength N for …` lines.
    pub groups: Vec<Group>,
    pub includes: Vec<Include>,
    pub design: Design,
}

impl Factors {
    /// The action's arguments in a row with these values, as far as the row gives them.
    pub fn arguments_in(&self, row: &[Option<Value>]) -> Vec<Option<Value>> {
        let value = |argument: &Expression| {
            let closed = argument.substitute(&mut |place| match place {
                Place::Input(factor) => {
                    Some(Expression::constant(row[factor].clone()?, argument.span))
                }
                _ => None,
            });
            closed.fold().ok()?.value().cloned()
        };
        self.arguments.iter().map(value).collect()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Factor {
    pub header: Header,
    pub declared: Type,
    /// The valid levels, then the invalid ones. Empty only for an input whose default is an earlier
    /// output (`init.uart`): it keeps that default, and no `require` or `include` names it.
    pub levels: Vec<Level>,
}

#[derive(Clone, Debug)]
pub(crate) struct Level {
    /// At least one. They take turns in the rows, and a `require` sees the first.
    pub spellings: Vec<Value>,
    pub is_invalid: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Group {
    /// At most the number of factors.
    pub strength: usize,
    pub factors: Vec<usize>,
    pub span: Span,
}

/// Part of a row that must appear.
#[derive(Clone, Debug)]
pub(crate) struct Include {
    /// Distinct factors, each with the index of a level. A value of a large range that an
    /// `include` names is one of the factor's levels.
    pub levels: Vec<(usize, usize)>,
    /// The spelling that it names, for each of those.
    pub values: Vec<Value>,
    pub span: Span,
}
