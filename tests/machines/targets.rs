//! `cover faults` on machines without variables, against a checker that tries every wrong target.

use std::collections::{BTreeMap, HashSet, VecDeque};

use fastrand::Rng;
use serde_json::Value;

use crate::graphs::{Mealy, exchanges, optima};
use crate::support::Scratch;
use crate::{list, seeds, size, suite, suite_of, support, tests, text};

const FAULTS: [&str; 2] = ["--cover", "faults"];

/// A machine that may lack transitions and checks. State 0 is the initial one.
#[derive(Clone)]
struct Sketch {
    /// What each state expects of the lamp.
    lamps: Vec<Option<bool>>,
    finals: Vec<bool>,
    /// From a state and a call, or `None` for `auto`, to the reply and the target.
    table: BTreeMap<(usize, Option<usize>), (Option<u64>, usize)>,
    limit: usize,
    /// Whether its replies are checked by ranges, which only a solver can compare.
    has_ranges: bool,
}

/// What a system promises after a step, and where it is.
#[derive(Clone, Copy, PartialEq)]
struct Answer {
    reply: Option<u64>,
    lamp: Option<bool>,
    state: usize,
}

impl Answer {
    fn contradicts(self, other: Self) -> bool {
        self.reply.zip(other.reply).is_some_and(|(own, other)| own != other)
            || self.lamp.zip(other.lamp).is_some_and(|(own, other)| own != other)
    }
}

const CALLS: usize = 3;

impl Sketch {
    fn random(random: &mut Rng) -> Self {
        let states = random.usize(2..8);
        let (has_lamps, has_finals, gaps) =
            (random.u8(..3) == 0, random.u8(..3) == 0, random.u8(..4));
        let mut table = BTreeMap::new();
        for state in 0..states {
            if state + 1 < states && random.u8(..8) == 0 {
                table.insert((state, None), (None, state + 1));
                continue;
            }
            for call in 0..CALLS {
                let reply = (random.u8(..8) >= gaps).then(|| random.u64(..5) / 3);
                if call == 0 || random.u8(..8) >= gaps {
                    let target =
                        if call == 0 { (state + 1) % states } else { random.usize(..states) };
                    table.insert((state, Some(call)), (reply, target));
                }
            }
        }
        Self {
            lamps: (0..states)
                .map(|_| (has_lamps && random.bool()).then(|| random.bool()))
                .collect(),
            finals: (0..states).map(|state| !has_finals || state + 1 == states).collect(),
            table,
            limit: if random.u8(..3) == 0 { states + random.usize(..3) } else { 1000 },
            has_ranges: random.u8(..4) == 0,
        }
    }

    fn spec(&self, random: &mut Rng) -> String {
        let mut spec: String =
            (0..CALLS).map(|it| format!("action c{it}() -> (out: Int)\n")).collect();
        spec += &format!("observe lamp: Bool\nmachine M {{\nlimit {} steps\n", self.limit);
        spec += &format!("reset cost {}\n", random.u8(..3) * 4);
        for (state, lamp) in self.lamps.iter().enumerate() {
            let is_final = self.finals[state] && self.finals.contains(&false);
            let kind = if state == 0 {
                "initial "
            } else if is_final {
                "final "
            } else {
                ""
            };
            let check = lamp.map(|is_on| format!("expect {}lamp", if is_on { "" } else { "not " }));
            spec += &format!("{kind}state S{state} {}\n", check.unwrap_or_default());
        }
        for (&(state, call), &(reply, target)) in &self.table {
            let trigger = call.map_or("auto".to_owned(), |call| format!("on c{call}"));
            let check = reply.map(|reply| match self.has_ranges {
                true => format!("expect out in {reply}0..={reply}9"),
                false => format!("expect out == {reply}"),
            });
            let cost = [0, 1, 1, 5][random.usize(..4)];
            spec += &format!(
                "S{state} -> S{target} {trigger} {} cost {cost}\n",
                check.unwrap_or_default()
            );
        }
        spec + "}"
    }

