//! Turns the conditions of a step's checks into the ranges of words that they claim.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::checks::{Checks, Claim, Demand, Subject, standing};
use super::compose::Composer;
use super::scene::View;
use super::{Block, Owner, Stage};
use crate::diagnostic::Span;
use crate::ir::{self, Node};
use crate::model::{
    Arithmetic, Builtin, Comparison, Domain, Expression, Form, Logic, Machine, Operation, Place,
    RETURNS, Room, Scalar, Site, StateId, Term, Trigger, Type,
};

/// So many members of a collection that has no bound are compared.
const MEMBERS: usize = 16;

/// Where a check is made for sure, and where it may be. The two differ where that turns on the system.
#[derive(Clone)]
struct Gate {
    surely: Node,
    maybe: Node,
}

struct Claimant<'c, 'a> {
    composer: &'c mut Composer<'a>,
    demands: Vec<Demand>,
    /// The demands of the subjects' own types, which count only against the others.
    types: IndexMap<Subject, Demand>,
    /// For each output, where a requirement may speak of it.
    spoken: Vec<Node>,
}

impl Composer<'_> {
    pub(super) fn checks(&mut self, is_offered: &Node) -> Checks {
        let (Stage { machine, .. }, variables) = (self.stage, self.first);
        let (states, autos) = self.aftermath();
        let count = self.scene.variables.len();
        self.scene.variables = Arc::new((variables..variables + count).map(Node::Slot).collect());
        self.first += count + autos.len();

        let mut fired = IndexMap::<usize, Vec<Node>>::new();
        self.fires
            .iter()
            .for_each(|(entry, it)| fired.entry(entry.transition).or_default().push(it.clone()));
        fired.extend(
            (variables + count..).zip(&autos).map(|(flag, &it)| (it, vec![Node::Slot(flag)])),
        );
        let mut stated = Vec::new();
        let mut has_expect = Vec::new();
        for (transition, fires) in fired {
            let Some(check) = &machine.transitions[transition].expect else { continue };
            let fires = self.define(Node::any(fires));
            has_expect.extend((!autos.contains(&transition)).then(|| fires.clone()));
            stated.push((Owner::Expect(transition), fires, check));
        }
        for (state, check) in standing(machine, &states, self.recipe.action) {
            let is_active =
                state.map_or(Node::TRUE, |state| self.scene.is_active(self.stage, state));
            stated.push((
                Owner::Standing(check.span),
                Node::all([is_offered.clone(), is_active]),
                check,
            ));
        }

        let mut claimant = Claimant {
            composer: self,
            demands: Vec::new(),
            types: IndexMap::new(),
            spoken: Vec::new(),
        };
        let mut may_raise = Vec::new();
        for (owner, gate, written) in stated {
            let (check, gate) =
                (claimant.composer.changed(written), claimant.composer.define(gate));
            claimant.composer.note(owner, &gate, &check);
            may_raise.extend(claimant.asks_ending(&check).then(|| gate.clone()));
            claimant.claim(&check, &Gate { surely: gate.clone(), maybe: gate });
        }
        claimant.add_implied(is_offered, Node::any(has_expect), Node::any(may_raise));
        let (claims, is_hopeless, demands) = claimant.merge();
        let block =
            Block::new(self.first, std::mem::take(&mut self.steps), self.stage.registers.engine);
        Checks { variables, autos, states, block, claims, is_hopeless, demands }
    }

    /// The states that may be active after the step, and the `auto` transitions with an `expect` that
    /// may lead there.
    fn aftermath(&self) -> (Vec<StateId>, Vec<usize>) {
        let machine = self.stage.machine;
        let changed = match self.mutation {
            Some(super::Mutation::Target { target, .. }) => *target,
            _ => None,
        };
        let targets =
            self.fires.iter().filter_map(|(entry, _)| machine.transitions[entry.transition].target);
        let targets = targets.chain(changed).chain([self.recipe.state]);
        let mut stops: IndexSet<_> = targets.map(|stop| machine.outermost(stop)).collect();
        let (mut autos, mut next) = (IndexSet::new(), 0);
        while let Some(&stop) = stops.get_index(next) {
            for &index in &self.stage.registers.autos[stop.0] {
                let transition = &machine.transitions[index];
                stops.extend(transition.target.map(|target| machine.outermost(target)));
                autos.extend(transition.expect.is_some().then_some(index));
            }
            next += 1;
        }
        let mut states = std::collections::BTreeSet::new();
        let mut pending = Vec::from_iter(stops);
        while let Some(state) = pending.pop() {
            states.extend(machine.lineage(state));
            pending.extend(&machine[state].children);
        }
        (Vec::from_iter(states), Vec::from_iter(autos))
    }
}

