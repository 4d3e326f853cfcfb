//! Cursors over the records of channel groups, and their merging by time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::blocks::{File, OFFSETS_ARE_UNSET};
use super::channel::{Channel, Gauge, Record};
use super::data::{Pieces, Window};
use super::{Group, Measurement, REMOTE_MASTER};
use crate::log::loss::Loss;
use crate::log::recording::Flaw;
use crate::log::recording::stored::number;

/// A value of varying length starts with that length.
const LENGTH_SIZE: u64 = 4;

/// Steps through the records of one channel group, passing over those of others.
pub(super) struct Cursor {
    window: Window,
    id: u64,
    id_size: usize,
    sizes: Arc<FxHashMap<u64, Option<u64>>>,
    /// Where the record at hand starts, and the one after it.
    start: u64,
    next: u64,
    count: u64,
    expected: Option<u64>,
}

impl Cursor {
    fn record(&self) -> Record<'_> {
        let bytes = self.window.again(self.start, (self.next - self.start) as usize);
        Record { bytes, index: self.count - 1 }
    }

    /// False at the end.
    fn advance(&mut self, file: &mut File) -> Result<bool, Flaw> {
        let is_complete = self.expected == Some(self.count);
        match self.find(file) {
            // What follows the last record is padding.
            Ok(true) if is_complete && self.record().bytes.iter().all(|&byte| byte == 0) => {
                Ok(false)
            }
            Ok(true) if is_complete => Err(Flaw::cut("a group has more records than it says")),
            Err(Flaw::Lost(_)) if is_complete => Ok(false),
            Ok(false) if let Some(expected) = self.expected.filter(|_| !is_complete) => {
                Err(Flaw::cut(format!("a group has {} of its {expected} records", self.count)))
            }
            found => found,
        }
    }

    fn find(&mut self, file: &mut File) -> Result<bool, Flaw> {
        while !self.window.ends_at(self.next) {
            let id = self.window.get(file, self.next, self.id_size as u64)?;
            let id = id.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte));
            self.start = self.next + self.id_size as u64;
            let size = match self.sizes.get(&id) {
                Some(&Some(size)) if size > 0 || self.id_size > 0 => size,
                Some(None) => {
                    self.start += LENGTH_SIZE;
                    number::<4>(self.window.get(file, self.start - LENGTH_SIZE, LENGTH_SIZE)?, 0)
                }
                _ => return Err(Flaw::cut("a record belongs to none of its groups")),
            };
            self.next = self.start.saturating_add(size);
            if id == self.id {
                self.window.get(file, self.start, size)?;
                self.count += 1;
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Where a channel's values of varying length are. Its records hold only their offsets.
pub(super) enum Store {
    Blocks(Window),
    /// They are the records of another group. `next` is the offset of the one after that at hand.
    Group {
        cursor: Cursor,
        next: u64,
    },
}

impl Store {
    /// `None` if no value starts at that offset.
    pub fn get(&mut self, file: &mut File, offset: u64) -> Result<Option<&[u8]>, Flaw> {
        match self {
            Self::Blocks(window) => {
                let length = number::<4>(window.get(file, offset, LENGTH_SIZE)?, 0);
                window.get(file, offset + LENGTH_SIZE, length).map(Some)
            }
            Self::Group { cursor, next } => {
                let offset = if file.is_unfinished(OFFSETS_ARE_UNSET) { *next } else { offset };
                while *next <= offset {
                    if !cursor.find(file)? {
                        return Err(Flaw::cut("it ends before a record's data"));
                    }
                    *next += LENGTH_SIZE + cursor.record().bytes.len() as u64;
                }
                let bytes = cursor.record().bytes;
                Ok((*next - LENGTH_SIZE - bytes.len() as u64 == offset).then_some(bytes))
            }
        }
    }
}

struct Lane {
    cursor: Cursor,
    data_group: usize,
    master: Gauge,
    has_ended: bool,
}

/// The records of some groups in time order. Each group is a lane.
pub(super) struct Lanes {
    pub measurement: Measurement,
    lanes: Vec<Lane>,
    /// Of each data group that is read.
    pieces: FxHashMap<usize, Arc<Pieces>>,
    /// The time of each lane's record. One that is unreadable comes at once.
    waiting: BinaryHeap<Reverse<(Option<i64>, usize)>>,
    /// The lanes whose record has been taken.
    spent: Vec<usize>,
    /// Each data group in which a lane has met damage, and what that was.
    cuts: Vec<(usize, Loss)>,
}

impl Lanes {
    pub fn new(measurement: Measurement) -> Self {
        let (lanes, pieces, waiting, spent, cuts) = Default::default();
        Self { measurement, lanes, pieces, waiting, spent, cuts }
    }

    /// Gives a group the next lane.
    pub fn add(&mut self, group: usize) -> Result<(), Flaw> {
        let Group { name, flags, channels, data_group, .. } = &self.measurement.groups[group];
        let master =
            channels.iter().position(Channel::is_time).filter(|_| flags & REMOTE_MASTER == 0);
        let master = master.ok_or_else(|| {
            let name = channels.last().map_or(name, |channel| &channel.name);
            Flaw::Unsupported(format!("the group of `{name}` has no channel of time"))
        })?;
        let data_group = *data_group;
        let (master, cursor) = (self.gauge(group, master)?, self.cursor(group)?);
        self.spent.push(self.lanes.len());
        self.lanes.push(Lane { cursor, data_group, master, has_ended: false });
        Ok(())
    }

    pub fn gauge(&mut self, group: usize, channel: usize) -> Result<Gauge, Flaw> {
        let Measurement { file, groups, .. } = &mut self.measurement;
        Gauge::new(file, &groups[group].channels[channel], groups[group].value_size)
    }

    /// `None` for a channel whose values lie in its records.
    pub fn store(&mut self, group: usize, channel: usize) -> Result<Option<Store>, Flaw> {
        let Measurement { file, groups, .. } = &mut self.measurement;
        let Some(link) = groups[group].channels[channel].store() else { return Ok(None) };
        Ok(Some(match groups.iter().position(|group| group.offset == link) {
            Some(group) => Store::Group { cursor: self.cursor(group)?, next: 0 },
            None => Store::Blocks(Window::new(Pieces::of(file, link, u64::MAX)?)),
        }))
    }

    fn cursor(&mut self, group: usize) -> Result<Cursor, Flaw> {
        let Measurement { file, groups, data_groups, .. } = &mut self.measurement;
        let Group { data_group, id, record_count: expected, .. } = groups[group];
        let super::DataGroup { data, id_size, ref sizes } = data_groups[data_group];
        let pieces = match self.pieces.get(&data_group) {
            Some(pieces) => pieces.clone(),
            // A record whose time is its number may be all zeros.
            None if id_size == 0 && groups[group].channels.iter().any(Channel::is_virtual_time) => {
                Pieces::of(file, data, u64::MAX)?
            }
            None => Pieces::of(file, data, sizes.values().flatten().copied().max().unwrap_or(0))?,
        };
        self.pieces.insert(data_group, pieces.clone());
        let (window, sizes) = (Window::new(pieces), sizes.clone());
        Ok(Cursor { window, id, id_size, sizes, start: 0, next: 0, count: 0, expected })
    }

    /// The earliest record's time and lane. Those that were taken before can then no longer be read.
    pub fn next(&mut self) -> Result<Option<(Option<i64>, usize)>, Flaw> {
        let file = &mut self.measurement.file;
        let mut has_any_ended = false;
        while let Some(index) = self.spent.pop() {
            let lane = &mut self.lanes[index];
            match lane.cursor.advance(file) {
                Ok(true) => {
                    let time = lane.master.time(lane.cursor.record());
                    self.waiting.push(Reverse((time, index)));
                    continue;
                }
                Ok(false) => {}
                Err(Flaw::Lost(loss)) => self.cuts.push((lane.data_group, loss)),
                Err(flaw) => return Err(flaw),
            }
            lane.cursor.window.release(file);
            (lane.has_ended, has_any_ended) = (true, true);
        }
        // Other groups may go on past a cut, but judging them alone would find faults that are none.
        let is_read =
            |data_group| self.lanes.iter().all(|it| it.has_ended || it.data_group != data_group);
        if has_any_ended && let Some(cut) = self.cuts.iter().position(|cut| is_read(cut.0)) {
            return Err(Flaw::Lost(self.cuts.swap_remove(cut).1));
        }
        match self.take() {
            None if !self.measurement.file.is_closed => Err(Flaw::Lost(Loss::Unclosed)),
            next => Ok(next),
        }
    }

    /// Another lane whose record has this time.
    pub fn next_at(&mut self, time: i64) -> Option<usize> {
        self.waiting.peek().filter(|next| next.0.0 == Some(time))?;
        self.take().map(|(_, lane)| lane)
    }

    fn take(&mut self) -> Option<(Option<i64>, usize)> {
        let Reverse((time, lane)) = self.waiting.pop()?;
        self.spent.push(lane);
        Some((time, lane))
    }

    pub fn record(&mut self, lane: usize) -> (Record<'_>, &mut File) {
        (self.lanes[lane].cursor.record(), &mut self.measurement.file)
    }
}
