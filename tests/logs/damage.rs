//! However the one offending line of a log is damaged, the `forbid` does not pass.

use fastrand::Rng;
use tspec::{Engine, Monitor, Options, Spec, Verdict};

/// A log in which `{t}` is a record's second, from 10 on.
struct Format {
    /// Its block, with an event `Bad`.
    spec: &'static str,
    header: &'static str,
    good: &'static str,
    bad: &'static str,
    /// The part of `bad` that makes it so, and other shapes that it may take.
    value: &'static str,
    shapes: &'static [&'static str],
    /// The characters of `bad` that part its fields.
    separators: &'static str,
}

const TABLE: Format = Format {
    spec: r#"time ts in s  event Bad when type == "crash" and level == "Störung""#,
    header: "ts,type,level,note\n",
    good: "{t},crash,info,",
    bad: "{t},crash,Störung,",
    value: "Störung",
    shapes: &[
        "\"Störung",
        "'Störung'",
        "\"Stö\"rung",
        "\x1b[1mStörung\x1b[0m",
        "Sto\u{308}rung",
        "x,Störung",
    ],
    separators: ",",
};

const FRAMES: Format = Format {
    spec: "event Bad when id == 0x1A3 and byte(1) == 0xFE",
    header: "",
    good: "({t}.000000) can0 1A3#0000",
    bad: "({t}.000000) can0 1A3#00FE",
    value: "FE",
    shapes: &["F", "0xFE", "[FE]", "FE (99.0) can0 1A3#0000"],
    separators: " #()",
};

const ASC: Format = Format {
    header: "date Mon Jan 6 09:00:00 am 2025\nbase hex  timestamps absolute\n",
    good: "{t}.000000 1 1A3 Rx d 2 00 00",
    bad: "{t}.000000 1 1A3 Rx d 2 00 FE",
    shapes: &["F", "0xFE", "[FE]", "00 99.0 1 1A3 Rx d 2 00 FE"],
    separators: " ",
    ..FRAMES
};

const FORMATS: [Format; 11] = [
    TABLE,
    Format {
        header: "ts;type;level;note\n",
        good: "{t},5;crash;info;",
        bad: "{t},5;crash;Störung;",
        shapes: &["\"Störung", "'Störung'", "x;Störung"],
        separators: ";",
        ..TABLE
    },
    Format {
        header: "ts\ttype\tlevel\n",
        good: "{t}\tbeat\tStörung",
        bad: "{t}\tcrash\tStörung",
        value: "crash",
        shapes: &["\"crash", "'crash'", "\u{feff}crash"],
        separators: "\t",
        ..TABLE
    },
    Format {
        header: "",
        good: r#"{"ts":{t},"type":"crash","level":"info"}"#,
        bad: r#"{"ts":{t},"type":"crash","level":"Störung"}"#,
        value: "\"Störung\"",
        shapes: &[
            r#"["Störung"]"#,
            r#"{"name":"Störung"}"#,
            "[83,116]",
            r#""Störung\r\n""#,
            "Störung",
        ],
        separators: ",:\"{}",
        ..TABLE
    },
    Format {
        spec: r#"line r"^(?<ts>\d+) \[(?<level>\w+)\] (?<text>.*)$" time ts in s  event Bad when level == "Störung""#,
        header: "",
        good: "{t} [info] up",
        bad: "{t} [Störung] down",
        separators: " []",
        ..TABLE
    },
    Format {
        spec: r#"line SYSLOG time time in SYSLOG_TIME
            event Bad when program == "guard" and message matches "Störung""#,
        header: "",
        good: "Dec 29 11:00:{t} box guard[7]: up",
        bad: "Dec 29 11:00:{t} box guard[7]: Störung",
        shapes: &["\x1b[1mStörung\x1b[0m", "Sto\u{308}rung", "\n  Störung"],
        separators: " :",
        ..TABLE
    },
    Format {
        spec: r#"line ACCESS_LOG time time in ACCESS_LOG_TIME  event Bad when status == 500 and user == "root""#,
        header: "",
        good: r#"::1 - root [10/Oct/2026:13:55:{t} +0000] "GET / HTTP/1.1" 200 5"#,
        bad: r#"::1 - root [10/Oct/2026:13:55:{t} +0000] "GET / HTTP/1.1" 500 5"#,
        value: "500",
        shapes: &["\"500\"", "-", "5"],
        separators: " []\"",
    },
    FRAMES,
    Format {
        good: " (1700000{t}.000000)  can0  1A3   [2]  00 00",
        bad: " (1700000{t}.000000)  can0  1A3   [2]  00 FE",
        separators: " ()[]",
        ..FRAMES
    },
    ASC,
    Format {
        good: "{t}.000000 CANFD 1 Rx 1A3 1 0 2 2 00 00 1000 50 3000",
        bad: "{t}.000000 CANFD 1 Rx 1A3 1 0 2 2 00 FE 1000 50 3000",
        ..ASC
    },
];

