//! Puts a test together, so that every generator treats prerequisites, earlier outputs and expected
//! results alike.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};
use smallvec::SmallVec;

use crate::diagnostic::{Code, Diagnostic, Span};
use crate::model::oracle::Ground;
use crate::model::{
    self, ActionId, Call, Expression, Held, Memory, Model, Place, RequirementId, oracle,
};
use crate::suite::{Check, CheckOrigin, Phase, Step, StepKind, Test, step_output};

const ILLEGAL_NOMINAL: Code = Code::error("E0304");

/// Where a call's checks come from.
#[derive(Clone, Copy)]
pub(crate) enum Expect<'a> {
    /// The oracle, in a test of this requirement if one is named.
    Requirements(Option<RequirementId>),
    /// The step's own `expect`. It may read inputs, outputs, observations and earlier outputs.
    Own(&'a Expression),
    /// The caller adds the checks.
    Nothing,
}

#[derive(Clone)]
pub(crate) struct TestBuilder<'a> {
    model: &'a Model,
    pub test: Test,
    /// Each action's latest call.
    latest: FxHashMap<ActionId, usize>,
    /// The prerequisites being added, innermost last.
    preparing: Vec<ActionId>,
    /// The signals that the requirements read.
    memory: Memory,
}

impl<'a> TestBuilder<'a> {
    pub fn new(model: &'a Model) -> Self {
        let (test, latest, preparing, memory) = Default::default();
        Self { model, test, latest, preparing, memory }
    }

    pub fn finish(self, name: impl Into<String>) -> Test {
        let mut test = Test { name: name.into(), ..self.test };
        test.steps.shrink_to_fit();
        test
    }

    /// All of it but the steps, for [`Self::rewind`].
    pub fn without_steps(&mut self) -> Self {
        let steps = std::mem::take(&mut self.test.steps);
        let copy = self.clone();
        self.test.steps = steps;
        copy
    }

    /// Goes back to where it had so many steps, and was otherwise as `earlier` is.
    pub fn rewind(&mut self, mut earlier: Self, steps: usize) {
        self.test.steps.truncate(steps);
        earlier.test.steps = std::mem::take(&mut self.test.steps);
        *self = earlier;
    }

    /// The index of the latest step.
    pub fn last_index(&self) -> usize {
        self.test.steps.len() - 1
    }

    pub fn push(&mut self, step: Step) -> &mut Step {
        if let StepKind::Call { action, .. } = step.kind {
            self.latest.insert(action, self.test.steps.len());
        }
        self.test.steps.push_mut(step)
    }

    /// Adds a step as the spec states it.
    pub fn step(&mut self, written: &model::Step) -> Result<&mut Step, Diagnostic> {
        let kind = match &written.kind {
            model::StepKind::Call(call) => {
                let expect =
                    written.expect.as_ref().map_or(Expect::Requirements(None), Expect::Own);
                let step = self.call(call, expect, written.span)?;
                step.label.clone_from(&written.label);
                return Ok(step);
            }
            model::StepKind::Confirm(question) => StepKind::Confirm(question.clone()),
            model::StepKind::Wait(nanoseconds) => StepKind::Wait(*nanoseconds),
            model::StepKind::Check(rules) => StepKind::Check(rules.clone()),
        };
        let mut step = Step { label: written.label.clone(), ..Step::new(kind, written.span) };
        if let StepKind::Check(rules) = &step.kind {
            step.covers =
                rules.iter().flat_map(|&rule| &self.model[rule].covers).copied().collect();
        }
        if let Some(condition) = &written.expect {
            step.expect = self.checks(condition)?;
        }
        Ok(self.push(step))
    }

