//! The inputs and outputs that stand for the graph's nodes. Comparisons of one quantity share a number.

use rustc_hash::FxHashMap;

use super::graph::{Graph, GraphNode};
use super::language::{Amount, Junction, Relation};
use super::{Formula, GUESSED};
use crate::diagnostic::{Diagnostic, Span};
use crate::import::build;
use crate::syntax::{
    Comparison, Expression, Field, Literal, Name, Node, Operator, Type, identifier,
};
use crate::text::names::Names;

pub(super) struct Variable {
    pub name: String,
    /// The first that it stands for.
    pub node: usize,
    /// What a number is compared with.
    bounds: Vec<Amount>,
    unit: String,
}

pub(super) struct Variables<'a> {
    graph: &'a Graph,
    pub all: Vec<Variable>,
    /// The variable of each node.
    pub of_node: Vec<usize>,
}

/// A short name from the words of a statement.
pub(super) fn name_of(text: &str) -> String {
    const MOST_WORDS: usize = 8;
    const LONGEST: usize = 100;
    let is_telling = |word: &&str| {
        !["the", "The", "a", "an", "An", "shall", "must", "should", "will"].contains(word)
    };
    let words: Vec<_> = text.split(' ').filter(is_telling).collect();
    // English has its verb near the start, and Korean at the end.
    let skipped = if text.ends_with('다') { words.len().saturating_sub(MOST_WORDS) } else { 0 };
    let text = words
        .into_iter()
        .skip(skipped)
        .take(MOST_WORDS)
        .collect::<Vec<_>>()
        .join(" ")
        .to_lowercase();
    identifier(&text[..text.floor_char_boundary(LONGEST)], "is_")
}

impl<'a> Variables<'a> {
    pub fn of(graph: &'a Graph, diagnostics: &mut Vec<Diagnostic>) -> Self {
        let (mut all, mut of_node, mut names) =
            (Vec::<Variable>::new(), Vec::new(), Names::default());
        let mut quantities: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for (index, node) in graph.nodes.iter().enumerate() {
            let mut add = |all: &mut Vec<Variable>, name: String| {
                all.push(Variable {
                    name: names.fresh(name),
                    node: index,
                    bounds: Vec::new(),
                    unit: String::new(),
                });
                all.len() - 1
            };
            let Some(comparison) = &node.comparison else {
                of_node.push(add(
                    &mut all,
                    name_of(&node.statement) + if node.is_earlier { "_before" } else { "" },
                ));
                continue;
            };
            let (unit, namesakes) =
                (comparison.unit(), quantities.entry(&comparison.quantity).or_default());
            let fits = |&found: &usize| {
                all[found].unit == unit || all[found].unit.is_empty() || unit.is_empty()
            };
            let variable = namesakes.iter().copied().find(fits).unwrap_or_else(|| {
                if let Some(&other) = namesakes.first() {
                    let warning =
                        GUESSED.at(node.span, "one quantity in two units is read as two inputs");
                    diagnostics.push(
                        warning
                            .label(graph.nodes[all[other].node].span, "the other unit")
                            .hint("use one unit"),
                    );
                }
                namesakes.push(add(&mut all, name_of(&comparison.quantity)));
                all.len() - 1
            });
            all[variable].bounds.extend(comparison.bounds.iter().map(|(_, amount)| amount.clone()));
            if !unit.is_empty() {
                all[variable].unit = unit.to_owned();
            }
            of_node.push(variable);
        }
        Self { graph, all, of_node }
    }

    pub fn field(&self, variable: &Variable) -> Node<Field> {
        let GraphNode { span, statement, default, comparison, is_earlier, .. } =
            &self.graph.nodes[variable.node];
        let (declared, doc) = match comparison {
            Some(comparison) if variable.unit.is_empty() => {
                (variable.range(*span), comparison.quantity.clone())
            }
            Some(comparison) => {
                (variable.range(*span), format!("{}, in {}", comparison.quantity, variable.unit))
            }
            None => (
                build::named_type("Bool", *span),
                format!("{statement}{}", if *is_earlier { " (before)" } else { "" }),
            ),
        };
        let value = default.map(|value| build::boolean(value, *span));
        build::documented(
            Field { name: Name::new(&variable.name, *span), declared, value },
            Some(doc),
            *span,
        )
    }

