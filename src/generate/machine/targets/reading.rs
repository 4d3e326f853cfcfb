//! Reads a machine into a table, and translates between the table's edges and a test's steps.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::checks::Checks;
use super::table::{Edge, Landing, NONE, OPENING, Probe, Promise, Table};
use crate::engine::machine::{Chain, Input, Label, Offer, Step};
use crate::generate::machine::network::cost;
use crate::ir::Node;
use crate::model::{ActionId, Expression, Place, StateId, Trigger, Value, oracle};
use crate::space::machine::{Endpoints, Reach, WayOut, ways_out};
use crate::suite::{Check, KeptKind, KeptStep, Phase, StepKind, Test};

/// Whether a table says all that the machine does: it has no variable and no guard, and an input is
/// either a constant or of no account.
pub(crate) fn applies(reach: &Reach) -> bool {
    let (machine, model) = (reach.machine, reach.job.model);
    let reads_only =
        |check: &Expression, is_allowed: &dyn Fn(Place) -> bool| check.places().all(is_allowed);
    let is_observed = |place| matches!(place, Place::Observation(_) | Place::OldObservation(_));
    let mut idle_inputs = FxHashMap::default();
    let mut is_plain = |offer: &Offer| {
        let transition = &machine.transitions[offer.transition];
        let Trigger::Call(call) = &transition.trigger else { return true };
        let is_fixed = |it: &Input| matches!(it, Input::Given(Node::Constant(_)) | Input::Idle(_));
        if !offer.inputs.iter().all(is_fixed) {
            return false;
        }
        let idle = idle_inputs_of(reach, call.action, offer);
        let is_known = |place| match place {
            Place::Input(input) => !idle[input],
            _ => is_observed(place) || matches!(place, Place::Output(_)),
        };
        let is_checked_plainly = match &transition.expect {
            Some(check) => reads_only(check, &is_known),
            None => model[call.action].requirements.is_empty() || !idle.contains(&true),
        };
        is_checked_plainly
            && *idle_inputs.entry(call.action).or_insert_with(|| idle.clone()) == idle
    };
    let standing = machine.states.iter().filter_map(|state| state.expect.as_ref());
    machine.variables.is_empty()
        && machine.transitions.iter().all(|transition| transition.guard.is_none())
        && standing.chain(&machine.always).all(|check| reads_only(check, &is_observed))
        && reach.automaton.steps.iter().flatten().all(&mut is_plain)
}

/// For each input as the action declares it, whether any value will do.
fn idle_inputs_of(reach: &Reach, action: ActionId, offer: &Offer) -> Vec<bool> {
    let model = reach.job.model;
    let spread = &model.flat()[action].input_spread;
    let first = |input| spread.whole(input).map_or(input, |whole| whole.leaves.start);
    let inputs = 0..model[action].inputs.len();
    inputs.map(|input| matches!(offer.inputs.get(first(input)), Some(Input::Idle(_)))).collect()
}

/// What a test does in a step.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Stimulus {
    Opening,
    /// With `None` for an input that is of no account.
    Call(ActionId, Vec<Option<Value>>),
    Wait(i64),
    /// A plain edge, as the how-manieth from its state to this one.
    Edge(StateId, usize),
}

pub(super) struct Site {
    pub transition: usize,
    /// The first of its moves.
    pub label: Label,
    /// Whether it is the whole transition, so that its faults are changes to the spec's text.
    pub is_whole: bool,
}

pub(super) struct Reading<'a> {
    reach: &'a Reach<'a>,
    /// The state of each node.
    pub leaves: Vec<StateId>,
    pub sites: Vec<Site>,
    /// For each state that is a leaf, its node.
    nodes: Vec<u32>,
    /// For each move, its sites, and its edge or `NONE`.
    sites_of: Vec<SmallVec<[u32; 2]>>,
    pub edge_of: Vec<u32>,
    /// For each edge, its step in a test.
    steps: Vec<KeptStep>,
    stimuli: IndexSet<Stimulus, FxBuildHasher>,
    /// For each action that the machine calls, which inputs are of no account.
    idle_inputs: FxHashMap<ActionId, Vec<bool>>,
}

impl<'a> Reading<'a> {
    pub fn new(reach: &'a Reach<'a>) -> Self {
        let states = &reach.machine.states;
        let leaves = (0..states.len()).filter(|&it| states[it].children.is_empty()).map(StateId);
        let leaves: Vec<_> = leaves.collect();
        let mut nodes = vec![NONE; states.len()];
        (0..).zip(&leaves).for_each(|(node, leaf)| nodes[leaf.0] = node);
        let mut sites = Vec::new();
        let mut sites_of = vec![SmallVec::new(); reach.automaton.moves.len()];
        for transition in 0..reach.machine.transitions.len() {
            let (labels, whole) = (reach.labels_of(transition), sites.len() as u32);
            sites.extend(labels.clone().next().map(|label| Site {
                transition,
                label,
                is_whole: true,
            }));
            for label in labels.clone() {
                sites_of[label as usize].push(whole);
                if labels.len() > 1 {
                    sites_of[label as usize].push(sites.len() as u32);
                    sites.push(Site { transition, label, is_whole: false });
                }
            }
        }
        let (edge_of, stimuli) =
            (vec![NONE; sites_of.len()], IndexSet::from_iter([Stimulus::Opening]));
        let (steps, idle_inputs) = Default::default();
        Self { reach, leaves, sites, nodes, sites_of, edge_of, steps, stimuli, idle_inputs }
    }

