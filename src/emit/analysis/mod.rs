//! An analysis of results as text, JSON, a plot, and a table of the rows to run next.

mod json;
mod plot;
mod report;

pub(crate) use json::json;
pub(crate) use plot::plot;

use super::document::page::{self, Grid};
use super::document::sheet;
use crate::model::{Factors, Model, Value};
use crate::space::factors::Level;
use crate::stats::{Analysis, headings};

pub(crate) fn text(model: &Model, analyses: &[Analysis]) -> String {
    page::plain(
        &analyses.iter().flat_map(|analysis| report::blocks(model, analysis)).collect::<Vec<_>>(),
    )
}

/// The rows that tell suspects apart, then those that complete the coverage, in the columns of `gen`'s table.
pub(crate) fn csv(model: &Model, analysis: &Analysis) -> String {
    let further = analysis.failures().flat_map(|failures| &failures.further).map(|(row, _)| row);
    let rows: indexmap::IndexSet<_> =
        further.chain(&analysis.completion.rows).map(Vec::as_slice).collect();
    let rows: Vec<_> = rows.into_iter().collect();
    let mut grid = levels_grid(analysis.block, &rows, |value| value.cell(model));
    let names = analysis.block.factors.iter().map(|factor| factor.header.name.as_str());
    grid.text(&headings::beside(headings::RESULT, names), rows.iter().map(|_| String::new()));
    sheet::csv(&grid)
}

fn value(block: &Factors, factor: usize, level: Level) -> &Value {
    &block.factors[factor].levels[level as usize].spellings[0]
}

/// A column to each factor that has levels.
fn levels_grid(block: &Factors, rows: &[&[Level]], cell: impl Fn(&Value) -> String) -> Grid {
    let mut grid = Grid::default();
    for (index, factor) in
        block.factors.iter().enumerate().filter(|(_, factor)| !factor.levels.is_empty())
    {
        let cells = rows.iter().map(|row| cell(value(block, index, row[index])));
        if factor.declared.scalar.is_number() {
            grid.numbers(&factor.header.name, cells);
        } else {
            grid.text(&factor.header.name, cells);
        }
    }
    grid
}

/// The number to this many significant digits.
fn rounded(number: f64, digits: usize) -> f64 {
    format!("{number:.*e}", digits - 1).parse::<f64>().unwrap_or(number) + 0.0
}

/// The digits after the point that show `size` to four significant ones.
fn decimals_for(size: f64) -> usize {
    if size > 0.0 { (3.0 - libm::log10(size).floor()).clamp(0.0, 15.0) as usize } else { 0 }
}

/// The number with this many digits after the point, and never as "-0".
fn fixed(number: f64, decimals: usize) -> String {
    let text = format!("{number:.decimals$}");
    if text.bytes().all(|byte| b"-0.".contains(&byte)) { text.replace('-', "") } else { text }
}
