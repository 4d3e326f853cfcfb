//! What random rules do not reach: chains of emitted events, faults, and logs of some length.

use crate::{counts, judge, validate};

const EVENTS: &str = r#"
log Bus { time ts in ms  event A(n: Int?, name: String) when type == "a"  event B(name: String) when type == "b" }
event First(n: Int)
event Second(n: Int)
"#;

#[test]
fn an_emitted_event_comes_directly_after_its_cause() {
    let rules = "
        rule both { when A then emit First(n: 1) then emit First(n: 2) }
        rule each { when f: First then emit Second(n: f.n) }
        rule nested { when s: Second then check last(First).n == s.n }
        rule before_the_next_record { when B then check last(Second).n == 2 }
    ";
    let verdicts = judge(&format!("{EVENTS}{rules}"), "ts,type,n,name\n0,a,,x\n0,b,,x\n");
    assert_eq!(counts(&verdicts), [[1, 0, 0], [2, 0, 0], [2, 0, 0], [1, 0, 0]]);
}

#[test]
fn an_event_emitted_at_a_deadline_is_inside_other_windows_that_end_then() {
    let rules = "
        rule expected { when A then expect First within 10ms }
        rule forbidden { when A then forbid First within 10ms }
        rule timeout { when A then forbid B within 10ms then emit First(n: 0) }
    ";
    let verdicts = judge(&format!("{EVENTS}{rules}"), "ts,type,n,name\n0,a,,x\n10,other,,x\n");
    assert_eq!(counts(&verdicts), [[1, 0, 0], [0, 1, 0], [1, 0, 0]]);
}

#[test]
fn a_group_also_picks_among_rules_that_a_rule_opens() {
    let rules = "
        rule seen { when A then check true }
        rule low group g { when seen then check true }
        rule high group g priority 1 { when seen then check true }
    ";
    let verdicts = judge(&format!("{EVENTS}{rules}"), "ts,type,n,name\n0,a,,x\n");
    assert_eq!(counts(&verdicts), [[1, 0, 0], [0, 0, 0], [1, 0, 0]]);
}

#[test]
fn an_absent_or_negative_bound_fails() {
    let rules = "
        rule bound { when a: A then forbid B within a.n * 1ms }
        rule field { when a: A then emit First(n: a.n) }
    ";
    let verdicts =
        judge(&format!("{EVENTS}{rules}"), "ts,type,n,name\n0,a,,x\n1,a,-1,x\n2,a,0,x\n");
    assert_eq!(counts(&verdicts), [[1, 2, 0], [2, 1, 0]]);
}

#[test]
fn a_fault_names_its_own_rule_though_rules_share_code() {
    let rules = "rule safe { when a: A then check 10 / (a.n + 1) > 0 }\nrule unsafe { when a: A then check 10 / (a.n + 0) > 0 }";
    for engine in ["jit", "interpreter"] {
        let run = validate(
            &format!("{EVENTS}{rules}"),
            "ts,type,n,name\n0,a,1,x\n1,a,0,x\n",
            &["--engine", engine],
        );
        let run = run
            .exits(1)
            .says("division by zero")
            .says("spec.tspec:6:")
            .says("run.log:3 by the rule `unsafe`");
        assert_eq!(run.stdout, "");
    }
}

#[test]
fn a_guard_protects_a_division_that_could_be_a_key() {
    let rules =
        "rule r { when a: A then forbid b: A where a.n != 0 and b.n != 0 and 6 / b.n == 6 / a.n }";
    let verdicts =
        judge(&format!("{EVENTS}{rules}"), "ts,type,n,name\n0,a,0,x\n1,a,4,x\n2,a,0,x\n3,a,5,x\n");
    assert_eq!(counts(&verdicts), [[3, 1, 0]]);
}

/// Enough strings are read for several sweeps, and enough events for each history to be compacted.
#[test]
fn what_is_still_needed_outlives_what_is_forgotten() {
    let rules = r#"
        rule waited { when a: A where a.n == 1 then expect b: B where b.name == a.name }
        rule remembered { when b: B then expect earlier a: A where a.name == b.name and a.n > 0 }
        rule repeated { when B then expect earlier a: A where a.n == 1 }
        rule recent { when a: A where a.n == 0 then expect earlier b: A where b.n < 2 within 1ms }
    "#;
    let record = |index: u32| format!("{index},a,0,{index:0>1500}\n");
    let log = format!(
        "ts,type,n,name\n0,a,1,old\n{}6001,b,,new\n6001,b,,old\n",
        (1..=6000).map(record).collect::<String>()
    );
    let verdicts = judge(&format!("{EVENTS}{rules}"), log);
    assert_eq!(counts(&verdicts), [[1, 0, 0], [1, 1, 0], [2, 0, 0], [6000, 0, 0]]);
}

#[test]
fn many_rules_and_many_open_obligations_each_find_their_own() {
    let rule = |n| {
        format!(
            "rule r{n} {{ when a: A where a.n == {n} then expect b: B where b.name == a.name and len(b.name) & {n} == len(\"{n}\") & {n} within {}ms }}\n",
            5000 + n
        )
    };
    let record = |time, kind, n| format!("{time},{kind},{n},{n}\n");
    let opened: String = (0..1200).map(|n| record(n, "a", n)).collect();
    let closed: String =
        (0..1200).rev().filter(|n| n % 7 != 0).map(|n| record(2400 - n, "b", n)).collect();
    let spec = EVENTS.to_owned() + &(0..1200).map(rule).collect::<String>();
    let verdicts = judge(&spec, format!("ts,type,n,name\n{opened}{closed}9000,other,,\n"));
    let expected: Vec<_> =
        (0..1200).map(|n| if n % 7 == 0 { [0, 1, 0] } else { [1, 0, 0] }).collect();
    assert_eq!(counts(&verdicts), expected);
}

#[test]
fn earlier_finds_old_events_whether_it_is_asked_seldom_or_often() {
    let spec = r#"
        log L {
            time ts in ms
            event A(n: Int, name: String) when type == "a"
            event B(n: Int, name: String) when type == "b"
        }
        rule known { when b: B then expect earlier a: A where a.n == b.n }
        rule named { when b: B then expect earlier a: A where a.n == b.n and a.name != b.name }
    "#;
    let mut random = fastrand::Rng::with_seed(1);
    let (mut log, mut expected) = ("ts,type,n,name\n".to_owned(), [[0; 3]; 2]);
    let mut seen = std::collections::BTreeSet::new();
    for time in 0..60_000 {
        let (n, name) = (random.u32(..40_000), random.u8(..2));
        let is_question = random.u32(..if time / 10_000 % 2 == 0 { 300 } else { 2 }) == 0;
        log += &format!("{time},{},{n},{name}\n", if is_question { "b" } else { "a" });
        if is_question {
            let has_other = seen.contains(&(n, 1 - name));
            expected[0][usize::from(!has_other && !seen.contains(&(n, name)))] += 1;
            expected[1][usize::from(!has_other)] += 1;
        } else {
            seen.insert((n, name));
        }
    }
    assert_eq!(counts(&judge(spec, log)), expected);
}
