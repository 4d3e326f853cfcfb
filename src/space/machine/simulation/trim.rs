//! Makes a run shorter and plainer while it still does what it is for (Zeller and Hildebrandt,
//! "Simplifying and isolating failure-inducing input", 2002).

use super::{Call, Leg, Plan};
use crate::engine::machine::Cue;

/// The nominal word of an input, by its position in the calls of a cue.
pub(crate) type Nominal = (Cue, usize, i64);

/// Tries changes to a plan, for as long as its budget of steps lasts.
struct Trimmer<'t> {
    plan: Plan,
    serves: &'t mut dyn FnMut(&Plan) -> bool,
    budget: u64,
}

impl Trimmer<'_> {
    fn attempt(&mut self, legs: impl IntoIterator<Item = Leg>) -> bool {
        let plan = Plan::from_iter(legs);
        let is_tried = self.budget > 0 && plan != self.plan;
        self.budget = self.budget.saturating_sub(u64::from(is_tried) * u64::from(plan.steps() + 8));
        let serves = is_tried && (self.serves)(&plan);
        if serves {
            self.plan = plan;
        }
        serves
    }

    fn with(&mut self, position: usize, change: impl FnOnce(&mut Leg)) -> bool {
        let mut legs = self.plan.legs.clone();
        legs.get_mut(position).map(change).is_some() && self.attempt(legs)
    }

    fn drop_legs(&mut self) {
        let mut size = self.plan.legs.len().next_power_of_two() / 2;
        loop {
            size = size.max(1);
            let mut end = self.plan.legs.len();
            while end > 0 {
                let (mut legs, start) = (self.plan.legs.clone(), end.saturating_sub(size));
                legs.drain(start..end);
                self.attempt(legs);
                // Short stretches are tried from every position, since a pair may go only together.
                end = if size <= 2 { end - 1 } else { start }.min(self.plan.legs.len());
            }
            if size == 1 {
                return;
            }
            size /= 2;
        }
    }

    fn shorten_loops(&mut self) {
        for position in (0..self.plan.legs.len()).rev() {
            let Some(leg) = self.plan.legs.get(position) else { continue };
            let (round, mut cut) = (leg.calls.len() as u32, 1_u32);
            // The cut doubles while it works, and then halves.
            let mut is_growing = true;
            while cut > 0 {
                let is_longer =
                    self.plan.legs.get(position).is_some_and(|it| it.steps > cut * round);
                is_growing &= is_longer && self.with(position, |leg| leg.steps -= cut * round);
                cut = if is_growing { cut * 2 } else { cut / 2 };
                if !is_growing
                    && cut > 0
                    && self.plan.legs.get(position).is_some_and(|it| it.steps > cut * round)
                {
                    self.with(position, |leg| leg.steps -= cut * round);
                }
            }
        }
    }

    /// Gives inputs their nominal words, in the whole plan if it can be done and else leg by leg.
    fn make_plain(&mut self, nominals: &[Nominal]) {
        for &(cue, input, word) in nominals {
            let differs = |call: &Call| call.cue == cue && call.inputs[input] != word;
            if !self.plan.legs.iter().flat_map(|leg| &leg.calls).any(differs) {
                continue;
            }
            let plain = |leg: &mut Leg| {
                leg.calls
                    .iter_mut()
                    .filter(|call: &&mut Call| call.cue == cue)
                    .for_each(|call| call.inputs[input] = word);
            };
            let mut legs = self.plan.legs.clone();
            legs.iter_mut().for_each(plain);
            if !self.attempt(legs) {
                (0..self.plan.legs.len()).rev().for_each(|position| _ = self.with(position, plain));
            }
        }
    }
}

impl Plan {
    /// A shorter one that `serves` still accepts. Its inputs also have these words where they can.
    pub fn trimmed(
        self,
        nominals: &[Nominal],
        budget: u64,
        serves: &mut dyn FnMut(&Self) -> bool,
    ) -> Self {
        let mut trimmer = Trimmer { plan: self, serves, budget };
        trimmer.drop_legs();
        trimmer.make_plain(nominals);
        trimmer.shorten_loops();
        trimmer.plan
    }
}