    /// Adds a call, after any prerequisite that it lacks. An argument not given is nominal.
    pub fn call(
        &mut self,
        call: &Call,
        expect: Expect,
        span: Span,
    ) -> Result<&mut Step, Diagnostic> {
        let (model, action) = (self.model, call.action);
        for &needed in &model[action].needs {
            self.prepare(needed, span)?;
        }
        let given = model[action].inputs.iter().zip(&call.arguments);
        let arguments: Vec<_> =
            given.map(|(input, given)| given.clone().unwrap_or_else(|| input.nominal())).collect();
        self.require_legal(call, &arguments, span)?;
        let conditions = self.expected(action, &arguments, expect)?;
        // Every prerequisite goes in before any output is named, so that "latest" means one thing.
        for expression in arguments.iter().chain(conditions.iter().map(|(condition, _)| condition))
        {
            self.prepare_for(expression)?;
        }
        let mut resolved = arguments[..model[action].passed().len()].to_vec();
        for argument in resolved.iter_mut().filter(|argument| argument.value().is_none()) {
            *argument = self.resolve(argument)?;
        }
        let mut step = Step::new(StepKind::Call { action, arguments: resolved }, span);
        let mut by_leaves = FxHashMap::<_, SmallVec<[usize; 2]>>::default();
        step.expect.reserve_exact(conditions.len());
        for (condition, ground) in conditions {
            let (requirement, origin) = match ground {
                Some(Ground::Requirement(id)) => (Some(id), CheckOrigin::Stated),
                Some(Ground::Default { output }) => (None, CheckOrigin::Default { output }),
                None => (None, CheckOrigin::Stated),
            };
            let checks = self
                .checks(&condition)
                .map_err(|problem| problem.note(in_call(model, action, &arguments)))?;
            for check in checks {
                let alike = by_leaves.entry(leaves_hash(&check.condition)).or_default();
                match alike.iter().find(|&&at| step.expect[at].condition == check.condition) {
                    Some(&earlier) => {
                        let covers = &mut step.expect[earlier].covers;
                        covers.extend(requirement.filter(|id| covers.last() != Some(id)));
                    }
                    None => {
                        alike.push(step.expect.len());
                        step.expect.push(Check {
                            covers: requirement.into_iter().collect(),
                            origin,
                            ..check
                        });
                    }
                }
            }
        }
        self.push(step);
        if !model[action].signals.is_empty() {
            let mut memory = std::mem::take(&mut self.memory);
            memory.unknowns().for_each(|(id, value)| self.hold(&model[id].header.name, value));
            self.memory = memory;
        }
        Ok(self.test.steps.last_mut().expect("it has just been added"))
    }

    /// Takes a call into memory, and gives its checks with their grounds. The requirements of a cyclic
    /// action hold beside any others.
    fn expected(
        &mut self,
        action: ActionId,
        arguments: &[Expression],
        expect: Expect,
    ) -> Result<Vec<(Expression, Option<Ground>)>, Diagnostic> {
        let model = self.model;
        let own = if let Expect::Requirements(own) = expect { own } else { None };
        let is_required =
            matches!(expect, Expect::Requirements(_)) || model[action].period.is_some();
        let explain =
            |fault: model::Fault| fault.diagnostic(model).note(in_call(model, action, arguments));
        if !model[action].signals.is_empty() {
            // A prerequisite may be a call of this action, which memory must take in first.
            model.demands_on(action).try_for_each(|demand| self.prepare_for(demand))?;
            let resolved =
                arguments.iter().map(|it| self.resolve(it)).collect::<Result<Vec<_>, _>>()?;
            let is_predicted = is_required && own.is_none_or(|id| model[id].given.is_empty());
            self.memory.take_call(model, action, &resolved, is_predicted).map_err(explain)?;
        }
        let mut conditions = Vec::new();
        if is_required {
            let expected = oracle::expected_after(&self.memory, model, action, arguments, own);
            conditions.extend(
                expected.map_err(explain)?.into_iter().map(|it| (it.condition, Some(it.ground))),
            );
        }
        if let Expect::Own(condition) = expect {
            conditions.push((condition.with_arguments(arguments), None));
        }
        Ok(conditions)
    }

