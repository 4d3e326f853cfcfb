//! A machine with no variables as a table, and what it does once a transition has a wrong target.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::space::machine::{Groups, WayOut};

pub(super) const NONE: u32 = u32::MAX;

/// An index into the [`Promises`]: some checks that all hold. The first has none.
pub(super) type Promise = u32;

/// The edge that every test begins with. It comes from a node after the leaves.
pub(super) const OPENING: u32 = 0;

/// Edges, the first of which is the [`OPENING`].
pub(super) type Walk = Vec<u32>;

/// A site is what may have a wrong target: a transition, or one of its several sources alone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Fault {
    pub site: u32,
    pub target: u32,
}

/// Nodes are the leaf states.
pub(super) struct Table {
    /// For each leaf, what comes of entering it. `None` if no step could end that way.
    pub landings: Vec<Option<Landing>>,
    pub edges: Vec<Edge>,
    /// For each site, its target, or `NONE` if its sources have several.
    pub written: Vec<u32>,
    /// How many distinct calls, waits and plain edges there are. The opening's is 0.
    pub symbols: usize,
    /// For each leaf and symbol, its edge or `NONE`.
    pub cells: Vec<u32>,
    /// For each node, the edges that some whole test can take, if it comes there.
    pub choices: Vec<Vec<u32>>,
    pub ways_out: Vec<WayOut>,
    /// The most edges in a walk.
    pub limit: usize,
    pub promises: Promises,
}

pub(super) struct Landing {
    /// Where the `auto` transitions lead.
    pub rest: u32,
    /// Those of the `auto` transitions.
    pub sites: SmallVec<[u32; 2]>,
    /// What they expect, and what holds at rest.
    pub promise: Promise,
}

pub(super) struct Edge {
    pub from: u32,
    pub symbol: u32,
    /// As written, and after the `auto` transitions.
    pub target: u32,
    pub to: u32,
    /// Its own, and not those of its landing.
    pub sites: SmallVec<[u32; 2]>,
    /// What its transition expects.
    pub reply: Promise,
    /// What a test checks after it.
    pub checks: [Promise; 2],
    pub cost: u64,
}

/// A step of a test, which the machine need not have a transition for.
#[derive(Clone, Copy)]
pub(super) struct Probe {
    pub symbol: u32,
    pub checks: [Promise; 2],
}

#[derive(Default)]
pub(super) struct Promises {
    /// For each, the numbers of the places that it fixes and of their values.
    pub constants: Vec<SmallVec<[(u32, u32); 2]>>,
    /// The further pairs that cannot both hold, the lesser first.
    pub refuted: FxHashSet<(Promise, Promise)>,
}

impl Promises {
    pub fn are_empty(&self) -> bool {
        self.constants.len() <= 1
    }

    /// Whether no system could keep both.
    pub fn clash(&self, one: Promise, other: Promise) -> bool {
        if one == other || one == 0 || other == 0 {
            return false;
        }
        let [first, second] = [one, other].map(|it| &self.constants[it as usize]);
        first.iter().any(|own| second.iter().any(|it| it.0 == own.0 && it.1 != own.1))
            || self.refuted.contains(&(one.min(other), one.max(other)))
    }
}

impl Edge {
    pub fn probe(&self) -> Probe {
        Probe { symbol: self.symbol, checks: self.checks }
    }
}

impl Table {
    pub fn leaves(&self) -> usize {
        self.landings.len()
    }

    pub fn edge(&self, index: u32) -> &Edge {
        &self.edges[index as usize]
    }

    pub fn answer(&self, node: u32, symbol: u32) -> Option<&Edge> {
        self.edges.get(self.cells[node as usize * self.symbols + symbol as usize] as usize)
    }

    pub fn landing(&self, leaf: u32) -> &Landing {
        self.landings[leaf as usize].as_ref().expect("edges and faults lead where a step can end")
    }

    pub fn fault_count(&self) -> usize {
        self.written.len() * self.leaves()
    }

    pub fn number(&self, fault: Fault) -> usize {
        fault.site as usize * self.leaves() + fault.target as usize
    }

    pub fn faults_of(&self, site: u32) -> impl Iterator<Item = Fault> + use<> {
        (0..self.leaves() as u32).map(move |target| Fault { site, target })
    }

    /// Those whose faults change what comes of an edge.
    pub fn sites_of<'a>(&'a self, edge: &'a Edge) -> impl Iterator<Item = u32> {
        edge.sites.iter().chain(&self.landing(edge.target).sites).copied()
    }

    /// The edges that have a key, which is below `keys`.
    pub fn group(&self, keys: usize, key: impl Fn(&Edge) -> Option<u32>) -> Groups {
        Groups::new(keys + 1, self.edges.len(), |it| key(&self.edges[it]).unwrap_or(keys as u32))
    }

    /// Whether a walk of so many edges can take one more, and still end.
    pub fn has_room(&self, length: usize, edge: &Edge) -> bool {
        length + 1 + self.ways_out[edge.to as usize].steps as usize <= self.limit
    }

    /// Goes on to where a test may end.
    pub fn close(&self, walk: &mut Walk) {
        while let Some(&last) = walk.last()
            && let WayOut { steps: 1.., arc } = self.ways_out[self.edge(last).to as usize]
        {
            walk.push(arc);
        }
    }

    /// Where a system that behaves like the machine with the fault, if any, is after a step, or `None`
    /// if it fails a check there. It ignores a call that it has no transition for.
    pub fn follow(&self, fault: Option<Fault>, node: u32, probe: Probe) -> Option<u32> {
        let (reply, landing) = match self.answer(node, probe.symbol) {
            None => (0, self.landing(node)),
            Some(edge) => {
                let hit = fault.filter(|it| self.sites_of(edge).any(|site| site == it.site));
                (edge.reply, self.landing(hit.map_or(edge.target, |fault| fault.target)))
            }
        };
        let fails = |&check: &Promise| {
            self.promises.clash(check, reply) || self.promises.clash(check, landing.promise)
        };
        (!probe.checks.iter().any(fails)).then_some(landing.rest)
    }

    /// For each leaf at rest, a number that it shares with just those that behave the same, by Moore's
    /// refinement of partitions.
    pub fn classes(&self) -> Vec<usize> {
        let leaving = self.group(self.leaves(), |it| (it.symbol != 0).then_some(it.from));
        let promise = |leaf: usize| self.landings[leaf].as_ref().map_or(0, |it| it.promise);
        let mut classes: Vec<_> = (0..self.leaves()).map(|leaf| promise(leaf) as usize).collect();
        let mut count = 0;
        loop {
            let mut known = indexmap::IndexSet::<_, rustc_hash::FxBuildHasher>::default();
            let class = |leaf: usize| {
                let edges = leaving.of(leaf as u32).iter().map(|&index| self.edge(index));
                let answers = edges.map(|it| (it.symbol, it.checks, classes[it.to as usize]));
                let mut answers: Vec<_> = answers.collect();
                answers.sort_unstable();
                known.insert_full((classes[leaf], answers)).0
            };
            classes = (0..self.leaves()).map(class).collect();
            if std::mem::replace(&mut count, known.len()) == known.len() {
                return classes;
            }
        }
    }
}
