//! What a running test has read from the system, the value of an expression over it, and why a
//! check does not hold.

use std::collections::BTreeMap;

use indexmap::IndexSet;

use crate::model::{
    ActionId, Comparison, DataOperation, Expression, Fault, Gathering, Lack, Logic, Model,
    Operation, Place, RETURNS, RecordId, Shape, Term, Type, Value,
};
use crate::suite::{Check, CheckOrigin};

/// A message shows so many characters of a structure. The difference is told in full.
const LONGEST_SHOWN: usize = 400;

pub(super) struct Readings<'a> {
    model: &'a Model,
    /// Every step's outputs, and what has been read for the step at hand.
    pub known: BTreeMap<Place, Value>,
    /// That of the step at hand.
    action: Option<ActionId>,
}

/// Why an expression has no value.
pub(super) enum Unknown {
    /// The system did not give something that it reads.
    Missing(String),
    Fault(Fault),
}

impl<'a> Readings<'a> {
    pub fn new(model: &'a Model) -> Self {
        Self { model, known: BTreeMap::new(), action: None }
    }

    /// Forgets what only the last step could read.
    pub fn begin_step(&mut self, action: Option<ActionId>) {
        let first_lasting = Place::StepOutput { step: 0, action: ActionId(0), output: 0 };
        (self.known, self.action) = (self.known.split_off(&first_lasting), action);
    }

    pub fn evaluate(&self, expression: &Expression) -> Result<Value, Unknown> {
        // An output of a call that raised stands as a `none` that is used, so that reading it
        // faults just where generated code would fail.
        let closed = expression.substitute(&mut |place| {
            let constant = |value| Expression::constant(value, expression.span);
            let nothing = || {
                let empty = constant(Value::build(Shape::Record(RecordId(0)), vec![]));
                Expression::data(DataOperation::Unwrap, vec![empty], expression.scalar)
            };
            Some(self.known.get(&place).cloned().map_or_else(nothing, constant))
        });
        let fault = match closed.fold() {
            Ok(folded) => return Ok(folded.value().expect("it reads nothing").clone()),
            Err(fault) => fault,
        };
        let unread = expression.walk().find_map(|part| Some((part, self.exception_for(part)?)));
        Err(Unknown::Missing(match (fault.operation, unread) {
            (Operation::Require(Lack::Value), Some((read, exception))) => {
                format!(
                    "there is no `{}`, since {}",
                    read.spell(self.model),
                    self.ending(exception)
                )
            }
            (Operation::Require(lack), _) if lack != Lack::Room => fault.lack(self.model),
            _ => return Err(Unknown::Fault(fault)),
        }))
    }

    /// The exception that took the place of the output which this expression is.
    fn exception_for(&self, read: &Expression) -> Option<&Value> {
        let ending = |action: ActionId| Some(self.model[action].raises.as_ref()?.output);
        let place = match read.place().filter(|place| !self.known.contains_key(place))? {
            Place::Output(_) => Place::Output(ending(self.action?)?),
            Place::StepOutput { step, action, .. } => {
                Place::StepOutput { step, action, output: ending(action)? }
            }
            _ => return None,
        };
        self.known.get(&place)
    }

    fn ending(&self, exception: &Value) -> String {
        match exception.word() {
            Some(RETURNS) => "the call returned".to_owned(),
            _ => format!("the call raised {}", exception.cell(self.model)),
        }
    }

    /// What a failed check read, and where that differs from what it should be.
    pub fn account(&self, check: &Check) -> IndexSet<String> {
        let model = self.model;
        let mut parts = IndexSet::new();
        for read in check.condition.walk() {
            let Some(value) = read.place().and_then(|place| self.known.get(&place)) else {
                continue;
            };
            let name = read.spell(model);
            parts.insert(match read.scalar.is_exception(model) {
                true => self.ending(value),
                false => format!("{name} was {}", self.shown(value)),
            });
            let declared = self.declared(read).filter(|_| check.origin == CheckOrigin::Range);
            parts.extend(declared.and_then(|it| Some(it.breach(value, model)?.of(&name))));
        }
        if check.origin != CheckOrigin::Range {
            parts.extend(self.cause(&check.condition));
        }
        parts
    }

    fn declared(&self, read: &Expression) -> Option<&Type> {
        match read.place()? {
            Place::Output(output) => Some(&self.model[self.action?].outputs[output].declared),
            Place::Observation(id) => Some(&self.model[id].declared),
            _ => None,
        }
    }

    fn shown(&self, value: &Value) -> String {
        let text = value.spell(self.model);
        match text.char_indices().nth(LONGEST_SHOWN).filter(|_| value.data().is_some()) {
            Some((end, _)) => format!("{}…", &text[..end]),
            None => text,
        }
    }

    /// Follows a false condition down to the comparison, or the member, that makes it so.
    fn cause(&self, condition: &Expression) -> Option<String> {
        let holds = |part: &Expression| matches!(self.evaluate(part), Ok(Value::Bool(true)));
        match &condition.term {
            Term::Logic(Logic::And, left, _) if !holds(left) => self.cause(left),
            Term::Logic(Logic::And | Logic::Implies, _, right) => self.cause(right),
            Term::If(choice, then, otherwise) => {
                self.cause(if holds(choice) { then } else { otherwise })
            }
            Term::Compare(Comparison::Equal, left, right) => {
                let is_reversed = left.named().next().is_none() && right.named().next().is_some();
                let (found, wanted) = if is_reversed { (right, left) } else { (left, right) };
                let [value, wanted] = [found, wanted].map(|side| self.evaluate(side).ok());
                let (value, name) = (value?, found.spell(self.model));
                match value.difference(&wanted?, self.model) {
                    Some(difference) => Some(difference.of(&name)),
                    None => matches!(found.term, Term::Data(..) | Term::Each(_))
                        .then(|| format!("`{name}` is {}", self.shown(&value))),
                }
            }
            Term::Each(each) if each.gathering == Gathering::All => {
                let source = self.evaluate(&each.source).ok()?;
                let member = source.data()?.members().iter().find(|&member| {
                    let member = Expression::constant(member.clone(), condition.span);
                    let holds_for =
                        |part: &Expression| holds(&part.with_member(&each.name, &member));
                    each.filter.iter().all(holds_for) && !holds_for(&each.yields[0])
                })?;
                Some(format!("it fails where `{}` is {}", each.name, self.shown(member)))
            }
            _ => None,
        }
    }
}
