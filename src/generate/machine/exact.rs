//! The cheapest suite for a few goals: A* over a node and the set of goals still to cover.
//!
//! Its estimate comes from the dual of the flow through the machine's states, so it has only to
//! search the gap that guards open between that flow and a real suite.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use indexmap::IndexMap;
use indexmap::map::Entry;
use rustc_hash::FxBuildHasher;

use super::network::{NONE, Network, Price, Walk, cheapest, price};

/// A bit for each of the network's `wanted` goals.
type Missing = u128;
pub(super) const MOST_GOALS: usize = Missing::BITS as usize;

/// What remains costs at least a node's potential plus the margins of the missing goals, and at
/// least the sum of their floors.
pub(super) struct Estimate {
    pub potentials: Vec<Price>,
    /// For each wanted goal, in order.
    pub margins: Vec<Price>,
    pub floors: Vec<Price>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Position {
    missing: Missing,
    node: u32,
    /// Of the test at hand, if there is a limit.
    steps: u32,
}

#[derive(Clone, Copy)]
struct Arrival {
    price: Price,
    parent: u32,
    /// `NONE` for the start of a test.
    arc: u32,
}

/// Looks for a suite cheaper than `to_beat`, among at most `room` positions. Returns a lower bound,
/// and the best suite if it found one.
pub(super) fn search(
    network: &Network,
    estimate: &Estimate,
    to_beat: Price,
    room: usize,
) -> (Price, Option<Vec<Walk>>) {
    let mut bits = vec![0; network.goal_count()];
    (0..).zip(&network.wanted).for_each(|(bit, it)| bits[it.0 as usize] = (1 as Missing) << bit);
    let covers = |arc| network.goals(arc).iter().fold(0, |all, &goal| all | bits[goal as usize]);
    let is_affordable = network.wanted.len() * network.arcs.len() <= 16 * room;
    let detours = if is_affordable { detours(network, covers) } else { Vec::new() };
    let at_least = |Position { mut missing, node, .. }| {
        let (mut dual, mut floor, mut detour) = (estimate.potentials[node as usize], 0, 0);
        while missing != 0 {
            let goal = missing.trailing_zeros() as usize;
            missing &= missing - 1;
            dual += estimate.margins[goal];
            floor += estimate.floors[goal];
            detour = detours.get(goal).map_or(0, |row| row[node as usize].max(detour));
        }
        dual.max(floor).max(price(detour, 0))
    };

    let mut arrivals = IndexMap::<Position, Arrival, FxBuildHasher>::default();
    let (mut heap, opening) = (BinaryHeap::new(), price(network.opening_cost, 1));
    let start = Position { missing: bits.iter().fold(0, |all, bit| all | bit), node: 0, steps: 0 };
    let mut next = vec![(start, Arrival { price: opening, parent: NONE, arc: NONE })];
    loop {
        for (position, arrival) in next.drain(..) {
            let total = arrival.price + at_least(position);
            if total >= to_beat {
                continue;
            }
            let entry = arrivals.entry(position);
            if matches!(&entry, Entry::Occupied(known) if known.get().price <= arrival.price) {
                continue;
            }
            // Among equals, the one nearest to done goes first.
            let rank = (position.missing.count_ones(), Reverse(entry.index() as u32));
            entry.insert_entry(arrival);
            heap.push(Reverse((total, rank)));
        }
        let Some(Reverse((total, (_, Reverse(parent))))) = heap.pop() else {
            return (to_beat, None);
        };
        let (&position, &Arrival { price: paid, .. }) =
            arrivals.get_index(parent as usize).expect("the heap holds only indices of arrivals");
        let Position { missing, node, steps } = position;
        if missing == 0 && network.is_end(node) {
            return (paid, Some(walks(|index| arrivals[index as usize], parent)));
        }
        if arrivals.len() > room {
            return (total, None);
        }
        for arc in network.leaving(node) {
            let (node, steps) = (network.target(arc), steps + u32::from(network.limit.is_some()));
            if network.fits(steps as usize, node) {
                let arrival = Arrival { price: paid + price(network.cost(arc), 0), parent, arc };
                next.push((Position { missing: missing & !covers(arc), node, steps }, arrival));
            }
        }
        if network.is_end(node) {
            let arrival = Arrival { price: paid + opening, parent, arc: NONE };
            next.push((Position { missing, ..start }, arrival));
        }
    }
}

/// For each wanted goal and each node, the least that it costs to cover that goal alone and end.
fn detours(network: &Network, covers: impl Fn(u32) -> Missing) -> Vec<Vec<u64>> {
    let (count, entering) = (network.nodes.len(), network.entering());
    let ends: Vec<_> = (0..count as u32).filter(|&node| network.is_end(node)).collect();
    let backward = |node: u32, visit: &mut dyn FnMut(u32, u32, Price)| {
        for &arc in entering.of(node) {
            visit(arc, network.source(arc), network.cost(arc).into());
        }
        if node == 0 {
            ends.iter().for_each(|&end| visit(NONE, end, network.opening_cost.into()));
        }
    };
    let exits = cheapest(count, ends.iter().map(|&end| (end, 0)), backward);
    let each = (0..network.wanted.len()).map(|bit| {
        let arcs = network.all_arcs().filter(|&arc| covers(arc) >> bit & 1 == 1);
        let through = |arc| Price::from(network.cost(arc)) + exits[network.target(arc) as usize].0;
        let found = cheapest(count, arcs.map(|arc| (network.source(arc), through(arc))), backward);
        found.into_iter().map(|(distance, _)| distance as u64).collect()
    });
    each.collect()
}

fn walks(arrival: impl Fn(u32) -> Arrival, mut index: u32) -> Vec<Walk> {
    let (mut walks, mut walk) = (Vec::new(), Vec::new());
    while index != NONE {
        let Arrival { parent, arc, .. } = arrival(index);
        match arc {
            NONE => walks.push(walk.drain(..).rev().collect()),
            _ => walk.push(arc),
        }
        index = parent;
    }
    walks.reverse();
    walks
}
