//! One run of a routine as a circuit, of which only the parts that a question needs are built.
//!
//! A part that is left out might fault, so the circuit allows more steps than the machine has. That is
//! safe for a proof, and a run that it proposes is simulated.

use super::{Call, Simulation, Spot};
use crate::engine::machine::{Input, Routine};
use crate::ir::Node;
use crate::model::{Expression, Role, StateId, Type};
use crate::solve::{Answer, Literal, Solver, Values};
use crate::space::machine::proof::{ANY_WORD, MODEST_WORD, can_grow, is_unbounded};
use crate::space::requirements::Variable;

/// Which runs a question is about.
#[derive(Clone, Copy, Default)]
pub(super) struct Scope {
    /// `bounded` numbers have no end.
    pub is_past_bounds: bool,
    /// No input of an unbounded type is large.
    pub is_modest: bool,
}

pub(super) struct Circuit<'a> {
    pub simulation: &'a Simulation<'a>,
    pub solver: Solver,
    scope: Scope,
}

/// The solver's slot for each variable that has been asked about.
pub(super) type Frame = Vec<Option<usize>>;

pub(super) struct Pass<'r> {
    pub spot: Spot,
    routine: &'r Routine,
    /// The solver's slot for each of the routine's, the variables first.
    slots: Vec<Option<usize>>,
    /// The steps that have been built, over the solver's slots.
    built: Vec<Node>,
}

impl<'a> Circuit<'a> {
    pub fn new(simulation: &'a Simulation<'a>, scope: Scope) -> Self {
        let solver = Solver::new(simulation.automaton.texts.clone(), simulation.job.options.effort);
        Self { simulation, solver, scope }
    }

    pub fn solve(&mut self, assumptions: &[Literal], allowance: &mut u64) -> Answer {
        if assumptions.contains(&Literal::FALSE) {
            return Answer::None(Vec::new());
        } else if self.simulation.job.options.is_cancelled() {
            return Answer::Unknown;
        }
        self.solver
            .solve_within(&[assumptions, &[self.solver.no_float_overflow]].concat(), allowance)
    }

    pub fn is_endless(&self, variable: usize) -> bool {
        self.scope.is_past_bounds && can_grow(self.simulation.stage.flat, variable)
    }

    fn declare(&mut self, declared: &Type, nominal: Option<&Expression>, is_input: bool) -> usize {
        let stage = self.simulation.stage;
        let nominal =
            nominal.and_then(|it| it.value().cloned()).unwrap_or_else(|| declared.first());
        // Floats and strings are tried first at the spec's constants.
        let signals = stage.model.signals.iter().map(|signal| &signal.value);
        let required =
            stage.machine.stands_for.into_iter().flat_map(|it| stage.model.demands_on(it));
        let readers = stage.machine.expressions().chain(signals).chain(required);
        let readers: Vec<_> =
            readers.take(if declared.count().is_none() { 256 } else { 0 }).collect();
        let Variable { values, nominal, .. } =
            Variable::new(declared, &nominal, &readers, false, &mut self.solver.texts);
        let is_narrowed = is_input && self.scope.is_modest && is_unbounded(&values);
        self.solver.declare(if is_narrowed { &MODEST_WORD } else { &values }, Some(nominal))
    }

    /// A variable of a frame, which may be anything in its type unless the frame says more.
    pub fn variable(&mut self, frame: &mut [Option<usize>], index: usize) -> usize {
        let variable = &self.simulation.stage.flat.variables[index];
        *frame[index].get_or_insert_with(|| match variable.role {
            Role::Held => self.solver.define(&Node::FALSE),
            _ if self.is_endless(index) => self.solver.declare(&ANY_WORD, None),
            _ => self.declare(&variable.declared, None, false),
        })
    }

    /// A frame in which the top level is in this state.
    pub fn frame_in(&mut self, state: StateId) -> Frame {
        let mut frame = vec![None; self.simulation.width()];
        frame[self.simulation.stage.registers.tracks] =
            Some(self.solver.define(&Node::Constant(state.0 as i64)));
        frame
    }

