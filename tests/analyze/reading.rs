//! Results as people and test runners save them.

use serde_json::json;

use crate::support::{Scratch, generate};
use crate::{analyze, finding, items};

const SPEC: &str = r#"factors F { factor os: ["Srv" or "ADS", "Mac"] factor ratio: [0.5, 1.0] factor fast: Bool }"#;
const CLEAN: &str = "os,ratio,fast,y\nSrv,0.5,true,1200.5\nMac,1.0,true,3.25\nSrv,1.0,false,-7\nMac,0.5,false,2\nMac,1.0,false,8\n";

#[test]
fn every_way_to_save_the_table_gives_the_same() {
    let expected = finding(&analyze(SPEC, CLEAN, &[]).succeeds());
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook.add_worksheet().write(0, 0, "Cover page").unwrap();
    let sheet = workbook.add_worksheet();
    for (row, line) in (2..).zip(CLEAN.lines()) {
        for (column, cell) in (1..).zip(line.split(',')) {
            match (cell.parse::<f64>(), cell.parse::<bool>()) {
                (Ok(number), _) => sheet.write(row, column, number),
                (_, Ok(truth)) => sheet.write(row, column, truth),
                _ => sheet.write(row, column, cell),
            }
            .unwrap();
        }
    }
    let german = "Messung, März\r\n\r\nNo;Y;OS;Ratio;Fast\r\n1;1.200,5 ms;ads;0,5;WAHR\r\n2;3,25 ms;MAC;1;WAHR\r\n\
                  3;\u{2212}7 ms;Srv;1;FALSCH\r\n4;2 ms;Mac;0,50;FALSCH\r\n;;;;\r\n5;8 ms;Mac;1;FALSCH\r\n";
    let variants = [
        german.into(),
        CLEAN.replace("1200.5", "\"1,200.5\"").into(),
        CLEAN.replace(',', " , ").into(),
        format!("{CLEAN}Total,,,1206.75\n").into(),
        workbook.save_to_buffer().unwrap(),
    ];
    for (index, variant) in variants.iter().enumerate() {
        let mut found = finding(&analyze(SPEC, variant, &[]).succeeds());
        found["name"] = "y".into();
        assert_eq!(found, expected, "variant {index}");
    }
}

#[test]
fn numbers_that_could_be_misread_are_refused() {
    for (first, second, cause) in [
        ("1.234", "5", "a decimal mark or a thousands separator"),
        ("1,5", "2.5", "another decimal mark"),
        ("1 s", "900 ms", "another unit"),
        ("1", "fail", "neither a pass nor a failure"),
    ] {
        analyze(
            SPEC,
            format!("os;ratio;fast;result\nSrv;1;true;{first}\nMac;1;true;{second}\n"),
            &[],
        )
        .exits(2)
        .says(cause);
    }
}

#[test]
fn yes_means_what_the_heading_says() {
    for (heading, failed) in [("Passed?", 1), ("Failed", 2)] {
        let table = format!(
            "os,ratio,fast,{heading}\nSrv,1,true,yes\nMac,1,true,YES\nMac,1,false,no\nSrv,1,false,skipped\n"
        );
        let found = finding(&analyze(SPEC, table, &[]).exits(1));
        assert_eq!([&found["failed"], &found["left_out"]], [failed, 1]);
    }
}

#[test]
fn the_ids_choose_between_blocks_with_the_same_factors() {
    let scratch = Scratch::with_spec(&format!("{SPEC} {}", SPEC.replace("F {", "G {")));
    scratch.tspec(&["gen", "spec.tspec", "--only", "G", "--emit", "csv", "-o", "r.csv"]).succeeds();
    let all = scratch.tspec(&["analyze", "spec.tspec", "r.csv", "--emit", "json"]).exits(3).json();
    assert_eq!(
        items(&all["analyses"]).iter().map(|analysis| analysis["name"].clone()).collect::<Vec<_>>(),
        ["G"]
    );
}

