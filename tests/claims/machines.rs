//! Inputs that are sampled, variables that are bounded, and what is waived.

use crate::{check, generate, goals, list, passed, suite};

fn scrambler(rest: &str) -> String {
    format!(
        "action set(x: 0..=65535) -> (ok: Bool) action tick()
         machine M {{ var v: 0..=65535 = 0  var n: 0..=20  initial state A
             A -> same on set when n == 0 do v = (x * 7) % 1000 expect ok
             {rest} }}"
    )
}

#[test]
fn an_invariant_is_broken_by_an_input_that_no_sample_holds() {
    for engine in ["jit", "interpreter"] {
        let run = generate(&scrambler("invariant v != 613"), &["--engine", engine]);
        run.exits(1).says("E0401").says("659) -> A (v = 613");
    }
}

#[test]
fn so_is_one_that_breaks_only_many_steps_later() {
    let spec = scrambler("A -> same on tick when n < 20 do n += 1  invariant n < 20 or v != 613");
    check(&spec).exits(1).says("the shortest run takes 21 steps");
}

#[test]
fn an_invariant_that_holds_for_every_input_is_proved() {
    check(&scrambler("invariant v < 1000")).succeeds().says("no problems found");
}

#[test]
fn a_transition_is_covered_or_impossible_whatever_input_it_needs() {
    let spec = scrambler("state B  A -> B on tick when v == 613  A -> B on tick when v == 1613");
    let suite = suite(&spec, &[]);
    assert_eq!(goals(&suite, "impossible"), ["A -> B on tick when v == 1613"]);
    assert!(passed(&suite, "x").iter().any(|x| x.as_i64().unwrap() * 7 % 1000 == 613));
}

#[test]
fn other_mistakes_are_found_between_the_samples() {
    for (transitions, code) in [
        ("A -> A on go do v = if x % 1000 == 613 and x % 7 == 3 then 10 else 0", "E0402"),
        ("A -> A on go when 100 / (x * 3 - 30003) > 1", "E0302"),
        ("A -> A on go when x % 1009 == 77  A -> A on go when x % 13 == 5", "E0403"),
        ("A -> A on go when x * x == 1102500 do v = 1  A -> A auto when v == 1", "E0404"),
    ] {
        let spec = format!(
            "action go(x: 0..=100000000) machine M {{ var v: 0..=9 initial state A {transitions} }}"
        );
        check(&spec).exits(1).says(code);
    }
}

#[test]
fn ordinary_machines_with_wide_inputs_are_decided() {
    for (inputs, body) in [
        ("x: Float", "A -> B on go when x >= 40.0  A -> A on go when x < 40.0  B -> A on go"),
        ("x: 0.0..=300.0", "A -> B on go when x * 3.6 > 100.0  B -> A on go when x / 2.0 < 1.0"),
        ("x: Float, y: Float", "A -> B on go when y != 0.0 and x / y > 2.0"),
        ("x: String", "A -> B on go when len(x) > 3  A -> A on go when len(x) <= 3"),
        ("x: String", "A -> B on go when x matches \"^a+b$\""),
        ("x: Int, y: Int", "A -> B on go when x * 2 > y  A -> A on go when x * 2 <= y"),
        (
            "x: 0..=4294967295",
            "var last: 0..=4294967295  var peak: 0..=4294967295  invariant last <= peak
             A -> B on go do last = x, peak = max(peak, x)  B -> A when last > 1000",
        ),
        (
            "x: 0..=4294967295",
            "var low: 0..=255  var high: 0..=16777215  invariant high * 256 + low <= 4294967295
             A -> B on go do low = x % 256, high = x / 256  B -> A when low == 77 and high == 12345",
        ),
    ] {
        let spec = format!("action go({inputs}) machine M {{ initial state A state B {body} }}");
        check(&spec).succeeds().says("no problems found");
        let suite = suite(&spec, &[]);
        assert_eq!(suite["coverage"]["covered"], suite["coverage"]["goals"], "{body}");
    }
}

#[test]
fn a_shortcut_that_only_one_input_gives_is_taken() {
    let suite = suite(
        "action add(x: 0..=100000000)
         machine M { var n: 0..=9 initial state A final state B
             A -> A on add when n < 9 do n = if x * x == 1102500 then 9 else n + 1
             A -> B when n == 9 }",
        &["--cover", "transitions"],
    );
    assert_eq!(passed(&suite, "x"), [1050]);
    assert_eq!(suite["coverage"]["lower_bound"], 2);
}

fn counter(rest: &str) -> String {
    format!(
        "action incr() -> (n: Int) action del() action get() -> (nil: Bool)
         machine Counter {{ bounded var c: 0..=3 = 0  initial state S
             S -> same on incr do c += 1 expect n == c
             S -> same on del do c = 0
             S -> same on get when c == 0 expect nil
             S -> same on get when c != 0 expect not nil
             {rest} }}"
    )
}

#[test]
fn pairs_that_no_value_of_a_bounded_counter_allows_are_impossible() {
    let suite = suite(&counter("cover pairs"), &[]);
    assert_eq!((goals(&suite, "impossible").len(), &suite["coverage"]["covered"]), (4, &12.into()));
}

#[test]
fn an_invariant_must_hold_past_a_bound() {
    check(&counter("invariant c >= 0")).succeeds().says("no problems found");
    let spec = counter("invariant c <= 7");
    check(&spec).exits(3).says("neither proved nor broken").says("past the bounds of `c`");
    generate(&spec, &[]).exits(3).says("W0406");
    generate(&spec, &["--allow", "open"]).succeeds();
}

