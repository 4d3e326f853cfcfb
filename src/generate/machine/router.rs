//! Builds suites a goal at a time, by the cheapest way to the next: onward, or in a new test.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::network::{NONE, Network, Walk, cheapest};

/// Once its budget is spent, a search looks only this many arcs ahead before it starts a new test.
const NEARBY: u64 = 256;

/// A suite in the making.
#[derive(Clone)]
pub(super) struct Draft<'a> {
    network: &'a Network,
    ended: Vec<Walk>,
    walk: Walk,
    covered: Vec<bool>,
    /// The wanted goals before this position are covered.
    settled: usize,
    steps: usize,
}

impl<'a> Draft<'a> {
    pub fn new(network: &'a Network) -> Self {
        let covered = vec![false; network.goal_count()];
        Self { network, ended: Vec::new(), walk: Vec::new(), covered, settled: 0, steps: 0 }
    }

    pub fn take(&mut self, arc: u32) {
        self.network.goals(arc).iter().for_each(|&goal| self.covered[goal as usize] = true);
        self.walk.push(arc);
        self.steps += 1;
    }

    /// The test at hand must stand at an end.
    pub fn end_test(&mut self) {
        if !self.walk.is_empty() {
            self.ended.push(std::mem::take(&mut self.walk));
        }
    }

    pub fn is_covered(&self, goal: u32) -> bool {
        self.covered[goal as usize]
    }

    pub fn is_news(&self, arc: u32) -> bool {
        self.network.goals(arc).iter().any(|&goal| !self.is_covered(goal))
    }

    fn node(&self) -> u32 {
        self.walk.last().map_or(0, |&arc| self.network.target(arc))
    }

    /// The nearest arc of some goal that is not covered.
    fn first_news(&mut self) -> Option<u32> {
        let rest = &self.network.wanted[self.settled..];
        let position = rest.iter().position(|&(goal, _)| !self.is_covered(goal))?;
        self.settled += position;
        Some(rest[position].1)
    }
}

#[derive(Clone, Copy, Default)]
struct Visit {
    search: u32,
    arc: u32,
    steps: u32,
    distance: u64,
}

/// Picks one of the arcs that leave a node and would serve.
pub(super) type Chooser<'c> = dyn FnMut(&[u32]) -> u32 + 'c;

pub(super) struct Router<'a> {
    network: &'a Network,
    /// For each node, how far the nearest end is and the first arc there.
    exits: Vec<(u64, u32)>,
    /// Two for each node: reached in the test at hand, and reached in a new one.
    visits: Vec<Visit>,
    search: u32,
    heap: BinaryHeap<Reverse<(u64, u32, u32)>>,
    /// Breaks ties between equally near nodes.
    pub salt: u32,
    /// How many arcs were looked at, and how many may be before the searches become short-sighted.
    pub work: u64,
    pub budget: u64,
    /// A suite is cut short after this many steps.
    most_steps: usize,
}

impl<'a> Router<'a> {
    pub fn new(network: &'a Network, budget: u64, most_steps: usize) -> Self {
        let count = network.nodes.len();
        let exits = if network.limit.is_some() || network.nodes.iter().all(|node| node.is_end) {
            network.ways_out.iter().map(|way| (way.steps.into(), way.arc)).collect()
        } else {
            let entering = network.entering();
            let ends = (0..count as u32).filter(|&node| network.is_end(node)).map(|node| (node, 0));
            let found = cheapest(count, ends, |node, visit| {
                for &arc in entering.of(node) {
                    visit(arc, network.source(arc), network.cost(arc).into());
                }
            });
            found.into_iter().map(|(distance, arc)| (distance as u64, arc)).collect()
        };
        let (visits, heap) = (vec![Visit::default(); 2 * count], BinaryHeap::new());
        Self { network, exits, visits, search: 0, heap, salt: 0, work: 0, budget, most_steps }
    }

    /// Goes to the nearest goal that is not covered until there is none, and ends the last test.
    pub fn complete(&mut self, mut draft: Draft, choose: &mut Chooser) -> Vec<Walk> {
        while draft.steps <= self.most_steps
            && let Some(fallback) = draft.first_news()
        {
            self.pursue(&mut draft, |draft, arc| draft.is_news(arc), fallback, choose);
        }
        self.end_test(&mut draft);
        if draft.ended.is_empty() {
            self.go_to_end(&mut draft);
            draft.ended.push(draft.walk);
        }
        draft.ended
    }

