//! Which goals some calls meet, kept up to date as calls come and go.
//!
//! The goals are numbered: first those that one call meets, then the pairs. The signal of each of the
//! first is watched under its own number.

use indexmap::IndexSet;

use super::calls::{Block, Words};
use crate::generate::requirements::goal::Pair;
use crate::space::requirements::Signal;

/// A pair, by the numbers of its watched signals.
struct Watched {
    halves: [usize; 2],
    result: usize,
    /// For each cause that is held still, where it holds and where it fails.
    held: Vec<[usize; 2]>,
}

#[derive(Clone)]
pub(super) struct Member {
    pub words: Words,
    /// For each watched signal.
    pub has: Vec<bool>,
}

impl Member {
    pub fn of(block: &Block, lane: usize) -> Self {
        Self {
            words: block.words(lane),
            has: block.masks.iter().map(|it| it >> lane & 1 == 1).collect(),
        }
    }
}

pub(super) struct Tally {
    pub watched: Vec<Signal>,
    /// A call keeps its place while it stays.
    pub members: Vec<Option<Member>>,
    /// For each single goal, how many calls meet it, and the exclusive or of their places.
    counts: Vec<(u32, usize)>,
    pairs: Vec<Watched>,
    /// For each pair, the calls that meet it.
    partners: Vec<Vec<[usize; 2]>>,
}

impl Watched {
    /// Signals and their truths which make a call this one's partner, if this one is in a half.
    fn partner<'a>(&'a self, call: &'a Member) -> Option<impl Iterator<Item = (usize, bool)> + 'a> {
        let half = self.halves.iter().position(|&half| call.has[half])?;
        let same = self.held.iter().filter_map(|&[holds, fails]| {
            match (call.has[holds], call.has[fails]) {
                (true, _) => Some((fails, false)),
                (_, true) => Some((holds, false)),
                _ => None,
            }
        });
        Some(
            [(self.halves[1 - half], true), (self.result, !call.has[self.result])]
                .into_iter()
                .chain(same),
        )
    }
}

/// The calls of a block in which these signals have these truths.
pub(super) fn having(block: &Block, wanted: impl IntoIterator<Item = (usize, bool)>) -> u64 {
    let mut lanes = u64::MAX;
    for (signal, truth) in wanted {
        lanes &= if truth { block.masks[signal] } else { !block.masks[signal] };
        if lanes == 0 {
            break;
        }
    }
    lanes
}

impl Tally {
    /// `singles` are distinct. Returns also the numbers of the `others`, which are only watched.
    pub fn new(singles: &[Signal], pairs: &[&Pair], others: [Signal; 2]) -> (Self, [usize; 2]) {
        let mut watched: IndexSet<_> = singles.iter().copied().collect();
        let mut watch = |signal| watched.insert_full(signal).0;
        let others = others.map(&mut watch);
        let pairs: Vec<_> = (pairs.iter())
            .map(|pair| Watched {
                halves: pair.influence.halves.map(&mut watch),
                result: watch(pair.influence.result),
                held: pair.held().map(|truth| [truth.holds, truth.fails].map(&mut watch)).collect(),
            })
            .collect();
        let (counts, partners) = (vec![(0, 0); singles.len()], vec![Vec::new(); pairs.len()]);
        (
            Self {
                watched: watched.into_iter().collect(),
                members: Vec::new(),
                counts,
                pairs,
                partners,
            },
            others,
        )
    }

    pub fn singles(&self) -> usize {
        self.counts.len()
    }

    pub fn goals(&self) -> usize {
        self.singles() + self.pairs.len()
    }

    pub fn calls(&self) -> impl Iterator<Item = (usize, &Member)> {
        self.members.iter().enumerate().filter_map(|(at, member)| Some((at, member.as_ref()?)))
    }

    pub fn unmet(&self) -> Vec<usize> {
        let singles = self.counts.iter().map(|count| count.0 == 0);
        let each = singles.chain(self.partners.iter().map(Vec::is_empty)).enumerate();
        each.filter_map(|(goal, is_unmet)| is_unmet.then_some(goal)).collect()
    }

    /// Returns its place.
    pub fn add(&mut self, new: Member) -> usize {
        let place = self.members.iter().position(Option::is_none).unwrap_or(self.members.len());
        for (count, _) in self.counts.iter_mut().zip(&new.has).filter(|(_, has)| **has) {
            *count = (count.0 + 1, count.1 ^ place);
        }
        for (pair, partners) in self.pairs.iter().zip(&mut self.partners) {
            let Some(wanted) = pair.partner(&new) else { continue };
            let wanted: Vec<_> = wanted.collect();
            let fits = |other: &Member| wanted.iter().all(|&(at, truth)| other.has[at] == truth);
            let others =
                self.members.iter().enumerate().filter(|(_, it)| it.as_ref().is_some_and(fits));
            partners.extend(others.map(|(other, _)| [place, other]));
        }
        self.members.resize(self.members.len().max(place + 1), None);
        self.members[place] = Some(new);
        place
    }

    pub fn remove(&mut self, place: usize) -> Member {
        let old = self.members[place].take().expect("only a call that is there is removed");
        for (count, _) in self.counts.iter_mut().zip(&old.has).filter(|(_, has)| **has) {
            *count = (count.0 - 1, count.1 ^ place);
        }
        self.partners.iter_mut().for_each(|partners| partners.retain(|it| !it.contains(&place)));
        old
    }

    /// Each goal with each call that it cannot do without.
    pub fn reliances(&self) -> impl Iterator<Item = (usize, usize)> {
        let singles = self.counts.iter().enumerate().filter(|(_, count)| count.0 == 1);
        let pairs = self.partners.iter().enumerate().flat_map(move |(at, partners)| {
            let each = partners.first().into_iter().flatten();
            let needed = each.filter(|place| partners.iter().all(|it| it.contains(place)));
            needed.map(move |&place| (self.singles() + at, place))
        });
        singles.map(|(goal, count)| (goal, count.1)).chain(pairs)
    }

    /// The calls of a block that would meet a goal, beside those that are there.
    pub fn finishing(&self, goal: usize, block: &Block) -> u64 {
        let Some(pair) = goal.checked_sub(self.singles()) else { return block.masks[goal] };
        let each = self.calls().filter_map(|(_, call)| self.pairs[pair].partner(call));
        each.fold(0, |lanes, wanted| lanes | having(block, wanted))
    }

    /// The calls of a block that would be one half of a pair.
    pub fn opening(&self, goal: usize, block: &Block) -> u64 {
        let halves = goal.checked_sub(self.singles()).map(|pair| self.pairs[pair].halves);
        halves.into_iter().flatten().fold(0, |lanes, half| lanes | block.masks[half])
    }

    pub fn is_half(&self, goal: usize, call: &Member) -> bool {
        goal.checked_sub(self.singles())
            .is_some_and(|pair| self.pairs[pair].partner(call).is_some())
    }
}
