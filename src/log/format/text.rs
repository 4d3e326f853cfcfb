//! Lines of text, split by the named groups of a pattern.

use std::ops::Range;
use std::sync::LazyLock;

use super::hidden::{Host, REPEATS, repeats};
use super::locate;
use crate::diagnostic::Diagnostic;
use crate::log::Decoder;
use crate::log::cells::{Cell, Cells, PADDING, lines};
use crate::log::chunks::end_of_lines;
use crate::log::suspects::Suspect;
use crate::log::table::{DAMAGE, is_damaged};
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
        let texts = fields.filter(|&(field, &column)| field.scalar == Scalar::String && column > 0);
        Ok(Self {
            regex: regex.clone(),
            wanted: locate(decoder, file, "group", &names)?,
            named: (0..names.len()).filter(|&group| !names[group].is_empty()).collect(),
            texts: texts.map(|(_, &column)| column).collect(),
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
        let body = &text.as_bytes()[..text.len() - PADDING.len()];
        // 0xEF starts U+FFFD.
        let may_be_damaged = memchr::memchr3(b'\r', 0, 0xef, body).is_some();
        let has_repeats = memchr::memmem::find(body, REPEATS.as_bytes()).is_some();
        let mut groups = self.regex.0.capture_locations();
        let (mut open_end, mut latest) = (None, None::<Host>);
        for (line, range) in lines(text) {
            cells.remarks.line_count = line + 1;
            let written = &text[range.clone()];
            if written.trim().is_empty() {
                continue;
            }
            let hides_record = |part| self.regex.0.is_match(part) && starts_with_stamp(part);
            if may_be_damaged && written.split('\r').skip(1).any(hides_record) {
                cells.refuse(line, "a carriage return joins it to another record");
            } else if self.regex.0.captures_read(&mut groups, written).is_some() {
                let record = cells.next_record();
                for &(column, group) in &self.wanted {
                    let Some((start, end)) = groups.get(group) else { continue };
                    let found =
                        if may_be_damaged { with_damage(written, start..end) } else { start..end };
                    record[column] = Cell::text(range.start + found.start..range.start + found.end);
                }
                cells.keep(line);
                if has_repeats {
                    let previous = latest.as_ref().map(|host| host.line);
                    cells.remarks.suspects.extend(repeats(written, line, previous));
                }
                // The time is the first column.
                let stamp = groups.get(self.wanted[0].1).map_or(0..0, |(start, end)| start..end);
                let host = latest.insert(Host { line: written, stamp });
                cells.remarks.suspects.extend(host.glued(line).filter(|it| self.is_record(it)));
                // Of several that reach the end: one that is empty, or else the outermost.
                let spans = self.named.iter().filter_map(|&group| groups.get(group));
                let starts = spans.filter(|&(_, end)| end == written.len()).map(|(start, _)| start);
                let start = starts.min_by_key(|&start| (start < written.len(), start));
                open_end = start.map(|start| Cell::text(range.start + start..range.end));
            } else if is_marker(written) {
                continue;
            } else if let Some(reason) = refusal(written, latest.as_ref()) {
                cells.refuse(line, reason);
                open_end = None;
            } else if let Some(record) = cells.lines.len().checked_sub(1) {
                let extended = open_end.map(|cell| Cell { end: range.end as u32, ..cell });
                for &column in &self.texts {
                    let cell = &mut cells.cells[record * cells.width + column];
                    *cell = extended.filter(|_| open_end == Some(*cell)).unwrap_or(*cell);
                }
                open_end = extended;
                cells.remarks.continuations += 1;
                let inside = latest.iter().flat_map(|host| host.continued(written, line));
                cells.remarks.suspects.extend(inside.filter(|it| self.is_record(it)));
            }
        }
    }

    fn is_record(&self, suspect: &Suspect) -> bool {
        suspect.record.as_ref().is_some_and(|record| self.regex.0.is_match(record))
    }
}

/// A group, with any unreadable character beside it: that may be what cut the group short.
fn with_damage(line: &str, group: Range<usize>) -> Range<usize> {
    let before = line[..group.start].trim_end_matches(DAMAGE);
    before.len()..line.len() - line[group.end..].trim_start_matches(DAMAGE).len()
}

