//! The routine that turns a record's words into its events.
//!
//! It reads a row of the record's line (in the high half of a word), its time, and then a value and
//! a [`State`] for each of the log's fields, and last the leaves of those that are structures. For
//! each event it pushes the line with the event's kind in the low half, and then the event's row.

use std::collections::BTreeMap;

use super::Layout;
use super::structures::Structures;
use crate::engine::rules::{Area, Statement};
use crate::ir::{Frame, Leaves, Node, Texts, lower, lower_leaves};
use crate::model::{
    Arithmetic, Comparison, Domain, EventId, Expression, Form, Log, Logic, Model, Operation,
    Origin, Place, Scalar, Site, Term, Value,
};

/// Fewer events than this are tried in turn.
const FEWEST_DISPATCHED: usize = 6;

#[derive(Clone, Copy)]
pub(super) enum State {
    /// There is text, but it is not of the field's scalar.
    Unreadable = -1,
    Absent = 0,
    /// An empty cell of a table. It compares as `""`, but `has` denies it.
    Blank = 1,
    Present = 2,
    /// Of a string: there is a value, but it is an array, an object, or bytes of another encoding.
    Misshapen = 3,
}

/// Where a field's value lies in a record's row. Its state follows.
pub(super) const fn value_word(field: usize) -> usize {
    2 + 2 * field
}

/// Why the routine rejects a record.
#[derive(Clone, Copy)]
pub(super) enum Complaint {
    /// A field of the record.
    Unreadable(usize),
    /// A field of the event.
    Absent(EventId, usize),
    Invalid(EventId, usize),
}

struct Record<'a> {
    structures: &'a Structures,
    /// Whether a blank cell counts as a value.
    has_blanks: bool,
}

fn state_is(comparison: Comparison, field: usize, state: State) -> Node {
    let slot = Area::Subject.slot(value_word(field) + 1);
    Node::compare(comparison, slot, Node::Constant(state as i64))
}

impl Frame for Record<'_> {
    fn read(&mut self, place: Place) -> Node {
        match place {
            Place::Record(field) => Area::Subject.slot(value_word(field)),
            // See `pin_has`.
            Place::Input(field) => state_is(Comparison::Greater, field, State::Blank),
            _ => unreachable!("an event reads only its record"),
        }
    }

    fn has(&mut self, place: Place) -> Node {
        match place {
            Place::Record(field) if self.has_blanks => {
                state_is(Comparison::Greater, field, State::Absent)
            }
            Place::Record(field) => state_is(Comparison::Greater, field, State::Blank),
            _ => Node::Constant(1),
        }
    }

    fn leaves(&mut self, place: Place) -> Leaves {
        let Place::Record(field) = place else { unreachable!("an event reads only its record") };
        let field = self.structures.get(field).expect("the checker gave it a type");
        let words = field.words.clone().map(|word| Area::Subject.slot(word)).collect();
        Leaves { form: field.form.clone(), words, is_tidy: true }
    }
}

/// Tells a written `has(field)` from those that lowering adds, by making it a read of its own.
fn pin_has(expression: &mut Expression) {
    match &expression.term {
        Term::Has(read) if let Some(Place::Record(field)) = read.place() => {
            expression.term = Term::Read(Place::Input(field), "".into());
        }
        _ => expression.operands_mut().into_iter().for_each(pin_has),
    }
}

pub(super) struct Extraction<'a> {
    pub model: &'a Model,
    pub log: &'a Log,
    pub layouts: &'a [Layout],
    pub structures: &'a Structures,
    pub texts: &'a mut Texts,
    pub complaints: Vec<Complaint>,
    /// Whether strings count as fields that can be unreadable.
    pub doubts_strings: bool,
    /// Whether a byte that lies beyond the end of its frame counts as unreadable.
    pub doubts_bytes: bool,
}

