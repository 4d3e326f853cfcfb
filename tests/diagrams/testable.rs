//! Drawings whose arrows can all be tested only if they are read as their authors meant them.

use crate::support::Scratch;
use crate::{assert_covered, assert_imports};

#[test]
fn a_test_need_not_reach_an_end_that_it_cannot() {
    for (text, count) in [
        ("A --> [*] : quit\nA --> B : crash\nB --> C : blink\nC --> B : blink", 4),
        ("A --> [*] : quit\nA --> P : go\nstate P {\n[*] --> B\nB --> C : fail\n}", 3),
        ("A --> [*] : quit [n == 0]\nA --> A : spoil [n == 0] / n = 1", 2),
        ("A --> B : go\nC --> [*]\nstate x <<exitPoint>>\nB --> x : out\nA --> C", 4),
    ] {
        assert_covered("m.puml", &format!("[*] --> A\n{text}"), count);
    }
}

#[test]
fn what_only_the_program_around_a_drawing_can_change_is_an_input() {
    for (text, input) in [
        ("A : entry / left = 100\nA --> B : [left == 0]", "left"),
        (
            "A : entry / pressed = false\nA --> B : go [pressed && armed]\nA --> A : arm / armed = true",
            "pressed",
        ),
        ("A : entry / t = 0\nA --> A : go [t < 5]\nA --> B : go", "t"),
    ] {
        let text = format!("[*] --> A\n{text}");
        let run = Scratch::new().write("m.puml", &text).tspec(&[
            "gen",
            "m.puml",
            "--cover",
            "transitions",
        ]);
        let said = run.succeeds().says(&format!("the diagram sets `{input}`")).stderr;
        assert!(said.matches("W0803").count() == 1 && !said.contains("impossible"), "{said}");
    }
}

#[test]
fn a_chart_that_runs_by_itself_says_why_a_transition_is_not_tested() {
    let text = r#"<scxml><datamodel><data id="n" expr="0"/></datamodel>
        <state id="A"><transition event="go" cond="n == 1" target="B"/></state><state id="B"/></scxml>"#;
    Scratch::new()
        .write("m.scxml", text)
        .tspec(&["import", "m.scxml"])
        .succeeds()
        .says("never fires");
}

#[test]
fn a_counter_has_room_for_every_step_and_every_result() {
    let chain: String =
        (0..6).map(|index| format!("S{index} --> S{} : go / n++\n", index + 1)).collect();
    assert_covered("m.puml", &format!("[*] --> S0\n{chain}"), 6);
    assert_covered(
        "m.puml",
        "[*] --> A\nA --> A : add / n++\nA --> B : go [n > 9]\nB --> C : double / k = n * 4",
        3,
    );
}

#[test]
fn guards_that_overlap_are_tried_in_their_order() {
    let text = "[*] --> A\nA --> A : add / n++\nA --> B : go [n > 2]\nA --> C : go [n > 1]\nA --> D : go [n == 0]";
    assert_imports(
        "m.puml",
        text,
        &["A -> C on go when n <= 2 and n > 1", "A -> D on go when n == 0"],
    );
    assert_covered("m.puml", text, 4);
}

#[test]
fn a_circle_of_guards_is_gone_round_step_by_step() {
    assert_covered(
        "m.puml",
        "[*] --> A\nA --> B : [on]\nB --> A : [on]\nA --> A : flip / on = !on",
        3,
    );
    let text = "[*] --> A\nA --> B : [on]\nB --> A : [!on]\nA --> A : up / on = true\nB --> B : down / on = false";
    assert_imports("m.puml", text, &["A -> B auto when on"]);
}

#[test]
fn with_no_start_the_first_state_is_one_that_leads_to_all() {
    assert_covered("m.puml", "state Done\nNew --> Open : go\nOpen --> Done : close", 2);
}

#[test]
fn a_spec_that_check_would_refuse_is_not_printed() {
    let text = "<scxml><state id='A'><transition target='B'/></state><state id='B'><transition target='A'/></state></scxml>";
    let run = Scratch::new().write("m.scxml", text).tspec(&["import", "m.scxml"]);
    assert_eq!(run.exits(1).says("never come to rest").stdout, "");
}
