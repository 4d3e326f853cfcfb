//! Several files on one time line.

use crate::counts;
use crate::support::{Run, Scratch};

/// Judges two tables of `ts` and `type`, whose stamps are written as `format` says.
fn judge_both(format: &str, first: &str, second: &str, flags: &[&str]) -> Run {
    let scratch = Scratch::with_spec(&format!(
        r#"log Crossing {{
            time ts {format}
            event Train() when type == "train"
            event Up() when type == "up"
        }}
        rule stays_down {{ when Train then forbid Up within 60s }}"#
    ));
    scratch
        .write("a.csv", format!("ts,type\n{first}"))
        .write("b.csv", format!("ts,type\n{second}"));
    scratch.tspec(&[&["validate", "spec.tspec", "a.csv", "b.csv"], flags].concat())
}

#[test]
fn a_leap_day_in_one_file_holds_for_the_others() {
    let trains = "Feb 29 09:00:00,tick\nMar 1 10:00:00,train\n";
    let run = judge_both(r#"in "%b %e %T""#, trains, "Mar 1 10:00:10,up\n", &["--emit=json"]);
    assert_eq!(counts(&run.json()), [[0, 1, 0]]);
}

#[test]
fn files_that_may_not_line_up_are_undecided() {
    let day = "00:30:00,tick\n11:00:00,tick\n20:00:00,train\n21:00:00,tick\n";
    judge_both(r#"in "%T""#, day, "20:00:10,up\n", &[]).exits(3).says("W0730");
    let night = judge_both(r#"in "%T""#, "23:59:55,train\n", "00:00:10,up\n", &["--emit=json"]);
    assert_eq!(counts(&night.json()), [[0, 1, 0]]);

    let zoned = "2024-06-01T10:00:00+02:00,train\n";
    judge_both("", zoned, "2024-06-01T10:00:10,up\n", &[]).says("W0730").says("offset");
    let both = judge_both("", zoned, "2024-06-01T08:00:10Z,up\n", &["--emit=json"]);
    assert_eq!(counts(&both.json()), [[0, 1, 0]]);
}

#[test]
fn asc_files_of_two_measurements_are_warned_of() {
    let scratch = Scratch::with_spec(
        "log Can { event Frame() when id == 0x100 } rule r { when Frame then forbid Frame within 1s }",
    );
    for (name, day, time) in [("a.asc", "Mon Jan 1", "1.0"), ("b.asc", "Tue Jan 2", "1.5")] {
        let header = format!("date {day} 10:00:00 2024\nbase hex  timestamps absolute");
        scratch.write(name, format!("{header}\n {time} 1 100 Rx d 1 00\n"));
    }
    let run = scratch.tspec(&["validate", "spec.tspec", "a.asc", "b.asc"]).says("W0730");
    assert!(!run.stdout.contains("1970"), "{}", run.stdout);
}

#[test]
fn a_file_that_is_named_twice_counts_once() {
    let scratch = Scratch::with_spec(crate::LINK);
    scratch.write("a.csv", "ts,type,id\n0,req,1\n5,resp,1\n");
    let run = scratch.tspec(&["validate", "spec.tspec", "a.csv", "./a.csv", "--emit=json"]);
    assert_eq!(counts(&run.json()), [[1, 0, 0]]);
}
