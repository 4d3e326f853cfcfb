//! Delivers the events of finished logs in time order. Ties keep the order of the files, and of
//! the lines in each.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, mpsc};

use super::findings::Reading;
use super::loss::Loss;
use super::order::Sorter;
use super::stream::{Next, Shared, Stream, Supply, serve};
use super::{Feed, Layout, Position, Sink, Stop};
use crate::ir::Texts;
use crate::options::Options;

/// In words: enough events for their cache misses to overlap, and too few to evict each other.
const LOOKAHEAD: usize = 512;

/// What an earlier reading has shown of the files.
#[derive(Clone, Copy, Default)]
pub(crate) struct Assumptions {
    /// Time steps back somewhere, so events must be held back and sorted.
    pub needs_sorting: bool,
    pub has_leap_day: bool,
    /// One file is cut short at this time, so the others are judged no further.
    pub cut_at: Option<i64>,
}

/// The time of the earliest cut, where that is in one of several files.
pub(crate) fn first_cut(readings: &[Reading]) -> Option<i64> {
    let cut = readings.iter().filter(|reading| matches!(reading.loss, Some(Loss::Cut(_))));
    cut.filter_map(|reading| reading.last_time).min()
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
    let supplies = feeds.iter().map(|feed| Supply::open(feed, &done));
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
            shared: Shared::new(feeds, assumptions),
            goes_on: &|| {
                options.report_progress("reading", done.load(Ordering::Relaxed), Some(total));
                !options.is_cancelled()
            },
        };
        let is_whole = match assumptions.needs_sorting {
            false => merger.interleave(sink)?,
            true => merger.sort(feeds, sink).map(|()| true)?,
        };
        Ok(is_whole.then(|| merger.streams.into_iter().map(|stream| stream.reading).collect()))
    })
}

/// A stream's next event. The order of the fields is the order of delivery.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Head {
    time: i64,
    source: usize,
    /// Where it is among its batch's words, and how far the sink has looked ahead in them.
    at: usize,
    foreseen: usize,
}

impl Head {
    fn new(time: i64, source: usize) -> Self {
        Self { time, source, at: 0, foreseen: 0 }
    }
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
        let mut heads = BinaryHeap::new();
        for source in 0..self.streams.len() {
            heads.extend(self.refill(source)?.map(|time| Reverse(Head::new(time, source))));
        }
        let mut now = i64::MIN;
        while let Some(Reverse(Head { source, mut at, mut foreseen, .. })) = heads.pop() {
            // This stream goes on until another's turn comes.
            let last =
                heads.peek().map_or(i64::MAX, |&Reverse(Head { time, source: other, .. })| {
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
                    sink.foresee(coming.map(|(_, kind, row)| (kind, row)), &batch.texts);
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
                Some(&time) => Some(Head { time, source, at, foreseen }),
                None => self.refill(source)?.map(|time| Head::new(time, source)),
            };
            heads.extend(next.map(Reverse));
        }
        Ok(true)
    }

    /// The source that lags is read on, so that little waits for it.
    fn sort(&mut self, feeds: &[Feed], sink: &mut impl Sink) -> Result<(), Stop> {
        let mut sorter = Sorter::new(feeds);
        let mut lagging: BinaryHeap<_> =
            (0..feeds.len()).map(|it| Reverse((i64::MIN, it))).collect();
        while let Some(Reverse((horizon, source))) = lagging.pop() {
            if sorter.is_worth_releasing() {
                sorter.release(horizon.saturating_sub(1), sink)?;
            }
            if self.refill(source)?.is_some() {
                sorter.take(&mut self.streams[source], sink, |reading, step| {
                    Err(step.diagnostic(&feeds[source], reading).into())
                })?;
                lagging.push(Reverse((sorter.horizon(source), source)));
            }
        }
        sorter.release(i64::MAX, sink)
    }
}

/// The line in its chunk, the kind and the row of each whole event among the words.
pub(super) fn events<'a>(
    mut words: &'a [i64],
    layouts: &[Layout],
) -> impl Iterator<Item = (u32, usize, &'a [i64])> {
    std::iter::from_fn(move || {
        let heading = *words.split_off_first()?;
        let kind = heading as u32 as usize;
        Some(((heading >> 32) as u32, kind, words.split_off(..layouts[kind].width)?))
    })
}

/// Hands over the first event among the words, and returns the rest. `first` is the batch's position.
#[inline(always)]
pub(super) fn deliver<'a>(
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
