//! What is drawn of a spec.

pub(crate) mod causes;
pub(crate) mod machine;
