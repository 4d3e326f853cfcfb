//! A machine as a table from a configuration and a call to the constants expected and the next
//! configuration, and the shortest sequences of calls that tell two configurations apart.

use std::collections::VecDeque;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::network::NONE;
use crate::diagnostic::Diagnostic;
use crate::engine::machine::{Input, Label, Offer, Packed, Step};
use crate::model::{ActionId, Expression, Place, StateId, Trigger, Value, oracle};
use crate::options::Limit;
use crate::space::machine::{Groups, Reach, arrival_checks, clash};
use crate::suite::{KeptKind, KeptStep};

/// An index into the table's `stimuli`.
pub(super) type Symbol = u32;

type Calls = IndexMap<ActionId, Vec<Vec<i64>>>;

/// The calls that each configuration is given.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Alphabet {
    /// Those that exploration tries there, and for an input that is ignored there those tried elsewhere.
    Own,
    /// All that are tried anywhere: a boundary of one state's guard may be what tells it from another.
    Shared,
    /// Every combination of the values that those give each input, and of its type's ends.
    Crossed,
}

/// What a step is expected to give.
#[derive(Default, PartialEq, Eq, Hash)]
struct Response {
    /// Outputs and observations, in order, each with its constant.
    constants: Vec<(Place, Value)>,
    /// The other checks as they are spelt, in order.
    others: Vec<String>,
}

pub(super) struct Edge {
    pub from: u32,
    pub symbol: Symbol,
    pub to: u32,
    pub label: Label,
    response: u32,
}

/// Node 0 is the start.
pub(super) struct Mealy<'a> {
    reach: &'a Reach<'a>,
    configurations: IndexSet<Packed, FxBuildHasher>,
    /// For each node but the first, the last edge of a shortest way there.
    parents: Vec<u32>,
    pub edges: Vec<Edge>,
    /// Each distinct call or wait, and how it is spelt.
    pub stimuli: Vec<KeptStep>,
    /// The words of each one's inputs.
    inputs: Vec<Vec<i64>>,
    spellings: IndexSet<String, FxBuildHasher>,
    responses: IndexSet<Response, FxBuildHasher>,
    /// For each node and symbol, its edge or `NONE`.
    table: Vec<u32>,
}

impl<'a> Mealy<'a> {
    /// `None` if comparing each pair of configurations would take too long.
    pub fn new(reach: &'a Reach, alphabet: Alphabet) -> Result<Option<Self>, Diagnostic> {
        let room = reach.job.options.limit(Limit::Goals).max(1 << 20);
        let mut mealy = Self {
            reach,
            configurations: IndexSet::from_iter([reach.start.target.clone()]),
            parents: Vec::new(),
            edges: Vec::new(),
            stimuli: Vec::new(),
            inputs: Vec::new(),
            spellings: IndexSet::default(),
            responses: IndexSet::default(),
            table: Vec::new(),
        };
        let mut node = 0;
        while let Some(from) = mealy.configurations.get_index(node as usize).cloned() {
            for offer in &reach.automaton.steps[mealy.state(node).0] {
                let mut calls = Vec::new();
                reach.automaton.interpreter().each_call(&from, offer, &mut |inputs, outcome| {
                    let step =
                        outcome.ok().filter(|it| reach.automaton.left_out(&it.chain).is_none());
                    calls.extend(step.map(|step| (inputs.to_vec(), step)));
                    true
                });
                calls.sort_by(|left, right| left.0.cmp(&right.0));
                calls.dedup();
                calls
                    .into_iter()
                    .try_for_each(|(inputs, step)| mealy.add(node, offer, &inputs, step))?;
            }
            if !mealy.fits(mealy.stimuli.len(), room) {
                return Ok(None);
            }
            node += 1;
        }
        let Some(calls) = mealy.calls(alphabet, room) else { return Ok(None) };
        mealy.add_calls_from_elsewhere(alphabet, &calls)?;
        mealy.table = vec![NONE; mealy.configurations.len() * mealy.stimuli.len()];
        for (index, edge) in mealy.edges.iter().enumerate() {
            mealy.table[edge.from as usize * mealy.stimuli.len() + edge.symbol as usize] =
                index as u32;
        }
        Ok(Some(mealy))
    }

    fn fits(&self, symbols: usize, room: u64) -> bool {
        let (nodes, symbols) = (u128::from(self.len()), symbols as u128);
        nodes * nodes.max(symbols) / 4 <= room.into()
            && nodes * nodes * symbols / 256 <= room.into()
    }

