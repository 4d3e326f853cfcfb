//! What arithmetic means, on words. Folding and the interpreter call this; the JIT must agree with it.
//!
//! Nothing wraps and nothing becomes infinite: an operation with no proper result is a [`Fault`].

use super::{Arithmetic, Builtin, Expression, Model, Scalar, Term, Value};
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::options::Word;
use crate::syntax::Operator;

pub(crate) const OVERFLOW: Code = Code::error("E0301");
const DIVISION_BY_ZERO: Code = Code::error("E0302");
const UNDEFINED: Code = Code::error("E0303");
const MISSING: Code = Code::error("E0330");
const NO_ROOM: Code = Code::failure("E0331");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operation {
    /// `/` and `%` round toward zero; a shift is by 0 to 63, and `<<` may lose no bit.
    Integer(Arithmetic),
    Abs,
    Min,
    Max,
    /// One of `+ - * /`. No float result is negative zero.
    Float(Arithmetic),
    FloatAbs,
    FloatMin,
    FloatMax,
    Sqrt,
    /// The integer on the left as a float, divided by the positive integer on the right.
    ToFloat,
    /// Yields zero, or faults for want of something.
    Require(Lack),
}

/// But for an index, it is lacking where the word on the right is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Lack {
    /// The index is on the left, and the list's length on the right.
    Index,
    /// The key is on the left, if it has a word.
    Key,
    /// The value of an optional that is `none`.
    Value,
    /// Room for a collection, or for the circuit that works on it.
    Room,
}

impl Operation {
    pub fn apply(self, left: i64, right: i64) -> Option<i64> {
        let [x, y] = [left, right].map(|word| f64::from_bits(word as u64));
        let float = |result: f64| result.is_finite().then(|| (result + 0.0).to_bits() as i64);
        let shift = || u32::try_from(right).ok().filter(|&bits| bits < 64);
        match self {
            Self::Integer(Arithmetic::BitOr) => Some(left | right),
            Self::Integer(Arithmetic::BitXor) => Some(left ^ right),
            Self::Integer(Arithmetic::BitAnd) => Some(left & right),
            Self::Integer(Arithmetic::ShiftLeft) => {
                shift().filter(|&bits| (left << bits) >> bits == left).map(|bits| left << bits)
            }
            Self::Integer(Arithmetic::ShiftRight) => shift().map(|bits| left >> bits),
            Self::Integer(Arithmetic::Add) => left.checked_add(right),
            Self::Integer(Arithmetic::Subtract) => left.checked_sub(right),
            Self::Integer(Arithmetic::Multiply) => left.checked_mul(right),
            Self::Integer(Arithmetic::Divide) => left.checked_div(right),
            Self::Integer(Arithmetic::Remainder) => (right != 0).then(|| left.wrapping_rem(right)),
            Self::Abs => left.checked_abs(),
            Self::Min => Some(left.min(right)),
            Self::Max => Some(left.max(right)),
            Self::Float(Arithmetic::Add) => float(x + y),
            Self::Float(Arithmetic::Subtract) => float(x - y),
            Self::Float(Arithmetic::Multiply) => float(x * y),
            Self::Float(Arithmetic::Divide) => float(x / y),
            Self::Float(_) => None,
            Self::FloatAbs => float(x.abs()),
            Self::FloatMin => float(x.min(y)),
            Self::FloatMax => float(x.max(y)),
            Self::Sqrt => float(x.sqrt()),
            Self::ToFloat => float(left as f64 / right as f64),
            Self::Require(Lack::Index) => (0..right).contains(&left).then_some(0),
            Self::Require(_) => (right != 0).then_some(0),
        }
    }
}

/// Where an operation was written, and how to show its operands if it faults.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Site {
    pub span: Span,
    pub left: Scalar,
    pub right: Scalar,
}

impl Site {
    /// Of an operation that lowering adds, and that cannot fault.
    pub fn nowhere() -> Self {
        Self { span: Span::default(), left: Scalar::Int, right: Scalar::Int }
    }
}

/// An operand of an [`Application`]: one of the expression's, or a word that the operation adds.
#[derive(Clone, Copy)]
pub(crate) enum Operand<'a> {
    Written(&'a Expression),
    Word(i64),
}

/// The one operation on words that an arithmetic expression comes down to.
pub(crate) struct Application<'a> {
    pub operation: Operation,
    pub operands: [Operand<'a>; 2],
    pub site: Site,
}

