//! `strength all`: every legal row, in order, without visiting the illegal ones.

use crate::space::factors::{Choice, Level, Space, Verdict};

#[derive(Default)]
pub(super) struct Listing {
    pub rows: Vec<Vec<Level>>,
    /// Beginnings of rows that the solver could neither complete nor rule out.
    pub undecided: Vec<Vec<Choice>>,
}

/// `None` if there are more than `most_rows`.
pub(super) fn list(space: &mut Space, factors: &[usize], most_rows: usize) -> Option<Listing> {
    let sizes = space.constraints.sizes.clone();
    let mut free = factors.iter().filter(|&&factor| !space.constraints.reads(factor));
    free.try_fold(1usize, |rows, &of| rows.checked_mul(sizes[of]).filter(|&all| all <= most_rows))?;
    let (mut listing, mut row) = (Listing::default(), space.example.clone());
    // The level to try next for each factor so far. Those before the last are in the row.
    let mut next: Vec<Level> = vec![0];
    while let Some(level) = next.pop() {
        let Some(&factor) = factors.get(next.len()) else {
            listing.rows.push(row.clone());
            if listing.rows.len() > most_rows {
                return None;
            }
            continue;
        };
        if level as usize == sizes[factor] {
            continue;
        }
        next.push(level + 1);
        match space.assign(&mut row, |earlier| earlier < factor, &[(factor, level)]) {
            Verdict::Possible(()) => next.push(0),
            Verdict::Impossible => {}
            Verdict::Unknown => {
                let levels = next.iter().map(|level| level - 1);
                listing.undecided.push(factors.iter().copied().zip(levels).collect());
            }
        }
    }
    Some(listing)
}
