//! Builds tests for the goals: each goes on to the nearest goal that is left, for as long as that is
//! cheaper than a test of its own would be.

use std::cmp::Reverse;

use super::{Draft, Pilot};
use crate::generate::machine::goals::{GoalList, Goals};
use crate::space::machine::simulation::{
    Budget, Call, Explorer, Outcome, Plan, Quest, Stride, Survey, Variables, Watch,
};

/// A test of more legs than this is hard to review.
pub(super) const MOST_LEGS: usize = 60;
/// How many of the calls that are known to meet a goal are tried in one configuration.
const HINTS: usize = 24;

/// Tells which goals a step meets. Those of the criterion come first, and then the conditions.
pub(super) struct Tally<'a> {
    pub goals: &'a Goals<'a>,
    pub watch: Watch,
}

impl Tally<'_> {
    /// Where every test starts, with the criterion's memory after the variables. Leaves the goals that
    /// are met there in `watch.hits`.
    pub fn start(&mut self, explorer: &mut Explorer) -> Variables {
        let (simulation, watch, mut met) = (explorer.simulation, &mut self.watch, GoalList::new());
        watch.hits.clear();
        explorer
            .simulator
            .start(None, &mut |spot, slots| watch.look(simulation, spot, slots, |_| true));
        let mut state = explorer.start.clone();
        state.push(self.goals.open(&explorer.simulator.chain, &mut met).into());
        watch.hits.extend(met.into_iter().map(|goal| goal as usize));
        state
    }

    /// Takes a step if it can, and leaves the wanted goals that it meets in `watch.hits`.
    pub fn step(
        &mut self,
        explorer: &mut Explorer,
        state: &mut [i64],
        call: &Call,
        is_wanted: impl Fn(usize) -> bool,
    ) -> bool {
        let (simulation, watch, mut met) = (explorer.simulation, &mut self.watch, GoalList::new());
        watch.hits.clear();
        let look = &mut |spot, slots: &[i64]| watch.look(simulation, spot, slots, &is_wanted);
        if explorer.simulator.step(state, call, None, look) != Outcome::Taken {
            return false;
        }
        let memory = &mut state[simulation.width()];
        *memory = self.goals.follow(*memory as u32, &explorer.simulator.chain, &mut met).into();
        watch
            .hits
            .extend(met.into_iter().map(|goal| goal as usize).filter(|&goal| is_wanted(goal)));
        true
    }

    /// The wanted goals that a plan meets, in that order, and where it ends, unless it cannot be followed.
    pub fn trace(
        &mut self,
        explorer: &mut Explorer,
        plan: &Plan,
        is_wanted: &[bool],
    ) -> Option<(Vec<usize>, Variables)> {
        let (mut state, mut is_wanted) = (self.start(explorer), is_wanted.to_vec());
        let (mut met, mut calls) = (Vec::new(), plan.calls());
        loop {
            met.extend(
                self.watch.hits.iter().filter(|&&goal| std::mem::take(&mut is_wanted[goal])),
            );
            let Some(call) = calls.next() else { return Some((met, state)) };
            self.step(explorer, &mut state, call, |goal| is_wanted[goal]).then_some(())?;
        }
    }
}

/// A search for the nearest of some goals.
struct Approach<'q, 'a> {
    explorer: &'q mut Explorer<'a>,
    tally: &'q mut Tally<'a>,
    /// For each goal, the most that a way to it is worth, which is zero if it is not wanted.
    worths: &'q [u64],
    most: u64,
    hints: Vec<Call>,
    expanded: usize,
    /// The cost, how many goals are met at once, and the node.
    best: Option<(u64, Reverse<usize>, usize)>,
}

impl Quest for Approach<'_, '_> {
    fn calls(&mut self, state: &[i64], previous: Option<&Call>, calls: &mut Vec<Call>) -> bool {
        let count = if self.expanded == 0 { 8 * HINTS } else { HINTS }.min(self.hints.len());
        calls.extend(
            self.hints
                .iter()
                .cycle()
                .skip(self.expanded * HINTS % self.hints.len().max(1))
                .take(count)
                .cloned(),
        );
        self.expanded += 1;
        let first = calls.len();
        let is_complete = self.explorer.menu.fill(state, previous, calls);
        // Of calls that do equally well the first is taken, and it should not always be the same.
        self.explorer.vary(&mut calls[first..]);
        is_complete
    }

