//! Suites laid out for a reader: what each covers, its requirements, and its tests.

use super::case::{Case, Line, Listed, ids};
use super::decision;
use super::english::English;
use super::page::{Block, Grid};
use super::rows::Rows;
use crate::diagnostic::counted;
use crate::model::{Model, RequirementId, Value};
use crate::suite::{Suite, SuiteKind, Test, Uncovered};
use crate::text::is_invisible;

/// A terminal has less room than a page.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Detail {
    Compact,
    Full,
}

pub(super) fn suite(model: &Model, suite: &Suite, detail: Detail) -> Vec<Block> {
    let mut blocks = vec![Block::Heading(1, suite.header.name.clone())];
    blocks.extend(suite.header.doc.clone().map(Block::Paragraph));
    blocks.push(Block::Paragraph(overview(suite)));
    let concerned = concerned(model, suite);
    if !concerned.is_empty() {
        blocks.extend([
            Block::Heading(2, "Requirements".to_owned()),
            requirements(model, &concerned),
        ]);
    }
    if let Some(table) = &suite.decisions {
        blocks.extend(decision::blocks(model, table, suite.tests.len()));
    }
    if suite.kind == SuiteKind::Factors {
        blocks.extend(rows(model, suite, detail));
    } else {
        for (number, test) in (1..).zip(&suite.tests) {
            let is_generated = suite.kind != SuiteKind::Written;
            let name = if is_generated { test.name.replace('_', " ") } else { test.name.clone() };
            blocks.push(Block::Heading(2, format!("Test {number}: {name}")));
            blocks.extend(case(model, test, suite.kind));
        }
    }
    blocks.extend(uncovered("Open goals", &suite.coverage.open, detail));
    blocks.extend(uncovered("Impossible goals", &suite.coverage.impossible, detail));
    blocks
}

/// "1 test with 8 steps, covering 7 of 7 transitions."
pub(crate) fn overview(suite: &Suite) -> String {
    let coverage = &suite.coverage;
    let mut text = match suite.kind {
        SuiteKind::Factors => counted(suite.tests.len(), "row"),
        _ => format!(
            "{} with {}",
            counted(suite.tests.len(), "test"),
            counted(suite.step_count(), "step")
        ),
    };
    if coverage.goals > 0 && suite.kind != SuiteKind::Written {
        let covered = indicatif::HumanCount(coverage.covered as u64);
        text += &format!(", covering {covered} of {}", counted(coverage.goals, coverage.goal_noun));
    }
    if suite.kind == SuiteKind::Factors {
        text += &format!(" ({})", coverage.criterion);
    }
    for (state, goals) in [("impossible", &coverage.impossible), ("open", &coverage.open)] {
        let count: u64 = goals.iter().map(|goal| goal.count as u64).sum();
        if count > 0 {
            text += &format!("; {} {state}", indicatif::HumanCount(count));
        }
    }
    if let Some(score) = suite.score.as_ref().filter(|score| score.total() > 0) {
        text += &format!("; {score}");
    }
    suite.notes.iter().fold(text, |text, note| text + "; " + note) + "."
}

/// The requirements that the tests cover and, in an action's own suite, the rest of that action's.
fn concerned(model: &Model, suite: &Suite) -> Vec<RequirementId> {
    let mut ids: Vec<_> = suite.tests.iter().flat_map(|test| &test.covers).copied().collect();
    if suite.kind == SuiteKind::Requirements {
        let mut actions =
            ids.iter().filter_map(|&id| model[id].action).map(|action| &model[action]);
        if let Some(action) = actions.find(|action| action.header.name == suite.header.name) {
            ids.extend(&action.requirements);
        }
    }
    ids.sort_unstable();
    ids.dedup();
    ids
}

pub(super) fn requirements(model: &Model, ids: &[RequirementId]) -> Block {
    let field = |&id: &RequirementId| {
        let requirement = &model[id];
        let formal = English(model).requirement(requirement);
        let mut lines: Vec<_> =
            requirement.text.iter().filter(|text| !text.trim().is_empty()).cloned().collect();
        lines.extend(formal.map(|sentence| format!("As tested: {sentence}")));
        if lines.is_empty() {
            lines.push("No text.".to_owned());
        }
        (format!("#{}", requirement.header.name), lines)
    };
    Block::Fields(ids.iter().map(field).collect())
}

