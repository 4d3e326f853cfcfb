//! Lines to and from a driver.
//!
//! A thread reads and another writes, so that no driver can block the run, whichever way it stalls.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;

use crate::host::{Endpoint, Link, SharedWorld};
use crate::options::{Limit, Options};

/// Past so many unread messages the rest are dropped, and the driver runs out of time.
const MOST_QUEUED: usize = 4096;

pub(super) struct Connection {
    _guard: Box<dyn Send>,
    is_process: bool,
    world: SharedWorld,
    outgoing: Option<SyncSender<String>>,
    incoming: Receiver<io::Result<Vec<u8>>>,
}

impl Connection {
    /// A line that is longer than a file may be is an error.
    pub fn open(endpoint: &Endpoint, timeout: Duration, options: &Options) -> io::Result<Self> {
        let (world, longest) = (options.world.clone(), options.limit(Limit::FileSize));
        let Link { reader, mut writer, guard } = world.connect(endpoint, timeout)?;
        let (outgoing, queued) = sync_channel::<String>(MOST_QUEUED);
        let (arrived, incoming) = sync_channel(1);
        world.detach(Box::new(move || {
            _ = queued.iter().try_for_each(|line| writer.write_all(line.as_bytes()));
        }))?;
        world.detach(Box::new(move || {
            let mut reader = BufReader::new(reader);
            while arrived.send(read_line(&mut reader, longest)).is_ok() {}
        }))?;
        let is_process = matches!(endpoint, Endpoint::Command(_));
        Ok(Self { _guard: guard, is_process, world, outgoing: Some(outgoing), incoming })
    }

    /// A driver that has gone shows when its answer is awaited.
    pub fn send(&self, message: &serde_json::Value) {
        self.outgoing.iter().for_each(|outgoing| _ = outgoing.try_send(format!("{message}\n")));
    }

    /// `None` if no line came in time.
    pub fn receive(&mut self, patience: Duration) -> io::Result<Option<Vec<u8>>> {
        match self.incoming.recv_timeout(patience) {
            Ok(line) => line.map(Some),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }

    /// Ends the driver's input, and gives it a moment to tidy up.
    pub fn close(mut self) {
        const GRACE: Duration = Duration::from_secs(2);
        self.outgoing = None;
        let start = self.world.now();
        // Its output ends when it does. It is not waited for yet, so that its group's id stays its own.
        while self.is_process && self.world.now() - start < GRACE && self.receive(GRACE).is_ok() {}
    }
}

fn read_line(reader: &mut impl BufRead, longest: u64) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    match reader.take(longest.saturating_add(1)).read_until(b'\n', &mut line)? as u64 {
        0 => Err(io::ErrorKind::UnexpectedEof.into()),
        length if length > longest => Err(io::Error::other(format!(
            "it sent a line of over {longest} bytes; {}",
            Limit::FileSize.hint()
        ))),
        _ => Ok(line),
    }
}
