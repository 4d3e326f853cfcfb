//! Every pair that the JSON names is checked from the tests' inputs, and sizes against brute force.

use fastrand::Rng;
use serde_json::Value;

use crate::formula::Formula;
use crate::{calls, expected, items, support};

fn requirement(index: usize, inputs: &str, when: &str) -> String {
    format!(
        "action f{index}({inputs}) -> (yes: Bool)\n\
         requirement #R{index} for f{index} {{ when {when} then yes else not yes }}\n"
    )
}

pub fn over_flags(index: usize, formula: &Formula, names: &[String]) -> String {
    let inputs: Vec<_> = names.iter().map(|name| format!("{name}: Bool")).collect();
    requirement(index, &inputs.join(", "), &formula.spell(names))
}

pub fn flags(names: &[String]) -> impl Fn(&Value) -> Vec<bool> {
    |inputs| names.iter().map(|name| inputs[name].as_bool().unwrap()).collect()
}

fn is_pair(formula: &Formula, condition: usize, [yes, no]: [&[bool]; 2], is_unique: bool) -> bool {
    let is_alone = (0..yes.len()).all(|other| other == condition || yes[other] == no[other]);
    yes[condition]
        && !no[condition]
        && formula.holds(yes) != formula.holds(no)
        && [yes, no].iter().all(|truths| formula.hangs_on(condition, truths))
        && (is_alone || !is_unique)
}

/// Confirms each pair and each expected result. Returns each condition's form, if it has a pair.
pub fn confirm(
    suite: &Value,
    formula: &Formula,
    conditions: &[String],
    truths: impl Fn(&Value) -> Vec<bool>,
) -> Vec<Option<bool>> {
    for call in calls(suite) {
        let holds = formula.holds(&truths(&call["inputs"]));
        assert_eq!(expected(call), [if holds { "yes" } else { "not yes" }]);
    }
    let mut forms = vec![None; conditions.len()];
    for pair in items(&suite["mcdc"]) {
        let condition = conditions.iter().position(|text| pair["condition"] == **text).unwrap();
        let [yes, no] = [0, 1].map(|side| {
            let test = items(&suite["tests"]).iter().find(|test| test["id"] == pair["tests"][side]);
            truths(&test.unwrap()["steps"][0]["inputs"])
        });
        let is_unique = pair["form"] == "unique-cause";
        assert!(is_pair(formula, condition, [&yes, &no], is_unique), "{pair} in {suite}");
        assert_eq!(forms[condition].replace(is_unique), None);
    }
    assert_eq!(items(&suite["coverage"]["open"]).len(), 0);
    forms
}

pub fn names(count: usize) -> Vec<String> {
    (0..count).map(|index| format!("c{index}")).collect()
}

#[test]
fn conditions_written_once_take_one_test_more_than_their_number() {
    let mut random = Rng::with_seed(1);
    let sizes = (1..=14).chain(1..=14).chain([25, 40, 70]);
    let formulas: Vec<_> =
        sizes.map(|n| (Formula::random(&mut random, &Vec::from_iter(0..n)), names(n))).collect();
    let spec: String =
        formulas.iter().enumerate().map(|(at, (f, names))| over_flags(at, f, names)).collect();
    let suites = support::generate(&spec, &["--cover", "mcdc"]);
    assert_eq!(items(&suites).len(), formulas.len());
    for (suite, (formula, names)) in items(&suites).iter().zip(&formulas) {
        assert_eq!(confirm(suite, formula, names, flags(names)), vec![Some(true); names.len()]);
        assert_eq!(items(&suite["tests"]).len(), names.len() + 1, "{}", formula.spell(names));
        assert_eq!(suite["coverage"]["lower_bound"], names.len() + 1);
    }
}

/// Conditions on one enum cannot all be set apart, so some need masking and some have no pair.
#[test]
fn coupled_conditions_get_the_best_form_and_the_fewest_tests() {
    let conditions = ["a", "b", "m == P", "m == Q", "m == R"].map(String::from);
    let truths = |a, b, m: &str| vec![a, b, m == "P", m == "Q", m == "R"];
    let all: Vec<_> =
        (0..12).map(|at| truths(at & 1 == 1, at & 2 == 2, ["P", "Q", "R"][at / 4])).collect();
    let mut random = Rng::with_seed(2);
    let mut formula = |_| {
        let mut leaves = vec![0, 1, 2, 3, 4, random.u32(..5) as usize, random.u32(..5) as usize];
        leaves.sort_by_cached_key(|_| random.u32(..));
        Formula::random(&mut random, &leaves)
    };
    let formulas: Vec<_> = (0..60).map(&mut formula).collect();
    let spell = |(at, f): (usize, &Formula)| {
        requirement(at, "a: Bool, b: Bool, m: M", &f.spell(&conditions))
    };
    let spec: String = formulas.iter().enumerate().map(spell).collect();
    let suites = support::generate(&format!("enum M {{ P, Q, R }}\n{spec}"), &["--cover", "mcdc"]);
    let mut seen = std::collections::BTreeSet::new();
    for (suite, formula) in items(&suites).iter().zip(&formulas) {
        let forms = confirm(suite, formula, &conditions, |inputs| {
            truths(inputs["a"] == true, inputs["b"] == true, inputs["m"].as_str().unwrap())
        });
        // Each condition's pairs, as sets of calls.
        let pairs = |condition, is_unique| -> Vec<u32> {
            let each = (0..144).map(|at| [at / 12, at % 12]);
            let is_one =
                |at: &[usize; 2]| is_pair(formula, condition, at.map(|at| &*all[at]), is_unique);
            each.filter(is_one).map(|[yes, no]| 1 << yes | 1 << no).collect()
        };
        let mut needed = Vec::new();
        for (condition, &form) in forms.iter().enumerate() {
            let best = [true, false].into_iter().find(|&form| !pairs(condition, form).is_empty());
            assert_eq!(form, best, "{}", formula.spell(&conditions));
            needed.extend(best.map(|form| pairs(condition, form)));
        }
        seen.extend(forms);
        let covers =
            |set: &u32| needed.iter().all(|pairs| pairs.iter().any(|pair| set & pair == *pair));
        if !needed.is_empty() {
            let fewest = (0..1 << 12).filter(covers).map(u32::count_ones).min().unwrap();
            assert_eq!(
                [&suite["coverage"]["size"], &suite["coverage"]["lower_bound"]],
                [fewest; 2]
            );
        }
    }
    assert_eq!(seen.len(), 3, "every form, and none, should have come up");
}

