//! Boundaries, ends and bad values, on types too large to enumerate.

use serde_json::{Value, json};

use crate::{calls, expected, items, suite, support};

fn deciding(inputs: &str, when: &str) -> String {
    format!(
        "action f({inputs}) -> (yes: Bool)\nrequirement #R for f {{ when {when} then yes else not yes }}"
    )
}

/// The numbers that an input takes, in order and each once.
fn tried(suite: &Value, input: &str) -> Vec<f64> {
    let mut numbers: Vec<_> =
        calls(suite).map(|call| call["inputs"][input].as_f64().unwrap()).collect();
    numbers.sort_by(f64::total_cmp);
    numbers.dedup();
    numbers
}

#[test]
fn a_comparison_is_tried_on_and_beside_its_boundary() {
    let cases: [(_, _, &[f64]); 8] = [
        ("0..=4294967295", "x >= 3000000000", &[2999999999.0, 3e9, 3000000001.0]),
        ("Int", "x == -7", &[-8.0, -7.0, -6.0]),
        ("0.0..=5.0 step 0.1", "x > 2.5", &[2.4, 2.5, 2.6]),
        ("0.0..=5.0 step 0.1", "x < 2.55", &[2.5, 2.6]),
        ("0..=100000 step 1000", "2500 < x", &[2000.0, 3000.0]),
        ("[512, 1024, 4096, 65536]", "x > 1024", &[512.0, 1024.0, 4096.0]),
        ("0..=255", "x in 10..=20", &[9.0, 10.0, 11.0, 19.0, 20.0, 21.0]),
        ("Float", "x > 0.5", &[0.5_f64.next_down(), 0.5, 0.5_f64.next_up()]),
    ];
    for (declared, when, values) in cases {
        let tried = tried(&suite(&deciding(&format!("x: {declared}"), when)), "x");
        assert_eq!(tried.len(), values.len(), "{when}: {tried:?}");
        assert!(tried.iter().zip(values).all(|(x, y)| (x - y).abs() < 1e-15), "{when}: {tried:?}");
    }
}

#[test]
fn two_inputs_are_brought_to_their_boundary_where_it_decides() {
    let inputs = "amount: 1..=4294967295 = 20, balance: 0..=4294967295 = 100, frozen: Bool";
    let suite = suite(&deciding(inputs, "amount <= balance and not frozen"));
    let mut gaps = Vec::new();
    for call in calls(&suite) {
        let [amount, balance] =
            ["amount", "balance"].map(|name| call["inputs"][name].as_i64().unwrap());
        let is_frozen = call["inputs"]["frozen"] == true;
        assert_eq!(expected(call) == ["yes"], amount <= balance && !is_frozen);
        assert!(amount.max(balance) <= 101, "values should stay near the nominal ones: {call}");
        gaps.extend((!is_frozen).then_some(amount - balance));
    }
    gaps.sort_unstable();
    assert_eq!((gaps, calls(&suite).count()), (vec![-1, 0, 1], 4));
}

#[test]
fn free_strings_are_built_to_meet_their_conditions() {
    let when =
        r#"len(s) >= 8 and s matches "[0-9]" and starts_with(s, "id") and not contains(s, " ")"#;
    let suite = suite(&deciding("s: String", when));
    let mut seen = Vec::new();
    for call in calls(&suite) {
        let s = call["inputs"]["s"].as_str().unwrap();
        let has_digit = s.contains(|letter: char| letter.is_ascii_digit());
        let truths = [s.len() >= 8, has_digit, s.starts_with("id"), !s.contains(' ')];
        assert_eq!(expected(call) == ["yes"], truths == [true; 4]);
        seen.push(truths);
    }
    assert!((0..5).all(|odd| seen.contains(&[0, 1, 2, 3].map(|at| at != odd))), "{seen:?}");
}