#[test]
fn the_rows_to_run_next_complete_the_table_and_never_replace_it() {
    let (scratch, start) = (Scratch::with_spec(SPEC), "os,ratio,fast,result\nSrv,0.5,true,pass\n");
    let next = scratch
        .write("r.csv", start)
        .tspec(&["analyze", "spec.tspec", "r.csv", "--emit", "csv"])
        .exits(3)
        .says("uncovered tuples");
    scratch.tspec(&["analyze", "spec.tspec", "r.csv", "--emit", "csv", "-o", "./r.csv"]).exits(2);
    assert_eq!(scratch.read("r.csv"), start);
    let whole = start.to_owned() + &next.stdout;
    analyze(SPEC, &whole, &[]).exits(3).says("undecided run");
    analyze(SPEC, whole.replace(",\r\n", ",\n").replace(",\n", ",pass\n"), &["--strict"])
        .succeeds();
}

#[test]
fn junit_cases_are_found_by_property_or_by_name() {
    let suites = generate(SPEC, &["--strength", "3"]);
    let cases = items(&suites[0]["tests"]).iter().enumerate().map(|(index, test)| {
        let (id, row) = (test["id"].as_str().unwrap(), &test["row"]);
        let fails = row["os"] == "Mac" && row["fast"] == true;
        let outcome = if !fails { "" } else if row["ratio"] == 0.5 { "<failure/>" } else { "<error/>" };
        let time = if row["fast"] == true { 1 } else { 3 };
        match index % 2 {
            0 => format!("<testcase name=\"test_f[{id}]\" time=\"{time}\">{outcome}</testcase>"),
            _ => format!("<testcase name=\"t\" time=\"{time}\"><properties><property name=\"tspec_id\" value=\"{id}\"/></properties>{outcome}</testcase>"),
        }
    });
    let xml = format!(
        "<testsuites><testsuite>{}<testcase name=\"other\"><failure/></testcase></testsuite></testsuites>",
        cases.collect::<String>()
    );
    let found = finding(&analyze(SPEC, &xml, &["--strength", "3"]).exits(1));
    assert_eq!([&found["passed"], &found["failed"]], [6, 2]);
    assert_eq!(found["suspects"][0]["combination"], json!({"os": "Mac", "fast": true}));
    let found = finding(&analyze(SPEC, &xml, &["--strength", "3", "--result", "time"]).succeeds());
    assert_eq!(found["ranges"][2]["range"], 2.0);

    let stale = xml.replace("\"other\"", "\"F-0123456789ab\"");
    analyze(SPEC, stale, &["--strength", "3"]).exits(2).says("this one failed");
}

#[test]
fn failures_with_remarks_do_not_hide_their_column() {
    let table = "os,ratio,fast,Actual\nSrv,0.5,true,pass\nMac,1.0,true,fail (retry)\n";
    analyze(SPEC, table, &[]).exits(2).says("E0922");
}

/// Every pair of levels, with the cells of further columns.
fn complete_table(headings: &str, cells: [&str; 4]) -> String {
    let rows = ["Srv,0.5,true", "Mac,1.0,true", "Srv,1.0,false", "Mac,0.5,false"];
    let rows = rows.iter().zip(cells).map(|(row, cells)| format!("{row},{cells}\n"));
    format!("os,ratio,fast,{headings}\n{}", rows.collect::<String>())
}

#[test]
fn a_column_of_unknown_words_does_not_hide_failures() {
    for (headings, cells) in [
        ("Status", ["fail", "crashed", "crashed", "crashed"]),
        ("Status", ["crashed"; 4]),
        ("Monday", ["ok", "crashed", "crashed", "crashed"]),
        ("ms,Status", ["1,crashed", "2,crashed", "3,crashed", "4,crashed"]),
        ("build,Monday", ["ok,crashed", "ok,fail", "ok,crashed", "ok,crashed"]),
    ] {
        let table = complete_table(headings, cells);
        analyze(SPEC, table, &[]).exits(2).says("`crashed` is neither a pass nor a failure");
    }
    let remarks = ["pass,slow,draft", "pass,ok,draft", "pass,new rig,approved", "pass,rerun,draft"];
    analyze(SPEC, complete_table("result,Remark,Status", remarks), &[]).succeeds();
}

