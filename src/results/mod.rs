//! Traceability: from each requirement to its tests and rules and their results, through `refines`.
//!
//! A requirement has passed only if all that covers it has, and so has all that refines it.

pub(crate) mod cases;
mod evidence;
pub(crate) mod junit;
mod merge;
mod tap;

pub(crate) use evidence::{Breach, Evidence, Record};

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::model::{Model, RequirementId};
use crate::options::words;
use crate::suite::{Suite, Test};

words! {
    /// Of a test or a rule, the worst first.
    pub(crate) enum Status {
        Failed = "failed",
        Error = "error",
        NotRun = "not-run",
        Manual = "manual",
        Pending = "pending",
        NotTriggered = "not-triggered",
        Skipped = "skipped",
        Passed = "passed",
    }
}

words! {
    /// Of a requirement, in the order of the report.
    pub(crate) enum Standing {
        /// No test or rule covers it or anything that refines it.
        Untested = "untested",
        /// Its text has changed since its tests were accepted.
        Suspect = "suspect",
        Failed = "failed",
        /// There are results and no failure, but not all have passed.
        Incomplete = "incomplete",
        NotRun = "not-run",
        Passed = "passed",
    }
}

impl Status {
    pub fn is_failure(self) -> bool {
        self <= Self::Error
    }
}

pub(crate) struct TestResult<'a> {
    pub suite: &'a Suite,
    pub test: &'a Test,
    /// This and the three after it are those of its worst result.
    pub status: Status,
    pub message: Option<String>,
    /// Where it stopped, counted from 0.
    pub step: Option<usize>,
    /// The steps of a shorter run that also fails.
    pub shrunk: Vec<String>,
    /// Each result, and the file that it came from.
    pub origins: Vec<(String, Status)>,
    /// The requirements that its failures name, or else all that it covers.
    pub blamed: BTreeSet<RequirementId>,
}

#[derive(Clone)]
pub(crate) struct RuleResult {
    pub status: Status,
    pub message: Option<String>,
    pub passed: u64,
    pub failed: u64,
    pub pending: u64,
    pub breaches: Vec<Breach>,
}

/// A result of a test or rule that the spec does not have.
pub(crate) struct Stray {
    /// The spec has it by name, and now asks something else of it.
    pub is_stale: bool,
    pub file: String,
    pub name: String,
    pub status: Status,
    pub message: Option<String>,
}

/// What bears on one requirement, as indices of tests, rules and requirements.
#[derive(Clone, Default)]
pub(crate) struct Links {
    pub tests: Vec<usize>,
    pub rules: Vec<usize>,
    pub parents: Vec<usize>,
    pub children: Vec<usize>,
    pub is_suspect: bool,
}

pub(crate) struct Trace<'a> {
    pub suites: &'a [Suite],
    pub files: Vec<String>,
    /// Suite by suite.
    pub tests: Vec<TestResult<'a>>,
    /// This and the two after it are in the model's order.
    pub rules: Vec<RuleResult>,
    pub links: Vec<Links>,
    pub standings: Vec<Standing>,
    pub strays: Vec<Stray>,
}

// What is known of a requirement and of all below it, as bits.
const COVERED: u8 = 1;
const HAS_RESULT: u8 = 2;
const HAS_GAP: u8 = 4;
const HAS_FAILURE: u8 = 8;

impl<'a> Trace<'a> {
    pub fn of(
        model: &'a Model,
        suites: &'a [Suite],
        suspects: &[RequirementId],
        evidence: &[Evidence],
    ) -> Self {
        let status = Status::NotRun;
        let unrun = |suite, test| TestResult {
            suite,
            test,
            status,
            message: None,
            step: None,
            shrunk: Vec::new(),
            origins: Vec::new(),
            blamed: BTreeSet::new(),
        };
        let mut tests: Vec<_> = suites
            .iter()
            .flat_map(|suite| suite.tests.iter().map(move |test| unrun(suite, test)))
            .collect();
        let rule = RuleResult {
            status,
            message: None,
            passed: 0,
            failed: 0,
            pending: 0,
            breaches: Vec::new(),
        };
        let mut rules = vec![rule; model.rules.len()];
        let mut merger = merge::Merger::new(model, &mut tests, &mut rules);
        evidence.iter().for_each(|file| merger.add(file));
        let mut strays = merger.strays;
        strays.sort_by_key(|stray| stray.status);

        let links = links(model, &tests, suspects);
        let files = evidence.iter().map(|file| file.name.clone()).collect();
        let mut trace = Self { suites, files, tests, rules, links, standings: Vec::new(), strays };
        trace.standings = trace.judge();
        trace
    }

