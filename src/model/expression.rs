//! Typed expressions.
//!
//! Constants and functions are already inlined, and every widening is a [`Term::Convert`]. So the
//! operands of an operator have one scalar, except that exact numbers and durations multiply and
//! divide as they are: `0.5 * 0.25` is 5 × 25 at scale 3.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::{ActionId, DataOperation, Each, EventId, ObservationId, Scalar, Type, Value};
use crate::diagnostic::Span;
use crate::options::words;
pub(crate) use crate::syntax::{Arithmetic, Comparison, Logic};

/// Two expressions are equal when they say the same, wherever they were written.
#[derive(Clone, Debug)]
pub(crate) struct Expression {
    pub term: Term,
    pub scalar: Scalar,
    pub span: Span,
    /// Where the term itself is written. For a call of a function that is its body, and for a
    /// parameter the argument.
    pub origin: Span,
}

impl PartialEq for Expression {
    fn eq(&self, other: &Self) -> bool {
        self.scalar == other.scalar && self.term == other.term
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Term {
    Constant(Value),
    /// The name is as written (`q.id`, `old(rows)`), for printing.
    Read(Place, Arc<str>),
    /// Whether a place that may be absent has a value. The operand is a `Read`.
    Has(Box<Expression>),
    /// `valid(x)`: whether the operand lies in the type.
    Valid(Box<Expression>, Type),
    /// Widens an integer or a decimal to this expression's scalar.
    Convert(Box<Expression>),
    Not(Box<Expression>),
    Negate(Box<Expression>),
    Logic(Logic, Box<Expression>, Box<Expression>),
    Compare(Comparison, Box<Expression>, Box<Expression>),
    Arithmetic(Arithmetic, Box<Expression>, Box<Expression>),
    If(Box<Expression>, Box<Expression>, Box<Expression>),
    /// `negated` is `not in`, which differs from `not (… in …)` for an absent value.
    InList {
        value: Box<Expression>,
        list: Vec<Expression>,
        negated: bool,
    },
    InRange {
        value: Box<Expression>,
        low: Box<Expression>,
        high: Box<Expression>,
        negated: bool,
    },
    /// Whether the pattern is found anywhere in the text.
    Matches(Box<Expression>, Regex),
    Builtin(Builtin, Vec<Expression>),
    Data(DataOperation, Vec<Expression>),
    Each(Box<Each>),
    /// The member at hand in the nearest [`Term::Each`] around it that has this name.
    Member(Arc<str>),
    /// Stands in after a mistake that has been reported.
    Error,
}

words! {
    /// `near(a, b, t)` is checked into `abs(a - b) <= t`, and `min` and `max` into pairs.
    pub(crate) enum Builtin {
        Abs = "abs",
        Min = "min",
        Max = "max",
        Sqrt = "sqrt",
        /// In characters.
        Len = "len",
        Contains = "contains",
        StartsWith = "starts_with",
        EndsWith = "ends_with",
        /// Two strings in a row.
        Join = "+",
        /// An integer's decimal digits.
        Text = "text",
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Regex(pub Arc<regex::Regex>);

impl PartialEq for Regex {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

/// Something that an expression reads. A bare index counts within the enclosing block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Place {
    /// An input of the action at hand, or a factor.
    Input(usize),
    /// An output of the call at hand.
    Output(usize),
    Observation(ObservationId),
    /// An observation read before the step.
    OldObservation(ObservationId),
    /// `init.uart`: an output of the latest earlier call of an action in the test.
    Latest {
        action: ActionId,
        output: usize,
    },
    /// Only in suites: an output of an earlier step of the test.
    StepOutput {
        step: usize,
        action: ActionId,
        output: usize,
    },
    /// Only in suites: one of the values that a step holds, for its own checks and for later steps.
    Held {
        step: usize,
        index: usize,
    },
    /// Only in what is written for a reader: a column of a table of tests, or of a repeat.
    Column(usize),
    /// A machine's variable: before the step in a guard, as assigned so far in `do`, and after it in a check.
    Variable(usize),
    /// A machine's variable before the step.
    OldVariable(usize),
    /// Whether a machine is in a state. As with a variable, the moment depends on what reads it.
    Active(super::StateId),
    /// A signal in the call at hand.
    Signal(super::SignalId),
    /// A signal in the previous call of its action.
    OldSignal(super::SignalId),
    /// One of a log's `fields`. It may be absent.
    Record(usize),
    /// A field of one of a rule's `bindings`.
    Bound {
        binding: usize,
        field: usize,
        optional: bool,
    },
    /// A field of the latest earlier event of a kind. It may be absent; `has(last(E))` asks for field 0.
    Last {
        event: EventId,
        field: usize,
    },
    /// One of a rule's `lookbacks`, as it was at the event of its binding.
    Lookback {
        binding: usize,
        index: usize,
        optional: bool,
    },
    /// Only inside the checker: a function's parameter.
    Parameter(usize),
}

impl Place {
    pub fn is_port(self) -> bool {
        matches!(self, Self::Input(_) | Self::Output(_))
    }

    pub fn may_be_absent(self) -> bool {
        match self {
            Self::Record(_) | Self::Last { .. } => true,
            Self::Bound { optional, .. } | Self::Lookback { optional, .. } => optional,
            _ => false,
        }
    }

    /// In a rule, the binding whose event it is a value of.
    pub fn binding(self) -> Option<usize> {
        match self {
            Self::Bound { binding, .. } | Self::Lookback { binding, .. } => Some(binding),
            _ => None,
        }
    }
}

/// The operands of a term, by reference or by mutable reference.
macro_rules! operands {
    ($term:expr, $iterate:ident, $($borrow:tt)+) => {
        match $term {
            Term::Constant(_) | Term::Read(..) | Term::Member(_) | Term::Error => smallvec![],
            Term::Has(only) | Term::Valid(only, _) | Term::Convert(only) | Term::Not(only)
            | Term::Negate(only) | Term::Matches(only, _) => smallvec![$($borrow)+ **only],
            Term::Logic(_, left, right) | Term::Compare(_, left, right)
            | Term::Arithmetic(_, left, right) => smallvec![$($borrow)+ **left, $($borrow)+ **right],
            Term::If(first, second, third) | Term::InRange { value: first, low: second, high: third, .. } => {
                smallvec![$($borrow)+ **first, $($borrow)+ **second, $($borrow)+ **third]
            }
            Term::InList { value, list, .. } => std::iter::once($($borrow)+ **value).chain(list).collect(),
            Term::Builtin(_, arguments) | Term::Data(_, arguments) => arguments.$iterate().collect(),
            Term::Each(each) => {
                let Each { source, filter, yields, .. } = $($borrow)+ **each;
                std::iter::once(source).chain(filter).chain(yields).collect()
            }
        }
    };
}

impl Expression {
    pub fn new(term: Term, scalar: Scalar, span: Span) -> Self {
        Self { term, scalar, span, origin: span }
    }

    pub fn constant(value: Value, span: Span) -> Self {
        let scalar = value.scalar();
        Self::new(Term::Constant(value), scalar, span)
    }

    pub fn read(place: Place, name: impl Into<Arc<str>>, scalar: Scalar, span: Span) -> Self {
        Self::new(Term::Read(place, name.into()), scalar, span)
    }

    pub fn logic(logic: Logic, left: Self, right: Self) -> Self {
        let span = left.span.to(right.span);
        Self::new(Term::Logic(logic, Box::new(left), Box::new(right)), Scalar::Bool, span)
    }

    pub fn compare(comparison: Comparison, left: Self, right: Self) -> Self {
        let span = left.span.to(right.span);
        Self::new(Term::Compare(comparison, Box::new(left), Box::new(right)), Scalar::Bool, span)
    }

    pub fn negated(self) -> Self {
        let span = self.span;
        Self::new(Term::Not(Box::new(self)), Scalar::Bool, span)
    }

    pub fn value(&self) -> Option<&Value> {
        match &self.term {
            Term::Constant(value) => Some(value),
            _ => None,
        }
    }

    pub fn place(&self) -> Option<Place> {
        match self.term {
            Term::Read(place, _) => Some(place),
            _ => None,
        }
    }

    pub fn operands(&self) -> SmallVec<[&Self; 3]> {
        operands!(&self.term, iter, &)
    }

    pub fn operands_mut(&mut self) -> SmallVec<[&mut Self; 3]> {
        operands!(&mut self.term, iter_mut, &mut)
    }

    /// This expression and all inside it, each before its operands, left to right.
    pub fn walk(&self) -> impl Iterator<Item = &Self> {
        let mut pending: SmallVec<[_; 8]> = smallvec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            if !matches!(next.term, Term::Constant(_) | Term::Read(..)) {
                pending.extend(next.operands().into_iter().rev());
            }
            Some(next)
        })
    }

    /// Every place read, with repeats.
    pub fn places(&self) -> impl Iterator<Item = Place> {
        self.walk().filter_map(Self::place)
    }

    /// The conditions that `and` joins at the top.
    pub fn conjuncts(&self) -> Vec<&Self> {
        let (mut found, mut pending) = (Vec::new(), vec![self]);
        while let Some(next) = pending.pop() {
            match &next.term {
                Term::Logic(Logic::And, left, right) => pending.extend([&**right, left]),
                _ => found.push(next),
            }
        }
        found
    }

    /// A copy in which each place that `replacement` knows gives way to an expression of its scalar.
    pub fn substitute(&self, replacement: &mut dyn FnMut(Place) -> Option<Self>) -> Self {
        fn replace(
            expression: &mut Expression,
            replacement: &mut dyn FnMut(Place) -> Option<Expression>,
        ) {
            match expression.place().and_then(&mut *replacement) {
                Some(new) => (expression.term, expression.origin) = (new.term, new.origin),
                None => expression
                    .operands_mut()
                    .into_iter()
                    .for_each(|operand| replace(operand, replacement)),
            }
        }
        let mut copy = self.clone();
        replace(&mut copy, replacement);
        copy
    }

    /// A copy that reads other places, under the same names.
    pub fn with_places(&self, replacement: &dyn Fn(Place) -> Option<Place>) -> Self {
        fn visit(part: &mut Expression, replacement: &dyn Fn(Place) -> Option<Place>) {
            match &mut part.term {
                Term::Read(place, _) => *place = replacement(*place).unwrap_or(*place),
                _ => part.operands_mut().into_iter().for_each(|it| visit(it, replacement)),
            }
        }
        let mut copy = self.clone();
        visit(&mut copy, replacement);
        copy
    }

    /// A copy with a call's arguments in place of the inputs. One that is an earlier call's output
    /// is taken to be `valid`.
    pub fn with_arguments(&self, arguments: &[Self]) -> Self {
        fn settle(expression: &mut Expression) {
            match &expression.term {
                Term::Valid(input, _) if input.places().next().is_some() => {
                    expression.term = Term::Constant(Value::Bool(true));
                }
                _ => expression.operands_mut().into_iter().for_each(settle),
            }
        }
        let mut copy = self.substitute(&mut |place| match place {
            Place::Input(input) => Some(arguments[input].clone()),
            _ => None,
        });
        settle(&mut copy);
        copy
    }

    /// Turns each `valid` into the comparisons that a running test can make.
    pub fn spell_out_valid(&mut self) {
        self.operands_mut().into_iter().for_each(Self::spell_out_valid);
        if let Term::Valid(value, declared) = &self.term {
            self.term = declared.membership(value).term;
        }
    }

    /// A condition's truth for these values of the inputs, unless it faults or they leave it open.
    pub fn truth_for(&self, value: impl Fn(usize) -> Option<Value>) -> Option<bool> {
        let closed = self.substitute(&mut |place| match place {
            Place::Input(input) => Some(Self::constant(value(input)?, self.span)),
            _ => None,
        });
        closed.fold().ok()?.truth()
    }

    /// The condition under which this has a value, or `None` if it always has.
    ///
    /// A condition always has one, unless it is a bare field or a part of one: what it compares being
    /// absent makes it false.
    pub fn presence(&self) -> Option<Self> {
        match &self.term {
            Term::Read(place, _) => {
                let has = || Self::new(Term::Has(Box::new(self.clone())), Scalar::Bool, self.span);
                place.may_be_absent().then(has)
            }
            Term::Data(
                DataOperation::Field(_) | DataOperation::Index | DataOperation::Unwrap,
                _,
            ) => self.operands_presence(),
            _ if self.scalar == Scalar::Bool => None,
            // Which branch is taken may turn on a member, so every field must be there.
            Term::Each(_) => {
                let each = self.walk().filter(|it| it.place().is_some()).filter_map(Self::presence);
                each.reduce(|left, right| Self::logic(Logic::And, left, right))
            }
            Term::If(condition, then, otherwise) => match (then.presence(), otherwise.presence()) {
                (None, None) => None,
                (then, otherwise) => {
                    let always = || Self::constant(Value::Bool(true), self.span);
                    let [then, otherwise] =
                        [then, otherwise].map(|side| Box::new(side.unwrap_or_else(always)));
                    Some(Self::new(
                        Term::If(condition.clone(), then, otherwise),
                        Scalar::Bool,
                        self.span,
                    ))
                }
            },
            _ => self.operands_presence(),
        }
    }

    /// For a condition, what must hold for it to be anything but false.
    pub fn presence_guard(&self) -> Option<Self> {
        match &self.term {
            Term::Has(_) | Term::Not(_) | Term::Logic(..) | Term::If(..) => None,
            _ if self.scalar != Scalar::Bool => None,
            Term::Read(..) => self.presence(),
            Term::Each(each) => each.source.presence(),
            _ => self.operands_presence(),
        }
    }

    /// The condition under which all the operands have values, or `None` if they always have.
    pub fn operands_presence(&self) -> Option<Self> {
        let each = self.operands().into_iter().filter_map(Self::presence);
        each.reduce(|left, right| Self::logic(Logic::And, left, right))
    }
}
