//! Which step, check and requirement a failure counts against.

use serde_json::{Value, json};

use crate::support::Scratch;
use crate::{Project, case, column, system};

const SPEC: &str = r#"
action fill() -> (level: Int, sealed: Bool)
action drain()
observe empty: Bool
requirement #LEVEL for fill { then level == 5 }
requirement #SEAL for fill { then sealed }
requirement #DRAIN { "It drains." }
requirement #QUIET { "No alarm." }
requirement #SLOW { "No rush." }
log L { time t in ms event Alarm() when kind == "alarm" event Rush() when kind == "rush" }
rule quiet covers #QUIET { then forbid Alarm }
rule slow covers #SLOW { then forbid Rush }
machine Tank {
    initial state Empty  state Full  state Draining  final state Done
    Empty -> Full on fill
    Full -> Draining on drain covers #DRAIN
    Draining -> Done on wait(1s) expect empty
}
suite "Log" { test "calm" { call drain() check quiet, slow } }"#;

/// The report's row for the first test of a suite, given the inside of its JUnit case.
fn row(suite: &str, inner: &str) -> Value {
    let scratch = Scratch::with_spec(SPEC);
    let flags = ["spec.tspec", "--emit", "json", "--only", suite];
    let test =
        scratch.tspec(&[&["gen"], &flags[..]].concat()).json()["suites"][0]["tests"][0].take();
    let [id, fingerprint] = ["id", "fingerprint"].map(|key| test[key].as_str().unwrap());
    let xml =
        format!(r#"<testsuite><testcase name="{id}@{fingerprint}">{inner}</testcase></testsuite>"#);
    scratch.write("results.xml", xml);
    scratch.tspec(&[&["report"], &flags[..], &["--results", "results.xml"]].concat()).json()["tests"][0].take()
}

#[test]
fn a_locator_is_found_wherever_a_runner_keeps_it() {
    for inner in [
        r#"<failure message="x [tspec 1]: y [tspec 1.2]">[tspec 1.1] #LEVEL [tspec 1.2] [tspec 3.1]</failure>"#,
        r#"<failure message="thread panicked">failed: #LEVEL [tspec 1.2]</failure>"#,
        r#"<failure><stackTrace>[tspec 1.2]</stackTrace></failure>"#,
        r#"<failure type="test failure"/><system-err>panicked: [tspec 1.2]</system-err>"#,
        r#"<failure message="the reply was [tspec manual] [tspec 1.2]"/>"#,
    ] {
        let row = row("Tank", inner);
        assert_eq!(
            json!([row["status"], row["step"], row["check"]]),
            json!(["failed", 0, 1]),
            "{inner}"
        );
        assert_eq!(row["blames"], json!(["SEAL"]), "{inner}");
    }
}

#[test]
fn a_check_answers_for_the_unchecked_steps_before_it() {
    assert_eq!(row("Tank", r#"<failure message="[tspec 3.1]"/>"#)["blames"], json!(["DRAIN"]));
}

#[test]
fn a_failure_that_cannot_be_placed_counts_against_all_that_the_test_covers() {
    for said in ["[tspec 9.1]", "[tspec 1.9]", "[tspec 1.1] [tspec 1.2]", "[tspec 1.0]", "[tspec"] {
        let row = row("Tank", &format!(r#"<error message="timed out">{said}</error>"#));
        assert_eq!(row["blames"], json!(["LEVEL", "SEAL", "DRAIN"]), "{said}");
    }
}

#[test]
fn only_the_rule_that_failed_is_blamed() {
    for said in ["[tspec 2 rule slow]", "[tspec 2]: [tspec rule slow]"] {
        let row = row("Log", &format!(r#"<failure message="check (#QUIET, #SLOW) {said}"/>"#));
        assert_eq!((&row["step"], &row["blames"]), (&json!(1), &json!(["SLOW"])), "{said}");
    }
}

#[test]
fn a_tag_says_why_a_test_is_undecided() {
    for (inner, status) in [
        (r#"<skipped message="quiet [tspec pending]"/>"#, "pending"),
        (r#"<failure>no terminal [tspec 1] [tspec manual]</failure>"#, "manual"),
        (
            r#"<skipped>TestAbortedException: Assumption failed: manual: Is it lit?</skipped>"#,
            "manual",
        ),
        (r#"<skipped message="see the manual"/>"#, "skipped"),
        (r#"<skipped message="[tspec passed]"/>"#, "skipped"),
        (r#"<failure message="[tspec pending]"/><error message="torn down"/>"#, "error"),
        (r#"<failure message="boom"/><system-out>[tspec pending]</system-out>"#, "failed"),
    ] {
        assert_eq!(row("Log", inner)["status"], status, "{inner}");
    }
}

#[test]
fn a_run_has_the_same_blame_in_every_format() {
    let project = Project::new(SPEC);
    let leaky = |name: &str, _: &Value| match name {
        "fill" => json!({"level": 5, "sealed": false}),
        "logs" => json!("t,kind\n0,rush\n"),
        _ => json!(true),
    };
    let run = |format| system::run(&project.scratch, &["--emit", format], leaky).exits(1);
    let own = run("json").json()["tests"].take();
    let places = |tests: &Value| ["id", "step", "check", "blames"].map(|key| column(tests, key));
    for format in ["json", "junit"] {
        let report = project.report(&[run(format).stdout], &["--emit", "json"]).exits(1).json();
        assert_eq!(places(&report["tests"]), places(&own), "{format}");
        let standings = column(&report["requirements"], "status");
        assert_eq!(standings, ["incomplete", "failed", "incomplete", "incomplete", "failed"]);
    }
    assert!(run("html").stdout.contains("sealed was false"));
}

#[test]
fn an_empty_text_is_no_number() {
    let scratch = Scratch::with_spec(&case("volt"));
    system::run(&scratch, &[], |_, _| json!({"leak": "0.5"})).succeeds();
    for text in ["", ".", "-"] {
        let run = system::run(&scratch, &["--emit", "json"], |_, _| json!({"leak": text})).exits(1);
        assert_eq!(run.json()["tests"][0]["outcome"], "error", "{text:?}");
    }
}

#[test]
fn every_view_of_a_suite_holds_a_result_to_its_type() {
    let scratch = Scratch::with_spec(&case("batt"));
    for (format, check) in
        [("json", "charge in 0..=100"), ("markdown", "100"), ("pytest", "<= 100")]
    {
        let view = scratch.tspec(&["gen", "spec.tspec", "--emit", format]).succeeds().stdout;
        assert!(view.contains(check), "{view}");
    }
    let run = system::run(&scratch, &["--emit", "json"], |_, _| json!({"charge": -32768})).exits(1);
    assert_eq!(run.json()["tests"][0]["check"], 0);
}
