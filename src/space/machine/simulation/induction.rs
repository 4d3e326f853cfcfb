//! Proves that no run does something, by showing that no single step does it from where runs can be.
//!
//! Where they can be is told by the types, by facts that every step is proved to keep (Flanagan and
//! Leino, "Houdini, an annotation assistant for ESC/Java", 2001), and by the configurations themselves
//! if those were listed. Each is brought in only if the question needs it.

use super::circuit::{Circuit, Frame, Pass, Scope};
use super::facts::Facts;
use super::{Simulation, Spot, Variables};
use crate::engine::machine::{Checks, Routine};
use crate::ir::Node;
use crate::model::{Arithmetic, Comparison, Operation, Role, Scalar, Site, StateId};
use crate::solve::{Answer, Literal};
use crate::space::machine::proof::can_grow;

/// How often the facts may be weakened before they are given up.
const MOST_ROUNDS: usize = 2000;
/// Facts are about at most so many variables.
const MOST_VARIABLES: usize = 96;
/// No system lives for more steps than this, so a counter that cannot overflow in them never does.
const LIFETIME: i64 = 1 << 40;

/// Something that one run of a routine may do.
#[derive(Clone, Debug)]
pub(crate) enum Event {
    /// The step is taken, and this holds of its slots. Of `auto` transitions, none need fire.
    Meets(Node),
    /// The step is tried, and this holds, which is a mistake.
    Errs(Node),
    Faults,
    /// It comes to rest where this invariant is false.
    Breaks(usize),
}

/// Configurations that are known to be all that there are at rest, in the variables listed.
#[derive(Clone)]
pub(crate) struct Listing {
    pub variables: Vec<usize>,
    pub states: Vec<Variables>,
}

/// How much a question may lean on.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Support {
    Types,
    Facts,
    Listing,
}

pub(crate) struct Induction<'a> {
    simulation: &'a Simulation<'a>,
    scope: Scope,
    /// Some configurations that runs reach, to guess from.
    pub seen: Vec<Variables>,
    pub listing: Option<Listing>,
    /// The variables that questions may turn on.
    is_watched: Vec<bool>,
    facts: Option<Option<Facts>>,
    /// For each number that is proved to have such limits, the most that one step takes off and adds.
    rates: Option<Vec<(usize, [Option<i64>; 2])>>,
    /// What all questions together may still cost, in conflicts.
    allowance: u64,
}

impl<'a> Circuit<'a> {
    /// Whether an event happens in a pass.
    pub fn happens(&mut self, pass: &mut Pass, event: &Event) -> Literal {
        let simulation = self.simulation;
        let (is_due, happens) = match event {
            Event::Meets(condition) if !simulation.routine(pass.spot).recipe.is_auto => {
                (self.is_taken(pass), self.holds(pass, condition))
            }
            Event::Meets(condition) | Event::Errs(condition) => {
                (self.is_tried(pass), self.holds(pass, condition))
            }
            Event::Faults => (self.is_tried(pass), self.faults(pass)),
            Event::Breaks(index) => {
                let (mut after, invariant) =
                    (self.arrival(pass, &[]), &simulation.automaton.invariants[*index]);
                let [rests, holds] =
                    [self.comes_to_rest(pass, &mut after), self.holds_in(&mut after, invariant)];
                (self.is_taken(pass), self.solver.all([rests, !holds]))
            }
        };
        self.solver.all([is_due, happens])
    }

    /// The frame after a pass, with these variables and all that steer or that an invariant reads.
    pub fn arrival(&mut self, pass: &mut Pass, variables: &[usize]) -> Frame {
        let simulation = self.simulation;
        let steering = (0..simulation.width())
            .filter(|&it| simulation.has_autos && simulation.zones.is_steering[it]);
        let read = simulation.automaton.invariants.iter().flat_map(Node::slots);
        self.after(pass, steering.chain(read).chain(variables.iter().copied()))
    }

