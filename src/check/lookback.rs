//! The functions that look back, where a rule calls them. `temporal` has those of an action.

use super::Checker;
use super::definition::{MISPLACED, OUTSIDE_TYPE};
use super::environment::Environment;
use super::signal::blank;
use super::temporal::Temporal;
use crate::diagnostic::Span;
use crate::model::{
    Ages, Domain, Expression, Lookback, LookbackFunction, Place, Scalar, Statistic, Type, Value,
};
use crate::options::Word;
use crate::syntax;

impl Checker<'_> {
    /// `rest` are the arguments after the first, which is `subject`.
    pub(super) fn lookback(
        &mut self,
        called: Temporal,
        subject: Expression,
        rest: &[syntax::Expression],
        span: Span,
        environment: &mut Environment,
    ) -> Option<Expression> {
        self.require_scalar(subject.scalar, subject.span, "what is remembered").then_some(())?;
        let mut arguments = vec![subject];
        for written in rest {
            arguments.push(match (called, arguments.len()) {
                (Temporal::Old, _) => self.operand(written, arguments[0].scalar, environment),
                (Temporal::Since, 1) => self.operand(written, Scalar::Bool, environment),
                (Temporal::Lasted, _) => self.infer(written, None, environment),
                _ => self.operand(written, Scalar::Duration, environment),
            });
        }
        if arguments.iter().any(|argument| argument.scalar == Scalar::Error) {
            return None;
        }
        let spelt: Vec<_> = arguments.iter().map(|it| it.spell(&self.model)).collect();
        let name = format!("{}({})", called.word(), spelt.join(", "));
        // Its name spells out all the calls inside it, and so measures them.
        self.may_expand(name.len() as u64, span, "calls that look back are nested").then_some(())?;
        let count = if matches!(called, Temporal::Old | Temporal::Since) { 2 } else { 1 };
        let lengths = arguments.split_off(count.min(arguments.len()));
        let (function, mut operands) = (self.lookback_function(called, &lengths)?, arguments);
        let binding = self.sampled_binding(&operands, span, environment)?;
        match called {
            Temporal::Old if rest.is_empty() => {
                let first = self.value_before_the_log(&operands[0], environment);
                operands.push(Expression::constant(first, span));
            }
            Temporal::Mean | Temporal::Deviation => {
                self.require_number(called, operands[0].scalar, span)?;
                operands[0] = self.coerce(operands[0].clone(), Scalar::Float);
            }
            _ => {}
        }
        let rule = environment.bound.as_ref()?.rule?;
        let lookbacks = &mut self.model[rule].lookbacks;
        let lookback = Lookback { name: name.into(), span, binding, function, operands };
        let read = lookback.read(lookbacks.len());
        lookbacks.push(lookback);
        Some(read)
    }

    fn lookback_function(
        &mut self,
        called: Temporal,
        lengths: &[Expression],
    ) -> Option<LookbackFunction> {
        let mut window =
            |statistic| Some(LookbackFunction::Window(statistic, self.length(&lengths[0], 0)?));
        match called {
            Temporal::Mean => window(Statistic::Mean),
            Temporal::Total => window(Statistic::Total),
            Temporal::Lowest => window(Statistic::Lowest),
            Temporal::Highest => window(Statistic::Highest),
            Temporal::Deviation => window(Statistic::Deviation),
            Temporal::Old => Some(LookbackFunction::Old),
            Temporal::Rose => Some(LookbackFunction::Rose),
            Temporal::Fell => Some(LookbackFunction::Fell),
            Temporal::Occurred => self.ages(lengths).map(LookbackFunction::Occurred),
            Temporal::Since => self.ages(lengths).map(LookbackFunction::Since),
            Temporal::Lasted if lengths[0].scalar == Scalar::Int => {
                self.length(&lengths[0], 1).map(LookbackFunction::LastedSamples)
            }
            Temporal::Lasted => {
                let duration = self.coerce(lengths[0].clone(), Scalar::Duration);
                self.length(&duration, 0).map(LookbackFunction::LastedFor)
            }
        }
    }

    /// A constant duration or count.
    fn length(&mut self, length: &Expression, least: i64) -> Option<i64> {
        if length.places().next().is_some() || !length.is_closed() {
            let problem = MISPLACED.at(length.span, "how far a function looks back is a constant");
            self.report(problem.hint("write a duration such as `500ms`, or a constant's name"));
            return None;
        }
        let word = self.evaluate(length)?.word()?;
        Some(self.no_less_than(least, word, length.scalar, length.span))
    }

    fn ages(&mut self, lengths: &[Expression]) -> Option<Ages> {
        match lengths {
            [] => Some(Ages { least: 0, most: None }),
            [most] => Some(Ages { least: 0, most: Some(self.length(most, 0)?) }),
            [first, .., last] => {
                let (least, most) = (self.length(first, 0)?, self.length(last, 0)?);
                if least > most {
                    let problem = OUTSIDE_TYPE.at(first.span.to(last.span), "this window is empty");
                    self.report(problem.hint("write the shorter time first"));
                }
                Some(Ages { least, most: Some(most) })
            }
        }
    }

    /// The one binding that the operands read, or else the event at hand.
    fn sampled_binding(
        &mut self,
        operands: &[Expression],
        span: Span,
        environment: &Environment,
    ) -> Option<usize> {
        let parts = operands.iter().flat_map(Expression::walk);
        let mut reads = parts.filter_map(|part| Some((part.place()?.binding()?, part.span)));
        let first = reads.next();
        let problem = if let Some(open) = operands.iter().find(|operand| !operand.is_closed()) {
            MISPLACED
                .at(open.span, "a member of a `for` cannot be remembered from event to event")
                .hint("put the whole `all(…)` or `any(…)` inside the function")
        } else if let Some((binding, one)) = first {
            let Some((_, other)) = reads.find(|&(other, _)| other != binding) else {
                return Some(binding);
            };
            MISPLACED
                .at(other, "a function that looks back reads the fields of one event")
                .here("this is of another event")
                .label(one, "it looks back at the events like this one")
                .hint("compare outside the function, as in `highest(s.speed, 1s) < order.limit`")
        } else if let Some(binding) = environment.bound.as_ref()?.at_hand {
            return Some(binding);
        } else {
            MISPLACED
                .at(span, "there is no event here to look back from")
                .hint("name one, as in `when s: Sample`, and read its fields")
        };
        self.report(problem);
        None
    }

    /// What `old` gives for the first sample, unless it is told.
    fn value_before_the_log(&self, subject: &Expression, environment: &Environment) -> Value {
        match (subject.place(), &environment.bound) {
            (Some(Place::Bound { binding, field, .. }), Some(bound)) => {
                blank(&self.model[bound.bindings[binding].event].fields[field].declared)
            }
            _ => blank(&self.type_of_all(subject.scalar)),
        }
    }

    /// The type that has every value of a scalar.
    pub(super) fn type_of_all(&self, scalar: Scalar) -> Type {
        let Scalar::Enum(id) = scalar else { return Type::whole(scalar) };
        let codes = self.model[id].variants.iter().map(|it| Value::Variant(id, it.code));
        Type { scalar, domain: Domain::List(codes.collect()) }
    }
}
