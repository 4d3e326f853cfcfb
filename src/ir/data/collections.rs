//! Lists, sets and maps as circuits.
//!
//! A set or a map is put in order only when something turns on the order. To add a member is then
//! one more entry, and to store it in slots is one test for each key.

use super::Builder;
use super::circuit::{NO, Wire, YES};
use super::symbolic::{Entry, Keyed, List, Symbolic};
use crate::model::{Arithmetic, Comparison, Operation};

impl Builder<'_> {
    fn is(&mut self, wire: Wire, position: usize) -> Wire {
        self.circuit.count_request();
        self.circuit.compare(Comparison::Equal, wire, Wire::count(position))
    }

    /// The positions below `end` that a wire can hold.
    fn positions(&self, wire: Wire, end: usize) -> std::ops::Range<usize> {
        let [low, high] = self.circuit.bounds(wire);
        let end = if self.circuit.is_too_large() { 0 } else { end as i64 };
        low.clamp(0, end) as usize..high.saturating_add(1).clamp(0, end) as usize
    }

    /// The cell at an index, which the caller has held to the length.
    pub(super) fn pick(&mut self, list: &List, index: Wire) -> Symbolic {
        self.positions(index, list.cells.len()).fold(Symbolic::Nothing, |found, position| {
            let is_here = self.is(index, position);
            self.select(is_here, &list.cells[position], &found)
        })
    }

    pub(super) fn replace(&mut self, list: &List, index: Wire, item: &Symbolic) -> List {
        let cells = list.cells.iter().enumerate().map(|(position, cell)| {
            let is_here = self.is(index, position);
            self.select(is_here, item, cell)
        });
        List { length: list.length, cells: cells.collect() }
    }

    pub(super) fn join(&mut self, first: &List, second: &List) -> List {
        let mut cells = vec![Symbolic::Nothing; first.cells.len() + second.cells.len()];
        for start in self.positions(first.length, first.cells.len() + 1) {
            let starts_here = self.is(first.length, start);
            for (cell, item) in cells[start..].iter_mut().zip(second.cells.iter()) {
                *cell = self.select(starts_here, item, cell);
            }
        }
        for (position, item) in first.cells.iter().enumerate() {
            let is_first = self.reaches(first.length, position);
            cells[position] = self.select(is_first, item, &cells[position]);
        }
        List { length: self.circuit.add(first.length, second.length), cells: cells.into() }
    }

    pub(super) fn take(&mut self, list: &List, count: Wire) -> List {
        let count = self.circuit.reckon(Operation::Max, count, NO);
        let length = self.circuit.reckon(Operation::Min, count, list.length);
        let room = self.positions(length, list.cells.len() + 1).end.saturating_sub(1);
        List { length, cells: list.cells[..room].into() }
    }

    pub(super) fn drop(&mut self, list: &List, count: Wire) -> List {
        let count = self.circuit.reckon(Operation::Max, count, NO);
        let starts = self.positions(count, list.cells.len());
        let mut cells = vec![Symbolic::Nothing; list.cells.len() - starts.start];
        for start in starts {
            let starts_here = self.is(count, start);
            for (cell, item) in cells.iter_mut().zip(&list.cells[start..]) {
                *cell = self.select(starts_here, item, cell);
            }
        }
        let left =
            self.circuit.reckon(Operation::Integer(Arithmetic::Subtract), list.length, count);
        List { length: self.circuit.reckon(Operation::Max, left, NO), cells: cells.into() }
    }

    /// The keys of the entries that are there, in a row.
    pub(super) fn close_up(&mut self, entries: &[Entry]) -> List {
        let (mut length, mut ranks) = (NO, Vec::new());
        for entry in entries {
            ranks.push(length);
            length = self.circuit.add(length, entry.is_there);
        }
        let cells = self.ranked(entries, &ranks, |entry| entry.key.clone());
        List { length, cells: cells.into() }
    }

    /// A part of each entry that is there, at its rank.
    fn ranked(
        &mut self,
        entries: &[Entry],
        ranks: &[Wire],
        part: impl Fn(&Entry) -> Symbolic,
    ) -> Vec<Symbolic> {
        let room = entries.iter().filter(|entry| entry.is_there != NO).count();
        let mut cells = vec![Symbolic::Nothing; room];
        for (entry, &rank) in entries.iter().zip(ranks).filter(|(entry, _)| entry.is_there != NO) {
            for position in self.positions(rank, room) {
                let has_rank = self.is(rank, position);
                let is_here = self.circuit.and(entry.is_there, has_rank);
                cells[position] = self.select(is_here, &part(entry), &cells[position]);
            }
        }
        cells
    }

    /// A set or a map of these entries. Keys that are all known are put in order here, at no cost.
    pub(super) fn keyed(&mut self, mut entries: Vec<Entry>) -> Symbolic {
        entries.retain(|entry| entry.is_there != NO);
        if self.circuit.is_too_large() || !entries.iter().all(|entry| entry.key.is_constant()) {
            return Symbolic::Keyed(Keyed { is_tidy: entries.len() < 2, entries: entries.into() });
        }
        entries.sort_by(|left, right| self.order(&left.key, &right.key));
        entries.dedup_by(|later, earlier| {
            let is_same = self.equal(&later.key, &earlier.key) == YES;
            if is_same {
                earlier.value = self.select(later.is_there, &later.value, &earlier.value);
                earlier.is_there = self.circuit.or(earlier.is_there, later.is_there);
            }
            is_same
        });
        Symbolic::Keyed(Keyed { entries: entries.into(), is_tidy: true })
    }

    /// Of two constants.
    fn order(&mut self, left: &Symbolic, right: &Symbolic) -> std::cmp::Ordering {
        (self.less(right, left) == YES).cmp(&(self.less(left, right) == YES))
    }

    /// Whether a key is there, and with which value.
    pub(super) fn look_up(&mut self, keyed: &Keyed, key: &Symbolic) -> Entry {
        let mut found = Entry { is_there: NO, key: key.clone(), value: Symbolic::Nothing };
        for entry in keyed.entries.iter().take(self.allowance()) {
            self.circuit.count_request();
            let is_same = self.equal(&entry.key, key);
            let is_here = self.circuit.and(entry.is_there, is_same);
            if is_here != NO {
                found.value = self.select(is_here, &entry.value, &found.value);
                found.is_there = self.circuit.or(found.is_there, is_here);
            }
        }
        found
    }

    /// How many more entries a loop may take: none, once the circuit is too large.
    fn allowance(&self) -> usize {
        if self.circuit.is_too_large() { 0 } else { usize::MAX }
    }

    /// Whether each entry of one is in the other too.
    pub(super) fn is_within(&mut self, inner: &Keyed, outer: &Keyed) -> Wire {
        self.distinct(inner).iter().fold(YES, |all, entry| {
            let found = self.look_up(outer, &entry.key);
            let agrees = self.equal(&entry.value, &found.value);
            let is_matched = self.circuit.and(found.is_there, agrees);
            let is_fine = self.circuit.implies(entry.is_there, is_matched);
            self.circuit.and(all, is_fine)
        })
    }

    /// The entries, of which those that a later one hides are not there.
    fn distinct(&mut self, keyed: &Keyed) -> Vec<Entry> {
        let mut entries = keyed.entries.to_vec();
        for (position, entry) in entries.iter_mut().enumerate().filter(|_| !keyed.is_tidy) {
            for later in keyed.entries[position + 1..].iter().take(self.allowance()) {
                self.circuit.count_request();
                let is_same = self.equal(&entry.key, &later.key);
                let is_hidden = self.circuit.and(later.is_there, is_same);
                let shows = self.circuit.not(is_hidden);
                entry.is_there = self.circuit.and(entry.is_there, shows);
            }
        }
        entries
    }

    /// The entries in ascending order, in a row, each as a record of its key and its value.
    pub(super) fn pairs(&mut self, keyed: &Keyed) -> List {
        let entries = self.distinct(keyed);
        let (mut length, mut ranks) = (NO, Vec::new());
        for entry in &entries {
            let mut rank = if keyed.is_tidy { length } else { NO };
            for other in entries.iter().take(if keyed.is_tidy { 0 } else { self.allowance() }) {
                let is_less = self.less(&other.key, &entry.key);
                let is_before = self.circuit.and(other.is_there, is_less);
                rank = self.circuit.add(rank, is_before);
            }
            ranks.push(rank);
            length = self.circuit.add(length, entry.is_there);
        }
        let pair =
            |entry: &Entry| Symbolic::Record([entry.key.clone(), entry.value.clone()].into());
        List { length, cells: self.ranked(&entries, &ranks, pair).into() }
    }

    /// A collection's members as the keys of entries, in the order that `for` takes them.
    pub(super) fn members(&mut self, collection: &Symbolic) -> Vec<Entry> {
        let Symbolic::Keyed(keyed @ Keyed { is_tidy: false, .. }) = collection else {
            return self.unordered(collection);
        };
        let List { length, cells } = self.pairs(keyed);
        let each = cells.iter().enumerate();
        each.map(|(at, pair)| Entry::of(self.reaches(length, at), &[pair.field(0), pair.field(1)]))
            .collect()
    }

    /// The same, but a set's or a map's come in any order.
    pub(super) fn unordered(&mut self, collection: &Symbolic) -> Vec<Entry> {
        if let Symbolic::Keyed(keyed) = collection {
            return self.distinct(keyed);
        }
        let List { length, cells } = collection.list();
        let each = cells.chunks(1).enumerate();
        each.map(|(position, cell)| Entry::of(self.reaches(length, position), cell)).collect()
    }

    pub(super) fn length(&mut self, collection: &Symbolic) -> Wire {
        let Symbolic::Keyed(keyed) = collection else { return collection.list().length };
        let are_there: Vec<_> = self.distinct(keyed).iter().map(|entry| entry.is_there).collect();
        self.circuit.total(&are_there)
    }

    pub(super) fn contains(&mut self, collection: &Symbolic, member: &Symbolic) -> Wire {
        let keyed = match collection {
            Symbolic::Keyed(keyed) => keyed.clone(),
            _ => Keyed { entries: self.unordered(collection).into(), is_tidy: false },
        };
        self.look_up(&keyed, member).is_there
    }

    /// The members that are in a set, or else those that are not.
    pub(super) fn keep(
        &mut self,
        collection: &Symbolic,
        set: &Symbolic,
        is_wanted: bool,
    ) -> Symbolic {
        let mut entries = match collection {
            Symbolic::Keyed(keyed) => keyed.entries.to_vec(),
            _ => self.unordered(collection),
        };
        for entry in &mut entries {
            let is_member = self.contains(set, &entry.key);
            let is_kept = if is_wanted { is_member } else { self.circuit.not(is_member) };
            entry.is_there = self.circuit.and(entry.is_there, is_kept);
        }
        match collection {
            Symbolic::Keyed(keyed) => {
                Symbolic::Keyed(Keyed { entries: entries.into(), is_tidy: keyed.is_tidy })
            }
            Symbolic::List(_) => Symbolic::List(self.close_up(&entries)),
            _ => Symbolic::Nothing,
        }
    }
}
