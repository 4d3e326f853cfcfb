//! Settles what a diagram leaves open or says twice, with a warning for each assumption.

use rustc_hash::{FxHashMap, FxHashSet};

use super::forks;
use crate::diagnostic::Diagnostic;
use crate::import::diagram::MALFORMED;
use crate::import::diagram::chart::{Chart, Edge, Guard, Kind, ROOT, Rivals, Trigger};
use crate::import::diagram::read::{DEEPEST, too_deep};
use crate::import::diagram::term::Term;

pub(super) fn tidy(chart: &mut Chart) -> Result<(), Diagnostic> {
    for (index, state) in chart.states.iter().enumerate() {
        if chart.lineage(index).nth(2 * DEEPEST).is_some() {
            return Err(too_deep(state.span));
        }
    }
    for index in 1..chart.states.len() {
        let parent = chart.states[index].parent;
        if !chart.states[parent].kind.is_real() {
            chart.states[parent].kind = Kind::Normal;
        }
    }
    forks::resolve(chart);
    dead_choices(chart);
    starts(chart)?;
    branches(chart);
    if chart.rivals == Rivals::Otherwise {
        completions(chart);
    }
    if chart.rivals != Rivals::InOrder {
        rivals(chart);
    }
    Ok(())
}

/// The chart rests at a choice or an exit point that leads nowhere.
fn dead_choices(chart: &mut Chart) {
    let targeted: FxHashSet<_> = chart.edges.iter().flat_map(|edge| edge.targets.clone()).collect();
    for (index, edges) in chart.outgoing().into_iter().enumerate() {
        let state = &mut chart.states[index];
        if state.kind == Kind::Choice && edges.is_empty() && targeted.contains(&index) {
            state.kind = Kind::Normal;
        }
    }
}

/// The first of the states from which arrows lead to all the others, if there is one.
fn origin(chart: &Chart, outer: usize, states: &[usize]) -> Option<usize> {
    let mut next: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for edge in &chart.edges {
        let targets = edge.targets.iter().filter_map(|&target| chart.child_toward(outer, target));
        next.entry(chart.child_toward(outer, edge.source)).or_default().extend(targets);
    }
    let spread = |start: usize, seen: &mut FxHashSet<usize>| {
        let mut waiting = vec![start];
        while let Some(state) = waiting.pop() {
            waiting.extend(
                next.get(&Some(state)).filter(|_| seen.insert(state)).into_iter().flatten(),
            );
            seen.insert(state);
        }
    };
    // Only the last state that no earlier one leads to can be it.
    let (mut seen, mut last) = (FxHashSet::default(), None);
    for &state in states {
        if !seen.contains(&state) {
            spread(*last.insert(state), &mut seen);
        }
    }
    seen.clear();
    spread(last?, &mut seen);
    last.filter(|_| states.iter().all(|state| seen.contains(state)))
}

/// Gives each state that has children a marker with an arrow.
fn starts(chart: &mut Chart) -> Result<(), Diagnostic> {
    let (children, outgoing) = (chart.children(), chart.outgoing());
    let targeted: FxHashSet<_> = chart.edges.iter().flat_map(|edge| edge.targets.clone()).collect();
    for (state, children) in children.iter().enumerate() {
        let is_marker = |child: &&usize| {
            chart.states[**child].kind == Kind::Initial && !outgoing[**child].is_empty()
        };
        let markers: Vec<_> = children.iter().filter(is_marker).copied().collect();
        let real: Vec<_> =
            children.iter().copied().filter(|&child| chart.states[child].kind.is_real()).collect();
        let Some(mut first) = real.first().copied() else {
            if state != ROOT {
                continue;
            }
            let problem = MALFORMED.at(chart.states[ROOT].span, "the diagram has no states");
            return Err(
                problem.hint("check that this is the right file, and its format with `--from`")
            );
        };
        let span = chart.states[first].span;
        if let Some(&marker) = markers.first() {
            let edges: Vec<_> = markers.iter().flat_map(|&marker| &outgoing[marker]).collect();
            edges.iter().for_each(|&&edge| chart.edges[edge].source = marker);
            let is_step = edges.len() > 1 || chart.edges[*edges[0]].trigger != Trigger::Plain;
            if state == ROOT && is_step {
                chart.start_by_step(marker, span);
            }
        } else if chart.states[state].kind != Kind::Parallel {
            if chart.rivals != Rivals::InOrder && (state == ROOT || targeted.contains(&state)) {
                first = origin(chart, state, &real).unwrap_or(first);
                let (name, span) = (&chart.states[first].name, chart.states[first].span);
                let message =
                    format!("no start is marked, so `{name}` is taken as the first state");
                chart.assume(
                    span,
                    message,
                    "mark the start in the diagram, or move `initial` in the spec",
                );
            }
            chart.start_in(state, vec![first], span);
        }
    }
    Ok(())
}