    /// Makes a value that reads the latest step's outputs into one that later steps can read.
    pub fn hold(&mut self, name: &str, value: &mut Expression) {
        let number = self.last_index();
        let step = &mut self.test.steps[number];
        match (value.place(), step.action()) {
            (Some(Place::Output(output)), Some(action)) => {
                *value = step_output(self.model, number, action, output);
            }
            _ if value.operands().is_empty() => {}
            _ => {
                let held = Held { name: name.to_owned(), value: value.clone() };
                *value = held.read(number, step.held.len());
                step.held.push(held);
            }
        }
    }

    /// A condition as checks for the step that is added next: folded, and split at each `and`.
    pub fn checks(&mut self, condition: &Expression) -> Result<Vec<Check>, Diagnostic> {
        let resolved = self.resolve(condition)?;
        // Only the first call of an action can lack an earlier one to compare with.
        let is_open = |part: &&Expression| part.truth() != Some(true) && !reads_latest(part);
        let parts = resolved.conjuncts().into_iter().filter(is_open);
        Ok(parts.map(|part| Check::new(part.clone(), Vec::new())).collect())
    }

    /// Folds an expression, with each `action.output` as the output of a step, added if need be.
    pub fn resolve(&mut self, expression: &Expression) -> Result<Expression, Diagnostic> {
        if !reads_latest(expression) {
            return expression.fold().map_err(|fault| fault.diagnostic(self.model));
        }
        self.prepare_for(expression)?;
        let resolved = expression.substitute(&mut |place| {
            let Place::Latest { action, output } = place else { return None };
            Some(self.output(*self.latest.get(&action)?, action, output))
        });
        resolved.fold().map_err(|fault| fault.diagnostic(self.model))
    }

    /// An output of the call at `step`, for later steps to read.
    pub fn output(&self, step: usize, action: ActionId, output: usize) -> Expression {
        step_output(self.model, step, action, output)
    }

    fn prepare_for(&mut self, expression: &Expression) -> Result<(), Diagnostic> {
        expression.places().try_for_each(|place| match place {
            Place::Latest { action, .. } => self.prepare(action, expression.span),
            _ => Ok(()),
        })
    }

    /// Calls an action with nominal inputs, unless the test has called it already.
    pub fn prepare(&mut self, action: ActionId, span: Span) -> Result<(), Diagnostic> {
        if self.latest.contains_key(&action) || self.preparing.contains(&action) {
            return Ok(());
        }
        self.preparing.push(action);
        let call = Call { action, arguments: vec![None; self.model[action].inputs.len()] };
        self.call(&call, Expect::Requirements(None), span)?.phase = Phase::Prerequisite;
        self.preparing.pop();
        Ok(())
    }

    /// What a step states is its author's choice, but no nominal value may break a `require`.
    fn require_legal(
        &self,
        call: &Call,
        arguments: &[Expression],
        span: Span,
    ) -> Result<(), Diagnostic> {
        let is_nominal =
            |place| matches!(place, Place::Input(input) if call.arguments[input].is_none());
        for require in self.model[call.action]
            .requires
            .iter()
            .filter(|require| require.places().any(is_nominal))
        {
            let holds = require
                .with_arguments(arguments)
                .fold()
                .map_err(|fault| fault.diagnostic(self.model))?;
            if holds.truth() == Some(false) {
                let problem =
                    ILLEGAL_NOMINAL.at(require.span, "the nominal inputs break this `require`");
                let problem = problem.label(span, "the call is made for this").note(in_call(
                    self.model,
                    call.action,
                    arguments,
                ));
                return Err(problem.hint("give the inputs defaults that meet it"));
            }
        }
        Ok(())
    }
}

pub(crate) fn reads_latest(expression: &Expression) -> bool {
    expression.places().any(|place| matches!(place, Place::Latest { .. }))
}

/// The same for equal checks, which keeps the search for one short among thousands.
fn leaves_hash(check: &Expression) -> u64 {
    let mut hasher = FxHasher::default();
    check.walk().for_each(|part| (part.place(), part.value()).hash(&mut hasher));
    hasher.finish()
}

fn in_call(model: &Model, action: ActionId, arguments: &[Expression]) -> String {
    format!("in the call {}", model[action].spell_call(arguments, model))
}
