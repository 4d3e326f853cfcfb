//! The configurations that a machine can reach, and the steps between them.

mod explore;
mod graph;
mod narrator;
mod run;
mod store;

pub(crate) use explore::Mistake;
pub(crate) use graph::{Arc, Graph, Groups, Tree, Unfolding, WayOut, ways_out};
pub(crate) use narrator::Narrator;
pub(crate) use run::{Expectation, NOT_YET_HELD, Run, arrival_checks, clash};

use indexmap::IndexSet;

use crate::diagnostic::{Code, Diagnostic, counted, listed};
use crate::engine::machine::{Automaton, Label, Problem, Step};
use crate::model::{Job, Machine, StateId, Transition};
use crate::options::Limit;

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
    pub configurations: usize,
    has_finals: bool,
    /// For each label, whether some step has it.
    labels: Vec<bool>,
    /// For each state, whether some run enters it.
    entered: Vec<bool>,
    /// For each state, whether a run would enter it if every guard held.
    connected: Vec<bool>,
    /// The inputs of which only some values were tried.
    sampled: Vec<String>,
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
        let explore::Exploration { configurations, labels, mistakes } =
            explore::explore(job, machine, &automaton, &start)?;
        if !mistakes.is_empty() {
            return Err(Obstacle::Mistakes { automaton: automaton.into(), start, mistakes });
        }

        let entered = enterable(machine, &automaton, |label| labels[label]);
        let offers =
            automaton.steps.iter().zip(&entered).filter(|each| *each.1).flat_map(|it| it.0);
        let sampled: IndexSet<_> =
            offers.flat_map(|offer| offer.chosen()).filter_map(|it| it.1.sampled.clone()).collect();
        let (connected, sampled) =
            (enterable(machine, &automaton, |_| true), Vec::from_iter(sampled));
        let has_finals = machine.states.iter().any(|state| state.is_final);
        Ok(Self {
            job,
            machine,
            automaton,
            start,
            configurations,
            has_finals,
            labels,
            entered,
            connected,
            sampled,
        })
    }

    /// Whether some run enters the state, or one inside it.
    pub fn has_state(&self, state: StateId) -> bool {
        self.entered[state.0]
    }

    /// Whether some run fires the transition at this index from this leaf.
    pub fn has_transition(&self, transition: usize, leaf: StateId) -> bool {
        let first = self.automaton.moves.partition_point(|each| each.transition < transition);
        let sources = &self.machine.transitions[transition].sources;
        sources.iter().position(|it| it.leaf == leaf).is_some_and(|at| self.labels[first + at])
    }

    pub fn has_move(&self, label: Label) -> bool {
        self.labels[label as usize]
    }

    /// Whether transitions lead to the state at all, whatever their guards.
    pub fn is_connected(&self, state: StateId) -> bool {
        self.connected[state.0]
    }

    /// Whether a test may end in this state.
    pub fn is_end(&self, state: StateId) -> bool {
        !self.has_finals || self.machine[state].is_final
    }

    /// Whether every step that the model allows was found.
    pub fn is_exhaustive(&self) -> bool {
        self.sampled.is_empty()
    }

    pub fn transition(&self, label: Label) -> &'a Transition {
        &self.machine.transitions[self.automaton.moves[label as usize].transition]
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
        let variables =
            self.machine.variables.iter().zip(&self.labels[self.automaton.moves.len()..]);
        let bounded: Vec<_> = variables.filter(|it| *it.1).map(|it| &it.0.header.name).collect();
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
