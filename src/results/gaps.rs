//! What is undecided in a trace, and which of it has been accepted knowingly.
//!
//! Unless a result is a failure or an error, a requirement that has not passed always has a gap at or
//! below it. So once each gap is accepted, nothing else is left to accept.

use super::{Explored, Standing, Trace};
use crate::diagnostic::Tally;
use crate::model::Job;
use crate::options::Undecided;
use crate::suite::Outcome;

/// How much the results were meant to decide.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    /// There are none, so only goals can be undecided.
    Coverage,
    /// Some of the tests. Others may trigger a rule that these do not.
    Shard,
    /// The tests, and the rules on their logs.
    Run,
    /// The rules that were judged.
    Logs,
    /// Every test, rule and requirement.
    Spec,
}

/// Something that has neither passed nor failed.
pub(crate) struct Gap {
    pub kind: Undecided,
    /// What it is, as in "skipped test".
    pub noun: &'static str,
    /// The test, rule, goal or requirement.
    pub subject: String,
    /// More than one only for records, and for goals that are too many to list.
    pub count: usize,
    pub acceptance: Option<Acceptance>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Acceptance {
    /// With the reason.
    Waived(String),
    OptionalRule,
    /// By `validate --skip-malformed`.
    Skipped,
    Allowed,
}

impl Gap {
    fn new(kind: Undecided, noun: &'static str, subject: String) -> Self {
        Self { kind, noun, subject, count: 1, acceptance: None }
    }

    /// The malformed records that the verdicts in `file` take no account of.
    pub(super) fn skipped(file: String, count: usize) -> Self {
        let acceptance = Some(Acceptance::Skipped);
        Self { count, acceptance, ..Self::new(Undecided::Guessed, "malformed record", file) }
    }
}

impl Trace<'_> {
    pub(super) fn find_gaps(&self, job: Job, extent: Extent, guesses: Vec<String>) -> Vec<Gap> {
        let mut gaps: Vec<_> = self.of_goals().collect();
        gaps.extend(
            guesses.into_iter().map(|file| Gap::new(Undecided::Guessed, "guessed log", file)),
        );
        if extent != Extent::Coverage {
            gaps.extend(self.of_tests(extent));
            gaps.extend(self.of_explorations());
            gaps.extend(self.of_rules(job, extent));
        }
        if extent == Extent::Spec {
            gaps.extend(self.of_requirements(job));
            gaps.extend(self.of_untriggered(job));
        }
        for gap in gaps.iter_mut().filter(|gap| job.options.allow.contains(&gap.kind)) {
            gap.acceptance.get_or_insert(Acceptance::Allowed);
        }
        gaps
    }

