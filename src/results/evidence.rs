//! Results in the one form that every reader gives them, before they are matched with a spec.

use serde::{Deserialize, Serialize};

use super::{json, junit, tap};
use crate::diagnostic::{Diagnostic, Span};
use crate::monitor::Excerpt;
use crate::suite::Ending;
use crate::text::Input;

/// A file of results, or what a command has just found.
pub(crate) struct Evidence {
    /// What the report calls it.
    pub name: String,
    /// That of the system, in which the tests ran.
    pub(super) configuration: Option<String>,
    pub(super) cases: Vec<Case>,
    /// Those that belong to no test.
    pub(super) logs: Vec<Judgement>,
}

/// One run of a test.
pub(crate) struct Case {
    /// As its runner has it. Where the id and the fingerprint are not stated, it may hold them.
    pub name: String,
    pub id: Option<String>,
    pub fingerprint: Option<String>,
    pub ending: Ending,
    /// One for each time that its log was judged.
    pub logs: Vec<Judgement>,
    /// The steps of a shorter run that also fails.
    pub shrunk: Vec<String>,
    /// In JUnit XML, its class.
    pub class: String,
    /// In JUnit XML, its own properties, then its duration in seconds as `time`.
    pub properties: Vec<(String, String)>,
    /// In JUnit XML, its place.
    pub span: Span,
}

/// What the rules made of a log.
#[derive(Default)]
pub(crate) struct Judgement {
    pub rules: Vec<RuleCase>,
    /// The first error in the log itself, such as a malformed record.
    pub problem: Option<String>,
    /// Whether it was read by a guess, such as that a key is not misspelt.
    pub rests_on_guess: bool,
    /// How many of its records were malformed. With no `problem`, they were skipped.
    pub malformed: usize,
}

pub(crate) struct RuleCase {
    pub name: String,
    pub fingerprint: Option<String>,
    pub ending: Ending,
    pub obligations: Obligations,
}

#[derive(Clone, Default, Deserialize)]
pub(crate) struct Obligations {
    pub passed: u64,
    pub failed: u64,
    pub pending: u64,
    /// The first few that failed.
    #[serde(default, rename = "failures")]
    pub breaches: Vec<Breach>,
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
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub windows: Vec<Excerpt>,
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
    pub(super) fn new(name: impl Into<String>, cases: Vec<Case>, logs: Vec<Judgement>) -> Self {
        Self { name: name.into(), configuration: None, cases, logs }
    }

    pub fn read(input: &mut Input) -> Result<Self, Diagnostic> {
        let name = input.path.display().to_string();
        if junit::is_xml(input.bytes) {
            let mut cases = junit::read(input)?;
            let log = junit::take_rules(&mut cases);
            return Ok(Self::new(name, cases, vec![log]));
        }
        let (source, text) = input.text();
        if tap::is_tap(&text) {
            return Ok(Self::new(name, tap::read(&text), Vec::new()));
        }
        json::read(name, &text, input.sources, source)
    }
}

impl Case {
    pub(super) fn new(name: impl Into<String>, ending: Ending) -> Self {
        Self {
            name: name.into(),
            id: None,
            fingerprint: None,
            ending,
            logs: Vec::new(),
            shrunk: Vec::new(),
            class: String::new(),
            properties: Vec::new(),
            span: Span::default(),
        }
    }

    /// Its stated id, or else the name that may hold one.
    pub fn label(&self) -> &str {
        self.id.as_ref().unwrap_or(&self.name)
    }

    pub fn property(&self, name: &str) -> Option<&str> {
        self.properties.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }
}