impl Claimant<'_, '_> {
    fn knows(&self, part: &Expression) -> bool {
        self.composer.scene.may_know(self.composer.stage, part)
    }

    fn asks_ending(&self, check: &Expression) -> bool {
        check.walk().any(|part| part.raised(self.composer.stage.model).is_some())
    }

    /// The requirements, the defaults, and that the call returns where nothing says otherwise.
    fn add_implied(&mut self, is_offered: &Node, has_expect: Node, mut may_raise: Node) {
        let (Stage { model, machine, .. }, recipe) = (self.composer.stage, self.composer.recipe);
        let Some(action) = recipe.action.map(|action| &model[action]) else { return };
        let is_replaced = if action.period.is_some() { Node::FALSE } else { has_expect };
        let applies = self.composer.define(Node::all([is_offered.clone(), !is_replaced]));
        if recipe.has_requirements {
            self.spoken = vec![Node::FALSE; action.outputs.len()];
            for &id in action.requirements.iter().filter(|&&id| model[id].given.is_empty()) {
                let mut gates =
                    [(); 2].map(|()| Gate { surely: applies.clone(), maybe: applies.clone() });
                if let Some(written) = &model[id].when {
                    let when = self.foreseen(written, true);
                    if machine.stands_for.is_some() {
                        self.composer.note(Owner::When(id), &applies, &when);
                    }
                    gates = self.branch(&when, &gates[0]);
                }
                for (gate, effects) in gates.iter().zip([&model[id].then, &model[id].otherwise]) {
                    for written in effects {
                        let effect = self.foreseen(written, false);
                        if machine.stands_for.is_some() {
                            self.composer.note(
                                Owner::Effect(id, written.span),
                                &gate.surely,
                                &effect,
                            );
                        }
                        self.claim(&effect, gate);
                    }
                }
            }
            let spoken = std::mem::take(&mut self.spoken);
            let is_ending_open =
                action.raises.as_ref().map_or(Node::FALSE, |it| spoken[it.output].clone());
            for (index, port) in action.results().iter().enumerate() {
                let Some(default) = &port.default else { continue };
                let is_due =
                    Node::all([applies.clone(), !spoken[index].clone(), !is_ending_open.clone()]);
                let read = Expression::read(
                    Place::Output(index),
                    &*port.header.name,
                    port.declared.scalar,
                    default.span,
                );
                let read = Expression {
                    span: default.span,
                    ..Expression::compare(
                        Comparison::Equal,
                        read,
                        self.composer.changed(default).into_owned(),
                    )
                };
                let surely = self.composer.define(is_due);
                self.claim(&read, &Gate { maybe: surely.clone(), surely });
            }
            may_raise = Node::any([may_raise, is_ending_open]);
        } else if !action.requirements.is_empty() {
            may_raise = Node::any([may_raise, applies]);
        }
        if let Some(raises) = &action.raises {
            let surely = self.composer.define(Node::all([is_offered.clone(), !may_raise]));
            self.claim(&raises.returns, &Gate { maybe: surely.clone(), surely });
        }
    }

    /// A part of a requirement, with signals for what the requirements have fixed by then.
    fn foreseen(&self, written: &Expression, is_cause: bool) -> Expression {
        let (Stage { model, machine, .. }, recipe) = (self.composer.stage, self.composer.recipe);
        let fixed = |place| model[recipe.action?].fixed_signal(place);
        self.composer.changed(written).with_places(&|place| match place {
            Place::Output(_) if is_cause => fixed(place).map(Place::Signal),
            // Between the calls of a machine, another action may change an observation.
            Place::OldObservation(id) if machine.stands_for.is_some() => {
                fixed(Place::Observation(id)).map(Place::OldSignal)
            }
            _ => None,
        })
    }

    /// The gates for where a condition holds, and where it does not.
    fn branch(&mut self, condition: &Expression, gate: &Gate) -> [Gate; 2] {
        if !self.knows(condition) {
            return [(); 2].map(|()| Gate { surely: Node::FALSE, maybe: gate.maybe.clone() });
        }
        let composer = &mut *self.composer;
        let is_known = Node::all([gate.surely.clone(), composer.certainty(condition)]);
        let (is_known, holds) = (composer.define(is_known), composer.lower(condition));
        let holds = composer.gated(&is_known, holds);
        let fails = composer.define(Node::all([is_known, !holds.clone()]));
        [(holds.clone(), fails.clone()), (fails, holds)]
            .map(|(surely, other)| Gate { surely, maybe: Node::all([gate.maybe.clone(), !other]) })
    }

