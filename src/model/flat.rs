//! The flat model, in which every input, output and observation is a scalar. The searches work on
//! it, and tests are then built from the model as it was written.
//!
//! A structured port keeps its index as a placeholder, so that no other index moves, and its leaves
//! follow the last port. A placeholder holds whether the value lies in its type.

use std::borrow::Cow;
use std::sync::Arc;

use super::{
    Action, ActionId, DataOperation, Domain, Expression, Form, Header, Leaf, LeafKind, Logic,
    Machine, Model, Need, Observation, ObservationId, Place, Port, Requirement, Role, Room, Scalar,
    Shape, Sieve, Term, Trigger, Type, Value, Variable,
};

/// The bounds of how many members a search gives a result that has no bound of its own.
const RESULT_CELLS: std::ops::RangeInclusive<usize> = 4..=64;

/// Where the structured ones among some ports or variables have their leaves.
#[derive(Clone, Debug, Default)]
pub(crate) struct Spread {
    /// For each one that was written. Empty outside a flat model.
    wholes: Vec<Option<Whole>>,
    /// Each with the index of its whole. Their `needs` are indices of ports too.
    leaves: Vec<(usize, Leaf)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Whole {
    pub form: Arc<Form>,
    pub declared: Type,
    /// The indices of its leaves.
    pub leaves: std::ops::Range<usize>,
}

impl Spread {
    /// Each is given with its room, or with none if it is to stay as it is.
    fn new<'a>(
        model: &Model,
        written: impl ExactSizeIterator<Item = (&'a Header, &'a Type, Option<Room>)>,
    ) -> Self {
        let (count, mut spread) = (written.len(), Self::default());
        for (index, (header, declared, room)) in written.enumerate() {
            let room = room.filter(|_| declared.scalar.shape().is_some());
            let whole = room.map(|room| {
                let (form, first) = (Form::of(declared, room), count + spread.leaves.len());
                for mut leaf in form.leaves(model, &header.name) {
                    leaf.needs.iter_mut().for_each(|need: &mut Need| need.leaf += first);
                    spread.leaves.push((index, leaf));
                }
                Whole {
                    form,
                    declared: declared.clone(),
                    leaves: first..count + spread.leaves.len(),
                }
            });
            spread.wholes.push(whole);
        }
        spread
    }

    /// The structure that the placeholder at this index stands for.
    pub fn whole(&self, index: usize) -> Option<&Whole> {
        self.wholes.get(index)?.as_ref()
    }

    /// An index, and then those of its leaves.
    pub fn with_leaves(&self, index: usize) -> impl Iterator<Item = usize> + use<> {
        [index].into_iter().chain(self.whole(index).map_or(0..0, |whole| whole.leaves.clone()))
    }

    pub fn leaf(&self, index: usize) -> Option<&Leaf> {
        self.leaves.get(index.checked_sub(self.wholes.len())?).map(|(_, leaf)| leaf)
    }

    /// The index of what was written: a leaf's whole, or any other itself.
    pub fn written(&self, index: usize) -> usize {
        let leaf = index.checked_sub(self.wholes.len()).and_then(|at| self.leaves.get(at));
        leaf.map_or(index, |(whole, _)| *whole)
    }

    /// The value of one that was written, given the values of the flat ones.
    pub fn gather(&self, index: usize, value: impl Fn(usize) -> Value) -> Value {
        match self.whole(index) {
            Some(whole) => whole.form.gather(&mut whole.leaves.clone().map(value)),
            None => value(index),
        }
    }

    /// The flat values for those written. What is not known stays so.
    pub fn scatter(&self, values: &[Option<Value>]) -> Vec<Option<Value>> {
        let mut flat = values.to_vec();
        for (index, whole) in self.wholes() {
            let value = flat[index].take();
            flat[index] = value.as_ref().map(|it| Value::Bool(whole.declared.contains(it)));
            flat.extend(value.iter().flat_map(|it| whole.form.scatter(it)).map(Some));
            flat.resize(whole.leaves.end, None);
        }
        flat
    }

