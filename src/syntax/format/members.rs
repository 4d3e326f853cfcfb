//! The members of each kind of block.

use super::expressions::CLAUSE;
use super::layout::{Break, When};
use super::writer::Writer;
use crate::syntax::{
    AssignmentOperator, Clause, CountBound, FactorsMember, LogMember, MachineMember, Moment,
    NameRole, Node, Pattern, Precedence, RuleMember, Selector, State, Step, StepKind,
    StrategyMember, Test, Transition, Trigger, Window,
};

pub(super) trait Member: Sized {
    fn write<'a>(&'a self, writer: &mut Writer<'a>);

    /// Whether a blank line parts these two in an imported tree.
    fn stand_apart(_first: &Node<Self>, _second: &Node<Self>) -> bool {
        false
    }
}

impl Member for Clause {
    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        match self {
            Self::Text(text) => _ = writer.string(text),
            Self::Given(step) => step.write(writer.keyword("given")),
            Self::When(condition) => writer.keyword("when").expression(condition),
            Self::Then(condition) => writer.keyword("then").expression(condition),
            Self::Else(condition) => writer.keyword("else").expression(condition),
            Self::Waiver(reason) => _ = writer.keyword("waive").string(reason),
        }
    }
}

impl Member for Step {
    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        match &self.kind {
            StepKind::Call { target, field, arguments } => {
                writer.keyword("call").name(target);
                if let Some(field) = field {
                    writer.words(".").name(field);
                }
                writer.optional_arguments(arguments);
            }
            StepKind::Confirm(question) => _ = writer.keyword("confirm").string(question),
            StepKind::Wait(duration) => writer.keyword("wait").expression(duration),
            StepKind::Check(rules) => writer.keyword("check").separated(rules, Writer::name),
        }
        writer.listed(CLAUSE, "as", self.label.as_slice(), Writer::string);
        writer.clause("expect", self.expect.as_ref());
    }
}

impl Member for Test {
    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.group(|writer| {
            writer.keyword("test").string(&self.name);
            writer.listed(CLAUSE, "covers", &self.covers, Writer::id);
        });
        writer.block(&self.steps);
    }

    fn stand_apart(_: &Node<Self>, _: &Node<Self>) -> bool {
        true
    }
}

impl Member for StrategyMember {
    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        match self {
            Self::When { name, kind, condition } => {
                writer.keyword("when").name(name).keyword(":").name(kind);
                writer.clause("where", condition.as_ref());
            }
            Self::Add { moment, requirement, step } => {
                let words = match moment {
                    Moment::Before => "then before",
                    Moment::After => "then after",
                    Moment::Finally => "then finally",
                };
                step.write(writer.keyword(words).name(requirement).space());
            }
            Self::Try { input, value } => {
                writer.keyword("then try").name(input).keyword(":").expression(value);
            }
            Self::Tag { subject, tag } => {
                writer.keyword("then tag").name(subject).space().name(tag);
            }
        }
    }
}

impl Member for MachineMember {
    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        match self {
            Self::Variable { name, bounded, declared, initial } => {
                writer.keyword(if *bounded { "bounded var" } else { "var" }).typed(name, declared);
                writer.assigned(initial.as_ref());
            }
            Self::State(state) => writer.state(state),
            Self::Transition(transition) => writer.transition(transition),
            Self::Always(condition) => writer.keyword("always").expression(condition),
            Self::Invariant(condition) => writer.keyword("invariant").expression(condition),
            Self::Cover(criteria) => writer.keyword("cover").separated(criteria, Writer::name),
            Self::Walk(steps) => {
                writer.keyword("walk").expression(steps);
                writer.space().words("steps");
            }
            Self::ResetCost(cost) => writer.keyword("reset cost").expression(cost),
            Self::Limit(steps) => {
                writer.keyword("limit").expression(steps);
                writer.space().words("steps");
            }
        }
    }

    fn stand_apart(first: &Node<Self>, second: &Node<Self>) -> bool {
        let section = |member: &Node<Self>| match member.kind {
            Self::Variable { .. } => "variables",
            Self::State(_) => "states",
            Self::Transition(_) => "transitions",
            _ => "settings",
        };
        section(first) != section(second)
    }
}

impl Member for FactorsMember {
    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        match self {
            Self::Factor { name, declared, invalid } => {
                writer.keyword("factor").typed(name, declared);
                if !invalid.is_empty() || !writer.leave_out(&["invalid", "[", "]"]) {
                    writer.split(Break::indented(When::Helpful)).keyword("invalid").values(invalid);
                }
            }
            Self::Require(condition) => writer.keyword("require").expression(condition),
            Self::Strength { value, factors } => {
                writer.keyword("strength").expression(value);
                if !factors.is_empty() {
                    writer.space().keyword("for").separated(factors, Writer::name);
                }
            }
            Self::Include(row) => writer.keyword("include").arguments(row),
            Self::Design(design) => _ = writer.keyword("design").name(design),
        }
    }

    fn stand_apart(first: &Node<Self>, second: &Node<Self>) -> bool {
        matches!(first.kind, Self::Factor { .. }) != matches!(second.kind, Self::Factor { .. })
    }
}