impl Expression {
    /// This expression as an operation on words, if it is arithmetic.
    pub fn application(&self) -> Option<Application<'_>> {
        use Operand::{Word, Written};
        let is_float = self.scalar == Scalar::Float;
        let either = |integer, float| if is_float { float } else { integer };
        let arithmetic =
            |operator| either(Operation::Integer(operator), Operation::Float(operator));
        let (operation, operands) = match &self.term {
            Term::Arithmetic(operator, left, right) => {
                (arithmetic(*operator), [Written(left), Written(right)])
            }
            Term::Negate(only) => (arithmetic(Arithmetic::Subtract), [Word(0), Written(only)]),
            Term::Convert(only) => {
                let from = only.scalar.scale().unwrap_or(0);
                let digits = self.scalar.scale().map_or(from, |to| to - from);
                let operation =
                    either(Operation::Integer(Arithmetic::Multiply), Operation::ToFloat);
                (operation, [Written(only), Word(10_i64.pow(digits.into()))])
            }
            Term::Builtin(builtin, arguments) => {
                let operation = match builtin {
                    Builtin::Abs => either(Operation::Abs, Operation::FloatAbs),
                    Builtin::Min => either(Operation::Min, Operation::FloatMin),
                    Builtin::Max => either(Operation::Max, Operation::FloatMax),
                    Builtin::Sqrt => Operation::Sqrt,
                    Builtin::Len
                    | Builtin::Contains
                    | Builtin::StartsWith
                    | Builtin::EndsWith
                    | Builtin::Join
                    | Builtin::Text => return None,
                };
                (operation, [Written(&arguments[0]), arguments.get(1).map_or(Word(0), Written)])
            }
            _ => return None,
        };
        let [left, right] = operands.map(|operand| match operand {
            Written(expression) => expression.scalar,
            Word(_) => Scalar::Int,
        });
        Some(Application { operation, operands, site: Site { span: self.span, left, right } })
    }
}

/// An operation that has no result, with the words that it was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fault {
    pub operation: Operation,
    pub site: Site,
    pub left: i64,
    pub right: i64,
}

impl Fault {
    /// The caller adds a note on the run, row or record that led here.
    pub fn diagnostic(&self, model: &Model) -> Diagnostic {
        use Arithmetic::{Divide, Remainder, ShiftLeft, ShiftRight};
        let left = Value::from_word(self.site.left, self.left).spell(model);
        let right = Value::from_word(self.site.right, self.right).spell(model);
        let values = match self.operation {
            Operation::Require(lack) => return self.lacking(lack, &left, &right),
            Operation::Integer(operator) | Operation::Float(operator) => {
                format!("{left} {} {right}", Operator::Arithmetic(operator).symbol())
            }
            Operation::Sqrt => format!("{}({left})", Builtin::Sqrt.word()),
            _ => format!("{}({left})", Builtin::Abs.word()),
        };
        let (code, message, hint) = match self.operation {
            Operation::Integer(Divide | Remainder) | Operation::Float(Divide)
                if self.right == 0 =>
            {
                (
                    DIVISION_BY_ZERO,
                    "division by zero",
                    "test the divisor first: `d != 0 and n / d > 1`",
                )
            }
            Operation::Integer(ShiftLeft | ShiftRight) if !(0..64).contains(&self.right) => {
                (UNDEFINED, "shift out of range", "shift by 0 to 63 bits")
            }
            Operation::Sqrt => {
                (UNDEFINED, "square root of a negative number", "test the sign first")
            }
            _ => (
                OVERFLOW,
                "arithmetic overflow",
                "numbers have 64 bits; narrow the operands' types, or divide sooner",
            ),
        };
        code.at(self.site.span, message).here(format!("this is {values}")).hint(hint)
    }

    /// What is missing, in a few words.
    pub fn lack(&self, model: &Model) -> String {
        let left = Value::from_word(self.site.left, self.left).spell(model);
        match (self.operation, self.site.left) {
            (Operation::Require(Lack::Index), _) => {
                format!("a list of length {} has no index {left}", self.right)
            }
            (Operation::Require(Lack::Key), Scalar::Error) => "a map lacks the key".to_owned(),
            (Operation::Require(Lack::Key), _) => format!("a map has no key {left}"),
            _ => self.diagnostic(model).message,
        }
    }

    fn lacking(&self, lack: Lack, left: &str, right: &str) -> Diagnostic {
        let span = self.site.span;
        match lack {
            Lack::Index => MISSING
                .at(span, "the list has no such index")
                .here(format!("the index is {left}, and the length is {right}"))
                .hint("indexes start at 0; test first, as in `i < len(list) and list[i] > 0`"),
            Lack::Key => MISSING
                .at(span, "the map has no such key")
                .here(match self.site.left {
                    Scalar::Error => "the key is missing here".to_owned(),
                    _ => format!("the key is {left}"),
                })
                .hint("test first, as in `key in map and map[key] > 0`"),
            Lack::Value => MISSING
                .at(span, "`none` is used as a value")
                .here("this can be `none`")
                .hint("test first, as in `has(x) and x > 0`"),
            Lack::Room => NO_ROOM
                .at(span, "this works on too many members")
                .note("a range with an end that is not known has at most 256, and a constant 4,194,304")
                .hint("give the collections smaller bounds, or nest fewer comprehensions"),
        }
    }
}
