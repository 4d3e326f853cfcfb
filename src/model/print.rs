//! The one printer of typed expressions. A [`Dialect`] says how a language spells each term, and
//! this module puts in the brackets. [`Tspec`] is the dialect of messages and documents.

use super::data::spell_literal;
use super::{
    Action, Arithmetic, Builtin, Comparison, DataOperation, Each, Expression, Logic, Model,
    RETURNS, Scalar, Shape, Term, Value,
};
use crate::options::Word;
use crate::syntax::{NameRole, Operator, Precedence, spell_name, spell_string};

/// Printed text, and how tightly it binds on the dialect's own scale: higher is tighter.
#[derive(Clone, Debug)]
pub(crate) struct Printed {
    pub text: String,
    pub binding: u8,
}

impl Printed {
    pub const ATOM: u8 = u8::MAX;

    pub fn new(text: String, binding: u8) -> Self {
        Self { text, binding }
    }

    pub fn atom(text: impl Into<String>) -> Self {
        Self::new(text.into(), Self::ATOM)
    }

    /// The text, bracketed if it binds less tightly than `binding`.
    pub fn at(&self, binding: u8) -> String {
        if self.binding < binding { format!("({})", self.text) } else { self.text.clone() }
    }

    /// An operator that groups to the left.
    pub fn infix(left: &Self, symbol: &str, right: &Self, binding: u8) -> Self {
        Self::new(format!("{} {symbol} {}", left.at(binding), right.at(binding + 1)), binding)
    }

    /// An operator that does not chain.
    pub fn relation(left: &Self, symbol: &str, right: &Self, binding: u8) -> Self {
        Self::new(format!("{} {symbol} {}", left.at(binding + 1), right.at(binding + 1)), binding)
    }

    pub fn call(function: &str, arguments: &[Self]) -> Self {
        Self::atom(format!("{function}({})", Self::list(arguments)))
    }

    pub fn list(items: &[Self]) -> String {
        items.iter().map(|item| item.text.as_str()).collect::<Vec<_>>().join(", ")
    }
}

pub(crate) trait Dialect {
    /// Spells one term, given its [`Expression::operands`] as already spelt.
    fn spell(&mut self, expression: &Expression, operands: &[Printed]) -> Printed;

    fn print(&mut self, expression: &Expression) -> Printed {
        let operands: Vec<_> =
            expression.operands().into_iter().map(|operand| self.print(operand)).collect();
        self.spell(expression, &operands)
    }
}

pub(crate) struct Tspec<'a>(pub &'a Model);

