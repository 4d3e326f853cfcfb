//! The document's cause-effect graph: equal clauses are one node, so that one sentence's effect is
//! another's cause. It has no cycle.

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::FxHashMap;

use super::language::{Comparison, Force, Meaning};
use super::{Implication, Sentence};
use crate::diagnostic::{Code, Diagnostic, Span};

const CIRCULAR: Code = Code::warning("W1005");

#[derive(Debug)]
pub(crate) struct GraphNode {
    pub statement: String,
    pub span: Span,
    pub comparison: Option<Comparison>,
    /// For an effect, what is expected where no sentence speaks of it.
    pub default: Option<bool>,
    /// It is what held before the effect of the same words.
    pub is_earlier: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Graph {
    pub nodes: Vec<GraphNode>,
    /// Each with its sentence. Their leaves are nodes.
    pub implications: Vec<(usize, Implication)>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Compared(Comparison),
    /// With its sentence, if it has no meaning outside.
    Meant(Meaning, Option<usize>),
    Earlier(Box<Key>),
}

impl Graph {
    /// Also tells each sentence its clauses' nodes.
    pub(super) fn of(sentences: &mut [Sentence], diagnostics: &mut Vec<Diagnostic>) -> Self {
        let mut keys = keys(sentences);
        cut_cycles(sentences, &mut keys, diagnostics);
        let (mut graph, mut known) = (Self::default(), FxHashMap::default());
        for (index, (sentence, keys)) in sentences.iter_mut().zip(keys).enumerate() {
            let node = |(key, clause): (Option<Key>, &super::language::Clause)| {
                Some(*known.entry(key?).or_insert_with_key(|key| {
                    let comparison =
                        clause.comparison.clone().filter(|_| matches!(key, Key::Compared(_)));
                    let statement = clause
                        .deadline
                        .as_ref()
                        .map_or(&clause.statement, |deadline| &deadline.event)
                        .clone();
                    let (span, is_earlier) =
                        (sentence.place(clause.span.clone()), matches!(key, Key::Earlier(_)));
                    graph.nodes.push(GraphNode {
                        statement,
                        span,
                        comparison,
                        default: None,
                        is_earlier,
                    });
                    graph.nodes.len() - 1
                }))
            };
            let nodes: Vec<_> = keys.into_iter().zip(sentence.clauses()).map(node).collect();
            let on_nodes = |implication: &Implication| {
                (index, implication.map(&|clause| nodes[clause].unwrap_or_default()))
            };
            graph.implications.extend(sentence.implications.iter().map(on_nodes));
            sentence.nodes = nodes;
        }
        graph.set_defaults();
        graph
    }

    /// An effect is off until a sentence asks for it, and one that is only ever forbidden is on until
    /// then. "Even if" changes nothing.
    fn set_defaults(&mut self) {
        let mut ranked = Vec::new();
        for (_, implication) in &self.implications {
            let is_concession = implication.force == Force::Concessive;
            ranked.extend(
                implication.effects().map(|effect| (!is_concession, effect.holds, effect.leaf)),
            );
        }
        ranked.sort_unstable();
        for (is_limiting, holds, node) in ranked {
            self.nodes[node].default = Some(holds != is_limiting);
        }
    }
}

/// For each clause of each sentence, if it is a cause or an effect.
fn keys(sentences: &[Sentence]) -> Vec<Vec<Option<Key>>> {
    let meant = |meaning: &Meaning, sentence| {
        Key::Meant(meaning.clone(), meaning.is_local.then_some(sentence))
    };
    // "The door is opened" is "the system opens the door", if nobody else is said to open it.
    let mut doers: FxHashMap<&str, Option<(usize, &Meaning)>> = FxHashMap::default();
    for (index, sentence) in sentences.iter().enumerate() {
        let clauses = sentence.clauses();
        for effect in sentence.implications.iter().flat_map(Implication::effects) {
            let meaning = &clauses[effect.leaf].meaning;
            let only = doers.entry(&meaning.core).or_insert(Some((index, meaning)));
            *only = only.filter(|(_, first)| *first == meaning && !meaning.is_local);
        }
    }
    let of_sentence = |(index, sentence): (usize, &Sentence)| {
        let clauses = sentence.clauses();
        let mut keys = vec![None; clauses.len()];
        for implication in &sentence.implications {
            for effect in implication.effects() {
                keys[effect.leaf] = Some(meant(&clauses[effect.leaf].meaning, index));
            }
            for cause in implication.condition.leaves() {
                let (meaning, comparison) =
                    (&clauses[cause].meaning, clauses[cause].comparison.clone());
                let done = doers
                    .get(meaning.core.as_str())
                    .copied()
                    .flatten()
                    .filter(|&(at, _)| at != index && meaning.agent.is_empty());
                keys[cause] = Some(comparison.map_or_else(
                    || meant(done.map_or(meaning, |(_, done)| done), index),
                    Key::Compared,
                ));
            }
        }
        keys
    };
    sentences.iter().enumerate().map(of_sentence).collect()
}

/// A cause that its own effect brings about is the state before: "if the pump runs dry, it shall not run".
fn cut_cycles(
    sentences: &[Sentence],
    keys: &mut [Vec<Option<Key>>],
    diagnostics: &mut Vec<Diagnostic>,
) {
    let (mut numbers, mut links) = (FxHashMap::default(), Vec::new());
    for (index, sentence) in sentences.iter().enumerate() {
        let mut number = |clause: usize| {
            let next = numbers.len();
            *numbers.entry(keys[index][clause].clone()).or_insert(next)
        };
        for implication in &sentence.implications {
            for cause in implication.condition.leaves() {
                links.extend(
                    implication
                        .effects()
                        .map(|effect| (index, cause, number(cause), number(effect.leaf))),
                );
            }
        }
    }
    let graph: DiGraphMap<usize, ()> = links.iter().map(|&(.., from, to)| (from, to)).collect();
    let mut cycle_of = vec![0; numbers.len()];
    for (cycle, members) in kosaraju_scc(&graph).into_iter().enumerate() {
        members.into_iter().for_each(|member| cycle_of[member] = cycle);
    }
    for (index, clause, from, to) in links {
        let key = &mut keys[index][clause];
        if cycle_of[from] == cycle_of[to] && !matches!(key, Some(Key::Earlier(_))) {
            *key = key.take().map(|key| Key::Earlier(Box::new(key)));
            let span = sentences[index].place(sentences[index].clauses()[clause].span.clone());
            let warning = CIRCULAR
                .at(span, "this condition is also among its own consequences")
                .here("read as the state before, an input of its own");
            diagnostics.push(
                warning
                    .hint("if the sentences describe states and their changes, write a `machine`"),
            );
        }
    }
}
