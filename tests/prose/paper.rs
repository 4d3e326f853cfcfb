//! The paper's own examples.

use super::{import, sentences};

/// Each element's values of some attributes.
fn elements(text: &str, view: &str, attributes: &[&str]) -> Vec<String> {
    let xmi = import("paper.txt", text, &["--emit", "xmi", "--view", view]).stdout;
    let document = roxmltree::Document::parse(&xmi).unwrap();
    let values = |node: roxmltree::Node| {
        attributes.iter().filter_map(|&name| node.attribute(name)).collect::<Vec<_>>().join(" ")
    };
    document.descendants().map(values).filter(|values| !values.is_empty()).collect()
}

#[test]
fn table_6_turns_passives_and_causatives_active() {
    let text = "그들에 의해 협상이 깨어지다.\nNegotiations are broken by them.\n제어기가 모터를 멈추게 한다.";
    let active: Vec<_> = sentences("paper.txt", text)
        .iter()
        .map(|found| found["clauses"][0]["active"].clone())
        .collect();
    assert_eq!(active, ["그들이 협상을 깨다", "they break negotiations", "모터가 멈추다"]);
}

#[test]
fn table_9_is_the_tree() {
    let found = elements(
        "A가 입력되고 B가 입력되면 C가 출력되다.",
        "tree",
        &["ctid", "type", "string", "parent", "left", "right"],
    );
    let expected = [
        "1 sentence A가 입력되고 B가 입력되면 C가 출력되다.",
        "2 cclause A가 입력되고 B가 입력되다.",
        "3 clause C가 출력되다.",
        "4 clause A가 입력되다.",
        "5 clause B가 입력되다.",
        "condp 1 2 3",
        "conjand 2 4 5",
    ];
    assert_eq!(found, expected);
}

#[test]
fn table_11_merges_an_effect_with_a_cause() {
    let korean = "A가 입력되고 B가 입력되면 C가 출력되다.\nC가 출력되고 D가 입력되면 E가 출력되다.";
    let english =
        "If the input A is entered and the input B is entered, then the output C is printed.
        If the output C is printed and the input D is entered, then the output E is printed.";
    for text in [korean, english] {
        let found = elements(text, "graph", &["ceid", "ctid", "type", "cause", "effect"]);
        assert_eq!(found, ["1 4;", "2 5;", "3 3;9;", "4 10;", "5 8;", "and 1;2; 3", "and 3;4; 5"]);
    }
}

#[test]
fn table_7_has_six_patterns() {
    for (endings, links) in [
        (&["고", "고"][..], "conjand conjand"),
        (&["면", "면"], "condp condp"),
        (&["고", "면"], "condp conjand"),
        (&["면", "고"], "condp conjand"),
        (&["고", "면", "고"], "condp conjand conjand"),
        (&["면", "고", "면"], "conjand condp condp"),
    ] {
        let clauses = endings
            .iter()
            .zip("ABC".chars())
            .map(|(ending, name)| format!("{name}가 입력되{ending} "));
        let mut found =
            elements(&(clauses.collect::<String>() + "D가 출력된다."), "tree", &["type"]);
        found.retain(|kind| kind.starts_with("con"));
        assert_eq!(found.join(" "), links, "{endings:?}");
    }
}
