//! Which events a CAN log has shown, on which buses, and with which of their optional signals.

use std::collections::{BTreeMap, BTreeSet};

use super::Decoder;
use super::cells::{Cell, TIME_ONLY};
use super::table::Table;
use crate::model::EventId;

#[derive(Debug, Default)]
pub(crate) struct Traffic {
    events: BTreeMap<EventId, Appearances>,
}

#[derive(Debug, Default)]
struct Appearances {
    /// The first line on each bus.
    buses: BTreeMap<String, u64>,
    /// The optional fields that rules read and that have had a value.
    fields: BTreeSet<usize>,
}

/// What has been noted of one kind of event in the chunk at hand.
struct Noted {
    latest_bus: Cell,
    /// The optional fields that have had no value yet, each with the word that tells.
    awaited: Vec<(usize, usize)>,
}

impl Traffic {
    /// Of one chunk, whose events are `words`.
    pub(super) fn of(decoder: &Decoder, table: &Table, mut words: &[i64]) -> Self {
        let (mut traffic, events) = (Self::default(), &decoder.model.events);
        let mut noted: Vec<Option<Noted>> = events.iter().map(|_| None).collect();
        let mut frames = table.cells.lines.iter().zip(&table.cells.buses).peekable();
        while let [heading, rest @ ..] = words {
            let (line, kind) = ((heading >> 32) as u32, *heading as u32 as usize);
            let layout = &decoder.layouts[kind];
            let row;
            (row, words) = rest.split_at(layout.width);
            let Some(noted) = noted.get_mut(kind) else { continue };
            let noted = noted.get_or_insert_with(|| {
                let stored = events[kind].fields.iter().zip(&layout.words).enumerate();
                let optional = stored.filter(|(_, (field, _))| field.optional);
                let awaited = optional.filter_map(|(index, (_, word))| {
                    Some((index, (*word)? + layout.width_of(index)))
                });
                Noted { latest_bus: Cell::ABSENT, awaited: awaited.collect() }
            });
            while frames.next_if(|&(&own, _)| own & !TIME_ONLY < line).is_some() {}
            let Some(&(_, &cell)) = frames.peek() else { break };
            let latest = std::mem::replace(&mut noted.latest_bus, cell);
            if cell != latest
                && let Some(bus) = table.text(cell)
                && table.text(latest).is_none_or(|latest| latest != bus)
            {
                let buses = &mut traffic.events.entry(EventId(kind)).or_default().buses;
                if !buses.contains_key(&*bus) {
                    buses.insert(bus.into_owned(), line.into());
                }
            }
            for (field, _) in noted.awaited.extract_if(.., |&mut (_, word)| row[word] != 0) {
                traffic.events.entry(EventId(kind)).or_default().fields.insert(field);
            }
        }
        traffic
    }

    /// Counts in the chunk that starts on `first_line`.
    pub(super) fn add(&mut self, chunk: Self, first_line: u64) {
        for (event, Appearances { buses, fields }) in chunk.events {
            let known = self.events.entry(event).or_default();
            for (bus, line) in buses {
                known.buses.entry(bus).or_insert(first_line + line);
            }
            known.fields.extend(fields);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    pub fn has_field(&self, event: EventId, field: usize) -> bool {
        self.events.get(&event).is_some_and(|seen| seen.fields.contains(&field))
    }

    /// Each bus that the event came on, with its first line there.
    pub fn buses(&self, event: EventId) -> impl Iterator<Item = (&str, u64)> {
        let buses = self.events.get(&event).into_iter().flat_map(|seen| &seen.buses);
        buses.map(|(bus, &line)| (bus.as_str(), line))
    }
}
