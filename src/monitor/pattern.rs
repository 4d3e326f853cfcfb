//! Takes a pattern's condition apart, so that most of it need never be tested.
//!
//! An equality between the candidate and something known beforehand, whether a constant or a field
//! of an earlier event, becomes a hash key. A part may be taken out of its turn only if it cannot
//! fault, or `d != 0 and n / d == 1` would divide by zero.

use crate::model::{
    Arithmetic, Builtin, Comparison, DataOperation, Expression, Pattern, Place, Scalar, Term,
};

pub(super) enum Part<'a> {
    /// The side that reads only the candidate, and the side that does not read it.
    Equality(&'a Expression, &'a Expression),
    /// The candidate's side, and the constants that it is to be among.
    Among(&'a Expression, &'a [Expression]),
    /// It reads only the candidate.
    Filter,
    Other,
}

impl Pattern {
    pub(super) fn conjuncts(&self) -> Vec<&Expression> {
        self.condition.as_ref().map_or_else(Vec::new, Expression::conjuncts)
    }

    pub(super) fn is_own(&self, place: Place) -> bool {
        place.binding() == Some(self.binding)
    }

    pub(super) fn classify<'a>(&self, conjunct: &'a Expression) -> Part<'a> {
        let is_own = |side: &Expression| {
            side.places().next().is_some()
                && side.scalar.shape().is_none()
                && side.places().all(|place| self.is_own(place))
                && side
                    .walk()
                    .all(|it| !can_overflow(it) && !can_be_undefined(it) && !can_be_too_large(it))
        };
        // An overflow here is reported when the wait begins, rather than when a candidate comes.
        let is_known = |side: &Expression| {
            side.places().all(|place| place.binding().is_some() && !self.is_own(place))
                && !side.walk().any(can_be_undefined)
                && (side.value().is_some() || side.places().next().is_some())
        };
        match &conjunct.term {
            Term::Compare(Comparison::Equal, own, known)
            | Term::Compare(Comparison::Equal, known, own)
                if is_own(own) && is_known(known) =>
            {
                Part::Equality(own, known)
            }
            Term::InList { value, list, negated: false }
                if is_own(value) && list.iter().all(|item| item.value().is_some()) =>
            {
                Part::Among(value, list)
            }
            _ if is_own(conjunct) => Part::Filter,
            _ => Part::Other,
        }
    }

    /// Whether a part orders the candidate's time, and nothing else of it, against what is known.
    pub(super) fn bounds_time(&self, conjunct: &Expression) -> bool {
        let time = Place::Bound { binding: self.binding, field: 0, optional: false };
        let is_known = |place: Place| place.binding().is_some_and(|it| it != self.binding);
        matches!(conjunct.term, Term::Compare(comparison, ..) if !comparison.is_equality())
            && conjunct.places().any(|place| place == time)
            && conjunct.places().all(|place| place == time || is_known(place))
    }

    /// Whether a part ties the candidate to an earlier event, as `r.id == q.id` does. An event that
    /// fails such a part is about something else, and so is no near miss.
    pub(super) fn correlates(&self, conjunct: &Expression) -> bool {
        matches!(self.classify(conjunct), Part::Equality(_, known) if known.value().is_none())
    }
}

/// Whether it joins strings or spells a number, and so may yield a string that no event holds.
pub(super) fn makes_string(expression: &Expression) -> bool {
    expression.walk().any(|it| matches!(it.term, Term::Builtin(Builtin::Join | Builtin::Text, _)))
}

/// Work on collections that is too much to compile becomes a fault. Reading a part is no work.
fn can_be_too_large(expression: &Expression) -> bool {
    use DataOperation::{Field, IsPresent, Length};
    match &expression.term {
        Term::Data(operation, _) => !matches!(operation, Field(_) | IsPresent | Length),
        Term::Has(_) => false,
        _ => expression.operands().iter().any(|operand| operand.scalar.shape().is_some()),
    }
}

fn can_overflow(expression: &Expression) -> bool {
    use Arithmetic::*;
    match &expression.term {
        Term::Arithmetic(BitOr | BitXor | BitAnd | ShiftRight | Remainder, ..) => false,
        Term::Arithmetic(Divide, ..) => expression.scalar == Scalar::Float,
        Term::Convert(_) => expression.scalar != Scalar::Float,
        Term::Arithmetic(..) | Term::Negate(_) | Term::Builtin(Builtin::Abs, _) => true,
        _ => false,
    }
}

fn can_be_undefined(expression: &Expression) -> bool {
    use Arithmetic::*;
    let word = |operand: &Expression| operand.value().and_then(|value| value.word());
    match &expression.term {
        Term::Arithmetic(Divide | Remainder, _, right) => word(right).is_none_or(|it| it <= 0),
        Term::Arithmetic(ShiftLeft | ShiftRight, _, right) => {
            word(right).is_none_or(|bits| !(0..64).contains(&bits))
        }
        Term::Data(..) | Term::Each(_) => expression.is_hazardous(),
        term => matches!(term, Term::Builtin(Builtin::Sqrt, _)),
    }
}
