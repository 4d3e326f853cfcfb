//! Binary recordings: Vector's BLF and ASAM's MF4.
//!
//! They have no lines, so their records are numbered instead, and a reader fills the cells itself.
//! It stops at the first thing that is not as it should be, and says why.

mod blf;
mod mf4;
mod stored;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use self::stored::Stored;
use super::alignment::Reference;
use super::cells::{Cell, Cells, PADDING};
use super::chunks::{Chunk, Cut, Trouble};
use super::findings::ChunkStart;
use super::format::{Format, not_can_log};
use super::frame::{Frame, FrameColumns, reads_frames};
use super::loss::Loss;
use super::{Feed, Source};
use crate::diagnostic::{Code, Diagnostic};
use crate::options::Limit;
use crate::syntax::spell_decimal;

const TOO_LARGE: Code = Code::failure("E0739");

const BREAKS_OFF: &str = "it ends in the middle of a record";

/// Few enough that a chunk's cells and words stay in a core's own cache.
const RECORDS_TO_A_CHUNK: u32 = 2048;

/// A chunk of a recording is an empty line, so all its text follows that and the padding.
const TEXT_START: usize = 1 + PADDING.len();

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Blf,
    Mf4,
}

impl Kind {
    /// How many of a file's first bytes tell its kind.
    pub const TOLD_BY: usize = 16;

    pub fn of(head: &[u8]) -> Option<Self> {
        match head {
            [b'L', b'O', b'G', b'G', _, _, 0, 0, ..] => Some(Self::Blf),
            _ if mf4::is_mdf(head) => Some(Self::Mf4),
            _ => None,
        }
    }
}

/// Why a reader cannot go on.
enum Flaw {
    Lost(Loss),
    /// The file is sound, but has this, which tspec does not read.
    Unsupported(String),
    /// With the limit's value.
    TooLarge(Limit, u64),
    Io(io::Error),
}

impl From<io::Error> for Flaw {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl Flaw {
    fn cut(reason: impl Into<String>) -> Self {
        Self::Lost(Loss::Cut(reason.into()))
    }

    fn damaged_at(offset: u64) -> Self {
        Self::cut(format!("the block at byte {offset} is damaged"))
    }

    /// For a file of which nothing can be judged.
    fn diagnostic(self, source: &Source) -> Diagnostic {
        match self {
            Self::Lost(Loss::Cut(reason)) => source.unreadable(reason),
            Self::Lost(_) => source.unreadable("it was never closed"),
            Self::Io(error) => source.unreadable(error),
            Self::Unsupported(what) => source.unsupported(&what),
            Self::TooLarge(limit, most) => TOO_LARGE
                .message(format!("`{}` needs more than {most} bytes unpacked at once", source.name))
                .hint(limit.hint()),
        }
    }
}

/// One record of a recording of buses.
enum Entry<'a> {
    /// With no frame, it tells of a CAN controller's state.
    Can {
        time: i64,
        bus: u32,
        frame: Option<Frame<'a>>,
    },
    /// Of another kind of bus, or a remark.
    Other,
    Malformed(&'static str),
}

trait Entries {
    fn next(&mut self) -> Result<Option<Entry<'_>>, Flaw>;
}

enum Reader {
    Blf(blf::Objects, FrameColumns),
    Frames(mf4::Frames, FrameColumns),
    Samples(mf4::Samples),
}

/// What the later stages need to know of a recording.
pub(super) struct Recorded {
    pub has_frames: bool,
    pub start: Reference,
}

pub(super) struct Recording<'a> {
    feed: &'a Feed<'a>,
    reader: Reader,
    format: Arc<Format>,
    /// Records in parts of the file that are not read at all.
    passed_over: u64,
    is_at_end: bool,
}

impl<'a> Recording<'a> {
    /// `None` if the source is text. `progress` counts the stored bytes that have been read.
    pub fn open(feed: &'a Feed<'a>, progress: Arc<AtomicU64>) -> Result<Option<Self>, Diagnostic> {
        let Feed { source, decoder } = feed;
        let Some(kind) = source.recording_kind() else { return Ok(None) };
        let (name, refuse) = (&source.name, |flaw: Flaw| flaw.diagnostic(source));
        let stored = Stored::open(source, progress).map_err(|error| source.unreadable(error))?;
        let (reader, start, passed_over) = match kind {
            Kind::Blf => {
                let objects = blf::Objects::open(stored, decoder.longest_record).map_err(refuse)?;
                let start = objects.start(name);
                (Reader::Blf(objects, FrameColumns::new(name, decoder)?), start, 0)
            }
            Kind::Mf4 => {
                let measurement = mf4::Measurement::open(stored, decoder).map_err(refuse)?;
                let start = measurement.start(name);
                if reads_frames(decoder) && measurement.has_frames() {
                    let passed_over = measurement.records_besides_frames();
                    let frames = mf4::Frames::new(measurement).map_err(refuse)?;
                    (Reader::Frames(frames, FrameColumns::new(name, decoder)?), start, passed_over)
                } else if let Some(problem) = not_can_log(name, decoder) {
                    return Err(problem);
                } else {
                    (Reader::Samples(mf4::Samples::new(measurement, feed)?), start, 0)
                }
            }
        };
        let has_frames = !matches!(reader, Reader::Samples(_));
        let format = Arc::new(Format::Recorded(Recorded { has_frames, start }));
        Ok(Some(Self { feed, reader, format, passed_over, is_at_end: false }))
    }

