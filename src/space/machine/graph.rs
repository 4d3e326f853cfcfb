//! The graph of configurations, unfolded from the start only as far as a question needs.

use super::Reach;
use super::store::Store;
use crate::engine::machine::{Automaton, Chain, Label, Step, Stepper};
use crate::model::StateId;

/// A breadth-first tree of configurations, so the way to each is a shortest run.
pub(crate) struct Tree<'a> {
    automaton: &'a Automaton,
    stepper: Stepper<'a>,
    store: Store,
    /// For each node but the first, the arc that found it.
    parents: Vec<Arc>,
    expanded: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Arc {
    pub from: u32,
    /// The number of its chain of labels.
    pub chain: u32,
    pub to: u32,
}

impl<'a> Tree<'a> {
    pub fn new(automaton: &'a Automaton, start: &[u64]) -> Self {
        let mut store = Store::new(start.len());
        store.insert(start);
        Self {
            automaton,
            stepper: Stepper::new(automaton),
            store,
            parents: Vec::new(),
            expanded: 0,
        }
    }

    /// The first node that is not yet expanded.
    pub fn pending(&self) -> Option<u32> {
        Some(self.expanded).filter(|&node| (node as usize) < self.store.len())
    }

    pub fn configuration(&self, node: u32) -> &[u64] {
        self.store.get(node)
    }

    /// Expands the pending node by the steps that `admit` accepts, and appends their distinct arcs.
    pub fn expand(&mut self, arcs: &mut Vec<Arc>, mut admit: impl FnMut(&[Label], &[u64]) -> bool) {
        let (from, width) = (self.expanded, self.automaton.layout.width);
        self.expanded += 1;
        self.stepper.expand(self.store.get(from));
        let mut found = smallvec::SmallVec::<[(Arc, usize); 16]>::new();
        for record in self.stepper.records().chunks_exact(width + 1) {
            let (target, chain) = (&record[..width], self.stepper.chain(record[width] as usize));
            if self.automaton.left_out(&chain).is_none() && admit(&chain, target) {
                let (to, is_new) = self.store.insert(target);
                let arc = Arc { from, chain: record[width] as u32, to };
                self.parents.extend(is_new.then_some(arc));
                found.push((arc, found.len()));
            }
        }
        found.sort_unstable();
        found.dedup_by_key(|(arc, _)| *arc);
        // A transition's arcs keep the order of its inputs, which puts the boundaries first.
        found.sort_unstable_by_key(|&(arc, position)| (arc.chain, position));
        arcs.extend(found.into_iter().map(|(arc, _)| arc));
    }

    pub fn step(&self, arc: Arc) -> Step {
        Step {
            chain: self.stepper.chain(arc.chain as usize),
            target: self.store.get(arc.to).into(),
        }
    }

    pub fn run_to(&self, mut node: u32) -> Vec<Step> {
        let mut steps = Vec::new();
        while node != 0 {
            let arc = self.parents[node as usize - 1];
            steps.push(self.step(arc));
            node = arc.from;
        }
        steps.reverse();
        steps
    }
}

/// Node 0 is the start. Nodes from `expanded` on have arcs that are not yet known.
#[derive(Default)]
pub(crate) struct Graph {
    /// Each node's leaf state.
    pub states: Vec<StateId>,
    /// For each node, whether a test may end there.
    pub ends: Vec<bool>,
    /// In the order of their sources.
    pub arcs: Vec<Arc>,
    pub chains: Vec<Chain>,
    pub expanded: usize,
}

impl Graph {
    pub fn is_complete(&self) -> bool {
        self.expanded == self.states.len()
    }

    /// For each node, the first arc of a shortest way to an end.
    pub fn ways_out(&self) -> Vec<WayOut> {
        ways_out(&self.ends, self.arcs.len(), |arc| Endpoints {
            from: self.arcs[arc].from,
            to: self.arcs[arc].to,
        })
    }
}

