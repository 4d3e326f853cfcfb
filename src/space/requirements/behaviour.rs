//! What the requirements say of any one call, as signals: the oracle's rules, in a form that can be solved.
//!
//! A condition has no value if it faults or reads an output that nothing fixes, so each has two
//! signals, and formulas follow Kleene's three-valued logic.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::graph::{Formula, outputs};
use super::signals::{Definition, Row, Signal, Signals};
use super::subject::{Clause, Subject, inputs, reads_only_inputs};
use super::variable::Variable;
use crate::ir::{Frame, Node, lower};
use crate::model::{Expression, Place, Scalar, Term, Value};
use crate::solve::Values;

/// Neither signal is true for a condition that has no value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Truth {
    pub holds: Signal,
    pub fails: Signal,
}

impl Truth {
    pub fn is(self, value: bool) -> Self {
        if value { self } else { Self { holds: self.fails, fails: self.holds } }
    }

    pub fn in_row(self, row: &Row) -> Option<bool> {
        (row.has(self.holds) || row.has(self.fails)).then(|| row.has(self.holds))
    }

    /// Whether it has a value for every call.
    pub fn is_total(self) -> bool {
        self.holds == !self.fails
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Require {
    /// Among the action's `require` lines.
    pub index: usize,
    pub truth: Truth,
}

/// An output as the requirements give it.
#[derive(Clone)]
struct Output {
    value: Node,
    is_fixed: Signal,
}

/// An expression that may fault, and when it does.
#[derive(Clone)]
pub(crate) struct Hazard {
    pub decision: Option<usize>,
    pub node: Node,
    pub strikes: Signal,
}

#[derive(Clone)]
pub(crate) struct Behaviour<'a> {
    pub subject: &'a Subject<'a>,
    pub signals: Signals,
    /// The requirement with `given` whose tests these are.
    pub(super) own: Option<usize>,
    /// The slot of each input in view. The others are valid, and nothing here reads them.
    pub inputs: IndexMap<usize, usize>,
    /// For each input that may be bad, whether it is.
    pub bad: IndexMap<usize, Signal>,
    pub any_bad: Signal,
    /// Those in view.
    pub requires: Vec<Require>,
    pub(crate) hazards: Vec<Hazard>,
    /// No two inputs are bad.
    pub(crate) is_tried: Signal,
    /// A test may make the call: it is tried, meets every `require`, and nothing faults.
    pub is_legal: Signal,
    /// Something was too large to compile, so a signal that is false may only lack room.
    pub is_outgrown: bool,
    causes: FxHashMap<usize, Truth>,
    results: FxHashMap<usize, Truth>,
    outputs: FxHashMap<usize, Output>,
}

impl<'a> Behaviour<'a> {
    /// With the inputs of these components in view.
    pub fn new(
        subject: &'a Subject<'a>,
        components: impl IntoIterator<Item = usize>,
        own: Option<usize>,
    ) -> Self {
        Self::with_values(subject, components, own, &|values| values.clone())
    }

    pub(crate) fn with_values(
        subject: &'a Subject<'a>,
        components: impl IntoIterator<Item = usize>,
        own: Option<usize>,
        restrict: &dyn Fn(&Values) -> Values,
    ) -> Self {
        let components = components.into_iter().chain(own.map(|own| subject.component_of[own]));
        let components = components.collect::<BTreeSet<_>>();
        let components = || components.iter().map(|&index| &subject.components[index]);
        let mut signals = Signals::new(subject.texts.clone());
        let inputs = components().flat_map(|component| &component.inputs).map(|&input| {
            let variable = &subject.variables[input];
            (input, signals.free(restrict(&variable.values), variable.nominal))
        });
        let mut this = Self {
            subject,
            inputs: inputs.collect(),
            signals,
            own,
            bad: IndexMap::new(),
            any_bad: Signal::FALSE,
            requires: Vec::new(),
            hazards: Vec::new(),
            is_tried: Signal::TRUE,
            is_legal: Signal::TRUE,
            is_outgrown: false,
            causes: FxHashMap::default(),
            results: FxHashMap::default(),
            outputs: FxHashMap::default(),
        };
        this.admit_bad_inputs();
        for &index in components().flat_map(|component| &component.requires) {
            let require = &subject.action.requires[index];
            let (node, truth) = (this.lower(require), this.truth(require));
            this.requires.push(Require { index, truth });
            this.add_hazard(None, node, !this.any_bad);
        }
        for &decision in components().flat_map(|component| &component.hazardous) {
            this.add_hazards_of(decision);
        }
        let is_safe = this.hazards.iter().map(|hazard| !hazard.strikes);
        let parts = this.requires.iter().map(|require| require.truth.holds).chain(is_safe);
        this.is_legal = this.signals.all(parts.chain([this.is_tried]));
        this
    }

