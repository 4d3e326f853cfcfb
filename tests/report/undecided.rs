//! What is undecided makes the exit status 3, until it is accepted.

use serde_json::{Value, json};

use crate::support::Scratch;
use crate::{GOOD_LOG, Project, SPEC, case, column, system};

fn logging(records: &'static str) -> impl FnMut(&str, &Value) -> Value + Send {
    move |name, _| if name == "logs" { json!(format!("t,kind,id\n{records}")) } else { json!(true) }
}

#[test]
fn a_test_that_checks_nothing_does_not_pass() {
    let project = Project::new(&case("nochecks"));
    let run = |flags: &[&str]| system::run(&project.scratch, flags, |_, _| Value::Null);
    run(&[]).exits(3).says("1 unchecked test");
    run(&["--allow", "untested"]).succeeds();
    for results in [run(&["--emit", "junit"]).stdout, project.run(&["passed"])] {
        let report = project.report(&[results], &["--emit", "json"]).exits(3).json();
        assert_eq!(report["tests"][0]["status"], "unchecked");
        assert_eq!(report["requirements"][0]["status"], "untested");
    }
}

#[test]
fn a_step_after_the_last_check_covers_nothing() {
    let project = Project::new(&case("unchecked"));
    let run = system::run(&project.scratch, &["--emit", "json"], |_, _| json!({"closed": true}));
    assert_eq!(project.standings(&[run.stdout], 3), ["passed", "untested"]);
}

#[test]
fn a_check_step_is_as_undecided_as_its_rule() {
    let spec = SPEC.replace("wait 1s expect ok", "check answered");
    let optional = spec.replace("rule answered", "optional rule answered");
    for (spec, records, outcome, kind) in [
        (&spec, GOOD_LOG, "passed", None),
        (&spec, "0,ask,1\n", "pending", Some("pending")),
        (&spec, "0,answer,1\n", "not-triggered", Some("untriggered")),
        (&optional, "0,answer,1\n", "passed", None),
        (&optional, "0,ask,1\n", "pending", Some("pending")),
    ] {
        let project = Project::new(spec);
        let run = |flags: &[&str]| system::run(&project.scratch, flags, logging(records));
        for format in ["json", "junit"] {
            let results = run(&["--emit", format]).exits(if kind.is_some() { 3 } else { 0 }).stdout;
            let report = project.report(&[results], &["--emit", "json"]).json();
            assert_eq!(column(&report["tests"], "status"), [outcome, "passed"], "{records}");
        }
        if let Some(kind) = kind {
            run(&["--allow", kind]).succeeds().says("accepted by `--allow`");
            run(&["--allow", "manual,open"]).exits(3).says(&format!("--allow {kind}"));
        }
    }
}

#[test]
fn a_rule_that_no_log_of_a_run_decides_is_undecided() {
    let scratch = Scratch::with_spec(SPEC);
    system::run(&scratch, &[], logging(GOOD_LOG)).succeeds();
    system::run(&scratch, &[], logging("0,ask,1\n")).exits(3).says("1 pending rule");
    for (records, why) in [("", "log was judged by"), ("0,answer,1\n", "no test triggered")] {
        system::run(&scratch, &[], logging(records)).exits(3).says(&format!("{why} `answered`"));
        system::run(&scratch, &["--shard", "1/2"], logging(records)).succeeds();
    }
}

#[test]
fn a_pass_on_a_log_that_was_read_by_a_guess_is_undecided() {
    let spec = SPEC.replace("wait 1s expect ok", "check answered");
    let (project, log) = (Project::new(&spec), "0,ask,1\n5,answer,1\n6,ASK,2\n30,idle,\n");
    let run = |flags: &[&str]| system::run(&project.scratch, flags, logging(log));
    run(&["--allow", "guessed"]).succeeds();
    for format in ["json", "junit"] {
        let ran = run(&["--emit", format]).exits(3).says("--allow guessed").stdout;
        let results = [ran, project.validate(log, format)];
        let report = project.report(&results, &["--emit", "json"]).exits(3).json();
        assert_eq!([&report["tests"][0]["status"], &report["rules"][0]["status"]], ["guessed"; 2]);
        project.report(&results, &["--allow", "guessed"]).succeeds();
    }
}

