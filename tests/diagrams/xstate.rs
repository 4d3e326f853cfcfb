//! XState's JSON. tests/external compares random machines with both versions of the library.

use serde_json::{Value, json};

use crate::support::Scratch;
use crate::{assert_covered, assert_imports, assert_warns};

fn assign(values: Value) -> Value {
    json!({"type": "xstate.assign", "assignment": values})
}

#[test]
fn a_form_is_checked_sent_and_answered() {
    let text = json!({"id": "form", "initial": "edit", "on": {"RESET": ".edit"}, "states": {
        "edit": {"description": "The user types.", "on": {"SUBMIT": "check"}},
        "check": {"always": [{"guard": {"type": "isValid"}, "target": "send"}, "edit"]},
        "send": {"initial": "wait", "onDone": "#form.sent", "states": {
            "wait": {"invoke": {"src": "post", "onDone": "ok", "onError": "#form.edit"}, "after": {"5000": "#form.edit"}},
            "ok": {"type": "final"}}},
        "sent": {"type": "final"}}})
    .to_string();
    let parts = [
        "/// The user types. initial state edit",
        "edit -> send on SUBMIT when isValid edit -> edit on SUBMIT when not isValid",
        "wait -> sent on post_done",
        "wait -> edit on post_error",
        "wait -> edit on wait(5s)",
        "/// ok is left in the step that enters it.",
        "final state sent",
    ];
    assert_imports("m.json", &text, &parts);
    assert_covered("m.json", &text, 7);
}

#[test]
fn inputs_that_would_go_round_in_a_circle_are_never_given_together() {
    let text = json!({"initial": "off", "states": {"off": {"on": {"GO": "up"}},
        "up": {"always": {"guard": "isDown", "target": "down"}},
        "down": {"always": {"guard": "isUp", "target": "up"}}}});
    assert_imports("m.json", &text.to_string(), &["off -> down on GO when isDown and not isUp"]);
}

#[test]
fn regions_with_guards_of_their_own_do_not_multiply() {
    let region = |index: usize| {
        let states = json!({"idle": {"on": {format!("GO{index}"): "wait"}}, "done": {},
            "wait": {"always": {"guard": format!("ready{index}"), "target": "done"}}});
        (format!("r{index}"), json!({"initial": "idle", "states": states}))
    };
    let text = json!({"type": "parallel", "states": Value::Object((0..12).map(region).collect())});
    let run =
        Scratch::new().write("m.json", text.to_string()).tspec(&["import", "m.json"]).succeeds();
    assert!(run.stdout.contains("action GO3(ready3: Bool)"), "{}", run.stdout);
    assert_eq!(run.stdout.matches(" -> ").count(), 36);
}

#[test]
fn a_guard_that_was_a_function_is_an_input() {
    let inline = |target: &str| json!({"target": target, "guard": "inline:m.b#GO[-1]#guard"});
    let states = json!({"a": {"on": {"GO": ["b", "c"]}}, "b": {"on": {"GO": [inline("a"), inline("c")]}}, "c": {}});
    let text = json!({"initial": "a", "states": states}).to_string();
    assert_warns("m.json", &text, 1, "a guard that JSON could not hold");
    assert_covered("m.json", &text, 4);
}

#[test]
fn guards_that_are_named_with_logic_share_their_inputs() {
    let go = json!([{"guard": "ready && !full", "target": "b"}, {"guard": "full"}]);
    let text = json!({"initial": "a", "states": {"a": {"on": {"GO": go}}, "b": {}}});
    let parts = ["action GO(ready: Bool, full: Bool)", "a -> b on GO when ready and not full"];
    assert_imports("m.json", &text.to_string(), &parts);
}

#[test]
fn the_context_has_lists_and_records() {
    let text = json!({"initial": "a", "context": {"items": [], "user": {"age": 3}}, "states": {"a": {"on": {"ADD": {
        "guard": "{{ context.items.length < 2 }}",
        "actions": assign(json!({"items": "{{ [...context.items, context.user.age] }}"}))}}}}});
    let parts = ["record User { age: 0..=3 }", "on ADD when len(items) < 2 do items += [user.age]"];
    assert_imports("m.json", &text.to_string(), &parts);
}

#[test]
fn a_text_in_the_context_may_have_escapes() {
    let text = r#"{"initial": "a", "context": {"name": "\u00e9 \"a; b\""}, "states": {"a": {"on": {"GO": {}}}}}"#;
    assert_imports("m.json", text, &[r#"= "é \"a; b\"""#]);
}

#[test]
fn assignments_that_read_each_other_are_not_made_in_turn() {
    let swap = assign(json!({"a": "{{ context.b }}", "b": "{{ context.a }}"}));
    let text = json!({"initial": "s", "context": {"a": 1, "b": 2}, "states": {"s": {"on": {"SWAP": {"actions": swap}}}}});
    assert_warns("m.json", &text.to_string(), 1, "`b = a` is kept only as a comment");
}

#[test]
fn the_versions_differ_on_a_transition_to_its_own_source() {
    let machine = |key: &str| {
        let state = json!({"entry": assign(json!({"fresh": true})), "on": {"GO": "a"}});
        json!({key: {}, "initial": "a", "states": {"a": state}}).to_string()
    };
    assert_imports("m.json", &machine("schema"), &["a -> same on GO do fresh = true"]);
    assert_imports("m.json", &machine("types"), &["a -> same on GO }"]);
    assert_warns("m.json", &machine("meta"), 1, "as in XState 5");
}

#[test]
fn a_saved_machine_is_read_like_its_config() {
    let to_b = |event: &str| json!([{"target": ["#m.b"], "source": "#m.a", "internal": false, "eventType": event}]);
    let (timer, actor) = ("xstate.after(100)#m.a", "m.a:invocation[0]");
    let mut late = to_b(timer);
    late[0]["delay"] = json!(100);
    let text = json!({"id": "m", "key": "m", "type": "compound", "initial": "a", "history": false, "states": {
        "a": {"id": "m.a", "type": "atomic", "states": {},
            "on": {timer: late, format!("done.invoke.{actor}"): to_b("")},
            "entry": [{"type": "xstate.send", "event": {"type": timer}, "delay": 100, "id": timer}],
            "invoke": [{"src": {"type": "load"}, "id": actor, "type": "xstate.invoke"}]},
        "b": {"id": "m.b"}}});
    assert_imports(
        "m.json",
        &text.to_string(),
        &["{ initial state a state b a -> b on load_done a -> b on wait(100ms) }"],
    );
}

#[test]
fn what_is_not_carried_over_is_named() {
    let text = r#"{"initial": "a", "context": {
        "user": null}, "states": {"a": {
        "entry": "greet",
        "after": {"LATER": "b"},
        "onn": {}}, "b": {"type": "final",
        "output": 1}}}"#;
    for (line, words) in
        (2..).zip(["`user = null`", "`greet`", "how long `LATER`", "`onn`", "output"])
    {
        assert_warns("m.json", text, line, words);
    }
    let text = text.replace(r#""LATER": "b""#, r#""1": "c""#);
    Scratch::new().write("m.json", text).tspec(&["import", "m.json"]).exits(1).says("no state `c`");
}
