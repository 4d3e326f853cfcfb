//! Whether the point of `1.081` is a decimal one, in a table whose separator is no comma.
//!
//! Spreadsheets save such tables where a point groups thousands, and loggers write them with decimal
//! points. The number is read as a decimal, and the file's other numbers tell whether that was right.

use std::collections::{BTreeMap, BTreeSet};

use super::cells::{TIME_ONLY, excerpt};
use super::digits::digits;
use super::table::Table;
use crate::diagnostic::{Code, Diagnostic, Undecided};
use crate::text::number::{Mark, mark_of};

const GROUPED: Code = Code::error("E0729");
const DOUBTFUL: Code = Code::undecided("W0729", Undecided::Guessed);

/// What the numbers of a chunk, or of a file, show of its decimal mark.
#[derive(Debug, Default)]
pub(super) struct Marks {
    /// For a column, the line and the text of its first number with a point that may group.
    doubts: BTreeMap<usize, (u64, String)>,
    /// The columns that have a number with no mark.
    wholes: BTreeSet<usize>,
    /// Whether some point can only be a decimal one.
    has_point: bool,
    has_comma: bool,
    has_semicolons: bool,
}

impl Marks {
    /// Looks at a column that is read as numbers.
    pub fn note(&mut self, table: &Table, column: usize) {
        let rows = table.cells.cells.chunks_exact(table.cells.width).zip(&table.cells.lines);
        let mut has_whole = false;
        self.has_semicolons = table.has_semicolons();
        for (cells, &line) in rows {
            if self.has_point {
                return;
            }
            if digits(table.text.as_bytes(), cells[column]).is_some() {
                has_whole = true;
                continue;
            }
            let text = table.text(cells[column]).unwrap_or_default();
            let (text, has_point) = (text.trim(), text.contains('.'));
            if self.has_comma && !has_point {
                continue;
            }
            match mark_of(text) {
                None => {}
                Some(Mark::Neither) => has_whole = true,
                Some(Mark::Point) => self.has_point = true,
                Some(Mark::Either) if has_point => {
                    let doubt = || (u64::from(line & !TIME_ONLY), excerpt(text));
                    self.doubts.entry(column).or_insert_with(doubt);
                }
                Some(Mark::Comma | Mark::Either) => self.has_comma = true,
            }
        }
        self.wholes.extend(has_whole.then_some(column));
    }

    /// Where there is a doubt, the columns that the spec does not read may settle it.
    pub fn note_all(&mut self, table: &Table) {
        let is_decimal = |cell: &str| cell.contains('.') && mark_of(cell) == Some(Mark::Point);
        let mut cells = table.text.split([';', '\n', '"']);
        self.has_point |= self.has_semicolons && !self.doubts.is_empty() && cells.any(is_decimal);
    }

    /// Counts in the chunk that starts on `first_line`.
    pub fn add(&mut self, chunk: Self, first_line: u64) {
        for (column, (line, text)) in chunk.doubts {
            self.doubts.entry(column).or_insert((first_line + line, text));
        }
        self.wholes.extend(chunk.wholes);
        self.has_point |= chunk.has_point;
        self.has_comma |= chunk.has_comma;
        self.has_semicolons |= chunk.has_semicolons;
    }

    /// The error is for a point that the other numbers show to be no decimal one.
    pub fn review(&self, file: &str) -> Result<Option<Diagnostic>, Diagnostic> {
        let is_in_doubt = !self.has_point && (self.has_semicolons || self.has_comma);
        let doubts = || self.doubts.iter().filter(|_| is_in_doubt);
        let grouped = doubts().filter(|(column, _)| self.has_comma || self.wholes.contains(column));
        if let Some((line, text)) = grouped.map(|(_, doubt)| doubt).min() {
            return Err(GROUPED
                .message(format!("{file}:{line}: the point in {text} seems to group thousands"))
                .note(match self.has_comma {
                    true => "other numbers of the file have a decimal comma",
                    false => {
                        "the file has semicolons, and other numbers of the column have no point"
                    }
                })
                .hint("save the file without grouping, or with commas between its cells"));
        }
        Ok(doubts().map(|(_, doubt)| doubt).min().map(|(line, text)| {
            DOUBTFUL
                .message(format!("{file}:{line}: the point in {text} was read as a decimal one"))
                .note("in a file with semicolons it may group thousands, and no other number tells")
                .hint("if it does, save the file without grouping")
        }))
    }
}
