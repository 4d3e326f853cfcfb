//! What seems to hold in every configuration: a guess from some that were seen, made weaker by each
//! that does not fit it.
//!
//! The guess is a range or a set of values for each variable in each *mode*, which is a value of a
//! variable that has few, such as a region's state. A range that must grow jumps to the next constant
//! that its variable meets (Blanchet and others, "A static analyzer for large safety-critical
//! software", 2003), so the guess soon stops changing.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::Simulation;
use crate::engine::interpret;
use crate::engine::machine::common_divisor;
use crate::ir::Node;
use crate::model::{Arithmetic, Comparison, Operation, Scalar, Site, StateId};

/// With more modes than this, only the states count as modes.
const MOST_MODES: u128 = 48;
/// The most combinations of modes that are followed exactly.
const MOST_COMBINATIONS: usize = 600;
/// Among more numbers than this, no order between two is guessed.
const MOST_ORDERED: usize = 12;

/// A variable and its word.
type Mode = (usize, i64);

#[derive(Clone)]
enum Extent {
    Words(BTreeSet<i64>),
    /// An end that is `None` is open.
    Range([Option<i64>; 2]),
}

#[derive(Clone)]
pub(super) struct Facts {
    /// Those that the facts are about.
    pub variables: Vec<usize>,
    modal: Vec<usize>,
    /// For each mode that was seen, the extent of each of the variables.
    extents: IndexMap<Mode, Vec<Extent>>,
    /// The words that the modal variables have had together, unless those are too many.
    combinations: Option<BTreeSet<Vec<i64>>>,
    /// Conditions that have held so far: orders and equalities.
    relations: Vec<Node>,
    /// For each number, its first word and the greatest divisor of all its differences from that.
    strides: Vec<(usize, i64, u64)>,
    /// The spec's own, which need hold only once the `auto` transitions have fired.
    pub invariants: Vec<usize>,
}

