//! Routines: the loop-free programs that turn records into events and match events to rules.
//!
//! A routine reads words from four areas and pushes words to an output. Either engine runs it.

use std::cell::RefCell;
use std::slice::ChunksExact;

use super::interpreter::{interpret, take_steps};
#[cfg(feature = "jit")]
use super::jit::matcher::Matchers;
use crate::diagnostic::Diagnostic;
use crate::ir::{Node, Texts};
use crate::model::Fault;
use crate::options::Engine;

/// The words that a routine is given, in the order of [`Area`].
pub(crate) type Areas<'a> = [&'a [i64]; 4];

#[derive(Clone, Copy)]
pub(crate) enum Area {
    /// The record or the event at hand.
    Subject,
    /// The events that an obligation has bound.
    Bound,
    /// The constants of a rule, which lets rules of one shape share their routines.
    Constants,
    /// The latest event of each kind.
    Last,
}

impl Area {
    pub fn slot(self, index: usize) -> Node {
        Node::Slot(index * 4 + self as usize)
    }

    /// The index that a node reads, if it is just a slot of this area.
    pub fn index_of(self, node: &Node) -> Option<usize> {
        match *node {
            Node::Slot(slot) if slot % 4 == self as usize => Some(slot / 4),
            _ => None,
        }
    }

    /// The area and the index of a slot.
    pub(super) fn locate(slot: usize) -> (usize, usize) {
        (slot % 4, slot / 4)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Statement {
    Push(Node),
    /// Pushes the [`key`] of the words.
    PushKey(Vec<Node>),
    /// Takes the steps of a sequence, and pushes the words of the last `count`.
    PushLast {
        steps: Vec<Node>,
        count: usize,
    },
    If(Node, Vec<Statement>, Vec<Statement>),
    /// The cases are sorted and distinct.
    Switch(Node, Vec<(i64, Vec<Statement>)>),
    /// Ends the routine, with a reason that means something to its caller.
    Reject(usize),
}

impl Statement {
    pub fn when(condition: Node, then: Vec<Self>) -> Self {
        Self::If(condition, then, Vec::new())
    }

    /// The nodes of this statement, without those of the statements inside it.
    pub fn nodes(&self) -> &[Node] {
        match self {
            Self::Push(node) | Self::If(node, ..) | Self::Switch(node, _) => {
                std::slice::from_ref(node)
            }
            Self::PushKey(nodes) | Self::PushLast { steps: nodes, .. } => nodes,
            Self::Reject(_) => &[],
        }
    }

    /// The bodies inside this statement, of which at most one runs.
    pub fn branches(&self) -> Vec<&[Self]> {
        match self {
            Self::If(_, then, otherwise) => vec![then, otherwise],
            Self::Switch(_, cases) => cases.iter().map(|(_, body)| &body[..]).collect(),
            _ => Vec::new(),
        }
    }
}

/// Every node of a body, with the nodes inside them.
pub(crate) fn visit_nodes(body: &[Statement], visit: &mut impl FnMut(&Node)) {
    for statement in body {
        statement.nodes().iter().flat_map(Node::walk).for_each(&mut *visit);
        statement.branches().into_iter().for_each(|branch| visit_nodes(branch, visit));
    }
}

/// The most words that a body can push.
pub(crate) fn most_pushed(body: &[Statement]) -> usize {
    let most = |statement: &Statement| match statement {
        Statement::Push(_) | Statement::PushKey(_) => 1,
        Statement::PushLast { count, .. } => *count,
        _ => statement.branches().into_iter().map(most_pushed).max().unwrap_or(0),
    };
    body.iter().map(most).sum()
}

pub(super) const KEY_MULTIPLIER: i64 = 0x2545_f491_4f6c_dd1d;
pub(super) const KEY_ROTATION: u32 = 29;

/// One word is its own key. Several are hashed, so equal keys do not prove them equal.
pub(crate) fn key(words: impl IntoIterator<Item = i64>) -> i64 {
    let mix = |key: i64, word| key.wrapping_mul(KEY_MULTIPLIER).rotate_left(KEY_ROTATION) ^ word;
    words.into_iter().reduce(mix).unwrap_or(0)
}

/// Why a routine did not run to its end.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Halt {
    Rejected(usize),
    Fault(Fault),
}

pub(crate) enum Routines {
    Interpreted(Vec<Interpreted>),
    #[cfg(feature = "jit")]
    Native(Box<Matchers>),
}

impl Routines {
    pub fn compile(bodies: Vec<Vec<Statement>>, engine: Engine) -> Result<Self, Diagnostic> {
        Ok(match engine {
            #[cfg(feature = "jit")]
            Engine::Jit => Self::Native(Box::new(Matchers::compile(&bodies)?)),
            _ => Self::Interpreted(bodies.into_iter().map(Interpreted::new).collect()),
        })
    }

