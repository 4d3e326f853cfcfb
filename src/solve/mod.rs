//! IR to SAT: a witness, none, or unknown.
//!
//! "None" is a proof. A witness has been replayed in the interpreter. Anything else is unknown: the
//! budget, counted in conflicts and in steps on floats, ran out, or the answer turns on free strings.

mod bits;
mod encode;
mod floats;
mod gates;
mod intervals;
mod opaque;
mod terms;
mod undefined;
mod variable;
mod word;

use std::rc::Rc;

use rustc_hash::FxHashMap;

pub(crate) use gates::Literal;
pub(crate) use variable::Values;

use crate::engine::interpret;
use crate::ir::{Node, Texts};
use crate::options::Effort;
use floats::Judgement;
use gates::Gates;
use intervals::Interval;
use opaque::Opaque;
use terms::Terms;
use undefined::Faults;
use variable::Declared;
use word::Word;

/// How many refuted witnesses one question may learn from.
const REFINEMENTS: usize = 24;
/// So many visits to float terms count as one conflict.
const VISITS: u64 = 40;

/// Whether a float has so few digits that a person might have written it.
pub(crate) fn is_round(number: f64) -> bool {
    format!("{number:.5e}").parse() == Ok(number)
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    /// A word for each slot.
    Witness(Vec<i64>),
    /// The positions of assumptions that cannot all hold, in ascending order.
    None(Vec<usize>),
    Unknown,
}

/// What the circuit says of a node, to be held against the interpreter.
enum Claim {
    Slot(usize),
    Condition { holds: Literal, faults: Literal },
    Faults(Literal),
}

pub(crate) struct Solver {
    pub texts: Texts,
    /// The conflicts that one call of `solve` may meet.
    pub budget: u64,
    /// Assumed, this keeps every float operation from overflowing.
    pub no_float_overflow: Literal,
    gates: Gates,
    slots: Vec<Rc<Word>>,
    /// The words of the sequence that is being encoded, so far.
    locals: Vec<Rc<Word>>,
    declared: Vec<Declared>,
    terms: Terms,
    /// The clauses that callers have added.
    required: Vec<smallvec::SmallVec<[Literal; 4]>>,
    /// Whether there is float arithmetic, and the visits to its terms so far.
    has_floats: bool,
    float_work: u64,
    claims: Vec<(Node, Claim)>,
    opaque: Vec<Opaque>,
    /// Where the floats lie that are not listed.
    intervals: FxHashMap<bits::Bits, Interval>,
    /// Assumed, these keep floats and operations on strings, and strings themselves, to their samples.
    at_samples: Literal,
    at_strings: Literal,
    /// Assumed, these keep ranges close to their preferred words, and less close.
    nearby: [Literal; 2],
    /// The ranges that they do not yet hold, with the preferred word and the step.
    distant: Vec<(bits::Bits, i64, i64)>,
    /// Whether there is a multiplier or a divider, whose large operands are slow to find and to read.
    has_products: bool,
    /// Whether a node was too large to compile, so that finding no witness proves nothing.
    is_outgrown: bool,
    reported: Faults,
}

impl Solver {
    pub fn new(texts: Texts, effort: Effort) -> Self {
        let mut gates = Gates::new();
        let [at_samples, at_strings, nearby @ .., no_float_overflow] =
            [(); 5].map(|()| gates.fresh(Some(false)));
        let budget = match effort {
            Effort::Quick => 10_000,
            Effort::Normal => 50_000,
            Effort::Deep => 1_000_000,
        };
        let (slots, declared, claims, opaque, intervals) = Default::default();
        Self {
            texts,
            budget,
            no_float_overflow,
            gates,
            slots,
            locals: Vec::new(),
            declared,
            terms: Terms::default(),
            required: Vec::new(),
            has_floats: false,
            float_work: 0,
            claims,
            opaque,
            intervals,
            at_samples,
            at_strings,
            nearby,
            distant: Vec::new(),
            has_products: false,
            is_outgrown: false,
            reported: Faults::All,
        }
    }