    pub fn wholes(&self) -> impl Iterator<Item = (usize, &Whole)> {
        self.wholes.iter().enumerate().filter_map(|(index, whole)| Some((index, whole.as_ref()?)))
    }

    /// The header and the type of each leaf, given the headers of those written.
    fn declarations(&self, header: impl Fn(usize) -> Header) -> Vec<(Header, Type)> {
        let declare = |(whole, leaf): &(usize, Leaf)| {
            (Header { name: leaf.name.clone(), ..header(*whole) }, leaf.declared.clone())
        };
        self.leaves.iter().map(declare).collect()
    }

    /// The flat expressions for arguments or defaults, which are themselves already flat.
    fn scatter_expressions(&self, mut written: Vec<Option<Expression>>) -> Vec<Option<Expression>> {
        for (index, whole) in self.wholes() {
            if let Some(value) = written[index].take() {
                let constants = value.value().map(|constant| whole.form.scatter(constant));
                for (position, (_, leaf)) in self.leaves_of(whole).iter().enumerate() {
                    written.push(Some(match &constants {
                        Some(values) => Expression::constant(values[position].clone(), value.span),
                        None => {
                            let operation = DataOperation::Leaf(whole.form.clone(), position);
                            Expression::data(operation, vec![value.clone()], leaf.declared.scalar)
                        }
                    }));
                }
                let span = value.span;
                let fits = Term::Valid(Box::new(value), whole.declared.clone());
                written[index] = Some(Expression::new(fits, Scalar::Bool, span).fold_or_keep());
            }
            written.resize(whole.leaves.end, None);
        }
        written
    }

    fn leaves_of(&self, whole: &Whole) -> &[(usize, Leaf)] {
        let first = self.wholes.len();
        &self.leaves[whole.leaves.start - first..whole.leaves.end - first]
    }
}

fn placeholder() -> Type {
    Type { scalar: Scalar::Bool, domain: Domain::List([Value::Bool(true)].into()) }
}

impl Model {
    /// In a flat model, the spread that a place lies in, and its index there.
    pub fn spread_of(&self, action: ActionId, place: Place) -> Option<(&Spread, usize)> {
        Some(match place {
            Place::Input(input) => (&self[action].input_spread, input),
            Place::Output(output) => (&self[action].output_spread, output),
            Place::Latest { action, output } => (&self[action].output_spread, output),
            Place::Observation(id) | Place::OldObservation(id) => (&self.observation_spread, id.0),
            _ => return None,
        })
    }

    /// The model itself, if it has no structures and no signals. Requirements that have signals are
    /// here what they come to in the first call. Machines are not flat; see [`Self::flatten`].
    pub fn flat(&self) -> &Self {
        if self.parts.is_empty() && self.records.is_empty() && self.signals.is_empty() {
            return self;
        }
        self.flat.get_or_init(|| Box::new(self.flattened()))
    }

    /// A copy that may be changed, and is flattened anew.
    pub fn copy(&self) -> Self {
        Self { flat: Default::default(), ..self.clone() }
    }

    /// A check on a call of this action, as it reads in the flat model.
    pub fn flatten_check(&self, action: ActionId, check: &Expression) -> Expression {
        let mut copy = check.clone();
        Flattening { flat: self.flat(), written: self, action, probes: false }.rewrite(&mut copy);
        copy
    }

