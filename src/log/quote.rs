//! Fetches lines of a log again, to show them beside a failure.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead, BufReader, Read, SeekFrom};

use super::findings::ChunkStart;
use super::format::{Format, printable};
use super::recording::Recording;
use super::{Feed, Reading, Source};

/// A longer line is cut short.
const WIDEST: usize = 400;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Line {
    pub number: u64,
    /// With its control characters escaped.
    pub text: String,
}

/// For each record, given by its line and its time, that line and `nearby` more on each side. Only
/// those that can be had are there: a followed pipe's are gone.
pub(crate) fn quote(
    feed: &Feed,
    reading: &Reading,
    records: &[(u64, i64)],
    nearby: u64,
) -> Vec<Vec<Line>> {
    let around = |line: u64| line.saturating_sub(nearby).max(1)..=line + nearby;
    let wanted: BTreeSet<_> = records.iter().flat_map(|&(line, _)| around(line)).collect();
    let (mut lines, mut parts) = (BTreeMap::new(), BTreeMap::new());
    // A quotation is a courtesy, and a verdict stands without it.
    match reading.format.as_deref() {
        _ if reading.has_rotated => {}
        Some(Format::Recorded(_)) => {
            if let Ok(Some(recording)) = Recording::open(feed, Default::default()) {
                lines = recording.quote(&reading.chunk_starts, &wanted);
                lines.values_mut().for_each(|text| *text = printable(text, WIDEST));
            }
        }
        format => {
            let batches =
                if let Some(Format::Batches(batches)) = format { Some(batches) } else { None };
            let most = batches.map_or(8 * WIDEST as u64, |_| feed.decoder.longest_record);
            let _ = fetch(&feed.source, reading, &wanted, most, |number, text| {
                lines.insert(number, printable(text, WIDEST));
                for &record in records.iter().filter(|record| record.0 == number) {
                    let part = batches.and_then(|it| it.records_at(text, record.1, feed.decoder));
                    parts.extend(part.map(|part| (record, printable(&part, WIDEST))));
                }
            });
        }
    }
    let of_record = |&(own, time): &(u64, i64)| {
        let line = |(&number, text): (&u64, &String)| {
            let part = parts.get(&(number, time)).filter(|_| number == own);
            Line { number, text: part.unwrap_or(text).clone() }
        };
        lines.range(around(own)).map(line).collect()
    };
    records.iter().map(of_record).collect()
}

/// Hands over the first `most` bytes of each line.
fn fetch(
    source: &Source,
    reading: &Reading,
    wanted: &BTreeSet<u64>,
    most: u64,
    mut take: impl FnMut(u64, &str),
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
        if let Some(&ChunkStart { line, offset, .. }) =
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
        if reader.by_ref().take(most).read_until(line_end, &mut text)? == 0 {
            break;
        }
        next += u64::from(text.ends_with(&[line_end]));
        let line = String::from_utf8_lossy(&text);
        take(number, line.trim_end_matches(['\r', '\n']));
    }
    Ok(())
}
