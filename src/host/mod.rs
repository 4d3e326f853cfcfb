//! What the compiler asks of the computer that it runs on.

mod file;

pub(crate) use file::{UNREADABLE, read_file, unreadable};
