//! Mistakes in an action's requirements.
//!
//! No question takes in more than the requirements that bear on it, so time grows with their number
//! and no faster.

mod conditions;
mod contradiction;
mod faults;
mod gaps;
mod sequences;

pub(crate) use contradiction::CONTRADICTION;
pub(crate) use sequences::Sequences;

use super::{Doubt, Finding, report_doubts};
use crate::diagnostic::{Code, Diagnostic, Span, Undecided, has_errors};
use crate::model::{ActionId, Job, Machine, Place, Requirement, SuiteKind};
use crate::space::requirements::{Behaviour, Subject};

const UNDECIDED: Code = Code::undecided("W0605", Undecided::Open);

/// How many requirements share a solver.
const BATCH: usize = 24;

pub(crate) fn check(job: Job, id: ActionId, diagnostics: &mut Vec<Diagnostic>) -> Option<Finding> {
    let (action, calls) = (&job.model[id], Machine::of_calls(job.model, id));
    let (singles, sequences) = examine(job, &calls, diagnostics)?;
    let (mut counts, mut notes, mut open_goals) =
        (vec![("requirement", action.requirements.len())], Vec::new(), Vec::new());
    if let Some(Analysed { subject, notes: own, open_goals: open }) = singles {
        counts.extend([
            ("cause", subject.graph.causes.len()),
            ("effect", subject.graph.effects.len()),
        ]);
        (notes, open_goals) = (own, open);
    }
    if let Some(sequences) = sequences {
        notes.extend(sequences.notes);
        open_goals.extend(sequences.open_goals);
    }
    // A suite has these among its open goals, so `gen` does not report them a second time.
    notes.extend(report_doubts(job, open_goals, diagnostics));
    Some(Finding { name: action.header.name.clone(), kind: SuiteKind::Requirements, counts, notes })
}

/// Reports every mistake in an action's single calls and in its sequences, as far as it has need of
/// each. `calls` is the machine that stands for it. `None` after an error.
pub(crate) fn examine<'a>(
    job: Job<'a>,
    calls: &'a Machine,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<(Option<Analysed<'a>>, Option<Sequences<'a>>)> {
    let (id, model) = (calls.stands_for?, job.model);
    let is_single = |it: &Requirement| {
        !it.given.is_empty() || !it.additions.is_empty() || it.validated().next().is_some()
    };
    let has_singles = !model[id].remembers
        || !model[id].trials.is_empty()
        || model[id].requirements.iter().any(|&it| is_single(&model[it]));
    let mut found = Vec::new();
    let singles = has_singles.then(|| analyse(job, id, &mut found));
    // A first call shows a real error, but what it lacks a later call may have.
    diagnostics.extend(found.into_iter().filter(|it| !model[id].remembers || !it.is_warning()));
    let singles = singles.map_or(Some(None), |analysed| analysed.map(Some))?;
    let keeps_observation =
        model[id].fixed.iter().any(|(place, _)| matches!(place, Place::Observation(_)));
    if model[id].signals.is_empty() && !keeps_observation {
        return Some((singles, None));
    }
    Some((singles, Some(sequences::examine(job, calls, diagnostics)?)))
}

/// Requirements that have no errors.
pub(crate) struct Analysed<'a> {
    pub subject: Subject<'a>,
    /// For the summary: the doubts that are waived.
    pub notes: Vec<String>,
    open_goals: Vec<Doubt>,
}

/// What some questions have turned up.
#[derive(Default)]
struct Answers {
    mistakes: Vec<Diagnostic>,
    /// Mistakes that were neither found nor ruled out.
    doubts: Vec<Doubt>,
    open_goals: Vec<Doubt>,
}

/// Reports every mistake; `None` after an error.
pub(crate) fn analyse<'a>(
    job: Job<'a>,
    id: ActionId,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Analysed<'a>> {
    let (mut subject, mut found) = (Subject::new(job, id), Answers::default());
    faults::check(&mut subject, &mut found);
    let components = 0..subject.components.len();
    found.mistakes.extend(components.filter_map(|at| conditions::check_requires(&subject, at)));
    found.mistakes.extend(super::raising::check_defaults(&subject));
    if !has_errors(&found.mistakes) {
        for Answers { mistakes, doubts, open_goals } in ask(&subject) {
            found.mistakes.extend(mistakes);
            found.doubts.extend(doubts);
            found.open_goals.extend(open_goals);
        }
        gaps::check_bad_inputs(&subject, &mut found.mistakes);
    }
    let is_sound = !has_errors(&found.mistakes) && !job.options.is_cancelled();
    diagnostics.extend(found.mistakes);
    is_sound.then(|| {
        let notes = report_doubts(job, found.doubts, diagnostics);
        Analysed { subject, notes, open_goals: found.open_goals }
    })
}

/// A question that the solver could not decide. Any of the requirements concerned may waive it.
fn doubt(
    subject: &Subject,
    concerned: impl IntoIterator<Item = usize>,
    span: Span,
    question: &str,
) -> Doubt {
    let diagnostic = UNDECIDED
        .at(span, format!("cannot tell whether {question}"))
        .note("float arithmetic and free strings are known only in part, and effort is limited")
        .hint("use stepped ranges and listed strings, or pass `--effort deep`")
        .hint("to accept this, add `waive \"reason\"` to the requirement");
    let waiver = concerned.into_iter().find_map(|at| subject.requirement(at).waiver.clone());
    Doubt { diagnostic, waiver }
}

enum Question {
    Conditions { own: Option<usize>, decisions: Vec<usize> },
    Contradictions { own: Option<usize>, clauses: Vec<usize> },
    Gap { output: usize },
}

fn ask(subject: &Subject) -> Vec<Answers> {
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
    questions.extend(
        (0..subject.written[subject.id].outputs.len()).map(|output| Question::Gap { output }),
    );
    let answer = |question: Question| {
        let mut found = Answers::default();
        match question {
            _ if subject.job.options.is_cancelled() => {}
            Question::Conditions { own, decisions } => {
                let behaviour = Behaviour::new(subject, [subject.component_of[decisions[0]]], own);
                conditions::check(behaviour, &decisions, &mut found);
            }
            Question::Contradictions { own, clauses } => {
                contradiction::check(subject, &clauses, own, &mut found);
            }
            Question::Gap { output } => found.mistakes.extend(gaps::check_output(subject, output)),
        }
        found
    };
    subject.job.options.in_parallel(questions, answer)
}