    fn claim(&mut self, check: &Expression, gate: &Gate) {
        match &check.term {
            Term::Logic(Logic::And, left, right) => {
                [left, right].into_iter().for_each(|it| self.claim(it, gate))
            }
            Term::Not(denied)
                if !self.knows(check)
                    && let Some(plain) = without_not(denied) =>
            {
                self.claim(&Expression { span: check.span, ..plain }, gate);
            }
            Term::Logic(logic, test, rest) if self.knows(test) => {
                let gates = self.branch(test, gate);
                self.claim(rest, &gates[usize::from(*logic == Logic::Or)]);
            }
            Term::Logic(Logic::Or, rest, test) if self.knows(test) && !test.may_fault() => {
                let [_, fails] = self.branch(test, gate);
                self.claim(rest, &fails);
            }
            Term::If(test, then, otherwise) if self.knows(test) => {
                let gates = self.branch(test, gate);
                [then, otherwise]
                    .into_iter()
                    .zip(&gates)
                    .for_each(|(it, gate)| self.claim(it, gate));
            }
            _ if self.knows(check) => {
                let [_, fails] = self.branch(check, gate);
                let is_made = self.composer.slot(fails.surely);
                self.demands.push(Demand { is_made, claim: None, span: check.span });
            }
            _ => {
                for place in check.named() {
                    if let Place::Output(output) = place
                        && let Some(spoken) = self.spoken.get(output)
                    {
                        self.spoken[output] =
                            self.composer.define(Node::any([spoken.clone(), gate.maybe.clone()]));
                    }
                }
                if gate.surely != Node::FALSE {
                    self.confine(check, &gate.surely);
                }
            }
        }
    }

    /// A check that has no part to choose between.
    fn confine(&mut self, check: &Expression, gate: &Node) {
        use Comparison::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
        let (span, truth) =
            (check.span, |holds: bool| [(); 2].map(|()| Some(Node::Constant(holds.into()))));
        let (comparison, subject, known) = match &check.term {
            Term::Compare(comparison, left, right) if self.knows(right) => {
                (*comparison, &**left, &**right)
            }
            Term::Compare(comparison, left, right) if self.knows(left) => {
                (comparison.mirrored(), &**right, &**left)
            }
            Term::Compare(Equal, left, right)
                if left.scalar.is_number() && left.scalar != Scalar::Float =>
            {
                // `rows == old(rows) + n` speaks of how much `rows` has grown.
                let zero =
                    Expression::constant(crate::model::Value::from_word(left.scalar, 0), span);
                let (base, growth) = match &right.term {
                    Term::Arithmetic(Arithmetic::Add, base, more) if self.knows(more) => {
                        (base, (**more).clone())
                    }
                    Term::Arithmetic(Arithmetic::Subtract, base, less) if self.knows(less) => {
                        (base, Expression::new(Term::Negate(less.clone()), less.scalar, span))
                    }
                    _ => (right, zero),
                };
                let difference = Term::Arithmetic(Arithmetic::Subtract, left.clone(), base.clone());
                let difference = Expression::new(difference, left.scalar, span);
                return self.confine(
                    &Expression { span, ..Expression::compare(Equal, difference, growth) },
                    gate,
                );
            }
            Term::InRange { value, low, high, negated: false }
                if self.knows(low) && self.knows(high) =>
            {
                let (gate, [low, high]) = self.words([low, high], gate);
                return self.demand(value, 0, &gate, [Some(low), Some(high)], span);
            }
            Term::Not(subject) => return self.demand(subject, 0, gate, truth(false), span),
            _ => return self.demand(check, 0, gate, truth(true), span),
        };
        if subject.scalar.shape().is_some() {
            return if comparison == Equal {
                self.confine_leaves(subject, known, gate, span)
            };
        }
        let is_float = subject.scalar == Scalar::Float;
        let reckon = |operator, left: &Node, right: &Node| {
            let kind = if is_float { Operation::Float } else { Operation::Integer };
            let site = Site { span, left: subject.scalar, right: subject.scalar };
            Node::Apply(kind(operator), left.clone().into(), right.clone().into(), site)
        };
        if let (LessOrEqual | Less, Term::Builtin(Builtin::Abs, operands)) =
            (comparison, &subject.term)
            && let Term::Arithmetic(Arithmetic::Subtract, one, other) = &operands[0].term
            && let Some((subject, middle)) =
                [(one, other), (other, one)].into_iter().find(|it| self.knows(it.1))
        {
            let (gate, [middle, tolerance]) = self.words([middle, known], gate);
            let ends = [Arithmetic::Subtract, Arithmetic::Add]
                .map(|it| Some(reckon(it, &middle, &tolerance)));
            return self.demand(subject, 0, &gate, ends, span);
        }
        let (gate, [word]) = self.words([known], gate);
        // The next word, without overflowing. A float's strict bound is taken as a loose one.
        let beside = |operator, limit, end: i64| match is_float {
            true => word.clone(),
            false => {
                let safe = Node::Apply(
                    limit,
                    word.clone().into(),
                    Node::Constant(end).into(),
                    Site::nowhere(),
                );
                reckon(operator, &safe, &Node::Constant(1))
            }
        };
        let ends = match comparison {
            Equal => [Some(word.clone()), Some(word)],
            NotEqual if subject.scalar == Scalar::Bool => [Some(!word.clone()), Some(!word)],
            NotEqual
                if subject.scalar.is_exception(self.composer.stage.model)
                    && word == Node::Constant(RETURNS) =>
            {
                [Some(Node::Constant(RETURNS + 1)), None]
            }
            _ if comparison == NotEqual || subject.scalar == Scalar::String => return,
            LessOrEqual => [None, Some(word)],
            GreaterOrEqual => [Some(word), None],
            Less => [None, Some(beside(Arithmetic::Subtract, Operation::Max, i64::MIN + 1))],
            Greater | NotEqual => {
                [Some(beside(Arithmetic::Add, Operation::Min, i64::MAX - 1)), None]
            }
        };
        self.demand(subject, 0, &gate, ends, span);
    }

