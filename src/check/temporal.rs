//! The functions that look back at earlier calls, each built from signals that read their old values.

use super::Checker;
use super::definition::{MISPLACED, OUTSIDE_TYPE};
use super::environment::{Environment, UNREADABLE_HERE};
use super::expression::{MISMATCH, TOO_LARGE, error};
use super::signal::{blank, placeholder};
use crate::diagnostic::{Span, counted};
use crate::model::{
    ActionId, Arithmetic, Builtin, Comparison, Domain, Expression, Header, Logic, Place, Scalar,
    Signal, SignalId, SignalOrigin, Term, Type, Value,
};
use crate::options::{Word, words};
use crate::syntax;

words! {
    pub(super) enum Temporal {
        Old = "old",
        Rose = "rose",
        Fell = "fell",
        Lasted = "lasted",
        Occurred = "occurred",
        Since = "since",
        Mean = "mean",
        Total = "total",
        Lowest = "lowest",
        Highest = "highest",
        Deviation = "deviation",
    }
}

/// The most calls of which each must be remembered: those in a window, or before `D1`.
const LONGEST_WINDOW: i64 = 10_000;
/// So many truths are delayed in one word.
const BITS: i64 = 60;

impl Temporal {
    pub fn takes(self, arguments: usize) -> bool {
        match self {
            Self::Old => matches!(arguments, 1 | 2),
            Self::Rose | Self::Fell => arguments == 1,
            Self::Occurred => matches!(arguments, 2 | 3),
            Self::Since => matches!(arguments, 2 | 4),
            _ => arguments == 2,
        }
    }
}

/// A number of calls, and where it was written.
#[derive(Clone, Copy)]
struct Bound {
    calls: i64,
    span: Span,
}

/// Adds the signals of one call of a function.
struct Circuit<'c, 'a> {
    checker: &'c mut Checker<'a>,
    action: ActionId,
    /// The call as it was written.
    header: Header,
}

fn made_up(term: Term, scalar: Scalar) -> Expression {
    Expression::new(term, scalar, Span::default())
}

fn integer(number: i64) -> Expression {
    Expression::constant(Value::Int(number), Span::default())
}

fn apply(operator: Arithmetic, left: Expression, right: Expression) -> Expression {
    let scalar = left.scalar;
    made_up(Term::Arithmetic(operator, left.into(), right.into()), scalar)
}

fn builtin(builtin: Builtin, operands: Vec<Expression>) -> Expression {
    let scalar = operands[0].scalar;
    made_up(Term::Builtin(builtin, operands), scalar)
}

fn choose(condition: Expression, then: Expression, otherwise: Expression) -> Expression {
    let scalar = then.scalar;
    made_up(Term::If(condition.into(), then.into(), otherwise.into()), scalar)
}

pub(super) fn denial(condition: Expression) -> Expression {
    made_up(Term::Not(condition.into()), Scalar::Bool)
}

pub(super) fn logic(logic: Logic, left: Expression, right: Expression) -> Expression {
    made_up(Term::Logic(logic, left.into(), right.into()), Scalar::Bool)
}

fn compare(comparison: Comparison, left: Expression, right: Expression) -> Expression {
    made_up(Term::Compare(comparison, left.into(), right.into()), Scalar::Bool)
}

fn as_float(number: Expression) -> Expression {
    match number.scalar {
        Scalar::Float => number,
        _ => made_up(Term::Convert(number.into()), Scalar::Float),
    }
}

fn up_to(high: i64) -> Type {
    Type { scalar: Scalar::Int, domain: Domain::Range { low: 0, high, step: 1 } }
}

/// A type that holds zero, and any sum of up to so many values of another. With it, the solver sees
/// at once that a window cannot overflow.
fn sum_of(member: &Type, count: i64) -> Type {
    let range = member.ends().filter(|_| member.scalar != Scalar::Float).and_then(|(low, high)| {
        let (low, high) = (low.word()?.min(0), high.word()?.max(0));
        Some(Domain::Range {
            low: low.checked_mul(count)?,
            high: high.checked_mul(count)?,
            step: 1,
        })
    });
    range
        .map_or_else(|| Type::whole(member.scalar), |domain| Type { scalar: member.scalar, domain })
}

