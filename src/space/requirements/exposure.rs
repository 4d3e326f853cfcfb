//! The calls in which a spec fault shows: those in which the changed spec allows a result that the
//! original's checks reject (Aichernig and others, "Killing strategies for model-based mutation
//! testing", 2015).
//!
//! An output that a `when` reads is itself checked, so a fault is never followed past it.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::behaviour::{Behaviour, Truth};
use super::claim::{Claim, Memo};
use super::signals::Signal;
use crate::model::{Change, Comparison, Expression, Logic, Place, Scalar, Term};
use crate::syntax::{NameRole, spell_name};

/// A fault in a requirement is not tried if more clauses than this speak of its outputs.
const MOST_SPEAKERS: usize = 256;

#[derive(Clone)]
pub(crate) struct Exposure {
    pub caught: Signal,
    /// The changed spec asks for something that no check speaks against, or for.
    pub unseen: Signal,
    /// It may show here, or not.
    pub unsure: Signal,
    /// The outputs and observations that it bears on.
    pub names: Rc<[String]>,
}

impl Exposure {
    pub fn unknown() -> Self {
        Self {
            caught: Signal::FALSE,
            unseen: Signal::FALSE,
            unsure: Signal::TRUE,
            names: Rc::new([]),
        }
    }
}

/// A clause, or an output's default.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Clause(usize),
    Default(usize),
}

/// A claim that a change may add, drop or alter.
struct Touched {
    source: Source,
    claim: Claim,
    asked: Signal,
    /// What the claims that the change leaves alone do: one of them takes this one's place, one speaks
    /// of the same without doing so, or, for a default, one turns it off.
    is_replaced: Signal,
    is_overlaid: Signal,
    is_silenced: Signal,
}

/// All that the changes of some decisions have in common.
struct Surroundings {
    touched: Vec<Touched>,
    /// Those of the original that speak of the same, each with when it is asked.
    checks: Vec<(Claim, Signal)>,
    names: Rc<[String]>,
}

/// How a claim stands to all the checks.
#[derive(Clone, Copy)]
struct Standing {
    refuted: Signal,
    settled: Signal,
    unsure: Signal,
}

pub(crate) struct Exposer<'b, 'a> {
    pub behaviour: &'b mut Behaviour<'a>,
    atoms: Memo<Truth>,
    surroundings: FxHashMap<Vec<usize>, Option<Rc<Surroundings>>>,
    /// For the decisions at hand.
    standings: (Vec<usize>, Memo<Standing>),
}

impl<'b, 'a> Exposer<'b, 'a> {
    pub fn new(behaviour: &'b mut Behaviour<'a>) -> Self {
        let standings = (Vec::new(), Memo::new());
        Self { behaviour, atoms: Memo::new(), surroundings: FxHashMap::default(), standings }
    }

