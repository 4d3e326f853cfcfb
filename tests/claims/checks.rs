//! Checks that are missing, that a requirement forbids, or that no system could pass.

use crate::support::Scratch;
use crate::{check, generate, passed, suite};

#[test]
fn a_requirement_that_is_covered_with_no_check_is_named() {
    let no_checks = "action pay() action push() requirement #T-1
        machine T { initial state Locked state Unlocked
            Locked -> Unlocked on pay covers #T-1  Unlocked -> Locked on push }";
    check(no_checks).says("nothing is checked where `#T-1` is covered");
    let written =
        "action pay() requirement #T-1 suite \"S\" { test \"pays\" covers #T-1 { call pay() } }";
    check(written).says("nothing is checked where `#T-1` is covered");

    let run = check(
        "action step(key: Bool) -> (closed: Bool) requirement #S-1 requirement #S-2
         machine M { initial state Open state Closed
             Open -> Closed on step when key expect closed covers #S-1
             Closed -> Open on step when not key covers #S-2 }",
    );
    assert!(!run.says("where `#S-2` is covered").stderr.contains("`#S-1`"));
}

#[test]
fn a_check_that_every_test_makes_later_is_enough() {
    let spec = "action write() action read() -> (ok: Bool) requirement #W
        machine M { initial state A state B final state C
            A -> B on write covers #W  B -> C on read expect ok }";
    check(spec).succeeds().says("no problems found");
}

#[test]
fn a_step_that_expects_what_a_requirement_forbids_is_shown_beside_it() {
    let spec = |block: &str| {
        format!(
            "action f(a: 0..=100000) -> (ok: Bool)
             requirement #A for f {{ when a > 5 then not ok else ok }}
             {block}"
        )
    };
    let machine =
        |body: &str| spec(&format!("machine M {{ var n: 0..=9 initial state S {body} }}"));
    for clashing in [
        machine("S -> same on f(a: 9) expect ok"),
        machine("S -> same on f expect ok"),
        machine("S -> same on f when a < 7 expect ok"),
        machine("S -> same on f(a: n) when n < 9 do n += 1 expect ok"),
        spec("suite \"T\" { test \"t\" { call f(a: 9) expect ok } }"),
    ] {
        for run in [check(&clashing), generate(&clashing, &[])] {
            run.says("W0607").says("this expects `ok`").says("#A asks for `not ok`");
        }
    }
    for agreeing in [
        machine("S -> same on f when a < 6 expect ok"),
        machine("S -> same on f(a: n) when n < 9 do n = 3 expect ok"),
        spec("suite \"T\" { test \"t\" { call f(a: 9) expect not ok } }"),
    ] {
        check(&agreeing).succeeds().says("no problems found");
    }
}

#[test]
fn a_hopeless_check_is_found_however_far_it_lies() {
    let spec = |checks: &str| {
        format!(
            "action add() observe level: Int
             machine M {{ var n: 0..=120000 initial state A
                 A -> A on add when n < 120000 do n += 1 {checks} }}"
        )
    };
    check(&spec("expect level == 1 / (110000 - n)")).exits(1).says("110,000 steps");
    check(&spec("expect level == n  always level == min(n, 5)")).exits(1).says("E0409");
}

#[test]
fn a_check_must_be_passable_for_every_input() {
    let spec = |body: &str| {
        format!(
            "action f(x: 0..=100000) -> (y: 0..=60000, ok: Bool)
             machine M {{ var n: 0..=2  initial state S  S -> same on f {body} }}"
        )
    };
    for hopeless in [
        "expect y == x",
        "expect y > x",
        "expect ok and x != 777",
        "expect x > 5 implies y == x - 1",
        "when x < 100 expect y >= x and y < 99",
        "when n < 2 and x < 60000 do n += 1 expect y == x + n",
        "expect y == 60001",
    ] {
        check(&spec(hopeless)).exits(1).says("E0409");
    }
    for sound in [
        "when x <= 60000 expect y == x",
        "expect y == min(x, 60000)",
        "expect y <= x",
        "expect if x > 60000 then not ok else y == x",
        "when x <= 60000 expect y == x + n",
    ] {
        check(&spec(sound)).succeeds().says("no problems found");
    }
}

#[test]
fn a_check_that_every_reply_meets_is_none() {
    let spec = |expect: &str| {
        format!(
            "action f() -> (ok: Bool, n: 0..=9) requirement #A
             machine M {{ initial state S  S -> same on f expect {expect} covers #A }}"
        )
    };
    for empty in ["ok or not ok", "n == n", "n > 3 or n < 5"] {
        check(&spec(empty)).says("nothing is checked where `#A` is covered");
        generate(&spec(empty), &[]).says("does not cover #A");
    }
    check(&spec("n >= 0 and n <= 9")).succeeds().says("no problems found");
}

#[test]
fn inputs_are_picked_so_that_a_check_asks_something() {
    let spec = |body: &str| {
        format!(
            "action step(key: Bool, volts: 0..=100000) -> (closed: Bool) requirement #S
             machine M {{ var v: 0..=1  initial state A  A -> same on step {body} covers #S }}"
        )
    };
    for body in [
        "expect key implies closed",
        "expect key and volts == 31337 implies closed",
        "when volts > 5 expect not key or volts < 900 or closed",
        "do v = volts % 2 expect key and volts > 900 implies closed",
    ] {
        let least = suite(&spec(body), &["--strict", "--cover", "transitions"]);
        assert_eq!(passed(&least, "key"), [true], "{body}");
        assert!(passed(&suite(&spec(body), &["--strict"]), "key").contains(&true.into()), "{body}");
    }

    // A stored test gives way once its inputs no longer make the check.
    let scratch = Scratch::with_spec(&spec("expect closed"));
    let command = ["gen", "spec.tspec", "--emit", "json", "-o", "out/", "--strict"];
    scratch.tspec(&command).succeeds();
    scratch.write("spec.tspec", spec("expect key implies closed"));
    scratch.tspec(&command).succeeds();
    scratch.tspec(&[&command[..], &["--check"]].concat()).succeeds();
}
