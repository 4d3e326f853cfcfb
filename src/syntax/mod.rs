//! Text to syntax tree and back: the lexer, the recovering parser and the formatter.

mod expression;
pub(crate) mod format;
mod spelling;
mod tree;

pub(crate) use expression::*;
pub(crate) use spelling::*;
pub(crate) use tree::*;
