//! Lists the goals of some requirements, and settles for each whether it can be met.

use std::rc::Rc;

use super::goal::{Demand, Goal, Kind, Pair, Purpose};
use crate::ir::Node;
use crate::model::Comparison;
use crate::solve::{Answer, Solver};
use crate::space::requirements::{
    Behaviour, Formula, Found, Influence, Instance, Query, Row, Signal,
};

pub(super) const UNDECIDED: &str =
    "the solver could not decide it: it turns on a free string, or needs more effort";

pub(super) struct Goals<'a> {
    pub behaviour: Behaviour<'a>,
    pub query: Query,
    pub feasible: Vec<Goal>,
    pub impossible: Vec<(Purpose, &'static str)>,
    pub open: Vec<Purpose>,
    /// Whether conditions outside the formulas of the `when`s are goals too.
    is_thorough: bool,
    /// Where the decision at hand shows in the result. Its goals are met there if they can be.
    is_visible: Signal,
    /// A solver with two calls in it, made when a pair first needs it.
    twins: Option<(Solver, [Instance; 2])>,
}

impl<'a> Goals<'a> {
    pub fn new(behaviour: Behaviour<'a>, is_thorough: bool) -> Self {
        let query = Query::new(&behaviour.signals, behaviour.subject.job.options.effort);
        let (feasible, impossible, open) = Default::default();
        Self {
            behaviour,
            query,
            feasible,
            impossible,
            open,
            is_thorough,
            is_visible: Signal::TRUE,
            twins: None,
        }
    }

    /// A legal call that has all these signals, and the signal that joins them.
    pub fn find(&mut self, wanted: &[Signal]) -> Found<(Signal, Row)> {
        let all = self.behaviour.signals.all(wanted.iter().copied());
        match self.query.find(&self.behaviour.signals, &[self.behaviour.is_legal, all]) {
            Found::None if self.behaviour.is_outgrown => Found::Unknown,
            found => found.map(|row| (all, row)),
        }
    }

    /// A call that also shows the decision at hand in its result or, failing that, the one found.
    pub fn visibly(&mut self, found: (Signal, Row)) -> (Signal, Row) {
        self.find(&[found.0, self.is_visible]).some().unwrap_or(found)
    }

    /// Without a `reason`, a call that does not exist is no goal.
    pub fn add_call(
        &mut self,
        purpose: Purpose,
        found: Found<(Signal, Row)>,
        reason: Option<&'static str>,
    ) {
        match found {
            Found::Some(found) => {
                let (signal, row) = self.visibly(found);
                self.feasible.push(Goal {
                    purpose,
                    demand: Demand::Call(signal),
                    witnesses: vec![row],
                });
            }
            Found::None => self.impossible.extend(reason.map(|reason| (purpose, reason))),
            Found::Unknown => self.open.push(purpose),
        }
    }

    /// The call with these inputs at their nominal values or, if that is not legal, one near it.
    pub fn nominal(&mut self) -> Found<(Signal, Row)> {
        let is_valid = !self.behaviour.any_bad;
        self.find(&[is_valid]).map(|(_, row)| {
            let row = self.behaviour.plain(row, &[is_valid]);
            let slots: Vec<_> = self.behaviour.inputs.values().copied().collect();
            let each = slots.into_iter().map(|slot| self.has_word(Node::Slot(slot), row.0[slot]));
            let each: Vec<_> = each.collect();
            (self.behaviour.signals.all(each), row)
        })
    }

    pub fn has_word(&mut self, node: Node, word: i64) -> Signal {
        self.behaviour.signals.holds(Node::compare(Comparison::Equal, node, Node::Constant(word)))
    }

    /// `neighbours` are the decisions that could hide this one by asking for the same effect.
    pub fn add_decision(&mut self, decision: usize, neighbours: &[usize]) {
        let subject = self.behaviour.subject;
        let stated = &subject.graph.decisions[decision];
        let causes: Rc<[_]> = stated.causes.iter().map(|&at| self.behaviour.cause(at)).collect();
        let is_critical = self.is_critical(&stated.formula);
        self.is_visible = self.behaviour.is_visible(decision, neighbours);
        let mut has_pair = false;
        for (position, (&cause, written)) in stated.causes.iter().zip(&stated.written).enumerate() {
            let influence = Influence::of(&mut self.behaviour, decision, cause);
            let text = subject.graph.causes[cause].condition.spell(subject.job.model);
            let purpose = |masking| Purpose {
                decision: Some(decision),
                kind: Kind::Pair { cause, masking },
                text: format!("`{text}` decides the result"),
                name: String::new(),
            };
            match influence.pair(&self.behaviour, &mut self.query) {
                Found::Some(rows) => {
                    let unique = Pair { influence, causes: causes.clone(), position, is_critical };
                    let (pair, rows) = self.strongest(unique, rows);
                    let (purpose, demand) = (purpose(pair.causes.is_empty()), Demand::Pair(pair));
                    self.feasible.push(Goal { purpose, demand, witnesses: rows.into() });
                    has_pair = true;
                }
                Found::None => {
                    let reason = "no two calls have it true and false, and deciding the result";
                    self.impossible.push((purpose(false), reason));
                    if subject.hangs_on_given(decision) {
                        self.add_halves(decision, cause, influence, &text);
                    }
                }
                Found::Unknown => self.open.push(purpose(false)),
            }
            let decides = self.behaviour.signals.any(influence.halves);
            self.add_boundaries(decision, written, decides);
            if self.is_thorough {
                self.add_inner_choices(decision, written, decides);
            }
        }
        let requirement = subject.requirement(decision);
        // A pair already shows the `when` both holding and not, unless it may lie in another scenario.
        for (side, word) in [(true, "then"), (false, "else")] {
            if (!has_pair || subject.hangs_on_given(decision))
                && requirement.when.is_some()
                && (side || !requirement.otherwise.is_empty())
            {
                let fires = self.behaviour.fires(decision, side);
                let purpose = Purpose {
                    decision: Some(decision),
                    kind: Kind::Outcome,
                    text: format!("its `{word}` is expected"),
                    name: String::new(),
                };
                let found = self.find(&[fires]);
                self.add_call(purpose, found, Some("no call leads to it"));
            }
        }
        self.add_guarded_consequences(decision);
        self.add_validated(decision);
        if self.is_thorough {
            self.add_expected_values(decision);
        }
    }