fn in_another_encoding(line: &str, random: &mut Rng) -> Vec<u8> {
    match random.u8(0..4) {
        0 => line.chars().map(|character| character as u8).collect(),
        1 => line.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ => {
            let mut bytes = line.as_bytes().to_vec();
            bytes.insert(random.usize(0..=bytes.len()), random.u8(0xf5..));
            bytes
        }
    }
}

fn in_another_case(line: &str, random: &mut Rng) -> String {
    let share = random.choice([0.0, 0.2, 0.5, 1.0]).unwrap();
    let change = |character: char| match random.f64() < share {
        true => character.to_uppercase().to_string(),
        false => character.to_lowercase().to_string(),
    };
    line.chars().map(change).collect()
}

/// One separator, or all of its kind, is dropped, doubled or exchanged.
fn with_another_separator(line: &str, separators: &str, random: &mut Rng) -> String {
    let places: Vec<_> = line.match_indices(|character| separators.contains(character)).collect();
    let (at, old) = random.choice(places).unwrap();
    let doubled = old.repeat(2);
    let new = random.choice(["", ",", ";", "\t", "|", " ", &doubled]).unwrap();
    if random.bool() {
        line.replace(old, new)
    } else {
        format!("{}{new}{}", &line[..at], &line[at + 1..])
    }
}

#[test]
fn a_forbid_never_passes_on_a_damaged_line() {
    let mut random = Rng::with_seed(15);
    let mut options = Options::default();
    (options.engine, options.jobs) = (Engine::Interpreter, 1);
    let mut passes = Vec::new();
    for format in FORMATS {
        let text = format!(
            "use std.logs log L {{ {} event Any }} rule calm {{ then forbid Bad }}",
            format.spec
        );
        let spec = Spec::parse("spec.tspec", &text, &options).unwrap();
        let at = |line: &str, second: usize| line.replace("{t}", &(10 + second).to_string());
        let judge = |line: &[u8], place: usize| {
            let mut log = format.header.as_bytes().to_vec();
            for second in 0..5 {
                log.extend(if second == place {
                    line.to_vec()
                } else {
                    at(format.good, second).into()
                });
                log.push(b'\n');
            }
            Monitor::new(&spec).bytes("run.log", log).judge(&options)
        };
        assert!(judge(at(format.good, 2).as_bytes(), 2).unwrap().is_pass(), "{}", format.good);
        let whole = judge(at(format.bad, 2).as_bytes(), 2).unwrap();
        assert_eq!(whole.rules[0].verdict, Verdict::Failed, "{}", format.bad);
        for round in 0..120 {
            let place = random.usize(0..5);
            let line = at(format.bad, place);
            let damaged = match round % 4 {
                0 => in_another_encoding(&line, &mut random),
                1 => line.replace(format.value, random.choice(format.shapes).unwrap()).into(),
                2 => in_another_case(&line, &mut random).into(),
                _ => with_another_separator(&line, format.separators, &mut random).into(),
            };
            if judge(&damaged, place).is_ok_and(|verdicts| verdicts.is_pass()) {
                passes.push(format!("line {place}: {}", damaged.escape_ascii()));
            }
        }
    }
    assert!(passes.is_empty(), "these passed:\n{}", passes.join("\n"));
}
