//! `cover conformance`: the Wp method (Fujiwara, von Bochmann, Khendek, Amalou and Ghedamsi 1991).
//!
//! Each configuration is reached and given every separating sequence, and each other step is
//! followed by those that identify its target. A system with no more states than the machine passes
//! only if it behaves the same.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::mealy::{Alphabet, Edge, Mealy, Symbol};
use super::network::NONE;
use super::replay::Replay;
use super::shortfall::{Shortfall, Shortfalls};
use super::tour::Tour;
use super::{Allowance, Outcome};
use crate::diagnostic::{Diagnostic, counted};
use crate::engine::machine::Label;
use crate::options::{Criterion, Limit};
use crate::space::machine::{Endpoints, Reach, WayOut, ways_out};
use crate::suite::Uncovered;

pub(super) fn generate<'a>(reach: &'a Reach) -> Result<Outcome<'a>, Diagnostic> {
    let Some(mealy) = table(reach)? else {
        let mut outcome = Tour::new(reach, Criterion::Transitions)?.extend(&[])?;
        let reason = format!(
            "the machine is too large, so its transitions are only toured; {}",
            Limit::Goals.hint()
        );
        leave_open(&mut outcome, "telling its configurations apart".to_owned(), reason, 1);
        return Ok(outcome);
    };
    let separation = mealy.separate(Mealy::contradict);
    let identifiers: Vec<_> = (0..mealy.len()).map(|node| separation.identify(node)).collect();
    let all: IndexSet<_> = identifiers.iter().flatten().collect();

    let mut plan = Plan::new(reach, &mealy)?;
    let (mut outcome, most) = (Outcome::default(), reach.job.options.limit(Limit::Goals));
    let mut shortfalls = Shortfalls::new(reach);
    let nodes = (0..mealy.len()).map(|node| (node, None));
    for (node, edge) in nodes.chain(mealy.edges.iter().map(|edge| (edge.from, Some(edge)))) {
        let mut prefix = mealy.way_to(node);
        prefix.extend(edge.map(|edge| edge.symbol));
        let shortfall = match edge {
            _ if outcome.coverage.goals as u64 >= most => Err(Shortfall::TooManyGoals),
            Some(edge) => plan.add(&prefix, identifiers[edge.to as usize].iter()),
            None => plan.add(&prefix, all.iter().copied()),
        };
        outcome.coverage.goals += 1;
        match shortfall {
            Ok(()) => outcome.coverage.covered += 1,
            Err(shortfall) => {
                let steps = Vec::from_iter(edge.map(|edge| vec![edge.label]));
                shortfalls.report(shortfall, mealy.name(node, edge), &steps, &mut outcome.coverage)
            }
        }
    }
    for (label, dead) in (0..).zip(reach.written_moves()).filter(|&(it, _)| !reach.has_move(it)) {
        outcome.coverage.goals += 1;
        let (shortfall, goal) = (Shortfall::Unreached(dead.from), reach.narrator().name(label));
        shortfalls.report(shortfall, goal, &[vec![label]], &mut outcome.coverage);
    }
    if let Some(doubt) = reach.doubt().filter(|_| !reach.has_every_step()) {
        leave_open(&mut outcome, "the steps that other inputs give".to_owned(), doubt, 1);
    }
    if let [(left, right), ref others @ ..] = separation.confusable()[..] {
        let mut goal =
            format!("telling {} from {}", mealy.name(left, None), mealy.name(right, None));
        if !others.is_empty() {
            goal += &format!(", and {}", counted(others.len(), "other pair"));
        }
        let reason = "none of the calls tried in both is expected to give different constants";
        leave_open(&mut outcome, goal, reason.to_owned(), others.len() + 1);
    }
    let mut uses = vec![0; reach.automaton.moves.len()];
    for (symbols, purpose) in plan.tests() {
        let mut replay = Replay::new(reach)?;
        for symbol in symbols {
            let is_allowed = replay.apply_stored(&mealy.stimuli[symbol as usize], &mut uses)?;
            assert!(is_allowed, "the table holds only what the machine allows");
        }
        assert!(replay.is_whole(), "the plan holds only what can end");
        outcome.add(replay, purpose);
    }
    Ok(outcome)
}

/// The table with the fewest calls that tells most configurations apart. `None` if it is too large.
fn table<'a>(reach: &'a Reach) -> Result<Option<Mealy<'a>>, Diagnostic> {
    // Pairs that nothing separates count first, and then those of them that seem not to differ.
    let blindness = |mealy: &Mealy| {
        let separation = mealy.separate(Mealy::contradict);
        let inseparable = separation.inseparable().count();
        (inseparable, inseparable - separation.confusable().len())
    };
    let Some(mut best) = Mealy::new(reach, Alphabet::Own)? else { return Ok(None) };
    let mut least = blindness(&best);
    for alphabet in [Alphabet::Shared, Alphabet::Crossed] {
        if least == (0, 0) || !best.has_inputs() {
            break;
        }
        let Some(wider) = Mealy::new(reach, alphabet)? else { break };
        if blindness(&wider) < least {
            (least, best) = (blindness(&wider), wider);
        }
    }
    Ok(Some(best))
}

