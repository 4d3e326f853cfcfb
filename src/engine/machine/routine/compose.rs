//! Makes a routine from its recipe: the signals, and then the transition that each track takes.

use std::borrow::Cow;
use std::sync::Arc;

use super::scene::{INACTIVE, View};
use super::{
    Block, Entry, Mutation, Owner, Recipe, Routine, Scene, Site, Stage, Trouble, TroubleKind,
};
use crate::engine::machine::Label;
use crate::engine::machine::lower::{Guard, split_guard};
use crate::ir::{self, Node, Store, Texts};
use crate::model::{
    Assignment, Comparison, Expression, Knowledge, Place, Role, Scalar, SignalOrigin, StateId,
    Term, Type,
};

pub(super) struct Composer<'a> {
    pub stage: Stage<'a>,
    pub recipe: &'a Recipe,
    pub mutation: Option<&'a Mutation>,
    pub texts: &'a mut Texts,
    pub scene: Scene,
    /// The slot of the first of the steps.
    pub first: usize,
    pub steps: Vec<Node>,
    /// For each entry that may fire, whether it does.
    pub fires: Vec<(Entry, Node)>,
    pub sites: Vec<Site>,
    /// For each track: whether it has had its turn or been entered, and the word of `Routine::fired`.
    is_done: Vec<Node>,
    fired: Vec<Node>,
    troubles: Vec<Trouble>,
}

impl Routine {
    pub fn new(
        stage: Stage,
        recipe: &Arc<Recipe>,
        mutation: Option<&Mutation>,
        texts: &mut Texts,
    ) -> Self {
        let (tracks, variables) = (stage.machine.tracks.len(), stage.flat.variables.len());
        let scene =
            Scene { action: recipe.action, opaque: recipe.opaque.clone(), ..Scene::opening(stage) };
        let mut composer = Composer {
            stage,
            recipe,
            mutation,
            texts,
            scene,
            first: variables + recipe.inputs,
            steps: Vec::new(),
            fires: Vec::new(),
            sites: Vec::new(),
            is_done: vec![Node::FALSE; tracks],
            fired: vec![Node::FALSE; tracks],
            troubles: Vec::new(),
        };
        composer.set(stage.registers.tracks, Node::Constant(recipe.state.0 as i64));
        let is_allowed = composer.meets_requires();
        composer.sample(&is_allowed);
        composer.answer(0, &is_allowed);
        composer.remember();
        composer.finish(Arc::clone(recipe), is_allowed)
    }
}

impl<'a> Composer<'a> {
    /// A node that costs nothing to read again.
    pub fn define(&mut self, node: Node) -> Node {
        if let Node::Constant(_) = node { node } else { Node::Slot(self.slot(node)) }
    }

    pub fn slot(&mut self, node: Node) -> usize {
        if let Node::Slot(slot) = node {
            return slot;
        }
        self.steps.push(node);
        self.first + self.steps.len() - 1
    }

    /// The word of a node that is worked out only where `gate` holds, and is zero elsewhere.
    pub fn gated(&mut self, gate: &Node, node: Node) -> Node {
        self.define(Node::select(gate.clone(), node, Node::FALSE))
    }

    pub fn lower(&mut self, expression: &Expression) -> Node {
        self.scene.lower(self.stage, expression, self.texts)
    }

    pub fn certainty(&mut self, expression: &Expression) -> Node {
        self.scene.certainty(self.stage, expression, self.texts)
    }

