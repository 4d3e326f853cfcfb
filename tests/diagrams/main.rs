//! `tspec import` of state diagrams, and `tspec graph`.

#[path = "../support/mod.rs"]
mod support;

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
    scratch.tspec(&["gen", "spec.tspec"]).succeeds();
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
fn regions_react_together() {
    let text = "stateDiagram-v2\n[*] --> P\nstate P {\n[*] --> A\nA --> B : go\n--\n[*] --> C\nC --> D : go\n}";
    assert_imports("m.mmd", text, &[r#"A -> B on go when P_2 == "C" do P_2 = "D""#]);
}

#[test]
fn a_fork_and_a_join_make_regions() {
    let text = "state f <<fork>>\nstate j <<join>>\n[*] --> S\nS --> f : go\nf --> A\nf --> B\nA --> j : a\nB --> j : b\nj --> [*]";
    assert_imports(
        "m.puml",
        text,
        &[r#"A_branch_done -> End auto when B_branch == "B_branch_done""#],
    );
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
    for text in ["0 1 0\n1 0 1\n0 0 0\n", "Title\r\n;S1;S2;S3\r\nS1;;x;\r\nS2;x;;x\r\nS3;;;\r\n"] {
        assert_imports("m.matrix", text, &parts);
    }
}

#[test]
fn pictures_mark_what_is_missed_and_keep_text_as_text() {
    let scratch = Scratch::with_spec(
        "machine M { initial state A  state P { initial state `<b>` } state Lost  A -> P  P -> A  A -> A }",
    );
    let svg = scratch.tspec(&["graph", "spec.tspec", "--cover", "states"]).succeeds().stdout;
    let document = roxmltree::Document::parse(&svg).unwrap();
    let count = |class| {
        document.descendants().filter(|node| node.attribute("class") == Some(class)).count()
    };
    assert_eq!(["node unreachable", "edge uncovered", "cluster"].map(count), [1, 2, 1]);
    assert!(document.descendants().any(|node| node.text() == Some("<b>")));
    let mermaid = scratch.tspec(&["graph", "spec.tspec", "--emit", "mermaid"]).succeeds().stdout;
    assert!(
        mermaid.contains("#60;b#62;") && mermaid.contains("Lost<br>(unreachable)"),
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
            let suites = support::generate(&spec, &[]);
            let coverage = &suites[0]["coverage"];
            assert!(coverage["covered"].as_u64() > Some(0), "{path:?}");
            assert_eq!(coverage["open"], serde_json::json!([]), "{path:?}");
            if path.ends_with("Login.json") || path.ends_with("PetClinic.json") {
                assert_eq!(coverage["covered"], coverage["goals"], "{path:?}");
            }
        }
    }
}