#[test]
fn a_failure_counts_however_it_is_written() {
    for (headings, cells) in [
        ("passed", ["1", "0", "1", "1"]),
        ("Failed", ["0.0", "1.0", "0.0", "0.0"]),
        ("ms,crashed", ["1,false", "2,true", "3,false", "4,false"]),
        ("exit_code", ["0", "139", "0", "0"]),
        ("Ergebnis", ["bestanden", "fehlgeschlagen", "bestanden", "i.O."]),
        ("결과", ["합격", "불합격", "합격", "합격"]),
        ("P/F", ["P", "F", "P", "P"]),
    ] {
        let all = analyze(SPEC, complete_table(headings, cells), &[]).exits(1).json();
        let last = items(&all["analyses"][0]["results"]).last().unwrap();
        assert_eq!([&last["passed"], &last["failed"]], [3, 1], "{headings}");
    }
    let meant = complete_table("exit_code,result", ["0,pass", "2,pass", "0,pass", "0,pass"]);
    analyze(SPEC, meant, &[]).succeeds();
    let bits = complete_table("result", ["1", "0", "1", "1"]);
    analyze(SPEC, &bits, &[]).exits(2).says("either 0 or 1 may be a pass");
    analyze(SPEC, &bits, &["--result", "result"]).succeeds();
}

#[test]
fn a_column_that_may_be_the_result_is_not_left_out_in_silence() {
    for (headings, cells) in [
        ("result", [""; 4]),
        ("error_seen", ["yes"; 4]),
        ("Résultat", ["réussi", "échoué", "réussi", "réussi"]),
        ("ms,hung", ["1,no", "2,yes", "3,no", "4,no"]),
    ] {
        let table = complete_table(headings, cells);
        analyze(SPEC, &table, &[]).exits(3).says("W0922");
        analyze(SPEC, &table, &["--allow", "manual"]).succeeds();
    }
    for (headings, cells) in [("note", ["a", "b", "", ""]), ("ms,result", ["1,", "2,", "3,", "4,"])]
    {
        analyze(SPEC, complete_table(headings, cells), &[]).succeeds();
    }
}

#[test]
fn a_run_without_a_result_is_undecided() {
    for (headings, cells) in [
        ("result", ["pass", "skip", "pass", ""]),
        ("result", ["blocked", "blocked", "", ""]),
        ("ms", ["1", "", "n/a", "4"]),
        ("ms,result", ["1,pass", "2,", "3,", ",pass"]),
    ] {
        let table = complete_table(headings, cells);
        analyze(SPEC, &table, &[]).exits(3).says("2 undecided runs");
        analyze(SPEC, &table, &["--allow", "manual"]).succeeds();
    }
}

#[test]
fn a_junit_case_that_is_skipped_or_has_no_fingerprint_is_undecided() {
    let spec = "action f(on: Bool) -> (ok: Bool) requirement #R for f { then ok } factors F for f { factor on: Bool }";
    let suites = generate(spec, &["--only", "F"]);
    let [one, other] = [0, 1].map(|index| {
        let test = &suites[0]["tests"][index];
        format!("{}@{}", test["id"].as_str().unwrap(), test["fingerprint"].as_str().unwrap())
    });
    let bare = other.split_once('@').unwrap().0;
    for (name, inner, status) in [(&*other, "", 0), (&other, "<skipped/>", 3), (bare, "", 3)] {
        let cases =
            format!(r#"<testcase name="{one}"/><testcase name="{name}">{inner}</testcase>"#);
        analyze(spec, format!("<testsuite>{cases}</testsuite>"), &[]).exits(status);
    }
}

#[test]
fn structured_levels_are_read_as_written_or_as_typed() {
    let spec = r#"record Box { sizes: [[1, 2], [3]], note: ["a b"]? }
        factors F { factor box: Box factor weight: [1.50, 2.25]? }"#;
    let table = Scratch::with_spec(spec).tspec(&["gen", "spec.tspec", "--emit", "csv"]).succeeds();
    let fails = |line: &str| line.contains("[1, 2]") && line.contains("1.50");
    let rows = table.stdout.lines().enumerate().map(|(number, line)| match number {
        0 => format!("{line}\n"),
        _ => format!("{line}{}\n", if fails(line) { "fail" } else { "pass" }),
    });
    let clean: String = rows.collect();
    let run = analyze(spec, &clean, &[]).exits(1);
    assert!(
        run.stdout.replace(char::is_whitespace, "").contains(r#""box.sizes":[1,2]"#),
        "{run:?}"
    );
    let typed = clean.replace("[1, 2]", "[1,2]").replace("1.50", "1.5").replace("none", "None");
    let typed = analyze(spec, typed.replace(r#""""a b""""#, "a b"), &[]).exits(1);
    assert_eq!((finding(&typed), &typed.stderr), (finding(&run), &run.stderr));
}
