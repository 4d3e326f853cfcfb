//! The blocks that describe a measurement. Each is a header, links to others, and data of its own.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::log::Decoder;
use crate::log::recording::Flaw;
use crate::log::recording::stored::{Stored, number};
use crate::options::Limit;

pub(super) const HEADER: u64 = 24;

/// What a logger that never closed the file has left to be put right.
pub(super) const LAST_BLOCK_IS_OPEN: u64 = 0x4;
pub(super) const LAST_LIST_IS_OPEN: u64 = 0x10;
pub(super) const OFFSETS_ARE_UNSET: u64 = 0x40;

pub(super) struct File {
    pub stored: Stored,
    pub is_closed: bool,
    unfinished: u64,
    /// How many zeros it ends in.
    pub last_zeros: u64,
    /// Where blocks are known to start, if it was never closed. One that is open ends at the next.
    pub starts: BTreeSet<u64>,
    /// How many more bytes of description may be read. Links can lead to one block many times.
    patience: u64,
    pub longest_record: u64,
    most_unpacked: u64,
    /// Bytes of data that all cursors hold together.
    pub held: u64,
}

pub(super) struct Header {
    pub kind: [u8; 2],
    pub length: u64,
    link_count: u64,
}

pub(super) struct Block {
    pub links: Vec<u64>,
    pub data: Vec<u8>,
}

impl Block {
    /// Zero leads nowhere.
    pub fn link(&self, index: usize) -> u64 {
        self.links.get(index).copied().unwrap_or(0)
    }
}

impl File {
    pub fn open(mut stored: Stored, decoder: &Decoder) -> Result<Self, Flaw> {
        let identification = stored.read(0, 64)?;
        if identification[8] != b'4' {
            return Err(Flaw::Unsupported(format!(
                "it is of MDF {}",
                char::from(identification[8])
            )));
        }
        let unfinished = number::<2>(&identification, 60);
        Ok(Self {
            is_closed: identification.starts_with(b"MDF") && unfinished == 0,
            unfinished,
            last_zeros: stored.last_zeros()?,
            starts: BTreeSet::new(),
            patience: stored.length.saturating_mul(8).saturating_add(16 << 20),
            longest_record: decoder.longest_record,
            most_unpacked: decoder.most_unpacked,
            held: 0,
            stored,
        })
    }

    pub fn is_unfinished(&self, flag: u64) -> bool {
        self.unfinished & flag != 0
    }

    /// Refuses to hold `count` more bytes of data, if that would be past the limit.
    pub fn require_room(&self, count: u64) -> Result<(), Flaw> {
        match self.held.saturating_add(count) > self.most_unpacked {
            true => Err(Flaw::TooLarge(Limit::Unpacked, self.most_unpacked)),
            false => Ok(()),
        }
    }

    /// Bytes of the block that starts at `block`.
    pub fn read(&mut self, block: u64, skipped: u64, count: u64) -> Result<Vec<u8>, Flaw> {
        if block.saturating_add(skipped).saturating_add(count) > self.stored.length {
            return Err(Flaw::cut(format!("it ends before the block at byte {block} does")));
        }
        self.require_room(count)?;
        self.patience = self.patience.checked_sub(count).ok_or_else(|| Flaw::damaged_at(block))?;
        Ok(self.stored.read(block + skipped, count)?)
    }

    pub fn header(&mut self, offset: u64) -> Result<Header, Flaw> {
        let bytes = self.read(offset, 0, HEADER)?;
        let [b'#', b'#', first, second, ..] = bytes[..] else {
            return Err(Flaw::damaged_at(offset));
        };
        Ok(Header {
            kind: [first, second],
            length: number::<8>(&bytes, 8),
            link_count: number::<8>(&bytes, 16),
        })
    }

    pub fn block(&mut self, offset: u64, wanted: &[u8; 2]) -> Result<Block, Flaw> {
        let Header { kind, length, link_count } = self.header(offset)?;
        if kind != *wanted || length < link_count.saturating_mul(8).saturating_add(HEADER) {
            return Err(Flaw::damaged_at(offset));
        }
        let mut data = self.read(offset, HEADER, length - HEADER)?;
        let links: Vec<_> = (0..link_count as usize).map(|at| number::<8>(&data, 8 * at)).collect();
        data.drain(..8 * links.len());
        self.starts.extend(links.iter().filter(|_| !self.is_closed));
        Ok(Block { links, data })
    }

    /// The blocks of a list, in which each one's first link leads to the next. None may be in `seen`.
    pub fn chain(
        &mut self,
        mut next: u64,
        kind: &[u8; 2],
        seen: &mut FxHashSet<u64>,
    ) -> Result<Vec<(u64, Block)>, Flaw> {
        let mut blocks = Vec::new();
        while next != 0 {
            if !seen.insert(next) {
                return Err(Flaw::damaged_at(next));
            }
            let block = self.block(next, kind)?;
            blocks.push((std::mem::replace(&mut next, block.link(0)), block));
        }
        Ok(blocks)
    }

    pub fn text(&mut self, link: u64) -> Result<String, Flaw> {
        if link == 0 {
            return Ok(String::new());
        }
        let data = self.block(link, b"TX")?.data;
        Ok(String::from_utf8_lossy(until_zero(&data)).into_owned())
    }
}

pub(super) fn until_zero(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]
}
