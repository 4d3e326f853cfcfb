//! Where a test stopped, and the requirements that a failure there counts against.
//!
//! Only what was checked and found wrong is blamed. What lay ahead was not reached, and a mishap blames nothing.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::{Check, Ending, Locator, Mishap, Outcome, Step, StepKind, Test};
use crate::model::{Model, RequirementId, Transition};

/// As much as a result tells. Positions count from 0.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Blame {
    pub step: Option<usize>,
    /// Among the step's checks or, with no step, among those at the start.
    pub check: Option<usize>,
    /// The names of the rules that failed on its log.
    pub rules: Vec<String>,
    /// The ids of requirements, from a result that names them and no place in the test.
    pub requirements: Vec<String>,
    pub mishap: Option<Mishap>,
}

impl Blame {
    /// `None` if there are no locators, or if they point to different places, as they do where a
    /// runner quotes the test's source.
    pub fn located<'a>(locators: impl IntoIterator<Item = Locator<'a>>) -> Option<Self> {
        let (mut steps, mut checks, mut rules) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
        let (mut outside, mut requirements) = (None, Vec::new());
        for locator in locators {
            match locator {
                Locator::Outside(mishap) => outside = Some(mishap),
                Locator::Requirement(id) => requirements.push(id.to_owned()),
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
        if steps.len() > 1 || checks.len() > 1 {
            return None;
        }
        let (step, check) = (steps.first().copied().flatten(), checks.first().copied());
        let blame = Self { step, check, rules, requirements, mishap: None };
        // What goes wrong at the start, and is no check, is still a part of setting up.
        let mishap = steps.first().map(|_| Mishap::SetUp).or(outside);
        if blame == Self::default() { mishap.map(Self::outside) } else { Some(blame) }
    }

    pub fn outside(mishap: Mishap) -> Self {
        Self { mishap: Some(mishap), ..Self::default() }
    }

    /// The inverse of [`Self::located`].
    pub fn locators(&self) -> Vec<Locator<'_>> {
        let step = self.step;
        match self.check {
            _ if let Some(mishap) = self.mishap => vec![Locator::Outside(mishap)],
            _ if !self.requirements.is_empty() => {
                self.requirements.iter().map(|id| Locator::Requirement(id)).collect()
            }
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

impl Check {
    /// Whether it is a part of this transition's own `expect`.
    pub fn belongs_to(&self, transition: &Transition) -> bool {
        let (own, whole) = (self.condition.span, transition.span);
        own.source == whole.source && whole.start <= own.start && own.start < whole.end
    }
}

impl Step {
    /// The requirements that it exercises, and those of its checks.
    fn requirements(&self) -> impl Iterator<Item = RequirementId> {
        self.covers.iter().chain(self.expect.iter().flat_map(|check| &check.covers)).copied()
    }
}

impl Test {
    /// The requirements that an ending counts against. Its blame lies within the test.
    pub fn blamed(&self, model: &Model, ending: &Ending) -> BTreeSet<RequirementId> {
        let Ending { outcome, blame, .. } = ending;
        if !outcome.is_failure() || blame.mishap.is_some() {
            return BTreeSet::new();
        }
        let named: BTreeSet<_> =
            blame.requirements.iter().filter_map(|id| self.requirement(model, id)).collect();
        match blame.check {
            _ if !named.is_empty() => named,
            _ if !blame.rules.is_empty() => self.of_rules(model, blame),
            Some(check) => self.of_check(model, blame.step, check),
            None if let Some(step) = blame.step => self.of_step(step),
            None if *outcome == Outcome::Failed => self.of_every_check(model),
            None => BTreeSet::new(),
        }
    }

    /// How many steps it began before it stopped there, if that is known.
    pub fn steps_taken(&self, blame: &Blame) -> Option<usize> {
        match (blame.mishap, blame.step, blame.check) {
            (Some(Mishap::TearDown), ..) => Some(self.steps.len()),
            (_, Some(step), _) => Some(step + 1),
            (Some(_), None, _) | (None, None, Some(_)) => Some(0),
            (None, None, None) => None,
        }
    }

    /// The requirements that it would have gone on to show something of, had it not stopped there.
    pub fn ahead_of(&self, blame: &Blame) -> BTreeSet<RequirementId> {
        let Some(step) = blame.step else {
            let is_unbegun = self.steps_taken(blame) == Some(0);
            return self.covers.iter().copied().filter(|_| is_unbegun).collect();
        };
        let (own, later) = (&self.steps[step], &self.steps[step + 1..]);
        let mut ahead: BTreeSet<_> = later.iter().flat_map(Step::requirements).collect();
        match blame.check {
            Some(check) => ahead.extend(own.expect[check + 1..].iter().flat_map(|it| &it.covers)),
            None if blame.rules.is_empty() => ahead.extend(own.requirements()),
            None => {}
        }
        if !later.is_empty() {
            ahead.extend(self.unnamed());
        }
        ahead
    }

    /// A rule's failure may name a requirement that the test does not cover.
    fn requirement(&self, model: &Model, name: &str) -> Option<RequirementId> {
        let all = (0..model.requirements.len()).map(RequirementId);
        self.covers.iter().copied().chain(all).find(|&id| model[id].header.name == name)
    }

    /// A `check` step covers what each of its rules does, and only some of those may have failed.
    fn of_rules(&self, model: &Model, blame: &Blame) -> BTreeSet<RequirementId> {
        let mut blamed = blame.step.map(|step| self.resting_on(step)).unwrap_or_default();
        let named = blame.step.iter().flat_map(|&step| self.steps[step].rules());
        named.flat_map(|&rule| &model[rule].covers).for_each(|id| _ = blamed.remove(id));
        let failed = model.rules.iter().filter(|rule| blame.rules.contains(&rule.header.name));
        blamed.extend(failed.flat_map(|rule| &rule.covers));
        blamed
    }

    /// The check's own, and those that rest on its step and have no check there of their own.
    fn of_check(&self, model: &Model, step: Option<usize>, at: usize) -> BTreeSet<RequirementId> {
        let Some(index) = step else {
            return self.unnamed().chain(self.start[at].covers.iter().copied()).collect();
        };
        let (step, mut blamed) = (&self.steps[index], self.resting_on(index));
        let check = &step.expect[at];
        let mut transitions = model.machines.iter().flat_map(|machine| &machine.transitions);
        let owner =
            step.movement.as_ref().and_then(|_| transitions.find(|it| check.belongs_to(it)));
        if let Some(transition) = owner {
            // The step may also take other regions' transitions, and `auto` ones.
            blamed.retain(|id| transition.covers.contains(id) || !step.covers.contains(id));
        } else if !check.covers.is_empty() {
            step.expect.iter().flat_map(|it| &it.covers).for_each(|id| _ = blamed.remove(id));
        } else if check.condition.raised(model).is_some() {
            blamed.extend(step.requirements());
        }
        blamed.extend(&check.covers);
        blamed
    }

    /// Of a step that failed, but at none of its checks.
    fn of_step(&self, index: usize) -> BTreeSet<RequirementId> {
        match self.steps[index].kind {
            StepKind::Confirm(_) => self.resting_on(index),
            // No rule failed, so the log could not be judged.
            StepKind::Check(_) => BTreeSet::new(),
            // The system owed a reply that met these, and raised, hung or died instead.
            _ => self.steps[index].requirements().collect(),
        }
    }

    /// Of a failure that is not placed: those that would be blamed wherever it was.
    fn of_every_check(&self, model: &Model) -> BTreeSet<RequirementId> {
        let at_start = (0..self.start.len()).map(|check| self.of_check(model, None, check));
        let at_steps = self.steps.iter().enumerate().flat_map(|(index, step)| {
            let is_whole = step.is_checked() && step.expect.is_empty();
            let checks =
                (0..step.expect.len()).map(move |at| self.of_check(model, Some(index), at));
            checks.chain(is_whole.then(|| self.resting_on(index)))
        });
        let mut common: BTreeSet<_> = self.covers.iter().copied().collect();
        for blamed in at_start.chain(at_steps) {
            common.retain(|id| blamed.contains(id));
            if common.is_empty() {
                break;
            }
        }
        common
    }

    /// The step's own, and those of the unchecked steps just before it, which it is the first to test.
    fn resting_on(&self, step: usize) -> BTreeSet<RequirementId> {
        let unchecked = self.steps[..step].iter().rev().take_while(|step| !step.is_checked());
        unchecked.chain([&self.steps[step]]).flat_map(|step| &step.covers).copied().collect()
    }

    /// Those of the test that no step or check names.
    fn unnamed(&self) -> impl Iterator<Item = RequirementId> {
        let at_start = self.start.iter().flat_map(|check| &check.covers).copied();
        let named: FxHashSet<_> =
            self.steps.iter().flat_map(Step::requirements).chain(at_start).collect();
        self.covers.iter().copied().filter(move |id| !named.contains(id))
    }
}
