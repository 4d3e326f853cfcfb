//! Gives each result to its test or rule. Where two results of one test meet, the worse stands.

use rustc_hash::FxHashMap;

use super::evidence::{Contents, Evidence, Outcome, RuleCounts, Run, Validation};
use super::{RuleResult, Status, Stray, TestResult};
use crate::model::{Model, RequirementId, RuleId};
use crate::results::cases::{Finder, Found};
use crate::results::junit::{self, Case};
use crate::suite::{FINGERPRINT_PROPERTY, Fingerprints, StepKind};

/// The rest are counted.
const BREACHES_KEPT: usize = 20;

pub(super) struct Merger<'a, 'b> {
    pub tests: &'b mut [TestResult<'a>],
    pub rules: &'b mut [RuleResult],
    pub strays: Vec<Stray>,
    finder: Finder<'a>,
    fingerprints: Fingerprints<'a>,
    by_rule: FxHashMap<&'a str, Option<usize>>,
    by_requirement: FxHashMap<&'a str, Option<usize>>,
}

/// A name that is there already no longer tells which is meant.
fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> FxHashMap<&'a str, Option<usize>> {
    let mut positions = FxHashMap::default();
    for (position, name) in names.enumerate() {
        positions.entry(name).and_modify(|known| *known = None).or_insert(Some(position));
    }
    positions
}

/// The step that a generated test's message names, as in "step 3: Open -> Shut on close".
fn step_named(message: &str) -> Option<usize> {
    let (_, rest) = message.lines().next()?.split_once("step ")?;
    rest.split_once([':', ','])?.0.parse::<usize>().ok()?.checked_sub(1)
}

impl RuleCounts {
    fn status(&self) -> Status {
        match (self.failed, self.pending, self.passed) {
            (1.., _, _) => Status::Failed,
            (_, 1.., _) => Status::Pending,
            (_, _, 1..) => Status::Passed,
            _ => Status::NotTriggered,
        }
    }
}

