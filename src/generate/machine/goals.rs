//! What a criterion asks for, apart from how it is met.
//!
//! Each goal is a sequence of states or of transitions that some test must hold without a gap. A
//! [`Matcher`] spots them all in one pass (Aho and Corasick 1975). Prime paths are those of Ammann
//! and Offutt, Introduction to Software Testing.

use std::cell::RefCell;

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use crate::engine::machine::Label;
use crate::model::StateId;
use crate::options::{Criterion, Limit};
use crate::space::machine::{Groups, Reach, entries};
use crate::suite::Uncovered;

/// A state's index or a move's label.
type Symbol = u32;
type Sequence = SmallVec<[Symbol; 4]>;
pub(super) type GoalList = SmallVec<[u32; 2]>;

pub(super) struct Goals<'a> {
    reach: &'a Reach<'a>,
    are_states: bool,
    /// None lies within another.
    sequences: Vec<Sequence>,
    /// Those past the limit.
    pub unlisted: Option<Uncovered>,
    /// The pairs of states that a transition which fires leads between.
    joined: FxHashSet<[Symbol; 2]>,
    /// For each state, the moves that enter it.
    entering: Vec<Vec<Label>>,
    /// With regions, each track has a memory of its own, and the number of all together is the memory.
    memories: RefCell<IndexSet<Vec<u32>>>,
    matcher: Matcher,
}

impl<'a> Goals<'a> {
    pub fn new(reach: &'a Reach<'a>, criterion: Criterion) -> Self {
        let (machine, moves) = (reach.machine, reach.written_moves());
        let most = reach.job.options.limit(Limit::Goals).min(u32::MAX.into()) as usize;
        let labels = 0..moves.len() as Label;
        let (sequences, left, what): (Vec<Sequence>, _, _) = match criterion {
            Criterion::States => {
                let states = (0..).zip(&machine.states);
                let mut leaves =
                    states.filter(|it| it.1.children.is_empty()).map(|it| smallvec![it.0]);
                (leaves.by_ref().take(most).collect(), leaves.count(), "states")
            }
            Criterion::Transitions
            | Criterion::Conformance
            | Criterion::Mcdc
            | Criterion::Faults => {
                let listed = labels.take(most).map(|label| smallvec![label]).collect();
                (listed, moves.len().saturating_sub(most), "transitions")
            }
            Criterion::Pairs => {
                let leaving =
                    Groups::new(machine.states.len(), moves.len(), |it| moves[it].from.0 as u32);
                let after = |label: Label| leaving.of(moves[label as usize].to.0 as u32);
                let count: usize = labels.clone().map(|label| after(label).len()).sum();
                let pairs =
                    labels.flat_map(|it| after(it).iter().map(move |&next| smallvec![it, next]));
                let lone = lone_moves(reach);
                let count = count + lone.len();
                let all = pairs.chain(lone.into_iter().map(|label| smallvec![label]));
                (all.take(most).collect(), count.saturating_sub(most), "pairs")
            }
            Criterion::Paths => {
                let (paths, is_whole) = prime_paths(reach, most);
                (paths, usize::from(!is_whole), "prime paths, which were not counted")
            }
        };
        let reason = format!("past the limit on goals; {}", Limit::Goals.hint());
        let unlisted =
            (left > 0).then(|| Uncovered::new(format!("the remaining {what}"), reason, left));
        let are_states = matches!(criterion, Criterion::States | Criterion::Paths);
        let fired = (0..).zip(moves).filter(|&(label, _)| are_states && reach.has_move(label));
        let joined = fired.map(|(_, each)| [each.from, each.to].map(|it| it.0 as Symbol)).collect();
        let mut entering = vec![Vec::new(); machine.states.len()];
        for (label, &each) in (0..).zip(moves) {
            entries(machine, each).for_each(|stop| entering[stop.0].push(label));
        }
        let mut goals = Self {
            reach,
            are_states,
            sequences,
            unlisted,
            joined,
            entering,
            memories: RefCell::new([vec![0; machine.tracks.len()]].into()),
            matcher: Matcher::default(),
        };
        let hopeful = (0..goals.len()).filter(|&goal| goals.is_hopeful(goal));
        goals.matcher = Matcher::new(hopeful.map(|goal| (goal as u32, &goals.sequences[goal][..])));
        goals.matcher.remembers_goals = criterion == Criterion::Paths;
        goals
    }

    pub fn len(&self) -> usize {
        self.sequences.len()
    }

    pub fn name(&self, goal: usize) -> String {
        let names = self.sequences[goal].iter().map(|&symbol| match self.are_states {
            true => self.reach.machine.states[symbol as usize].header.name.clone(),
            false => self.reach.narrator().name(symbol),
        });
        names.collect::<Vec<_>>().join(if self.are_states { " -> " } else { ", then " })
    }

