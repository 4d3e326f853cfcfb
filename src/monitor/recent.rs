//! The latest events of one kind, among which a failure's nearest miss is looked for.

use super::judge::copy_long;
use crate::log::Position;

const KEPT: usize = 4096;

#[derive(Clone, Default)]
pub(super) struct Recent {
    /// A ring of each event's serial, position and row.
    pub words: Vec<i64>,
    next: usize,
}

impl Recent {
    #[inline]
    pub fn add(&mut self, serial: u64, position: Position, row: &[i64]) {
        let width = 2 + row.len();
        if self.next == KEPT * width {
            self.next = 0;
        } else if self.next == self.words.len() {
            self.words.resize(self.next + width, 0);
        }
        let entry = &mut self.words[self.next..][..width];
        (entry[0], entry[1]) = (serial as i64, position.0);
        copy_long(&mut entry[2..], row);
        self.next += width;
    }

    /// The serial, position and row of each, the latest first.
    pub fn latest_first(&self, width: usize) -> impl Iterator<Item = (u64, Position, &[i64])> {
        let (newer, older) = self.words.split_at(self.next);
        let entries = newer.rchunks_exact(2 + width).chain(older.rchunks_exact(2 + width));
        entries.map(|entry| (entry[0] as u64, Position(entry[1]), &entry[2..]))
    }
}
