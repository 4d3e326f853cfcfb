//! The one oracle: what the requirements expect of a call.
//!
//! That is every `then` whose `when` holds, every `else` whose `when` does not, and the defaults of
//! the remaining outputs. A `when` that only the running test can decide becomes part of the check.

pub(super) mod sieve;

use super::{
    Action, ActionId, Comparison, DataOperation, Expression, Fault, Logic, Memory, Model, Place,
    RequirementId, Term, Value,
};

#[derive(Clone, Debug)]
pub(crate) struct Expectation {
    /// Folded, with the arguments in place of the inputs.
    pub condition: Expression,
    pub ground: Ground,
}

/// Why something is expected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ground {
    Requirement(RequirementId),
    /// No requirement speaks of this output, so it has its default.
    Default {
        output: usize,
    },
}

/// `own` is the requirement whose test this is; one with `given` applies only then.
pub(crate) fn expected(
    model: &Model,
    action: ActionId,
    arguments: &[Expression],
    own: Option<RequirementId>,
) -> Result<Vec<Expectation>, Fault> {
    expected_after(&Memory::default(), model, action, arguments, own)
}

/// The same for a call that `memory` has just taken in. A signal that it lacks stays in the checks.
pub(crate) fn expected_after(
    memory: &Memory,
    model: &Model,
    action: ActionId,
    arguments: &[Expression],
    own: Option<RequirementId>,
) -> Result<Vec<Expectation>, Fault> {
    Ok(Call { model, action, arguments, own, memory }.outcome()?.expectations)
}

/// The requirements whose `when` is sure to hold in the action's first call.
pub(crate) fn held(
    model: &Model,
    action: ActionId,
    arguments: &[Expression],
    own: Option<RequirementId>,
) -> Result<Vec<RequirementId>, Fault> {
    let mut memory = Memory::default();
    memory.take_call(model, action, arguments, own.is_none())?;
    Ok(Call { model, action, arguments, own, memory: &memory }.outcome()?.held)
}

impl Expression {
    /// The outputs and observations that it reads, with repeats.
    pub fn named(&self) -> impl Iterator<Item = Place> {
        self.places().filter(|place| matches!(place, Place::Output(_) | Place::Observation(_)))
    }

    /// The value that `x`, `not x` or `x == value` gives to `x`.
    pub fn value_given_to(&self, place: Place) -> Option<Self> {
        let is_target = |part: &Self| part.place() == Some(place);
        let truth = |holds| Self::constant(Value::Bool(holds), self.span);
        match &self.term {
            Term::Not(read) => is_target(read).then(|| truth(false)),
            Term::Compare(Comparison::Equal, left, right) => {
                let sides = [(&**left, &**right), (right, left)];
                let given = |(target, value): (&Self, &Self)| match &target.term {
                    Term::Data(DataOperation::Assemble(form, _), leaves) => {
                        let at = leaves.iter().position(is_target)?;
                        let leaf = DataOperation::Leaf(form.clone(), at);
                        Some(Self::data(leaf, vec![value.clone()], leaves[at].scalar))
                    }
                    _ => is_target(target).then(|| value.clone()),
                };
                let value = sides.into_iter().find_map(given)?;
                let is_circular = value.places().any(|read| read == place);
                (!is_circular).then_some(value)
            }
            _ => is_target(self).then(|| truth(true)),
        }
    }

    /// The output or observation that `x`, `not x` or `x == constant` fixes.
    pub fn fixed(&self) -> Option<(Place, Value)> {
        let place = self.named().next()?;
        Some((place, self.value_given_to(place)?.value()?.clone()))
    }
}

#[derive(Default)]
struct Outcome {
    expectations: Vec<Expectation>,
    held: Vec<RequirementId>,
}

struct Call<'a> {
    model: &'a Model,
    action: ActionId,
    arguments: &'a [Expression],
    own: Option<RequirementId>,
    memory: &'a Memory,
}

/// What the requirements so far say of an output.
#[derive(Clone)]
enum Knowledge {
    /// Nothing, unless one of these conditions holds when the test runs.
    Unspoken(Vec<Expression>),
    Constrained,
    Fixed(Value),
}