    fn flattened(&self) -> Self {
        let mut flat = self.clone();
        let results = Some(Room::AtMost(self.result_cells()));
        for action in &mut flat.actions {
            let probed = action.requirements.iter().flat_map(|&id| self[id].validated());
            let probed: Vec<_> = probed.collect();
            let inputs = action.inputs.iter().enumerate().map(|(index, port)| {
                let room = if probed.contains(&index) { Room::Spare } else { Room::Exact };
                (&port.header, &port.declared, Some(room))
            });
            action.input_spread = Spread::new(self, inputs);
            let outputs = action.outputs.iter().map(|port| (&port.header, &port.declared, results));
            action.output_spread = Spread::new(self, outputs);
        }
        let observed = self.observations.iter().map(|it| (&it.header, &it.declared, results));
        let spread = Spread::new(self, observed);
        spread.wholes().for_each(|(index, _)| flat.observations[index].declared = placeholder());
        let leaves = spread.declarations(|whole| self.observations[whole].header.clone());
        let leaves = leaves.into_iter().map(|(header, declared)| Observation { header, declared });
        flat.observations.extend(leaves);
        flat.observation_spread = spread;

        for id in (0..self.actions.len()).map(ActionId) {
            let reader = Flattening { flat: &flat, written: self, action: id, probes: true };
            let (mut action, first_call) = (flat[id].clone(), self.first_call(id));
            let defaults = action.outputs.iter_mut().filter_map(|output| output.default.as_mut());
            defaults.for_each(|default| *default = first_call.recall(self, default));
            action.inputs = reader.ports(&action.inputs, &action.input_spread, true);
            action.outputs = reader.ports(&action.outputs, &action.output_spread, false);
            action.requires.iter_mut().for_each(|require| reader.rewrite(require));
            let mut requirements: Vec<Requirement> =
                action.requirements.iter().map(|&id| self[id].clone()).collect();
            for Requirement { when, then, otherwise, .. } in &mut requirements {
                when.iter_mut().chain(then).chain(otherwise).for_each(|it| {
                    if !action.signals.is_empty() {
                        *it = first_call.recall(self, it).fold_or_keep();
                    }
                    reader.rewrite(it);
                });
            }
            let ids = action.requirements.clone();
            action.sieve = Some(Sieve::new(ids.iter().map(|id| id.0).zip(&requirements)));
            ids.into_iter().zip(requirements).for_each(|(id, requirement)| flat[id] = requirement);
            flat[id] = action;
        }
        flat
    }

    /// The signals of an action's first call, in terms of its inputs and outputs.
    fn first_call(&self, action: ActionId) -> super::Memory {
        let mut memory = super::Memory::default();
        // A fault stays in the signal's value, and is reported with the call that meets it.
        _ = memory.sample(self, self[action].signals.iter().copied(), false, &|_| None);
        memory
    }

    /// A copy that reads the leaves of a call's structures.
    pub fn flatten_expression(&self, action: ActionId, expression: &Expression) -> Expression {
        let mut copy = expression.clone();
        Flattening { flat: self.flat(), written: self, action, probes: false }.rewrite(&mut copy);
        copy
    }

    /// Enough for a result that joins the inputs and the literals, or that is compared with a count.
    fn result_cells(&self) -> usize {
        fn capacity(declared: &Type) -> usize {
            let Some(structure) = declared.structure() else { return 0 };
            let inner = structure.parts.iter().map(capacity).fold(0, usize::saturating_add);
            let is_record = matches!(structure.shape, Shape::Record(_));
            inner.max(structure.capacity().filter(|_| !is_record).unwrap_or(0))
        }
        let of_action = |action: &Action| {
            let inputs = action.inputs.iter().map(|input| capacity(&input.declared));
            let conditions = action.requirements.iter().flat_map(|&id| self[id].conditions());
            let written = conditions.flat_map(Expression::walk).map(|part| match &part.term {
                Term::Constant(Value::Data(data)) => data.members().len(),
                Term::Constant(Value::Int(count @ 0..16)) => *count as usize + 1,
                Term::Data(DataOperation::Build, members) => members.len(),
                _ => 0,
            });
            inputs.fold(written.max().unwrap_or(0), usize::saturating_add)
        };
        let most = self.actions.iter().map(of_action).max().unwrap_or(0);
        most.clamp(*RESULT_CELLS.start(), *RESULT_CELLS.end())
    }

