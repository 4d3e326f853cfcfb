//! A language and compiler for test design: specs in, the smallest covering test suite out.
//!
//! ```
//! let text = "machine Light { initial state Off  state On  Off -> On  On -> Off }";
//! let options = tspec::Options::default();
//! let suites = tspec::Spec::parse("light.tspec", text, &options)?.generate(&options)?;
//! assert!(suites.summaries()[0].starts_with("Light: 1 test, 2 steps, 2 of 2 transitions covered"));
//! # Ok::<(), tspec::Problems>(())
//! ```

// In the order that a spec flows through them. Each imports only from those above it.
mod diagnostic;

mod options;

mod syntax;

mod import;

mod load;

mod model;

mod check;

mod ir;

mod engine;

mod solve;

mod verify;

mod suite;

mod generate;

mod lock;

mod log;

mod monitor;

mod run;

mod stats;

mod emit;

mod api;

mod lsp;

mod cli;

pub use api::*;
#[doc(hidden)]
pub use cli::main as command_line;
pub use diagnostic::Severity;
pub use options::{Criterion, Design, Effort, Engine, Limit, Options, Search, Strength};
