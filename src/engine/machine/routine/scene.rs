//! Where each place of an expression has its word, at one point of a routine.

use std::sync::{Arc, Mutex};

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::super::effect::Slots;
use crate::ir::{self, Frame, Leaves, Node, Texts};
use crate::model::{
    ActionId, Expression, Knowledge, Machine, Model, Place, Role, SignalId, StateId, Term, Value,
};
use crate::options::Engine;

/// What a track's variable holds while the track is not active.
pub(super) const INACTIVE: i64 = -1;

/// The variables that a machine gains when it is compiled to routines, and what those share.
pub(crate) struct Registers {
    /// The variable of the first track; the others follow it.
    pub tracks: usize,
    pub signals: IndexMap<SignalId, Register>,
    /// The signals that the machine itself reads, in order.
    pub read: Vec<SignalId>,
    /// Whether the routines work out everything that a test would, and not just the next configuration.
    pub is_simulated: bool,
    pub(super) engine: Engine,
    /// For each stop of the top level, the `auto` transitions that may fire in it.
    pub(super) autos: Vec<Vec<usize>>,
    /// What the checks speak of, so that those of two routines can be compared.
    pub(super) subjects: Mutex<Vec<Expression>>,
}

/// The variables that hold a signal's old value and, if that can be unknown, whether it is known.
#[derive(Clone, Copy)]
pub(crate) struct Register {
    pub value: usize,
    pub is_known: Option<usize>,
}

impl Registers {
    pub fn subject(&self, subject: super::Subject) -> Expression {
        self.subjects.lock().expect("nothing panics while it holds the lock")[subject.0].clone()
    }

    pub fn stop(&self, track: usize, variables: &[i64]) -> Option<StateId> {
        usize::try_from(variables[self.tracks + track]).ok().map(StateId)
    }
}

/// All that stays the same throughout a machine's routines.
#[derive(Clone, Copy)]
pub(crate) struct Stage<'a> {
    /// These two are as they were written.
    pub model: &'a Model,
    pub machine: &'a Machine,
    /// With a variable for each slot.
    pub flat: &'a Machine,
    pub registers: &'a Registers,
}

#[derive(Clone, Default)]
pub(crate) struct Scene {
    pub(super) variables: Arc<Vec<Node>>,
    /// Each signal's word in this call, and whether that is known.
    pub(super) signals: Arc<FxHashMap<SignalId, [Node; 2]>>,
    pub action: Option<ActionId>,
    /// For each input, whether it is known only while the test runs.
    pub(super) opaque: Vec<bool>,
}

pub(super) struct View<'a>(pub Stage<'a>, pub &'a Scene);

impl Scene {
    /// Before anything has happened in a step.
    pub(super) fn opening(stage: Stage) -> Self {
        let variables = (0..stage.flat.variables.len()).map(Node::Slot).collect();
        Self { variables: Arc::new(variables), ..Self::default() }
    }

    pub fn lower(&self, stage: Stage, expression: &Expression, texts: &mut Texts) -> Node {
        ir::lower(expression, &mut View(stage, self), texts)
    }

    pub(super) fn is_at(&self, stage: Stage, stops: &[StateId]) -> Node {
        let variable = &self.variables[stage.registers.tracks + stage.machine[stops[0]].track];
        let words: Vec<_> = stops.iter().map(|stop| stop.0 as i64).collect();
        match variable {
            Node::Constant(word) => Node::Constant(words.contains(word).into()),
            _ => Node::Member(variable.clone().into(), words),
        }
    }

    pub(super) fn is_active(&self, stage: Stage, state: StateId) -> Node {
        self.is_at(stage, &stage.machine.stops_in(state))
    }

    /// Whether it can be worked out before the test runs, in some steps at least.
    pub fn may_know(&self, stage: Stage, expression: &Expression) -> bool {
        expression.places().all(|place| self.knows(stage, place) != Node::FALSE)
    }

    fn knows(&self, stage: Stage, place: Place) -> Node {
        match place {
            Place::Input(input) => {
                let spread =
                    &stage.model.flat()[self.action.expect("an input is of a call")].input_spread;
                Node::Constant(spread.with_leaves(input).all(|at| !self.opaque[at]).into())
            }
            Place::Variable(index) | Place::OldVariable(index) => {
                Node::Constant((stage.machine.variables[index].role != Role::Held).into())
            }
            Place::Active(_) => Node::TRUE,
            Place::Signal(id) => {
                self.signals.get(&id).map_or(Node::FALSE, |[_, known]| known.clone())
            }
            Place::OldSignal(id) if stage.model[id].knowledge == Knowledge::Never => Node::FALSE,
            Place::OldSignal(id) => match stage.registers.signals.get(&id) {
                Some(register) => register.is_known.map_or(Node::TRUE, Node::Slot),
                None => Node::FALSE,
            },
            _ => Node::FALSE,
        }
    }

    /// Whether it can be worked out in the step at hand.
    pub fn certainty(&self, stage: Stage, expression: &Expression, texts: &mut Texts) -> Node {
        let all = Node::all(expression.places().map(|place| self.knows(stage, place)));
        let Term::If(test, then, otherwise) = &expression.term else { return all };
        if all == Node::TRUE {
            return all;
        }
        let is_decided = self.certainty(stage, test, texts);
        if is_decided == Node::FALSE {
            return is_decided;
        }
        let [then, otherwise] = [then, otherwise].map(|side| self.certainty(stage, side, texts));
        Node::all([is_decided, Node::select(self.lower(stage, test, texts), then, otherwise)])
    }
}

impl Frame for View<'_> {
    /// What is not known reads as zero.
    fn read(&mut self, place: Place) -> Node {
        let Self(stage, scene) = *self;
        match place {
            Place::Variable(index) => scene.variables[index].clone(),
            Place::OldVariable(index) => Node::Slot(index),
            Place::Input(index) => Node::Slot(scene.variables.len() + index),
            Place::Active(state) => scene.is_active(stage, state),
            Place::Signal(id) if let Some([word, _]) = scene.signals.get(&id) => word.clone(),
            Place::OldSignal(id) if let Some(register) = stage.registers.signals.get(&id) => {
                Node::Slot(register.value)
            }
            _ => Node::Constant(0),
        }
    }

    fn strings(&mut self, place: Place) -> Option<Vec<Value>> {
        Slots(self.0.flat).strings(place)
    }

    fn bounds(&mut self, place: Place) -> Option<[i64; 2]> {
        Slots(self.0.flat).bounds(place)
    }

    fn leaves(&mut self, place: Place) -> Leaves {
        let (spread, index, leaf): (_, _, fn(usize) -> Place) = match (place, self.1.action) {
            (Place::Variable(index), _) => (&self.0.flat.spread, index, Place::Variable),
            (Place::OldVariable(index), _) => (&self.0.flat.spread, index, Place::OldVariable),
            (Place::Input(index), Some(action)) => {
                (&self.0.model.flat()[action].input_spread, index, Place::Input)
            }
            _ => unreachable!("only what may be known is lowered"),
        };
        let whole = spread.whole(index).expect("a structure that is known has leaves");
        let words = whole.leaves.clone().map(|at| self.read(leaf(at))).collect();
        Leaves { form: whole.form.clone(), words, is_tidy: !matches!(place, Place::Input(_)) }
    }
}
