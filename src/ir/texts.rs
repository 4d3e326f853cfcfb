//! Strings as words: equal strings have equal symbols, so that only rare operations read the text.
//!
//! A log brings strings without end. They go into a layer over the spec's constants, from which
//! those that nothing refers to any more are swept.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::made::Made;
use crate::model::{Scalar, Value};

#[derive(Clone, Debug, Default)]
pub(crate) struct Texts {
    /// Holds the symbols below `first`.
    base: Option<Arc<Texts>>,
    first: usize,
    arena: String,
    /// Where each of this layer's strings lies in the arena.
    ranges: Vec<Range<usize>>,
    /// Indices of `ranges`, by the hash of their string.
    table: HashTable<usize>,
    /// Indices of `ranges` that were swept.
    free: Vec<usize>,
    /// Every copy of this layer has the same.
    made: Arc<Made>,
    /// Whether new strings go among those, so that no copy falls behind.
    is_shared: bool,
    life: Life,
}

/// While a layer's epoch stays the same, its symbols keep their meaning. No two layers have one epoch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Epoch(u64);

/// Holds an epoch, and gives each new layer and each copy another.
#[derive(Debug)]
struct Life(Epoch);

impl Default for Life {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(Epoch(NEXT.fetch_add(1, Ordering::Relaxed)))
    }
}

impl Clone for Life {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Texts {
    /// An empty layer in which the symbols of `base` keep their meaning.
    pub fn over(base: Arc<Self>) -> Self {
        Self { first: base.first + base.ranges.len(), base: Some(base), ..Self::default() }
    }

    /// A layer whose copies see each other's new strings. They must all stay on one thread, or the
    /// symbols would depend on timing.
    pub fn shared(self) -> Self {
        Self { is_shared: true, ..Self::over(Arc::new(self)) }
    }

    #[inline]
    pub fn epoch(&self) -> Epoch {
        self.life.0
    }

    /// As [`Self::intern`], for code that is running.
    pub fn make(&self, text: &str) -> i64 {
        self.find(text).unwrap_or_else(|| self.made.add(text))
    }

    pub fn find(&self, text: &str) -> Option<i64> {
        self.find_hashed(text, FxBuildHasher.hash_one(text))
    }

    fn find_hashed(&self, text: &str, hash: u64) -> Option<i64> {
        let own = self.table.find(hash, |&index| self.arena[self.ranges[index].clone()] == *text);
        match own {
            Some(index) => Some((self.first + index) as i64),
            None => self
                .base
                .as_ref()
                .and_then(|it| it.find_hashed(text, hash))
                .or_else(|| self.made.find(text)),
        }
    }

    pub fn intern(&mut self, text: &str) -> i64 {
        let hash = FxBuildHasher.hash_one(text);
        if let Some(symbol) = self.find_hashed(text, hash) {
            return symbol;
        } else if self.is_shared {
            return self.made.add(text);
        }
        let Self { arena, ranges, table, free, .. } = self;
        let index = free.pop().unwrap_or_else(|| {
            ranges.push(0..0);
            ranges.len() - 1
        });
        ranges[index] = arena.len()..arena.len() + text.len();
        arena.push_str(text);
        table
            .insert_unique(hash, index, |&old| FxBuildHasher.hash_one(&arena[ranges[old].clone()]));
        (self.first + index) as i64
    }

    /// The symbol here for one of `other`, which is a layer over the same base.
    #[inline]
    pub fn adopt(&mut self, symbol: i64, other: &Self) -> i64 {
        if (symbol as usize) < self.first { symbol } else { self.intern(other.get(symbol)) }
    }

    /// A word that is no symbol reads as the empty string: an absent field may hold any word.
    pub fn get(&self, symbol: i64) -> &str {
        match (symbol as usize).checked_sub(self.first) {
            Some(index) => match self.ranges.get(index) {
                Some(range) => &self.arena[range.clone()],
                None => self.made.get(symbol).unwrap_or_default(),
            },
            None => self.base.as_ref().map_or("", |base| base.get(symbol)),
        }
    }

    pub fn word(&mut self, value: &Value) -> i64 {
        match value {
            Value::String(text) => self.intern(text),
            _ => value.word().unwrap_or_default(),
        }
    }

    pub fn value(&self, scalar: Scalar, word: i64) -> Value {
        match scalar {
            Scalar::String => Value::String(self.get(word).into()),
            _ => Value::from_word(scalar, word),
        }
    }

    /// About how many bytes this layer's strings take.
    #[inline]
    pub fn size(&self) -> usize {
        self.arena.len() + self.table.len() * size_of::<[usize; 4]>() + self.made.size()
    }

    /// Forgets each of this layer's strings whose symbol is not among `words`. A word that only
    /// looks like a symbol keeps a string for longer, which does no harm.
    pub fn sweep(&mut self, words: impl IntoIterator<Item = i64>) {
        self.life = Life::default();
        let mut is_kept = vec![false; self.ranges.len()];
        let mut made = FxHashSet::default();
        for word in words {
            match is_kept.get_mut((word as usize).wrapping_sub(self.first)) {
                Some(mark) => *mark = true,
                None => made.extend(self.made.get(word).map(|_| word)),
            }
        }
        if let Some(own) = Arc::get_mut(&mut self.made) {
            own.retain(|symbol| made.contains(&symbol));
        }
        let old = std::mem::take(&mut self.arena);
        self.table.retain(|&mut index| {
            let text = &old[std::mem::take(&mut self.ranges[index])];
            if is_kept[index] {
                self.ranges[index] = self.arena.len()..self.arena.len() + text.len();
                self.arena.push_str(text);
            } else {
                self.free.push(index);
            }
            is_kept[index]
        });
    }

    /// Forgets all of this layer's strings, and keeps its memory.
    pub fn clear(&mut self) {
        self.life = Life::default();
        self.arena.clear();
        self.ranges.clear();
        self.table.clear();
        self.free.clear();
        if self.made.size() > 0 {
            self.made = Arc::default();
        }
    }
}
