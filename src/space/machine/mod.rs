//! The configurations that a machine can reach, and the steps between them.

mod beyond;
mod carried;
mod choice;
mod clusters;
mod explore;
mod graph;
mod narrator;
mod probe;
mod proof;
mod queue;
mod run;
mod settle;
pub(crate) mod simulation;
mod store;
mod visited;

pub(crate) use beyond::{Simulated, move_aims};
pub(crate) use choice::{Choice, Conditions, with_open_replies};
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
use crate::engine::machine::{Automaton, Label, Move, Problem, Step};
use crate::model::{Job, Machine, StateId, Transition};
use crate::options::Limit;
use explore::Exploration;
use proof::{Domains, Scope};

const NO_TEST_FITS: Code = Code::error("E0406");

/// Why a machine has no [`Reach`].
pub(crate) enum Obstacle {
    Cancelled,
    /// It cannot be compiled.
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
    /// If the configurations were not listed. Then the automaton is that of a simulation.
    pub simulated: Option<Simulated>,
}

impl<'a> Reach<'a> {
    /// Lists the configurations if they are few enough, and else simulates the machine. A simulation
    /// also answers for what the list leaves out or in doubt.
    pub fn new(job: Job<'a>, machine: &'a Machine) -> Result<Self, Obstacle> {
        let carried = carried::variables(job, machine);
        let automaton = Automaton::compile(job, machine, &carried).map_err(Obstacle::Refused)?;
        let mut reach = Self::unexplored(job, machine, automaton)?;
        let is_compound = reach.automaton.registers.is_some();
        let is_sampled =
            reach.automaton.steps.iter().flatten().any(|it| it.sampled().next().is_some());
        if is_compound && is_sampled {
            return Self::simulate(job, machine);
        }
        let [first, last] = explore::stages(job, machine, &reach.automaton);
        let (explore, mut simulated) =
            (|limit| explore::explore(job, machine, &reach.automaton, &reach.start, limit), None);
        reach.exploration = match explore(first)? {
            Some(exploration) => exploration,
            None => {
                let found = Self::simulate(job, machine)?;
                let is_worth_it = last > first && !found.is_settled() && found.may_be_listed();
                let Some(exploration) = is_worth_it.then(|| explore(last)).transpose()?.flatten()
                else {
                    return Ok(found);
                };
                simulated = Some(found);
                exploration
            }
        };
        reach.may_fire.clone_from(&reach.exploration.labels);
        reach.take_stock();
        if !is_compound {
            reach.settle()?;
        }
        if !reach.exploration.mistakes.is_empty() {
            let Self { automaton, start, exploration: Exploration { mistakes, .. }, .. } = reach;
            return Err(Obstacle::Mistakes { automaton: automaton.into(), start, mistakes });
        }
        let is_in_doubt = !reach.has_every_step() && !reach.is_settled();
        let is_outgrown = is_compound && !reach.is_exhaustive();
        if is_in_doubt || is_outgrown || !carried.is_empty() {
            let found = simulated.map_or_else(|| Self::simulate(job, machine), Ok)?;
            if is_in_doubt && found.is_settled() {
                return Ok(found);
            }
            reach.learn_from(found, &carried, is_outgrown);
        }
        Ok(reach)
    }

    /// With nothing known but where every test starts.
    fn unexplored(
        job: Job<'a>,
        machine: &'a Machine,
        automaton: Automaton,
    ) -> Result<Self, Obstacle> {
        let start = match automaton.interpreter().start() {
            Ok(start) => start,
            Err(problem) => return Err(Obstacle::AtStart { automaton: automaton.into(), problem }),
        };
        if let Some(variable) = automaton.left_out(&start.chain) {
            return Err(Obstacle::NoStart { variable });
        }
        Ok(Self {
            job,
            machine,
            start,
            doubts: Vec::new(),
            has_finals: machine.has_finals(),
            may_fire: Vec::new(),
            exploration: Exploration::default(),
            entered: Vec::new(),
            connected: enterable(machine, &automaton, |_| true),
            sampled: Vec::new(),
            domains: Domains::default(),
            simulated: None,
            automaton,
        })
    }

