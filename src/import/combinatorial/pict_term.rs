//! What a term of a PICT constraint means.
//!
//! PICT ignores letter case, and takes any parameter whose values look like numbers for numeric.
//! A negative value such as `~x` does not count for that, and is itself compared as a text.
//! Where tspec's operator would decide otherwise, the term becomes the list of values that meet it.

use std::cmp::Ordering;

use super::Piece;
use super::parameter::{Kind, Parameter, Parameters, fold, number};
use super::tokens::Parsed;
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::import::build;
use crate::syntax::{Comparison, Expression, Operator, Text};

const MISMATCH: Code = Code::error("E1104");

pub(super) const ARITHMETIC_HINT: &str = "a constraint may add, subtract and multiply numbers; for more, import the model without it, and write it as a `require` there";

pub(super) struct Constant {
    pub text: Text,
    pub is_number: bool,
}

pub(super) struct Meaning<'a> {
    pub parameters: &'a Parameters,
    pub diagnostics: &'a mut Vec<Diagnostic>,
}

/// As C's `strtod` reads it.
fn amount(text: &str) -> Option<f64> {
    let (sign, unsigned) = text.strip_prefix('-').map_or((1.0, text), |rest| (-1.0, rest));
    match unsigned.strip_prefix("0x").or(unsigned.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(|whole| sign * whole as f64),
        None => text.parse().ok().filter(|amount: &f64| !amount.is_nan()),
    }
}

fn is_numeric(parameter: &Parameter) -> bool {
    let mut levels = parameter.texts().zip(&parameter.levels);
    levels.all(|(text, level)| level.is_invalid || amount(text).is_some())
}

/// Whether a value is no plain number. `0x10` is both a number and a text.
fn has_texts(parameter: &Parameter) -> bool {
    !parameter.texts().all(|text| text.parse().is_ok_and(f64::is_finite))
}

/// `is_number`, if the parameter may be compared with that kind of value.
fn agree(parameter: &Parameter, is_number: bool, span: Span) -> Parsed<bool> {
    if if is_number { is_numeric(parameter) } else { has_texts(parameter) } {
        return Ok(is_number);
    }
    let (holds, other, hint) = match is_number {
        true => (
            "texts",
            "a number",
            "put the value in quotes, or make every value of the parameter a number",
        ),
        false => ("numbers", "a text", "compare it with a number, written without quotes"),
    };
    let message =
        format!("`{}` holds {holds}, and is compared with {other}", parameter.written.text);
    Err(MISMATCH.at(span, message).hint(hint))
}

