//! `tspec.lock`: the tests in a folder, so that a small edit to a spec is a small change to them.
//!
//! It also holds which files tspec wrote there, and fingerprints of what each requirement says.

mod changes;
mod format_1;
mod keep;
mod layout;
mod steps;
mod suspects;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};
use sha2::{Digest, Sha256};

pub(crate) use changes::Difference;
pub(crate) use keep::generate;

use crate::diagnostic::{Code, Diagnostic, SourceId, Sources, Span, counted};
use crate::host::FileDigest;
use crate::model::{Model, json};
use crate::suite::{self, Suite};
use steps::{MOST_REPEATED, Step};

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
    /// The file that it was read from, if any.
    #[serde(skip)]
    pub origin: Option<FileDigest>,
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
        let mut lock: Self = serde_json::from_str(text).map_err(damaged)?;
        if format == 1 {
            format_1::add_stems(&mut lock);
        }
        lock.refuse_bad_repeats(source, text)?;
        Ok(lock)
    }

    fn refuse_bad_repeats(&self, source: SourceId, text: &str) -> Result<(), Diagnostic> {
        let mut total = 0_usize;
        for test in self.suites.values().flatten() {
            total = test.steps.iter().map(Step::repeated).fold(total, usize::saturating_add);
            let problem = if test.steps.iter().any(Step::has_inner_repeat) {
                "this test has a repeat inside another".to_owned()
            } else if total > MOST_REPEATED {
                format!(
                    "with this test, the repeats come to over {}",
                    counted(MOST_REPEATED, "step")
                )
            } else {
                continue;
            };
            let id = Json::from(test.id.as_str()).to_string();
            let place = text.find(&id).map_or(0..0, |start| start..start + id.len());
            return Err(BAD_LOCK
                .at(Span::new(source, place), "the lock file cannot be read")
                .here(problem)
                .hint("tspec writes no such file; restore it, or delete it to start afresh"));
        }
        Ok(())
    }

    pub fn suite_names(&self) -> impl Iterator<Item = &str> {
        self.suites.keys().map(String::as_str)
    }

    pub fn test_ids(&self, suite: &str) -> std::collections::BTreeSet<&str> {
        self.suites.get(suite).into_iter().flatten().map(|test| test.id.as_str()).collect()
    }

    /// The lock that follows this one, with the same files.
    pub fn updated<'a>(&self, model: &Model, suites: &'a [Suite]) -> Self {
        let mut room = MOST_REPEATED;
        let mut test = |suite, test| Test {
            earlier_checks: (self.format == 1).then(|| format_1::checks(model, test)),
            ..stored(model, suite, test, &mut room)
        };
        let mut tests =
            |suite: &'a Suite| suite.tests.iter().map(|each| test(suite, each)).collect();
        Self {
            format: FORMAT,
            files: self.files.clone(),
            requirements: self.wordings(model),
            suites: suites.iter().map(|suite| (suite.header.name.clone(), tests(suite))).collect(),
            origin: None,
        }
    }
}

fn stored(model: &Model, suite: &Suite, test: &suite::Test, room: &mut usize) -> Test {
    let is_replayed =
        matches!(suite.kind, suite::SuiteKind::Machine | suite::SuiteKind::Requirements);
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
        steps: if is_replayed { steps::stored(model, test, room) } else { Vec::new() },
    }
}
