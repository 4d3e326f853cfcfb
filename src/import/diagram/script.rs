//! Guards and actions in what JavaScript, JEXL, Python and C have in common.

use std::sync::LazyLock;

use regex::Regex;

use super::chart::{Effect, Guard, Statement, Touched};
use super::expression::{arguments, bracketed, is_name, parse, sum, tokens};
use super::term::{ListOperation, Term};
use crate::diagnostic::Span;
use crate::syntax::Arithmetic;

/// An `if` or a block inside more of them is not followed.
const DEEPEST: usize = 32;
/// Parts a variable's scope from its name.
pub(super) const SCOPE_END: char = '\0';

/// A variable's name without its scope.
pub(super) fn unscoped(variable: &str) -> &str {
    variable.rsplit(SCOPE_END).next().unwrap_or(variable)
}

/// Where code is read.
#[derive(Clone, Copy, Default)]
pub(super) struct Script<'a> {
    /// Variables of different scopes are different. Those written `global.name` have none.
    pub scope: Option<usize>,
    /// Finds the state that `In('id')` names.
    pub states: Option<FindState<'a>>,
    /// There a remainder has the sign of the divisor.
    pub is_python: bool,
}

type FindState<'a> = &'a dyn Fn(&str) -> Option<usize>;

impl Script<'_> {
    /// `None` for no condition. One that cannot be read is an unknown, named by its text.
    pub fn guard(self, text: &str, span: Span) -> Option<Guard> {
        let text = text.trim().trim_end_matches(';');
        if text.is_empty() || ["else", "otherwise", "default"].contains(&&*text.to_lowercase()) {
            return None;
        }
        let term = tokens(text)
            .and_then(|tokens| parse(self, &tokens))
            .unwrap_or_else(|| Term::Variable(text.to_owned()));
        Some(Guard { term, text: text.to_owned(), span })
    }

    pub fn statements(self, text: &str, span: Span) -> Vec<Statement> {
        static COMMENT: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"("[^"]*"|'[^']*')|(?s:/\*.*?\*/)|(?m:(?:^|;)[ \t]*//.*)"#).unwrap()
        });
        // A line break ends no statement here: `if (a)` would lose its body, and `x = a` its `+ b`.
        static CONTINUED: LazyLock<Regex> = LazyLock::new(|| {
            let head = r"\b(?:if|while|for)\s*\(.*\)|\belse|[-+*] |[=?:|&]";
            Regex::new(&format!(r"({head})[ \t\r]*\n|\n\s*([-+*] |[?:|&.])")).unwrap()
        });
        let text = COMMENT.replace_all(text, "$1");
        let text = CONTINUED.replace_all(&text, "$1 $2");
        self.block(&text, span, 0)
    }

    fn block(self, mut text: &str, span: Span, depth: usize) -> Vec<Statement> {
        let mut statements = Vec::new();
        while !text.is_empty() {
            statements.extend(self.next(&mut text, span, depth));
        }
        statements
    }

    /// Takes one statement, block or `if` off the front of `rest`.
    fn next(self, rest: &mut &str, span: Span, depth: usize) -> Vec<Statement> {
        let text = rest.trim_start();
        let head = text.strip_prefix("if").and_then(|after| enclosed(after.trim_start(), '('));
        if let Some((inside, after)) = enclosed(text, '{').filter(|_| depth < DEEPEST) {
            *rest = after;
            return self.block(inside, span, depth + 1);
        }
        if let Some((condition, after)) = head.filter(|_| depth < DEEPEST) {
            *rest = after;
            let then = self.next(rest, span, depth + 1);
            let mut otherwise = Vec::new();
            let is_word_part = |next: char| next.is_alphanumeric() || next == '_';
            let after_else = rest.trim_start().strip_prefix("else");
            if let Some(after) = after_else.filter(|after| !after.starts_with(is_word_part)) {
                *rest = after;
                otherwise = self.next(rest, span, depth + 1);
            }
            let written = text[..text.len() - rest.len()].trim_end().trim_end_matches(';');
            let assigns = then.iter().chain(&otherwise).any(|inner| !inner.assigned().is_empty());
            return vec![match self.guard(condition, span).filter(|_| assigns) {
                Some(Guard { term, text, .. }) => {
                    Statement { effect: Effect::If(term, then, otherwise), text, span }
                }
                None => self.opaque(written, span),
            }];
        }
        let end = outside_brackets(text).find(|(_, sign)| matches!(sign, ';' | '\n'));
        let (line, after) = end.map_or((text, ""), |(end, _)| (&text[..end], &text[end + 1..]));
        *rest = after;
        let pieces = split_outside_brackets(line, ',').into_iter().map(str::trim);
        pieces
            .filter(|piece| !piece.is_empty())
            .flat_map(|piece| self.statement(piece, span))
            .collect()
    }

    fn statement(self, text: &str, span: Span) -> Vec<Statement> {
        let written = |effect| Statement { effect, text: text.to_owned(), span };
        let effects = tokens(text).and_then(|tokens| self.effects(&tokens));
        effects.map_or_else(
            || vec![self.opaque(text, span)],
            |all| all.into_iter().map(written).collect(),
        )
    }

    /// Code that is not followed, with what it may change.
    pub fn opaque(self, text: &str, span: Span) -> Statement {
        const NAME: &str = r"[\p{L}_$][\w$.]*";
        static NAMES: LazyLock<Regex> = LazyLock::new(|| Regex::new(NAME).unwrap());
        static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
            let after = r"\+\+|--|(?:[-+*/%|&^:]|<<|>>)?=(?:\b|[^=>]|$)";
            Regex::new(&format!(r"(?:\+\+|--)\s*({NAME})|({NAME})\s*(?:{after})")).unwrap()
        });
        let assigned = ASSIGNMENT.captures_iter(text).filter_map(|all| all.get(1).or(all.get(2)));
        let touched = Touched {
            assigned: assigned.map(|name| self.variable(name.as_str())).collect(),
            named: NAMES.find_iter(text).map(|name| self.variable(name.as_str())).collect(),
        };
        Statement { effect: Effect::Opaque(touched), text: text.to_owned(), span }
    }

    fn effects(self, tokens: &[&str]) -> Option<Vec<Effect>> {
        let declared = usize::from(matches!(tokens, ["var" | "let" | "const", _, _, ..]));
        let (name, sign, value) = match &tokens[declared..] {
            [sign @ ("++" | "--"), name] | [name, sign @ ("++" | "--")] => {
                (*name, *sign, &["1"][..])
            }
            [name, rest @ ..] if is_name(name) && matches!(rest, ["(" | "[", ..]) => {
                return self.list_change(name, rest).map(|change| vec![change]);
            }
            // In a guard `=` compares, but `a = b = c` assigns twice.
            [name, sign, value @ ..] if !value.contains(&"=") => (*name, *sign, value),
            _ => return None,
        };
        let variable = is_name(name).then(|| self.variable(name))?;
        let old = Term::Variable(variable.clone());
        let value = match sign {
            "=" | ":=" => {
                return self.assignments(variable, value).filter(|all| are_independent(all));
            }
            "+=" | "++" => sum(old, parse(self, value)?),
            "-=" | "--" => Term::arithmetic(Arithmetic::Subtract, old, parse(self, value)?),
            "*=" => Term::arithmetic(Arithmetic::Multiply, old, parse(self, value)?),
            _ => return None,
        };
        Some(vec![Effect::Assign(variable, value)])
    }

    /// An object is assigned field by field, and each field is a variable such as `user.age`.
    fn assignments(self, variable: String, value: &[&str]) -> Option<Vec<Effect>> {
        if let (["(", "{", ..], Some((object, []))) = (value, bracketed(value)) {
            return self.assignments(variable, object);
        }
        let (["{", ..], Some((fields @ [_, ..], []))) = (value, bracketed(value)) else {
            return Some(vec![Effect::Assign(variable, parse(self, value)?)]);
        };
        let mut effects = Vec::new();
        for field in arguments(fields) {
            let [key, ":", value @ ..] = field else { return None };
            let key = key.trim_matches(['"', '\'']);
            let field = format!("{variable}.{key}");
            let known = self.assignments(field.clone(), value).filter(|_| !key.contains('.'));
            effects.extend(known.unwrap_or_else(|| vec![Effect::unknown_value(field)]));
        }
        Some(effects)
    }

    /// `list.push(item)` and its like, or `list[index] = item`.
    fn list_change(self, name: &str, rest: &[&str]) -> Option<Effect> {
        use ListOperation::*;
        let (inside, after) = bracketed(rest)?;
        let (name, method) = if rest[0] == "[" { (name, "[]") } else { name.rsplit_once('.')? };
        let variable = self.variable(name);
        let (old, apply) = (Term::Variable(variable.clone()), |operation, operands| {
            Term::list(operation, operands, "")
        });
        let alone = || Some(Term::List(Literal, vec![parse(self, inside)?], String::new()));
        let value = match (method, inside, after) {
            ("[]", _, ["=", item @ ..]) if !item.contains(&"=") => {
                apply(Replace, vec![old, parse(self, inside)?, parse(self, item)?])
            }
            ("push" | "append", _, []) => apply(Concatenate, vec![old, alone()?]),
            ("unshift", _, []) => apply(Concatenate, vec![alone()?, old]),
            ("shift", [], []) => apply(Drop, vec![old, Term::Int(1)]),
            ("pop", ["0"], []) if self.is_python => apply(Drop, vec![old, Term::Int(1)]),
            ("pop", [], []) => {
                let last = Term::arithmetic(
                    Arithmetic::Subtract,
                    apply(Length, vec![old.clone()]),
                    Term::Int(1),
                );
                apply(Take, vec![old, last])
            }
            ("clear", [], []) => apply(Take, vec![old, Term::Int(0)]),
            _ => return None,
        };
        Some(Effect::Assign(variable, value))
    }

    pub fn variable(self, name: &str) -> String {
        match (name.strip_prefix("global."), self.scope) {
            (Some(global), _) => global.to_owned(),
            (None, Some(scope)) => format!("{scope}{SCOPE_END}{name}"),
            (None, None) => name.to_owned(),
        }
    }
}