impl Checker<'_> {
    pub(super) fn temporal(
        &mut self,
        function: Temporal,
        written: &[syntax::Expression],
        hint: Option<Scalar>,
        span: Span,
        environment: &mut Environment,
    ) -> Expression {
        let subject = match function {
            Temporal::Old => self.infer(&written[0], hint, environment),
            _ if function <= Temporal::Since => {
                self.operand(&written[0], Scalar::Bool, environment)
            }
            _ => {
                let number = self.infer(&written[0], None, environment);
                self.require_quantity(number, &format!("`{}`", function.word()))
            }
        };
        let has_before = |place| matches!(place, Place::Variable(_) | Place::Observation(_));
        let is_before_step = function == Temporal::Old
            && written.len() == 1
            && (environment.sees_system && subject.places().any(has_before)
                || environment.action.is_none() && environment.looks_back.is_none());
        if subject.scalar == Scalar::Error {
            return error(span);
        } else if environment.bound.is_some() {
            let value = self.lookback(function, subject, &written[1..], span, environment);
            return value.unwrap_or_else(|| error(span));
        } else if is_before_step {
            return self.before_step(subject, written[0].span, span, environment);
        } else if let Some(looks_back) = &mut environment.looks_back {
            // Only the type matters here, since the body is checked again for each call.
            *looks_back = true;
            let is_float = matches!(function, Temporal::Mean | Temporal::Deviation);
            let scalar = if is_float { Scalar::Float } else { subject.scalar };
            return Expression::read(Place::Parameter(0), "", scalar, span);
        }
        let Some(action) = environment.action else {
            let message = format!("{} cannot use `{}` here", environment.what, function.word());
            let hint = "it looks back at earlier calls, so it belongs in a requirement, a signal, a transition on a call, or a rule";
            self.report(UNREADABLE_HERE.at(span, message).hint(hint));
            return error(span);
        };
        let text = &self.loaded.sources.get(span.source).text;
        let name = text.get(span.range()).unwrap_or(function.word()).split_whitespace();
        let header = Header { name: name.collect::<Vec<_>>().join(" "), span, doc: None };
        let mut circuit = Circuit { checker: self, action, header };
        let built = circuit.build(function, subject, &written[1..], environment);
        built.map_or(error(span), |built| Expression { span, ..built })
    }

    /// A duration has no mean and no deviation.
    pub(super) fn require_number(
        &mut self,
        function: Temporal,
        scalar: Scalar,
        span: Span,
    ) -> Option<()> {
        if scalar == Scalar::Duration && matches!(function, Temporal::Mean | Temporal::Deviation) {
            let problem = MISMATCH.at(span, format!("`{}` takes a number", function.word()));
            self.report(problem.hint("divide the duration by a unit first, as in `d / 1ms`"));
            return None;
        }
        Some(())
    }

    /// `old` in a check, of a variable or an observation.
    fn before_step(
        &mut self,
        mut typed: Expression,
        written: Span,
        span: Span,
        environment: &Environment,
    ) -> Expression {
        fn age(expression: &mut Expression) -> bool {
            let Term::Read(place, name) = &mut expression.term else {
                let operands = expression.operands_mut().into_iter();
                return operands.fold(false, |found, operand| age(operand) | found);
            };
            *place = match *place {
                Place::Variable(variable) => Place::OldVariable(variable),
                Place::Observation(observation) => Place::OldObservation(observation),
                _ => return false,
            };
            *name = format!("old({name})").into();
            true
        }
        let is_of_call = |place| matches!(place, Place::Output(_) | Place::Active(_));
        let problem = if !environment.sees_system {
            UNREADABLE_HERE
                .at(span, format!("{} cannot use `old`", environment.what))
                .hint("only a check made after a step has a before")
        } else if typed.places().any(|it| is_of_call(it) || it.signal().is_some())
            || !age(&mut typed)
        {
            MISPLACED
                .at(written, "`old` takes a variable or an observation")
                .hint("nothing else has a value before the step")
        } else {
            return Expression { span, ..typed };
        };
        self.report(problem);
        error(span)
    }
}

