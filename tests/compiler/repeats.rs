//! Long runs stay short to read, in every form but the JSON.

use serde_json::{Value, json};

use crate::support::{Scratch, generate};

/// A countdown, then a cycle of two steps whose inputs change.
fn timer(ticks: usize) -> String {
    format!(
        "action tick() -> (left: Int)
        action push(size: Int)
        action pop() -> (size: Int)
        machine Timer {{
            var n: 0..={ticks} = 0
            cover transitions
            initial state Counting
            state Empty
            state Loaded
            final state Done
            Counting -> same on tick when n < {ticks} do n += 1 expect left == {ticks} - n
            Counting -> Empty on tick when n == {ticks} expect left == 7
            Empty -> Loaded on push(size: 2 * n) when n > 0
            Loaded -> Empty on pop do n -= 1 expect size == 2 * n + 2
            Empty -> Done on pop when n == 0 expect size == 0
        }}"
    )
}

fn emitted(scratch: &Scratch, flags: &[&str]) -> String {
    scratch.tspec(&[&["gen", "spec.tspec", "--emit"], flags].concat()).succeeds().stdout
}

#[test]
fn ten_times_the_ticks_add_no_line() {
    let scratches = [50, 500].map(|ticks| Scratch::with_spec(&timer(ticks)));
    let code = ["pytest", "rust", "c", "junit5", "vitest", "gherkin"];
    for format in code.into_iter().chain(["text", "markdown", "csv", "owl"]) {
        let [short, long] = scratches.each_ref().map(|it| emitted(it, &[format]).lines().count());
        assert_eq!(short, long, "{format}");
    }
}

#[test]
fn a_document_says_how_often_and_how_the_numbers_change() {
    let text = emitted(&Scratch::with_spec(&timer(50)), &["csv"]);
    for words in [
        "50 times, up to step 50: Call tick",
        "left is equal to (49, 48, 47, … 0 in turn)",
        "50 rounds of steps 52 to 53, up to step 151: Call push",
        "size = (100, 98, 96, … 2 in turn)",
        "In each round: Call pop",
    ] {
        assert!(text.contains(words), "{words}:\n{text}");
    }
}

#[test]
fn a_table_for_a_tester_has_every_number_that_follows_no_rule() {
    let steps = (0..40).map(|turn| format!("call next expect square == {}\n", turn * turn));
    let steps: String = steps.collect();
    let spec = format!("action next() -> (square: Int) suite \"S\" {{ test \"t\" {{ {steps} }} }}");
    let scratch = Scratch::with_spec(&spec);
    assert!(emitted(&scratch, &["csv"]).contains("square is 400"));
    assert!(emitted(&scratch, &["markdown"]).contains("(0, 1, 4, … 1521 in turn, as the CSV"));
}

#[test]
fn programs_and_older_templates_are_given_every_step() {
    assert_eq!(generate(&timer(50), &[])[0]["tests"][0]["steps"].as_array().unwrap().len(), 152);
    let scratch = Scratch::with_spec(&timer(50));
    scratch.write("old.jinja", "{{ suite.tests[0].steps | length }}");
    assert_eq!(emitted(&scratch, &["pytest", "--template", "old.jinja"]), "152");
    scratch.write("new.jinja", "{{ suite.tests[0].steps[0].repeat.rounds }}");
    assert_eq!(emitted(&scratch, &["pytest", "--template", "new.jinja"]), "50");
}

const INTO_FOLDER: [&str; 6] = ["gen", "spec.tspec", "--emit", "pytest", "-o", "out/"];

fn locked(scratch: &Scratch) -> Value {
    scratch.tspec(&INTO_FOLDER).succeeds();
    serde_json::from_str(&scratch.read("out/tspec.lock")).unwrap()
}

#[test]
fn the_lock_file_counts_a_repeat_and_keeps_its_test() {
    let scratch = Scratch::with_spec(&timer(50));
    let before = locked(&scratch)["suites"]["Timer"][0].take();
    let round = json!([
        {"call": "push", "inputs": {"size": 100}, "changes": {"size": -2}, "to": "Loaded"},
        {"call": "pop", "to": "Empty"},
    ]);
    assert_eq!(before["steps"][0], json!({"repeat": 50, "call": "tick", "to": "Counting"}));
    assert_eq!(before["steps"][2], json!({"repeat": 50, "steps": round}));

    // A fresh suite would take the new transition on its way, in one test.
    let edited = timer(50).replace("Empty -> Done", "Empty -> same on tick\nEmpty -> Done");
    let after = locked(scratch.write("spec.tspec", edited))["suites"]["Timer"].take();
    assert_eq!((&after[0], after.as_array().unwrap().len()), (&before, 2));
}

#[test]
fn an_absurd_repeat_in_a_lock_file_is_refused() {
    let scratch = Scratch::with_spec(&timer(50));
    let lock = locked(&scratch);
    let inner = json!({"repeat": 9, "call": "tick"});
    for (step, problem) in [
        (json!({"repeat": u64::MAX, "steps": [{}, {}]}), "come to over 2,000,000 steps"),
        (json!({"repeat": 9, "steps": [inner]}), "a repeat inside another"),
        (json!({"repeat": -1}), "invalid value"),
    ] {
        let mut damaged = lock.clone();
        damaged["suites"]["Timer"][0]["steps"][0] = step;
        scratch.write("out/tspec.lock", format!("{damaged:#}"));
        scratch.capped(&INTO_FOLDER).exits(2).says(problem);
    }
}
