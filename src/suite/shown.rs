//! What a suite's checks show of its requirements. One that is never put to the test must not pass.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use super::{Check, CheckOrigin, Suite, SuiteKind};
use crate::model::{Expression, Job, RequirementId};

/// A requirement, or a part of one, that no test of a suite triggers.
#[derive(Clone, Debug)]
pub(crate) struct Untriggered {
    pub requirement: RequirementId,
    pub reason: String,
    /// Whether the suite shows nothing of it, though its tests may name it.
    pub is_whole: bool,
    pub waiver: Option<String>,
}

impl Suite {
    /// A check that every reply meets would make its step count as checked.
    pub(super) fn drop_tautologies(&mut self, job: Job) {
        let mut known = FxHashMap::<u64, Vec<(Expression, bool)>>::default();
        let mut is_tautology = |check: &Expression| {
            let mut hasher = FxHasher::default();
            check.walk().for_each(|part| (part.place(), part.value()).hash(&mut hasher));
            let alike = known.entry(hasher.finish()).or_default();
            match alike.iter().find(|(other, _)| other == check) {
                Some(&(_, answer)) => answer,
                None => alike.push_mut((check.clone(), check.is_tautology(job))).1,
            }
        };
        let mut asks = |Check { condition, .. }: &Check| {
            !(condition.may_be_tautology(job) && is_tautology(condition))
        };
        for test in &mut self.tests {
            test.start.retain(&mut asks);
            test.steps.iter_mut().for_each(|step| step.expect.retain(&mut asks));
        }
    }

    /// The tests of an action also name a requirement where its `when` fails. If no check comes from
    /// its `then` or its `else`, they show nothing of it.
    pub(super) fn note_unchecked_requirements(&mut self, job: Job) {
        if self.kind != SuiteKind::Requirements {
            return;
        }
        let tests = || self.tests.iter();
        let stated =
            tests().flat_map(|it| it.checks()).filter(|it| it.origin == CheckOrigin::Stated);
        let of_steps = tests().flat_map(|test| &test.steps).flat_map(|step| &step.covers);
        let open = self.coverage.open.iter().flat_map(|goal| &goal.covers);
        let mut settled: FxHashSet<_> =
            stated.flat_map(|check| &check.covers).chain(of_steps).chain(open).collect();
        for &id in self.tests.iter().flat_map(|test| &test.covers).filter(|id| settled.insert(id)) {
            let requirement = &job.model[id];
            if requirement.then.is_empty() && requirement.otherwise.is_empty() {
                continue;
            }
            self.untriggered.retain(|part| part.requirement != id);
            self.untriggered.push(Untriggered {
                requirement: id,
                reason: "it asks nothing of the system in any test".to_owned(),
                is_whole: true,
                waiver: requirement.waiver.clone(),
            });
        }
    }
}