impl<'a, 'b> Merger<'a, 'b> {
    pub fn new(
        model: &'a Model,
        tests: &'b mut [TestResult<'a>],
        rules: &'b mut [RuleResult],
    ) -> Self {
        let fingerprints = Fingerprints::new(model);
        Self {
            finder: Finder::new(tests.iter().map(|result| result.test)),
            fingerprints,
            by_requirement: distinct(model.requirements.iter().map(|it| it.header.name.as_str())),
            by_rule: distinct(model.rules.iter().map(|rule| rule.header.name.as_str())),
            strays: Vec::new(),
            tests,
            rules,
        }
    }

    pub fn add(&mut self, evidence: &Evidence) {
        let file = &evidence.name;
        match &evidence.contents {
            Contents::Run(run) => self.run(file, run),
            Contents::Validation(validation) => _ = self.validation(file, validation),
            Contents::Cases(cases) => {
                // `validate --emit junit` reports a malformed record as a case of its own.
                let problem = cases
                    .iter()
                    .find(|case| case.class == "logs" && case.outcome == junit::Outcome::Failed);
                cases.iter().for_each(|case| self.case(file, case, problem));
            }
        }
    }

    fn stray(
        &mut self,
        file: &str,
        name: &str,
        status: Status,
        message: Option<String>,
        is_stale: bool,
    ) {
        let (file, name) = (file.to_owned(), name.to_owned());
        self.strays.push(Stray { file, name, status, message, is_stale });
    }

    /// The requirements that a message names, as `#ID`.
    fn named(&self, message: &str) -> Vec<RequirementId> {
        let ids = message.split('#').skip(1).filter_map(|rest| {
            let id = rest.split(|next: char| !next.is_alphanumeric() && !"_-.".contains(next));
            id.map(|id| id.trim_end_matches(['-', '.'])).next()
        });
        ids.filter_map(|id| *self.by_requirement.get(id)?).map(RequirementId).collect()
    }

    /// The test's result, if this one is its first or its worst, for the caller to add details to.
    fn record(
        &mut self,
        test: usize,
        origin: String,
        status: Status,
        message: Option<String>,
    ) -> Option<&mut TestResult<'a>> {
        let named = message.as_ref().filter(|_| status == Status::Failed).map(|it| self.named(it));
        let result = &mut self.tests[test];
        if status.is_failure() {
            let named = named.filter(|named| !named.is_empty());
            result.blamed.extend(named.as_ref().unwrap_or(&result.test.covers));
        }
        let is_worst = result.origins.is_empty() || status < result.status;
        result.origins.push((origin, status));
        is_worst.then(|| {
            (result.status, result.message, result.step, result.shrunk) =
                (status, message, None, Vec::new());
            result
        })
    }

    fn run(&mut self, file: &str, run: &Run) {
        let origin =
            run.configuration.as_ref().map_or(file.to_owned(), |name| format!("{file} ({name})"));
        for test in &run.tests {
            let of_logs = test.logs.iter().map(|log| self.validation(file, log)).min();
            let found = self.finder.by_id(&test.id, test.fingerprint.as_deref());
            let checks_rules = matches!(found, Found::Current(position) if self.tests[position]
                .test.steps.iter().any(|step| matches!(step.kind, StepKind::Check(_))));
            let status = match test.outcome {
                // A test passes although a rule that it checks is undecided, and then shows less than a pass.
                Outcome::Passed => of_logs.filter(|_| checks_rules).unwrap_or(Status::Passed),
                Outcome::Failed => Status::Failed,
                Outcome::Error => Status::Error,
                Outcome::Manual => Status::Manual,
                Outcome::Skipped => Status::Skipped,
            };
            let Found::Current(position) = found else {
                self.stray(
                    file,
                    &test.id,
                    status,
                    test.message.clone(),
                    matches!(found, Found::Stale),
                );
                continue;
            };
            if let Some(result) =
                self.record(position, origin.clone(), status, test.message.clone())
            {
                result.step = test.step;
                result.shrunk =
                    test.shrunk.iter().flat_map(|shrunk| shrunk.steps.clone()).collect();
            }
        }
    }

    /// Returns the worst status in it.
    fn validation(&mut self, file: &str, validation: &Validation) -> Status {
        // With a malformed record, the event that breaks a rule may be the one that was not read.
        let problem = validation.diagnostics.iter().find(|problem| problem.severity == "error");
        let ceiling = if problem.is_some() { Status::Error } else { Status::Passed };
        for counts in &validation.rules {
            let status = counts.status().min(ceiling);
            let message = problem.map(|problem| problem.message.clone());
            let rule = (counts.name.as_str(), counts.fingerprint.as_deref());
            let Some(result) = self.rule(file, rule, status, message) else { continue };
            let sums = [&mut result.passed, &mut result.failed, &mut result.pending];
            for (sum, count) in sums.into_iter().zip([counts.passed, counts.failed, counts.pending])
            {
                *sum = sum.saturating_add(count);
            }
            let room = BREACHES_KEPT - result.breaches.len();
            result.breaches.extend(counts.failures.iter().take(room).cloned());
        }
        validation.rules.iter().map(RuleCounts::status).fold(ceiling, Status::min)
    }

    fn rule(
        &mut self,
        file: &str,
        (name, fingerprint): (&str, Option<&str>),
        status: Status,
        message: Option<String>,
    ) -> Option<&mut RuleResult> {
        let Some(&Some(position)) = self.by_rule.get(name) else {
            self.stray(file, name, status, message, false);
            return None;
        };
        if fingerprint.is_some_and(|stated| stated != self.fingerprints.rule(RuleId(position))) {
            self.stray(file, name, status, message, true);
            return None;
        }
        let result = &mut self.rules[position];
        // A log that never triggers a rule takes nothing from one that does.
        let says_nothing = |status| matches!(status, Status::NotRun | Status::NotTriggered);
        if says_nothing(result.status) || (status < result.status && !says_nothing(status)) {
            (result.status, result.message) = (status, message);
        }
        Some(result)
    }

    fn case(&mut self, file: &str, case: &Case, log_problem: Option<&Case>) {
        let message = case.message.clone();
        let says = |word| message.as_ref().is_some_and(|message| message.contains(word));
        let status = match case.outcome {
            junit::Outcome::Passed => Status::Passed,
            junit::Outcome::Failed => Status::Failed,
            junit::Outcome::Skipped if says("manual") => Status::Manual,
            junit::Outcome::Skipped if says("not-triggered") => Status::NotTriggered,
            junit::Outcome::Skipped => Status::Skipped,
        };
        match self.finder.case(case) {
            Found::Current(position) => {
                let step = message.as_deref().filter(|_| status.is_failure()).and_then(step_named);
                if let Some(result) = self.record(position, file.to_owned(), status, message) {
                    result.step = step.filter(|&step| step < result.test.steps.len());
                }
            }
            // As `validate --emit junit` writes them.
            Found::Unknown if case.class == "rules" => {
                let rule = (case.name.as_str(), case.property(FINGERPRINT_PROPERTY));
                match log_problem.filter(|_| !status.is_failure()) {
                    Some(problem) => self.rule(file, rule, Status::Error, problem.message.clone()),
                    None => self.rule(file, rule, status, message),
                };
            }
            found => {
                let name = case.property(junit::ID_PROPERTY).unwrap_or(&case.name);
                self.stray(file, name, status, message, matches!(found, Found::Stale));
            }
        }
    }
}
