//! Forks and joins, rewritten as edges into and out of parallel regions.

use rustc_hash::FxHashMap;

use crate::import::diagram::chart::{Chart, Edge, Kind, Trigger};
use crate::import::diagram::term::Term;

pub(super) fn resolve(chart: &mut Chart) {
    let bars = |chart: &Chart| -> Vec<_> {
        let is_bar = |state: &usize| matches!(chart.states[*state].kind, Kind::Fork | Kind::Join);
        (0..chart.states.len()).filter(is_bar).collect()
    };
    // Both are drawn as the same bar, so the arrows say which is meant.
    for bar in bars(chart) {
        let leaving = chart.edges.iter().filter(|edge| edge.source == bar).count();
        let arriving = chart.edges.iter().filter(|edge| edge.targets == [bar]).count();
        chart.states[bar].kind = match (arriving, leaving) {
            (_, 2..) => Kind::Fork,
            (2.., _) => Kind::Join,
            _ => Kind::Choice,
        };
    }
    for (kind, rewrite) in [(Kind::Fork, fork as fn(&mut Chart, usize) -> bool), (Kind::Join, join)]
    {
        for bar in bars(chart) {
            if chart.states[bar].kind == kind && !rewrite(chart, bar) {
                chart.states[bar].kind = Kind::Normal;
                let name = &chart.states[bar].name;
                let message =
                    format!("the branches at `{name}` are not parallel, so it is a plain state");
                let hint = "put each branch in its own region of one state";
                chart.assume(chart.states[bar].span, message, hint);
            }
        }
    }
}

/// Whether each two of the states can be active together.
fn are_concurrent(chart: &Chart, states: &[usize]) -> bool {
    (0..states.len()).all(|index| {
        states[..index].iter().all(|&other| chart.are_concurrent(states[index], other))
    })
}

fn fork(chart: &mut Chart, bar: usize) -> bool {
    let branches: Vec<_> = chart.edges.iter().filter(|edge| edge.source == bar).cloned().collect();
    let targets: Vec<_> = branches.iter().flat_map(|edge| edge.targets.clone()).collect();
    let is_unconditional =
        branches.iter().all(|edge| edge.trigger == Trigger::Plain && edge.guard.is_none());
    if !is_unconditional || !are_concurrent(chart, &targets) && !enclose(chart, bar, &targets) {
        return false;
    }
    let effects = branches.iter().flat_map(|edge| edge.effects.clone()).collect();
    chart.edges.retain(|edge| edge.source != bar);
    chart.edges.push(Edge { targets, effects, ..branches[0].clone() });
    chart.states[bar].kind = Kind::Choice;
    true
}

/// Makes a region of each branch of a fork, if the branches keep apart until they reach a join.
fn enclose(chart: &mut Chart, bar: usize, targets: &[usize]) -> bool {
    let outer = chart.states[bar].parent;
    let sibling = |state: usize| chart.child_toward(outer, state);
    let is_end = |state: usize| matches!(chart.states[state].kind, Kind::Join | Kind::Final);
    let Some(heads) = targets.iter().map(|&target| sibling(target)).collect::<Option<Vec<_>>>()
    else {
        return false;
    };
    let mut arrows: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for edge in &chart.edges {
        let reached = edge.targets.iter().filter_map(|&target| sibling(target));
        arrows
            .entry(sibling(edge.source))
            .or_default()
            .extend(reached.filter(|&state| !is_end(state)));
    }
    let mut branch_of = FxHashMap::default();
    for (branch, &head) in heads.iter().enumerate() {
        let mut waiting = vec![head];
        while let Some(state) = waiting.pop() {
            match branch_of.insert(state, branch) {
                _ if state == bar || is_end(state) => return false,
                Some(other) if other != branch => return false,
                Some(_) => {}
                None => waiting.extend(arrows.get(&Some(state)).into_iter().flatten()),
            }
        }
    }
    let is_outside = |source: &Option<usize>| {
        source.is_none_or(|state| state != bar && !branch_of.contains_key(&state))
    };
    let mut from_outside =
        arrows.iter().filter(|(source, _)| is_outside(source)).flat_map(|(_, reached)| reached);
    if from_outside.any(|state| branch_of.contains_key(state)) {
        return false;
    }

    let (name, span) = (format!("{}_branches", chart.states[bar].name), chart.states[bar].span);
    let parallel = chart.add(name, Kind::Parallel, outer, span);
    let mut add_region = |&head: &usize| {
        let region =
            chart.add(format!("{}_branch", chart.states[head].name), Kind::Normal, parallel, span);
        chart.start_in(region, vec![head], span);
        region
    };
    let regions: Vec<_> = heads.iter().map(&mut add_region).collect();
    for (state, branch) in branch_of {
        chart.states[state].parent = regions[branch];
    }
    true
}

/// Each branch waits in a state of its own region, and the join is passed when all do.
fn join(chart: &mut Chart, bar: usize) -> bool {
    let arriving: Vec<_> =
        (0..chart.edges.len()).filter(|&edge| chart.edges[edge].targets == [bar]).collect();
    let region = |edge: usize| {
        let is_region =
            |state: &usize| chart.states[chart.states[*state].parent].kind == Kind::Parallel;
        chart.lineage(chart.edges[edge].source).find(is_region)
    };
    let Some(regions) = arriving.iter().map(|&edge| region(edge)).collect::<Option<Vec<_>>>()
    else {
        return false;
    };
    let distinct: indexmap::IndexSet<_> = regions.iter().copied().collect();
    if distinct.len() < 2 || !are_concurrent(chart, &Vec::from_iter(distinct.iter().copied())) {
        return false;
    }
    let (span, first) = (chart.states[bar].span, chart.states.len());
    for &region in &distinct {
        chart.add(format!("{}_done", chart.states[region].name), Kind::Normal, region, span);
    }
    for (edge, region) in arriving.into_iter().zip(regions) {
        chart.edges[edge].targets =
            Vec::from_iter(distinct.get_index_of(&region).map(|index| first + index));
    }
    for edge in chart.edges.iter_mut().filter(|edge| edge.source == bar) {
        edge.source = first;
        edge.require(Term::all((first + 1..first + distinct.len()).map(Term::In)));
        if edge.trigger == Trigger::Plain {
            edge.trigger = Trigger::Auto;
        }
    }
    chart.states[bar].kind = Kind::Choice;
    true
}
