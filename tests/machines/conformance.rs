//! `cover conformance` catches each mutant that behaves differently, and no other.

use std::collections::HashSet;

use crate::graphs::{Mealy, exchanges, optima};
use crate::{list, seeds, suite, suite_of, support, text};

fn behave_alike(left: &Mealy, right: &Mealy, inputs: &HashSet<&String>) -> bool {
    let (mut seen, mut pending) = (HashSet::new(), vec![(left.initial, right.initial)]);
    while let Some(pair) = pending.pop() {
        if !seen.insert(pair) {
            continue;
        }
        for &input in inputs {
            let (first, second) =
                (&left.table[&(pair.0, input.clone())], &right.table[&(pair.1, input.clone())]);
            if first.0 != second.0 {
                return false;
            }
            pending.push((first.1, second.1));
        }
    }
    true
}

/// Gives each transition a wrong output and every wrong target. Returns how many mutants were caught.
fn catch_mutants(machine: &Mealy, suite: &serde_json::Value) -> usize {
    let (tests, mut mutant, mut caught) = (exchanges(suite), machine.clone(), 0);
    assert!(machine.run(&tests).is_some(), "the machine itself fails its suite");
    let inputs = machine.table.keys().map(|(_, input)| input).collect();
    let takes: Vec<_> = tests.chunks(1).map(|test| machine.run(test).unwrap()).collect();
    for (key, (output, target)) in &machine.table {
        let wrong_targets =
            (0..machine.states).filter(|it| it != target).map(|it| (output.clone(), it));
        for wrong in wrong_targets.chain([("wrong".to_owned(), *target)]) {
            mutant.table.insert(key.clone(), wrong.clone());
            let mut concerned =
                tests.chunks(1).zip(&takes).filter(|(_, taken)| taken.contains(key));
            let fails = concerned.any(|(test, _)| mutant.run(test).is_none());
            assert_eq!(fails, !behave_alike(machine, &mutant, &inputs), "{key:?} gives {wrong:?}");
            caught += usize::from(fails);
        }
        mutant.table.insert(key.clone(), (output.clone(), *target));
    }
    caught
}

#[test]
fn mutants_of_random_machines_are_caught() {
    let mut caught = 0;
    for seed in seeds(12) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut machine =
            Mealy { initial: 0, states: random.usize(2..8), table: Default::default() };
        let mut spec = String::from(
            "action a() -> (out: String) action b() -> (out: String)\nmachine M { initial ",
        );
        spec.extend((0..machine.states).map(|state| format!("state S{state}\n")));
        for (state, input) in (0..machine.states).flat_map(|state| [(state, "a"), (state, "b")]) {
            let target = if input == "a" {
                (state + 1) % machine.states
            } else {
                random.usize(..machine.states)
            };
            let output = if random.u8(..4) == 0 { "yes" } else { "no" };
            spec += &format!("S{state} -> S{target} on {input} expect out == \"{output}\"\n");
            machine.table.insert((state, input.to_owned()), (output.to_owned(), target));
        }
        caught += catch_mutants(&machine, &suite(&(spec + "cover conformance }"), &[]));
    }
    assert!(caught > 300, "{caught}");
}

#[test]
fn states_that_no_check_tells_apart_are_reported() {
    let suite = suite(
        "action go() -> (count: Int) action stop()
         machine M { initial state A state B  A -> B on go expect count > 0  B -> A on stop  cover conformance }",
        &["--allow", "open"],
    );
    let open: Vec<_> =
        list(&suite["coverage"]["open"]).iter().map(|it| text(&it["goal"])).collect();
    assert_eq!(open, ["telling A from B"]);
}

#[test]
#[ignore = "needs the reference data in TSPEC_DATA"]
fn mutants_of_tls_and_mqtt_are_caught() {
    let mut rows = optima();
    rows.retain(|row| row["file"].contains("/tls_") || row["file"].contains("/mqtt_"));
    assert_eq!(rows.len(), 5);
    for row in rows {
        let file = &row["file"];
        let suite =
            suite_of(&support::data().join("machines").join(file), &["--cover", "conformance"]);
        assert_eq!(suite["coverage"]["covered"], suite["coverage"]["goals"]);
        let machine = Mealy::read(file, &row["initial"]);
        assert_eq!(catch_mutants(&machine, &suite), machine.table.len() * machine.states, "{file}");
    }
}

#[test]
fn states_are_open_only_if_they_differ_and_no_constant_tells_them_apart() {
    let open = |machine: &str| {
        let spec = format!(
            "action a() -> (bar: Int)  action b()  observe lamp: Bool
            machine M {{ cover conformance {machine} }}"
        );
        list(&suite(&spec, &["--allow", "open"])["coverage"]["open"]).len()
    };
    assert_eq!(
        open("initial state A state B  A -> B on a expect bar > 50  B -> A on a expect bar < 5"),
        1
    );
    assert_eq!(
        open("initial state A expect lamp state B expect not lamp  A -> B on a  B -> A on b"),
        0
    );
}

#[test]
fn an_ignored_input_takes_the_values_that_are_passed_elsewhere() {
    let spec = "enum Key { Start, Stop }  action press(key: Key) -> (running: Bool)
        machine Saw { cover conformance  initial state Idle  state Run
            Idle -> Run on press(key: Start) expect running
            Idle -> same on press(key: Stop) expect not running
            Run -> Idle on press expect not running }";
    let suite = suite(spec, &[]);
    let steps = crate::tests(&suite).into_iter().flatten().filter(|step| step["from"] == "Run");
    let keys: HashSet<_> = steps.map(|step| text(&step["inputs"]["key"])).collect();
    assert_eq!(keys, HashSet::from(["Start", "Stop"]));
}
