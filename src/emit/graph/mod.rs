//! Pictures: a general [`Drawing`], its three formats, and what is drawn of a spec.

pub(crate) mod causes;
mod dot;
mod drawing;
mod layout;
pub(crate) mod machine;
mod mermaid;
mod svg;
mod text;

pub(crate) use drawing::*;
