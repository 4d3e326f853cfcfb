//! Windows at their edges, `per`, `for` and `after`, and what a failure shows of a signal.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde_json::{Value, json};

use crate::support::{Scratch, root, tspec};
use crate::{counts, judge, validate};

const SIGNAL: &str = "log L { time t in ms event S(x: Float) }\n";

const FLEET: &str = r#"
log L {
    time t in ms
    event S(car: String, x: Int) when kind == "s"
    event Door(car: String, x: Int) when kind == "door"
    event Stop() when kind == "stop"
}
"#;

/// A sample each millisecond.
fn signal<T: std::fmt::Display>(values: impl IntoIterator<Item = T>) -> String {
    let mut log = "t,x\n".to_owned();
    values.into_iter().enumerate().for_each(|(time, x)| writeln!(log, "{time},{x}").unwrap());
    log
}

fn checking(condition: &str) -> String {
    format!("{SIGNAL}rule r {{ when s: S then check {condition} }}")
}

/// Records are parted by spaces.
#[track_caller]
fn fleet(rules: &str, records: &str) -> Vec<[u64; 3]> {
    counts(&judge(
        &format!("{FLEET}{rules}"),
        format!("t,kind,car,x\n{}\n", records.replace(' ', "\n")),
    ))
}

#[test]
fn a_log_that_ends_before_the_window_of_a_forbid_leaves_it_pending() {
    let cases = root().join("tests/logs/cases");
    let [spec, log] = ["settle.tspec", "settle.csv"]
        .map(|name| std::fs::read_to_string(cases.join(name)).unwrap());
    assert_eq!(counts(&judge(&spec, &log)), [[0, 0, 1]]);
    let after = |time: &str| {
        format!(
            "{} after {time} }}",
            spec.replace("s.time >= e.time + 3s and", "").trim_end().trim_end_matches('}')
        )
    };
    assert!(validate(&after("3s"), &log, &[]).exits(3).stdout.contains("from 3s on"));
    assert_eq!(counts(&judge(&after("2s"), &log)), [[0, 1, 0]]);
    assert_eq!(counts(&judge(&after("2s").replace("0.02", "0.2"), &log)), [[1, 0, 0]]);
    // A bound that only leaves out the opening's own instant asks for no more of the log.
    let strict = format!(
        "{SIGNAL}rule r {{ when e: S then forbid s: S where s.time > e.time and s.x > 5 }}"
    );
    assert_eq!(counts(&judge(&strict, signal([1, 2]))), [[2, 0, 0]]);
}

#[test]
fn sums_do_not_drift() {
    // Subtracting a sample as it leaves would lose all the others beside the spike.
    let log = signal((0..20_000).map(|time| if time % 5_000 == 0 { "1e18" } else { "0.1" }));
    let exact = "mean(s.x, 99ms) == 0.1 and deviation(s.x, 99ms) == 0 and total(s.x, 99ms) == 10";
    assert_eq!(
        counts(&judge(&checking(&format!("highest(s.x, 99ms) > 1 or {exact}")), log)),
        [[20_000, 0, 0]]
    );
    // A signal that sits on its limit does not break it.
    for limit in ["120.1", "0.3", "1e-7", "33.333"] {
        let spec = checking(&format!("mean(s.x, 300ms) == {limit}"));
        assert_eq!(counts(&judge(&spec, signal([limit; 700]))), [[700, 0, 0]], "{limit}");
    }
    let far = signal((0..50).map(|time| 1e9 + f64::from(time % 2)));
    assert_eq!(
        counts(&judge(&checking("s.time < 9ms or near(deviation(s.x, 9ms), 0.5, 1e-6)"), far)),
        [[50, 0, 0]]
    );
}

#[test]
fn values_that_cannot_be_added_up_are_no_pass() {
    validate(
        &checking("total(s.x, 5ms) > 0"),
        signal([1e308, 1e308].map(|it| format!("{it:e}"))),
        &[],
    )
    .says("arithmetic overflow")
    .says("run.log:3");
    let whole = checking("total(s.x, 5ms) > 0").replace("Float", "Int");
    validate(&whole, signal([i64::MAX, 1]), &[]).says("arithmetic overflow");
    validate(&checking("lowest(1 / s.x, 5ms) > 0"), signal([1, 0]), &[])
        .says("division by zero")
        .says("run.log:3");
    for bad in ["NaN", "inf", "n/a"] {
        validate(&checking("mean(s.x, 5ms) < 9"), signal(["1", bad, "1"]), &[])
            .exits(1)
            .says("malformed");
    }
    // What is only shown may fault.
    let guarded = checking("not lasted(s.x != 0 and 1 / s.x > 2, 1ms)");
    assert_eq!(counts(&judge(&guarded, signal([0.0, 0.1, 0.1]))), [[2, 1, 0]]);
}

