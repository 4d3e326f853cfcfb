//! An action's requirements to few tests that give MC/DC, with boundary and bad values, and that catch
//! the spec's faults.
//!
//! `goals`, `boundary` and `expected` say what must be shown. `search` and `exact` find calls that show
//! it, or `faults` finds calls that also catch the faults. `plan` puts the parts of an action together,
//! and `steps` makes each call a test.

mod approach;
mod boundary;
mod exact;
mod expected;
mod faults;
mod goal;
mod goals;
mod kept;
mod plan;
mod quantifiers;
mod search;
mod steps;
mod structures;
mod table;

use std::collections::BTreeSet;

use super::{Tests, test_name};
use crate::diagnostic::{Diagnostic, counted};
use crate::model::{ActionId, Change, Job, Place};
use crate::options::{Criterion, Word};
use crate::space::requirements::{Claim, Subject};
use crate::suite::{
    Coverage, Evidence, Kept, KeptKind, KeptStep, Score, StepKind, Suite, SuiteKind, Test,
    Uncovered, Untriggered,
};
use crate::verify::requirements::analyse;
use faults::{Faults, Verdict};
use goal::{Kind, Purpose};
use plan::{Call, Plan};

/// How many of a test's goals its description names.
const MOST_DESCRIBED: usize = 4;

const UNSTEERED: &str = "it may need the `given` steps of two requirements in one test";

