//! Runs the grammar, and words its errors. Parsing always yields a tree.

use lalrpop_util::ParseError;

use super::lexer::{Located, lex};
use super::reader::{Reader, Recovery, UNEXPECTED};
use super::token::{KEYWORDS, Token};
use super::{Module, brackets};
use crate::diagnostic::{Diagnostic, SourceId, Span, listed, nearest};

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unused)]
    grammar,
    "/tspec.rs"
);

pub(crate) fn parse(text: &str, source: SourceId, diagnostics: &mut Vec<Diagnostic>) -> Module {
    let mut found = Vec::new();
    let all = lex(text, source, &mut found);
    let (comments, code): (Vec<_>, Vec<_>) =
        all.iter().partition(|(_, token, _)| *token == Token::Comment);
    let comments =
        comments.into_iter().map(|(start, _, end)| Span::new(source, start..end)).collect();
    let whole = Span::new(source, 0..text.len());
    let Some(code) = brackets::balance(code, text, source, &mut found) else {
        diagnostics.append(&mut found);
        return Module { comments, skipped: vec![whole], ..Module::default() };
    };

    let mut reader =
        Reader { text, source, tokens: &all, diagnostics: found, recoveries: Vec::new() };
    let items = grammar::FileParser::new().parse(&mut reader, code.iter().copied()).unwrap_or_else(
        |error| {
            reader.recoveries.push((Recovery { error, dropped_tokens: Vec::new() }, whole));
            Vec::new()
        },
    );
    let skipped = reader.recoveries.iter().map(|(_, skipped)| *skipped).collect();
    let errors = syntax_errors(&reader, &code);
    let doc = reader.module_doc();
    diagnostics.extend(reader.diagnostics.into_iter().chain(errors));
    Module { doc, items, comments, skipped }
}

/// One diagnostic for each mistake. The parser resumes as soon as it can, often in the middle of
/// the broken member, so an error on a line that has one, or close behind another, is an echo.
fn syntax_errors(reader: &Reader, code: &[Located]) -> Vec<Diagnostic> {
    let line_starts: Vec<_> = memchr::memchr_iter(b'\n', reader.text.as_bytes()).collect();
    let line = |offset: usize| line_starts.partition_point(|&end| end < offset);
    let index = |offset: usize| code.partition_point(|&(start, ..)| start < offset);
    let spoilt: rustc_hash::FxHashSet<_> = reader
        .diagnostics
        .iter()
        .filter_map(Diagnostic::span)
        .map(|span| line(span.start as usize))
        .collect();
    let mut errors = Vec::new();
    let mut resumed: Option<usize> = None;
    for (recovery, skipped) in &reader.recoveries {
        let (at, expected) = match &recovery.error {
            ParseError::UnrecognizedToken { token, expected } => (index(token.0), &expected[..]),
            ParseError::UnrecognizedEof { expected, .. } => (code.len(), &expected[..]),
            _ => (index(skipped.start as usize), &[][..]),
        };
        let offset = code.get(at).map_or(reader.text.len(), |found| found.0);
        let is_echo = resumed.is_some_and(|end| {
            line(end) == line(offset)
                || index(skipped.start as usize) <= index(end)
                    && !starts_line(reader.text, skipped.start as usize)
                || at <= index(end)
        });
        let previous_end = at.checked_sub(1).map_or(0, |previous| code[previous].2);
        if !is_echo && !spoilt.contains(&line(offset)) && !spoilt.contains(&line(previous_end)) {
            errors.push(syntax_error(reader, code, at, expected));
        }
        resumed = Some((skipped.end as usize).max(offset));
    }
    errors
}

fn starts_line(text: &str, offset: usize) -> bool {
    let before = text[..offset].trim_end_matches([' ', '\t']);
    before.is_empty() || before.ends_with('\n')
}

