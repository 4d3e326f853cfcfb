//! Puts a failure into words, and finds the event that came nearest to averting it.
//!
//! This runs only for the few failures of each rule that are kept, so it uses the interpreter.

use super::judge::{Judge, Moment, Obligation};
use super::pattern::Part;
use super::plan::StepKind;
use super::routines::Scope;
use super::trail::{Extent, Stride};
use super::values::{NoValue, Path, reads, spell_as_written};
use super::{FailureKind, Settings};
use crate::diagnostic::Span;
use crate::log::Position;
use crate::model::{ConsequenceKind, Expression, Pattern, RuleId, Value, Window};
use crate::syntax::spell_duration;

/// How many conditions are tried on recent events in one run, in search of near misses.
const SEARCH_BUDGET: usize = 4_000_000;

#[derive(Clone, Copy)]
pub(super) enum Cause {
    Expired,
    /// The log ended, and there was no deadline to wait for.
    Never,
    /// The `until` came first.
    Overtaken,
    /// With a match that is too old.
    NoneEarlier(Option<Moment>),
    Forbidden(Moment),
    TooFew,
    TooMany,
    Silence,
    ShortGap,
    Check,
    /// A step's routine rejected, for this reason.
    Undefined(usize),
    Negative,
    /// Pending: the window ends after the log does, or starts before it.
    Waiting,
    Unseen,
}

#[derive(Clone)]
pub(super) struct Finding {
    pub rule: RuleId,
    pub kind: FailureKind,
    pub message: String,
    pub clause: Span,
    pub opened: Moment,
    /// The steps before the one that did not pass.
    pub strides: Vec<Stride>,
    pub window: Option<Extent>,
    pub deadline: Option<i64>,
    pub witness: Option<(Moment, String)>,
    /// The length of the message without its nearest miss.
    gist: usize,
    /// Whether a match that is yet to come would be the best explanation.
    pub awaits_late_match: bool,
}

impl Finding {
    /// One that has no deadline and no other record.
    pub fn plain(
        rule: RuleId,
        kind: FailureKind,
        message: String,
        clause: Span,
        opened: Moment,
    ) -> Self {
        let gist = message.len();
        Self {
            rule,
            kind,
            message,
            clause,
            opened,
            strides: Vec::new(),
            window: None,
            deadline: None,
            witness: None,
            gist,
            awaits_late_match: false,
        }
    }
}

/// Of one rule's obligations.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub failed: u64,
    pub pending: u64,
}

pub(super) struct Findings {
    /// For each rule.
    pub counts: Vec<Counts>,
    pub kept: Vec<Finding>,
    /// Of a followed log, every failure that has not been passed on yet.
    pub news: Option<Vec<Finding>>,
    /// How many obligations stay only to see whether their event comes late.
    pub lapsed: usize,
    most_kept: u64,
    budget: usize,
}

impl Findings {
    pub fn new(rules: usize, settings: &Settings) -> Self {
        Self {
            counts: vec![Counts::default(); rules],
            kept: Vec::new(),
            news: settings.follow.map(|_| Vec::new()),
            lapsed: 0,
            most_kept: settings.max_failures as u64,
            budget: SEARCH_BUDGET,
        }
    }
}

impl Finding {
    fn set_miss(&mut self, kind: FailureKind, remark: String, moment: Moment, note: String) {
        self.message.truncate(self.gist);
        self.message += &format!("; {remark}");
        (self.kind, self.witness) = (kind, Some((moment, note)));
    }
}

impl<'a> Judge<'a> {
    /// Counts an obligation as failed or pending, and gives the index of its finding if that is kept.
    #[inline(never)]
    pub(super) fn report(&mut self, id: u32, cause: Cause) -> Option<u32> {
        let is_pending = matches!(cause, Cause::Waiting | Cause::Unseen);
        let rule = self.obligations[id as usize].rule as usize;
        let counts = &mut self.findings.counts[rule];
        let count = if is_pending { &mut counts.pending } else { &mut counts.failed };
        *count += 1;
        let is_kept = *count <= self.findings.most_kept;
        let is_news = self.findings.news.is_some() && !is_pending;
        if !is_kept && !is_news {
            return None;
        }
        let finding = self.explain(id, cause);
        if let Some(news) = self.findings.news.as_mut().filter(|_| is_news) {
            news.push(finding.clone());
        }
        is_kept.then(|| {
            self.findings.kept.push(finding);
            self.findings.kept.len() as u32 - 1
        })
    }

