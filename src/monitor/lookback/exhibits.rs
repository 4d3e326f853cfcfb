//! Which signals a rule's failures show: what each function looks back at, and what that is compared with.

use std::sync::Arc;

use super::backlog::Extent;
use super::excerpt::number;
use crate::model::{
    Expression, LookbackFunction, Model, Opener, Place, Rule, Scalar, Statistic, Term,
};

/// One signal in the window of one function.
pub(super) struct Exhibit {
    /// The `then` line whose failures show it. All show those of the `when`.
    pub line: Option<usize>,
    pub track: usize,
    pub binding: usize,
    pub function: Arc<str>,
    pub extent: Extent,
    /// The signal is the first.
    pub curves: Vec<CurvePlan>,
}

pub(super) struct CurvePlan {
    pub name: String,
    pub column: usize,
    pub scalar: Scalar,
    pub limits: Vec<f64>,
    /// Whether it has the scale of the one before it.
    pub is_overlaid: bool,
}

/// An exhibit, before its values have their places in a backlog.
pub(super) struct Shown<'a> {
    pub lookback: usize,
    line: Option<usize>,
    signal: Compared<'a>,
    /// What a window makes of the signal.
    result: Option<Compared<'a>>,
}

#[derive(Clone)]
struct Compared<'a> {
    value: &'a Expression,
    bounds: Vec<&'a Expression>,
}

impl<'a> Compared<'a> {
    fn new(value: &'a Expression, bounds: &[&'a Expression]) -> Self {
        Self {
            value: unconverted(value),
            bounds: bounds.iter().map(|it| unconverted(it)).collect(),
        }
    }
}

fn unconverted(expression: &Expression) -> &Expression {
    if let Term::Convert(inner) = &expression.term { inner } else { expression }
}

fn is_quantity(scalar: Scalar) -> bool {
    scalar.is_number() || scalar == Scalar::Duration
}

fn lookback_of(expression: &Expression) -> Option<usize> {
    match unconverted(expression).place()? {
        Place::Lookback { index, .. } => Some(index),
        _ => None,
    }
}

impl Shown<'_> {
    /// `column` gives a value its place in the backlog.
    pub fn exhibit(
        self,
        model: &Model,
        rule: &Rule,
        track: usize,
        mut column: impl FnMut(&Expression) -> usize,
    ) -> Exhibit {
        let lookback = &rule.lookbacks[self.lookback];
        let is_of_sample = |bound: &&Expression| {
            bound.value().is_none()
                && bound.places().all(|it| it.binding() == Some(lookback.binding))
        };
        let keeps_scale = !matches!(
            lookback.function,
            LookbackFunction::Window(Statistic::Total | Statistic::Deviation, _)
        );
        let mut curves = Vec::new();
        for (index, Compared { value, bounds }) in
            std::iter::once(self.signal).chain(self.result).enumerate()
        {
            let mut curve = |value: &Expression, limits, is_overlaid| {
                let (name, scalar) = (value.spell(model), value.scalar);
                curves.push(CurvePlan { name, column: column(value), scalar, limits, is_overlaid });
            };
            let limits =
                bounds.iter().filter_map(|it| Some(number(it.scalar, it.value()?.word()?)));
            curve(value, limits.collect(), index > 0 && keeps_scale);
            bounds
                .into_iter()
                .filter(is_of_sample)
                .for_each(|bound| curve(bound, Vec::new(), true));
        }
        let (function, extent) = (lookback.name.clone(), Extent::of(lookback.function));
        Exhibit { line: self.line, track, binding: lookback.binding, function, extent, curves }
    }
}

pub(super) fn of(rule: &Rule) -> Vec<Shown<'_>> {
    let mut search = Search { rule, line: None, found: Vec::new() };
    if let Opener::Event(pattern) = &rule.opener {
        pattern.condition.iter().for_each(|condition| search.condition(condition, None));
    }
    for (index, line) in rule.consequences.iter().enumerate() {
        search.line = Some(index);
        let conditions = line.kind.patterns()[0].and_then(|pattern| pattern.condition.as_ref());
        conditions
            .into_iter()
            .chain(line.kind.operands())
            .for_each(|it| search.condition(it, None));
    }
    search.found
}

struct Search<'a> {
    rule: &'a Rule,
    line: Option<usize>,
    found: Vec<Shown<'a>>,
}

impl<'a> Search<'a> {
    /// `within` is the lookback that has this in its operand.
    fn condition(&mut self, expression: &'a Expression, within: Option<usize>) {
        match &expression.term {
            Term::Not(_) | Term::Logic(..) => {
                expression.operands().into_iter().for_each(|part| self.condition(part, within));
            }
            Term::Compare(_, left, right) if is_quantity(left.scalar) => {
                let weight =
                    |side: &Expression| (side.value().is_none(), lookback_of(side).is_some());
                let (value, bound) =
                    if weight(right) > weight(left) { (right, left) } else { (left, right) };
                self.value(Compared::new(value, &[bound]), within);
                self.nested(bound);
            }
            Term::InRange { value, low, high, .. } if is_quantity(value.scalar) => {
                self.value(Compared::new(value, &[low, high]), within);
                [low, high].into_iter().for_each(|end| self.nested(end));
            }
            _ => self.value(Compared::new(expression, &[]), within),
        }
    }

    fn value(&mut self, compared: Compared<'a>, within: Option<usize>) {
        let (value, inner) = (compared.value, lookback_of(compared.value));
        // The truth of an inner function says less than the signals behind it.
        let can_be_drawn =
            is_quantity(value.scalar) || value.scalar == Scalar::Bool && inner.is_none();
        if let Some(lookback) = within.filter(|_| can_be_drawn && value.value().is_none()) {
            self.add(lookback, compared.clone(), None);
        }
        match inner {
            Some(lookback) => self.lookback(lookback, compared),
            None => self.nested(value),
        }
    }

    fn nested(&mut self, expression: &'a Expression) {
        for part in expression.walk().filter(|part| part.place().is_some()) {
            if let Some(lookback) = lookback_of(part) {
                self.lookback(lookback, Compared::new(part, &[]));
            }
        }
    }

    fn lookback(&mut self, index: usize, result: Compared<'a>) {
        let lookback = &self.rule.lookbacks[index];
        let operands = &lookback.operands;
        match lookback.function {
            LookbackFunction::Window(..) => {
                self.add(index, Compared::new(&operands[0], &[]), Some(result));
                self.nested(&operands[0]);
            }
            LookbackFunction::Old => self.condition(&operands[0], Some(index)),
            _ => operands.iter().for_each(|operand| self.condition(operand, Some(index))),
        }
    }

    /// A signal that a function compares twice, as in `x > 1 and x < 5`, is shown once with both limits.
    fn add(&mut self, lookback: usize, signal: Compared<'a>, result: Option<Compared<'a>>) {
        let line = self.line;
        let is_same = |it: &&mut Shown| {
            (it.line, it.lookback, it.signal.value) == (line, lookback, signal.value)
        };
        match self.found.iter_mut().find(is_same) {
            Some(known) => known.signal.bounds.extend(signal.bounds),
            None => self.found.push(Shown { lookback, line, signal, result }),
        }
    }
}
