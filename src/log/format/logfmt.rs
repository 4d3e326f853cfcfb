//! logfmt: `ts=2025-01-06T09:00:00Z level=info msg="pump started" took=1m2.5s`.
//!
//! A quoted value has the escapes of Go's strings, and a key with no value is `true`.

use std::borrow::Cow;
use std::ops::Range;

use crate::log::cells::{Cell, Cells, Column, lines};
use crate::log::table::is_damaged;
use crate::text::words::is_alike;

/// How many of a file's first lines tell whether it is logfmt.
const SAMPLED: usize = 8;

struct Pair<'a> {
    key: &'a str,
    /// Where it lies in the line, without its quotes.
    value: Option<Range<usize>>,
    has_escapes: bool,
}

/// A table may have a title such as `rig=4 site=B`, so at least half of the lines must be pairs.
pub(super) fn is_logfmt(head: &str) -> bool {
    let mut pairs = Vec::new();
    let lines = head.lines().filter(|line| is_record(line)).take(SAMPLED);
    let fitting = lines.clone().filter(|line| {
        read_pairs(line, &mut pairs).is_ok()
            && pairs.first().is_some_and(|it| it.value.is_some() && !it.key.contains([',', ';']))
            && pairs[1..].iter().any(|pair| pair.value.is_some())
    });
    2 * fitting.count() >= lines.count().max(1)
}

fn is_record(line: &str) -> bool {
    !line.trim().is_empty() && !line.starts_with('#')
}

pub(super) fn split(text: &str, columns: &[Column], cells: &mut Cells) {
    let mut pairs = Vec::new();
    for (line, range) in lines(text) {
        cells.remarks.line_count = line + 1;
        if !is_record(&text[range.clone()]) {
            continue;
        }
        let read = read_pairs(&text[range.clone()], &mut pairs).map_err(str::to_owned);
        match read.and_then(|()| fill(text, range, &pairs, columns, cells)) {
            Ok(()) => cells.keep(line),
            Err(reason) => cells.refuse(line, reason),
        }
    }
}

fn fill(
    text: &str,
    line: Range<usize>,
    pairs: &[Pair],
    columns: &[Column],
    cells: &mut Cells,
) -> Result<(), String> {
    pairs.iter().for_each(|pair| cells.note_key(pair.key));
    let written = &text[line.clone()];
    let value = |pair: &Pair| pair.value.clone().map(|value| &written[value]);
    for (column, origin) in columns.iter().enumerate() {
        let Column::Named(name) = origin else { continue };
        // The exact spelling wins over another letter case.
        let exact = pairs.iter().find(|pair| pair.key == name);
        let Some(pair) = exact.or_else(|| pairs.iter().find(|pair| is_alike(pair.key, name)))
        else {
            if pairs.iter().any(|pair| is_damaged(pair.key)) {
                return Err("one of its keys is not of the log's encoding".to_owned());
            }
            continue;
        };
        // Two lines that were written over each other look so, and either value may be the one meant.
        if pairs.iter().any(|other| other.key == pair.key && value(other) != value(pair)) {
            return Err(format!("it has two values for `{name}`"));
        }
        cells.note_column(column);
        let cell = match pair.value.clone() {
            None => cells.add_unescaped("true", text.len()),
            Some(value) if pair.has_escapes => {
                cells.add_unescaped(&unescaped(&written[value]), text.len())
            }
            Some(value) => Cell::text(line.start + value.start..line.start + value.end),
        };
        cells.next_record()[column] = cell;
    }
    Ok(())
}

fn read_pairs<'a>(line: &'a str, pairs: &mut Vec<Pair<'a>>) -> Result<(), &'static str> {
    let bytes = line.as_bytes();
    let find = |from: usize, is_it: fn(u8) -> bool| {
        bytes[from..].iter().position(|&byte| is_it(byte)).map_or(bytes.len(), |at| from + at)
    };
    pairs.clear();
    let mut at = 0;
    loop {
        let start = find(at, |byte| !byte.is_ascii_whitespace());
        if start == bytes.len() {
            return Ok(());
        }
        at = find(start, |byte| byte.is_ascii_whitespace() || byte == b'=' || byte == b'"');
        let mut pair = Pair { key: &line[start..at], value: None, has_escapes: false };
        match bytes[at..] {
            _ if pair.key.is_empty() => return Err("it has a value with no key"),
            [b'"', ..] => return Err("it has a quote inside a key"),
            [b'=', b'"', ..] => {
                let mut end = find(at + 2, |byte| byte == b'"' || byte == b'\\');
                while let [b'\\', _, ..] = bytes[end..] {
                    pair.has_escapes = true;
                    end = find(end + 2, |byte| byte == b'"' || byte == b'\\');
                }
                match bytes[end..] {
                    [b'"'] | [b'"', b' ' | b'\t', ..] => {}
                    [b'"', ..] => return Err("it has text straight after a closing quote"),
                    _ => return Err("it has a quote that is never closed"),
                }
                (pair.value, at) = (Some(at + 2..end), end + 1);
            }
            [b'=', ..] => {
                let end = find(at, |byte| byte.is_ascii_whitespace());
                (pair.value, at) = (Some(at + 1..end), end);
            }
            _ => {}
        }
        pairs.push(pair);
    }
}

/// An escape that Go lacks stays as it is written, since some writers leave a path's `\` alone.
fn unescaped(written: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), written);
    while let Some((before, after)) = rest.split_once('\\') {
        let (meant, length) = escape(after).unwrap_or((Cow::Borrowed(b"\\"), 0));
        bytes.extend(before.as_bytes().iter().chain(&*meant));
        rest = &after[length..];
    }
    bytes.extend(rest.as_bytes());
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The bytes that the text after a backslash stands for, and how much of it does.
fn escape(text: &str) -> Option<(Cow<'static, [u8]>, usize)> {
    const LETTERS: &[u8] = b"abfnrtv\\\"";
    const MEANINGS: &[u8] = b"\x07\x08\x0c\n\r\t\x0b\\\"";
    let code = |end: usize| u32::from_str_radix(text.get(1..end)?, 16).ok();
    let character = |end| Some((char::from_u32(code(end)?)?.to_string().into_bytes().into(), end));
    match *text.as_bytes().first()? {
        b'x' => Some((vec![code(3)? as u8].into(), 3)),
        b'u' => character(5),
        b'U' => character(9),
        letter => memchr::memchr(letter, LETTERS).map(|at| (MEANINGS[at..=at].into(), 1)),
    }
}