fn syntax_error(reader: &Reader, code: &[Located], at: usize, expected: &[String]) -> Diagnostic {
    let expected: Vec<_> = expected.iter().map(|terminal| terminal.trim_matches('"')).collect();
    let word = |&(start, _, end): &Located| (&reader.text[start..end], reader.span(start, end));
    let previous = at.checked_sub(1).map(|index| &code[index]);
    let Some(found) = code.get(at).filter(|(start, _, end)| start < end) else {
        let span = previous.map_or(reader.span(0, 0), |last| word(last).1);
        let problem =
            UNEXPECTED.at(span, format!("expected {}, but nothing follows", describe(&expected)));
        return problem.here("after this").hint("finish the declaration");
    };
    let (written, span) = word(found);
    let shown =
        if found.1 == Token::String { "a string".to_owned() } else { format!("`{written}`") };
    let problem = UNEXPECTED.at(span, format!("expected {}, found {shown}", describe(&expected)));

    if let Some(previous) = previous {
        let (previous_word, previous_span) = word(previous);
        // Any word may be a state's name, so a misspelt keyword goes unnoticed until the next token.
        if previous.1 == Token::Name && expected.contains(&"->") {
            let problem =
                UNEXPECTED.at(previous_span, format!("`{previous_word}` starts nothing here"));
            let keywords = [
                "var",
                "bounded",
                "initial",
                "final",
                "state",
                "always",
                "invariant",
                "cover",
                "reset",
                "limit",
                "on",
                "auto",
                "when",
                "do",
                "expect",
                "covers",
                "cost",
            ];
            return problem.suggest(previous_span, previous_word, keywords, TRANSITION);
        }
        // Likewise a keyword may be a name, so an unfinished expression swallows the next keyword.
        if KEYWORDS.contains(&previous_word) && expected.contains(&"(") && expected.contains(&"==")
        {
            let problem = UNEXPECTED
                .at(previous_span, format!("expected an expression, found `{previous_word}`"));
            return problem.hint("finish the expression before it");
        }
    }
    let keywords = expected.iter().copied().filter(|terminal| KEYWORDS.contains(terminal));
    if !expected.contains(&"NAME")
        && let Some(meant) = nearest(written, keywords)
    {
        return problem.fix(format!("did you mean `{meant}`?"), span, meant);
    }
    let is_after_item = previous.is_some() && !starts_line(reader.text, found.0);
    match found.1 {
        Token::On
        | Token::Auto
        | Token::When
        | Token::Do
        | Token::Expect
        | Token::Covers
        | Token::Cost
            if expected.contains(&"invariant") && expected.contains(&"}") =>
        {
            problem.hint(TRANSITION)
        }
        _ if KEYWORDS.contains(&written) && expected.contains(&"NAME") => problem.fix(
            format!("`{written}` is reserved here; as a name it needs backticks"),
            span,
            format!("`{written}`"),
        ),
        Token::Name if expected.contains(&"ID") => {
            problem.fix("a requirement's id starts with `#`", span, format!("#{written}"))
        }
        Token::Name if expected.contains(&"STRING") => {
            problem.fix("put it in double quotes", span, format!("\"{written}\""))
        }
        Token::Name | Token::Number | Token::String if expected.contains(&",") && is_after_item => {
            problem.hint("if this is one more in a list, put a `,` before it")
        }
        _ => {
            problem.hint(format!("write {} here, or remove what is left over", describe(&expected)))
        }
    }
}

const TRANSITION: &str = "a transition is `From -> To`, then `on` or `auto`, `when`, `do`, `expect`, `covers` and `cost`, in that order";

/// What the parser would accept, with its many keywords and operators folded into a few words.
fn describe(expected: &[&str]) -> String {
    let has = |terminal| expected.contains(&terminal);
    if has("NUMBER") {
        return if has("not") { "an expression" } else { "a type or a value" }.to_owned();
    }
    let kinds = [
        (
            has("NAME") && !has("}")
                || has("NAME") && !has("->") && expected.contains(&"on") && !has("*"),
            "a name",
        ),
        (has("STRING"), "a string"),
        (has("ID"), "a requirement's id"),
        (has("*"), "an operator"),
    ];
    let mut parts: Vec<_> =
        kinds.iter().filter(|(applies, _)| *applies).map(|(_, kind)| kind.to_string()).collect();
    let is_folded = |terminal: &str| {
        let is_operator = terminal.chars().all(|sign| "=!<>|^&+-*/%.".contains(sign))
            && terminal != "->"
            || matches!(terminal, "and" | "or" | "implies" | "in" | "is" | "not" | "matches" | "(");
        terminal.starts_with(char::is_uppercase)
            || has("*") && is_operator
            || has("NAME") && KEYWORDS.contains(&terminal)
            || has("requirement") && has("machine") && KEYWORDS.contains(&terminal)
    };
    if has("NAME") && parts.is_empty() || has("NAME") && has("*") {
        parts.push("the next part of the machine".to_owned());
    } else if has("requirement") && !has("NAME") {
        parts.push("a declaration such as `action`, `requirement` or `machine`".to_owned());
    }
    let rest: Vec<_> = expected.iter().filter(|terminal| !is_folded(terminal)).collect();
    if !rest.is_empty() {
        parts.push(listed(rest, "or"));
    }
    parts.join(", or ")
}
