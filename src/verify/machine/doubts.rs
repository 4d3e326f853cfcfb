//! What is undecided about a machine: exploration did not meet it, and the solver could not rule it out.

use crate::diagnostic::{Code, Diagnostic, Span, Undecided};
use crate::model::{StateId, Transition};
use crate::space::machine::{Hazard, Question, Reach};
use crate::verify::Doubt;

const UNPROVED: Code = Code::undecided("W0406", Undecided::Open);
const OPEN_GOAL: Code = Code::undecided("W0407", Undecided::Open);

/// The invariants and the transitions that may go wrong.
pub(super) fn unproved(reach: &Reach) -> impl Iterator<Item = Doubt> {
    let machine = reach.machine;
    reach.doubts.iter().filter_map(move |question| {
        let (transition, event) = match *question {
            Question::BreakInvariant(index) => {
                let span = machine.invariants[index].span;
                let diagnostic =
                    warn(reach, UNPROVED, span, "the invariant is neither proved nor broken");
                return Some(Doubt { diagnostic, waiver: None });
            }
            Question::Meet(Hazard::Range(at)) => (at, "can take a value out of its range"),
            Question::Meet(Hazard::Fault(at)) => (at, "can overflow or divide by zero"),
            Question::Meet(Hazard::Clash(at)) => (at, "is ever enabled together with another"),
            Question::Meet(Hazard::Unfixed(at)) => (at, "reads an output only where it is fixed"),
            Question::BreakSignal(id) => {
                let header = &reach.job.model[id].header;
                let message = format!("cannot tell whether `{}` keeps to its type", header.name);
                return Some(Doubt {
                    diagnostic: warn(reach, UNPROVED, header.span, &message),
                    waiver: None,
                });
            }
            Question::Contradict => return None,
            Question::NeverRest(label) => {
                (reach.automaton.moves[label as usize].transition, "can fire for ever")
            }
            Question::Fire(_) => return None,
        };
        Some(about(reach, UNPROVED, machine.transition(transition), event))
    })
}

/// The transitions that no explored run fires from one of their sources, though another run might.
pub(super) fn open_transitions(reach: &Reach) -> impl Iterator<Item = Doubt> {
    reach.machine.transitions.iter().enumerate().filter_map(move |(index, transition)| {
        let open = reach.labels_of(index).find(|&it| reach.may_fire(it) && !reach.has_move(it))?;
        let source = &reach.machine[reach.automaton.moves[open as usize].from].header.name;
        Some(about(reach, OPEN_GOAL, transition, &format!("ever fires from `{source}`")))
    })
}

/// A state from which no explored run leads to a final state, though another run might.
pub(super) fn open_end(reach: &Reach, state: StateId) -> Doubt {
    let header = &reach.machine[state].header;
    let message =
        format!("cannot tell whether a final state can be reached from `{}`", header.name);
    let moves = (0..).zip(&reach.automaton.moves);
    let mut touching = moves.filter(|(_, each)| each.from == state || each.to == state);
    let waiver = touching.find_map(|(label, _)| reach.waiver(reach.transition(label)));
    Doubt { diagnostic: warn(reach, OPEN_GOAL, header.span, &message), waiver }
}

fn about(reach: &Reach, code: Code, transition: &Transition, event: &str) -> Doubt {
    let message = format!("cannot tell whether this transition {event}");
    let diagnostic = warn(reach, code, transition.span, &message)
        .hint("to accept this, end the transition with `waive \"reason\"`");
    Doubt { diagnostic, waiver: reach.waiver(transition) }
}

fn warn(reach: &Reach, code: Code, span: Span, message: &str) -> Diagnostic {
    let warning = code.at(span, message);
    match reach.doubt() {
        Some(doubt) if reach.simulated.is_some() => {
            warning.note(doubt).hint("state what holds as an `invariant`, or pass `--effort deep`")
        }
        Some(doubt) if reach.has_every_step() => warning
            .note(doubt)
            .hint("widen the bounded variable, or add a guard that keeps it in range"),
        Some(doubt) => warning.note(doubt).hint("narrow the input's type, or pass `--effort deep`"),
        None => {
            warning.hint("add a guard, state what holds as an `invariant`, or pass `--effort deep`")
        }
    }
}
