//! A machine's runs as circuits: frames of a state and variables, and between each two a link that
//! fires one move. An `auto` transition is a link of its own, and inputs range over their whole types.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::domains::{ANY_WORD, MODEST_WORD, can_grow, is_unbounded};
use super::{Hazard, Lesson, Scope};
use crate::engine::machine::{Breach, Effect, Input, Label, Offer};
use crate::ir::Node;
use crate::model::{ActionId, Comparison, StateId, Trigger};
use crate::solve::{Answer, Literal, Solver, Values};
use crate::space::machine::Reach;

/// A state and values for the variables, which `auto` transitions may yet leave.
pub(super) struct Frame {
    /// Whether it is in each state.
    pub states: Vec<Literal>,
    /// The slot of each variable.
    pub variables: Vec<usize>,
    /// No `auto` transition is enabled.
    pub rests: Literal,
}

pub(super) struct Link {
    /// For each move, whether its call is the one made.
    pub picks: Vec<Literal>,
    /// For each label, those of steps that are left out too.
    pub fires: Vec<Literal>,
    /// Some move fires, and the next frame is its target.
    pub moves: Literal,
    pub mistakes: IndexMap<Hazard, Literal>,
    /// The slots of each action's inputs.
    inputs: FxHashMap<ActionId, Vec<usize>>,
}

pub(super) struct Relation<'a> {
    pub reach: &'a Reach<'a>,
    pub scope: Scope,
    pub solver: Solver,
    pub frames: Vec<Frame>,
    /// Link `n` leads from frame `n`.
    pub links: Vec<Link>,
    /// For each variable, whether it may hold any word.
    pub is_endless: Vec<bool>,
    /// What all questions together may still cost, in conflicts.
    allowance: u64,
}

/// A move's value for a variable.
struct Write {
    fires: Literal,
    variable: usize,
    slot: usize,
}

impl<'a> Relation<'a> {
    pub fn new(reach: &'a Reach<'a>, scope: Scope) -> Self {
        const HARD_QUESTIONS: u64 = 8;
        let solver = Solver::new(reach.automaton.texts.clone(), reach.job.options.effort);
        let variables = 0..reach.flat().variables.len();
        let is_endless =
            variables.map(|it| scope == Scope::PastBounds && can_grow(reach.flat(), it)).collect();
        let (frames, links, allowance) = (Vec::new(), Vec::new(), HARD_QUESTIONS * solver.budget);
        let mut relation = Self { reach, scope, solver, frames, links, is_endless, allowance };
        relation.add_frame();
        relation
    }

    pub fn solve(&mut self, assumptions: &[Literal]) -> Answer {
        if assumptions.contains(&Literal::FALSE) {
            return Answer::None(Vec::new());
        } else if self.reach.job.options.is_cancelled() {
            return Answer::Unknown;
        }
        let assumptions = [assumptions, &[self.solver.no_float_overflow]].concat();
        self.solver.solve_within(&assumptions, &mut self.allowance)
    }

    /// Whether a condition on the variables holds in a frame.
    pub fn holds(&mut self, frame: usize, condition: &Node) -> Literal {
        self.solver.holds(&over(&self.frames[frame].variables, condition))
    }

    pub fn faults(&mut self, frame: usize, condition: &Node) -> Literal {
        self.solver.faults(&over(&self.frames[frame].variables, condition))
    }

    /// Whether a frame has these words in these variables.
    pub fn has(&mut self, frame: usize, words: impl IntoIterator<Item = (usize, i64)>) -> Literal {
        let slots = &self.frames[frame].variables;
        let each = words.into_iter().map(|(at, word)| self.solver.equals(slots[at], word));
        let each: Vec<_> = each.collect();
        self.solver.all(each)
    }

    pub fn is_at(&mut self, frame: usize, configuration: &[u64]) -> Literal {
        let layout = &self.reach.automaton.layout;
        let words = layout.fields().map(|(index, field)| (index, field.read(configuration)));
        let has_words = self.has(frame, words);
        self.solver.all([has_words, self.frames[frame].states[layout.state_of(configuration).0]])
    }

    /// The call that a link makes in the witness just found, unless exploring tries its like anyway.
    pub fn lesson(&self, link: usize, witness: &[i64]) -> Option<Lesson> {
        let Link { picks, inputs, .. } = &self.links[link];
        let label = picks.iter().position(|&pick| self.solver.is_true(pick))? as Label;
        let Trigger::Call(call) = &self.reach.transition(label).trigger else { return None };
        let offer = self.reach.automaton.offer(label);
        offer.sampled().next()?;
        let mut words = vec![0; offer.inputs.len()];
        offer.chosen().for_each(|(at, _)| words[at] = witness[inputs[&call.action][at]]);
        Some(Lesson { label, inputs: words })
    }

    /// Adds links and frames until there are so many links.
    pub fn unroll(&mut self, links: usize) {
        while self.links.len() < links {
            self.add_frame();
            self.add_link();
        }
    }

