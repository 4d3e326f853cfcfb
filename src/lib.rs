//! A language and compiler for test design: specs in, the smallest covering test suite out.
//!
#![doc = include_str!("../docs/library.md")]

// In the order that a spec flows through them. Each imports only from those above it.
mod diagnostic;

mod options;

mod host;

mod text;

mod syntax;

mod import;

mod load;

mod model;

mod check;

mod ir;

mod engine;

mod solve;

mod space;

mod verify;

mod suite;

mod generate;

mod lock;

mod log;

mod monitor;

mod run;

mod results;

mod stats;

mod draw;

mod emit;

mod api;

mod lsp;

mod cli;

#[cfg(fuzzing)]
pub mod fuzzing;

pub use api::*;
#[doc(hidden)]
pub use cli::main as command_line;
pub use diagnostic::Severity;
pub use options::{
    Criterion, Design, Effort, Encoding, Engine, Limit, Options, Search, Strength, Undecided,
};