    pub fn changed<'e>(&self, written: &'e Expression) -> Cow<'e, Expression> {
        Mutation::apply(self.mutation, written)
    }

    pub fn note(&mut self, owner: Owner, is_reached: &Node, expression: &Expression) {
        if self.stage.registers.is_simulated
            && self.mutation.is_none()
            && expression.value().is_none()
        {
            let (is_reached, expression) = (is_reached.clone(), expression.clone());
            self.sites.push(Site { owner, is_reached, expression, scene: self.scene.clone() });
        }
    }

    fn set(&mut self, variable: usize, word: Node) {
        Arc::make_mut(&mut self.scene.variables)[variable] = word;
    }

    fn set_if(&mut self, gate: &Node, variable: usize, word: Node) {
        let chosen = Node::select(gate.clone(), word, self.scene.variables[variable].clone());
        let chosen = self.define(chosen);
        self.set(variable, chosen);
    }

    fn trouble(&mut self, happens: Node, label: Label, kind: TroubleKind) {
        if happens != Node::FALSE {
            let happens = self.slot(happens);
            self.troubles.push(Trouble { happens, label, kind });
        }
    }

    fn lies_outside(&mut self, place: Place, declared: &Type) -> Node {
        let span = self.stage.machine.header.span;
        let read = Box::new(Expression::read(place, "", declared.scalar, span));
        !self.lower(&Expression::new(Term::Valid(read, declared.clone()), Scalar::Bool, span))
    }

    fn meets_requires(&mut self) -> Node {
        let Stage { model, .. } = self.stage;
        let requires = self.recipe.action.into_iter().flat_map(|action| &model[action].requires);
        let mut holds = Vec::new();
        for condition in requires.flat_map(Expression::conjuncts) {
            if self.scene.may_know(self.stage, condition) {
                holds.push(self.lower(condition));
            }
        }
        self.define(Node::all(holds))
    }

    fn sample(&mut self, is_allowed: &Node) {
        for &id in &self.recipe.signals {
            let signal = &self.stage.model[id];
            let value = match self.mutation {
                Some(Mutation::Signal(changed, value)) if *changed == id => Cow::Borrowed(value),
                _ => self.changed(&signal.value),
            };
            let blank = signal.first.clone().unwrap_or_else(|| signal.declared.first());
            let blank = Node::Constant(self.texts.word(&blank));
            let mut both = [blank.clone(), Node::FALSE];
            if signal.knowledge != Knowledge::Never {
                if matches!(signal.origin, SignalOrigin::Written | SignalOrigin::Sample) {
                    self.note(Owner::Signal(id), is_allowed, &value);
                }
                let is_known = self.certainty(&value);
                let is_sure = is_known == Node::TRUE;
                let is_reached = self.define(Node::all([is_allowed.clone(), is_known]));
                let word = self.lower(&value);
                both[0] = self.define(Node::select(is_reached.clone(), word, blank));
                both[1] = if is_sure { Node::TRUE } else { is_reached };
            }
            Arc::make_mut(&mut self.scene.signals).insert(id, both.clone());
            if matches!(signal.origin, SignalOrigin::Written | SignalOrigin::Fixed(_))
                && !signal.declared.is_whole(self.stage.model)
            {
                let (is_outside, word) = (
                    self.lies_outside(Place::Signal(id), &signal.declared),
                    self.slot(both[0].clone()),
                );
                self.trouble(is_outside, 0, TroubleKind::Signal { signal: id, word });
            }
        }
    }

    fn remember(&mut self) {
        for (id, [word, is_known]) in Arc::clone(&self.scene.signals).iter() {
            if let Some(register) = self.stage.registers.signals.get(id) {
                self.set(register.value, word.clone());
                register.is_known.inspect(|&variable| self.set(variable, is_known.clone()));
            }
        }
    }

    /// Lets a track take its turn, and says whether it or one inside it fired a move.
    fn answer(&mut self, track: usize, gate: &Node) -> Node {
        let machine = self.stage.machine;
        let stops =
            if track == 0 { vec![self.recipe.state] } else { machine.stops_of(track).collect() };
        let mut has_fired = Node::FALSE;
        for stop in stops {
            let entries = self.entries(stop);
            if entries.is_empty() && !machine[stop].is_parallel {
                continue;
            }
            let is_there = self.scene.is_at(self.stage, &[stop]);
            let is_due =
                self.define(Node::all([gate.clone(), !self.is_done[track].clone(), is_there]));
            let inner: Vec<_> = machine.regions(stop).map(|it| self.answer(it, &is_due)).collect();
            let inner = self.define(Node::any(inner));
            let is_open = self.define(Node::all([is_due, !inner.clone()]));
            let own = self.contest(&entries, is_open);
            has_fired = self.define(Node::any([has_fired, inner, own]));
        }
        has_fired
    }

    fn entries(&self, stop: StateId) -> Vec<Entry> {
        let mut entries: Vec<_> =
            self.recipe.entries.iter().filter(|it| it.from == stop).cloned().collect();
        if let Some(&Mutation::Source { transition, stop: from }) = self.mutation
            && from == stop
            && self.recipe.action == self.stage.machine.transitions[transition].action()
        {
            entries.push(Entry {
                label: 0,
                transition,
                from,
                depth: 0,
                matches: Vec::new(),
                is_own: true,
            });
        }
        entries
    }

    /// Whether an entry is enabled, with this for its guard.
    fn is_enabled(&mut self, entry: &Entry, guard: Option<&Expression>, is_open: &Node) -> Node {
        let Guard { opening, rest } = split_guard(guard);
        let mut is_known = Node::TRUE;
        if let Some(guard) = guard {
            is_known = self.certainty(guard);
            let is_unknown = Node::all([is_open.clone(), !is_known.clone()]);
            self.trouble(is_unknown, entry.label, TroubleKind::Unfixed(guard.span));
            if !self.scene.may_know(self.stage, guard) {
                return Node::FALSE;
            }
        }
        let parts = opening.iter().chain(&entry.matches).chain(&rest);
        let parts: Vec<_> = parts.map(|part| self.lower(part)).collect();
        self.define(Node::all([is_open.clone(), is_known].into_iter().chain(parts)))
    }

    /// Fires the one of a stop's entries that wins, and says whether there is one.
    ///
    /// A changed guard stands for a changed `if` in real code. So where it holds, its transition wins.
    /// Where only the change leaves the call unanswered, the next transition takes it as an `else` would.
    fn contest(&mut self, entries: &[Entry], mut is_open: Node) -> Node {
        let machine = self.stage.machine;
        let guard = |entry: &Entry| machine.transitions[entry.transition].guard.as_ref();
        let (mut winners, mut deserted) = (Vec::new(), Vec::new());
        for level in entries.chunk_by(|one, other| one.depth == other.depth) {
            let mut guards: Vec<_> =
                level.iter().map(|it| guard(it).map(|it| self.changed(it))).enumerate().collect();
            guards.sort_by_key(|(_, guard)| !matches!(guard, Some(Cow::Owned(_))));
            let (mut has_winner, mut winner) = (Node::FALSE, Node::FALSE);
            for (position, changed) in guards {
                let entry = &level[position];
                if let Some(written) = guard(entry).filter(|_| self.mutation.is_none()) {
                    let matches: Vec<_> = entry.matches.iter().map(|it| self.lower(it)).collect();
                    let is_reached = Node::all([is_open.clone()].into_iter().chain(matches));
                    self.note(Owner::Guard(entry.transition), &is_reached, written);
                }
                let holds = self.is_enabled(entry, changed.as_deref(), &is_open);
                if matches!(changed, Some(Cow::Owned(_))) && level.len() > 1 {
                    let heir = level[(position + 1) % level.len()].clone();
                    deserted.push((heir, self.is_enabled(entry, guard(entry), &is_open)));
                }
                if has_winner != Node::FALSE && self.mutation.is_none() {
                    let kind = TroubleKind::Clash { earlier: self.slot(winner.clone()) };
                    self.trouble(Node::all([holds.clone(), has_winner.clone()]), entry.label, kind);
                }
                let wins = self.define(Node::all([holds, !has_winner.clone()]));
                let label = Node::Constant(i64::from(entry.label) + 1);
                winner = self.define(Node::select(wins.clone(), label, winner));
                has_winner = self.define(Node::any([has_winner, wins.clone()]));
                winners.push((entry.clone(), wins));
            }
            is_open = self.define(Node::all([is_open, !has_winner]));
        }
        if self.recipe.idle.is_none() && !self.recipe.is_auto && !machine.has_regions() {
            for (heir, was_enabled) in deserted {
                let matches: Vec<_> = heir.matches.iter().map(|it| self.lower(it)).collect();
                let takes = self
                    .define(Node::all([is_open.clone(), was_enabled].into_iter().chain(matches)));
                is_open = self.define(Node::all([is_open, !takes.clone()]));
                for (_, wins) in winners.iter_mut().filter(|(entry, _)| entry.label == heir.label) {
                    *wins = self.define(Node::any([wins.clone(), takes.clone()]));
                }
            }
        }
        winners.retain(|(_, wins)| *wins != Node::FALSE);
        // Only one of them fires, so each starts from the variables as they are now.
        let before = self.scene.clone();
        for (entry, wins) in &winners {
            let merged = std::mem::replace(&mut self.scene, before.clone());
            self.fire(entry, wins);
            let after = std::mem::replace(&mut self.scene, merged);
            for (variable, (new, old)) in
                after.variables.iter().zip(before.variables.iter()).enumerate()
            {
                if new != old {
                    self.set_if(wins, variable, new.clone());
                }
            }
        }
        let any = Node::any(winners.iter().map(|(_, wins)| wins.clone()));
        self.fires.extend(winners);
        self.define(any)
    }

    /// Leaves the scene as it is after the entry, wherever that `fires`.
    fn fire(&mut self, entry: &Entry, fires: &Node) {
        let Stage { machine, flat, registers, model } = self.stage;
        let transition = &machine.transitions[entry.transition];
        let mut assignments = Vec::new();
        for (index, Assignment { variable, value, .. }) in transition.assignments.iter().enumerate()
        {
            let is_dropped = matches!(self.mutation, Some(&Mutation::DroppedAssignment { transition, index: own })
                if (transition, own) == (entry.transition, index));
            if flat.variables[*variable].role.is_in_configuration() && !is_dropped {
                assignments.push((index, *variable, self.changed(value)));
            }
        }
        self.assign(entry, &assignments, fires);
        let mut assigned: Vec<_> = assignments.iter().map(|&(_, variable, _)| variable).collect();
        assigned.sort_unstable();
        assigned.dedup();
        for variable in assigned {
            let kind = match flat.variables[variable].role {
                Role::Bounded => TroubleKind::LeftOut((machine.move_count() + variable) as Label),
                _ => TroubleKind::Variable {
                    variable,
                    word: self.slot(self.scene.variables[variable].clone()),
                },
            };
            let is_outside =
                self.lies_outside(Place::Variable(variable), &flat.variables[variable].declared);
            self.trouble(Node::all([fires.clone(), is_outside]), entry.label, kind);
        }
        // A step with its own `expect` may pass a bad value on purpose, but not one that overflows its leaves.
        for &input in self.recipe.computed.iter().filter(|_| entry.is_own) {
            let action = &model.flat()[self.recipe.action.expect("an input is of a call")];
            if transition.expect.is_none() || action.input_spread.whole(input).is_some() {
                let is_outside =
                    self.lies_outside(Place::Input(input), &action.inputs[input].declared);
                self.trouble(
                    Node::all([fires.clone(), is_outside]),
                    entry.label,
                    TroubleKind::Argument { input },
                );
            }
        }
        let target = match self.mutation {
            Some(&Mutation::Target { transition, target }) if transition == entry.transition => {
                target
            }
            _ => transition.target,
        };
        let (own, arrivals) =
            (machine[entry.from].track, target.map(|it| machine.arrivals(entry.from, it)));
        for (track, stop) in arrivals.unwrap_or_else(|| [(own, Some(entry.from))].into()) {
            if target.is_some() {
                self.set(
                    registers.tracks + track,
                    Node::Constant(stop.map_or(INACTIVE, |it| it.0 as i64)),
                );
            }
            if machine.has_regions() {
                self.is_done[track] =
                    self.define(Node::any([self.is_done[track].clone(), fires.clone()]));
            }
        }
        let label = Node::Constant(i64::from(entry.label) + 1);
        self.fired[own] = self.define(Node::select(fires.clone(), label, self.fired[own].clone()));
    }

    /// Each assignment has its index in the `do`, its variable and its value.
    fn assign(
        &mut self,
        entry: &Entry,
        assignments: &[(usize, usize, Cow<Expression>)],
        fires: &Node,
    ) {
        let is_structure = |variable| self.stage.flat.spread.whole(variable).is_some();
        let has_structure = assignments.iter().any(|&(_, variable, _)| is_structure(variable));
        let is_noted = self.stage.registers.is_simulated && self.mutation.is_none();
        let before = self.scene.clone();
        for (position, (index, variable, value)) in assignments.iter().enumerate() {
            let is_unknown = Node::all([fires.clone(), !self.certainty(value)]);
            self.trouble(is_unknown, entry.label, TroubleKind::Unfixed(value.span));
            if !self.scene.may_know(self.stage, value) {
                return;
            }
            self.note(Owner::Assignment(entry.transition, *index), fires, value);
            if !has_structure {
                let word = self.lower(value);
                let word =
                    if let Node::Constant(_) = word { word } else { self.gated(fires, word) };
                self.set(*variable, word);
            } else if is_noted || position + 1 == assignments.len() {
                // A list may be overfull between two assignments, so those so far are one circuit.
                self.scene = before.clone();
                self.assign_structures(&assignments[..=position], fires);
            }
        }
    }

    fn assign_structures(&mut self, assignments: &[(usize, usize, Cow<Expression>)], fires: &Node) {
        let spread = &self.stage.flat.spread;
        let values: Vec<_> =
            assignments.iter().map(|(_, at, value)| (Place::Variable(*at), &**value)).collect();
        let assigned: indexmap::IndexSet<_> =
            assignments.iter().map(|&(_, variable, _)| variable).collect();
        let store =
            |&index: &usize| Store { place: Place::Variable(index), whole: spread.whole(index) };
        let stores: Vec<_> = assigned.iter().map(store).collect();
        let block =
            ir::lower_assignments(&values, &stores, &mut View(self.stage, &self.scene), self.texts);
        let words = self.inline(block.steps, block.results, fires);
        let variables = assigned.iter().flat_map(|&index| spread.with_leaves(index));
        variables.zip(words).for_each(|(variable, word)| self.set(variable, word));
    }

    /// The words of a circuit's results, wherever `gate` holds.
    pub fn inline(&mut self, steps: Vec<Node>, results: Vec<Node>, gate: &Node) -> Vec<Node> {
        let (count, mut words) = (steps.len(), Vec::<Node>::new());
        for mut step in steps.into_iter().chain(results) {
            step.replace_locals(&|earlier| words[earlier].clone());
            let may_fault = step.walk().any(|part| matches!(part, Node::Apply(..)));
            words.push(if may_fault { self.gated(gate, step) } else { self.define(step) });
        }
        words.split_off(count)
    }

    fn finish(mut self, recipe: Arc<Recipe>, is_allowed: Node) -> Routine {
        let own =
            self.fires.iter().filter(|(entry, _)| entry.is_own).map(|(_, fires)| fires.clone());
        let is_offered = if recipe.idle.is_some() { is_allowed } else { Node::any(own) };
        let is_offered = self.slot(is_offered);
        // A step that is left out breaks nothing.
        let mut troubles = std::mem::take(&mut self.troubles);
        troubles.sort_by_key(|it| {
            !matches!(it.kind, TroubleKind::Clash { .. } | TroubleKind::LeftOut(_))
        });
        let has_trouble = self.slot(Node::any(troubles.iter().map(|it| Node::Slot(it.happens))));
        let fires = self
            .fires
            .clone()
            .into_iter()
            .map(|(entry, fires)| (entry.label, self.slot(fires)))
            .collect();
        let fired = std::mem::take(&mut self.fired).into_iter().filter(|word| *word != Node::FALSE);
        let fired = fired.map(|word| self.slot(word)).collect();
        let next: Vec<_> =
            Arc::clone(&self.scene.variables).iter().map(|it| self.slot(it.clone())).collect();
        let step =
            Block::new(self.first, std::mem::take(&mut self.steps), self.stage.registers.engine);
        self.first = step.end();
        let has_checks = self.stage.registers.is_simulated && !recipe.is_auto;
        let checks = has_checks.then(|| self.checks(&Node::Slot(is_offered)));
        Routine {
            recipe,
            step,
            is_offered,
            fires,
            fired,
            next,
            troubles,
            has_trouble,
            checks,
            sites: self.sites,
        }
    }

    pub fn compare(&self, is_float: bool, comparison: Comparison, left: Node, right: Node) -> Node {
        let kind = if is_float { Node::CompareFloats } else { Node::Compare };
        kind(comparison, left.into(), right.into())
    }
}
