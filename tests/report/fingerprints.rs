//! A test's fingerprint changes with its meaning, and with nothing else.
//! The same is tested of random rules in `tests/logs`, beside their reference evaluator.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{Scratch, generate};
use crate::{Project, case, system};

#[test]
fn a_stack_s_results_are_not_a_queue_s() {
    let project = Project::new(&case("lifo"));
    let mut stack = Vec::new();
    let run = system::run(&project.scratch, &["--emit", "json"], |action, _| match action {
        "put" => json!({"id": *stack.push_mut(stack.len())}),
        _ => json!({"got": stack.pop()}),
    });
    let results = [run.succeeds().stdout];
    assert_eq!(project.standings(&results, 0), ["passed"]);
    project.scratch.write("spec.tspec", case("fifo"));
    assert_eq!(
        project.report(&results, &["--emit", "json"]).exits(1).json()["unmatched"][0]["stale"],
        true
    );
}

fn rule_fingerprints(spec: &str) -> Vec<Value> {
    let scratch = Scratch::with_spec(spec);
    scratch.write("r.csv", include_str!("cases/r.csv"));
    let verdicts = scratch.tspec(&["validate", "spec.tspec", "r.csv", "--emit", "json"]).json();
    let mut rules = verdicts["rules"].as_array().unwrap().clone();
    rules.sort_by_key(|rule| rule["name"].to_string());
    rules.iter_mut().map(|rule| rule["fingerprint"].take()).collect()
}

#[test]
fn a_rule_takes_in_the_line_of_each_bound_and_how_its_log_is_read() {
    let log = |line| case("r1").replace("time ts in ms", &format!("time ts in ms {line}"));
    let lines = [
        "",
        "reorder 5s",
        "reorder 6s",
        "reorder all",
        "restarts",
        "encoding \"cp949\"",
        "encoding \"shift_jis\"",
        "from \"*.csv\"",
    ];
    let specs = lines.map(log).into_iter().chain([case("r2")]);
    let all: Vec<_> = specs.map(|spec| rule_fingerprints(&spec)).collect();
    assert!(all.iter().enumerate().all(|(index, one)| !all[..index].contains(one)), "{all:?}");
}

#[test]
fn the_order_of_rules_counts_only_where_they_compete() {
    for (group, counts) in [("", false), ("group g", true)] {
        let [a, b] =
            ["a", "b"].map(|name| format!("rule {name} {group} {{ when Arm then expect Key }}"));
        let [one, other] = [format!("{a} {b}"), format!("{b} {a}")]
            .map(|rules| rule_fingerprints(&(case("r1") + &rules)));
        assert_eq!(one != other, counts);
    }
}

const COMPARISONS: [&str; 4] = ["==", "!=", "<", ">="];

/// A value that a step passes, or compares with.
#[derive(Clone, Copy, PartialEq)]
enum Operand {
    Constant(u8),
    /// One of two variables, each held from an output.
    Held(usize),
    OldLevel,
}

#[derive(Clone, PartialEq)]
struct Step {
    action: usize,
    argument: Operand,
    /// One of the action's two outputs, or with 2 the observation.
    subject: usize,
    comparison: usize,
    operand: Operand,
    /// The variable that takes an output, and which output.
    holds: [usize; 2],
}

impl Step {
    /// The first two steps each set a variable, and read none.
    fn random(random: &mut Rng, index: usize) -> Self {
        let mut operand = |choices| match random.u8(0..choices) {
            1..=3 if index >= 2 => Operand::Held(random.usize(0..2)),
            4 => Operand::OldLevel,
            _ => Operand::Constant(random.u8(1..3)),
        };
        let (argument, operand) = (operand(2), operand(5));
        let variable = if index < 2 { index } else { random.usize(0..2) };
        Self {
            action: random.usize(0..2),
            argument,
            subject: random.usize(0..3),
            comparison: random.usize(0..4),
            operand,
            holds: [variable, random.usize(0..2)],
        }
    }

