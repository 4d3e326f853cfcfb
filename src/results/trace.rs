//! Traceability: from each requirement to its tests and rules and their results, through `refines`.
//!
//! A requirement has passed only if all that covers it has, and so has all that refines it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::merge::{Merged, merge};
use super::{Evidence, ExplorationResult, Extent, Gap, RuleResult, Stray, TestResult};
use crate::lock::Lock;
use crate::model::{Job, Model, RequirementId};
use crate::options::words;
use crate::suite::{Outcome, Suite};

words! {
    /// Of a requirement, in the order of the report.
    pub(crate) enum Standing {
        /// No test or rule covers it or anything that refines it.
        Untested = "untested",
        /// It has changed since its tests were accepted or, with no lock file, since they ran.
        Suspect = "suspect",
        Failed = "failed",
        /// There are results and no failure, but not all have passed, or a goal is open or untriggered.
        Incomplete = "incomplete",
        NotRun = "not-run",
        Passed = "passed",
    }
}

/// What bears on one requirement, as indices of tests, rules and requirements.
#[derive(Clone, Default)]
pub(crate) struct Links {
    pub tests: Vec<usize>,
    pub rules: Vec<usize>,
    /// Those that have checked it, and the rules whose machine has found it broken.
    pub explorations: Vec<usize>,
    pub blaming_rules: Vec<usize>,
    pub parents: Vec<usize>,
    pub children: Vec<usize>,
    /// Those of its tests that stopped short of it.
    pub unreached_in: Vec<usize>,
    pub is_suspect: bool,
    /// Whether it is suspect on the word of a result, and not of the lock file.
    pub is_reworded: bool,
    /// Waived or not.
    pub has_open_goal: bool,
    /// Whether some suite never triggers it, or a part of it.
    pub is_untriggered: bool,
}

pub(crate) struct Trace<'a> {
    pub suites: &'a [Suite],
    pub lock: &'a Lock,
    pub evidence: &'a [Evidence],
    /// Suite by suite.
    pub tests: Vec<TestResult<'a>>,
    pub explorations: Vec<ExplorationResult<'a>>,
    /// This and the two after it are in the model's order.
    pub rules: Vec<RuleResult>,
    pub links: Vec<Links>,
    pub standings: Vec<Standing>,
    pub strays: Vec<Stray>,
    pub gaps: Vec<Gap>,
}

// What is known of a requirement and of all below it, as bits.
const COVERED: u8 = 1;
const HAS_RESULT: u8 = 2;
const HAS_GAP: u8 = 4;
const HAS_FAILURE: u8 = 8;

impl<'a> Trace<'a> {
    pub fn of(
        job: Job,
        suites: &'a [Suite],
        lock: &'a Lock,
        evidence: &'a [Evidence],
        extent: Extent,
    ) -> Self {
        let Merged { tests, rules, explorations, strays, guesses, skips, reworded } =
            merge(job.model, suites, evidence);
        let mut links = links(job.model, suites, &lock.suspects(job.model));
        // Where the lock file has a wording, someone has said that the tests fit that one.
        for id in reworded.into_iter().filter(|&id| !lock.knows(&job.model[id])) {
            (links[id.0].is_suspect, links[id.0].is_reworded) = (true, true);
        }
        for (index, result) in tests.iter().enumerate() {
            result.unreached.iter().for_each(|id| links[id.0].unreached_in.push(index));
        }
        for (index, ExplorationResult { covers, blamed, .. }) in explorations.iter().enumerate() {
            let ids = covers.iter().chain(blamed.iter().filter(|id| !covers.contains(id)));
            ids.for_each(|id| links[id.0].explorations.push(index));
        }
        for (index, result) in rules.iter().enumerate() {
            result.blamed.iter().for_each(|id| links[id.0].blaming_rules.push(index));
        }
        let (standings, gaps) = Default::default();
        let mut trace = Self {
            suites,
            lock,
            evidence,
            tests,
            explorations,
            rules,
            links,
            standings,
            strays,
            gaps,
        };
        trace.standings = trace.judge(job.model);
        trace.gaps = trace.find_gaps(job, extent, guesses);
        trace.gaps.extend(skips.into_iter().map(|(file, count)| Gap::skipped(file, count)));
        trace
    }

    /// Whether any result belongs to a test or a rule of the spec.
    pub fn has_results(&self) -> bool {
        self.outcomes().any(|outcome| outcome != Outcome::NotRun)
    }

