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

#[test]
fn structures_quantifiers_and_exceptions_have_sentences() {
    let declarations = "record Item { n: Int, ok: Bool }
        action act(i: 0..=1) -> (l: List<Int>, s: Set<Int>, m: Map<Int, Item>, o: Int?, t: String)
            raises Busy";
    let cases = [
        ("l == []", "l is empty"),
        ("o != none", "o is not absent"),
        ("not has(o)", "o is not present"),
        ("o > 1", "o is greater than 1"),
        ("l[0] == len(s)", "the item at index 0 of l is equal to the number of members in s"),
        ("not m[1].ok", "the ok of (the value for 1 in m) is false"),
        ("m[1] == Item(n: o, ok: true)", "the value for 1 in m is equal to Item(n: o, ok: true)"),
        ("1 not in m", "1 is not a key of m"),
        ("1 in s - keys(m)", "1 is in s without the members in (the set of keys of m)"),
        ("s + {1} == s & {2}", "the union of s and {1} is equal to the intersection of s and {2}"),
        ("l + [1] == drop(l, 2)", "l followed by [1] is equal to l from index 2 on"),
        ("take(l, 2) == [1]", "l cut to a length of at most 2 is [1]"),
        ("m + m != {}", "m updated with m is not empty"),
        (
            "t + text(len(l)) == \"a\"",
            "t followed by ((the number of items in l) as text) is \"a\"",
        ),
        (
            "all(x > 1 for x in l where x != 0)",
            "for every x in l where x is not 0, x is greater than 1",
        ),
        ("not all(x > 1 for x in l)", "for at least one x in l, x is at most 1"),
        ("not any(k == 1 for k in m)", "for every k among the keys of m, k is not 1"),
        (
            "any(x in s for x in 1..=len(l))",
            "for at least one x in the range 1 to (the number of items in l), x is in s",
        ),
        ("count(x > 1 for x in s) == 2", "(the number of x in s where x is greater than 1) is 2"),
        ("sum(x * 2 for x in l) > 2", "(the sum of x * 2 for each x in l) is greater than 2"),
        ("{x for x in l} == s", "(the set of x for each x in l) is equal to s"),
        ("{x: 1 for x in l} == {1: 1}", "(the map from x to 1 for each x in l) is {1: 1}"),
        ("raised(Busy)", "the call raises Busy"),
        ("raised()", "the call raises an exception"),
        ("not raised(Busy)", "the call does not raise Busy"),
    ];
    let tests = cases.iter().enumerate().map(|(number, (condition, _))| {
        format!("test \"{number}\" {{ call act(i: 0) expect {condition} }}\n")
    });
    let spec = format!("{declarations} suite \"S\" {{ {} }}", tests.collect::<String>());
    let scratch = Scratch::with_spec(&spec);
    for format in ["markdown", "csv", "owl"] {
        let text = scratch.tspec(&["gen", "spec.tspec", "--emit", format]).succeeds().stdout;
        let text = text.replace('\\', "").replace("\"\"", "\"");
        assert_holds(&text, &cases.map(|(_, sentence)| sentence));
        assert_holds(&text, &["the call does not raise an exception"]);
        assert!(!text.contains("raised()"), "{text}");
    }
}

#[test]
fn a_decision_table_speaks_of_structures_as_they_were_written() {
    let spec = "record Box { size: 0..=9, note: Int? }
        observe first: Box
        action open() -> (box: Box)
        action pack(box: Box, all: List<Box, 2>) -> (size: Int) raises Full needs open
        requirement #R for pack {
            when has(box.note) and len(all) > 1
            then size == old(first).size + open.box.size
            else raised(Full)
        }";
    let run = Scratch::with_spec(spec).tspec(&["gen", "spec.tspec", "--emit", "markdown"]);
    let rows = [
        "| box.note is present ",
        "| the number of items in all is greater than 1 ",
        "| size is equal to (the size of (the previous first)) + (the size of (the box from the latest open)) ",
        "| the call raises Full ",
    ];
    assert_holds(&run.succeeds().stdout, &rows);
}
