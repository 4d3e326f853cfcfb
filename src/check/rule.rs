//! Rules: their patterns, what each line may name, and that none can trigger itself.

use super::Checker;
use super::definition::{MISPLACED, OUTSIDE_TYPE};
use super::environment::Environment;
use super::expression::error;
use super::order::order;
use super::scope::{Namespace, Symbol, duplicate};
use crate::diagnostic::{Code, Span};
use crate::model::{
    Binding, Consequence, ConsequenceKind, EventId, Expression, Model, Opener, Pattern, Place,
    RuleId, Scalar, Term, Value, Window,
};
use crate::syntax::{self, Argument, ExpressionKind, Item, Name, RuleMember};

const SELF_COMPARISON: Code = Code::warning("W0204");

/// The events that a rule has bound so far.
#[derive(Clone, Default)]
pub(super) struct Bound {
    bindings: Vec<Binding>,
    /// Each name in scope, with its binding; `None` if its event is unknown.
    names: Vec<(Name, Option<usize>)>,
    /// The binding of the pattern being checked, whose fields may be written bare.
    own: Option<usize>,
}

impl Bound {
    pub fn own_field(&self, model: &Model, name: &str) -> Option<usize> {
        model[self.bindings[self.own?].event]
            .fields
            .iter()
            .position(|field| field.header.name == name)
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

fn environment(bound: &Bound) -> Environment<'static> {
    let mut environment = Environment::new("a rule");
    environment.bound = Some(bound.clone());
    environment
}

impl<'a> Checker<'a> {
    pub(super) fn check_rules(&mut self) {
        // Events are nodes after the rules: an event depends on the rules that emit it.
        let count = self.model.rules.len();
        let mut dependencies = vec![Vec::new(); count + self.model.events.len()];
        let mut written = Vec::new();
        self.each(|checker, item, symbol| {
            let (Item::Rule(rule), Symbol::Rule(RuleId(node))) = (&item.kind, symbol) else {
                return;
            };
            written.push((checker.module, rule));
            let symbol = |namespace, name: &Name| {
                checker.scope().get(namespace, &name.text).map(|entry| entry.symbol)
            };
            for member in &rule.members {
                match &member.kind {
                    RuleMember::When(pattern) => match symbol(Namespace::Event, &pattern.event)
                        .or(symbol(Namespace::Rule, &pattern.event))
                    {
                        Some(Symbol::Event(event)) => dependencies[node].push(count + event.0),
                        Some(Symbol::Rule(other)) => dependencies[node].push(other.0),
                        _ => {}
                    },
                    RuleMember::Emit { event, .. }
                        if let Some(Symbol::Event(event)) = symbol(Namespace::Event, event) =>
                    {
                        dependencies[count + event.0].push(node);
                    }
                    _ => {}
                }
            }
        });
        let ordered = order(&dependencies);
        for cycle in &ordered.cycles {
            let headers = cycle
                .iter()
                .rev()
                .filter_map(|&node| self.model.rules.get(node))
                .map(|rule| &rule.header);
            let members: Vec<_> =
                headers.map(|header| (header.name.clone(), header.span)).collect();
            self.report_cycle(
                &members,
                "these rules could trigger each other for ever",
                "emit a different event, or remove one `when`",
            );
        }
        let mut passed_on = vec![None; count];
        for node in ordered.order.into_iter().filter(|&node| node < count) {
            self.module = written[node].0;
            passed_on[node] = self.check_rule(RuleId(node), written[node].1, &passed_on);
        }
    }

    /// Returns what a rule that follows this one may name.
    fn check_rule(
        &mut self,
        id: RuleId,
        written: &syntax::Rule,
        passed_on: &[Option<Bound>],
    ) -> Option<Bound> {
        self.model[id].is_optional = written.is_optional;
        self.model[id].group = written.group.as_ref().map(|group| group.text.clone());
        self.model[id].covers = self.resolve_covers(&written.covers);
        if let Some(priority) = &written.priority {
            self.model[id].priority =
                self.constant(priority, Scalar::Int).and_then(|value| value.word()).unwrap_or(0);
            if written.group.is_none() {
                self.report_incomplete(
                    priority.span,
                    "a priority has no effect outside a group",
                    "add `group NAME` to the rules that compete",
                );
            }
        }
        let mut bound = Bound::default();
        for (index, member) in written.members.iter().enumerate() {
            if let RuleMember::When(pattern) = &member.kind {
                if index > 0 {
                    let problem =
                        MISPLACED.at(member.span, "a rule has one `when`, and it comes first");
                    self.report(
                        problem
                            .hint("move it up; to wait for a further event, write `then expect`"),
                    );
                    return None;
                }
                self.model[id].opener = self.opener(pattern, &mut bound, passed_on)?;
                continue;
            }
            if matches!(member.kind, RuleMember::Periodic { .. })
                && index + 1 < written.members.len()
            {
                let problem = MISPLACED.at(
                    member.span,
                    "`every` gives a verdict for each gap, so nothing can follow it",
                );
                self.report(problem.hint("move the later lines into a rule of their own"));
            }
            let kind = self.consequence(&member.kind, &mut bound);
            self.model[id]
                .consequences
                .extend(kind.map(|kind| Consequence { kind, span: member.span }));
        }
        if written.members.iter().all(|member| matches!(member.kind, RuleMember::When(_))) {
            self.report_incomplete(
                written.name.span,
                "this rule has no `then`, so it would always pass",
                "add a line such as `then expect Reply within 1s`",
            );
        }
        self.model[id].bindings.clone_from(&bound.bindings);
        Some(bound)
    }

