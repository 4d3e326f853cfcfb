//! The constructs of Mermaid and PlantUML. tests/external compares random diagrams with both tools.

use crate::support::Scratch;
use crate::{assert_imports, assert_warns};

#[test]
fn a_label_may_go_on_over_several_lines() {
    let part = ["A -> B on go_on when ok do a = 1, b = 2"];
    assert_imports("m.puml", "[*] --> A\nA --> B : go\\non [ok] \\\n / a = 1\\nb = 2", &part);
    assert_imports(
        "m.mmd",
        "stateDiagram\n[*] --> A\nA --> B : go<br>on<br/>[ok] / a = 1<br>b = 2",
        &part,
    );
    let text = "[*] --> A\nA --> B : go\nB : Ready\\nentry / {\nB : a = 1;\nB : b = 2; }\\nexit / a = 0\nB --> A : back";
    assert_imports(
        "m.puml",
        text,
        &["/// Ready state B", "on go do a = 1, b = 2", "on back do a = 0"],
    );
}

#[test]
fn markup_is_taken_off_and_code_is_kept() {
    let text = "[*] --> A\nA --> B : <size:9><color:#f00>**go**</color></size> [a<color && b>font]";
    assert_imports("m.puml", text, &["on go when a < color and b > font"]);
    let text = "stateDiagram\n[*] --> A\nA --> B : <span style='x'>go</span> [a #lt; 2 && i<b]";
    assert_imports("m.mmd", text, &["on go when a < 2 and i < b"]);
}

#[test]
fn descriptions_may_be_behaviours() {
    let text = "[*] --> A\nA : do / n++\nA : (UP, DOWN) [n > 1] / n = 0\nA : exit [n == 1] / odd = true\nA --> B : go";
    let parts =
        ["A -> same on do do n += 1", "A -> same on DOWN when n > 1", "when n == 1 do odd = true"];
    assert_imports("m.puml", text, &parts);
}

#[test]
fn a_name_in_two_blocks_is_one_state_as_in_plantuml() {
    let text = "[*] --> P\nstate P {\n[*] --> Idle\n}\nstate Q {\n[*] --> Idle\n}\nP --> Q : go";
    assert_warns("m.puml", text, 6, "`state Q.Idle`");
    assert_imports(
        "m.puml",
        &format!("state P.Idle\nstate Q.Idle\n{text}"),
        &["initial state P_Idle", "initial state Q_Idle"],
    );
    assert_imports(
        "m.puml",
        "set separator none\n[*] --> v1.0\nstate v1.0",
        &["{ initial state v1_0 }"],
    );
}

#[test]
fn the_preprocessor_is_followed_or_named() {
    let text = "@startuml\n!include parts.iuml\n!$mode = \"full\"\n!if ($mode == \"demo\")\nA --> Z : demo\n!else\nA --> B : EVENT\n!endif
        !procedure $link($to)\nA --> $to\n!endprocedure\n$link(C)\n!include <C4/C4>\n@enduml";
    let scratch = Scratch::new();
    scratch.write("parts.iuml", "!define EVENT go\n[*] --> A").write("m.puml", text);
    let spec = scratch.tspec(&["import", "m.puml"]).succeeds().stdout;
    assert!(spec.contains("initial state A\n    state B\n\n    A -> B on go\n}"), "{spec}");
    for (line, words) in [(9, "`!procedure`"), (12, "`$link`"), (13, "`<C4/C4>`")] {
        assert_warns("m.puml", text, line, words);
    }
}

#[test]
fn what_is_no_state_makes_none() {
    let text = "[*] --> A\nnote \"Why\" as N\nN --> A\nA .. N\nframe F {\nA --> B : go\n}\njson J {\n\"a\": {\n}\n}\nsprite $s [1x1/16] {\nF\n}";
    assert_imports("m.puml", text, &["/// Why machine m { initial state A state B A -> B on go }"]);
    assert_warns("m.puml", text, 8, "`json`");
}

#[test]
fn mermaid_s_statements_need_no_line_of_their_own() {
    let text = "%%{init: {\n'theme': 'dark'}}%%\nstateDiagram-v2 direction LR\n[*] --> P; state P { [*] --> A\nA:::hot-->B : go; B --> A : back;\n}";
    assert_imports(
        "m.mmd",
        text,
        &["{ initial state P { initial state A state B } A -> B on go B -> A on back }"],
    );
}

#[test]
fn what_mermaid_reads_otherwise_than_it_looks_is_named() {
    let text = "stateDiagram\nstate Lost\nstate P {\nstate A\n}\n[*] --> A\nLong name --> A\nmermaid inner {\npie\n}";
    for (line, words) in
        [(2, "draws no state"), (4, "into the block"), (7, "each word"), (8, "inside this state")]
    {
        assert_warns("m.mmd", text, line, words);
    }
}