#[test]
fn an_absent_value_is_no_sample() {
    let sparse = |condition| checking(condition).replace("Float", "Float?");
    let log = || signal(["5", "", "5", "", "5"]);
    assert_eq!(counts(&judge(&sparse("not lasted(s.x > 1, 4ms)"), log())), [[4, 1, 0]]);
    assert_eq!(
        counts(&judge(&sparse("not lasted(has(s.x) and s.x > 1, 4ms)"), log())),
        [[5, 0, 0]]
    );
    assert_eq!(counts(&judge(&sparse("mean(s.x, 9ms) == 5"), log())), [[5, 0, 0]]);
    let blank = validate(&sparse("not lasted(s.x > 1, 1ms)"), signal([""; 3]), &[]).exits(3);
    assert!(blank.stdout.contains("no `S` has a value for `x`"));
}

#[test]
fn a_restart_forgets_the_windows() {
    let spec = checking("highest(s.x, 1h) < 5").replace("event", "restarts event");
    assert_eq!(judge(&spec, "t,x\n5000,9\n5001,1\n0,1\n1,1\n")["rules"][0]["passed"], 2);
}

#[test]
fn functions_look_back_from_any_event_of_a_rule() {
    let rules = r#"
        fn held(x: Int, long: Duration) -> Bool = lasted(x > 0, long)
        event High(x: Int)
        rule own per car { when Door then expect S where held(x, 2ms) within 5ms }
        rule earlier_one per car { when s: S then expect Door then check total(s.x, 9ms) == 1 }
        rule other_kind per car { when s: S then check not lasted(last(Door).x == 1 and s.x > 0, 2) }
        rule emits { when s: S then emit High(x: highest(s.x, 1ms)) }
        rule emitted { when h: High then check total(h.x, 1h) < 12 }
        rule text { when s: S then check old(s.car, s.car) == s.car }
    "#;
    let records = "0,s,a,1 1,door,a,1 1,door,b,0 2,s,b,7 3,s,a,1 4,s,a,1 9,stop,,";
    assert_eq!(
        fleet(rules, records),
        [[1, 1, 0], [1, 3, 0], [3, 1, 0], [4, 0, 0], [2, 2, 0], [2, 2, 0]]
    );
}

#[test]
fn per_opens_a_rule_with_no_when_for_each_value() {
    let beats = "0,s,a,0 1,s,b,0 10,s,a,0 11,s,b,0 20,s,a,0 25,s,c,0 30,s,a,0 35,s,c,0";
    let alive = "rule alive per car { then expect S every 10ms tolerance 1ms }";
    assert_eq!(fleet(alive, beats), [[5, 1, 0]]);
    // A car that only another kind of event tells of is silent too.
    assert_eq!(fleet(alive, &format!("0,door,d,0 {beats}")), [[5, 2, 0]]);
    // An event with no such field belongs to every value.
    let until = "rule alive per car { then expect S every 10ms tolerance 1ms until Stop }";
    assert_eq!(fleet(until, "0,s,a,0 1,s,b,0 10,s,a,0 11,s,b,0 12,stop,, 99,stop,,"), [[2, 0, 0]]);
    assert_eq!(fleet(alive, "0,stop,,"), [[0, 0, 0]]);
}

#[test]
fn a_rule_that_another_opens_keeps_its_per() {
    let rules = "rule first per car { when Door then expect S } rule next { when first then expect S within 5ms }";
    assert_eq!(fleet(rules, "0,door,a,0 1,s,a,0 2,s,b,0 9,stop,,"), [[1, 0, 0], [0, 1, 0]]);
}

