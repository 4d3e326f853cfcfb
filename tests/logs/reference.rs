//! The meaning of rules, written as plainly as it can be: each obligation scans the whole log.

pub mod sketch;

#[derive(Clone, Debug)]
pub struct Event {
    /// `A` and `B` come from the log, `D` is emitted, and `X` is a record that yields nothing.
    pub kind: char,
    pub time: i64,
    pub line: u64,
    pub key: i64,
    pub value: i64,
    pub tag: Option<&'static str>,
}

/// Of a candidate `c`, and of `b`, the event that the rule bound last.
#[derive(Clone, Debug)]
pub enum Condition {
    KeyIs(i64),
    KeyAmong(i64, i64),
    ValueAbove(i64),
    ParityIs(i64),
    TagIs(&'static str),
    TagIsNot(&'static str),
    HasTag,
    SameKey,
    SameTag,
    NextValue,
    GreaterValue,
    KeyOfLastA,
    Not(Box<Condition>),
    Or(Box<Condition>, Box<Condition>),
}

#[derive(Clone, Debug)]
pub struct Pattern {
    pub kind: char,
    pub conditions: Vec<Condition>,
}

/// A constant, plus `b.value` if it is variable.
#[derive(Clone, Copy, Debug)]
pub struct Amount {
    pub constant: i64,
    pub is_variable: bool,
}

#[derive(Clone, Debug)]
pub enum Window {
    Later,
    Within(Amount),
    Between(i64, i64),
    Until(Pattern),
    After(i64, Option<Pattern>),
    Earlier(Option<Amount>),
}

#[derive(Clone, Debug)]
pub enum Step {
    Expect(Pattern, Window),
    Forbid(Pattern, Window),
    Count {
        least: Option<Amount>,
        most: Option<Amount>,
        pattern: Pattern,
        within: Amount,
    },
    Periodic {
        pattern: Pattern,
        period: i64,
        tolerance: i64,
        until: Option<Pattern>,
    },
    /// The candidate is `b`.
    Check(Condition),
    Emit,
}

#[derive(Clone, Debug)]
pub enum Opener {
    Start,
    Event(Pattern),
    Rule(usize),
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub opener: Opener,
    /// Its priority in the one group.
    pub priority: Option<i64>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    pub passed: u64,
    /// The lines that opened them.
    pub failed: Vec<u64>,
    pub pending: Vec<u64>,
}

/// How far an obligation has come.
#[derive(Clone, Debug)]
struct Cursor {
    /// Events before `past` are earlier, and those from `next` on are later.
    past: usize,
    next: usize,
    time: i64,
    line: u64,
    bound: Option<Event>,
}

enum End {
    Failed,
    Pending,
    /// A periodic step has given its own verdicts.
    Judged,
}

struct Judge<'a> {
    events: &'a [Event],
    outcome: Outcome,
    passes: Vec<Cursor>,
    /// Each with the index of the event that it goes before.
    emitted: Vec<(usize, Event)>,
    /// Of each obligation that did not simply pass: where it stood as each step began, and how it ended.
    trails: Vec<(Vec<Cursor>, End)>,
}

pub fn judge(rules: &[Rule], log: &[Event]) -> Vec<Outcome> {
    judges(rules, log, |judges| judges.into_iter().map(|judge| judge.outcome).collect())
}

/// Only the first rule may emit, and it does not read what it emits.
fn judges<T>(rules: &[Rule], log: &[Event], read: impl FnOnce(Vec<Judge>) -> T) -> T {
    let mut emitted = run(&rules[..1], log).pop().unwrap().emitted;
    emitted.sort_by_key(|(index, event)| (*index, event.time));
    let mut events = log.to_vec();
    for (index, event) in emitted.into_iter().rev() {
        events.insert(index, event);
    }
    read(run(rules, &events))
}

fn run<'a>(rules: &[Rule], events: &'a [Event]) -> Vec<Judge<'a>> {
    let mut judges: Vec<Judge> = Vec::new();
    for (index, rule) in rules.iter().enumerate() {
        let mut judge = Judge {
            events,
            outcome: Outcome::default(),
            passes: vec![],
            emitted: vec![],
            trails: vec![],
        };
        let opens = |rule: &Rule, at: usize| matches!(&rule.opener, Opener::Event(pattern) if judge.matches(pattern, at, at, &None));
        let is_outranked = |at: usize| {
            let rank = |index: usize| rules[index].priority.map(|it| (-it, index));
            (0..rules.len()).any(|other| {
                rank(other).zip(rank(index)).is_some_and(|(its, own)| its < own)
                    && opens(&rules[other], at)
            })
        };
        let cursors: Vec<_> = match rule.opener {
            Opener::Start => vec![Cursor { bound: None, next: 0, ..judge.at(0, None) }],
            Opener::Rule(parent) => judges[parent].passes.clone(),
            Opener::Event(_) => (0..events.len())
                .filter(|&at| opens(rule, at) && !is_outranked(at))
                .map(|at| judge.at(at, Some(events[at].clone())))
                .collect(),
        };
        for cursor in cursors {
            let (opened, mut taken) = (cursor.line, Vec::new());
            let ending = rule.steps.iter().try_fold(cursor, |cursor, step| {
                taken.push(cursor.clone());
                judge.take(step, cursor, opened)
            });
            match &ending {
                Ok(cursor) => judge.pass(cursor.clone()),
                Err(End::Failed) => judge.outcome.failed.push(opened),
                Err(End::Pending) => judge.outcome.pending.push(opened),
                Err(End::Judged) => {}
            }
            judge.trails.extend(ending.err().map(|end| (taken, end)));
        }
        judge.outcome.failed.sort_unstable();
        judge.outcome.pending.sort_unstable();
        judges.push(judge);
    }
    judges
}

