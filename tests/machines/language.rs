//! What each part of a `machine` block means.

use serde_json::{Value, json};

use crate::support::{self, Scratch};
use crate::{assert_complete_and_optimal, list, size, tests, text};

/// The shortest tour shows most plainly what a machine means.
const TOUR: [&str; 2] = ["--cover", "transitions"];

#[track_caller]
fn suite(spec: &str, flags: &[&str]) -> Value {
    let tour = if spec.contains("cover ") || flags.contains(&"--cover") { &[][..] } else { &TOUR };
    crate::suite(spec, &[tour, flags].concat())
}

#[track_caller]
fn suite_of(path: &std::path::Path, flags: &[&str]) -> Value {
    crate::suite_of(path, &[&TOUR, flags].concat())
}

fn steps(suite: &Value) -> Vec<&Value> {
    tests(suite).into_iter().flatten().collect()
}

fn checks(step: &Value) -> Vec<&str> {
    list(&step["expect"]).iter().map(|check| text(&check["text"])).collect()
}

/// The suite of a machine that goes from `A` to `B` on a call of these inputs.
fn guarded(inputs: &str, guard: &str) -> Value {
    let machine = format!("machine M {{ initial state A state B A -> B on go when {guard} }}");
    suite(&format!("action go({inputs}) {machine}"), &[])
}

#[test]
fn transactions_take_eight_steps() {
    let suite = suite_of("tests/specs/sqlite.tspec".as_ref(), &["--only", "Transactions"]);
    assert_complete_and_optimal(&suite);
    assert_eq!((size(&suite), &suite["coverage"]["goals"]), ((1, 8), &json!(7)));
    let rollback = steps(&suite).into_iter().find(|step| step["action"] == "rollback").unwrap();
    assert_eq!(rollback["covers"], json!(["TX-1"]));
    assert_eq!(suite["tests"][0]["start"][0]["text"], "not in_transaction");
}

#[test]
fn the_window_is_counted_and_covered() {
    support::tspec(&["check", "tests/specs/window.tspec"])
        .succeeds()
        .says("5,482,496 configurations");
    let suite = suite_of("tests/specs/window.tspec".as_ref(), &["--effort", "quick"]);
    assert_eq!(suite["coverage"]["covered"], 20);
    assert!(suite["coverage"]["lower_bound"].as_u64() <= suite["coverage"]["size"].as_u64());
}

#[test]
fn each_way_of_storing_configurations_counts_the_same() {
    for wide in ["0..=99", "0..=100000", "-1..=1000000000", "Int"] {
        let spec = format!(
            "machine M {{ var a: {wide} = 0 var b: {wide} = 0 initial state S
             S -> S when a < 99 do a += 1  S -> S when b < 99 do b += 1 }}"
        );
        Scratch::with_spec(&spec)
            .tspec(&["check", "spec.tspec"])
            .succeeds()
            .says("10,000 configurations");
    }
}

#[test]
fn an_auto_transition_fires_before_the_checks() {
    let suite = suite(
        "action try_pin() observe left: Int observe is_blocked: Bool requirement #B
         machine Door {
             var tries: 0..=2
             initial state Locked expect not is_blocked
             state Gone expect left <= old(left) { final state Blocked expect is_blocked }
             Locked -> same on try_pin do tries += 1
             Locked -> Blocked auto when tries == 2 covers #B
             always left == 2 - tries and old(tries) + 1 == tries
         }",
        &[],
    );
    assert_complete_and_optimal(&suite);
    let [first, second] = steps(&suite)[..] else { panic!("{suite}") };
    assert_eq!(checks(first), ["not is_blocked", "left == 1"]);
    assert_eq!(checks(second), ["left <= old(left)", "is_blocked", "left == 0"]);
    assert_eq!((text(&second["to"]), &second["covers"]), ("Blocked", &json!(["B"])));
}

