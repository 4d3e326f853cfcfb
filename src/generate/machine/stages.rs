//! One stage for each criterion of a machine, by the method that suits it. Each adds to the tests of
//! those before it.

use std::cell::OnceCell;

use super::pilot::{Course, Pilot, Task};
use super::tour::Tour;
use super::{conformance, targets};
use crate::diagnostic::Diagnostic;
use crate::engine::machine::Input;
use crate::generate::{Keeper, fresh_or_kept};
use crate::options::{Criterion, Limit};
use crate::space::machine::Reach;
use crate::suite::{Kept, Score, Suite, Test, Uncovered};

/// A machine with more moves than this is tested for its wrong targets, even if its calls have inputs
/// that a simulation would vary.
const MANY_MOVES: usize = 200;

enum Stage<'a> {
    Tour(Box<Tour<'a>>, Criterion),
    Conformance,
    Targets,
    Pilot(Box<Pilot<'a>>, Task),
}

/// Whether a table of states says all about the machine, so that `targets` can try every fault.
fn is_tabular(reach: &Reach) -> bool {
    let model = reach.job.model.flat();
    let could_vary = reach.automaton.steps.iter().flatten().any(|offer| {
        let action = reach.machine.transition(offer.transition).action();
        let mut inputs =
            offer.inputs.iter().zip(action.into_iter().flat_map(|it| &model[it].inputs));
        inputs.any(|(input, port)| {
            matches!(input, Input::Idle(_))
                && port.declared.ends().is_some_and(|(low, high)| low != high)
        })
    });
    reach.automaton.registers.is_none()
        && reach.machine.choosing.is_none()
        && (!could_vary || reach.automaton.moves.len() > MANY_MOVES)
        && targets::applies(reach)
}

/// The machine as a simulation takes it, which is made only if a stage needs it.
struct Simulated<'a> {
    reach: &'a Reach<'a>,
    made: &'a OnceCell<Reach<'a>>,
}

impl<'a> Simulated<'a> {
    fn pilot(
        &self,
        course: &'a OnceCell<Course<'a>>,
        task: Task,
    ) -> Result<Pilot<'a>, Vec<Diagnostic>> {
        let reach = self.reach;
        let listed = Some(reach).filter(|it| it.simulated.is_none());
        let own = match (listed, self.made.get()) {
            (None, _) => reach,
            (_, Some(made)) => made,
            (_, None) => {
                let made = reach.for_simulation().map_err(|problem| vec![problem])?;
                self.made.get_or_init(|| made)
            }
        };
        let tour = || {
            let is_needed = task == Task::Cover(Criterion::Faults);
            let mut tour = Tour::new(listed.filter(|_| is_needed)?, Criterion::Transitions).ok()?;
            let outcome = tour.is_enough().then(|| tour.extend(&[]).ok())??;
            Some(outcome.into_suite(reach, Criterion::Transitions))
        };
        Pilot::new(course.get_or_init(|| Course::new(own, task)), listed, tour)
    }
}

impl Stage<'_> {
    fn suite(&mut self, reach: &Reach, kept: &[Kept]) -> Result<Suite, Diagnostic> {
        match self {
            Self::Tour(tour, criterion) => Ok(tour.extend(kept)?.into_suite(reach, *criterion)),
            Self::Conformance => {
                Ok(conformance::generate(reach)?.into_suite(reach, Criterion::Conformance))
            }
            Self::Targets => targets::generate(reach, kept),
            Self::Pilot(pilot, task) => {
                let mut suite = pilot.suite(kept)?;
                if *task == Task::Cover(Criterion::Conformance) {
                    let reason =
                        format!("they are too many to list; {}", Limit::Configurations.hint());
                    suite.coverage.open.push(Uncovered::new(
                        "telling its configurations apart".to_owned(),
                        reason,
                        1,
                    ));
                    suite.coverage.goals += 1;
                }
                Ok(suite)
            }
        }
    }
}

pub(super) fn generate(reach: &Reach, keeper: &Keeper) -> Result<Suite, Vec<Diagnostic>> {
    let (job, mut criteria) = (reach.job, reach.job.machine_criteria(reach.machine));
    // The first stage keeps a lock file's tests, and a simulation can keep any.
    criteria.sort_by_key(|&criterion| {
        (criterion != Criterion::Faults, criterion == Criterion::Conformance)
    });
    if criteria.contains(&Criterion::Faults) {
        criteria.retain(|&criterion| criterion != Criterion::Transitions);
    }
    let tasks =
        criteria.iter().copied().map(Task::Cover).chain(job.walk(reach.machine).map(Task::Walk));
    let (tasks, made) = (Vec::from_iter(tasks), OnceCell::new());
    let (courses, simulated) =
        (Vec::from_iter(tasks.iter().map(|_| OnceCell::new())), Simulated { reach, made: &made });
    let mut stages = Vec::new();
    for (&task, course) in tasks.iter().zip(&courses) {
        let listed = match task {
            // Only a pilot minds how many of the system's choices a test depends on.
            _ if reach.simulated.is_some() || reach.machine.choosing.is_some() => None,
            Task::Cover(Criterion::Faults) => is_tabular(reach).then_some(Stage::Targets),
            Task::Cover(Criterion::Conformance) => Some(Stage::Conformance),
            Task::Cover(criterion) => {
                let tour = Tour::new(reach, criterion).map_err(|problem| vec![problem])?;
                tour.is_enough().then(|| Stage::Tour(tour.into(), criterion))
            }
            Task::Walk(_) | Task::KeptObservations => None,
        };
        stages.push(match listed {
            Some(stage) => stage,
            None => Stage::Pilot(simulated.pilot(course, task)?.into(), task),
        });
    }
    // Conformance proves something only as a whole, so it is always made afresh.
    let keeper = if criteria[0] == Criterion::Conformance { &|_: &Suite| None } else { keeper };
    let made = fresh_or_kept(job.model, keeper, |kept| {
        let mut suite = stages[0].suite(reach, kept)?;
        for stage in &mut stages[1..] {
            let earlier: Vec<_> = suite.tests.iter().map(Kept::of).collect();
            suite.absorb(stage.suite(reach, &earlier)?);
        }
        Ok(suite)
    });
    made.map_err(|problem| vec![problem])
}

/// How many of a machine's spec faults some tests catch.
pub(super) fn score(reach: &Reach, tests: &[Test]) -> Result<Score, Vec<Diagnostic>> {
    if is_tabular(reach) {
        return Ok(targets::score(reach, tests));
    }
    let (made, course) = (OnceCell::new(), OnceCell::new());
    let mut pilot =
        Simulated { reach, made: &made }.pilot(&course, Task::Cover(Criterion::Faults))?;
    pilot.score(tests).map_err(|problem| vec![problem])
}
