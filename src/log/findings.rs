//! Which `log` block a file belongs to, and what is to be said of the file once it has been read.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::alignment::Reference;
use super::calendar::Calendar;
use super::chunks::Chunk;
use super::decoder::Batch;
use super::doubts::{self, Doubts};
use super::format::Format;
use super::lookalikes::{self, Lookalikes};
use super::loss::Loss;
use super::marks::Marks;
use super::time::Stamp;
use super::traffic::Traffic;
use super::{Feed, Source, keys};
use crate::diagnostic::{Code, Diagnostic, counted, listed};
use crate::model::{Log, LogId, Model};

const NO_LOG: Code = Code::failure("E0723");
pub(super) const MALFORMED: Code = Code::error("E0724");
const SKIPPED: Code = Code::warning("W0724");
const NO_EVENTS: Code = Code::error("E0725");

pub(super) const NAME_THE_ENCODING: &str =
    "if the log is not UTF-8, name its encoding, as in `encoding \"cp949\"`, or pass `--encoding`";

/// How many of a file's malformed records are listed.
const LISTED: usize = 10;

/// What reading one source met.
#[derive(Default)]
pub(crate) struct Reading {
    /// With those that were skipped or malformed.
    pub records: u64,
    pub skipped: u64,
    pub malformed: u64,
    pub continuations: u64,
    /// See [`Remarks`](super::cells::Remarks).
    pub passed_over: u64,
    pub early_samples: u64,
    pub loss: Option<Loss>,
    /// Whether it was followed into another file, so that its lines can no longer be found.
    pub has_rotated: bool,
    /// Of its latest record, if it is one of several files and counts from its own start.
    pub(super) last_time: Option<i64>,
    pub(super) format: Option<Arc<Format>>,
    pub first_step_back: Option<u64>,
    /// The lines on which the clock began again.
    pub restarts: Vec<u64>,
    /// Of candump's stamps: whether they were read as gaps, and whether they were not but might be.
    pub has_gaps: bool,
    pub(super) may_have_gaps: bool,
    /// Whether the stamps at the head of the file rise as unevenly as gaps might.
    rises_unevenly: bool,
    pub traffic: Traffic,
    pub(super) lines: u64,
    /// Of the text so far, in bytes.
    pub(super) length: u64,
    pub(super) chunk_starts: Vec<ChunkStart>,
    /// Whether lines end in a carriage return alone.
    pub(super) has_bare_returns: bool,
    pub(super) complaints: Vec<(u64, String)>,
    has_foreign_bytes: bool,
    /// Of JSON and logfmt: some of its keys, and the columns that some record has.
    pub(super) keys: Vec<String>,
    pub(super) found_columns: BTreeSet<usize>,
    pub(super) missed_columns: BTreeSet<usize>,
    pub(super) lookalikes: Lookalikes,
    pub(super) doubts: Doubts,
    pub(super) marks: Marks,
    pub(super) calendar: Option<Calendar>,
    pub(super) reference: Option<Reference>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct ChunkStart {
    pub line: u64,
    /// In the text. In a recording it is that of a block, and the record lies so far `within` that.
    pub offset: u64,
    pub within: usize,
}

impl Reading {
    pub fn has_events(&self) -> bool {
        self.records > self.skipped + self.malformed
    }

    /// The first stamp is zero either way. Four gaps after it rise one time in 24, and five in 120.
    pub(super) fn may_rise_by_chance(&self) -> bool {
        self.may_have_gaps && self.rises_unevenly && self.records <= 5
    }

    /// Counts a batch in, and returns the number of its first line.
    pub(super) fn add(&mut self, chunk: &Chunk, batch: &mut Batch) -> u64 {
        let first_line = self.lines + chunk.lines_before + 1;
        let remarks = std::mem::take(&mut batch.remarks);
        // A followed log comes in many small chunks.
        if self.chunk_starts.last().is_none_or(|last| chunk.offset > last.offset + (1 << 16)) {
            self.chunk_starts.push(ChunkStart {
                line: first_line,
                offset: chunk.offset,
                within: 0,
            });
        }
        self.chunk_starts.extend(remarks.starts);
        self.lines = first_line - 1 + u64::from(remarks.line_count);
        self.length = chunk.offset + chunk.length;
        self.has_bare_returns = chunk.has_bare_returns;
        self.records += batch.records;
        self.skipped += batch.skipped;
        self.continuations += remarks.continuations;
        self.passed_over = self.passed_over.saturating_add(remarks.passed_over);
        self.early_samples += remarks.early_samples;
        self.loss = self.loss.take().or(remarks.loss);
        self.format = Some(chunk.format.clone());
        self.traffic.add(remarks.traffic, first_line);
        self.reference = self.reference.take().or(remarks.reference);
        self.marks.add(remarks.marks, first_line);
        for (line, reason) in remarks.malformed {
            self.refuse(first_line + u64::from(line), reason);
        }
        self.has_foreign_bytes |= remarks.has_foreign_bytes;
        self.found_columns.extend(remarks.found_columns);
        self.missed_columns.extend(remarks.missed_columns);
        for key in remarks.keys {
            if self.keys.len() < 200 && !self.keys.contains(&key) {
                self.keys.push(key);
            }
        }
        for (likeness, mut lookalike) in remarks.lookalikes {
            lookalike.line += first_line;
            self.lookalikes.entry(likeness).or_insert(lookalike);
        }
        for (doubt, (line, text)) in remarks.doubts {
            self.doubts.entry(doubt).or_insert((first_line + line, text));
        }
        if let Format::Can(frames) = &*chunk.format {
            self.has_gaps = frames.has_unmarked_gaps();
            self.may_have_gaps = frames.stamp == Stamp::FromZero;
            self.rises_unevenly = frames.rises_unevenly;
        }
        first_line
    }

