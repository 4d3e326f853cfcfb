//! Mistakes in an action's signals, and in requirements that only a sequence of calls can show.

use indexmap::IndexMap;

use super::UNDECIDED;
use super::conditions::NEVER_HOLDS;
use crate::diagnostic::{Diagnostic, Span};
use crate::engine::machine::Owner;
use crate::ir::Node;
use crate::model::{Job, Machine, RequirementId};
use crate::space::machine::simulation::{Aim, Event, Explorer, Simulation, Standing};
use crate::space::machine::{Question, Reach};
use crate::verify::machine::problem::{explain, of_simulation};
use crate::verify::{Doubt, report_doubts};

/// An action's sequences of calls, which have no errors.
pub(crate) struct Sequences<'a> {
    pub reach: Reach<'a>,
    /// For the summary: the doubts that are waived.
    pub notes: Vec<String>,
    pub(super) open_goals: Vec<Doubt>,
}

/// `calls` is the machine that stands for the action. `None` after an error.
pub(crate) fn examine<'a>(
    job: Job<'a>,
    calls: &'a Machine,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Sequences<'a>> {
    let (model, action) = (job.model, &job.model[calls.stands_for?]);
    let reach = Reach::simulate(job, calls)
        .map_err(|obstacle| diagnostics.extend(explain(model, calls, obstacle)))
        .ok()?;
    let waiver = action.requirements.iter().find_map(|&id| model[id].waiver.clone());
    let doubts = reach.doubts.iter().filter_map(|question| {
        let (span, question) = match *question {
            Question::BreakSignal(id) => {
                (model[id].header.span, format!("`{}` keeps to its type", model[id].header.name))
            }
            // What single calls can show has been asked of those.
            _ if !action.remembers => return None,
            Question::Contradict => {
                (calls.header.span, "the requirements can contradict each other".to_owned())
            }
            _ => (
                calls.header.span,
                "a signal or a requirement can overflow or divide by zero".to_owned(),
            ),
        };
        Some(doubt(span, &question, waiver.clone()))
    });
    let notes = report_doubts(job, Vec::from_iter(doubts), diagnostics);
    let open_goals = if action.remembers { check_whens(&reach, diagnostics)? } else { Vec::new() };
    Some(Sequences { reach, notes, open_goals })
}

fn doubt(span: Span, question: &str, waiver: Option<String>) -> Doubt {
    let diagnostic = UNDECIDED
        .at(span, format!("cannot tell whether {question}"))
        .note("no sequence of calls was found that shows it, and none was ruled out")
        .hint("narrow the types of the signals, or pass `--effort deep`")
        .hint("to accept this, add `waive \"reason\"` to a requirement of the action");
    Doubt { diagnostic, waiver }
}

/// Warns of each `when` that no sequence makes true, and returns those of which it cannot tell.
fn check_whens(reach: &Reach, diagnostics: &mut Vec<Diagnostic>) -> Option<Vec<Doubt>> {
    let (model, simulation) =
        (reach.job.model, Simulation::new(reach.job, reach.machine, &reach.automaton));
    let (mut aims, mut texts) =
        (IndexMap::<RequirementId, Aim>::new(), reach.automaton.texts.clone());
    for (spot, routine) in simulation.routines() {
        for site in &routine.sites {
            if let Owner::When(id) = site.owner
                && model[id].validated().next().is_none()
                && site.scene.may_know(simulation.stage, &site.expression)
            {
                let holds = Node::all([
                    site.is_reached.clone(),
                    site.holds(simulation.stage, &site.expression, &mut texts),
                ]);
                aims.entry(id).or_default().events.push((spot, Event::Meets(holds)));
            }
        }
    }
    let (ids, aims): (Vec<_>, Vec<_>) = aims.into_iter().unzip();
    let (mut explorer, mut standings) =
        (Explorer::new(&simulation, &aims, false)?, vec![Standing::Unknown; aims.len()]);
    explorer.settle(&aims, &mut standings);
    if explorer.has_mistakes() {
        diagnostics.extend(of_simulation(reach, &mut explorer));
        return None;
    }
    let mut open = Vec::new();
    for (requirement, standing) in ids.into_iter().map(|id| &model[id]).zip(standings) {
        let (name, span) = (&requirement.header.name, requirement.when.as_ref()?.span);
        match standing {
            Standing::Met(_) => {}
            Standing::Impossible => diagnostics.push(
                NEVER_HOLDS
                    .at(span, format!("the `when` of `#{name}` can never hold"))
                    .here("no sequence of calls makes this true")
                    .hint("correct the condition, or widen the types of what it reads"),
            ),
            _ => open.push(doubt(
                span,
                &format!("a test can make the `when` of `#{name}` hold"),
                requirement.waiver.clone(),
            )),
        }
    }
    Some(open)
}
