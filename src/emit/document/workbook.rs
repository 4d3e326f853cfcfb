//! Suites as an xlsx workbook: a sheet to a suite, then the requirements, decision tables and coverage.

use std::collections::BTreeSet;

use rust_xlsxwriter::{
    DocProperties, ExcelDateTime, Format, FormatAlign, Workbook, Worksheet, XlsxError,
};

use super::english::English;
use super::page::Grid;
use super::{decision, review, sheet};
use crate::model::Model;
use crate::suite::Suite;

/// A little under the columns of a sheet.
const TESTS_ACROSS: usize = 16_000;
const LONGEST_SHEET_NAME: usize = 31;
/// Spreadsheets keep this many digits of a number. A longer one is written as text.
const EXACT_DIGITS: usize = 15;

pub(super) fn render(model: &Model, suites: &[Suite]) -> Result<Vec<u8>, XlsxError> {
    let mut book = Book::new()?;
    for suite in suites {
        book.add(&suite.header.name, &[sheet::grid(model, suite)])?;
    }
    if !model.requirements.is_empty() {
        book.add("Requirements", &[requirements(model, suites)])?;
    }
    book.add(
        "Decision tables",
        &suites.iter().flat_map(|suite| decisions(model, suite)).collect::<Vec<_>>(),
    )?;
    book.add("Coverage", &[coverage(suites)])?;
    book.workbook.save_to_buffer()
}

/// The decision table, headed by the suite's name, and then the pairs.
fn decisions(model: &Model, suite: &Suite) -> Vec<Grid> {
    let Some(table) = suite.decisions.as_ref().filter(|table| !table.causes.is_empty()) else {
        return Vec::new();
    };
    let parts = decision::parts(suite.tests.len(), TESTS_ACROSS).map(|tests| {
        let mut grid = decision::grid(model, table, tests);
        grid.columns[0].heading = suite.header.name.clone();
        grid
    });
    parts.chain(decision::pairs(model, table)).collect()
}

fn requirements(model: &Model, suites: &[Suite]) -> Grid {
    let mut tests = vec![0_usize; model.requirements.len()];
    let covered = suites.iter().flat_map(|suite| &suite.tests).flat_map(|test| &test.covers);
    covered.for_each(|id| tests[id.0] += 1);
    let each = || model.requirements.iter();
    let tags = each().map(|requirement| {
        let names: Vec<_> =
            requirement.tags.iter().map(|&tag| model[tag].header.name.as_str()).collect();
        names.join(", ")
    });
    let mut grid = Grid::default();
    grid.text("id", each().map(|requirement| requirement.header.name.clone()))
        .text("text", each().map(|requirement| requirement.text.clone().unwrap_or_default()))
        .text(
            "as tested",
            each().map(|requirement| English(model).requirement(requirement).unwrap_or_default()),
        )
        .optional("refines", each().map(|requirement| requirement.refines.join(", ")))
        .optional("tags", tags)
        .numbers("tests", tests);
    grid
}

fn coverage(suites: &[Suite]) -> Grid {
    let mut lines = Vec::new();
    for suite in suites {
        let name = &suite.header.name;
        lines.push([name.clone(), review::overview(suite), String::new(), String::new()]);
        for (state, goals) in
            [("open", &suite.coverage.open), ("impossible", &suite.coverage.impossible)]
        {
            let line = |goal: &crate::suite::Uncovered| {
                [name.clone(), state.to_owned(), goal.goal.clone(), goal.reason.clone()]
            };
            lines.extend(goals.iter().map(line));
        }
    }
    let column = |index: usize| lines.iter().map(move |line| line[index].clone());
    let mut grid = Grid::default();
    grid.text("suite", column(0))
        .text("coverage", column(1))
        .optional("goal", column(2))
        .optional("reason", column(3));
    grid
}

struct Book {
    workbook: Workbook,
    /// The names taken, in lower case, since letter case does not tell sheets apart.
    names: BTreeSet<String>,
}

impl Book {
    fn new() -> Result<Self, XlsxError> {
        let mut workbook = Workbook::new();
        // A fixed date, so that one spec always gives the same bytes.
        let date = ExcelDateTime::from_ymd(2000, 1, 1)?;
        workbook.set_properties(&DocProperties::new().set_creation_datetime(&date));
        // Excel keeps this name for itself.
        Ok(Self { workbook, names: BTreeSet::from(["history".to_owned()]) })
    }

    /// Adds a sheet with `grids` one under another, unless there are none.
    fn add(&mut self, name: &str, grids: &[Grid]) -> Result<(), XlsxError> {
        if grids.is_empty() {
            return Ok(());
        }
        let name = self.free_name(name);
        let sheet = self.workbook.add_worksheet().set_name(name)?;
        let (mut top, mut widths) = (0, Vec::new());
        for grid in grids {
            write(sheet, grid, top)?;
            top += grid.height() + 2;
            widths.resize(widths.len().max(grid.columns.len()), 0);
            for (width, column) in widths.iter_mut().zip(&grid.columns) {
                *width = column.width().max(*width);
            }
        }
        for (column, width) in (0..).zip(widths) {
            sheet.set_column_width(column, width as f64 + 3.0)?;
        }
        if grids.len() == 1 {
            sheet.set_freeze_panes(1, 0)?;
        }
        Ok(())
    }

    fn free_name(&mut self, wanted: &str) -> String {
        let base = sheet_name(wanted, LONGEST_SHEET_NAME);
        let (mut name, mut number) = (base.clone(), 1);
        while !self.names.insert(name.to_lowercase()) {
            number += 1;
            let suffix = format!(" {number}");
            name = sheet_name(&base, LONGEST_SHEET_NAME - suffix.len()) + &suffix;
        }
        name
    }
}

/// The name without what a sheet's name cannot hold.
fn sheet_name(name: &str, longest: usize) -> String {
    let words =
        name.split(|character: char| "[]:*?/\\' ".contains(character) || character.is_control());
    let mut name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    while name.encode_utf16().count() > longest {
        name.pop();
    }
    if name.is_empty() { "Tests".to_owned() } else { name.trim_end().to_owned() }
}

fn write(sheet: &mut Worksheet, grid: &Grid, top: usize) -> Result<(), XlsxError> {
    let plain = Format::new().set_align(FormatAlign::Top);
    // The text format keeps `=…` from turning into a formula even when the cell is edited.
    let text = plain.clone().set_text_wrap().set_num_format("@");
    let heading = text.clone().set_bold().set_background_color("#E7ECF2");
    for (line, cells) in grid.lines().enumerate() {
        let row = u32::try_from(top + line).map_err(|_| XlsxError::RowColumnLimitError)?;
        for (index, (cell, column)) in cells.zip(&grid.columns).enumerate() {
            let index = u16::try_from(index).map_err(|_| XlsxError::RowColumnLimitError)?;
            let is_exact = || cell.bytes().filter(u8::is_ascii_digit).count() <= EXACT_DIGITS;
            match cell.parse::<f64>() {
                _ if cell.is_empty() => continue,
                _ if line == 0 => sheet.write_string_with_format(row, index, cell, &heading)?,
                Ok(number) if column.is_numeric && is_exact() => {
                    sheet.write_number_with_format(row, index, number, &plain)?
                }
                _ => sheet.write_string_with_format(row, index, cell, &text)?,
            };
        }
    }
    Ok(())
}
