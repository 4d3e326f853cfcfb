//! ASAM MDF 4: blocks that link to each other by their offsets in the file.
//!
//! A data group holds the records of its channel groups, mixed if it is "unsorted". A channel group
//! describes records of one shape, and a channel some bits of each. Every group that is read has a
//! cursor of its own (`lanes`), and their records are merged by time, as CAN frames (`frames`) or as
//! rows of measured values (`samples`).

mod blocks;
mod channel;
mod conversion;
mod data;
mod formula;
mod frames;
mod lanes;
mod samples;

use std::sync::Arc;

pub(super) use self::frames::Frames;
pub(super) use self::samples::Samples;

use rustc_hash::{FxHashMap, FxHashSet};

use self::blocks::File;
use self::channel::Channel;
use super::Flaw;
use super::stored::{Stored, number};
use crate::log::Decoder;
use crate::log::alignment::{Clock, Reference};

/// The header block follows the bytes that tell the file's kind.
const HEADER_OFFSET: u64 = 64;

/// A channel group with this flag holds another's values of varying length.
const VARYING_LENGTH: u64 = 1;
const REMOTE_MASTER: u64 = 8;

pub(super) fn is_mdf(head: &[u8]) -> bool {
    matches!(head.split_at_checked(8), Some((b"MDF     " | b"UnFinMF ", [b'2'..=b'9', b'.', ..])))
}

pub(super) struct Measurement {
    file: File,
    header: Vec<u8>,
    data_groups: Vec<DataGroup>,
    groups: Vec<Group>,
}

struct DataGroup {
    data: u64,
    /// How many bytes tell each record's group. None do if it is sorted.
    id_size: usize,
    /// Of the records with each id. It is `None` where each gives its own.
    sizes: Arc<FxHashMap<u64, Option<u64>>>,
}

struct Group {
    offset: u64,
    /// Among the measurement's data groups.
    data_group: usize,
    name: String,
    id: u64,
    /// `None` in a file that was never closed.
    record_count: Option<u64>,
    flags: u64,
    /// The bytes of a record's values. Those that say which are invalid follow.
    value_size: u64,
    channels: Vec<Channel>,
}

impl Measurement {
    pub fn open(stored: Stored, decoder: &Decoder) -> Result<Self, Flaw> {
        let mut file = File::open(stored, decoder)?;
        let header = file.block(HEADER_OFFSET, b"HD")?;
        let (mut data_groups, mut groups, mut seen) =
            (Vec::new(), Vec::new(), FxHashSet::default());
        for (_, data_group) in file.chain(header.link(0), b"DG", &mut seen)? {
            let mut sizes = FxHashMap::default();
            let id_size = number::<1>(&data_group.data, 0) as usize;
            for (offset, block) in file.chain(data_group.link(1), b"CG", &mut seen)? {
                let (flags, value_size) =
                    (number::<2>(&block.data, 16), number::<4>(&block.data, 24));
                let id = if id_size == 0 { 0 } else { number::<8>(&block.data, 0) };
                let size = value_size + number::<4>(&block.data, 28);
                if sizes.insert(id, (flags & VARYING_LENGTH == 0).then_some(size)).is_some()
                    || id_size > 8
                {
                    return Err(Flaw::damaged_at(offset));
                }
                groups.push(Group {
                    offset,
                    data_group: data_groups.len(),
                    name: file.text(block.link(2))?,
                    id,
                    record_count: file.is_closed.then(|| number::<8>(&block.data, 8)),
                    flags,
                    value_size,
                    channels: Channel::all(&mut file, block.link(1), &mut seen)?,
                });
            }
            data_groups.push(DataGroup { data: data_group.link(2), id_size, sizes: sizes.into() });
        }
        Ok(Self { file, header: header.data, data_groups, groups })
    }

    pub fn start(&self, file: &str) -> Reference {
        let is_local = number::<1>(&self.header, 12) & 1 != 0;
        let time = i64::try_from(number::<8>(&self.header, 0)).ok().filter(|&time| time > 0);
        Reference::recorded(if is_local { Clock::LocalMf4 } else { Clock::Mf4 }, time, file)
    }

    pub fn has_frames(&self) -> bool {
        self.groups.iter().any(|group| frames::kind(group).is_some())
    }

    pub fn records_besides_frames(&self) -> u64 {
        let is_other = |it: &&Group| frames::kind(it).is_none() && it.flags & VARYING_LENGTH == 0;
        let counts = self.groups.iter().filter(is_other).filter_map(|group| group.record_count);
        counts.fold(0, u64::saturating_add)
    }
}
