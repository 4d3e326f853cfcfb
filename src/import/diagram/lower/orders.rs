//! The variables and `auto` transitions that carry out orders: see `route`.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};

use super::route::{Order, Route, Router};
use super::rules::Rule;
use super::step::Question;
use super::write::{Writer, set};
use crate::diagnostic::Span;
use crate::import::build::{self, documented};
use crate::import::diagram::chart;
use crate::import::diagram::term::Term;
use crate::syntax::*;
use crate::text::names::Names;

/// The value of a region's variable while it has no order.
const NO_ORDER: &str = "";

/// What a region is told to do. Only a postponed step has work left for it.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Task {
    track: usize,
    route: Route,
    assignments: Vec<(String, Term)>,
    memories: Vec<(usize, usize)>,
    /// Whether it is left to it to hold back the chart's own `auto` transitions.
    raises_flag: bool,
}

struct Follower {
    value: String,
    sources: BTreeSet<usize>,
    assignments: Vec<Assignment>,
    span: Span,
}

pub(super) struct Orders {
    followers: IndexMap<Task, Follower>,
    values: IndexMap<usize, Names>,
    /// The stops of the top level in which the chart's own `auto` transitions must wait for orders.
    guarded: IndexSet<usize>,
}

impl Orders {
    pub fn new(router: &Router, rules: &[Rule]) -> Self {
        let (chart, regions) = (router.chart, router.regions);
        let is_auto =
            |rule: &&Rule| chart.edges[rule.outcome.edges[0]].trigger == chart::Trigger::Auto;
        let of_autos = rules.iter().filter(is_auto).flat_map(|rule| &rule.stops);
        let with_autos: IndexSet<_> = of_autos.map(|&it| regions.outermost(chart, it)).collect();
        let ordered = rules.iter().flat_map(|rule| {
            let regions = rule.route.orders.iter().map(|order| regions.slots[order.track].owner);
            regions.chain(rule.turn.is_postponed.then_some(rule.stops[0]))
        });
        let ordered = ordered.map(|state| regions.outermost(chart, state));
        let guarded = ordered.filter(|stop| with_autos.contains(stop)).collect();
        Self { followers: IndexMap::new(), values: IndexMap::new(), guarded }
    }
}

