//! State machines, with each transition's sources and target resolved to leaf states.

use super::{Call, Expression, Header, Place, RequirementId, Spread, Type, Value};
use crate::diagnostic::Span;
use crate::options::Criterion;

/// An index into a machine's `states`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct StateId(pub usize);

#[derive(Clone, Debug)]
pub(crate) struct Machine {
    pub header: Header,
    pub variables: Vec<Variable>,
    /// Where the variables' leaves are, in a flat machine.
    pub spread: Spread,
    /// Each parent stands before its children.
    pub states: Vec<State>,
    /// A leaf.
    pub initial: StateId,
    pub transitions: Vec<Transition>,
    /// Checked on the system after each step. These and a state's `expect` read variables and
    /// observations, old ones too.
    pub always: Vec<Expression>,
    /// Checked on the model. They read only variables that are not held.
    pub invariants: Vec<Expression>,
    /// Those of its own `cover` line; see [`super::Job::machine_criteria`].
    pub criteria: Vec<Criterion>,
    /// The steps of its own `walk` line.
    pub walk: Option<u64>,
    pub reset_cost: u64,
    /// The most steps in one test.
    pub limit: Option<u64>,
}

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub header: Header,
    /// Countable, unless the variable is held.
    pub declared: Type,
    /// A variable that is not held always has one: the first of its type unless written.
    pub initial: Option<Value>,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Part of the configuration; leaving its type is an error.
    Tracked,
    /// Part of the configuration; steps that would leave its type are left out.
    Bounded,
    /// Assigned from an output, so known only while the test runs. No guard or invariant reads it.
    Held,
}

#[derive(Clone, Debug)]
pub(crate) struct State {
    pub header: Header,
    pub parent: Option<StateId>,
    pub children: Vec<StateId>,
    /// The child entered with this state.
    pub initial: Option<StateId>,
    /// True also inside a final parent.
    pub is_final: bool,
    pub expect: Option<Expression>,
}

#[derive(Clone, Debug)]
pub(crate) struct Transition {
    pub span: Span,
    /// Distinct leaves, each a goal of its own.
    pub sources: Vec<Source>,
    /// A leaf, or `None` for `same`.
    pub target: Option<StateId>,
    /// A call's arguments read variables, held ones too, and `Place::Latest`.
    pub trigger: Trigger,
    /// Reads inputs, and variables that are not held.
    pub guard: Option<Expression>,
    /// `+=` and `-=` are spelt out. Only a held variable's value reads outputs or observations.
    pub assignments: Vec<Assignment>,
    pub expect: Option<Expression>,
    pub covers: Vec<RequirementId>,
    /// As written, if it was.
    pub cost: Option<u64>,
    /// Why its open goals are accepted.
    pub waiver: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Source {
    pub leaf: StateId,
    /// The state written, which is the leaf or an ancestor; `None` for `any`.
    pub written: Option<StateId>,
    /// How deep the written state lies: 0 for `any`, 1 at the top. The deepest enabled one wins.
    pub depth: usize,
}

#[derive(Clone, Debug)]
pub(crate) enum Trigger {
    Plain,
    Auto,
    /// Nanoseconds.
    Wait(i64),
    Call(Call),
}

#[derive(Clone, Debug)]
pub(crate) struct Assignment {
    pub variable: usize,
    pub value: Expression,
    pub span: Span,
}

impl std::ops::Index<StateId> for Machine {
    type Output = State;

    fn index(&self, id: StateId) -> &State {
        &self.states[id.0]
    }
}

impl Machine {
    /// The state, then each around it.
    pub fn lineage(&self, state: StateId) -> impl Iterator<Item = StateId> {
        std::iter::successors(Some(state), |&inner| self[inner].parent)
    }
}

/// A value that a test works out from outputs, after a step's call and before that step's checks.
#[derive(Clone, Debug)]
pub(crate) struct Held {
    /// After the machine's variable.
    pub name: String,
    /// Reads the outputs of its own and earlier steps, and the values held before it.
    pub value: Expression,
}

impl Held {
    /// Stands for a step that has no place in a test yet.
    pub const LATEST_STEP: usize = usize::MAX;

    /// Reads it, as the `index`th held value of `step`.
    pub fn read(&self, step: usize, index: usize) -> Expression {
        let Expression { scalar, span, .. } = self.value;
        Expression::read(Place::Held { step, index }, self.name.as_str(), scalar, span)
    }
}
