//! The short cuts for plain numbers, which most cells of most logs are.

use wide::{bytemuck, i16x8, i32x4, u8x16};

use super::cells::{Cell, Content};

/// A power of ten for each count of digits that [`digits`] reads.
const TENS: [i64; 17] = {
    let (mut tens, mut digits) = ([1; 17], 1);
    while digits < tens.len() {
        tens[digits] = 10 * tens[digits - 1];
        digits += 1;
    }
    tens
};

/// A cell such as `-12.50` or `7`, as all its digits and how many of them follow the point.
#[inline(always)]
fn decimal(bytes: &[u8], cell: Cell) -> Option<(i64, usize)> {
    let Content::Text(range) = cell.content() else { return None };
    let text = bytes.get(range.clone())?;
    let is_negative = text.first() == Some(&b'-');
    let (start, end) = (range.start + usize::from(is_negative), range.end);
    let (units, scale) = match text.iter().rposition(|&byte| byte == b'.') {
        None => (digits(bytes, Cell::text(start..end))?, 0),
        Some(point) => {
            let point = range.start + point;
            let whole = digits(bytes, Cell::text(start..point))?;
            let (fraction, scale) = (digits(bytes, Cell::text(point + 1..end))?, end - point - 1);
            (whole.checked_mul(TENS[scale])?.checked_add(fraction)?, scale)
        }
    };
    Some((if is_negative { -units } else { units }, scale))
}

/// The word of a float. One division of two exact numbers is rounded correctly (Clinger, 1990).
#[inline(always)]
pub(super) fn float(bytes: &[u8], cell: Cell) -> Option<i64> {
    let (units, scale) = decimal(bytes, cell).filter(|(units, _)| units.abs() < 1 << 53)?;
    Some((units as f64 / TENS[scale] as f64).to_bits() as i64)
}

/// Reads numbers of one unit of time as nanoseconds, where that is exact.
pub(super) struct Stamps([Option<i64>; TENS.len()]);

impl Stamps {
    pub fn new(unit: Option<i64>) -> Self {
        Self(TENS.map(|ten| unit.filter(|unit| unit % ten == 0).map(|unit| unit / ten)))
    }

    #[inline(always)]
    pub fn read(&self, bytes: &[u8], cell: Cell) -> Option<i64> {
        // A stamp with no unit is of a calendar.
        self.0[0]?;
        let (units, scale) = decimal(bytes, cell)?;
        units.checked_mul(self.0[scale]?)
    }
}

/// A cell of up to sixteen plain digits, all read at once: neighbours are joined three times over.
/// `None` leaves the cell to the general readers.
#[inline(always)]
pub(super) fn digits(bytes: &[u8], cell: Cell) -> Option<i64> {
    /// The sixteen bytes from index `n` on keep the last `n` of a window.
    const KEPT: [[u8; 16]; 2] = [[0; 16], [0xff; 16]];
    let (start, end) = (cell.start as usize, cell.end as usize);
    let count @ 1..=16 = end.wrapping_sub(start) else { return None };
    let window = u8x16::from_array(*bytes.get(..end)?.last_chunk()?);
    let kept = u8x16::from_array(*KEPT.as_flattened()[count..].first_chunk()?);
    let values = (window ^ u8x16::splat(b'0')) & kept;
    if values.saturating_sub(u8x16::splat(9)) != u8x16::ZERO {
        return None;
    }
    let join = |lanes: i16x8, by| lanes.dot(i16x8::from_array([by, 1, by, 1, by, 1, by, 1]));
    let narrow = |halves: [i32x4; 2]| i16x8::from_i32x8_saturate(bytemuck::cast(halves));
    let (left, right) = (i16x8::from_u8x16_low(values), i16x8::from_u8x16_high(values));
    let fours = join(narrow([join(left, 10), join(right, 10)]), 100);
    let [high, low, ..] = join(narrow([fours, fours]), 10_000).to_array();
    Some(i64::from(high) * 100_000_000 + i64::from(low))
}
