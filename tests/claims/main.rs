//! What tspec says is impossible, proved or optimal holds for the whole domain that the spec states.

#[path = "../support/mod.rs"]
mod support;

mod checks;
mod factors;
mod formula;
mod machines;
mod random;
mod requirements;

use serde_json::Value;
use support::{Run, Scratch};

#[track_caller]
fn check(spec: &str) -> Run {
    Scratch::with_spec(spec).tspec(&["check", "spec.tspec"])
}

#[track_caller]
fn generate(spec: &str, flags: &[&str]) -> Run {
    Scratch::with_spec(spec).tspec(&[&["gen", "spec.tspec", "--emit", "json"], flags].concat())
}

/// The first suite of a spec in which everything is decided.
#[track_caller]
fn suite(spec: &str, flags: &[&str]) -> Value {
    generate(spec, flags).succeeds().json()["suites"][0].take()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The names of a suite's `open` or `impossible` goals.
fn goals<'a>(suite: &'a Value, kind: &str) -> Vec<&'a str> {
    list(&suite["coverage"][kind]).iter().map(|goal| goal["goal"].as_str().unwrap()).collect()
}

/// Each value that a suite's steps give an input.
fn passed<'a>(suite: &'a Value, input: &str) -> Vec<&'a Value> {
    let steps = list(&suite["tests"]).iter().flat_map(|test| list(&test["steps"]));
    steps.filter_map(|step| step["inputs"].get(input)).collect()
}
