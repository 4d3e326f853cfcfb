//! The headings that `gen` writes beside a table's factors, and that `analyze` reads back.

use crate::text::table::fold;

pub(crate) const ID: &str = "id";
pub(crate) const PREREQUISITES: &str = "prerequisites";
pub(crate) const PROCEDURE: &str = "procedure";
pub(crate) const EXPECTED: &str = "expected";
pub(crate) const COVERS: &str = "covers";
pub(crate) const RESULT: &str = "result";

const PREFIX: &str = "test ";

/// `heading`, with "test " before it for as long as a factor has that name.
pub(crate) fn beside<'a>(heading: &str, factors: impl Iterator<Item = &'a str>) -> String {
    let taken: Vec<_> = factors.map(fold).collect();
    let mut heading = heading.to_owned();
    while taken.contains(&fold(&heading)) {
        heading.insert_str(0, PREFIX);
    }
    heading
}

/// The heading folded, and without what [`beside`] put before it.
pub(super) fn bare(heading: &str) -> String {
    fold(heading).trim_start_matches(PREFIX.trim_end()).to_owned()
}
