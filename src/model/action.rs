//! The system under test and what is required of it: actions, observations, tags, requirements and steps.

pub(crate) use super::oracle::sieve::{Region, Sieve};
use super::{
    ActionId, Comparison, Domain, Expression, Header, Place, RequirementId, RuleId, Spread,
    StrategyId, TagId, Term, Type, Value,
};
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
    /// Those written, and then the one that `raises` stands for.
    pub outputs: Vec<Port>,
    pub raises: Option<Raises>,
    /// Empty but in the model of a machine that lets the system choose.
    pub replies: super::Replies,
    /// These two say where the leaves are, in a flat model.
    pub input_spread: Spread,
    pub output_spread: Spread,
    /// Those written, then those that strategies derived; their ancestors are not listed.
    pub tags: Vec<TagId>,
    /// Prerequisites, with no cycle. An action that an input's default reads is one of them.
    pub needs: Vec<ActionId>,
    /// Conditions on the inputs that every generated call meets.
    pub requires: Vec<Expression>,
    /// The requirements `for` this action, each after those that fix an output which its `when` reads.
    pub requirements: Vec<RequirementId>,
    /// Of the requirements, by their ids.
    pub sieve: Option<Sieve>,
    /// The values that strategies `try`.
    pub trials: Vec<Trial>,
    /// The nanoseconds from one call to the next, if it is cyclic.
    pub period: Option<i64>,
    /// Its `signal` lines and all that its requirements read, in the order of their ranks.
    pub signals: Vec<super::SignalId>,
    /// The signals that stand for what its requirements make of an output or an observation.
    pub fixed: Vec<(Place, super::SignalId)>,
    /// Whether what is expected of a call turns on the calls before it.
    pub remembers: bool,
}

/// How a call ends is one more output, so that the oracle and the searches treat it as any other.
/// Its values are variants of the model's `exceptions`: `none`, which is its default, and those
/// that the action declares.
#[derive(Clone, Debug)]
pub(crate) struct Raises {
    pub output: usize,
    /// `not raised()`
    pub returns: Expression,
}

/// The code of `none` among the model's `exceptions`.
pub(crate) const RETURNS: i64 = 0;

/// The key under which a driver names an exception, in place of the outputs.
pub(crate) const RAISED: &str = "raised";

/// An input, an output, or a field of a record.
#[derive(Clone, Debug)]
pub(crate) struct Port {
    pub header: Header,
    pub declared: Type,
    /// A constant; an input's may also read `Place::Latest`, and an output's be an old value.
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
    /// How many of the tags are written.
    pub written_tags: usize,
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
    /// Why its open goals are accepted.
    pub waiver: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Addition {
    pub moment: Moment,
    pub step: Step,
    /// Whether the step is the test's own call again, with the same inputs.
    pub repeats: bool,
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
    /// The outputs that a driver returns.
    pub fn results(&self) -> &[Port] {
        &self.outputs[..self.raises.as_ref().map_or(self.outputs.len(), |raises| raises.output)]
    }

    /// The exceptions that it declares.
    pub fn exceptions(&self) -> Vec<Value> {
        let all =
            self.raises.iter().filter_map(|it| self.outputs[it.output].declared.values(usize::MAX));
        all.flatten().filter(|value| value.word() != Some(RETURNS)).collect()
    }

    /// Whether a condition is `raised(E)` or `raised()`, after which the call has no outputs.
    pub fn is_raising(&self, condition: &Expression) -> bool {
        let (Some(raises), Term::Compare(comparison, left, right)) =
            (&self.raises, &condition.term)
        else {
            return false;
        };
        let is_exception = right.value().and_then(Value::word) != Some(RETURNS);
        left.place() == Some(Place::Output(raises.output))
            && is_exception == (*comparison == Comparison::Equal)
    }

    /// What a consequence of a requirement with `given` speaks of in place of the others. To raise
    /// is to speak of every output, and to have an output is to speak of how the call ends.
    pub fn displaces(&self, requirement: &Requirement, consequence: &Expression) -> Vec<Place> {
        let mut places = requirement.subjects(consequence);
        let has_output = places.iter().any(|place| matches!(place, Place::Output(_)));
        if self.is_raising(consequence) {
            places = (0..self.outputs.len()).map(Place::Output).collect();
        } else if let Some(raises) = self.raises.as_ref().filter(|_| has_output) {
            places.push(Place::Output(raises.output));
        }
        places
    }

    /// Whether the action yields a suite of its own.
    pub fn has_tests(&self) -> bool {
        !self.requirements.is_empty() || !self.trials.is_empty()
    }
}

impl Requirement {
    /// Its `when`, `then` and `else`.
    pub fn conditions(&self) -> impl Iterator<Item = &Expression> {
        self.when.iter().chain(&self.then).chain(&self.otherwise)
    }

    /// The conjuncts of its `then` for true, and of its `else` for false.
    pub fn consequences(&self, side: bool) -> impl Iterator<Item = &Expression> {
        if side { &self.then } else { &self.otherwise }.iter().flat_map(Expression::conjuncts)
    }

    /// The inputs of which it mentions `valid`, with repeats.
    pub fn validated(&self) -> impl Iterator<Item = usize> {
        self.conditions().flat_map(Expression::walk).filter_map(|part| match &part.term {
            Term::Valid(read, _) if let Some(Place::Input(input)) = read.place() => Some(input),
            _ => None,
        })
    }

    /// What a consequence speaks of. In `when level > 3 then alarm == level`, `level` is only read.
    pub fn subjects(&self, consequence: &Expression) -> Vec<Place> {
        let is_cause = |place| self.when.iter().flat_map(Expression::places).any(|at| at == place);
        let mut places: Vec<_> = consequence.named().filter(|&place| !is_cause(place)).collect();
        places.sort_unstable();
        places.dedup();
        places
    }
}

impl Type {
    /// The values just below and above the type, and one far outside, where there are such.
    pub fn outside(&self) -> [Option<Value>; 3] {
        let Some((low, high)) = self.ends() else { return Default::default() };
        let values = match (low, high) {
            (Value::Bool(_), _) => Default::default(),
            (Value::String(low), Value::String(high)) => {
                let shorter = (0..low.len()).rev().find_map(|end| low.get(..end));
                let far = format!("{high}{}", "~".repeat(64));
                [shorter.map(String::from), Some(format!("{high}x")), Some(far)]
                    .map(|text| text.map(|text| Value::String(text.into())))
            }
            (Value::Float(low), Value::Float(high)) => {
                let [low, high] = [low, high].map(f64::from_bits);
                [low.next_down(), high.next_up(), high + (high - low + 1.0) * 1e6]
                    .map(|number| number.is_finite().then(|| Value::float(number)))
            }
            (low, high) => {
                let [low, high] = [low, high].map(|end| i128::from(end.word().unwrap_or_default()));
                let step = match self.domain {
                    Domain::Range { step, .. } => step.into(),
                    _ => 1,
                };
                // A power of two past the minimum, so that a cast to fewer bits makes it look valid.
                let distance = ((high - low + step) as u128 * 16).next_power_of_two().max(1 << 16);
                let far = (low + distance as i128).min(i64::MAX.into());
                [Some(low - step), Some(high + step), Some(far).filter(|&far| far > high + step)]
                    .map(|word| Some(Value::from_word(self.scalar, word?.try_into().ok()?)))
            }
        };
        values.map(|value| value.filter(|value| !self.contains(value)))
    }
}
