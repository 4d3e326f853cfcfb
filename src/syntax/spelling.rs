//! How names and literals are spelt, so that the lexer reads back what was meant.

use crate::text::duration::{UNITS, Unit};
use crate::text::is_invisible;
use crate::text::names::join_words;
use std::borrow::Cow;
use std::fmt::{self, Write};

use super::Literal;

/// What a name stands for, which decides the words that it cannot be without backticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NameRole {
    Other,
    State,
    /// An event, a rule, or the name that a pattern binds.
    Event,
    /// An action after `on`.
    Trigger,
}

impl NameRole {
    pub fn reserves(self, word: &str) -> bool {
        matches!(word, "if" | "not" | "true" | "false")
            || match self {
                Self::Other => false,
                Self::State => matches!(
                    word,
                    "and"
                        | "or"
                        | "implies"
                        | "in"
                        | "is"
                        | "matches"
                        | "on"
                        | "auto"
                        | "when"
                        | "do"
                        | "expect"
                        | "covers"
                        | "cost"
                        | "step"
                        | "any"
                        | "same"
                ),
                Self::Event => matches!(word, "earlier" | "exactly"),
                Self::Trigger => word == "wait",
            }
    }
}

/// The name, in backticks if it needs them. No name holds a backtick or a line end.
pub(crate) fn spell_name(name: &str, role: NameRole) -> Cow<'_, str> {
    let mut characters = name.chars();
    let is_word =
        characters.next().is_some_and(|first| first == '_' || unicode_ident::is_xid_start(first))
            && characters.all(unicode_ident::is_xid_continue);
    if is_word && !role.reserves(name) { name.into() } else { format!("`{name}`").into() }
}

pub(crate) fn spell_string(text: &str) -> String {
    let mut spelt = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' | '\n' | '\r' | '\t' => spelt.extend(character.escape_default()),
            _ if is_invisible(character) => spelt.extend(character.escape_unicode()),
            _ => spelt.push(character),
        }
    }
    spelt + "\""
}

/// `units / 10^scale`, with at least one digit after the point.
pub(crate) fn spell_decimal(units: i64, scale: u8) -> String {
    let scale = usize::from(scale);
    let digits = format!("{:0>width$}", units.unsigned_abs(), width = scale + 1);
    let (whole, fraction) = digits.split_at(digits.len() - scale);
    format!("{}{whole}.{fraction:0<1}", if units < 0 { "-" } else { "" })
}

/// In the largest unit that gives a whole number, or failing that from seconds down, a fraction.
pub(crate) fn spell_duration(nanoseconds: i64) -> String {
    for Unit { symbol: unit, nanoseconds: size, .. } in UNITS {
        if nanoseconds.unsigned_abs() < size.unsigned_abs() {
            continue;
        }
        if nanoseconds % size == 0 {
            return format!("{}{unit}", nanoseconds / size);
        }
        if size <= 1_000_000_000 {
            let fraction = spell_decimal(nanoseconds, size.ilog10() as u8);
            return format!("{}{unit}", fraction.trim_end_matches('0'));
        }
    }
    "0s".to_owned()
}

impl fmt::Display for Literal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut spelt = String::new();
        match self {
            Self::Bool(value) => write!(spelt, "{value}")?,
            Self::Int(value) => write!(spelt, "{value}")?,
            Self::Decimal { units, scale } => spelt = spell_decimal(*units, *scale),
            Self::Float(value) => write!(spelt, "{value:?}")?,
            Self::String(text) => spelt = spell_string(text),
            Self::Bytes(bytes) => write!(spelt, "b\"{}\"", bytes.escape_ascii())?,
            Self::Duration(nanoseconds) => spelt = spell_duration(*nanoseconds),
        }
        formatter.pad(&spelt)
    }
}

/// A name that needs no backticks: the words of `text`, joined by `_`.
/// `fallback` stands in for a text with no word, and in front of one that starts with a digit.
pub(crate) fn identifier(text: &str, fallback: &str) -> String {
    let joined = join_words(text, unicode_ident::is_xid_continue, "_");
    match joined.chars().next() {
        None => fallback.to_owned(),
        Some(_) if NameRole::Other.reserves(&joined) => joined + "_",
        Some(first) if first == '_' || unicode_ident::is_xid_start(first) => joined,
        Some(_) => format!("{fallback}{joined}"),
    }
}
