//! Each rule with its counts, and each failure beside the lines of the log that show it.

use indicatif::HumanCount;

use super::ids;
use crate::diagnostic::{counted, has_errors, listed};
use crate::model::{EventId, Job, Model, Origin, RuleId};
use crate::monitor::{Excerpt, Failure, Record, RuleVerdict, Unseen, Verdict, Verdicts};
use crate::options::Word;
use crate::results::{self, Breach, Exercised, Window};
use crate::syntax::{spell_duration, spell_string};

/// How many of a rule's pending obligations are shown.
const PENDING_SHOWN: usize = 3;
/// How many of a window's values are shown.
const VALUES_SHOWN: usize = 8;
/// The JSON and the report have all the transitions.
const UNTAKEN_SHOWN: usize = 5;

pub(crate) fn text(job: Job, verdicts: &Verdicts) -> String {
    let mut text = String::new();
    for verdict in &verdicts.rules {
        let details = details(job, verdict);
        text += &heading(job, verdict);
        text += &details;
        text += if details.lines().count() > 1 { "\n" } else { "" };
    }
    for verdict in &verdicts.suites {
        let suite = &job.model.suites[verdict.suite];
        text += if text.ends_with("\n\n") { "" } else { "\n" };
        text +=
            &format!("suite {}: {}\n", spell_string(&suite.header.name), words(verdict.verdict));
        for test in &verdict.tests {
            let name = spell_string(&suite.tests[test.test].header.name);
            text += &format!("  test {name}: {}\n", words(test.verdict));
            for check in test.checks.iter().map(|&rule| &verdicts.rules[rule]) {
                let name = &job.model[check.rule].header.name;
                text += &format!("    check {name}: {}\n", words(check.verdict()));
            }
        }
    }
    if has_errors(&verdicts.diagnostics) {
        text += if text.ends_with("\n\n") { "" } else { "\n" };
        text += "The log has errors, so the run fails whatever the rules say.\n";
    }
    text.truncate(text.trim_end().len());
    text + "\n"
}

/// One line on the whole run.
pub(crate) fn summary(verdicts: &Verdicts) -> String {
    let count = |&verdict: &Verdict| {
        let count = verdicts.rules.iter().filter(|rule| rule.verdict() == verdict).count();
        (count as u64, words(verdict))
    };
    let rules = tally(Verdict::ALL.iter().map(count));
    let mut records = counted(verdicts.records as usize, "record");
    if verdicts.skipped + verdicts.malformed > 0 {
        let others = [(verdicts.skipped, "skipped"), (verdicts.malformed, "malformed")];
        records += &format!(" ({})", tally(others));
    }
    let errors = if has_errors(&verdicts.diagnostics) { "; the log has errors" } else { "" };
    format!("{} on {records}: {rules}{errors}", counted(verdicts.rules.len(), "rule"))
}

/// One line on a failure, for a log that is being followed.
pub(crate) fn headline(job: Job, rule: RuleId, failure: &Failure) -> String {
    let Record { file, line, .. } = &failure.opened;
    format!("{file}:{line}: {} failed: {}", job.model[rule].header.name, failure.message)
}

fn words(verdict: Verdict) -> &'static str {
    if verdict == Verdict::NotTriggered { "not triggered" } else { verdict.word() }
}

