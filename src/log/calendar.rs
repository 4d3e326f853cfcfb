//! Puts stamps that lack a year or a date on one time line, by the order in which they come.

pub(super) const DAY: i64 = 86_400_000_000_000;

/// In a leap year, counted from New Year.
const LEAP_DAY: std::ops::Range<i64> = 59 * DAY..60 * DAY;

#[derive(Clone, Debug)]
pub(super) struct Calendar {
    /// How long stamps take to repeat: a leap year, a day, or zero if they are gaps.
    cycle: i64,
    /// When the cycle at hand began.
    origin: i64,
    previous: Option<i64>,
    /// A year is taken to have no 29 February until a stamp shows one.
    has_leap_day: bool,
}

impl Calendar {
    fn new(cycle: i64) -> Self {
        Self { cycle, origin: 0, previous: None, has_leap_day: false }
    }

    pub fn of_dates() -> Self {
        Self::new(366 * DAY)
    }

    pub fn of_clock_times() -> Self {
        Self::new(DAY)
    }

    pub fn of_gaps() -> Self {
        Self::new(0)
    }

    /// Starts this file in the cycle that puts its first stamp nearest to a time in another file.
    pub fn start_near(&mut self, first: i64, other: i64) {
        let length = self.length();
        if length > 0 {
            self.origin =
                (other.saturating_sub(first) as f64 / length as f64).round() as i64 * length;
        }
    }

    fn length(&self) -> i64 {
        self.cycle - if self.cycle > DAY && !self.has_leap_day { DAY } else { 0 }
    }

    pub fn place(&mut self, stamp: i64) -> i64 {
        if self.cycle == 0 {
            self.origin = self.origin.saturating_add(stamp);
            return self.origin;
        }
        let step = stamp - self.previous.replace(stamp).unwrap_or(stamp);
        if step < -self.cycle / 2 {
            self.origin = self.origin.saturating_add(self.length());
            self.has_leap_day = false;
        } else if step > self.cycle - self.cycle / 24 {
            // A straggler from just before the cycle began.
            self.has_leap_day = false;
            self.origin = self.origin.saturating_sub(self.length());
        }
        let has_dates = self.cycle > DAY;
        self.has_leap_day |= has_dates && LEAP_DAY.contains(&stamp);
        let skips_a_day = has_dates && !self.has_leap_day && stamp >= LEAP_DAY.end;
        self.origin.saturating_add(if skips_a_day { stamp - DAY } else { stamp })
    }
}
