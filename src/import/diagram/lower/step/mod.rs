//! One step of a chart, by the algorithm of the SCXML recommendation (appendix D), with variables
//! left symbolic. Where it needs a value that it does not know, it takes the next of the given
//! choices, so that running it for every list of choices finds every case.

mod select;
mod transit;

use std::collections::VecDeque;

use indexmap::IndexMap;

use super::interplay::{Footprint, Phase, Place};
use super::regions::{MAIN, Regions};
use super::route::Moves;
use super::variables::Variables;
use crate::import::diagram::chart::{Chart, Effect, ROOT, Statement, Trigger};
use crate::import::diagram::term::Term;

/// A step that takes more edges, or builds a larger term, is taken never to end.
const MOST_EDGES: usize = 200;
const LARGEST_TERM: usize = 1000;
const MOST_QUESTIONS: usize = 500;

/// Something about the moment before the step.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Question {
    /// Answered with a state.
    Slot(usize),
    /// Answered with 0 or 1.
    Holds(Term),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Outcome {
    /// The edges taken, in order.
    pub edges: Vec<usize>,
    pub assignments: Vec<(String, Term)>,
    pub moves: Moves,
}

pub(super) enum Stop {
    /// A choice had no open branch, or these inputs would send the chart round in a circle.
    Stuck,
    Endless,
}

