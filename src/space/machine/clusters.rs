//! A set of wide configurations, as the pieces of a bitmap that are not empty.
//!
//! Configurations that differ only in six chosen bits form a *cluster*, which is one entry of a hash
//! table with a bit for each member. Variables mostly vary independently of each other, so with
//! well-chosen bits the table is many times smaller than one of configurations, and stays in the
//! cache. The bits are chosen from a sample as the set grows, and never change what it holds.

use super::store::Store;

/// A word has a bit for each value of so many bits.
const MEMBER_BITS: usize = 6;
/// So many records are fetched together.
const BLOCK: usize = 256;
/// In place of a width that is known when tspec is compiled.
const ANY_WIDTH: usize = 0;

/// One bit of a configuration, or by default none.
#[derive(Clone, Copy, Default)]
struct Bit {
    word: usize,
    mask: u64,
}

pub(super) struct Clusters {
    /// A key is a configuration with the chosen bits cleared, and its note has a bit for each member.
    store: Store<1>,
    chosen: [Bit; MEMBER_BITS],
    /// For each word, the bits that are not chosen.
    shared: Vec<u64>,
}

impl Clusters {
    pub fn new(width: usize) -> Self {
        Self::by(Default::default(), width)
    }

    fn by(chosen: [Bit; MEMBER_BITS], width: usize) -> Self {
        let mut shared = vec![u64::MAX; width];
        chosen.iter().for_each(|bit| shared[bit.word] &= !bit.mask);
        Self { store: Store::new(width), chosen, shared }
    }

    /// As `Visited::sift`. Returns how many configurations it wrote.
    pub fn sift(&mut self, records: &[u64], fresh: &mut [u64], chains: &mut [bool]) -> usize {
        match self.shared.len() {
            1 => self.sift_of::<1>(records, fresh, chains),
            2 => self.sift_of::<2>(records, fresh, chains),
            _ => self.sift_of::<ANY_WIDTH>(records, fresh, chains),
        }
    }

    /// As `Visited::screen`. Returns how many records it wrote.
    pub fn screen(&self, records: &[u64], unseen: &mut [u64], chains: &mut [bool]) -> usize {
        match self.shared.len() {
            1 => self.screen_of::<1>(records, unseen, chains),
            2 => self.screen_of::<2>(records, unseen, chains),
            _ => self.screen_of::<ANY_WIDTH>(records, unseen, chains),
        }
    }

    #[inline(always)]
    fn width<const WIDTH: usize>(&self) -> usize {
        if WIDTH == ANY_WIDTH { self.shared.len() } else { WIDTH }
    }

    #[inline(never)]
    fn sift_of<const WIDTH: usize>(
        &mut self,
        records: &[u64],
        fresh: &mut [u64],
        chains: &mut [bool],
    ) -> usize {
        let (width, mut keys, mut count) = (self.width::<WIDTH>(), Vec::new(), 0);
        for block in records.chunks(BLOCK * (width + 1)) {
            self.prepare::<WIDTH>(block, &mut keys, chains);
            for (position, key) in keys.chunks_exact(width + 1).enumerate() {
                let members = &mut self.store.notes_mut(&key[..width])[0];
                let configuration = &block[position * (width + 1)..][..width];
                fresh[count * width..][..width].copy_from_slice(configuration);
                count += usize::from(*members & key[width] == 0);
                *members |= key[width];
            }
        }
        count
    }

    #[inline(never)]
    fn screen_of<const WIDTH: usize>(
        &self,
        records: &[u64],
        unseen: &mut [u64],
        chains: &mut [bool],
    ) -> usize {
        let (width, mut keys, mut count) = (self.width::<WIDTH>(), Vec::new(), 0);
        for block in records.chunks(BLOCK * (width + 1)) {
            self.prepare::<WIDTH>(block, &mut keys, chains);
            for (position, key) in keys.chunks_exact(width + 1).enumerate() {
                let record = &block[position * (width + 1)..][..width + 1];
                unseen[count * (width + 1)..][..width + 1].copy_from_slice(record);
                count += usize::from(self.members(&key[..width]) & key[width] == 0);
            }
        }
        count
    }

    /// For each record, gives its key and then its bit among the members, and fetches the cluster.
    #[inline(never)]
    fn prepare<const WIDTH: usize>(
        &self,
        records: &[u64],
        keys: &mut Vec<u64>,
        chains: &mut [bool],
    ) {
        let width = self.width::<WIDTH>();
        records.clone_into(keys);
        for record in keys.chunks_exact_mut(width + 1) {
            chains[record[width] as usize] = true;
            record[width] = self.split(&mut record[..width]);
        }
        self.store.fetch(keys.chunks_exact(width + 1).map(|key| &key[..width]));
    }