impl Dialect for Tspec<'_> {
    fn spell(&mut self, expression: &Expression, operands: &[Printed]) -> Printed {
        let level = |precedence: Precedence| precedence as u8;
        let infix = |operator: Operator| {
            Printed::infix(
                &operands[0],
                operator.symbol(),
                &operands[1],
                level(operator.precedence()),
            )
        };
        let relation = |operator: Operator, right: &Printed| {
            Printed::relation(&operands[0], operator.symbol(), right, level(operator.precedence()))
        };
        let membership = |negated| if negated { Operator::NotIn } else { Operator::In };
        let prefix = |symbol, precedence| {
            Printed::new(
                format!("{symbol}{}", operands[0].at(level(precedence) + 1)),
                level(precedence),
            )
        };
        match &expression.term {
            _ if let Some(Raised { exception, holds }) = expression.raised(self.0) => {
                let name = exception.map(|it| it.spell(self.0)).unwrap_or_default();
                match holds {
                    true => Printed::atom(format!("raised({name})")),
                    false => Printed::new(format!("not raised({name})"), level(Precedence::Not)),
                }
            }
            Term::Constant(value) => Printed::atom(value.spell(self.0)),
            Term::Read(_, name) => Printed::atom(&**name),
            Term::Has(_) => Printed::call("has", operands),
            Term::Valid(..) => Printed::call("valid", operands),
            Term::Convert(_) => operands[0].clone(),
            Term::Not(_) => {
                let operand = operands[0].at(level(Precedence::Negation));
                Printed::new(format!("not {operand}"), level(Precedence::Not))
            }
            Term::Negate(_) => prefix("-", Precedence::Negation),
            Term::Logic(Logic::Implies, ..) => {
                relation(Operator::Logic(Logic::Implies), &operands[1])
            }
            Term::Logic(logic, ..) => infix(Operator::Logic(*logic)),
            Term::Compare(comparison, ..) => relation(Operator::Compare(*comparison), &operands[1]),
            Term::Arithmetic(operator, ..) => infix(Operator::Arithmetic(*operator)),
            Term::If(..) => {
                let [condition, then, otherwise] = [0, 1, 2].map(|index| &operands[index].text);
                Printed::new(
                    format!("if {condition} then {then} else {otherwise}"),
                    level(Precedence::If),
                )
            }
            Term::InList { negated, .. } => relation(
                membership(*negated),
                &Printed::atom(format!("[{}]", Printed::list(&operands[1..]))),
            ),
            Term::InRange { negated, .. } => {
                let [low, high] = [1, 2].map(|index| operands[index].at(level(Precedence::BitOr)));
                relation(membership(*negated), &Printed::atom(format!("{low}..={high}")))
            }
            Term::Matches(_, pattern) => {
                let text = pattern.0.as_str();
                let is_raw = text.contains('\\') && !text.contains(['"', '\n']);
                let spelt = if is_raw { format!("r\"{text}\"") } else { spell_string(text) };
                relation(Operator::Matches, &Printed::atom(spelt))
            }
            Term::Builtin(Builtin::Join, _) => infix(Operator::Arithmetic(Arithmetic::Add)),
            Term::Builtin(builtin, _) => Printed::call(builtin.word(), operands),
            Term::Data(operation, written) => self.data(expression, operation, written, operands),
            Term::Each(each) => self.each(expression, each, operands),
            Term::Member(name) => Printed::atom(spell_name(name, NameRole::Other)),
            Term::Error => Printed::atom("?"),
        }
    }
}

