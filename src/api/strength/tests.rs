//! Each spec fault is made in the spec's text, and the changed spec is compiled and asked, by the plain
//! oracle, what it expects of every call. That must agree with what the score says.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::*;
use crate::diagnostic::has_errors;
use crate::model::{
    ActionId, Change, Expression, Model, Place, Value, changes, changes_of_checks, oracle,
};
use crate::suite::StepKind;

const ACTION: ActionId = ActionId(0);

/// In each, every output has one value in every call.
const SPECS: [&str; 6] = [
    "enum Mode { Off, Slow, Fast }
     const LIMIT = 3
     action f(n: 0..=5, m: 0..=2, mode: Mode, on: Bool) -> (level: Int = 0, lamp: Bool = false)
     requirement #A for f { when n > LIMIT and (on or mode != Off) then level == min(n - m, 3) * 2 }
     requirement #B for f { when level >= 4 or mode in [Slow, Fast] and not on then lamp }",
    "fn clamp(x: Int, low: Int, high: 0..=4) -> Int = if x < low then low else min(x, high)
     fn both(p: Bool, q: Bool) -> Bool = p and not q
     action f(n: -2..=5, a: Bool, b: Bool) -> (out: Int, flag: Bool)
     requirement #A for f { then out == clamp(-n + 3, 0, 4) + clamp(clamp(n, 1, 3), 2, 4) }
     requirement #B for f { when both(a, both(b, n in 1..=2)) then flag else not flag }",
    "action f(items: List<0..=2, 2>, extra: 0..=2) -> (kept: List<Int, 4>, large: Int, fine: Bool)
     requirement #A for f { then kept == take(items + [extra], 2) }
     requirement #B for f { then large == count(x > 0 for x in items where x != extra) }
     requirement #C for f { then fine == (all(x <= extra for x in items) and extra not in items) }",
    "record Order { gift: Bool, size: 1..=3 }
     action f(order: Order, limit: [1, 2]?, rush: Bool) -> (fee: Int = 0) raises TooLarge
     requirement #A for f { when has(limit) and order.size > limit then raised(TooLarge) }
     requirement #B for f {
         when not has(limit)
         then if order.gift implies rush then fee == order.size % 2 else fee == 6 / order.size
     }",
    "action f(x: 0.0..=1.0 step 0.25, delay: [10ms, 20ms, 30ms], n: 0..=3) -> (hot: Bool, late: Duration)
     requirement #A for f { when x * 4 >= n + 0.5 or x / 2 > 0.4 then hot else not hot }
     requirement #B for f { then late == max(delay * 1.5, 20ms) }",
    r#"action f(name: ["a", "b"], n: 0..=7, d: 0..=2) -> (label: String = "none", bits: Int)
     requirement #A for f { when d != 0 and n / d > 1 then label == name + "-" + text(n) }
     requirement #B for f { then bits == (n >> 1 & 1 | d << 1) }"#,
];

fn compile(text: &str, options: &Options) -> Spec {
    let path = PathBuf::from("spec.tspec");
    let spec = Spec::compile(
        std::slice::from_ref(&path),
        &[(path.clone(), text.to_owned())].into(),
        options,
    );
    assert!(!has_errors(&spec.diagnostics), "{text}\n{:?}", spec.diagnostics);
    spec
}

fn every_call(model: &Model) -> Vec<Vec<Value>> {
    model[ACTION].inputs.iter().fold(vec![Vec::new()], |calls, port| {
        let values = port.declared.values(100).unwrap();
        let longer = |call: &Vec<Value>| {
            Vec::from_iter(values.iter().map(|it| [&call[..], std::slice::from_ref(it)].concat()))
        };
        calls.iter().flat_map(longer).collect()
    })
}

/// For each call, what is expected of it, or `None` if that has no value.
fn behaviour(model: &Model) -> Vec<Option<BTreeSet<String>>> {
    let expected = |call: Vec<Value>| {
        let arguments: Vec<_> =
            call.into_iter().map(|it| Expression::constant(it, Default::default())).collect();
        let all = oracle::expected(model, ACTION, &arguments, None).ok()?;
        let parts = all.iter().flat_map(|it| it.condition.conjuncts());
        Some(parts.map(|it| it.spell(model)).collect())
    };
    every_call(model).into_iter().map(expected).collect()
}

fn changed_model(model: &Model, change: &Change) -> Model {
    let mut copy = model.clone();
    for it in &mut copy.requirements {
        for condition in it.when.iter_mut().chain(&mut it.then).chain(&mut it.otherwise) {
            change.apply(condition).into_iter().for_each(|new| *condition = new);
        }
    }
    copy[ACTION].sieve = None;
    copy
}

