//! The legal rows of a block, and how to move from one to another.
//!
//! A search never holds an illegal row: it asks for levels to be put into a legal one. Most
//! requests are settled by the compiled predicates and a local repair. The rest go to the solver,
//! and each refusal is remembered as a set of levels that never stand together.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::constraints::{Constraints, NoRow};
use super::{Choice, Level, Verdict};

/// Longer refusals seldom apply twice, and long lists cost more than the solver.
const LONGEST_REFUSAL: usize = 8;
const REFUSALS_PER_LEVEL: usize = 256;
const REPAIRS: usize = 6;
/// The solver's allowance for requests that may fail: at first, and for each one made.
const FIRST_CREDIT: i64 = 50_000_000;
const CREDIT_PER_REQUEST: i64 = 10_000;

/// When a request that no local repair can meet goes to the solver.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Patience {
    None,
    /// Unless long arithmetic is all that stands in the way.
    Some,
    Full,
}

/// The legal rows that hold one given invalid level, or none.
pub(crate) struct Space<'a> {
    pub constraints: &'a mut Constraints,
    pub invalid: Option<Choice>,
    /// Some legal row. It drifts as questions are answered.
    pub example: Vec<Level>,
    refusals: FxHashMap<Choice, Vec<Box<[Choice]>>>,
    /// The cells that the latest request changed, with their earlier levels.
    undo: Vec<Choice>,
    /// In the units of `Constraints::work`.
    credit: i64,
}

impl<'a> Space<'a> {
    pub fn new(constraints: &'a mut Constraints, invalid: Option<Choice>) -> Verdict<Self> {
        let mut example = vec![0; constraints.sizes.len()];
        if let Some((factor, level)) = invalid {
            example[factor] = level;
        }
        for predicate in 0..constraints.predicates.len() {
            if constraints.holds(predicate, &example) {
                continue;
            }
            let component = constraints.predicates[predicate].component;
            match constraints.solve(component, invalid, &[], &mut example) {
                Ok(()) => {}
                Err(NoRow::Refused(_)) if !constraints.may_fault => return Verdict::Impossible,
                Err(_) => return Verdict::Unknown,
            }
        }
        let (refusals, undo, credit) = (FxHashMap::default(), Vec::new(), FIRST_CREDIT);
        Verdict::Possible(Self { constraints, invalid, example, refusals, undo, credit })
    }

    /// Whether some legal row holds all of `wanted`.
    pub fn admits(&mut self, wanted: &[Choice]) -> Verdict<()> {
        let mut example = std::mem::take(&mut self.example);
        let verdict = self.assign(&mut example, |_| false, wanted);
        self.example = example;
        verdict
    }

    /// Puts `wanted` into a legal row and keeps it legal, changing few other cells and none that
    /// `is_held`. If that cannot be done, the row is left as it was.
    pub fn assign(
        &mut self,
        row: &mut [Level],
        is_held: impl Fn(usize) -> bool,
        wanted: &[Choice],
    ) -> Verdict<()> {
        self.request(row, is_held, &|_| 0, wanted, Patience::Full)
    }

    /// The same for a search that has other options, and so does not wait for a slow solver.
    pub fn offer(
        &mut self,
        row: &mut [Level],
        is_held: impl Fn(usize) -> bool,
        wanted: &[Choice],
    ) -> bool {
        self.offer_sparing(row, is_held, &|_| 0, wanted)
    }

    /// Where arithmetic leaves a choice of other cells to change, those of least `worth` go first.
    pub fn offer_sparing(
        &mut self,
        row: &mut [Level],
        is_held: impl Fn(usize) -> bool,
        worth: &dyn Fn(usize) -> i64,
        wanted: &[Choice],
    ) -> bool {
        let before = self.constraints.work;
        let patience = if self.is_strained() { Patience::None } else { Patience::Some };
        let verdict = self.request(row, is_held, worth, wanted, patience);
        self.credit += CREDIT_PER_REQUEST - (self.constraints.work - before) as i64;
        verdict == Verdict::Possible(())
    }

    /// Whether offers have been costing more than they are allowed.
    pub fn is_strained(&self) -> bool {
        self.credit <= 0
    }

    fn request(
        &mut self,
        row: &mut [Level],
        is_held: impl Fn(usize) -> bool,
        worth: &dyn Fn(usize) -> i64,
        wanted: &[Choice],
        patience: Patience,
    ) -> Verdict<()> {
        let invalid = self.invalid.map(|(factor, _)| factor);
        let is_fixed = |factor| {
            is_held(factor) || Some(factor) == invalid || wanted.iter().any(|&(of, _)| of == factor)
        };
        self.undo.clear();
        for &(factor, level) in wanted {
            self.change(row, factor, level);
        }
        let verdict = self.settle(row, &is_fixed, worth, wanted, patience);
        if verdict != Verdict::Possible(()) {
            for &(factor, level) in self.undo.iter().rev() {
                row[factor] = level;
            }
        }
        match verdict {
            Verdict::Impossible if self.constraints.may_fault => Verdict::Unknown,
            verdict => verdict,
        }
    }

    fn change(&mut self, row: &mut [Level], factor: usize, level: Level) {
        if row[factor] != level {
            self.undo.push((factor, std::mem::replace(&mut row[factor], level)));
        }
    }

    fn first_broken(&mut self, row: &[Level]) -> Option<usize> {
        self.undo.iter().find_map(|&(factor, _)| self.constraints.broken_at(row, factor))
    }

