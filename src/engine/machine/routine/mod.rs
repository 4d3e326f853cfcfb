//! A whole step as straight-line code: the signals, then each region's transition, then the checks.
//!
//! Every value gets a slot of its own and is never overwritten. So once a routine has run, any
//! condition anywhere in the step can be asked about, and the solver takes the same code as a circuit.
//!
//! The slots are the variables, the inputs and the steps; and then, for the checks, the variables as
//! they are once the `auto` transitions have fired, a flag for each of those, and more steps.

mod checks;
mod claims;
mod compose;
mod mutation;
mod offers;
mod scene;

pub(crate) use checks::{Checks, Subject};
pub(crate) use mutation::Mutation;
pub(super) use offers::compile;
pub(crate) use scene::{Registers, Scene, Stage};

use std::sync::Arc;
#[cfg(feature = "jit")]
use std::sync::OnceLock;
#[cfg(feature = "jit")]
use std::sync::atomic::{AtomicU32, Ordering};

use rustc_hash::FxHashSet;

use super::{Chain, Label, Problem};
use crate::diagnostic::Span;
use crate::engine::interpret;
#[cfg(feature = "jit")]
use crate::engine::jit::Steps;
use crate::ir::{Node, Texts};
use crate::model::{ActionId, Expression, Fault, RequirementId, SignalId, StateId};
use crate::options::Engine;

/// Compiling costs as much as about this many runs of the interpreter, and most spec faults are
/// caught in fewer.
#[cfg(feature = "jit")]
const RUNS_BEFORE_COMPILING: u32 = 1000;

/// Nodes that are worked out in order, each into the next slot.
pub(crate) struct Block {
    pub first: usize,
    pub steps: Vec<Node>,
    #[cfg(feature = "jit")]
    runs: Option<AtomicU32>,
    #[cfg(feature = "jit")]
    native: OnceLock<Option<Steps>>,
}

impl Block {
    #[cfg_attr(not(feature = "jit"), expect(unused_variables))]
    fn new(first: usize, steps: Vec<Node>, engine: Engine) -> Self {
        Self {
            first,
            steps,
            #[cfg(feature = "jit")]
            runs: (engine == Engine::Jit).then(AtomicU32::default),
            #[cfg(feature = "jit")]
            native: OnceLock::new(),
        }
    }

    pub fn end(&self) -> usize {
        self.first + self.steps.len()
    }

    /// The node that gives a slot its word, if it is one of these.
    pub fn step(&self, slot: usize) -> Option<&Node> {
        self.steps.get(slot.checked_sub(self.first)?)
    }

    #[inline]
    pub fn run(&self, slots: &mut [i64], texts: &Texts) -> Result<(), Fault> {
        #[cfg(feature = "jit")]
        if let Some(Some(native)) = self.native.get() {
            return native.run(slots, texts);
        } else if let Some(runs) = &self.runs
            && runs.fetch_add(1, Ordering::Relaxed) == RUNS_BEFORE_COMPILING
        {
            // On a host that allows no native code, the interpreter goes on, with the same results.
            self.native.get_or_init(|| Steps::compile(self.first, &self.steps).ok());
        }
        self.interpret(slots, texts)
    }

    pub fn interpret(&self, slots: &mut [i64], texts: &Texts) -> Result<(), Fault> {
        for (slot, step) in (self.first..).zip(&self.steps) {
            slots[slot] = interpret(step, slots, texts)?;
        }
        Ok(())
    }
}

/// Calls with one cue look alike to the system but for their inputs' words, in whichever state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Cue(u32);

pub(crate) struct Routine {
    pub recipe: Arc<Recipe>,
    pub step: Block,
    /// The slot that says whether a test may make this call.
    pub is_offered: usize,
    /// For each move that may answer, the slot that says whether it fires.
    pub fires: Vec<(Label, usize)>,
    /// For each track, the slot that has one more than the label of the move that it took, or zero.
    fired: Vec<usize>,
    /// For each variable, the slot of its word after the step.
    pub next: Vec<usize>,
    pub troubles: Vec<Trouble>,
    /// The slot that says whether there is any.
    has_trouble: usize,
    /// Only for a simulation, and not for `auto` transitions.
    pub checks: Option<Checks>,
    /// Only for a simulation of the spec as it is written.
    pub sites: Vec<Site>,
}

