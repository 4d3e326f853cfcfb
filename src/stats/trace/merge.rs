//! Gives each result to its test or rule. Where two results of one test meet, the worse stands.

use rustc_hash::FxHashMap;

use super::evidence::{Contents, Evidence, Outcome, RuleCounts, Run, Validation};
use super::{RuleResult, Status, Stray, TestResult};
use crate::import::junit::{self, Case};
use crate::import::table::fold;
use crate::model::Model;

/// The rest are counted.
const BREACHES_KEPT: usize = 20;

pub(super) struct Merger<'a, 'b> {
    pub tests: &'b mut [TestResult<'a>],
    pub rules: &'b mut [RuleResult],
    pub strays: Vec<Stray>,
    by_id: FxHashMap<&'a str, usize>,
    index: junit::Index<'a>,
    /// By the folded names of Rust's module and function. `None` where two tests fold alike.
    by_function: FxHashMap<[String; 2], Option<usize>>,
    by_rule: FxHashMap<&'a str, Option<usize>>,
}

/// A key that is there already no longer tells which is meant.
fn distinct<K: std::hash::Hash + Eq>(keys: impl Iterator<Item = K>) -> FxHashMap<K, Option<usize>> {
    let mut positions = FxHashMap::default();
    for (position, key) in keys.enumerate() {
        positions.entry(key).and_modify(|known| *known = None).or_insert(Some(position));
    }
    positions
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
        let ids = || tests.iter().map(|result| result.test.id.as_str());
        let functions = tests.iter().map(|result| {
            [
                fold(&format!("{} tests", result.suite.header.name)),
                fold(&format!("test {}", result.test.name)),
            ]
        });
        Self {
            by_id: ids().zip(0..).collect(),
            index: junit::Index::new(ids()),
            by_function: distinct(functions),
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
            Contents::Junit(cases) => {
                // `validate --emit junit` reports a malformed record as a case of its own.
                let problem = cases
                    .iter()
                    .find(|case| case.class == "logs" && case.outcome == junit::Outcome::Failed);
                cases.iter().for_each(|case| self.case(file, case, problem));
            }
        }
    }

    fn stray(&mut self, file: &str, name: &str, status: Status, message: Option<String>) {
        self.strays.push(Stray { file: file.to_owned(), name: name.to_owned(), status, message });
    }

    /// The test's result, if this one is its first or its worst, for the caller to add details to.
    fn record(
        &mut self,
        test: usize,
        origin: String,
        status: Status,
        message: Option<String>,
    ) -> Option<&mut TestResult<'a>> {
        let result = &mut self.tests[test];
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
            let status = match test.outcome {
                // A test passes although a rule that it checks is undecided, and then shows less than a pass.
                Outcome::Passed => of_logs.unwrap_or(Status::Passed),
                Outcome::Failed => Status::Failed,
                Outcome::Error => Status::Error,
                Outcome::Manual => Status::Manual,
                Outcome::Skipped => Status::Skipped,
            };
            let Some(&position) = self.by_id.get(test.id.as_str()) else {
                self.stray(file, &test.id, status, test.message.clone());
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
            let Some(result) = self.rule(file, &counts.name, status, message) else { continue };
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
        name: &str,
        status: Status,
        message: Option<String>,
    ) -> Option<&mut RuleResult> {
        let Some(&Some(position)) = self.by_rule.get(name) else {
            self.stray(file, name, status, message);
            return None;
        };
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
        match self.index.find(case).or_else(|| self.function(case)) {
            Some(position) => _ = self.record(position, file.to_owned(), status, message),
            // As `validate --emit junit` writes them.
            None if case.class == "rules" => match log_problem.filter(|_| !status.is_failure()) {
                Some(problem) => {
                    _ = self.rule(file, &case.name, Status::Error, problem.message.clone())
                }
                None => _ = self.rule(file, &case.name, status, message),
            },
            None => self.stray(
                file,
                case.property(junit::ID_PROPERTY).unwrap_or(&case.name),
                status,
                message,
            ),
        }
    }

    /// Rust's runners give a test's function and its module, and no id.
    fn function(&self, case: &Case) -> Option<usize> {
        if case.property(junit::ID_PROPERTY).is_some() {
            return None;
        }
        let mut path = case.name.rsplit("::").chain(case.class.rsplit("::")).map(fold);
        let (function, module) = (path.next()?, path.next()?);
        *self.by_function.get(&[module, function])?
    }
}