    fn opener(
        &mut self,
        pattern: &syntax::Pattern,
        bound: &mut Bound,
        passed_on: &[Option<Bound>],
    ) -> Option<Opener> {
        if self.scope().get(Namespace::Event, &pattern.event.text).is_some() {
            return Some(
                self.event_pattern(pattern, true, bound).map_or(Opener::Start, Opener::Event),
            );
        }
        let Some(Symbol::Rule(other)) = self.find(Namespace::Rule, &pattern.event) else {
            let rules: Vec<_> = self.scope().names(Namespace::Rule).take(10_000).collect();
            self.report_unknown_in(Namespace::Event, &pattern.event, &rules);
            bound.names.extend(pattern.name.clone().map(|name| (name, None)));
            return pattern.name.as_ref().map(|_| Opener::Start);
        };
        if let Some(span) = pattern
            .name
            .as_ref()
            .map(|name| name.span)
            .or(pattern.condition.as_ref().map(|condition| condition.span))
        {
            let problem = MISPLACED.at(
                span,
                format!("`{}` is a rule, which takes no name and no `where`", pattern.event.text),
            );
            self.report(problem.hint("remove it: the names that the rule binds are in scope here"));
        }
        *bound = passed_on[other.0].clone()?;
        Some(Opener::Rule(other))
    }

    /// `is_kept` says whether later lines may name the event.
    fn event_pattern(
        &mut self,
        written: &syntax::Pattern,
        is_kept: bool,
        bound: &mut Bound,
    ) -> Option<Pattern> {
        let event = self.resolve_event(&written.event);
        let binding = event.map(|event| {
            bound
                .bindings
                .push(Binding { name: written.name.as_ref().map(|name| name.text.clone()), event });
            bound.bindings.len() - 1
        });
        let in_scope = bound.names.len();
        if let Some(name) = &written.name {
            if let Some((first, _)) = bound.names.iter().find(|(first, _)| first.text == name.text)
            {
                self.report(duplicate("the name", name, first.span));
            }
            bound.names.push((name.clone(), binding));
        }
        let condition = written.condition.as_ref().filter(|_| event.is_some());
        let condition = condition.map(|condition| {
            self.condition(condition, &mut environment(&Bound { own: binding, ..bound.clone() }))
        });
        if let Some((condition, written)) = condition.as_ref().zip(written.condition.as_ref()) {
            self.warn_if_compared_with_itself(condition, written.span);
        }
        if !is_kept {
            bound.names.truncate(in_scope);
        }
        Some(Pattern { binding: binding?, event: event?, condition })
    }

    /// A bare name is a field of the pattern's own event, so `id == id` matches every event.
    fn warn_if_compared_with_itself(&mut self, condition: &Expression, written: Span) {
        for part in condition.walk().filter(|part| written.to(part.span) == written) {
            if let Term::Compare(_, left, right) = &part.term
                && left.place().is_some_and(|place| right.place() == Some(place))
            {
                self.report(
                    SELF_COMPARISON.at(part.span, "this compares a field with itself").hint(
                        "name the events, as in `when a: A then expect b: B where b.id == a.id`",
                    ),
                );
            }
        }
    }

    /// A bound or a count, which is not negative where that can be known.
    fn amount(
        &mut self,
        written: &syntax::Expression,
        scalar: Scalar,
        bound: &Bound,
    ) -> Expression {
        let amount = self.expression(written, scalar, &mut environment(bound));
        if amount.value().and_then(Value::word).is_some_and(|word| word < 0) {
            self.report(
                OUTSIDE_TYPE
                    .at(written.span, "this cannot be negative")
                    .hint("to look back in time, write `earlier`"),
            );
        }
        amount
    }

