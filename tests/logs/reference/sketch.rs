//! What a true picture of each obligation that did not pass has in it, again by scanning the whole log.

use super::{Amount, Cursor, End, Event, Judge, Pattern, Rule, Step, Window, judges};

/// An event's time and line.
pub type Mark = (i64, u64);

/// `None` is an open end.
pub type Extent = [Option<i64>; 2];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Picture {
    pub opened: Mark,
    /// For each step that passed: its window, the event that met it, and when it ended.
    pub passed: Vec<(Option<Extent>, Option<Mark>, i64)>,
    /// That of the step that did not.
    pub window: Option<Extent>,
}

#[derive(Debug)]
pub struct Sketch {
    pub picture: Picture,
    /// Each kind of failure that would be true to say, with the event that then shows it.
    pub witnesses: Vec<(&'static str, Option<Mark>)>,
}

/// For each rule.
pub fn sketches(rules: &[Rule], log: &[Event]) -> Vec<Vec<Sketch>> {
    judges(rules, log, |judges| {
        let of_rule = |(rule, judge): (&Rule, &Judge)| {
            judge.trails.iter().flat_map(|(taken, end)| judge.sketch(rule, taken, end)).collect()
        };
        rules.iter().zip(&judges).map(of_rule).collect()
    })
}

fn amount(amount: &Amount, cursor: &Cursor) -> i64 {
    amount.constant + cursor.bound.as_ref().filter(|_| amount.is_variable).map_or(0, |it| it.value)
}

impl Judge<'_> {
    fn mark(&self, index: usize) -> Mark {
        (self.events[index].time, self.events[index].line)
    }

    /// The later matches, up to the one that ends the search.
    fn later(&self, pattern: &Pattern, cursor: &Cursor, stop: Option<usize>) -> Vec<usize> {
        let all = cursor.next..stop.unwrap_or(self.events.len());
        all.filter(|&at| self.matches(pattern, at, at, &cursor.bound)).collect()
    }

    fn stop(&self, until: Option<&Pattern>, cursor: &Cursor) -> Option<usize> {
        self.later(until?, cursor, None).first().copied()
    }

    fn latest(&self, pattern: &Pattern, cursor: &Cursor) -> Option<usize> {
        (0..cursor.past).rfind(|&at| self.matches(pattern, at, cursor.past, &cursor.bound))
    }

    /// A step's window, the matches in it, and its `until` if that came before any of them.
    fn search(&self, step: &Step, cursor: &Cursor) -> (Option<Extent>, Vec<usize>, Option<usize>) {
        let now = cursor.time;
        let (pattern, [from, to], until) = match step {
            Step::Check(_) | Step::Emit | Step::Periodic { .. } => return (None, vec![], None),
            Step::Count { pattern, within, .. } => {
                (pattern, [Some(now), Some(now + amount(within, cursor))], None)
            }
            Step::Expect(pattern, window) | Step::Forbid(pattern, window) => match window {
                Window::Later => (pattern, [Some(now), None], None),
                Window::Within(it) => (pattern, [Some(now), Some(now + amount(it, cursor))], None),
                Window::Between(from, to) => (pattern, [Some(now + from), Some(now + to)], None),
                Window::Until(until) => (pattern, [Some(now), None], Some(until)),
                Window::After(from, until) => (pattern, [Some(now + from), None], until.as_ref()),
                Window::Earlier(length) => {
                    let from = length.as_ref().map(|it| now - amount(it, cursor));
                    let latest = self.latest(pattern, cursor);
                    let found = latest.filter(|&at| Some(self.events[at].time) >= from);
                    return (Some([from, Some(now)]), Vec::from_iter(found), None);
                }
            },
        };
        let stop = self.stop(until, cursor);
        let mut found = self.later(pattern, cursor, stop);
        let is_inside = |time: i64| Some(time) >= from && to.is_none_or(|to| time <= to);
        found.retain(|&at| is_inside(self.events[at].time));
        let stop = stop.filter(|_| found.is_empty());
        (Some([from, stop.map(|at| self.events[at].time).or(to)]), found, stop)
    }

