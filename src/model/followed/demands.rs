//! What the oracle expects of a call, as checks that hold for any call: the requirements, the outputs'
//! defaults, and that the call raises only what something asks for.

use super::{Conversion, implication, input_read, joined, lies_in, truth};
use crate::model::{
    Action, ActionId, CallCheck, Comparison, Expression, Logic, Model, Place, Raised, Term,
};
use crate::syntax::{NameRole, spell_name};

/// Is given a part that has no logic in it, and the truth of it that the whole needs, if that is one.
type Finder<'f> = dyn Fn(&Expression, Option<bool>) -> Expression + 'f;

/// The condition under which a check has a part that `find` asks for, once all of the check that does not
/// turn on the system has been worked out.
fn wherever(check: &Expression, wanted: Option<bool>, find: &Finder) -> Expression {
    let is_known = |part: &Expression| part.named().next().is_none();
    let given = |condition: Expression, part| match wherever(part, wanted, find) {
        never if never.truth() == Some(false) => never,
        found => joined(Logic::And, [condition, found]),
    };
    let either = |both: [Expression; 2]| joined(Logic::Or, both);
    match &check.term {
        _ if is_known(check) => truth(false),
        Term::Not(operand) => wherever(operand, wanted.map(|it| !it), find),
        Term::Logic(Logic::Or, test, rest) | Term::Logic(Logic::Or, rest, test)
            if is_known(test) =>
        {
            given(test.clone().negated(), rest)
        }
        Term::Logic(_, test, rest) if is_known(test) => given((**test).clone(), rest),
        Term::Logic(logic, left, right) => either([
            wherever(left, wanted.filter(|_| *logic != Logic::Implies), find),
            wherever(right, wanted, find),
        ]),
        Term::If(test, then, otherwise) if is_known(test) => {
            either([given((**test).clone(), then), given(test.clone().negated(), otherwise)])
        }
        Term::If(test, then, otherwise) => {
            let sides = either([then, otherwise].map(|side| wherever(side, wanted, find)));
            either([wherever(test, None, find), sides])
        }
        _ => find(check, wanted),
    }
}

/// That a check reckons with the exception that the call has raised.
fn accepts(model: &Model, check: &Expression) -> Expression {
    wherever(check, Some(true), &|part, wanted| match part.raised(model) {
        Some(Raised { holds, .. }) if wanted.is_none_or(|truth| truth == holds) => {
            if holds {
                part.clone()
            } else {
                part.clone().negated()
            }
        }
        None if part.walk().any(|it| it.raised(model).is_some()) => truth(true),
        _ => truth(false),
    })
}

fn output_read(action: &Action, output: usize) -> Expression {
    let port = &action.outputs[output];
    let name = spell_name(&port.header.name, NameRole::Other);
    Expression::read(Place::Output(output), name, port.declared.scalar, port.header.span)
}

