//! The variables, assignments and expressions of a lowered chart, as syntax.
//!
//! Each field of an object has been a variable of its own, such as `user.age`. Here they become records.

use heck::ToUpperCamelCase;
use indexmap::{IndexMap, IndexSet};

use super::lists;
use super::step::Outcome;
use super::variables::{Sort, Variable};
use super::write::Writer;
use crate::diagnostic::Span;
use crate::import::build;
use crate::import::diagram::ASSUMED;
use crate::import::diagram::script::unscoped;
use crate::import::diagram::term::{ListOperation, Term};
use crate::syntax::*;

/// The last field of a longer path stands for all the rest.
const DEEPEST_RECORD: usize = 16;

/// A variable with its first value, and the path to it from the record that is being declared.
type Leaf<'a> = (&'a Variable, &'a Term, &'a [Name]);

impl Writer<'_> {
    pub fn variable_name(&mut self, variable: &str, span: Span) -> Name {
        let wanted = || identifier(&in_words(unscoped(variable)), "value");
        Name::new(self.names.of(&format!("variable {variable}"), wanted), span)
    }

    /// The machine's variable that holds one of the chart's, and the fields that lead to it there.
    fn place(&mut self, variable: &str, span: Span) -> (Name, Vec<Name>) {
        let count = if self.variables.0[variable].is_tracked { DEEPEST_RECORD } else { 1 };
        let mut parts = variable.splitn(count, '.');
        let mut whole = parts.next().unwrap_or_default().to_owned();
        let mut fields = Vec::new();
        // An object that is also an input, as in `if (user)`, needs two names.
        let name = match count > 1 && whole != variable {
            true => self.variable_name(&format!("{whole}."), span),
            false => self.variable_name(variable, span),
        };
        for part in parts {
            let names = self.fields.entry(whole.clone()).or_default();
            fields.push(Name::new(names.of(part, || identifier(part, "field")), span));
            whole = format!("{whole}.{part}");
        }
        (name, fields)
    }

    /// Declares the chart's own variables.
    pub fn data(&mut self, start: &Outcome) -> Vec<Node<MachineMember>> {
        let mut wholes: IndexMap<_, Vec<_>> = IndexMap::new();
        for (key, value) in &start.assignments {
            let variable = &self.variables.0[key];
            let (name, fields) = self.place(key, variable.span);
            if variable.is_counter {
                let (low, high) = range(variable, Some(value));
                let path =
                    Vec::from_iter([&name].into_iter().chain(&fields).map(|it| it.text.as_str()))
                        .join(".");
                let message = match &variable.list {
                    Some(list) => format!(
                        "`{path}` has no stated length, so tests keep it to {} items",
                        list.capacity
                    ),
                    None => {
                        format!("`{path}` has no stated range, so tests keep it in {low}..={high}")
                    }
                };
                self.warnings.push(
                    ASSUMED.at(variable.span, message).hint("set its range in the imported spec"),
                );
            }
            wholes.entry(name.text).or_default().push((variable, value, fields));
        }
        let mut members = Vec::new();
        for (name, leaves) in wholes {
            let leaves: Vec<Leaf> = leaves
                .iter()
                .map(|(variable, value, path)| (*variable, *value, &path[..]))
                .collect();
            let (name, bounded) = (
                Name::new(name, leaves[0].0.span),
                leaves.iter().any(|(variable, ..)| variable.is_counter),
            );
            let (span, (declared, initial)) = (name.span, self.structure(&name, &leaves));
            members.push(Node::new(
                MachineMember::Variable { name, bounded, declared, initial: Some(initial) },
                span,
            ));
        }
        members
    }

    /// The type and the first value of one leaf, or of the record that holds several.
    fn structure(&mut self, name: &Name, leaves: &[Leaf]) -> (Type, Expression) {
        let span = name.span;
        if let [(variable, value, [])] = leaves {
            return (declared_type(variable, Some(value)), self.expression(value, span));
        }
        let mut by_field: IndexMap<_, Vec<Leaf>> = IndexMap::new();
        for &(variable, value, path) in leaves {
            let [field, rest @ ..] = path else { continue };
            by_field.entry(&field.text).or_default().push((variable, value, rest));
        }
        let (mut fields, mut values) = (Vec::new(), Vec::new());
        for (field, leaves) in by_field {
            let name = Name::new(field, span);
            let (declared, value) = self.structure(&name, &leaves);
            fields.push(build::field(name.clone(), declared));
            values.push(Argument { name, value });
        }
        let name = Name::new(
            self.names.fresh(identifier(&name.text.to_upper_camel_case(), "Record")),
            span,
        );
        self.records.push(Node::new(Item::Record { name: name.clone(), fields }, span));
        (Type::Named(name.clone()), Expression::new(ExpressionKind::Record(name, values), span))
    }

    pub fn assignment(&mut self, variable: &str, value: &Term, span: Span) -> Assignment {
        let is_itself = |term: &Term| matches!(term, Term::Variable(name) if name == variable);
        let (index, value) = match value {
            Term::List(ListOperation::Replace, parts, _) => (Some(&parts[1]), &parts[2]),
            _ => (None, value),
        };
        let (operator, value) = match value {
            Term::Binary(Operator::Arithmetic(Arithmetic::Add), old, amount) if is_itself(old) => {
                (AssignmentOperator::Add, &**amount)
            }
            Term::Binary(Operator::Arithmetic(Arithmetic::Subtract), old, amount)
                if is_itself(old) =>
            {
                (AssignmentOperator::Subtract, &**amount)
            }
            Term::List(ListOperation::Concatenate, lists, _) if is_itself(&lists[0]) => {
                (AssignmentOperator::Add, &lists[1])
            }
            _ => (AssignmentOperator::Set, value),
        };
        let (variable, fields) = self.place(variable, span);
        let mut path: Vec<_> = fields.into_iter().map(Selector::Field).collect();
        path.extend(index.map(|index| Selector::Index(self.expression(index, span))));
        Assignment { variable, path, operator, value: self.expression(value, span) }
    }

    pub fn expression(&mut self, term: &Term, span: Span) -> Expression {
        let mut part = |term: &Term| Box::new(self.expression(term, span));
        let kind = match term {
            Term::Bool(value) => return build::boolean(*value, span),
            Term::Int(value) => return build::integer(*value, span),
            Term::Text(text) => return build::string(text, span),
            Term::Variable(name) => {
                let (variable, fields) = self.place(name, span);
                let select = |whole, field| {
                    Expression::new(ExpressionKind::Field(Box::new(whole), field), span)
                };
                return fields.into_iter().fold(Expression::name(variable), select);
            }
            Term::List(operation, operands, _) => {
                let mut all = || operands.iter().map(|operand| *part(operand)).collect();
                match (operation, &operands[..]) {
                    (ListOperation::Contains, [list, item]) => {
                        ExpressionKind::Binary(Operator::In, part(item), part(list))
                    }
                    (ListOperation::Item | ListOperation::PresentItem, [list, index]) => {
                        ExpressionKind::Index(part(list), part(index))
                    }
                    (ListOperation::Replace, [list, index, item]) => {
                        return *part(&lists::replaced(list, index, item));
                    }
                    (ListOperation::Concatenate, [first, second]) => ExpressionKind::Binary(
                        Operator::Arithmetic(Arithmetic::Add),
                        part(first),
                        part(second),
                    ),
                    (ListOperation::Length, _) => return build::call("len", all(), span),
                    (ListOperation::Take, _) => return build::call("take", all(), span),
                    (ListOperation::Drop, _) => return build::call("drop", all(), span),
                    _ => ExpressionKind::List(all()),
                }
            }
            Term::In(state) => return self.active(*state, span),
            Term::Not(operand) => ExpressionKind::Not(part(operand)),
            Term::Binary(operator, left, right) => {
                ExpressionKind::Binary(*operator, part(left), part(right))
            }
            Term::If(condition, then, otherwise) => {
                ExpressionKind::If(part(condition), part(then), part(otherwise))
            }
        };
        Expression::new(kind, span)
    }
}

