//! What one step leaves to the system, as conditions on the outputs of its call.

use super::Run;
use crate::engine::machine::{Offer, Step};
use crate::model::{
    Action, ActionId, Comparison, DataOperation, Expression, Job, Logic, Place, RETURNS, Scalar,
    Term, Transition, Trigger, Value,
};
use crate::solve::Answer;
use crate::space::Inquiry;

#[derive(Clone, PartialEq)]
pub(crate) struct Choice {
    action: ActionId,
    /// Some transition takes the reply.
    allowed: Expression,
    /// Those of this step do.
    way: Vec<Expression>,
    /// It has the values that this step stores.
    stored: Vec<Expression>,
    /// `raised(E)`, if that is what the step's guard has read.
    pub raising: Option<Expression>,
}

/// What is left of a choice once all that the guards imply has been dropped.
#[derive(Clone)]
pub(crate) struct Conditions {
    /// A reply that breaks one of these is wrong.
    pub allowed: Vec<Expression>,
    pub way: Vec<Expression>,
    pub stored: Vec<Expression>,
}

fn read(action: &Action, output: usize) -> Expression {
    if let Some(raises) = action.raises.as_ref().filter(|raises| raises.output == output) {
        return raises.returns.operands()[0].clone();
    }
    let port = &action.outputs[output];
    let name = crate::syntax::spell_name(&port.header.name, crate::syntax::NameRole::Other);
    Expression::read(Place::Output(output), name, port.declared.scalar, port.header.span)
}

fn contrary(condition: Expression) -> Expression {
    match condition.term {
        Term::Not(operand) => *operand,
        Term::Compare(comparison @ (Comparison::Equal | Comparison::NotEqual), left, right) => {
            Expression::compare(comparison.opposite(), *left, *right)
        }
        _ => condition.negated(),
    }
}

/// The arguments of a call, with each reply as the output that it is.
pub(crate) fn with_open_replies(action: &Action, arguments: &[Expression]) -> Vec<Expression> {
    let replies = action.replies.outputs.iter().map(|&output| read(action, output));
    arguments[..action.passed().len()].iter().cloned().chain(replies).collect()
}

/// That the outputs which some expressions read have their values among the arguments.
fn pins<'e>(
    action: &Action,
    readers: impl Iterator<Item = &'e Expression>,
    arguments: &[Expression],
) -> Vec<Expression> {
    let places: Vec<_> = readers.flat_map(Expression::places).collect();
    let ending = action.raises.as_ref().and_then(|it| action.replies.input_of(it.output));
    let has_raised =
        ending.is_some_and(|at| arguments[at].value().and_then(Value::word) != Some(RETURNS));
    let is_read = |input: &usize| places.contains(&Place::Input(*input));
    let mut inputs: Vec<_> = action.replies.inputs().filter(is_read).collect();
    if !inputs.is_empty() {
        inputs.retain(|&input| Some(input) != ending && !has_raised);
        inputs.splice(..0, ending);
    }
    let each = inputs.into_iter().filter_map(|input| {
        let (read, value) = (read(action, action.replies.output_of(input)?), &arguments[input]);
        Some(match value.truth() {
            Some(true) => read,
            Some(false) => read.negated(),
            None => Expression::compare(Comparison::Equal, read, value.clone()),
        })
    });
    each.collect()
}

