//! A statechart, in the names of the file that it came from.

use super::term::Term;
use super::{ASSUMED, LEFT_OUT};
use crate::diagnostic::{Diagnostic, Span};
use crate::options::Criterion;

/// The state that holds all others.
pub(super) const ROOT: usize = 0;

pub(super) struct Chart {
    pub states: Vec<State>,
    pub edges: Vec<Edge>,
    /// What gives the variables their first values.
    pub setup: Vec<Statement>,
    pub rivals: Rivals,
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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
    /// Whether it reaches states inside its source without leaving the source.
    pub is_local: bool,
    pub trigger: Trigger,
    pub guard: Option<Guard>,
    pub effects: Vec<Statement>,
    pub output: Option<String>,
    pub covers: Vec<String>,
    pub cost: Option<i64>,
    pub span: Span,
}

impl Edge {
    pub fn new(source: usize, target: usize, span: Span) -> Self {
        Self { source, targets: vec![target], span, ..Self::default() }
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
    /// Code that cannot be followed, with the variables that it may change.
    Opaque(Vec<String>),
}

impl Chart {
    pub fn new(name: String, rivals: Rivals, span: Span) -> Self {
        Self {
            states: vec![State { name, span, ..State::default() }],
            edges: Vec::new(),
            setup: Vec::new(),
            rivals,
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
        let mut around = self.lineage(edge.source).skip(usize::from(!edge.is_local));
        (!edge.targets.is_empty()).then(|| around.find(encloses).unwrap_or(ROOT))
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
