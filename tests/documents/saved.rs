//! Every kind of file that tspec reads, as people save it, gives what the clean file gives.

use crate::support::Scratch;

const SPEC: &str = r#"
requirement #A { "Café opens." }
log L { time t in s event Ask(n: Float) when kind == "café" }
rule small covers #A { when a: Ask then check a.n < 2.0 }
factors F { factor os: ["Café", "Mac"] factor ratio: [0.5, 1.5] }"#;

const CAN_SPEC: &str = r#"log Can { dbc "bus.dbc" } rule slow { when m: M then check m.s < 2 }"#;
const DBC: &str = "VERSION \"\"\n\nBO_ 256 M: 1 A\n SG_ s : 0|8@1+ (1,0) [0|0] \"°C\" A\n";
const CANDUMP: &str = "(1.0) can0 100#01\n(2.0) can0 100#0A\n";
const PICT: &str = "OS: Mac, Café\nSize: 1, 10\nIF [OS] = \"Mac\" THEN [Size] > 1;\n";

const IMPORT: &str = "import {}";
const REPORT: &str = "report spec.tspec --results {} --emit json";
const VALIDATE: &str = "validate spec.tspec {} --emit json";
const CAN: &str = "validate can.tspec {} --emit json";

/// A file's name, the command that reads it, a piece of what that prints, and the file.
const KINDS: [[&str; 4]; 22] = [
    ["m.tspec", "gen {}", "Café", SPEC],
    ["m.dot", IMPORT, "café", "digraph {\n// c\n__start0 -> a\na -> b [label=\"x / café\"]\n}\n"],
    ["m.mmd", IMPORT, "A -> Café", "stateDiagram-v2\n%% c\n[*] --> A\nA --> Café : go\n"],
    ["m.puml", IMPORT, "A -> Café", "@startuml\n' c\n[*] --> A\nA --> Café : go\n@enduml\n"],
    [
        "m.scxml",
        IMPORT,
        "Café -> Café",
        "<scxml>\n<state id=\"Café\">\n<transition event=\"go\" target=\"Café\"/>\n</state>\n</scxml>\n",
    ],
    [
        "m.json",
        IMPORT,
        "state Café",
        "{\"models\": [{\"startElementId\": \"a\",\n\"vertices\": [{\"id\": \"a\", \"name\": \"Café\"}]}]}\n",
    ],
    ["m.pict", IMPORT, "Café", PICT],
    ["m.acts", IMPORT, "Café", "[Parameter]\n-- c\nos (enum) : Mac, Café\nn (int) : 1, 2\n"],
    [
        "m.xml",
        IMPORT,
        "Café",
        "<System><Parameters>\n<Parameter name=\"os\" type=\"1\">\n<values><value>Café</value></values></Parameter></Parameters></System>\n",
    ],
    [
        "m.reqif",
        IMPORT,
        "Café",
        "<REQ-IF>\n<SPEC-OBJECT IDENTIFIER=\"a\"\nDESC=\"Café opens.\"/>\n</REQ-IF>\n",
    ],
    [
        "m.txt",
        IMPORT,
        "when",
        "R1: If the café is open, the lamp is on.\nR2: The lamp shall be red.\n",
    ],
    [
        "m.md",
        IMPORT,
        "when",
        "# Door\n\n- If the café is open, the lamp is on.\n- The lamp shall be red.\n",
    ],
    ["bus.dbc", "validate can.tspec bus.log --emit json", "\"failed\": 1", DBC],
    [
        "results.xml",
        REPORT,
        "\"failed\"",
        "<testsuite name=\"rules\">\n<testcase classname=\"rules\" name=\"small\">\n<failure message=\"café\"/></testcase>\n</testsuite>\n",
    ],
    ["results.json", REPORT, "\"failed\"", "VERDICTS"],
    ["m.csv", IMPORT, "refines #A", "Id,Text,Parent\nA,Café opens.,\nB,It shuts.,A\n"],
    ["matrix.csv", "import --from matrix {}", "A -> Café cost 5", "From,A,Café\nA,0,5\nCafé,1,0\n"],
    ["seeds.csv", "import shop.pict --seed-rows {}", "include", "OS,Size\nCafé,1\nMac,10\n"],
    [
        "results.csv",
        "analyze spec.tspec {}",
        "mean of 3",
        "os,ratio,y\nCafé,0.5,1.5\nMac,0.5,2.5\nCafé,1.5,3.5\nMac,1.5,4.5\n",
    ],
    ["log.csv", VALIDATE, "\"failed\": 1", "t,kind,n\n1,café,1.5\n2,café,2.5\n"],
    [
        "log.jsonl",
        VALIDATE,
        "\"failed\": 1",
        "{\"t\": 1, \"kind\": \"café\", \"n\": 1.5}\n{\"t\": 2, \"kind\": \"café\", \"n\": 2.5}\n",
    ],
    ["log.asc", CAN, "\"failed\": 1", "base hex\n 1.0 1 100 Rx d 1 01\n 2.0 1 100 Rx d 1 0A\n"],
];

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

