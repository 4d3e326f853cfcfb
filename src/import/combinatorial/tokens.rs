//! A cursor over the tokens of constraints, with what both formats' parsers need of it.

use std::ops::Range;

use super::{MALFORMED, Piece};
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::{Expression, Operator, TOO_DEEP};

/// Less than the language allows, so that the printed spec can be read again.
const DEEPEST_NESTING: usize = 190;

pub(super) type Parsed<T = Expression> = Result<T, Diagnostic>;

pub(super) struct Tokens<'a, T> {
    /// `None` for text that is no token.
    all: Vec<(Option<T>, Piece<'a>)>,
    next: usize,
    nesting: usize,
    /// Shows a well-formed constraint.
    hint: &'static str,
}

impl<'a, T: Copy + PartialEq> Tokens<'a, T> {
    pub fn new(
        text: Piece<'a>,
        lexer: impl Iterator<Item = (Result<T, ()>, Range<usize>)>,
        hint: &'static str,
    ) -> Self {
        let all =
            lexer.map(|(token, range)| (token.ok(), text.narrow(&text.text[range]))).collect();
        Self { all, next: 0, nesting: 0, hint }
    }

    pub fn is_done(&self) -> bool {
        self.next == self.all.len()
    }

    pub fn peek(&self) -> Option<T> {
        self.all.get(self.next)?.0
    }

    /// The tokens from the next on, as far as they are valid.
    pub fn ahead(&self) -> impl Iterator<Item = T> {
        self.all[self.next..].iter().map_while(|token| token.0)
    }

    /// Whether the next token begins with `+` or `-`.
    pub fn is_signed(&self) -> bool {
        self.all.get(self.next).is_some_and(|token| token.1.text.starts_with(['+', '-']))
    }

    /// Of the next token, or at the end of the last.
    pub fn span(&self) -> Span {
        self.all.get(self.next).or(self.all.last()).map(|token| token.1.span()).unwrap_or_default()
    }

    /// From `start` to the last token taken.
    pub fn since(&self, start: Span) -> Span {
        start.to(self.all[self.next.saturating_sub(1)].1.span())
    }

    pub fn take(&mut self, wanted: T) -> Option<Piece<'a>> {
        let &(_, piece) = self.all.get(self.next).filter(|token| token.0 == Some(wanted))?;
        self.next += 1;
        Some(piece)
    }

    pub fn expect(&mut self, wanted: T, description: &str) -> Parsed<Piece<'a>> {
        self.take(wanted).ok_or_else(|| self.expected(description))
    }

    pub fn expected(&self, description: &str) -> Diagnostic {
        let found = match self.all.get(self.next) {
            Some((_, piece)) => format!("`{}`", piece.lines().next().unwrap_or(*piece).text),
            None => "the end of the constraint".to_owned(),
        };
        MALFORMED.at(self.span(), format!("expected {description}, found {found}")).hint(self.hint)
    }

    /// After an error, goes on behind the next `end`.
    pub fn recover(&mut self, end: T) {
        let found = self.all[self.next..].iter().position(|token| token.0 == Some(end));
        self.next = found.map_or(self.all.len(), |distance| self.next + distance + 1);
        self.nesting = 0;
    }

    pub fn descend(&mut self) -> Parsed<()> {
        self.nesting += 1;
        if self.nesting > DEEPEST_NESTING { Err(self.too_deep()) } else { Ok(()) }
    }

    pub fn ascend(&mut self) {
        self.nesting -= 1;
    }

    pub fn join(&self, operator: Operator, left: Expression, right: Expression) -> Parsed {
        let joined = Expression::binary(operator, left, right);
        if joined.depth() > Expression::DEEPEST / 2 { Err(self.too_deep()) } else { Ok(joined) }
    }

    fn too_deep(&self) -> Diagnostic {
        let problem = TOO_DEEP.at(self.span(), "this constraint is too long or too deeply nested");
        problem.hint("split it into several")
    }
}
