//! A test that an earlier run stored, read against today's model. It is kept if it is still valid.

use crate::model::{ActionId, RequirementId, Value};

#[derive(Clone, Debug)]
pub(crate) struct Kept {
    /// The requirements that it covered, as far as they still exist. One with `given` owns the test.
    pub covers: Vec<RequirementId>,
    /// Its own steps, without prerequisites and what strategies added.
    pub steps: Vec<KeptStep>,
}

#[derive(Clone, Debug)]
pub(crate) struct KeptStep {
    pub kind: KeptKind,
    /// In a machine's test, the state that it led to.
    pub to: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) enum KeptKind {
    /// A value for each of today's inputs, of its scalar though perhaps outside its type; `None`
    /// for an input that is new, or that took an earlier output.
    Call {
        action: ActionId,
        arguments: Vec<Option<Value>>,
    },
    Edge,
    /// Nanoseconds.
    Wait(i64),
}