    /// Whether any result belongs to a test or a rule of the spec.
    pub fn has_results(&self) -> bool {
        self.statuses().take(self.tests.len() + self.rules.len()).any(|it| it != Status::NotRun)
    }

    /// Of every test, rule and stray result.
    pub fn statuses(&self) -> impl Iterator<Item = Status> {
        let own = self
            .tests
            .iter()
            .map(|test| test.status)
            .chain(self.rules.iter().map(|rule| rule.status));
        own.chain(self.strays.iter().map(|stray| stray.status))
    }

    fn judge(&self) -> Vec<Standing> {
        let own = |(index, links): (usize, &Links)| {
            let tests = links.tests.iter().map(|&test| match &self.tests[test] {
                // It stopped at another requirement's check, and so neither shows nor refutes this one.
                result
                    if result.status.is_failure()
                        && !result.blamed.contains(&RequirementId(index)) =>
                {
                    Status::Skipped
                }
                result => result.status,
            });
            let each = tests.chain(links.rules.iter().map(|&rule| self.rules[rule].status)).map(
                |status| match status {
                    Status::Passed => HAS_RESULT,
                    Status::NotRun => HAS_GAP,
                    Status::Failed | Status::Error => HAS_RESULT | HAS_FAILURE,
                    _ => HAS_RESULT | HAS_GAP,
                },
            );
            each.fold(0, |all, one| all | one | COVERED)
        };
        let mut known: Vec<_> = self.links.iter().enumerate().map(own).collect();
        // A rule's failure may name a requirement that the test does not cover.
        for id in self.tests.iter().flat_map(|result| &result.blamed) {
            known[id.0] |= HAS_RESULT | HAS_FAILURE;
        }
        self.pass_upward(&mut known);
        for (known, links) in known.iter_mut().zip(&self.links) {
            if *known & COVERED == 0 || links.is_suspect {
                *known |= HAS_GAP;
            }
        }
        self.pass_upward(&mut known);
        let standing = |(known, links): (u8, &Links)| match known {
            _ if known & HAS_FAILURE != 0 => Standing::Failed,
            _ if known & COVERED == 0 => Standing::Untested,
            _ if links.is_suspect => Standing::Suspect,
            _ if known & HAS_RESULT == 0 => Standing::NotRun,
            _ if known & HAS_GAP != 0 => Standing::Incomplete,
            _ => Standing::Passed,
        };
        known.into_iter().zip(&self.links).map(standing).collect()
    }

    /// Bits are only ever set, so this ends even where `refines` runs in a circle.
    fn pass_upward(&self, known: &mut [u8]) {
        let mut pending: Vec<_> = (0..known.len()).collect();
        while let Some(child) = pending.pop() {
            for &parent in &self.links[child].parents {
                if known[child] & !known[parent] != 0 {
                    known[parent] |= known[child];
                    pending.push(parent);
                }
            }
        }
    }
}

fn links(model: &Model, tests: &[TestResult], suspects: &[RequirementId]) -> Vec<Links> {
    let mut links = vec![Links::default(); model.requirements.len()];
    for (index, result) in tests.iter().enumerate() {
        result.test.covers.iter().for_each(|id| links[id.0].tests.push(index));
    }
    for (index, rule) in model.rules.iter().enumerate() {
        rule.covers.iter().for_each(|id| links[id.0].rules.push(index));
    }
    suspects.iter().for_each(|id| links[id.0].is_suspect = true);
    // Files that do not use each other may repeat an id; a child then counts for each.
    let mut by_id = FxHashMap::<_, Vec<_>>::default();
    for (index, requirement) in model.requirements.iter().enumerate() {
        by_id.entry(&requirement.header.name).or_default().push(index);
    }
    for (child, requirement) in model.requirements.iter().enumerate() {
        for &parent in requirement.refines.iter().filter_map(|id| by_id.get(id)).flatten() {
            links[child].parents.push(parent);
            links[parent].children.push(child);
        }
    }
    links
}
