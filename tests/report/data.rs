//! `tspec run` with structured values and exceptions.

use serde_json::{Value, json};

use crate::support::Scratch;
use crate::system;

const DECLARATIONS: &str = r#"
enum Size { Small, Large }
record Item { size: Size, quantity: 1..=99 }
record Order { items: List<Item, 2>, note: String? }
const ORDER = Order(items: [Item(size: Large, quantity: 2)])
action order() -> (it: Order)
action set() -> (it: Set<Int>)
action map() -> (it: Map<String, List<Int>>)
action bytes() -> (it: List<Bytes>)
action optional() -> (it: Int?)
action get() -> (it: Int) raises KeyError, Timeout
action delete() raises KeyError
action clear()
action lift() -> (raised: String)
action put(order: Order, sizes: Map<Size, Set<1..=3>>, seal: Bytes<2>, count: Int = get.it)
"#;

/// The outcome and the message of a test with these steps, if each call is answered so.
fn ending(steps: &str, answer: impl FnMut(&str, &Value) -> Value + Send) -> String {
    let spec = format!("{DECLARATIONS} suite \"S\" {{ test \"t\" {{ {steps} }} }}");
    let run = system::run(&Scratch::with_spec(&spec), &["--emit", "json"], answer);
    let test = &run.json()["tests"][0];
    assert_eq!(run.status, i32::from(test["outcome"] != "passed"), "{run:?}");
    format!("{}: {}", test["outcome"].as_str().unwrap(), test["message"].as_str().unwrap_or(""))
}

/// Each case is a call, its reply, the outcome, and how the message ends.
#[track_caller]
fn assert_endings(cases: &[(&str, Value, &str, &str)]) {
    for (call, reply, outcome, end) in cases {
        let found = ending(&format!("call {call}"), |_, _| reply.clone());
        assert!(found.starts_with(outcome) && found.ends_with(end), "{call}, {reply}\n{found}");
    }
}

fn order(quantity: Value) -> Value {
    json!({"it": {"items": [{"size": "Large", "quantity": quantity}]}})
}

#[test]
fn arguments_are_sent_as_json() {
    let mut sent = Value::Null;
    let steps = r#"call get() expect it > 0
        call put(order: ORDER, sizes: {Large: {3, 1}, Small: {}}, seal: b"\x00\xFF")"#;
    let found = ending(steps, |_, inputs| {
        sent = inputs.clone();
        json!({"it": 7})
    });
    assert_eq!(found, "passed: ");
    let order = json!({"items": [{"size": "Large", "quantity": 2}], "note": null});
    let sizes = json!([["Small", []], ["Large", [1, 3]]]);
    assert_eq!(sent, json!({"order": order, "sizes": sizes, "seal": [0, 255], "count": 7}));
}

#[test]
fn a_failure_says_where_the_values_differ() {
    let (list, all) =
        ("map expect it == {\"a\": [1]}", "set expect all(n < 3 for n in it where n != 4)");
    assert_endings(&[
        ("order expect it == ORDER", order(json!(2)), "passed", ""),
        (
            "order expect it == ORDER",
            order(json!(3)),
            "failed",
            "`it.items[0].quantity` is 3, not 2",
        ),
        (
            "order expect ORDER == it",
            order(json!(3)),
            "failed",
            "`it.items[0].quantity` is 3, not 2",
        ),
        ("order expect it.items[0].quantity == 2", order(json!(3)), "failed", "quantity` is 3"),
        ("set expect it == {1, 2}", json!({"it": [2, 1]}), "passed", ""),
        ("set expect it == {1, 2}", json!({"it": [2]}), "failed", "it was {2}; `it` lacks 1"),
        (list, json!({"it": [["a", [1, 1]]]}), "failed", "`it[\"a\"]` has length 2, not 1"),
        (all, json!({"it": [1, 4, 5]}), "failed", "it fails where `n` is 5"),
        (
            "order expect len(it.items) == 1",
            order(json!(0)),
            "failed",
            "`it.items[0].quantity` is 0, which is not in `1..=99`",
        ),
    ]);
}

