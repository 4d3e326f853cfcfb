//! Wraps and measures labels. The viewer chooses the font, so widths are generous estimates.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::Mark;
use crate::text::is_invisible;

pub(super) const FONT_SIZE: f64 = 13.0;
pub(super) const LINE_HEIGHT: f64 = 16.0;
/// Columns in a line of a node's or an edge's label, and of a cluster's.
pub(super) const NARROW: usize = 36;
pub(super) const WIDE: usize = 80;

/// The label's lines, with nothing in them that XML forbids.
pub(super) fn wrap(label: &str, columns: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for written in label.lines() {
        let is_gap = |found: char| {
            found == ' ' || is_invisible(found) || matches!(found, '\u{fffe}' | '\u{ffff}')
        };
        let mut line = String::new();
        for word in written.split(is_gap).filter(|word| !word.is_empty()) {
            if !line.is_empty() && line.width() + 1 + word.width() > columns {
                lines.push(std::mem::take(&mut line));
            } else if !line.is_empty() {
                line.push(' ');
            }
            for character in word.chars() {
                if line.len() >= 2 * columns && line.width() >= 2 * columns {
                    lines.push(std::mem::take(&mut line));
                }
                line.push(character);
            }
        }
        lines.push(line);
    }
    lines
}

/// The label, and in words what its mark means, for formats that have no legend.
pub(super) fn with_meaning(label: &str, mark: Mark) -> String {
    match mark.style().meaning {
        Some(meaning) => format!("{label}\n({meaning})").trim_start().to_owned(),
        None => label.to_owned(),
    }
}

/// Width and height.
pub(super) fn measure(lines: &[String]) -> [f64; 2] {
    let em = |character: char| match character {
        'i' | 'j' | 'l' | 'I' | '.' | ',' | ':' | ';' | '\'' | '|' | '!' | ' ' => 0.31,
        'f' | 't' | 'r' | '(' | ')' | '[' | ']' | '-' | '/' | '"' => 0.4,
        'm' | 'w' | 'M' | 'W' | '@' | '%' => 0.92,
        'A'..='Z' | '=' | '<' | '>' | '+' | '#' | '&' => 0.73,
        _ => [0.0, 0.61, 1.02][character.width().unwrap_or(0).min(2)],
    };
    let widths = lines.iter().map(|line| line.chars().map(em).sum::<f64>() * FONT_SIZE);
    [widths.fold(0.0, f64::max), lines.len() as f64 * LINE_HEIGHT]
}
