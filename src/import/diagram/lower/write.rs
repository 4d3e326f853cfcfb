//! The syntax tree of a lowered chart.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::data::declared_type;
use super::endings;
use super::orders::Orders;
use super::regions::Regions;
use super::route::Router;
use super::rules::Rule;
use super::step::{Outcome, Question};
use super::variables::Variables;
use crate::diagnostic::{Diagnostic, Span};
use crate::import::build::{self, documented};
use crate::import::diagram::chart::{self, Chart, Effect, ROOT, Statement};
use crate::import::diagram::term::Term;
use crate::import::names::{quotable, requirement_id};
use crate::options::Word;
use crate::syntax::identifier;
use crate::syntax::*;
use crate::text::names::Names;

/// The one output of each action of a Mealy machine.
const OUTPUT: &str = "output";
/// The value of a history that has nothing to remember.
const NOTHING: &str = "";

#[derive(Default)]
struct Signature {
    inputs: IndexSet<String>,
    has_output: bool,
    doc: Option<String>,
    span: Span,
}

pub(super) struct Writer<'a> {
    pub chart: &'a Chart,
    pub regions: &'a Regions,
    router: Router<'a>,
    pub variables: &'a Variables,
    /// Of all but states and requirements.
    pub names: Names,
    pub state_names: Vec<String>,
    /// The states that a transition names.
    named: IndexSet<usize>,
    /// How many stops of its own track each state holds.
    stop_counts: Vec<usize>,
    pub orders: Orders,
    actions: IndexMap<String, Signature>,
    observations: IndexMap<String, Span>,
    requirement_ids: Names,
    requirements: IndexMap<String, Span>,
    finals: FxHashSet<usize>,
    /// The names of each record's fields, by the object that it stands for.
    pub fields: FxHashMap<String, Names>,
    pub records: Vec<Node<Item>>,
    pub warnings: Vec<Diagnostic>,
}

pub(super) fn module(
    chart: &mut Chart,
    regions: &Regions,
    variables: &Variables,
    start: &Outcome,
    rules: &[Rule],
) -> Module {
    let mut writer = Writer::new(Router { chart, regions, start: &start.moves }, variables, rules);
    let mut transitions: Vec<_> = rules.iter().map(|rule| writer.transition(rule)).collect();
    let mut members = writer.declare_variables(start);
    members.extend(writer.order_variables());
    transitions.extend(writer.followers());
    let whole = writer.sole_parallel_state();
    members.extend(writer.states(whole.unwrap_or(ROOT)));
    members.extend(transitions);
    let root = &chart.states[ROOT];
    let cover = |criterion: crate::options::Criterion| {
        MachineMember::Cover(vec![Name::new(criterion.word(), root.span)])
    };
    members.extend(chart.criterion.map(|criterion| Node::new(cover(criterion), root.span)));

    let name = Name::new(writer.names.fresh(identifier(&root.name, "Machine")), root.span);
    let mut notes = root.notes.clone();
    let on_start = start.edges.iter().flat_map(|&edge| &chart.edges[edge].effects);
    notes.extend(remarks("At the start", chart.setup.iter().chain(&root.entry).chain(on_start)));
    notes.extend(remarks("At the end", &root.exit));
    notes.extend(writer.passed_notes(ROOT));
    if writer.finals.is_empty() && (0..chart.states.len()).any(|state| chart.is_end(state)) {
        notes.push(
            "No state is marked `final`, since a test may be left with no way to one.".to_owned(),
        );
    }
    // One that no transition covers must still show as untested.
    for edge in &chart.edges {
        edge.covers.iter().for_each(|id| _ = writer.requirement(id, edge.span));
    }
    let mut items = writer.declarations();
    items.push(documented(
        Item::Machine { name, is_parallel: whole.is_some(), members },
        doc(notes),
        root.span,
    ));
    let mut warnings = writer.warnings;
    chart.warnings.append(&mut warnings);
    Module { items, ..Module::default() }
}

fn doc(lines: impl IntoIterator<Item = String>) -> Option<String> {
    Some(Vec::from_iter(lines).join("\n")).filter(|text| !text.trim().is_empty())
}

/// A line for a comment, with the code that could not be carried over.
fn remarks<'a>(
    heading: &str,
    statements: impl IntoIterator<Item = &'a Statement>,
) -> Option<String> {
    fn opaque(statement: &Statement) -> Vec<&str> {
        match &statement.effect {
            Effect::Opaque(_) => vec![&statement.text],
            Effect::If(_, then, otherwise) => {
                then.iter().chain(otherwise).flat_map(opaque).collect()
            }
            _ => Vec::new(),
        }
    }
    let mut code: Vec<_> = statements.into_iter().flat_map(opaque).collect();
    code.dedup();
    (!code.is_empty()).then(|| format!("{heading}: {}", code.join("; ")))
}

