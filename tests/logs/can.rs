//! CAN logs, and the signals of a DBC file.

use crate::support::Scratch;
use crate::{counts, judge, validate};

const SPEC: &str = "
log Can { event Frame(id: Int, dlc: Int, first: Int = byte(0), second: Int = byte(1)) }
rule read { when f: Frame then check f.id in [0x12, 0x18EBFF00] and f.dlc == 2 and f.first == 1 and f.second == 0xA0 }
rule paced { then expect Frame every 500ms tolerance 0s }
";

#[test]
fn each_dialect_gives_the_same_frames() {
    for log in [
        "(5.0) can0 012#01A0\n(5.2) can0 012#R\n(5.3) can0 20000004#0004000000000000\n(5.5) can1 18EBFF00##101a0\n",
        " (2021-09-12 03:15:14.75)  can0  012   [2]  01 A0\n (2021-09-12 03:15:15.25)  can0  RX - -  18EBFF00  [02]  01 A0\n",
        "date Sat Sep 30 2017\nbase hex  timestamps absolute\nBegin Triggerblock\n 0.0 Start of measurement\n 0.1 1 12 Rx d 2 01 A0 Length = 2\n 0.2 1 ErrorFrame\n 0.3 1 12 Tx r\n 0.6 CANFD 2 Rx 18EBFF00x Name 1 0 2 2 01 A0 0 0\nEnd TriggerBlock\n",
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
    ] {
        validate(SPEC, log, &[]).exits(1).says("run.log:2: malformed record");
    }
}

fn with_database(messages: &str, rules: &str, log: &str) -> Vec<[u64; 3]> {
    let scratch = Scratch::with_spec(&format!("log Can {{ dbc \"bus.dbc\" }}\n{rules}"));
    scratch.write("bus.dbc", format!("VERSION \"\"\n\nNS_ :\n\nBS_:\n\nBU_: Ecu\n\n{messages}"));
    scratch.write("run.log", log);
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
}
