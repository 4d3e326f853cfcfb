//! A job: the model with its sources and options, and the blocks that it is to work on.

use super::{ActionId, Factors, Header, Machine, Model, WrittenSuite};
use crate::diagnostic::{Diagnostic, Sources};
use crate::options::{Options, words};

/// What every stage after the checker is given.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub model: &'a Model,
    pub sources: &'a Sources,
    pub options: &'a Options,
}

/// A part of a spec that yields one suite.
#[derive(Clone, Copy)]
pub(crate) enum Block<'a> {
    Machine(&'a Machine),
    Factors(&'a Factors),
    Requirements(ActionId),
    Written(&'a WrittenSuite),
}

words! {
    pub(crate) enum SuiteKind {
        Machine = "machine",
        Factors = "factors",
        /// One to an action, named after it.
        Requirements = "requirements",
        Written = "suite",
    }
}

impl<'a> Block<'a> {
    pub fn header(self, model: &'a Model) -> &'a Header {
        match self {
            Self::Machine(machine) => &machine.header,
            Self::Factors(factors) => &factors.header,
            Self::Requirements(action) => &model[action].header,
            Self::Written(suite) => &suite.header,
        }
    }
}

impl Model {
    pub fn blocks(&self) -> impl Iterator<Item = Block<'_>> {
        let actions =
            (0..self.actions.len()).map(ActionId).filter(|&action| self[action].has_tests());
        (self.machines.iter().map(Block::Machine))
            .chain(self.factors.iter().map(Block::Factors))
            .chain(actions.map(Block::Requirements))
            .chain(self.suites.iter().map(Block::Written))
    }
}

impl<'a> Job<'a> {
    /// The blocks that the options select.
    pub fn blocks(self) -> Vec<Block<'a>> {
        self.model
            .blocks()
            .filter(|block| self.options.selects(&block.header(self.model).name))
            .collect()
    }

    /// Works on the blocks side by side; results and diagnostics keep their order.
    pub fn each_block<T: Send>(
        self,
        blocks: &[Block<'a>],
        diagnostics: &mut Vec<Diagnostic>,
        work: impl Fn(Block<'a>, &mut Vec<Diagnostic>) -> Option<T> + Sync,
    ) -> Vec<T> {
        let outcomes = self.options.in_parallel(blocks, |&block| {
            let mut found = Vec::new();
            (if self.options.is_cancelled() { None } else { work(block, &mut found) }, found)
        });
        let (results, found): (Vec<_>, Vec<_>) = outcomes.into_iter().unzip();
        diagnostics.extend(found.into_iter().flatten());
        results.into_iter().flatten().collect()
    }
}
