//! A chunk split into records, with a cell for each column that the spec reads.

use std::collections::BTreeSet;
use std::ops::Range;

use super::alignment::Reference;
use super::doubts::{Doubt, Doubts};
use super::findings::ChunkStart;
use super::lookalikes::Lookalikes;
use super::loss::Loss;
use super::marks::Marks;
use super::suspects::Suspect;
use super::traffic::Traffic;
use crate::model::Regex;

/// Zeros after a chunk's text, so that whole words can be loaded from anywhere in it.
pub(super) const PADDING: &str = concat!(
    "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0",
    "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
);

const MOST_KEYS: usize = 120;

/// Set in the line of a record that can yield no event.
pub(super) const TIME_ONLY: u32 = 1 << 31;

/// Something that the spec reads from a record. Column 0 is its time.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Column {
    /// The parts of a path are joined by dots.
    Named(String),
    Byte(usize),
    /// It is absent from every record.
    Nothing,
    /// A group of a pattern that is matched against an earlier column.
    Capture {
        subject: usize,
        pattern: Regex,
        group: String,
    },
    /// The text of an earlier column where that is a JSON array or object.
    Structure {
        subject: usize,
    },
}

impl Column {
    pub fn name(&self) -> String {
        match self {
            Self::Named(name) | Self::Capture { group: name, .. } => name.clone(),
            Self::Byte(index) => format!("byte({index})"),
            Self::Nothing | Self::Structure { .. } => String::new(),
        }
    }
}

/// A [`Content`], packed into one word.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Cell {
    pub start: u32,
    pub end: u32,
}

pub(super) enum Content {
    Absent,
    Number(u32),
    Text(Range<usize>),
    Misshapen(Shape),
}

/// What JSON can hold where one value is needed.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    Array,
    Object,
    /// The value is a part of an array, or of JSON that was written as a string.
    Buried,
    /// The systemd journal writes `null` for a value that it finds too long.
    Withheld,
}

impl Shape {
    const ALL: [Self; 4] = [Self::Array, Self::Object, Self::Buried, Self::Withheld];

    pub fn noun(self) -> &'static str {
        match self {
            Self::Array => "an array",
            Self::Object => "an object",
            Self::Buried => "inside an array or a string",
            Self::Withheld => "left out, as `journalctl` does without `--all`",
        }
    }
}

impl Cell {
    pub const ABSENT: Self = Self { start: u32::MAX, end: 0 };
    const NUMBER: u32 = u32::MAX - 1;
    const MISSHAPEN: u32 = u32::MAX - 2;

    #[inline]
    pub fn text(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }

    pub fn number(number: u32) -> Self {
        Self { start: Self::NUMBER, end: number }
    }

    pub fn misshapen(shape: Shape) -> Self {
        Self { start: Self::MISSHAPEN, end: shape as u32 }
    }

    #[inline]
    pub fn content(self) -> Content {
        match self.start {
            u32::MAX => Content::Absent,
            Self::NUMBER => Content::Number(self.end),
            Self::MISSHAPEN => Content::Misshapen(Shape::ALL[self.end as usize]),
            start => Content::Text(start as usize..self.end as usize),
        }
    }
}

/// Where each cell of a row starts, and where one more would. Sixteen bits index it with no check.
pub(super) type Starts = [u32; (1 << 16) + 1];

#[derive(Default)]
pub(super) struct Cells {
    /// `width` to a record.
    pub cells: Vec<Cell>,
    pub width: usize,
    /// The line on which each record starts, counted from 0 in the chunk.
    pub lines: Vec<u32>,
    /// Of CAN frames: the bus of each record.
    pub buses: Vec<Cell>,
    /// Of a binary recording: the time of each record.
    pub times: Vec<i64>,
    /// Of measured channels: for each record, whether it is tried for each of the log's events.
    pub gates: Vec<i64>,
    /// Whether the file ends here, in the middle of a line.
    pub lacks_line_end: bool,
    /// Text with its escapes resolved. Cells count it as following the chunk's text.
    pub unescaped: String,
    /// It is kept here only for its memory.
    pub starts: Option<Box<Starts>>,
    pub remarks: Remarks,
}

/// What a chunk held besides good records.
#[derive(Default)]
pub(super) struct Remarks {
    pub line_count: u32,
    /// The line of each malformed record, and what is wrong with it.
    pub malformed: Vec<(u32, String)>,
    /// Lines of text that continue a record.
    pub continuations: u64,
    /// What the file holds besides the kind of record that is read, such as another kind of bus.
    pub passed_over: u64,
    /// Samples that came before the first of another channel that their event needs.
    pub early_samples: u64,
    pub loss: Option<Loss>,
    /// Of a recording: places from which it can be read again, to quote from it.
    pub starts: Vec<ChunkStart>,
    /// Of JSON and logfmt: the first few keys, and the columns that some record has.
    pub keys: Vec<String>,
    pub found_columns: Vec<usize>,
    /// The columns for want of which a record is malformed.
    pub missed_columns: BTreeSet<usize>,
    /// Whether some bytes were not UTF-8.
    pub has_foreign_bytes: bool,
    pub lookalikes: Lookalikes,
    pub traffic: Traffic,
    pub marks: Marks,
    pub reference: Option<Reference>,
    pub suspects: Vec<Suspect>,
    pub doubts: Doubts,
}

