//! Measured channels as the rows of a table.
//!
//! Groups are sampled at their own rates. A row is all that was sampled at one instant, with the
//! latest value of every other channel, and it is tried only for the events that read a fresh one.

use std::fmt::Write;

use super::Measurement;
use super::channel::Gauge;
use super::conversion::{Number, Physical};
use super::lanes::{Lanes, Store};
use crate::diagnostic::{Diagnostic, listed};
use crate::log::cells::{Cells, Column};
use crate::log::extraction::{record_fields, values_read};
use crate::log::format::{NO_SUCH_FIELD, no_such_field};
use crate::log::recording::{Flaw, RECORDS_TO_A_CHUNK, TEXT_START, keep_time, spell_seconds};
use crate::log::{Decoder, Feed};
use crate::model::{EventId, Expression, Scalar};
use crate::text::words::is_alike;

/// How long an event waits for the first sample of each channel that it needs. Groups start a little
/// apart, but a longer wait would leave much of the others unjudged.
const LONGEST_WAIT: i64 = 1_000_000_000;

/// A chunk ends early once it has so much text.
const MOST_TEXT: usize = 1 << 20;

/// A channel that the spec reads.
struct Wanted {
    column: usize,
    name: String,
    lane: usize,
    gauge: Gauge,
    store: Option<Store>,
    wants_name: bool,
    /// The latest sample, unless that is invalid or there has been none.
    text: String,
    is_valid: bool,
}

/// When an event is tried.
struct Gate {
    /// The lanes of the channels that it reads, and of those that it cannot do without.
    read: Vec<usize>,
    needed: Vec<usize>,
    /// The time at which it was first held back.
    waits_since: Option<i64>,
}

pub(in crate::log::recording) struct Samples {
    lanes: Lanes,
    wanted: Vec<Wanted>,
    gates: Vec<Gate>,
    /// The lanes that have a record in the row at hand, and whether each has had any.
    fresh: Vec<usize>,
    has_begun: Vec<bool>,
    reads_time: bool,
}

/// The group and the channel that a column names. A group's name or number may stand first.
fn locate(
    measurement: &Measurement,
    feed: &Feed,
    column: usize,
) -> Result<(usize, usize), Diagnostic> {
    let (Feed { source, decoder }, groups) = (feed, &measurement.groups);
    let wanted = decoder.columns[column].name();
    let all = || {
        let groups = groups.iter().enumerate();
        groups.flat_map(|(group, it)| (0..it.channels.len()).map(move |channel| (group, channel)))
    };
    let name = |(group, channel): (usize, usize)| &groups[group].channels[channel].name;
    let fitting = |fits: fn(&str, &str) -> bool| -> Vec<_> {
        let is_it = |&place: &(usize, usize)| {
            let mut splits =
                wanted.match_indices('.').map(|(at, _)| (&wanted[..at], &wanted[at + 1..]));
            fits(name(place), &wanted)
                || splits.any(|(group, channel)| {
                    fits(name(place), channel)
                        && (fits(&groups[place.0].name, group) || group.parse() == Ok(place.0))
                })
        };
        all().filter(is_it).collect()
    };
    let mut found = fitting(|name, wanted| name == wanted);
    if found.is_empty() {
        found = fitting(is_alike);
    }
    let has_records = |place: &(usize, usize)| groups[place.0].record_count != Some(0);
    if found.iter().any(has_records) {
        found.retain(has_records);
    }
    match found[..] {
        [only] => Ok(only),
        [] => {
            let names: indexmap::IndexSet<_> = all().map(name).cloned().collect();
            Err(no_such_field(decoder, column, &source.name, "channel", &Vec::from_iter(names)))
        }
        _ => {
            let in_full = found.iter().map(|&place| {
                let group = &groups[place.0].name;
                match found.iter().filter(|it| groups[it.0].name == *group).count() {
                    1 if !group.is_empty() => format!("{group}.{}", name(place)),
                    _ => format!("{}.{}", place.0, name(place)),
                }
            });
            Err(NO_SUCH_FIELD
                .at(
                    decoder.spans[column],
                    format!("`{}` has several channels `{wanted}`", source.name),
                )
                .hint(format!("say which group is meant: {}", listed(in_full, "or"))))
        }
    }
}

