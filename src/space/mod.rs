//! What `verify` and `generate` both search: a machine's configurations, the behaviour that an
//! action's requirements describe, and the legal rows of a `factors` block.

#[cfg(all(test, feature = "jit"))]
mod agreement;
mod checks;
pub(crate) mod factors;
mod inquiry;
pub(crate) mod machine;
pub(crate) mod requirements;

pub(crate) use inquiry::Inquiry;
