//! Every fuzz target. `TSPEC_FUZZ` names the one to run; `fuzz/run` sets it.
#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use tspec::fuzzing::{self, Fixture};

type Target = Box<dyn Fn(&[u8]) + Send + Sync>;

static TARGET: LazyLock<Target> =
    LazyLock::new(|| target(&std::env::var("TSPEC_FUZZ").expect("TSPEC_FUZZ names the target")));

fuzz_target!(init: fuzzing::start(), |bytes: &[u8]| TARGET(bytes));

const LAMP: &str = include_str!("../tests/lock/format_1/spec.tspec");
const RULE: &str = "log L { event E() } rule slow covers #LAMP-1 { then forbid E }";
const FIELDS: &str = include_str!("specs/fields.tspec");

fn target(name: &str) -> Target {
    let import = |name: &'static str| -> Target {
        Box::new(move |bytes| fuzzing::import(name, bytes, None))
    };
    let with = |spec: &str, read: fn(&Fixture, &[u8])| -> Target {
        let fixture = Fixture::new(spec);
        Box::new(move |bytes| read(&fixture, bytes))
    };
    match name {
        "language" => Box::new(fuzzing::language),
        "engines" => Box::new(fuzzing::engines),
        "rules" => halves(|spec, log| fuzzing::rules(spec, None, log)),
        "pict" => import("model.pict"),
        "seed-rows" => halves(|model, rows| fuzzing::import("model.pict", model, Some(rows))),
        "acts" => import("model.acts"),
        "dot" => import("model.dot"),
        "graphwalker" | "xstate" => import("model.json"),
        "graphml" => import("model.graphml"),
        "mermaid" => import("model.mmd"),
        "plantuml" => import("model.puml"),
        "scxml" => import("model.scxml"),
        "matrix" => import("model.matrix"),
        "reqif" => import("model.reqif"),
        "table" => import("model.csv"),
        "owl" => import("model.ofn"),
        "english" => import("model.md"),
        "korean" => import("model.txt"),
        "dbc" => halves(|dbc, log| {
            fuzzing::rules(br#"log Can { dbc "bus.dbc" } rule r { then forbid M }"#, Some(dbc), log)
        }),
        "csv" | "json-lines" | "logfmt" => with(FIELDS, Fixture::log),
        "json-batches" => with(include_str!("specs/batches.tspec"), Fixture::log),
        "text" => with(include_str!("specs/text.tspec"), Fixture::log),
        "candump" | "asc" | "trc" | "blf" | "mf4-frames" => {
            with(include_str!("specs/can.tspec"), Fixture::log)
        }
        "mf4-channels" => with(include_str!("specs/channels.tspec"), Fixture::log),
        "times" => halves(times),
        "lock" => with(LAMP, Fixture::lock),
        "analyze" => with(LAMP, Fixture::analyze),
        "junit" => with(LAMP, |fixture, bytes| {
            fixture.analyze(bytes);
            fixture.report(bytes)
        }),
        "results" => with(&[LAMP, RULE].concat(), Fixture::report),
        "driver" => with(include_str!("specs/driven.tspec"), driver),
        _ => panic!("there is no target `{name}`"),
    }
}

/// For two files in one input, with a line of `%%` between them.
fn halves(read: fn(&[u8], &[u8])) -> Target {
    Box::new(move |bytes| {
        if let Some(at) = bytes.windows(4).position(|window| window == b"\n%%\n") {
            read(&bytes[..=at], &bytes[at + 4..]);
        }
    })
}

/// Reads stamps, one to a line, as the words after `time ts` say.
fn times(format: &[u8], stamps: &[u8]) {
    let rest = br#"line r"^(?<ts>.+)" event E() } rule r { when E then forbid E within 1s }"#;
    fuzzing::rules(&[b"log L { time ts ", format, rest].concat(), None, stamps);
}

/// Numbers the answers that have `"id":0`, so that adding or dropping one does not spoil the rest.
fn driver(fixture: &Fixture, bytes: &[u8]) {
    let mut answers = Vec::new();
    let mut ids = 1..;
    for line in bytes.split(|&byte| byte == b'\n') {
        let (id, rest) = match line.strip_prefix(br#"{"id":0"#) {
            Some(rest) => (format!(r#"{{"id":{}"#, ids.next().unwrap()), rest),
            None => (String::new(), line),
        };
        answers.extend([id.as_bytes(), rest, b"\n"].concat());
    }
    fixture.driver(&answers);
}
