//! The files of `cases/`, each of which was once misread.

use crate::support::{self, Run};
use crate::{assert_covered, assert_imports, assert_warns};

fn text(name: &str) -> String {
    std::fs::read_to_string(support::root().join("tests/diagrams/cases").join(name)).unwrap()
}

fn tspec(arguments: &[&str]) -> Run {
    support::tspec_in(&support::root().join("tests/diagrams/cases"), arguments, b"")
}

#[test]
fn drawings_and_models_are_read_as_their_tools_read_them() {
    for (name, transitions, parts) in [
        ("bar.puml", 1, &["parallel state F_branches", "A -> F_branches on go"][..]),
        ("brace.mmd", 1, &["initial state A { initial state X state Y }"]),
        ("cmt.puml", 2, &["A -> B on go when ok"]),
        (
            "dotted2.puml",
            4,
            &["initial state A { initial state X state Y } state B { initial state Z }"],
        ),
        ("evname.scxml", 4, &["action key_up()", "a -> b on key_up a -> c on key_down"]),
        ("gw_same.json", 4, &["v_B -> v_A on e_fromB v_C -> v_A on e_fromC"]),
        ("gw-graphml/m.graphml", 1, &["Start -> v_on on e_boot"]),
        ("gw-json-comment/m.json", 1, &["v_home -> v_basket on e_add"]),
        ("gw-start-in-other-model/m.json", 2, &["initial state v_home"]),
        ("hash2.mmd", 1, &["{ initial state A state B A -> B on go }"]),
        ("mermaid-dead-end/m.mmd", 4, &["final state Broken", "final state End"]),
        ("pct.mmd", 2, &["A -> B on load_100_full A -> C on load_100_empty"]),
        (
            "puml-numbered-internal/m.puml",
            3,
            &["Low -> same on PUSH when n < 2 do n += 1", "Low -> High on PUSH when n >= 2"],
        ),
        ("puml-reset-timer/m.puml", 2, &["action leave_Warming(elapsed: -1..=21)"]),
        ("same_name.puml", 2, &["A_Idle -> B_Idle on swap"]),
        ("size.puml", 2, &["on push when n < size and size > 0"]),
        ("two.mmd", 5, &["state Q { state Y initial state Z }"]),
        ("xstate-json/m.json", 2, &["machine lamp", "off -> `on` on FLIP"]),
    ] {
        assert_imports(name, &text(name), parts);
        assert_covered(name, &text(name), transitions);
    }
}

/// The calls and waits of each test, with the states that they lead to.
fn tests(files: &[&str]) -> Vec<String> {
    let suites = tspec(&[&["gen", "--cover", "transitions", "--emit", "json"], files].concat())
        .succeeds()
        .json();
    assert_eq!(suites["suites"].as_array().unwrap().len(), 1);
    let step = |step: &serde_json::Value| {
        let cause = step["action"].as_str().or(step["duration"].as_str())?;
        Some(format!("{cause} {}", step["to"].as_str()?))
    };
    let test = |test: &serde_json::Value| {
        Vec::from_iter(test["steps"].as_array().unwrap().iter().filter_map(step)).join(", ")
    };
    suites["suites"][0]["tests"].as_array().unwrap().iter().map(test).collect()
}

#[test]
fn runs_are_those_of_the_tools() {
    assert_eq!(tests(&["timer_once.scxml"]), ["100ms b"]);
    assert_eq!(tests(&["gw_global.json"]), ["e_inc v_B, e_one v_C"]);
    assert_eq!(
        tests(&["gw-two-files/a.json", "gw-two-files/b.json"]),
        ["e_add v_basket, e_pay v_paid"]
    );
    assert_eq!(
        tests(&["gw-two-files/b.json", "gw-two-files/a.json"]),
        ["e_add v_basket, e_pay v_paid"]
    );
}

#[test]
fn a_missing_include_is_named() {
    assert_warns("m.scxml", &text("xinclude.scxml"), 3, "no file `sub.xml`");
}

#[test]
fn pict_models_allow_the_rows_that_pict_does() {
    let rows = |name: &str| {
        let table = tspec(&["gen", name, "--strength", "all"]).succeeds().stdout;
        let rows = table.lines().skip_while(|line| !line.trim().starts_with("---")).skip(1);
        let mut rows: Vec<_> =
            rows.map(|row| Vec::from_iter(row.split_whitespace().skip(1)).join(" ")).collect();
        rows.retain(|row| !row.is_empty());
        rows.sort();
        rows
    };
    assert_eq!(rows("rel.pict"), ["10 10", "10 x", "9 10", "9 9", "9 x"]);
    assert_eq!(rows("hex.pict"), ["0x10 a", "0x10 b", "0x20 a"]);
    let basic: Vec<_> =
        rows("pict-arithmetic/m.pict").into_iter().filter(|row| row.ends_with("basic")).collect();
    assert_eq!(basic, ["0 0 basic", "0 3 basic", "2 0 basic", "2 3 basic", "4 0 basic"]);
}

#[test]
fn a_link_that_closes_a_circle_is_left_out() {
    tspec(&["check", "reqif-link-cycle/r.reqif"]).succeeds().says("#A would refine itself");
    let spec = tspec(&["import", "reqif-link-cycle/r.reqif"]).succeeds().stdout;
    assert!(spec.contains("requirement #A {") && spec.contains("#B refines #A"), "{spec}");
    let table =
        "ID,Text,Parent\nA,It shall a.,C\nB,It shall b.,A\nC,It shall c.,B\nD,It shall d.,D";
    assert_warns("m.csv", table, 5, "1 more link");
}
