//! What an assessor asks for: the tool, the files, the times, the waivers, the faults and the changes.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::Scratch;
use crate::{GOOD_LOG, Project, SPEC, column, system};

fn digest(scratch: &Scratch, file: &str) -> Value {
    let hash = Sha256::digest(std::fs::read(scratch.path(file)).unwrap());
    json!({"file": file, "sha256": hash.iter().map(|it| format!("{it:02x}")).collect::<String>()})
}

/// The report's JSON, after checking that the page has each of the texts below these fields.
#[track_caller]
fn report(project: &Project, files: &[String], flags: &[&str], fields: &[&str]) -> Value {
    fn texts(value: &Value) -> Vec<&str> {
        match value {
            Value::Array(items) => items.iter().flat_map(texts).collect(),
            Value::Object(fields) => fields.values().flat_map(texts).collect(),
            other => Vec::from_iter(other.as_str()),
        }
    }
    let report = project.report(files, &[flags, &["--emit", "json"]].concat()).json();
    let page = project.report(files, flags).stdout;
    let page = html_escape::decode_html_entities(&page);
    for text in fields.iter().flat_map(|field| texts(&report[field])) {
        assert!(page.contains(text), "{text:?} is not on the page");
    }
    report
}

#[test]
fn it_names_the_tool_its_flags_and_the_digest_of_each_file() {
    let project = Project::new(SPEC);
    let scratch = &project.scratch;
    scratch.write("more.tspec", "\u{feff}const N = 1\r\n");
    scratch.write("spec.tspec", format!("use \"more.tspec\"\n{SPEC}"));
    scratch.write("log.csv", format!("t,kind,id\r\n{GOOD_LOG}"));
    for format in ["json", "junit"] {
        let validate = ["validate", "spec.tspec", "log.csv", "--skip-malformed", "--emit", format];
        let results = [scratch.tspec(&validate).stdout];
        let flags = ["--seed=7", "--allow", "untested,manual", "--strict", "--jobs=1"];
        let report = report(&project, &results, &flags, &["tspec", "specs", "results"]);
        let version = env!("CARGO_PKG_VERSION");
        let flags = ["--seed 7", "--strict", "--allow untested", "--allow manual"];
        assert_eq!(report["tspec"], json!({"version": version, "flags": flags}));
        assert_eq!(
            report["specs"],
            json!(["spec.tspec", "more.tspec"].map(|it| digest(scratch, it)))
        );
        let mut expected = digest(scratch, "results0");
        expected["tspec"] = json!({"version": version, "flags": ["--skip-malformed"]});
        (expected["started"], expected["logs"]) =
            (Value::Null, json!([digest(scratch, "log.csv")]));
        assert_eq!(report["results"], json!([expected]), "{format}");
    }
    let page = scratch.tspec(&["validate", "spec.tspec", "log.csv", "--emit=html"]).stdout;
    for file in ["spec.tspec", "log.csv"] {
        assert!(page.contains(digest(scratch, file)["sha256"].as_str().unwrap()), "{file}");
    }
}

#[test]
fn a_large_log_has_a_digest_when_that_is_asked_for() {
    let scratch = Scratch::with_spec(SPEC);
    let padding = format!("9,idle,1,{}\n", "x".repeat(1 << 20)).repeat(33);
    scratch.write("log.csv", format!("t,kind,id,note\n0,ask,1,\n5,answer,1,\n{padding}"));
    let files = |flags: &[&str]| {
        let validate = [&["validate", "spec.tspec", "log.csv", "--emit=json"], flags].concat();
        scratch.tspec(&validate).json()["files"].take()
    };
    assert_eq!(files(&[]), json!([{"file": "log.csv", "sha256": null}]));
    assert_eq!(files(&["--digests"]), json!([digest(&scratch, "log.csv")]));
}

