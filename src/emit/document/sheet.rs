//! A suite as one table for a spreadsheet, with an empty column for the results.

use super::case::{Case, Line, Listed, ids};
use super::page::Grid;
use super::rows::Rows;
use crate::model::Model;
use crate::stats::headings::{self, COVERS, EXPECTED, ID, PREREQUISITES, PROCEDURE, RESULT};
use crate::suite::{Suite, SuiteKind};
use crate::text::table::guard;

pub(super) fn grid(model: &Model, suite: &Suite) -> Grid {
    if suite.kind == SuiteKind::Factors { rows(model, suite) } else { steps(model, suite) }
}

/// A row to a test.
fn rows(model: &Model, suite: &Suite) -> Grid {
    let rows = Rows::of(model, suite, |value| value.cell(model));
    let own = |heading| {
        headings::beside(heading, rows.factors.iter().map(|factor| factor.heading.as_str()))
    };
    let mut grid = Grid::default();
    grid.text(&own(ID), suite.tests.iter().map(|test| test.id.clone()));
    grid.columns.extend(rows.factors.iter().cloned());
    grid.optional(&own(PREREQUISITES), rows.prerequisites.clone())
        .optional(&own(PROCEDURE), rows.procedure.clone())
        .optional(&own(EXPECTED), rows.expected.clone())
        .optional(&own(COVERS), rows.covers.clone())
        .text(&own(RESULT), suite.tests.iter().map(|_| String::new()));
    grid
}

/// A row to a step of the procedure. A test's prerequisites stand in its first row.
fn steps(model: &Model, suite: &Suite) -> Grid {
    let cases: Vec<_> =
        suite.tests.iter().map(|test| (test, Case::of(model, test, Listed::WrittenOut))).collect();
    let places = cases.iter().flat_map(|(test, case)| {
        (0..case.steps.len().max(1)).map(move |index| (*test, case, index))
    });
    let each = |cell: fn(&Line) -> String| {
        places
            .clone()
            .map(move |(_, case, index)| case.steps.get(index).map(cell).unwrap_or_default())
    };
    let prerequisites = places.clone().map(|(_, case, index)| match index {
        0 => case.prerequisites.join(" "),
        _ => String::new(),
    });
    // What a test covers through no step of its procedure is named in its first row.
    let covers = places.clone().map(|(test, case, index)| {
        let mut covers = case.steps.get(index).map(|line| line.covers.clone()).unwrap_or_default();
        let is_elsewhere = |id| case.steps.iter().any(|line| line.covers.contains(id));
        covers.extend(test.covers.iter().filter(|id| index == 0 && !is_elsewhere(*id)));
        ids(model, &covers)
    });
    let mut grid = Grid::default();
    grid.text(ID, places.clone().map(|(test, ..)| test.id.clone()))
        .numbers(
            "test",
            (1..).zip(&cases).flat_map(|(number, (_, case))| {
                std::iter::repeat_n(number, case.steps.len().max(1))
            }),
        )
        .text("name", places.clone().map(|(test, ..)| test.name.clone()))
        .numbers("step", each(|line| line.number.to_string()))
        .text(PREREQUISITES, prerequisites)
        .text("inputs", each(|line| line.inputs.join(", ")))
        .text(PROCEDURE, each(|line| line.procedure.clone()))
        .text(EXPECTED, each(|line| line.expected.join("; ")))
        .optional(
            "from",
            each(|line| line.movement.map(|step| step.from.clone()).unwrap_or_default()),
        )
        .optional("to", each(|line| line.movement.map(|step| step.to.clone()).unwrap_or_default()))
        .text(COVERS, covers)
        .text(RESULT, each(|_| String::new()));
    grid
}

pub(crate) fn csv(grid: &Grid) -> String {
    const IN_MEMORY: &str = "rows of one length, written to memory";
    let mut writer = csv::Writer::from_writer(Vec::new());
    for cells in grid.lines() {
        writer.write_record(cells.map(|cell| guard(cell).into_owned())).expect(IN_MEMORY);
    }
    String::from_utf8_lossy(&writer.into_inner().expect(IN_MEMORY)).into_owned()
}
