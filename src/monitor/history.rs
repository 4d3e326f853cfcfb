//! Past events by key, for `earlier`.
//!
//! Events are appended to arrays, and each bucket chains them from the latest back. A long log's
//! buckets fit no cache, so events are chained in bulk, where the misses overlap. Until then a small
//! table finds the latest event of a recent key, which is what most questions are about.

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

const RECENT_BUCKETS: usize = 1 << 12;

pub(super) struct History {
    retention: Retention,
    /// The latest event of each of a few buckets.
    recent: Box<[u32; RECENT_BUCKETS]>,
    heads: Vec<u32>,
    keys: Vec<i64>,
    /// For each event that has been chained, the one before it in its bucket.
    older: Vec<u32>,
    words: Vec<i64>,
}

impl History {
    pub fn new(retention: Retention) -> Self {
        let heads = vec![NONE; 1024];
        let recent = Box::new([NONE; RECENT_BUCKETS]);
        Self { retention, recent, heads, keys: Vec::new(), older: Vec::new(), words: Vec::new() }
    }

    #[inline(always)]
    pub fn add(&mut self, key: i64, position: Position, row: &[i64]) {
        if self.keys.len() == self.heads.len() {
            self.make_room(row[0]);
        }
        self.recent[bucket(key, RECENT_BUCKETS)] = self.keys.len() as u32;
        self.keys.push(key);
        if self.retention.width > 0 {
            self.words.push(position.0);
            self.words.extend_from_slice(row);
        }
    }

    /// The position and the row of the latest event with this key, if that is quick to find.
    #[inline(always)]
    pub fn latest(&self, key: i64) -> Option<&[i64]> {
        let event = self.recent[bucket(key, RECENT_BUCKETS)] as usize;
        (*self.keys.get(event)? == key).then(|| self.event(event))
    }

    #[inline(always)]
    fn event(&self, event: usize) -> &[i64] {
        &self.words[event * self.retention.width..][..self.retention.width]
    }

    /// The position and the row of each event with this key, the latest first.
    pub fn find(&mut self, key: i64) -> impl Iterator<Item = &[i64]> {
        let (heads, chained) = (&mut self.heads[..], self.older.len());
        let chain = |(&key, event)| std::mem::replace(&mut heads[bucket(key, heads.len())], event);
        self.older.extend(self.keys[chained..].iter().zip(chained as u32..).map(chain));
        let (mut next, history) = (self.heads[bucket(key, self.heads.len())] as usize, &*self);
        std::iter::from_fn(move || {
            loop {
                let (event, is_it) = (next, *history.keys.get(next)? == key);
                next = history.older[event] as usize;
                if is_it {
                    return Some(history.event(event));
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
        let drops_repeats = !keeps_repeats && self.is_mostly_repeats();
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
            self.recent.fill(NONE);
            self.keys.truncate(kept.len());
            self.words.truncate(kept.len() * width);
        }
        let growth = if self.keys.len() * 2 > self.heads.len() { 4 } else { 1 };
        let count = self.heads.len() * growth;
        assert!(count <= 1 << 32, "memory runs out before four billion events are remembered");
        self.heads.clear();
        self.heads.resize(count, NONE);
        self.older.clear();
    }

    /// Judged by how few bits of a bitmap the keys set.
    fn is_mostly_repeats(&self) -> bool {
        let mut bitmap = vec![0_u64; self.heads.len() / 64];
        for bit in self.keys.iter().map(|&key| bucket(key, self.heads.len())) {
            bitmap[bit / 64] |= 1 << (bit % 64);
        }
        bitmap.iter().map(|word| word.count_ones() as usize).sum::<usize>() < self.keys.len() / 4
    }
}