impl Extraction<'_> {
    /// Neighbouring events that compare one field with constants share a switch on it.
    pub fn routine(&mut self) -> Vec<Statement> {
        let (model, log) = (self.model, self.log);
        let selector = |event: &EventId| selector(model[*event].condition.as_ref()?);
        let field = |event: &EventId| selector(event).map(|(field, _)| field);
        let mut body = Vec::new();
        for run in log.events.chunk_by(|left, right| field(left) == field(right)) {
            let Some(field) = field(&run[0]).filter(|_| run.len() >= FEWEST_DISPATCHED) else {
                body.extend(run.iter().flat_map(|&event| self.event(event)));
                continue;
            };
            let mut cases = BTreeMap::<i64, Vec<Statement>>::new();
            for (event, (_, value)) in run.iter().filter_map(|it| Some((*it, selector(it)?))) {
                cases.entry(self.texts.word(value)).or_default().extend(self.event(event));
            }
            let is_number = log.fields[field].scalar != Scalar::String;
            body.extend(self.reject_unreadable(is_number.then_some(field)));
            let value = Area::Subject.slot(value_word(field));
            body.push(Statement::Switch(value, cases.into_iter().collect()));
        }
        body
    }

    /// The same, for records that are tried only for some events. A word of [`Area::Bound`] says so of each.
    pub fn gated_routine(&mut self) -> Vec<Statement> {
        let events = self.log.events.iter().enumerate();
        events
            .map(|(index, &id)| Statement::when(Area::Bound.slot(index), self.event(id)))
            .collect()
    }

    /// A routine that rejects a record which gets as far as a condition on one of these fields, unless
    /// that event's `when` allows for their absence.
    pub fn askers(&mut self, is_meant: impl Fn(usize) -> bool) -> Vec<Statement> {
        let reads = |expression: &Expression| record_fields(expression).any(&is_meant);
        let allows = |part: &Expression| matches!(part.term, Term::Has(_)) && reads(part);
        let (model, log, mut body) = (self.model, self.log, Vec::new());
        for condition in log.events.iter().filter_map(|&it| model[it].condition.as_ref()) {
            if !reads(condition) || condition.walk().any(allows) {
                continue;
            }
            let before = condition.conjuncts().into_iter().take_while(|it| !reads(it));
            match before.map(|it| self.lower(it)).reduce(Node::and) {
                Some(before) => body.push(Statement::when(before, vec![Statement::Reject(0)])),
                None => return vec![Statement::Reject(0)],
            }
        }
        body
    }

    /// A routine that rejects a record if a misshapen string decides whether it is one of these events,
    /// or is one of their fields that a rule reads. It runs only on records that have such a string.
    pub fn doubts(&mut self, events: &[EventId]) -> Vec<Statement> {
        let (model, mut body) = (self.model, Vec::new());
        self.doubts_strings = true;
        for &id in events {
            let (event, layout) = (&model[id], &self.layouts[id.0]);
            let read = event.fields.iter().zip(&layout.words).filter(|(_, word)| word.is_some());
            let values = read.filter_map(|(field, _)| field.value.as_ref());
            let fields: Vec<_> = values.flat_map(|value| self.fallible_fields(value)).collect();
            let checks = self.reject_unreadable(fields);
            body.extend(self.under_condition(event.condition.as_ref(), checks));
        }
        self.doubts_strings = false;
        body
    }

    /// Runs `body` if the condition holds, and rejects a record of which that cannot be told.
    fn under_condition(
        &mut self,
        condition: Option<&Expression>,
        mut body: Vec<Statement>,
    ) -> Vec<Statement> {
        let Some(condition) = condition else { return body };
        if let fields @ [_, ..] = &self.fallible_fields(condition)[..] {
            let is_in_doubt =
                Node::and(self.any_unreadable(fields), self.could_be(condition, false));
            body.insert(
                0,
                Statement::when(is_in_doubt, self.reject_unreadable(fields.iter().copied())),
            );
        }
        vec![Statement::when(self.could_be(condition, true), body)]
    }

    fn event(&mut self, id: EventId) -> Vec<Statement> {
        let (event, layout) = (&self.model[id], &self.layouts[id.0]);
        let (mut body, mut required) = (Vec::new(), Vec::new());
        let site = Site { span: event.header.span, left: Scalar::Int, right: Scalar::Int };
        let [line, kind] = [Area::Subject.slot(0), Node::Constant(id.0 as i64)].map(Box::new);
        let heading = Node::Apply(Operation::Integer(Arithmetic::BitOr), line, kind, site);
        let mut row = vec![Statement::Push(heading), Statement::Push(Area::Subject.slot(1))];
        for (index, field) in event.fields.iter().enumerate() {
            let Some(value) = &field.value else { continue };
            body.extend(self.reject_unreadable(self.fallible_fields(value)));
            let condition = field.presence(value);
            let presence = match &condition {
                Some(condition) => self.lower_presence(condition, !field.optional),
                None => Node::Constant(1),
            };
            // A CAN message may have dozens of signals in one byte.
            if !field.optional && condition.is_some() && !required.contains(&presence) {
                required.push(presence.clone());
                body.push(self.reject(not(presence.clone()), Complaint::Absent(id, index)));
            }
            // A frame that selects a multiplexed signal, and ends before it, is cut short.
            if let (Term::If(is_selected, signal, _), true) = (&value.term, event.is_message)
                && let (Some(has_bytes), Some(_)) = (signal.presence(), layout.words[index])
            {
                let is_cut =
                    Node::and(self.lower(is_selected), not(self.lower_presence(&has_bytes, true)));
                body.push(self.reject(is_cut, Complaint::Absent(id, index)));
            }
            // A structure that is outside the type that it is read as is unreadable.
            let is_checked = matches!(value.place(), Some(Place::Record(read))
                if self.log.fields[read].structure.as_ref() == Some(&field.declared));
            if field.declared.domain != Domain::All && value.scalar != Scalar::Bool && !is_checked {
                let valid = Term::Valid(Box::new(value.clone()), field.declared.clone());
                let is_valid = self.lower(&Expression::new(valid, Scalar::Bool, value.span));
                let is_invalid = Node::and(presence.clone(), not(is_valid));
                body.push(self.reject(is_invalid, Complaint::Invalid(id, index)));
            }
            match layout.words[index] {
                None => {}
                Some(_) if let Some(form) = &layout.forms[index] => {
                    let (leaves, push) = (self.push_leaves(value, form), |word| {
                        Statement::Push(Node::Constant(word))
                    });
                    row.push(match field.optional {
                        true => Statement::If(
                            presence,
                            vec![leaves, push(1)],
                            vec![push(0); form.width() + 1],
                        ),
                        false => leaves,
                    });
                }
                Some(_) if field.optional => {
                    let [has, word, zero] =
                        [presence.clone(), self.lower(value), Node::Constant(0)].map(Box::new);
                    row.extend([Node::If(has, word, zero), presence].map(Statement::Push));
                }
                Some(_) => row.push(Statement::Push(self.lower(value))),
            }
        }
        body.extend(row);
        // The fields of a DBC message make the same demand, and only of the signals that are read.
        self.doubts_bytes = !event.is_message;
        let body = self.under_condition(event.condition.as_ref(), body);
        self.doubts_bytes = false;
        body
    }

    fn lower(&mut self, expression: &Expression) -> Node {
        let mut expression = expression.clone();
        pin_has(&mut expression);
        self.lower_presence(&expression, true)
    }

    fn push_leaves(&mut self, structure: &Expression, form: &Form) -> Statement {
        let mut structure = structure.clone();
        pin_has(&mut structure);
        let mut record = Record { structures: self.structures, has_blanks: true };
        let steps = lower_leaves(&structure, form, &mut record, self.texts);
        Statement::PushLast { steps, count: form.width() }
    }

    fn lower_presence(&mut self, presence: &Expression, has_blanks: bool) -> Node {
        lower(presence, &mut Record { structures: self.structures, has_blanks }, self.texts)
    }

    /// Whether the condition could have this truth, were its unreadable fields given some value.
    fn could_be(&mut self, condition: &Expression, truth: bool) -> Node {
        match &condition.term {
            Term::Not(operand) => self.could_be(operand, !truth),
            Term::Logic(logic, left, right) => {
                let left = Box::new(self.could_be(left, truth != (*logic == Logic::Implies)));
                let right = Box::new(self.could_be(right, truth));
                let needs_both = (*logic == Logic::And) == truth;
                if needs_both { Node::And(left, right) } else { Node::Or(left, right) }
            }
            _ => {
                let node = self.lower(condition);
                let node = if truth { node } else { not(node) };
                match &self.fallible_fields(condition)[..] {
                    [] => node,
                    fields => Node::Or(Box::new(self.any_unreadable(fields)), Box::new(node)),
                }
            }
        }
    }

    /// The fields that an expression reads and that can be unreadable.
    fn fallible_fields(&self, expression: &Expression) -> Vec<usize> {
        let is_string = |field: usize| self.log.fields[field].scalar == Scalar::String;
        let is_fallible = |&field: &usize| {
            !is_string(field)
                && !matches!(self.log.fields[field].origin, Origin::Byte(_) | Origin::Nothing)
        };
        let mut fields: Vec<_> = record_fields(expression).filter(is_fallible).collect();
        if self.doubts_strings {
            fields.extend(values_read(expression).into_iter().filter(|&field| is_string(field)));
        }
        // A choice, as in `if dlc > 2 then byte(2) else 0`, may be what guards the byte.
        if self.doubts_bytes && !expression.walk().any(|part| matches!(part.term, Term::If(..))) {
            let is_byte = |&field: &usize| matches!(self.log.fields[field].origin, Origin::Byte(_));
            fields.extend(values_read(expression).into_iter().filter(is_byte));
        }
        fields.sort_unstable();
        fields.dedup();
        fields
    }

    fn any_unreadable(&self, fields: &[usize]) -> Node {
        let each = fields.iter().map(|&field| match self.log.fields[field].scalar {
            _ if matches!(self.log.fields[field].origin, Origin::Byte(_)) => self.lacks_byte(field),
            Scalar::String => state_is(Comparison::Equal, field, State::Misshapen),
            _ => state_is(Comparison::Equal, field, State::Unreadable),
        });
        each.reduce(|left, right| Node::Or(Box::new(left), Box::new(right)))
            .unwrap_or(Node::Constant(0))
    }

    /// A remote frame and an error frame have no bytes, and are whole without them.
    fn lacks_byte(&self, field: usize) -> Node {
        let flags = self.log.fields.iter().enumerate().filter(|(_, field)| {
            let is_named = matches!(&field.origin, Origin::Named(path)
                if ["remote", "error"].iter().any(|it| path.concat().eq_ignore_ascii_case(it)));
            is_named && field.scalar != Scalar::String
        });
        let has_data = flags.map(|(flag, _)| {
            Node::compare(
                Comparison::Equal,
                Area::Subject.slot(value_word(flag)),
                Node::Constant(0),
            )
        });
        has_data.fold(state_is(Comparison::Equal, field, State::Absent), Node::and)
    }

    fn reject_unreadable(&mut self, fields: impl IntoIterator<Item = usize>) -> Vec<Statement> {
        let reject =
            |field| self.reject(self.any_unreadable(&[field]), Complaint::Unreadable(field));
        fields.into_iter().map(reject).collect()
    }

    fn reject(&mut self, condition: Node, complaint: Complaint) -> Statement {
        self.complaints.push(complaint);
        Statement::when(condition, vec![Statement::Reject(self.complaints.len() - 1)])
    }
}

