//! What judging a log found, as plain data.

use rustc_hash::FxHashMap;

use super::Excerpt;
use crate::diagnostic::{Diagnostic, Span, Tally, Undecided, has_errors};
use crate::host::FileDigest;
use crate::log::Line;
use crate::model::{EventId, LogId, Model, ObservationId, RequirementId, RuleId, StepKind};
use crate::options::words;
use crate::suite::Outcome;

words! {
    /// How a rule, a test or a whole run came out. The worse of two is the greater.
    pub enum Verdict {
        /// Every obligation passed, and there was at least one.
        Passed = "passed",
        /// No obligation opened, so nothing was shown.
        NotTriggered = "not-triggered",
        /// None failed, but the log ended before one could be decided.
        Pending = "pending",
        /// An obligation failed.
        Failed = "failed",
    }
}

words! {
    /// Why an obligation did not pass.
    pub(crate) enum FailureKind {
        /// What was expected did not come.
        Missing = "missing",
        Late = "late",
        Early = "early",
        /// An event came in time, and failed one condition of the pattern.
        Mismatch = "mismatch",
        Forbidden = "forbidden",
        TooFew = "too-few",
        TooMany = "too-many",
        Check = "check",
        /// A bound or an emitted field had no usable value.
        Undefined = "undefined",
        /// No failure: the log ended too soon to tell.
        Pending = "pending",
    }
}

#[derive(Debug, Default)]
pub(crate) struct Verdicts {
    /// With those that were skipped or malformed.
    pub records: u64,
    pub skipped: u64,
    pub malformed: u64,
    /// The logs.
    pub files: Vec<FileDigest>,
    /// In the order in which they were written.
    pub rules: Vec<RuleVerdict>,
    /// The suites with a test whose checks are all among `rules`.
    pub suites: Vec<SuiteVerdict>,
    /// What is worth knowing and is no problem, such as that a file was sorted.
    pub notes: Vec<String>,
    /// Problems of the logs. With an error among them, the run does not pass.
    pub diagnostics: Vec<Diagnostic>,
    /// Whether one of those says that the logs may have been misread, and that has not been allowed.
    pub rests_on_guess: bool,
}

#[derive(Debug)]
pub(crate) struct RuleVerdict {
    pub rule: RuleId,
    pub is_optional: bool,
    /// Why it counts as not triggered, whatever obligations it opened.
    pub unseen: Option<Unseen>,
    pub passed: u64,
    pub failed: u64,
    pub pending: u64,
    pub gaps: Option<Gaps>,
    /// The first few to be found, in time order.
    pub failures: Vec<Failure>,
    /// The first few that are pending.
    pub waiting: Vec<Failure>,
    /// Only of a `follow`, whose obligations are the calls.
    pub exercise: Option<Exercise>,
}

/// What a log has done with the machine that a rule follows.
#[derive(Debug)]
pub(crate) struct Exercise {
    pub keys: u64,
    /// The calls that came after their key had stopped.
    pub unjudged: u64,
    /// How often each of the written transitions was taken.
    pub transitions: Vec<u64>,
    /// Those of the machine and its actions, each with whether the log came to it.
    pub requirements: Vec<(RequirementId, bool)>,
    /// Those whose own checks failed.
    pub blamed: Vec<RequirementId>,
    /// No record has these, so the checks on them were left out.
    pub unobserved: Vec<ObservationId>,
}

/// What a rule is about, and no record of the log has shown.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Unseen {
    /// A `follow` covers it, and no call has come to it.
    Requirement(RequirementId),
    Message(EventId),
    /// The message came only on buses that the rule leaves out.
    OnItsBus(EventId),
    Signal {
        message: EventId,
        field: usize,
    },
    /// The event came, and always without this field.
    EventField {
        event: EventId,
        field: usize,
    },
    /// An event's `when` compares this field of the log's records, and none has a value for it.
    RecordField {
        log: LogId,
        field: usize,
    },
}

/// Between the events of a periodic rule, in nanoseconds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gaps {
    pub count: u64,
    pub least: i64,
    pub greatest: i64,
    pub total: i128,
}

#[derive(Debug)]
pub(crate) struct Failure {
    pub kind: FailureKind,
    pub message: String,
    /// The `then` line.
    pub clause: Span,
    pub opened: Record,
    /// One for each `then` line before that one.
    pub steps: Vec<PassedStep>,
    pub window: Option<Interval>,
    pub deadline: Option<Time>,
    pub witness: Option<Witness>,
    /// What the functions in its `when` and its `then` line looked back at.
    pub windows: Vec<Excerpt>,
}

#[derive(Debug)]
pub(crate) struct PassedStep {
    pub clause: Span,
    /// A `check` and an `emit` have none.
    pub window: Option<Interval>,
    /// The event that met it, or its `until`.
    pub matched: Option<Witness>,
    /// The next step is timed from here.
    pub ended: Time,
}

/// A window: the times at which a step's event counts, both ends included. `None` is an open end.
#[derive(Debug)]
pub(crate) struct Interval {
    pub from: Option<Time>,
    pub to: Option<Time>,
}

