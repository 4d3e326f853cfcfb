//! Finds every case of every step, and merges the cases that have one outcome into transitions.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::eventless;
use super::interplay::{self, Footprint, Turn};
use super::regions::Regions;
use super::route::{Order, Route, Router};
use super::step::{Context, Event, Outcome, Question, Run, Stop};
use super::variables::Variables;
use crate::diagnostic::{Diagnostic, Span};
use crate::import::diagram::TOO_INTRICATE;
use crate::import::diagram::chart::{Chart, Kind, ROOT, Rivals, Trigger};
use crate::options::{Limit, Options};

/// Past so many guards on one event, each says in full that those before it are false.
const MOST_RIVALS: usize = 200;

/// Each question, and the answers for which a rule applies.
pub(super) type Conditions = Vec<(Question, BTreeSet<usize>)>;

pub(super) struct Rule {
    /// Its sources, all of one track.
    pub stops: Vec<usize>,
    pub conditions: Conditions,
    pub outcome: Outcome,
    pub route: Route,
    pub turn: Turn,
}

/// Each outcome, with the lists of answers that lead to it.
type Cases = IndexMap<Outcome, Vec<Conditions>, FxBuildHasher>;

/// For each edge that begins a step, what such steps do.
type Footprints = IndexMap<usize, Footprint>;

/// What is left of the limit on expansion. Each question of each case counts.
pub(super) struct Budget(u64);

impl Budget {
    /// A chart that settles at once has a plainer reading to fall back on, so it gives up sooner.
    pub fn new(options: &Options, chart: &Chart) -> Self {
        Self(options.limit(Limit::Expansion) / if chart.settles_at_once { 5 } else { 1 })
    }

    fn spend(&mut self, amount: usize, span: Span) -> Result<(), Diagnostic> {
        self.0 = self.0.checked_sub(amount as u64).ok_or_else(|| {
            let problem = TOO_INTRICATE.at(span, "the diagram splits into too many cases");
            problem
                .note("conditions multiply, and so do regions that affect each other in one step")
                .hint(Limit::Expansion.hint())
        })?;
        Ok(())
    }
}

fn context<'a>(chart: &'a Chart, regions: &'a Regions, variables: &'a Variables) -> Context<'a> {
    let (candidates, listening, exclusive) = Default::default();
    let quiet = eventless::quiet_regions(chart, regions, variables);
    let mut context =
        Context { chart, regions, variables, candidates, listening, exclusive, quiet };
    for (index, edge) in chart.edges.iter().enumerate() {
        context.candidates.entry((edge.source, &edge.trigger)).or_default().push(index);
        context.listening.extend(chart.lineage(edge.source).map(|outer| (outer, &edge.trigger)));
    }
    for edges in context.candidates.values_mut().filter(|_| chart.rivals != Rivals::InOrder) {
        edges.sort_by_key(|&edge| !chart.edges[edge].is_guarded());
        let guards: Vec<_> =
            edges.iter().map_while(|&edge| chart.edges[edge].guard.as_ref()).collect();
        for (place, guard) in guards.iter().enumerate() {
            let mut earlier = guards[..place].iter();
            let is_exclusive =
                place < MOST_RIVALS && earlier.all(|it| it.term.excludes(&guard.term));
            context.exclusive.extend(is_exclusive.then_some(edges[place]));
        }
    }
    context
}

/// How the chart starts, unless that depends on an input.
pub(super) fn start(
    chart: &Chart,
    regions: &Regions,
    variables: &Variables,
    budget: &mut Budget,
) -> Result<Option<Outcome>, Diagnostic> {
    let context = context(chart, regions, variables);
    let mut cases = cases(&context, ROOT, None, &mut Footprints::new(), budget)?;
    let only =
        cases.pop().filter(|(_, conditions)| cases.is_empty() && conditions == &[Vec::new()]);
    Ok(only.map(|(outcome, _)| outcome))
}

