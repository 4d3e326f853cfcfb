//! PEAK's trace files, after "PEAK CAN TRC File Format", versions 1.0 to 3.0.
//!
//! ```text
//!      1)      1059.9  Rx         0300  2  00 04      version 1.1
//!      1       1059.900 DT 1      0300 Rx -  2  00 04  version 2.1
//! ```

use super::{Line, NOT_WHOLE, Written, read_bytes};
use crate::log::alignment::{Clock, Reference};
use crate::log::calendar::DAY;
use crate::log::frame::{CAN_XL, ID_MASK, LOST_FRAMES, flexible_length};
use crate::log::time::Stamp;
use crate::text::number::scaled;

/// Milliseconds since the trace began.
pub(super) const STAMP: Stamp = Stamp::Unit(1_000_000);

/// The bits of a controller's status which say that its own queue, or the driver's, overran.
const OVERRUNS: u8 = 0x42;

/// The columns before the data, each by the letter that `$COLUMNS` has for it.
pub(super) struct Layout(Vec<char>);

/// The value of a header line such as `;$FILEVERSION=2.1`.
fn setting<'a>(head: &'a str, key: &str) -> Option<&'a str> {
    let lines = head.lines().map(str::trim).filter(|line| !line.is_empty());
    let mut settings = lines.map_while(|line| line.strip_prefix(';'));
    let value = settings.find_map(|it| it.strip_prefix('$')?.strip_prefix(key)?.strip_prefix('='));
    Some(value?.trim_matches([' ', ';']))
}

/// `$STARTTIME` counts days from the end of 1899.
pub(super) fn start(head: &str, file: &str) -> Reference {
    let days = setting(head, "STARTTIME").and_then(|days| scaled(days, DAY));
    Reference::recorded(Clock::Trc, days.map(|time| time.value), file)
}

impl Layout {
    pub fn detect(head: &str) -> Option<Self> {
        let version = setting(head, "FILEVERSION");
        let letters = match (setting(head, "COLUMNS"), version) {
            (Some(columns), _) => columns,
            (None, None | Some("1.0")) => "NOIl",
            (None, Some("1.1")) => "NOTIl",
            (None, Some("1.2")) => "NOBTIl",
            (None, Some("1.3")) => "NOBTIRl",
            (None, Some(_)) => "NOTIdl",
        };
        let letters = letters.chars().filter(char::is_ascii_alphabetic);
        let layout = Self(letters.take_while(|&letter| letter != 'D').collect());
        // The first version does not name itself.
        let mut lines = head.lines().map(str::trim);
        let first = lines.find(|line| !line.is_empty() && !line.starts_with(';'));
        let is_numbered = |line: &str| {
            line.split_once(')').is_some_and(|(number, _)| number.parse::<u64>().is_ok())
        };
        (version.is_some() || first.is_some_and(|it| is_numbered(it) && layout.read(it).is_ok()))
            .then_some(layout)
    }

    pub fn read<'a>(&self, line: &'a str) -> Result<Line<'a>, &'static str> {
        let mut words = line.split_ascii_whitespace();
        let (mut time, mut kind, mut bus, mut id, mut length) = ("", "DT", "", "", "");
        for letter in &self.0 {
            // A line that is no frame may leave columns out.
            let word = words.next().unwrap_or_default();
            match letter {
                'O' => time = word,
                'T' => kind = word,
                'B' => bus = word,
                'I' => id = word,
                'l' | 'L' => length = word,
                _ => {}
            }
        }
        let is_status = matches!(kind, "ST" | "Warng") || id == "FFFFFFFF";
        let frame = match kind {
            _ if is_status && tells_of_overrun(line) => return Err(LOST_FRAMES),
            "ER" | "Error" => Some(Written::error(bus)),
            _ if is_status => None,
            "EC" | "EV" | "EN" | "OF" | "PE" => None,
            "XL" => return Err(CAN_XL),
            "DT" if words.clone().next() == Some("ERROR") => Some(Written::error(bus)),
            "DT" | "Rx" | "Tx" | "RR" | "FD" | "FB" | "FE" | "BI" => {
                let number = u32::from_str_radix(id, 16).ok().filter(|&id| id <= ID_MASK);
                let mut frame = Written::new(bus, number.ok_or(NOT_WHOLE)?, id.len() > 4);
                let length = length.parse().map_err(|_| NOT_WHOLE)?;
                frame.is_remote = kind == "RR" || words.clone().next() == Some("RTR");
                if !frame.is_remote {
                    let count = words.clone().count();
                    let is_whole = self.is_length(kind, length, count);
                    read_bytes(&mut words, count, 16, &mut frame)
                        .filter(|()| is_whole)
                        .ok_or(NOT_WHOLE)?;
                }
                Some(frame)
            }
            _ => return Err(NOT_WHOLE),
        };
        Ok(Line { time, frame })
    }

    /// Whether a frame whose length is so written has `count` bytes.
    fn is_length(&self, kind: &str, written: usize, count: usize) -> bool {
        match kind {
            "FD" | "FB" | "FE" | "BI" if self.0.contains(&'L') => {
                flexible_length(written) == Some(count)
            }
            "FD" | "FB" | "FE" | "BI" => written == count,
            // A classic frame's code may be over 8, and a J1939 message that was joined is longer.
            _ => written == count || count == 8 && (9..=15).contains(&written),
        }
    }
}

fn tells_of_overrun(line: &str) -> bool {
    let last = line.split_ascii_whitespace().next_back().unwrap_or_default();
    line.contains("OVERRUN") || u8::from_str_radix(last, 16).is_ok_and(|it| it & OVERRUNS != 0)
}
