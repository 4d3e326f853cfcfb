//! Rows that must appear: PICT's seed files and ACTS's test sets. Each becomes an `include`.

use super::{CHANGED, Draft};
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::import::Format;
use crate::options::Options;
use crate::syntax::{Argument, FactorsMember, Node, Text};
use crate::text::{Input, table};

const UNREADABLE: Code = Code::failure("E1105");

/// Refuses `--seed-rows` if none of the files, which have these formats, would take the rows.
pub(crate) fn unused_seeds(
    options: &Options,
    mut formats: impl Iterator<Item = Option<Format>>,
) -> Option<Diagnostic> {
    let is_taken = formats.any(|format| matches!(format, Some(Format::Pict | Format::Acts)));
    (options.seed_rows.is_some() && !is_taken).then(|| {
        let problem = UNREADABLE.message("`--seed-rows` needs a PICT or ACTS model");
        problem.hint("in a spec, write each row as `include (factor: value, …)`")
    })
}

/// Adds the rows of the table that `--seed-rows` names.
pub(super) fn read_file(draft: &mut Draft, model: &mut Input) {
    let Some(path) = &model.options.seed_rows else { return };
    let Input { options, sources, diagnostics, .. } = model;
    let outcome =
        Input::read(path, options, sources, diagnostics, |input| read_table(draft, input));
    diagnostics.extend(outcome.flatten().err());
}

fn read_table(draft: &mut Draft, input: &mut Input) -> Result<(), Diagnostic> {
    let path = input.path.display();
    if input.bytes.trim_ascii().is_empty() {
        let problem = CHANGED.message(format!("`{path}` is empty, so no rows are seeded"));
        input.diagnostics.push(problem.hint("add a header of parameters, and rows under it"));
        return Ok(());
    }
    let sheets = table::read(input, table::Numbers::AsStored)?;
    let named = |row: &table::Row| {
        row.filled().filter(|(_, cell)| draft.parameters.find(cell.text()).is_some()).count()
    };
    // A title may happen to be a parameter's name, but the header names more.
    let most = sheets.iter().flat_map(|sheet| sheet.rows.iter().take(20)).map(named).max();
    let is_header = |row: &table::Row| Some(named(row)) == most.filter(|&most| most > 0);
    let table = sheets.iter().find_map(|sheet| sheet.table(is_header)).ok_or_else(|| {
        UNREADABLE
            .at(sheets[0].rows[0].span, format!("no column of `{path}` is named after a parameter"))
            .hint("the first row of a seed file holds the parameters' names")
    })?;
    let cells =
        |row: &table::Row| row.cells.iter().map(|of| Text::new(of.text(), of.span)).collect();
    let header: Vec<_> = cells(table.header);
    let rows = table.rows.iter().map(|row| (cells(row), row.span));
    include(draft, &header, rows, input.diagnostics);
    Ok(())
}

/// A cell that is empty or `*` leaves its parameter free. What the model lacks is skipped with a warning.
pub(super) fn include(
    draft: &mut Draft,
    header: &[Text],
    rows: impl Iterator<Item = (Vec<Text>, Span)>,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let mut columns = Vec::new();
    for name in header {
        let found = draft.parameters.resolve(name);
        columns.push(found.as_ref().ok().copied());
        if let Some(problem) = found.err().filter(|_| !name.text.is_empty()) {
            diagnostics
                .push(Diagnostic { code: CHANGED, ..problem }.here("this column is skipped"));
        }
    }
    let mut reported = rustc_hash::FxHashSet::default();
    for (cells, span) in rows {
        let mut arguments = Vec::new();
        for (at, cell) in cells.iter().enumerate().filter(|(_, cell)| !cell.text.is_empty()) {
            let Some(column) = columns.get(at) else {
                let problem = CHANGED.at(cell.span, "this cell has no heading, and is skipped");
                diagnostics.push(problem.hint("check the row for a stray separator"));
                continue;
            };
            let Some(parameter) = column.map(|index| &draft.parameters.all[index]) else {
                continue;
            };
            let unmarked = cell.text.strip_prefix('~').unwrap_or(&cell.text);
            if let Some(text) =
                parameter.spelling(&cell.text).or_else(|| parameter.spelling(unmarked))
            {
                let (name, value) =
                    (parameter.name_at(cell.span), parameter.value(text, cell.span));
                arguments.push(Argument { name, value });
            } else if cell.text != "*" && reported.insert((at, cell.text.clone())) {
                diagnostics.push(parameter.lacks(cell, "cells with this value are skipped"));
            }
        }
        if !arguments.is_empty() {
            draft.members.push(Node::new(FactorsMember::Include(arguments), span));
        }
    }
}
