//! Requirements and strategies, through the binary and against checkers that share no code with it.

#[path = "../support/mod.rs"]
mod support;

mod faults;
mod formula;
mod mcdc;
mod mistakes;
mod strategies;
mod values;

use serde_json::Value;

fn items(array: &Value) -> &[Value] {
    array.as_array().unwrap()
}

/// The only suite of a spec, in which no goal may be left open.
#[track_caller]
fn suite(spec: &str) -> Value {
    let suite = support::generate(spec, &[])[0].take();
    assert_eq!(suite["coverage"]["open"], serde_json::json!([]), "{spec}");
    suite
}

/// The same with the fewest tests for MC/DC.
#[track_caller]
fn least(spec: &str) -> Value {
    suite(&format!("cover mcdc\n{spec}"))
}

/// Each test's last step.
fn calls(suite: &Value) -> impl Iterator<Item = &Value> {
    items(&suite["tests"]).iter().map(|test| items(&test["steps"]).last().unwrap())
}

fn expected(step: &Value) -> Vec<&str> {
    items(&step["expect"]).iter().map(|check| check["text"].as_str().unwrap()).collect()
}
