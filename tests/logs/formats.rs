//! Each kind of log, as programs and people write it.

use std::io::Write;

use crate::support::{Scratch, tspec_in};
use crate::{LINK, counts, judge, validate};

const CLEAN: &str = "ts,type,id\n0,req,1\n10,req,2\n50,resp,1\n61,resp,2\n70,req,3\n";

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let wide = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants = [
        CLEAN.to_owned(),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', ";").replace("50;", "50,0;"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', " , "),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",,\n,,,,\n\n"),
        CLEAN.replace("ts,type,id", " TS ,Type,\"ID\""),
        CLEAN.replace("req,", "\"req\",").replace(",1\n", ",0x1\n"),
        CLEAN.trim_end().to_owned(),
        format!("\u{feff}{CLEAN}"),
        format!("Bench 4, run of Monday\n\n{CLEAN}# end\n"),
        format!("sep=;\n# {}", CLEAN.replace(',', ";")),
    ];
    for log in variants.map(String::into_bytes).into_iter().chain([gzip(CLEAN), wide]) {
        assert_eq!(counts(&judge(LINK, &log)), [[1, 1, 1]], "{}", String::from_utf8_lossy(&log));
    }
}

#[test]
fn columns_names_those_of_a_file_with_no_header() {
    let spec = LINK.replace("time ts", "columns ts, type, id\ntime ts");
    assert_eq!(counts(&judge(&spec, &CLEAN["ts,type,id\n".len()..])), [[1, 1, 1]]);
    assert_eq!(counts(&judge(&spec, CLEAN)), [[1, 1, 1]]);
}

#[test]
fn standard_input_is_read_sorted_and_quoted() {
    let scratch = Scratch::with_spec(LINK);
    let log = gzip("ts,type,id\n61,resp,2\n10,req,2\n");
    let run = tspec_in(&scratch.path(""), &["validate", "spec.tspec", "-"], &log).exits(1);
    assert!(run.says("<stdin>:3: time steps back").stdout.contains("3 | 10,req,2"));
}

#[test]
fn json_lines_may_differ_in_order_spacing_and_escapes() {
    let spec = r#"
        log Api {
            time at
            event Call(user: String = who.name, code: Int?, ok: Bool, load: Float) when Kind == "call"
        }
        rule coded { when c: Call where has(c.code) then check c.code == -7 and c.ok and c.load == 2.5 }
        rule named { when c: Call then check c.user == "Zoë \"Z\"" }
    "#;
    let log = r#"
{"at":"2024-05-31T09:30:00Z","kind":"call","who":{"name":"Zoë \"Z\""},"code":-7,"ok":true,"load":2.5}
{"at":"2024-05-31T09:30:01Z","kind":"call","who":{"name":"Zo\u00eb \"Z\""},"code":null,"ok":true,"load":1}
{ "load" : 25e-1, "ok" : true, "code" : "-7", "who.name" : "Zoë", "kind" : "call", "at" : "2024-05-31 11:30:02+02:00" }
{ "load" : 2.5, "ok" : true, "code" : "-7", "who.name" : "Zoë", "kind" : "call", "at" : "2024-05-31 09:30:03" }
{"at":"2024-05-31T09:30:04Z","kind":"call","who":{"name":"b"},"code":1,"ok":true,"load":2.5,"x":[1,{"code":2}]}
{"at":"2024-05-31T09:30:05Z","kind":"call","who":{"name":"b"},"code":null,"ok":false,"load":2.5,"x":[1,{"code":2}]}
{"at":"2024-05-31T09:30:06Z","kind":"call","who":{"name":"b"},"code":-7,"ok":true,"load":2.5,"x":[null,{"code":2}]}
{"at":"2024-05-31T09:30:07Z","kind":"other"}
"#;
    let verdicts = judge(spec, log);
    assert_eq!(counts(&verdicts), [[4, 1, 0], [2, 5, 0]]);
    assert_eq!((&verdicts["skipped"], &verdicts["notes"]), (&1.into(), &serde_json::json!([])));
}

