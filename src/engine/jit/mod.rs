//! The IR as native code, by Cranelift. This is the only home of `unsafe`.
//!
//! Generated code never traps: each operation that could is guarded, and leaves through the
//! function's fault exit. No function refers to another, so it does not matter how far apart
//! their allocations land.
#![allow(unsafe_code)]

mod arithmetic;
mod calls;
mod code;
mod expressions;
pub(crate) mod matcher;
mod steps;
pub(crate) mod successor;
mod translate;

pub(crate) use expressions::Expressions;
pub(crate) use steps::Steps;
