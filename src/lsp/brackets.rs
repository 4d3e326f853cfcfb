//! What the brackets among a text's tokens enclose. It needs no tree, so it serves while typing too.

use std::ops::{Range, RangeInclusive};

use crate::api::language::{Located, Token};

pub(super) fn is_opening(token: Token) -> bool {
    matches!(token, Token::OpenParenthesis | Token::OpenBracket | Token::OpenBrace)
}

pub(super) fn is_closing(token: Token) -> bool {
    matches!(token, Token::CloseParenthesis | Token::CloseBracket | Token::CloseBrace)
}

/// Whether the last token is the `{` of a block, and not that of a set or a map.
pub(super) fn opens_block(tokens: &[Located]) -> bool {
    use Token::*;
    let [.., (_, before, _), (_, OpenBrace, _)] = *tokens else { return false };
    let is_sign = matches!(
        before,
        Comma
            | Colon
            | Assign
            | AddAssign
            | SubtractAssign
            | Equal
            | NotEqual
            | Plus
            | Minus
            | Ampersand
    );
    let is_word =
        matches!(before, In | If | Then | Else | And | Or | Not | Implies | Expect | When | Where);
    !(is_sign || is_word || is_opening(before))
}

/// The position of each bracket that is still open after the tokens, the innermost last.
fn unclosed(tokens: &[Located]) -> Vec<usize> {
    let mut open: Vec<usize> = Vec::new();
    for (index, &(_, token, _)) in tokens.iter().enumerate() {
        if is_opening(token) {
            open.push(index);
        } else if is_closing(token) {
            // One that is closed by another kind of bracket is being typed, and stays open.
            let partner = open.iter().rposition(|&at| closer(tokens[at].1).0 == token);
            partner.into_iter().for_each(|partner| _ = open.remove(partner));
        }
    }
    open
}

fn closer(opener: Token) -> (Token, char) {
    match opener {
        Token::OpenParenthesis => (Token::CloseParenthesis, ')'),
        Token::OpenBracket => (Token::CloseBracket, ']'),
        _ => (Token::CloseBrace, '}'),
    }
}

/// What would close all that the tokens leave open.
pub(super) fn closers(tokens: &[Located]) -> String {
    unclosed(tokens).into_iter().rev().map(|at| closer(tokens[at].1).1).collect()
}

/// Whether the tokens end inside the brackets of a call or a literal.
pub(super) fn is_in_value(tokens: &[Located]) -> bool {
    unclosed(tokens).last().is_some_and(|&at| !opens_block(&tokens[..=at]))
}

/// The `for` of a comprehension, by offsets in the text.
pub(super) struct Generator {
    pub name: Range<usize>,
    /// `for name in source`
    pub clause: Range<usize>,
    /// All that the comprehension's brackets hold.
    pub scope: RangeInclusive<usize>,
}

pub(super) fn generators(tokens: &[Located]) -> Vec<Generator> {
    let (mut found, mut open) = (Vec::new(), Vec::new());
    for (index, &(start, token, end)) in tokens.iter().enumerate() {
        match tokens[index..] {
            _ if is_opening(token) => open.push(end),
            _ if is_closing(token) => _ = open.pop(),
            [(_, Token::For, _), name, (_, Token::In, _), ..]
                if let Some(&inside) = open.last() =>
            {
                let rest = &tokens[index + 2..];
                let source = level_until(rest, Some(Token::Where));
                let close = rest.get(level_until(rest, None)).map_or(usize::MAX, |it| it.0);
                let clause = start..rest[source - 1].2;
                found.push(Generator { name: name.0..name.2, clause, scope: inside..=close });
            }
            _ => {}
        }
    }
    found
}

/// How many tokens come before `end`, or before the bracket that closes around them.
fn level_until(tokens: &[Located], end: Option<Token>) -> usize {
    let mut depth = 0;
    let inside = tokens.iter().take_while(|&&(_, token, _)| {
        depth += i32::from(is_opening(token)) - i32::from(is_closing(token));
        depth > 0 || depth == 0 && Some(token) != end
    });
    inside.count()
}
