//! Where an exploration goes next. It takes turns between the nearest goal, a spec fault that it has
//! not caught, and what has been tried least, so that none of them starves the others.

use super::Pilot;
use super::history::{LONG_WAY, LONGEST_TEST, Past, SHORT_WAY, WAYS};
use super::hunt::Sweep;
use crate::space::machine::simulation::{Call, Lens, Plan, Survey, Variables};

/// Runs grow to this length, for the faults that need a long history.
const LONGEST_RUN: u32 = 2400;
/// The steps that may be simulated in searching for faults: at first, and for each real step.
const FIRST_CREDIT: i64 = 1 << 16;
const CREDIT: i64 = 8;
/// After so many steps the new has become rare, and fewer ways ahead are tried.
const KEEN_STEPS: u64 = 2000;
/// A way with less than this for each step is not worth a look that is only short.
const WORTHWHILE: f64 = 1.5;

pub(super) struct Roaming {
    /// The spec faults, beside the run at hand.
    sweep: Sweep,
    lens: Lens,
    landmarks: Vec<usize>,
    /// By goal and by fault, how often it has been gone for.
    goal_tries: Vec<u32>,
    fault_tries: Vec<u32>,
    credit: i64,
    runs: u32,
    steps: u64,
    turn: u32,
    /// The run at hand ends after so many steps.
    length: u32,
    /// Whether a search from this run has found no goal.
    is_stuck: bool,
}

impl Roaming {
    pub fn new(pilot: &mut Pilot) -> Self {
        pilot.list_faults();
        Self {
            sweep: pilot.begin_sweep(&[]),
            lens: pilot.sights().1,
            landmarks: pilot.landmarks_by_novelty(),
            goal_tries: vec![0; pilot.is_wanted.len()],
            fault_tries: vec![0; pilot.quarries.len()],
            credit: FIRST_CREDIT,
            runs: 0,
            steps: 0,
            turn: 0,
            length: 0,
            is_stuck: false,
        }
    }

    /// The first steps of a new run: those to a goal or a fault that earlier runs could not get to.
    pub fn restart(&mut self, pilot: &mut Pilot) -> Plan {
        self.sweep = pilot.begin_sweep(&pilot.live());
        let opening = match self.runs {
            0 => None,
            _ => self.witness(pilot).or_else(|| self.infection(pilot)),
        };
        let opening = opening.unwrap_or_default();
        // Every other run stays short, since a short failure is quick to shrink.
        let scale = if self.runs % 2 == 1 { 1 + self.runs / 4 } else { 1 };
        self.length = opening.steps() + (LONGEST_TEST * scale).min(LONGEST_RUN);
        (self.runs, self.is_stuck) = (self.runs + 1, false);
        opening
    }

    fn goal_for_new_run(&self, pilot: &Pilot) -> Option<usize> {
        let wanted = (0..pilot.is_wanted.len()).filter(|&goal| pilot.is_wanted[goal]);
        let each = wanted.filter_map(|it| {
            Some((self.goal_tries[it], pilot.witnesses[it].as_ref()?.steps(), it))
        });
        each.min().map(|(.., goal)| goal)
    }

    fn witness(&mut self, pilot: &Pilot) -> Option<Plan> {
        let goal = self.goal_for_new_run(pilot)?;
        self.goal_tries[goal] += 1;
        // A goal that the system withholds must not take every run.
        pilot.witnesses[goal]
            .clone()
            .filter(|_| self.goal_tries[goal] == 1 || self.runs.is_multiple_of(2))
    }

    fn infection(&mut self, pilot: &mut Pilot) -> Option<Plan> {
        let fault = self.quarry()?;
        let known = pilot.quarries[fault].infections.first().cloned();
        known.or_else(|| {
            let run = self.paying(pilot, |pilot, own| pilot.scout(fault, &own.landmarks));
            run.or_else(|| pilot.quarries[fault].infections.first().cloned())
        })
    }

    /// The fault to go for next, if the search can be afforded: one that has infected this run first.
    fn quarry(&mut self) -> Option<usize> {
        const MOST_TRIES: u32 = 8;
        let faults = self.sweep.faults().filter(|&(fault, _)| self.fault_tries[fault] < MOST_TRIES);
        let (fault, _) = faults
            .min_by_key(|&(it, is_infected)| self.fault_tries[it] + 2 * u32::from(!is_infected))?;
        (self.credit > 0).then(|| (self.fault_tries[fault] += 1, fault).1)
    }

    fn paying<T>(&mut self, pilot: &mut Pilot, search: impl FnOnce(&mut Pilot, &Self) -> T) -> T {
        pilot.work = u64::MAX;
        let found = search(pilot, self);
        self.credit -= (u64::MAX - pilot.work) as i64;
        found
    }

    pub fn plan_further(
        &mut self,
        pilot: &mut Pilot,
        body: &Plan,
        state: &Variables,
        past: &Past,
    ) -> Option<Plan> {
        let room =
            self.length.min(pilot.explorer.simulation.longest_test()).checked_sub(body.steps());
        let room = room.filter(|&room| room > 0)? as usize;
        self.turn += 1;
        let aimed = match self.turn % 3 {
            0 => self.aim_at_fault(pilot, body),
            1 => self.aim_at_goal(pilot, body, state),
            _ => None,
        };
        aimed.or_else(|| {
            let ways = if self.steps < KEEN_STEPS { WAYS } else { WAYS / 6 };
            let (short, gain) = pilot.least_tried(state, past, (ways, SHORT_WAY.min(room)));
            if gain >= WORTHWHILE || !self.turn.is_multiple_of(8) {
                return Some(short);
            }
            let (long, further) = pilot.least_tried(state, past, (ways, LONG_WAY.min(room)));
            Some(if further > gain { long } else { short })
        })
    }

    fn aim_at_goal(&mut self, pilot: &mut Pilot, body: &Plan, state: &Variables) -> Option<Plan> {
        (!self.is_stuck && pilot.is_wanted.contains(&true)).then_some(())?;
        let way = pilot.way_to_goal(body, state);
        self.is_stuck = way.is_none();
        if self.is_stuck && self.goal_for_new_run(pilot).is_some_and(|it| self.goal_tries[it] == 0)
        {
            self.length = self.length.min(body.steps() + LONG_WAY as u32);
        }
        way
    }

    fn aim_at_fault(&mut self, pilot: &mut Pilot, body: &Plan) -> Option<Plan> {
        let fault = self.quarry()?;
        self.paying(pilot, |pilot, own| {
            let mut survey = Survey::new(&own.lens, pilot.explorer.budget(1 << 10));
            survey.seed(own.sweep.pair(fault)?, body.last(), 0, body.steps());
            Some(pilot.run_down(fault, survey, u64::MAX, true).ok()?.1)
        })
    }

    /// `body` ends with the call.
    pub fn took(&mut self, pilot: &mut Pilot, body: &Plan, call: &Call) {
        pilot.sweep_on(&mut self.sweep, body, (body.steps() as usize - 1, call), &|_, _, _| true);
        self.sweep.caught.drain(..).for_each(|fault| pilot.quarries[fault].fall());
        (self.steps, self.credit) = (self.steps + 1, self.credit + CREDIT);
    }
}
