//! Values of each call that the system does not show, and what the calls of an action remember.
//!
//! Memory has one form: a signal may read its own value, or another's, in the previous call. The
//! checker builds `lasted`, `since` and the windows from that, as a synchronous language builds them
//! from its delay (Halbwachs, Caspi, Raymond and Pilaud, "The synchronous data flow programming
//! language LUSTRE", 1991).

use std::collections::BTreeSet;

use super::{
    Action, ActionId, Expression, Fault, Header, Model, Place, SignalId, Term, Type, Value,
};

#[derive(Clone, Debug)]
pub(crate) struct Signal {
    pub header: Header,
    pub action: ActionId,
    /// Of a scalar.
    pub declared: Type,
    /// Reads inputs and other signals. In a machine it also reads the variables and states as they
    /// are before the call. The parts that the checker made up have empty spans.
    pub value: Expression,
    /// Its old value in the first call, if that is known.
    pub first: Option<Value>,
    pub origin: SignalOrigin,
    pub knowledge: Knowledge,
    /// Its place in an order in which each comes after those that it reads in the same call.
    pub rank: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SignalOrigin {
    /// A `signal` line.
    Written,
    /// An output or an observation as the requirements fix it. Where they do not, it reads the real one.
    Fixed(Place),
    /// An argument of `old`, `lasted` or their kin, as it was written.
    Sample,
    /// The truth of `rose` or `fell`.
    Edge,
    /// The truth of `lasted`, `occurred` or `since`. Each constant in it that has a span stands for a
    /// bound that was written there, as a duration or as a number of calls.
    Timed { is_duration: bool },
    /// How many calls in a row the signal with this id has been true in.
    Streak(SignalId),
    /// Any other working value.
    Working,
}

/// Whether a value can be worked out before the test runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Knowledge {
    Always,
    Sometimes,
    Never,
}

impl Place {
    /// The signal that it reads, in this call or the previous one.
    pub fn signal(self) -> Option<SignalId> {
        if let Self::Signal(id) | Self::OldSignal(id) = self { Some(id) } else { None }
    }
}

impl Action {
    /// The signal for what the requirements make of an output or an observation.
    pub fn fixed_signal(&self, place: Place) -> Option<SignalId> {
        self.fixed.iter().find(|(own, _)| *own == place).map(|&(_, id)| id)
    }
}

impl Model {
    /// The signals that these places depend on, at any remove, in the order of their ranks.
    pub fn signals_behind(&self, places: impl IntoIterator<Item = Place>) -> Vec<SignalId> {
        let mut pending: Vec<_> = places.into_iter().filter_map(Place::signal).collect();
        let mut found = BTreeSet::new();
        while let Some(id) = pending.pop() {
            if found.insert((self[id].rank, id)) {
                pending.extend(self[id].value.places().filter_map(Place::signal));
            }
        }
        found.into_iter().map(|(_, id)| id).collect()
    }

    /// The expressions of an action's requirements, and its outputs' defaults.
    pub fn demands_on(&self, action: ActionId) -> impl Iterator<Item = &Expression> {
        let action = &self[action];
        let stated = action.requirements.iter().flat_map(|&id| self[id].conditions());
        stated.chain(action.outputs.iter().filter_map(|output| output.default.as_ref()))
    }

    /// Whether the value of one of these expressions turns on an earlier call.
    pub fn remembers<'e>(&self, expressions: impl IntoIterator<Item = &'e Expression>) -> bool {
        let read: Vec<_> = expressions.into_iter().flat_map(Expression::places).collect();
        let behind = self.signals_behind(read.iter().copied());
        let mut all = behind.iter().flat_map(|&id| self[id].value.places()).chain(read);
        all.any(|place| matches!(place, Place::OldSignal(_)))
    }
}

/// The signals of one run, each as a constant or, if only the running test knows it, an expression.
#[derive(Clone, Default)]
pub(crate) struct Memory {
    /// By a signal's id: its value in the latest call of its action, and in the one before.
    latest: Vec<Option<Expression>>,
    previous: Vec<Option<Expression>>,
}

impl Memory {
    /// Takes in one call. `signals` are of its action, in order, and `read` knows the other places.
    /// Unless the call `is_predicted` by the requirements, its outputs are not taken from them.
    pub fn sample(
        &mut self,
        model: &Model,
        signals: impl Iterator<Item = SignalId> + Clone,
        is_predicted: bool,
        read: &dyn Fn(Place) -> Option<Expression>,
    ) -> Result<(), Fault> {
        self.latest.resize(model.signals.len(), None);
        self.previous.resize(model.signals.len(), None);
        signals.clone().for_each(|id| self.previous[id.0] = self.latest[id.0].take());
        let mut outcome = Ok(());
        for id in signals {
            let Signal { header, declared, value, origin, .. } = &model[id];
            let value = match *origin {
                SignalOrigin::Fixed(place) if !is_predicted => {
                    Expression::read(place, header.name.as_str(), declared.scalar, header.span)
                }
                _ => {
                    let mut filled =
                        value.substitute(&mut |it| self.read(model, it).or_else(|| read(it)));
                    filled.spell_out_valid();
                    filled
                        .fold()
                        .inspect_err(|&fault| outcome = outcome.and(Err(fault)))
                        .unwrap_or(filled)
                }
            };
            self.latest[id.0] = Some(value);
        }
        outcome
    }

    /// Takes in a call for the action's own signals. The requirements say little of a call with a
    /// bad input, so its outputs are not predicted.
    pub fn take_call(
        &mut self,
        model: &Model,
        action: ActionId,
        arguments: &[Expression],
        is_predicted: bool,
    ) -> Result<(), Fault> {
        let Action { inputs, signals, .. } = &model[action];
        if signals.is_empty() {
            return Ok(());
        }
        let mut passed = inputs.iter().zip(arguments);
        let is_good =
            passed.all(|(port, it)| it.value().is_none_or(|it| port.declared.contains(it)));
        self.sample(model, signals.iter().copied(), is_predicted && is_good, &|place| match place {
            Place::Input(input) => Some(arguments[input].clone()),
            _ => None,
        })
    }

    /// What a place that is a signal comes to.
    pub fn read(&self, model: &Model, place: Place) -> Option<Expression> {
        match place {
            Place::Signal(id) => self.latest.get(id.0)?.clone(),
            Place::OldSignal(id) => self.previous.get(id.0)?.clone().or_else(|| {
                Some(Expression::constant(model[id].first.clone()?, model[id].header.span))
            }),
            _ => None,
        }
    }

    /// A copy with the signals' values in their places.
    pub fn recall(&self, model: &Model, expression: &Expression) -> Expression {
        expression.substitute(&mut |place| self.read(model, place))
    }

    /// The latest values that only the running test knows.
    pub fn unknowns(&mut self) -> impl Iterator<Item = (SignalId, &mut Expression)> {
        let values = self.latest.iter_mut().enumerate();
        let values = values.filter_map(|(index, value)| Some((SignalId(index), value.as_mut()?)));
        values.filter(|(_, value)| !matches!(value.term, Term::Constant(_)))
    }
}
