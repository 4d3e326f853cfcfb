//! Names, numbers, durations, tables and XML: one reader of each, for every later stage.

mod characters;
mod input;
pub(crate) mod names;
pub(crate) mod table;
pub(crate) mod xml;

pub(crate) use characters::{is_invisible, uncoloured};
pub(crate) use input::Input;
