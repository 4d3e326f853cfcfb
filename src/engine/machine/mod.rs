//! A machine in the IR, run by either engine.
//!
//! A configuration is a few words of packed bits. Each state has a list of [`Offer`]s, and an offer
//! is one call, wait or edge together with every transition that might answer it. Where one
//! transition is the whole step, the offer lists them as contenders, which compile to the fastest
//! search. Where regions, signals or a simulation need more, it has a [`Routine`] in their place.

mod effect;
mod inputs;
mod interpret;
mod layout;
mod lower;
mod routine;
mod stepper;

pub(crate) use interpret::{Interpreter, MOST_AUTOS, Problem, Step};
pub(crate) use layout::{Field, Layout, Packed, common_divisor};
pub(crate) use routine::{
    Answer, Checks, Cue, Mutation, Owner, Registers, Routine, Site, Stage, Subject, TroubleKind,
};
pub(crate) use stepper::{Attempt, Sighting, Stepper};

#[cfg(feature = "jit")]
use super::jit::successor::Successors;
use crate::ir::{Node, Texts};
use crate::model::{Machine, Model, StateId, Stops, Value};

/// An index into an automaton's `moves`. Past their end, it counts through the variables and marks
/// a step that is left out because of that variable's bounds.
pub(crate) type Label = u32;

/// A transition and the `auto` transitions that follow it.
pub(crate) type Chain = smallvec::SmallVec<[Label; 4]>;

/// One transition from one of its sources.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Move {
    pub transition: usize,
    pub from: StateId,
    pub to: StateId,
    pub is_auto: bool,
}

/// Slots hold the variables, and then the inputs of the call at hand. Both are those of the flat model.
pub(crate) struct Automaton {
    pub layout: Layout,
    pub texts: Texts,
    /// In the order of the transitions, then of their sources. Those of the idle steps come last.
    pub moves: Vec<Move>,
    /// The configuration before any `auto` transition has fired.
    pub initial: Packed,
    /// For each state, what a test can do there. Offers that are jumps stand first.
    pub steps: Vec<Vec<Offer>>,
    /// For each state, one offer of its `auto` transitions, if it has any.
    pub autos: Vec<Vec<Offer>>,
    pub invariants: Vec<Node>,
    /// For each move, the state that has its offer, and where that stands among the state's.
    offer_of: Vec<(StateId, usize)>,
    /// If the offers are routines.
    pub registers: Option<Registers>,
    /// The machine that was compiled, if that is not the one written.
    flat: Option<Box<Machine>>,
    #[cfg(feature = "jit")]
    native: Option<Successors>,
}

pub(crate) struct Offer {
    /// The transition whose trigger this is; all that the offer fires have the same.
    pub transition: usize,
    /// Keeps given arguments from being computed where no guard could hold.
    pub precondition: Option<Node>,
    pub inputs: Vec<Input>,
    /// The positions of the chosen inputs that stand for outputs.
    pub replies: Vec<usize>,
    /// The action's `require` lines.
    pub requires: Vec<Node>,
    /// The deepest first.
    pub contenders: Vec<Contender>,
    /// Further calls to try, which the solver found: a word for each input.
    pub learnt: Vec<Vec<i64>>,
    /// In place of `requires` and `contenders`.
    pub routine: Option<Box<Routine>>,
}

pub(crate) enum Input {
    Given(Node),
    /// Known only while the test runs, so it has no word.
    Opaque,
    /// Nothing in the model reads it, so any value will do. This is the nominal one.
    Idle(i64),
    Chosen(Candidates),
}

impl Input {
    pub fn given(&self) -> Option<&Node> {
        if let Self::Given(node) = self { Some(node) } else { None }
    }
}

/// The values tried for an input, the computed ones first.
pub(crate) struct Candidates {
    /// These read variables, given inputs and earlier chosen ones. One that faults is passed over.
    pub computed: Vec<Node>,
    pub constants: Vec<i64>,
    /// Whether the input's slot lies in its type.
    pub allowed: Node,
    /// The input's name, if a value that is not tried might do what none of these does.
    pub sampled: Option<String>,
}

pub(crate) struct Contender {
    pub label: Label,
    pub depth: usize,
    pub condition: Node,
    /// `None` for a rival that another offer fires: here it can only win or clash.
    pub effect: Option<Effect>,
}

pub(crate) struct Effect {
    pub target: StateId,
    /// Words that the assignments share. Each takes the next slot after the inputs.
    pub steps: Vec<Node>,
    /// Each reads what those before it assigned.
    pub assignments: Vec<Update>,
    /// What must hold after them.
    pub checks: Vec<RangeCheck>,
}

pub(crate) struct Update {
    pub variable: usize,
    pub value: Node,
}

