//! Wrong targets in words: as changes to the spec, and as what a test is there to catch.

use heck::ToSnakeCase;
use indexmap::IndexMap;

use super::reading::{Reading, Site};
use super::table::Fault;
use crate::diagnostic::{counted, listed};
use crate::generate::machine::{names::word, retargeted};
use crate::model::Change;
use crate::space::machine::Reach;
use crate::suite::Test;

/// A test's purpose names so many transitions, and counts the rest.
const NAMED: usize = 3;

pub(super) fn change(reach: &Reach, reading: &Reading, fault: Fault) -> Change {
    let label = reading.sites[fault.site as usize].label;
    retargeted(
        reach.job,
        reach.machine,
        reach.transition(label),
        reading.leaves[fault.target as usize],
    )
}

/// Names a test for the transition of which it catches the most wrong targets, and says which others.
pub(super) fn explain(reach: &Reach, reading: &Reading, caught: &[Fault], test: &mut Test) {
    // Those of one source alone are no spec faults, so they are named only where there is no other.
    let is_whole = |fault: &Fault| reading.sites[fault.site as usize].is_whole;
    let has_whole = caught.iter().any(is_whole);
    let caught: Vec<_> = caught.iter().filter(|fault| is_whole(fault) == has_whole).collect();
    let mut counts = IndexMap::<_, usize>::new();
    for fault in &caught {
        let Site { label, .. } = reading.sites[fault.site as usize];
        *counts.entry(label).or_default() += 1;
    }
    counts.sort_by(|_, one, _, other| other.cmp(one));
    let Some((&label, _)) = counts.first() else { return };
    let taken = reach.automaton.moves[label as usize];
    let [from, to] = [taken.from, taken.to].map(|state| &reach.machine[state].header.name);
    test.name = match word(reach, label) {
        word if word == *to => format!("{from} leads to {to}"),
        word => format!("{word} in {from} leads to {to}"),
    }
    .to_snake_case();
    let names = counts.keys().take(NAMED).map(|&label| reach.narrator().name(label));
    let named = match (counts.len().saturating_sub(NAMED), &caught[..]) {
        (0, [only]) => {
            let wrong = &reach.machine[reading.leaves[only.target as usize]].header.name;
            test.doc =
                Some(format!("Catches {} going to `{wrong}` instead.", listed(names, "and")));
            return;
        }
        (0, _) => listed(names, "and"),
        (rest, _) => {
            let names: Vec<_> = names.map(|name| format!("`{name}`")).collect();
            format!("{} and {}", names.join(", "), counted(rest, "other transition"))
        }
    };
    test.doc = Some(format!("Catches {} of {named}.", counted(caught.len(), "wrong target")));
}
