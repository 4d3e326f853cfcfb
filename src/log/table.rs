//! Turns a chunk's cells into words, one column at a time, so that each loop knows its scalar.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::cells::{Cell, Cells, Content, Remarks, TIME_ONLY, excerpt, load};
use super::digits::{Stamps, digits};
use super::extraction::{State, value_word};
use super::lookalikes::{Lookalike, Lookalikes, Sought, is_plain};
use super::origins::Trail;
use super::time::Stamp;
use crate::ir::Texts;
use crate::text::number;

/// In place of a record's line, when its time cannot be read.
pub(super) const REFUSED: i64 = i64::MIN;

/// What bytes of another encoding turn into: U+FFFD, or the zeros of UTF-16.
pub(super) const DAMAGE: [char; 2] = [char::REPLACEMENT_CHARACTER, '\0'];

pub(super) fn is_damaged(text: &str) -> bool {
    !is_plain(text) && text.contains(DAMAGE)
}

/// For the end of a complaint about a number such as `1,500`.
pub(super) fn remark_on_comma(text: &str) -> &'static str {
    match text.contains(',') && number::mark_of(text) == Some(number::Mark::Either) {
        true => "; its comma may be a decimal mark or group thousands, so save it without one",
        false => "",
    }
}

/// A field that is read as strings.
pub(super) struct StringField<'a> {
    pub index: usize,
    pub column: usize,
    /// Without it, a string that is none of the spec's constants is a word that equals none.
    pub needs_text: bool,
    pub sought: &'a Sought,
}

/// Keeps a rare path from bloating a loop.
#[inline(never)]
pub(super) fn out_of_line<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// A chunk's cells on their way to becoming records of `width` words.
pub(super) struct Table<'a> {
    pub text: &'a str,
    pub cells: &'a Cells,
    pub width: usize,
    pub stamp: &'a Stamp,
    pub separator: Option<u8>,
    /// Whether the lines after a record's first may have been added to a cell.
    pub has_continuations: bool,
    /// Its name, for messages.
    pub encoding: &'a str,
}

