//! Suites made by simulation: for `cover faults`, for `walk`, and for any criterion where the
//! configurations are too many to tour.
//!
//! `history` walks first, since that meets most goals and catches most faults by the way. `route` adds
//! tests for the goals that are left, `hunt` for the faults, and then each test is trimmed to what only
//! it does. Where the system chooses replies, all that is done first without any step that it could
//! send another way, `choices` adds tests that end with one, and then it is done again for what is left.
//! `account` replays them all in the interpreter, and says what they are for.

mod account;
mod choices;
mod conditions;
mod faults;
mod guide;
mod history;
mod hunt;
mod roaming;
mod route;

pub(crate) use guide::{Guide, Progress};

use super::Allowance;
use super::goals::Goals;
use super::replay::Replay;
use crate::diagnostic::Diagnostic;
use crate::engine::machine::Owner;
use crate::model::{Expression, Place};
use crate::options::Criterion;
use crate::space::machine::simulation::{
    Explorer, Plan, Simulation, Simulator, Standing, Variables, Watch,
};
use crate::space::machine::{Reach, move_aims};
use crate::suite::{Coverage, Kept, Suite};
use crate::verify::machine::problem::of_simulation;
use conditions::{Condition, Kind};
use history::Chronicle;
use hunt::{Fate, Quarry};
use route::Tally;

/// Faults times routines. Each fault is looked for in each routine, so past this only a sample is tried.
const MOST_FAULT_PLACES: u64 = 1 << 20;

/// What a suite is to do.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Task {
    /// `Faults`, `Mcdc` for the conditions alone, or a machine's own criterion.
    Cover(Criterion),
    /// Both truths of each observation that requirements say is kept, where nothing else remembers.
    KeptObservations,
    Walk(u64),
}

/// A test as it is being built.
#[derive(Clone)]
struct Draft {
    body: Plan,
    /// The way from there to where a test may end. What it meets is not counted on.
    ending: Plan,
    /// The variables after the body, and the criterion's memory.
    end: Variables,
    /// It is there for its histories, so it is not trimmed.
    is_walk: bool,
}

/// What a pilot works on. It borrows from the parts, so they are made first.
pub(crate) struct Course<'a> {
    reach: &'a Reach<'a>,
    task: Task,
    simulation: Simulation<'a>,
    goals: Goals<'a>,
}

pub(crate) struct Pilot<'a> {
    reach: &'a Reach<'a>,
    task: Task,
    explorer: Explorer<'a>,
    /// For the faulty specs.
    wrong: Simulator<'a>,
    tally: Tally<'a>,
    /// Their numbers as goals follow those of the criterion.
    conditions: Vec<(Condition, Standing)>,
    /// These three are by goal.
    is_wanted: Vec<bool>,
    witnesses: Vec<Option<Plan>>,
    has_no_end: Vec<bool>,
    move_witnesses: Vec<Option<Plan>>,
    /// What a tour of the listed configurations says of the transitions, if one was needed.
    toured: Option<Coverage>,
    quarries: Vec<Quarry>,
    /// Spec faults that were counted and not tried.
    untried: usize,
    chronicle: Chronicle,
    drafts: Vec<Draft>,
    /// Whether its tests depend on what the system chooses. Each then has one purpose, so that it
    /// depends on little.
    hopes: bool,
    /// The steps that searches may still try.
    work: u64,
}

impl<'a> Course<'a> {
    /// `reach` is compiled for simulation.
    pub fn new(reach: &'a Reach<'a>, task: Task) -> Self {
        let criterion =
            if let Task::Cover(criterion) = task { criterion } else { Criterion::Transitions };
        let simulation = Simulation::new(reach.job, reach.machine, &reach.automaton);
        Self { reach, task, simulation, goals: Goals::new(reach, criterion) }
    }

