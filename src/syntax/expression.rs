//! Expressions as written, and the operators with their precedence.

use super::Argument;
use super::lexer::{Located, lex};
use super::token::Token;
use crate::diagnostic::Span;

/// A name, without its backticks.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Name {
    pub text: String,
    pub span: Span,
}

impl Name {
    pub fn new(text: impl Into<String>, span: Span) -> Self {
        Self { text: text.into(), span }
    }

    /// The names that a parsed one such as `order.gift` joins. `source` is the text of its file.
    pub fn parts(&self, source: &str) -> Vec<Self> {
        let (written, offset) = (&source[self.span.range()], self.span.start as usize);
        let tokens = lex(written, self.span.source, &mut Vec::new()).into_iter();
        let names = tokens.filter(|(_, token, _)| !matches!(token, Token::Dot | Token::Comment));
        let part = |(start, _, end): Located| {
            let span = Span::new(self.span.source, offset + start..offset + end);
            Self::new(written[start..end].trim_matches('`'), span)
        };
        names.map(part).collect()
    }
}

/// A string literal, with its escapes resolved.
pub(crate) type Text = Name;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Expression {
    pub kind: ExpressionKind,
    pub span: Span,
    depth: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ExpressionKind {
    Literal(Literal),
    Name(Name),
    /// Brackets that were written. The printer adds any others that precedence needs.
    Group(Box<Expression>),
    List(Vec<Expression>),
    /// `{}` may also be a map.
    Set(Vec<Expression>),
    Map(Vec<Entry>),
    /// `Entry(key: 1)`. With no field given, it is a `Call`.
    Record(Name, Vec<Argument>),
    Index(Box<Expression>, Box<Expression>),
    Comprehension(Box<Comprehension>),
    Not(Box<Expression>),
    Negate(Box<Expression>),
    Binary(Operator, Box<Expression>, Box<Expression>),
    If(Box<Expression>, Box<Expression>, Box<Expression>),
    Field(Box<Expression>, Name),
    Call(Name, Vec<Expression>),
    /// Already reported.
    Error,
}

/// `key: value`
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Entry {
    pub key: Expression,
    pub value: Expression,
}

/// `[yields for name in source where filter]`, and its like in braces and in a call.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Comprehension {
    pub gather: Gather,
    pub yields: Expression,
    pub generator: Generator,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Gather {
    List,
    Set,
    /// With its key.
    Map(Expression),
    /// `all`, `any`, `count` or `sum`, if it is right.
    Call(Name),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Generator {
    pub name: Name,
    pub source: Expression,
    pub filter: Option<Expression>,
}

impl Generator {
    pub fn gather(self, gather: Gather, yields: Expression) -> ExpressionKind {
        ExpressionKind::Comprehension(Box::new(Comprehension { gather, yields, generator: self }))
    }
}

impl Comprehension {
    /// The parts in which the generator's name stands for a member.
    pub fn body(&self) -> impl Iterator<Item = &Expression> {
        let key = if let Gather::Map(key) = &self.gather { Some(key) } else { None };
        key.into_iter().chain([&self.yields]).chain(&self.generator.filter)
    }
}

impl Expression {
    /// Every later stage recurses over expressions, so their depth is bounded here.
    pub const DEEPEST: u32 = 2000;

    pub fn new(kind: ExpressionKind, span: Span) -> Self {
        let expression = Self { kind, span, depth: 0 };
        let deepest = expression.children().iter().map(|child| child.depth).max();
        Self { depth: 1 + deepest.unwrap_or(0), ..expression }
    }

    pub fn literal(literal: Literal, span: Span) -> Self {
        Self::new(ExpressionKind::Literal(literal), span)
    }

    pub fn name(name: Name) -> Self {
        let span = name.span;
        Self::new(ExpressionKind::Name(name), span)
    }

    pub fn binary(operator: Operator, left: Self, right: Self) -> Self {
        let span = left.span.to(right.span);
        Self::new(ExpressionKind::Binary(operator, Box::new(left), Box::new(right)), span)
    }

    pub fn depth(&self) -> u32 {
        self.depth
    }

    pub fn children(&self) -> smallvec::SmallVec<[&Self; 3]> {
        use ExpressionKind::*;
        match &self.kind {
            Literal(_) | Name(_) | Error => smallvec::smallvec![],
            Group(inner) | Not(inner) | Negate(inner) | Field(inner, _) => {
                smallvec::smallvec![&**inner]
            }
            Binary(_, left, right) | Index(left, right) => smallvec::smallvec![&**left, &**right],
            If(condition, then, otherwise) => {
                smallvec::smallvec![&**condition, &**then, &**otherwise]
            }
            List(items) | Set(items) | Call(_, items) => items.iter().collect(),
            Map(entries) => entries.iter().flat_map(|entry| [&entry.key, &entry.value]).collect(),
            Record(_, fields) => fields.iter().map(|field| &field.value).collect(),
            Comprehension(each) => each.body().chain([&each.generator.source]).collect(),
        }
    }

    /// The expression inside any brackets.
    pub fn ungrouped(&self) -> &Self {
        match &self.kind {
            ExpressionKind::Group(inner) => inner.ungrouped(),
            _ => self,
        }
    }
}

/// The parser makes no negative numbers, except `Int(i64::MIN)`; an importer may.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Literal {
    Bool(bool),
    Int(i64),
    /// `units / 10^scale`, exactly as written: `2.50` is 250 at scale 2.
    Decimal {
        units: i64,
        scale: u8,
    },
    /// A number with too many digits for a decimal, such as `1e-30`.
    Float(f64),
    String(String),
    Bytes(Vec<u8>),
    /// Nanoseconds.
    Duration(i64),
}

/// As a field of a log's record, this name never has a value. Only an importer can spell it.
pub(crate) const NO_VALUE: &str = "";

/// The most digits that a decimal keeps after its point.
pub(crate) const LARGEST_SCALE: u8 = 18;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    Logic(Logic),
    Compare(Comparison),
    Arithmetic(Arithmetic),
    In,
    NotIn,
    Is,
    Matches,
    Range,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Logic {
    Implies,
    Or,
    And,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Comparison {
    /// The one that says the same with the sides swapped.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
            Self::Equal | Self::NotEqual => self,
        }
    }

    /// The one that holds of two ordered values where this one does not.
    pub fn negated(self) -> Self {
        match self {
            Self::Less => Self::GreaterOrEqual,
            Self::LessOrEqual => Self::Greater,
            Self::Greater => Self::LessOrEqual,
            Self::GreaterOrEqual => Self::Less,
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
        }
    }

    pub fn holds(self, ordering: std::cmp::Ordering) -> bool {
        match self {
            Self::Equal => ordering.is_eq(),
            Self::NotEqual => ordering.is_ne(),
            Self::Less => ordering.is_lt(),
            Self::LessOrEqual => ordering.is_le(),
            Self::Greater => ordering.is_gt(),
            Self::GreaterOrEqual => ordering.is_ge(),
        }
    }

    /// The comparison that holds exactly where this one does not.
    pub fn opposite(self) -> Self {
        match self {
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            Self::Less => Self::GreaterOrEqual,
            Self::LessOrEqual => Self::Greater,
            Self::Greater => Self::LessOrEqual,
            Self::GreaterOrEqual => Self::Less,
        }
    }

    pub fn is_equality(self) -> bool {
        matches!(self, Self::Equal | Self::NotEqual)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Arithmetic {
    BitOr,
    BitXor,
    BitAnd,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// From loosest to tightest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Precedence {
    If,
    /// Groups to the right.
    Implies,
    Or,
    And,
    Not,
    /// Does not chain.
    Comparison,
    /// Does not chain.
    Range,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
    Negation,
    Atom,
}

impl Operator {
    pub fn symbol(self) -> &'static str {
        self.describe().0
    }

    pub fn precedence(self) -> Precedence {
        self.describe().1
    }

    fn describe(self) -> (&'static str, Precedence) {
        use {Arithmetic as A, Comparison as C, Precedence as P};
        match self {
            Self::Logic(Logic::Implies) => ("implies", P::Implies),
            Self::Logic(Logic::Or) => ("or", P::Or),
            Self::Logic(Logic::And) => ("and", P::And),
            Self::Compare(C::Equal) => ("==", P::Comparison),
            Self::Compare(C::NotEqual) => ("!=", P::Comparison),
            Self::Compare(C::Less) => ("<", P::Comparison),
            Self::Compare(C::LessOrEqual) => ("<=", P::Comparison),
            Self::Compare(C::Greater) => (">", P::Comparison),
            Self::Compare(C::GreaterOrEqual) => (">=", P::Comparison),
            Self::In => ("in", P::Comparison),
            Self::NotIn => ("not in", P::Comparison),
            Self::Is => ("is", P::Comparison),
            Self::Matches => ("matches", P::Comparison),
            Self::Range => ("..=", P::Range),
            Self::Arithmetic(A::BitOr) => ("|", P::BitOr),
            Self::Arithmetic(A::BitXor) => ("^", P::BitXor),
            Self::Arithmetic(A::BitAnd) => ("&", P::BitAnd),
            Self::Arithmetic(A::ShiftLeft) => ("<<", P::Shift),
            Self::Arithmetic(A::ShiftRight) => (">>", P::Shift),
            Self::Arithmetic(A::Add) => ("+", P::Sum),
            Self::Arithmetic(A::Subtract) => ("-", P::Sum),
            Self::Arithmetic(A::Multiply) => ("*", P::Product),
            Self::Arithmetic(A::Divide) => ("/", P::Product),
            Self::Arithmetic(A::Remainder) => ("%", P::Product),
        }
    }
}