/// Whether `journalctl`, `logcat` or `tail` wrote the line between two records.
fn is_marker(line: &str) -> bool {
    line.starts_with("-- ") && line.ends_with(" --")
        || line.starts_with("==> ") && line.ends_with(" <==")
        || ["--------- beginning of ", "--------- switch to "].iter().any(|it| line.starts_with(it))
}

/// A record of a common kind that has no stamp: logcat's brief format, or syslog with its priority.
static UNSTAMPED: LazyLock<regex::Regex> = LazyLock::new(|| {
    regex::Regex::new(r"^[VDIWEFA](/[^(]+\( *\d+\):|\( *\d+(: *\d+)?\)) |^<\d{1,3}>\S")
        .expect("the pattern is valid")
});

/// What is wrong with a line that does not match, unless it continues a record or is a banner.
fn refusal(line: &str, latest: Option<&Host>) -> Option<&'static str> {
    let Some(Host { line: first, stamp }) = latest else {
        // As in `--------- beginning of main`.
        let is_banner = ["#", "--", "=="].iter().any(|start| line.starts_with(start));
        return (!is_banner)
            .then_some("it does not match the `line` pattern, and continues no record");
    };
    if is_damaged(line) {
        return Some("it does not match the `line` pattern, and is not of the log's encoding");
    }
    if starts_with_stamp(line)
        || !stamp.is_empty() && has_stamp_like(line, &first[..stamp.start], &first[stamp.clone()])
    {
        return Some("it has a time stamp, but does not match the `line` pattern");
    }
    UNSTAMPED.is_match(line).then_some("it is a record in another format than that of `line`")
}

/// Hours, minutes and seconds, of which one colon may be damaged.
static CLOCK: LazyLock<regex::Regex> = LazyLock::new(|| {
    regex::Regex::new(r"\d\d?:\d\d\W?\d\d|\d\d\W?\d\d:\d\d").expect("the pattern is valid")
});

/// Whether a line starts with a time stamp of any common kind, which need not be the log's own.
fn starts_with_stamp(line: &str) -> bool {
    // A date, seconds since 1970, or a kernel's seconds since it started.
    static WITHOUT_CLOCK: LazyLock<regex::Regex> = LazyLock::new(|| {
        regex::Regex::new(r"^[\s\[(]*\d{4}[-/]\d\d[-/]\d\d|^[\[(]?\d{10}|^(<\d+>)?\[ *\d+\.\d+\]")
            .expect("the pattern is valid")
    });
    let follows_only_a_date = |clock: regex::Match| {
        let lead = &line[..clock.start()];
        // What was found may be a day, an hour and a minute.
        let has_day = lead.contains(|it: char| it.is_ascii_digit()) || clock.as_str().contains(' ');
        let words = lead.split(|it: char| !it.is_alphabetic()).map(|word| word.chars().count());
        // The words of a date are a month's name, or that and a weekday's in three letters.
        match words.filter(|&letters| letters > 1).collect::<Vec<_>>()[..] {
            [] => true,
            [_] | [3, 3] => has_day,
            _ => false,
        }
    };
    WITHOUT_CLOCK.is_match(line) || CLOCK.find(line).is_some_and(follows_only_a_date)
}

/// Whether a line has something like `stamp`, which in its own record comes after `lead`.
fn has_stamp_like(line: &str, lead: &str, stamp: &str) -> bool {
    let is_indented = line.starts_with(char::is_whitespace);
    let comes_first = !lead.contains(char::is_alphanumeric);
    if CLOCK.is_match(stamp) {
        return !comes_first && !is_indented && CLOCK.is_match(line);
    }
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let length = digits(stamp.trim_start()).max(1);
    if comes_first {
        let found = digits(line.trim_start_matches([' ', '\t', '[', '(', '<']));
        return found >= if is_indented { length } else { 1 };
    }
    !is_indented && line.split(|it: char| !it.is_ascii_digit()).any(|run| run.len() >= length)
}
