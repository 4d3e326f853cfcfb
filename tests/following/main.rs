//! Following the real system: replies that it chooses, exploration, and logs that a machine judges.

#[path = "../support/mod.rs"]
mod support;
#[path = "../support/system.rs"]
mod system;

mod bag;
mod choices;
mod exploring;
mod logs;
mod random;
mod reports;
mod toy;

use serde_json::Value;

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is no list"))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no string"))
}