fn case(model: &Model, test: &Test, kind: SuiteKind) -> Vec<Block> {
    let Case { prerequisites, steps } = Case::of(model, test, Listed::Abridged);
    let or_none =
        |lines: Vec<String>| if lines.is_empty() { vec!["None.".to_owned()] } else { lines };
    let covers = Some(ids(model, &test.covers)).filter(|ids| !ids.is_empty());
    let mut fields = vec![
        ("Id", vec![test.id.clone()]),
        ("Purpose", test.doc.iter().cloned().collect()),
        ("Covers", covers.into_iter().collect()),
    ];
    let each = |part: fn(&Line) -> String| steps.iter().map(part);
    // A machine's tests are long, and read best with a line to a step.
    if kind == SuiteKind::Machine {
        fields.push(("Prerequisites", vec![or_none(prerequisites).join(" ")]));
        let mut grid = Grid::default();
        grid.numbers("Step", steps.iter().map(|line| line.number))
            .text("Procedure", each(|line| line.procedure.clone()))
            .optional("Inputs", each(|line| line.inputs.join(", ")))
            .optional(
                "New state",
                each(|line| line.movement.map(|step| step.to.clone()).unwrap_or_default()),
            )
            .optional("Expected results", each(|line| line.expected.join("; ")))
            .optional("Covers", steps.iter().map(|line| ids(model, &line.covers)));
        let table = (!steps.is_empty()).then_some(Block::Table(grid));
        return [Block::fields(fields)].into_iter().chain(table).collect();
    }
    let numbered = |part| {
        let parts = steps.iter().zip(each(part)).filter(|(_, text)| !text.is_empty());
        or_none(parts.map(|(line, text)| format!("{}. {text}", line.number)).collect())
    };
    fields.extend([
        ("Prerequisites", or_none(prerequisites)),
        ("Inputs", numbered(|line| line.inputs.join(", "))),
        ("Procedure", numbered(|line| line.procedure.clone())),
        ("Expected results", numbered(|line| line.expected.join("; "))),
    ]);
    vec![Block::fields(fields)]
}

/// A value in a table for people: a string has quotes only where it would otherwise be misread.
pub(crate) fn shown(model: &Model, value: &Value) -> String {
    match value {
        Value::String(text)
            if text.is_empty()
                || text.trim() != &**text
                || text.contains(is_invisible)
                || text.starts_with('"') =>
        {
            value.spell(model)
        }
        _ => value.cell(model),
    }
}

/// What all rows have in common is said once, above the table.
fn rows(model: &Model, suite: &Suite, detail: Detail) -> Vec<Block> {
    if suite.tests.is_empty() {
        return Vec::new();
    }
    let rows = Rows::of(model, suite, |value| shown(model, value));
    let (mut grid, mut common) = (Grid::default(), Vec::new());
    grid.numbers("Row", 1..=suite.tests.len());
    if detail == Detail::Full {
        grid.text("Id", suite.tests.iter().map(|test| test.id.clone()));
    }
    grid.columns.extend(rows.factors);
    let has_calls = suite.step_count() > 0;
    let parts = [
        ("Covers", rows.covers, ""),
        ("Prerequisites", rows.prerequisites, "None."),
        ("Inputs", vec![String::new()], "As in each row."),
        ("Procedure", rows.procedure, ""),
        ("Expected results", rows.expected, "None."),
    ];
    for (label, cells, if_empty) in parts.into_iter().filter(|_| has_calls) {
        let text = if cells.iter().all(|cell| *cell == cells[0]) {
            if cells[0].is_empty() { if_empty } else { &cells[0] }.to_owned()
        } else {
            grid.text(label, cells);
            "As in each row.".to_owned()
        };
        common.push((label, Some(text).into_iter().filter(|text| !text.is_empty()).collect()));
    }
    let heading = has_calls.then(|| Block::Heading(2, "Tests".to_owned()));
    heading.into_iter().chain([Block::fields(common), Block::Table(grid)]).collect()
}

fn uncovered(heading: &str, goals: &[Uncovered], detail: Detail) -> Vec<Block> {
    if goals.is_empty() {
        return Vec::new();
    }
    let (listed, rest) =
        goals.split_at(goals.len().min(if detail == Detail::Compact { 10 } else { usize::MAX }));
    let mut grid = Grid::default();
    grid.text("Goal", listed.iter().map(|goal| goal.goal.clone()))
        .text("Reason", listed.iter().map(|goal| goal.reason.clone()));
    let mut blocks = vec![Block::Heading(2, heading.to_owned()), Block::Table(grid)];
    if !rest.is_empty() {
        let more = counted(rest.iter().map(|goal| goal.count).sum(), "more goal");
        blocks.push(Block::Paragraph(format!("The Markdown, xlsx and JSON forms list {more}.")));
    }
    blocks
}