impl Remarks {
    pub fn doubt(&mut self, doubt: Doubt, line: u32, text: &str) {
        self.doubts.entry(doubt).or_insert_with(|| (line.into(), text.to_owned()));
    }
}

impl Cells {
    pub fn reset(&mut self, width: usize) {
        self.cells.clear();
        self.lines.clear();
        self.buses.clear();
        self.times.clear();
        self.gates.clear();
        self.unescaped.clear();
        self.width = width;
        self.remarks = Remarks::default();
    }

    /// The cells of the record after those that have been kept.
    #[inline]
    pub fn next_record(&mut self) -> &mut [Cell] {
        self.next_records(1)
    }

    #[inline]
    pub fn next_records(&mut self, count: usize) -> &mut [Cell] {
        let (start, length) = (self.lines.len() * self.width, count * self.width);
        if self.cells.len() < start + length {
            self.cells.resize(start + length + 256 * self.width, Cell::ABSENT);
        }
        &mut self.cells[start..start + length]
    }

    /// Keeps the record that has been filled in.
    #[inline]
    pub fn keep(&mut self, line: u32) {
        self.lines.push(line);
    }

    /// Keeps a record that tells the time and can yield no event.
    pub fn keep_time_only(&mut self, line: u32) {
        self.lines.push(line | TIME_ONLY);
    }

    /// Throws away what has been filled in.
    pub fn refuse(&mut self, line: u32, reason: impl Into<String>) {
        self.next_record().fill(Cell::ABSENT);
        self.remarks.malformed.push((line, reason.into()));
    }

    /// The keys only serve messages, and the first records of each chunk show enough of them.
    pub fn note_key(&mut self, key: &str) {
        let Remarks { keys, malformed, .. } = &mut self.remarks;
        let is_early = self.lines.len() + malformed.len() < 200;
        if is_early && keys.len() < MOST_KEYS && !keys.iter().any(|known| known == key) {
            keys.push(key.to_owned());
        }
    }

    /// Notes that some record has the column.
    pub fn note_column(&mut self, column: usize) {
        if !self.remarks.found_columns.contains(&column) {
            self.remarks.found_columns.push(column);
        }
    }

    /// A cell for text that is not written as such in the chunk, whose length is `chunk_length`.
    pub fn add_unescaped(&mut self, text: &str, chunk_length: usize) -> Cell {
        let start = chunk_length + self.unescaped.len();
        self.unescaped.push_str(text);
        Cell::text(start..start + text.len())
    }

    /// Fills in the columns that are groups of patterns. Each pattern runs once on a record.
    pub fn capture(&mut self, text: &str, columns: &[Column], trims: bool) {
        // A subject and a pattern, with each column that they fill and its group.
        let mut searches: Vec<(usize, &Regex, Vec<_>)> = Vec::new();
        for (column, origin) in columns.iter().enumerate() {
            let Column::Capture { subject, pattern, group } = origin else { continue };
            let group = pattern.0.capture_names().position(|name| name == Some(group));
            let target = group.map(|group| (column, group));
            match searches.iter_mut().find(|search| (search.0, search.1) == (*subject, pattern)) {
                Some(search) => search.2.extend(target),
                None => searches.push((*subject, pattern, target.into_iter().collect())),
            }
        }
        for (subject, pattern, targets) in searches {
            let mut groups = pattern.0.capture_locations();
            for record in self.cells.chunks_exact_mut(self.width).take(self.lines.len()) {
                let Content::Text(mut range) = record[subject].content() else { continue };
                if trims {
                    let start = range.end - text[range.clone()].trim_start().len();
                    range = start..start + text[range].trim().len();
                }
                if pattern.0.captures_read(&mut groups, &text[range.clone()]).is_none() {
                    continue;
                }
                for &(column, group) in &targets {
                    if let Some((start, end)) = groups.get(group) {
                        record[column] = Cell::text(range.start + start..range.start + end);
                    }
                }
            }
        }
    }
}

/// Each line of a chunk that ends in a line end: its index, and where it lies without that end.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (u32, Range<usize>)> {
    let mut start = 0;
    (0..).zip(memchr::memchr_iter(b'\n', text.as_bytes()).map(move |end| {
        let line = start..start + text[start..end].trim_end_matches('\r').len();
        start = end + 1;
        line
    }))
}

/// The eight bytes at `start`, the first of them lowest.
#[inline(always)]
pub(super) fn load(bytes: &[u8], start: usize) -> u64 {
    // An offset that is known to be small cannot overflow, which saves a check.
    let start = start as u32 as usize;
    u64::from_le_bytes(bytes[start..start + 8].try_into().unwrap_or_default())
}

/// A word with `byte` in each of its bytes.
pub(super) const fn repeated(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// A cell's text for a message: quoted, and cut short.
pub(super) fn excerpt(text: &str) -> String {
    const SHOWN: usize = 60;
    match text.char_indices().nth(SHOWN) {
        Some((end, _)) => crate::syntax::spell_string(&format!("{}…", &text[..end])),
        None => crate::syntax::spell_string(text),
    }
}
