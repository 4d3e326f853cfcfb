//! Reads logs while they grow, until they end or the job is cancelled.
//!
//! Events are held back for their log's `reorder` span, measured in the log's own time. Where a log
//! gives none, they are held only while there is more to read, so that a failure is told at once.

use std::io::{self, Cursor, ErrorKind, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, TryRecvError, sync_channel};
use std::time::Duration;

use super::findings::Reading;
use super::loss::Loss;
use super::merge::Assumptions;
use super::order::Sorter;
use super::rotation::{Growing, Rotations};
use super::stream::{Next, Shared, Stream, Supply};
use super::{Feed, Sink, Source, Stop};
use crate::host::{Reader, World};
use crate::ir::Texts;
use crate::model::Reorder;
use crate::options::Options;

const POLL: Duration = Duration::from_millis(25);

/// A busy log whose time stands still would otherwise be held for ever, and fill the memory.
const MOST_HELD_UNASKED: usize = 10_000;

#[derive(Clone, Copy, PartialEq)]
enum Flow {
    Running,
    Idle,
    Ended,
}

/// `pause` is called whenever all that can be judged for now has been delivered.
pub(crate) fn follow<S: Sink>(
    feeds: &[Feed],
    constants: &Arc<Texts>,
    options: &Options,
    sink: &mut S,
    mut pause: impl FnMut(&mut S),
) -> Result<Vec<Reading>, Stop> {
    let rotations: Vec<Arc<Rotations>> = feeds.iter().map(|_| Arc::default()).collect();
    let supplies = feeds.iter().zip(&rotations).map(|(feed, rotations)| {
        if feed.source.recording_kind().is_some() {
            return Err(feed.source.cannot_be_followed());
        }
        let reader =
            open(&feed.source, rotations, options).map_err(|it| feed.source.unreadable(it));
        reader.map(|reader| Supply::of_text(feed, reader))
    });
    let supplies = supplies.collect::<Result<Vec<_>, _>>()?;
    let stream = |(source, supply)| Stream::new(supply, source, constants);
    let mut streams: Vec<_> = supplies.iter().enumerate().map(stream).collect();
    let mut flows = vec![Flow::Running; feeds.len()];
    let (mut sorter, mut shared) = (Sorter::new(feeds), Shared::new(feeds, Assumptions::default()));
    while flows.iter().any(|&flow| flow != Flow::Ended) {
        // Of the sources with more to read, the one that lags goes first. The idle ones are asked again.
        let lagging = (0..feeds.len())
            .filter(|&it| flows[it] == Flow::Running)
            .min_by_key(|&it| sorter.latest(it));
        for (source, stream) in streams.iter_mut().enumerate() {
            if flows[source] != Flow::Idle && Some(source) != lagging {
                continue;
            }
            flows[source] = match stream.advance(&mut shared)? {
                Next::Batch => Flow::Running,
                Next::Idle => Flow::Idle,
                Next::End => Flow::Ended,
            };
            sorter.take(stream, sink, |reading, step| {
                reading.refuse(step.line, step.reason());
                Ok(())
            })?;
        }
        let running = (0..feeds.len()).filter(|&source| flows[source] == Flow::Running);
        let horizon = |source: usize| match feeds[source].decoder.log.reorder {
            None if sorter.waiting_count() > MOST_HELD_UNASKED => sorter.latest(source),
            _ => sorter.horizon(source),
        };
        let slowest = running.map(horizon).min();
        let newest = (0..feeds.len()).map(|source| sorter.latest(source)).max().unwrap_or(i64::MIN);
        let held_back = feeds.iter().map(|feed| match feed.decoder.log.reorder {
            None => newest,
            Some(Reorder::Within(span)) => newest.saturating_sub(span),
            Some(Reorder::All) => i64::MIN,
        });
        sorter.release(held_back.chain(slowest).min().unwrap_or(i64::MIN), sink)?;
        pause(sink);
        if slowest.is_none() && flows.contains(&Flow::Idle) {
            options.world.sleep(POLL);
        }
    }
    sorter.release(i64::MAX, sink)?;
    let mut readings: Vec<_> = streams.into_iter().map(|stream| stream.reading).collect();
    for (reading, rotations) in readings.iter_mut().zip(&rotations) {
        reading.has_rotated = rotations.has_rotated.load(Ordering::Relaxed);
        if rotations.lacks_copy.load(Ordering::Relaxed) {
            reading.loss.get_or_insert(Loss::Emptied);
        }
    }
    Ok(readings)
}

/// A reader that says `WouldBlock` while it waits for more, and ends once the job is cancelled.
fn open(source: &Source, rotations: &Arc<Rotations>, options: &Options) -> io::Result<Reader> {
    let (world, cancelled) = (options.world.clone(), options.cancelled.clone());
    // Looking for a byte order mark would lose the first bytes, if they came one by one.
    let decoded = |bytes| if source.encoding.is_some() { source.decoded(bytes) } else { bytes };
    if let Some(stream) = source.as_stream()? {
        return Ok(Box::new(Piped::new(decoded(stream), &*world, cancelled)?));
    }
    match source.file() {
        Some(path) if !source.is_gzip()? => {
            Ok(decoded(Box::new(Growing::new(path, world, rotations.clone(), cancelled)?)))
        }
        _ => source.open(Arc::default()),
    }
}

/// A pipe, read by a thread of its own because a read cannot be broken off.
struct Piped {
    blocks: Receiver<io::Result<Vec<u8>>>,
    block: Cursor<Vec<u8>>,
    cancelled: Arc<AtomicBool>,
}

impl Piped {
    fn new(mut stream: Reader, world: &dyn World, cancelled: Arc<AtomicBool>) -> io::Result<Self> {
        let (sender, blocks) = sync_channel(64);
        world.detach(Box::new(move || {
            let mut buffer = vec![0; 1 << 16];
            loop {
                let block = match stream.read(&mut buffer) {
                    Ok(0) => return,
                    Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                    read => read.map(|count| buffer[..count].to_vec()),
                };
                if sender.send(block).is_err() {
                    return;
                }
            }
        }))?;
        Ok(Self { blocks, block: Cursor::default(), cancelled })
    }
}

impl Read for Piped {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let count @ 1.. = self.block.read(buffer)? {
            return Ok(count);
        }
        if self.cancelled.load(Ordering::Relaxed) {
            return Ok(0);
        }
        match self.blocks.try_recv() {
            Ok(block) => self.block = Cursor::new(block?),
            Err(TryRecvError::Empty) => return Err(ErrorKind::WouldBlock.into()),
            Err(TryRecvError::Disconnected) => return Ok(0),
        }
        self.block.read(buffer)
    }
}
