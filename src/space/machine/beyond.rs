//! What a machine can reach when its configurations are not listed: each move and each mistake is an
//! aim for a simulation, which finds a run for it, rules it out, or leaves it in doubt.

use indexmap::IndexMap;

use super::simulation::{
    Aim, Event, Explorer, Outcome, Plan, Simulation, Simulator, Standing, Variables,
};
use super::{Hazard, Mistake, Obstacle, Question, Reach};
use crate::engine::machine::{Attempt, Automaton, Label, Problem, Sighting, Step, TroubleKind};
use crate::ir::Node;
use crate::model::{Job, Machine, Place, Role, SignalOrigin};

/// What a simulation found.
pub(crate) struct Simulated {
    /// For each move, how it stands.
    pub moves: Vec<Standing>,
    /// A run to where a test may end.
    pub ending: Option<Plan>,
    /// Roughly how many configurations there could be, going by the values that were seen.
    size: f64,
}

/// For each move, that it fires.
pub(crate) fn move_aims(simulation: &Simulation) -> Vec<Aim> {
    let mut aims = vec![Aim::default(); simulation.automaton.moves.len()];
    for (spot, routine) in simulation.routines() {
        for &(label, slot) in &routine.fires {
            aims[label as usize].events.push((spot, Event::Meets(Node::Slot(slot))));
        }
    }
    aims.truncate(simulation.stage.machine.transitions.iter().map(|it| it.sources.len()).sum());
    aims
}

/// Each mistake that a routine could make, and apart from those the steps that could be left out, by
/// their variables.
fn mistake_aims(simulation: &Simulation) -> (IndexMap<Question, Aim>, IndexMap<usize, Aim>) {
    let (mut mistakes, mut left_out) = (IndexMap::<_, Aim>::new(), IndexMap::<_, Aim>::new());
    let (stage, moves) = (simulation.stage, &simulation.automaton.moves);
    for (spot, routine) in simulation.routines() {
        let mut add =
            |question, event| mistakes.entry(question).or_default().events.push((spot, event));
        let is_offered = Node::Slot(routine.is_offered);
        for trouble in &routine.troubles {
            let transition = moves.get(trouble.label as usize).map_or(0, |it| it.transition);
            let happens = Node::Slot(trouble.happens);
            let stops =
                routine.troubles.iter().filter(|it| it.left_out().is_some()).map(|it| it.happens);
            let in_step = Node::all([is_offered.clone(), happens.clone()]);
            let in_bounds = Node::all([in_step.clone(), !Node::any(stops.map(Node::Slot))]);
            // A bounded number has no end, so a step past its bounds can break what one within them can.
            let broken =
                if simulation.has_bounded_structure() { in_bounds } else { in_step.clone() };
            match trouble.kind {
                TroubleKind::LeftOut(label) => {
                    let aim = left_out.entry(label as usize - moves.len()).or_default();
                    aim.events.push((spot, Event::Errs(in_step)));
                }
                TroubleKind::Variable { .. } | TroubleKind::Argument { .. } => {
                    add(Question::Meet(Hazard::Range(transition)), Event::Errs(broken));
                }
                TroubleKind::Clash { .. } => {
                    add(Question::Meet(Hazard::Clash(transition)), Event::Errs(happens))
                }
                TroubleKind::Unfixed(_) => {
                    add(Question::Meet(Hazard::Unfixed(transition)), Event::Errs(happens))
                }
                // An action's own signals are answered for with its requirements.
                TroubleKind::Signal { signal, .. } if stage.machine.stands_for.is_some() => {
                    add(Question::BreakSignal(signal), Event::Errs(in_step));
                }
                TroubleKind::Signal { signal, .. } => {
                    let signal_is_own = stage.model[signal].origin == SignalOrigin::Written
                        && !stage.model[stage.model[signal].action].has_tests();
                    if signal_is_own {
                        add(Question::BreakSignal(signal), Event::Errs(in_step));
                    }
                }
            }
        }
        if routine.step.steps.iter().flat_map(Node::walk).any(Node::may_fault_exactly) {
            add(Question::Meet(Hazard::Fault(simulation.offers[spot].transition)), Event::Faults);
        }
        (0..stage.machine.invariants.len())
            .for_each(|it| add(Question::BreakInvariant(it), Event::Breaks(it)));
        if let Some(checks) = routine.checks.as_ref().filter(|_| stage.machine.stands_for.is_some())
        {
            add(Question::Contradict, Event::Errs(Node::Slot(checks.is_hopeless)));
        }
    }
    (mistakes, left_out)
}

