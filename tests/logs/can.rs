//! CAN logs, and the signals of a DBC file.

use crate::support::{Run, Scratch};
use crate::{counts, judge, validate};

const SPEC: &str = "
log Can { event Frame(id: Int, dlc: Int, first: Int = byte(0), second: Int = byte(1)) }
rule read { when f: Frame then check f.id in [0x12, 0x18EBFF00] and f.dlc == 2 and f.first == 1 and f.second == 0xA0 }
rule paced { then expect Frame every 500ms tolerance 0s }
";

#[test]
fn each_dialect_gives_the_same_frames() {
    for log in [
        "(5.0) can0 012#01A0\n(5.2) can0 012#R\n(5.3) can0 20000004#0004000000000000\n(5.5) can0 18EBFF00##101a0\n",
        " (2021-09-12 03:15:14.75)  can0  012   [2]  01 A0\n (2021-09-12 03:15:15.25)  can0  RX - -  18EBFF00  [02]  01 A0\n",
        "date Sat Sep 30 2017\nbase hex  timestamps absolute\nBegin Triggerblock\n 0.0 Start of measurement\n 0.1 1 12 Rx d 2 01 A0 Length = 2\n 0.2 1 ErrorFrame\n 0.3 1 12 Tx r\n 0.6 CANFD 1 Rx 18EBFF00x Name 1 0 2 2 01 A0 0 0\nEnd TriggerBlock\n",
        "// Logger 2\nBASE Dec\n -0.25 1 18 RX D 2 1 160\n 0.0 1 18 TxRq d 2 1 160\n 0.0 CANFD 1 Rx ErrorFrame\n 0.25 canfd 1 tx 18 0 0 2 2 1 160\n",
        "base dec  timestamps relative\n 0.1 1 18 Rx d 2 1 160\n 0.2 1 Statistic: D 0\n 0.3 1 418119424x Rx d 2 1 160\n",
    ] {
        assert_eq!(counts(&judge(SPEC, log)), [[2, 0, 0], [1, 0, 0]], "{log}");
    }
}

#[test]
fn a_frame_that_is_cut_short_is_malformed() {
    for log in [
        "(5.0) can0 012#01A0\n(5.5) can0 012#01A",
        "(5.0) can0 012#01A0\n(5.5) can0 012#01",
        "(5.0) can0 012#01A0\n(5.5) ca",
        "(5.0) can0 012#01A0\n(5.5) can0 012#01A0 (6.0) can0 012#01A0",
        "base hex\n 0.1 1 12 Rx d 2 01 A",
        "base hex\n 0.1 1 Engine Rx d 2 01 A0",
        "base hex\n 0.1 CANFD 1 Rx Engine 1 0 2 2 01 A0",
        "base hex\n 0.1 CAN1 12 Rx d 2 01 A0",
        "base hex\nbase dec",
    ] {
        validate(SPEC, log, &[]).exits(1).says("run.log:2: malformed record");
    }
}

pub fn beside_database(messages: &str, rules: &str, log: &str) -> Scratch {
    let scratch = Scratch::with_spec(&format!("log Can {{ dbc \"bus.dbc\" }}\n{rules}"));
    scratch.write("bus.dbc", format!("VERSION \"\"\n\nNS_ :\n\nBS_:\n\nBU_: Ecu\n\n{messages}"));
    scratch.write("run.log", log);
    scratch
}

pub fn run_with_database(messages: &str, rules: &str, log: &str) -> Run {
    beside_database(messages, rules, log).tspec(&["validate", "spec.tspec", "run.log"])
}

pub fn with_database(messages: &str, rules: &str, log: &str) -> Vec<[u64; 3]> {
    let scratch = beside_database(messages, rules, log);
    let run = |engine| {
        scratch.tspec(&["validate", "spec.tspec", "run.log", "--emit", "json", "--engine", engine])
    };
    assert_eq!(run("jit"), run("interpreter"));
    counts(&run("jit").json())
}

/// Each value is put into its frame by shifting the whole frame as one number, unlike the importer.
#[test]
fn signals_of_any_place_order_and_sign_are_decoded() {
    let mut random = fastrand::Rng::with_seed(7);
    let (mut messages, mut rules, mut log) = (String::new(), String::new(), String::new());
    for id in 0..60 {
        let size = if id < 4 { 64 } else { random.u32(1..64) };
        let (shift, is_little, is_signed) = (random.u32(0..=64 - size), id % 2 == 0, id % 4 < 2);
        let frame = random.u64(..);
        let top_aligned = frame >> shift << (64 - size);
        let value = if is_signed {
            top_aligned as i64 >> (64 - size)
        } else {
            (top_aligned >> (64 - size)) as i64
        };
        let top = shift + size - 1;
        let (start, bytes) = match is_little {
            true => (shift, frame.swap_bytes()),
            false => ((7 - top / 8) * 8 + top % 8, frame),
        };
        let (order, sign) = (u8::from(is_little), if is_signed { '-' } else { '+' });
        messages += &format!(
            "BO_ {id} M{id}: 8 Ecu\n SG_ S : {start}|{size}@{order}{sign} (1,0) [0|0] \"\" Ecu\n\n"
        );
        rules += &format!("rule r{id} {{ when m: M{id} then check m.S == {value} }}\n");
        log += &format!("({id}.0) can0 {id:03X}#{bytes:016X}\n");
    }
    assert_eq!(with_database(&messages, &rules, &log), [[1, 0, 0]; 60]);
}

