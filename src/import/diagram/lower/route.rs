//! How the states that a step ends in are reached by transitions, which have one target each.
//!
//! A step may also move other regions than its own: at a fork, from a deep history, or by an event
//! that it raises. Its transition then leaves an *order* for each, which an `auto` transition carries out.

use std::collections::BTreeMap;

use super::regions::Regions;
use crate::import::diagram::chart::{Chart, ROOT};

/// The new values of slots.
pub(super) type Moves = BTreeMap<usize, usize>;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Route {
    /// A stop, or none for `same`.
    pub target: Option<usize>,
    pub orders: Vec<Order>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Order {
    pub track: usize,
    /// Where the track is, if it has just been entered.
    pub from: Option<usize>,
    pub route: Route,
}

pub(super) struct Router<'a> {
    pub chart: &'a Chart,
    pub regions: &'a Regions,
    /// Where the machine starts.
    pub start: &'a Moves,
}

impl Router<'_> {
    /// The child that the machine enters with `state`: toward where it starts, or the chart's own.
    pub fn initial_child(&self, state: usize) -> Option<usize> {
        let first = self.start.get(&self.regions.track[state]);
        let toward = first.and_then(|&stop| self.chart.child_toward(state, stop));
        toward.or_else(|| self.regions.first_child(self.chart, state))
    }

    /// The stop at which the machine comes to rest on entering `state`.
    pub fn entered(&self, state: usize) -> usize {
        self.initial_child(state).map_or(state, |child| self.entered(child))
    }

    pub fn route(&self, from: usize, moves: &Moves) -> Route {
        let Regions { slots, track_count, .. } = self.regions;
        let mut route = Route::default();
        for (&track, &stop) in moves.range(..*track_count) {
            let outer = self.regions.outer_track(self.chart, track);
            if stop == ROOT || outer.is_some_and(|outer| moves.contains_key(&outer)) {
                continue;
            }
            if self.chart.holds(slots[track].owner, from) {
                route.target = Some(self.aim(stop, from, moves, &mut route.orders));
            } else {
                route.orders.push(self.order(track, None, moves));
            }
        }
        route
    }

    fn order(&self, track: usize, from: Option<usize>, moves: &Moves) -> Order {
        let mut orders = Vec::new();
        let target = Some(self.aim(moves[&track], ROOT, moves, &mut orders));
        Order { track, from, route: Route { target, orders } }
    }

    /// The target that enters `stop` with as much of it in place as one target can put there.
    /// It is never in the region of `from`, since the other regions would then stay as they are.
    fn aim(&self, stop: usize, from: usize, moves: &Moves, orders: &mut Vec<Order>) -> usize {
        let mut target = stop;
        for &region in &self.regions.children[stop] {
            let corrections = self.corrections(region, moves);
            if !corrections.is_empty() && target == stop && !self.chart.holds(region, from) {
                target = self.aim(moves[&self.regions.track[region]], from, moves, orders);
            } else {
                orders.extend(corrections);
            }
        }
        target
    }

    /// What takes a region from its initial states to those that are wanted.
    fn corrections(&self, region: usize, moves: &Moves) -> Vec<Order> {
        let (track, entered) = (self.regions.track[region], self.entered(region));
        if moves[&track] != entered {
            return vec![self.order(track, Some(entered), moves)];
        }
        let inner = self.regions.children[entered].iter();
        inner.flat_map(|&inner| self.corrections(inner, moves)).collect()
    }
}
