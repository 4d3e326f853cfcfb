//! An action's requirements, indexed so that each question takes in only those that bear on it.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::unionfind::UnionFind;

use super::graph::{Graph, outputs};
use super::variable::Variable;
use crate::ir::Texts;
use crate::model::{
    Action, ActionId, Domain, Expression, Job, Leaf, LeafKind, Logic, Model, ObservationId, Place,
    Port, Raises, Region, Requirement, Scalar, Sieve, Term, Value,
};
use crate::solve::Values;

/// An action of at most so many inputs, and so many requirements, is one component when faults are tried.
const SMALL: usize = 32;
/// In a spec with more requirements than this, the searches for a small suite share their effort.
const UNHURRIED: usize = 300;
const MOST_THRIFT: usize = 16;

/// What joins inputs into one component, beyond what must.
#[derive(Clone, Copy, PartialEq)]
enum Ties {
    Few,
    /// Requirements that speak of the same output or observation.
    Results,
    All,
}

/// One thing that a consequence asks for.
pub(crate) struct Clause<'a> {
    pub decision: usize,
    /// True for `then`, false for `else`.
    pub side: bool,
    /// Conditions on the inputs that it stands under, from `if` and `implies`, with their truth.
    pub guards: Vec<(&'a Expression, bool)>,
    pub condition: &'a Expression,
    /// Its whole conjunct, in the graph.
    pub effect: usize,
    /// What it speaks of.
    pub names: Vec<Place>,
}

/// Inputs that nothing ties to any others, with what reads them.
#[derive(Default)]
pub(crate) struct Component {
    pub inputs: Vec<usize>,
    pub decisions: Vec<usize>,
    pub requires: Vec<usize>,
    /// The decisions whose arithmetic may fault, so that tests must steer clear of it.
    pub hazardous: Vec<usize>,
}

pub(crate) struct Subject<'a> {
    /// Its model is the flat one, and so are the action and all indices of ports here.
    pub job: Job<'a>,
    /// The model that tests are built from.
    pub written: &'a Model,
    pub id: ActionId,
    pub action: &'a Action,
    pub graph: Graph,
    /// Whether strategies add steps to any of the requirements.
    pub has_additions: bool,
    has_any_given: bool,
    pub texts: Texts,
    pub variables: Vec<Variable>,
    /// Inputs that keep their default, an earlier call's output, because no condition reads them.
    pub is_passed_on: Vec<bool>,
    /// Inputs that some requirement or `require` reads.
    pub is_read: Vec<bool>,
    pub clauses: Vec<Clause<'a>>,
    /// For each decision.
    pub clauses_of: Vec<std::ops::Range<usize>>,
    /// The clauses that name each output and observation.
    pub speakers: BTreeMap<Place, Vec<usize>>,
    pub components: Vec<Component>,
    /// For each decision.
    pub component_of: Vec<usize>,
    pub component_of_input: Vec<usize>,
}

pub(crate) fn inputs(expression: &Expression) -> impl Iterator<Item = usize> {
    expression.places().filter_map(|place| match place {
        Place::Input(input) => Some(input),
        _ => None,
    })
}

pub(crate) fn reads_only_inputs(expression: &Expression) -> bool {
    expression.places().all(|place| matches!(place, Place::Input(_)))
}

impl<'a> Subject<'a> {
    pub fn new(job: Job<'a>, id: ActionId) -> Self {
        let (written, job) = (job.model, Job { model: job.model.flat(), ..job });
        let action = &job.model[id];
        let mut subject = Self {
            job,
            written,
            id,
            action,
            graph: Graph::of(job.model, id),
            has_additions: action
                .requirements
                .iter()
                .any(|&at| !job.model[at].additions.is_empty()),
            has_any_given: action.requirements.iter().any(|&at| !job.model[at].given.is_empty()),
            texts: Texts::default(),
            variables: Vec::new(),
            is_passed_on: Vec::new(),
            is_read: Vec::new(),
            clauses: Vec::new(),
            clauses_of: Vec::new(),
            speakers: BTreeMap::new(),
            components: Vec::new(),
            component_of: Vec::new(),
            component_of_input: Vec::new(),
        };
        subject.split_clauses();
        subject.choose_variables();
        subject.find_components(Ties::Few);
        subject
    }