    /// A machine over the flat model's inputs, with a variable for each leaf of those in its
    /// configuration. Expressions go on reading variables whole, since a `do` assigns them whole.
    pub fn flatten<'m>(&self, machine: &'m Machine) -> Cow<'m, Machine> {
        let flat = self.flat();
        if std::ptr::eq(flat, self) {
            return Cow::Borrowed(machine);
        }
        let mut copy = machine.clone();
        let variables = machine.variables.iter().map(|variable| {
            (
                &variable.header,
                &variable.declared,
                variable.role.is_in_configuration().then_some(Room::Exact),
            )
        });
        copy.spread = Spread::new(self, variables);
        let initial: Vec<_> = machine.variables.iter().map(|it| it.initial.clone()).collect();
        let leaves = copy.spread.declarations(|whole| machine.variables[whole].header.clone());
        for (header, declared) in leaves {
            copy.variables.push(Variable { header, declared, initial: None, role: Role::Tracked });
        }
        for (variable, initial) in copy.variables.iter_mut().zip(copy.spread.scatter(&initial)) {
            variable.initial = initial;
        }
        copy.spread.wholes().for_each(|(index, _)| copy.variables[index].declared = placeholder());
        for transition in copy.transitions.iter_mut().chain(&mut copy.idles) {
            let Trigger::Call(call) = &mut transition.trigger else { continue };
            let reader = Flattening { flat, written: self, action: call.action, probes: false };
            let values = transition.assignments.iter_mut().map(|assignment| &mut assignment.value);
            let parts = call.arguments.iter_mut().flatten().chain(&mut transition.guard);
            parts.chain(values).for_each(|part| reader.rewrite(part));
            let arguments = std::mem::take(&mut call.arguments);
            call.arguments = flat[call.action].input_spread.scatter_expressions(arguments);
        }
        Cow::Owned(copy)
    }
}

impl Expression {
    /// What it is called, if it is a structure that the flat model reads as its leaves.
    pub fn leaves_name(&self) -> Option<&Arc<str>> {
        match &self.term {
            Term::Data(DataOperation::Assemble(_, name), _) => Some(name),
            _ => None,
        }
    }
}

/// Rewrites the expressions of one action to read leaves.
struct Flattening<'a> {
    /// Only its spreads are used.
    flat: &'a Model,
    written: &'a Model,
    action: ActionId,
    /// Whether `valid` asks for bad values, as it does in a requirement.
    probes: bool,
}

