//! Sentences that ask for an effect and forbid it at once. The prohibition wins, with a warning, so
//! that the spec has no contradiction.

use rustc_hash::FxHashMap;

use super::graph::Graph;
use super::language::{Force, Junction};
use super::variables::Variables;
use super::{Effect, Formula, Implication, Sentence};
use crate::diagnostic::{Code, Diagnostic};

const CONFLICT: Code = Code::warning("W1004");

/// The graph's implications with "only if" spelt out, and no two at odds.
pub(super) fn resolve(
    graph: &Graph,
    variables: &Variables,
    sentences: &[Sentence],
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<(usize, Implication)> {
    let mut implications = graph.implications.clone();
    let mut prohibitions: FxHashMap<usize, Vec<(usize, Formula)>> = FxHashMap::default();
    for (sentence, implication) in &mut implications {
        if implication.force == Force::Necessary {
            let is_open = |effect: &&Effect| {
                effect.holds && implication.otherwise.iter().all(|other| other.leaf != effect.leaf)
            };
            let denied: Vec<_> = implication
                .then
                .iter()
                .filter(is_open)
                .map(|effect| Effect { holds: false, ..*effect })
                .collect();
            implication.otherwise.extend(denied);
        }
        for (condition, effects) in branches(implication) {
            for effect in effects.iter().filter(|effect| !effect.holds) {
                prohibitions.entry(effect.leaf).or_default().push((*sentence, condition.clone()));
            }
        }
    }
    let mut resolved = Vec::new();
    for (sentence, mut implication) in implications {
        let mut narrowed = Vec::new();
        for (condition, effects) in branches(&mut implication) {
            effects.retain(|effect| {
                let overlaps = |(_, other): &&(usize, Formula)| {
                    variables.may_hold(&Formula::joined(
                        Junction::And,
                        [condition.clone(), other.clone()],
                    ))
                };
                let rivals: Vec<_> = prohibitions
                    .get(&effect.leaf)
                    .filter(|_| effect.holds)
                    .into_iter()
                    .flatten()
                    .filter(overlaps)
                    .collect();
                let Some((rival, _)) = rivals.first() else { return true };
                let message = format!(
                    "\"{}\" is both asked for and forbidden",
                    graph.nodes[effect.leaf].statement
                );
                let warning =
                    CONFLICT.at(sentences[sentence].span, message).here("this asks for it");
                let warning = warning
                    .label(sentences[*rival].span, "this forbids it, and wins where both apply");
                diagnostics.push(warning.hint(
                    "say in one of the sentences that it does not apply when the other does",
                ));
                let exceptions = rivals.iter().map(|(_, other)| other.clone().negated());
                let condition = Formula::joined(
                    Junction::And,
                    [condition.clone()].into_iter().chain(exceptions),
                );
                narrowed.push(Implication {
                    condition,
                    then: vec![*effect],
                    otherwise: Vec::new(),
                    force: Force::Sufficient,
                });
                false
            });
        }
        if implication.then.is_empty() {
            implication.then = std::mem::take(&mut implication.otherwise);
            implication.condition = implication.condition.negated();
        }
        let kept = [implication].into_iter().filter(|kept| !kept.then.is_empty());
        resolved.extend(kept.chain(narrowed).map(|implication| (sentence, implication)));
    }
    resolved
}

fn branches(implication: &mut Implication) -> [(Formula, &mut Vec<Effect>); 2] {
    let Implication { condition, then, otherwise, .. } = implication;
    [(condition.clone(), then), (condition.clone().negated(), otherwise)]
}
