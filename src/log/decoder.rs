//! A `log` block made ready to read chunks: which cells it wants, as what, and for which events.

use std::collections::BTreeSet;

use super::cells::{Cell, Cells, Column, Content, PADDING, Remarks, TIME_ONLY};
use super::complaints::Rejected;
use super::digits::digits;
use super::extraction::{Complaint, Extraction, State, mark_texts, value_word, values_read};
use super::format::Format;
use super::keys::Sighting;
use super::lookalikes::Sought;
use super::numerals::Numerals;
use super::structures::Structures;
use super::suspects::counted_events;
use super::table::{REFUSED, StringField, Table, is_damaged, out_of_line};
use super::time::Stamp;
use super::traffic::Traffic;
use super::vacancies::Vacancies;
use super::{Layout, Source};
use crate::diagnostic::{Diagnostic, Span};
use crate::engine::rules::{Halt, Interpreted, Routines, most_pushed};
use crate::ir::Texts;
use crate::model::{Domain, EventId, Fault, Job, Log, LogId, Model, Origin, RuleId, Scalar, Value};
use crate::options::Limit;
use crate::text::words::is_missing;
use crate::text::{number, uncoloured};

pub(crate) struct Decoder<'a> {
    pub(super) model: &'a Model,
    pub(super) log: &'a Log,
    pub(super) layouts: &'a [Layout],
    pub(super) columns: Vec<Column>,
    /// Where the spec first mentions each column.
    pub(super) spans: Vec<Span>,
    /// The column of each of the log's fields.
    pub(super) field_columns: Vec<usize>,
    pub(super) structures: Structures,
    pub(super) stamp: Stamp,
    pub(super) longest_record: u64,
    pub(super) most_unpacked: u64,
    pub(super) sightings: Vec<Sighting>,
    pub(super) vacancies: Vacancies,
    pub(super) numerals: Numerals,
    /// Those of its events that the rules read, and those whose number matters to one.
    pub(super) read_events: Vec<EventId>,
    pub(super) counted_events: Vec<EventId>,
    /// These three have an entry for each of the log's fields.
    pub(super) sought: Vec<Sought>,
    needs_text: Vec<bool>,
    /// Whether its column is also read as strings, so that a word in it is no mistake.
    takes_words: Vec<bool>,
    /// The one that makes events, and then the askers of each column that has any.
    routines: Routines,
    askers: Vec<Option<usize>>,
    /// See [`Extraction::doubts`].
    doubts: Interpreted,
    /// See [`Extraction::gated_routine`].
    gated: Interpreted,
    most_pushed: usize,
    complaints: Vec<Complaint>,
}

/// The events of one chunk.
pub(super) struct Batch {
    /// Up to `length`: for each event, its line in the chunk above its kind, and then its row.
    pub words: Vec<i64>,
    pub length: usize,
    pub texts: Texts,
    pub records: u64,
    pub skipped: u64,
    pub remarks: Remarks,
    /// A fault in an event's expressions, with its line. The events stop there.
    pub fault: Option<(u32, Fault)>,
}

impl Batch {
    pub fn new(texts: Texts) -> Self {
        let remarks = Remarks::default();
        Self { words: Vec::new(), length: 0, texts, records: 0, skipped: 0, remarks, fault: None }
    }
}

/// The memory that one thread reuses from chunk to chunk.
#[derive(Default)]
pub(super) struct Scratch {
    pub chunk: Vec<u8>,
    pub cells: Cells,
    records: Vec<i64>,
}

