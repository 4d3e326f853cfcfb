//! Results from any source in one form, and what they show of each test, rule and requirement.
//!
//! The readers and `live` give [`Evidence`]. `merge` matches it with today's spec, `trace` follows it
//! up to the requirements, and `gaps` lists what is left undecided.

pub(crate) mod cases;
mod evidence;
mod following;
mod gaps;
mod json;
pub(crate) mod junit;
mod live;
mod merge;
mod message;
mod provenance;
mod tap;
mod trace;

pub(crate) use evidence::{Breach, Case, Evidence, Obligations, PassedStep, Record, Window};
pub(crate) use following::{EXERCISE_PROPERTY, EXPLORATION_PROPERTY, Exercised, Explored};
pub(crate) use gaps::{Acceptance, Extent, Gap};
pub(crate) use merge::{ExplorationResult, RuleResult, Stray, TestResult};
pub(crate) use provenance::{Invocation, Provenance};
pub(crate) use trace::{Links, Standing, Trace};

/// Of the JSON that `run` and `validate` write. Format 1 had fingerprints made from printed text.
pub(crate) const FORMAT: u64 = 2;
