//! Runs the IR.

pub(crate) mod jit;
pub(crate) mod machine;
pub(crate) mod rules;
