//! Time stamps as nanoseconds. A date with no offset is taken as UTC.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;

use super::alignment::Reference;
use super::calendar::{Cycle, DAY};
use crate::model::{Log, TimeFormat};
use crate::syntax::{spell_decimal, spell_duration};
use crate::text::duration::UNITS;
use crate::text::number::scaled;

const SECOND: i64 = 1_000_000_000;

/// How a log writes its times.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Stamp {
    /// A number of units, each this many nanoseconds.
    Unit(i64),
    Rfc3339,
    Pattern(String),
    /// Of a CAN frame: seconds, or a date and a time.
    Frame,
    /// Seconds since the first frame, which look just like gaps.
    FromZero,
    /// Seconds since the record before.
    Gap,
}

impl Stamp {
    pub fn of(log: &Log) -> Self {
        match log.time.as_ref().map(|time| &time.format) {
            None | Some(TimeFormat::Rfc3339) => Self::Rfc3339,
            Some(TimeFormat::Unit(unit)) => Self::Unit(*unit),
            Some(TimeFormat::Strftime(pattern)) => Self::Pattern(pattern.clone()),
        }
    }

    pub fn unit(&self) -> Option<i64> {
        match self {
            Self::Unit(unit) => Some(*unit),
            Self::Frame | Self::FromZero | Self::Gap => Some(SECOND),
            Self::Rfc3339 | Self::Pattern(_) => None,
        }
    }

    /// What a stamp must be, for a message.
    pub fn describe(&self) -> String {
        match self {
            Self::Unit(unit) => {
                format!("a number of `{}` within 292 years of zero", unit_name(*unit))
            }
            Self::Rfc3339 => {
                "like 2024-05-31T09:30:00Z; `time … in` names other formats".to_owned()
            }
            Self::Pattern(pattern) if has_any(pattern, "Z") => {
                "readable with `%Z`, as a zone's initials are ambiguous; write them out in the pattern"
                    .to_owned()
            }
            Self::Pattern(pattern) => format!("written as `{pattern}`"),
            Self::Frame | Self::FromZero | Self::Gap => "a number of seconds".to_owned(),
        }
    }

    pub fn parse(&self, text: &str) -> Option<i64> {
        match self {
            Self::Pattern(pattern) => by_pattern(pattern, text),
            Self::Rfc3339 => rfc3339(text),
            _ => scaled(text, self.unit()?)
                .map(|time| time.value)
                .or_else(|| rfc3339(text).filter(|_| *self == Self::Frame)),
        }
    }

    /// What this format's stamps count through, unless they are absolute.
    pub fn cycle(&self) -> Option<Cycle> {
        let Self::Pattern(pattern) = self else {
            return (*self == Self::Gap).then_some(Cycle::Gaps);
        };
        let cycles = [
            ("YyFDsGg", None),
            ("mbBh", Some(Cycle::Year)),
            ("j", Some(Cycle::DaysOfYear)),
            ("de", Some(Cycle::Month)),
            ("aAuw", Some(Cycle::Week)),
        ];
        let found = cycles.into_iter().find(|(letters, _)| has_any(pattern, letters));
        found.map_or(Some(Cycle::Day), |(_, cycle)| cycle)
    }

    /// What one of this format's stamps shows of its time zone.
    pub fn reference(&self, text: &str) -> Option<Reference> {
        let is_zoned = match self {
            Self::Rfc3339 => rfc3339(text).map(|_| text.parse::<Timestamp>().is_ok())?,
            Self::Pattern(pattern) => {
                has_any(pattern, "zQs")
                    || ["UTC", "GMT", "Z"].iter().any(|it| pattern.ends_with(it))
            }
            _ => return None,
        };
        Some(if is_zoned { Reference::Zoned } else { Reference::Local })
    }
}

/// Whether the pattern has a specifier with one of these letters.
fn has_any(pattern: &str, letters: &str) -> bool {
    let specifiers = pattern.replace("%%", "");
    let mut used = specifiers
        .split('%')
        .skip(1)
        .filter_map(|rest| rest.chars().find(char::is_ascii_alphabetic));
    used.any(|letter| letters.contains(letter))
}

