//! What the grammar's actions call: tokens to names and values, and nodes with their `///` comments.

use std::cell::Cell;

use lalrpop_util::ErrorRecovery;
use unicode_normalization::UnicodeNormalization;

use super::lexer::{FOREIGN_OPERATOR, Located};
use super::token::Token;
use super::{
    Comparison, Expression, ExpressionKind, Generator, Literal, MachineMember, Name, Node,
    Operator, Precedence, Rule, RuleMember, Text, Type, TypeArgument, literal,
};
use crate::diagnostic::{Code, Diagnostic, SourceId, Span};

pub(super) const UNEXPECTED: Code = Code::error("E0106");
pub(crate) const TOO_DEEP: Code = Code::failure("E0107");

pub(super) type Recovery = ErrorRecovery<usize, Token, &'static str>;

pub(super) struct Reader<'source> {
    pub text: &'source str,
    pub source: SourceId,
    /// Comments too.
    pub tokens: &'source [Located],
    pub diagnostics: Vec<Diagnostic>,
    /// Each syntax error, and what was skipped for it.
    pub recoveries: Vec<(Recovery, Span)>,
    /// Tells the source of the tokens that there has been one.
    pub has_recovered: &'source Cell<bool>,
}

pub(super) enum RuleOption {
    Each(Generator),
    Per(Name),
    Group(Name),
    Priority(Expression),
    Covers(Vec<Name>),
}

pub(super) enum MachineLine {
    Member(MachineMember),
    Waiver(Text),
}

impl Expression {
    /// The grammar reads a type's name, or a list of values, as an expression first.
    pub fn into_type(self) -> Result<Type, Diagnostic> {
        let hint = match self.kind {
            ExpressionKind::Name(name) => return Ok(Type::Named(name)),
            ExpressionKind::List(values) => return Ok(Type::List { values, span: self.span }),
            ExpressionKind::Error => return Ok(Type::Error(self.span)),
            ExpressionKind::Index(..) => "a collection's type is written as in `List<Int, 3>`",
            _ => "a type is a name, a range such as `0..=9`, or a list such as `[1, 2]`",
        };
        Err(UNEXPECTED.at(self.span, "expected a type").hint(hint))
    }
}

