//! The lines that `candump` of Linux's can-utils writes.
//!
//! ```text
//! (1631416514.717133) can0 0D2#0000FFFF       candump -l
//! (1631416514.717133)  can0  0D2   [2]  00 FF  candump -ta
//! ```

use rustc_hash::FxHashMap;

use super::{Line, Written, read_bytes};
use crate::log::time::Stamp;

pub(super) fn read(line: &str) -> Option<Line<'_>> {
    let (time, rest) = line.strip_prefix('(')?.split_once(')')?;
    let mut words = rest.split_ascii_whitespace();
    let bus = words.next()?;
    // `candump -x` adds the direction and two flags.
    let word = match words.next()? {
        "RX" | "TX" => words.nth(2)?,
        word => word,
    };
    let (written_id, payload) =
        word.split_once('#').map_or((word, None), |(id, rest)| (id, Some(rest)));
    let id = u32::from_str_radix(written_id, 16).ok()?;
    let mut frame = Written::new(bus, id, written_id.len() > 3);
    match payload {
        Some(payload) if let Some(length) = payload.strip_prefix(['R', 'r']) => {
            // A length may follow, as in `R8` or `R8_F`.
            if length.len() > 3 {
                return None;
            }
            frame.is_remote = true;
        }
        Some(payload) => {
            // CAN FD has a second `#` and a digit of flags; `_9` gives a length code above 8.
            let digits = payload.strip_prefix('#').map_or(Some(payload), |rest| rest.get(1..))?;
            let digits = match digits.split_once('_') {
                Some((digits, code)) if digits.len() == 16 && code.len() == 1 => digits,
                _ => digits,
            };
            let (pairs, []) = digits.as_bytes().as_chunks::<2>() else { return None };
            for pair in pairs {
                let [high, low] = pair.map(|digit| char::from(digit).to_digit(16));
                frame.data.push((high? * 16 + low?) as u8);
            }
        }
        None => {
            let length = words.next()?.strip_prefix('[')?.strip_suffix(']')?.parse().ok()?;
            frame.is_remote = words.clone().next() == Some("remote");
            if !frame.is_remote {
                read_bytes(&mut words, length, 16, &mut frame)?;
            }
        }
    }
    // Only the direction, an error's mark, or the bytes as quoted text may follow. Anything else
    // could be a second frame.
    let is_whole = match payload {
        Some(_) => words.all(|word| matches!(word, "R" | "T" | "r" | "t")),
        None if frame.is_remote => words.count() <= ["remote", "request"].len(),
        None => {
            words.next().is_none_or(|word| word.starts_with(['\'', '`']) || word == "ERRORFRAME")
        }
    };
    is_whole.then_some(Line { time, frame: Some(frame) })
}

/// What the stamps of a file that starts with `head` are.
///
/// `-tz` and `-td` both write `(000.010000)`: the time since the first frame, or the gap since the
/// one before. Frames of one bus come one after another, so times rise where gaps do not.
pub(super) fn stamp(head: &str) -> Stamp {
    let lines: Vec<_> = head.lines().take(1000).filter_map(|line| read(line.trim())).collect();
    let is_padded = |line: &Line| line.time.starts_with('0') && line.time.find('.') == Some(3);
    let Some((_, later)) = lines.split_first().filter(|(first, _)| is_padded(first)) else {
        return Stamp::Frame;
    };
    let (mut highest, mut falls) = (FxHashMap::default(), 0);
    for Line { time, frame } in later {
        let (Some(time), Some(frame)) = (Stamp::Frame.parse(time), frame) else { continue };
        let highest = highest.entry(frame.bus).or_insert(time);
        falls += usize::from(time < *highest);
        *highest = time.max(*highest);
    }
    let is_steady = later.len() > 1
        && later.iter().all(|line| line.time == later[0].time)
        && later[0].time != lines[0].time;
    if is_steady || falls > 0 && falls * 4 >= later.len() { Stamp::Gap } else { Stamp::FromZero }
}

/// Whether the first stamps start at zero, as gaps do, and lack the even steps of a periodic frame.
pub(super) fn rises_unevenly(head: &str) -> bool {
    let lines = head.lines().filter_map(|line| read(line.trim())).take(8);
    let times: Vec<_> = lines.filter_map(|line| Stamp::Frame.parse(line.time)).collect();
    let [0, first, ..] = times[..] else { return false };
    times.windows(2).any(|pair| (pair[1] - pair[0]).abs_diff(first) > first.unsigned_abs() / 10)
}
