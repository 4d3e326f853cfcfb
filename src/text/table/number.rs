//! A table's column as numbers.
//!
//! `1,234` alone may mean two things, so a column is read as a whole, under one convention.

use super::{Cell, Table};
use crate::diagnostic::{Code, Diagnostic};
use crate::text::number::{Amount, MARKS, with_mark};
use crate::text::words;

const NOT_A_NUMBER: Code = Code::failure("E0904");

/// The squares of larger numbers could not be summed.
pub(crate) const LARGEST: f64 = 1e100;

impl Table<'_> {
    /// A column's number in each row, or `None` where the cell is empty or says "n/a". All may
    /// carry one and the same unit.
    pub fn numbers(&self, column: usize) -> Result<Vec<Option<f64>>, Diagnostic> {
        let is_filled = |cell: &&Cell| !Self::is_missing(cell.text());
        let cells: Vec<_> =
            self.rows.iter().map(|row| row.cells.get(column).filter(is_filled)).collect();
        let filled = || cells.iter().copied().flatten();
        let Some(first) = filled().next() else { return Ok(vec![None; cells.len()]) };
        let Amount { currency, unit, .. } = Amount::of(first.text());
        let read = |cell: &Cell, mark| {
            with_mark(Amount::of(cell.text()).number, if cell.is_number { '.' } else { mark })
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
            let own = Amount::of(cell.text());
            if (own.currency, own.unit) != (currency, unit) {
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
                    .find(|cell| !cell.is_number && Amount::of(cell.text()).number.contains(other))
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
        Amount::of(text).number
    }

    /// Whether a cell says that there is no value. Data frames save a missing number as `NaN`.
    pub fn is_missing(text: &str) -> bool {
        words::is_missing(text) || text.eq_ignore_ascii_case("nan")
    }
}