/// The branches of a choice have no events, and all but one have a condition.
fn branches(chart: &mut Chart) {
    for (state, edges) in chart.outgoing().into_iter().enumerate() {
        if chart.states[state].kind.is_real() {
            continue;
        }
        for &index in &edges {
            if let Trigger::Event(event) = std::mem::take(&mut chart.edges[index].trigger) {
                let message = format!("`{event}` is left out, since this arrow is taken at once");
                chart.leave_out(chart.edges[index].span, message, "wait for the event in a state");
            }
        }
        let bare: Vec<_> =
            edges.into_iter().filter(|&edge| chart.edges[edge].guard.is_none()).collect();
        for &index in bare.iter().rev().skip(1).filter(|_| chart.rivals != Rivals::InOrder) {
            let edge = &mut chart.edges[index];
            let target = edge.targets.first().map_or("", |&target| &chart.states[target].name);
            let text = format!("to {target}");
            edge.guard = Some(Guard { term: Term::Variable(text.clone()), text, span: edge.span });
        }
    }
}

/// An arrow with no event leaves a state when each of its regions has reached its end.
fn completions(chart: &mut Chart) {
    let children = chart.children();
    let ended = |chart: &Chart, state: usize| {
        let ends = children[state].iter().filter(|&&child| chart.states[child].kind == Kind::Final);
        Term::any(ends.map(|&end| Term::In(end)))
    };
    for (state, mut edges) in chart.outgoing().into_iter().enumerate() {
        let is_complete = match chart.states[state].kind {
            Kind::Parallel => Term::all(children[state].iter().map(|&region| ended(chart, region))),
            _ => ended(chart, state),
        };
        edges.retain(|&edge| matches!(chart.edges[edge].trigger, Trigger::Plain | Trigger::Auto));
        for &edge in edges.iter().filter(|_| is_complete != Term::Bool(false)) {
            chart.edges[edge].require(is_complete.clone());
            if edges.len() == 1 {
                chart.edges[edge].trigger = Trigger::Auto;
            }
        }
    }
}

/// A test can predict only one outcome of a call, so a second gets an action of its own.
fn rivals(chart: &mut Chart) {
    let mut earlier: FxHashMap<(usize, Trigger), Vec<usize>> = FxHashMap::default();
    let mut edges: Vec<Edge> = Vec::with_capacity(chart.edges.len());
    for mut edge in std::mem::take(&mut chart.edges) {
        let Trigger::Event(event) = &edge.trigger else {
            edges.push(edge);
            continue;
        };
        let term = |edge: &Edge| edge.guard.as_ref().map(|guard| guard.term.clone());
        let overlaps = |other: &&Edge| {
            let is_always_open = edge.guard.is_none() || other.guard.is_none();
            term(other) == term(&edge) || chart.rivals == Rivals::Free && is_always_open
        };
        let siblings = earlier.entry((edge.source, edge.trigger.clone())).or_default();
        let rival = siblings.iter().map(|&index| &edges[index]).find(overlaps);
        let source = &chart.states[edge.source].name;
        if let Some(rival) = rival {
            let is_bare = |edge: &Edge| edge.effects.is_empty() && edge.covers.is_empty();
            let outcome = |edge: &Edge| (edge.targets.clone(), edge.output.clone(), term(edge));
            if outcome(rival) == outcome(&edge) && is_bare(rival) && is_bare(&edge) {
                chart.leave_out(edge.span, "this repeats an earlier edge", "remove one of them");
                continue;
            }
            let own = format!("{event}_{}", siblings.len() + 1);
            let message =
                format!("`{event}` has a second outcome in `{source}`, so here it is `{own}`");
            let hint =
                "make the driver bring this outcome about, or tell the two apart with guards";
            chart.assume(edge.span, message, hint);
            edge.trigger = Trigger::Event(own);
        }
        siblings.push(edges.len());
        edges.push(edge);
    }
    chart.edges = edges;
}
