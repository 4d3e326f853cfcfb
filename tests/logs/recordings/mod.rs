//! BLF, TRC and MF4. `tests/external/test_recordings.py` reads what python-can and asammdf write.

mod channels;
mod writers;

use std::io::Write;

use serde_json::Value;

use self::writers::*;
use crate::support::{Scratch, root, tspec_in};
use crate::{counts, judge, validate};

/// Every third frame is long and extended, and the first byte of each counts up.
fn frames(count: u64) -> Vec<Frame> {
    let frame = |index: u64| {
        let (id, length) = if index % 3 == 2 { (0x18FE_F100, 12) } else { (0x100, 3) };
        let data = (0..length).map(|at| (index + at) as u8).collect();
        Frame { micros: 10_000 * index, id, data }
    };
    (0..count).map(frame).collect()
}

const SPEC: &str = r#"
log Can { event Frame(id: Int, dlc: Int, extended: Bool, first: Int = byte(0), third: Int = byte(2)) }
rule whole {
    when f: Frame
    then check f.third == (f.first + 2) % 256 and f.bus == "1"
        and (if f.extended then f.id == 0x18FEF100 and f.dlc == 12 else f.id == 0x100 and f.dlc == 3)
}
rule paced { when a: Frame then expect b: Frame where b.first == (a.first + 1) % 256 between 10ms and 10ms }
rule calm { then forbid Frame where id == 0x666 }
"#;

fn each_format(frames: &[Frame]) -> [Vec<u8>; 4] {
    let objects = objects(frames);
    [blf(&objects, 333, true), blf(&objects, 1001, false), unsorted_mf4(frames, true), trc(frames)]
}

fn tallies(verdicts: &Value) -> Vec<[u64; 3]> {
    counts(&serde_json::json!({ "rules": verdicts["rules"], "diagnostics": [] }))
}

#[test]
fn each_format_gives_the_same_frames_and_shows_the_one_that_fails() {
    let mut frames = frames(5_000);
    frames[4_500].id = 0x666;
    for file in each_format(&frames) {
        let verdicts = judge(SPEC, &file);
        assert_eq!(counts(&verdicts), [[4_999, 1, 0], [4_999, 0, 1], [0, 1, 0]]);
        let shown = verdicts["rules"][0]["failures"][0].to_string();
        assert!(
            shown.contains("45.000000  bus 1  666  [3]  94 95 96")
                || shown.contains("0666 Rx 3 94 95 96"),
            "{shown}"
        );
    }
}

#[test]
fn a_recording_may_be_gzipped_or_piped_but_not_followed() {
    let scratch = Scratch::with_spec(SPEC);
    for file in &each_format(&frames(9))[..3] {
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        gzip.write_all(file).unwrap();
        let run = |flag, input: &[u8]| {
            tspec_in(&scratch.path(""), &["validate", "spec.tspec", "-", flag], input)
        };
        assert_eq!(counts(&run("--emit=json", &gzip.finish().unwrap()).json())[0], [9, 0, 0]);
        validate(SPEC, file, &["--follow"]).exits(2).says("cannot be followed");
        run("--follow", file).exits(2).says("cannot be followed");
    }
}

#[test]
fn a_recording_that_is_cut_short_is_judged_up_to_the_cut() {
    let spec = format!("{SPEC} rule comes {{ then expect Frame where id == 0x777 }}");
    let (frames, mut random) = (frames(300), fastrand::Rng::with_seed(1));
    let unclosed = unsorted_mf4(&frames, false);
    for file in each_format(&frames).into_iter().chain([unclosed]) {
        let mut judged = 0;
        for fifth in 2..5 {
            let mut length = file.len() * fifth / 5 + random.usize(..40);
            // A text that ends with a line cannot be told from a whole one.
            while file[0] == b';' && !file[..length].ends_with(b" F") {
                length += 1;
            }
            // The rest may be there as zeros.
            for zeros in [0, file.len() - length] {
                let cut = [&file[..length], &vec![0; zeros]].concat();
                let verdicts =
                    validate(&spec, cut, &["--emit=json", "--allow=pending"]).exits(3).json();
                assert_eq!(verdicts["diagnostics"][0]["code"], "W0738");
                let [[passed, 0, 0], [_, 0, 1], [0, 0, 1], [0, 0, 1]] = tallies(&verdicts)[..]
                else {
                    panic!("{verdicts}");
                };
                assert!(passed > judged && passed < 300, "{passed}");
                judged = if zeros > 0 { passed } else { judged };
            }
        }
    }
}

