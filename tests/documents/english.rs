//! The formal part of a requirement as a sentence.

use crate::assert_holds;
use crate::support::Scratch;

/// The Markdown for a spec whose only suite is written by hand, which lists every requirement.
fn described(requirement: &str) -> String {
    let spec = format!(
        "enum Mode {{ Idle, Busy }}
         observe level: Int
         action open() -> (handle: Int)
         action act(a: Bool, b: Bool, c: Bool, n: 0..=100, name: String, mode: Mode) -> (done: Bool, count: Int)
         requirement #R for act {{ {requirement} }}
         suite \"S\" {{ test \"t\" {{ wait 1s }} }}"
    );
    let run = Scratch::with_spec(&spec).tspec(&[
        "gen",
        "spec.tspec",
        "--only",
        "S",
        "--emit",
        "markdown",
    ]);
    run.succeeds().stdout.replace('\\', "")
}

#[test]
fn conditions_keep_their_grouping_and_their_denials() {
    for (when, english) in [
        ("a and (b or c)", "a is true and (b is true or c is true),"),
        ("a and b or c", "((a is true and b is true) or c is true),"),
        ("not (a and n > 5)", "(a is false or n is at most 5),"),
        ("not (a or not b)", "(a is false and b is true),"),
        ("not (a implies b)", "(a is true and b is false),"),
        ("a implies n != 3", "(if a is true, then n is not 3),"),
        ("a != b", "(a is false exactly when b is true),"),
        ("a == false", "a is false,"),
        ("not (n <= 5) and not (n >= 9)", "n is greater than 5 and n is less than 9,"),
        ("n not in 3..=7", "n is not in the range 3 to 7,"),
        ("not (n not in [1, 2])", "n is one of [1, 2],"),
        ("not valid(n)", "n is not valid (0 to 100),"),
        ("valid(mode)", "mode is a valid Mode,"),
        ("(n + 1) * 2 % 4 == 0", "((n + 1) * 2) modulo 4 is 0,"),
        ("not starts_with(name, \"x\")", "name does not start with \"x\","),
        ("len(name) + 1 > n", "(the length of name) + 1 is greater than n,"),
    ] {
        let sentence = format!("When act is called and {english} done shall be true.");
        assert_holds(&described(&format!("when {when} then done")), &[&sentence]);
    }
}

#[test]
fn a_sentence_has_every_part_of_its_requirement() {
    let text = described(
        "\"The text.\" given call open() given wait 2s when mode == Busy
         then not done then level == old(level) + n else count != open.handle",
    );
    let sentence = "After calling open and then waiting 2s, when act is called and mode is Busy, done shall be false \
         and level shall be equal to (the previous level) + n; otherwise count shall not be equal to the handle from the latest open.";
    assert_holds(&text, &["The text.", sentence]);
}
