//! An action's decision table: its causes and effects down the side, and a column to a test.

use std::ops::Range;

use super::case::ids;
use super::english::English;
use super::page::{Block, Grid};
use crate::model::Model;
use crate::suite::DecisionTable;

/// On a page, a table with more tests is cut into parts.
pub(crate) const TESTS_ACROSS: usize = 20;

pub(super) fn blocks(model: &Model, table: &DecisionTable, tests: usize) -> Vec<Block> {
    if table.causes.is_empty() || tests == 0 {
        return Vec::new();
    }
    let legend =
        "A column is a test. T: the cause holds. F: it does not. X: the effect is expected.";
    let mut blocks =
        vec![Block::Heading(2, "Decision table".to_owned()), Block::Paragraph(legend.to_owned())];
    let parts = parts(tests, TESTS_ACROSS);
    blocks.extend(parts.map(|tests| Block::Table(grid(model, table, tests))));
    if let Some(pairs) = pairs(model, table) {
        let legend = "Each pair of tests below shows one cause deciding a requirement on its own.";
        blocks.extend([Block::Paragraph(legend.to_owned()), Block::Table(pairs)]);
    }
    blocks
}

pub(crate) fn parts(tests: usize, across: usize) -> impl Iterator<Item = Range<usize>> {
    (0..tests).step_by(across).map(move |first| first..tests.min(first + across))
}

pub(crate) fn grid(model: &Model, table: &DecisionTable, tests: Range<usize>) -> Grid {
    let causes =
        (1..).zip(&table.causes).map(|(number, row)| (format!("C{number}"), row, ["F", "T"]));
    let effects =
        (1..).zip(&table.effects).map(|(number, row)| (format!("E{number}"), row, [".", "X"]));
    let rows: Vec<_> = causes.chain(effects).collect();
    let conditions = rows.iter().map(|(_, row, _)| {
        English(model).condition(&row.condition)
            + if row.intermediate { " (intermediate)" } else { "" }
    });
    let mut grid = Grid::default();
    grid.text("No.", rows.iter().map(|(name, ..)| name.clone()))
        .text("Cause or effect", conditions);
    for test in tests {
        let cells = rows
            .iter()
            .map(|(_, row, marks)| row.cells[test].map_or("-", |holds| marks[usize::from(holds)]));
        grid.numbers(&(test + 1).to_string(), cells);
    }
    grid
}

pub(crate) fn pairs(model: &Model, table: &DecisionTable) -> Option<Grid> {
    let each = || table.pairs.iter();
    let mut grid = Grid::default();
    grid.text("Requirement", each().map(|pair| ids(model, &[pair.requirement])))
        .text("Cause", each().map(|pair| format!("C{}", pair.cause + 1)))
        .numbers("True in", each().map(|pair| pair.tests[0] + 1))
        .numbers("False in", each().map(|pair| pair.tests[1] + 1))
        .optional("Form", each().map(|pair| if pair.masking { "masking" } else { "" }.to_owned()));
    (!table.pairs.is_empty()).then_some(grid)
}
