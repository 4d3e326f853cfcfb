//! Conditions that have no "if": those of time, means, restriction, dependence and cause.
//!
//! Their words have other uses too, so each reader asks for a clause that states behaviour, and
//! declines what it could take in two senses. A cue that is declined is reported by `unread`.

mod adverbial;
mod causation;
mod links;
mod restriction;
mod roles;
mod subjects;

use std::ops::Range;

use super::super::words::{Word, span_of, trimmed};
use super::super::{Analysis, Conditional, Force, Junction, Parsed, Side, Tree};
use super::coordination::side;
pub(super) use restriction::floating_only;
pub(super) use roles::{alternatives, is_actor, is_denial};
pub(super) use subjects::relative_subject;

/// A cause and its effect, each made a whole clause where it can be.
#[derive(Clone, Debug)]
pub(super) struct Halves {
    cause: Vec<Word>,
    effect: Vec<Word>,
    /// The effect holds where the cause does not.
    is_negative: bool,
    force: Force,
    /// The words that tie the two.
    cues: Vec<Range<usize>>,
    /// What the author is asked to confirm.
    guess: &'static str,
    /// A further statement, which the cause does not govern.
    sequel: Vec<Word>,
}

impl Halves {
    fn new(cause: &[Word], effect: &[Word], cue: &[Word], guess: &'static str) -> Option<Self> {
        let (cause, effect) = (trimmed(cause).to_vec(), roles::as_one_clause(trimmed(effect)));
        (!cause.is_empty() && !effect.is_empty()).then(|| Self {
            cause,
            effect,
            is_negative: false,
            force: Force::Sufficient,
            cues: cue.iter().map(|word| word.span.clone()).collect(),
            guess,
            sequel: Vec::new(),
        })
    }

    fn with_force(self, force: Force) -> Self {
        Self { force, ..self }
    }

    pub fn tree(self, analysis: &mut Analysis) -> Parsed {
        let Self { is_negative, force, .. } = self;
        let (condition, result) = (span_of(&self.cause), span_of(&self.effect));
        analysis.guess(condition.clone(), self.guess);
        analysis.read_cues.extend(self.cues);
        let cause = side(&self.cause, Side::Condition, analysis)?;
        let effect = super::result(&self.effect, &[], analysis)?;
        let conditional =
            Conditional { cause, effect, otherwise: None, is_negative, force, condition, result };
        let mut parts = vec![Tree::Conditional(Box::new(conditional))];
        if !self.sequel.is_empty() {
            parts.push(super::statement(&self.sequel, &self.effect, analysis)?);
        }
        Ok(Tree::joined(Junction::And, parts))
    }
}

/// A phrase that opens a statement and governs all of it, further conditions too.
pub(super) fn opening(words: &[Word]) -> Option<Halves> {
    adverbial::leading(words, |link| link != links::Link::Scope)
}

/// The condition of a statement that has no conjunction for one.
pub(super) fn anywhere(words: &[Word]) -> Option<Halves> {
    let words = roles::without_preamble(words);
    adverbial::leading(words, |_| true)
        .or_else(|| restriction::prerequisite(words))
        .or_else(|| restriction::only_subject(words))
        .or_else(|| causation::by_verb(words))
        .or_else(|| causation::event_subject(words))
        .or_else(|| subjects::relative_subject(words))
        .or_else(|| subjects::qualified_subject(words))
        .or_else(|| limit(words))
        .or_else(|| adverbial::trailing(words, |_| true))
        .or_else(|| restriction::only_phrase(words))
        .or_else(|| causation::connected(words))
}

/// A limit on a result, without which the graph would demand more than the sentence does.
pub(super) fn limit(words: &[Word]) -> Option<Halves> {
    let names_person = words.iter().take(4).any(roles::is_person);
    restriction::only_subject(words).filter(|_| names_person).or_else(|| {
        adverbial::trailing(words, |found| found.is_negative || found.force == Force::Necessary)
    })
}
