//! A set of wide configurations, as the pieces of a bitmap that are not empty.
//!
//! Configurations that differ only in six chosen bits form a *cluster*, which is one entry of a hash
//! table with a bit for each member. Variables mostly vary independently of each other, so with
//! well-chosen bits the table is many times smaller than one of configurations, and stays in the
//! cache. The bits are chosen from a sample as the set grows, and never change what it holds.
//!
//! For several threads the table is cut into shards by the clusters' keys. Each shard is then worked
//! on by one thread, in whose cache it stays (Stern and Dill, "Parallelizing the Murφ verifier", 1997).

use super::store::Store;
use crate::options::Options;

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
    shards: Vec<Store<1>>,
    grouping: Grouping,
}

struct Grouping {
    chosen: [Bit; MEMBER_BITS],
    /// For each word, the bits that are not chosen.
    shared: Vec<u64>,
}

/// Configurations that one thread has reached, and for each shard those that belong in it.
#[derive(Default)]
pub(super) struct Parcel {
    pub configurations: Vec<u64>,
    /// Each is a key, and then a word with the configuration's position above its member's number.
    letters: Vec<Vec<u64>>,
}

impl Parcel {
    pub fn clear(&mut self) {
        self.configurations.clear();
        self.letters.iter_mut().for_each(Vec::clear);
    }
}

/// Calls a function that is compiled apart for the usual widths.
macro_rules! for_width {
    ($width:expr, $($function:ident).+ ($($argument:expr),*)) => {
        match $width {
            1 => $($function).+::<1>($($argument),*),
            2 => $($function).+::<2>($($argument),*),
            _ => $($function).+::<ANY_WIDTH>($($argument),*),
        }
    };
}

impl Grouping {
    #[inline(always)]
    fn width<const WIDTH: usize>(&self) -> usize {
        if WIDTH == ANY_WIDTH { self.shared.len() } else { WIDTH }
    }

    /// Turns a configuration into the key of its cluster, and returns its number among the members.
    #[inline(always)]
    fn split(&self, words: &mut [u64]) -> u64 {
        // The minimum changes nothing, but spares the compiler a check of the index.
        let is_set = |bit: &Bit| words[bit.word.min(words.len() - 1)] & bit.mask != 0;
        let member = self.chosen.iter().rfold(0, |member, bit| 2 * member + u64::from(is_set(bit)));
        let shared = &self.shared[..words.len()];
        words.iter_mut().zip(shared).for_each(|(word, shared)| *word &= shared);
        member
    }

    /// Turns each record into a letter, and marks its chain. `first` is the first one's position.
    #[inline(never)]
    fn address<const WIDTH: usize>(&self, records: &mut [u64], first: usize, chains: &mut [bool]) {
        let width = self.width::<WIDTH>();
        for (position, record) in (first as u64..).zip(records.chunks_exact_mut(width + 1)) {
            chains[record[width] as usize] = true;
            record[width] = position << MEMBER_BITS | self.split(&mut record[..width]);
        }
    }

    /// Adds the letters to a shard, and writes the positions of those that were new. Says how many.
    #[inline(never)]
    fn deliver<const WIDTH: usize>(
        &self,
        letters: &[u64],
        shard: &mut Store<1>,
        fresh: &mut [u32; BLOCK],
    ) -> usize {
        let (width, mut count) = (self.width::<WIDTH>(), 0);
        shard.fetch(letters.chunks_exact(width + 1).map(|letter| &letter[..width]));
        for letter in letters.chunks_exact(width + 1) {
            let members = &mut shard.notes_mut(&letter[..width])[0];
            let member = 1 << (letter[width] % (1 << MEMBER_BITS));
            // Whether it is new cannot be predicted, so each is written, and only a new one is passed.
            fresh[count % BLOCK] = (letter[width] >> MEMBER_BITS) as u32;
            count += usize::from(*members & member == 0);
            *members |= member;
        }
        count
    }

