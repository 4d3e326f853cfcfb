//! Checks on exceptions and collections that no system could pass.

use crate::support::{Run, Scratch};

/// A machine and a written test that each expect this of the call.
fn blocks(call: &str, expect: &str) -> [String; 2] {
    [
        format!("machine M {{ initial state A  A -> same on {call} expect {expect} }}"),
        format!("suite \"S\" {{ test \"t\" {{ call {call} expect {expect} }} }}"),
    ]
}

fn tspec(command: &str, spec: &str) -> Run {
    Scratch::with_spec(spec).tspec(&[command, "spec.tspec"])
}

#[test]
fn a_step_and_a_requirement_must_agree_on_how_a_call_ends() {
    let action = "action f(b: Bool) -> (v: Int) raises E, F  observe up: Bool
        requirement #A for f { when b then raised(E) else v == 1 }";
    for (b, expect, agrees) in [
        (true, "v == 1", false),
        (true, "up", false),
        (true, "raised(F) or v == 1", false),
        (false, "raised(E)", false),
        (true, "raised(E)", true),
        (true, "raised(E) or v == 2", true),
        (false, "raised(E) or v == 1", true),
        (false, "v > 0", true),
    ] {
        for block in blocks(&format!("f(b: {b})"), expect) {
            let run = tspec("check", &format!("{action} {block}")).succeeds();
            assert_eq!(run.stderr.contains("W0607"), !agrees, "{block}\n{}", run.stderr);
        }
    }
}

#[test]
fn checks_that_no_reply_meets_are_errors() {
    let action = "action f() -> (v: Int, xs: List<Int>) raises E";
    for (expect, is_sound) in [
        ("raised(E) and v == 1", false),
        ("raised() and not (v == 1)", false),
        ("xs == [] and len(xs) == 1", false),
        ("len(xs) > 3 and len(xs) < 2", false),
        ("raised(E) or v == 1", true),
        ("xs == [4] and len(xs) == 1", true),
        ("len(xs) == 1000 and xs[999] == v", true),
    ] {
        for block in blocks("f()", expect) {
            let run = tspec("check", &format!("{action} {block}"));
            _ = if is_sound { run.succeeds() } else { run.exits(1).says("E0409") };
        }
    }
}

#[test]
fn a_call_that_raises_has_no_output_to_use_later() {
    let holding = |rest: &str| {
        format!(
            "action f() -> (v: Int) raises E  action g(v: Int) -> (ok: Bool)
             machine M {{ var h: Int  initial state A  state B
                 B -> A on g(v: h) expect ok  A -> B on f do h = v {rest}"
        )
    };
    let prerequisite =
        "action make() -> (id: Int) raises Full  action take(id: Int = make.id) -> (ok: Bool)
        requirement #A for make { then raised(Full) }";
    for spec in [
        holding("expect raised(E) }"),
        format!("{prerequisite} requirement #B for take {{ then ok }}"),
    ] {
        for command in ["check", "gen"] {
            tspec(command, &spec).exits(1).says("E0310");
        }
    }
    for spec in [
        holding("} requirement #A for f { then raised(E) }"),
        format!("{prerequisite} suite \"S\" {{ test \"t\" {{ call take() expect ok }} }}"),
    ] {
        tspec("gen", &spec).exits(1).says("E0310");
    }
}
