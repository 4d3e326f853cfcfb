//! What a step works out as it begins: its bounds, and the keys of the events that it looks for.
//!
//! The step's entry routine pushes these as words. Only this file knows their order, so `planner`,
//! which writes the routine, cannot disagree with `steps` and `short_cut`, which act on it.

use crate::engine::rules::{Area, Statement};
use crate::ir::Node;

pub(super) const ENTRY_WORDS: usize = 6;

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub bounds: Bounds,
    /// `None` if no event can match, because a value that it must equal is absent.
    pub key: Option<i64>,
    /// The same, of the step's `until`. It means nothing if there is none.
    pub until_key: Option<i64>,
}

/// A pattern's key, before its routine has run.
pub(super) struct Key {
    /// Whether all the parts have values, unless they always have.
    pub presence: Option<Node>,
    pub parts: Vec<Node>,
}

impl Entry {
    /// `keys` are the pattern's, and then the `until`'s if there is one.
    pub fn routine(bounds: [Option<Node>; 2], keys: Vec<Key>) -> Vec<Statement> {
        let push = |word| Statement::Push(Node::Constant(word));
        let mut body = Vec::from(bounds.map(|bound| bound.map_or(push(0), Statement::Push)));
        for Key { presence, parts } in keys {
            let present = vec![push(1), Statement::PushKey(parts)];
            match presence {
                Some(presence) => body.push(Statement::If(presence, present, vec![push(0); 2])),
                None => body.extend(present),
            }
        }
        body
    }

    #[inline(always)]
    pub fn read(output: &[i64]) -> Self {
        let [first, second, has_key, key, has_until_key, until_key]: [i64; ENTRY_WORDS] =
            *output.first_chunk().expect("the output has room for a step's entry");
        Self {
            bounds: Bounds { first, second },
            key: (has_key != 0).then_some(key),
            until_key: (has_until_key != 0).then_some(until_key),
        }
    }
}

/// The two numbers of `ConsequenceKind::bounds`, of which each kind of step has its own reading.
#[derive(Clone, Copy, Default)]
pub(super) struct Bounds {
    first: i64,
    second: i64,
}

impl Bounds {
    /// A negative bound fails its obligation.
    #[inline(always)]
    pub fn are_usable(self) -> bool {
        self.first | self.second >= 0
    }

    /// How long after the step began its window opens.
    #[inline(always)]
    pub fn start(self) -> i64 {
        self.first
    }

    /// How long after the step began its window closes, or how far `earlier` looks back.
    #[inline(always)]
    pub fn end(self) -> i64 {
        self.second
    }

    pub fn count(self) -> i64 {
        self.first
    }

    pub fn period(self) -> i64 {
        self.first
    }

    pub fn tolerance(self) -> i64 {
        self.second
    }

    pub fn shortest_gap(self) -> i64 {
        self.period() - self.tolerance()
    }

    pub fn longest_gap(self) -> i64 {
        self.period().saturating_add(self.tolerance())
    }
}

/// An entry routine that only copies words, and so need not be run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Copies {
    /// Indices among the rule's constants. A bound with no index is zero.
    bounds: [Option<u32>; 2],
    /// An index among the bound words, unless the pattern has no key.
    pub key: Option<u32>,
}

impl Copies {
    pub fn of(routine: &[Statement]) -> Option<Self> {
        use Statement::{Push, PushKey};
        let [Push(first), Push(second), Push(Node::Constant(1)), PushKey(key)] = routine else {
            return None;
        };
        let index = |area: Area, node: &Node| match node {
            Node::Constant(0) => Some(None),
            _ => area.index_of(node).map(|index| Some(index as u32)),
        };
        let key = match &key[..] {
            [] => None,
            [only] => index(Area::Bound, only)?,
            _ => return None,
        };
        Some(Self {
            bounds: [index(Area::Constants, first)?, index(Area::Constants, second)?],
            key,
        })
    }

    /// `constants` are the rule's own.
    pub fn bounds(self, constants: &[i64]) -> Bounds {
        let [first, second] = self.bounds.map(|index| index.map_or(0, |it| constants[it as usize]));
        Bounds { first, second }
    }
}
