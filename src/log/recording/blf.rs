//! Vector's binary logging format, laid out as in its `binlog_objects.h` and as python-can reads it.
//!
//! After the header come containers, mostly deflated. Their contents, end to end, are a row of
//! objects, so an object may start in one container and end in the next.

use std::ops::Range;

use super::stored::{Inflated, Stored, number, without_last_zeros};
use super::{BREAKS_OFF, Entries, Entry, Flaw};
use crate::log::alignment::{Clock, Reference};
use crate::log::findings::ChunkStart;
use crate::log::frame::{CAN_XL, Frame, FrameKind, ID_MASK, LOST_FRAMES, MOST_BYTES};
use crate::log::loss::Loss;
use crate::options::Limit;

const SIGNATURE: &[u8] = b"LOBJ";

/// The part of its header that every object has: the signature, two sizes and the type.
const BASE: usize = 16;
/// With the flags and the time, or for a container, with its method and its size when unpacked.
const HEADER: usize = 32;
/// Writers differ in how they pad an object.
const MOST_PADDING: usize = 7;

/// Small containers share a place to begin again, which bounds the memory that those take.
const STARTS_APART: u64 = 1 << 13;

const CAN_MESSAGE: u64 = 1;
const CAN_ERROR: u64 = 2;
const CAN_OVERLOAD: u64 = 3;
const CAN_STATISTIC: u64 = 4;
const CONTAINER: u64 = 10;
const CAN_DRIVER_ERROR: u64 = 31;
const CAN_ERROR_EXT: u64 = 73;
const CAN_DRIVER_ERROR_EXT: u64 = 74;
const CAN_MESSAGE_2: u64 = 86;
const OVERRUN_ERROR: u64 = 91;
const CAN_FD_MESSAGE: u64 = 100;
const CAN_FD_MESSAGE_64: u64 = 101;
const CAN_FD_ERROR_64: u64 = 104;
/// An index of the file, which is no part of the measurement.
const RESTORE_POINTS: u64 = 115;
const DATA_LOST_BEGIN: u64 = 125;
const CAN_XL_FRAME: u64 = 139;

const TOO_SHORT: &str = "it is too short for its kind";

pub(super) struct Objects {
    stored: Stored,
    header: Vec<u8>,
    /// The most that a container or an object may take.
    limit: u64,
    /// Where the latest container lies in the file, and the next.
    latest: u64,
    next: u64,
    /// What was left of the containers before, which is `carried` bytes, and then the latest.
    bytes: Vec<u8>,
    carried: usize,
    at: usize,
    /// What is wrong after `bytes`.
    flaw: Option<Flaw>,
    /// How many objects have been given.
    count: u64,
    /// A place in each container from which reading can begin again, and the container of the last.
    pub starts: Vec<ChunkStart>,
    noted: u64,
    packed: Vec<u8>,
    /// For a frame that has fewer bytes than it says.
    padded: [u8; MOST_BYTES],
}

fn padding(bytes: &[u8]) -> Option<usize> {
    (0..=MOST_PADDING.min(bytes.len())).find(|&at| bytes[at..].starts_with(SIGNATURE))
}

impl Objects {
    pub fn open(mut stored: Stored, limit: u64) -> Result<Self, Flaw> {
        let header = stored.read(0, 72)?;
        let next = number::<4>(&header, 4);
        if !(72..=stored.length).contains(&next) {
            return Err(Flaw::cut("its header is cut short or damaged"));
        }
        let (bytes, packed, padded) = (Vec::new(), Vec::new(), [0; _]);
        Ok(Self {
            stored,
            header,
            limit,
            latest: next,
            next,
            bytes,
            carried: 0,
            at: 0,
            flaw: None,
            count: 0,
            starts: Vec::new(),
            noted: 0,
            packed,
            padded,
        })
    }

    /// The header has a Windows `SYSTEMTIME`, in which the third number is the weekday.
    pub fn start(&self, file: &str) -> Reference {
        let [year, month, _, day, hour, minute, second, millisecond] =
            std::array::from_fn(|index| number::<2>(&self.header, 40 + 2 * index));
        let text = format!(
            "{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{millisecond:03}Z"
        );
        let time = text.parse::<jiff::Timestamp>().ok();
        Reference::recorded(
            Clock::Blf,
            time.and_then(|it| it.as_nanosecond().try_into().ok()),
            file,
        )
    }

