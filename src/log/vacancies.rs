//! Fields that may be absent, and that were so in the whole of a log.
//!
//! A comparison with an absent value is false, so a `forbid` on such a field has looked at nothing.
//! A field is watched only until it has had a value, which is mostly in the first record.

use super::Decoder;
use super::Layout;
use super::decoder::Batch;
use super::extraction::{State, record_fields, value_word, values_read};
use super::keys::Sighting;
use super::merge::events;
use crate::model::{EventId, Log, Model, Origin, Term};

pub(super) struct Vacancies {
    /// The fields of the log's records that the events' conditions read.
    of_records: Vec<(usize, Sighting)>,
    of_events: Vec<OptionalField>,
}

struct OptionalField {
    event: EventId,
    field: usize,
    /// The word of the event's row that tells whether it is present.
    word: usize,
    sighting: Sighting,
}

impl Vacancies {
    pub fn new(model: &Model, log: &Log, events: &[EventId], layouts: &[Layout]) -> Self {
        // Those of a DBC message are part of its traffic.
        let events = || events.iter().copied().filter(|&event| !model[event].is_message);
        let conditions = events().filter_map(|event| model[event].condition.as_ref());
        let mut compared: Vec<_> = conditions.flat_map(values_read).collect();
        compared.retain(|&field| matches!(log.fields[field].origin, Origin::Named(_)));
        compared.sort_unstable();
        compared.dedup();
        let of_events = events().flat_map(|event| {
            let (layout, fields) = (&layouts[event.0], model[event].fields.iter().enumerate());
            fields.filter(|(_, field)| field.optional).filter_map(move |(field, _)| {
                let word = layout.words[field]? + layout.width_of(field);
                Some(OptionalField { event, field, word, sighting: Sighting::default() })
            })
        });
        Self {
            of_records: compared.into_iter().map(|field| (field, Sighting::default())).collect(),
            of_events: of_events.collect(),
        }
    }
}

impl Decoder<'_> {
    pub(super) fn note_vacancies(&self, records: std::slice::ChunksExact<i64>, batch: &Batch) {
        let Vacancies { of_records, of_events } = &self.vacancies;
        for (field, sighting) in of_records.iter().filter(|(_, sighting)| !sighting.is_seen()) {
            let has_value = |record: &[i64]| record[value_word(*field) + 1] != State::Absent as i64;
            sighting.note(records.clone().any(has_value), || {
                self.is_asked_for(self.field_columns[*field], records.clone(), batch)
            });
        }
        for watched in of_events.iter().filter(|watched| !watched.sighting.is_seen()) {
            let mut has_come = false;
            let has_value = events(&batch.words[..batch.length], self.layouts)
                .filter(|&(_, kind, _)| kind == watched.event.0)
                .inspect(|_| has_come = true)
                .any(|(.., row)| row[watched.word] != 0);
            watched.sighting.note(has_value, || has_come);
        }
    }

    /// Whether the event came, and never with this field.
    pub fn always_lacked(&self, event: EventId, field: usize) -> bool {
        let mut all = self.vacancies.of_events.iter();
        all.any(|it| (it.event, it.field) == (event, field) && it.sighting.is_missed())
    }

    /// A field of the log that the event's `when` needed, and that no record has a value for.
    pub fn vacancy_in_condition(&self, event: EventId) -> Option<usize> {
        let condition = self.model[event].condition.as_ref()?;
        let is_allowed_for = |field: usize| {
            let asked = condition.walk().filter(|part| matches!(part.term, Term::Has(_)));
            let mut columns = asked.flat_map(record_fields).map(|it| self.field_columns[it]);
            columns.any(|column| column == self.field_columns[field])
        };
        let missed = self.vacancies.of_records.iter().filter(|(_, it)| it.is_missed());
        missed
            .map(|&(field, _)| field)
            .find(|&field| values_read(condition).contains(&field) && !is_allowed_for(field))
    }
}
