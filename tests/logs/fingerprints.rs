//! Random edits to random rules: if the reference can tell two versions apart, so can their fingerprints.

use fastrand::Rng;
use serde_json::Value;

use crate::random::{Maker, Writer};
use crate::reference::{self, Amount, Condition, Event, Opener, Pattern, Rule, Step, Window};

fn edit_pattern(pattern: &mut Pattern, random: &mut Rng) {
    match (pattern.conditions.pop(), random.u8(0..3)) {
        (Some(_), 0) => {}
        (Some(last), 1) => pattern.conditions.push(Condition::Not(Box::new(last))),
        (last, _) => {
            pattern.conditions.extend(last);
            pattern.kind = if pattern.kind == 'A' { 'B' } else { 'A' };
        }
    }
}

fn edit_step(step: &mut Step, random: &mut Rng) {
    match step {
        Step::Expect(pattern, _)
        | Step::Forbid(pattern, _)
        | Step::Count { pattern, .. }
        | Step::Periodic { pattern, .. }
            if random.u8(0..3) == 0 =>
        {
            edit_pattern(pattern, random);
        }
        Step::Expect(_, window) | Step::Forbid(_, window) => {
            *window = match window.clone() {
                Window::Later => Window::Earlier(None),
                Window::Earlier(None) => Window::Later,
                Window::Within(length) => Window::Earlier(Some(length)),
                Window::Earlier(Some(it)) => {
                    Window::Earlier(Some(Amount { constant: it.constant + 2, ..it }))
                }
                Window::Between(from, to) => Window::Between(from, to + 2),
                Window::After(from, until) => Window::After(from + 2, until),
                Window::Until(mut until) => {
                    edit_pattern(&mut until, random);
                    Window::Until(until)
                }
            }
        }
        Step::Count { least, most, within, .. } => match random.bool() {
            true => std::mem::swap(least, most),
            false => within.constant += 2,
        },
        Step::Periodic { period, .. } if random.bool() => *period += 1,
        Step::Periodic { tolerance, .. } => *tolerance += 1,
        Step::Check(condition) => *condition = Condition::Not(Box::new(condition.clone())),
        Step::Emit => {}
    }
}

fn edit(rule: &mut Rule, random: &mut Rng) {
    match (&mut rule.opener, random.u8(0..6)) {
        (Opener::Event(pattern), 0) => edit_pattern(pattern, random),
        (Opener::Event(_), 1) => rule.priority = Some(rule.priority.map_or(0, |it| 1 - it)),
        _ => {
            let index = random.usize(..rule.steps.len());
            edit_step(&mut rule.steps[index], random);
        }
    }
}

/// Two lines that look back, of which only one says how far.
fn looking_back(has_bound: [bool; 2]) -> Rule {
    let pattern = |kind| Pattern { kind, conditions: Vec::new() };
    let window = |is_bound: bool| {
        Window::Earlier(is_bound.then_some(Amount { constant: 1, is_variable: false }))
    };
    let steps = ['A', 'B'].into_iter().zip(has_bound);
    let steps = steps.map(|(kind, is_bound)| Step::Expect(pattern(kind), window(is_bound)));
    Rule { opener: Opener::Event(pattern('A')), priority: None, steps: steps.collect() }
}

fn fingerprints(spec: &str) -> Vec<Value> {
    let log = "ts,kind,key,value,tag\n0,A,0,0,red\n0,B,0,0,red\n";
    let verdicts =
        crate::validate(spec, log, &["--emit", "json", "--engine", "interpreter"]).json();
    verdicts["rules"].as_array().unwrap().iter().map(|rule| rule["fingerprint"].clone()).collect()
}

#[test]
fn rules_that_the_reference_tells_apart_have_different_fingerprints() {
    let (mut told_apart, mut kept) = (0, 0);
    for seed in 0..30 {
        let mut maker = Maker::new(seed);
        let mut rules = maker.rules();
        let mut edited = rules.clone();
        let random = &mut Rng::with_seed(seed);
        for _ in 0..4 {
            edit(&mut edited[random.usize(..rules.len())], random);
        }
        rules.push(looking_back([true, false]));
        edited.push(looking_back([false, true]));
        let [before, after] = [&rules, &edited].map(|it| fingerprints(&Writer::default().spec(it)));

        let mut differ = vec![false; rules.len()];
        for _ in 0..5 {
            let numbered = maker.log().into_iter().zip(2..);
            let log: Vec<_> = numbered.map(|(event, line)| Event { line, ..event }).collect();
            let [one, other] = [&rules, &edited].map(|rules| reference::judge(rules, &log));
            (0..rules.len()).for_each(|index| differ[index] |= one[index] != other[index]);
        }
        for (index, differs) in differ.into_iter().enumerate() {
            assert!(!differs || before[index] != after[index], "seed {seed}, rule r{index}");
            told_apart += usize::from(differs);
            kept += usize::from(before[index] == after[index]);
        }
        let relaid = Writer::default().spec(&rules).replace("\n    then", " // A remark.\nthen");
        assert_eq!(fingerprints(&format!("event Other(n: Int)\n{relaid}")), before, "seed {seed}");
    }
    assert!(told_apart > 100 && kept > 100, "{told_apart} told apart, {kept} kept");
}
