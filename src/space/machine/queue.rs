//! The configurations in the order in which they were found, of which most are soon forgotten.

/// The most configurations that are kept for the solver to start from.
const NEAREST: usize = 1 << 17;

pub(super) struct Queue {
    width: usize,
    /// The first of those that were dropped.
    nearest: Vec<u64>,
    dropped: usize,
    /// The words of those that were not.
    pub words: Vec<u64>,
    pub expanded: usize,
}

impl Queue {
    pub fn new(width: usize) -> Self {
        Self { width, nearest: Vec::new(), dropped: 0, words: Vec::new(), expanded: 0 }
    }

    pub fn found(&self) -> usize {
        self.dropped + self.words.len() / self.width
    }

    /// The words of those that are not yet expanded.
    pub fn pending(&self) -> &[u64] {
        &self.words[(self.expanded - self.dropped) * self.width..]
    }

    /// Drops those that are done with, once they are enough to be worth moving the others.
    pub fn trim(&mut self) {
        let count = self.expanded - self.dropped;
        if 8 * count * self.width > self.words.len() {
            self.drop_first(count);
        }
    }

    fn drop_first(&mut self, count: usize) {
        let room = NEAREST * self.width - self.nearest.len();
        self.nearest.extend(self.words.drain(..count * self.width).take(room));
        self.dropped += count;
    }

    pub fn into_nearest(mut self) -> Vec<u64> {
        self.drop_first(self.words.len() / self.width);
        self.nearest
    }
}
