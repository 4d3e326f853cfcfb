//! The grammar of PICT's constraints, and the sums and products that its users ask for.

use logos::Logos;

use super::parameter::{Parameter, Parameters, number};
use super::pict_term::{ARITHMETIC_HINT, Constant, Meaning};
use super::tokens::{Parsed, Tokens};
use super::{MALFORMED, Piece};
use crate::diagnostic::Diagnostic;
use crate::import::build;
use crate::syntax::{
    Arithmetic, Comparison, Expression, ExpressionKind, FactorsMember, Logic, Name, Node, Operator,
};

const EXAMPLE: &str =
    "a constraint reads `IF [OS] = \"Linux\" AND [Size] > 10 THEN [FS] IN {\"ext4\", \"xfs\"};`";

#[derive(Logos, Clone, Copy, PartialEq)]
#[logos(skip r"\s+", skip(r"#[^\n\r]*", allow_greedy = true))]
enum Token {
    #[token("if", ignore(case))]
    If,
    #[token("then", ignore(case))]
    Then,
    #[token("else", ignore(case))]
    Else,
    #[token("and", |_| Logic::And, ignore(case))]
    #[token("or", |_| Logic::Or, ignore(case))]
    Logic(Logic),
    #[token("not", ignore(case))]
    Not,
    #[token("in", ignore(case))]
    In,
    #[token("like", ignore(case))]
    Like,
    #[regex(r"(?i-u:isnegative)\s*\([^)]*\)")]
    IsNegative,
    #[regex(r"(?i-u:ispositive)\s*\([^)]*\)")]
    IsPositive,
    #[token("=", |_| Comparison::Equal)]
    #[token("<>", |_| Comparison::NotEqual)]
    #[token("<", |_| Comparison::Less)]
    #[token("<=", |_| Comparison::LessOrEqual)]
    #[token(">", |_| Comparison::Greater)]
    #[token(">=", |_| Comparison::GreaterOrEqual)]
    Compare(Comparison),
    #[regex(r"\[([^\]\\\n]|\\[^\n])*\]")]
    Parameter,
    #[regex(r#""([^"\\\n]|\\[^\n])*""#)]
    String,
    #[regex(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")]
    #[regex(r"[-+]?0[xX][0-9a-fA-F]+")]
    Number,
    #[token("+", |_| Arithmetic::Add)]
    #[token("-", |_| Arithmetic::Subtract)]
    #[token("*", |_| Arithmetic::Multiply)]
    Sign(Arithmetic),
    /// Languages differ on how these round.
    #[regex("[/%]")]
    Division,
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[token("{")]
    OpenSet,
    #[token("}")]
    CloseSet,
    #[token(",")]
    Comma,
    #[token(";")]
    End,
    /// Never wanted, but reported whole.
    #[regex("[A-Za-z_][A-Za-z0-9_]*|!=", priority = 0)]
    Other,
}

pub(super) fn read(
    text: Piece,
    parameters: &Parameters,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Node<FactorsMember>> {
    let tokens = Tokens::new(text, Token::lexer(text.text).spanned(), EXAMPLE);
    let mut parser = Parser { tokens, meaning: Meaning { parameters, diagnostics } };
    let mut members = Vec::new();
    while !parser.tokens.is_done() {
        match parser.constraint() {
            Ok(condition) => {
                let span = condition.span;
                members.push(Node::new(FactorsMember::Require(condition), span));
            }
            Err(problem) => {
                parser.meaning.diagnostics.push(problem);
                parser.tokens.recover(Token::End);
            }
        }
    }
    members
}

struct Parser<'a> {
    tokens: Tokens<'a, Token>,
    meaning: Meaning<'a>,
}

/// What stands between a token's brackets or quotes, without the backslashes that protect them.
fn inside(token: Piece) -> Name {
    let written = &token.text[1..token.text.len() - 1];
    let (mut text, mut characters) = (String::new(), written.chars().peekable());
    while let Some(character) = characters.next() {
        let is_escaped = |next: &char| character == '\\' && matches!(next, '"' | ']' | '\\');
        text.push(characters.next_if(is_escaped).unwrap_or(character));
    }
    Name::new(text, token.narrow(written).span())
}

fn no_arithmetic(token: Piece) -> Diagnostic {
    let message = format!("`{}` cannot stand in a calculation", token.text);
    MALFORMED.at(token.span(), message).hint(ARITHMETIC_HINT)
}

impl<'a> Parser<'a> {
    fn constraint(&mut self) -> Parsed {
        let start = self.tokens.span();
        let mut constraint = if self.tokens.take(Token::If).is_some() {
            let condition = self.chain(Logic::Or)?;
            self.tokens.expect(Token::Then, "`AND`, `OR` or `THEN`")?;
            let then = self.chain(Logic::Or)?;
            if self.tokens.take(Token::Else).is_some() {
                let [condition, then, otherwise] =
                    [condition, then, self.chain(Logic::Or)?].map(Box::new);
                Expression::new(ExpressionKind::If(condition, then, otherwise), start)
            } else {
                Expression::binary(Operator::Logic(Logic::Implies), condition, then)
            }
        } else {
            self.chain(Logic::Or)?
        };
        constraint.span = self.tokens.since(start);
        if !self.tokens.is_done() {
            self.tokens.expect(Token::End, "`AND`, `OR` or `;`")?;
        }
        Ok(constraint)
    }

