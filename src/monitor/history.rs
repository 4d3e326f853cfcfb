//! Past events by key, for `earlier`.
//!
//! Events are appended to arrays. A small table finds the latest event of a recent key, which is
//! what most questions are about. The others are answered by scanning short tags of the keys, or by
//! buckets that chain the events from the latest back. A long log's buckets fit no cache, so events
//! are chained, in bulk, only once scanning them has cost as much as chaining would: the ski-rental
//! rule, which is within a factor of two of the better choice.

use rustc_hash::FxHashSet;
use wide::u16x16;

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

/// A past event: its position and then its row, or nothing if its key is all that matters.
#[derive(Clone, Copy)]
pub(super) struct Past<'a>(&'a [i64]);

impl<'a> Past<'a> {
    #[inline(always)]
    pub fn event(self) -> Option<(Position, &'a [i64])> {
        self.0.split_first().map(|(&position, row)| (Position(position), row))
    }

    #[inline(always)]
    pub fn is_before(self, oldest: i64) -> bool {
        matches!(*self.0, [_position, time, ..] if time < oldest)
    }
}

const RECENT_BUCKETS: usize = 1 << 12;

/// Chaining an event costs about as much as scanning this many tags.
const CHAINING_COST: usize = 128;

pub(super) struct History {
    retention: Retention,
    /// The latest event of each of a few buckets.
    recent: Box<[u32; RECENT_BUCKETS]>,
    /// How many events there may be before the useless ones are forgotten. It is a power of two.
    room: usize,
    keys: Vec<i64>,
    /// Empty, or `room` buckets.
    heads: Vec<u32>,
    /// For each event that has been chained, the one before it in its bucket.
    older: Vec<u32>,
    /// Of the first few or all of the events that have not been chained.
    tags: Vec<u16>,
    /// How many tags have been scanned since events were last chained.
    scanned: usize,
    words: Vec<i64>,
}

impl History {
    pub fn new(retention: Retention) -> Self {
        Self {
            retention,
            recent: Box::new([NONE; RECENT_BUCKETS]),
            room: 1024,
            keys: Vec::new(),
            heads: Vec::new(),
            older: Vec::new(),
            tags: Vec::new(),
            scanned: 0,
            words: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn add(&mut self, key: i64, position: Position, row: &[i64]) {
        if self.keys.len() == self.room {
            self.make_room(row[0]);
        }
        self.recent[bucket(key, RECENT_BUCKETS)] = self.keys.len() as u32;
        self.keys.push(key);
        if self.retention.width > 0 {
            self.words.push(position.0);
            self.words.extend_from_slice(row);
        }
    }

    /// The latest event with this key, if that is quick to find.
    #[inline(always)]
    pub fn latest(&self, key: i64) -> Option<Past<'_>> {
        let event = self.recent[bucket(key, RECENT_BUCKETS)] as usize;
        (*self.keys.get(event)? == key).then(|| Past(self.event(event)))
    }

    #[inline(always)]
    fn event(&self, event: usize) -> &[i64] {
        &self.words[event * self.retention.width..][..self.retention.width]
    }

    /// Each event with this key, the latest first.
    pub fn find(&mut self, key: i64) -> impl Iterator<Item = Past<'_>> {
        let unchained = self.keys.len() - self.older.len();
        if self.scanned >= unchained * CHAINING_COST {
            self.chain();
        }
        let chained = self.older.len();
        self.tags.extend(self.keys[chained + self.tags.len()..].iter().map(|&key| tag(key)));
        let Self { keys, heads, older, tags, scanned, words, retention, .. } = self;
        let mut unseen = &tags[..];
        let tagged = std::iter::from_fn(move || {
            let found = last_position(unseen, tag(key));
            *scanned += unseen.len() - found.unwrap_or(0);
            unseen = &unseen[..found.unwrap_or(0)];
            Some(chained + found?)
        });
        let head = heads.get(bucket(key, heads.len().max(1)));
        let links = std::iter::successors(head, |&&event| older.get(event as usize));
        let linked = links.take_while(|&&event| event != NONE).map(|&event| event as usize);
        let events = tagged.chain(linked).filter(move |&event| keys[event] == key);
        events.map(|event| Past(&words[event * retention.width..][..retention.width]))
    }

    fn chain(&mut self) {
        self.heads.resize(self.room, NONE);
        let (heads, chained) = (&mut self.heads[..], self.older.len());
        let chain = |(&key, event)| std::mem::replace(&mut heads[bucket(key, heads.len())], event);
        self.older.extend(self.keys[chained..].iter().zip(chained as u32..).map(chain));
        self.tags.clear();
        self.scanned = 0;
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
        self.room *= if self.keys.len() * 2 > self.room { 4 } else { 1 };
        assert!(self.room as u64 <= 1 << 32, "memory runs out before four billion events do");
        self.heads.clear();
        self.older.clear();
        self.tags.clear();
    }

    /// Judged by how few bits of a bitmap the keys set.
    fn is_mostly_repeats(&self) -> bool {
        let mut bitmap = vec![0_u64; self.room / 64];
        for bit in self.keys.iter().map(|&key| bucket(key, self.room)) {
            bitmap[bit / 64] |= 1 << (bit % 64);
        }
        bitmap.iter().map(|word| word.count_ones() as usize).sum::<usize>() < self.keys.len() / 4
    }
}

fn tag(key: i64) -> u16 {
    bucket(key, 1 << 16) as u16
}

fn last_position(tags: &[u16], tag: u16) -> Option<usize> {
    let has_it = |block: &[u16; 64]| {
        let lanes = block.as_chunks().0.iter().map(|&lanes| u16x16::from_array(lanes));
        lanes.fold(u16x16::ZERO, |all, lanes| all | lanes.simd_eq(u16x16::splat(tag))).any()
    };
    let (first, blocks) = tags.as_rchunks();
    let end = first.len() + blocks.iter().rposition(has_it).map_or(0, |last| 64 * (last + 1));
    tags[..end].iter().rposition(|&it| it == tag)
}
