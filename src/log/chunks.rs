//! Cuts a source into chunks of whole records, which can then be parsed on any thread.

use std::io::{ErrorKind, Read};
use std::sync::Arc;

use super::Decoder;
use super::format::Format;
use super::recording::Kind;
use super::rotation::Rotated;
use super::source::Source;
use crate::diagnostic::{Code, Diagnostic};
use crate::host::Reader;
use crate::options::Limit;

const TOO_LONG: Code = Code::failure("E0721");

/// Small enough that a chunk, its cells and its events stay in a core's own cache.
const CHUNK_SIZE: usize = 96 << 10;

/// Offsets within a chunk have 32 bits.
const LONGEST_RECORD: u64 = 1 << 28;

pub(super) enum Cut {
    Chunk(Chunk),
    /// A followed source has nothing more for now.
    Idle,
    End,
}

pub(super) struct Chunk {
    pub format: Arc<Format>,
    /// Where it starts in the source's text.
    pub offset: u64,
    pub length: u64,
    /// How many lines of titles and headings come just before it.
    pub lines_before: u64,
    pub has_bare_returns: bool,
}

pub(super) enum Trouble {
    /// A record past the limit starts this many lines after the previous chunk.
    TooLong(u64),
    Other(Diagnostic),
}

impl Trouble {
    pub fn diagnostic(self, source: &Source, lines_read: u64, limit: u64) -> Diagnostic {
        let lines = match self {
            Self::TooLong(lines) => lines,
            Self::Other(diagnostic) => return diagnostic,
        };
        let place = format!("{}:{}", source.name, lines_read + lines + 1);
        TOO_LONG
            .message(format!("{place}: this record is longer than {limit} bytes"))
            .note("a quote left open, or a `line` pattern that stops matching, joins many lines")
            .hint(Limit::LineLength.hint())
    }
}

pub(super) struct Chunker<'a> {
    source: &'a Source,
    decoder: &'a Decoder<'a>,
    reader: Reader,
    format: Option<Arc<Format>>,
    /// That of a followed file before it was rotated.
    former_format: Option<Arc<Format>>,
    /// What was read after the previous chunk's end.
    rest: Vec<u8>,
    offset: u64,
    lines_before: u64,
    is_at_end: bool,
    /// Whether the bytes at hand are the last of a file that has been rotated.
    is_rotated: bool,
    /// How many times in a row a followed source has had nothing new.
    idle_polls: u32,
    /// Whether lines end in a carriage return alone.
    has_bare_returns: bool,
}

impl<'a> Chunker<'a> {
    pub fn new(source: &'a Source, decoder: &'a Decoder<'a>, reader: Reader) -> Self {
        Self {
            source,
            decoder,
            reader,
            format: None,
            former_format: None,
            rest: Vec::new(),
            offset: 0,
            lines_before: 0,
            is_at_end: false,
            is_rotated: false,
            idle_polls: 0,
            has_bare_returns: false,
        }
    }

    /// Puts the next chunk in `buffer`. After any trouble, there are no more.
    pub fn next(&mut self, buffer: &mut Vec<u8>) -> Result<Cut, Trouble> {
        let cut = self.cut(buffer);
        if std::mem::take(&mut self.is_rotated) {
            self.former_format = self.format.take().or(self.former_format.take());
            self.rest.clear();
        }
        if cut.is_err() {
            self.is_at_end = true;
            self.rest.clear();
        }
        cut
    }

