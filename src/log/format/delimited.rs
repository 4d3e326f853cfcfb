//! CSV and TSV, after RFC 4180.
//!
//! A row's separators are found 64 bytes at a time, as bit masks, after Langdale and Lemire's "Parsing
//! Gigabytes of JSON per Second" (2019). A row with just the expected separators and no quote needs
//! no more work. Any other is read byte by byte.

use std::borrow::Cow;
use std::ops::Range;
use std::slice::ChunksExactMut;

use wide::u8x16;

use super::{locate, no_such_field};
use crate::diagnostic::{Diagnostic, counted};
use crate::log::Decoder;
use crate::log::cells::{Cell, Cells, Column, PADDING, Starts};
use crate::log::chunks::end_of_lines;
use crate::log::doubts::Doubt;
use crate::log::findings::MALFORMED;
use crate::log::suspects::Suspect;
use crate::text::separator;
use crate::text::words::is_alike;

/// The padding holds one, so a block can be loaded from anywhere in a chunk.
const BLOCK: usize = 64;

/// How many records are made room for at a time.
const RUN: usize = 256;

/// How many lines of titles may stand above the header.
const MOST_TITLES: usize = 100;

pub(in crate::log) struct Delimited {
    pub separator: u8,
    /// Cells to a row, and how many of them a row may not leave out.
    count: usize,
    named: usize,
    /// How many cells most rows have. Some programs end each row with a separator.
    usual: usize,
    /// Each column that is read, with its place in a row. The time comes first.
    wanted: Vec<(usize, usize)>,
}

impl Delimited {
    /// The header is the first row that names the most of the spec's columns.
    pub fn detect(head: &str, file: &str, decoder: &Decoder) -> Result<(Self, usize), Diagnostic> {
        let given = &decoder.log.columns;
        let is_wanted = |name: &String| {
            let is_it = |column: &Column| matches!(column, Column::Named(it) if is_alike(it, name));
            decoder.columns.iter().any(is_it)
        };
        let declarations = usize::from(separator::declared(head).is_some());
        let lines = head.lines().take(MOST_TITLES).enumerate().skip(declarations);
        let separators = separator::ranked(head);
        let rows = lines.flat_map(|(index, line)| {
            separators.iter().map(move |&separator| (index, separator, names(line, separator)))
        });
        let best = rows.min_by_key(|(index, _, row)| {
            let fit = match given.is_empty() {
                true => row.iter().filter(|name| is_wanted(name)).count(),
                false => usize::from(row.len() >= given.len()),
            };
            (std::cmp::Reverse((fit, row.len() > 1)), *index)
        });
        let (index, separator, header) = best.unwrap_or((0, b',', Vec::new()));
        let (names, headings) = if given.is_empty() {
            (&header, index + 1)
        } else {
            let repeats_them = given.iter().zip(&header).all(|(name, cell)| is_alike(name, cell));
            (given, if repeats_them { index + 1 } else { declarations })
        };
        if given.is_empty() && !names.iter().any(is_wanted) {
            return Err(no_such_field(decoder, 0, file, "column", names).hint(
                "a file with no header needs `columns a, b, c`, and plain text needs `line`",
            ));
        }
        let wanted = locate(decoder, file, "column", names)?;
        // Files that were cut and joined have records there, which must not pass for titles.
        let first = self::names(head.lines().nth(index + 1).unwrap_or_default(), separator);
        let is_record = |line: &str| {
            let row = self::names(line, separator);
            row.len() == names.len()
                && !line.starts_with('#')
                && resembles(&row, &first)
                && decoder.stamp.parse(&row[wanted[0].1].trim().replace(',', ".")).is_some()
        };
        if let Some(above) = head.lines().take(index).position(is_record) {
            return Err(MALFORMED
                .message(format!("{file}:{}: this record stands above the header", above + 1))
                .hint(format!(
                    "move the header up from line {}, or start the line with `#`",
                    index + 1
                )));
        }
        let named =
            names.iter().rposition(|name| !name.trim().is_empty()).map_or(0, |last| last + 1);
        let records = head.splitn(headings + 1, '\n').nth(headings).unwrap_or_default();
        let usual = separator::usual_width(records, separator);
        Ok((Self { separator, count: names.len(), named, usual, wanted }, headings))
    }

    /// Just past the last line end that is not inside quotes.
    pub fn end_of_records(&self, bytes: &[u8]) -> usize {
        let (mut end, mut from) = (0, 0);
        while let Some(quote) = memchr::memchr(b'"', &bytes[from..]).map(|found| from + found) {
            if let whole @ 1.. = end_of_lines(&bytes[from..quote]) {
                end = from + whole;
            }
            let before = bytes[..quote].iter().rfind(|&&byte| byte != b' ');
            from = quote + 1;
            if before.is_none_or(|&byte| byte == self.separator || byte == b'\n') {
                let Some(close) = closing_quote(bytes, from) else { return end };
                from = close + 1;
            }
        }
        match end_of_lines(&bytes[from..]) {
            0 => end,
            whole => from + whole,
        }
    }

