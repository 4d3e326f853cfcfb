//! Calls that a transition allows, but after which no reply could pass its checks.
//!
//! The question is whether some call leaves no reply, so the solver takes turns. It proposes a call,
//! and looks for a reply to it. That reply is made a rule, such as "`y` is `x`", and the next call
//! must be one that none of the rules answers.

use indexmap::{IndexMap, IndexSet};

use crate::diagnostic::Diagnostic;
use crate::engine::machine::Label;
use crate::model::{Comparison, Expression, Place, Term, Trigger};
use crate::solve::{Answer, Literal};
use crate::space::machine::{Probe, Reach, Rehearsal};
use crate::verify::demands::{Demands, hopeless};

/// How many calls may turn out harmless before a move is left alone.
const MOST_ROUNDS: usize = 24;

pub(super) fn unanswerable_call(reach: &Reach) -> Option<Diagnostic> {
    let labels = (0..reach.automaton.moves.len() as Label).filter(|&label| reach.has_move(label));
    let mut steps = labels.filter(|&it| !matches!(reach.transition(it).trigger, Trigger::Auto));
    steps.find_map(|label| search(reach, label))
}

struct Search<'a> {
    demands: Demands<'a>,
    is_met: Literal,
    /// The inputs and variables that the checks read.
    known: IndexSet<Place>,
    /// For each place that the system decides, the values worth trying, each with whether it has it.
    guesses: IndexMap<Place, Vec<(Expression, Literal)>>,
    /// What the next call must meet: it is allowed, and no rule so far answers it.
    wanted: Vec<Literal>,
    rounds: usize,
}

fn search(reach: &Reach, label: Label) -> Option<Diagnostic> {
    let (checks, action) = (reach.checks_before(label), reach.call_of(label).map(|it| it.action));
    let is_known = |place| reach.is_known(place);
    let demands = Demands::new(reach.job.model, action, &Vec::from_iter(&checks), &is_known);
    let conditions = Vec::from_iter(&demands.conditions);
    conditions.first()?;
    let mut probe = Probe::new(reach, label, &conditions, |place| demands.declared(place));
    let inquiry = &mut probe.inquiry;
    inquiry.solver.budget /= 10;
    let each: Vec<_> = conditions.iter().map(|condition| inquiry.holds(condition)).collect();
    let is_met = inquiry.solver.all(each);

    // `y == x + 1` overflows for some `Int`, which is no mistake.
    let parts = || conditions.iter().flat_map(|condition| condition.walk());
    let is_worked_out =
        |it: &&Expression| it.is_hazardous() && it.is_closed() && it.places().all(is_known);
    let overflows: Vec<_> = parts().filter(is_worked_out).map(|it| inquiry.overflows(it)).collect();
    let (overflows, modest) = (inquiry.solver.any(overflows), inquiry.is_modest());
    let is_modest = inquiry.solver.all(modest);
    let counts = inquiry.solver.any([is_modest, !overflows]);
    let wanted = vec![probe.is_allowed, counts, inquiry.solver.no_float_overflow];

    let (mut known, mut guesses) = (IndexSet::new(), IndexMap::new());
    for (place, read) in parts().filter_map(|part| Some((part.place()?, part))) {
        if is_known(place) {
            known.insert(place);
        } else if !guesses.contains_key(&place) {
            let compared = parts().flat_map(|part| compared_with(place, part));
            let compared = compared.filter(|it| it.is_closed() && it.places().all(is_known));
            let ends = demands.declared(place).and_then(|declared| declared.ends());
            let ends = ends.into_iter().flat_map(<[_; 2]>::from);
            let values =
                compared.cloned().chain(ends.map(|end| Expression::constant(end, read.span)));
            let with_test = |value: Expression| {
                let test = Expression::compare(Comparison::Equal, read.clone(), value.clone());
                (value, inquiry.holds(&test))
            };
            guesses.insert(place, values.take(MOST_ROUNDS).map(with_test).collect());
        }
    }
    let mut search = Search { demands, is_met, known, guesses, wanted, rounds: 0 };
    // The types alone clear most moves, and then no configuration need be looked at.
    search.call_without_reply(&mut probe, Literal::TRUE)?;
    probe.find_anywhere(|probe, from, is_there| {
        loop {
            let (witness, is_same) = search.call_without_reply(probe, is_there)?;
            if let found @ Some(_) = confirm(probe, from, &witness) {
                return found;
            }
            let is_refused = probe.inquiry.solver.all([is_there, is_same]);
            search.wanted.push(!is_refused);
            search.rounds += 1;
        }
    })
}