impl<'a> Decoder<'a> {
    /// `rules` are those that will run. The spec's string constants go into `texts`.
    pub fn new(
        job: Job<'a>,
        id: LogId,
        rules: &[RuleId],
        layouts: &'a [Layout],
        texts: &mut Texts,
    ) -> Result<Self, Diagnostic> {
        let (model, log) = (job.model, &job.model[id]);
        let (time, span) = match &log.time {
            Some(time) => (time.path.join("."), time.span),
            None => ("time".to_owned(), log.header.span),
        };
        let (mut columns, mut spans) = (vec![Column::Named(time)], vec![span]);
        let mut field_columns: Vec<usize> = Vec::new();
        for field in &log.fields {
            let column = match field.origin.clone() {
                Origin::Named(path) => Column::Named(path.join(".")),
                Origin::Byte(index) => Column::Byte(index),
                Origin::Nothing => Column::Nothing,
                Origin::Capture { subject, pattern, group } => {
                    Column::Capture { subject: field_columns[subject], pattern, group }
                }
            };
            field_columns.push(columns.iter().position(|it| *it == column).unwrap_or_else(|| {
                columns.push(column);
                spans.push(field.span);
                columns.len() - 1
            }));
        }
        let structures = Structures::new(log, &field_columns, &mut columns);
        spans.resize(columns.len(), log.header.span);
        let mut needs_text = vec![false; log.fields.len()];
        for &event in &log.events {
            let is_needed = |&(index, field): &(usize, &crate::model::EventField)| {
                layouts[event.0].words[index].is_some()
                    || field.declared.domain != Domain::All
                    || field.value.as_ref().is_some_and(|value| value.place().is_none())
            };
            let fields = model[event].fields.iter().enumerate().filter(is_needed);
            let values = fields.filter_map(|(_, field)| field.value.as_ref());
            values.chain(&model[event].condition).for_each(|it| mark_texts(it, &mut needs_text));
        }
        let expressions = log.events.iter().flat_map(|&event| {
            let values = model[event].fields.iter().filter_map(|field| field.value.as_ref());
            values.chain(&model[event].condition)
        });
        let strings =
            expressions.flat_map(values_read).filter(|&it| log.fields[it].scalar == Scalar::String);
        let string_columns: BTreeSet<_> = strings.map(|field| field_columns[field]).collect();
        let events = rules.iter().flat_map(|&rule| model[rule].events_read());
        let events =
            Vec::from_iter(BTreeSet::from_iter(events.filter(|&it| model[it].log == Some(id))));
        let counted = rules.iter().flat_map(|&rule| counted_events(&model[rule]));
        let counted = BTreeSet::from_iter(counted.filter(|&it| model[it].log == Some(id)));
        let sought = Sought::gather(model, id, rules, &events, texts);
        let mut extraction = Extraction {
            model,
            log,
            layouts,
            structures: &structures,
            texts,
            complaints: Vec::new(),
            doubts_strings: false,
            doubts_bytes: false,
        };
        let doubts = Interpreted::new(extraction.doubts(&events));
        let gated = if log.reads_bytes() { Vec::new() } else { extraction.gated_routine() };
        let mut bodies = vec![extraction.routine()];
        let askers = columns.iter().enumerate().map(|(column, origin)| {
            let is_named = matches!(origin, Column::Named(_));
            let body = is_named.then(|| extraction.askers(|field| field_columns[field] == column));
            bodies.push(body.filter(|body| !body.is_empty())?);
            Some(bodies.len() - 1)
        });
        let askers = askers.collect();
        let complaints = extraction.complaints;
        Ok(Self {
            model,
            log,
            layouts,
            sightings: columns.iter().map(|_| Sighting::default()).collect(),
            takes_words: field_columns.iter().map(|it| string_columns.contains(it)).collect(),
            vacancies: Vacancies::new(model, log, &events, layouts),
            numerals: Numerals::gather(job, id, rules),
            read_events: events,
            counted_events: Vec::from_iter(counted),
            sought,
            doubts,
            askers,
            columns,
            spans,
            field_columns,
            stamp: Stamp::of(log),
            longest_record: job.options.limit(Limit::LineLength),
            most_unpacked: job.options.limit(Limit::Unpacked),
            needs_text,
            gated: Interpreted::new(gated),
            most_pushed: most_pushed(&bodies[0]).max(2),
            routines: Routines::compile(bodies, job.options.engine)?,
            complaints,
            structures,
        })
    }

