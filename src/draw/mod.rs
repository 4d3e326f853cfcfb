//! Pictures: a general [`Drawing`], its layout, and its three formats.

mod dot;
mod drawing;
mod layout;
mod mermaid;
mod svg;
mod text;

pub(crate) use drawing::*;
