//! Shortens a machine's failing test, by trying shorter runs on the system.
//!
//! First stretches of it are left out, as in delta debugging (Zeller and Hildebrandt 2002). Then, if
//! they are few enough, all shorter runs are tried, which shows the result to be a shortest one.

use rustc_hash::FxHashSet;

use super::execute::execute;
use super::protocol::Driver;
use super::{Shrunk, TestResult};
use crate::generate::machine::Replay;
use crate::model::{Expression, Job, Model};
use crate::space::machine::Reach;
use crate::suite::{Fingerprints, Outcome, Phase, Step, SuiteKind, Test};
use crate::verify::machine::reach;

/// Steps that may be replayed on the model, in finding runs that it allows.
const MODEL_STEPS: usize = 500_000;

pub(super) fn shrink(
    job: Job,
    failed: &TestResult,
    runs: usize,
    driver: &mut Driver,
) -> Option<Shrunk> {
    let ending = &failed.execution.ending;
    let last = ending.blame.step.filter(|_| runs > 0 && failed.suite.kind == SuiteKind::Machine)?;
    let machine = job
        .model
        .machines
        .iter()
        .find(|machine| machine.header.name == failed.suite.header.name)?;
    let reach = reach(job, machine, &mut Vec::new())?;
    let test = Test { steps: failed.test.steps[..=last].to_vec(), ..failed.test.clone() };
    let best = Shrunk { test, message: ending.message.clone()?, is_shortest: false };

    driver.is_unattended = true;
    let fingerprints = Fingerprints::new(job.model);
    let mut search =
        Search { job, reach: &reach, driver, fingerprints, runs, model_steps: MODEL_STEPS, best };
    search.leave_out();
    let mut seen = FxHashSet::default();
    let steps = failed.suite.tests.iter().flat_map(own_steps);
    let alphabet: Vec<_> = steps.filter(|step| seen.insert(key(step, job.model))).collect();
    search.best.is_shortest = search.try_all(&alphabet).is_some();
    search.driver.is_unattended = false;
    Some(search.best)
}

fn own_steps(test: &Test) -> impl Iterator<Item = &Step> {
    test.steps.iter().filter(|step| step.phase == Phase::Procedure)
}

/// Equal for steps that do the same to the system.
fn key(step: &Step, model: &Model) -> String {
    match &step.kind {
        crate::suite::StepKind::Call { action, arguments } => {
            let sources: Vec<_> = arguments.iter().flat_map(Expression::places).collect();
            format!("{}{sources:?}", model[*action].spell_call(arguments, model))
        }
        other => format!("{other:?}{:?}", step.movement.as_ref().map(|movement| &movement.to)),
    }
}

struct Search<'a, 'd> {
    job: Job<'a>,
    reach: &'a Reach<'a>,
    driver: &'a mut Driver<'d>,
    fingerprints: Fingerprints<'a>,
    runs: usize,
    model_steps: usize,
    best: Shrunk,
}

/// Each method gives `None` once the allowance is spent, or a run ends in neither a pass nor a failure.
impl Search<'_, '_> {
    /// The steps as a test, if the machine allows them.
    fn replay(&mut self, steps: &[&Step]) -> Option<Option<Test>> {
        self.model_steps = self.model_steps.checked_sub(steps.len() + 1)?;
        let mut replay = Replay::new(self.reach).ok()?;
        for step in steps {
            if !replay
                .apply(&step.kind, step.movement.as_ref().map(|movement| movement.to.as_str()))
                .ok()?
            {
                return Some(None);
            }
        }
        Some(Some(Test {
            id: self.best.test.id.clone(),
            ..replay.finish(self.best.test.name.clone())
        }))
    }

    /// Whether the test fails at one of its steps, in which case it is the best so far.
    fn fails(&mut self, mut test: Test) -> Option<bool> {
        self.runs = self.runs.checked_sub(1)?;
        test.finish(self.job.model, &self.fingerprints);
        let ending = execute(self.job, &test, self.driver).ending;
        match (ending.outcome, ending.blame.step) {
            (Outcome::Failed, Some(last)) => {
                test.steps.truncate(last + 1);
                self.best = Shrunk { test, message: ending.message?, is_shortest: false };
                Some(true)
            }
            (Outcome::Manual | Outcome::Error, _) => None,
            _ => Some(false),
        }
    }

    fn leave_out(&mut self) -> Option<()> {
        let mut length = own_steps(&self.best.test).count().saturating_sub(1);
        while length > 0 {
            let test = self.best.test.clone();
            let steps: Vec<_> = own_steps(&test).collect();
            let mut is_shorter = false;
            // The last step stays, since it is the one that fails.
            for start in (0..steps.len().saturating_sub(length)).step_by(length.div_ceil(8)) {
                if let Some(shorter) =
                    self.replay(&[&steps[..start], &steps[start + length..]].concat())?
                    && self.fails(shorter)?
                {
                    is_shorter = true;
                    break;
                }
            }
            if !is_shorter {
                length -= length.div_ceil(8);
            }
            length = length.min(own_steps(&self.best.test).count().saturating_sub(1));
        }
        Some(())
    }

    /// Breadth first, so the first run that fails is a shortest one.
    fn try_all(&mut self, alphabet: &[&Step]) -> Option<()> {
        let mut level: Vec<Vec<&Step>> = vec![Vec::new()];
        for _ in 1..own_steps(&self.best.test).count() {
            let mut longer = Vec::new();
            for steps in level
                .iter()
                .flat_map(|prefix| alphabet.iter().map(|&step| [&prefix[..], &[step]].concat()))
            {
                let Some(test) = self.replay(&steps)? else { continue };
                if self.fails(test)? {
                    return Some(());
                }
                longer.push(steps);
            }
            level = longer;
        }
        Some(())
    }
}
