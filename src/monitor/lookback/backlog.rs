//! The latest samples of a slice, kept only so that a failure can show them.

use std::ops::Range;

use crate::model::{Ages, LookbackFunction};

/// The word of a value that a sample lacks. As a float it is negative zero, which no value is.
pub(super) const ABSENT: i64 = i64::MIN;

/// How many samples before a window are shown, at least.
pub(super) const CONTEXT: usize = 8;

/// A longer window is still judged in full, but only so many of its samples are shown.
const MOST_KEPT: usize = 1 << 16;

#[derive(Default)]
pub(super) struct BacklogPlan {
    pub columns: usize,
    pub source: Source,
    /// How much time and how many samples are kept.
    span: i64,
    count: usize,
}

/// Where a sample's columns come from.
pub(super) enum Source {
    /// Each is a word of the event's row, as a field or a mean is.
    Words(Vec<usize>),
    Routine(usize),
}

impl Default for Source {
    fn default() -> Self {
        Self::Words(Vec::new())
    }
}

impl BacklogPlan {
    /// Keeps enough to show a function's window and what led up to it, even `wait` after its end.
    pub fn cover(&mut self, function: LookbackFunction, wait: i64) {
        let (length, count) = match Extent::of(function) {
            Extent::Samples(count) => (0, count),
            Extent::BackTo(length) | Extent::Ages { most: length, .. } => (length, 1),
        };
        self.span = self.span.max(length.saturating_add(length / 2).saturating_add(wait));
        self.count = self.count.max(count.saturating_add(CONTEXT));
    }
}

/// The samples that a function's value rests on.
#[derive(Clone, Copy)]
pub(super) enum Extent {
    Samples(usize),
    /// Back to the last one that is at least so old.
    BackTo(i64),
    Ages {
        least: i64,
        most: i64,
    },
}

impl Extent {
    /// A `since` may rest on the whole log, of which this many samples are shown.
    const UNBOUNDED: usize = 64;

    pub fn of(function: LookbackFunction) -> Self {
        use LookbackFunction::*;
        match function {
            Old | Rose | Fell => Self::Samples(2),
            LastedSamples(count) => Self::Samples(count.try_into().unwrap_or(usize::MAX)),
            LastedFor(length) => Self::BackTo(length),
            Occurred(Ages { least, most: Some(most) }) => Self::Ages { least, most },
            Since(Ages { most: Some(most), .. }) | Window(_, most) => Self::Ages { least: 0, most },
            Occurred(_) | Since(_) => Self::Samples(Self::UNBOUNDED),
        }
    }
}

#[derive(Default)]
pub(super) struct Backlog {
    /// Each sample's time, and then its columns.
    words: Vec<i64>,
    /// How many samples there have been, and how many of them are forgotten.
    count: i64,
    forgotten: i64,
    /// How many words there may be before old samples are forgotten.
    room: usize,
    /// The excerpts that still take samples.
    pub drafts: Vec<usize>,
}

impl Backlog {
    /// Gives the sample's ordinal.
    #[inline(always)]
    pub fn add(&mut self, plan: &BacklogPlan, now: i64, columns: &[i64]) -> i64 {
        if self.words.len() >= self.room {
            self.forget(plan, now);
        }
        self.words.push(now);
        columns.iter().for_each(|&word| self.words.push(word));
        self.count += 1;
        self.count - 1
    }

    #[inline(never)]
    fn forget(&mut self, plan: &BacklogPlan, now: i64) {
        let (samples, width) = (self.samples(plan), 1 + plan.columns);
        let needed = samples.first_from(now.saturating_sub(plan.span));
        let gone = needed.saturating_sub(plan.count).max(samples.len().saturating_sub(MOST_KEPT));
        self.words.drain(..gone * width);
        self.forgotten += gone as i64;
        self.room = 2 * self.words.len() + CONTEXT * width;
    }

    pub fn tidy(&mut self, plan: &BacklogPlan, now: i64) {
        self.forget(plan, now);
        self.words.shrink_to_fit();
    }

    pub fn samples(&self, plan: &BacklogPlan) -> Samples<'_> {
        Samples { words: &self.words, width: 1 + plan.columns, forgotten: self.forgotten }
    }
}

/// Those of a backlog, numbered from the oldest that is kept.
#[derive(Clone, Copy)]
pub(super) struct Samples<'a> {
    words: &'a [i64],
    width: usize,
    forgotten: i64,
}

/// The samples of a function's window.
pub(super) struct Window {
    pub samples: Range<usize>,
    pub start: i64,
    pub end: i64,
    /// Whether it may have had earlier samples too.
    pub is_cut: bool,
}

impl<'a> Samples<'a> {
    pub fn len(self) -> usize {
        self.words.len() / self.width
    }

    /// `None` if it has been forgotten.
    pub fn index_of(self, ordinal: i64) -> Option<usize> {
        usize::try_from(ordinal - self.forgotten).ok()
    }

    pub fn time(self, index: usize) -> i64 {
        self.words[index * self.width]
    }

    pub fn columns(self, index: usize) -> &'a [i64] {
        &self.words[index * self.width..][1..self.width]
    }

    /// The first sample that is not before `time`.
    pub fn first_from(self, time: i64) -> usize {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if self.time(middle) < time { (middle + 1, high) } else { (low, middle) };
        }
        low
    }

    /// The window that ends with the sample `last`, of a function that reads `column`.
    pub fn window(self, extent: Extent, last: usize, column: usize) -> Window {
        let now = self.time(last);
        let mut earlier = (0..=last).rev().filter(|&index| self.columns(index)[column] != ABSENT);
        let first = match extent {
            Extent::Samples(count) => earlier.nth(count - 1),
            Extent::BackTo(length) => {
                earlier.find(|&index| now.saturating_sub(self.time(index)) >= length)
            }
            Extent::Ages { least, most } => {
                let (start, end) = (now.saturating_sub(most), now.saturating_sub(least));
                let first = self.first_from(start);
                let samples = first..self.first_from(end.saturating_add(1)).min(last + 1);
                let is_cut = first == 0 && self.forgotten > 0;
                return Window {
                    samples,
                    start: if is_cut { self.time(0) } else { start },
                    end,
                    is_cut,
                };
            }
        };
        let (is_cut, first) = (first.is_none() && self.forgotten > 0, first.unwrap_or(0));
        Window { samples: first..last + 1, start: self.time(first), end: now, is_cut }
    }
}
