//! Small random machines with replies, choices and waits, and a system that obeys one.

use std::collections::BTreeSet;
use std::fmt::Write;

use fastrand::Rng;
use serde_json::{Value, json};

/// In milliseconds.
const WAIT: i64 = 10;

#[derive(Clone, Copy)]
struct Way {
    /// `None` is `same`.
    target: Option<usize>,
    stores: bool,
}

struct State {
    /// `put(x)` takes the first way if `n + x` is less than this, and replies `n * factor + x`.
    threshold: i64,
    factor: i64,
    puts: [Way; 2],
    /// The replies of `pick()` that take each way. With none at all, it raises.
    picks: [(BTreeSet<i64>, Way); 2],
    after_wait: Option<usize>,
}

pub struct Toy(Vec<State>);

#[derive(Clone, Copy, Default)]
pub struct System {
    pub state: usize,
    n: i64,
    entered: i64,
}

impl System {
    pub fn started(now: i64) -> Self {
        Self { entered: now, ..Self::default() }
    }
}

impl Toy {
    pub fn new(random: &mut Rng) -> Self {
        let count = random.usize(2..=4);
        let states = (0..count).map(|index| {
            let mut way = || Way {
                target: random.bool().then(|| random.usize(..count)),
                stores: random.bool(),
            };
            let puts = [Way { target: Some((index + 1) % count), ..way() }, way()];
            let mut picks = [way(), way()].map(|way| (BTreeSet::new(), way));
            for reply in 0..=3 {
                picks.get_mut(random.usize(..4)).into_iter().for_each(|it| _ = it.0.insert(reply));
            }
            let after_wait = random.bool().then(|| random.usize(..count));
            State {
                threshold: random.i64(4..=5),
                factor: random.i64(1..=9),
                puts,
                picks,
                after_wait,
            }
        });
        Self(states.collect())
    }

    pub fn machine(&self) -> String {
        let mut spec =
            "action put(x: 0..=5) -> (y: Int)\naction pick() -> (m: 0..=3) raises Empty\n\
                        machine Toy {\nvar n: 0..=3 = 0\ninitial "
                .to_owned();
        let target = |way: &Way| way.target.map_or("same".to_owned(), |it| format!("S{it}"));
        for (index, State { threshold, factor, puts, picks, after_wait }) in
            self.0.iter().enumerate()
        {
            _ = writeln!(spec, "state S{index}");
            for (way, sign) in puts.iter().zip(["<", ">="]) {
                let store = if way.stores { "do n = x % 4" } else { "" };
                let rest = format!(
                    "when n + x {sign} {threshold} {store} expect y == old(n) * {factor} + x"
                );
                _ = writeln!(spec, "S{index} -> {} on put {rest}", target(way));
            }
            for (replies, way) in picks.iter().filter(|it| !it.0.is_empty()) {
                let store = if way.stores { "do n = m" } else { "" };
                _ = writeln!(
                    spec,
                    "S{index} -> {} on pick when m in {replies:?} {store}",
                    target(way)
                );
            }
            if picks.iter().all(|it| it.0.is_empty()) {
                _ = writeln!(spec, "S{index} -> same on pick expect raised(Empty)");
            }
            spec.extend(after_wait.map(|it| format!("S{index} -> S{it} on wait({WAIT}ms)\n")));
        }
        spec + "}\n"
    }

    pub fn pass_time(&self, system: &mut System, now: i64) {
        while let Some(target) = self.0[system.state].after_wait
            && now >= system.entered + WAIT
        {
            (system.state, system.entered) = (target, system.entered + WAIT);
        }
    }

    /// The right reply to `put(x)`, or with no `x` to `pick()`, and then a forbidden one.
    pub fn call(
        &self,
        system: &mut System,
        x: Option<i64>,
        now: i64,
        random: &mut Rng,
    ) -> [Value; 2] {
        let State { threshold, factor, puts, picks, .. } = &self.0[system.state];
        let (way, stored, replies) = if let Some(x) = x {
            let y = system.n * factor + x;
            (
                puts[usize::from(system.n + x >= *threshold)],
                x % 4,
                [json!({"y": y}), json!({"y": y + 1})],
            )
        } else {
            let allowed: Vec<_> =
                picks.iter().flat_map(|(all, way)| all.iter().map(|&it| (it, *way))).collect();
            let forbidden = (0..).find(|&reply| allowed.iter().all(|it| it.0 != reply));
            let Some(&(m, way)) = random.choice(&allowed) else {
                return [json!({"raised": "Empty"}), json!({"m": forbidden})];
            };
            let wrong = if random.u8(..4) == 0 {
                json!({"raised": "Empty"})
            } else {
                json!({"m": forbidden})
            };
            (way, m, [json!({"m": m}), wrong])
        };
        if let Some(target) = way.target {
            (system.state, system.entered) = (target, now);
        }
        system.n = if way.stores { stored } else { system.n };
        replies
    }
}