    pub fn has_inputs(&self) -> bool {
        self.inputs.iter().any(|inputs| !inputs.is_empty())
    }

    /// The words of the inputs to try for each action. `None` if they are too many.
    fn calls(&self, alphabet: Alphabet, room: u64) -> Option<Calls> {
        const MOST_CROSSED: usize = 4096;
        let mut calls = Calls::default();
        for (stimulus, inputs) in self.stimuli.iter().zip(&self.inputs) {
            if let KeptKind::Call { action, .. } = stimulus.kind {
                calls.entry(action).or_default().push(inputs.clone());
            }
        }
        for (&action, tried) in calls.iter_mut().filter(|_| alphabet == Alphabet::Crossed) {
            let mut crossed = vec![Vec::new()];
            for (position, port) in self.reach.job.model.flat()[action].inputs.iter().enumerate() {
                let ends = port.declared.ends().into_iter().flat_map(|(low, high)| [low, high]);
                let words = tried.iter().map(|inputs| inputs[position]);
                let words: IndexSet<_> = words.chain(ends.filter_map(|end| end.word())).collect();
                (crossed.len() * words.len() <= MOST_CROSSED).then_some(())?;
                let longer = |start: &Vec<i64>| {
                    words.iter().map(|&word| [&start[..], &[word]].concat()).collect::<Vec<_>>()
                };
                crossed = crossed.iter().flat_map(longer).collect();
            }
            *tried = crossed;
        }
        self.fits(calls.values().map(Vec::len).sum(), room).then_some(calls)
    }