/// "3 passed, 1 failed", without the zeros.
fn tally(counts: impl IntoIterator<Item = (u64, &'static str)>) -> String {
    let shown = counts.into_iter().filter(|(count, _)| *count > 0);
    shown
        .map(|(count, what)| format!("{} {what}", HumanCount(count)))
        .collect::<Vec<_>>()
        .join(", ")
}

pub(super) fn heading(job: Job, verdict: &RuleVerdict) -> String {
    let rule = &job.model[verdict.rule];
    let mut line = format!("{}: {}", rule.header.name, words(verdict.verdict()));
    if verdict.verdict() != Verdict::NotTriggered {
        let RuleVerdict { passed, failed, pending, .. } = *verdict;
        line += &format!(
            " ({})",
            tally([(passed, "passed"), (failed, "failed"), (pending, "pending")])
        );
    }
    if verdict.is_excused() {
        line += " (optional)";
    }
    if !rule.covers.is_empty() {
        line += &format!(", covers #{}", ids(job, &rule.covers).join(", #"));
    }
    line + "\n"
}

fn lack(model: &Model, unseen: Unseen) -> String {
    let no_frame =
        |message: EventId| format!("the log has no `{}` frame", model[message].header.name);
    let advice = |name: &str| format!("if a good log may lack it, write `has({name}) and …`");
    match unseen {
        Unseen::Requirement(id) => format!("no call in the log came to #{}", model[id].header.name),
        Unseen::Message(message) => no_frame(message),
        Unseen::OnItsBus(message) => no_frame(message) + " on the rule's bus",
        Unseen::Signal { message, field } => {
            format!("{} with `{}`", no_frame(message), model[message].fields[field].header.name)
        }
        Unseen::EventField { event, field } => {
            let (event, name) =
                (&model[event].header.name, &model[event].fields[field].header.name);
            format!("no `{event}` has a value for `{name}`; {}", advice(name))
        }
        Unseen::RecordField { log, field } => {
            let name = match &model[log].fields[field].origin {
                Origin::Named(path) => path.join("."),
                _ => unreachable!("only fields with names are watched"),
            };
            format!("no record has a value for `{name}`; {}", advice(&name))
        }
    }
}

/// What stands under a rule's heading.
pub(super) fn details(job: Job, verdict: &RuleVerdict) -> String {
    let mut text = String::new();
    if let Some(unseen) = verdict.unseen {
        text += &format!("  {}\n", lack(job.model, unseen));
    }
    if let Some(gaps) = verdict.gaps {
        // A mean's last digits say nothing.
        let step = 10_i64.pow(gaps.mean().max(1).ilog10().saturating_sub(5));
        let mean =
            (gaps.mean().saturating_add(step / 2) / step * step).clamp(gaps.least, gaps.greatest);
        let [least, mean, greatest] = [gaps.least, mean, gaps.greatest].map(spell_duration);
        text += &format!("  gaps: least {least}, mean {mean}, greatest {greatest}\n");
    }
    text.extend(Exercised::of(job.model, verdict).iter().flat_map(exercise));
    let waiting = &verdict.waiting[..verdict.waiting.len().min(PENDING_SHOWN)];
    let mut latest_clause = None;
    for (kept, count, adjective) in
        [(&verdict.failures[..], verdict.failed, "failed"), (waiting, verdict.pending, "pending")]
    {
        for failure in kept {
            if latest_clause.replace(failure.clause) != Some(failure.clause) {
                let (span, sources) = (failure.clause, job.sources);
                let place = format!("{}:{}", sources.get(span.source).name, sources.line(span));
                text += &format!("  {place}: {}\n", sources.on_one_line(span));
            }
            let has_window = verdict.exercise.is_none();
            text += &explanation(&Breach::of(job, failure), adjective, has_window);
        }
        if let (more @ 1.., false) = (count - kept.len() as u64, kept.is_empty()) {
            text += &format!("\n  and {} more {adjective}\n", HumanCount(more));
        }
    }
    text
}

/// A remark, under the line of the log that it is about.
struct Remark<'a> {
    time: Option<i64>,
    record: Option<&'a results::Record>,
    words: String,
}

/// What a log has done with a machine, a line for each thing that there is to say.
fn exercise(exercised: &Exercised) -> Vec<String> {
    let Exercised { keys, unjudged, transitions, never_came_to, unobserved, .. } = exercised;
    let untaken: Vec<_> = transitions.iter().filter(|it| it.count == 0).collect();
    let (taken, all) =
        (transitions.len() - untaken.len(), counted(transitions.len(), "transition"));
    let extent = [
        (*keys > 1).then(|| counted(*keys as usize, "key")),
        (!transitions.is_empty()).then(|| format!("{taken} of {all} taken")),
        (*unjudged > 0).then(|| format!("{} not judged", counted(*unjudged as usize, "call"))),
    ];
    let mut lines = vec![Vec::from_iter(extent.into_iter().flatten()).join(", ")];
    lines.extend(
        untaken.iter().take(UNTAKEN_SHOWN).map(|it| format!("never taken: {}", it.transition)),
    );
    if let more @ 1.. = untaken.len().saturating_sub(UNTAKEN_SHOWN) {
        lines.push(format!("never taken: {more} more"));
    }
    if !never_came_to.is_empty() {
        lines.push(format!("no call came to #{}", never_came_to.join(", #")));
    }
    if !unobserved.is_empty() {
        let names = listed(unobserved, "or");
        lines.push(format!("no record has {names}, so the checks on that were left out"));
    }
    lines.iter().filter(|line| !line.is_empty()).map(|line| format!("  {line}\n")).collect()
}

