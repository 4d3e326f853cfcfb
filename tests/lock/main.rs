//! `tspec.lock`: a small edit to a spec is a small change to its tests.

#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeSet;

use serde_json::{Value, json};
use support::{Run, Scratch};

fn sqlite() -> Scratch {
    Scratch::with_spec(
        &std::fs::read_to_string(support::root().join("examples/sqlite/sqlite.tspec")).unwrap(),
    )
}

#[track_caller]
fn edit(scratch: &Scratch, old: &str, new: &str) {
    let spec = scratch.read("spec.tspec");
    assert!(spec.contains(old));
    scratch.write("spec.tspec", spec.replacen(old, new, 1));
}

#[track_caller]
fn generate(scratch: &Scratch, flags: &[&str]) -> Run {
    scratch.tspec(&[&["gen", "spec.tspec", "--emit", "json", "-o", "out/"], flags].concat())
}

/// Generates, and sees that doing so again would change nothing.
#[track_caller]
fn settle(scratch: &Scratch, flags: &[&str]) -> Run {
    let run = generate(scratch, flags).succeeds();
    assert_eq!(generate(scratch, &["--check", "--allow", "untested"]).succeeds().stdout, "");
    run
}

fn suite(scratch: &Scratch, stem: &str) -> Value {
    serde_json::from_str::<Value>(&scratch.read(&format!("out/{stem}.json"))).unwrap()["suites"][0]
        .take()
}

/// The id and name of each test.
fn tests(scratch: &Scratch, stems: &[&str]) -> BTreeSet<String> {
    let each =
        stems.iter().flat_map(|stem| suite(scratch, stem)["tests"].as_array().unwrap().clone());
    each.map(|test| format!("{} {}", test["id"], test["name"])).collect()
}

const ALL: [&str; 3] = ["transactions", "settings", "round_trip"];

#[test]
fn a_fourth_encoding_keeps_every_test_and_adds_at_most_eight() {
    let scratch = sqlite();
    settle(&scratch, &[]);
    let before = tests(&scratch, &ALL);
    edit(&scratch, "\"UTF-16be\"]", "\"UTF-16be\", \"UTF-16\"]");
    let listed = generate(&scratch, &["--check"]).exits(1).stdout;
    assert_eq!(tests(&scratch, &ALL), before);

    settle(&scratch, &[]);
    let after = tests(&scratch, &ALL);
    assert!(after.is_superset(&before) && after.len() <= before.len() + 8, "{listed}");
    assert_eq!(listed.matches("added test").count(), after.len() - before.len());

    // Counted here, not taken from the generator: the new value meets every other value.
    let rows = suite(&scratch, "settings")["tests"].as_array().unwrap().clone();
    let values = |rows: Vec<&Value>| -> BTreeSet<_> {
        let cells = rows.into_iter().flat_map(|test| test["row"].as_object().unwrap());
        cells.filter(|(factor, _)| *factor != "encoding").map(|cell| format!("{cell:?}")).collect()
    };
    assert_eq!(
        values(rows.iter().filter(|test| test["row"]["encoding"] == "UTF-16").collect()),
        values(rows.iter().collect())
    );

    settle(&scratch, &["--fresh"]);
    assert_eq!(suite(&scratch, "settings")["tests"].as_array().unwrap().len(), 54);
}

#[test]
fn a_new_transition_adds_a_test_and_a_changed_expectation_changes_one() {
    let scratch = sqlite();
    settle(&scratch, &[]);
    let before = tests(&scratch, &["transactions"]);
    edit(
        &scratch,
        "    always",
        "    Autocommit -> same on rollback expect result == Error\n    always",
    );
    settle(&scratch, &[]).says("Transactions: 2 tests, 9 steps, 8 of 8 transitions covered");
    assert!(tests(&scratch, &["transactions"]).is_superset(&before));

    edit(&scratch, "on rollback expect result == Error", "on rollback expect result == Ok");
    let listed = generate(&scratch, &["--check"]).exits(1).stdout;
    assert_eq!(
        (listed.matches(" test ").count(), listed.matches("changed test Transactions-").count()),
        (1, 1),
        "{listed}"
    );
}

#[test]
fn tests_that_are_no_longer_valid_go() {
    let scratch = sqlite();
    settle(&scratch, &[]);
    edit(
        &scratch,
        "    strength 2",
        "    require journal != \"WAL\" or page_size != 512\n    strength 2",
    );
    edit(&scratch, "    Open -> Open on begin expect result == Error covers #TX-2\n", "");
    assert!(generate(&scratch, &["--check"]).exits(1).stdout.contains("removed test Settings-"));
    settle(&scratch, &[]).says("Transactions: 1 test, 7 steps, 6 of 6");
    let rows = suite(&scratch, "settings")["tests"].as_array().unwrap().clone();
    assert!(
        !rows.iter().any(|test| test["row"]["journal"] == "WAL" && test["row"]["page_size"] == 512)
    );
}

