//! Finds the variables that something outside the diagram must change.
//!
//! A diagram sets `elapsed = 0` and waits for `elapsed > 20`, while the program around it counts
//! the time. Read on its own, it would never take that arrow.

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::variables::{Sort, Variables};
use crate::import::diagram::chart::{Chart, Edge, Effect, Kind, ROOT, Statement};
use crate::import::diagram::term::Term;

/// A guard whose variables have more values together is not tried.
const MOST_COMBINATIONS: usize = 256;

fn sets(statements: &[Statement], variable: &str) -> bool {
    statements.iter().any(|it| matches!(&it.effect, Effect::Assign(name, _) if name == variable))
}

/// Whether the chart is sure to have assigned a variable by the time that it is in a state.
fn is_set_in(chart: &Chart, state: usize, variable: &str) -> bool {
    let is_start = |edge: &&Edge| {
        chart.states[edge.source].kind == Kind::Initial && chart.states[edge.source].parent == ROOT
    };
    let all_set = |edges: Vec<&Edge>| {
        !edges.is_empty() && edges.iter().all(|edge| sets(&edge.effects, variable))
    };
    let arrives = |edge: &&Edge| {
        edge.source != state && edge.targets.iter().any(|&it| chart.holds(state, it))
    };
    sets(&chart.setup, variable)
        || chart.lineage(state).any(|outer| sets(&chart.states[outer].entry, variable))
        || all_set(chart.edges.iter().filter(is_start).collect())
        || all_set(chart.edges.iter().filter(arrives).collect())
}

impl Variables {
    /// The variables that are given only constants, with none of which some edge can be taken.
    pub fn stuck(&self, chart: &mut Chart) -> FxHashSet<String> {
        let (mut constants, mut has_other_code) = (FxHashMap::default(), false);
        chart.each_statement(&mut |statement| match &statement.effect {
            Effect::Assign(name, value) => {
                let values = constants.entry(name.clone()).or_insert(Some(IndexSet::new()));
                match values {
                    Some(values) if value.is_constant() => _ = values.insert(value.clone()),
                    _ => *values = None,
                }
            }
            Effect::Opaque(touched) => has_other_code |= !touched.named.is_empty(),
            _ => {}
        });
        let mut stuck = FxHashSet::default();
        if chart.is_program && !has_other_code {
            return stuck;
        }
        for edges in chart.outgoing() {
            for edge in edges.iter().map(|&edge| &chart.edges[edge]) {
                let Some(guard) =
                    edge.guard.as_ref().and_then(|it| self.typed(&it.term, Sort::Bool))
                else {
                    continue;
                };
                let values = |name: &String| {
                    let mut values: IndexSet<_> = constants.get(name)?.clone()?;
                    let first = self.0[name].first_value();
                    if !values.contains(&first) && !is_set_in(chart, edge.source, name) {
                        values.insert(first);
                    }
                    Some(values)
                };
                let names: IndexSet<_> = guard.variables().collect();
                let known: Vec<_> =
                    names.into_iter().filter_map(|name| Some((name, values(name)?))).collect();
                let mut rivals = edges.iter().map(|&rival| &chart.edges[rival]);
                let has_fallback =
                    rivals.any(|rival| rival.trigger == edge.trigger && !rival.is_guarded());
                let blocks = |known: &[Values]| {
                    fixed_value(&guard, known).is_some_and(|holds| !holds || has_fallback)
                };
                let alone = known.iter().find(|&one| blocks(std::slice::from_ref(one)));
                // Of a timer and its limit, the timer is the one that is set again.
                let timer = || {
                    known
                        .iter()
                        .min_by_key(|(name, _)| sets(&chart.setup, name))
                        .filter(|_| blocks(&known))
                };
                stuck.extend(alone.or_else(timer).map(|&(name, _)| name.clone()));
            }
        }
        stuck
    }
}

/// A variable and all that it may be.
type Values<'a> = (&'a String, IndexSet<Term>);

/// The value of a condition, if that is the same for all values of these variables.
fn fixed_value(condition: &Term, known: &[Values]) -> Option<bool> {
    let mut outcomes = IndexSet::from([condition.clone()]);
    for (name, values) in known {
        let with = |term: &Term, value: &Term| {
            term.replaced(&mut |leaf| {
                matches!(leaf, Term::Variable(it) if it == *name).then(|| value.clone())
            })
        };
        (outcomes.len() * values.len() <= MOST_COMBINATIONS).then_some(())?;
        outcomes = outcomes
            .iter()
            .flat_map(|term| values.iter().map(move |value| with(term, value)))
            .collect();
    }
    [true, false]
        .into_iter()
        .find(|&value| outcomes.iter().all(|outcome| *outcome == Term::Bool(value)))
}
