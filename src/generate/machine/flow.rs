//! The cheapest circulation that uses given arcs and visits given nodes.
//!
//! Each end has a free edge to a sink, and the sink's edge to the start carries the tests. This is
//! the directed postman problem (Edmonds and Johnson 1973), solved by the primal-dual method:
//! shortest paths to set the potentials, then Dinic's flow along the edges that these make free.

use petgraph::unionfind::UnionFind;

use super::network::{NONE, Network, Price, UNREACHED, Walk, cheapest, price};
use crate::space::machine::Groups;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Demand {
    Arc(u32),
    Node(u32),
}

/// For each wanted goal, what every suite that covers it must do, if that is one thing.
pub(super) fn necessities(network: &Network) -> Vec<Option<Demand>> {
    let mut demands = vec![None; network.goal_count()];
    network.wanted.iter().for_each(|&(goal, arc)| demands[goal as usize] = Some(Demand::Arc(arc)));
    for arc in network.all_arcs() {
        let node = network.target(arc);
        for &goal in network.goals(arc) {
            demands[goal as usize] = match demands[goal as usize] {
                Some(Demand::Arc(first)) if first == arc => continue,
                Some(Demand::Arc(first)) if network.target(first) == node => {
                    Some(Demand::Node(node))
                }
                Some(Demand::Node(only)) if only == node => continue,
                _ => None,
            };
        }
    }
    let is_real = |demand: &Demand| *demand != Demand::Node(0);
    network.wanted.iter().map(|&(goal, _)| demands[goal as usize].filter(is_real)).collect()
}

#[derive(Clone, Copy)]
struct Edge {
    from: u32,
    to: u32,
    is_demanded: bool,
    /// Beyond the one unit of a demand.
    extra: u64,
    price: Price,
}

impl Edge {
    fn flow(&self) -> u64 {
        self.extra + u64::from(self.is_demanded)
    }
}

pub(super) struct Circulation<'a> {
    network: &'a Network,
    /// The network's arcs, then the reset, the ends' edges to the sink, and those within demanded nodes.
    edges: Vec<Edge>,
    /// For each node, where the arcs into it arrive: a demanded node is split in two.
    entrances: Vec<u32>,
    potentials: Vec<Price>,
    /// How many edges were looked at.
    pub work: u64,
}

impl<'a> Circulation<'a> {
    pub fn new(network: &'a Network, demands: impl Iterator<Item = Demand>) -> Self {
        let sink = network.nodes.len() as u32;
        let edge = |from, to, price, is_demanded| Edge { from, to, is_demanded, extra: 0, price };
        let arcs = network.all_arcs();
        let mut edges: Vec<_> = arcs
            .map(|it| {
                edge(network.source(it), network.target(it), price(network.cost(it), 0), false)
            })
            .collect();
        edges.push(edge(sink, 0, price(network.opening_cost, 1), true));
        let is_used = |node: u32| node == 0 || network.nodes[node as usize].parent != NONE;
        let ends = (0..sink).filter(|&node| network.is_end(node) && is_used(node));
        edges.extend(ends.map(|node| edge(node, sink, 0, false)));
        let (mut entrances, mut count): (Vec<_>, _) = ((0..sink).collect(), sink + 1);
        for demand in demands {
            match demand {
                Demand::Arc(arc) => edges[arc as usize].is_demanded = true,
                Demand::Node(node) if entrances[node as usize] == node => {
                    entrances[node as usize] = count;
                    edges.push(edge(count, node, 0, true));
                    count += 1;
                }
                Demand::Node(_) => {}
            }
        }
        // A loop does not bring a test to its node.
        for edge in edges[..network.arcs.len()].iter_mut().filter(|edge| edge.from != edge.to) {
            edge.to = entrances[edge.to as usize];
        }
        let mut circulation =
            Self { network, edges, entrances, potentials: vec![0; count as usize], work: 0 };
        circulation.balance();
        circulation
    }

    pub fn price(&self) -> Price {
        self.edges.iter().map(|edge| edge.price * Price::from(edge.flow())).sum()
    }

    pub fn steps(&self) -> u64 {
        self.edges[..self.network.arcs.len()].iter().map(Edge::flow).sum()
    }

    /// What a demand adds to the price at the margin. It is never negative.
    pub fn margin(&self, demand: Demand) -> Price {
        match demand {
            Demand::Arc(arc) => self.reduced(&self.edges[arc as usize]),
            Demand::Node(node) => {
                self.potentials[self.entrances[node as usize] as usize]
                    - self.potentials[node as usize]
            }
        }
    }

    /// Any way from the node to the end of the last test costs this, plus the margins of its arcs and nodes.
    pub fn potential(&self, node: u32) -> Price {
        self.potentials[self.network.nodes.len()] - self.potentials[node as usize]
    }

    fn reduced(&self, edge: &Edge) -> Price {
        edge.price + self.potentials[edge.from as usize] - self.potentials[edge.to as usize]
    }

    /// Half `2 * e` runs along edge `e`, and half `2 * e + 1` takes back its extra flow.
    /// Gives the far end of a half that has room, and its reduced price.
    fn cross(&self, half: u32) -> Option<(u32, Price)> {
        let edge = &self.edges[half as usize / 2];
        match half % 2 {
            0 => Some((edge.to, self.reduced(edge))),
            _ => (edge.extra > 0).then(|| (edge.from, -self.reduced(edge))),
        }
    }

