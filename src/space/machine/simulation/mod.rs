//! Single runs of a machine, for where its configurations are too many to list, and for asking what a
//! faulty system would do.
//!
//! `simulator` takes steps, and `survey` searches with them. `circuit` gives a step to the solver,
//! which picks inputs in `unrolling` and proves what no run does in `induction`. `explorer` puts these
//! together. The solver only proposes: every run that is reported has been simulated.

mod circuit;
mod distance;
mod explorer;
mod facts;
mod induction;
mod menu;
mod plan;
mod simulator;
mod survey;
mod trim;
mod unrolling;
mod watch;
mod zones;

pub(crate) use explorer::{Aim, Explorer, Standing};
pub(crate) use induction::{Event, Induction};
pub(crate) use menu::Menu;
pub(crate) use plan::{Call, Leg, Plan};
pub(crate) use simulator::{Mutant, Outcome, Simulator, Variables};
pub(crate) use survey::{Budget, Quest, Stride, Survey};
pub(crate) use watch::Watch;
pub(crate) use zones::Lens;

use crate::engine::machine::{Automaton, Label, Offer, Packed, Routine, Stage};
use crate::model::{Job, Machine, StateId, Stops};
use crate::options::{Effort, Limit};
use zones::Zones;

/// The number of a routine among all of a machine's.
pub(crate) type Spot = usize;

/// A machine that is compiled for simulation, and what all searches of it share.
pub(crate) struct Simulation<'a> {
    pub job: Job<'a>,
    pub stage: Stage<'a>,
    pub automaton: &'a Automaton,
    /// By spot. Each state's steps are followed by its `auto` transitions.
    pub offers: Vec<&'a Offer>,
    /// For each state, the spot of its first offer.
    firsts: Vec<Spot>,
    has_finals: bool,
    pub has_autos: bool,
    pub zones: Zones,
    /// Whether a step is refused if another reply would lead elsewhere.
    pub avoids_choices: bool,
}

impl<'a> Simulation<'a> {
    pub fn new(job: Job<'a>, machine: &'a Machine, automaton: &'a Automaton) -> Self {
        let (mut offers, mut firsts) = (Vec::new(), Vec::new());
        for (steps, autos) in automaton.steps.iter().zip(&automaton.autos) {
            firsts.push(offers.len());
            offers.extend(steps.iter().chain(autos));
        }
        let (stage, has_finals) = (automaton.stage(job.model, machine), machine.has_finals());
        let mut simulation = Self {
            job,
            stage,
            automaton,
            offers,
            firsts,
            has_finals,
            has_autos: automaton.has_autos(),
            zones: Zones::default(),
            avoids_choices: false,
        };
        simulation.zones = Zones::new(&simulation);
        simulation
    }

    pub fn routine(&self, spot: Spot) -> &'a Routine {
        self.offers[spot].routine.as_deref().expect("every offer of a simulation has a routine")
    }

    pub fn routines(&self) -> impl Iterator<Item = (Spot, &'a Routine)> {
        (0..self.offers.len()).map(|spot| (spot, self.routine(spot)))
    }

    /// Those of what a test can do in a state.
    pub fn spots(&self, state: StateId) -> std::ops::Range<Spot> {
        self.firsts[state.0]..self.firsts[state.0] + self.automaton.steps[state.0].len()
    }

    pub fn auto_spot(&self, state: StateId) -> Option<Spot> {
        (!self.automaton.autos[state.0].is_empty()).then(|| self.spots(state).end)
    }

    /// How many variables there are.
    pub fn width(&self) -> usize {
        self.stage.flat.variables.len()
    }

    /// The stop of the top level.
    #[inline]
    pub fn state(&self, variables: &[i64]) -> StateId {
        StateId(variables[self.stage.registers.tracks] as usize)
    }

    pub fn is_end(&self, variables: &[i64]) -> bool {
        let Stage { machine, registers, .. } = self.stage;
        !self.has_finals || {
            let stops: Stops =
                (0..machine.tracks.len()).map(|it| registers.stop(it, variables)).collect();
            machine.is_done(self.state(variables), &stops)
        }
    }

    pub fn pack(&self, variables: &[i64]) -> Packed {
        self.automaton.layout.pack(self.state(variables), variables)
    }

    #[inline]
    pub fn cost(&self, chain: &[Label]) -> u64 {
        super::cost(self.stage.machine, self.automaton, chain)
    }

    /// The most steps in one test.
    pub fn longest_test(&self) -> u32 {
        let most =
            self.job.options.limit(Limit::Steps).min(self.stage.machine.limit.unwrap_or(u64::MAX));
        most.min(u64::from(u32::MAX / 4)) as u32
    }

    /// An amount of work at normal effort, scaled to the effort that was asked for.
    pub fn work(&self, normal: u64) -> u64 {
        match self.job.options.effort {
            Effort::Quick => normal / 4,
            Effort::Normal => normal,
            Effort::Deep => normal * 8,
        }
    }
}
