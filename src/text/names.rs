//! Names made of a text's words, and kept distinct within a scope.

use rustc_hash::{FxHashMap, FxHashSet};
use unicode_normalization::UnicodeNormalization;

/// Normalised as the parser normalises names, so that printing and parsing merges no two of them.
pub(crate) fn join_words(text: &str, is_kept: impl Fn(char) -> bool, joint: &str) -> String {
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