    /// `None` if the `auto` transitions never end.
    fn enter(&self, mut state: usize, reply: Option<u64>) -> Option<Answer> {
        for _ in 0..self.lamps.len() {
            match self.table.get(&(state, None)) {
                Some(&(_, next)) => state = next,
                None => return Some(Answer { reply, lamp: self.lamps[state], state }),
            }
        }
        None
    }

    fn start(&self) -> Answer {
        self.enter(0, None).unwrap()
    }

    fn allows(&self, state: usize, call: usize) -> bool {
        self.table.contains_key(&(state, Some(call)))
    }

    fn answer(&self, state: usize, call: usize) -> Answer {
        let (reply, target) =
            self.table.get(&(state, Some(call))).copied().unwrap_or((None, state));
        self.enter(target, reply).unwrap()
    }

    fn mutants(&self) -> impl Iterator<Item = Self> {
        let states = self.lamps.len();
        let changes = self.table.iter().flat_map(move |(&key, &(reply, target))| {
            (0..states).filter(move |&it| it != target).map(move |wrong| (key, (reply, wrong)))
        });
        let mutants = changes.map(|(key, changed)| {
            let mut mutant = self.clone();
            mutant.table.insert(key, changed);
            mutant
        });
        mutants.filter(move |mutant| (0..states).all(|state| mutant.enter(state, None).is_some()))
    }

    fn is_failed_by(&self, mutant: &Self, calls: &[usize]) -> bool {
        let mut pair = (self.start(), mutant.start());
        pair.0.contradicts(pair.1)
            || calls.iter().any(|&call| {
                pair = (self.answer(pair.0.state, call), mutant.answer(pair.1.state, call));
                pair.0.contradicts(pair.1)
            })
    }

    fn can_end(&self, state: usize, steps: usize) -> bool {
        let mut states = HashSet::from([state]);
        for _ in 0..steps.min(self.lamps.len()) {
            let steps = states.iter().flat_map(|&it| (0..CALLS).map(move |call| (it, call)));
            let next: Vec<_> = steps.map(|(it, call)| self.answer(it, call).state).collect();
            states.extend(next);
        }
        states.iter().any(|&state| self.finals[state])
    }

    /// Each two answers that the same calls get, with the fewest such calls. Only calls that this
    /// machine allows are made.
    fn meetings(&self, mutant: &Self) -> Vec<(Answer, Answer, usize)> {
        let (mut met, mut seen) = (Vec::new(), HashSet::new());
        let mut queue = VecDeque::from([(self.start(), mutant.start(), 0)]);
        while let Some((own, other, steps)) = queue.pop_front() {
            met.push((own, other, steps));
            if seen.insert((own.state, other.state)) {
                let calls = (0..CALLS).filter(|&call| self.allows(own.state, call));
                let next =
                    |it| (self.answer(own.state, it), mutant.answer(other.state, it), steps + 1);
                queue.extend(calls.map(next));
            }
        }
        met
    }

    fn can_catch(&self, mutant: &Self) -> bool {
        self.meetings(mutant).into_iter().any(|(own, other, steps)| {
            own.contradicts(other)
                && steps <= self.limit
                && self.can_end(own.state, self.limit - steps)
        })
    }

    fn behaves_like(&self, mutant: &Self) -> bool {
        self.meetings(mutant).into_iter().all(|(own, other, _)| {
            let is_offered_alike =
                |it| self.allows(own.state, it) == mutant.allows(other.state, it);
            (own.reply, own.lamp) == (other.reply, other.lamp) && (0..CALLS).all(is_offered_alike)
        })
    }
}

fn calls(suite: &Value) -> Vec<Vec<usize>> {
    let call = |step: &Value| text(&step["action"])[1..].parse().unwrap();
    tests(suite).into_iter().map(|steps| steps.iter().map(call).collect()).collect()
}

