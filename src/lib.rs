//! tspec: a language and compiler for test design.
#![allow(dead_code, unused_imports)]

mod diagnostic;
mod options;

mod syntax;

mod import;

mod model;

mod ir;

mod engine;

mod solve;

mod verify;

mod suite;

mod generate;

mod log;

mod monitor;

mod stats;

mod emit;

pub use diagnostic::Severity;
pub use options::{Criterion, Design, Effort, Engine, Limit, Options, Search, Strength};
