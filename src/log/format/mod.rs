//! The kinds of log. A file's content tells its kind, so its name does not matter.

mod batches;
mod can;
mod delimited;
mod hidden;
mod json;
mod logfmt;
mod text;

use super::Decoder;
use super::alignment::Reference;
use super::cells::{Cells, Column};
use super::chunks::end_of_lines;
use super::findings::NAME_THE_ENCODING;
use super::recording::Recorded;
use super::table::is_damaged;
use super::time::Stamp;
use crate::diagnostic::{Code, Diagnostic, listed, nearest};
use crate::text::words::is_alike;

pub(super) const NO_SUCH_FIELD: Code = Code::error("E0722");

pub(super) enum Format {
    Delimited(delimited::Delimited),
    Json,
    Batches(batches::Batches),
    Logfmt,
    Text(text::Pattern),
    Can(can::Frames),
    Recorded(Recorded),
}

impl Format {
    /// The format of a file that starts with `head`, and how many of its lines are no records.
    pub fn detect(head: &str, file: &str, decoder: &Decoder) -> Result<(Self, usize), Diagnostic> {
        if let Some(pattern) = &decoder.log.line {
            return Ok((Self::Text(text::Pattern::new(pattern, file, decoder)?), 0));
        }
        if let Some(frames) = can::Frames::detect(head, file, decoder)? {
            return Ok((Self::Can(frames), 0));
        } else if let Some(problem) = not_can_log(file, decoder) {
            return Err(problem);
        }
        let mut lines = head.lines().map(str::trim).filter(|line| !line.is_empty());
        let first = lines.next().unwrap_or_default();
        let is_array =
            |text: &str| text.strip_prefix('[').is_some_and(|it| it.trim_start().starts_with('{'));
        if is_array(head.trim_start()) && !first.ends_with(']') {
            return Err(NO_SUCH_FIELD
                .message(format!("`{file}` is one JSON array, but a log has one object to a line"))
                .hint("convert it to JSON Lines, as `jq -c '.[]'` does"));
        }
        // The first line may be cut short, and that is for its reader to report.
        if first.starts_with('{')
            || is_array(first)
            || lines.next().is_some_and(|line| line.starts_with("{\"") && line.ends_with('}'))
        {
            return Ok((
                batches::Batches::detect(head, decoder).map_or(Self::Json, Self::Batches),
                0,
            ));
        }
        if decoder.log.columns.is_empty() && logfmt::is_logfmt(head) {
            return Ok((Self::Logfmt, 0));
        }
        let (delimited, headings) = delimited::Delimited::detect(head, file, decoder)?;
        Ok((Self::Delimited(delimited), headings))
    }

    pub fn may_have_header(&self) -> bool {
        matches!(self, Self::Delimited(_) | Self::Can(_))
    }

    /// Whether each record names its own fields.
    pub fn has_keys(&self) -> bool {
        matches!(self, Self::Json | Self::Batches(_) | Self::Logfmt)
    }

    pub fn has_frames(&self) -> bool {
        matches!(self, Self::Can(_) | Self::Recorded(Recorded { has_frames: true, .. }))
    }

    /// How many of the bytes are whole records. If `is_settled`, no line will continue the last one.
    pub fn end_of_records(&self, bytes: &[u8], is_settled: bool) -> usize {
        match self {
            Self::Delimited(delimited) => delimited.end_of_records(bytes),
            Self::Text(pattern) if !is_settled => pattern.end_of_records(bytes),
            _ => end_of_lines(bytes),
        }
    }

    /// `text` is whole lines and then the padding.
    pub fn split(&self, text: &str, columns: &[Column], cells: &mut Cells) {
        match self {
            Self::Delimited(delimited) => delimited.split(text, cells),
            Self::Json => json::split(text, columns, cells),
            Self::Batches(batches) => batches.split(text, columns, cells),
            Self::Logfmt => logfmt::split(text, columns, cells),
            Self::Text(pattern) => pattern.split(text, cells),
            Self::Can(frames) => frames.split(text, cells),
            // Its reader has filled the cells.
            Self::Recorded(_) => {}
        }
    }