    fn comes_to_rest(&mut self, pass: &Pass, after: &mut Frame) -> Literal {
        let simulation = self.simulation;
        let mut each = Vec::new();
        for state in simulation
            .targets(pass.spot)
            .into_iter()
            .filter(|&it| simulation.auto_spot(it).is_some())
        {
            let root = self.variable(after, simulation.stage.registers.tracks);
            let [is_there, rests] =
                [self.solver.equals(root, state.0 as i64), self.rests(after, state)];
            each.push(self.solver.any([!is_there, rests]));
        }
        self.solver.all(each)
    }
}

impl Simulation<'_> {
    /// The states that the top level may be in after a routine.
    pub(super) fn targets(&self, spot: Spot) -> Vec<StateId> {
        let routine = self.routine(spot);
        let fired = routine.fires.iter().map(|&(label, _)| self.automaton.moves[label as usize].to);
        let all =
            fired.map(|stop| self.stage.machine.outermost(stop)).chain([routine.recipe.state]);
        Vec::from_iter(all.collect::<indexmap::IndexSet<_>>())
    }
}

impl<'a> Induction<'a> {
    /// Even past the bounds, it follows no run that overfills a `bounded` collection.
    pub fn new(
        simulation: &'a Simulation<'a>,
        is_watched: Vec<bool>,
        is_past_bounds: bool,
    ) -> Self {
        const HARD_QUESTIONS: u64 = 24;
        let scope = Scope { is_past_bounds, is_modest: false };
        let allowance = HARD_QUESTIONS * Circuit::new(simulation, scope).solver.budget;
        let (seen, listing, facts, rates) = Default::default();
        Self { simulation, scope, seen, listing, is_watched, facts, rates, allowance }
    }

    /// Whether its proofs are about just the runs that tests can take.
    pub fn is_within_bounds(&self, is_outgrown: &[bool]) -> bool {
        !self.scope.is_past_bounds || !is_outgrown.contains(&true)
    }

    /// Forgets what was proved, since more has been seen that may make a better guess.
    pub fn see(&mut self, seen: Vec<Variables>) {
        (self.seen, self.facts, self.rates) = (seen, None, None);
    }

    /// Whether it is proved that no run has the event at a spot.
    pub fn rules_out(&mut self, spot: Spot, event: &Event) -> bool {
        let ask = &|circuit: &mut Circuit, pass: &mut Pass| circuit.happens(pass, event);
        if !matches!(event, Event::Faults) {
            return self.refutes(spot, self.scope, None, ask);
        }
        // An overflow is a mistake only if it needs no large input, and any other fault always is.
        let modest = Scope { is_modest: true, ..self.scope };
        self.refutes(spot, self.scope, None, ask)
            && (self.refutes(spot, modest, None, ask)
                || self.refutes(spot, modest, Some(LIFETIME), ask))
    }

    /// The same for the runs that are short enough to be tests.
    pub fn rules_out_in_tests(&mut self, spot: Spot, event: &Event) -> bool {
        let steps = Some(self.simulation.longest_test().into());
        self.refutes(spot, self.scope, steps, &|circuit, pass| circuit.happens(pass, event))
    }

    /// Whether it is proved that after an event no `auto` transition is enabled.
    pub fn ends_chain(&mut self, spot: Spot, event: &Event) -> bool {
        self.refutes(spot, self.scope, None, &|circuit, pass| {
            let mut after = circuit.arrival(pass, &[circuit.simulation.stage.registers.tracks]);
            let [happens, rests] =
                [circuit.happens(pass, event), circuit.comes_to_rest(pass, &mut after)];
            circuit.solver.all([happens, !rests])
        })
    }

