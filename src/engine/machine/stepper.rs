//! Every step from a batch of configurations, on whichever engine the automaton has.
//!
//! Native code stops at anything unusual, and the interpreter then does that one configuration.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::interpret::MOST_AUTOS;
use super::{Automaton, Chain, Label, Packed, Problem};
#[cfg(feature = "jit")]
use crate::engine::jit::successor::{Successors, Table};

/// Records in one batch: few enough to stay in the processor's cache.
const BATCH: usize = 2048;
/// The most records that one configuration may give natively.
const ROOM: usize = 1 << 20;

/// A problem, and the call that met it.
#[derive(Clone, Debug)]
pub(crate) struct Sighting {
    pub problem: Problem,
    pub call: Option<Attempt>,
}

/// One call, wait or edge that is tried in a configuration.
#[derive(Clone, Debug)]
pub(crate) struct Attempt {
    /// The offer's position in its state.
    pub offer: usize,
    pub inputs: Vec<i64>,
}

pub(crate) struct Stepper<'a> {
    automaton: &'a Automaton,
    has_autos: bool,
    /// The chains of several labels. Their numbers follow on from the labels.
    chains: IndexSet<Chain, FxBuildHasher>,
    /// For each chain, whether the caller has met a step with it. Native code may then omit the
    /// steps with that chain which lead back to their own source.
    taken: Vec<bool>,
    /// No `auto` transition may be omitted, since one that changes nothing is a mistake.
    #[cfg(feature = "jit")]
    untaken: Vec<bool>,
    buffer: Vec<u64>,
    written: usize,
    /// What is wrong in the last batch, which then was of one configuration.
    pub sightings: Vec<Sighting>,
}

impl<'a> Stepper<'a> {
    pub fn new(automaton: &'a Automaton) -> Self {
        Self {
            automaton,
            has_autos: automaton.has_autos(),
            chains: IndexSet::default(),
            taken: vec![false; automaton.label_count()],
            #[cfg(feature = "jit")]
            untaken: vec![false; automaton.label_count()],
            buffer: vec![0; BATCH * (automaton.layout.width + 1)],
            written: 0,
            sightings: Vec::new(),
        }
    }

    /// Finds the steps from at least the first of the configurations, and says from how many.
    pub fn expand(&mut self, configurations: &[u64]) -> usize {
        let width = self.automaton.layout.width;
        let first = &configurations[..width];
        self.sightings.clear();
        #[cfg(feature = "jit")]
        if let Some(native) = &self.automaton.native {
            let batch = if self.has_autos { first } else { configurations };
            let done = self.run(native, batch);
            if done > 0 && (!self.has_autos || self.settle(native, first)) {
                return done;
            }
        }
        self.interpret(first);
        1
    }

    /// For each step found, its target and then the number of its chain. The target of a step that
    /// is left out is its source.
    pub fn records(&self) -> &[u64] {
        &self.buffer[..self.written]
    }

    /// The records, and a mark for each chain that the caller sets when it meets a step with it.
    pub fn records_and_marks(&mut self) -> (&[u64], &mut [bool]) {
        (&self.buffer[..self.written], &mut self.taken)
    }

    /// The labels in the chains that are marked.
    pub fn taken_labels(&self) -> impl Iterator<Item = Label> {
        (0..self.taken.len()).filter(|&number| self.taken[number]).flat_map(|it| self.chain(it))
    }

    /// One more than the greatest number of a chain so far.
    pub fn chain_count(&self) -> usize {
        self.taken.len()
    }

    pub fn chain(&self, number: usize) -> Chain {
        match number.checked_sub(self.automaton.label_count()) {
            Some(index) => self.chains[index].clone(),
            None => Chain::from_slice(&[number as Label]),
        }
    }

    fn number(&mut self, chain: Chain) -> u64 {
        if let [only] = chain[..] {
            return only.into();
        }
        let (index, is_new) = self.chains.insert_full(chain);
        self.taken.extend(is_new.then_some(false));
        (self.automaton.label_count() + index) as u64
    }

    #[cfg(feature = "jit")]
    fn run(&mut self, native: &Successors, batch: &[u64]) -> usize {
        let Automaton { layout, texts, .. } = self.automaton;
        loop {
            let progress = native.run(Table::Steps, batch, &mut self.buffer, &self.taken, texts);
            self.written = progress.written;
            let may_grow = self.buffer.len() < ROOM * (layout.width + 1);
            if progress.done > 0 || !progress.is_full || !may_grow {
                return progress.done;
            }
            self.buffer.resize(self.buffer.len() * 2, 0);
        }
    }

    /// Follows each record's `auto` transitions natively, unless something is wrong with them.
    #[cfg(feature = "jit")]
    fn settle(&mut self, native: &Successors, from: &[u64]) -> bool {
        let automaton = self.automaton;
        let (width, mut next) = (from.len(), Packed::from_elem(0, from.len() + 1));
        for start in (0..self.written).step_by(width + 1) {
            let target = &mut self.buffer[start..=start + width];
            let mut chain = Chain::from_slice(&[target[width] as Label]);
            while automaton.left_out(&chain).is_none()
                && !automaton.autos[automaton.layout.state_of(target).0].is_empty()
            {
                let progress = native.run(
                    Table::Autos,
                    &target[..width],
                    &mut next,
                    &self.untaken,
                    &automaton.texts,
                );
                if progress.done == 0 || chain.len() > MOST_AUTOS {
                    return false;
                }
                if progress.written == 0 {
                    break;
                }
                target.copy_from_slice(&next);
                chain.push(next[width] as Label);
                if automaton.left_out(&chain).is_some() {
                    chain.drain(..chain.len() - 1);
                    target[..width].copy_from_slice(from);
                }
            }
            self.buffer[start + width] = self.number(chain);
        }
        true
    }

    fn interpret(&mut self, from: &[u64]) {
        let automaton = self.automaton;
        let interpreter = automaton.interpreter();
        let broken = interpreter.broken_invariants(from);
        self.sightings.extend(broken.into_iter().map(|problem| Sighting { problem, call: None }));
        self.written = 0;
        let offers = &automaton.steps[automaton.layout.state_of(from).0];
        for (position, offer) in offers.iter().enumerate() {
            interpreter.each_call(from, offer, &mut |inputs, outcome| match outcome {
                Ok(step) => {
                    let is_left_out = automaton.left_out(&step.chain).is_some();
                    let number = self.number(step.chain);
                    self.record(if is_left_out { from } else { &step.target }, number);
                    true
                }
                Err(problem) => {
                    let is_restless = matches!(problem, Problem::Restless(_));
                    let call = Some(Attempt { offer: position, inputs: inputs.to_vec() });
                    self.sightings.push(Sighting { problem, call });
                    !is_restless
                }
            });
        }
    }

    fn record(&mut self, target: &[u64], chain: u64) {
        let end = self.written + target.len();
        if self.buffer.len() <= end {
            self.buffer.resize(self.buffer.len() * 2, 0);
        }
        self.buffer[self.written..end].copy_from_slice(target);
        self.buffer[end] = chain;
        self.written = end + 1;
    }
}
