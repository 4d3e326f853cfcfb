//! Strings as words: equal strings have equal symbols, so that only rare operations read the text.
//!
//! A log brings strings without end. They go into a layer over the spec's constants, from which
//! those that nothing refers to any more are swept.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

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
}

impl Texts {
    /// An empty layer in which the symbols of `base` keep their meaning.
    pub fn over(base: Arc<Self>) -> Self {
        Self { first: base.first + base.ranges.len(), base: Some(base), ..Self::default() }
    }

    pub fn find(&self, text: &str) -> Option<i64> {
        self.find_hashed(text, FxBuildHasher.hash_one(text))
    }

    fn find_hashed(&self, text: &str, hash: u64) -> Option<i64> {
        let own = self.table.find(hash, |&index| self.arena[self.ranges[index].clone()] == *text);
        match own {
            Some(index) => Some((self.first + index) as i64),
            None => self.base.as_ref()?.find_hashed(text, hash),
        }
    }

    pub fn intern(&mut self, text: &str) -> i64 {
        let hash = FxBuildHasher.hash_one(text);
        if let Some(symbol) = self.find_hashed(text, hash) {
            return symbol;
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
            Some(index) => self.ranges.get(index).map_or("", |range| &self.arena[range.clone()]),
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
        self.arena.len() + self.table.len() * size_of::<[usize; 4]>()
    }

    /// Forgets each of this layer's strings whose symbol is not among `words`. A word that only
    /// looks like a symbol keeps a string for longer, which does no harm.
    pub fn sweep(&mut self, words: impl IntoIterator<Item = i64>) {
        let mut is_kept = vec![false; self.ranges.len()];
        for word in words {
            if let Some(mark) = is_kept.get_mut((word as usize).wrapping_sub(self.first)) {
                *mark = true;
            }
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
        self.arena.clear();
        self.ranges.clear();
        self.table.clear();
        self.free.clear();
    }
}