    /// The positions of the letters that are new to a shard, in their order.
    fn deliver_all(&self, letters: &[u64], shard: &mut Store<1>) -> Vec<u32> {
        let (width, mut fresh, mut all) = (self.shared.len(), [0; BLOCK], Vec::new());
        for block in letters.chunks(BLOCK * (width + 1)) {
            let count = for_width!(width, self.deliver(block, shard, &mut fresh));
            all.extend(&fresh[..count]);
        }
        all
    }
}

/// Its hash has nothing in common with the one that places a key within its shard.
#[inline(always)]
fn shard_of(key: &[u64], shards: usize) -> usize {
    const ODD: u64 = 0xd6e8_feb8_6659_fd93;
    let hash =
        key.iter().fold(0, |hash: u64, word| (hash.rotate_left(32) ^ word).wrapping_mul(ODD));
    (((hash >> 32) * shards as u64) >> 32) as usize
}

impl Clusters {
    pub fn new(width: usize) -> Self {
        Self::by(Default::default(), width, 1)
    }

    fn by(chosen: [Bit; MEMBER_BITS], width: usize, shards: usize) -> Self {
        let mut shared = vec![u64::MAX; width];
        chosen.iter().for_each(|bit| shared[bit.word] &= !bit.mask);
        let shards = (0..shards).map(|_| Store::new(width)).collect();
        Self { shards, grouping: Grouping { chosen, shared } }
    }

    fn width(&self) -> usize {
        self.grouping.shared.len()
    }

    /// As `Visited::sift`.
    pub fn sift(&mut self, records: &[u64], queue: &mut Vec<u64>, chains: &mut [bool]) {
        if self.shards.len() == 1 {
            return for_width!(self.width(), self.sift_whole(records, queue, chains));
        }
        let mut parcel = Parcel::default();
        self.pack(records, &mut parcel, chains);
        let each = self.shards.iter_mut().zip(&parcel.letters);
        let fresh: Vec<_> = each.map(|(shard, it)| self.grouping.deliver_all(it, shard)).collect();
        self.enqueue(&parcel, fresh.iter(), queue);
    }

    fn sift_whole<const WIDTH: usize>(
        &mut self,
        records: &[u64],
        queue: &mut Vec<u64>,
        chains: &mut [bool],
    ) {
        let (width, mut letters, mut fresh) =
            (self.grouping.width::<WIDTH>(), Vec::new(), [0; BLOCK]);
        for block in records.chunks(BLOCK * (width + 1)) {
            block.clone_into(&mut letters);
            self.grouping.address::<WIDTH>(&mut letters, 0, chains);
            let count = self.grouping.deliver::<WIDTH>(&letters, &mut self.shards[0], &mut fresh);
            for &position in &fresh[..count] {
                queue.extend_from_slice(&block[position as usize * (width + 1)..][..width]);
            }
        }
    }

    /// As `Visited::pack`.
    pub fn pack(&self, records: &[u64], parcel: &mut Parcel, chains: &mut [bool]) {
        parcel.letters.resize_with(self.shards.len(), Vec::new);
        for_width!(self.width(), self.pack_of(records, parcel, chains));
    }

    #[inline(never)]
    fn pack_of<const WIDTH: usize>(
        &self,
        records: &[u64],
        parcel: &mut Parcel,
        chains: &mut [bool],
    ) {
        let (width, mut letters) = (self.grouping.width::<WIDTH>(), Vec::new());
        for block in records.chunks(BLOCK * (width + 1)) {
            let first = parcel.configurations.len();
            parcel.configurations.resize(first + block.len() / (width + 1) * width, 0);
            let copies = parcel.configurations[first..].chunks_exact_mut(width);
            for (copy, record) in copies.zip(block.chunks_exact(width + 1)) {
                copy.copy_from_slice(&record[..width]);
            }
            block.clone_into(&mut letters);
            self.grouping.address::<WIDTH>(&mut letters, first / width, chains);
            for letter in letters.chunks_exact(width + 1) {
                parcel.letters[shard_of(&letter[..width], self.shards.len())]
                    .extend_from_slice(letter);
            }
        }
    }

