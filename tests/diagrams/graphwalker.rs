//! GraphWalker's JSON and yEd's GraphML.

use crate::support::Scratch;
use crate::{assert_covered, assert_imports, assert_warns};

/// A yEd file with these vertices, and these edges between their numbers, each on a line of its own.
fn graphml(vertices: &[&str], edges: &[(usize, usize, &str)]) -> String {
    let escaped =
        |label: &str| label.replace('&', "&amp;").replace('<', "&lt;").replace('\n', "&#10;");
    let mut lines =
        vec![r#"<graphml xmlns:y="http://www.yworks.com/xml/graphml"><graph>"#.to_owned()];
    for (id, label) in vertices.iter().enumerate() {
        let label = format!("<y:NodeLabel>{}<y:LabelModel/></y:NodeLabel>", escaped(label));
        lines.push(format!(
            r#"<node id="{id}"><data><y:ShapeNode>{label}</y:ShapeNode></data></node>"#
        ));
    }
    for (source, target, label) in edges {
        let label = format!("<y:ArcEdge><y:EdgeLabel>{}</y:EdgeLabel></y:ArcEdge>", escaped(label));
        lines.push(format!(
            r#"<edge source="{source}" target="{target}"><data>{label}</data></edge>"#
        ));
    }
    lines.join("\n") + "</graph></graphml>"
}

#[test]
fn every_part_of_a_label_is_read_or_named() {
    let text = graphml(
        &[
            "START",
            "v_Home /* first */\nINIT: n = 0; ok = true;\nREQTAG=UC 1, UC2",
            "v_Cart // full\nINDEX=3",
            "v_Old BLOCKED",
        ],
        &[
            (0, 1, "e_open"),
            (1, 2, "e_add[n < 2 && ok]/n++;\nok = !ok;\nweight=0.3"),
            (2, 1, ""),
            (2, 2, "e_fix\n/ ok = true; [n > 0]\nREQTAG:R9"),
            (2, 3, "e_leave"),
        ],
    );
    let parts = [
        "Start -> v_Home on e_open covers #UC-1, #UC2",
        "v_Home -> v_Cart on e_add when n < 2 and ok do n += 1, ok = not ok",
        "v_Cart -> v_Home covers",
        "v_Cart -> v_Cart on e_fix when n > 0 do ok = true covers #R9",
        "var ok: Bool = true",
    ];
    assert_imports("m.graphml", &text, &parts);
    for (line, words) in [(4, "`INDEX=3`"), (5, "blocked"), (7, "weights"), (10, "blocked")] {
        assert_warns("m.graphml", &text, line, words);
    }
}

#[test]
fn files_of_both_kinds_are_joined_wherever_they_are_named() {
    let scratch = Scratch::new();
    scratch.write("a.graphml", graphml(&["Start", "v_Cart SHARED:cart"], &[(0, 1, "e_add")]));
    let pay = r#"{models: [{vertices: [{id: "c", name: "v_Cart", sharedState: "cart"}, {id: "p", name: "v_Paid"}],
        edges: [{name: "e_pay", sourceVertexId: "c", targetVertexId: "p"},]}]}"#;
    scratch.write("b.json", pay).write("c.json", pay.replace("cart", "other"));
    scratch.write("spec.tspec", "use \"a.graphml\"\nuse \"b.json\"\n");
    scratch
        .tspec(&["gen", "spec.tspec", "--cover", "transitions"])
        .succeeds()
        .says("2 of 2 transitions");
    let spec = scratch.tspec(&["import", "a.graphml", "b.json"]).succeeds().stdout;
    assert!(
        spec.contains("Start -> v_Cart on e_add") && spec.contains("v_Cart -> v_Paid"),
        "{spec}"
    );
    scratch.tspec(&["import", "a.graphml", "c.json"]).exits(2).says("do not make one spec");
}

#[test]
fn a_shared_vertex_runs_its_actions_only_when_the_walk_goes_over_to_it() {
    let text = r#"{"models": [
        {"startElementId": "a", "vertices": [{"id": "a", "name": "v_A", "sharedState": "S"}]},
        {"vertices": [{"id": "b", "name": "v_B", "sharedState": "S", "actions": ["seen = true;"]}]}]}"#;
    assert_imports(
        "m.json",
        text,
        &["var seen: Bool = false", "v_A -> v_B do seen = true v_B -> v_A }"],
    );
    assert_covered("m.json", text, 2);
}

#[test]
fn what_a_model_has_besides_is_named() {
    let text = r#"{"models": [{"startElementId": "a",
        "requirements": ["All"],
        "predefinedPathEdgeIds": ["e"],
        "vertices": [{"id": "a", "name": "v_A", "requirements": ["First"]}], "edges": [
        {"name": "e_lost", "sourceVertexId": "a", "targetVertexId": "z",
        "gaurd": "n > 1"}]}]}"#;
    for (line, words) in [
        (2, "whole model"),
        (3, "this path"),
        (5, "leads to no vertex"),
        (6, "did you mean `guard`?"),
    ] {
        assert_warns("m.json", text, line, words);
    }
    assert_imports("m.json", text, &["requirement #First"]);
}
