//! Files of results: the JSON of `run` and `validate`, and any runner's JUnit XML, and TAP.

use serde::{Deserialize, Serialize};

use super::tap;
use crate::diagnostic::{Code, Diagnostic, SourceId, Sources, Span};
use crate::results::junit;
use crate::text::Input;

const NOT_RESULTS: Code = Code::failure("E0930");

const FORMAT: u64 = 1;

pub(crate) struct Evidence {
    /// What the report calls it.
    pub name: String,
    pub(super) contents: Contents,
}

pub(super) enum Contents {
    Run(Run),
    Validation(Validation),
    Cases(Vec<junit::Case>),
}

#[derive(Deserialize)]
pub(super) struct Run {
    pub configuration: Option<String>,
    pub tests: Vec<RunTest>,
}

#[derive(Deserialize)]
pub(super) struct RunTest {
    pub id: String,
    pub fingerprint: Option<String>,
    pub outcome: Outcome,
    pub message: Option<String>,
    pub step: Option<usize>,
    pub shrunk: Option<Shrunk>,
    #[serde(default)]
    pub logs: Vec<Validation>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Outcome {
    Passed,
    Failed,
    Error,
    Manual,
    Skipped,
}

#[derive(Deserialize)]
pub(super) struct Shrunk {
    pub steps: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct Validation {
    pub rules: Vec<RuleCounts>,
    #[serde(default)]
    pub diagnostics: Vec<Problem>,
}

#[derive(Deserialize)]
pub(super) struct Problem {
    pub severity: String,
    pub message: String,
}

#[derive(Deserialize)]
pub(super) struct RuleCounts {
    pub name: String,
    pub fingerprint: Option<String>,
    pub passed: u64,
    pub failed: u64,
    pub pending: u64,
    #[serde(default)]
    pub failures: Vec<Breach>,
}

/// An obligation that failed.
#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Breach {
    pub kind: String,
    pub message: String,
    #[serde(flatten)]
    pub opened: Record,
    pub deadline: Option<String>,
    pub deadline_ns: Option<i64>,
    pub witness: Option<Record>,
}

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Record {
    pub file: String,
    pub line: u64,
    pub time: Option<String>,
    pub time_ns: Option<i64>,
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl Evidence {
    pub fn read(input: &mut Input) -> Result<Self, Diagnostic> {
        let name = input.path.display().to_string();
        if junit::is_xml(input.bytes) {
            return Ok(Self { name, contents: Contents::Cases(junit::read(input)?) });
        }
        let (source, text) = input.text();
        if tap::is_tap(&text) {
            let contents = Contents::Cases(tap::read(&text, Span::new(source, 0..0)));
            return Ok(Self { name, contents });
        }
        Self::from_json(&name, &text, Some((input.sources, source)))
    }

    /// `place` is `None` for what `run` or `validate` has just made.
    pub fn from_json(
        name: &str,
        text: &str,
        place: Option<(&Sources, SourceId)>,
    ) -> Result<Self, Diagnostic> {
        #[derive(Deserialize)]
        struct Outline {
            format: u64,
            tests: Option<serde::de::IgnoredAny>,
            rules: Option<serde::de::IgnoredAny>,
        }
        let refuse = |reason: String| {
            NOT_RESULTS.message(format!("`{name}` is not a file of results")).note(reason).hint(
                "give JUnit XML, TAP, or what `tspec run` or `tspec validate` writes with `--emit json`",
            )
        };
        let damaged = |error: serde_json::Error| match place {
            Some((sources, source)) => {
                let line = sources.get(source).line_range(error.line());
                refuse(error.to_string()).label(Span::new(source, line), "")
            }
            None => refuse(error.to_string()),
        };
        let contents = match serde_json::from_str(text).map_err(damaged)? {
            Outline { format: FORMAT, tests: Some(_), .. } => {
                serde_json::from_str(text).map(Contents::Run)
            }
            Outline { format: FORMAT, rules: Some(_), .. } => {
                serde_json::from_str(text).map(Contents::Validation)
            }
            Outline { format: FORMAT, .. } => {
                return Err(refuse("it has neither `tests` nor `rules`".to_owned()));
            }
            Outline { format, .. } => {
                return Err(refuse(format!(
                    "it has format {format}, and this tspec reads {FORMAT}"
                )));
            }
        };
        Ok(Self { name: name.to_owned(), contents: contents.map_err(damaged)? })
    }
}
