//! Whether the edges that one event takes in several regions may be written one by one.
//!
//! A chart first tests all its guards, and then runs all exits (the last region's first), all effects
//! and all entries. In a machine each region takes its whole turn before the next. The two agree
//! unless regions touch the same things, in parts of the step that change places.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::regions::{MAIN, Regions};
use crate::import::diagram::chart::{Chart, Kind, Rivals, Trigger};

/// The parts of a chart's step, in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Phase {
    Guards,
    Exits,
    Effects,
    Entries,
    /// Choices and raised events.
    Sequel,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Variable(String),
    Track(usize),
}

/// What the steps that begin with one edge may do.
#[derive(Default)]
pub(super) struct Footprint {
    pub reads: FxHashSet<(Phase, Place)>,
    pub writes: FxHashSet<(Phase, Place)>,
    pub raises: bool,
    /// Whether `auto` transitions finish it.
    pub has_orders: bool,
}

impl Footprint {
    pub fn add(&mut self, other: Self) {
        self.reads.extend(other.reads);
        self.writes.extend(other.writes);
        self.raises |= other.raises;
        self.has_orders |= other.has_orders;
    }

    /// The phases, its own and the other's, in which one changes what the other uses.
    fn meetings<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (Phase, Phase)> + 'a {
        let sides = [
            (&self.writes, &other.reads),
            (&self.writes, &other.writes),
            (&self.reads, &other.writes),
        ];
        sides.into_iter().flat_map(|(own, others)| {
            own.iter().flat_map(move |(phase, place)| {
                let shared = others.iter().filter(move |(_, used)| used == place);
                shared.map(move |(other, _)| (*phase, *other))
            })
        })
    }
}

/// How an edge that is a transition of its own region keeps in step with the others.
#[derive(Clone, Default)]
pub(super) struct Turn {
    /// Whether it only leaves an order for its region, and so acts once all regions have chosen.
    pub is_postponed: bool,
    /// The tracks whose orders disable it.
    pub yields_to: BTreeSet<usize>,
}

/// How two edges in different regions get on.
enum Relation {
    Independent,
    /// The later acts on what the earlier did, in the chart as in a machine.
    InOrder,
    /// The later must choose before the earlier acts.
    Watched,
    /// The later would leave the parallel state, and is not taken if the earlier is.
    Preempting,
    Entangled,
}

/// The edges have one trigger, and can all be taken in one stop of the top level.
/// `None` if that stop must take the step as a whole.
pub(super) fn turns(
    chart: &Chart,
    regions: &Regions,
    edges: &IndexMap<usize, Footprint>,
) -> Option<IndexMap<usize, Turn>> {
    let mut turns: IndexMap<_, _> = edges.keys().map(|&edge| (edge, Turn::default())).collect();
    let track = |edge: usize| regions.track[chart.edges[edge].source];
    let pairs = || edges.keys().flat_map(|&one| edges.keys().map(move |&other| (one, other)));
    let mut relies_on_order = false;
    for (first, second) in pairs().filter(|&(first, second)| track(first) != track(second)) {
        let is_around = chart.holds(chart.edges[first].source, chart.edges[second].source);
        let restarts_regions =
            chart.domain(first).is_some_and(|it| chart.states[it].kind == Kind::Parallel);
        if restarts_regions || is_around && (is_exempt(chart, first) || is_exempt(chart, second)) {
            return None;
        }
        for relation in relations(chart, edges, first, second) {
            match relation {
                Relation::Independent => {}
                Relation::InOrder => relies_on_order = true,
                Relation::Watched => turns[&first].is_postponed = true,
                Relation::Preempting => {
                    turns[&first].is_postponed = true;
                    turns[&second].yields_to.insert(track(first));
                }
                Relation::Entangled => return None,
            }
        }
    }
    // An edge that is kept from firing still hides those of the region around it.
    let hides = |(outer, inner): (usize, usize)| {
        ![MAIN, track(inner)].contains(&track(outer))
            && !turns[&inner].yields_to.is_empty()
            && chart.holds(chart.edges[outer].source, chart.edges[inner].source)
    };
    if pairs().any(hides) {
        return None;
    }
    let postponed = turns.iter().filter(|(_, turn)| turn.is_postponed).map(|(&edge, _)| edge);
    for edge in postponed.collect::<Vec<_>>() {
        // One that leaves its region must do so at once, to keep the regions beside it from moving.
        if relies_on_order || chart.domain(edge).is_some_and(|it| regions.track[it] != track(edge))
        {
            return None;
        }
        // No `auto` transition may begin the next step before this one has acted.
        for (&other, turn) in turns.iter_mut() {
            let [own, others] = [edge, other].map(|it| chart.edges[it].source);
            let is_around = track(other) != track(edge) && chart.holds(others, own);
            let comes_later = is_around || parting(chart, edge, other).is_some();
            if chart.edges[edge].trigger == Trigger::Auto && !comes_later {
                turn.yields_to.insert(track(edge));
            }
        }
    }
    Some(turns)
}

/// In SCXML, an edge that leaves no state is taken beside any other.
fn is_exempt(chart: &Chart, edge: usize) -> bool {
    chart.rivals == Rivals::InOrder && chart.domain(edge).is_none()
}

/// The parallel state in which `first` starts in an earlier region than `second`.
fn parting(chart: &Chart, first: usize, second: usize) -> Option<usize> {
    let [first, second] = [first, second].map(|edge| chart.edges[edge].source);
    let common = chart.lineage(first).find(|&outer| chart.holds(outer, second))?;
    let is_earlier = chart.child_toward(common, first)? < chart.child_toward(common, second)?;
    (is_earlier && chart.states[common].kind == Kind::Parallel).then_some(common)
}

fn relations(
    chart: &Chart,
    edges: &IndexMap<usize, Footprint>,
    first: usize,
    second: usize,
) -> Vec<Relation> {
    let Some(common) = parting(chart, first, second) else { return Vec::new() };
    let (one, other) = (&chart.edges[first], &chart.edges[second]);
    let (own, others) = (&edges[&first], &edges[&second]);
    let leaves = |edge: usize| chart.domain(edge).is_some_and(|it| chart.holds(it, common));
    if leaves(first) {
        return Vec::from_iter(is_exempt(chart, second).then_some(Relation::Entangled));
    } else if own.raises || own.has_orders && one.trigger == Trigger::Auto {
        return vec![Relation::Entangled];
    } else if leaves(second) {
        return vec![if is_exempt(chart, first) {
            Relation::Entangled
        } else {
            Relation::Preempting
        }];
    } else if others.raises {
        return vec![Relation::Entangled];
    }
    let relation = |phases| match phases {
        (Phase::Guards, _) => Relation::Independent,
        (_, Phase::Guards) => Relation::Watched,
        (Phase::Exits, Phase::Exits) => Relation::Entangled,
        (Phase::Effects, Phase::Effects) if one.span > other.span => Relation::Entangled,
        (before, after) if before <= after && !own.has_orders => Relation::InOrder,
        _ => Relation::Entangled,
    };
    own.meetings(others).map(relation).collect()
}
