//! Inputs of the kinds that fuzzing found faults with; see `docs/fuzzing.md`.

#[path = "../support/mod.rs"]
mod support;

use support::{Run, Scratch};

fn check(spec: &str) -> Run {
    Scratch::with_spec(spec).capped(&["check", "spec.tspec"])
}

/// `pattern` once for each number below `count`, which stands in for its `@`.
fn repeated(pattern: &str, count: usize) -> String {
    (0..count).map(|number| pattern.replace('@', &number.to_string())).collect()
}

/// The file's import, which must be a sound spec.
#[track_caller]
fn import(name: &str, text: &str) -> String {
    let spec = Scratch::new().write(name, text).capped(&["import", name]).succeeds().stdout;
    check(&spec).succeeds();
    spec
}

#[test]
fn brackets_that_close_nothing_make_no_room_for_nesting() {
    for opening in ["state A {", "("] {
        let spec = format!("{} machine M {{ {}", "}".repeat(1000), opening.repeat(1000));
        check(&spec).exits(2).says("brackets nest over 200 deep");
    }
}

#[test]
fn a_flood_of_mistakes_is_reported() {
    check(&"“ ".repeat(20_000)).exits(1).says("E0101");
    check(&"}\n".repeat(5_000)).exits(1).says("E0106");
    check(&repeated("const A@ = B@\n", 5_000)).exits(1).says("unknown name `B0`");
}

#[test]
fn long_lists_and_deep_constraints_import_as_specs_that_parse() {
    let aliases = format!("A: {}last, other\nB: 1, 2\n", repeated("v@|", 3_000));
    assert!(import("m.pict", &aliases).contains("\"v2999\""));

    let nested = |depth| {
        format!("A: 1, 2\nB: 1, 2\n{}[B] = 1{};", "([A] = 1 OR ".repeat(depth), ")".repeat(depth))
    };
    import("m.pict", &nested(180));
    Scratch::new()
        .write("m.pict", nested(220))
        .tspec(&["import", "m.pict"])
        .exits(2)
        .says("too deeply nested");
}

#[test]
fn both_engines_find_a_large_machine_s_overflow_in_the_same_words() {
    let steps: String = (1..40).map(|n| format!("A -> A do n = n * 41 + {n}\n")).collect();
    let scratch =
        Scratch::with_spec(&format!("machine M {{ var n: Int = 0 initial state A {steps} }}"));
    let [native, interpreted] = ["jit", "interpreter"].map(|engine| {
        let flags = ["check", "spec.tspec", "--limit", "configurations=300", "--engine", engine];
        scratch.tspec(&flags).exits(1).says("E0301").stderr
    });
    assert_eq!(native, interpreted);
}
