//! Regions in imports and in pictures. tests/external compares their meaning with an interpreter's.

use std::process::Command;

use serde_json::{Value, json};

use crate::assert_imports;
use crate::support::{self, Scratch};

/// A Mermaid diagram of one state with these regions.
fn mermaid(regions: &[impl AsRef<str>], outside: &str) -> String {
    let regions: Vec<_> = regions.iter().map(AsRef::as_ref).collect();
    format!("stateDiagram-v2\n[*] --> P\nstate P {{\n{}\n}}\n{outside}", regions.join("\n--\n"))
}

/// An SCXML chart whose regions have an `off` state with this markup, in which `#` is the region's
/// number and `@` that of the one before, and an `on` state that `back` leaves.
fn switches(count: usize, off: &str) -> String {
    let region = |index: usize| {
        let off = off.replace('@', &((index + count - 1) % count).to_string());
        let on = "<state id='on#'><transition event='back#' target='off#'/></state>";
        format!("<state id='R#'><state id='off#'>{off}</state>{on}</state>")
            .replace('#', &index.to_string())
    };
    let regions: String = (0..count).map(region).collect();
    format!("<scxml><parallel id='P'>{regions}</parallel><state id='Z'/></scxml>")
}

#[test]
fn each_arrow_of_a_region_is_one_transition() {
    let regions = ["[*] --> A\nA --> B : go", "[*] --> C\nC --> D : go"];
    let parts = [
        "parallel machine m { state P_1 { initial state A state B } state P_2 {",
        "A -> B on go C -> D on go }",
    ];
    assert_imports("m.mmd", &mermaid(&regions, ""), &parts);
    let parts = ["initial parallel state P {", "P -> Z on go when"];
    assert_imports("m.mmd", &mermaid(&regions, "P --> Z : go [ready]"), &parts);
}

#[test]
fn transitions_grow_with_the_arrows_and_not_with_the_product() {
    for (off, each) in [
        ("<transition event='go' target='on#'/>", 2),
        ("<transition event='go' target='on#'><assign location='n' expr='n + 1'/></transition>", 2),
        ("<transition event='go' cond=\"In('off@')\" target='on#'/>", 3),
        ("<transition event='go#' target='on#'/><transition cond=\"In('on@')\" target='on#'/>", 4),
        (
            "<transition event='go' cond='fault' target='Z'/><transition event='go' target='on#'/>",
            4,
        ),
    ] {
        let run = Scratch::new().write("m.scxml", switches(30, off)).tspec(&["import", "m.scxml"]);
        let count = run.succeeds().stdout.matches(" -> ").count();
        assert!((30 * each - 1..=30 * each + 1).contains(&count), "{count} for {off}");
    }
}

#[test]
fn a_guard_sees_the_states_from_before_the_step() {
    let text = switches(2, "<transition event='go' cond=\"In('off@')\" target='on#'/>");
    let parts = [
        r#"off0 -> same on go when active(off1) do R0_next = "on0""#,
        "off1 -> on1 on go when active(off0)",
        r#"off0 -> on0 auto when R0_next == "on0" do R0_next = """#,
    ];
    assert_imports("m.scxml", &text, &parts);
}

