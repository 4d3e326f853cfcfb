//! One source's batches in order, decoded ahead by a pool of threads or on demand without one.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};

use super::alignment::Reference;
use super::calendar::Calendar;
use super::chunks::{Chunk, Chunker, Cut, Trouble};
use super::decoder::{Batch, Scratch};
use super::findings::Reading;
use super::merge::Assumptions;
use super::recording::Recording;
use super::{Feed, Position, Stop};
use crate::diagnostic::Diagnostic;
use crate::host::Reader;
use crate::ir::Texts;

/// A source's cutter, and how many chunks it has been asked for.
pub(super) struct Supply<'a> {
    feed: &'a Feed<'a>,
    cutter: Mutex<(Cutter<'a>, u64)>,
}

enum Cutter<'a> {
    Text(Chunker<'a>),
    Recording(Box<Recording<'a>>),
}

type Decoded = (u64, Batch, Result<Cut, Trouble>);

impl<'a> Supply<'a> {
    /// Of a finished log. `progress` counts the stored bytes that have been read.
    pub fn open(feed: &'a Feed<'a>, progress: &Arc<AtomicU64>) -> Result<Self, Diagnostic> {
        if let Some(recording) = Recording::open(feed, progress.clone())? {
            return Ok(Self { feed, cutter: Mutex::new((Cutter::Recording(recording.into()), 0)) });
        }
        let reader = feed.source.open(progress.clone()).map_err(|it| feed.source.unreadable(it))?;
        Ok(Self::of_text(feed, reader))
    }

    pub fn of_text(feed: &'a Feed<'a>, reader: Reader) -> Self {
        let chunker = Chunker::new(&feed.source, feed.decoder, reader);
        Self { feed, cutter: Mutex::new((Cutter::Text(chunker), 0)) }
    }

    fn decode_next(&self, scratch: &mut Scratch, mut batch: Batch) -> Decoded {
        let (ticket, cut) = {
            let (cutter, asked) = &mut *self.cutter.lock().unwrap_or_else(PoisonError::into_inner);
            *asked += 1;
            let cut = match cutter {
                Cutter::Text(chunker) => chunker.next(&mut scratch.chunk),
                Cutter::Recording(recording) => {
                    recording.next(&mut scratch.chunk, &mut scratch.cells)
                }
            };
            (*asked - 1, cut)
        };
        if let Ok(Cut::Chunk(chunk)) = &cut {
            self.feed.decoder.decode(&self.feed.source, &chunk.format, scratch, &mut batch);
        }
        (ticket, batch, cut)
    }
}

/// A request to decode a source's next chunk into a batch.
pub(super) struct Task<'a> {
    supply: &'a Supply<'a>,
    batch: Batch,
    reply: Sender<std::thread::Result<Decoded>>,
}

/// What each thread of the pool does, until the streams are gone.
pub(super) fn serve(tasks: &Mutex<Receiver<Task>>) {
    let mut scratch = Scratch::default();
    let next = || tasks.lock().ok()?.recv().ok();
    while let Some(Task { supply, batch, reply }) = next() {
        // A panic must reach the reader, which would otherwise wait for ever.
        let work = std::panic::AssertUnwindSafe(|| supply.decode_next(&mut scratch, batch));
        let _ = reply.send(std::panic::catch_unwind(work));
    }
}

struct Pool<'a> {
    tasks: Sender<Task<'a>>,
    reply: Sender<std::thread::Result<Decoded>>,
    replies: Receiver<std::thread::Result<Decoded>>,
    /// Those that came back before their turn.
    early: BTreeMap<u64, Decoded>,
    turn: u64,
}

pub(super) enum Next {
    Batch,
    Idle,
    End,
}

pub(super) struct Stream<'a> {
    supply: &'a Supply<'a>,
    pool: Option<Pool<'a>>,
    constants: Arc<Texts>,
    source: usize,
    pub batch: Batch,
    /// Of the batch's first line.
    pub position: Position,
    pub reading: Reading,
}

/// What the streams of one reading share.
#[derive(Default)]
pub(super) struct Shared {
    scratch: Scratch,
    /// The first time in any file whose stamps have no year.
    anchor: Option<i64>,
    /// What the first file's times count from.
    origin: Option<Reference>,
    has_several_files: bool,
    assumptions: Assumptions,
}

impl Shared {
    pub fn new(feeds: &[Feed], assumptions: Assumptions) -> Self {
        Self { has_several_files: feeds.len() > 1, assumptions, ..Self::default() }
    }
}

impl<'a> Stream<'a> {
    pub fn new(supply: &'a Supply<'a>, source: usize, constants: &Arc<Texts>) -> Self {
        Self {
            supply,
            pool: None,
            constants: constants.clone(),
            source,
            batch: Batch::new(Texts::over(constants.clone())),
            position: Position::new(source, 0),
            reading: Reading::default(),
        }
    }

    pub fn feed(&self) -> &'a Feed<'a> {
        self.supply.feed
    }

