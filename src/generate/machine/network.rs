//! The problem that every search solves: a graph whose arcs have costs and cover goals.
//!
//! A node is a configuration together with what the goals' matcher remembers. Every arc lies on
//! some whole test, so a search can never strand itself.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::goals::{GoalList, Goals};
use crate::engine::machine::Label;
use crate::model::StateId;
use crate::space::machine::{self, Endpoints, Graph, Groups, Reach, WayOut, ways_out};

/// The arcs of one test.
pub(super) type Walk = Vec<u32>;

/// Cost first and tests second, as one number.
pub(super) type Price = i128;
const TEST_BITS: u32 = 40;

pub(super) fn price(cost: u64, tests: u64) -> Price {
    (Price::from(cost) << TEST_BITS) + Price::from(tests)
}

/// The least cost of a suite whose price is at least this.
pub(super) fn cost_of(price: Price) -> u64 {
    ((price.max(0) + (1 << (TEST_BITS - 1))) >> TEST_BITS) as u64
}

pub(super) const NONE: u32 = u32::MAX;
/// The most arcs where the matcher's memory multiplies the configurations.
const MOST_ARCS: usize = 1 << 23;

#[derive(Clone, Copy)]
pub(super) struct Arc {
    pub from: u32,
    pub to: u32,
    kind: u32,
    /// Its index among the graph's arcs.
    pub origin: u32,
}

#[derive(Clone, Default)]
pub(super) struct Effect {
    pub cost: u64,
    pub goals: GoalList,
}

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub state: StateId,
    /// Its index among the graph's nodes.
    origin: u32,
    pub memory: u32,
    pub is_end: bool,
    /// The last arc of a shortest way from the start.
    pub parent: u32,
}

/// Node 0 is the start.
pub(super) struct Network {
    pub nodes: Vec<Node>,
    /// In the order of their sources.
    pub arcs: Vec<Arc>,
    first_arcs: Vec<u32>,
    effects: Vec<Effect>,
    pub ways_out: Vec<WayOut>,
    /// What starting a test costs.
    pub opening_cost: u64,
    /// The most steps in a test.
    pub limit: Option<u32>,
    /// For each goal, whether any run meets it, and whether a whole test does.
    pub is_met: Vec<bool>,
    pub is_coverable: Vec<bool>,
    /// The goals that a search must cover, each with its nearest arc. Those met at the start are not among them.
    pub wanted: Vec<(u32, u32)>,
    /// How many steps from the start the unknown part begins, if there is one.
    pub horizon: Option<u32>,
    /// Whether there is one, but too far away for any test.
    pub is_cut_by_limit: bool,
    /// Whether unfolding more of the graph would add nothing.
    pub is_full: bool,
}

pub(super) fn cost(reach: &Reach, chain: &[Label]) -> u64 {
    machine::cost(reach.machine, &reach.automaton, chain)
}

impl Network {
    pub fn of_configurations(reach: &Reach, graph: &Graph, goals: &Goals) -> Self {
        let limit = reach.machine.limit.map(|steps| steps.min((NONE / 4).into()) as u32);
        Self::new(reach, graph, goals, &reach.start.chain, limit)
    }

    /// The machine without its variables, guards and limit. Every test is a walk here too, at the
    /// same cost, so what is optimal here is a lower bound.
    pub fn of_states(reach: &Reach, goals: &Goals) -> Self {
        let (machine, moves) = (reach.machine, &reach.automaton.moves);
        let mut states: Vec<_> = (0..machine.states.len()).map(StateId).collect();
        states.swap(0, machine.initial.0);
        let node = |state: StateId| states[state.0].0 as u32;
        let possible = (0..).zip(moves).filter(|&(label, _)| reach.may_fire(label));
        let mut arcs: Vec<_> = possible
            .map(|(chain, each)| machine::Arc { from: node(each.from), chain, to: node(each.to) })
            .collect();
        arcs.sort_unstable();
        let chains = (0..moves.len() as Label).map(|label| smallvec::smallvec![label]).collect();
        Self::new(
            reach,
            &Graph {
                expanded: states.len(),
                ends: states.iter().map(|&it| reach.is_end(it)).collect(),
                states,
                arcs,
                chains,
            },
            goals,
            &[],
            None,
        )
    }

