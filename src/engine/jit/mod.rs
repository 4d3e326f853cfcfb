//! Cranelift.
#![allow(unsafe_code)]

pub(crate) mod matcher;
pub(crate) mod successor;
