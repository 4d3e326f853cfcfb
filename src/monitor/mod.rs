//! Events to verdicts.
//!
//! The rules are those of Accili et al., "Using Rule-Based Engine to Support Test Validation
//! Management of Complex Safety-Critical Systems" (2007), with obligations in place of a Rete
//! network. `plan` compiles them, `lookback` adds what they ask of an event's past, `dispatch` takes
//! the event to the obligations that it concerns, `steps` moves those on, and `explain` words each failure.

mod chains;
mod deadlines;
mod dispatch;
mod entry;
mod explain;
mod follow;
mod frames;
mod history;
mod judge;
mod keyed;
mod lookback;
mod pattern;
mod plan;
mod planner;
mod recent;
mod routines;
mod select;
mod short_cut;
mod steps;
mod trail;
mod vacancies;
mod values;
mod verdict;

use std::collections::BTreeSet;
use std::sync::Arc;

pub(crate) use lookback::{Curve, Excerpt, Unit};
pub use verdict::Verdict;
pub(crate) use verdict::*;

use self::explain::Finding;
use self::follow::{Compiled, Follower, Panel};
use self::judge::{Judge, Moment};
use self::plan::Plan;
use self::select::Selection;
use self::trail::{Extent, Stride};
use crate::diagnostic::{Code, Diagnostic, counted};
use crate::ir::Texts;
use crate::log::{self, Assumptions, Decoder, Feed, Position, Reading, Source};
use crate::model::{Consequence, ConsequenceKind, Job, LogId, RuleId};

const NO_FILE: Code = Code::failure("E0726");

/// How many lines on each side of a quoted one are kept with it.
const NEARBY: u64 = 2;

/// Taking a log's digest is nearly as slow as judging it, so a larger one gets none unless asked.
const LARGEST_DIGESTED: u64 = 32 << 20;

/// Told of each failure as it is found. The log's lines are not quoted in it.
pub(crate) type Listener<'a> = &'a (dyn Fn(RuleId, &Failure) + Sync);

pub(crate) struct Settings<'a> {
    /// The rules to report on. Without any, those that `Options::only` names, or else all.
    pub rules: Option<Vec<RuleId>>,
    /// How many of a rule's failures are explained. All are counted.
    pub max_failures: usize,
    pub skip_malformed: bool,
    /// The size in bytes up to which a log's digest is taken.
    pub largest_digested: u64,
    /// Read on as the logs grow, until they end or the job is cancelled.
    pub follow: Option<Listener<'a>>,
}

impl Default for Settings<'_> {
    fn default() -> Self {
        Self {
            rules: None,
            max_failures: 20,
            skip_malformed: false,
            largest_digested: LARGEST_DIGESTED,
            follow: None,
        }
    }
}