#[test]
fn an_earlier_region_keeps_a_later_one_from_leaving() {
    let text = mermaid(&["[*] --> A\nA --> B : go", "[*] --> C"], "state Z\nC --> Z : go");
    assert_imports("m.mmd", &text, &[r#"C -> Z on go when P_1_next == """#]);
}

#[test]
fn a_fork_and_a_join_make_regions() {
    let text = "state f <<fork>>\nstate j <<join>>\n[*] --> S\nS --> f : go\nf --> A\nf --> B\nA --> j : a\nB --> j : b\nj --> [*]";
    let parts = ["S -> f_branches on go", "A_branch_done -> End auto when active(B_branch_done)"];
    assert_imports("m.puml", text, &parts);
}

#[test]
fn a_fork_reaches_states_that_are_not_initial() {
    let outside = "state f <<fork>>\nP --> Z : stop\nZ --> f : go\nf --> B\nf --> D";
    let text = mermaid(&["[*] --> A\nA --> B : a", "[*] --> C\nC --> D : c"], outside);
    let parts = [r#"Z -> B on go do P_2_next = "D""#, r#"C -> D auto when P_2_next == "D""#];
    assert_imports("m.mmd", &text, &parts);
}

#[test]
fn a_state_is_complete_when_all_its_regions_are() {
    let text = mermaid(&["[*] --> A\nA --> [*] : a", "[*] --> C\nC --> [*] : c"], "P --> Z");
    assert_imports("m.mmd", &text, &["P -> Z auto when active(P_end) and active(P_2_end)"]);
}

#[test]
fn timeouts_in_two_regions_run_out_in_their_order() {
    let text = mermaid(&["[*] --> A\nA --> B : after(1s)", "[*] --> C\nC --> D : after(2s)"], "");
    let run = Scratch::new()
        .write("m.mmd", text)
        .tspec(&["gen", "m.mmd", "--cover", "states", "--emit", "json"]);
    let suites = run.succeeds().json();
    let steps = suites["suites"][0]["tests"][0]["steps"].as_array().unwrap();
    let seen: Vec<_> = steps.iter().map(|step| json!([step["duration"], step["to"]])).collect();
    assert_eq!(seen, [json!(["1s", "B, C"]), json!(["1s", "B, D"])]);
}

#[test]
fn a_lock_file_that_names_only_the_first_region_keeps_its_tests() {
    let text = mermaid(&["[*] --> A\nA --> B\nB --> A : back", "[*] --> C\nC --> D : go"], "");
    let [edge, back] = [json!({"to": "B"}), json!({"call": "back", "to": "A"})];
    let steps = json!([edge, back, edge, back, {"call": "go", "to": "A"}]);
    let test = json!({"id": "0", "name": "old", "checks": "", "steps": steps});
    let lock = json!({"format": 1, "files": {}, "requirements": {}, "suites": {"m": [test]}});
    let scratch = Scratch::new();
    scratch.write("m.mmd", text).write("out/tspec.lock", lock.to_string());
    scratch
        .tspec(&["gen", "m.mmd", "--cover", "transitions", "--emit", "json", "-o", "out/"])
        .succeeds();
    let lock: Value = serde_json::from_str(&scratch.read("out/tspec.lock")).unwrap();
    let steps = lock["suites"]["m"][0]["steps"].as_array().unwrap();
    let places: Vec<_> = steps.iter().map(|step| &step["to"]).collect();
    assert_eq!(places, ["B, C", "A, C", "B, C", "A, C", "A, D"]);
}

const PLAYER: &str = "action go() action stop() action poke() observe is_well: Bool
machine Player {
    initial state Off
    parallel state On {
        state Sound { initial state Quiet  state Loud  state Lost }
        state Screen { initial state Dark  final state Lit }
        state Clock
    }
    Off -> On on go  On -> Off on stop  On -> same on poke
    Quiet -> Loud on go  Dark -> Lit on go
    always is_well
}";

fn picture(criterion: &str, format: &str) -> String {
    let arguments = ["graph", "spec.tspec", "--cover", criterion, "--emit", format];
    Scratch::with_spec(PLAYER).tspec(&arguments).succeeds().stdout
}

#[test]
fn pictures_show_regions_and_mark_the_moves_of_each() {
    for (criterion, uncovered) in [("transitions", 0), ("states", 2)] {
        let svg = picture(criterion, "svg");
        let document = roxmltree::Document::parse(&svg).unwrap();
        let count = |class| {
            document.descendants().filter(|node| node.attribute("class") == Some(class)).count()
        };
        let classes = ["cluster", "cluster region", "node unreachable", "edge uncovered", "edge"];
        assert_eq!(classes.map(count), [1, 3, 1, uncovered, 9 - uncovered]);
    }
    let dot = picture("transitions", "dot");
    for part in [
        "\"On (parallel)\"",
        "\"Clock (region 3)\", style=dashed",
        "ltail=cluster_0",
        "poke (internal)",
    ] {
        assert!(dot.contains(part), "{dot}");
    }
}

#[test]
fn the_report_credits_each_region_that_a_step_moves() {
    let scratch = Scratch::with_spec(&format!("cover transitions\n{PLAYER}"));
    let suites = scratch.tspec(&["gen", "spec.tspec", "--emit", "json"]).succeeds().json();
    let case = |test: &Value| {
        let [id, fingerprint] = ["id", "fingerprint"].map(|key| test[key].as_str().unwrap());
        format!("<testcase name='{id}@{fingerprint}'/>")
    };
    let cases: String = suites["suites"][0]["tests"].as_array().unwrap().iter().map(case).collect();
    scratch.write("junit.xml", format!("<testsuite>{cases}</testsuite>"));
    let page = scratch.tspec(&["report", "spec.tspec", "--results", "junit.xml"]).stdout;
    let count = |class| page.matches(&format!("class=\"{class}\"")).count();
    assert_eq!(["edge passed", "edge uncovered", "cluster region"].map(count), [5, 0, 3]);
}

#[test]
fn a_mermaid_picture_is_read_back_with_its_regions() {
    let parts = [
        "parallel state c0",
        "n1 -> c0 on go",
        "c0 -> n1 on stop",
        "initial state n3",
        "initial state n6",
    ];
    assert_imports("m.mmd", &picture("transitions", "mermaid"), &parts);
}

#[test]
#[ignore = "needs the reference data in TSPEC_DATA, and Node for the interpreter"]
fn the_microwave_agrees_with_an_interpreter() {
    let mut command = Command::new(support::root().join("tests/external/run"));
    command.arg("tests/external/reference_scxml.py").env("TSPEC_BIN", support::binary());
    assert!(command.env("TSPEC_DATA", support::data()).status().unwrap().success());
}
