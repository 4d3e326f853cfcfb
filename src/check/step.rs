//! Calls, the steps that a spec states, and the `suite` blocks made of them.

use super::definition::MISPLACED;
use super::environment::Environment;
use super::scope::{Namespace, Symbol};
use super::{Checker, header};
use crate::diagnostic::{Code, Span};
use crate::model::{
    ActionId, Call, Expression, Header, RuleId, Scalar, Step, StepKind, Value, WrittenSuite,
    WrittenTest,
};
use crate::syntax::{self, Argument, Node};

pub(super) const INCOMPLETE: Code = Code::error("E0213");

impl Checker<'_> {
    pub(super) fn check_suite(&mut self, suite: Header, tests: &[Node<syntax::Test>]) {
        self.require_distinct("the test", tests.iter().map(|test| &test.kind.name));
        if tests.is_empty() {
            self.report_incomplete(
                suite.span,
                "this suite has no tests",
                "add one: `test \"name\" { call … }`",
            );
        }
        let check_test = |test: &Node<syntax::Test>| {
            let syntax::Test { name, covers, steps } = &test.kind;
            if steps.is_empty() {
                self.report_incomplete(
                    name.span,
                    "this test has no steps, so it would always pass",
                    "add a `call`, `confirm`, `wait` or `check`",
                );
            }
            let steps = steps
                .iter()
                .filter_map(|step| self.check_step(&step.kind, step.span, &[]))
                .collect();
            WrittenTest { header: header(name, test), covers: self.resolve_covers(covers), steps }
        };
        let tests = tests.iter().map(check_test).collect();
        self.model.suites.push(WrittenSuite { header: suite, tests });
    }

    /// Reports that a block lacks something, unless the parser may have skipped it.
    pub(super) fn report_incomplete(&mut self, span: Span, message: &str, hint: &str) {
        if self.loaded.modules[self.module].tree.skipped.is_empty() {
            self.report(INCOMPLETE.at(span, message).hint(hint));
        }
    }

    /// `subjects` are what a strategy has matched.
    pub(super) fn check_step(
        &mut self,
        step: &syntax::Step,
        span: Span,
        subjects: &[(&str, super::strategy::Subject)],
    ) -> Option<Step> {
        let mut checks = Environment::of_system("an `expect`");
        checks.subjects = subjects.to_vec();
        let kind = match &step.kind {
            syntax::StepKind::Call { target, field, arguments } => {
                let action = self.called_action(target, field.as_ref(), subjects)?;
                let mut environment = Environment::new("an argument");
                environment.sees_earlier_calls = true;
                environment.subjects = subjects.to_vec();
                checks.add_ports(&self.model[action], true);
                StepKind::Call(self.check_call(
                    action,
                    arguments,
                    step.expect.is_some(),
                    &mut environment,
                ))
            }
            syntax::StepKind::Confirm(question) => StepKind::Confirm(question.text.clone()),
            syntax::StepKind::Wait(duration) => {
                StepKind::Wait(self.at_least(0, duration, Scalar::Duration)?)
            }
            syntax::StepKind::Check(names) => {
                let rules =
                    names.iter().filter_map(|name| match self.resolve(Namespace::Rule, name)? {
                        Symbol::Rule(rule) => Some(self.rule_ids[rule].clone().map(RuleId)),
                        _ => None,
                    });
                StepKind::Check(rules.flatten().collect())
            }
        };
        let expect = step.expect.as_ref().map(|condition| self.condition(condition, &mut checks));
        // A plain `expect true` is how a step says that the call need only return.
        if let Some(expect) = expect.as_ref().filter(|expect| expect.truth().is_none()) {
            self.require_system(expect, expect.span);
        }
        Some(Step {
            kind,
            label: step.label.as_ref().map(|label| label.text.clone()),
            expect,
            span,
        })
    }

    fn called_action(
        &mut self,
        target: &syntax::Name,
        field: Option<&syntax::Name>,
        subjects: &[(&str, super::strategy::Subject)],
    ) -> Option<ActionId> {
        if let Some((_, subject)) = subjects.iter().find(|(name, _)| *name == target.text) {
            return self.subject_action(*subject, target, field);
        }
        if let Some(field) = field {
            let problem = MISPLACED.at(target.span.to(field.span), "`call` takes an action's name");
            self.report(problem.hint("`r.action` is for a strategy that has matched `r`"));
            return None;
        }
        self.resolve_action(target)
    }

    /// A bad value is taken on purpose where the step, or a requirement, says what to expect of it.
    pub(super) fn check_call(
        &mut self,
        action: ActionId,
        written: &[Argument],
        has_expect: bool,
        environment: &mut Environment,
    ) -> Call {
        self.require_distinct("the input", written.iter().map(|argument| &argument.name));
        let inputs = self.model[action].passed().to_vec();
        let mut arguments = vec![None; self.model[action].inputs.len()];
        for Argument { name, value } in written {
            let Some(index) = inputs.iter().position(|input| input.header.name == name.text) else {
                self.report_unknown(
                    "input",
                    name,
                    inputs.iter().map(|input| input.header.name.as_str()),
                );
                continue;
            };
            self.mention(name.span, inputs[index].header.span);
            let declared = &inputs[index].declared;
            let typed = self.input_value(value, declared.scalar, environment);
            if let Some(value) = typed.value()
                && !has_expect
                && !self.probed_inputs.contains(&(action, index))
            {
                self.require_member(value, declared, typed.span);
            }
            arguments[index] = Some(typed);
        }
        Call { action, arguments }
    }

    /// A value for an input, where an integer stands for an enum's code.
    pub(super) fn input_value(
        &mut self,
        written: &syntax::Expression,
        scalar: Scalar,
        environment: &mut Environment,
    ) -> Expression {
        let typed = self.infer(written, Some(scalar), environment);
        let typed = match typed.fold() {
            Ok(folded) if folded.value().is_some() => folded,
            Ok(_) => typed,
            Err(fault) => {
                self.report(fault.diagnostic(&self.model));
                super::expression::error(written.span)
            }
        };
        match (scalar, typed.value()) {
            (Scalar::Enum(id), Some(&Value::Int(code))) => {
                Expression::constant(Value::Variant(id, code), written.span)
            }
            _ => self.coerce(typed, scalar),
        }
    }
}