    /// Another for proofs that also hold past the bounds, and that may turn on these variables too.
    pub fn past_bounds(&self, is_watched: &[bool]) -> Self {
        let is_watched =
            self.is_watched.iter().zip(is_watched).map(|(own, other)| own | other).collect();
        let has_bounds =
            self.simulation.stage.flat.variables.iter().any(|it| it.role == Role::Bounded);
        let listing = self.listing.clone().filter(|_| !has_bounds);
        Self { seen: self.seen.clone(), listing, ..Self::new(self.simulation, is_watched, true) }
    }

    /// Whether a faulty routine is proved to do just what that of the spot does, wherever a run can be.
    pub fn is_alike(&mut self, spot: Spot, faulty: &Routine) -> bool {
        let (own, width) = (self.simulation.routine(spot), self.simulation.width());
        // Steps that end alike are followed by the same `auto` transitions.
        let twins = own.twins(faulty, self.simulation.has_autos);
        let mut pairs = vec![(own.is_offered, faulty.is_offered)];
        pairs.extend((0..width).map(|index| (own.next[index], faulty.next[index])));
        if let Some((own, faulty)) = own.checks.as_ref().zip(faulty.checks.as_ref()) {
            let subjects =
                |it: &Checks| Vec::from_iter(it.claims.iter().map(|claim| claim.subject));
            if subjects(own) != subjects(faulty) || own.autos != faulty.autos {
                return false;
            }
            let claims = own.claims.iter().zip(&faulty.claims);
            pairs.extend(claims.flat_map(|(own, faulty)| own.ends.into_iter().zip(faulty.ends)));
        } else {
            // Which `auto` transitions fire bears on the checks of the step before them.
            let fires = own.fires.iter().map(|&(label, slot)| {
                Some((slot, faulty.fires.iter().find(|(other, _)| *other == label)?.1))
            });
            let Some(fires) = fires.collect::<Option<Vec<_>>>() else { return false };
            pairs.extend(fires);
        }
        pairs.retain(|&(one, other)| twins[other] != Some(one));
        self.refutes(spot, self.scope, None, &|circuit, pass| {
            let mut other = circuit.beside(pass, faulty, &twins);
            let mut differences = Vec::new();
            for &(one, another) in &pairs {
                let another = match twins[another] {
                    Some(twin) => circuit.slot(pass, twin),
                    None => circuit.slot(&mut other, another),
                };
                let [one, another] = [circuit.slot(pass, one), another].map(Node::Slot);
                differences.push(circuit.solver.holds(&Node::compare(
                    Comparison::NotEqual,
                    one,
                    another,
                )));
            }
            differences.push(circuit.has_faulted(&other));
            let is_due =
                if own.recipe.is_auto { circuit.is_tried(pass) } else { circuit.is_taken(pass) };
            let [differs, has_faulted] =
                [circuit.solver.any(differences), circuit.has_faulted(pass)];
            circuit.solver.all([is_due, differs, !has_faulted])
        })
    }

    /// `steps` limits the runs that count, if it is given.
    fn refutes(
        &mut self,
        spot: Spot,
        scope: Scope,
        steps: Option<i64>,
        ask: &dyn Fn(&mut Circuit, &mut Pass) -> Literal,
    ) -> bool {
        let (simulation, routine) = (self.simulation, self.simulation.routine(spot));
        let mut circuit = Circuit::new(simulation, scope);
        let frame = circuit.frame_in(routine.recipe.state);
        let mut pass = circuit.pass(spot, routine, &frame);
        let mut asked = vec![ask(&mut circuit, &mut pass)];
        for condition in steps.map(|steps| self.horizon(steps)).unwrap_or_default() {
            asked.push(circuit.holds_in(pass.before(), &condition));
        }
        for support in [Support::Types, Support::Facts, Support::Listing] {
            match support {
                Support::Types => {}
                Support::Facts => {
                    let Some(facts) = self.facts() else { continue };
                    asked.push(assume(&mut circuit, &mut pass, facts));
                }
                Support::Listing => {
                    let Some(listing) = self.listing.as_ref().filter(|_| !routine.recipe.is_auto)
                    else {
                        continue;
                    };
                    let own = listing
                        .states
                        .iter()
                        .filter(|it| simulation.state(it) == routine.recipe.state);
                    let each =
                        circuit.is_among(pass.before(), &listing.variables, own.map(|it| &it[..]));
                    asked.push(circuit.solver.any(each));
                }
            }
            if let Answer::None(_) = circuit.solve(&asked, &mut self.allowance) {
                return true;
            }
        }
        false
    }

