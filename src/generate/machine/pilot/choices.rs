//! Short tests that end where the system chooses.
//!
//! A test that goes on after a choice may turn out inconclusive, so the walks take no such step. But a
//! last step can be checked whatever the system chooses. So each choice is tried once as a last step, for
//! each size that the collections and counters are found to have before it.

use std::collections::BTreeMap;

use super::history::LONG_WAY;
use super::{Draft, Pilot};
use crate::space::machine::simulation::{Explorer, Leg, Plan};

const MOST_TESTS: usize = 12;
/// The random runs in which choices are looked for.
const RUNS: usize = 64;

/// The sizes before a choice, and the move that is taken.
type Occasion = (Vec<i64>, u32);

impl Pilot<'_> {
    pub(super) fn try_choices(&mut self) -> Vec<Draft> {
        let mut shortest = BTreeMap::<Occasion, Plan>::new();
        for (occasion, plan) in Vec::from_iter((0..RUNS).flat_map(|_| self.stumble_on_choices())) {
            if shortest.get(&occasion).is_none_or(|known| plan.steps() < known.steps()) {
                shortest.insert(occasion, plan);
            }
        }
        // Of too many, the sample has the smallest and the largest.
        let (last, mut drafts) = (shortest.len().saturating_sub(1), Vec::<Draft>::new());
        let sample: Vec<_> = (0..MOST_TESTS).map(|it| it * last / (MOST_TESTS - 1)).collect();
        for (_, (occasion, plan)) in
            shortest.into_iter().enumerate().filter(|it| sample.contains(&it.0))
        {
            let serves =
                |pilot: &mut Self, plan: &Plan| pilot.last_choice(plan).as_ref() == Some(&occasion);
            let plan = self.trimmed(plan, false, serves);
            let is_sure =
                self.replay(&plan).is_ok_and(|it| !it.finish(String::new()).depends_on_choice());
            let draft = self.draft(plan).filter(|draft| is_sure && draft.ending.steps() == 0);
            drafts.extend(draft.map(|draft| Draft { is_walk: true, ..draft }));
        }
        drafts
    }

    /// A random run with no choice in it, and each choice that could end it on the way.
    fn stumble_on_choices(&mut self) -> Vec<(Occasion, Plan)> {
        let simulation = self.explorer.simulation;
        let (mut body, mut state, mut found) =
            (Plan::default(), self.explorer.start.clone(), Vec::new());
        for _ in 0..LONG_WAY.min(simulation.longest_test() as usize) {
            let Explorer { menu, simulator, .. } = &mut self.explorer;
            let Some(spot) = menu.random.choice(simulation.spots(simulation.state(&state))) else {
                break;
            };
            let Some(call) = menu.draw(spot, &state, body.last()) else { continue };
            let mut next = state.clone();
            if !simulator.take(&mut next, &call) {
                continue;
            } else if simulator.is_open() {
                let plan = body.clone().then(&Plan::from_iter([call]));
                found.push(((self.chronicle.sizes(&state), simulator.chain[0]), plan));
            } else {
                body.push(Leg::once(call));
                state = next;
            }
        }
        found
    }

    /// `None` unless the plan's last step is its only choice.
    fn last_choice(&mut self, plan: &Plan) -> Option<Occasion> {
        let (mut state, mut occasion) = (self.explorer.start.clone(), None);
        for call in plan.calls() {
            let (sizes, simulator) = (self.chronicle.sizes(&state), &mut self.explorer.simulator);
            (occasion.is_none() && simulator.take(&mut state, call)).then_some(())?;
            occasion = simulator.is_open().then(|| (sizes, simulator.chain[0]));
        }
        occasion
    }
}
