//! What an array covers, counted from its rows alone and not from a search's books.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Row;
use super::layout::Layout;
use super::matrix::Matrix;
use crate::generate::factors::algebra::arrays::binary_rows;
use crate::space::factors::{Choice, Space};

pub(crate) fn goal_count(layout: &Layout) -> usize {
    let mut goals = 0;
    layout.for_each_set(|_, tuples| goals += tuples);
    goals
}

pub(crate) fn for_each_uncovered(layout: &Layout, rows: &[Row], mut visit: impl FnMut(&[Choice])) {
    let matrix = Matrix::new(layout, rows);
    matrix.scan_all::<false>(&mut matrix.scanner(), |tuple, _| visit(&layout.choices_of(tuple)));
}

/// For each set of factors of which the rows lack some tuples, how many.
fn uncovered_by_set(layout: &Layout, rows: &[Row]) -> FxHashMap<SmallVec<[usize; 4]>, usize> {
    let mut counts = FxHashMap::default();
    for_each_uncovered(layout, rows, |tuple| {
        *counts.entry(tuple.iter().map(|choice| choice.0).collect()).or_default() += 1;
    });
    counts
}

/// How many rows must be added to `given` to hold all that `rows` hold.
pub(super) fn lower_bound(layout: &Layout, space: &Space, given: &[Row], rows: &[Row]) -> usize {
    // A row holds one tuple of each set of factors.
    let left = uncovered_by_set(layout, rows);
    let left = |set: &[usize]| left.get(set).copied().unwrap_or(0);
    if !given.is_empty() {
        let wanted = uncovered_by_set(layout, given);
        return wanted.iter().map(|(set, tuples)| tuples - left(set)).max().unwrap_or(0);
    }
    let mut bound = 1;
    layout.for_each_set(|set, tuples| {
        if tuples > bound {
            bound = bound.max(tuples - left(set));
        }
    });
    for family in layout.families.iter().filter(|family| family.strength >= 2) {
        let free = family.factors.iter().filter(|&&factor| !space.constraints.reads(factor));
        let sizes: Vec<_> = free.map(|&factor| layout.sizes[factor]).collect();
        // The rows with given levels of the largest factors must hold all pairs of the others.
        if let Some((largest, others)) = sizes.split_at_checked(family.strength - 2) {
            bound = bound.max(largest.iter().product::<usize>() * pairs_bound(others));
        }
    }
    bound
}

/// For all pairs of unconstrained factors of these sizes, which descend.
fn pairs_bound(sizes: &[usize]) -> usize {
    let varying = sizes.iter().take_while(|&&size| size >= 2).count();
    if varying < 2 {
        return 0;
    }
    // With v² rows an array of v levels is orthogonal, and then it has at most v + 1 columns.
    let crowded = (0..varying).filter(|&at| at > sizes[at]).map(|at| sizes[at].pow(2) + 1);
    crowded.fold(binary_rows(varying), usize::max)
}