/// Whether assignments that are meant to happen at once may be made in turn.
pub(super) fn are_independent<'a>(effects: impl IntoIterator<Item = &'a Effect>) -> bool {
    let mut earlier = Vec::new();
    effects.into_iter().all(|effect| {
        let Effect::Assign(name, value) = effect else { return true };
        let is_free = value.variables().all(|read| !earlier.contains(&read));
        earlier.push(name);
        is_free
    })
}

/// The characters that are outside quotes and brackets, with the outermost brackets themselves.
pub(super) fn outside_brackets(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut depth, mut quote, mut previous) = (0_usize, None, ' ');
    text.char_indices().filter(move |&(_, character)| {
        let before = std::mem::replace(&mut previous, character);
        let follows_word = before.is_alphanumeric();
        match character {
            _ if quote.is_some() && before == '\\' => previous = ' ',
            _ if quote == Some(character) => quote = None,
            _ if quote.is_some() => {}
            '"' | '\'' if !follows_word => quote = Some(character),
            '(' | '[' | '{' => {
                depth += 1;
                return depth == 1;
            }
            ')' | ']' | '}' => {
                depth = depth.saturating_sub(1);
                return depth == 0;
            }
            _ => return depth == 0,
        }
        false
    })
}

pub(super) fn split_outside_brackets(text: &str, separator: char) -> Vec<&str> {
    let ends = outside_brackets(text).filter(|&(_, found)| found == separator).map(|(end, _)| end);
    let mut start = 0;
    let piece = |end: usize| &text[std::mem::replace(&mut start, end + separator.len_utf8())..end];
    ends.chain([text.len()]).map(piece).collect()
}

/// What lies inside the bracket that the text opens with, and what follows it.
pub(super) fn enclosed(text: &str, opening: char) -> Option<(&str, &str)> {
    let (end, _) = text.starts_with(opening).then(|| outside_brackets(text).nth(1))??;
    Some((&text[1..end], &text[end + 1..]))
}
