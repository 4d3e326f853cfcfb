//! State machines: their variables, transitions and settings.

use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::definition::MISPLACED;
use super::environment::{Environment, Local};
use super::scope::{Namespace, Symbol};
use super::strategy::mentions;
use super::{Checker, header};
use crate::diagnostic::{Code, Span};
use crate::model::{
    ActionId, Assignment, Expression, Header, Machine, Place, Role, Scalar, StateId, Term, Track,
    Transition, Trigger, Value, Variable,
};
use crate::options::{Criterion, Word};
use crate::syntax::{self, MachineMember, Name, Node};

const MODEL_ONLY: Code = Code::warning("W0203");

/// A machine being checked.
pub(super) struct Draft<'m> {
    pub machine: Machine,
    pub states: FxHashMap<&'m str, StateId>,
    /// The same, for `active`.
    named_states: Rc<FxHashMap<String, (StateId, Span)>>,
    /// Nested ones too.
    pub members: Vec<&'m Node<MachineMember>>,
    /// Those that its transitions call.
    pub actions: IndexSet<ActionId>,
    /// Each held variable, with the assignment that made it so.
    held: FxHashMap<&'m str, Span>,
}

impl Draft<'_> {
    /// Adds its states and variables. Held variables are readable only where values need not be
    /// known until the test runs.
    pub fn add_names(&self, environment: &mut Environment, reads_held: bool) {
        environment.states = Some(self.named_states.clone());
        for (index, variable) in self.machine.variables.iter().enumerate() {
            let is_held = variable.role == Role::Held;
            let noun = if is_held { "held variable" } else { "variable" };
            let mut local =
                Local::new(noun, &variable.header, Place::Variable(index), &variable.declared);
            local.is_readable = reads_held || !is_held;
            local.held_by = self.held.get(variable.header.name.as_str()).copied();
            environment.add(local);
            environment.held.extend(is_held.then_some(index));
        }
    }
}