impl Member for LogMember {
    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        match self {
            Self::From(patterns) => writer.keyword("from").separated(patterns, Writer::string),
            Self::Time { field, format } => {
                writer.keyword("time").path(field);
                writer.clause("in", format.as_ref());
            }
            Self::Line(pattern) => writer.keyword("line").expression(pattern),
            Self::Columns(names) => writer.keyword("columns").separated(names, Writer::name),
            Self::Dbc { path, .. } => _ = writer.keyword("dbc").string(path),
            Self::Reorder(duration) => writer.keyword("reorder").expression(duration),
            Self::Restarts => _ = writer.words("restarts"),
            Self::Encoding(name) => _ = writer.keyword("encoding").string(name),
            Self::Event(event) => writer.event(event),
            Self::Call(call) => {
                writer.keyword("call").name(&call.action).optional_arguments(&call.arguments);
                if let Some(condition) = &call.condition {
                    writer
                        .split(Break::indented(When::Needed))
                        .keyword("when")
                        .expression(condition);
                }
            }
        }
    }

    fn stand_apart(first: &Node<Self>, second: &Node<Self>) -> bool {
        matches!(first.kind, Self::Event(_)) != matches!(second.kind, Self::Event(_))
    }
}

impl Member for RuleMember {
    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        match self {
            Self::When(pattern) => writer.keyword("when").pattern(pattern),
            Self::Expect { pattern, window } => {
                writer.keyword("then expect").sought(pattern, window)
            }
            Self::Forbid { pattern, window } => {
                writer.keyword("then forbid").sought(pattern, window)
            }
            Self::Count { bound, count, pattern, within } => {
                let words = match bound {
                    CountBound::AtLeast => "then expect at least",
                    CountBound::AtMost => "then expect at most",
                    CountBound::Exactly => "then expect exactly",
                };
                writer.keyword(words).expression(count);
                writer.space().keyword("of").pattern(pattern);
                writer.clause("within", Some(within));
            }
            Self::Periodic { pattern, period, tolerance, until } => {
                writer.keyword("then expect").pattern(pattern);
                writer.clause("every", Some(period));
                writer.space().keyword("tolerance").expression(tolerance);
                if let Some(end) = until {
                    writer.split(CLAUSE).keyword("until").pattern(end);
                }
            }
            Self::Check(condition) => writer.keyword("then check").expression(condition),
            Self::Emit { event, arguments } => {
                writer.keyword("then emit").name_as(event, NameRole::Event);
                writer.optional_arguments(arguments);
            }
            Self::Follow(subject) => _ = writer.keyword("follow").name(subject),
        }
    }
}

impl<'a> Writer<'a> {
    fn state(&mut self, state: &'a State) {
        self.group(|writer| {
            let marks = [
                (state.is_initial, "initial"),
                (state.is_final, "final"),
                (state.is_parallel, "parallel"),
                (true, "state"),
            ];
            for (_, keyword) in marks.into_iter().filter(|(is_marked, _)| *is_marked) {
                writer.keyword(keyword);
            }
            writer.name_as(&state.name, NameRole::State).clause("expect", state.expect.as_ref());
        });
        self.optional_block(&state.members);
    }

    fn transition(&mut self, transition: &'a Transition) {
        match &transition.sources[..] {
            [] => _ = self.words("any"),
            sources => {
                self.separated(sources, |writer, name| writer.name_as(name, NameRole::State))
            }
        }
        self.space().keyword("->");
        match &transition.target {
            None => self.words("same"),
            Some(target) => self.name_as(target, NameRole::State),
        };
        self.trigger(&transition.trigger);
        self.clause("when", transition.guard.as_ref());
        if !transition.assignments.is_empty() {
            self.split(CLAUSE).keyword("do");
            self.separated(&transition.assignments, |writer, assignment| {
                let sign = match assignment.operator {
                    AssignmentOperator::Set => "=",
                    AssignmentOperator::Add => "+=",
                    AssignmentOperator::Subtract => "-=",
                };
                writer.name(&assignment.variable);
                for selector in &assignment.path {
                    match selector {
                        Selector::Field(field) => _ = writer.words(".").name(field),
                        Selector::Index(index) => writer.index(index),
                    }
                }
                writer.space().keyword(sign).expression(&assignment.value);
                writer
            });
        }
        self.clause("expect", transition.expect.as_ref());
        self.listed(CLAUSE, "covers", &transition.covers, Self::id);
        self.clause("cost", transition.cost.as_ref());
        self.listed(CLAUSE, "waive", transition.waiver.as_slice(), Self::string);
    }

    fn trigger(&mut self, trigger: &'a Trigger) {
        match trigger {
            Trigger::Plain => {}
            Trigger::Auto => _ = self.space().words("auto"),
            Trigger::Wait(duration) => {
                self.space().words("on wait").open_bracket("(");
                self.expression(duration);
                self.close_bracket(")", None);
            }
            Trigger::Call { action, arguments } => {
                self.space().keyword("on").name_as(action, NameRole::Trigger);
                self.optional_arguments(arguments);
            }
        }
    }

    fn pattern(&mut self, pattern: &'a Pattern) {
        self.group(|writer| {
            if let Some(name) = &pattern.name {
                writer.name_as(name, NameRole::Event).keyword(":");
            }
            writer.name_as(&pattern.event, NameRole::Event);
            writer.clause("where", pattern.condition.as_ref());
        });
    }

    fn sought(&mut self, pattern: &'a Pattern, window: &'a Window) {
        if matches!(window, Window::Earlier { .. }) {
            self.keyword("earlier");
        }
        self.pattern(pattern);
        match window {
            Window::Later => {}
            Window::Within(bound) => self.clause("within", Some(bound)),
            Window::Earlier { within } => self.clause("within", within.as_ref()),
            Window::Between(low, high) => {
                self.split(CLAUSE).keyword("between").operand(low, Precedence::BitOr);
                self.space().keyword("and").expression(high);
            }
            Window::Until(end) => self.split(CLAUSE).keyword("until").pattern(end),
            Window::After { start, until } => {
                self.clause("after", Some(start));
                if let Some(end) = until {
                    self.split(CLAUSE).keyword("until").pattern(end);
                }
            }
        }
    }
}
