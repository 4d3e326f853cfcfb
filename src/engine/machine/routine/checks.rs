//! What a step's checks demand of the system, as a range of words for each thing that they speak of.
//!
//! No reply meets two ranges that do not overlap. So this tells when a system that behaved like a
//! changed spec would surely fail a test, and when the checks of one step contradict each other. A
//! check that is no such range is left out, which can only hide a difference.

use super::Block;
use crate::diagnostic::Span;
use crate::model::{ActionId, Expression, Machine, StateId};

pub(crate) struct Checks {
    /// The slot of the first variable as the checks see it. The flags of `autos` follow the last.
    pub variables: usize,
    /// The `auto` transitions that may follow the step and expect something.
    pub autos: Vec<usize>,
    /// The states that may be active after the step, each after those around it.
    pub(super) states: Vec<StateId>,
    pub block: Block,
    /// One for each subject, in their order.
    pub claims: Vec<Claim>,
    /// The slot that says whether no reply could pass.
    pub is_hopeless: usize,
    pub(super) demands: Vec<Demand>,
}

/// An expression over what the system shows, and one of its leaves.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Subject(pub(super) usize, pub(super) usize);

#[derive(Clone, Copy)]
pub(crate) struct Claim {
    pub subject: Subject,
    /// The slots of the least and the greatest word that would pass.
    pub ends: [usize; 2],
    pub is_float: bool,
}

/// One check's share in a claim.
pub(super) struct Demand {
    /// The slot that says whether it is made.
    pub is_made: usize,
    /// `None` for a check that is false whatever the system does.
    pub claim: Option<Claim>,
    pub span: Span,
}

impl Claim {
    /// Whether no word passes both, each in the slots of its own step.
    #[inline]
    pub fn excludes(self, own: &[i64], other: Self, others: &[i64]) -> bool {
        let is_above = |low: i64, high: i64| match self.is_float {
            true => f64::from_bits(low as u64) > f64::from_bits(high as u64),
            false => low > high,
        };
        is_above(own[self.ends[0]], others[other.ends[1]])
            || is_above(others[other.ends[0]], own[self.ends[1]])
    }
}

impl Checks {
    /// The `always` lines and the states' `expect`s that may be among them.
    pub(super) fn standing<'m>(
        &self,
        machine: &'m Machine,
        action: Option<ActionId>,
    ) -> impl Iterator<Item = &'m Expression> {
        standing(machine, &self.states, action).into_iter().map(|(_, check)| check)
    }

    /// After a step that is hopeless: a check, and the one that it contradicts unless it is false alone.
    pub fn culprits(&self, slots: &[i64]) -> (Span, Option<Span>) {
        let made: Vec<_> = self.demands.iter().filter(|it| slots[it.is_made] != 0).collect();
        let each = made.iter().enumerate().find_map(|(position, demand)| {
            let Some(own) = demand.claim else { return Some((demand.span, None)) };
            let clashes = |it: Claim| it.subject == own.subject && it.excludes(slots, own, slots);
            let earlier = made[..=position].iter().find(|it| it.claim.is_some_and(clashes))?;
            Some((demand.span, Some(earlier.span).filter(|&span| span != demand.span)))
        });
        each.expect("a step is hopeless only for a reason")
    }
}

pub(super) fn standing<'m>(
    machine: &'m Machine,
    states: &[StateId],
    action: Option<ActionId>,
) -> Vec<(Option<StateId>, &'m Expression)> {
    let of_states = states.iter().filter_map(|&it| Some((Some(it), machine[it].expect.as_ref()?)));
    let of_calls = machine.call_checks.iter().filter(|check| {
        Some(check.action) == action && check.state.is_none_or(|state| states.contains(&state))
    });
    let always = machine.always.iter().map(|check| (None, check));
    of_states.chain(always).chain(of_calls.map(|it| (it.state, &it.condition))).collect()
}
