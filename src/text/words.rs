//! The words that stand for true, for false and for no value, in any letter case.

fn is_among(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| text.eq_ignore_ascii_case(word))
}

pub(crate) fn truth(text: &str) -> Option<bool> {
    if is_among(text, &["true", "1", "yes", "y", "on", "wahr", "vrai"]) {
        return Some(true);
    }
    is_among(text, &["false", "0", "no", "n", "off", "falsch", "faux"]).then_some(false)
}

/// Whether a cell says that there is no value.
pub(crate) fn is_missing(text: &str) -> bool {
    is_among(text, &["", "-", "–", "—", "n/a", "na", "#n/a", "null", "none"])
}

/// Whether two names differ at most in letter case and surrounding spaces.
pub(crate) fn is_alike(left: &str, right: &str) -> bool {
    let fold = |name| str::trim(name).chars().flat_map(char::to_lowercase);
    fold(left).eq(fold(right))
}
