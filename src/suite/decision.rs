//! The decision table of an action's suite: causes and effects down the side, a column for each test.

use crate::model::{Expression, RequirementId};

#[derive(Clone, Debug)]
pub(crate) struct DecisionTable {
    pub causes: Vec<DecisionRow>,
    pub effects: Vec<DecisionRow>,
    pub pairs: Vec<Pair>,
}

#[derive(Clone, Debug)]
pub(crate) struct DecisionRow {
    pub condition: Expression,
    /// Those that state it.
    pub requirements: Vec<RequirementId>,
    /// A cause that reads an output, or an effect on an output that a cause reads.
    pub intermediate: bool,
    /// One for each test: whether a cause holds, unless it has no value, or an effect is expected.
    pub cells: Vec<Option<bool>>,
}

/// Two tests that show a cause deciding a requirement's `when` on its own.
#[derive(Clone, Debug)]
pub(crate) struct Pair {
    pub requirement: RequirementId,
    pub cause: usize,
    /// Whether other causes change too, where they cannot affect the result.
    pub masking: bool,
    /// The test in which the cause is true, and the one in which it is false.
    pub tests: [usize; 2],
}