    fn conditions(&self) -> Vec<Condition> {
        let stage = self.simulation.stage;
        let is_kept = |part: &Expression| matches!(part.place(), Some(Place::OldSignal(id)) if stage.model[id].first.is_none());
        let mut all =
            conditions::conditions(&self.simulation, |site| match (self.task, site.owner) {
                (Task::KeptObservations, _) => site.expression.walk().any(is_kept),
                (Task::Cover(Criterion::Faults | Criterion::Mcdc), Owner::Signal(id)) => {
                    faults::own_signals(stage).contains(&id)
                }
                (task, _) => matches!(task, Task::Cover(Criterion::Faults | Criterion::Mcdc)),
            });
        all.retain(|it| it.kind != Kind::Wish || self.task == Task::Cover(Criterion::Faults));
        all
    }
}

impl<'a> Pilot<'a> {
    /// Builds a fresh suite. `listed` is the machine with its configurations listed, if they were, and
    /// `tour` then gives the tests that cover its transitions.
    pub fn new(
        course: &'a Course<'a>,
        listed: Option<&Reach>,
        tour: impl FnOnce() -> Option<Suite>,
    ) -> Result<Self, Vec<Diagnostic>> {
        let mut pilot = Self::survey(course, listed)?;
        let mut sure = Vec::new();
        if course.reach.machine.choosing.is_some() {
            let mut careful = Course::new(course.reach, course.task);
            careful.simulation.avoids_choices = true;
            let mut first = Pilot::survey(&careful, listed)?;
            first.build(&[], || None)?;
            (sure, pilot.hopes) = (first.drafts, true);
            sure.retain(|draft| draft.body.steps() + draft.ending.steps() > 0);
            if course.task == Task::Cover(Criterion::Faults) {
                sure.extend(pilot.try_choices());
            }
        }
        pilot.build(&sure, tour)?;
        Ok(pilot)
    }

    /// Makes tests for all that the `sure` ones leave, which depend on none of the system's choices.
    fn build(
        &mut self,
        sure: &[Draft],
        tour: impl FnOnce() -> Option<Suite>,
    ) -> Result<(), Vec<Diagnostic>> {
        let (goals, with_faults) = (self.tally.goals, self.task == Task::Cover(Criterion::Faults));
        match self.task {
            _ if self.hopes => sure.iter().for_each(|draft| self.credit(&draft.body)),
            Task::Walk(steps) => self.wander(Some(steps)),
            _ if with_faults => self.wander(None),
            _ => {}
        }
        self.cover();
        if (0..goals.len()).any(|goal| self.is_wanted[goal] || !goals.is_hopeful(goal))
            && let Some(suite) = tour()
        {
            self.take_over(suite).map_err(|problem| vec![problem])?;
        }
        if with_faults {
            self.list_faults();
            sure.iter().chain(&self.drafts.clone()).for_each(|draft| self.catch(&draft.body));
            self.work = self.explorer.simulation.work(1 << 23);
            self.hunt();
        }
        self.shrink(sure);
        Ok(())
    }