impl<'a> Writer<'a> {
    fn new(router: Router<'a>, variables: &'a Variables, rules: &[Rule]) -> Self {
        let Router { chart, regions, .. } = router;
        let mut states = Names::default();
        let mut state_names = vec![NOTHING.to_owned(); chart.states.len()];
        for (name, state) in state_names.iter_mut().zip(&chart.states).skip(1) {
            if state.kind.is_real() {
                *name = states.fresh(identifier(&state.name, "s"));
            }
        }
        let mut stop_counts = vec![0; chart.states.len()];
        let stops = regions.slots[..regions.track_count].iter().flat_map(|track| &track.values);
        for outer in stops.flat_map(|&stop| regions.lineage(chart, stop)) {
            stop_counts[outer] += 1;
        }
        let mut names = Names::default();
        ["Bool", "Int", "Float", "String", "Duration", "List", "Set", "Map", "Bytes"]
            .iter()
            .for_each(|name| names.reserve(name));
        Self {
            chart,
            regions,
            variables,
            names,
            state_names,
            named: IndexSet::new(),
            stop_counts,
            orders: Orders::new(&router, rules),
            finals: endings::finals(&router, variables, rules),
            fields: FxHashMap::default(),
            records: Vec::new(),
            router,
            actions: IndexMap::new(),
            observations: IndexMap::new(),
            requirement_ids: Names::default(),
            requirements: IndexMap::new(),
            warnings: Vec::new(),
        }
    }

    pub fn slot_name(&mut self, slot: usize, span: Span) -> Name {
        let wanted =
            || identifier(&self.chart.states[self.regions.slots[slot].owner].name, "history");
        Name::new(self.names.of(&format!("slot {slot}"), wanted), span)
    }

    pub fn state_name(&mut self, state: usize, span: Span) -> Name {
        self.named.insert(state);
        Name::new(&self.state_names[state], span)
    }

    /// A parallel state that is the whole chart, and has no need of a name.
    fn sole_parallel_state(&self) -> Option<usize> {
        let [only] = self.regions.children[ROOT][..] else { return None };
        let is_bare = !self.named.contains(&only) && self.state_notes(only).is_empty();
        (is_bare && self.is_parallel(only)).then_some(only)
    }

    fn is_parallel(&self, state: usize) -> bool {
        self.regions.is_stop(state) && !self.regions.children[state].is_empty()
    }

    pub fn active(&mut self, state: usize, span: Span) -> Expression {
        let arguments = vec![Expression::name(self.state_name(state, span))];
        build::call("active", arguments, span)
    }

    pub fn state_value(&self, state: usize, span: Span) -> Expression {
        build::string(&self.state_names[state], span)
    }

    fn declarations(&mut self) -> Vec<Node<Item>> {
        let mut items = std::mem::take(&mut self.records);
        for (name, Signature { inputs, has_output, doc, span }) in std::mem::take(&mut self.actions)
        {
            let input = |input: &String| {
                let declared = declared_type(&self.variables.0[input], None);
                build::field(self.variable_name(input, span), declared)
            };
            let output =
                || build::field(Name::new(OUTPUT, span), build::named_type("String", span));
            let action = Action {
                raises: Vec::new(),
                period: None,
                name: Name::new(name, span),
                inputs: inputs.iter().map(input).collect(),
                outputs: Vec::from_iter(has_output.then(output)),
                tags: Vec::new(),
                needs: Vec::new(),
                requires: Vec::new(),
            };
            items.push(documented(Item::Action(action), doc, span));
        }
        for (name, &span) in &self.observations {
            let (name, declared) = (Name::new(name, span), build::named_type("Bool", span));
            items.push(Node::new(Item::Observation { name, declared }, span));
        }
        for (id, &span) in &self.requirements {
            let (tags, refines, clauses) = Default::default();
            let requirement =
                Requirement { id: Name::new(id, span), action: None, tags, refines, clauses };
            items.push(Node::new(Item::Requirement(requirement), span));
        }
        items
    }

    fn declare_variables(&mut self, start: &Outcome) -> Vec<Node<MachineMember>> {
        let mut members = self.data(start);
        let memories = self.regions.slots.iter().enumerate().skip(self.regions.track_count);
        for (index, slot) in memories.filter(|(_, slot)| slot.values.len() > 1) {
            let history = &self.chart.states[slot.owner];
            let (span, region) = (history.span, self.regions.slots[slot.track].owner);
            let whose =
                if self.chart.holds(history.parent, region) { region } else { history.parent };
            let note =
                format!("Where {} was when it was last left.", self.chart.states[whose].name);
            let values = slot.values.iter().map(|&state| self.state_value(state, span)).collect();
            let variable = MachineMember::Variable {
                name: self.slot_name(index, span),
                bounded: false,
                declared: build::list_type(values, span),
                initial: Some(
                    self.state_value(*start.moves.get(&index).unwrap_or(&slot.resting), span),
                ),
            };
            members.push(documented(variable, Some(note), span));
        }
        members
    }

