//! Requirements, and the order in which one's outputs become another's causes.

use super::Checker;
use super::definition::MISPLACED;
use super::environment::Environment;
use super::order::order;
use super::scope::Symbol;
use crate::diagnostic::{Code, Span};
use crate::model::{ActionId, Expression, Place, Requirement, RequirementId, Scalar, Sieve};
use crate::syntax::{self, Clause, Item};

const UNKNOWN_PARENT: Code = Code::warning("W0202");

/// For each action's `when`s and consequences. An action may have thousands of inputs, so they are kept.
type Environments = rustc_hash::FxHashMap<ActionId, [Environment<'static>; 2]>;

impl Checker<'_> {
    pub(super) fn check_requirements(&mut self) {
        let mut environments = Environments::default();
        self.each(|checker, item, symbol| {
            if let (Item::Requirement(written), Symbol::Requirement(id)) = (&item.kind, symbol) {
                checker.check_requirement(id, written, &mut environments);
            }
        });
        // A `given` may pass a bad value only if some requirement asks `valid`, so these come second.
        self.each(|checker, item, symbol| {
            let (Item::Requirement(written), Symbol::Requirement(id)) = (&item.kind, symbol) else {
                return;
            };
            for clause in &written.clauses {
                if let Clause::Given(step) = &clause.kind {
                    let step = checker.check_step(step, clause.span, &[]);
                    checker.model[id].given.extend(step);
                }
            }
        });
        for action in 0..self.model.actions.len() {
            self.order_requirements(ActionId(action));
        }
        self.refuse_refinement_cycles();
    }

    fn check_requirement(
        &mut self,
        id: RequirementId,
        written: &syntax::Requirement,
        environments: &mut Environments,
    ) {
        let mut requirement = std::mem::take(&mut self.model[id]);
        self.model[id].header = requirement.header.clone();
        requirement.tags = self.resolve_tags(&written.tags);
        requirement.written_tags = requirement.tags.len();
        for parent in &written.refines {
            if self.find_requirement(parent).is_none() && !self.may_be_lost(&parent.text) {
                self.report(self.unknown_requirement(UNKNOWN_PARENT, parent));
            }
            requirement.refines.push(parent.text.clone());
        }
        let mut seen = Vec::new();
        for clause in &written.clauses {
            match &clause.kind {
                Clause::Text(text) => {
                    self.require_once("\"text\"", clause.span, &mut seen);
                    requirement.text = Some(text.text.clone());
                }
                Clause::Waiver(reason) => {
                    self.require_once("waive", clause.span, &mut seen);
                    requirement.waiver = Some(self.waiver(reason));
                }
                Clause::When(_) => self.require_once("when", clause.span, &mut seen),
                _ => {}
            }
        }
        let formal = written
            .clauses
            .iter()
            .find(|clause| !matches!(clause.kind, Clause::Text(_) | Clause::Waiver(_)));
        requirement.action = written.action.as_ref().and_then(|name| self.resolve_action(name));
        match (formal, requirement.action) {
            (Some(clause), None) if written.action.is_none() => {
                let problem = super::step::INCOMPLETE
                    .at(clause.span, "this requirement does not say which action it is for");
                self.report(
                    problem.hint(format!("write `requirement #{} for ACTION`", written.id.text)),
                );
            }
            (Some(_), Some(action)) => {
                let environments = environments.entry(action).or_insert_with(|| {
                    let mut both =
                        [Environment::new("a `when`"), Environment::of_system("a `then`")]
                            .map(|it| it.sampling(action));
                    both.iter_mut().for_each(|each| each.add_ports(&self.model[action], true));
                    both
                });
                self.check_conditions(&mut requirement, action, written, environments);
                self.model[action].requirements.push(id);
            }
            _ => {}
        }
        self.model[id] = requirement;
    }

    pub(super) fn waiver(&mut self, reason: &syntax::Text) -> String {
        if reason.text.trim().is_empty() {
            let hint = "say why it may stay open; the report shows the reason to reviewers";
            self.report_incomplete(reason.span, "this waiver gives no reason", hint);
        }
        reason.text.clone()
    }

    fn check_conditions(
        &mut self,
        requirement: &mut Requirement,
        action: ActionId,
        written: &syntax::Requirement,
        [causes, effects]: &mut [Environment; 2],
    ) {
        let has_when = written.clauses.iter().any(|clause| matches!(clause.kind, Clause::When(_)));
        for clause in &written.clauses {
            match &clause.kind {
                Clause::When(condition) => {
                    requirement.when = Some(self.condition(condition, causes))
                }
                Clause::Then(condition) => requirement.then.push(self.effect(condition, effects)),
                Clause::Else(condition) => {
                    if !has_when {
                        self.report_incomplete(
                            clause.span,
                            "this `else` has no `when`",
                            "add a `when`, or write `then`",
                        );
                    }
                    requirement.otherwise.push(self.effect(condition, effects));
                }
                Clause::Text(_) | Clause::Given(_) | Clause::Waiver(_) => {}
            }
        }
        self.probed_inputs.extend(requirement.validated().map(|input| (action, input)));
    }

    fn effect(
        &mut self,
        written: &syntax::Expression,
        environment: &mut Environment,
    ) -> Expression {
        let effect = self.condition(written, environment);
        self.require_system(&effect, written.span);
        effect
    }

    /// A check on inputs and constants alone would fold away, and leave a test that cannot fail.
    pub(super) fn require_system(&mut self, check: &Expression, span: Span) {
        let is_known = |place: Place| {
            matches!(place, Place::Input(_))
                || place.signal().is_some() && !self.hears_system(place)
        };
        if check.scalar == Scalar::Bool && check.places().all(is_known) {
            let problem = MISPLACED.at(span, "this checks nothing about the system");
            self.report(problem.hint("speak of an output or an observation; a constraint on inputs is the action's `require`"));
        }
    }

    /// Outputs are nodes between the requirements, which keeps the graph linear in size.
    fn order_requirements(&mut self, action: ActionId) {
        let ids = std::mem::take(&mut self.model[action].requirements);
        let mut dependencies = vec![Vec::new(); ids.len() + self.model[action].outputs.len()];
        let outputs = |condition: &Expression| {
            let reads = condition.walk().filter_map(|part| match part.place()? {
                Place::Output(output) => Some((output, part.span)),
                _ => None,
            });
            reads.collect::<Vec<_>>()
        };
        let mut causes = Vec::new();
        let mut has_errors = false;
        for (node, &id) in ids.iter().enumerate() {
            let requirement = &self.model[id];
            for (output, span) in requirement.when.iter().flat_map(outputs) {
                dependencies[node].push(ids.len() + output);
                causes.push((output, span));
            }
            let own_causes = dependencies[node].clone();
            for effect in requirement.then.iter().chain(&requirement.otherwise) {
                has_errors |= effect.scalar == Scalar::Error;
                // In `when level > 3 then alarm == level`, `level` is read, not fixed.
                let fixed = outputs(effect).into_iter().map(|(output, _)| ids.len() + output);
                let fixed: Vec<_> = fixed.collect();
                let is_all_causes = fixed.iter().all(|output| own_causes.contains(output));
                for output in
                    fixed.into_iter().filter(|output| is_all_causes || !own_causes.contains(output))
                {
                    dependencies[output].push(node);
                }
            }
        }
        for (output, span) in causes {
            let port = &self.model[action].outputs[output];
            if dependencies[ids.len() + output].is_empty() && port.default.is_none() && !has_errors
            {
                let message = format!("no requirement fixes the output `{}`", port.header.name);
                self.report_incomplete(span, &message, "a `when` reads inputs, and outputs that other requirements fix: add one, or give the output a default");
            }
        }
        let ordered = order(&dependencies);
        for cycle in ordered.cycles {
            let members = self.named(cycle.iter().filter_map(|&node| ids.get(node).copied()));
            self.report_cycle(
                &members,
                "a requirement's `when` depends on its own result",
                "let one of them speak of inputs instead",
            );
        }
        let ids: Vec<_> = ordered.order.iter().filter_map(|&node| ids.get(node).copied()).collect();
        self.model[action].sieve = Some(Sieve::new(ids.iter().map(|&id| (id.0, &self.model[id]))));
        self.model[action].requirements = ids;
    }

    fn refuse_refinement_cycles(&mut self) {
        let parents = |requirement: &Requirement| {
            requirement
                .refines
                .iter()
                .filter_map(|id| Some(self.requirement_ids.get(id.as_str())?.0))
                .collect()
        };
        let dependencies: Vec<_> = self.model.requirements.iter().map(parents).collect();
        for cycle in order(&dependencies).cycles {
            let members = self.named(cycle.into_iter().map(RequirementId));
            self.report_cycle(
                &members,
                "a requirement cannot refine itself",
                "remove one `refines`",
            );
        }
    }

    fn named(
        &self,
        ids: impl Iterator<Item = RequirementId>,
    ) -> Vec<(String, crate::diagnostic::Span)> {
        ids.map(|id| &self.model[id].header)
            .map(|header| (format!("#{}", header.name), header.span))
            .collect()
    }
}
