//! Text to tokens. A habit from another language (`&&`, `!`, `..`) is reported and then read as what
//! was meant, so that the rest of the file is still checked.

use logos::{Lexer, Logos};

use super::token::Token;
use crate::diagnostic::{Code, Diagnostic, SourceId, Span};

const STRAY_CHARACTER: Code = Code::error("E0101");
const UNTERMINATED: Code = Code::error("E0102");
pub(super) const FOREIGN_OPERATOR: Code = Code::error("E0103");

pub(crate) type Located = (usize, Token, usize);

/// Every token, comments too.
pub(crate) fn lex(text: &str, source: SourceId, diagnostics: &mut Vec<Diagnostic>) -> Vec<Located> {
    let mut lexer = Token::lexer(text);
    let mut tokens: Vec<Located> = Vec::new();
    let mut last_stray = None;
    while let Some(lexed) = lexer.next() {
        let start = lexer.span().start;
        let rest = &text[start..];
        let foreign = FOREIGN.iter().find(|(written, ..)| {
            rest.starts_with(written)
                && lexer.slice().len() < written.len() + usize::from(lexed.is_err())
        });
        let token = if let Some(&(written, meant, token)) = foreign {
            lexer.bump(written.len() - lexer.slice().len());
            let span = Span::new(source, lexer.span());
            let spaced = |next: Option<char>| {
                if next.is_some_and(char::is_whitespace) || token == Token::Through {
                    ""
                } else {
                    " "
                }
            };
            let before =
                if token == Token::Not { "" } else { spaced(text[..start].chars().next_back()) };
            let repair = format!("{before}{meant}{}", spaced(lexer.remainder().chars().next()));
            let problem =
                FOREIGN_OPERATOR.at(span, format!("`{written}` is not an operator in tspec"));
            diagnostics.push(match token {
                Token::Implies => {
                    problem.fix("write `implies`, or in a transition `->`", span, repair)
                }
                _ => problem.fix(format!("write `{meant}`"), span, repair),
            });
            token
        } else if extend_word(&mut lexer, lexed) {
            Token::Name
        } else if let Ok(token) = lexed {
            let span = Span::new(source, lexer.span());
            diagnostics.extend(unterminated(token, lexer.slice(), span));
            token
        } else {
            let token = stray(&mut lexer);
            // A run of them, as in a binary file, is one mistake.
            if last_stray.replace(lexer.span().end) != Some(start) {
                diagnostics.push(stray_character(lexer.slice(), Span::new(source, lexer.span())));
            }
            let Some(token) = token else { continue };
            token
        };
        tokens.push((start, token, lexer.span().end));
    }
    tokens
}

const FOREIGN: [(&str, &str, Token); 8] = [
    ("&&", "and", Token::And),
    ("||", "or", Token::Or),
    ("===", "==", Token::Equal),
    ("<>", "!=", Token::NotEqual),
    ("-->", "->", Token::Arrow),
    ("=>", "implies", Token::Implies),
    ("..", "..=", Token::Through),
    ("!", "not", Token::Not),
];

/// Takes in letters of any script. Unicode's classes would make the generated lexer very large.
fn extend_word(lexer: &mut Lexer<Token>, lexed: Result<Token, ()>) -> bool {
    let starts_word =
        lexer.slice().starts_with(|first| first == '_' || unicode_ident::is_xid_start(first));
    if !starts_word || matches!(lexed, Ok(Token::String | Token::Bytes)) {
        return false;
    }
    let before = lexer.slice().len();
    bump_while(lexer, unicode_ident::is_xid_continue);
    lexed.is_err() || lexer.slice().len() > before
}

/// Text in another kind of quotes is read as a string, so that its words are no further mistakes.
fn stray(lexer: &mut Lexer<Token>) -> Option<Token> {
    let closing = match lexer.slice() {
        "'" => '\'',
        "“" => '”',
        "‘" => '’',
        _ => return None,
    };
    // Stopping at the next opening quote too keeps a line that is full of them linear.
    let opening = lexer.slice().chars().next()?;
    let end = lexer
        .remainder()
        .find([closing, opening, '\n'])
        .filter(|&end| lexer.remainder()[end..].starts_with(closing))?;
    lexer.bump(end + closing.len_utf8());
    Some(Token::String)
}

