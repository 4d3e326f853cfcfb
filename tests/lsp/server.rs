//! Each feature of the server. Names stand after Korean text and emoji, where bytes, characters and UTF-16 differ.

use serde_json::{Value, json};

use crate::client::Editor;
use crate::support::{Scratch, root};

const DOOR: &str = r#"use std.ints
enum Speed { Slow, Fast }
/// 문을 엽니다
action open(speed: Speed, force: U8)
action close()
requirement #문-1 { "The door shall open." }
machine Door {
    initial state Shut
    state 열림
    /* 한글 😀 */ Shut -> 열림 on open(speed: Fast, force: 1) covers #문-1
    /* 😀😀 */ 열림 -> Shut on close
}
"#;

pub fn column<'a>(list: &'a Value, pointer: &str) -> Vec<&'a str> {
    let items = list.as_array().unwrap_or_else(|| panic!("not a list: {list}"));
    items.iter().map(|item| item.pointer(pointer).unwrap().as_str().unwrap()).collect()
}

#[track_caller]
pub fn holds(value: &Value, text: &str) {
    assert!(value.to_string().contains(text), "expected {text:?} in {value}");
}

#[test]
fn a_mistake_is_placed_fixed_and_cleared() {
    let mut editor = Editor::open(DOOR);
    for line_end in ["\n", "\r\n", "\r"] {
        let found = editor.edit(&DOOR.replace(" on close", " on clsoe").replace('\n', line_end));
        let range = json!({"start": editor.position("$clsoe"), "end": editor.position("clsoe$")});
        assert_eq!(found[0]["range"], range);
        let fixes = editor.ask("codeAction", "cl$soe");
        assert_eq!(
            fixes[0]["edit"]["changes"][editor.uri("spec.tspec")],
            json!([{"range": range, "newText": "close"}])
        );
    }
    assert_eq!(editor.edit(DOOR), json!([]));
    editor.quit();
}

#[test]
fn a_client_gets_only_the_forms_that_it_takes() {
    let mut editor = Editor::open_with(Scratch::new(), DOOR, json!({}));
    assert!(editor.ask("hover", "on $open")["contents"].is_string());
    let help = editor.ask("signatureHelp", "force: $1");
    assert_eq!(
        column(&help["signatures"][0]["parameters"], "/label"),
        ["speed: Speed", "force: U8"]
    );
    let outline = editor.ask("documentSymbol", "$");
    assert_eq!(column(&outline, "/containerName")[..3], ["", "Speed", "Speed"]);
    assert_eq!(outline[0]["location"]["uri"], editor.uri("spec.tspec"));
}

#[test]
fn requests_that_break_the_protocol_get_its_codes() {
    let mut editor = Editor::open(&DOOR.replace("close\n}", "clsoe\n}"));
    let (document, at) = (json!({"uri": editor.uri("spec.tspec")}), editor.position("$clsoe"));
    assert_eq!(editor.request("initialize", json!({"capabilities": {}}))["code"], -32600);
    for parameters in [json!({}), json!({"textDocument": document, "position": "here"})] {
        assert_eq!(editor.request("textDocument/hover", parameters)["code"], -32602);
    }
    for (kind, count) in [("quickfix", 1), ("source.organizeImports", 0)] {
        let parameters = json!({"textDocument": document, "range": {"start": at, "end": at}, "context": {"only": [kind]}});
        assert_eq!(
            editor.request("textDocument/codeAction", parameters).as_array().unwrap().len(),
            count
        );
    }
}

#[test]
fn hover_and_signatures() {
    let mut editor = Editor::open(DOOR);
    let hover = editor.ask("hover", "on $open");
    holds(&hover, "action open(speed: Speed, force: U8)");
    holds(&hover, "문을 엽니다");
    holds(&editor.ask("hover", "covers #$문"), "The door shall open.");
    let help = editor.ask("signatureHelp", "force: $1");
    assert_eq!(help["signatures"][0]["label"], "open(speed: Speed, force: U8)");
    assert_eq!(help["activeParameter"], 1);
}

#[test]
fn definitions_reach_into_the_library() {
    let mut editor = Editor::open(DOOR);
    assert_eq!(
        editor.ask("definition", "-> 열$림")["range"]["start"],
        editor.position("state $열림")
    );
    let found = editor.ask("definition", "$U8");
    let text = std::fs::read_to_string(&found["uri"].as_str().unwrap()["file://".len()..]).unwrap();
    let line = text.lines().nth(found["range"]["start"]["line"].as_u64().unwrap() as usize);
    assert!(line.unwrap().starts_with("type U8"));
    holds(&editor.ask("prepareRename", "$U8"), "cannot be renamed");
}

#[test]
fn references_and_renaming_cross_files() {
    let folder = Scratch::new();
    folder
        .write("user.tspec", "use \"spec.tspec\"\nrequirement #B refines #문-1\n")
        .write("spec.tspec", "");
    folder.write("unrelated.tspec", DOOR);
    let mut editor = Editor::open_in(folder, DOOR);
    assert_eq!(column(&editor.ask("references", "state $열림"), "/uri").len(), 3);
    let changes = editor.ask_with("rename", "covers $#", "D-2")["changes"].take();
    assert_eq!(changes.as_object().unwrap().len(), 2);
    assert_eq!(column(&changes[editor.uri("spec.tspec")], "/newText"), ["#D-2", "#D-2"]);
    assert_eq!(column(&changes[editor.uri("user.tspec")], "/newText"), ["#D-2"]);
    holds(&editor.ask_with("rename", "state $열림", "half open"), "`half open`");
    holds(&editor.ask_with("rename", "state $열림", "Shut"), "would break");
}

