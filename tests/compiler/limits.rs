//! Past a limit the answer is a refusal, and just below it the job is done.

use crate::support::Scratch;

fn check(spec: &str) -> crate::support::Run {
    Scratch::with_spec(spec).tspec(&["check", "spec.tspec"])
}

#[test]
fn deep_nesting_is_refused() {
    let nested = format!("const A = {}1{}", "(".repeat(200_000), ")".repeat(200_000));
    for deep in [
        nested,
        format!("const A = {}true", "not ".repeat(20_000)),
        format!("const A = 1{}", " + 1".repeat(20_000)),
    ] {
        check(&deep).exits(2).says("E0107").says("1 error");
    }
}

#[test]
fn the_deepest_expression_goes_through_every_stage() {
    let spec = format!(
        "action f(x: 0..=3) -> (y: Int)  factors F for f {{ require x{} > 0 }}",
        " + x".repeat(1990)
    );
    Scratch::with_spec(&spec).tspec(&["gen", "spec.tspec"]).succeeds().says("F: 3 tests");
}

#[test]
fn functions_that_double_are_refused() {
    let doubling: String =
        (1..64).map(|n| format!("fn f{n}(x: Int) -> Int = f{0}(x) + f{0}(x)\n", n - 1)).collect();
    check(&format!("fn f0(x: Int) -> Int = x\n{doubling}"))
        .exits(2)
        .says("--limit expansion=N")
        .says("1 error");
}

#[test]
fn a_long_chain_of_definitions_is_refused_or_checked() {
    let chain = |length: usize| {
        (0..length).map(|n| format!("const C{n} = C{}\n", n + 1)).collect::<String>()
            + &format!("const C{length} = 1")
    };
    check(&chain(1000)).succeeds();
    check(&chain(10_000)).exits(2).says("E0210");
}

#[test]
fn no_truncation_of_a_spec_crashes_the_front_end() {
    let options = tspec::Options::default();
    for file in crate::support::files("tests/specs", "tspec") {
        let text = std::fs::read_to_string(&file).unwrap();
        for (cut, _) in text.match_indices([' ', '\n', '(']).step_by(5) {
            for damaged in [
                text[..cut].to_owned(),
                format!("{}{}", &text[..cut.saturating_sub(3)], &text[cut..]),
            ] {
                if let Err(problems) = tspec::Spec::parse("cut.tspec", damaged, &options) {
                    assert!(
                        problems
                            .as_slice()
                            .iter()
                            .all(|problem| problem.place.is_some() && !problem.hints.is_empty()),
                        "{problems}"
                    );
                }
            }
        }
    }
}
