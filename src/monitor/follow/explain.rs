//! Puts into words a call that a machine does not allow: the configuration, and what it would have allowed.

use indexmap::IndexSet;

use super::plan::{CallPlan, Plan};
use super::waits::{MOST_WAITS, Trouble};
use crate::diagnostic::{Span, listed};
use crate::engine::interpret;
use crate::engine::machine::{Owner, Problem, Site};
use crate::model::{
    Action, Comparison, Expression, Logic, Model, Place, Port, RETURNS, RequirementId, Stops, Term,
    Told, Transition, Trigger, Value,
};
use crate::monitor::FailureKind;
use crate::space::machine::simulation::{Call, Outcome, Simulator};
use crate::suite::{spell_ids, with_ids};

/// A message lists so many of the calls that were allowed, and so many characters of a value.
const MOST_LISTED: usize = 8;
const LONGEST_SHOWN: usize = 400;

pub(super) struct Account {
    pub kind: FailureKind,
    pub message: String,
    /// The line of the spec that was broken.
    pub clause: Span,
    pub blamed: Vec<RequirementId>,
}

/// A step that has gone wrong, as the simulator has left it.
struct Scene<'s> {
    plan: &'s Plan<'s>,
    simulator: &'s Simulator<'s>,
    /// Before the step.
    variables: &'s [i64],
    /// As it is written, with the words of its flat inputs.
    call: Option<(&'s CallPlan<'s>, &'s Action, &'s [i64])>,
}

impl Account {
    #[cold]
    pub fn of_call(
        plan: &Plan,
        simulator: &Simulator,
        variables: &[i64],
        (call, made): (&CallPlan, &Call),
        outcome: Outcome,
    ) -> Box<Self> {
        let call = Some((call, &plan.job.model[call.call.action], &made.inputs[..]));
        Scene { plan, simulator, variables, call }.account(outcome).into()
    }

    #[cold]
    pub fn of_blank_key(plan: &Plan) -> Box<Self> {
        let message = "the record does not say whose call this is".to_owned();
        let (kind, clause) = (FailureKind::Pending, plan.follow.span);
        Box::new(Self { kind, message, clause, blamed: Vec::new() })
    }

    #[cold]
    pub fn of_wait(
        plan: &Plan,
        simulator: &Simulator,
        variables: &[i64],
        trouble: Trouble,
    ) -> Box<Self> {
        let scene = Scene { plan, simulator, variables, call: None };
        Box::new(match trouble {
            Trouble::Step(outcome) => scene.account(outcome),
            Trouble::TooMany => {
                scene.undecided(format!("more than {MOST_WAITS} waits would fire before this call"))
            }
        })
    }
}

fn shown(value: &Value, model: &Model) -> String {
    let text = value.spell(model);
    text.char_indices()
        .nth(LONGEST_SHOWN)
        .map_or(text.clone(), |(end, _)| format!("{}…", &text[..end]))
}