#[test]
fn a_fault_made_in_the_text_is_caught_or_harmless_as_the_score_says() {
    let options = Options::default();
    for text in SPECS {
        let spec = compile(text, &options);
        let (job, model) = (spec.job(&options), &spec.model);
        let suite = generate::generate(job, &mut Vec::new()).remove(0);
        let score = suite.score.as_ref().unwrap();
        assert_eq!(score.caught + score.harmless, score.total(), "{text}\n{:?}", score.missed);

        // No tests miss just the faults that can be caught.
        let none = generate::score(
            job,
            Block::Requirements(ACTION),
            Tests::Generated(&[]),
            &mut Vec::new(),
        );
        let catchable: Vec<_> = none.unwrap().missed.into_iter().map(|it| it.change).collect();
        assert!(catchable.len() == score.caught && score.caught > 15, "{text}");
        let inputs = model[ACTION]
            .inputs
            .iter()
            .enumerate()
            .filter(|(_, it)| it.declared.scalar.shape().is_none());
        let reads: Vec<_> = inputs
            .map(|(at, it)| {
                Expression::read(
                    Place::Input(at),
                    it.header.name.as_str(),
                    it.declared.scalar,
                    it.header.span,
                )
            })
            .collect();
        let whens: Vec<_> = model.requirements.iter().flat_map(|it| &it.when).collect();
        let checks: Vec<_> =
            model.requirements.iter().flat_map(|it| it.then.iter().chain(&it.otherwise)).collect();
        let listed =
            [changes(job, &whens, &reads), changes_of_checks(job, &checks, &reads)].concat();

        let calls = every_call(model);
        let tested = suite.tests.iter().map(|test| {
            let StepKind::Call { arguments, .. } = &test.steps[0].kind else { unreachable!() };
            calls
                .iter()
                .position(|call| arguments.iter().map(|it| it.value().unwrap()).eq(call))
                .unwrap()
        });
        let (tested, right): (Vec<_>, _) = (tested.collect(), behaviour(model));
        let is_among = |all: &[Change], one: &Change| {
            all.iter().any(|it| (it.span, &it.replacement) == (one.span, &one.replacement))
        };
        for change in listed.iter().chain(catchable.iter().filter(|it| !is_among(&listed, it))) {
            let mut changed = text.to_owned();
            changed.replace_range(change.span.range(), &change.replacement);
            let wrong = behaviour(&compile(&changed, &options).model);
            if is_among(&listed, change) {
                assert!(
                    wrong == behaviour(&changed_model(model, change)),
                    "the model differs from {changed}"
                );
            }
            match is_among(&catchable, change) {
                true => assert!(
                    tested.iter().any(|&at| wrong[at] != right[at]),
                    "not caught: {changed}"
                ),
                false => assert!(wrong == right, "not harmless: {changed}"),
            }
        }
    }
}

#[test]
fn the_changes_of_a_machine_are_changes_of_its_text() {
    let text = "record Cell { n: 0..=3, on: Bool = true }
        action put(k: 0..=1, v: 0..=3) -> (size: Int)
        machine M {
            var total: 0..=9 = 0
            var other: 0..=9 = 0
            var cells: List<Cell, 2> = []
            var map: Map<0..=1, 0..=3, 2> = {}
            initial state S
            S -> S on put when total < 9 and len(cells) > k
                do total += 1, cells[k].n = v, map[k] = min(v, 2), other = 0, cells = drop(cells + [Cell(n: v)], 1)
                expect size == old(total + other) + 1
        }";
    let options = Options::default();
    let parts = |model: &Model| {
        let transition = &model.machines[0].transitions[0];
        let values = transition.assignments.iter().map(|it| &it.value);
        Vec::from_iter(transition.guard.iter().chain(values).chain(&transition.expect).cloned())
    };
    let spec = compile(text, &options);
    let (job, right) = (spec.job(&options), parts(&spec.model));
    let read = |at: usize, name: &str| {
        Expression::read(Place::Variable(at), name, crate::model::Scalar::Int, Default::default())
    };
    let (reads, (check, values)) =
        ([read(0, "total"), read(1, "other")], right.split_last().unwrap());
    let all =
        [changes(job, &Vec::from_iter(values), &reads), changes_of_checks(job, &[check], &reads)]
            .concat();
    for change in &all {
        let mut changed = text.to_owned();
        changed.replace_range(change.span.range(), &change.replacement);
        let recompiled = parts(&compile(&changed, &options).model);
        for (old, new) in right.iter().zip(&recompiled) {
            let applied = change.apply(old).unwrap_or(old.clone());
            assert_eq!(
                applied.fold_or_keep().spell(&spec.model),
                new.fold_or_keep().spell(&spec.model),
                "{changed}"
            );
        }
    }
    for wanted in ["total -= 1", "take(cells + [Cell(n: v)], 1)", "max(v, 2)", "total <= 9"] {
        assert!(all.iter().any(|change| change.replacement == wanted), "{wanted}");
    }
}