    fn step(&mut self, state: &mut [i64], call: &Call, cost: u64) -> Option<Stride> {
        let worths = self.worths;
        self.tally.step(self.explorer, state, call, |goal| worths[goal] > cost).then_some(())?;
        let chain = &self.explorer.simulator.chain;
        let is_find = !self.tally.watch.hits.is_empty();
        Some(Stride {
            cost: self.explorer.simulation.cost(chain),
            label: chain[0],
            is_find,
            is_last: is_find,
            distance: None,
        })
    }

    fn found(&mut self, node: usize, cost: u64) {
        let found = (cost, Reverse(self.tally.watch.hits.len()), node);
        self.best = Some(self.best.map_or(found, |best| best.min(found)));
    }

    fn ceiling(&self) -> u64 {
        self.best.map_or(self.most, |(cost, ..)| cost)
    }
}

/// A search for where a test may end.
struct Exit<'q, 'a> {
    explorer: &'q mut Explorer<'a>,
    best: Option<(u64, usize)>,
}

impl Quest for Exit<'_, '_> {
    fn calls(&mut self, state: &[i64], previous: Option<&Call>, calls: &mut Vec<Call>) -> bool {
        calls.extend(self.explorer.ending.as_ref().and_then(Plan::last).cloned());
        self.explorer.menu.fill(state, previous, calls)
    }

    fn step(&mut self, state: &mut [i64], call: &Call, _: u64) -> Option<Stride> {
        let Explorer { simulation, simulator, .. } = self.explorer;
        simulator.take(state, call).then_some(())?;
        let (is_find, chain) = (simulation.is_end(state), &simulator.chain);
        Some(Stride {
            cost: simulation.cost(chain),
            label: chain[0],
            is_find,
            is_last: is_find,
            distance: None,
        })
    }

    fn found(&mut self, node: usize, cost: u64) {
        self.best = Some(self.best.map_or((cost, node), |best| best.min((cost, node))));
    }

    fn ceiling(&self) -> u64 {
        self.best.map_or(u64::MAX, |(cost, _)| cost)
    }
}

