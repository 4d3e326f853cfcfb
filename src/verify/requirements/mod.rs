//! Mistakes in an action's requirements.
//!
//! No question takes in more than the requirements that bear on it, so time grows with their number
//! and no faster.

mod conditions;
mod contradiction;
mod faults;
mod gaps;

use super::Finding;
use crate::diagnostic::{Diagnostic, has_errors};
use crate::model::{ActionId, Job, SuiteKind};
use crate::space::requirements::{Behaviour, Subject};

/// How many requirements share a solver.
const BATCH: usize = 24;

pub(crate) fn check(job: Job, id: ActionId, diagnostics: &mut Vec<Diagnostic>) -> Option<Finding> {
    let subject = analyse(job, id, diagnostics)?;
    Some(Finding {
        name: subject.action.header.name.clone(),
        kind: SuiteKind::Requirements,
        counts: vec![
            ("requirement", subject.decisions().len()),
            ("cause", subject.graph.causes.len()),
            ("effect", subject.graph.effects.len()),
        ],
        notes: Vec::new(),
    })
}

/// Reports every mistake; `None` after an error.
pub(crate) fn analyse<'a>(
    job: Job<'a>,
    id: ActionId,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Subject<'a>> {
    let (mut subject, start) = (Subject::new(job, id), diagnostics.len());
    faults::check(&mut subject, diagnostics);
    let components = 0..subject.components.len();
    diagnostics.extend(components.filter_map(|at| conditions::check_requires(&subject, at)));
    if !has_errors(&diagnostics[start..]) {
        diagnostics.extend(ask(&subject));
        gaps::check_bad_inputs(&subject, diagnostics);
    }
    (!has_errors(&diagnostics[start..]) && !job.options.is_cancelled()).then_some(subject)
}

enum Question {
    Conditions { own: Option<usize>, decisions: Vec<usize> },
    Contradictions { own: Option<usize>, clauses: Vec<usize> },
    Gap { output: usize },
}

fn ask(subject: &Subject) -> Vec<Diagnostic> {
    let mut questions = Vec::new();
    for component in &subject.components {
        let batches = subject.batches(&component.decisions, BATCH).into_iter();
        questions.extend(batches.map(|(own, decisions)| Question::Conditions { own, decisions }));
    }
    for group in contradiction::groups(subject) {
        for region in subject.regions(&group) {
            let deciding = region.members.iter().map(|&clause| subject.clauses[clause].decision);
            let mut owners: Vec<_> =
                deciding.map(|at| subject.has_given(at).then_some(at)).collect();
            owners.sort_unstable();
            owners.dedup();
            let question = |own| Question::Contradictions { own, clauses: region.members.clone() };
            questions.extend(owners.into_iter().map(question));
        }
    }
    questions.extend((0..subject.action.outputs.len()).map(|output| Question::Gap { output }));
    let answer = |question: Question| {
        let mut found = Vec::new();
        match question {
            _ if subject.job.options.is_cancelled() => {}
            Question::Conditions { own, decisions } => {
                let behaviour = Behaviour::new(subject, [subject.component_of[decisions[0]]], own);
                conditions::check(behaviour, &decisions, &mut found);
            }
            Question::Contradictions { own, clauses } => {
                contradiction::check(subject, &clauses, own, &mut found);
            }
            Question::Gap { output } => found.extend(gaps::check_output(subject, output)),
        }
        found
    };
    subject.job.options.in_parallel(questions, answer).concat()
}
