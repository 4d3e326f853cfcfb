//! On random specs whose ranges tspec narrows, each "impossible" and each proved invariant is held
//! against brute force over the whole ranges. Most of the specs must be decided, too.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use regex::Regex;

use crate::formula::{Condition, Name, Number};
use crate::{generate, goals, list};

const ANY: &[&str] = &["==", "==", "!=", "<=", ">"];

/// Runs a test on each seed, and returns the sums of what it counts. `TSPEC_SEEDS` asks for more.
fn for_each_seed(usual: u64, test: fn(&mut Rng) -> Counts) -> Counts {
    let mut sums = Counts::default();
    for seed in 0..std::env::var("TSPEC_SEEDS").map_or(usual, |count| count.parse().unwrap()) {
        let counts = std::panic::catch_unwind(|| test(&mut Rng::with_seed(seed)));
        let Counts { impossible, proved, broken, undecided } =
            counts.unwrap_or_else(|_| panic!("seed {seed}"));
        sums.impossible += impossible;
        sums.proved += proved;
        sums.broken += broken;
        sums.undecided += undecided;
    }
    sums
}

#[derive(Debug, Default)]
struct Counts {
    impossible: usize,
    /// Invariants.
    proved: usize,
    broken: usize,
    /// Specs in which something was left open, though no bound hides it.
    undecided: usize,
}

/// `b` is bounded to 0..=3, and brute force follows it this far.
const FURTHEST: i64 = 9;
const A: Name = Name { text: "a", position: 0, most: 11 };
const B: Name = Name { text: "b", position: 1, most: 4 };
const X: Name = Name { text: "x", position: 2, most: 499 };

/// Each has an action of its own, so that none clashes with another.
struct Transition {
    from: usize,
    to: usize,
    guard: Option<Condition>,
    /// Taken modulo 12.
    new_a: Option<Number>,
    counts: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Configuration {
    state: usize,
    a: i64,
    b: i64,
}

/// For each reachable configuration, its transitions with their targets.
type Graph = BTreeMap<Configuration, BTreeSet<(usize, Configuration)>>;

fn explore(transitions: &[Transition], most_b: i64) -> Graph {
    let (mut graph, mut pending) = (Graph::new(), vec![Configuration { state: 0, a: 0, b: 0 }]);
    while let Some(from @ Configuration { state, a, b }) = pending.pop() {
        if graph.contains_key(&from) {
            continue;
        }
        let mut steps = BTreeSet::new();
        for (index, each) in transitions.iter().enumerate().filter(|(_, it)| it.from == state) {
            let calls = (0..=X.most).map(|x| [a, b, x]);
            for values in calls.filter(|it| each.guard.iter().all(|guard| guard.holds(it))) {
                let a = each.new_a.as_ref().map_or(a, |number| number.value(&values) % 12);
                let target = Configuration { state: each.to, a, b: b + i64::from(each.counts) };
                steps.extend((target.b <= most_b).then_some((index, target)));
            }
        }
        pending.extend(steps.iter().map(|&(_, target)| target));
        graph.insert(from, steps);
    }
    graph
}

fn has_run(graph: &Graph, from: Configuration, run: &[usize]) -> bool {
    let Some((first, rest)) = run.split_first() else { return true };
    graph[&from].iter().any(|(index, target)| index == first && has_run(graph, *target, rest))
}

fn machine(random: &mut Rng) -> Counts {
    let has_counter = random.bool();
    let transition = |index: usize| Transition {
        from: if index < 3 { index } else { random.usize(..3) },
        to: if index < 2 { index + 1 } else { random.usize(..3) },
        guard: (index > 0).then(|| Condition::new(random, &[A, B, X, X], ANY)),
        new_a: random.bool().then(|| Number::new(random, &[A, X, X], 2)),
        counts: has_counter && random.u32(..3) == 0,
    };
    let transitions: Vec<_> = (0..5).map(transition).collect();
    let invariant = Condition::new(random, &[A, A, B], &["!=", "!=", "<="]);
    // With so many possible configurations, no input's range is listed whole.
    let mut spec = format!(
        "machine M {{ var a: 0..=11 bounded var b: 0..=3 var spare: 0..=999999
         initial state S0 state S1 state S2 invariant {invariant}\n"
    );
    for (index, Transition { from, to, guard, new_a, counts }) in transitions.iter().enumerate() {
        let guard = guard.as_ref().map_or(String::new(), |guard| format!("when {guard}"));
        let new_a = new_a.as_ref().map_or("a".to_owned(), |number| format!("{number} % 12"));
        let added = u8::from(*counts);
        spec += &format!("S{from} -> S{to} on t{index} {guard} do a = {new_a}, b += {added}\n");
    }
    spec += "}\n";
    (0..5).for_each(|index| spec += &format!("action t{index}(x: 0..={})\n", X.most));

    let [within, beyond] = [3, FURTHEST].map(|most_b| explore(&transitions, most_b));
    let breaks = |graph: &Graph| graph.keys().any(|it| !invariant.holds(&[it.a, it.b]));
    let run = generate(&spec, &["--cover", ["transitions", "pairs"][random.usize(..2)]]);
    let context = format!("{spec}\n{}", run.stderr);
    let is_unproved = run.stderr.contains("neither proved nor broken");
    if run.status == 1 {
        assert!(run.stderr.contains("E0401") && breaks(&within), "{context}");
        return Counts { broken: 1, ..Counts::default() };
    }
    assert!(is_unproved && run.status == 3 || !breaks(&beyond), "{context}");
    let (suite, action) = (run.json()["suites"][0].take(), Regex::new(r"on t(\d)").unwrap());
    let is_possible = |goal: &&str| {
        let run: Vec<_> = action.captures_iter(goal).map(|it| it[1].parse().unwrap()).collect();
        beyond.keys().any(|&from| has_run(&beyond, from, &run))
    };
    let impossible = goals(&suite, "impossible");
    assert_eq!(impossible.iter().copied().find(is_possible), None, "{context}");
    Counts {
        impossible: impossible.len(),
        proved: (!is_unproved).into(),
        undecided: (run.status == 3 && within == beyond).into(),
        broken: 0,
    }
}

#[test]
fn machines_agree_with_brute_force() {
    let counts = for_each_seed(60, machine);
    assert!(counts.impossible >= 30 && counts.proved >= 15 && counts.broken >= 10, "{counts:?}");
    assert_eq!(counts.undecided, 0);
}

fn factors(random: &mut Rng) -> Counts {
    const LEVELS: [i64; 5] = [0, 1, 10, 19, 20];
    let names =
        [(0, "a"), (1, "b"), (2, "c")].map(|(position, text)| Name { text, position, most: 20 });
    let [first, second, third] = [(); 3].map(|()| Condition::new(random, &names, ANY));
    let spec = format!(
        "factors F {{ factor a: 0..=20 factor b: 0..=20 factor c: 0..=20
         require {first} or {second}  require {third} or a + b == c }}"
    );
    let is_legal = |row: &[i64; 3]| {
        (first.holds(row) || second.holds(row)) && (third.holds(row) || row[0] + row[1] == row[2])
    };
    let all = (0..21 * 21 * 21).map(|number| [number / 441, number / 21 % 21, number % 21]);
    let legal: Vec<_> = all.filter(is_legal).collect();
    let run = generate(&spec, &["--effort", "quick"]);
    if run.status == 1 {
        assert_eq!(run.stderr.contains("no row of"), legal.is_empty(), "{spec}\n{}", run.stderr);
        assert!(!legal.iter().any(|row| row.iter().all(|value| LEVELS.contains(value))), "{spec}");
        return Counts::default();
    }
    let suite = run.succeeds().json()["suites"][0].take();
    let row = |test: &serde_json::Value| names.map(|name| test["row"][name.text].as_i64().unwrap());
    let rows: Vec<_> = list(&suite["tests"]).iter().map(row).collect();
    assert!(rows.iter().all(is_legal), "{spec}");
    let impossible = goals(&suite, "impossible");
    for [left, right] in [[0, 1], [0, 2], [1, 2]] {
        for [x, y] in LEVELS.into_iter().flat_map(|x| LEVELS.map(|y| [x, y])) {
            let holds = |row: &[i64; 3]| [row[left], row[right]] == [x, y];
            let tuple = format!("({}: {x}, {}: {y})", names[left].text, names[right].text);
            let said = [rows.iter().any(holds), !impossible.contains(&tuple.as_str())];
            assert_eq!(said, [legal.iter().any(holds); 2], "{tuple} in {spec}");
        }
    }
    for (factor, level) in (0..3).flat_map(|factor| LEVELS.map(|level| (factor, level))) {
        let holds = |row: &[i64; 3]| row[factor] == level;
        assert_eq!(rows.iter().any(holds), legal.iter().any(holds), "{factor}: {level} in {spec}");
    }
    Counts { impossible: impossible.len(), ..Counts::default() }
}

