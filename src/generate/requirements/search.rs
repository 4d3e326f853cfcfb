//! Finds few calls that meet a set of goals: greedily, then by proof where that is affordable.

use rustc_hash::FxHashSet;

use super::exact;
use super::goal::{Demand, Goal};
use super::goals::Goals;
use crate::solve::Literal;
use crate::space::requirements::{Behaviour, Found, Query, Row, Signal};

pub(super) struct Solution {
    /// The given calls, then the new ones.
    pub rows: Vec<Row>,
    /// No fewer calls meet the goals.
    pub lower_bound: usize,
}

/// The given calls are kept as they are, and only what they leave uncovered is added.
pub(super) fn search(goals: &mut Goals, given: Vec<Row>) -> Solution {
    let Goals { behaviour, query, feasible, .. } = goals;
    // From here on an undecided question costs a test, never a goal.
    query.solver.budget /= 10;
    let witnesses = feasible.iter_mut().flat_map(|goal| &mut goal.witnesses);
    witnesses.for_each(|row| behaviour.signals.complete(row));
    let kept = given.len();
    let mut greedy = Greedy { behaviour, query, rows: given };
    let unmet: Vec<_> =
        feasible.iter().filter(|it| it.demand.evidence(&greedy.rows).is_none()).collect();
    greedy.cover(&unmet);
    let mut rows = greedy.rows;
    prune(&unmet, &mut rows, kept);
    let (size, limits) = (rows.len() - kept, exact::Limits::for_subject(behaviour.subject));
    let (fewer, lower_bound) = exact::minimise(behaviour, query, &unmet, &rows, size, limits);
    if let Some(fewer) = fewer {
        rows.splice(kept.., fewer);
    }
    polish(behaviour, &unmet, &mut rows, kept);
    prune(&unmet, &mut rows, kept);
    in_order(&unmet, &mut rows[kept..]);
    Solution { rows, lower_bound }
}

/// Puts calls in the order of the goals that they are named for.
pub(super) fn in_order(goals: &[&Goal], rows: &mut [Row]) {
    rows.sort_by_cached_key(|row| {
        let is_met = |goal: &&Goal| matches!(goal.demand, Demand::Call(signal) if row.has(signal));
        let met = goals.iter().enumerate().filter(|(_, goal)| is_met(goal));
        met.map(|(index, goal)| (goal.purpose.kind, index)).min()
    });
}

struct Greedy<'a> {
    behaviour: &'a Behaviour<'a>,
    query: &'a mut Query,
    rows: Vec<Row>,
}

/// A goal that is not yet met, and what the rows so far have done for it.
struct Unmet<'a> {
    goal: &'a Goal,
    /// Each kind of call that would finish it. For a pair with no call in either half, there are none.
    ways: Vec<Literal>,
    /// Any of them.
    completion: Literal,
    opening: Option<Literal>,
}

impl Unmet<'_> {
    fn is_pair(&self) -> bool {
        matches!(self.goal.demand, Demand::Pair(_))
    }
}

