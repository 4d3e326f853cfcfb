//! Conditions that can never hold, or never matter.

use super::{Answers, doubt};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::Term;
use crate::space::requirements::{Behaviour, Found, Influence, Query, Signal, Subject, outputs};

const NO_CALL: Code = Code::error("E0602");
pub(super) const NEVER_HOLDS: Code = Code::warning("W0602");
const NEVER_MATTERS: Code = Code::warning("W0603");

/// Whether some call meets a component's `require` lines.
pub(super) fn check_requires(subject: &Subject, component: usize) -> Option<Diagnostic> {
    subject.components[component].requires.first()?;
    let behaviour = Behaviour::new(subject, [component], None);
    let mut query = Query::new(&behaviour.signals, subject.job.options.effort);
    let requires: Vec<_> = behaviour.requires.iter().map(|require| require.truth.holds).collect();
    let all = [&requires[..], &[!behaviour.any_bad]].concat();
    if !query.find(&behaviour.signals, &all).is_none() {
        return None;
    }
    let message = format!("`{}` can never be called", subject.action.header.name);
    let mut diagnostic = NO_CALL.message(message);
    let culprits = query.blame(&behaviour.signals, &[!behaviour.any_bad], &requires);
    for &at in &culprits {
        let label =
            if culprits.len() == 1 { "no inputs meet this" } else { "no inputs meet all of these" };
        diagnostic =
            diagnostic.label(subject.action.requires[behaviour.requires[at].index].span, label);
    }
    Some(diagnostic.hint("loosen a `require`, or widen the inputs' types"))
}

pub(super) fn check(mut behaviour: Behaviour, decisions: &[usize], found: &mut Answers) {
    let subject = behaviour.subject;
    let mut query = Query::new(&behaviour.signals, subject.job.options.effort);
    for &decision in decisions {
        // One that hangs on another's `given` is judged in that one's tests too, when they are made.
        let when = subject.requirement(decision).when.as_ref();
        let Some(when) = when.filter(|_| !subject.hangs_on_given(decision)) else { continue };
        let fires = behaviour.fires(decision, true);
        match query.find(&behaviour.signals, &[behaviour.is_legal, fires]) {
            Found::Some(_) => {}
            Found::None => {
                found.mistakes.extend(never_holds(&mut behaviour, &mut query, decision));
                continue;
            }
            Found::Unknown => {
                found.open_goals.push(doubt(subject, [decision], when.span, "this can hold"));
                continue;
            }
        }
        let stated = &subject.graph.decisions[decision];
        for (&cause, written) in stated.causes.iter().zip(&stated.written) {
            // Asking whether an input is valid also says where the requirement applies.
            if matches!(written.term, Term::Valid(..))
                && written.places().any(|place| behaviour.may_be_bad(place))
            {
                continue;
            }
            match Influence::of(&mut behaviour, decision, cause).pair(&behaviour, &mut query) {
                Found::Some(_) => continue,
                Found::None => {}
                Found::Unknown => {
                    found.open_goals.push(doubt(
                        subject,
                        [decision],
                        written.span,
                        "this ever matters",
                    ));
                    continue;
                }
            }
            let (truth, applies) = (behaviour.truth(written), behaviour.applies(decision));
            let mut find = |wanted: Signal| {
                query.find(&behaviour.signals, &[behaviour.is_legal, applies, wanted])
            };
            let label = match (find(truth.holds), find(truth.fails)) {
                (Found::None, _) => "this is never true",
                (_, Found::None) if truth.is_total() => "this is always true",
                (_, Found::None) => "this is true wherever it has a value",
                _ => "the other conditions settle the result without it",
            };
            let (name, text) = (subject.name(decision), written.spell(subject.job.model));
            let mut diagnostic = NEVER_MATTERS
                .at(written.span, format!("`{text}` never matters to `{name}`"))
                .here(label);
            if let Found::Some(row) = find(fires) {
                let call = behaviour.spell_call(&behaviour.plain(row, &[fires]), &stated.written);
                diagnostic = diagnostic.note(format!("the `when` holds, for example, in `{call}`"));
            }
            found
                .mistakes
                .push(diagnostic.hint("remove it, or look for a slip in the conditions around it"));
        }
    }
}

fn never_holds(
    behaviour: &mut Behaviour,
    query: &mut Query,
    decision: usize,
) -> Option<Diagnostic> {
    let subject = behaviour.subject;
    let when = subject.requirement(decision).when.as_ref()?;
    let conjuncts = when.conjuncts();
    let mut suspects: Vec<_> = conjuncts.iter().map(|part| behaviour.truth(part).holds).collect();
    suspects.extend(behaviour.requires.iter().map(|require| require.truth.holds));
    let fixed = [behaviour.is_tried, behaviour.applies(decision)];
    let culprits = query.blame(&behaviour.signals, &fixed, &suspects);
    let mut diagnostic =
        NEVER_HOLDS.message(format!("the `when` of `{}` can never hold", subject.name(decision)));
    for (index, &at) in culprits.iter().enumerate() {
        let (span, label) = match conjuncts.get(at) {
            Some(part) if culprits.len() == 1 => (part.span, "no input makes this true"),
            Some(part) if index == 0 => (part.span, "this cannot be true"),
            Some(part) => (part.span, "together with this"),
            None => {
                let require = behaviour.requires[at - conjuncts.len()].index;
                (subject.action.requires[require].span, "in a call that meets this")
            }
        };
        diagnostic = diagnostic.label(span, label);
    }
    if let Some((&last, rest)) = culprits.split_last().filter(|_| culprits.len() > 1) {
        let wanted: Vec<_> = rest.iter().map(|&at| suspects[at]).chain(fixed).collect();
        if let Found::Some(row) = query.find(&behaviour.signals, &wanted) {
            let call = behaviour.spell_call(&behaviour.plain(row, &wanted), [when]);
            let missed = conjuncts.get(last).map_or("the `require`".to_owned(), |part| {
                format!("`{}`", part.spell(subject.job.model))
            });
            diagnostic = diagnostic.note(format!("`{call}` meets the rest, but not {missed}"));
        }
    }
    if outputs(when).next().is_some() {
        diagnostic = diagnostic.note("an output counts here only where `==` or a default fixes it");
    }
    if diagnostic.labels.is_empty() {
        diagnostic = diagnostic.label(when.span, "no input makes this true");
    }
    Some(
        diagnostic
            .hint("correct the condition; to try an input outside its type, write `not valid(x)`"),
    )
}