    fn facts(&mut self) -> Option<&Facts> {
        if self.facts.is_none() {
            let variables = &self.simulation.stage.flat.variables;
            let is_watched =
                |&it: &usize| self.is_watched[it] || self.simulation.zones.is_steering[it];
            let watched = (0..variables.len())
                .filter(is_watched)
                .filter(|&it| variables[it].role != Role::Held);
            let tracks = self.simulation.stage.registers.tracks;
            let mut all: Vec<_> = watched
                .filter(|&it| {
                    variables[it].declared.scalar != Scalar::String
                        || variables[it].declared.count().is_some()
                })
                .collect();
            all.sort_by_key(|&index| index != tracks);
            all.truncate(MOST_VARIABLES);
            let exact: Vec<_> = all
                .iter()
                .copied()
                .filter(|&it| !self.simulation.zones.scales[it].is_float)
                .collect();
            // The solver knows float arithmetic only in part, so without the floats more may be proved.
            let has_floats = exact.len() < all.len();
            self.facts = Some(self.prove(all).or_else(|| has_floats.then(|| self.prove(exact))?));
        }
        self.facts.as_ref()?.as_ref()
    }

    /// Weakens a guess until every step keeps it.
    fn prove(&mut self, variables: Vec<usize>) -> Option<Facts> {
        let (simulation, is_past_bounds) = (self.simulation, self.scope.is_past_bounds);
        let is_endless = |index| is_past_bounds && can_grow(simulation.stage.flat, index);
        let has_few =
            |index: usize| simulation.zones.scales[index].marks.is_empty() && !is_endless(index);
        let mut facts =
            Facts::new(simulation, variables, is_endless, self.seen.iter().map(|it| &it[..]));
        let (spots, mut rounds) = (simulation.offers.len(), 0);
        let (mut spot, mut kept) = (0, 0);
        while kept < spots {
            let (routine, mut circuit) =
                (simulation.routine(spot), Circuit::new(simulation, self.scope));
            let frame = circuit.frame_in(routine.recipe.state);
            let mut pass = circuit.pass(spot, routine, &frame);
            let (is_taken, mut after) =
                (circuit.is_taken(&mut pass), circuit.arrival(&mut pass, &facts.variables));
            let (rests, targets) =
                (circuit.comes_to_rest(&pass, &mut after), simulation.targets(spot));
            // Each round leaves its conditions in the circuit, so that is made anew now and then.
            for _ in 0..16 {
                let assumed = assume(&mut circuit, &mut pass, &facts);
                let holds = circuit
                    .holds_in(&mut after, &Node::all(facts.conditions(simulation, &targets)));
                let invariants =
                    facts.invariants.iter().map(|&it| &simulation.automaton.invariants[it]);
                let invariants: Vec<_> =
                    invariants.map(|it| circuit.holds_in(&mut after, it)).collect();
                let all = circuit.solver.all(invariants.clone());
                let is_broken = circuit.solver.all([rests, !all]);
                let is_broken = circuit.solver.any([is_broken, !holds]);
                let witness =
                    match circuit.solve(&[assumed, is_taken, is_broken], &mut self.allowance) {
                        Answer::Witness(witness) if rounds < MOST_ROUNDS => witness,
                        Answer::None(_) => {
                            (spot, kept) = ((spot + 1) % spots, kept + 1);
                            break;
                        }
                        _ => return None,
                    };
                let state: Variables =
                    after.iter().map(|slot| slot.map_or(0, |slot| witness[slot])).collect();
                facts.include(simulation, &state, &has_few, true);
                let mut stands = invariants
                    .iter()
                    .map(|&it| circuit.solver.is_true(it) || !circuit.solver.is_true(rests));
                facts.invariants.retain(|_| stands.next() == Some(true));
                (rounds, kept) = (rounds + 1, 0);
            }
        }
        Some(facts)
    }

