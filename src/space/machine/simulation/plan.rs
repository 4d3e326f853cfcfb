//! A run as the calls that a test makes, with repeats counted.

use smallvec::SmallVec;

use crate::engine::machine::{Cue, Input, Offer};

/// A call, a wait or an edge. It means the same in every state.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Call {
    pub cue: Cue,
    /// A word for each flat input.
    pub inputs: SmallVec<[i64; 8]>,
    /// Whether a transition passed some of them, which then may lie outside their types.
    pub has_given: bool,
}

impl Call {
    pub fn new(offer: &Offer, inputs: &[i64]) -> Option<Self> {
        let has_given = offer.inputs.iter().any(|input| matches!(input, Input::Given(_)));
        Some(Self { cue: offer.routine.as_ref()?.recipe.cue, inputs: inputs.into(), has_given })
    }
}

/// Some calls, made in turn and again for so many steps.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Leg {
    pub calls: SmallVec<[Call; 1]>,
    pub steps: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Plan {
    pub legs: Vec<Leg>,
}

impl Leg {
    pub fn once(call: Call) -> Self {
        Self { calls: [call].into(), steps: 1 }
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.calls.iter().cycle().take(self.steps as usize)
    }

    pub fn last(&self) -> Option<&Call> {
        self.calls.get(self.steps.checked_sub(1)? as usize % self.calls.len())
    }
}

impl Plan {
    pub fn steps(&self) -> u32 {
        self.legs.iter().map(|leg| leg.steps).sum()
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.legs.iter().flat_map(Leg::calls)
    }

    pub fn last(&self) -> Option<&Call> {
        self.legs.last()?.last()
    }

    pub fn push(&mut self, leg: Leg) {
        match self.legs.last_mut() {
            _ if leg.steps == 0 => {}
            Some(last)
                if last.calls == leg.calls
                    && (last.steps as usize).is_multiple_of(last.calls.len()) =>
            {
                last.steps += leg.steps;
            }
            _ => self.legs.push(leg),
        }
    }

    pub fn then(mut self, rest: &Self) -> Self {
        rest.legs.iter().for_each(|leg| self.push(leg.clone()));
        self
    }

    /// Its first so many steps.
    pub fn prefix(&self, mut steps: u32) -> Self {
        let cut = |leg: &Leg| {
            let own = leg.steps.min(steps);
            steps -= own;
            Leg { steps: own, ..leg.clone() }
        };
        self.legs.iter().map(cut).collect()
    }
}

impl FromIterator<Leg> for Plan {
    fn from_iter<Legs: IntoIterator<Item = Leg>>(legs: Legs) -> Self {
        let mut plan = Self::default();
        legs.into_iter().for_each(|leg| plan.push(leg));
        plan
    }
}

impl FromIterator<Call> for Plan {
    fn from_iter<Calls: IntoIterator<Item = Call>>(calls: Calls) -> Self {
        calls.into_iter().map(Leg::once).collect()
    }
}