#[test]
fn a_bad_record_is_reported_with_its_line_and_cannot_pass() {
    let json = "{\"ts\":0,\"type\":\"req\",\"id\":1}\n\n{\"ts\":1,\"type\":\"resp\",\"id\":1}\n";
    let table = "ts,type,id\n0,req,1\n1,resp,1\n";
    for (good, bad, reason) in [
        (table, "2,req", "it has 2 cells"),
        (table, "2,req,1,9", "it has 4 cells"),
        (table, "2,req,x", "`id` is \"x\""),
        (table, "2,req,1.5", "`id` is \"1.5\""),
        (table, "2,req,99999999999999999999", "`id` is"),
        (table, "2,req,", "`id` is \"\""),
        (table, "2,\"req,1", "a quote is left open"),
        (table, "soon,other,1", "the time \"soon\""),
        (table, "9999999999999999,req,1", "the time"),
        (json, "{\"ts\":2,\"type\":\"req\",\"id\":1", "it is not valid JSON"),
        (json, "{\"ts\":2,\"type\":\"req\",\"id\":01}", "it is not valid JSON"),
        (json, "{\"ts\":2,\"type\":\"req\",\"id\":1}}", "it is not valid JSON"),
        (json, "{\"ts\":2,\"type\":\"req\",\"id\":null}", "`id` is missing"),
        (json, "{\"type\":\"req\",\"id\":1}", "it has no time"),
        (json, "[2]", "it is not a JSON object"),
    ] {
        let log = format!("{good}{bad}");
        let run = validate(LINK, &log, &["--emit", "json"]).exits(1);
        let verdicts = run.says(&format!("run.log:4: malformed record: {reason}")).json();
        assert_eq!((&verdicts["verdict"], &verdicts["malformed"]), (&"failed".into(), &1.into()));
        validate(LINK, &log, &["--skip-malformed"]).succeeds().says("run.log:4");
    }
}

#[test]
fn a_field_need_be_readable_only_where_it_decides() {
    let spec = r#"
        log Mixed { time ts in ms  event Hot() when value > 90 and name == "heat" or name == "alarm" }
        rule hot { when Hot then check true }
    "#;
    let log = "ts,name,value\n0,mode,eco\n1,heat,95\n2,alarm,loud\n3,heat,20\n";
    assert_eq!(counts(&judge(spec, log)), [[2, 0, 0]]);
    validate(spec, format!("{log}4,heat,hot\n"), &[]).exits(1).says("run.log:6: malformed");
}

#[test]
fn fields_have_the_spec_s_types() {
    let spec = r#"
        enum Gear { Park, Drive = 4 }
        log Car {
            time ts in s
            event Sample(gear: Gear, volts: 0.0..=15.0 step 0.1, took: Duration, is_on: Bool, note: String?)
        }
        rule typed {
            when s: Sample
            then check s.gear == Drive and s.volts == 12.3 and s.took == 1500ms and s.is_on and not has(s.note)
        }
    "#;
    let log = "ts,gear,volts,took,is_on,note\n0.5,Drive,12.3,1.5,true,\n1e0,4,12.30,1500ms,1,\n";
    assert_eq!(counts(&judge(spec, log)), [[2, 0, 0]]);
    let outside = format!("{log}2,Drive,15.1,1,1,\n");
    validate(spec, outside, &[]).exits(1).says("`Sample.volts` is not in 0.0..=15.0 step 0.1");
}

#[test]
fn a_log_with_no_events_never_passes() {
    let spec = format!("{LINK} rule quiet {{ then forbid Request }}");
    for log in ["", "\n\n", "ts,type,id\n", "ts,type,id\n1,other,2\n"] {
        let verdicts = validate(&spec, log, &["--emit", "json"]).exits(1).says("E0725").json();
        assert_eq!(verdicts["rules"][1]["verdict"], "not-triggered");
        assert_eq!(verdicts["verdict"], "failed");
    }
    let whole = gzip(&CLEAN.repeat(50));
    validate(LINK, &whole[..whole.len() - 9], &[]).exits(2).says("cannot read `run.log`");
}

