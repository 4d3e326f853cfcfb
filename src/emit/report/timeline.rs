//! A failed obligation on a time axis: when it opened, its deadline, and the event that came nearest.

use serde::Serialize;

use crate::results::{Breach, Record};
use crate::syntax::spell_duration;

#[derive(Serialize)]
pub(super) struct Timeline<'a> {
    message: &'a str,
    /// The stretch from the opening to the deadline, as percentages of the axis.
    window: Option<[f64; 2]>,
    moments: Vec<Moment<'a>>,
    /// HTML.
    plots: String,
}

#[derive(Serialize)]
struct Moment<'a> {
    kind: &'static str,
    what: &'a str,
    time: Option<&'a str>,
    /// Since the obligation opened.
    offset: Option<String>,
    /// As a percentage of the axis.
    position: Option<f64>,
    record: Option<&'a Record>,
}

impl<'a> Timeline<'a> {
    pub fn of(breach: &'a Breach) -> Self {
        let Breach { opened, witness, .. } = breach;
        let event = |kind, what, record: &'a Record| {
            (record.time_ns, kind, what, record.time.as_deref(), Some(record))
        };
        let mut moments = vec![event("opened", "opened", opened)];
        moments.extend(
            breach
                .deadline_ns
                .map(|at| (Some(at), "deadline", "deadline", breach.deadline.as_deref(), None)),
        );
        moments.extend(
            witness
                .iter()
                .map(|record| event("witness", record.note.as_deref().unwrap_or("event"), record)),
        );
        moments.sort_by_key(|&(at, ..)| at);

        let times = || moments.iter().filter_map(|&(at, ..)| at);
        let (first, last) = (times().min().unwrap_or_default(), times().max().unwrap_or_default());
        let position = |at: i64| {
            (at.abs_diff(first) as f64 * 1000.0 / last.abs_diff(first).max(1) as f64).round() / 10.0
        };
        let window = opened
            .time_ns
            .zip(breach.deadline_ns)
            .map(|(start, end)| [start.min(end), start.max(end)].map(position));
        let offset = |at: i64| {
            let since = at.checked_sub(opened.time_ns?)?;
            Some(format!("{}{}", if since < 0 { "" } else { "+" }, spell_duration(since)))
        };
        let moments = moments.iter().map(|&(at, kind, what, time, record)| Moment {
            kind,
            what,
            time,
            offset: at.and_then(offset),
            position: at.map(position),
            record,
        });
        let plots = super::plot::figures(&breach.windows);
        Self { message: &breach.message, window, moments: moments.collect(), plots }
    }
}