impl Simulation<'_> {
    fn has_bounded_structure(&self) -> bool {
        self.stage
            .machine
            .variables
            .iter()
            .any(|it| it.role == Role::Bounded && it.declared.scalar.shape().is_some())
    }

    /// The mistakes that an explorer has met, each after the run that leads to it.
    pub fn mistakes(&self, explorer: &mut Explorer) -> Vec<Mistake> {
        explorer.shorten_mistakes();
        let each = explorer.mistakes.values().map(|(problem, plan)| {
            let (mut simulator, mut variables) = (Simulator::new(self), explorer.start.clone());
            let (mut run, mut call) = (Vec::new(), None);
            for made in plan.calls() {
                let outcome = simulator.step(&mut variables, made, None, &mut |_, _| {});
                // An invariant is broken in a configuration, and anything else by a call.
                if outcome == Outcome::Taken || matches!(problem, Problem::Invariant(_)) {
                    variables = Variables::from_slice(simulator.arrival());
                    let step =
                        Step { chain: simulator.chain.clone(), target: self.pack(&variables) };
                    run.push((step, made.inputs.to_vec()));
                } else {
                    let offer = simulator.spot - self.spots(self.state(&variables)).start;
                    call = Some(Attempt { offer, inputs: made.inputs.to_vec() });
                }
            }
            let sighting = Sighting { problem: problem.clone(), call };
            Mistake { configuration: self.pack(&variables), sighting, run: Some(run) }
        });
        each.collect()
    }
}

impl<'a> Reach<'a> {
    pub fn simulate(job: Job<'a>, machine: &'a Machine) -> Result<Self, Obstacle> {
        let automaton = Automaton::for_simulation(job, machine).map_err(Obstacle::Refused)?;
        let mut reach = Self::unexplored(job, machine, automaton)?;
        if let Some(problem) =
            reach.automaton.interpreter().broken_invariants(&reach.start.target).pop()
        {
            let (configuration, sighting) =
                (reach.start.target.clone(), Sighting { problem, call: None });
            return Err(reach.into_obstacle(vec![Mistake { configuration, sighting, run: None }]));
        }
        let simulation = Simulation::new(job, machine, &reach.automaton);
        let (mut aims, (mistakes, left_out)) = (move_aims(&simulation), mistake_aims(&simulation));
        let written = aims.len();
        aims.extend(mistakes.values().cloned());
        let mut explorer =
            Explorer::new(&simulation, &aims, true).expect("the start was reached above");
        let mut standings = vec![Standing::Unknown; aims.len()];
        explorer.settle(&aims, &mut standings);
        if job.options.is_cancelled() {
            return Err(Obstacle::Cancelled);
        } else if explorer.has_mistakes() {
            let mistakes = simulation.mistakes(&mut explorer);
            drop(explorer);
            drop(simulation);
            return Err(reach.into_obstacle(mistakes));
        }
        let mut is_outgrown = vec![false; machine.variables.len()];
        for (&variable, aim) in &left_out {
            is_outgrown[variable] = explorer.is_outgrown[variable]
                || !aim
                    .events
                    .iter()
                    .all(|(spot, event)| explorer.induction.rules_out(*spot, event));
        }
        let (ending, size) = (explorer.ending.take(), size(&simulation, &explorer.induction.seen));
        // A cycle of `auto` transitions is broken wherever one of them is sure to be the last.
        let mut restless = if explorer.is_exhausted { Vec::new() } else { reach.cyclic_autos() };
        restless.retain(|&label| {
            !aims[label as usize]
                .events
                .iter()
                .all(|(spot, it)| explorer.induction.ends_chain(*spot, it))
        });
        let restless = reach.cycles_among(restless);
        drop(explorer);
        drop(simulation);

        // No run is followed past the bound of a collection, so nothing is proved of those that go there.
        let is_number = |index: usize| machine.variables[index].declared.scalar.shape().is_none();
        if (0..is_outgrown.len()).any(|index| is_outgrown[index] && !is_number(index)) {
            let is_doubted = |at: usize| {
                at < written
                    || matches!(
                        mistakes.get_index(at - written),
                        Some((Question::BreakInvariant(_), _))
                    )
            };
            let doubted = standings
                .iter_mut()
                .enumerate()
                .filter(|(at, it)| is_doubted(*at) && **it == Standing::Impossible);
            doubted.for_each(|(_, standing)| *standing = Standing::Unknown);
        }
        let doubted = mistakes
            .into_keys()
            .zip(standings.split_off(written))
            .filter(|(_, it)| *it != Standing::Impossible);
        reach.doubts = doubted
            .map(|(question, _)| question)
            .chain(restless.into_iter().map(Question::NeverRest))
            .collect();
        let idles = std::iter::repeat_n(true, reach.automaton.moves.len() - written);
        let marks = |has: fn(&Standing) -> bool| {
            standings.iter().map(has).chain(idles.clone()).chain(is_outgrown.clone())
        };
        reach.exploration.labels = marks(|it| matches!(it, Standing::Met(_))).collect();
        reach.may_fire = marks(|it| *it != Standing::Impossible).collect();
        reach.simulated = Some(Simulated { moves: standings, ending, size });
        reach.take_stock();
        Ok(reach)
    }

