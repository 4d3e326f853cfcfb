//! Explorations, and what logs do with a machine beside what its tests do, for the page and the JSON.

use serde_json::{Value, json};

use crate::diagnostic::counted;
use crate::model::{Follow, Model};
use crate::results::{Exercised, ExplorationResult, Trace};
use crate::suite::SuiteKind;

pub(super) fn exploration(result: &ExplorationResult) -> Value {
    let mut value = json!(result.explored);
    value["file"] = result.file.into();
    value
}

/// Each transition also says how many tests take it, where the machine's suite is at hand.
pub(super) fn exercise(trace: &Trace, follow: &Follow, exercised: &Exercised) -> Value {
    let (mut value, tests) = (json!(exercised), tests_taking(trace, follow));
    for index in 0..exercised.transitions.len() {
        value["transitions"][index]["tests"] = json!(tests.as_ref().and_then(|it| it.get(index)));
    }
    value
}

/// A line for each rule whose logs take transitions that no test does.
pub(super) fn untested(model: &Model, trace: &Trace) -> impl Iterator<Item = String> {
    model.rules.iter().zip(&trace.rules).filter_map(|(rule, result)| {
        let (exercised, follow) =
            result.obligations.exercised.as_ref().zip(rule.follow.as_ref())?;
        let all = exercised.transitions.iter().zip(tests_taking(trace, follow)?);
        let count = all.filter(|(logged, tests)| logged.count > 0 && *tests == 0).count();
        let (name, transitions) = (&rule.header.name, counted(count, "transition"));
        (count > 0).then(|| format!("the logs of {name} take {transitions} that no test takes"))
    })
}

fn tests_taking(trace: &Trace, Follow { written, .. }: &Follow) -> Option<Vec<usize>> {
    let mut suites = trace.suites.iter().filter(|suite| suite.kind == SuiteKind::Machine);
    let suite = suites.find(|suite| suite.header.name == written.header.name)?;
    let all = written.transitions.iter().enumerate();
    let owners: Vec<_> =
        all.flat_map(|(index, it)| it.sources.iter().map(move |_| index)).collect();
    let mut counts = vec![0; written.transitions.len()];
    for test in &suite.tests {
        let moves = test.steps.iter().flat_map(|step| &step.movement).flat_map(|it| &it.moves);
        let mut is_taken = vec![false; counts.len()];
        moves.filter_map(|&it| owners.get(it as usize)).for_each(|&it| is_taken[it] = true);
        counts
            .iter_mut()
            .zip(is_taken)
            .for_each(|(count, is_taken)| *count += usize::from(is_taken));
    }
    Some(counts)
}
