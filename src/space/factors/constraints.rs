//! A block's `require` lines, compiled: predicates over a row for the searches, circuits for the solver.

use indexmap::IndexMap;
use petgraph::unionfind::UnionFind;

use super::circuit::{Circuit, Column, Component, Part};
use super::distance::guide;
use super::{Choice, Level, invalid_levels, spell_choices};
use crate::diagnostic::{Diagnostic, Span};
use crate::engine::{Program, interpret};
use crate::ir::{Frame, Leaves, Node, Texts, lower};
use crate::model::{self, Expression, Factors, Form, Job, Place, Value};
use crate::options::Effort;
use crate::solve::{Answer, Literal};

pub(crate) struct Constraints {
    /// How many valid levels each factor has. One with no levels counts as having one.
    pub sizes: Vec<usize>,
    /// What the predicates and the solver have done so far, roughly in nanoseconds.
    pub work: u64,
    /// Whether the solver could not rule out a fault. No refusal is a proof then.
    pub(super) may_fault: bool,
    pub(super) components: Vec<Component>,
    /// One for all the parts that read the same factors.
    pub(super) predicates: Vec<Predicate>,
    /// For each factor, the predicates that read it.
    readers: Vec<Vec<usize>>,
    /// For each factor.
    columns: Vec<Column>,
    program: Program,
    slots: Vec<i64>,
    texts: Texts,
    effort: Effort,
}

pub(super) struct Predicate {
    pub scope: Vec<usize>,
    pub component: usize,
    /// Where its distance stands in the program, if it has one.
    pub guide: Option<usize>,
}

struct Slots<'a> {
    block: &'a Factors,
    columns: &'a [Column],
}

impl Frame for Slots<'_> {
    fn read(&mut self, place: Place) -> Node {
        factor_of(place).map_or(Node::Constant(0), |factor| Node::Slot(self.columns[factor].slot))
    }

    fn strings(&mut self, place: Place) -> Option<Vec<Value>> {
        let levels = &self.block.factors[factor_of(place)?].levels;
        Some(levels.iter().map(|level| level.spellings[0].clone()).collect())
    }

    /// The word of a level that is a structure is its position.
    fn leaves(&mut self, place: Place) -> Leaves {
        let form = Form::Choice(self.strings(place).unwrap_or_default().into()).into();
        Leaves { form, words: vec![self.read(place)], is_tidy: true }
    }
}

fn factor_of(place: Place) -> Option<usize> {
    if let Place::Input(factor) = place { Some(factor) } else { None }
}

/// A condition that is checked on its own.
struct Condition<'a> {
    condition: &'a Expression,
    /// Of its whole `require`.
    span: Span,
    /// The factors that it reads, in ascending order.
    scope: Vec<usize>,
}

/// Why the solver gave no row.
pub(super) enum NoRow {
    /// These levels cannot stand together.
    Refused(Vec<Choice>),
    Undecided,
}

fn conditions(block: &Factors) -> Vec<Condition<'_>> {
    let mut found = Vec::new();
    for require in &block.requires {
        // Where arithmetic may fault, the order in which `and` tries its operands matters.
        let has_arithmetic = require.may_fault();
        for condition in if has_arithmetic { vec![require] } else { require.conjuncts() } {
            let mut scope: Vec<_> = condition.places().filter_map(factor_of).collect();
            scope.sort_unstable();
            scope.dedup();
            found.push(Condition { condition, span: require.span, scope });
        }
    }
    found
}

/// A balanced tree, so that a long list is not a deep one.
fn conjunction(nodes: &[&Node]) -> Node {
    match nodes.split_at(nodes.len() / 2) {
        ([], only) => only[0].clone(),
        (left, right) => Node::and(conjunction(left), conjunction(right)),
    }
}

