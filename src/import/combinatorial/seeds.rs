//! Rows that must appear: PICT's seed files and ACTS's test sets. Each becomes an `include`.

use super::{CHANGED, Draft};
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::{Argument, FactorsMember, Node, Text};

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