    /// As `Visited::unpack`.
    pub fn unpack(&mut self, parcels: &[&Parcel], queue: &mut Vec<u64>, options: &Options) {
        let fresh = options.in_parallel(self.shards.iter_mut().enumerate(), |(index, shard)| {
            let letters =
                parcels.iter().map(|it| it.letters.get(index).map_or(&[][..], Vec::as_slice));
            letters.map(|letters| self.grouping.deliver_all(letters, shard)).collect::<Vec<_>>()
        });
        for (index, parcel) in parcels.iter().enumerate() {
            self.enqueue(parcel, fresh.iter().map(|of_shard| &of_shard[index]), queue);
        }
    }

    /// Appends the configurations at these positions, in the parcel's order.
    fn enqueue<'p>(
        &self,
        parcel: &Parcel,
        positions: impl Iterator<Item = &'p Vec<u32>>,
        queue: &mut Vec<u64>,
    ) {
        let width = self.width();
        let mut marks = vec![0_u64; (parcel.configurations.len() / width).div_ceil(64)];
        positions.flatten().for_each(|&at| marks[at as usize / 64] |= 1 << (at % 64));
        for (index, mut bits) in marks.into_iter().enumerate() {
            while bits != 0 {
                let start = (64 * index + bits.trailing_zeros() as usize) * width;
                queue.extend(parcel.configurations[start..][..width].iter().copied());
                bits &= bits - 1;
            }
        }
    }

    /// The configuration is spoilt.
    fn contains(&self, configuration: &mut [u64]) -> bool {
        let member = self.grouping.split(configuration);
        let notes = self.shards[shard_of(configuration, self.shards.len())].notes(configuration);
        notes.is_some_and(|notes| notes[0] >> member & 1 == 1)
    }

    /// Cuts the table into so many shards, unless it has them.
    pub fn spread(&mut self, shards: usize) {
        if self.shards.len() < shards {
            self.rebuild(self.grouping.chosen, shards);
        }
    }

    fn rebuild(&mut self, chosen: [Bit; MEMBER_BITS], shards: usize) {
        let mut rebuilt = Self::by(chosen, self.width(), shards);
        self.each(1, |words| {
            let member = rebuilt.grouping.split(words);
            rebuilt.shards[shard_of(words, shards)].notes_mut(words)[0] |= 1 << member;
        });
        *self = rebuilt;
    }

    /// Visits one of every `spacing` configurations. The visitor may spoil what it is given.
    pub fn each(&self, spacing: usize, mut visit: impl FnMut(&mut [u64])) {
        let (mut configuration, mut skipped) = (vec![0; self.width()], 0);
        for (key, notes) in self.shards.iter().flat_map(Store::entries) {
            let mut members = notes[0];
            while members != 0 {
                skipped += 1;
                if skipped == spacing {
                    skipped = 0;
                    flip(key, &self.grouping.chosen, members.trailing_zeros(), &mut configuration);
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
        let (width, mut sample) = (self.width(), Vec::new());
        let wanted = (EFFORT / (64 * width * width)).min(MOST_SAMPLED);
        if wanted == 0 {
            return;
        }
        // An odd spacing does not keep meeting the same member of full clusters.
        self.each((count / wanted) | 1, |configuration| sample.push(configuration.to_vec()));
        let chosen = self.freest_bits(&sample);
        let expected = self.share_left(&sample, &chosen) * count as f64;
        let clusters: usize = self.shards.iter().map(Store::len).sum();
        if expected < WORTH_REBUILDING * clusters as f64 {
            self.rebuild(chosen, self.shards.len());
        }
    }

    /// Those that most often lead from one configuration of the set to another when they are flipped.
    fn freest_bits(&self, sample: &[Vec<u64>]) -> [Bit; MEMBER_BITS] {
        let words = 0..self.width();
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
        let mut other = vec![0; self.width()];
        let share = |configuration: &Vec<u64>| {
            let is_member = |&flipped: &u32| {
                flip(configuration, &bits, flipped, &mut other);
                self.contains(&mut other)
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
