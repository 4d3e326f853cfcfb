//! Fetches lines of a log again, to show them beside a failure.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead, BufReader, Read, SeekFrom};

use super::findings::ChunkStart;
use super::format::printable;
use super::{Reading, Source};

/// A longer line is cut short.
const WIDEST: usize = 400;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Line {
    pub number: u64,
    /// With its control characters escaped.
    pub text: String,
}

/// The text of those of the lines that can be had: a followed pipe's are gone.
pub(crate) fn quote(
    source: &Source,
    reading: &Reading,
    wanted: &BTreeSet<u64>,
) -> BTreeMap<u64, String> {
    let mut found = BTreeMap::new();
    // A quotation is a courtesy, and a verdict stands without it.
    let _ = fetch(source, reading, wanted, &mut found);
    found
}

fn fetch(
    source: &Source,
    reading: &Reading,
    wanted: &BTreeSet<u64>,
    found: &mut BTreeMap<u64, String>,
) -> io::Result<()> {
    if wanted.is_empty() {
        return Ok(());
    }
    // Offsets in the text are offsets in the file, unless it was unpacked or decoded.
    let can_seek =
        !source.is_gzip()? && source.encoding.is_none() && source.size() == reading.length;
    let mut reader = BufReader::new(source.open(Default::default())?);
    let line_end = if reading.has_bare_returns { b'\r' } else { b'\n' };
    let (mut next, mut text) = (1, Vec::new());
    for &number in wanted {
        let starts = &reading.chunk_starts;
        let chunk = starts[..starts.partition_point(|start| start.line <= number)].last();
        if let Some(&ChunkStart { line, offset }) =
            chunk.filter(|chunk| can_seek && chunk.line > next)
        {
            let mut stored = source.stored()?;
            stored.seek(SeekFrom::Start(offset))?;
            (reader, next) = (BufReader::with_capacity(1 << 15, Box::new(stored) as _), line);
        }
        while next < number {
            let buffer = reader.fill_buf()?;
            let ends = memchr::memchr_iter(line_end, buffer);
            let (passed, length) = match ends.clone().count() as u64 {
                _ if buffer.is_empty() => return Ok(()),
                count if next + count < number => (count, buffer.len()),
                _ => (
                    number - next,
                    ends.take((number - next) as usize).last().map_or(0, |end| end + 1),
                ),
            };
            reader.consume(length);
            next += passed;
        }
        text.clear();
        if reader.by_ref().take(8 * WIDEST as u64).read_until(line_end, &mut text)? == 0 {
            break;
        }
        next += u64::from(text.ends_with(&[line_end]));
        let line = String::from_utf8_lossy(&text);
        found.insert(number, printable(line.trim_end_matches(['\r', '\n']), WIDEST));
    }
    Ok(())
}