/// Judges logs against the model's rules. An error means that there are no verdicts to trust.
pub(crate) fn validate(
    job: Job,
    sources: &[Source],
    settings: &Settings,
) -> Result<Verdicts, Diagnostic> {
    let sources = &Source::distinct(sources);
    let selection = Selection::new(job, settings.rules.as_deref())?;
    let layouts = selection.layouts(job.model);
    let logs = sources.iter().map(|source| log::assign(job.model, source));
    let logs = logs.collect::<Result<Vec<_>, _>>()?;
    check_files(job, &selection, &logs)?;

    let mut constants = Texts::default();
    let plan = Plan::new(job, &selection, &layouts, &mut constants)?;
    let machines = Compiled::all(job, &selection.reported, &mut constants)?;
    let follows = machines.iter().map(|machine| machine.plan(&layouts, &mut constants));
    let follows = follows.collect::<Result<Vec<_>, _>>()?;
    let mut decoders = std::collections::BTreeMap::new();
    for log in BTreeSet::from_iter(&logs) {
        decoders.insert(log, Decoder::new(job, *log, &selection.needed, &layouts, &mut constants)?);
    }
    let constants = Arc::new(constants);
    let feed = |(source, log): (&Source, &LogId)| {
        let source = source.clone().in_encoding(job.model[*log].encoding.or(job.options.encoding));
        let source =
            if settings.follow.is_some() { source } else { source.replayable(job.options)? };
        Ok(Feed { source, decoder: &decoders[log] })
    };
    let feeds = sources.iter().zip(&logs).map(feed).collect::<Result<Vec<_>, Diagnostic>>()?;
    let places = Places { job, feeds: &feeds, logs: &logs };

    let new_judge = || Judge::new(job, &plan, &constants, sources, settings);
    let new_panel = || {
        let followers = follows.iter().map(|it| Follower::new(it, &constants, settings)).collect();
        Panel { judge: new_judge(), followers }
    };
    let mut panel = new_panel();
    let readings = match settings.follow {
        Some(listener) => log::follow(&feeds, &constants, job.options, &mut panel, |panel| {
            let news = panel.judge.take_news().into_iter().filter(|it| selection.reports(it.rule));
            let news = news.chain(panel.followers.iter_mut().flat_map(Follower::take_news));
            news.for_each(|finding| listener(finding.rule, &places.failure(finding)));
        }),
        None => {
            let mut assumed = Assumptions::default();
            loop {
                match log::read(&feeds, &constants, assumed, job.options, &mut panel) {
                    Ok(None) => assumed.needs_sorting = true,
                    Ok(Some(readings)) if log::lack_leap_day(&readings) => {
                        assumed.has_leap_day = true;
                    }
                    Ok(Some(readings))
                        if let (None, Some(time)) = (assumed.cut_at, log::first_cut(&readings)) =>
                    {
                        assumed.cut_at = Some(time);
                    }
                    read => break read.map(Option::unwrap_or_default),
                }
                panel = new_panel();
            }
        }
    };
    let readings = readings.map_err(|stop| *stop)?;

    let mut verdicts = Verdicts { notes: selection.notes(job.model), ..Verdicts::default() };
    for (feed, reading) in feeds.iter().zip(&readings) {
        verdicts.diagnostics.extend(log::review(feed, reading, settings.skip_malformed)?);
        verdicts.count_in(&feed.source.name, reading);
    }
    // A followed log may have been several files in turn.
    let largest = if settings.follow.is_some() { 0 } else { settings.largest_digested };
    let digest = |(source, feed): (&Source, &Feed)| source.digest(&feed.source, largest);
    verdicts.files = sources.iter().zip(&feeds).map(digest).collect();
    verdicts.diagnostics.extend(log::review_alignment(&feeds, &readings));
    frames::check_buses(job.model, &selection.needed, &feeds, &readings)?;
    let mut losses = readings.iter().filter_map(|reading| reading.loss.as_ref());
    let is_cut = losses.any(|loss| loss.leaves_end_open(job.options));
    let Panel { mut judge, followers } = panel;
    // With no events, even a `forbid` has been shown nothing.
    if !readings.iter().any(Reading::has_events) {
        judge = new_judge();
    } else if is_cut {
        judge.break_off();
    } else {
        judge.finish().map_err(|stop| *stop)?;
    }
    verdicts.rules = judge.into_verdicts(&selection.reported, |finding| places.failure(finding));
    let following = verdicts.rules.iter_mut().filter(|it| job.model[it.rule].follow.is_some());
    for (verdict, follower) in following.zip(followers) {
        follower.conclude(verdict, is_cut, |finding| places.failure(finding));
    }
    for rule in verdicts.rules.iter_mut().filter(|rule| rule.failed == 0) {
        let unseen = frames::unseen(job.model, rule.rule, &readings);
        if let Some(unseen) = unseen.or_else(|| vacancies::unseen(job.model, rule.rule, &feeds)) {
            rule.set_aside(unseen);
        }
    }
    let is_guess =
        |it: &Diagnostic| it.code.undecided.is_some_and(|kind| !job.options.allow.contains(&kind));
    verdicts.rests_on_guess = verdicts.diagnostics.iter().any(is_guess);
    places.quote(&mut verdicts.rules, &readings);
    verdicts.roll_up(job.model);
    Ok(verdicts)
}

/// A rule that forbids an event would pass, wrongly, if the log that holds the event were left out.
fn check_files(job: Job, selection: &Selection, logs: &[LogId]) -> Result<(), Diagnostic> {
    let model = job.model;
    for &rule in &selection.needed {
        let needed = model[rule].events_read().into_iter().filter_map(|event| model[event].log);
        if let Some(log) = needed.into_iter().find(|log| !logs.contains(log)) {
            let header = &model[log].header;
            return Err(NO_FILE
                .at(header.span, format!("no file was given for the log `{}`", header.name))
                .label(model[rule].header.span, "this rule reads its events")
                .hint("name its file too, or pick other rules with `--only`"));
        }
    }
    Ok(())
}