#[test]
fn a_held_variable_refers_to_the_step_that_set_it() {
    let suite = suite(
        "action login() -> (token: String) action create(token: String = login.token) -> (id: Int)
         action read(id: Int) -> (echo: Int)
         machine M {
             var first: Int var second: Int
             initial state None state One state Two
             None -> One on create do first = id
             One -> Two on create do second = id expect id != first
             Two -> same on read(id: first) expect echo == first
             Two -> same on read(id: second)
         }",
        &[],
    );
    let reference = |step, output| json!({"ref": {"step": step, "output": output}});
    let steps = steps(&suite);
    assert_eq!([&steps[0]["action"], &steps[0]["phase"]], ["login", "prerequisite"]);
    assert_eq!(steps[2]["inputs"]["token"], reference(0, "token"));
    let read: Vec<_> = steps[3..].iter().map(|step| &step["inputs"]["id"]).collect();
    assert!(read.contains(&&reference(1, "id")) && read.contains(&&reference(2, "id")), "{read:?}");
    assert_eq!(suite["coverage"]["size"], 4);
}

#[test]
fn inputs_keep_their_defaults_unless_a_guard_reads_them() {
    let suite = suite(
        "action send(size: 0..=9999 = 16, urgent: Bool = true) -> (ok: Bool = true) require size % 2 == 0
         machine M { initial state A state B state C
             A -> B on send  B -> C on send when size > 5000  A -> C on send(size: 0) expect not ok }",
        &[],
    );
    let calls: Vec<_> =
        steps(&suite).into_iter().map(|it| (it["inputs"].clone(), checks(it))).collect();
    for (size, check) in [(16, "ok"), (5002, "ok"), (0, "not ok")] {
        assert!(calls.contains(&(json!({"size": size, "urgent": true}), vec![check])), "{calls:?}");
    }
}

#[test]
fn large_inputs_are_tried_at_the_boundaries_of_their_guards() {
    for (inputs, guard, expected) in [
        ("x: Int", "x > 1000000", json!({"x": 1_000_001})),
        ("x: Int", "40 - x == 100", json!({"x": -60})),
        ("x: Int", "x * 7 + 3 == 70003", json!({"x": 10_000})),
        ("x: 0..=9000000 step 1000", "x > 1500 and x < 2999", json!({"x": 2000})),
        ("x: 0..=9999999", "x > 1234567 and x % 1000 == 0", json!({"x": 1_235_000})),
        ("x: 0..=9999", "x * x == 2401", json!({"x": 49})),
        ("x: 0.0..=99999.0 step 0.1", "x > 7.25 and x < 7.35", json!({"x": 7.3})),
        ("x: Float", "x >= 2.5", json!({"x": 2.5})),
        ("x: String", "x == \"admin\"", json!({"x": "admin"})),
        ("x: String", "x not in [\"\", \"x\"]", json!({"x": "xx"})),
        ("x: String", "len(x) > 3", json!({"x": "xxxx"})),
        ("x: Int, y: Int", "x == 70 and x + y == 1000", json!({"x": 70, "y": 930})),
    ] {
        assert_eq!(
            steps(&guarded(inputs, guard)).first().map(|it| &it["inputs"]),
            Some(&expected),
            "{guard}"
        );
    }
}

#[test]
fn a_search_leaves_inputs_on_their_boundaries() {
    let suite = suite_of("examples/atm/atm.tspec".as_ref(), &["--effort", "quick"]);
    let approved = steps(&suite).into_iter().find(|step| step["to"] == "Dispensing");
    assert_eq!(approved.unwrap()["inputs"]["amount"], 300);
}

#[test]
fn a_variable_cannot_hold_an_observation() {
    let spec = "action go() observe level: Int
                machine M { var seen: Int initial state A A -> A on go do seen = level }";
    let run = Scratch::with_spec(spec).tspec(&["check", "spec.tspec"]);
    run.exits(1).says("a variable cannot hold an observation");
}

