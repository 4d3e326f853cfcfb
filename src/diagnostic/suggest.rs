//! Words for messages: near misses, lists and counts.

/// The candidate that `written` is most likely a slip for: other letter case, or one edit in three.
pub(crate) fn nearest<'a>(
    written: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let folded = written.to_lowercase();
    let length = folded.chars().count();
    let allowed = (length + 1) / 3;
    candidates
        .into_iter()
        .filter(|name| *name != written && name.chars().count().abs_diff(length) <= allowed)
        .map(|name| (strsim::osa_distance(&folded, &name.to_lowercase()), name))
        .filter(|(distance, _)| *distance <= allowed)
        .min()
        .map(|(_, name)| name)
}

/// "`a`, `b` or `c`", cut short after a dozen names.
pub(crate) fn listed<T: std::fmt::Display>(
    names: impl IntoIterator<Item = T>,
    conjunction: &str,
) -> String {
    const SHOWN: usize = 12;
    let mut names = names.into_iter();
    let mut shown: Vec<_> = names.by_ref().take(SHOWN).map(|name| format!("`{name}`")).collect();
    match names.count() {
        0 => {}
        rest => shown.push(format!("{rest} more")),
    }
    match shown.split_last() {
        None => "none".to_owned(),
        Some((only, [])) => only.clone(),
        Some((last, others)) => format!("{} {conjunction} {last}", others.join(", ")),
    }
}

/// "1 test", "5,482,496 configurations".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", indicatif::HumanCount(count as u64))
}

/// "no such file or directory", without the system's number for it.
pub(crate) fn reason(error: &std::io::Error) -> String {
    error.to_string().split(" (os error").next().unwrap_or_default().to_lowercase()
}