#[test]
fn a_condition_is_one_however_it_is_written() {
    let suite = crate::least(&requirement(
        0,
        "x: 0..=9, a: Bool, b: Bool",
        "(x > 5 and a) or (5 >= x and b)",
    ));
    let conditions: Vec<_> = items(&suite["mcdc"]).iter().map(|pair| &pair["condition"]).collect();
    assert_eq!(conditions, ["x > 5", "a", "b"]);
}

#[test]
fn an_intermediate_effect_is_steered_through_the_inputs() {
    let suite = crate::least(
        "action check(open: Bool, key: Bool, night: Bool) -> (alarm: Bool = false, police: Bool = false)
         requirement #B for check { when alarm and night then police }
         requirement #A for check { when open and not key then alarm }",
    );
    let mut seen = Vec::new();
    for call in calls(&suite) {
        let [open, key, night] = ["open", "key", "night"].map(|name| call["inputs"][name] == true);
        let alarm = open && !key;
        let mut checks = expected(call);
        checks.sort_by_key(|check| check.ends_with("police"));
        let police = if alarm && night { "police" } else { "not police" };
        assert_eq!(checks, [if alarm { "alarm" } else { "not alarm" }, police]);
        seen.push([alarm, night]);
    }
    assert!([[true, true], [true, false], [false, true]].iter().all(|case| seen.contains(case)));
    assert_eq!((seen.len(), items(&suite["mcdc"]).len()), (4, 4));
    let cause = &suite["decision_table"]["causes"][2];
    let cells: String = seen.iter().map(|case| if case[0] { 'T' } else { 'F' }).collect();
    assert_eq!(cause["condition"], "alarm");
    assert_eq!((&cause["intermediate"], &cause["cells"]), (&true.into(), &cells.into()));
}

#[test]
fn unrelated_requirements_share_their_tests() {
    let inputs: String = (0..100).map(|at| format!("a{at}: Bool, b{at}: Bool, ")).collect();
    let outputs: String = (0..100).map(|at| format!("y{at}: Bool = false, ")).collect();
    let each = |at| format!("requirement #R{at} for f {{ when a{at} and b{at} then y{at} }}\n");
    let suite = crate::least(&format!(
        "action f({inputs}) -> ({outputs})\n{}",
        String::from_iter((0..100).map(each))
    ));
    assert_eq!([&suite["coverage"]["size"], &suite["coverage"]["lower_bound"]], [3, 3]);
    for at in 0..100 {
        let truths =
            |call: &Value| ["a", "b"].map(|name| call["inputs"][format!("{name}{at}")] == true);
        let mut seen: Vec<_> = calls(&suite).map(truths).collect();
        seen.sort_unstable();
        assert_eq!(seen, [[false, true], [true, false], [true, true]]);
    }
}

#[test]
#[ignore = "needs the reference data in TSPEC_DATA"]
fn the_tcas_decisions_take_the_exact_minimum() {
    let lines =
        std::fs::read_to_string(support::data().join("requirements/mcdc/tcas20.jsonl")).unwrap();
    let mut total = 0;
    for line in lines.lines() {
        let decision: Value = serde_json::from_str(line).unwrap();
        let names: Vec<String> = serde_json::from_value(decision["variables"].clone()).unwrap();
        let formula = Formula::parse(decision["formula"].as_str().unwrap(), &names);
        let suite = crate::least(&over_flags(0, &formula, &names));
        for (name, form) in names.iter().zip(confirm(&suite, &formula, &names, flags(&names))) {
            let has_effect = !items(&decision["no_effect"]).iter().any(|idle| idle == name);
            assert_eq!(form, has_effect.then_some(true), "{name} in {}", decision["id"]);
        }
        assert_eq!(
            decision["unique_cause_best"],
            items(&suite["tests"]).len(),
            "{}",
            decision["id"]
        );
        assert_eq!(suite["coverage"]["lower_bound"], decision["unique_cause_best"]);
        total += items(&suite["tests"]).len();
    }
    assert_eq!(total, 212);
}

#[test]
fn one_requirement_does_not_hide_another_with_the_same_effect() {
    let suite = crate::least(
        "action f(smoke: Bool, heat: Bool = true, gas: 0..=99 = 70) -> (alarm: Bool = false)
         requirement #A for f { when smoke then alarm }
         requirement #B for f { when heat then alarm }
         requirement #C for f { when gas > 50 then alarm }",
    );
    let case = |inputs: &Value| {
        (inputs["smoke"] == true, inputs["heat"] == true, inputs["gas"].as_i64().unwrap())
    };
    let seen: Vec<_> = calls(&suite).map(|call| case(&call["inputs"])).collect();
    assert!([49, 50, 51].iter().all(|&gas| seen.contains(&(false, false, gas))), "{seen:?}");
    for alone in [(true, false), (false, true)] {
        assert!(seen.iter().any(|case| (case.0, case.1) == alone && case.2 <= 50), "{seen:?}");
    }
    assert_eq!(seen.len(), 5);
}
