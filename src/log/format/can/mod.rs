//! CAN and CAN FD frames, as `candump` and Vector's tools write them.

mod asc;
mod candump;

use std::str::SplitAsciiWhitespace;

use super::no_such_field;
use crate::diagnostic::Diagnostic;
use crate::log::Decoder;
use crate::log::cells::{Cell, Cells, Column, PADDING, lines};
use crate::log::time::Stamp;

const FIELDS: [&str; 6] = ["time", "id", "dlc", "bus", "extended", "remote"];
const MOST_BYTES: usize = 64;
const ERROR_FLAG: u32 = 1 << 29;

pub(in crate::log) struct Frames {
    pub stamp: Stamp,
    pub rises_unevenly: bool,
    /// When an ASC file's measurement began, as it is written.
    pub date: Option<String>,
    /// `None` for candump.
    base: Option<asc::Base>,
    /// Each column that is read, with its place among [`FIELDS`] and then the bytes.
    wanted: Vec<(usize, usize)>,
    /// Remote frames carry no data, so they yield events only for a spec that asks about them.
    keeps_remote: bool,
}

struct Frame<'a> {
    bus: &'a str,
    id: u32,
    is_extended: bool,
    is_remote: bool,
    data: smallvec::SmallVec<[u8; MOST_BYTES]>,
}

struct Line<'a> {
    time: &'a str,
    /// `None` if it tells of an error, or of something else than a frame.
    frame: Option<Frame<'a>>,
}

impl Frames {
    pub fn detect(head: &str, file: &str, decoder: &Decoder) -> Result<Option<Self>, Diagnostic> {
        let lines = head.lines().map(str::trim);
        let first =
            || lines.clone().filter(|line| !line.is_empty() && !line.starts_with("//")).take(8);
        let base = first().find_map(asc::base);
        let stamp = match base {
            Some(asc::Base { has_gaps: true, .. }) => Stamp::Gap,
            Some(_) => Stamp::Frame,
            None if first().any(|line| candump::read(line).is_some()) => candump::stamp(head),
            None => return Ok(None),
        };
        let mut wanted = Vec::new();
        for (column, origin) in decoder.columns.iter().enumerate().skip(1) {
            match origin {
                Column::Byte(index) => wanted.push((column, FIELDS.len() + index)),
                Column::Capture { .. } | Column::Structure { .. } | Column::Nothing => {}
                Column::Named(name) => {
                    let field = FIELDS.iter().position(|field| field.eq_ignore_ascii_case(name));
                    let missing =
                        || no_such_field(decoder, column, file, "field", &FIELDS.map(String::from));
                    wanted.push((column, field.ok_or_else(missing)?));
                }
            }
        }
        let keeps_remote = wanted.iter().any(|&(_, field)| FIELDS.get(field) == Some(&"remote"));
        let date = first().find_map(|line| line.strip_prefix("date ")).map(str::to_owned);
        let rises_unevenly = stamp == Stamp::FromZero && candump::rises_unevenly(head);
        Ok(Some(Self { stamp, rises_unevenly, date, base, wanted, keeps_remote }))
    }

    /// Whether the stamps were taken for gaps, though the file does not say that they are.
    pub fn has_unmarked_gaps(&self) -> bool {
        self.base.is_none() && self.stamp == Stamp::Gap
    }

    pub fn split(&self, text: &str, cells: &mut Cells) {
        let has_zeros = text[..text.len() - PADDING.len()].contains('\0');
        let cell = |part: &str| {
            let start = part.as_ptr().addr() - text.as_ptr().addr();
            Cell::text(start..start + part.len())
        };
        for (line, range) in lines(text) {
            cells.remarks.line_count = line + 1;
            let written = text[range].trim_ascii();
            let parsed = match self.base {
                _ if written.is_empty() => continue,
                // Files that were joined repeat their header.
                Some(base) if asc::is_heading(written) => {
                    if asc::base(written).is_some_and(|later| later != base) {
                        cells.refuse(line, "it changes how the file writes its numbers or times");
                    }
                    continue;
                }
                Some(base) => asc::read(written, base.radix),
                None => candump::read(written),
            };
            let Some(Line { time, frame }) =
                parsed.filter(|_| !(has_zeros && written.contains('\0')))
            else {
                cells.refuse(line, "it is not a whole CAN frame");
                continue;
            };
            cells.buses.push(frame.as_ref().map_or(Cell::ABSENT, |frame| cell(frame.bus)));
            let record = cells.next_record();
            record[0] = cell(time);
            let Some(frame) = frame.filter(|frame| self.keeps_remote || !frame.is_remote) else {
                cells.keep_time_only(line);
                continue;
            };
            for &(column, field) in &self.wanted {
                record[column] = match field {
                    0 => cell(time),
                    1 => Cell::number(frame.id),
                    2 => Cell::number(frame.data.len() as u32),
                    3 => cell(frame.bus),
                    4 => Cell::number(frame.is_extended.into()),
                    5 => Cell::number(frame.is_remote.into()),
                    _ => (frame.data.get(field - FIELDS.len()))
                        .map_or(Cell::ABSENT, |&byte| Cell::number(byte.into())),
                };
            }
            cells.keep(line);
        }
    }
}

fn read_bytes(
    words: &mut SplitAsciiWhitespace,
    length: usize,
    radix: u32,
    frame: &mut Frame,
) -> Option<()> {
    for _ in 0..length {
        let word = words.next().filter(|word| radix == 10 || word.len() == 2)?;
        frame.data.push(u8::from_str_radix(word, radix).ok()?);
    }
    Some(())
}
