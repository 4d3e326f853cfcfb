//! Sets of small numbers as slices of words.

pub(super) fn words_for(bits: usize) -> usize {
    bits.div_ceil(64)
}

#[inline]
pub(super) fn flip(set: &mut [u64], bit: usize) {
    set[bit / 64] ^= 1 << (bit % 64);
}

#[inline]
pub(super) fn contains(set: &[u64], bit: usize) -> bool {
    set[bit / 64] >> (bit % 64) & 1 != 0
}

/// The members that lie in `word`, the word at `index` of its set.
#[inline]
pub(super) fn in_word(index: usize, mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(index * 64 + bit)
    })
}

#[inline]
pub(super) fn members(set: &[u64]) -> impl Iterator<Item = usize> {
    set.iter().enumerate().flat_map(|(index, &word)| in_word(index, word))
}

/// The mask of the word at `index` that keeps the members from `first` on, which lies in or before it.
#[inline]
pub(super) fn from(first: usize, index: usize) -> u64 {
    !0 << first.saturating_sub(index * 64)
}
