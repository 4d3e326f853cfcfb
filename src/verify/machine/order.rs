//! Runs that do things in the wrong order: a held variable read before it is set, and an action
//! called before one that it `needs`.

use crate::diagnostic::{Code, Diagnostic};
use crate::engine::machine::{Label, Offer, Step};
use crate::model::{ActionId, Expression, Place, Transition, Trigger};
use crate::space::machine::{NOT_YET_HELD, Reach, Tree, arrival_checks};

const UNSEEN_PREREQUISITE: Code = Code::warning("W0404");

/// Of a machine whose configurations are too many to list, so many are looked at.
const MOST_UNLISTED: usize = 64;

pub(super) fn check(reach: &Reach, diagnostics: &mut Vec<Diagnostic>) {
    let variables = reach.machine.variables.iter().enumerate();
    let unset = variables.filter(|(_, variable)| variable.initial.is_none());
    diagnostics.extend(unset.filter_map(|(index, _)| early_read(reach, index)));

    let mut called: Vec<_> =
        reach.machine.transitions.iter().filter_map(Transition::action).collect();
    called.sort_unstable();
    called.dedup();
    let is_needed = |action| called.iter().any(|&it| reach.job.model[it].needs.contains(action));
    let needed = called.iter().filter(|action| is_needed(action));
    diagnostics.extend(needed.filter_map(|&action| early_call(reach, action)));
}

fn early_read(reach: &Reach, variable: usize) -> Option<Diagnostic> {
    let (machine, narrator) = (reach.machine, reach.narrator());
    let reads = |expression: &Expression| {
        let places = [Place::Variable(variable), Place::OldVariable(variable)];
        expression.places().any(|place| places.contains(&place))
    };
    let may_read = |label: Label| {
        let transition = reach.transition(label);
        let arguments = match &transition.trigger {
            Trigger::Call(call) => &call.arguments[..],
            _ => &[],
        };
        (arguments.iter().flatten().chain(&transition.expect).chain(&machine.always))
            .chain(transition.assignments.iter().map(|assignment| &assignment.value))
            .chain(arrival_checks(machine, reach.automaton.moves[label as usize].to))
            .any(reads)
    };
    let sets = |label| reach.transition(label).assignments.iter().any(|it| it.variable == variable);
    // A check may need the variable only in some configurations, so each suspect step is tried.
    let complain = |from: &[u64], step: &_, inputs: &[i64]| {
        let mut run = narrator.at(from);
        let others = (0..machine.variables.len()).filter(|&index| index != variable);
        let is_carried =
            |other: usize| reach.flat().variables[other].role == crate::model::Role::Carried;
        for other in
            others.filter(|&other| machine.variables[other].initial.is_none() || is_carried(other))
        {
            run.forget(other);
        }
        run.attempt(step, inputs).err().filter(|error| error.code == NOT_YET_HELD)
    };
    first_step(reach, sets, may_read, |_, _| true, complain)
}

fn early_call(reach: &Reach, needed: ActionId) -> Option<Diagnostic> {
    let model = reach.job.model;
    let action = |label| reach.transition(label).action();
    let needs = |label| action(label).is_some_and(|it| model[it].needs.contains(&needed));
    first_step(
        reach,
        |label| action(label) == Some(needed),
        needs,
        |_, _| true,
        |_, step, _| {
            let [early, needed] =
                [action(step.chain[0])?, needed].map(|each| &model[each].header.name);
            let span = reach.transition(step.chain[0]).span;
            let warning = UNSEEN_PREREQUISITE
                .at(span, format!("`{early}` can be called before `{needed}`, which it needs"))
                .here(format!(
                    "a test calls `{needed}` first, and the machine does not see that call"
                ))
                .hint(format!(
                    "let the machine reach this only after `{needed}`, or drop the `needs`"
                ));
            Some(warning)
        },
    )
}

/// The complaint about the nearest `suspect` step that has no `remedy` before it in its run.
/// A step is looked at only if it `is_new`.
pub(super) fn first_step(
    reach: &Reach,
    remedy: impl Fn(Label) -> bool,
    suspect: impl Fn(Label) -> bool,
    mut is_new: impl FnMut(&[u64], &Step) -> bool,
    complain: impl Fn(&[u64], &Step, &[i64]) -> Option<Diagnostic>,
) -> Option<Diagnostic> {
    let labels = 0..reach.automaton.moves.len() as Label;
    let (remedies, suspects): (Vec<_>, Vec<_>) =
        labels.map(|label| (remedy(label), suspect(label))).unzip();
    let has = |marks: &[bool], chain: &[Label]| chain.iter().any(|&it| marks[it as usize]);
    // A simulation's offers have too many calls to try them all.
    let calls = |offer: &Offer| {
        offer.chosen().map(|(_, it)| it.constants.len() + 1).fold(1, usize::saturating_mul)
    };
    let is_vast = reach.simulated.is_some()
        && reach.automaton.steps.iter().flatten().any(|it| calls(it) > 1 << 10);
    if has(&remedies, &reach.start.chain) || !suspects.contains(&true) || is_vast {
        return None;
    }
    let (mut tree, mut arcs) = (Tree::new(&reach.automaton, &reach.start.target), Vec::new());
    while let Some(node) = tree.pending()
        && (reach.simulated.is_none() || (node as usize) < MOST_UNLISTED)
        && !reach.job.options.is_cancelled()
    {
        let (from, mut found) = (tree.configuration(node).to_vec(), None);
        arcs.clear();
        tree.expand(&mut arcs, |chain, target| {
            let step = Step { chain: chain.into(), target: target.into() };
            if found.is_none() && has(&suspects, chain) && is_new(&from, &step) {
                let inputs = reach.automaton.interpreter().inputs_of(&from, &step);
                found = complain(&from, &step, &inputs).map(|it| (it, chain[0], inputs));
            }
            !has(&remedies, chain)
        });
        if let Some((complaint, label, inputs)) = found {
            let last = Some((reach.automaton.offer(label), &inputs[..]));
            let run = reach.narrator().tell(&reach.start.target, &tree.run_to(node), last);
            return Some(complaint.note(run));
        }
    }
    None
}