/// An event that met a step, broke a rule, or came nearest to keeping it.
#[derive(Debug)]
pub(crate) struct Witness {
    pub record: Record,
    /// Such as "came 25ms late".
    pub note: String,
}

#[derive(Debug)]
pub(crate) struct Record {
    /// Its index among the sources given.
    pub source: usize,
    pub file: String,
    pub line: u64,
    pub time: Time,
    /// This line and those around it. Empty if the log cannot be read again.
    pub nearby: Vec<Line>,
}

#[derive(Debug)]
pub(crate) struct Time {
    pub nanoseconds: i64,
    /// Much as the log would write it.
    pub text: String,
}

#[derive(Debug)]
pub(crate) struct SuiteVerdict {
    /// Its index in the model.
    pub suite: usize,
    pub verdict: Verdict,
    pub tests: Vec<TestVerdict>,
}

#[derive(Debug)]
pub(crate) struct TestVerdict {
    /// Its index in the suite.
    pub test: usize,
    pub verdict: Verdict,
    /// Indices into [`Verdicts::rules`].
    pub checks: Vec<usize>,
}

impl From<Verdict> for Outcome {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Passed => Self::Passed,
            Verdict::NotTriggered => Self::NotTriggered,
            Verdict::Pending => Self::Pending,
            Verdict::Failed => Self::Failed,
        }
    }
}

impl Verdicts {
    pub fn verdict(&self) -> Verdict {
        self.verdict_of(self.rules.iter())
    }

    /// The worst of these rules' verdicts, and of what the logs' own problems leave possible.
    fn verdict_of<'a>(&self, rules: impl Iterator<Item = &'a RuleVerdict>) -> Verdict {
        let at_best = match (has_errors(&self.diagnostics), self.rests_on_guess) {
            (true, _) => Verdict::Failed,
            (false, true) => Verdict::Pending,
            (false, false) => Verdict::Passed,
        };
        rules
            .filter(|rule| !rule.is_excused())
            .map(RuleVerdict::verdict)
            .fold(at_best, Verdict::max)
    }

    /// The rules that are undecided. A guess about a log is counted by its own diagnostic.
    pub fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        self.rules.iter().filter_map(RuleVerdict::undecided).for_each(|kind| tally.add(kind, 1));
        tally
    }

    pub(super) fn roll_up(&mut self, model: &Model) {
        let indices: FxHashMap<_, _> = (self.rules.iter().map(|it| it.rule)).zip(0..).collect();
        for (suite, written) in model.suites.iter().enumerate() {
            let tests = written.tests.iter().enumerate().filter_map(|(test, written)| {
                let rules = written.steps.iter().flat_map(|step| match &step.kind {
                    StepKind::Check(rules) => &rules[..],
                    _ => &[],
                });
                let checks: Vec<usize> =
                    rules.map(|rule| indices.get(rule).copied()).collect::<Option<_>>()?;
                let verdict = self.verdict_of(checks.iter().map(|&rule| &self.rules[rule]));
                (!checks.is_empty()).then_some(TestVerdict { test, verdict, checks })
            });
            let tests: Vec<_> = tests.collect();
            if let Some(verdict) = tests.iter().map(|test| test.verdict).max() {
                self.suites.push(SuiteVerdict { suite, verdict, tests });
            }
        }
    }
}

impl RuleVerdict {
    /// Whether it is an `optional rule` that was not triggered.
    pub fn is_excused(&self) -> bool {
        self.is_optional && self.verdict() == Verdict::NotTriggered
    }

    pub fn undecided(&self) -> Option<Undecided> {
        match self.verdict() {
            Verdict::Pending => Some(Undecided::Pending),
            Verdict::NotTriggered if !self.is_optional => Some(Undecided::Untriggered),
            _ => None,
        }
    }

    /// What has passed for want of a message or a value has shown nothing.
    pub(super) fn set_aside(&mut self, unseen: Unseen) {
        (self.passed, self.unseen) = (0, Some(unseen));
    }

    pub fn verdict(&self) -> Verdict {
        match (self.failed, self.pending, self.passed) {
            (1.., _, _) => Verdict::Failed,
            (0, 1.., _) => Verdict::Pending,
            (0, 0, 1..) => Verdict::Passed,
            (0, 0, 0) => Verdict::NotTriggered,
        }
    }
}

impl Gaps {
    pub(super) fn add(gaps: &mut Option<Self>, gap: i64) {
        let gaps = gaps.get_or_insert(Self { count: 0, least: gap, greatest: gap, total: 0 });
        gaps.count += 1;
        gaps.least = gaps.least.min(gap);
        gaps.greatest = gaps.greatest.max(gap);
        gaps.total += i128::from(gap);
    }

    pub fn mean(&self) -> i64 {
        (self.total / i128::from(self.count)) as i64
    }
}

impl Record {
    pub fn text(&self) -> Option<&str> {
        self.nearby.iter().find(|line| line.number == self.line).map(|line| line.text.as_str())
    }
}
