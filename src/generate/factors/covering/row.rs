//! A legal row, and how firmly each of its cells is set.

use crate::space::factors::{Level, Space};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cell {
    /// Its level only keeps the row legal.
    Free,
    Chosen,
    /// Asked for by an `include`, or part of a row that exists already.
    Pinned,
    /// In a row that exists already, a cell that nobody recorded. It covers nothing.
    Unknown,
}

impl Cell {
    pub fn is_set(self) -> bool {
        matches!(self, Self::Chosen | Self::Pinned)
    }

    pub fn is_locked(self) -> bool {
        matches!(self, Self::Pinned | Self::Unknown)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub levels: Vec<Level>,
    pub cells: Vec<Cell>,
}

impl Row {
    pub fn free(space: &Space) -> Self {
        Self { levels: space.example.clone(), cells: vec![Cell::Free; space.example.len()] }
    }

    /// A row that exists already: the cells that are `known`, and legal `levels` that agree with them.
    pub fn given(known: &[Option<Level>], levels: Vec<Level>) -> Self {
        let cell = |level: &Option<_>| if level.is_some() { Cell::Pinned } else { Cell::Unknown };
        Self { levels, cells: known.iter().map(cell).collect() }
    }

    pub fn whole(levels: Vec<Level>) -> Self {
        Self { cells: vec![Cell::Chosen; levels.len()], levels }
    }

    pub fn is_pinned(&self) -> bool {
        self.cells.iter().any(|cell| cell.is_locked())
    }
}
