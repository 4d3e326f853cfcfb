//! Inputs for which the requirements leave a result open, so that any answer would pass.

use crate::diagnostic::{Code, Diagnostic};
use crate::ir::Node;
use crate::model::{Comparison, Place, Region};
use crate::space::requirements::{Behaviour, Found, Query, Signal, Subject};

const LEFT_OPEN: Code = Code::warning("W0604");

/// The requirements that a warning points at.
const MOST_LABELS: usize = 4;

/// An output with no default, of which some requirements speak.
pub(super) fn check_output(subject: &Subject, output: usize) -> Option<Diagnostic> {
    let port = &subject.action.outputs[output];
    let mut speakers = subject.speakers.get(&Place::Output(output))?.clone();
    speakers.retain(|&clause| !subject.has_given(subject.clauses[clause].decision));
    if port.default.is_some() || speakers.is_empty() {
        return None;
    }
    let decision = |clause: usize| subject.clauses[clause].decision;
    subject.regions(&speakers).into_iter().find_map(|Region { cuts, members }| {
        let components = members.iter().map(|&clause| subject.component_of[decision(clause)]);
        let cut = cuts.iter().map(|cut| subject.component_of_input[cut.input]);
        let mut behaviour = Behaviour::new(subject, components.chain(cut), None);
        let mut wanted = vec![behaviour.is_legal, !behaviour.any_bad];
        wanted.extend(members.iter().map(|&clause| !behaviour.is_asked(clause)));
        for cut in cuts {
            let (input, pivot) =
                (Node::Slot(behaviour.inputs[&cut.input]), Node::Constant(cut.pivot));
            let is_below = behaviour.signals.holds(Node::compare(Comparison::Less, input, pivot));
            wanted.push(is_below.is(cut.is_below));
        }
        let call = example(&behaviour, &wanted, &members)?;
        let name = &port.header.name;
        let mut diagnostic = LEFT_OPEN
            .at(port.header.span, format!("`{name}` is left open for some inputs"))
            .here(format!("no requirement says what this is in `{call}`"));
        for &clause in members.iter().take(MOST_LABELS) {
            let label = format!("{} fixes it for other inputs", subject.name(decision(clause)));
            diagnostic = diagnostic.label(subject.clauses[clause].condition.span, label);
        }
        Some(diagnostic.hint(format!("add an `else` or a requirement, or give `{name}` a default")))
    })
}

/// Inputs that are tried outside their types, where nothing at all is expected.
pub(super) fn check_bad_inputs(subject: &Subject, diagnostics: &mut Vec<Diagnostic>) {
    let mut validators = std::collections::BTreeMap::<usize, Vec<usize>>::new();
    for decision in subject.decisions().filter(|&decision| !subject.has_given(decision)) {
        for input in subject.requirement(decision).validated() {
            validators.entry(input).or_default().extend(subject.clauses_of[decision].clone());
        }
    }
    for (input, clauses) in validators.into_iter().filter(|(_, clauses)| !clauses.is_empty()) {
        let mut behaviour = Behaviour::new(subject, [subject.component_of_input[input]], None);
        let Some(&is_bad) = behaviour.bad.get(&input) else { continue };
        let mut wanted = vec![behaviour.is_legal, is_bad];
        wanted.extend(clauses.iter().map(|&clause| !behaviour.is_asked(clause)));
        let Some(call) = example(&behaviour, &wanted, &clauses) else { continue };
        let (header, first) = (&subject.action.inputs[input].header, &subject.clauses[clauses[0]]);
        let (name, asker) = (&header.name, subject.requirement(first.decision));
        diagnostics.push(
            LEFT_OPEN
                .at(header.span, format!("the result is left open when `{name}` is not valid"))
                .here(format!("nothing is expected of `{call}`"))
                .label(asker.header.span, format!("this asks whether `{name}` is valid"))
                .hint(format!("add an `else`, or a requirement with `when not valid({name})`")),
        );
    }
}

fn example(behaviour: &Behaviour, wanted: &[Signal], clauses: &[usize]) -> Option<String> {
    let subject = behaviour.subject;
    let mut query = Query::new(&behaviour.signals, subject.job.options.effort);
    let Found::Some(row) = query.find(&behaviour.signals, wanted) else { return None };
    let requirements = clauses.iter().map(|&at| subject.requirement(subject.clauses[at].decision));
    let read = requirements.take(MOST_LABELS).filter_map(|requirement| requirement.when.as_ref());
    Some(behaviour.spell_call(&behaviour.plain(row, wanted), read))
}
