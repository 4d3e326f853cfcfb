//! The syntax tree: what the parser and the importers make, and the checker and the printer read.
//!
//! It keeps what was written, in the order written. Whether it means anything is the checker's
//! business. An imported tree has spans in the original file.

use super::{Expression, Generator, Name, Text};
use crate::diagnostic::Span;

/// One file.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Module {
    /// The `///` comment that describes the file.
    pub doc: Option<String>,
    pub items: Vec<Node<Item>>,
    /// Every comment in order, `///` ones too. An imported tree has none.
    pub comments: Vec<Span>,
    /// The stretches that a syntax error made the parser skip.
    pub skipped: Vec<Span>,
}

/// An item of a file or a member of a block, with its `///` comment.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Node<T> {
    pub doc: Option<String>,
    pub kind: T,
    /// From its first token to its last.
    pub span: Span,
}

impl<T> Node<T> {
    pub fn new(kind: T, span: Span) -> Self {
        Self { doc: None, kind, span }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Item {
    Use(Use),
    Cover(Vec<Name>),
    Type { name: Name, definition: Type },
    Constant { name: Name, declared: Option<Type>, value: Expression },
    Function(Function),
    Enum { name: Name, variants: Vec<Node<Variant>> },
    Record { name: Name, fields: Vec<Node<Field>> },
    Action(Action),
    Observation { name: Name, declared: Type },
    Tag { name: Name, parents: Vec<Name> },
    Requirement(Requirement),
    Strategy { name: Name, members: Vec<Node<StrategyMember>> },
    Signal(Signal),
    Machine { name: Name, is_parallel: bool, members: Vec<Node<MachineMember>> },
    Factors { name: Name, action: Option<Name>, members: Vec<Node<FactorsMember>> },
    Log { name: Name, members: Vec<Node<LogMember>> },
    Event(Event),
    Rule(Rule),
    Suite { name: Text, tests: Vec<Node<Test>> },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Use {
    /// `use std.strategies.recovery`
    Path(Vec<Name>),
    /// `use "common.tspec"`
    File(Text),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Type {
    Named(Name),
    Range {
        low: Box<Expression>,
        high: Box<Expression>,
        step: Option<Box<Expression>>,
    },
    /// In a `factor` line, a value may be `"a" or "b"`: one level with several spellings.
    List {
        values: Vec<Expression>,
        span: Span,
    },
    /// `List<Entry, 3>`
    Applied {
        name: Name,
        arguments: Vec<TypeArgument>,
        span: Span,
    },
    Optional {
        inner: Box<Type>,
        span: Span,
    },
    /// Already reported.
    Error(Span),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum TypeArgument {
    Type(Type),
    /// A bound, a type's name or a list of values: its position tells which.
    Value(Expression),
}

impl Type {
    /// Later stages recurse over types.
    pub const DEEPEST: usize = 64;

    pub fn optional(self) -> Self {
        Self::Optional { span: self.span(), inner: Box::new(self) }
    }

    pub fn depth(&self) -> usize {
        let of_argument = |argument: &TypeArgument| match argument {
            TypeArgument::Type(inner) => inner.depth(),
            TypeArgument::Value(_) => 1,
        };
        1 + match self {
            Self::Applied { arguments, .. } => arguments.iter().map(of_argument).max().unwrap_or(0),
            Self::Optional { inner, .. } => inner.depth(),
            Self::Named(_) | Self::Range { .. } | Self::List { .. } | Self::Error(_) => 0,
        }
    }

    pub fn span(&self) -> Span {
        match self {
            Self::Named(name) => name.span,
            Self::Range { low, high, step } => low.span.to(step.as_ref().unwrap_or(high).span),
            Self::List { span, .. }
            | Self::Applied { span, .. }
            | Self::Optional { span, .. }
            | Self::Error(span) => *span,
        }
    }
}

/// `name: Type = value`: a parameter, an input, an output, or a field of a record or an event.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Field {
    pub name: Name,
    pub declared: Type,
    pub value: Option<Expression>,
}

/// `name: value`
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Argument {
    pub name: Name,
    pub value: Expression,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Function {
    pub name: Name,
    pub parameters: Vec<Node<Field>>,
    pub result: Type,
    pub body: Expression,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Variant {
    pub name: Name,
    pub code: Option<Expression>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Action {
    pub name: Name,
    pub inputs: Vec<Node<Field>>,
    pub outputs: Vec<Node<Field>>,
    pub raises: Vec<Name>,
    /// `every 10ms`
    pub period: Option<Expression>,
    pub tags: Vec<Name>,
    pub needs: Vec<Name>,
    pub requires: Vec<Expression>,
}

/// `signal name: Type for action = value`
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Signal {
    pub name: Name,
    pub declared: Type,
    pub action: Name,
    pub value: Expression,
}

/// A requirement id is a [`Name`] whose text lacks the `#`, and whose span includes it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Requirement {
    pub id: Name,
    pub action: Option<Name>,
    pub tags: Vec<Name>,
    pub refines: Vec<Name>,
    pub clauses: Vec<Node<Clause>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Clause {
    Text(Text),
    Given(Step),
    When(Expression),
    Then(Expression),
    Else(Expression),
    Waiver(Text),
}

/// A step of a hand-written test, of a `given`, or of a strategy.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Step {
    pub kind: StepKind,
    /// `as "text"`
    pub label: Option<Text>,
    pub expect: Option<Expression>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum StepKind {
    /// `call action(arguments)`; in a strategy also `call r.action`, whose `action` is the `field`.
    Call {
        target: Name,
        field: Option<Name>,
        arguments: Vec<Argument>,
    },
    Confirm(Text),
    Wait(Expression),
    Check(Vec<Name>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Test {
    pub name: Text,
    pub covers: Vec<Name>,
    pub steps: Vec<Node<Step>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum StrategyMember {
    /// `when name: Kind where condition`
    When {
        name: Name,
        kind: Name,
        condition: Option<Expression>,
    },
    Add {
        moment: Moment,
        requirement: Name,
        step: Step,
    },
    Try {
        input: Name,
        value: Expression,
    },
    Tag {
        subject: Name,
        tag: Name,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Moment {
    Before,
    After,
    Finally,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum MachineMember {
    Variable { name: Name, bounded: bool, declared: Type, initial: Option<Expression> },
    State(State),
    Transition(Box<Transition>),
    Always(Expression),
    Invariant(Expression),
    Cover(Vec<Name>),
    Walk(Expression),
    ResetCost(Expression),
    Limit(Expression),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct State {
    pub name: Name,
    pub is_initial: bool,
    pub is_final: bool,
    pub is_parallel: bool,
    pub expect: Option<Expression>,
    /// Nested states. Transitions may stand among them, and mean the same as at the top.
    pub members: Vec<Node<MachineMember>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Transition {
    /// Empty for `any`.
    pub sources: Vec<Name>,
    /// `None` for `same`.
    pub target: Option<Name>,
    pub trigger: Trigger,
    pub guard: Option<Expression>,
    pub assignments: Vec<Assignment>,
    pub expect: Option<Expression>,
    pub covers: Vec<Name>,
    pub cost: Option<Expression>,
    pub waiver: Option<Text>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Trigger {
    Plain,
    Auto,
    Wait(Expression),
    Call { action: Name, arguments: Vec<Argument> },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Assignment {
    pub variable: Name,
    /// The part of the variable that is assigned. Empty for the whole.
    pub path: Vec<Selector>,
    pub operator: AssignmentOperator,
    pub value: Expression,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Selector {
    Field(Name),
    Index(Expression),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AssignmentOperator {
    Set,
    Add,
    Subtract,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum FactorsMember {
    Factor {
        name: Name,
        declared: Type,
        invalid: Vec<Expression>,
    },
    Require(Expression),
    /// `strength 3 for a, b, c`. In `strength all`, the value is the name `all`.
    Strength {
        value: Expression,
        factors: Vec<Name>,
    },
    Include(Vec<Argument>),
    Design(Name),
}

impl FactorsMember {
    pub fn factor_names(&self) -> Vec<&Name> {
        match self {
            Self::Factor { name, .. } => vec![name],
            Self::Strength { factors, .. } => factors.iter().collect(),
            Self::Include(levels) => levels.iter().map(|level| &level.name).collect(),
            Self::Require(_) | Self::Design(_) => Vec::new(),
        }
    }
}

/// Where a member takes an expression for a text, it is a literal or a constant's name.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum LogMember {
    From(Vec<Text>),
    /// `time a.b in FORMAT`. A unit is an expression that is a name.
    Time {
        field: Vec<Name>,
        format: Option<Expression>,
    },
    Line(Expression),
    Columns(Vec<Name>),
    /// The loader fills `events` from the file; the printer ignores them.
    Dbc {
        path: Text,
        events: Vec<Node<Event>>,
    },
    /// In `reorder all`, the value is the name `all`.
    Reorder(Expression),
    Restarts,
    Encoding(Text),
    Event(Event),
    Call(LoggedCall),
}

/// `call action(field: value) when condition`: the records that are calls of an action.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LoggedCall {
    pub action: Name,
    pub arguments: Vec<Argument>,
    pub condition: Option<Expression>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Event {
    pub name: Name,
    pub fields: Vec<Node<Field>>,
    pub condition: Option<Expression>,
    pub message: Option<Message>,
}

/// What a DBC file says of a message, besides where its signals lie.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Message {
    pub id: i64,
    /// In nanoseconds, and zero if it has none.
    pub cycle_time: i64,
    /// Empty if it has none.
    pub sender: String,
    /// For each signal that has names for its values, its place among the event's fields and those names.
    pub value_tables: Vec<(usize, std::sync::Arc<[NamedValue]>)>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct NamedValue {
    pub name: String,
    /// Scaled as its signal is.
    pub value: super::Literal,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Rule {
    pub name: Name,
    pub is_optional: bool,
    /// `for x in list`
    pub each: Option<Box<Generator>>,
    /// `per field`. The parts of `a.b` are one name.
    pub per: Option<Name>,
    pub group: Option<Name>,
    pub priority: Option<Expression>,
    pub covers: Vec<Name>,
    pub members: Vec<Node<RuleMember>>,
}

/// `[name:] Event [where condition]`. After `when`, `event` may name another rule.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Pattern {
    pub name: Option<Name>,
    pub event: Name,
    pub condition: Option<Expression>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum RuleMember {
    When(Pattern),
    Expect {
        pattern: Pattern,
        window: Window,
    },
    Forbid {
        pattern: Pattern,
        window: Window,
    },
    Count {
        bound: CountBound,
        count: Expression,
        pattern: Pattern,
        within: Expression,
    },
    Periodic {
        pattern: Pattern,
        period: Expression,
        tolerance: Expression,
        until: Option<Box<Pattern>>,
    },
    Check(Expression),
    Emit {
        event: Name,
        arguments: Vec<Argument>,
    },
    /// `follow Machine` or `follow action`
    Follow(Name),
}

/// Where an `expect` or a `forbid` looks.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Window {
    Later,
    Within(Expression),
    Between(Expression, Expression),
    Until(Pattern),
    After { start: Expression, until: Option<Box<Pattern>> },
    Earlier { within: Option<Expression> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CountBound {
    AtLeast,
    AtMost,
    Exactly,
}
