//! The fields that a `requirements` suite adds to its JSON: the evidence that a reviewer asks for.

use serde_json::{Map, Value, json};

use super::goal::Kind;
use super::plan::Plan;
use crate::suite::{DecisionRow, Suite};
use crate::verify::requirements::Subject;

/// The suite's tests must have their ids.
pub(super) fn details(subject: &Subject, plan: &Plan, suite: &Suite) -> Map<String, Value> {
    let model = subject.job.model;
    let (mut pairs, mut values) = (Vec::new(), Vec::new());
    for (purpose, tests) in &plan.covered {
        let requirement =
            purpose.decision.map(|decision| &subject.requirement(decision).header.name);
        let ids = tests.map(|test| &suite.tests[test].id);
        match purpose.kind {
            Kind::Pair { cause, masking } => pairs.push(json!({
                "requirement": requirement,
                "condition": subject.graph.causes[cause].condition.spell(model),
                "form": if masking { "masking" } else { "unique-cause" },
                "tests": ids,
            })),
            _ => values
                .push(json!({"requirement": requirement, "goal": purpose.text, "test": ids[0]})),
        }
    }
    let rows = |rows: &[DecisionRow]| -> Vec<_> {
        let row = |row: &DecisionRow| {
            let requirements: Vec<_> =
                row.requirements.iter().map(|&id| &model[id].header.name).collect();
            let cell =
                |cell: &Option<bool>| cell.map_or('-', |holds| if holds { 'T' } else { 'F' });
            json!({
                "condition": row.condition.spell(model),
                "requirements": requirements,
                "intermediate": row.intermediate,
                "cells": row.cells.iter().map(cell).collect::<String>(),
            })
        };
        rows.iter().map(row).collect()
    };
    let table = (suite.decisions.as_ref())
        .map(|table| json!({"causes": rows(&table.causes), "effects": rows(&table.effects)}));
    let fields =
        [("mcdc", pairs.into()), ("values", values.into()), ("decision_table", table.into())];
    fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}