    fn cut(&mut self, buffer: &mut Vec<u8>) -> Result<Cut, Trouble> {
        let limit = self.decoder.longest_record.min(LONGEST_RECORD) as usize;
        buffer.clear();
        buffer.append(&mut self.rest);
        loop {
            let before = buffer.len();
            let is_idle = self.fill(buffer)?;
            // A record of text may go on in the next line, so it is held back for a few polls.
            self.idle_polls =
                if buffer.len() == before { self.idle_polls.saturating_add(1) } else { 0 };
            let is_settled = self.idle_polls > 8;
            if self.format.is_none() && !buffer.contains(&b'\n') {
                self.has_bare_returns |= buffer.trim_ascii_end().contains(&b'\r');
            }
            if self.has_bare_returns {
                buffer.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
            }
            check_line_lengths(buffer, limit).map_err(|line| self.too_long(line))?;
            if self.format.is_none() {
                self.detect(buffer)?;
            }
            let end = match &self.format {
                None => 0,
                Some(_) if self.is_at_end || self.is_rotated => buffer.len(),
                Some(format) => format.end_of_records(buffer, is_settled),
            };
            if end == 0 && buffer.len() > limit + CHUNK_SIZE {
                return Err(self.too_long(0));
            }
            if end > 0 || is_idle || self.is_at_end {
                self.rest.extend_from_slice(&buffer[end..]);
                buffer.truncate(end);
                return Ok(match self.format.clone().filter(|_| end > 0) {
                    Some(format) => {
                        let lines_before = std::mem::take(&mut self.lines_before);
                        let (offset, length) = (self.offset, end as u64);
                        self.offset += length;
                        let has_bare_returns = self.has_bare_returns;
                        Cut::Chunk(Chunk { format, offset, length, lines_before, has_bare_returns })
                    }
                    None if self.is_at_end => Cut::End,
                    None => Cut::Idle,
                });
            }
        }
    }

    fn too_long(&self, line: usize) -> Trouble {
        Trouble::TooLong(self.lines_before + line as u64)
    }

    /// Reads on, and tells whether the source ran dry without ending. The amount doubles while one
    /// record fills the buffer, which keeps the time linear.
    fn fill(&mut self, buffer: &mut Vec<u8>) -> Result<bool, Trouble> {
        let (mut filled, mut is_idle) = (buffer.len(), false);
        if !self.is_at_end {
            buffer.resize(filled + CHUNK_SIZE.max(filled), 0);
        }
        while filled < buffer.len() && !self.is_at_end && !is_idle {
            match self.reader.read(&mut buffer[filled..]) {
                Ok(0) => self.is_at_end = true,
                Ok(count) => filled += count,
                Err(error) if error.kind() == ErrorKind::WouldBlock => is_idle = true,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.get_ref().is_some_and(|it| it.is::<Rotated>()) => {
                    (self.is_rotated, is_idle) = (true, true);
                }
                Err(error) => return Err(Trouble::Other(self.source.unreadable(error))),
            }
        }
        buffer.truncate(filled);
        Ok(is_idle)
    }

    /// Settles the format once there is a whole line to tell it by, and drops the headings.
    fn detect(&mut self, buffer: &mut Vec<u8>) -> Result<(), Trouble> {
        const MARK: &[u8] = "\u{feff}".as_bytes();
        if Kind::of(buffer).is_some() {
            return Err(Trouble::Other(self.source.cannot_be_followed()));
        } else if buffer.starts_with(MARK) {
            self.offset += buffer.drain(..MARK.len()).len() as u64;
        }
        let end =
            if self.is_at_end || self.is_rotated { buffer.len() } else { end_of_lines(buffer) };
        let head = String::from_utf8_lossy(&buffer[..end]);
        if head.trim().is_empty() {
            return Ok(());
        }
        let detected = || {
            Format::detect(&head, &self.source.name, self.decoder)
                .map(|(it, lines)| (it.into(), lines))
        };
        let (format, headings) = match self.former_format.take() {
            None => detected().map_err(Trouble::Other)?,
            // A file that was emptied under its writer goes on with no header.
            Some(former) if former.may_have_header() => detected().unwrap_or((former, 0)),
            Some(former) => (former, 0),
        };
        let mut starts =
            std::iter::once(0).chain(memchr::memchr_iter(b'\n', buffer).map(|at| at + 1));
        let start = starts.nth(headings).unwrap_or(buffer.len());
        self.offset += buffer.drain(..start).len() as u64;
        self.lines_before += headings as u64;
        self.format = Some(format);
        Ok(())
    }
}

/// Just past the last line end.
pub(super) fn end_of_lines(bytes: &[u8]) -> usize {
    memchr::memrchr(b'\n', bytes).map_or(0, |last| last + 1)
}

/// The error is the index of a line that is too long.
fn check_line_lengths(bytes: &[u8], limit: usize) -> Result<(), usize> {
    if bytes.len() <= limit {
        return Ok(());
    }
    bytes.split(|&byte| byte == b'\n').position(|line| line.len() > limit).map_or(Ok(()), Err)
}