    fn window(&mut self, written: &syntax::Window, bound: &mut Bound) -> Option<Window> {
        Some(match written {
            syntax::Window::Later => Window::Later,
            syntax::Window::Within(within) => {
                Window::Within(self.amount(within, Scalar::Duration, bound))
            }
            syntax::Window::Between(low, high) => {
                let [low, high] = [low, high].map(|end| self.amount(end, Scalar::Duration, bound));
                if low
                    .value()
                    .zip(high.value())
                    .is_some_and(|(low, high)| low.compare(high).is_gt())
                {
                    self.report(
                        OUTSIDE_TYPE
                            .at(low.span.to(high.span), "this window is empty")
                            .hint("write the smaller bound first"),
                    );
                }
                Window::Between(low, high)
            }
            syntax::Window::Until(end) => Window::Until(self.event_pattern(end, false, bound)?),
            syntax::Window::After { start, .. } => {
                self.report(MISPLACED.at(start.span, "`after` is not judged yet"));
                return None;
            }
            syntax::Window::Earlier { within } => Window::Earlier {
                within: within.as_ref().map(|within| self.amount(within, Scalar::Duration, bound)),
            },
        })
    }

    fn consequence(&mut self, written: &RuleMember, bound: &mut Bound) -> Option<ConsequenceKind> {
        Some(match written {
            RuleMember::When(_) | RuleMember::Follow(_) => return None,
            RuleMember::Expect { pattern, window } => {
                let window = self.window(window, bound);
                ConsequenceKind::Expect {
                    pattern: self.event_pattern(pattern, true, bound)?,
                    window: window?,
                }
            }
            RuleMember::Forbid { pattern, window } => {
                let window = self.window(window, bound);
                ConsequenceKind::Forbid {
                    pattern: self.event_pattern(pattern, false, bound)?,
                    window: window?,
                }
            }
            RuleMember::Count { bound: kind, count, pattern, within } => ConsequenceKind::Count {
                bound: *kind,
                count: self.amount(count, Scalar::Int, bound),
                within: self.amount(within, Scalar::Duration, bound),
                pattern: self.event_pattern(pattern, false, bound)?,
            },
            RuleMember::Periodic { pattern, period, tolerance, until } => {
                let [period, tolerance] =
                    [period, tolerance].map(|amount| self.amount(amount, Scalar::Duration, bound));
                let until = until
                    .as_ref()
                    .and_then(|end| self.event_pattern(end, false, bound))
                    .map(Box::new);
                ConsequenceKind::Periodic {
                    pattern: self.event_pattern(pattern, false, bound)?,
                    period,
                    tolerance,
                    until,
                }
            }
            RuleMember::Check(condition) => {
                ConsequenceKind::Check(self.condition(condition, &mut environment(bound)))
            }
            RuleMember::Emit { event, arguments } => self.emit(event, arguments, bound)?,
        })
    }

    fn emit(
        &mut self,
        name: &Name,
        arguments: &[Argument],
        bound: &Bound,
    ) -> Option<ConsequenceKind> {
        let event = self.resolve_event(name)?;
        if self.model[event].log.is_some() {
            let problem = MISPLACED.at(
                name.span,
                format!("`{}` comes from a log, so a rule cannot emit it", name.text),
            );
            self.report(problem.hint("declare an event outside the `log` for this"));
        }
        self.require_distinct("the field", arguments.iter().map(|argument| &argument.name));
        let declared = self.model[event].fields.clone();
        let mut fields = vec![None; declared.len()];
        let mut has_unknown = false;
        for Argument { name, value } in arguments {
            let Some(index) =
                (1..declared.len()).find(|&index| declared[index].header.name == name.text)
            else {
                self.report_unknown(
                    "field",
                    name,
                    declared[1..].iter().map(|field| field.header.name.as_str()),
                );
                has_unknown = true;
                continue;
            };
            self.mention(name.span, declared[index].header.span);
            let typed =
                self.expression(value, declared[index].declared.scalar, &mut environment(bound));
            if let Some(value) = typed.value() {
                self.require_member(value, &declared[index].declared, typed.span);
            }
            fields[index] = Some(typed);
        }
        let missing = declared
            .iter()
            .zip(&fields)
            .skip(1)
            .find(|(field, value)| value.is_none() && !field.optional);
        if let Some((field, _)) = missing.filter(|_| !has_unknown) {
            let field = &field.header.name;
            self.report_incomplete(
                name.span,
                &format!("the field `{field}` has no value"),
                &format!("add `{field}: …`"),
            );
        }
        Some(ConsequenceKind::Emit { event, fields })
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

    /// `name.field` or `last(Event).field`, in a rule.
    pub(super) fn event_field(
        &mut self,
        owner: &syntax::Expression,
        field: &Name,
        environment: &Environment,
    ) -> Option<Expression> {
        let bound = environment.bound.as_ref()?;
        match &owner.ungrouped().kind {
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
                Some(self.resolve_event(name).map_or(error(field.span), |event| {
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