    fn edit(&mut self, random: &mut Rng, index: usize) {
        let other = Self::random(random, index);
        match random.u8(0..8) {
            0 => self.action = other.action,
            1 => self.argument = other.argument,
            2 => self.subject = other.subject,
            3 => self.comparison = other.comparison,
            4 | 5 => self.operand = other.operand,
            _ => self.holds = other.holds,
        }
    }
}

/// A line of states for each test. `prefix` starts the names that mean nothing to the system.
fn spec(tests: &[Vec<Step>], prefix: &str) -> String {
    let mut text =
        "action f0(x: Int) -> (o0: Int, o1: Int)\naction f1(x: Int) -> (o0: Int, o1: Int)\n\
                    observe level: Int\n"
            .to_owned();
    let value = |operand, is_check| match operand {
        Operand::Constant(number) => number.to_string(),
        Operand::Held(index) if is_check => format!("old({prefix}v{index})"),
        Operand::Held(index) => format!("{prefix}v{index}"),
        Operand::OldLevel => "old(level)".to_owned(),
    };
    for (number, steps) in tests.iter().enumerate() {
        text += &format!("machine M{number} {{ var {prefix}v0: Int var {prefix}v1: Int\n");
        for (index, step) in steps.iter().enumerate() {
            let Step { action, holds: [variable, output], .. } = step;
            text += &format!(
                "{} state {prefix}S{index}\n{prefix}S{index} -> {prefix}S{} on f{action}(x: {}) \
                 do {prefix}v{variable} = o{output} expect {} {} {} // {prefix}\n",
                if index == 0 { "initial" } else { "" },
                index + 1,
                value(step.argument, false),
                ["o0", "o1", "level"][step.subject],
                COMPARISONS[step.comparison],
                value(step.operand, true),
            );
        }
        text += &format!("final state {prefix}S{} }}\n", steps.len());
    }
    text
}

/// The reference evaluator: each call that the test makes of a random system, and whether its check holds.
fn evaluate(steps: &[Step], system: u64) -> Vec<(usize, u8, bool)> {
    let (mut random, mut held, mut level) = (Rng::with_seed(system), [0; 2], 0);
    let take = |step: &Step| {
        let seen = [(); 3].map(|()| random.u8(0..4));
        let [argument, operand] = [step.argument, step.operand].map(|operand| match operand {
            Operand::Constant(number) => number,
            Operand::Held(index) => held[index],
            Operand::OldLevel => level,
        });
        let actual = seen[step.subject];
        let holds = [actual == operand, actual != operand, actual < operand, actual >= operand];
        (held[step.holds[0]], level) = (seen[step.holds[1]], seen[2]);
        (step.action, argument, holds[step.comparison])
    };
    steps.iter().map(take).collect()
}

#[test]
fn random_tests_that_the_reference_tells_apart_have_different_fingerprints() {
    let fingerprints = |spec: String| -> Vec<_> {
        let suites = generate(&spec, &["--cover", "transitions"]);
        suites.as_array().unwrap().iter().map(|it| it["tests"][0]["fingerprint"].clone()).collect()
    };
    let mut told_apart = 0;
    for seed in 0..4 {
        let random = &mut Rng::with_seed(seed);
        let mut test = |_| (0..6).map(|index| Step::random(random, index)).collect::<Vec<_>>();
        let tests: Vec<_> = (0..100).map(&mut test).collect();
        let mut edited = tests.clone();
        for steps in &mut edited {
            let index = random.usize(..steps.len());
            steps[index].edit(random, index);
        }
        let (before, after) = (fingerprints(spec(&tests, "")), fingerprints(spec(&edited, "")));
        for (index, (one, other)) in tests.iter().zip(&edited).enumerate() {
            if (0..50).any(|system| evaluate(one, system) != evaluate(other, system)) {
                assert_ne!(before[index], after[index], "seed {seed}, machine M{index}");
                told_apart += 1;
            }
        }
        let unrelated = "enum Other { A }\naction other(o: Other)\nobserve more: Int\n".to_owned();
        assert_eq!(fingerprints(unrelated + &spec(&tests, "renamed_")), before, "seed {seed}");
    }
    assert!(told_apart > 120, "only {told_apart} edits changed anything");
}
