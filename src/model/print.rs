//! The one printer of typed expressions. A [`Dialect`] says how a language spells each term, and
//! this module puts in the brackets. [`Tspec`] is the dialect of messages and documents.

use super::{Action, Expression, Logic, Model, Term};
use crate::options::Word;
use crate::syntax::{Operator, Precedence, spell_string};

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
            Term::Builtin(builtin, _) => Printed::call(builtin.word(), operands),
            Term::Error => Printed::atom("?"),
        }
    }
}

impl Expression {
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