impl Meaning<'_> {
    fn order(&self, are_numbers: bool, left: &str, right: &str) -> Ordering {
        if !are_numbers || amount(left).is_none() || amount(right).is_none() {
            return match self.parameters.needs_case() {
                true => left.cmp(right),
                false => fold(left).cmp(&fold(right)),
            };
        }
        // Floats would take neighbouring large integers for equal.
        match (left.parse::<i64>(), right.parse::<i64>()) {
            (Ok(left), Ok(right)) => left.cmp(&right),
            _ => amount(left).partial_cmp(&amount(right)).unwrap_or(Ordering::Equal),
        }
    }

    pub fn compare(
        &mut self,
        parameter: &Parameter,
        comparison: Comparison,
        constant: Constant,
        span: Span,
    ) -> Parsed {
        if comparison.is_equality() {
            return self.among(parameter, &[constant], comparison == Comparison::NotEqual, span);
        }
        let Constant { text: bound, is_number } = constant;
        agree(parameter, is_number, bound.span)?;
        if let Some(number) = number(&bound.text).filter(|_| parameter.kind == Kind::Number) {
            let bound = Expression::literal(number, bound.span);
            return Ok(Expression::binary(
                Operator::Compare(comparison),
                parameter.read(span),
                bound,
            ));
        }
        let holds = |text: &&str| comparison.holds(self.order(is_number, text, &bound.text));
        Ok(parameter.among(&parameter.texts().filter(holds).collect::<Vec<_>>(), false, span))
    }

    pub fn among(
        &mut self,
        parameter: &Parameter,
        constants: &[Constant],
        negated: bool,
        span: Span,
    ) -> Parsed {
        let mut texts = Vec::new();
        for Constant { text: wanted, is_number } in constants {
            agree(parameter, *is_number, wanted.span)?;
            let is_equal = |text: &&str| self.order(*is_number, text, &wanted.text).is_eq();
            let before = texts.len();
            texts.extend(parameter.texts().filter(is_equal));
            if texts.len() == before {
                self.diagnostics.push(parameter.lacks(wanted, "it never equals this"));
            }
        }
        let mut seen = rustc_hash::FxHashSet::default();
        texts.retain(|text| seen.insert(*text));
        Ok(parameter.among(&texts, negated, span))
    }

    pub fn like(
        &mut self,
        parameter: &Parameter,
        pattern: &Constant,
        negated: bool,
        span: Span,
    ) -> Parsed {
        if pattern.is_number || !has_texts(parameter) {
            let problem = MISMATCH.at(span, "`LIKE` compares texts, not numbers");
            return Err(problem.hint("use `IN`, or `<` and `>`"));
        }
        let wildcard = |character: char| match character {
            '*' => ".*".to_owned(),
            '?' => ".".to_owned(),
            _ => regex::escape(character.encode_utf8(&mut [0; 4])),
        };
        let source: String = pattern.text.text.chars().map(wildcard).collect();
        let mut builder = regex::RegexBuilder::new(&format!("^{source}$"));
        let matcher =
            builder.case_insensitive(!self.parameters.needs_case()).build().map_err(|_| {
                super::MALFORMED.at(pattern.text.span, "this pattern is too long").hint("use `IN`")
            })?;
        let texts: Vec<_> = parameter.texts().filter(|text| matcher.is_match(text)).collect();
        if texts.is_empty() {
            self.diagnostics.push(parameter.lacks(&pattern.text, "nothing matches this"));
        }
        Ok(parameter.among(&texts, negated, span))
    }

    pub fn relate(
        &self,
        left: &Parameter,
        comparison: Comparison,
        right: &Parameter,
        span: Span,
    ) -> Parsed {
        let are_numbers =
            agree(left, is_numeric(right) && is_numeric(left) || !has_texts(right), span)?;
        let holds = |one: &str, other: &str| comparison.holds(self.order(are_numbers, one, other));
        let is_plain =
            |one| right.texts().all(|of| holds(one, of) == comparison.holds(one.cmp(of)));
        if left.kind == right.kind && (left.kind == Kind::Number || left.texts().all(is_plain)) {
            let operator = Operator::Compare(comparison);
            return Ok(Expression::binary(operator, left.read(span), right.read(span)));
        }
        let cases = left.texts().filter_map(|one| {
            let partners: Vec<_> = right.texts().filter(|other| holds(one, other)).collect();
            let both = [left.among(&[one], false, span), right.among(&partners, false, span)];
            build::all(both).filter(|_| !partners.is_empty())
        });
        Ok(any(cases, span))
    }

    /// A parameter in a sum or a product, which PICT itself does not have.
    pub fn operand(&self, parameter: &Parameter, span: Span) -> Parsed {
        if parameter.kind == Kind::Number {
            return Ok(parameter.read(span));
        }
        let message = format!("`{}` has values that are not plain numbers", parameter.written.text);
        Err(MISMATCH.at(span, message).hint(ARITHMETIC_HINT))
    }

    /// `IsNegative(Name)` or, with no name, of any parameter. `IsPositive` is its negation.
    pub fn is_negative(&self, call: Piece, negated: bool) -> Parsed {
        let span = call.span();
        let test = |parameter: &Parameter, negated| {
            let levels = parameter.texts().zip(&parameter.levels);
            let texts: Vec<_> = levels.filter(|of| of.1.is_invalid).map(|of| of.0).collect();
            parameter.among(&texts, negated, span)
        };
        let argument = call.split_once('(').and_then(|(_, rest)| rest.strip_suffix(')'));
        if let Some(name) = argument.filter(|name| !name.is_empty()) {
            let name = name.between('[', ']').unwrap_or(name).name();
            return Ok(test(&self.parameters.all[self.parameters.resolve(&name)?], negated));
        }
        let has_invalid = |of: &&Parameter| of.levels.iter().any(|level| level.is_invalid);
        let tests = self.parameters.all.iter().filter(has_invalid).map(|of| test(of, false));
        let some = any(tests, span);
        Ok(if negated { build::not(some, span) } else { some })
    }
}

fn any(cases: impl Iterator<Item = Expression>, span: Span) -> Expression {
    build::any(cases).unwrap_or_else(|| build::boolean(false, span))
}