    pub fn split(&self, text: &str, cells: &mut Cells) {
        let (bytes, length) = (text.as_bytes(), text.len() - PADDING.len());
        let (mut start, mut line, mut row) = (0, 0, Vec::new());
        let mut starts = cells.starts.take().unwrap_or_else(|| Box::new([0; _]));
        while start < length {
            let width = cells.width;
            let records = cells.next_records(RUN).chunks_exact_mut(width);
            let (count, end) = self.take_plain_rows(bytes, start, &mut starts, records);
            cells.lines.extend(line..line + count);
            (start, line) = (end, line + count);
            if count < RUN as u32 && start < length {
                let (end, flaw) = read_row(&bytes[..length], start, self.separator, &mut row);
                self.take_row(text, &row, flaw, line, cells);
                let lines = memchr::memchr_iter(b'\n', &bytes[start..end.min(length)]).count();
                if lines > 1 && flaw.is_none() {
                    self.note_quoted_rows(&text[start..end.min(length)], line, cells);
                }
                (start, line) = (end, line + lines as u32);
            }
        }
        (cells.remarks.line_count, cells.starts) = (line, Some(starts));
    }

    /// Fills in records for as long as the rows are plain. Returns how many, and where they end.
    #[inline(never)]
    fn take_plain_rows(
        &self,
        bytes: &[u8],
        mut start: usize,
        starts: &mut Starts,
        records: ChunksExactMut<Cell>,
    ) -> (u32, usize) {
        let (separator, mut taken) = (self.separator, 0);
        let (Ok(expected), [(_, time), others @ ..]) =
            (u16::try_from(self.count), &self.wanted[..])
        else {
            return (0, start);
        };
        for record in records {
            let Some((count, end)) = scan_row(bytes, start, separator, starts) else { break };
            let [first, .., last, b'\n'] = bytes[start..end + 1] else { break };
            starts[usize::from(expected)] = end as u32 + u32::from(last != b'\r');
            let cell = |index: usize| {
                let index = usize::from(index as u16);
                Cell { start: starts[index], end: starts[index + 1] - 1 }
            };
            if count != usize::from(expected) || first == b'#' {
                break;
            }
            // A row with no time may be blank, which is no mistake.
            let time = cell(*time);
            if time.end == time.start || bytes[time.end as usize - 1] == b' ' {
                break;
            }
            record[0] = time;
            for &(column, index) in others {
                record[column] = cell(index);
            }
            (start, taken) = (end + 1, taken + 1);
        }
        (taken, start)
    }

    /// Suspects each later line of a row that would be a whole row, were the quotes plain text.
    fn note_quoted_rows(&self, written: &str, first_line: u32, cells: &mut Cells) {
        let is_whole = |line: &str| {
            memchr::memchr_iter(self.separator, line.as_bytes()).count() + 1 >= self.named
        };
        // The last line of a sound row is whole if its first cell is the one with the line end.
        let count = written.lines().count() - usize::from(written.starts_with('"'));
        let later = (first_line..).zip(written.lines()).take(count).skip(1);
        let later = later.filter(|(_, text)| is_whole(text));
        cells.remarks.suspects.extend(later.map(|(line, text)| Suspect {
            line,
            doubt: Doubt::Quoted,
            record: Some(text.replace('"', "")),
            stand_in: None,
        }));
    }

    /// Whether quoted text is just what lies between two ditto marks in one column.
    fn joins_rows(&self, quoted: &str) -> bool {
        let count = |byte| memchr::memchr_iter(byte, quoted.as_bytes()).count();
        let is_edge =
            |edge: char| edge == char::from(self.separator) || edge == '\r' || edge == '\n';
        quoted.starts_with(is_edge)
            && quoted.ends_with(is_edge)
            && quoted.contains('\n')
            && count(self.separator) == count(b'\n') * (self.count - 1)
    }

    fn take_row(
        &self,
        text: &str,
        row: &[Written],
        flaw: Option<&str>,
        line: u32,
        cells: &mut Cells,
    ) {
        let is_filled = |cell: &Written| !text[cell.range.clone()].trim().is_empty();
        let filled = row.iter().rposition(is_filled).map_or(0, |last| last + 1);
        let is_comment = text[row[0].range.clone()].starts_with('#') && row.len() != self.count;
        if let Some(flaw) = flaw {
            return cells.refuse(line, flaw);
        }
        if row.iter().any(|cell| cell.is_quoted && self.joins_rows(&text[cell.range.clone()])) {
            return cells
                .refuse(line, "a quote that stands alone in a cell joins it to later rows");
        }
        if filled == 0 || is_comment {
            return;
        }
        // A separator inside a cell shifts the rest, even if only an empty cell falls off the end.
        let is_shifted = row.len() > self.count.max(self.usual);
        if row.len() < self.named || filled > self.count || is_shifted {
            let found = counted(
                if filled > self.count && !is_shifted { filled } else { row.len() },
                "cell",
            );
            return cells.refuse(
                line,
                format!("it has {found}, but there are {}", counted(self.named, "column")),
            );
        }
        for &(column, index) in &self.wanted {
            let cell = match row[index].text(text) {
                Cow::Borrowed(_) => Cell::text(row[index].range.clone()),
                Cow::Owned(unescaped) => cells.add_unescaped(&unescaped, text.len()),
            };
            cells.next_record()[column] = cell;
        }
        cells.keep(line);
    }
}

