//! The `tspec` command.

fn main() {}
