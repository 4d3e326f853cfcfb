//! Facts that hold throughout every run, for an induction to lean on.
//!
//! Many are guessed for each state, and those that some step can break are dropped until the rest
//! prove one another (Flanagan and Leino, "Houdini, an annotation assistant for ESC/Java", 2001).

use indexmap::IndexSet;

use super::Scope;
use super::domains::is_exact_number;
use super::relation::Relation;
use crate::engine::interpret;
use crate::engine::machine::Packed;
use crate::ir::Node;
use crate::model::{Arithmetic, Comparison, Operation, Site, StateId};
use crate::solve::{Answer, Literal};
use crate::space::machine::Reach;

const MOST_GUESSES: usize = 300;
/// The most bounds that are guessed for one variable from the constants that it is compared with.
const MOST_THRESHOLDS: usize = 8;
/// Among more numbers than this, no order between two is guessed.
const MOST_ORDERED: usize = 8;
/// A variable of at most so many values is followed exactly, in up to so many combinations.
const FEW_VALUES: u128 = 64;
const MOST_COMBINATIONS: usize = 512;

/// A state, and a word for each of some variables.
#[derive(PartialEq, Eq, Hash)]
struct Valuation {
    state: StateId,
    words: Vec<i64>,
}

struct Guess {
    /// For each state, whether the guess still stands there.
    stands: Vec<bool>,
    holds_before: Literal,
    is_broken_after: Literal,
}

/// The combinations that the variables with few values are seen in, or can step to.
struct Combinations {
    variables: Vec<usize>,
    seen: IndexSet<Valuation>,
    /// Whether the frames before and after the step have one of them.
    is_among: [Literal; 2],
}

/// Whether the first frame has all the facts that were proved. `known` holds the initial configuration.
pub(super) fn prove(relation: &mut Relation, known: &[Packed]) -> Literal {
    relation.unroll(1);
    let layout = &relation.reach.automaton.layout;
    let valuation =
        |it: &Packed| Valuation { state: layout.state_of(it), words: layout.unpack(it).collect() };
    let known: Vec<_> = known.iter().map(valuation).collect();
    let mut guesses = guess(relation, &known);
    let mut combinations = Combinations::new(relation, &known);
    loop {
        let mut assumed = vec![combinations.as_ref().map_or(Literal::TRUE, |it| it.is_among[0])];
        for guess in &guesses {
            assumed.push(!relation.is_in(0, &guess.stands, !guess.holds_before));
        }
        let facts = relation.solver.all(assumed);
        let mut has_changed = weaken(relation, &mut guesses, facts);
        if let Some(seen) = &mut combinations {
            let before = seen.seen.len();
            let is_closed = seen.grow(relation, facts);
            has_changed |= !is_closed || seen.seen.len() > before;
            combinations.take_if(|_| !is_closed);
        }
        if !has_changed {
            return facts;
        }
    }
}

/// Drops the guesses that a step from a frame with these facts can break, and says whether there were any.
fn weaken(relation: &mut Relation, guesses: &mut [Guess], facts: Literal) -> bool {
    let mut has_changed = false;
    for index in 0..guesses.len() {
        loop {
            let is_broken =
                relation.is_in(1, &guesses[index].stands, guesses[index].is_broken_after);
            match relation.solve(&[facts, relation.links[0].moves, is_broken]) {
                Answer::None(_) => break,
                Answer::Witness(_) if let Some(state) = relation.state(1) => {
                    for guess in &mut *guesses {
                        guess.stands[state.0] &= !relation.solver.is_true(guess.is_broken_after);
                    }
                }
                _ => guesses[index].stands.fill(false),
            }
            has_changed = true;
        }
    }
    has_changed
}

