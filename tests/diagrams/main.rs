//! `tspec import` of state diagrams, and `tspec graph`.

#[path = "../support/mod.rs"]
mod support;

mod cases;
mod data;
mod graphwalker;
mod regions;
mod scxml;
mod testable;
mod uml;
mod xstate;

use support::Scratch;

/// The imported spec holds each of `parts`, is formatted, and gives tests.
#[track_caller]
fn assert_imports(name: &str, text: &str, parts: &[&str]) {
    let scratch = Scratch::new();
    let spec = scratch.write(name, text).tspec(&["import", name]).succeeds().stdout;
    let words = spec.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in parts {
        assert!(words.contains(part), "`{part}` is not in\n{spec}");
    }
    scratch.write("spec.tspec", &spec).tspec(&["fmt", "--check", "spec.tspec"]).succeeds();
    scratch.tspec(&["gen", "spec.tspec", "--cover", "transitions"]).succeeds();
}

/// Tests take every transition of the file.
#[track_caller]
fn assert_covered(name: &str, text: &str, count: usize) {
    let run = Scratch::new().write(name, text).tspec(&["gen", name, "--cover", "transitions"]);
    run.succeeds().says(&format!(" {count} of {count} transition"));
}

/// The import has a warning with these words at this line.
#[track_caller]
fn assert_warns(name: &str, text: &str, line: usize, words: &str) {
    let run = Scratch::new().write(name, text).tspec(&["import", name]).succeeds();
    let mut warnings = run.stderr.split("warning[");
    let is_it =
        |warning: &str| warning.contains(words) && warning.contains(&format!("{name}:{line}:"));
    assert!(warnings.any(is_it), "no `{words}` at line {line}:\n{}", run.stderr);
}

