//! Names, lists, types and expressions.

use super::layout::{Break, When};
use super::writer::Writer;
use crate::syntax::{
    Argument, Comprehension, Expression, ExpressionKind, Field, Gather, Literal, Logic, Name,
    NameRole, Node, Operator, Precedence, Text, Type, TypeArgument, spell_string,
};

/// A longer list of single values fills its lines, instead of taking a line for each.
const LONGEST_UNFILLED: usize = 6;

pub(super) const CLAUSE: Break = Break::indented(When::Together);
const FILL: Break = Break::indented(When::Needed);

impl<'a> Writer<'a> {
    pub fn name(&mut self, name: &'a Name) -> &mut Self {
        self.name_as(name, NameRole::Other)
    }

    pub fn id(&mut self, id: &'a Name) -> &mut Self {
        self.leaf(id.span, || format!("#{}", id.text).into())
    }

    pub fn string(&mut self, text: &'a Text) -> &mut Self {
        self.leaf(text.span, || spell_string(&text.text).into())
    }

    /// Keywords and the space after them.
    pub fn keyword(&mut self, words: &'static str) -> &mut Self {
        self.words(words).space()
    }

    pub fn path(&mut self, path: &'a [Name]) {
        for (index, name) in path.iter().enumerate() {
            if index > 0 {
                self.words(".");
            }
            self.name(name);
        }
    }

    /// `a, b, c` with no brackets, filling its lines.
    pub fn separated<T>(
        &mut self,
        items: &'a [T],
        write: impl for<'w> Fn(&'w mut Self, &'a T) -> &'w mut Self,
    ) {
        self.group(|writer| {
            for (index, item) in items.iter().enumerate() {
                if index > 0 {
                    writer.words(",").split(FILL);
                }
                write(writer, item);
            }
        });
    }

    /// `keyword a, b, c` after a break, or nothing for an empty list.
    pub fn listed(
        &mut self,
        before: Break,
        keyword: &'static str,
        names: &'a [Name],
        write: impl for<'w> Fn(&'w mut Self, &'a Name) -> &'w mut Self,
    ) {
        if !names.is_empty() {
            self.split(before).keyword(keyword).separated(names, write);
        }
    }

    /// `keyword expression`, which starts a line if its group is broken.
    pub fn clause(&mut self, keyword: &'static str, expression: Option<&'a Expression>) {
        if let Some(expression) = expression {
            self.split(CLAUSE).keyword(keyword).expression(expression);
        }
    }