fn leave_open(outcome: &mut Outcome, goal: String, reason: String, count: usize) {
    outcome.coverage.goals += count;
    outcome.coverage.lower_bound = None;
    outcome.coverage.open.push(Uncovered::new(goal, reason, count));
}

#[derive(Clone, Copy)]
struct Branch {
    parent: u32,
    /// An index into the table's edges.
    edge: u32,
    is_leaf: bool,
    /// The steps under test in the sequence that made it.
    prefix: u32,
}

/// The sequences in a trie, so that one which begins another costs nothing.
struct Plan<'a> {
    mealy: &'a Mealy<'a>,
    ways_out: Vec<WayOut>,
    limit: u64,
    /// Branch 0 is the root.
    branches: Vec<Branch>,
    children: FxHashMap<(u32, u32), u32>,
    steps_left: usize,
}

impl<'a> Plan<'a> {
    fn new(reach: &Reach, mealy: &'a Mealy) -> Result<Self, Diagnostic> {
        let ends: Vec<_> = (0..mealy.len()).map(|node| mealy.is_end(node)).collect();
        let plan = Self {
            mealy,
            ways_out: ways_out(&ends, mealy.edges.len(), |it| Endpoints {
                from: mealy.edges[it].from,
                to: mealy.edges[it].to,
            }),
            limit: reach.machine.limit.unwrap_or(u64::MAX).min(u64::from(NONE) - 1),
            branches: vec![Branch { parent: NONE, edge: NONE, is_leaf: true, prefix: 0 }],
            children: FxHashMap::default(),
            steps_left: Allowance::new(reach.job.options).most_steps,
        };
        if plan.can_end(&[]) { Ok(plan) } else { Err(reach.no_test_fits()) }
    }

    fn arrival(&self, edges: &[u32]) -> u32 {
        edges.last().map_or(0, |&edge| self.mealy.edges[edge as usize].to)
    }

    fn can_end(&self, edges: &[u32]) -> bool {
        edges.len() as u64 + u64::from(self.ways_out[self.arrival(edges) as usize].steps)
            <= self.limit
    }

    /// Adds the prefix with each suffix, as far as the machine allows that suffix.
    fn add<'s>(
        &mut self,
        prefix: &[Symbol],
        suffixes: impl Iterator<Item = &'s Vec<Symbol>>,
    ) -> Result<(), Shortfall> {
        let opening: Vec<_> = self.mealy.follow(0, prefix).collect();
        if !self.can_end(&opening) {
            return Err(Shortfall::NoEnd);
        } else if self.steps_left == 0 {
            return Err(Shortfall::TooManySteps);
        }
        self.insert(&opening, prefix.len());
        let mut outcome = Ok(());
        for suffix in suffixes {
            let rest = self.mealy.follow(self.arrival(&opening), suffix);
            let edges: Vec<_> = opening.iter().copied().chain(rest).collect();
            if self.can_end(&edges) {
                self.insert(&edges, prefix.len());
            } else {
                outcome = Err(Shortfall::Unidentified);
            }
        }
        outcome
    }

    fn insert(&mut self, edges: &[u32], prefix: usize) {
        let mut parent = 0;
        for (depth, &edge) in edges.iter().enumerate() {
            parent = *self.children.entry((parent, edge)).or_insert_with(|| {
                let extends_leaf = std::mem::take(&mut self.branches[parent as usize].is_leaf);
                self.steps_left =
                    self.steps_left.saturating_sub(if extends_leaf { 1 } else { depth + 1 });
                self.branches.push(Branch { parent, edge, is_leaf: true, prefix: prefix as u32 });
                self.branches.len() as u32 - 1
            });
        }
    }

    /// Each test's symbols, and the transitions of its step under test and of its last check.
    fn tests(&self) -> impl Iterator<Item = (Vec<Symbol>, Vec<Label>)> {
        self.branches.iter().filter(|branch| branch.is_leaf).map(|leaf| {
            let lineage =
                std::iter::successors(Some(leaf), |it| self.branches.get(it.parent as usize));
            let mut edges: Vec<_> =
                lineage.map(|branch| branch.edge).filter(|&it| it != NONE).collect();
            edges.reverse();
            let edge = |index: &u32| -> &Edge { &self.mealy.edges[*index as usize] };
            let own = &edges[(leaf.prefix as usize).saturating_sub(1)..];
            let purpose = own.iter().map(|index| edge(index).label).collect();
            while let WayOut { steps: 1.., arc } = self.ways_out[self.arrival(&edges) as usize] {
                edges.push(arc);
            }
            (edges.iter().map(|index| edge(index).symbol).collect(), purpose)
        })
    }
}
