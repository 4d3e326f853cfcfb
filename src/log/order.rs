//! Puts events in time order, holding back no more of a log than its `reorder` span.
//!
//! A longer step back is never sorted away. It may be a clock that began again, and then the events
//! of one run would answer those of another.

use std::rc::Rc;

use super::decoder::Batch;
use super::findings::Reading;
use super::merge::deliver;
use super::stream::Stream;
use super::{Feed, Position, Sink, Stop};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::Reorder;
use crate::syntax::spell_duration;

const STEPS_BACK: Code = Code::error("E0731");

/// One second, for a log that gives no `reorder`.
const USUAL_SPAN: i64 = 1_000_000_000;

pub(super) struct Sorter<'a> {
    feeds: &'a [Feed<'a>],
    clocks: Vec<Clock>,
    waiting: Vec<Waiting>,
    /// How many were left waiting by the last release.
    left_over: usize,
    /// Events up to this time have been delivered.
    released: i64,
}

#[derive(Clone, Copy)]
struct Clock {
    latest: i64,
    /// How far the source may step back.
    span: i64,
}

/// A batch lives for as long as one of its events waits.
struct Waiting {
    time: i64,
    source: u32,
    /// Where the event starts among the batch's words.
    at: u32,
    held: Rc<Held>,
}

struct Held {
    batch: Batch,
    first_line: Position,
}

/// A record that comes too late to be put in its place.
pub(super) struct StepBack {
    pub line: u64,
    length: i64,
    allowed: i64,
}

impl StepBack {
    pub fn reason(&self) -> String {
        let [length, allowed] = [self.length, self.allowed].map(spell_duration);
        match self.length > self.allowed {
            true => format!("it steps back {length}, and `reorder` allows {allowed}"),
            false => {
                format!("it steps back {length}, and no `reorder` held the others back for it")
            }
        }
    }

    pub fn diagnostic(&self, feed: &Feed, reading: &Reading) -> Diagnostic {
        // From `999` to `1.000` is a step back only because the point was misread.
        if let Err(cause) = reading.marks.review(&feed.source.name) {
            return cause;
        }
        let (log, length) = (feed.decoder.log, spell_duration(self.length));
        let message = format!("{}:{}: time steps back {length}", feed.source.name, self.line);
        let problem = STEPS_BACK.at(log.header.span, message);
        let problem =
            problem.here(format!("this log may step back {}", spell_duration(self.allowed)));
        if log.restarts {
            return problem
                .note("once a clock has begun again, nothing tells how several files line up")
                .hint("judge each file on its own, or join files that follow one another");
        }
        let problem = match reading.may_have_gaps {
            true => problem.note("if `candump -td` wrote these stamps, they are gaps; use `-l`"),
            false => problem,
        };
        problem
            .hint(format!(
                "if records are written late, add `reorder {length}` or longer to the log"
            ))
            .hint("if the file is in no order, add `reorder all` to sort it")
            .hint("if the clock began again, add `restarts`")
    }
}

impl<'a> Sorter<'a> {
    pub fn new(feeds: &'a [Feed<'a>]) -> Self {
        let clock = |feed: &Feed| Clock {
            latest: i64::MIN,
            span: match feed.decoder.log.reorder {
                None => USUAL_SPAN,
                Some(Reorder::Within(span)) => span,
                Some(Reorder::All) => i64::MAX,
            },
        };
        let clocks = feeds.iter().map(clock).collect();
        Self { feeds, clocks, waiting: Vec::new(), left_over: 0, released: i64::MIN }
    }

    pub fn latest(&self, source: usize) -> i64 {
        self.clocks[source].latest
    }

    /// The earliest time that the source may still bring.
    pub fn horizon(&self, source: usize) -> i64 {
        match self.clocks[source] {
            Clock { span: i64::MAX, .. } => i64::MIN,
            Clock { latest, span } => latest.saturating_sub(span),
        }
    }

    /// Takes the events of the stream's batch. `refuse` is told of each record that is left out.
    pub fn take(
        &mut self,
        stream: &mut Stream,
        sink: &mut impl Sink,
        refuse: impl Fn(&mut Reading, StepBack) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let (decoder, first_line) = (stream.feed().decoder, stream.position);
        let (source, mut batch) = (first_line.source(), stream.take_batch());
        batch.words.truncate(batch.length);
        batch.words.shrink_to_fit();
        let (held, reading) = (Rc::new(Held { batch, first_line }), &mut stream.reading);
        if reading.may_have_gaps && decoder.log.reorder.is_none() && !decoder.log.restarts {
            self.clocks[source].span = 0;
        }
        let (mut at, mut refused) = (0, None);
        while let Some(&[heading, time]) = held.batch.words[at..].first_chunk() {
            let line = first_line.line() + (heading >> 32) as u64;
            if time < self.horizon(source) && decoder.log.restarts && self.feeds.len() == 1 {
                self.release(i64::MAX, sink)?;
                sink.restart()?;
                (self.clocks[source].latest, self.released) = (time, i64::MIN);
                reading.restarts.push(line);
            }
            let Clock { latest, span } = self.clocks[source];
            if time >= self.horizon(source).max(self.released) {
                if time < latest {
                    reading.first_step_back.get_or_insert(line);
                }
                self.clocks[source].latest = latest.max(time);
                let (source, at) = (source as u32, at as u32);
                self.waiting.push(Waiting { time, source, at, held: held.clone() });
            } else if refused.replace(line) != Some(line) {
                let length = latest.max(self.released).saturating_sub(time);
                refuse(reading, StepBack { line, length, allowed: span })?;
            }
            at += 1 + decoder.layouts[heading as u32 as usize].width;
        }
        Ok(())
    }

    pub fn waiting_count(&self) -> usize {
        self.waiting.len()
    }

    /// Whether enough has come since the last release to pay for sorting what waits again.
    pub fn is_worth_releasing(&self) -> bool {
        self.waiting.len() >= 2 * self.left_over
    }

    /// Delivers the events up to the time `last`.
    pub fn release(&mut self, last: i64, sink: &mut impl Sink) -> Result<(), Stop> {
        let Some(feed) = self.feeds.first().filter(|_| last > i64::MIN) else { return Ok(()) };
        self.released = self.released.max(last);
        self.waiting.sort_by_key(|event| (event.time, event.source));
        let count = self.waiting.partition_point(|event| event.time <= self.released);
        for Waiting { at, held, .. } in self.waiting.drain(..count) {
            let Held { batch, first_line } = &*held;
            let words = &batch.words[at as usize..];
            deliver(words, *first_line, &batch.texts, feed.decoder.layouts, sink)?;
        }
        self.left_over = self.waiting.len();
        Ok(())
    }
}
