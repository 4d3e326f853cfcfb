//! Finds a run for each of some aims, or proves that it has none, by the cheapest means that will do.
//!
//! A short survey comes first, then induction, then a long survey. What is still left gets the solver
//! and a search of its own, steered by the distance to it.

use indexmap::IndexMap;

use super::distance::{descend, distance};
use super::induction::Listing;
use super::unrolling::Unrolling;
use super::{
    Budget, Call, Event, Induction, Lens, Menu, Outcome, Plan, Quest, Simulation, Simulator, Spot,
    Stride, Survey, Variables, Watch,
};
use crate::engine::machine::Problem;
use crate::ir::Node;
use crate::options::Effort;
use crate::space::machine::explore::{Identity, identity};

/// How many configurations the solver may start from, and a steered search.
const SOLVER_STARTS: usize = 256;
const STEERED_STARTS: usize = 8;
/// How many configurations are kept for later searches to start from.
const MOST_LANDMARKS: usize = 4096;

/// Something that a step may do, in any of several routines.
#[derive(Clone, Debug, Default)]
pub(crate) struct Aim {
    pub events: Vec<(Spot, Event)>,
    /// It is worth a run, but not a proof or a long search.
    pub is_wish: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Standing {
    Met(Plan),
    /// Proved: no run has it.
    Impossible,
    /// Proved: no run that is short enough for a test has it.
    TooFar,
    Unknown,
}

/// A configuration that a search went on from, and the way there.
pub(crate) struct Landmark {
    pub variables: Variables,
    pub plan: Plan,
    pub cost: u64,
}

pub(crate) struct Explorer<'a> {
    pub simulation: &'a Simulation<'a>,
    pub simulator: Simulator<'a>,
    pub menu: Menu<'a>,
    /// On all that the aims turn on, and on just the variables that steer.
    pub lens: Lens,
    pub steering: Lens,
    /// Whether calls that do equally well are picked at random, and not the most nominal.
    pub is_varied: bool,
    pub induction: Induction<'a>,
    is_watched: Vec<bool>,
    pub start: Variables,
    /// The cheapest first.
    pub landmarks: Vec<Landmark>,
    /// Each mistake that was met, with a run whose last call meets it.
    pub(in crate::space::machine) mistakes: IndexMap<Identity, (Problem, Plan)>,
    /// A run to where a test may end, if one was found.
    pub ending: Option<Plan>,
    /// For each variable, whether a step was left out because of its bounds.
    pub is_outgrown: Vec<bool>,
    /// Whether a survey has tried every call in every configuration.
    pub is_exhausted: bool,
    /// What the solver may still spend on picking inputs, in conflicts.
    allowance: u64,
}

/// A survey for aims, and for mistakes.
struct Hunt<'h, 'a> {
    explorer: &'h mut Explorer<'a>,
    watch: Watch,
    /// For each aim: what the cheapest run found so far costs, and its node.
    best: Vec<(u64, usize)>,
    /// The condition to steer towards, at each of its spots.
    steering: Vec<(Spot, &'h Node)>,
    /// Whether it goes on once all the aims are met, for the sake of mistakes.
    is_thorough: bool,
    problem: Option<Problem>,
    mistakes: IndexMap<Identity, (Problem, usize)>,
    is_end: bool,
    ending: Option<usize>,
}

impl Quest for Hunt<'_, '_> {
    fn calls(&mut self, state: &[i64], previous: Option<&Call>, calls: &mut Vec<Call>) -> bool {
        let Explorer { simulation, simulator, menu, .. } = &mut *self.explorer;
        let spots = simulation.spots(simulation.state(state));
        for &steered in self.steering.iter().filter(|(spot, _)| spots.contains(spot)) {
            calls.extend(descend(simulator, menu, steered, state, previous).map(|(call, _)| call));
        }
        menu.fill(state, previous, calls)
    }

