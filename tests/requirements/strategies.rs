//! What strategies add to tests, and the standard library of them.

use serde_json::{Value, json};

use crate::{calls, expected, items, suite, support};

/// Each step as "action: check, check".
fn script(test: &Value) -> Vec<String> {
    let line = |step: &Value| {
        format!("{}: {}", step["action"].as_str().unwrap(), expected(step).join(", "))
    };
    items(&test["steps"]).iter().map(line).collect()
}

/// Table 1 of Tarasov, Tan and Adlemo, "Automation of software testing process using ontologies".
#[test]
fn a_bad_parity_is_followed_by_write_read_and_recovery() {
    let suites = support::tspec(&["gen", "tests/specs/uart.tspec", "--emit", "json", "--strict"])
        .succeeds()
        .json();
    let tests = items(&suites["suites"][0]["tests"]).iter();
    let mut parities = Vec::new();
    for test in tests.filter(|test| test["steps"][0]["inputs"]["parity"].is_i64()) {
        let steps = items(&test["steps"]);
        assert_eq!(
            script(test),
            [
                "init: result == ParityError",
                "write: result == NotInitialised",
                "read: result == NotInitialised, length == 0",
                "init: result == Ok",
            ]
        );
        assert!(items(&test["covers"]).contains(&json!("UART-435")));
        assert_eq!(
            (&steps[0]["inputs"]["com"], &steps[0]["inputs"]["baud"]),
            (&json!("Rs422"), &json!(9600))
        );
        assert_eq!(steps[1]["inputs"]["uart"], json!({"ref": {"step": 0, "output": "uart"}}));
        assert_eq!(
            (&steps[3]["label"], &steps[3]["inputs"]["parity"]),
            (&json!("Recovery"), &json!("NoParity"))
        );
        assert!(steps[1..].iter().map(|step| &step["strategy"]).eq([
            "dead_device_write",
            "dead_device_read",
            "recovery"
        ]));
        parities.push(steps[0]["inputs"]["parity"].as_i64().unwrap());
    }
    parities.sort_unstable();
    assert_eq!(parities, [-1, 3, 65536]);
}

#[test]
fn steps_keep_their_order_and_one_asked_for_twice_is_taken_once() {
    let suite = suite(
        "tag risky  tag watched
         action f(x: Bool) -> (a: Bool = false, b: Bool = false)
         action first() action second() action third() action last()
         requirement #A for f is risky { when x then a }
         requirement #B for f is risky { when x then b }
         strategy one { when r: Requirement where r is watched then finally r call last then after r call second }
         strategy two { when r: Requirement where r is watched then after r call third then before r call first }
         strategy derive { when r: Requirement where r is risky then tag r watched }",
    );
    let mut scripts: Vec<_> = items(&suite["tests"]).iter().map(script).collect();
    scripts.sort();
    assert_eq!(
        scripts,
        [&["f: not a, not b"][..], &["first: ", "f: a, b", "second: ", "third: ", "last: "]]
    );
}

#[test]
fn out_of_range_tries_each_input_alone() {
    let suite = suite(
        r#"use std.strategies.out_of_range
           action f(n: 1..=9 = 5, pause: 1s..=2s, mode: ["a", "b"], free: Int) -> (done: Bool)
           requirement #A for f { when n > 0 or not valid(n) then done }"#,
    );
    let tried: Vec<_> = calls(&suite).filter(|call| call["strategy"] == "out_of_range").collect();
    assert_eq!(tried.len(), 9);
    for n in [0, 10] {
        let call = tried.iter().find(|call| call["inputs"]["n"] == n).unwrap();
        assert_eq!((&call["inputs"]["mode"], expected(call)), (&json!("a"), vec!["done"]));
    }
}

#[test]
fn awkward_strings_get_their_expected_results() {
    let suite = suite(
        r#"use std.strategies.awkward_strings
           action store(text: String = "x", mode: ["a", "b"]) -> (length: Int) require len(text) > 0
           requirement #A for store { then length == len(text) }"#,
    );
    assert!(calls(&suite).count() > 12);
    assert_eq!(items(&suite["coverage"]["impossible"]).len(), 1, "the empty string is ruled out");
    for call in calls(&suite) {
        let length = call["inputs"]["text"].as_str().unwrap().chars().count();
        assert_eq!(expected(call), [format!("length == {length}")]);
    }
}

#[test]
fn an_idempotent_call_is_repeated_with_the_same_inputs() {
    let suite = suite(
        "use std.strategies
         action set(level: Int) -> (high: Bool) is idempotent
         requirement #A for set { when level > 7 then high else not high }",
    );
    let high: Vec<_> =
        items(&suite["tests"]).iter().filter(|test| script(test)[0] == "set: high").collect();
    assert_eq!(script(high[0]), ["set: high"; 2]);
    assert!(items(&high[0]["steps"]).iter().all(|step| step["inputs"]["level"] == 8));
}

#[test]
fn a_call_before_initialisation_goes_without_its_prerequisite() {
    let suite = suite(
        "use std.strategies
         action open() -> (ok: Bool, file: Int) is initialisation
         action save(file: Int = open.file) is needs_initialisation
         requirement #A for open { then ok }",
    );
    assert_eq!(script(&suite["tests"][0]), ["save: ", "open: ok"]);
    assert_eq!(suite["tests"][0]["steps"][0]["inputs"], json!({"file": 0}));
}
