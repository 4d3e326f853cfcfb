//! Vector's ASC files, read as python-can reads them: in any letter case.
//!
//! ```text
//! 3.098426 1  18EBFF00x  Rx d 2 01 A0
//! 3.099000 CANFD 1 Rx 123 Engine 1 0 2 2 01 A0 102203 133 303000
//! ```

use std::str::SplitAsciiWhitespace;
use std::sync::LazyLock;

use regex::Regex;

use super::{ERROR_FLAG, Line, Written, read_bytes};
use crate::log::table::is_damaged;

/// Among the flags of a `CANFD` line.
const REMOTE_FLAG: u32 = 0x10;

/// What the line `base hex  timestamps absolute` says.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Base {
    pub radix: u32,
    pub has_gaps: bool,
}

fn is(word: &str, keyword: &str) -> bool {
    word.eq_ignore_ascii_case(keyword)
}

fn is_direction(word: &str) -> bool {
    is(word, "Rx") || is(word, "Tx")
}

pub(super) fn base(line: &str) -> Option<Base> {
    let mut words = line.split_ascii_whitespace();
    let radix = match words.next().filter(|word| is(word, "base")).and(words.next())? {
        word if is(word, "hex") => 16,
        word if is(word, "dec") => 10,
        _ => return None,
    };
    Some(Base { radix, has_gaps: words.any(|word| is(word, "relative")) })
}

pub(super) fn is_heading(line: &str) -> bool {
    let starts_with = |start: &&str| line.get(..start.len()).is_some_and(|it| is(it, start));
    let starts = ["date", "base", "internal", "no internal", "begin", "end"];
    line.starts_with("//") || starts.iter().any(starts_with) && !holds_frame(line)
}

pub(super) fn read(line: &str, radix: u32) -> Option<Line<'_>> {
    let mut words = line.split_ascii_whitespace();
    let time = words.next()?;
    let frame = match words.next()? {
        word if is(word, "CANFD") => flexible(words, radix),
        bus => classic(bus, words, radix),
    };
    match frame {
        Some(frame) => (frame.id < ERROR_FLAG).then_some(Line { time, frame: Some(frame) }),
        None => (!holds_frame(line)).then(|| Line { time, frame: error_frame(line) }),
    }
}

fn error_frame(line: &str) -> Option<Written<'_>> {
    let mut words = line.split_ascii_whitespace().skip(1);
    let bus = words.find(|word| !is(word, "CANFD"))?;
    is(words.find(|word| !is_direction(word))?, "ErrorFrame").then(|| Written::error(bus))
}

/// Tells a frame that cannot be read, which must not be passed over, from the many other things
/// that Vector's tools log: errors, statistics, requests to send, and other kinds of bus.
fn holds_frame(line: &str) -> bool {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let frame = r"(?i)CAN\W*FD|[rt]\W*x\W*[dr](\W|\d|$)|^\S+\s+\d+(\s+[0-9a-f]+x?(\s|$)|\s+\S+\s+[rt]x(\s|$)|$)";
        let other = r"(?i)^\S+\s+(\S+\s+){1,3}(ErrorFrame|OverloadFrame|TxRq|J1939TP)\b|^\S+\s+(ETH|Fr|L(i|\d+)|SV:|log)\s";
        [frame, other].map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    let [frame, other] = &*PATTERNS;
    let is_garbled = is_damaged(line) && line.split_ascii_whitespace().any(is_direction);
    (is_garbled || frame.is_match(line)) && !other.is_match(line)
}

fn empty_frame<'a>(bus: &'a str, written_id: &str, radix: u32) -> Option<Written<'a>> {
    let digits = written_id.trim_end_matches(['x', 'X']);
    let (id, is_extended) = (u32::from_str_radix(digits, radix).ok()?, digits != written_id);
    let is_channel = bus.bytes().all(|byte| byte.is_ascii_digit());
    is_channel.then(|| Written::new(bus, id, is_extended))
}

fn classic<'a>(bus: &'a str, mut words: SplitAsciiWhitespace, radix: u32) -> Option<Written<'a>> {
    let mut frame = empty_frame(bus, words.next()?, radix)?;
    words.next().filter(|word| is_direction(word))?;
    match words.next()? {
        "r" | "R" => frame.is_remote = true,
        "d" | "D" => {
            let length = usize::from_str_radix(words.next()?, radix).ok()?.min(8);
            read_bytes(&mut words, length, radix, &mut frame)?;
        }
        _ => return None,
    }
    // Another direction would be that of a second frame.
    (!words.any(is_direction)).then_some(frame)
}

fn flexible(mut words: SplitAsciiWhitespace<'_>, radix: u32) -> Option<Written<'_>> {
    let bus = words.next()?;
    words.next().filter(|word| is_direction(word))?;
    let mut frame = empty_frame(bus, words.next()?, radix)?;
    // An optional name and two flags come before the length code and the length.
    let is_flag = |word: &&str| matches!(*word, "0" | "1");
    words.by_ref().take(2).find(is_flag)?;
    words.next().filter(is_flag)?;
    let code = words.next()?;
    let length = words.next()?.parse().ok()?;
    read_bytes(&mut words, length, radix, &mut frame)?;
    // The flags come after the frame's duration and its count of bits.
    let flags = words.clone().nth(2).and_then(|flags| u32::from_str_radix(flags, 16).ok());
    frame.is_remote = length == 0 && (code != "0" || flags.is_some_and(|it| it & REMOTE_FLAG != 0));
    (!words.any(is_direction)).then_some(frame)
}
