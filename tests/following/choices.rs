//! Guards over outputs: what `check`, `gen` and `run` make of a reply that the system chooses.

use serde_json::{Value, json};

use crate::bag::{self, Habit};
use crate::support::{Scratch, generate};
use crate::{list, system, text};

/// The server may be busy, and only a test in which it is can cover the retry.
const SERVER: &str = r#"
action send() -> (ok: Bool, code: Int)
action retry() -> (sent: Int)
machine Server {
    initial state Idle
    state Backoff
    Idle -> same on send when ok expect code == 200
    Idle -> Backoff on send when not ok
    Backoff -> Idle on retry expect sent == 1
    cover transitions
}
"#;

fn outcomes(results: &Value) -> Vec<&str> {
    list(&results["tests"]).iter().map(|test| text(&test["outcome"])).collect()
}

fn has_choice(test: &Value) -> bool {
    let mut checks = list(&test["steps"]).iter().filter_map(|it| it["expect"].as_array()).flatten();
    checks.any(|check| check["is_choice"] == true)
}

#[test]
fn check_explores_every_allowed_reply() {
    let spec = "action draw() -> (n: 1..=9)
        machine Pile { var total: 0..=8 = 0  initial state A  state B
            A -> B on draw when n > 2 do total = n
            B -> A on draw when total > 4 }";
    Scratch::with_spec(spec).tspec(&["check", "spec.tspec"]).exits(1).says("E0402");
    let spec = spec.replace("n > 2", "n > 2 and n < 9");
    Scratch::with_spec(&spec).tspec(&["check", "spec.tspec"]).succeeds().says("11 configurations");
}

#[test]
fn goals_that_need_no_choice_are_met_without_one() {
    let suite = &generate(&bag::machine(), &["--cover", "transitions"])[0];
    assert_eq!(suite["coverage"]["covered"], 3);
    assert!(!list(&suite["tests"]).iter().any(has_choice), "{suite}");
}

#[test]
fn a_last_step_allows_for_any_choice_unless_an_auto_transition_turns_on_it() {
    let with_auto = |guard: &str| {
        let states = format!("state Spent  Ready -> Spent auto when {guard}  always members");
        Scratch::with_spec(&bag::machine().replace("always members", &states))
    };
    // Whichever member goes, the same follows.
    bag::run(&with_auto("len(bag) == 4"), Habit::Keeps, &[]).exits(1);
    for habit in [Habit::Least, Habit::Greatest] {
        bag::run(&with_auto("bag == {1, 2}"), habit, &["--allow", "open"]).succeeds();
    }
}

#[test]
fn any_allowed_habit_passes_and_a_forbidden_reply_fails() {
    let scratch = Scratch::with_spec(&bag::machine());
    for habit in [Habit::Least, Habit::Greatest] {
        let results =
            bag::run(&scratch, habit, &["--emit", "json", "--allow", "open"]).succeeds().json();
        assert!(outcomes(&results).contains(&"passed"));
    }
    let run = bag::run(&scratch, Habit::Invents, &[]).exits(1);
    assert!(run.stdout.contains("expected member in ") && run.stdout.contains("#POP"), "{run:?}");
    bag::run(&scratch, Habit::Keeps, &[]).exits(1);
}

#[test]
fn run_plans_again_until_the_system_offers_the_goal() {
    let scratch = Scratch::with_spec(SERVER);
    let (mut sends, mut retries) = (0, 0);
    let results = system::run(&scratch, &["--emit", "json"], |name, _| {
        sends += i32::from(name == "send");
        retries += i32::from(name == "retry");
        if name == "logs" {
            Value::Null
        } else {
            json!({"ok": sends % 40 != 0, "code": 200, "sent": 1})
        }
    });
    assert!(outcomes(&results.succeeds().json()).iter().all(|it| *it == "passed"));
    assert!(sends >= 40 && retries >= 1, "{sends} sends and {retries} retries");
}

#[test]
fn a_goal_that_is_never_offered_is_open_and_no_pass() {
    let scratch = Scratch::with_spec(SERVER);
    let mut sends = 0;
    let never_busy = system::run(&scratch, &["--emit", "json", "--budget", "30"], |name, _| {
        sends += i32::from(name == "send");
        if name == "send" { json!({"ok": true, "code": 200}) } else { Value::Null }
    });
    let results = never_busy.exits(3).json();
    assert!(outcomes(&results).contains(&"open"), "{results}");
    assert!(results.to_string().contains("never offered"), "{results}");
    assert!((30..100).contains(&sends), "{sends}");

    scratch.write("results.json", results.to_string());
    let report =
        scratch.tspec(&["report", "spec.tspec", "--results", "results.json", "--emit", "json"]);
    assert!(list(&report.exits(3).json()["undecided"]).iter().any(|gap| gap["kind"] == "open"));
}

#[test]
fn the_lock_file_keeps_the_replies_that_a_test_plans_for() {
    let scratch = Scratch::with_spec(&bag::machine());
    let command = ["gen", "spec.tspec", "--emit", "pytest", "-o", "out/"];
    scratch.tspec(&command).succeeds();
    let kept =
        || serde_json::from_str::<Value>(&scratch.read("out/tspec.lock")).unwrap()["suites"].take();
    let first = kept();
    assert!(first.to_string().contains("\"replies\""), "{first}");
    scratch.tspec(&[&command[..], &["--seed", "7"]].concat()).succeeds();
    assert_eq!(kept(), first);
}
