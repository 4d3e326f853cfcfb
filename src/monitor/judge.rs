//! The state of a run: its open obligations, its clock and its tallies.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::chains::Chains;
use super::deadlines::Deadlines;
use super::entry::Bounds;
use super::explain::{Counts, Finding, Findings};
use super::history::History;
use super::lookback::{Drafts, Slices};
use super::plan::{Plan, RulePlan, StepKind};
use super::recent::Recent;
use super::trail::Trails;
use super::{Failure, FailureKind, Gaps, RuleVerdict, Settings};
use crate::diagnostic::Code;
use crate::engine::rules::Halt;
use crate::ir::Texts;
use crate::log::{Position, Source, Stop};
use crate::model::{Fault, Job, RuleId};
use crate::options::Limit;

pub(super) const TOO_MANY: Code = Code::failure("E0728");

/// Strings are swept once they take this many bytes, or twice what they did after the last sweep.
const LEAST_SWEPT: usize = 4 << 20;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Moment {
    pub time: i64,
    pub position: Position,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Obligation {
    pub rule: u32,
    pub step: u32,
    pub state: State,
    /// Whether any event with its key ends it as passed, with nothing more to do.
    pub passes_on_match: bool,
    pub opened: Moment,
    /// When the step at hand began, and its turn among steps and events.
    pub since: i64,
    pub serial: u64,
    pub bounds: Bounds,
    /// How many events have matched.
    pub seen: i64,
    /// The latest match that came before its window.
    pub early: Option<Moment>,
}

impl Obligation {
    /// Begins the search of the step at hand.
    #[inline(always)]
    pub fn start_clock(&mut self, now: i64, serial: u64, bounds: Bounds) {
        (self.since, self.serial, self.bounds) = (now, serial, bounds);
        (self.seen, self.early, self.passes_on_match) = (0, None, false);
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum State {
    #[default]
    Free,
    Open,
    /// It has failed, with this finding, and stays only to see whether the event comes late.
    Lapsed(u32),
    /// A periodic one that has failed for the gap at hand, with its finding if one was kept.
    Overdue(Option<u32>),
}

#[derive(Clone, Copy)]
#[repr(align(32))]
pub(super) struct Tally {
    pub plan: RulePlan,
    pub passed: u64,
}

pub(super) struct Judge<'a> {
    pub job: Job<'a>,
    pub plan: &'a Plan,
    pub sources: &'a [Source],
    pub texts: Texts,
    pub sweep_size: usize,
    pub rules: Vec<Tally>,
    pub gaps: Vec<Option<Gaps>>,
    pub findings: Findings,

    pub obligations: Vec<Obligation>,
    /// `plan.bound_words` to an obligation.
    pub bound: Vec<i64>,
    pub free: Vec<u32>,
    /// Obligation `n` has the entries `2n` for its pattern and `2n + 1` for its `until`.
    pub waits: Chains,
    pub deadlines: Deadlines,
    pub histories: Vec<History>,
    pub last: Vec<i64>,
    pub recent: Vec<Recent>,
    pub trails: Trails,
    /// For each shelf that is keyed, the last row with each key.
    pub keyed_lasts: Vec<FxHashMap<i64, Box<[i64]>>>,
    /// For each census, the values that have come.
    pub counted: Vec<FxHashSet<i64>>,
    /// For each track.
    pub slices: Vec<Slices>,
    pub drafts: Drafts,

    /// The first record, once there has been one.
    pub start: Option<Moment>,
    pub now: Moment,
    pub serial: u64,
    /// Those that other rules' passing has opened, and that have yet to take their first step.
    pub ready: VecDeque<u32>,
    /// Each emitted event as its row, then its position and its kind.
    pub emitted: Vec<i64>,
    /// What a step's or a test's routine pushes.
    pub output: Vec<i64>,
    pub keys: Vec<i64>,
    pub row: Vec<i64>,
    pub widened: Vec<i64>,
    pub hits: Vec<u32>,
    pub foreseen: Vec<(i64, u32)>,
}

impl<'a> Judge<'a> {
    pub fn new(
        job: Job<'a>,
        plan: &'a Plan,
        constants: &Arc<Texts>,
        sources: &'a [Source],
        settings: &Settings,
    ) -> Self {
        Self {
            job,
            plan,
            sources,
            texts: Texts::over(constants.clone()),
            sweep_size: LEAST_SWEPT,
            rules: plan.rules.iter().map(|&plan| Tally { plan, passed: 0 }).collect(),
            gaps: vec![None; plan.rules.len()],
            findings: Findings::new(plan.rules.len(), settings),
            obligations: Vec::new(),
            bound: Vec::new(),
            free: Vec::new(),
            waits: Chains::new(plan.wait_tables),
            deadlines: Deadlines::default(),
            histories: plan.histories.iter().cloned().map(History::new).collect(),
            last: vec![0; plan.lasts.words],
            recent: vec![Recent::default(); plan.kinds.len()],
            trails: Trails::default(),
            keyed_lasts: vec![FxHashMap::default(); plan.lasts.shelves.len()],
            counted: vec![FxHashSet::default(); plan.censuses.len()],
            slices: plan.stage.tracks.iter().map(|_| Slices::default()).collect(),
            drafts: Drafts::default(),
            start: None,
            now: Moment::default(),
            serial: 0,
            ready: VecDeque::new(),
            emitted: Vec::new(),
            output: vec![0; plan.output_words],
            keys: vec![0; plan.output_words],
            row: Vec::new(),
            widened: Vec::new(),
            hits: Vec::new(),
            foreseen: Vec::new(),
        }
    }

    /// Does what must happen before an event at this moment.
    #[inline(never)]
    pub fn catch_up(&mut self, moment: Moment) -> Result<(), Stop> {
        if self.start.is_some() {
            return self.run_out(moment.time - 1);
        }
        (self.start, self.now) = (Some(moment), moment);
        for &rule in &self.plan.starters {
            let id = self.open(rule)?;
            self.proceed(id)?;
        }
        self.offer_emitted()
    }

    /// Lets the deadlines up to `last` run out.
    fn run_out(&mut self, last: i64) -> Result<(), Stop> {
        while let Some((id, deadline)) = self.deadlines.take_due(last) {
            self.now = Moment { time: deadline, ..self.obligations[id as usize].opened };
            self.expire(id)?;
            self.offer_emitted()?;
        }
        Ok(())
    }

    /// Ends the log. What is forbidden for ever has then not happened, which may lead to more.
    pub fn finish(&mut self) -> Result<(), Stop> {
        let end = self.now;
        loop {
            self.run_out(end.time)?;
            let is_kept = |judge: &Self, &(serial, id): &(u64, u32)| {
                let obligation = &judge.obligations[id as usize];
                let step = &judge.plan.steps[obligation.step as usize];
                (obligation.state, obligation.serial) == (State::Open, serial)
                    && step.kind == StepKind::Forbid
                    && !step.has_deadline
            };
            let mut kept = self.unsettled();
            kept.retain(|it| is_kept(self, it) && self.has_window_opened(it.1, end.time));
            if kept.is_empty() {
                break;
            }
            for entry @ (_, id) in kept {
                if is_kept(self, &entry) {
                    self.now = Moment { time: end.time, ..self.obligations[id as usize].opened };
                    self.complete(id)?;
                    self.offer_emitted()?;
                }
            }
        }
        self.now = end;
        self.unsettled().into_iter().for_each(|(_, id)| self.abandon(id));
        Ok(())
    }

    /// Keeps only the tallies and the findings, for a log that starts afresh.
    pub fn forget_the_past(&mut self) {
        let plan = self.plan;
        self.obligations.clear();
        self.bound.clear();
        self.free.clear();
        (self.waits, self.deadlines) = (Chains::new(plan.wait_tables), Deadlines::default());
        self.histories = plan.histories.iter().cloned().map(History::new).collect();
        self.last.fill(0);
        self.recent.fill(Recent::default());
        self.keyed_lasts.fill(FxHashMap::default());
        self.counted.fill(FxHashSet::default());
        self.slices.fill_with(Slices::default);
        (self.start, self.findings.lapsed) = (None, 0);
    }

    /// The serial and the number of each open obligation, in order.
    pub(super) fn unsettled(&self) -> Vec<(u64, u32)> {
        let open = self.obligations.iter().zip(0..).filter(|(it, _)| it.state == State::Open);
        let mut open: Vec<_> = open.map(|(obligation, id)| (obligation.serial, id)).collect();
        open.sort_unstable();
        open
    }

    #[cold]
    pub fn sweep(&mut self) {
        let kept =
            self.bound.iter().chain(&self.last).chain(self.recent.iter().flat_map(|it| &it.words));
        let mut count = 0;
        let words = kept.copied().chain(self.histories.iter().flat_map(History::words));
        // A key that a rule has joined from strings is held nowhere else.
        let words = words.chain(self.waits.keys());
        let rows = self.keyed_lasts.iter().flat_map(FxHashMap::values).flatten();
        let words = words.chain(rows.chain(self.counted.iter().flatten()).copied());
        let words = words.chain(self.slices.iter().flat_map(Slices::words));
        self.texts.sweep(words.inspect(|_| count += 1));
        // The next sweep must not come before enough strings have come to pay for it.
        self.sweep_size = LEAST_SWEPT.max(2 * self.texts.size() + count * size_of::<i64>());
    }

    /// Runs one of a rule's routines into `output`. Gives its reason if it rejects.
    #[inline(always)]
    pub fn run(
        &mut self,
        routine: u32,
        rule: u32,
        id: Option<u32>,
        row: &[i64],
    ) -> Result<Option<usize>, Stop> {
        let plan = self.plan;
        if self.rules[rule as usize].plan.recalls {
            self.recall(rule, id, row);
        }
        let bound = &self.bound[id.unwrap_or(0) as usize * plan.bound_words..];
        let constants = &plan.constants[self.rules[rule as usize].plan.constants as usize..];
        let areas = [row, bound, constants, &self.last];
        match plan.routines.run(routine as usize, areas, &self.texts, &mut self.output) {
            Ok(_) => Ok(None),
            Err(Halt::Rejected(reason)) => Ok(Some(reason)),
            Err(Halt::Fault(fault)) => Err(self.fault(fault, rule)),
        }
    }

    /// What the routine of a `check` or of a pattern's test has found.
    #[inline(always)]
    pub fn has_held(&self) -> bool {
        self.output[0] != 0
    }

    #[cold]
    pub fn fault(&self, fault: Fault, rule: u32) -> Stop {
        let site = self.plan.sites[rule as usize][fault.site.span.start as usize];
        let name = &self.job.model.rules[rule as usize].header.name;
        let note = format!("while judging {} by the rule `{name}`", self.place());
        Fault { site, ..fault }.diagnostic(self.job.model).note(note).into()
    }

    pub fn place(&self) -> String {
        format!("{}:{}", self.sources[self.now.position.source()].name, self.now.position.line())
    }

    /// A new obligation, before its first step.
    #[inline(always)]
    pub fn open(&mut self, rule: u32) -> Result<u32, Stop> {
        let id = self.vacancy(rule)?;
        let obligation = &mut self.obligations[id as usize];
        (obligation.rule, obligation.step) = (rule, self.rules[rule as usize].plan.first_step);
        (obligation.state, obligation.opened) = (State::Open, self.now);
        Ok(id)
    }

    /// The number of an obligation that is free.
    #[inline(always)]
    pub fn vacancy(&mut self, rule: u32) -> Result<u32, Stop> {
        self.free.pop().map_or_else(|| self.add_obligation(rule), Ok)
    }

    #[inline(never)]
    fn add_obligation(&mut self, rule: u32) -> Result<u32, Stop> {
        let count = self.obligations.len() + 1;
        let limit = self.job.options.limit(Limit::Obligations).min(1 << 30);
        if (count - self.findings.lapsed) as u64 > limit {
            let header = &self.job.model.rules[rule as usize].header;
            return Err(TOO_MANY
                .at(
                    header.span,
                    format!("more than {limit} obligations are open at {}", self.place()),
                )
                .here("this rule opened the last of them")
                .hint("give its `expect` or `forbid` a deadline, with `within`")
                .hint(Limit::Obligations.hint())
                .into());
        }
        self.obligations.push(Obligation::default());
        self.bound.resize(count * self.plan.bound_words, 0);
        self.waits.reserve(2 * count);
        self.deadlines.reserve(count);
        Ok(count as u32 - 1)
    }

    #[inline(always)]
    pub fn store(&mut self, id: u32, offset: u32, row: &[i64]) {
        copy(&mut self.bound[id as usize * self.plan.bound_words + offset as usize..], row);
    }

    pub fn take_news(&mut self) -> Vec<Finding> {
        self.findings.news.as_mut().map(std::mem::take).unwrap_or_default()
    }

    pub fn into_verdicts(
        self,
        reported: &[RuleId],
        place: impl Fn(Finding) -> Failure,
    ) -> Vec<RuleVerdict> {
        let verdict = |&rule: &RuleId| {
            let Counts { failed, pending } = self.findings.counts[rule.0];
            let (passed, gaps) = (self.rules[rule.0].passed, self.gaps[rule.0]);
            RuleVerdict {
                rule,
                is_optional: self.job.model[rule].is_optional,
                unseen: None,
                passed,
                failed,
                pending,
                gaps,
                failures: Vec::new(),
                waiting: Vec::new(),
                exercise: None,
            }
        };
        let mut verdicts: Vec<_> = reported.iter().map(verdict).collect();
        let excerpts = self.drafts.by_finding(self.findings.kept.len());
        let mut findings: Vec<_> = self.findings.kept.into_iter().zip(excerpts).collect();
        findings.sort_by_key(|(finding, _)| finding.opened);
        for (finding, windows) in findings {
            let Ok(index) = reported.binary_search(&finding.rule) else { continue };
            let RuleVerdict { failures, waiting, .. } = &mut verdicts[index];
            let list = if finding.kind == FailureKind::Pending { waiting } else { failures };
            list.push(Failure { windows, ..place(finding) });
        }
        verdicts
    }
}

/// Rows are a few words long, for which a call to `memcpy` costs more than the copying.
#[inline(always)]
pub(super) fn copy(to: &mut [i64], row: &[i64]) {
    match *row {
        [first] => to[0] = first,
        [first, second] => to[..2].copy_from_slice(&[first, second]),
        [first, second, third] => to[..3].copy_from_slice(&[first, second, third]),
        _ => to[..row.len()].copy_from_slice(row),
    }
}