    /// Finds a run for each move and each condition.
    fn survey(course: &'a Course<'a>, listed: Option<&Reach>) -> Result<Self, Vec<Diagnostic>> {
        let Course { reach, task, ref simulation, ref goals } = *course;
        let (conditions, mut aims) = (course.conditions(), move_aims(simulation));
        let (moves, is_walk) = (aims.len(), matches!(task, Task::Walk(_)));
        // The moves have been settled once, and are looked for here only for their runs.
        aims.iter_mut().for_each(|aim| aim.is_wish = true);
        aims.extend(conditions.iter().map(|condition| condition.aim.clone()));
        let mut explorer =
            Explorer::new(simulation, &aims, false).expect("the start has been reached");
        if let Some((variables, states)) = listed.and_then(|listed| listed.listing(simulation)) {
            explorer.know_all(variables, states);
        }
        explorer.is_varied = task == Task::Cover(Criterion::Faults);
        let mut standings = vec![Standing::Unknown; aims.len()];
        for label in 0..moves {
            match reach.simulated.as_ref().map(|it| &it.moves[label]) {
                Some(Standing::Met(run)) => explorer.follow(&aims, run, &mut standings),
                _ if !reach.has_move(label as u32) => standings[label] = Standing::Impossible,
                _ => {}
            }
        }
        explorer.ending =
            explorer.ending.take().or(reach.simulated.as_ref().and_then(|it| it.ending.clone()));
        explorer.settle(&aims, &mut standings);
        if explorer.has_mistakes() {
            return Err(of_simulation(reach, &mut explorer));
        }
        let run = |standing: &Standing| {
            if let Standing::Met(run) = standing { Some(run.clone()) } else { None }
        };
        let move_witnesses: Vec<_> = standings[..moves].iter().map(run).collect();
        let of_goal = |goal: usize| match &goals.steps(goal)[..] {
            [labels] => labels
                .iter()
                .filter_map(|&it| move_witnesses[it as usize].clone())
                .min_by_key(Plan::steps),
            _ => None,
        };
        let witnesses: Vec<_> =
            (0..goals.len()).map(of_goal).chain(standings[moves..].iter().map(run)).collect();
        let is_wanted = (0..witnesses.len()).map(|goal| match goal < goals.len() {
            true => goals.is_hopeful(goal) && !is_walk,
            false => witnesses[goal].is_some(),
        });
        let watch = Watch::new(simulation, (goals.len()..).zip(&aims[moves..]));
        Ok(Self {
            reach,
            task,
            explorer,
            wrong: Simulator::new(simulation),
            tally: Tally { goals, watch },
            conditions: conditions.into_iter().zip(standings.split_off(moves)).collect(),
            is_wanted: is_wanted.collect(),
            has_no_end: vec![false; witnesses.len()],
            witnesses,
            move_witnesses,
            toured: None,
            quarries: Vec::new(),
            untried: 0,
            chronicle: Chronicle::new(simulation),
            drafts: Vec::new(),
            hopes: false,
            work: simulation.work(1 << 21),
        })
    }

    fn list_faults(&mut self) {
        let simulation = self.explorer.simulation;
        let all = faults::list(simulation.job, simulation.stage);
        let most =
            (simulation.work(MOST_FAULT_PLACES) / simulation.offers.len().max(32) as u64).max(1);
        let stride = all.len().div_ceil(most as usize).max(1);
        for (position, fault) in all.into_iter().enumerate() {
            match position % stride {
                0 => self.quarries.push(Quarry::new(&self.explorer, fault)),
                _ => {
                    self.untried += usize::from(matches!(fault.kind, faults::FaultKind::OfSpec(_)))
                }
            }
        }
    }

    /// Adds those of a tour's tests that meet a goal which the simulation missed.
    fn take_over(&mut self, tour: Suite) -> Result<(), Diagnostic> {
        let kept: Vec<_> = tour.tests.iter().map(Kept::of).collect();
        for replay in self.replay_kept(&kept)? {
            let (met, end) = self
                .tally
                .trace(&mut self.explorer, &replay.plan, &self.is_wanted)
                .unwrap_or_default();
            if !met.is_empty() {
                self.credit(&replay.plan);
                self.drafts.push(Draft {
                    body: replay.plan,
                    ending: Plan::default(),
                    end,
                    is_walk: false,
                });
            }
        }
        self.toured = Some(tour.coverage);
        Ok(())
    }

