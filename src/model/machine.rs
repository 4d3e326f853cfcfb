//! State machines, with each transition's sources and target resolved to stops: see `track`.

use indexmap::IndexSet;

use super::{ActionId, Call, Expression, Header, Model, Place, RequirementId, Spread, Type, Value};
use crate::diagnostic::Span;
use crate::options::Criterion;
use crate::syntax::spell_duration;

/// An index into a machine's `states`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub(crate) struct StateId(pub usize);

#[derive(Clone, Debug, Default)]
pub(crate) struct Machine {
    pub header: Header,
    pub variables: Vec<Variable>,
    /// Where the variables' leaves are, in a flat machine.
    pub spread: Spread,
    /// Each parent stands before its children.
    pub states: Vec<State>,
    /// The top level, and then each region after those around it.
    pub tracks: Vec<super::Track>,
    /// A stop of the top level.
    pub initial: StateId,
    pub transitions: Vec<Transition>,
    /// For each cyclic action, the step in which nothing that was written fires. They are no goals,
    /// and their indices follow those of the transitions.
    pub idles: Vec<Transition>,
    pub call_checks: Vec<CallCheck>,
    /// The action whose sequences of calls it stands for, if nobody wrote it.
    pub stands_for: Option<ActionId>,
    /// If a guard reads a reply that the system chooses, the model in which that is an input.
    pub choosing: Option<std::sync::Arc<super::Model>>,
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

/// An `always` or a state's `expect` that reads a call, for one of the actions that have what it reads.
#[derive(Clone, Debug)]
pub(crate) struct CallCheck {
    pub action: ActionId,
    pub state: Option<StateId>,
    pub condition: Expression,
}

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub header: Header,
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
    /// Only in a machine that is compiled: nothing that steers a run depends on it, so it is left out
    /// of the configuration, and each test works it out.
    Carried,
}

