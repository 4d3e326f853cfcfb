//! Wrong targets in words: as changes to the spec, and as what a test is there to catch.

use heck::ToSnakeCase;
use indexmap::IndexMap;

use super::reading::{Reading, Site};
use super::table::Fault;
use crate::diagnostic::{Span, counted, listed};
use crate::generate::machine::names::word;
use crate::model::Change;
use crate::space::machine::Reach;
use crate::suite::Test;
use crate::syntax::{NameRole, spell_name};

/// A test's purpose names so many transitions, and counts the rest.
const NAMED: usize = 3;

pub(super) fn change(reach: &Reach, reading: &Reading, fault: Fault) -> Change {
    let label = reading.sites[fault.site as usize].label;
    let name = &reach.machine[reading.leaves[fault.target as usize]].header.name;
    let (name, span) = (spell_name(name, NameRole::Other), reach.transition(label).span);
    match target_span(reach, span) {
        Some(target) => Change::of_text(target, name),
        // Another tool's file has no such place, so the change says what it means.
        None => {
            Change::of_text(span, format!("{}, to {name} instead", reach.narrator().name(label)))
        }
    }
}

/// The name after a transition's arrow.
fn target_span(reach: &Reach, transition: Span) -> Option<Span> {
    let text = &reach.job.sources.get(transition.source).text[transition.range()];
    let is_outside_names =
        |&(at, _): &(usize, _)| text[..at].matches('`').count().is_multiple_of(2);
    let (arrow, _) = text.match_indices("->").find(is_outside_names)?;
    let rest = text[arrow + 2..].trim_start();
    let length = match rest.strip_prefix('`') {
        Some(quoted) => quoted.find('`')? + 2,
        None => rest.find(|it| !unicode_ident::is_xid_continue(it)).unwrap_or(rest.len()),
    };
    let start = transition.range().end - rest.len();
    (length > 0).then(|| Span::new(transition.source, start..start + length))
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
