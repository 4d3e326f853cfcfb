//! Covering arrays, orthogonal arrays, and the import of PICT and ACTS.

mod checker;
mod covering;
mod import;
mod orthogonal;
mod reference;
#[path = "../support/mod.rs"]
mod support;
