//! Takes each event to the obligations that wait for it and the rules that it opens.
//!
//! An event is offered first to the open obligations, in the order in which they began to wait, and
//! then opens rules in the order written. Only then does it become part of the past, for `earlier`
//! and `last`. What it caused to be emitted comes next.

use super::judge::{Judge, Moment, Obligation, copy_long};
use super::plan::{KindPlan, Probe};
use crate::ir::Texts;
use crate::log::{Position, Sink, Stop};

/// With fewer rules opened by events, their tables stay in the cache by themselves.
const FEWEST_FORESEEN: usize = 1000;

impl Sink for Judge<'_> {
    /// Thousands of rules fit no cache, and finding one is a chain of loads that each wait for the
    /// last. Here each link is loaded for all the coming events at once, so that the waits overlap.
    fn foresee<'r>(&mut self, events: impl Iterator<Item = (usize, &'r [i64])>, texts: &Texts) {
        let plan = self.plan;
        if plan.opened.len() < FEWEST_FORESEEN {
            return;
        }
        self.foreseen.clear();
        // A matcher may read words that the stage has yet to add.
        let is_foreseeable = |kind: &KindPlan| !kind.opens.is_empty() && kind.tracks.is_empty();
        for (kind, row) in events.filter(|&(kind, _)| is_foreseeable(&plan.kinds[kind])) {
            let tables = &plan.kinds[kind];
            if let Some(matcher) = tables.matcher {
                _ = plan.routines.run(matcher, [row, &[], &[], &[]], texts, &mut self.keys);
            }
            let key = |probe: &Probe| Some((probe.key(row, &self.keys)?, probe.table as u32));
            self.foreseen.extend(tables.opens.iter().filter_map(key));
        }
        plan.openers.guess_entries(&mut self.foreseen);
        for (_, entry) in &mut self.foreseen {
            *entry = self.rules[plan.opened[*entry as usize] as usize].plan.constants;
        }
        let constant = |at: usize| plan.constants.get(at).copied().unwrap_or(0);
        let words =
            self.foreseen.iter().map(|it| constant(it.1 as usize) ^ constant(it.1 as usize + 3));
        std::hint::black_box(words.fold(0, |all, word| all ^ word));
    }

    #[inline(always)]
    fn event(
        &mut self,
        kind: usize,
        row: &[i64],
        position: Position,
        texts: &Texts,
    ) -> Result<(), Stop> {
        let time = row[0];
        if self.deadlines.earliest() < time || self.start.is_none() {
            self.catch_up(Moment { time, position })?;
        }
        self.now = Moment { time, position };
        let tables = &self.plan.kinds[kind];
        if tables.is_plain {
            self.serial += 1;
            self.answer(&tables.waits, row)?;
            self.open_always(tables, row)?;
            self.remember(tables, row);
        } else if (tables.has_strings || tables.is_staged()) && !tables.is_ignored {
            self.prepare(kind, row, Some(texts))?;
        } else if !tables.is_ignored {
            self.offer(kind, row)?;
        }
        if self.emitted.is_empty() { Ok(()) } else { self.offer_emitted() }
    }

    #[cold]
    fn restart(&mut self) -> Result<(), Stop> {
        self.finish()?;
        self.forget_the_past();
        Ok(())
    }
}