fn guess(relation: &mut Relation, known: &[Valuation]) -> Vec<Guess> {
    let (automaton, mut guesses) = (&relation.reach.automaton, Vec::new());
    // An invariant need not hold between two `auto` transitions.
    for invariant in &automaton.invariants {
        let (rests, holds) = (relation.frames[0].rests, relation.holds(0, invariant));
        let is_broken = relation.breaks(1, invariant);
        guesses.push(Guess {
            stands: vec![true; automaton.steps.len()],
            holds_before: relation.solver.any([!rests, holds]),
            is_broken_after: relation.solver.all([relation.frames[1].rests, is_broken]),
        });
    }
    for condition in conditions(relation.reach, known) {
        let mut stands = vec![true; automaton.steps.len()];
        for Valuation { state, words } in known {
            stands[state.0] &= interpret(&condition, words, &automaton.texts) == Ok(1);
        }
        if stands.contains(&true) && guesses.len() < MOST_GUESSES {
            let (holds_before, is_broken_after) =
                (relation.holds(0, &condition), relation.breaks(1, &condition));
            guesses.push(Guess { stands, holds_before, is_broken_after });
        }
    }
    guesses
}

/// What may hold in a state: that nothing enters it, the invariants, bounds, the guards' comparisons,
/// an order between two variables, and a variable's stride.
fn conditions(reach: &Reach, known: &[Valuation]) -> Vec<Node> {
    let (automaton, variables) = (&reach.automaton, &reach.flat().variables);
    let offers = automaton.steps.iter().chain(&automaton.autos).flatten();
    let guards = offers.flat_map(|offer| &offer.contenders).map(|contender| &contender.condition);
    // A step of a sequence means nothing outside it.
    let stands_alone = |part: &Node| match part {
        Node::Slot(slot) => *slot < variables.len(),
        _ => !matches!(part, Node::Local(_)),
    };
    let is_test = |node: &&Node| {
        matches!(node, Node::Compare(..) | Node::Member(..)) && node.walk().all(stands_alone)
    };
    let mut tests: Vec<&Node> = Vec::new();
    for test in automaton.invariants.iter().chain(guards).flat_map(Node::walk).filter(is_test) {
        if tests.len() < MOST_GUESSES && !tests.contains(&test) {
            tests.push(test);
        }
    }
    let fields = automaton.layout.fields().map(|(index, _)| index);
    let numbers: Vec<_> =
        fields.filter(|&index| is_exact_number(variables[index].declared.scalar)).collect();

    let mut found = [&[Node::Constant(0)], &automaton.invariants[..]].concat();
    for &slot in &numbers {
        let seen = known.iter().map(|valuation| valuation.words[slot]);
        let ends = variables[slot].declared.ends().into_iter().flat_map(|(low, high)| [low, high]);
        let reading = tests.iter().filter(|test| test.operands().contains(&&Node::Slot(slot)));
        let compared = reading.flat_map(|test| test.operands()).filter_map(|node| match node {
            Node::Constant(word) => Some(*word),
            _ => None,
        });
        let thresholds: IndexSet<_> = (ends.filter_map(|end| end.word()))
            .chain([seen.clone().min(), seen.max()].into_iter().flatten())
            .chain(compared.take(MOST_THRESHOLDS))
            .collect();
        for side in [Comparison::GreaterOrEqual, Comparison::LessOrEqual] {
            let bound = |&word: &i64| Node::compare(side, Node::Slot(slot), Node::Constant(word));
            found.extend(thresholds.iter().map(bound));
        }
    }
    found.extend(tests.into_iter().flat_map(|it| [it.clone(), Node::Not(Box::new(it.clone()))]));
    for &left in numbers.iter().filter(|_| numbers.len() <= MOST_ORDERED) {
        let is_at_most = |&right: &usize| {
            Node::compare(Comparison::LessOrEqual, Node::Slot(left), Node::Slot(right))
        };
        found.extend(numbers.iter().filter(|&&right| right != left).map(is_at_most));
    }
    found.extend(numbers.iter().filter_map(|&slot| stride(reach, slot, known)));
    found
}

