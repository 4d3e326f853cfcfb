//! Transitions whose checks a requirement forbids, for any inputs that the transition allows.
//!
//! The solver proposes a call in which a check and a requirement can differ. The call is then made
//! on the machine, to see whether they must.

use crate::diagnostic::Diagnostic;
use crate::engine::machine::Label;
use crate::model::{Call, Expression, Trigger};
use crate::solve::{Answer, Literal};
use crate::space::machine::{Probe, Reach, Rehearsal};
use crate::verify::clash::forbidden;

pub(super) fn check(reach: &Reach, diagnostics: &mut Vec<Diagnostic>) {
    for (index, transition) in reach.machine.transitions.iter().enumerate() {
        let Trigger::Call(call) = &transition.trigger else { continue };
        let mut labels = reach.labels_of(index).filter(|&label| reach.has_move(label));
        diagnostics.extend(labels.find_map(|label| search(reach, label, call)));
    }
}

/// A consequence of a requirement, and the checks that speak of the same.
struct Demand {
    when: Option<Expression>,
    effect: Expression,
    checks: Vec<Expression>,
}

fn demands(reach: &Reach, label: Label, call: &Call) -> Vec<Demand> {
    let (model, action) = (reach.job.model, &reach.job.model[call.action]);
    let written = reach.checks_before(label);
    let mut checks: Vec<_> = written.iter().flat_map(Expression::conjuncts).collect();
    let asks_ending = checks.iter().any(|check| action.asks_ending(check));
    let ending = reach.transition(label).expect.as_ref().and(action.implied_ending(&checks));
    checks.extend(&ending);

    let mut demands = Vec::new();
    for requirement in action.requirements.iter().map(|&id| &model[id]) {
        for side in [true, false].into_iter().filter(|_| requirement.given.is_empty()) {
            for effect in requirement.consequences(side) {
                // How the call ends bears on every output, but only once somebody speaks of it.
                let minds_ending = asks_ending || action.asks_ending(effect);
                let meant = |it: &Expression| {
                    if minds_ending { action.minding_ending(it) } else { it.clone() }
                };
                let effect = meant(effect);
                let is_alike = |check: &Expression| {
                    check.named().any(|it| effect.named().any(|own| own == it))
                };
                let checks: Vec<_> = checks.iter().map(|it| meant(it)).filter(is_alike).collect();
                if !checks.is_empty() {
                    let when = requirement.when.as_ref().map(|it| reach.with_arguments(label, it));
                    let when = when.map(|when| if side { when } else { when.negated() });
                    demands.push(Demand {
                        when,
                        effect: reach.with_arguments(label, &effect),
                        checks,
                    });
                }
            }
        }
    }
    demands
}

fn search(reach: &Reach, label: Label, call: &Call) -> Option<Diagnostic> {
    let model = reach.job.model;
    model[call.action].requirements.first()?;
    let demands = demands(reach, label, call);
    demands.first()?;
    let all = demands.iter().flat_map(|it| it.when.iter().chain(&it.checks).chain([&it.effect]));
    let declared = |place| model.type_in_call(Some(call.action), place);
    let mut probe = Probe::new(reach, label, &Vec::from_iter(all), declared);

    // Each way for a reply to meet the checks and not a requirement, or the reverse.
    let (inquiry, mut differences) = (&mut probe.inquiry, Vec::new());
    for Demand { when, effect, checks } in &demands {
        let applies = when.as_ref().map_or(Literal::TRUE, |when| inquiry.holds(when));
        let checks: Vec<_> = checks.iter().map(|check| inquiry.holds(check)).collect();
        let (is_expected, is_met) = (inquiry.solver.all(checks), inquiry.holds(effect));
        let ways = [[applies, is_expected, !is_met], [applies, !is_expected, is_met]];
        differences.extend(ways.map(|way| inquiry.solver.all(way)));
    }
    let differs = inquiry.solver.any(differences.clone());
    if let Answer::None(_) = inquiry.solver.solve(&[probe.is_allowed, differs]) {
        return None;
    }
    probe.find_anywhere(|probe, from, is_there| {
        let mut untried = differences.clone();
        loop {
            let solver = &mut probe.inquiry.solver;
            let differs = solver.any(untried.iter().copied());
            let Answer::Witness(witness) = solver.solve(&[probe.is_allowed, is_there, differs])
            else {
                return None;
            };
            untried.retain(|&difference| !solver.is_true(difference));
            if let found @ Some(_) = confirm(probe, call, from, &witness) {
                return found;
            }
        }
    })
}

fn confirm(probe: &Probe, call: &Call, from: &[u64], witness: &[i64]) -> Option<Diagnostic> {
    let Rehearsal { place, arguments, checks } = probe.rehearse(from, witness)?;
    let (reach, checks) = (probe.reach, checks.ok()?);
    let mut checks = Vec::from_iter(&checks);
    // Without an `expect`, the requirements themselves say how the call ends.
    let expect = reach.transition(probe.label).expect.as_ref();
    let ending = expect.and(reach.job.model[call.action].implied_ending(&checks));
    checks.extend(&ending);
    let warning = forbidden(reach.job, call.action, &arguments, &checks)?;
    Some(warning.note(format!("`{}` makes it in {place}", reach.machine.header.name)))
}
