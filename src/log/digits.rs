//! The short cut for whole numbers, which most cells of most logs are.

use wide::{bytemuck, i16x8, i32x4, u8x16};

use super::cells::Cell;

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
