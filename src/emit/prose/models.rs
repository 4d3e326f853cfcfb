//! The C3Tree and the cause-effect graph as numbered nodes and links, as the paper has them.

use std::collections::VecDeque;
use std::ops::Range;

use crate::import::prose::language::{Junction, Language, Tree};
use crate::import::prose::{Formula, Reading, Sentence};

pub(super) struct TreeNode {
    /// `sentence`, `cclause` for a complex clause, or `clause`.
    pub kind: &'static str,
    pub text: String,
    pub sentence: usize,
    /// Within the sentence.
    pub span: Range<usize>,
    pub is_negated: bool,
    pub graph_node: Option<usize>,
}

pub(super) struct TreeLink {
    /// `condp`, `condn`, `conjand`, `conjor`, or `simple` for a sentence of one clause.
    pub kind: &'static str,
    pub parent: usize,
    /// Left, right and otherwise.
    pub children: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Trees {
    pub nodes: Vec<TreeNode>,
    pub links: Vec<TreeLink>,
}

/// With a capital and a full stop.
fn as_sentence(text: &str, language: Language) -> String {
    let mut sentence = format!("{text}.");
    let is_plain_word = text
        .split(' ')
        .next()
        .is_some_and(|word| word.chars().all(|letter| letter.is_ascii_lowercase()));
    if let Some(first) =
        sentence.get_mut(..1).filter(|_| language == Language::English && is_plain_word)
    {
        first.make_ascii_uppercase();
    }
    sentence
}

impl Trees {
    pub fn of(reading: &Reading) -> Self {
        let mut trees = Self::default();
        reading
            .sentences
            .iter()
            .enumerate()
            .for_each(|(index, sentence)| trees.add(index, sentence));
        trees
    }

    /// Level by level, as in the paper's Table 9.
    fn add(&mut self, index: usize, sentence: &Sentence) {
        let (text, language) = (sentence.passage.text.clone(), sentence.analysis.language);
        let mut queue: VecDeque<_> =
            sentence.analysis.tree.iter().map(|tree| (self.nodes.len(), tree.clone(), 0)).collect();
        self.nodes.push(TreeNode {
            kind: "sentence",
            span: 0..text.len(),
            text,
            sentence: index,
            is_negated: false,
            graph_node: None,
        });
        while let Some((parent, tree, mut first_clause)) = queue.pop_front() {
            let (kind, children) = match tree {
                Tree::Clause(_) => ("simple", vec![tree]),
                Tree::Joined(junction, mut parts) => {
                    let right = parts.split_off(parts.len() - 1);
                    let left =
                        if parts.len() == 1 { parts } else { vec![Tree::Joined(junction, parts)] };
                    (
                        if junction == Junction::And { "conjand" } else { "conjor" },
                        [left, right].concat(),
                    )
                }
                Tree::Conditional(conditional) => {
                    let kind = if conditional.is_negative { "condn" } else { "condp" };
                    (
                        kind,
                        [conditional.cause, conditional.effect]
                            .into_iter()
                            .chain(conditional.otherwise)
                            .collect(),
                    )
                }
            };
            self.links.push(TreeLink {
                kind,
                parent,
                children: (self.nodes.len()..).take(children.len()).collect(),
            });
            for child in children {
                let (span, count) = (child.span(), child.clauses().len());
                let (kind, text, is_negated, graph_node) = match &child {
                    Tree::Clause(clause) => (
                        "clause",
                        clause.active.clone(),
                        clause.is_negated,
                        sentence.nodes[first_clause],
                    ),
                    _ => ("cclause", child.restored(language), false, None),
                };
                if count > 1 {
                    queue.push_back((self.nodes.len(), child, first_clause));
                }
                self.nodes.push(TreeNode {
                    kind,
                    text: as_sentence(&text, language),
                    sentence: index,
                    span,
                    is_negated,
                    graph_node,
                });
                first_clause += count;
            }
        }
    }
}

pub(super) struct Gate {
    /// `identity`, `not`, `and` or `or`.
    pub kind: &'static str,
    pub causes: Vec<usize>,
    pub effect: usize,
    pub sentence: usize,
}

/// The graph's nodes, and after them an unnamed one for each inner part of a condition.
pub(super) struct Circuit {
    pub texts: Vec<String>,
    /// The tree nodes that each node merges.
    pub clauses: Vec<Vec<usize>>,
    pub gates: Vec<Gate>,
}

impl Circuit {
    pub fn of(reading: &Reading, trees: &Trees) -> Self {
        let mut clauses = vec![Vec::new(); reading.graph.nodes.len()];
        for (index, node) in trees.nodes.iter().enumerate() {
            node.graph_node.into_iter().for_each(|merged| clauses[merged].push(index));
        }
        let texts = clauses
            .iter()
            .map(|merged| {
                merged.first().map(|&first| trees.nodes[first].text.clone()).unwrap_or_default()
            })
            .collect();
        let mut circuit = Self { texts, clauses, gates: Vec::new() };
        for (sentence, implication) in &reading.graph.implications {
            let branches = implication
                .then
                .iter()
                .map(|effect| (effect, true))
                .chain(implication.otherwise.iter().map(|effect| (effect, false)));
            for (effect, branch) in branches {
                let condition = implication.condition.clone();
                circuit.connect(
                    &if effect.holds == branch { condition } else { condition.negated() },
                    effect.leaf,
                    *sentence,
                );
            }
        }
        circuit
    }

    fn connect(&mut self, formula: &Formula, effect: usize, sentence: usize) {
        let (kind, operands) = match formula {
            Formula::Leaf(_) => ("identity", std::slice::from_ref(formula)),
            Formula::Not(inner) => ("not", std::slice::from_ref(&**inner)),
            Formula::Joined(junction, parts) => (junction.word(), &parts[..]),
        };
        let node = |operand: &Formula| match operand {
            Formula::Leaf(node) => *node,
            _ => {
                let inner = self.texts.len();
                self.texts.push(String::new());
                self.clauses.push(Vec::new());
                self.connect(operand, inner, sentence);
                inner
            }
        };
        let causes = operands.iter().map(node).collect();
        self.gates.push(Gate { kind, causes, effect, sentence });
    }
}
