//! Delivers the events of finished logs in time order. Ties keep the order of the files, and of
//! the lines in each.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, mpsc};

use super::decoder::Batch;
use super::findings::Reading;
use super::stream::{Next, Shared, Stream, Supply, serve};
use super::{Feed, Layout, Position, Sink, Source, Stop};
use crate::ir::Texts;
use crate::options::Options;

/// In words: enough events for their cache misses to overlap, and too few to evict each other.
const LOOKAHEAD: usize = 512;

/// What an earlier reading has shown of the files.
#[derive(Clone, Copy, Default)]
pub(crate) struct Assumptions {
    /// Everything must be read first. Otherwise only a few chunks of each file are held.
    pub needs_sorting: bool,
    pub has_leap_day: bool,
}

/// Returns `None` if a file that was trusted to be in order steps back in time.
pub(crate) fn read(
    feeds: &[Feed],
    constants: &Arc<Texts>,
    assumptions: Assumptions,
    options: &Options,
    sink: &mut impl Sink,
) -> Result<Option<Vec<Reading>>, Stop> {
    let done = Arc::new(AtomicU64::new(0));
    let total = feeds.iter().map(|feed| feed.source.size()).sum();
    let open = |source: &Source| source.open(done.clone()).map_err(|it| source.unreadable(it));
    let supplies = feeds.iter().map(|feed| open(&feed.source).map(|it| Supply::new(feed, it)));
    let supplies = supplies.collect::<Result<Vec<_>, _>>()?;
    let (sender, receiver) = mpsc::channel();
    let tasks = Mutex::new(receiver);
    // Judging takes a thread too, and a small log is read before a pool could start.
    let wanted = if total < 1 << 18 { 0 } else { (options.threads() - 1).min(32) };
    let help = || serve(&tasks);
    options.with_helpers(wanted, help, |workers| {
        // The helpers end when this is dropped.
        let sender = sender;
        let stream = |(source, supply)| {
            let mut stream = Stream::new(supply, source, constants);
            if workers > 0 {
                stream.use_pool(sender.clone(), (4 * workers).div_ceil(supplies.len()));
            }
            stream
        };
        let mut merger = Merger {
            streams: supplies.iter().enumerate().map(stream).collect(),
            shared: Shared::new(assumptions.has_leap_day),
            goes_on: &|| {
                options.report_progress("reading", done.load(Ordering::Relaxed), Some(total));
                !options.is_cancelled()
            },
        };
        let is_whole = match assumptions.needs_sorting {
            false => merger.interleave(sink)?,
            true => merger.sort(sink).map(|()| true)?,
        };
        Ok(is_whole.then(|| merger.streams.into_iter().map(|stream| stream.reading).collect()))
    })
}

struct Merger<'a, 'b> {
    streams: Vec<Stream<'a>>,
    shared: Shared,
    goes_on: &'b dyn Fn() -> bool,
}

impl Merger<'_, '_> {
    /// Moves a stream to its next batch that has events, and returns the first one's time.
    fn refill(&mut self, source: usize) -> Result<Option<i64>, Stop> {
        let stream = &mut self.streams[source];
        while let Next::Batch = stream.advance(&mut self.shared)? {
            if !(self.goes_on)() {
                return Err(stream.feed().source.unreadable("interrupted").into());
            }
            if stream.batch.length > 0 {
                return Ok(Some(stream.batch.words[1]));
            }
        }
        Ok(None)
    }

    fn interleave(&mut self, sink: &mut impl Sink) -> Result<bool, Stop> {
        // For each stream: the time of its next event, its index, where that event is, and how
        // far the sink has looked ahead.
        let mut heads = BinaryHeap::new();
        for source in 0..self.streams.len() {
            heads.extend(self.refill(source)?.map(|time| Reverse((time, source, 0, 0))));
        }
        let mut now = i64::MIN;
        while let Some(Reverse((_, source, mut at, mut foreseen))) = heads.pop() {
            // This stream goes on until another's turn comes.
            let last = heads.peek().map_or(i64::MAX, |&Reverse((time, other, ..))| {
                if other < source { time.saturating_sub(1) } else { time }
            });
            let stream = &self.streams[source];
            let (batch, layouts) = (&stream.batch, stream.feed().decoder.layouts);
            let words = &batch.words[..batch.length];
            while let Some(&time) = words.get(at + 1).filter(|&&time| time <= last) {
                if time < now {
                    return Ok(false);
                }
                if at >= foreseen {
                    foreseen = at + LOOKAHEAD;
                    let coming = events(&words[at..foreseen.min(words.len())], layouts);
                    sink.foresee(coming, &batch.texts);
                }
                let run = Run {
                    words: &words[at..],
                    least_left: words.len().saturating_sub(foreseen),
                    now,
                    last,
                };
                let rest = run.deliver(stream.position, &batch.texts, layouts, sink)?;
                (at, now) = (words.len() - rest.words.len(), rest.now);
            }
            let next = match words.get(at + 1) {
                Some(&time) => Some((time, source, at, foreseen)),
                None => self.refill(source)?.map(|time| (time, source, 0, 0)),
            };
            heads.extend(next.map(Reverse));
        }
        Ok(true)
    }

