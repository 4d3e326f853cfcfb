//! Opens obligations on events, with short cuts for the commonest first steps.
//!
//! Most obligations pass at once, or wait for one match and then pass. Those need none of the
//! bookkeeping in `steps`, which takes over as soon as anything else happens.

use super::deadlines::LaneKey;
use super::entry::{Bounds, Entry};
use super::judge::{Judge, Obligation, State};
use super::plan::{Reach, RulePlan, Step, StepKind};
use crate::log::Stop;

/// A first step whose bounds are constants, and whose key is a word of the opening event.
#[derive(Clone, Copy)]
pub(super) struct ShortCut {
    table: u32,
    /// The key is this word under this mask, which is zero for a pattern with no key.
    word: u32,
    mask: i64,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    Wait { bounds: Bounds, lane: Option<LaneKey>, passes_on_match: bool },
    Recall(Reach),
}

impl ShortCut {
    /// `constants` are the rule's own.
    pub fn new(rule: RulePlan, step: &Step, constants: &[i64]) -> Option<Self> {
        let (copies, watch) = (step.copies?, step.watches[0]?);
        let bounds = Some(copies.bounds(constants)).filter(|bounds| bounds.are_usable())?;
        let key_decides = step.ends_all(rule) && watch.test.is_none();
        let kind = match step.kind {
            StepKind::Expect => Kind::Wait {
                bounds,
                lane: step.lane(bounds),
                passes_on_match: key_decides && bounds.start() == 0,
            },
            StepKind::ExpectEarlier if key_decides => Kind::Recall(step.reach(bounds)),
            _ => return None,
        };
        let (word, mask) = copies.key.map_or((0, 0), |word| (word, -1));
        Some(Self { table: watch.table, word, mask, kind })
    }
}

impl Judge<'_> {
    /// Opens an obligation on an event.
    #[inline(always)]
    pub(super) fn start(&mut self, rule: u32, row: &[i64]) -> Result<(), Stop> {
        let tally = &mut self.rules[rule as usize];
        let Some(cut) = self.plan.short_cuts.get(tally.plan.short_cut as usize) else {
            return self.start_by_routine(rule, row);
        };
        let (key, now) = (row[cut.word as usize] & cut.mask, self.now.time);
        match cut.kind {
            Kind::Wait { bounds, lane, passes_on_match } => {
                let RulePlan { first_step: step, stores_opener, .. } = tally.plan;
                let (id, serial) = (self.vacancy(rule)?, self.serial + 1);
                self.serial = serial;
                let mut obligation = Obligation {
                    rule,
                    step,
                    state: State::Open,
                    opened: self.now,
                    ..Obligation::default()
                };
                obligation.start_clock(now, serial, bounds);
                self.obligations[id as usize] = Obligation { passes_on_match, ..obligation };
                if stores_opener {
                    self.store(id, 0, row);
                }
                if let Some(lane) = lane {
                    self.deadlines.set(id, now, lane, serial);
                }
                self.waits.insert(cut.table, 2 * id, key);
            }
            Kind::Recall(reach) => match self.histories[cut.table as usize].latest(key) {
                Some(past) if !past.is_before(reach.oldest(now)) => tally.passed += 1,
                _ => return self.start_slowly(rule, row),
            },
        }
        Ok(())
    }

    /// Ends an obligation if a match with its key is all that it waits for, and tells whether it did.
    #[inline(always)]
    pub(super) fn pass_on_match(&mut self, id: u32) -> bool {
        let obligation = &mut self.obligations[id as usize];
        if !(obligation.passes_on_match && obligation.state == State::Open) {
            return false;
        }
        obligation.state = State::Free;
        self.rules[obligation.rule as usize].passed += 1;
        self.waits.remove(2 * id);
        self.deadlines.cancel(id);
        self.free.push(id);
        true
    }

    /// Runs the first step's routine on the event where it lies, which spares a rule that passes at
    /// once an obligation.
    #[inline(never)]
    fn start_by_routine(&mut self, rule: u32, row: &[i64]) -> Result<(), Stop> {
        let (plan, own) = (self.plan, self.rules[rule as usize].plan);
        let step = &plan.steps[own.first_step as usize];
        let constants = &plan.constants[own.constants as usize..];
        let areas = [&[][..], row, constants, &self.last];
        let is_worth_it = match step.kind {
            StepKind::Expect => true,
            StepKind::Check | StepKind::ExpectEarlier => step.ends_all(own),
            _ => false,
        };
        if !is_worth_it
            || own.recalls
            || plan.routines.run(step.entry as usize, areas, &self.texts, &mut self.output).is_err()
        {
            return self.start_slowly(rule, row);
        }
        let entry = Entry::read(&self.output);
        let has_passed = match step.kind {
            StepKind::Check => self.has_held(),
            _ if !entry.bounds.are_usable() => false,
            StepKind::Expect => {
                let id = self.open_on(rule, row)?;
                self.start_clock(id, entry.bounds);
                self.wait(id, step, entry);
                return Ok(());
            }
            _ => self.latest_matches(step, entry, constants, row),
        };
        if !has_passed {
            return self.start_slowly(rule, row);
        }
        self.rules[rule as usize].passed += 1;
        Ok(())
    }

    /// Whether an `expect earlier` is met by the latest event with its key, if that is quick to find.
    #[inline(always)]
    fn latest_matches(
        &mut self,
        step: &Step,
        entry: Entry,
        constants: &[i64],
        opener: &[i64],
    ) -> bool {
        let (Some(watch), Some(key)) = (step.watches[0], entry.key) else { return false };
        let oldest = step.reach(entry.bounds).oldest(self.now.time);
        let latest = self.histories[watch.table as usize].latest(key);
        let Some(past) = latest.filter(|past| !past.is_before(oldest)) else { return false };
        let (Some(test), Some((_, event))) = (watch.test, past.event()) else { return true };
        let areas = [event, opener, constants, &self.last];
        self.plan.routines.run(test as usize, areas, &self.texts, &mut self.output).is_ok()
            && self.has_held()
    }

    #[inline(never)]
    fn start_slowly(&mut self, rule: u32, row: &[i64]) -> Result<(), Stop> {
        let id = self.open_on(rule, row)?;
        self.proceed(id)
    }

    #[inline(always)]
    fn open_on(&mut self, rule: u32, row: &[i64]) -> Result<u32, Stop> {
        let id = self.open(rule)?;
        if self.rules[rule as usize].plan.stores_opener {
            self.store(id, 0, row);
        }
        Ok(id)
    }
}