impl Table<'_> {
    pub fn text(&self, cell: Cell) -> Option<Cow<'_, str>> {
        match cell.content() {
            Content::Absent => None,
            Content::Number(number) => Some(number.to_string().into()),
            Content::Misshapen(shape) => Some(shape.noun().into()),
            Content::Text(range) => Some(self.text[range].into()),
        }
    }

    /// Semicolons are what spreadsheets write where the comma is the decimal mark.
    pub fn has_semicolons(&self) -> bool {
        self.separator == Some(b';')
    }

    /// Only a table is written by a spreadsheet, and so in a locale's way.
    pub fn with_point<'t>(&self, text: &'t str) -> Cow<'t, str> {
        match self.separator {
            Some(_) => number::with_point(text, self.has_semicolons()),
            None => text.into(),
        }
    }

    #[inline(always)]
    pub fn fill(
        &self,
        column: usize,
        field: usize,
        records: &mut [i64],
        mut convert: impl FnMut(Cell) -> (i64, State),
    ) {
        let rows = self.cells.cells.chunks_exact(self.cells.width);
        for (record, cells) in records.chunks_exact_mut(self.width).zip(rows) {
            let (word, state) = convert(cells[column]);
            record[value_word(field)..][..2].copy_from_slice(&[word, state as i64]);
        }
    }

    /// The bytes of frames, each given as its field and its column. They are many, and need no reading.
    #[inline(never)]
    pub fn bytes(&self, fields: &[(usize, usize)], records: &mut [i64]) {
        let rows = self.cells.cells.chunks_exact(self.cells.width);
        for (record, cells) in records.chunks_exact_mut(self.width).zip(rows) {
            for &(field, column) in fields {
                let cell = cells[column];
                let state = if cell == Cell::ABSENT { State::Absent } else { State::Present };
                record[value_word(field)..][..2].copy_from_slice(&[cell.end.into(), state as i64]);
            }
        }
    }

    /// As [`Self::fill`], for a column of names or truths, whose cells are converted once each.
    #[inline(always)]
    pub fn fill_with_repeats(
        &self,
        column: usize,
        field: usize,
        records: &mut [i64],
        mut convert: impl FnMut(Cell) -> (i64, State),
    ) {
        // Short strings fit a word with their length, and most columns have few of them.
        let mut recent = [(0, (0, State::Absent)); 1024];
        self.fill(column, field, records, |cell| {
            let length = (cell.end as usize).wrapping_sub(cell.start as usize);
            if length >= 8 {
                return out_of_line(|| convert(cell));
            }
            let packed =
                load(self.text.as_bytes(), cell.start as usize) & ((1 << (8 * length)) - 1);
            let packed = packed << 8 | (length as u64 + 1);
            let mixed = packed ^ packed >> 32;
            let entry = &mut recent[(mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 54) as usize];
            if entry.0 != packed {
                *entry = (packed, out_of_line(|| convert(cell)));
            }
            entry.1
        });
    }

    #[inline(never)]
    pub fn times(&self, records: &mut [i64], remarks: &mut Remarks) {
        // The lowest bit tells a first line that is only a time from a refused record.
        let heading = |line: u32| i64::from(line) << 32 | i64::from(line & TIME_ONLY != 0);
        if !self.cells.times.is_empty() {
            let known = self.cells.lines.iter().zip(&self.cells.times);
            for (record, (&line, &time)) in records.chunks_exact_mut(self.width).zip(known) {
                record[..2].copy_from_slice(&[heading(line), time]);
            }
            return;
        }
        let (unit, bytes) = (self.stamp.unit(), self.text.as_bytes());
        let stamps = Stamps::new(unit);
        let mut latest = (Cow::from(""), None);
        let mut parse = |cell, line| {
            let text = self.text(cell).unwrap_or_default();
            // Neighbours often share a stamp, and a calendar's is slow to read.
            if text != latest.0 {
                let time = match unit {
                    Some(_) => self.stamp.parse(&self.with_point(text.trim())),
                    None => self.stamp.parse(text.trim()),
                };
                latest = (text.clone(), time);
            }
            if latest.1.is_none() {
                let complaint = match text.trim() {
                    "" => "it has no time".to_owned(),
                    text => {
                        let (wanted, remark) = (self.stamp.describe(), remark_on_comma(text));
                        format!("the time {} is not {wanted}{remark}", excerpt(text))
                    }
                };
                remarks.malformed.push((line & !TIME_ONLY, complaint));
            }
            latest.1
        };
        let rows = self.cells.cells.chunks_exact(self.cells.width).zip(&self.cells.lines);
        for (record, (cells, &line)) in records.chunks_exact_mut(self.width).zip(rows) {
            let whole = || digits(bytes, cells[0])?.checked_mul(unit?);
            let time = whole().or_else(|| stamps.read(bytes, cells[0]));
            let time = time.or_else(|| out_of_line(|| parse(cells[0], line)));
            record[..2].copy_from_slice(&time.map_or([REFUSED, 0], |time| [heading(line), time]));
        }
    }

    /// Tells whether some cell is [`State::Misshapen`].
    #[inline(never)]
    pub fn strings(
        &self,
        field: StringField,
        records: &mut [i64],
        texts: &mut Texts,
        lookalikes: &mut Lookalikes,
    ) -> bool {
        let StringField { index: field, column, needs_text, sought } = field;
        let (mut has_misshapen, mut alike) = (false, BTreeMap::new());
        let convert = |cell: Cell| {
            let Some(text) = self.text(cell) else { return (0, State::Absent) };
            if let Content::Misshapen(_) = cell.content() {
                has_misshapen = true;
                return (-1, State::Misshapen);
            }
            let text = if self.separator.is_some() { text.trim() } else { &text };
            let symbol =
                if needs_text { texts.intern(text) } else { texts.find(text).unwrap_or(-1) };
            let is_plain = is_plain(text);
            if !is_plain && text.contains(DAMAGE) {
                has_misshapen = true;
                return (symbol, State::Misshapen);
            }
            sought.look_at(text, symbol, is_plain, |likeness| {
                alike.entry(likeness).or_insert_with(|| (cell, text.to_owned()));
            });
            if !is_plain && self.has_continuations {
                sought.look_at_first_line(text, |likeness| {
                    alike.entry(likeness).or_insert_with(|| (cell, text.to_owned()));
                });
            }
            let is_blank = text.is_empty() && self.separator.is_some();
            (symbol, if is_blank { State::Blank } else { State::Present })
        };
        self.fill_with_repeats(column, field, records, convert);
        for (likeness, (cell, text)) in alike {
            let mut rows = self.cells.cells.chunks_exact(self.cells.width).zip(&self.cells.lines);
            let line = rows.find(|(cells, _)| cells[column] == cell).map_or(0, |(_, &line)| line);
            let trail = Trail { field, parts: Vec::new() };
            lookalikes.insert((trail, likeness), Lookalike { line: line.into(), text });
        }
        has_misshapen
    }
}
