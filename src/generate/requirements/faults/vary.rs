//! Spreads the values that no goal needs, so that a system which ignores an input, or takes one for
//! another, is seen. A call with a bad input is about that input, so its others are nominal.

use rustc_hash::FxHashMap;

use super::calls::{Block, Words};
use super::cover::{Search, WORK};
use super::tally::Member;
use crate::space::requirements::{LANES, each_lane};

pub(super) fn vary(search: &mut Search) {
    let mut uses = vec![FxHashMap::<i64, usize>::default(); search.palette.0.len()];
    let count = |uses: &mut [FxHashMap<i64, usize>], call: &Words, change: isize| {
        for (own, word) in uses.iter_mut().zip(call) {
            let count = own.entry(*word).or_default();
            *count = count.saturating_add_signed(change);
        }
    };
    search.tally.calls().for_each(|(_, call)| count(&mut uses, &call.words, 1));
    let places: Vec<_> = search.tally.calls().skip(search.given).map(|(place, _)| place).collect();
    let share = WORK / places.len().max(1) as u64;
    for place in places {
        let limit = search.bench.spent + share;
        let old = search.tally.remove(place);
        count(&mut uses, &old.words, -1);
        let needs = search.tally.unmet();
        let mut call = search.spread(old, &needs, &uses, limit);
        if call.words.iter().zip(&search.palette.0).any(|(word, plain)| !plain.contains(word)) {
            call = search.nearer(call, &needs, limit);
        }
        count(&mut uses, &call.words, 1);
        search.tally.add(call);
    }
}

impl Search<'_> {
    /// The calls of a block that could stand in for one on which these goals rely.
    fn fitting(&self, block: &Block, needs: &[usize], old: &Member) -> u64 {
        let is_bad = block.masks[self.is_bad];
        let allowed =
            block.masks[self.is_allowed] & if old.has[self.is_bad] { is_bad } else { !is_bad };
        needs.iter().fold(allowed, |lanes, &goal| lanes & self.tally.finishing(goal, block))
    }

    /// Gives each input the plain value that other calls use least, of those that the goals allow.
    fn spread(
        &mut self,
        mut call: Member,
        needs: &[usize],
        uses: &[FxHashMap<i64, usize>],
        limit: u64,
    ) -> Member {
        let (palette, inputs) = (self.palette, Vec::from_iter(0..call.words.len()));
        for chunk in inputs.chunks(LANES / 4) {
            if self.bench.spent > limit {
                break;
            }
            let mut moves = Vec::new();
            for &input in chunk {
                let rank = |word: i64| {
                    let position = palette.0[input].get_index_of(&word);
                    let others = call
                        .words
                        .iter()
                        .enumerate()
                        .filter(|&(at, it)| at != input && *it == word);
                    match call.has[self.is_bad] {
                        true => (position.is_none(), position.unwrap_or(0), false),
                        false => (
                            position.is_none(),
                            uses[input].get(&word).copied().unwrap_or(0),
                            others.count() > 0,
                        ),
                    }
                };
                let present = rank(call.words[input]);
                let mut better: Vec<_> =
                    palette.0[input].iter().map(|&word| (rank(word), word)).collect();
                better.retain(|(rank, _)| *rank < present);
                better.sort_by_key(|(rank, _)| *rank);
                moves.extend(
                    better.into_iter().take(LANES / chunk.len()).map(|(_, word)| (input, word)),
                );
            }
            // Each move is tried alone, and then the best of each input together, as far as they go.
            let mut is_alone = true;
            while !moves.is_empty() {
                let mut joined = call.words.clone();
                let each = moves.iter().map(|&(input, word)| {
                    joined =
                        if is_alone { call.words.clone() } else { std::mem::take(&mut joined) };
                    joined[input] = word;
                    joined.clone()
                });
                let block = self.bench.block(&each.collect::<Vec<_>>());
                let fitting = self.fitting(&block, needs, &call);
                if std::mem::take(&mut is_alone) {
                    let mut lanes = 0..;
                    moves
                        .retain(|_| lanes.next().is_some_and(|lane: u32| fitting >> lane & 1 == 1));
                    moves.dedup_by_key(|(input, _)| *input);
                    continue;
                }
                let taken = fitting.trailing_ones() as usize;
                if taken > 0 {
                    call = Member::of(&block, taken - 1);
                }
                moves.drain(..moves.len().min(taken + 1));
            }
        }
        call
    }

    /// The solver's numbers may be huge, and those that are compared can only shrink together.
    fn nearer(&mut self, call: Member, needs: &[usize], limit: u64) -> Member {
        let behaviour = self.bench.behaviour;
        let is_odd = |input: usize| !self.palette.0[input].contains(&call.words[input]);
        let odd: Vec<_> = (0..call.words.len()).filter(|&input| is_odd(input)).collect();
        let nominal = self.palette.nominal();
        let mut best = call;
        let sets = [odd.clone()]
            .into_iter()
            .chain(odd.iter().map(|&input| vec![input]).filter(|_| odd.len() > 1));
        let is_free = |input: usize| self.palette.0[input].len() > 1;
        let free: Vec<_> = (0..nominal.len()).filter(|&input| is_free(input)).collect();
        let pairs = odd.iter().flat_map(|&one| {
            free.iter().filter(move |&&it| it != one).map(move |&other| vec![one, other])
        });
        for set in pairs.take(8).chain(sets) {
            let Some(steps): Option<Vec<_>> =
                set.iter().map(|&input| behaviour.range_of(input)).collect()
            else {
                continue;
            };
            let step = steps.iter().map(|range| range.1).max().unwrap_or(1);
            let lead = set[0];
            let distance = (i128::from(nominal[lead]) - i128::from(best.words[lead])) / step;
            let (start, mut reach, mut moved) = (best.words.clone(), distance, 0);
            while reach != 0 && self.bench.spent <= limit {
                // One step first: most values cannot move at all.
                let shifts: Vec<_> = (0..LANES as i128)
                    .map(|lane| moved + (reach * lane / 63).abs().max(1) * reach.signum())
                    .collect();
                let shifted = |shift: &i128| {
                    let mut words = start.clone();
                    for (&input, (range, own_step)) in set.iter().zip(&steps) {
                        let word = i64::try_from(i128::from(start[input]) + shift * step).ok();
                        words[input] = word
                            .filter(|it| range.contains(it) && step % own_step == 0)
                            .unwrap_or(start[input]);
                    }
                    words
                };
                let block = self.bench.block(&shifts.iter().map(shifted).collect::<Vec<_>>());
                let size =
                    |words: &Words| set.iter().map(|&at| words[at].abs_diff(nominal[at])).max();
                let fitting = self.fitting(&block, needs, &best);
                let nearer = each_lane(fitting).min_by_key(|&lane| size(&block.words(lane)));
                let Some(lane) =
                    nearer.filter(|&lane| size(&block.words(lane)) < size(&best.words))
                else {
                    break;
                };
                (best, moved) = (Member::of(&block, lane), shifts[lane]);
                reach = if (distance - moved).abs() < (reach / 63).abs() {
                    distance - moved
                } else {
                    reach / 63
                };
            }
        }
        best
    }
}
