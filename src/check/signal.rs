//! `signal` lines, what the requirements fix of each output, and the order in which all are worked out.

use super::Checker;
use super::definition::BAD_TYPE;
use super::environment::{Environment, UNREADABLE_HERE};
use super::expression::error;
use super::order::order;
use super::scope::Symbol;
use super::temporal::{denial, logic};
use crate::diagnostic::Span;
use crate::model::{
    ActionId, Expression, Header, Knowledge, Logic, Model, Place, Role, Scalar, Signal, SignalId,
    SignalOrigin, Term, Type, Value,
};
use crate::syntax::{self, Item, NameRole};

/// What `old` gives in the first call: false, zero, or else the type's first value.
pub(super) fn blank(declared: &Type) -> Value {
    let is_quantity = declared.scalar.is_number() || declared.scalar == Scalar::Duration;
    let zero = Some(Value::from_word(declared.scalar, 0));
    zero.filter(|zero| is_quantity && declared.contains(zero)).unwrap_or_else(|| declared.first())
}

pub(super) fn placeholder(header: Header) -> Signal {
    Signal {
        value: error(header.span),
        header,
        action: ActionId(0),
        declared: Type::ERROR,
        first: None,
        origin: SignalOrigin::Written,
        knowledge: Knowledge::Always,
        rank: 0,
    }
}

