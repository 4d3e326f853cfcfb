//! Edges with no event, and events that are raised.
//!
//! SCXML and XState try the eventless edges at the end of every step. A machine's `auto` transitions
//! do the same, but cannot read a call's inputs. So where such a guard reads one, each step goes on
//! through these edges itself, and the call that sets it off brings the input.

use rustc_hash::{FxHashMap, FxHashSet};

use super::regions::Regions;
use super::route::Router;
use super::rules::Rule;
use super::variables::Variables;
use crate::diagnostic::Span;
use crate::import::diagram::chart::{Chart, DONE, Edge, Kind, ROOT, Rivals, Statement, Trigger};
use crate::import::diagram::term::Term;

/// The chart with steps that settle at once, if it needs them, and the first edge that does.
pub(super) fn settling(chart: &Chart, variables: &Variables) -> Option<(Chart, Span)> {
    let needs_input = |edge: &&Edge| edge.trigger == Trigger::Auto && variables.are_needed_by(edge);
    let span =
        chart.edges.iter().find(needs_input).filter(|_| chart.rivals == Rivals::InOrder)?.span;
    let mut chart = Chart { settles_at_once: true, ..chart.clone() };
    let mut watched = FxHashSet::default();
    let mut watch =
        |term: &Term| watched.extend(term.parts().filter(|it| matches!(it, Term::In(_))).cloned());
    chart.each_condition(&mut |term, _, _| watch(term));
    chart.each_assignment(&mut |_, term, _| watch(term));
    // A state that is always left at once is a choice.
    let children = chart.children();
    for (state, mut edges) in chart.outgoing().into_iter().enumerate() {
        edges.retain(|&edge| chart.edges[edge].trigger == Trigger::Auto);
        let is_leaf =
            chart.states[state].kind == Kind::Normal && children[state].is_empty() && state != ROOT;
        let is_region = chart.states[chart.states[state].parent].kind == Kind::Parallel;
        let is_passed = edges.iter().any(|&edge| chart.edges[edge].guard.is_none())
            && edges.iter().all(|&edge| !chart.edges[edge].targets.is_empty());
        if is_leaf && !is_region && is_passed && !watched.contains(&Term::In(state)) {
            chart.states[state].kind = Kind::Choice;
            edges.into_iter().for_each(|edge| chart.edges[edge].trigger = Trigger::Plain);
        }
    }
    Some((chart, span))
}

/// The regions whose eventless edges ask about no state and share no input with any edge outside, each
/// with the variables that those edges read. A step elsewhere that changes none of these leaves it at rest.
pub(super) fn quiet_regions<'a>(
    chart: &'a Chart,
    regions: &Regions,
    variables: &Variables,
) -> FxHashMap<usize, Vec<&'a String>> {
    let guards = || chart.edges.iter().filter_map(|edge| Some((edge, &edge.guard.as_ref()?.term)));
    let quiet = |region: usize| {
        let (inside, outside): (Vec<_>, Vec<_>) =
            guards().partition(|(edge, _)| chart.holds(region, edge.source));
        let own = || {
            inside.iter().filter(|(edge, _)| edge.trigger == Trigger::Auto).map(|&(_, guard)| guard)
        };
        let shared: FxHashSet<_> =
            outside.iter().flat_map(|(_, guard)| variables.inputs(guard)).collect();
        let is_private = |part: &Term| match part {
            Term::Variable(name) => !shared.contains(name),
            part => !matches!(part, Term::In(_)),
        };
        own()
            .flat_map(Term::parts)
            .all(is_private)
            .then(|| (region, own().flat_map(Term::variables).collect()))
    };
    let owners = regions.slots[1..regions.track_count].iter().map(|track| track.owner);
    owners.filter(|_| chart.settles_at_once).filter_map(quiet).collect()
}

