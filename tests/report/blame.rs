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
fn a_failure_that_cannot_be_placed_counts_against_no_requirement_that_may_be_sound() {
    let quoted_source = "step 1: fill (#LEVEL) [tspec 1.1] [tspec 1.2]";
    for said in ["", "[tspec 9.1]", quoted_source, "[tspec 1.0]", "[tspec"] {
        for element in ["failure", "error"] {
            let row = row("Tank", &format!(r#"<{element} message="timed out">{said}</{element}>"#));
            assert_eq!(row["blames"], json!([]), "{said}");
        }
    }
}

#[test]
fn a_call_that_does_not_return_counts_against_what_it_owed() {
    for (said, blamed) in [("[tspec 1]", json!(["LEVEL", "SEAL"])), ("[tspec 3]", json!([]))] {
        assert_eq!(row("Tank", &format!(r#"<error message="{said}"/>"#))["blames"], blamed);
    }
    let row = row("Log", r#"<failure message="[tspec 2]: the driver gave no log"/>"#);
    assert_eq!(row["blames"], json!([]));
}

#[test]
fn a_failure_around_the_steps_is_an_error_of_the_run() {
    for (inner, mishap) in [
        (r#"<error message="failed on setup with x">step 1: #LEVEL</error>"#, "set-up"),
        (r#"<failure message="at the start [tspec 0]: no sensor"/>"#, "set-up"),
        (r#"<failure message="panicked"/><system-err>[tspec set-up]</system-err>"#, "set-up"),
        (r#"<error message="failed on teardown with x"/>"#, "tear-down"),
        (r#"<failure message="in tear-down [tspec tear-down]: #SEAL"/>"#, "tear-down"),
    ] {
        let row = row("Tank", inner);
        let found = json!([row["status"], row["mishap"], row["blames"]]);
        assert_eq!(found, json!(["error", mishap, []]), "{inner}");
    }
    let both = row("Tank", r#"<failure message="[tspec 1.2] and [tspec tear-down]"/>"#);
    assert_eq!(json!([both["status"], both["blames"]]), json!(["failed", ["SEAL"]]));
}

/// The requirements' statuses, those that were not reached, and the class of each labelled arrow.
fn aftermath(
    spec: &str,
    results: impl Fn(&Project) -> String,
) -> (Vec<String>, Vec<Value>, Vec<String>) {
    let project = Project::new(spec);
    let results = [results(&project)];
    let report = project.report(&results, &["--emit", "json"]).exits(1).json();
    let rows = report["requirements"].as_array().unwrap().iter();
    let unreached =
        rows.filter(|row| row["not_reached_in"] != json!([])).map(|row| row["id"].clone());
    let page = project.report(&results, &[]).stdout;
    let arrows = page.split("<g class=\"edge").skip(1).filter_map(|rest| {
        let (class, rest) = rest.split_once('"')?;
        Some(format!("{}:{class}", rest.strip_prefix("><title>")?.split_once('<')?.0))
    });
    (project.standings(&results, 1), unreached.collect(), arrows.collect())
}

fn failing(said: &str) -> impl Fn(&Project) -> String {
    move |project| {
        let stamp = project.stamped(0);
        format!(
            r#"<testsuite><testcase name="{stamp}"><failure message="{said}"/></testcase></testsuite>"#
        )
    }
}

const LINE: &str = r#"
action a() -> (n: Int)  action b()  action c() -> (n: Int)  action d() -> (n: Int)
requirement #A  requirement #D
machine M {
    cover transitions
    initial state P  state Q  state R  state S  final state T
    P -> Q on a expect n == 1 covers #A
    Q -> R on b
    R -> S on c expect n == 2
    S -> T on d expect n == 3 covers #D
}"#;

#[test]
fn what_comes_after_a_failure_is_not_reached() {
    let (standings, unreached, arrows) = aftermath(LINE, failing("[tspec 3.1]"));
    assert_eq!((standings, unreached), (vec!["incomplete".to_owned(); 2], vec![json!("D")]));
    assert_eq!(arrows, ["a: passed", "b:", "c: failed", "d: not reached"]);

    let (standings, unreached, arrows) = aftermath(LINE, failing("[tspec set-up]"));
    assert_eq!((standings, unreached.len()), (vec!["incomplete".to_owned(); 2], 2));
    assert!(arrows.len() == 4 && arrows.iter().all(|arrow| arrow.ends_with("not reached")));

    for said in ["[tspec tear-down]", "timed out"] {
        let (_, unreached, arrows) = aftermath(LINE, failing(said));
        assert_eq!(json!([unreached, arrows]), json!([[], ["a:", "b:", "c:", "d:"]]), "{said}");
    }
}

#[test]
fn a_region_does_not_answer_for_another_s_check() {
    let spec = r#"action tick() -> (x: Int, y: Int)  requirement #X  requirement #Y
        parallel machine M { cover transitions
            state L { initial state A  state B }  state R { initial state C  state D }
            A -> B on tick expect x == 1 covers #X
            C -> D on tick expect y == 1 covers #Y }"#;
    let (standings, _, arrows) = aftermath(spec, failing("[tspec 1.2]"));
    assert_eq!(
        json!([standings, arrows]),
        json!([["incomplete", "failed"], ["tick:", "tick: failed"]])
    );
}

#[test]
fn a_failure_is_placed_in_the_yaml_of_another_runner_s_tap() {
    let (standings, ..) = aftermath(LINE, |project| {
        let yaml = "  ---\n  error:\n    message: \"step 4 [tspec 4]: n == 3 [tspec 4.1]\"\n  ...";
        format!("TAP version 13\n1..1\nnot ok 1 - t [{}] # time=3ms\n{yaml}\n", project.stamped(0))
    });
    assert_eq!(standings, ["incomplete", "failed"]);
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