impl Checker<'_> {
    pub(super) fn check_signals(&mut self) {
        // A signal may read any other, so all are typed first.
        self.each(|checker, item, symbol| {
            let (Item::Signal(written), Symbol::Signal(id)) = (&item.kind, symbol) else { return };
            let declared = checker.resolve_type(&written.declared);
            let Some(action) = checker.resolve_action(&written.action) else { return };
            if checker.require_scalar(declared.scalar, written.declared.span(), "a signal") {
                let signal = &mut checker.model[id];
                (signal.action, signal.first) = (action, Some(blank(&declared)));
                signal.declared = declared;
            }
        });
        self.each(|checker, item, symbol| {
            let (Item::Signal(written), Symbol::Signal(id)) = (&item.kind, symbol) else { return };
            let (action, declared) = (checker.model[id].action, checker.model[id].declared.clone());
            if declared.scalar == Scalar::Error {
                return;
            }
            let mut environment = Environment::new("a signal").sampling(action);
            environment.add_ports(&checker.model[action], true);
            let value = checker.expression(&written.value, declared.scalar, &mut environment);
            if let Some(constant) = value.value() {
                checker.require_member(constant, &declared, value.span);
            }
            checker.model[id].value = checker.with_fixed_outputs(action, &value);
        });
    }

    pub(super) fn require_scalar(&mut self, scalar: Scalar, span: Span, what: &str) -> bool {
        if scalar.shape().is_some() {
            let problem = BAD_TYPE.at(span, format!("{what} cannot be a record or a collection"));
            self.report(
                problem.hint("use a field or the length; a machine's `var` can hold it whole"),
            );
        }
        scalar.shape().is_none() && scalar != Scalar::Error
    }

    pub(super) fn read_signal(&self, id: SignalId, span: Span) -> Expression {
        let Signal { header, declared, .. } = &self.model[id];
        Expression::read(Place::Signal(id), header.name.as_str(), declared.scalar, span)
    }

    /// A `signal` by its name.
    pub(super) fn named_signal(
        &mut self,
        id: SignalId,
        name: &syntax::Name,
        environment: &Environment,
    ) -> Expression {
        let Signal { action, declared, header, .. } = &self.model[id];
        if declared.scalar == Scalar::Error {
            return error(name.span);
        } else if environment.action == Some(*action) {
            let spelt = syntax::spell_name(&name.text, NameRole::Other);
            return Expression::read(Place::Signal(id), spelt, declared.scalar, name.span);
        }
        let message = format!("{} cannot read the signal `{}` here", environment.what, name.text);
        let hint =
            format!("it has a value only in a call of `{}`", self.model[*action].header.name);
        self.report(
            UNREADABLE_HERE.at(name.span, message).label(header.span, "declared here").hint(hint),
        );
        error(name.span)
    }

    /// A copy that reads each output as the requirements fix it.
    pub(super) fn with_fixed_outputs(
        &mut self,
        action: ActionId,
        value: &Expression,
    ) -> Expression {
        let is_whole_output = |part: &&Expression| {
            matches!(part.place(), Some(Place::Output(_))) && part.scalar.shape().is_some()
        };
        if let Some(read) = value.walk().find(is_whole_output) {
            self.require_scalar(read.scalar, read.span, "an output that is remembered");
            return error(value.span);
        }
        value.substitute(&mut |place| {
            let id = matches!(place, Place::Output(_)).then(|| self.fixed_signal(action, place))?;
            Some(self.read_signal(id, value.span))
        })
    }

    /// Its value is filled in once all the requirements are known.
    pub(super) fn fixed_signal(&mut self, action: ActionId, place: Place) -> SignalId {
        if let Some(id) = self.model[action].fixed_signal(place) {
            return id;
        }
        let (header, declared, has_first) = match place {
            Place::Output(output) => {
                let port = &self.model[action].outputs[output];
                (port.header.clone(), port.declared.clone(), true)
            }
            Place::Observation(id) => {
                (self.model[id].header.clone(), self.model[id].declared.clone(), false)
            }
            _ => unreachable!("requirements fix only outputs and observations"),
        };
        let id = SignalId(self.model.signals.len());
        self.model.signals.push(Signal {
            action,
            first: has_first.then(|| blank(&declared)),
            value: Expression::read(place, header.name.as_str(), declared.scalar, Span::default()),
            declared,
            origin: SignalOrigin::Fixed(place),
            ..placeholder(header)
        });
        self.model[action].fixed.push((place, id));
        id
    }

    /// Whether a requirement or a default gives an output a value in some call.
    pub(super) fn is_given_a_value(&self, action: ActionId, place: Place) -> bool {
        let gives = |part: &Expression| part.value_given_to(place).is_some();
        let requirements = self.model[action].requirements.iter().map(|&id| &self.model[id]);
        let mut effects = requirements.flat_map(|it| it.then.iter().chain(&it.otherwise));
        matches!(place, Place::Output(at) if self.model[action].outputs[at].default.is_some())
            || effects.any(|effect| effect.walk().any(gives))
    }

    /// Comes last, since machines add signals too.
    pub(super) fn finish_signals(&mut self) {
        (0..self.model.actions.len()).for_each(|action| self.foresee(ActionId(action)));
        let mut next = 0;
        while let Some(Signal { action, origin, .. }) = self.model.signals.get(next) {
            if let (action, SignalOrigin::Fixed(place)) = (*action, *origin) {
                self.model.signals[next].value = self.fixed_value(action, place, SignalId(next));
            }
            next += 1;
        }
        self.rank_signals();
        settle_knowledge(&mut self.model);
        self.refuse_unknown_deciders();
        for id in (0..self.model.actions.len()).map(ActionId) {
            let model = &self.model;
            let all = (0..model.signals.len()).map(SignalId).filter(|&it| model[it].action == id);
            let written = all.filter(|&it| model[it].origin == SignalOrigin::Written);
            let read = model.demands_on(id).flat_map(Expression::places);
            let signals = model.signals_behind(written.map(Place::Signal).chain(read));
            let remembers = !signals.is_empty() && model.remembers(model.demands_on(id));
            (self.model[id].signals, self.model[id].remembers) = (signals, remembers);
        }
    }

    /// A machine's next configuration must be known before the test runs.
    fn refuse_unknown_deciders(&mut self) {
        for machine in &self.model.machines {
            let assignments = machine.transitions.iter().flat_map(|it| &it.assignments);
            let tracked =
                assignments.filter(|it| machine.variables[it.variable].role != Role::Held);
            let guards = machine.transitions.iter().filter_map(|it| it.guard.as_ref());
            for read in guards.chain(tracked.map(|it| &it.value)).flat_map(Expression::walk) {
                let signal = read.place().and_then(Place::signal).map(|id| &self.model[id]);
                if signal.is_some_and(|signal| signal.knowledge == Knowledge::Never) {
                    let problem =
                        UNREADABLE_HERE.at(read.span, "this is known only while a test runs");
                    let hint = "it depends on an output that no requirement fixes; fix it with `==`, or give it a default";
                    self.diagnostics
                        .push(problem.here("the model needs its value here").hint(hint));
                }
            }
        }
    }

    /// Whether it turns on an output, though perhaps only through signals.
    pub(super) fn hears_system(&self, place: Place) -> bool {
        let behind = self.model.signals_behind([place]);
        behind.into_iter().any(|id| matches!(self.model[id].origin, SignalOrigin::Fixed(_)))
    }

    /// A search through sequences of calls must know what each `when` will read, and what an
    /// observation that keeps its truth was left as.
    fn foresee(&mut self, action: ActionId) {
        let model = &self.model;
        let reads = || model.demands_on(action).flat_map(Expression::walk);
        let kept = reads().filter_map(|read| match read.place()? {
            Place::OldObservation(id) if read.scalar == Scalar::Bool => {
                Some(Place::Observation(id))
            }
            _ => None,
        });
        let mut places: Vec<_> = kept.collect();
        places.retain(|&place| self.is_given_a_value(action, place));
        let has_signals = reads().any(|read| read.place().and_then(Place::signal).is_some());
        if has_signals || !places.is_empty() || model[action].period.is_some() {
            let whens = model[action].requirements.iter().filter_map(|&id| model[id].when.as_ref());
            let scalars = whens.flat_map(Expression::walk).filter(|it| it.scalar.shape().is_none());
            let causes = scalars.filter_map(Expression::place);
            places.extend(causes.filter(|place| matches!(place, Place::Output(_))));
        }
        places.into_iter().for_each(|place| _ = self.fixed_signal(action, place));
    }

    /// The first value that a requirement gives it. Else it is the real one if a requirement speaks
    /// of it, and else its default.
    fn fixed_value(&mut self, action: ActionId, place: Place, id: SignalId) -> Expression {
        let real = self.model[id].value.clone();
        let (mut given, mut spoken) = (Vec::new(), Vec::new());
        for requirement in self.model[action].requirements.iter().map(|&id| &self.model[id]) {
            for side in [true, false].into_iter().filter(|_| requirement.given.is_empty()) {
                let when = requirement.when.clone().map(|it| if side { it } else { denial(it) });
                let effects = requirement.consequences(side);
                for effect in effects.filter(|it| requirement.subjects(it).contains(&place)) {
                    for (condition, effect) in effect.cases(when.clone()) {
                        match effect.value_given_to(place) {
                            Some(value) => given.push((condition, value)),
                            None if effect.named().any(|it| it == place) => {
                                spoken.push((condition, real.clone()));
                            }
                            None => {}
                        }
                    }
                }
            }
        }
        let default = match place {
            Place::Output(output) => self.model[action].outputs[output].default.clone(),
            _ => None,
        };
        let mut value = default.unwrap_or_else(|| real.clone());
        for (condition, case) in given.into_iter().chain(spoken).rev() {
            let case = self.foreseen(action, place, case).unwrap_or_else(|| real.clone());
            value = match condition.map(|it| self.foreseen(action, place, it)) {
                None => case,
                Some(None) => real.clone(),
                Some(Some(condition)) => {
                    let choice = Term::If(condition.into(), case.into(), value.into());
                    Expression::new(choice, real.scalar, Span::default())
                }
            };
        }
        value
    }

    /// A part of a requirement in terms of signals, unless it reads what they cannot stand for.
    fn foreseen(&mut self, action: ActionId, own: Place, part: Expression) -> Option<Expression> {
        let is_foreseen = |read: &Expression| match read.place() {
            Some(place @ Place::Output(_)) => place != own && read.scalar.shape().is_none(),
            Some(Place::OldObservation(id)) => own == Place::Observation(id),
            Some(Place::Observation(_) | Place::Latest { .. }) => false,
            _ => true,
        };
        part.walk().all(is_foreseen).then_some(())?;
        let before = Place::OldSignal(self.fixed_signal(action, own));
        let part = part.substitute(&mut |place| {
            let is_old = matches!(place, Place::OldObservation(_));
            is_old.then(|| Expression::read(before, "", Scalar::Bool, part.span))
        });
        Some(self.with_fixed_outputs(action, &part))
    }

    fn rank_signals(&mut self) {
        loop {
            let read = |signal: &Signal| {
                let now = signal.value.places().filter(|place| matches!(place, Place::Signal(_)));
                now.filter_map(|place| Some(place.signal()?.0)).collect()
            };
            let ordered = order(&Vec::from_iter(self.model.signals.iter().map(read)));
            let is_fixed = |signal: &Signal| matches!(signal.origin, SignalOrigin::Fixed(_));
            let signals = &mut self.model.signals;
            // `then a == b` gives neither a value.
            let idle = ordered.cycles.iter().find(|it| it.iter().all(|&at| is_fixed(&signals[at])));
            if let Some(cycle) = idle {
                for &at in cycle {
                    let Signal { header, declared, origin, value, .. } = &mut signals[at];
                    let SignalOrigin::Fixed(place) = *origin else { continue };
                    *value = Expression::read(place, &*header.name, declared.scalar, value.span);
                }
                continue;
            }
            ordered.order.iter().enumerate().for_each(|(rank, &at)| signals[at].rank = rank);
            for cycle in ordered.cycles {
                let headers = cycle.iter().map(|&at| &self.model.signals[at]);
                let named = headers.filter(|it| is_fixed(it) || it.origin == SignalOrigin::Written);
                let members: Vec<_> =
                    named.map(|it| (it.header.name.clone(), it.header.span)).collect();
                self.report_cycle(
                    &members,
                    "a value depends on itself within one call",
                    "read the previous call's value with `old(…)`",
                );
            }
            return;
        }
    }
}