#[test]
fn what_the_solver_cannot_decide_is_open_and_not_impossible() {
    let run = support::Scratch::with_spec(&deciding(
        "x: String",
        r#"x matches "^[a-z]+$" and contains(x, "_")"#,
    ));
    let coverage = &run.tspec(&["gen", "spec.tspec", "--emit", "json"]).exits(3).json()["suites"]
        [0]["coverage"];
    assert_eq!(coverage["impossible"], json!([]));
    assert!(
        items(&coverage["open"])
            .iter()
            .any(|open| open["goal"] == "#R: `contains(x, \"_\")` decides the result")
    );
    run.tspec(&["gen", "spec.tspec", "--strict"]).exits(1);
}

#[test]
fn a_guarded_division_is_covered_without_a_fault() {
    let suite = suite(&deciding("n: 0..=1000, d: 0..=10", "d != 0 and n / d > 5"));
    assert!(items(&suite["mcdc"]).iter().map(|pair| &pair["form"]).eq(["unique-cause"; 2]));
    assert!(tried(&suite, "d").contains(&0.0));
}

#[test]
fn one_input_at_a_time_goes_outside_its_type() {
    let suite = suite(
        "action f(x: 10..=20, y: 0.0..=1.0 step 0.25, z: 1..=3) -> (ok: Bool, lamp: Bool = false)
         requirement #A for f { when valid(x) and valid(y) then ok else not ok }
         requirement #B for f { when z == 3 then lamp }",
    );
    let (xs, ys) = (tried(&suite, "x"), tried(&suite, "y"));
    assert!([9.0, 10.0, 20.0, 21.0].iter().all(|x| xs.contains(x)) && xs[xs.len() - 1] > 1e4);
    assert!([-0.25, 0.0, 1.0, 1.25].iter().all(|y| ys.contains(y)) && ys[ys.len() - 1] > 100.0);
    assert_eq!(tried(&suite, "z"), [1.0, 2.0, 3.0][3 - tried(&suite, "z").len()..]);
    for call in calls(&suite) {
        let is_within = |name, ends: std::ops::RangeInclusive<f64>| {
            ends.contains(&call["inputs"][name].as_f64().unwrap())
        };
        match [is_within("x", 10.0..=20.0), is_within("y", 0.0..=1.0)] {
            [true, true] => assert_eq!(expected(call).len(), 2),
            [false, false] => panic!("two bad inputs in {call}"),
            _ => assert_eq!(expected(call), ["not ok"]),
        }
    }
    assert_eq!([&suite["coverage"]["size"], &suite["coverage"]["lower_bound"]], [8, 8]);
}

#[test]
fn without_a_when_the_tests_are_the_nominal_call_and_the_ends() {
    let suite = suite(
        "action f(a: 1..=256 = 16, b: -5..=5 = 1, s: String) -> (sum: Int) require a % 2 == 0
         requirement #R for f { then sum == a + b }",
    );
    assert_eq!(calls(&suite).next().unwrap()["inputs"], json!({"a": 16, "b": 1, "s": ""}));
    assert_eq!([tried(&suite, "a"), tried(&suite, "b")], [[2.0, 16.0, 256.0], [-5.0, 1.0, 5.0]]);
    assert_eq!(calls(&suite).count(), 3);
    for call in calls(&suite) {
        let sum: i64 = ["a", "b"].iter().map(|name| call["inputs"][name].as_i64().unwrap()).sum();
        assert_eq!(expected(call), [format!("sum == {sum}")]);
    }
}

#[test]
fn a_requirement_with_given_overrides_the_others_in_its_own_tests_only() {
    let suite = suite(
        "action lock()
         action open(force: Bool) -> (opened: Bool, logged: Bool)
         requirement #A for open { then opened and logged }
         requirement #B for open { given call lock when not force then not opened }",
    );
    let mut cases = Vec::new();
    for (test, call) in items(&suite["tests"]).iter().zip(calls(&suite)) {
        let case = [items(&test["steps"]).len() == 2, call["inputs"]["force"] == true];
        let mut checks = expected(call);
        checks.sort_unstable();
        assert_eq!(checks, ["logged", if case == [true, false] { "not opened" } else { "opened" }]);
        cases.push(case);
    }
    cases.sort_unstable();
    assert_eq!(cases, [[false, false], [false, true], [true, false], [true, true]]);
}

