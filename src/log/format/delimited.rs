//! CSV and TSV, after RFC 4180.
//!
//! The separators of a whole chunk are found first, 64 bytes at a time and without branching on
//! them, as in Langdale and Lemire's "Parsing Gigabytes of JSON per Second" (2019). A record whose
//! marks are just the expected separators needs no more work. Any other is read byte by byte.

use std::borrow::Cow;
use std::ops::Range;

use super::{locate, no_such_field};
use crate::diagnostic::{Diagnostic, counted};
use crate::log::Decoder;
use crate::log::cells::{Cell, Cells, Column, PADDING, is_alike, load};
use crate::log::chunks::end_of_lines;

const SEPARATORS: [u8; 4] = *b",\t;|";

/// How many lines of titles may stand above the header.
const MOST_TITLES: usize = 100;

pub(in crate::log) struct Delimited {
    pub separator: u8,
    /// Cells to a row, and how many of them a row may not leave out.
    count: usize,
    named: usize,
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
        let lines = head.lines().take(MOST_TITLES).enumerate();
        let rows = lines.flat_map(|(index, line)| {
            SEPARATORS.map(|separator| (index, separator, names(line, separator)))
        });
        let best = rows.min_by_key(|(index, _, row)| {
            let fit = match given.is_empty() {
                true => row.iter().filter(|name| is_wanted(name)).count(),
                false => usize::from(row.len() >= given.len()),
            };
            (std::cmp::Reverse((fit, row.len() > 1)), *index, std::cmp::Reverse(row.len()))
        });
        let (index, separator, header) = best.unwrap_or((0, b',', Vec::new()));
        let (names, headings) = if given.is_empty() {
            (&header, index + 1)
        } else {
            let repeats_them = given.iter().zip(&header).all(|(name, cell)| is_alike(name, cell));
            (given, if repeats_them { index + 1 } else { 0 })
        };
        if given.is_empty() && !names.iter().any(is_wanted) {
            return Err(no_such_field(decoder, 0, file, "column", names).hint(
                "a file with no header needs `columns a, b, c`, and plain text needs `line`",
            ));
        }
        let wanted = locate(decoder, file, "column", names)?;
        let named =
            names.iter().rposition(|name| !name.trim().is_empty()).map_or(0, |last| last + 1);
        Ok((Self { separator, count: names.len(), named, wanted }, headings))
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
        let mut marks = std::mem::take(&mut cells.marks);
        let found = find_marks(bytes, self.separator, &mut marks);
        if self.take_all(&bytes[..length], &marks[..found], cells) {
            cells.marks = marks;
            return;
        }
        let (mut rest, mut start, mut line) = (&marks[..found], 0, 0);
        let mut row = Vec::new();
        while start < length {
            if let Some((ends, after)) = rest.split_at_checked(self.count)
                && self.take_plain(bytes, start, ends, cells.next_record())
            {
                cells.keep(line);
                (rest, start, line) = (after, ends[self.count - 1] as usize + 1, line + 1);
                continue;
            }
            let (end, flaw) = read_row(&bytes[..length], start, self.separator, &mut row);
            self.take_row(text, &row, flaw, line, cells);
            let passed = rest.iter().take_while(|&&mark| (mark as usize) < end);
            let (count, lines) = passed.fold((0, 0), |(count, lines), &mark| {
                (count + 1, lines + u32::from(bytes[mark as usize] == b'\n'))
            });
            (rest, start, line) = (&rest[count..], end, line + lines);
        }
        cells.remarks.line_count = line;
        cells.marks = marks;
    }

    /// Takes a whole chunk column by column, if each of its rows is one that `take_plain` would take.
    fn take_all(&self, bytes: &[u8], marks: &[u32], cells: &mut Cells) -> bool {
        let (count, rows) = (self.count, marks.len() / self.count);
        let ends = || marks.chunks_exact(count).map(|row| row[count - 1] as usize);
        if !marks.len().is_multiple_of(count)
            || memchr::memchr2(b'"', b'#', bytes).is_some()
            || memchr::memchr_iter(b'\n', bytes).count() != rows
            || !ends().all(|end| bytes[end] == b'\n')
        {
            return false;
        }
        cells.make_room(rows);
        for &(column, index) in &self.wanted {
            let targets = cells.cells[column..].iter_mut().step_by(cells.width);
            let mut line_start = 0;
            for (cell, row) in targets.zip(marks.chunks_exact(count)) {
                let start = if index == 0 { line_start } else { row[index - 1] + 1 };
                let mut end = row[index];
                if index == count - 1 && end > start {
                    end -= u32::from(bytes[end as usize - 1] == b'\r');
                }
                (*cell, line_start) = (Cell { start, end }, row[count - 1] + 1);
            }
        }
        if !cells.cells.iter().step_by(cells.width).all(|&time| is_time_there(time, bytes)) {
            cells.cells.clear();
            return false;
        }
        cells.lines.extend(0..rows as u32);
        cells.remarks.line_count = rows as u32;
        true
    }

    /// Fills in a record if the marks are its separators and its line end.
    #[inline(always)]
    fn take_plain(&self, bytes: &[u8], start: usize, ends: &[u32], record: &mut [Cell]) -> bool {
        let Some((&last, others)) = ends.split_last() else { return false };
        let is_separator = |is_so, &end: &u32| is_so & (bytes[end as usize] == self.separator);
        if !others.iter().fold(bytes[last as usize] == b'\n', is_separator) {
            return false;
        }
        let last = last - u32::from(bytes[(last as usize).saturating_sub(1)] == b'\r');
        for &(column, index) in &self.wanted {
            let start = ends.get(index.wrapping_sub(1)).map_or(start as u32, |before| before + 1);
            record[column] = Cell { start, end: others.get(index).copied().unwrap_or(last) };
        }
        let is_plain = is_time_there(record[0], bytes) && bytes[start] != b'#';
        if !is_plain {
            record.fill(Cell::ABSENT);
        }
        is_plain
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
        if filled == 0 || is_comment {
            return;
        }
        if row.len() < self.named || filled > self.count {
            let found = counted(if filled > self.count { filled } else { row.len() }, "cell");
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

/// A row with no time may be blank, which is no mistake.
#[inline(always)]
fn is_time_there(time: Cell, bytes: &[u8]) -> bool {
    time.end > time.start && bytes[time.end as usize - 1] != b' '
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

/// Puts the offset of each separator, quote and line end in `marks`, and returns how many there are.
fn find_marks(bytes: &[u8], separator: u8, marks: &mut Vec<u32>) -> usize {
    const BLOCK: usize = 64;
    /// Multiplying by this gathers the low bit of each byte in the highest byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut count = 0;
    for (index, block) in bytes.as_chunks::<BLOCK>().0.iter().enumerate() {
        let mut flags = [0; BLOCK];
        for (flag, &byte) in flags.iter_mut().zip(block) {
            *flag = u8::from((byte == separator) | (byte == b'\n') | (byte == b'"'));
        }
        let mut mask = (0..8).fold(0, |mask, word| {
            mask | (load(&flags, word * 8).wrapping_mul(GATHER) >> 56) << (word * 8)
        });
        if marks.len() < count + BLOCK + 12 {
            marks.resize(count + 16 * BLOCK, 0);
        }
        let mut next = count;
        count += mask.count_ones() as usize;
        // Writing a dozen whether or not there are so many costs less than a wrong guess would.
        while mask != 0 {
            for mark in &mut marks[next..next + 12] {
                *mark = (index * BLOCK) as u32 + mask.trailing_zeros();
                mask &= mask.wrapping_sub(1);
            }
            next += 12;
        }
    }
    count
}