#[test]
fn mealy_labels_are_calls_and_checks() {
    let text = r#"digraph { __start0 -> 1; 1 -> 0 [label="A+B / ok"]; 0 -> 1 [label=<b/&lt;>] }"#;
    let parts = ["initial state s1", r#"s1 -> s0 on `A+B` expect output == "ok""#, r#"== "<""#];
    assert_imports("m.dot", text, &parts);
}

#[test]
fn a_choice_sees_the_effects_before_it() {
    let text = "state c <<choice>>\n[*] --> A : / n = 0\nA --> c : try / n++\nc --> B : [n > 2]\nc --> A : [else]";
    let parts = ["A -> B on try when n + 1 > 2 do n += 1", "A -> A on try when n + 1 <= 2"];
    assert_imports("m.puml", text, &parts);
}

#[test]
fn history_and_raised_events() {
    let text = r#"<scxml><state id="P"><history id="h"/><transition event="stop" target="Off"/>
        <state id="A"><transition event="next"><raise event="inner"/></transition>
        <transition event="inner" target="B"/></state><state id="B"/></state>
        <state id="Off"><transition event="resume" target="h"/></state></scxml>"#;
    let parts =
        ["A -> B on next", r#"B -> Off on stop do h = "B""#, r#"Off -> B on resume when h == "B""#];
    assert_imports("m.scxml", text, &parts);
}

/// A parallel state, with its own markup and that of the two states in it, which log to `x`.
fn parallel(own: &str, left: &str, right: &str) -> String {
    let text = format!(
        "<scxml><datamodel><data id='x' expr='0'/></datamodel><parallel id='P'>{own}
        <state id='L'><state id='A'>{left}</state><state id='B'/></state>
        <state id='R'><state id='C'>{right}</state><state id='D'/></state></parallel><state id='Z'/></scxml>"
    );
    let mark = regex::Regex::new(r"#(\d)").unwrap();
    mark.replace_all(&text, "<assign location='x' expr='$1'/>").into_owned()
}

#[test]
fn scxml_steps_follow_the_recommendation() {
    let go =
        |target: &str, code: &str| format!("<transition event='go' {target}>{code}</transition>");
    let (to_b, to_d) = ("target='B'", "target='D'");
    for (text, part) in [
        // All exits, from the last, and then all effects.
        (
            parallel(
                "",
                &format!("<onexit>#2</onexit>{}", go(to_b, "#3")),
                &format!("<onexit>#1</onexit>{}", go(to_d, "#4")),
            ),
            "P -> same on go when active(A) and active(C) do x = 1, x = 2, x = 3, x = 4",
        ),
        // The region that has no transition finds the outer one.
        (
            parallel(&go("target='Z'", "#2"), &go("", "#1"), ""),
            "P -> Z on go when active(A) do x = 2, x = 1",
        ),
        (
            parallel(&go("", "#2"), &go(to_b, "#1"), ""),
            r#"P -> same on go when active(A) do x = 2, x = 1, L_next = "B""#,
        ),
        // A transition's source has been left when its effects run.
        (
            parallel("", &go(to_b, "<if cond=\"In('A')\">#1<else/>#2</if>"), ""),
            "A -> B on go do x = 2",
        ),
        // What is sent waits for what is raised.
        (
            parallel(
                "<transition event='s'>#2</transition><transition event='r'>#1</transition>",
                &go(to_b, "<send event='s'/><raise event='r'/>"),
                "",
            ),
            "A -> B on go do x = 1, x = 2",
        ),
    ] {
        assert_imports("m.scxml", &text, &[part]);
    }
    let text = "<scxml><state id='A'><transition event='go' target='h'/></state>
        <state id='P'><onentry><assign location='x' expr='1'/></onentry><state id='B'/>
        <history id='h'><transition target='B'><assign location='x' expr='2'/></transition></history></state></scxml>";
    assert_imports("m.scxml", text, &["do x = 1, x = 2"]);
}

#[test]
fn what_changes_its_meaning_is_named() {
    let timer = "<onentry><send event='t' delay='1s'/></onentry><transition event='t' target='B'/>";
    let late = parallel("<datamodel><data id='y' expr='1'/></datamodel>", "", "")
        .replace("<scxml", "<scxml binding='late'");
    let model = |action: &str| {
        let vertex =
            serde_json::json!({"id": "a", "name": "v", "sharedState": "S", "actions": [action]});
        serde_json::json!({"models": [{"vertices": [vertex]}]}).to_string()
    };
    for (name, text, cause) in [
        ("m.scxml", parallel("", "<transition evnt='go' target='B'/>", ""), "no `evnt=\"go\"`"),
        ("m.scxml", parallel("<transition event='stop' target='Z'/>", timer, ""), "taken to stop"),
        ("m.matrix", "B,A,From\n1,0,A\n0,0,B".into(), "`A` is taken as the first"),
        ("m.scxml", late, "late binding"),
        (
            "m.puml",
            "[*] --> A\nA --> B : after(1ms)\nA --> C : after(2s)".into(),
            "another timeout",
        ),
        ("m.puml", "[*] --> A\nnote left of A\nA --> B : go".into(), "`end note`"),
        ("m.puml", "[*] --> A\n/' a\nA --> B : go".into(), "never closed"),
        ("m.puml", "[*] --> A\nnewpage\nA --> B : go".into(), "first page"),
        ("m.json", model("a = b = false;"), "`a = b = false` is kept only as a comment"),
        ("m.json", model("while (a)\n  b = 1;"), "b = 1` is kept only as a comment"),
    ] {
        Scratch::new().write(name, text).tspec(&["import", name]).says(cause);
    }
    assert_imports(
        "m.json",
        &model("a = 1\n  + 2; // a = 7\n/* no\na = 9\n*/"),
        &["var a: 0..=3 = 3"],
    );
}

#[test]
fn graphwalker_models_meet_at_shared_states() {
    let text = r#"{"models": [{"startElementId": "a", "vertices": [{"id": "a", "name": "v_A", "sharedState": "S"}]},
        {"actions": ["on = false;"], "vertices": [{"id": "a", "name": "v_A", "sharedState": "S"}],
         "edges": [{"name": "e_go", "sourceVertexId": "a", "targetVertexId": "a", "guard": "!on",
                    "actions": ["on = true;"], "requirements": ["R 1"]}]}]}"#;
    assert_imports("m.json", text, &["v_A -> v_A on e_go when not on do on = true covers #R-1"]);
}

#[test]
fn matrices_with_and_without_names() {
    let parts = ["initial state S1 state S2 final state S3 S1 -> S2 S2 -> S1 S2 -> S3 }"];
    for text in [
        "0 1 0\n1 0 1\n0 0 0\n",
        "Title\r\n;S1;S2;S3\r\nS1;;x;\r\nS2;x;;x\r\nS3;;;\r\n",
        "S1,S2,S3,From\n0,1,0,S1\n1,0,1,S2\n0,0,0,S3\n",
    ] {
        assert_imports("m.matrix", text, &parts);
    }
}

#[test]
fn pictures_mark_what_is_missed_and_keep_text_as_text() {
    let scratch = Scratch::with_spec(
        "machine M { initial state A  state P { initial state `<b>` state `- _a_` } state Lost  A -> P  P -> A  A -> A }",
    );
    let svg = scratch.tspec(&["graph", "spec.tspec", "--cover", "states"]).succeeds().stdout;
    let document = roxmltree::Document::parse(&svg).unwrap();
    let count = |class| {
        document.descendants().filter(|node| node.attribute("class") == Some(class)).count()
    };
    assert_eq!(["node unreachable", "edge uncovered", "cluster"].map(count), [2, 2, 1]);
    assert!(document.descendants().any(|node| node.text() == Some("<b>")));
    let mermaid = scratch
        .tspec(&["graph", "spec.tspec", "--emit", "mermaid", "--cover", "transitions"])
        .succeeds()
        .stdout;
    assert!(
        mermaid.contains("#60;b#62;")
            && mermaid.contains("#45; #95;a#95;")
            && mermaid.contains("Lost<br>(unreachable)"),
        "{mermaid}"
    );
}

