//! Where a test stopped, and the requirements that a failure there counts against.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::{Locator, Test};
use crate::model::{Model, RequirementId};

/// As much as a result tells. Positions count from 0.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Blame {
    pub step: Option<usize>,
    /// Among the step's checks or, with no step, among those at the start.
    pub check: Option<usize>,
    /// The names of the rules that failed on its log.
    pub rules: Vec<String>,
    /// The ids of requirements, from a result that names them and has no locator.
    pub requirements: Vec<String>,
}

impl Blame {
    /// `None` if there are no locators, or if they point to different places, as they do where a
    /// runner quotes the test's source.
    pub fn located<'a>(locators: impl IntoIterator<Item = Locator<'a>>) -> Option<Self> {
        let (mut steps, mut checks, mut rules) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
        for locator in locators {
            match locator {
                Locator::Step { step } => _ = steps.insert(step),
                Locator::Check { step, check } => {
                    steps.insert(step);
                    checks.insert(check);
                }
                Locator::Rule { step, name } => {
                    steps.extend(step.map(Some));
                    rules.push(name.to_owned());
                }
            }
        }
        let is_located = !steps.is_empty() || !rules.is_empty();
        (is_located && steps.len() <= 1 && checks.len() <= 1).then(|| Self {
            step: steps.first().copied().flatten(),
            check: checks.first().copied(),
            rules,
            requirements: Vec::new(),
        })
    }

    /// The inverse of [`Self::located`].
    pub fn locators(&self) -> Vec<Locator<'_>> {
        let step = self.step;
        match self.check {
            Some(check) => vec![Locator::Check { step, check }],
            None if self.rules.is_empty() => {
                Vec::from_iter(step.is_some().then_some(Locator::Step { step }))
            }
            None => self.rules.iter().map(|name| Locator::Rule { step, name }).collect(),
        }
    }

    /// Without the positions that the test does not have.
    pub fn within(self, test: &Test) -> Self {
        let (step, checks) = match self.step {
            None => (None, &test.start[..]),
            Some(step) if step < test.steps.len() => (Some(step), &test.steps[step].expect[..]),
            Some(_) => (None, &[][..]),
        };
        Self { step, check: self.check.filter(|&check| check < checks.len()), ..self }
    }
}

impl Test {
    /// The requirements that a failure counts against: those of the check, the step and the rules
    /// that failed. If that is none, all that the test covers. The blame lies within the test.
    pub fn blamed(&self, model: &Model, blame: &Blame) -> Vec<RequirementId> {
        let mut blamed: BTreeSet<_> =
            blame.requirements.iter().filter_map(|id| self.requirement(model, id)).collect();
        if blamed.is_empty() {
            blamed = self.located(model, blame);
        }
        if blamed.is_empty() { self.covers.clone() } else { Vec::from_iter(blamed) }
    }

    /// A rule's failure may name a requirement that the test does not cover.
    fn requirement(&self, model: &Model, name: &str) -> Option<RequirementId> {
        let all = (0..model.requirements.len()).map(RequirementId);
        self.covers.iter().copied().chain(all).find(|&id| model[id].header.name == name)
    }

    fn located(&self, model: &Model, blame: &Blame) -> BTreeSet<RequirementId> {
        let step = blame.step.map(|step| &self.steps[step]);
        let mut blamed = match (blame.step, blame.check) {
            (Some(step), _) => self.resting_on(step),
            (None, Some(_)) => self.resting_on_start(),
            (None, None) => BTreeSet::new(),
        };
        // A `check` step covers what each of its rules does, and only some of those may have failed.
        if !blame.rules.is_empty() {
            let named = step.iter().flat_map(|step| step.rules());
            named.flat_map(|&rule| &model[rule].covers).for_each(|id| _ = blamed.remove(id));
            let failed = model.rules.iter().filter(|rule| blame.rules.contains(&rule.header.name));
            blamed.extend(failed.flat_map(|rule| &rule.covers));
        }
        let checks = step.map_or(&self.start, |step| &step.expect);
        blamed.extend(blame.check.iter().flat_map(|&check| &checks[check].covers));
        blamed
    }

    /// The step's own, and those of the unchecked steps just before it, which it is the first to test.
    fn resting_on(&self, step: usize) -> BTreeSet<RequirementId> {
        let unchecked = self.steps[..step].iter().rev().take_while(|step| !step.is_checked());
        unchecked.chain([&self.steps[step]]).flat_map(|step| &step.covers).copied().collect()
    }

    /// Those of the test that no step or check names.
    fn resting_on_start(&self) -> BTreeSet<RequirementId> {
        let of_steps = self.steps.iter().flat_map(|step| &step.covers);
        let named: FxHashSet<_> =
            of_steps.chain(self.checks().flat_map(|check| &check.covers)).collect();
        self.covers.iter().filter(|id| !named.contains(id)).copied().collect()
    }
}
