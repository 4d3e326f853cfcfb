//! The default suites against faults that are made here, and `tspec strength`.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::formula::Formula;
use crate::mcdc::{confirm, flags, names, over_flags};
use crate::support::{self, Scratch};
use crate::{calls, expected, items};

/// Every formula that differs by a negation, a stuck, replaced or added literal, or another connective.
fn faulty(formula: &Formula, count: usize) -> Vec<Formula> {
    let not = |inner: Formula| Formula::Not(inner.into());
    let join = |operator, left: &Formula, right: &Formula| {
        Formula::Join(operator, left.clone().into(), right.clone().into())
    };
    let mut all = vec![not(formula.clone())];
    all.extend(["and", "or"].map(|operator| join(operator, formula, &not(formula.clone()))));
    match formula {
        Formula::Condition(own) => {
            let others = (0..count).filter(|other| other != own).map(Formula::Condition);
            for literal in others.flat_map(|it| [not(it.clone()), it]) {
                all.extend([
                    join("and", formula, &literal),
                    join("or", formula, &literal),
                    literal,
                ]);
            }
        }
        Formula::Not(inner) => all.extend(faulty(inner, count).into_iter().map(not)),
        Formula::Join(operator, left, right) => {
            if ["and", "or"].contains(operator) {
                all.push(join(if *operator == "and" { "or" } else { "and" }, left, right));
            }
            all.extend(faulty(left, count).iter().map(|it| join(operator, it, right)));
            all.extend(faulty(right, count).iter().map(|it| join(operator, left, it)));
        }
    }
    all
}

/// Returns how many faults behave differently, all of which the suite must catch.
fn catch_all(suite: &Value, formula: &Formula, names: &[String]) -> usize {
    let tests: Vec<_> = calls(suite).map(|call| flags(names)(&call["inputs"])).collect();
    let every: Vec<Vec<_>> = (0..1 << names.len())
        .map(|bits| (0..names.len()).map(|at| bits >> at & 1 == 1).collect())
        .collect();
    let right: Vec<_> = every.iter().map(|truths| formula.holds(truths)).collect();
    let is_caught = |wrong: &Formula| {
        let is_caught = tests.iter().any(|truths| wrong.holds(truths) != formula.holds(truths));
        assert!(
            is_caught
                || every.iter().zip(&right).all(|(truths, holds)| wrong.holds(truths) == *holds),
            "{} passes",
            wrong.spell(names)
        );
        is_caught
    };
    faulty(formula, names.len()).into_iter().filter(is_caught).count()
}

#[test]
fn every_first_order_fault_of_a_formula_is_caught_beside_mcdc() {
    let mut random = Rng::with_seed(3);
    for round in 0..16 {
        let names = names(2 + round % 5);
        let repeats = [(); 2].map(|()| random.usize(..names.len()));
        let mut leaves: Vec<_> = (0..names.len()).chain(repeats).collect();
        random.shuffle(&mut leaves);
        let formula = Formula::random(&mut random, &leaves);
        let spec = over_flags(0, &formula, &names);
        let [suite, least] =
            [&[][..], &["--cover", "mcdc"]].map(|flags| support::generate(&spec, flags)[0].take());
        assert!(catch_all(&suite, &formula, &names) > 0);
        assert_eq!(
            confirm(&suite, &formula, &names, flags(&names)),
            confirm(&least, &formula, &names, flags(&names))
        );
        assert_eq!(suite["strength"]["missed"], json!([]), "{spec}");
    }
}

#[test]
#[ignore = "needs the reference data in TSPEC_DATA"]
fn the_tcas_faults_are_all_caught_in_at_most_600_tests() {
    let lines =
        std::fs::read_to_string(support::data().join("requirements/mcdc/tcas20.jsonl")).unwrap();
    let (mut tests, mut faults) = (0, 0);
    for line in lines.lines() {
        let decision: Value = serde_json::from_str(line).unwrap();
        let names: Vec<String> = serde_json::from_value(decision["variables"].clone()).unwrap();
        let formula = Formula::parse(decision["formula"].as_str().unwrap(), &names);
        let suite = crate::suite(&over_flags(0, &formula, &names));
        assert!(
            confirm(&suite, &formula, &names, flags(&names))
                .iter()
                .all(|&form| form != Some(false))
        );
        faults += catch_all(&suite, &formula, &names);
        tests += items(&suite["tests"]).len();
    }
    assert!(tests <= 600 && faults >= 8289, "{faults} faults in {tests} tests");
}