#[test]
fn factors_agree_with_brute_force() {
    assert!(for_each_seed(40, factors).impossible >= 200);
}

fn requirement(random: &mut Rng) -> Counts {
    let names =
        [Name { text: "x", position: 0, most: 400 }, Name { text: "y", position: 1, most: 60 }];
    let conditions = [(); 3].map(|()| Condition::new(random, &names, ANY));
    // A condition is known in the output by its constant.
    if conditions.iter().map(|condition| condition.limit).collect::<BTreeSet<_>>().len() < 3 {
        return Counts::default();
    }
    let require = Condition::new(random, &names, &["!=", "<="]);
    let [first, second, third] = &conditions;
    let spec = format!(
        "action f(x: 0..=400, y: 0..=60) -> (ok: Bool = false) require {require} or x == 0
         requirement #R for f {{ when {first} and ({second} or {third}) then ok }}"
    );
    let calls = (0..=400).flat_map(|x| (0..=60).map(move |y| [x, y]));
    let calls = calls.filter(|call| require.holds(call) || call[0] == 0);
    let truths: BTreeSet<_> =
        calls.map(|call| conditions.each_ref().map(|it| it.holds(&call))).collect();
    let result = |[first, second, third]: [bool; 3]| first && (second || third);

    let suite = generate(&spec, &["--effort", "quick"]).succeeds().json()["suites"][0].take();
    let impossible = goals(&suite, "impossible");
    for (index, condition) in conditions.iter().enumerate() {
        let decides = |value: bool| {
            truths.iter().any(|&truths| {
                let mut turned = truths;
                turned[index] = !value;
                truths[index] == value && result(truths) != result(turned)
            })
        };
        let ending = format!(" {}` decides the result", condition.limit);
        let is_said = impossible.iter().any(|goal| goal.ends_with(&ending));
        assert_eq!(is_said, !(decides(true) && decides(false)), "{condition} in {spec}");
    }
    let is_never_expected = impossible.contains(&"#R: its `then` is expected");
    assert_eq!(is_never_expected, !truths.into_iter().any(result), "{spec}");
    Counts { impossible: impossible.len(), ..Counts::default() }
}

#[test]
fn requirements_agree_with_brute_force() {
    assert!(for_each_seed(40, requirement).impossible >= 20);
}