#[test]
fn a_new_condition_keeps_the_requirements_tests() {
    let scratch = Scratch::with_spec(
        "action f(a: Bool, b: Bool, n: 0..=99) -> (y: Bool)  requirement #R for f { when a and n > 10 then y else not y }",
    );
    settle(&scratch, &[]);
    let before = tests(&scratch, &["f"]);
    edit(&scratch, "n > 10", "(n > 10 or b)");
    settle(&scratch, &[]);
    assert!(tests(&scratch, &["f"]).is_superset(&before));
    let coverage = &suite(&scratch, "f")["coverage"];
    assert_eq!(coverage["goals"], coverage["covered"]);
}

#[test]
fn rewording_marks_what_covers_a_requirement_until_it_is_accepted() {
    let scratch = sqlite();
    settle(&scratch, &[]);
    edit(&scratch, "shall not nest", "shall  not\n nest");
    settle(&scratch, &["--strict"]);
    edit(&scratch, "shall undo", "shall never undo");
    for _ in 0..2 {
        settle(&scratch, &["--fresh"]).says("#TX-1 was reworded").says("`Transactions-");
        generate(&scratch, &["--check", "--strict"]).exits(1);
    }
    settle(&scratch, &["--accept", "TX-2"]).says("#TX-1 was reworded");
    settle(&scratch, &["--accept", "#TX-1", "--strict"]);
    generate(&scratch, &["--check", "--strict"]).succeeds();
}

