//! Tells an operation that has no meaning, such as a division by zero, from one that only overflows.

use super::word::Word;
use super::{Literal, Solver};
use crate::ir::Node;
use crate::model::{Arithmetic, Comparison, Operation};

/// The faults that the circuit being built reports.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Faults {
    All,
    Undefined,
    Overflows,
}

impl Node {
    /// False only if every fault that it can have is an overflow.
    pub(crate) fn may_be_undefined(&self) -> bool {
        use Arithmetic::{Divide, Remainder, ShiftLeft, ShiftRight};
        self.walk().any(|part| match part {
            Self::Apply(Operation::Integer(Divide | Remainder), _, right, _)
            | Self::Apply(Operation::Float(Divide), _, right, _) => {
                !matches!(**right, Self::Constant(word) if word != 0)
            }
            Self::Apply(Operation::Integer(ShiftLeft | ShiftRight), _, right, _) => {
                !matches!(**right, Self::Constant(0..64))
            }
            _ => matches!(part, Self::Apply(Operation::Sqrt | Operation::Require(_), ..)),
        })
    }
}

impl Solver {
    /// Whether the node faults, and not by an overflow.
    pub fn is_undefined(&mut self, node: &Node) -> Literal {
        if !node.may_be_undefined() {
            return Literal::FALSE;
        }
        let faults = self.faults(node);
        let [is_undefined, overflows] = [Faults::Undefined, Faults::Overflows].map(|reported| {
            self.reported = reported;
            self.word(node).1
        });
        self.reported = Faults::All;
        self.all([faults, is_undefined, !overflows])
    }

    /// An operation's result and fault, as far as that fault is of the kind that is reported.
    pub(super) fn sift(
        &mut self,
        operation: Operation,
        [left, right]: [&Word; 2],
        (word, faults): (Word, Literal),
    ) -> (Word, Literal) {
        use Arithmetic::{Divide, Remainder, ShiftLeft, ShiftRight};
        if self.reported == Faults::All {
            return (word, faults);
        }
        if operation == Operation::Integer(Arithmetic::Multiply) {
            // The solver would take long to learn that a product is zero only if a factor is.
            let [left, right, product] = [left, right, &word].map(|it| self.gates.has_word(it, 0));
            self.gates.require([faults, left, right, !product]);
        }
        let is_undefined = match operation {
            Operation::Integer(Divide | Remainder) | Operation::Float(Divide) => {
                self.has_word(right, 0)
            }
            Operation::Integer(ShiftLeft | ShiftRight) => {
                let sides = [(Comparison::Less, 0), (Comparison::Greater, 63)]
                    .map(|(side, end)| self.gates.compare(side, right, &Word::constant(end)));
                self.any(sides)
            }
            Operation::Sqrt | Operation::Require(_) => faults,
            _ => Literal::FALSE,
        };
        match self.reported {
            Faults::Overflows if is_undefined != Literal::FALSE => {
                // A result that means nothing must not make a later operation overflow.
                let word = self.choose(is_undefined, &Word::constant(0), &word);
                (word, self.all([faults, !is_undefined]))
            }
            Faults::Undefined => (word, is_undefined),
            _ => (word, faults),
        }
    }
}
