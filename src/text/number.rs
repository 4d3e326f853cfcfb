//! Numbers as programs and spreadsheets write them.
//!
//! [`with_point`] and [`plain`] take off what a locale adds: a decimal comma, and grouped thousands.
//! The other readers want a decimal point. An empty text is never a number.

use std::borrow::Cow;

pub(crate) const MARKS: [char; 2] = ['.', ','];

/// A decimal number times some factor.
#[derive(Clone, Copy)]
pub(crate) struct Scaled {
    /// Rounded toward zero.
    pub value: i64,
    pub is_exact: bool,
}

/// A number such as `-2.5` or `1e3`, times `factor`. No digit is lost to a float on the way.
pub(crate) fn scaled(text: &str, factor: i64) -> Option<Scaled> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (mut units, mut exponent, mut has_point, mut has_digit) = (0_u64, 0_i32, false, false);
    let mut is_exact = true;
    for (index, byte) in unsigned.bytes().enumerate() {
        match byte {
            b'0'..=b'9' if units < 1_000_000_000_000_000_000 => {
                units = units * 10 + u64::from(byte - b'0');
                exponent -= i32::from(has_point);
                has_digit = true;
            }
            b'0'..=b'9' => {
                exponent += i32::from(!has_point);
                is_exact &= byte == b'0';
            }
            b'.' if !has_point => has_point = true,
            b'e' | b'E' => {
                exponent += i32::from(unsigned[index + 1..].parse::<i16>().ok()?);
                break;
            }
            _ => return None,
        }
    }
    // Cancelling tens first spares the common cases a division of 128 bits.
    let mut factor = factor;
    while exponent < 0 && factor % 10 == 0 {
        (factor, exponent) = (factor / 10, exponent + 1);
    }
    let product = i128::from(units) * i128::from(factor);
    let power = 10_i128.checked_pow(exponent.unsigned_abs())?;
    let size = if exponent >= 0 {
        product.checked_mul(power)?
    } else {
        is_exact &= product % power == 0;
        product / power
    };
    let signed = if text.starts_with('-') { -size } else { size };
    has_digit.then_some(Scaled { value: signed.try_into().ok()?, is_exact })
}

/// A factor and an offset as whole numbers, and the power of ten that divides them.
pub(crate) fn in_whole_units(factor: f64, offset: f64) -> Option<(f64, f64, f64)> {
    let digits = |number: f64| number.to_string().split_once('.').map_or(0, |parts| parts.1.len());
    let divisor = 10_i64.checked_pow(digits(factor).max(digits(offset)) as u32)? as f64;
    Some(((factor * divisor).round(), (offset * divisor).round(), divisor))
}

/// The number in units of `10^-scale`, if it is a whole number of them.
pub(crate) fn decimal(text: &str, scale: u8) -> Option<i64> {
    let found = scaled(text, 10_i64.pow(scale.into()))?;
    (found.is_exact && !is_padded_hexadecimal(text)).then_some(found.value)
}

/// `42`, `0x2A` or `4.2e1`. `1E2` is refused, since it may be 100 or hexadecimal.
pub(crate) fn integer(text: &str) -> Option<i64> {
    match without_hexadecimal_prefix(text) {
        Some(_) => hexadecimal(text),
        None if is_bare_hexadecimal(text) => None,
        None => decimal(text, 0),
    }
}

/// A finite number.
pub(crate) fn float(text: &str) -> Option<f64> {
    let number = text.parse().ok().or_else(|| integer(text).map(|whole| whole as f64));
    number.filter(|number| number.is_finite() && !is_padded_hexadecimal(text))
}

/// With or without `0x`.
pub(crate) fn hexadecimal(text: &str) -> Option<i64> {
    let digits = without_hexadecimal_prefix(text).unwrap_or(text);
    i64::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with(['-', '+']))
}

fn without_hexadecimal_prefix(text: &str) -> Option<&str> {
    text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"))
}

/// Whether the text is all hexadecimal digits, with a letter among them.
pub(crate) fn is_bare_hexadecimal(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
        && text.bytes().any(|byte| byte.is_ascii_alphabetic())
}