fn not(node: Node) -> Node {
    Node::Not(Box::new(node))
}

/// The fields of which an expression needs more than whether they are there.
pub(super) fn values_read(expression: &Expression) -> Vec<usize> {
    match &expression.term {
        Term::Has(_) => Vec::new(),
        Term::Read(Place::Record(field), _) => vec![*field],
        _ => expression.operands().into_iter().flat_map(values_read).collect(),
    }
}

pub(super) fn record_fields(expression: &Expression) -> impl Iterator<Item = usize> {
    expression.places().filter_map(|place| match place {
        Place::Record(field) => Some(field),
        _ => None,
    })
}

/// The field and the constant of a condition that starts with `field == constant`.
pub(super) fn selector(condition: &Expression) -> Option<(usize, &Value)> {
    match &condition.conjuncts()[0].term {
        Term::Compare(Comparison::Equal, left, right)
            if let Some(Place::Record(field)) = left.place()
                && left.scalar.shape().is_none() =>
        {
            Some((field, right.value()?))
        }
        _ => None,
    }
}

/// Marks the fields whose text an expression needs. For the others it is enough to know which of
/// the spec's constants they are, if any.
pub(super) fn mark_texts(expression: &Expression, needs_text: &mut [bool]) {
    let operands = expression.operands();
    let is_lookup = match &expression.term {
        Term::Compare(comparison, ..) => comparison.is_equality(),
        term => matches!(term, Term::InList { .. } | Term::Has(_)),
    };
    let mut variables = operands.iter().filter(|operand| operand.value().is_none());
    match (variables.next(), variables.next(), expression.place()) {
        (Some(only), None, _) if is_lookup && only.place().is_some() => {}
        (.., Some(Place::Record(field))) => needs_text[field] = true,
        _ => operands.iter().for_each(|operand| mark_texts(operand, needs_text)),
    }
}
