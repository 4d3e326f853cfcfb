//! JSON Lines in which a line holds many records, as in OpenTelemetry's OTLP.
//!
//! The path to the time leads through arrays, and each member of the innermost is a record. A record
//! also has the values of the members that it lies in. A name is a path from the start of the line, or
//! from any of those members.

use std::ops::Range;

use jiter::{Jiter, JiterError, Peek};
use smallvec::SmallVec;

use super::json::{DEEPEST, invalid};
use crate::log::Decoder;
use crate::log::cells::{Cell, Cells, Column, Content, Shape, lines};
use crate::log::table::is_damaged;
use crate::text::words::is_alike;

/// Where OTLP keeps each of its kinds of record.
const SIGNALS: [&str; 3] = [
    "resourceLogs.scopeLogs.logRecords",
    "resourceSpans.scopeSpans.spans",
    "resourceMetrics.scopeMetrics.metrics",
];

/// OTLP wraps a value in an object with one of these keys, to tell its type.
const WRAPPERS: [&str; 5] = ["stringValue", "intValue", "doubleValue", "boolValue", "bytesValue"];

pub(in crate::log) struct Batches {
    /// The whole path to the time.
    spine: String,
    /// The length of the path to an array that is known to hold records.
    leaf: Option<usize>,
}

/// Whether `inner` is a path into what `outer` names.
fn leads_into(inner: &str, outer: &str) -> bool {
    inner.match_indices('.').any(|(end, _)| is_alike(&inner[..end], outer))
}

fn top_key(path: &str) -> &str {
    path.split_once('.').map_or(path, |(top, _)| top)
}

impl Batches {
    pub fn detect(head: &str, decoder: &Decoder) -> Option<Self> {
        let time = decoder.columns[0].name();
        let lines = || head.lines().map(str::trim).filter(|line| !line.is_empty());
        let is_signal_of = |signal: &str, line: &str| {
            let key =
                Jiter::new(line.as_bytes()).next_object().map(|it| it == Some(top_key(signal)));
            key.unwrap_or(false)
        };
        let signal = match SIGNALS.into_iter().find(|it| leads_into(&time, top_key(it))) {
            Some(_) => Some(time.clone()),
            None => {
                let found =
                    SIGNALS.into_iter().find(|it| lines().any(|line| is_signal_of(it, line)));
                found.map(|signal| format!("{signal}.{time}"))
            }
        };
        if signal.is_none() && !time.contains('.') && !head.trim_start().starts_with('[') {
            return None;
        }
        let mut batches = Self { spine: signal.clone().unwrap_or(time), leaf: None };
        let (mut cells, mut has_arrays) = (Cells::default(), false);
        let first_array = lines().find_map(|line| {
            cells.reset(1);
            let mut parser = Parser::new(&batches, line, &decoder.columns[..1], &mut cells);
            parser.line(0..line.len()).ok()?;
            has_arrays |= parser.batch_count > 0;
            parser.records.iter().find(|it| it.cells[0] != Cell::ABSENT).map(|it| it.array)
        });
        batches.leaf = first_array.flatten();
        // The first record with a time decides, since a plain log may have `[]` for an empty object.
        (signal.is_some() || first_array.map_or(has_arrays, |it| it.is_some())).then_some(batches)
    }

    pub fn split(&self, text: &str, columns: &[Column], cells: &mut Cells) {
        let mut parser = Parser::new(self, text, columns, cells);
        for (line, range) in lines(text) {
            parser.cells.remarks.line_count = line + 1;
            if text[range.clone()].trim().is_empty() {
                continue;
            }
            if let Err(reason) = parser.line(range) {
                parser.cells.refuse(line, reason);
                continue;
            }
            for record in &parser.records {
                parser.cells.next_record().copy_from_slice(&record.cells);
                parser.cells.keep(line);
            }
        }
    }

