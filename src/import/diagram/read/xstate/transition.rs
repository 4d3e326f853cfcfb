//! Which states a transition leaves and enters, where XState's two versions differ.

use super::{Reader, notes};
use crate::diagnostic::Diagnostic;
use crate::import::diagram::chart::{Edge, Effect, Kind};
use crate::import::diagram::read::json::{Json, Value};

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
    /// The edge of a transition, with no trigger yet.
    pub(super) fn edge(
        &mut self,
        source: usize,
        transition: &'a Json<'a>,
    ) -> Result<Edge, Diagnostic> {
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
        let mut edge = Edge {
            source,
            targets: targets.collect::<Result<_, _>>()?,
            guard: self.guard(transition, source)?,
            effects: self.actions(transition.items_of("actions")),
            notes: notes(transition),
            span: transition.span,
            ..Edge::default()
        };
        // Stately gives all the inline guards of one event the same name.
        if edge.guard.as_ref().is_some_and(|guard| guard.text.starts_with("inline:")) {
            edge.guard = Some(self.nameless_guard(&edge));
        }
        if edge.targets.is_empty() {
            return Ok(edge);
        }
        let is_relative = written.iter().any(|target| target.text().starts_with('.'));
        Ok(match self.is_of_4 {
            Some(true)
                if transition.get("internal").map_or(is_relative, |it| it.text() == "true") =>
            {
                self.internal_of_4(edge)
            }
            Some(true) => self.external_of_4(edge),
            _ => self.of_5(edge, transition.text_of("reenter") == "true", is_relative),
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
        // Inside a leaf there is nothing to leave.
        match self.nodes[&edge.source].get("states").and_then(|states| states.members().next()) {
            None => Edge { targets: Vec::new(), ..edge },
            Some(_) => Edge { within: Some(edge.source), ..edge },
        }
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

    /// No state that is to stay active is left.
    fn internal_of_4(&self, edge: Edge) -> Edge {
        let within = self.stays_inside(&edge).then_some(edge.source).or(self.around(&edge));
        Edge { within, is_minimal: true, ..edge }
    }
}
