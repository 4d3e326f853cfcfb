//! Random formulas over the functions that look back, judged by both engines and by an evaluator that
//! scans the whole past for each sample. The logs have equal stamps, gaps and absent values.

use std::fmt;

use fastrand::Rng;

use crate::support::Scratch;

const LOG: &str = r#"
log Random {
    time ts in ms
    event S(car: String, whole: Int, real: Float, sparse: Int?, flag: Bool) when kind == "S"
}
"#;

#[derive(Clone, Copy)]
struct Sample {
    line: u64,
    time: i64,
    car: char,
    whole: i64,
    /// In quarters, so that its sums are exact.
    real: f64,
    sparse: Option<i64>,
    flag: bool,
}

enum Number {
    Field(&'static str),
    Old(Box<Number>, Option<i64>),
    Window(&'static str, Box<Number>, i64),
    Count(Box<Truth>),
}

enum Truth {
    Flag,
    Above(Number, f64),
    Not(Box<Truth>),
    Joined(&'static str, Box<Truth>, Box<Truth>),
    Old(Box<Truth>),
    Edge(&'static str, Box<Truth>),
    LastedFor(Box<Truth>, i64),
    LastedSamples(Box<Truth>, usize),
    Occurred(Box<Truth>, i64, i64),
    Since(Box<Truth>, Box<Truth>, Option<(i64, i64)>),
}

fn number(random: &mut Rng, depth: u8) -> Number {
    let inner = |random: &mut Rng| Box::new(number(random, depth - 1));
    match random.u8(0..if depth == 0 { 1 } else { 8 }) {
        0 | 1 => Number::Field(["whole", "real", "sparse"][random.usize(..3)]),
        2 => Number::Old(inner(random), random.bool().then(|| random.i64(-2..3))),
        3 => Number::Count(Box::new(truth(random, depth - 1))),
        _ => {
            let name = ["mean", "total", "lowest", "highest", "deviation"][random.usize(..5)];
            Number::Window(name, inner(random), random.i64(0..14))
        }
    }
}

fn truth(random: &mut Rng, depth: u8) -> Truth {
    let inner = |random: &mut Rng| Box::new(truth(random, depth - 1));
    let ages = |random: &mut Rng| {
        let least = random.i64(0..3) * random.i64(0..4);
        (least, least + random.i64(0..6))
    };
    match random.u8(0..if depth == 0 { 3 } else { 14 }) {
        0 => Truth::Flag,
        // No mean or deviation comes within rounding of such a limit.
        1..5 => Truth::Above(number(random, depth), f64::from(random.i8(-2..3)) + 0.123_457),
        5 => Truth::Not(inner(random)),
        6 | 7 => {
            Truth::Joined(["and", "or", "implies"][random.usize(..3)], inner(random), inner(random))
        }
        8 => Truth::Old(inner(random)),
        9 => Truth::Edge(["rose", "fell"][random.usize(..2)], inner(random)),
        10 => Truth::LastedFor(inner(random), random.i64(0..7)),
        11 => Truth::LastedSamples(inner(random), random.usize(1..4)),
        12 => {
            let (least, most) = ages(random);
            Truth::Occurred(inner(random), least, most)
        }
        _ => Truth::Since(inner(random), inner(random), random.bool().then(|| ages(random))),
    }
}

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Field(name) => write!(out, "s.{name}"),
            Self::Old(x, None) => write!(out, "old({x})"),
            Self::Old(x, Some(first)) => write!(out, "old({x}, {first})"),
            Self::Window(name, x, length) => write!(out, "{name}({x}, {length}ms)"),
            Self::Count(condition) => write!(out, "(if {condition} then 1 else 0)"),
        }
    }
}

impl fmt::Display for Truth {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Flag => write!(out, "s.flag"),
            Self::Above(x, limit) => write!(out, "{x} > {limit:.6}"),
            Self::Not(c) => write!(out, "(not ({c}))"),
            Self::Joined(word, left, right) => write!(out, "({left} {word} {right})"),
            Self::Old(c) => write!(out, "old({c})"),
            Self::Edge(name, c) => write!(out, "{name}({c})"),
            Self::LastedFor(c, length) => write!(out, "lasted({c}, {length}ms)"),
            Self::LastedSamples(c, count) => write!(out, "lasted({c}, {count})"),
            Self::Occurred(c, 0, most) => write!(out, "occurred({c}, {most}ms)"),
            Self::Occurred(c, least, most) => write!(out, "occurred({c}, {least}ms, {most}ms)"),
            Self::Since(c, t, None) => write!(out, "since({c}, {t})"),
            Self::Since(c, t, Some((least, most))) => {
                write!(out, "since({c}, {t}, {least}ms, {most}ms)")
            }
        }
    }
}

