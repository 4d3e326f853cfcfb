//! The bytes of a recording: reading them at any place, inflating them, and the numbers in them.

use std::io::{self, Read, SeekFrom};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use flate2::{Decompress, FlushDecompress, Status};

use crate::host::Seekable;
use crate::log::Source;

pub(super) struct Stored {
    file: Box<dyn Seekable>,
    pub length: u64,
    progress: Arc<AtomicU64>,
    inflater: Decompress,
}

pub(super) enum Inflated {
    Whole,
    /// The input ends early. What came out is right, though no checksum says so.
    Partly,
    Damaged,
    TooLarge,
}

impl Stored {
    pub fn open(source: &Source, progress: Arc<AtomicU64>) -> io::Result<Self> {
        let (file, length) = (source.stored()?, source.size());
        Ok(Self { file, length, progress, inflater: Decompress::new(true) })
    }

    /// Adds `count` bytes from `offset` to `bytes`, or as many as the file has.
    pub fn append(&mut self, offset: u64, count: u64, bytes: &mut Vec<u8>) -> io::Result<()> {
        let count = count.min(self.length.saturating_sub(offset));
        if count > 0 {
            let start = bytes.len();
            bytes.resize(start + count as usize, 0);
            self.file.seek(SeekFrom::Start(offset))?;
            self.file.read_exact(&mut bytes[start..])?;
            self.progress.fetch_add(count, Ordering::Relaxed);
        }
        Ok(())
    }

    pub fn read(&mut self, offset: u64, count: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.append(offset, count, &mut bytes).map(|()| bytes)
    }

    /// How many zeros the file ends in.
    pub fn last_zeros(&mut self) -> io::Result<u64> {
        let mut end = self.length;
        loop {
            let start = end.saturating_sub(1 << 12);
            let kept = without_last_zeros(&self.read(start, end - start)?).len() as u64;
            if kept > 0 || start == 0 {
                return Ok(self.length - start - kept);
            }
            end = start;
        }
    }

    /// Adds up to about `most` bytes of a zlib stream to `bytes`.
    pub fn inflate(&mut self, packed: &[u8], most: usize, bytes: &mut Vec<u8>) -> Inflated {
        let (inflater, start) = (&mut self.inflater, bytes.len());
        inflater.reset(true);
        loop {
            let (read, written) = (inflater.total_in() as usize, bytes.len() - start);
            bytes.reserve_exact(written.max(1 << 18).min(most - written + 1));
            let status = inflater.decompress_vec(&packed[read..], bytes, FlushDecompress::None);
            match status {
                _ if bytes.len() - start > most => return Inflated::TooLarge,
                Err(_) => return Inflated::Damaged,
                Ok(Status::StreamEnd) => return Inflated::Whole,
                Ok(_) if bytes.len() < bytes.capacity() => return Inflated::Partly,
                Ok(_) => {}
            }
        }
    }
}

/// After a power loss, the end of a file may be zeros where its data was never written.
pub(super) fn without_last_zeros(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}

/// The little-endian number of `SIZE` bytes at `offset`, or zero if they are not all there.
#[inline(always)]
pub(super) fn number<const SIZE: usize>(bytes: &[u8], offset: usize) -> u64 {
    let mut word = [0; 8];
    if let Some(found) = bytes.get(offset..offset + SIZE) {
        word[..SIZE].copy_from_slice(found);
    }
    u64::from_le_bytes(word)
}