#[test]
fn any_change_to_an_imported_requirement_makes_it_suspect() {
    let spec = r#"use "r.csv"  action start() -> (ok: Bool)
        suite "s" { test "t" covers #R-3 { call start() expect ok } }"#;
    let table = "ID,Text,Title,Parent,Limit,Owner,Tags\nR-1,It shall work.,,,,,\nR-2,It shall be safe.,,,,,\n\
                 R-3,It shall start within the limit.,Start,R-1,5 s,Kim,boot\n";
    for (old, new) in [
        ("5 s", "1 s"),
        (",R-1,", ",R-2,"),
        ("Start", "Stop"),
        ("boot", "halt"),
        ("5 s,Kim", "Kim,5 s"),
    ] {
        let scratch = Scratch::with_spec(spec);
        let moved = table.replace("Limit,Owner", "Owner,Limit").replace("5 s,Kim", "Kim,5  s");
        for same in [table, &moved] {
            settle(scratch.write("r.csv", same), &["--strict"]);
        }
        scratch.write("r.csv", table.replace(old, new));
        generate(&scratch, &["--check"]).exits(1).says("#R-3 has changed fields or links");
        settle(&scratch, &[]).says("#R-3 has changed");
        generate(&scratch, &["--check", "--strict"]).exits(1);
        settle(&scratch, &["--accept", "R-3", "--strict"]);
    }
}

#[test]
fn only_files_that_tspec_wrote_are_replaced_or_removed() {
    let spec =
        "factors A { factor x: Bool }  factors B { factor x: Bool }  factors C { factor x: Bool }";
    let scratch = Scratch::with_spec(spec);
    settle(&scratch, &[]);
    scratch
        .write("out/c.json", "edited")
        .write("out/notes.json", "mine")
        .write("outside.json", scratch.read("out/b.json"));
    let lock = scratch.read("out/tspec.lock");
    let entry = lock.lines().find(|line| line.contains("\"b.json\"")).unwrap();
    scratch.write(
        "out/tspec.lock",
        lock.replace(entry, &format!("{entry}\n{}", entry.replace("b.json", "../outside.json"))),
    );

    scratch.write("spec.tspec", spec.replacen("x: Bool", "y: Bool", 1));
    let before = scratch.read("out/a.json");
    generate(&scratch, &[]).exits(2).says("c.json");
    assert_eq!(scratch.read("out/a.json"), before);

    scratch.write("spec.tspec", "factors A { factor x: Bool }");
    assert!(generate(&scratch, &["--check"]).exits(1).stdout.contains("orphaned file out/b.json"));
    settle(&scratch, &[]);
    assert!(!scratch.path("out/b.json").exists() && scratch.path("outside.json").exists());
    assert_eq!([scratch.read("out/c.json"), scratch.read("out/notes.json")], ["edited", "mine"]);
}

#[test]
fn formats_share_a_folder_and_only_leaves_the_other_suites() {
    let scratch = sqlite();
    generate(&scratch, &["--only", "Transactions"]).succeeds();
    assert!(!scratch.path("out/settings.json").exists());
    settle(&scratch, &[]);
    scratch.tspec(&["gen", "spec.tspec", "--emit", "pytest", "-o", "out/"]).succeeds();
    scratch.write("out/driver.py", "mine");
    scratch.write("out/tspec.lock", scratch.read("out/tspec.lock").replace('\n', "\r\n"));
    settle(&scratch, &["--only", "Settings", "--fresh"]);
    scratch.tspec(&["gen", "spec.tspec", "--emit", "pytest", "-o", "out/", "--check"]).succeeds();
    assert!(
        scratch.path("out/transactions.json").exists() && scratch.read("out/driver.py") == "mine"
    );
}

/// The stored file is of format 1. It must open, whole, in every later release.
#[test]
fn a_lock_of_format_1_keeps_its_tests() {
    let scratch = Scratch::with_spec(include_str!("format_1/spec.tspec"));
    let stored = include_str!("format_1/tspec.lock");
    scratch.write("out/tspec.lock", stored);
    generate(&scratch, &[]).succeeds().says("#LAMP-1 was reworded");
    let suites = serde_json::from_str::<Value>(stored).unwrap()["suites"].take();
    let stored = suites.as_object().unwrap().values().flat_map(|tests| tests.as_array().unwrap());
    let stored: BTreeSet<_> =
        stored.map(|test| format!("{} {}", test["id"], test["name"])).collect();
    assert_eq!(tests(&scratch, &["lamp", "dimming", "dim"]), stored);
}

#[test]
fn a_machine_s_test_follows_a_boundary_that_moves() {
    for declared in ["0..=1000", "0..=1000 step 5", "0.0..=1000.0"] {
        let scratch = Scratch::with_spec(&format!(
            "action sample(heat: {declared}) -> (tripped: Bool)
            machine Trip {{ cover transitions  initial state Normal  final state Tripped
                Normal -> Tripped on sample when heat > 500 expect tripped }}"
        ));
        settle(&scratch, &[]);
        edit(&scratch, "500", "400");
        generate(&scratch, &["--check"]).exits(1);
        settle(&scratch, &[]);
        let tests = suite(&scratch, "trip")["tests"].take();
        let heat = tests[0]["steps"][0]["inputs"]["heat"].as_f64().unwrap();
        assert!(heat <= 405.0 && tests[1].is_null(), "{declared}: {tests}");
    }
}

#[test]
fn a_kept_row_is_named_for_the_levels_that_are_invalid_today() {
    let scratch = Scratch::with_spec("factors Rows { factor v: [1, 50] invalid [150] }");
    settle(&scratch, &[]);
    edit(&scratch, "50] invalid [150", "150] invalid [50");
    settle(&scratch, &[]);
    for test in suite(&scratch, "rows")["tests"].as_array().unwrap() {
        assert_eq!(test["name"].as_str().unwrap().contains("invalid"), test["row"]["v"] == 50);
    }
}

const ORDERS: &str = "record Item { sku: 1..=2, quantity: 1..=3 }
    action add(items: List<Item, 2>, note: String?) raises Full
    observe total: Int
    machine Cart {
        var pieces: 0..=6 = 0
        initial state Open
        Open -> same on add when pieces == 0 and len(items) == 2 do pieces = sum(it.quantity for it in items)
        Open -> same on add when pieces > 4 expect raised(Full)
        always total == pieces
    }";

#[test]
fn tests_with_structured_arguments_outlast_edits_to_their_records() {
    let scratch = Scratch::with_spec(ORDERS);
    settle(&scratch, &[]);
    // Arguments that no fresh suite would have, so that only the lock can be their source.
    let mut lock: Value = serde_json::from_str(&scratch.read("out/tspec.lock")).unwrap();
    let items = json!([{"sku": 2, "quantity": 3}, {"sku": 1, "quantity": 3}]);
    let test = &mut lock["suites"]["Cart"][0];
    test["id"] = json!("Cart-000000000000");
    test["steps"][0]["inputs"] = json!({"items": items, "note": null});
    scratch.write("out/tspec.lock", lock.to_string());
    let first_inputs = || suite(&scratch, "cart")["tests"][0]["steps"][0]["inputs"].take();
    settle(&scratch, &[]);
    assert_eq!(first_inputs(), json!({"items": items, "note": null}));
    let lock = scratch.read("out/tspec.lock");
    assert!(lock.lines().any(|line| line.contains("\"call\"") && line.contains("sku")), "{lock}");

    edit(&scratch, "sku: 1..=2,", "gift: Bool = true,");
    settle(&scratch, &[]);
    let items = json!([{"gift": true, "quantity": 3}, {"gift": true, "quantity": 3}]);
    assert_eq!(first_inputs(), json!({"items": items, "note": null}));

    edit(&scratch, "gift: Bool = true,", "gift: [\"no\", \"yes\"],");
    settle(&scratch, &[]);
    assert!(first_inputs()["items"][0]["gift"].is_string());
}
