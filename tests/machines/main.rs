//! Machines, through the real binary: their meaning, their suites, and the two engines.

#[path = "../support/mod.rs"]
mod support;

mod conformance;
mod engines;
mod graphs;
mod language;
mod memory;
mod naive;
mod random;
mod regions;
mod strength;
mod targets;
mod toy;
mod wide;

use serde_json::Value;
use support::seeds;

/// The one suite of a spec's text.
#[track_caller]
fn suite(text: &str, flags: &[&str]) -> Value {
    support::generate(text, flags)[0].take()
}

/// The one suite of a file.
#[track_caller]
fn suite_of(path: &std::path::Path, flags: &[&str]) -> Value {
    let arguments = [&["gen", path.to_str().unwrap(), "--emit", "json"], flags].concat();
    support::tspec(&arguments).succeeds().json()["suites"][0].take()
}

/// Each test's steps.
fn tests(suite: &Value) -> Vec<&[Value]> {
    list(&suite["tests"]).iter().map(|test| list(&test["steps"])).collect()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// How many tests and steps a suite has.
fn size(suite: &Value) -> (usize, usize) {
    (tests(suite).len(), tests(suite).iter().map(|steps| steps.len()).sum())
}

#[track_caller]
fn assert_complete_and_optimal(suite: &Value) {
    let coverage = &suite["coverage"];
    assert_eq!(coverage["covered"], coverage["goals"], "{coverage}");
    assert_eq!(coverage["size"], coverage["lower_bound"], "{coverage}");
}