#[test]
fn signals_are_scaled_multiplexed_and_floating() {
    let messages = r#"BO_ 1 Scaled: 2 Ecu
 SG_ Tenths : 0|8@1+ (0.1,0) [0|0] "V" Ecu
 SG_ Heat : 8|8@1+ (1,-40) [0|0] "C" Ecu

BO_ 2147483649 Paged: 2 Ecu
 SG_ Page M : 0|8@1+ (1,0) [0|0] "" Ecu
 SG_ Left m0 : 8|8@1- (0.5,0) [0|0] "" Ecu
 SG_ Right m1 : 8|8@1+ (1,0) [0|0] "" Ecu

BO_ 3 Floating: 12 Ecu
 SG_ Single : 0|32@1- (1,0) [0|0] "" Ecu
 SG_ Double : 32|64@1- (1,0) [0|0] "" Ecu

SIG_VALTYPE_ 3 Single : 1;
SIG_VALTYPE_ 3 Double : 2;
"#;
    let rules = "
        rule scaled { when s: Scaled then check s.Tenths == 0.3 and s.Heat == -38 }
        rule left { when p: Paged where has(p.Left) then check p.Left == -0.5 and not has(p.Right) }
        rule right { when p: Paged where has(p.Right) then check p.Right == 255 }
        rule floating { when f: Floating where has(f.Single) then check f.Single == -1536.25 and f.Double == 0.001 }
    ";
    let floats = |single: f32| {
        format!("{:08X}{:016X}", single.to_bits().swap_bytes(), 0.001_f64.to_bits().swap_bytes())
    };
    let log = format!(
        "(0) c 001#0302\n(1) c 00000001#00FF\n(2) c 00000001#01FF\n(3) c 003##0{}\n(4) c 003##0{}\n",
        floats(-1536.25),
        floats(f32::NAN)
    );
    assert_eq!(with_database(messages, rules, &log), [[1, 0, 0]; 4]);
    let limits = "rule high { when f: Floating where f.Single > 1e30 then check true }
        rule low { when f: Floating where f.Single < -1e30 then check true }";
    for (single, expected) in [(f32::INFINITY, [1, 0]), (f32::NEG_INFINITY, [0, 1])] {
        let found = with_database(messages, limits, &format!("(0) c 003##0{}\n", floats(single)));
        assert_eq!(found, expected.map(|passed| [passed, 0, 0]));
    }
}

#[test]
fn a_flexible_line_may_hold_a_remote_frame() {
    let spec = "log Can { event Frame(remote: Bool) when id == 0x123 }
        rule is_remote { when f: Frame then check f.remote }";
    let log = |rest| format!("base hex\n0.010 CANFD 1 Tx 123 0 0 {rest} 0 0 0 0 0\n");
    assert_eq!(counts(&judge(spec, log("2 0 100000 50 10"))), [[1, 0, 0]]);
    assert_eq!(counts(&judge(spec, log("0 0 100000 50 10"))), [[1, 0, 0]]);
    assert_eq!(counts(&judge(spec, log("0 0 100000 50 1000"))), [[0, 1, 0]]);
}

#[test]
fn candump_s_gaps_are_told_from_its_times_since_the_start() {
    let spec = "log Can { event Frame() when id == 0x100 }
        rule cycle { then expect Frame every 10ms tolerance 1ms }";
    let log = |micros: &[u32]| -> String {
        micros.iter().map(|it| format!(" (000.{it:06})  can0  100   [1]  01\n")).collect()
    };
    for stamps in
        [[0, 10_000, 10_100, 9_900], [0, 10_000, 10_000, 10_000], [0, 10_000, 20_100, 30_000]]
    {
        assert_eq!(counts(&judge(spec, log(&stamps))), [[3, 0, 0]], "{stamps:?}");
    }
    let unclear = log(&[0, 1, 2, 3, 4, 5, 6, 8, 7]);
    validate(spec, unclear, &[]).exits(1).says("E0731").says("candump -td");
}

