//! Puts stamps that lack a year, a month or a date on one time line, by the order in which they come.

use std::ops::{Range, RangeInclusive};

pub(super) const DAY: i64 = 86_400_000_000_000;

/// In a leap year, counted from New Year.
const LEAP_DAY: Range<i64> = 59 * DAY..60 * DAY;

/// What stamps count through before they repeat.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cycle {
    /// Each stamp is the gap since the one before.
    Gaps,
    Day,
    Week,
    Month,
    /// By the number of the day.
    DaysOfYear,
    /// By month and day, counted as in a leap year.
    Year,
}

impl Cycle {
    /// Its least and greatest length.
    fn lengths(self) -> (i64, i64) {
        let (least, most) = match self {
            Self::Gaps => (0, 0),
            Self::Day => (1, 1),
            Self::Week => (7, 7),
            Self::Month => (28, 31),
            Self::DaysOfYear | Self::Year => (365, 366),
        };
        (least * DAY, most * DAY)
    }

    /// Stamps further apart than this could as well be in the other order.
    pub fn half(self) -> i64 {
        self.lengths().1 / 2
    }

    /// The longest silence that is no surprise before a roll-over to `stamp`. It is shorter just after
    /// the cycle's start, where a clock that has been reset begins.
    fn usual_silence(self, stamp: i64) -> i64 {
        let length = self.lengths().1;
        if stamp < length / 288 { (length / 48).max(DAY / 12) } else { length / 4 }
    }
}

/// A step back that was taken for a roll-over, and the silence that this makes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Leap {
    pub line: u64,
    pub length: i64,
}

#[derive(Clone, Debug)]
pub(super) struct Calendar {
    pub cycle: Cycle,
    /// From the earliest time that has been placed to the latest.
    pub extent: RangeInclusive<i64>,
    /// Whether any stamp was of 29 February, and whether any was placed as if there were none.
    pub saw_leap_day: bool,
    pub skipped_leap_day: bool,
    /// When the cycle at hand began.
    origin: i64,
    previous: i64,
    /// A year is taken to have no 29 February until a stamp shows one, in this file or another.
    has_leap_day: bool,
    is_told_of_leap_day: bool,
    /// Whether the spec says that the clock may begin again.
    may_restart: bool,
    /// Between neighbours of one cycle, without the jumps of a clock that is being set.
    longest_gap: i64,
    /// The longest that was more than the usual silence.
    leap: Option<Leap>,
}

impl Calendar {
    /// Starts in the cycle that puts the file's first stamp nearest to that of the first file.
    pub fn new(
        cycle: Cycle,
        first: i64,
        anchor: i64,
        has_leap_day: bool,
        may_restart: bool,
    ) -> Self {
        let mut calendar = Self {
            cycle,
            extent: RangeInclusive::new(i64::MAX, i64::MIN),
            saw_leap_day: false,
            skipped_leap_day: false,
            origin: 0,
            previous: first,
            has_leap_day,
            is_told_of_leap_day: has_leap_day,
            may_restart,
            longest_gap: 0,
            leap: None,
        };
        if let length @ 1.. = calendar.length(first.max(anchor)) {
            let turns = (anchor.saturating_sub(first) as f64 / length as f64).round() as i64;
            calendar.origin = turns.saturating_mul(length);
        }
        calendar
    }

    /// Of a cycle whose last stamp is `last`.
    fn length(&self, last: i64) -> i64 {
        let (least, most) = self.cycle.lengths();
        match self.cycle {
            Cycle::Year if self.has_leap_day => most,
            Cycle::Year => least,
            _ => (last / DAY + 1).saturating_mul(DAY).clamp(least, most),
        }
    }

    /// A log that is sparse throughout may well be silent across a roll-over too.
    fn is_out_of_character(&self, silence: i64) -> bool {
        silence / 2 > self.longest_gap
    }

    /// A roll-over that may as well be a clock that was reset.
    pub fn doubtful_roll_over(&self) -> Option<Leap> {
        self.leap.filter(|leap| self.is_out_of_character(leap.length))
    }

    fn roll_over(&mut self, previous: i64, stamp: i64, line: u64) {
        let skipped = if self.cycle == Cycle::Year && !self.has_leap_day { DAY } else { 0 };
        let length = self.length(previous) + skipped - previous + stamp;
        if length > self.cycle.usual_silence(stamp) {
            // Left as a step back, it is a restart.
            if self.may_restart && self.is_out_of_character(length) {
                return;
            }
            if self.leap.is_none_or(|leap| leap.length < length) {
                self.leap = Some(Leap { line, length });
            }
        }
        self.origin = self.origin.saturating_add(self.length(previous));
        self.has_leap_day = self.is_told_of_leap_day;
    }

    pub fn place(&mut self, stamp: i64, line: u64) -> i64 {
        if self.cycle == Cycle::Gaps {
            self.origin = self.origin.saturating_add(stamp);
            return self.origin;
        }
        let previous = std::mem::replace(&mut self.previous, stamp);
        let step = stamp - previous;
        let lateness = if self.cycle == Cycle::Year { 15 * DAY } else { DAY / 24 };
        if step < -self.cycle.half() {
            self.roll_over(previous, stamp, line);
        } else if step < self.cycle.half() {
            self.longest_gap = self.longest_gap.max(step);
        } else if step > self.length(stamp) - lateness {
            // A straggler from just before the cycle began.
            self.has_leap_day = self.is_told_of_leap_day;
            self.origin = self.origin.saturating_sub(self.length(stamp));
        }
        let is_leap_day = self.cycle == Cycle::Year && LEAP_DAY.contains(&stamp);
        self.has_leap_day |= is_leap_day;
        self.saw_leap_day |= is_leap_day;
        let skips = self.cycle == Cycle::Year && !self.has_leap_day && stamp >= LEAP_DAY.end;
        self.skipped_leap_day |= skips;
        let time = self.origin.saturating_add(if skips { stamp - DAY } else { stamp });
        self.extent = time.min(*self.extent.start())..=time.max(*self.extent.end());
        time
    }
}