#[test]
fn an_action_is_drawn_as_its_causes_and_effects() {
    let arguments = ["graph", "tests/specs/uart.tspec", "--only", "write", "--emit", "dot"];
    let dot = support::tspec(&arguments).succeeds().stdout;
    for part in ["valid(length)", "#UART-440", "result == LengthError", "arrowhead=odot"] {
        assert!(dot.contains(part), "{dot}");
    }
}

#[test]
#[ignore = "needs the reference data in TSPEC_DATA"]
fn real_models_import_compile_and_are_covered() {
    let kinds =
        [("graphwalker", "json"), ("mermaid", "mmd"), ("plantuml", "plantuml"), ("scxml", "scxml")];
    for (folder, extension) in kinds {
        let paths = support::files(support::data().join("machines").join(folder), extension);
        assert!(!paths.is_empty());
        for path in paths {
            let spec = support::tspec(&["import", path.to_str().unwrap()]).succeeds().stdout;
            let suites = support::generate(&spec, &["--cover", "transitions"]);
            let coverage = &suites[0]["coverage"];
            assert!(coverage["covered"].as_u64() > Some(0), "{path:?}");
            assert_eq!(coverage["open"], serde_json::json!([]), "{path:?}");
            if path.ends_with("Login.json") || path.ends_with("PetClinic.json") {
                assert_eq!(coverage["covered"], coverage["goals"], "{path:?}");
            }
        }
    }
}

#[test]
fn a_timer_is_a_wait_in_the_states_inside_its_own() {
    let text = r#"<scxml><state id="Open"><onentry><send event="late" delay="10s"/></onentry>
        <transition event="late" target="Closed"/>
        <state id="Clear"><transition event="block" target="Blocked"/></state>
        <state id="Blocked"><transition event="late" target="Alarm"/></state></state>
        <state id="Closed"/><state id="Alarm"/></scxml>"#;
    assert_imports(
        "m.scxml",
        text,
        &["Blocked -> Alarm on wait(10s)", "Clear -> Closed on wait(10s)"],
    );
}

#[test]
fn an_input_reaches_the_value_at_which_its_guard_turns() {
    for (guard, range) in [("t - 20 > 30", "t: -1..=51"), ("t + 20 < 5", "t: -16..=21")] {
        let text = format!("stateDiagram-v2\n[*] --> A\nA --> B : sample [{guard}]");
        assert_imports("m.mmd", &text, &[range]);
    }
}

#[test]
fn python_s_remainder_has_the_sign_of_its_divisor() {
    let text = r#"<scxml datamodel="python"><datamodel><data id="n" expr="0"/></datamodel>
        <state id="A"><transition event="down" cond="(n - 1) % 3 == 2" target="B"/></state><state id="B"/></scxml>"#;
    Scratch::new()
        .write("m.scxml", text)
        .tspec(&["gen", "m.scxml", "--cover", "transitions"])
        .says("1 of 1 transition");
}

#[test]
fn a_change_event_fires_by_itself() {
    let text = "[*] --> Run\nRun --> Run : tick / n = n + 1\nRun --> Stop : when(n == 3)";
    assert_imports("m.puml", text, &["Run -> Stop auto when n == 3"]);
}

#[test]
fn a_name_in_capitals_is_a_value_unless_it_stands_for_a_number() {
    let text = "[*] --> A : / n = 0\nA --> B : go [mode == AUTO]\nA --> C : go [mode == MANUAL]\nB --> A : back [n == MOST]";
    assert_imports("m.puml", text, &[r#"when mode == "AUTO""#, "when n == MOST"]);
}

#[test]
fn arrows_keep_their_events_however_they_are_drawn() {
    let text = "[*] --> Box\nBox x--> B : go\nB -->o Box : back\nBox--> o : on";
    assert_imports("m.puml", text, &["Box -> B on go", "B -> Box on back", "Box -> o on"]);
    let text = r#"digraph { s0 -> s1 [taillabel="b/1"]; s1 -> s0 [label="", xlabel="d/3", ltail=cluster_on] }"#;
    assert_imports("m.dot", text, &["s0 -> s1 on b", "s1 -> s0 on d"]);
    Scratch::new().write("m.dot", text).tspec(&["import", "m.dot"]).says("drawn from a cluster");
}
