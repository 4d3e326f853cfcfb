//! Inputs for which no result meets every requirement.
//!
//! That is "there is a call such that for all results…", so it is solved by counterexample-guided
//! refinement (Janota et al., 2012): guess how a system would respond, seek a call for which every
//! guess so far is wrong, and ask whether any response at all suits that call. The first guess, to do
//! as the first requirement says, settles nearly every spec in one question.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::faults::calculates;
use super::{Answers, Doubt, doubt};
use crate::diagnostic::{Code, Diagnostic, listed};
use crate::ir::Node;
use crate::model::{
    Arithmetic, Comparison, DataOperation, Expression, Header, LeafKind, Place, Scalar, Term, Type,
    Value,
};
use crate::space::requirements::{
    Behaviour, Found, Query, Row, Signal, Subject, Variable, inputs, reads_only_inputs,
};

pub(crate) const CONTRADICTION: Code = Code::error("E0601");

const MOST_GUESSES: usize = 24;
const MOST_REPORTS: usize = 10;
/// More clauses than this are left together only where they overlap.
const MANY: usize = 32;

/// The clauses that must be met together, because they name the same outputs or observations.
pub(super) fn groups(subject: &Subject) -> Vec<Vec<usize>> {
    let mut sets = UnionFind::new(subject.clauses.len());
    let mut first_to_name = FxHashMap::default();
    for (index, clause) in subject.clauses.iter().enumerate() {
        for place in clause.condition.named() {
            sets.union(*first_to_name.entry(place).or_insert(index), index);
        }
    }
    let mut groups = indexmap::IndexMap::<usize, Vec<usize>>::new();
    for clause in 0..subject.clauses.len() {
        groups.entry(sets.find_mut(clause)).or_default().push(clause);
    }
    groups.into_values().collect()
}

/// What a place holds where no clause gives it a value.
#[derive(Clone, Copy)]
enum Guess<'a> {
    Constants(&'a FxHashMap<Place, Value>),
    /// The tightest lower bound, or upper bound, that is asked for.
    Bound(Comparison),
}

struct Search<'a> {
    behaviour: Behaviour<'a>,
    clauses: Vec<Demand>,
    /// What the system answers, or held before the call.
    places: BTreeMap<Place, Declaration<'a>>,
}

/// A clause, and whether it is asked for.
#[derive(Clone, Copy)]
struct Demand {
    clause: usize,
    is_asked: Signal,
}

#[derive(Clone, Copy)]
struct Declaration<'a> {
    header: &'a Header,
    declared: &'a Type,
}

/// With `own`, only the calls for which that requirement speaks.
pub(super) fn check(subject: &Subject, group: &[usize], own: Option<usize>, found: &mut Answers) {
    let effort = subject.job.options.effort;
    let decision = |clause: usize| subject.clauses[clause].decision;
    let components = group.iter().map(|&clause| subject.component_of[decision(clause)]);
    let mut search = Search::new(Behaviour::new(subject, components, own), group);
    if group.len() > MANY && search.has_one_response() {
        return;
    }
    let in_scope =
        search.clauses.iter().filter(|at| own.is_none_or(|own| own == decision(at.clause)));
    let in_scope = search.behaviour.signals.any(in_scope.map(|demand| demand.is_asked));
    let first_guess = search.is_wrong(Guess::Constants(&FxHashMap::default()));
    let mut wanted = vec![search.behaviour.is_legal, in_scope, first_guess];
    let mut query = Query::new(&search.behaviour.signals, effort);
    let (mut guesses, mut reports) = (0, 0);
    while guesses < MOST_GUESSES {
        let row = match query.find(&search.behaviour.signals, &wanted) {
            Found::Some(row) => search.behaviour.plain(row, &wanted),
            Found::None => return,
            Found::Unknown => break,
        };
        let asked: Vec<_> =
            search.clauses.iter().copied().filter(|at| row.has(at.is_asked)).collect();
        match search.respond(&asked, &row) {
            Response::Suits(constants) => {
                wanted.push(search.is_wrong(Guess::Constants(&constants)));
                if guesses == 0 {
                    let bounds = [Comparison::GreaterOrEqual, Comparison::LessOrEqual];
                    wanted.extend(bounds.map(|bound| search.is_wrong(Guess::Bound(bound))));
                }
                guesses += 1;
            }
            Response::None(culprits) if let Some(is_tame) = search.tame(&culprits, &row) => {
                wanted.push(is_tame);
            }
            Response::None(culprits) => {
                found.mistakes.push(search.report(&culprits, &row));
                let together = search.behaviour.signals.all(culprits.iter().map(|at| at.is_asked));
                wanted.push(!together);
                reports += 1;
                if reports == MOST_REPORTS {
                    return;
                }
            }
            Response::Unknown => break,
        }
    }
    if reports == 0 {
        search.check_types(&mut query, in_scope, found);
        found.doubts.extend(search.undecided(&mut query, in_scope));
    }
}