/// For each sample, what `value` makes of it and of those before it that have a value. Each of those
/// comes with its age, the latest first.
fn scan<T: Copy, U>(
    log: &[Sample],
    values: &[Option<T>],
    value: impl Fn(Option<T>, &[(i64, T)]) -> Option<U>,
) -> Vec<Option<U>> {
    let at = |now: usize| {
        let aged = |past: usize| Some((log[now].time - log[past].time, values[past]?));
        value(values[now], &(0..now).rev().filter_map(aged).collect::<Vec<_>>())
    };
    (0..log.len()).map(at).collect()
}

fn with_present<T: Copy>(now: Option<T>, past: &[(i64, T)]) -> Vec<(i64, T)> {
    now.map(|now| (0, now)).into_iter().chain(past.iter().copied()).collect()
}

impl Number {
    fn at_each(&self, log: &[Sample]) -> Vec<Option<f64>> {
        match self {
            Self::Field("whole") => log.iter().map(|it| Some(it.whole as f64)).collect(),
            Self::Field("real") => log.iter().map(|it| Some(it.real)).collect(),
            Self::Field(_) => log.iter().map(|it| it.sparse.map(|it| it as f64)).collect(),
            Self::Count(c) => c.plainly(log).into_iter().map(|it| Some(it.into())).collect(),
            Self::Old(x, first) => scan(log, &x.at_each(log), |_, past| {
                Some(past.first().map_or(first.unwrap_or(0) as f64, |latest| latest.1))
            }),
            Self::Window(name, x, length) => scan(log, &x.at_each(log), |now, past| {
                let all = with_present(now, past);
                let values = || all.iter().filter(|it| it.0 <= *length).map(|it| it.1);
                let (count, total) = (values().count() as f64, values().reduce(|a, b| a + b)?);
                let squares: f64 = values().map(|it| (it - total / count).powi(2)).sum();
                match *name {
                    "mean" => Some(total / count),
                    "total" => Some(total),
                    "lowest" => values().reduce(f64::min),
                    "highest" => values().reduce(f64::max),
                    _ => Some((squares / count).sqrt()),
                }
            }),
        }
    }
}

impl Truth {
    /// As a `check` sees it, to which what is absent is false.
    fn plainly(&self, log: &[Sample]) -> Vec<bool> {
        match self {
            Self::Not(c) => c.plainly(log).into_iter().map(|it| !it).collect(),
            Self::Joined(word, left, right) => {
                let pairs = left.plainly(log).into_iter().zip(right.plainly(log));
                pairs.map(|(left, right)| join(word, left, right)).collect()
            }
            _ => self.at_each(log).into_iter().map(|it| it == Some(true)).collect(),
        }
    }

    /// `None` where it turns on a value that is absent.
    fn at_each(&self, log: &[Sample]) -> Vec<Option<bool>> {
        let before = |past: &[(i64, bool)]| past.first().is_some_and(|latest| latest.1);
        match self {
            Self::Flag => log.iter().map(|it| Some(it.flag)).collect(),
            Self::Above(x, limit) => {
                x.at_each(log).into_iter().map(|x| Some(x? > *limit)).collect()
            }
            Self::Not(c) => c.at_each(log).into_iter().map(|it| Some(!it?)).collect(),
            Self::Joined(word, left, right) => {
                let either_way = |(left, right): (Option<bool>, Option<bool>)| {
                    let guesses = [(false, false), (false, true), (true, false), (true, true)];
                    let all =
                        guesses.map(|(a, b)| join(word, left.unwrap_or(a), right.unwrap_or(b)));
                    (all == [all[0]; 4]).then_some(all[0])
                };
                left.at_each(log).into_iter().zip(right.at_each(log)).map(either_way).collect()
            }
            Self::Old(c) => scan(log, &c.at_each(log), |_, past| Some(before(past))),
            Self::Edge("rose", c) => {
                scan(log, &c.at_each(log), |now, past| Some(now? && !before(past)))
            }
            Self::Edge(_, c) => scan(log, &c.at_each(log), |now, past| Some(!now? && before(past))),
            Self::LastedFor(c, length) => scan(log, &c.at_each(log), |now, past| {
                let all = with_present(Some(now?), past);
                let old_enough = all.iter().position(|it| it.0 >= *length);
                Some(old_enough.is_some_and(|last| all[..=last].iter().all(|it| it.1)))
            }),
            Self::LastedSamples(c, count) => scan(log, &c.at_each(log), |now, past| {
                Some(
                    with_present(Some(now?), past)
                        .get(..*count)
                        .is_some_and(|run| run.iter().all(|it| it.1)),
                )
            }),
            Self::Occurred(c, least, most) => scan(log, &c.at_each(log), |now, past| {
                Some(
                    with_present(now, past)
                        .iter()
                        .any(|it| it.1 && (least..=most).contains(&&it.0)),
                )
            }),
            Self::Since(c, t, ages) => {
                let (holds, triggers) = (c.at_each(log), t.at_each(log));
                let (least, most) = ages.unwrap_or((0, i64::MAX));
                let is_cause = |then: usize, now: usize| {
                    triggers[then] == Some(true)
                        && (least..=most).contains(&(log[now].time - log[then].time))
                        && !holds[then + 1..=now].contains(&Some(false))
                };
                (0..log.len())
                    .map(|now| holds[now].map(|_| (0..=now).any(|then| is_cause(then, now))))
                    .collect()
            }
        }
    }
}