impl Run<'_> {
    /// For a step that is about to be taken, if its call has replies that the system chooses.
    pub fn choice(&self, offer: &Offer, step: &Step, arguments: &[Expression]) -> Option<Choice> {
        let (model, machine, automaton) = (self.model, self.machine, self.automaton);
        let id = machine.transition(offer.transition).action()?;
        let action = Some(&model[id]).filter(|action| !action.replies.outputs.is_empty())?;
        let (open, mut run) = (with_open_replies(action, arguments), self.clone());
        // A fault that only another reply would meet is found when the machine is checked.
        _ = run.sample(Some(id), &open);
        let moves = |label: &u32| automaton.moves[*label as usize];
        let fired: Vec<_> = step.chain.iter().map(moves).filter(|it| !it.is_auto).collect();
        let is_cyclic = action.period.is_some();
        let mut allowed = Expression::constant(Value::Bool(is_cyclic), action.header.span);
        let (mut way, mut shunned, mut pinned) = (Vec::new(), Vec::new(), Vec::new());
        for taken in offer.answering().iter().map(moves) {
            let transition = machine.transition(taken.transition);
            // A region's guard sees what those before it have done.
            if fired.iter().any(|it| machine[it.from].track < machine[taken.from].track) {
                pinned.extend(&transition.guard);
            }
            if self.stops().contains(&Some(taken.from)) {
                let enabled = run.enabling(transition, &open);
                let planned = enabled.substitute(&mut |place| match place {
                    Place::Output(at) => Some(arguments[action.replies.input_of(at)?].clone()),
                    _ => None,
                });
                let holds = planned.fold_or_keep().truth() == Some(true);
                match holds {
                    true => way.push(enabled.clone()),
                    false => shunned.push(contrary(enabled.clone())),
                }
                allowed = Expression::logic(Logic::Or, allowed, enabled);
            }
        }
        // What follows from the conditions before it is dropped, and the positive ones read best.
        way.append(&mut shunned);
        let signals = automaton.registers.iter().flat_map(|registers| &registers.read);
        pinned
            .extend(signals.map(|&it| &model[it]).filter(|it| it.action == id).map(|it| &it.value));
        let transitions = || fired.iter().map(|it| machine.transition(it.transition));
        let guards = transitions().filter_map(|transition| transition.guard.as_ref());
        let endings = guards.flat_map(Expression::walk).filter(|it| it.raised(model).is_some());
        let ending = pins(action, endings, arguments);
        let raising = ending.iter().find(|pin| action.is_raising(pin)).cloned();
        way.splice(..0, ending);
        way.extend(pins(action, pinned.into_iter(), arguments));
        let stored = transitions().flat_map(|it| &it.assignments).map(|it| &it.value);
        let stored = pins(action, stored, arguments);
        Some(Choice { action: id, allowed: allowed.fold_or_keep(), way, stored, raising })
    }

    /// When a transition from the state at hand is enabled, in terms of the outputs.
    fn enabling(&self, transition: &Transition, open: &[Expression]) -> Expression {
        let Trigger::Call(call) = &transition.trigger else {
            unreachable!("only a call has replies")
        };
        let known = |written: &Expression| {
            written.substitute(&mut |place| self.read(place, open, &self.values)).fold_or_keep()
        };
        let passed = call.arguments.iter().zip(open).filter_map(|(own, passed)| {
            Some(Expression::constant(
                Value::Bool(known(own.as_ref()?) == *passed),
                transition.span,
            ))
        });
        let always = Expression::constant(Value::Bool(true), transition.span);
        let parts = passed.chain(transition.guard.iter().map(known));
        let mut all = parts.fold(always, |all, part| Expression::logic(Logic::And, all, part));
        all.spell_out_valid();
        all.fold_or_keep()
    }
}

impl Choice {
    /// What a reply must meet, with the types of these outputs first.
    fn demands(&self, action: &Action, is_read: impl Fn(usize) -> bool) -> Vec<Expression> {
        let results = action.replies.outputs.iter().filter(|&&it| it < action.results().len());
        let typed = results.filter(|&&output| is_read(output)).filter_map(|&output| {
            let (declared, read) = (&action.outputs[output].declared, read(action, output));
            let lies_in = (declared.scalar != Scalar::Bool).then(|| declared.membership(&read))?;
            let returns = action.raises.iter().map(|raises| raises.returns.clone());
            Some(
                returns.fold(lies_in, |it, returns| Expression::logic(Logic::Implies, returns, it)),
            )
        });
        let allowed = self.allowed.conjuncts().into_iter().cloned();
        let mut demands = Vec::new();
        for demand in allowed.chain(typed).map(|it| it.fold_or_keep()) {
            if demand.truth() != Some(true) && !demands.contains(&demand) {
                demands.push(demand);
            }
        }
        demands
    }

    /// All that the machine asks of the reply itself.
    pub fn all_demands(&self, job: Job) -> Vec<Expression> {
        self.demands(&job.model[self.action], |_| true)
    }

    pub fn conditions(&self, job: Job) -> Conditions {
        let parts = |list: &[Expression]| {
            let folded: Vec<_> = list.iter().map(Expression::fold_or_keep).collect();
            let each =
                folded.iter().flat_map(Expression::conjuncts).filter(|it| it.truth().is_none());
            Vec::from_iter(each.cloned())
        };
        let (mut way, mut stored) = (parts(&self.way), parts(&self.stored));
        let all: Vec<_> = way.iter().chain(&stored).chain([&self.allowed]).collect();
        let declared = |place| job.model.type_in_call(Some(self.action), place);
        let mut inquiry = Inquiry::new(job, &all, declared);
        inquiry.solver.budget /= 100;
        let mut known = vec![inquiry.holds(&self.allowed)];
        for list in [&mut way, &mut stored] {
            list.retain(|condition| {
                let holds = inquiry.holds(condition);
                let asked = [&known[..], &[!holds]].concat();
                known.push(holds);
                !matches!(inquiry.solver.solve(&asked), Answer::None(_))
            });
        }
        // A list of constants says more than the type does.
        let is_listed = |part: &&Expression| match &part.term {
            Term::Data(DataOperation::In, both) => both[1].value().is_some(),
            Term::InList { negated, .. } => !negated,
            _ => part.fixed().is_some(),
        };
        let conjuncts = self.allowed.conjuncts();
        let (listing, others): (Vec<_>, Vec<_>) = conjuncts.into_iter().partition(is_listed);
        let needs_type = |output| {
            let is_named = |it: &Expression| it.named().any(|place| place == Place::Output(output));
            let is_whole = |it: &&Expression| {
                it.operands().iter().any(|it| it.place() == Some(Place::Output(output)))
            };
            !listing.iter().any(is_whole)
                && listing.iter().chain(&others).copied().chain(&way).chain(&stored).any(is_named)
        };
        Conditions { allowed: self.demands(&job.model[self.action], needs_type), way, stored }
    }
}