    fn sort(&mut self, sink: &mut impl Sink) -> Result<(), Stop> {
        let mut backlog = Backlog::default();
        for source in 0..self.streams.len() {
            let mut latest = i64::MIN;
            while self.refill(source)?.is_some() {
                backlog.add(&mut self.streams[source], |reading, time, position| {
                    if time < latest {
                        reading.first_step_back.get_or_insert(position.line());
                    }
                    latest = time;
                    true
                });
            }
        }
        let layouts = self.streams.first().map_or(&[][..], |it| it.feed().decoder.layouts);
        backlog.release(i64::MAX, layouts, sink)
    }
}

/// The kind and the row of each whole event among the words.
fn events<'a>(
    mut words: &'a [i64],
    layouts: &[Layout],
) -> impl Iterator<Item = (usize, &'a [i64])> {
    std::iter::from_fn(move || {
        let kind = *words.split_off_first()? as u32 as usize;
        Some((kind, words.split_off(..layouts[kind].width)?))
    })
}

/// Hands over the first event among the words, and returns the rest. `first` is the batch's position.
#[inline(always)]
fn deliver<'a>(
    words: &'a [i64],
    first: Position,
    texts: &Texts,
    layouts: &[Layout],
    sink: &mut impl Sink,
) -> Result<&'a [i64], Stop> {
    let (heading, kind) = (words[0], words[0] as u32 as usize);
    let (row, rest) = words[1..].split_at(layouts[kind].width);
    sink.event(kind, row, Position(first.0 + (heading >> 32)), texts)?;
    Ok(rest)
}

/// Events to hand over while their times rise from `now` to `last`, and more than `least_left` words
/// remain.
struct Run<'a> {
    words: &'a [i64],
    least_left: usize,
    now: i64,
    last: i64,
}

impl Run<'_> {
    /// The sink is inlined here, where little else competes for the registers.
    #[inline(never)]
    fn deliver(
        mut self,
        first: Position,
        texts: &Texts,
        layouts: &[Layout],
        sink: &mut impl Sink,
    ) -> Result<Self, Stop> {
        let least_left = self.least_left.max(1);
        while self.words.len() > least_left && (self.now..=self.last).contains(&self.words[1]) {
            self.now = self.words[1];
            self.words = deliver(self.words, first, texts, layouts, sink)?;
        }
        Ok(self)
    }
}

/// Events that wait to be put in order. A batch lives for as long as one of its events waits.
#[derive(Default)]
pub(super) struct Backlog {
    waiting: Vec<Waiting>,
}

struct Waiting {
    time: i64,
    source: u32,
    at: u32,
    batch: Rc<(Batch, Position)>,
}

impl Backlog {
    /// Takes those events of the stream's batch that `admit` accepts.
    pub fn add(
        &mut self,
        stream: &mut Stream,
        mut admit: impl FnMut(&mut Reading, i64, Position) -> bool,
    ) {
        let (layouts, first) = (stream.feed().decoder.layouts, stream.position);
        let mut batch = stream.take_batch();
        batch.words.truncate(batch.length);
        batch.words.shrink_to_fit();
        let (batch, source, mut at) = (Rc::new((batch, first)), first.source() as u32, 0);
        while let Some(&[heading, time]) = batch.0.words[at..].first_chunk() {
            if admit(&mut stream.reading, time, Position(first.0 + (heading >> 32))) {
                self.waiting.push(Waiting { time, source, at: at as u32, batch: batch.clone() });
            }
            at += 1 + layouts[heading as u32 as usize].width;
        }
    }

    /// Delivers the events up to the time `last`.
    pub fn release(
        &mut self,
        last: i64,
        layouts: &[Layout],
        sink: &mut impl Sink,
    ) -> Result<(), Stop> {
        self.waiting.sort_by_key(|event| (event.time, event.source));
        let count = self.waiting.partition_point(|event| event.time <= last);
        for Waiting { at, batch, .. } in self.waiting.drain(..count) {
            let (batch, first) = &*batch;
            deliver(&batch.words[at as usize..], *first, &batch.texts, layouts, sink)?;
        }
        Ok(())
    }
}
