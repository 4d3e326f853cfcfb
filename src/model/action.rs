//! The system under test and what is required of it: actions, observations, tags, requirements and steps.

use super::{ActionId, Expression, Header, RequirementId, RuleId, StrategyId, TagId, Type, Value};
use crate::diagnostic::Span;
pub(crate) use crate::syntax::Moment;

#[derive(Clone, Debug)]
pub(crate) struct Tag {
    pub header: Header,
    /// The hierarchy has no cycle.
    pub parents: Vec<TagId>,
}

#[derive(Clone, Debug)]
pub(crate) struct Observation {
    pub header: Header,
    pub declared: Type,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Action {
    pub header: Header,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    /// Those written, then those that strategies derived; their ancestors are not listed.
    pub tags: Vec<TagId>,
    /// Prerequisites, with no cycle. An action that an input's default reads is one of them.
    pub needs: Vec<ActionId>,
    /// Conditions on the inputs that every generated call meets.
    pub requires: Vec<Expression>,
    /// The requirements `for` this action, each after those that fix an output which its `when` reads.
    pub requirements: Vec<RequirementId>,
    /// The values that strategies `try`.
    pub trials: Vec<Trial>,
}

/// An input or an output.
#[derive(Clone, Debug)]
pub(crate) struct Port {
    pub header: Header,
    pub declared: Type,
    /// A constant; an input's may also read `Place::Latest`.
    pub default: Option<Expression>,
}

impl Port {
    /// The value of an input wherever a test has no reason to pick another.
    pub fn nominal(&self) -> Expression {
        let first = || Expression::constant(self.declared.first(), self.header.span);
        self.default.clone().unwrap_or_else(first)
    }
}

/// One `try i: VALUE` of a strategy. The value has the input's scalar, and may lie outside its type.
#[derive(Clone, Debug)]
pub(crate) struct Trial {
    pub input: usize,
    pub value: Value,
    pub strategy: StrategyId,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Requirement {
    /// Its name is the id, without the `#`.
    pub header: Header,
    pub text: Option<String>,
    /// Present if there is a `given`, `when`, `then` or `else`.
    pub action: Option<ActionId>,
    /// Those written, then those that strategies derived; their ancestors are not listed.
    pub tags: Vec<TagId>,
    /// Ids of parents, which may live in another document.
    pub refines: Vec<String>,
    pub given: Vec<Step>,
    /// Reads inputs and outputs.
    pub when: Option<Expression>,
    /// These and `otherwise` read inputs, outputs, observations, old observations and `Place::Latest`.
    pub then: Vec<Expression>,
    pub otherwise: Vec<Expression>,
    /// What strategies add to each test in which `when` holds, in the order to be taken.
    pub additions: Vec<Addition>,
}

#[derive(Clone, Debug)]
pub(crate) struct Addition {
    pub moment: Moment,
    pub step: Step,
    pub strategy: StrategyId,
}

/// A step as the spec states it.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub kind: StepKind,
    pub label: Option<String>,
    /// Replaces what the requirements would expect of a call.
    pub expect: Option<Expression>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum StepKind {
    Call(Call),
    Confirm(String),
    /// Nanoseconds.
    Wait(i64),
    Check(Vec<RuleId>),
}

#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub action: ActionId,
    /// One for each input, `None` where it is not given. A constant lies in the input's type,
    /// unless a requirement asks whether that input is `valid` or the step has its own `expect`.
    pub arguments: Vec<Option<Expression>>,
}

/// A `suite` block.
#[derive(Clone, Debug)]
pub(crate) struct WrittenSuite {
    pub header: Header,
    pub tests: Vec<WrittenTest>,
}

#[derive(Clone, Debug)]
pub(crate) struct WrittenTest {
    pub header: Header,
    pub covers: Vec<RequirementId>,
    pub steps: Vec<Step>,
}

impl Action {
    /// Whether the action yields a suite of its own.
    pub fn has_tests(&self) -> bool {
        !self.requirements.is_empty() || !self.trials.is_empty()
    }
}
