//! Other tools' names to names that are valid in tspec, and distinct where the originals are.

use rustc_hash::{FxHashMap, FxHashSet};
use unicode_ident::{is_xid_continue, is_xid_start};
use unicode_normalization::UnicodeNormalization;

use crate::syntax::{NameRole, is_invisible};

/// A name that needs no backticks: the words of `text`, joined by `_`.
/// `fallback` stands in for a text with no word, and in front of one that starts with a digit.
pub(crate) fn identifier(text: &str, fallback: &str) -> String {
    let joined = join_words(text, is_xid_continue, "_");
    match joined.chars().next() {
        None => fallback.to_owned(),
        Some(_) if NameRole::Other.reserves(&joined) => joined + "_",
        Some(first) if first == '_' || is_xid_start(first) => joined,
        Some(_) => format!("{fallback}{joined}"),
    }
}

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

/// Normalised as the parser normalises names, so that printing and parsing merges no two of them.
fn join_words(text: &str, is_kept: impl Fn(char) -> bool, joint: &str) -> String {
    let words = text.split(|character| !is_kept(character)).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(joint).nfc().collect()
}

/// The names of one scope.
#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    taken: FxHashSet<String>,
    last_suffix: FxHashMap<String, usize>,
    by_key: FxHashMap<String, String>,
}

impl Names {
    pub fn reserve(&mut self, name: &str) {
        self.taken.insert(name.to_owned());
    }

    /// `wanted`, or if that is taken, `wanted_2`, `wanted_3` and so on.
    pub fn fresh(&mut self, wanted: impl Into<String>) -> String {
        let wanted = wanted.into();
        let mut name = wanted.clone();
        while !self.taken.insert(name.clone()) {
            let suffix = self.last_suffix.entry(wanted.clone()).or_insert(1);
            *suffix += 1;
            name = format!("{wanted}_{suffix}");
        }
        name
    }

    /// The same name each time for one foreign `key`: a fresh one, the first time.
    pub fn of(&mut self, key: &str, wanted: impl FnOnce() -> String) -> String {
        if let Some(name) = self.by_key.get(key) {
            return name.clone();
        }
        let name = self.fresh(wanted());
        self.by_key.insert(key.to_owned(), name.clone());
        name
    }
}
