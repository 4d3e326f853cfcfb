//! `per FIELD`: a rule judges the events with each value of a field as if they had a log of their own.
//!
//! One binding holds the value, and each pattern gains an equality with it. An event that has no
//! such field belongs to every value.

use std::collections::BTreeSet;

use super::Checker;
use super::bound::Bound;
use super::definition::{BAD_TYPE, MISPLACED};
use super::expression::MISMATCH;
use crate::model::{
    Binding, Comparison, EventId, Expression, Logic, Opener, Per, Place, RuleId, Scalar,
};
use crate::syntax::Name;

impl Checker<'_> {
    /// For a rule whose lines are checked. One that another rule opens keeps that one's `per`.
    pub(super) fn check_per(
        &mut self,
        id: RuleId,
        written: Option<&Name>,
        bound: &Bound,
    ) -> Option<()> {
        let inherited = match self.model[id].opener {
            Opener::Rule(parent) => self.model[parent].per.clone(),
            _ => None,
        };
        if let Some(name) = written.or(inherited.as_ref().map(|per| &per.name)) {
            let bound = self.model[id].bindings.iter().map(|binding| binding.event);
            let events: Vec<_> = bound.chain(self.model[id].events_read()).collect();
            events.into_iter().for_each(|event| self.provide_bus(event, name));
        }
        let (name, binding) = match (written, inherited) {
            (None, inherited) => inherited.map(|per| (per.name, per.binding))?,
            (Some(name), Some(per)) if name.text == per.name.text => (name.clone(), per.binding),
            (Some(name), _) => (name.clone(), self.holder(id, name, bound)?),
        };
        let holder = self.model[id].bindings[binding].event;
        let held = &self.model[holder].fields[self.field_named(holder, &name)?];
        let (scalar, definition) = (held.declared.scalar, held.header.span);
        self.mention(name.span, definition);
        let events = self.model[id].events_read().into_iter().chain([holder]);
        let mut fields = self.fields_named(events, &name);
        fields.iter().try_for_each(|&field| self.require_key(field, scalar, &name))?;
        if matches!(self.model[id].opener, Opener::Start) {
            fields = self.with_neighbours(&fields, scalar, &name);
        }
        let per = Per { name, binding, fields };
        self.require_keyed_samples(id, &per);

        let read = |binding, event| {
            let place = Place::Bound { binding, field: per.field_of(event)?, optional: false };
            Some(Expression::read(place, per.name.text.as_str(), scalar, per.name.span))
        };
        let (rule, value) = (&mut self.model[id], read(binding, holder)?);
        let patterns = rule.consequences.iter_mut().flat_map(|line| line.kind.patterns_mut());
        for pattern in patterns.flatten() {
            let Some(own) = read(pattern.binding, pattern.event) else { continue };
            let is_same = Expression::compare(Comparison::Equal, own, value.clone());
            let parts = std::iter::once(is_same).chain(pattern.condition.take());
            pattern.condition =
                parts.reduce(|left, right| Expression::logic(Logic::And, left, right));
        }
        rule.bindings[binding].is_needed = true;
        rule.per = Some(per);
        Some(())
    }

    fn field_named(&self, event: EventId, name: &Name) -> Option<usize> {
        self.model[event].fields.iter().position(|field| field.header.name == name.text)
    }

    /// Of those events that have one, sorted and with no repeats.
    fn fields_named(
        &self,
        events: impl Iterator<Item = EventId>,
        name: &Name,
    ) -> Vec<(EventId, usize)> {
        let events = BTreeSet::from_iter(events).into_iter();
        events.filter_map(|event| Some((event, self.field_named(event, name)?))).collect()
    }

    /// The binding that gives an obligation its value. A rule with no `when` gets one for the purpose.
    fn holder(&mut self, id: RuleId, name: &Name, bound: &Bound) -> Option<usize> {
        let rule = &self.model[id];
        let of_binding = |binding: usize| (Some(binding), rule.bindings[binding].event);
        let candidates: Vec<_> = match &rule.opener {
            Opener::Event(pattern) => vec![of_binding(pattern.binding)],
            Opener::Rule(parent) => {
                let count = self.model[*parent].bindings.len();
                bound.named().filter(|&binding| binding < count).map(of_binding).collect()
            }
            Opener::Start => rule.events_read().into_iter().map(|event| (None, event)).collect(),
        };
        let found = candidates.iter().find(|(_, event)| self.field_named(*event, name).is_some());
        if let Some(&(binding, event)) = found {
            let bindings = &mut self.model[id].bindings;
            return binding.or_else(|| {
                bindings.push(Binding { name: None, event, is_needed: true });
                Some(bindings.len() - 1)
            });
        } else if candidates.is_empty() {
            let problem = MISPLACED.at(name.span, "no event gives this field its value");
            self.report(problem.hint("give the `per` to the rule whose `when` names an event"));
        } else {
            let fields = candidates.iter().flat_map(|(_, event)| &self.model[*event].fields[1..]);
            let names: Vec<_> = fields.map(|field| field.header.name.clone()).collect();
            self.report_unknown("field", name, names.iter().map(String::as_str));
        }
        None
    }

    /// Adds the like fields of the other events in the same logs, which also show that a value exists.
    /// A frame does not: that one message is on a bus says nothing of another.
    fn with_neighbours(
        &self,
        fields: &[(EventId, usize)],
        scalar: Scalar,
        name: &Name,
    ) -> Vec<(EventId, usize)> {
        let events = || fields.iter().map(|&(event, _)| event);
        let logs = BTreeSet::from_iter(events().filter_map(|event| self.model[event].log));
        let others = logs.into_iter().flat_map(|log| self.model[log].events.iter().copied());
        let others = others.filter(|&event| !self.model[event].is_message);
        let mut all = self.fields_named(events().chain(others), name);
        all.retain(|&(event, field)| {
            let field = &self.model[event].fields[field];
            field.declared.scalar == scalar && !field.optional
        });
        all
    }

    fn require_key(
        &mut self,
        (event, field): (EventId, usize),
        scalar: Scalar,
        name: &Name,
    ) -> Option<()> {
        let (owner, field) = (&self.model[event].header.name, &self.model[event].fields[field]);
        let (found, definition) = (field.declared.scalar, field.header.span);
        let whole = format!("`{owner}.{}`", name.text);
        let problem = if found == Scalar::Error || scalar == Scalar::Error {
            return None;
        } else if field.optional {
            BAD_TYPE
                .at(name.span, format!("{whole} may be absent, so it cannot keep events apart"))
                .hint(format!("remove its `?`, and add `has({})` to the event's `when`", name.text))
        } else if found.shape().is_some() {
            BAD_TYPE
                .at(name.span, format!("{whole} is a record or a collection"))
                .hint("give the event a field for the part that tells them apart")
        } else if found != scalar {
            let [found, wanted] = [found, scalar].map(|it| it.name(&self.model));
            MISMATCH
                .at(
                    name.span,
                    format!("{whole} is `{found}`, and in another event it is `{wanted}`"),
                )
                .hint("give the field one type in all events")
        } else {
            return Some(());
        };
        self.report(problem.label(definition, "declared here"));
        None
    }

    /// A sample that belongs to every value cannot tell which value's `last` it means.
    fn require_keyed_samples(&mut self, id: RuleId, per: &Per) {
        let rule = &self.model[id];
        let is_keyed =
            |place| matches!(place, Place::Last { event, .. } if per.field_of(event).is_some());
        let found = rule.lookbacks.iter().find(|lookback| {
            per.field_of(rule.bindings[lookback.binding].event).is_none()
                && lookback.operands.iter().flat_map(Expression::places).any(is_keyed)
        });
        if let Some(lookback) = found {
            let name = &per.name.text;
            let message =
                format!("this `last` is kept for each `{name}`, and the samples have none");
            let problem = MISPLACED.at(lookback.span, message);
            self.report(problem.hint(format!("look back at an event that has `{name}`")));
        }
    }
}