    /// Adds the next slot, which holds the node's value, or 0 where it faults.
    pub fn define(&mut self, node: &Node) -> usize {
        let (mut word, faults) = self.word(node);
        if faults != Literal::FALSE {
            word = Rc::new(self.choose(faults, &Word::constant(0), &word));
        }
        self.claims.push((node.clone(), Claim::Slot(self.slots.len())));
        self.slots.push(word);
        self.slots.len() - 1
    }

    /// Adds the next slot, which holds 1 where the literal is true and 0 elsewhere.
    pub fn expose(&mut self, literal: Literal) -> usize {
        self.slots.push(Rc::new(Word::truth(literal)));
        self.slots.len() - 1
    }

    /// Whether a condition is true, and does not fault.
    pub fn holds(&mut self, node: &Node) -> Literal {
        let (is_true, faults) = self.condition(node);
        let holds = self.all([is_true, !faults]);
        self.claims.push((node.clone(), Claim::Condition { holds, faults }));
        holds
    }

    /// This is `Literal::FALSE` where the operands' bounds rule a fault out.
    pub fn faults(&mut self, node: &Node) -> Literal {
        if !node.walk().any(|part| matches!(part, Node::Apply(..))) {
            return Literal::FALSE;
        }
        let (_, faults) = self.word(node);
        self.claims.push((node.clone(), Claim::Faults(faults)));
        faults
    }

    pub fn equals(&mut self, slot: usize, word: i64) -> Literal {
        self.has_word(&self.slots[slot].clone(), word)
    }

    /// Whether any float arithmetic has been encoded.
    pub fn has_floats(&self) -> bool {
        self.has_floats
    }

    pub fn fresh(&mut self) -> Literal {
        self.gates.fresh(None)
    }

    pub fn all(&mut self, literals: impl IntoIterator<Item = Literal>) -> Literal {
        self.gates.all(literals)
    }

    pub fn any(&mut self, literals: impl IntoIterator<Item = Literal>) -> Literal {
        self.gates.any(literals)
    }

    pub fn xor(&mut self, left: Literal, right: Literal) -> Literal {
        self.gates.xor(left, right)
    }

    /// From now on, one of these is true.
    pub fn require(&mut self, clause: impl IntoIterator<Item = Literal>) {
        let clause = self.required.push_mut(clause.into_iter().collect());
        self.gates.require(clause.iter().copied());
    }

    /// The conflicts met so far, and their worth in steps on floats.
    pub fn steps(&self) -> u64 {
        self.gates.conflicts() + self.float_work / VISITS
    }

    /// Solves within an allowance that many questions share, and takes from it what this one cost.
    /// It counts conflicts, which weigh more in a large circuit.
    pub fn solve_within(&mut self, assumptions: &[Literal], allowance: &mut u64) -> Answer {
        if *allowance == 0 {
            return Answer::Unknown;
        }
        let (before, thousands) = (self.steps(), self.gates.size() as u64 / 1000);
        let answer = self.solve(assumptions);
        let weight = 1 + if self.has_products { thousands / 2 } else { thousands / 16 };
        *allowance = allowance.saturating_sub((self.steps() - before) * weight + 1 + thousands);
        answer
    }

    /// In the witness just found, of a literal made before it.
    pub fn is_true(&self, literal: Literal) -> bool {
        self.gates.is_true(literal)
    }

    pub fn solve(&mut self, assumptions: &[Literal]) -> Answer {
        if !self.has_products {
            return self.search(assumptions, self.budget);
        }
        // A conflict costs in proportion to the circuit, and these are by far the largest.
        let budget = self.budget / (1 + self.gates.size() as u64 / 2000).min(25);
        self.keep_nearby();
        for nearby in self.nearby {
            match self.search(&[assumptions, &[nearby]].concat(), budget / 2) {
                Answer::None(core) if core.contains(&assumptions.len()) => {}
                Answer::Unknown => {}
                answer => return answer,
            }
        }
        self.search(assumptions, budget)
    }