    /// It has no promises yet, since tests may add to the `checks`.
    pub fn table(&mut self, checks: &mut Checks) -> Table {
        let (reach, automaton) = (self.reach, &self.reach.automaton);
        let landings: Vec<_> = self.leaves.iter().map(|&leaf| self.landing(leaf, checks)).collect();
        let mut edges = vec![self.opening(checks)];
        self.steps.push(KeptStep::new(KeptKind::Edge, None));
        for (node, leaf) in (0..).zip(self.leaves.clone()) {
            if landings[node as usize].as_ref().is_some_and(|landing| landing.rest == node) {
                let mut parallels = FxHashMap::default();
                for offer in &automaton.steps[leaf.0] {
                    edges.extend(self.edge(node, offer, &landings, &mut parallels, checks));
                }
            }
        }
        let (nodes, symbols) = (self.leaves.len() + 1, self.stimuli.len());
        let ends = self.leaves.iter().map(|&leaf| reach.is_end(leaf)).chain([false]);
        let ways_out = ways_out(&Vec::from_iter(ends), edges.len(), |index| Endpoints {
            from: edges[index].from,
            to: edges[index].to,
        });
        let (mut cells, mut choices) = (vec![NONE; nodes * symbols], vec![Vec::new(); nodes]);
        for (index, edge) in (0..).zip(&edges) {
            cells[edge.from as usize * symbols + edge.symbol as usize] = index;
            if ways_out[edge.to as usize] != WayOut::NONE {
                choices[edge.from as usize].push(index);
            }
        }
        let written = self.sites.iter().map(|site| self.written_target(site)).collect();
        let limit = reach.machine.limit.unwrap_or(u64::MAX).min(u64::from(NONE) - 1) as usize + 1;
        let promises = Default::default();
        Table { landings, edges, written, symbols, cells, choices, ways_out, limit, promises }
    }

    fn written_target(&self, site: &Site) -> u32 {
        let transition = &self.reach.machine.transitions[site.transition];
        match site.is_whole && transition.target.is_none() && transition.sources.len() > 1 {
            true => NONE,
            false => self.nodes[self.reach.automaton.moves[site.label as usize].to.0],
        }
    }

    fn landing(&self, leaf: StateId, checks: &mut Checks) -> Option<Landing> {
        let automaton = &self.reach.automaton;
        let (mut chain, mut rest) = (Chain::new(), leaf);
        while let Some(offer) = automaton.autos[rest.0].first() {
            // With no guards, one that fires twice fires for ever.
            let label = Some(offer.contenders[0].label).filter(|label| !chain.contains(label))?;
            chain.push(label);
            rest = automaton.moves[label as usize].to;
        }
        let sites =
            chain.iter().flat_map(|&label| &self.sites_of[label as usize]).copied().collect();
        let step = Step { chain, target: automaton.layout.pack(rest, &[]) };
        let expected = self.reach.narrator().at(&step.target).advance(&step, &[], false).ok()?;
        let promise = checks.promise(None, expected.iter().map(|it| &it.condition));
        Some(Landing { rest: self.nodes[rest.0], sites, promise })
    }

    fn opening(&self, checks: &mut Checks) -> Edge {
        let Reach { machine, automaton, start, .. } = self.reach;
        let expected = self.reach.narrator().at(&automaton.initial).advance(start, &[], true);
        let promise = checks.promise(None, expected.iter().flatten().map(|it| &it.condition));
        Edge {
            from: self.leaves.len() as u32,
            symbol: 0,
            target: self.nodes[machine.initial.0],
            to: self.nodes[automaton.layout.state_of(&start.target).0],
            sites: SmallVec::new(),
            reply: 0,
            checks: [promise, 0],
            cost: machine.reset_cost + cost(self.reach, &start.chain),
        }
    }