pub(crate) struct Unfolding<'a> {
    pub tree: Tree<'a>,
    pub graph: Graph,
    reach: &'a Reach<'a>,
    most_arcs: usize,
}

impl<'a> Unfolding<'a> {
    pub(super) fn new(reach: &'a Reach<'a>, most_arcs: usize) -> Self {
        let tree = Tree::new(&reach.automaton, &reach.start.target);
        Self { tree, graph: Graph::default(), reach, most_arcs }
    }

    /// Unfolds to at least `arcs` arcs and four times as many as before, and says whether it could add any.
    pub fn grow(&mut self, arcs: usize) -> bool {
        let Self { tree, graph, reach, most_arcs } = self;
        let (wanted, before) = (arcs.max(4 * graph.arcs.len()).min(*most_arcs), graph.expanded);
        while tree.pending().is_some() && graph.arcs.len() < wanted {
            tree.expand(&mut graph.arcs, |_, _| true);
        }
        graph.expanded = tree.expanded as usize;
        let layout = &tree.automaton.layout;
        let nodes = graph.states.len() as u32..tree.store.len() as u32;
        graph.ends.extend(nodes.clone().map(|node| reach.may_end_in(tree.store.get(node))));
        graph.states.extend(nodes.map(|node| layout.state_of(tree.store.get(node))));
        let chains = graph.chains.len()..tree.stepper.chain_count();
        graph.chains.extend(chains.map(|number| tree.stepper.chain(number)));
        graph.expanded > before
    }
}

/// Numbers grouped by a key, such as arcs by their targets.
pub(crate) struct Groups {
    starts: Vec<u32>,
    members: Vec<u32>,
}

impl Groups {
    pub fn new(keys: usize, members: usize, key: impl Fn(usize) -> u32) -> Self {
        let mut starts = vec![0; keys + 2];
        (0..members).for_each(|member| starts[key(member) as usize + 2] += 1);
        (2..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        let mut grouped = vec![0; members];
        for member in 0..members {
            let next = &mut starts[key(member) as usize + 1];
            grouped[*next as usize] = member as u32;
            *next += 1;
        }
        Self { starts, members: grouped }
    }

    pub fn of(&self, key: u32) -> &[u32] {
        &self.members[self.starts[key as usize] as usize..self.starts[key as usize + 1] as usize]
    }
}

/// How many steps a node is from an end, and the first of them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct WayOut {
    pub steps: u32,
    pub arc: u32,
}

impl WayOut {
    pub const NONE: Self = Self { steps: u32::MAX, arc: u32::MAX };
}

/// The nodes that an arc leads between.
#[derive(Clone, Copy)]
pub(crate) struct Endpoints {
    pub from: u32,
    pub to: u32,
}

impl Endpoints {
    pub fn of_states(from: StateId, to: StateId) -> Self {
        Self { from: from.0 as u32, to: to.0 as u32 }
    }
}

/// Breadth-first search backward from the ends.
pub(crate) fn ways_out(
    ends: &[bool],
    arcs: usize,
    arc: impl Fn(usize) -> Endpoints,
) -> Vec<WayOut> {
    let at_end = WayOut { steps: 0, ..WayOut::NONE };
    let mut ways: Vec<_> =
        ends.iter().map(|&end| if end { at_end } else { WayOut::NONE }).collect();
    if !ends.contains(&false) {
        return ways;
    }
    let entering = Groups::new(ends.len(), arcs, |index| arc(index).to);
    let mut queue: std::collections::VecDeque<_> =
        (0..ends.len() as u32).filter(|&node| ends[node as usize]).collect();
    while let Some(node) = queue.pop_front() {
        for &index in entering.of(node) {
            let from = arc(index as usize).from;
            if ways[from as usize] == WayOut::NONE {
                ways[from as usize] = WayOut { steps: ways[node as usize].steps + 1, arc: index };
                queue.push_back(from);
            }
        }
    }
    ways
}
