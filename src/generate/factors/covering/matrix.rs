//! An array as bitsets, which finds the tuples that no row or only one row holds.
//!
//! Nothing is stored for a tuple. For all but the last level of a tuple, an intersection gives the
//! rows that hold them; those rows are then folded together, 64 last levels at a time, until each
//! has been seen twice. Most tuples are held many times over, so that takes a dozen rows.

use super::layout::{Layout, Tuple};
use super::{Cell, Row, bits};

pub(super) struct Matrix<'a> {
    pub layout: &'a Layout,
    capacity: usize,
    /// Words in a set of rows.
    pub stride: usize,
    /// For each level, the rows that hold it.
    by_level: Vec<u64>,
    /// For each word of levels, that word of each row.
    by_word: Vec<u64>,
}

/// A walk over tuples, with its buffers.
pub(super) struct Scan {
    /// The levels that all tuples of the walk hold.
    pub tuple: Tuple,
    /// The levels that may join them.
    pub candidates: Vec<u64>,
    /// The rows to look at, then room for one such set for each further level.
    pub rows: Vec<u64>,
    /// Roughly, in nanoseconds of a current processor.
    pub work: u64,
}

impl<'a> Matrix<'a> {
    pub fn new(layout: &'a Layout, rows: &[Row]) -> Self {
        let (capacity, stride) = (rows.len(), bits::words_for(rows.len()));
        let by_level = vec![0; layout.choices.len() * stride];
        let by_word = vec![0; layout.words * capacity];
        let mut matrix = Self { layout, capacity, stride, by_level, by_word };
        for (index, row) in rows.iter().enumerate() {
            for &factor in layout.order.iter().filter(|&&of| row.cells[of] != Cell::Unknown) {
                matrix.flip(index, layout.bit((factor, row.levels[factor])));
            }
        }
        matrix
    }

    pub fn scanner(&self) -> Scan {
        let strongest = self.layout.families.iter().map(|family| family.strength).max();
        let rows = vec![0; self.stride * (strongest.unwrap_or(0) + 1)];
        Scan { tuple: Tuple::new(), candidates: vec![0; self.layout.words], rows, work: 0 }
    }

    #[inline]
    pub fn flip(&mut self, row: usize, bit: usize) {
        bits::flip(&mut self.by_level[bit * self.stride..], row);
        self.by_word[bit / 64 * self.capacity + row] ^= 1 << (bit % 64);
    }

    #[inline]
    pub fn rows_with(&self, bit: usize) -> &[u64] {
        &self.by_level[bit * self.stride..][..self.stride]
    }

    #[inline]
    pub fn word_of(&self, row: usize, word: usize) -> u64 {
        self.by_word[word * self.capacity + row]
    }

    /// Visits each goal that no row holds and, if `SOLE`, each that one row holds, with that row.
    pub fn scan_all<const SOLE: bool>(
        &self,
        scan: &mut Scan,
        mut visit: impl FnMut(&[u32], Option<usize>),
    ) {
        for (family, mask) in self.layout.masks.iter().enumerate() {
            scan.tuple.clear();
            scan.candidates.copy_from_slice(mask);
            scan.rows.fill(0);
            (0..self.capacity).for_each(|row| bits::flip(&mut scan.rows, row));
            self.scan::<SOLE>(scan, family, &mut visit);
        }
    }

    /// The same, for the goals of one family and the rows that `scan` has been set to.
    #[inline]
    pub fn scan<const SOLE: bool>(
        &self,
        scan: &mut Scan,
        family: usize,
        visit: &mut impl FnMut(&[u32], Option<usize>),
    ) {
        let missing = self.layout.families[family].strength - scan.tuple.len();
        let mut visit = |tuple: &[u32], row| {
            if !self.layout.is_repeat(family, tuple) {
                visit(tuple, row);
            }
        };
        if missing > 0 {
            return self.descend::<SOLE>(scan, 0, 0, missing, &mut visit);
        }
        scan.work += self.stride as u64;
        let mut rows = bits::members(&scan.rows[..self.stride]);
        let first = rows.next();
        if first.is_none() || SOLE && rows.next().is_none() {
            visit(&scan.tuple, first);
        }
    }

    fn descend<const SOLE: bool>(
        &self,
        scan: &mut Scan,
        offset: usize,
        first: usize,
        missing: usize,
        visit: &mut impl FnMut(&[u32], Option<usize>),
    ) {
        let last = scan.tuple.len();
        scan.tuple.push(0);
        for index in first / 64..self.layout.words {
            let candidates = scan.candidates[index] & bits::from(first, index);
            if missing == 1 {
                self.fold::<SOLE>(scan, offset, index, candidates, visit);
                continue;
            }
            for bit in bits::in_word(index, candidates) {
                let (rows, next) = scan.rows[offset..].split_at_mut(self.stride);
                for ((next, rows), holders) in next.iter_mut().zip(rows).zip(self.rows_with(bit)) {
                    *next = *rows & holders;
                }
                scan.work += 12 + self.stride as u64;
                scan.tuple[last] = bit as u32;
                let after = self.layout.bits[self.layout.factor(bit as u32)].end;
                self.descend::<SOLE>(scan, offset + self.stride, after, missing - 1, visit);
            }
        }
        scan.tuple.pop();
    }

    /// Tries as a tuple's last level each of `candidates`, which is the word of levels at `index`.
    #[inline]
    fn fold<const SOLE: bool>(
        &self,
        scan: &mut Scan,
        offset: usize,
        index: usize,
        candidates: u64,
        visit: &mut impl FnMut(&[u32], Option<usize>),
    ) {
        let rows = &scan.rows[offset..][..self.stride];
        let words = &self.by_word[index * self.capacity..][..self.capacity];
        let (mut once, mut twice) = (!candidates, !candidates);
        scan.work += 10;
        for (at, &holders) in rows.iter().enumerate() {
            for row in bits::in_word(at, holders) {
                twice |= once & words[row];
                once |= words[row];
                scan.work += 1;
            }
            if (if SOLE { twice } else { once }) == !0 {
                return;
            }
        }
        let tuple = scan.tuple.as_mut_slice();
        let mut report = |found, row| {
            for bit in bits::in_word(index, found) {
                tuple[tuple.len() - 1] = bit as u32;
                scan.work += 25;
                visit(tuple, row);
            }
        };
        report(!once, None);
        let mut sole = if SOLE { once & !twice } else { 0 };
        let mut holders = bits::members(rows);
        while sole != 0
            && let Some(row) = holders.next()
        {
            report(words[row] & sole, Some(row));
            sole &= !words[row];
        }
    }
}
