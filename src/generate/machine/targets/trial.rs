//! Runs a test on every faulty machine at once. Only those that have strayed from the right one's
//! state are followed; the others do as it does until it comes to their site.

use super::table::{Fault, Probe, Table};

#[derive(Clone, Copy)]
pub(super) struct Stray {
    pub fault: Fault,
    pub node: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Unsought,
    Caught,
    Sought,
    Straying,
}

#[derive(Clone)]
pub(super) struct Trial<'a> {
    table: &'a Table,
    standings: Vec<Standing>,
    /// For each site, how many of its faults are yet to be caught, and how many of those stray.
    pub left: Vec<u32>,
    pub straying: Vec<u32>,
    pub strays: Vec<Stray>,
    /// Where the right machine is.
    pub node: u32,
    /// The faults that the latest step caught.
    pub caught: Vec<Fault>,
    /// Steps of faulty machines so far.
    pub work: u64,
}

impl<'a> Trial<'a> {
    pub fn new(table: &'a Table, is_sought: impl Fn(Fault) -> bool) -> Self {
        let mut left = vec![0; table.written.len()];
        let faults = (0..table.written.len() as u32).flat_map(|site| table.faults_of(site));
        let standings = faults.map(|fault| match is_sought(fault) {
            true => {
                left[fault.site as usize] += 1;
                Standing::Sought
            }
            false => Standing::Unsought,
        });
        let (standings, straying) = (standings.collect(), vec![0; table.written.len()]);
        let (strays, caught, work) = Default::default();
        Self { table, standings, left, straying, strays, node: table.leaves() as u32, caught, work }
    }

    pub fn is_left(&self, fault: Fault) -> bool {
        matches!(self.standings[self.table.number(fault)], Standing::Sought | Standing::Straying)
    }

    pub fn has_caught(&self, fault: Fault) -> bool {
        self.standings[self.table.number(fault)] == Standing::Caught
    }

    pub fn is_done(&self) -> bool {
        self.left.iter().all(|&left| left == 0)
    }

    /// Comes before each test.
    pub fn reset(&mut self) {
        for Stray { fault, .. } in self.strays.drain(..) {
            self.standings[self.table.number(fault)] = Standing::Sought;
            self.straying[fault.site as usize] = 0;
        }
        self.node = self.table.leaves() as u32;
    }

    /// Returns whether the step catches anything.
    pub fn take(&mut self, probe: Probe) -> bool {
        let table = self.table;
        let edge = table.answer(self.node, probe.symbol);
        for site in edge.into_iter().flat_map(|edge| table.sites_of(edge)) {
            if self.left[site as usize] == self.straying[site as usize] {
                continue;
            }
            self.straying[site as usize] = self.left[site as usize];
            for fault in table.faults_of(site) {
                let standing = &mut self.standings[table.number(fault)];
                if *standing == Standing::Sought {
                    *standing = Standing::Straying;
                    self.strays.push(Stray { fault, node: self.node });
                }
            }
        }
        self.node = edge.map_or(self.node, |edge| edge.to);
        self.work += 1 + self.strays.len() as u64;
        self.caught.clear();
        self.strays.retain_mut(|Stray { fault, node }| {
            let standing = match table.follow(Some(*fault), *node, probe) {
                Some(next) if next != self.node => {
                    *node = next;
                    return true;
                }
                Some(_) => Standing::Sought,
                None => {
                    self.left[fault.site as usize] -= 1;
                    self.caught.push(*fault);
                    Standing::Caught
                }
            };
            self.standings[table.number(*fault)] = standing;
            self.straying[fault.site as usize] -= 1;
            false
        });
        !self.caught.is_empty()
    }

    /// Runs a whole test, and returns how many of its edges it takes to catch all that it does.
    pub fn run(&mut self, walk: &[u32]) -> usize {
        self.reset();
        let steps = (1..).zip(walk).filter(|&(_, &edge)| self.take(self.table.edge(edge).probe()));
        steps.fold(0, |_, (length, _)| length)
    }
}
