//! Finds a test's repeats greedily, in a few sweeps from the plainest kind to the least plain.
//!
//! At each step a sweep tries every period up to a bound, takes the repeat that saves the most steps
//! and goes on after it. No try reads much further than the one that is taken, so the time is linear.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::shape::{Shapes, Slot, SlotKind, argument_count, each_slot};
use super::{Memory, Progression, Repeat, Role, Series};
use crate::model::{Expression, Place, Scalar, Term};
use crate::suite::Step;

const LONGEST_PERIOD: usize = 32;
const FEWEST_ROUNDS: usize = 4;
/// An even series moves less far than this, so that JavaScript works it out exactly.
const FARTHEST: u64 = 1 << 53;

/// Which numbers may differ in any way. The others stay, or change by a fixed amount.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Listing {
    Nothing,
    Expected,
    ArgumentsToo,
}

/// Each with the fewest rounds that it takes. Long even runs go first, so that a filter's table ends
/// where the filter settles, and a counter that wraps needs none.
const SWEEPS: [(Listing, usize); 4] = [
    (Listing::Nothing, 16),
    (Listing::Expected, 8),
    (Listing::ArgumentsToo, 32),
    (Listing::Nothing, FEWEST_ROUNDS),
];

#[derive(Clone, Copy)]
struct Run {
    first: usize,
    period: usize,
    rounds: usize,
}

impl Run {
    fn end(self) -> usize {
        self.first + self.period * self.rounds
    }

    fn saving(self) -> usize {
        self.period * (self.rounds - 1)
    }
}

struct Search<'a> {
    steps: &'a [Step],
    shapes: Shapes,
    /// The last step that reads each thing.
    readers: FxHashMap<(usize, Memory), usize>,
    /// For each step, the last one that reads anything of it, or else 0.
    last_reader: Vec<usize>,
}

pub(super) fn repeats(steps: &[Step]) -> Vec<Repeat> {
    if steps.len() < FEWEST_ROUNDS {
        return Vec::new();
    }
    let search = Search::new(steps);
    let mut runs: Vec<Run> = Vec::new();
    for (listing, fewest) in SWEEPS {
        let starts = [0].into_iter().chain(runs.iter().map(|run| run.end()));
        let gaps = starts.zip(runs.iter().map(|run| run.first).chain([steps.len()]));
        let found: Vec<_> =
            gaps.flat_map(|(start, end)| search.sweep(start..end, listing, fewest)).collect();
        runs.extend(found);
        runs.sort_by_key(|run| run.first);
    }
    runs.into_iter().map(|run| search.repeat(run)).collect()
}

impl<'a> Search<'a> {
    fn new(steps: &'a [Step]) -> Self {
        let shapes = Shapes::of(steps);
        let (mut readers, mut last_reader) = (FxHashMap::default(), vec![0; steps.len()]);
        for reader in 0..steps.len() {
            for slot in shapes.slots(reader) {
                if let SlotKind::Source { memory, .. } = slot.kind {
                    readers.insert((slot.word as usize, memory), reader);
                    last_reader[slot.word as usize] = reader;
                }
            }
        }
        Self { steps, shapes, readers, last_reader }
    }

    fn sweep(&self, mut gap: Range<usize>, listing: Listing, fewest: usize) -> Vec<Run> {
        let mut runs = Vec::new();
        while gap.len() >= fewest {
            let mut best: Option<Run> = None;
            for period in 1..=LONGEST_PERIOD.min(gap.len() / fewest) {
                // Within a long repeat, a multiple of its period would only find it again.
                let is_known = |best: Run| {
                    period.is_multiple_of(best.period) && best.saving() >= FEWEST_ROUNDS * period
                };
                if self.shapes.firsts[gap.start] != self.shapes.firsts[gap.start + period]
                    || best.is_some_and(is_known)
                {
                    continue;
                }
                let run = self.longest(&gap, period, listing);
                if run.rounds >= fewest && best.is_none_or(|best| run.saving() > best.saving()) {
                    best = Some(run);
                }
            }
            gap.start = best.map_or(gap.start + 1, Run::end);
            runs.extend(best);
        }
        runs
    }

    fn longest(&self, gap: &Range<usize>, period: usize, listing: Listing) -> Run {
        let mut run = Run { first: gap.start, period, rounds: 1 };
        while run.end() + period <= gap.end && (0..period).all(|at| self.goes_on(run, at, listing))
        {
            run.rounds += 1;
        }
        // The last round stands on its own if later steps read more of it than a round would.
        run.rounds -= usize::from(run.rounds >= FEWEST_ROUNDS && self.leaves_more(run));
        run
    }

