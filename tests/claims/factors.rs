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
