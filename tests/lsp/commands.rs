//! `explain`, `completions`, `man`, and the editors' lists of keywords.

use std::fs::read_to_string;

use regex::Regex;

use crate::support::{files, root, tspec};

#[test]
fn every_code_is_explained() {
    let declared = Regex::new(r#"Code::\w+\("([EW]\d{4})"\)"#).unwrap();
    let sources: String =
        files("src", "rs").iter().map(|file| read_to_string(file).unwrap()).collect();
    let listed = tspec(&["explain"]).succeeds().stdout;
    let codes: Vec<_> = declared.captures_iter(&sources).map(|found| found[1].to_owned()).collect();
    let missing: Vec<_> =
        codes.iter().filter(|code| !listed.contains(&format!("{code}: "))).collect();
    assert!(codes.len() > 50 && missing.is_empty(), "not explained: {missing:?}");
}

#[test]
fn explain_prints_one_section() {
    let text = tspec(&["explain", "e1201"]).succeeds().stdout;
    assert!(text.starts_with("E1201: no such code\n") && !text.contains("\n#"), "{text}");
}

#[test]
fn shells_and_man_know_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(tspec(&["completions", shell]).succeeds().stdout.contains("validate"));
    }
    let page = tspec(&["man"]).succeeds().stdout;
    assert!(
        page.contains(".TH tspec 1") && page.contains("TSPEC GEN") && page.contains(r"\-\-emit")
    );
}

#[test]
fn both_grammars_have_every_keyword() {
    let read = |path| read_to_string(root().join(path)).unwrap();
    let (tokens, quoted) =
        (read("src/syntax/token.rs"), Regex::new(r#"[A-Z]\w* "([a-z_]+)""#).unwrap());
    let keywords: Vec<_> = quoted.captures_iter(&tokens).map(|found| found[1].to_owned()).collect();
    assert!(keywords.len() > 80);
    let textmate = read("editors/vscode/syntaxes/tspec.json").replace(['(', ')'], "|");
    let grammar = read("editors/tree-sitter/grammar.js");
    let highlights = read("editors/tree-sitter/queries/highlights.scm") + r#""true" "false""#;
    for keyword in keywords {
        assert!(textmate.contains(&format!("|{keyword}|")), "TextMate lacks `{keyword}`");
        let quoted = format!("\"{keyword}\"");
        assert!(
            grammar.contains(&quoted) && highlights.contains(&quoted),
            "tree-sitter lacks `{keyword}`"
        );
    }
}
