//! The report: traceability, coverage and results, as one self-contained HTML page or as JSON.

mod diagram;
mod json;
mod page;
mod timeline;

pub(crate) use json::json;
pub(crate) use page::html;

use crate::diagnostic::{Diagnostic, counted};
use crate::model::{Job, RequirementId};
use crate::options::Word;
use crate::results::{Evidence, Trace};
use crate::suite::Suite;

/// The page for the JSON that `run` or `validate` has just made.
pub(crate) fn of_results(
    job: Job,
    suites: &[Suite],
    suspects: &[RequirementId],
    command: &str,
    json: &str,
) -> Result<String, Diagnostic> {
    Ok(html(
        job,
        &Trace::of(job.model, suites, suspects, &[Evidence::from_json(command, json, None)?]),
    ))
}

/// How often each word occurs, for those that do, in the enum's order.
fn tally<T: Word + PartialEq>(all: impl Iterator<Item = T> + Clone) -> Vec<(&'static str, usize)> {
    let counts =
        T::ALL.iter().map(|&kind| (kind.word(), all.clone().filter(|&one| one == kind).count()));
    counts.filter(|&(_, count)| count > 0).collect()
}

/// The counts of requirements, tests and rules, each under its noun.
fn tallies(trace: &Trace) -> [(&'static str, Vec<(&'static str, usize)>); 4] {
    [
        ("requirement", tally(trace.standings.iter().copied())),
        ("test", tally(trace.tests.iter().map(|test| test.status))),
        ("rule", tally(trace.rules.iter().map(|rule| rule.status))),
        ("unmatched result", tally(trace.strays.iter().map(|stray| stray.status))),
    ]
}

/// A line each: "12 tests: 1 failed, 11 passed".
pub(crate) fn summary(trace: &Trace) -> Vec<String> {
    let lines = tallies(trace).into_iter().filter(|(_, counts)| !counts.is_empty()).map(
        |(noun, counts)| {
            let each: Vec<_> = counts
                .iter()
                .map(|(word, count)| format!("{count} {}", word.replace('-', " ")))
                .collect();
            format!(
                "{}: {}",
                counted(counts.iter().map(|(_, count)| count).sum(), noun),
                each.join(", ")
            )
        },
    );
    lines.collect()
}
