//! Lengths of time, in nanoseconds.

use super::number::scaled;

#[derive(Clone, Copy)]
pub(crate) struct Unit {
    /// As a spec writes it.
    pub symbol: &'static str,
    pub nanoseconds: i64,
    /// How other tools and people write it, in lower case.
    spellings: &'static str,
}

const fn unit(symbol: &'static str, nanoseconds: i64, spellings: &'static str) -> Unit {
    Unit { symbol, nanoseconds, spellings }
}

/// The largest first.
pub(crate) const UNITS: [Unit; 7] = [
    unit("d", 86_400_000_000_000, "day days 일"),
    unit("h", 3_600_000_000_000, "hr hrs hour hours 시간"),
    unit("min", 60_000_000_000, "m mins minute minutes 분"),
    unit("s", 1_000_000_000, "sec secs second seconds 초"),
    unit("ms", 1_000_000, "msec msecs millisecond milliseconds 밀리초"),
    unit("us", 1_000, "µs μs usec usecs microsecond microseconds 마이크로초"),
    unit("ns", 1, "nsec nsecs nanosecond nanoseconds 나노초"),
];

impl Unit {
    pub fn of_symbol(symbol: &str) -> Option<Self> {
        UNITS.into_iter().find(|unit| unit.symbol == symbol)
    }

    /// By any of its spellings, in any letter case.
    pub fn of_word(word: &str) -> Option<Self> {
        Self::of_symbol(word).or_else(|| {
            let word = word.to_lowercase();
            let is_it = |unit: &Self| {
                unit.symbol == word || unit.spellings.split(' ').any(|spelling| spelling == word)
            };
            UNITS.into_iter().find(is_it)
        })
    }
}

/// Such as `250ms`, `2 seconds` or `1m2.5s`. A bare number counts in `bare_unit`, if there is one.
pub(crate) fn read(text: &str, bare_unit: Option<i64>) -> Option<i64> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let size = match &text[number.len()..] {
        "" => bare_unit?,
        word => Unit::of_word(word)?.nanoseconds,
    };
    scaled(number.trim_end(), size).map(|found| found.value).or_else(|| sum_of_parts(text))
}

/// Each part has a smaller unit than the one before, and a sign counts for them all.
fn sum_of_parts(text: &str) -> Option<i64> {
    let mut rest = text.strip_prefix('-').unwrap_or(text);
    let (mut sum, mut previous) = (0_i64, i64::MAX);
    while !rest.is_empty() {
        let after_number =
            rest.trim_start_matches(|next: char| next.is_ascii_digit() || next == '.');
        let number = &rest[..rest.len() - after_number.len()];
        let word = after_number.trim_start();
        let after_word = word.trim_start_matches(char::is_alphabetic);
        let size = Unit::of_word(&word[..word.len() - after_word.len()])?.nanoseconds;
        sum = sum.checked_add(scaled(number, size).filter(|_| size < previous)?.value)?;
        (rest, previous) = (after_word.trim_start(), size);
    }
    (previous < i64::MAX).then_some(if text.starts_with('-') { -sum } else { sum })
}