    fn step(&mut self, state: &mut [i64], call: &Call, cost: u64) -> Option<Stride> {
        let Self { explorer, watch, best, steering, .. } = self;
        let (simulation, mut nearest) = (explorer.simulation, None::<f64>);
        watch.hits.clear();
        let outcome = explorer.simulator.step(state, call, None, &mut |spot, slots| {
            watch.look(simulation, spot, slots, |aim| best[aim].0 > cost + 1);
            for (_, condition) in steering.iter().filter(|(own, _)| *own == spot) {
                let own = distance(
                    simulation.routine(spot),
                    condition,
                    slots,
                    &simulation.automaton.texts,
                );
                nearest = Some(nearest.map_or(own, |other| other.min(own)));
            }
        });
        let chain = &explorer.simulator.chain;
        match outcome {
            Outcome::Taken => {
                self.is_end =
                    self.ending.is_none() && explorer.ending.is_none() && simulation.is_end(state);
                let is_find = self.is_end || !watch.hits.is_empty();
                Some(Stride {
                    cost: simulation.cost(chain),
                    label: chain[0],
                    is_find,
                    is_last: false,
                    distance: nearest,
                })
            }
            Outcome::Wrong(problem)
                if !self.mistakes.contains_key(&identity(simulation.automaton, &problem)) =>
            {
                self.problem = Some(problem);
                Some(Stride { cost: 1, label: 0, is_find: true, is_last: true, distance: None })
            }
            Outcome::LeftOut(variable) => {
                explorer.is_outgrown[variable] = true;
                None
            }
            Outcome::Wrong(_) | Outcome::Refused => None,
        }
    }

    fn found(&mut self, node: usize, cost: u64) {
        if let Some(problem) = self.problem.take() {
            self.mistakes
                .insert(identity(self.explorer.simulation.automaton, &problem), (problem, node));
            return;
        }
        self.ending = self.ending.or(self.is_end.then_some(node));
        self.watch.hits.iter().for_each(|&aim| self.best[aim] = self.best[aim].min((cost, node)));
    }

    fn ceiling(&self) -> u64 {
        match self.best.iter().map(|&(cost, _)| cost).max() {
            _ if !self.mistakes.is_empty() => u64::MAX - 1,
            _ if self.is_thorough || self.ending.is_none() && self.explorer.ending.is_none() => {
                u64::MAX
            }
            most => most.unwrap_or(0),
        }
    }
}

impl<'a> Explorer<'a> {
    /// Its proofs hold past the bounds of `bounded` numbers if `is_past_bounds`. `None` if the `auto`
    /// transitions before the first step go wrong.
    pub fn new(simulation: &'a Simulation<'a>, aims: &[Aim], is_past_bounds: bool) -> Option<Self> {
        let mut roots = vec![Vec::new(); simulation.offers.len()];
        for (spot, event) in aims.iter().flat_map(|aim| &aim.events) {
            let step = &simulation.routine(*spot).step;
            match event {
                Event::Meets(condition) | Event::Errs(condition) => {
                    roots[*spot].extend(condition.slots())
                }
                Event::Breaks(index) => {
                    roots[*spot].extend(simulation.automaton.invariants[*index].slots())
                }
                Event::Faults => {
                    let may_fault = |node: &Node| node.walk().any(Node::may_fault_exactly);
                    roots[*spot].extend(
                        (step.first..).zip(&step.steps).filter(|it| may_fault(it.1)).map(|it| it.0),
                    );
                }
            }
        }
        let (is_watched, mut simulator) =
            (simulation.behind(|spot| roots[spot].clone()), Simulator::new(simulation));
        let start = simulator.start(None, &mut |_, _| {})?;
        Some(Self {
            simulation,
            simulator,
            menu: Menu::new(simulation),
            lens: Lens::new(simulation, &is_watched),
            steering: Lens::new(simulation, &simulation.zones.is_steering),
            is_varied: false,
            induction: Induction::new(simulation, is_watched.clone(), is_past_bounds),
            is_watched,
            ending: simulation.is_end(&start).then(Plan::default),
            landmarks: vec![Landmark { variables: start.clone(), plan: Plan::default(), cost: 0 }],
            start,
            mistakes: IndexMap::new(),
            is_outgrown: vec![false; simulation.width()],
            is_exhausted: false,
            allowance: simulation.work(1 << 20),
        })
    }

    /// Says that these are all the configurations at rest, in the variables listed.
    pub fn know_all(&mut self, variables: Vec<usize>, states: Vec<Variables>) {
        self.induction.listing = Some(Listing { variables, states });
    }

    pub fn budget(&self, steps: u64) -> Budget {
        let (steps, longest) = (self.simulation.work(steps), self.simulation.longest_test());
        Budget { steps, looping: 16 * steps, longest }
    }

