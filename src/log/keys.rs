//! Tells a misspelt JSON key from a rare one.
//!
//! JSON has no header, so a key that no record has may belong to a kind of record that never came.
//! It is a mistake if some record got as far as the condition that reads it: a rule that forbids the
//! event would otherwise pass without having looked.

use std::sync::atomic::{AtomicU8, Ordering};

use super::Feed;
use super::cells::Column;
use super::extraction::record_fields;
use super::findings::Reading;
use super::format::no_such_field;
use crate::diagnostic::{Code, Diagnostic, Undecided, nearest};
use crate::model::{EventField, Expression, Term};

const UNSEEN_KEY: Code = Code::warning("W0722");
const LIKELY_SLIP: Code = Code::undecided("W0723", Undecided::Guessed);

/// What all the files of a log have shown of one key or field. It only rises, so the threads' order is lost.
#[derive(Default)]
pub(super) struct Sighting(AtomicU8);

impl Sighting {
    const ASKED_FOR: u8 = 1;
    const SEEN: u8 = 2;

    /// `is_asked_for` is called only if its answer can matter.
    pub fn note(&self, is_seen: bool, is_asked_for: impl FnOnce() -> bool) {
        if is_seen {
            self.0.store(Self::SEEN, Ordering::Relaxed);
        } else if self.is(0) && is_asked_for() {
            self.0.fetch_max(Self::ASKED_FOR, Ordering::Relaxed);
        }
    }

    pub fn is_seen(&self) -> bool {
        self.is(Self::SEEN)
    }

    /// Whether it was asked for, and never seen.
    pub fn is_missed(&self) -> bool {
        self.is(Self::ASKED_FOR)
    }

    fn is(&self, level: u8) -> bool {
        self.0.load(Ordering::Relaxed) == level
    }
}

/// Warnings of the keys that a file lacks. The error is one that must be misspelt.
pub(super) fn unseen(feed: &Feed, reading: &Reading) -> Result<Vec<Diagnostic>, Diagnostic> {
    let (keys, seen) = (&reading.keys, &reading.found_columns);
    if keys.is_empty() {
        return Ok(Vec::new());
    }
    let (decoder, mut warnings) = (feed.decoder, Vec::new());
    for (column, origin) in decoder.columns.iter().enumerate() {
        let Column::Named(name) = origin else { continue };
        let sighting = &decoder.sightings[column];
        if seen.contains(&column) || column > 0 && sighting.is_seen() {
            continue;
        }
        let reads = |expression: &Expression| {
            record_fields(expression).any(|field| decoder.field_columns[field] == column)
        };
        let events = || decoder.log.events.iter().map(|&event| &decoder.model[event]);
        let is_in_condition = events().filter_map(|event| event.condition.as_ref()).any(reads);
        let was_missed = reading.missed_columns.contains(&column);
        let is_slip = nearest(name, keys.iter().map(String::as_str)).is_some();
        let mut problem = no_such_field(decoder, column, &feed.source.name, "key", keys);
        // Short names are often alike by chance, as `code` and `node` are.
        if column == 0 || was_missed || is_in_condition && is_slip && name.len() > 4 {
            return Err(problem);
        }
        if sighting.is_missed() {
            let hint = format!("if a good log may never have it, write `has({name}) and …`");
            return Err(problem.hint(hint));
        }
        let mut conditions = events().filter_map(|event| event.condition.as_ref());
        let is_allowed_for = conditions
            .any(|it| it.walk().any(|part| matches!(part.term, Term::Has(_)) && reads(part)));
        let fields = decoder.log.events.iter().flat_map(|&event| {
            decoder.model[event].fields.iter().zip(&decoder.layouts[event.0].words)
        });
        let feeds = |field: &EventField| field.optional && field.value.as_ref().is_some_and(reads);
        let mut optional = fields.filter(|(field, _)| feeds(field));
        let is_optional = optional.clone().next().is_some();
        let could_sway = is_allowed_for || optional.any(|(_, word)| word.is_some());
        if is_in_condition || is_slip && is_optional {
            problem.code = if is_slip && could_sway { LIKELY_SLIP } else { UNSEEN_KEY };
            warnings.push(problem);
        }
    }
    Ok(warnings)
}
