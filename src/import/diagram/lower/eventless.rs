//! Edges with no event, and events that are raised.
//!
//! SCXML and XState try the eventless edges at the end of every step. A machine's `auto` transitions
//! do the same, but cannot read a call's inputs. So where such a guard reads one, each step goes on
//! through these edges itself, and the call that sets it off brings the input.

use rustc_hash::FxHashSet;

use super::rules::Rule;
use super::variables::Variables;
use crate::diagnostic::Span;
use crate::import::diagram::chart::{Chart, DONE, Edge, Kind, ROOT, Rivals, Trigger};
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