#[test]
fn keys_outlive_the_sweeping_of_strings() {
    let mut log = "t,car,note\n".to_owned();
    for time in 0..9_000 {
        writeln!(log, "{time},car {},{time}{}", time % 3_000, "x".repeat(1_000)).unwrap();
    }
    let spec = "log L { time t in ms event S(car: String, note: String) }
        rule windows per car { when s: S then check lasted(true, 2) == (s.time >= 3s) }
        rule olds per car { when s: S where old(s.note) != \"\" then check starts_with(old(s.note), last(S).note) }
        rule once per car { then check true then forbid S where false }";
    assert_eq!(counts(&judge(spec, &log)), [[9_000, 0, 0], [6_000, 0, 0], [3_000, 0, 0]]);
    validate(spec, &log, &["--limit", "keys=2999"])
        .exits(2)
        .says("more than 2999 values")
        .says("--limit keys=N");
}

fn names(verdicts: &Value) -> Vec<&str> {
    verdicts["rules"]
        .as_array()
        .unwrap()
        .iter()
        .map(|rule| rule["name"].as_str().unwrap())
        .collect()
}

#[test]
fn a_rule_for_each_member_is_reported_apart() {
    let spec = format!(
        r#"{FLEET}
        record Limit {{ most: Int, over: Duration }}
        const LIMITS = {{"a": Limit(most: 3, over: 1ms), "b": Limit(most: 9, over: 5ms)}}
        rule low for car in LIMITS per car {{
            when s: S where s.car == car
            then check total(s.x, LIMITS[car].over) <= LIMITS[car].most
        }}
        rule never for n in 1..=4 where n != 2 {{ then forbid S where x == n }}
        suite "all" {{ test "low" {{ check low }} }}"#
    );
    let log = "t,kind,car,x\n0,s,a,2\n0,s,b,4\n1,s,a,2\n1,s,b,4\n";
    let verdicts = judge(&spec, log);
    assert_eq!(names(&verdicts), ["low(a)", "low(b)", "never(1)", "never(3)", "never(4)"]);
    assert_eq!(counts(&verdicts), [[1, 1, 0], [2, 0, 0], [1, 0, 0], [1, 0, 0], [0, 1, 0]]);
    assert_eq!(verdicts["suites"][0]["tests"][0]["checks"].as_array().unwrap().len(), 2);
    let only = |name| validate(&spec, log, &["--emit", "json", "--only", name]).json();
    assert_eq!(names(&only("low")), ["low(a)", "low(b)"]);
    assert_eq!(names(&only("never(3)")), ["never(3)"]);
}

const DATABASE: &str = r#"VERSION ""
NS_ :
BS_:
BU_: Motor Body
BO_ 1 Fast: 1 Motor
 SG_ Level : 0|8@1+ (1,0) [0|255] "" Body
BO_ 2147483650 Slow: 1 Body
BO_ 3 Rare: 1 Body
BA_DEF_ BO_ "GenMsgCycleTime" INT 0 10000;
BA_DEF_DEF_ "GenMsgCycleTime" 20;
BA_ "GenMsgCycleTime" BO_ 1 10;
BA_ "GenMsgCycleTime" BO_ 3 0;
"#;

fn on_bus(rules: &str, frames: &[(u32, &str, &str)]) -> crate::support::Run {
    let scratch = Scratch::with_spec(&format!("log Can {{ dbc \"bus.dbc\" }}\n{rules}"));
    let lines = frames.iter().map(|(time, bus, frame)| format!("(5.{time:03}) {bus} {frame}\n"));
    scratch.write("bus.dbc", DATABASE).write("run.log", lines.collect::<String>());
    scratch.tspec(&["validate", "spec.tspec", "run.log", "--emit", "json"])
}

#[test]
fn one_rule_checks_every_cycle_time() {
    let rules = r#"
        rule cycle for m in messages { then expect m every m.cycle_time tolerance m.cycle_time / 10 }
        rule facts for m in messages where m.sender == "Body" {
            when f: m where not has(last(m))
            then check m.name == "Slow" and m.id == 2 and f.time == 5s
        }"#;
    let frames = [
        (0, "001#00"),
        (0, "00000002#00"),
        (10, "001#00"),
        (20, "001#00"),
        (25, "00000002#00"),
        (26, "003#00"),
    ];
    let verdicts = on_bus(rules, &frames.map(|(time, frame)| (time, "can0", frame))).json();
    assert_eq!(names(&verdicts), ["cycle(Fast)", "cycle(Slow)", "facts(Slow)", "facts(Rare)"]);
    assert_eq!(counts(&verdicts), [[2, 0, 0], [0, 1, 0], [1, 0, 0], [0, 1, 0]]);
    assert_eq!(
        verdicts["notes"],
        json!(["`cycle` leaves out the messages with no cycle time: `Rare`"])
    );
}

#[test]
fn a_window_never_mixes_two_buses_unasked() {
    let frames = [
        (0, "can0", "001#09"),
        (1, "can1", "001#00"),
        (10, "can0", "001#09"),
        (11, "can1", "001#00"),
    ];
    let rule = r#"rule r { when f: Fast where f.bus == "can0" then check mean(f.Level, 1s) < 7 }"#;
    on_bus(rule, &frames).says("would mix frames of two buses").says("per bus");
    assert_eq!(counts(&on_bus(&rule.replace("r {", "r per bus {"), &frames).json()), [[0, 2, 0]]);
    let cycle = "rule r per bus { then expect Fast every 10ms tolerance 0ms }";
    assert_eq!(counts(&on_bus(cycle, &frames).json()), [[2, 0, 0]]);
}

#[test]
fn each_change_of_meaning_changes_the_fingerprint() {
    let conditions = [
        "mean(s.x, 1s) > 1",
        "mean(s.x, 2s) > 1",
        "mean(s.x + 1, 1s) > 1",
        "deviation(s.x, 1s) > 1",
        "total(s.x, 1s) > 1",
        "lowest(s.x, 1s) > 1",
        "highest(s.x, 1s) > 1",
        "old(s.x) > 1",
        "old(s.x, 1) > 1",
        "rose(s.x > 1)",
        "fell(s.x > 1)",
        "lasted(s.x > 1, 1)",
        "lasted(s.x > 1, 1ns)",
        "lasted(s.x > 2, 1ns)",
        "occurred(s.x > 1, 1s)",
        "occurred(s.x > 1, 1s, 1s)",
        "since(s.x > 1, s.x > 2)",
        "since(s.x > 2, s.x > 1)",
        "since(s.x > 1, s.x > 2, 0s, 1s)",
        "last(S).x > 1",
    ];
    let others = [
        "forbid S",
        "forbid S after 1s",
        "forbid S after 2s",
        "forbid S after 1s until Stop",
        "expect S after 1s",
    ];
    let lines: Vec<_> = conditions
        .map(|it| format!("check {it}"))
        .into_iter()
        .chain(others.map(String::from))
        .collect();
    let fingerprint = |spec: &str| {
        let flags = ["--emit", "json", "--engine", "interpreter"];
        validate(spec, "t,kind,car,x\n0,s,a,1\n", &flags).json()["rules"][0]["fingerprint"]
            .to_string()
    };
    let spec = |per: &str, line: &str| format!("{FLEET} rule r {per} {{ when s: S then {line} }}");
    let keyed = ["per car", "per x"]
        .into_iter()
        .flat_map(|per| [spec(per, &lines[0]), spec(per, "check last(S).x > 1")]);
    let specs: Vec<_> = lines.iter().map(|line| spec("", line)).chain(keyed).collect();
    assert_eq!(BTreeSet::from_iter(specs.iter().map(|it| fingerprint(it))).len(), specs.len());
    assert_eq!(
        fingerprint(
            &specs[0].replace("1s", "1000ms").replace("s: S", "z: S").replace("s.x", "z.x")
        ),
        fingerprint(&specs[0])
    );
}

#[test]
fn a_failure_holds_its_window_and_the_signal_around_it() {
    let spike = |time| if time == 5_003 { 500 } else { time % 7 };
    let verdicts =
        judge(&checking("s.time < 5500ms or mean(s.x, 1s) < 3.2"), signal((0..9_000).map(spike)));
    let window = &verdicts["rules"][0]["failures"][0]["windows"][0];
    let found = ["start_ns", "end_ns", "samples", "lowest", "highest", "cut"].map(|it| &window[it]);
    assert_eq!(
        json!(found),
        json!([4_500_000_000_u64, 5_500_000_000_u64, 1001, 0.0, 500.0, false])
    );
    assert_eq!(
        window["values"],
        json!(Vec::from_iter((5_373..=5_500).map(|time| f64::from(spike(time)))))
    );
    assert_eq!(window["curves"][1]["limits"], json!([3.2]));
    let curve = &window["curves"][0];
    let times = curve["times_ns"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| (it.as_i64().unwrap() / 1_000_000) as i32);
    let times: Vec<_> = times.collect();
    assert_eq!(
        curve["values"],
        json!(Vec::from_iter(times.iter().map(|&time| f64::from(spike(time)))))
    );
    assert!(
        times.is_sorted() && times.len() < 140 && times.contains(&5_003) && times.contains(&5_500)
    );
    assert!(times[0] < 4_100 && times[times.len() - 1] > 5_900, "{times:?}");
}

#[test]
fn a_window_too_long_to_keep_is_judged_in_full_and_shown_in_part() {
    let log = signal((0..150_000).map(|time| u8::from(time == 0)));
    let spec = format!(
        "{SIGNAL}rule r {{ when s: S where s.time == 149999ms then check highest(s.x, 1h) < 1 }}"
    );
    assert!(validate(&spec, log, &[]).exits(1).stdout.contains("(the latest "));
}

#[test]
fn the_report_plots_stored_verdicts() {
    let scratch = Scratch::new();
    let (spec, stored) = ("examples/drive/drive.tspec", scratch.path("verdicts.json"));
    let stored = stored.to_str().unwrap();
    tspec(&["validate", spec, "examples/drive/drive.csv", "-o", stored]).exits(1);
    let page = tspec(&["report", spec, "--results", stored, "--emit", "html"]).stdout;
    assert!(
        page.contains("s.speed (thin line), mean(s.speed, 1s) (thick line), limit 120 (dashed)")
    );
    assert!(page.contains("Shaded: the window of lasted(s.speed &gt; 110.0, 500ms)"));
}
