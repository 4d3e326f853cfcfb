//! What each operation means, against values that were worked out by hand.

use crate::support::Scratch;
use crate::{calls, suite};

const DECLARATIONS: &str = r#"
    enum Colour { Red, Green }
    record Entry { key: 1..=4, note: String? = none, weight: Float = 1 }
    const NUMBERS = [3, 1, 3, 2]
    const AGES = {"bo": 7, "al": 9}
    const NOTHING: Int? = none
    fn holds(entries: List<Entry>, wanted: Int) -> Bool = any(e.key == wanted for e in entries)
"#;

#[test]
fn each_operation_has_its_value() {
    let table = [
        (
            "List<Int>",
            "take(NUMBERS, 2) + drop(NUMBERS, 3) + take(NUMBERS, -1) + drop(NUMBERS, 9)",
            "[3, 1, 2]",
        ),
        ("List<Int>", "NUMBERS - {3}", "[1, 2]"),
        ("List<Int>", "[x * 2 for x in {2, 0, 1} where x > 0]", "[2, 4]"),
        ("List<Int>", "[x for x in 3..=len(NUMBERS)] + [x for x in 2..=1]", "[3, 4]"),
        ("List<Int>", r#"b"a\x00\n""#, "[97, 0, 10]"),
        ("List<Float>", "[1, 2.5]", "[1.0, 2.5]"),
        ("List<Int?>", "[1, none]", "[1, none]"),
        ("List<String>", "[name + text(AGES[name]) for name in AGES]", r#"["al9", "bo7"]"#),
        ("Set<Int>", "({x for x in NUMBERS} & {1, 2, 5}) + {0} - {2}", "{0, 1}"),
        (
            "Set<Set<Bool>>",
            "{{true}, {}, {false, true}, {true, false}}",
            "{{}, {false, true}, {true}}",
        ),
        ("Set<String>", r#"keys(AGES - {"bo"})"#, r#"{"al"}"#),
        ("Map<String, Int>", r#"AGES + {"bo": 8, "cy": 1}"#, r#"{"al": 9, "bo": 8, "cy": 1}"#),
        ("Map<Bool, Int>", "{x > 2: x for x in NUMBERS}", "{false: 2, true: 3}"),
        ("Map<Colour, Bool>", "{c: c == Red for c in Colour}", "{Red: true, Green: false}"),
        ("Entry", "Entry(key: 2)", "Entry(key: 2, note: none, weight: 1.0)"),
        ("Int", "count(x == 3 for x in NUMBERS) + sum(x for x in NUMBERS where x < 3)", "5"),
        ("Int", "if has(NOTHING) or NOTHING == 0 then NOTHING + 1 else -1", "-1"),
        // `any` stops before the zero, and the argument's `e` is not the function's.
        ("Int", "if any(6 / x == 2 for x in [3, 0]) then 1 else 0", "1"),
        (
            "List<Bool>",
            "[holds([Entry(key: 1)], e.key) for e in [Entry(key: 1), Entry(key: 2)]]",
            "[true, false]",
        ),
    ];
    let mut spec = DECLARATIONS.to_owned();
    let mut steps = String::new();
    for (index, (declared, written, _)) in table.iter().enumerate() {
        spec += &format!("action f{index}() -> (out: {declared})\n");
        steps += &format!("call f{index} expect out == ({written})\n");
    }
    let calls = calls(&suite(&format!("{spec} suite \"S\" {{ test \"t\" {{ {steps} }} }}"), "S"));
    assert_eq!(calls.len(), table.len());
    for (call, (_, written, value)) in calls.iter().zip(table) {
        assert_eq!(call.checks, [format!("out == {value}")], "{written}");
    }
}

#[test]
fn a_member_that_a_function_names_does_not_hide_the_callers() {
    let spec = format!(
        r#"{DECLARATIONS} action get() -> (left: List<Entry>, right: List<Entry>)
        suite "S" {{ test "t" {{ call get expect all(holds(left, e.key) for e in right) }} }}"#
    );
    let calls = calls(&suite(&spec, "S"));
    assert!(
        calls[0].expects("all(any(e2.key == e.key for e2 in left) for e in right)"),
        "{:?}",
        calls[0].checks
    );
}

#[test]
fn the_names_of_a_released_spec_hide_the_new_ones() {
    let spec = r#"
        type List = 0..=3
        enum Set { none, raises }
        const record = 2
        fn count(all: List) -> Int = all + record
        fn text(keys: Int) -> Int = keys
        action raises(take: List, mode: Set) -> (sum: Int, raised: Bool)
        requirement #R for raises { when mode == none then sum == count(text(take)) else raised }
    "#;
    let calls = calls(&suite(spec, "raises"));
    assert!(
        calls
            .iter()
            .any(|call| call
                .expects(&format!("sum == {}", call.inputs["take"].as_i64().unwrap() + 2)))
            && calls.iter().any(|call| call.expects("raised"))
    );
}

#[test]
fn two_closing_brackets_may_touch() {
    let spec = "const N = 2
        action f(a: List<List<0..=N + 1, N>, 1>, b: Map<Bool, Set<0..=1>>, c: List<Set<Bool>?, 1>?)
            -> (d: List<List<List<Int>>>, e: List<List<List<List<1..=4 step 3>>>>?)
        const SHIFTED: 0..=8 >> 1 = 8 >> 2";
    Scratch::with_spec(spec).tspec(&["check", "spec.tspec"]).succeeds();
}

#[test]
fn absurd_types_are_refused_by_name() {
    let doubling: String =
        (1..80).map(|it| format!("record R{it} {{ a: R{0}, b: R{0} }}\n", it - 1)).collect();
    let cases = [
        (
            format!("record R0 {{ x: Bool }}\n{doubling}"),
            "`R14` flattens to more than 10,000 scalars",
        ),
        ("action f(x: Bytes<9_000_000_000_000>)".to_owned(), "`Bytes<9000000000000>` flattens"),
        (
            "machine M { var m: Map<0..=999, Set<0..=999>> initial state S }".to_owned(),
            "it has 1,001,000 scalars",
        ),
        ("factors F { factor f: List<List<Bool, 999>, 999> }".to_owned(), "--limit leaves=N"),
    ];
    for (spec, message) in cases {
        Scratch::with_spec(&spec).capped(&["check", "spec.tspec"]).exits(2).says(message);
    }
    let doubling: String =
        (1..80).map(|it| format!("const C{it} = [C{0}, C{0}]\n", it - 1)).collect();
    Scratch::with_spec(&format!("const C0 = 1\n{doubling}"))
        .capped(&["check", "spec.tspec"])
        .exits(2)
        .says("E0331");
}