enum Response {
    Suits(FxHashMap<Place, Value>),
    None(Vec<Culprit>),
    Unknown,
}

struct Culprit {
    clause: usize,
    is_asked: Signal,
    /// What it asks of the call at hand.
    folded: Expression,
}

impl<'a> Search<'a> {
    fn new(mut behaviour: Behaviour<'a>, group: &[usize]) -> Self {
        let (subject, model) = (behaviour.subject, behaviour.subject.job.model);
        let mut clauses: Vec<_> = group
            .iter()
            .map(|&clause| Demand { clause, is_asked: behaviour.is_asked(clause) })
            .collect();
        clauses.retain(|demand| demand.is_asked != Signal::FALSE);
        let read =
            clauses.iter().flat_map(|demand| subject.clauses[demand.clause].condition.places());
        let places = read.filter_map(|place| {
            let port = match place {
                Place::Output(output) => &subject.action.outputs[output],
                Place::Latest { action, output } => &model[action].outputs[output],
                Place::Observation(id) | Place::OldObservation(id) => {
                    return Some((
                        place,
                        Declaration { header: &model[id].header, declared: &model[id].declared },
                    ));
                }
                _ => return None,
            };
            Some((place, Declaration { header: &port.header, declared: &port.declared }))
        });
        Self { places: places.collect(), behaviour, clauses }
    }

