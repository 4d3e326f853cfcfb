//! `always` and a state's `expect`, which are checked after each step that has all that they read.

use super::Checker;
use super::environment::{Environment, UNREADABLE_HERE};
use super::machine::Draft;
use super::scope::UNKNOWN_NAME;
use crate::diagnostic::{Diagnostic, has_errors};
use crate::model::{ActionId, CallCheck, Expression, StateId};
use crate::syntax;

/// A check in one environment, with all that checking it said.
struct Attempt {
    action: Option<ActionId>,
    condition: Expression,
    diagnostics: Vec<Diagnostic>,
    mentions: Vec<super::Mention>,
}

impl Attempt {
    /// How many things it reads that are not there.
    fn lacks(&self) -> usize {
        self.diagnostics
            .iter()
            .filter(|it| [UNKNOWN_NAME, UNREADABLE_HERE].contains(&it.code))
            .count()
    }
}

impl Checker<'_> {
    /// Returns the check if it is made after every step, and else adds one for each action that has
    /// what it reads. `state` is the one that expects it, and `everywhere` has no call in it.
    pub(super) fn standing_check(
        &mut self,
        draft: &mut Draft,
        written: &syntax::Expression,
        state: Option<StateId>,
        everywhere: &mut Environment,
    ) -> Option<Expression> {
        let mut attempts = vec![self.attempt(draft, written, None, everywhere)];
        if has_errors(&attempts[0].diagnostics) {
            for action in draft.actions.clone() {
                let mut environment = Environment::of_system("a check").sampling(action);
                draft.add_names(&mut environment, true);
                environment.add_ports(&self.model[action], true);
                attempts.push(self.attempt(draft, written, Some(action), &mut environment));
            }
        }
        let fewest = attempts.iter().map(Attempt::lacks).min().unwrap_or(0);
        attempts.retain(|attempt| attempt.lacks() == fewest);
        // What names no input or output, and only looks back, counts the periods.
        let is_cyclic = |it: &Attempt| it.action.is_some_and(|id| self.model[id].period.is_some());
        if attempts.len() == draft.actions.len() && attempts.iter().any(is_cyclic) {
            attempts.retain(|it| is_cyclic(it) || it.condition.places().any(|it| it.is_port()));
        }
        if fewest > 0 || attempts[0].action.is_none() {
            attempts.truncate(1);
        }
        let mut general = None;
        for Attempt { action, condition, diagnostics, mentions } in attempts {
            let is_new = |it: &Diagnostic| !self.diagnostics.contains(it);
            let diagnostics: Vec<_> = diagnostics.into_iter().filter(is_new).collect();
            self.diagnostics.extend(diagnostics);
            self.mentions.extend(mentions);
            match action {
                Some(action) => {
                    draft.machine.call_checks.push(CallCheck { action, state, condition })
                }
                None => general = Some(condition),
            }
        }
        general
    }

    fn attempt(
        &mut self,
        draft: &Draft,
        written: &syntax::Expression,
        action: Option<ActionId>,
        environment: &mut Environment,
    ) -> Attempt {
        let (said, mentioned) = (self.diagnostics.len(), self.mentions.len());
        let condition = self.system_check(&draft.machine, written, environment);
        let (diagnostics, mentions) =
            (self.diagnostics.split_off(said), self.mentions.split_off(mentioned));
        Attempt { action, condition, diagnostics, mentions }
    }
}
