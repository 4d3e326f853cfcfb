//! A set whose `pop` chooses, as a system for `tests/specs/bag.tspec`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{Run, Scratch};
use crate::system;

pub const SPEC: &str = include_str!("../specs/bag.tspec");

/// The spec with a requirement on `pop`, and without its log.
pub fn machine() -> String {
    let machine = SPEC.split("log Trace").next().unwrap();
    let machine = machine.replace("do bag -= {member}", "do bag -= {member} covers #POP");
    let machine = machine.replace("old(bag))", "old(bag)) covers #ADD");
    machine + "requirement #POP { \"Any member goes.\" }\nrequirement #ADD { \"It is added.\" }\n"
}

#[derive(Clone, Copy, PartialEq)]
pub enum Habit {
    Least,
    Greatest,
    /// A fault: with three members, it keeps the one that it gives.
    Keeps,
    /// A fault: it gives a member that it does not have.
    Invents,
    /// A fault: it answers with text.
    Babbles,
}

#[track_caller]
pub fn run(scratch: &Scratch, habit: Habit, flags: &[&str]) -> Run {
    let mut bag = BTreeSet::new();
    system::run_afresh(scratch, flags, |name, inputs| match name {
        "start" => {
            bag.clear();
            Value::Null
        }
        "add" => json!({"added": bag.insert(inputs["member"].as_i64().unwrap())}),
        "members" => json!(bag),
        "pop" if bag.is_empty() => json!({"raised": "Empty"}),
        "pop" => match habit {
            Habit::Greatest => json!({"member": bag.pop_last()}),
            Habit::Keeps if bag.len() == 3 => json!({"member": bag.first()}),
            Habit::Invents if bag.len() == 2 => {
                json!({"member": (1..).find(|it| !bag.contains(it))})
            }
            Habit::Babbles if bag.len() == 2 => json!({"member": "two"}),
            _ => json!({"member": bag.pop_first()}),
        },
        _ => Value::Null,
    })
}
