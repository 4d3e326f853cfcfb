//! `--search moth-flame`: Sharma and Saha 2018, "Optimal test sequence generation in state based
//! testing using moth flame optimization algorithm", run until every goal is covered.
//!
//! The method is a greedy walk over numbered states. Its worked example needs b = -1.2, not the
//! -1.28 that it states, and probabilities cut to two decimals. It gives no rule for joining a
//! fragment into a test; the one in `join` reproduces its example and its Table 2.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::network::{NONE, Network, Walk};
use super::router::Draft;
use crate::model::{Machine, StateId};
use crate::space::machine::Groups;

const SPIRAL: f64 = -1.2;
const END_AFFINITY: f64 = 1000.0;
const ITERATIONS: usize = 10;

pub(super) fn search(network: &Network, machine: &Machine, most_steps: usize) -> Vec<Walk> {
    let (numbers, count) = numbers(machine);
    let mut moths = Moths {
        network,
        machine,
        numbers,
        count,
        flown: Draft::new(network),
        covered: Draft::new(network),
        tests: Vec::new(),
        first_visits: FxHashMap::default(),
        spine: (Vec::new(), FxHashMap::default()),
    };
    let nodes =
        Groups::new(count + 1, network.nodes.len(), |node| moths.number(node as u32) as u32);
    let flame =
        |iteration| (count as f64 - (iteration * (count - 1)) as f64 / ITERATIONS as f64).round();
    moths.fly(0);
    for number in (2..=ITERATIONS).map(flame) {
        let start = nodes.of(number as u32).iter().find(|&&node| moths.choose(node).is_some());
        start.into_iter().for_each(|&node| _ = moths.fly(node));
    }
    let mut steps = 0;
    for &node in (1..=count as u32).rev().flat_map(|number| nodes.of(number)) {
        while steps <= most_steps && moths.choose(node).is_some() {
            steps += moths.fly(node);
        }
    }
    moths.tests
}

/// Each leaf's number from 1, and how many there are. The initial state is first and the final ones
/// last. The others follow the numbers that end their names if all have one, or else their order.
fn numbers(machine: &Machine) -> (Vec<usize>, usize) {
    let states = (0..machine.states.len()).map(StateId);
    let mut leaves: Vec<_> = states.filter(|&state| machine[state].children.is_empty()).collect();
    let suffix = |state: StateId| {
        let name = &machine[state].header.name;
        name[name.trim_end_matches(|it: char| it.is_ascii_digit()).len()..].parse::<u64>().ok()
    };
    let are_numbered = leaves.iter().all(|&state| suffix(state).is_some());
    leaves.sort_by_key(|&it| {
        (it != machine.initial, machine[it].is_final, suffix(it).filter(|_| are_numbered))
    });
    let mut numbers = vec![0; machine.states.len()];
    (1..).zip(&leaves).for_each(|(number, state)| numbers[state.0] = number);
    (numbers, leaves.len())
}

struct Moths<'a> {
    network: &'a Network,
    machine: &'a Machine,
    numbers: Vec<usize>,
    count: usize,
    /// What the fragments have used, and what the whole tests have.
    flown: Draft<'a>,
    covered: Draft<'a>,
    tests: Vec<Walk>,
    /// For each node, the earliest test that holds it and how many steps that takes to get there.
    first_visits: FxHashMap<u32, (usize, usize)>,
    /// The first test with its loops erased, and how far along it each of its nodes lies.
    spine: (Walk, FxHashMap<u32, usize>),
}

impl Moths<'_> {
    fn number(&self, node: u32) -> usize {
        self.numbers[self.network.nodes[node as usize].state.0]
    }

    fn is_final(&self, node: u32) -> bool {
        self.machine[self.network.nodes[node as usize].state].is_final
    }

    fn fitness(&self, node: u32) -> f64 {
        if self.is_final(node) {
            return END_AFFINITY;
        }
        let probability = (100 / self.network.leaving(node).len().max(1)) as f64 / 100.0;
        let number = self.number(node);
        probability * (number * (self.count - number)) as f64 / self.count as f64
    }

    /// The unused arc whose spiral ends lowest.
    fn choose(&self, node: u32) -> Option<u32> {
        let score = |arc| {
            let next = self.network.target(arc);
            self.number(node).abs_diff(self.number(next)) as f64 * libm::exp(SPIRAL)
                + self.fitness(next)
        };
        let unused = self.network.leaving(node).filter(|&arc| self.flown.is_news(arc));
        unused
            .map(|arc| (score(arc), arc))
            .min_by(|left, right| left.0.total_cmp(&right.0))
            .map(|it| it.1)
    }

    /// Walks from a node until a final state or until no arc is left, and says how many steps that adds.
    fn fly(&mut self, start: u32) -> usize {
        let (mut fragment, mut node) = (Vec::new(), start);
        while let Some(arc) = self.choose(node) {
            self.flown.take(arc);
            fragment.push(arc);
            node = self.network.target(arc);
            if self.is_final(node) {
                break;
            }
        }
        if !fragment.iter().any(|&arc| self.covered.is_news(arc)) {
            return 0;
        }
        let test = self.join(start, &fragment, node);
        if self.tests.is_empty() {
            self.erase_loops(&test);
        }
        for (position, &arc) in test.iter().enumerate() {
            self.covered.take(arc);
            self.first_visits
                .entry(self.network.target(arc))
                .or_insert((self.tests.len(), position + 1));
        }
        let steps = test.len();
        self.tests.push(test);
        steps
    }

    /// Leads in as the earliest test that holds the start does, and out by the shortest way to the spine.
    fn join(&self, start: u32, fragment: &[u32], end: u32) -> Walk {
        let (network, (spine, along)) = (self.network, &self.spine);
        let mut test = match self.first_visits.get(&start).filter(|_| start != 0) {
            Some(&(test, steps)) => self.tests[test][..steps].to_vec(),
            None => network.way_to(start),
        };
        test.extend(fragment);

        let rest = |node| {
            if network.is_end(node) { Some(0) } else { Some(spine.len() - along.get(&node)?) }
        };
        let (mut parents, mut layer) = (FxHashMap::from_iter([(end, NONE)]), VecDeque::from([end]));
        let (steps, landing) = loop {
            if let Some(nearest) = layer.iter().filter_map(|&it| Some((rest(it)?, it))).min() {
                break nearest;
            }
            for arc in std::mem::take(&mut layer).into_iter().flat_map(|node| network.leaving(node))
            {
                parents.entry(network.target(arc)).or_insert_with(|| {
                    layer.push_back(network.target(arc));
                    arc
                });
            }
        };
        let parent = |node| Some(parents[&node]).filter(|&arc| arc != NONE);
        let way: Walk =
            std::iter::successors(parent(landing), |&arc| parent(network.source(arc))).collect();
        test.extend(way.iter().rev().chain(&spine[spine.len() - steps..]));
        test
    }

    fn erase_loops(&mut self, test: &[u32]) {
        let (spine, along) = &mut self.spine;
        along.insert(0, 0);
        for &arc in test {
            match along.get(&self.network.target(arc)) {
                Some(&position) => spine
                    .drain(position..)
                    .for_each(|it| _ = along.remove(&self.network.target(it))),
                None => {
                    spine.push(arc);
                    along.insert(self.network.target(arc), spine.len());
                }
            }
        }
    }
}
