//! The fewest calls, by SAT: `k` copies of a call, and for each goal a choice of those that meet it
//! (after Kitamura et al., "Optimal test suite generation for MC/DC using SAT solving", 2018).
//!
//! Either of two lower bounds also tells the copies apart, which is what makes the proofs short.

use super::goal::{Demand, Goal, Pair};
use crate::options::Effort;
use crate::solve::{Answer, Literal, Solver};
use crate::space::requirements::{Behaviour, Found, Instance, Query, Row, Signal, Subject};

/// What some calls of every solution must be.
enum Anchors {
    /// No call has two of these signals, and each is needed.
    Apart(Vec<Signal>),
    /// These goals are the unique-cause pairs of one `when`. As edges between calls they close no
    /// cycle, since each turns over another cause. So each has a call of its own, with one to spare.
    Forest(Vec<usize>),
}

impl Anchors {
    fn bound(&self) -> usize {
        match self {
            Self::Apart(signals) => signals.len(),
            Self::Forest(goals) => goals.len() + 1,
        }
    }
}

const FLOAT_COST: usize = 50;

/// How large one attempt may be.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub conflicts: u64,
    pub clauses: usize,
}

impl Limits {
    pub fn of(effort: Effort) -> Self {
        let (conflicts, clauses) = match effort {
            Effort::Quick => (300, 5_000),
            Effort::Normal => (5_000, 50_000),
            Effort::Deep => (500_000, 2_000_000),
        };
        Self { conflicts, clauses }
    }

    /// In a large spec, normal effort sinks toward quick.
    pub fn for_subject(subject: &Subject) -> Self {
        let (own, least) = (Self::of(subject.job.options.effort), Self::of(Effort::Quick));
        let conflicts = (own.conflicts / subject.thrift() as u64).max(least.conflicts);
        Self { conflicts, clauses: (own.clauses / subject.thrift()).max(least.clauses) }
    }
}

/// Calls that meet the goals and number less than `size`, if any are found, and a lower bound.
/// `known` are some that meet them.
pub(super) fn minimise(
    behaviour: &Behaviour,
    query: &mut Query,
    goals: &[&Goal],
    known: &[Row],
    mut size: usize,
    Limits { conflicts, clauses: most_clauses }: Limits,
) -> (Option<Vec<Row>>, usize) {
    let anchors = match forest(goals) {
        Some(forest) if forest.bound() >= size => forest,
        forest => {
            let apart = apart(behaviour, query, goals, known);
            forest.filter(|forest| forest.bound() > apart.bound()).unwrap_or(apart)
        }
    };
    // Each copy of a float operation is dozens of free bits, of which nothing learnt carries over.
    let most_clauses = most_clauses / if query.solver.has_floats() { FLOAT_COST } else { 1 };
    let clauses_for_each_call: usize = (goals.iter())
        .map(
            |goal| {
                if let Demand::Pair(pair) = &goal.demand { 4 + 4 * pair.causes.len() } else { 1 }
            },
        )
        .sum();
    let (mut best, mut bound) = (None, anchors.bound());
    // The bound is usually met, so it is tried first.
    let mut count = bound;
    while bound < size && count * clauses_for_each_call <= most_clauses {
        match attempt(behaviour, goals, &anchors, count, conflicts) {
            Found::Some(rows) => (size, best) = (count, Some(rows)),
            Found::None => bound = count + 1,
            Found::Unknown if count + 1 == size => break,
            Found::Unknown => {}
        }
        count = size.saturating_sub(1);
    }
    (best, bound)
}

fn forest(goals: &[&Goal]) -> Option<Anchors> {
    // A cause with no value agrees with both truths, and could let a cycle close.
    let is_edge =
        |pair: &Pair| !pair.causes.is_empty() && pair.causes.iter().all(|at| at.is_total());
    let mut edges: Vec<_> = (0..goals.len()).collect();
    edges.retain(|&at| matches!(&goals[at].demand, Demand::Pair(pair) if is_edge(pair)));
    let decision = |at: usize| goals[at].purpose.decision;
    let forests = edges.chunk_by(|&left, &right| decision(left) == decision(right));
    forests.max_by_key(|edges| edges.len()).map(|edges| Anchors::Forest(edges.to_vec()))
}

