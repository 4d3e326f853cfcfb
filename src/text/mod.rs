//! Names, numbers, durations, J1939 ids, tables and XML: one reader of each, for every later stage.

mod characters;
pub(crate) mod duration;
mod input;
pub(crate) mod j1939;
pub(crate) mod names;
pub(crate) mod number;
pub(crate) mod separator;
pub(crate) mod table;
pub(crate) mod words;
pub(crate) mod xml;

pub(crate) use characters::{is_invisible, uncoloured};
pub(crate) use input::Input;