/// What a routine is made from, and so all that is needed to make it again with a spec fault.
pub(crate) struct Recipe {
    pub cue: Cue,
    /// The stop of the top level.
    pub state: StateId,
    pub action: Option<ActionId>,
    pub is_auto: bool,
    pub inputs: usize,
    /// For each input, whether it is known only while the test runs.
    opaque: Vec<bool>,
    /// The inputs whose arguments are worked out from variables.
    computed: Vec<usize>,
    /// The deepest first.
    pub entries: Vec<Entry>,
    /// The move that stands for a step in which none of the entries fires, if there is such a step.
    idle: Option<Label>,
    pub signals: Vec<SignalId>,
    /// Whether the action's requirements are among the checks.
    pub has_requirements: bool,
}

/// A move that may answer the call.
#[derive(Clone)]
pub(crate) struct Entry {
    pub label: Label,
    pub transition: usize,
    from: StateId,
    depth: usize,
    /// What the inputs must be, if its arguments are not the call's own.
    matches: Vec<Expression>,
    is_own: bool,
}

pub(crate) struct Trouble {
    /// The slot that says whether it happens.
    pub happens: usize,
    pub label: Label,
    pub kind: TroubleKind,
}

impl Trouble {
    /// The label that marks the step as left out, if that is the trouble.
    pub fn left_out(&self) -> Option<Label> {
        if let TroubleKind::LeftOut(label) = self.kind { Some(label) } else { None }
    }
}

/// Each has the slot of the word that tells more.
#[derive(Clone, Copy)]
pub(crate) enum TroubleKind {
    /// The label that marks a step as left out because of a bounded variable.
    LeftOut(Label),
    Variable {
        variable: usize,
        word: usize,
    },
    Argument {
        input: usize,
    },
    /// One more than the label of the move that was enabled first.
    Clash {
        earlier: usize,
    },
    Signal {
        signal: SignalId,
        word: usize,
    },
    /// The move reads an output that no requirement has fixed.
    Unfixed(Span),
}

/// An expression as it is worked out at one point of a routine.
pub(crate) struct Site {
    pub owner: Owner,
    /// Whether the step comes to it.
    pub is_reached: Node,
    pub expression: Expression,
    pub scene: Scene,
}

impl Site {
    /// Whether a condition is known to be true here.
    pub fn holds(&self, stage: Stage, condition: &Expression, texts: &mut Texts) -> Node {
        Node::all([
            self.scene.certainty(stage, condition, texts),
            self.scene.lower(stage, condition, texts),
        ])
    }
}

/// The part of the spec that an expression is. A transition goes by its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Owner {
    Guard(usize),
    Assignment(usize, usize),
    Expect(usize),
    /// An `always` or a state's `expect`.
    Standing(Span),
    Signal(SignalId),
    When(RequirementId),
    Effect(RequirementId, Span),
}

/// What a routine makes of a call.
pub(crate) enum Answer {
    Refused,
    LeftOut(Label),
    Taken,
}

impl Routine {
    /// How many slots it needs.
    pub fn width(&self) -> usize {
        self.checks.as_ref().map_or(&self.step, |checks| &checks.block).end()
    }

    /// The node that gives a slot its word, unless that comes from outside.
    pub fn definition(&self, slot: usize) -> Option<&Node> {
        self.step.step(slot).or_else(|| self.checks.as_ref()?.block.step(slot))
    }

    /// The variable that a slot holds, before the step or as the checks see it.
    pub fn variable_in(&self, slot: usize) -> Option<usize> {
        let arrived = self.checks.as_ref().and_then(|checks| slot.checked_sub(checks.variables));
        Some(arrived.unwrap_or(slot)).filter(|&index| index < self.next.len())
    }

