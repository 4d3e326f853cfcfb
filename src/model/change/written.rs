//! What stands in the text at a node's span. The model keeps no syntax, so the text is parsed again.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::diagnostic::{Sources, Span};
use crate::model::Printed;
use crate::syntax::{self, ExpressionKind, Item, Operator, Precedence};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Kind {
    Literal,
    Name,
    Not,
    Negate,
    Binary(Operator),
    Call(String),
    Comprehension,
    Other,
}

/// An expression as it was written.
pub(super) struct Written {
    pub kind: Kind,
    pub binding: u8,
    /// Each with its brackets, and how tightly it binds. The members of an `in` list follow its value.
    pub operands: Vec<(Span, u8)>,
}

pub(super) struct Texts<'a> {
    sources: &'a Sources,
    /// `None` where the text is no value that may be changed.
    known: FxHashMap<Span, Option<Rc<Written>>>,
}

const PREFIX: &str = "const c = ";

fn binding(written: &syntax::Expression) -> u8 {
    match &written.kind {
        ExpressionKind::If(..) => Precedence::If as u8,
        ExpressionKind::Not(_) => Precedence::Not as u8,
        ExpressionKind::Negate(_) => Precedence::Negation as u8,
        ExpressionKind::Binary(operator, ..) => operator.precedence() as u8,
        _ => Printed::ATOM,
    }
}

impl<'a> Texts<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        Self { sources, known: FxHashMap::default() }
    }

    pub fn text(&self, span: Span) -> &'a str {
        self.sources.get(span.source).text.get(span.range()).unwrap_or_default()
    }

    pub fn printed(&self, (span, binding): (Span, u8)) -> Printed {
        Printed::new(self.text(span).to_owned(), binding)
    }

    pub fn at(&mut self, span: Span) -> Option<Rc<Written>> {
        if !self.known.contains_key(&span) && span.start < span.end {
            let mut problems = Vec::new();
            let text = format!("{PREFIX}{}", self.text(span));
            let module = syntax::parse(&text, span.source, &mut problems);
            if let ([item], []) = (&module.items[..], &problems[..])
                && let Item::Constant { value, .. } = &item.kind
            {
                self.learn(value, span.start, true);
            }
        }
        self.known.entry(span).or_default().clone()
    }

    fn learn(&mut self, written: &syntax::Expression, start: u32, is_value: bool) {
        let placed = |span: Span| {
            let [first, last] = [span.start, span.end].map(|at| at - PREFIX.len() as u32 + start);
            Span { start: first, end: last, ..span }
        };
        let mut operands = written.children().into_vec();
        // The operand that is no value of its own: a set or a type after `in`, or a tolerance.
        let mut fixed = None;
        let kind = match &written.kind {
            ExpressionKind::Group(inner) => return self.learn(inner, start, is_value),
            ExpressionKind::Literal(_) => Kind::Literal,
            ExpressionKind::Name(_) | ExpressionKind::Field(..) => Kind::Name,
            ExpressionKind::Not(_) => Kind::Not,
            ExpressionKind::Negate(_) => Kind::Negate,
            ExpressionKind::Comprehension(_) => Kind::Comprehension,
            ExpressionKind::Binary(operator, left, right) => {
                if matches!(operator, Operator::In | Operator::NotIn) {
                    fixed = Some(&**right);
                    if let ExpressionKind::List(items) | ExpressionKind::Set(items) = &right.kind {
                        operands = [&**left].into_iter().chain(items).collect();
                    }
                }
                Kind::Binary(*operator)
            }
            ExpressionKind::Call(name, arguments) => {
                fixed = arguments.get(2).filter(|_| name.text == "near");
                Kind::Call(name.text.clone())
            }
            _ => Kind::Other,
        };
        let operands = operands.iter().map(|it| (placed(it.span), binding(it))).collect();
        let own = is_value.then(|| Rc::new(Written { kind, binding: binding(written), operands }));
        self.known.insert(placed(written.span), own);
        for child in written.children() {
            self.learn(child, start, fixed.is_none_or(|fixed| !std::ptr::eq(fixed, child)));
        }
    }

    /// The text to stand at `span`, with brackets if its neighbours could bind a part of it.
    pub fn fitted(&self, span: Span, old: u8, new: &Printed) -> String {
        let text = &self.sources.get(span.source).text;
        let before = text[..span.start as usize].trim_end_matches(' ');
        let after = text[span.end as usize..].trim_start();
        let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
        let previous = &before[before.trim_end_matches(is_word).len()..];
        let next = &after[..after.len() - after.trim_start_matches(is_word).len()];
        let is_open = before.ends_with(['(', '[', ',', ':'])
            || [" =", "+=", "-="].iter().any(|sign| before.ends_with(sign))
            || ["when", "where", "if", "then", "else", "expect"].contains(&previous);
        let is_closed = !after.starts_with(|sign| "=!<>|^&+-*/%.[".contains(sign))
            && !["and", "or", "implies", "in", "not", "is", "matches"].contains(&next);
        // Beside one of these, whatever binds more tightly is safe.
        let yields = |word: &str, has_sign: &dyn Fn(&str) -> bool| {
            let level = match word {
                "or" => Precedence::Or,
                "and" => Precedence::And,
                _ if [" == ", " != ", " <= ", " >= ", " < ", " > "].into_iter().any(has_sign) => {
                    Precedence::Range
                }
                _ => return false,
            };
            new.binding > level as u8
        };
        let is_free = (is_open || yields(previous, &|sign| before.ends_with(sign.trim_end())))
            && (is_closed || yields(next, &|sign| after.starts_with(sign.trim_start())));
        let is_safe = new.binding >= old && !(before.ends_with('-') && new.text.starts_with('-'));
        if is_safe || is_free { new.text.clone() } else { format!("({})", new.text) }
    }
}