    /// A transition that ignores an input has been tried with one value. A system may still mind
    /// the others that the machine passes elsewhere.
    fn add_calls_from_elsewhere(
        &mut self,
        alphabet: Alphabet,
        calls: &Calls,
    ) -> Result<(), Diagnostic> {
        let (reach, automaton) = (self.reach, &self.reach.automaton);
        let mut made: FxHashSet<_> =
            self.edges.iter().map(|edge| (edge.from, edge.symbol)).collect();
        let is_open = |input: &Input| match input {
            Input::Idle(_) => true,
            Input::Chosen(_) => alphabet != Alphabet::Own,
            Input::Given(_) | Input::Opaque => false,
        };
        for node in 0..self.len() {
            let offers = automaton.steps[self.state(node).0].iter();
            for offer in offers.filter(|offer| offer.inputs.iter().any(is_open)) {
                let Trigger::Call(call) = &reach.machine.transition(offer.transition).trigger
                else {
                    continue;
                };
                let ports = reach.job.model.flat()[call.action].inputs.iter().zip(&offer.inputs);
                // Another transition may pass a bad value on purpose.
                let is_legal = |inputs: &&Vec<i64>| {
                    ports.clone().zip(*inputs).all(|((port, input), &word)| {
                        let value = automaton.texts.value(port.declared.scalar, word);
                        !is_open(input) || port.declared.contains(&value)
                    })
                };
                for inputs in calls.get(&call.action).into_iter().flatten().filter(is_legal) {
                    let known = self.spellings.get_index_of(&reach.narrator().call(offer, inputs));
                    let from = &self.configurations[node as usize];
                    if (known.is_some() || alphabet == Alphabet::Crossed)
                        && let Ok(Some(step)) = automaton.interpreter().call(from, offer, inputs)
                        && automaton.left_out(&step.chain).is_none()
                        && self.configurations.contains(&step.target)
                        && made.insert((node, known.unwrap_or(self.spellings.len()) as Symbol))
                    {
                        self.add(node, offer, inputs, step)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn add(
        &mut self,
        from: u32,
        offer: &Offer,
        inputs: &[i64],
        step: Step,
    ) -> Result<(), Diagnostic> {
        let (reach, label) = (self.reach, step.chain[0]);
        let (model, transition) = (reach.job.model, reach.transition(label));
        let mut run = reach.narrator().at(&self.configurations[from as usize]);
        let arguments = run.arguments(offer, inputs, &reach.automaton.texts)?;
        let checks = run.advance(&step, &arguments, false)?;
        let mut checks: Vec<_> = checks.into_iter().map(|check| check.condition).collect();
        let mut answering = step.chain.iter().map(|&label| reach.transition(label));
        if let Trigger::Call(call) = &transition.trigger
            && (model[call.action].period.is_some()
                || !answering.any(|it| it.action().is_some() && it.expect.is_some()))
        {
            let expected = oracle::expected(model, call.action, &arguments, None);
            let expected = expected.map_err(|fault| fault.diagnostic(model))?;
            checks.extend(expected.into_iter().map(|each| each.condition));
        }
        let mut response = Response::default();
        for check in checks {
            match check.fixed() {
                Some(constant) => response.constants.push(constant),
                None => response.others.push(check.spell(model)),
            }
        }
        response.constants.sort_by_key(|&(place, _)| place);
        response.others.sort_unstable();

        let (symbol, is_new) = self.spellings.insert_full(reach.narrator().call(offer, inputs));
        let kind = match &transition.trigger {
            Trigger::Call(call) => {
                let arguments = arguments.iter().map(|each| each.value().cloned()).collect();
                KeptKind::Call { action: call.action, arguments }
            }
            Trigger::Wait(duration) => KeptKind::Wait(*duration),
            Trigger::Plain | Trigger::Auto => KeptKind::Edge,
        };
        self.inputs.extend(is_new.then(|| inputs.to_vec()));
        self.stimuli.extend(is_new.then_some(KeptStep::new(kind, None)));
        let (to, is_new) = self.configurations.insert_full(step.target);
        self.parents.extend(is_new.then_some(self.edges.len() as u32));
        let response = self.responses.insert_full(response).0 as u32;
        self.edges.push(Edge { from, symbol: symbol as Symbol, to: to as u32, label, response });
        Ok(())
    }

    pub fn len(&self) -> u32 {
        self.configurations.len() as u32
    }

    pub fn state(&self, node: u32) -> StateId {
        self.reach.automaton.layout.state_of(&self.configurations[node as usize])
    }

    pub fn is_end(&self, node: u32) -> bool {
        self.reach.may_end_in(&self.configurations[node as usize])
    }

    /// A configuration, or a call in it.
    pub fn name(&self, node: u32, edge: Option<&Edge>) -> String {
        let place = self.reach.narrator().at(&self.configurations[node as usize]).describe();
        edge.map_or(place.clone(), |edge| {
            format!("{} in {place}", self.spellings[edge.symbol as usize])
        })
    }

    pub fn way_to(&self, node: u32) -> Vec<Symbol> {
        let parent =
            |node: u32| Some(&self.edges[self.parents[node.checked_sub(1)? as usize] as usize]);
        let edges = std::iter::successors(parent(node), |edge| parent(edge.from));
        let mut symbols: Vec<_> = edges.map(|edge| edge.symbol).collect();
        symbols.reverse();
        symbols
    }

    fn index(&self, node: u32, symbol: Symbol) -> u32 {
        self.table[node as usize * self.stimuli.len() + symbol as usize]
    }

    fn edge(&self, node: u32, symbol: Symbol) -> Option<&Edge> {
        self.edges.get(self.index(node, symbol) as usize)
    }

    /// The edges that the symbols take from a node, up to the first that it does not allow.
    pub fn follow(&self, mut node: u32, symbols: &[Symbol]) -> impl Iterator<Item = u32> {
        symbols.iter().map_while(move |&symbol| {
            let index = self.index(node, symbol);
            node = self.edges.get(index as usize)?.to;
            Some(index)
        })
    }

    /// Whether no system could meet what both edges expect.
    pub fn contradict(&self, left: Option<&Edge>, right: Option<&Edge>) -> bool {
        let (Some(left), Some(right)) = (left, right) else { return false };
        let [first, second] =
            [left, right].map(|it| &self.responses[it.response as usize].constants);
        left.response != right.response
            && first
                .iter()
                .any(|(place, value)| second.iter().any(|it| it.0 == *place && it.1 != *value))
    }

    /// Whether the checks on arriving in the two nodes' states tell them apart, with no further call.
    fn look_different(&self, left: u32, right: u32) -> bool {
        let checks = |node| {
            let written = arrival_checks(self.reach.machine, self.state(node));
            let conjuncts = written.flat_map(Expression::conjuncts);
            conjuncts.filter(|check| matches!(check.fixed(), Some((Place::Observation(_), _))))
        };
        checks(left).any(|one| checks(right).any(|other| clash(one, other)))
    }

    fn differ(&self, left: Option<&Edge>, right: Option<&Edge>) -> bool {
        left.map(|edge| edge.response) != right.map(|edge| edge.response)
    }

    /// Breadth-first search backward from the pairs that one symbol tells apart.
    pub fn separate(
        &self,
        tells: fn(&Self, Option<&Edge>, Option<&Edge>) -> bool,
    ) -> Separation<'_> {
        let (count, symbols) = (self.len(), self.stimuli.len() as Symbol);
        let mut separation =
            Separation { mealy: self, firsts: vec![NONE; count as usize * count as usize] };
        let mut queue = VecDeque::new();
        for (left, right) in pairs(count) {
            let telling =
                (0..symbols).find(|&it| tells(self, self.edge(left, it), self.edge(right, it)));
            queue.extend(telling.and_then(|symbol| separation.record(left, right, symbol)));
        }
        let key = |node: u32, symbol: Symbol| node * symbols + symbol;
        let entering = Groups::new(self.table.len(), self.edges.len(), |it| {
            key(self.edges[it].to, self.edges[it].symbol)
        });
        while let Some((left, right)) = queue.pop_front() {
            for symbol in 0..symbols {
                let sources = |node| {
                    entering.of(key(node, symbol)).iter().map(|&it| self.edges[it as usize].from)
                };
                for first in sources(left) {
                    queue.extend(
                        sources(right)
                            .filter_map(|second| separation.record(first, second, symbol)),
                    );
                }
            }
        }
        separation
    }
}

pub(super) struct Separation<'a> {
    mealy: &'a Mealy<'a>,
    /// For each pair of nodes, the first symbol of a shortest sequence that tells them apart.
    firsts: Vec<Symbol>,
}

impl Separation<'_> {
    fn cell(&self, left: u32, right: u32) -> usize {
        left.min(right) as usize * self.mealy.len() as usize + left.max(right) as usize
    }

    /// Returns the pair if it was not yet separated.
    fn record(&mut self, left: u32, right: u32, symbol: Symbol) -> Option<(u32, u32)> {
        let cell = self.cell(left, right);
        (self.firsts[cell] == NONE).then(|| {
            self.firsts[cell] = symbol;
            (left, right)
        })
    }

    pub fn holds(&self, left: u32, right: u32) -> bool {
        self.firsts[self.cell(left, right)] != NONE
    }

    pub fn inseparable(&self) -> impl Iterator<Item = (u32, u32)> {
        pairs(self.mealy.len()).filter(|&(left, right)| !self.holds(left, right))
    }

    /// The inseparable pairs that a system could mix up: those that differ in nothing do no harm.
    pub fn confusable(&self) -> Vec<(u32, u32)> {
        let mut pairs: Vec<_> = self.inseparable().collect();
        if !pairs.is_empty() {
            let difference = self.mealy.separate(Mealy::differ);
            pairs.retain(|&(left, right)| {
                difference.holds(left, right) && !self.mealy.look_different(left, right)
            });
        }
        pairs
    }

    fn sequence(&self, mut left: u32, mut right: u32) -> Vec<Symbol> {
        let mut symbols = Vec::new();
        loop {
            let symbol = self.firsts[self.cell(left, right)];
            symbols.push(symbol);
            match [left, right].map(|node| self.mealy.edge(node, symbol)) {
                [Some(first), Some(second)]
                    if !self.mealy.contradict(Some(first), Some(second)) =>
                {
                    (left, right) = (first.to, second.to);
                }
                _ => return symbols,
            }
        }
    }

    /// A few sequences that between them tell a node from each other that can be told from it.
    pub fn identify(&self, node: u32) -> Vec<Vec<Symbol>> {
        const CANDIDATES: usize = 16;
        let mealy = self.mealy;
        let tells = |symbols: &[Symbol], other| {
            let mut steps = mealy.follow(node, symbols).zip(mealy.follow(other, symbols));
            steps.any(|(left, right)| {
                mealy.contradict(mealy.edges.get(left as usize), mealy.edges.get(right as usize))
            })
        };
        let mut others: Vec<_> =
            (0..mealy.len()).filter(|&other| self.holds(node, other)).collect();
        let mut chosen = Vec::new();
        loop {
            let spread = others.iter().step_by(others.len().div_ceil(CANDIDATES).max(1));
            let left_after =
                |symbols: &Vec<_>| others.iter().filter(|&&it| !tells(symbols, it)).count();
            let candidates = spread.map(|&other| self.sequence(node, other));
            let Some(best) = candidates.min_by_key(|it| (left_after(it), it.len())) else {
                return chosen;
            };
            others.retain(|&other| !tells(&best, other));
            chosen.push(best);
        }
    }
}

fn pairs(count: u32) -> impl Iterator<Item = (u32, u32)> {
    (0..count).flat_map(|right| (0..right).map(move |left| (left, right)))
}
