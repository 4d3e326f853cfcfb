//! A test in the four parts of a software test description: prerequisites, inputs, procedure and
//! expected results (Tarasov, Tan and Adlemo 2019, Table 1).

use super::english::{English, steps_back, with};
use super::repeat;
use crate::model::{Model, RequirementId, Value};
use crate::suite::{Check, CheckOrigin, Movement, Passage, Phase, Step, StepKind, Test};

pub(crate) struct Case<'a> {
    /// Sentences: how the system starts, then the steps that bring it to where the test begins.
    pub prerequisites: Vec<String>,
    pub steps: Vec<Line<'a>>,
}

/// One step, in the three parts that each step has.
pub(crate) struct Line<'a> {
    /// Counted from 1 over the whole test, prerequisites too. In a repeat, as in its first round.
    pub number: usize,
    /// Each is "name = value".
    pub inputs: Vec<String>,
    pub procedure: String,
    pub expected: Vec<String>,
    pub movement: Option<&'a Movement>,
    pub covers: Vec<RequirementId>,
}

/// What becomes of a repeat whose numbers follow no rule.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Listed {
    /// It shows the first of them and the last, which is enough for a review.
    Abridged,
    /// It has a line to each step, for whoever must carry the test out.
    WrittenOut,
}

impl<'a> Case<'a> {
    pub fn of(model: &Model, test: &'a Test, listed: Listed) -> Self {
        let mut start = Vec::new();
        if let Some(movement) = test.steps.iter().find_map(|step| step.movement.as_ref()) {
            start.push(format!("The system is in state {}.", movement.from));
        }
        if !test.start.is_empty() {
            start.push(format!("Check that {}.", statements(model, &test.start).join("; ")));
        }
        let passages = test.passages();
        let lines = |passage| Line::all_of(model, test, passage, listed);
        // A prerequisite of a later step keeps its place in the procedure.
        let is_prerequisite = |passage: &&Passage| {
            test.steps[passage.steps()].iter().all(|step| step.phase == Phase::Prerequisite)
        };
        let (leading, rest) =
            passages.split_at(passages.iter().take_while(is_prerequisite).count());
        let steps = rest.iter().flat_map(lines).collect();
        let calls = leading
            .iter()
            .flat_map(lines)
            .map(|line| format!("{}. {}", line.number, line.sentence()));
        start.extend(calls);
        Self { prerequisites: start, steps }
    }
}

impl<'a> Line<'a> {
    /// A repeat has a line for each step of a round.
    pub fn all_of(model: &Model, test: &'a Test, passage: &Passage, listed: Listed) -> Vec<Self> {
        match passage {
            Passage::Repeat(repeat)
                if listed == Listed::Abridged || !repeat.series.iter().any(|it| it.is_listed()) =>
            {
                let line = |offset| {
                    let (index, worded) =
                        (repeat.first + offset, repeat::worded(model, repeat, offset));
                    let line = Self::with(model, test, index, &worded, &steps_back(0));
                    Self { procedure: repeat::procedure(line.procedure, repeat, offset), ..line }
                };
                (0..repeat.period()).map(line).collect()
            }
            _ => passage.steps().map(|index| Self::of(model, test, index)).collect(),
        }
    }

    pub fn of(model: &Model, test: &'a Test, index: usize) -> Self {
        Self::with(model, test, index, &test.steps[index], &format!("step {}", index + 1))
    }

    /// `step` stands for the one at `index`, and `itself` is what it calls itself.
    fn with(model: &Model, test: &'a Test, index: usize, step: &Step, itself: &str) -> Self {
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
            format!("the {} from {itself} is taken to be {value}", held.name)
        });
        expected.splice(..0, held);
        let start = test.start.iter().filter(|_| index == 0);
        let checked = start.chain(&step.expect).flat_map(|check| &check.covers);
        let mut covers: Vec<_> = step.covers.iter().chain(checked).copied().collect();
        covers.sort_unstable();
        covers.dedup();
        let movement = test.steps[index].movement.as_ref();
        Self { number: index + 1, inputs, procedure, expected, movement, covers }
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
    let statement = |check: &Check| match (English(model).condition(&check.condition), check.origin)
    {
        (words, CheckOrigin::Choice) => {
            format!("{words} (if the system chose otherwise, the test is inconclusive)")
        }
        (words, _) => words,
    };
    checks.iter().map(statement).collect()
}

/// "#TX-1, #TX-2"
pub(super) fn ids(model: &Model, requirements: &[RequirementId]) -> String {
    let ids: Vec<_> =
        requirements.iter().map(|&id| format!("#{}", model[id].header.name)).collect();
    ids.join(", ")
}