    /// Puts the next records in `cells`.
    pub fn next(&mut self, text: &mut Vec<u8>, cells: &mut Cells) -> Result<Cut, Trouble> {
        if self.is_at_end {
            return Ok(Cut::End);
        }
        let decoder = self.feed.decoder;
        text.clear();
        text.push(b'\n');
        cells.reset(decoder.columns.len());
        cells.remarks.passed_over = std::mem::take(&mut self.passed_over);
        let has_more = match &mut self.reader {
            Reader::Blf(objects, columns) => {
                let has_more = fill(objects, columns, columns.reads_time(decoder), cells);
                cells.remarks.starts = std::mem::take(&mut objects.starts);
                has_more
            }
            Reader::Frames(frames, columns) => {
                fill(frames, columns, columns.reads_time(decoder), cells)
            }
            Reader::Samples(samples) => samples.fill(cells),
        };
        self.is_at_end = !matches!(has_more, Ok(true));
        match has_more {
            Ok(_) => {}
            Err(Flaw::Lost(loss)) => cells.remarks.loss = Some(loss),
            Err(flaw) => return Err(Trouble::Other(flaw.diagnostic(&self.feed.source))),
        }
        let format = self.format.clone();
        Ok(Cut::Chunk(Chunk {
            format,
            offset: 0,
            length: 0,
            lines_before: 0,
            has_bare_returns: false,
        }))
    }

    /// Spells out the records that have these numbers, for as far as they can be read.
    pub fn quote(mut self, starts: &[ChunkStart], wanted: &BTreeSet<u64>) -> BTreeMap<u64, String> {
        let (mut found, mut next) = (BTreeMap::new(), 1);
        for &number in wanted {
            let start = starts[..starts.partition_point(|start| start.line <= number)].last();
            if let (Reader::Blf(objects, _), Some(start)) = (&mut self.reader, start)
                && start.line > next
            {
                objects.go_to(start.offset, start.within);
                next = start.line;
            }
            let skipped = number - std::mem::replace(&mut next, number + 1);
            let text = match &mut self.reader {
                Reader::Blf(objects, _) => spell_after(objects, skipped),
                Reader::Frames(frames, _) => spell_after(frames, skipped),
                Reader::Samples(samples) => samples.spell_after(skipped),
            };
            let Some(text) = text else { break };
            found.insert(number, text);
        }
        found
    }
}

/// Tells whether there may be more.
fn fill(
    entries: &mut impl Entries,
    columns: &FrameColumns,
    reads_time: bool,
    cells: &mut Cells,
) -> Result<bool, Flaw> {
    let mut buses = Vec::<(u32, Cell)>::new();
    for line in 0..RECORDS_TO_A_CHUNK {
        match entries.next()? {
            None => return Ok(false),
            Some(Entry::Other) => cells.remarks.passed_over += 1,
            Some(Entry::Malformed(reason)) => cells.refuse(line, reason),
            Some(Entry::Can { time, bus, frame }) => {
                let known = buses.iter().find(|known| known.0 == bus).map(|known| known.1);
                let bus = known.unwrap_or_else(|| {
                    let cell = cells.add_unescaped(&bus.to_string(), TEXT_START);
                    buses.push((bus, cell));
                    cell
                });
                let stamp = keep_time(time, reads_time, cells);
                columns.keep(frame, stamp, bus, line, cells);
            }
        }
        cells.remarks.line_count = line + 1;
    }
    Ok(true)
}

/// Notes the next record's time, and returns its cell, which has text only if that `is_read`.
#[inline(always)]
fn keep_time(time: i64, is_read: bool, cells: &mut Cells) -> Cell {
    cells.times.push(time);
    if is_read { cells.add_unescaped(&spell_seconds(time), TEXT_START) } else { Cell::ABSENT }
}

/// To the microsecond, unless it is finer.
fn spell_seconds(time: i64) -> String {
    if time % 1000 == 0 { spell_decimal(time / 1000, 6) } else { spell_decimal(time, 9) }
}

fn spell_after(entries: &mut impl Entries, skipped: u64) -> Option<String> {
    for _ in 0..skipped {
        entries.next().ok()??;
    }
    Some(match entries.next().ok()?? {
        Entry::Can { time, bus, frame } => {
            let frame = frame.map_or("status".to_owned(), |frame| frame.to_string());
            format!("{}  bus {bus}  {frame}", spell_seconds(time))
        }
        Entry::Other => "(not of a CAN bus)".to_owned(),
        Entry::Malformed(reason) => format!("({reason})"),
    })
}