    fn state_notes(&self, index: usize) -> Vec<String> {
        let state = &self.chart.states[index];
        let code = [remarks("On entry", &state.entry), remarks("On exit", &state.exit)];
        state
            .notes
            .iter()
            .cloned()
            .chain(code.into_iter().flatten())
            .chain(self.passed_notes(index))
            .collect()
    }

    /// A state in which no test can rest is left out, and its parent tells of it.
    fn passed_notes(&self, outer: usize) -> Vec<String> {
        let passed =
            self.regions.children[outer].iter().filter(|child| self.regions.passed.contains(child));
        let tell = |&child: &usize| {
            let own =
                format!("{} is left in the step that enters it.", self.chart.states[child].name);
            [own].into_iter().chain(self.state_notes(child))
        };
        passed.flat_map(tell).collect()
    }

    fn states(&mut self, outer: usize) -> Vec<Node<MachineMember>> {
        let initial = self.router.initial_child(outer);
        let mut members = Vec::new();
        for &index in &self.regions.children[outer] {
            if self.regions.passed.contains(&index) && !self.named.contains(&index) {
                continue;
            }
            let chart::State { checks, span, .. } = &self.chart.states[index];
            let observe = |check: &String| {
                let name = self.names.of(&format!("check {check}"), || identifier(check, "v"));
                self.observations.entry(name.clone()).or_insert(*span);
                build::name(name, *span)
            };
            let state = State {
                expect: build::all(checks.iter().map(observe)),
                name: Name::new(&self.state_names[index], *span),
                is_initial: initial == Some(index),
                is_final: self.finals.contains(&index),
                is_parallel: self.is_parallel(index),
                members: self.states(index),
            };
            members.push(documented(
                MachineMember::State(state),
                doc(self.state_notes(index)),
                *span,
            ));
        }
        members
    }

    /// The stops, with a state in place of all the stops in it, up to the edge's own source.
    fn sources(&self, stops: &[usize], written: usize) -> IndexSet<usize> {
        let lineage = |stop: usize| self.regions.lineage(self.chart, stop);
        let mut counts: FxHashMap<usize, usize> = FxHashMap::default();
        for outer in stops.iter().flat_map(|&stop| lineage(stop)) {
            *counts.entry(outer).or_default() += 1;
        }
        let is_whole = |outer: &usize| {
            *outer != ROOT
                && counts[outer] == self.stop_counts[*outer]
                && self.chart.holds(written, *outer)
        };
        stops
            .iter()
            .map(|&stop| lineage(stop).take_while(is_whole).last().unwrap_or(stop))
            .collect()
    }

    fn requirement(&mut self, id: &str, span: Span) -> Name {
        let id = self.requirement_ids.of(id, || requirement_id(id));
        self.requirements.entry(id.clone()).or_insert(span);
        Name::new(id, span)
    }

    fn transition(&mut self, rule: &Rule) -> Node<MachineMember> {
        let edges: Vec<_> =
            rule.outcome.edges.iter().map(|&edge| &self.chart.edges[edge]).collect();
        // A wait that lets a timeout run out is known by that timeout's arrow.
        let (first, span) =
            (edges[0], edges.iter().find(|edge| edge.timer.is_some()).unwrap_or(&edges[0]).span);
        let assignments = self.work(rule, span);
        let ids: IndexSet<_> = edges.iter().flat_map(|edge| &edge.covers).collect();
        let covers = ids.into_iter().map(|id| self.requirement(id, span)).collect();
        let sources = self.sources(&rule.stops, first.source);
        let target = rule.route.target.filter(|_| !rule.turn.is_postponed);
        let target = target.map(|stop| self.target(stop, &edges));
        let trigger = self.trigger(rule, first);
        let waits = self.waits(rule, trigger == Trigger::Auto, span);
        let is_output =
            |text: &String| build::equals(build::name(OUTPUT, span), build::string(text, span));
        let transition = Transition {
            waiver: None,
            sources: sources.into_iter().map(|state| self.state_name(state, span)).collect(),
            target: target.map(|state| self.state_name(state, span)),
            trigger,
            guard: build::all(waits.into_iter().chain(self.conditions(rule, span))),
            assignments,
            expect: first.output.as_ref().map(is_output),
            covers,
            cost: first.cost.map(|cost| build::integer(cost, span)),
        };
        let effects = remarks("Does", edges.iter().flat_map(|edge| &edge.effects));
        let notes = edges.iter().flat_map(|edge| &edge.notes).cloned().chain(effects);
        documented(MachineMember::Transition(Box::new(transition)), doc(notes), span)
    }