    /// Whether the exploration met each part of the goal.
    pub fn is_hopeful(&self, goal: usize) -> bool {
        let sequence = &self.sequences[goal];
        if !self.are_states {
            return sequence.iter().all(|&label| self.reach.has_move(label));
        }
        sequence.iter().all(|&state| self.reach.has_state(StateId(state as usize)))
            && sequence.windows(2).all(|edge| self.joined.contains(edge))
    }

    /// For each step of the goal, the moves that would make it. A lone state is a step into it.
    pub fn steps(&self, goal: usize) -> Vec<Vec<Label>> {
        let moves = &self.reach.automaton.moves;
        let entering = |state: Symbol| self.entering[state as usize].iter().copied();
        let between = |edge: &[Symbol]| {
            entering(edge[1]).filter(|&it| moves[it as usize].from.0 as Symbol == edge[0]).collect()
        };
        match &self.sequences[goal][..] {
            labels if !self.are_states => labels.iter().map(|&label| vec![label]).collect(),
            &[state] => vec![entering(state).collect()],
            states => states.windows(2).map(between).collect(),
        }
    }

    /// The state in which the goal begins.
    pub fn origin(&self, goal: usize) -> StateId {
        let first = self.sequences[goal][0] as usize;
        if self.are_states { StateId(first) } else { self.reach.automaton.moves[first].from }
    }

    /// Whether what a step covers depends on the steps before it.
    pub fn have_memory(&self) -> bool {
        self.matcher.nodes.len() > 1 && self.sequences.iter().any(|sequence| sequence.len() > 1)
    }

    /// The matcher's memory at the start of a test, after the opening `auto` transitions.
    pub fn open(&self, chain: &[Label], met: &mut GoalList) -> u32 {
        let stops =
            self.reach.machine.initial_stops().into_iter().map(|it| it.filter(|_| self.are_states));
        let memories = stops
            .map(|it| it.map_or(0, |it| self.matcher.advance(0, it.0 as Symbol, met)))
            .collect();
        self.follow(self.number(memories), chain, met)
    }

    fn number(&self, memories: Vec<u32>) -> u32 {
        match memories[..] {
            [only] => only,
            _ => self.memories.borrow_mut().insert_full(memories).0 as u32,
        }
    }

    /// The matcher's memory after a step, whose goals are added to `met`.
    pub fn follow(&self, mut memory: u32, chain: &[Label], met: &mut GoalList) -> u32 {
        let (machine, moves) = (self.reach.machine, self.reach.written_moves());
        let mut memories =
            machine.has_regions().then(|| self.memories.borrow()[memory as usize].clone());
        for (&label, &taken) in chain.iter().filter_map(|it| Some((it, moves.get(*it as usize)?))) {
            let symbol = if self.are_states { taken.to.0 as Symbol } else { label };
            let Some(memories) = &mut memories else {
                memory = self.matcher.advance(memory, symbol, met);
                continue;
            };
            let own = self.matcher.advance(memories[machine[taken.from].track], symbol, met);
            let target = machine.transitions[taken.transition].target;
            for (track, stop) in target.iter().flat_map(|&it| machine.arrivals(taken.from, it)) {
                let entered = stop.filter(|&stop| self.are_states && stop != taken.to);
                memories[track] =
                    entered.map_or(0, |it| self.matcher.advance(0, it.0 as Symbol, met));
            }
            memories[machine[taken.to].track] = own;
        }
        met.sort_unstable();
        met.dedup();
        memories.map_or(memory, |memories| self.number(memories))
    }
}

#[derive(Default)]
struct Matcher {
    nodes: Vec<TrieNode>,
    children: FxHashMap<(u32, Symbol), u32>,
    /// A finished goal that is forgotten at once lies on a single arc of a network, which is all that a
    /// flow needs. But a path can be finished in several ways, so it is remembered, and is a node.
    remembers_goals: bool,
}

#[derive(Clone, Copy, Default)]
struct TrieNode {
    /// The node of its longest proper suffix.
    suffix: u32,
    /// The goal that ends here.
    goal: Option<u32>,
}

