//! What differs between the languages that tests are written in, as one table for each.

use super::notations::Notation;
use crate::model::{Arithmetic, Builtin, Comparison, Scalar};

/// An operation that a check may still hold when its test runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operation {
    Not,
    And,
    Or,
    If,
    Negate,
    Compare(Comparison),
    Arithmetic(Arithmetic),
    Builtin(Builtin),
    ToFloat,
    /// An enum value's code.
    Code,
    Matches,
    /// A float to so many digits after the point. A decimal is the float nearest to it, and
    /// rounding after each operation keeps it so.
    Rounded,
    /// Of two decimals, given their scale.
    DecimalRemainder,
}

/// How an operation is written: a symbol at its usual precedence, or a pattern that binds tightly.
/// In a pattern `$0` is an operand, `@0` the same in brackets if it needs any, and `#` the
/// operation's usual symbol. `None` is the usual symbol.
pub(super) type Form = Option<&'static str>;

/// What a name is given to, which decides its letter case.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Type,
    Variant,
    /// Methods, fields, parameters and local variables.
    Member,
}

/// The names of the built-in types.
pub(super) struct Types {
    pub truth: &'static str,
    /// Also of a duration.
    pub integer: &'static str,
    /// Also of a decimal.
    pub float: &'static str,
    pub given_string: &'static str,
    pub returned_string: &'static str,
    /// What a call with no outputs gives.
    pub nothing: &'static str,
}

/// How the parts of a loop are written that are no statements.
pub(super) struct Loops {
    /// The counter `$0` as an `Int`.
    pub count: &'static str,
    /// The item of the table `$0` for the counter `$1`.
    pub lookup: &'static str,
    /// What stands before the name of a variable that outlives a round.
    pub carrier: &'static str,
    /// A string of the texts, with the value of some code between each two.
    pub numbered: fn(&Language, &[&str], &str) -> String,
}

pub(super) struct Language {
    /// Its keywords, and the names that the templates use, separated by spaces.
    pub reserved: &'static str,
    pub case: fn(&str, Role) -> String,
    pub types: Types,
    pub truths: [&'static str; 2],
    pub integer: fn(i64) -> String,
    /// Escapes one character of a string that is not plain text.
    pub escape: fn(char) -> String,
    /// A variant, from the names of its enum and itself.
    pub variant: fn(&str, &str) -> String,
    /// A code that is no variant's, from the name of its enum.
    pub bad_variant: &'static str,
    /// The type of the enum `$0` inside a structure, if tests pass such codes.
    pub open_enum: &'static str,
    /// Reads the output `$1` from the variable `$0`.
    pub field: &'static str,
    /// Reads the observation `$0`.
    pub observe: &'static str,
    /// Turns a returned string `$0` into one that can be compared and passed on. A language
    /// that needs this must hold the string in a variable.
    pub borrow_string: Option<&'static str>,
    /// Whether `Int` is a type of the language's that is wider than its usual numbers.
    pub is_wide: bool,
    /// Given the scalar of its first operand; for `If`, of its result.
    pub form: fn(Operation, Scalar) -> Form,
    pub notation: &'static Notation,
    pub loops: Loops,
}

pub(super) fn is_integer(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::Int | Scalar::Duration)
}

/// Digits in threes, in a number long enough to need them.
pub(super) fn grouped(number: i64) -> String {
    if number.unsigned_abs() < 1_000_000 {
        return number.to_string();
    }
    let digits = indicatif::HumanCount(number.unsigned_abs()).to_string().replace(',', "_");
    if number < 0 { format!("-{digits}") } else { digits }
}

/// `\uXXXX`, twice for a character outside the basic plane.
pub(super) fn utf16_escape(character: char) -> String {
    character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect()
}

impl Language {
    pub fn string(&self, text: &str) -> String {
        let mut quoted = String::from('"');
        for character in text.chars() {
            match character {
                '"' | '\\' | '\n' | '\r' | '\t' => quoted.extend(character.escape_default()),
                // Two in a row could start a trigraph in C.
                '?' if quoted.ends_with('?') => quoted += &(self.escape)(character),
                _ if crate::text::is_invisible(character) => quoted += &(self.escape)(character),
                _ => quoted.push(character),
            }
        }
        quoted + "\""
    }
}
