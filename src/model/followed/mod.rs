//! A machine as a log is judged by it.
//!
//! A log tells all that only a running test would know. So here a call's outputs are further inputs,
//! observations and earlier outputs are variables that the log sets, and the requirements are among the
//! machine's own checks. Nothing is then left open, and a step of a simulation gives the verdict.

mod demands;

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::{
    ActionId, Assignment, Comparison, Domain, EventId, Expression, Header, Knowledge, Logic,
    Machine, Model, ObservationId, Place, Port, Replies, RequirementId, Role, Scalar, Shape,
    SignalOrigin, Term, Transition, Trigger, Type, Value, Variable,
};
use crate::diagnostic::Span;

/// A collection that has no bound may have so many members in a log.
const MOST_MEMBERS: usize = 64;

/// The body of a rule that is a `follow`.
#[derive(Clone, Debug)]
pub(crate) struct Follow {
    pub span: Span,
    /// The machine as it is written, or the one that stands for the calls of an action.
    pub written: Machine,
    pub followed: Arc<Followed>,
    pub calls: Vec<LoggedCall>,
    /// The name after `per`.
    pub per: Option<String>,
}

/// The records that are calls of one action.
#[derive(Clone, Debug)]
pub(crate) struct LoggedCall {
    pub event: EventId,
    pub action: ActionId,
    /// What each of the event's fields tells, with that field's index.
    pub fields: Vec<(Told, usize)>,
    /// Whether the spec says how the log tells of an exception.
    pub names_raised: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Told {
    Input(usize),
    Output(usize),
    Observation(ObservationId),
    Key,
}

#[derive(Debug)]
pub(crate) struct Followed {
    /// An action of the machine has here its inputs, then its outputs, and then whether the record has
    /// each of those outputs.
    pub model: Model,
    pub machine: Machine,
    pub actions: IndexSet<ActionId>,
    /// The variables for each observation, old observation and earlier output that is read.
    pub cells: IndexMap<Place, Cell>,
    /// The variables that tell the checks what has fired, and are false before each step.
    pub flags: Vec<usize>,
    /// The requirement that each check comes from, by the check's span. Such a check is an `implies`.
    pub grounds: FxHashMap<Span, RequirementId>,
}

/// Two variables: a value that the log gives, and whether it has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cell {
    pub value: usize,
    pub is_known: usize,
}

impl Type {
    /// What a log may hold in its place. A wrong number must be read before it can be judged.
    pub fn logged(&self) -> Self {
        match (self.structure(), self.scalar) {
            (Some(structure), _) if matches!(structure.shape, Shape::Optional(_)) => {
                Self::collection(
                    structure.shape,
                    vec![structure.parts[0].logged()],
                    structure.most,
                    false,
                )
            }
            (_, Scalar::Data(_)) => self.with_bounds(MOST_MEMBERS),
            (_, Scalar::Enum(_)) => self.clone(),
            (_, scalar) => Self::whole(scalar),
        }
    }

    fn with_bounds(&self, members: usize) -> Self {
        let Some(structure) = self.structure().filter(|_| self.leaf_count().is_err()) else {
            return self.clone();
        };
        let parts =
            |members| structure.parts.iter().map(|part| part.with_bounds(members)).collect();
        match structure.shape {
            Shape::Record(_) => {
                let defaults = structure.first.data().map(|data| data.items.to_vec());
                Self::record(structure.shape, parts(members), defaults.unwrap_or_default())
            }
            Shape::Optional(_) => {
                Self::collection(structure.shape, parts(members), structure.most, false)
            }
            shape => {
                let most = structure.most.or(Some(members));
                Self::collection(shape, parts(members.isqrt()), most, structure.is_bytes)
            }
        }
    }
}

