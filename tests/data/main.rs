//! Records, optionals, collections and exceptions, from a spec to its suite.

#[path = "../support/mod.rs"]
mod support;

mod expressions;
mod factors;
mod hopeless;
mod machines;
mod requirements;

use serde_json::Value as Json;
use support::Scratch;

/// The suite of this name, which must be generated with nothing undecided.
#[track_caller]
fn suite(spec: &str, name: &str) -> Json {
    let arguments = ["gen", "spec.tspec", "--emit", "json", "--only", name];
    Scratch::with_spec(spec).tspec(&arguments).succeeds().json()["suites"][0].take()
}

/// A step of a generated test.
struct Call {
    inputs: Json,
    checks: Vec<String>,
}

fn calls(suite: &Json) -> Vec<Call> {
    let steps = list(&suite["tests"]).iter().flat_map(|test| list(&test["steps"]));
    let call = |step: &Json| Call {
        inputs: step["inputs"].clone(),
        checks: list(&step["expect"])
            .iter()
            .map(|it| it["text"].as_str().unwrap().to_owned())
            .collect(),
    };
    steps.map(call).collect()
}

fn list(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

impl Call {
    fn expects(&self, check: &str) -> bool {
        self.checks.iter().any(|own| own == check)
    }
}