    /// `decisions` are those that hold the place of the change. `written` are the checks of a step
    /// that has its own, in place of the requirements'. `None` if too much speaks of the same.
    pub fn expose(
        &mut self,
        change: &Change,
        decisions: &[usize],
        written: Option<&[Claim]>,
    ) -> Option<Exposure> {
        if !self.surroundings.contains_key(decisions) {
            let around = self.surround(decisions).map(Rc::new);
            self.surroundings.insert(decisions.to_vec(), around);
        }
        let around = self.surroundings[decisions].clone()?;
        if written.is_some() || self.standings.0 != decisions {
            self.standings =
                (if written.is_some() { Vec::new() } else { decisions.to_vec() }, Memo::new());
        }
        let own_checks: Option<Vec<_>> =
            written.map(|all| all.iter().map(|it| (it.clone(), Signal::TRUE)).collect());
        let checks = own_checks.as_ref().unwrap_or(&around.checks);

        let [mut caught, mut unseen, mut unsure, mut crashes, mut is_known] =
            [const { Vec::new() }; 5];
        let mut results = FxHashMap::default();
        for &decision in decisions {
            let (old, applies) =
                (self.behaviour.result(decision), self.behaviour.applies(decision));
            let when = self.behaviour.subject.requirement(decision).when.as_ref();
            let changed = when.and_then(|when| change.apply(when));
            let new = changed.as_ref().map_or(old, |when| self.truth(when));
            results.insert(decision, new);
            if let Some(when) = changed {
                crashes.push(self.crashes(&when, applies));
                let signals = &mut self.behaviour.signals;
                let is_open = signals.all([applies, !old.holds, !old.fails]);
                is_known.push(signals.any([!applies, is_open, new.holds, new.fails]));
                unsure.push(is_open);
            }
        }
        let asked = self.asked(change, &results, &around.touched);
        let changed: Vec<_> = around
            .touched
            .iter()
            .map(|it| match it.source {
                Source::Clause(_) => change.apply(&it.claim.condition).map(Claim::new),
                Source::Default(_) => None,
            })
            .collect();
        let claim = |at: usize| changed[at].as_ref().unwrap_or(&around.touched[at].claim);
        for (at, old) in around.touched.iter().enumerate() {
            let is_new = self.behaviour.signals.all([asked[at], !old.asked]);
            let is_new = if changed[at].is_some() { asked[at] } else { is_new };
            if is_new != Signal::FALSE {
                let standing = self.standing(claim(at), checks);
                crashes
                    .extend(claim(at).gift.as_ref().map(|[_, value]| self.crashes(value, is_new)));
                let signals = &mut self.behaviour.signals;
                caught.push(signals.all([is_new, standing.refuted]));
                unseen.push(signals.all([is_new, !standing.settled, !standing.unsure]));
                unsure.push(signals.all([is_new, standing.unsure]));
            }
            let signals = &mut self.behaviour.signals;
            let is_lost = signals.all([old.asked, !asked[at], !old.is_replaced]);
            if is_lost != Signal::FALSE {
                let others =
                    (0..asked.len()).filter(|&other| other != at).map(|it| (claim(it), asked[it]));
                let [is_replaced, is_overlaid] = self.stand_ins(&old.claim, others);
                let signals = &mut self.behaviour.signals;
                let is_overlaid = signals.any([is_overlaid, old.is_overlaid]);
                let is_checked =
                    written.is_none_or(|all| all.iter().any(|it| it.overlaps(&old.claim)));
                caught.push(signals.all([
                    is_lost,
                    !is_replaced,
                    !is_overlaid,
                    Signal::TRUE.is(is_checked),
                ]));
                unsure.push(signals.all([is_lost, !is_replaced, is_overlaid]));
            }
        }
        let signals = &mut self.behaviour.signals;
        let [caught, unseen] = [caught, unseen].map(|ways| {
            let any = signals.any(ways);
            signals.all(is_known.iter().copied().chain([any]))
        });
        let caught = signals.any(crashes.into_iter().chain([caught]));
        Some(Exposure { caught, unseen, unsure: signals.any(unsure), names: around.names.clone() })
    }

    /// Where a changed expression divides by zero or the like, so that the system would have no result.
    fn crashes(&mut self, expression: &Expression, is_reached: Signal) -> Signal {
        let subject = self.behaviour.subject;
        let is_chosen =
            |place| matches!(place, Place::Input(input) if !subject.is_passed_on[input]);
        if !expression.may_fault() || !expression.places().all(is_chosen) {
            return Signal::FALSE;
        }
        let node = self.behaviour.lower(expression);
        if !node.may_be_undefined() || node.is_outgrown() {
            return Signal::FALSE;
        }
        let faults = self.behaviour.signals.faults(&node);
        self.behaviour.signals.all([is_reached, faults])
    }

