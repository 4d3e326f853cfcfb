//! `rule name for x in …`: one rule for each member of a constant, or for each message of a DBC file.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Checker;
use super::bound::{Bound, environment};
use super::definition::MISPLACED;
use super::environment::Environment;
use super::expression::error;
use super::scope::{DUPLICATE, Namespace, Symbol, log_events};
use crate::model::{EventId, Expression, Family, Header, Rule, Value};
use crate::syntax::{self, ExpressionKind, Generator, Item, Message, Name, RuleMember, Window};

/// What checking one line of one rule is counted as, against the limit on expansion.
const OPERATIONS_IN_A_LINE: u64 = 4;

/// What the name after `for` stands for in one rule.
#[derive(Clone)]
pub(super) struct Instance {
    pub name: Name,
    pub member: Member,
}

#[derive(Clone)]
pub(super) enum Member {
    Value(Value),
    Message(EventId, Message),
}

impl Checker<'_> {
    /// Adds the rules that a written one stands for to the model, and gives what each is for.
    pub(super) fn declare_rule(
        &mut self,
        header: Header,
        written: &syntax::Rule,
    ) -> Vec<Option<Instance>> {
        let Some(each) = &written.each else {
            self.model.rules.push(Rule { header, ..Rule::default() });
            return vec![None];
        };
        let Some(mut instances) = self.instances(each, written) else { return Vec::new() };
        let needs_cycle =
            written.members.iter().any(|line| is_timed_by_cycle(&line.kind, &each.name));
        let has_no_cycle = |instance: &mut Instance| {
            needs_cycle
                && matches!(instance.member, Member::Message(_, Message { cycle_time: 0, .. }))
        };
        let acyclic: Vec<_> =
            instances.extract_if(.., has_no_cycle).map(|it| self.label(&it)).collect();
        if instances.is_empty() {
            let (message, hint) = match acyclic.is_empty() {
                true => {
                    ("this has no member, so there is no rule", "give it one, or remove the rule")
                }
                false => ("no message has a cycle time", "set `GenMsgCycleTime` in the DBC file"),
            };
            self.report_incomplete(each.source.span, message, hint);
        }
        let family = Arc::new(Family { name: header.name.clone(), acyclic });
        let mut labels = FxHashSet::default();
        for instance in &instances {
            let label = self.label(instance);
            let header = Header { name: format!("{}({label})", header.name), ..header.clone() };
            if !labels.insert(label) {
                let message = format!("two rules would be named `{}`", header.name);
                self.report(DUPLICATE.at(each.source.span, message).hint("list each member once"));
            }
            self.model.rules.push(Rule { header, family: Some(family.clone()), ..Rule::default() });
        }
        instances.into_iter().map(Some).collect()
    }

    /// `None` after a mistake.
    fn instances(&mut self, each: &Generator, rule: &syntax::Rule) -> Option<Vec<Instance>> {
        let members = match &each.source.kind {
            ExpressionKind::Name(name)
                if name.text == "messages"
                    && self.scope().get(Namespace::Value, "messages").is_none() =>
            {
                self.messages(name)?
            }
            _ => {
                let source = self.source(&each.source, &mut Environment::new("a rule's `for`"));
                self.evaluate(&source)?
                    .data()?
                    .members()
                    .iter()
                    .cloned()
                    .map(Member::Value)
                    .collect()
            }
        };
        let size = (members.len() * rule.members.len()) as u64 * OPERATIONS_IN_A_LINE;
        self.may_expand(size, each.source.span, "each member has a rule of its own")
            .then_some(())?;
        let mut instances = Vec::new();
        for member in members {
            let instance = Instance { name: each.name.clone(), member };
            if each.filter.as_ref().map_or(Some(true), |filter| self.admits(filter, &instance))? {
                instances.push(instance);
            }
        }
        Some(instances)
    }

    fn admits(&mut self, filter: &syntax::Expression, instance: &Instance) -> Option<bool> {
        let bound = Bound::of(None, Some(instance.clone()));
        let condition = self.condition(filter, &mut environment(&bound));
        if condition.places().next().is_some() {
            let problem = MISPLACED.at(filter.span, "this is settled before any log is read");
            self.report(problem.hint("move what reads an event into the rule's `when`"));
        }
        Some(self.evaluate(&condition)? == Value::Bool(true))
    }

    /// Those of every DBC file in scope.
    fn messages(&mut self, name: &Name) -> Option<Vec<Member>> {
        let mut found = Vec::new();
        for declaration in &self.declarations {
            let (Item::Log { members, .. }, Symbol::Log(log)) =
                (&declaration.item.kind, declaration.symbol)
            else {
                continue;
            };
            for (&id, (event, _)) in self.model[log].events.iter().zip(log_events(members)) {
                let entry = self.scope().get(Namespace::Event, &event.name.text);
                let is_visible = entry.is_some_and(|entry| entry.symbol == Symbol::Event(id));
                let message = event.message.clone().filter(|_| is_visible);
                found.extend(message.map(|message| Member::Message(id, message)));
            }
        }
        if found.is_empty() && !self.may_be_lost(&name.text) {
            let hint = "name a DBC file in a `log` block, as in `dbc \"bus.dbc\"`";
            self.report_incomplete(name.span, "there are no messages", hint);
        }
        (!found.is_empty()).then_some(found)
    }

    /// What tells a rule from the others of its family. A square bracket would end a test's locator.
    fn label(&self, instance: &Instance) -> String {
        let text = match &instance.member {
            Member::Value(value) => value.cell(&self.model),
            Member::Message(event, _) => self.model[*event].header.name.clone(),
        };
        text.replace('[', "(").replace(']', ")").replace(char::is_control, " ")
    }

    /// `m.cycle_time` and the like.
    pub(super) fn message_field(
        &mut self,
        event: EventId,
        message: &Message,
        field: &Name,
    ) -> Expression {
        let fields = [
            ("name", Value::String(self.model[event].header.name.as_str().into())),
            ("id", Value::Int(message.id)),
            ("cycle_time", Value::Duration(message.cycle_time)),
            ("sender", Value::String(message.sender.as_str().into())),
        ];
        match fields.iter().find(|(name, _)| *name == field.text) {
            Some((_, value)) => Expression::constant(value.clone(), field.span),
            None => {
                self.report_unknown("field", field, fields.iter().map(|(name, _)| *name));
                error(field.span)
            }
        }
    }
}

/// Whether a line's window or period is worked out from the message's cycle time.
fn is_timed_by_cycle(line: &RuleMember, message: &Name) -> bool {
    fn reads_cycle(expression: &syntax::Expression, message: &Name) -> bool {
        match &expression.kind {
            ExpressionKind::Field(owner, field)
                if let ExpressionKind::Name(owner) = &owner.kind =>
            {
                owner.text == message.text && field.text == "cycle_time"
            }
            _ => expression.children().into_iter().any(|child| reads_cycle(child, message)),
        }
    }
    let times = match line {
        RuleMember::Periodic { period, .. } => vec![period],
        RuleMember::Count { count, within, .. } => vec![count, within],
        RuleMember::Expect { window, .. } | RuleMember::Forbid { window, .. } => match window {
            Window::Within(time) | Window::After { start: time, .. } => vec![time],
            Window::Between(start, end) => vec![start, end],
            Window::Earlier { within } => Vec::from_iter(within),
            Window::Later | Window::Until(_) => Vec::new(),
        },
        _ => Vec::new(),
    };
    times.into_iter().any(|time| reads_cycle(time, message))
}
