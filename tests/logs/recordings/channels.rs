//! The measured channels of an MF4 file.

use super::writers::*;
use crate::{counts, judge, validate};

/// Unsorted, with all of `gear` written before `speed`. Each has its times in milliseconds, with raw values.
fn drive(speeds: &[(u64, u64)], gears: &[(u64, u64)]) -> Vec<u8> {
    let mut file = Mf4::new(true);
    let (master, tenths) = (file.master(), file.conversion(1, &[], &[0.0, 0.1]));
    let names = [file.text("Park"), file.text("Drive"), 0];
    let gear =
        Channel { conversion: file.conversion(7, &names, &[0.0, 3.0]), ..channel("gear", 34, 3) };
    let speed = Channel { data_type: 3, conversion: tenths, ..channel("speed", 32, 16) };
    let group = file.group(0, [2, gears.len() as u64, 5], &[master, gear]);
    let group = file.group(group, [1, speeds.len() as u64, 6], &[master, speed]);
    let gears =
        gears.iter().map(|&(time, raw)| packed(&[(2, 2), (1000 * time, 4), (raw << 2 | 0xE3, 1)]));
    let speeds = speeds
        .iter()
        .map(|&(time, raw)| packed(&[(1, 2), (1000 * time, 4), (raw >> 8, 1), (raw, 1)]));
    file.finish(group, 2, &block("DT", &[], &gears.chain(speeds).flatten().collect::<Vec<_>>()))
}

const BOTH: &str = r#"log Drive { event Sample(speed: Float, gear: String) }
    rule parked { when s: Sample then check (s.gear == "Park") == (s.speed == 0) }"#;

#[test]
fn an_event_comes_with_each_sample_of_a_channel_that_it_reads() {
    let file =
        drive(&[(0, 0), (10, 0), (20, 3), (30, 0xFFFF), (40, 3)], &[(0, 0), (20, 3), (35, 5)]);
    assert_eq!(counts(&judge(BOTH, &file)), [[6, 0, 0]]);
    let apart = "log Drive { event Speed(speed: Float)  event Gear(gear: Int) }
        rule speeds { when s: Speed then check s.speed in [0, 0.3] }
        rule gears { when g: Gear then check g.gear in [0, 3, 5] }";
    assert_eq!(counts(&judge(apart, &file)), [[4, 1, 0], [3, 0, 0]]);
    let shown = validate(apart, &file, &[]).stdout;
    assert!(shown.contains("4 | 0.030000  speed=-0.1  gear=3"), "{shown}");
}

#[test]
fn an_event_waits_a_second_for_a_channel_to_begin() {
    let late = |start| drive(&[(0, 0), (900, 0), (1100, 0), (3000, 0)], &[(start, 0)]);
    validate(BOTH, late(1000), &[]).succeeds().says("passed over 2 samples from before");
    validate(BOTH, late(2000), &[]).exits(1).says("run.log:3: malformed record: `gear` is missing");
}

#[test]
fn a_channel_that_cannot_be_read_as_the_spec_says_is_an_error() {
    let run = |events: &str| {
        let spec = format!("log Drive {{ {events} }} rule r {{ then forbid E }}");
        validate(&spec, drive(&[(0, 0)], &[(0, 0)]), &[])
    };
    run("event E(sped: Float)").says("has no channel `sped`").says("did you mean `speed`?");
    run("event E(Timestamp: Float)")
        .says("several channels")
        .says("`0.Timestamp` or `1.Timestamp`");
    run("event E(gear: Int)  event F(gear: String)").says("both by its names and by its numbers");
    run("event E(first: Int = byte(0))").says("is not a CAN log");
    validate(BOTH, b"MDF     3.30    old", &[]).exits(2).says("it is of MDF 3");
}