#[test]
fn a_file_that_was_never_closed_passes_only_if_that_is_allowed() {
    let mut unclosed_blf = blf(&objects(&frames(9)), 100, true);
    unclosed_blf[16..24].fill(0);
    for file in [unsorted_mf4(&frames(9), false), unclosed_blf] {
        validate(SPEC, &file, &["--only=calm", "--allow=pending"])
            .exits(3)
            .says("was never closed");
        let verdicts =
            validate(SPEC, &file, &["--emit=json", "--allow=guessed,pending"]).succeeds().json();
        assert_eq!(tallies(&verdicts), [[9, 0, 0], [8, 0, 1], [1, 0, 0]]);
    }
}

#[test]
fn recordings_line_up_by_their_starts_and_a_cut_in_one_ends_all() {
    let (frames, scratch) = (frames(200), Scratch::with_spec(SPEC));
    let later =
        frames[100..].iter().map(|it| Frame { micros: it.micros - 1_000_000, ..it.clone() });
    let first = blf_of(&container(&objects(&frames[..100]), false), 7);
    scratch.write("second.blf", blf_of(&container(&objects(&Vec::from_iter(later)), true), 8));
    let run = |first: &[u8]| {
        scratch.write("first", first).tspec(&[
            "validate",
            "spec.tspec",
            "second.blf",
            "first",
            "--emit=json",
        ])
    };
    assert_eq!(counts(&run(&first).json()), [[200, 0, 0], [199, 0, 1], [1, 0, 0]]);
    assert_eq!(
        tallies(&run(&first[..first.len() - 9]).exits(3).json()),
        [[99, 0, 0], [98, 0, 1], [0, 0, 1]]
    );
    assert_eq!(run(&unsorted_mf4(&frames[..100], true)).json()["diagnostics"][0]["code"], "W0730");
}

#[test]
fn what_a_recording_holds_besides_frames_is_told() {
    let with = |kind| blf(&[objects(&frames(1)), object(kind, 5, &[1; 40])].concat(), 50, true);
    let flags = ["--allow=pending"];
    validate(SPEC, with(57), &flags).succeeds().says("passed over 1 record of other kinds");
    validate(SPEC, with(91), &flags)
        .exits(1)
        .says("run.log:2: malformed record: the logger says that it lost");
    validate(SPEC, with(139), &flags).exits(1).says("CAN XL");

    let spec = "log Can { event Fault() when error  event Marked() when byte(0) == 0 }
        rule faults { when Fault then check true }";
    for file in [
        with(73),
        b"(1.0) can0 100#00\n(1.1) can0 20000004#0004000000000000\n".into(),
        b"base hex\n0.1 1 100 Rx d 1 00\n0.2 1 ErrorFrame\n0.3 CAN 1 Status:chip status error active\n".into(),
        b"base hex\n0.1 1 100 Rx d 1 00\n0.2 CANFD 1 Rx ErrorFrame Stuff Error\n".into(),
        b";$FILEVERSION=1.1\n1) 1.0 Rx 0100 1 00\n2) 2.0 Error 0008 4 00 19 08 08\n".into(),
    ] {
        assert_eq!(counts(&judge(spec, file)), [[1, 0, 0]]);
    }
}

