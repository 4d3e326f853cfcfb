//! IR to SAT: a witness, none, or unknown.
