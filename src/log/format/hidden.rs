//! Finds, in lines of text, what may be records that have no line of their own.

use std::ops::Range;

use crate::log::doubts::Doubt;
use crate::log::suspects::Suspect;

/// A message may list many times, and each is tried with the rest of its line.
const MOST_TRIED: usize = 4;

/// The first line of a record, and where its stamp lies in it.
pub(super) struct Host<'a> {
    pub line: &'a str,
    pub stamp: Range<usize>,
}

impl Host<'_> {
    /// Where, after `from`, a text has digits and punctuation just where this record's stamp has them.
    fn stamps_in<'t>(&'t self, text: &'t str, from: usize) -> impl Iterator<Item = usize> + 't {
        let stamp = self.line[self.stamp.clone()].as_bytes();
        let colon = memchr::memchr(b':', stamp);
        // A count looks like any other number, so its leading half must be the same as well.
        let same = if colon.is_some() { 0 } else { stamp.len() / 2 };
        let (anchor, length) = colon.map_or((0, stamp.len()), |at| (at, stamp.len().min(at + 6)));
        let shape = |byte: u8| match byte {
            b'0'..=b'9' | b' ' => b'0',
            _ if byte.is_ascii_alphabetic() => b'a',
            _ => byte,
        };
        let anchors = stamp.get(anchor).filter(|_| length >= 8).into_iter();
        let anchors =
            anchors.flat_map(move |&it| memchr::memchr_iter(it, &text.as_bytes()[from..]));
        anchors.filter_map(move |at| at.checked_sub(anchor)).map(move |at| from + at).filter(
            move |&start| {
                text.get(start..start + length).map(str::as_bytes).is_some_and(|found| {
                    found[..same] == stamp[..same]
                        && found.iter().zip(stamp).all(|(&one, &other)| shape(one) == shape(other))
                })
            },
        )
    }

    /// The records that start inside this one's line, after a write that was torn.
    pub fn glued(&self, number: u32) -> impl Iterator<Item = Suspect> {
        self.stamps_in(self.line, self.stamp.end).take(MOST_TRIED).map(move |start| {
            // A message that quotes a time sets it apart.
            let before = &self.line[..start];
            let before = before.strip_suffix(&self.line[..self.stamp.start]).unwrap_or(before);
            self.suspect(number, &self.line[start..], before.ends_with(char::is_alphanumeric))
        })
    }

    /// The records inside a line that continues this one, as after the file's name that `grep` writes.
    pub fn continued<'t>(&'t self, line: &'t str, number: u32) -> impl Iterator<Item = Suspect> {
        self.stamps_in(line, 0).take(MOST_TRIED).map(move |start| {
            let words = line[..start].split(' ').filter(|it| it.contains(char::is_alphanumeric));
            let is_prefix = !line.starts_with(char::is_whitespace) && words.count() <= 1;
            self.suspect(number, &line[start..], is_prefix)
        })
    }

    /// What stood before the stamp is not known, so this record's is put there.
    fn suspect(&self, line: u32, from_stamp: &str, is_plainly_another: bool) -> Suspect {
        Suspect {
            line,
            doubt: Doubt::Joined,
            record: Some(format!("{}{from_stamp}", &self.line[..self.stamp.start])),
            stand_in: (!is_plainly_another).then(|| self.line.to_owned()),
        }
    }
}

/// What every line that stands for repeats has in it.
pub(super) const REPEATS: &str = "message repeated ";

/// `last message repeated 5 times`, or rsyslog's `message repeated 5 times: [ …]`.
pub(super) fn repeats(line: &str, number: u32, previous: Option<&str>) -> Option<Suspect> {
    let (lead, rest) = line.split_once(REPEATS)?;
    let (count, rest) = rest.split_once(" time")?;
    count.parse::<u64>().ok()?;
    let record = match rest.split_once(": [") {
        Some((_, message)) => {
            Some(format!("{lead}{}", message.strip_suffix(']').unwrap_or(message).trim()))
        }
        None => previous.filter(|previous| !previous.contains(REPEATS)).map(str::to_owned),
    };
    // After another such line, the first has told what is repeated.
    (record.is_some() || previous.is_none()).then_some(Suspect {
        line: number,
        doubt: Doubt::Repeated,
        record,
        stand_in: None,
    })
}
