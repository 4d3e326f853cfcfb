//! The one printer of syntax trees, for `tspec fmt` and the importers.
//!
//! The tree is walked in source order (`items`, `members`, `expressions`) into a stream of pieces.
//! `writer` weaves in the source's comments and blank lines, and `layout` chooses the line breaks.

mod expressions;
mod items;
mod layout;
mod members;
mod writer;

use super::Module;
use writer::Writer;

/// `source` is the text that a parsed tree came from; an imported tree has none.
/// A parsed tree must have had no syntax errors.
pub(crate) fn print(module: &Module, source: Option<&str>) -> String {
    let mut writer = Writer::new(source, &module.comments);
    writer.module(module);
    let first_line = source.and_then(|text| text.split_inclusive('\n').next());
    let line_end =
        if first_line.is_some_and(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" };
    layout::lay_out(&writer.finish(), line_end)
}