impl Writer<'_> {
    fn order_name(&mut self, track: usize, span: Span) -> Name {
        let region = &self.state_names[self.regions.slots[track].owner];
        Name::new(self.names.of(&format!("order {track}"), || format!("{region}_next")), span)
    }

    fn flag_name(&mut self, span: Span) -> Name {
        Name::new(self.names.of("orders", || "is_moving".to_owned()), span)
    }

    fn is_guarded(&self, state: usize) -> bool {
        self.orders.guarded.contains(&self.regions.outermost(self.chart, state))
    }

    /// What keeps a transition from firing amid a step that orders have yet to finish.
    pub(super) fn waits(&mut self, rule: &Rule, is_auto: bool, span: Span) -> Vec<Expression> {
        let mut conditions = Vec::new();
        if is_auto && rule.stops.iter().any(|&stop| self.is_guarded(stop)) {
            conditions.push(build::not(Expression::name(self.flag_name(span)), span));
        }
        for &track in &rule.turn.yields_to {
            let order = Expression::name(self.order_name(track, span));
            conditions.push(build::equals(order, build::string(NO_ORDER, span)));
        }
        conditions
    }

    /// All that a rule's transition assigns.
    pub(super) fn work(&mut self, rule: &Rule, span: Span) -> Vec<Assignment> {
        let memories = rule.outcome.moves.range(self.regions.track_count..);
        let is_auto = self.chart.edges[rule.outcome.edges[0]].trigger == chart::Trigger::Auto;
        let task = Task {
            track: self.regions.track[rule.stops[0]],
            route: rule.route.clone(),
            assignments: rule.outcome.assignments.clone(),
            memories: memories.map(|(&slot, &state)| (slot, state)).collect(),
            // The `auto` transitions of later regions have yet to choose.
            raises_flag: is_auto && rule.turn.is_postponed,
        };
        let ordered = rule.route.orders.first().map(|order| self.regions.slots[order.track].owner);
        let (mut work, ordered) = match rule.turn.is_postponed {
            true => (
                vec![self.give(task, &rule.stops, rule, span)],
                (!is_auto).then_some(rule.stops[0]),
            ),
            false => (self.perform(&task, rule, span), ordered),
        };
        if ordered.is_some_and(|state| self.is_guarded(state)) {
            work.push(set(self.flag_name(span), build::boolean(true, span)));
        }
        work
    }

    fn perform(&mut self, task: &Task, rule: &Rule, span: Span) -> Vec<Assignment> {
        let mut work = Vec::new();
        for (variable, value) in &task.assignments {
            work.push(self.assignment(variable, value, span));
        }
        for &(slot, state) in &task.memories {
            work.push(set(self.slot_name(slot, span), self.state_value(state, span)));
        }
        for Order { track, from, route } in task.route.orders.iter().cloned() {
            let asked = rule.conditions.iter().find(|(it, _)| *it == Question::Slot(track));
            let sources = match (from, asked) {
                (Some(stop), _) => vec![stop],
                (None, Some((_, answers))) => answers.iter().copied().collect(),
                (None, None) => self.regions.slots[track].values.clone(),
            };
            let mut edges = rule.outcome.edges.iter().rev().map(|&edge| &self.chart.edges[edge]);
            let own = edges.find(|edge| from.is_none() && self.regions.track[edge.source] == track);
            let task = Task { track, route, ..Task::default() };
            work.push(self.give(task, &sources, rule, own.map_or(span, |edge| edge.span)));
        }
        if task.raises_flag {
            work.push(set(self.flag_name(span), build::boolean(true, span)));
        }
        work
    }

    fn give(&mut self, task: Task, sources: &[usize], rule: &Rule, span: Span) -> Assignment {
        let (name, assignments) =
            (self.order_name(task.track, span), self.perform(&task, rule, span));
        let wanted = task.route.target.map_or("same", |stop| &self.state_names[stop]);
        let values = self.orders.values.entry(task.track).or_default();
        let follower = self.orders.followers.entry(task).or_insert_with(|| {
            let value = values.fresh(wanted.to_owned());
            Follower { value, sources: BTreeSet::new(), assignments, span }
        });
        follower.sources.extend(sources);
        set(name, build::string(&follower.value, span))
    }

    pub(super) fn order_variables(&mut self) -> Vec<Node<MachineMember>> {
        let mut members = Vec::new();
        let mut declare = |name: Name, declared, initial, doc: String| {
            let (span, initial) = (name.span, Some(initial));
            let variable = MachineMember::Variable { name, bounded: false, declared, initial };
            members.push(documented(variable, Some(doc), span));
        };
        for track in BTreeSet::from_iter(self.orders.values.keys().copied()) {
            let chart::State { name: region, span, .. } =
                &self.chart.states[self.regions.slots[track].owner];
            let own = self.orders.followers.iter().filter(|(task, _)| task.track == track);
            let values = [NO_ORDER].into_iter().chain(own.map(|(_, it)| it.value.as_str()));
            let values = values.map(|value| build::string(value, *span)).collect();
            declare(
                self.order_name(track, *span),
                build::list_type(values, *span),
                build::string(NO_ORDER, *span),
                format!("Where {region} has yet to go in this step."),
            );
        }
        if let Some(&stop) = self.orders.guarded.first() {
            let span = self.chart.states[stop].span;
            let doc = "Whether a region may have yet to move in this step.".to_owned();
            let declared = build::named_type("Bool", span);
            declare(self.flag_name(span), declared, build::boolean(false, span), doc);
        }
        members
    }

    pub(super) fn followers(&mut self) -> Vec<Node<MachineMember>> {
        let auto = |sources, target, guard, assignments, span| {
            let transition = Transition {
                sources,
                target,
                trigger: Trigger::Auto,
                guard: Some(guard),
                assignments,
                expect: None,
                covers: Vec::new(),
                cost: None,
                waiver: None,
            };
            Node::new(MachineMember::Transition(Box::new(transition)), span)
        };
        let mut members = Vec::new();
        for (task, follower) in self.orders.followers.split_off(0) {
            let Follower { value, sources, mut assignments, span } = follower;
            let name = self.order_name(task.track, span);
            let guard = build::equals(Expression::name(name.clone()), build::string(&value, span));
            assignments.insert(0, set(name, build::string(NO_ORDER, span)));
            let sources = sources.into_iter().map(|stop| self.state_name(stop, span)).collect();
            let target = task.route.target.map(|stop| self.state_name(stop, span));
            members.push(auto(sources, target, guard, assignments, span));
        }
        // A transition from a parallel state fires only once none of its regions has one.
        for stop in self.orders.guarded.clone() {
            let span = self.chart.states[stop].span;
            let (flag, source) = (self.flag_name(span), self.state_name(stop, span));
            let done = set(flag.clone(), build::boolean(false, span));
            members.push(auto(vec![source], None, Expression::name(flag), vec![done], span));
        }
        members
    }
}
