//! Lines of text, split by the named groups of a pattern.

use super::locate;
use crate::diagnostic::Diagnostic;
use crate::log::Decoder;
use crate::log::cells::{Cell, Cells, lines};
use crate::log::chunks::end_of_lines;
use crate::model::Regex;

pub(in crate::log) struct Pattern {
    regex: Regex,
    /// Each column that is read, with its group.
    wanted: Vec<(usize, usize)>,
}

impl Pattern {
    pub fn new(regex: &Regex, file: &str, decoder: &Decoder) -> Result<Self, Diagnostic> {
        let names: Vec<_> =
            regex.0.capture_names().map(|name| name.unwrap_or_default().to_owned()).collect();
        Ok(Self { regex: regex.clone(), wanted: locate(decoder, file, "group", &names)? })
    }

    /// The start of the last whole line that matches, since lines to come may continue it.
    pub fn end_of_records(&self, bytes: &[u8]) -> usize {
        let mut end = end_of_lines(bytes);
        while end > 0 {
            let start = end_of_lines(&bytes[..end - 1]);
            let line = String::from_utf8_lossy(&bytes[start..end - 1]);
            if self.regex.0.is_match(line.trim_end_matches('\r')) {
                return start;
            }
            end = start;
        }
        0
    }

    /// A line that does not match extends the group that reaches the end of the record before it.
    pub fn split(&self, text: &str, cells: &mut Cells) {
        let mut groups = self.regex.0.capture_locations();
        let mut record_end = 0;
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
                record_end = range.end;
            } else if let Some(latest) = cells.lines.len().checked_sub(1) {
                // The time stays as it is, wherever it stands in the line.
                let others = &mut cells.cells[latest * cells.width..][1..cells.width];
                for cell in others.iter_mut().filter(|cell| cell.end as usize == record_end) {
                    cell.end = range.end as u32;
                }
                record_end = range.end;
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