    /// How times are written, if the format says so itself.
    pub fn stamp(&self) -> Option<&Stamp> {
        match self {
            Self::Can(frames) => Some(&frames.stamp),
            Self::Recorded(_) => Some(&Stamp::Frame),
            _ => None,
        }
    }

    /// What the times count from, if the file's header says so.
    pub fn start(&self) -> Option<Reference> {
        match self {
            Self::Can(frames) => frames.start.clone(),
            Self::Recorded(recorded) => Some(recorded.start.clone()),
            _ => None,
        }
    }

    pub fn separator(&self) -> Option<u8> {
        match self {
            Self::Delimited(delimited) => Some(delimited.separator),
            _ => None,
        }
    }
}

/// The error for a file with no frames, if the spec reads their bytes.
pub(super) fn not_can_log(file: &str, decoder: &Decoder) -> Option<Diagnostic> {
    let column = decoder.columns.iter().position(|column| matches!(column, Column::Byte(_)))?;
    let span = if decoder.log.has_dbc { decoder.log.header.span } else { decoder.spans[column] };
    let problem = NO_SUCH_FIELD.at(span, format!("`{file}` is not a CAN log"));
    Some(
        problem
            .here("this reads the bytes of CAN frames")
            .hint("give a log that `candump -l` wrote, or an ASC, BLF, TRC or MF4 file of frames"),
    )
}

/// Says that a file lacks one of the decoder's columns, and lists those that it has.
/// `noun` is what the format calls them.
pub(super) fn no_such_field(
    decoder: &Decoder,
    column: usize,
    file: &str,
    noun: &str,
    names: &[String],
) -> Diagnostic {
    let wanted = decoder.columns[column].name();
    let names = || names.iter().map(|name| name.trim()).filter(|name| !name.is_empty());
    let hint = match nearest(&wanted, names()) {
        Some(name) => format!("did you mean `{name}`?"),
        None if column == 0 => "say which holds the time, as in `time ts in ms`".to_owned(),
        None => "use one of these names, in backticks if it is not one word".to_owned(),
    };
    // Every name is listed, a dozen to a note.
    let shown: Vec<_> = names().take(120).map(|name| printable(name, 60)).collect();
    let mut diagnostic =
        NO_SUCH_FIELD.at(decoder.spans[column], format!("`{file}` has no {noun} `{wanted}`"));
    for (index, dozen) in shown.chunks(12).enumerate() {
        let lead = if index == 0 { format!("its {noun}s are") } else { "and".to_owned() };
        diagnostic = diagnostic.note(format!("{lead} {}", listed(dozen, "and")));
    }
    match names().any(is_damaged) {
        true => diagnostic.hint(NAME_THE_ENCODING),
        false => diagnostic.hint(hint),
    }
}

/// Text from a log that is safe to show on a terminal, cut short after `most` characters.
pub(super) fn printable(text: &str, most: usize) -> String {
    let mut shown = String::new();
    let mut characters = text.chars();
    for character in characters.by_ref().take(most) {
        if crate::text::is_invisible(character) && character != '\t' {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown.extend(characters.next().map(|_| '…'));
    shown
}

/// For each of the decoder's named columns, its index among `names`. The exact spelling wins.
fn locate(
    decoder: &Decoder,
    file: &str,
    noun: &str,
    names: &[String],
) -> Result<Vec<(usize, usize)>, Diagnostic> {
    let mut found = Vec::new();
    for (column, origin) in decoder.columns.iter().enumerate() {
        let Column::Named(wanted) = origin else { continue };
        let indices = || 0..names.len();
        let mut fitting: Vec<_> = indices().filter(|&at| names[at].trim() == wanted).collect();
        if fitting.is_empty() {
            fitting.extend(indices().filter(|&at| is_alike(&names[at], wanted)));
        }
        match fitting[..] {
            [] if decoder.is_dispensable(column) => {}
            [] => return Err(no_such_field(decoder, column, file, noun, names)),
            [index] => found.push((column, index)),
            [first, second, ..] => {
                let (first, second) = (first + 1, second + 1);
                return Err(NO_SUCH_FIELD
                    .at(decoder.spans[column], format!("`{file}` has two {noun}s `{wanted}`"))
                    .note(format!("they are {noun}s {first} and {second}"))
                    .hint("give one of them another name"));
            }
        }
    }
    Ok(found)
}