fn variants(name: &str, text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let mut all = vec![
        ("BOM and CRLF", format!("\u{feff}{}", text.replace('\n', "\r\n"))),
        ("CR", text.replace('\n', "\r")),
        ("empty lines", text.replace('\n', "\n\n")),
    ];
    let is_imported = !name.ends_with("tspec") && !name.starts_with("log");
    if is_imported {
        all.push(("a fence", format!("```text\n{text}```\n")));
    }
    if name.ends_with(".txt") || name.ends_with(".md") {
        all.push(("colours", format!("\x1b[1;32m{}", text.replace('\n', "\x1b[0m\n"))));
    }
    if name.ends_with(".csv") {
        let with_rows =
            |row: fn(&str) -> String| text.lines().map(|line| row(line) + "\n").collect();
        let (header, rows) = text.split_once('\n').unwrap();
        let semicolons = text.replace(',', ";").replace(".5", ",5");
        all.extend([
            ("a title and empty rows", format!("Our data,,\n,,\n{header}\n,,\n{rows}")),
            ("semicolons and decimal commas", semicolons),
            ("tabs", text.replace(',', "\t")),
            ("quotes", with_rows(|line| format!("\"{}\"", line.replace(',', "\",\"")))),
        ]);
        // A matrix's headings and a response's are names, which keep their spelling.
        if !["matrix.csv", "results.csv"].contains(&name) {
            all.push(("capitals", format!("{}\n{rows}", header.to_uppercase())));
        }
        if is_imported {
            let drawn: String = with_rows(|line| format!("| {} |", line.replace(',', " | ")));
            all.push(("Markdown", drawn.replacen('\n', "\n|---|:--|\n", 1)));
        }
    }
    let wide =
        [("UTF-16", utf16(text, u16::to_le_bytes)), ("UTF-16BE", utf16(text, u16::to_be_bytes))];
    all.into_iter().map(|(way, text)| (way, text.into_bytes())).chain(wide).collect()
}

#[test]
fn each_way_to_save_each_kind_gives_the_same() {
    let mut misread = Vec::new();
    for [name, command, piece, text] in
        KINDS.into_iter().chain([["log.log", CAN, "\"failed\": 1", CANDUMP]])
    {
        let scratch = Scratch::with_spec(SPEC);
        scratch.write("can.tspec", CAN_SPEC).write("bus.dbc", DBC).write("bus.log", CANDUMP);
        scratch.write("shop.pict", PICT).write("run.csv", "t,kind,n\n1,café,2.5\n");
        let text = match text {
            "VERDICTS" => {
                scratch.tspec(&["validate", "spec.tspec", "run.csv", "--emit", "json"]).stdout
            }
            text => text.to_owned(),
        };
        let command = command.replace("{}", name);
        let read = |bytes: &[u8]| {
            let run = scratch.write(name, bytes).tspec(&Vec::from_iter(command.split(' ')));
            // Verdicts quote the log, with its line numbers, and a digest is of the file's very bytes.
            let is_quote = |line: &&str| {
                ["\"line\"", "\"text\"", "\"lines\"", "\"sha256\""]
                    .iter()
                    .any(|key| line.contains(key))
            };
            let said: Vec<_> = run.stdout.lines().filter(|line| !is_quote(line)).collect();
            (run.status, said.join("\n"), run.stderr)
        };
        let (status, expected, problems) = read(text.as_bytes());
        assert!(expected.contains(piece), "{name}: {expected}{problems}");
        for (way, bytes) in variants(name, &text) {
            let found = read(&bytes);
            if (found.0, &found.1) != (status, &expected) {
                misread.push(format!("{name} with {way}: {}{}", found.1, found.2));
            }
        }
    }
    assert!(misread.is_empty(), "{}", misread.join("\n"));
}

