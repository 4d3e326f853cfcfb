//! How a test ended, whoever ran it, and what counts as a pass.

use super::{Blame, Step, Test, Vouch};
use crate::diagnostic::listed;
use crate::model::{Model, RuleId};
use crate::options::words;

words! {
    /// Of a test or a rule, the worst first.
    pub(crate) enum Outcome {
        Failed = "failed",
        /// It could not be run to its end, so nothing is known.
        Error = "error",
        NotRun = "not-run",
        /// It needs an operator, and there was none or they withheld consent.
        Manual = "manual",
        /// The log ended before an obligation could be decided.
        Pending = "pending",
        NotTriggered = "not-triggered",
        /// It passed on a log that was read by a guess.
        Guessed = "guessed",
        /// Nothing failed, but the result does not show that what the spec asks was checked.
        Inconclusive = "inconclusive",
        /// Nothing failed, but the system never chose the replies that some of its goals need.
        Open = "open",
        /// It ran, but it checks nothing.
        Unchecked = "unchecked",
        Skipped = "skipped",
        Passed = "passed",
    }
}

impl Outcome {
    pub fn is_failure(self) -> bool {
        self <= Self::Error
    }

    /// A rule's outcome, given whether its log was read by a guess.
    pub fn on_log(self, rests_on_guess: bool) -> Self {
        if self == Self::Passed && rests_on_guess { Self::Guessed } else { self }
    }
}

/// The result of one run of a test or a rule.
#[derive(Clone, Debug)]
pub(crate) struct Ending {
    pub outcome: Outcome,
    /// For people; no meaning is taken from it.
    pub message: Option<String>,
    pub blame: Blame,
}

impl Ending {
    pub fn new(outcome: Outcome, message: impl Into<Option<String>>) -> Self {
        Self { outcome, message: message.into(), blame: Blame::default() }
    }

    /// What counts as a pass: nothing failed, the result is known to be of what the spec asks today,
    /// and something was decided. Any other reported pass becomes what it falls short by.
    pub fn credited(self, model: &Model, vouch: Vouch, subject: Subject) -> Self {
        if self.outcome != Outcome::Passed {
            return self;
        }
        if let Subject::Test { test, judged } = subject {
            if test.checks_nothing() {
                let message =
                    "it checks nothing, so a system that did nothing would get through it";
                return Self::new(Outcome::Unchecked, message.to_owned());
            }
            if let Some(shortfall) = undecided_rules(model, test, judged) {
                return shortfall;
            }
        }
        let doubt = match (vouch, subject) {
            (Vouch::Sure, _) => return self,
            // The spec expects nothing of such a row, so its id says all.
            (Vouch::Absent, Subject::Test { test, .. }) if test.is_bare_row() => return self,
            (Vouch::Absent, _) => "it has no fingerprint, so it may be of an earlier spec",
            (Vouch::Ambiguous, _) => {
                "an earlier tspec gave it a fingerprint that another spec would also have"
            }
        };
        Self::new(Outcome::Inconclusive, format!("a pass was reported, but {doubt}"))
    }
}

/// What a result is of.
#[derive(Clone, Copy)]
pub(crate) enum Subject<'a> {
    /// `judged` has each rule's outcome each time that the test's log was judged, where that is known.
    Test {
        test: &'a Test,
        judged: &'a [(RuleId, Outcome)],
    },
    Rule,
}

/// The worst of what the test's `check` steps found, unless that is a pass.
fn undecided_rules(model: &Model, test: &Test, judged: &[(RuleId, Outcome)]) -> Option<Ending> {
    let named: Vec<_> = test.steps.iter().flat_map(Step::rules).collect();
    let short = judged.iter().filter(|(rule, outcome)| match outcome {
        Outcome::Passed => false,
        Outcome::NotTriggered if model[*rule].is_optional => false,
        _ => named.contains(&rule),
    });
    let worst = short.clone().map(|&(_, outcome)| outcome).min()?;
    let rules = short.filter(|&&(_, outcome)| outcome == worst);
    let names: indexmap::IndexSet<_> = rules.map(|&(rule, _)| &model[rule].header.name).collect();
    let message = match worst {
        Outcome::NotTriggered => format!("the log did not trigger {}", listed(names, "or")),
        Outcome::Pending => format!("the log ended too soon to decide {}", listed(names, "and")),
        Outcome::Guessed => {
            format!("{} passed only on a guess about the log", listed(names, "and"))
        }
        _ => format!("{} did not pass on the log", listed(names, "and")),
    };
    Some(Ending::new(worst, message))
}