impl Judge<'_> {
    /// Each comes directly after its cause, and so before that cause's later ones.
    #[inline(never)]
    pub(super) fn offer_emitted(&mut self) -> Result<(), Stop> {
        if self.emitted.is_empty() {
            return Ok(());
        }
        let (mut waiting, now) = (smallvec::SmallVec::<[i64; 32]>::new(), self.now);
        loop {
            while let [.., kind] = self.emitted[..] {
                let start = self.emitted.len() - 2 - self.plan.kinds[kind as usize].given_width;
                waiting.extend(self.emitted.drain(start..));
            }
            let [.., position, kind] = waiting[..] else { break };
            let (kind, end) = (kind as usize, waiting.len() - 2);
            let start = end - self.plan.kinds[kind].given_width;
            self.now.position = Position(position);
            self.prepare(kind, &waiting[start..end], None)?;
            waiting.truncate(start);
        }
        self.now = now;
        Ok(())
    }

    /// Makes an event's row the judge's own: adopts its strings if they are among `texts`, opens what
    /// waits for its key, and adds the values that look back. Then it offers the event.
    #[inline(never)]
    fn prepare(&mut self, kind: usize, given: &[i64], texts: Option<&Texts>) -> Result<(), Stop> {
        let (plan, tables) = (self.plan, &self.plan.kinds[kind]);
        let mut room = std::mem::take(&mut self.row);
        let row = &mut room[..plan.layouts[kind].width];
        copy_long(row, given);
        if let Some(texts) = texts {
            self.adopt_strings(kind, row, texts);
        }
        for &(census, word) in &tables.censuses {
            self.count_key(census, row[word])?;
        }
        for &track in &tables.tracks {
            self.sample(track, row)?;
        }
        self.offer(kind, row)?;
        self.row = room;
        Ok(())
    }

    #[inline(never)]
    fn offer(&mut self, kind: usize, row: &[i64]) -> Result<(), Stop> {
        let (plan, tables) = (self.plan, &self.plan.kinds[kind]);
        self.serial += 1;
        let serial = self.serial;
        if let Some(matcher) = tables.matcher {
            let ran = plan.routines.run(matcher, [row, &[], &[], &[]], &self.texts, &mut self.keys);
            debug_assert!(ran.is_ok(), "keys and filters cannot fault");
        }
        self.answer(&tables.waits, row)?;
        self.open_always(tables, row)?;
        if !tables.opens.is_empty() {
            self.trigger(&tables.opens, row)?;
        }
        self.remember(tables, row);
        for &shelf in &tables.shelves {
            self.shelve(shelf, row)?;
        }
        if tables.is_recalled {
            self.recent[kind].add(serial, self.now.position, row);
        }
        Ok(())
    }

    #[inline(always)]
    fn open_always(&mut self, tables: &KindPlan, row: &[i64]) -> Result<(), Stop> {
        for &rule in &tables.always_opens {
            self.start(rule, row)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn remember(&mut self, tables: &KindPlan, row: &[i64]) {
        for probe in &tables.remembers {
            if let Some(key) = probe.key(row, &self.keys) {
                self.histories[probe.table].add(key, self.now.position, row);
            }
        }
    }

    /// Hands the event to each obligation that waits for it.
    #[inline(always)]
    fn answer(&mut self, probes: &[Probe], row: &[i64]) -> Result<(), Stop> {
        // One table and one hit are the usual case, and need no list.
        if let [probe] = probes
            && let Some(key) = probe.key(row, &self.keys)
        {
            let first_two = {
                let mut entries = self.waits.find(probe.table, key);
                (entries.next(), entries.next())
            };
            match first_two {
                (None, _) => return Ok(()),
                (Some(only), None) if self.pass_on_match(only / 2) => return Ok(()),
                (Some(only), None) => return self.answer_one(only, row).map(drop),
                _ => {}
            }
        }
        if probes.is_empty() { Ok(()) } else { self.answer_all(probes, row) }
    }

    #[inline(never)]
    fn answer_all(&mut self, probes: &[Probe], row: &[i64]) -> Result<(), Stop> {
        for probe in probes {
            let Some(key) = probe.key(row, &self.keys) else { continue };
            self.hits.extend(self.waits.find(probe.table, key));
        }
        // An obligation's `until` comes before its pattern, and wins.
        let obligations = &self.obligations;
        self.hits.sort_unstable_by_key(|&it| (obligations[it as usize / 2].serial, !it));
        let mut answered = None;
        for hit in 0..self.hits.len() {
            let entry = self.hits[hit];
            if answered != Some(entry / 2) && self.answer_one(entry, row)? {
                answered = Some(entry / 2);
            }
        }
        self.hits.clear();
        Ok(())
    }

    /// Whether the event matched the pattern that an entry of `waits` stands for.
    #[inline(never)]
    fn answer_one(&mut self, entry: u32, row: &[i64]) -> Result<bool, Stop> {
        let (id, side) = (entry / 2, entry as usize % 2);
        let Obligation { rule, step, .. } = self.obligations[id as usize];
        let step = &self.plan.steps[step as usize];
        if !self.holds(step.watches[side].and_then(|watch| watch.test), rule, Some(id), row)? {
            return Ok(false);
        }
        if side == 0 { self.meet(id, step, row) } else { self.meet_until(id) }.map(|()| true)
    }

    /// Opens each rule whose `when` the event matches.
    #[inline(never)]
    fn trigger(&mut self, probes: &[Probe], row: &[i64]) -> Result<(), Stop> {
        let plan = self.plan;
        for probe in probes {
            let Some(key) = probe.key(row, &self.keys) else { continue };
            match &plan.unkeyed_openers[probe.table][..] {
                [] => {
                    for entry in plan.openers.find(probe.table, key) {
                        self.consider(plan.opened[entry as usize], row)?;
                    }
                }
                rules => rules.iter().try_for_each(|&rule| self.consider(rule, row))?,
            }
        }
        if self.hits.len() > 1 && (plan.has_groups || !self.hits.is_sorted()) {
            plan.keep_group_leaders(&mut self.hits);
        }
        for hit in 0..self.hits.len() {
            self.start(self.hits[hit], row)?;
        }
        self.hits.clear();
        Ok(())
    }

    /// Notes a rule among the hits if the event passes the rest of its `when`.
    #[inline(always)]
    fn consider(&mut self, rule: u32, row: &[i64]) -> Result<(), Stop> {
        if self.holds(self.rules[rule as usize].plan.test, rule, None, row)? {
            self.hits.push(rule);
        }
        Ok(())
    }

    /// Whether an event passes what its key left untested.
    #[inline(always)]
    fn holds(
        &mut self,
        test: Option<u32>,
        rule: u32,
        id: Option<u32>,
        row: &[i64],
    ) -> Result<bool, Stop> {
        let Some(test) = test else { return Ok(true) };
        self.run(test, rule, id, row).map(|_| self.has_held())
    }
}