    fn new(
        reach: &Reach,
        graph: &Graph,
        goals: &Goals,
        opening: &[Label],
        limit: Option<u32>,
    ) -> Self {
        let machine = reach.machine;
        let most_arcs = if goals.have_memory() { MOST_ARCS } else { usize::MAX };
        let starts = first_arcs(graph.states.len(), graph.arcs.iter().map(|arc| arc.from));
        let mut at_start = GoalList::new();
        let start = (0, goals.open(opening, &mut at_start));

        // Nodes with no memory, which are all of them for most criteria, are found without hashing.
        let (mut plain, mut others) = (vec![NONE; graph.states.len()], FxHashMap::default());
        let mut number = |key: (u32, u32), depth: u32, keys: &mut Vec<_>| {
            let slot = if key.1 == 0 {
                &mut plain[key.0 as usize]
            } else {
                others.entry(key).or_insert(NONE)
            };
            if *slot == NONE {
                *slot = keys.len() as u32;
                keys.push((key, depth));
            }
            *slot
        };
        let (mut keys, mut arcs, mut effects) = (Vec::new(), Vec::new(), Vec::<Effect>::new());
        let (mut kinds, mut found, mut horizon) = (FxHashMap::default(), Vec::new(), None);
        let mut from = number(start, 0, &mut keys);
        while let Some(&((source, memory), depth)) = keys.get(from as usize) {
            let source = source as usize;
            if source >= graph.expanded || arcs.len() > most_arcs {
                horizon = horizon.or(Some(depth));
                from += 1;
                continue;
            }
            for origin in starts[source]..starts[source + 1] {
                let machine::Arc { chain, to, .. } = graph.arcs[origin as usize];
                let (kind, memory) = *kinds.entry((memory, chain)).or_insert_with(|| {
                    let chain = &graph.chains[chain as usize];
                    let mut effect = Effect { cost: cost(reach, chain), goals: GoalList::new() };
                    let memory = goals.follow(memory, chain, &mut effect.goals);
                    effects.push(effect);
                    (effects.len() as u32 - 1, memory)
                });
                found.push(Arc {
                    from,
                    to: number((to, memory), depth + 1, &mut keys),
                    kind,
                    origin,
                });
            }
            // Of the arcs that do the same, only the cheapest matters.
            let effect = |arc: &Arc| &effects[arc.kind as usize];
            found.sort_by_key(|arc| (arc.to, &effect(arc).goals, effect(arc).cost));
            found.dedup_by_key(|arc| (arc.to, &effect(arc).goals));
            found.sort_unstable_by_key(|arc| arc.origin);
            arcs.append(&mut found);
            from += 1;
        }

        let nodes = keys.iter().map(|&((source, memory), _)| {
            let state = graph.states[source as usize];
            Node {
                state,
                origin: source,
                memory,
                is_end: graph.ends[source as usize],
                parent: NONE,
            }
        });
        let is_cut_by_limit = horizon.zip(limit).is_some_and(|(depth, limit)| depth >= limit);
        let mut network = Self {
            nodes: nodes.collect(),
            is_full: arcs.len() > most_arcs,
            arcs,
            first_arcs: Vec::new(),
            effects,
            ways_out: Vec::new(),
            opening_cost: machine.reset_cost + cost(reach, opening),
            limit,
            is_met: vec![false; goals.len()],
            is_coverable: vec![false; goals.len()],
            wanted: Vec::new(),
            horizon: horizon.filter(|_| !is_cut_by_limit),
            is_cut_by_limit,
        };
        network.trim(|node| keys[node as usize].1, &at_start);
        network
    }