    pub fn requirement(&self, decision: usize) -> &'a Requirement {
        &self.job.model[self.action.requirements[decision]]
    }

    /// The values of the inputs as written, given those of the flat ones.
    pub fn gather(&self, value: impl Fn(usize) -> Value) -> Vec<Value> {
        let written = 0..self.written[self.id].inputs.len();
        written.map(|input| self.action.input_spread.gather(input, &value)).collect()
    }

    /// The inverse of [`Self::gather`].
    pub fn scatter(&self, values: &[Value]) -> Vec<Value> {
        let values: Vec<_> = values.iter().cloned().map(Some).collect();
        self.action.input_spread.scatter(&values).into_iter().flatten().collect()
    }

    pub fn nominal(&self, input: usize) -> Value {
        self.texts.value(self.action.inputs[input].declared.scalar, self.variables[input].nominal)
    }

    /// Whether an input as written keeps its default, which is an earlier call's output.
    pub fn passes_on(&self, input: usize) -> bool {
        self.is_passed_on[self.action.input_spread.whole(input).map_or(input, |it| it.leaves.start)]
    }

    pub fn decisions(&self) -> std::ops::Range<usize> {
        0..self.action.requirements.len()
    }

    /// `#R-1`
    pub fn name(&self, decision: usize) -> String {
        format!("#{}", self.requirement(decision).header.name)
    }

    pub fn has_given(&self, decision: usize) -> bool {
        !self.requirement(decision).given.is_empty()
    }

    /// Whether its `when` depends on another requirement's `given`, through any chain of outputs.
    pub fn hangs_on_given(&self, decision: usize) -> bool {
        self.has_any_given && self.causing(decision).any(|at| self.has_given(at))
    }

    /// Each `given` is tried with the requirements that have none, but not with another.
    pub fn may_need_two_givens(&self, decision: usize) -> bool {
        let involved = || self.causing(decision).chain([decision]);
        self.hangs_on_given(decision) && involved().filter(|&at| self.has_given(at)).count() > 1
    }

    /// The requirements that speak of the outputs which its `when` reads, and so on from theirs.
    pub fn causing(&self, decision: usize) -> impl Iterator<Item = usize> {
        let mut found = indexmap::IndexSet::from([decision]);
        let mut next = 0;
        while let Some(&reader) = found.get_index(next) {
            let read = self.requirement(reader).when.iter().flat_map(outputs);
            let speakers = read.filter_map(|output| self.speakers.get(&Place::Output(output)));
            found.extend(speakers.flatten().map(|&at| self.clauses[at].decision));
            next += 1;
        }
        found.into_iter().skip(1)
    }

    /// Whether its goals are sought in the tests that begin with the `given` steps of `own`, or with none.
    pub fn is_in_scenario(&self, decision: usize, own: Option<usize>) -> bool {
        match own {
            _ if self.has_given(decision) => own == Some(decision),
            Some(own) => {
                self.hangs_on_given(decision) && self.causing(decision).any(|at| at == own)
            }
            None => true,
        }
    }

    /// The searches for a small suite take one part in so many of their usual effort.
    pub fn thrift(&self) -> usize {
        self.job.model.requirements.len().div_ceil(UNHURRIED).clamp(1, MOST_THRIFT)
    }

    /// Joins components as spec faults need it: a changed requirement meets all others on its outputs,
    /// and in a small action it may read any input. Given false, it parts them again.
    pub fn tie_for_faults(&mut self, is_tied: bool) {
        let old = std::mem::take(&mut self.components);
        let is_small = self.action.inputs.len().max(self.decisions().len()) <= SMALL;
        // Each `given` would have the shapes of every structure drawn again.
        let redraws = self.has_any_given && self.action.input_spread.wholes().next().is_some();
        self.find_components(match is_tied {
            true if is_small && !redraws => Ties::All,
            true => Ties::Results,
            false => Ties::Few,
        });
        for decision in old.into_iter().flat_map(|component| component.hazardous) {
            self.components[self.component_of[decision]].hazardous.push(decision);
        }
    }

    /// Runs of at most `size` decisions, then each that has `given` on its own.
    pub fn batches(&self, decisions: &[usize], size: usize) -> Vec<(Option<usize>, Vec<usize>)> {
        let (apart, shared): (Vec<_>, Vec<_>) =
            decisions.iter().partition(|&&decision| self.has_given(decision));
        let shared = shared.chunks(size).map(|batch| (None, batch.to_vec()));
        shared.chain(apart.into_iter().map(|own| (Some(own), vec![own]))).collect()
    }

    /// Parts of the space of inputs, each with those of the clauses that may be asked for in it.
    pub(crate) fn regions(&self, clauses: &[usize]) -> Vec<Region> {
        let requirement =
            |&clause: &usize| (clause, self.requirement(self.clauses[clause].decision));
        Sieve::new(clauses.iter().map(requirement)).regions()
    }

    fn split_clauses(&mut self) {
        for decision in self.decisions() {
            let (requirement, start) = (self.requirement(decision), self.clauses.len());
            let stated = &self.graph.decisions[decision];
            for (side, effects) in [(true, stated.then.clone()), (false, stated.otherwise.clone())]
            {
                for (condition, effect) in requirement.consequences(side).zip(effects) {
                    let (names, guards) = Default::default();
                    self.split(Clause { decision, side, guards, condition, effect, names });
                }
            }
            self.clauses_of.push(start..self.clauses.len());
        }
    }

    fn split(&mut self, mut clause: Clause<'a>) {
        let branches = match &clause.condition.term {
            Term::Logic(Logic::And, left, right) => vec![(None, left), (None, right)],
            Term::Logic(Logic::Implies, test, then) if reads_only_inputs(test) => {
                vec![(Some((&**test, true)), then)]
            }
            Term::If(test, then, otherwise) if reads_only_inputs(test) => {
                vec![(Some((&**test, true)), then), (Some((&**test, false)), otherwise)]
            }
            _ => {
                clause.names = self.names(&clause);
                return self.add(clause);
            }
        };
        for (guard, condition) in branches {
            let guards = clause.guards.iter().copied().chain(guard).collect();
            self.split(Clause { guards, condition, names: Vec::new(), ..clause });
        }
    }

    /// To speak of a part of a structure is to speak of it all, as it is to the oracle. To raise is
    /// to speak of every output, since there are none then.
    fn names(&self, clause: &Clause) -> Vec<Place> {
        if self.action.is_raising(clause.condition) {
            return (0..self.action.outputs.len()).map(Place::Output).collect();
        }
        let (mut wholes, mut names) = (BTreeSet::new(), Vec::new());
        for place in self.requirement(clause.decision).subjects(clause.condition) {
            let Some((spread, index)) = self.job.model.spread_of(self.id, place) else { continue };
            let like: fn(usize) -> Place = match place {
                Place::Output(_) => Place::Output,
                _ => |at| Place::Observation(ObservationId(at)),
            };
            if wholes.insert(like(spread.written(index))) {
                names.extend(spread.with_leaves(spread.written(index)).map(like));
            }
        }
        names
    }

    /// A clause that needs an output also asks that the call returns.
    fn add(&mut self, clause: Clause<'a>) {
        let returns = self.action.raises.as_ref().and_then(|Raises { output, returns }| {
            let ending = Place::Output(*output);
            let needs_output = clause.names.iter().any(|name| matches!(name, Place::Output(_)));
            (needs_output && !clause.names.contains(&ending)).then(|| Clause {
                guards: clause.guards.clone(),
                condition: returns,
                names: vec![ending],
                ..clause
            })
        });
        for clause in [clause].into_iter().chain(returns) {
            for &place in &clause.names {
                self.speakers.entry(place).or_default().push(self.clauses.len());
            }
            self.clauses.push(clause);
        }
    }

    fn choose_variables(&mut self) {
        let count = self.action.inputs.len();
        let (mut readers, mut is_tested) = (vec![Vec::new(); count], vec![false; count]);
        let mut may_be_bad = vec![false; count];
        let written = self.graph.decisions.iter().flat_map(|decision| &decision.written);
        let tests = written.chain(&self.action.requires).map(|condition| (condition, true));
        let effects = self.graph.effects.iter().map(|effect| (&effect.condition, false));
        for (condition, is_test) in tests.chain(effects) {
            for input in inputs(condition).collect::<BTreeSet<_>>() {
                readers[input].push(condition);
                is_tested[input] |= is_test;
            }
        }
        for decision in self.decisions() {
            self.requirement(decision).validated().for_each(|input| may_be_bad[input] = true);
        }
        self.is_read = readers.iter().map(|own| !own.is_empty()).collect();
        // Inputs that are compared with one another need the same samples.
        let members = |port: &Port| match &port.declared.domain {
            Domain::List(values) => {
                values.iter().map(|at| Expression::constant(at.clone(), port.header.span)).collect()
            }
            _ => vec![port.nominal()],
        };
        let mut members: Vec<Vec<_>> = self.action.inputs.iter().map(members).collect();
        // A full set needs as many different members as it has cells.
        for (input, port) in self.action.inputs.iter().enumerate() {
            let own = match port.declared.scalar {
                Scalar::String => Value::String(format!("text {input}").into()),
                _ => Value::float(input as f64),
            };
            let leaf = self.action.input_spread.leaf(input).filter(|leaf| !leaf.needs.is_empty());
            members[input].extend(leaf.map(|_| Expression::constant(own, port.header.span)));
        }
        let shared: Vec<Vec<_>> = (readers.iter().enumerate())
            .map(|(input, conditions)| {
                let scalar = |input: usize| self.action.inputs[input].declared.scalar;
                if !matches!(scalar(input), Scalar::Float | Scalar::String) {
                    return conditions.clone();
                }
                let read = conditions.iter().flat_map(|condition| inputs(condition));
                let alike = read.filter(|&other| scalar(other) == scalar(input));
                let alike = alike.chain([input]).collect::<BTreeSet<_>>();
                alike
                    .into_iter()
                    .flat_map(|other| readers[other].iter().copied().chain(&members[other]))
                    .collect()
            })
            .collect();
        for (input, port) in self.action.inputs.iter().enumerate() {
            let nominal = port.nominal().value().cloned();
            self.is_passed_on.push(nominal.is_none() && !is_tested[input] && !may_be_bad[input]);
            let mut variable = Variable::new(
                &port.declared,
                &nominal.unwrap_or_else(|| port.declared.first()),
                &shared[input],
                may_be_bad[input],
                &mut self.texts,
            );
            variable.narrow(Place::Input(input), &port.declared, &readers[input]);
            if let Some(LeafKind::SpareLength(most)) =
                self.action.input_spread.leaf(input).map(|it| it.kind)
            {
                let overfull = most as i64 + 1;
                variable.values = Values::Range { low: 0, high: overfull, step: 1 };
                (variable.wide, variable.outside) = (None, [None, Some(overfull), None]);
            }
            self.variables.push(variable);
        }
    }

    /// The outputs whose values some `when` depends on.
    fn intermediate_outputs(&self) -> Vec<bool> {
        let mut is_read = vec![false; self.action.outputs.len()];
        let mut pending: Vec<_> =
            self.graph.causes.iter().flat_map(|cause| outputs(&cause.condition)).collect();
        while let Some(output) = pending.pop() {
            if !std::mem::replace(&mut is_read[output], true) {
                let speakers = self.speakers.get(&Place::Output(output)).into_iter().flatten();
                pending
                    .extend(speakers.flat_map(|&clause| outputs(self.clauses[clause].condition)));
            }
        }
        is_read
    }

    /// Inputs that may be bad are joined, since only one is bad at a time. So are requirements
    /// with the same effect, since one can hide the other.
    fn find_components(&mut self, ties: Ties) {
        let is_intermediate = self.intermediate_outputs();
        let first_output = self.action.inputs.len();
        let rest = first_output + is_intermediate.len();
        let mut sets = UnionFind::new(rest + 1);
        let mut join = |conditions: &mut dyn Iterator<Item = &Expression>| {
            let members = conditions.flat_map(Expression::places).filter_map(|place| match place {
                Place::Input(input) => Some(input),
                Place::Output(output) if is_intermediate[output] => Some(first_output + output),
                _ => None,
            });
            let joined = members.reduce(|first, other| {
                sets.union(first, other);
                first
            });
            joined.unwrap_or(rest)
        };
        let decisions: Vec<_> =
            self.decisions().map(|at| join(&mut self.requirement(at).conditions())).collect();
        let requires: Vec<_> =
            self.action.requires.iter().map(|require| join(&mut [require].into_iter())).collect();
        let mut first_to_ask = vec![None; self.graph.effects.len()];
        for clause in &self.clauses {
            let member = decisions[clause.decision];
            sets.union(*first_to_ask[clause.effect].get_or_insert(member), member);
        }
        // A goal for a collection's shape reads all its leaves.
        for (input, whole) in self.action.input_spread.wholes() {
            let is_in_collection =
                |leaf: &Leaf| leaf.kind != LeafKind::Scalar || !leaf.needs.is_empty();
            let leaves = whole
                .leaves
                .clone()
                .filter(|&at| self.action.input_spread.leaf(at).is_some_and(is_in_collection));
            leaves.for_each(|leaf| _ = sets.union(input, leaf));
        }
        for input in (0..first_output).filter(|&input| self.variables[input].may_be_bad()) {
            sets.union(rest, input);
        }
        for speakers in self.speakers.values().filter(|_| ties != Ties::Few) {
            let member = |clause: &usize| decisions[self.clauses[*clause].decision];
            speakers.iter().for_each(|other| _ = sets.union(member(&speakers[0]), member(other)));
        }
        (0..rest).filter(|_| ties == Ties::All).for_each(|member| _ = sets.union(rest, member));
        (self.component_of, self.component_of_input) = Default::default();
        let mut components = indexmap::IndexMap::<usize, Component>::new();
        for input in 0..first_output {
            let entry = components.entry(sets.find_mut(input));
            self.component_of_input.push(entry.index());
            entry.or_default().inputs.push(input);
        }
        for (index, member) in requires.into_iter().enumerate() {
            components.entry(sets.find_mut(member)).or_default().requires.push(index);
        }
        for (decision, member) in decisions.into_iter().enumerate() {
            let entry = components.entry(sets.find_mut(member));
            self.component_of.push(entry.index());
            entry.or_default().decisions.push(decision);
        }
        self.components = components.into_values().collect();
    }
}