impl Constraints {
    /// Fails if some row that no constraint refuses makes one fault.
    pub fn compile(job: Job, block: &Factors) -> Result<Self, Diagnostic> {
        let count = block.factors.len();
        let valid = |factor: usize| block.factors[factor].levels.iter().filter(|of| !of.is_invalid);
        let sizes: Vec<_> = (0..count).map(|factor| valid(factor).count().max(1)).collect();
        let conditions = conditions(block);
        // Conditions that read nothing gather under one further key.
        let mut ties = UnionFind::new(count + 1);
        for pair in conditions.iter().flat_map(|each| each.scope.windows(2)) {
            ties.union(pair[0], pair[1]);
        }
        let key = |scope: &[usize]| ties.find(scope.first().copied().unwrap_or(count));
        let mut components: IndexMap<_, _> =
            conditions.iter().map(|each| (key(&each.scope), Component::default())).collect();
        let (mut texts, mut columns) = (Texts::default(), vec![Column::default(); count]);
        for (index, factor) in block.factors.iter().enumerate() {
            if let Some(component) = components.get_mut(&ties.find(index)) {
                let word = |(position, level): (i64, &model::Level)| match &level.spellings[0] {
                    Value::Data(_) => position,
                    value => texts.word(value),
                };
                let words: Vec<_> = (0..).zip(&factor.levels).map(word).collect();
                columns[index] =
                    Column { slot: component.factors.len(), words, valid: sizes[index] };
                component.factors.push(index);
                component.columns.push(columns[index].clone());
            }
        }
        for Condition { condition, span, scope } in conditions {
            let node = lower(condition, &mut Slots { block, columns: &columns }, &mut texts);
            components[&key(&scope)].parts.push(Part { node, span, scope });
        }
        let components: Vec<_> = components.into_values().collect();
        let mut by_scope = IndexMap::<_, Vec<_>>::new();
        for (index, component) in components.iter().enumerate() {
            for part in &component.parts {
                by_scope.entry((index, &part.scope)).or_default().push(&part.node);
            }
        }
        let mut nodes: Vec<_> = by_scope.values().map(|nodes| conjunction(nodes)).collect();
        let (mut predicates, mut readers) = (Vec::new(), vec![Vec::new(); count]);
        for &(component, scope) in by_scope.keys() {
            scope.iter().for_each(|&factor| readers[factor].push(predicates.len()));
            let distance = guide(&nodes[predicates.len()], scope.len());
            let guide = distance.is_some().then_some(nodes.len());
            nodes.extend(distance);
            predicates.push(Predicate { scope: scope.clone(), component, guide });
        }
        let mut constraints = Self {
            sizes,
            work: 0,
            may_fault: false,
            components,
            predicates,
            readers,
            columns,
            program: Program::compile(nodes, job.options.engine)?,
            slots: vec![0; count],
            texts,
            effort: job.options.effort,
        };
        for component in 0..constraints.components.len() {
            constraints.rule_out_faults(job, block, component)?;
        }
        Ok(constraints)
    }

    fn rule_out_faults(
        &mut self,
        job: Job,
        block: &Factors,
        index: usize,
    ) -> Result<(), Diagnostic> {
        let Component { factors, columns, parts, .. } = &self.components[index];
        let mut nodes = parts.iter().flat_map(|part| part.node.walk());
        if !nodes.any(|node| matches!(node, Node::Apply(..))) {
            return Ok(());
        }
        let mut circuit = Circuit::new(columns, parts, &self.texts, self.effort);
        let faults: Vec<_> = parts.iter().map(|part| circuit.solver.faults(&part.node)).collect();
        for (&holds, &faults) in circuit.holds.iter().zip(&faults) {
            circuit.solver.require([holds, faults]);
        }
        let some_fault = circuit.solver.any(faults);
        if some_fault == Literal::FALSE {
            return Ok(());
        }
        let invalid = invalid_levels(block).filter(|(factor, _)| factors.contains(factor));
        for invalid in std::iter::once(None).chain(invalid.map(Some)) {
            let assumed = [circuit.assume(factors, invalid, &[]), vec![some_fault]].concat();
            let slots = match circuit.solver.solve(&assumed) {
                Answer::Witness(slots) => slots,
                answer => {
                    self.may_fault |= answer == Answer::Unknown;
                    continue;
                }
            };
            for part in parts {
                interpret(&part.node, &slots, &self.texts).map_err(|fault| {
                    let row = factors.iter().copied().zip(circuit.witness());
                    let read: Vec<_> = row.filter(|(of, _)| part.scope.contains(of)).collect();
                    let row = spell_choices(job.model, block, &read);
                    fault.diagnostic(job.model).note(format!("in a row with {row}"))
                })?;
            }
        }
        Ok(())
    }

    pub fn reads(&self, factor: usize) -> bool {
        !self.readers[factor].is_empty()
    }

    /// The invalid levels among `choices`, and the valid ones.
    pub fn split(&self, choices: &[Choice]) -> (Vec<Choice>, Vec<Choice>) {
        choices.iter().partition(|&&(factor, level)| level as usize >= self.sizes[factor])
    }

    fn load(slots: &mut [i64], columns: &[Column], (factor, level): Choice) {
        let Column { slot, words, .. } = &columns[factor];
        slots[*slot] = words[level as usize];
    }

    /// A row that faults is refused by some other constraint, or `compile` would have failed.
    #[inline]
    pub(super) fn holds(&mut self, predicate: usize, row: &[Level]) -> bool {
        let scope = &self.predicates[predicate].scope;
        for &factor in scope {
            Self::load(&mut self.slots, &self.columns, (factor, row[factor]));
        }
        self.work += 10 + 3 * scope.len() as u64;
        self.program.evaluate(predicate, &self.slots, &self.texts).is_ok_and(|word| word != 0)
    }