fn column(suite: &Value, input: &str) -> Vec<Value> {
    calls(suite).map(|call| call["inputs"][input].clone()).collect()
}

#[test]
fn an_input_that_is_only_echoed_takes_both_values() {
    let suite = crate::suite(
        "action create(gift: Bool, qty: 1..=10) -> (status: Int, is_gift: Bool)
         requirement #R-1 for create { when valid(qty) then status == 201 and is_gift == gift else status == 422 }",
    );
    for check in ["is_gift", "not is_gift"] {
        assert!(calls(&suite).any(|call| expected(call).contains(&check)), "{check}");
    }
}

#[test]
fn inputs_are_told_apart_and_an_unread_default_stays() {
    let suite = crate::suite(
        r#"action f(a: Int, b: Int, note: String, port: Int = 80) -> (first: Int, second: Int, text: String)
           requirement #R for f { then first == a and second == b and text == note }"#,
    );
    let [a, b] = ["a", "b"].map(|input| column(&suite, input));
    assert!(a != b && a.iter().any(|it| *it != 0) && b.iter().any(|it| *it != 0), "{a:?} {b:?}");
    assert!(a.iter().chain(&b).all(|it| it.as_i64().unwrap().abs() < 100), "{a:?} {b:?}");
    assert!(column(&suite, "note").iter().any(|it| *it != ""));
    assert!(column(&suite, "port").iter().all(|it| *it == 80));
}

#[test]
fn a_limit_in_an_expected_value_is_tried_on_both_sides() {
    let suite = crate::suite(
        "action f(x: -1000..=1000, y: 0..=99) -> (out: Int)
         requirement #R for f { then out == (if y > 40 then max(-400, min(500, x)) else 7) }",
    );
    let pairs: Vec<_> = column(&suite, "x").into_iter().zip(column(&suite, "y")).collect();
    for x in [-401, -400, -399, 499, 500, 501] {
        assert!(pairs.iter().any(|it| it.0 == x && it.1.as_i64() > Some(40)), "{x}: {pairs:?}");
    }
    assert!([39, 40, 41].iter().all(|y| pairs.iter().any(|it| it.1 == *y)), "{pairs:?}");
}

#[test]
fn braking_distances_are_decided_with_tests_on_both_sides() {
    let spec =
        std::fs::read_to_string(support::root().join("tests/specs/wide/float2.tspec")).unwrap();
    for flags in [&[][..], &["--cover", "mcdc"]] {
        let suite = support::generate(&spec, flags)[0].take();
        let numbers =
            |call: &Value| ["v", "a", "d", "mu"].map(|it| call["inputs"][it].as_f64().unwrap());
        let tried: Vec<_> = calls(&suite)
            .map(numbers)
            .map(|[v, a, d, mu]| (mu > 0.6, [v * v / (19.62 * mu) - d - 21.27, v.hypot(a) - 23.66]))
            .collect();
        for requirement in 0..2 {
            for side in [-1.0, 1.0] {
                assert!(
                    tried
                        .iter()
                        .any(|it| it.0 && (1e-9..1e-5).contains(&(it.1[requirement] * side))),
                    "{tried:?}"
                );
            }
            assert!(tried.iter().any(|it| !it.0 && it.1[requirement] > 0.0), "{tried:?}");
        }
    }
}

const DOOR: &str =
    "action open(badge: Bool, pin: Bool, night: Bool, guard: Bool) -> (granted: Bool = false)
requirement #D for open { when badge and (pin or not night) or guard then granted }
";

#[test]
fn a_cover_line_sets_the_default_and_a_flag_overrides_it() {
    let size = |line: &str, flags: &[&str]| {
        let suite = support::generate(&format!("{line}\n{DOOR}"), flags)[0].take();
        (suite["coverage"]["criterion"].as_str().unwrap().to_owned(), items(&suite["tests"]).len())
    };
    let (faults, least) = (size("", &[]), ("mcdc".to_owned(), 5));
    assert!(faults.0 == "faults" && faults.1 > 5);
    assert_eq!(
        [
            size("cover mcdc", &[]),
            size("cover transitions", &[]),
            size("", &["--cover", "pairs,mcdc"])
        ],
        [(); 3].map(|()| least.clone())
    );
    assert_eq!(
        [size("cover pairs", &[]), size("cover mcdc", &["--cover", "faults"])],
        [faults.clone(), faults]
    );
}

