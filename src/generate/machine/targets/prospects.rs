//! What can be known of each fault before there is a suite: whether it does any harm, and whether a
//! test can catch it.

use std::collections::VecDeque;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::table::{Edge, Fault, NONE, OPENING, Table, Walk};
use crate::space::machine::Groups;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Prospect {
    /// It is the written target, or would make a machine that never comes to rest.
    NoFault,
    Harmless,
    Catchable,
    /// No test catches it.
    Hidden,
    /// The search for a test ran out of work.
    Unknown,
}

/// How a test tells that the system is in another state than it should be.
#[derive(Clone, Copy)]
struct Separation {
    steps: u32,
    first: u32,
}

pub(super) struct Prospects<'a> {
    table: &'a Table,
    /// For the state that is right, and that which the system is in.
    separations: Vec<Separation>,
    /// For each leaf, the last edge of a walk there with the fewest edges.
    parents: Vec<u32>,
    /// For each site, the nearest edge that has it and that a test can take.
    entrances: Vec<u32>,
    of_faults: Vec<Prospect>,
}

impl<'a> Prospects<'a> {
    /// `work` bounds the search for those faults that the plain way does not catch.
    pub fn new(table: &'a Table, mut work: u64) -> Self {
        let (parents, entrances) = nearest(table);
        let separations = separations(table);
        let mut prospects = Self { table, separations, parents, entrances, of_faults: Vec::new() };
        let (classes, reached) = (table.classes(), reached(table));
        let behaviour =
            |leaf| (table.landing(leaf).promise, classes[table.landing(leaf).rest as usize]);
        // For each site, where its edges that some run takes should lead.
        let mut targets = vec![Vec::new(); table.written.len()];
        for edge in table.edges.iter().filter(|edge| reached[edge.from as usize]) {
            table.sites_of(edge).for_each(|site| targets[site as usize].push(edge.target));
        }
        let by_symbol = table.group(table.symbols, |edge| Some(edge.symbol));
        for (site, targets) in (0..).zip(&mut targets) {
            targets.dedup();
            for fault in table.faults_of(site) {
                let prospect = match &table.landings[fault.target as usize] {
                    None => Prospect::NoFault,
                    Some(landing) if landing.sites.contains(&site) => Prospect::NoFault,
                    _ if table.written[site as usize] == fault.target => Prospect::NoFault,
                    _ if targets.iter().all(|&it| behaviour(it) == behaviour(fault.target)) => {
                        Prospect::Harmless
                    }
                    _ => prospects.decide(fault, &by_symbol, &mut work),
                };
                prospects.of_faults.push(prospect);
            }
        }
        prospects
    }

    pub fn of(&self, fault: Fault) -> Prospect {
        self.of_faults[self.table.number(fault)]
    }

    /// The fewest steps that show a system with no fault to be in `actual`, and not in `right`.
    pub fn distance(&self, right: u32, actual: u32) -> Option<u32> {
        Some(self.separation(right, actual).steps).filter(|&steps| steps != NONE)
    }

    fn separation(&self, right: u32, actual: u32) -> Separation {
        self.separations[right as usize * self.table.leaves() + actual as usize]
    }

    /// A walk that catches a fault which is catchable, and has room to end.
    pub fn witness(&self, fault: Fault) -> Walk {
        let found = self.plain_way(fault).or_else(|| self.any_way(fault, &mut { u64::MAX }).ok());
        found.expect("the fault was caught in the same way before")
    }

    fn decide(&self, fault: Fault, by_symbol: &Groups, work: &mut u64) -> Prospect {
        let table = self.table;
        let Some(entrance) = table.edges.get(self.entrances[fault.site as usize] as usize) else {
            return Prospect::Hidden;
        };
        if table.promises.are_empty() {
            return Prospect::Hidden;
        } else if self.plain_way(fault).is_some() {
            return Prospect::Catchable;
        }
        // The system jumps to the wrong target only on this call. Wherever the test then is, it may
        // be that nothing tells the two apart.
        let landing = table.landing(fault.target);
        let is_blind = |&index: &u32| {
            let Edge { to, checks, .. } = table.edge(index);
            self.distance(*to, landing.rest).is_none()
                && checks.iter().all(|&check| !table.promises.clash(check, landing.promise))
        };
        let is_auto = !entrance.sites.contains(&fault.site);
        if !is_auto && by_symbol.of(entrance.symbol).iter().all(is_blind) {
            return Prospect::Hidden;
        }
        self.any_way(fault, work).map_or_else(|prospect| prospect, |_| Prospect::Catchable)
    }

