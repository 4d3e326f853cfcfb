//! The one oracle: what the requirements expect of a call.
//!
//! That is every `then` whose `when` holds, every `else` whose `when` does not, and the defaults of
//! the remaining outputs. A `when` that only the running test can decide becomes part of the check.

use super::{
    ActionId, Comparison, Expression, Fault, Logic, Model, Place, Requirement, RequirementId, Term,
    Value,
};

#[derive(Clone, Debug)]
pub(crate) struct Expectation {
    /// Folded, with the arguments in place of the inputs.
    pub condition: Expression,
    /// `None` for an output's default.
    pub requirement: Option<RequirementId>,
}

/// `own` is the requirement whose test this is; one with `given` applies only then.
pub(crate) fn expected(
    model: &Model,
    action: ActionId,
    arguments: &[Expression],
    own: Option<RequirementId>,
) -> Result<Vec<Expectation>, Fault> {
    let own = own.filter(|&id| !model[id].given.is_empty());
    let plain = Call { model, action, arguments, own }.expected(&[])?;
    let owned = plain.iter().filter(|expectation| own.is_some() && expectation.requirement == own);
    let overridden: Vec<_> =
        owned.flat_map(|expectation| results(&expectation.condition)).collect();
    if overridden.is_empty() {
        Ok(plain)
    } else {
        Call { model, action, arguments, own }.expected(&overridden)
    }
}

/// The outputs and observations that a condition speaks of.
fn results(condition: &Expression) -> impl Iterator<Item = Place> {
    condition.places().filter(|place| matches!(place, Place::Output(_) | Place::Observation(_)))
}

impl Requirement {
    /// Whether it mentions `valid` of this input.
    pub fn probes(&self, input: usize) -> bool {
        let mut parts =
            self.when.iter().chain(&self.then).chain(&self.otherwise).flat_map(Expression::walk);
        parts.any(|part| matches!(&part.term, Term::Valid(read, _) if read.place() == Some(Place::Input(input))))
    }
}

struct Call<'a> {
    model: &'a Model,
    action: ActionId,
    arguments: &'a [Expression],
    own: Option<RequirementId>,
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
    fn expected(&self, overridden: &[Place]) -> Result<Vec<Expectation>, Fault> {
        let action = &self.model[self.action];
        let is_bad = |&input: &usize| {
            self.arguments[input]
                .value()
                .is_some_and(|value| !action.inputs[input].declared.contains(value))
        };
        let bad: Vec<_> = (0..action.inputs.len()).filter(is_bad).collect();
        let default =
            |output: usize| action.outputs[output].default.as_ref().filter(|_| bad.is_empty());
        let mut knowledge = vec![Knowledge::Unspoken(Vec::new()); action.outputs.len()];
        let mut expectations = Vec::new();

        for &id in &action.requirements {
            let requirement = &self.model[id];
            let is_own = self.own == Some(id);
            if !(requirement.given.is_empty() || is_own)
                || !bad.iter().all(|&input| requirement.probes(input))
            {
                continue;
            }
            let when = match &requirement.when {
                Some(when) => {
                    when.with_arguments(self.arguments).substitute(&mut |place| match place {
                        Place::Output(output) => match &knowledge[output] {
                            Knowledge::Fixed(value) => {
                                Some(Expression::constant(value.clone(), when.span))
                            }
                            Knowledge::Unspoken(unless) if unless.is_empty() => {
                                default(output).cloned()
                            }
                            _ => None,
                        },
                        _ => None,
                    })
                }
                None => Expression::constant(Value::Bool(true), requirement.header.span),
            };
            let when = when.fold()?;
            for (applies, effects) in [
                (when.clone(), &requirement.then),
                (when.negated().fold()?, &requirement.otherwise),
            ] {
                if applies.truth() == Some(false) {
                    continue;
                }
                for effect in effects.iter().flat_map(Expression::conjuncts) {
                    let guarded = Expression::logic(
                        Logic::Implies,
                        applies.clone(),
                        effect.with_arguments(self.arguments),
                    );
                    let condition = Expression { span: effect.span, ..guarded.fold()? };
                    if !is_own && results(&condition).any(|place| overridden.contains(&place)) {
                        continue;
                    }
                    learn(&condition, &applies, &mut knowledge);
                    expectations.push(Expectation { condition, requirement: Some(id) });
                }
            }
        }

        for (index, (output, knowledge)) in action.outputs.iter().zip(knowledge).enumerate() {
            let (Knowledge::Unspoken(unless), Some(default)) = (knowledge, default(index)) else {
                continue;
            };
            let name =
                crate::syntax::spell_name(&output.header.name, crate::syntax::NameRole::Other);
            let read =
                Expression::read(Place::Output(index), name, output.declared.scalar, default.span);
            let is_default = Expression::compare(Comparison::Equal, read, default.clone());
            let condition = unless
                .into_iter()
                .rfold(is_default, |rest, spoken| Expression::logic(Logic::Or, spoken, rest));
            expectations.push(Expectation { condition: condition.fold()?, requirement: None });
        }
        expectations.retain(|expectation| expectation.condition.truth() != Some(true));
        Ok(expectations)
    }
}

fn learn(condition: &Expression, applies: &Expression, knowledge: &mut [Knowledge]) {
    let rest = condition.substitute(&mut |place| match place {
        Place::Output(output) if let Knowledge::Fixed(value) = &knowledge[output] => {
            Some(Expression::constant(value.clone(), condition.span))
        }
        _ => None,
    });
    let Ok(rest) = rest.fold() else { return };
    for place in rest.places() {
        let Place::Output(output) = place else { continue };
        match &mut knowledge[output] {
            Knowledge::Unspoken(unless) if applies.truth().is_none() => {
                unless.push(applies.clone())
            }
            other => *other = Knowledge::Constrained,
        }
    }
    for (output, value) in rest.conjuncts().into_iter().filter_map(fixed_output) {
        knowledge[output] = Knowledge::Fixed(value);
    }
}

/// The output that `x`, `not x` or `x == constant` fixes.
fn fixed_output(condition: &Expression) -> Option<(usize, Value)> {
    let (read, value) = match &condition.term {
        Term::Not(read) => (&**read, Value::Bool(false)),
        Term::Compare(Comparison::Equal, left, right) => match (left.value(), right.value()) {
            (None, Some(value)) => (&**left, value.clone()),
            (Some(value), None) => (&**right, value.clone()),
            _ => return None,
        },
        _ => (condition, Value::Bool(true)),
    };
    let Place::Output(output) = read.place()? else { return None };
    Some((output, value))
}
