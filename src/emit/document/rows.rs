//! A `factors` suite as columns: its factors are its inputs, and the other parts have a cell to a row.

use super::case::{Case, Line, Listed, ids};
use super::english::with;
use super::page::Column;
use crate::model::{Model, Value};
use crate::suite::{Suite, Test};

#[derive(Default)]
pub(super) struct Rows {
    pub factors: Vec<Column>,
    pub prerequisites: Vec<String>,
    pub procedure: Vec<String>,
    pub expected: Vec<String>,
    pub covers: Vec<String>,
}

impl Rows {
    pub fn of(model: &Model, suite: &Suite, cell: impl Fn(&Value) -> String) -> Self {
        let mut rows = Self::default();
        let first = suite.tests.first().map_or(&[][..], |test| &test.row);
        for (index, (name, value)) in first.iter().enumerate() {
            let cells = suite.tests.iter().map(|test| cell(&test.row[index].1)).collect();
            let is_numeric = value.scalar().is_number();
            rows.factors.push(Column { heading: name.clone(), cells, is_numeric });
        }
        for test in &suite.tests {
            let case = Case::of(model, test, Listed::WrittenOut);
            let numbered = |part: &dyn Fn(usize, &Line) -> String| {
                let parts =
                    case.steps.iter().enumerate().map(|(index, line)| (line, part(index, line)));
                let parts = parts.filter(|(_, text)| !text.is_empty()).map(|(line, text)| {
                    if case.steps.len() == 1 { text } else { format!("{}. {text}.", line.number) }
                });
                parts.collect::<Vec<_>>().join(" ")
            };
            rows.procedure.push(numbered(&|index, line| match index {
                0 => with(line.procedure.clone(), &beyond_row(model, test, line)),
                _ => with(line.procedure.clone(), &line.inputs),
            }));
            rows.expected.push(numbered(&|_, line| line.expected.join("; ")));
            rows.prerequisites.push(case.prerequisites.join(" "));
            rows.covers.push(ids(model, &test.covers));
        }
        rows
    }
}

/// The inputs that no column gives, such as an earlier call's output. A row is in the inputs' order.
fn beyond_row(model: &Model, test: &Test, line: &Line) -> Vec<String> {
    let action = test.steps[line.number - 1].action();
    let inputs = action.iter().flat_map(|&action| &model[action].inputs).zip(&line.inputs);
    let mut factors = test.row.iter().map(|(name, _)| name).peekable();
    let beyond = inputs.filter(|(input, _)| {
        // A record has a column for each of its leaves.
        let is_record = input.declared.structure().is_some();
        let is_own = |factor: &&String| {
            let rest = factor.strip_prefix(&input.header.name);
            rest.is_some_and(|rest| rest.is_empty() || is_record && rest.starts_with('.'))
        };
        std::iter::from_fn(|| factors.next_if(is_own)).count() == 0
    });
    beyond.map(|(_, text)| text.clone()).collect()
}