/// That a variable keeps its remainder by the greatest number that divides all its differences.
fn stride(reach: &Reach, slot: usize, known: &[Valuation]) -> Option<Node> {
    let first = known[0].words[slot];
    let differences = known.iter().map(|valuation| valuation.words[slot].abs_diff(first));
    let stride = differences.fold(0, crate::engine::machine::common_divisor);
    let stride = i64::try_from(stride).ok().filter(|&stride| stride > 1)?;
    let variable = &reach.flat().variables[slot];
    let scalar = variable.declared.scalar;
    let site = Site { span: variable.header.span, left: scalar, right: scalar };
    let [value, divisor] = [Node::Slot(slot), Node::Constant(stride)].map(Box::new);
    let remainder = Node::Apply(Operation::Integer(Arithmetic::Remainder), value, divisor, site);
    let offset = first.rem_euclid(stride);
    Some(Node::Member(Box::new(remainder), vec![offset - stride, offset]))
}

impl Combinations {
    fn new(relation: &mut Relation, known: &[Valuation]) -> Option<Self> {
        let reach = relation.reach;
        let has_few_values = |&index: &usize| {
            let count = reach.flat().variables[index].declared.count();
            !relation.is_endless[index] && count.is_some_and(|count| count <= FEW_VALUES)
        };
        let fields = reach.automaton.layout.fields().map(|(index, _)| index);
        let variables: Vec<_> = fields.filter(has_few_values).collect();
        variables.first()?;
        let mut all = Self { variables, seen: IndexSet::new(), is_among: [Literal::FALSE; 2] };
        known.iter().all(|it| all.add(relation, it.state, |at| it.words[at])).then_some(all)
    }

    /// Says whether there was room.
    fn add(
        &mut self,
        relation: &mut Relation,
        state: StateId,
        word: impl Fn(usize) -> i64,
    ) -> bool {
        let words = self.variables.iter().map(|&variable| word(variable)).collect();
        if self.seen.insert(Valuation { state, words }) {
            for (frame, is_among) in self.is_among.iter_mut().enumerate() {
                let has_words =
                    relation.has(frame, self.variables.iter().map(|&at| (at, word(at))));
                let is_new =
                    relation.solver.all([relation.frames[frame].states[state.0], has_words]);
                *is_among = relation.solver.any([*is_among, is_new]);
            }
        }
        self.seen.len() <= MOST_COMBINATIONS
    }

    /// Adds those that a step from a frame with these facts leads to, and says whether that is all.
    fn grow(&mut self, relation: &mut Relation, facts: Literal) -> bool {
        loop {
            let witness = match relation.solve(&[facts, relation.links[0].moves, !self.is_among[1]])
            {
                Answer::Witness(witness) => witness,
                answer => return answer != Answer::Unknown,
            };
            let slots = relation.frames[1].variables.clone();
            let Some(state) = relation.state(1) else { return false };
            if !self.add(relation, state, |variable| witness[slots[variable]]) {
                return false;
            }
        }
    }
}

impl Relation<'_> {
    /// Whether a frame is in one of the marked states, and the condition holds.
    fn is_in(&mut self, frame: usize, marks: &[bool], condition: Literal) -> Literal {
        let marked =
            self.frames[frame].states.iter().zip(marks).filter(|(_, is_marked)| **is_marked);
        let is_there = self.solver.any(marked.map(|(&is_there, _)| is_there));
        self.solver.all([is_there, condition])
    }

    /// Whether a condition is false in a frame, or faults. Past the bounds, runs are followed only
    /// until a sum or a product overflows: every counter with no end gets there.
    pub(super) fn breaks(&mut self, frame: usize, condition: &Node) -> Literal {
        use Arithmetic::{Add, Multiply, Subtract};
        let only_overflows = condition.walk().all(|part| match part {
            Node::Apply(Operation::Integer(Add | Subtract | Multiply), ..) => true,
            Node::Apply(Operation::Abs | Operation::Min | Operation::Max, ..) => true,
            Node::Apply(Operation::Integer(_), _, right, _) => {
                matches!(**right, Node::Constant(1..))
            }
            _ => !matches!(part, Node::Apply(..)),
        });
        let is_excused = match self.scope {
            Scope::PastBounds if only_overflows => self.faults(frame, condition),
            _ => Literal::FALSE,
        };
        let holds = self.holds(frame, condition);
        self.solver.all([!holds, !is_excused])
    }
}
