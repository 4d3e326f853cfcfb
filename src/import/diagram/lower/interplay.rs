//! Whether the edges that one event takes in several regions may be written one by one.
//!
//! A chart first tests all its guards, and then runs all exits (the last region's first), all effects
//! and all entries. In a machine each region takes its whole turn before the next. The two agree
//! unless regions touch the same things, in parts of the step that change places.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::regions::Regions;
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

pub(super) enum Interplay {
    /// Each edge is a transition of its region. Those listed wait until all regions have chosen
    /// theirs, since they change what a later guard reads.
    Separate { postponed: FxHashSet<usize> },
    /// The outermost parallel state takes the step as a whole.
    Joint,
}

/// The edges have one trigger, and can all be taken in one stop of the top level.
pub(super) fn of(chart: &Chart, regions: &Regions, edges: &IndexMap<usize, Footprint>) -> Interplay {
    let (mut postponed, mut relies_on_order) = (FxHashSet::default(), false);
    let pairs = edges.keys().flat_map(|&first| edges.keys().map(move |&second| (first, second)));
    for (first, second) in pairs {
        let (one, other) = (&chart.edges[first], &chart.edges[second]);
        if regions.track[one.source] == regions.track[other.source] {
            continue;
        }
        // In SCXML, an edge that leaves no state is taken beside any other.
        let is_exempt =
            |edge: usize| chart.rivals == Rivals::InOrder && chart.domain(edge).is_none();
        let around = |&outer: &usize| chart.holds(outer, other.source);
        let Some(common) = chart.lineage(one.source).find(around) else { continue };
        if common == one.source && (is_exempt(first) || is_exempt(second)) {
            return Interplay::Joint;
        }
        let [earlier, later] = [one, other].map(|edge| chart.child_toward(common, edge.source));
        if chart.states[common].kind != Kind::Parallel || earlier.is_none() || earlier >= later {
            continue;
        }
        let leaves = |edge: usize| chart.domain(edge).is_some_and(|it| chart.holds(it, common));
        if leaves(first) && !is_exempt(second) {
            continue;
        }
        let (own, others) = (&edges[&first], &edges[&second]);
        let is_auto = one.trigger == Trigger::Auto;
        if leaves(first) || leaves(second) || own.raises || others.raises || is_auto && own.has_orders
        {
            return Interplay::Joint;
        }
        let stays_in_track =
            chart.domain(first).is_none_or(|it| regions.track[it] == regions.track[one.source]);
        for phases in own.meetings(others) {
            match phases {
                (Phase::Guards, _) => {}
                (_, Phase::Guards) if stays_in_track && !is_auto => _ = postponed.insert(first),
                (Phase::Exits, Phase::Exits) => return Interplay::Joint,
                (Phase::Effects, Phase::Effects) if one.span > other.span => {
                    return Interplay::Joint;
                }
                (before, after) if before <= after && !own.has_orders => relies_on_order = true,
                _ => return Interplay::Joint,
            }
        }
    }
    match relies_on_order && !postponed.is_empty() {
        true => Interplay::Joint,
        false => Interplay::Separate { postponed },
    }
}
