//! Pictures: a general [`Drawing`], its three formats, and what is drawn of a spec.

mod dot;
mod drawing;
mod layout;
mod mermaid;
mod svg;
mod text;

pub(crate) use drawing::*;