impl Tspec<'_> {
    fn data(
        &self,
        expression: &Expression,
        operation: &DataOperation,
        written: &[Expression],
        operands: &[Printed],
    ) -> Printed {
        let infix = |operator: Operator| {
            let level = operator.precedence() as u8;
            Printed::infix(&operands[0], operator.symbol(), &operands[1], level)
        };
        let subject = || operands[0].at(Printed::ATOM);
        match (operation, expression.scalar.shape()) {
            (DataOperation::Build, Some(Shape::Optional(_))) if !operands.is_empty() => {
                operands[0].clone()
            }
            (DataOperation::Build, shape) => {
                let contents: Vec<_> = operands.iter().map(|it| it.text.clone()).collect();
                Printed::atom(
                    shape.map(|it| spell_literal(self.0, it, &contents)).unwrap_or_default(),
                )
            }
            (DataOperation::Field(field), _) => {
                let name = &written[0].field(*field, self.0).header.name;
                Printed::atom(format!("{}.{}", subject(), spell_name(name, NameRole::Other)))
            }
            (DataOperation::Index, _) => {
                Printed::atom(format!("{}[{}]", subject(), operands[1].text))
            }
            (DataOperation::Unwrap | DataOperation::Leaf(..), _) => operands[0].clone(),
            (DataOperation::IsPresent, _) => Printed::call("has", operands),
            (DataOperation::Length, _) => Printed::call("len", operands),
            (DataOperation::In, _) => {
                Printed::relation(&operands[0], "in", &operands[1], Precedence::Comparison as u8)
            }
            (DataOperation::Join, _) => infix(Operator::Arithmetic(Arithmetic::Add)),
            (DataOperation::Without, _) => infix(Operator::Arithmetic(Arithmetic::Subtract)),
            (DataOperation::Common, _) => infix(Operator::Arithmetic(Arithmetic::BitAnd)),
            (DataOperation::Take, _) => Printed::call("take", operands),
            (DataOperation::Drop, _) => Printed::call("drop", operands),
            (DataOperation::Keys, _) => Printed::call("keys", operands),
            (DataOperation::Replace, _) => {
                let [list, index, item] = [0, 1, 2].map(|at| &operands[at].text);
                let text = format!("take({list}, {index}) + [{item}] + drop({list}, {index} + 1)");
                Printed::new(text, Precedence::Sum as u8)
            }
            (DataOperation::Range, _) => {
                let [low, high] = [0, 1].map(|at| operands[at].at(Precedence::BitOr as u8));
                Printed::new(format!("{low}..={high}"), Precedence::Range as u8)
            }
            (DataOperation::Assemble(_, name), _) => Printed::atom(&**name),
        }
    }

    fn each(&self, expression: &Expression, each: &Each, operands: &[Printed]) -> Printed {
        let (head, yields) = operands.split_at(operands.len() - each.yields.len());
        let yields: Vec<_> = yields.iter().map(|part| part.text.as_str()).collect();
        let name = spell_name(&each.name, NameRole::Other);
        let filter = head.get(1).map(|it| format!(" where {}", it.text)).unwrap_or_default();
        let source = spell_as_range(&each.source).unwrap_or_else(|| head[0].text.clone());
        let inside = format!("{} for {name} in {source}{filter}", yields.join(": "));
        Printed::atom(match (each.gathering.function(), expression.scalar.shape()) {
            (Some(function), _) => format!("{function}({inside})"),
            (None, Some(Shape::List(_))) => format!("[{inside}]"),
            (None, _) => format!("{{{inside}}}"),
        })
    }
}

/// Folding spells a range out, and `0..=1000` is not to be shown so.
fn spell_as_range(source: &Expression) -> Option<String> {
    const SHORTEST: usize = 5;
    let members = source.value()?.data()?.members();
    let (&Value::Int(low), &Value::Int(high)) = (members.first()?, members.last()?) else {
        return None;
    };
    let is_row =
        members.len() >= SHORTEST && members.iter().cloned().eq((low..=high).map(Value::Int));
    is_row.then(|| format!("{low}..={high}"))
}

/// `raised(exception)`, or its negation.
pub(crate) struct Raised<'e> {
    /// `None` for any at all.
    pub exception: Option<&'e Value>,
    pub holds: bool,
}

impl Expression {
    /// This condition as a question about how the call ended, if it is one.
    pub fn raised(&self, model: &Model) -> Option<Raised<'_>> {
        let Term::Compare(comparison, _, right) = &self.term else { return None };
        let code = right.value().filter(|_| right.scalar.is_exception(model))?;
        let exception = Some(code).filter(|code| code.word() != Some(RETURNS));
        Some(Raised { exception, holds: (*comparison == Comparison::Equal) == exception.is_some() })
    }

    /// A field of this expression, which is a record.
    pub fn field<'m>(&self, field: usize, model: &'m Model) -> &'m super::Port {
        let Scalar::Data(Shape::Record(id)) = self.scalar else {
            unreachable!("only a record has fields")
        };
        &model[id].fields[field]
    }

    /// The expression as it would be written in a spec.
    pub fn spell(&self, model: &Model) -> String {
        Tspec(model).print(self).text
    }
}

impl Action {
    /// `write(uart: init.uart, length: 16)`
    pub fn spell_call(&self, arguments: &[Expression], model: &Model) -> String {
        let named = self.inputs.iter().zip(arguments);
        let named: Vec<_> = named
            .map(|(input, value)| format!("{}: {}", input.header.name, value.spell(model)))
            .collect();
        format!("{}({})", self.header.name, named.join(", "))
    }
}
