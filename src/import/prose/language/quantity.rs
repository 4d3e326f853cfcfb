//! Numbers with their units, and comparisons of a quantity with them.

use super::words::is_among;
use crate::text::duration::Unit;

/// `units / 10^scale` of `unit`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Amount {
    pub units: i64,
    pub scale: u8,
    pub unit: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Relation {
    Equal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Relation {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Equal => "==",
            Self::Less => "<",
            Self::AtMost => "<=",
            Self::Greater => ">",
            Self::AtLeast => ">=",
        }
    }

    pub fn holds(self, value: i64, bound: i64) -> bool {
        match self {
            Self::Equal => value == bound,
            Self::Less => value < bound,
            Self::AtMost => value <= bound,
            Self::Greater => value > bound,
            Self::AtLeast => value >= bound,
        }
    }

    pub(super) fn of_symbol(symbol: &str) -> Option<Self> {
        Some(match symbol {
            "=" | "==" => Self::Equal,
            "<" => Self::Less,
            "<=" | "≤" => Self::AtMost,
            ">" => Self::Greater,
            ">=" | "≥" => Self::AtLeast,
            _ => return None,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Comparison {
    /// What is measured, without articles or particles.
    pub quantity: String,
    /// All of them hold. There is one, or two for a range.
    pub bounds: Vec<(Relation, Amount)>,
}

impl Comparison {
    /// `None` if the bounds are in different units.
    pub(super) fn new(quantity: String, bounds: Vec<(Relation, Amount)>) -> Option<Self> {
        let comparison = Self { quantity, bounds };
        let unit = comparison.unit();
        let agree =
            comparison.bounds.iter().all(|(_, bound)| bound.unit.is_empty() || bound.unit == unit);
        // A name with a relation in it has swallowed another condition.
        let is_name = comparison.quantity.contains(char::is_alphabetic)
            && !comparison.quantity.contains(['<', '>', '≤', '≥']);
        (agree && is_name).then_some(comparison)
    }

    /// "speed > 120", with or without spaces.
    pub(super) fn of_symbols(text: &str) -> Option<Self> {
        let is_symbol = |character| "<>=≤≥".contains(character);
        let (quantity, rest) = text.split_at(text.find(is_symbol)?);
        let amount = rest.trim_start_matches(is_symbol);
        let relation = Relation::of_symbol(&rest[..rest.len() - amount.len()])?;
        let amount = Amount::parse(amount).filter(|amount| !amount.unit.contains(' '))?;
        let is_plain = !quantity.ends_with('!');
        Self::new(quantity.trim().to_owned(), vec![(relation, amount)]).filter(|_| is_plain)
    }

    pub fn unit(&self) -> &str {
        let mut units = self.bounds.iter().map(|(_, amount)| amount.unit.as_str());
        units.find(|unit| !unit.is_empty()).unwrap_or_default()
    }
}

const NUMBER_WORDS: [&str; 13] = [
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
    "eleven", "twelve",
];

/// The usual symbol of each unit that is not one of time, and its other spellings.
const UNITS: [(&str, &str); 6] = [
    ("%", "percent 퍼센트 프로"),
    ("km/h", "km/h kph kmh"),
    ("°C", "°c ℃ ºc"),
    ("V", "v volt volts 볼트"),
    ("A", "amp amps ampere amperes 암페어"),
    ("degrees", "degree degrees deg °"),
];

impl Amount {
    /// A number and then its unit, which has no digit of its own unless as a power.
    pub(super) fn parse(text: &str) -> Option<Self> {
        const MOST_DIGITS: usize = 12;
        const LARGEST_SCALE: usize = 4;
        let text = text.trim();
        let (first, rest) = text.split_once(' ').unwrap_or((text, ""));
        if let Some(value) = NUMBER_WORDS.iter().position(|word| word.eq_ignore_ascii_case(first)) {
            return Self::with_unit(value as i64, 0, rest);
        }
        if let Some(digits) = first.strip_prefix("0x") {
            return Self::with_unit(u32::from_str_radix(digits, 16).ok()?.into(), 0, rest);
        }
        let sign = if text.starts_with(['-', '−']) { -1 } else { 1 };
        let text = text.strip_prefix(['-', '−', '+']).unwrap_or(text);
        let (currency, text) =
            text.split_at(text.len() - text.trim_start_matches(['$', '€', '£', '₩']).len());
        let unit =
            text.trim_start_matches(|next: char| next.is_ascii_digit() || ",.".contains(next));
        let number = &text[..text.len() - unit.len()];
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        // "1,5" is a decimal to some and a list to others.
        let has_thousands =
            whole.split(',').skip(1).all(|group| group.len() == 3) && !whole.starts_with("0,");
        let digits = whole.replace(',', "") + fraction;
        if !has_thousands || digits.len() > MOST_DIGITS || fraction.len() > LARGEST_SCALE {
            return None;
        }
        let unit = format!("{currency}{}", unit.trim());
        Self::with_unit(sign * digits.parse::<i64>().ok()?, fraction.len() as u8, &unit)
    }

    fn with_unit(units: i64, scale: u8, unit: &str) -> Option<Self> {
        let lower = unit.to_lowercase();
        let without_power =
            unit.strip_suffix(['2', '3']).filter(|base| base.ends_with(['m', 's', '^']));
        let is_multiplier = is_among(lower.split(' ').next()?, "hundred thousand million billion")
            || unit.starts_with(['십', '백', '천', '만', '억']);
        if is_multiplier
            || without_power.unwrap_or(unit).contains(|next: char| next.is_ascii_digit())
        {
            return None;
        }
        // In prose, `m` is a metre, and `3D` is no number of days.
        let of_time = Unit::of_word(unit).filter(|_| !matches!(lower.as_str(), "m" | "d"));
        let other =
            UNITS.iter().find(|(_, spellings)| !lower.contains(' ') && is_among(&lower, spellings));
        let symbol = of_time.map(|unit| unit.symbol).or(other.map(|&(symbol, _)| symbol));
        Some(Self { units, scale, unit: symbol.unwrap_or(unit).to_owned() })
    }

    /// If it is a length of time.
    pub(super) fn nanoseconds(&self) -> Option<i64> {
        let size = Unit::of_symbol(&self.unit)?.nanoseconds;
        let nanoseconds = self.units.checked_mul(size)? / 10_i64.pow(self.scale.into());
        (nanoseconds > 0).then_some(nanoseconds)
    }

    /// In units of `10^-scale`, which is at least its own scale.
    pub fn at_scale(&self, scale: u8) -> i64 {
        self.units * 10_i64.pow((scale - self.scale).into())
    }
}
