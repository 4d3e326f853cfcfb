//! Expressions in what JavaScript, JEXL, Python and C have in common.

use std::sync::LazyLock;

use regex::Regex;

use super::script::Script;
use super::term::{ListOperation, Term};
use crate::syntax::{Arithmetic, Comparison, Logic, Operator, Precedence};

/// A longer expression is not followed, which bounds the depth of every term.
const MOST_TOKENS: usize = 300;

pub(super) fn tokens(text: &str) -> Option<Vec<&str>> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let signs = r"[=!]==?|[-+*<>:]=|<>|\.\.\.|&&|\|\||\+\+|--|\S";
        Regex::new(&format!(r#"[\w$][\w$.]*|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|{signs}"#)).unwrap()
    });
    let found = TOKEN.find_iter(text).map(|token| token.as_str());
    let tokens: Vec<_> = found.take(MOST_TOKENS + 1).collect();
    (tokens.len() <= MOST_TOKENS).then_some(tokens)
}

pub(super) fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| first.is_alphabetic() || first == '_' || first == '$')
        && !matches!(token, "null" | "undefined" | "None" | "nil")
}

/// Division is missing because it rounds differently from language to language.
fn operator(token: &str) -> Option<Operator> {
    Some(match token {
        "||" | "or" | "OR" => Operator::Logic(Logic::Or),
        "&&" | "and" | "AND" => Operator::Logic(Logic::And),
        "==" | "===" | "=" | "eq" => Operator::Compare(Comparison::Equal),
        "!=" | "!==" | "<>" | "≠" | "ne" => Operator::Compare(Comparison::NotEqual),
        "<" | "lt" => Operator::Compare(Comparison::Less),
        "<=" | "≤" | "le" => Operator::Compare(Comparison::LessOrEqual),
        ">" | "gt" => Operator::Compare(Comparison::Greater),
        ">=" | "≥" | "ge" => Operator::Compare(Comparison::GreaterOrEqual),
        "+" => Operator::Arithmetic(Arithmetic::Add),
        "-" => Operator::Arithmetic(Arithmetic::Subtract),
        "*" => Operator::Arithmetic(Arithmetic::Multiply),
        "%" | "mod" => Operator::Arithmetic(Arithmetic::Remainder),
        _ => return None,
    })
}

/// The term, if the tokens are one whole expression.
pub(super) fn parse(script: Script, tokens: &[&str]) -> Option<Term> {
    let mut parser = Parser { script, tokens };
    parser.conditional().filter(|_| parser.tokens.is_empty())
}

/// A sum, or two lists in a row.
pub(super) fn sum(left: Term, right: Term) -> Term {
    match left.items().or(right.items()) {
        Some(_) => Term::list(ListOperation::Concatenate, vec![left, right], ""),
        None => Term::arithmetic(Arithmetic::Add, left, right),
    }
}