impl Circuit<'_, '_> {
    /// `rest` are the arguments after the first.
    fn build(
        &mut self,
        function: Temporal,
        subject: Expression,
        rest: &[syntax::Expression],
        environment: &mut Environment,
    ) -> Option<Expression> {
        let is_checked = environment.sees_system && subject.named().next().is_some();
        let sample = self.sample(subject.clone(), environment)?;
        let (value, origin) = match function {
            Temporal::Old => return self.old_value(sample, rest.first()),
            Temporal::Rose | Temporal::Fell => {
                // A check looks at the real output, and not at what it should be.
                let (now, before) =
                    (if is_checked { subject } else { self.now(sample) }, self.old(sample));
                let edge = match function {
                    Temporal::Rose => logic(Logic::And, now, denial(before)),
                    _ => logic(Logic::And, denial(now), before),
                };
                if is_checked {
                    return Some(edge);
                }
                (edge, SignalOrigin::Edge)
            }
            Temporal::Lasted => {
                let (bound, is_duration) = match self.checker.any_constant(&rest[0], None)? {
                    Value::Int(_) => {
                        let calls = self.checker.at_least(1, &rest[0], Scalar::Int)?;
                        (Bound { calls, span: rest[0].span }, false)
                    }
                    _ => {
                        let bound = self.calls_in(&rest[0], true)?;
                        (Bound { calls: bound.calls.saturating_add(1), ..bound }, true)
                    }
                };
                (self.has_lasted(sample, bound), SignalOrigin::Timed { is_duration })
            }
            Temporal::Occurred => {
                (self.has_occurred(None, sample, rest)?, SignalOrigin::Timed { is_duration: true })
            }
            Temporal::Since => {
                let trigger = self.checker.operand(&rest[0], Scalar::Bool, environment);
                let trigger = self.sample(trigger, environment)?;
                let holds = self.has_occurred(Some(sample), trigger, &rest[1..])?;
                (holds, SignalOrigin::Timed { is_duration: true })
            }
            _ => (self.window(function, sample, &rest[0])?, SignalOrigin::Working),
        };
        let declared = match value.place() {
            Some(Place::Signal(id)) => self.checker.model[id].declared.clone(),
            _ => Type::whole(value.scalar),
        };
        let id = self.add(self.header.name.clone(), declared, origin, |_| value);
        Some(self.now(id))
    }

    /// `define` is given the signal's own old value.
    fn add(
        &mut self,
        name: String,
        declared: Type,
        origin: SignalOrigin,
        define: impl FnOnce(Expression) -> Expression,
    ) -> SignalId {
        let (id, header) =
            (SignalId(self.checker.model.signals.len()), Header { name, ..self.header.clone() });
        let (action, first) = (self.action, Some(blank(&declared)));
        self.checker.model.signals.push(Signal {
            action,
            declared,
            first,
            origin,
            ..placeholder(header)
        });
        self.checker.model[id].value = define(self.old(id));
        id
    }

    fn working(
        &mut self,
        declared: Type,
        define: impl FnOnce(Expression) -> Expression,
    ) -> SignalId {
        self.add(self.header.name.clone(), declared, SignalOrigin::Working, define)
    }

    fn now(&self, id: SignalId) -> Expression {
        self.checker.read_signal(id, Span::default())
    }

    fn old(&self, id: SignalId) -> Expression {
        let Signal { header, declared, .. } = &self.checker.model[id];
        let name = format!("old({})", header.name);
        Expression::read(Place::OldSignal(id), name, declared.scalar, Span::default())
    }

    fn name(&self, id: SignalId) -> &str {
        &self.checker.model[id].header.name
    }

    /// A signal that has the value of an argument in each call.
    fn sample(&mut self, value: Expression, environment: &Environment) -> Option<SignalId> {
        let is_lost = |part: &&Expression| match part.place() {
            Some(Place::Variable(index)) => environment.held.contains(&index),
            Some(Place::Input(_) | Place::Output(_) | Place::Active(_)) | None => false,
            Some(place) => place.signal().is_none(),
        };
        let problem = if let Some(read) = value.walk().find(is_lost) {
            MISPLACED.at(read.span, "this cannot be remembered from call to call").hint(
                "look back at inputs, outputs, signals, states, or variables that are not held",
            )
        } else if !value.is_closed() {
            MISPLACED
                .at(value.span, "a member of a `for` cannot be remembered from call to call")
                .hint("put the whole `all(…)` or `any(…)` inside the function")
        } else {
            let checker = &mut *self.checker;
            checker.require_scalar(value.scalar, value.span, "what is remembered").then_some(())?;
            let action = &checker.model[self.action];
            let declared = match (value.place(), value.scalar) {
                (Some(Place::Signal(id)), _) => checker.model[id].declared.clone(),
                (Some(Place::Input(at)), _) => action.inputs[at].declared.clone(),
                (Some(Place::Output(at)), _) => action.outputs[at].declared.clone(),
                (_, scalar) => checker.type_of_all(scalar),
            };
            let nominal = match value.place() {
                Some(Place::Input(at)) => {
                    checker.model[self.action].inputs[at].nominal().value().cloned()
                }
                _ => None,
            };
            let (name, value) =
                (value.spell(&checker.model), checker.with_fixed_outputs(self.action, &value));
            let id = self.add(name, declared, SignalOrigin::Sample, |_| value);
            let first = &mut self.checker.model[id].first;
            *first = nominal.or(first.take());
            return Some(id);
        };
        self.checker.report(problem);
        None
    }

