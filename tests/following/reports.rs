//! Explorations and followed logs in `tspec report`.

use serde_json::{Value, json};

use crate::bag::{self, Habit};
use crate::support::Scratch;
use crate::{list, text};

fn report(scratch: &Scratch, results: &str, status: i32) -> Value {
    scratch.write("results.out", results);
    scratch
        .tspec(&["report", "spec.tspec", "--results", "results.out", "--emit", "html"])
        .exits(status);
    scratch
        .tspec(&["report", "spec.tspec", "--results", "results.out", "--emit", "json"])
        .exits(status)
        .json()
}

/// Of #POP and #ADD.
fn standings(report: &Value) -> Vec<&str> {
    list(&report["requirements"]).iter().map(|it| text(&it["status"])).collect()
}

#[test]
fn an_exploration_counts_against_the_requirement_that_it_found_broken() {
    let scratch = Scratch::with_spec(&bag::machine());
    for format in ["json", "junit"] {
        let flags = ["--explore", "200", "--emit", format];
        let failed = report(&scratch, &bag::run(&scratch, Habit::Keeps, &flags).stdout, 1);
        assert_eq!(standings(&failed)[0], "failed");
        assert_ne!(standings(&failed)[1], "failed");
        assert_eq!(list(&failed["explorations"][0]["run"]["steps"]).len(), 4);

        // It stands in for no test.
        let passed = report(&scratch, &bag::run(&scratch, Habit::Least, &flags).stdout, 3);
        assert_eq!((standings(&passed), &passed["unmatched"]), (vec!["incomplete"; 2], &json!([])));
    }
    let page = bag::run(&scratch, Habit::Keeps, &["--explore", "200", "--emit", "html"]).exits(1);
    assert!(page.stdout.contains("A short run that fails"));
}

#[test]
fn an_exploration_of_an_earlier_machine_is_stale() {
    let scratch = Scratch::with_spec(&bag::machine());
    let results = bag::run(&scratch, Habit::Least, &["--explore", "50", "--emit", "json"]).stdout;
    scratch.write("spec.tspec", bag::machine().replace("member not in", "member in"));
    let report = report(&scratch, &results, 3);
    assert_eq!(
        (&report["explorations"], &report["unmatched"][0]["stale"]),
        (&json!([]), &json!(true))
    );
}

#[test]
fn a_followed_log_shows_its_transitions_beside_the_tests() {
    let log = bag::SPEC.split_once("log Trace").unwrap().1;
    let machine = bag::machine().replace("always members", "cover states\nalways members");
    let scratch = Scratch::with_spec(&format!("{machine}log Trace{log}"));
    scratch.write(
        "run.csv",
        "ts,key,command,argument,reply\n1,a,sadd,1,1\n2,a,spop,,1\n3,a,sadd,1,1\n4,a,spop,,2\n",
    );
    for format in ["json", "junit"] {
        let verdicts = scratch.tspec(&["validate", "spec.tspec", "run.csv", "--emit", format]);
        let report = report(&scratch, &verdicts.exits(1).stdout, 1);
        assert_eq!(standings(&report)[0], "failed");
        assert_ne!(standings(&report)[1], "failed");
        let popped = &report["rules"][0]["exercised"]["transitions"][2];
        assert_eq!((&popped["count"], &popped["tests"]), (&json!(1), &json!(0)));
        scratch
            .tspec(&["report", "spec.tspec", "--results", "results.out"])
            .says("that no test takes");
    }
}