fn join(word: &str, left: bool, right: bool) -> bool {
    match word {
        "and" => left && right,
        "or" => left || right,
        _ => !left || right,
    }
}

fn random_log(random: &mut Rng) -> (Vec<Sample>, String) {
    let (mut samples, mut text) = (Vec::new(), "ts,kind,car,whole,real,sparse,flag\n".to_owned());
    let mut time = random.i64(-20..20);
    for line in 2..90 {
        time += [0, 0, 0, 1, 1, 1, 1, 2, 3, 25][random.usize(..10)];
        let sample = Sample {
            line,
            time,
            car: ['a', 'a', 'b'][random.usize(..3)],
            whole: random.i64(-2..4),
            real: f64::from(random.i8(-8..14)) / 4.0,
            sparse: (random.u8(0..3) > 0).then(|| random.i64(-2..4)),
            flag: random.u8(0..4) > 0,
        };
        let Sample { car, whole, real, flag, .. } = sample;
        let kind = if random.u8(0..10) == 0 { 'X' } else { 'S' };
        let sparse = sample.sparse.map(|it| it.to_string()).unwrap_or_default();
        text += &format!("{time},{kind},{car},{whole},{real},{sparse},{flag}\n");
        samples.extend((kind == 'S').then_some(sample));
    }
    (samples, text)
}

/// Set `TSPEC_SEEDS` to try more.
#[test]
fn the_functions_agree_with_a_naive_evaluator() {
    let seeds = std::env::var("TSPEC_SEEDS").map_or(12, |count| count.parse().unwrap());
    let mut telling = 0;
    for seed in 0..seeds {
        let random = &mut Rng::with_seed(seed);
        let (log, text) = random_log(random);
        let (mut spec, mut expected) = (LOG.to_owned(), Vec::new());
        for index in 0..30 {
            let (formula, is_keyed) = (truth(random, 1 + index % 3), random.bool());
            let per = if is_keyed { "per car" } else { "" };
            spec += &match random.bool() {
                true => format!("rule r{index} {per} {{ when s: S then check not ({formula}) }}\n"),
                false => format!(
                    "rule r{index} {per} {{ when s: S where {formula} then check false }}\n"
                ),
            };
            let mut lines = Vec::new();
            for cars in if is_keyed { &["a", "b"][..] } else { &["ab"] } {
                let own: Vec<_> = log.iter().copied().filter(|it| cars.contains(it.car)).collect();
                lines.extend(
                    own.iter().zip(formula.plainly(&own)).filter(|it| it.1).map(|it| it.0.line),
                );
            }
            lines.sort_unstable();
            telling += u64::from((1..log.len()).contains(&lines.len()));
            expected.push((formula, lines));
        }
        let scratch = Scratch::with_spec(&spec);
        scratch.write("run.csv", &text);
        let run = |flags: &[&str]| {
            scratch.tspec(
                &[&["validate", "spec.tspec", "run.csv", "--max-failures=99"], flags].concat(),
            )
        };
        let native = run(&[]).exits(1);
        assert_eq!(native, run(&["--engine", "interpreter"]), "seed {seed}");
        let mut found = Vec::<Vec<u64>>::new();
        for line in native.stdout.lines() {
            match line.strip_prefix("  run.csv:") {
                Some(rest) => {
                    found.last_mut().unwrap().push(rest.split(':').next().unwrap().parse().unwrap())
                }
                None if line.starts_with('r') => found.push(Vec::new()),
                None => {}
            }
        }
        assert_eq!(found.len(), expected.len());
        for (found, (formula, lines)) in found.iter().zip(&expected) {
            assert_eq!(found, lines, "seed {seed}: {formula}\n{text}");
        }
    }
    assert!(telling > 20 * seeds, "only {telling} formulas were both true and false");
}
