//! Arrays, objects and scripts in a chart. tests/external compares their values with an interpreter's.

use crate::{assert_covered, assert_imports, assert_warns};

/// A chart with this datamodel, in which `run` runs a script and `go` has a guard.
fn chart(data: &[(&str, &str)], script: &str, guard: &str) -> String {
    let data: String =
        data.iter().map(|(id, value)| format!(r#"<data id="{id}" expr="{value}"/>"#)).collect();
    let [script, guard] =
        [script, guard].map(|code| code.replace('&', "&amp;").replace('<', "&lt;"));
    format!(
        r#"<scxml><datamodel>{data}</datamodel><state id="A"><transition event="run"><script>{script}</script></transition>
        <transition event="go" cond="{guard}" target="B"/></state><state id="B"/></scxml>"#
    )
}

#[test]
fn an_array_is_a_list() {
    let text =
        chart(&[("queue", "[]")], "queue.push('job')", "queue.length > 3 && queue.includes('job')");
    let parts = [
        r#"bounded var queue: List<["job"], 4> = []"#,
        r#"do queue += ["job"]"#,
        r#"len(queue) > 3 and "job" in queue"#,
    ];
    assert_imports("m.scxml", &text, &parts);
    assert_covered("m.scxml", &text, 2);
    let text = chart(&[("seen", "[false, false]")], "seen[1] = true", "seen[1]");
    assert_imports(
        "m.scxml",
        &text,
        &[" var seen: List<Bool, 2>", "do seen[1] = true", "when seen[1]"],
    );
}

#[test]
fn an_index_past_the_end_is_no_error() {
    let text = chart(&[("stack", "[4, 5]")], "stack.pop()", "stack[0] != 4");
    assert_imports("m.scxml", &text, &["when len(stack) <= 0 or stack[0] != 4"]);
    assert_covered("m.scxml", &text, 2);
}

#[test]
fn an_object_is_a_record() {
    let text = chart(
        &[("user", "{role: 'guest', home: {floor: 0}}")],
        "user.home.floor++",
        "user.home.floor == 2",
    );
    let parts = [
        "record Home { floor: 0..=3 }",
        r#"var user: User = User(role: "guest", home: Home(floor: 0))"#,
        "do user.home.floor += 1",
    ];
    assert_imports("m.scxml", &text, &parts);
    assert_covered("m.scxml", &text, 2);
}

#[test]
fn a_structure_that_other_code_may_change_is_an_input() {
    for (value, script, guard) in [
        ("[1]", "it.splice(0, 1)", "it.length"),
        ("[1]", "fill(it)", "it.length"),
        ("[1]", "other = it", "it.length"),
        ("[1]", "it[n] = 2", "it[0]"),
        ("{size: 1}", "it = load()", "it.size"),
        ("{size: 1}", "grow(it)", "it.size"),
        ("{size: 1, last: 2}", "it = {last: 3, size: it.last}", "it.size"),
    ] {
        let text = chart(&[("it", value)], script, &format!("{guard} == 1"));
        assert_warns("m.scxml", &text, 2, &format!("`{guard}`, so it becomes an input"));
    }
}

#[test]
fn a_script_s_conditions_are_followed() {
    let text = chart(
        &[("n", "0")],
        "if (n < 2) { n++; } else if (n == 2) n = 7; else\n n = 0",
        "n == 0x7",
    );
    assert_imports("m.scxml", &text, &["when n < 2 do n += 1", "when n >= 2 and n == 2 do n = 7"]);
    assert_covered("m.scxml", &text, 4);
}
