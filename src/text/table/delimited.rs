//! Tables as text, with commas, semicolons, tabs or bars between the cells.

use std::borrow::Cow;
use std::ops::Range;

use super::{Cell, Row, Sheet, UNREADABLE};
use crate::diagnostic::{Diagnostic, Span};
use crate::text::{Input, separator};

/// Whether a spreadsheet would run the text, or would once the guards before it are taken off.
fn is_formula(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    let is_negative_number = bare.starts_with('-') && bare.parse::<f64>().is_ok_and(f64::is_finite);
    bare.starts_with(['\t', '\r'])
        || (bare.trim_start().starts_with(['=', '+', '-', '@']) && !is_negative_number)
}

/// The text as a CSV cell that spreadsheets keep as text: a formula gets an apostrophe before it.
pub(crate) fn guard(text: &str) -> Cow<'_, str> {
    if is_formula(text) { format!("'{text}").into() } else { text.into() }
}

/// The inverse of [`guard`].
pub(crate) fn unguard(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(text)
}

pub(super) fn read(input: &mut Input) -> Result<Sheet, Diagnostic> {
    let (source, text) = input.text();
    let separator = separator::ranked(&text)[0];
    let start = separator::declared(&text).map_or(0, |_| "sep=;".len());
    let mut rows = Vec::new();
    for (record, range) in records(&text, start, separator) {
        let places = cell_ranges(&text, range.clone(), separator).map_err(|quote| {
            UNREADABLE
                .at(Span::new(source, quote..quote + 1), "this quote does not close its cell")
                .hint("end the cell with `\"`, and write each quote inside it twice")
        })?;
        let cell = |(value, place): (&str, Range<usize>)| Cell {
            exact: unguard(unquote_late(value, &text[place.clone()])).to_owned(),
            span: Span::new(source, place),
            ..Cell::default()
        };
        let cells = record.iter().zip(places).map(cell).collect();
        rows.push(Row { cells, span: Span::new(source, range) });
    }
    // Markdown draws a line under the header.
    let is_rule =
        |cell: &Cell| cell.text().trim_matches([':', '-']).is_empty() && cell.text().contains("--");
    rows.retain(|row| row.filled().any(|(_, cell)| separator != b'|' || !is_rule(cell)));
    drop_blank_columns(&mut rows);
    Ok(Sheet { name: input.stem(), rows, has_semicolons: separator == b';' })
}

/// Each record from `start` on, and where it lies without its line ends.
fn records(
    text: &str,
    start: usize,
    separator: u8,
) -> impl Iterator<Item = (csv::StringRecord, Range<usize>)> {
    let mut reader = separator::reader(&text[start..], separator);
    std::iter::from_fn(move || {
        let (mut record, from) = (csv::StringRecord::new(), reader.position().byte() as usize);
        // The text is valid and in memory, and rows may have any length, so nothing can fail.
        reader.read_record(&mut record).ok().filter(|&is_read| is_read)?;
        let end = start + reader.position().byte() as usize;
        let line = text[start + from..end].trim_start_matches(['\r', '\n']);
        let first = end - line.len();
        Some((record, first..first + line.trim_end_matches(['\r', '\n']).len()))
    })
}

/// Where each cell of a record lies, which the CSV reader does not tell. The error is the offset
/// of a quote that is left open, or that swallows lines and then closes in the middle of a cell.
fn cell_ranges(
    text: &str,
    record: Range<usize>,
    separator: u8,
) -> Result<Vec<Range<usize>>, usize> {
    let bytes = &text.as_bytes()[..record.end];
    let find = |byte, from: usize| memchr::memchr(byte, &bytes[from..]).map(|found| from + found);
    let (mut ranges, mut start) = (Vec::new(), record.start);
    while start <= record.end {
        let mut closed = start;
        while bytes.get(closed) == Some(&b'"') {
            closed = find(b'"', closed + 1).ok_or(start)? + 1;
        }
        let end = find(separator, closed).unwrap_or(record.end);
        if bytes[start..closed].contains(&b'\n') && !bytes[closed..end].trim_ascii().is_empty() {
            return Err(start);
        }
        ranges.push(start..end);
        start = end + 1;
    }
    Ok(ranges)
}

/// In `a, "b"` the space keeps the CSV reader from seeing the quotes.
fn unquote_late<'a>(value: &'a str, written: &str) -> &'a str {
    let inner = value.trim().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.filter(|inner| written.starts_with(' ') && !inner.contains('"')).unwrap_or(value)
}

fn drop_blank_columns(rows: &mut [Row]) {
    let mut is_used = vec![false; rows.iter().map(Row::width).max().unwrap_or_default()];
    rows.iter().flat_map(Row::filled).for_each(|(column, _)| is_used[column] = true);
    for row in rows {
        let mut keeps = is_used.iter().copied();
        row.cells.retain(|_| keeps.next().unwrap_or(false));
    }
}