    fn balance(&mut self) {
        let count = self.potentials.len();
        let mut excess = vec![0_i64; count];
        for edge in self.edges.iter().filter(|edge| edge.is_demanded) {
            excess[edge.to as usize] += 1;
            excess[edge.from as usize] -= 1;
        }
        let near_end = |half: usize| [self.edges[half / 2].from, self.edges[half / 2].to][half % 2];
        let halves = Groups::new(count, 2 * self.edges.len(), near_end);
        loop {
            self.work += 2 * self.edges.len() as u64;
            let sources: Vec<_> =
                (0..count as u32).filter(|&node| excess[node as usize] > 0).collect();
            if sources.is_empty() {
                return;
            }
            let distances =
                cheapest(count, sources.iter().map(|&node| (node, 0)), |node, visit| {
                    let open =
                        halves.of(node).iter().filter_map(|&half| Some((half, self.cross(half)?)));
                    open.for_each(|(half, (next, length))| visit(half, next, length));
                });
            // The resets make the network strongly connected, so only a node without arcs is unreached.
            let reached =
                self.potentials.iter_mut().zip(distances).filter(|it| it.1.0 != UNREACHED);
            reached.for_each(|(potential, (distance, _))| *potential += distance);
            while self.push_flow(&halves, &sources, &mut excess) {}
        }
    }

    /// One blocking flow along free halves. Says whether it moved anything.
    fn push_flow(&mut self, halves: &Groups, sources: &[u32], excess: &mut [i64]) -> bool {
        let free =
            |this: &Self, half| this.cross(half).filter(|it| it.1 == 0).map(|it| it.0 as usize);
        let mut levels = vec![NONE; excess.len()];
        let mut queue: Vec<_> =
            sources.iter().map(|&it| it as usize).filter(|&it| excess[it] > 0).collect();
        queue.iter().for_each(|&source| levels[source] = 0);
        let (source_count, mut position) = (queue.len(), 0);
        while let Some(&node) = queue.get(position) {
            position += 1;
            self.work += 2 * halves.of(node as u32).len() as u64;
            for next in halves.of(node as u32).iter().filter_map(|&half| free(self, half)) {
                if levels[next] == NONE {
                    levels[next] = levels[node] + 1;
                    queue.push(next);
                }
            }
        }
        if queue.iter().all(|&node| excess[node] >= 0) {
            return false;
        }

        let mut tried = vec![0; excess.len()];
        for &source in &queue[..source_count] {
            let (mut node, mut path) = (source, Vec::<(usize, u32)>::new());
            while excess[source] > 0 {
                if excess[node] < 0 {
                    let taken_back = path.iter().filter(|step| step.1 % 2 == 1);
                    let room = taken_back.map(|step| self.edges[step.1 as usize / 2].extra as i64);
                    let amount = room.fold(excess[source].min(-excess[node]), i64::min);
                    for (_, half) in path.drain(..) {
                        let extra = &mut self.edges[half as usize / 2].extra;
                        *extra =
                            extra.wrapping_add_signed(if half % 2 == 0 { amount } else { -amount });
                    }
                    excess[source] -= amount;
                    excess[node] += amount;
                    node = source;
                } else if let Some(&half) = halves.of(node as u32).get(tried[node]) {
                    match free(self, half).filter(|&next| levels[next] == levels[node] + 1) {
                        Some(next) => path.push((std::mem::replace(&mut node, next), half)),
                        None => tried[node] += 1,
                    }
                } else {
                    let Some((previous, _)) = path.pop() else { break };
                    node = previous;
                    tried[node] += 1;
                }
            }
        }
        true
    }

    /// For each node, a number that it shares with those that the flow joins it to: 0 for the start's
    /// part, and `NONE` if the flow need not go there. Any other part is one that no test reaches.
    pub fn parts(&self) -> Vec<u32> {
        let mut sets = UnionFind::<u32>::new(self.potentials.len());
        for edge in self.edges.iter().filter(|edge| edge.flow() > 0) {
            sets.union(edge.from, edge.to);
        }
        let mut numbers = vec![NONE; self.potentials.len()];
        for edge in self.edges.iter().filter(|edge| edge.is_demanded) {
            let root = sets.find_mut(edge.from);
            numbers[root as usize] = root + 1;
        }
        numbers[sets.find_mut(0) as usize] = 0;
        (0..self.network.nodes.len() as u32)
            .map(|node| numbers[sets.find_mut(node) as usize])
            .collect()
    }

    /// An Euler circuit of the start's part (Hierholzer 1873), cut into tests at the sink.
    pub fn walks(&self) -> Vec<Walk> {
        let Self { edges, network, .. } = self;
        let leaving = Groups::new(self.potentials.len(), edges.len(), |edge| edges[edge].from);
        let mut unused: Vec<_> = edges.iter().map(Edge::flow).collect();
        let (reset, mut tried) = (network.arcs.len() as u32, vec![0; self.potentials.len()]);
        unused[reset as usize] -= 1;
        let (mut trail, mut walks, mut walk) = (vec![reset], Vec::new(), Vec::new());
        while let Some(&last) = trail.last() {
            let node = edges[last as usize].to;
            match leaving.of(node).get(tried[node as usize]) {
                Some(&edge) if unused[edge as usize] == 0 => tried[node as usize] += 1,
                Some(&edge) => {
                    unused[edge as usize] -= 1;
                    trail.push(edge);
                }
                None => {
                    trail.pop();
                    walk.extend((last < reset).then_some(last));
                    if last == reset {
                        walks.push(walk.drain(..).rev().collect());
                    }
                }
            }
        }
        walks.reverse();
        walks
    }
}
