//! Random rules on random logs, judged by both engines and by the reference.
//!
//! Times and bounds are a few milliseconds, so ties and events exactly on a bound are the rule.

use fastrand::Rng;
use serde_json::json;

use crate::reference::{
    self, Amount, Condition, Event, Opener, Outcome, Pattern, Rule, Step, Window,
};
use crate::support::Scratch;

const TAGS: [&str; 3] = ["red", "green", "a rather long, \"odd\" tag"];

const EVENTS: &str = r#"
log Random {
    time ts in ms
    event A(key: Int, value: Int, tag: String?) when kind == "A"
    event B(key: Int, value: Int, tag: String?) when kind == "B"
}
event D(key: Int, value: Int, tag: String?)
"#;

pub struct Maker {
    random: Rng,
    kinds: &'static [char],
    is_bound: bool,
}

impl Maker {
    pub fn new(seed: u64) -> Self {
        Self { random: Rng::with_seed(seed), kinds: &['A', 'B'], is_bound: false }
    }

    fn condition(&mut self) -> Condition {
        let (number, tag) = (self.random.i64(0..3), TAGS[self.random.u8(0..3) as usize]);
        match self.random.u8(0..if self.is_bound { 16 } else { 10 }) {
            0 => Condition::KeyIs(number),
            1 => Condition::KeyAmong(number, self.random.i64(0..4)),
            2 => Condition::ValueAbove(number),
            3 => Condition::ParityIs(number % 2),
            4 => Condition::TagIs(tag),
            5 => Condition::TagIsNot(tag),
            6 => Condition::HasTag,
            7 => Condition::KeyOfLastA,
            8 => Condition::Not(Box::new(self.condition())),
            9 => Condition::Or(Box::new(self.condition()), Box::new(self.condition())),
            10 => Condition::SameTag,
            11 => Condition::NextValue,
            12 => Condition::GreaterValue,
            _ => Condition::SameKey,
        }
    }

    fn pattern(&mut self) -> Pattern {
        let kind = self.kinds[self.random.u8(0..self.kinds.len() as u8) as usize];
        Pattern { kind, conditions: (0..self.random.u8(0..3)).map(|_| self.condition()).collect() }
    }

    fn amount(&mut self, below: i64) -> Amount {
        Amount {
            constant: self.random.i64(0..below),
            is_variable: self.is_bound && self.random.u8(0..4) == 0,
        }
    }

    fn window(&mut self, choices: u8) -> Window {
        match self.random.u8(0..choices) {
            0 | 1 => Window::Within(self.amount(12)),
            2 => Window::Between(self.random.i64(0..5), self.random.i64(4..12)),
            3 => Window::Earlier(None),
            4 => Window::Earlier(Some(self.amount(12))),
            5 => Window::Later,
            6 => Window::After(self.random.i64(0..12), self.random.bool().then(|| self.pattern())),
            _ => Window::Until(self.pattern()),
        }
    }

    fn step(&mut self, is_last: bool) -> Step {
        let pattern = self.pattern();
        let step = match self.random.u8(0..if is_last { 10 } else { 8 }) {
            0..3 => Step::Expect(pattern, self.window(8)),
            3 if self.is_bound => Step::Check(self.condition()),
            3..6 => Step::Forbid(pattern, self.window(8)),
            6 | 7 => {
                let (count, within) = (Some(self.amount(4)), self.amount(12));
                let (least, most) =
                    [(count, None), (None, count), (count, count)][self.random.u8(0..3) as usize];
                Step::Count { least, most, pattern, within }
            }
            _ => {
                let until = self.random.bool().then(|| self.pattern());
                Step::Periodic {
                    pattern,
                    period: self.random.i64(1..7),
                    tolerance: self.random.i64(0..4),
                    until,
                }
            }
        };
        self.is_bound |= matches!(step, Step::Expect(..));
        step
    }

