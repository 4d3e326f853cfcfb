//! Bytes to events: CSV, JSON Lines, logfmt, text, CAN logs and binary recordings.
//!
//! A source is cut into chunks of whole records (`chunks`). On any thread, a chunk is split into
//! the cells that the spec reads (`format`), the cells become words column by column, and one
//! routine turns each record into its events (`decoder`). The resulting batches come back in order
//! (`stream`) and are merged by time (`merge`, `follow`, `order`). Nothing is allocated per record,
//! unless it holds `structures`. A binary `recording` joins this path at the cells.

mod alignment;
mod calendar;
mod cells;
mod chunks;
mod complaints;
mod decoder;
mod digits;
mod doubts;
mod extraction;
mod findings;
mod follow;
mod format;
mod frame;
mod keys;
mod layout;
mod lookalikes;
mod loss;
mod marks;
mod merge;
mod numerals;
mod order;
mod origins;
mod quote;
mod recording;
mod rotation;
mod source;
mod stream;
mod structures;
mod suspects;
mod table;
mod time;
mod traffic;
mod vacancies;

pub(crate) use alignment::{lack_leap_day, review_alignment};
pub(crate) use decoder::Decoder;
pub(crate) use findings::{Reading, assign, review};
pub(crate) use follow::follow;
pub(crate) use layout::Layout;
pub(crate) use merge::{Assumptions, first_cut, read};
pub(crate) use quote::{Line, quote};
pub(crate) use source::Source;
pub(crate) use time::spell_time;

use crate::diagnostic::Diagnostic;
use crate::ir::Texts;

/// A line of one of the sources, counted from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Position(pub i64);

impl Position {
    const LINE_BITS: u32 = 44;

    pub fn new(source: usize, line: u64) -> Self {
        Self(((source as u64) << Self::LINE_BITS | line) as i64)
    }

    pub fn source(self) -> usize {
        (self.0 as u64 >> Self::LINE_BITS) as usize
    }

    pub fn line(self) -> u64 {
        self.0 as u64 & ((1 << Self::LINE_BITS) - 1)
    }
}

/// Why reading ends early. It is boxed to keep the results of the hot path small.
pub(crate) type Stop = Box<Diagnostic>;

/// Takes a log's events in time order.
pub(crate) trait Sink {
    /// A look at the kinds and rows of the events that are about to come.
    fn foresee<'r>(&mut self, events: impl Iterator<Item = (usize, &'r [i64])>, texts: &Texts);

    /// `kind` is an `EventId`, or one past the last for a record that yields no event. `row` follows
    /// the kind's [`Layout`], and its strings are in `texts`.
    fn event(
        &mut self,
        kind: usize,
        row: &[i64],
        position: Position,
        texts: &Texts,
    ) -> Result<(), Stop>;

    /// The log's clock began again, so the events to come have nothing to do with those before.
    fn restart(&mut self) -> Result<(), Stop>;
}

/// A source, with the decoder of the `log` block that it belongs to.
pub(crate) struct Feed<'a> {
    pub source: Source,
    pub decoder: &'a Decoder<'a>,
}
