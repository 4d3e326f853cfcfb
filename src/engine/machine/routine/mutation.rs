//! The ways in which a routine can be made wrong on purpose.

use std::borrow::Cow;

use super::{Routine, Stage};
use crate::model::{Change, Expression, SignalId, StateId};

/// A transition goes by its index.
#[derive(Clone, Debug)]
pub(crate) enum Mutation {
    Expression(Change),
    /// The signal has this value in place of its own.
    Signal(SignalId, Expression),
    DroppedAssignment {
        transition: usize,
        index: usize,
    },
    Target {
        transition: usize,
        target: Option<StateId>,
    },
    /// The transition also fires from this stop, where nothing else does.
    Source {
        transition: usize,
        stop: StateId,
    },
}

impl Mutation {
    pub(super) fn apply<'e>(
        mutation: Option<&Self>,
        written: &'e Expression,
    ) -> Cow<'e, Expression> {
        match mutation {
            Some(Self::Expression(change)) if let Some(new) = change.apply(written) => {
                Cow::Owned(new)
            }
            _ => Cow::Borrowed(written),
        }
    }

    /// False only if the routine would come out the same.
    pub fn may_touch(&self, stage: Stage, routine: &Routine) -> bool {
        let (machine, recipe) = (stage.machine, &routine.recipe);
        let has = |transition: usize| recipe.entries.iter().any(|it| it.transition == transition);
        match *self {
            Self::Expression(ref change) => {
                let holds = |expression: &Expression| {
                    expression.walk().any(|it| it.span == change.span || it.origin == change.span)
                };
                let autos = routine.checks.iter().flat_map(|checks| &checks.autos).copied();
                let transitions = recipe.entries.iter().map(|entry| entry.transition).chain(autos);
                let required = recipe.action.filter(|_| recipe.has_requirements).into_iter();
                (transitions.flat_map(|it| machine.transitions[it].expressions()))
                    .chain(recipe.signals.iter().map(|&id| &stage.model[id].value))
                    .chain(required.flat_map(|action| stage.model.demands_on(action)))
                    .chain(
                        routine
                            .checks
                            .iter()
                            .flat_map(|checks| checks.standing(machine, recipe.action)),
                    )
                    .any(holds)
            }
            Self::Signal(id, _) => recipe.signals.contains(&id),
            Self::DroppedAssignment { transition, .. } | Self::Target { transition, .. } => {
                has(transition)
            }
            Self::Source { transition, stop } => {
                machine.outermost(stop) == recipe.state
                    && recipe.action == machine.transitions[transition].action()
            }
        }
    }
}
