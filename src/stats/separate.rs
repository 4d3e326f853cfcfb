//! Further rows that tell suspects apart: each holds one and, where the constraints allow, no other.
//!
//! A row that passes clears what it holds. Where suspects are many, a row takes on several, and
//! the next analysis has few left.

use super::failures::{Suspect, holds};
use super::{Completer, Level, Partial};

const ROWS_WANTED: usize = 24;
/// The likeliest suspects get rows; the others wait for the next round.
const MOST_SUSPECTS: usize = 1000;

/// `base` is a run that passed, from which the rows depart as little as they can.
pub(super) fn rows(
    suspects: &[Suspect],
    base: &Partial,
    valid_levels: &[Level],
    completer: &mut Completer,
) -> Vec<(Vec<Level>, Vec<usize>)> {
    let suspects = &suspects[..suspects.len().min(MOST_SUSPECTS)];
    let share = suspects.len().div_ceil(ROWS_WANTED);
    let mut by_factor = vec![Vec::new(); base.len()];
    for suspect in suspects {
        suspect.combination.iter().for_each(|&(factor, _)| by_factor[factor].push(suspect));
    }
    let (mut rows, mut is_placed) = (Vec::new(), vec![false; suspects.len()]);
    for first in 0..suspects.len() {
        if is_placed[first] {
            continue;
        }
        let (mut row, mut taken) = (vec![None; base.len()], 0);
        // Only suspects of the same runs share a row, so that the likeliest are tried on their own.
        for index in
            (first..suspects.len()).filter(|&index| suspects[index].runs == suspects[first].runs)
        {
            let mut wider = row.clone();
            suspects[index]
                .combination
                .iter()
                .for_each(|&(factor, level)| wider[factor] = Some(level));
            if taken < share && !is_placed[index] && completer(&wider).is_some() {
                (row, is_placed[index], taken) = (wider, true, taken + 1);
            }
        }
        for factor in (0..row.len()).filter(|_| taken > 0) {
            if row[factor].is_none() {
                fill(
                    &mut row,
                    factor,
                    valid_levels[factor],
                    base[factor],
                    &by_factor[factor],
                    completer,
                );
            }
        }
        if let Some(levels) = completer(&row).filter(|_| taken > 0)
            && rows.iter().all(|(earlier, _)| *earlier != levels)
        {
            let full = levels.iter().copied().map(Some).collect();
            let held =
                (0..suspects.len()).filter(|&index| holds(&full, &suspects[index].combination));
            rows.push((levels, held.collect()));
        }
    }
    rows
}

/// Gives a factor the legal level that completes fewest suspects, and then that leads toward fewest.
fn fill(
    row: &mut Partial,
    factor: usize,
    count: Level,
    base: Option<Level>,
    suspects: &[&Suspect],
    completer: &mut Completer,
) {
    let mut levels: Vec<_> = (0..count).collect();
    levels.sort_by_cached_key(|&level| {
        row[factor] = Some(level);
        let is_alive = |suspect: &&&Suspect| {
            suspect
                .combination
                .iter()
                .all(|&(factor, level)| row[factor].is_none_or(|own| own == level))
        };
        let completed = suspects.iter().filter(|suspect| holds(row, &suspect.combination)).count();
        (completed, suspects.iter().filter(is_alive).count(), Some(level) != base)
    });
    row[factor] = levels.into_iter().find(|&level| {
        row[factor] = Some(level);
        completer(row).is_some()
    });
}