    fn search(&mut self, assumptions: &[Literal], budget: u64) -> Answer {
        self.gates.allow(budget);
        // Each restriction is lifted only once it has been blamed for a failure.
        let mut restrictions = vec![self.at_strings, self.at_samples];
        // After a refuted witness, its inputs are tried again with what was learnt.
        let mut pins = Vec::new();
        // Assumed, the switch keeps away from what the floats left undecided.
        let (mut detour, mut premises) = (None, Vec::new());
        let (mut refinements, mut work) = (0, budget.max(500) * VISITS);
        while refinements <= REFINEMENTS {
            let is_mended = self.has_floats && !pins.is_empty();
            let kept = restrictions.iter().filter(|&&it| !is_mended || it != self.at_samples);
            let all: Vec<_> =
                assumptions.iter().chain(kept).chain(&detour).chain(&pins).copied().collect();
            match self.gates.solve(all) {
                None => break,
                Some(false) if !pins.is_empty() => {
                    pins.clear();
                    self.avoid(std::mem::take(&mut premises), &mut detour);
                }
                Some(false) => {
                    match restrictions.iter().rposition(|&on| self.gates.is_blamed(on)) {
                        Some(blamed) => drop(restrictions.remove(blamed)),
                        None if self.is_outgrown => break,
                        None if detour.is_some_and(|on| self.gates.is_blamed(on)) => break,
                        None => {
                            let is_blamed =
                                |&index: &usize| self.gates.is_blamed(assumptions[index]);
                            return Answer::None(
                                (0..assumptions.len()).filter(is_blamed).collect(),
                            );
                        }
                    }
                }
                Some(true) if !restrictions.contains(&self.at_strings) => break,
                Some(true) => {
                    let words: Vec<_> =
                        self.slots.iter().map(|word| self.gates.word_value(word)).collect();
                    if self.replays(&words) {
                        return Answer::Witness(words);
                    } else if !self.has_floats {
                        let has_learnt = self.refine();
                        debug_assert!(has_learnt, "a circuit disagrees with the interpreter");
                        let slots: Vec<_> = self.declared.iter().map(|it| it.slot).collect();
                        pins =
                            slots.into_iter().map(|slot| self.equals(slot, words[slot])).collect();
                    } else if work == 0 {
                        break;
                    } else {
                        pins.clear();
                        match self.judge_floats(assumptions, &mut work) {
                            Judgement::Refuted => continue,
                            Judgement::Undecided(premises) => self.avoid(premises, &mut detour),
                            Judgement::Mended { pins: own, premises: met } => {
                                (pins, premises) = (own, met);
                                self.refine();
                            }
                        }
                    }
                    refinements += 1;
                }
            }
        }
        Answer::Unknown
    }

    fn avoid(&mut self, premises: Vec<Literal>, detour: &mut Option<Literal>) {
        if !premises.is_empty() {
            let switch = *detour.get_or_insert_with(|| self.gates.fresh(Some(false)));
            self.gates.require(premises.into_iter().chain([switch]).map(|literal| !literal));
        }
    }

    /// The positions of assumptions that cannot all hold, none of which the solver can do without.
    pub fn minimal_core(&mut self, assumptions: &[Literal]) -> Vec<usize> {
        let (mut core, mut needed) = ((0..assumptions.len()).collect::<Vec<_>>(), Vec::new());
        if let Answer::None(blamed) = self.solve(assumptions) {
            core = blamed;
        }
        while let Some(doubted) = core.pop() {
            let rest: Vec<_> = core.iter().chain(&needed).map(|&at| assumptions[at]).collect();
            match self.solve(&rest) {
                Answer::None(blamed) => {
                    core = blamed.into_iter().filter_map(|at| core.get(at).copied()).collect();
                }
                _ => needed.push(doubted),
            }
        }
        needed.reverse();
        needed
    }

    fn replays(&self, words: &[i64]) -> bool {
        self.claims.iter().all(|(node, claim)| {
            let real = interpret(node, words, &self.texts).ok();
            match *claim {
                Claim::Slot(slot) => real.unwrap_or(0) == words[slot],
                Claim::Condition { holds, faults } => {
                    self.is_true(holds) == real.is_some_and(|word| word != 0)
                        && self.is_true(faults) == real.is_none()
                }
                Claim::Faults(faults) => self.is_true(faults) == real.is_none(),
            }
        })
    }
}

#[cfg(test)]
mod tests;