/// The column that a field's text comes from.
fn subject(decoder: &Decoder, mut column: usize) -> usize {
    while let Column::Capture { subject, .. } = decoder.columns[column] {
        column = subject;
    }
    column
}

fn expressions<'a>(
    decoder: &Decoder<'a>,
    event: EventId,
) -> impl Iterator<Item = &'a Expression> + use<'a> {
    let event = &decoder.model[event];
    event.fields.iter().filter_map(|field| field.value.as_ref()).chain(&event.condition)
}

/// Whether the spec reads a column as a name, and whether as a number.
fn uses(decoder: &Decoder, column: usize) -> (bool, bool) {
    let expressions = decoder.log.events.iter().flat_map(|&event| expressions(decoder, event));
    let fields =
        expressions.flat_map(values_read).filter(|&it| decoder.field_columns[it] == column);
    let is_name =
        |field: usize| matches!(decoder.log.fields[field].scalar, Scalar::String | Scalar::Enum(_));
    let has_groups = decoder
        .columns
        .iter()
        .any(|it| matches!(it, Column::Capture { subject, .. } if *subject == column));
    let uses: Vec<_> = fields.map(is_name).collect();
    (has_groups || uses.contains(&true), uses.contains(&false))
}

impl Gate {
    fn new(decoder: &Decoder, event: EventId, wanted: &[Wanted]) -> Self {
        let lanes = |expression: &Expression| -> Vec<_> {
            let columns =
                record_fields(expression).map(|it| subject(decoder, decoder.field_columns[it]));
            columns
                .filter_map(|column| Some(wanted.iter().find(|it| it.column == column)?.lane))
                .collect()
        };
        let required = decoder.model[event].fields.iter().filter(|field| !field.optional);
        Self {
            read: expressions(decoder, event).flat_map(lanes).collect(),
            needed: required.filter_map(|field| field.value.as_ref()).flat_map(lanes).collect(),
            waits_since: None,
        }
    }
}

impl Samples {
    pub fn new(measurement: Measurement, feed: &Feed) -> Result<Self, Diagnostic> {
        let (Feed { source, decoder }, mut lanes) = (feed, Lanes::new(measurement));
        let refuse = |flaw: Flaw| flaw.diagnostic(source);
        let (mut groups, mut wanted) = (indexmap::IndexSet::new(), Vec::new());
        for (column, origin) in decoder.columns.iter().enumerate().skip(1) {
            let Column::Named(name) = origin else { continue };
            let (group, channel) = match locate(&lanes.measurement, feed, column) {
                Err(_) if decoder.is_dispensable(column) => continue,
                found => found?,
            };
            if lanes.measurement.groups[group].channels[channel].is_partly_filled() {
                return Err(
                    source.unsupported(&format!("the length of `{name}` is in another channel"))
                );
            }
            let (lane, is_new) = groups.insert_full(group);
            if is_new {
                lanes.add(group).map_err(refuse)?;
            }
            let gauge = lanes.gauge(group, channel).map_err(refuse)?;
            let (wants_name, wants_number) = uses(decoder, column);
            if wants_name && wants_number && gauge.has_names() {
                return Err(NO_SUCH_FIELD
                    .at(
                        decoder.spans[column],
                        format!("`{name}` is read both by its names and by its numbers"),
                    )
                    .hint("compare it only with texts, or only with numbers"));
            }
            let (name, store) = (name.clone(), lanes.store(group, channel).map_err(refuse)?);
            wanted.push(Wanted {
                column,
                name,
                lane,
                gauge,
                store,
                wants_name,
                text: String::new(),
                is_valid: false,
            });
        }
        Ok(Self {
            gates: decoder
                .log
                .events
                .iter()
                .map(|&event| Gate::new(decoder, event, &wanted))
                .collect(),
            lanes,
            wanted,
            fresh: Vec::new(),
            has_begun: vec![false; groups.len()],
            reads_time: decoder.field_columns.contains(&0),
        })
    }