    /// Whether the step at `offset` in the round after a run is one more of its kind.
    fn goes_on(&self, run: Run, offset: usize, listing: Listing) -> bool {
        let (first, next) = (run.first + offset, run.end() + offset);
        if self.shapes.firsts[first] != self.shapes.firsts[next]
            || self.last_reader[next - run.period] >= run.end() + run.period
        {
            return false;
        }
        let [firsts, seconds, nexts] =
            [first, first + run.period, next].map(|step| self.shapes.slots(step));
        firsts.iter().zip(seconds).zip(nexts).all(|((first, second), next)| {
            let stride = stride(*first, *second);
            let is_even = stride.is_some_and(|it| lies_at(*first, it, run.rounds, *next));
            match first.kind {
                SlotKind::Number { is_argument: true, .. } => {
                    is_even || listing == Listing::ArgumentsToo
                }
                SlotKind::Number { .. } => is_even || listing >= Listing::Expected,
                SlotKind::Source { .. } if !is_even => false,
                SlotKind::Source { .. } if stride == Some(0) => (first.word as usize) < run.first,
                SlotKind::Source { scalar, memory } => {
                    let (source, start) = (first.word as usize, run.first);
                    // In C and Rust a held string is borrowed, and would not outlive its round.
                    let may_carry = scalar != Scalar::String || memory == Memory::Outputs;
                    stride == Some(run.period as i64)
                        && (source >= start || may_carry && source + run.period >= start)
                }
            }
        })
    }

    fn leaves_more(&self, run: Run) -> bool {
        let is_read_from = |step, memory, from| {
            self.readers.get(&(step, memory)).is_some_and(|&reader| reader >= from)
        };
        let last = run.end() - run.period..run.end();
        last.clone().filter(|&step| self.last_reader[step] >= last.end).any(|step| {
            let held = (0..self.steps[step].held.len()).map(Memory::Held);
            held.chain([Memory::Outputs]).any(|memory| {
                is_read_from(step, memory, last.end)
                    && !is_read_from(step - run.period, memory, last.start)
            })
        })
    }

    fn repeat(&self, run: Run) -> Repeat {
        let mut body = self.steps[run.end() - run.period..run.end()].to_vec();
        let mut series = Vec::new();
        for (offset, step) in body.iter_mut().enumerate() {
            let roles = roles(step);
            let mut slots = 0..;
            for (expression, role) in step.expressions_mut().zip(roles) {
                each_slot(expression, &mut |part| {
                    let progression = slots.next().and_then(|at| self.progression(run, offset, at));
                    if let Some(progression) = progression {
                        part.term = Term::Read(Place::Column(series.len()), "_".into());
                        let (role, scalar) = (role.clone(), part.scalar);
                        series.push(Series { offset, role, scalar, progression });
                    }
                });
            }
        }
        Repeat { first: run.first, rounds: run.rounds, body, series }
    }

    /// `None` unless the slot is a number that changes.
    fn progression(&self, run: Run, offset: usize, slot: usize) -> Option<Progression> {
        let at = |round| self.shapes.slots(run.first + round * run.period + offset)[slot];
        let SlotKind::Number { .. } = at(0).kind else { return None };
        let is_even = |&it: &i64| (0..run.rounds).all(|round| lies_at(at(0), it, round, at(round)));
        match stride(at(0), at(1)).filter(is_even) {
            Some(0) => None,
            Some(stride) => Some(Progression::Even { first: at(0).word, stride }),
            None => Some(Progression::Listed((0..run.rounds).map(|it| at(it).word).collect())),
        }
    }
}

/// Sums of floats are not exact, so only a float that stays has a stride.
fn stride(first: Slot, second: Slot) -> Option<i64> {
    let is_float = matches!(first.kind, SlotKind::Number { scalar: Scalar::Float, .. });
    second.word.checked_sub(first.word).filter(|&stride| stride == 0 || !is_float)
}

fn lies_at(first: Slot, stride: i64, round: usize, slot: Slot) -> bool {
    let way = stride.checked_mul(round as i64).filter(|way| way.unsigned_abs() < FARTHEST);
    way.and_then(|way| first.word.checked_add(way)) == Some(slot.word)
}

/// One for each of the step's expressions.
fn roles(step: &Step) -> Vec<Role> {
    let subject = |condition: &Expression| {
        let name = condition.walk().find_map(|part| match &part.term {
            Term::Read(_, name) => Some(name.clone()),
            _ => None,
        });
        Role::Expected(name.unwrap_or_default())
    };
    let held = step.held.iter().map(|held| Role::Expected(held.name.as_str().into()));
    let checks = step.expect.iter().map(|check| subject(&check.condition));
    (0..argument_count(step)).map(Role::Argument).chain(held).chain(checks).collect()
}
