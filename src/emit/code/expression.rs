//! Expressions as code, by a language's table. The caller says how each place is read.

use super::automaton;
use super::language::Operation;
use super::vocabulary::Vocabulary;
use crate::model::{
    Arithmetic, Comparison, Dialect, Expression, Logic, ObservationId, Place, Printed, Scalar,
    Term, Value,
};
use crate::syntax::{Operator, spell_decimal};

// Where the languages' precedences differ, these put in brackets that suit them all.
const LOGIC: u8 = 1;
const WORD_NOT: u8 = 2;
const RELATION: u8 = 3;
const SUM: u8 = 4;
const PRODUCT: u8 = 5;
const PREFIX: u8 = 6;

/// Puts `parts` into a pattern of a language's table.
fn fill(pattern: &str, parts: &[Printed]) -> String {
    let mut filled = String::new();
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        let mut part =
            || &parts[characters.next().and_then(|digit| digit.to_digit(10)).unwrap_or(0) as usize];
        match character {
            '$' => filled += &part().text,
            '@' => filled += &part().at(Printed::ATOM),
            _ => filled.push(character),
        }
    }
    filled
}

/// The same, as an operand. A pattern's outer brackets are only for where it binds too loosely.
fn filled(pattern: &str, parts: &[Printed], binding: u8) -> Printed {
    match pattern.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')) {
        Some(inner) => Printed::new(fill(inner, parts), binding),
        None => Printed::atom(fill(pattern, parts)),
    }
}

/// Gives the code that reads a place, which holds a value of the scalar.
pub(super) type Reader<'a> = &'a mut dyn FnMut(Place, Scalar) -> Printed;

struct Code<'a> {
    vocabulary: &'a Vocabulary<'a>,
    read: Reader<'a>,
}

impl Vocabulary<'_> {
    pub fn literal(&self, value: &Value) -> Printed {
        let language = self.language;
        let text = match *value {
            Value::Bool(holds) => language.truths[usize::from(holds)].to_owned(),
            Value::Int(number) | Value::Duration(number) => (language.integer)(number),
            Value::Decimal { units, scale } => spell_decimal(units, scale),
            Value::Float(bits) => format!("{:?}", f64::from_bits(bits)),
            Value::String(ref text) => language.string(text),
            Value::Data(_) => todo!(),
            Value::Variant(id, code) => {
                let declared = &self.enums[id.0];
                match declared.variants.iter().find(|variant| variant.code == code) {
                    Some(variant) => (language.variant)(&declared.name, &variant.name),
                    None => fill(
                        language.bad_variant,
                        &[Printed::atom(&declared.name), Printed::atom((language.integer)(code))],
                    ),
                }
            }
        };
        if text.starts_with('-') { Printed::new(text, PREFIX) } else { Printed::atom(text) }
    }

    pub fn code(&self, expression: &Expression, read: Reader) -> String {
        Code { vocabulary: self, read }.print(expression).text
    }

    /// Asks the driver.
    pub fn observe(&self, id: ObservationId) -> Printed {
        filled(self.language.observe, &[Printed::atom(&self.observations[id.0].name)], PREFIX)
    }

    pub fn field(&self, holder: &str, name: &str) -> Printed {
        filled(self.language.field, &[holder, name].map(Printed::atom), PREFIX)
    }

    /// What a driver returned, as a value that can be compared and passed on.
    pub fn borrow(&self, returned: Printed, scalar: Scalar) -> Printed {
        match self.language.borrow_string {
            Some(pattern) if scalar == Scalar::String => filled(pattern, &[returned], PREFIX),
            _ => returned,
        }
    }

    fn apply(&self, operation: Operation, scalar: Scalar, operands: &[Printed]) -> Printed {
        let usual = match operation {
            Operation::Not => "!",
            Operation::And => "&&",
            Operation::Or => "||",
            Operation::If => "(@0 ? @1 : @2)",
            Operation::Negate => "-",
            Operation::Compare(comparison) => Operator::Compare(comparison).symbol(),
            Operation::Arithmetic(arithmetic) => Operator::Arithmetic(arithmetic).symbol(),
            _ => "",
        };
        let form = (self.language.form)(operation, scalar).unwrap_or(usual);
        if form.contains(['$', '@']) {
            return filled(&form.replace('#', usual), operands, 0);
        }
        let (first, last) = (&operands[0], &operands[operands.len() - 1]);
        let tight = |operand: &Printed| operand.at(Printed::ATOM);
        match operation {
            Operation::Not if form == "not" => {
                Printed::new(format!("not {}", tight(first)), WORD_NOT)
            }
            Operation::Not | Operation::Negate => {
                Printed::new(format!("{form}{}", tight(first)), PREFIX)
            }
            Operation::And | Operation::Or => Printed::relation(first, form, last, LOGIC),
            Operation::Compare(_) if scalar == Scalar::Bool => {
                Printed::new(format!("{} {form} {}", tight(first), tight(last)), RELATION)
            }
            Operation::Compare(_) => Printed::relation(first, form, last, RELATION),
            Operation::Arithmetic(Arithmetic::Add | Arithmetic::Subtract) => {
                Printed::infix(first, form, last, SUM)
            }
            Operation::Arithmetic(
                Arithmetic::Multiply | Arithmetic::Divide | Arithmetic::Remainder,
            ) => Printed::infix(first, form, last, PRODUCT),
            _ => Printed::new(format!("{} {form} {}", tight(first), tight(last)), RELATION),
        }
    }

    fn compare(
        &self,
        comparison: Comparison,
        scalar: Scalar,
        left: &Printed,
        right: &Printed,
    ) -> Printed {
        let operands = [left.clone(), right.clone()];
        if matches!(scalar, Scalar::Enum(_)) && !comparison.is_equality() {
            let codes = operands.map(|operand| self.apply(Operation::Code, scalar, &[operand]));
            return self.apply(Operation::Compare(comparison), Scalar::Int, &codes);
        }
        self.apply(Operation::Compare(comparison), scalar, &operands)
    }

    fn join(&self, operation: Operation, parts: Vec<Printed>) -> Printed {
        let symbol = (self.language.form)(operation, Scalar::Bool)
            .unwrap_or(if operation == Operation::And { "&&" } else { "||" });
        match &parts[..] {
            [] => self.literal(&Value::Bool(operation == Operation::And)),
            [only] => only.clone(),
            _ => Printed::new(
                parts
                    .iter()
                    .map(|part| part.at(LOGIC + 1))
                    .collect::<Vec<_>>()
                    .join(&format!(" {symbol} ")),
                LOGIC,
            ),
        }
    }

    fn arithmetic(
        &self,
        operator: Arithmetic,
        expression: &Expression,
        operands: &[Printed],
    ) -> Printed {
        let Scalar::Decimal(scale) = expression.scalar else {
            return self.apply(Operation::Arithmetic(operator), expression.scalar, operands);
        };
        let as_float = |(written, printed): (&Expression, &Printed)| match written.value() {
            Some(&Value::Int(units)) => self.literal(&Value::Decimal { units, scale: 0 }),
            _ if written.scalar == Scalar::Int => {
                self.apply(Operation::ToFloat, Scalar::Int, std::slice::from_ref(printed))
            }
            _ => printed.clone(),
        };
        let mut floats: Vec<_> =
            expression.operands().into_iter().zip(operands).map(as_float).collect();
        let digits = Printed::atom(scale.to_string());
        if operator == Arithmetic::Remainder {
            floats.push(digits);
            return self.apply(Operation::DecimalRemainder, Scalar::Float, &floats);
        }
        let inexact = self.apply(Operation::Arithmetic(operator), expression.scalar, &floats);
        self.apply(Operation::Rounded, Scalar::Float, &[inexact, digits])
    }
}

