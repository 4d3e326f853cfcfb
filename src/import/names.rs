//! Other tools' names to names that are valid in tspec.

use unicode_ident::is_xid_continue;

use crate::text::is_invisible;
use crate::text::names::join_words;

/// The text itself, as far as backticks can hold it.
pub(crate) fn quotable(text: &str) -> String {
    let is_kept = |character: char| !character.is_whitespace() && !is_invisible(character);
    let joined = join_words(text, is_kept, " ").replace('`', "'");
    if joined.is_empty() { "_".to_owned() } else { joined }
}

/// What follows the `#`.
pub(crate) fn requirement_id(text: &str) -> String {
    let is_kept = |character| is_xid_continue(character) || matches!(character, '-' | '.');
    match join_words(text, is_kept, "-").trim_end_matches(['-', '.']) {
        "" => "R".to_owned(),
        id => id.to_owned(),
    }
}