    /// Walks toward a row that meets a guided predicate: each of the `loose` factors in turn moves up or
    /// down as far as that helps. Says whether it got there.
    pub(super) fn descend(&mut self, predicate: usize, row: &mut [Level], loose: &[usize]) -> bool {
        let Self { predicates, slots, columns, program, texts, sizes, work, .. } = self;
        let Predicate { scope, guide: Some(guide), .. } = &predicates[predicate] else {
            return false;
        };
        scope.iter().for_each(|&factor| Self::load(slots, columns, (factor, row[factor])));
        *work += 3 * scope.len() as u64;
        let mut measure = |slots: &[i64]| {
            *work += 10 + scope.len() as u64;
            program.evaluate(*guide, slots, texts).unwrap_or(i64::MAX)
        };
        let mut distance = measure(slots);
        for &factor in loose {
            let (start, at_start) = (row[factor], distance);
            for direction in [-1, 1] {
                let onward = |level: &Level| level.checked_add_signed(direction);
                let levels = std::iter::successors(onward(&start), onward);
                for level in levels.take_while(|&level| (level as usize) < sizes[factor]) {
                    Self::load(slots, columns, (factor, level));
                    let left = measure(slots);
                    if left < distance {
                        (distance, row[factor]) = (left, level);
                    }
                    if distance == 0 {
                        return self.holds(predicate, row);
                    } else if left > at_start {
                        break;
                    }
                }
            }
            Self::load(slots, columns, (factor, row[factor]));
        }
        false
    }

    /// A predicate that reads `factor` and refuses the row.
    #[inline]
    pub fn broken_at(&mut self, row: &[Level], factor: usize) -> Option<usize> {
        (0..self.readers[factor].len()).find_map(|at| {
            let predicate = self.readers[factor][at];
            (!self.holds(predicate, row)).then_some(predicate)
        })
    }

    /// Gives a component's factors legal levels that include `fixed`.
    pub(super) fn solve(
        &mut self,
        component: usize,
        invalid: Option<Choice>,
        fixed: &[Choice],
        row: &mut [Level],
    ) -> Result<(), NoRow> {
        let Component { factors, columns, parts, strict, undecided, .. } =
            &mut self.components[component];
        // One hard level would otherwise cost the whole budget again for each of its tuples.
        let asked = [fixed, invalid.as_slice()].concat();
        let is_narrower = |hard: &Vec<Choice>| hard.iter().all(|choice| asked.contains(choice));
        if undecided.iter().any(is_narrower) {
            return Err(NoRow::Undecided);
        }
        let circuit = strict.get_or_insert_with(|| {
            let mut circuit = Circuit::new(columns, parts, &self.texts, self.effort);
            circuit.holds.iter().for_each(|&holds| circuit.solver.require([holds]));
            circuit
        });
        let conflicts = circuit.solver.steps();
        let answer = circuit.solver.solve(&circuit.assume(factors, invalid, fixed));
        self.work += circuit.cost * (4 + circuit.solver.steps() - conflicts) / 4;
        match answer {
            Answer::Witness(_) => {
                factors.iter().zip(circuit.witness()).for_each(|(&of, level)| row[of] = level);
                Ok(())
            }
            Answer::None(core) => Err(NoRow::Refused(
                core.into_iter().filter_map(|at| fixed.get(at).copied()).collect(),
            )),
            Answer::Unknown => {
                undecided.push(asked);
                Err(NoRow::Undecided)
            }
        }
    }

    /// Where the constraints stand that rule out a row with these levels.
    pub fn blame(&mut self, invalid: Option<Choice>, choices: &[Choice]) -> Vec<Span> {
        let given = || choices.iter().chain(&invalid);
        let is_given = |factor: &usize| given().any(|(of, _)| of == factor);
        let is_concerned = |component: &&mut Component| {
            choices.is_empty() || component.factors.iter().any(is_given)
        };
        for component in self.components.iter_mut().filter(is_concerned) {
            let Component { factors, columns, parts, loose, .. } = component;
            for &choice in given().filter(|(factor, _)| factors.contains(factor)) {
                Self::load(&mut self.slots, &self.columns, choice);
            }
            // Mostly one constraint reads these levels alone, and refuses them.
            let mut decided = parts.iter().filter(|part| part.scope.iter().all(is_given));
            let refuses = |part: &&Part| interpret(&part.node, &self.slots, &self.texts) == Ok(0);
            if let Some(part) = decided.find(refuses) {
                return vec![part.span];
            }
            let circuit =
                loose.get_or_insert_with(|| Circuit::new(columns, parts, &self.texts, self.effort));
            if let Some(blamed) = circuit.blame(circuit.assume(factors, invalid, choices)) {
                let mut spans: Vec<_> = blamed.into_iter().map(|at| parts[at].span).collect();
                spans.sort_unstable();
                spans.dedup();
                return spans;
            }
        }
        Vec::new()
    }
}
