//! Logs and events. A record's fields have no declared types: each takes that of what it is compared with.

mod calls;

pub(super) use calls::CallLine;

use super::definition::MISPLACED;
use super::environment::Environment;
use super::expression::{build, error};
use super::scope::{DUPLICATE, Namespace, Symbol, log_events};
use super::strategy::mentions;
use super::{Checker, header};
use crate::diagnostic::{Code, Span};
use crate::model::{
    Domain, EventField, EventId, Expression, Header, LogId, Origin, Place, RecordField, Regex,
    Reorder, Scalar, Shape, Term, Time, TimeFormat, Type, Value,
};
use crate::syntax::{self, ExpressionKind, Item, LogMember, NO_VALUE, Name, Node};
use crate::text::duration::{UNITS, Unit};

const UNKNOWN_ENCODING: Code = Code::error("E0734");

/// The record that an event's expressions read.
pub(super) struct Record<'e> {
    log: LogId,
    fields: Vec<OwnField<'e>>,
    /// The type of the field that is being computed. A structure is read from the record as that.
    wanted: Option<Type>,
    /// The named groups of each `matches` so far.
    captures: Vec<Origin>,
    /// Inside `hex(…)`.
    is_hexadecimal: bool,
    /// Whether a file need not have what is read.
    is_dispensable: bool,
}

/// One of the event's own fields.
#[derive(Clone)]
struct OwnField<'e> {
    name: &'e str,
    declared: Type,
    is_optional: bool,
    /// How it is computed, if it is.
    value: Option<&'e syntax::Expression>,
}

impl<'e> Record<'e> {
    fn new(log: LogId, fields: Vec<OwnField<'e>>) -> Self {
        Self {
            log,
            fields,
            wanted: None,
            captures: Vec::new(),
            is_hexadecimal: false,
            is_dispensable: false,
        }
    }

    fn field(&self, name: &str) -> Option<&OwnField<'e>> {
        self.fields.iter().find(|field| field.name == name)
    }

    pub fn declares(&self, name: &str) -> bool {
        self.field(name).is_some()
    }

    pub fn declares_structure(&self, name: &str) -> bool {
        self.field(name).is_some_and(|field| field.declared.scalar.shape().is_some())
    }

    pub fn capture(&mut self, subject: usize, pattern: &Regex) {
        let groups = pattern.0.capture_names().flatten();
        self.captures.extend(groups.map(|group| Origin::Capture {
            subject,
            pattern: pattern.clone(),
            group: group.to_owned(),
        }));
    }
}