    fn admit_bad_inputs(&mut self) {
        let subject = self.subject;
        let inputs: Vec<_> = self.inputs.keys().copied().collect();
        for input in inputs.into_iter().filter(|&input| subject.variables[input].may_be_bad()) {
            let port = &subject.action.inputs[input];
            let valid = Term::Valid(Box::new(self.read(input)), port.declared.clone());
            let is_bad = self.truth(&Expression::new(valid, Scalar::Bool, port.header.span)).fails;
            let is_second = self.signals.all([self.any_bad, is_bad]);
            let is_absent = !self.is_present(input);
            let is_idle = self.signals.all([is_bad, is_absent]);
            self.is_tried = self.signals.all([self.is_tried, !is_second, !is_idle]);
            self.any_bad = self.signals.any([self.any_bad, is_bad]);
            self.bad.insert(input, is_bad);
        }
    }

    /// Whether an input is part of the call. A leaf is not, while its cell is unused.
    pub fn is_present(&mut self, input: usize) -> Signal {
        let needs =
            self.subject.action.input_spread.leaf(input).map_or(&[][..], |leaf| &leaf.needs);
        let each = needs.iter().map(|need| {
            self.signals.holds(Node::between(self.inputs[&need.leaf], need.least, i64::MAX))
        });
        let each: Vec<_> = each.collect();
        self.signals.all(each)
    }

    /// Lets the solvers that are made from now on give each input any value of its type. The few that
    /// stand for the rest in the spec as it is need not do so in a changed one.
    pub fn widen(&mut self) {
        for (&input, &slot) in &self.inputs {
            let variable = &self.subject.variables[input];
            if let Some(wide) = variable.wide.clone() {
                self.signals.definitions[slot] = Definition::Free(wide, variable.nominal);
            }
        }
    }

    /// The words and the step of the input at this position among those in view, if it is a range.
    pub fn range_of(&self, position: usize) -> Option<(std::ops::RangeInclusive<i64>, i128)> {
        match self.signals.definitions[self.inputs[position]] {
            Definition::Free(Values::Range { low, high, step }, _) => {
                Some((low..=high, step.into()))
            }
            _ => None,
        }
    }

    pub fn has_in_view(&self, expression: &Expression) -> bool {
        inputs(expression).all(|input| self.inputs.contains_key(&input))
    }

    fn add_hazard(&mut self, decision: Option<usize>, node: Node, is_reached: Signal) {
        let faults = self.signals.faults(&node);
        let strikes = self.signals.all([is_reached, faults]);
        if strikes != Signal::FALSE {
            self.hazards.push(Hazard { decision, node, strikes });
        }
    }

    pub(crate) fn add_hazards_of(&mut self, decision: usize) {
        let subject = self.subject;
        let applies = self.applies(decision);
        if let Some(when) = &subject.requirement(decision).when {
            let (node, is_known) = (self.lower(when), self.is_known(when));
            let is_reached = self.signals.all([applies, is_known]);
            self.add_hazard(Some(decision), node, is_reached);
        }
        for clause in &subject.clauses[subject.clauses_of[decision].clone()] {
            let mut is_reached = self.fires(decision, clause.side);
            for &(guard, value) in &clause.guards {
                let (node, truth) = (self.lower(guard), self.truth(guard));
                self.add_hazard(Some(decision), node, is_reached);
                is_reached = self.signals.all([is_reached, truth.is(value).holds]);
            }
            // The parts that generation evaluates, whatever the system will answer.
            let mut pending = vec![clause.condition];
            while let Some(part) = pending.pop() {
                match &part.term {
                    _ if reads_only_inputs(part) => {
                        let node = self.lower(part);
                        self.add_hazard(Some(decision), node, is_reached);
                    }
                    Term::Logic(_, first, _) | Term::If(first, ..) => pending.push(first),
                    Term::Each(each) => pending.push(&each.source),
                    _ => pending.extend(part.operands()),
                }
            }
        }
    }

