//! A log's `call` lines, and the rules that `follow` them.
//!
//! Each such rule gets an event for each line, with just the fields that its machine reads.

use std::sync::Arc;

use super::{OwnField, Record};
use crate::check::Checker;
use crate::check::definition::MISPLACED;
use crate::check::environment::Environment;
use crate::check::expression::build;
use crate::check::scope::{Namespace, Symbol};
use crate::diagnostic::{Code, has_errors};
use crate::model::{
    ActionId, Event, EventField, EventId, Expression, Follow, Followed, Header, LogId, LoggedCall,
    Logic, Machine, ObservationId, Origin, Place, RAISED, RuleId, Scalar, Shape, Term, Told,
    Trigger, Type,
};
use crate::syntax::{self, ExpressionKind, Item, NO_VALUE, Name, RuleMember};

const CANNOT_FOLLOW: Code = Code::error("E0750");

/// A `call` line.
#[derive(Clone)]
pub(in crate::check) struct CallLine {
    log: LogId,
    action: ActionId,
    name: Name,
    condition: Option<Expression>,
    /// The named groups of the patterns in its condition.
    captures: Vec<Origin>,
    /// Those that it lists.
    fields: Vec<(Told, EventField)>,
}

impl Checker<'_> {
    pub(super) fn check_call_line(&mut self, log: LogId, written: &syntax::LoggedCall) {
        let Some(action) = self.resolve_action(&written.action) else { return };
        self.require_distinct("the field", written.arguments.iter().map(|argument| &argument.name));
        let mut environment = Environment::new("a call");
        environment.record = Some(Record::new(log, Vec::new()));
        let condition = written.condition.as_ref().map(|it| self.condition(it, &mut environment));
        let captures =
            environment.record.iter().flat_map(|record| record.captures.clone()).collect();
        let mut line = CallLine {
            log,
            action,
            name: written.action.clone(),
            condition,
            captures,
            fields: Vec::new(),
        };
        for syntax::Argument { name, value } in &written.arguments {
            let mut known = self.tellable(action);
            // An input and an output may share a name, and then both come from this.
            let named: Vec<_> =
                known.extract_if(.., |(_, header)| header.name == name.text).collect();
            if named.is_empty() {
                self.report_unknown(
                    "field",
                    name,
                    known.iter().map(|(_, header)| header.name.as_str()),
                );
            }
            for (told, header) in named {
                self.mention(name.span, header.span);
                let field = self.bare_field(action, told, header);
                let field = self.listed_field(&line, field, value, &mut environment);
                line.fields.push((told, field));
            }
        }
        self.call_lines.push(line);
    }

    /// All that a record can tell of a call, each under its name.
    fn tellable(&self, action: ActionId) -> Vec<(Told, Header)> {
        let action = &self.model[action];
        let inputs =
            action.inputs.iter().enumerate().map(|(at, it)| (Told::Input(at), it.header.clone()));
        let outputs = action.outputs.iter().enumerate().map(|(at, port)| {
            let name = if at < action.results().len() { &port.header.name } else { RAISED };
            (Told::Output(at), Header { name: name.to_owned(), ..port.header.clone() })
        });
        let mut observations: Vec<_> = (self.model.observations.iter().enumerate())
            .map(|(at, it)| (Told::Observation(ObservationId(at)), it.header.clone()))
            .collect();
        let ports: Vec<_> = inputs.chain(outputs).collect();
        observations.retain(|(_, own)| ports.iter().all(|(_, port)| port.name != own.name));
        [ports, observations].concat()
    }

    /// With no value yet. An optional one has the type of what it holds.
    fn bare_field(&self, action: ActionId, told: Told, header: Header) -> EventField {
        let declared = match told {
            Told::Input(input) => self.model[action].inputs[input].declared.logged(),
            Told::Output(output) => self.model[action].outputs[output].declared.logged(),
            Told::Observation(id) => self.model[id].declared.logged(),
            Told::Key => Type::whole(Scalar::String),
        };
        let (declared, optional) = match declared.structure() {
            Some(structure) if matches!(structure.shape, Shape::Optional(_)) => {
                (structure.parts[0].clone(), true)
            }
            _ => (declared, matches!(told, Told::Output(_) | Told::Observation(_))),
        };
        EventField { header, declared, optional, value: None }
    }

    /// A field of the record, read as the very type that is wanted.
    fn read_as(
        &mut self,
        line: &CallLine,
        name: &Name,
        declared: &Type,
        is_dispensable: bool,
    ) -> Expression {
        let own = OwnField {
            name: &name.text,
            declared: declared.clone(),
            is_optional: false,
            value: None,
        };
        let mut environment = Environment::new("a call");
        let captures = line.captures.clone();
        environment.record =
            Some(Record { captures, is_dispensable, ..Record::new(line.log, vec![own]) });
        let path: Vec<_> = name
            .text
            .split('.')
            .map(|part| Name { text: part.to_owned(), span: name.span })
            .collect();
        self.record_field(&path, Some(declared.scalar), &mut environment)
    }

    fn listed_field(
        &mut self,
        line: &CallLine,
        field: EventField,
        written: &syntax::Expression,
        environment: &mut Environment,
    ) -> EventField {
        let (declared, span) = (&field.declared, written.span);
        let value = match &written.kind {
            ExpressionKind::Name(name)
                if matches!(declared.scalar, Scalar::Decimal(_))
                    && self.needs_hint(written, environment) =>
            {
                self.read_as(line, name, declared, false)
            }
            _ => self.computed_field(written, declared, environment),
        };
        // `reply == 1` is false of a record that has no `reply`, which must not pass for a reply.
        let is_plain = !value.walk().any(|part| matches!(part.term, Term::Has(_) | Term::If(..)));
        let reads =
            value.walk().filter(|part| part.place().is_some()).filter_map(Expression::presence);
        let has = reads.reduce(|all, it| Expression::logic(Logic::And, all, it));
        let value = match has.zip(environment.record.as_ref()) {
            Some((has, record))
                if field.optional
                    && is_plain
                    && value.scalar == Scalar::Bool
                    && value.place().is_none() =>
            {
                let nothing = self.read_record(record, Origin::Nothing, NO_VALUE, declared, span);
                build(Term::If(has.into(), value.into(), nothing.into()), Scalar::Bool, span)
            }
            _ => value,
        };
        EventField { value: Some(value), ..field }
    }

    /// It comes from the field of the record that has its name.
    fn namesake(&mut self, line: &CallLine, told: Told, header: Header) -> EventField {
        let is_result =
            matches!(told, Told::Output(at) if at < self.model[line.action].results().len());
        let is_dispensable = !is_result && matches!(told, Told::Output(_) | Told::Observation(_));
        let span = if told == Told::Key { header.span } else { line.name.span };
        let (name, field) =
            (Name { text: header.name.clone(), span }, self.bare_field(line.action, told, header));
        EventField {
            value: Some(self.read_as(line, &name, &field.declared, is_dispensable)),
            ..field
        }
    }

    /// Comes after the machines, and only for a spec that has no errors so far.
    pub(in crate::check) fn check_follows(&mut self) {
        self.each(|checker, item, symbol| {
            let (Item::Rule(rule), Symbol::Rule(node)) = (&item.kind, symbol) else { return };
            let Some(member) =
                rule.members.iter().find(|it| matches!(it.kind, RuleMember::Follow(_)))
            else {
                return;
            };
            let RuleMember::Follow(name) = &member.kind else { return };
            if rule.members.len() > 1 || rule.each.is_some() || rule.group.is_some() {
                let problem = MISPLACED.at(
                    member.span,
                    "a `follow` is the whole of its rule, and takes no `for` or `group`",
                );
                return checker.report(problem.hint("move the rest into a rule of its own"));
            }
            let Some(written) =
                checker.followable(name).filter(|_| !has_errors(&checker.diagnostics))
            else {
                return;
            };
            let followed = Arc::new(Followed::new(&checker.model, &written));
            let calls = checker.logged_calls(&followed, rule.per.as_ref());
            if !calls.iter().any(|call| followed.actions.contains(&call.action)) {
                let example =
                    followed.actions.first().map_or("ACTION", |&it| &checker.model[it].header.name);
                let problem =
                    CANNOT_FOLLOW.at(name.span, format!("no log has the calls of `{}`", name.text));
                return checker.report(problem.hint(format!(
                    "add a line such as `call {example} when op == \"{example}\"` to the `log`"
                )));
            }
            let (id, per) =
                (RuleId(checker.rule_ids[node].start), rule.per.as_ref().map(|it| it.text.clone()));
            checker.model[id].follow =
                Some(Follow { span: member.span, written, followed, calls, per });
        });
    }

    fn followable(&mut self, name: &Name) -> Option<Machine> {
        let declared = self.scope().get(Namespace::Block, &name.text).map(|entry| entry.span);
        let Some(machine) =
            self.model.machines.iter().find(|it| Some(it.header.span) == declared).cloned()
        else {
            let Some(Symbol::Action(id)) = self.find(Namespace::Action, name) else {
                let machines: Vec<_> =
                    self.model.machines.iter().map(|it| it.header.name.clone()).collect();
                let actions: Vec<_> = self.scope().names(Namespace::Action).collect();
                self.report_unknown(
                    "machine or action",
                    name,
                    machines.iter().map(String::as_str).chain(actions),
                );
                return None;
            };
            let action = &self.model[id];
            let mut requirements = action.requirements.iter().map(|&it| &self.model[it]);
            if !requirements
                .any(|it| it.given.is_empty() && !(it.then.is_empty() && it.otherwise.is_empty()))
            {
                let problem = CANNOT_FOLLOW.at(
                    name.span,
                    format!("no requirement says what a call of `{}` must do", name.text),
                );
                self.report(
                    problem.hint("add a requirement `for` it that has a `then` and no `given`"),
                );
                return None;
            }
            return Some(Machine::of_calls(&self.model, id));
        };
        self.mention(name.span, machine.header.span);
        if let Some(edge) = machine
            .transitions
            .iter()
            .find(|it| matches!(it.trigger, Trigger::Plain | Trigger::Wait(0)))
        {
            let problem = CANNOT_FOLLOW
                .at(name.span, format!("a log cannot show every step of `{}`", name.text));
            self.report(
                problem
                    .label(edge.span, "this has no call, and takes no time")
                    .hint("give it an `on`, or make it `auto`"),
            );
            return None;
        }
        Some(machine)
    }

    fn logged_calls(&mut self, followed: &Followed, per: Option<&Name>) -> Vec<LoggedCall> {
        // Any call may change an observation, and so tells what the next one finds.
        let is_recalled = |action| {
            followed.cells.keys().any(|place| match place {
                Place::Latest { action: own, .. } => *own == action,
                _ => matches!(place, Place::OldObservation(_)),
            })
        };
        let mut lines = self.call_lines.clone();
        lines.retain(|line| followed.actions.contains(&line.action) || is_recalled(line.action));
        lines.iter().map(|line| self.logged_call(line, followed, per)).collect()
    }

    fn logged_call(
        &mut self,
        line: &CallLine,
        followed: &Followed,
        per: Option<&Name>,
    ) -> LoggedCall {
        let (id, action) = (line.action, self.model[line.action].clone());
        let read = if followed.actions.contains(&id) {
            followed.inputs_read(id)
        } else {
            Default::default()
        };
        let is_read = |told: Told| match told {
            Told::Input(input) => read.contains(&input),
            Told::Output(output) => {
                let value = action.inputs.len() + output;
                read.contains(&value)
                    || read.contains(&(value + action.outputs.len()))
                    || followed.cells.contains_key(&Place::Latest { action: id, output })
            }
            Told::Observation(id) => followed.cells.contains_key(&Place::Observation(id)),
            Told::Key => true,
        };
        let time = Header { name: "time".to_owned(), span: line.name.span, doc: None };
        let mut fields = vec![EventField {
            header: time,
            declared: Type::whole(Scalar::Duration),
            optional: false,
            value: None,
        }];
        let tellable = self.tellable(id);
        let listed =
            |told| line.fields.iter().find(|(own, _)| *own == told).map(|(_, field)| field.clone());
        // A key that is one of the inputs comes from where that does.
        let key = per.map(|name| {
            let input = tellable
                .iter()
                .find(|(told, header)| matches!(told, Told::Input(_)) && header.name == name.text);
            let given = input.and_then(|(told, _)| listed(*told));
            (Header { name: name.text.clone(), span: name.span, doc: None }, given)
        });
        let mut wanted: Vec<_> = tellable
            .iter()
            .filter(|(told, _)| is_read(*told))
            .map(|(told, header)| (*told, header.clone(), listed(*told)))
            .collect();
        wanted.extend(key.map(|(header, given)| (Told::Key, header, given)));
        let mut told_fields = Vec::new();
        for (told, header, given) in wanted {
            told_fields.push((told, fields.len()));
            fields.push(given.unwrap_or_else(|| self.namesake(line, told, header)));
        }
        if let Some((name, key)) = per
            .zip(fields.last())
            .filter(|(_, key)| key.optional || key.declared.scalar.shape().is_some())
        {
            let problem =
                CANNOT_FOLLOW.at(name.span, format!("`{}` cannot keep calls apart", name.text));
            self.report(
                problem
                    .label(key.header.span, "it may be absent, or has parts")
                    .hint("name a field of the log's records"),
            );
        }
        let header = Header { name: line.name.text.clone(), span: line.name.span, doc: None };
        let (event, condition) = (EventId(self.model.events.len()), line.condition.clone());
        self.model.events.push(Event {
            header,
            log: Some(line.log),
            fields,
            condition,
            ..Event::default()
        });
        self.model[line.log].events.push(event);
        let names_raised =
            action.raises.as_ref().is_some_and(|it| listed(Told::Output(it.output)).is_some());
        LoggedCall { event, action: id, fields: told_fields, names_raised }
    }
}
