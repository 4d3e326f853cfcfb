//! ACTS's constraints: expressions in the manner of C, with `=` for equality and `=>` for implication.

use logos::Logos;

use super::parameter::{Kind, Parameter, Parameters, number};
use super::tokens::{Parsed, Tokens};
use super::{MALFORMED, Piece};
use crate::diagnostic::Diagnostic;
use crate::import::build;
use crate::syntax::{
    Arithmetic, Comparison, Expression, ExpressionKind, Logic, Operator, Precedence,
};

const EXAMPLE: &str = "a constraint is one line, such as `os = \"Linux\" && size > 10 => !quick`";

#[derive(Logos, Clone, Copy, PartialEq)]
#[logos(skip r"\s+")]
enum Token {
    #[token("=>", |_| Operator::Logic(Logic::Implies))]
    #[token("||", |_| Operator::Logic(Logic::Or))]
    #[token("&&", |_| Operator::Logic(Logic::And))]
    #[regex("==?", |_| Operator::Compare(Comparison::Equal))]
    #[token("!=", |_| Operator::Compare(Comparison::NotEqual))]
    #[token("<", |_| Operator::Compare(Comparison::Less))]
    #[token("<=", |_| Operator::Compare(Comparison::LessOrEqual))]
    #[token(">", |_| Operator::Compare(Comparison::Greater))]
    #[token(">=", |_| Operator::Compare(Comparison::GreaterOrEqual))]
    #[token("+", |_| Operator::Arithmetic(Arithmetic::Add))]
    #[token("-", |_| Operator::Arithmetic(Arithmetic::Subtract))]
    #[token("*", |_| Operator::Arithmetic(Arithmetic::Multiply))]
    #[token("/", |_| Operator::Arithmetic(Arithmetic::Divide))]
    #[token("%", |_| Operator::Arithmetic(Arithmetic::Remainder))]
    Operator(Operator),
    #[token("!")]
    Not,
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[regex(r#""[^"]*""#)]
    String,
    /// A name, a number, or a value without its quotes.
    #[regex(r"[A-Za-z0-9_$.\u{a1}-\u{167f}\u{3001}-\u{10ffff}]+")]
    Word,
}

/// What a value means depends on the parameter that it is compared with.
enum Operand<'a> {
    Parameter(&'a Parameter, Piece<'a>),
    Value { written: Piece<'a>, is_quoted: bool },
    Other(Expression),
}

pub(super) fn read(
    text: Piece,
    parameters: &Parameters,
    diagnostics: &mut Vec<Diagnostic>,
) -> Parsed {
    let tokens = Tokens::new(text, Token::lexer(text.text).spanned(), EXAMPLE);
    let mut parser = Parser { tokens, parameters, diagnostics };
    let operand = parser.binary(Precedence::If)?;
    if !parser.tokens.is_done() {
        return Err(parser.tokens.expected("an operator"));
    }
    let mut condition = parser.expression(operand)?;
    condition.span = text.span();
    Ok(condition)
}

struct Parser<'a> {
    tokens: Tokens<'a, Token>,
    parameters: &'a Parameters,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl<'a> Parser<'a> {
    /// An expression whose operators all bind more tightly than `above`.
    fn binary(&mut self, above: Precedence) -> Parsed<Operand<'a>> {
        self.tokens.descend()?;
        let mut left = self.primary()?;
        while let Some(token @ Token::Operator(operator)) = self.tokens.peek()
            && operator.precedence() > above
        {
            self.tokens.take(token);
            // Implication groups to the right.
            let is_implication = operator.precedence() == Precedence::Implies;
            let right =
                self.binary(if is_implication { Precedence::If } else { operator.precedence() })?;
            left = Operand::Other(self.combine(operator, left, right)?);
        }
        self.tokens.ascend();
        Ok(left)
    }

    fn primary(&mut self) -> Parsed<Operand<'a>> {
        let start = self.tokens.span();
        if self.tokens.take(Token::Not).is_some() {
            let operand = self.binary(Precedence::Not)?;
            return Ok(Operand::Other(build::not(
                self.expression(operand)?,
                self.tokens.since(start),
            )));
        }
        if self.tokens.take(Token::Operator(Operator::Arithmetic(Arithmetic::Subtract))).is_some() {
            let operand = self.binary(Precedence::Negation)?;
            let negated = ExpressionKind::Negate(Box::new(self.expression(operand)?));
            return Ok(Operand::Other(Expression::new(negated, self.tokens.since(start))));
        }
        if self.tokens.take(Token::Open).is_some() {
            let inner = self.binary(Precedence::If)?;
            self.tokens.expect(Token::Close, "an operator or `)`")?;
            return Ok(inner);
        }
        if let Some(string) = self.tokens.take(Token::String) {
            let written = string.between('"', '"').unwrap_or(string);
            return Ok(Operand::Value { written, is_quoted: true });
        }
        let written = self.tokens.expect(Token::Word, "a parameter or a value")?;
        Ok(match self.parameters.find(written.text).filter(|_| number(written.text).is_none()) {
            Some(index) => Operand::Parameter(&self.parameters.all[index], written),
            None => Operand::Value { written, is_quoted: false },
        })
    }

    fn combine(&mut self, operator: Operator, left: Operand<'a>, right: Operand<'a>) -> Parsed {
        if let Operator::Compare(comparison) = operator
            && comparison.is_equality()
            && let (Operand::Parameter(parameter, name), &Operand::Value { written, is_quoted })
            | (&Operand::Value { written, is_quoted }, Operand::Parameter(parameter, name)) =
                (&left, &right)
        {
            let found = parameter.spelling(written.text);
            // Any other bare word is a misspelt name, and a number is for the checker to judge.
            if found.is_some() || is_quoted && parameter.kind == Kind::Text {
                if found.is_none() {
                    self.diagnostics.push(parameter.lacks(&written.name(), "it never equals this"));
                }
                let (negated, span) =
                    (comparison == Comparison::NotEqual, name.span().to(written.span()));
                return Ok(parameter.among(found.as_slice(), negated, span));
            }
        }
        self.tokens.join(operator, self.expression(left)?, self.expression(right)?)
    }

    fn expression(&self, operand: Operand) -> Parsed {
        let (written, is_quoted) = match operand {
            Operand::Other(expression) => return Ok(expression),
            Operand::Parameter(parameter, written) => return Ok(parameter.read(written.span())),
            Operand::Value { written, is_quoted } => (written, is_quoted),
        };
        let span = written.span();
        match (number(written.text), written.text.to_lowercase().parse()) {
            _ if is_quoted => Ok(build::string(written.text, span)),
            (Some(number), _) => Ok(Expression::literal(number, span)),
            (_, Ok(truth)) => Ok(build::boolean(truth, span)),
            _ if written.text.starts_with(|first: char| first.is_ascii_digit()) => {
                let problem =
                    MALFORMED.at(span, format!("`{}` is not a 64-bit number", written.text));
                Err(problem.hint("put a value that is a text in quotes"))
            }
            _ => self
                .parameters
                .resolve(&written.name())
                .map(|at| self.parameters.all[at].read(span)),
        }
    }
}