#[test]
fn it_says_when_the_tests_ran_as_the_results_have_it() {
    let project = Project::new(SPEC);
    let case = format!(r#"<testcase name="{}"/>"#, project.stamped(0));
    let suite = |time| format!(r#"<testsuite timestamp="2031-05-06T{time}">{case}</testsuite>"#);
    let results = [
        format!("<testsuites>{}{}</testsuites>", suite("09:00:00"), suite("08:30:00")),
        "TAP version 13\n1..0\n# started 2031-05-07T10:00:00Z\n".to_owned(),
        format!("<testsuite>{case}</testsuite>"),
    ];
    let started = column(&report(&project, &results, &[], &["results"])["results"], "started");
    assert_eq!(json!(started), json!(["2031-05-06T08:30:00", "2031-05-07T10:00:00Z", null]));

    let log = format!("t,kind,id\n{GOOD_LOG}");
    project.scratch.write("log.csv", &log);
    for format in ["json", "junit"] {
        let before = jiff::Timestamp::now().as_second();
        let answer = |name: &str, _: &Value| if name == "logs" { json!(log) } else { json!(true) };
        let results = [system::run(&project.scratch, &["--emit", format], answer).stdout];
        let own = report(&project, &results, &[], &["results"])["results"][0].take();
        let started: jiff::Timestamp = own["started"].as_str().unwrap().parse().unwrap();
        assert!((before..=jiff::Timestamp::now().as_second()).contains(&started.as_second()));
        let sha256 = digest(&project.scratch, "log.csv")["sha256"].take();
        assert_eq!(column(&own["logs"], "sha256"), [sha256.clone(), sha256], "{format}");
    }
}

#[test]
fn it_lists_every_waiver_even_one_that_accepts_nothing() {
    let project = Project::new(
        "action tick() -> (ok: Bool)
        requirement #T { \"It ticks.\" waive \"Seen <by eye>.\" }
        machine M { initial state S  state T
            S, T -> T on tick expect ok covers #T waive \"Too slow on the rig.\" }",
    );
    let report = report(&project, &[], &[], &["waivers"]);
    assert_eq!(report["accepted"], json!([]));
    let expected = json!([
        {"subject": "#T", "reason": "Seen <by eye>.", "file": "spec.tspec", "line": 2},
        {"subject": "M: S, T -> T", "reason": "Too slow on the rig.", "file": "spec.tspec", "line": 4},
    ]);
    assert_eq!(report["waivers"], expected);
}

#[test]
fn it_lists_the_faults_that_strength_lists() {
    let project = Project::new(
        "action f(x: 0..=99) -> (high: Bool = false, big: Int)
        requirement #A for f { when x > 50 then high and big > 3 }
        machine M { var n: 0..=3 = 0  initial state S  S -> same on f when n < 3 do n += 1 }",
    );
    let listed = project.scratch.tspec(&["strength", "spec.tspec", "--emit=json"]).json();
    let scores = column(&report(&project, &[], &[], &[])["suites"], "strength");
    assert_eq!(scores, column(&listed["suites"], "strength"));
    let page = project.report(&[], &[]).stdout;
    let missed: Vec<_> = scores.iter().flat_map(|it| it["missed"].as_array().unwrap()).collect();
    assert!(!missed.is_empty());
    for fault in missed {
        assert!(page.contains(&format!(">spec.tspec:{}:{}<", fault["line"], fault["column"])));
    }
}

#[test]
fn it_says_what_has_changed_since_the_lock_file() {
    let project = Project::new(&format!(
        "{SPEC} requirement #OLD suite \"Other\" {{ test \"t\" {{ wait 9s expect ok }} }}"
    ));
    assert_eq!(report(&project, &[], &[], &[])["lock"], Value::Null);
    project.scratch.tspec(&["gen", "spec.tspec", "--emit", "json", "-o", "out/"]).succeeds();
    let lock = |flags: &[&str]| {
        report(&project, &[], &[&["--lock", "out"], flags].concat(), &["lock"])["lock"].take()
    };
    let mut unchanged =
        digest(&project.scratch, &format!("out{}tspec.lock", std::path::MAIN_SEPARATOR));
    unchanged["changes"] = json!([]);
    assert_eq!([lock(&[]), lock(&["--only", "Other"])], [unchanged.clone(), unchanged]);

    let edited = SPEC.replace("\"A.\"", "\"A, and more.\"").replace("#B refines #TOP", "#B");
    let edited = edited.replace("1s expect ok", "1s expect not ok").replace("2s", "3s");
    project.scratch.write("spec.tspec", edited + " requirement #NEW");
    let changes = lock(&["--only", "My suite"])["changes"].take();
    let line = |it: &Value| {
        let subject = it["subject"].as_str().unwrap().rsplit(' ').next().unwrap().to_owned();
        format!("{} {subject}", it["change"].as_str().unwrap())
    };
    assert_eq!(
        changes.as_array().unwrap().iter().map(line).collect::<Vec<_>>().join(", "),
        "removed #OLD, reworded #A, changed #B, added #NEW, removed (two), changed (one), added (two)"
    );
}

#[test]
fn with_no_lock_file_a_requirement_that_is_newer_than_its_results_is_suspect() {
    let spec = SPEC.replace("\"two\" covers #B", "\"two\" covers #B, #A");
    let project = Project::new(&spec);
    for format in ["json", "junit"] {
        project.scratch.write("spec.tspec", &spec);
        let ran = system::run(&project.scratch, &["--emit", format], |_, _| json!(true)).stdout;
        let results = [ran, project.validate(GOOD_LOG, format)];
        for (old, new, expected) in [
            ("All of it.", "All  of\\n it.", ["passed", "passed", "passed", "passed"]),
            ("All of it.", "Most of it.", ["suspect", "passed", "passed", "passed"]),
            ("\"B.\"", "\"Not B.\"", ["incomplete", "passed", "suspect", "passed"]),
            ("Answers come.", "Answers fly.", ["passed", "passed", "passed", "suspect"]),
            (".\" }", "!\" }", ["suspect"; 4]),
        ] {
            project.scratch.write("spec.tspec", spec.replace(old, new));
            let status = if expected == ["passed"; 4] { 0 } else { 3 };
            assert_eq!(project.standings(&results, status), expected, "{new} in {format}");
        }
        // Writing a lock file accepts today's wording.
        project.scratch.tspec(&["gen", "spec.tspec", "--emit", "json", "-o", "out/"]).succeeds();
        project.report(&results, &["--lock", "out"]).succeeds();
    }
}