    /// The inputs that a condition on its slots depends on.
    pub fn inputs_behind(&self, condition: &Node) -> FxHashSet<usize> {
        let (mut seen, mut pending) = (FxHashSet::default(), Vec::from_iter(condition.slots()));
        while let Some(slot) = pending.pop() {
            if seen.insert(slot) {
                pending.extend(self.definition(slot).into_iter().flat_map(Node::slots));
                pending.extend(
                    self.variable_in(slot).filter(|&it| it != slot).map(|it| self.next[it]),
                );
            }
        }
        (0..self.recipe.inputs).filter(|input| seen.contains(&(self.next.len() + input))).collect()
    }

    /// For each slot of a faulty routine, one of this routine's that is sure to have the same word.
    /// The checks are taken to see the same variables if `arrives_alike`.
    pub fn twins(&self, faulty: &Self, arrives_alike: bool) -> Vec<Option<usize>> {
        const NEARBY: usize = 256;
        let mut twins: Vec<_> = (0..faulty.step.first).map(Some).collect();
        let add = |own: &Block, other: &Block, twins: &mut Vec<Option<usize>>| {
            let mut expected = 0;
            for step in &other.steps {
                let is_shared = step.slots().all(|slot| twins[slot].is_some());
                let same =
                    is_shared.then(|| step.with_slots(&mut |slot| twins[slot].unwrap_or(slot)));
                let nearby = expected.max(NEARBY) - NEARBY..own.steps.len().min(expected + NEARBY);
                let found =
                    same.and_then(|same| nearby.into_iter().find(|&at| own.steps[at] == same));
                expected = found.filter(|&at| at > expected).unwrap_or(expected + 1);
                twins.push(found.map(|at| own.first + at));
            }
        };
        add(&self.step, &faulty.step, &mut twins);
        if let Some((own, other)) = self.checks.as_ref().zip(faulty.checks.as_ref()) {
            for offset in 0..other.block.first - other.variables {
                let is_same = |next: &usize| twins[*next] == Some(self.next[offset]);
                let is_alike = arrives_alike || faulty.next.get(offset).is_some_and(is_same);
                twins.push(is_alike.then_some(own.variables + offset));
            }
            add(&own.block, &other.block, &mut twins);
        }
        twins
    }

    /// What came of the call, once `step` has run.
    #[inline]
    pub fn answer(&self, slots: &[i64]) -> Result<Answer, Problem> {
        let is_offered = slots[self.is_offered] != 0;
        if slots[self.has_trouble] == 0 {
            return Ok(if is_offered { Answer::Taken } else { Answer::Refused });
        }
        let is_of_guards =
            |kind| matches!(kind, TroubleKind::Clash { .. } | TroubleKind::Unfixed(_));
        let counts =
            |it: &&Trouble| slots[it.happens] != 0 && (is_offered || is_of_guards(it.kind));
        let Some(&Trouble { label, kind, .. }) = self.troubles.iter().find(counts) else {
            return Ok(Answer::Refused);
        };
        Err(match kind {
            TroubleKind::LeftOut(label) => return Ok(Answer::LeftOut(label)),
            TroubleKind::Variable { variable, word } => {
                Problem::Variable { label, variable, word: slots[word] }
            }
            TroubleKind::Argument { input } => {
                Problem::Argument { label, input, word: slots[self.next.len() + input] }
            }
            TroubleKind::Clash { earlier } => Problem::Clash(slots[earlier] as Label - 1, label),
            TroubleKind::Signal { signal, word } => Problem::Signal { signal, word: slots[word] },
            TroubleKind::Unfixed(span) => Problem::Unfixed(span),
        })
    }

    /// Adds the moves of a step that was taken.
    #[inline]
    pub fn extend(&self, chain: &mut Chain, slots: &[i64]) {
        let before = chain.len();
        for &slot in &self.fired {
            chain.extend((slots[slot] as Label).checked_sub(1));
        }
        if chain.len() == before {
            chain.extend(self.recipe.idle);
        }
    }
}