    pub fn expression(&self, formula: &Formula, span: Span) -> Expression {
        let joined = match formula {
            Formula::Not(inner) => return build::not(self.expression(inner, span), span),
            Formula::Joined(Junction::And, parts) => {
                build::all(parts.iter().map(|part| self.expression(part, span)))
            }
            Formula::Joined(Junction::Or, parts) => {
                build::any(parts.iter().map(|part| self.expression(part, span)))
            }
            Formula::Leaf(node) => {
                let variable = &self.all[self.of_node[*node]];
                let name = build::name(&variable.name, span);
                let compare = |(relation, amount): &(Relation, Amount)| {
                    let operator = match relation {
                        Relation::Equal => Comparison::Equal,
                        Relation::Less => Comparison::Less,
                        Relation::AtMost => Comparison::LessOrEqual,
                        Relation::Greater => Comparison::Greater,
                        Relation::AtLeast => Comparison::GreaterOrEqual,
                    };
                    Expression::binary(
                        Operator::Compare(operator),
                        name.clone(),
                        variable.literal(amount.at_scale(variable.scale()), span),
                    )
                };
                let bounds = self.graph.nodes[*node]
                    .comparison
                    .iter()
                    .flat_map(|comparison| &comparison.bounds);
                build::all(bounds.map(compare)).or(Some(name))
            }
        };
        joined.unwrap_or_else(|| build::boolean(true, span))
    }

    /// Whether some values make `formula` true, or there are too many to try.
    pub fn may_hold(&self, formula: &Formula) -> bool {
        const MOST_CASES: usize = 1024;
        let mut samples: FxHashMap<usize, Vec<i64>> = FxHashMap::default();
        let bounds = |node: usize| {
            let bounds =
                self.graph.nodes[node].comparison.iter().flat_map(|comparison| &comparison.bounds);
            bounds.map(move |(relation, amount)| {
                (*relation, amount.at_scale(self.all[self.of_node[node]].scale()))
            })
        };
        for node in formula.leaves() {
            let values = samples.entry(self.of_node[node]).or_insert_with(|| vec![0, 1]);
            values.extend(bounds(node).flat_map(|(_, bound)| [bound - 1, bound, bound + 1]));
        }
        let mut strides = FxHashMap::default();
        let mut cases = 1_usize;
        for (variable, values) in &samples {
            strides.insert(*variable, cases);
            cases = cases.saturating_mul(values.len());
        }
        let holds = |case: usize, node: usize| {
            let values = &samples[&self.of_node[node]];
            let value = values[case / strides[&self.of_node[node]] % values.len()];
            let is_number = self.graph.nodes[node].comparison.is_some();
            if is_number {
                bounds(node).all(|(relation, bound)| relation.holds(value, bound))
            } else {
                value == 1
            }
        };
        cases > MOST_CASES || (0..cases).any(|case| formula.holds(&|node| holds(case, node)))
    }
}

impl Variable {
    fn scale(&self) -> u8 {
        self.bounds.iter().map(|bound| bound.scale).max().unwrap_or(0)
    }

    fn literal(&self, units: i64, span: Span) -> Expression {
        let scale = self.scale();
        Expression::literal(
            if scale == 0 { Literal::Int(units) } else { Literal::Decimal { units, scale } },
            span,
        )
    }

    /// No sentence gives the range, so it is a round one with room beside every bound.
    fn range(&self, span: Span) -> Type {
        let values = || self.bounds.iter().map(|bound| bound.at_scale(self.scale()));
        let largest = values().map(i64::abs).max().unwrap_or(0);
        let high = 10_i64.pow(largest.max(1).ilog10() + 1).max(if self.unit == "%" {
            100 * 10_i64.pow(self.scale().into())
        } else {
            0
        });
        let low = if values().any(|value| value <= 0) { -high } else { 0 };
        let end = |units| Box::new(self.literal(units, span));
        Type::Range { low: end(low), high: end(high), step: (self.scale() > 0).then(|| end(1)) }
    }
}