#[test]
fn each_version_of_trc_gives_the_same_frames() {
    let spec = "log Can { event Frame(id: Int, extended: Bool, dlc: Int, second: Int = byte(1)) }
        rule read { when f: Frame then check f.id == 0x12 and f.dlc == 2 and f.second == 0xA0 and f.bus == \"1\" }
        rule paced { when Frame where not extended then expect Frame where extended between 500ms and 500ms }";
    let third = "3.0\n;$COLUMNS=N,O,T,B,I,d,R,V,S,A,r,s,L,D";
    for (version, lines) in [
        (
            "",
            "1) 10 0012 2 01 A0|2) 11 FFFFFFFF 4 00 00 00 04 -- -- BUSLIGHT|3) 12 0008 4 ERROR 00 19 08 08|4) 13 0100 3 RTR|5) 510 00000012 2 01 A0",
        ),
        (
            "1.1",
            "1) 10.5 Rx 0012 2 01 A0|2) 11.0 Warng FFFFFFFF 4 00 00 00 04 BUSLIGHT|3) 13.0 Rx 0100 3 RTR|4) 510.5 Tx 00000012 2 01 A0",
        ),
        (
            "1.2",
            "1) 10.500 1 Rx 0012 2 01 A0|2) 12.000 1 Error 0008 4 00 19 08 08|3) 510.500 1 Tx 00000012 2 01 A0",
        ),
        (
            "1.3",
            "1) 10.500 1 Rx 0012 - 2 01 A0|2) 13.000 1 Rx 0100 - 3 RTR|3) 510.500 1 Tx 00000012 - 2 01 A0",
        ),
        (
            "2.0\n;$COLUMNS=N,O,T,I,d,l,D",
            "1 10.500 DT 0012 Rx 2 01 A0|2 11.000 ST Rx 00 00 00 08|3 11.5 EC Rx 02 00|4 13.000 RR 0100 Rx 3|5 510.500 FB 00000012 Tx 2 01 A0",
        ),
        (
            "2.1\n;$COLUMNS=N,O,T,B,I,d,R,L,D",
            "1 10.500 DT 1 0012 Rx - 2 01 A0|2 11.000 EV 1 A remark|3 12.000 ER 1 - Rx - 5 04 00 02 00 00|4 510.500 BI 1 00000012 Tx - 2 01 A0",
        ),
        (
            third,
            "1 10.500 DT 1 012 Rx - - - - - - 2 01 A0|2 510.500 FD 1 00000012 Tx - - - - - - 2 01 A0",
        ),
    ] {
        let header = if version.is_empty() {
            ";####".to_owned()
        } else {
            format!(";$FILEVERSION={version}")
        };
        let log = format!("{header}\n;\n{}\n", lines.replace('|', "\n"));
        assert_eq!(counts(&judge(spec, &log)), [[2, 0, 0], [1, 0, 0]], "{log}");
    }
    for (line, reason) in [
        ("1 1.0 DT 1 012 Rx - - - - - - 3 01 A0", "not a whole CAN frame"),
        ("1 1.0 FD 1 012 Rx - - - - - - 9 1 2 3 4 5 6 7 8 9", "not a whole CAN frame"),
        ("1 1.0 XL 1 012 Rx - 00 03 00000456 0 0 1 01 A0", "CAN XL"),
        ("1 1.0 ST 1 - Rx - - - - - - 4 00 00 00 40", "lost frames"),
    ] {
        validate(spec, format!(";$FILEVERSION={third}\n{line}\n"), &[]).exits(1).says(reason);
    }
}

#[test]
fn a_block_that_unpacks_to_an_absurd_size_is_refused() {
    let scratch = Scratch::with_spec("log L { event E(id: Int) } rule r { then forbid E }");
    let run = |file: Vec<u8>| scratch.write("run", file).capped(&["validate", "spec.tspec", "run"]);
    let zeros = vec![0; 17 << 20];
    let mut understated = container(&zeros, true);
    let deflated = understated[32..].to_vec();
    understated[24..28].copy_from_slice(&100_u32.to_le_bytes());
    run(blf_of(&understated, 0)).exits(2).says("E0739");

    let stating = |length: u64| {
        let mut file = Mf4::new(true);
        let channels = [file.master(), channel("id", 32, 8)];
        let group = file.group(0, [0, length / 5, 5], &channels);
        let header = packed(&[(0x5444, 8), (length, 8), (deflated.len() as u64, 8)]);
        file.finish(group, 0, &block("DZ", &[], &[header, deflated.clone()].concat()))
    };
    run(stating(1 << 40)).exits(2).says("E0739").says("--limit unpacked=N");
    run(stating(100)).exits(1).says("is damaged");
}

/// The run itself fails on a crash, and the cap on a hang or a flood.
#[test]
fn no_damage_makes_a_reader_crash_and_no_cut_passes() {
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(20));
    for (seed, spec) in [
        ("blf", "can"),
        ("trc", "can"),
        ("mf4-frames", "can"),
        ("mf4-frames-unclosed", "can"),
        ("mf4-channels", "channels"),
        ("json-batches", "batches"),
        ("logfmt", "fields"),
    ] {
        let sound = std::fs::read(root().join("fuzz/seeds").join(seed)).unwrap();
        let spec = root().join(format!("fuzz/specs/{spec}.tspec"));
        let flags =
            ["validate", spec.to_str().unwrap(), "run", "--engine=interpreter", "--emit=json"];
        let run = |file: &[u8]| scratch.write("run", file).capped(&flags);
        assert!(run(&sound).json()["records"].as_u64().unwrap() > 4, "{seed}");
        for _ in 0..30 {
            let mut damaged = sound.clone();
            for _ in 0..random.usize(1..8) {
                let at = random.usize(..sound.len());
                damaged[at] = [random.u8(..), 0, 0xFF, sound[at] ^ 1][random.usize(..4)];
            }
            run(&damaged);
        }
        for _ in (0..8).filter(|_| sound.contains(&0)) {
            let cut = run(&sound[..random.usize(..sound.len() - 8)]);
            assert!(
                cut.status != 0
                    && (cut.stdout.contains("W0738") || !cut.stdout.contains("\"rules\"")),
                "{cut:?}"
            );
        }
    }
}