#[test]
fn each_wrong_target_that_can_be_caught_is_and_the_score_says_so() {
    let mut totals = [0; 3];
    for seed in seeds(60) {
        let mut random = Rng::with_seed(seed);
        let machine = Sketch::random(&mut random);
        let spec = machine.spec(&mut random);
        let suite = suite(&spec, &["--cover", "faults", "--effort", "quick"]);
        let tests = calls(&suite);
        for calls in &tests {
            let end = calls.iter().fold(machine.start().state, |state, &call| {
                assert!(machine.allows(state, call), "{spec}");
                machine.answer(state, call).state
            });
            assert!(machine.finals[end] && calls.len() <= machine.limit, "{spec}");
        }
        let mut counts = [0; 3];
        for mutant in machine.mutants() {
            let is_caught = tests.iter().any(|calls| machine.is_failed_by(&mutant, calls));
            assert_eq!(is_caught, machine.can_catch(&mutant), "{:?} in\n{spec}", mutant.table);
            counts[if is_caught { 0 } else { 2 - usize::from(machine.behaves_like(&mutant)) }] += 1;
        }
        let score =
            ["caught", "harmless", "unobserved"].map(|it| suite["strength"][it].as_u64().unwrap());
        assert_eq!((score, &suite["strength"]["undecided"]), (counts, &0.into()), "{spec}");
        let tour = crate::suite(&spec, &["--cover", "transitions"]);
        assert_eq!(suite["coverage"]["covered"], tour["coverage"]["covered"], "{spec}");
        totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
    }
    assert!(totals.iter().all(|&total| total > 30), "{totals:?}");
}

const TURNSTILE: &str = "action coin() -> (accepted: Bool)
action push() -> (turned: Bool)
machine Turnstile {
    cover faults
    initial state Locked
    state Open
    Locked -> Open on coin expect accepted
    Locked -> same on push expect not turned
    Open -> same on coin expect not accepted
    Open -> Locked on push expect turned
}";

#[test]
fn a_test_says_what_it_is_there_to_catch() {
    let suite = suite(TURNSTILE, &[]);
    assert_eq!(size(&suite), (1, 5));
    let test = &suite["tests"][0];
    assert!(text(&test["name"]).contains("_in_locked_leads_to_"), "{test}");
    assert!(text(&test["doc"]).starts_with("Catches 4 wrong targets of `Locked -> "), "{test}");
}

#[test]
fn a_wrong_target_that_no_check_sees_is_a_change_to_the_text() {
    let spec = "machine M { initial state A  state `B b`\nA -> `B b`\n`B b` -> same }";
    let missed = suite(spec, &FAULTS)["strength"]["missed"].take();
    assert!(list(&missed).is_empty(), "both states go on to `B b` alone: {missed}");
    let spec = "action go() action stop()\nmachine M { initial state A  state `B b`\nA -> `B b` on go\n`B b` -> same on stop }";
    let missed = suite(spec, &FAULTS)["strength"]["missed"].take();
    let changes =
        list(&missed).iter().map(|it| ["text", "replacement", "verdict"].map(|key| text(&it[key])));
    assert_eq!(
        Vec::from_iter(changes),
        [["`B b`", "A", "unobserved"], ["same", "A", "unobserved"]]
    );
}

#[test]
fn a_transition_with_several_sources_is_checked_from_each() {
    let spec = "action next() -> (at: Int)  action reset()
        machine M { initial state A  state B  state C
            A -> B on next expect at == 1  B -> C on next expect at == 2  C -> same on next expect at == 3
            any -> A on reset }";
    let suite = suite(spec, &FAULTS);
    let pairs = tests(&suite).into_iter().flat_map(|steps| steps.windows(2));
    let checked = pairs.filter(|pair| pair[0]["action"] == "reset" && pair[1]["action"] == "next");
    assert_eq!(checked.map(|pair| text(&pair[0]["from"])).collect::<HashSet<_>>().len(), 3);
    assert_eq!(suite["strength"]["faults"], 8);
}