    /// The gaps that the spec itself does not accept.
    pub fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        for Gap { kind, noun, count, acceptance, .. } in &self.gaps {
            if matches!(acceptance, None | Some(Acceptance::Allowed)) {
                tally.add_as(*kind, noun, *count);
            }
        }
        tally
    }

    fn of_goals(&self) -> impl Iterator<Item = Gap> {
        self.suites.iter().flat_map(|suite| {
            suite.coverage.open.iter().map(|open| Gap {
                count: open.count,
                acceptance: open.waiver.clone().map(Acceptance::Waived),
                ..Gap::new(
                    Undecided::Open,
                    "open goal",
                    format!("{}: {}", suite.header.name, open.goal),
                )
            })
        })
    }

    fn of_tests(&self, extent: Extent) -> impl Iterator<Item = Gap> {
        self.tests.iter().filter_map(move |result| {
            let (kind, noun) = match result.ending.outcome {
                Outcome::Passed | Outcome::Failed | Outcome::Error => return None,
                Outcome::NotRun if extent != Extent::Spec => return None,
                Outcome::NotRun => (Undecided::Untested, "unrun test"),
                Outcome::Unchecked => (Undecided::Untested, "unchecked test"),
                Outcome::Manual => (Undecided::Manual, "manual test"),
                Outcome::Skipped => (Undecided::Manual, "skipped test"),
                Outcome::Inconclusive => (Undecided::Manual, "inconclusive test"),
                Outcome::Open => (Undecided::Open, "open test"),
                Outcome::Guessed => (Undecided::Guessed, "guessed test"),
                Outcome::Pending => (Undecided::Pending, "pending test"),
                Outcome::NotTriggered => (Undecided::Untriggered, "untriggered test"),
            };
            Some(Gap::new(kind, noun, format!("{} ({})", result.test.id, result.test.name)))
        })
    }

    fn of_explorations(&self) -> impl Iterator<Item = Gap> {
        let all = self.explorations.iter().map(|result| result.explored);
        all.filter(|it| !it.outcome.is_failure()).flat_map(
            |Explored { name, outcome, open, .. }| {
                let open = open.iter().map(move |open| Gap {
                    acceptance: open.waiver.clone().map(Acceptance::Waived),
                    ..Gap::new(
                        Undecided::Open,
                        "open goal",
                        format!("exploring {name}: {}", open.goal),
                    )
                });
                let own = match outcome {
                    Outcome::Passed => None,
                    Outcome::Unchecked => Some((Undecided::Untested, "unchecked exploration")),
                    _ => Some((Undecided::Manual, "unfinished exploration")),
                };
                open.chain(own.map(|(kind, noun)| Gap::new(kind, noun, name.clone())))
            },
        )
    }

    fn of_rules(&self, job: Job, extent: Extent) -> impl Iterator<Item = Gap> {
        job.model.rules.iter().zip(&self.rules).filter_map(move |(rule, result)| {
            let (kind, noun) = match (result.ending.outcome, extent) {
                (Outcome::Passed | Outcome::Failed | Outcome::Error, _)
                | (Outcome::NotRun | Outcome::NotTriggered, Extent::Shard)
                | (Outcome::NotRun, Extent::Logs) => return None,
                (Outcome::NotTriggered, _) | (Outcome::NotRun, Extent::Run) => {
                    (Undecided::Untriggered, "untriggered rule")
                }
                // Its log is a gap already.
                (Outcome::Guessed, _) => return None,
                (Outcome::Pending, _) => (Undecided::Pending, "pending rule"),
                _ => (Undecided::Untested, "unjudged rule"),
            };
            let is_excused = rule.is_optional && kind == Undecided::Untriggered;
            let acceptance = is_excused.then_some(Acceptance::OptionalRule);
            Some(Gap { acceptance, ..Gap::new(kind, noun, rule.header.name.clone()) })
        })
    }

    fn of_untriggered(&self, job: Job) -> impl Iterator<Item = Gap> {
        let parts = self.suites.iter().flat_map(|suite| &suite.untriggered);
        parts.map(move |part| {
            let subject = format!("#{}: {}", job.model[part.requirement].header.name, part.reason);
            Gap {
                acceptance: part.waiver.clone().map(Acceptance::Waived),
                ..Gap::new(Undecided::Untested, "untriggered requirement", subject)
            }
        })
    }

    fn of_requirements(&self, job: Job) -> impl Iterator<Item = Gap> {
        let all = job.model.requirements.iter().zip(&self.links).zip(&self.standings);
        all.flat_map(|((requirement, links), &standing)| {
            let gap =
                |noun| Gap::new(Undecided::Untested, noun, format!("#{}", requirement.header.name));
            // Its open goals and its untriggered parts are gaps already.
            let has_gap = links.has_open_goal || links.is_untriggered;
            let untested = (standing == Standing::Untested && !has_gap).then(|| Gap {
                acceptance: requirement.waiver.clone().map(Acceptance::Waived),
                ..gap("untested requirement")
            });
            untested.into_iter().chain(links.is_suspect.then(|| gap("suspect requirement")))
        })
    }
}