    /// The event at hand is the one that a failed obligation waited for.
    pub(super) fn note_late_match(&mut self, id: u32, finding: u32) {
        let (now, since) = (self.now, self.obligations[id as usize].since);
        let place = self.line(now.position, self.findings.kept[finding as usize].opened.position);
        let finding = &mut self.findings.kept[finding as usize];
        let note = match finding.deadline {
            Some(deadline) => format!("came {} late", between(deadline, now.time)),
            None => "came too late".to_owned(),
        };
        let remark = format!("one came after {}, on {place}", between(since, now.time));
        finding.set_miss(FailureKind::Late, remark, now, note);
    }

    /// "line 31", with its file if that is not the file of `beside`.
    fn line(&self, position: Position, beside: Position) -> String {
        match position.source() == beside.source() {
            true => format!("line {}", position.line()),
            false => {
                format!("line {} of {}", position.line(), self.sources[position.source()].name)
            }
        }
    }

    fn scope(&self, id: u32) -> Scope<'a> {
        self.plan.scope(self.job.model, self.obligations[id as usize].rule as usize)
    }

    fn explain(&mut self, id: u32, cause: Cause) -> Finding {
        let (obligation, scope, now) = (self.obligations[id as usize], self.scope(id), self.now);
        let Obligation { since, seen, opened, bounds, .. } = obligation;
        let consequence = &scope.rule.consequences[self.step_index(id)];
        let written = &consequence.kind;
        let [pattern, until] = written.patterns().map(|it| it.map(|it| self.describe(id, it)));
        let (pattern, until) = (pattern.unwrap_or_default(), until.unwrap_or_default());
        let [start, end] = [bounds.start(), bounds.end()].map(spell_duration);
        let count = bounds.count();
        let (mut window, mut deadline) = (String::new(), None);
        match written {
            ConsequenceKind::Expect { window: it, .. }
            | ConsequenceKind::Forbid { window: it, .. } => {
                (window, deadline) = match it {
                    Window::Later => (String::new(), None),
                    Window::Within(_) => (format!(" within {end}"), Some(bounds.end())),
                    Window::Between(..) => {
                        (format!(" between {start} and {end}"), Some(bounds.end()))
                    }
                    Window::Until(_) => (format!(" before {until}"), None),
                    Window::After { until: None, .. } => (format!(" from {start} on"), None),
                    Window::After { .. } => (format!(" from {start} on, before {until}"), None),
                    Window::Earlier { within: None } => (" earlier".to_owned(), None),
                    Window::Earlier { .. } => (format!(" in the {end} before"), None),
                }
            }
            ConsequenceKind::Count { .. } => {
                (window, deadline) = (format!(" within {end}"), Some(bounds.end()))
            }
            ConsequenceKind::Periodic { .. } => {
                let longest = bounds.longest_gap();
                (window, deadline) =
                    (format!(" within {}", spell_duration(longest)), Some(longest));
            }
            _ => {}
        }
        let place = |moment: Moment| self.line(moment.position, opened.position);
        let here = |note: &str| Some((now, note.to_owned()));
        let none = format!("no {pattern}{window}");
        let (kind, message, witness) = match cause {
            Cause::Expired | Cause::NoneEarlier(_) | Cause::Silence => {
                (FailureKind::Missing, none, None)
            }
            Cause::Never => (FailureKind::Missing, format!("{none} before the log ended"), None),
            Cause::Overtaken => (
                FailureKind::Missing,
                format!("{none} came on {}", place(now)),
                here("ended the wait"),
            ),
            Cause::Forbidden(moment) => {
                let when = match self.plan.steps[obligation.step as usize].kind
                    == StepKind::ForbidEarlier
                {
                    true => format!("{} earlier", between(moment.time, since)),
                    false => format!("after {}", between(since, moment.time)),
                };
                let message = format!(
                    "{pattern} is forbidden{window}; one came {when}, on {}",
                    place(moment)
                );
                (FailureKind::Forbidden, message, Some((moment, "is the forbidden one".to_owned())))
            }
            Cause::TooFew => {
                (FailureKind::TooFew, format!("only {seen} of {count} {pattern}{window}"), None)
            }
            Cause::TooMany => {
                let after = between(since, now.time);
                let message = format!(
                    "more than {count} of {pattern}{window}; number {seen} came after {after}, on {}",
                    place(now)
                );
                (FailureKind::TooMany, message, here("is one too many"))
            }
            Cause::ShortGap => {
                let (gap, least) = (between(since, now.time), bounds.shortest_gap());
                let [period, tolerance] = [bounds.period(), bounds.tolerance()].map(spell_duration);
                let message = format!(
                    "the next {pattern} is due in {period} ± {tolerance}; one came after {gap}, on {}",
                    place(now)
                );
                let note = format!("came {} early", between(now.time, since.saturating_add(least)));
                (FailureKind::Early, message, here(&note))
            }
            Cause::Check | Cause::Undefined(_) | Cause::Negative => {
                deadline = None;
                let kind = if let Cause::Check = cause {
                    FailureKind::Check
                } else {
                    FailureKind::Undefined
                };
                (
                    kind,
                    self.explain_values(id, written, cause),
                    here("was the latest match").filter(|_| now.position != opened.position),
                )
            }
            Cause::Waiting => {
                let verb = if let ConsequenceKind::Expect { .. } = written {
                    "waiting"
                } else {
                    "watching"
                };
                (
                    FailureKind::Pending,
                    format!("the log ended while {verb} for {pattern}{window}"),
                    None,
                )
            }
            Cause::Unseen => {
                (FailureKind::Pending, format!("{none}, but the log starts later than that"), None)
            }
        };
        let mut finding = Finding {
            rule: RuleId(obligation.rule as usize),
            kind,
            gist: message.len(),
            message,
            clause: consequence.span,
            opened,
            strides: self.strides(id).to_vec(),
            window: match cause {
                Cause::Undefined(_) | Cause::Negative => None,
                Cause::Overtaken => self.window(id, Some(now.time)),
                _ => self.window(id, None),
            },
            deadline: deadline.map(|length| since.saturating_add(length)),
            witness,
            awaits_late_match: matches!(cause, Cause::Expired | Cause::Overtaken),
        };
        if let (ConsequenceKind::Expect { pattern, .. }, FailureKind::Missing) = (written, kind) {
            self.add_nearest_miss(id, pattern, cause, &mut finding);
        }
        finding
    }

    fn add_nearest_miss(
        &mut self,
        id: u32,
        pattern: &Pattern,
        cause: Cause,
        finding: &mut Finding,
    ) {
        let Obligation { since, early, opened, bounds, .. } = self.obligations[id as usize];
        let (moment, remark, earliest) = match (cause, early) {
            (Cause::NoneEarlier(Some(moment)), _) => (
                moment,
                format!("{} before", between(moment.time, since)),
                since.saturating_sub(bounds.end()),
            ),
            (_, Some(moment)) => (
                moment,
                format!("after {}", between(since, moment.time)),
                since.saturating_add(bounds.start()),
            ),
            _ => {
                let Some((moment, exception)) = self.find_mismatch(id, pattern, cause) else {
                    return;
                };
                let remark = format!(
                    "{} matched except that {exception}",
                    self.line(moment.position, opened.position)
                );
                finding.set_miss(
                    FailureKind::Mismatch,
                    remark,
                    moment,
                    format!("matched except that {exception}"),
                );
                // An answer to this very event, if wrong, says more than a right one that is late.
                finding.awaits_late_match &=
                    !pattern.conjuncts().iter().any(|it| pattern.correlates(it));
                return;
            }
        };
        let remark =
            format!("one came {remark}, on {}", self.line(moment.position, opened.position));
        finding.set_miss(
            FailureKind::Early,
            remark,
            moment,
            format!("came {} early", between(moment.time, earliest)),
        );
        finding.awaits_late_match = false;
    }

    /// A recent event in the window that fails just one condition, and what it has instead. The
    /// later a condition is written, the less it is taken to say about which event is meant.
    fn find_mismatch(
        &mut self,
        id: u32,
        pattern: &Pattern,
        cause: Cause,
    ) -> Option<(Moment, String)> {
        let conjuncts = pattern.conjuncts();
        let is_fixed: Vec<_> = conjuncts.iter().map(|it| pattern.correlates(it)).collect();
        if self.findings.budget == 0 || !is_fixed.contains(&false) {
            return None;
        }
        let (scope, obligation) =
            (self.scope(id).testing(pattern.binding), self.obligations[id as usize]);
        let tests: Vec<_> = conjuncts.iter().map(|it| self.routine(scope, it)).collect();
        let looks_back = matches!(cause, Cause::NoneEarlier(_));
        let reach = self.plan.steps[obligation.step as usize].reach(obligation.bounds);
        let oldest = reach.oldest(obligation.since);
        let events =
            self.recent[pattern.event.0].latest_first(self.plan.layouts[pattern.event.0].width);
        let (mut best, mut spent) = (None::<(usize, Position, &[i64])>, 0);
        for (serial, position, row) in events {
            if if looks_back { row[0] < oldest } else { serial < obligation.serial } {
                break;
            }
            spent += tests.len();
            let mut failing =
                (0..tests.len()).filter(|&it| self.evaluate(&tests[it], id, row) != Some(1));
            // The match that counts is the first of those later, or the latest of those earlier.
            if let Some(only) = failing.next().filter(|&it| !is_fixed[it])
                && failing.next().is_none()
                && best.is_none_or(|(best, ..)| only > best || only == best && !looks_back)
            {
                best = Some((only, position, row));
            }
        }
        let best =
            best.map(|(conjunct, position, row)| (conjuncts[conjunct], position, row.to_vec()));
        self.findings.budget = self.findings.budget.saturating_sub(spent);
        let (conjunct, position, row) = best?;
        let own = reads(conjunct).into_iter().filter(|(_, path)| pattern.is_own(path.place));
        let values: Vec<_> = own
            .map(|(read, path)| {
                format!("`{}` was {}", path.name(scope), self.spelt(scope, read, id, &row))
            })
            .collect();
        let otherwise = || format!("`{}` was false", spell_as_written(self.job, conjunct));
        Some((
            Moment { time: row[0], position },
            if values.is_empty() { otherwise() } else { values.join(" and ") },
        ))
    }

    /// For a failure that comes down to an expression: what is wrong with it, and what it read.
    fn explain_values(&mut self, id: u32, written: &ConsequenceKind, cause: Cause) -> String {
        let scope = self.scope(id);
        let job = self.job;
        let spell = |expression: &Expression| spell_as_written(job, expression);
        let (expression, complaint) = match (written, cause) {
            (ConsequenceKind::Check(condition), _) => {
                (Some(condition), format!("`{}` is false", spell(condition)))
            }
            (ConsequenceKind::Emit { event, fields }, Cause::Undefined(field)) => {
                let (event, value) = (&scope.model[*event], fields[field].as_ref());
                let name = format!("{}.{}", event.header.name, event.fields[field].header.name);
                (
                    value,
                    format!(
                        "`{name}` needs a value in {}",
                        event.fields[field].declared.spell(scope.model)
                    ),
                )
            }
            _ => {
                let is_bad = |bound: &&Expression| {
                    matches!(
                        self.value(scope, bound, id, &[]),
                        Err(NoValue::Absent) | Ok(Value::Int(..0) | Value::Duration(..0))
                    )
                };
                let bound = written.bounds().into_iter().flatten().find(is_bad);
                let state = if let Cause::Negative = cause { "negative" } else { "absent" };
                (bound, format!("the bound `{}` is {state}", bound.map(spell).unwrap_or_default()))
            }
        };
        let reads = expression.map(reads).unwrap_or_default().into_iter();
        let values: Vec<_> = reads
            .map(|(it, _)| format!("`{}` is {}", spell(it), self.spelt(scope, it, id, &[])))
            .collect();
        let difference = expression.and_then(|it| self.difference(scope, it, id));
        let difference = difference.map(|it| format!("; {it}")).unwrap_or_default();
        if values.is_empty() {
            complaint
        } else {
            format!("{complaint}: {}{difference}", values.join(", "))
        }
    }

    /// "Response with id 17 where r.status < 400".
    fn describe(&mut self, id: u32, pattern: &Pattern) -> String {
        let (scope, mut fields, mut others) = (self.scope(id), Vec::new(), Vec::new());
        for conjunct in pattern.conjuncts() {
            match pattern.classify(conjunct) {
                Part::Equality(own, known) if let Some(path) = Path::of(own) => fields
                    .push(format!("{} {}", path.name(scope), self.spelt(scope, known, id, &[]))),
                _ => others.push(format!("`{}`", spell_as_written(self.job, conjunct))),
            }
        }
        let mut text = scope.model[pattern.event].header.name.clone();
        for (word, parts) in [("with", fields), ("where", others)] {
            if !parts.is_empty() {
                text += &format!(" {word} {}", parts.join(" and "));
            }
        }
        text
    }
}

fn between(from: i64, to: i64) -> String {
    spell_duration(to.saturating_sub(from))
}
