//! The configurations that a machine can reach, and the steps between them.

mod clusters;
mod explore;
mod graph;
mod narrator;
mod probe;
mod proof;
mod queue;
mod run;
mod settle;
mod store;
mod visited;

pub(crate) use explore::Mistake;
pub(crate) use graph::{Arc, Endpoints, Graph, Groups, Tree, Unfolding, WayOut, ways_out};
pub(crate) use narrator::Narrator;
pub(crate) use probe::{Probe, Proposal, Rehearsal};
pub(crate) use proof::{Hazard, Prover, Question};
pub(crate) use run::{
    Expectation, NEVER_HOLDS, NOT_YET_HELD, Run, arrival_checks, checks_after, clash,
};

use indexmap::IndexSet;

use crate::diagnostic::{Code, Diagnostic, counted, listed};
use crate::engine::machine::{Automaton, Label, Problem, Step};
use crate::model::{Job, Machine, StateId, Transition};
use crate::options::Limit;
use explore::Exploration;
use proof::{Domains, Scope};

const NO_TEST_FITS: Code = Code::error("E0406");

/// Why a machine has no [`Reach`].
pub(crate) enum Obstacle {
    Cancelled,
    /// It is too large, or cannot be compiled.
    Refused(Diagnostic),
    /// Something goes wrong in the `auto` transitions before the first step.
    AtStart {
        automaton: Box<Automaton>,
        problem: Problem,
    },
    /// Those take this bounded variable out of its range.
    NoStart {
        variable: usize,
    },
    /// In the order in which a breadth-first search meets them.
    Mistakes {
        automaton: Box<Automaton>,
        start: Step,
        mistakes: Vec<Mistake>,
    },
}

/// What can happen in a machine that has no errors.
pub(crate) struct Reach<'a> {
    pub job: Job<'a>,
    pub machine: &'a Machine,
    pub automaton: Automaton,
    pub start: Step,
    /// The mistakes that were neither met nor ruled out.
    pub doubts: Vec<Question>,
    exploration: Exploration,
    has_finals: bool,
    /// For each label, whether a step has it or, beyond what was explored, might.
    may_fire: Vec<bool>,
    /// For each state, whether some run enters it.
    entered: Vec<bool>,
    /// For each state, whether a run would enter it if every guard held.
    connected: Vec<bool>,
    /// The inputs of which a value that was not tried may do what none of the others does.
    sampled: Vec<String>,
    /// Empty unless the solver is needed.
    domains: Domains,
}

impl<'a> Reach<'a> {
    pub fn new(job: Job<'a>, machine: &'a Machine) -> Result<Self, Obstacle> {
        let automaton = Automaton::compile(job, machine).map_err(Obstacle::Refused)?;
        let start = match automaton.interpreter().start() {
            Ok(start) => start,
            Err(problem) => return Err(Obstacle::AtStart { automaton: automaton.into(), problem }),
        };
        if let Some(variable) = automaton.left_out(&start.chain) {
            return Err(Obstacle::NoStart { variable });
        }
        let limit = explore::configuration_limit(job, &automaton);
        let exploration = explore::explore(job, machine, &automaton, &start, limit)?;
        let mut reach = Self {
            job,
            machine,
            start,
            doubts: Vec::new(),
            has_finals: machine.states.iter().any(|state| state.is_final),
            may_fire: exploration.labels.clone(),
            exploration,
            entered: Vec::new(),
            connected: enterable(machine, &automaton, |_| true),
            sampled: Vec::new(),
            domains: Domains::default(),
            automaton,
        };
        reach.take_stock();
        reach.settle()?;
        if reach.exploration.mistakes.is_empty() {
            return Ok(reach);
        }
        let Self { automaton, start, exploration: Exploration { mistakes, .. }, .. } = reach;
        Err(Obstacle::Mistakes { automaton: automaton.into(), start, mistakes })
    }

    /// Works out what follows from the latest exploration.
    fn take_stock(&mut self) {
        let labels = &self.exploration.labels;
        self.entered = enterable(self.machine, &self.automaton, |label| labels[label]);
        let states = self.automaton.steps.iter().zip(&self.entered);
        let offers = states.filter(|(_, is_entered)| **is_entered).flat_map(|(offers, _)| offers);
        let sampled: IndexSet<_> = offers.flat_map(|offer| offer.sampled()).cloned().collect();
        self.sampled = Vec::from_iter(sampled);
    }

    /// The machine whose variables the automaton's slots hold.
    pub fn flat(&self) -> &Machine {
        self.automaton.flat(self.machine)
    }

    pub fn configurations(&self) -> usize {
        self.exploration.configurations
    }

    /// The configurations nearest to the start: all, unless they are very many.
    pub fn nearest(&self) -> impl ExactSizeIterator<Item = &[u64]> {
        self.exploration.nearest.chunks_exact(self.automaton.layout.width)
    }

    /// The bounded variables that a step takes out of their ranges, or might.
    fn outgrown(&self) -> impl Iterator<Item = usize> {
        let may_leave = &self.may_fire[self.automaton.moves.len()..];
        (0..may_leave.len()).filter(|&variable| may_leave[variable])
    }