    #[cold]
    fn note_start(&mut self) {
        let (line, within) = (self.count + 1, self.at - self.carried);
        self.starts.push(ChunkStart { line, offset: self.latest, within });
        self.noted = self.latest;
    }

    pub fn go_to(&mut self, container: u64, within: usize) {
        self.bytes.clear();
        (self.next, self.at, self.flaw) = (container, 0, None);
        self.flaw = self.load().err();
        self.at = within.min(self.bytes.len());
    }

    /// Adds the next container's contents to the bytes that are left. False at the end of the file.
    fn load(&mut self) -> Result<bool, Flaw> {
        self.bytes.drain(..self.at);
        (self.at, self.carried) = (0, self.bytes.len());
        let ahead = self.stored.read(self.next, (MOST_PADDING + HEADER) as u64)?;
        let Some(padding) = padding(&ahead).filter(|at| at + HEADER <= ahead.len()) else {
            return match without_last_zeros(&ahead) {
                [] if ahead.len() <= MOST_PADDING => Ok(false),
                _ if ahead.len() < MOST_PADDING + HEADER => Err(Flaw::cut(BREAKS_OFF)),
                _ => Err(Flaw::damaged_at(self.next)),
            };
        };
        let (header, offset) = (&ahead[padding..], self.next + padding as u64);
        let size = number::<4>(header, 8);
        if size < HEADER as u64 {
            return Err(Flaw::damaged_at(offset));
        } else if size.min(self.stored.length - offset) > self.limit {
            return Err(Flaw::TooLarge(Limit::LineLength, self.limit));
        }
        (self.latest, self.next) = (offset, offset + size);
        let (contents, length) = (offset + HEADER as u64, size - HEADER as u64);
        match (number::<4>(header, 12), number::<2>(header, BASE)) {
            (CONTAINER, 0) => self.stored.append(contents, length, &mut self.bytes)?,
            (CONTAINER, 2) => self.inflate(contents, length)?,
            (CONTAINER, method) => {
                return Err(Flaw::cut(format!(
                    "the block at byte {offset} is packed by the unknown method {method}"
                )));
            }
            // The oldest files have no containers.
            _ => self.stored.append(offset, size, &mut self.bytes)?,
        }
        if self.next > self.stored.length { Err(Flaw::cut(BREAKS_OFF)) } else { Ok(true) }
    }

    fn inflate(&mut self, offset: u64, length: u64) -> Result<(), Flaw> {
        self.packed.clear();
        self.stored.append(offset, length, &mut self.packed)?;
        let (written, most) = (without_last_zeros(&self.packed), self.limit as usize);
        let is_torn = self.next > self.stored.length || self.packed.len() - written.len() > 8;
        let packed = if is_torn { written } else { &self.packed };
        match self.stored.inflate(packed, most, &mut self.bytes) {
            Inflated::Whole => Ok(()),
            Inflated::Partly if is_torn => Err(Flaw::cut(BREAKS_OFF)),
            Inflated::TooLarge => Err(Flaw::TooLarge(Limit::LineLength, self.limit)),
            Inflated::Partly | Inflated::Damaged => {
                self.bytes.truncate(self.carried);
                Err(Flaw::damaged_at(self.latest))
            }
        }
    }

    /// Loads more, for an object that is not yet whole. False at the end of a sound file.
    #[cold]
    fn read_on(&mut self) -> Result<bool, Flaw> {
        if let Some(flaw) = self.flaw.take() {
            return Err(flaw);
        }
        match self.load() {
            Ok(true) => return Ok(true),
            Ok(false) => {}
            Err(flaw @ Flaw::Lost(_)) => {
                self.flaw = Some(flaw);
                return Ok(true);
            }
            Err(flaw) => return Err(flaw),
        }
        // A logger writes the file's size into the header as it closes the file.
        let (stated, length) = (number::<8>(&self.header, 16), self.stored.length);
        if !without_last_zeros(&self.bytes).is_empty() {
            Err(Flaw::cut(BREAKS_OFF))
        } else if stated > length + MOST_PADDING as u64 {
            Err(Flaw::cut(format!("it has {length} of the {stated} bytes that its header gives")))
        } else if stated + (MOST_PADDING as u64) < length {
            Err(Flaw::Lost(Loss::Unclosed))
        } else {
            Ok(false)
        }
    }