    fn chain(&mut self, logic: Logic) -> Parsed {
        let operand = |parser: &mut Self| match logic {
            Logic::Or => parser.chain(Logic::And),
            _ => parser.unary(),
        };
        let mut left = operand(self)?;
        while self.tokens.take(Token::Logic(logic)).is_some() {
            let right = operand(self)?;
            left = self.tokens.join(Operator::Logic(logic), left, right)?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed {
        self.tokens.descend()?;
        let start = self.tokens.span();
        let parsed = if self.tokens.take(Token::Not).is_some() {
            build::not(self.unary()?, self.tokens.since(start))
        } else if self.tokens.take(Token::Open).is_some() {
            let inner = self.chain(Logic::Or)?;
            self.tokens.expect(Token::Close, "`AND`, `OR` or `)`")?;
            inner
        } else if let Some(call) = self.tokens.take(Token::IsNegative) {
            self.meaning.is_negative(call, false)?
        } else if let Some(call) = self.tokens.take(Token::IsPositive) {
            self.meaning.is_negative(call, true)?
        } else {
            self.term()?
        };
        self.tokens.ascend();
        Ok(parsed)
    }

    fn parameter(&self, token: Piece) -> Parsed<&'a Parameter> {
        let parameters = self.meaning.parameters;
        Ok(&parameters.all[parameters.resolve(&inside(token))?])
    }

    /// Whether the term that comes next has arithmetic. In `[A] +1` the sign is part of the number.
    fn is_calculation(&self) -> bool {
        let is_operand = |token| matches!(token, Token::Parameter | Token::Number);
        let is_sign = |token| matches!(token, Token::Sign(_) | Token::Division);
        let is_part =
            |&it: &Token| is_operand(it) || is_sign(it) || matches!(it, Token::Compare(_));
        let term: Vec<_> = self.tokens.ahead().take_while(is_part).collect();
        term.windows(2)
            .any(|two| is_operand(two[0]) && (is_sign(two[1]) || two[1] == Token::Number))
    }

    fn calculation(&mut self) -> Parsed {
        let left = self.sum()?;
        let Some(operator @ Token::Compare(comparison)) = self.tokens.peek() else {
            return Err(self.tokens.expected("a comparison").hint(ARITHMETIC_HINT));
        };
        self.tokens.take(operator);
        let right = self.sum()?;
        self.tokens.join(Operator::Compare(comparison), left, right)
    }

    fn sum(&mut self) -> Parsed {
        let mut sum = self.product()?;
        loop {
            let sign = match self.tokens.peek() {
                Some(token @ Token::Sign(sign)) if self.tokens.take(token).is_some() => sign,
                Some(Token::Number) if self.tokens.is_signed() => Arithmetic::Add,
                _ => return Ok(sum),
            };
            let product = self.product()?;
            sum = self.tokens.join(Operator::Arithmetic(sign), sum, product)?;
        }
    }

    fn product(&mut self) -> Parsed {
        let mut product = self.operand()?;
        while self.tokens.take(Token::Sign(Arithmetic::Multiply)).is_some() {
            let factor = self.operand()?;
            product =
                self.tokens.join(Operator::Arithmetic(Arithmetic::Multiply), product, factor)?;
        }
        match self.tokens.take(Token::Division) {
            Some(sign) => Err(no_arithmetic(sign)),
            None => Ok(product),
        }
    }

    fn operand(&mut self) -> Parsed {
        if let Some(token) = self.tokens.take(Token::Parameter) {
            return self.meaning.operand(self.parameter(token)?, token.span());
        }
        if let Some(bracket) = self.tokens.take(Token::Open) {
            return Err(no_arithmetic(bracket));
        }
        let token = self.tokens.expect(Token::Number, "a number or a parameter in `[ ]`")?;
        let literal = number(token.text).ok_or_else(|| no_arithmetic(token))?;
        Ok(Expression::literal(literal, token.span()))
    }

    fn term(&mut self) -> Parsed {
        if self.is_calculation() {
            return self.calculation();
        }
        let token = self.tokens.expect(Token::Parameter, "a parameter in `[ ]`")?;
        let (start, parameter) = (token.span(), self.parameter(token)?);
        if let Some(operator @ Token::Compare(comparison)) = self.tokens.peek() {
            self.tokens.take(operator);
            if let Some(other) = self.tokens.take(Token::Parameter) {
                let other = self.parameter(other)?;
                return self.meaning.relate(parameter, comparison, other, self.tokens.since(start));
            }
            let constant = self.constant()?;
            return self.meaning.compare(parameter, comparison, constant, self.tokens.since(start));
        }
        let negated = self.tokens.take(Token::Not).is_some();
        if self.tokens.take(Token::Like).is_some() {
            let pattern = self.constant()?;
            return self.meaning.like(parameter, &pattern, negated, self.tokens.since(start));
        }
        self.tokens.expect(Token::In, "`=`, `<>`, `<`, `<=`, `>`, `>=`, `IN` or `LIKE`")?;
        self.tokens.expect(Token::OpenSet, "`{`")?;
        let mut constants = vec![self.constant()?];
        while self.tokens.take(Token::Comma).is_some() {
            constants.push(self.constant()?);
        }
        self.tokens.expect(Token::CloseSet, "`,` or `}`")?;
        self.meaning.among(parameter, &constants, negated, self.tokens.since(start))
    }

    fn constant(&mut self) -> Parsed<Constant> {
        if let Some(string) = self.tokens.take(Token::String) {
            let text = Name { span: string.span(), ..inside(string) };
            return Ok(Constant { text, is_number: false });
        }
        let number = self.tokens.expect(Token::Number, "a number or a text in quotes")?;
        Ok(Constant { text: number.name(), is_number: true })
    }
}