impl Call<'_> {
    fn outcome(&self) -> Result<Outcome, Fault> {
        let plain = self.overriding(&[])?;
        let Some(own) = self.own.filter(|&id| !self.model[id].given.is_empty()) else {
            return Ok(plain);
        };
        let owned = plain
            .expectations
            .iter()
            .filter(|expected| expected.ground == Ground::Requirement(own));
        let overridden: Vec<_> = owned
            .flat_map(|expected| {
                self.model[self.action].displaces(&self.model[own], &expected.condition)
            })
            .collect();
        if overridden.is_empty() { Ok(plain) } else { self.overriding(&overridden) }
    }

    fn filled(&self, condition: &Expression) -> Expression {
        match self.model[self.action].signals.is_empty() {
            true => condition.with_arguments(self.arguments),
            false => self.memory.recall(self.model, &condition.with_arguments(self.arguments)),
        }
    }

    /// In order, leaving out some that cannot speak of this call.
    fn requirements(&self) -> Vec<RequirementId> {
        let action = &self.model[self.action];
        let word = |input: usize| self.arguments[input].value()?.word();
        let mut members = match action.sieve.as_ref().and_then(|sieve| sieve.sift(word)) {
            Some(members) => members.iter().copied().map(RequirementId).collect(),
            None => action.requirements.clone(),
        };
        members.retain(|&id| !sieve::is_silent(&self.model[id], &word));
        members
    }

    fn overriding(&self, overridden: &[Place]) -> Result<Outcome, Fault> {
        let action = &self.model[self.action];
        let is_bad = |&input: &usize| {
            self.arguments[input]
                .value()
                .is_some_and(|value| !action.inputs[input].declared.contains(value))
        };
        let bad: Vec<_> = (0..action.inputs.len()).filter(is_bad).collect();
        let default = |output: usize| {
            let default = action.outputs[output].default.as_ref().filter(|_| bad.is_empty());
            default.map(|default| self.filled(default))
        };
        let mut knowledge = vec![Knowledge::Unspoken(Vec::new()); action.outputs.len()];
        let Outcome { mut expectations, mut held } = Outcome::default();

        for id in self.requirements() {
            let requirement = &self.model[id];
            let is_own = self.own == Some(id) && !requirement.given.is_empty();
            if !(requirement.given.is_empty() || is_own)
                || !bad.iter().all(|&input| requirement.validated().any(|asked| asked == input))
            {
                continue;
            }
            let when = match &requirement.when {
                Some(when) => self.filled(when).substitute(&mut |place| match place {
                    Place::Output(output) => match &knowledge[output] {
                        Knowledge::Fixed(value) => {
                            Some(Expression::constant(value.clone(), when.span))
                        }
                        Knowledge::Unspoken(unless) if unless.is_empty() => default(output),
                        _ => None,
                    },
                    _ => None,
                }),
                None => Expression::constant(Value::Bool(true), requirement.header.span),
            };
            let when = when.fold()?;
            held.extend((when.truth() == Some(true)).then_some(id));
            let unless = when.clone().negated().fold()?;
            for (applies, effects) in [(when, &requirement.then), (unless, &requirement.otherwise)]
            {
                if applies.truth() == Some(false) {
                    continue;
                }
                for effect in effects.iter().flat_map(Expression::conjuncts) {
                    let guarded =
                        Expression::logic(Logic::Implies, applies.clone(), self.filled(effect));
                    let condition = Expression { span: effect.span, ..guarded.fold()? };
                    let subjects = requirement.subjects(&condition);
                    if !is_own && subjects.iter().any(|place| overridden.contains(place)) {
                        continue;
                    }
                    if action.is_raising(effect) {
                        silence(action, &applies, &mut knowledge);
                    }
                    learn(&condition, &subjects, &applies, &mut knowledge);
                    expectations.push(Expectation { condition, ground: Ground::Requirement(id) });
                }
            }
        }

        for (index, (output, knowledge)) in action.outputs.iter().zip(knowledge).enumerate() {
            let (Knowledge::Unspoken(unless), Some(default)) = (knowledge, default(index)) else {
                continue;
            };
            // A finished test checks this of every call, whatever else it expects.
            if action.raises.as_ref().is_some_and(|raises| raises.output == index) {
                continue;
            }
            let name =
                crate::syntax::spell_name(&output.header.name, crate::syntax::NameRole::Other);
            let read =
                Expression::read(Place::Output(index), name, output.declared.scalar, default.span);
            let is_default = Expression::compare(Comparison::Equal, read, default);
            let condition = unless
                .into_iter()
                .rfold(is_default, |rest, spoken| Expression::logic(Logic::Or, spoken, rest));
            expectations.push(Expectation {
                condition: condition.fold()?,
                ground: Ground::Default { output: index },
            });
        }
        expectations.retain(|expectation| expectation.condition.truth() != Some(true));
        Ok(Outcome { expectations, held })
    }
}

/// A call that raises has no outputs, so their defaults are not expected.
fn silence(action: &Action, applies: &Expression, knowledge: &mut [Knowledge]) {
    for known in &mut knowledge[..action.results().len()] {
        match known {
            Knowledge::Unspoken(unless) if applies.truth().is_none() => {
                unless.push(applies.clone())
            }
            _ => *known = Knowledge::Constrained,
        }
    }
}

fn learn(
    condition: &Expression,
    subjects: &[Place],
    applies: &Expression,
    knowledge: &mut [Knowledge],
) {
    let rest = condition.substitute(&mut |place| match place {
        Place::Output(output) if let Knowledge::Fixed(value) = &knowledge[output] => {
            Some(Expression::constant(value.clone(), condition.span))
        }
        _ => None,
    });
    let Ok(rest) = rest.fold() else { return };
    for place in rest.places().filter(|place| subjects.contains(place)) {
        let Place::Output(output) = place else { continue };
        match &mut knowledge[output] {
            Knowledge::Unspoken(unless) if applies.truth().is_none() => {
                unless.push(applies.clone())
            }
            other => *other = Knowledge::Constrained,
        }
    }
    for conjunct in rest.conjuncts() {
        if let Some((Place::Output(output), value)) = conjunct.fixed() {
            knowledge[output] = Knowledge::Fixed(value);
        }
    }
}