#[test]
fn a_long_table_of_requirements_is_covered_row_by_row() {
    let row =
        |at| format!("requirement #R{at} for f {{ when code == {} then reply == {at} }}\n", 5 * at);
    let spec = format!(
        "action f(code: 0..=65535) -> (reply: Int = -1)\n{}",
        String::from_iter((1..=150).map(row))
    );
    let suite = suite(&spec);
    for call in calls(&suite) {
        let code = call["inputs"]["code"].as_i64().unwrap();
        assert_eq!(
            expected(call),
            [format!("reply == {}", if code % 5 == 0 { code / 5 } else { -1 })]
        );
    }
    let wanted = (1..=150).flat_map(|at| [-1, 0, 1].map(|offset| f64::from(5 * at + offset)));
    assert_eq!(tried(&suite, "code"), wanted.collect::<Vec<_>>());
}

#[test]
fn the_bytes_do_not_depend_on_the_threads() {
    let run = |jobs| {
        support::tspec(&[
            "gen",
            "examples/uart/uart.tspec",
            "--emit",
            "json",
            "--strict",
            "--jobs",
            jobs,
        ])
    };
    assert_eq!(run("1").succeeds().stdout, run("3").succeeds().stdout);
}

#[test]
fn arithmetic_on_wide_types_is_met_with_small_values() {
    let when = "year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)";
    let suite = suite(&deciding("year: Int", when));
    for call in calls(&suite) {
        let year = call["inputs"]["year"].as_i64().unwrap();
        assert_eq!(
            expected(call) == ["yes"],
            year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
        );
        assert!(year.abs() <= 1000, "{year}");
    }
    assert_eq!(items(&suite["mcdc"]).len(), 3);
}