    /// The shortest way to the site, and then the shortest that tells the two targets apart. It may
    /// fail by passing the site again.
    fn plain_way(&self, fault: Fault) -> Option<Walk> {
        let table = self.table;
        let earlier = |&edge: &u32| self.parents.get(table.edge(edge).from as usize).copied();
        let entrance = self.entrances[fault.site as usize];
        let mut walk: Walk = std::iter::successors(Some(entrance), earlier).collect();
        walk.reverse();
        let (mut edge, mut most) = (table.edge(entrance), NONE);
        let mut node = edge.from;
        while let Some(next) = table.follow(Some(fault), node, edge.probe()) {
            let Separation { steps, first } = self.separation(edge.to, next);
            if steps >= most || !table.has_room(walk.len(), table.edge(first)) {
                return None;
            }
            walk.push(first);
            (node, edge, most) = (next, table.edge(first), steps);
        }
        Some(walk)
    }

    /// Breadth-first search through the right machine and the faulty one, side by side.
    fn any_way(&self, fault: Fault, work: &mut u64) -> Result<Walk, Prospect> {
        struct Visit {
            parent: usize,
            edge: u32,
            length: usize,
        }
        let (table, outside) = (self.table, self.table.leaves() as u32);
        let mut visits = IndexMap::<_, _, FxBuildHasher>::default();
        visits.insert((outside, outside), Visit { parent: 0, edge: NONE, length: 0 });
        let mut at = 0;
        while let Some((&(right, actual), &Visit { length, .. })) = visits.get_index(at) {
            let choices = &table.choices[right as usize];
            *work = work.checked_sub(1 + choices.len() as u64).ok_or(Prospect::Unknown)?;
            for &index in choices.iter().filter(|&&it| table.has_room(length, table.edge(it))) {
                let edge = table.edge(index);
                let visit = Visit { parent: at, edge: index, length: length + 1 };
                let Some(next) = table.follow(Some(fault), actual, edge.probe()) else {
                    let lineage =
                        std::iter::successors(Some(&visit), |it| Some(&visits[it.parent]));
                    let mut walk: Walk = lineage.take(length + 1).map(|it| it.edge).collect();
                    walk.reverse();
                    return Ok(walk);
                };
                visits.entry((edge.to, next)).or_insert(visit);
            }
            at += 1;
        }
        Err(Prospect::Hidden)
    }
}

/// For each node, whether some run comes there, whether or not it can then end.
fn reached(table: &Table) -> Vec<bool> {
    let leaving = table.group(table.leaves() + 1, |edge| Some(edge.from));
    let mut reached = vec![false; table.leaves() + 1];
    let mut pending = vec![table.edge(OPENING).from];
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut reached[node as usize], true) {
            pending.extend(leaving.of(node).iter().map(|&index| table.edge(index).to));
        }
    }
    reached
}

/// The `parents` and the `entrances`.
fn nearest(table: &Table) -> (Vec<u32>, Vec<u32>) {
    let (mut parents, mut entrances) =
        (vec![NONE; table.leaves()], vec![NONE; table.written.len()]);
    let mut queue = VecDeque::from([(table.edge(OPENING).from, 0)]);
    while let Some((node, length)) = queue.pop_front() {
        let choices = table.choices[node as usize].iter().map(|&it| (it, table.edge(it)));
        for (index, edge) in choices.filter(|(_, edge)| table.has_room(length, edge)) {
            for site in table.sites_of(edge) {
                if entrances[site as usize] == NONE {
                    entrances[site as usize] = index;
                }
            }
            if parents[edge.to as usize] == NONE {
                parents[edge.to as usize] = index;
                queue.push_back((edge.to, length + 1));
            }
        }
    }
    (parents, entrances)
}

/// Breadth-first search backward from the pairs that one step tells apart.
fn separations(table: &Table) -> Vec<Separation> {
    let count = table.leaves();
    let mut found = vec![Separation { steps: NONE, first: NONE }; count * count];
    let mut queue = VecDeque::new();
    let mut record = |queue: &mut VecDeque<_>, first: u32, actual: u32, steps: u32| {
        let right = table.edge(first).from;
        let cell = &mut found[right as usize * count + actual as usize];
        if cell.steps == NONE {
            *cell = Separation { steps, first };
            queue.push_back((right, actual, steps));
        }
    };
    let is_at_rest =
        |&leaf: &u32| table.landings[leaf as usize].as_ref().is_some_and(|it| it.rest == leaf);
    let mut entering = vec![Vec::new(); count];
    for &index in table.choices[..count].iter().flatten() {
        let edge = table.edge(index);
        entering[edge.to as usize].push(index);
        for actual in (0..count as u32).filter(is_at_rest) {
            if table.follow(None, actual, edge.probe()).is_none() {
                record(&mut queue, index, actual, 1);
            }
        }
    }
    let key = |node: u32, symbol: u32| node * table.symbols as u32 + symbol;
    let sources = table.group(count * table.symbols, |it| Some(key(it.to, it.symbol)));
    while let Some((right, actual, steps)) = queue.pop_front() {
        for &index in &entering[right as usize] {
            let symbol = table.edge(index).symbol;
            let moving = sources.of(key(actual, symbol)).iter().map(|&it| table.edge(it).from);
            for source in moving.chain(table.answer(actual, symbol).is_none().then_some(actual)) {
                record(&mut queue, index, source, steps + 1);
            }
        }
    }
    found
}
