//! The suite of an action whose requirements look back at earlier calls.
//!
//! Its sequences of calls are the runs of a machine with one state, so a simulation finds the tests.
//! Bad values, `given` steps and strategies belong to single calls, and get tests of a first call.

use super::machine::{Course, Pilot, Task};
use super::{Keeper, fresh_or_kept, requirements};
use crate::diagnostic::Diagnostic;
use crate::model::{ActionId, Job, Machine, Place, RequirementId};
use crate::options::Criterion;
use crate::suite::{Kept, Score, Suite, Test, Uncovered};
use crate::verify::requirements::{Analysed, Sequences, examine};

/// What sequences must do for an action, if single calls are not enough.
fn task(job: Job, id: ActionId) -> Option<Task> {
    let action = &job.model[id];
    let keeps_observation =
        action.fixed.iter().any(|(place, _)| matches!(place, Place::Observation(_)));
    match action.remembers {
        true => Some(Task::Cover(job.requirement_criterion(id))),
        false => keeps_observation.then_some(Task::KeptObservations),
    }
}

/// Reports all that `verify` would; `None` only after an error.
pub(super) fn generate(
    job: Job,
    id: ActionId,
    keeper: &Keeper,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Suite> {
    let calls = Machine::of_calls(job.model, id);
    let (mut singles, sequences) = examine(job, &calls, diagnostics)?;
    let course =
        sequences.as_ref().zip(task(job, id)).map(|(it, task)| Course::new(&it.reach, task));
    let pilot = course.as_ref().map(|course| Pilot::new(course, None, || None)).transpose();
    let mut pilot = pilot.map_err(|problems| diagnostics.extend(problems)).ok()?;
    let made = fresh_or_kept(job.model, keeper, |kept| {
        let (Some(pilot), Some(Analysed { subject, .. })) = (&mut pilot, &mut singles) else {
            return match (&mut pilot, &mut singles) {
                (Some(pilot), _) => pilot.suite(kept),
                (_, singles) => requirements::extend(
                    &mut singles.as_mut().expect("it has one or the other").subject,
                    kept,
                ),
            };
        };
        let (short, long): (Vec<Kept>, Vec<_>) =
            kept.iter().cloned().partition(|test| test.steps.len() <= 1);
        let (mut suite, later) = (requirements::extend(subject, &short)?, pilot.suite(&long)?);
        leave_to_sequences(job, id, &mut suite, &later);
        suite.absorb(later);
        Ok(suite)
    });
    let mut suite = made.map_err(|problem| diagnostics.push(problem)).ok()?;
    suite.notes.extend(singles.into_iter().flat_map(|it| it.notes));
    suite.notes.extend(sequences.iter().flat_map(|it: &Sequences| it.notes.clone()));
    Some(suite)
}

/// What a first call cannot do, a later one may. It is the sequences' to say, where they try.
fn leave_to_sequences(job: Job, id: ActionId, singles: &mut Suite, sequences: &Suite) {
    let model = job.model;
    let is_doubted = |&own: &RequirementId| {
        let reads_result = model[own].when.iter().any(|when| when.named().next().is_some());
        model[id].remembers && (reads_result || model.remembers(model[own].conditions()))
    };
    let coverage = &mut singles.coverage;
    for goal in coverage.impossible.extract_if(.., |goal| goal.covers.iter().any(is_doubted)) {
        let is_tried = |&id: &RequirementId| {
            let is_plain = model[id].given.is_empty() && model[id].validated().next().is_none();
            is_plain || sequences.evidence.iter().any(|it| it.requirement == Some(id))
        };
        if goal.covers.iter().all(is_tried) {
            coverage.goals -= goal.count;
        } else {
            let reason =
                "it needs earlier calls together with a bad value or `given` steps".to_owned();
            let waiver = goal.covers.iter().find_map(|&id| model[id].waiver.clone());
            coverage.open.push(Uncovered { reason, waiver, ..goal });
        }
    }
    singles.untriggered.retain(|it| !is_doubted(&it.requirement));
}

/// How many of the spec faults of an action that remembers some tests catch.
pub(crate) fn score(
    job: Job,
    id: ActionId,
    tests: &[Test],
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Score> {
    let calls = Machine::of_calls(job.model, id);
    let sequences = examine(job, &calls, diagnostics)?.1?;
    let course = Course::new(&sequences.reach, Task::Cover(Criterion::Faults));
    let mut pilot =
        Pilot::new(&course, None, || None).map_err(|problems| diagnostics.extend(problems)).ok()?;
    pilot.score(tests).map_err(|problem| diagnostics.push(problem)).ok()
}
