//! The grammar of PICT's constraints.

use logos::Logos;

use super::Piece;
use super::parameter::Parameters;
use super::pict_term::{Constant, Meaning};
use super::tokens::{Parsed, Tokens};
use crate::diagnostic::Diagnostic;
use crate::import::build;
use crate::syntax::{
    Comparison, Expression, ExpressionKind, FactorsMember, Logic, Name, Node, Operator,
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
    Number,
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

impl Parser<'_> {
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

    fn term(&mut self) -> Parsed {
        let token = self.tokens.expect(Token::Parameter, "a parameter in `[ ]`")?;
        let (start, parameters) = (token.span(), self.meaning.parameters);
        let parameter = &parameters.all[parameters.resolve(&inside(token))?];
        if let Some(operator @ Token::Compare(comparison)) = self.tokens.peek() {
            self.tokens.take(operator);
            if let Some(other) = self.tokens.take(Token::Parameter) {
                let other = &parameters.all[parameters.resolve(&inside(other))?];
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
