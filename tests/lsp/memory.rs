//! Signals, regions and the temporal functions in the server.

use serde_json::json;

use crate::client::Editor;
use crate::server::column;

const BATTERY: &str = include_str!("battery.tspec");

/// An editor that has the text only in its buffer, so that no tests are generated behind it.
fn editing(text: &str) -> Editor {
    let mut editor = Editor::open("");
    assert_eq!(editor.edit(text), json!([]));
    editor
}

#[test]
fn signals_and_regions_are_declarations() {
    let mut editor = editing(BATTERY);
    for (near, heading) in [
        ("when $cleared covers", "signal cleared: Bool for step = rose(clear) and not key"),
        ("$Battery {", "parallel machine Battery"),
        ("lasted(active($Neg)", "initial state Neg"),
        ("rose($key)", "key: Bool = false"),
        ("always $neg", "neg: Bool"),
        ("old($fan)", "fan: Bool = old(fan)"),
    ] {
        let value = &editor.ask("hover", near)["contents"]["value"];
        assert_eq!(*value, format!("````tspec\n{heading}\n````"), "{near}");
    }
    for (near, declared) in [
        ("old($smooth))", "signal $smooth"),
        ("Bool for $step = key", "action $step"),
        ("active($Run)", "state $Run"),
    ] {
        assert_eq!(editor.ask("definition", near)["range"]["start"], editor.position(declared));
    }
    for (near, count) in [("signal $heat", 5), ("state $Precharge", 6), ("    $cell_mv", 3)] {
        let edits = &editor.ask("rename", near)["changes"][editor.uri("spec.tspec")];
        assert_eq!(column(edits, "/newText"), vec!["renamed"; count], "{near}");
    }

    let outline = editor.ask("documentSymbol", "$use std");
    assert!(column(&outline, "/name").contains(&"smooth"));
    let machine = outline.as_array().unwrap().last().unwrap();
    assert_eq!(column(&machine["children"], "/name"), ["total", "Contactors", "Odometer"]);
    let help = editor.ask("signatureHelp", "4200, $50)");
    assert_eq!(help["signatures"][0]["label"], "lasted(condition, duration or calls)");
}

#[test]
fn signals_and_the_states_in_active_are_coloured() {
    let mut editor = editing(
        "action go(x: Bool)\nsignal s: Bool for go = rose(x)\n\
         parallel machine M { state A  A -> same on go when s and active(A) }",
    );
    let tokens = editor.ask("semanticTokens/full", "$action")["data"].take();
    let looks: Vec<_> = tokens.as_array().unwrap().chunks(5).map(|token| &token[3]).collect();
    let [state, action, input, signal, machine] = [3, 5, 6, 7, 11];
    assert_eq!(
        looks,
        [action, input, signal, action, input, machine, state, state, action, signal, state]
    );
}

#[test]
fn completion_knows_the_words_of_time_and_regions() {
    let mut editor = editing(BATTERY);
    let states = editor.ask("completion", "if active($");
    assert_eq!(column(&states, "/label")[..3], ["Contactors", "Open", "Closed"]);
    assert!(!column(&states, "/label").contains(&"total"));
    for (near, expected) in [
        ("signal cleared: Bool for $", &["init", "step"][..]),
        ("walk 20 $", &["steps"]),
        ("parallel $machine", &["state", "machine"]),
    ] {
        assert_eq!(column(&editor.ask("completion", near), "/label"), expected, "{near}");
    }
    for (near, words) in [
        ("cover transitions, $", &["faults", "pairs"][..]),
        ("step = key and not $", &["cell_mv", "f_ov", "heat", "lasted", "since", "mean"]),
        ("$signal heat", &["signal", "parallel", "every"]),
    ] {
        let choices = editor.ask("completion", near);
        assert!(words.iter().all(|word| column(&choices, "/label").contains(word)), "{near}");
    }
}
