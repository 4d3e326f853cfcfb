//! What an array must cover, with each valid level of each factor numbered as a bit.

use std::ops::Range;

use smallvec::SmallVec;

use super::bits;
use crate::space::factors::{Choice, Family, Level};

/// The bits of levels of distinct factors.
pub(crate) type Tuple = SmallVec<[u32; 6]>;

pub(crate) struct Layout {
    pub sizes: Vec<usize>,
    /// The factors of the families, those with more levels first. Bits are numbered in this order.
    pub order: Vec<usize>,
    /// Each with its factors in `order`.
    pub families: Vec<Family>,
    /// For each family, the bits of its factors.
    pub masks: Vec<Vec<u64>>,
    /// For each factor; empty if it is in no family.
    pub bits: Vec<Range<usize>>,
    /// For each bit.
    pub choices: Vec<Choice>,
    pub words: usize,
}

impl Layout {
    pub fn new(sizes: &[usize], families: &[Family]) -> Self {
        let rank = |&factor: &usize| (std::cmp::Reverse(sizes[factor]), factor);
        let mut families = families.to_vec();
        families.iter_mut().for_each(|family| family.factors.sort_by_key(rank));
        let mut order: Vec<_> = families.iter().flat_map(|of| &of.factors).copied().collect();
        order.sort_by_key(rank);
        order.dedup();
        let (mut bits, mut choices) = (vec![0..0; sizes.len()], Vec::new());
        for &factor in &order {
            bits[factor] = choices.len()..choices.len() + sizes[factor];
            choices.extend((0..sizes[factor] as Level).map(|level| (factor, level)));
        }
        let words = bits::words_for(choices.len());
        let mask = |family: &Family| {
            let mut mask = vec![0; words];
            let all = family.factors.iter().flat_map(|&factor| bits[factor].clone());
            all.for_each(|bit| bits::flip(&mut mask, bit));
            mask
        };
        let masks = families.iter().map(mask).collect();
        Self { sizes: sizes.to_vec(), order, families, masks, bits, choices, words }
    }

    #[inline]
    pub fn bit(&self, (factor, level): Choice) -> usize {
        self.bits[factor].start + level as usize
    }

    #[inline]
    pub fn factor(&self, bit: u32) -> usize {
        self.choices[bit as usize].0
    }

    pub fn choices_of(&self, tuple: &[u32]) -> SmallVec<[Choice; 6]> {
        tuple.iter().map(|&bit| self.choices[bit as usize]).collect()
    }

    /// Whether an earlier family of the same strength holds the tuple, and so counts it.
    #[inline]
    pub fn is_repeat(&self, family: usize, tuple: &[u32]) -> bool {
        (0..family).any(|earlier| {
            self.families[earlier].strength == tuple.len()
                && tuple.iter().all(|&bit| bits::contains(&self.masks[earlier], bit as usize))
        })
    }

    /// Visits each set of factors whose tuples are goals, once, with the number of those tuples.
    pub fn for_each_set(&self, mut visit: impl FnMut(&[usize], usize)) {
        for (index, family) in self.families.iter().enumerate() {
            for_each_subset(&family.factors, family.strength, |set| {
                let firsts = || set.iter().map(|&factor| self.bits[factor].start as u32);
                if index == 0 || !self.is_repeat(index, &firsts().collect::<Tuple>()) {
                    visit(set, set.iter().map(|&factor| self.sizes[factor]).product());
                }
            });
        }
    }
}

/// In lexicographic order.
pub(super) fn for_each_subset(items: &[usize], size: usize, mut visit: impl FnMut(&[usize])) {
    let Some(slack) = items.len().checked_sub(size) else { return };
    let mut positions: Vec<_> = (0..size).collect();
    let mut subset = items[..size].to_vec();
    loop {
        visit(&subset);
        let Some(moved) = (0..size).rfind(|&at| positions[at] < at + slack) else { return };
        let first = positions[moved] + 1;
        for at in moved..size {
            positions[at] = first + at - moved;
            subset[at] = items[positions[at]];
        }
    }
}