    fn settle(
        &mut self,
        row: &mut [Level],
        is_fixed: &impl Fn(usize) -> bool,
        worth: &dyn Fn(usize) -> i64,
        wanted: &[Choice],
        patience: Patience,
    ) -> Verdict<()> {
        let mut repairs = 0;
        while let Some(broken) = self.first_broken(row) {
            let scope = &self.constraints.predicates[broken].scope;
            let mut loose: SmallVec<[usize; 8]> =
                scope.iter().copied().filter(|&factor| !is_fixed(factor)).collect();
            if loose.is_empty() || repairs == 0 && self.is_refused(row, is_fixed, wanted) {
                return Verdict::Impossible;
            }
            repairs += 1;
            loose.retain(|factor| self.undo.iter().all(|(changed, _)| changed != factor));
            let is_guided = self.constraints.predicates[broken].guide.is_some();
            if is_guided {
                loose.sort_by_cached_key(|&factor| worth(factor));
                self.constraints.work += 10 * loose.len() as u64;
            }
            let is_mended = repairs <= REPAIRS
                && (is_guided && self.descend(row, broken, &loose)
                    || (!is_guided || patience == Patience::Full)
                        && (self.repair(row, broken, &loose) || self.sweep(row, broken, &loose)));
            if !is_mended {
                if patience
                    < if is_guided && repairs == 1 { Patience::Full } else { Patience::Some }
                {
                    return Verdict::Unknown;
                }
                let component = self.constraints.predicates[broken].component;
                let verdict = self.solve(row, component, is_fixed);
                if verdict != Verdict::Possible(()) {
                    return verdict;
                }
            }
        }
        Verdict::Possible(())
    }

    fn is_refused(
        &self,
        row: &[Level],
        is_fixed: &impl Fn(usize) -> bool,
        wanted: &[Choice],
    ) -> bool {
        let stands = |&(factor, level): &Choice| row[factor] == level && is_fixed(factor);
        let mut known = wanted.iter().filter_map(|choice| self.refusals.get(choice)).flatten();
        known.any(|refusal| refusal.iter().all(stands))
    }

    /// Mends one constraint by changing one cell, if possible one that breaks no other.
    fn repair(&mut self, row: &mut [Level], broken: usize, loose: &[usize]) -> bool {
        let mut partial = None;
        for &factor in loose {
            let before = row[factor];
            for level in (0..self.constraints.sizes[factor] as Level).filter(|&to| to != before) {
                row[factor] = level;
                if self.constraints.holds(broken, row) {
                    if self.constraints.broken_at(row, factor).is_none() {
                        self.undo.push((factor, before));
                        return true;
                    }
                    partial.get_or_insert((factor, level));
                }
            }
            row[factor] = before;
        }
        partial.inspect(|&(factor, level)| self.change(row, factor, level)).is_some()
    }

    /// Mends a long arithmetic constraint, which costs the solver dearly.
    fn descend(&mut self, row: &mut [Level], broken: usize, loose: &[usize]) -> bool {
        let before: SmallVec<[Choice; 32]> = loose.iter().map(|&of| (of, row[of])).collect();
        let is_mended = self.constraints.descend(broken, row, loose);
        match is_mended {
            true => self.undo.extend(before.iter().filter(|&&(of, level)| row[of] != level)),
            false => before.iter().for_each(|&(factor, level)| row[factor] = level),
        }
        is_mended
    }

    /// Mends one constraint by walking the cells in turn to their first levels, or to their last.
    fn sweep(&mut self, row: &mut [Level], broken: usize, loose: &[usize]) -> bool {
        let before: SmallVec<[Choice; 8]> = loose.iter().map(|&of| (of, row[of])).collect();
        for is_upward in [false, true].into_iter().filter(|_| loose.len() > 1) {
            for &factor in loose {
                let end = if is_upward { self.constraints.sizes[factor] as Level - 1 } else { 0 };
                while row[factor] != end {
                    row[factor] = if is_upward { row[factor] + 1 } else { row[factor] - 1 };
                    if self.constraints.holds(broken, row) {
                        self.undo.extend(before.iter().filter(|&&(of, level)| row[of] != level));
                        return true;
                    }
                }
            }
            before.iter().for_each(|&(factor, level)| row[factor] = level);
        }
        false
    }

    fn solve(
        &mut self,
        row: &mut [Level],
        component: usize,
        is_fixed: &impl Fn(usize) -> bool,
    ) -> Verdict<()> {
        let factors = self.constraints.components[component].factors.iter();
        let cells = factors.map(|&factor| (factor, row[factor]));
        let (fixed, loose): (Vec<_>, Vec<_>) = cells.partition(|&(factor, _)| is_fixed(factor));
        match self.constraints.solve(component, self.invalid, &fixed, row) {
            Ok(()) => {
                // The solver changes cells at will; most of them can go back.
                for (factor, before) in loose {
                    let after = std::mem::replace(&mut row[factor], before);
                    if after != before && self.constraints.broken_at(row, factor).is_some() {
                        self.change(row, factor, after);
                    }
                }
                Verdict::Possible(())
            }
            Err(NoRow::Refused(refusal)) => {
                for &choice in refusal.iter().filter(|_| refusal.len() <= LONGEST_REFUSAL) {
                    let known = self.refusals.entry(choice).or_default();
                    if known.len() < REFUSALS_PER_LEVEL {
                        known.push(refusal.as_slice().into());
                    }
                }
                Verdict::Impossible
            }
            Err(NoRow::Undecided) => Verdict::Unknown,
        }
    }
}