    /// Returns how many words were pushed. `output` must have room for [`most_pushed`].
    #[inline(always)]
    pub fn run(
        &self,
        routine: usize,
        areas: Areas,
        texts: &Texts,
        output: &mut [i64],
    ) -> Result<usize, Halt> {
        match self {
            #[cfg(feature = "jit")]
            Self::Native(matchers) => matchers.run(routine, areas, texts, output),
            Self::Interpreted(routines) => routines[routine].run(areas, texts, output),
        }
    }

    /// Runs a routine that reads only its subject on row after row, for as long as each pushes
    /// something, starts with a word that is not negative, and finds room. Returns how many rows
    /// were done and how many words pushed. This only spares the checks of [`Self::run`].
    pub fn run_while_plain(
        &self,
        routine: usize,
        rows: ChunksExact<i64>,
        texts: &Texts,
        output: &mut [i64],
    ) -> (usize, usize) {
        match self {
            #[cfg(feature = "jit")]
            Self::Native(matchers) => matchers.run_while_plain(routine, rows, texts, output),
            Self::Interpreted(_) => (0, 0),
        }
    }
}

pub(crate) struct Interpreted {
    body: Vec<Statement>,
    /// Those that the body reads, sorted.
    slots: Vec<usize>,
}

thread_local! {
    /// The interpreter reads one row, into which the areas are gathered.
    static ROW: RefCell<Vec<i64>> = const { RefCell::new(Vec::new()) };
}

impl Interpreted {
    pub fn new(body: Vec<Statement>) -> Self {
        let mut slots = Vec::new();
        visit_nodes(&body, &mut |node| {
            if let Node::Slot(slot) = node {
                slots.push(*slot);
            }
        });
        slots.sort_unstable();
        slots.dedup();
        Self { body, slots }
    }

    #[inline(never)]
    pub fn run(&self, areas: Areas, texts: &Texts, output: &mut [i64]) -> Result<usize, Halt> {
        ROW.with_borrow_mut(|row| {
            row.resize(row.len().max(self.slots.last().map_or(0, |last| last + 1)), 0);
            for &slot in &self.slots {
                let (area, index) = Area::locate(slot);
                row[slot] = areas[area][index];
            }
            execute(&self.body, row, texts, output)
        })
    }
}

fn execute(
    body: &[Statement],
    row: &[i64],
    texts: &Texts,
    output: &mut [i64],
) -> Result<usize, Halt> {
    let word = |node: &Node| interpret(node, row, texts).map_err(Halt::Fault);
    let mut pushed = 0;
    for statement in body {
        let branch = match statement {
            Statement::Push(_) | Statement::PushKey(_) => {
                let words: Result<smallvec::SmallVec<[i64; 4]>, _> =
                    statement.nodes().iter().map(word).collect();
                output[pushed] = key(words?);
                pushed += 1;
                continue;
            }
            Statement::PushLast { steps, count } => {
                let words = take_steps(steps, row, texts).map_err(Halt::Fault)?;
                output[pushed..][..*count].copy_from_slice(&words[words.len() - count..]);
                pushed += count;
                continue;
            }
            Statement::If(condition, then, _) if word(condition)? != 0 => then,
            Statement::If(_, _, otherwise) => otherwise,
            Statement::Switch(value, cases) => {
                let Ok(found) = cases.binary_search_by_key(&word(value)?, |case| case.0) else {
                    continue;
                };
                &cases[found].1
            }
            Statement::Reject(reason) => return Err(Halt::Rejected(*reason)),
        };
        pushed += execute(branch, row, texts, &mut output[pushed..])?;
    }
    Ok(pushed)
}