    /// The order of several deadlines at one instant is left out of the reference. So one rule emits,
    /// after one wait, and those that read its events have one step and open no others.
    pub fn rules(&mut self) -> Vec<Rule> {
        let opener = Opener::Event(self.pattern());
        self.is_bound = true;
        let wait = match self.random.u8(0..3) {
            0 => Step::Check(self.condition()),
            1 => Step::Expect(self.pattern(), self.window(8)),
            _ => Step::Forbid(self.pattern(), self.window(5)),
        };
        let mut rules = vec![Rule { opener, priority: None, steps: vec![wait, Step::Emit] }];
        let mut bound_after = vec![true];
        for index in 1..20 {
            let reads_emitted = index >= 15;
            self.kinds = if reads_emitted { &['A', 'D', 'D'] } else { &['A', 'B'] };
            self.is_bound = false;
            let opener = match self.random.u8(0..8) {
                0 => Opener::Start,
                1 | 2 if !reads_emitted => Opener::Rule(self.random.u32(0..index) as usize),
                _ => Opener::Event(self.pattern()),
            };
            self.is_bound = match opener {
                Opener::Rule(parent) => bound_after[parent],
                _ => matches!(opener, Opener::Event(_)),
            };
            let is_grouped = matches!(opener, Opener::Event(_)) && self.random.u8(0..4) == 0;
            let count = if reads_emitted { 1 } else { self.random.u8(1..4) };
            let steps = (1..=count).map(|step| self.step(step == count)).collect();
            rules.push(Rule { opener, priority: is_grouped.then(|| self.random.i64(0..2)), steps });
            bound_after.push(self.is_bound);
        }
        rules
    }

    pub fn log(&mut self) -> Vec<Event> {
        let (random, mut time) = (&mut self.random, 0);
        let event = |_| {
            time += [0, 0, 1, 1, 2, 5][random.u8(0..6) as usize];
            let kind = ['A', 'A', 'B', 'B', 'X'][random.u8(0..5) as usize];
            let tag = TAGS.get(random.u8(0..4) as usize).copied();
            Event { kind, time, line: 0, key: random.i64(0..3), value: random.i64(0..4), tag }
        };
        (0..70).map(event).collect()
    }
}

/// Writes rules out. Each pattern binds a fresh name.
#[derive(Default)]
pub struct Writer {
    names: usize,
    bound: String,
}

impl Writer {
    fn condition(&self, condition: &Condition, c: &str) -> String {
        let b = &self.bound;
        match condition {
            Condition::KeyIs(key) => format!("{c}.key == {key}"),
            Condition::KeyAmong(first, second) => format!("{c}.key in [{first}, {second}]"),
            Condition::ValueAbove(value) => format!("{c}.value > {value}"),
            Condition::ParityIs(parity) => format!("{parity} == {c}.value % 2"),
            Condition::TagIs(tag) => format!("{c}.tag == {tag:?}"),
            Condition::TagIsNot(tag) => format!("{c}.tag != {tag:?}"),
            Condition::HasTag => format!("has({c}.tag)"),
            Condition::SameKey => format!("{c}.key == {b}.key"),
            Condition::SameTag => format!("{b}.tag == {c}.tag"),
            Condition::NextValue => format!("{c}.value == {b}.value + 1"),
            Condition::GreaterValue => format!("{c}.value > {b}.value"),
            Condition::KeyOfLastA => format!("{c}.key == last(A).key"),
            Condition::Not(inner) => format!("not ({})", self.condition(inner, c)),
            Condition::Or(left, right) => {
                format!("({} or {})", self.condition(left, c), self.condition(right, c))
            }
        }
    }

    fn pattern(&mut self, pattern: &Pattern) -> String {
        self.names += 1;
        let name = format!("e{}", self.names);
        let conditions: Vec<_> =
            pattern.conditions.iter().map(|it| self.condition(it, &name)).collect();
        let keyword = if conditions.is_empty() { "" } else { " where " };
        format!("{name}: {}{keyword}{}", pattern.kind, conditions.join(" and "))
    }

    fn amount(&self, amount: &Amount, unit: &str) -> String {
        match amount.is_variable {
            true => format!("({}{unit} + {}.value * 1{unit})", amount.constant, self.bound),
            false => format!("{}{unit}", amount.constant),
        }
    }

