//! A summary of the samples in a sliding window, in constant amortised time for each.
//!
//! This is Two-Stacks, from Tangwongsan, Hirzel and Schneider, "Low-Latency Sliding-Window Aggregation
//! in Worst-Case Constant Time" (2017). Nothing is ever subtracted from a summary, so a sample that
//! has left the window leaves no rounding error behind, however large it was.

pub(super) trait Summary: Copy {
    /// Of no samples.
    const EMPTY: Self;

    fn of(word: i64) -> Self;

    fn join(self, other: Self) -> Self;
}

pub(super) struct Sliding<S> {
    length: i64,
    /// The oldest is on top. Each has its time, and the summary of itself and all below it.
    older: Vec<(i64, S)>,
    /// The time and the word of each, in the order in which they came.
    newer: Vec<(i64, i64)>,
    of_newer: S,
}

impl<S: Summary> Sliding<S> {
    pub fn new(length: i64) -> Box<Self> {
        Box::new(Self { length, older: Vec::new(), newer: Vec::new(), of_newer: S::EMPTY })
    }

    /// Moves the window's end to `now`, and gives its summary and its count unless it is empty.
    #[inline(always)]
    pub fn advance(&mut self, now: i64, sample: Option<i64>) -> Option<(S, usize)> {
        self.expire(now);
        if let Some(word) = sample {
            self.newer.push((now, word));
            self.of_newer = self.of_newer.join(S::of(word));
        }
        let whole = self.older.last().map_or(self.of_newer, |(_, older)| older.join(self.of_newer));
        let count = self.older.len() + self.newer.len();
        (count > 0).then_some((whole, count))
    }

    #[inline(always)]
    fn expire(&mut self, now: i64) {
        let oldest = now.saturating_sub(self.length);
        while self.older.pop_if(|(time, _)| *time < oldest).is_some() {}
        if self.newer.first().is_some_and(|&(time, _)| time < oldest) {
            self.turn_over(oldest);
        }
    }

    /// `older` is empty, since even a newer sample has expired.
    #[inline(never)]
    fn turn_over(&mut self, oldest: i64) {
        let mut summary = S::EMPTY;
        let kept = self.newer.iter().rev().take_while(|&&(time, _)| time >= oldest);
        self.older.extend(kept.map(|&(time, word)| {
            summary = S::of(word).join(summary);
            (time, summary)
        }));
        self.newer.clear();
        self.of_newer = S::EMPTY;
    }

    /// Gives back the memory of the samples that have expired.
    pub fn tidy(&mut self, now: i64) {
        self.expire(now);
        self.older.shrink_to_fit();
        self.newer.shrink_to_fit();
    }
}

fn float(word: i64) -> f64 {
    f64::from_bits(word as u64)
}

/// The rounded sum of floats, and what the rounding has lost: Ogita, Rump and Oishi's Sum2 (2005).
#[derive(Clone, Copy)]
pub(super) struct FloatSum {
    rounded: f64,
    lost: f64,
}

impl Summary for FloatSum {
    const EMPTY: Self = Self { rounded: 0.0, lost: 0.0 };

    fn of(word: i64) -> Self {
        Self { rounded: float(word), lost: 0.0 }
    }

    #[inline(always)]
    fn join(self, other: Self) -> Self {
        let rounded = self.rounded + other.rounded;
        let share = rounded - self.rounded;
        let lost = (self.rounded - (rounded - share)) + (other.rounded - share);
        Self { rounded, lost: self.lost + other.lost + lost }
    }
}

impl FloatSum {
    pub fn total(self) -> f64 {
        self.rounded + self.lost
    }

    /// The quotient is corrected by its remainder, so that the mean of equal values is that value,
    /// and a signal that sits on its limit does not break it.
    #[inline(always)]
    pub fn mean(self, count: usize) -> f64 {
        let count = count as f64;
        let share = count.recip();
        let quotient = self.rounded * share;
        quotient + ((-quotient).mul_add(count, self.rounded) + self.lost) * share
    }
}

/// Of integers, decimals or durations.
#[derive(Clone, Copy)]
pub(super) struct ExactSum(pub i128);

impl Summary for ExactSum {
    const EMPTY: Self = Self(0);

    fn of(word: i64) -> Self {
        Self(word.into())
    }

    fn join(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Least(pub i64);

impl Summary for Least {
    const EMPTY: Self = Self(i64::MAX);

    fn of(word: i64) -> Self {
        Self(word)
    }

    fn join(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }
}

/// Joined as by Chan, Golub and LeVeque (1979), which stays accurate far from zero.
#[derive(Clone, Copy)]
pub(super) struct Spread {
    count: f64,
    mean: f64,
    /// The sum of the squared distances from the mean.
    squares: f64,
}

impl Summary for Spread {
    const EMPTY: Self = Self { count: 0.0, mean: 0.0, squares: 0.0 };

    fn of(word: i64) -> Self {
        Self { count: 1.0, mean: float(word), squares: 0.0 }
    }

    #[inline(always)]
    fn join(self, other: Self) -> Self {
        if self.count == 0.0 || other.count == 0.0 {
            return if self.count == 0.0 { other } else { self };
        }
        let (count, distance) = (self.count + other.count, other.mean - self.mean);
        let shift = distance * (other.count / count);
        let squares = self.squares + other.squares + distance * shift * self.count;
        Self { count, mean: self.mean + shift, squares }
    }
}

impl Spread {
    pub fn deviation(self) -> f64 {
        (self.squares / self.count).sqrt()
    }
}