    pub fn may_be_bad(&self, place: Place) -> bool {
        matches!(place, Place::Input(input) if self.bad.contains_key(&input))
    }

    pub fn read(&self, input: usize) -> Expression {
        let port = &self.subject.action.inputs[input];
        let name = port.header.name.as_str();
        Expression::read(Place::Input(input), name, port.declared.scalar, port.header.span)
    }

    /// An output reads as the value that the requirements fix.
    pub fn lower(&mut self, expression: &Expression) -> Node {
        let fixed =
            outputs(expression).map(|at| (Place::Output(at), self.output(at).value)).collect();
        self.lower_with(expression, &fixed)
    }

    /// `places` has every place read but the inputs.
    pub(crate) fn lower_with(
        &mut self,
        expression: &Expression,
        places: &FxHashMap<Place, Node>,
    ) -> Node {
        let mut frame = Places { inputs: &self.inputs, variables: &self.subject.variables, places };
        let node = lower(expression, &mut frame, &mut self.signals.texts);
        self.is_outgrown |= node.walk().any(Node::is_outgrown);
        node
    }

    /// Whether every output that it reads is fixed.
    fn is_known(&mut self, expression: &Expression) -> Signal {
        let each: Vec<_> = outputs(expression).map(|output| self.output(output).is_fixed).collect();
        self.signals.all(each)
    }

    pub fn truth(&mut self, condition: &Expression) -> Truth {
        let (node, is_known) = (self.lower(condition), self.is_known(condition));
        let (faults, holds) = (self.signals.faults(&node), self.signals.holds(node));
        Truth {
            holds: self.signals.all([is_known, holds]),
            fails: self.signals.all([is_known, !holds, !faults]),
        }
    }

    pub fn cause(&mut self, cause: usize) -> Truth {
        self.causes.get(&cause).copied().unwrap_or_else(|| {
            let truth = self.truth(&self.subject.graph.causes[cause].condition);
            self.causes.insert(cause, truth);
            truth
        })
    }

    /// The formula's truth, with one cause turned over if asked.
    pub fn formula(&mut self, formula: &Formula, turned: Option<usize>) -> Truth {
        match formula {
            Formula::Constant(value) => {
                Truth { holds: Signal::TRUE, fails: Signal::FALSE }.is(*value)
            }
            Formula::Cause(cause) => self.cause(*cause).is(turned != Some(*cause)),
            Formula::Not(operand) => self.formula(operand, turned).is(false),
            Formula::And(parts) => self.junction(parts, true, turned),
            Formula::Or(parts) => self.junction(parts, false, turned),
            Formula::Xor(left, right) => {
                let [left, right] = [left, right].map(|side| self.formula(side, turned));
                let [holds, fails] = [right.is(false), right].map(|right| {
                    let ways = [[left.holds, right.holds], [left.fails, right.fails]];
                    let ways = ways.map(|way| self.signals.all(way));
                    self.signals.any(ways)
                });
                let is_total = left.is_total() && right.is_total();
                Truth { holds, fails: if is_total { !holds } else { fails } }
            }
        }
    }

    /// Balanced, so that turning one cause over makes few new signals.
    fn junction(&mut self, parts: &[Formula], is_and: bool, turned: Option<usize>) -> Truth {
        if let [only] = parts {
            return self.formula(only, turned);
        }
        let halves = <[_; 2]>::from(parts.split_at(parts.len() / 2))
            .map(|half| self.junction(half, is_and, turned).is(is_and));
        let holds = self.signals.all(halves.map(|half| half.holds));
        Truth { holds, fails: self.signals.any(halves.map(|half| half.fails)) }.is(is_and)
    }

    /// The truth of a requirement's `when`.
    pub fn result(&mut self, decision: usize) -> Truth {
        self.results.get(&decision).copied().unwrap_or_else(|| {
            let truth = self.formula(&self.subject.graph.decisions[decision].formula, None);
            self.results.insert(decision, truth);
            truth
        })
    }