fn stray_character(written: &str, span: Span) -> Diagnostic {
    let mut characters = written.chars();
    let first = characters.next().unwrap_or_default();
    let problem = STRAY_CHARACTER.at(
        span,
        format!(
            "unexpected character `{}`",
            super::spell_string(&first.to_string()).trim_matches('"')
        ),
    );
    match (first, characters.next_back()) {
        (_, Some(_)) => problem.fix(
            "put text in straight double quotes",
            span,
            super::spell_string(characters.as_str()),
        ),
        ('#', _) => problem.hint("a comment starts with `//`, and an id follows its `#` directly"),
        (';', _) => problem.fix("remove it: nothing needs ending", span, ""),
        (char::REPLACEMENT_CHARACTER | '\0', _) => problem.hint("save the file as UTF-8"),
        _ => problem.hint("put text in double quotes, and an unusual name in backticks"),
    }
}

fn unterminated(token: Token, written: &str, span: Span) -> Option<Diagnostic> {
    let (what, opening, closing) = match token {
        Token::Comment if written.starts_with("/*") => ("comment", 2, "*/".to_owned()),
        Token::Name if written.starts_with('`') => ("name", 1, "`".to_owned()),
        Token::Bytes => ("string", 2, "\"".to_owned()),
        Token::String => {
            let opening = written.find('"')? + 1;
            ("string", opening, format!("\"{}", "#".repeat(opening.saturating_sub(2))))
        }
        _ => return None,
    };
    let is_escaped = |body: &str| {
        written.trim_start_matches('b').starts_with('"')
            && body.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1
    };
    let is_closed = written[opening..].strip_suffix(&closing).is_some_and(|body| !is_escaped(body));
    (!is_closed).then(|| {
        let start = Span { end: span.start + opening as u32, ..span };
        let problem =
            UNTERMINATED.at(start, format!("this {what} is never closed")).here("it starts here");
        problem.hint(format!("end it with {closing}"))
    })
}

fn bump_while(lexer: &mut Lexer<Token>, belongs: impl Fn(char) -> bool) {
    let rest = lexer.remainder();
    lexer.bump(rest.find(|character| !belongs(character)).unwrap_or(rest.len()));
}

/// Takes the text up to and with `closing`, or if that never comes, the rest of the line.
fn bump_through(lexer: &mut Lexer<Token>, closing: &str, searched: &str) {
    match searched.find(closing) {
        Some(end) => lexer.bump(end + closing.len()),
        None => line_comment(lexer),
    }
}

pub(super) fn line_comment(lexer: &mut Lexer<Token>) {
    bump_while(lexer, |character| !matches!(character, '\n' | '\r'));
}

pub(super) fn block_comment(lexer: &mut Lexer<Token>) {
    let rest = lexer.remainder();
    lexer.bump(rest.find("*/").map_or(rest.len(), |end| end + 2));
}

pub(super) fn quoted_name(lexer: &mut Lexer<Token>) {
    let rest = lexer.remainder();
    bump_through(lexer, "`", &rest[..rest.find(['`', '\n']).map_or(rest.len(), |end| end + 1)]);
}

/// A string may span lines. One whose end would be the start of the next string was left open.
pub(super) fn string(lexer: &mut Lexer<Token>) {
    let rest = lexer.remainder();
    let mut is_escaped = false;
    let end = rest.find(|character| {
        let is_end = character == '"' && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        is_end
    });
    let starts_another = |end: usize| {
        let line = rest[end + 1..].split('\n').next().unwrap_or_default();
        line.starts_with(char::is_alphanumeric) || line.matches('"').count() % 2 == 1
    };
    match end {
        Some(end) if !(rest[..end].contains('\n') && starts_another(end)) => lexer.bump(end + 1),
        _ => line_comment(lexer),
    }
}

pub(super) fn raw_string(lexer: &mut Lexer<Token>) {
    let closing = format!("\"{}", "#".repeat(lexer.slice().len() - 2));
    let rest = lexer.remainder();
    lexer.bump(rest.find(&closing).map_or(rest.len(), |end| end + closing.len()));
}

/// Takes in any letters that follow, so that `5sec` is one bad token and never two good ones.
pub(super) fn number(lexer: &mut Lexer<Token>) {
    loop {
        bump_while(lexer, unicode_ident::is_xid_continue);
        let (written, rest) = (lexer.slice(), lexer.remainder().as_bytes());
        let is_exponent = written.ends_with(['e', 'E']) && !written.starts_with("0x");
        match rest {
            [b'.', digit, ..] if digit.is_ascii_digit() => lexer.bump(1),
            [b'+' | b'-', digit, ..] if digit.is_ascii_digit() && is_exponent => lexer.bump(1),
            _ => return,
        }
    }
}

pub(super) fn requirement_id(lexer: &mut Lexer<Token>) -> bool {
    let rest = lexer.remainder();
    let end =
        rest.find(|next| !(unicode_ident::is_xid_continue(next) || matches!(next, '-' | '.')));
    let length = rest[..end.unwrap_or(rest.len())].trim_end_matches(['-', '.']).len();
    lexer.bump(length);
    length > 0
}