impl Dialect for Code<'_> {
    fn spell(&mut self, expression: &Expression, operands: &[Printed]) -> Printed {
        match expression.place() {
            Some(place) => (self.read)(place, expression.scalar),
            None => self.vocabulary.operation(expression, operands),
        }
    }
}

impl Vocabulary<'_> {
    fn operation(&self, expression: &Expression, operands: &[Printed]) -> Printed {
        let scalar = expression.operands().first().map_or(expression.scalar, |first| first.scalar);
        let apply = |operation| self.apply(operation, scalar, operands);
        let compare = |comparison, other| self.compare(comparison, scalar, &operands[0], other);
        match &expression.term {
            Term::Constant(value) => self.literal(value),
            Term::Data(..) | Term::Each(_) | Term::Member(_) => todo!(),
            Term::Convert(_) if scalar == Scalar::Int => apply(Operation::ToFloat),
            Term::Convert(_) => operands[0].clone(),
            Term::Not(_) => apply(Operation::Not),
            Term::Negate(_) => apply(Operation::Negate),
            Term::Logic(Logic::And, ..) => apply(Operation::And),
            Term::Logic(Logic::Or, ..) => apply(Operation::Or),
            Term::Logic(Logic::Implies, ..) => self.join(
                Operation::Or,
                vec![self.apply(Operation::Not, scalar, &operands[..1]), operands[1].clone()],
            ),
            Term::Compare(comparison, ..) => compare(*comparison, &operands[1]),
            Term::Arithmetic(operator, ..) => self.arithmetic(*operator, expression, operands),
            Term::If(..) => self.apply(Operation::If, expression.scalar, operands),
            Term::InList { negated, .. } => {
                let (comparison, joint) = if *negated {
                    (Comparison::NotEqual, Operation::And)
                } else {
                    (Comparison::Equal, Operation::Or)
                };
                self.join(
                    joint,
                    operands[1..].iter().map(|item| compare(comparison, item)).collect(),
                )
            }
            Term::InRange { negated, .. } => {
                let ends = vec![
                    compare(Comparison::GreaterOrEqual, &operands[1]),
                    compare(Comparison::LessOrEqual, &operands[2]),
                ];
                let within = self.join(Operation::And, ends);
                if *negated { self.apply(Operation::Not, Scalar::Bool, &[within]) } else { within }
            }
            Term::Matches(_, pattern) => {
                let pattern = self.language.string(&automaton::key(pattern));
                self.apply(
                    Operation::Matches,
                    scalar,
                    &[operands[0].clone(), Printed::atom(pattern)],
                )
            }
            Term::Builtin(builtin, _) => apply(Operation::Builtin(*builtin)),
            Term::Read(..) | Term::Valid(..) | Term::Has(_) | Term::Error => {
                unreachable!("this is no operation of a finished suite")
            }
        }
    }
}