#[test]
fn a_lock_for_mcdc_is_weak_and_then_keeps_its_tests_and_gains_more() {
    let scratch = Scratch::with_spec(DOOR);
    let ids = || {
        let lock: Value = serde_json::from_str(&scratch.read("out/tspec.lock")).unwrap();
        Vec::from_iter(items(&lock["suites"]["open"]).iter().map(|test| test["id"].clone()))
    };
    scratch
        .tspec(&["gen", "spec.tspec", "--emit", "json", "-o", "out/", "--cover", "mcdc"])
        .succeeds();
    let (before, weak) =
        (ids(), scratch.tspec(&["strength", "spec.tspec", "--lock", "out"]).exits(1));
    assert!(
        weak.stdout.contains("The suite is weak") && weak.stdout.contains("    spec.tspec:2:"),
        "{weak:?}"
    );
    scratch.tspec(&["gen", "spec.tspec", "--emit", "json", "-o", "out/"]).succeeds();
    assert!(ids().starts_with(&before) && ids().len() > before.len());
    scratch.tspec(&["strength", "spec.tspec", "--lock", "out"]).succeeds();
    scratch.tspec(&["gen", "spec.tspec", "--emit", "json", "-o", "out/", "--check"]).succeeds();
    scratch.tspec(&["strength", "spec.tspec", "--lock", "elsewhere"]).exits(2);
    scratch.tspec(&["strength", "spec.tspec", "--written"]).exits(2).says("no `suite` block");
}

fn missed(run: &support::Run) -> Vec<(String, String)> {
    let each = items(&run.json()["suites"][0]["strength"]["missed"]).to_vec().into_iter();
    each.map(|it| ["replacement", "verdict"].map(|key| it[key].as_str().unwrap().to_owned()).into())
        .collect()
}

#[test]
fn a_written_test_is_credited_only_with_what_it_checks() {
    let misses = |step: &str, replacement: &str| {
        let spec = format!(
            "action f(n: 0..=9) -> (fee: Int = 0)
             requirement #R for f {{ when n > 4 then fee == n * 3 }}
             suite \"S\" {{ test \"t\" {{ {step} }} }}"
        );
        let run = Scratch::with_spec(&spec)
            .tspec(&["strength", "spec.tspec", "--written", "--emit", "json"])
            .exits(1);
        missed(&run).contains(&(replacement.to_owned(), "catchable".to_owned()))
    };
    assert!(!misses("call f(n: 7)", "n + 3") && misses("call f(n: 7)", "n >= 4"));
    assert!(!misses("call f(n: 4)", "n >= 4"));
    assert!(
        misses("call f(n: 7) expect fee > 0", "n + 3")
            && !misses("call f(n: 7) expect fee > 0", "false")
    );
}

#[test]
fn a_spec_that_leaves_a_result_open_is_told_what_to_observe() {
    let scratch = Scratch::with_spec(
        "action f(n: 0..=9) observe alarm: Bool
         requirement #R for f { when n > 4 then alarm }",
    );
    let run = scratch.tspec(&["strength", "spec.tspec", "--emit", "json"]).exits(3);
    assert!(missed(&run).contains(&("n >= 4".to_owned(), "unobserved".to_owned())));
    assert!(missed(&run).iter().all(|(_, verdict)| verdict == "unobserved"));
    let run = scratch.tspec(&["strength", "spec.tspec", "--allow", "open"]).succeeds();
    assert!(run.stdout.contains("observe `alarm`"), "{run:?}");
    scratch.tspec(&["gen", "spec.tspec"]).succeeds().says("reach no check");
}

#[test]
fn the_manual_shows_what_its_written_suite_misses() {
    let page = std::fs::read_to_string(support::root().join("docs/strength.md")).unwrap();
    let block = |language| page.split(language).nth(1).unwrap().split("```").next().unwrap();
    let run =
        Scratch::with_spec(block("```tspec\n")).tspec(&["strength", "spec.tspec", "--written"]);
    assert_eq!(run.exits(1).stdout, block("```text\n"));
}
