//! A test in the four parts of a software test description: prerequisites, inputs, procedure and
//! expected results (Tarasov, Tan and Adlemo 2019, Table 1).

use super::english::{English, with};
use crate::model::{Model, RequirementId, Value};
use crate::suite::{Check, Movement, Phase, Step, StepKind, Test};

pub(crate) struct Case<'a> {
    /// Sentences: how the system starts, then the steps that bring it to where the test begins.
    pub prerequisites: Vec<String>,
    pub steps: Vec<Line<'a>>,
}

/// One step, in the three parts that each step has.
pub(crate) struct Line<'a> {
    /// Counted from 1 over the whole test, prerequisites too.
    pub number: usize,
    /// Each is "name = value".
    pub inputs: Vec<String>,
    pub procedure: String,
    pub expected: Vec<String>,
    pub movement: Option<&'a Movement>,
    pub covers: Vec<RequirementId>,
}

impl<'a> Case<'a> {
    pub fn of(model: &Model, test: &'a Test) -> Self {
        let mut start = Vec::new();
        if let Some(movement) = test.steps.iter().find_map(|step| step.movement.as_ref()) {
            start.push(format!("The system is in state {}.", movement.from));
        }
        if !test.start.is_empty() {
            start.push(format!("Check that {}.", statements(model, &test.start).join("; ")));
        }
        let mut steps: Vec<_> = (1..)
            .zip(&test.steps)
            .map(|(number, step)| Line::of(model, test, number, step))
            .collect();
        // A prerequisite of a later step keeps its place in the procedure.
        let leading =
            test.steps.iter().take_while(|step| step.phase == Phase::Prerequisite).count();
        let calls =
            steps.drain(..leading).map(|line| format!("{}. {}", line.number, line.sentence()));
        start.extend(calls);
        Self { prerequisites: start, steps }
    }
}

impl<'a> Line<'a> {
    pub fn of(model: &Model, test: &Test, number: usize, step: &'a Step) -> Self {
        let english = English(model);
        let (mut inputs, mut expected) = (Vec::new(), statements(model, &step.expect));
        let procedure = match &step.kind {
            StepKind::Call { action, arguments } => {
                let named = model[*action].inputs.iter().zip(arguments);
                inputs.extend(named.map(|(input, argument)| {
                    format!("{} = {}", input.header.name, english.value(argument))
                }));
                format!("Call {}", model[*action].header.name)
            }
            StepKind::Edge => match &step.movement {
                Some(movement) => format!("Go to {}", movement.to),
                None => "Go on".to_owned(),
            },
            StepKind::Wait(time) => format!("Wait {}", Value::Duration(*time).spell(model)),
            StepKind::Confirm(question) => {
                expected.insert(0, "the operator answers yes".to_owned());
                format!("Ask the operator \"{question}\"")
            }
            StepKind::Check(rules) => {
                expected.insert(0, "each rule passes".to_owned());
                format!("Check the log against {}", english.rules(rules))
            }
        };
        let procedure = match &step.label {
            Some(label) => format!("{label}: {procedure}"),
            None => procedure,
        };
        // A held value needs the outputs, so it stands with the results.
        let held = step.held.iter().map(|held| {
            let value = english.value(&held.value);
            format!("the {} from step {number} is taken to be {value}", held.name)
        });
        expected.splice(..0, held);
        let start = test.start.iter().filter(|_| number == 1);
        let checked = start.chain(&step.expect).flat_map(|check| &check.covers);
        let mut covers: Vec<_> = step.covers.iter().chain(checked).copied().collect();
        covers.sort_unstable();
        covers.dedup();
        Self { number, inputs, procedure, expected, movement: step.movement.as_ref(), covers }
    }

    /// All three parts in one sentence.
    pub fn sentence(&self) -> String {
        let done = with(self.procedure.clone(), &self.inputs);
        match self.expected.as_slice() {
            [] => format!("{done}."),
            expected => format!("{done}, and check that {}.", expected.join("; ")),
        }
    }
}

fn statements(model: &Model, checks: &[Check]) -> Vec<String> {
    checks.iter().map(|check| English(model).condition(&check.condition)).collect()
}

/// "#TX-1, #TX-2"
pub(super) fn ids(model: &Model, requirements: &[RequirementId]) -> String {
    let ids: Vec<_> =
        requirements.iter().map(|&id| format!("#{}", model[id].header.name)).collect();
    ids.join(", ")
}
