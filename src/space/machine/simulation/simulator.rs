//! Takes one step at a time, as the spec says or as a spec with a fault would.

use std::borrow::Cow;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Call, Simulation, Spot};
use crate::engine::interpret;
use crate::engine::machine::{
    Answer, Chain, Input, MOST_AUTOS, Mutation, Problem, Routine, Subject, TroubleKind,
};
use crate::ir::Texts;
use crate::model::{Lack, Operation};

/// A word for each variable of a simulation, and after those whatever a search adds.
pub(crate) type Variables = SmallVec<[i64; 16]>;

/// A changed spec may fire `auto` transitions for ever, and soon shows it.
const MOST_FAULTY_AUTOS: usize = 1000;

#[derive(Debug, PartialEq)]
pub(crate) enum Outcome {
    Taken,
    /// No transition answers the call.
    Refused,
    /// It would take this bounded variable out of its range.
    LeftOut(usize),
    Wrong(Problem),
}

/// A spec with one fault. Its routines are made when they are first needed.
pub(crate) struct Mutant {
    pub mutation: Mutation,
    /// `None` where the routine is that of the spec.
    routines: FxHashMap<Spot, Option<Rc<Routine>>>,
    touches_autos: bool,
}

impl Mutant {
    pub fn new(simulation: &Simulation, mutation: Mutation) -> Self {
        let mut autos = simulation.routines().filter(|(_, routine)| routine.recipe.is_auto);
        let touches_autos = autos.any(|(_, routine)| mutation.may_touch(simulation.stage, routine));
        Self { mutation, routines: FxHashMap::default(), touches_autos }
    }

    pub fn routine(&mut self, simulation: &Simulation, spot: Spot) -> Option<&Rc<Routine>> {
        let make = || {
            let (stage, own) = (simulation.stage, simulation.routine(spot));
            self.mutation.may_touch(stage, own).then(|| {
                let mut texts = simulation.automaton.texts.clone();
                Rc::new(Routine::new(stage, &own.recipe, Some(&self.mutation), &mut texts))
            })
        };
        self.routines.entry(spot).or_insert_with(make).as_ref()
    }

    /// False only if, from the same variables, it would take this step just as the spec does.
    #[inline]
    pub fn may_differ(&mut self, simulation: &Simulation, spot: Spot) -> bool {
        self.touches_autos || self.routine(simulation, spot).is_some()
    }

    /// Frees its code.
    pub fn rest(&mut self) {
        self.routines.retain(|_, routine| routine.is_none());
    }
}

/// Is shown the slots of each routine that a step runs, whether or not the step is taken in the end.
pub(crate) type Watcher<'w> = dyn FnMut(Spot, &[i64]) + 'w;

pub(crate) struct Simulator<'a> {
    pub simulation: &'a Simulation<'a>,
    /// These three are of the latest step that was taken, or that went wrong.
    pub chain: Chain,
    pub spot: Spot,
    pub slots: Vec<i64>,
    /// The automaton's, unless the calls bring strings of their own.
    pub texts: Cow<'a, Texts>,
    /// The routine of that step, if a fault changed it.
    changed: Option<Rc<Routine>>,
    auto_slots: Vec<i64>,
    next: Vec<i64>,
}

impl<'a> Simulator<'a> {
    pub fn new(simulation: &'a Simulation<'a>) -> Self {
        let (chain, spot, slots, changed, auto_slots, next) = Default::default();
        let texts = Cow::Borrowed(&simulation.automaton.texts);
        Self { simulation, chain, spot, slots, texts, changed, auto_slots, next }
    }

    /// Where every test starts, unless the `auto` transitions before the first step go wrong.
    pub fn start(&mut self, mutant: Option<&mut Mutant>, watch: &mut Watcher) -> Option<Variables> {
        let automaton = self.simulation.automaton;
        self.next = automaton.layout.unpack(&automaton.initial).collect();
        self.chain.clear();
        (self.settle(mutant, watch) == Outcome::Taken).then(|| self.next[..].into())
    }