    fn old_value(
        &mut self,
        sample: SignalId,
        first: Option<&syntax::Expression>,
    ) -> Option<Expression> {
        let signal = &self.checker.model[sample];
        let id = match (first, signal.value.place()) {
            (Some(first), _) => {
                let declared = signal.declared.clone();
                self.checker.model[sample].first = Some(self.checker.member_of(first, &declared)?);
                sample
            }
            (None, Some(Place::Signal(id))) => id,
            (None, _) => sample,
        };
        let scalar = self.checker.model[id].declared.scalar;
        Some(Expression::read(Place::OldSignal(id), &*self.header.name, scalar, self.header.span))
    }

    /// How many periods fit in a duration, rounded down or `is_rounded_up`.
    fn calls_in(&mut self, written: &syntax::Expression, is_rounded_up: bool) -> Option<Bound> {
        let duration = self.checker.at_least(0, written, Scalar::Duration)?;
        let action = &self.checker.model[self.action];
        let Some(period) = action.period else {
            let name = &action.header.name;
            let problem = UNREADABLE_HERE
                .at(written.span, format!("no time passes between the calls of `{name}`"))
                .label(action.header.span, "this action has no period")
                .hint("end its declaration with the period, as in `every 10ms`");
            self.checker.report(problem);
            return None;
        };
        let calls = duration / period + i64::from(is_rounded_up && duration % period != 0);
        Some(Bound { calls: calls.min(i64::MAX / 4), span: written.span })
    }

    fn require_room(&mut self, bound: Bound) -> Option<()> {
        if bound.calls > LONGEST_WINDOW {
            let most = counted(LONGEST_WINDOW as usize, "call");
            let problem =
                TOO_LARGE.at(bound.span, format!("this must remember each of over {most}"));
            self.checker.report(problem.hint("shorten it, or keep a running value in a `signal`"));
            return None;
        }
        let cause = "a window has a signal for each call in it";
        self.checker.may_expand(bound.calls as u64 * 8, bound.span, cause).then_some(())
    }

    /// The counters go one past their bounds, so that a test can too.
    fn has_lasted(&mut self, condition: SignalId, bound: Bound) -> Expression {
        let (most, holds) = (bound.calls.min(i64::MAX / 4) + 1, self.now(condition));
        let name = format!("calls in a row with {}", self.name(condition));
        let streak = self.add(name, up_to(most), SignalOrigin::Streak(condition), |old| {
            let longer = apply(Arithmetic::Add, old, integer(1));
            choose(holds, builtin(Builtin::Min, vec![longer, integer(most)]), integer(0))
        });
        let least = Expression { span: bound.span, ..integer(bound.calls) };
        compare(Comparison::GreaterOrEqual, self.now(streak), least)
    }

    /// Whether `trigger` held within the bounds, and `condition` in each call after it.
    fn has_occurred(
        &mut self,
        condition: Option<SignalId>,
        trigger: SignalId,
        bounds: &[syntax::Expression],
    ) -> Option<Expression> {
        let Some((furthest, nearest)) = bounds.split_last() else {
            let (holds, begins) = (self.now(condition?), self.now(trigger));
            let since = self.working(Type::whole(Scalar::Bool), |old| {
                logic(Logic::Or, begins, logic(Logic::And, holds, old))
            });
            self.checker.model[since].header.name.insert_str(0, "the truth of ");
            return Some(self.now(since));
        };
        let furthest = self.calls_in(furthest, false)?;
        let nearest = match nearest {
            [written] => self.calls_in(written, true)?,
            _ => Bound { calls: 0, span: Span::default() },
        };
        self.require_room(nearest)?;
        if nearest.calls > furthest.calls {
            let problem =
                OUTSIDE_TYPE.at(nearest.span.to(furthest.span), "no call lies between these");
            self.checker
                .report(problem.hint("write the shorter time first, and a period or more apart"));
            return None;
        }
        let (width, begins) =
            (furthest.calls - nearest.calls, self.delayed(trigger, nearest.calls));
        let (never, holds) = (width + 2, condition.map(|it| self.delayed(it, nearest.calls)));
        let name = match nearest.calls {
            0 => format!("calls since {}", self.name(trigger)),
            delay => format!("calls after the first {delay} since {}", self.name(trigger)),
        };
        let age = self.add(name, up_to(never), SignalOrigin::Working, |old| {
            let older = builtin(
                Builtin::Min,
                vec![apply(Arithmetic::Add, old, integer(1)), integer(never)],
            );
            let older =
                holds.into_iter().fold(older, |older, it| choose(it, older, integer(never)));
            choose(begins, integer(0), older)
        });
        self.checker.model[age].first = Some(Value::Int(never));
        let most = Expression { span: furthest.span, ..integer(width) };
        let is_recent = compare(Comparison::LessOrEqual, self.now(age), most);
        let Some(condition) = condition.filter(|_| nearest.calls > 0) else {
            return Some(is_recent);
        };
        let lasted = self.has_lasted(condition, Bound { span: Span::default(), ..nearest });
        Some(logic(Logic::And, is_recent, lasted))
    }

