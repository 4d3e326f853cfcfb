//! What holds of a machine beyond what was explored: for inputs that were only sampled, and past
//! the range of a `bounded` variable.
//!
//! A question is ruled out by induction over a few steps (Sheeran, Singh and Stålmarck, "Checking
//! safety properties using induction and a SAT-solver", 2000). The search for its base case starts
//! from explored configurations, so a run that it finds is one that exploration can be taught.

mod closure;
mod domains;
mod lemmas;
mod relation;

pub(super) use closure::Closure;
pub(super) use domains::{ANY_WORD, Domains, MODEST_WORD, can_grow, is_unbounded};

use super::Reach;
use crate::engine::machine::{Label, Packed};
use crate::options::Effort;
use crate::solve::{Answer, Literal};
use relation::Relation;

/// About how many explored configurations a search starts from.
const STARTS: usize = 1024;

/// Which runs a question is about. Each scope holds those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scope {
    /// Those with no large input of an unbounded type. Only here is an overflow a mistake.
    Modest,
    /// Those that a test could take.
    WithinBounds,
    /// Also those in which `bounded` numbers have grown past their ranges.
    PastBounds,
}

/// A mistake that the transition at this index might make.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Hazard {
    Fault(usize),
    Range(usize),
    Clash(usize),
    /// It reads an output that no requirement has fixed.
    Unfixed(usize),
}

/// Something that a run might do.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Question {
    BreakInvariant(usize),
    Meet(Hazard),
    /// Take a signal out of its type, or make it fault.
    BreakSignal(crate::model::SignalId),
    /// Make a call of which the requirements contradict each other.
    Contradict,
    /// Fire `auto` transitions for ever, this one among them.
    NeverRest(Label),
    /// Fire one of the labels of each list, in a row.
    Fire(Vec<Vec<Label>>),
}

pub(super) enum Reply {
    RuledOut,
    /// A run does it, by way of these calls.
    Possible(Vec<Lesson>),
    Unknown,
}

/// Inputs worth trying in the offer that fires a move.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Lesson {
    pub label: Label,
    pub inputs: Vec<i64>,
}

pub(crate) struct Prover<'a> {
    relation: Relation<'a>,
    /// The initial configuration, and then some that were explored.
    starts: Vec<Packed>,
    /// Whether the first frame is one of those.
    is_start: Option<Literal>,
    /// Whether the first frame has what every frame of a run has.
    lemmas: Option<Literal>,
}

impl<'a> Prover<'a> {
    /// `None` past the bounds of a variable that is no number, where nothing can be said.
    pub(super) fn new(reach: &'a Reach<'a>, scope: Scope) -> Option<Self> {
        let is_number =
            |index: usize| domains::is_exact_number(reach.flat().variables[index].declared.scalar);
        (scope != Scope::PastBounds || reach.outgrown().all(is_number)).then(|| Self {
            relation: Relation::new(reach, scope),
            starts: starts(reach),
            is_start: None,
            lemmas: None,
        })
    }

    pub fn rules_out(&mut self, question: &Question) -> bool {
        matches!(self.ask(question), Reply::RuledOut)
    }

    /// The mistakes that the types alone do not rule out.
    pub(super) fn hazards(&mut self) -> Vec<Hazard> {
        self.relation.unroll(1);
        self.relation.links[0].mistakes.keys().copied().collect()
    }

    pub(super) fn ask(&mut self, question: &Question) -> Reply {
        let deepest = match self.relation.reach.job.options.effort {
            Effort::Quick => 2,
            Effort::Normal => 4,
            Effort::Deep => 12,
        };
        // The run so far, in which it has not yet happened; and whether no real run is that short.
        let (mut run, mut has_base) = (Vec::new(), true);
        for depth in 0..=deepest {
            let (happens, links) = self.event(question, depth);
            let asked = [&run[..], &[happens]].concat();
            if has_base && self.refutes(&asked) {
                return Reply::RuledOut;
            }
            let from_start = [&asked[..], &[self.is_start()]].concat();
            match self.relation.solve(&from_start) {
                Answer::Witness(witness) => {
                    let lessons =
                        (0..links).filter_map(|link| self.relation.lesson(link, &witness));
                    return Reply::Possible(lessons.collect());
                }
                Answer::None(_) if has_base && self.lemmas.is_none() => {
                    self.lemmas = Some(lemmas::prove(&mut self.relation, &self.starts));
                    if self.refutes(&asked) {
                        return Reply::RuledOut;
                    }
                }
                Answer::None(_) => {}
                Answer::Unknown => has_base = false,
            }
            self.relation.unroll(depth + 1);
            run.extend([!happens, self.relation.links[depth].moves]);
        }
        Reply::Unknown
    }

    fn refutes(&mut self, asked: &[Literal]) -> bool {
        matches!(self.relation.solve(&[asked, self.lemmas.as_slice()].concat()), Answer::None(_))
    }

    /// Whether it happens after `depth` links, and how many links that takes in all.
    fn event(&mut self, question: &Question, depth: usize) -> (Literal, usize) {
        let (reach, relation) = (self.relation.reach, &mut self.relation);
        match question {
            Question::BreakInvariant(index) => {
                relation.unroll(depth);
                let is_broken = relation.breaks(depth, &reach.automaton.invariants[*index]);
                (relation.solver.all([relation.frames[depth].rests, is_broken]), depth)
            }
            Question::Meet(hazard) => {
                relation.unroll(depth + 1);
                let happens = relation.links[depth].mistakes.get(hazard);
                (happens.copied().unwrap_or(Literal::FALSE), depth + 1)
            }
            Question::BreakSignal(_) | Question::Contradict => {
                unreachable!("only a simulation has signals")
            }
            Question::NeverRest(label) => {
                /// A chain that is no longer than this has come to rest.
                const LONG_CHAIN: usize = 6;
                let cyclic = reach.cyclic_autos();
                let steps = [vec![vec![*label]], vec![cyclic; LONG_CHAIN]].concat();
                self.event(&Question::Fire(steps), depth)
            }
            Question::Fire(steps) => {
                relation.unroll(depth + steps.len());
                let each = steps.iter().zip(&relation.links[depth..]).map(|(labels, link)| {
                    relation.solver.any(labels.iter().map(|&label| link.fires[label as usize]))
                });
                let each: Vec<_> = each.collect();
                (relation.solver.all(each), depth + steps.len())
            }
        }
    }

    fn is_start(&mut self) -> Literal {
        *self.is_start.get_or_insert_with(|| {
            let each: Vec<_> = self.starts.iter().map(|it| self.relation.is_at(0, it)).collect();
            self.relation.solver.any(each)
        })
    }
}

/// The initial configuration, and an even spread of each state's explored ones with its last.
fn starts(reach: &Reach) -> Vec<Packed> {
    let layout = &reach.automaton.layout;
    let mut by_state = vec![Vec::new(); reach.machine.states.len()];
    reach.nearest().for_each(|it| by_state[layout.state_of(it).0].push(it));
    by_state.retain(|configurations| !configurations.is_empty());
    let share = STARTS.div_ceil(by_state.len());
    let spread = by_state.iter().flat_map(|all| {
        all.iter().step_by(all.len().div_ceil(share)).chain(all.last()).map(|&it| Packed::from(it))
    });
    std::iter::once(reach.automaton.initial.clone()).chain(spread).collect()
}