    /// Changes the variables only if the step is taken. Words after the variables are left alone.
    pub fn step(
        &mut self,
        variables: &mut [i64],
        call: &Call,
        mut mutant: Option<&mut Mutant>,
        watch: &mut Watcher,
    ) -> Outcome {
        let simulation = self.simulation;
        let width = simulation.width();
        for spot in simulation.spots(simulation.state(variables)) {
            let own = simulation.routine(spot);
            if own.recipe.cue != call.cue {
                continue;
            }
            let changed = mutant.as_mut().and_then(|it| it.routine(simulation, spot)).cloned();
            let routine = changed.as_deref().unwrap_or(own);
            if self.slots.len() < routine.width() {
                self.slots.resize(routine.width(), 0);
            }
            self.slots[..width].copy_from_slice(&variables[..width]);
            self.slots[width..width + call.inputs.len()].copy_from_slice(&call.inputs);
            if !self.has_arguments(spot, call) {
                continue;
            }
            self.spot = spot;
            self.chain.clear();
            match answer(simulation, routine, &mut self.slots, &self.texts, mutant.is_some()) {
                Outcome::Taken
                    if simulation.avoids_choices && mutant.is_none() && self.is_open() =>
                {
                    return Outcome::Refused;
                }
                Outcome::Taken => routine.extend(&mut self.chain, &self.slots),
                Outcome::Refused => continue,
                other => {
                    watch(spot, &self.slots);
                    return other;
                }
            }
            self.next.clear();
            self.next.extend(routine.next.iter().map(|&slot| self.slots[slot]));
            let (is_right, first_auto) = (mutant.is_none(), self.chain.len());
            match self.settle(mutant, watch) {
                Outcome::Taken => {}
                other => return other,
            }
            let checks = routine.checks.as_ref().expect("a step of a simulation has checks");
            self.slots[checks.variables..checks.variables + width].copy_from_slice(&self.next);
            for (flag, &auto) in (checks.variables + width..).zip(&checks.autos) {
                let is_it =
                    |&label: &u32| simulation.automaton.moves[label as usize].transition == auto;
                self.slots[flag] = self.chain[first_auto..].iter().any(is_it).into();
            }
            if let Err(fault) = checks.block.run(&mut self.slots, &self.texts) {
                return Outcome::Wrong(fault.into());
            }
            watch(spot, &self.slots);
            if is_right && self.slots[checks.is_hopeless] != 0 {
                let (check, other) = checks.culprits(&self.slots);
                return Outcome::Wrong(Problem::Hopeless(check, other));
            }
            for (index, invariant) in
                simulation.automaton.invariants.iter().enumerate().filter(|_| is_right)
            {
                match interpret(invariant, &self.next, &self.texts) {
                    Ok(0) => return Outcome::Wrong(Problem::Invariant(index)),
                    Ok(_) => {}
                    Err(fault) => return Outcome::Wrong(fault.into()),
                }
            }
            variables[..width].copy_from_slice(&self.next);
            self.changed = changed;
            return Outcome::Taken;
        }
        Outcome::Refused
    }

    /// A step of the spec as it is written, which nobody watches.
    #[inline]
    pub fn take(&mut self, variables: &mut [i64], call: &Call) -> bool {
        self.step(variables, call, None, &mut |_, _| {}) == Outcome::Taken
    }

    /// The variables after the latest step, even if that broke an invariant.
    pub fn arrival(&self) -> &[i64] {
        &self.next
    }

    /// Whether the system could answer the call in the slots so that other moves fire, or that the
    /// variables come out otherwise. With very many replies it is taken to.
    pub fn is_open(&self) -> bool {
        const MOST_REPLIES: usize = 512;
        let (automaton, offer) = (self.simulation.automaton, self.simulation.offers[self.spot]);
        let (routine, own) = (self.simulation.routine(self.spot), &self.slots);
        let (mut other, mut tried) = (Vec::new(), 0);
        let fires = || routine.fires.iter().map(|&(_, slot)| slot);
        let mut is_alike = |slots: &[i64]| {
            tried += 1;
            other.clear();
            other.extend_from_slice(slots);
            other.resize(routine.step.end(), 0);
            let is_allowed = routine.step.run(&mut other, &automaton.texts).is_ok()
                && fires().chain([routine.is_offered]).any(|slot| other[slot] != 0);
            let mut outcome = fires().chain(routine.next.iter().copied());
            tried <= MOST_REPLIES && (!is_allowed || outcome.all(|slot| other[slot] == own[slot]))
        };
        !offer.replies.is_empty()
            && !automaton.interpreter().each_reply(offer, &own[..routine.step.first], &mut is_alike)
    }