    pub(super) fn refuse(&mut self, line: u64, reason: String) {
        self.malformed += 1;
        if self.complaints.len() < LISTED {
            self.complaints.push((line, reason));
        }
    }
}

/// The block whose `from` fits the file's name, or else the only one that has no `from`. A spec
/// with one block reads any file with it.
pub(crate) fn assign(model: &Model, source: &Source) -> Result<LogId, Diagnostic> {
    let path = Path::new(source.name.strip_suffix(".gz").unwrap_or(&source.name));
    let fits = |pattern: &String| {
        let options = glob::MatchOptions { case_sensitive: false, ..Default::default() };
        let Ok(pattern) = glob::Pattern::new(pattern.strip_suffix(".gz").unwrap_or(pattern)) else {
            return false;
        };
        let mut parts = path.components();
        std::iter::from_fn(|| Some(parts.as_path()).zip(parts.next()))
            .any(|(tail, _)| pattern.matches_path_with(tail, options))
    };
    let logs = |is_it: &dyn Fn(&Log) -> bool| -> Vec<_> {
        (0..model.logs.len()).map(LogId).filter(|&log| is_it(&model[log])).collect()
    };
    let mut fitting = logs(&|log| model.logs.len() == 1 || log.from.iter().any(fits));
    if fitting.is_empty() {
        fitting = logs(&|log| log.from.is_empty());
    }
    let name = &source.name;
    match fitting[..] {
        [only] => Ok(only),
        [] if model.logs.is_empty() => Err(NO_LOG
            .message(format!("the spec does not say how to read `{name}`"))
            .hint("add a `log` block, with the events that its records yield")),
        [] => Err(NO_LOG
            .message(format!("`{name}` belongs to none of the spec's logs"))
            .note(format!("they read {}", listed(model.logs.iter().flat_map(|it| &it.from), "and")))
            .hint(match source.is_standard_input() {
                true => "standard input goes to the one log that has no `from`",
                false => "add the file's name to a `from`",
            })),
        [first, second, ..] => Err(NO_LOG
            .at(model[first].header.span, format!("`{name}` could belong to two logs"))
            .label(model[second].header.span, "or here")
            .hint("give each log a `from` that picks only its own files")),
    }
}

/// The problems of a source that has been read. The error is one that voids every verdict.
pub(crate) fn review(
    feed: &Feed,
    reading: &Reading,
    skips_malformed: bool,
) -> Result<Vec<Diagnostic>, Diagnostic> {
    let name = &feed.source.name;
    let mut found = keys::unseen(feed, reading)?;
    found.extend(lookalikes::review(feed, reading)?);
    found.extend(reading.marks.review(name)?);
    found.extend(doubts::review(feed, reading));
    found.extend(reading.loss.iter().map(|loss| loss.diagnostic(&feed.source, reading.records)));
    if let Some((line, reason)) = reading.complaints.first() {
        let (code, hint) = match skips_malformed {
            true => (SKIPPED, "the verdicts take no account of what was skipped"),
            false => (MALFORMED, "repair the log or the spec, or pass `--skip-malformed`"),
        };
        let mut diagnostic = code.message(format!("{name}:{line}: malformed record: {reason}"));
        for (line, reason) in &reading.complaints[1..] {
            diagnostic = diagnostic.note(format!("{name}:{line}: {reason}"));
        }
        if let more @ 1.. = reading.malformed as usize - reading.complaints.len() {
            diagnostic = diagnostic.note(format!("and {}", counted(more, "more malformed record")));
        }
        if reading.has_foreign_bytes {
            diagnostic = diagnostic.hint(NAME_THE_ENCODING);
        }
        found.push(diagnostic.hint(hint));
    }
    if reading.records == 0 {
        let message = format!("`{name}` holds no records, so it cannot pass");
        found.push(NO_EVENTS.message(message).hint("check that the system wrote its log there"));
    } else if !reading.has_events() {
        let message = format!("no record of `{name}` yields an event, so it cannot pass");
        let records = counted(reading.records as usize, "record");
        found.push(
            NO_EVENTS
                .at(feed.decoder.log.header.span, message)
                .here(format!("this log's events were tried on {records}"))
                .hint("compare the events' `when` conditions with a few lines of the file"),
        );
    }
    Ok(found)
}
