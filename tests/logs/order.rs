//! Time that steps back: `reorder` and `restarts`.

use crate::support::{Scratch, tspec_in};
use crate::{LINK, counts, judge, validate};

const REBOOT: &str = "ts,type,id\n1000,req,1\n2000,x,1\n0,boot,0\n1010,resp,1\n";

fn with(lines: &str) -> String {
    LINK.replace("time ts", &format!("{lines} time ts"))
}

#[test]
fn a_long_step_back_is_an_error_that_offers_the_ways_on() {
    let run = validate(LINK, REBOOT, &[]).exits(1).says("run.log:4: time steps back 2s");
    assert_eq!(run.says("`reorder 2s`").says("`reorder all`").says("`restarts`").stdout, "");
    validate(&with("reorder 1999ms"), REBOOT, &[]).exits(1).says("E0731");
    for sorted in ["reorder 2s", "reorder all"] {
        assert_eq!(counts(&judge(&with(sorted), REBOOT)), [[1, 0, 0]]);
    }
    assert_eq!(counts(&judge(LINK, "ts,type,id\n10,resp,1\n1000,x,1\n0,req,1\n")), [[1, 0, 0]]);
    // Small steps add up.
    validate(LINK, "ts,type,id\n1500,req,1\n900,x,1\n300,x,1\n", &[]).exits(1).says("run.log:4");
}

#[test]
fn nothing_reaches_across_a_restart() {
    assert_eq!(counts(&judge(&with("restarts"), REBOOT)), [[0, 1, 0]]);
    let spec = with("restarts")
        + "rule asked { when r: Response then expect earlier q: Request where q.id == r.id }
        rule fresh { when Response then check not has(last(Request)) }
        rule starts { then expect Request within 10s }";
    let log = "ts,type,id\n5000,req,1\n0,x,0\n5010,resp,1\n20000,x,0\n";
    let expected = [[0, 0, 1], [0, 1, 0], [1, 0, 0], [1, 1, 0]];
    assert_eq!(counts(&judge(&spec, log)), expected);
    let scratch = Scratch::with_spec(&spec);
    let followed = ["validate", "spec.tspec", "-", "--follow", "--emit=json"];
    assert_eq!(counts(&tspec_in(&scratch.path(""), &followed, log.as_bytes()).json()), expected);
    scratch.write("a.csv", log).write("b.csv", "ts,type,id\n1,req,2\n");
    scratch
        .tspec(&["validate", "spec.tspec", "a.csv", "b.csv"])
        .exits(1)
        .says("each file on its own");
    validate(&with("restarts reorder all"), log, &[]).exits(1).says("would sort each restart away");
}

/// The files are long enough for events to be released while others are still unread.
#[test]
fn a_window_gives_the_verdicts_of_the_sorted_log() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut rows: Vec<_> = (0..30_000_u32)
        .map(|index| {
            let (time, id) = (index * 9 + random.u32(0..60), index / 2);
            (
                time + random.u32(0..200),
                time,
                format!("{time},{},{id}\n", ["req", "resp"][index as usize % 2]),
            )
        })
        .collect();
    rows.sort();
    let (mut first, mut second) = (Vec::new(), Vec::new());
    for (_, time, row) in rows {
        if random.bool() { &mut first } else { &mut second }.push((time, row));
    }
    let mut run = |spec: &str, is_sorted: bool| {
        let scratch = Scratch::with_spec(spec);
        for (name, rows) in [("a.csv", &mut first), ("b.csv", &mut second)] {
            if is_sorted {
                rows.sort_by_key(|&(time, _)| time);
            }
            let rows: String = rows.iter().map(|(_, row)| row.as_str()).collect();
            scratch.write(name, format!("ts,type,id\n{rows}"));
        }
        counts(&scratch.tspec(&["validate", "spec.tspec", "a.csv", "b.csv", "--emit=json"]).json())
    };
    let found = [run(&with("reorder 200ms"), false), run(&with("reorder all"), false)];
    let expected = run(LINK, true);
    assert!(expected[0][0] > 1000 && expected[0][1] > 1000, "{expected:?}");
    assert_eq!(found, [expected.clone(), expected]);
}