    /// Cuts the tests that are over the limit into several, which cover the same in the same order.
    pub fn split(&mut self, walks: Vec<Walk>) -> Vec<Walk> {
        let network = self.network;
        let (fitting, long): (Vec<_>, Vec<_>) = (walks.into_iter())
            .partition(|walk| network.limit.is_none_or(|limit| walk.len() <= limit as usize));
        let mut draft = Draft::new(network);
        for walk in fitting {
            walk.into_iter().for_each(|arc| draft.take(arc));
            draft.end_test();
        }
        for arc in long.into_iter().flatten() {
            if draft.is_news(arc) && draft.steps <= self.most_steps {
                self.pursue(&mut draft, |_, other| other == arc, arc, &mut |arcs| arcs[0]);
            }
        }
        self.complete(draft, &mut |arcs| arcs[0])
    }

    /// Takes the nearest arc that `serves`. The arc `fallback` must be one that does.
    pub fn pursue(
        &mut self,
        draft: &mut Draft,
        serves: impl Fn(&Draft, u32) -> bool,
        fallback: u32,
        choose: &mut Chooser,
    ) {
        let found = self.find(draft, serves, choose);
        let (is_new_test, way) = found.unwrap_or_else(|| {
            let mut way = self.network.way_to(self.network.source(fallback));
            way.push(fallback);
            (true, way)
        });
        if is_new_test {
            self.end_test(draft);
        }
        self.work += way.len() as u64;
        way.into_iter().for_each(|arc| draft.take(arc));
    }

    fn end_test(&self, draft: &mut Draft) {
        if !draft.walk.is_empty() {
            self.go_to_end(draft);
            draft.end_test();
        }
    }

    fn go_to_end(&self, draft: &mut Draft) {
        while !self.network.is_end(draft.node()) {
            draft.take(self.exits[draft.node() as usize].1);
        }
    }

    /// Under a limit, distance is counted in steps, so that no way which fits is overlooked.
    fn find(
        &mut self,
        draft: &Draft,
        serves: impl Fn(&Draft, u32) -> bool,
        choose: &mut Chooser,
    ) -> Option<(bool, Walk)> {
        let (network, here) = (self.network, draft.node());
        let stop = self.budget.max(self.work + NEARBY);
        self.search += 1;
        self.heap.clear();
        self.reach(2 * here, NONE, draft.walk.len() as u32, 0);
        if !draft.walk.is_empty() {
            self.reach(1, NONE, 0, self.exits[here as usize].0 + network.opening_cost);
        }
        let mut serving = smallvec::SmallVec::<[u32; 16]>::new();
        while let Some(Reverse((key, _, index))) = self.heap.pop() {
            let (Visit { steps, distance, .. }, layer) = (self.visits[index as usize], index % 2);
            if key / 2 != distance {
                continue;
            }
            self.work += network.leaving(index / 2).len() as u64 + 1;
            let onward = network
                .leaving(index / 2)
                .filter(|&it| network.fits(steps as usize + 1, network.target(it)));
            serving.extend(onward.clone().filter(|&arc| serves(draft, arc)));
            if !serving.is_empty() {
                let before = |&arc: &u32| {
                    Some(self.visits[(2 * network.source(arc) + layer) as usize].arc)
                        .filter(|&it| it != NONE)
                };
                let mut way: Walk = std::iter::successors(Some(choose(&serving)), before).collect();
                way.reverse();
                return Some((layer == 1, way));
            }
            if self.work > stop {
                break;
            }
            for arc in onward {
                let length = if network.limit.is_some() { 1 } else { network.cost(arc) };
                self.reach(2 * network.target(arc) + layer, arc, steps + 1, distance + length);
            }
        }
        None
    }

    fn reach(&mut self, index: u32, arc: u32, steps: u32, distance: u64) {
        let is_no_worse = |visit: Visit| visit.search == self.search && visit.distance <= distance;
        // Without a limit, a new test gains nothing by going where the one at hand gets as cheaply.
        let rival = if self.network.limit.is_some() { index } else { index & !1 };
        if !is_no_worse(self.visits[index as usize]) && !is_no_worse(self.visits[rival as usize]) {
            self.visits[index as usize] = Visit { search: self.search, arc, steps, distance };
            let tie =
                if self.salt == 0 { index } else { (index ^ self.salt).wrapping_mul(0x9E37_79B9) };
            self.heap.push(Reverse((2 * distance + u64::from(index % 2), tie, index)));
        }
    }
}
