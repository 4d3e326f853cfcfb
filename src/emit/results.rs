//! The results of a run as text for people, JSON for programs, and JUnit XML for CI servers.

use serde_json::{Value as Json, json};

use super::junit::{self, Case};
use super::{json, verdicts};
use crate::diagnostic::counted;
use crate::model::{Job, Model};
use crate::options::Word;
use crate::results::junit::ID_PROPERTY;
use crate::run::{Outcome, Settings, Shrunk, TestResult};
use crate::suite::{FINGERPRINT_PROPERTY, Fingerprints, StepKind};
use crate::text::is_invisible;

/// "12 passed, 1 failed"
pub(crate) fn summary(results: &[TestResult]) -> String {
    let count = |outcome: &Outcome| {
        results.iter().filter(|result| result.ending.outcome == *outcome).count()
    };
    let outcomes =
        [Outcome::Passed, Outcome::Failed, Outcome::Error, Outcome::Manual, Outcome::Skipped];
    let shown = outcomes.iter().filter(|outcome| {
        count(outcome) > 0 || matches!(outcome, Outcome::Passed | Outcome::Failed)
    });
    let counts: Vec<_> =
        shown.map(|outcome| format!("{} {}", count(outcome), outcome.word())).collect();
    format!("{}: {}", counted(results.len(), "test"), counts.join(", "))
}

pub(crate) fn text(job: Job, result: &TestResult) -> String {
    let TestResult { test, ending, .. } = result;
    let mut lines = vec![format!("{:<7} {} ({})", ending.outcome.word(), test.id, test.name)];
    lines.extend(
        ending
            .message
            .iter()
            .flat_map(|message| message.lines())
            .map(|line| format!("        {line}")),
    );
    if let Some(shrunk) = &result.shrunk {
        let length = if shrunk.is_shortest { "a shortest" } else { "a shorter" };
        lines.push(format!("        {length} failing run:"));
        lines.extend(
            steps(job.model, shrunk)
                .iter()
                .chain([&shrunk.message])
                .map(|line| format!("          {line}")),
        );
    }
    // What a driver says must not drive the terminal.
    lines.iter().map(|line| line.replace(is_invisible, " ") + "\n").collect()
}

fn steps(model: &Model, shrunk: &Shrunk) -> Vec<String> {
    let line = |(index, step): (usize, &crate::suite::Step)| match &step.kind {
        StepKind::Call { action, arguments } => {
            format!("step {}: {}", index + 1, model[*action].spell_call(arguments, model))
        }
        _ => step.title(index, model),
    };
    shrunk.test.steps.iter().enumerate().map(line).collect()
}

pub(crate) fn document(job: Job, results: &[TestResult], settings: &Settings) -> Json {
    let fingerprints = Fingerprints::new(job.model);
    let test = |TestResult { suite, test, ending, shrunk }: &TestResult| {
        let shrunk = shrunk.as_ref().map(|shrunk| json!({"steps": steps(job.model, shrunk), "message": shrunk.message, "is_shortest": shrunk.is_shortest}));
        let logs = ending.logs.iter().map(|log| verdicts::Document(job, log, &fingerprints));
        json!({
            "id": test.id,
            "fingerprint": test.fingerprint,
            "suite": suite.header.name,
            "name": test.name,
            "covers": json::ids(job.model, &test.covers),
            "outcome": ending.outcome.word(),
            "message": ending.message,
            "step": ending.step,
            "shrunk": shrunk,
            "logs": logs.collect::<Vec<_>>(),
        })
    };
    json!({
        "format": json::FORMAT,
        "configuration": settings.configuration,
        "shard": settings.shard.map(|(part, parts)| format!("{part}/{parts}")),
        "tests": results.iter().map(test).collect::<Json>(),
    })
}

pub(crate) fn junit(job: Job, results: &[TestResult]) -> String {
    let results: Vec<_> = results.iter().map(|it| (it, &it.test.fingerprint)).collect();
    let suites =
        results.chunk_by(|left, right| std::ptr::eq(left.0.suite, right.0.suite)).map(|results| {
            let cases = results.iter().map(|(result, fingerprint)| {
                let element = match result.ending.outcome {
                    Outcome::Passed => None,
                    Outcome::Skipped | Outcome::Manual => Some("skipped"),
                    Outcome::Error => Some("error"),
                    Outcome::Failed => Some("failure"),
                };
                let message = format!(
                    "{}: {}",
                    result.ending.outcome.word(),
                    result.ending.message.as_deref().unwrap_or_default()
                );
                let covers = result
                    .test
                    .covers
                    .iter()
                    .map(|&id| ("requirement", job.model[id].header.name.as_str()));
                Case {
                    name: &result.test.name,
                    properties: [
                        (ID_PROPERTY, result.test.id.as_str()),
                        (FINGERPRINT_PROPERTY, fingerprint),
                    ]
                    .into_iter()
                    .chain(covers)
                    .collect(),
                    trouble: element.map(|element| (element, message)),
                    output: text(job, result),
                }
            });
            (results[0].0.suite.header.name.as_str(), cases.collect())
        });
    junit::document("tspec run", &suites.collect::<Vec<_>>())
}