    /// The records of a line that have this time, since the line itself is too long to show them.
    pub fn records_at(&self, line: &str, time: i64, decoder: &Decoder) -> Option<String> {
        let mut cells = Cells::default();
        let mut parser = Parser::new(self, line, &decoder.columns[..1], &mut cells);
        parser.line(0..line.len()).ok()?;
        let has_time = |record: &&Record| match record.cells[0].content() {
            Content::Text(range) => {
                line.get(range).and_then(|it| decoder.stamp.parse(it)) == Some(time)
            }
            _ => false,
        };
        let found = parser.records.iter().filter(has_time).map(|it| &line[it.range.clone()]);
        Some(found.collect::<Vec<_>>())
            .filter(|it| !it.is_empty())
            .map(|it| format!("… {}", it.join(",")))
    }
}

struct Record {
    cells: SmallVec<[Cell; 8]>,
    range: Range<usize>,
    /// The length of the path to its array, if it is in one.
    array: Option<usize>,
}

/// The line, or a member of an array on the way to the time.
struct Scope {
    /// Where the paths inside it start.
    start: usize,
    cells: SmallVec<[Cell; 8]>,
    /// OTLP's time of collection, which stands in where the time of the event is not known.
    observed: Cell,
}

/// A parser over a part of the text, which starts at `base`.
struct Part<'a> {
    jiter: Jiter<'a>,
    base: usize,
}

impl<'a> Part<'a> {
    fn new(text: &'a str, range: Range<usize>) -> Self {
        Self { base: range.start, jiter: Jiter::new(text[range].as_bytes()).with_allow_inf_nan() }
    }

    fn at(&self) -> usize {
        self.base + self.jiter.current_index()
    }
}

type Columns = SmallVec<[usize; 2]>;

struct Parser<'a> {
    batches: &'a Batches,
    text: &'a str,
    columns: &'a [Column],
    cells: &'a mut Cells,
    /// The keys that lead to the value at hand, each with a dot after it.
    path: String,
    scopes: Vec<Scope>,
    records: Vec<Record>,
    /// How many arrays on the way to the time have been met.
    batch_count: usize,
    has_damaged_key: bool,
}

impl<'a> Parser<'a> {
    fn new(
        batches: &'a Batches,
        text: &'a str,
        columns: &'a [Column],
        cells: &'a mut Cells,
    ) -> Self {
        let (path, scopes, records) = Default::default();
        Self {
            batches,
            text,
            columns,
            cells,
            path,
            scopes,
            records,
            batch_count: 0,
            has_damaged_key: false,
        }
    }

    /// Leaves the line's records in `records`.
    fn line(&mut self, range: Range<usize>) -> Result<(), String> {
        self.path.clear();
        self.scopes.clear();
        self.records.clear();
        self.has_damaged_key = false;
        let mut part = Part::new(self.text, range.clone());
        let read = match part.jiter.peek().map_err(invalid)? {
            Peek::Array => self.batch(&mut part, 0),
            Peek::Object if self.is_other_signal(range) => {
                self.cells.remarks.passed_over += 1;
                part.jiter.next_skip()
            }
            Peek::Object => self.member(&mut part, None, 0),
            _ => return Err("it is not a JSON object".to_owned()),
        };
        read.and_then(|()| part.jiter.finish()).map_err(invalid)?;
        match self.has_damaged_key {
            true => Err("one of its keys is not of the log's encoding".to_owned()),
            false => Ok(()),
        }
    }

    /// A collector may write logs, spans and metrics to one file.
    fn is_other_signal(&self, line: Range<usize>) -> bool {
        let is_signal = |key: &str| SIGNALS.iter().any(|it| top_key(it) == key);
        let own = top_key(&self.batches.spine);
        let mut jiter = Jiter::new(self.text[line].as_bytes());
        is_signal(own)
            && matches!(jiter.next_object(), Ok(Some(key)) if key != own && is_signal(key))
    }

    /// The path to the value at hand, from the scope that starts at `start`.
    fn path_from(&self, start: usize) -> &str {
        self.path[start..].strip_suffix('.').unwrap_or_default()
    }

    fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("every value lies in a member or in the line")
    }

    /// An array on the way to the time.
    fn batch(&mut self, part: &mut Part<'a>, depth: usize) -> Result<(), JiterError> {
        self.batch_count += 1;
        let mut next = part.jiter.known_array()?;
        while let Some(peek) = next {
            match peek {
                Peek::Array if depth < DEEPEST => self.batch(part, depth + 1)?,
                _ => self.member(part, Some(self.path.len()), depth + 1)?,
            }
            next = part.jiter.array_step()?;
        }
        Ok(())
    }

    fn member(
        &mut self,
        part: &mut Part<'a>,
        array: Option<usize>,
        depth: usize,
    ) -> Result<(), JiterError> {
        let (from, first, batch_count) = (part.at(), self.records.len(), self.batch_count);
        let cells = smallvec::smallvec![Cell::ABSENT; self.columns.len()];
        self.scopes.push(Scope { start: self.path.len(), cells, observed: Cell::ABSENT });
        let is_object = part.jiter.peek()? == Peek::Object;
        match is_object {
            true => self.object(part, &Columns::new(), depth)?,
            false => part.jiter.next_skip()?,
        }
        let Scope { mut cells, observed, .. } = self.scopes.pop().expect("it was pushed above");
        let is_zero = matches!(cells[0].content(), Content::Text(it) if self.text.get(it.clone()) == Some("0"));
        if observed != Cell::ABSENT && (is_zero || cells[0] == Cell::ABSENT) {
            cells[0] = observed;
            self.cells.note_column(0);
        }
        // A span with no events is no record of `spans.events.time`, but an event with no time is.
        let is_record = cells[0] != Cell::ABSENT
            || !is_object
            || array.is_none()
            || array == self.batches.leaf
            || self.batches.spine.matches('.').count() == self.path.matches('.').count();
        if is_record && self.batch_count == batch_count {
            self.records.push(Record { cells, range: from..part.at(), array });
            return Ok(());
        }
        for record in &mut self.records[first..] {
            let lacking =
                record.cells.iter_mut().zip(&cells).filter(|(own, _)| **own == Cell::ABSENT);
            lacking.for_each(|(own, outer)| *own = *outer);
        }
        Ok(())
    }

    /// `owners` are the columns that name the object itself.
    fn object(
        &mut self,
        part: &mut Part<'a>,
        owners: &Columns,
        depth: usize,
    ) -> Result<(), JiterError> {
        let parent = self.path.len();
        let mut key = part.jiter.known_object()?;
        while let Some(name) = key {
            self.has_damaged_key |= is_damaged(name);
            if name == "kvlistValue" {
                self.wrapped_list(part, depth + 1)?;
            } else {
                let is_wrapper = WRAPPERS.contains(&name);
                self.path.extend([name, "."]);
                let mut columns = self.named_columns(!is_wrapper);
                columns.extend(owners.iter().copied().filter(|_| is_wrapper));
                self.value(part, &columns, depth + 1)?;
                self.path.truncate(parent);
            }
            key = part.jiter.next_key()?;
        }
        Ok(())
    }

    /// `{"values": […]}`, which adds nothing to the path.
    fn wrapped_list(&mut self, part: &mut Part<'a>, depth: usize) -> Result<(), JiterError> {
        let mut has_key = part.jiter.next_object()?.is_some();
        while has_key {
            self.value(part, &Columns::new(), depth)?;
            has_key = part.jiter.next_key()?.is_some();
        }
        Ok(())
    }

    /// The columns that the path names. The exact spelling wins over another letter case.
    fn named_columns(&mut self, is_worth_listing: bool) -> Columns {
        let mut found = Columns::new();
        let Some(own) = self.scopes.last() else { return found };
        for (column, origin) in self.columns.iter().enumerate() {
            let Column::Named(name) = origin else { continue };
            let (name, scopes) = match column {
                0 => (&self.batches.spine, &self.scopes[..1]),
                _ => (name, &self.scopes[..]),
            };
            let is_free = own.cells[column] == Cell::ABSENT;
            let mut paths = scopes.iter().map(|scope| self.path_from(scope.start));
            if paths.any(|path| path == name || is_free && is_alike(path, name)) {
                found.push(column);
            }
        }
        found.iter().for_each(|&column| self.cells.note_column(column));
        if is_worth_listing {
            self.cells.note_key(self.path[own.start..].trim_end_matches('.'));
        }
        found
    }

    fn value(
        &mut self,
        part: &mut Part<'a>,
        columns: &Columns,
        depth: usize,
    ) -> Result<(), JiterError> {
        let peek = part.jiter.peek()?;
        let from = part.at();
        let is_observed = self.path.ends_with(".observedTimeUnixNano.")
            && self.batches.spine.ends_with(".timeUnixNano");
        let cell = match peek {
            Peek::Object | Peek::Array => return self.structure(part, peek, columns, depth),
            _ if columns.is_empty() && !is_observed => return part.jiter.known_skip(peek),
            Peek::String => {
                let value = part.jiter.known_str()?;
                match self.text[from + 1..].starts_with(value) && !value.contains('\\') {
                    true => Cell::text(from + 1..from + 1 + value.len()),
                    false => self.cells.add_unescaped(value, self.text.len()),
                }
            }
            _ => {
                part.jiter.known_skip(peek)?;
                if peek == Peek::Null { Cell::ABSENT } else { Cell::text(from..part.at()) }
            }
        };
        let scope = self.scope();
        columns.iter().for_each(|&column| scope.cells[column] = cell);
        if is_observed {
            scope.observed = cell;
        }
        Ok(())
    }

    fn structure(
        &mut self,
        part: &mut Part<'a>,
        peek: Peek,
        columns: &Columns,
        depth: usize,
    ) -> Result<(), JiterError> {
        let from = part.at();
        let misshapen =
            Cell::misshapen(if peek == Peek::Array { Shape::Array } else { Shape::Object });
        columns.iter().for_each(|&column| self.scope().cells[column] = misshapen);
        match peek {
            _ if depth >= DEEPEST => part.jiter.known_skip(peek)?,
            Peek::Object => self.object(part, columns, depth)?,
            _ if leads_into(&self.batches.spine, self.path_from(0)) => self.batch(part, depth)?,
            _ => self.pairs(part, depth)?,
        }
        let range = from..part.at();
        for &column in columns {
            let whole =
                self.columns.iter().position(|it| *it == Column::Structure { subject: column });
            let is_empty = &self.text[range.clone()] == "{}";
            let cells = &mut self.scope().cells;
            match whole {
                _ if cells[column] != misshapen => {}
                Some(whole) => cells[whole] = Cell::text(range.clone()),
                // So OTLP writes a value that is not set.
                None if is_empty => cells[column] = Cell::ABSENT,
                None => {}
            }
        }
        Ok(())
    }

    /// An array of `{"key": …, "value": …}` is read as an object. No path leads into any other.
    fn pairs(&mut self, part: &mut Part<'a>, depth: usize) -> Result<(), JiterError> {
        let (parent, mut has_others) = (self.path.len(), false);
        let mut next = part.jiter.known_array()?;
        while let Some(peek) = next {
            match self.pair(part, peek)? {
                (true, Some(value)) => {
                    let columns = self.named_columns(true);
                    self.value(&mut Part::new(self.text, value), &columns, depth + 1)?;
                }
                (has_key, _) => has_others |= !has_key,
            }
            self.path.truncate(parent);
            next = part.jiter.array_step()?;
        }
        for (column, origin) in self.columns.iter().enumerate().filter(|_| has_others) {
            let Column::Named(name) = origin else { continue };
            if self.scopes.iter().any(|scope| leads_into(name, self.path_from(scope.start))) {
                self.scope().cells[column] = Cell::misshapen(Shape::Buried);
            }
        }
        Ok(())
    }

    /// Whether a member is a pair, whose key is then added to the path, and where its value lies.
    fn pair(
        &mut self,
        part: &mut Part<'a>,
        peek: Peek,
    ) -> Result<(bool, Option<Range<usize>>), JiterError> {
        if peek != Peek::Object {
            return part.jiter.known_skip(peek).map(|()| (false, None));
        }
        let (mut has_key, mut has_more, mut value) = (false, false, None);
        let mut key = part.jiter.known_object()?;
        while let Some(name) = key {
            let (is_key, is_value) = (name == "key", name == "value");
            let peek = part.jiter.peek()?;
            if is_key && peek == Peek::String {
                let name = part.jiter.known_str()?;
                self.has_damaged_key |= is_damaged(name);
                self.path.extend([name, "."]);
                has_key = true;
            } else {
                let from = part.at();
                part.jiter.known_skip(peek)?;
                value = if is_value { Some(from..part.at()) } else { value };
                has_more |= !is_value;
            }
            key = part.jiter.next_key()?;
        }
        Ok((has_key && !has_more, value))
    }
}