    /// In Kleene's logic, as the formulas of the graph are.
    fn truth(&mut self, condition: &Expression) -> Truth {
        let both = |this: &mut Self, [left, right]: [Truth; 2]| {
            let signals = &mut this.behaviour.signals;
            Truth {
                holds: signals.all([left.holds, right.holds]),
                fails: signals.any([left.fails, right.fails]),
            }
        };
        let choice = |this: &mut Self, test: Truth, then: Truth, otherwise: Truth| {
            let ways =
                [[test, then], [test.is(false), otherwise]].map(|way| both(this, way).is(false));
            both(this, ways).is(false)
        };
        match &condition.term {
            Term::Not(operand) => self.truth(operand).is(false),
            Term::Logic(Logic::Implies, left, right) => {
                let sides = [self.truth(left), self.truth(right).is(false)];
                both(self, sides).is(false)
            }
            // A chain is joined as a balanced tree, so that one changed link makes few new signals.
            Term::Logic(logic, ..) => {
                let (mut parts, mut rest, is_and) = (Vec::new(), condition, *logic == Logic::And);
                while let Term::Logic(own, left, right) = &rest.term
                    && own == logic
                {
                    parts.push(self.truth(right).is(is_and));
                    rest = left;
                }
                parts.push(self.truth(rest).is(is_and));
                while parts.len() > 1 {
                    let joined = parts.chunks(2).map(|it| both(self, [it[0], it[it.len() - 1]]));
                    parts = joined.collect();
                }
                parts[0].is(is_and)
            }
            Term::If(test, then, otherwise) => {
                let [test, then, otherwise] = [test, then, otherwise].map(|part| self.truth(part));
                choice(self, test, then, otherwise)
            }
            Term::Compare(comparison, left, right) if left.scalar == Scalar::Bool => {
                let [left, right] = [left, right].map(|side| self.truth(side));
                choice(self, left, right, right.is(false)).is(*comparison == Comparison::Equal)
            }
            _ => self.atoms.get_or_make(condition, || self.behaviour.truth(condition)),
        }
    }

    /// When the changed spec asks for each of the claims. `results` are those of its changed decisions.
    fn asked(
        &mut self,
        change: &Change,
        results: &FxHashMap<usize, Truth>,
        touched: &[Touched],
    ) -> Vec<Signal> {
        let (subject, own) = (self.behaviour.subject, self.behaviour.own);
        let is_reached = |this: &mut Self, clause: usize| {
            let clause = &subject.clauses[clause];
            let Some(result) = results.get(&clause.decision) else {
                return this.behaviour.is_reached(clause);
            };
            let mut parts =
                vec![this.behaviour.applies(clause.decision), result.is(clause.side).holds];
            for &(guard, value) in &clause.guards {
                let changed = change.apply(guard);
                parts.push(this.truth(changed.as_ref().unwrap_or(guard)).is(value).holds);
            }
            this.behaviour.signals.all(parts)
        };
        let mut asked: Vec<Signal> = Vec::new();
        for each in touched {
            let parts: Vec<_> = match each.source {
                Source::Clause(at) => {
                    let overriding = own.filter(|&own| own != subject.clauses[at].decision);
                    let overriding =
                        overriding.into_iter().flat_map(|own| subject.clauses_of[own].clone());
                    let names = &subject.clauses[at].names;
                    let overriding = overriding.filter(|&it| {
                        subject.clauses[it].names.iter().any(|name| names.contains(name))
                    });
                    let mut parts: Vec<_> =
                        overriding.map(|other| !is_reached(self, other)).collect();
                    parts.push(is_reached(self, at));
                    parts
                }
                Source::Default(output) => {
                    let speaks = |other: &Touched| matches!(other.source, Source::Clause(at) if subject.clauses[at].names.contains(&Place::Output(output)));
                    let speakers = touched.iter().zip(&asked).filter(|(other, _)| speaks(other));
                    speakers.map(|(_, &asked)| !asked).chain([!each.is_silenced]).collect()
                }
            };
            asked.push(self.behaviour.signals.all(parts));
        }
        asked
    }

    fn standing(&mut self, claim: &Claim, checks: &[(Claim, Signal)]) -> Standing {
        let behaviour = &mut *self.behaviour;
        self.standings.1.get_or_make(&claim.condition, || {
            let [mut refuted, mut settled, mut unsure] = [const { Vec::new() }; 3];
            for (check, asked) in checks.iter().filter(|(check, _)| check.overlaps(claim)) {
                let clash = behaviour.clash(claim, check);
                refuted.push(behaviour.signals.all([*asked, clash.refutes]));
                settled.extend(clash.is_settled.then_some(*asked));
                unsure.extend(clash.is_unsure.then_some(*asked));
            }
            let [refuted, settled, unsure] =
                [refuted, settled, unsure].map(|it| behaviour.signals.any(it));
            Standing { refuted, settled, unsure }
        })
    }

