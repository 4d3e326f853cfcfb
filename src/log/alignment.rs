//! Whether the times of several files can be trusted to lie on one time line.

use super::calendar::{Calendar, Cycle};
use super::{Feed, Reading};
use crate::diagnostic::{Code, Diagnostic, Undecided};

const GUESSED: Code = Code::undecided("W0730", Undecided::Guessed);

/// What a file's stamps count from, where the file tells.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Reference {
    /// They state their offset from UTC.
    Zoned,
    Local,
    /// The start of a measurement, as its header writes it.
    Start(String),
    /// The start of a recording in nanoseconds. Files on one clock are lined up by their starts.
    Recorded(Clock, i64),
}

/// Each kind of file tells its start in a way of its own, and mostly with no time zone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Clock {
    Blf,
    Trc,
    Mf4,
    LocalMf4,
}

impl Reference {
    /// A recording that does not tell its start lines up with no other file.
    pub fn recorded(clock: Clock, start: Option<i64>, file: &str) -> Self {
        start.map_or_else(|| Self::Start(file.to_owned()), |start| Self::Recorded(clock, start))
    }

    /// What is added to this file's times to count them as the other's are, if the two line up.
    pub fn lead_over(&self, other: &Self) -> Option<i64> {
        match (self, other) {
            (Self::Recorded(clock, start), Self::Recorded(same, origin)) if clock == same => {
                start.checked_sub(*origin)
            }
            _ => (self == other).then_some(0),
        }
    }
}

fn calendars(readings: &[Reading]) -> impl Iterator<Item = (usize, &Calendar)> + Clone {
    let all = readings.iter().enumerate().filter_map(|(at, it)| Some((at, it.calendar.as_ref()?)));
    all.filter(|(_, calendar)| calendar.cycle != Cycle::Gaps)
}

/// The files that start first and end last, if they are too far apart to tell which cycle each is in.
fn too_far_apart(readings: &[Reading]) -> Option<(usize, usize)> {
    let (first, earliest) = calendars(readings).min_by_key(|(_, it)| it.extent.start())?;
    let (last, latest) = calendars(readings).max_by_key(|(_, it)| it.extent.end())?;
    let other = calendars(readings).map(|(at, _)| at).find(|&at| at != first)?;
    let span = latest.extent.end().saturating_sub(*earliest.extent.start());
    (span > earliest.cycle.half()).then_some((first, if last == first { other } else { last }))
}

/// A file that shows 29 February, and another that was read as if the year had none.
fn disagree_on_leap_day(readings: &[Reading]) -> Option<(usize, usize)> {
    let (shows, _) = calendars(readings).find(|(_, it)| it.saw_leap_day)?;
    let (skips, _) = calendars(readings).find(|(at, it)| it.skipped_leap_day && *at != shows)?;
    Some((shows, skips))
}

/// Whether reading the files again, as of a leap year, would line them up.
pub(crate) fn lack_leap_day(readings: &[Reading]) -> bool {
    disagree_on_leap_day(readings).is_some() && too_far_apart(readings).is_none()
}

fn differ_in_reference(readings: &[Reading]) -> Option<(usize, usize)> {
    let mut known =
        readings.iter().enumerate().filter_map(|(at, it)| Some((at, it.reference.as_ref()?)));
    let (first, reference) = known.next()?;
    known.find(|(_, it)| it.lead_over(reference).is_none()).map(|(second, _)| (first, second))
}

pub(crate) fn review_alignment(feeds: &[Feed], readings: &[Reading]) -> Option<Diagnostic> {
    let warn = |(first, second): (usize, usize)| {
        let (first, second) = (&feeds[first].source.name, &feeds[second].source.name);
        GUESSED.message(format!("the times of `{first}` and `{second}` may not line up"))
    };
    if let Some(files) = too_far_apart(readings).or_else(|| disagree_on_leap_day(readings)) {
        return Some(
            warn(files)
                .note("their stamps lack a full date, so where each file starts is a guess")
                .hint("join files that follow one another into one, or log whole dates"),
        );
    }
    let files = differ_in_reference(readings)?;
    let is_started = |at: usize| {
        matches!(readings[at].reference, Some(Reference::Start(_) | Reference::Recorded(..)))
    };
    Some(match is_started(files.0) || is_started(files.1) {
        true => warn(files)
            .note("a recording counts from its own start, and nothing tells how far apart these start")
            .hint("judge each measurement on its own"),
        false => warn(files)
            .note("only one states its offset from UTC, and the other's stamps were taken as UTC")
            .hint("if they are in local time, add their offset"),
    })
}