fn compared_with(place: Place, part: &Expression) -> Vec<&Expression> {
    let mut operands = part.operands().into_vec();
    let is_test =
        matches!(part.term, Term::Compare(..) | Term::InList { .. } | Term::InRange { .. });
    let is_about = is_test && operands.iter().any(|operand| operand.place() == Some(place));
    operands.retain(|_| is_about);
    operands
}

impl Search<'_> {
    /// A witness, and whether the inputs and variables are as in it.
    fn call_without_reply(
        &mut self,
        probe: &mut Probe,
        is_there: Literal,
    ) -> Option<(Vec<i64>, Literal)> {
        let inquiry = &mut probe.inquiry;
        while self.rounds < MOST_ROUNDS {
            let asked = [&self.wanted[..], &[is_there]].concat();
            let Answer::Witness(call) = inquiry.solver.solve(&asked) else { return None };
            let pins = self.known.iter().filter_map(|&place| {
                let value = inquiry.value(place, &call)?;
                Some(inquiry.equals(place, &value))
            });
            let pins: Vec<_> = pins.collect();
            let is_same = inquiry.solver.all(pins);
            let mut granted = vec![is_same, self.is_met];
            let mut reply = match inquiry.solver.solve(&granted) {
                Answer::Witness(reply) => reply,
                Answer::None(_) => return Some((call, is_same)),
                Answer::Unknown => return None,
            };
            let mut rule = IndexMap::new();
            for (&place, guesses) in &self.guesses {
                for (value, has_it) in guesses {
                    let asked = [&granted[..], &[*has_it]].concat();
                    if let Answer::Witness(better) = inquiry.solver.solve(&asked) {
                        (granted, reply) = (asked, better);
                        rule.insert(place, value.clone());
                        break;
                    }
                }
            }
            let span = self.demands.conditions[0].span;
            let mut answers = Vec::new();
            for &place in self.guesses.keys() {
                let constant = Expression::constant(inquiry.value(place, &reply)?, span);
                let value = rule.entry(place).or_insert(constant);
                let declared = self.demands.declared(place).filter(|_| value.value().is_none());
                answers.extend(declared.map(|declared| declared.membership(value)));
            }
            let conditions = self.demands.conditions.iter();
            answers
                .extend(conditions.map(|it| it.substitute(&mut |read| rule.get(&read).cloned())));
            let answers: Vec<_> = answers.iter().map(|it| inquiry.holds(it)).collect();
            self.wanted.push(!inquiry.solver.all(answers));
            self.rounds += 1;
        }
        None
    }
}

fn confirm(probe: &Probe, from: &[u64], witness: &[i64]) -> Option<Diagnostic> {
    let (reach, Rehearsal { place, arguments, checks }) =
        (probe.reach, probe.rehearse(from, witness)?);
    let (model, action) = (reach.job.model, reach.call_of(probe.label).map(|call| call.action));
    let error = match checks {
        Ok(checks) => hopeless(reach.job, action, &Vec::from_iter(&checks))?,
        Err(error) => error,
    };
    let deed = action.map_or("this step".to_owned(), |action| {
        format!("the call {}", model[action].spell_call(&arguments, model))
    });
    Some(error.note(format!("`{}` allows {deed} in {place}", reach.machine.header.name)))
}
