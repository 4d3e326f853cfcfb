//! CAN and CAN FD frames as text: from `candump`, and from Vector's and PEAK's tools.

mod asc;
mod candump;
mod trc;

use std::str::SplitAsciiWhitespace;

use crate::diagnostic::Diagnostic;
use crate::log::Decoder;
use crate::log::alignment::Reference;
use crate::log::cells::{Cell, Cells, PADDING, lines};
use crate::log::frame::{Frame, FrameColumns, FrameKind, MOST_BYTES};
use crate::log::loss::Loss;
use crate::log::time::Stamp;

/// Set in the id of an error frame.
const ERROR_FLAG: u32 = 1 << 29;

const NOT_WHOLE: &str = "it is not a whole CAN frame";

pub(in crate::log) struct Frames {
    pub stamp: Stamp,
    pub rises_unevenly: bool,
    /// When the measurement began, if the file's header tells.
    pub start: Option<Reference>,
    dialect: Dialect,
    columns: FrameColumns,
}

enum Dialect {
    Candump,
    Asc(asc::Base),
    Trc(trc::Layout),
}

/// A frame as a line gives it.
struct Written<'a> {
    /// Empty in a file that has one bus and does not name it.
    bus: &'a str,
    id: u32,
    is_extended: bool,
    is_remote: bool,
    data: smallvec::SmallVec<[u8; MOST_BYTES]>,
}

impl<'a> Written<'a> {
    fn new(bus: &'a str, id: u32, is_extended: bool) -> Self {
        Self { bus, id, is_extended, is_remote: false, data: Default::default() }
    }

    fn error(bus: &'a str) -> Self {
        Self::new(bus, ERROR_FLAG, false)
    }

    fn frame(&self) -> Frame<'_> {
        let kind = if self.is_remote { FrameKind::Remote } else { FrameKind::Data };
        match self.id {
            ERROR_FLAG.. => Frame::ERROR,
            id => Frame { kind, id, is_extended: self.is_extended, data: &self.data },
        }
    }
}

struct Line<'a> {
    time: &'a str,
    /// `None` if it tells of something else than a frame.
    frame: Option<Written<'a>>,
}

impl Frames {
    pub fn detect(head: &str, file: &str, decoder: &Decoder) -> Result<Option<Self>, Diagnostic> {
        let lines = head.lines().map(str::trim);
        let first =
            || lines.clone().filter(|line| !line.is_empty() && !line.starts_with("//")).take(8);
        let (dialect, stamp, start) = if let Some(base) = first().find_map(asc::base) {
            let date = first().find_map(|line| line.strip_prefix("date "));
            let stamp = if base.has_gaps { Stamp::Gap } else { Stamp::Frame };
            (Dialect::Asc(base), stamp, date.map(|date| Reference::Start(date.to_owned())))
        } else if first().any(|line| candump::read(line).is_some()) {
            (Dialect::Candump, candump::stamp(head), None)
        } else if let Some(layout) = trc::Layout::detect(head) {
            (Dialect::Trc(layout), trc::STAMP, Some(trc::start(head, file)))
        } else {
            return Ok(None);
        };
        let columns = FrameColumns::new(file, decoder)?;
        let rises_unevenly = stamp == Stamp::FromZero && candump::rises_unevenly(head);
        Ok(Some(Self { stamp, rises_unevenly, start, dialect, columns }))
    }

    /// Whether the stamps were taken for gaps, though the file does not say that they are.
    pub fn has_unmarked_gaps(&self) -> bool {
        matches!(self.dialect, Dialect::Candump) && self.stamp == Stamp::Gap
    }

    pub fn split(&self, text: &str, cells: &mut Cells) {
        let length = text.len() - PADDING.len();
        let has_zeros = text[..length].contains('\0');
        let cell = |part: &str| {
            let start = part.as_ptr().addr() - text.as_ptr().addr();
            Cell::text(start..start + part.len())
        };
        let only_bus = cells.add_unescaped("1", text.len());
        for (line, range) in lines(text) {
            cells.remarks.line_count = line + 1;
            let is_torn = cells.lacks_line_end && range.end + 1 == length;
            let written = text[range].trim_ascii();
            let parsed = match &self.dialect {
                _ if written.is_empty() => continue,
                // Files that were joined repeat their header.
                Dialect::Asc(base) if asc::is_heading(written) => {
                    if asc::base(written).is_some_and(|later| later != *base) {
                        cells.refuse(line, "it changes how the file writes its numbers or times");
                    }
                    continue;
                }
                Dialect::Trc(_) if written.starts_with(';') => continue,
                _ if has_zeros && written.contains('\0') => Err(NOT_WHOLE),
                Dialect::Asc(base) => asc::read(written, base.radix).ok_or(NOT_WHOLE),
                Dialect::Candump => candump::read(written).ok_or(NOT_WHOLE),
                Dialect::Trc(layout) => layout.read(written),
            };
            match &parsed {
                Ok(Line { time, frame }) => {
                    let bus = frame.as_ref().map(|frame| frame.bus).filter(|bus| !bus.is_empty());
                    let (frame, bus) = (frame.as_ref().map(Written::frame), bus.map(cell));
                    self.columns.keep(frame, cell(time), bus.unwrap_or(only_bus), line, cells);
                }
                Err(_) if is_torn && matches!(self.dialect, Dialect::Trc(_)) => {
                    cells.remarks.loss = Some(Loss::Cut("its last line breaks off".to_owned()));
                }
                Err(reason) => cells.refuse(line, *reason),
            }
        }
    }
}

fn read_bytes(
    words: &mut SplitAsciiWhitespace,
    length: usize,
    radix: u32,
    frame: &mut Written,
) -> Option<()> {
    for _ in 0..length {
        let word = words.next().filter(|word| radix == 10 || word.len() == 2)?;
        frame.data.push(u8::from_str_radix(word, radix).ok()?);
    }
    Some(())
}