impl Judge<'_> {
    fn at(&self, index: usize, bound: Option<Event>) -> Cursor {
        let Event { time, line, .. } = self.events[index];
        Cursor { past: index, next: index + 1, time, line, bound }
    }

    fn pass(&mut self, cursor: Cursor) {
        self.outcome.passed += 1;
        self.passes.push(cursor);
    }

    fn holds(&self, condition: &Condition, c: &Event, past: usize, bound: &Option<Event>) -> bool {
        let b = || bound.as_ref().unwrap();
        match condition {
            Condition::KeyIs(key) => c.key == *key,
            Condition::KeyAmong(first, second) => c.key == *first || c.key == *second,
            Condition::ValueAbove(value) => c.value > *value,
            Condition::ParityIs(parity) => c.value % 2 == *parity,
            Condition::TagIs(tag) => c.tag == Some(tag),
            Condition::TagIsNot(tag) => c.tag.is_some_and(|own| own != *tag),
            Condition::HasTag => c.tag.is_some(),
            Condition::SameKey => c.key == b().key,
            Condition::SameTag => c.tag.is_some() && c.tag == b().tag,
            Condition::NextValue => c.value == b().value + 1,
            Condition::GreaterValue => c.value > b().value,
            Condition::KeyOfLastA => self.events[..past]
                .iter()
                .rfind(|it| it.kind == 'A')
                .is_some_and(|it| it.key == c.key),
            Condition::Not(inner) => !self.holds(inner, c, past, bound),
            Condition::Or(left, right) => {
                self.holds(left, c, past, bound) || self.holds(right, c, past, bound)
            }
        }
    }

    fn matches(&self, pattern: &Pattern, index: usize, past: usize, bound: &Option<Event>) -> bool {
        let event = &self.events[index];
        event.kind == pattern.kind
            && pattern.conditions.iter().all(|it| self.holds(it, event, past, bound))
    }

    fn take(&mut self, step: &Step, cursor: Cursor, opened: u64) -> Result<Cursor, End> {
        let (events, bound) = (self.events, cursor.bound.clone());
        let (start, end) = (events[0].time, events[events.len() - 1].time);
        let amount = |it: &Amount| {
            it.constant + if it.is_variable { bound.as_ref().unwrap().value } else { 0 }
        };
        let later = |pattern: &Pattern, from: i64, to: i64| -> Vec<usize> {
            let is_inside = |&at: &usize| (from..=to).contains(&(events[at].time - cursor.time));
            (cursor.next..events.len())
                .filter(is_inside)
                .filter(|&at| self.matches(pattern, at, at, &bound))
                .collect()
        };
        let first = |pattern: &Pattern| later(pattern, 0, i64::MAX).first().copied();
        // Where an obligation stands once this much time has passed, if the log goes that far.
        let after = |length: i64| {
            let time = cursor.time + length;
            let next = events.iter().filter(|it| it.time <= time).count();
            let cursor = Cursor { past: next, next, time, line: opened, bound: bound.clone() };
            if time <= end { Ok(cursor) } else { Err(End::Pending) }
        };
        let binding = |at: usize| self.at(at, Some(events[at].clone()));
        match step {
            Step::Expect(pattern, window) | Step::Forbid(pattern, window) => {
                let expects = matches!(step, Step::Expect(..));
                let (from, to) = match window {
                    Window::Within(length) => (0, amount(length)),
                    Window::Between(from, to) => (*from, *to),
                    Window::Earlier(length) => {
                        let oldest = length.as_ref().map(|length| cursor.time - amount(length));
                        let is_it = |&at: &usize| {
                            Some(events[at].time) >= oldest
                                && self.matches(pattern, at, cursor.past, &bound)
                        };
                        return match ((0..cursor.past).rfind(is_it), expects) {
                            (Some(at), true) => {
                                Ok(Cursor { bound: Some(events[at].clone()), ..cursor })
                            }
                            (None, false) => Ok(cursor),
                            (None, true) if oldest.is_some_and(|it| it < start) => {
                                Err(End::Pending)
                            }
                            _ => Err(End::Failed),
                        };
                    }
                    Window::Later | Window::Until(_) | Window::After(..) => {
                        let (from, until) = match window {
                            Window::Until(until) => (0, Some(until)),
                            Window::After(from, until) => (*from, until.as_ref()),
                            _ => (0, None),
                        };
                        let stop = until.and_then(first);
                        let found = later(pattern, from, i64::MAX).first().copied();
                        let found = found.filter(|&at| stop.is_none_or(|stop| at < stop));
                        return match (found, stop, expects) {
                            (Some(at), _, true) => Ok(binding(at)),
                            (None, Some(stop), false) => Ok(self.at(stop, bound.clone())),
                            (None, None, _) if end < cursor.time + from => Err(End::Pending),
                            (None, None, false) => after(end - cursor.time),
                            (None, None, true) if until.is_some() => Err(End::Pending),
                            _ => Err(End::Failed),
                        };
                    }
                };
                match (later(pattern, from, to).first(), expects) {
                    (Some(&at), true) => Ok(binding(at)),
                    (Some(_), false) => Err(End::Failed),
                    (None, true) => after(to).and(Err(End::Failed)),
                    (None, false) => after(to),
                }
            }
            Step::Count { least, most, pattern, within } => {
                let found = later(pattern, 0, amount(within));
                let [least, most] =
                    [least, most].map(|it| it.as_ref().map(|it| amount(it) as usize));
                match (least, most) {
                    (_, Some(most)) if found.len() > most => Err(End::Failed),
                    (Some(0), None) => Ok(cursor),
                    (Some(least), None) if found.len() >= least => {
                        Ok(self.at(found[least - 1], bound.clone()))
                    }
                    (Some(least), _) if found.len() < least => {
                        after(amount(within)).and(Err(End::Failed))
                    }
                    _ => after(amount(within)),
                }
            }
            Step::Periodic { pattern, period, tolerance, until } => {
                let stop = until.as_ref().and_then(first);
                let mut beats = later(pattern, 0, i64::MAX);
                beats.retain(|&at| stop.is_none_or(|stop| at < stop));
                let before = self.outcome.clone();
                let (mut time, mut line) = (cursor.time, opened);
                for (index, &at) in beats.iter().enumerate() {
                    let gap = events[at].time - time;
                    if gap > period + tolerance || index > 0 && gap < period - tolerance {
                        self.outcome.failed.push(line);
                    } else if index > 0 {
                        self.pass(self.at(at, bound.clone()));
                    }
                    (time, line) = (events[at].time, events[at].line);
                }
                if stop.map_or(end, |at| events[at].time) - time > period + tolerance {
                    self.outcome.failed.push(line);
                }
                match stop {
                    _ if self.outcome != before => {}
                    Some(at) => self.pass(self.at(at, bound.clone())),
                    None => self.outcome.pending.push(line),
                }
                Err(End::Judged)
            }
            Step::Check(condition) => {
                match self.holds(condition, bound.as_ref().unwrap(), cursor.past, &bound) {
                    true => Ok(cursor),
                    false => Err(End::Failed),
                }
            }
            Step::Emit => {
                let event =
                    Event { kind: 'D', time: cursor.time, line: cursor.line, ..bound.unwrap() };
                self.emitted.push((cursor.next, event));
                Ok(cursor)
            }
        }
    }
}