impl Matcher {
    fn new<'s>(goals: impl Iterator<Item = (u32, &'s [Symbol])>) -> Self {
        let mut matcher = Self { nodes: vec![TrieNode::default()], ..Self::default() };
        // The trie grows a level at a time, so that every suffix is there when it is wanted.
        let mut growing: Vec<_> = goals.map(|(goal, rest)| (goal, rest, 0)).collect();
        while !growing.is_empty() {
            growing.retain_mut(|(goal, rest, node)| {
                let (parent, symbol, new) = (*node, rest[0], matcher.nodes.len() as u32);
                *node = *matcher.children.entry((parent, symbol)).or_insert(new);
                if *node == new {
                    let shorter = matcher.nodes[parent as usize].suffix;
                    let suffix = if parent == 0 { 0 } else { matcher.descend(shorter, symbol) };
                    matcher.nodes.push(TrieNode { suffix, goal: None });
                }
                *rest = &rest[1..];
                matcher.nodes[*node as usize].goal = rest.is_empty().then_some(*goal);
                !rest.is_empty()
            });
        }
        matcher
    }

    fn descend(&self, mut node: u32, symbol: Symbol) -> u32 {
        loop {
            match self.children.get(&(node, symbol)) {
                Some(&child) => return child,
                None if node == 0 => return 0,
                None => node = self.nodes[node as usize].suffix,
            }
        }
    }

    fn advance(&self, node: u32, symbol: Symbol, met: &mut GoalList) -> u32 {
        let next = self.descend(node, symbol);
        let TrieNode { suffix, goal } = self.nodes[next as usize];
        met.extend(goal);
        if goal.is_some() && !self.remembers_goals { suffix } else { next }
    }
}

/// The moves that are in no pair, such as one from the start straight to the end.
fn lone_moves(reach: &Reach) -> Vec<Label> {
    let moves = (0..).zip(reach.written_moves());
    let live = moves.clone().filter(|&(label, _)| reach.has_move(label));
    let (left, entered): (FxHashSet<_>, FxHashSet<_>) =
        live.map(|(_, each)| (each.from, each.to)).unzip();
    let possible = moves.filter(|&(label, _)| reach.may_fire(label));
    let lone =
        possible.filter(|(_, each)| !entered.contains(&each.from) && !left.contains(&each.to));
    lone.map(|(label, _)| label).collect()
}

/// The simple paths and cycles of states that lie within no other, and whether that is all of them.
/// They follow the transitions that fire; a pair of states that only dead ones join is a path of its own.
fn prime_paths(reach: &Reach, most: usize) -> (Vec<Sequence>, bool) {
    const ROOM: usize = 1 << 20;
    let states = reach.machine.states.len();
    let (mut live, mut dead) = (Vec::new(), Vec::new());
    for (label, each) in (0..).zip(reach.written_moves()) {
        let list = if reach.has_move(label) { &mut live } else { &mut dead };
        list.push([each.from.0 as Symbol, each.to.0 as Symbol]);
    }
    for list in [&mut live, &mut dead] {
        list.sort_unstable();
        list.dedup();
    }
    dead.retain(|edge| live.binary_search(edge).is_err());
    let [leaving, entering] =
        [0, 1].map(|end| Groups::new(states, live.len(), |edge| live[edge][end]));
    let after = |state| leaving.of(state).iter().map(|&edge| live[edge as usize][1]);
    let before = |state| entering.of(state).iter().map(|&edge| live[edge as usize][0]);

    let mut paths: Vec<Sequence> = Vec::new();
    let (mut symbols, mut work, mut is_on_path) =
        (most.max(ROOM), 64 * most.max(ROOM), vec![false; states]);
    let is_reached_leaf =
        |&state: &usize| reach.machine.is_stop(StateId(state)) && reach.has_state(StateId(state));
    for first in (0..states).filter(is_reached_leaf).map(|state| state as Symbol) {
        let (mut path, mut untried, mut entered) = (Vec::new(), Vec::new(), Some(first));
        loop {
            if let Some(last) = entered.take() {
                path.push(last);
                untried.push(after(last));
                is_on_path[last as usize] = true;
                let is_cycle = after(last).any(|next| next == first);
                let is_maximal = after(last).chain(before(first)).all(|it| is_on_path[it as usize]);
                if is_cycle || is_maximal {
                    if paths.len() == most || symbols <= path.len() {
                        return (paths, false);
                    }
                    symbols -= path.len();
                    paths.push(path.iter().copied().chain(is_cycle.then_some(first)).collect());
                }
                work = work.saturating_sub(1 + leaving.of(last).len());
                if work == 0 {
                    return (paths, false);
                }
            }
            let Some(choices) = untried.last_mut() else { break };
            entered = choices.find(|&next| !is_on_path[next as usize]);
            if entered.is_none() {
                untried.pop();
                path.pop().into_iter().for_each(|last| is_on_path[last as usize] = false);
            }
        }
    }
    let is_whole = paths.len() + dead.len() <= most;
    paths.extend(dead.iter().map(|edge| Sequence::from_slice(edge)).take(most - paths.len()));
    (paths, is_whole)
}