    /// For questions about the runs that were not explored, if there are any and something can be said.
    pub fn prover(&self) -> Option<Prover<'_>> {
        match self.outgrown().next() {
            Some(_) => Prover::new(self, Scope::PastBounds),
            None if self.sampled.is_empty() => None,
            None => Prover::new(self, Scope::WithinBounds),
        }
    }

    /// Whether some run enters the state, or one inside it.
    pub fn has_state(&self, state: StateId) -> bool {
        self.entered[state.0]
    }

    /// The labels of the transition at this index, in the order of its sources.
    pub fn labels_of(&self, transition: usize) -> std::ops::Range<Label> {
        let first = self.automaton.moves.partition_point(|each| each.transition < transition);
        first as Label..(first + self.machine.transitions[transition].sources.len()) as Label
    }

    /// Whether some run fires the transition at this index from this leaf.
    pub fn has_transition(&self, transition: usize, leaf: StateId) -> bool {
        let is_from_leaf = |&label: &Label| self.automaton.moves[label as usize].from == leaf;
        self.labels_of(transition).find(is_from_leaf).is_some_and(|label| self.has_move(label))
    }

    pub fn has_move(&self, label: Label) -> bool {
        self.exploration.labels[label as usize]
    }

    /// False only if it is proved that no run fires the move, with any inputs and past any bounds.
    pub fn may_fire(&self, label: Label) -> bool {
        self.may_fire[label as usize]
    }

    /// For each state, false only if it is proved that no run enters it.
    pub fn may_enter(&self) -> Vec<bool> {
        enterable(self.machine, &self.automaton, |label| self.may_fire[label])
    }

    /// For each leaf, false only if no moves that may fire lead from it to where a test may end.
    pub fn may_end(&self) -> Vec<bool> {
        let ends: Vec<_> =
            (0..self.machine.states.len()).map(|it| self.is_end(StateId(it))).collect();
        let moves = self.automaton.moves.iter().zip(&self.may_fire);
        let moves: Vec<_> =
            moves.filter(|(_, may_fire)| **may_fire).map(|(each, _)| each).collect();
        let ways =
            ways_out(&ends, moves.len(), |it| Endpoints::of_states(moves[it].from, moves[it].to));
        ways.into_iter().map(|way| way != WayOut::NONE).collect()
    }

    /// Whether transitions lead to the state at all, whatever their guards.
    pub fn is_connected(&self, state: StateId) -> bool {
        self.connected[state.0]
    }

    /// Whether a test may end in this state.
    pub fn is_end(&self, state: StateId) -> bool {
        !self.has_finals || self.machine[state].is_final
    }

    /// Whether every step within the bounds was found.
    pub fn has_every_step(&self) -> bool {
        self.sampled.is_empty()
    }

    /// Whether every step was found, and none leaves the bounds.
    pub fn is_exhaustive(&self) -> bool {
        self.has_every_step() && self.outgrown().next().is_none()
    }

    pub fn transition(&self, label: Label) -> &'a Transition {
        &self.machine.transitions[self.automaton.moves[label as usize].transition]
    }

    /// Why the open goals of a transition are accepted: it says so, or all that it covers do.
    pub fn waiver(&self, transition: &Transition) -> Option<String> {
        let of_requirements = || {
            let each = transition.covers.iter().map(|&id| self.job.model[id].waiver.clone());
            each.collect::<Option<Vec<_>>>()?.into_iter().next()
        };
        transition.waiver.clone().or_else(of_requirements)
    }

    pub fn narrator(&self) -> Narrator<'_> {
        Narrator { model: self.job.model, machine: self.machine, automaton: &self.automaton }
    }

    pub fn unfolding(&self) -> Unfolding<'_> {
        // A limit that was lowered to refuse large machines should not cut a small one short.
        let most_arcs = explore::configuration_limit(self.job, &self.automaton).max(1 << 20);
        Unfolding::new(&self.automaton, &self.start.target, most_arcs)
    }

    /// "end in a final state within 5 steps"
    pub fn ending(&self) -> String {
        let place = if self.has_finals { " in a final state" } else { "" };
        let within =
            self.machine.limit.map(|steps| format!(" within {}", counted(steps as usize, "step")));
        format!("end{place}{}", within.unwrap_or_default())
    }

    pub fn no_test_fits(&self) -> Diagnostic {
        let header = &self.machine.header;
        let hint = match self.machine.limit {
            Some(_) => {
                "raise the machine's `limit`, or add a shorter way to a final state".to_owned()
            }
            None => Limit::Configurations.hint(),
        };
        NO_TEST_FITS
            .at(
                header.span,
                format!("found no test of `{}` that can {}", header.name, self.ending()),
            )
            .hint(hint)
    }

    /// What the exploration left out, for the summary.
    pub fn caveats(&self) -> Vec<String> {
        let bounded: Vec<_> =
            self.outgrown().map(|index| &self.machine.variables[index].header.name).collect();
        let mut caveats = Vec::new();
        if !bounded.is_empty() {
            caveats
                .push(format!("steps past the bounds of {} are left out", listed(bounded, "and")));
        }
        if !self.sampled.is_empty() {
            caveats.push(format!("only some values of {} are tried", listed(&self.sampled, "and")));
        }
        caveats
    }

    /// Why something that was not reached may yet be reachable.
    pub fn doubt(&self) -> Option<String> {
        Some(self.caveats().join(", and ")).filter(|doubt| !doubt.is_empty())
    }
}

/// The states that the moves which `admit` accepts lead to from the initial one, and their parents.
fn enterable(machine: &Machine, automaton: &Automaton, admit: impl Fn(usize) -> bool) -> Vec<bool> {
    let (moves, states) = (&automaton.moves, machine.states.len());
    let leaving = Groups::new(states, moves.len(), |label| moves[label].from.0 as u32);
    let (mut entered, mut pending) = (vec![false; states], vec![machine.initial]);
    while let Some(state) = pending.pop() {
        if !std::mem::replace(&mut entered[state.0], true) {
            let labels = leaving.of(state.0 as u32).iter().map(|&label| label as usize);
            pending.extend(labels.filter(|&label| admit(label)).map(|label| moves[label].to));
            pending.extend(machine[state].parent);
        }
    }
    entered
}