    /// `None` if an inner transition takes the call, or if the step is a mistake that no run makes.
    fn edge(
        &mut self,
        from: u32,
        offer: &Offer,
        landings: &[Option<Landing>],
        parallels: &mut FxHashMap<StateId, usize>,
        checks: &mut Checks,
    ) -> Option<Edge> {
        let (reach, automaton) = (self.reach, &self.reach.automaton);
        let configuration = automaton.layout.pack(self.leaves[from as usize], &[]);
        let mut fired = None;
        automaton.interpreter().each_call(&configuration, offer, &mut |inputs, step| {
            fired = step.ok().map(|step| (inputs.to_vec(), step));
            false
        });
        let (inputs, step) = fired?;
        let label = step.chain[0];
        let target = self.nodes[automaton.moves[label as usize].to.0];
        let landing = landings[target as usize].as_ref()?;
        let run = reach.narrator().at(&configuration);
        let arguments = run.arguments(offer, &inputs, &automaton.texts).ok()?;
        let reply = self.reply(label, &arguments, checks)?;
        let rest = self.leaves[landing.rest as usize];
        let (stimulus, kind, to) = match &reach.transition(label).trigger {
            Trigger::Call(call) => {
                let action = call.action;
                self.idle_inputs
                    .entry(action)
                    .or_insert_with(|| idle_inputs_of(reach, action, offer));
                let values = arguments.iter().map(|it| it.value().cloned()).collect();
                (self.call(action, &arguments)?, KeptKind::Call { action, arguments: values }, None)
            }
            Trigger::Wait(time) => (Stimulus::Wait(*time), KeptKind::Wait(*time), None),
            Trigger::Plain | Trigger::Auto => {
                let count = parallels.entry(rest).and_modify(|count| *count += 1).or_default();
                let name = reach.machine[rest].header.name.clone();
                (Stimulus::Edge(rest, *count), KeptKind::Edge, Some(name))
            }
        };
        self.edge_of[label as usize] = self.steps.len() as u32;
        self.steps.push(KeptStep::new(kind, to));
        Some(Edge {
            from,
            symbol: self.stimuli.insert_full(stimulus).0 as u32,
            target,
            to: landing.rest,
            sites: self.sites_of[label as usize].clone(),
            reply,
            checks: [reply, landing.promise],
            cost: cost(reach, &step.chain),
        })
    }

    fn reply(
        &self,
        label: Label,
        arguments: &[Expression],
        checks: &mut Checks,
    ) -> Option<Promise> {
        let transition = self.reach.transition(label);
        let action = self.reach.call_of(label).map(|call| call.action);
        let conditions = match (&transition.expect, action) {
            (Some(check), _) => vec![check.with_arguments(arguments).fold().ok()?],
            (None, Some(action)) => {
                let expected =
                    oracle::expected(self.reach.job.model, action, arguments, None).ok()?;
                expected.into_iter().map(|each| each.condition).collect()
            }
            (None, None) => Vec::new(),
        };
        Some(checks.promise(action, &conditions))
    }

    /// `None` if the machine never calls the action.
    fn call(&self, action: ActionId, arguments: &[Expression]) -> Option<Stimulus> {
        let each = arguments.iter().zip(self.idle_inputs.get(&action)?);
        let values = each.map(|(argument, is_idle)| argument.value().filter(|_| !is_idle).cloned());
        Some(Stimulus::Call(action, values.collect()))
    }

    pub fn step(&self, edge: u32) -> KeptStep {
        self.steps[edge as usize].clone()
    }

    /// A test with its own checks, which may be fewer than the machine's. A step that the machine knows
    /// in no state gets the opening's symbol, which every state ignores.
    pub fn probes(&self, table: &Table, test: &Test, checks: &mut Checks) -> Vec<Probe> {
        let mut probe = |symbol, action, expected: &[Check]| {
            let promise = checks.promise(action, expected.iter().map(|check| &check.condition));
            Probe { symbol, checks: [promise, 0] }
        };
        let (mut probes, mut node) = (vec![probe(0, None, &test.start)], table.edge(OPENING).to);
        // The prerequisites of a machine's own test are no steps of the machine.
        let is_own = test.steps.iter().any(|step| step.movement.is_some());
        for step in test.steps.iter().filter(|it| !is_own || it.phase != Phase::Prerequisite) {
            let stimulus = match &step.kind {
                StepKind::Call { action, arguments } => self.call(*action, arguments),
                StepKind::Wait(time) => Some(Stimulus::Wait(*time)),
                StepKind::Edge => {
                    let offers = self.reach.automaton.steps[self.leaves[node as usize].0].iter();
                    let mut labels = offers.flat_map(|it| &it.contenders).map(|it| it.label);
                    let label = labels.find(|&it| self.reach.transition(it).span == step.span);
                    let edge =
                        label.and_then(|it| table.edges.get(self.edge_of[it as usize] as usize));
                    edge.map(|edge| self.stimuli[edge.symbol as usize].clone())
                }
                StepKind::Confirm(_) | StepKind::Check(_) => None,
            };
            let symbol = stimulus.and_then(|it| self.stimuli.get_index_of(&it)).unwrap_or(0) as u32;
            node = table.answer(node, symbol).map_or(node, |edge| edge.to);
            probes.push(probe(symbol, step.action(), &step.expect));
        }
        probes
    }
}