    /// Those that are still whole runs of the machine.
    fn replay_kept(&self, kept: &[Kept]) -> Result<Vec<Replay<'a>>, Diagnostic> {
        let (mut replays, mut uses) = (Vec::new(), vec![0; self.reach.automaton.moves.len()]);
        for test in kept {
            let mut replay = Replay::new(self.reach)?;
            if test.steps.iter().all(|step| replay.apply_stored(step, &mut uses) == Ok(true))
                && replay.is_whole()
            {
                replays.push(replay);
            }
        }
        Ok(replays)
    }

    fn cost(&self, plan: &Plan) -> u64 {
        let machine = self.reach.machine;
        if machine.transitions.iter().all(|transition| transition.cost.is_none()) {
            return plan.steps().into();
        }
        let (mut simulator, mut variables) =
            (Simulator::new(self.explorer.simulation), self.explorer.start.clone());
        let each = plan.calls().map_while(|call| {
            simulator
                .take(&mut variables, call)
                .then(|| self.explorer.simulation.cost(&simulator.chain))
        });
        each.sum()
    }

    /// Whether the suite is as long as one may be.
    fn is_full(&self) -> bool {
        let steps: usize = self.drafts.iter().map(|draft| draft.body.steps() as usize).sum();
        steps > Allowance::new(self.reach.job.options).most_steps / 2
            || self.reach.job.options.is_cancelled()
    }

    /// A shorter plan that still `serves`, and one whose inputs are nominal where they can be if `is_plain`.
    fn trimmed(
        &mut self,
        plan: Plan,
        is_plain: bool,
        mut serves: impl FnMut(&mut Self, &Plan) -> bool,
    ) -> Plan {
        let nominals = if is_plain { self.explorer.menu.nominals() } else { Vec::new() };
        let budget = self.explorer.simulation.work(1 << 15).max(48 * u64::from(plan.steps()));
        plan.trimmed(&nominals, budget, &mut |plan| serves(self, plan))
    }

    /// Credits the `sure` tests and the walks first, and then the others from the last, and trims each of
    /// those to what is left for it.
    fn shrink(&mut self, sure: &[Draft]) {
        let mut is_wanted = vec![true; self.is_wanted.len()];
        let mut faults: Vec<_> =
            (0..self.quarries.len()).filter(|&it| self.quarries[it].fate == Fate::Caught).collect();
        let mut order: Vec<_> =
            std::mem::take(&mut self.drafts).into_iter().enumerate().rev().collect();
        order.sort_by_key(|(_, draft)| !draft.is_walk);
        let mut kept = Vec::new();
        for (position, mut draft) in sure
            .iter()
            .map(|it| (None, it.clone()))
            .chain(order.into_iter().map(|(at, it)| (Some(at), it)))
        {
            let stays = draft.is_walk || position.is_none();
            let whole = draft.body.clone().then(&draft.ending);
            let (met, _) =
                self.tally.trace(&mut self.explorer, &whole, &is_wanted).unwrap_or_default();
            let caught = self.sweep(&whole, &faults, &|_, _, _| true).caught;
            if !stays && met.is_empty() && caught.is_empty() {
                continue;
            } else if !stays {
                let mut own = vec![false; is_wanted.len()];
                met.iter().for_each(|&goal| own[goal] = true);
                // The shorter the test, the more of its time goes into the faults.
                let is_cheap = u64::from(whole.steps()) * caught.len() as u64 <= 1 << 14;
                let serves = |pilot: &mut Self, plan: &Plan| {
                    let traced = pilot.tally.trace(&mut pilot.explorer, plan, &own);
                    traced.is_some_and(|(again, end)| {
                        again.len() == met.len() && pilot.explorer.simulation.is_end(&end)
                    }) && pilot.sweep(plan, &caught, &|_, _, _| true).caught.len() == caught.len()
                };
                draft.body = if is_cheap { self.trimmed(whole, false, serves) } else { whole };
                draft.ending = Plan::default();
            }
            met.into_iter().for_each(|goal| is_wanted[goal] = false);
            faults.retain(|fault| !caught.contains(fault));
            kept.push((position, draft));
        }
        kept.sort_by_key(|(position, draft)| (position.is_some(), draft.is_walk, *position));
        self.drafts = kept.into_iter().map(|(_, draft)| draft).collect();
        if self.drafts.is_empty() && self.reach.machine.stands_for.is_none() {
            self.drafts = Vec::from_iter(self.draft(Plan::default()));
        }
    }
}