    /// How far each wide number can be from its start after so many steps.
    fn horizon(&mut self, steps: i64) -> Vec<Node> {
        let simulation = self.simulation;
        if self.rates.is_none() {
            let (scales, variables) = (&simulation.zones.scales, &simulation.stage.flat.variables);
            let is_wide =
                |&it: &usize| variables[it].declared.count().is_some_and(|count| count > 1 << 16);
            let wide = (0..simulation.width())
                .filter(is_wide)
                .filter(|&it| !scales[it].is_float && !simulation.has_autos);
            let wide: Vec<_> =
                wide.filter(|&it| variables[it].role != Role::Held).take(MOST_VARIABLES).collect();
            self.rates = Some(
                wide.into_iter().map(|it| (it, [-1, 1].map(|way| self.rate(it, way)))).collect(),
            );
        }
        let initial: Vec<_> =
            simulation.automaton.layout.unpack(&simulation.automaton.initial).collect();
        let mut conditions = Vec::new();
        for &(index, rates) in self.rates.iter().flatten() {
            let sides = [(-1, Comparison::GreaterOrEqual), (1, Comparison::LessOrEqual)];
            for ((way, side), rate) in sides.into_iter().zip(rates) {
                let end = rate
                    .and_then(|rate| initial[index].checked_add(rate.checked_mul(steps)? * way));
                conditions.extend(
                    end.map(|end| Node::compare(side, Node::Slot(index), Node::Constant(end))),
                );
            }
        }
        conditions
    }

    /// A limit on how far one step takes a number further from its start, up or down by `way`.
    fn rate(&mut self, index: usize, way: i64) -> Option<i64> {
        let simulation = self.simulation;
        let start = simulation.automaton.layout.unpack(&simulation.automaton.initial).nth(index)?;
        let apply = |operation, left: Node, right: Node| {
            Node::Apply(operation, left.into(), right.into(), Site::nowhere())
        };
        let (outer, beyond) = if way > 0 {
            (Operation::Max, Comparison::Greater)
        } else {
            (Operation::Min, Comparison::Less)
        };
        let mut rates = [0, 1].into_iter().chain((1..=5).map(|it| 1 << (4 * it)));
        rates.find(|&rate| {
            let mut moving =
                simulation.routines().filter(|(_, routine)| routine.next[index] != index);
            moving.all(|(spot, routine)| {
                let from = apply(outer, Node::Slot(index), Node::Constant(start));
                let furthest =
                    apply(Operation::Integer(Arithmetic::Add), from, Node::Constant(rate * way));
                let event =
                    Event::Meets(Node::compare(beyond, Node::Slot(routine.next[index]), furthest));
                let scope = Scope { is_modest: true, ..self.scope };
                self.refutes(spot, scope, None, &|circuit, pass| circuit.happens(pass, &event))
            })
        })
    }
}

/// Whether the facts hold before a pass.
fn assume(circuit: &mut Circuit, pass: &mut Pass, facts: &Facts) -> Literal {
    let simulation = circuit.simulation;
    let recipe = &simulation.routine(pass.spot).recipe;
    let invariants = facts.invariants.iter().filter(|_| !recipe.is_auto);
    let invariants = invariants.map(|&index| simulation.automaton.invariants[index].clone());
    let all =
        Node::all(facts.conditions(simulation, &[recipe.state]).into_iter().chain(invariants));
    circuit.holds_in(pass.before(), &all)
}