/// A greedy clique, starting with what few of the known calls have.
fn apart(behaviour: &Behaviour, query: &mut Query, goals: &[&Goal], known: &[Row]) -> Anchors {
    let needed = goals.iter().flat_map(|goal| match &goal.demand {
        Demand::Call(signal) => vec![*signal],
        Demand::Pair(pair) => pair.influence.halves.to_vec(),
    });
    let mut needed: Vec<_> = needed.collect();
    needed.sort_by_cached_key(|&signal| known.iter().filter(|row| row.has(signal)).count());
    let (signals, mut members) = (&behaviour.signals, Vec::new());
    let (mut is_taken, mut has_member) = (vec![false; known.len()], Literal::FALSE);
    for signal in needed {
        if known.iter().zip(&is_taken).any(|(row, &is_taken)| is_taken && row.has(signal)) {
            continue;
        }
        let [is_legal, literal] = [behaviour.is_legal, signal].map(|at| query.literal(signals, at));
        if query.solve(signals, &[is_legal, literal, has_member]).is_none() {
            known
                .iter()
                .zip(&mut is_taken)
                .for_each(|(row, is_taken)| *is_taken |= row.has(signal));
            has_member = query.solver.any([has_member, literal]);
            members.push(signal);
        }
    }
    Anchors::Apart(members)
}

fn attempt(
    behaviour: &Behaviour,
    goals: &[&Goal],
    anchors: &Anchors,
    count: usize,
    conflicts: u64,
) -> Found<Vec<Row>> {
    let solver = Solver::new(behaviour.signals.texts.clone(), behaviour.subject.job.options.effort);
    let calls = (0..count).map(|_| Instance::default()).collect();
    let mut copies = Copies { behaviour, solver, calls };
    copies.solver.budget = conflicts;
    for is_legal in copies.in_each(behaviour.is_legal) {
        copies.solver.require([is_legal]);
    }
    for (index, goal) in goals.iter().enumerate() {
        match &goal.demand {
            Demand::Call(signal) => {
                let each = copies.in_each(*signal);
                copies.solver.require(each);
            }
            Demand::Pair(pair) => {
                let [first, second] = copies.choose_pair(pair);
                if let Anchors::Forest(edges) = anchors
                    && let Ok(own) = edges.binary_search(&index)
                {
                    copies.solver.require([first[own], second[own]]);
                }
            }
        }
    }
    if let Anchors::Apart(members) = anchors {
        for (call, &member) in copies.calls.iter_mut().zip(members) {
            let literal = call.literal(&behaviour.signals, &mut copies.solver, member);
            copies.solver.require([literal]);
        }
    }
    match copies.solver.solve(&[]) {
        Answer::Witness(words) => Found::Some(
            copies.calls.iter().map(|call| call.row(&behaviour.signals, &words)).collect(),
        ),
        Answer::None(_) => Found::None,
        Answer::Unknown => Found::Unknown,
    }
}

struct Copies<'a> {
    behaviour: &'a Behaviour<'a>,
    solver: Solver,
    calls: Vec<Instance>,
}

impl Copies<'_> {
    fn in_each(&mut self, signal: Signal) -> Vec<Literal> {
        let signals = &self.behaviour.signals;
        self.calls.iter_mut().map(|call| call.literal(signals, &mut self.solver, signal)).collect()
    }

    /// For each half, whether each call is the one chosen. The two agree through shared literals, so
    /// that the clauses grow with the number of calls and not with its square.
    fn choose_pair(&mut self, pair: &Pair) -> [Vec<Literal>; 2] {
        let first_result = self.solver.fresh();
        let shared: Vec<_> = pair.held().map(|truth| (truth, self.solver.fresh())).collect();
        [0, 1].map(|half| {
            let chosen: Vec<_> = self.calls.iter().map(|_| self.solver.fresh()).collect();
            self.solver.require(chosen.iter().copied());
            let (result, value) = (pair.influence.result, first_result.is(half == 0));
            let mut implications = vec![
                (!pair.influence.halves[half], Literal::FALSE),
                (result, value),
                (!result, !value),
            ];
            for &(truth, value) in &shared {
                implications.extend([(truth.holds, value), (truth.fails, !value)]);
            }
            for (signal, consequence) in implications {
                for (&is_chosen, literal) in chosen.iter().zip(self.in_each(signal)) {
                    self.solver.require([!is_chosen, !literal, consequence]);
                }
            }
            chosen
        })
    }
}