#[test]
fn records_that_were_skipped_are_listed_as_accepted() {
    let project = Project::new(SPEC);
    project.scratch.write("torn.csv", format!("t,kind,id\n{GOOD_LOG}900,ask,1,2\n"));
    for format in ["json", "junit"] {
        let arguments =
            ["validate", "spec.tspec", "torn.csv", "--skip-malformed", "--emit", format];
        let results = [project.scratch.tspec(&arguments).succeeds().stdout];
        let run = project.report(&results, &["--emit", "json"]);
        let report = run.says("skipped by `--skip-malformed`: 1 malformed record").json();
        assert_eq!(column(&report["accepted"], "by"), ["skip-malformed"]);
        assert_eq!(report["unmatched"], json!([]));
        assert!(project.report(&results, &[]).stdout.contains("<code>--skip-malformed</code>"));
    }
}

#[test]
fn a_manual_test_is_undecided() {
    let scratch = Scratch::with_spec(&SPEC.replace("wait 1s expect ok", r#"confirm "Is it lit?""#));
    system::run(&scratch, &[], logging(GOOD_LOG)).exits(3).says("1 manual test");
    system::run(&scratch, &["--strict"], logging(GOOD_LOG)).exits(1);
    system::run(&scratch, &["--allow", "manual"], logging(GOOD_LOG)).succeeds();
}

#[test]
fn a_pass_with_no_fingerprint_is_inconclusive_and_a_failure_counts() {
    let project = Project::new(SPEC);
    let id = &project.ids[0];
    let junit = |case: String| format!("<testsuite>{case}</testsuite>");
    for (results, table, status) in [
        (junit(format!(r#"<testcase name="{id}"/>"#)), "tests", "inconclusive"),
        (junit(format!(r#"<testcase name="{id}"><failure/></testcase>"#)), "tests", "failed"),
        (
            json!({"format": 1, "tests": [{"id": id, "outcome": "passed"}]}).to_string(),
            "tests",
            "inconclusive",
        ),
        (
            junit(r#"<testcase classname="rules" name="answered"/>"#.to_owned()),
            "rules",
            "inconclusive",
        ),
    ] {
        let report = project.report(std::slice::from_ref(&results), &["--emit", "json"]).json();
        assert_eq!(report[table][0]["status"], status, "{results}");
    }
}

#[test]
fn a_requirement_with_an_open_goal_is_at_best_incomplete() {
    // No test can reach the second transition while the count stays within its bound.
    let spec = r#"action tick() -> (ok: Bool)  requirement #T { "It ticks." }
        machine M { bounded var n: 0..=2 = 0  initial state S
            S -> same on tick when n < 5 do n = n + 1 expect ok covers #T
            S -> same on tick when n >= 5 expect not ok covers #T WAIVER }"#;
    for (waiver, flags, status, by) in [
        ("", &[][..], 3, json!([])),
        ("", &["--allow", "open"], 0, json!(["allow"])),
        (r#"waive "Too slow on the rig.""#, &[], 0, json!(["waive"])),
    ] {
        let project = Project::new(&spec.replace("WAIVER", waiver));
        let flags = [flags, &["--emit", "json"]].concat();
        let run = system::run(&project.scratch, &flags, |_, _| json!({"ok": true})).exits(status);
        let report = project.report(&[run.stdout], &flags).exits(status).json();
        assert_eq!(report["requirements"][0]["status"], "incomplete");
        assert_eq!(json!(column(&report["accepted"], "by")), by);
        assert_eq!(report["undecided"].as_array().unwrap().len(), usize::from(status == 3));
        project.report(&[], &flags).exits(status);
    }
}

#[test]
fn the_report_lists_what_was_accepted() {
    let project = Project::new(&format!(
        r#"{SPEC} requirement #SEEN {{ "It is blue." waive "Seen <by eye>." }}
        optional rule rare covers #A {{ when q: Ask where q.id == 9 then expect Answer }}"#
    ));
    let results = [project.run(&["passed", "manual"]), project.validate(GOOD_LOG, "json")];
    project.report(&results, &[]).exits(3).says("undecided: 1 manual test;");
    let report =
        project.report(&results, &["--allow", "manual", "--emit", "json"]).succeeds().json();
    assert_eq!(column(&report["accepted"], "by"), ["waive", "optional", "allow"]);
    assert_eq!(column(&report["accepted"], "subject")[..2], ["#SEEN", "rare"]);
    let standings = column(&report["requirements"], "status");
    assert_eq!(standings, ["incomplete", "passed", "incomplete", "passed", "untested"]);
    let page = project.report(&results, &["--allow", "manual"]).says("Seen <by eye>.").stdout;
    assert!(page.contains("Seen &lt;by eye&gt;.") && page.contains("--allow manual"), "{page}");
}

#[test]
fn a_requirement_that_no_test_triggers_does_not_pass() {
    let action =
        "action f(t: 0..=100, armed: Bool = false) -> (trip: Bool = false) observe up: Bool";
    let machine = |transition: &str| {
        format!(
            "requirement #A {{ WAIVER }} machine M {{ initial state S  state T  always not up  cover transitions
                 S -> same on f when t <= 100 expect not trip covers #A  {transition} covers #A }}"
        )
    };
    for (blocks, standing) in [
        ("requirement #A for f { when t > 120 then trip WAIVER }".to_owned(), "untested"),
        ("requirement #A for f { then t > 120 implies trip WAIVER }".to_owned(), "untested"),
        ("requirement #A for f { then trip or not trip WAIVER }".to_owned(), "untested"),
        (
            "requirement #A for f { when t > 120 then trip else not trip WAIVER }".to_owned(),
            "incomplete",
        ),
        (machine("S -> T on f when t > 100 expect trip"), "incomplete"),
        (machine("S -> T on wait(1s)  T -> same on f expect armed implies trip"), "incomplete"),
    ] {
        let spec = format!("{action} {blocks}");
        let project = Project::new(&spec.replace("WAIVER", ""));
        let reply =
            |name: &str, _: &Value| if name == "f" { json!({"trip": false}) } else { json!(false) };
        let results = [system::run(&project.scratch, &["--emit", "json"], reply).stdout];
        assert_eq!(project.standings(&results, 3), [standing], "{blocks}");
        project.report(&results, &[]).says("`--allow untested`");
        project.report(&results, &["--allow", "untested"]).succeeds();
        if !blocks.contains("or not") {
            let waived = Project::new(&spec.replace("WAIVER", "waive \"by review\""));
            assert_eq!(waived.standings(&results, 0), [standing], "{blocks}");
        }
    }
}

#[test]
fn checking_a_folder_is_undecided_while_a_requirement_is_suspect() {
    let spec = "action start() -> (ok: Bool) requirement #R { \"Start within 1 s.\" }
        suite \"s\" { test \"t\" covers #R { call start() expect ok } }";
    let scratch = Scratch::with_spec(spec);
    let generate =
        |flags: &[&str]| scratch.tspec(&[&["gen", "spec.tspec", "-o", "out/"], flags].concat());
    generate(&[]).succeeds();
    scratch.write("spec.tspec", spec.replace("1 s", "2 s"));
    generate(&[]).succeeds().says("W0302");
    generate(&["--check"]).exits(3).says("1 suspect requirement");
    generate(&["--check", "--allow", "untested"]).succeeds();
    generate(&["--accept", "R"]).succeeds();
    generate(&["--check"]).succeeds();
}