    fn into_obstacle(self, mistakes: Vec<Mistake>) -> Obstacle {
        Obstacle::Mistakes { automaton: self.automaton.into(), start: self.start, mistakes }
    }

    /// Whether a long listing has a chance of coming to an end.
    pub(super) fn may_be_listed(&self) -> bool {
        self.simulated.as_ref().is_none_or(|it| it.size < 2_f64.powi(40))
    }

    /// Takes over a simulation's doubts about the `carried` variables and, if the listing stopped at a
    /// bound and no proof has gone past that, about everything.
    pub(super) fn learn_from(&mut self, found: Self, carried: &[usize], is_outgrown: bool) {
        let machine = self.machine;
        let is_carried =
            |place| matches!(place, Place::Variable(index) if carried.contains(&index));
        let carries = |transition: usize| {
            machine
                .transition(transition)
                .assignments
                .iter()
                .any(|it| is_carried(Place::Variable(it.variable)))
        };
        // A fault is put down to the first transition of its call.
        let is_new = |question: &Question| match *question {
            _ if self.doubts.contains(question) => false,
            Question::Meet(Hazard::Range(transition)) => is_outgrown || carries(transition),
            Question::Meet(Hazard::Fault(_)) => is_outgrown || !carried.is_empty(),
            _ => is_outgrown,
        };
        let doubts: Vec<_> = found.doubts.into_iter().filter(is_new).collect();
        self.doubts.extend(doubts);
        for (own, may_fire) in self.may_fire.iter_mut().zip(found.may_fire).filter(|_| is_outgrown)
        {
            *own |= may_fire;
        }
    }

    /// The same machine compiled for simulation, with what is known of it.
    pub fn for_simulation(&self) -> Result<Self, crate::diagnostic::Diagnostic> {
        let automaton = Automaton::for_simulation(self.job, self.machine)?;
        let Ok(mut reach) = Self::unexplored(self.job, self.machine, automaton) else {
            unreachable!("both automata start alike")
        };
        reach.exploration.labels.clone_from(&self.exploration.labels);
        reach.may_fire.clone_from(&self.may_fire);
        reach.entered.clone_from(&self.entered);
        reach.sampled.clone_from(&self.sampled);
        Ok(reach)
    }

    /// Every configuration, as the words of a simulation of this width and the variables that those
    /// are known for, if all were listed and they are few.
    pub fn listing(&self, simulation: &Simulation) -> Option<(Vec<usize>, Vec<Variables>)> {
        const MOST: usize = 4096;
        (self.has_every_step() && self.configurations() <= MOST).then_some(())?;
        let (layout, root) = (&self.automaton.layout, simulation.stage.registers.tracks);
        let states = self.nearest().map(|configuration| {
            let mut variables: Variables = layout.unpack(configuration).collect();
            variables.resize(simulation.width(), 0);
            variables[root] = layout.state_of(configuration).0 as i64;
            variables
        });
        Some((layout.fields().map(|(index, _)| index).chain([root]).collect(), states.collect()))
    }

    /// Why a move that may fire was not reached, if a simulation can say.
    pub fn is_too_far(&self, label: Label) -> bool {
        self.simulated
            .as_ref()
            .is_some_and(|it| it.moves.get(label as usize) == Some(&Standing::TooFar))
    }
}

/// The product of the spreads of the variables that steer.
fn size(simulation: &Simulation, seen: &[Variables]) -> f64 {
    const WIDE: f64 = 65_536.0;
    let steering = (0..simulation.width()).filter(|&index| simulation.zones.is_steering[index]);
    let spreads = steering.map(|index| {
        let words = || seen.iter().map(|variables| variables[index]);
        let spread = words().max().zip(words().min()).map_or(0, |(high, low)| high.abs_diff(low))
            as f64
            + 1.0;
        let spread = spread.min(
            simulation.stage.flat.variables[index].declared.count().map_or(spread, |it| it as f64),
        );
        if spread > WIDE { f64::INFINITY } else { spread }
    });
    spreads.product()
}
