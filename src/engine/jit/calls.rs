//! A machine's offers, simplified for native code.
//!
//! `phase[m] = Prepared` must select among all the cells of the map while `m` is unknown, but once
//! `m` is a constant it writes one field. So an offer whose inputs have few candidates becomes a
//! [`Call`] for each, in the order of the loops that these replace, where that takes little more code.

use crate::engine::machine::{
    Automaton, Candidates, Contender, Effect, Field, Input, Label, Offer, RangeCheck, Update,
};
use crate::ir::{Known, Node, specialise};
use crate::model::StateId;

const MOST_COPIES: usize = 256;
/// The copies of an offer may have so many times its nodes, which bounds the time to compile them.
const GROWTH: usize = 3;
/// The most nodes that are read to make the copies of one offer.
const MOST_READ: usize = 1 << 22;
/// How often the transitions are read to find the variables that none of them changes.
const MOST_ROUNDS: usize = 8;

/// An offer, for some values of the inputs that the generator picks.
pub(super) struct Call {
    /// The words of the first few such inputs.
    pub picked: Vec<i64>,
    pub requires: Vec<Node>,
    /// As `Offer::levels`, without the contenders that cannot be enabled.
    pub levels: Vec<Vec<Answer>>,
}

/// A [`Contender`].
pub(super) struct Answer {
    pub label: Label,
    pub condition: Node,
    pub change: Option<Change>,
}

/// An [`Effect`] in which a variable's slot always reads as it was before the step.
pub(super) struct Change {
    pub target: StateId,
    /// Each takes the next slot after the inputs.
    pub steps: Vec<Node>,
    pub checks: Vec<RangeCheck>,
    /// One for each variable that may change.
    pub writes: Vec<Update>,
}

/// What holds in every configuration that can be reached.
pub(super) struct Facts {
    variables: Vec<Known>,
}

impl Facts {
    /// Supposes that no variable ever changes, and drops that for each one that a transition then
    /// changes, until none does. What is left is mostly the keys of maps that are always full.
    pub fn new(automaton: &Automaton) -> Self {
        let Automaton { layout, initial, .. } = automaton;
        let varying = |(slot, field): (usize, &Option<_>)| {
            let Some(Field { low, high, blank, .. }) = *field else { return Known::unknown(slot) };
            Known::slot(slot, [low, high], blank)
        };
        let varying: Vec<_> = layout.variables.iter().enumerate().map(varying).collect();
        let mut facts = Self { variables: layout.unpack(initial).map(Known::constant).collect() };
        for _ in 0..MOST_ROUNDS {
            let mut is_settled = true;
            for offer in automaton.steps.iter().chain(&automaton.autos).flatten() {
                let slots = facts.slots(offer, &[]);
                for effect in offer.contenders.iter().filter_map(|it| it.effect.as_ref()) {
                    for Update { variable, .. } in change(effect, &slots).writes {
                        let known = &mut facts.variables[variable];
                        is_settled &= known.node == varying[variable].node;
                        *known = varying[variable].clone();
                    }
                }
            }
            if is_settled {
                return facts;
            }
        }
        Self { variables: varying }
    }

    /// For a node that reads only variables.
    pub fn simplify(&self, node: &Node) -> Node {
        specialise(node, &self.variables).node
    }

    /// Between them, these make the offer's calls in its order.
    pub fn calls(&self, offer: &Offer) -> Vec<Call> {
        let whole = self.call(offer, Vec::new());
        let (size, mut copies) = (whole.size().max(1), 1_usize);
        let is_few = |candidates: &&Candidates| {
            copies = copies.saturating_mul(candidates.constants.len());
            candidates.computed.is_empty() && copies <= MOST_COPIES.min(MOST_READ / size)
        };
        let listed: Vec<_> = offer.chosen().map(|(_, each)| each).take_while(is_few).collect();
        let copy = |count: usize| {
            let mut room = GROWTH * size;
            let copy = |picked| {
                let call = self.call(offer, picked);
                room = room.checked_sub(call.size())?;
                Some(call)
            };
            combinations(&listed[..count]).into_iter().map(copy).collect()
        };
        (1..=listed.len()).rev().find_map(copy).unwrap_or_else(|| vec![whole])
    }

    pub fn call(&self, offer: &Offer, picked: Vec<i64>) -> Call {
        let slots = self.slots(offer, &picked);
        let simplify = |node| specialise(node, &slots).node;
        let answer = |Contender { label, condition, effect, .. }: &Contender| {
            let condition = specialise(condition, &slots).node;
            (condition != Node::Constant(0)).then(|| Answer {
                label: *label,
                condition,
                change: effect.as_ref().map(|effect| change(effect, &slots)),
            })
        };
        let levels =
            offer.levels().map(|level| level.iter().filter_map(answer).collect::<Vec<_>>());
        Call {
            picked,
            requires: offer.requires.iter().map(simplify).collect(),
            levels: levels.filter(|level| !level.is_empty()).collect(),
        }
    }

    /// The variables and then the inputs.
    fn slots(&self, offer: &Offer, picked: &[i64]) -> Vec<Known> {
        let (mut slots, mut picked) = (self.variables.clone(), picked.iter());
        for input in &offer.inputs {
            let word = match input {
                Input::Given(Node::Constant(word)) => Some(word),
                Input::Chosen(_) => picked.next(),
                _ => None,
            };
            slots.push(word.map_or(Known::unknown(slots.len()), |&word| Known::constant(word)));
        }
        slots
    }
}

impl Call {
    /// In nodes.
    fn size(&self) -> usize {
        let answers = self.levels.iter().flatten();
        let changes = answers.clone().filter_map(|answer| answer.change.as_ref());
        let changed = changes.flat_map(|Change { steps, checks, writes, .. }| {
            let checks = checks.iter().map(|check| &check.condition);
            steps.iter().chain(checks).chain(writes.iter().map(|write| &write.value))
        });
        let nodes = self.requires.iter().chain(answers.map(|it| &it.condition)).chain(changed);
        nodes.flat_map(Node::walk).count()
    }
}

/// The last input varies fastest.
fn combinations(inputs: &[&Candidates]) -> Vec<Vec<i64>> {
    inputs.iter().fold(vec![Vec::new()], |rows, input| {
        let longer = |row: &Vec<i64>| {
            input.constants.iter().map(|&word| [&row[..], &[word]].concat()).collect::<Vec<_>>()
        };
        rows.iter().flat_map(longer).collect()
    })
}

fn change(effect: &Effect, before: &[Known]) -> Change {
    let (mut slots, mut steps) = (before.to_vec(), Vec::new());
    let mut evaluate = |node: &Node, slots: &[Known]| {
        specialise(node, slots).shared(&mut steps, |step| Node::Slot(before.len() + step))
    };
    for step in &effect.steps {
        slots.push(evaluate(step, &slots));
    }
    for Update { variable, value } in &effect.assignments {
        slots[*variable] = evaluate(value, &slots);
    }
    let check = |&RangeCheck { ref condition, breach }| {
        let condition = specialise(condition, &slots).node;
        (condition != Node::Constant(1)).then_some(RangeCheck { condition, breach })
    };
    let mut changed: Vec<_> = effect.assignments.iter().map(|update| update.variable).collect();
    changed.sort_unstable();
    changed.dedup();
    changed.retain(|&variable| slots[variable].node != before[variable].node);
    let write = |variable: usize| Update { variable, value: slots[variable].node.clone() };
    Change {
        target: effect.target,
        steps,
        checks: effect.checks.iter().filter_map(check).collect(),
        writes: changed.into_iter().map(write).collect(),
    }
}
