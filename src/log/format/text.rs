//! Lines of text, split by the named groups of a pattern.

use super::locate;
use crate::diagnostic::Diagnostic;
use crate::log::Decoder;
use crate::log::cells::{Cell, Cells, lines};
use crate::log::chunks::end_of_lines;
use crate::model::{Regex, Scalar};
use crate::text::uncoloured;

pub(in crate::log) struct Pattern {
    regex: Regex,
    /// Each column that is read, with its group.
    wanted: Vec<(usize, usize)>,
    /// The groups that have names, and the columns that are read as strings.
    named: Vec<usize>,
    texts: Vec<usize>,
}

impl Pattern {
    pub fn new(regex: &Regex, file: &str, decoder: &Decoder) -> Result<Self, Diagnostic> {
        let names: Vec<_> =
            regex.0.capture_names().map(|name| name.unwrap_or_default().to_owned()).collect();
        let fields = decoder.log.fields.iter().zip(&decoder.field_columns);
        Ok(Self {
            regex: regex.clone(),
            wanted: locate(decoder, file, "group", &names)?,
            named: (0..names.len()).filter(|&group| !names[group].is_empty()).collect(),
            texts: fields
                .filter(|it| it.0.scalar == Scalar::String && *it.1 > 0)
                .map(|it| *it.1)
                .collect(),
        })
    }

    /// The start of the last whole line that matches, since lines to come may continue it.
    pub fn end_of_records(&self, bytes: &[u8]) -> usize {
        let mut end = end_of_lines(bytes);
        while end > 0 {
            let start = end_of_lines(&bytes[..end - 1]);
            let line = String::from_utf8_lossy(&bytes[start..end - 1]);
            if self.regex.0.is_match(uncoloured(&line).trim_end_matches('\r')) {
                return start;
            }
            end = start;
        }
        0
    }

    /// A line that does not match extends the group that reaches the end of the record before it.
    pub fn split(&self, text: &str, cells: &mut Cells) {
        let mut groups = self.regex.0.capture_locations();
        let mut open_end = None;
        for (line, range) in lines(text) {
            cells.remarks.line_count = line + 1;
            let written = &text[range.clone()];
            if written.trim().is_empty() {
                continue;
            }
            if self.regex.0.captures_read(&mut groups, written).is_some() {
                let record = cells.next_record();
                for &(column, group) in &self.wanted {
                    if let Some((start, end)) = groups.get(group) {
                        record[column] = Cell::text(range.start + start..range.start + end);
                    }
                }
                cells.keep(line);
                // Of several that reach the end: one that is empty, or else the outermost.
                let spans = self.named.iter().filter_map(|&group| groups.get(group));
                let starts = spans.filter(|span| span.1 == written.len()).map(|span| span.0);
                let start = starts.min_by_key(|&start| (start < written.len(), start));
                open_end = start.map(|start| Cell::text(range.start + start..range.end));
            } else if let Some(latest) = cells.lines.len().checked_sub(1) {
                let extended = open_end.map(|cell| Cell { end: range.end as u32, ..cell });
                for &column in &self.texts {
                    let cell = &mut cells.cells[latest * cells.width + column];
                    *cell = extended.filter(|_| open_end == Some(*cell)).unwrap_or(*cell);
                }
                open_end = extended;
                cells.remarks.continuations += 1;
            } else if !is_banner(written) {
                cells.refuse(line, "it does not match the `line` pattern, and continues no record");
            }
        }
    }
}

/// Lines that programs put above their first record, as in `--------- beginning of main`.
fn is_banner(line: &str) -> bool {
    ["#", "--", "=="].iter().any(|start| line.starts_with(start))
}
