//! JSON Lines.
//!
//! A program writes most of its lines alike: the same keys in the same order. So a line that the
//! full parser has read becomes a template, which is its text with holes for the values. A later
//! line that fits a template is valid JSON too, and needs only its holes scanned.

use std::ops::Range;

use jiter::{Jiter, JiterError, Peek};

use crate::log::cells::{Cell, Cells, Column, PADDING, Shape, load, repeated};
use crate::log::table::is_damaged;
use crate::text::uncoloured;
use crate::text::words::is_alike;

const MOST_TEMPLATES: usize = 16;
/// Below this depth, objects are skipped whole.
pub(super) const DEEPEST: usize = 32;

pub(super) fn split(text: &str, columns: &[Column], cells: &mut Cells) {
    let (bytes, length) = (text.as_bytes(), text.len() - PADDING.len());
    let mut templates = Vec::<Template>::new();
    let (mut path, mut holes, mut exact) = (String::new(), Vec::new(), Vec::new());
    let (mut start, mut line) = (0, 0);
    'lines: while start < length {
        let record = cells.next_record();
        for index in 0..templates.len() {
            if let Some(end) = templates[index].fit(bytes, start, record) {
                // The common ones work their way to the front.
                if index > 0 {
                    templates.swap(index - 1, index);
                }
                cells.keep(line);
                (start, line) = (end, line + 1);
                continue 'lines;
            }
            record.fill(Cell::ABSENT);
        }
        let end = memchr::memchr(b'\n', &bytes[start..]).map_or(length, |found| start + found + 1);
        let whole = text[start..end].trim_end_matches(['\n', '\r']);
        if !whole.trim().is_empty() {
            path.clear();
            holes.clear();
            exact.clear();
            let jiter = Jiter::new(whole.as_bytes()).with_allow_inf_nan();
            let (path, holes, exact) = (&mut path, &mut holes, &mut exact);
            let mut parser = Parser {
                jiter,
                text,
                start,
                columns,
                cells,
                path,
                holes,
                exact,
                is_plain: true,
                has_damaged_key: false,
            };
            match parser.record() {
                Ok(()) => {
                    if parser.is_plain
                        && !parser.has_damaged_key
                        && templates.len() < MOST_TEMPLATES
                    {
                        templates.push(Template::new(bytes, start..end, holes));
                    }
                    cells.keep(line);
                }
                Err(reason) => cells.refuse(line, reason),
            }
        }
        (start, line) = (end, line + 1);
    }
    cells.remarks.line_count = line;
}

pub(super) fn invalid(error: JiterError) -> String {
    format!("it is not valid JSON: {} at column {}", error.error_type, error.index + 1)
}

/// A string without its quotes, a number, or `true`, `false` or `null`.
struct Hole {
    range: Range<usize>,
    is_string: bool,
    column: Option<usize>,
}

struct Parser<'a> {
    jiter: Jiter<'a>,
    text: &'a str,
    start: usize,
    columns: &'a [Column],
    cells: &'a mut Cells,
    /// The keys that lead to the value at hand, joined by dots.
    path: &'a mut String,
    holes: &'a mut Vec<Hole>,
    /// The columns whose keys have been met in their exact spelling.
    exact: &'a mut Vec<usize>,
    /// Whether the line can be a template.
    is_plain: bool,
    has_damaged_key: bool,
}