#[test]
fn unsaved_text_counts_across_use() {
    let folder = Scratch::new();
    folder.write("base.tspec", "const LIMIT = nothing\n");
    let text = "use \"base.tspec\"\nconst TWICE = 2 * LIMIT\n";
    let mut editor = Editor::open_in(folder, "");
    let found = editor.edit(text);
    assert_eq!(found[0]["range"]["start"], editor.position("use $"));
    holds(&found[0]["relatedInformation"], "base.tspec");
    editor.open_other("base.tspec", "const LIMIT = 1\n");
    assert_eq!(editor.edit(text), json!([]));
}

#[test]
fn completion_knows_the_context() {
    let mut editor = Editor::open("");
    let machine = DOOR.trim_end().trim_end_matches('}');
    let rule = "event Ping(id: Int, size: Int)\nrule r {\n";
    for (before, typed, expected) in [
        (machine, "Shut -> ", &["Shut", "열림", "same"][..]),
        (machine, "Shut -> Shut on cl", &["open", "close", "wait"]),
        (machine, "Shut -> Shut on open(", &["speed", "force"]),
        (machine, "Shut -> Shut on open(speed: ", &["Slow", "Fast"]),
        (machine, "Shut -> Shut covers #", &["#문-1"]),
        (machine, "// Shut -> ", &[]),
        (rule, "when p: ", &["Ping"]),
        (rule, "when p: Ping where p.", &["id", "size"]),
    ] {
        for after in ["", "\n}\n"] {
            editor.edit(&format!("{before}{typed}{after}"));
            assert_eq!(
                column(&editor.ask("completion", &format!("{typed}$")), "/label"),
                expected,
                "{typed}"
            );
        }
    }
}

#[test]
fn symbols_tokens_and_formatting() {
    let mut editor = Editor::open(DOOR);
    let outline = editor.ask("documentSymbol", "$");
    assert_eq!(column(&outline, "/name"), ["Speed", "open", "close", "#문-1", "Door"]);
    assert_eq!(column(&outline, "/detail")[..2], ["", "문을 엽니다"]);
    assert_eq!(column(&outline[4]["children"], "/name"), ["Shut", "열림"]);
    assert_eq!(
        column(&editor.request("workspace/symbol", json!({"query": "dr"})), "/name"),
        ["Door"]
    );
    editor.edit("/* 😀 */ const 가 = 1 const b = 가");
    assert_eq!(
        editor.ask("semanticTokens/full", "$")["data"],
        json!([0, 15, 1, 0, 1, 0, 12, 1, 0, 1, 0, 4, 1, 0, 0])
    );
    editor.edit("const  a=1");
    assert_eq!(editor.ask("formatting", "$")[0]["newText"], "const a = 1\n");
    editor.edit("const  a=");
    assert_eq!(editor.ask("formatting", "$"), Value::Null);
}

#[test]
fn expensive_checks_run_on_save() {
    let checked = DOOR.replace("close()", "close() -> (ok: Bool)");
    let mut editor = Editor::open(&checked.replace("Shut on close", "Shut on close expect ok"));
    assert_eq!(editor.checked(), json!([]));
    assert_eq!(
        column(&editor.ask("codeLens", "$"), "/command/title"),
        ["covered by 1 test of Door", "1 test, optimal"]
    );
    let broken = "machine M { var n: 0..=1 = 0 initial state A A -> A do n = 1 invariant n == 0 }";
    assert_eq!(editor.edit(broken), json!([]));
    assert_eq!(editor.ask("codeLens", "$"), json!([]));
    editor.save();
    holds(&editor.checked(), "invariant");
}

#[test]
fn a_long_check_blocks_nothing_and_can_be_cancelled() {
    let mut editor = Editor::open(
        "machine M { var n: 0..=40000000 = 0 initial state A A -> A when n < 40000000 do n += 1 }",
    );
    holds(&editor.ask("hover", "do $n"), "var n");
    assert_eq!(
        editor.request("workspace/executeCommand", json!({"command": "tspec.cancelChecks"})),
        Value::Null
    );
    assert_eq!(editor.ask("codeLens", "$"), json!([]));
    editor.quit();
}

#[test]
fn no_truncation_crashes() {
    let mut editor = Editor::open("");
    let data =
        "record R { f: Set<Bool>? } action a(r: R) raises E require any({x} == r.f for x in Bool)";
    let link = std::fs::read_to_string(root().join("tests/specs/link.tspec")).unwrap();
    for text in [DOOR, data, &link] {
        for (end, _) in text.char_indices() {
            editor.edit(&text[..end]);
            for feature in [
                "completion",
                "hover",
                "signatureHelp",
                "definition",
                "references",
                "documentSymbol",
                "semanticTokens/full",
                "formatting",
                "codeAction",
            ] {
                let answer = editor.ask(feature, "$");
                assert!(answer.get("code").is_none(), "{feature} at {end}: {answer}");
            }
        }
    }
    editor.quit();
}

#[test]
fn a_message_that_is_no_json_gets_an_error_and_the_server_goes_on() {
    let messages = [
        r#"{"id": 1, "method": "initialize", "params": {"capabilities": {}}}"#,
        r#"{"method": "initialized"}"#,
        r#"{"id": 2, "meth"#,
        r#"{"id": 3, "method": "shutdown"}"#,
        r#"{"method": "exit"}"#,
    ];
    let input = messages.map(|it| format!("Content-Length: {}\r\n\r\n{it}", it.len())).concat();
    let said = crate::support::tspec_in(root(), &["lsp"], input.as_bytes()).succeeds().stdout;
    assert!(said.contains(r#""id":null,"error":{"code":-32700"#), "{said}");
    assert!(said.contains(r#""id":3,"result":null"#), "{said}");
}