    /// `taken` is where the obligation stood as each of its steps began.
    fn sketch(&self, rule: &Rule, taken: &[Cursor], end: &End) -> Vec<Sketch> {
        let passed = rule.steps.iter().zip(taken.windows(2)).map(|(step, ends)| {
            let (window, found, stop) = self.search(step, &ends[0]);
            let met = match step {
                Step::Expect(..) => found.first().copied(),
                Step::Count { least: Some(least), most: None, .. } => {
                    (amount(least, &ends[0]) as usize).checked_sub(1).map(|last| found[last])
                }
                _ => stop,
            };
            (window, met.map(|at| self.mark(at)), ends[1].time)
        });
        let (step, cursor) = (&rule.steps[taken.len() - 1], &taken[taken.len() - 1]);
        let (window, found, stop) = self.search(step, cursor);
        let opened = (taken[0].time, taken[0].line);
        let picture = Picture { opened, passed: passed.collect(), window };
        let mark = |at: Option<&usize>| at.map(|&at| self.mark(at));
        let witnesses = match (step, end) {
            (Step::Periodic { pattern, period, tolerance, until }, _) => {
                let stop = self.stop(until.as_ref(), cursor);
                let gaps = [period - tolerance, period + tolerance];
                return self.gaps(
                    picture,
                    cursor.time,
                    &self.later(pattern, cursor, stop),
                    stop,
                    gaps,
                );
            }
            (_, End::Pending) => vec![("pending", None)],
            (Step::Forbid(..), _) => vec![("forbidden", mark(found.first()))],
            (Step::Count { most, .. }, _) => {
                let extra = most.as_ref().and_then(|most| found.get(amount(most, cursor) as usize));
                vec![(if extra.is_some() { "too-many" } else { "too-few" }, mark(extra))]
            }
            (Step::Expect(pattern, written), _) => {
                let [from, to] = window.unwrap();
                let time = |at: usize| Some(self.events[at].time);
                let all = self.later(pattern, cursor, None);
                let (early, late) = match written {
                    Window::Earlier(_) => (self.latest(pattern, cursor), None),
                    _ => (
                        self.later(pattern, cursor, stop).into_iter().rfind(|&at| time(at) < from),
                        all.iter().find(|&&at| stop.map_or(time(at) > to, |stop| at > stop)),
                    ),
                };
                let others = (0..self.events.len()).filter(|&at| {
                    self.events[at].kind == pattern.kind && to.is_none_or(|to| time(at) <= Some(to))
                });
                let mut witnesses = vec![("missing", mark(stop.as_ref()))];
                witnesses.extend(early.map(|at| ("early", mark(Some(&at)))));
                witnesses.extend(late.map(|at| ("late", mark(Some(at)))));
                witnesses.extend(others.map(|at| ("mismatch", mark(Some(&at)))));
                witnesses
            }
            _ => vec![("check", None)],
        };
        vec![Sketch { picture, witnesses }]
    }

    /// Each gap of a periodic step that is too short or too long, or the one that is left pending.
    fn gaps(
        &self,
        mut picture: Picture,
        mut began: i64,
        beats: &[usize],
        stop: Option<usize>,
        [shortest, longest]: [i64; 2],
    ) -> Vec<Sketch> {
        let end = self.events[stop.unwrap_or(self.events.len() - 1)].time;
        let mut sketches = Vec::new();
        for index in 0..=beats.len() {
            let from = began + if index == 0 { 0 } else { shortest.max(0) };
            picture.window = Some([Some(from), Some(began + longest)]);
            let beat = beats.get(index).map(|&at| self.mark(at));
            let kind = match beat {
                Some((time, _)) if time < from => Some("early"),
                Some((time, _)) => (time > began + longest).then_some("late"),
                None if end > began + longest => Some("missing"),
                None => (stop.is_none() && index < 2 && sketches.is_empty()).then_some("pending"),
            };
            sketches.extend(
                kind.map(|kind| Sketch { picture: picture.clone(), witnesses: vec![(kind, beat)] }),
            );
            if let Some(beat) = beat {
                (began, picture.opened) = (beat.0, beat);
            }
        }
        sketches
    }
}