impl Conversion<'_> {
    fn add_check(&mut self, action: ActionId, condition: Expression) {
        self.followed.machine.call_checks.push(CallCheck { action, state: None, condition });
    }

    pub(super) fn add_demands(&mut self, id: ActionId) {
        let (model, written) = (self.source, self.written);
        let own =
            || written.transitions.iter().enumerate().filter(|(_, it)| it.action() == Some(id));
        let stating: Vec<_> =
            own().filter(|(_, it)| it.expect.is_some()).map(|(at, _)| at).collect();
        let is_cyclic = written.idles.iter().any(|idle| idle.action() == Some(id));
        let has_demands = model[id].results().iter().any(|it| it.default.is_some())
            || !model[id].requirements.is_empty();
        let mut accepted = Vec::new();
        if has_demands && (is_cyclic || stating.len() < own().count()) {
            // A transition's own `expect` stands in place of the requirements.
            let applies = if is_cyclic || stating.is_empty() {
                truth(true)
            } else {
                self.has_fired(stating).negated()
            };
            accepted = self.add_requirements(id, &applies);
        }
        let signals = self
            .followed
            .model
            .signals_behind(self.followed.machine.expressions().flat_map(Expression::places));
        let signals =
            signals.into_iter().map(|it| &self.followed.model[it]).filter(|it| it.action == id);
        let remembered: Vec<_> = signals.flat_map(|signal| signal.value.places()).collect();
        self.require_outputs(id, &remembered);

        let Some(raises) = &model[id].raises else { return };
        for (index, transition) in own() {
            let asks = transition
                .guard
                .as_ref()
                .is_some_and(|guard| guard.walk().any(|it| it.raised(model).is_some()));
            let accepting = transition.expect.iter().map(|check| accepts(model, check));
            let accepting = if asks { truth(true) } else { joined(Logic::Or, accepting) };
            if accepting.truth() != Some(false) {
                accepted.push(joined(Logic::And, [self.has_fired([index]), accepting]));
            }
        }
        for check in written.call_checks.iter().filter(|check| check.action == id) {
            let span = check.condition.span;
            let is_active =
                |state| Expression::read(Place::Active(state), "", raises.returns.scalar, span);
            accepted.push(joined(
                Logic::And,
                check.state.map(is_active).into_iter().chain([accepts(model, &check.condition)]),
            ));
        }
        self.add_check(
            id,
            implication(joined(Logic::Or, accepted).negated(), raises.returns.clone()),
        );
    }

    /// A record that lacked one of these would keep a requirement from applying, or spoil a signal.
    fn require_outputs(&mut self, id: ActionId, places: &[Place]) {
        let action = &self.source[id];
        for output in (0..action.results().len()).filter(|&it| places.contains(&Place::Output(it)))
        {
            let returns =
                action.raises.as_ref().map_or(truth(true), |raises| raises.returns.clone());
            let has = Expression {
                span: action.outputs[output].header.span,
                ..self.has_output(id, output)
            };
            self.add_check(id, implication(returns, has));
        }
    }

    /// Gives the conditions under which one of them reckons with the exception that the call has raised.
    fn add_requirements(&mut self, id: ActionId, applies: &Expression) -> Vec<Expression> {
        let (model, action) = (self.source, &self.source[id]);
        let (mut spoken, mut accepted) = (vec![Vec::new(); action.results().len()], Vec::new());
        let may_be_bad = |&input: &usize| self.is_passed(id, input) || self.is_probed(id, input);
        let doubtful: Vec<_> = (0..action.passed().len()).filter(may_be_bad).collect();
        let is_good = |input: &usize| {
            lies_in(&input_read(&action.inputs[*input], *input), &action.inputs[*input].declared)
        };
        for &own in action.requirements.iter().filter(|&&it| model[it].given.is_empty()) {
            let requirement = &model[own];
            let unasked =
                doubtful.iter().filter(|&&input| requirement.validated().all(|it| it != input));
            let gate =
                joined(Logic::And, [applies.clone()].into_iter().chain(unasked.map(is_good)));
            let when = requirement.when.clone().unwrap_or(truth(true));
            self.require_outputs(id, &Vec::from_iter(when.places()));
            for (side, when) in [(true, when.clone()), (false, when.negated())] {
                let holds = joined(Logic::And, [gate.clone(), self.protected(Some(id), &when)]);
                for effect in requirement.consequences(side) {
                    let given = |found| joined(Logic::And, [holds.clone(), found]);
                    for place in requirement.subjects(effect) {
                        if let Place::Output(output) = place
                            && output < spoken.len()
                        {
                            let names =
                                |part: &Expression, _| truth(part.named().any(|it| it == place));
                            spoken[output].push(given(wherever(effect, Some(true), &names)));
                        }
                    }
                    accepted.extend(
                        Some(accepts(model, effect))
                            .filter(|it| it.truth() != Some(false))
                            .map(given),
                    );
                    let is_made = given(self.is_known(effect));
                    self.followed.grounds.insert(effect.span, own);
                    self.add_check(id, implication(is_made, self.protected(Some(id), effect)));
                }
            }
        }
        for (output, spoken) in spoken.into_iter().enumerate() {
            let Some(default) = &action.outputs[output].default else { continue };
            let returns = action.raises.iter().map(|raises| raises.returns.clone());
            let is_due =
                [applies.clone(), joined(Logic::Or, spoken).negated()].into_iter().chain(returns);
            let is_due = joined(Logic::And, is_due.chain(doubtful.iter().map(is_good)));
            let check = Expression::compare(
                Comparison::Equal,
                output_read(action, output),
                default.clone(),
            );
            let check = self.protected(Some(id), &Expression { span: default.span, ..check });
            self.add_check(id, implication(is_due, check));
        }
        accepted
    }
}