    /// Turns a configuration into the key of its cluster, and returns its bit among the members.
    #[inline(always)]
    fn split(&self, words: &mut [u64]) -> u64 {
        // The minimum changes nothing, but spares the compiler a check of the index.
        let is_set = |bit: &Bit| words[bit.word.min(words.len() - 1)] & bit.mask != 0;
        let member = self.chosen.iter().rfold(0, |member, bit| 2 * member + u32::from(is_set(bit)));
        let shared = &self.shared[..words.len()];
        words.iter_mut().zip(shared).for_each(|(word, shared)| *word &= shared);
        1 << member
    }

    #[inline(always)]
    fn members(&self, key: &[u64]) -> u64 {
        self.store.notes(key).map_or(0, |notes| notes[0])
    }

    /// Visits one of every `spacing` configurations. The visitor may spoil what it is given.
    pub fn each(&self, spacing: usize, mut visit: impl FnMut(&mut [u64])) {
        let (mut configuration, mut skipped) = (vec![0; self.shared.len()], 0);
        for (key, notes) in self.store.entries() {
            let mut members = notes[0];
            while members != 0 {
                skipped += 1;
                if skipped == spacing {
                    skipped = 0;
                    flip(key, &self.chosen, members.trailing_zeros(), &mut configuration);
                    visit(&mut configuration);
                }
                members &= members - 1;
            }
        }
    }

    /// Builds the table again on other bits, if a sample of its `count` configurations promises
    /// enough fewer clusters to pay for that.
    pub fn regroup(&mut self, count: usize) {
        const MOST_SAMPLED: usize = 512;
        /// About how many words may be hashed to try all the bits.
        const EFFORT: usize = 1 << 23;
        const WORTH_REBUILDING: f64 = 0.7;
        let (width, mut sample) = (self.shared.len(), Vec::new());
        let wanted = (EFFORT / (64 * width * width)).min(MOST_SAMPLED);
        if wanted == 0 {
            return;
        }
        // An odd spacing does not keep meeting the same member of full clusters.
        self.each((count / wanted) | 1, |configuration| sample.push(configuration.to_vec()));
        let chosen = self.freest_bits(&sample);
        let expected = self.share_left(&sample, &chosen) * count as f64;
        if expected < WORTH_REBUILDING * self.store.len() as f64 {
            let mut better = Self::by(chosen, width);
            self.each(1, |words| {
                let member = better.split(words);
                better.store.notes_mut(words)[0] |= member;
            });
            *self = better;
        }
    }

    /// Those that most often lead from one configuration of the set to another when they are flipped.
    fn freest_bits(&self, sample: &[Vec<u64>]) -> [Bit; MEMBER_BITS] {
        let words = 0..self.shared.len();
        let bits = words.flat_map(|word| (0..u64::BITS).map(move |at| Bit { word, mask: 1 << at }));
        let varies = |bit: &Bit| {
            sample.iter().any(|each| (each[bit.word] ^ sample[0][bit.word]) & bit.mask != 0)
        };
        let mut shares: Vec<_> =
            bits.filter(varies).map(|bit| (bit, self.share_left(sample, &[bit]))).collect();
        shares.sort_by(|(_, left), (_, right)| left.total_cmp(right));
        std::array::from_fn(|rank| shares.get(rank).map_or(Bit::default(), |&(bit, _)| bit))
    }

    /// About how many clusters there would be for each configuration, if these bits were chosen.
    fn share_left(&self, sample: &[Vec<u64>], bits: &[Bit]) -> f64 {
        let bits: Vec<_> = bits.iter().copied().filter(|bit| bit.mask != 0).collect();
        let mut other = vec![0; self.shared.len()];
        let share = |configuration: &Vec<u64>| {
            let is_member = |&flipped: &u32| {
                flip(configuration, &bits, flipped, &mut other);
                let member = self.split(&mut other);
                self.members(&other) & member != 0
            };
            1.0 / (1 + (1..1 << bits.len()).filter(is_member).count()) as f64
        };
        sample.iter().map(share).sum::<f64>() / sample.len() as f64
    }
}

/// Writes `words` with those of the bits flipped whose positions are set in `flipped`.
fn flip(words: &[u64], bits: &[Bit], flipped: u32, result: &mut [u64]) {
    result.copy_from_slice(words);
    for (position, bit) in bits.iter().enumerate() {
        result[bit.word] ^= bit.mask * u64::from(flipped >> position & 1);
    }
}