impl Scene<'_> {
    fn model(&self) -> &Model {
        self.plan.job.model
    }

    fn account(&self, outcome: Outcome) -> Account {
        let name =
            |variable: usize| &self.plan.simulation.stage.flat.variables[variable].header.name;
        match outcome {
            Outcome::Wrong(Problem::Hopeless(..)) if let Some(account) = self.failed_check() => {
                account
            }
            Outcome::Refused => self.refusal(),
            Outcome::LeftOut(variable) | Outcome::Wrong(Problem::Variable { variable, .. }) => {
                self.undecided(format!("`{}` would outgrow its type", name(variable)))
            }
            // As in a test, a check fails if it reads an index or a key that the system did not give.
            Outcome::Wrong(Problem::Fault(fault)) => {
                let problem = fault.diagnostic(self.model());
                let message = format!("{}: {}", self.heading(), problem.message);
                Account {
                    kind: FailureKind::Undefined,
                    message,
                    clause: fault.site.span,
                    blamed: Vec::new(),
                }
            }
            Outcome::Wrong(Problem::Clash(..)) => {
                self.undecided("two transitions are enabled at once".to_owned())
            }
            _ => self
                .undecided("the spec has a mistake here, which `tspec check` explains".to_owned()),
        }
    }

    fn undecided(&self, reason: String) -> Account {
        let message = format!("{}: {reason}", self.heading());
        Account {
            kind: FailureKind::Pending,
            message,
            clause: self.plan.follow.span,
            blamed: Vec::new(),
        }
    }

    fn stops(&self) -> Stops {
        let stage = self.plan.simulation.stage;
        (0..stage.machine.tracks.len())
            .map(|track| stage.registers.stop(track, self.variables))
            .collect()
    }

    fn variable(&self, index: usize, words: &[i64]) -> Value {
        let flat = self.plan.simulation.stage.flat;
        flat.spread.gather(index, |at| {
            self.simulator.texts.value(flat.variables[at].declared.scalar, words[at])
        })
    }

    fn input(&self, index: usize) -> Option<Value> {
        let (call, _, words) = self.call?;
        let flat = &self.plan.follow.followed.model.flat()[call.call.action];
        Some(flat.input_spread.gather(index, |at| {
            self.simulator.texts.value(flat.inputs[at].declared.scalar, words[at])
        }))
    }

    /// The input that says how the call ended, and its value.
    fn ending(&self) -> Option<(Place, Value)> {
        let (_, action, _) = self.call?;
        let index = action.inputs.len() + action.raises.as_ref()?.output;
        Some((Place::Input(index), self.input(index)?))
    }

    /// The inputs that the log gives.
    fn arguments(&self) -> impl Iterator<Item = (&Port, Value)> {
        self.call.into_iter().flat_map(|(call, action, _)| {
            call.call.fields.iter().filter_map(|&(told, _)| match told {
                Told::Input(input) => Some((&action.inputs[input], self.input(input)?)),
                _ => None,
            })
        })
    }

    /// "add(member: 3) in Ready (bag = {1})"
    fn heading(&self) -> String {
        let (model, written) = (self.model(), &self.plan.follow.written);
        let arguments = self
            .arguments()
            .map(|(port, value)| format!("{}: {}", port.header.name, shown(&value, model)));
        let arguments = Vec::from_iter(arguments).join(", ");
        let deed = self.call.map_or("a wait".to_owned(), |(_, action, _)| {
            format!("{}({arguments})", action.header.name)
        });
        let values = written.variables.iter().enumerate().map(|(index, variable)| {
            format!(
                "{} = {}",
                variable.header.name,
                shown(&self.variable(index, self.variables), model)
            )
        });
        match (written.stands_for, Vec::from_iter(values).join(", ")) {
            (Some(_), _) => deed,
            (_, values) if values.is_empty() => {
                format!("{deed} in {}", written.spell_stops(&self.stops()))
            }
            (_, values) => format!("{deed} in {} ({values})", written.spell_stops(&self.stops())),
        }
    }

    /// The name and the value of a place that is an output or an observation.
    fn shown_by_system(&self, place: Place) -> Option<(String, Option<Value>)> {
        let followed = &self.plan.follow.followed;
        match place {
            Place::Variable(index) => {
                let (place, _) = followed.cells.iter().find(|(_, cell)| cell.value == index)?;
                let Place::Observation(id) = place else { return None };
                Some((
                    self.model()[*id].header.name.clone(),
                    Some(self.variable(index, self.variables)),
                ))
            }
            Place::Input(index) => {
                let (_, action, words) = self.call?;
                let (place, count) =
                    (index.checked_sub(action.inputs.len())?, action.outputs.len());
                let (output, flag) = (place % count, action.inputs.len() + count + place % count);
                let has = output >= action.results().len() || words[flag] != 0;
                Some((
                    action.outputs[output].header.name.clone(),
                    self.input(action.inputs.len() + output).filter(|_| has),
                ))
            }
            _ => None,
        }
    }

    /// The value of a place that the system has no say in.
    fn known(&self, read: &Expression, site: Option<&Site>) -> Option<Value> {
        let (simulation, slots) = (&self.plan.simulation, &self.simulator.slots);
        match (read.place()?, site) {
            (place, _) if self.shown_by_system(place).is_some() => None,
            (Place::Input(index), _) => self.input(index),
            (
                Place::Variable(index),
                Some(Site { owner: Owner::Expect(_) | Owner::Standing(_), .. }),
            ) => Some(self.variable(
                index,
                &slots[simulation.routine(self.simulator.spot).checks.as_ref()?.variables..],
            )),
            (Place::Variable(index) | Place::OldVariable(index), _) => {
                Some(self.variable(index, self.variables))
            }
            (_, site) => Some(self.simulator.texts.value(read.scalar, self.word(site?, read)?)),
        }
    }

    fn word(&self, site: &Site, expression: &Expression) -> Option<i64> {
        let mut texts = self.simulator.texts.clone().into_owned();
        let node = site.scene.lower(self.plan.simulation.stage, expression, &mut texts);
        interpret(&node, &self.simulator.slots, &texts).ok()
    }

    /// What a condition asks of the system, without the provisos that it has met.
    fn residue(&self, condition: &Expression, site: Option<&Site>) -> Expression {
        fn visit(part: &mut Expression, replace: &dyn Fn(&Expression) -> Option<Value>) {
            match replace(part) {
                Some(value) => part.term = Term::Constant(value),
                None => part.operands_mut().into_iter().for_each(|operand| visit(operand, replace)),
            }
        }
        let is_flag = |place| {
            self.call.is_some_and(|(_, it, _)| matches!(place, Place::Input(at) if at >= it.inputs.len() + it.outputs.len()))
        };
        let mut residue = condition.clone();
        visit(&mut residue, &|part| match &part.term {
            Term::Read(place, _) if is_flag(*place) && condition.place().is_none() => {
                Some(Value::Bool(true))
            }
            Term::Compare(Comparison::Equal, read, wanted)
                if self.ending().is_some_and(|(place, value)| {
                    (read.place(), value.word()) == (Some(place), Some(RETURNS))
                        && wanted.value() == Some(&value)
                }) =>
            {
                Some(Value::Bool(true))
            }
            Term::Valid(read, declared) => {
                let (_, value) = self.shown_by_system(read.place()?)?;
                value.is_none_or(|value| declared.contains(&value)).then_some(Value::Bool(true))
            }
            _ => self.known(part, site),
        });
        residue.spell_out_valid();
        residue.fold_or_keep()
    }

    /// "expected member in {1, 2}; member was 3"
    fn expected(
        &self,
        residue: &Expression,
        whole: &Expression,
        covers: &[RequirementId],
    ) -> String {
        let model = self.model();
        let mut parts = IndexSet::from([with_ids(
            format!("expected {}", residue.spell(model)),
            &spell_ids(covers, model),
        )]);
        let (ending, value) = self.ending().unzip();
        let exception = value.filter(|it| it.word() != Some(RETURNS));
        let matters =
            |place: &Place| Some(*place) != ending || residue.places().any(|it| it == *place);
        for (name, value) in
            whole.places().filter(matters).filter_map(|it| self.shown_by_system(it))
        {
            parts.insert(match (value, &exception) {
                (Some(value), _) if !value.scalar().is_exception(model) => {
                    format!("{name} was {}", shown(&value, model))
                }
                (_, Some(exception)) => format!("the call raised {}", exception.cell(model)),
                (Some(_), None) => "the call returned".to_owned(),
                (None, None) => format!("the record has no `{name}`"),
            });
        }
        Vec::from_iter(parts).join("; ")
    }

    fn sites(&self) -> impl Iterator<Item = &Site> {
        let is_reached = |site: &&Site| {
            interpret(&site.is_reached, &self.simulator.slots, &self.simulator.texts) == Ok(1)
        };
        self.plan.simulation.routine(self.simulator.spot).sites.iter().filter(is_reached)
    }

    fn failed_check(&self) -> Option<Account> {
        let checks =
            self.sites().filter(|site| matches!(site.owner, Owner::Expect(_) | Owner::Standing(_)));
        let mut failed = checks
            .flat_map(|site| site.expression.conjuncts().into_iter().map(move |it| (site, it)));
        let (site, mut check) = failed.find(|(site, part)| self.word(site, part) == Some(0))?;
        let (followed, moves) = (&self.plan.follow.followed, &self.plan.simulation.automaton.moves);
        let fired = self
            .simulator
            .chain
            .iter()
            .map(|&it| followed.machine.transition(moves[it as usize].transition));
        let (blamed, clause) = match site.owner {
            Owner::Standing(span) if let Some(&id) = followed.grounds.get(&span) => {
                (vec![id], span)
            }
            Owner::Expect(index) => {
                (followed.machine.transitions[index].covers.clone(), site.expression.span)
            }
            _ => (
                fired.flat_map(|transition| &transition.covers).copied().collect(),
                site.expression.span,
            ),
        };
        // The premise has held, so the rest says what was wanted.
        while let Term::Logic(Logic::Implies, _, rest) = &check.term {
            check = rest;
        }
        let expected = self.expected(&self.residue(check, Some(site)), check, &blamed);
        Some(Account {
            kind: FailureKind::Check,
            message: format!("{}: {expected}", self.heading()),
            clause,
            blamed,
        })
    }

    fn refusal(&self) -> Account {
        let (model, followed) = (self.model(), &self.plan.follow.followed);
        if let Some((port, value)) =
            self.arguments().find(|(port, value)| !port.declared.contains(value))
        {
            let (name, declared) = (&port.header.name, port.declared.spell(model));
            return self.undecided(format!(
                "the spec says nothing of this, since `{name}` is {declared} and not {}",
                shown(&value, model)
            ));
        }
        let account = |said: String, clause, blamed| Account {
            kind: FailureKind::Forbidden,
            message: format!("{}: {said}", self.heading()),
            clause,
            blamed,
        };
        let requires = self.call.iter().flat_map(|(_, action, _)| &action.requires);
        if let Some(broken) =
            requires.into_iter().find(|it| self.residue(it, None).truth() == Some(false))
        {
            return account(
                format!("it breaks `require {}`", broken.spell(model)),
                broken.span,
                Vec::new(),
            );
        }
        let (stops, action) = (self.stops(), self.call.map(|(call, ..)| call.call.action));
        let is_at_hand =
            |it: &&Transition| it.sources.iter().any(|source| stops.contains(&Some(source.leaf)));
        let has_routine =
            followed.machine.transitions.iter().filter(is_at_hand).any(|it| it.action() == action);
        let guards = has_routine.then(|| self.sites()).into_iter().flatten().filter_map(|site| {
            let Owner::Guard(index) = site.owner else { return None };
            Some((site, index, self.residue(&site.expression, Some(site))))
                .filter(|it| it.2.truth() != Some(false))
        });
        let guards: Vec<_> = guards.collect();
        let any = |all: Expression, next: Expression| Expression::logic(Logic::Or, all, next);
        if let Some((allowed, whole)) = guards
            .iter()
            .map(|it| it.2.clone())
            .reduce(any)
            .zip(guards.iter().map(|it| it.0.expression.clone()).reduce(any))
        {
            let blamed: IndexSet<_> = guards
                .iter()
                .flat_map(|it| &followed.machine.transitions[it.1].covers)
                .copied()
                .collect();
            let (blamed, clause) =
                (Vec::from_iter(blamed), followed.machine.transitions[guards[0].1].span);
            return account(self.expected(&allowed, &whole, &blamed), clause, blamed);
        }
        let allowed = self
            .plan
            .follow
            .written
            .transitions
            .iter()
            .filter(is_at_hand)
            .filter_map(|it| self.offer(it));
        let allowed: IndexSet<_> = allowed.take(MOST_LISTED).collect();
        let said = match allowed.is_empty() {
            true => "no call is allowed here".to_owned(),
            false => {
                format!("no transition takes this call; allowed here: {}", listed(allowed, "or"))
            }
        };
        account(said, self.plan.follow.span, Vec::new())
    }

    /// "open(mode: 1) when size > 0", unless it is no call or its guard cannot hold here.
    fn offer(&self, transition: &Transition) -> Option<String> {
        let (model, Trigger::Call(call)) = (self.model(), &transition.trigger) else { return None };
        let here = |written: &Expression| {
            let value =
                |index| Expression::constant(self.variable(index, self.variables), written.span);
            written
                .substitute(&mut |it| {
                    if let Place::Variable(index) = it { Some(value(index)) } else { None }
                })
                .fold_or_keep()
        };
        let passed = model[call.action].inputs.iter().zip(&call.arguments);
        let passed = passed.filter_map(|(port, it)| {
            Some(format!("{}: {}", port.header.name, here(it.as_ref()?).spell(model)))
        });
        let passed = Some(Vec::from_iter(passed).join(", "))
            .filter(|it| !it.is_empty())
            .map_or(String::new(), |it| format!("({it})"));
        let guard = match transition.guard.as_ref().map(here) {
            Some(guard) if guard.truth() == Some(false) => return None,
            Some(guard) if guard.truth().is_none() => format!(" when {}", guard.spell(model)),
            _ => String::new(),
        };
        Some(format!("{}{passed}{guard}", model[call.action].header.name))
    }
}
