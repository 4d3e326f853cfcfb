//! Generated code, as far as it can be judged without running it. `tests/external` runs it.

use crate::support::{Scratch, generate};

const TARGETS: [&str; 6] = ["pytest", "rust", "c", "junit5", "vitest", "gherkin"];

/// Each of so many steps reads `rest` twice.
fn popping(steps: usize) -> String {
    format!(
        "action pop() -> (popped: Int)
        observe left: Int
        machine Pop {{
            var rest: Int = 7
            var unread: Int = 0
            var pops: 0..={steps} = 0
            initial state Popping
            final state Done
            Popping -> same on pop when pops < {steps}
                do pops += 1, rest = if popped < 0 then rest else rest - popped, unread += popped
            Popping -> Done auto when pops == {steps}
            always left == rest
        }}"
    )
}

#[test]
fn held_values_grow_no_output_faster_than_the_test() {
    for format in TARGETS.into_iter().chain(["json", "markdown"]) {
        let [short, long] = [20, 40].map(|steps| {
            let scratch = Scratch::with_spec(&popping(steps));
            scratch.tspec(&["gen", "spec.tspec", "--emit", format]).succeeds().stdout
        });
        assert!(long.len() < 3 * short.len(), "{format}: {} to {}", short.len(), long.len());
        assert!(long.contains("rest") && !long.contains("unread"), "{format}:\n{long}");
    }
}

#[test]
fn a_held_value_is_a_local_variable() {
    let scratch = Scratch::with_spec(&popping(2));
    let code = scratch.tspec(&["gen", "spec.tspec", "--emit", "pytest"]).succeeds().stdout;
    assert!(
        code.contains("rest_2 = rest if (pop_2.popped < 0) else (rest - pop_2.popped)"),
        "{code}"
    );
    assert!(code.contains("assert system.left() == rest_2, \"[tspec 2.1]\""), "{code}");
}

#[test]
fn a_loop_of_auto_transitions_does_not_double_a_held_value() {
    let suites = generate(
        "action pop() -> (popped: Int)
        observe left: Int
        machine Pop {
            var rest: Int = 0
            var turns: 0..=40 = 0
            initial state Idle
            state Counting
            final state Done
            Idle -> Counting on pop do rest = popped
            Counting -> same auto when turns < 40
                do turns += 1, rest = if rest < 0 then rest else rest - 1
            Counting -> Done auto when turns == 40
            always left == rest
        }",
        &[],
    );
    let step = &suites[0]["tests"][0]["steps"][0];
    let held = step["held"].as_array().unwrap();
    assert!(held.len() <= 40 && step.to_string().len() < 100_000);
    let last = serde_json::json!({"step": 0, "index": held.len() - 1});
    assert_eq!(step["expect"][0]["expr"]["args"][1]["held"], last);
}

const CLOSING: &str = "
    action open() -> (id: Int)
    action close(handle: 1..=9 step 2) -> (ok: Bool)
    machine M {
        var h: Int
        initial state A
        state B
        A -> B on open do h = id + 1
        B -> A on close(handle: h) expect ok == valid(handle)
    }";

#[test]
fn whether_a_held_value_is_valid_is_found_as_the_test_runs() {
    let test = &generate(CLOSING, &[])[0]["tests"][0];
    assert_eq!(test["steps"][0]["held"][0]["text"], "id + 1");
    assert_eq!(test["steps"][1]["expect"][0]["text"], "ok == (h in 1..=9 and (h - 1) % 2 == 0)");
    for target in TARGETS {
        Scratch::with_spec(CLOSING).tspec(&["gen", "spec.tspec", "--emit", target]).succeeds();
    }
}

#[test]
fn naming_a_held_value_keeps_the_id_of_the_first_release() {
    assert_eq!(
        generate(CLOSING, &["--cover", "transitions"])[0]["tests"][0]["id"],
        "M-bef1f1ba495c"
    );
}

#[test]
fn a_support_template_must_bring_the_patterns() {
    let scratch = Scratch::with_spec(
        r#"action read() -> (line: String)
        suite "s" { test "t" { call read expect line matches "^OK.*$" } }"#,
    );
    let arguments = ["gen", "spec.tspec", "--emit", "pytest", "--template", "own", "-o", "out/"];
    scratch.write("own/support.py.jinja", "# {{ generated }}\n");
    scratch.tspec(&arguments).exits(1).says("leave out the spec's patterns");
    scratch.write("own/support.py.jinja", "# {{ generated }}\n{% include \"_patterns\" %}");
    scratch.tspec(&arguments).succeeds();
    assert!(scratch.read("out/support.py").contains("\"^OK.*$\": "));
}
