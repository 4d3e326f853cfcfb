//! The logs of services: batches of JSON, as OpenTelemetry writes them, and logfmt.

use serde_json::{Value, json};

use crate::support::{Run, root, tspec_in};
use crate::{LINK, counts, judge, validate};

fn case(name: &str, log: &str) -> Run {
    tspec_in(
        &root().join("tests/logs/cases").join(name),
        &["validate", "--strict", "s.tspec", log],
        b"",
    )
}

#[test]
fn cases_from_real_logs_give_their_right_results() {
    let shown = case("otel-batches", "run.jsonl").exits(1).stdout;
    assert!(shown.contains(r#"1 | … {"t":"2000","level":"ERROR"}"#), "{shown}");
    case("go-duration", "run.log").succeeds();
    case("asc-capital-d", "run.asc").succeeds();
    case("asc-negative-time", "run.asc").succeeds().says("2 records");
    case("byte-of-dlc", "run.log").exits(1).says("`byte` takes a constant");
}

fn pairs(pairs: &[(&str, Value)]) -> Value {
    pairs.iter().map(|(key, value)| json!({ "key": key, "value": value })).collect()
}

fn logs(service: &str, records: Value) -> Value {
    let resource =
        json!({ "attributes": pairs(&[("service.name", json!({ "stringValue": service }))]) });
    // The resource comes last, and one scope has no records.
    json!({ "scopeLogs": [{ "scope": {} }, { "logRecords": records }], "resource": resource })
}

#[test]
fn otlp_logs_are_read_with_their_resources_and_attributes() {
    let user =
        json!({ "kvlistValue": { "values": pairs(&[("admin", json!({ "boolValue": true }))]) } });
    let attributes = pairs(&[("http.status", json!({ "intValue": "503" })), ("user", user)]);
    let asked =
        json!([{ "timeUnixNano": "1736154000000000001", "body": { "stringValue": "say \"a\"" } }]);
    let answered = json!([
        { "observedTimeUnixNano": "1736154000000000009", "body": {} },
        { "timeUnixNano": "1736154000000000003", "body": { "stringValue": "done" }, "attributes": attributes },
    ]);
    let log = format!(
        "{{\"resourceLogs\":[]}}\n{{\"resourceMetrics\":[]}}\n{}\n",
        json!({ "resourceLogs": [logs("shop", asked), logs("bank", answered)] })
    );
    for prefix in ["", "resourceLogs.scopeLogs.logRecords."] {
        let spec = format!(
            r#"log L {{
                time {prefix}timeUnixNano in ns
                event Line(body: String?, service: String = resource.attributes.service.name)
                event Answer(status: Int = {prefix}attributes.http.status) when attributes.user.admin
            }}
            rule exact {{ when Line where body == "say \"a\"" then expect Answer where status == 503 between 2ns and 2ns }}
            rule owned {{ when l: Line then check (l.service == "bank") == (not has(l.body) or l.body == "done") }}"#
        );
        assert_eq!(counts(&judge(&spec, &log)), [[1, 0, 0], [3, 0, 0]]);
        validate(&spec.replace("user.admin", "user.admn"), &log, &[])
            .exits(1)
            .says("`attributes.user.admin`?");
    }
}

#[test]
fn the_path_to_the_time_says_whether_spans_or_their_events_are_the_records() {
    let span = |name, events: Value| json!({ "name": name, "startTimeUnixNano": "10", "endTimeUnixNano": "35", "events": events });
    let retries = json!([{ "timeUnixNano": "11", "name": "retry" }, { "timeUnixNano": "12", "name": "retry" }]);
    let spans = [
        span("get", retries),
        span("put", json!([])),
        json!({ "name": "bare", "startTimeUnixNano": "10", "endTimeUnixNano": "35" }),
    ];
    let log = json!({ "resourceSpans": [{ "scopeSpans": [{ "spans": spans }] }] }).to_string();
    let spans = "log L { time startTimeUnixNano in ns  event Span(took: Duration = endTimeUnixNano - startTimeUnixNano) }
        rule quick { when s: Span then check s.took == 25ns }";
    assert_eq!(counts(&judge(spans, &log)), [[3, 0, 0]]);
    let events = r#"log L { time events.timeUnixNano in ns  event Note(name: String, of: String = spans.name) }
        rule noted { when n: Note then check n.name == "retry" and n.of == "get" }"#;
    assert_eq!(counts(&judge(events, &log)), [[2, 0, 0]]);
}

#[test]
fn no_member_of_a_batch_is_dropped_in_silence() {
    let spec = r#"log L { time batch.meta.t in ms  event Line  event Bad() when detail.level == "error" }
        rule calm { then forbid Bad }"#;
    let sound = r#"{"batch":[{"meta":{"t":1},"detail":{"level":"info"}}]}"#;
    for (line, reason) in [
        (r#"{"batch":[{"detail":{"level":"error"}}]}"#, "it has no time"),
        (r#"{"batch":["error"]}"#, "it has no time"),
        (r#"{"other":[{"meta":{"t":2}}]}"#, "it has no time"),
        (r#"{"batch":[{"meta":{"t":2},"detail":[{"level":"error"}]}]}"#, "is inside an array"),
        (r#"{"batch":[{"meta":{"t":2}},{"meta":{"t":3},"det"#, "not valid JSON"),
    ] {
        validate(spec, format!("{sound}\n{line}\n"), &[])
            .exits(1)
            .says("run.log:2: malformed")
            .says(reason);
    }
    let plain =
        "{\"batch\":[],\"detail\":{\"level\":\"error\"}}\n{\"batch\":{\"meta\":{\"t\":1}}}\n";
    validate(spec, plain, &[]).exits(1).says("run.log:1: malformed");
    let arrays =
        "[{\"ts\":0,\"type\":\"req\",\"id\":1},{\"ts\":9,\"type\":\"resp\",\"id\":1}]\n[]\n";
    assert_eq!(counts(&judge(LINK, arrays)), [[1, 0, 0]]);
}

const JOBS: &str = r#"log L { time ts  event Done(took: Duration, msg: String, cached: Bool?) when level == "info" }
    rule quick { when d: Done then check d.took < 2min }
    rule said { when d: Done where d.cached then check d.msg == "a \"b\" = é\n" and d.took == 1500ns }"#;

#[test]
fn logfmt_is_read_with_go_s_escapes_and_durations() {
    let log = r#"ts=2025-01-06T09:00:00Z level=info msg= took=1m2.5s
        level=info ts="2025-01-06T09:00:01Z" cached msg="a \"b\" = \u00e9\n" took=1.5µs url=/?a=b
        ts=2025-01-06T09:00:02Z level=debug msg="level=info"
        ts=2025-01-06T09:00:03Z LEVEL=info msg=late took=1h0m0s"#;
    assert_eq!(counts(&judge(JOBS, log)), [[2, 1, 0], [1, 0, 0]]);
    for (line, reason) in [
        (r#"ts=2025-01-06T09:00:04Z level=info msg="cut"#, "never closed"),
        (
            "ts=2025-01-06T09:00:04Z level=info msg=cuts=2025-01-06T09:00:05Z level=debug",
            "two values for `level`",
        ),
        ("goroutine 1 [running]:", "it has no time"),
    ] {
        validate(JOBS, format!("{log}\n{line}\n"), &[]).says("run.log:5: malformed").says(reason);
    }
    validate(&JOBS.replace("level", "levle"), log, &[]).exits(1).says("has no key `levle`");
    assert_eq!(counts(&judge(LINK, "rig=4 site=B\nts,type,id\n0,req,1\n9,resp,1\n")), [[1, 0, 0]]);
}