pub(crate) struct RangeCheck {
    pub condition: Node,
    /// What it means if the condition is false.
    pub breach: Breach,
}

#[derive(Clone, Copy)]
pub(crate) enum Breach {
    LeftOut(Label),
    Variable(usize),
    Argument(usize),
}

impl Automaton {
    /// The machine whose variables the slots hold.
    pub fn flat<'a>(&'a self, written: &'a Machine) -> &'a Machine {
        self.flat.as_deref().unwrap_or(written)
    }

    /// The value of a variable as it was written, unless it is outside the configuration.
    pub fn value(
        &self,
        written: &Machine,
        variable: usize,
        configuration: &[u64],
    ) -> Option<Value> {
        let (flat, fields) = (self.flat(written), &self.layout.variables);
        let word = |at: usize| fields[at].map_or(0, |field| field.read(configuration));
        let value = |at: usize| self.texts.value(flat.variables[at].declared.scalar, word(at));
        fields[variable].map(|_| flat.spread.gather(variable, value))
    }

    /// The offer that fires a move which is not `auto`.
    pub fn offer(&self, label: Label) -> &Offer {
        let (state, position) = self.offer_of[label as usize];
        &self.steps[state.0][position]
    }

    /// The same, to change. Native code knows of a change only once it is compiled again.
    pub fn offer_mut(&mut self, label: Label) -> &mut Offer {
        let (state, position) = self.offer_of[label as usize];
        &mut self.steps[state.0][position]
    }

    /// The offer that has a step's arguments. Where regions answer one call, one of them may pass an
    /// earlier output that the others leave free.
    pub fn offer_of(&self, chain: &[Label]) -> &Offer {
        let passes_output =
            |offer: &&Offer| offer.inputs.iter().any(|it| matches!(it, Input::Opaque));
        let calls = chain.iter().filter(|&&label| !self.moves[label as usize].is_auto);
        calls.map(|&label| self.offer(label)).find(passes_output).unwrap_or(self.offer(chain[0]))
    }

    /// What its routines were made on. It must have some.
    pub fn stage<'a>(&'a self, model: &'a Model, machine: &'a Machine) -> Stage<'a> {
        let registers = self.registers.as_ref().expect("the offers are routines");
        Stage { model, machine, flat: self.flat(machine), registers }
    }

    pub fn stops(&self, written: &Machine, configuration: &[u64]) -> Stops {
        let Some(registers) = self.registers.as_ref().filter(|_| written.has_regions()) else {
            return smallvec::smallvec![Some(self.layout.state_of(configuration))];
        };
        let variables: Vec<_> = self.layout.unpack(configuration).collect();
        (0..written.tracks.len()).map(|track| registers.stop(track, &variables)).collect()
    }

    pub fn label_count(&self) -> usize {
        self.moves.len() + self.layout.variables.len()
    }

    pub fn has_autos(&self) -> bool {
        self.autos.iter().any(|offers| !offers.is_empty())
    }
}

impl Offer {
    /// The move and its target, if the offer always fires it and changes nothing but the state.
    pub fn jump(&self) -> Option<(Label, StateId)> {
        let [Contender { label, condition: Node::Constant(1), effect: Some(effect), .. }] =
            &self.contenders[..]
        else {
            return None;
        };
        let is_fixed = |input: &Input| {
            matches!(input, Input::Given(Node::Constant(_)) | Input::Opaque | Input::Idle(_))
        };
        let is_plain = self.precondition.is_none()
            && self.requires.is_empty()
            && effect.assignments.is_empty()
            && effect.checks.is_empty();
        (is_plain && self.inputs.iter().all(is_fixed)).then_some((*label, effect.target))
    }

    /// The names of the inputs of which only some values are tried.
    pub fn sampled(&self) -> impl Iterator<Item = &String> {
        self.chosen().filter_map(|(_, candidates)| candidates.sampled.as_ref())
    }

    /// Every move that might answer its call.
    pub fn answering(&self) -> Vec<Label> {
        match &self.routine {
            Some(routine) => routine.recipe.entries.iter().map(|entry| entry.label).collect(),
            None => self.contenders.iter().map(|contender| contender.label).collect(),
        }
    }

    /// The contenders of each depth, the deepest first.
    pub fn levels(&self) -> impl Iterator<Item = &[Contender]> {
        self.contenders.chunk_by(|left, right| left.depth == right.depth)
    }

    /// The inputs that the generator picks, each with its position.
    pub fn chosen(&self) -> impl Iterator<Item = (usize, &Candidates)> {
        self.inputs.iter().enumerate().filter_map(|(position, input)| match input {
            Input::Chosen(candidates) => Some((position, candidates)),
            _ => None,
        })
    }
}
