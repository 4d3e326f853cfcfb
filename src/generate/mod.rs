//! Model to suites.

pub(crate) mod factors;
pub(crate) mod machine;
pub(crate) mod requirements;