    fn step(&mut self, step: &Step) -> String {
        match step {
            Step::Expect(pattern, window) | Step::Forbid(pattern, window) => {
                let (before, after) = match window {
                    Window::Later => ("", String::new()),
                    Window::Within(length) => ("", format!("within {}", self.amount(length, "ms"))),
                    Window::Between(from, to) => ("", format!("between {from}ms and {to}ms")),
                    Window::Until(until) => ("", format!("until {}", self.pattern(until))),
                    Window::After(from, None) => ("", format!("after {from}ms")),
                    Window::After(from, Some(until)) => {
                        ("", format!("after {from}ms until {}", self.pattern(until)))
                    }
                    Window::Earlier(None) => ("earlier", String::new()),
                    Window::Earlier(Some(it)) => {
                        ("earlier", format!("within {}", self.amount(it, "ms")))
                    }
                };
                let (pattern, expects) = (self.pattern(pattern), matches!(step, Step::Expect(..)));
                if expects {
                    self.bound = format!("e{}", self.names);
                }
                format!("{} {before} {pattern} {after}", if expects { "expect" } else { "forbid" })
            }
            Step::Count { least, most, pattern, within } => {
                let words = match (least, most) {
                    (Some(_), Some(_)) => "exactly",
                    (Some(_), None) => "at least",
                    _ => "at most",
                };
                let (count, within) =
                    (self.amount(&least.or(*most).unwrap(), ""), self.amount(within, "ms"));
                format!("expect {words} {count} of {} within {within}", self.pattern(pattern))
            }
            Step::Periodic { pattern, period, tolerance, until } => {
                let until = until
                    .as_ref()
                    .map(|it| format!("until {}", self.pattern(it)))
                    .unwrap_or_default();
                format!(
                    "expect {} every {period}ms tolerance {tolerance}ms {until}",
                    self.pattern(pattern)
                )
            }
            Step::Check(condition) => format!("check {}", self.condition(condition, &self.bound)),
            Step::Emit => {
                format!("emit D(key: {0}.key, value: {0}.value, tag: {0}.tag)", self.bound)
            }
        }
    }

    pub fn spec(&mut self, rules: &[Rule]) -> String {
        let (mut text, mut bound_after) = (EVENTS.to_owned(), Vec::<String>::new());
        for (index, rule) in rules.iter().enumerate() {
            let group =
                rule.priority.map(|it| format!("group g priority {it}")).unwrap_or_default();
            text += &format!("rule r{index} {group} {{\n");
            match &rule.opener {
                Opener::Start => {}
                Opener::Event(pattern) => {
                    text += &format!("    when {}\n", self.pattern(pattern));
                    self.bound = format!("e{}", self.names);
                }
                Opener::Rule(parent) => {
                    text += &format!("    when r{parent}\n");
                    self.bound = bound_after[*parent].clone();
                }
            }
            rule.steps.iter().for_each(|step| text += &format!("    then {}\n", self.step(step)));
            text += "}\n";
            bound_after.push(self.bound.clone());
        }
        text
    }
}

pub fn write_log(events: &[Event], is_json: bool) -> String {
    let line = |Event { kind, time, key, value, tag, .. }: &Event| match (is_json, tag) {
        (true, _) => {
            json!({"ts": time, "kind": kind, "key": key, "value": value, "tag": tag}).to_string()
        }
        (false, Some(tag)) if tag.contains(',') => {
            format!("{time},{kind},{key},{value},\"{}\"", tag.replace('"', "\"\""))
        }
        (false, _) => format!("{time},{kind},{key},{value},{}", tag.unwrap_or_default()),
    };
    let first = if is_json { "" } else { "ts,kind,key,value,tag" };
    std::iter::once(first.to_owned()).chain(events.iter().map(line)).map(|it| it + "\n").collect()
}