/// No program pads a number that has an exponent, so `01E2` is not 100.
fn is_padded_hexadecimal(text: &str) -> bool {
    matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]) && is_bare_hexadecimal(text)
}

/// The ASCII for a typeset minus sign, or for a character typed in full width.
fn narrow(character: char) -> char {
    match character {
        '\u{2212}' => '-',
        '\u{ff01}'..='\u{ff5e}' => char::from((u32::from(character) - 0xfee0) as u8),
        _ => character,
    }
}

/// The number with a point and no grouping, if it is one where `mark` is the decimal mark.
pub(crate) fn plain(text: &str, mark: char) -> Option<String> {
    let text: String = text.trim().chars().map(narrow).collect();
    let (whole, fraction) = text.split_once(mark).unwrap_or((&text, ""));
    let is_grouping = |character: char| {
        character.is_whitespace() || matches!(character, '.' | ',' | '\'' | '\u{2019}')
    };
    let groups: Vec<_> = whole.split(is_grouping).collect();
    let first = groups[0].trim_start_matches(['-', '+']);
    let is_grouped = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && groups[1..]
            .iter()
            .all(|group| group.len() == 3 && group.bytes().all(|digit| digit.is_ascii_digit()));
    let point = if text.contains(mark) { "." } else { "" };
    let plain = format!("{}{point}{fraction}", groups.concat());
    let is_number = plain.parse().is_ok_and(f64::is_finite);
    (is_number && (groups.len() == 1 || is_grouped)).then_some(plain)
}

/// The number, if it is one where `mark` is the decimal mark.
pub(crate) fn with_mark(text: &str, mark: char) -> Option<f64> {
    float(&plain(text, mark)?)
}

/// The numbers that `text` may mean: none, one or two.
pub(crate) fn readings(text: &str) -> Vec<f64> {
    let mut numbers: Vec<_> = MARKS.into_iter().filter_map(|mark| with_mark(text, mark)).collect();
    numbers.dedup();
    numbers
}

/// What one number shows of its file's decimal mark.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mark {
    /// It is the same number under both, as `950` is.
    Neither,
    Point,
    Comma,
    /// It is one number under each, as `1.081` and `1,081` are.
    Either,
}

/// `None` if the text is no number. A unit may follow it.
pub(crate) fn mark_of(text: &str) -> Option<Mark> {
    match MARKS.map(|mark| plain(without_unit(text), mark)) {
        [None, None] => None,
        [Some(_), None] => Some(Mark::Point),
        [None, Some(_)] => Some(Mark::Comma),
        [point, comma] => Some(if point == comma { Mark::Neither } else { Mark::Either }),
    }
}

/// A table's cell with its number made [`plain`], for a reader that cannot see the whole column.
/// `1.081` stays as it is, and so does `1,081` unless `has_decimal_commas`.
pub(crate) fn with_point(text: &str, has_decimal_commas: bool) -> Cow<'_, str> {
    let mut marks = text.bytes().filter(|byte| !matches!(byte, b'0'..=b'9' | b'-' | b'A'..=b'z'));
    if matches!((marks.next(), marks.next()), (None | Some(b'.'), None)) {
        return text.into();
    }
    let number = without_unit(text);
    let found = match MARKS.map(|mark| plain(number, mark)) {
        [Some(point), Some(comma)] => (has_decimal_commas || point == comma).then_some(comma),
        [point, comma] => point.or(comma),
    };
    found.map_or(text.into(), |plain| (plain + &text[number.len()..]).into())
}

fn without_unit(text: &str) -> &str {
    text.trim_end_matches(char::is_alphabetic).trim_end()
}

/// A number as a spreadsheet shows it.
pub(crate) struct Amount<'a> {
    pub currency: &'a str,
    pub number: &'a str,
    pub unit: &'a str,
}

impl<'a> Amount<'a> {
    pub fn of(text: &'a str) -> Self {
        let rest = text.trim_start_matches(['$', '€', '£', '¥', '₩', ' ', '\u{a0}']);
        let number = rest.trim_end_matches(|character: char| !narrow(character).is_ascii_digit());
        let (currency, unit) =
            (text[..text.len() - rest.len()].trim(), rest[number.len()..].trim());
        Self { currency, number, unit }
    }
}