    /// Whether a condition held just so many calls ago.
    fn delayed(&mut self, condition: SignalId, mut calls: i64) -> Expression {
        let mut holds = self.now(condition);
        while calls > 0 {
            let (length, latest) = (calls.min(BITS), choose(holds, integer(1), integer(0)));
            let bits = self.working(up_to((2 << length) - 1), |old| {
                let kept = apply(Arithmetic::BitAnd, old, integer((1 << length) - 1));
                apply(Arithmetic::BitOr, apply(Arithmetic::ShiftLeft, kept, integer(1)), latest)
            });
            holds = compare(Comparison::GreaterOrEqual, self.now(bits), integer(1 << length));
            calls -= length;
        }
        holds
    }

    /// Each signal of a chain takes in one call more than the one before it. So no sum is ever
    /// subtracted from, and none drifts.
    fn window(
        &mut self,
        function: Temporal,
        sample: SignalId,
        length: &syntax::Expression,
    ) -> Option<Expression> {
        let (earlier, scalar) = (self.calls_in(length, false)?, self.now(sample).scalar);
        self.require_room(earlier)?;
        self.checker.require_number(function, scalar, self.header.span)?;
        let count = self.working(up_to(earlier.calls + 1), |old| {
            builtin(
                Builtin::Min,
                vec![apply(Arithmetic::Add, old, integer(1)), integer(earlier.calls + 1)],
            )
        });
        let (count, latest) = (self.now(count), self.now(sample));
        let has_more_than = |calls| compare(Comparison::Greater, count.clone(), integer(calls));
        let member = self.checker.model[sample].declared.clone();
        let mut whole = self.working(sum_of(&member, 1), |_| latest.clone());
        for calls in 2..=earlier.calls + 1 {
            let (shorter, latest) = (self.old(whole), latest.clone());
            let longer = match function {
                Temporal::Lowest => builtin(Builtin::Min, vec![shorter, latest.clone()]),
                Temporal::Highest => builtin(Builtin::Max, vec![shorter, latest.clone()]),
                _ => apply(Arithmetic::Add, shorter, latest.clone()),
            };
            let is_sum = !matches!(function, Temporal::Lowest | Temporal::Highest);
            let declared = sum_of(&member, if is_sum { calls } else { 1 });
            whole = self.working(declared, |_| choose(has_more_than(1), longer, latest));
        }
        let per_call = |sum| apply(Arithmetic::Divide, as_float(sum), as_float(count.clone()));
        let mean = match function {
            Temporal::Mean => return Some(per_call(self.now(whole))),
            Temporal::Deviation => per_call(self.now(whole)),
            _ => return Some(self.now(whole)),
        };
        let float = Type::whole(Scalar::Float);
        let mean = self.working(float.clone(), |_| mean);
        let mut value = self.working(float.clone(), |_| as_float(latest));
        let mut squares = Expression::constant(Value::float(0.0), Span::default());
        for age in 0..=earlier.calls {
            let distance = apply(Arithmetic::Subtract, self.now(value), self.now(mean));
            let more = apply(
                Arithmetic::Add,
                squares.clone(),
                apply(Arithmetic::Multiply, distance.clone(), distance),
            );
            let sum = self.working(float.clone(), |_| choose(has_more_than(age), more, squares));
            let before = self.old(value);
            (squares, value) = (self.now(sum), self.working(float.clone(), |_| before));
        }
        Some(builtin(Builtin::Sqrt, vec![per_call(squares)]))
    }
}