    /// Drops the arcs that lie on no whole test, and sees which goals are left.
    fn trim(&mut self, depth: impl Fn(u32) -> u32, at_start: &[u32]) {
        let met = self.effects.iter().flat_map(|effect| &effect.goals);
        met.chain(at_start).for_each(|&goal| self.is_met[goal as usize] = true);
        let (ways, count) = (self.find_ways_out(), self.arcs.len());
        let most = u64::from(self.limit.unwrap_or(NONE - 1));
        let steps =
            |arc: &Arc| u64::from(depth(arc.from)) + 1 + u64::from(ways[arc.to as usize].steps);
        self.arcs.retain(|arc| steps(arc) <= most);
        self.ways_out = if self.arcs.len() == count { ways } else { self.find_ways_out() };
        self.first_arcs = first_arcs(self.nodes.len(), self.arcs.iter().map(|arc| arc.from));
        for (index, arc) in self.arcs.iter().enumerate().rev().filter(|(_, arc)| arc.to != 0) {
            self.nodes[arc.to as usize].parent = index as u32;
        }

        self.restrict(|goal| !at_start.contains(&goal));
        let opening = at_start.iter().filter(|_| self.ways_out[0] != WayOut::NONE);
        let coverable: Vec<_> =
            opening.chain(self.wanted.iter().map(|it| &it.0)).copied().collect();
        coverable.into_iter().for_each(|goal| self.is_coverable[goal as usize] = true);
    }

    /// Leaves to the searches only the goals that `is_wanted` accepts.
    pub fn restrict(&mut self, is_wanted: impl Fn(u32) -> bool) {
        self.effects.iter_mut().for_each(|effect| effect.goals.retain(|goal| is_wanted(*goal)));
        let (mut is_listed, mut wanted) = (vec![false; self.goal_count()], Vec::new());
        for arc in self.all_arcs() {
            for &goal in self.goals(arc) {
                if !std::mem::replace(&mut is_listed[goal as usize], true) {
                    wanted.push((goal, arc));
                }
            }
        }
        self.wanted = wanted;
    }

    fn find_ways_out(&self) -> Vec<WayOut> {
        let ends: Vec<_> = self.nodes.iter().map(|node| node.is_end).collect();
        ways_out(&ends, self.arcs.len(), |arc| Endpoints {
            from: self.arcs[arc].from,
            to: self.arcs[arc].to,
        })
    }

    /// Whether any test can end.
    pub fn has_tests(&self) -> bool {
        self.ways_out[0] != WayOut::NONE
    }

    pub fn goal_count(&self) -> usize {
        self.is_met.len()
    }

    pub fn all_arcs(&self) -> Range<u32> {
        0..self.arcs.len() as u32
    }

    pub fn leaving(&self, node: u32) -> Range<u32> {
        self.first_arcs[node as usize]..self.first_arcs[node as usize + 1]
    }

    pub fn entering(&self) -> Groups {
        Groups::new(self.nodes.len(), self.arcs.len(), |arc| self.arcs[arc].to)
    }

    pub fn source(&self, arc: u32) -> u32 {
        self.arcs[arc as usize].from
    }

    pub fn target(&self, arc: u32) -> u32 {
        self.arcs[arc as usize].to
    }

    pub fn cost(&self, arc: u32) -> u64 {
        self.effects[self.arcs[arc as usize].kind as usize].cost
    }

    pub fn goals(&self, arc: u32) -> &[u32] {
        &self.effects[self.arcs[arc as usize].kind as usize].goals
    }

    pub fn is_end(&self, node: u32) -> bool {
        self.nodes[node as usize].is_end
    }

    /// Whether a test that has taken `steps` and stands at `node` can still end within the limit.
    pub fn fits(&self, steps: usize, node: u32) -> bool {
        let rest = self.ways_out[node as usize].steps as usize;
        self.limit.is_none_or(|limit| steps + rest <= limit as usize)
    }

