//! Floats, bad values, quotients and `given` steps.

use crate::{check, generate, goals, list, passed, suite};

#[test]
fn a_float_result_is_kept_within_its_type_or_is_not_said_to_be() {
    let spec = |result: &str, rest: &str| {
        format!(
            "action f(x: 0.0..=10.0, y: 1.0..=2.0) -> (z: 0.0..=20.0)
             requirement #R for f {{ then z == {result} {rest} }}"
        )
    };
    for inside in ["x * y", "x / y + 10.0", "sqrt(x * x + y)", "(if x > y then x - y else 0.5)"] {
        check(&spec(inside, "")).succeeds().says("no problems found");
    }
    check(&spec("x * y + 0.001", "")).exits(1).says("E0601");
    // It passes 20 only for x within a millionth of 3.3.
    let peak = "max(0.0, 20.000001 - abs(x * 3.0 - 9.9) / 3.0)";
    assert_ne!(check(&spec(peak, "")).status, 0);
}

#[test]
fn a_division_is_guarded_by_its_operands_being_unequal() {
    let spec = "action f(a: Float, b: Float) -> (steep: Bool = false)
        requirement #R for f { when a != b and 1.0 / (a - b) > 2.0 then steep }";
    check(spec).succeeds().says("no problems found");
}

#[test]
fn a_goal_that_the_solver_cannot_decide_is_undecided_until_it_is_waived() {
    let spec = |rest: &str| {
        format!(
            "action f(s: String) -> (ok: Bool = false)
             requirement #R for f {{ when s matches \"^a+$\" and contains(s, \"b\") then ok {rest} }}"
        )
    };
    check(&spec("")).exits(3).says("W0605");
    generate(&spec(""), &[]).exits(3).says("3 open");
    for run in [check(&spec("waive \"by review\"")), generate(&spec("waive \"by review\""), &[])] {
        run.succeeds().says("waived: ").says(": by review");
    }
}

#[test]
fn a_quotient_is_tested_where_it_turns() {
    for (condition, turns) in [
        ("b / 10 >= 7", &[69, 70][..]),
        ("b / 10 > 7", &[79, 80]),
        ("(b + 5) / 10 + 1 == 7", &[54, 55, 64, 65]),
        ("b >> 4 in 2..=3", &[31, 32, 63, 64]),
    ] {
        for nominal in [0, 75, 255] {
            let spec = format!(
                "action f(b: 0..=255 = {nominal}) -> (ok: Bool = false)
                 requirement #R for f {{ when {condition} then ok }}"
            );
            let suite = suite(&spec, &[]);
            let passed = passed(&suite, "b");
            assert!(
                turns.iter().all(|b| passed.iter().any(|it| *it == b)),
                "{condition}: {passed:?}"
            );
        }
    }
}

#[test]
fn bad_values_of_any_size_or_spelling_are_tried() {
    for (input, condition) in [
        ("x: 0..=9", "x / 1000 > 1000000"),
        ("x: [\"on\", \"off\"]", "x == \"auto\""),
        ("x: [\"on\", \"off\"]", "len(x) == 9"),
    ] {
        let spec = format!(
            "action f({input}) -> (ok: Bool = true, odd: Bool = false)
             requirement #A for f {{ when not valid(x) then not ok }}
             requirement #B for f {{ when not valid(x) and {condition} then odd }}"
        );
        let run = check(&spec).succeeds();
        assert!(!run.stderr.contains("W0602"), "{}", run.stderr);
    }
}

#[test]
fn a_goal_behind_the_given_steps_of_another_requirement_is_covered() {
    let spec =
        "action login() action pay(amount: 1..=500) -> (ok: Bool = false, audited: Bool = false)
        requirement #A for pay { given call login() then ok }
        requirement #B for pay { when ok and amount >= 100 then audited }";
    check(spec).succeeds().says("no problems found");
    let suite = suite(spec, &[]);
    assert_eq!(suite["coverage"]["covered"], suite["coverage"]["goals"]);
    let is_audited = |test: &serde_json::Value| {
        let steps = list(&test["steps"]);
        steps[0]["action"] == "login" && steps[1]["inputs"]["amount"] == 100
    };
    assert!(list(&suite["tests"]).iter().any(is_audited));
    assert_eq!(list(&suite["mcdc"]).iter().filter(|pair| pair["requirement"] == "B").count(), 2);
}

#[test]
fn a_strategy_s_value_is_tried_with_whatever_inputs_allow_it() {
    let spec = "action f(n: 0..=1000, room: 0..=1000) -> (ok: Bool = true) require n <= room
        strategy large { when i: Input where i.name == \"n\" then try i: 700 }";
    let suite = suite(spec, &[]);
    assert!(goals(&suite, "impossible").is_empty() && passed(&suite, "n") == [700]);
}
