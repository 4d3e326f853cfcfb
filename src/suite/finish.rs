//! Makes a generator's tests what every consumer runs, prints and reports on, once and for all:
//! their names and ids, every check, the requirements that they cover, and their fingerprints.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{
    Check, CheckOrigin, Fingerprints, Phase, Step, StepKind, Suite, Test, Untriggered, raises,
    ranges, spell_ids,
};
use crate::model::{Job, Model, Place, RequirementId};
use crate::text::names::Names;

impl Suite {
    pub fn finish(&mut self, job: Job, fingerprints: &Fingerprints) {
        let model = job.model;
        self.drop_tautologies(job);
        self.note_unchecked_requirements(job);
        self.identify(model);
        let (mut names, mut unchecked) = (Names::default(), BTreeSet::new());
        for test in &mut self.tests {
            test.take_name(&test.name.clone(), &mut names);
            unchecked.extend(test.finish(model, fingerprints));
        }
        if !unchecked.is_empty() {
            self.tests.iter().flat_map(|test| &test.covers).for_each(|id| _ = unchecked.remove(id));
        }
        if !unchecked.is_empty() {
            let ids = spell_ids(&Vec::from_iter(unchecked), model);
            self.notes.push(format!("does not cover {ids}: no check comes at or after the step"));
        }
        for Untriggered { requirement, reason, .. } in &self.untriggered {
            let id = spell_ids(&[*requirement], model);
            self.notes.push(format!("{id} cannot pass: {reason}"));
        }
    }
}

impl Step {
    /// Those of the types and of how the call ends. They belong to the planned step, and so come after
    /// the checks of what the system chose.
    pub fn add_implied_checks(&mut self, model: &Model, fingerprints: &Fingerprints) {
        let is_first =
            |it: &mut Check| matches!(it.origin, CheckOrigin::Allowed | CheckOrigin::Choice);
        let (first, action) = (Vec::from_iter(self.expect.extract_if(.., is_first)), self.action());
        ranges::add(&mut self.expect, action, model, fingerprints);
        action.inspect(|&action| raises::add(&mut self.expect, &model[action], model));
        let allowed = || first.iter().filter(|check| check.origin == CheckOrigin::Allowed);
        self.expect.retain(|it| {
            !it.covers.is_empty() || allowed().all(|own| own.condition != it.condition)
        });
        self.expect.splice(..0, first);
    }
}

impl Test {
    /// Gives it a name that no other in `names` has. A row's name also tells of its invalid levels.
    pub fn take_name(&mut self, stem: &str, names: &mut Names) {
        let remarks = self.invalid.iter().map(|factor| format!(" with invalid {factor}"));
        self.name = names.fresh(remarks.fold(stem.to_owned(), |name, remark| name + &remark));
        self.stem = (!self.invalid.is_empty()).then(|| stem.to_owned());
    }

    /// Returns the requirements that it claimed to cover where nothing is checked.
    pub fn finish(&mut self, model: &Model, fingerprints: &Fingerprints) -> Vec<RequirementId> {
        let unchecked = self.gather_covers();
        self.name_defaults(model);
        ranges::add(&mut self.start, None, model, fingerprints);
        self.steps.iter_mut().for_each(|step| step.add_implied_checks(model, fingerprints));
        self.settle_held();
        self.fingerprint = fingerprints.test(self);
        self.wording = fingerprints.wordings().of(&self.covers);
        unchecked
    }

    /// Takes in what its steps and checks cover, and returns what it has dropped.
    pub fn gather_covers(&mut self) -> Vec<RequirementId> {
        let unchecked = self.drop_unchecked_covers();
        let of_steps = self.steps.iter().flat_map(|step| &step.covers);
        let of_checks = self.checks().flat_map(|check| &check.covers);
        let covered: Vec<_> = of_steps.chain(of_checks).copied().collect();
        self.covers.extend(covered);
        self.covers.sort_unstable();
        self.covers.dedup();
        unchecked
    }

    /// A step after the last check shows nothing: a system that ignored it would pass.
    fn drop_unchecked_covers(&mut self) -> Vec<RequirementId> {
        let checked = self.steps.iter().rposition(Step::is_checked).map_or(0, |last| last + 1);
        let (before, after) = self.steps.split_at_mut(checked);
        let mut dropped: Vec<_> = after.iter_mut().flat_map(|step| step.covers.drain(..)).collect();
        if self.start.is_empty() && before.iter().all(|step| step.phase == Phase::Prerequisite) {
            dropped.append(&mut self.covers);
        }
        dropped
    }

    /// An output's default is expected because some requirements do not apply, so its check names
    /// those of them that the test covers.
    fn name_defaults(&mut self, model: &Model) {
        for step in &mut self.steps {
            let StepKind::Call { action, .. } = step.kind else { continue };
            if !step.expect.iter().any(|it| matches!(it.origin, CheckOrigin::Default { .. })) {
                continue;
            }
            let mut speakers = FxHashMap::<Place, Vec<RequirementId>>::default();
            for &id in self.covers.iter().filter(|&&id| model[id].action == Some(action)) {
                let effects = model[id].then.iter().chain(&model[id].otherwise);
                let places: BTreeSet<_> = effects.flat_map(|it| model[id].subjects(it)).collect();
                places.into_iter().for_each(|place| speakers.entry(place).or_default().push(id));
            }
            for check in &mut step.expect {
                if let CheckOrigin::Default { output } = check.origin {
                    check.covers.extend(speakers.get(&Place::Output(output)).into_iter().flatten());
                }
            }
        }
    }
}
