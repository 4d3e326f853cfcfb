//! One source's batches in order, decoded ahead by a pool of threads or on demand without one.

use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};

use super::calendar::Calendar;
use super::chunks::{Chunk, Chunker, Cut, Trouble};
use super::decoder::{Batch, Scratch};
use super::findings::Reading;
use super::{Feed, Position, Stop};
use crate::host::Reader;
use crate::ir::Texts;

/// A source's chunker, and how many chunks it has been asked for.
pub(super) struct Supply<'a> {
    feed: &'a Feed<'a>,
    chunker: Mutex<(Chunker<'a>, u64)>,
}

type Decoded = (u64, Batch, Result<Cut, Trouble>);

impl<'a> Supply<'a> {
    pub fn new(feed: &'a Feed<'a>, reader: Reader) -> Self {
        Self { feed, chunker: Mutex::new((Chunker::new(&feed.source, feed.decoder, reader), 0)) }
    }

    fn decode_next(&self, scratch: &mut Scratch, mut batch: Batch) -> Decoded {
        let (ticket, cut) = {
            let (chunker, asked) =
                &mut *self.chunker.lock().unwrap_or_else(PoisonError::into_inner);
            *asked += 1;
            (*asked - 1, chunker.next(&mut scratch.chunk))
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
    has_leap_day: bool,
}

impl Shared {
    pub fn new(has_leap_day: bool) -> Self {
        Self { has_leap_day, ..Self::default() }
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
        let words = &mut self.batch.words[..self.batch.length];
        let Some(&first) = words.get(1) else { return Ok(()) };
        let stamp = chunk.format.stamp().unwrap_or(&decoder.stamp);
        let Some(cycle) = stamp.cycle() else { return Ok(()) };
        let calendar = self.reading.calendar.get_or_insert_with(|| {
            let anchor = *shared.anchor.get_or_insert(first);
            Calendar::new(cycle, first, anchor, shared.has_leap_day, decoder.log.restarts)
        });
        let (mut at, mut latest) = (0, None);
        while let Some(&heading) = words.get(at) {
            // The events of one record share its stamp.
            let time = match latest {
                Some((line, time)) if line == heading >> 32 => time,
                _ => calendar.place(words[at + 1], first_line + (heading >> 32) as u64),
            };
            (words[at + 1], latest) = (time, Some((heading >> 32, time)));
            at += 1 + decoder.layouts[heading as u32 as usize].width;
        }
        Ok(())
    }
}