/// A call that a machine has judged has no window, so there is nothing to remark on but its line.
fn explanation(breach: &Breach, adjective: &str, has_window: bool) -> String {
    let remarks = remarks(breach);
    let lines = remarks.iter().filter_map(|remark| remark.record);
    let width = lines.map(|record| record.line.to_string().len()).max().unwrap_or(0);
    let Breach { opened, message, .. } = breach;
    let mut text = format!("\n  {}:{}: {adjective}: {message}\n", opened.file, opened.line);
    for Remark { record, words, .. } in remarks {
        if let Some(results::Record { line, text: Some(quoted), .. }) = record {
            text += &format!("    {line:>width$} | {quoted}\n");
        }
        text.extend(has_window.then(|| format!("    {:width$} = {words}\n", "")));
    }
    for window in &breach.windows {
        text += &format!("    {:width$} = {}\n", "", window_values(window));
    }
    text
}

/// In the order of time.
fn remarks<'a>(breach: &'a Breach) -> Vec<Remark<'a>> {
    let opened = &breach.opened;
    let on = |record: &'a results::Record| {
        let results::Record { file, line, note, time_ns, .. } = record;
        let file = if *file == opened.file { String::new() } else { format!(" of {file}") };
        let words = format!("{}, on line {line}{file}", note.as_deref().unwrap_or_default());
        Remark { time: *time_ns, record: Some(record), words }
    };
    let mut opening = format!("opened at {}", opened.time.as_deref().unwrap_or_default());
    // A gap of a periodic step opens later than the step began.
    let latest = breach.steps.last().filter(|step| Some(step.ended_ns) >= opened.time_ns);
    if latest.is_none() {
        opening += &limits(breach, opened.time_ns);
    }
    let mut remarks = vec![Remark { time: opened.time_ns, record: Some(opened), words: opening }];
    for (number, step) in (1..).zip(&breach.steps) {
        let passed = || Remark {
            time: Some(step.ended_ns),
            record: None,
            words: format!("step {number} passed at {}", step.ended),
        };
        remarks.push(step.matched.as_ref().map_or_else(passed, on));
    }
    remarks.extend(latest.map(|step| {
        let (number, time) = (breach.steps.len() + 1, Some(step.ended_ns));
        let words = format!("step {number} began at {}{}", step.ended, limits(breach, time));
        Remark { time, record: None, words }
    }));
    remarks.extend(breach.culprit().map(on));
    remarks.sort_by_key(|remark| remark.time);
    remarks
}

/// Those ends of the failed step's window that lie elsewhere than where it `began`.
fn limits(breach: &Breach, began: Option<i64>) -> String {
    let start = match &breach.window {
        Some(Window { from: Some(from), from_ns, .. }) if *from_ns < began => {
            format!(", looks back to {from}")
        }
        Some(Window { from: Some(from), from_ns, .. }) if *from_ns > began => {
            format!(", window from {from}")
        }
        _ => String::new(),
    };
    start + &breach.deadline.as_ref().map(|at| format!(", deadline {at}")).unwrap_or_default()
}

/// "`x` in `mean(x, 1s)`: …, 7, 8, 9 (101 samples, from 2 to 9)"
fn window_values(window: &Excerpt) -> String {
    let Excerpt { function, signal, unit, samples, values, .. } = window;
    let subject = format!("`{signal}` in `{function}`");
    let Some((lowest, highest)) = window.lowest.zip(window.highest) else {
        return format!("{subject}: no samples");
    };
    let latest = &values[values.len().saturating_sub(VALUES_SHOWN)..];
    let latest = latest.iter().map(|&value| unit.spell(value)).collect::<Vec<_>>().join(", ");
    if *samples <= VALUES_SHOWN && !window.is_cut {
        return format!("{subject}: {latest}");
    }
    let range = match [lowest, highest].map(|end| unit.spell(end)) {
        [only, _] if lowest == highest => format!("all {only}"),
        [lowest, highest] => format!("from {lowest} to {highest}"),
    };
    let count = counted(*samples, "sample");
    format!(
        "{subject}: …, {latest} ({}{count}, {range})",
        if window.is_cut { "the latest " } else { "" }
    )
}