/// Set `TSPEC_SEEDS` to try more.
#[test]
fn the_monitor_agrees_with_the_reference() {
    let seeds = std::env::var("TSPEC_SEEDS").map_or(30, |count| count.parse().unwrap());
    let mut totals = [0; 3];
    for seed in 0..seeds {
        let mut maker = Maker::new(seed);
        let (rules, mut records) = (maker.rules(), maker.log());
        if seed % 5 == 0 {
            maker.random.shuffle(&mut records);
        }
        // A second file's lines count from 1000, to tell them apart.
        let mut files = [Vec::new(), Vec::new()];
        for record in records {
            let file = usize::from(seed % 3 == 0 && maker.random.bool());
            files[file]
                .push(Event { line: (1000 * file + files[file].len() + 2) as u64, ..record });
        }
        let mut log = files.concat();
        log.sort_by_key(|event| event.time);
        let expected = reference::judge(&rules, &log);

        let spec = Writer::default().spec(&rules);
        let scratch = Scratch::with_spec(&spec);
        let mut arguments =
            vec!["validate", "spec.tspec", "--emit", "json", "--max-failures", "9999"];
        for (name, events) in ["0", "1000"].into_iter().zip(&files).filter(|it| !it.1.is_empty()) {
            scratch.write(name, write_log(events, maker.random.bool()));
            arguments.push(name);
        }
        let run = |flags: &[&str]| scratch.tspec(&[&arguments, flags].concat());
        let native = run(&[]);
        assert_eq!(native, run(&["--engine", "interpreter"]), "seed {seed}");
        let verdicts = native.json();
        for (index, expected) in expected.iter().enumerate() {
            let rule = &verdicts["rules"][index];
            let lines = |list: &str| {
                let line = |it: &serde_json::Value| {
                    it["file"].as_str().unwrap().parse::<u64>().unwrap()
                        + it["line"].as_u64().unwrap()
                };
                let mut lines: Vec<_> = rule[list].as_array().unwrap().iter().map(line).collect();
                lines.sort_unstable();
                lines
            };
            let passed = rule["passed"].as_u64().unwrap();
            let found = Outcome { passed, failed: lines("failures"), pending: lines("waiting") };
            assert_eq!(
                &found,
                expected,
                "seed {seed}, rule r{index}\n{spec}\n{}",
                write_log(&log, false)
            );
            for (total, count) in
                totals.iter_mut().zip([passed as usize, found.failed.len(), found.pending.len()])
            {
                *total += count;
            }
        }
        // A rule judged alone must still see those that it depends on.
        let alone = maker.random.usize(..rules.len());
        let verdict =
            &run(&["--only", &format!("r{alone}"), "--engine", "interpreter"]).json()["rules"][0];
        for count in ["passed", "failed", "pending"] {
            assert_eq!(
                verdict[count], verdicts["rules"][alone][count],
                "seed {seed}, only r{alone}"
            );
        }
    }
    assert!(
        totals.iter().all(|&total| total as u64 > 2 * seeds),
        "too few verdicts of a kind: {totals:?}"
    );
}

#[test]
fn per_judges_each_value_as_if_it_had_a_log_of_its_own() {
    let seeds = std::env::var("TSPEC_SEEDS").map_or(20, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let mut maker = Maker::new(seed);
        let mut rules = maker.rules();
        // With no `when`, a value's log starts at its first event, which the reference does not know.
        for rule in rules.iter_mut().filter(|rule| matches!(rule.opener, Opener::Start)) {
            rule.opener = Opener::Event(Pattern { kind: 'B', conditions: Vec::new() });
        }
        let log: Vec<_> =
            maker.log().into_iter().zip(2..).map(|(it, line)| Event { line, ..it }).collect();
        let mut expected = vec![[0; 3]; rules.len()];
        for key in 0..3 {
            let own = |it: &Event| Event {
                kind: if it.key == key { it.kind } else { 'X' },
                ..it.clone()
            };
            let outcomes = reference::judge(&rules, &log.iter().map(own).collect::<Vec<_>>());
            for (sum, Outcome { passed, failed, pending }) in expected.iter_mut().zip(outcomes) {
                *sum =
                    [sum[0] + passed, sum[1] + failed.len() as u64, sum[2] + pending.len() as u64];
            }
        }
        let spec = Writer::default().spec(&rules).replace("{\n    when", "per key {\n    when");
        assert_eq!(
            crate::counts(&crate::judge(&spec, write_log(&log, false))),
            expected,
            "seed {seed}\n{spec}"
        );
    }
}
