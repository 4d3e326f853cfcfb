//! Numbers as spreadsheets write them: with either decimal mark, and with thousands grouped.
//!
//! `1,234` alone may mean two things, so a column is read as a whole, under one convention.

use super::{Cell, Table};
use crate::diagnostic::{Code, Diagnostic};

const NOT_A_NUMBER: Code = Code::failure("E0904");

/// The squares of larger numbers could not be summed.
pub(crate) const LARGEST: f64 = 1e100;

const MARKS: [char; 2] = ['.', ','];

/// The ASCII for a typeset minus sign, or for a character typed in full width.
fn narrow(character: char) -> char {
    match character {
        '\u{2212}' => '-',
        '\u{ff01}'..='\u{ff5e}' => char::from((u32::from(character) - 0xfee0) as u8),
        _ => character,
    }
}

fn parse(text: &str, mark: char) -> Option<f64> {
    let text: String = text.trim().chars().map(narrow).collect();
    let (whole, fraction) = text.split_once(mark).unwrap_or((&text, ""));
    let is_grouping = |character: char| {
        character.is_whitespace() || matches!(character, '.' | ',' | '\'' | '\u{2019}')
    };
    let groups: Vec<_> = whole.split(is_grouping).collect();
    let first = groups[0].trim_start_matches(['-', '+']);
    let is_grouped = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && groups[1..]
            .iter()
            .all(|group| group.len() == 3 && group.bytes().all(|digit| digit.is_ascii_digit()));
    let point = if text.contains(mark) { "." } else { "" };
    let plain = format!("{}{point}{fraction}", groups.concat());
    plain
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite() && (groups.len() == 1 || is_grouped))
}

/// The numbers that `text` may mean: none, one or two.
pub(crate) fn readings(text: &str) -> Vec<f64> {
    let mut numbers: Vec<_> = MARKS.into_iter().filter_map(|mark| parse(text, mark)).collect();
    numbers.dedup();
    numbers
}

/// A cell's number, and the currency before it and the unit after it.
fn split_unit(text: &str) -> (&str, [&str; 2]) {
    let rest = text.trim_start_matches(['$', '€', '£', '¥', '₩', ' ', '\u{a0}']);
    let number = rest.trim_end_matches(|character: char| !narrow(character).is_ascii_digit());
    (number, [text[..text.len() - rest.len()].trim(), rest[number.len()..].trim()])
}

impl Table<'_> {
    /// A column's number in each row, or `None` where the cell is empty or says "n/a". All may
    /// carry one and the same unit.
    pub fn numbers(&self, column: usize) -> Result<Vec<Option<f64>>, Diagnostic> {
        let is_filled = |cell: &&Cell| !Self::is_missing(cell.text());
        let cells: Vec<_> =
            self.rows.iter().map(|row| row.cells.get(column).filter(is_filled)).collect();
        let filled = || cells.iter().copied().flatten();
        let Some(first) = filled().next() else { return Ok(vec![None; cells.len()]) };
        let unit = split_unit(first.text()).1;
        let read = |cell: &Cell, mark| {
            parse(split_unit(cell.text()).0, if cell.is_number { '.' } else { mark })
        };
        let refuse = |cell: &Cell, problem: &str| {
            NOT_A_NUMBER.at(cell.span, format!("`{}` {problem}", cell.text()))
        };
        for cell in filled() {
            if MARKS.iter().all(|&mark| read(cell, mark).is_none()) {
                return Err(refuse(cell, "is not a number")
                    .hint("write a number, or leave the cell empty if there is none"));
            }
            if MARKS
                .iter()
                .filter_map(|&mark| read(cell, mark))
                .any(|number| number.abs() > LARGEST)
            {
                return Err(refuse(cell, "is too large").hint("write the column in a larger unit"));
            }
            if split_unit(cell.text()).1 != unit {
                return Err(refuse(cell, "has another unit than the first number of its column")
                    .label(first.span, "the first number")
                    .hint("write the whole column in one unit"));
            }
        }
        let misfit = |mark| filled().find(|cell| read(cell, mark).is_none());
        let mark = match MARKS.map(misfit) {
            [Some(comma), Some(point)] => {
                return Err(refuse(comma, "has another decimal mark than the rest of its column")
                    .label(point.span, "this has a decimal point")
                    .hint("use one decimal mark throughout"));
            }
            [Some(_), None] => ',',
            [None, Some(_)] => '.',
            [None, None] => {
                let (usual, other) = if self.has_semicolons { (',', '.') } else { ('.', ',') };
                if let Some(cell) = filled()
                    .find(|cell| !cell.is_number && split_unit(cell.text()).0.contains(other))
                {
                    return Err(refuse(cell, "may have a decimal mark or a thousands separator")
                        .hint(format!(
                            "write the numbers with `{usual}` as the decimal mark, and no grouping"
                        )));
                }
                usual
            }
        };
        Ok(cells.iter().map(|cell| cell.and_then(|cell| read(cell, mark))).collect())
    }

    /// A cell without any currency before its number and unit after it.
    pub fn without_unit(text: &str) -> &str {
        split_unit(text).0
    }

    /// Whether a cell says that there is no value.
    pub fn is_missing(text: &str) -> bool {
        const BLANKS: [&str; 9] = ["", "-", "–", "—", "n/a", "na", "#n/a", "nan", "null"];
        BLANKS.iter().any(|blank| text.eq_ignore_ascii_case(blank))
    }
}
