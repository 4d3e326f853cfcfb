//! Suites as text, Markdown, CSV and xlsx.

use calamine::{Data, Reader, Xlsx};

use crate::assert_holds;
use crate::support::{Scratch, tspec};

const WRITTEN: &str = r#"
action open(path: String = "a b") -> (handle: Int, ok: Bool)
action read(handle: Int = open.handle, size: 1..=64) -> (count: Int) needs open
requirement #IO-1 { "A read shall return *at most* what was asked for | no more." }
requirement #IO-2 refines #IO-1 { "Closing shall free the handle." }
suite "Files" {
    /// The plain case.
    test "read once" covers #IO-1 {
        call read(size: 8) expect count <= 8
        confirm "Is the lamp lit?"
        wait 1500ms
        call open(path: "=1+1") as "Again" expect ok
    }
}"#;

const AWKWARD: &str = r#"factors F {
    factor `=x`: ["=1+1", "'=1", "+1", "-a", "@b", " pad ", "", "a,\"b\"\nc", "007", "\u{1b}[31m", "입력"]
    factor id: [-1, 9007199254740993]
    factor result: Bool
}"#;

fn records(csv: &str) -> Vec<Vec<String>> {
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(csv.as_bytes());
    reader.deserialize().map(Result::unwrap).collect()
}

#[test]
fn a_written_test_has_its_four_parts_in_each_format() {
    let scratch = Scratch::with_spec(WRITTEN);
    for format in ["text", "markdown", "csv"] {
        let run = scratch.tspec(&["gen", "spec.tspec", "--emit", format]).succeeds();
        insta::assert_snapshot!(format, run.stdout);
    }
}

#[test]
fn a_bad_parity_reads_as_in_the_paper() {
    let run = tspec(&["gen", "tests/specs/uart.tspec", "--only", "init"]).succeeds();
    assert_holds(
        &run.stdout,
        &[
            "As tested: When init is called and parity is not a valid Parity, result shall be ParityError.",
            "Inputs 1. com = Rs422, parity = -1, baud = 9600 2. uart = the uart from step 1, length = 16",
            "Procedure 1. Call init 2. Call write 3. Call read 4. Recovery: Call init",
            "Expected results 1. result is ParityError 2. result is NotInitialised 3. result is NotInitialised; length is 0 4. result is Ok",
        ],
    );
}

#[test]
fn the_decision_table_agrees_with_the_tests() {
    let spec = "action f(a: Bool, b: Bool, c: Bool) -> (y: Bool = false)
                requirement #R for f { when a and (b or c) then y }";
    let tests = crate::support::generate(spec, &[])[0]["tests"].take();
    let text = Scratch::with_spec(spec).tspec(&["gen", "spec.tspec"]).succeeds().stdout;
    let row = |marks: [&str; 2], holds: &dyn Fn([bool; 3]) -> bool| {
        let inputs = tests.as_array().unwrap().iter().map(|test| &test["steps"][0]["inputs"]);
        let cells = inputs.map(|inputs| {
            marks[usize::from(holds(["a", "b", "c"].map(|name| inputs[name] == true)))]
        });
        cells.collect::<Vec<_>>().join(" ")
    };
    for (index, name) in ["a", "b", "c"].into_iter().enumerate() {
        assert_holds(
            &text,
            &[&format!("{name} is true {}", row(["F", "T"], &|inputs| inputs[index]))],
        );
    }
    assert_holds(
        &text,
        &[&format!("y is true {}", row([".", "X"], &|[a, b, c]| a && (b || c))), "#R C3"],
    );
}

#[test]
fn a_machine_has_a_line_to_each_step() {
    let arguments = ["gen", "tests/specs/sqlite.tspec", "--only", "Transactions"];
    let text = tspec(&arguments).succeeds().stdout;
    assert_holds(
        &text,
        &["with 8 steps, covering 7 of 7 transitions", "The system is in state Autocommit."],
    );
    let table = records(&tspec(&[&arguments[..], &["--emit", "csv"]].concat()).succeeds().stdout);
    let cell = |row: &[String], name| {
        row[table[0].iter().position(|heading| heading == name).unwrap()].clone()
    };
    assert_eq!(table.len(), 1 + 8);
    let rollback = table.iter().find(|row| cell(row, "procedure") == "Call rollback").unwrap();
    assert_eq!(
        ["from", "to", "covers"].map(|name| cell(rollback, name)),
        ["Open", "Autocommit", "#TX-1"]
    );
}

#[test]
fn no_csv_cell_is_a_formula_and_no_text_steers_the_terminal() {
    let scratch = Scratch::with_spec(AWKWARD);
    let table = records(&scratch.tspec(&["gen", "spec.tspec", "--emit", "csv"]).succeeds().stdout);
    assert_eq!(table[0], ["test id", "'=x", "id", "result", "test result"]);
    for cell in table.iter().flatten() {
        assert!(cell == "-1" || !cell.starts_with(['=', '+', '-', '@']), "{cell}");
    }
    let text = scratch.tspec(&["gen", "spec.tspec"]).succeeds().stdout;
    assert!(!text.contains('\u{1b}'));
    assert_holds(&text, &[r#"" pad ""#, r#""a,\"b\"\nc""#]);
}

#[test]
fn awkward_levels_read_back_unchanged() {
    let scratch = Scratch::with_spec(AWKWARD);
    for (format, file) in [("csv", "rows.csv"), ("xlsx", "rows.xlsx")] {
        scratch.tspec(&["gen", "spec.tspec", "--emit", format, "-o", file]).succeeds();
        let run = scratch
            .tspec(&["analyze", "spec.tspec", file, "--emit", "json", "--strict", "--allow=manual"])
            .succeeds();
        let coverage = &run.json()["analyses"][0]["coverage"];
        assert_eq!([&coverage["covered"], &coverage["goals"]], [11 * 2 * 2 + 4; 2]);
    }
}

#[test]
fn a_workbook_is_reproducible_and_holds_text_as_text() {
    let long = "a suite [with] a name: longer than a sheet's may be";
    let suites = ["History", "Coverage", &format!("{long} 1"), &format!("{long} 2")]
        .map(|name| format!("suite \"{name}\" {{ test \"=A1\" {{ wait 1s }} }}\n"));
    let scratch = Scratch::with_spec(&(AWKWARD.to_owned() + &suites.concat()));
    let [first, second] = ["1.xlsx", "2.xlsx"].map(|file| {
        scratch.tspec(&["gen", "spec.tspec", "--emit", "xlsx", "-o", file]).succeeds();
        std::fs::read(scratch.path(file)).unwrap()
    });
    assert!(first == second);
    let mut workbook = Xlsx::new(std::io::Cursor::new(first)).unwrap();
    assert_eq!(workbook.sheet_names().len(), 6);
    for name in workbook.sheet_names() {
        assert!(workbook.worksheet_formula(&name).unwrap().is_empty());
    }
    let rows = workbook.worksheet_range("F").unwrap();
    let texts = ["=1+1", "007", "9007199254740993"].map(|text| Data::String(text.to_owned()));
    for expected in texts.into_iter().chain([Data::Float(-1.0)]) {
        assert!(rows.used_cells().any(|(.., cell)| *cell == expected), "{expected:?}");
    }
}
