//! A record that hides in another is read, refused or doubted, and a sound log is none the worse.

use crate::{counts, judge, validate};

fn syslog(events: &str, rule: &str) -> String {
    format!(
        "use std.logs log S {{ line SYSLOG time time in SYSLOG_TIME event Any() {events} }}
        rule r {{ {rule} }}"
    )
}

fn forbidding(condition: &str) -> String {
    syslog(&format!("event Bad() when {condition}"), "then forbid Bad")
}

const FIRST: &str = "Dec 29 11:00:00 h sshd[1]: hello";
const KERNEL: &str = r#"program == "kernel" and message matches "Out of memory""#;
const TABLE: &str = r#"log L { time ts in ms  event Any()  event Fatal() when level == "fatal" }
    rule calm { then forbid Fatal }"#;

#[test]
fn a_stack_trace_does_not_keep_its_record_from_matching() {
    let log = "Dec 29 11:00:01 h p: pump failed\n  at Pump.run(Pump.java:3)\n";
    for (condition, status) in [
        (r#"message == "pump failed""#, 3),
        (r#"message in ["pump failed", "fan failed"]"#, 3),
        (r#"message matches "(?i)PUMP failed$""#, 3),
        (r#"ends_with(message, "failed")"#, 3),
        (r#"message matches r"(?m)\Apump failed$""#, 1),
        (r#"contains(message, "Pump.run")"#, 1),
        (r#"message matches r"^pump failed\z""#, 0),
        (r#"message == "fan failed""#, 0),
    ] {
        validate(&forbidding(condition), log, &[]).exits(status);
    }
    let in_rule =
        syslog("event Line(message: String)", r#"then forbid Line where message == "pump failed""#);
    validate(&in_rule, log, &[]).exits(3).says("only its first line").says(r"(?m)\Apump failed$");
}

#[test]
fn a_marker_is_no_part_of_a_record() {
    for marker in ["-- Boot 0123abcd --", "--------- beginning of crash", "==> syslog.1 <=="] {
        let log = format!("{FIRST}\n{marker}\nDec 29 11:05:01 h p: hi\n");
        assert_eq!(counts(&judge(&forbidding(r#"message == "hello""#), log)), [[0, 1, 0]]);
    }
}

#[test]
fn a_record_that_does_not_start_its_line_is_doubted() {
    let catch_all =
        syslog("event Line(program: String?)", r#"then forbid Line where program == "kernel""#);
    for joint in ["", "\nsyslog.1:", "\nsyslog:17:", "\nserver_1  | "] {
        let log = format!("{FIRST}{joint}Dec 29 11:00:01 h kernel: Out of memory\n");
        validate(&forbidding(KERNEL), &log, &[]).exits(3).says("W0735");
        validate(&catch_all, &log, &[]).exits(3).says("W0735");
        validate(&forbidding(KERNEL), &log, &["--allow", "guessed"]).succeeds();
        validate(&forbidding(r#"program == "cron""#), &log, &[]).succeeds();
    }
    let after_space = format!("{FIRST} Dec 29 11:00:01 h kernel: Out of memory\n");
    validate(&forbidding(KERNEL), after_space, &[]).exits(3);
    let quoting = format!(
        "{FIRST}, last login: Mon Dec 29 10:00:00 2025 from ::1\nIt expires on Dec 30 10:00:00 2025 GMT\n"
    );
    validate(&catch_all, quoting, &[]).succeeds();
}

#[test]
fn a_record_in_a_format_without_stamps_is_malformed() {
    let spec = r#"use std.logs log S { line LOGCAT time time in LOGCAT_TIME event Any()
        event Fatal() when level == "F" } rule calm { then forbid Fatal }"#;
    let log = |line: &str| format!("01-06 09:00:00.000  1  1 I Tag: hi\n{line}\n");
    validate(spec, log("F/libc    ( 123): Fatal signal 11"), &[]).exits(1).says("another format");
    validate(spec, log("I/O error: retrying"), &[]).succeeds();
}

#[test]
fn rows_inside_a_stray_quote_are_doubted() {
    for rows in
        ["1,info,\"disk 5\n2,fatal,boom\n3,info,size 3\"\n", "1,info,\"disk 5\n2,fatal,size 3\"\n"]
    {
        validate(TABLE, format!("ts,level,text\n{rows}"), &[]).exits(3).says("run.log:3: a quote");
    }
    validate(TABLE, "ts,level,text\n1,info,\"a\nb, fatal, c\nd\"\n", &[]).succeeds();
    let counting = TABLE.replace("then forbid Fatal", "when Any then check true");
    validate(&counting, "text,ts,level\n\"a\nb\",1,info\n", &[]).succeeds();
}

#[test]
fn busybox_s_priority_is_no_part_of_the_program() {
    let log = "Dec 29 11:00:01 h kern.err kernel: Out of memory: Killed\n";
    for condition in [KERNEL, r#"facility == "kern" and severity == "err""#] {
        assert_eq!(counts(&judge(&forbidding(condition), log)), [[0, 1, 0]]);
    }
}

#[test]
fn repeats_are_doubted_where_a_rule_counts_them() {
    let event = r#"event Bad() when message matches "^hello""#;
    for repeat in ["last message repeated 50 times", "sshd[1]: message repeated 50 times: [ hello]"]
    {
        let log = format!("{FIRST}\nDec 29 11:00:05 h {repeat}\nDec 29 11:01:05 h x: y\n");
        for (rule, status) in [
            ("when Bad then expect at most 3 of Bad within 10s", 3),
            ("when Bad then forbid Bad within 10s", 3),
            ("when Bad then expect Any within 10s", 0),
        ] {
            validate(&syslog(event, rule), &log, &[]).exits(status);
        }
        let other = format!("Dec 29 10:00:00 h p: hello\n{}", log.replace("hello", "bye"));
        validate(&syslog(event, "when Bad then forbid Bad within 10s"), other, &[]).succeeds();
    }
}

#[test]
fn a_last_record_that_may_be_cut_is_doubted() {
    for (rows, status) in [
        ("1,info\n2,fat", 3),
        ("1,info\n2,", 3),
        ("1,info\n2,fat\n", 0),
        ("1,info\n2,info", 0),
        ("1,info\n2,warning", 0),
        ("1,fat\n2,fat", 0),
        ("1,info\n2,\"fat\"", 0),
    ] {
        validate(TABLE, format!("ts,level\n{rows}"), &[]).exits(status);
    }
    validate(&forbidding(r#"message == "hello world""#), FIRST, &[]).exits(3).says("cut short");
}

#[test]
fn a_frame_that_ends_before_a_byte_of_a_condition_is_malformed() {
    let log = "(1.0) can0 123#000000\n(1.5) can0 124#00\n(1.7) can0 123#R\n(2.0) can0 123#0000\n";
    let spec = |condition: &str| {
        format!(
            "log C {{ event Any() when not remote  event Bad() when id == 0x123 and {condition} }}
            rule calm {{ then forbid Bad }}"
        )
    };
    let run = validate(&spec("byte(2) == 0xFF"), log, &[]).exits(1);
    run.says("run.log:4: malformed record: the frame ends before `byte(2)`").says("1 malformed");
    for guard in ["dlc > 2", "has(byte(2))", "byte(0) == 1"] {
        let log = log.replace("123#R", "123#00");
        validate(&spec(&format!("{guard} and byte(2) == 0xFF")), log, &[]).succeeds();
    }
}
