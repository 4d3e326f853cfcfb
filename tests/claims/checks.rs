//! Checks that are missing, that a requirement forbids, or that no system could pass.

use crate::{check, generate};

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