    pub fn has_mistakes(&self) -> bool {
        !self.mistakes.is_empty()
    }

    pub fn vary(&mut self, calls: &mut [Call]) {
        if self.is_varied {
            self.menu.random.shuffle(calls);
        }
    }

    /// Makes the run of each mistake as short and as plain as it can.
    pub fn shorten_mistakes(&mut self) {
        let (nominals, simulation) = (self.menu.nominals(), self.simulation);
        for (key, (problem, run)) in &mut self.mistakes {
            let mut meets = |plan: &Plan| {
                let (mut variables, mut calls) = (self.start.clone(), plan.calls());
                let mut outcomes = calls
                    .by_ref()
                    .map(|it| self.simulator.step(&mut variables, it, None, &mut |_, _| {}));
                match outcomes.find(|outcome| *outcome != Outcome::Taken) {
                    Some(Outcome::Wrong(met))
                        if identity(simulation.automaton, &met) == *key
                            && calls.next().is_none() =>
                    {
                        *problem = met;
                        true
                    }
                    _ => false,
                }
            };
            *run = std::mem::take(run).trimmed(&nominals, simulation.work(1 << 21), &mut meets);
        }
    }

    /// Settles those of the aims that stand as unknown, but stops early at a mistake.
    pub fn settle(&mut self, aims: &[Aim], standings: &mut [Standing]) {
        let mut watch = Watch::new(self.simulation, aims.iter().enumerate());
        let simulation = self.simulation;
        self.simulator
            .start(None, &mut |spot, slots| watch.look(simulation, spot, slots, |_| true));
        watch.hits.iter().for_each(|&aim| standings[aim] = Standing::Met(Plan::default()));
        let open = |standings: &[Standing], with_wishes: bool| -> Vec<usize> {
            let is_open = |&at: &usize| {
                standings[at] == Standing::Unknown && (with_wishes || !aims[at].is_wish)
            };
            (0..aims.len()).filter(is_open).collect()
        };
        for (steps, is_first) in [(1 << 14, true), (1 << 19, false)] {
            if !is_first && open(standings, false).is_empty() && self.ending.is_some() {
                break;
            }
            let mut budget = self.budget(steps);
            // One loop may be as long as a test, however short the survey.
            budget.looping =
                budget.looping.max(if is_first { 0 } else { 4 * u64::from(budget.longest) });
            self.survey(aims, &open(standings, true), standings, budget, is_first);
            if self.has_mistakes() || self.simulation.job.options.is_cancelled() {
                return;
            }
            for aim in open(standings, false) {
                if self.is_exhausted && self.induction.is_within_bounds(&self.is_outgrown)
                    || aims[aim]
                        .events
                        .iter()
                        .all(|(spot, event)| self.induction.rules_out(*spot, event))
                {
                    standings[aim] = Standing::Impossible;
                } else if is_first {
                    self.solve(aims, aim, 0, standings);
                }
            }
        }
        let deepest = match self.simulation.job.options.effort {
            Effort::Quick => 2,
            Effort::Normal => 5,
            Effort::Deep => 12,
        };
        let mut work = self.simulation.work(1 << 20);
        for aim in open(standings, !self.is_exhausted) {
            let Aim { events, is_wish } = &aims[aim];
            if standings[aim] != Standing::Unknown || self.has_mistakes() {
                continue;
            } else if !is_wish
                && events
                    .iter()
                    .all(|(spot, event)| self.induction.rules_out_in_tests(*spot, event))
            {
                standings[aim] = Standing::TooFar;
                continue;
            }
            self.steer(aims, aim, self.budget(1).steps.max(1), standings);
            if standings[aim] == Standing::Unknown {
                self.solve(aims, aim, if *is_wish { 0 } else { deepest }, standings);
            }
            if standings[aim] == Standing::Unknown && !is_wish && work > 0 {
                let steps = work.min(self.simulation.work(1 << 17));
                work -= steps;
                self.steer(aims, aim, steps, standings);
            }
        }
    }