    fn condition(&self, clause: usize) -> &'a Expression {
        self.behaviour.subject.clauses[clause].condition
    }

    /// Whether the guess breaks a clause that is asked for, or a type.
    fn is_wrong(&mut self, guess: Guess) -> Signal {
        let mut response = FxHashMap::default();
        let mut wrongs = Vec::new();
        for (place, Declaration { header, declared }) in self.places.clone() {
            self.guess(place, guess, &mut response);
            let read = Expression::read(place, "", declared.scalar, header.span);
            let valid = Term::Valid(Box::new(read), declared.clone());
            wrongs.push(!self.holds(&Expression::new(valid, Scalar::Bool, header.span), &response));
        }
        for Demand { clause, is_asked } in self.clauses.clone() {
            let holds = self.holds(self.condition(clause), &response);
            wrongs.push(self.behaviour.signals.all([is_asked, !holds]));
        }
        self.behaviour.signals.any(wrongs)
    }

    fn holds(&mut self, condition: &Expression, response: &FxHashMap<Place, Node>) -> Signal {
        let node = self.behaviour.lower_with(condition, response);
        self.behaviour.signals.holds(node)
    }

    fn guess(&mut self, place: Place, guess: Guess, response: &mut FxHashMap<Place, Node>) {
        let Some(&Declaration { declared, .. }) =
            self.places.get(&place).filter(|_| !response.contains_key(&place))
        else {
            return;
        };
        let constant = match guess {
            Guess::Constants(constants) if let Some(value) = constants.get(&place) => value.clone(),
            _ => declared.first(),
        };
        let mut otherwise = Node::Constant(self.behaviour.signals.texts.word(&constant));
        // In place already, so that clauses which read one another come to an end.
        response.insert(place, otherwise.clone());
        let (mut choices, mut constant_bounds, mut bounds) = (Vec::new(), Vec::new(), Vec::new());
        for Demand { clause, is_asked } in self.clauses.clone() {
            let condition = self.condition(clause);
            let mut lower = |this: &mut Self, value: &Expression| {
                value.places().for_each(|read| this.guess(read, guess, response));
                let node = this.behaviour.lower_with(value, response);
                this.behaviour.signals.value(node)
            };
            if !condition.named().any(|named| named == place) {
                continue;
            }
            if let Some(value) = condition.value_given_to(place) {
                choices.push((is_asked, lower(self, &value)));
            } else if let Guess::Bound(comparison) = guess
                && let Some(bound) = bound(condition, place, comparison)
            {
                if let Some(word) = bound.fold().ok().and_then(|it| it.value()?.word()) {
                    constant_bounds.push((word, is_asked));
                    continue;
                }
                bounds.push((is_asked, lower(self, &bound)));
            }
        }
        if let Guess::Bound(comparison) = guess {
            // Constants are put in order here, which spares the solver a long chain of comparisons.
            constant_bounds.sort_unstable();
            if comparison == Comparison::GreaterOrEqual {
                constant_bounds.reverse();
            }
            let ordered: Vec<_> =
                constant_bounds.into_iter().map(|(word, at)| (at, Node::Constant(word))).collect();
            let signals = &mut self.behaviour.signals;
            let mut is_bounded = signals.any(ordered.iter().map(|&(is_asked, _)| is_asked));
            let tightest = signals.first(&ordered, otherwise);
            otherwise = signals.value(tightest);
            for (is_asked, bound) in bounds {
                let is_met = Node::compare(comparison, otherwise.clone(), bound.clone());
                let is_met = signals.holds(Node::and(is_bounded.node(), is_met));
                let is_tighter = signals.all([is_asked, !is_met]);
                let tightest = signals.first(&[(is_tighter, bound)], otherwise);
                otherwise = signals.value(tightest);
                is_bounded = signals.any([is_bounded, is_asked]);
            }
        }
        let value = self.behaviour.signals.first(&choices, otherwise);
        response.insert(place, self.behaviour.signals.value(value));
    }

    /// Whether one response meets all the clauses at once, as it does many lower bounds. The solver
    /// is given only a sample of those that the responses so far have broken.
    fn has_one_response(&self) -> bool {
        if self.clauses.iter().any(|demand| inputs(self.condition(demand.clause)).next().is_some())
        {
            return false;
        }
        let (any_call, mut sample) = (self.behaviour.call([]), Vec::new());
        for _ in 0..MOST_GUESSES {
            let Response::Suits(values) = self.respond(&sample, &any_call) else { return false };
            let mut value =
                |place| Some(Expression::constant(values.get(&place)?.clone(), Default::default()));
            let mut broken = self.clauses.clone();
            broken.retain(|demand| {
                let folded = self.condition(demand.clause).substitute(&mut value).fold();
                !folded.is_ok_and(|it| it.truth() == Some(true))
            });
            if broken.is_empty() {
                return true;
            }
            sample.extend(broken.iter().rev().step_by(broken.len().div_ceil(MANY)));
        }
        false
    }

    /// Whether any response meets what these clauses ask of one call.
    fn respond(&self, asked: &[Demand], row: &Row) -> Response {
        let subject = self.behaviour.subject;
        let conditions: Vec<_> = (asked.iter())
            .map(|demand| {
                let condition = self.condition(demand.clause).substitute(&mut |place| {
                    let Place::Input(input) = place else { return None };
                    Some(Expression::constant(self.behaviour.value(input, row), Default::default()))
                });
                condition.fold().unwrap_or(condition)
            })
            .collect();
        let mut system = Behaviour::new(subject, [], None);
        let readers: Vec<_> = conditions.iter().collect();
        let mut free = FxHashMap::default();
        for (&place, Declaration { declared, .. }) in &self.places {
            let texts = &mut system.signals.texts;
            let variable = Variable::new(declared, &declared.first(), &readers, false, texts);
            free.insert(place, Node::Slot(system.signals.free(variable.values, variable.nominal)));
        }
        let meets: Vec<_> = (conditions.iter())
            .map(|condition| {
                let node = system.lower_with(condition, &free);
                system.signals.holds(node)
            })
            .collect();
        let mut query = Query::new(&system.signals, subject.job.options.effort);
        match query.find(&system.signals, &meets) {
            Found::Some(response) => Response::Suits(
                (free.into_iter())
                    .filter_map(|(place, node)| {
                        let Node::Slot(slot) = node else { return None };
                        let scalar = self.places[&place].declared.scalar;
                        Some((place, system.signals.texts.value(scalar, response.0[slot])))
                    })
                    .collect(),
            ),
            Found::None => {
                let culprits = query.blame(&system.signals, &[], &meets);
                let culprit = |at: usize| Culprit {
                    clause: asked[at].clause,
                    is_asked: asked[at].is_asked,
                    folded: conditions[at].clone(),
                };
                let culprits: Vec<_> = culprits.into_iter().map(culprit).collect();
                if self.may_need_room(&culprits) {
                    Response::Unknown
                } else {
                    Response::None(culprits)
                }
            }
            Found::Unknown => Response::Unknown,
        }
    }

    /// Whether a result with more members than the search gave it might meet these clauses after all.
    /// It cannot, if one of them says just which value it has.
    fn may_need_room(&self, culprits: &[Culprit]) -> bool {
        let subject = self.behaviour.subject;
        let is_short = |&place: &Place| {
            let leaf = subject
                .job
                .model
                .spread_of(subject.id, place)
                .and_then(|(spread, at)| spread.leaf(at));
            leaf.is_some_and(|leaf| leaf.kind == LeafKind::ShortLength)
        };
        let pinned: Vec<_> = (culprits
            .iter()
            .map(|culprit| culprit.folded.operands())
            .zip(culprits))
        .filter(|(_, culprit)| matches!(culprit.folded.term, Term::Compare(Comparison::Equal, ..)))
        .flat_map(|(sides, _)| [[sides[0], sides[1]], [sides[1], sides[0]]])
        .filter(|[whole, value]| match (&whole.term, value.value()) {
            (Term::Data(DataOperation::Assemble(form, _), _), Some(value)) => {
                form.gather(&mut form.scatter(value).into_iter()) == *value
            }
            _ => false,
        })
        .flat_map(|[whole, _]| whole.places())
        .collect();
        let mut parts = culprits.iter().flat_map(|culprit| culprit.folded.walk());
        parts.any(|part| {
            matches!(part.term, Term::Data(DataOperation::Range, _))
                || part.place().filter(is_short).is_some_and(|place| !pinned.contains(&place))
        })
    }

    /// `y == x + 1` has no result for the largest `Int`, which is no mistake. If that may be all that
    /// is wrong, returns a bound on the input to blame.
    fn tame(&mut self, culprits: &[Culprit], row: &Row) -> Option<Signal> {
        const LARGE: i64 = 1 << 31;
        let behaviour = &mut self.behaviour;
        let is_wild = |&(&input, &slot): &(&usize, &usize)| {
            let declared = &behaviour.subject.action.inputs[input].declared;
            declared.count() == Some(1 << 64) && !(-LARGE..=LARGE).contains(&row.0[slot])
        };
        culprits.iter().find(|culprit| calculates(&culprit.folded))?;
        let (_, &slot) = behaviour.inputs.iter().find(is_wild)?;
        Some(behaviour.signals.holds(Node::between(slot, -LARGE, LARGE)))
    }

    fn report(&self, culprits: &[Culprit], row: &Row) -> Diagnostic {
        let (subject, model) = (self.behaviour.subject, self.behaviour.subject.job.model);
        let decision = |culprit: &Culprit| subject.clauses[culprit.clause].decision;
        let decisions: BTreeSet<_> = culprits.iter().map(decision).collect();
        let names: Vec<_> = decisions.iter().map(|&at| subject.name(at)).collect();
        let mut diagnostic = match &names[..] {
            [only] => CONTRADICTION
                .message(format!("no result can meet `{only}`"))
                .hint("narrow its `when`, correct what it asks for, or widen the type"),
            _ => CONTRADICTION
                .message(format!("{} contradict each other", listed(&names, "and")))
                .hint("narrow a `when`, so that they do not apply to the same inputs"),
        };
        for culprit in culprits {
            let (name, asked) = (subject.name(decision(culprit)), culprit.folded.spell(model));
            let span = self.condition(culprit.clause).span;
            diagnostic = diagnostic.label(span, format!("{name} asks for `{asked}`"));
        }
        if let [only] = culprits {
            for Declaration { header, declared } in
                only.folded.named().map(|place| self.places[&place]).take(1)
            {
                let message = format!("`{}` is {}", header.name, declared.spell(model));
                diagnostic = diagnostic.label(header.span, message);
            }
        }
        let read = decisions.iter().flat_map(|&at| subject.requirement(at).conditions());
        diagnostic.note(format!("for example in `{}`", self.behaviour.spell_call(row, read)))
    }

    /// Where the whole question was too hard: whether a result that inputs fix lies in its type.
    fn check_types(&mut self, query: &mut Query, in_scope: Signal, found: &mut Answers) {
        let subject = self.behaviour.subject;
        for demand in self.clauses.clone() {
            let condition = self.condition(demand.clause);
            let Some(place) = condition.named().next() else { continue };
            let Some(value) = condition.value_given_to(place).filter(reads_only_inputs) else {
                continue;
            };
            let Declaration { header, declared } = self.places[&place];
            let is_valid = Term::Valid(Box::new(value), declared.clone());
            let is_outside = self
                .behaviour
                .truth(&Expression::new(is_valid, Scalar::Bool, condition.span))
                .fails;
            let wanted = [self.behaviour.is_legal, in_scope, demand.is_asked, is_outside];
            match query.find(&self.behaviour.signals, &wanted) {
                Found::None => {}
                Found::Some(row)
                    if let Response::None(culprits) = self.respond(&[demand], &row) =>
                {
                    found.mistakes.push(self.report(&culprits, &row));
                }
                Found::Some(_) | Found::Unknown => {
                    let question = format!("this keeps `{}` within its type", header.name);
                    let decision = subject.clauses[demand.clause].decision;
                    found.doubts.push(doubt(subject, [decision], condition.span, &question));
                }
            }
        }
    }

    /// `None` if no two requirements speak at once.
    fn undecided(&mut self, query: &mut Query, in_scope: Signal) -> Option<Doubt> {
        let subject = self.behaviour.subject;
        let signals = &mut self.behaviour.signals;
        let decision = |demand: &Demand| subject.clauses[demand.clause].decision;
        let (mut earlier, mut overlaps) = (Signal::FALSE, Vec::new());
        for clauses in self.clauses.chunk_by(|left, right| decision(left) == decision(right)) {
            let speaks = signals.any(clauses.iter().map(|demand| demand.is_asked));
            overlaps.push(signals.all([earlier, speaks]));
            earlier = signals.any([earlier, speaks]);
        }
        let wanted = [self.behaviour.is_legal, in_scope, signals.any(overlaps)];
        if query.find(signals, &wanted).is_none() {
            return None;
        }
        let first = self.condition(self.clauses.first()?.clause);
        let header = self.places[&first.named().next()?].header;
        let question = format!("the requirements on `{}` agree", header.name);
        Some(doubt(subject, self.clauses.iter().map(decision), first.span, &question))
    }
}

/// The least value (for `>=`) or the greatest (for `<=`) that a comparison lets an exact number take.
fn bound(condition: &Expression, place: Place, wanted: Comparison) -> Option<Expression> {
    use Comparison::{Greater, GreaterOrEqual, Less};
    let is_lower = wanted == GreaterOrEqual;
    let (value, limit, is_strict) = match &condition.term {
        Term::InRange { value, low, high, negated: false } => {
            (value, if is_lower { low } else { high }, false)
        }
        Term::Compare(comparison, left, right) if !comparison.is_equality() => {
            let is_left = matches!(comparison, Greater | GreaterOrEqual) == is_lower;
            let (value, limit) = if is_left { (left, right) } else { (right, left) };
            (value, limit, matches!(comparison, Greater | Less))
        }
        _ => return None,
    };
    if value.place() != Some(place) || matches!(value.scalar, Scalar::Float | Scalar::String) {
        return None;
    }
    let inward =
        Value::from_word(limit.scalar, i64::from(is_strict) * if is_lower { 1 } else { -1 });
    let inward = Box::new(Expression::constant(inward, limit.span));
    let term = Term::Arithmetic(Arithmetic::Add, limit.clone(), inward);
    Some(Expression::new(term, limit.scalar, limit.span))
}
