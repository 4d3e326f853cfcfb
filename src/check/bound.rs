//! What a rule's line may name: the events that are bound so far, their fields, and the member of its `for`.

use super::Checker;
use super::definition::MISPLACED;
use super::environment::Environment;
use super::expression::error;
use super::family::{Instance, Member};
use crate::diagnostic::Span;
use crate::model::{Binding, EventId, Expression, Model, Place, RuleId};
use crate::syntax::{self, ExpressionKind, Name};

/// The events that a rule has bound so far.
#[derive(Clone, Default)]
pub(super) struct Bound {
    /// `None` in the `where` of a `for`, which comes before there is a rule.
    pub rule: Option<RuleId>,
    pub instance: Option<Instance>,
    pub bindings: Vec<Binding>,
    /// What a function that looks back samples if it reads no event: the pattern's own, or else the
    /// latest that has a name.
    pub at_hand: Option<usize>,
    /// Each name in scope, with its binding; `None` if its event is unknown.
    pub names: Vec<(Name, Option<usize>)>,
    /// The binding of the pattern being checked, whose fields may be written bare.
    pub own: Option<usize>,
}

impl Bound {
    pub fn of(rule: Option<RuleId>, instance: Option<Instance>) -> Self {
        Self { rule, instance, ..Self::default() }
    }

    /// As the body of a function sees it.
    pub fn without_names(&self) -> Self {
        Self { bindings: self.bindings.clone(), at_hand: self.at_hand, ..Self::of(self.rule, None) }
    }

    /// The bindings that are in scope.
    pub fn named(&self) -> impl Iterator<Item = usize> {
        self.names.iter().filter_map(|(_, binding)| *binding)
    }

    /// The message that a name stands for, and where the `for` gives it that name.
    pub fn message(&self, name: &Name) -> Option<(EventId, &syntax::Message, Span)> {
        let instance = self.instance.as_ref().filter(|it| it.name.text == name.text)?;
        let Member::Message(event, message) = &instance.member else { return None };
        Some((*event, message, instance.name.span))
    }

    pub fn own_event(&self) -> Option<EventId> {
        Some(self.bindings[self.own?].event)
    }

    pub fn own_field(&self, model: &Model, name: &str) -> Option<usize> {
        model[self.own_event()?].fields.iter().position(|field| field.header.name == name)
    }

    /// Whether a bare name is a record or a collection of the event being matched.
    pub fn is_own_structure(&self, model: &Model, name: &str) -> bool {
        let is_event = self.names.iter().any(|(known, _)| known.text == name);
        let found = self.own.zip(self.own_field(model, name)).filter(|_| !is_event);
        found.is_some_and(|(own, field)| {
            model[self.bindings[own].event].fields[field].declared.scalar.shape().is_some()
        })
    }

    pub fn names(&self, model: &Model) -> Vec<String> {
        let fields = self.own.iter().flat_map(|&own| &model[self.bindings[own].event].fields);
        self.names
            .iter()
            .map(|(name, _)| name.text.clone())
            .chain(fields.map(|field| field.header.name.clone()))
            .collect()
    }
}

pub(super) fn environment(bound: &Bound) -> Environment<'static> {
    let mut environment = Environment::new("a rule");
    if let Some(Instance { name, member: Member::Value(value) }) = &bound.instance {
        environment
            .records
            .insert(name.text.clone(), Expression::constant(value.clone(), name.span));
    }
    environment.bound =
        Some(Bound { at_hand: bound.own.or(bound.named().last()), ..bound.clone() });
    environment
}

impl Checker<'_> {
    /// An event by its own name, or by the one that a `for` gives it.
    pub(super) fn event_named(&mut self, name: &Name, bound: &Bound) -> Option<EventId> {
        let Some((event, _, definition)) = bound.message(name) else {
            return self.resolve_event(name);
        };
        self.mention(name.span, definition);
        Some(event)
    }

    /// A bare name that is a field of the event being matched.
    pub(super) fn own_field(
        &mut self,
        name: &Name,
        environment: &Environment,
    ) -> Option<Expression> {
        let bound = environment.bound.as_ref()?;
        if let Some((_, binding)) = bound.names.iter().find(|(known, _)| known.text == name.text)
            && bound.own_field(&self.model, &name.text).is_none()
        {
            if binding.is_some() {
                let problem =
                    MISPLACED.at(name.span, format!("`{}` is an event, not a value", name.text));
                self.report(
                    problem.hint(format!("read one of its fields, as in `{}.time`", name.text)),
                );
            }
            return Some(error(name.span));
        }
        bound.own_field(&self.model, &name.text)?;
        let binding = bound.own?;
        Some(self.read_field(bound.bindings[binding].event, Some(binding), name, name.text.clone()))
    }

    /// `name.field`, `last(Event).field` or a message's `m.field`, in a rule.
    pub(super) fn event_field(
        &mut self,
        owner: &syntax::Expression,
        field: &Name,
        environment: &Environment,
    ) -> Option<Expression> {
        let bound = environment.bound.as_ref()?;
        match &owner.ungrouped().kind {
            ExpressionKind::Name(name)
                if let Some((event, message, definition)) = bound.message(name) =>
            {
                self.mention(name.span, definition);
                Some(self.message_field(event, message, field))
            }
            ExpressionKind::Name(name) => {
                let (declared, binding) =
                    bound.names.iter().find(|(known, _)| known.text == name.text)?;
                self.mention(name.span, declared.span);
                let written = format!("{}.{}", name.text, field.text);
                Some(binding.map_or(error(field.span), |binding| {
                    self.read_field(bound.bindings[binding].event, Some(binding), field, written)
                }))
            }
            ExpressionKind::Call(function, arguments) if function.text == "last" => {
                let [syntax::Expression { kind: ExpressionKind::Name(name), .. }] = &arguments[..]
                else {
                    return None;
                };
                let written = format!("last({}).{}", name.text, field.text);
                Some(self.event_named(name, bound).map_or(error(field.span), |event| {
                    self.read_field(event, None, field, written)
                }))
            }
            _ => None,
        }
    }

    /// A field of a binding, or without one, of the last such event.
    fn read_field(
        &mut self,
        event: EventId,
        binding: Option<usize>,
        name: &Name,
        written: String,
    ) -> Expression {
        self.provide_bus(event, name);
        let fields = &self.model[event].fields;
        let Some(field) = fields.iter().position(|field| field.header.name == name.text) else {
            let names: Vec<_> = fields.iter().map(|field| field.header.name.clone()).collect();
            self.report_unknown("field", name, names.iter().map(String::as_str));
            return error(name.span);
        };
        let (optional, scalar, definition): (_, _, Span) =
            (fields[field].optional, fields[field].declared.scalar, fields[field].header.span);
        if field > 0 {
            self.mention(name.span, definition);
        }
        let place = binding.map_or(Place::Last { event, field }, |binding| Place::Bound {
            binding,
            field,
            optional,
        });
        Expression::read(place, written, scalar, name.span)
    }
}
