//! Arrays that are constructed, not searched for.

pub(super) mod arrays;
pub(super) mod cyclic;
pub(super) mod field;
pub(super) mod linear;
pub(super) mod scheme;