    /// The boundaries of a `when` may leave no room for the calls that `then x == 333 implies y` asks for.
    fn add_guarded_consequences(&mut self, decision: usize) {
        let subject = self.behaviour.subject;
        for clause in &subject.clauses[subject.clauses_of[decision].clone()] {
            if !clause.guards.is_empty() {
                let text = format!("`{}` expected", clause.condition.spell(subject.job.model));
                let purpose = Purpose {
                    decision: Some(decision),
                    kind: Kind::Outcome,
                    text,
                    name: String::new(),
                };
                let is_reached = self.behaviour.is_reached(clause);
                let found = self.find(&[is_reached]);
                self.add_call(purpose, found, None);
            }
        }
    }

    fn add_halves(&mut self, decision: usize, cause: usize, influence: Influence, text: &str) {
        for (half, value) in influence.halves.into_iter().zip([true, false]) {
            for result in [true, false] {
                let purpose = Purpose {
                    decision: Some(decision),
                    kind: Kind::Half { cause, value, result },
                    text: format!("`{text}` {value}"),
                    name: String::new(),
                };
                let found = self.find(&[half, influence.result.is(result)]);
                self.add_call(purpose, found, None);
            }
        }
    }

    /// The best form in which a pair can be had: unique-cause before masking, and then visible
    /// before hidden. `rows` meet the weakest.
    fn strongest(&mut self, unique: Pair, rows: [Row; 2]) -> (Pair, [Row; 2]) {
        let mut forms = Vec::new();
        if self.is_visible != Signal::TRUE {
            let mut visible = unique.clone();
            let signals = &mut self.behaviour.signals;
            visible.influence.halves =
                unique.influence.halves.map(|half| signals.all([half, self.is_visible]));
            let found = visible.influence.pair(&self.behaviour, &mut self.query);
            forms.extend(found.some().map(|rows| (visible, rows)));
        }
        forms.push((unique, rows));
        for (pair, rows) in &forms {
            if let Some(rows) = self.unique_pair(pair, rows) {
                return (pair.clone(), rows);
            }
        }
        let (pair, rows) = forms.swap_remove(0);
        (Pair { causes: Rc::new([]), ..pair }, rows)
    }

    /// Two calls that differ in this cause alone. One of a masking pair can usually be kept.
    fn unique_pair(&mut self, pair: &Pair, masking: &[Row; 2]) -> Option<[Row; 2]> {
        for row in masking {
            let partner: Vec<_> = pair.partner(row)?.chain([self.behaviour.is_legal]).collect();
            if let Found::Some(other) = self.query.find(&self.behaviour.signals, &partner) {
                return Some([row.clone(), other]);
            }
        }
        let (signals, effort) =
            (&self.behaviour.signals, self.behaviour.subject.job.options.effort);
        let (solver, calls) = self.twins.get_or_insert_with(|| {
            (Solver::new(signals.texts.clone(), effort), Default::default())
        });
        let mut both = |solver: &mut Solver, asked: [Signal; 2]| {
            [0, 1].map(|at| calls[at].literal(signals, solver, asked[at]))
        };
        let mut wanted = both(solver, pair.influence.halves).to_vec();
        wanted.extend(both(solver, [self.behaviour.is_legal; 2]));
        let [first, second] = both(solver, [pair.influence.result; 2]);
        wanted.push(solver.xor(first, second));
        for truth in pair.held().flat_map(|truth| [truth, truth.is(false)]) {
            let changes = both(solver, [truth.holds, truth.fails]);
            wanted.push(!solver.all(changes));
        }
        let Answer::Witness(words) = solver.solve(&wanted) else { return None };
        Some(calls.each_ref().map(|call| call.row(signals, &words)))
    }

    /// No `and` has two false operands, and no `or` two true ones.
    fn is_critical(&mut self, formula: &Formula) -> Signal {
        let parts = match formula {
            Formula::Constant(_) | Formula::Cause(_) => return Signal::TRUE,
            Formula::Not(operand) => return self.is_critical(operand),
            Formula::Xor(left, right) => vec![self.is_critical(left), self.is_critical(right)],
            Formula::And(operands) | Formula::Or(operands) => {
                let (mut parts, mut is_settled) = (Vec::new(), Signal::FALSE);
                for operand in operands {
                    let truth = self.behaviour.formula(operand, None);
                    let settles = truth.is(matches!(formula, Formula::Or(_))).holds;
                    parts.push(!self.behaviour.signals.all([is_settled, settles]));
                    parts.push(self.is_critical(operand));
                    is_settled = self.behaviour.signals.any([is_settled, settles]);
                }
                parts
            }
        };
        self.behaviour.signals.all(parts)
    }
}
