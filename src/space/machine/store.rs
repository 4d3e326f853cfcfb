//! Sets of configurations: a bitmap where the space is small, and a hash table where it is not.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::engine::machine::Layout;

/// Configurations, numbered in the order in which they came.
pub(super) struct Store {
    width: usize,
    words: Vec<u64>,
    numbers: HashTable<u32>,
}

impl Store {
    pub fn new(width: usize) -> Self {
        Self { width, words: Vec::new(), numbers: HashTable::new() }
    }

    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    pub fn get(&self, number: u32) -> &[u64] {
        &self.words[number as usize * self.width..][..self.width]
    }

    /// The configuration's number, and whether it is new.
    pub fn insert(&mut self, configuration: &[u64]) -> (u32, bool) {
        let Self { width, words, numbers } = self;
        let get = |number: &u32| &words[*number as usize * *width..][..*width];
        let hash =
            |words: &[u64]| words.iter().fold(0, |hash, word| FxBuildHasher.hash_one((hash, word)));
        let next = numbers.len() as u32;
        let is_same = |number: &u32| get(number).iter().eq(configuration);
        match numbers.entry(hash(configuration), is_same, |number| hash(get(number))) {
            Entry::Occupied(entry) => (*entry.get(), false),
            Entry::Vacant(entry) => {
                entry.insert(next);
                words.extend_from_slice(configuration);
                (next, true)
            }
        }
    }
}

/// The configurations seen so far, where their numbers do not matter.
pub(super) enum Visited {
    /// A bit for every configuration that the layout can hold.
    Direct(Vec<u64>),
    /// Configurations of one word and this many bits.
    Hashed(FxHashSet<u64>, u32),
    Wide(Store),
}

impl Visited {
    pub fn new(layout: &Layout) -> Self {
        match layout.width {
            1 => Self::Hashed(FxHashSet::default(), layout.bits),
            width => Self::Wide(Store::new(width)),
        }
    }

    /// Appends to `queue` each record's target that is new, and marks each record's chain.
    pub fn sift(&mut self, records: &[u64], queue: &mut Vec<u64>, chains: &mut [bool]) {
        self.index_directly();
        match self {
            Self::Direct(bitmap) => {
                // Whether a target is new cannot be predicted, so this loop has no branch on it.
                let start = queue.len();
                queue.resize(start + records.len() / 2, 0);
                let (fresh, bitmap, mut count) = (&mut queue[start..], &mut bitmap[..], 0);
                for &[target, chain] in records.as_chunks().0 {
                    let word = &mut bitmap[(target / 64) as usize];
                    fresh[count] = target;
                    count += (!*word >> (target % 64) & 1) as usize;
                    *word |= 1 << (target % 64);
                    chains[chain as usize] = true;
                }
                queue.truncate(start + count);
            }
            Self::Hashed(set, _) => {
                for &[target, chain] in records.as_chunks().0 {
                    chains[chain as usize] = true;
                    queue.extend(set.insert(target).then_some(target));
                }
            }
            Self::Wide(store) => {
                let width = store.width;
                for record in records.chunks_exact(width + 1) {
                    chains[record[width] as usize] = true;
                    let (_, is_new) = store.insert(&record[..width]);
                    if is_new {
                        queue.extend_from_slice(&record[..width]);
                    }
                }
            }
        }
    }

    /// Changes to a bitmap once that is small, or no more than a few times the table's size.
    fn index_directly(&mut self) {
        const SMALL_WORDS: u64 = 1 << 20;
        let Self::Hashed(set, bits) = self else { return };
        let words = 1_u64 << bits.saturating_sub(6);
        if words <= SMALL_WORDS.max(8 * set.len() as u64) {
            let mut bitmap = vec![0; words as usize];
            set.iter().for_each(|each| bitmap[(each / 64) as usize] |= 1 << (each % 64));
            *self = Self::Direct(bitmap);
        }
    }
}
