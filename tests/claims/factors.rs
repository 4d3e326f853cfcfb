//! Ranges for which a few levels stand.

use serde_json::json;

use crate::support::Scratch;
use crate::{check, generate, goals, list, suite};

const SPLIT: &str = "factors Split {
    factor a: 0..=100 step 10  factor b: 0..=100 step 10  factor c: 0..=100 step 10
    require a + b + c == 100 }";

#[test]
fn a_tuple_is_covered_with_a_value_that_is_no_level() {
    let run = generate(SPLIT, &["--strict"]).succeeds();
    let suite = run.json()["suites"][0].take();
    assert!(list(&suite["tests"]).iter().any(|it| it["row"] == json!({"a": 10, "b": 10, "c": 80})));
    // Of each two factors' 25 pairs of levels, 10 come to more than 100.
    assert_eq!(goals(&suite, "impossible").len(), 30);
    run.says("only some values of `a`, `b` and `c` are levels");
}

#[test]
fn such_rows_stay_under_a_lock() {
    let scratch = Scratch::with_spec(SPLIT);
    let command = ["gen", "spec.tspec", "--emit", "json", "-o", "out/"];
    scratch.tspec(&command).succeeds();
    scratch.write("spec.tspec", SPLIT.replace("require", "factor d: Bool require"));
    scratch.tspec(&command).succeeds().says("the constraints need others");
    scratch.tspec(&[&command[..], &["--check"]].concat()).succeeds();
}

#[test]
fn a_level_that_other_values_suit_is_not_ruled_out() {
    let spec =
        "factors F { factor x: [0, 37]  factor y: 0..=1000  factor z: Bool  require y == x }";
    let run = check(spec)
        .says("`y` can never be `1`, `500`, `999` or `1000`")
        .says("its levels are only");
    assert!(!run.stderr.contains("`x` can never"), "{}", run.stderr);
}

#[test]
fn levels_that_meet_no_constraint_are_not_taken_for_the_range() {
    let spec = |rest| format!("factors F {{ factor x: 0..=1000  factor y: [1, 37]  {rest} }}");
    check(&spec("require x == 37")).exits(1).says("`include (x: 37)` adds levels that do");
    check(&spec("require x == y  include (y: 37)")).exits(1).says("`include (x: 37)`");
    check(&spec("require x > 1000")).exits(1).says("no row of `F` meets all the constraints");
    check(&spec("require 100 / (x - 37) < 500")).exits(1).says("in a row with (x: 37)");
}

#[test]
fn ranges_of_floats_are_decided() {
    let spec = "factors F { factor a: 0.0..=1.0  factor b: 0.0..=1.0  factor c: Bool
                require a + b < 1.0 }";
    let suite = suite(spec, &[]);
    assert!(goals(&suite, "impossible").contains(&"(a: 1.0, c: true)"));
}

#[test]
fn a_level_is_tested_though_every_tuple_with_it_is_impossible() {
    let spec = |lines: &str| {
        format!(
            "factors F {{ factor volts: 0..=100  factor amps: 0..=100  factor fast: Bool
                 factor mode: [\"off\", \"eco\"] invalid [\"bad\"]
                 require mode == \"off\" or volts in 20..=30 and amps in 60..=70  {lines} }}"
        )
    };
    for strength in ["2", "3", "4", "all"] {
        let suite = suite(&spec(&format!("strength {strength}")), &[]);
        for (mode, fast) in [("eco", false), ("eco", true), ("bad", false), ("bad", true)] {
            let mut rows = list(&suite["tests"]).iter().map(|test| &test["row"]);
            assert!(rows.any(|row| row["mode"] == mode && row["fast"] == fast), "{strength}");
        }
    }
    let pair = "factors F { factor volts: 0..=100  factor mode: [\"off\", \"eco\"]
                require mode == \"off\" or volts in 20..=30 }";
    generate(pair, &[]).succeeds().says("6 tests").says("need others in 1 row");
}

#[test]
fn a_constraint_must_not_divide_by_zero_for_any_integer() {
    let spec = |require| {
        format!(
            "action f(xs: List<Int, 2>, b: Bool) factors F for f {{ require all({require} for x in xs) }}"
        )
    };
    check(&spec("100 / (x - 50000) < 500")).exits(1).says("E0302").says("50000");
    check(&spec("x == 50000 or 100 / (x - 50000) < 500")).succeeds();
}