    /// A shortest way from the start.
    pub fn way_to(&self, node: u32) -> Walk {
        let parent = |node: u32| Some(self.nodes[node as usize].parent).filter(|&arc| arc != NONE);
        let mut walk: Walk =
            std::iter::successors(parent(node), |&arc| parent(self.source(arc))).collect();
        walk.reverse();
        walk
    }

    /// The same transitions with the earliest inputs that still allow them all, since a value on a
    /// boundary tests more than one that a search came upon. Backtracking spends the `budget`.
    ///
    /// If `is_varied`, inputs that change the configuration come first: to store what is already there
    /// shows nothing.
    pub fn with_first_inputs(&self, walk: Walk, is_varied: bool, budget: &mut u64) -> Walk {
        let kind = |arc: u32| self.arcs[arc as usize].kind;
        let options = |node: u32, original: u32| {
            let mut arcs: Vec<_> =
                self.leaving(node).filter(|&arc| kind(arc) == kind(original)).rev().collect();
            let origin = self.nodes[node as usize].origin;
            arcs.sort_by_key(|&arc| {
                is_varied && self.nodes[self.target(arc) as usize].origin != origin
            });
            arcs
        };
        let (mut better, mut dead_ends) = (Walk::new(), FxHashSet::default());
        // For each step so far and the next, the arcs that are left to try, the best last.
        let mut untried = Vec::from_iter(walk.first().map(|&first| options(0, first)));
        while better.len() < walk.len() {
            let Some(arcs) = untried.last_mut() else { return walk };
            match arcs.pop() {
                Some(arc) if dead_ends.contains(&(better.len() + 1, self.target(arc))) => {}
                Some(arc) => {
                    better.push(arc);
                    untried.extend(
                        walk.get(better.len()).map(|&next| options(self.target(arc), next)),
                    );
                }
                None => {
                    let Some(arc) = better.pop().filter(|_| *budget > 0) else { return walk };
                    *budget -= 1;
                    dead_ends.insert((better.len() + 1, self.target(arc)));
                    untried.pop();
                }
            }
        }
        better
    }

    pub fn price(&self, walks: &[Walk]) -> Price {
        let steps: u64 = walks.iter().flatten().map(|&arc| self.cost(arc)).sum();
        price(steps + self.opening_cost * walks.len() as u64, walks.len() as u64)
    }
}

/// Where each node's arcs begin, in a list that is in the order of their sources.
fn first_arcs(nodes: usize, sources: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut firsts = vec![0; nodes + 1];
    sources.for_each(|source| firsts[source as usize + 1] += 1);
    (1..=nodes).for_each(|node| firsts[node] += firsts[node - 1]);
    firsts
}

pub(super) const UNREACHED: Price = Price::MAX;

/// Dijkstra's algorithm: for each node, its distance from the seeds and the arc that reaches it.
/// `neighbours` is given a node, and calls back with each arc, its far end and its length.
pub(super) fn cheapest(
    nodes: usize,
    seeds: impl Iterator<Item = (u32, Price)>,
    neighbours: impl Fn(u32, &mut dyn FnMut(u32, u32, Price)),
) -> Vec<(Price, u32)> {
    let mut found = vec![(UNREACHED, NONE); nodes];
    let mut heap = BinaryHeap::new();
    for (node, distance) in seeds {
        if distance < found[node as usize].0 {
            found[node as usize].0 = distance;
            heap.push(Reverse((distance, node)));
        }
    }
    // Nodes that are no further than the last need not go through the heap.
    let mut level = Vec::new();
    while let Some(Reverse((distance, node))) = heap.pop() {
        level.extend((found[node as usize].0 == distance).then_some(node));
        while let Some(node) = level.pop() {
            neighbours(node, &mut |arc, next, length| {
                if distance + length < found[next as usize].0 {
                    found[next as usize] = (distance + length, arc);
                    match length {
                        0 => level.push(next),
                        _ => heap.push(Reverse((distance + length, next))),
                    }
                }
            });
        }
    }
    found
}
