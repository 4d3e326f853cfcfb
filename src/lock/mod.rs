//! `tspec.lock`: the tests in a folder, so that a small edit to a spec is a small change to them.
//!
//! It also holds which files tspec wrote there, and fingerprints of what each requirement says.

mod changes;
mod format_1;
mod keep;
mod layout;
mod suspects;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};
use sha2::{Digest, Sha256};

pub(crate) use keep::generate;

use crate::diagnostic::{Code, Diagnostic, SourceId, Sources, Span};
use crate::model::{Model, json};
use crate::suite::{self, Phase, StepKind, Suite};

pub(crate) const FILE_NAME: &str = "tspec.lock";
const FORMAT: u32 = 2;

const BAD_LOCK: Code = Code::failure("E0308");

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lock {
    format: u32,
    /// For each `--emit` format, the files written and the fingerprints of their contents.
    pub files: BTreeMap<String, BTreeMap<String, String>>,
    requirements: BTreeMap<String, Wording>,
    suites: BTreeMap<String, Vec<Test>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Wording {
    /// The fingerprint of the text as last accepted.
    accepted: String,
    /// That of its other fields and its links. Format 1 lacks it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fields: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    suspect: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Test {
    id: String,
    name: String,
    /// Of a row with invalid levels, the part of its name that does not tell of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    stem: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    covers: Vec<String>,
    /// The fingerprint of what it expects and covers.
    checks: String,
    /// The same as format 1 had it, in the lock that follows one of that format.
    #[serde(skip)]
    earlier_checks: Option<String>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    row: Map<String, Json>,
    /// Its own steps. A row's follow from the row, and a written test's from the spec.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    steps: Vec<Step>,
}

/// With neither `call` nor `wait`, a plain edge.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Step {
    #[serde(skip_serializing_if = "Option::is_none")]
    call: Option<String>,
    /// Those that are constants.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    inputs: Map<String, Json>,
    /// Nanoseconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    wait: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    to: Option<String>,
}

/// Twelve hex digits. Carriage returns do not count, since version control may add them.
pub(crate) fn fingerprint(contents: impl AsRef<[u8]>) -> String {
    let mut hasher = Sha256::new();
    contents.as_ref().split(|&byte| byte == b'\r').for_each(|part| hasher.update(part));
    suite::short_hash(&hasher.finalize())
}

impl Lock {
    pub fn parse(source: SourceId, sources: &Sources) -> Result<Self, Diagnostic> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let text = &sources.get(source).text;
        let damaged = |error: serde_json::Error| {
            let start: usize =
                text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
            let end = start + text[start..].lines().next().map_or(0, str::len);
            let problem = BAD_LOCK
                .at(Span::new(source, start..end), "the lock file cannot be read")
                .here(error.to_string());
            problem.hint("after a merge conflict, take either side's file and run `tspec gen` again; or delete it to start afresh")
        };
        let Version { format } = serde_json::from_str(text).map_err(damaged)?;
        if !(1..=FORMAT).contains(&format) {
            let problem = BAD_LOCK.at(
                Span::new(source, 0..0),
                format!("the lock file has format {format}, and this tspec reads 1 to {FORMAT}"),
            );
            return Err(problem.hint("use the tspec that wrote it, or a later one"));
        }
        let mut lock = serde_json::from_str(text).map_err(damaged)?;
        if format == 1 {
            format_1::add_stems(&mut lock);
        }
        Ok(lock)
    }

    pub fn suite_names(&self) -> impl Iterator<Item = &str> {
        self.suites.keys().map(String::as_str)
    }

    /// The lock that follows this one, with the same files.
    pub fn updated<'a>(&self, model: &Model, suites: &'a [Suite]) -> Self {
        let test = |suite, test| Test {
            earlier_checks: (self.format == 1).then(|| format_1::checks(model, test)),
            ..stored(model, suite, test)
        };
        let tests = |suite: &'a Suite| suite.tests.iter().map(|each| test(suite, each)).collect();
        Self {
            format: FORMAT,
            files: self.files.clone(),
            requirements: self.wordings(model),
            suites: suites.iter().map(|suite| (suite.header.name.clone(), tests(suite))).collect(),
        }
    }
}

fn stored(model: &Model, suite: &Suite, test: &suite::Test) -> Test {
    let is_replayed =
        matches!(suite.kind, suite::SuiteKind::Machine | suite::SuiteKind::Requirements);
    let is_own = |step: &&suite::Step| {
        // A strategy's `try` is a test's own call, and also names the strategy.
        let is_tried = || {
            test.steps
                .iter()
                .find(|step| step.phase == Phase::Procedure)
                .is_some_and(|first| std::ptr::eq(first, *step))
        };
        is_replayed && step.phase == Phase::Procedure && (step.strategy.is_none() || is_tried())
    };
    let step = |step: &suite::Step| {
        let to = step.movement.as_ref().map(|movement| movement.to.clone());
        match &step.kind {
            StepKind::Call { action, arguments } => {
                let inputs = model[*action].inputs.iter().zip(arguments);
                let inputs = inputs.filter_map(|(input, given)| {
                    Some((input.header.name.clone(), json::value(model, given.value()?)))
                });
                Step {
                    call: Some(model[*action].header.name.clone()),
                    inputs: inputs.collect(),
                    wait: None,
                    to,
                }
            }
            StepKind::Wait(nanoseconds) => Step { wait: Some(*nanoseconds), to, ..Step::default() },
            _ => Step { to, ..Step::default() },
        }
    };
    Test {
        id: test.id.clone(),
        name: test.name.clone(),
        covers: test.covers.iter().map(|&id| model[id].header.name.clone()).collect(),
        stem: test.stem.clone(),
        checks: fingerprint(format!(
            "{} {}",
            test.fingerprint,
            suite::spell_ids(&test.covers, model)
        )),
        earlier_checks: None,
        row: test
            .row
            .iter()
            .map(|(factor, value)| (factor.clone(), json::value(model, value)))
            .collect(),
        steps: test.steps.iter().filter(is_own).map(step).collect(),
    }
}