#[test]
fn the_tests_of_a_lock_file_stay_and_gain_more() {
    let scratch = Scratch::with_spec(TURNSTILE);
    let generate = |criterion| {
        let arguments = ["gen", "spec.tspec", "--emit", "json", "-o", "out/", "--cover", criterion];
        scratch.tspec(&arguments).succeeds();
        serde_json::from_str::<Value>(&scratch.read("out/turnstile.json")).unwrap()["suites"][0]
            .take()
    };
    let (before, after) = (generate("transitions"), generate("faults"));
    assert_eq!(after["tests"][0]["id"], before["tests"][0]["id"]);
    assert_eq!((size(&after).0, &after["strength"]["caught"]), (2, &4.into()));
    assert_eq!(generate("faults"), after);
}

#[test]
fn a_machine_that_is_too_large_is_toured_and_its_faults_are_undecided() {
    let states: String = (1..40)
        .map(|it| format!("state S{it} S{} -> S{it} on go expect n == {it}\n", it - 1))
        .collect();
    let spec = format!("action go() -> (n: Int) machine M {{ initial state S0 {states} }}");
    let suite = suite(&spec, &["--cover", "faults", "--limit", "goals=50"]);
    assert_eq!((size(&suite), &suite["strength"]["undecided"]), ((1, 39), &(39 * 39).into()));
}

#[test]
#[ignore = "needs the reference data in TSPEC_DATA"]
fn the_learned_protocols_lose_no_wrong_target_in_far_fewer_steps_than_wp() {
    let mut ratios = Vec::new();
    // The benchmark checks the three largest.
    for row in optima().iter().filter(|row| !row["file"].contains("asml")) {
        let (file, path) = (&row["file"], support::data().join("machines").join(&row["file"]));
        let suite = suite_of(&path, &FAULTS);
        let machine = Mealy::read(file, &row["initial"]);
        let tests = exchanges(&suite);
        assert_eq!(
            machine.run(&tests).map(|taken| taken.len()),
            Some(machine.table.len()),
            "{file}"
        );
        let missed = missed(&machine, &tests);
        assert_eq!(
            suite["strength"]["caught"],
            machine.table.len() * (machine.states - 1) - missed,
            "{file}"
        );
        let wp = suite_of(&path, &["--cover", "conformance", "--allow", "open"]);
        ratios.push((size(&suite).1 as f64 / size(&wp).1 as f64).ln());
    }
    assert!((ratios.iter().sum::<f64>() / ratios.len() as f64).exp() <= 0.6);
}

/// How many wrong targets pass the tests. It asserts that no test could catch any of those.
fn missed(machine: &Mealy, tests: &[Vec<(String, String)>]) -> usize {
    let takes: Vec<_> = tests.chunks(1).map(|test| machine.run(test).unwrap()).collect();
    let mut missed = 0;
    for (key, &(_, target)) in &machine.table {
        let concerned: Vec<_> =
            tests.iter().zip(&takes).filter(|(_, it)| it.contains(key)).collect();
        for wrong in (0..machine.states).filter(|&it| it != target) {
            // `None` if the changed machine gives another output.
            let follow = |state, input: &String, expected: &String| {
                let own = (state, input.clone());
                let Some((output, next)) = machine.table.get(&own) else { return Some(state) };
                (output == expected).then_some(if own == *key { wrong } else { *next })
            };
            let passes = |steps: &Vec<(String, String)>| {
                steps
                    .iter()
                    .try_fold(0, |state, (input, output)| follow(state, input, output))
                    .is_some()
            };
            if !concerned.iter().all(|(steps, _)| passes(steps)) {
                continue;
            }
            missed += 1;
            let (mut seen, mut pending) = (HashSet::from([(0, 0)]), vec![(0, 0)]);
            while let Some((right, actual)) = pending.pop() {
                for ((_, input), (output, next)) in
                    machine.table.iter().filter(|it| it.0.0 == right)
                {
                    let other = follow(actual, input, output);
                    let pair =
                        (*next, other.unwrap_or_else(|| panic!("{key:?} to {wrong} is missed")));
                    pending.extend(seen.insert(pair).then_some(pair));
                }
            }
        }
    }
    missed
}
