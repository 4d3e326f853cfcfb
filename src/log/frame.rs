//! A CAN frame, whichever file it came from, and the cells that it fills.

use super::Decoder;
use super::cells::{Cell, Cells, Column};
use super::doubts::Doubt;
use super::extraction::selector;
use super::format::no_such_field;
use crate::diagnostic::Diagnostic;
use crate::model::Value;
use crate::text::j1939;

pub(super) const MOST_BYTES: usize = 64;

/// The bits of an id, without the flags that files keep above them.
pub(super) const ID_MASK: u32 = (1 << 29) - 1;

pub(super) const LOST_FRAMES: &str = "the logger says that it lost frames here";
pub(super) const CAN_XL: &str = "it is a CAN XL frame, which tspec does not read";

/// How many bytes a CAN FD frame with this length code has.
pub(super) fn flexible_length(code: usize) -> Option<usize> {
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 20, 24, 32, 48, 64].get(code).copied()
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum FrameKind {
    Data,
    Remote,
    Error,
}

#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    pub kind: FrameKind,
    pub id: u32,
    pub is_extended: bool,
    pub data: &'a [u8],
}

impl Frame<'_> {
    pub const ERROR: Self = Self { kind: FrameKind::Error, id: 0, is_extended: false, data: &[] };
}

/// Much as `candump` shows a frame.
impl std::fmt::Display for Frame<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (id, digits) = (self.id, if self.is_extended { 8 } else { 3 });
        match self.kind {
            FrameKind::Error => formatter.write_str("error frame"),
            FrameKind::Remote => write!(formatter, "{id:0digits$X}  remote request"),
            FrameKind::Data => {
                write!(formatter, "{id:0digits$X}  [{}] ", self.data.len())?;
                self.data.iter().try_for_each(|byte| write!(formatter, " {byte:02X}"))
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Time,
    Id,
    Length,
    Bus,
    Extended,
    Remote,
    Error,
    Group,
    Source,
    Destination,
}

const FIELDS: [(&str, Field); 10] = [
    ("time", Field::Time),
    ("id", Field::Id),
    ("dlc", Field::Length),
    ("bus", Field::Bus),
    ("extended", Field::Extended),
    ("remote", Field::Remote),
    ("error", Field::Error),
    ("pgn", Field::Group),
    ("source", Field::Source),
    ("destination", Field::Destination),
];

impl Field {
    fn named(name: &str) -> Option<Self> {
        FIELDS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|found| found.1)
    }
}

/// What a spec reads of each frame.
pub(super) struct FrameColumns {
    /// Both have each column with what it holds.
    fields: Vec<(usize, Field)>,
    bytes: Vec<(usize, usize)>,
    /// Remote and error frames carry no data, so they yield events only for a spec that asks about them.
    keeps_remote: bool,
    keeps_errors: bool,
    /// The J1939 parameter groups that rules read.
    groups: Vec<u32>,
}

impl FrameColumns {
    pub fn new(file: &str, decoder: &Decoder) -> Result<Self, Diagnostic> {
        let (mut fields, mut bytes) = (Vec::new(), Vec::new());
        for (column, origin) in decoder.columns.iter().enumerate().skip(1) {
            match origin {
                Column::Byte(index) => bytes.push((column, *index)),
                Column::Capture { .. } | Column::Structure { .. } | Column::Nothing => {}
                Column::Named(name) => {
                    let names = || FIELDS.map(|(name, _)| name.to_owned());
                    let missing = || no_such_field(decoder, column, file, "field", &names());
                    fields.push((column, Field::named(name).ok_or_else(missing)?));
                }
            }
        }
        let groups = decoder.read_events.iter().filter_map(|&event| {
            let (field, &Value::Int(group)) = selector(decoder.model[event].condition.as_ref()?)?
            else {
                return None;
            };
            fields.contains(&(decoder.field_columns[field], Field::Group)).then_some(group as u32)
        });
        let reads = |wanted| fields.iter().any(|&(_, field)| field == wanted);
        let (keeps_remote, keeps_errors) = (reads(Field::Remote), reads(Field::Error));
        Ok(Self { groups: groups.collect(), fields, bytes, keeps_remote, keeps_errors })
    }

    /// Whether the spec reads the time as a field too, so that it needs a cell.
    pub fn reads_time(&self, decoder: &Decoder) -> bool {
        decoder.field_columns.contains(&0) || self.fields.iter().any(|it| it.1 == Field::Time)
    }

    /// Keeps a record. One with no frame, such as a controller's status, only tells the time.
    #[inline(always)]
    pub fn keep(&self, frame: Option<Frame>, time: Cell, bus: Cell, line: u32, cells: &mut Cells) {
        cells.buses.push(bus);
        let record = cells.next_record();
        record[0] = time;
        let is_kept = |frame: &Frame| match frame.kind {
            FrameKind::Data => true,
            FrameKind::Remote => self.keeps_remote,
            FrameKind::Error => self.keeps_errors,
        };
        let Some(Frame { kind, id, is_extended, data }) = frame.filter(is_kept) else {
            return cells.keep_time_only(line);
        };
        for &(column, field) in &self.fields {
            record[column] = match field {
                Field::Time => time,
                Field::Bus => bus,
                Field::Remote => Cell::number((kind == FrameKind::Remote).into()),
                Field::Error => Cell::number((kind == FrameKind::Error).into()),
                _ if kind == FrameKind::Error => Cell::ABSENT,
                Field::Id => Cell::number(id),
                Field::Length => Cell::number(data.len() as u32),
                Field::Extended => Cell::number(is_extended.into()),
                _ if !is_extended => Cell::ABSENT,
                Field::Group => Cell::number(j1939::group(id)),
                Field::Source => Cell::number(j1939::source(id)),
                Field::Destination => Cell::number(j1939::destination(id)),
            };
        }
        for &(column, index) in &self.bytes {
            record[column] = data.get(index).map_or(Cell::ABSENT, |&it| Cell::number(it.into()));
        }
        cells.keep(line);
        if is_extended
            && !self.groups.is_empty()
            && let Some(group) = j1939::announced(id, data)
            && self.groups.contains(&group)
        {
            cells.remarks.doubt(Doubt::Transported, line, &group.to_string());
        }
    }
}

/// Whether a spec reads nothing but what a frame has, or something that only a frame has.
pub(super) fn reads_frames(decoder: &Decoder) -> bool {
    let is_of_frame =
        |column: &Column| !matches!(column, Column::Named(name) if Field::named(name).is_none());
    decoder.log.reads_bytes() || decoder.columns[1..].iter().all(is_of_frame)
}