    /// Where they are all known, and their words there.
    fn words<const COUNT: usize>(
        &mut self,
        known: [&Expression; COUNT],
        gate: &Node,
    ) -> (Node, [Node; COUNT]) {
        let composer = &mut *self.composer;
        let certainties = known.map(|it| composer.certainty(it));
        let gate = composer.define(Node::all([gate.clone()].into_iter().chain(certainties)));
        let words = known.map(|it| match composer.lower(it) {
            constant @ Node::Constant(_) => constant,
            word => composer.gated(&gate, word),
        });
        (gate, words)
    }

    fn declared(&self, subject: &Expression) -> Option<(Type, Span)> {
        let model = self.composer.stage.model;
        match subject.place()? {
            Place::Output(output) => {
                let port = &model[self.composer.recipe.action?].outputs[output];
                Some((port.declared.clone(), port.header.span))
            }
            Place::Observation(id) => Some((model[id].declared.clone(), model[id].header.span)),
            _ => None,
        }
    }

    /// Equal structures have equal leaves.
    fn confine_leaves(
        &mut self,
        subject: &Expression,
        known: &Expression,
        gate: &Node,
        span: Span,
    ) {
        let Some((declared, _)) = self.declared(subject) else { return };
        let (form, composer) = (Form::of(&declared, Room::AtMost(MEMBERS)), &mut *self.composer);
        let gate = Node::all([gate.clone(), composer.certainty(known)]);
        let gate = composer.define(gate);
        let mut steps = ir::lower_leaves(
            known,
            &form,
            &mut View(composer.stage, &composer.scene),
            composer.texts,
        );
        let leaves = steps.split_off(steps.len() - form.width());
        if steps.iter().any(Node::is_outgrown) {
            return;
        }
        for (leaf, word) in composer.inline(steps, leaves, &gate).into_iter().enumerate() {
            self.demand(subject, leaf, &gate, [Some(word.clone()), Some(word)], span);
        }
    }

