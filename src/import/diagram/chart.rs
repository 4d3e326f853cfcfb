//! A statechart, in the names of the file that it came from.

use rustc_hash::FxHashMap;

use super::term::Term;
use super::{ASSUMED, LEFT_OUT};
use crate::diagnostic::{Diagnostic, Span};
use crate::options::Criterion;

/// The state that holds all others.
pub(super) const ROOT: usize = 0;

#[derive(Clone)]
pub(super) struct Chart {
    pub states: Vec<State>,
    pub edges: Vec<Edge>,
    /// What gives the variables their first values.
    pub setup: Vec<Statement>,
    pub rivals: Rivals,
    /// Whether a tool runs the chart, so that only its own code changes its variables.
    pub is_program: bool,
    /// There an edge in any region hides those around it, and `done` passes up through parallel states.
    pub is_xstate: bool,
    /// Whether each step goes on through the edges that have no event.
    pub settles_at_once: bool,
    /// Whether events are the symbols of an alphabet, whose exact spelling matters.
    pub has_symbols: bool,
    pub criterion: Option<Criterion>,
    pub warnings: Vec<Diagnostic>,
}

/// What it means when edges leave one state on one event.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rivals {
    /// The first that is enabled is taken.
    InOrder,
    /// Their guards exclude each other, and one with no guard is taken if no other is.
    Otherwise,
    /// Any that is enabled may be taken.
    Free,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    #[default]
    Normal,
    /// Its children are regions, all active at once.
    Parallel,
    Final,
    Initial,
    Choice,
    Fork,
    Join,
    History {
        is_deep: bool,
    },
}

impl Kind {
    /// Whether the chart can rest in such a state.
    pub fn is_real(self) -> bool {
        matches!(self, Self::Normal | Self::Parallel | Self::Final)
    }
}

#[derive(Clone, Default)]
pub(super) struct State {
    pub name: String,
    pub kind: Kind,
    /// The root is its own parent.
    pub parent: usize,
    pub notes: Vec<String>,
    pub entry: Vec<Statement>,
    pub exit: Vec<Statement>,
    /// Observations that are true in this state.
    pub checks: Vec<String>,
    /// Whether it stands for the time before the chart has started.
    pub is_prelude: bool,
    pub span: Span,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Trigger {
    /// An arrow with no event, which a test may take or not.
    #[default]
    Plain,
    Auto,
    Event(String),
    /// An event that only the chart itself raises.
    Raised(String),
    /// Nanoseconds.
    After(i64),
}

#[derive(Clone, Default)]
pub(super) struct Edge {
    pub source: usize,
    /// None for an edge that stays where it is; several to enter parallel regions.
    pub targets: Vec<usize>,
    /// Its [domain](Chart::domain), if that is not the innermost state around both its ends.
    pub within: Option<usize>,
    /// Whether its domain's own exit and entry actions run too.
    pub reenters: bool,
    /// Whether it leaves only those states of its domain that are not active afterwards.
    pub is_minimal: bool,
    pub trigger: Trigger,
    /// For a wait, unless it is the source's own and known by its length alone.
    pub timer: Option<Timer>,
    pub guard: Option<Guard>,
    pub effects: Vec<Statement>,
    pub output: Option<String>,
    pub covers: Vec<String>,
    pub cost: Option<i64>,
    pub notes: Vec<String>,
    pub span: Span,
}

/// A timeout, which starts when its owner is entered and stops when that is left.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Timer {
    pub owner: usize,
    pub name: String,
}

impl Edge {
    pub fn new(source: usize, target: usize, span: Span) -> Self {
        Self { source, targets: vec![target], span, ..Self::default() }
    }

    /// Whether its author gave it a condition.
    pub fn is_guarded(&self) -> bool {
        self.guard.as_ref().is_some_and(|guard| !guard.text.is_empty())
    }

    /// Adds a condition on the chart's own states to the guard.
    pub fn require(&mut self, condition: Term) {
        let span = self.span;
        let blank = || Guard { term: Term::Bool(true), text: String::new(), span };
        let guard = self.guard.get_or_insert_with(blank);
        guard.term = Term::all([condition, guard.term.clone()]);
    }
}

#[derive(Clone)]
pub(super) struct Guard {
    pub term: Term,
    pub text: String,
    pub span: Span,
}