    /// Moves to the next row, and returns its time if that is readable.
    fn next(&mut self) -> Result<Option<Option<i64>>, Flaw> {
        let Some((time, lane)) = self.lanes.next()? else { return Ok(None) };
        let Some(time) = time else { return Ok(Some(None)) };
        self.fresh.clear();
        self.fresh.push(lane);
        self.fresh.extend(std::iter::from_fn(|| self.lanes.next_at(time)));
        for wanted in self.wanted.iter_mut().filter(|it| self.fresh.contains(&it.lane)) {
            self.has_begun[wanted.lane] = true;
            wanted.sample(&mut self.lanes)?;
        }
        Ok(Some(Some(time)))
    }

    /// Tells whether there may be more.
    pub fn fill(&mut self, cells: &mut Cells) -> Result<bool, Flaw> {
        while cells.remarks.line_count < RECORDS_TO_A_CHUNK && cells.unescaped.len() < MOST_TEXT {
            let line = cells.remarks.line_count;
            match self.next()? {
                None => return Ok(false),
                Some(None) => cells.refuse(line, "it has no time"),
                Some(Some(time)) => self.keep(time, line, cells),
            }
            cells.remarks.line_count += 1;
        }
        Ok(true)
    }

    fn keep(&mut self, time: i64, line: u32, cells: &mut Cells) {
        let stamp = keep_time(time, self.reads_time, cells);
        cells.next_record()[0] = stamp;
        for wanted in self.wanted.iter().filter(|wanted| wanted.is_valid) {
            let cell = cells.add_unescaped(&wanted.text, TEXT_START);
            cells.next_record()[wanted.column] = cell;
        }
        let mut is_early = false;
        for Gate { read, needed, waits_since } in &mut self.gates {
            let is_due = read.is_empty() || read.iter().any(|lane| self.fresh.contains(lane));
            let waits = is_due
                && needed.iter().any(|&lane| !self.has_begun[lane])
                && time.saturating_sub(*waits_since.get_or_insert(time)) <= LONGEST_WAIT;
            cells.gates.push((is_due && !waits).into());
            is_early |= waits;
        }
        cells.remarks.early_samples += u64::from(is_early);
        cells.keep(line);
    }

    pub fn spell_after(&mut self, skipped: u64) -> Option<String> {
        for _ in 0..skipped {
            self.next().ok()??;
        }
        let Some(time) = self.next().ok()?? else { return Some("(it has no time)".to_owned()) };
        let begun = self.wanted.iter().filter(|wanted| self.has_begun[wanted.lane]);
        let values = begun.map(|it| {
            format!("  {}={}", it.name, if it.is_valid { &it.text } else { "(invalid)" })
        });
        Some(spell_seconds(time) + &values.collect::<String>())
    }
}

impl Wanted {
    fn sample(&mut self, lanes: &mut Lanes) -> Result<(), Flaw> {
        let ((record, file), gauge) = (lanes.record(self.lane), &self.gauge);
        self.is_valid = gauge.is_valid(record);
        self.text.clear();
        if !self.is_valid {
            return Ok(());
        } else if !gauge.is_number() {
            let bytes = match &mut self.store {
                Some(store) => store.get(file, gauge.bits(record))?,
                None => Some(gauge.bytes(record)),
            };
            self.text = gauge
                .spell(bytes.ok_or_else(|| Flaw::cut("a record's data is not where it says"))?);
            return Ok(());
        }
        let text = &mut self.text;
        self.is_valid = match gauge.physical(record, self.wants_name) {
            Some(Physical::Name(name)) => text.write_str(name).is_ok(),
            Some(Physical::Number(Number::Whole(whole))) => write!(text, "{whole}").is_ok(),
            // A `Float` is finite, and an infinity must still break every limit.
            Some(Physical::Number(Number::Real(real))) if real.is_infinite() => {
                write!(text, "{:e}", f64::MAX.copysign(real)).is_ok()
            }
            Some(Physical::Number(Number::Real(real))) => {
                !real.is_nan() && write!(text, "{real}").is_ok()
            }
            None => false,
        };
        Ok(())
    }
}