    pub fn reads(&self, event: EventId) -> bool {
        self.read_events.contains(&event)
    }

    /// Whether a file need not have a column. The first is the time.
    pub(super) fn is_dispensable(&self, column: usize) -> bool {
        let mut fields = self.log.fields.iter().zip(&self.field_columns);
        column > 0 && fields.all(|(field, &own)| own != column || field.is_dispensable)
    }

    pub(super) fn field_name(&self, field: usize) -> String {
        self.columns[self.field_columns[field]].name()
    }

    /// Turns the chunk in `scratch` into `batch`.
    pub(super) fn decode(
        &self,
        source: &Source,
        format: &Format,
        scratch: &mut Scratch,
        batch: &mut Batch,
    ) {
        let text = self.read_records(source, format, scratch, batch);
        let table = self.table(&text, &scratch.cells, source, format);
        self.note_vacancies(scratch.records.chunks_exact(table.width), batch);
        self.note_numerals(format, &table, &scratch.records, &mut batch.remarks);
        if scratch.cells.lacks_line_end {
            self.note_cut(&table, &mut batch.remarks);
        }
        if !batch.remarks.suspects.is_empty() {
            self.try_suspects(source, format, batch);
        }
        scratch.chunk = text.into_bytes();
    }

    fn table<'t>(
        &'t self,
        text: &'t str,
        cells: &'t Cells,
        source: &'t Source,
        format: &'t Format,
    ) -> Table<'t> {
        Table {
            text,
            cells,
            width: self.structures.record_width,
            stamp: format.stamp().unwrap_or(&self.stamp),
            separator: format.separator(),
            has_continuations: matches!(format, Format::Text(_)),
            encoding: source.encoding_name(),
        }
    }

    /// Makes the chunk's events, and returns the text that its cells lie in.
    pub(super) fn read_records(
        &self,
        source: &Source,
        format: &Format,
        scratch: &mut Scratch,
        batch: &mut Batch,
    ) -> String {
        let Scratch { chunk, cells, records } = scratch;
        let text = String::from_utf8(std::mem::take(chunk));
        let has_foreign_bytes = text.is_err();
        let mut text =
            text.unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        if matches!(format, Format::Text(_))
            && memchr::memchr3(b'\r', 0x1b, 0xef, text.as_bytes()).is_some()
        {
            // A line in colours, or after the BOM of a joined file, would not match and so go unjudged.
            text = uncoloured(&text).replace("\r\n", "\n").replace('\u{feff}', "");
        }
        cells.lacks_line_end = !text.ends_with('\n');
        text.push_str(if cells.lacks_line_end { "\n" } else { "" });
        text.push_str(PADDING);
        if !matches!(format, Format::Recorded(_)) {
            cells.reset(self.columns.len());
        }
        format.split(&text, &self.columns, cells);
        text.push_str(&cells.unescaped);
        text.push_str(PADDING);
        cells.capture(&text, &self.columns, format.separator().is_some());

        batch.texts.clear();
        batch.remarks = std::mem::take(&mut cells.remarks);
        batch.remarks.has_foreign_bytes = has_foreign_bytes;
        batch.records = (cells.lines.len() + batch.remarks.malformed.len()) as u64;
        let width = self.structures.record_width;
        records.resize(cells.lines.len() * width, 0);
        let table = self.table(&text, cells, source, format);
        table.times(records, &mut batch.remarks);
        let first = cells.lines.first().and_then(|_| table.text(cells.cells[0]));
        batch.remarks.reference = format.start().or_else(|| table.stamp.reference(first?.trim()));
        let (mut has_misshapen, mut bytes) = (false, Vec::new());
        for (index, &column) in self.field_columns.iter().enumerate() {
            if let Some(field) = self.structures.get(index) {
                self.read_structures(field, &table, records, batch);
                continue;
            } else if let Column::Byte(_) = self.columns[column] {
                bytes.push((index, column));
                continue;
            } else if self.log.fields[index].scalar != Scalar::String {
                self.convert(&table, index, records);
                continue;
            }
            let field = StringField {
                index,
                column,
                needs_text: self.needs_text[index],
                sought: &self.sought[index],
            };
            has_misshapen |=
                table.strings(field, records, &mut batch.texts, &mut batch.remarks.lookalikes);
        }
        if !bytes.is_empty() {
            table.bytes(&bytes, records);
        }
        if format.has_keys() {
            self.note_keys(records.chunks_exact(width), batch);
        }
        if table.separator.is_some_and(|separator| separator != b',') {
            self.note_marks(&table, batch);
        }
        if has_misshapen {
            self.refuse_misshapen(&table, records, batch);
        }
        self.extract(&table, records, batch);
        if format.has_frames() {
            batch.remarks.traffic = Traffic::of(self, &table, &batch.words[..batch.length]);
        }
        batch.remarks.malformed.sort_by_key(|(line, _)| *line);
        text
    }

    #[cold]
    fn refuse_misshapen(&self, table: &Table, records: &mut [i64], batch: &mut Batch) {
        for (index, record) in records.chunks_exact_mut(table.width).enumerate() {
            let is_misshapen = |field| record[value_word(field) + 1] == State::Misshapen as i64;
            if record[0] >= 0
                && (0..self.log.fields.len()).any(is_misshapen)
                && let Err(Halt::Rejected(reason)) =
                    self.doubts.run([record, &[], &[], &[]], &batch.texts, &mut [])
            {
                let (rejected, line) =
                    (Rejected { decoder: self, table, record: index }, record[0] >> 32);
                rejected.report(self.complaints[reason], line as u32, &mut batch.remarks);
                record[0] = REFUSED;
            }
        }
    }

    fn note_marks(&self, table: &Table, batch: &mut Batch) {
        let fields = self.log.fields.iter().zip(&self.field_columns);
        let numeric = fields.filter(|&(field, &column)| {
            field.scalar != Scalar::String && field.structure.is_none() && column > 0
        });
        for column in table.stamp.unit().map(|_| 0).into_iter().chain(numeric.map(|it| *it.1)) {
            batch.remarks.marks.note(table, column);
        }
        batch.remarks.marks.note_all(table);
    }

    fn note_keys(&self, records: std::slice::ChunksExact<i64>, batch: &Batch) {
        for (column, sighting) in self.sightings.iter().enumerate() {
            sighting.note(batch.remarks.found_columns.contains(&column), || {
                self.is_asked_for(column, records.clone(), batch)
            });
        }
    }

    /// Whether some record gets as far as a condition on the column.
    pub(super) fn is_asked_for(
        &self,
        column: usize,
        records: std::slice::ChunksExact<i64>,
        batch: &Batch,
    ) -> bool {
        let Some(askers) = self.askers[column] else { return false };
        records.filter(|record| record[0] >= 0).any(|record| {
            let ran = self.routines.run(askers, [record, &[], &[], &[]], &batch.texts, &mut []);
            matches!(ran, Err(Halt::Rejected(_)))
        })
    }

    #[inline(never)]
    fn convert(&self, table: &Table, field: usize, records: &mut [i64]) {
        let (column, scalar) = (self.field_columns[field], self.log.fields[field].scalar);
        let is_hexadecimal = self.log.fields[field].is_hexadecimal;
        let convert = |cell: Cell| {
            let Some(text) = table.text(cell) else { return (0, State::Absent) };
            let text = table.with_point(text.trim());
            let word = match (scalar, cell.content()) {
                (_, Content::Misshapen(_)) => return (0, State::Unreadable),
                (_, Content::Number(number)) if is_hexadecimal => Some(number.into()),
                _ if is_hexadecimal => number::hexadecimal(&text),
                (Scalar::Duration, _) if column == 0 => table.stamp.parse(&text),
                _ => Value::read(self.model, scalar, &text, table.stamp.unit())
                    .and_then(|it| it.word())
                    .or_else(|| self.numerals.stand_in(field, &text)),
            };
            match word {
                Some(word) => (word, State::Present),
                None if is_missing(&text) || self.takes_words[field] && is_word(&text) => {
                    (0, State::Absent)
                }
                None => (0, State::Unreadable),
            }
        };
        if scalar == Scalar::Bool {
            return table.fill(column, field, records, |cell| match cell.content() {
                Content::Number(flag @ 0..=1) => (flag.into(), State::Present),
                _ => out_of_line(|| convert(cell)),
            });
        }
        if scalar != Scalar::Int || is_hexadecimal {
            return table.fill(column, field, records, convert);
        }
        let bytes = table.text.as_bytes();
        table.fill(column, field, records, |cell| match digits(bytes, cell) {
            Some(word) => (word, State::Present),
            None if let Content::Number(number) = cell.content() => (number.into(), State::Present),
            None if cell == Cell::ABSENT => (0, State::Absent),
            None => out_of_line(|| convert(cell)),
        });
    }

    #[inline(never)]
    fn extract(&self, table: &Table, records: &[i64], batch: &mut Batch) {
        let time_only = self.model.events.len() as i64;
        let (mut length, mut skipped) = (0, 0);
        let (mut words, most_pushed) = (std::mem::take(&mut batch.words), self.most_pushed);
        batch.fault = None;
        let (gates, gate_count) = (&table.cells.gates[..], self.log.events.len());
        let (mut next, mut is_plain) = (0, gates.is_empty());
        loop {
            // A skipped record is run twice, so a chunk with several goes without the short cut.
            if is_plain {
                let rows = records[next * table.width..].chunks_exact(table.width);
                let (done, pushed) =
                    self.routines.run_while_plain(0, rows, &batch.texts, &mut words[length..]);
                (next, length) = (next + done, length + pushed);
            }
            let Some(record) = records.get(next * table.width..(next + 1) * table.width) else {
                break;
            };
            let index = next;
            next += 1;
            if words.len() < length + most_pushed {
                words.resize(length + most_pushed + 1024, 0);
            }
            let output = &mut words[length..];
            let outcome = match record[0] {
                0.. if !gates.is_empty() => {
                    let areas = [record, &gates[index * gate_count..], &[], &[]];
                    self.gated.run(areas, &batch.texts, output)
                }
                0.. => self.routines.run(0, [record, &[], &[], &[]], &batch.texts, output),
                REFUSED => continue,
                _ => Ok(0),
            };
            let line = (record[0] >> 32) as u32 & !TIME_ONLY;
            match outcome {
                Ok(0) => {
                    output[..2].copy_from_slice(&[i64::from(line) << 32 | time_only, record[1]]);
                    (length, skipped) = (length + 2, skipped + 1);
                    is_plain &= skipped < 8;
                }
                Ok(pushed) => length += pushed,
                Err(Halt::Rejected(reason)) => {
                    let rejected = Rejected { decoder: self, table, record: index };
                    rejected.report(self.complaints[reason], line, &mut batch.remarks);
                }
                Err(Halt::Fault(fault)) => {
                    batch.fault = Some((line, fault));
                    break;
                }
            }
        }
        (batch.words, batch.length, batch.skipped) = (words, length, skipped);
    }
}

/// Whether a text is plainly no attempt at a number, as `eco` is and `95 C` is not.
fn is_word(text: &str) -> bool {
    let unsigned = text.trim_start_matches(['-', '+', '.']);
    !unsigned.starts_with(char::is_numeric) && !is_damaged(text)
}
