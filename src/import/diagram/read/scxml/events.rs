//! Which events and timers each transition answers.

use std::collections::BTreeSet;

use super::Reader;
use super::content::is_to_self;
use super::element::Element;
use crate::import::diagram::chart::{Edge, Effect, Kind, ROOT, Statement, Timer, Trigger};
use crate::import::diagram::label::duration;
use crate::import::diagram::term::Term;

const EVENT_NAME: &str = "_event.name";

/// A transition lists prefixes of events' names. That of `*` is empty.
fn prefixes(descriptors: &str) -> impl Iterator<Item = &str> {
    descriptors.split_whitespace().map(|found| found.trim_end_matches(['*', '.']))
}

fn matches(prefix: &str, event: &str) -> bool {
    prefix.is_empty()
        || event.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn is_event_name(term: &Term) -> bool {
    matches!(term, Term::Variable(name) if name == EVENT_NAME)
}

/// Puts the name of an event wherever some code asks for it.
fn name_event(statements: &mut [Statement], name: &mut impl FnMut(&Term) -> Option<Term>) {
    for statement in statements {
        match &mut statement.effect {
            Effect::Assign(_, value) => *value = value.replaced(name),
            Effect::If(condition, then, otherwise) => {
                *condition = condition.replaced(name);
                name_event(then, name);
                name_event(otherwise, name);
            }
            _ => {}
        }
    }
}

impl<'a> Reader<'a> {
    /// A delayed `<send>` on entry, which that state or one inside it waits for, is a timeout.
    pub(super) fn start_timer(&mut self, state: usize, owner: &Element, send: &'a Element) -> bool {
        let delay = send
            .constant("delay")
            .filter(|_| send.name == "send" && is_to_self(send))
            .and_then(duration);
        let (Some(delay), Some(event)) = (delay, send.constant("event")) else { return false };
        let awaits = |inner: &Element| {
            let mut prefixes = prefixes(inner.attribute("event").unwrap_or_default());
            inner.name == "transition" && prefixes.any(|prefix| matches(prefix, event))
        };
        if !owner.descendants().any(awaits) || self.timers.contains_key(&(state, event)) {
            return false;
        }
        self.timers.insert((state, event), (delay, send));
        self.leave_out_payload(send);
        true
    }

    /// Whether an element of a state's `<onexit>` cancels one of that state's timeouts.
    pub(super) fn stop_timer(&mut self, state: usize, cancel: &Element) -> bool {
        let id = cancel.constant("sendid").filter(|_| cancel.name == "cancel");
        let mut own = self.timers.iter().filter(|((owner, _), _)| *owner == state);
        let stopped = own
            .find(|(_, (_, send))| id.is_some() && send.attribute("id") == id)
            .map(|(&key, _)| key);
        self.cancelled.extend(stopped);
        stopped.is_some()
    }

    /// Each transition becomes an edge for each event that the chart names and that it matches.
    pub(super) fn match_events(&mut self) {
        let chart = &self.chart;
        let ends = chart.states.iter().filter(|state| state.kind == Kind::Final);
        let ended = ends
            .flat_map(|state| chart.lineage(state.parent).take(2))
            .filter(|&outer| outer != ROOT);
        let mut raised: BTreeSet<_> = ended.map(|outer| chart.done_event(outer)).collect();
        raised.extend(self.raised.iter().map(|&event| event.to_owned()));
        let mut events = raised.clone();
        events.extend(self.timers.keys().map(|&(_, event)| event.to_owned()));
        self.chart.each_condition(&mut |condition, _, _| {
            for part in condition.parts() {
                if let [name, Term::Text(event)] | [Term::Text(event), name] = part.operands()[..]
                    && is_event_name(name)
                {
                    events.insert(event.clone());
                }
            }
        });
        let written = std::mem::take(&mut self.chart.edges);
        let descriptors = |edge: &Edge| {
            if let Trigger::Event(all) = &edge.trigger { all.clone() } else { String::new() }
        };
        for edge in &written {
            events.extend(
                prefixes(&descriptors(edge))
                    .map(|it| if it.is_empty() { "other_event" } else { it }.to_owned()),
            );
        }
        for edge in written {
            let descriptors = descriptors(&edge);
            let mut matched = BTreeSet::new();
            for prefix in prefixes(&descriptors) {
                let longer =
                    events.range(prefix.to_owned()..).take_while(|event| event.starts_with(prefix));
                matched.extend(longer.filter(|event| matches(prefix, event)));
                if ["error", "done.invoke"].iter().any(|own| matches(own, prefix))
                    && !raised.contains(prefix)
                {
                    let message =
                        format!("`{prefix}` comes from the interpreter, but here a test sends it");
                    self.chart.assume(edge.span, message, "have the driver bring it about");
                }
            }
            for &event in &matched {
                let edge = self.edge_on(event, raised.contains(event), edge.clone());
                self.chart.edges.extend(edge);
            }
            self.chart.edges.extend(matched.is_empty().then_some(edge));
        }
        self.report_running_timers();
    }

    /// None if only a `*` waits for a timeout that cannot be running.
    fn edge_on(&mut self, event: &str, is_raised: bool, mut edge: Edge) -> Option<Edge> {
        let mut name = |leaf: &Term| is_event_name(leaf).then(|| Term::Text(event.to_owned()));
        name_event(&mut edge.effects, &mut name);
        if let Some(guard) = &mut edge.guard {
            guard.term = guard.term.replaced(&mut name);
        }
        let owners: Vec<_> = self
            .timers
            .iter()
            .filter(|((_, own), _)| *own == event)
            .map(|(key, it)| (key.0, it.0))
            .collect();
        let around = self
            .chart
            .lineage(edge.source)
            .find_map(|outer| owners.iter().find(|it| it.0 == outer));
        let beside = || owners.iter().find(|it| self.chart.are_compatible(it.0, edge.source));
        if let Some(&(owner, delay)) = around.or_else(beside) {
            return Some(Edge {
                trigger: Trigger::After(delay),
                timer: Some(Timer { owner, name: event.to_owned() }),
                ..edge
            });
        }
        if is_raised {
            return Some(Edge { trigger: Trigger::Raised(event.to_owned()), ..edge });
        }
        if !owners.is_empty() {
            let Trigger::Event(descriptors) = &edge.trigger else { return None };
            prefixes(descriptors).find(|&prefix| prefix == event)?;
            let message = format!("`{event}` is another state's timer, but here a test sends it");
            self.chart.assume(edge.span, message, "start the timer in a state around both");
        }
        Some(Edge { trigger: Trigger::Event(event.to_owned()), ..edge })
    }

    /// A timer that is not cancelled runs on when its state is left.
    fn report_running_timers(&mut self) {
        for (&(owner, event), (_, send)) in
            self.timers.iter().filter(|(key, _)| !self.cancelled.contains(*key))
        {
            let chart = &self.chart;
            let leaves = |(index, edge): (usize, &Edge)| {
                chart
                    .domain(index)
                    .is_some_and(|domain| domain != owner && chart.holds(domain, owner))
                    && chart.are_compatible(edge.source, owner)
                    && edge.timer.as_ref().is_none_or(|timer| timer.name != event)
            };
            if chart.edges.iter().enumerate().any(leaves) {
                let message = "this timer is taken to stop when its state is left";
                self.chart.assume(send.span, message, "`<cancel>` it in `<onexit>`");
            }
        }
    }
}
