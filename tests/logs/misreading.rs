//! A record that a rule might have matched is read rightly or refused.

use crate::support::{Scratch, tspec_in};
use crate::{LINK, counts, judge, validate};

const KOREAN: &str = r#"log L { time ts in ms  event Line(level: String) }
    rule no_error { then forbid l: Line where l.level == "오류" }"#;
const IN_CP949: &[u8] = b"ts,level\n0,\xc1\xa4\xba\xb8\n5,\xbf\xc0\xb7\xf9\n";

#[test]
fn another_encoding_is_malformed_until_it_is_named() {
    validate(KOREAN, IN_CP949, &[])
        .exits(1)
        .says("run.log:2: malformed")
        .says("not UTF-8")
        .says("--encoding");
    let named = KOREAN.replace("time ts", "encoding \"cp949\" time ts");
    let verdicts = judge(&named, IN_CP949);
    assert_eq!(counts(&verdicts), [[0, 1, 0]]);
    assert_eq!(verdicts["rules"][0]["failures"][0]["witness"]["text"], "5,오류");
    validate(&named, b"ts,level\n0,\xff\xff\n", &[]).exits(1).says("not EUC-KR");
    // A byte order mark knows better than the spec.
    assert_eq!(counts(&judge(&named, "\u{feff}ts,level\n5,오류\n")), [[0, 1, 0]]);
    let scratch = Scratch::with_spec(&named);
    let followed = ["validate", "spec.tspec", "-", "--follow", "--emit=json"];
    assert_eq!(counts(&tspec_in(&scratch.path(""), &followed, IN_CP949).json()), [[0, 1, 0]]);
}

#[test]
fn the_flag_names_the_encoding_of_a_log_that_names_none() {
    let flags = ["--encoding", "cp949", "--emit=json"];
    assert_eq!(counts(&validate(KOREAN, IN_CP949, &flags).json()), [[0, 1, 0]]);
    let named = KOREAN.replace("time ts", "encoding \"utf-8\" time ts");
    assert_eq!(counts(&validate(&named, "ts,level\n5,오류\n", &flags).json()), [[0, 1, 0]]);
}

#[test]
fn what_no_rule_reads_may_have_any_shape() {
    let spec = r#"log L { time ts in ms
            event Line(note: String)
            event Bad() when type == "log" and level == "error" or has(crash) and type == "exit" }
        rule calm { then forbid Bad }"#;
    let log = b"{\"ts\":0,\"type\":\"log\",\"level\":\"info\",\"note\":\"caf\xe9\"}
        {\"ts\":1,\"type\":\"sample\",\"level\":[1,2],\"note\":{},\"crash\":{}}\n";
    assert_eq!(counts(&judge(spec, log)), [[1, 0, 0]]);
    let crash = br#"{"ts":2,"type":"exit","note":"","crash":{"signal":9}}"#;
    assert_eq!(counts(&judge(spec, [log, &crash[..]].concat())), [[0, 1, 0]]);
}

