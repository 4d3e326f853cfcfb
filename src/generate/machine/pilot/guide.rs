//! A pilot for a live system: it says what to do next, is told what came of it, and plans again.
//!
//! It either pursues the goals of one test, or roams: see `roaming`.

use std::collections::VecDeque;

use super::conditions::Kind;
use super::faults::FaultKind;
use super::history::{Past, SHORT_WAY, WAYS};
use super::hunt::Fate;
use super::roaming::Roaming;
use super::{Course, Pilot};
use crate::diagnostic::Diagnostic;
use crate::space::machine::simulation::{Call, Leg, Plan, Variables};
use crate::suite::Uncovered;

pub(crate) struct Guide<'a> {
    pub(super) pilot: Pilot<'a>,
    /// The goals that it was set, by their numbers.
    goals: Vec<usize>,
    /// The run so far, and the variables after it, with the criterion's memory.
    pub(super) body: Plan,
    pub(super) state: Variables,
    pub(super) past: Past,
    /// The calls that are planned.
    pub(super) way: VecDeque<Call>,
    /// The goals that were met since the last check, and so do not count yet.
    unconfirmed: Vec<usize>,
    /// Whether the latest reply was not the planned one.
    is_surprised: bool,
    /// Whether the run is on its way to where a test may end.
    is_ending: bool,
    purpose: Purpose,
}

enum Purpose {
    /// The plan of the test whose goals they are.
    Pursue(Plan),
    Roam(Box<Roaming>),
}

/// How far a guide has come.
pub(crate) struct Progress {
    pub goals: usize,
    pub open: Vec<Uncovered>,
    /// How many spec faults its runs would have caught.
    pub caught: usize,
}

impl<'a> Guide<'a> {
    /// It has no goals yet.
    pub fn new(course: &'a Course<'a>) -> Result<Self, Vec<Diagnostic>> {
        let (pilot, purpose) = (Pilot::survey(course, None)?, Purpose::Pursue(Plan::default()));
        let (goals, body, state, past, way, unconfirmed) = Default::default();
        Ok(Self {
            pilot,
            goals,
            body,
            state,
            past,
            way,
            unconfirmed,
            is_surprised: false,
            is_ending: false,
            purpose,
        })
    }

    /// It goes for every goal that has a run, for the spec faults, and for what has been tried least.
    pub fn roam(&mut self) {
        self.goals =
            (0..self.pilot.is_wanted.len()).filter(|&it| self.pilot.is_wanted[it]).collect();
        self.purpose = Purpose::Roam(Roaming::new(&mut self.pilot).into());
    }

    /// It follows a plan, and goes for what the first so many steps of that meet.
    pub fn pursue(&mut self, plan: Plan, checked_steps: u32) {
        let pilot = &mut self.pilot;
        let is_goal = Vec::from_iter((0..pilot.is_wanted.len()).map(|goal| !pilot.is_wish(goal)));
        let traced = pilot.tally.trace(&mut pilot.explorer, &plan.prefix(checked_steps), &is_goal);
        self.goals = traced.unwrap_or_default().0;
        pilot.is_wanted.fill(false);
        self.goals.iter().for_each(|&goal| pilot.is_wanted[goal] = true);
        self.unconfirmed.clear();
        self.purpose = Purpose::Pursue(plan);
    }

    /// The system is fresh.
    pub fn restart(&mut self) {
        let pilot = &mut self.pilot;
        self.unconfirmed.drain(..).for_each(|goal| pilot.is_wanted[goal] = true);
        self.state = pilot.tally.start(&mut pilot.explorer);
        (self.body, self.past, self.is_surprised, self.is_ending) = Default::default();
        self.strike_off();
        let opening = match &mut self.purpose {
            Purpose::Pursue(plan) => plan.clone(),
            Purpose::Roam(roaming) => roaming.restart(&mut self.pilot),
        };
        self.way = opening.calls().cloned().collect();
    }

    fn strike_off(&mut self) {
        let Pilot { tally, is_wanted, .. } = &mut self.pilot;
        let met = tally.watch.hits.iter().filter(|&&goal| std::mem::take(&mut is_wanted[goal]));
        self.unconfirmed.extend(met);
    }

    /// `None` once the run should end.
    pub fn next_call(&mut self) -> Option<Call> {
        if self.way.is_empty() && !self.is_ending {
            let further = self.plan_further().filter(|way| way.steps() > 0);
            self.is_ending = further.is_none();
            let way = further.or_else(|| self.pilot.way_out(&self.body, &self.state))?;
            self.way.extend(way.calls().cloned());
        }
        self.way.front().cloned()
    }

