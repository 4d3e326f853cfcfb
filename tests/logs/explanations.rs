//! What people and programs are told, on the examples and on one failure of each kind.

use crate::support::tspec;
use crate::validate;

#[test]
fn each_kind_of_failure_is_explained() {
    let spec = r#"
log Web {
    time ts in ms
    event Request(id: Int) when type == "req"
    event Response(id: Int, status: Int) when type == "resp"
    event Beat() when type == "beat"
}
rule late { when q: Request where q.id == 1 then expect r: Response where r.id == q.id within 50ms }
rule early { when q: Request where q.id == 2 then expect r: Response where r.id == q.id between 20ms and 50ms }
rule mismatch { when q: Request where q.id == 2 then expect r: Response where r.id == q.id and r.status == 200 within 50ms }
rule never { when q: Request where q.id == 3 then expect r: Response where r.id == q.id }
rule overtaken { when q: Request where q.id == 1 then expect r: Response where r.id == q.id until Beat }
rule too_old { when r: Response where r.id == 1 then expect earlier q: Request where q.id == r.id within 60ms }
rule forbidden { when Request where id == 1 then forbid Response where status >= 500 within 1s }
rule forbidden_before { when Request where id == 3 then forbid earlier Response where status >= 500 }
rule too_few { when Request where id == 1 then expect at least 3 of Beat within 50ms }
rule too_many { when Request where id == 1 then expect at most 1 of Beat within 1s }
rule periodic { then expect Beat every 30ms tolerance 5ms }
rule checked { when r: Response then check r.status < 500 and r.id == last(Request).id - 1 }
rule unseen { when Request where id == 1 then expect earlier Beat within 1s }
rule waiting { when Request where id == 3 then expect Response within 1s }
rule idle { when Request where id == 9 then expect Response }
"#;
    let log = "ts,type,id,status\n0,req,1,\n5,req,2,\n10,beat,,\n15,resp,2,500\n20,beat,,\n60,beat,,\n75,resp,1,200\n90,req,3,\n";
    insta::assert_snapshot!(validate(spec, log, &[]).exits(1).stdout);
}

#[test]
fn the_examples_show_what_they_say() {
    for (name, spec, log, status) in [
        ("launcher", "launcher/launcher.tspec", "launcher/cold_start.csv", 0),
        ("launcher_fault", "launcher/launcher.tspec", "launcher/fault.csv", 1),
        ("can", "can/bus.tspec", "can/drive.log", 1),
        ("drive", "drive/drive.tspec", "drive/drive.csv", 1),
        ("server", "server/server.tspec", "server/syslog.log", 1),
    ] {
        let run = tspec(&["validate", &format!("examples/{spec}"), &format!("examples/{log}")])
            .exits(status);
        insta::assert_snapshot!(name, run.stdout + &run.stderr);
    }
}

#[test]
fn json_and_junit_roll_verdicts_up_by_suite() {
    let run = |flags: &[&str]| {
        tspec(
            &[
                &["validate", "examples/launcher/launcher.tspec", "examples/launcher/fault.csv"],
                flags,
            ]
            .concat(),
        )
    };
    insta::assert_snapshot!(
        "json",
        run(&["--emit", "json", "--only", "after a fault"]).exits(1).stdout
    );
    insta::assert_snapshot!("junit", run(&["--emit", "junit"]).exits(1).stdout);
}

#[test]
fn counts_are_complete_however_few_failures_are_listed() {
    let log: String = (0..30).map(|id| format!("{},req,{id}\n", id * 100)).collect();
    for (flags, listed) in
        [(&[][..], 20), (&["--max-failures", "0"], 0), (&["--max-failures", "99"], 29)]
    {
        let run = validate(
            crate::LINK,
            format!("ts,type,id\n{log}"),
            &[&["--emit", "json"], flags].concat(),
        );
        let rule = &run.exits(1).json()["rules"][0];
        assert_eq!(
            (rule["failed"].as_u64(), rule["failures"].as_array().unwrap().len()),
            (Some(29), listed)
        );
    }
}

#[test]
fn a_log_s_text_stays_text() {
    let log = "ts,type,id,note\n0,req,1,</failure>&\u{1b}[2J\u{0}\n99,other,,\n99,req,<x>,\n";
    assert!(!validate(crate::LINK, log, &[]).exits(1).stdout.contains(['\u{1b}', '\0']));
    let xml = validate(crate::LINK, log, &["--emit", "junit"]).exits(1).stdout;
    let document = roxmltree::Document::parse(&xml).unwrap();
    let root = document.root_element();
    assert_eq!((root.attribute("failures"), root.attribute("errors")), (Some("1"), Some("1")));
}