    /// One literal for each number below `count`, of which at most one is true.
    fn choice(&mut self, count: usize) -> Vec<Literal> {
        let numbers = Values::Range { low: 0, high: count as i64, step: 1 };
        let slot = self.solver.declare(&numbers, Some(count as i64));
        (0..count as i64).map(|number| self.solver.equals(slot, number)).collect()
    }

    fn add_frame(&mut self) {
        let reach = self.reach;
        let states = self.choice(reach.machine.states.len());
        self.solver.require(states.iter().copied());
        let domains = reach.domains.variables.iter().zip(&self.is_endless);
        let variables = domains.map(|(domain, &is_endless)| match domain {
            None => self.solver.define(&Node::Constant(0)),
            Some(_) if is_endless => self.solver.declare(&ANY_WORD, None),
            Some(domain) => self.solver.declare(&domain.values, Some(domain.nominal)),
        });
        let variables: Vec<_> = variables.collect();
        let mut enabled = Vec::new();
        for (offers, &is_there) in reach.automaton.autos.iter().zip(&states) {
            for contender in offers.iter().flat_map(|offer| &offer.contenders) {
                let holds = self.solver.holds(&over(&variables, &contender.condition));
                enabled.push(self.solver.all([is_there, holds]));
            }
        }
        let rests = !self.solver.any(enabled);
        self.frames.push(Frame { states, variables, rests });
    }

    fn add_link(&mut self) {
        let (automaton, from) = (&self.reach.automaton, self.links.len());
        let mut picks = self.choice(automaton.moves.len());
        for (label, pick) in (0..).zip(&mut picks) {
            let Frame { states, rests, .. } = &self.frames[from];
            let is_auto = matches!(self.reach.transition(label).trigger, Trigger::Auto);
            let is_due = if is_auto { Literal::TRUE } else { *rests };
            *pick =
                self.solver.all([*pick, states[automaton.moves[label as usize].from.0], is_due]);
        }
        let fires = vec![Literal::FALSE; picks.len() + automaton.layout.variables.len()];
        let (mistakes, inputs) = Default::default();
        let mut link = Link { picks, fires, moves: Literal::FALSE, mistakes, inputs };
        let mut writes = Vec::new();
        for offer in automaton.steps.iter().chain(&automaton.autos).flatten() {
            self.add_offer(offer, &mut link, &mut writes);
        }

        let [before, after] = [from, from + 1].map(|frame| &self.frames[frame]);
        for (each, &fires) in automaton.moves.iter().zip(&link.fires) {
            self.solver.require([!fires, after.states[each.to.0]]);
        }
        let mut keeps = vec![Vec::new(); before.variables.len()];
        writes.iter().for_each(|write| keeps[write.variable].push(!write.fires));
        for (variable, keeps) in keeps.into_iter().enumerate() {
            let fires = self.solver.all(keeps);
            writes.push(Write { fires, variable, slot: before.variables[variable] });
        }
        for Write { fires, variable, slot } in writes {
            let [new, value] = [after.variables[variable], slot].map(Node::Slot);
            let is_written = self.solver.holds(&Node::compare(Comparison::Equal, new, value));
            self.solver.require([!fires, is_written]);
        }
        link.moves = self.solver.any(link.fires[..link.picks.len()].iter().copied());
        self.links.push(link);
    }

    /// Follows the interpreter's `give` and `fire`.
    fn add_offer(&mut self, offer: &Offer, link: &mut Link, writes: &mut Vec<Write>) {
        let own = offer.contenders.iter().filter(|contender| contender.effect.is_some());
        let is_tried = self.solver.any(own.map(|contender| link.picks[contender.label as usize]));
        let slots = self.frames[self.links.len()].variables.clone();
        let mut call =
            Evaluation { slots, scope: self.scope, is_reached: is_tried, faults: Vec::new() };
        offer.precondition.iter().for_each(|condition| call.require(&mut self.solver, condition));
        for (position, input) in offer.inputs.iter().enumerate() {
            let slot = match input {
                Input::Given(node) => call.define(&mut self.solver, node),
                Input::Idle(word) => self.solver.define(&Node::Constant(*word)),
                Input::Opaque => self.solver.define(&Node::Constant(0)),
                Input::Chosen(_) => self.input(offer, position, link),
            };
            call.slots.push(slot);
        }
        offer.requires.iter().for_each(|condition| call.require(&mut self.solver, condition));
        for level in offer.levels() {
            let holds: Vec<_> =
                level.iter().map(|each| call.test(&mut self.solver, &each.condition)).collect();
            let (mut has_winner, mut clashes) = (Literal::FALSE, Literal::FALSE);
            for &holds in &holds {
                let is_second = self.solver.all([has_winner, holds]);
                clashes = self.solver.any([clashes, is_second]);
                has_winner = self.solver.any([has_winner, holds]);
            }
            let clashes = self.solver.all([call.is_reached, clashes]);
            self.add_mistake(link, Hazard::Clash(offer.transition), clashes);
            // Past the bounds a clash is only a doubt, which may be accepted, so either transition may fire.
            let is_alone = if self.scope == Scope::PastBounds { Literal::TRUE } else { !clashes };
            for (contender, holds) in level.iter().zip(holds) {
                let Some(effect) = &contender.effect else { continue };
                let is_picked = link.picks[contender.label as usize];
                let is_reached = self.solver.all([call.is_reached, is_picked, holds, is_alone]);
                let firing = Evaluation {
                    slots: call.slots.clone(),
                    scope: self.scope,
                    is_reached,
                    faults: Vec::new(),
                };
                self.add_effect(contender.label, effect, firing, link, writes);
            }
            call.is_reached = self.solver.all([call.is_reached, !has_winner]);
        }
        self.add_faults(link, offer.transition, call);
    }

