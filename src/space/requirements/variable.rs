//! The words that the solver may give an input or an output, and the bad ones that an input is tried with.

use std::collections::BTreeSet;

use super::samples;
use crate::ir::Texts;
use crate::model::{Domain, Expression, Place, Scalar, Term, Type, Value};
use crate::solve::Values;

/// `x + 1` overflows for some `Int`, which is no mistake. Tests avoid every fault, but an
/// overflow is reported only if it needs no input of an unbounded type to be larger than this.
pub(crate) const MODEST: i64 = 30_000;

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub values: Values,
    /// Its whole range, if `values` are only a few that stand for that.
    pub wide: Option<Values>,
    pub nominal: i64,
    /// Below the minimum, above the maximum and far outside, as far as 64 bits allow. Only for an
    /// input that a requirement asks to be `valid`.
    pub outside: [Option<i64>; 3],
}

impl Variable {
    /// `conditions` are those that read it.
    pub fn new(
        declared: &Type,
        nominal: &Value,
        conditions: &[&Expression],
        may_be_bad: bool,
        texts: &mut Texts,
    ) -> Self {
        let bad = if may_be_bad { declared.outside() } else { Default::default() };
        let outside = bad.each_ref().map(|value| value.as_ref().map(|value| texts.word(value)));
        let nominal = texts.word(nominal);
        let extras = outside.into_iter().flatten().chain([nominal]);
        let is_widened = outside.iter().any(Option::is_some);
        let mut members = Vec::new();
        if let Domain::List(values) = &declared.domain {
            members.extend(values.iter().map(|value| texts.word(value)));
        }
        let extras = members.into_iter().chain(extras);
        // Then one bad value is as good as any other.
        let only_tells_members = conditions.iter().flat_map(|it| it.walk()).all(|part| match &part
            .term
        {
            Term::Constant(value) => value.scalar() != declared.scalar || declared.contains(value),
            Term::Compare(comparison, left, right) if left.scalar == declared.scalar => {
                comparison.is_equality() && (left.value().is_some() || right.value().is_some())
            }
            Term::Valid(..) | Term::InList { .. } => true,
            _ => part.operands().iter().all(|operand| operand.scalar != declared.scalar),
        });
        let values = match (&declared.domain, declared.scalar) {
            (Domain::List(_), scalar)
                if !is_widened
                    || only_tells_members && matches!(scalar, Scalar::String | Scalar::Float) =>
            {
                Values::Listed(extras.collect())
            }
            (_, Scalar::String) => {
                let built = samples::strings(conditions);
                let built = built.iter().map(|text| texts.intern(text));
                Values::Strings { samples: built.chain(extras).collect() }
            }
            (domain, Scalar::Float) => {
                let ends = match *domain {
                    Domain::Interval { low, high } => [low, high],
                    _ => [f64::MIN, f64::MAX],
                };
                let [low, high] = if is_widened { [f64::MIN, f64::MAX] } else { ends };
                let built = samples::floats(conditions, ends).into_iter().map(Value::float);
                let samples = built.filter_map(|sample| sample.word()).chain(extras).collect();
                Values::Floats { low, high, samples }
            }
            _ if is_widened => {
                // Room for every bad value that a condition could single out.
                let constants = conditions.iter().flat_map(|condition| condition.walk());
                let words = constants.filter_map(|part| part.value()?.word()).chain(extras);
                let reach = words.map(i64::saturating_abs).max().unwrap_or(0).saturating_mul(2);
                let is_whole = outside.contains(&None)
                    || reach == i64::MAX
                    || conditions.iter().any(|it| looks_far(it));
                let [low, high] = if is_whole { [i64::MIN, i64::MAX] } else { [-reach, reach] };
                Values::Range { low, high, step: 1 }
            }
            (&Domain::Range { low, high, step }, _) => Values::Range { low, high, step },
            _ => Values::Range { low: i64::MIN, high: i64::MAX, step: 1 },
        };
        Self { values, wide: None, nominal, outside }
    }

    /// A number that is only ever compared with constants behaves alike between them. So a few
    /// values can stand for its whole range, which spares the solver its bits and loses nothing.
    pub fn narrow(&mut self, place: Place, declared: &Type, readers: &[&Expression]) {
        const MOST: usize = 48;
        let Values::Range { low, high, step } = self.values else { return };
        let mut marks = match &declared.domain {
            Domain::Range { step: 2.., .. } if self.may_be_bad() => return,
            Domain::Range { low, high, .. } => vec![*low, *high],
            Domain::List(values) => values.iter().filter_map(Value::word).collect(),
            _ => Vec::new(),
        };
        for part in readers.iter().flat_map(|reader| reader.walk()) {
            let (own, others): (Vec<_>, Vec<_>) =
                part.operands().into_iter().partition(|operand| operand.place() == Some(place));
            if own.is_empty() {
                continue;
            }
            let words: Option<Vec<_>> = others.iter().map(|other| other.value()?.word()).collect();
            let is_test = matches!(
                part.term,
                Term::Compare(..) | Term::InList { .. } | Term::InRange { .. } | Term::Valid(..)
            );
            let Some(words) = words.filter(|_| is_test) else { return };
            marks.extend(words);
        }
        let [low, high, step] = [low, high, step].map(i128::from);
        let beside = marks.into_iter().flat_map(|mark| {
            let floor = low + (i128::from(mark) - low).div_euclid(step) * step;
            [floor - step, floor, floor + step].map(|word| word.clamp(low, high) as i64)
        });
        let extras = self.outside.into_iter().flatten().chain([self.nominal]);
        let words: BTreeSet<_> = beside.chain(extras).collect();
        if words.len() <= MOST {
            let few = Values::Listed(words.into_iter().collect());
            self.wide = Some(std::mem::replace(&mut self.values, few));
        }
    }

    pub fn may_be_bad(&self) -> bool {
        self.outside.iter().any(Option::is_some)
    }
}

/// Whether a condition may single out a number that is far larger than its constants.
fn looks_far(condition: &Expression) -> bool {
    condition.walk().any(|part| match &part.term {
        Term::Compare(_, left, right) => {
            let is_input = |side: &Expression| matches!(side.place(), Some(Place::Input(_)));
            is_input(left) && is_input(right)
        }
        _ => part.application().is_some() && part.named().next().is_none(),
    })
}