    /// When another claim takes the place of a lost one, and when one may. No mere bound pins a value.
    fn stand_ins<'c>(
        &mut self,
        lost: &Claim,
        others: impl Iterator<Item = (&'c Claim, Signal)>,
    ) -> [Signal; 2] {
        let mut ways = [Vec::new(), Vec::new()];
        for (other, asked) in others.filter(|(other, _)| other.overlaps(lost)) {
            if other.replaces(lost) {
                ways[0].push(asked);
            } else if lost.gift.is_none() || other.gift.is_some() {
                ways[1].push(asked);
            }
        }
        ways.map(|ways| self.behaviour.signals.any(ways))
    }

    fn surround(&mut self, decisions: &[usize]) -> Option<Surroundings> {
        let (subject, own) = (self.behaviour.subject, self.behaviour.own);
        let speakers = |clauses: &BTreeSet<usize>| -> Option<BTreeSet<usize>> {
            let names: BTreeSet<_> =
                clauses.iter().flat_map(|&at| &subject.clauses[at].names).collect();
            let each = names.iter().map(|name| &subject.speakers[*name]);
            let is_few = each.clone().all(|speakers| speakers.len() <= MOST_SPEAKERS);
            is_few.then(|| each.flatten().chain(clauses).copied().collect())
        };
        let mut clauses: BTreeSet<_> =
            decisions.iter().flat_map(|&at| subject.clauses_of[at].clone()).collect();
        // A requirement with `given` overrides the others only while it speaks.
        if own.is_some_and(|own| decisions.contains(&own)) {
            clauses = speakers(&clauses)?;
        }
        let mut rest = Vec::new();
        for at in speakers(&clauses)?.into_iter().filter(|at| !clauses.contains(at)) {
            rest.push((
                at,
                Claim::new(subject.clauses[at].condition.clone()),
                self.behaviour.is_asked(at),
            ));
        }
        let named: BTreeSet<_> =
            clauses.iter().flat_map(|&at| &subject.clauses[at].names).collect();
        let (written, mut names) = (&subject.written[subject.id], Vec::new());
        let mut sources: Vec<_> = clauses
            .iter()
            .map(|&at| (Source::Clause(at), subject.clauses[at].condition.clone()))
            .collect();
        for &place in named {
            match place {
                Place::Output(output) if let Some(port) = written.outputs.get(output) => {
                    names.extend(
                        (output < written.results().len()).then(|| port.header.name.clone()),
                    );
                    let Some(default) = port.default.clone() else { continue };
                    let name = spell_name(&port.header.name, NameRole::Other);
                    let name =
                        if output < written.results().len() { &name } else { &*port.header.name };
                    let read = Expression::read(place, name, port.declared.scalar, default.span);
                    let claim = Expression::compare(Comparison::Equal, read, default);
                    sources.push((
                        Source::Default(output),
                        subject.written.flatten_check(subject.id, &claim),
                    ));
                }
                Place::Observation(id) if let Some(it) = subject.written.observations.get(id.0) => {
                    names.push(it.header.name.clone());
                }
                _ => {}
            }
        }
        let mut touched: Vec<Touched> = Vec::new();
        for (source, condition) in sources {
            let claim = Claim::new(condition);
            let (asked, is_silenced) = match source {
                Source::Clause(at) => (self.behaviour.is_asked(at), Signal::FALSE),
                Source::Default(output) => {
                    let speaks =
                        |at: usize| subject.clauses[at].names.contains(&Place::Output(output));
                    // Every call that is not expected to raise is expected to return.
                    let is_bad =
                        (output < written.results().len()).then_some(self.behaviour.any_bad);
                    let others = rest.iter().filter(|it| speaks(it.0)).map(|it| it.2).chain(is_bad);
                    let is_silenced = self.behaviour.signals.any(others);
                    let own = touched
                        .iter()
                        .filter(|it| matches!(it.source, Source::Clause(at) if speaks(at)));
                    (
                        self.behaviour.signals.all(own.map(|it| !it.asked).chain([!is_silenced])),
                        is_silenced,
                    )
                }
            };
            let [is_replaced, is_overlaid] =
                self.stand_ins(&claim, rest.iter().map(|it| (&it.1, it.2)));
            touched.push(Touched { source, claim, asked, is_replaced, is_overlaid, is_silenced });
        }
        let checks = touched.iter().map(|it| (it.claim.clone(), it.asked));
        let checks =
            checks.chain(rest.into_iter().map(|(_, claim, asked)| (claim, asked))).collect();
        Some(Surroundings { touched, checks, names: names.into() })
    }
}