impl Parser<'_> {
    fn record(&mut self) -> Result<(), String> {
        if self.jiter.peek().map_err(invalid)? != Peek::Object {
            return Err("it is not a JSON object".to_owned());
        }
        self.object(0).and_then(|()| self.jiter.finish()).map_err(invalid)?;
        let mut cells = self.columns.iter().zip(self.cells.next_record());
        let lacks = |(column, cell): (_, &mut Cell)| {
            matches!(column, &Column::Named(_)) && *cell == Cell::ABSENT
        };
        match self.has_damaged_key && cells.any(lacks) {
            true => Err("one of its keys is not of the log's encoding".to_owned()),
            false => Ok(()),
        }
    }

    fn object(&mut self, depth: usize) -> Result<(), JiterError> {
        let parent = self.path.len();
        let mut key = self.jiter.known_object()?;
        while let Some(name) = key {
            self.path.push_str(if depth > 0 { "." } else { "" });
            self.path.push_str(name);
            self.has_damaged_key |= is_damaged(name);
            let column = self.column();
            self.value(column, depth)?;
            self.path.truncate(parent);
            key = self.jiter.next_key()?;
        }
        Ok(())
    }

    /// The column that the path names. The exact spelling wins over another letter case.
    fn column(&mut self) -> Option<usize> {
        let find = |fits: fn(&str, &str) -> bool| {
            let is_it =
                |column: &Column| matches!(column, Column::Named(it) if fits(it, self.path));
            self.columns.iter().position(is_it)
        };
        let exact = find(|name, path| name == path);
        let column = exact.or_else(|| find(is_alike).filter(|found| !self.exact.contains(found)));
        self.exact.extend(exact);
        if let Some(column) = column {
            self.cells.note_column(column);
        }
        self.cells.note_key(self.path);
        column
    }

    fn value(&mut self, column: Option<usize>, depth: usize) -> Result<(), JiterError> {
        let peek = self.jiter.peek()?;
        let from = self.start + self.jiter.current_index();
        let mut cell = None;
        match peek {
            Peek::Object if depth < DEEPEST => self.object(depth + 1)?,
            Peek::String if column.is_some() => {
                let value = self.jiter.known_str()?;
                if !self.text.as_bytes()[from + 1..].starts_with(value.as_bytes())
                    || value.contains('\\')
                {
                    cell = Some(self.cells.add_unescaped(value, self.text.len()));
                }
            }
            _ => self.jiter.known_skip(peek)?,
        }
        let mut range = from..self.start + self.jiter.current_index();
        let is_string = peek == Peek::String;
        if is_string {
            range = range.start + 1..range.end - 1;
        }
        if peek == Peek::Array || is_string && self.text[range.clone()].starts_with("{\\\"") {
            self.bury_columns();
        }
        if let Some(column) = column {
            let written = match peek {
                Peek::Object => Cell::misshapen(Shape::Object),
                Peek::Array => self.array(range.clone()),
                Peek::Null if self.is_of_journal() => {
                    self.is_plain = false;
                    Cell::misshapen(Shape::Withheld)
                }
                Peek::Null => Cell::ABSENT,
                _ => Cell::text(range.clone()),
            };
            self.cells.next_record()[column] = cell.unwrap_or(written);
            let whole = Column::Structure { subject: column };
            if let Some(whole) = self.columns.iter().position(|it| *it == whole) {
                self.cells.next_record()[whole] = match peek {
                    Peek::Object | Peek::Array => Cell::text(range.clone()),
                    _ => Cell::ABSENT,
                };
            }
            for hole in self.holes.iter_mut().filter(|hole| hole.column == Some(column)) {
                hole.column = None;
            }
        }
        if peek == Peek::Object || peek == Peek::Array {
            self.is_plain &= column.is_none();
        } else {
            let bytes = self.text.as_bytes();
            self.is_plain &= end_of_value(bytes, range.start, is_string) == Some(range.end);
            self.holes.push(Hole { range, is_string, column });
        }
        Ok(())
    }

    /// Marks the columns whose paths lead into the value at hand, which is no object.
    fn bury_columns(&mut self) {
        for (index, column) in self.columns.iter().enumerate() {
            let Column::Named(name) = column else { continue };
            if name.match_indices('.').any(|(end, _)| is_alike(&name[..end], self.path)) {
                self.cells.next_record()[index] = Cell::misshapen(Shape::Buried);
                self.is_plain = false;
            }
        }
    }

    /// Whether `journalctl -o json` wrote the line.
    fn is_of_journal(&self) -> bool {
        let line = self.text[self.start..].lines().next().unwrap_or_default();
        line.contains("\"__REALTIME_TIMESTAMP\"")
    }

    /// The journal writes a text with a control character, such as a colour's, as an array of bytes.
    fn array(&mut self, range: Range<usize>) -> Cell {
        let bytes =
            self.is_of_journal().then(|| serde_json::from_str::<Vec<u8>>(&self.text[range]));
        let Some(Ok(bytes)) = bytes else { return Cell::misshapen(Shape::Array) };
        let text = String::from_utf8_lossy(&bytes);
        self.cells.add_unescaped(uncoloured(&text).trim_end_matches(['\r', '\n']), self.text.len())
    }
}

/// A hole, with the text before it.
struct Piece {
    before: Literal,
    is_string: bool,
    column: Option<usize>,
}

