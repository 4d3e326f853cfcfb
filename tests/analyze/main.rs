//! `tspec analyze`. Its statistics are compared with statsmodels in `tests/external`.

#[path = "../support/mod.rs"]
mod support;

mod failures;
mod numbers;
mod reading;

use serde_json::Value;
use support::{Run, Scratch};

/// Analyses the file `results` with `--emit json`.
fn analyze(spec: &str, results: impl AsRef<[u8]>, flags: &[&str]) -> Run {
    let arguments = [&["analyze", "spec.tspec", "results", "--emit", "json"], flags].concat();
    Scratch::with_spec(spec).write("results", results).tspec(&arguments)
}

/// What the first column of results shows.
fn finding(run: &Run) -> Value {
    run.json()["analyses"][0]["results"][0].take()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}