/// The edges that one event may take.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Event<'a> {
    /// A plain edge, which is an event of its own.
    Edge(usize),
    /// One from the stop itself, or from a state around it in its track.
    Own(&'a Trigger),
    /// Those of all regions.
    Joint(&'a Trigger),
}

/// What every run of one chart shares.
pub(super) struct Context<'a> {
    pub chart: &'a Chart,
    pub regions: &'a Regions,
    pub variables: &'a Variables,
    /// The edges from a state on a trigger, in the order in which they are tried.
    pub candidates: rustc_hash::FxHashMap<(usize, &'a Trigger), Vec<usize>>,
    /// The regions in which anything waits for a trigger.
    pub listening: rustc_hash::FxHashSet<(usize, &'a Trigger)>,
    /// The edges whose guards are shown to exclude those of the candidates before them.
    pub exclusive: rustc_hash::FxHashSet<usize>,
    /// The regions that a step elsewhere leaves at rest, unless it assigns one of these variables.
    pub quiet: rustc_hash::FxHashMap<usize, Vec<&'a String>>,
}

/// All that decides how a step goes on.
#[derive(PartialEq)]
struct Situation {
    moves: Moves,
    values: rustc_hash::FxHashMap<String, Term>,
    events: Vec<Trigger>,
    passing: VecDeque<usize>,
    opaque_count: usize,
}

pub(super) struct Run<'a> {
    context: &'a Context<'a>,
    chart: &'a Chart,
    regions: &'a Regions,
    /// A stop that is active before the step; the root before the chart has started.
    stop: usize,
    /// Each choice made, and how many there were to choose from.
    pub choices: Vec<(usize, usize)>,
    made: usize,
    pub answers: IndexMap<Question, usize>,
    /// The answers that a guard which was met implies.
    implied: Vec<Question>,
    pub outcome: Outcome,
    pub footprint: Footprint,
    phase: Phase,
    values: rustc_hash::FxHashMap<String, Term>,
    /// Choices that have been entered, and must be left before the step ends.
    passing: VecDeque<usize>,
    raised: VecDeque<Trigger>,
    sent: VecDeque<Trigger>,
    /// The states that have been left, or are yet to be entered, in the midst of a transition.
    absent: Vec<usize>,
    /// The default edges of empty histories, whose effects follow the entry of the history's state.
    defaults: Vec<usize>,
    is_endless: bool,
    /// Whether its event is of one region only, so that its call has no input for any other.
    is_local: bool,
    /// Whether only time has passed so far, of which the chart knows nothing.
    is_idle: bool,
    /// How many pieces of code that cannot be followed it has run.
    opaque_count: usize,
}

impl<'a> Run<'a> {
    pub fn new(context: &'a Context<'a>, stop: usize, choices: Vec<(usize, usize)>) -> Self {
        Self {
            context,
            chart: context.chart,
            regions: context.regions,
            stop,
            choices,
            made: 0,
            answers: IndexMap::new(),
            implied: Vec::new(),
            outcome: Outcome::default(),
            footprint: Footprint::default(),
            phase: Phase::Guards,
            values: Default::default(),
            passing: VecDeque::new(),
            raised: VecDeque::new(),
            sent: VecDeque::new(),
            absent: Vec::new(),
            defaults: Vec::new(),
            is_endless: false,
            is_local: false,
            is_idle: false,
            opaque_count: 0,
        }
    }

    /// Starts the chart. The outcome's assignments are then each variable's first value.
    pub fn start(&mut self) -> Result<(), Stop> {
        let tracked = || self.context.variables.0.iter().filter(|(_, found)| found.is_tracked);
        self.values = tracked().map(|(name, found)| (name.clone(), found.first_value())).collect();
        self.execute(&self.chart.setup);
        self.execute(&self.chart.states[ROOT].entry);
        self.enter_below(ROOT, &[]);
        self.settle()?;
        let value = |name: &String| (name.clone(), self.values[name].clone());
        let tracked = self.context.variables.0.iter().filter(|(_, found)| found.is_tracked);
        self.outcome.assignments = tracked.map(|(name, _)| value(name)).collect();
        Ok(())
    }

    pub fn step(&mut self, event: &Event) -> Result<(), Stop> {
        let Context { chart, regions, candidates, .. } = self.context;
        let edges = match *event {
            Event::Joint(trigger) => self.select(trigger),
            Event::Own(trigger) => {
                let around = regions.lineage(chart, self.stop);
                let mut levels = around.filter_map(|state| candidates.get(&(state, trigger)));
                Vec::from_iter(levels.find_map(|edges| self.first_open(edges)))
            }
            Event::Edge(edge) => Vec::from_iter(self.first_open(&[edge])),
        };
        if edges.is_empty() {
            return Ok(());
        }
        self.footprint.raises |= chart.settles_at_once;
        let first = &chart.edges[edges[0]];
        self.is_idle = matches!(first.trigger, Trigger::After(_)) && first.timer.is_none();
        if let Event::Own(trigger) = *event
            && chart.settles_at_once
        {
            let mut sources =
                chart.edges.iter().filter(|edge| edge.trigger == *trigger).map(|edge| edge.source);
            self.is_local = *trigger == Trigger::Auto
                || sources.all(|it| regions.track[it] == regions.track[self.stop]);
        }
        // Even an edge that leaves no state needs its source to be there still.
        self.footprint.reads.insert((Phase::Exits, Place::Track(regions.track[self.stop])));
        self.take(&edges);
        self.phase = Phase::Sequel;
        self.settle()?;
        let mut moves = std::mem::take(&mut self.outcome.moves);
        moves.retain(|&slot, state| {
            slot < regions.track_count || self.known_before(slot) != Some(*state)
        });
        self.outcome.moves = moves;
        Ok(())
    }

    /// The answers that a transition's guard must ask for, unless they contradict each other.
    pub fn conditions(&self) -> Option<Vec<(Question, usize)>> {
        let mut needed = Vec::new();
        for (question, &answer) in &self.answers {
            if let Question::Holds(term) = question
                && let Term::Bool(holds) = term.replaced(&mut |leaf| match *leaf {
                    Term::In(state) => {
                        self.lies_at(state, self.known_before(self.regions.track[state]))
                    }
                    _ => None,
                })
            {
                (holds == (answer == 1)).then_some(())?;
            } else if !self.implied.contains(question) {
                needed.push((question.clone(), answer));
            }
        }
        Some(needed)
    }

    /// Passes choices, and handles the events that the chart has raised. With none of those left,
    /// the machine's own `auto` transitions do the rest, unless the chart settles at once.
    fn settle(&mut self) -> Result<(), Stop> {
        let mut earlier = Vec::new();
        while !self.is_endless && self.outcome.edges.len() <= MOST_EDGES {
            let edges = if let Some(choice) = self.passing.pop_front() {
                if !self.is_active(choice) {
                    continue;
                }
                vec![self.branch(choice).ok_or(Stop::Stuck)?]
            } else {
                let has_events = !self.raised.is_empty() || !self.sent.is_empty();
                let looks = !self.is_idle && (has_events || self.chart.settles_at_once);
                let edges = if looks { self.select(&Trigger::Auto) } else { Vec::new() };
                if !edges.is_empty() {
                    edges
                } else if let Some(event) =
                    self.raised.pop_front().or_else(|| self.sent.pop_front())
                {
                    self.is_idle = false;
                    self.select(&event)
                } else {
                    return Ok(());
                }
            };
            self.take(&edges);
            if self.is_in_circle(&mut earlier) {
                return Err(Stop::Stuck);
            }
        }
        Err(Stop::Endless)
    }

    /// Whether inputs have led the chart back to where it was, as `isOnline` and `isOffline` would
    /// if both were true. No system gives those together. Unknown code on the way may change them.
    fn is_in_circle(&self, earlier: &mut Vec<Situation>) -> bool {
        let is_input = |question: &Question| match question {
            Question::Holds(term) => self.context.variables.inputs(term).next().is_some(),
            Question::Slot(_) => false,
        };
        if !self.chart.is_program || !self.answers.keys().any(is_input) {
            return false;
        }
        let now = Situation {
            moves: self.outcome.moves.clone(),
            values: self.values.clone(),
            events: self.raised.iter().chain(&self.sent).cloned().collect(),
            passing: self.passing.clone(),
            opaque_count: if self.chart.settles_at_once { self.opaque_count } else { 0 },
        };
        let is_known = earlier.contains(&now);
        earlier.push(now);
        is_known
    }

    fn ask(&mut self, question: Question, possible: &[usize]) -> usize {
        if let Some(&answer) = self.answers.get(&question) {
            return answer;
        }
        if self.made == self.choices.len() {
            self.choices.push((0, possible.len()));
        }
        let answer = possible[self.choices[self.made].0];
        self.made += 1;
        self.is_endless |= self.made > MOST_QUESTIONS;
        self.answers.insert(question, answer);
        answer
    }

    fn known_before(&self, slot: usize) -> Option<usize> {
        let (chart, regions, held) = (self.chart, self.regions, &self.regions.slots[slot]);
        let answer = || match held.values[..] {
            [] => Some(held.resting),
            [only] => Some(only),
            _ => self.answers.get(&Question::Slot(slot)).copied(),
        };
        if self.stop == ROOT {
            Some(held.resting)
        } else if slot >= regions.track_count {
            answer()
        } else if chart.holds(held.owner, self.stop) {
            chart.lineage(self.stop).find(|&outer| regions.track[outer] == slot)
        } else if self.known_before(regions.outer_track(chart, slot)?)?
            == chart.states[held.owner].parent
        {
            answer()
        } else {
            Some(ROOT)
        }
    }

    fn known(&self, slot: usize) -> Option<usize> {
        self.outcome.moves.get(&slot).copied().or_else(|| self.known_before(slot))
    }

    /// Whether a state is active, if it is known where its track is.
    fn lies_at(&self, state: usize, stop: Option<usize>) -> Option<Term> {
        stop.map(|stop| Term::Bool(self.chart.holds(state, stop)))
    }

    fn begin(&mut self, phase: Phase) {
        self.phase = self.phase.max(phase);
    }

    fn move_track(&mut self, track: usize, state: usize) {
        self.outcome.moves.insert(track, state);
        self.footprint.writes.insert((self.phase, Place::Track(track)));
    }

    fn current(&mut self, slot: usize) -> usize {
        let known = self.known(slot);
        known.unwrap_or_else(|| self.ask(Question::Slot(slot), &self.regions.slots[slot].values))
    }

    fn is_active(&mut self, state: usize) -> bool {
        let track = self.regions.track[state];
        let region = self.regions.slots[track].owner;
        (track == MAIN || self.is_active(self.chart.states[region].parent))
            && (state == region || self.chart.holds(state, self.current(track)))
    }

    /// The term with the states that it asks about looked up. Any that is left is as it was before the step.
    fn located(&mut self, term: &Term) -> Term {
        term.replaced(&mut |leaf| match *leaf {
            Term::In(state) => {
                let track = self.regions.track[state];
                self.footprint.reads.insert((self.phase, Place::Track(track)));
                let is_absent = self.absent.iter().any(|&outer| self.chart.holds(outer, state));
                self.lies_at(state, if is_absent { Some(ROOT) } else { self.known(track) })
            }
            Term::Variable(ref name) => {
                self.footprint.reads.insert((self.phase, Place::Variable(name.clone())));
                None
            }
            _ => None,
        })
    }

    /// The term's present value, in terms of the values before the step.
    fn value(&mut self, term: &Term) -> Term {
        let value = self.located(term).replaced(&mut |leaf| match leaf {
            Term::Variable(name) => self.values.get(name).cloned(),
            _ => None,
        });
        let is_huge = value.parts().nth(LARGEST_TERM).is_some();
        self.is_endless |= is_huge;
        if is_huge { Term::Bool(false) } else { value }
    }

    fn holds(&mut self, condition: &Term) -> bool {
        match self.value(condition).polarised() {
            (Term::Bool(known), _) => known,
            _ if self.is_endless => false,
            (term, is_positive) if self.is_ruled_out(&term) => !is_positive,
            (term, is_positive) => (self.ask(Question::Holds(term), &[1, 0]) == 1) == is_positive,
        }
    }

    /// Whether a condition says that a term has one value, where it is known to have another.
    fn is_ruled_out(&self, condition: &Term) -> bool {
        let Some(subject) = condition.equated() else { return false };
        self.answers.iter().any(|(question, &answer)| match question {
            Question::Holds(met) if answer == 1 => {
                met != condition && met.equated() == Some(subject)
            }
            _ => false,
        })
    }

    fn raise(&mut self, event: Trigger) {
        if self.context.listening.contains(&(ROOT, &event)) {
            self.raised.push_back(event);
            self.footprint.raises = true;
        }
    }

    fn execute(&mut self, statements: &[Statement]) {
        for statement in statements {
            match &statement.effect {
                Effect::Assign(name, term) => {
                    let (located, value) = (self.located(term), self.value(term));
                    self.outcome.assignments.push((name.clone(), located));
                    self.values.insert(name.clone(), value);
                    self.footprint.writes.insert((self.phase, Place::Variable(name.clone())));
                }
                Effect::If(condition, then, otherwise) => {
                    let taken = if self.holds(condition) { then } else { otherwise };
                    self.execute(taken);
                }
                Effect::Raise(event) => self.raise(Trigger::Raised(event.clone())),
                Effect::Send(event) => {
                    let event = Trigger::Raised(event.clone());
                    if self.context.listening.contains(&(ROOT, &event)) {
                        self.sent.push_back(event);
                        self.footprint.raises = true;
                    }
                }
                Effect::Cancel(event) => {
                    self.sent.retain(|sent| *sent != Trigger::Raised(event.clone()))
                }
                Effect::InState(state, inner) if self.is_active(*state) => self.execute(inner),
                Effect::InState(..) => {}
                Effect::Opaque(_) => self.opaque_count += 1,
            }
        }
    }
}
