//! The life of one obligation: how each kind of `then` line begins, and what ends it.

use super::Gaps;
use super::deadlines::LaneKey;
use super::entry::{Bounds, Entry};
use super::explain::Cause;
use super::judge::{Judge, Moment, Obligation, State, copy};
use super::plan::{Step, StepKind};
use crate::engine::rules::Halt;
use crate::log::Stop;

/// How many events beyond its window `earlier` looks at for a near miss.
const MOST_TOO_OLD: usize = 16;

/// Later than any window opens, in nanoseconds.
const A_CENTURY: i64 = 100 * 365 * 24 * 3_600 * 1_000_000_000;

impl<'a> Judge<'a> {
    #[inline(always)]
    fn step(&self, id: u32) -> &'a Step {
        &self.plan.steps[self.obligations[id as usize].step as usize]
    }

    /// Takes an obligation's steps until one must wait, and then those of any that its passing opens.
    #[inline(always)]
    pub(super) fn proceed(&mut self, id: u32) -> Result<(), Stop> {
        self.take_steps(id)?;
        if self.ready.is_empty() { Ok(()) } else { self.start_followers() }
    }

    #[inline(never)]
    fn start_followers(&mut self) -> Result<(), Stop> {
        while let Some(id) = self.ready.pop_front() {
            self.take_steps(id)?;
        }
        Ok(())
    }

    fn take_steps(&mut self, id: u32) -> Result<(), Stop> {
        loop {
            let step = self.step(id);
            if !self.begin(id, step)? {
                return Ok(());
            }
            if step.is_last {
                self.pass(id)?;
                self.release(id);
                return Ok(());
            }
            self.advance(id);
        }
    }

    /// Ends a wait with success, and goes on.
    pub(super) fn complete(&mut self, id: u32) -> Result<(), Stop> {
        self.complete_step(id, self.step(id))
    }

    #[inline(always)]
    fn complete_step(&mut self, id: u32, step: &Step) -> Result<(), Stop> {
        self.waits.remove(2 * id);
        if step.watches[1].is_some() {
            self.waits.remove(2 * id + 1);
        }
        self.deadlines.cancel(id);
        if !step.is_last {
            self.advance(id);
            return self.proceed(id);
        }
        self.pass(id)?;
        self.release(id);
        if self.ready.is_empty() { Ok(()) } else { self.start_followers() }
    }

    #[inline(always)]
    fn pass(&mut self, id: u32) -> Result<(), Stop> {
        let tally = &mut self.rules[self.obligations[id as usize].rule as usize];
        tally.passed += 1;
        if tally.plan.has_followers { self.open_followers(id) } else { Ok(()) }
    }

    #[inline(never)]
    fn open_followers(&mut self, id: u32) -> Result<(), Stop> {
        let (plan, words) = (self.plan, self.plan.bound_words);
        for &rule in &plan.followers[self.obligations[id as usize].rule as usize] {
            let (from, follower) = (id as usize * words, self.open(rule)?);
            self.bound.copy_within(from..from + words, follower as usize * words);
            self.ready.push_back(follower);
        }
        Ok(())
    }

    fn stop_waiting(&mut self, id: u32) {
        self.waits.remove(2 * id);
        self.waits.remove(2 * id + 1);
        self.deadlines.cancel(id);
    }

    #[inline(always)]
    fn release(&mut self, id: u32) {
        self.obligations[id as usize].state = State::Free;
        self.free.push(id);
    }

    /// Ends an obligation as failed or pending. Gives `false`, for a step that did not pass.
    #[inline(never)]
    fn settle(&mut self, id: u32, cause: Cause) -> bool {
        let rule = self.obligations[id as usize].rule;
        if self.rules[rule as usize].plan.recalls {
            self.recall(rule, Some(id), &[]);
        }
        let finding = self.report(id, cause);
        if let Some(finding) = finding.filter(|_| !matches!(cause, Cause::Waiting | Cause::Unseen))
        {
            self.draft_excerpts(id, finding);
        }
        match finding.filter(|&finding| self.findings.kept[finding as usize].awaits_late_match) {
            Some(finding) => {
                self.waits.remove(2 * id + 1);
                self.deadlines.cancel(id);
                self.obligations[id as usize].state = State::Lapsed(finding);
                self.findings.lapsed += 1;
            }
            None => {
                self.stop_waiting(id);
                self.release(id);
            }
        }
        false
    }

    /// Whether the step passes at once. If not, it waits or has ended the obligation.
    #[inline(always)]
    fn begin(&mut self, id: u32, step: &Step) -> Result<bool, Stop> {
        if let Some(reason) =
            self.run(step.entry, self.obligations[id as usize].rule, Some(id), &[])?
        {
            return Ok(self.settle(id, Cause::Undefined(reason)));
        }
        match step.kind {
            StepKind::Check => return Ok(self.has_held() || self.settle(id, Cause::Check)),
            StepKind::Emit(event) => {
                self.emitted.push(self.now.time);
                self.emitted.extend(&self.output[..self.plan.kinds[event.0].given_width - 1]);
                self.emitted.extend([self.now.position.0, event.0 as i64]);
                return Ok(true);
            }
            _ => {}
        }
        let entry = Entry::read(&self.output);
        self.start_clock(id, entry.bounds);
        if !entry.bounds.are_usable() {
            return Ok(self.settle(id, Cause::Negative));
        }
        match step.kind {
            StepKind::ExpectEarlier | StepKind::ForbidEarlier => {
                return self.look_back(id, step, entry.key);
            }
            StepKind::AtLeast if entry.bounds.count() == 0 => return Ok(true),
            StepKind::Periodic => self.await_beat(id),
            _ => {}
        }
        self.wait(id, step, entry);
        Ok(false)
    }

    #[inline(always)]
    pub(super) fn start_clock(&mut self, id: u32, bounds: Bounds) {
        self.serial += 1;
        self.obligations[id as usize].start_clock(self.now.time, self.serial, bounds);
    }

    #[inline(always)]
    pub(super) fn wait(&mut self, id: u32, step: &Step, entry: Entry) {
        if let Some(lane) = step.lane(entry.bounds) {
            self.deadlines.set(id, self.now.time, lane, self.serial);
        }
        let [watch, until] = step.watches;
        if let (Some(watch), Some(key)) = (watch, entry.key) {
            self.waits.insert(watch.table, 2 * id, key);
        }
        if let (Some(until), Some(key)) = (until, entry.until_key) {
            self.waits.insert(until.table, 2 * id + 1, key);
        }
    }

    #[inline(always)]
    fn look_back(&mut self, id: u32, step: &Step, key: Option<i64>) -> Result<bool, Stop> {
        let watch = step.watches[0].expect("`earlier` has a pattern");
        let Obligation { rule, bounds, .. } = self.obligations[id as usize];
        let oldest = step.reach(bounds).oldest(self.now.time);
        let (plan, start) = (self.plan, id as usize * self.plan.bound_words);
        let (mut found, mut too_old) = (None::<Moment>, 0);
        let mut fault = None;
        let history = &mut self.histories[watch.table as usize];
        for past in key.map(|key| history.find(key)).into_iter().flatten() {
            // Where the key is all that matters, nothing else was kept.
            let Some((position, row)) = past.event() else { return Ok(true) };
            too_old += usize::from(past.is_before(oldest));
            if too_old > MOST_TOO_OLD {
                break;
            }
            if let Some(test) = watch.test {
                let constants = &plan.constants[plan.rules[rule as usize].constants as usize..];
                let areas = [row, &self.bound[start..], constants, &self.last];
                match plan.routines.run(test as usize, areas, &self.texts, &mut self.output) {
                    Ok(_) if self.output[0] != 0 => {}
                    Err(Halt::Fault(it)) if too_old == 0 => {
                        fault = Some(it);
                        break;
                    }
                    _ => continue,
                }
            }
            if let (Some(offset), 0) = (step.store, too_old) {
                copy(&mut self.bound[start + offset as usize..], row);
            }
            found = Some(Moment { time: row[0], position });
            break;
        }
        if let Some(fault) = fault {
            return Err(self.fault(fault, rule));
        }
        let cause = match (step.kind, found.filter(|_| too_old == 0)) {
            (StepKind::ExpectEarlier, met @ Some(_)) | (StepKind::ForbidEarlier, met @ None) => {
                self.trails.close_with(step, met);
                return Ok(true);
            }
            (_, Some(moment)) => Cause::Forbidden(moment),
            _ if step.has_deadline && self.start.is_some_and(|start| oldest < start.time) => {
                Cause::Unseen
            }
            _ => Cause::NoneEarlier(found),
        };
        Ok(self.settle(id, cause))
    }

    /// The event at hand matches the pattern of an obligation's step.
    #[inline(always)]
    pub(super) fn meet(&mut self, id: u32, step: &Step, row: &[i64]) -> Result<(), Stop> {
        let now = self.now;
        let obligation = &mut self.obligations[id as usize];
        let is_early = now.time.saturating_sub(obligation.since) < obligation.bounds.start();
        if step.kind == StepKind::Expect && obligation.state == State::Open && !is_early {
            if let Some(offset) = step.store {
                self.store(id, offset, row);
            }
            return self.complete_step(id, step);
        }
        self.meet_otherwise(id, is_early)
    }

    #[inline(never)]
    fn meet_otherwise(&mut self, id: u32, is_early: bool) -> Result<(), Stop> {
        let (step, now) = (self.step(id), self.now);
        if step.kind == StepKind::Periodic {
            self.check_silence(id);
        }
        let obligation = &mut self.obligations[id as usize];
        obligation.seen += 1;
        let (seen, count) = (obligation.seen, obligation.bounds.count());
        match (step.kind, obligation.state) {
            (_, State::Lapsed(finding)) => {
                self.note_late_match(id, finding);
                self.findings.lapsed -= 1;
                self.stop_waiting(id);
                self.release(id);
            }
            (StepKind::Expect | StepKind::Forbid, _) if is_early => obligation.early = Some(now),
            (StepKind::Forbid, _) => _ = self.settle(id, Cause::Forbidden(now)),
            (StepKind::AtLeast, _) if seen == count => return self.complete(id),
            (StepKind::AtMost | StepKind::Exactly, _) if seen > count => {
                self.settle(id, Cause::TooMany);
            }
            (StepKind::Periodic, _) => return self.beat(id),
            _ => {}
        }
        Ok(())
    }

    /// The event at hand matches the `until` of an obligation's step.
    #[inline(never)]
    pub(super) fn meet_until(&mut self, id: u32) -> Result<(), Stop> {
        match self.step(id).kind {
            StepKind::Forbid => {
                self.trails.close_with(self.step(id), Some(self.now));
                return self.complete(id);
            }
            StepKind::Expect => _ = self.settle(id, Cause::Overtaken),
            _ => {
                self.check_silence(id);
                // It must end with some verdict, even if it was over before its first gap.
                if !self.has_verdict(id) {
                    return self.complete(id);
                }
                self.stop_waiting(id);
                self.release(id);
            }
        }
        Ok(())
    }

    /// An obligation's deadline has run out.
    pub(super) fn expire(&mut self, id: u32) -> Result<(), Stop> {
        let Obligation { seen, bounds, .. } = self.obligations[id as usize];
        match self.step(id).kind {
            StepKind::Forbid | StepKind::AtMost => return self.complete(id),
            StepKind::Exactly if seen == bounds.count() => return self.complete(id),
            StepKind::AtLeast | StepKind::Exactly => _ = self.settle(id, Cause::TooFew),
            StepKind::Periodic => self.check_silence(id),
            _ => _ = self.settle(id, Cause::Expired),
        }
        Ok(())
    }

    /// Ends a log that is cut short. Whatever still waits may have been settled either way after the cut.
    pub fn break_off(&mut self) {
        for (_, id) in self.unsettled() {
            match self.step(id).kind {
                StepKind::Periodic => self.abandon(id),
                _ => _ = self.settle(id, Cause::Waiting),
            }
        }
    }

    /// The log has ended while an obligation waits.
    pub(super) fn abandon(&mut self, id: u32) {
        let step = self.step(id);
        match step.kind {
            StepKind::Periodic if self.has_verdict(id) => {}
            StepKind::Expect
                if !step.has_deadline
                    && step.watches[1].is_none()
                    && self.has_window_opened(id, self.now.time) =>
            {
                self.settle(id, Cause::Never);
            }
            _ => _ = self.settle(id, Cause::Waiting),
        }
    }

    /// Whether a log that ends at `end` has reached the time from which an obligation looks for its
    /// event. That is given by `after`, or by a bound in the pattern such as `s.time >= e.time + 3s`.
    pub(super) fn has_window_opened(&mut self, id: u32, end: i64) -> bool {
        let Obligation { rule, step, since, bounds, .. } = self.obligations[id as usize];
        if end.saturating_sub(since) < bounds.start() {
            return false;
        }
        let scope = self.plan.scope(self.job.model, rule as usize);
        let line = (step - self.plan.rules[rule as usize].first_step) as usize;
        let Some(pattern) = scope.rule.consequences[line].kind.patterns()[0] else { return true };
        !pattern.conjuncts().into_iter().filter(|it| pattern.bounds_time(it)).any(|bound| {
            let routine = self.routine(scope.testing(pattern.binding), bound);
            let after = |wait| self.evaluate(&routine, id, &[end.saturating_add(wait)]);
            (after(1), after(A_CENTURY)) == (Some(0), Some(1))
        })
    }

    /// Whether a periodic obligation has passed or failed. `early` marks a first event that was late.
    fn has_verdict(&self, id: u32) -> bool {
        let Obligation { seen, early, state, .. } = self.obligations[id as usize];
        seen > 1 || early.is_some() || state != State::Open
    }

    fn await_beat(&mut self, id: u32) {
        let silence = self.obligations[id as usize].bounds.longest_gap().saturating_add(1);
        self.serial += 1;
        self.deadlines.set(
            id,
            self.now.time,
            LaneKey { length: silence, gives_way: true },
            self.serial,
        );
    }

    /// Fails a periodic obligation, once, for a gap that has grown too long.
    fn check_silence(&mut self, id: u32) {
        let obligation = &self.obligations[id as usize];
        let silence = self.now.time.saturating_sub(obligation.since);
        if obligation.state == State::Open && silence > obligation.bounds.longest_gap() {
            self.obligations[id as usize].state = State::Overdue(self.report(id, Cause::Silence));
        }
    }

    fn beat(&mut self, id: u32) -> Result<(), Stop> {
        let Obligation { rule, state, since, seen, bounds, .. } = self.obligations[id as usize];
        let gap = self.now.time.saturating_sub(since);
        if seen > 1 {
            Gaps::add(&mut self.gaps[rule as usize], gap);
        }
        match state {
            State::Overdue(finding) => {
                finding.into_iter().for_each(|finding| self.note_late_match(id, finding));
                self.obligations[id as usize].early = Some(self.now);
            }
            _ if seen == 1 => {}
            _ if gap < bounds.shortest_gap() => _ = self.report(id, Cause::ShortGap),
            _ => self.pass(id)?,
        }
        let obligation = &mut self.obligations[id as usize];
        (obligation.state, obligation.since, obligation.opened) =
            (State::Open, self.now.time, self.now);
        self.deadlines.cancel(id);
        self.await_beat(id);
        self.start_followers()
    }
}