    fn add_effect(
        &mut self,
        label: Label,
        effect: &Effect,
        mut firing: Evaluation,
        link: &mut Link,
        writes: &mut Vec<Write>,
    ) {
        let automaton = &self.reach.automaton;
        let transition = automaton.moves[label as usize].transition;
        for step in &effect.steps {
            let slot = firing.define(&mut self.solver, step);
            firing.slots.push(slot);
        }
        for update in &effect.assignments {
            firing.slots[update.variable] = firing.define(&mut self.solver, &update.value);
        }
        for check in &effect.checks {
            let is_lifted = match check.breach {
                Breach::LeftOut(label) => self.is_endless[label as usize - automaton.moves.len()],
                Breach::Variable(_) => false,
                Breach::Argument(_) => self.scope == Scope::PastBounds,
            };
            if is_lifted {
                continue;
            }
            let was_reached = firing.is_reached;
            firing.require(&mut self.solver, &check.condition);
            let is_broken = self.solver.all([was_reached, !firing.is_reached]);
            if let Breach::LeftOut(label) = check.breach {
                let fires = &mut link.fires[label as usize];
                *fires = self.solver.any([*fires, is_broken]);
            } else {
                self.add_mistake(link, Hazard::Range(transition), is_broken);
            }
        }
        let fires = firing.is_reached;
        link.fires[label as usize] = fires;
        let variables = effect.assignments.iter().map(|update| update.variable);
        writes.extend(variables.map(|variable| Write {
            fires,
            variable,
            slot: firing.slots[variable],
        }));
        self.add_faults(link, transition, firing);
    }

    /// All offers of an action share its inputs, so that equal guards are one circuit.
    fn input(&mut self, offer: &Offer, position: usize, link: &mut Link) -> usize {
        let Trigger::Call(call) = &self.reach.machine.transitions[offer.transition].trigger else {
            unreachable!("only a call has inputs")
        };
        let slots = link.inputs.entry(call.action).or_insert_with(|| {
            let each = self.reach.domains.inputs[&call.action].iter().map(|domain| {
                let is_narrowed = self.scope == Scope::Modest && is_unbounded(&domain.values);
                let values = if is_narrowed { &MODEST_WORD } else { &domain.values };
                self.solver.declare(values, Some(domain.nominal))
            });
            each.collect()
        });
        slots[position]
    }

    fn add_faults(&mut self, link: &mut Link, transition: usize, evaluation: Evaluation) {
        let faults = self.solver.any(evaluation.faults);
        self.add_mistake(link, Hazard::Fault(transition), faults);
    }

    fn add_mistake(&mut self, link: &mut Link, hazard: Hazard, happens: Literal) {
        if happens != Literal::FALSE {
            let known = link.mistakes.entry(hazard).or_insert(Literal::FALSE);
            *known = self.solver.any([*known, happens]);
        }
    }

    /// In the witness just found.
    pub fn state(&self, frame: usize) -> Option<StateId> {
        self.frames[frame].states.iter().position(|&it| self.solver.is_true(it)).map(StateId)
    }
}

/// Expressions that are evaluated in turn, for as long as none faults.
struct Evaluation {
    /// The solver's slot for each of the automaton's.
    slots: Vec<usize>,
    scope: Scope,
    is_reached: Literal,
    /// Those that are mistakes in the scope.
    faults: Vec<Literal>,
}

impl Evaluation {
    fn evaluate(&mut self, solver: &mut Solver, node: &Node) -> Node {
        let node = over(&self.slots, node);
        let faults = solver.faults(&node);
        let is_mistake =
            if self.scope == Scope::Modest { faults } else { solver.is_undefined(&node) };
        self.faults.push(solver.all([self.is_reached, is_mistake]));
        self.is_reached = solver.all([self.is_reached, !faults]);
        node
    }

    fn define(&mut self, solver: &mut Solver, node: &Node) -> usize {
        let node = self.evaluate(solver, node);
        solver.define(&node)
    }

    fn test(&mut self, solver: &mut Solver, condition: &Node) -> Literal {
        let condition = self.evaluate(solver, condition);
        solver.holds(&condition)
    }

    fn require(&mut self, solver: &mut Solver, condition: &Node) {
        let holds = self.test(solver, condition);
        self.is_reached = solver.all([self.is_reached, holds]);
    }
}

fn over(slots: &[usize], node: &Node) -> Node {
    node.with_slots(&mut |slot| slots[slot])
}