impl Pilot<'_> {
    /// The way from the end of some steps to where a test may end, if one is found.
    pub(super) fn way_out(&mut self, body: &Plan, state: &[i64]) -> Option<Plan> {
        let explorer = &mut self.explorer;
        if body.steps() > explorer.simulation.longest_test() {
            return None;
        } else if explorer.simulation.is_end(state) {
            return Some(Plan::default());
        }
        let (lens, budget) = (explorer.steering.clone(), explorer.budget(1 << 14));
        let mut survey = Survey::new(
            &lens,
            Budget { looping: budget.looping.max(budget.longest.into()), ..budget },
        );
        survey.seed(state.into(), body.last(), 0, body.steps());
        let mut exit = Exit { explorer, best: None };
        survey.run(&mut exit);
        self.work = self.work.saturating_sub(survey.spent());
        Some(survey.way_to(exit.best?.1).1)
    }

    /// A whole test that begins with these steps, if they can be taken and it can end.
    pub(super) fn draft(&mut self, body: Plan) -> Option<Draft> {
        let (_, end) =
            self.tally.trace(&mut self.explorer, &body, &vec![false; self.is_wanted.len()])?;
        let ending = self.way_out(&body, &end)?;
        Some(Draft { body, ending, end, is_walk: false })
    }

    /// Strikes off the goals that a draft's body meets.
    pub(super) fn credit(&mut self, body: &Plan) {
        let met = self.tally.trace(&mut self.explorer, body, &self.is_wanted).unwrap_or_default().0;
        met.into_iter().for_each(|goal| self.is_wanted[goal] = false);
    }

    /// The cheapest way to a goal that is worth it, from one of some runs, and that run's position.
    pub(super) fn approach(
        &mut self,
        from: &[(&Plan, Variables)],
        worths: &[u64],
        steps: u64,
    ) -> Option<(usize, Plan)> {
        let wanted = (0..worths.len()).filter(|&goal| worths[goal] > 0);
        let hints: indexmap::IndexSet<_> =
            wanted.filter_map(|it| self.witnesses[it].as_ref()?.last().cloned()).collect();
        let (lens, most) = (
            self.explorer.lens.clone().with(self.explorer.simulation.width()),
            worths.iter().copied().max()?,
        );
        let budget = self.explorer.budget(steps);
        let mut survey = Survey::new(
            &lens,
            Budget { looping: budget.looping.max(most.min(1 << 20) * 2), ..budget },
        );
        from.iter()
            .for_each(|(plan, state)| survey.seed(state.clone(), plan.last(), 0, plan.steps()));
        let (explorer, tally, hints) = (&mut self.explorer, &mut self.tally, Vec::from_iter(hints));
        let mut approach =
            Approach { explorer, tally, worths, most, hints, expanded: 0, best: None };
        survey.run(&mut approach);
        self.work = self.work.saturating_sub(survey.spent());
        Some(survey.way_to(approach.best?.2))
    }

    /// Lets a test go on from goal to goal.
    fn extend(&mut self, draft: &mut Draft) {
        const SHORT_WAY: u64 = 8;
        let (reset, legs) = (self.reach.machine.reset_cost, draft.body.legs.len());
        let worth = |witness: &Option<Plan>| {
            witness.as_ref().map_or(SHORT_WAY, |it| self.cost(it) + 2) + reset
        };
        let mut worths: Vec<_> = self.witnesses.iter().map(worth).collect();
        while draft.body.legs.len() < legs + MOST_LEGS && self.work > 0 && !self.hopes {
            worths
                .iter_mut()
                .zip(&self.is_wanted)
                .for_each(|(worth, &is_wanted)| *worth *= u64::from(is_wanted));
            let Some((_, way)) =
                self.approach(&[(&draft.body, draft.end.clone())], &worths, 1 << 12)
            else {
                return;
            };
            let (mut end, mut met) = (draft.end.clone(), Vec::new());
            for call in way.calls() {
                self.tally.step(&mut self.explorer, &mut end, call, |goal| self.is_wanted[goal]);
                met.extend_from_slice(&self.tally.watch.hits);
            }
            let body = draft.body.clone().then(&way);
            match self.way_out(&body, &end) {
                Some(ending) => {
                    *draft = Draft { body, ending, end, ..*draft };
                    met.into_iter().for_each(|goal| self.is_wanted[goal] = false);
                }
                None => met.into_iter().for_each(|goal| worths[goal] = 0),
            }
        }
    }

    /// A run for a goal of several steps, which is looked for near the runs for its moves.
    fn find_sequence(&mut self, goal: usize) -> Option<Plan> {
        let moves = self.tally.goals.steps(goal).concat();
        let runs = moves.iter().filter_map(|&label| self.move_witnesses[label as usize].as_ref());
        let mut plans = vec![Plan::default()];
        for run in runs.take(8) {
            plans
                .extend((0..3).filter_map(|back| Some(run.prefix(run.steps().checked_sub(back)?))));
        }
        let mut worths = vec![0; self.is_wanted.len()];
        worths[goal] = u64::MAX / 2;
        let is_wanted: Vec<_> = worths.iter().map(|&worth| worth > 0).collect();
        let mut from = Vec::new();
        for plan in &plans {
            match self.tally.trace(&mut self.explorer, plan, &is_wanted)? {
                (met, state) if met.is_empty() => from.push((plan, state)),
                _ => return Some(plan.clone()),
            }
        }
        let (seed, way) = self.approach(&from, &worths, 1 << 13)?;
        Some(plans[seed].clone().then(&way))
    }

    /// Adds tests until no goal is left that has a run, the farthest goal first.
    pub(super) fn cover(&mut self) {
        let first = self.drafts.is_empty().then(|| self.draft(Plan::default())).flatten();
        if let Some(mut draft) = first {
            self.credit(&draft.body);
            self.extend(&mut draft);
            self.drafts.push(draft);
        }
        let mut order: Vec<_> = (0..self.is_wanted.len()).collect();
        order.sort_by_key(|&goal| Reverse(self.witnesses[goal].as_ref().map_or(0, Plan::steps)));
        for goal in order {
            if !self.is_wanted[goal] || self.is_full() {
                continue;
            }
            let is_sequence = goal < self.tally.goals.len() && self.work > 0;
            let witness = self.witnesses[goal]
                .clone()
                .or_else(|| is_sequence.then(|| self.find_sequence(goal))?);
            let Some(witness) = witness else { continue };
            let mut only = vec![false; self.is_wanted.len()];
            only[goal] = true;
            let plain = self.trimmed(witness.clone(), true, |pilot, plan| {
                pilot
                    .tally
                    .trace(&mut pilot.explorer, plan, &only)
                    .is_some_and(|(met, _)| !met.is_empty())
            });
            let Some(mut draft) = self.draft(plain).or_else(|| self.draft(witness)) else {
                self.has_no_end[goal] = true;
                continue;
            };
            self.credit(&draft.body);
            self.extend(&mut draft);
            self.drafts.push(draft);
        }
    }
}