impl Verdicts {
    fn count_in(&mut self, file: &str, reading: &Reading) {
        self.records += reading.records;
        self.skipped += reading.skipped;
        self.malformed += reading.malformed;
        if let Some(line) = reading.first_step_back {
            self.notes.push(format!("{file}:{line}: time steps back, so the records were sorted"));
        }
        if let Some(line) = reading.restarts.first() {
            let times = counted(reading.restarts.len(), "restart");
            self.notes.push(format!("{file}:{line}: the clock began again ({times} in all)"));
        }
        if reading.has_gaps {
            self.notes.push(format!("{file}: the stamps do not rise, so they were read as gaps"));
        }
        if reading.passed_over > 0 {
            let records = counted(reading.passed_over as usize, "record");
            self.notes.push(format!("{file}: passed over {records} of other kinds"));
        }
        if reading.early_samples > 0 {
            let samples = counted(reading.early_samples as usize, "sample");
            self.notes
                .push(format!("{file}: passed over {samples} from before every channel had begun"));
        }
        if reading.has_rotated {
            self.notes.push(format!("{file}: it was rotated, and its lines were counted on"));
        }
        if reading.continuations > 0 {
            let lines = counted(reading.continuations as usize, "line");
            self.notes
                .push(format!("{file}: {lines} did not match `line`, and continued a record"));
        }
    }
}

/// Turns positions into the files, lines and times that people read.
struct Places<'a> {
    job: Job<'a>,
    feeds: &'a [Feed<'a>],
    logs: &'a [LogId],
}

impl Places<'_> {
    fn time(&self, nanoseconds: i64, position: Position) -> Time {
        let log = &self.job.model[self.logs[position.source()]];
        Time { nanoseconds, text: log::spell_time(nanoseconds, log) }
    }

    fn record(&self, Moment { time, position }: Moment) -> Record {
        let (source, line) = (position.source(), position.line());
        let file = self.feeds[source].source.name.clone();
        Record { source, file, line, time: self.time(time, position), nearby: Vec::new() }
    }

    fn failure(&self, finding: Finding) -> Failure {
        let time = |nanoseconds| self.time(nanoseconds, finding.opened.position);
        let interval = |Extent { from, to }| Interval { from: from.map(time), to: to.map(time) };
        let passed = |(index, (stride, line)): (usize, (&Stride, &Consequence))| {
            let verb = match line.kind {
                ConsequenceKind::Forbid { .. } => "ended",
                ConsequenceKind::Count { .. } => "completed",
                _ => "met",
            };
            let note = format!("{verb} step {}", index + 1);
            PassedStep {
                clause: line.span,
                window: stride.window.map(interval),
                matched: stride.matched.map(|at| Witness { record: self.record(at), note }),
                ended: time(stride.ended),
            }
        };
        let steps = finding.strides.iter().zip(&self.job.model[finding.rule].consequences);
        Failure {
            kind: finding.kind,
            message: finding.message,
            clause: finding.clause,
            opened: self.record(finding.opened),
            steps: steps.enumerate().map(passed).collect(),
            window: finding.window.map(interval),
            deadline: finding.deadline.map(time),
            witness: finding.witness.map(|(at, note)| Witness { record: self.record(at), note }),
            windows: Vec::new(),
        }
    }

    fn quote(&self, rules: &mut [RuleVerdict], readings: &[Reading]) {
        let failures =
            rules.iter_mut().flat_map(|it| it.failures.iter_mut().chain(&mut it.waiting));
        let records = failures.flat_map(|failure| {
            let matches = failure.steps.iter_mut().flat_map(|step| &mut step.matched);
            let others = matches.chain(&mut failure.witness).map(|witness| &mut witness.record);
            std::iter::once(&mut failure.opened).chain(others)
        });
        let mut records: Vec<_> = records.collect();
        records.sort_by_key(|record| record.source);
        for records in records.chunk_by_mut(|left, right| left.source == right.source) {
            let source = records[0].source;
            let wanted: Vec<_> = records.iter().map(|it| (it.line, it.time.nanoseconds)).collect();
            let quoted = log::quote(&self.feeds[source], &readings[source], &wanted, NEARBY);
            records.iter_mut().zip(quoted).for_each(|(record, lines)| record.nearby = lines);
        }
    }
}