impl Role {
    pub fn is_in_configuration(self) -> bool {
        matches!(self, Self::Tracked | Self::Bounded)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct State {
    pub header: Header,
    pub parent: Option<StateId>,
    pub children: Vec<StateId>,
    /// The child entered with this state.
    pub initial: Option<StateId>,
    /// True also inside a final parent.
    pub is_final: bool,
    /// Its children are regions, all active at once.
    pub is_parallel: bool,
    pub track: usize,
    pub expect: Option<Expression>,
}

#[derive(Clone, Debug)]
pub(crate) struct Transition {
    pub span: Span,
    /// Distinct stops, each a goal of its own.
    pub sources: Vec<Source>,
    /// A stop, or `None` for `same`.
    pub target: Option<StateId>,
    /// A call's arguments read variables, held ones too, and `Place::Latest`.
    pub trigger: Trigger,
    /// Reads inputs, signals, states, and variables that are not held.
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

impl Transition {
    /// "Idle -> Busy: start [load < 3]"
    pub fn spell(&self, machine: &Machine, model: &Model) -> String {
        let name = |state: Option<StateId>, otherwise| {
            state.map_or(otherwise, |state| machine[state].header.name.as_str())
        };
        let sources: IndexSet<_> = self.sources.iter().map(|it| name(it.written, "any")).collect();
        let (sources, label) = (Vec::from_iter(sources).join(", "), self.label(machine, model));
        let colon = if label.is_empty() { "" } else { ": " };
        format!("{sources} -> {}{colon}{label}", name(self.target, "same"))
    }

    /// `trigger [guard] / assignments`, as in UML.
    pub fn label(&self, machine: &Machine, model: &Model) -> String {
        let mut parts = Vec::new();
        match &self.trigger {
            Trigger::Plain => {}
            Trigger::Auto => parts.push("auto".to_owned()),
            Trigger::Wait(duration) => parts.push(format!("wait({})", spell_duration(*duration))),
            Trigger::Call(call) => {
                let action = &model[call.action];
                let given =
                    action.inputs.iter().zip(&call.arguments).filter_map(|(input, value)| {
                        Some(format!("{}: {}", input.header.name, value.as_ref()?.spell(model)))
                    });
                let given = given.collect::<Vec<_>>().join(", ");
                let name = &action.header.name;
                parts.push(if given.is_empty() {
                    name.clone()
                } else {
                    format!("{name}({given})")
                });
            }
        }
        parts.extend(self.guard.iter().map(|guard| format!("[{}]", guard.spell(model))));
        let assignments = self.assignments.iter().map(|Assignment { variable, value, .. }| {
            format!("{} = {}", machine.variables[*variable].header.name, value.spell(model))
        });
        let assignments = assignments.collect::<Vec<_>>().join(", ");
        parts.extend((!assignments.is_empty()).then(|| format!("/ {assignments}")));
        parts.join(" ")
    }

    pub fn action(&self) -> Option<ActionId> {
        if let Trigger::Call(call) = &self.trigger { Some(call.action) } else { None }
    }

    /// The step in which a call changes nothing but what its action remembers.
    pub fn idle(model: &Model, action: ActionId, stops: impl Iterator<Item = StateId>) -> Self {
        Self {
            span: model[action].header.span,
            sources: stops.map(|leaf| Source { leaf, written: None, depth: 0 }).collect(),
            target: None,
            trigger: Trigger::Call(Call {
                action,
                arguments: vec![None; model[action].inputs.len()],
            }),
            guard: None,
            assignments: Vec::new(),
            expect: None,
            covers: Vec::new(),
            cost: None,
            waiver: None,
        }
    }

    pub fn arguments(&self) -> impl Iterator<Item = &Expression> {
        let arguments =
            if let Trigger::Call(call) = &self.trigger { &call.arguments[..] } else { &[] };
        arguments.iter().flatten()
    }

    pub fn passes(&self, input: usize) -> bool {
        matches!(&self.trigger, Trigger::Call(call) if call.arguments[input].is_some())
    }

    /// Its arguments and its guard.
    pub fn deciders(&self) -> impl Iterator<Item = &Expression> {
        self.arguments().chain(&self.guard)
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let values = self.assignments.iter().map(|assignment| &assignment.value);
        self.deciders().chain(values).chain(&self.expect)
    }
}

impl Machine {
    /// One state, in which an action can be called again and again.
    pub fn of_calls(model: &Model, action: ActionId) -> Self {
        let header = model[action].header.clone();
        Self {
            states: vec![State { header: header.clone(), ..State::default() }],
            header,
            tracks: vec![super::Track { owner: None, initial: StateId(0) }],
            idles: vec![Transition::idle(model, action, [StateId(0)].into_iter())],
            stands_for: Some(action),
            ..Self::default()
        }
    }

    /// Each transition and each idle step counts once for each of its sources.
    pub fn move_count(&self) -> usize {
        self.transitions.iter().chain(&self.idles).map(|it| it.sources.len()).sum()
    }

    /// Whether an argument is known only while the test runs.
    pub fn is_opaque(&self, argument: &Expression) -> bool {
        argument.places().any(|place| match place {
            Place::Variable(index) => self.variables[index].role == Role::Held,
            _ => true,
        })
    }

    /// A transition that was written, or an idle step.
    pub fn transition(&self, index: usize) -> &Transition {
        self.transitions.get(index).unwrap_or_else(|| &self.idles[index - self.transitions.len()])
    }

    /// Its `always` lines and its states' `expect`s.
    pub fn standing_checks(&self) -> impl Iterator<Item = &Expression> {
        let of_states = self.states.iter().filter_map(|state| state.expect.as_ref());
        of_states.chain(&self.always).chain(self.call_checks.iter().map(|check| &check.condition))
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let of_transitions = self.transitions.iter().flat_map(Transition::expressions);
        of_transitions.chain(self.standing_checks()).chain(&self.invariants)
    }

    /// Whether a step is more than one transition's guard and assignments: the machine has regions,
    /// a cyclic action or signals, or asks about its states or a call outside a transition.
    pub fn is_compound(&self) -> bool {
        let is_derived =
            |place: Place| place.signal().is_some() || matches!(place, Place::Active(_));
        self.has_regions()
            || !self.idles.is_empty()
            || !self.call_checks.is_empty()
            || self.expressions().flat_map(Expression::places).any(is_derived)
    }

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