impl Followed {
    pub fn new(base: &Model, written: &Machine) -> Self {
        let source = written.choosing.as_deref().unwrap_or(base);
        let mut model = source.copy();
        (model.machines, model.rules) = Default::default();
        let all = written.transitions.iter().chain(&written.idles);
        let actions: IndexSet<_> = all.filter_map(Transition::action).collect();
        let mut machine =
            Machine { choosing: None, stands_for: None, invariants: Vec::new(), ..written.clone() };
        for variable in machine.variables.iter_mut().filter(|it| it.role != Role::Tracked) {
            variable.declared = variable.declared.logged();
            variable.initial.get_or_insert_with(|| variable.declared.first());
            variable.role = if variable.declared.scalar.shape().is_some() {
                Role::Bounded
            } else {
                Role::Tracked
            };
        }
        let (cells, flags, grounds) = Default::default();
        let followed = Self { model, machine, actions, cells, flags, grounds };
        Conversion { source, written, followed }.finish()
    }

    /// The inputs of an action that anything reads.
    pub fn inputs_read(&self, action: ActionId) -> BTreeSet<usize> {
        let Self { model, machine, .. } = self;
        let transitions = machine.transitions.iter().filter(|it| it.action() == Some(action));
        let checks =
            machine.call_checks.iter().filter(|it| it.action == action).map(|it| &it.condition);
        let read = transitions
            .flat_map(Transition::expressions)
            .chain(checks)
            .chain(&model[action].requires);
        let mut places: Vec<_> = read.flat_map(Expression::places).collect();
        let signals = model.signals_behind(machine.expressions().flat_map(Expression::places));
        let own = signals.into_iter().filter(|&id| model[id].action == action);
        places.extend(own.flat_map(|id| model[id].value.places()));
        places
            .into_iter()
            .filter_map(|it| if let Place::Input(at) = it { Some(at) } else { None })
            .collect()
    }
}

/// Until its end, expressions read outputs and observations as they are written.
struct Conversion<'a> {
    source: &'a Model,
    written: &'a Machine,
    followed: Followed,
}

fn truth(holds: bool) -> Expression {
    Expression::constant(Value::Bool(holds), Span::default())
}

/// Each part that decides nothing is left out.
fn joined(logic: Logic, parts: impl IntoIterator<Item = Expression>) -> Expression {
    let neutral = logic == Logic::And;
    let mut parts: Vec<_> =
        parts.into_iter().filter(|part| part.truth() != Some(neutral)).collect();
    if parts.len() <= 1 {
        return parts.pop().unwrap_or(truth(neutral));
    }
    // A balanced tree, since there may be thousands.
    let later = joined(logic, parts.split_off(parts.len() / 2));
    let earlier = joined(logic, parts);
    let span = if earlier.span == Span::default() { later.span } else { earlier.span };
    Expression::new(Term::Logic(logic, earlier.into(), later.into()), Scalar::Bool, span)
}

fn implication(premise: Expression, check: Expression) -> Expression {
    let span = check.span;
    Expression::new(Term::Logic(Logic::Implies, premise.into(), check.into()), Scalar::Bool, span)
}