#[test]
fn counters_that_keep_step_are_proved_to() {
    let spec = "action send() action ack()
        machine M { bounded var sent: 0..=5  bounded var acked: 0..=5  var pending: 0..=2
            initial state A  state Odd
            A -> A on send when pending < 2 do sent += 1, pending += 1
            A -> A on ack when pending > 0 do acked += 1, pending -= 1
            A -> Odd when acked > sent
            invariant sent == acked + pending }";
    check(spec).succeeds().says("state `Odd` is unreachable");
}

#[test]
fn a_suite_is_not_called_optimal_if_a_cheaper_one_lies_past_a_bound() {
    // With c = 4 the second call would end the test.
    let spec = "action up() action slow()
        machine M { bounded var c: 0..=3  var n: 0..=9  initial state A  final state B  cover states
            A -> A on up do c += 4
            A -> A on slow when n < 9 do n += 1
            A -> B when n == 9 or c == 4 }";
    let coverage = suite(spec, &[])["coverage"].take();
    assert!(coverage["size"] == 10 && coverage["lower_bound"].as_u64() <= Some(2), "{coverage}");
}

#[test]
fn an_open_goal_is_undecided_until_it_is_waived() {
    let open = counter("S -> same on wait(1s) when c == 9");
    check(&open).exits(3).says("W0407");
    generate(&open, &[]).exits(3).says("1 open goal");

    let covering = counter("S -> same on wait(1s) when c == 9 covers #R");
    generate(&(covering + "requirement #R { waive \"by review\" }"), &[])
        .succeeds()
        .says("by review");

    let waived = counter("S -> same on wait(1s) when c == 9 waive \"seen on the bench\"");
    check(&waived).succeeds().says("waived: line 7").says("seen on the bench");
    let run = generate(&waived, &["--cover", "pairs"]).succeeds();
    let suite = run.json()["suites"][0].take();
    assert!(list(&suite["coverage"]["open"]).iter().all(|it| it["waiver"] == "seen on the bench"));
    run.says(" waived,").says(" more: seen on the bench");
}

#[test]
fn conformance_tells_states_apart_between_their_boundaries() {
    let fan = "action step(temp: -40..=125) -> (fan: Bool)
        machine Fan { initial state Off  state On
            Off -> On on step when temp >= 40 expect fan
            Off -> same on step when temp < 40 expect not fan
            On -> Off on step when temp <= 35 expect not fan
            On -> same on step when temp > 35 expect fan }";
    let crossed = "action step(x: 0..=999, y: 0..=999) -> (lit: Bool) action flip()
        machine M { initial state A  state B  A -> B on flip  B -> A on flip
            A -> same on step when x == 500 expect lit
            B -> same on step when y == 700 expect not lit }";
    for spec in [fan, crossed] {
        let coverage = suite(spec, &["--cover", "conformance"])["coverage"].take();
        assert_eq!(coverage["covered"], coverage["goals"], "{coverage}");
    }
}

#[test]
fn a_mistake_past_a_bound_is_undecided() {
    let spec = |bounded: &str, body: &str| {
        format!(
            "action add() machine M {{ bounded var n: {bounded}  var k: 0..=10  initial state A
                 A -> same on add {body} }}"
        )
    };
    for (bounded, body) in [
        ("0..=3", "do n += 1, k += 1"),
        ("0..=3", "do n += 1, k = n"),
        ("0..=3", "when 100 / (n - 7) != 1 do n += 1"),
        ("0..=3", "do n += 1  A -> same on add when n == 9 do k = 0 waive \"a\""),
        ("List<0..=1, 2>", "do n += [1], k += 1"),
        ("List<0..=1, 2>", "do n += [1], k = len(n)"),
    ] {
        check(&spec(bounded, body)).exits(3).says("W0406");
    }
    for (bounded, body) in [
        ("0..=3", "do n += 1"),
        ("0..=3", "do n += 1, k = (k + 1) % 11"),
        ("0..=3", "do n += 1, k = min(n, 10)"),
        ("0..=3", "when k < 10 do n += 1, k += 1"),
        ("List<0..=1, 2>", "when k < 10 do n += [1], k += 1"),
    ] {
        check(&spec(bounded, body)).succeeds().says("no problems found");
    }
}

#[test]
fn only_an_overflow_is_excused_by_a_large_input() {
    let specs = |formula: &str| {
        [
            format!("requirement #A for f {{ then y == {formula} }}"),
            format!("machine M {{ initial state A  A -> same on f expect y == {formula} }}"),
            format!("machine M {{ initial state A  A -> same on f when ({formula}) != 77 }}"),
        ]
        .map(|block| format!("action f(x: Int) -> (y: Int) {block}"))
    };
    for (formula, code) in [
        ("100 / (x - 50000)", "E0302"),
        ("x + 100 % (x - 50000)", "E0302"),
        ("1 >> (if x > 40000 then x else 1)", "E0303"),
        ("[1, 2][if x == 50000 then 2 else 0]", "E0330"),
    ] {
        specs(formula).iter().for_each(|spec| _ = check(spec).exits(1).says(code));
    }
    for formula in ["x + 1", "(if x == 50000 then 0 else 100 / (x - 50000))"] {
        specs(formula).iter().for_each(|spec| _ = check(spec).succeeds());
    }
    let product = "action f(x: Int, d: Int) -> (y: Int = 0)
        requirement #A for f { when x > 0 and d > 0 then y == 1000 / (x * d) }";
    check(product).succeeds();
}