struct Template {
    pieces: Vec<Piece>,
    /// The text after the last hole, with the line end.
    tail: Literal,
}

impl Template {
    fn new(bytes: &[u8], line: Range<usize>, holes: &[Hole]) -> Self {
        let mut start = line.start;
        let piece = |hole: &Hole| {
            let before = Literal::new(&bytes[start..hole.range.start]);
            start = hole.range.end;
            Piece { before, is_string: hole.is_string, column: hole.column }
        };
        let pieces = holes.iter().map(piece).collect();
        Self { pieces, tail: Literal::new(&bytes[start..line.end]) }
    }

    /// Where the next line starts, if the one at `at` fits.
    #[inline(always)]
    fn fit(&self, bytes: &[u8], mut at: usize, record: &mut [Cell]) -> Option<usize> {
        for Piece { before, is_string, column } in &self.pieces {
            let start = before.skip(bytes, at)?;
            at = end_of_value(bytes, start, *is_string)?;
            if let Some(column) = *column {
                let is_null = !is_string && bytes[start] == b'n';
                record[column] = if is_null { Cell::ABSENT } else { Cell::text(start..at) };
            }
        }
        self.tail.skip(bytes, at)
    }
}

struct Literal {
    /// Its first sixteen bytes, and which of them count.
    head: [u64; 2],
    mask: [u64; 2],
    bytes: Vec<u8>,
}

impl Literal {
    fn new(bytes: &[u8]) -> Self {
        let (mut head, mut mask) = ([0; 16], [0; 16]);
        let length = bytes.len().min(16);
        head[..length].copy_from_slice(&bytes[..length]);
        mask[..length].fill(0xff);
        let [head, mask] = [head, mask].map(|bytes| [load(&bytes, 0), load(&bytes, 8)]);
        Self { head, mask, bytes: bytes.into() }
    }

    #[inline(always)]
    fn skip(&self, bytes: &[u8], at: usize) -> Option<usize> {
        let window = &bytes[at as u32 as usize..at as u32 as usize + 16];
        let fits = |half: usize| load(window, 8 * half) & self.mask[half] == self.head[half];
        let length = self.bytes.len();
        (fits(0)
            && (length <= 8 || fits(1) && (length <= 16 || bytes[at..].starts_with(&self.bytes))))
        .then_some(at + length)
    }
}

/// Where a plain value ends: a string at its first quote, escape or control character.
#[inline(always)]
fn end_of_value(bytes: &[u8], start: usize, is_string: bool) -> Option<usize> {
    if is_string {
        // Flipping one bit makes a quote a space, and leaves the control characters below it.
        let below = |word: u64, byte| word.wrapping_sub(repeated(byte)) & !word;
        return Some(scan(bytes, start, |word| {
            below(word ^ repeated(2), b' ' + 1) | below(word ^ repeated(b'\\'), 1)
        }));
    }
    if let b'1'..=b'9' = bytes[start]
        && let end = scan(bytes, start, is_no_digit)
        && bytes[end] != b'.'
    {
        return Some(end);
    }
    end_of_bare_value(bytes, start)
}

fn is_no_digit(word: u64) -> u64 {
    let values = word ^ repeated(b'0');
    values | values.wrapping_add(repeated(0x80 - 10))
}

#[inline(never)]
fn end_of_bare_value(bytes: &[u8], start: usize) -> Option<usize> {
    let digits = |start| Some(scan(bytes, start, is_no_digit)).filter(|&end| end > start);
    let first = if bytes[start] == b'-' { start + 1 } else { start };
    let Some(end) = digits(first) else {
        let is_there = |word: &&str| bytes[start..].starts_with(word.as_bytes());
        return ["true", "false", "null"].into_iter().find(is_there).map(|word| start + word.len());
    };
    if bytes[first] == b'0' && end > first + 1 {
        return None;
    }
    if bytes[end] == b'.' { digits(end + 1) } else { Some(end) }
}

/// The first byte from `at` on whose high bit `flag` sets. The padding stops every scan.
#[inline(always)]
fn scan(bytes: &[u8], mut at: usize, flag: impl Fn(u64) -> u64) -> usize {
    loop {
        let flags = flag(load(bytes, at)) & repeated(0x80);
        if flags != 0 {
            return at + flags.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
}
