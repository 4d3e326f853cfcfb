//! The configurations in the order in which they were found, of which most are soon forgotten.

/// The most configurations that are kept for the solver to start from.
const NEAREST: usize = 1 << 17;
/// So many of the latest are kept even once they are expanded, to show where a machine is heading.
const LATEST: usize = 1 << 14;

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
        let count = self.expanded.min(self.found().saturating_sub(LATEST)) - self.dropped;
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

    /// The nearest and the latest of the first `count`, which must be more than were found at the
    /// last trim. They do not depend on how many were found at once.
    pub fn into_ends(mut self, count: usize) -> Vec<u64> {
        self.words.truncate((count - self.dropped) * self.width);
        let latest = self.words[self.words.len().saturating_sub(LATEST * self.width)..].to_vec();
        [self.into_nearest(), latest].concat()
    }
}