#[derive(Clone)]
pub(super) struct Statement {
    pub effect: Effect,
    pub text: String,
    pub span: Span,
}

#[derive(Clone)]
pub(super) enum Effect {
    Assign(String, Term),
    If(Term, Vec<Statement>, Vec<Statement>),
    Raise(String),
    /// An event that waits until all that were raised have been handled.
    Send(String),
    /// Takes back such an event.
    Cancel(String),
    /// What is done only if a state is active.
    InState(usize, Vec<Statement>),
    /// Code that cannot be followed.
    Opaque(Touched),
}

/// What code that cannot be followed may change.
#[derive(Clone, Default)]
pub(super) struct Touched {
    pub assigned: Vec<String>,
    /// The names in it: functions that it calls, and lists and objects that it may change in place.
    pub named: Vec<String>,
}

impl Effect {
    pub fn unknown_value(variable: String) -> Self {
        Self::Opaque(Touched { assigned: vec![variable], named: Vec::new() })
    }
}

impl Statement {
    /// The variables that it gives a known value, under any condition.
    pub fn assigned(&self) -> Vec<&String> {
        match &self.effect {
            Effect::Assign(name, _) => vec![name],
            Effect::If(_, then, otherwise) => {
                then.iter().chain(otherwise).flat_map(Self::assigned).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// The start of the name of each event that says that a state has reached its end.
pub(super) const DONE: &str = "done.state.";

impl Chart {
    pub fn new(name: String, rivals: Rivals, span: Span) -> Self {
        Self {
            states: vec![State { name, span, ..State::default() }],
            edges: Vec::new(),
            setup: Vec::new(),
            rivals,
            is_program: false,
            is_xstate: false,
            settles_at_once: false,
            has_symbols: false,
            criterion: None,
            warnings: Vec::new(),
        }
    }

    pub fn add(&mut self, name: impl Into<String>, kind: Kind, parent: usize, span: Span) -> usize {
        self.states.push(State { name: name.into(), kind, parent, span, ..State::default() });
        self.states.len() - 1
    }

    /// Makes `targets` the states in which `parent` starts.
    pub fn start_in(&mut self, parent: usize, targets: Vec<usize>, span: Span) {
        let source = self.add("Start", Kind::Initial, parent, span);
        self.edges.push(Edge { source, targets, span, ..Edge::default() });
    }

    /// The state, then each state around it, ending with the root.
    pub fn lineage(&self, state: usize) -> impl Iterator<Item = usize> {
        let parent = |&inner: &usize| (inner != ROOT).then(|| self.states[inner].parent);
        std::iter::successors(Some(state), parent)
    }

    /// A state holds itself too.
    pub fn holds(&self, outer: usize, inner: usize) -> bool {
        self.lineage(inner).any(|state| state == outer)
    }

    /// The child of `outer` that holds `inner`.
    pub fn child_toward(&self, outer: usize, inner: usize) -> Option<usize> {
        self.lineage(inner).find(|&state| state != ROOT && self.states[state].parent == outer)
    }

    /// Whether two states lie in different regions of one parallel state.
    pub fn are_concurrent(&self, first: usize, second: usize) -> bool {
        let common = self.lineage(first).find(|&outer| self.holds(outer, second));
        common.is_some_and(|outer| {
            self.states[outer].kind == Kind::Parallel && outer != first && outer != second
        })
    }

    /// The innermost state that an edge stays inside; none if it leaves no state.
    pub fn domain(&self, edge: usize) -> Option<usize> {
        let edge = &self.edges[edge];
        let encloses = |outer: &usize| {
            let is_inside = |&target: &usize| target != *outer && self.holds(*outer, target);
            self.states[*outer].kind != Kind::Parallel && edge.targets.iter().all(is_inside)
        };
        let around = || self.lineage(edge.source).skip(1).find(encloses);
        (!edge.targets.is_empty()).then(|| edge.within.or_else(around).unwrap_or(ROOT))
    }

    /// Whether the chart may be in both states at once.
    pub fn are_compatible(&self, first: usize, second: usize) -> bool {
        self.holds(first, second) || self.holds(second, first) || self.are_concurrent(first, second)
    }

    /// Whether the whole chart is over in this state.
    pub fn is_end(&self, state: usize) -> bool {
        self.states[state].kind == Kind::Final && self.states[state].parent == ROOT
    }

    /// Whether the edges of the root can be taken in this state.
    pub fn is_running_in(&self, state: usize) -> bool {
        !self.is_end(state) && !self.states[state].is_prelude
    }

    /// Makes a state of the start marker, so that starting is a step of each test.
    pub fn start_by_step(&mut self, marker: usize, span: Span) {
        (self.states[marker].kind, self.states[marker].is_prelude) = (Kind::Normal, true);
        self.start_in(ROOT, vec![marker], span);
    }

    pub fn done_event(&self, state: usize) -> String {
        format!("{DONE}{}", self.states[state].name)
    }

    /// States that share a name get the names of the states around them in front, as far as it takes.
    pub fn qualify_namesakes(&mut self) {
        let own: Vec<_> = self.states.iter().map(|state| state.name.clone()).collect();
        let mut outers: Vec<_> = self.states.iter().map(|state| state.parent).collect();
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for (index, state) in
                self.states.iter().enumerate().skip(1).filter(|(_, it)| it.kind.is_real())
            {
                by_name.entry(state.name.clone()).or_default().push(index);
            }
            for index in by_name.into_values().filter(|namesakes| namesakes.len() > 1).flatten() {
                let outer = outers[index];
                if outer != ROOT {
                    self.states[index].name.insert_str(0, &format!("{}.", own[outer]));
                    (outers[index], has_changed) = (self.states[outer].parent, true);
                }
            }
        }
    }

    /// Visits every statement, those inside others too.
    pub fn each_statement(&mut self, visit: &mut impl FnMut(&mut Statement)) {
        fn descend(statement: &mut Statement, visit: &mut impl FnMut(&mut Statement)) {
            visit(statement);
            if let Effect::If(_, then, otherwise) = &mut statement.effect {
                then.iter_mut().chain(otherwise).for_each(|inner| descend(inner, visit));
            }
        }
        let of_states =
            self.states.iter_mut().flat_map(|state| state.entry.iter_mut().chain(&mut state.exit));
        let of_edges = self.edges.iter_mut().flat_map(|edge| &mut edge.effects);
        self.setup
            .iter_mut()
            .chain(of_states)
            .chain(of_edges)
            .for_each(|found| descend(found, visit));
    }

    /// Visits every guard and the condition of every `if`, with its text and place.
    pub fn each_condition(&mut self, visit: &mut impl FnMut(&mut Term, &str, Span)) {
        for guard in self.edges.iter_mut().filter_map(|edge| edge.guard.as_mut()) {
            visit(&mut guard.term, &guard.text, guard.span);
        }
        self.each_statement(&mut |statement| {
            if let Effect::If(condition, ..) = &mut statement.effect {
                visit(condition, &statement.text, statement.span);
            }
        });
    }

    /// Visits every assignment, with its place.
    pub fn each_assignment(&mut self, visit: &mut impl FnMut(&String, &mut Term, Span)) {
        self.each_statement(&mut |statement| {
            if let Effect::Assign(name, value) = &mut statement.effect {
                visit(name, value, statement.span);
            }
        });
    }

    /// Applies [`Term::replaced`] to every condition and every value.
    pub fn replace_terms(&mut self, replace: &mut impl FnMut(&Term) -> Option<Term>) {
        self.each_condition(&mut |term, _, _| *term = term.replaced(replace));
        self.each_assignment(&mut |_, term, _| *term = term.replaced(replace));
    }

    pub fn children(&self) -> Vec<Vec<usize>> {
        let mut children = vec![Vec::new(); self.states.len()];
        for (index, state) in self.states.iter().enumerate().skip(1) {
            children[state.parent].push(index);
        }
        children
    }

    /// The edges that leave each state.
    pub fn outgoing(&self) -> Vec<Vec<usize>> {
        let mut outgoing = vec![Vec::new(); self.states.len()];
        for (index, edge) in self.edges.iter().enumerate() {
            outgoing[edge.source].push(index);
        }
        outgoing
    }

    pub fn leave_out(&mut self, span: Span, message: impl Into<String>, hint: &str) {
        self.warnings.push(LEFT_OUT.at(span, message).hint(hint));
    }

    pub fn assume(&mut self, span: Span, message: impl Into<String>, hint: &str) {
        self.warnings.push(ASSUMED.at(span, message).hint(hint));
    }
}