#[test]
fn a_pattern_is_stretched_to_a_length_and_a_free_string_meets_a_listed_one() {
    let when = r#"user == role and len(key) in 8..=64 and key matches r"^[A-Z].*\d$""#;
    let suite = suite(&deciding(r#"user: String, key: String, role: ["admin", "guest"]"#, when));
    let accepted = calls(&suite).filter(|call| expected(call) == ["yes"]);
    let mut lengths: Vec<_> =
        accepted.map(|call| call["inputs"]["key"].as_str().unwrap().len()).collect();
    lengths.sort_unstable();
    assert_eq!(lengths, [8, 9, 63, 64]);
}

/// Any other operator or a limit off by one, in any one comparison, must change some test's result.
#[test]
fn every_slip_in_a_comparison_is_caught() {
    const OPERATORS: [&str; 6] = ["<", "<=", "==", "!=", ">=", ">"];
    let holds = |(operator, limit): (usize, i64), x: i64| {
        [x < limit, x <= limit, x == limit, x != limit, x >= limit, x > limit][operator]
    };
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..25 {
        let formula = crate::formula::Formula::random(&mut random, &[0, 1, 2, 3]);
        let written = [(); 4].map(|()| (random.u32(..6) as usize, random.i64(-1000..1000)));
        let spell = |at: usize| format!("x{at} {} {}", OPERATORS[written[at].0], written[at].1);
        let inputs = "x0: Int, x1: -2000..=2000, x2: Int = 7, x3: -4000000000..=4000000000";
        let suite = suite(&deciding(inputs, &formula.spell(&[0, 1, 2, 3].map(spell))));
        let fails = |system: [(usize, i64); 4]| {
            calls(&suite).any(|call| {
                let input = |at| call["inputs"][format!("x{at}")].as_i64().unwrap();
                let truths = [0, 1, 2, 3].map(|at| holds(system[at], input(at)));
                formula.holds(&truths) != (expected(call) == ["yes"])
            })
        };
        assert!(!fails(written));
        for (at, (operator, limit)) in written.into_iter().enumerate() {
            let others = (0..6).filter(|&other| other != operator).map(|other| (other, limit));
            for slip in others.chain([(operator, limit - 1), (operator, limit + 1)]) {
                let mut system = written;
                system[at] = slip;
                assert!(fails(system), "{slip:?} for {}", spell(at));
            }
        }
    }
}

#[test]
fn a_computed_float_is_brought_close_to_its_boundary() {
    let stepped = "x: 0.0..=10.0 step 0.1, y: 0.1..=1.0 step 0.1";
    type Excess = fn(f64, f64) -> f64;
    let cases: [(_, _, Excess, f64); 6] = [
        (stepped, "x / y >= 3", |x, y| x / y - 3.0, 0.1001),
        ("x: 0.0..=600.0 step 0.1, y: [1]", "x / 12 > 42", |x, _| x / 12.0 - 42.0, 0.009),
        ("x: 2.5..=4.3, y: [1]", "x * 4.0 > 16.8", |x, _| x * 4.0 - 16.8, 1e-7),
        ("x: Float, y: [1]", "x * 2.0 < -0.5", |x, _| x * 2.0 + 0.5, 1e-7),
        ("x: 0..=1000000, y: [1]", "sqrt(x) > 100", |x, _| x.sqrt() - 100.0, 0.006),
        ("x: -5.0..=5.0, y: 1.0..=2.0", "x > y", |x, y| x - y, 1e-7),
    ];
    for (inputs, when, excess, nearest) in cases {
        let suite = suite(&deciding(inputs, when));
        let number = |call: &Value, name| call["inputs"][name].as_f64().unwrap();
        let tried: Vec<_> =
            calls(&suite).map(|it| excess(number(it, "x"), number(it, "y"))).collect();
        for side in [-1.0, 1.0] {
            let is_beside = |excess: &f64| (1e-12..=nearest).contains(&(excess * side));
            assert!(tried.iter().any(is_beside), "{when}: {tried:?}");
        }
    }
}

#[test]
fn a_requirement_is_shown_where_it_changes_the_result() {
    let action = "action f(amount: 0..=100000, reduced: Bool) -> (due: Int = 0)";
    for requirements in [
        "#A for f { when reduced then due == amount * 5 / 100 else due == amount * 20 / 100 }",
        "#A for f { when reduced then due == amount * 5 / 100 }",
        "#A for f { when reduced then amount > 7 implies due == 1 }",
    ] {
        let suite = suite(&format!("{action} requirement {requirements}"));
        let results: std::collections::BTreeSet<_> = calls(&suite).map(expected).collect();
        assert_eq!(results.len(), 2, "{requirements}: {results:?}");
        assert!(!requirements.contains("else") || !results.contains(&vec!["due == 0"]));
    }
}

#[test]
fn each_guarded_consequence_is_expected_of_some_call() {
    let suite = suite(
        "action f(x: 0..=1000) -> (y: Bool, z: Bool)
        requirement #A for f { when x > 5 then x == 333 implies y then x == 777 implies z }",
    );
    for (x, check) in [(333, "y"), (777, "z")] {
        assert!(calls(&suite).any(|call| call["inputs"]["x"] == x && expected(call) == [check]));
    }
}

#[test]
fn a_goal_that_another_requirement_s_given_may_meet_is_covered() {
    let spec = "action lock()  action write(n: 1..=100) -> (ok: Bool, alarm: Bool = false)
        requirement #A for write { then ok }
        requirement #B for write { given call lock then not ok }
        requirement #C for write { when not ok and n >= 50 then alarm }";
    let coverage = support::generate(spec, &[])[0]["coverage"].take();
    assert_eq!((items(&coverage["impossible"]).len(), items(&coverage["open"]).len()), (0, 0));
}