impl Checker<'_> {
    pub(super) fn check_machine(
        &mut self,
        header: Header,
        is_parallel: bool,
        members: &[Node<MachineMember>],
    ) {
        let tracks = vec![Track { owner: None, initial: StateId(0) }];
        let mut draft = Draft {
            machine: Machine { header, tracks, ..Machine::default() },
            states: FxHashMap::default(),
            named_states: Rc::default(),
            members: Vec::new(),
            actions: IndexSet::new(),
            held: FxHashMap::default(),
        };
        self.declare_all_states(&mut draft, members, is_parallel);
        let named = draft
            .states
            .iter()
            .map(|(&name, &id)| (name.to_owned(), (id, draft.machine[id].header.span)));
        draft.named_states = Rc::new(named.collect());
        let choices = self.open_choices(&draft);
        self.declare_variables(&mut draft);
        let called = draft.written_transitions().filter_map(|it| self.called_by(&it.trigger));
        draft.actions = called.collect();

        let (mut checks, mut invariants) =
            (Environment::of_system("a check"), Environment::new("an invariant"));
        draft.add_names(&mut checks, true);
        draft.add_names(&mut invariants, false);
        let mut seen = Vec::new();
        for member in draft.members.clone() {
            let machine = &mut draft.machine;
            match &member.kind {
                MachineMember::Variable { .. } => {}
                MachineMember::State(state) => {
                    let (id, written) =
                        (draft.states[state.name.text.as_str()], state.expect.as_ref());
                    draft.machine.states[id.0].expect = written
                        .and_then(|it| self.standing_check(&mut draft, it, Some(id), &mut checks));
                }
                MachineMember::Transition(written) => {
                    let transition = self.check_transition(&draft, written, member);
                    draft.machine.transitions.extend(transition);
                }
                MachineMember::Always(condition) => {
                    let check = self.standing_check(&mut draft, condition, None, &mut checks);
                    draft.machine.always.extend(check);
                }
                MachineMember::Invariant(condition) => {
                    machine.invariants.push(self.condition(condition, &mut invariants))
                }
                MachineMember::Cover(names) => {
                    self.require_once("cover", member.span, &mut seen);
                    machine.criteria = self.criteria(names);
                }
                MachineMember::Walk(steps) => {
                    self.require_once("walk", member.span, &mut seen);
                    machine.walk = self.at_least(1, steps, Scalar::Int).map(|steps| steps as u64);
                }
                MachineMember::ResetCost(cost) => {
                    self.require_once("reset cost", member.span, &mut seen);
                    machine.reset_cost = self.cost(cost).unwrap_or(0);
                }
                MachineMember::Limit(steps) => {
                    self.require_once("limit", member.span, &mut seen);
                    machine.limit = self.at_least(1, steps, Scalar::Int).map(|steps| steps as u64);
                }
            }
        }
        let Draft { mut machine, actions, .. } = draft;
        for action in actions.into_iter().filter(|&action| self.model[action].period.is_some()) {
            let own = machine.transitions.iter().filter(|it| it.action() == Some(action));
            let stops: IndexSet<_> = own
                .flat_map(|it| &it.sources)
                .map(|source| machine.outermost(source.leaf))
                .collect();
            machine.idles.push(Transition::idle(&self.model, action, stops.into_iter()));
        }
        self.close_choices(choices);
        self.model.machines.push(machine);
    }

    fn criteria(&mut self, names: &[Name]) -> Vec<Criterion> {
        self.require_distinct("the criterion", names);
        names.iter().filter_map(|name| self.word("criterion", name)).collect()
    }

    /// The `cover` lines that stand outside any machine.
    pub(super) fn check_covers(&mut self) {
        for module in &self.loaded.modules {
            let mut seen = Vec::new();
            for item in &module.tree.items {
                if let syntax::Item::Cover(names) = &item.kind {
                    self.require_once("cover", item.span, &mut seen);
                    let criteria = self.criteria(names);
                    self.model.covers.insert(item.span.source, criteria);
                }
            }
        }
    }

    pub(super) fn word<T: Word>(&mut self, noun: &str, name: &Name) -> Option<T> {
        let found = T::from_word(&name.text);
        if found.is_none() {
            self.report_unknown(noun, name, T::words());
        }
        found
    }

    /// Bounded, so that the cost of a whole suite cannot overflow.
    fn cost(&mut self, written: &syntax::Expression) -> Option<u64> {
        let domain = crate::model::Domain::Range { low: 0, high: 1_000_000_000, step: 1 };
        let cost = self.member_of(written, &crate::model::Type { scalar: Scalar::Int, domain })?;
        cost.word().map(|cost| cost as u64)
    }

    /// Generation knows inputs and tracked variables, so a check on them alone leaves nothing to test.
    pub(super) fn system_check(
        &mut self,
        machine: &Machine,
        written: &syntax::Expression,
        environment: &mut Environment,
    ) -> Expression {
        let check = self.condition(written, environment);
        let is_known = |place| match place {
            Place::Variable(index) | Place::OldVariable(index) => {
                machine.variables[index].role != Role::Held
            }
            Place::Signal(_) | Place::OldSignal(_) => !self.hears_system(place),
            _ => matches!(place, Place::Input(_) | Place::Active(_)),
        };
        let is_sound = check.walk().all(|part| part.scalar != Scalar::Error);
        if is_sound && check.places().next().is_some() && check.places().all(is_known) {
            let problem = MODEL_ONLY.at(written.span, "this checks the model, and not the system");
            self.report(problem.hint("compare with an output or an observation; a fact about the model is an `invariant`"));
        }
        check
    }

    fn declare_variables(&mut self, draft: &mut Draft) {
        draft.held = self.held_variables(draft);
        let mut names = Vec::new();
        for member in &draft.members {
            let MachineMember::Variable { name, bounded, declared: written, initial } =
                &member.kind
            else {
                continue;
            };
            names.push(name);
            let mut declared = self.resolve_type(written);
            let mut initial = initial.as_ref().and_then(|value| self.member_of(value, &declared));
            let held_by = draft.held.get(name.text.as_str());
            let role = match (held_by.is_some(), bounded) {
                (true, _) => Role::Held,
                (false, true) => Role::Bounded,
                (false, false) => Role::Tracked,
            };
            if let (Some(&assignment), true) = (held_by, bounded) {
                let problem = MISPLACED.at(
                    name.span,
                    "a variable that is assigned from an output cannot be `bounded`",
                );
                self.report(problem.label(assignment, "assigned here").hint("remove `bounded`"));
            } else if role != Role::Held {
                declared = self.bounded(declared, "a variable", written.span());
                initial.get_or_insert_with(|| declared.first());
            }
            draft.machine.variables.push(Variable {
                header: header(name, member),
                declared,
                initial,
                role,
            });
        }
        self.require_distinct("the variable", names);
    }

    /// The variables assigned, at any remove, from what only a running test knows.
    fn held_variables<'m>(&self, draft: &Draft<'m>) -> FxHashMap<&'m str, Span> {
        let (variables, steering) =
            (Vec::from_iter(draft.variable_names()), draft.steering_variables());
        let assignments = draft.written_transitions().flat_map(|transition| {
            transition.assignments.iter().map(|assignment| (&transition.trigger, assignment))
        });
        let assignments: Vec<_> = assignments.collect();
        let symbol =
            |namespace, name: &str| self.scope().get(namespace, name).map(|entry| entry.symbol);
        let mut held = FxHashMap::<&str, Span>::default();
        loop {
            let is_held = |trigger: &syntax::Trigger, name: &str, is_steering: bool| {
                if variables.contains(&name) {
                    return held.contains_key(name);
                }
                if let syntax::Trigger::Call { arguments, .. } = trigger
                    && let Some(action) = self.called_by(trigger)
                {
                    let named = |port: &&crate::model::Port| port.header.name == name;
                    if let Some(input) = self.model[action].passed().iter().find(named) {
                        let is_late = |name: &str| {
                            held.contains_key(name)
                                || !variables.contains(&name)
                                    && symbol(Namespace::Action, name).is_some()
                        };
                        return match arguments.iter().find(|argument| argument.name.text == name) {
                            Some(argument) => mentions(&argument.value, &is_late),
                            None => input
                                .default
                                .as_ref()
                                .is_some_and(|default| default.value().is_none()),
                        };
                    }
                    if let Some(output) =
                        self.model[action].outputs.iter().position(|it| named(&it))
                    {
                        return !is_steering
                            || self.model[action].replies.input_of(output).is_none();
                    }
                }
                match symbol(Namespace::Value, name) {
                    Some(found) => matches!(found, Symbol::Observation(_)),
                    None => symbol(Namespace::Action, name).is_some(),
                }
            };
            let more = assignments.iter().find(|(trigger, assignment)| {
                let indexes = assignment.path.iter().filter_map(|selector| match selector {
                    syntax::Selector::Index(index) => Some(index),
                    syntax::Selector::Field(_) => None,
                });
                let variable = assignment.variable.text.as_str();
                !held.contains_key(variable)
                    && indexes.chain([&assignment.value]).any(|it| {
                        mentions(it, &|name| is_held(trigger, name, steering.contains(variable)))
                    })
            });
            let Some((_, assignment)) = more else { return held };
            let name = &assignment.variable;
            held.insert(name.text.as_str(), name.span.to(assignment.value.span));
        }
    }

    /// A later step can name an earlier one's outputs, but would read an observation afresh.
    fn require_no_observation(&mut self, value: &crate::model::Expression) {
        let is_observed = |place| matches!(place, Place::Observation(_) | Place::OldObservation(_));
        if let Some(read) = value.walk().find(|part| part.place().is_some_and(is_observed)) {
            let problem = MISPLACED.at(read.span, "a variable cannot hold an observation");
            self.report(problem.hint(
                "compare with `old(…)` in a check, or return the value as an output of the action",
            ));
        }
    }

    /// A step may pass an overfull collection on purpose, but the model has no room to read it.
    fn require_room<'e>(
        &mut self,
        trigger: &Trigger,
        readers: impl Iterator<Item = &'e Expression>,
    ) {
        let Trigger::Call(call) = trigger else { return };
        let reads = readers.flat_map(Expression::walk).flat_map(|part| match part.term {
            Term::Valid(..) => None,
            _ => Some(part.operands()),
        });
        for place in reads.flatten().filter_map(Expression::place).collect::<Vec<_>>() {
            let Place::Input(input) = place else { continue };
            let declared = self.model[call.action].inputs[input].declared.clone();
            if let Some(argument) = &call.arguments[input]
                && let Some(value @ Value::Data(_)) = argument.value()
                && !self.require_member(value, &declared, argument.span)
            {
                return;
            }
        }
    }

    fn check_transition(
        &mut self,
        draft: &Draft,
        written: &syntax::Transition,
        node: &Node<MachineMember>,
    ) -> Option<Transition> {
        let sources = self.sources(draft, &written.sources);
        let cause = "a transition is repeated for each state that it leaves";
        if !self.may_expand(sources.len() as u64, node.span, cause) {
            return None;
        }
        let target = written
            .target
            .as_ref()
            .and_then(|name| self.resolve_state(draft, name))
            .map(|state| draft.machine.entered(state));
        let covers = self.resolve_covers(&written.covers);
        let environment = |checker: &Self, what, action: Option<ActionId>, sees_system: bool| {
            let mut environment =
                if sees_system { Environment::of_system(what) } else { Environment::new(what) };
            draft.add_names(&mut environment, sees_system);
            action.inspect(|&action| environment.add_ports(&checker.model[action], sees_system));
            (environment.action, environment.reads_fixed_outputs) = (action, !sees_system);
            environment
        };
        let (trigger, action) = match &written.trigger {
            syntax::Trigger::Plain => (Trigger::Plain, None),
            syntax::Trigger::Auto => (Trigger::Auto, None),
            syntax::Trigger::Wait(duration) => {
                (Trigger::Wait(self.at_least(0, duration, Scalar::Duration).unwrap_or(0)), None)
            }
            syntax::Trigger::Call { action, arguments } => {
                let action = self.resolve_action(action)?;
                let mut environment = Environment::new("an argument");
                environment.sees_earlier_calls = true;
                draft.add_names(&mut environment, true);
                environment.states = None;
                (
                    Trigger::Call(self.check_call(
                        action,
                        arguments,
                        written.expect.is_some(),
                        &mut environment,
                    )),
                    Some(action),
                )
            }
        };
        let guard = written.guard.as_ref().map(|guard| {
            let guard = self.condition(guard, &mut environment(self, "a guard", action, false));
            self.minding_ending(action, guard)
        });
        let mut assignments = Vec::new();
        for assignment @ syntax::Assignment { variable: name, path, value, .. } in
            &written.assignments
        {
            let variables = &draft.machine.variables;
            let Some(index) =
                variables.iter().position(|variable| variable.header.name == name.text)
            else {
                self.report_unknown(
                    "variable",
                    name,
                    variables.iter().map(|variable| variable.header.name.as_str()),
                );
                continue;
            };
            let (variable, span) = (&variables[index], name.span.to(value.span));
            self.mention(name.span, variable.header.span);
            let scalar = variable.declared.scalar;
            let mut environment =
                environment(self, "an assignment", action, variable.role == Role::Held);
            let spelt = syntax::spell_name(&name.text, syntax::NameRole::Other);
            let current = Expression::read(Place::Variable(index), spelt, scalar, name.span);
            let value = self.assigned(current, path, assignment, &mut environment);
            if let Some(constant) = value.value() {
                self.require_member(constant, &variable.declared, value.span);
            }
            self.require_no_observation(&value);
            assignments.push(Assignment { variable: index, value, span });
        }
        let deciding = guard.iter().chain(assignments.iter().map(|assignment| &assignment.value));
        self.require_room(&trigger, deciding);
        let expect = written.expect.as_ref().map(|check| {
            let environment = &mut environment(self, "an `expect`", action, true);
            self.system_check(&draft.machine, check, environment)
        });
        let cost = written.cost.as_ref().and_then(|cost| self.cost(cost));
        Some(Transition {
            span: node.span,
            sources,
            target,
            trigger,
            guard,
            assignments,
            expect,
            covers,
            cost,
            waiver: written.waiver.as_ref().map(|reason| self.waiver(reason)),
        })
    }
}