    /// Keeps `ahead` chunks in the hands of the pool from now on.
    pub fn use_pool(&mut self, tasks: Sender<Task<'a>>, ahead: usize) {
        let (reply, replies) = channel();
        for _ in 0..ahead {
            let batch = self.fresh_batch();
            let _ = tasks.send(Task { supply: self.supply, batch, reply: reply.clone() });
        }
        self.pool = Some(Pool { tasks, reply, replies, early: BTreeMap::new(), turn: 0 });
    }

    fn fresh_batch(&self) -> Batch {
        Batch::new(Texts::over(self.constants.clone()))
    }

    /// Takes the batch at hand, whose memory is then not reused.
    pub fn take_batch(&mut self) -> Batch {
        let fresh = self.fresh_batch();
        std::mem::replace(&mut self.batch, fresh)
    }

    /// Replaces the batch at hand by the next.
    pub fn advance(&mut self, shared: &mut Shared) -> Result<Next, Stop> {
        let (supply, spent) = (self.supply, self.take_batch());
        let (_, batch, cut) = match &mut self.pool {
            None => supply.decode_next(&mut shared.scratch, spent),
            Some(pool) => {
                let _ = pool.tasks.send(Task { supply, batch: spent, reply: pool.reply.clone() });
                loop {
                    if let Some(decoded) = pool.early.remove(&pool.turn) {
                        pool.turn += 1;
                        break decoded;
                    }
                    let reply = pool.replies.recv().expect("this stream holds a sender");
                    let decoded = reply.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                    pool.early.insert(decoded.0, decoded);
                }
            }
        };
        self.batch = batch;
        let Feed { source, decoder } = supply.feed;
        if !matches!(cut, Ok(Cut::Chunk(_))) {
            self.batch.length = 0;
        }
        match cut {
            Ok(Cut::Chunk(chunk)) => self.accept(&chunk, shared).map(|()| Next::Batch),
            Ok(Cut::Idle) => Ok(Next::Idle),
            Ok(Cut::End) => Ok(Next::End),
            Err(trouble) => {
                Err(trouble.diagnostic(source, self.reading.lines, decoder.longest_record).into())
            }
        }
    }

    fn accept(&mut self, chunk: &Chunk, shared: &mut Shared) -> Result<(), Stop> {
        let Feed { source, decoder } = self.supply.feed;
        let first_line = self.reading.add(chunk, &mut self.batch);
        self.position = Position::new(self.source, first_line);
        if let Some((line, fault)) = self.batch.fault {
            let note = format!("while reading {}:{}", source.name, first_line + u64::from(line));
            return Err(fault.diagnostic(decoder.model).note(note).into());
        }
        self.place_in_calendar(chunk, shared);
        if shared.has_several_files {
            self.line_up(shared);
        }
        if let Some(last) = shared.assumptions.cut_at {
            self.drop_events_after(last);
        }
        Ok(())
    }

    /// Counts the times of a recording from the start of the first.
    fn line_up(&mut self, shared: &mut Shared) {
        let Some(start @ (Reference::Recorded(..) | Reference::Start(_))) = &self.reading.reference
        else {
            return;
        };
        let lead = start.lead_over(shared.origin.get_or_insert_with(|| start.clone())).unwrap_or(0);
        let (words, mut at) = (&mut self.batch.words[..self.batch.length], 0);
        while let Some(&heading) = words.get(at) {
            words[at + 1] = words[at + 1].saturating_add(lead);
            self.reading.last_time = self.reading.last_time.max(Some(words[at + 1]));
            at += 1 + self.supply.feed.decoder.layouts[heading as u32 as usize].width;
        }
    }

    fn drop_events_after(&mut self, last: i64) {
        let (words, mut at, mut kept) = (&mut self.batch.words[..self.batch.length], 0, 0);
        while let Some(&heading) = words.get(at) {
            let width = 1 + self.supply.feed.decoder.layouts[heading as u32 as usize].width;
            if words[at + 1] <= last {
                words.copy_within(at..at + width, kept);
                kept += width;
            }
            at += width;
        }
        self.batch.length = kept;
    }

    /// Turns stamps that lack a date, or are gaps, into times that go on rising.
    fn place_in_calendar(&mut self, chunk: &Chunk, shared: &mut Shared) {
        let (decoder, first_line) = (self.supply.feed.decoder, self.position.line());
        let words = &mut self.batch.words[..self.batch.length];
        let Some(&first) = words.get(1) else { return };
        let stamp = chunk.format.stamp().unwrap_or(&decoder.stamp);
        let Some(cycle) = stamp.cycle() else { return };
        let calendar = self.reading.calendar.get_or_insert_with(|| {
            let anchor = *shared.anchor.get_or_insert(first);
            Calendar::new(
                cycle,
                first,
                anchor,
                shared.assumptions.has_leap_day,
                decoder.log.restarts,
            )
        });
        let (mut at, mut latest) = (0, None);
        while let Some(&heading) = words.get(at) {
            // The events of one record share its stamp.
            let written = (heading >> 32, words[at + 1]);
            let time = match latest {
                Some((same, time)) if same == written => time,
                _ => calendar.place(words[at + 1], first_line + (heading >> 32) as u64),
            };
            (words[at + 1], latest) = (time, Some((written, time)));
            at += 1 + decoder.layouts[heading as u32 as usize].width;
        }
    }
}