/// `None` only after an error.
pub(super) fn score(
    job: Job,
    id: ActionId,
    tests: Tests,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Score> {
    let mut subject = analyse(job, id, diagnostics)?.subject;
    subject.tie_for_faults(true);
    let tests = match tests {
        Tests::Generated(tests) => {
            let calls =
                kept::still_valid(&mut subject, &Vec::from_iter(tests.iter().map(Kept::of)));
            return Some(faults::score_calls(&subject, &calls));
        }
        Tests::Written(tests) => tests,
    };
    let (mut calls, mut checks) = (kept::KeptCalls::new(), faults::Written::new());
    for step in tests.iter().flat_map(|test| &test.steps).filter(|step| step.action() == Some(id)) {
        let StepKind::Call { arguments, .. } = &step.kind else { continue };
        let arguments: Vec<_> = arguments.iter().map(|it| it.value().cloned()).collect();
        // Nothing is known of a call whose result turns on an earlier output.
        if arguments.iter().enumerate().any(|(at, it)| it.is_none() && !subject.passes_on(at)) {
            continue;
        }
        let steps = vec![KeptStep::new(KeptKind::Call { action: id, arguments }, None)];
        for (call, words) in kept::still_valid(&mut subject, &[Kept { covers: Vec::new(), steps }])
        {
            let (position, _) = calls.insert_full(call, words);
            checks.resize(calls.len(), Vec::new());
            let is_earlier = |place| matches!(place, Place::StepOutput { .. } | Place::Held { .. });
            let own = step.expect.iter().filter(|check| !check.condition.places().any(is_earlier));
            checks[position]
                .extend(own.map(|it| Claim::new(job.model.flatten_check(id, &it.condition))));
        }
    }
    Some(faults::score_written(&subject, &calls, &checks))
}

/// The kept tests that are still valid, in order, and new ones for the goals that they leave.
pub(super) fn extend(subject: &mut Subject, kept: &[Kept]) -> Result<Suite, Diagnostic> {
    // The faults of an action that remembers are for its sequences to catch.
    let has_faults = !subject.action.remembers;
    let seeks_faults =
        has_faults && subject.job.requirement_criterion(subject.id) == Criterion::Faults;
    subject.tie_for_faults(seeks_faults);
    let (faults, kept) =
        (seeks_faults.then(|| Faults::of(subject)), kept::still_valid(subject, kept));
    let plan = Plan::of(subject, &kept, faults.as_ref());
    let calls = plan.calls.iter().cloned().collect();
    let mut suite = suite(subject, plan, faults.as_ref())?;
    if has_faults && !seeks_faults {
        subject.tie_for_faults(true);
        let calls = kept::judged(subject, calls);
        suite.score = Some(faults::score_calls(subject, &calls));
    }
    Ok(suite)
}

fn suite(subject: &Subject, mut plan: Plan, faults: Option<&Faults>) -> Result<Suite, Diagnostic> {
    let verdicts = Faults::settle(std::mem::take(&mut plan.verdicts));
    let mut catches = vec![Vec::new(); plan.calls.len()];
    for (fault, verdict) in &verdicts {
        if let (Some(faults), &Verdict::Caught { is_shared: false, call }) = (faults, verdict) {
            catches[call].push(faults.change(*fault));
        }
    }
    let mut purposes = vec![Vec::new(); plan.calls.len()];
    for (purpose, calls) in &plan.covered {
        purposes[calls[0]].push((purpose, true));
        purposes[calls[1]].extend((calls[0] != calls[1]).then_some((purpose, false)));
    }
    let tests =
        subject.job.options.in_parallel(purposes.into_iter().enumerate(), |(at, served)| {
            test(subject, &plan.calls[at], served, &catches[at])
        });
    let tests = tests.into_iter().collect::<Result<_, _>>()?;

    let header = subject.action.header.clone();
    let mut suite = Suite::new(header, SuiteKind::Requirements, coverage(subject, &plan), tests);
    suite.score = faults.map(|faults| faults.score(&verdicts));
    suite.untriggered = untriggered(subject, &plan);
    suite.decisions = table::table(subject, &plan);
    if suite.decisions.is_none() {
        suite.notes.push("the decision table is left out: it has over a million cells".to_owned());
    }
    let masked = table::pairs(subject, &plan).filter(|pair| pair.masking).count();
    if masked > 0 {
        suite.notes.push(format!("{} shown by masking", counted(masked, "condition")));
    }
    let evidence = plan.covered.into_iter().map(|(purpose, tests)| {
        let (goal, masking) = match purpose.kind {
            Kind::Pair { cause, masking } => {
                (subject.graph.causes[cause].condition.spell(subject.job.model), Some(masking))
            }
            _ => (purpose.text, None),
        };
        let requirement = purpose.decision.map(|at| subject.action.requirements[at]);
        Evidence { requirement, goal, masking, tests }
    });
    suite.evidence = evidence.collect();
    Ok(suite)
}

/// Each `then` and `else` that no call leads to.
fn untriggered(subject: &Subject, plan: &Plan) -> Vec<Untriggered> {
    let outcomes = plan.impossible.iter().filter(|(purpose, _)| purpose.kind == Kind::Outcome);
    let each = outcomes.filter_map(|(purpose, _)| {
        let requirement = subject.action.requirements[purpose.decision?];
        let waiver = subject.job.model[requirement].waiver.clone();
        let reason = format!("there is no call in which {}", purpose.text);
        Some(Untriggered { requirement, reason, is_whole: false, waiver })
    });
    each.collect()
}

fn coverage(subject: &Subject, plan: &Plan) -> Coverage {
    let uncovered = |purpose: &Purpose, reason: &str| {
        let goal = match purpose.decision {
            Some(decision) => format!("{}: {}", subject.name(decision), purpose.text),
            None => purpose.text.clone(),
        };
        let id = purpose.decision.map(|decision| subject.action.requirements[decision]);
        Uncovered {
            covers: Vec::from_iter(id),
            waiver: id.and_then(|id| subject.job.model[id].waiver.clone()),
            ..Uncovered::new(goal, reason.to_owned(), 1)
        }
    };
    let needs_two = |decision| subject.may_need_two_givens(decision);
    let (unsteered, impossible): (Vec<_>, Vec<_>) =
        plan.impossible.iter().partition(|(goal, _)| goal.decision.is_some_and(needs_two));
    // A goal that several scenarios could meet, or that none is known to, is in no bound.
    let is_bounded =
        plan.open.is_empty() && !subject.decisions().any(|at| subject.hangs_on_given(at));
    let undecided = plan.open.iter().map(|goal| uncovered(goal, goals::UNDECIDED));
    Coverage {
        criterion: subject.job.requirement_criterion(subject.id).word().to_owned(),
        goal_noun: "goal",
        goals: plan.covered.len() + plan.impossible.len() + plan.open.len(),
        covered: plan.covered.len(),
        impossible: (impossible.into_iter())
            .map(|(goal, reason)| Uncovered { waiver: None, ..uncovered(goal, reason) })
            .collect(),
        open: undecided
            .chain(unsteered.into_iter().map(|(goal, _)| uncovered(goal, UNSTEERED)))
            .collect(),
        size: plan.calls.len() as u64,
        lower_bound: is_bounded.then_some(plan.lower_bound as u64),
    }
}

/// `served` are the goals that the call meets, each with whether a pair's cause is true in it.
/// `catches` are the faults that the call is there for.
fn test(
    subject: &Subject,
    call: &Call,
    mut served: Vec<(&Purpose, bool)>,
    catches: &[&Change],
) -> Result<Test, Diagnostic> {
    served.sort_by_key(|(purpose, _)| purpose.kind);
    let trial = served.iter().find_map(|(purpose, _)| match purpose.kind {
        Kind::Trial { input, strategy } => Some((input, strategy)),
        _ => None,
    });
    let decisions: BTreeSet<_> =
        served.iter().filter_map(|(purpose, _)| purpose.decision).chain(call.own).collect();
    let first = decisions.first().map(|&decision| &subject.requirement(decision).header);
    let span = first.unwrap_or(&subject.action.header).span;

    let describe = |&(purpose, is_true): &(&Purpose, bool)| match purpose.kind {
        Kind::Pair { cause, .. } => {
            let cause = subject.graph.causes[cause].condition.spell(subject.job.model);
            format!("`{cause}` {is_true}")
        }
        _ => purpose.text.clone(),
    };
    let described: indexmap::IndexSet<_> = served.iter().map(describe).collect();
    let mut words: Vec<_> = described.iter().take(MOST_DESCRIBED).cloned().collect();
    if described.len() > MOST_DESCRIBED {
        words.push(format!("and {} more", described.len() - MOST_DESCRIBED));
    }
    let sources = subject.job.sources;
    let name = match (served.first(), decisions.first()) {
        (Some((purpose, _)), _) if !purpose.name.is_empty() => purpose.name.clone(),
        (Some(first @ (purpose, _)), _) if purpose.kind != Kind::Outcome => describe(first),
        (_, Some(&decision)) => subject.name(decision),
        _ if let Some(change) = catches.first() => format!("catches {}", change.sides(sources)[1]),
        _ => "kept".to_owned(),
    };
    let mut test = steps::build(subject, call, trial, span)?.finish(test_name(&name));
    let tries = (!words.is_empty()).then(|| format!("Tries {}.", words.join("; ")));
    let alone = catches.split_first().map(|(first, rest)| {
        let more =
            if rest.is_empty() { String::new() } else { format!(", and {} more", rest.len()) };
        format!("Catches the fault in which {}{more}.", first.spell(sources))
    });
    test.doc = tries.into_iter().chain(alone).reduce(|first, second| format!("{first} {second}"));
    test.covers = decisions.into_iter().map(|at| subject.action.requirements[at]).collect();
    Ok(test)
}
