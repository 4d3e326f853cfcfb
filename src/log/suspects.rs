//! Records that may hide in others: glued to a line, inside a stray quote, left out as repeats, or cut short.
//!
//! Sound logs have such text too, as when a message quotes a time. So each suspect is decoded as if it
//! stood alone, and is a doubt only if it then yields an event that matters.

use std::collections::BTreeSet;

use super::cells::{Content, Remarks};
use super::decoder::{Batch, Scratch};
use super::doubts::Doubt;
use super::format::Format;
use super::merge::events;
use super::table::Table;
use super::{Decoder, Source};
use crate::model::{ConsequenceKind, EventId, Rule};

pub(super) struct Suspect {
    pub line: u32,
    pub doubt: Doubt,
    /// The record as it would be written on a line of its own, if that is known.
    pub record: Option<String>,
    /// A line whose events were delivered, and stand for the same events of `record`.
    pub stand_in: Option<String>,
}

/// The events of which it matters to a rule how many there are.
pub(super) fn counted_events(rule: &Rule) -> impl Iterator<Item = EventId> {
    let counted = rule.consequences.iter().filter_map(|line| match &line.kind {
        ConsequenceKind::Count { pattern, .. } | ConsequenceKind::Periodic { pattern, .. } => {
            Some(pattern.event)
        }
        // As in `when Failure then forbid Failure within 1s`.
        ConsequenceKind::Forbid { pattern, .. } => {
            let mut earlier = rule.bindings[..pattern.binding].iter();
            earlier.any(|binding| binding.event == pattern.event).then_some(pattern.event)
        }
        _ => None,
    });
    counted.chain(rule.sampled_events())
}

impl Decoder<'_> {
    #[cold]
    pub(super) fn try_suspects(&self, source: &Source, format: &Format, batch: &mut Batch) {
        let suspects = std::mem::take(&mut batch.remarks.suspects);
        let (mut scratch, mut trial) = (Scratch::default(), Batch::new(batch.texts.clone()));
        for line in suspects.iter().flat_map(|suspect| [&suspect.record, &suspect.stand_in]) {
            scratch.chunk.extend(line.as_deref().unwrap_or_default().bytes().chain([b'\n']));
        }
        self.read_records(source, format, &mut scratch, &mut trial);
        let yielded: BTreeSet<_> = events(&trial.words[..trial.length], self.layouts)
            .map(|(line, kind, _)| (line as usize, EventId(kind)))
            .collect();
        for (index, Suspect { line, doubt, record, .. }) in suspects.into_iter().enumerate() {
            let watched =
                if doubt == Doubt::Repeated { &self.counted_events } else { &self.read_events };
            let is_lost = |&event: &EventId| {
                (record.is_none() || yielded.contains(&(2 * index, event)))
                    && !yielded.contains(&(2 * index + 1, event))
            };
            if watched.iter().any(is_lost) {
                batch.remarks.doubt(doubt, line, &record.unwrap_or_default());
            }
        }
    }

    /// For a file with no last line end. A value that an earlier record has too is evidently whole.
    #[cold]
    pub(super) fn note_cut(&self, table: &Table, remarks: &mut Remarks) {
        let rows = table.cells.cells.chunks_exact(table.cells.width);
        let mut rows = rows.zip(&table.cells.lines);
        let Some((last, &line)) = rows.next_back() else { return };
        for (sought, &column) in self.sought.iter().zip(&self.field_columns) {
            let Content::Text(range) = last[column].content() else { continue };
            // The padding follows the line end that the chunk was given.
            let ends_file = table.text[range.end..].starts_with("\n\0");
            let value = table.text[range].trim();
            let mut earlier = rows.clone().filter_map(|(cells, _)| table.text(cells[column]));
            if ends_file && sought.is_begun_by(value) && earlier.all(|text| text.trim() != value) {
                remarks.doubt(Doubt::CutShort, line, value);
            }
        }
    }
}
