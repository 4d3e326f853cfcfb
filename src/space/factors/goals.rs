//! Which tuples a block asks for.

use super::{Choice, Level};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Factors, Job};
use crate::options::{Limit, Strength};

const TOO_LARGE: Code = Code::failure("E0504");

/// A cell of the result takes about as much memory and time as this many tuples.
const TUPLES_PER_CELL: u64 = 50;

/// Every tuple of valid levels of `strength` of the factors.
#[derive(Clone, Debug)]
pub(crate) struct Family {
    pub strength: usize,
    pub factors: Vec<usize>,
}

pub(crate) struct Goals {
    /// The overall strength, then each group that asks for more.
    pub families: Vec<Family>,
    /// Whether the goals are the legal rows themselves.
    pub is_exhaustive: bool,
    /// The limit on the result.
    pub most_rows: usize,
}

impl Goals {
    pub fn of(job: Job, block: &Factors) -> Self {
        let has_levels = |&factor: &usize| !block.factors[factor].levels.is_empty();
        let family = |strength: usize, factors: Vec<usize>| {
            let factors: Vec<_> = factors.into_iter().filter(has_levels).collect();
            Family { strength: strength.min(factors.len()), factors }
        };
        let strength = job.options.strength.unwrap_or(block.strength);
        let all = (0..block.factors.len()).collect();
        let overall = family(if let Strength::Of(of) = strength { of } else { usize::MAX }, all);
        let groups = block.groups.iter().map(|group| family(group.strength, group.factors.clone()));
        let groups: Vec<_> = groups.filter(|group| group.strength > overall.strength).collect();
        let levels: usize = block.factors.iter().map(|factor| factor.levels.len()).sum();
        let width = block.factors.len() + levels / 64;
        Self {
            families: [vec![overall], groups].concat(),
            is_exhaustive: strength == Strength::All,
            most_rows: (job.options.limit(Limit::Tuples) / TUPLES_PER_CELL) as usize / width.max(1),
        }
    }

    /// What the rows with one invalid level must hold beside it; with none, the families as they are.
    pub fn beside(&self, invalid: Option<Choice>) -> Vec<Family> {
        let Some((bad, _)) = invalid else { return self.families.clone() };
        let rest = |family: &Family| Family {
            strength: family.strength.saturating_sub(1),
            factors: family.factors.iter().copied().filter(|&factor| factor != bad).collect(),
        };
        self.families.iter().filter(|family| family.factors.contains(&bad)).map(rest).collect()
    }

    /// How many tuples [`Goals::beside`] stands for, counting one that two groups share twice.
    pub fn count(&self, invalid: Option<Choice>, sizes: &[usize]) -> u64 {
        let count = |family: &Family| {
            // The elementary symmetric polynomials of the sizes so far.
            let mut sums = vec![0u64; family.strength + 1];
            sums[0] = 1;
            for &factor in &family.factors {
                for degree in (1..sums.len()).rev() {
                    let more = sums[degree - 1].saturating_mul(sizes[factor] as u64);
                    sums[degree] = sums[degree].saturating_add(more);
                }
            }
            sums[family.strength]
        };
        self.beside(invalid).iter().map(count).fold(0, u64::saturating_add)
    }
}

pub(crate) fn invalid_levels(block: &Factors) -> impl Iterator<Item = Choice> {
    block.factors.iter().enumerate().flat_map(|(index, factor)| {
        let levels = factor.levels.iter().enumerate();
        levels.filter(|(_, level)| level.is_invalid).map(move |(at, _)| (index, at as Level))
    })
}

/// The refusal of a block that has more than `most` of something, such as tuples.
pub(crate) fn too_large(block: &Factors, most: u64, things: &str) -> Diagnostic {
    let (name, most) = (&block.header.name, indicatif::HumanCount(most));
    TOO_LARGE
        .at(block.header.span, format!("`{name}` needs more than {most} {things}"))
        .hint("lower the strength, or ask for more only where it matters: `strength 3 for a, b, c`")
        .hint(Limit::Tuples.hint())
}