/// A condition that becomes a name keeps the sense of its signs.
fn in_words(condition: &str) -> String {
    let signs = [
        (">=", " at least "),
        ("<=", " at most "),
        ("!=", " is not "),
        ("==", " is "),
        (">", " above "),
        ("<", " below "),
        ("&&", " and "),
        ("||", " or "),
        ("!", " not "),
    ];
    signs.iter().fold(condition.to_owned(), |text, (sign, words)| text.replace(sign, words))
}

fn range(variable: &Variable, first: Option<&Term>) -> (i64, i64) {
    let first = if let Some(Term::Int(value)) = first { *value } else { variable.low };
    (variable.low.min(first), variable.high.max(first))
}

/// An input has no `first` value. As a text, it may also be one that no guard names.
pub(super) fn declared_type(variable: &Variable, first: Option<&Term>) -> Type {
    let span = variable.span;
    if let Some(list) = &variable.list {
        let first = variable.texts.first().map(|text| Term::Text(text.clone()));
        let item = declared_type(&Variable { list: None, ..variable.clone() }, first.as_ref());
        let arguments = vec![
            TypeArgument::Type(item),
            TypeArgument::Value(build::integer(list.capacity, span)),
        ];
        return Type::Applied { name: Name::new("List", span), arguments, span };
    }
    match variable.sort {
        Some(Sort::Int) => {
            let (low, high) = range(variable, first);
            build::range_type(low, high, span)
        }
        Some(Sort::Text) => {
            let further = if let Some(Term::Text(text)) = first { text } else { "other" };
            let texts: IndexSet<_> =
                variable.texts.iter().map(String::as_str).chain([further]).collect();
            build::list_type(
                texts.into_iter().map(|text| build::string(text, span)).collect(),
                span,
            )
        }
        _ => build::named_type("Bool", span),
    }
}
