//! Spec faults in expressions: each is one small change to the spec's text, and the same change to
//! the model. ("Fault" alone means an overflow or the like, so the type is [`Change`].)
//!
//! The kinds are the mutation operators of Offutt and others, "An experimental determination of
//! sufficient mutant operators" (1996), and the classes of Lau and Yu, "An extended fault class
//! hierarchy for specification-based testing" (2005).

mod list;
mod values;
mod written;

pub(crate) use list::{changes, changes_of_checks};

use super::{Arithmetic, Builtin, Comparison, DataOperation, Expression, Gathering, Logic};
use super::{Scalar, Term};
use crate::diagnostic::{Sources, Span};

/// Putting `replacement` in place of the text at `span` gives the changed spec.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Change {
    pub span: Span,
    pub replacement: String,
    edit: Edit,
}

/// What becomes of each node that stands for the place.
#[derive(Clone, Debug, PartialEq)]
enum Edit {
    /// No expression holds it.
    Text,
    Negate,
    Become(Expression),
    /// The condition joined with another.
    Join(Logic, Expression),
    Connective(Logic),
    Compare(Comparison),
    Calculate(Arithmetic),
    /// `min` for `max`, `take` for `drop`, `all` for `any`, or the reverse.
    Opposite,
    SwapOperands,
    KeepOperand(usize),
    DropMember(usize),
}

/// Of the text that a change leaves alone, so many characters are shown on each side.
const CONTEXT: usize = 24;

impl Change {
    /// One that is not in an expression, such as a dropped assignment or another target.
    pub fn of_text(span: Span, replacement: impl Into<String>) -> Self {
        Self { span, replacement: replacement.into(), edit: Edit::Text }
    }

    /// The changed copy, or `None` if the expression does not hold the place. A place in a function
    /// changes in every call.
    pub fn apply(&self, expression: &Expression) -> Option<Expression> {
        let holds = |node: &Expression| node.span == self.span || node.origin == self.span;
        if self.edit == Edit::Text || !expression.walk().any(holds) {
            return None;
        }
        let mut copy = expression.clone();
        self.edit_within(&mut copy, None).then_some(copy)
    }

    /// `around` is the origin of the node above, if that is a condition.
    fn edit_within(&self, node: &mut Expression, around: Option<Span>) -> bool {
        let own = (node.scalar == Scalar::Bool).then_some(node.origin);
        let operands = node.operands_mut().into_iter();
        let is_changed = operands.fold(false, |found, it| self.edit_within(it, own) | found);
        // The checker makes two conditions of `x not in c`, and the text stands for the outer.
        let is_inner = around == Some(node.span) && node.scalar == Scalar::Bool;
        let is_value = (node.span == self.span || node.origin == self.span) && !is_inner;
        let term = match &self.edit {
            Edit::Negate if is_value && node.scalar == Scalar::Bool => {
                Some(node.clone().negated().term)
            }
            Edit::Join(logic, other) if is_value && node.scalar == Scalar::Bool => {
                Some(Expression::logic(*logic, node.clone(), other.clone()).term)
            }
            Edit::Become(other) if is_value && node.scalar == other.scalar => {
                Some(other.term.clone())
            }
            edit if node.origin == self.span => edit.of_operation(node),
            _ => None,
        };
        term.map(|term| node.term = term).is_some() || is_changed
    }

    /// The text before and after, each on one line and without what a long one has in common.
    pub fn sides(&self, sources: &Sources) -> [String; 2] {
        let before = &sources.get(self.span.source).text[self.span.range()];
        let [before, after] = [before, &self.replacement].map(|text| {
            text.split_whitespace().collect::<Vec<_>>().join(" ").chars().collect::<Vec<_>>()
        });
        let start = before.iter().zip(&after).take_while(|(one, other)| one == other).count();
        let ends = before[start..].iter().rev().zip(after[start..].iter().rev());
        let end = ends.take_while(|(one, other)| one == other).count();
        let [start, end] = [start, end].map(|it| if it > 2 * CONTEXT { it - CONTEXT } else { 0 });
        let gap = |left_out: usize| if left_out > 0 { "…" } else { "" };
        [before, after].map(|text| {
            let shown: String = text[start..text.len() - end].iter().collect();
            format!("{}{shown}{}", gap(start), gap(end))
        })
    }

    /// "`n > 3` becomes `n >= 3`"
    pub fn spell(&self, sources: &Sources) -> String {
        match self.sides(sources) {
            [before, after] if after.is_empty() => format!("`{before}` is dropped"),
            [before, after] => format!("`{before}` becomes `{after}`"),
        }
    }
}

impl Edit {
    /// The node's new term, if it has the kind of operation that this changes.
    fn of_operation(&self, node: &Expression) -> Option<Term> {
        use DataOperation::{Drop, Join, Take};
        let mut term = node.term.clone();
        match (self, &mut term) {
            (Self::Connective(new), Term::Logic(old, ..)) => *old = *new,
            (Self::Compare(new), Term::Compare(old, ..)) => *old = *new,
            (Self::Calculate(new), Term::Arithmetic(old, ..)) => *old = *new,
            (Self::Opposite, Term::Builtin(old @ Builtin::Min, _)) => *old = Builtin::Max,
            (Self::Opposite, Term::Builtin(old @ Builtin::Max, _)) => *old = Builtin::Min,
            (Self::Opposite, Term::Data(old @ Take, _)) => *old = Drop,
            (Self::Opposite, Term::Data(old @ Drop, _)) => *old = Take,
            (Self::Opposite, Term::Each(each)) if each.gathering == Gathering::All => {
                each.gathering = Gathering::Any;
            }
            (Self::Opposite, Term::Each(each)) if each.gathering == Gathering::Any => {
                each.gathering = Gathering::All;
            }
            (Self::SwapOperands, Term::Data(Join, both) | Term::Builtin(Builtin::Join, both)) => {
                both.swap(0, 1);
            }
            (Self::DropMember(index), Term::InList { list, .. }) if *index < list.len() => {
                list.remove(*index);
            }
            (Self::KeepOperand(index), _) => {
                // A conversion or an optional around the operation has its span too.
                let kept = *node.operands().get(*index)?;
                let fits = kept.scalar == node.scalar && kept.span != node.origin;
                return fits.then(|| kept.term.clone());
            }
            _ => return None,
        }
        Some(term)
    }
}
