//! The configurations seen so far: a bitmap where the space is small, and clusters where it is not.

use super::clusters::{Clusters, Parcel};
use crate::options::Options;

/// A bitmap of so many words is always worth having.
const SMALL_BITMAP: u64 = 1 << 20;
const FIRST_REVIEW: usize = 1 << 14;

/// A *record* is a configuration and then the number of the chain that led to it.
pub(super) struct Visited {
    set: Set,
    width: usize,
    /// How many words a bitmap would take, if a configuration is one word.
    bitmap_words: Option<u64>,
    count: usize,
    /// The count at which the form of the set is next reconsidered.
    review: usize,
}

enum Set {
    Bitmap(Vec<u64>),
    Clusters(Clusters),
}

impl Visited {
    /// For configurations of `width` words, of which the fields take `bits`.
    pub fn new(width: usize, bits: u32) -> Self {
        let bitmap_words = (width == 1).then(|| 1 << bits.saturating_sub(u64::BITS.ilog2()));
        let set = match bitmap_words {
            Some(words @ ..=SMALL_BITMAP) => Set::Bitmap(vec![0; words as usize]),
            _ => Set::Clusters(Clusters::new(width)),
        };
        Self { set, width, bitmap_words, count: 0, review: FIRST_REVIEW }
    }

    /// Adds each record's configuration, appends to `queue` those that are new, and marks each chain.
    pub fn sift(&mut self, records: &[u64], queue: &mut Vec<u64>, chains: &mut [bool]) {
        let start = queue.len();
        match &mut self.set {
            Set::Bitmap(bitmap) => {
                let marked = records.as_chunks().0.iter().map(|&[target, chain]| {
                    chains[chain as usize] = true;
                    target
                });
                add_to_bitmap(bitmap, marked, queue);
            }
            Set::Clusters(clusters) => clusters.sift(records, queue, chains),
        }
        self.count_new(queue.len() - start);
    }

    /// How many a thread is to pack in a round. Fewer would not pay for waking it, and more would not
    /// stay in its cache.
    pub fn steps_for_a_thread(&self) -> usize {
        match self.set {
            Set::Bitmap(_) => 1 << 17,
            Set::Clusters(_) => 1 << 14,
        }
    }

    /// Gets ready for so many threads to pack and unpack.
    pub fn spread(&mut self, threads: usize) {
        if let Set::Clusters(clusters) = &mut self.set {
            clusters.spread(threads);
        }
    }

    /// The part of `sift` that threads can do side by side, each with records of its own.
    pub fn pack(&self, records: &[u64], parcel: &mut Parcel, chains: &mut [bool]) {
        let bitmap = match &self.set {
            Set::Bitmap(bitmap) => &bitmap[..],
            Set::Clusters(clusters) => return clusters.pack(records, parcel, chains),
        };
        let (unseen, mut count) = (&mut parcel.configurations, 0);
        let start = unseen.len();
        unseen.resize(start + records.len() / 2, 0);
        let kept = &mut unseen[start..];
        for &[target, chain] in records.as_chunks().0 {
            kept[count] = target;
            count += (!bitmap[(target / 64) as usize] >> (target % 64) & 1) as usize;
            chains[chain as usize] = true;
        }
        unseen.truncate(start + count);
    }

    /// The rest of `sift`, for parcels in the order of their records. Nothing has been added since
    /// they were packed.
    pub fn unpack(&mut self, parcels: &[&Parcel], queue: &mut Vec<u64>, options: &Options) {
        let start = queue.len();
        match &mut self.set {
            Set::Bitmap(bitmap) => {
                for parcel in parcels {
                    add_to_bitmap(bitmap, parcel.configurations.iter().copied(), queue);
                }
            }
            Set::Clusters(clusters) => clusters.unpack(parcels, queue, options),
        }
        self.count_new(queue.len() - start);
    }

    fn count_new(&mut self, words: usize) {
        self.count += words / self.width;
        if self.count >= self.review {
            self.review = self.count.saturating_mul(4);
            self.reconsider();
        }
    }

    /// Changes to a bitmap once that takes two words for each configuration, or else to better clusters.
    #[cold]
    fn reconsider(&mut self) {
        let Set::Clusters(clusters) = &mut self.set else { return };
        match self.bitmap_words.filter(|&words| words <= 2 * self.count as u64) {
            Some(words) => {
                let mut bitmap = vec![0; words as usize];
                clusters.each(1, |each| bitmap[(each[0] / 64) as usize] |= 1 << (each[0] % 64));
                self.set = Set::Bitmap(bitmap);
            }
            None => clusters.regroup(self.count),
        }
    }
}

/// Whether a target is new cannot be predicted, so each is written, and only a new one is passed.
#[inline(always)]
fn add_to_bitmap(
    bitmap: &mut [u64],
    targets: impl ExactSizeIterator<Item = u64>,
    queue: &mut Vec<u64>,
) {
    let (start, mut count) = (queue.len(), 0);
    queue.resize(start + targets.len(), 0);
    let fresh = &mut queue[start..];
    for target in targets {
        let word = &mut bitmap[(target / 64) as usize];
        fresh[count] = target;
        count += (!*word >> (target % 64) & 1) as usize;
        *word |= 1 << (target % 64);
    }
    queue.truncate(start + count);
}

#[cfg(test)]
mod tests {
    use rustc_hash::FxHashSet;

    use super::*;

    /// The bits that vary move as the set grows, so that it chooses again, or becomes a bitmap.
    #[test]
    fn it_holds_what_a_plain_set_holds() {
        for (width, bits) in [(1, 20), (1, 27), (1, 64), (2, 128), (5, 320)] {
            let (mut visited, mut plain) = (Visited::new(width, bits), FxHashSet::default());
            // A bitmap of 27 bits would otherwise wait for a million configurations.
            let bits = if bits == 27 { 20 } else { bits };
            visited.bitmap_words = visited.bitmap_words.map(|_| 1 << (bits - 6));
            visited.review = 64;
            let mut random = fastrand::Rng::with_seed(bits.into());
            let (mut queue, mut expected, mut varying) = (vec![], Vec::<u64>::new(), vec![]);
            for round in 0..64_u32 {
                if (round + 1).is_power_of_two() {
                    varying = (0..10 + round / 4).map(|_| random.usize(..bits as usize)).collect();
                }
                let mut records = vec![0; 300 * (width + 1)];
                for record in records.chunks_exact_mut(width + 1) {
                    varying.iter().for_each(|at| record[at / 64] |= random.u64(..2) << (at % 64));
                }
                if round % 3 == 2 {
                    visited.spread(round as usize / 16 + 1);
                    let mut parcels = [Parcel::default(), Parcel::default()];
                    for (index, part) in records.chunks(75 * (width + 1)).enumerate() {
                        visited.pack(part, &mut parcels[index / 2], &mut [false]);
                    }
                    visited.unpack(&parcels.each_ref(), &mut queue, &Options::default());
                } else {
                    visited.sift(&records, &mut queue, &mut [false]);
                }
                let configurations = records.chunks_exact(width + 1).map(|it| &it[..width]);
                expected.extend(configurations.filter(|it| plain.insert(it.to_vec())).flatten());
                assert_eq!(queue, expected);
            }
        }
    }
}