/// In the order of the chart's edges.
pub(super) fn all(
    router: &Router,
    variables: &Variables,
    budget: &mut Budget,
) -> Result<Vec<Rule>, Diagnostic> {
    let Router { chart, regions, .. } = *router;
    let context = context(chart, regions, variables);
    // The stops that have an edge for each event, by the stop of the top level that they lie in.
    let mut occasions: IndexMap<_, IndexSet<usize>, FxBuildHasher> = IndexMap::default();
    for &stop in regions.slots[..regions.track_count].iter().flat_map(|track| &track.values) {
        for &index in regions.lineage(chart, stop).flat_map(|outer| &regions.outgoing[outer]) {
            let edge = &chart.edges[index];
            budget.spend(usize::from(edge.source != stop), edge.span)?;
            let event = match &edge.trigger {
                _ if edge.source == ROOT && !chart.is_running_in(stop) => continue,
                Trigger::Plain => Event::Edge(index),
                Trigger::Raised(_) => continue,
                trigger => Event::Own(trigger),
            };
            occasions.entry((regions.outermost(chart, stop), event)).or_default().insert(stop);
        }
    }
    let mut rules: IndexMap<_, Vec<usize>, FxBuildHasher> = IndexMap::default();
    let mut turns = FxHashMap::default();
    for ((outermost, event), stops) in occasions {
        let (mut found, mut footprints) = (Vec::new(), Footprints::new());
        for stop in stops {
            let cases = cases(&context, stop, Some(&event), &mut footprints, budget)?;
            for outcome in cases.keys() {
                let orders = router.route(stop, &outcome.moves).orders;
                footprints[&outcome.edges[0]].has_orders |= !orders.is_empty();
            }
            found.push((stop, cases));
        }
        if let Event::Own(trigger) = event
            && !regions.children[outermost].is_empty()
            && !are_calls_apart(&context, trigger, &footprints)
        {
            match interplay::turns(chart, regions, &footprints) {
                Some(own) => turns.extend(own),
                None => {
                    let event = Some(&Event::Joint(trigger));
                    found = vec![(
                        outermost,
                        cases(&context, outermost, event, &mut footprints, budget)?,
                    )];
                }
            }
        }
        for (stop, cases) in found {
            for (outcome, alternatives) in cases {
                // The step before would have gone on through such an edge.
                let first = &chart.edges[outcome.edges[0]];
                if chart.settles_at_once
                    && first.trigger == Trigger::Auto
                    && !variables.are_needed_by(first)
                {
                    continue;
                }
                for conditions in merged(alternatives, regions) {
                    rules.entry((outcome.clone(), conditions)).or_default().push(stop);
                }
            }
        }
    }
    let rule = |((outcome, conditions), stops): ((Outcome, Conditions), Vec<_>)| {
        let mut route = router.route(stops[0], &outcome.moves);
        route.orders.retain(|order| !is_met(order, &conditions, regions));
        let turn = turns.get(&outcome.edges[0]).cloned().unwrap_or_default();
        Rule { stops, conditions, outcome, route, turn }
    };
    let mut rules: Vec<_> = rules.into_iter().map(rule).collect();
    rules.sort_by_key(|rule| rule.outcome.edges[0]);
    Ok(rules)
}

/// Whether these are eventless edges that each have a call of their own, with no input in common.
fn are_calls_apart(context: &Context, trigger: &Trigger, edges: &Footprints) -> bool {
    let Context { chart, regions, quiet, .. } = context;
    let is_quiet = |&edge: &usize| {
        let region = regions.slots[regions.track[chart.edges[edge].source]].owner;
        quiet.contains_key(&region) || !context.variables.are_needed_by(&chart.edges[edge])
    };
    chart.settles_at_once && *trigger == Trigger::Auto && edges.keys().all(is_quiet)
}

/// Whether an order would take a region to the leaf where it is.
fn is_met(order: &Order, conditions: &Conditions, regions: &Regions) -> bool {
    let is_there = |leaf| conditions.contains(&(Question::Slot(order.track), [leaf].into()));
    let stop = order.route.target.filter(|&stop| regions.track[stop] == order.track);
    order.from.is_none() && stop.is_some_and(|it| regions.children[it].is_empty() && is_there(it))
}

