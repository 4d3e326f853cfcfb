//! An obligation that did not pass, on a time axis: a lane for each step, with its window and its events.

use serde::Serialize;

use crate::model::{ConsequenceKind, Model, Opener, Rule};
use crate::results::{Breach, PassedStep, Record, Window};
use crate::syntax::spell_duration;

#[derive(Serialize)]
pub(super) struct Timeline<'a> {
    message: &'a str,
    is_pending: bool,
    /// `None` if everything happened at one instant, so that there is nothing to draw.
    axis: Option<Axis<'a>>,
    lanes: Vec<Lane<'a>>,
    /// In the order of time.
    moments: Vec<Moment<'a>>,
    /// HTML.
    plots: String,
}

/// What the two ends stand for. One that has no label lies a little way into a window with no end.
#[derive(Clone, Copy, Serialize)]
struct Axis<'a> {
    first_ns: i64,
    last_ns: i64,
    labels: [Option<&'a str>; 2],
}

#[derive(Serialize)]
struct Lane<'a> {
    clause: Option<&'a str>,
    /// Its window in words.
    extent: Option<String>,
    bar: Option<Bar>,
}

/// As percentages of the axis.
#[derive(Serialize)]
struct Bar {
    left: f64,
    right: f64,
    /// Whether it goes on past each end of the axis.
    is_cut: [bool; 2],
}

#[derive(Serialize)]
struct Moment<'a> {
    /// The shape of its mark. One that is the end of a bar has none.
    kind: Option<&'static str>,
    lane: usize,
    what: String,
    time: Option<&'a str>,
    #[serde(skip)]
    time_ns: Option<i64>,
    /// Since the obligation opened.
    offset: Option<String>,
    /// As a percentage of the axis, if it is drawn.
    position: Option<f64>,
    record: Option<&'a Record>,
}

impl<'a> Timeline<'a> {
    pub fn of(model: &Model, rule: &Rule, breach: &'a Breach) -> Self {
        // A gap of a periodic step may come hours after the steps before it, and is drawn alone.
        let is_gap =
            breach.steps.last().is_some_and(|it| Some(it.ended_ns) < breach.opened.time_ns);
        let first_lane = if is_gap { breach.steps.len() } else { 0 };
        let mut moments = moments(model, rule, breach, first_lane);
        let drawn = moments.iter().filter(|moment| moment.lane >= first_lane);
        let axis = Axis::around(drawn, breach.window.as_ref());
        for moment in &mut moments {
            let since = moment.time_ns.zip(breach.opened.time_ns);
            let since = since.and_then(|(at, opened)| at.checked_sub(opened));
            moment.offset =
                since.map(|it| format!("{}{}", if it < 0 { "" } else { "+" }, spell_duration(it)));
            let placed = axis.zip(moment.time_ns).filter(|_| moment.lane >= first_lane);
            moment.position = placed.map(|(axis, at)| axis.position(at));
        }
        let passed = breach.steps.iter().map(|step| (Some(step.clause.as_str()), &step.window));
        let lanes = passed.chain([(breach.clause.as_deref(), &breach.window)]).enumerate();
        let lanes = lanes.map(|(index, (clause, window))| Lane {
            clause,
            extent: window.as_ref().map(extent),
            bar: axis.filter(|_| index >= first_lane).and_then(|axis| axis.bar(window.as_ref()?)),
        });
        let (message, is_pending) = (&breach.message, breach.is_pending());
        let plots = super::plot::figures(&breach.windows);
        Self { message, is_pending, axis, lanes: lanes.collect(), moments, plots }
    }
}

fn extent(Window { from, from_ns, to, to_ns }: &Window) -> String {
    match (from, to) {
        (Some(from), Some(to)) if from_ns > to_ns => {
            format!("closed at {to}, before its start at {from}")
        }
        (Some(from), Some(to)) => format!("from {from} to {to}"),
        (Some(from), None) => format!("from {from}, with no deadline"),
        (None, Some(to)) => format!("up to {to}"),
        (None, None) => "at any time".to_owned(),
    }
}

