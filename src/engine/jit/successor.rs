//! A machine as one native successor function.
