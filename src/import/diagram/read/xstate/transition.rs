//! Which states a transition leaves and enters, where XState's two versions differ.

use super::{Reader, notes};
use crate::diagnostic::Diagnostic;
use crate::import::diagram::chart::{Edge, Effect, Kind};
use crate::import::diagram::read::json::{Json, Value};
use crate::import::diagram::term::Term;

const KEYS: &[&str] = &[
    "target",
    "actions",
    "guard",
    "cond",
    "in",
    "reenter",
    "internal",
    "description",
    "meta",
    "event",
    "eventType",
    "source",
    "delay",
];

impl<'a> Reader<'a> {
    /// The edges of one transition, with no trigger yet. The first whose guard holds is taken.
    pub(super) fn edges(
        &mut self,
        source: usize,
        transition: &'a Json<'a>,
    ) -> Result<Vec<Edge>, Diagnostic> {
        transition.check_keys(KEYS, "XState", &mut self.chart);
        let written = match transition.value {
            Value::Text(_) => transition.items(),
            _ => transition.items_of("target"),
        };
        let outer = if source == self.top { source } else { self.chart.states[source].parent };
        let targets = written
            .iter()
            .filter(|it| !it.text().is_empty())
            .map(|it| self.target(it, source, outer));
        let edge = Edge {
            source,
            targets: targets.collect::<Result<_, _>>()?,
            guard: self.guard(transition, source)?,
            effects: self.actions(transition.items_of("actions")),
            notes: notes(transition),
            span: transition.span,
            ..Edge::default()
        };
        if edge.targets.is_empty() {
            return Ok(vec![edge]);
        }
        let is_relative = written.iter().any(|target| target.text().starts_with('.'));
        Ok(match self.is_of_4 {
            Some(true)
                if transition.get("internal").map_or(is_relative, |it| it.text() == "true") =>
            {
                self.internal_of_4(edge)
            }
            Some(true) => vec![self.external_of_4(edge)],
            _ => vec![self.of_5(edge, transition.text_of("reenter") == "true", is_relative)],
        })
    }

    /// The innermost state that holds the source and the targets, and is none of them.
    fn around(&self, edge: &Edge) -> Option<usize> {
        let holds_all = |&outer: &usize| {
            edge.targets.iter().all(|&it| it != outer && self.chart.holds(outer, it))
        };
        self.chart
            .lineage(edge.source)
            .skip(1)
            .find(holds_all)
            .filter(|&it| self.chart.holds(self.top, it))
    }

    fn stays_inside(&self, edge: &Edge) -> bool {
        edge.targets.iter().all(|&target| self.chart.holds(edge.source, target))
    }

    fn is_leaf(&self, state: usize) -> bool {
        self.nodes[&state].get("states").is_none_or(|states| states.members().next().is_none())
    }

    /// The edge that leaves all inside `domain`. Inside a leaf it leaves nothing.
    fn within(&self, domain: usize, edge: Edge) -> Edge {
        match self.is_leaf(domain) {
            true => Edge { targets: Vec::new(), ..edge },
            false => Edge { within: Some(domain), ..edge },
        }
    }

    /// The source is left only for a state outside it, or with `reenter`.
    fn of_5(&mut self, edge: Edge, reenters: bool, is_relative: bool) -> Edge {
        if reenters || !self.stays_inside(&edge) {
            let around = self.around(&edge);
            return Edge {
                within: around.or(Some(self.top)),
                reenters: reenters && around.is_none(),
                ..edge
            };
        }
        if self.is_of_4.is_none() && !is_relative && self.has_work(edge.source) {
            let message =
                "as in XState 5, this transition does not leave its state and enter it again";
            self.chart.assume(
                edge.span,
                message,
                r#"for XState 4, add `"predictableActionArguments": true` at the top"#,
            );
        }
        self.within(edge.source, edge)
    }

    /// Whether a test could tell that a state has been left and entered again.
    fn has_work(&self, state: usize) -> bool {
        let own = &self.chart.states[state];
        own.entry.iter().chain(&own.exit).any(|it| !matches!(it.effect, Effect::Opaque(_)))
            || self.nodes[&state].get("after").is_some()
    }

    /// The source is left, or the target if that lies around it. The regions beside it stay as they are.
    fn external_of_4(&mut self, edge: Edge) -> Edge {
        let outermost = self.chart.lineage(edge.source).find(|outer| edge.targets == [*outer]);
        if let Some(left) = outermost.or(self.stays_inside(&edge).then_some(edge.source)) {
            return Edge { within: Some(left), reenters: true, ..edge };
        }
        let within = self.around(&edge);
        if within.is_some_and(|outer| self.chart.states[outer].kind == Kind::Parallel) {
            let message = "this transition leads into another region, and is taken to start all regions again";
            self.chart.assume(edge.span, message, "give that region a transition of its own");
        }
        Edge { within, ..edge }
    }

    /// No state that is active already is left, so the innermost of those around the target is the domain.
    fn internal_of_4(&mut self, edge: Edge) -> Vec<Edge> {
        let (&[target], true) = (&edge.targets[..], self.stays_inside(&edge)) else {
            if edge.targets.len() > 1 {
                let message =
                    "this transition is taken to leave and enter every state inside its own";
                self.chart.assume(edge.span, message, "give each region a transition of its own");
            }
            let within = self.stays_inside(&edge).then_some(edge.source).or(self.around(&edge));
            return vec![Edge { within, ..edge }];
        };
        let is_parallel = |state: usize| self.chart.states[state].kind == Kind::Parallel;
        let mut edges = Vec::new();
        for domain in self.chart.lineage(target).filter(|&it| self.chart.states[it].kind.is_real())
        {
            let mut between = self.chart.lineage(domain).take_while(|&it| it != edge.source);
            let mut own = self.within(domain, edge.clone());
            if between.all(|it| is_parallel(self.chart.states[it].parent)) {
                edges.push(own);
                break;
            }
            if !self.is_leaf(domain) || self.has_work(domain) {
                own.require(Term::In(domain));
                edges.push(own);
            }
        }
        edges
    }
}