#[test]
fn what_is_missing_fails_the_check_that_reads_it() {
    let empty = json!({"it": {"items": []}});
    assert_endings(&[
        (
            "order expect it.items[0].quantity != 1",
            empty,
            "failed",
            "a list of length 0 has no index 0",
        ),
        ("map expect not (it[\"a\"] == [1])", json!({"it": []}), "failed", "a map lacks the key"),
        (
            "optional expect not (it > 3)",
            json!({"it": null}),
            "failed",
            "`none` is used as a value",
        ),
        ("optional expect not has(it) or it > 3", json!({"it": null}), "passed", ""),
    ]);
}

#[test]
fn a_reply_of_the_wrong_shape_is_an_error_that_says_where() {
    let (order_is, map_is) = ("order expect it == ORDER", "map expect it == {}");
    let pairs = "which is no array of `[key, value]` pairs";
    assert_endings(&[
        (
            order_is,
            order(json!("2")),
            "error",
            "\"2\" for `it.items[0].quantity`, which is no `Int`",
        ),
        (
            order_is,
            json!({"it": {"items": [{}]}}),
            "error",
            "`it.items[0]`, which has no field `size`",
        ),
        (order_is, json!({"it": []}), "error", "[] for `it`, which is no `Order`"),
        ("set expect it == {1}", json!({"it": [1, 1]}), "error", "which has 1 twice"),
        (map_is, json!({"it": {}}), "error", pairs),
        (map_is, json!({"it": [["a"]]}), "error", pairs),
        (map_is, json!({"it": [[1, []]]}), "error", "has a key, 1, that is no `String`"),
        (map_is, json!({"it": [["a", [null]]]}), "error", "`it[\"a\"][0]`, which is no `Int`"),
        ("bytes expect len(it) == 1", json!({"it": [[256]]}), "error", "which is no byte"),
        ("optional expect it == none", json!({}), "error", "the driver gave no `it` in {}"),
        ("optional expect it == none", Value::Null, "error", "the driver gave no `it` in null"),
    ]);
}

#[test]
fn a_call_raises_only_what_is_expected() {
    let raised = |name| json!({"raised": name});
    let no_output = "there is no `it`, since the call raised KeyError";
    assert_endings(&[
        ("get expect raised(KeyError)", raised("KeyError"), "passed", ""),
        ("get expect raised()", raised("Timeout"), "passed", ""),
        ("get expect raised(KeyError)", raised("Timeout"), "failed", "the call raised Timeout"),
        ("get expect raised(KeyError)", json!({"it": 1}), "failed", "the call returned"),
        ("get expect it == 1", raised("KeyError"), "failed", "the call raised KeyError"),
        ("get expect it == 1", json!({"it": 1, "raised": null}), "passed", ""),
        ("get expect raised(KeyError) or it == 1", raised("KeyError"), "passed", ""),
        ("get expect it == 1 or raised(KeyError)", raised("KeyError"), "failed", no_output),
        ("delete", raised("KeyError"), "failed", "expected not raised(); the call raised KeyError"),
        ("delete", raised("Timeout"), "error", "and `delete` declares only `KeyError`"),
        ("delete", raised("none"), "error", "and `delete` declares only `KeyError`"),
        ("delete", json!({"raised": true}), "error", "and `delete` declares only `KeyError`"),
        ("clear", raised("KeyError"), "error", "and `clear` declares no exception"),
        ("lift expect raised == \"KeyError\"", raised("KeyError"), "passed", ""),
    ]);
}

#[test]
fn an_action_that_raises_has_no_output_named_as_an_exception_is_reported() {
    let scratch = Scratch::with_spec("action lift() -> (raised: String) raises Stuck");
    scratch.tspec(&["check", "spec.tspec"]).exits(1).says("cannot have an output named `raised`");
}