/// A cell as it is written, without the quotes around it.
struct Written {
    range: Range<usize>,
    is_quoted: bool,
}

impl Written {
    fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let written = &text[self.range.clone()];
        match self.is_quoted && written.contains('"') {
            true => written.replace("\"\"", "\"").into(),
            false => written.into(),
        }
    }
}

fn names(line: &str, separator: u8) -> Vec<String> {
    let (line, mut row) = (line.trim_start_matches('#'), Vec::new());
    read_row(line.as_bytes(), 0, separator, &mut row);
    row.iter().map(|cell| cell.text(line).into_owned()).collect()
}

/// Whether a row has several cells, with numbers and words where the record has them.
fn resembles(row: &[String], record: &[String]) -> bool {
    let is_number = |cell: &String| cell.replace(',', ".").trim().parse::<f64>().is_ok();
    let mut pairs = row.iter().zip(record).filter(|(_, other)| !other.is_empty());
    pairs.all(|(cell, other)| !cell.is_empty() && is_number(cell) == is_number(other))
        && row.iter().filter(|cell| !cell.trim().is_empty()).count() > 1
}

/// The quote that ends a cell whose text starts at `from`.
fn closing_quote(bytes: &[u8], mut from: usize) -> Option<usize> {
    loop {
        let quote = from + memchr::memchr(b'"', &bytes[from..])?;
        if bytes.get(quote + 1) != Some(&b'"') {
            return Some(quote);
        }
        from = quote + 2;
    }
}

/// Reads at least one cell. Returns where the next row starts, and what is wrong with this one.
fn read_row(
    bytes: &[u8],
    mut start: usize,
    separator: u8,
    row: &mut Vec<Written>,
) -> (usize, Option<&'static str>) {
    let skip = |from: usize, is_skipped: &dyn Fn(u8) -> bool| {
        from + bytes[from..].iter().take_while(|&&byte| is_skipped(byte)).count()
    };
    let end_of_cell = |from| skip(from, &|byte| byte != separator && byte != b'\n');
    let mut flaw = None;
    row.clear();
    loop {
        let first = skip(start, &|byte| byte == b' ');
        let end = if bytes.get(first) == Some(&b'"') {
            let Some(close) = closing_quote(bytes, first + 1) else {
                row.push(Written { range: start..start, is_quoted: false });
                return (bytes.len(), Some("a quote is left open until the end of the file"));
            };
            row.push(Written { range: first + 1..close, is_quoted: true });
            let end = end_of_cell(close + 1);
            if !bytes[close + 1..end].trim_ascii().is_empty() {
                flaw = Some("a quote closes in the middle of a cell");
            }
            end
        } else {
            let end = end_of_cell(first);
            let range = first..end - usize::from(bytes[first..end].ends_with(b"\r"));
            row.push(Written { range, is_quoted: false });
            end
        };
        start = end + 1;
        if bytes.get(end) != Some(&separator) {
            return (start, flaw);
        }
    }
}

/// Notes where each cell starts, up to the first quote or line end. Returns how many cells there
/// are, and where that byte is.
#[inline(always)]
fn scan_row(
    bytes: &[u8],
    mut at: usize,
    separator: u8,
    starts: &mut Starts,
) -> Option<(usize, usize)> {
    let mut count = 1;
    starts[0] = at as u32;
    loop {
        let block = bytes.get(at as u32 as usize..at as u32 as usize + BLOCK)?.first_chunk()?;
        let (separators, stops) = masks(block, separator);
        let mut separators = separators & (stops ^ stops.wrapping_sub(1));
        while separators != 0 {
            starts[usize::from(count as u16)] = at as u32 + 1 + separators.trailing_zeros();
            (count, separators) = (count + 1, separators & (separators - 1));
        }
        if stops != 0 {
            return Some((count, at + stops.trailing_zeros() as usize));
        }
        at += BLOCK;
    }
}

/// A bit for each byte that is a separator, and one for each that is a quote or a line end.
#[inline(always)]
fn masks(block: &[u8; BLOCK], separator: u8) -> (u64, u64) {
    let (mut separators, mut stops) = (0, 0);
    for (index, &lanes) in block.as_chunks().0.iter().enumerate() {
        let equal = |byte| u8x16::from_array(lanes).simd_eq(u8x16::splat(byte));
        separators |= u64::from(equal(separator).to_bitmask()) << (16 * index);
        stops |= u64::from((equal(b'"') | equal(b'\n')).to_bitmask()) << (16 * index);
    }
    (separators, stops)
}