#[test]
fn a_goal_is_impossible_only_if_every_value_is_accounted_for() {
    let coverage = guarded("x: Int", "x > 5 and x < 6")["coverage"].take();
    assert_eq!((list(&coverage["impossible"]).len(), list(&coverage["open"]).len()), (1, 0));
    for (inputs, guard) in [("x: Int", "x * x == 2401"), ("x: String", "x matches \"^a+b$\"")] {
        assert_complete_and_optimal(&guarded(inputs, guard));
    }
}

#[test]
fn what_lies_past_a_bound_is_open_and_the_summary_says_so() {
    let spec = "machine M { bounded var pets: 0..=3 initial state A state B
                A -> A do pets += 1  A -> B when pets == 4 }";
    let run = Scratch::with_spec(spec).tspec(&["gen", "spec.tspec", "--emit", "json"]).exits(3);
    assert_eq!(run.json()["suites"][0]["coverage"]["open"][0]["goal"], "A -> B when pets == 4");
    run.says("steps past the bounds of `pets` are left out");
}

#[test]
fn a_goal_far_from_the_start_is_reached() {
    let spec = "machine M { var n: 0..=20000 initial state A final state B
                A -> A when n < 20000 do n += 1  A -> B when n == 20000 }";
    let suite = suite(spec, &["--effort", "quick"]);
    assert_eq!((size(&suite), &suite["coverage"]["covered"]), ((1, 20_001), &json!(2)));
}

#[test]
fn a_criterion_stops_at_the_limit_and_leaves_the_rest_open() {
    let spec = "action a() action b() machine M { initial state A state B state C
                any -> A on a  any -> B on b  any -> C on wait(1s) }";
    for criterion in ["states", "transitions", "pairs", "paths", "conformance"] {
        let coverage = suite(
            spec,
            &["--cover", criterion, "--limit", "goals=2", "--allow", "open"],
        )["coverage"]
            .take();
        assert_eq!(coverage["covered"], 2, "{criterion}");
        assert!(text(&coverage["open"][0]["reason"]).contains("--limit goals=N"), "{coverage}");
        assert_eq!(coverage["lower_bound"], Value::Null);
    }
}

#[test]
fn check_finds_a_hopeless_check_wherever_it_lies() {
    let check = |expect: &str| {
        let spec = format!(
            "action add() -> (total: Int, ok: Bool)
             machine M {{ bounded var n: 0..=9 = 0  var last: Int = 0  initial state A
                          A -> A on add do n += 1, last = total expect {expect} }}"
        );
        Scratch::with_spec(&spec).tspec(&["check", "spec.tspec"])
    };
    // The one step of a tour meets none of these.
    for hopeless in ["n != 7", "ok and n < 7", "not (ok or n == 7)", "if n < 7 then ok else false"]
    {
        check(hopeless).exits(1).says("E0409").says("the shortest run takes 7 steps");
    }
    check("total == 10 / (7 - n)").exits(1).says("the shortest run takes 7 steps");
    for hopeful in ["ok or n < 7", "n == 7 implies ok", "n < 2 or old(last) > 0"] {
        check(hopeful).succeeds();
    }
}

#[test]
fn check_holds_the_shortest_test_against_the_limit() {
    let check = |limit: u32| {
        let spec = format!(
            "machine M {{ var n: 0..=5 initial state A final state B
                          A -> A when n < 5 do n += 1  A -> B when n == 5  limit {limit} steps }}"
        );
        Scratch::with_spec(&spec).tspec(&["check", "spec.tspec"])
    };
    check(5).exits(1).says("E0406");
    check(6).succeeds();
}

#[test]
fn pairs_take_a_transition_that_is_in_no_pair() {
    let spec = "action go() action halt() action brake()
        machine M { cover pairs  initial state Idle  state Run  final state Off
            Idle -> Run on go  Run -> Off on halt  Idle -> Off on brake }";
    assert_eq!(size(&suite(spec, &[])), (2, 3));
}
