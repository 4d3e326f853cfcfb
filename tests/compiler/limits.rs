//! Past a limit the answer is a refusal, and just below it the job is done, under caps on memory and time.

use std::io::Write;

use crate::support::{Run, Scratch};

const DEEP: usize = 200_000;

const LINK: &str = r#"
log Link { time ts in ms  event Request(id: Int) when type == "req" }
rule repeated { when q: Request  then expect r: Request where r.id == q.id }
"#;

fn check(spec: &str) -> Run {
    Scratch::with_spec(spec).capped(&["check", "spec.tspec"])
}

fn generate(spec: &str, flags: &[&str]) -> Run {
    Scratch::with_spec(spec).capped(&[&["gen", "spec.tspec"], flags].concat())
}

fn nested(open: &str, inside: &str, close: &str) -> String {
    [&open.repeat(DEEP), inside, &close.repeat(DEEP)].concat()
}

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

#[test]
fn deep_nesting_is_refused() {
    for deep in [
        format!("const A = {}", nested("(", "1", ")")),
        format!("{} machine M {{ {} }}", "}".repeat(DEEP), nested("state A {", "", "}")),
        format!("const A = {}true", "not ".repeat(20_000)),
        format!("const A = 1{}", " + 1".repeat(20_000)),
    ] {
        check(&deep).exits(2).says("E0107").says("1 error");
    }
}

#[test]
fn the_deepest_expression_goes_through_every_stage() {
    let spec = format!(
        "action f(x: 0..=3) -> (y: Int)  factors F for f {{ require x{} > 0 }}",
        " + x".repeat(1990)
    );
    generate(&spec, &[]).succeeds().says("F: 3 tests");
}

#[test]
fn functions_that_double_are_refused() {
    let doubling: String =
        (1..64).map(|n| format!("fn f{n}(x: Int) -> Int = f{0}(x) + f{0}(x)\n", n - 1)).collect();
    check(&format!("fn f0(x: Int) -> Int = x\n{doubling}"))
        .exits(2)
        .says("--limit expansion=N")
        .says("1 error");
}

#[test]
fn a_long_chain_of_definitions_is_refused_or_checked() {
    let chain = |length: usize| {
        (0..length).map(|n| format!("const C{n} = C{}\n", n + 1)).collect::<String>()
            + &format!("const C{length} = 1")
    };
    check(&chain(1000)).succeeds();
    check(&chain(10_000)).exits(2).says("E0210");
}

#[test]
fn deep_nesting_is_refused_in_every_imported_format() {
    let (pict, acts) = ("a: 1, 2\n", "[System]\n[Parameter]\na (int): 1, 2\n[Constraint]\n");
    let chart = nested("state A {\n", "", "}\n");
    let scxml = r#"<scxml xmlns="http://www.w3.org/2005/07/scxml"><state id="a"><onentry>"#;
    let ifs = ["<if cond='true'>".repeat(20_000), "</if>".repeat(20_000)].concat();
    for (name, text, message) in [
        ("a.pict", format!("{pict}{};", nested("(", "[a] = 1", ")")), "too deeply"),
        ("b.pict", format!("{pict}{};", nested("NOT ", "[a] = 1", "")), "too deeply"),
        ("a.acts", format!("{acts}{}", nested("(", "a = 1", ")")), "too deeply"),
        ("a.dot", format!("digraph {}", nested("{", "a -> b", "}")), "deep"),
        ("a.mmd", format!("stateDiagram-v2\n{chart}"), "deep"),
        ("a.puml", format!("@startuml\n{chart}@enduml"), "deep"),
        ("a.scxml", format!("{scxml}{ifs}</onentry></state></scxml>"), "deep"),
        ("a.ofn", format!("Ontology({})", nested("ObjectComplementOf(", ":a", ")")), "deep"),
        ("a.json", nested("[", "", "]"), "error["),
        ("a.reqif", nested("<a>", "", "</a>"), "error["),
    ] {
        let run = Scratch::new().write(name, text).capped(&["check", name]).says(message);
        assert_eq!(run.status, if message == "error[" { 1 } else { 2 }, "{name}");
    }
}