    fn hunt<'h>(&'h mut self, aims: &[Aim], wanted: &[usize]) -> Hunt<'h, 'a> {
        let is_met_by_step =
            |aim: &Aim| aim.events.iter().all(|(_, event)| matches!(event, Event::Meets(_)));
        let mut best = vec![(0, 0); aims.len()];
        wanted
            .iter()
            .filter(|&&it| is_met_by_step(&aims[it]))
            .for_each(|&aim| best[aim] = (u64::MAX, 0));
        Hunt {
            watch: Watch::new(self.simulation, wanted.iter().map(|&aim| (aim, &aims[aim]))),
            is_thorough: !wanted.iter().all(|&aim| is_met_by_step(&aims[aim])),
            explorer: self,
            best,
            steering: Vec::new(),
            problem: None,
            mistakes: IndexMap::new(),
            is_end: false,
            ending: None,
        }
    }

    /// Notes what a survey found. `seeds` has the way to each node that it started from.
    fn harvest(
        hunt: Hunt,
        survey: &Survey,
        seeds: &[Plan],
        wanted: &[usize],
        standings: &mut [Standing],
    ) {
        let way_to = |node: usize| {
            let (seed, rest) = survey.way_to(node);
            seeds[seed].clone().then(&rest)
        };
        let Hunt { explorer, best, mistakes, ending, .. } = hunt;
        for &aim in wanted.iter().filter(|&&aim| best[aim].1 != 0) {
            let plan = way_to(best[aim].1);
            plan.last().inspect(|call| explorer.menu.learn(call));
            standings[aim] = Standing::Met(plan);
        }
        explorer.mistakes.extend(
            mistakes.into_iter().map(|(key, (problem, node))| (key, (problem, way_to(node)))),
        );
        explorer.ending = explorer.ending.take().or(ending.map(way_to));
    }

    fn survey(
        &mut self,
        aims: &[Aim],
        wanted: &[usize],
        standings: &mut [Standing],
        budget: Budget,
        is_first: bool,
    ) {
        let lens = self.lens.clone();
        let mut survey = Survey::new(&lens, budget);
        survey.seed(self.start.clone(), None, 0, 0);
        let mut hunt = self.hunt(aims, wanted);
        // Later searches start from what the first one saw, so that one goes on.
        hunt.is_thorough |= is_first;
        survey.run(&mut hunt);
        Self::harvest(hunt, &survey, &[Plan::default()], wanted, standings);
        self.is_exhausted = survey.is_exhausted;
        let landmark = |node: usize| {
            let (variables, cost) = (survey.nodes[node].state.clone(), survey.nodes[node].cost);
            Landmark { variables, plan: survey.way_to(node).1, cost }
        };
        let (mut kept, mut signatures) = (survey.landmarks(), rustc_hash::FxHashSet::default());
        if kept.len() > MOST_LANDMARKS {
            kept.sort_by_cached_key(|&node| {
                !signatures.insert(lens.signature(&survey.nodes[node].state))
            });
            kept.truncate(MOST_LANDMARKS);
            kept.sort_by_key(|&node| survey.nodes[node].cost);
        }
        if kept.len() > self.landmarks.len() {
            self.landmarks = kept.into_iter().map(landmark).collect();
        }
        self.induction.see(survey.nodes.into_iter().map(|node| node.state).collect());
    }

    /// The positions of some landmarks in the states where the events may happen, spread over all.
    fn starts(&self, events: &[(Spot, Event)], most: usize) -> Vec<usize> {
        let states: Vec<_> =
            events.iter().map(|&(spot, _)| self.simulation.routine(spot).recipe.state).collect();
        let is_there =
            |&at: &usize| states.contains(&self.simulation.state(&self.landmarks[at].variables));
        let (there, elsewhere): (Vec<_>, Vec<_>) = (0..self.landmarks.len()).partition(is_there);
        let spread = |all: Vec<usize>, most: usize| {
            let (first, rest) = all.split_at(all.len().min(most / 2));
            Vec::from_iter(
                first
                    .iter()
                    .chain(rest.iter().step_by(rest.len().div_ceil(most / 2).max(1)))
                    .copied(),
            )
        };
        [spread(there, most), spread(elsewhere, most / 4)].concat()
    }