    /// Whether each move is known to fire or not, and each mistake is ruled out.
    fn is_settled(&self) -> bool {
        let moves = self.automaton.moves.len();
        self.doubts.is_empty()
            && self.may_fire[..moves] == self.exploration.labels[..moves]
            && self.simulated.as_ref().is_none_or(|it| it.ending.is_some())
    }

    /// The moves of the transitions that were written.
    pub fn written_moves(&self) -> &[Move] {
        let moves = &self.automaton.moves;
        &moves[..moves.partition_point(|each| each.transition < self.machine.transitions.len())]
    }

    /// Works out what follows from the latest exploration.
    fn take_stock(&mut self) {
        let labels = &self.exploration.labels;
        self.entered = enterable(self.machine, &self.automaton, |label| labels[label]);
        let states =
            self.automaton.steps.iter().zip(&self.entered).filter(|_| self.simulated.is_none());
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
            _ if self.automaton.registers.is_some() => None,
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
        if self.machine.has_regions() {
            return vec![true; self.machine.states.len()];
        }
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

    pub fn may_end_in(&self, configuration: &[u64]) -> bool {
        let state = self.automaton.layout.state_of(configuration);
        self.is_end(state)
            || self.machine[state].is_parallel
                && self.machine.is_done(state, &self.automaton.stops(self.machine, configuration))
    }

    /// Whether every step within the bounds was found.
    pub fn has_every_step(&self) -> bool {
        self.sampled.is_empty() && self.simulated.is_none()
    }

    /// Whether every step was found, and none leaves the bounds.
    pub fn is_exhaustive(&self) -> bool {
        self.has_every_step() && self.outgrown().next().is_none()
    }

    pub fn transition(&self, label: Label) -> &'a Transition {
        self.machine.transition(self.automaton.moves[label as usize].transition)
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
        const MOST_ARCS: usize = 1 << 20;
        // A limit that was lowered to spare large machines should not cut a small one short.
        let is_given = self.job.options.limits.contains_key(&Limit::Configurations);
        let given =
            if is_given { explore::configuration_limit(self.job, &self.automaton) } else { 0 };
        Unfolding::new(self, given.max(MOST_ARCS).max(self.automaton.moves.len()))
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
            None => "add a shorter way to a final state, or pass `--effort deep`".to_owned(),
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
        if self.simulated.is_some() {
            caveats.push(
                "the configurations are too many to list, so runs are searched for".to_owned(),
            );
        }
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
    let (mut entered, mut pending) =
        (vec![false; states], Vec::from_iter(machine.initial_stops().into_iter().flatten()));
    while let Some(state) = pending.pop() {
        if !std::mem::replace(&mut entered[state.0], true) {
            let labels = leaving.of(state.0 as u32).iter().map(|&label| label as usize);
            pending.extend(
                labels.filter(|&label| admit(label)).flat_map(|it| entries(machine, moves[it])),
            );
            pending.extend(machine[state].parent);
        }
    }
    entered
}

/// The stops that a move enters, or stays at.
pub(crate) fn entries(machine: &Machine, taken: Move) -> impl Iterator<Item = StateId> + use<> {
    let is_plain = !machine.has_regions() || machine.transition(taken.transition).target.is_none();
    let arrivals = if is_plain {
        [(0, Some(taken.to))].into()
    } else {
        machine.arrivals(taken.from, taken.to)
    };
    arrivals.into_iter().filter_map(|(_, stop)| stop)
}

/// A step costs 1 and an `auto` transition nothing, unless they say otherwise.
pub(crate) fn cost(machine: &Machine, automaton: &Automaton, chain: &[Label]) -> u64 {
    let (mut stated, mut of_step) = (0, None);
    for taken in chain.iter().map(|&label| &automaton.moves[label as usize]) {
        let cost = machine.transition(taken.transition).cost;
        stated += cost.unwrap_or(0);
        if !taken.is_auto {
            of_step = Some(of_step.unwrap_or(1).min(cost.is_none().into()));
        }
    }
    stated + of_step.unwrap_or(0)
}