/// Long enough for many chunks, with records that span lines, so that some span chunks.
#[test]
fn chunks_and_threads_change_nothing() {
    let text = LINK
        .replace("time ts", r#"line r"^(?<ts>\d+) (?<type>\w+) (?<id>\d+)(?<rest>.*)" time ts"#);
    let filler = "x".repeat(90);
    type Record<'a> = &'a dyn Fn(u64, &str, u64) -> String;
    let table: Record = &|ts, kind, id| format!("{ts},{kind},{id},\"{filler}\n\"\"7,req,7\n\"\n");
    let lines: Record = &|ts, kind, id| format!("{ts} {kind} {id}\r\n  {filler}\r\n  at 7\r\n");
    let json: Record = &|ts, kind, id| {
        format!("{{\"ts\":{ts},\"type\":\"{kind}\",\"id\":{id},\"x\":\"{filler}\"}}\n\n\n")
    };
    for (spec, head, record) in
        [(LINK, "ts,type,id,x\n", table), (&text, "\n", lines), (LINK, "\n", json)]
    {
        let pair = |id| {
            record(id * 9, "req", id)
                + &record(id * 9 + 1, "resp", id + u64::from(id == 1900) * 9999)
        };
        let log = head.to_owned() + &(0..2000).map(pair).collect::<String>();
        let alone = validate(spec, &log, &["--emit", "json", "--jobs", "1"]);
        assert_eq!(alone, validate(spec, &log, &["--emit", "json", "--jobs", "4"]));
        let (verdicts, mut packed) = (alone.json(), judge(spec, gzip(&log)));
        // Its digest is that of the bytes as stored.
        packed["files"] = verdicts["files"].clone();
        assert_eq!(verdicts, packed);
        assert_eq!(counts(&verdicts), [[1999, 1, 0]]);
        let failure = &verdicts["rules"][0]["failures"][0];
        assert_eq!(failure["line"], 2 + 6 * 1900);
        assert_eq!(failure["text"].as_str(), record(17100, "req", 1900).lines().next());
    }
}

#[test]
fn a_line_that_does_not_match_continues_the_message() {
    let spec = r#"
        log App {
            line r"^(?<time>[\d:]+) (?<level>\w+) (?<message>.*)$"
            time time in "%H:%M:%S"
            event Crash(cause: String) when message matches r"Caused by: (?<cause>\w+)"
        }
        rule known { when c: Crash then check c.cause == "Timeout" }
    "#;
    let log = "10:00:00 ERROR boom\r\n  at main\r\n\r\nCaused by: Timeout\r\n10:00:01 INFO fine";
    assert_eq!(counts(&judge(spec, log)), [[1, 0, 0]]);
    validate(spec, format!("  at lost\n{log}"), &[]).exits(1).says("run.log:1: malformed");
}

/// The time from a log's first stamp to its second.
fn gap(format: &str, first: &str, second: &str) -> i64 {
    let spec = format!(
        "log L {{ time at {format} event E() }} rule r {{ then expect E every 1s tolerance 0s }}"
    );
    let verdicts = judge(&spec, format!("at;x\n{first};\n{second};\n"));
    assert_eq!((counts(&verdicts).len(), &verdicts["notes"]), (1, &serde_json::json!([])));
    verdicts["rules"][0]["gaps"]["least_ns"].as_i64().unwrap()
}

#[test]
fn stamps_are_exact_and_roll_over() {
    const SECOND: i64 = 1_000_000_000;
    let dates = r#"in "%b %e %H:%M:%S""#;
    assert_eq!(gap(dates, "Dec 31 23:59:59", "Jan  1 00:00:01"), 2 * SECOND);
    assert_eq!(gap(dates, "Feb 28 23:59:59", "Mar  1 00:00:01"), 2 * SECOND);
    assert_eq!(gap(dates, "Feb 29 23:59:59", "Mar  1 00:00:01"), 2 * SECOND);
    assert_eq!(gap(r#"in "%d %T""#, "29 10:00:00", "30 10:00:05"), 86_405 * SECOND);
    assert_eq!(gap(r#"in "%d %T""#, "30 23:59:59", "01 00:00:01"), 2 * SECOND);
    assert_eq!(gap(r#"in "%d %T""#, "01 10:00:00", "29 10:00:00"), 28 * 86_400 * SECOND);
    assert_eq!(gap(r#"in "%a %T""#, "Mon 10:00:00", "Tue 10:00:05"), 86_405 * SECOND);
    assert_eq!(gap(r#"in "%a %T""#, "Sun 23:59:59", "Mon 00:00:01"), 2 * SECOND);
    assert_eq!(gap(r#"in "%j:%T""#, "365:23:59:59", "001:00:00:01"), 2 * SECOND);
    assert_eq!(gap(r#"in "%j:%T""#, "366:23:59:59", "001:00:00:01"), 2 * SECOND);
    assert_eq!(gap(r#"in "%j:%T""#, "059:23:59:59", "060:00:00:01"), 2 * SECOND);
    assert_eq!(gap(r#"in "%I:%M %p""#, "11:59 PM", "12:01 AM"), 120 * SECOND);
    assert_eq!(
        gap(r#"in "%Y%m%d-%H:%M:%S:%L""#, "20171224-1:2:3:6", "20171224-1:2:3:106"),
        SECOND / 10
    );
    assert_eq!(
        gap(r#"in "%F %T,%f""#, "2015-07-29 17:41:44,747", "2015-07-29 17:41:45,000"),
        253_000_000
    );
    assert_eq!(gap(r#"in "%s%.f""#, "1700000000.25", "1700000001.5"), 1_250_000_000);
    assert_eq!(gap("", "2024-03-31T01:59:59+01:00", "2024-03-31T03:00:00.5+02:00"), 1_500_000_000);
    assert_eq!(gap("in s", "1631416514.717133001", "1631416514.717133002"), 1);
    assert_eq!(gap("in ns", "1631416514717133001", "1631416514717133008"), 7);
    assert_eq!(gap("in min", "-0.5", "1"), 90 * SECOND);
}

#[test]
fn the_standard_patterns_read_their_logs() {
    for (format, fields, condition, log) in [
        (
            "line SYSLOG time time in SYSLOG_TIME",
            "program: String?, pid: Int?, message: String",
            r#"program == "sshd" and pid == 24 or not has(pid) and message == "up: yes""#,
            "Dec  1 06:55:46 gate sshd[24]: hello\nDec 10 06:55:46.120 gate kernel: up: yes\n",
        ),
        (
            "line SYSLOG_ISO time time",
            "host: String, message: String",
            r#"host == "gate" and message == "hello""#,
            "2024-05-31T09:30:00.1+02:00 gate cron[1]: hello\n2024-05-31T09:30:00Z gate a: hello\n",
        ),
        (
            "line SYSLOG_PROTOCOL time time",
            "priority: Int, message: String",
            r#"priority == 34 and message == "hello""#,
            "<34>1 2024-05-31T09:30:00Z gate su - ID4 - hello\n<34>1 2024-05-31T09:30:01Z a b 1 - [x y=\"\\]\"] hello\n",
        ),
        (
            "line ACCESS_LOG time time in ACCESS_LOG_TIME",
            "path: String?, status: Int, bytes: Int?, agent: String?",
            r#"path == "/a" and bytes == 23 and agent == "curl" or status == 400 and not has(bytes)"#,
            "::1 - bo [10/Oct/2000:13:55:36 -0700] \"GET /a HTTP/1.0\" 200 23 \"-\" \"curl\"\n::1 - - [10/Oct/2000:13:55:37 -0700] \"\\x16\" 400 -\n",
        ),
        (
            "line LOGCAT time time in LOGCAT_TIME",
            "pid: Int, tag: String, message: String",
            r#"pid == 17 and tag == "Wifi" and message == "a: b""#,
            "--------- beginning of main\n03-17 16:13:38.811    17  2395 D Wifi    : a: b\n03-17 16:13:38.812    17  2395 E Wifi: a: b\n",
        ),
    ] {
        let spec = format!(
            "use std.logs log L {{ {format} event E({fields}) }} rule r {{ when E where {condition} then check true }}"
        );
        assert_eq!(counts(&judge(&spec, log)), [[2, 0, 0]], "{format}");
    }
}

#[test]
fn files_go_to_their_logs_and_are_merged_by_time() {
    let scratch = Scratch::with_spec(
        r#"
        log Client { from "client*.csv"  time ts in ms  event Sent(id: Int) }
        log Server { from "server/*.jsonl"  time at in s  event Got(id: Int) }
        rule delivered { when s: Sent then expect g: Got where g.id == s.id within 1s }
        "#,
    );
    scratch
        .write("client1.csv", "ts,id\n0,1\n3000,3\n")
        .write("client2.csv.gz", gzip("ts,id\n500,2\n"));
    scratch.write("runs/server/a.jsonl", "{\"at\":1,\"id\":1}\n{\"at\":2,\"id\":2}\n");
    let logs = ["client1.csv", "client2.csv.gz", "runs/server/a.jsonl"];
    let verdicts =
        scratch.tspec(&[&["validate", "spec.tspec", "--emit", "json"], &logs[..]].concat()).json();
    assert_eq!(counts(&verdicts), [[1, 1, 1]]);
    let message = verdicts["rules"][0]["failures"][0]["message"].as_str().unwrap();
    assert!(message.ends_with("on line 2 of runs/server/a.jsonl"), "{message}");
}

#[test]
fn a_log_is_never_written_over() {
    validate(LINK, CLEAN, &["-o", "./run.log"]).exits(2).says("will not write over it");
}

#[test]
fn a_key_that_a_condition_asks_for_and_no_record_has_never_passes() {
    let spec = |when: &str| {
        format!(
            "log App {{ time ts in ms  event Line when type == \"log\"  event Alarm when {when} }}
             rule calm {{ then forbid Alarm }}"
        )
    };
    let log = r#"{"ts":0,"type":"log","lvl":"error"}"#;
    for when in [r#"type == "log" and level == "error""#, r#"severity == "error""#] {
        validate(&spec(when), log, &[]).exits(1).says("E0722").says("`ts`, `type` and `lvl`");
    }
    for when in [r#"type == "fault" and code == 5"#, "has(code) and code == 5"] {
        validate(&spec(when), log, &[]).succeeds().says("W0722");
    }
    let scratch = Scratch::with_spec(&spec("code == 5"));
    scratch.write("first.log", log);
    scratch.write("second.log", r#"{"ts":1,"type":"log","code":4}"#);
    let run = scratch.tspec(&["validate", "spec.tspec", "first.log", "second.log", "--emit=json"]);
    assert_eq!(counts(&run.succeeds().json()), [[1, 0, 0]]);
}

#[test]
fn lines_that_end_in_a_bare_return_are_quoted() {
    let run = validate(LINK, CLEAN.replace('\n', "\r"), &[]).exits(1);
    assert!(run.stdout.contains("3 | 10,req,2\n"), "{}", run.stdout);
}

#[test]
fn rows_of_any_width_are_split_alike() {
    let row = |n: usize| format!("{},{n},{},req,{n}\n", "x".repeat(n), ",".repeat(70));
    let header = format!("note,ts,{},type,id\n", ",".repeat(70));
    let log = header + &(0..200).map(row).collect::<String>();
    assert_eq!(counts(&judge(LINK, log)), [[0, 150, 50]]);
}

#[test]
fn a_line_in_a_terminal_s_colours_is_a_record() {
    let spec = r#"log App { line r"^(?<ts>\d+) (?<level>\w+)$"  time ts in ms
        event Line  event Alarm when level == "error" }  rule calm { then forbid Alarm }"#;
    assert_eq!(counts(&judge(spec, "0 info\n\x1b[31m1 error\x1b[0m\n")), [[0, 1, 0]]);
}

#[test]
fn a_json_array_is_refused_by_name() {
    validate(LINK, "[\n  {\n  \"ts\": 0}\n]", &[]).exits(1).says("is one JSON array");
}

#[test]
fn whole_numbers_of_every_length_are_read_exactly() {
    let spec = "log L { time ts in ns  event E(n: Int, less: Int) }
        rule same { when e: E then check e.n == -e.less and e.time == e.n * 1ns }";
    let mut random = fastrand::Rng::with_seed(1);
    let numbers = (0..18).flat_map(|power| {
        let least = 10_i64.pow(power);
        [least, random.i64(least..10 * least), 10 * least - 1]
    });
    let rows: String = numbers.map(|n| format!("{n},{n},-{n}\n")).collect();
    assert_eq!(counts(&judge(spec, format!("ts,n,less\n{rows}"))), [[54, 0, 0]]);
    for bad in ["12:4", "1/", "9¹"] {
        validate(spec, format!("ts,n,less\n{rows}1,{bad},0"), &[]).exits(1).says("is no `Int`");
    }
}

#[test]
fn a_point_among_semicolons_is_a_decimal_one_only_if_the_other_numbers_agree() {
    let spec = "log Engine { time ts in s\n event Sample(rpm: Float, load: Float) }
        rule idles { when s: Sample then check s.rpm < 1000.0 and s.load < 9.0 }";
    let run = |rows: &str| validate(spec, format!("ts;rpm;load\n{rows}"), &[]);
    run("0;950;1\n1;1.081;1\n").exits(1).says("run.log:3: the point in \"1.081\" seems to group");
    run("0;1.081;2,5\n").exits(1).says("E0729").says("decimal comma");
    run("999;950;1\n1.000;950;1\n").exits(1).says("E0729");
    run("0;1.081;1\n1;1.200;1\n").exits(3).says("W0729").says("run.log:2:");
    assert_eq!(counts(&judge(spec, "ts;rpm;load;amps\n0;3;1;2\n1;3.301;1;0.5\n")), [[2, 0, 0]]);
    // The number that settles it may be in another column and another chunk.
    let late = format!("ts;rpm;load\n0;1.081;1\n{}1;950;0.125\n", "1;950;1\n".repeat(100_000));
    assert_eq!(counts(&judge(spec, late)), [[100_002, 0, 0]]);
    assert_eq!(counts(&judge(spec, "ts,rpm,load\n0,950,1\n1,1.081,1\n")), [[2, 0, 0]]);
}

#[test]
fn a_named_time_zone_counts_or_is_refused() {
    let spec = |zone| LINK.replace("in ms", &format!("in \"%F %T {zone}\""));
    let log = "ts,type,id\n2024-06-01 02:30:00 Europe/Berlin,req,1\n2024-06-01 02:30:00 Europe/London,resp,1\n";
    // Without a database of zones the stamps are malformed, which is no pass either.
    validate(&spec("%Q"), log, &[]).exits(1);
    validate(&spec("%Z"), "ts,type,id\n2024-06-01 02:30:00 CEST,req,1\n", &[]).says("ambiguous");
}

#[test]
fn no_record_is_taken_for_a_title_or_for_quoted_text() {
    validate(LINK, format!("0,req,9\n{CLEAN}"), &[]).exits(1).says("run.log:1: this record stands");
    assert_eq!(counts(&judge(LINK, format!("1000,samples,\n{CLEAN}"))), [[1, 1, 1]]);
    let dittos = "ts,type,id,note\n0,tick,,\"\n1,req,1,\n2,tick,,\"\n";
    validate(LINK, dittos, &[]).exits(1).says("run.log:2: malformed").says("stands alone");
    let remark = "ts,type,id,note\n0,req,1,\"\nlate, again\n\"\n5,resp,1,\n";
    assert_eq!(counts(&judge(LINK, remark)), [[1, 0, 0]]);
}

#[test]
fn text_logs_that_were_joined_with_their_byte_order_marks_lose_no_line() {
    let spec = r#"log L { line r"^(?<at>\d+) (?<word>\w+)"  time at in s  event Fault() when word == "fault" }
        rule sound { then forbid Fault }"#;
    assert_eq!(counts(&judge(spec, "\u{feff}1 fine\n\u{feff}2 fault\n")), [[0, 1, 0]]);
}
