//! The text that people meant to save, without what a terminal or a chat put around it.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// Characters that end a line or reorder it in some editor or language.
pub(crate) fn is_invisible(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

/// The text without a Markdown fence around the whole, and with line feeds. Each line keeps its number.
pub(super) fn as_meant(mut text: String) -> String {
    if !text.contains('\n') {
        text = text.replace('\r', "\n");
    }
    let fenced = text.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    let inside = fenced.and_then(|fenced| Some(&fenced[fenced.find('\n')?..]));
    match inside.filter(|inside| !inside.contains("\n```")) {
        Some(inside) => text[..text.len() - text.trim_start().len()].to_owned() + inside,
        None => text,
    }
}

/// The text without a terminal's colour codes.
pub(crate) fn uncoloured(text: &str) -> Cow<'_, str> {
    static COLOUR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*[mK]").expect("the pattern is valid"));
    COLOUR.replace_all(text, "")
}
