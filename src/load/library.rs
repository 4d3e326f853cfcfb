//! The `std` modules, built into the binary.

/// Starts the name of a `std` module's source, where a file has its folder.
pub(crate) const PREFIX: &str = "<std>/";

pub(crate) const MODULES: [(&str, &str); 3] = [
    ("ints", include_str!("../../stdlib/ints.tspec")),
    ("logs", include_str!("../../stdlib/logs.tspec")),
    ("strategies", include_str!("../../stdlib/strategies.tspec")),
];
