//! The decision table: what each planned call makes of each cause and effect.

use rustc_hash::FxHashMap;

use super::goal::Kind;
use super::plan::Plan;
use crate::model::{Expression, Originals, RequirementId};
use crate::space::requirements::{Behaviour, Subject};
use crate::suite::{DecisionRow, DecisionTable, Pair};

const MOST_CELLS: usize = 1_000_000;

pub(super) fn table(subject: &Subject, plan: &Plan) -> Option<DecisionTable> {
    let graph = &subject.graph;
    if (graph.causes.len() + graph.effects.len()) * plan.calls.len() > MOST_CELLS {
        return None;
    }
    let originals = Originals::of(subject.written, subject.id);
    let row = |condition: &Expression, intermediate| {
        let (requirements, cells) = Default::default();
        DecisionRow { condition: originals.restore(condition), requirements, intermediate, cells }
    };
    let mut causes: Vec<_> =
        graph.causes.iter().map(|cause| row(&cause.condition, !cause.sources.is_empty())).collect();
    let mut effects: Vec<_> = graph.effects.iter().map(|at| row(&at.condition, false)).collect();
    for &source in graph.causes.iter().flat_map(|cause| &cause.sources) {
        effects[source].intermediate = true;
    }
    let credit = |row: &mut DecisionRow, requirement: RequirementId| {
        if row.requirements.last() != Some(&requirement) {
            row.requirements.push(requirement);
        }
    };
    for decision in &graph.decisions {
        decision.causes.iter().for_each(|&at| credit(&mut causes[at], decision.requirement));
        let stated = decision.then.iter().chain(&decision.otherwise);
        stated.for_each(|&at| credit(&mut effects[at], decision.requirement));
    }

    let mut scenarios = FxHashMap::default();
    for call in &plan.calls {
        let (behaviour, truths, spoken) = scenarios.entry(call.own).or_insert_with(|| {
            let mut behaviour = Behaviour::new(subject, 0..subject.components.len(), call.own);
            let truths: Vec<_> = (0..causes.len()).map(|cause| behaviour.cause(cause)).collect();
            let spoken: Vec<_> =
                (0..subject.clauses.len()).map(|at| behaviour.is_asked(at)).collect();
            (behaviour, truths, spoken)
        });
        let words: Vec<_> = (subject.scatter(&call.values).iter().enumerate())
            .map(|(input, value)| (behaviour.inputs[&input], behaviour.signals.texts.word(value)))
            .collect();
        let row = behaviour.call(words);
        // A strategy may try a bad value of which no requirement speaks.
        let mut ports = subject.written[subject.id].inputs.iter().zip(&call.values);
        let is_foreseen =
            row.has(behaviour.any_bad) || ports.all(|(port, at)| port.declared.contains(at));
        causes
            .iter_mut()
            .zip(truths)
            .for_each(|(cause, truth)| cause.cells.push(truth.in_row(&row)));
        let mut is_expected = vec![false; effects.len()];
        for (clause, &speaks) in subject.clauses.iter().zip(&*spoken) {
            is_expected[clause.effect] |= is_foreseen && row.has(speaks);
        }
        effects
            .iter_mut()
            .zip(is_expected)
            .for_each(|(effect, cell)| effect.cells.push(Some(cell)));
    }
    Some(DecisionTable { causes, effects, pairs: pairs(subject, plan).collect() })
}

pub(super) fn pairs<'a>(subject: &'a Subject, plan: &'a Plan) -> impl Iterator<Item = Pair> + 'a {
    plan.covered.iter().filter_map(|(purpose, tests)| {
        let Kind::Pair { cause, masking } = purpose.kind else { return None };
        let requirement = subject.action.requirements[purpose.decision?];
        Some(Pair { requirement, cause, masking, tests: *tests })
    })
}