const CAR: &str = r#"BO_ 256 Brake: 1 Ecu
 SG_ Fault : 0|8@1+ (1,0) [0|1] "" Ecu

BO_ 512 Other: 1 Ecu
 SG_ X : 0|8@1+ (1,0) [0|255] "" Ecu
"#;

#[test]
fn a_rule_on_a_message_that_never_appears_is_not_triggered() {
    let log = "(1.0) can0 200#00\n(3.0) can0 200#00\n";
    for rule in [
        "rule calm { then forbid b: Brake where b.Fault != 0 }",
        "rule calm { when Other then forbid earlier Brake }",
        "rule calm { then forbid Other where last(Brake).Fault == 1 }",
    ] {
        let run = run_with_database(CAR, rule, log).exits(3);
        assert_eq!(run.stdout, "calm: not triggered\n  the log has no `Brake` frame\n");
        run_with_database(CAR, &format!("optional {rule}"), log).succeeds();
        run_with_database(CAR, rule, &format!("{log}(4.0) can0 100#00\n")).succeeds();
    }
    let on_one_bus = r#"rule calm { then forbid Other where bus == "can1" and X > 0 }"#;
    assert!(run_with_database(CAR, on_one_bus, log).exits(3).stdout.contains("on the rule's bus"));
    run_with_database(CAR, on_one_bus, &format!("{log}(4.0) can1 200#00\n")).succeeds();
    run_with_database(CAR, "rule comes { then expect Brake }", log).exits(1);
}

#[test]
fn an_id_that_no_frame_can_have_is_warned_of() {
    let messages = CAR.replace("256", "1073811968");
    let log = "(1.0) can0 200#00\n(1.1) can0 00011200#01\n";
    let run = run_with_database(&messages, "rule quiet { then forbid Brake }", log);
    run.exits(3).says("`Brake` can match no frame");
}

#[test]
fn frames_of_two_buses_are_mixed_only_when_asked() {
    let log: String = (0..10).map(|it| format!("(1.0{it}) can{} 100#00\n", it % 2)).collect();
    let cycle = |condition| {
        format!("rule cycle {{ then expect Brake {condition} every 10ms tolerance 1ms }}")
    };
    run_with_database(CAR, &cycle(""), &log)
        .exits(1)
        .says("E0733")
        .says("run.log:2: `Brake` is on `can1`");
    assert_eq!(with_database(CAR, &cycle(r#"where bus == "can0""#), &log), [[0, 4, 0]]);
    assert_eq!(with_database(CAR, &cycle(r#"where bus in ["can0", "can1"]"#), &log), [[9, 0, 0]]);

    let apart = "(1.0) can0 100#00\n(1.1) can1 200#00\n";
    run_with_database(CAR, "rule then_other { when Brake then expect Other }", apart)
        .exits(1)
        .says("E0733");
    let each = "rule one { then expect Brake } rule other { then expect Other }";
    assert_eq!(with_database(CAR, each, apart), [[1, 0, 0]; 2]);

    let own =
        |condition| format!("log Can {{ event Brake when id == 0x100 {condition} }} {}", cycle(""));
    validate(&own(""), &log, &[]).exits(1).says("E0733");
    assert_eq!(counts(&judge(&own(r#"and bus == "can0""#), &log)), [[0, 4, 0]]);
}

#[test]
fn a_nested_selector_may_be_marked_as_a_plain_one() {
    let messages = r#"BO_ 256 Diag: 3 Ecu
 SG_ Page M : 0|8@1+ (1,0) [0|255] "" Ecu
 SG_ Volts m1 : 8|8@1+ (1,0) [0|255] "" Ecu
 SG_ Sub M : 8|8@1+ (1,0) [0|255] "" Ecu
 SG_ Fault m0 : 16|8@1+ (1,0) [0|255] "" Ecu

SG_MUL_VAL_ 256 Volts Page 1-1;
SG_MUL_VAL_ 256 Sub Page 2-2;
SG_MUL_VAL_ 256 Fault Sub 0-0;
"#;
    let (first_page, second_page) = ("(1.0) can0 100#010009\n", "(1.0) can0 100#020009\n");
    let bare = "rule bare { when d: Diag then check not has(d.Sub) and not has(d.Fault) }";
    assert_eq!(with_database(messages, bare, first_page), [[1, 0, 0]]);
    let sound = "rule sound { then forbid d: Diag where d.Fault != 0 }";
    assert_eq!(with_database(messages, sound, second_page), [[0, 1, 0]]);
    let unselected = run_with_database(messages, sound, first_page).exits(3);
    assert!(unselected.stdout.contains("no `Diag` frame with `Fault`"), "{unselected:?}");
    run_with_database(messages, sound, "(1.0) can0 100#0200\n").exits(1).says("malformed");
}