/// The stretches between the commas that are outside brackets. A comma at the end adds none.
pub(super) fn arguments<'a>(tokens: &'a [&'a str]) -> impl Iterator<Item = &'a [&'a str]> {
    let mut depth = 0;
    let is_comma = move |token: &&str| {
        depth += nesting(token);
        depth == 0 && *token == ","
    };
    tokens.split_inclusive(is_comma).map(|part| part.strip_suffix(&[","]).unwrap_or(part))
}

/// What lies between the first token and the bracket that closes it, and what follows.
pub(super) fn bracketed<'a>(tokens: &'a [&'a str]) -> Option<(&'a [&'a str], &'a [&'a str])> {
    let mut depth = 0;
    let last = tokens.iter().position(|token| {
        depth += nesting(token);
        depth == 0
    })?;
    Some((tokens.get(1..last)?, &tokens[last + 1..]))
}

fn nesting(token: &str) -> i32 {
    i32::from(matches!(token, "(" | "[" | "{")) - i32::from(matches!(token, ")" | "]" | "}"))
}

struct Parser<'a> {
    script: Script<'a>,
    tokens: &'a [&'a str],
}

impl Parser<'_> {
    fn take(&mut self, token: &str) -> Option<()> {
        (self.tokens.first() == Some(&token)).then(|| self.tokens = &self.tokens[1..])
    }

    fn conditional(&mut self) -> Option<Term> {
        let condition = self.binding_above(Precedence::If)?;
        if self.take("?").is_none() {
            return Some(condition);
        }
        let then = self.conditional()?;
        self.take(":")?;
        Some(Term::If(Box::new(condition), Box::new(then), Box::new(self.conditional()?)))
    }

    fn binding_above(&mut self, loosest: Precedence) -> Option<Term> {
        let mut left = self.operand()?;
        while let Some(operator) = self.tokens.first().and_then(|token| operator(token))
            && operator.precedence() > loosest
        {
            self.tokens = &self.tokens[1..];
            let right = self.binding_above(operator.precedence())?;
            left = match operator {
                Operator::Arithmetic(Arithmetic::Add) => sum(left, right.clone()),
                _ => Term::binary(operator, left, right.clone()),
            };
            if self.script.is_python && operator == Operator::Arithmetic(Arithmetic::Remainder) {
                let divisor = Some(right).filter(Term::is_constant)?;
                left = Term::binary(Operator::Arithmetic(Arithmetic::Add), left, divisor.clone());
                left = Term::binary(operator, left, divisor);
            }
        }
        Some(left)
    }

    fn operand(&mut self) -> Option<Term> {
        if self.tokens.first() == Some(&"[") {
            return self.list();
        }
        let token = *self.tokens.split_off_first()?;
        match token {
            "!" => Some(self.operand()?.negated()),
            "not" | "NOT" => Some(self.binding_above(Precedence::Not)?.negated()),
            "-" => Some(Term::binary(operator(token)?, Term::Int(0), self.operand()?)),
            "(" => self.conditional().filter(|_| self.take(")").is_some()),
            "true" | "True" | "TRUE" => Some(Term::Bool(true)),
            "false" | "False" | "FALSE" => Some(Term::Bool(false)),
            _ if token.len() > 1 && token.starts_with(['"', '\'']) => {
                let text = &token[1..token.len() - 1];
                if !text.contains('\\') {
                    return Some(Term::Text(text.to_owned()));
                }
                serde_json::from_str(&format!("\"{}\"", text.replace(r"\'", "'")))
                    .ok()
                    .map(Term::Text)
            }
            _ if is_name(token) && self.tokens.first() == Some(&"(") => self.call(token),
            _ if is_name(token) => self.variable(token),
            _ => match token.strip_prefix("0x") {
                Some(digits) => i64::from_str_radix(digits, 16).ok().map(Term::Int),
                None => token.parse().ok().map(Term::Int),
            },
        }
    }

    fn named(&self, name: &str) -> Term {
        Term::Variable(self.script.variable(name))
    }

    fn variable(&mut self, name: &str) -> Option<Term> {
        let own = self.script.variable(name);
        if let Some(list) = name.strip_suffix(".length") {
            return Some(Term::list(ListOperation::Length, vec![self.named(list)], &own));
        }
        if self.tokens.first() != Some(&"[") {
            return Some(Term::Variable(own));
        }
        let (index, rest) = bracketed(self.tokens)?;
        self.tokens = rest;
        let operands = vec![self.named(name), parse(self.script, index)?];
        Some(Term::list(ListOperation::Item, operands, &format!("{own}[{}]", index.concat())))
    }

    fn list(&mut self) -> Option<Term> {
        let (inside, rest) = bracketed(self.tokens)?;
        self.tokens = rest;
        let literal = |items| Term::List(ListOperation::Literal, items, String::new());
        let mut parts: Vec<Term> = Vec::new();
        for item in arguments(inside) {
            match (item, parts.last_mut()) {
                (["...", spread @ ..], _) => parts.push(parse(self.script, spread)?),
                (_, Some(Term::List(ListOperation::Literal, items, _))) => {
                    items.push(parse(self.script, item)?)
                }
                _ => parts.push(literal(vec![parse(self.script, item)?])),
            }
        }
        let join = |left, right| Term::list(ListOperation::Concatenate, vec![left, right], "");
        Some(parts.into_iter().reduce(join).unwrap_or_else(|| literal(Vec::new())))
    }

    fn call(&mut self, function: &str) -> Option<Term> {
        use ListOperation::*;
        let (inside, rest) = bracketed(self.tokens)?;
        self.tokens = rest;
        if let ("In", [id], Some(find)) = (function, inside, self.script.states) {
            return find(id.trim_matches(['"', '\''])).map(Term::In);
        }
        let name = format!("{function}({})", inside.concat());
        let (list, method) = function.rsplit_once('.').unwrap_or(("", function));
        let (operation, operands) = match (list.is_empty(), method, parse(self.script, inside)) {
            (true, "len" | "size", Some(list @ Term::Variable(_))) => (Length, vec![list]),
            (false, "size", None) if inside.is_empty() => (Length, vec![self.named(list)]),
            (false, "includes" | "contains", Some(item)) => {
                (Contains, vec![self.named(list), item])
            }
            (false, "slice", Some(count @ Term::Int(0..))) => (Drop, vec![self.named(list), count]),
            (false, "concat", Some(more @ Term::List(Literal, ..))) => {
                (Concatenate, vec![self.named(list), more])
            }
            _ => return Some(Term::Variable(name)),
        };
        Some(Term::list(operation, operands, &name))
    }
}