    /// Whether a condition on the variables holds in a frame.
    pub fn holds_in(&mut self, frame: &mut [Option<usize>], condition: &Node) -> Literal {
        let condition = condition.with_slots(&mut |index| self.variable(frame, index));
        self.solver.holds(&condition)
    }

    /// Whether a frame has the words of one of these states, in the variables listed.
    pub fn is_among<'s>(
        &mut self,
        frame: &mut [Option<usize>],
        variables: &[usize],
        states: impl Iterator<Item = &'s [i64]>,
    ) -> Vec<Literal> {
        let slots: Vec<_> = variables.iter().map(|&index| self.variable(frame, index)).collect();
        let is_at = |state: &[i64]| {
            let each: Vec<_> = variables
                .iter()
                .zip(&slots)
                .map(|(&at, &slot)| self.solver.equals(slot, state[at]))
                .collect();
            self.solver.all(each)
        };
        states.map(is_at).collect()
    }

    /// `routine` is that of the spot, or a faulty one in its place.
    pub fn pass<'r>(
        &mut self,
        spot: Spot,
        routine: &'r Routine,
        frame: &[Option<usize>],
    ) -> Pass<'r> {
        let mut slots = frame.to_vec();
        slots.resize(routine.width(), None);
        Pass { spot, routine, slots, built: Vec::new() }
    }

    /// A faulty routine in the place of a pass's own, which shares the parts that are the same.
    pub fn beside<'r>(
        &mut self,
        pass: &mut Pass,
        faulty: &'r Routine,
        twins: &[Option<usize>],
    ) -> Pass<'r> {
        let mut other = self.pass(pass.spot, faulty, &[]);
        let changed = (0..twins.len()).filter(|&slot| twins[slot].is_none());
        let read = changed.flat_map(|slot| {
            let arrived = faulty.variable_in(slot).map(|variable| faulty.next[variable]);
            faulty.definition(slot).into_iter().flat_map(Node::slots).chain(arrived)
        });
        for slot in read {
            other.slots[slot] = twins[slot].map(|twin| self.slot(pass, twin));
        }
        other
    }

    /// Builds a slot, after all that it depends on.
    pub fn slot(&mut self, pass: &mut Pass, wanted: usize) -> usize {
        let (simulation, routine, width) = (self.simulation, pass.routine, self.simulation.width());
        let (offer, mut pending) = (simulation.offers[pass.spot], vec![wanted]);
        while let Some(&slot) = pending.last() {
            let input = slot.checked_sub(width).and_then(|at| offer.inputs.get(at));
            // With no `auto` transitions, the checks see the variables as the step leaves them.
            let arrived =
                routine.variable_in(slot).filter(|_| slot >= width && !simulation.has_autos);
            let copy = arrived.map(|variable| Node::Slot(routine.next[variable]));
            let definition =
                routine.definition(slot).or(input.and_then(Input::given)).or(copy.as_ref());
            let count = pending.len();
            if pass.slots[slot].is_none() {
                pending.extend(
                    definition
                        .into_iter()
                        .flat_map(Node::slots)
                        .filter(|&it| pass.slots[it].is_none()),
                );
            }
            if pending.len() > count {
                continue;
            }
            pending.pop();
            pass.slots[slot] = Some(match (pass.slots[slot], definition, input) {
                (Some(built), ..) => built,
                (_, Some(node), _) => {
                    let node =
                        node.with_slots(&mut |it| pass.slots[it].expect("it was built first"));
                    let slot = self.solver.define(&node);
                    pass.built.push(node);
                    slot
                }
                (_, _, Some(Input::Idle(word))) => self.solver.define(&Node::Constant(*word)),
                (_, _, Some(Input::Opaque)) => self.solver.define(&Node::FALSE),
                (_, _, Some(_)) => {
                    let action = routine.recipe.action.expect("an input is of a call");
                    let port = &simulation.job.model.flat()[action].inputs[slot - width];
                    self.declare(&port.declared, port.default.as_ref(), true)
                }
                _ if slot < width => self.variable(&mut pass.slots, slot),
                _ => match routine.variable_in(slot) {
                    Some(index) => self.variable(&mut vec![None; width], index),
                    None => self.solver.declare(&Values::Listed(vec![0, 1]), None),
                },
            });
        }
        pass.slots[wanted].expect("it has just been built")
    }

    pub fn holds(&mut self, pass: &mut Pass, condition: &Node) -> Literal {
        let condition = condition.with_slots(&mut |slot| self.slot(pass, slot));
        self.solver.holds(&condition)
    }

    /// Whether the call can be put together in the variables before it.
    pub fn is_tried(&mut self, pass: &mut Pass) -> Literal {
        let simulation = self.simulation;
        let precondition = simulation.offers[pass.spot].precondition.as_ref();
        let is_posed = precondition.map_or(Literal::TRUE, |it| self.holds(pass, it));
        let mut rests = Literal::TRUE;
        if !pass.routine.recipe.is_auto {
            rests = self.rests(&mut pass.slots[..simulation.width()], pass.routine.recipe.state);
        }
        self.solver.all([is_posed, rests])
    }

    /// Whether no `auto` transition of this state is enabled in a frame.
    pub fn rests(&mut self, frame: &mut [Option<usize>], state: StateId) -> Literal {
        let Some(spot) = self.simulation.auto_spot(state) else { return Literal::TRUE };
        let routine = self.simulation.routine(spot);
        let mut pass = self.pass(spot, routine, frame);
        let is_enabled = self.holds(&mut pass, &Node::Slot(routine.is_offered));
        frame.copy_from_slice(&pass.slots[..frame.len()]);
        !is_enabled
    }

    /// Whether the step is tried, and goes through.
    pub fn is_taken(&mut self, pass: &mut Pass) -> Literal {
        let (routine, moves) = (pass.routine, self.simulation.automaton.moves.len());
        let stops = routine
            .troubles
            .iter()
            .filter(|it| it.left_out().is_none_or(|it| !self.is_endless(it as usize - moves)));
        let goes_on = Node::all([
            Node::Slot(routine.is_offered),
            !Node::any(stops.map(|it| Node::Slot(it.happens))),
        ]);
        let [is_tried, goes_on] = [self.is_tried(pass), self.holds(pass, &goes_on)];
        self.solver.all([is_tried, goes_on])
    }

    /// Whether any part of the step faults.
    pub fn faults(&mut self, pass: &mut Pass) -> Literal {
        let step = &pass.routine.step;
        let may_fault = |node: &Node| node.walk().any(Node::may_fault_exactly);
        let steps = (step.first..)
            .zip(&step.steps)
            .filter(|(_, node)| may_fault(node))
            .map(|(slot, _)| slot);
        let inputs = self.simulation.offers[pass.spot].inputs.iter().map(Input::given);
        let given = (self.simulation.width()..)
            .zip(inputs)
            .filter(|(_, it)| it.is_some())
            .map(|(slot, _)| slot);
        given.chain(steps).for_each(|slot| _ = self.slot(pass, slot));
        self.has_faulted(pass)
    }

    /// Whether a part that has been built faults. An overflow counts only with modest inputs.
    pub fn has_faulted(&mut self, pass: &Pass) -> Literal {
        let each = pass.built.iter().map(|node| match self.scope.is_modest {
            true => self.solver.faults(node),
            false => self.solver.is_undefined(node),
        });
        let each: Vec<_> = each.collect();
        self.solver.any(each)
    }

    /// The variables after the step, of which those listed are built.
    pub fn after(&mut self, pass: &mut Pass, variables: impl Iterator<Item = usize>) -> Frame {
        let mut frame = vec![None; self.simulation.width()];
        variables.for_each(|index| frame[index] = Some(self.slot(pass, pass.routine.next[index])));
        frame
    }
}

impl Pass<'_> {
    /// The variables before the step.
    pub fn before(&mut self) -> &mut [Option<usize>] {
        &mut self.slots[..self.routine.next.len()]
    }

    /// The call of a witness. `nominal` has the words of the inputs that were not built.
    pub fn call(&self, nominal: Call, witness: &[i64]) -> Call {
        let (mut call, slots) = (nominal, &self.slots[self.routine.next.len()..]);
        for (word, slot) in call.inputs.iter_mut().zip(slots) {
            *word = slot.and_then(|slot| witness.get(slot).copied()).unwrap_or(*word);
        }
        call
    }
}