impl Expression {
    /// The consequences inside `implies` and `if`, each with the condition on which it is expected.
    fn cases(&self, condition: Option<Self>) -> Vec<(Option<Self>, &Self)> {
        let under = |more: Self| match condition.clone() {
            Some(earlier) => Some(logic(Logic::And, earlier, more)),
            None => Some(more),
        };
        match &self.term {
            Term::Logic(Logic::And, left, right) => {
                [left.cases(condition.clone()), right.cases(condition)].concat()
            }
            Term::Logic(Logic::Implies, test, then) if test.named().next().is_none() => {
                then.cases(under((**test).clone()))
            }
            Term::If(test, then, otherwise) if test.named().next().is_none() => {
                let test = (**test).clone();
                [then.cases(under(test.clone())), otherwise.cases(under(denial(test)))].concat()
            }
            _ => vec![(condition, self)],
        }
    }
}

/// Each signal is taken to be always known until it reads what is not, and then to be never known
/// until some way to its value is.
fn settle_knowledge(model: &mut Model) {
    fn may_know(model: &Model, part: &Expression) -> bool {
        match &part.term {
            Term::If(test, then, otherwise) => {
                may_know(model, test) && (may_know(model, then) || may_know(model, otherwise))
            }
            Term::Read(Place::OldSignal(id), _) if model[*id].first.is_some() => true,
            Term::Read(place, _) => match place.signal() {
                Some(id) => model[id].knowledge != Knowledge::Never,
                None => !matches!(place, Place::Output(_) | Place::Observation(_)),
            },
            _ => part.operands().into_iter().all(|operand| may_know(model, operand)),
        }
    }
    let is_sure = |model: &Model, place| match place {
        Place::OldSignal(id) if model[id].first.is_none() => false,
        Place::Signal(id) | Place::OldSignal(id) => model[id].knowledge == Knowledge::Always,
        _ => !matches!(place, Place::Output(_) | Place::Observation(_)),
    };
    for (from, to) in
        [(Knowledge::Always, Knowledge::Never), (Knowledge::Never, Knowledge::Sometimes)]
    {
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for id in (0..model.signals.len()).map(SignalId) {
                let value = &model[id].value;
                let moves = match from {
                    Knowledge::Always => !value.places().all(|place| is_sure(model, place)),
                    _ => may_know(model, value),
                };
                if model[id].knowledge == from && moves {
                    (model[id].knowledge, has_changed) = (to, true);
                }
            }
        }
    }
}