    /// A list in brackets: on one line, or else with a trailing comma.
    pub fn bracketed<T>(
        &mut self,
        brackets: [&'static str; 2],
        items: &'a [T],
        between: When,
        write: impl Fn(&mut Self, &'a T),
    ) {
        self.enclosed(brackets, brackets[0] == "{", items, between, write);
    }

    /// A declaration's braces have spaces inside them, and a value's have none.
    fn enclosed<T>(
        &mut self,
        [open, close]: [&'static str; 2],
        is_padded: bool,
        items: &'a [T],
        between: When,
        write: impl Fn(&mut Self, &'a T),
    ) {
        let padded = |at: Break| if is_padded { at } else { at.tight() };
        self.group(|writer| {
            writer.open_bracket(open);
            for (index, item) in items.iter().enumerate() {
                match index {
                    0 => writer.split(padded(CLAUSE)),
                    _ => writer.words(",").split(Break::indented(between)),
                };
                write(writer, item);
            }
            if !items.is_empty() {
                writer.trailing_comma();
            }
            let before = (!items.is_empty()).then(|| padded(Break::level(When::Together)));
            writer.close_bracket(close, before);
        });
    }

    pub fn values(&mut self, values: &'a [Expression]) {
        self.values_in(["[", "]"], values);
    }

    fn values_in(&mut self, brackets: [&'static str; 2], values: &'a [Expression]) {
        let is_single = |value: &Expression| match &value.kind {
            ExpressionKind::Negate(operand) => operand.depth() == 1,
            _ => value.depth() == 1,
        };
        let fills = values.len() > LONGEST_UNFILLED && values.iter().all(is_single);
        let between = if fills { When::Needed } else { When::Together };
        self.enclosed(brackets, false, values, between, Self::expression);
    }

    pub fn fields(&mut self, fields: &'a [Node<Field>]) {
        self.fields_in(["(", ")"], fields);
    }

    pub fn fields_in(&mut self, brackets: [&'static str; 2], fields: &'a [Node<Field>]) {
        self.bracketed(brackets, fields, When::Together, |writer, node| {
            writer.doc(node.doc.as_deref(), Break::indented(When::Always));
            let Field { name, declared, value } = &node.kind;
            writer.group(|writer| {
                writer.typed(name, declared);
                writer.assigned(value.as_ref());
            });
        });
    }

    pub fn arguments(&mut self, arguments: &'a [Argument]) {
        self.bracketed(["(", ")"], arguments, When::Together, |writer, argument| {
            writer.name(&argument.name).keyword(":").expression(&argument.value);
        });
    }

    pub fn optional_arguments(&mut self, arguments: &'a [Argument]) {
        if !arguments.is_empty() || !self.leave_out(&["(", ")"]) {
            self.arguments(arguments);
        }
    }

    /// `name: Type`
    pub fn typed(&mut self, name: &'a Name, declared: &'a Type) {
        self.name(name).keyword(":").declared(declared);
    }

    /// ` = value`
    pub fn assigned(&mut self, value: Option<&'a Expression>) {
        if let Some(value) = value {
            self.space().words("=");
            self.group(|writer| writer.split(Break::indented(When::Helpful)).expression(value));
        }
    }

    pub fn declared(&mut self, declared: &'a Type) {
        match declared {
            Type::Named(name) => _ = self.name(name),
            Type::Range { low, high, step } => {
                self.range(low, high);
                if let Some(step) = step {
                    self.space().keyword("step").operand(step, Precedence::BitOr);
                }
            }
            Type::List { values, .. } => self.values(values),
            Type::Applied { name, arguments, .. } => {
                self.name(name).words("<");
                for (index, argument) in arguments.iter().enumerate() {
                    if index > 0 {
                        self.keyword(",");
                    }
                    match argument {
                        TypeArgument::Type(inner) => self.declared(inner),
                        TypeArgument::Value(value) => self.operand(value, Precedence::Sum),
                    }
                }
                self.words(">");
            }
            Type::Optional { inner, .. } => {
                self.declared(inner);
                self.words("?");
            }
            Type::Error(span) => _ = self.leaf(*span, || "?".into()),
        }
    }

    fn range(&mut self, low: &'a Expression, high: &'a Expression) {
        self.operand(low, Precedence::BitOr);
        self.words("..=").operand(high, Precedence::BitOr);
    }

    /// The expression, in brackets if it binds less tightly than `least`.
    pub fn operand(&mut self, expression: &'a Expression, least: Precedence) {
        if precedence(expression) < least {
            self.in_brackets(expression);
        } else {
            self.expression(expression);
        }
    }

    fn in_brackets(&mut self, inner: &'a Expression) {
        self.group(|writer| {
            writer.open_bracket("(");
            writer.expression(inner);
            writer.close_bracket(")", None);
        });
    }

    pub fn expression(&mut self, expression: &'a Expression) {
        match &expression.kind {
            ExpressionKind::Literal(literal) => {
                self.leaf(expression.span, || spell_literal(literal).into());
            }
            ExpressionKind::Error => _ = self.leaf(expression.span, || "?".into()),
            ExpressionKind::Name(name) => _ = self.name(name),
            ExpressionKind::Group(inner) => self.in_brackets(inner),
            ExpressionKind::List(values) => self.values(values),
            ExpressionKind::Set(values) => self.values_in(["{", "}"], values),
            ExpressionKind::Map(entries) => {
                self.enclosed(["{", "}"], false, entries, When::Together, |writer, entry| {
                    writer.expression(&entry.key);
                    writer.keyword(":").expression(&entry.value);
                });
            }
            ExpressionKind::Record(name, fields) => self.name(name).arguments(fields),
            ExpressionKind::Index(subject, index) => {
                self.operand(subject, Precedence::Atom);
                self.index(index);
            }
            ExpressionKind::Comprehension(each) => self.comprehension(each),
            // `not a == b` means `not (a == b)`, but few readers would be sure of it.
            ExpressionKind::Not(operand)
                if self.is_imported() && precedence(operand) == Precedence::Comparison =>
            {
                self.keyword("not").in_brackets(operand);
            }
            ExpressionKind::Not(operand) => self.keyword("not").operand(operand, Precedence::Not),
            ExpressionKind::Negate(operand) => {
                self.words("-").operand(operand, Precedence::Negation);
            }
            ExpressionKind::Binary(Operator::Range, low, high) => self.range(low, high),
            ExpressionKind::Binary(operator, left, right) => self.binary(*operator, left, right),
            ExpressionKind::If(..) => self.group(|writer| writer.conditional(expression)),
            ExpressionKind::Field(subject, field) => {
                self.operand(subject, Precedence::Atom);
                self.words(".").name(field);
            }
            ExpressionKind::Call(function, arguments) => {
                self.name(function);
                self.bracketed(["(", ")"], arguments, When::Together, Self::expression);
            }
        }
    }

    pub fn index(&mut self, index: &'a Expression) {
        self.open_bracket("[");
        self.expression(index);
        self.close_bracket("]", None);
    }

    /// On one line, or else with a line for each of its parts.
    fn comprehension(&mut self, Comprehension { gather, yields, generator }: &'a Comprehension) {
        let [open, close] = match gather {
            Gather::List => ["[", "]"],
            Gather::Set | Gather::Map(_) => ["{", "}"],
            Gather::Call(name) => {
                self.name(name);
                ["(", ")"]
            }
        };
        self.group(|writer| {
            writer.open_bracket(open);
            writer.split(CLAUSE.tight());
            if let Gather::Map(key) = gather {
                writer.expression(key);
                writer.keyword(":");
            }
            writer.expression(yields);
            writer.split(CLAUSE).keyword("for").name(&generator.name);
            writer.space().keyword("in").expression(&generator.source);
            writer.clause("where", generator.filter.as_ref());
            writer.close_bracket(close, Some(Break::level(When::Together).tight()));
        });
    }

    /// Each `else if` of a chain takes a line, with its `then`.
    fn conditional(&mut self, mut rest: &'a Expression) {
        while let ExpressionKind::If(condition, then, otherwise) = &rest.kind {
            self.hanging_group(|writer| {
                writer.keyword("if").expression(condition);
                writer.clause("then", Some(then));
            });
            self.split(CLAUSE).keyword("else");
            rest = otherwise;
        }
        self.expression(rest);
    }

    /// A chain of operators of one precedence breaks as one, before each operator.
    fn binary(&mut self, operator: Operator, left: &'a Expression, right: &'a Expression) {
        let level = operator.precedence();
        let mut first = left;
        let mut rest = vec![(operator, right)];
        while let ExpressionKind::Binary(inner, left, right) = &first.kind
            && inner.precedence() == level
            && !matches!(level, Precedence::Implies | Precedence::Comparison)
        {
            rest.push((*inner, right));
            first = left;
        }
        let when = match operator {
            Operator::Logic(Logic::And | Logic::Or) => When::Together,
            Operator::Logic(Logic::Implies) | Operator::Arithmetic(_) => When::Needed,
            _ => When::Helpful,
        };
        let chain = |writer: &mut Self| {
            writer.side(first, level, false);
            for (operator, operand) in rest.into_iter().rev() {
                writer.split(Break::indented(when)).keyword(operator.symbol());
                writer.side(operand, level, level == Precedence::Implies);
            }
        };
        if when == When::Helpful { self.group(chain) } else { self.hanging_group(chain) }
    }

    fn side(&mut self, operand: &'a Expression, level: Precedence, may_equal: bool) {
        let own = precedence(operand);
        if own > level || own == level && may_equal {
            self.expression(operand);
        } else {
            self.in_brackets(operand);
        }
    }
}

fn precedence(expression: &Expression) -> Precedence {
    match &expression.kind {
        ExpressionKind::If(..) => Precedence::If,
        ExpressionKind::Not(_) => Precedence::Not,
        ExpressionKind::Negate(_) => Precedence::Negation,
        ExpressionKind::Binary(operator, ..) => operator.precedence(),
        _ => Precedence::Atom,
    }
}

/// A text with backslashes, such as a pattern, reads better raw.
fn spell_literal(literal: &Literal) -> String {
    match literal {
        Literal::String(text)
            if text.contains('\\')
                && !text.contains(|found| found == '"' || crate::text::is_invisible(found)) =>
        {
            format!("r\"{text}\"")
        }
        _ => literal.to_string(),
    }
}
