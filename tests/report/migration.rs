//! Results of format 1. The files in `format_1/` were written by that release and by real runners of
//! its generated code. They must open, whole, in every later release.

use serde_json::json;

use crate::support::{Run, Scratch};
use crate::{case, column, stored};

#[track_caller]
fn report(spec: &str, files: &[&str]) -> Run {
    let scratch = Scratch::with_spec(spec);
    // The lock file keeps the tests that the results are of.
    if spec.contains("machine Pump") {
        scratch.write("tspec.lock", stored("tspec.lock"));
    }
    files.iter().for_each(|name| _ = scratch.write(name, stored(name)));
    scratch.tspec(&[&["report", "spec.tspec", "--emit", "json", "--results"], files].concat())
}

#[test]
fn passes_are_credited_to_the_spec_that_they_came_from() {
    for files in
        [["run.json", "run.json"], ["run.xml", "verdicts.json"], ["run.xml", "verdicts.xml"]]
    {
        let report = report(&case("pump"), &files).succeeds().json();
        assert_eq!(column(&report["requirements"], "status"), ["passed"; 5], "{files:?}");
        assert_eq!(column(&report["rules"], "status"), ["passed"; 3], "{files:?}");
        assert!(column(&report["tests"], "status").iter().all(|status| status == "passed"));
        assert!(!report["unmatched"].as_array().unwrap().iter().any(|it| it["stale"] == true));
    }
}

#[test]
fn a_test_with_held_values_and_several_enums_keeps_its_result() {
    report(&case("meter"), &["meter.json"]).succeeds().says("1 test: 1 passed");
}

#[test]
fn verdicts_on_the_messages_of_a_dbc_file_are_kept() {
    let scratch = Scratch::with_spec(&case("bus"));
    scratch.write("bus.dbc", include_str!("cases/bus.dbc")).write("bus.json", stored("bus.json"));
    let report =
        scratch.tspec(&["report", "spec.tspec", "--results", "bus.json", "--emit", "json"]).json();
    assert_eq!(report["unmatched"], json!([]));
    assert!(column(&report["rules"], "status").iter().all(|it| it == "passed" || it == "failed"));
}

#[test]
fn verdicts_on_a_log_that_std_reads_are_kept() {
    let report = report(&case("syslog"), &["syslog.json"]).succeeds().json();
    assert_eq!(column(&report["rules"], "status"), ["passed"; 2]);
}

#[test]
fn failures_keep_their_step_and_their_requirement() {
    for file in ["run-failed.json", "run-failed.xml", "pytest.xml", "nextest.xml", "c.tap"] {
        let report = report(&case("pump"), &[file, "verdicts.json"]).exits(1).json();
        let standings = column(&report["requirements"], "status");
        assert_eq!(standings, ["passed", "incomplete", "failed", "passed", "passed"], "{file}");
        let tests = report["tests"].as_array().unwrap();
        let failed: Vec<_> = tests.iter().filter(|test| test["status"] == "failed").collect();
        assert_eq!((failed.len(), &report["unmatched"]), (4, &json!([])), "{file}");
        assert!(failed.iter().all(|test| test["step"] == 0 && test["blames"] == json!(["P-3"])));
    }
}

#[test]
fn a_requirement_whose_check_passed_is_not_blamed_by_any_runner() {
    for file in ["blame-pytest.xml", "blame-cucumber.xml", "blame-nextest.xml"] {
        let report = report(&case("blame"), &[file]).exits(1).json();
        assert_eq!(column(&report["requirements"], "id")[1..3], ["H1", "H2"]);
        assert_eq!(
            column(&report["requirements"], "status")[1..3],
            ["incomplete", "failed"],
            "{file}"
        );
    }
}

#[test]
fn they_do_not_outlast_a_change_to_the_spec() {
    for (old, new, requirement) in [
        ("\"^ok\"", "\"^fine\"", 0),
        ("flow <= 4.5", "flow <= 4.0", 1),
        ("Fast = 5", "Fast = 6", 1),
        ("within 2s", "within 3s", 3),
        ("%H:%M:%S", "%H:%S:%M", 3),
        ("    event Start", "    restarts event Start", 3),
        ("    event Start", "    encoding \"cp949\" event Start", 3),
        ("hours == old(hours)", "hours <= old(hours)", 4),
    ] {
        let spec = case("pump").replace(old, new);
        for files in [["run.json", "run.json"], ["run.xml", "verdicts.xml"]] {
            let report = report(&spec, &files).exits(3).says("W0931").json();
            assert_ne!(report["requirements"][requirement]["status"], "passed", "{new}: {files:?}");
        }
    }
}

/// Format 1 gave both specs of each pair one fingerprint, so nothing tells whose pass it was.
#[test]
fn a_pass_that_two_specs_could_have_given_counts_for_neither() {
    for (specs, files, table) in [
        (["lifo", "fifo"], ["lifo.json", "lifo.xml"], "tests"),
        (["r1", "r2"], ["r1.json", "r1.xml"], "rules"),
    ] {
        for (spec, file) in specs.iter().flat_map(|spec| files.map(|file| (spec, file))) {
            let report = report(&case(spec), &[file]).exits(3).json();
            assert_eq!(report[table][0]["status"], "inconclusive", "{spec}: {file}");
            assert_eq!(report["requirements"][0]["status"], "incomplete", "{spec}: {file}");
        }
    }
}

#[test]
fn a_flaky_test_has_failed_and_an_error_is_an_error() {
    let flaky = report(&case("flaky"), &["flaky.xml"]).exits(1).json()["tests"][0].take();
    assert_eq!(flaky["status"], "failed");
    assert_eq!(flaky["message"], "flaky, as it passed only when run again: first try");
    report(&case("flaky"), &["error.xml"]).exits(1).says("1 test: 1 error");
}

#[test]
fn the_lock_file_keeps_every_test_and_finds_no_change() {
    let scratch = Scratch::with_spec(&case("pump"));
    scratch.write("out/tspec.lock", stored("tspec.lock"));
    let generate = ["gen", "spec.tspec", "--emit", "pytest", "-o", "out/"];
    let listed = scratch.tspec(&[&generate[..], &["--check"]].concat()).exits(1);
    assert!(!listed.stdout.contains(" test ") && !listed.stderr.contains("W0302"), "{listed:?}");
    scratch.tspec(&generate).succeeds();
    assert!(scratch.read("out/tspec.lock").contains("\"format\": 2"));
    scratch.tspec(&[&generate[..], &["--check", "--strict"]].concat()).succeeds();
}
