//! The one printer of syntax trees.

use super::Module;

/// `source` is the text that a parsed tree came from; an imported tree has none.
pub(crate) fn print(_module: &Module, _source: Option<&str>) -> String {
    todo!()
}