impl Greedy<'_> {
    fn all(&mut self, wanted: impl IntoIterator<Item = Signal>) -> Literal {
        self.query.all(&self.behaviour.signals, wanted)
    }

    /// Adds the ways to finish a goal that the rows from `first` on have opened.
    fn update(&mut self, unmet: &mut Unmet, first: usize) {
        let known = unmet.ways.len();
        match &unmet.goal.demand {
            Demand::Call(signal) => unmet.ways.extend((known == 0).then(|| self.all([*signal]))),
            Demand::Pair(pair) => {
                let Self { behaviour, query, rows } = self;
                for partner in rows[first..].iter().filter_map(|row| pair.partner(row)) {
                    let way = query.all(&behaviour.signals, partner);
                    if !unmet.ways.contains(&way) {
                        unmet.ways.push(way);
                    }
                }
            }
        }
        if unmet.ways.len() > known {
            unmet.completion = self.query.solver.any(unmet.ways.iter().copied());
        }
    }

    /// The calls that would make a good start on a pair.
    fn opening(&mut self, goal: &Goal) -> Literal {
        let Demand::Pair(pair) = &goal.demand else { return Literal::FALSE };
        let halves = pair.influence.halves.map(|half| self.all([half, pair.is_critical]));
        self.query.solver.any(halves)
    }

    fn cover(&mut self, goals: &[&Goal]) {
        let start =
            |&goal| Unmet { goal, ways: Vec::new(), completion: Literal::FALSE, opening: None };
        let mut unmet: Vec<_> = goals.iter().map(start).collect();
        // Pairs leave less freedom than single calls, which can often ride along with them.
        unmet.sort_by_key(|each| !each.is_pair());
        let (mut opened, mut seen) = (None, 0);
        while let Some(first) = unmet.first().map(|each| each.goal) {
            unmet.iter_mut().for_each(|each| self.update(each, seen));
            seen = self.rows.len();
            let completions: Vec<_> = unmet.iter().map(|each| each.completion).collect();
            let pairs = unmet.partition_point(Unmet::is_pair);
            let begun = unmet[..pairs].iter().filter(|each| each.completion != Literal::FALSE);
            let under_way: FxHashSet<_> = begun.map(|each| each.goal.purpose.decision).collect();
            let openings: Vec<_> = (unmet[..pairs].iter_mut())
                .filter(|each| !under_way.contains(&each.goal.purpose.decision))
                .map(|each| *each.opening.get_or_insert_with(|| self.opening(each.goal)))
                .collect();
            let (paired, single) = completions.split_at(pairs);
            let mut chosen = vec![self.all([self.behaviour.is_legal])];
            let mut row = self.gather(&mut chosen, paired);
            if row.is_none() && pairs > 0 && opened.replace(unmet.len()) != Some(unmet.len()) {
                row = self.gather(&mut chosen, &openings);
            }
            if row.is_some() || pairs == 0 {
                row = self.gather(&mut chosen, single).or(row);
            }
            match row {
                Some(row) => {
                    let row = self.gather(&mut chosen, &openings).unwrap_or(row);
                    self.rows.push(row);
                }
                None => self.rows.extend(first.witnesses.iter().cloned()),
            }
            for row in &self.rows[seen..] {
                unmet.retain(|each| !each.goal.demand.is_met_by(row, &self.rows));
            }
        }
    }

    /// Adds wishes to those chosen until no more fit, and returns a call that grants them.
    fn gather(&mut self, chosen: &mut Vec<Literal>, wishes: &[Literal]) -> Option<Row> {
        let (mut wishes, mut best) = (wishes.to_vec(), None);
        wishes.retain(|&wish| wish != Literal::FALSE);
        while !wishes.is_empty() {
            let another = self.query.solver.any(wishes.iter().copied());
            let wanted = [&chosen[..], &[another]].concat();
            let Found::Some(row) = self.query.solve(&self.behaviour.signals, &wanted) else {
                break;
            };
            chosen.extend(wishes.extract_if(.., |wish| self.query.solver.is_true(*wish)));
            best = Some(row);
        }
        best
    }
}

/// The goals whose present evidence includes each row, kept up to date as rows change.
struct Ledger<'a> {
    goals: &'a [&'a Goal],
    evidence: Vec<[usize; 2]>,
}

impl<'a> Ledger<'a> {
    fn new(goals: &'a [&'a Goal], rows: &[Row]) -> Self {
        let evidence = goals.iter().map(|goal| goal.demand.evidence(rows).unwrap_or_default());
        Self { goals, evidence: evidence.collect() }
    }

    /// Whether every goal is still met, now that the row at `changed` is another.
    fn accept(&mut self, rows: &[Row], changed: usize) -> bool {
        let relying = (0..self.goals.len()).filter(|&at| self.evidence[at].contains(&changed));
        let renewed = relying.map(|at| Some((at, self.goals[at].demand.evidence(rows)?)));
        let Some(renewed) = renewed.collect::<Option<Vec<_>>>() else { return false };
        renewed.into_iter().for_each(|(at, evidence)| self.evidence[at] = evidence);
        true
    }
}

/// Drops the rows that the others make needless.
fn prune(goals: &[&Goal], rows: &mut Vec<Row>, kept: usize) {
    let mut ledger = Ledger::new(goals, rows);
    for index in (kept..rows.len()).rev() {
        let last = rows.len() - 1;
        let row = rows.swap_remove(index);
        let swap = |at: &mut usize| {
            *at = if *at == index {
                last
            } else if *at == last {
                index
            } else {
                *at
            }
        };
        ledger.evidence.iter_mut().flatten().for_each(swap);
        if !ledger.accept(rows, last) {
            rows.push(row);
        }
    }
}

/// Moves inputs toward their nominal values while every goal stays met.
fn polish(behaviour: &Behaviour, goals: &[&Goal], rows: &mut [Row], kept: usize) {
    // An input that a pair holds still can change only in all calls at once.
    for (&input, &slot) in &behaviour.inputs {
        let nominal = behaviour.subject.variables[input].nominal;
        let mut words = rows[kept..].iter().map(|row| row.0[slot]);
        if words.next().is_some_and(|first| first != nominal && words.all(|word| word == first)) {
            let changed = rows[kept..].iter().map(|row| behaviour.changed(row, &[(slot, nominal)]));
            let changed: Vec<_> = rows[..kept].iter().cloned().chain(changed).collect();
            if changed.iter().all(|row| row.has(behaviour.is_legal))
                && goals.iter().all(|goal| goal.demand.evidence(&changed).is_some())
            {
                rows.clone_from_slice(&changed);
            }
        }
    }
    let mut ledger = Ledger::new(goals, rows);
    for index in kept..rows.len() {
        rows[index] = behaviour.simplify(rows[index].clone(), |row| {
            rows[index] = row.clone();
            ledger.accept(rows, index)
        });
    }
}
