//! Time stamps as nanoseconds. A date with no offset is taken as UTC.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;

use super::calendar::{Calendar, DAY};
use super::numbers::scaled;
use crate::model::{Log, TimeFormat};
use crate::syntax::{DURATION_UNITS, spell_decimal, spell_duration};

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
            Self::Frame | Self::Gap => Some(SECOND),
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
            Self::Pattern(pattern) => format!("written as `{pattern}`"),
            Self::Frame | Self::Gap => "a number of seconds".to_owned(),
        }
    }

    pub fn parse(&self, text: &str) -> Option<i64> {
        match self {
            Self::Pattern(pattern) => by_pattern(pattern, text),
            Self::Rfc3339 => rfc3339(text),
            _ => scaled(text, self.unit()?)
                .map(|(time, _)| time)
                .or_else(|| rfc3339(text).filter(|_| *self == Self::Frame)),
        }
    }

    /// What makes this format's stamps absolute, if they are not.
    pub fn calendar(&self) -> Option<Calendar> {
        let Self::Pattern(pattern) = self else {
            return (*self == Self::Gap).then(Calendar::of_gaps);
        };
        let has_any = |letters: &str| {
            let specifiers = pattern.replace("%%", "");
            let mut letters_used = specifiers
                .split('%')
                .skip(1)
                .filter_map(|rest| rest.chars().find(char::is_ascii_alphabetic));
            letters_used.any(|letter| letters.contains(letter))
        };
        match (has_any("YyFDsGg"), has_any("mbBhj")) {
            (true, _) => None,
            (false, true) => Some(Calendar::of_dates()),
            (false, false) => Some(Calendar::of_clock_times()),
        }
    }
}

fn unit_name(size: i64) -> &'static str {
    DURATION_UNITS.iter().find(|unit| unit.1 == size).map_or("ns", |unit| unit.0)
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

/// A stamp with no year is a time since New Year, in a leap year; one with no month, since midnight.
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
    let days = |date: Date, origin| date.duration_since(origin).as_hours() / 24;
    let day = match (parts.year().or(parts.iso_week_year()), parts.month()) {
        (Some(_), _) => days(parts.to_date().ok()?, Date::constant(1970, 1, 1)),
        (None, Some(month)) => {
            days(Date::new(LEAP_YEAR, month, parts.day()?).ok()?, Date::constant(LEAP_YEAR, 1, 1))
        }
        (None, None) => {
            parts.day_of_year().or(parts.day().map(i16::from)).map_or(0, |day| day - 1).into()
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
    let stamp = if log.time.is_none() && is_of_frames(log) { Stamp::Frame } else { Stamp::of(log) };
    match (stamp.unit(), Timestamp::from_nanosecond(time.into())) {
        (Some(unit), _) if unit <= SECOND => {
            let number = spell_decimal(time, unit.ilog10() as u8);
            format!("{}{}", number.trim_end_matches('0').trim_end_matches('.'), unit_name(unit))
        }
        (None, Ok(instant)) if stamp.calendar().is_some() => instant.strftime("%T%.f").to_string(),
        (None, Ok(instant)) => instant.to_string(),
        _ => spell_duration(time),
    }
}

fn is_of_frames(log: &Log) -> bool {
    use crate::model::Origin;
    log.has_dbc || log.fields.iter().any(|field| matches!(field.origin, Origin::Byte(_)))
}
