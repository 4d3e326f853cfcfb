//! Whole files: their layout, and the specs and tests that come of them.

use super::support::{self, Scratch};
use super::{import, reading, sentences};

#[test]
fn markdown_gives_ids_lists_and_tables() {
    let text = "# Lift\n\n### L-1: Doors\n\nIf the beam is **broken**,\nthe door opens.\n\n```\nIf this is code, it is skipped.\n```\n
[L-2] The bell shall ring if any of the following holds:\n\n- The car is stuck\n- The button is held\n
| ID | Condition | Result |\n|---|---|---|\n| L-3 | the load exceeds 600 kg | the car waits |\n";
    for text in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        let found = sentences("lift.md", &text);
        let found: Vec<_> = found
            .iter()
            .map(|found| format!("{} {} {}", found["id"], found["line"], reading(found)))
            .collect();
        assert_eq!(
            found,
            [
                r#""L-1" 5 [the beam is broken] => [the door opens]"#,
                r#""L-2" 12 [the car is stuck] or [the button is held] => [The bell shall ring]"#,
                r#""L-3" 19 [the load exceeds 600 kg] => [the car waits]"#,
            ]
        );
    }
}

#[test]
fn a_table_keeps_its_ids() {
    let spec =
        import("washer.csv", "ID,Text\nS-7,\"If the lid is open, the drum stops.\"\n", &[]).stdout;
    assert!(
        spec.contains("requirement #S-7 for washer") && spec.contains("when lid_is_open"),
        "{spec}"
    );
}

#[test]
fn the_examples_go_all_the_way_to_boundary_tests() {
    for (path, input, values) in [
        ("examples/prose-english/tailgate.md", "speed", [2, 3]),
        ("examples/prose-korean/charger.md", "온도", [85, 86]),
    ] {
        let suites =
            support::tspec_in(support::root(), &["gen", path, "--emit", "json", "--strict"], b"")
                .succeeds()
                .json();
        let suites = suites["suites"].as_array().unwrap();
        let tests: Vec<_> =
            suites.iter().flat_map(|suite| suite["tests"].as_array().unwrap()).collect();
        for value in values {
            assert!(
                tests.iter().any(|test| test["steps"][0]["inputs"][input] == value),
                "{input} is never {value}"
            );
        }
    }
}

fn assert_compiles(name: &str, text: &str) {
    Scratch::new()
        .write("draft.tspec", import(name, text, &[]).stdout)
        .tspec(&["check", "draft.tspec"])
        .succeeds();
}

#[test]
fn any_jumble_of_words_gives_a_spec_that_compiles() {
    let parts: Vec<_> = "if|if|when|unless|only if|then|otherwise|and|or|nor|neither|either|not|no|,|,|;|:|(|)|()|\"|`|the|is|shall|by|that|to
        |the pump runs|the pump shall not run|the lamp is lit|the lamp is not lit|x > 0.5|x exceeds 9|is below -3|within 5 ms|true|of|should
        |only|until|before|after|without|during|by pressing|the button|depending on|causes|is caused by|the first time|the user|can|must|for|with|who
        |문이 열리면|문이 열린다|열리지 않는다|경우|시|및|또는|A와|B가|아니면|없으면|의해|3 이상이고|1초 이내에|해야 한다|그렇지 않으면|하게 한다"
        .split('|').map(str::trim).collect();
    let mut random = fastrand::Rng::with_seed(7);
    for name in ["jumble.txt", "jumble.md"] {
        let mut line = || {
            (0..random.u32(1..10))
                .map(|_| parts[random.u32(..parts.len() as u32) as usize])
                .collect::<Vec<_>>()
                .join(" ")
        };
        assert_compiles(name, &(0..400).map(|_| line() + ".\n\n").collect::<String>());
    }
}

#[test]
#[ignore = "needs the reference data in TSPEC_DATA"]
fn real_sentences_give_conditions_and_specs_that_compile() {
    for name in ["en/cira", "en/specmate", "en/treebank", "ko/moai_specs", "ko/fusa_automotive"] {
        let rows =
            std::fs::read_to_string(support::data().join(format!("requirements/{name}.jsonl")))
                .unwrap();
        let sentence = |row| {
            serde_json::from_str::<serde_json::Value>(row).unwrap()["sentence"]
                .as_str()
                .unwrap()
                .to_owned()
        };
        let text = rows.lines().map(sentence).collect::<Vec<_>>().join("\n\n");
        let conditional = sentences("real.txt", &text)
            .iter()
            .filter(|found| found["kind"] == "conditional")
            .count();
        assert!(conditional * 10 >= rows.lines().count() * 9, "{name}: only {conditional}");
        assert_compiles("real.txt", &text);
    }
}