    /// Lets the solver pick the inputs of the last steps, after at most `deepest` others.
    fn solve(&mut self, aims: &[Aim], aim: usize, deepest: usize, standings: &mut [Standing]) {
        let all = self.starts(&aims[aim].events, SOLVER_STARTS);
        // The solver has no liking for cheap starts, so those are offered alone first.
        for starts in [&all[..all.len().min(4)], &all[..all.len().min(32)], &all[..]] {
            let states = starts.iter().map(|&at| &self.landmarks[at].variables[..]);
            let mut unrolling = Unrolling::new(self.simulation, &self.is_watched, states);
            let depth = if starts.len() == all.len() || starts.len() <= 4 { deepest } else { 0 };
            if let Some((start, calls)) =
                unrolling.find(&aims[aim].events, depth, &self.menu, &mut self.allowance)
            {
                calls.iter().for_each(|call| self.menu.learn(call));
                let plan = self.landmarks[starts[start]].plan.clone().then(&Plan::from_iter(calls));
                self.follow(aims, &plan, standings);
            }
            if standings[aim] != Standing::Unknown
                || self.has_mistakes()
                || starts.len() == all.len()
            {
                break;
            }
        }
    }

    /// Simulates a run, and notes the aims that it meets and the mistake that it may end in.
    pub fn follow(&mut self, aims: &[Aim], plan: &Plan, standings: &mut [Standing]) {
        let open = aims.iter().enumerate().filter(|&(at, _)| standings[at] == Standing::Unknown);
        let (simulation, mut state) = (self.simulation, self.start.clone());
        let mut watch = Watch::new(simulation, open);
        for (steps, call) in (1..=simulation.longest_test()).zip(plan.calls()) {
            watch.hits.clear();
            let look = &mut |spot, slots: &[i64]| {
                watch.look(simulation, spot, slots, |it| standings[it] == Standing::Unknown)
            };
            match self.simulator.step(&mut state, call, None, look) {
                Outcome::Taken => {}
                Outcome::Wrong(problem) => {
                    self.mistakes
                        .entry(identity(simulation.automaton, &problem))
                        .or_insert((problem, plan.prefix(steps)));
                    return;
                }
                Outcome::Refused | Outcome::LeftOut(_) => return,
            }
            watch.hits.iter().for_each(|&aim| standings[aim] = Standing::Met(plan.prefix(steps)));
            if self.ending.is_none() && simulation.is_end(&state) {
                self.ending = Some(plan.prefix(steps));
            }
        }
    }

    /// Searches from the landmarks that come nearest to an aim, always going on from the nearest state.
    fn steer(&mut self, aims: &[Aim], aim: usize, steps: u64, standings: &mut [Standing]) {
        let simulation = self.simulation;
        let conditions = aims[aim].events.iter().filter_map(|(spot, event)| {
            let condition = match event {
                Event::Meets(condition) | Event::Errs(condition) => condition.clone(),
                Event::Breaks(index) => {
                    let first = simulation.routine(*spot).checks.as_ref()?.variables;
                    !simulation.automaton.invariants[*index].with_slots(&mut |slot| first + slot)
                }
                Event::Faults => return None,
            };
            Some((*spot, condition))
        });
        let conditions: Vec<_> = conditions.collect();
        let mut nearest = Vec::new();
        for start in self.starts(&aims[aim].events, 8 * STEERED_STARTS) {
            let Landmark { variables, plan, cost } = &self.landmarks[start];
            let spots = simulation.spots(simulation.state(variables));
            let own = conditions.iter().filter(|(spot, _)| spots.contains(spot));
            let each = own.filter_map(|(spot, it)| {
                descend(&mut self.simulator, &self.menu, (*spot, it), variables, plan.last())
            });
            let least = each.map(|(_, distance)| distance).fold(f64::MAX, f64::min);
            nearest.push((least.to_bits(), *cost, start));
            if least == 0.0 {
                break;
            }
        }
        nearest.sort_unstable();
        nearest.truncate(if steps > 1 { STEERED_STARTS } else { 1 });
        let (lens, mut seeds) = (self.lens.clone(), Vec::new());
        let mut survey =
            Survey::new(&lens, Budget { steps, looping: 8 * (steps - 1), ..self.budget(0) });
        for Landmark { variables, plan, cost } in
            nearest.iter().map(|&(.., start)| &self.landmarks[start])
        {
            survey.seed(variables.clone(), plan.last(), *cost, plan.steps());
            seeds.push(plan.clone());
        }
        let mut hunt = self.hunt(aims, &[aim]);
        hunt.steering = conditions.iter().map(|(spot, condition)| (*spot, condition)).collect();
        survey.run(&mut hunt);
        Self::harvest(hunt, &survey, &seeds, &[aim], standings);
    }
}