fn unit_name(size: i64) -> &'static str {
    UNITS.iter().find(|unit| unit.nanoseconds == size).map_or("ns", |unit| unit.symbol)
}

fn nanoseconds(timestamp: Timestamp) -> Option<i64> {
    timestamp.as_nanosecond().try_into().ok()
}

fn rfc3339(text: &str) -> Option<i64> {
    let local = || Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    // A date alone would put all of a day's records at one instant.
    let has_time = text.len() > "2024-05-31".len();
    nanoseconds(text.parse().ok().or_else(local).filter(|_| has_time)?)
}

/// A stamp with no year is a time since New Year, in a leap year; and so on for a month, a week
/// and a day.
fn by_pattern(pattern: &str, text: &str) -> Option<i64> {
    const LEAP_YEAR: i16 = 2000;
    // Some programs write milliseconds as a count, so that `29:6` is 6 ms past the second.
    let counted = pattern
        .strip_suffix("%L")
        .or_else(|| pattern.strip_suffix("%3f").filter(|it| it.ends_with(':')));
    let (parts, extra) = match counted {
        Some(pattern) => {
            let (parts, used) = BrokenDownTime::parse_prefix(pattern, text).ok()?;
            let milliseconds =
                text.get(used..)?.parse::<u16>().ok().filter(|&count| count < 1000)?;
            (parts, i64::from(milliseconds) * 1_000_000)
        }
        None => (BrokenDownTime::parse(pattern, text).ok()?, 0),
    };
    if let Some(timestamp) = parts.timestamp() {
        let fraction = parts.subsec_nanosecond().unwrap_or(0);
        return nanoseconds(timestamp)?.checked_add(i64::from(fraction) + extra);
    }
    if parts.iana_time_zone().is_some() && parts.offset().is_none() {
        return nanoseconds(parts.to_zoned_datetime().ok()?.timestamp())?.checked_add(extra);
    }
    let days = |date: Date, origin| date.duration_since(origin).as_hours() / 24;
    let day = match (parts.year().or(parts.iso_week_year()), parts.month()) {
        (Some(_), _) => days(parts.to_date().ok()?, Date::constant(1970, 1, 1)),
        (None, Some(month)) => {
            days(Date::new(LEAP_YEAR, month, parts.day()?).ok()?, Date::constant(LEAP_YEAR, 1, 1))
        }
        (None, None) => {
            let of_week = parts.weekday().map(|weekday| weekday.to_monday_one_offset());
            let day = parts.day_of_year().or(parts.day().or(of_week).map(i16::from));
            day.map_or(0, |day| day - 1).into()
        }
    };
    let [hour, minute, second] =
        [parts.hour(), parts.minute(), parts.second()].map(|part| i64::from(part.unwrap_or(0)));
    let hour = match parts.meridiem() {
        Some(jiff::fmt::strtime::Meridiem::AM) => hour % 12,
        Some(jiff::fmt::strtime::Meridiem::PM) => hour % 12 + 12,
        None => hour,
    };
    let offset = i64::from(parts.offset().map_or(0, Offset::seconds));
    let within_day = (hour * 3600 + minute * 60 + second - offset) * SECOND;
    let fraction = i64::from(parts.subsec_nanosecond().unwrap_or(0)) + extra;
    day.checked_mul(DAY)?.checked_add(within_day + fraction)
}

/// A time as near to the log's own spelling as is plain to read.
pub(crate) fn spell_time(time: i64, log: &Log) -> String {
    // Frames that are matched by their id alone are known only by counting from the log's start.
    let counts_seconds =
        log.time.is_none() && (log.reads_bytes() || (0..365 * DAY).contains(&time));
    let stamp = if counts_seconds { Stamp::Frame } else { Stamp::of(log) };
    match (stamp.unit(), Timestamp::from_nanosecond(time.into())) {
        (Some(unit), _) if unit <= SECOND => {
            let number = spell_decimal(time, unit.ilog10() as u8);
            format!("{}{}", number.trim_end_matches('0').trim_end_matches('.'), unit_name(unit))
        }
        (None, Ok(instant)) if stamp.cycle().is_some() => instant.strftime("%T%.f").to_string(),
        (None, Ok(instant)) => instant.to_string(),
        _ => spell_duration(time),
    }
}