    /// Among all the results, matched or not.
    pub fn has_failure(&self) -> bool {
        let strays = self.strays.iter().map(|stray| stray.ending.outcome);
        self.outcomes().chain(strays).any(Outcome::is_failure)
    }

    /// The names of the rules that are not optional and have this outcome.
    pub fn required_rules<'m>(&self, model: &'m Model, outcome: Outcome) -> Vec<&'m str> {
        let rules = model.rules.iter().zip(&self.rules);
        let rules = rules.filter(|(rule, it)| !rule.is_optional && it.ending.outcome == outcome);
        rules.map(|(rule, _)| rule.header.name.as_str()).collect()
    }

    fn outcomes(&self) -> impl Iterator<Item = Outcome> {
        let tests = self.tests.iter().map(|test| test.ending.outcome);
        let explorations = self.explorations.iter().map(|it| it.explored.outcome);
        tests.chain(explorations).chain(self.rules.iter().map(|rule| rule.ending.outcome))
    }

    /// What a requirement's own tests and rules show.
    fn own_findings(&self, model: &Model, id: RequirementId) -> u8 {
        let links = &self.links[id.0];
        let tests = links.tests.iter().map(|&test| match &self.tests[test] {
            result if result.blamed.contains(&id) => Outcome::Failed,
            // It stopped elsewhere, and so neither shows nor refutes this requirement.
            result if result.ending.outcome.is_failure() => Outcome::Inconclusive,
            result => result.ending.outcome,
        });
        let rules = links.rules.iter().filter_map(|&rule| {
            let outcome = self.rules[rule].ending.outcome;
            let is_excused = outcome == Outcome::NotTriggered && model.rules[rule].is_optional;
            (!is_excused).then_some(outcome)
        });
        let explorations = links.explorations.iter().map(|&at| match &self.explorations[at] {
            result if result.blamed.contains(&id) => Outcome::Failed,
            result if result.explored.outcome.is_failure() => Outcome::Inconclusive,
            result => result.explored.outcome,
        });
        let blames = links.blaming_rules.iter().map(|_| Outcome::Failed);
        let findings =
            tests.chain(rules).chain(explorations).chain(blames).map(|outcome| match outcome {
                Outcome::Passed => COVERED | HAS_RESULT,
                Outcome::NotRun => COVERED | HAS_GAP,
                Outcome::Failed => COVERED | HAS_RESULT | HAS_FAILURE,
                _ => COVERED | HAS_RESULT | HAS_GAP,
            });
        match findings.reduce(|all, one| all | one) {
            Some(findings) => findings,
            None if links.rules.is_empty() => 0,
            // An optional rule that was not triggered takes nothing from a pass, but shows nothing.
            None => COVERED | HAS_RESULT | HAS_GAP,
        }
    }

    fn judge(&self, model: &Model) -> Vec<Standing> {
        let ids = (0..self.links.len()).map(RequirementId);
        let mut known: Vec<_> = ids.map(|id| self.own_findings(model, id)).collect();
        // A rule's failure may name a requirement that the test does not cover.
        for id in self.tests.iter().flat_map(|result| &result.blamed) {
            known[id.0] |= HAS_RESULT | HAS_FAILURE;
        }
        self.pass_upward(&mut known);
        for (known, links) in known.iter_mut().zip(&self.links) {
            if *known & COVERED == 0
                || links.is_suspect
                || links.has_open_goal
                || links.is_untriggered
            {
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

fn links(model: &Model, suites: &[Suite], suspects: &[RequirementId]) -> Vec<Links> {
    let mut links = vec![Links::default(); model.requirements.len()];
    let mut first = 0;
    for Suite { tests, untriggered, .. } in suites {
        untriggered.iter().for_each(|part| links[part.requirement.0].is_untriggered = true);
        let unshown: FxHashSet<_> =
            untriggered.iter().filter(|part| part.is_whole).map(|part| part.requirement).collect();
        for (index, test) in (first..).zip(tests) {
            let shown = test.covers.iter().filter(|id| !unshown.contains(id));
            shown.for_each(|id| links[id.0].tests.push(index));
        }
        first += tests.len();
    }
    for (index, rule) in model.rules.iter().enumerate() {
        rule.covers.iter().for_each(|id| links[id.0].rules.push(index));
    }
    let open = suites.iter().flat_map(|suite| &suite.coverage.open);
    open.flat_map(|goal| &goal.covers).for_each(|id| links[id.0].has_open_goal = true);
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
