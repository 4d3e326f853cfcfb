//! The results of a run as text for people, JSON for programs, and JUnit XML for CI servers.

use serde_json::{Value as Json, json};

use super::junit::{self, Case};
use super::{json, verdicts};
use crate::diagnostic::counted;
use crate::model::Job;
use crate::options::Word;
use crate::results::junit::ID_PROPERTY;
use crate::results::{FORMAT, Provenance};
use crate::run::{Execution, Settings, TestResult};
use crate::suite::{Ending, FINGERPRINT_PROPERTY, Fingerprints, Outcome, WORDING_PROPERTY};
use crate::text::is_invisible;

/// "12 passed, 1 failed"
pub(crate) fn summary(results: &[TestResult]) -> String {
    let count = |outcome: &Outcome| {
        results.iter().filter(|result| result.execution.ending.outcome == *outcome).count()
    };
    let others = Outcome::ALL.iter().filter(|&&outcome| outcome != Outcome::Passed);
    let shown = others.filter(|outcome| **outcome == Outcome::Failed || count(outcome) > 0);
    let shown = std::iter::once(&Outcome::Passed).chain(shown);
    let counts: Vec<_> =
        shown.map(|outcome| format!("{} {}", count(outcome), outcome.word())).collect();
    format!("{}: {}", counted(results.len(), "test"), counts.join(", "))
}

pub(crate) fn text(job: Job, result: &TestResult) -> String {
    let (test, ending) = (result.test, &result.execution.ending);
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
            shrunk
                .steps(job.model)
                .iter()
                .chain([&shrunk.message])
                .map(|line| format!("          {line}")),
        );
    }
    // What a driver says must not drive the terminal.
    lines.iter().map(|line| line.replace(is_invisible, " ") + "\n").collect()
}

pub(crate) fn document(
    job: Job,
    results: &[TestResult],
    settings: &Settings,
    provenance: &Provenance,
) -> Json {
    let fingerprints = Fingerprints::new(job.model);
    let test = |TestResult { suite, test, execution, shrunk }: &TestResult| {
        let Execution { ending, logs, lacks_log: _ } = execution;
        let blamed = Vec::from_iter(test.blamed(job.model, ending));
        let shrunk = shrunk.as_ref().map(|shrunk| json!({"steps": shrunk.steps(job.model), "message": shrunk.message, "is_shortest": shrunk.is_shortest}));
        let logs = logs.iter().map(|log| verdicts::Document(job, log, &fingerprints));
        json!({
            "id": test.id,
            "fingerprint": test.fingerprint,
            "wording": test.wording,
            "suite": suite.header.name,
            "name": test.name,
            "covers": json::ids(job.model, &test.covers),
            "outcome": ending.outcome.word(),
            "message": ending.message,
            "step": ending.blame.step,
            "check": ending.blame.check,
            "mishap": ending.blame.mishap.map(Word::word),
            "failed_rules": ending.blame.rules,
            "blames": json::ids(job.model, &blamed),
            "shrunk": shrunk,
            "logs": logs.collect::<Vec<_>>(),
        })
    };
    json!({
        "format": FORMAT,
        "tspec": provenance.tspec,
        "started": provenance.started,
        "configuration": settings.configuration,
        "shard": settings.shard.map(|(part, parts)| format!("{part}/{parts}")),
        "tests": results.iter().map(test).collect::<Json>(),
    })
}

pub(crate) fn junit(job: Job, results: &[TestResult], provenance: &Provenance) -> String {
    let suites = results.chunk_by(|left, right| std::ptr::eq(left.suite, right.suite));
    let suites = suites.map(|results| {
        let cases = results.iter().map(|result| case(job, result));
        (results[0].suite.header.name.as_str(), cases.collect())
    });
    junit::document("tspec run", &suites.collect::<Vec<_>>(), provenance)
}

/// What JUnit XML has for an outcome that is no pass.
pub(super) fn element(outcome: Outcome) -> Option<&'static str> {
    match outcome {
        Outcome::Passed => None,
        Outcome::Failed => Some("failure"),
        Outcome::Error => Some("error"),
        _ => Some("skipped"),
    }
}

fn case<'a>(job: Job<'a>, result: &TestResult<'a>) -> Case<'a> {
    let (test, Ending { outcome, message, blame }) = (result.test, &result.execution.ending);
    let message = format!("{}: {}", outcome.word(), message.as_deref().unwrap_or_default());
    let mut marks: Vec<_> = blame.locators().iter().map(ToString::to_string).collect();
    if marks.is_empty() && outcome.is_failure() {
        // With no mark at all, a reader would take a step's number from the words.
        marks.push("[tspec unplaced]".to_owned());
    }
    let message = marks.iter().fold(message, |text, mark| format!("{text} {mark}"));
    let identity = [(ID_PROPERTY, test.id.as_str()), (FINGERPRINT_PROPERTY, &test.fingerprint)];
    let wording = test.wording.as_deref().map(|wording| (WORDING_PROPERTY, wording));
    let covers = test.covers.iter().map(|&id| ("requirement", job.model[id].header.name.as_str()));
    Case {
        name: &test.name,
        properties: identity.into_iter().chain(wording).chain(covers).collect(),
        trouble: element(*outcome).map(|element| (element, message)),
        output: text(job, result),
    }
}