impl Checker<'_> {
    pub(super) fn check_events(&mut self) {
        self.each(|checker, item, symbol| match (&item.kind, symbol) {
            (Item::Log { members, .. }, Symbol::Log(log)) => checker.check_log(log, members),
            (Item::Event(event), Symbol::Event(id)) => {
                checker.declare_fields(id, event);
                let computed = event.fields.iter().filter_map(|field| field.kind.value.as_ref());
                for expression in computed.chain(&event.condition) {
                    let problem = MISPLACED
                        .at(expression.span, "an event outside a `log` has no record to read");
                    checker.report(
                        problem.hint("move the event into its `log`, or let a rule `emit` it"),
                    );
                }
            }
            _ => {}
        });
    }

    fn check_log(&mut self, log: LogId, members: &[Node<LogMember>]) {
        let mut seen = Vec::new();
        for member in members {
            match &member.kind {
                LogMember::From(patterns) => {
                    self.model[log].from.extend(patterns.iter().map(|pattern| pattern.text.clone()))
                }
                LogMember::Time { field, format } => {
                    self.require_once("time", member.span, &mut seen);
                    let format = format
                        .as_ref()
                        .and_then(|format| self.time_format(format))
                        .unwrap_or(TimeFormat::Rfc3339);
                    let path = field.iter().map(|part| part.text.clone()).collect();
                    self.model[log].time = Some(Time { path, format, span: member.span });
                }
                LogMember::Line(pattern) => {
                    self.require_once("line", member.span, &mut seen);
                    self.model[log].line = self.pattern(pattern);
                }
                LogMember::Columns(names) => {
                    self.require_once("columns", member.span, &mut seen);
                    self.model[log].columns = names.iter().map(|name| name.text.clone()).collect();
                }
                LogMember::Dbc { .. } => self.model[log].has_dbc = true,
                LogMember::Reorder(window) => {
                    self.require_once("reorder", member.span, &mut seen);
                    self.model[log].reorder = self.reorder(window);
                }
                LogMember::Restarts => {
                    self.require_once("restarts", member.span, &mut seen);
                    self.model[log].restarts = true;
                }
                LogMember::Encoding(name) => {
                    self.require_once("encoding", member.span, &mut seen);
                    match name.text.parse() {
                        Ok(encoding) => self.model[log].encoding = Some(encoding),
                        Err(message) => self.report(
                            UNKNOWN_ENCODING
                                .at(name.span, message)
                                .hint("name one that the log is in"),
                        ),
                    }
                }
                LogMember::Call(call) => self.check_call_line(log, call),
                LogMember::Event(_) => {}
            }
        }
        let restarts = members.iter().find(|member| matches!(member.kind, LogMember::Restarts));
        if let (Some(restarts), Some(Reorder::All)) = (restarts, self.model[log].reorder) {
            let problem = MISPLACED.at(restarts.span, "`reorder all` would sort each restart away");
            self.report(problem.hint("give `reorder` a duration, or remove `restarts`"));
        }
        let is_message = members.iter().flat_map(|member| {
            let is_dbc = matches!(member.kind, LogMember::Dbc { .. });
            log_events(std::slice::from_ref(member)).map(move |_| is_dbc)
        });
        for (id, is_message) in self.model[log].events.clone().into_iter().zip(is_message) {
            self.model[id].is_message = is_message;
        }
        for (id, (event, _)) in self.model[log].events.clone().into_iter().zip(log_events(members))
        {
            self.declare_fields(id, event);
            self.check_log_event(log, id, event);
            // The event's first field is its time.
            let tables = event.message.iter().flat_map(|message| &message.value_tables);
            self.value_tables.extend(tables.map(|(field, names)| ((id, field + 1), names.clone())));
        }
    }

    fn reorder(&mut self, written: &syntax::Expression) -> Option<Reorder> {
        match &written.kind {
            ExpressionKind::Name(name)
                if name.text == "all" && self.scope().get(Namespace::Value, "all").is_none() =>
            {
                Some(Reorder::All)
            }
            _ => self.at_least(0, written, Scalar::Duration).map(Reorder::Within),
        }
    }

    fn time_format(&mut self, written: &syntax::Expression) -> Option<TimeFormat> {
        if let ExpressionKind::Name(name) = &written.kind {
            if let Some(unit) = Unit::of_symbol(&name.text) {
                return Some(TimeFormat::Unit(unit.nanoseconds));
            }
            if self.scope().get(Namespace::Value, &name.text).is_none() {
                // A pattern's name is in capitals; other values would only crowd the list of units.
                let names = self.scope().names(Namespace::Value);
                let constants: Vec<_> =
                    names.filter(|name| name.starts_with(char::is_uppercase)).collect();
                self.report_unknown(
                    "unit",
                    name,
                    UNITS.iter().map(|unit| unit.symbol).chain(constants),
                );
                return None;
            }
        }
        let Value::String(pattern) = self.constant(written, Scalar::String)? else { return None };
        Some(TimeFormat::Strftime(pattern.to_string()))
    }

    fn declare_fields(&mut self, id: EventId, event: &syntax::Event) {
        self.require_distinct("the field", event.fields.iter().map(|field| &field.kind.name));
        let time = Header { name: "time".to_owned(), span: event.name.span, doc: None };
        let mut fields = vec![EventField {
            header: time,
            declared: Type::whole(Scalar::Duration),
            optional: false,
            value: None,
        }];
        for node in &event.fields {
            let syntax::Field { name, declared, .. } = &node.kind;
            let (declared, optional) = self.event_field_type(declared);
            if name.text == "time" {
                self.report(
                    DUPLICATE
                        .at(name.span, "every event has `time` already")
                        .hint("remove this field"),
                );
            }
            fields.push(EventField { header: header(name, node), declared, optional, value: None });
        }
        self.model[id].fields = fields;
    }

    /// An optional field is not `none` but absent, which has a rule of its own.
    fn event_field_type(&mut self, written: &syntax::Type) -> (Type, bool) {
        let (declared, is_optional) = match self.resolve_type(written) {
            Type { scalar: Scalar::Data(Shape::Optional(_)), domain: Domain::Data(structure) } => {
                (structure.parts[0].clone(), true)
            }
            declared => (declared, false),
        };
        (self.bounded(declared, "an event's field", written.span()), is_optional)
    }

    fn check_log_event(&mut self, log: LogId, id: EventId, event: &syntax::Event) {
        let own = event.fields.iter().zip(&self.model[id].fields[1..]);
        let own = own.map(|(written, field)| OwnField {
            name: &written.kind.name.text,
            declared: field.declared.clone(),
            is_optional: field.optional,
            value: written.kind.value.as_ref(),
        });
        let own: Vec<_> = own.collect();
        // In `id: Int = byte(0)` and `speed: Float = speed / 10`, the name goes on meaning the record's field.
        // Nor does a DBC file's signal hide a field of its frame.
        let hides_nothing = |field: &&OwnField| {
            field.value.is_none_or(|value| {
                event.message.is_none()
                    && !matches!(field.name, "id" | "dlc" | "bus" | "extended" | "remote")
                    && !mentions(value, &|name| name == field.name)
            })
        };
        let mut environment = Environment::new("an event");
        environment.record =
            Some(Record::new(log, own.iter().filter(hides_nothing).cloned().collect()));
        self.model[id].condition =
            event.condition.as_ref().map(|condition| self.condition(condition, &mut environment));
        for (index, (field, written)) in own.iter().zip(&event.fields).enumerate() {
            let value = match field.value {
                Some(value) => self.computed_field(value, &field.declared, &mut environment),
                None => self.record_field(
                    std::slice::from_ref(&written.kind.name),
                    Some(field.declared.scalar),
                    &mut environment,
                ),
            };
            self.model[id].fields[index + 1].value = Some(value);
        }
    }

    /// Computed fields read the record and not each other, so they have no order and no cycles.
    fn computed_field(
        &mut self,
        value: &syntax::Expression,
        declared: &Type,
        environment: &mut Environment,
    ) -> Expression {
        let Some(record) = &mut environment.record else { return error(value.span) };
        let all = record.fields.clone();
        record.fields.retain(|field| field.value.is_none());
        record.wanted = Some(declared.clone());
        let typed = self.expression(value, declared.scalar, environment);
        if let Some(record) = &mut environment.record {
            (record.fields, record.wanted) = (all, None);
        }
        typed
    }

    /// A computed field as its event's `when` sees it: absent, if it may be and is given `none`.
    fn computed_in_condition(
        &mut self,
        field: &OwnField,
        value: &syntax::Expression,
        environment: &mut Environment,
    ) -> Expression {
        let typed = self.computed_field(value, &field.declared, environment);
        let presence = typed.optional_presence().filter(|_| field.is_optional);
        let Some((has, record)) = presence.zip(environment.record.as_ref()) else { return typed };
        let (scalar, span) = (typed.scalar, typed.span);
        let nothing = self.read_record(record, Origin::Nothing, NO_VALUE, &field.declared, span);
        build(Term::If(has.into(), typed.into(), nothing.into()), scalar, span)
    }

    /// The parts of `a.b.c`, unless it starts with an enum's name.
    pub(super) fn record_path(&self, written: &syntax::Expression) -> Option<Vec<Name>> {
        match &written.kind {
            ExpressionKind::Name(name)
                if self.scope().get(Namespace::Type, &name.text).is_none() =>
            {
                Some(vec![name.clone()])
            }
            ExpressionKind::Field(owner, field) => {
                Some([self.record_path(owner)?, vec![field.clone()]].concat())
            }
            _ => None,
        }
    }

    pub(super) fn record_field(
        &mut self,
        path: &[Name],
        hint: Option<Scalar>,
        environment: &mut Environment,
    ) -> Expression {
        let span = path[0].span.to(path[path.len() - 1].span);
        let Some(record) = &environment.record else { return error(span) };
        let parts: Vec<_> = path.iter().map(|part| part.text.clone()).collect();
        let name = parts.join(".");
        let wanted = record.wanted.clone().filter(|wanted| Some(wanted.scalar) == hint);
        let declared = match (record.field(&name).cloned(), hint) {
            (Some(field @ OwnField { value: Some(value), .. }), _) => {
                return self.computed_in_condition(&field, value, environment);
            }
            (Some(field), _) => field.declared,
            (None, Some(Scalar::Decimal(_))) => Type::whole(Scalar::Float),
            (None, Some(Scalar::Data(_))) => {
                let Some(wanted) = wanted else {
                    let problem =
                        MISPLACED.at(span, format!("the type of `{name}` is not known here"));
                    self.report(problem.hint(
                        "declare it among the event's fields, as in `tags: List<String, 8>`",
                    ));
                    return error(span);
                };
                wanted
            }
            (None, hint) => Type::whole(hint.unwrap_or(Scalar::String)),
        };
        let scalar = declared.scalar;
        let is_named =
            |origin: &&Origin| matches!(origin, Origin::Capture { group, .. } if *group == name);
        let mut origins: Vec<_> = record.captures.iter().filter(is_named).cloned().collect();
        let plain = if name == NO_VALUE { Origin::Nothing } else { Origin::Named(parts) };
        let last = origins.pop().unwrap_or(plain);
        // Alternative patterns may each have the group: the first that matched gives it.
        let mut value = self.read_record(record, last, &name, &declared, span);
        for origin in origins.into_iter().rev() {
            let earlier = Box::new(self.read_record(record, origin, &name, &declared, span));
            let has = Expression::new(Term::Has(earlier.clone()), Scalar::Bool, span);
            value = build(Term::If(Box::new(has), earlier, Box::new(value)), scalar, span);
        }
        value
    }

    fn read_record(
        &mut self,
        record: &Record,
        origin: Origin,
        name: &str,
        declared: &Type,
        span: Span,
    ) -> Expression {
        let (scalar, structure) =
            (declared.scalar, declared.scalar.shape().map(|_| declared.clone()));
        let (fields, is_hexadecimal) = (&mut self.model[record.log].fields, record.is_hexadecimal);
        let index = fields
            .iter()
            .position(|field| {
                (&field.origin, field.scalar, &field.structure, field.is_hexadecimal)
                    == (&origin, scalar, &structure, is_hexadecimal)
            })
            .unwrap_or_else(|| {
                let is_dispensable = true;
                fields.push(RecordField {
                    origin,
                    scalar,
                    structure,
                    is_hexadecimal,
                    is_dispensable,
                    span,
                });
                fields.len() - 1
            });
        fields[index].is_dispensable &= record.is_dispensable;
        let name = if is_hexadecimal { &format!("hex({name})") } else { name };
        Expression::read(Place::Record(index), name, scalar, span)
    }

    /// `hex(field)`: a field of the record as a hexadecimal number, which need not start with `0x`.
    pub(super) fn hexadecimal(
        &mut self,
        written: &syntax::Expression,
        span: Span,
        environment: &Environment,
    ) -> Expression {
        let (Some(record), Some(path)) = (&environment.record, self.record_path(written)) else {
            let problem = MISPLACED.at(span, "`hex` reads a field of a log's record");
            self.report(problem.hint("use it in an event of a `log`, as in `id: Int = hex(ID)`"));
            return error(span);
        };
        let (log, captures) = (record.log, record.captures.clone());
        let mut inside = Environment::new("an event");
        inside.record =
            Some(Record { captures, is_hexadecimal: true, ..Record::new(log, Vec::new()) });
        Expression { span, ..self.record_field(&path, Some(Scalar::Int), &mut inside) }
    }

    /// `byte(n)`, of a frame of at most 64 bytes.
    pub(super) fn byte(
        &mut self,
        written: &syntax::Expression,
        span: Span,
        environment: &Environment,
    ) -> Expression {
        let Some(record) = &environment.record else {
            self.report(
                MISPLACED
                    .at(span, "`byte` reads a CAN frame")
                    .hint("use it in an event of a `log`, and give the event a field for it"),
            );
            return error(span);
        };
        if mentions(written, &|name| name == "dlc")
            && self.scope().get(Namespace::Value, "dlc").is_none()
        {
            let problem = MISPLACED.at(written.span, "`byte` takes a constant from 0 to 63");
            self.report(
                problem.hint("choose among bytes, as in `if dlc == 8 then byte(7) else byte(3)`"),
            );
            return error(span);
        }
        let positions =
            Type { scalar: Scalar::Int, domain: Domain::Range { low: 0, high: 63, step: 1 } };
        let Some(Value::Int(position)) = self.member_of(written, &positions) else {
            return error(span);
        };
        self.read_record(
            record,
            Origin::Byte(position as usize),
            &format!("byte({position})"),
            &Type::whole(Scalar::Int),
            span,
        )
    }
}
