//! The smallest combinations of levels that explain which runs failed.
//!
//! A suspect is a combination that a failed run holds and no passed run does, and that has no
//! smaller suspect inside it (Nie and Leung 2011, the minimal failure-causing schema). For one
//! failed run these are the minimal sets of factors that meet its difference from each passed run.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use super::{Completer, Level, Partial, separate};

/// Comparisons with a passed run, and suspects, at which the search stops. The failed runs share both.
const BUDGET: usize = 400_000_000;
const MOST_SUSPECTS: usize = 200_000;
/// So that one hard run does not take all the time that many are allowed.
const FEWEST_SHARES: usize = 20;

/// Levels of distinct factors, in the factors' order.
pub(crate) type Combination = Vec<(usize, Level)>;

pub(super) struct Trial<'a> {
    /// The caller's number for it.
    pub run: usize,
    pub levels: &'a Partial,
    /// The factor with an invalid level. Such a run says nothing of runs without that level.
    pub invalid: Option<usize>,
    pub has_passed: bool,
}

pub(crate) struct Suspect {
    pub combination: Combination,
    /// The failed runs that hold it.
    pub runs: Vec<usize>,
}

pub(crate) struct Failures {
    pub passed: usize,
    pub failed: usize,
    /// Those in most failed runs first, then the smallest.
    pub suspects: Vec<Suspect>,
    /// Indices of a few suspects that between them are in every failed run that has any.
    pub explanation: Vec<usize>,
    /// Failed runs with no suspect: the same levels also passed, or the search gave up.
    pub unexplained: Vec<usize>,
    /// Whether the search found all the suspects that it looked for.
    pub is_complete: bool,
    /// Legal rows, each with the indices of the suspects that it holds.
    pub further: Vec<(Vec<Level>, Vec<usize>)>,
}

pub(super) fn holds(row: &Partial, combination: &Combination) -> bool {
    combination.iter().all(|&(factor, level)| row[factor] == Some(level))
}

/// Suspects are sought up to `strength` levels, and beyond it only for a run that has none so small.
pub(super) fn explain(
    trials: &[Trial],
    valid_levels: &[Level],
    strength: usize,
    completer: &mut Completer,
) -> Failures {
    let (passed, failed): (Vec<_>, Vec<_>) = trials.iter().partition(|trial| trial.has_passed);
    let (mut combinations, mut is_complete) = (BTreeSet::new(), true);
    // With nothing passed, every level of every run would be a suspect.
    let distinct: BTreeSet<_> =
        failed.iter().filter(|_| !passed.is_empty()).map(|trial| trial.levels).collect();
    let shares = distinct.len().max(FEWEST_SHARES);
    for levels in distinct {
        let mut search = Search::new(levels, &passed, shares);
        search.run(strength);
        is_complete &= !search.is_spent();
        combinations.extend(search.found);
    }
    let mut suspects: Vec<_> = combinations
        .into_iter()
        .map(|combination| {
            let runs = failed.iter().filter(|trial| holds(trial.levels, &combination));
            Suspect { runs: runs.map(|trial| trial.run).collect(), combination }
        })
        .collect();
    suspects.sort_by_key(|suspect| (Reverse(suspect.runs.len()), suspect.combination.len()));
    let mut unexplained: BTreeSet<_> = failed.iter().map(|trial| trial.run).collect();
    let explanation = cover(&suspects, &mut unexplained);
    let further = match passed.iter().min_by_key(|trial| trial.invalid.is_some()) {
        Some(base) if suspects.len() > explanation.len() => {
            separate::rows(&suspects, base.levels, valid_levels, completer)
        }
        _ => Vec::new(),
    };
    let unexplained = unexplained.into_iter().collect();
    Failures {
        passed: passed.len(),
        failed: failed.len(),
        suspects,
        explanation,
        unexplained,
        is_complete,
        further,
    }
}