    /// Where the next object lies among the bytes.
    #[inline(always)]
    fn next_object(&mut self) -> Result<Option<Range<usize>>, Flaw> {
        loop {
            let rest = &self.bytes[self.at..];
            let is_damaged = match padding(rest).filter(|at| at + BASE <= rest.len()) {
                None => rest.len() >= MOST_PADDING + BASE,
                Some(start) => {
                    let size = number::<4>(rest, start + 8) as usize;
                    let (object, end) = (self.at + start, start.saturating_add(size));
                    // Zeros that reach into it from behind were never written.
                    let is_blank = rest
                        .get(end.saturating_sub(1)..)
                        .is_some_and(|it| it.starts_with(&[0; BASE]));
                    if size >= BASE && end <= rest.len() && !is_blank {
                        self.at = object + size;
                        return Ok(Some(object..self.at));
                    }
                    size < BASE || is_blank || size as u64 > self.limit
                }
            };
            if is_damaged {
                return Err(self.flaw.take().unwrap_or_else(|| Flaw::damaged_at(self.latest)));
            } else if !self.read_on()? {
                return Ok(None);
            }
        }
    }
}

impl Entries for Objects {
    #[inline(always)]
    fn next(&mut self) -> Result<Option<Entry<'_>>, Flaw> {
        while let Some(range) = self.next_object()? {
            if number::<4>(&self.bytes, range.start + 12) != RESTORE_POINTS {
                self.count += 1;
                if self.latest > self.noted + STARTS_APART {
                    self.note_start();
                }
                let entry = entry(&self.bytes[range], &mut self.padded);
                return Ok(Some(entry.unwrap_or_else(Entry::Malformed)));
            }
        }
        Ok(None)
    }
}

#[inline(always)]
fn entry<'a>(
    object: &'a [u8],
    padded: &'a mut [u8; MOST_BYTES],
) -> Result<Entry<'a>, &'static str> {
    let header = number::<2>(object, 4) as usize;
    let body = object.get(header..).unwrap_or_default();
    let byte = |offset| number::<1>(body, offset) as usize;
    let frame = |is_remote: bool, data: Option<&'a [u8]>| {
        let id = number::<4>(body, 4) as u32;
        let (kind, data) = match data.ok_or(TOO_SHORT)? {
            _ if is_remote => (FrameKind::Remote, &[][..]),
            data => (FrameKind::Data, data),
        };
        Ok::<_, &str>(Some(Frame { kind, id: id & ID_MASK, is_extended: id >> 31 != 0, data }))
    };
    let channel = number::<2>(body, 0) as u32;
    let (bus, frame) = match number::<4>(object, 12) {
        CAN_MESSAGE | CAN_MESSAGE_2 => {
            (channel, frame(byte(2) & 0x80 != 0, body.get(8..8 + (byte(3) & 0xF).min(8)))?)
        }
        CAN_FD_MESSAGE => {
            (channel, frame(byte(2) & 0x80 != 0, body.get(20..20 + byte(14).min(MOST_BYTES)))?)
        }
        CAN_FD_MESSAGE_64 => {
            // Bit rates may follow the data. Vector's tools read the bytes that are left out as zeros.
            let end = if byte(35) == 0 { object.len() } else { byte(35) };
            let written = object.get(header + 40..end).ok_or(TOO_SHORT)?;
            let data = &mut padded[..byte(2).min(MOST_BYTES)];
            let count = written.len().min(data.len());
            data[..count].copy_from_slice(&written[..count]);
            data[count..].fill(0);
            (channel & 0xFF, frame(byte(12) & 0x10 != 0, Some(data))?)
        }
        CAN_ERROR | CAN_ERROR_EXT => (channel, Some(Frame::ERROR)),
        CAN_FD_ERROR_64 => (channel & 0xFF, Some(Frame::ERROR)),
        CAN_OVERLOAD | CAN_STATISTIC | CAN_DRIVER_ERROR | CAN_DRIVER_ERROR_EXT => (channel, None),
        OVERRUN_ERROR | DATA_LOST_BEGIN => return Err(LOST_FRAMES),
        CAN_XL_FRAME => return Err(CAN_XL),
        _ => return Ok(Entry::Other),
    };
    if header < HEADER || body.is_empty() {
        return Err(TOO_SHORT);
    }
    // A flag says whether it counts tens of microseconds or nanoseconds.
    let unit = if number::<4>(object, BASE) & 3 == 1 { 10_000 } else { 1 };
    let time = (number::<8>(object, 24) as i64).checked_mul(unit);
    Ok(Entry::Can { time: time.ok_or("its time is out of range")?, bus, frame })
}
