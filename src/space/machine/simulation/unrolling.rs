//! Lets the solver pick the inputs of a few steps, from configurations that a search has reached
//! (Biere, Cimatti, Clarke and Zhu, "Symbolic model checking without BDDs", 1999).

use super::circuit::{Circuit, Frame, Pass, Scope};
use super::{Call, Event, Menu, Simulation, Spot};
use crate::ir::Node;
use crate::model::Role;
use crate::solve::{Answer, Literal, Values};

/// The most operations in all the routines of an unrolling.
const LARGEST: usize = 20_000;

pub(super) struct Unrolling<'a> {
    circuit: Circuit<'a>,
    /// The variables that are followed from frame to frame.
    variables: Vec<usize>,
    /// For each configuration to start from, whether the first frame is that one.
    starts: Vec<Literal>,
    frames: Vec<Frame>,
    /// For each step, each routine that may be run and whether it is.
    links: Vec<Vec<(Literal, Pass<'a>)>>,
}

impl<'a> Unrolling<'a> {
    pub fn new<'s>(
        simulation: &'a Simulation<'a>,
        is_watched: &[bool],
        starts: impl Iterator<Item = &'s [i64]>,
    ) -> Self {
        let mut circuit = Circuit::new(simulation, Scope { is_modest: true, ..Scope::default() });
        let is_followed = |&it: &usize| {
            (is_watched[it] || simulation.zones.is_steering[it])
                && simulation.stage.flat.variables[it].role != Role::Held
        };
        let (variables, mut frame) = (
            Vec::from_iter((0..simulation.width()).filter(is_followed)),
            vec![None; simulation.width()],
        );
        // The words that were reached are all that the first frame need be able to hold.
        let starts: Vec<_> = starts.collect();
        for &index in &variables {
            let words = starts.iter().map(|state| state[index]).collect();
            frame[index] = Some(circuit.solver.declare(&Values::Listed(words), None));
        }
        let starts = circuit.is_among(&mut frame, &variables, starts.into_iter());
        circuit.solver.require(starts.clone());
        Self { circuit, variables, starts, frames: vec![frame], links: Vec::new() }
    }

    /// A start, by its position, and calls from there that lead to one of the events.
    pub fn find(
        &mut self,
        events: &[(Spot, Event)],
        deepest: usize,
        menu: &Menu,
        allowance: &mut u64,
    ) -> Option<(usize, Vec<Call>)> {
        let simulation = self.circuit.simulation;
        let size: usize =
            simulation.routines().map(|(_, routine)| routine.step.steps.len() + 1).sum();
        for depth in 0..=deepest.min(LARGEST / size.max(1)) {
            if self.links.len() < depth {
                self.add_link();
            }
            let mut last = Vec::new();
            for (spot, event) in events {
                let (is_there, mut pass) = self.pass(depth, *spot);
                let happens = self.circuit.happens(&mut pass, event);
                last.push((self.circuit.solver.all([is_there, happens]), pass));
            }
            let is_taken = |link: &Vec<(Literal, Pass)>| {
                Vec::from_iter(link.iter().map(|(is_run, _)| *is_run))
            };
            let links = self.links[..depth].iter().chain([&last]);
            let asked: Vec<_> =
                links.clone().map(|link| self.circuit.solver.any(is_taken(link))).collect();
            let Answer::Witness(witness) = self.circuit.solve(&asked, allowance) else { continue };
            let solver = &self.circuit.solver;
            let passes =
                links.filter_map(|link| link.iter().find(|(is_run, _)| solver.is_true(*is_run)));
            let steps = passes
                .map(|(_, pass)| pass)
                .filter(|pass| !simulation.routine(pass.spot).recipe.is_auto);
            let calls =
                steps.map(|pass| pass.call(menu.nominal_call(pass.spot), &witness)).collect();
            return Some((self.starts.iter().position(|&start| solver.is_true(start))?, calls));
        }
        None
    }

    /// A routine on a frame, and whether that is in its state.
    fn pass(&mut self, frame: usize, spot: Spot) -> (Literal, Pass<'a>) {
        let simulation = self.circuit.simulation;
        let routine = simulation.routine(spot);
        let root =
            self.circuit.variable(&mut self.frames[frame], simulation.stage.registers.tracks);
        let is_there = self.circuit.solver.equals(root, routine.recipe.state.0 as i64);
        let mut pass = self.circuit.pass(spot, routine, &self.frames[frame]);
        // A call is made with the arguments that its transition passes.
        let given = simulation.offers[spot]
            .inputs
            .iter()
            .enumerate()
            .filter(|(_, it)| it.given().is_some());
        given.for_each(|(input, _)| _ = self.circuit.slot(&mut pass, simulation.width() + input));
        (is_there, pass)
    }

    fn add_link(&mut self) {
        let (simulation, from) = (self.circuit.simulation, self.links.len());
        let (mut next, mut link) = (vec![None; simulation.width()], Vec::new());
        let spots = Values::Range { low: 0, high: simulation.offers.len() as i64, step: 1 };
        let picked = self.circuit.solver.declare(&spots, None);
        for spot in 0..simulation.offers.len() {
            let (is_there, mut pass) = self.pass(from, spot);
            if is_there == Literal::FALSE {
                continue;
            }
            let each = [
                is_there,
                self.circuit.solver.equals(picked, spot as i64),
                self.circuit.is_taken(&mut pass),
            ];
            let is_run = self.circuit.solver.all(each);
            let after = self.circuit.after(&mut pass, self.variables.iter().copied());
            let flag = Node::Slot(self.circuit.solver.expose(is_run));
            for &index in &self.variables {
                let own = Node::Slot(after[index].expect("it has just been built"));
                let other =
                    Node::Slot(next[index].or(self.frames[from][index]).expect("it is followed"));
                next[index] =
                    Some(self.circuit.solver.define(&Node::select(flag.clone(), own, other)));
            }
            link.push((is_run, pass));
        }
        self.frames.push(next);
        self.links.push(link);
    }
}