#[test]
fn json_of_another_shape_is_malformed() {
    let spec = r#"log L { time ts in ms  event Line  event Bad() when log.level == "error" }
        rule calm { then forbid Bad }"#;
    for (value, reason) in [
        (r#"{"level":["error"]}"#, "is an array"),
        (r#"{"level":{"name":"error"}}"#, "is an object"),
        (r#"[{"level":"error"}]"#, "is inside an array"),
        (r#""{\"level\":\"error\"}""#, "is inside an array or a string"),
    ] {
        let log =
            format!("{{\"ts\":0,\"log\":{{\"level\":\"info\"}}}}\n{{\"ts\":1,\"log\":{value}}}\n");
        validate(spec, log, &[])
            .exits(1)
            .says(&format!("run.log:2: malformed record: `log.level` {reason}"));
    }
}

#[test]
fn the_journal_s_arrays_of_bytes_are_texts() {
    let spec = r#"log Journal {
            time __REALTIME_TIMESTAMP in us
            event Up() when MESSAGE == "up"
            event Fatal() when MESSAGE matches "^fatal"
        }
        rule never_fatal { then forbid Fatal }"#;
    let log = |message: &str| {
        let line = |message| format!("{{\"__REALTIME_TIMESTAMP\":\"17\",\"MESSAGE\":{message}}}\n");
        line("\"up\"") + &line(message)
    };
    assert_eq!(
        counts(&judge(spec, log("[27,91,51,49,109,102,97,116,97,108,27,91,48,109]"))),
        [[0, 1, 0]]
    );
    validate(spec, log(r#"["up","fatal"]"#), &[]).exits(1).says("is an array");
    validate(spec, log("null"), &[]).exits(1).says("without `--all`");
}

fn syslog(condition: &str) -> String {
    format!(
        "use std.logs log S {{ line SYSLOG time time in SYSLOG_TIME  event Any  event Bad when {condition} }}
        rule calm {{ then forbid Bad }}"
    )
}

#[test]
fn a_line_with_a_time_stamp_continues_no_record() {
    let spec = syslog(r#"program == "kernel" and message matches "Out of memory""#);
    let log = |line: &str| format!("Dec 29 11:00:00 h sshd[1]: hello\n{line}\n");
    for stamp in [
        "2026-12-29T11:00:01.000+00:00",
        "<6>1 2026-12-29T11:00:01Z",
        "[Tue Dec 29 11:00:01 2026]",
        "déc. 29 11:00:01",
        " Dec 29 11:00:01",
        "29.12.2026 11:00:01",
        "2026년 12월 29일 11:00:01",
        "11:00:01.250",
        "E1229 11:00:01.250",
        "1798542001.25",
        "[  812.250000]",
        "50%\rDec 29 11:00:01",
    ] {
        let log = log(&format!("{stamp} h kernel: Out of memory"));
        validate(&spec, log, &[]).exits(1).says("run.log:2: malformed");
    }
    let no_host = log("Dec 29 11:00:01 kernel: Out of memory");
    validate(&spec, no_host, &[]).exits(1).says("run.log:2: malformed");
    for line in
        ["\tat Main.run(Main.java:12)", "\t... 12 more", "Caused by: late at 11:00:00", "3 errors"]
    {
        assert_eq!(counts(&judge(&spec, log(line))), [[1, 0, 0]], "{line}");
    }
}

#[test]
fn a_stamp_of_the_log_s_own_kind_counts_wherever_it_stands() {
    for (pattern, good, bad) in [
        (r"^(?<ts>\d+) (?<level>\w+)$", "5 info", "6\terror"),
        (r"^level=(?<level>\w+) ts=(?<ts>\d+)$", "level=info ts=500", "level=error, ts=600"),
    ] {
        let spec = format!(
            r#"log L {{ line r"{pattern}" time ts in ms  event Line  event Bad when level == "error" }}
            rule calm {{ then forbid Bad }}"#
        );
        validate(&spec, format!("{good}\n{bad}\n"), &[]).exits(1).says("run.log:2: malformed");
    }
}

#[test]
fn a_syslog_program_may_have_spaces_and_additions() {
    for (tag, program) in [
        ("guard[2] ([77]):", "guard"),
        ("guard[2] <Notice>:", "guard"),
        ("guard[2]", "guard"),
        ("guard[main]:", "guard"),
        ("Photo Viewer[3]:", "Photo Viewer"),
        ("syslogd 1.4.1:", "syslogd 1.4.1"),
        ("sshd(pam_unix)[19]:", "sshd(pam_unix)"),
    ] {
        let spec = syslog(&format!(r#"program == "{program}" and message == "denied: yes""#));
        let log =
            format!("Jan  6 09:00:00 box -- MARK --\nJan  6 09:00:01 box {tag} denied: yes\n");
        assert_eq!(counts(&judge(&spec, log)), [[0, 1, 0]], "{tag}");
    }
}

fn levels(event: &str, rule: &str) -> String {
    format!(
        "log L {{ time ts in ms  event Line(level: String)  {event} }} rule calm {{ then forbid {rule} }}"
    )
}

#[test]
fn a_constant_that_is_there_only_in_another_spelling_is_an_error() {
    let log = |level: &str| format!("ts,level\n1,info\n2,{level}\n");
    for spec in [
        levels(r#"event Fatal() when level == "FATAL""#, "Fatal"),
        levels(r#"event Fatal() when level in ["PANIC", "FATAL"]"#, "Fatal"),
        levels("", r#"l: Line where "FATAL" == l.level"#),
    ] {
        for level in [
            "Fatal",
            "FATAL:",
            "[FATAL]",
            "'FATAL'",
            "\x1b[31mFATAL\x1b[0m",
            "FATAL\u{200b}",
            "ＦＡＴＡＬ",
        ] {
            validate(&spec, log(level), &[])
                .exits(1)
                .says("E0732")
                .says("run.log:3:")
                .says("\"FATAL\"");
        }
        validate(&spec, log("Fatal"), &[]).says(r#"is "Fatal", and the spec says "FATAL""#);
        assert_eq!(counts(&judge(&spec, log("fatality"))), [[1, 0, 0]]);
    }
    let both = levels("", r#"Line where level in ["FATAL", "Fatal"]"#);
    assert_eq!(counts(&judge(&both, log("Fatal"))), [[0, 1, 0]]);
    let decomposed = log("Sto\u{308}rung");
    validate(&levels("", r#"Line where level == "STÖRUNG""#), decomposed, &[])
        .exits(1)
        .says("E0732");
}

#[test]
fn a_second_spelling_of_a_constant_or_a_pattern_is_undecided() {
    let log = "ts,level\n1,FATAL\n2,Fatal error\n3,Fatal\n";
    let late = levels("", r#"Line where level == "FATAL" and time > 1ms"#);
    validate(&late, log, &[]).exits(3).says("W0732").says("run.log:4:");
    validate(&late, log, &["--allow", "guessed"]).succeeds();
    for condition in [r#"level matches "ERROR""#, r#"ends_with(level, "ERROR")"#] {
        validate(&levels("", &format!("Line where {condition}")), log, &[])
            .exits(3)
            .says("run.log:3:");
    }
    assert_eq!(
        counts(&judge(&levels("", r#"Line where level matches "(?-i)ERROR""#), log)),
        [[1, 0, 0]]
    );
}

#[test]
fn bare_hexadecimal_is_read_only_when_the_spec_says_so() {
    let log = "Stamp,ID,D1\n1000,00000100,10\n2000,000001E2,10\n";
    let spec = |id: &str| {
        format!(
            "log Bus {{ time Stamp in us  event Frame({id}) when D1 >= 0 }}
            rule never_1e2 {{ then forbid f: Frame where f.id == 0x1E2 }}
            rule is_0x100 {{ when f: Frame then check f.id == 0x100 }}"
        )
    };
    validate(&spec("id: Int"), log, &[]).exits(1).says("run.log:3: malformed").says("`hex(id)`");
    validate(&spec("id: Int"), log.replace("000001E2", "1e2"), &[]).exits(1).says("malformed");
    validate(&spec("id: Float"), log, &[]).exits(1).says("run.log:3: malformed");
    assert_eq!(counts(&judge(&spec("id: Int = hex(ID)"), log)), [[0, 1, 0], [1, 1, 0]]);
}

#[test]
fn a_number_that_cannot_be_read_is_not_taken_for_a_word() {
    let spec = |other: &str| {
        format!(
            "log L {{ time ts in ms  event Line  {other} and value > 90 }} rule cool {{ then forbid Hot }}"
        )
    };
    let with_words = spec(r#"event Mode when value == "eco"  event Hot when true"#);
    assert_eq!(counts(&judge(&with_words, "ts,value\n0,eco\n1,20\n")), [[1, 0, 0]]);
    validate(&with_words, "ts,value\n0,95 C\n", &[]).exits(1).says("malformed");
    validate(&spec("event Hot when has(value)"), "ts,value\n0,high\n", &[])
        .exits(1)
        .says("malformed");
}

#[test]
fn a_separator_inside_a_cell_is_noticed_before_an_empty_last_cell() {
    let spec = levels("", r#"Line where level == "FATAL""#);
    let log = "ts,text,level,note\n0,up,info,\n1,down, for good,FATAL,\n2,up,info,\n";
    validate(&spec, log, &[]).exits(1).says("run.log:3: malformed record: it has 5 cells");
    assert_eq!(counts(&judge(LINK, "ts,type,id\n0,req,1,\n5,resp,1,\n")), [[1, 0, 0]]);
}

#[test]
fn numbers_and_durations_read_as_they_do_in_other_tables() {
    let spec = "log L { time ts in ms  event E(size: Float, took: Duration) }
        rule same { when e: E then check e.size == 1234.5 and e.took == 62500ms }";
    let log = "ts;size;took\n0;1.234,5;1m2.5s\n1;1 234,5;62,5 seconds\n2;1234,5;1 min 2500 ms\n";
    assert_eq!(counts(&judge(spec, log)), [[3, 0, 0]]);
    validate(spec, "ts\tsize\ttook\n0\t1.234\t62,5s\n", &[]).exits(1).says("E0729");
    validate(spec, "ts\tsize\ttook\n0\t1,234\t1s\n", &[]).exits(1).says("or group thousands");
}