/// Greedily, and then without any suspect that later choices made needless.
fn cover(suspects: &[Suspect], left: &mut BTreeSet<usize>) -> Vec<usize> {
    let size = |index: usize| suspects[index].combination.len();
    // A gain only falls, so one that is still as it was queued is the greatest.
    let mut queue: BinaryHeap<_> = (0..suspects.len())
        .map(|index| (suspects[index].runs.len(), Reverse((size(index), index))))
        .collect();
    let (mut chosen, mut holders) = (Vec::new(), BTreeMap::<usize, usize>::new());
    while let Some((queued, key @ Reverse((_, index)))) = queue.pop() {
        let runs = &suspects[index].runs;
        match runs.iter().filter(|run| left.contains(run)).count() {
            0 => {}
            gain if gain < queued => queue.push((gain, key)),
            _ => {
                chosen.push(index);
                for run in runs {
                    left.remove(run);
                    *holders.entry(*run).or_default() += 1;
                }
            }
        }
    }
    chosen.retain(|&index| {
        let runs = &suspects[index].runs;
        let is_needed = runs.iter().any(|run| holders[run] == 1);
        for &run in runs.iter().filter(|_| !is_needed) {
            *holders.entry(run).or_default() -= 1;
        }
        is_needed
    });
    chosen
}

/// The minimal hitting sets of one failed run's differences, in the manner of Murakami and Uno's MMCS.
struct Search<'a> {
    levels: &'a Partial,
    /// For each passed run, whether it differs in each factor.
    differences: Vec<Vec<bool>>,
    chosen: Vec<usize>,
    /// Factors that an earlier branch has dealt with.
    is_barred: Vec<bool>,
    found: Vec<Combination>,
    most: usize,
    budget: usize,
}

impl<'a> Search<'a> {
    fn new(levels: &'a Partial, passed: &[&Trial], shares: usize) -> Self {
        let telling = passed.iter().filter(|trial| {
            trial.invalid.is_none_or(|factor| trial.levels[factor] == levels[factor])
        });
        let differ = |trial: &&Trial| {
            levels
                .iter()
                .zip(trial.levels)
                .map(|(own, other)| own.is_some() && own != other)
                .collect()
        };
        let mut differences: Vec<Vec<bool>> = telling.map(differ).collect();
        // A combination has at least one level, even where no passed run bears on it.
        differences.push(levels.iter().map(Option::is_some).collect());
        differences
            .sort_by_cached_key(|difference| difference.iter().filter(|&&differs| differs).count());
        Self {
            levels,
            differences,
            chosen: Vec::new(),
            is_barred: vec![false; levels.len()],
            found: Vec::new(),
            most: MOST_SUSPECTS.div_ceil(shares),
            budget: (BUDGET / shares).max(passed.len() * levels.len() + 1),
        }
    }

    fn is_spent(&self) -> bool {
        self.budget == 0 || self.found.len() >= self.most
    }

    fn run(&mut self, strength: usize) {
        let all: Vec<_> = (0..self.differences.len()).collect();
        for size in 1..=self.levels.len() {
            if size <= strength || self.found.is_empty() {
                self.extend(&all, size);
            }
        }
    }

    /// Finds the suspects that add exactly `room` factors to those chosen.
    fn extend(&mut self, unmet: &[usize], room: usize) {
        let Some(&narrowest) = unmet.first() else {
            self.budget = self.budget.saturating_sub(self.differences.len());
            if room == 0 && self.is_minimal() {
                let mut combination: Combination = self
                    .chosen
                    .iter()
                    .filter_map(|&factor| Some((factor, self.levels[factor]?)))
                    .collect();
                combination.sort_unstable();
                self.found.push(combination);
            }
            return;
        };
        let is_open = |&factor: &usize| {
            room > 0 && self.differences[narrowest][factor] && !self.is_barred[factor]
        };
        let candidates: Vec<_> = (0..self.levels.len()).filter(is_open).collect();
        for &factor in &candidates {
            if self.is_spent() {
                break;
            }
            self.budget = self.budget.saturating_sub(unmet.len());
            let rest: Vec<_> =
                unmet.iter().copied().filter(|&run| !self.differences[run][factor]).collect();
            self.chosen.push(factor);
            self.extend(&rest, room - 1);
            self.chosen.pop();
            self.is_barred[factor] = true;
        }
        candidates.iter().for_each(|&factor| self.is_barred[factor] = false);
    }

    /// Whether each chosen factor is the only one that tells some passed run from the failed one.
    fn is_minimal(&self) -> bool {
        self.chosen.iter().all(|&factor| {
            let is_alone = |difference: &Vec<bool>| {
                self.chosen.iter().all(|&other| difference[other] == (other == factor))
            };
            self.differences.iter().any(is_alone)
        })
    }
}