/// A drawing's program looks at its guards once in each round, so a circle of arrows whose guards
/// stay true is no endless loop there. Each such arrow becomes a step that a test takes.
pub(super) fn open_circles(chart: &mut Chart, variables: &Variables) {
    let outgoing = chart.outgoing();
    let is_auto = |edge: &Edge| {
        edge.trigger == Trigger::Auto && edge.is_guarded() && !variables.are_needed_by(edge)
    };
    let is_on_circle = |&first: &usize| {
        let start = &chart.edges[first];
        let Some(guard) = start.guard.as_ref().filter(|_| is_auto(start)) else { return false };
        let keeps_guard = |edge: &Edge| {
            let entries = edge.targets.iter().flat_map(|&target| &chart.states[target].entry);
            let code = edge.effects.iter().chain(entries).chain(&chart.states[edge.source].exit);
            let assigned: Vec<_> = code.flat_map(Statement::assigned).collect();
            let mut own = edge.guard.iter().map(|own| &own.term);
            own.clone()
                .chain([&guard.term])
                .flat_map(Term::variables)
                .all(|read| !assigned.contains(&read))
                && !own.any(|own| own.excludes(&guard.term))
        };
        let (mut seen, mut waiting) = (FxHashSet::default(), vec![start]);
        while let Some(edge) = waiting.pop() {
            for &target in edge
                .targets
                .iter()
                .filter(|&&it| is_auto(edge) && keeps_guard(edge) && seen.insert(it))
            {
                waiting.extend(outgoing[target].iter().map(|&next| &chart.edges[next]));
            }
        }
        seen.contains(&start.source)
    };
    let circling: Vec<_> = (0..chart.edges.len())
        .filter(|_| chart.rivals != Rivals::InOrder)
        .filter(is_on_circle)
        .collect();
    circling.into_iter().for_each(|edge| chart.edges[edge].trigger = Trigger::Plain);
}

/// The leaves that steps pass through and never end in, such as a final state whose parent is then left.
pub(super) fn passed_states(router: &Router, rules: &[Rule]) -> Vec<usize> {
    let Router { chart, regions, start } = *router;
    let moves = rules.iter().map(|rule| &rule.outcome.moves).chain([start]);
    let rested: FxHashSet<_> =
        moves.flat_map(|moves| moves.range(..regions.track_count)).map(|(_, &stop)| stop).collect();
    let entered = rules
        .iter()
        .flat_map(|rule| &rule.outcome.edges)
        .flat_map(|&edge| &chart.edges[edge].targets);
    let is_passed = |&state: &usize| {
        let parent = chart.states[state].parent;
        chart.states[state].kind.is_real()
            && regions.children[state].is_empty()
            && !rested.contains(&state)
            && router.initial_child(parent).is_some_and(|first| first != state)
    };
    entered.copied().filter(is_passed).collect()
}

/// Lets a test send each raised event that some edge waits for in vain. Says whether there was any.
pub(super) fn offer_raised(chart: &mut Chart, rules: &[Rule], at_start: &[usize]) -> bool {
    fn raised(edge: &Edge) -> Option<&String> {
        let Trigger::Raised(event) = &edge.trigger else { return None };
        (edge.timer.is_none() && !event.starts_with(DONE)).then_some(event)
    }
    let taken = rules.iter().flat_map(|rule| &rule.outcome.edges).chain(at_start);
    let taken: FxHashSet<_> = taken.map(|&edge| chart.edges[edge].span).collect();
    let untaken = chart.edges.iter().filter(|edge| !taken.contains(&edge.span));
    let events: FxHashSet<_> = untaken.filter_map(raised).collect();
    let twin = |edge: &Edge| {
        let event = raised(edge).filter(|event| events.contains(event))?;
        Some(Edge { trigger: Trigger::Event(event.clone()), ..edge.clone() })
    };
    let twins: Vec<_> = chart.edges.iter().filter_map(twin).collect();
    let has_any = !twins.is_empty();
    chart.edges.extend(twins);
    has_any
}