    /// An end that is `None` is open.
    fn demand(
        &mut self,
        subject: &Expression,
        leaf: usize,
        gate: &Node,
        ends: [Option<Node>; 2],
        span: Span,
    ) {
        let registers = self.composer.stage.registers;
        // It must mean the same beside a changed spec, whose variables may differ.
        let is_shared = |place: Place| {
            !matches!(place, Place::Variable(_) | Place::OldVariable(_) | Place::Active(_))
                && place.signal().is_none()
        };
        if !subject.places().all(is_shared) {
            return;
        }
        let number = {
            let mut subjects =
                registers.subjects.lock().expect("nothing panics while it holds the lock");
            let known = subjects.iter().position(|it| it == subject);
            known.unwrap_or_else(|| (subjects.len(), subjects.push(subject.clone())).0)
        };
        let (is_float, key) = (subject.scalar == Scalar::Float, Subject(number, leaf));
        let mut open = widest(is_float).into_iter();
        let ends = ends.map(|end| (end, open.next().unwrap_or(Node::FALSE))).map(|(end, open)| {
            self.composer
                .slot(end.map_or(open.clone(), |end| Node::select(gate.clone(), end, open)))
        });
        let is_made = self.composer.slot(gate.clone());
        self.demands.push(Demand {
            is_made,
            claim: Some(Claim { subject: key, ends, is_float }),
            span,
        });
        if let Some((declared, span)) =
            self.declared(subject).filter(|_| !self.types.contains_key(&key))
            && matches!(declared.domain, Domain::Range { .. } | Domain::Interval { .. })
            && let Some((low, high)) = declared.ends()
        {
            let ends = [low, high]
                .map(|end| self.composer.slot(Node::Constant(end.word().unwrap_or_default())));
            let (is_made, claim) =
                (self.composer.slot(Node::TRUE), Some(Claim { subject: key, ends, is_float }));
            self.types.insert(key, Demand { is_made, claim, span });
        }
    }

    /// One claim for each subject, the slot of whether any is hopeless, and all the demands.
    fn merge(self) -> (Vec<Claim>, usize, Vec<Demand>) {
        let Self { composer, demands, types, .. } = self;
        let (mut claims, mut hopeless) =
            (std::collections::BTreeMap::<Subject, Claim>::new(), Vec::new());
        for Demand { is_made, claim, .. } in &demands {
            let Some(claim) = *claim else {
                hopeless.push(Node::Slot(*is_made));
                continue;
            };
            claims
                .entry(claim.subject)
                .and_modify(|all| {
                    let narrowing = match claim.is_float {
                        true => [Operation::FloatMax, Operation::FloatMin],
                        false => [Operation::Max, Operation::Min],
                    };
                    all.ends = [0, 1].map(|end| {
                        let [one, other] =
                            [all.ends[end], claim.ends[end]].map(|it| Node::Slot(it).into());
                        composer.slot(Node::Apply(narrowing[end], one, other, Site::nowhere()))
                    });
                })
                .or_insert(claim);
        }
        for claim in claims.values() {
            let declared = types.get(&claim.subject).and_then(|it| it.claim);
            let pairs = declared
                .into_iter()
                .flat_map(|it| [[claim.ends[0], it.ends[1]], [it.ends[0], claim.ends[1]]]);
            // The solver could not show that one tolerance around a float leaves room.
            let is_alone = claim.is_float
                && demands.iter().flat_map(|it| it.claim).any(|it| it.ends == claim.ends);
            for [low, high] in
                pairs.chain((!is_alone).then_some(claim.ends)).map(|ends| ends.map(Node::Slot))
            {
                hopeless.push(composer.compare(claim.is_float, Comparison::Greater, low, high));
            }
        }
        let is_hopeless = composer.slot(Node::any(hopeless));
        (claims.into_values().collect(), is_hopeless, types.into_values().chain(demands).collect())
    }
}

/// The negation of a condition, if that can be put without a `not` around it.
fn without_not(condition: &Expression) -> Option<Expression> {
    let denied = |part: &Expression| part.clone().negated();
    Some(match &condition.term {
        Term::Not(operand) => (**operand).clone(),
        Term::Compare(comparison, left, right) => {
            Expression::compare(comparison.negated(), (**left).clone(), (**right).clone())
        }
        Term::Logic(Logic::And, left, right) => {
            Expression::logic(Logic::Or, denied(left), denied(right))
        }
        Term::Logic(Logic::Or, left, right) => {
            Expression::logic(Logic::And, denied(left), denied(right))
        }
        Term::Logic(Logic::Implies, left, right) => {
            Expression::logic(Logic::And, (**left).clone(), denied(right))
        }
        _ => return None,
    })
}

fn widest(is_float: bool) -> [Node; 2] {
    let words = if is_float {
        [f64::MIN, f64::MAX].map(|it| it.to_bits() as i64)
    } else {
        [i64::MIN, i64::MAX]
    };
    words.map(Node::Constant)
}

/// For each stop of the top level, the `auto` transitions that may fire in it.
pub(super) fn autos_by_stop(machine: &Machine) -> Vec<Vec<usize>> {
    let mut autos = vec![Vec::new(); machine.states.len()];
    for (index, transition) in machine.transitions.iter().enumerate() {
        let sources =
            transition.sources.iter().filter(|_| matches!(transition.trigger, Trigger::Auto));
        sources.for_each(|source| autos[machine.outermost(source.leaf).0].push(index));
    }
    autos
}
