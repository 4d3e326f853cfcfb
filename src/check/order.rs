//! Orders things after what they depend on, and finds the cycles that prevent it.

use super::Checker;
use crate::diagnostic::{Code, Span};

pub(super) const CYCLE: Code = Code::error("E0205");

pub(super) struct Ordered {
    /// Every node, after its dependencies and otherwise in its first order.
    pub order: Vec<usize>,
    /// No two share a node. In each, a node depends on the next, and the last on the first.
    pub cycles: Vec<Vec<usize>>,
}

/// A depth-first search with its own stack, since chains may be long.
pub(super) fn order(dependencies: &[Vec<usize>]) -> Ordered {
    let mut ordered = Ordered { order: Vec::new(), cycles: Vec::new() };
    let mut is_seen = vec![false; dependencies.len()];
    let mut position = vec![None; dependencies.len()];
    // Path entries below this lie in or lead to a cycle that has been reported.
    let mut reported = 0;
    for root in 0..dependencies.len() {
        let mut path = Vec::new();
        let mut entering = Some(root);
        loop {
            if let Some(node) =
                entering.take().filter(|&node| !std::mem::replace(&mut is_seen[node], true))
            {
                position[node] = Some(path.len());
                path.push((node, dependencies[node].iter()));
            }
            let Some((node, remaining)) = path.last_mut() else { break };
            match remaining.next().map(|&next| (next, position[next])) {
                Some((next, None)) => entering = Some(next),
                Some((_, Some(start))) if start >= reported => {
                    ordered.cycles.push(path[start..].iter().map(|(node, _)| *node).collect());
                    reported = path.len();
                }
                Some(_) => {}
                None => {
                    position[*node] = None;
                    ordered.order.push(*node);
                    path.pop();
                    reported = reported.min(path.len());
                }
            }
        }
    }
    ordered
}

impl Checker<'_> {
    pub(super) fn report_cycle(&mut self, members: &[(String, Span)], message: &str, hint: &str) {
        let Some((first, span)) = members.first() else { return };
        let names: Vec<_> =
            members.iter().map(|(name, _)| name.as_str()).chain([first.as_str()]).collect();
        let mut problem = CYCLE.at(*span, message).here(names.join(" -> "));
        for (_, span) in members.iter().skip(1).take(4) {
            problem = problem.label(*span, "part of the cycle");
        }
        self.report(problem.hint(hint));
    }
}