impl Conversion<'_> {
    fn finish(mut self) -> Followed {
        let (source, actions) = (self.source, self.followed.actions.clone());
        for (signal, own) in self.followed.model.signals.iter_mut().zip(&source.signals) {
            signal.value = source[own.action].replies.as_outputs(&own.value);
        }
        let transitions = (0..self.written.transitions.len()).map(|index| self.transition(index));
        self.followed.machine.transitions = transitions.collect();
        let machine = self.followed.machine.clone();
        self.followed.machine.always =
            machine.always.iter().map(|it| self.check(None, it)).collect();
        for (index, state) in machine.states.iter().enumerate() {
            self.followed.machine.states[index].expect =
                state.expect.as_ref().map(|it| self.check(None, it));
        }
        for (index, check) in machine.call_checks.iter().enumerate() {
            self.followed.machine.call_checks[index].condition =
                self.check(Some(check.action), &check.condition);
        }
        actions.iter().for_each(|&action| self.add_demands(action));
        self.place_everything();
        for &action in &actions {
            self.supply_ports(action);
        }
        self.followed
    }

    fn variable(&mut self, name: String, declared: Type) -> usize {
        let header = Header { name, span: self.written.header.span, doc: None };
        let (initial, variables) = (Some(declared.first()), &mut self.followed.machine.variables);
        variables.push(Variable { header, declared, initial, role: Role::Tracked });
        variables.len() - 1
    }

    /// Whether one of these transitions has fired in the step at hand.
    fn has_fired(&mut self, transitions: impl IntoIterator<Item = usize>) -> Expression {
        let variable = self.variable("fired".to_owned(), Type::whole(Scalar::Bool));
        self.followed.flags.push(variable);
        for index in transitions {
            let assignment = Assignment { variable, value: truth(true), span: Span::default() };
            self.followed.machine.transitions[index].assignments.push(assignment);
        }
        Expression::read(Place::Variable(variable), "fired", Scalar::Bool, Span::default())
    }

    /// `None` for a place that the log need not give.
    fn cell(&mut self, place: Place) -> Option<Cell> {
        let (header, declared) = match place {
            _ if let Some(&known) = self.followed.cells.get(&place) => return Some(known),
            Place::Observation(id) => (&self.source[id].header, &self.source[id].declared),
            Place::OldObservation(id) => {
                self.cell(Place::Observation(id));
                (&self.source[id].header, &self.source[id].declared)
            }
            Place::Latest { action, output } => {
                let port = &self.source[action].outputs[output];
                (&port.header, &port.declared)
            }
            _ => return None,
        };
        let value = self.variable(header.name.clone(), declared.logged());
        let is_known = self.variable(format!("has({})", header.name), Type::whole(Scalar::Bool));
        self.followed.cells.insert(place, Cell { value, is_known });
        Some(Cell { value, is_known })
    }

    /// That the log has given all the observations and earlier outputs that an expression depends on.
    fn is_known(&mut self, expression: &Expression) -> Expression {
        let signals = self.source.signals_behind(expression.places());
        let behind = signals.into_iter().flat_map(|id| self.source[id].value.places());
        let places: IndexSet<_> = expression.places().chain(behind).collect();
        let flags = places.into_iter().filter_map(|place| self.cell(place)).map(|cell| {
            Expression::read(Place::Variable(cell.is_known), "", Scalar::Bool, Span::default())
        });
        joined(Logic::And, flags)
    }

    /// Whether the record has an output. A call that raised has none.
    fn has_output(&self, action: ActionId, output: usize) -> Expression {
        let action = &self.source[action];
        let name = format!("has({})", action.outputs[output].header.name);
        let place = Place::Input(action.passed().len() + action.outputs.len() + output);
        Expression::read(place, name, Scalar::Bool, Span::default())
    }

    /// That the outputs which an expression reads are there, and that all that it reads of the system
    /// lies in its type.
    fn is_sound(&self, action: Option<ActionId>, expression: &Expression) -> Expression {
        let mut seen = BTreeSet::new();
        let reads =
            expression.walk().filter(|part| part.place().is_some_and(|place| seen.insert(place)));
        let each = reads.filter_map(|read| {
            let (has, declared) = match (read.place()?, action) {
                (Place::Output(output), Some(id)) => {
                    (self.has_output(id, output), &self.source[id].results().get(output)?.declared)
                }
                (Place::Observation(id), _) => (truth(true), &self.source[id].declared),
                _ => return None,
            };
            Some(joined(Logic::And, [has, lies_in(read, declared)]))
        });
        joined(Logic::And, each)
    }

    /// A condition that nothing missing or outside its type can help to meet.
    fn protected(&self, action: Option<ActionId>, condition: &Expression) -> Expression {
        condition.with_provisos(&|part| {
            Some(self.is_sound(action, part)).filter(|it| it.truth().is_none())
        })
    }

    /// Each part of it is made only if the log has the observations that it reads.
    fn check(&mut self, action: Option<ActionId>, written: &Expression) -> Expression {
        let each = written.conjuncts().into_iter().map(|part| {
            let (is_known, check) = (self.is_known(part), self.protected(action, part));
            if is_known.truth().is_some() { check } else { implication(is_known, check) }
        });
        Expression { span: written.span, ..joined(Logic::And, each) }
    }

    /// It passes no argument, and its guard says which calls it takes.
    fn transition(&mut self, index: usize) -> Transition {
        let (source, written) = (self.source, &self.written.transitions[index]);
        let mut transition = written.clone();
        transition.expect = written.expect.as_ref().map(|it| self.check(written.action(), it));
        let Trigger::Call(call) = &written.trigger else { return transition };
        let (action, mut conditions) = (&source[call.action], Vec::new());
        for (input, port) in action.passed().iter().enumerate() {
            let read = input_read(port, input);
            let contested = port.default.as_ref().zip(self.where_default_counts(written, input));
            match &call.arguments[input] {
                Some(passed) => conditions.extend(self.equals(read, passed)),
                None if let Some((default, is_there)) = contested => {
                    let is_default = joined(Logic::And, self.equals(read, default));
                    conditions.push(joined(Logic::Or, [is_there.negated(), is_default]));
                }
                None if self.is_passed(call.action, input)
                    && !self.is_probed(call.action, input) =>
                {
                    conditions.push(lies_in(&read, &port.declared));
                }
                None => {}
            }
        }
        let guard = written.guard.as_ref().map(|guard| action.replies.as_outputs(guard));
        conditions.extend(guard.map(|guard| self.protected(Some(call.action), &guard)));
        for assignment in &mut transition.assignments {
            assignment.value = action.replies.as_outputs(&assignment.value);
            let is_held = self.written.variables[assignment.variable].role == Role::Held;
            let sound = self.is_sound(Some(call.action), &assignment.value);
            // What is only held may be anything, as long as it is there.
            conditions.extend(
                sound
                    .conjuncts()
                    .into_iter()
                    .filter(|it| !is_held || it.place().is_some())
                    .cloned(),
            );
        }
        transition.guard =
            Some(joined(Logic::And, conditions)).filter(|it| it.truth() != Some(true));
        transition
    }

    fn equals(&mut self, read: Expression, passed: &Expression) -> [Expression; 2] {
        [self.is_known(passed), Expression::compare(Comparison::Equal, read, passed.clone())]
    }

    /// A default says which calls a transition is for only in the states where a rival is for others.
    /// A cyclic call is made whatever the guards say, so there only an argument makes a rival.
    fn where_default_counts(&self, own: &Transition, input: usize) -> Option<Expression> {
        let (model, machine, action) = (self.source, self.written, own.action());
        let reads = |it: &Transition| {
            let values = it.assignments.iter().map(|assignment| &assignment.value);
            let mut places =
                Vec::from_iter(it.guard.iter().chain(values).flat_map(Expression::places));
            let signals = model.signals_behind(places.iter().copied());
            let signals = signals.into_iter().filter(|&id| Some(model[id].action) == action);
            places.extend(signals.flat_map(|id| model[id].value.places()));
            places.contains(&Place::Input(input))
        };
        if own.passes(input) || reads(own) {
            return None;
        }
        let is_cyclic = machine.idles.iter().any(|idle| idle.action() == action);
        let rivals = machine.transitions.iter().filter(|it| it.action() == action);
        let rivals = rivals.filter(|it| it.passes(input) || !is_cyclic && reads(it));
        let contested: BTreeSet<_> = rivals.flat_map(|it| &it.sources).map(|it| it.leaf).collect();
        let leaves = own.sources.iter().map(|it| it.leaf).filter(|leaf| contested.contains(leaf));
        let each = leaves.map(|leaf| {
            Expression::read(
                Place::Active(leaf),
                &*format!("active({})", machine[leaf].header.name),
                Scalar::Bool,
                own.span,
            )
        });
        match Vec::from_iter(each) {
            each if each.is_empty() => None,
            each if each.len() == own.sources.len() => Some(truth(true)),
            each => Some(joined(Logic::Or, each)),
        }
    }

    fn is_passed(&self, action: ActionId, input: usize) -> bool {
        self.written.transitions.iter().any(|it| it.action() == Some(action) && it.passes(input))
    }

    /// Whether a requirement says what a bad value of an input should do.
    fn is_probed(&self, action: ActionId, input: usize) -> bool {
        let mut requirements = self.source[action].requirements.iter();
        requirements.any(|&id| self.source[id].validated().any(|own| own == input))
    }

    /// Has every expression read inputs and variables in place of what the system shows.
    fn place_everything(&mut self) {
        let (source, Followed { model, machine, .. }) = (self.source, &self.followed);
        let read = model.signals_behind(machine.expressions().flat_map(Expression::places));
        let used = machine.expressions().chain(read.iter().map(|&id| &model[id].value));
        let places: IndexSet<_> = used.flat_map(Expression::places).collect();
        places.into_iter().for_each(|place| _ = self.cell(place));
        let Followed { model, machine, cells, .. } = &mut self.followed;
        let place = |action: Option<ActionId>, expression: &mut Expression| {
            *expression = expression.with_places(&|place| match (place, action) {
                (Place::Output(output), Some(id)) => {
                    Some(Place::Input(source[id].passed().len() + output))
                }
                _ => Some(Place::Variable(cells.get(&place)?.value)),
            });
        };
        for transition in machine.transitions.iter_mut().chain(&mut machine.idles) {
            let action = transition.action();
            let values = transition.assignments.iter_mut().map(|assignment| &mut assignment.value);
            values
                .chain(&mut transition.guard)
                .chain(&mut transition.expect)
                .for_each(|it| place(action, it));
            if let Trigger::Call(call) = &mut transition.trigger {
                let own = &source[call.action];
                call.arguments = vec![None; own.passed().len() + 2 * own.outputs.len()];
            }
        }
        let of_states = machine.states.iter_mut().filter_map(|state| state.expect.as_mut());
        of_states.chain(&mut machine.always).for_each(|check| place(None, check));
        machine.call_checks.iter_mut().for_each(|it| place(Some(it.action), &mut it.condition));
        for id in read {
            let signal = &mut model[id];
            place(Some(signal.action), &mut signal.value);
            signal.knowledge = Knowledge::Always;
            signal.first.get_or_insert_with(|| signal.declared.first());
            if signal.origin != SignalOrigin::Written {
                signal.declared = signal.declared.logged();
            }
        }
    }

    fn supply_ports(&mut self, id: ActionId) {
        let (written, read) = (&self.source[id], self.followed.inputs_read(id));
        let inputs = written.passed().iter().enumerate();
        let must_be_good = |&(input, _): &(usize, _)| {
            read.contains(&input) && !self.is_passed(id, input) && !self.is_probed(id, input)
        };
        let types: Vec<_> = inputs
            .filter(must_be_good)
            .map(|(at, it)| lies_in(&input_read(it, at), &it.declared))
            .collect();
        let logged = |port: &Port| Port {
            declared: port.declared.logged(),
            default: None,
            header: port.header.clone(),
        };
        let flag = |port: &Port| Port { declared: Type::whole(Scalar::Bool), ..logged(port) };
        let ports = written.passed().iter().chain(&written.outputs).map(logged);
        let action = &mut self.followed.model[id];
        action.inputs = ports.chain(written.outputs.iter().map(flag)).collect();
        // None of them is for a test to pass, so none stands at a default.
        action.replies = Replies { first: 0, outputs: Vec::from_iter(0..action.inputs.len()) };
        action.requires.splice(..0, types);
        (action.outputs, action.raises, action.requirements, action.sieve) = Default::default();
        (action.signals, action.fixed) = Default::default();
    }
}

fn input_read(port: &Port, input: usize) -> Expression {
    Expression::read(
        Place::Input(input),
        port.header.name.as_str(),
        port.declared.scalar,
        Span::default(),
    )
}

/// That a value which was read as [`Type::logged`] has it lies in the type itself.
fn lies_in(read: &Expression, declared: &Type) -> Expression {
    let is_narrower = declared.domain != Domain::All
        && declared.scalar != Scalar::Bool
        && declared.logged() != *declared;
    let term = match declared.scalar.shape() {
        Some(Shape::Optional(_)) if is_narrower => declared.membership(read).term,
        None if is_narrower => Term::Valid(read.clone().into(), declared.clone()),
        _ => return truth(true),
    };
    Expression::new(term, Scalar::Bool, Span::default())
}