fn moments<'a>(
    model: &Model,
    rule: &Rule,
    breach: &'a Breach,
    first_lane: usize,
) -> Vec<Moment<'a>> {
    let at = |kind, lane, what: &str, time: Option<&'a str>, time_ns| {
        let (what, (offset, position, record)) = (what.to_owned(), Default::default());
        Moment { kind, lane, what, time, time_ns, offset, position, record }
    };
    let event = |kind, lane, otherwise: &str, record: &'a Record| {
        let what = record.note.as_deref().unwrap_or(otherwise);
        let moment = at(Some(kind), lane, what, record.time.as_deref(), record.time_ns);
        Moment { record: Some(record), ..moment }
    };
    // Each later gap is opened by the event that begins it.
    let line = rule.consequences.get(breach.steps.len());
    let is_periodic = line.is_some_and(|it| matches!(it.kind, ConsequenceKind::Periodic { .. }));
    let opening = match rule.opener {
        Opener::Rule(parent) if !is_periodic => {
            format!("opened as {} passed", model[parent].header.name)
        }
        _ => "opened".to_owned(),
    };
    let mut moments = vec![event("opened", first_lane, &opening, &breach.opened)];
    for (lane, PassedStep { matched, ended, ended_ns, .. }) in breach.steps.iter().enumerate() {
        moments.push(match matched {
            Some(record) => event("match", lane, "matched", record),
            None => {
                at(None, lane, &format!("step {} passed", lane + 1), Some(ended), Some(*ended_ns))
            }
        });
    }
    let last = breach.steps.len();
    let began = breach.steps.last().map(|step| step.ended_ns).max(breach.opened.time_ns);
    if let Some(Window { from: Some(from), from_ns, .. }) = &breach.window
        && *from_ns != began
    {
        moments.push(at(None, last, "the window begins", Some(from), *from_ns));
    }
    if breach.deadline_ns.is_some() {
        let time = breach.deadline.as_deref();
        moments.push(at(Some("deadline"), last, "deadline", time, breach.deadline_ns));
    }
    moments.extend(breach.culprit().map(|record| event("witness", last, "event", record)));
    // An `until` ends a window too, and the witness may be another event.
    if let Some(Window { to: Some(to), to_ns, .. }) = &breach.window
        && moments.iter().all(|moment| moment.time_ns != *to_ns)
    {
        moments.push(at(None, last, "the window ends", Some(to), *to_ns));
    }
    moments.sort_by_key(|moment| moment.time_ns);
    moments
}

impl<'a> Axis<'a> {
    /// Just long enough for these moments, and for the window of the last step.
    fn around<'m>(
        moments: impl Iterator<Item = &'m Moment<'a>> + Clone,
        window: Option<&Window>,
    ) -> Option<Self>
    where
        'a: 'm,
    {
        let timed = moments.filter_map(|moment| Some((moment.time_ns?, moment.time)));
        let ((first_ns, first), (last_ns, last)) = (timed.clone().min()?, timed.max()?);
        let mut axis = Self { first_ns, last_ns, labels: [first, last] };
        let margin = (last_ns.abs_diff(first_ns) / 6).max(1);
        if window.is_some_and(|window| window.from_ns.is_none()) {
            (axis.first_ns, axis.labels[0]) = (first_ns.saturating_sub_unsigned(margin), None);
        }
        if window.is_some_and(|window| window.to_ns.is_none()) {
            (axis.last_ns, axis.labels[1]) = (last_ns.saturating_add_unsigned(margin), None);
        }
        (axis.first_ns < axis.last_ns).then_some(axis)
    }

    fn position(self, at: i64) -> f64 {
        let along = at.clamp(self.first_ns, self.last_ns).abs_diff(self.first_ns) as f64;
        (along * 1e4 / self.last_ns.abs_diff(self.first_ns) as f64).round() / 100.0
    }

    /// `None` for a window that ends before it begins.
    fn bar(self, window: &Window) -> Option<Bar> {
        let (from, to) = (window.from_ns.unwrap_or(i64::MIN), window.to_ns.unwrap_or(i64::MAX));
        (from <= to).then(|| Bar {
            left: self.position(from),
            right: self.position(to),
            is_cut: [from < self.first_ns, to > self.last_ns],
        })
    }
}
