//! The values of number and string literals.

use super::{LARGEST_SCALE, Literal};
use crate::diagnostic::{Code, Diagnostic, Span, listed};
use crate::text::duration::{UNITS, Unit};
use crate::text::number::scaled;

pub(super) const BAD_NUMBER: Code = Code::error("E0104");
const BAD_ESCAPE: Code = Code::error("E0105");

pub(super) fn number(written: &str, span: Span) -> Result<Literal, Diagnostic> {
    let digits = written.replace('_', "");
    let malformed = || BAD_NUMBER.at(span, format!("`{written}` is not a number"));
    for (prefix, radix) in [("0x", 16), ("0b", 2)] {
        if let Some(digits) = digits.strip_prefix(prefix) {
            if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
                return Err(
                    malformed().hint(format!("write digits in base {radix} after `{prefix}`"))
                );
            }
            return i64::from_str_radix(digits, radix)
                .map(Literal::Int)
                .map_err(|_| too_large(span));
        }
    }
    let (amount, unit) = digits
        .split_at(digits.rfind(|last: char| last.is_ascii_digit()).map_or(0, |last| last + 1));
    let Ok(approximate) = amount.parse::<f64>() else {
        return Err(malformed().hint(
            "write it like `42`, `2.5`, `1e3`, `0xFF` or `50ms`; a name cannot start with a digit",
        ));
    };
    if !unit.is_empty() {
        return duration(amount, unit, span);
    }
    if amount.bytes().all(|digit| digit.is_ascii_digit()) {
        return amount.parse().map(Literal::Int).map_err(|_| too_large(span));
    }
    let decimal = exact(amount)
        .and_then(|(units, scale)| Some((units.try_into().ok()?, u8::try_from(scale).ok()?)));
    match decimal {
        Some((units, scale)) if scale <= LARGEST_SCALE => Ok(Literal::Decimal { units, scale }),
        _ if approximate.is_finite() => Ok(Literal::Float(approximate)),
        _ => Err(too_large(span)),
    }
}

fn too_large(span: Span) -> Diagnostic {
    BAD_NUMBER
        .at(span, "this number is too large")
        .hint("integers have 64 bits, and durations reach 292 years")
}

/// The units and scale of a number such as `2.50` or `1e-3`.
fn exact(amount: &str) -> Option<(i128, u32)> {
    let (mantissa, exponent) = amount.split_once(['e', 'E']).unwrap_or((amount, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let units: i128 = format!("{whole}{fraction}").parse().ok()?;
    let scale = i32::try_from(fraction.len()).ok()?.checked_sub(exponent.parse().ok()?)?;
    match u32::try_from(scale) {
        Ok(scale) => Some((units, scale)),
        Err(_) => Some((units.checked_mul(10_i128.checked_pow(scale.unsigned_abs())?)?, 0)),
    }
}

fn duration(amount: &str, unit: &str, span: Span) -> Result<Literal, Diagnostic> {
    let Some(Unit { nanoseconds: size, .. }) = Unit::of_symbol(unit) else {
        let problem = BAD_NUMBER.at(span, format!("`{unit}` is not a unit"));
        let Some(Unit { symbol: meant, .. }) = Unit::of_word(unit) else {
            let symbols = listed(UNITS.map(|unit| unit.symbol), "and");
            return Err(problem.hint(format!("the units are {symbols}")));
        };
        return Err(problem.fix(
            format!("did you mean `{amount}{meant}`?"),
            span,
            format!("{amount}{meant}"),
        ));
    };
    let nanoseconds = scaled(amount, size).ok_or_else(|| too_large(span))?;
    if !nanoseconds.is_exact {
        return Err(BAD_NUMBER
            .at(span, "a duration is a whole number of nanoseconds")
            .hint("round it"));
    }
    Ok(Literal::Duration(nanoseconds.value))
}

/// The text of a string token, which may lack its end. CRLF reads as a line feed.
pub(super) fn string(written: &str, span: Span, diagnostics: &mut Vec<Diagnostic>) -> String {
    if let Some(raw) = written.strip_prefix('r') {
        let hashes = raw.len() - raw.trim_start_matches('#').len();
        let body = raw.get(hashes + 1..raw.len().saturating_sub(hashes + 1));
        return body.unwrap_or_default().replace("\r\n", "\n");
    }
    let mut characters = written.chars();
    let is_plain = characters.next() == Some('"');
    characters.next_back();
    let mut rest = characters.as_str();
    let mut text = String::new();
    while is_plain && let Some((before, after)) = rest.split_once('\\') {
        text += &before.replace("\r\n", "\n");
        let Some((character, length)) = escape(after) else {
            let found = after.chars().next().unwrap_or(' ');
            let problem = BAD_ESCAPE.at(span, format!("unknown escape `\\{found}`"));
            let problem = problem.note("the escapes are \\n, \\r, \\t, \\0, \\\\, \\\" and \\u{…}");
            diagnostics.push(problem.fix(
                "for a pattern or a path, use a raw string: r\"…\"",
                span,
                format!("r{written}"),
            ));
            return characters.as_str().to_owned();
        };
        text.push(character);
        rest = &after[length..];
    }
    text + &rest.replace("\r\n", "\n")
}

/// The bytes of `b"…"`, which may lack its end. Other characters than escapes stand for their UTF-8.
pub(super) fn bytes(written: &str, span: Span) -> Result<Vec<u8>, Diagnostic> {
    let (mut rest, mut bytes) = (written[2..].strip_suffix('"').unwrap_or_default(), Vec::new());
    while let Some((before, after)) = rest.split_once('\\') {
        bytes.extend(before.replace("\r\n", "\n").bytes());
        let digits = after.strip_prefix('x').and_then(|rest| rest.get(..2));
        let digits = digits.filter(|digits| !digits.starts_with('+'));
        if let Some(byte) = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            bytes.push(byte);
            rest = &after[3..];
        } else if let Some((character, length)) = escape(after) {
            bytes.extend(character.to_string().bytes());
            rest = &after[length..];
        } else {
            let found = after.chars().next().unwrap_or(' ');
            let problem = BAD_ESCAPE.at(span, format!("unknown escape `\\{found}`"));
            return Err(problem.hint("write a byte with two hexadecimal digits, as in `\\x0A`"));
        }
    }
    bytes.extend(rest.replace("\r\n", "\n").bytes());
    Ok(bytes)
}

/// The character that the text after a backslash stands for, and how long that text is.
fn escape(after: &str) -> Option<(char, usize)> {
    let character = match after.chars().next()? {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        '0' => '\0',
        same @ ('\\' | '"' | '\'') => same,
        _ => {
            let (digits, _) = after.strip_prefix("u{")?.split_once('}')?;
            return Some((
                char::from_u32(u32::from_str_radix(digits, 16).ok()?)?,
                digits.len() + 3,
            ));
        }
    };
    Some((character, 1))
}