    /// The state that the diagram names, if entering that leads to `stop`.
    fn target(&self, stop: usize, edges: &[&chart::Edge]) -> usize {
        let leads_there = |&state: &usize| {
            state != ROOT
                && self.chart.states[state].kind.is_real()
                && self.router.entered(state) == stop
        };
        edges.iter().flat_map(|edge| edge.targets.iter().copied()).find(leads_there).unwrap_or(stop)
    }

    /// Only a call has inputs, so a step that needs some becomes one.
    fn trigger(&mut self, rule: &Rule, edge: &chart::Edge) -> Trigger {
        let span = edge.span;
        let terms = rule.conditions.iter().filter_map(|(question, _)| match question {
            Question::Holds(term) => Some(term),
            Question::Slot(_) => None,
        });
        let inputs: Vec<_> = terms.flat_map(|term| self.variables.inputs(term)).cloned().collect();
        let (name, doc) = match &edge.trigger {
            chart::Trigger::Event(event) => {
                let wanted = || {
                    if self.chart.has_symbols {
                        quotable(event)
                    } else {
                        identifier(event, "event_")
                    }
                };
                let name = self.names.of(&format!("event {event}"), wanted);
                let doc = (name != *event).then(|| event.clone());
                (name, doc)
            }
            _ if !inputs.is_empty() => {
                let source = &self.chart.states[edge.source].name;
                let wanted = || identifier(&format!("leave {source}"), "");
                let key = format!("edge {}", rule.outcome.edges[0]);
                let wait = if let chart::Trigger::After(delay) = edge.trigger {
                    format!(" after {}", spell_duration(delay))
                } else {
                    String::new()
                };
                (
                    self.names.of(&key, wanted),
                    Some(format!("Lets the system go on from {source}{wait}.")),
                )
            }
            chart::Trigger::After(delay) => {
                return Trigger::Wait(Expression::literal(Literal::Duration(*delay), span));
            }
            chart::Trigger::Plain => return Trigger::Plain,
            chart::Trigger::Auto | chart::Trigger::Raised(_) => return Trigger::Auto,
        };
        let signature = self.actions.entry(name.clone()).or_insert(Signature {
            doc,
            span,
            ..Signature::default()
        });
        signature.inputs.extend(inputs);
        signature.has_output |= edge.output.is_some();
        Trigger::Call { action: Name::new(name, span), arguments: Vec::new() }
    }

    fn conditions(&mut self, rule: &Rule, span: Span) -> Vec<Expression> {
        // `x == 2` says all that `x != 1 and x == 2` does.
        fn equated(question: &Question) -> Option<&Term> {
            if let Question::Holds(term) = question { term.equated() } else { None }
        }
        let met = rule.conditions.iter().filter(|(_, answers)| answers.contains(&1));
        let fixed: Vec<_> = met.filter_map(|(question, _)| equated(question)).collect();
        let mut conditions = Vec::new();
        for (question, answers) in &rule.conditions {
            conditions.push(match question {
                Question::Holds(term) if answers.contains(&1) => self.expression(term, span),
                _ if equated(question).is_some_and(|term| fixed.contains(&term)) => continue,
                Question::Holds(term) => self.expression(&term.clone().negated(), span),
                Question::Slot(track) if *track < self.regions.track_count => {
                    let stops = self.regions.slots[*track].values.iter().copied();
                    let (these, others): (Vec<_>, _) = stops.partition(|it| answers.contains(it));
                    let term = match others.len() < these.len() {
                        true => Term::any(others.into_iter().map(Term::In)).negated(),
                        false => Term::any(these.into_iter().map(Term::In)),
                    };
                    self.expression(&term, span)
                }
                Question::Slot(slot) => {
                    let name = Expression::name(self.slot_name(*slot, span));
                    let mut values: Vec<_> =
                        answers.iter().map(|&state| self.state_value(state, span)).collect();
                    match values.len() {
                        1 => build::equals(name, values.remove(0)),
                        _ => Expression::binary(
                            Operator::In,
                            name,
                            Expression::new(ExpressionKind::List(values), span),
                        ),
                    }
                }
            });
        }
        conditions
    }
}

pub(super) fn set(variable: Name, value: Expression) -> Assignment {
    Assignment { variable, path: Vec::new(), operator: AssignmentOperator::Set, value }
}