impl Facts {
    /// `is_endless` tells the variables that can leave their types.
    pub fn new<'s>(
        simulation: &Simulation,
        variables: Vec<usize>,
        is_endless: impl Fn(usize) -> bool,
        seen: impl Iterator<Item = &'s [i64]>,
    ) -> Self {
        let (stage, scales) = (simulation.stage, &simulation.zones.scales);
        let declared = |index: usize| &stage.flat.variables[index].declared;
        let has_few = |index: usize| scales[index].marks.is_empty() && !is_endless(index);
        let tracks = stage.registers.tracks..stage.registers.tracks + stage.machine.tracks.len();
        let mut modal: Vec<_> = variables.iter().copied().filter(|&it| has_few(it)).collect();
        let others = modal.iter().filter(|it| !tracks.contains(it));
        if others.filter_map(|&it| declared(it).count()).sum::<u128>() > MOST_MODES {
            modal.retain(|it| tracks.contains(it));
        }
        let is_number = |it: &usize| {
            matches!(declared(*it).scalar, Scalar::Int | Scalar::Decimal(_) | Scalar::Duration)
                && !tracks.contains(it)
        };
        let numbers: Vec<_> = variables.iter().copied().filter(is_number).collect();
        let mut relations = Vec::new();
        for &left in numbers.iter().filter(|_| numbers.len() <= MOST_ORDERED) {
            let others = numbers
                .iter()
                .filter(|&&it| it != left && declared(it).scalar == declared(left).scalar);
            relations.extend(others.map(|&it| {
                Node::compare(Comparison::LessOrEqual, Node::Slot(left), Node::Slot(it))
            }));
        }
        // One question about the past that is written twice has two sets of registers.
        let registers: Vec<_> =
            variables.iter().copied().filter(|&it| it >= tracks.end).take(64).collect();
        for (position, &left) in registers.iter().enumerate() {
            let twins = registers[..position].iter().filter(|&&it| declared(it) == declared(left));
            relations.extend(
                twins.map(|&it| Node::compare(Comparison::Equal, Node::Slot(left), Node::Slot(it))),
            );
        }
        let initial: Vec<_> =
            simulation.automaton.layout.unpack(&simulation.automaton.initial).collect();
        let strides =
            numbers.iter().filter(|&&it| !has_few(it)).map(|&it| (it, initial[it], 0)).collect();
        let combinations = (modal.len() > 2).then(BTreeSet::new);
        let invariants = Vec::from_iter(0..simulation.automaton.invariants.len());
        let mut facts = Self {
            variables,
            modal,
            extents: IndexMap::new(),
            combinations,
            relations,
            strides,
            invariants,
        };
        facts.include(simulation, &initial, &has_few, false);
        seen.for_each(|state| facts.include(simulation, state, &has_few, false));
        facts
    }

    /// Weakens them to hold of a state. A bound that `jumps` goes on to its variable's next constant.
    pub fn include(
        &mut self,
        simulation: &Simulation,
        state: &[i64],
        has_few: &dyn Fn(usize) -> bool,
        jumps: bool,
    ) {
        if let Some(combinations) = &mut self.combinations {
            combinations.insert(self.modal.iter().map(|&modal| state[modal]).collect());
        }
        self.combinations.take_if(|combinations| combinations.len() > MOST_COMBINATIONS);
        for &modal in &self.modal {
            let fresh = |&index: &usize| match has_few(index) {
                true => Extent::Words(BTreeSet::new()),
                false => Extent::Range([Some(state[index]); 2]),
            };
            let extents = self.extents.entry((modal, state[modal]));
            let extents = extents.or_insert_with(|| self.variables.iter().map(fresh).collect());
            for (extent, &index) in extents.iter_mut().zip(&self.variables) {
                let (word, scale) = (state[index], &simulation.zones.scales[index]);
                let Extent::Range(ends) = extent else {
                    if let Extent::Words(words) = extent {
                        words.insert(word);
                    }
                    continue;
                };
                let as_word = |mark: &f64| {
                    if scale.is_float { (mark + 0.0).to_bits() as i64 } else { *mark as i64 }
                };
                let is_below = |one: i64, other: i64| {
                    if scale.is_float {
                        scale.number(one) < scale.number(other)
                    } else {
                        one < other
                    }
                };
                let mut marks = scale.marks.iter().map(as_word);
                if ends[0].is_some_and(|low| is_below(word, low)) {
                    ends[0] = if jumps {
                        marks.clone().rfind(|&it| !is_below(word, it))
                    } else {
                        Some(word)
                    };
                }
                if ends[1].is_some_and(|high| is_below(high, word)) {
                    ends[1] =
                        if jumps { marks.find(|&it| !is_below(it, word)) } else { Some(word) };
                }
            }
        }
        self.relations.retain(|it| interpret(it, state, &simulation.automaton.texts) == Ok(1));
        for (index, first, stride) in &mut self.strides {
            *stride = common_divisor(*stride, state[*index].abs_diff(*first));
        }
    }

    /// All but the invariants, for a frame whose top level is in one of these states.
    pub fn conditions(&self, simulation: &Simulation, states: &[StateId]) -> Vec<Node> {
        let root = simulation.stage.registers.tracks;
        let is_possible =
            |&(modal, word): &Mode| modal != root || states.contains(&StateId(word as usize));
        let mut conditions = self.relations.clone();
        conditions.extend(
            self.combinations.iter().map(|all| is_among(&self.modal, &Vec::from_iter(all))),
        );
        for &modal in &self.modal {
            let seen =
                self.extents.keys().filter(|it| it.0 == modal && is_possible(it)).map(|it| it.1);
            conditions.push(Node::Member(
                Node::Slot(modal).into(),
                Vec::from_iter(BTreeSet::from_iter(seen)),
            ));
        }
        for (&(modal, word), extents) in self.extents.iter().filter(|(mode, _)| is_possible(mode)) {
            let others = self.variables.iter().zip(extents).filter(|(index, _)| **index != modal);
            let each = others.flat_map(|(&index, extent)| within(simulation, index, extent));
            let is_other =
                Node::compare(Comparison::NotEqual, Node::Slot(modal), Node::Constant(word));
            conditions.extend(each.map(|it| Node::any([is_other.clone(), it])));
        }
        for &(index, first, stride) in self.strides.iter().filter(|it| (2..1 << 20).contains(&it.2))
        {
            let (stride, modulo) = (stride as i64, Operation::Integer(Arithmetic::Remainder));
            let rest = Node::Apply(
                modulo,
                Node::Slot(index).into(),
                Node::Constant(stride).into(),
                Site::nowhere(),
            );
            conditions.push(Node::Member(
                rest.into(),
                vec![first.rem_euclid(stride) - stride, first.rem_euclid(stride)],
            ));
        }
        conditions
    }
}

/// What an extent says beyond the variable's type.
fn within(simulation: &Simulation, index: usize, extent: &Extent) -> Vec<Node> {
    let declared = &simulation.stage.flat.variables[index].declared;
    match extent {
        Extent::Words(words) if declared.count() == Some(words.len() as u128) => Vec::new(),
        Extent::Words(words) => {
            vec![Node::Member(Node::Slot(index).into(), words.iter().copied().collect())]
        }
        Extent::Range(_) if declared.scalar == Scalar::String => Vec::new(),
        Extent::Range(ends) => {
            let compare =
                if declared.scalar == Scalar::Float { Node::CompareFloats } else { Node::Compare };
            let sides = [Comparison::GreaterOrEqual, Comparison::LessOrEqual].into_iter().zip(ends);
            sides
                .filter_map(|(side, end)| {
                    Some(compare(side, Node::Slot(index).into(), Node::Constant((*end)?).into()))
                })
                .collect()
        }
    }
}

/// Whether the last of some variables have the last words of one of the rows, which are in order and
/// agree on those before.
fn is_among(variables: &[usize], rows: &[&Vec<i64>]) -> Node {
    let Some((&first, rest)) = variables.split_first() else { return Node::TRUE };
    let word = |row: &Vec<i64>| row[row.len() - variables.len()];
    Node::any(rows.chunk_by(|one, next| word(one) == word(next)).map(|rows| {
        let has_it =
            Node::compare(Comparison::Equal, Node::Slot(first), Node::Constant(word(rows[0])));
        Node::all([has_it, is_among(rest, rows)])
    }))
}