impl Reader<'_> {
    pub fn span(&self, start: usize, end: usize) -> Span {
        Span::new(self.source, start..end.max(start))
    }

    /// Names are normalised, since macOS and Windows may store one Korean word as different characters.
    pub fn name(&self, start: usize, end: usize) -> Name {
        let written = self.text[start..end].trim_matches('`');
        let text = if written.is_ascii() { written.to_owned() } else { written.nfc().collect() };
        Name::new(text, self.span(start, end))
    }

    pub fn id(&self, start: usize, end: usize) -> Name {
        Name { span: self.span(start, end), ..self.name(start + 1, end) }
    }

    pub fn text(&mut self, start: usize, end: usize) -> Name {
        let span = self.span(start, end);
        Name::new(literal::string(&self.text[start..end], span, &mut self.diagnostics), span)
    }

    pub fn bytes(&mut self, start: usize, end: usize) -> ExpressionKind {
        match literal::bytes(&self.text[start..end], self.span(start, end)) {
            Ok(bytes) => ExpressionKind::Literal(Literal::Bytes(bytes)),
            Err(problem) => {
                self.diagnostics.push(problem);
                ExpressionKind::Error
            }
        }
    }

    /// `a.b.c` as one name.
    pub fn dotted(&self, path: Vec<Name>) -> Name {
        let joined = path.into_iter().reduce(|left, right| {
            Name::new(format!("{}.{}", left.text, right.text), left.span.to(right.span))
        });
        joined.expect("the grammar makes no empty path")
    }

    pub fn number(&mut self, start: usize, end: usize) -> ExpressionKind {
        let written = &self.text[start..end];
        if self.text[..start].ends_with('-')
            && written.replace('_', "") == i64::MIN.unsigned_abs().to_string()
        {
            return ExpressionKind::Literal(Literal::Int(i64::MIN));
        }
        match literal::number(written, self.span(start, end)) {
            Ok(value) => ExpressionKind::Literal(value),
            Err(problem) => {
                self.diagnostics.push(problem);
                ExpressionKind::Error
            }
        }
    }

    pub fn expression(&mut self, kind: ExpressionKind, start: usize, end: usize) -> Expression {
        // The least integer has taken in its sign already.
        let kind = match kind {
            ExpressionKind::Negate(operand) if self.lacks_its_sign(&operand) => operand.kind,
            other => other,
        };
        self.bounded(Expression::new(kind, self.span(start, end)))
    }

    fn lacks_its_sign(&self, expression: &Expression) -> bool {
        expression.kind == ExpressionKind::Literal(Literal::Int(i64::MIN))
            && !self.text[expression.span.range()].starts_with('-')
    }

    pub fn binary(
        &mut self,
        operator: Operator,
        left: Expression,
        right: Expression,
    ) -> Expression {
        if self.lacks_its_sign(&right) {
            let problem = literal::BAD_NUMBER.at(right.span, "this number is too large");
            self.diagnostics.push(problem.hint("integers have 64 bits"));
        }
        self.bounded(Expression::binary(operator, left, right))
    }

    pub fn relation(
        &mut self,
        operator: Operator,
        left: Expression,
        right: Expression,
    ) -> Expression {
        if let ExpressionKind::Binary(first, _, middle) = &left.kind
            && first.precedence() == Precedence::Comparison
        {
            let span = left.span.to(right.span);
            let [first, middle, last] =
                [left.span, middle.span, right.span].map(|part| &self.text[part.range()]);
            let repair = format!("{first} and {middle} {} {last}", operator.symbol());
            let problem = UNEXPECTED.at(span, "comparisons do not chain");
            self.diagnostics.push(problem.fix(format!("write `{repair}`"), span, &repair));
            return Expression::new(ExpressionKind::Error, span);
        }
        self.binary(operator, left, right)
    }

    fn bounded(&mut self, expression: Expression) -> Expression {
        if expression.depth() <= Expression::DEEPEST {
            return expression;
        }
        let enclosed = |earlier: &Diagnostic| {
            earlier.span().is_some_and(|span| span.start >= expression.span.start)
        };
        if !self
            .diagnostics
            .iter()
            .rev()
            .take_while(|earlier| enclosed(earlier))
            .any(|earlier| earlier.code == TOO_DEEP)
        {
            let problem = TOO_DEEP.at(
                expression.span,
                format!("this expression is over {} operators deep", Expression::DEEPEST),
            );
            self.diagnostics.push(
                problem.hint("split it over several lines of the block, or test a list with `in`"),
            );
        }
        Expression::new(ExpressionKind::Error, expression.span)
    }

    pub fn lone_equals(&mut self, start: usize, end: usize) -> Operator {
        let span = self.span(start, end);
        let problem = FOREIGN_OPERATOR.at(span, "`=` assigns, and this is a condition");
        self.diagnostics.push(problem.fix("to compare, write `==`", span, "=="));
        Operator::Compare(Comparison::Equal)
    }

    pub fn named_type(&mut self, written: Expression) -> Type {
        let span = written.span;
        written.into_type().unwrap_or_else(|problem| {
            self.diagnostics.push(problem);
            Type::Error(span)
        })
    }

    /// `Name<arguments>`, which ends at `end`.
    pub fn applied(&mut self, (name, arguments): (Name, Vec<TypeArgument>), end: usize) -> Type {
        let span = self.span(name.span.start as usize, end);
        self.bounded_type(Type::Applied { name, arguments, span })
    }

    pub fn optional(&mut self, inner: Type, end: usize) -> Type {
        let span = self.span(inner.span().start as usize, end);
        if matches!(inner, Type::Optional { .. }) {
            let problem = UNEXPECTED.at(span, "this is optional twice");
            self.diagnostics.push(problem.hint("write one `?`"));
            return inner;
        }
        self.bounded_type(Type::Optional { inner: Box::new(inner), span })
    }

    fn bounded_type(&mut self, written: Type) -> Type {
        if written.depth() <= Type::DEEPEST {
            return written;
        }
        let message = format!("this type nests over {} deep", Type::DEEPEST);
        self.diagnostics.push(TOO_DEEP.at(written.span(), message).hint("flatten it"));
        Type::Error(written.span())
    }

    pub fn rule(
        &mut self,
        name: Name,
        options: Vec<RuleOption>,
        members: Vec<Node<RuleMember>>,
    ) -> Rule {
        let mut rule = Rule {
            name,
            is_optional: false,
            each: None,
            per: None,
            group: None,
            priority: None,
            covers: Vec::new(),
            members,
        };
        for option in options {
            let replaced = match option {
                RuleOption::Each(each) => {
                    rule.each.replace(each.into()).map(|earlier| ("`for`", earlier.name.span))
                }
                RuleOption::Per(field) => {
                    rule.per.replace(field).map(|earlier| ("`per`", earlier.span))
                }
                RuleOption::Group(group) => {
                    rule.group.replace(group).map(|earlier| ("group", earlier.span))
                }
                RuleOption::Priority(value) => {
                    rule.priority.replace(value).map(|earlier| ("priority", earlier.span))
                }
                RuleOption::Covers(ids) => {
                    rule.covers.extend(ids);
                    None
                }
            };
            if let Some((option, span)) = replaced {
                self.diagnostics.push(
                    UNEXPECTED.at(span, format!("a rule has one {option}")).hint("remove one"),
                );
            }
        }
        rule
    }

    /// Gives each `waive` to the transition before it.
    pub fn machine(&mut self, lines: Vec<Node<MachineLine>>) -> Vec<Node<MachineMember>> {
        let mut members = Vec::with_capacity(lines.len());
        for Node { doc, kind, span } in lines {
            match (kind, members.last_mut()) {
                (MachineLine::Member(kind), _) => members.push(Node { doc, kind, span }),
                (
                    MachineLine::Waiver(reason),
                    Some(Node { kind: MachineMember::Transition(transition), span: whole, .. }),
                ) if transition.waiver.is_none() => {
                    (transition.waiver, *whole) = (Some(reason), whole.to(span));
                }
                (MachineLine::Waiver(_), _) => self.diagnostics.push(
                    UNEXPECTED
                        .at(span, "this `waive` ends no transition")
                        .hint("write it once, last on the transition whose open goals it accepts"),
                ),
            }
        }
        members
    }

    pub fn node<T>(&self, kind: T, start: usize, end: usize) -> Node<T> {
        // An absent optional part at the end would stretch the span to the next token.
        let before =
            &self.tokens[..self.tokens.partition_point(|&(_, _, token_end)| token_end <= end)];
        let last = before.iter().rev().find(|(_, token, _)| *token != Token::Comment);
        let span = self.span(start, last.map_or(end, |&(_, _, end)| end));
        let first = self.tokens.partition_point(|&(token_start, ..)| token_start < start);
        let comments = self.tokens[..first]
            .iter()
            .rev()
            .take_while(|(_, token, _)| *token == Token::Comment)
            .count();
        let from = if comments == first { self.module_doc_length() } else { first - comments };
        Node { doc: self.doc(&self.tokens[from.min(first)..first]), kind, span }
    }

    pub fn module_doc(&self) -> Option<String> {
        self.doc(&self.tokens[..self.module_doc_length()])
    }

    /// How many comments at the top describe the file: those before a blank line or a `use`.
    fn module_doc_length(&self) -> usize {
        let mut has_doc = false;
        for (index, pair) in self.tokens.windows(2).enumerate() {
            let [(start, Token::Comment, end), (next_start, next, _)] = *pair else { break };
            has_doc |= self.text[start..end].starts_with("///");
            if has_doc
                && (next == Token::Use || self.text[end..next_start].matches('\n').count() > 1)
            {
                return index + 1;
            }
        }
        0
    }

    fn doc(&self, comments: &[Located]) -> Option<String> {
        let lines = comments
            .iter()
            .filter_map(|&(start, _, end)| self.text[start..end].strip_prefix("///"));
        let lines = lines.filter(|line| !line.starts_with('/'));
        let lines: Vec<_> =
            lines.map(|line| line.strip_prefix(' ').unwrap_or(line).trim_end()).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    pub fn recover(&mut self, recovery: Recovery, start: usize, end: usize) {
        self.has_recovered.set(true);
        self.recoveries.push((recovery, self.span(start, end)));
    }
}
