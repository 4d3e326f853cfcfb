//! Expressions as code, by a language's table. The caller says how each place is read.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::automaton;
use super::comprehension::Bound;
use super::language::Operation;
use super::layout::{Kind, Layout};
use super::notations::Piece;
use super::vocabulary::{Scope, Vocabulary};
use crate::model::{
    Arithmetic, Comparison, DataOperation, Expression, Logic, ObservationId, Place, Printed,
    Scalar, Term, Value,
};
use crate::syntax::{Operator, spell_decimal};

// Where the languages' precedences differ, these put in brackets that suit them all.
const LOGIC: u8 = 1;
const WORD_NOT: u8 = 2;
const RELATION: u8 = 3;
const SUM: u8 = 4;
const PRODUCT: u8 = 5;
pub(super) const PREFIX: u8 = 6;

/// Puts `parts` into a pattern of a language's table.
pub(super) fn fill(pattern: &str, parts: &[Printed]) -> String {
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
pub(super) fn filled(pattern: &str, parts: &[Printed], binding: u8) -> Printed {
    match pattern.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')) {
        Some(inner) => Printed::new(fill(inner, parts), binding),
        None => Printed::atom(fill(pattern, parts)),
    }
}

/// A variable of a test.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub(super) struct Variable {
    pub name: String,
    pub r#type: String,
}

/// How a place is read.
pub(super) struct Read {
    pub printed: Printed,
    pub layout: Layout,
    /// The variable that the code reads, if a comprehension's function would have to be given it.
    pub variable: Option<Variable>,
}

/// Is given a place, which holds a value of the scalar.
pub(super) type Reader<'a> = &'a dyn Fn(Place, Scalar) -> Read;

/// The names of one test.
pub(super) struct Locals<'v> {
    pub scope: Scope<'v>,
    /// Of comprehensions' members, by the name written and how many of that name are around it.
    pub members: FxHashMap<(Arc<str>, usize), String>,
}

pub(super) struct Code<'a, 'v> {
    pub vocabulary: &'a Vocabulary<'v>,
    pub locals: &'a mut Locals<'v>,
    pub read: Reader<'a>,
    /// Of the comprehensions around the part at hand, the innermost last.
    pub members: Vec<Bound>,
    /// The variables that the code so far reads, with repeats.
    pub reads: Vec<Variable>,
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
            Value::Data(_) => return self.constant(value, &self.natural(value.scalar())),
            Value::Variant(..) if value.scalar().is_exception(self.model) => {
                language.string(&value.cell(self.model))
            }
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

    /// Asks the driver.
    pub fn observe(&self, id: ObservationId) -> Printed {
        filled(self.language.observe, &[Printed::atom(&self.observations[id.0].name)], PREFIX)
    }

    pub fn field(&self, holder: &str, name: &str) -> Printed {
        filled(self.language.field, &[holder, name].map(Printed::atom), PREFIX)
    }

    /// What a driver returned, as a value that can be compared and passed on.
    pub fn borrow(&self, returned: Printed, layout: &Layout) -> Printed {
        match self.language.borrow_string {
            Some(pattern) if layout.kind == Kind::Plain(Scalar::String) => {
                filled(pattern, &[returned], PREFIX)
            }
            _ => returned,
        }
    }

    pub fn apply(&self, operation: Operation, scalar: Scalar, operands: &[Printed]) -> Printed {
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
        let scalar = if scalar.is_exception(self.model) { Scalar::String } else { scalar };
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

impl<'a, 'v> Code<'a, 'v> {
    pub fn new(
        vocabulary: &'a Vocabulary<'v>,
        locals: &'a mut Locals<'v>,
        read: Reader<'a>,
    ) -> Self {
        Self { vocabulary, locals, read, members: Vec::new(), reads: Vec::new() }
    }

    /// In the natural layout of its scalar.
    pub fn print(&mut self, expression: &Expression) -> Printed {
        self.laid(expression, &self.vocabulary.natural(expression.scalar))
    }

    /// In its own layout.
    pub fn as_it_is(&mut self, expression: &Expression) -> Printed {
        let vocabulary = self.vocabulary;
        match &expression.term {
            Term::Read(place, _) => {
                let read = (self.read)(*place, expression.scalar);
                self.reads.extend(read.variable);
                read.printed
            }
            Term::Member(written) => {
                let variable = self.member(written).variable.clone();
                Printed::atom(&self.reads.push_mut(variable).name)
            }
            Term::Data(operation, operands) => self.operate(expression, operation, operands),
            Term::Each(each) => self.each(each, &vocabulary.natural(expression.scalar)),
            Term::Compare(comparison, left, right) if left.scalar.shape().is_some() => {
                self.equality(*comparison, left, right)
            }
            Term::InList { value, list, negated } if value.scalar.shape().is_some() => {
                let (comparison, joint) = listing(*negated);
                let each = list.iter().map(|item| self.equality(comparison, value, item));
                vocabulary.join(joint, each.collect())
            }
            // Conditions on structures are long, so they get no more brackets than they need.
            Term::Not(operand) if vocabulary.has_data => self.denied(operand),
            Term::Logic(Logic::Implies, premise, consequence) if vocabulary.has_data => {
                vocabulary.join(Operation::Or, vec![self.denied(premise), self.print(consequence)])
            }
            Term::Logic(Logic::And, ..) if vocabulary.has_data => {
                let each = expression.conjuncts().into_iter().map(|part| self.print(part));
                vocabulary.join(Operation::And, each.collect())
            }
            _ => {
                let operands: Vec<_> =
                    expression.operands().into_iter().map(|operand| self.print(operand)).collect();
                vocabulary.operation(expression, &operands)
            }
        }
    }

    fn denied(&mut self, condition: &Expression) -> Printed {
        match &condition.term {
            Term::Not(operand) => self.print(operand),
            Term::Compare(comparison, left, right) if comparison.is_equality() => {
                let (opposite, _) = listing(*comparison == Comparison::Equal);
                self.print(&Expression::compare(opposite, (**left).clone(), (**right).clone()))
            }
            Term::Data(DataOperation::In, operands) => self.membership(Piece::Excludes, operands),
            _ => self.vocabulary.apply(Operation::Not, Scalar::Bool, &[self.print(condition)]),
        }
    }
}

/// How `in […]` or `not in […]` compares with each item, and joins the answers.
fn listing(is_negated: bool) -> (Comparison, Operation) {
    match is_negated {
        true => (Comparison::NotEqual, Operation::And),
        false => (Comparison::Equal, Operation::Or),
    }
}

impl Vocabulary<'_> {
    fn operation(&self, expression: &Expression, operands: &[Printed]) -> Printed {
        let scalar = expression.operands().first().map_or(expression.scalar, |first| first.scalar);
        let apply = |operation| self.apply(operation, scalar, operands);
        let compare = |comparison, other| self.compare(comparison, scalar, &operands[0], other);
        match &expression.term {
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
                let (comparison, joint) = listing(*negated);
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
            _ => unreachable!("this is no operation of a finished suite on plain values"),
        }
    }
}
