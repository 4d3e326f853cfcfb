//! Past events by key, for `earlier`.
//!
//! Events are appended to arrays, and each bucket chains them from the latest back. Adding one has
//! no branch on what is there, so its one cache miss holds nothing up.

use rustc_hash::FxHashSet;

use super::chains::{NONE, bucket};
use crate::log::Position;

/// How much of the past the rules that share a history need.
#[derive(Clone, Default)]
pub(super) struct Retention {
    /// Words to an event: its position and its row, or none if its key is enough.
    pub width: usize,
    /// How far back they look.
    pub span: i64,
    /// Whether an event still matters once a later one has its key.
    pub keeps_repeats: bool,
}

pub(super) struct History {
    retention: Retention,
    heads: Vec<u32>,
    keys: Vec<i64>,
    /// For each event, the one before it in its bucket.
    older: Vec<u32>,
    words: Vec<i64>,
}

impl History {
    pub fn new(retention: Retention) -> Self {
        let heads = vec![NONE; 1024];
        Self { retention, heads, keys: Vec::new(), older: Vec::new(), words: Vec::new() }
    }

    #[inline(always)]
    pub fn add(&mut self, key: i64, position: Position, row: &[i64]) {
        if self.keys.len() == self.heads.len() {
            self.make_room(row[0]);
        }
        let index = bucket(key, self.heads.len());
        self.older.push(std::mem::replace(&mut self.heads[index], self.keys.len() as u32));
        self.keys.push(key);
        if self.retention.width > 0 {
            self.words.push(position.0);
            self.words.extend_from_slice(row);
        }
    }

    /// The position and the row of each event with this key, the latest first.
    #[inline(always)]
    pub fn find(&self, key: i64) -> impl Iterator<Item = &[i64]> {
        let mut next = self.heads[bucket(key, self.heads.len())] as usize;
        std::iter::from_fn(move || {
            loop {
                let (event, is_it) = (next, *self.keys.get(next)? == key);
                next = self.older[event] as usize;
                if is_it {
                    return Some(
                        &self.words[event * self.retention.width..][..self.retention.width],
                    );
                }
            }
        })
    }

    /// Every word that may be a string's symbol.
    pub fn words(&self) -> impl Iterator<Item = i64> {
        self.keys.iter().chain(&self.words).copied()
    }

    /// Forgets what no rule can ask for, and takes more buckets if that leaves too few.
    #[cold]
    fn make_room(&mut self, now: i64) {
        let Retention { width, span, keeps_repeats } = self.retention;
        // What is a little too old is kept, as the nearest miss.
        let oldest = now.saturating_sub(span.saturating_mul(2));
        let has_expired = span < i64::MAX && width > 0 && self.words[1] < oldest;
        let used = self.heads.iter().filter(|&&head| head != NONE).count();
        let drops_repeats = !keeps_repeats && used < self.keys.len() / 4;
        if has_expired || drops_repeats {
            let mut seen = FxHashSet::default();
            let is_needed = |&event: &usize| {
                !(has_expired && self.words[event * width + 1] < oldest)
                    && (!drops_repeats || seen.insert(self.keys[event]))
            };
            let kept: Vec<_> = (0..self.keys.len()).rev().filter(is_needed).collect();
            for (to, &from) in kept.iter().rev().enumerate() {
                self.keys[to] = self.keys[from];
                self.words.copy_within(from * width..(from + 1) * width, to * width);
            }
            self.keys.truncate(kept.len());
            self.words.truncate(kept.len() * width);
        }
        let growth = if self.keys.len() * 2 > self.heads.len() { 4 } else { 1 };
        let count = self.heads.len() * growth;
        assert!(count <= 1 << 32, "memory runs out before four billion events are remembered");
        self.heads.clear();
        self.heads.resize(count, NONE);
        self.older.clear();
        let chain = |(&key, event)| std::mem::replace(&mut self.heads[bucket(key, count)], event);
        self.older.extend(self.keys.iter().zip(0..).map(chain));
    }
}
