//! The stage before the matchers, which adds the values of the functions that look back to an event's row.
//!
//! A track is the events of one kind, kept apart by one field or by none, and a slice is what it
//! remembers of one value of that field. For each event, routines work out the functions' operands,
//! `memory` turns those into results, and `backlog` keeps what a failure's `excerpt` will show. To the
//! matchers, a result is then one more field.

mod backlog;
mod excerpt;
mod exhibits;
mod memory;
mod sliding;
mod tracks;

use rustc_hash::FxHashMap;

use self::backlog::{ABSENT, Backlog, Source};
pub(super) use self::excerpt::Drafts;
pub(crate) use self::excerpt::{Curve, Excerpt, Unit};
use self::memory::{Memory, OPERAND_WORDS};
pub(super) use self::tracks::Stage;
use self::tracks::{Operator, Track};
use super::judge::Judge;
use crate::diagnostic::Diagnostic;
use crate::engine::rules::Halt;
use crate::log::Stop;
use crate::model::OVERFLOW;

/// With fewer slices, those that have fallen silent are not worth looking for.
const FEWEST_TIDIED: usize = 1024;

struct Slice {
    /// One for each of the track's operators.
    memories: Box<[Memory]>,
    backlog: Backlog,
}

/// Those of one track.
#[derive(Default)]
pub(super) struct Slices {
    by_key: FxHashMap<i64, usize>,
    all: Vec<Slice>,
}

impl Slices {
    /// Every word that may be a string's symbol.
    pub fn words(&self) -> impl Iterator<Item = i64> {
        let memories = self.all.iter().flat_map(|slice| &slice.memories);
        self.by_key.keys().copied().chain(memories.filter_map(Memory::word))
    }

    /// A key may be seen for a while and never again, as a session's is. So each time that the
    /// slices have doubled, all give up the samples that are too old to matter.
    fn add(&mut self, key: i64, track: &Track, now: i64) -> usize {
        if self.all.len() >= FEWEST_TIDIED && self.all.len().is_power_of_two() {
            for Slice { memories, backlog } in &mut self.all {
                memories.iter_mut().for_each(|memory| memory.tidy(now));
                backlog.tidy(&track.backlog, now);
            }
        }
        let operators = track.levels.iter().flat_map(|level| &level.operators);
        let memories = operators.map(|it| Memory::new(it.function, it.scalar)).collect();
        self.all.push(Slice { memories, backlog: Backlog::default() });
        self.by_key.insert(key, self.all.len() - 1);
        self.all.len() - 1
    }
}

impl Judge<'_> {
    /// Takes the event at hand as a sample of a track, and fills in the track's words of its row.
    #[inline(always)]
    pub(super) fn sample(&mut self, index: usize, row: &mut [i64]) -> Result<(), Stop> {
        let (plan, now) = (self.plan, row[0]);
        let track = &plan.stage.tracks[index];
        let key = track.key.map_or(0, |word| row[word]);
        self.fetch_lasts(&track.shelves, key);
        let slice = match self.slices[index].by_key.get(&key) {
            Some(&slice) => slice,
            None => self.add_slice(index, key)?,
        };
        let Slice { memories, backlog } = &mut self.slices[index].all[slice];
        let mut memories = memories.iter_mut();
        for level in &track.levels {
            let areas = [&*row, &[], &[], &self.last];
            if let Err(Halt::Fault(fault)) =
                plan.routines.run(level.routine, areas, &self.texts, &mut self.output)
            {
                return Err(self.while_sampling(fault.diagnostic(self.job.model)));
            }
            let operands = self.output.as_chunks::<OPERAND_WORDS>().0;
            for ((operator, operands), memory) in
                level.operators.iter().zip(operands).zip(&mut memories)
            {
                let Ok(result) = memory.take(now, operands) else {
                    return Err(self.overflow(operator));
                };
                row[operator.word] = result.unwrap_or(0);
                if operator.is_optional {
                    row[operator.word + 1] = result.is_some().into();
                }
            }
        }
        match &track.backlog.source {
            Source::Words(words) => {
                self.output.iter_mut().zip(words).for_each(|(to, &word)| *to = row[word])
            }
            // What is only shown must not stop the run, though it may fault outside its condition.
            &Source::Routine(routine) => {
                if plan
                    .routines
                    .run(routine, [row, &[], &[], &self.last], &self.texts, &mut self.output)
                    .is_err()
                {
                    self.output.fill(ABSENT);
                }
            }
        }
        let shown = &self.output[..track.backlog.columns];
        row[track.ordinal] = backlog.add(&track.backlog, now, shown);
        if !backlog.drafts.is_empty() {
            backlog.drafts.retain(|&draft| self.drafts.extend(draft, now, shown));
        }
        Ok(())
    }

    #[inline(never)]
    fn add_slice(&mut self, index: usize, key: i64) -> Result<usize, Stop> {
        let track = &self.plan.stage.tracks[index];
        self.require_room_for_key(self.slices[index].all.len(), track.rule)?;
        Ok(self.slices[index].add(key, track, self.now.time))
    }

    #[cold]
    fn overflow(&self, operator: &Operator) -> Stop {
        let problem = OVERFLOW.at(operator.span, "arithmetic overflow");
        let problem = problem.here("the values in this window are too large to add up");
        self.while_sampling(problem.hint("numbers have 64 bits; divide the values first"))
    }

    #[cold]
    fn while_sampling(&self, problem: Diagnostic) -> Stop {
        problem.note(format!("while taking {} as a sample", self.place())).into()
    }
}