/// Those of an event, or else of starting.
fn cases(
    context: &Context,
    stop: usize,
    event: Option<&Event>,
    footprints: &mut Footprints,
    budget: &mut Budget,
) -> Result<Cases, Diagnostic> {
    let mut cases = Cases::default();
    let mut choices = Vec::new();
    loop {
        let mut run = Run::new(context, stop, choices);
        let result = match event {
            Some(event) => run.step(event),
            None => run.start(),
        };
        let first = run.outcome.edges.first().map(|&edge| context.chart.edges[edge].span);
        let span = first.unwrap_or(context.chart.states[stop].span);
        budget.spend(run.answers.len(), span)?;
        match (result, run.conditions()) {
            (Ok(()), Some(needed)) if first.is_some() => {
                footprints.entry(run.outcome.edges[0]).or_default().add(run.footprint);
                let conditions = needed
                    .into_iter()
                    .map(|(question, answer)| (question, BTreeSet::from([answer])));
                cases.entry(run.outcome).or_default().push(conditions.collect());
            }
            (Ok(()) | Err(Stop::Stuck), _) => {}
            (Err(Stop::Endless), _) => {
                let problem = TOO_INTRICATE.at(span, "what this sets off does not come to rest");
                return Err(problem.hint("put a state into each loop of choices or raised events"));
            }
        }
        choices = run.choices;
        while choices.pop_if(|(choice, count)| *choice + 1 == *count).is_some() {}
        let Some((choice, _)) = choices.last_mut() else { return Ok(cases) };
        *choice += 1;
    }
}

/// Joins the lists that differ in one answer, and drops a question whose answer does not matter.
fn merged(mut alternatives: Vec<Conditions>, regions: &Regions) -> Vec<Conditions> {
    let asked = alternatives.iter().flatten().map(|(question, _)| question.clone());
    let questions: IndexSet<_> = asked.collect();
    for question in questions.iter().rev() {
        let possible = match question {
            Question::Slot(slot) => regions.slots[*slot].values.len(),
            Question::Holds(_) => 2,
        };
        let mut by_rest: IndexMap<_, BTreeSet<usize>> = IndexMap::new();
        for mut conditions in alternatives {
            let place = conditions.iter().position(|(asked, _)| asked == question);
            let answers = place.map(|place| conditions.remove(place).1).unwrap_or_default();
            by_rest.entry((conditions, place)).or_default().extend(answers);
        }
        let restore =
            |((mut conditions, place), answers): ((Conditions, Option<usize>), BTreeSet<_>)| {
                if let Some(place) = place.filter(|_| answers.len() < possible) {
                    conditions.insert(place, (question.clone(), answers));
                }
                conditions
            };
        alternatives = by_rest.into_iter().map(restore).collect();
    }
    alternatives.into_iter().collect::<IndexSet<_>>().into_iter().collect()
}

/// An edge that no rule takes would otherwise vanish in silence.
pub(super) fn report_untaken(chart: &mut Chart, start: &Outcome, rules: &[Rule]) {
    let outcomes = rules.iter().map(|rule| &rule.outcome).chain([start]);
    let taken = outcomes.flat_map(|outcome| &outcome.edges).map(|&edge| chart.edges[edge].span);
    let taken: FxHashSet<_> = taken.collect();
    let is_default =
        |source: usize| matches!(chart.states[source].kind, Kind::Initial | Kind::History { .. });
    let untaken =
        chart.edges.iter().filter(|edge| !taken.contains(&edge.span) && !is_default(edge.source));
    for span in untaken.map(|edge| edge.span).collect::<IndexSet<_>>() {
        let hint = "look for a transition that always wins over it, or a choice with no way out";
        chart.leave_out(span, "this transition can never be taken, and is left out", hint);
    }
}