    fn plan_further(&mut self) -> Option<Plan> {
        let Self { pilot, body, state, past, .. } = self;
        let room = pilot.explorer.simulation.longest_test().checked_sub(body.steps() + 1)?;
        if let Purpose::Roam(roaming) = &mut self.purpose {
            return roaming.plan_further(pilot, body, state, past);
        }
        let has_goals = pilot.is_wanted.contains(&true);
        // A system that always gives one reply here may give another elsewhere.
        let turns_aside =
            std::mem::take(&mut self.is_surprised) && pilot.explorer.menu.random.u8(..4) == 0;
        if has_goals && !turns_aside {
            return pilot.way_to_goal(body, state);
        }
        (has_goals || !self.unconfirmed.is_empty())
            .then(|| pilot.least_tried(state, past, (WAYS, SHORT_WAY.min(room as usize + 1))).0)
    }

    /// The call that was planned has been made, and had the reply that is in `real`.
    pub fn took(&mut self, real: &Call) {
        let Self { pilot, state, past, .. } = self;
        let (planned, before) = (self.way.pop_front(), state.clone());
        let Pilot { explorer, tally, is_wanted, chronicle, .. } = pilot;
        let (mut variables, mut traits) =
            (Variables::from_slice(&state[..explorer.start.len()]), Vec::new());
        chronicle.step(explorer, (&mut variables, past), real, &mut traits);
        chronicle.record(&traits);
        tally.step(explorer, state, real, |goal| is_wanted[goal]);
        if let Some(planned) = planned.filter(|planned| planned != real) {
            let (chain, mut hoped) = (explorer.simulator.chain.clone(), before);
            explorer.simulator.take(&mut hoped, &planned);
            self.is_surprised =
                hoped[..variables.len()] != *variables || explorer.simulator.chain != chain;
            if self.is_surprised {
                (self.way, self.is_ending) = (VecDeque::new(), false);
            }
        }
        self.body.push(Leg::once(real.clone()));
        if let Purpose::Roam(roaming) = &mut self.purpose {
            roaming.took(&mut self.pilot, &self.body, real);
        }
        self.strike_off();
    }

    /// A check has held, so the goals so far count.
    pub fn confirm(&mut self) {
        self.unconfirmed.clear();
    }

    pub fn progress(&self) -> Progress {
        let pilot = &self.pilot;
        let goals = self.goals.iter().copied().filter(|&goal| !pilot.is_wish(goal));
        let is_open = |goal: &usize| pilot.is_wanted[*goal] || self.unconfirmed.contains(goal);
        let caught = pilot.quarries.iter().filter(|it| it.fate == Fate::Caught);
        Progress {
            goals: goals.clone().count(),
            open: goals.filter(is_open).map(|goal| pilot.uncovered(goal)).collect(),
            caught: caught.filter(|it| matches!(it.kind, FaultKind::OfSpec(_))).count(),
        }
    }
}

impl Pilot<'_> {
    fn is_wish(&self, goal: usize) -> bool {
        let condition = goal.checked_sub(self.tally.goals.len());
        condition.is_some_and(|it| self.conditions[it].0.kind == Kind::Wish)
    }

    fn uncovered(&self, goal: usize) -> Uncovered {
        let goals = self.tally.goals;
        let (name, (covers, waiver)) = match goal.checked_sub(goals.len()) {
            Some(at) => {
                (self.spell(&self.conditions[at].0), self.belonging(&self.conditions[at].0))
            }
            None => {
                let transition = self.reach.transition(goals.steps(goal)[0][0]);
                (goals.name(goal), (transition.covers.clone(), self.reach.waiver(transition)))
            }
        };
        Uncovered { covers, waiver, ..Uncovered::new(name, "no run came to it".to_owned(), 1) }
    }

    /// From the end of a run to the nearest goal that is wanted.
    pub(super) fn way_to_goal(&mut self, body: &Plan, state: &Variables) -> Option<Plan> {
        const SHORT_WAY: u64 = 16;
        let worth = |(witness, &is_wanted): (&Option<Plan>, &bool)| {
            let afresh = witness.as_ref().filter(|_| is_wanted).map_or(0, |it| self.cost(it));
            u64::from(is_wanted) * (afresh + SHORT_WAY + self.reach.machine.reset_cost)
        };
        let worths: Vec<_> = self.witnesses.iter().zip(&self.is_wanted).map(worth).collect();
        Some(self.approach(&[(body, state.clone())], &worths, 1 << 12)?.1)
    }

    /// The way ahead that has been tried least, and how much each of its steps brings.
    pub(super) fn least_tried(
        &mut self,
        state: &[i64],
        past: &Past,
        effort: (usize, usize),
    ) -> (Plan, f64) {
        let variables = Variables::from_slice(&state[..self.explorer.start.len()]);
        let (calls, gain) =
            self.chronicle.look_ahead(&mut self.explorer, (&variables, past), effort, true);
        (Plan::from_iter(calls), gain)
    }
}