impl Flattening<'_> {
    fn ports(&self, written: &[Port], spread: &Spread, are_inputs: bool) -> Vec<Port> {
        let mut defaults: Vec<_> = written.iter().map(|port| port.default.clone()).collect();
        defaults.iter_mut().flatten().for_each(|default| self.rewrite(default));
        let mut ports = written.to_vec();
        for (index, whole) in spread.wholes() {
            ports[index].declared = placeholder();
            // A record's own defaults are nominal, though they need not be its leaves' first values.
            if are_inputs && defaults[index].is_none() {
                let span = ports[index].header.span;
                defaults[index] = Some(Expression::constant(whole.declared.first(), span));
            }
        }
        let leaves = spread.declarations(|whole| written[whole].header.clone()).into_iter();
        ports.extend(leaves.map(|(header, declared)| Port { header, declared, default: None }));
        for (port, default) in ports.iter_mut().zip(spread.scatter_expressions(defaults)) {
            port.default = default;
        }
        ports
    }

    /// The reads of the leaves of a place that is a structure.
    fn leaves(&self, read: &Expression) -> Option<(&Whole, Vec<(&Leaf, Expression)>)> {
        let place = read.place()?;
        let (spread, index) = self.flat.spread_of(self.action, place)?;
        let whole = spread.whole(index)?;
        let each = whole.leaves.clone().zip(spread.leaves_of(whole)).map(|(at, (_, leaf))| {
            let (place, name) = match place {
                Place::Input(_) => (Place::Input(at), leaf.name.clone()),
                Place::Output(_) => (Place::Output(at), leaf.name.clone()),
                Place::Latest { action, .. } => {
                    let name = format!("{}.{}", self.flat[action].header.name, leaf.name);
                    (Place::Latest { action, output: at }, name)
                }
                Place::OldObservation(_) => {
                    (Place::OldObservation(ObservationId(at)), format!("old({})", leaf.name))
                }
                _ => (Place::Observation(ObservationId(at)), leaf.name.clone()),
            };
            (leaf, Expression::read(place, name, leaf.declared.scalar, read.span))
        });
        Some((whole, each.collect()))
    }

    fn rewrite(&self, expression: &mut Expression) {
        if let Term::Valid(read, _) = &expression.term
            && let Some(term) = self.validity(read)
        {
            expression.term = term;
        } else if let Term::Read(_, name) = &expression.term
            && let Some((whole, leaves)) = self.leaves(expression)
        {
            let assemble = DataOperation::Assemble(whole.form.clone(), name.clone());
            expression.term = Term::Data(assemble, leaves.into_iter().map(|it| it.1).collect());
        } else {
            expression.operands_mut().into_iter().for_each(|operand| self.rewrite(operand));
            if let Some(term) = self.projected(expression) {
                expression.term = term;
            }
        }
    }

    /// Bad values are tried in the first member of each collection, and in each list's length.
    fn validity(&self, read: &Expression) -> Option<Term> {
        let (_, leaves) = self.leaves(read)?;
        if !self.probes {
            return Some(read.term.clone());
        }
        let is_probed = |leaf: &Leaf| {
            leaf.is_first
                && leaf.kind != LeafKind::Count
                && leaf.declared.outside().iter().any(Option::is_some)
        };
        let each = leaves.into_iter().filter(|(leaf, _)| is_probed(leaf)).map(|(leaf, read)| {
            let span = read.span;
            Expression::new(Term::Valid(Box::new(read), leaf.declared.clone()), Scalar::Bool, span)
        });
        let all = each.reduce(|left, right| Expression::logic(Logic::And, left, right));
        Some(all.map_or(Term::Constant(Value::Bool(true)), |all| all.term))
    }

    /// A field, a length or a presence as just the leaves that hold it, so that what does not bear
    /// on a condition stays out of its search.
    fn projected(&self, expression: &Expression) -> Option<Term> {
        let Term::Data(operation, operands) = &expression.term else { return None };
        let Term::Data(DataOperation::Assemble(form, name), leaves) = &operands.first()?.term
        else {
            return None;
        };
        // An input that defaults to an earlier output is passed on whole, or chosen whole.
        if let Some(Place::Input(leaf)) = leaves[0].place() {
            let action = self.action;
            let port = &self.written[action].inputs[self.flat[action].input_spread.written(leaf)];
            port.nominal().value()?;
        }
        match (operation, &**form) {
            (DataOperation::Field(field), Form::Record { shape: Shape::Record(id), fields }) => {
                let start: usize = fields[..*field].iter().map(|form| form.width()).sum();
                let (form, own) = (&fields[*field], &self.flat[*id].fields[*field].header.name);
                let leaves = leaves[start..start + form.width()].to_vec();
                Some(match **form {
                    Form::Scalar(_) => leaves[0].term.clone(),
                    _ => {
                        let name = format!("{name}.{own}").into();
                        Term::Data(DataOperation::Assemble(form.clone(), name), leaves)
                    }
                })
            }
            (DataOperation::IsPresent, Form::Cells { .. })
            | (DataOperation::Length, Form::Cells { shape: Shape::List(_), .. }) => {
                Some(leaves[0].term.clone())
            }
            _ => None,
        }
    }
}
