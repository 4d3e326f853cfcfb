//! A hash table of keys of a few words, which numbers them in the order in which they came.
//!
//! The entries lie in a row, and an index with linear probing points into it. The index is built
//! again from the row when it grows, so two are never held at once. Unlike a library's table, it
//! can fetch the memory for many keys before it looks at any.

/// An index of more slots no longer fits in a core's own cache, with its entries.
const CACHED_SLOTS: usize = 1 << 17;

/// Each entry is a key and then `NOTES` words of the caller's, which start as zero.
pub(super) struct Store<const NOTES: usize = 0> {
    width: usize,
    count: usize,
    entries: Vec<u64>,
    /// Zero, or one more than an entry's number, with some of its hash in the bits that this leaves
    /// free. The length is a power of two, and at least half the slots are zero.
    index: Vec<u32>,
}

/// Where the search for a key starts, and how to tell most other keys from it.
struct Probe {
    slot: usize,
    tag: u32,
}

impl<const NOTES: usize> Store<NOTES> {
    pub fn new(width: usize) -> Self {
        Self { width, count: 0, entries: Vec::new(), index: vec![0; 16] }
    }

    pub fn len(&self) -> usize {
        self.count
    }

    pub fn get(&self, number: u32) -> &[u64] {
        &self.entries[number as usize * (self.width + NOTES)..][..self.width]
    }

    /// Each key with its notes.
    pub fn entries(&self) -> impl Iterator<Item = (&[u64], &[u64])> {
        self.entries.chunks_exact(self.width + NOTES).map(|entry| entry.split_at(self.width))
    }

    /// The key's number, and whether it is new.
    #[inline(always)]
    pub fn insert(&mut self, key: &[u64]) -> (u32, bool) {
        match self.search(key) {
            Ok(number) => (number as u32, false),
            Err(vacancy) => (self.add(key, vacancy), true),
        }
    }

    #[inline(always)]
    pub fn notes(&self, key: &[u64]) -> Option<&[u64]> {
        let number = self.search(key).ok()?;
        Some(&self.entries[number * (key.len() + NOTES) + key.len()..][..NOTES])
    }

    /// Adds the key if it is new.
    #[inline(always)]
    pub fn notes_mut(&mut self, key: &[u64]) -> &mut [u64] {
        let (number, _) = self.insert(key);
        &mut self.entries[number as usize * (key.len() + NOTES) + key.len()..][..NOTES]
    }

    /// Brings into the cache what a search for these keys will read. No branch waits for these
    /// loads, so the processor makes many at once.
    #[inline(always)]
    pub fn fetch<'k>(&self, keys: impl Iterator<Item = &'k [u64]> + Clone) {
        if self.index.len() <= CACHED_SLOTS {
            return;
        }
        let slot = |key| self.index[self.probe(key).slot];
        std::hint::black_box(keys.clone().fold(0, |all, key| all ^ slot(key)));
        let first_word = |key: &'k [u64]| {
            let number = (slot(key) & self.number_mask()).saturating_sub(1);
            self.entries[number as usize * (key.len() + NOTES)]
        };
        std::hint::black_box(keys.fold(0, |all, key| all ^ first_word(key)));
    }

    #[inline(always)]
    fn number_mask(&self) -> u32 {
        (self.index.len() - 1) as u32
    }

    #[inline(always)]
    fn probe(&self, key: &[u64]) -> Probe {
        // The halves of a full product, folded together, depend on every bit of the word.
        const GOLDEN_RATIO: u128 = 0x9e37_79b9_7f4a_7c15;
        let hash = key.iter().fold(0, |hash: u64, word| {
            let product = u128::from(hash ^ word) * GOLDEN_RATIO;
            product as u64 ^ (product >> 64) as u64
        });
        Probe {
            slot: hash as usize & (self.index.len() - 1),
            tag: (hash >> 32) as u32 & !self.number_mask(),
        }
    }

    /// The key's number, or else the free slot for it. Lengths are taken from the key, so that a
    /// caller which knows the width gets code for just that width.
    #[inline(always)]
    fn search(&self, key: &[u64]) -> Result<usize, Probe> {
        let Probe { mut slot, tag } = self.probe(key);
        loop {
            let held = self.index[slot];
            if held == 0 {
                return Err(Probe { slot, tag });
            }
            if held & !self.number_mask() == tag {
                let number = (held ^ tag) as usize - 1;
                let entry = &self.entries[number * (key.len() + NOTES)..][..key.len()];
                if entry.iter().zip(key).all(|(own, other)| own == other) {
                    return Ok(number);
                }
            }
            slot = (slot + 1) & (self.index.len() - 1);
        }
    }

    #[inline(always)]
    fn add(&mut self, key: &[u64], vacancy: Probe) -> u32 {
        self.entries.extend_from_slice(key);
        self.entries.extend([0; NOTES]);
        self.count += 1;
        self.index[vacancy.slot] = vacancy.tag | self.count as u32;
        if 2 * self.count > self.index.len() {
            self.grow();
        }
        self.count as u32 - 1
    }

    #[cold]
    fn grow(&mut self) {
        let length = 2 * self.index.len();
        self.index.clear();
        self.index.resize(length, 0);
        for number in 0..self.count as u32 {
            let Probe { mut slot, tag } = self.probe(self.get(number));
            while self.index[slot] != 0 {
                slot = (slot + 1) & (length - 1);
            }
            self.index[slot] = tag | (number + 1);
        }
    }
}