#[test]
fn deep_nesting_is_refused_in_patterns_and_logs() {
    check(&format!(r#"const A = "a" matches "{}""#, nested("(", "a", ")"))).exits(1).says("E0211");
    check(r#"const A = "a" matches "((a{1000}){1000}){1000}""#).exits(1).says("E0211");
    let record = format!(r#"{{"ts": 1, "type": "req", "id": 1, "x": {}}}"#, nested("[", "", "]"));
    let scratch = Scratch::with_spec(LINK);
    scratch
        .write("a.jsonl", record)
        .capped(&["validate", "spec.tspec", "a.jsonl"])
        .exits(1)
        .says("E0724");
}

#[test]
fn entities_that_multiply_are_refused() {
    let entities =
        numbered(12, |n| format!("<!ENTITY e{} '{}'>", n + 1, format!("&e{n};").repeat(10)));
    let text = format!("<!DOCTYPE scxml [<!ENTITY e0 'x'>{entities}]><scxml>&e12;</scxml>");
    Scratch::new().write("a.scxml", text).capped(&["check", "a.scxml"]).exits(1).says("XML");
}

#[test]
fn a_long_chain_of_prerequisites_is_refused_or_followed() {
    let chain = |length| {
        let actions = numbered(length, |n| format!("action a{n}() needs a{}", n + 1));
        format!(r#"{actions} action a{length}()  suite "S" {{ test "t" {{ call a0() }} }}"#)
    };
    generate(&chain(1000), &[]).succeeds().says("1,001 steps");
    generate(&chain(1001), &[]).exits(2).says("over 1000 prerequisites");
}

#[test]
fn files_that_use_each_other_end() {
    let ring = |length: usize| {
        let scratch = Scratch::new();
        for n in 0..length {
            scratch.write(&format!("{n}.tspec"), format!("use \"{}.tspec\"", (n + 1) % length));
        }
        scratch.capped(&["check", "0.tspec"]).exits(1)
    };
    ring(1).says("use each other");
    ring(200).says("use each other");
    ring(300).says("over 200 files");
}

#[test]
fn shorthand_and_strategies_that_multiply_are_refused() {
    let actions = numbered(100, |n| format!("action a{n}()"));
    let lines = numbered(6, |n| format!("when x{n}: Action"));
    check(&format!("{actions} tag t  strategy s {{ {lines} then tag x0 t }}"))
        .exits(2)
        .says("--limit expansion=N");
    let states = numbered(5000, |n| format!("state S{n}  any -> S{n}"));
    check(&format!("machine M {{ initial state A {states} }}"))
        .exits(2)
        .says("--limit expansion=N");
}

#[test]
fn designs_that_explode_are_refused_and_huge_ranges_are_sampled() {
    let block = |count, levels| {
        format!("factors F {{ {} }}", numbered(count, |n| format!("factor f{n}: {levels}")))
    };
    for strength in ["--strength=6", "--strength=all"] {
        generate(&block(300, "Bool"), &[strength]).exits(2).says("--limit tuples=N");
    }
    generate(&block(2, "0..=9223372036854775807"), &[]).succeeds().says("25 tests");
    generate(&block(3, "Bool"), &["--limit=tuples=11"]).exits(2).says("--limit tuples=N");
}

#[test]
fn configurations_are_listed_up_to_a_number_and_a_width() {
    let counter =
        "machine M { var n: 0..=999 = 0  initial state A  A -> A when n < 999 do n += 1 }";
    let run = |spec, limit| generate(spec, &["--cover=transitions", limit]).succeeds();
    run(counter, "--limit=configurations=1000").says("proved optimal");
    run(counter, "--limit=configurations=999").says("too many to list");

    let variables = numbered(400, |n| format!("var v{n}: Int = 0"));
    let steps = numbered(400, |n| format!(", v{n} += 1"));
    let wide = format!(
        "machine M {{ var n: Int = 0 {variables} initial state A  A -> A do n += 1 {steps} }}"
    );
    let flags = ["--cover=transitions", "--limit=configurations=1000000", "--allow=open"];
    generate(&wide, &flags).succeeds().says("W0406");
}

#[test]
fn goals_past_the_limit_are_open() {
    let states = numbered(20, |n| format!("state S{n}  any -> S{n}"));
    let machine = format!("machine M {{ initial state A {states} cover paths }}");
    generate(&machine, &["--limit=goals=100", "--strict"]).exits(1).says("--limit goals=N");
}

#[test]
fn open_obligations_are_limited() {
    let scratch = Scratch::with_spec(LINK);
    scratch.write("a.csv", format!("ts,type,id\n{}", numbered(1000, |n| format!("{n},req,{n}"))));
    let validate = |limit| scratch.capped(&["validate", "spec.tspec", "a.csv", limit]);
    validate("--limit=obligations=1000").exits(1).says("1,000 records");
    validate("--limit=obligations=999").exits(2).says("--limit obligations=N");
}

#[test]
fn a_gzipped_line_of_gigabytes_is_refused() {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(&[b'a'; 1 << 20]).unwrap();
    let scratch = Scratch::with_spec(LINK);
    scratch.write("a.csv.gz", packer.finish().unwrap().repeat(2000));
    let command = ["validate", "spec.tspec", "a.csv.gz", "--limit=line-length=1000000"];
    scratch.capped(&command).exits(2).says("--limit line-length=N");
}

#[test]
fn a_workbook_is_limited_by_its_cells_and_not_by_their_places() {
    let book = |cells: &mut dyn Iterator<Item = (u32, u16)>| {
        let mut workbook = rust_xlsxwriter::Workbook::new();
        let sheet = workbook.add_worksheet();
        sheet.write_row(0, 0, ["id", "text"]).unwrap().write_row(1, 0, ["R-1", "Stop."]).unwrap();
        cells.for_each(|(row, column)| _ = sheet.write(row, column, 1).unwrap());
        let scratch = Scratch::new();
        workbook.save(scratch.path("a.xlsx")).unwrap();
        scratch
    };
    book(&mut [(1_048_575, 16_383)].into_iter()).capped(&["check", "a.xlsx"]).succeeds();
    let full = book(&mut (2..2000).map(|column| (1, column)));
    // The first is less than its XML, and the second only less than its cells.
    for limit in ["--limit=unpacked=20000", "--limit=unpacked=180000"] {
        full.capped(&["check", "a.xlsx", limit]).exits(2).says("--limit unpacked=N");
    }
}

#[cfg(unix)]
#[test]
fn endless_inputs_are_refused() {
    let scratch = Scratch::with_spec(&format!("{LINK} action a(b: Bool)  factors F for a {{}}"));
    scratch.write("uses.tspec", r#"use "/dev/zero""#);
    for command in [
        &["check", "/dev/zero"][..],
        &["check", "uses.tspec"],
        &["import", "--from=pict", "/dev/zero"],
        &["report", "spec.tspec", "--results", "/dev/zero"],
        &["run", "spec.tspec", "--driver", "cat /dev/zero"],
    ] {
        scratch.capped(command).exits(2).says("--limit file-size=N");
    }
    for follow in ["", "--follow"] {
        let script =
            format!(r#"ulimit -f 200000; "$TSPEC" validate spec.tspec - {follow} < /dev/zero"#);
        scratch.shell(&script).exits(2).says("--limit line-length=N");
    }
}

#[cfg(unix)]
#[test]
fn links_that_loop_end() {
    let scratch = Scratch::with_spec(r#"use "here/spec.tspec""#);
    scratch.shell("ln -s . here; mkdir loop; ln -s a.tspec loop/a.tspec").succeeds();
    scratch.capped(&["check", "spec.tspec"]).exits(1).says("use each other");
    scratch.capped(&["check", "."]).exits(2).says("symbolic links");
}

#[test]
fn no_truncation_of_a_spec_crashes_the_front_end() {
    let options = tspec::Options::default();
    for file in crate::support::files("tests/specs", "tspec") {
        let text = std::fs::read_to_string(&file).unwrap();
        for (cut, _) in text.match_indices([' ', '\n', '(']).step_by(5) {
            for damaged in [
                text[..cut].to_owned(),
                format!("{}{}", &text[..cut.saturating_sub(3)], &text[cut..]),
            ] {
                if let Err(problems) = tspec::Spec::parse("cut.tspec", damaged, &options) {
                    assert!(
                        problems
                            .as_slice()
                            .iter()
                            .all(|problem| problem.place.is_some() && !problem.hints.is_empty()),
                        "{problems}"
                    );
                }
            }
        }
    }
}
