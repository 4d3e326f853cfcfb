//! `tspec validate`, through the binary.

#[path = "../support/mod.rs"]
mod support;

mod alignment;
mod can;
mod damage;
mod database;
mod explanations;
mod fingerprints;
mod following;
mod formats;
mod hiding;
mod misreading;
mod naive;
mod order;
mod random;
mod real;
mod recordings;
mod reference;
mod rules;
mod services;
mod signals;
mod structures;
mod timelines;
mod undecided;
mod values;

use serde_json::Value;
use support::{Run, Scratch};

/// Requests and responses in milliseconds, for tests that are about something else.
const LINK: &str = r#"
log Link {
    time ts in ms
    event Request(id: Int) when type == "req"
    event Response(id: Int) when type == "resp"
}
rule answered {
    when q: Request
    then expect r: Response where r.id == q.id within 50ms
}
"#;

#[track_caller]
fn validate(spec: &str, log: impl AsRef<[u8]>, flags: &[&str]) -> Run {
    let scratch = Scratch::with_spec(spec);
    scratch.write("run.log", log);
    scratch.tspec(&[&["validate", "spec.tspec", "run.log"], flags].concat())
}

#[track_caller]
fn judge(spec: &str, log: impl AsRef<[u8]>) -> Value {
    validate(spec, log, &["--emit", "json"]).json()
}

/// Passed, failed and pending, for each rule, of a log with nothing wrong in it.
#[track_caller]
fn counts(verdicts: &Value) -> Vec<[u64; 3]> {
    assert_eq!(verdicts["diagnostics"], serde_json::json!([]));
    let rules = verdicts["rules"].as_array().unwrap().iter();
    rules.map(|rule| ["passed", "failed", "pending"].map(|it| rule[it].as_u64().unwrap())).collect()
}
