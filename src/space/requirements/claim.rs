//! One thing that is expected of a call, and whether a result that meets one such claim meets another.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use super::behaviour::Behaviour;
use super::signals::Signal;
use crate::model::{
    Arithmetic, Builtin, Comparison, Domain, Expression, Place, Scalar, Term, Type, Value,
};

/// What a test cannot know beforehand, such as `old(rows)`, is tried at so many values.
const SAMPLES: usize = 3;

#[derive(Clone)]
pub(crate) struct Claim {
    pub(super) condition: Expression,
    /// The outputs and observations that it reads, in order.
    pub(super) places: Vec<Place>,
    /// What it speaks of and the value that it gives that, as in `x == 3`, `not x` or `near(x, 3, 0.1)`.
    pub(super) gift: Option<[Expression; 2]>,
}

/// How a claim of a changed spec stands to a check of the original.
pub(super) struct Clash {
    /// A result that meets the claim fails the check.
    pub refutes: Signal,
    /// Whether the check leaves no room for anything else, where it does not refute the claim.
    pub is_settled: bool,
    /// Whether `refutes` may miss some calls.
    pub is_unsure: bool,
}

fn gift(condition: &Expression) -> Option<[Expression; 2]> {
    let [left, right] = match &condition.term {
        Term::Read(..) => {
            return Some([
                condition.clone(),
                Expression::constant(Value::Bool(true), condition.span),
            ]);
        }
        Term::Not(inner) => {
            let [target, value] = gift(inner).filter(|[it, _]| it.scalar == Scalar::Bool)?;
            return Some([target, value.negated().fold_or_keep()]);
        }
        Term::Compare(Comparison::Equal, left, right) => [left, right],
        Term::Compare(Comparison::LessOrEqual, distance, _)
            if let Term::Builtin(Builtin::Abs, inner) = &distance.term
                && let Term::Arithmetic(Arithmetic::Subtract, left, right) = &inner[0].term =>
        {
            [left, right]
        }
        _ => return None,
    };
    let is_given = |[_, value]: &[&Expression; 2]| value.named().next().is_none();
    [[&**left, right], [right, left]]
        .into_iter()
        .find(is_given)
        .map(|sides| sides.map(Expression::clone))
}

impl Claim {
    /// Of a condition in the flat model.
    pub fn new(condition: Expression) -> Self {
        let mut places: Vec<_> = condition.named().collect();
        places.sort_unstable();
        places.dedup();
        Self { gift: gift(&condition), condition, places }
    }

    pub(super) fn overlaps(&self, other: &Self) -> bool {
        self.places.iter().any(|place| other.places.binary_search(place).is_ok())
    }

    /// Whether a result that meets this claim leaves the other nothing to choose.
    pub(super) fn replaces(&self, other: &Self) -> bool {
        self.condition == other.condition || self.settle(&other.condition).is_some()
    }

    /// The condition for the result that this claim gives, if that is all that it reads of the system.
    fn settle(&self, condition: &Expression) -> Option<Expression> {
        fn replace(
            within: &mut Expression,
            gift @ [target, value]: &[Expression; 2],
            claim: &Expression,
        ) {
            if within == target {
                *within = value.clone();
            } else if let Some(place @ (Place::Output(_) | Place::Observation(_))) = within.place()
            {
                claim.value_given_to(place).into_iter().for_each(|leaf| *within = leaf);
            } else {
                within.operands_mut().into_iter().for_each(|it| replace(it, gift, claim));
            }
        }
        let (gift, mut settled) = (self.gift.as_ref()?, condition.clone());
        replace(&mut settled, gift, &self.condition);
        let is_closed = settled.named().next().is_none();
        is_closed.then_some(settled)
    }
}

impl Behaviour<'_> {
    pub(super) fn clash(&mut self, claim: &Claim, check: &Claim) -> Clash {
        let sure = |refutes| Clash { refutes, is_settled: true, is_unsure: false };
        let denies = |one: &Claim, other: &Claim| matches!(&one.condition.term, Term::Not(it) if **it == other.condition);
        if claim.condition == check.condition {
            return sure(Signal::FALSE);
        } else if denies(claim, check) || denies(check, claim) {
            return sure(Signal::TRUE);
        }
        let Some(test) = claim.settle(&check.condition).or_else(|| check.settle(&claim.condition))
        else {
            return Clash { refutes: Signal::FALSE, is_settled: false, is_unsure: true };
        };
        let subject = self.subject;
        let is_unknown =
            |place| !matches!(place, Place::Input(input) if !subject.is_passed_on[input]);
        let is_unsure = test.places().any(is_unknown);
        let each = (0..if is_unsure { SAMPLES } else { 1 }).map(|number| {
            let known = test.substitute(&mut |place| {
                let declared = subject.job.model.type_in_call(Some(subject.id), place);
                let declared = declared.filter(|_| is_unknown(place))?;
                Some(Expression::constant(sample(&declared, number), test.span))
            });
            let known = known.fold_or_keep();
            match known.truth() {
                Some(holds) => Signal::TRUE.is(!holds),
                None if known.places().any(is_unknown) => Signal::FALSE,
                None => self.truth(&known).fails,
            }
        });
        let each: Vec<_> = each.collect();
        Clash { refutes: self.signals.all(each), is_settled: check.gift.is_some(), is_unsure }
    }
}

/// The first value of a type, and two others if it has them.
fn sample(declared: &Type, number: usize) -> Value {
    let far = [0, 1, 7][number];
    match (&declared.domain, declared.first()) {
        (Domain::List(values), _) => values[(far as usize).min(values.len() - 1)].clone(),
        (&Domain::Range { low, high, step }, _) => Value::from_word(
            declared.scalar,
            low.saturating_add(step.saturating_mul(far)).min(high),
        ),
        (&Domain::Interval { low, high }, _) => Value::float((low + far as f64).min(high)),
        (_, Value::Float(_)) => Value::float(far as f64),
        (_, Value::String(_)) => Value::String("a".repeat(number).into()),
        (_, first @ Value::Data(_)) => first,
        _ => Value::from_word(declared.scalar, far),
    }
}

/// What has been worked out for each expression, wherever it was written.
pub(super) struct Memo<T>(FxHashMap<u64, Vec<(Expression, T)>>);

impl<T: Copy> Memo<T> {
    pub fn new() -> Self {
        Self(FxHashMap::default())
    }

    pub fn get_or_make(&mut self, expression: &Expression, make: impl FnOnce() -> T) -> T {
        let mut hasher = FxHasher::default();
        expression.walk().for_each(|part| (part.place(), part.value()).hash(&mut hasher));
        let alike = self.0.entry(hasher.finish()).or_default();
        let known = alike.iter().find(|(other, _)| other == expression).map(|found| found.1);
        known.unwrap_or_else(|| alike.push_mut((expression.clone(), make())).1)
    }
}
