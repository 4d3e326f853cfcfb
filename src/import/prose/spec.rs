//! The graph as a spec: an action for each of its connected parts, and `when` and `then` on the
//! requirements.

use std::collections::BTreeMap;

use petgraph::unionfind::UnionFind;

use super::graph::Graph;
use super::variables::Variables;
use super::{Effect, Formula, Implication, Sentence, conflicts, deadlines};
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::{Action, Clause, Item, Module, Name, Node, Requirement, Text, identifier};
use crate::text::names::Names;

/// Fills in a module whose requirements have only their texts.
pub(super) fn complete(
    module: &mut Module,
    stem: &str,
    sentences: &[Sentence],
    graph: &Graph,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let (mut names, mut ids) = (Names::default(), Names::default());
    ["Bool", "Int", "Float", "String", "Duration", "Requirement", "Action", "Input"]
        .iter()
        .for_each(|name| names.reserve(name));
    for item in &module.items {
        match &item.kind {
            Item::Requirement(requirement) => ids.reserve(&requirement.id.text),
            Item::Action(Action { name, .. }) | Item::Tag { name, .. } => names.reserve(&name.text),
            _ => {}
        }
    }
    let variables = Variables::of(graph, diagnostics);
    let implications = conflicts::resolve(graph, &variables, sentences, diagnostics);
    let (mut actions, action_of) = actions(graph, &variables, stem, &mut names);
    let mut pending = implications.iter().peekable();
    for (index, mut item) in std::mem::take(&mut module.items).into_iter().enumerate() {
        let own: Vec<_> = std::iter::from_fn(|| {
            pending.next_if(|(sentence, _)| sentences[*sentence].item == index)
        })
        .collect();
        let mut parts = Vec::new();
        for (number, (sentence, implication)) in own.iter().enumerate() {
            let (sentence, action) = (&sentences[*sentence], action_of[implication.then[0].leaf]);
            let Item::Requirement(requirement) = &mut item.kind else { continue };
            let span = sentence.span;
            module.items.extend(actions[action].1.take());
            let (action, clauses) =
                (Some(Name::new(&actions[action].0, span)), clauses(implication, &variables, span));
            // Tests of one sentence must not pass for tests of the rest.
            let is_whole = |clause: &Node<Clause>| matches!(&clause.kind, Clause::Text(text) if text.text.trim() == sentence.passage.text);
            if own.len() == 1
                && requirement.action.is_none()
                && requirement.clauses.iter().all(is_whole)
            {
                requirement.action = action;
                requirement.clauses.extend(clauses);
            } else {
                let id =
                    Name::new(ids.fresh(format!("{}.{}", requirement.id.text, number + 1)), span);
                let text = Node::new(Clause::Text(Text::new(&sentence.passage.text, span)), span);
                let clauses = [text].into_iter().chain(clauses).collect();
                let part = Requirement {
                    id,
                    action,
                    tags: Vec::new(),
                    refines: vec![requirement.id.clone()],
                    clauses,
                };
                parts.push(Node::new(Item::Requirement(part), span));
            }
        }
        module.items.push(item);
        module.items.extend(parts);
    }
    module.items.extend(deadlines::items(sentences, graph, &mut names, diagnostics));
}

fn clauses(implication: &Implication, variables: &Variables, span: Span) -> Vec<Node<Clause>> {
    let expression = |effect: &Effect| {
        let leaf = Formula::Leaf(effect.leaf);
        variables.expression(&if effect.holds { leaf } else { leaf.negated() }, span)
    };
    let all = |effects: &[Effect]| crate::import::build::all(effects.iter().map(expression));
    let when = Clause::When(variables.expression(&implication.condition, span));
    let clauses = [
        Some(when),
        all(&implication.then).map(Clause::Then),
        all(&implication.otherwise).map(Clause::Else),
    ];
    clauses.into_iter().flatten().map(|clause| Node::new(clause, span)).collect()
}

/// An action's name, and its declaration until that is placed before its first requirement.
type Declared = (String, Option<Node<Item>>);

/// The actions, and that of each node.
fn actions(
    graph: &Graph,
    variables: &Variables,
    stem: &str,
    names: &mut Names,
) -> (Vec<Declared>, Vec<usize>) {
    let mut connected = UnionFind::new(variables.all.len());
    for (_, implication) in &graph.implications {
        let nodes: Vec<_> = implication
            .condition
            .leaves()
            .into_iter()
            .chain(implication.effects().map(|effect| effect.leaf))
            .collect();
        for pair in nodes.windows(2) {
            connected.union(variables.of_node[pair[0]], variables.of_node[pair[1]]);
        }
    }
    let (mut parts, mut numbers) = (Vec::new(), BTreeMap::new());
    for (index, variable) in variables.all.iter().enumerate() {
        let number = *numbers.entry(connected.find_mut(index)).or_insert(parts.len());
        parts.resize_with(parts.len().max(number + 1), Vec::new);
        parts[number].push(variables.field(variable));
    }
    let is_alone = parts.len() == 1;
    let declare = |fields: Vec<Node<crate::syntax::Field>>| {
        let span = fields[0].span;
        let (outputs, inputs): (Vec<_>, Vec<_>) =
            fields.into_iter().partition(|field| field.kind.value.is_some());
        let first = outputs.first().filter(|_| !is_alone);
        let name = names.fresh(first.map_or_else(
            || identifier(&stem.to_lowercase(), "spec"),
            |first| format!("decide_{}", first.kind.name.text),
        ));
        let (tags, needs, requires) = Default::default();
        let action = Action {
            name: Name::new(&name, span),
            inputs,
            outputs,
            raises: Vec::new(),
            period: None,
            tags,
            needs,
            requires,
        };
        (name, Some(Node::new(Item::Action(action), span)))
    };
    let actions = parts.into_iter().map(declare).collect();
    (
        actions,
        variables.of_node.iter().map(|&variable| numbers[&connected.find_mut(variable)]).collect(),
    )
}