#[test]
fn a_document_with_nothing_to_read_says_why() {
    let import = |name, text| Scratch::new().write(name, text).tspec(&["import", name]);
    import("empty.txt", " \n").exits(1).says("holds no requirements");
    let page = "# Door\n\n~~~mermaid\nstateDiagram-v2\n[*] --> A\nA --> B : go\n~~~\n\nMore.\n";
    import("door.md", page).says("--from mermaid");
    let run =
        Scratch::new().write("door.md", page).tspec(&["import", "door.md", "--from", "mermaid"]);
    assert!(run.succeeds().stdout.contains("A -> B on go"));
}

#[test]
fn a_junit_case_passes_only_if_nothing_says_otherwise() {
    for (rest, status) in [
        ("status='run' result='completed'>", "passed"),
        ("status='run' result='skipped'>", "skipped"),
        ("status='untested'>", "skipped"),
        ("status='Error'>", "error"),
        ("><rerunFailure/>", "failed"),
    ] {
        let scratch =
            Scratch::with_spec("observe ok: Bool suite \"S\" { test \"t\" { wait 1s expect ok } }");
        let made = scratch.tspec(&["gen", "spec.tspec", "--emit", "json"]).json();
        let [id, fingerprint] =
            ["id", "fingerprint"].map(|key| made["suites"][0]["tests"][0][key].as_str().unwrap());
        scratch.write(
            "r.xml",
            format!("<testsuite><testcase name='{id}@{fingerprint}' {rest}</testcase></testsuite>"),
        );
        let report =
            scratch.tspec(&["report", "spec.tspec", "--results", "r.xml", "--emit", "json"]);
        assert_eq!(report.json()["tests"][0]["results"][0]["status"], status, "{rest}");
    }
}

#[test]
fn dbc_files_mean_what_their_editors_mean() {
    let signal = |name: &str, start| format!(" SG_ {name} : {start}|8@1+ (1,0) [0|0] \"\" A\n");
    let validate = |dbc: String, frames: &str| {
        let scratch = Scratch::with_spec(CAN_SPEC);
        scratch.write("bus.dbc", dbc).write("bus.log", frames);
        scratch.tspec(&["validate", "spec.tspec", "bus.log", "--emit", "json"])
    };
    // 0x10100 lacks the flag of an extended id, and is not 0x100.
    let unflagged = format!("BO_ 65792 M: 1 A\n{}", signal("s", 0));
    validate(unflagged, "(1.0) can0 00010100#01\n(2.0) can0 100#09\n").succeeds();
    let ranges = "SG_MUL_VAL_ 256 s x 1-1;\nSG_MUL_VAL_ 256 s x 3-3;\n";
    let twice = format!("BO_ 256 M: 2 A\n{}{}\n{ranges}", signal("x M", 8), signal("s m1", 0));
    validate(twice, "(1.0) can0 100#0101\n(2.0) can0 100#0103\n").succeeds();
    let attributes = "BA_ \"SystemSignalLongSymbol\" SG_ 256 cut \"s\";\nBA_ \"SystemMessageLongSymbol\" BO_ 256 \"M\";\nBA_ \"ProtocolType\" \"J1939\";\n";
    let long = format!("BO_ 256 Cut: 1 A\n{}\n{attributes}", signal("cut", 0));
    validate(long, "(1.0) can0 100#01\n").succeeds();
    validate(String::new(), CANDUMP).says("has no messages");
}

#[test]
fn text_stays_text_in_gherkin_and_junit() {
    let scratch = Scratch::with_spec("/// language: fr\nsuite \"S\" { test \"t\" { wait 1s } }");
    let feature = scratch.tspec(&["gen", "spec.tspec", "--emit", "gherkin"]).succeeds().stdout;
    assert!(feature.contains("Feature: S\n  # language: fr"), "{feature}");
    scratch.write(
        "spec.tspec",
        format!("{SPEC}\nsuite \"S\" {{ test \"a\\n<\\u{{1}}\" {{ check small }} }}"),
    );
    scratch.write("log.csv", "t,kind,n\n1,café,1\n");
    let xml = scratch.tspec(&["validate", "spec.tspec", "log.csv", "--emit", "junit"]).stdout;
    let document = roxmltree::Document::parse(&xml).unwrap();
    assert!(
        document.descendants().any(|node| node.attribute("name") == Some("a\n<\u{fffd}")),
        "{xml}"
    );
}
