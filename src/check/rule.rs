//! Rules: their patterns and lines, and that none can trigger itself.

use super::bound::{Bound, environment};
use super::definition::{MISPLACED, OUTSIDE_TYPE};
use super::family::Instance;
use super::order::order;
use super::scope::{Namespace, Symbol, duplicate};
use super::{Checker, header};
use crate::diagnostic::{Code, Span, has_errors};
use crate::model::{
    Binding, Consequence, ConsequenceKind, Expression, Opener, Pattern, RuleId, Scalar, Term,
    Value, Window,
};
use crate::syntax::{self, Argument, Item, Name, RuleMember};

const SELF_COMPARISON: Code = Code::warning("W0204");

impl<'a> Checker<'a> {
    pub(super) fn check_rules(&mut self) {
        // Events are nodes after the rules: an event depends on the rules that emit it.
        let count = self.rule_ids.len();
        let mut dependencies = vec![Vec::new(); count + self.model.events.len()];
        let mut written = Vec::new();
        self.each(|checker, item, symbol| {
            let (Item::Rule(rule), Symbol::Rule(node)) = (&item.kind, symbol) else {
                return;
            };
            let first = checker.model.rules.len();
            written.push((
                checker.module,
                rule,
                checker.declare_rule(header(&rule.name, item), rule),
            ));
            checker.rule_ids[node] = first..checker.model.rules.len();
            let symbol = |namespace, name: &Name| {
                checker.scope().get(namespace, &name.text).map(|entry| entry.symbol)
            };
            for member in &rule.members {
                match &member.kind {
                    RuleMember::When(pattern) => match symbol(Namespace::Event, &pattern.event)
                        .or(symbol(Namespace::Rule, &pattern.event))
                    {
                        Some(Symbol::Event(event)) => dependencies[node].push(count + event.0),
                        Some(Symbol::Rule(other)) => dependencies[node].push(other),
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
            let rules = cycle.iter().rev().filter_map(|&node| written.get(node));
            let members: Vec<_> =
                rules.map(|(_, rule, _)| (rule.name.text.clone(), rule.name.span)).collect();
            self.report_cycle(
                &members,
                "these rules could trigger each other for ever",
                "emit a different event, or remove one `when`",
            );
        }
        let mut passed_on = vec![None; self.model.rules.len()];
        for node in ordered.order.into_iter().filter(|&node| node < count) {
            let (module, rule, instances) = &written[node];
            self.module = *module;
            let mut mentioned = None;
            for (id, instance) in self.rule_ids[node].clone().zip(instances) {
                let reported = self.diagnostics.len();
                passed_on[id] = self.check_rule(RuleId(id), rule, instance.clone(), &passed_on);
                // The rules of a family share their text, and so its mentions and most mistakes.
                self.mentions.truncate(*mentioned.get_or_insert(self.mentions.len()));
                if instance.is_some() && has_errors(&self.diagnostics[reported..]) {
                    let note = format!("in the rule `{}`", self.model.rules[id].header.name);
                    self.diagnostics[reported..]
                        .iter_mut()
                        .for_each(|it| it.notes.push(note.clone()));
                    break;
                }
            }
        }
    }

    /// Returns what a rule that follows this one may name.
    fn check_rule(
        &mut self,
        id: RuleId,
        written: &syntax::Rule,
        instance: Option<Instance>,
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
        let (mut bound, reported) = (Bound::of(Some(id), instance), self.diagnostics.len());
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
        let rule = &mut self.model[id];
        rule.bindings = std::mem::take(&mut bound.bindings);
        // A failure shows the windows as they were at the event that opened it.
        if let Opener::Event(opener) = &rule.opener {
            rule.bindings[opener.binding].is_needed |= !rule.lookbacks.is_empty();
        }
        if !rule.consequences.is_empty() && !has_errors(&self.diagnostics[reported..]) {
            self.check_per(id, written.per.as_ref(), &bound);
        }
        Some(Bound { bindings: self.model[id].bindings.clone(), ..bound })
    }

    fn opener(
        &mut self,
        pattern: &syntax::Pattern,
        bound: &mut Bound,
        passed_on: &[Option<Bound>],
    ) -> Option<Opener> {
        if self.scope().get(Namespace::Event, &pattern.event.text).is_some()
            || bound.message(&pattern.event).is_some()
        {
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
        let other = self.rule_ids[other].clone().next()?;
        if self.model.rules[other].family.is_some() {
            let message = format!("`{}` stands for a rule for each member", pattern.event.text);
            let problem = MISPLACED.at(pattern.event.span, message);
            self.report(problem.hint("let it `emit` an event, and open this rule on that"));
            return None;
        }
        *bound = Bound {
            rule: bound.rule,
            instance: bound.instance.take(),
            ..passed_on[other].clone()?
        };
        Some(Opener::Rule(RuleId(other)))
    }

    /// `is_kept` says whether later lines may name the event.
    fn event_pattern(
        &mut self,
        written: &syntax::Pattern,
        is_kept: bool,
        bound: &mut Bound,
    ) -> Option<Pattern> {
        let event = self.event_named(&written.event, bound);
        let binding = event.map(|event| {
            let name = written.name.as_ref().map(|name| name.text.clone());
            bound.bindings.push(Binding { name, event, is_needed: false });
            bound.bindings.len() - 1
        });
        let in_scope = bound.names.len();
        if let Some(name) = &written.name {
            let taken = bound.names.iter().map(|(first, _)| first);
            let mut taken = taken.chain(bound.instance.as_ref().map(|instance| &instance.name));
            if let Some(first) = taken.find(|first| first.text == name.text) {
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
            syntax::Window::After { start, until } => Window::After {
                start: self.amount(start, Scalar::Duration, bound),
                until: until.as_ref().and_then(|end| self.event_pattern(end, false, bound)),
            },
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
}