    /// While an input is bad, only the requirements that ask whether it is `valid` apply.
    pub fn applies(&mut self, decision: usize) -> Signal {
        if self.subject.has_given(decision) && self.own != Some(decision) {
            return Signal::FALSE;
        }
        let validated = self.subject.requirement(decision).validated();
        let allowed = validated.filter_map(|input| self.bad.get(&input).copied());
        self.signals.any(allowed.chain([!self.any_bad]))
    }

    /// Whether its `then`, or else its `else`, is expected.
    pub fn fires(&mut self, decision: usize, side: bool) -> Signal {
        match self.applies(decision) {
            Signal::FALSE => Signal::FALSE,
            applies => {
                let result = self.result(decision).is(side).holds;
                self.signals.all([applies, result])
            }
        }
    }

    pub(crate) fn is_reached(&mut self, clause: &Clause) -> Signal {
        let mut parts = vec![self.fires(clause.decision, clause.side)];
        if parts[0] != Signal::FALSE {
            let guards = clause.guards.iter();
            parts.extend(guards.map(|&(guard, value)| self.truth(guard).is(value).holds));
        }
        self.signals.all(parts)
    }

    /// Whether a clause is expected, and not overridden.
    pub fn is_asked(&mut self, clause: usize) -> Signal {
        let subject = self.subject;
        let clause = &subject.clauses[clause];
        let mut parts = vec![self.is_reached(clause)];
        if let Some(own) = self.own.filter(|&own| own != clause.decision) {
            for other in &subject.clauses[subject.clauses_of[own].clone()] {
                if other.names.iter().any(|name| clause.names.contains(name)) {
                    parts.push(!self.is_reached(other));
                }
            }
        }
        self.signals.all(parts)
    }

    fn output(&mut self, output: usize) -> Output {
        if let Some(known) = self.outputs.get(&output) {
            return known.clone();
        }
        // Outputs that are stated only in terms of one another are not fixed.
        self.outputs.insert(output, Output { value: Node::Constant(0), is_fixed: Signal::FALSE });
        let (subject, place) = (self.subject, Place::Output(output));
        let (mut choices, mut speakers) = (Vec::new(), vec![self.any_bad]);
        for &clause in subject.speakers.get(&place).into_iter().flatten() {
            speakers.push(self.is_asked(clause));
            let is_available = |read| match read {
                Place::Input(input) => !subject.is_passed_on[input],
                _ => matches!(read, Place::Output(_)),
            };
            if let Some(value) = subject.clauses[clause].condition.value_given_to(place)
                && value.places().all(is_available)
            {
                let parts = [self.is_asked(clause), self.is_known(&value)];
                choices.push((self.signals.all(parts), self.lower(&value)));
            }
        }
        let port = &subject.action.outputs[output];
        let otherwise = self.lower(&port.nominal());
        let by_default = port.default.as_ref().map(|_| !self.signals.any(speakers));
        let is_fixed =
            self.signals.any(choices.iter().map(|&(is_chosen, _)| is_chosen).chain(by_default));
        let value = self.signals.first(&choices, otherwise);
        let known = Output { value: self.signals.value(value), is_fixed };
        self.outputs.insert(output, known.clone());
        known
    }

    pub fn value(&self, input: usize, row: &Row) -> Value {
        let scalar = self.subject.action.inputs[input].declared.scalar;
        self.signals.texts.value(scalar, row.0[self.inputs[&input]])
    }
}

struct Places<'a> {
    inputs: &'a IndexMap<usize, usize>,
    variables: &'a [Variable],
    places: &'a FxHashMap<Place, Node>,
}

impl Frame for Places<'_> {
    fn read(&mut self, place: Place) -> Node {
        match place {
            Place::Input(input) => Node::Slot(self.inputs[&input]),
            _ => self.places[&place].clone(),
        }
    }

    fn bounds(&mut self, place: Place) -> Option<[i64; 2]> {
        let Place::Input(input) = place else { return None };
        let Values::Range { low, high, .. } = self.variables[input].values else { return None };
        Some([low, high])
    }
}
