//! Float arithmetic as a theory beside the SAT solver (Gao, Kong and Clarke, "dReal", 2013).
//!
//! In the circuit a float operation's result is a free word. Of a model, `reasons` takes the
//! comparisons that it needs. `search` then finds inputs that really meet them, or shows by
//! `narrow`'s intervals that none do, which the SAT solver learns as a clause.

mod narrow;
mod problem;
mod reasons;
mod search;

use super::gates::Truths;
use super::opaque::Function;
use super::{Literal, Solver};
use crate::model::{Arithmetic, Operation};
use search::Verdict;

/// What came of holding a model against real arithmetic.
pub(super) enum Judgement {
    /// Clauses have been learnt that rule the model out.
    Refuted,
    /// `pins` give every input and every opaque result a real value, and should meet the `premises`.
    Mended { pins: Vec<Literal>, premises: Vec<Literal> },
    /// These were neither met nor refuted.
    Undecided(Vec<Literal>),
}

impl Solver {
    /// Judges the model just found. `work` counts visits to terms.
    pub(super) fn judge_floats(&mut self, assumptions: &[Literal], work: &mut u64) -> Judgement {
        let mut truths = self.gates.truths();
        let before = *work;
        *work = work.saturating_sub(self.gates.size() as u64 / 4);
        let (mut premises, mut undecided, mut is_refuted) = (Vec::new(), None, false);
        let mut chosen = Vec::new();
        for problem in self.reasons(&truths, assumptions).components() {
            let mut share = *work / 3;
            *work -= share;
            match problem.decide(&mut share) {
                Verdict::Met(words) => {
                    premises.extend(problem.premises());
                    chosen.extend(problem.variables.iter().map(|it| it.declared).zip(words));
                }
                Verdict::Refuted(core) => {
                    self.gates.require(core.premises().map(|premise| !premise));
                    is_refuted = true;
                }
                Verdict::Unknown => undecided = Some(problem.premises().collect()),
            }
            *work += share;
        }
        self.float_work += before - *work;
        match undecided {
            _ if is_refuted => Judgement::Refuted,
            Some(premises) => Judgement::Undecided(premises),
            None => {
                chosen.into_iter().for_each(|(at, word)| self.declared[at].set(word, &mut truths));
                Judgement::Mended { pins: self.simulate(truths), premises }
            }
        }
    }

    /// Runs the circuit forward from the inputs, for the literals that spell them and the opaque results.
    fn simulate(&self, mut truths: Truths) -> Vec<Literal> {
        let mut leaves: Vec<_> = self.declared.iter().flat_map(|it| it.leaves()).collect();
        let mut next = 0;
        for opaque in &self.opaque {
            self.gates.evaluate(&mut truths, next..opaque.first_variable);
            next = opaque.first_variable;
            let [left, right] = opaque.operands.each_ref().map(|side| truths.value(side));
            let real = opaque.function.apply(left, right, &self.texts);
            let is_undefined = match opaque.function {
                Function::Arithmetic(Operation::Float(Arithmetic::Divide)) => right == 0,
                ref other => *other == Function::Arithmetic(Operation::Sqrt),
            };
            let Some(result) = opaque.result.bits.as_ref().filter(|_| !truths.has(opaque.is_void))
            else {
                continue;
            };
            truths.set(opaque.overflows, real.is_none() && !is_undefined);
            leaves.push(opaque.overflows);
            if let Some(word) = real {
                truths.set_value(result, word);
                leaves.extend(result.digits());
            }
        }
        leaves.into_iter().map(|leaf| leaf.is(truths.has(leaf))).collect()
    }
}
