//! Runs the grammar, and words its errors. Parsing always yields a tree.

use std::cell::Cell;
use std::ops::Range;

use lalrpop_util::ParseError;

use super::lexer::{Located, lex};
use super::reader::{Reader, Recovery, UNEXPECTED};
use super::token::{KEYWORDS, Token};
use super::{Module, brackets};
use crate::diagnostic::{Diagnostic, SourceId, Span, listed, nearest};
use crate::text::duration::Unit;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unused)]
    grammar,
    "/tspec.rs"
);

/// How many syntax errors of one file are reported. Each costs a pass over it.
const PASSES: usize = 30;

pub(crate) fn parse(text: &str, source: SourceId, diagnostics: &mut Vec<Diagnostic>) -> Module {
    let mut found = Vec::new();
    let all = lex(text, source, &mut found);
    let (comments, code): (Vec<_>, Vec<_>) =
        all.iter().partition(|(_, token, _)| *token == Token::Comment);
    let comments =
        comments.into_iter().map(|(start, _, end)| Span::new(source, start..end)).collect();
    let whole = Span::new(source, 0..text.len());
    let Some(mut code) = brackets::balance(code, text, source, &mut found) else {
        diagnostics.append(&mut found);
        return Module { comments, skipped: vec![whole], ..Module::default() };
    };

    // The grammar recovers as soon as it can, often in the middle of the broken member, and then
    // trips again or skips a later mistake. So only a pass's first error is believed: its member
    // is taken out, as far as the layout shows, and the rest is parsed again.
    let line = |offset: usize| text[..offset].rfind('\n');
    let spoilt: Vec<_> = found
        .iter()
        .take(PASSES)
        .filter_map(Diagnostic::span)
        .map(|span| line(span.start as usize))
        .collect();
    let mut skipped = Vec::new();
    loop {
        let (is_last, has_recovered) = (skipped.len() == PASSES, &Cell::new(false));
        let mut reader = Reader {
            text,
            source,
            tokens: &all,
            diagnostics: Vec::new(),
            recoveries: Vec::new(),
            has_recovered,
        };
        let items = grammar::FileParser::new()
            .parse(
                &mut reader,
                code.iter().copied().take_while(|_| is_last || !has_recovered.get()),
            )
            .unwrap_or_else(|error| {
                reader.recoveries.push((Recovery { error, dropped_tokens: Vec::new() }, whole));
                Vec::new()
            });
        let first = reader.recoveries.iter().min_by_key(|(recovery, _)| culprit(recovery, text).0);
        let Some((recovery, dropped)) = first.filter(|_| !is_last) else {
            skipped.extend(reader.recoveries.iter().map(|(_, dropped)| *dropped));
            let doc = reader.module_doc();
            diagnostics.extend(found.into_iter().chain(reader.diagnostics));
            return Module { doc, items, comments, skipped };
        };
        let index = |offset: usize| code.partition_point(|&(start, ..)| start < offset);
        let (offset, expected) = culprit(recovery, text);
        let at = index(offset);
        let broken = broken_member(
            text,
            &code,
            index(dropped.start as usize).min(at).min(code.len().saturating_sub(1)),
            at,
        );
        let span = reader.span(code[broken.start].0, code[broken.end - 1].2);
        // What the lexer could not read, or what was taken out just before, explains this error.
        let previous_end = at.checked_sub(1).map_or(0, |previous| code[previous].2);
        let follows_gap = skipped
            .last()
            .is_some_and(|gap: &Span| (span.start..=offset as u32).contains(&gap.start));
        if !follows_gap && !spoilt.contains(&line(offset)) && !spoilt.contains(&line(previous_end))
        {
            found.push(syntax_error(&reader, &code, at, expected));
        }
        skipped.push(span);
        code.drain(broken);
    }
}

/// Where a syntax error was noticed, and what could have stood there.
fn culprit<'a>(recovery: &'a Recovery, text: &str) -> (usize, &'a [String]) {
    match &recovery.error {
        ParseError::UnrecognizedToken { token, expected } => (token.0, expected),
        ParseError::UnrecognizedEof { expected, .. } => (text.len(), expected),
        _ => (0, &[]),
    }
}

/// The tokens from `first` to the end of the member that broke at the token `at`: the rest of that
/// line, any lines indented under it, and any block that it opens. Never empty.
fn broken_member(text: &str, code: &[Located], first: usize, at: usize) -> Range<usize> {
    let indentation = |offset: usize| {
        let line = &text[text[..offset].rfind('\n').map_or(0, |end| end + 1)..];
        line.len() - line.trim_start_matches([' ', '\t']).len()
    };
    let (own, mut depth) = (indentation(code[first].0), 0);
    let length = code[first..].iter().zip(first..).position(|(&(start, token, _), index)| {
        let is_next = index >= at
            && starts_line(text, start)
            && indentation(start) <= own
            && !matches!(token, Token::CloseParenthesis | Token::CloseBracket);
        let is_end = index > first && depth <= 0 && (token == Token::CloseBrace || is_next);
        depth += i32::from(token == Token::OpenBrace) - i32::from(token == Token::CloseBrace);
        is_end
    });
    first..length.map_or(code.len(), |length| first + length)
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
                "walk",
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
        let wants_operand =
            |before: &Located| OPERAND_AFTER.split(' ').any(|sign| sign == word(before).0);
        if KEYWORDS.contains(&previous_word)
            && at > 1
            && wants_operand(&code[at - 2])
            && starts_line(reader.text, previous.0)
        {
            let (before, before_span) = word(&code[at - 2]);
            let problem =
                UNEXPECTED.at(before_span, format!("expected an expression after `{before}`"));
            return problem
                .label(previous_span, "this starts the next part")
                .hint("finish the expression");
        }
    }
    if let Some(hint) = habit(previous.map(|it| (it.1, word(it).0)), written, &expected) {
        return problem.hint(hint);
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

/// What to write instead of a form that is usual in other languages.
fn habit(previous: Option<(Token, &str)>, found: &str, expected: &[&str]) -> Option<String> {
    let (token, before) = previous?;
    let wants = |terminal| expected.contains(&terminal);
    let is_value = found == "true"
        || found == "false"
        || found.starts_with(|it: char| it == '"' || it.is_ascii_digit());
    let hint = match found {
        _ if token == Token::Number && Unit::of_symbol(found).is_some() => {
            return Some(format!("a unit follows its number with no space: `{before}{found}`"));
        }
        _ if before == "(" && is_value && wants("NAME") => "name each one, as in `(name: value)`",
        ">=" if wants(">") && !wants("==") => "put a space between `>` and `=`",
        "=" if expected == [":"] => "write `name: value`",
        _ if before == "->" && expected == ["("] => "outputs have names, as in `-> (result: Type)`",
        "[" if wants("invariant") => "a guard is written `when CONDITION`",
        "expect" if wants("then") && wants("given") => "a requirement's result follows `then`",
        "," if wants("then") && wants("given") => "join conditions with `and`",
        _ => return None,
    };
    Some(hint.to_owned())
}

const OPERAND_AFTER: &str =
    "= == != < <= > >= + - * / % and or not implies in when then else expect require";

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
            || matches!(
                terminal,
                "and" | "or" | "implies" | "in" | "is" | "not" | "matches" | "(" | "["
            );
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
