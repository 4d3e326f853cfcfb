//! Parts of tuples that only a row with other values of a range can hold.
//!
//! With `mode == "off" or volts in 20..=30`, every pair of `mode: "eco"` and a level of `volts` is
//! impossible, and yet the mode must be tested. Only factors whose levels stand for a range need be
//! left out of a tuple: any other has one of its levels in every row.

use rustc_hash::FxHashSet;

use super::fillers::Fillers;
use crate::space::factors::{Choice, Level, Ranges, Space, Verdict};

/// Under `strength all`, how many parts of rows are looked at, and how many of them may need a row.
const MOST_VISITED: usize = 1 << 18;
const MOST_WANTED: usize = 1 << 11;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Remnant {
    pub invalid: Option<Choice>,
    pub levels: Vec<Choice>,
}

#[derive(Default)]
pub(super) struct Remnants {
    seen: FxHashSet<Remnant>,
    /// Those that no row of levels is known to hold, and that are not ruled out.
    wanted: Vec<Remnant>,
}

/// The rows with one invalid level, or with none.
pub(super) struct Case<'c, 'r, 's> {
    pub invalid: Option<Choice>,
    pub ranges: &'c mut Ranges<'r>,
    /// `None` if there is no such row of levels.
    pub space: Option<&'c mut Space<'s>>,
}

impl Case<'_, '_, '_> {
    fn has_row_of_levels(&mut self, levels: &[Choice]) -> bool {
        self.space.as_mut().is_some_and(|space| space.admits(levels) == Verdict::Possible(()))
    }

    fn rules_out(&mut self, levels: &[Choice]) -> bool {
        self.ranges.admits(self.invalid, levels) == Verdict::Impossible
    }
}

impl Remnants {
    /// Takes in the parts of a tuple that is impossible because it holds the levels of `cause`.
    pub fn add_parts(&mut self, case: &mut Case, tuple: &[Choice], cause: &[Choice]) {
        for (at, (factor, _)) in tuple.iter().enumerate() {
            if !case.ranges.cut.contains(factor) {
                continue;
            }
            let levels = [&tuple[..at], &tuple[at + 1..]].concat();
            let remnant = Remnant { invalid: case.invalid, levels };
            if !self.seen.insert(remnant.clone()) || case.has_row_of_levels(&remnant.levels) {
                continue;
            }
            let has_cause = cause.iter().all(|choice| remnant.levels.contains(choice));
            match has_cause || case.rules_out(&remnant.levels) {
                true => self.add_parts(case, &remnant.levels, cause),
                false => self.wanted.push(remnant),
            }
        }
    }

    /// Takes in the parts of whole rows over these factors, and says whether it got through them all.
    pub fn add_parts_of_rows(
        &mut self,
        case: &mut Case,
        factors: &[usize],
        sizes: &[usize],
    ) -> bool {
        let (mut pending, mut visited) = (vec![(0, Vec::new())], 0);
        while let Some((next, levels)) = pending.pop() {
            visited += 1;
            if visited > MOST_VISITED || self.wanted.len() > MOST_WANTED {
                return false;
            }
            let is_listed = case.has_row_of_levels(&levels);
            if !is_listed && case.rules_out(&levels) {
                continue;
            }
            let is_last_of_note = factors[next..].iter().all(|it| !case.ranges.reads(*it));
            match factors.get(next) {
                _ if is_listed && is_last_of_note => {}
                None => self.wanted.push(Remnant { invalid: case.invalid, levels }),
                Some(&factor) => {
                    let with = |level| (next + 1, [&levels[..], &[(factor, level)]].concat());
                    pending.extend(
                        case.ranges.cut.contains(&factor).then(|| (next + 1, levels.clone())),
                    );
                    pending.extend((0..sizes[factor] as Level).rev().map(with));
                }
            }
        }
        true
    }

    /// Puts each into a row, and returns those of which the solver cannot tell. This comes last, and
    /// takes the longest first, since the rows for other tuples hold most of them.
    pub fn place(mut self, fillers: &mut Fillers) -> Vec<Remnant> {
        self.wanted.sort_by_key(|remnant| std::cmp::Reverse(remnant.levels.len()));
        self.wanted.retain(|it| fillers.place(it.invalid, &it.levels) == Verdict::Unknown);
        self.wanted
    }
}
