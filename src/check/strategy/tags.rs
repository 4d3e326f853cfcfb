//! Derives tags, stratum by stratum to a fixed point, as in Datalog.

use petgraph::graph::DiGraph;
use rustc_hash::FxHashSet;

use super::Strategy;
use super::subject::{Subject, matched};
use crate::check::Checker;
use crate::check::scope::{Namespace, Symbol};
use crate::model::TagId;
use crate::syntax::{self, ExpressionKind, Logic, Operator, StrategyMember};

impl<'a> Checker<'a> {
    pub(super) fn asked_tags(
        &self,
        condition: &syntax::Expression,
        is_negated: bool,
        asked: &mut Vec<(TagId, bool)>,
    ) {
        if let ExpressionKind::Binary(Operator::Is, _, tag) = &condition.kind
            && let ExpressionKind::Name(name) = &tag.kind
            && let Some(Symbol::Tag(tag)) =
                self.scope().get(Namespace::Tag, &name.text).map(|entry| entry.symbol)
        {
            asked.push((tag, is_negated));
        }
        let is_monotone = matches!(
            condition.kind,
            ExpressionKind::Group(_)
                | ExpressionKind::Binary(Operator::Logic(Logic::And | Logic::Or), ..)
        );
        condition
            .children()
            .into_iter()
            .for_each(|child| self.asked_tags(child, is_negated || !is_monotone, asked));
    }

    pub(super) fn is_kind_of(&self, tags: &[TagId], wanted: TagId) -> bool {
        let (mut pending, mut seen) = (tags.to_vec(), FxHashSet::default());
        while let Some(tag) = pending.pop() {
            if tag == wanted {
                return true;
            }
            pending.extend(self.model[tag].parents.iter().filter(|parent| seen.insert(**parent)));
        }
        false
    }

    pub(super) fn derive_tags(&mut self, strategies: &[Strategy<'a>]) {
        let deriving: Vec<_> =
            strategies.iter().filter(|strategy| !strategy.derived.is_empty()).collect();
        let mut graph = DiGraph::<&Strategy, bool>::new();
        let nodes: Vec<_> = deriving.iter().map(|&strategy| graph.add_node(strategy)).collect();
        for (asker, &from) in deriving.iter().zip(&nodes) {
            for (deriver, &to) in deriving.iter().zip(&nodes) {
                let fed =
                    asker.asked.iter().filter(|(tag, _)| self.is_kind_of(&deriver.derived, *tag));
                if let Some(is_negated) = fed.map(|(_, is_negated)| *is_negated).max() {
                    graph.add_edge(from, to, is_negated);
                }
            }
        }
        for mut stratum in petgraph::algo::kosaraju_scc(&graph) {
            stratum.sort_unstable();
            let is_inside = |edge: &petgraph::graph::Edge<bool>| {
                stratum.contains(&edge.source()) && stratum.contains(&edge.target())
            };
            if graph.raw_edges().iter().any(|edge| edge.weight && is_inside(edge)) {
                let members: Vec<_> = stratum
                    .iter()
                    .map(|&node| &self.model[graph[node].id])
                    .map(|header| (header.name.clone(), header.span))
                    .collect();
                self.report_cycle(
                    &members,
                    "a tag is derived from its own absence",
                    "under `not`, ask only about tags that do not depend on the one derived",
                );
                continue;
            }
            while stratum.iter().fold(false, |changed, &node| self.add_tags(graph[node]) | changed)
            {
            }
        }
    }

    /// Whether any tag was new.
    fn add_tags(&mut self, strategy: &Strategy<'a>) -> bool {
        let subjects = strategy.members.iter().filter_map(|member| match &member.kind {
            StrategyMember::Tag { subject, .. } => Some(subject),
            _ => None,
        });
        let mut changed = false;
        for found in self.matches(strategy) {
            for (name, &tag) in subjects.clone().zip(&strategy.derived) {
                let tags = match matched(&found, name) {
                    Some(Subject::Requirement(id)) => &mut self.model[id].tags,
                    Some(Subject::Action(id)) => &mut self.model[id].tags,
                    _ => continue,
                };
                if !tags.contains(&tag) {
                    tags.push(tag);
                    changed = true;
                }
            }
        }
        changed
    }
}
