//! `tspec fmt`

#[path = "../support/mod.rs"]
mod support;

use regex::Regex;
use support::Scratch;

/// What the worked specs do not use.
const RARE: &str = r#"use "common.tspec" const A: 0.0..=5.0 step 0.1 = -(1_0 + 0xF) * 2 << 1
fn f(x: Int) -> Int = if x in 1..=2 then 1 else if not x not in [1, 2, 3, 4, 5, 6, 7] then 2 else 3
requirement #R-1 for a refines #S.1, #S.2 { given call a(x: 1) as "first" expect `o k` }
strategy s { when i: Input then try i: i.max + 1 then tag i t then before r wait 1.5s }
machine M { bounded var n: 0..=3 initial final state A { state B A -> B auto cost 2 }
any -> same on wait(3s) B -> A on a(x: 2) reset cost 1 limit 9 steps }
factors F { factor x: ["a" or "b"] invalid ["c"] strength all }
log L { from "a", "b" columns a, b dbc "c" reorder 1s time a.b event E(x: Int? = 1) }
rule r { then forbid earlier E within 1s then expect E every 1s tolerance 1ms until e: E }"#;

/// A lexer of the tests' own. Line ends mean nothing, so equal tokens give equal syntax trees.
fn tokens(text: &str) -> Vec<&str> {
    static TOKEN: std::sync::LazyLock<Regex> = std::sync::LazyLock::new(|| {
        let words = r"#[A-Za-z0-9_.-]+|[0-9]+\.[0-9]+[a-z]*|[A-Za-z0-9_]+";
        let quoted = r#"//[^\r\n]*|(?s:/\*.*?\*/)|[rb]?"[^"]*"|`[^`]*`"#;
        Regex::new(&format!(r"{quoted}|{words}|\.\.=|->|<<|>>|[-+=!<>]=|\S")).unwrap()
    });
    TOKEN.find_iter(text).map(|token| token.as_str()).collect()
}

fn without_trailing_commas(text: &str) -> Vec<&str> {
    let all = tokens(text);
    let is_code = |token: &&&str| !token.starts_with("//") && !token.starts_with("/*");
    let is_last = |at: usize| [")", "]", "}"].contains(all[at + 1..].iter().find(is_code).unwrap());
    (0..all.len()).filter(|&at| all[at] != "," || !is_last(at)).map(|at| all[at]).collect()
}

#[test]
fn any_spacing_and_comments_keep_their_tokens_and_settle_at_once() {
    let specs = support::files(support::root().join("tests/specs"), "tspec");
    let read = |path| std::fs::read_to_string(path).unwrap();
    let others = [RARE, include_str!("data.tspec")].map(str::to_owned);
    let texts: Vec<_> = specs.iter().map(read).chain(others).collect();
    let gaps =
        ["\n", "\n\n\n", "\t", " // a\n", "\n/// b\n", " /* c */ ", " /* d */\n", "\n\n/* e\n*/ "];
    let mut random = fastrand::Rng::with_seed(1);
    let scratch = Scratch::new();
    let mut cases = Vec::new();
    for (number, text) in texts.iter().cycle().take(300).enumerate() {
        let rarity = random.u32(1..40);
        let mut scrambled = String::new();
        for token in tokens(text) {
            scrambled += token;
            scrambled += if token.starts_with("//") { "\n" } else { " " };
            while random.u32(0..=rarity) == 0 {
                scrambled += gaps[random.u32(..gaps.len() as u32) as usize];
            }
        }
        scratch.write(&format!("{number}.tspec"), &scrambled);
        cases.push((format!("{number}.tspec"), scrambled));
    }
    scratch.tspec(&["fmt"]).succeeds();
    let once: Vec<_> = cases.iter().map(|(name, _)| scratch.read(name)).collect();
    scratch.tspec(&["fmt"]).succeeds();
    for ((name, scrambled), once) in cases.iter().zip(once) {
        assert_eq!(without_trailing_commas(&once), without_trailing_commas(scrambled));
        let twice = scratch.read(name);
        assert_eq!(once.lines().zip(twice.lines()).find(|(once, twice)| once != twice), None);
        assert_eq!(once, twice);
    }
}

#[test]
fn the_projects_specs_are_formatted() {
    support::tspec(&["fmt", "--check", "tests/specs", "tests/format", "stdlib", "examples"])
        .succeeds();
}

#[test]
fn types_close_with_no_spaces_and_dotted_names_keep_their_comments() {
    let text =
        b"type T = List < List < Set<1 ..= 2 ?> > , 3 > factors F { factor a . /* b */ c : T }";
    assert_eq!(
        support::tspec_in(support::root(), &["fmt", "-"], text).succeeds().stdout,
        "type T = List<List<Set<1..=2?>>, 3>\nfactors F {\n    factor a./* b */ c: T\n}\n"
    );
}

#[test]
fn check_and_syntax_errors_change_nothing() {
    let scratch = Scratch::with_spec("tag   a");
    assert_eq!(scratch.tspec(&["fmt", "--check", "spec.tspec"]).exits(1).stdout, "spec.tspec\n");
    assert_eq!(scratch.read("spec.tspec"), "tag   a");
    scratch.write("spec.tspec", "tag   a {").tspec(&["fmt"]).exits(1);
    assert_eq!(scratch.read("spec.tspec"), "tag   a {");
}

#[test]
fn standard_input_keeps_its_line_ends() {
    let run = support::tspec_in(support::root(), &["fmt", "-"], b"tag   a\r\naction b");
    assert_eq!(run.succeeds().stdout, "tag a\r\naction b()\r\n");
}