    /// Whether the inputs in the slots are some that the offer makes.
    fn has_arguments(&self, spot: Spot, call: &Call) -> bool {
        let (offer, texts) = (self.simulation.offers[spot], &*self.texts);
        let word = |node| interpret(node, &self.slots, texts).ok();
        offer.precondition.as_ref().is_none_or(|it| word(it).is_some_and(|word| word != 0))
            && offer.inputs.iter().zip(&call.inputs).all(|(input, &passed)| match input {
                Input::Given(node) => word(node) == Some(passed),
                Input::Chosen(candidates) if call.has_given => word(&candidates.allowed) == Some(1),
                Input::Idle(own) if call.has_given => *own == passed,
                Input::Chosen(_) | Input::Idle(_) | Input::Opaque => true,
            })
    }

    /// Fires `auto` transitions until none is enabled.
    fn settle(&mut self, mut mutant: Option<&mut Mutant>, watch: &mut Watcher) -> Outcome {
        let simulation = self.simulation;
        while let Some(spot) = simulation.auto_spot(simulation.state(&self.next)) {
            let changed = mutant.as_mut().and_then(|it| it.routine(simulation, spot)).cloned();
            let routine = changed.as_deref().unwrap_or(simulation.routine(spot));
            self.auto_slots.clone_from(&self.next);
            self.auto_slots.resize(routine.width(), 0);
            let outcome =
                answer(simulation, routine, &mut self.auto_slots, &self.texts, mutant.is_some());
            watch(spot, &self.auto_slots);
            match outcome {
                Outcome::Taken => routine.extend(&mut self.chain, &self.auto_slots),
                Outcome::Refused => break,
                other => return other,
            }
            self.next.clear();
            self.next.extend(routine.next.iter().map(|&slot| self.auto_slots[slot]));
            if mutant.is_some() && self.chain.len() > MOST_FAULTY_AUTOS {
                return Outcome::Wrong(Problem::Restless(Vec::new()));
            } else if self.chain.len() > MOST_AUTOS {
                return Outcome::Wrong(Problem::restless(&self.chain));
            }
        }
        Outcome::Taken
    }

    /// After both took a step: each thing that the spec's checks speak of, and of which no reply could
    /// pass both those and the other's. With it comes the other's word for it, if there is only one.
    pub fn differences<'s>(
        &'s self,
        other: &'s Self,
    ) -> impl Iterator<Item = (Subject, Option<i64>)> + 's {
        let [own, others] = [self, other].map(|it| {
            let routine = it.changed.as_deref().unwrap_or(self.simulation.routine(it.spot));
            routine.checks.as_ref().map_or(&[][..], |checks| &checks.claims)
        });
        own.iter().filter_map(move |claim| {
            let rival =
                others[others.binary_search_by_key(&claim.subject, |it| it.subject).ok()?];
            let [low, high] = rival.ends.map(|slot| other.slots[slot]);
            claim
                .excludes(&self.slots, rival, &other.slots)
                .then_some((claim.subject, (low == high).then_some(low)))
        })
    }
}

/// A faulty system has no ranges to keep: its numbers just grow. Only a collection has no room for
/// that, and no number may leave its range where one could be an index.
#[inline]
fn answer(
    simulation: &Simulation,
    routine: &Routine,
    slots: &mut [i64],
    texts: &Texts,
    is_faulty: bool,
) -> Outcome {
    if let Err(fault) = routine.step.run(slots, texts) {
        return Outcome::Wrong(fault.into());
    }
    let outcome = match routine.answer(slots) {
        Ok(Answer::Taken) => return Outcome::Taken,
        Ok(Answer::Refused) => return Outcome::Refused,
        Ok(Answer::LeftOut(label)) => {
            Outcome::LeftOut(label as usize - simulation.automaton.moves.len())
        }
        Err(problem) => Outcome::Wrong(problem),
    };
    let is_borne = |kind| match kind {
        TroubleKind::Unfixed(_) => false,
        TroubleKind::Argument { .. } | TroubleKind::Clash { .. } => true,
        _ => simulation.stage.flat.spread.wholes().next().is_none(),
    };
    if is_faulty && routine.troubles.iter().all(|it| slots[it.happens] == 0 || is_borne(it.kind)) {
        return if slots[routine.is_offered] != 0 { Outcome::Taken } else { Outcome::Refused };
    }
    outcome
}

impl Outcome {
    /// Whether a system that went this way would crash, and so fail the test.
    pub fn is_crash(&self) -> bool {
        matches!(self, Self::Wrong(Problem::Fault(fault)) if fault.operation != Operation::Require(Lack::Room))
    }
}
