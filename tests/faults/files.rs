//! An output is written whole or not at all, and never over a user's file.

use crate::support::Scratch;
use crate::{COMMANDS, SPEC, contents, project};

#[track_caller]
fn changes_nothing(scratch: &Scratch, script: &str, code: &str) {
    let before = contents(scratch);
    scratch.shell(script).exits(2).says(code);
    assert_eq!(contents(scratch), before, "{script}");
}

#[test]
fn a_full_disk_leaves_everything_as_it_was() {
    let scratch = project();
    scratch.write("old.txt", "old");
    let outputs = COMMANDS.map(|it| [format!("{it} -o old.txt"), format!("{it} -o new/er/a.txt")]);
    let others = ["fmt spec.tspec", "init new", "gen spec.tspec --emit pytest -o new/"];
    for command in outputs.as_flattened().iter().map(String::as_str).chain(others) {
        changes_nothing(&scratch, &format!(r#"ulimit -f 0; "$TSPEC" {command}"#), "E0006");
    }
}

#[test]
fn a_folder_and_its_lock_change_together_or_not_at_all() {
    let scratch = project();
    let command = r#""$TSPEC" gen spec.tspec --emit json -o tests/"#;
    scratch.shell(command).succeeds();
    // The small suite changes first, and then the large one does not fit.
    scratch.write("lamp.dot", "digraph { __start0 -> off; off -> on [label = push] }");
    scratch.write("spec.tspec", SPEC.replace("1..=5", "1..=10"));
    changes_nothing(&scratch, &format!("ulimit -f 4; {command}"), "E0006");
    scratch.shell("chmod a-w tests/tspec.lock").succeeds();
    changes_nothing(&scratch, command, "read-only");
}

#[cfg(target_os = "linux")]
#[test]
fn a_result_that_is_lost_is_a_failure() {
    let scratch = project();
    let others = ["--help", "man", "completions bash", "explain E0006", "fmt - < spec.tspec"];
    for command in COMMANDS.iter().chain(&others) {
        scratch.shell(&format!(r#""$TSPEC" {command} > /dev/full"#)).exits(2);
    }
    scratch.shell(r#""$TSPEC" check spec.tspec --diagnostics sarif 2> /dev/full"#).exits(2);
}

#[test]
fn no_command_writes_over_what_a_user_wrote() {
    let scratch = project();
    scratch.write("driver.py", "mine").write("other.tspec", "").write("kept.txt", "kept");
    scratch.write("tests/tspec.lock", "{}");
    scratch
        .shell("ln -s other.tspec link.txt; ln -s loop.txt loop.txt; chmod a-w kept.txt")
        .succeeds();
    for command in COMMANDS {
        for (output, code) in [
            ("lamp.dot", "E0007"),
            ("driver.py", "E0007"),
            ("link.txt", "E0007"),
            ("tests/tspec.lock", "E0007"),
            ("kept.txt", "read-only"),
            ("loop.txt", "E0006"),
        ] {
            // A driver that is called leaves a file, so `run` must refuse before it starts.
            let script = format!(r#"ON_CALL=': > called' "$TSPEC" {command} -o {output}"#);
            changes_nothing(&scratch, &script, code);
        }
    }
}

#[test]
fn every_kind_of_input_is_spared() {
    let scratch = project();
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, ["id", "text"]).unwrap().write_row(1, 0, ["R-1", "Stop."]).unwrap();
    workbook.save(scratch.path("needs.xlsx")).unwrap();
    scratch.write("uses.tspec", "use \"needs.xlsx\"\nfactors F { factor a: Bool }");
    scratch.write("a.pict", "a: 1, 2\nb: 1, 2").write("seeds.csv", "a,b\n1,2\n");
    scratch.write("driver", crate::DRIVER).write("suite.txt", "a template");
    for command in [
        "gen uses.tspec --emit xlsx -o needs.xlsx",
        "gen a.pict --seed-rows seeds.csv --emit csv -o seeds.csv",
        "gen a.pict --emit pytest --template suite.txt -o suite.txt",
        "run spec.tspec --driver 'sh driver' -o driver",
        "validate spec.tspec run.csv -o ./run.csv",
    ] {
        changes_nothing(&scratch, &format!(r#""$TSPEC" {command}"#), "E0007");
    }
}

#[test]
fn links_and_descriptors_are_written_through() {
    let scratch = project();
    let spec = scratch.tspec(&["import", "lamp.dot"]).succeeds().stdout;
    let script = r#"
        ln -s target.txt link.txt && "$TSPEC" import lamp.dot -o link.txt && test -L link.txt &&
        echo earlier > log.txt && "$TSPEC" import lamp.dot -o /dev/stdout >> log.txt"#;
    scratch.shell(script).succeeds();
    assert_eq!(scratch.read("target.txt"), spec);
    assert_eq!(scratch.read("log.txt"), format!("earlier\n{spec}"));
}

#[test]
fn no_file_is_named_as_a_windows_device() {
    let scratch =
        Scratch::with_spec("factors Aux { factor a: Bool }  factors COM1 { factor a: Bool }");
    scratch.tspec(&["gen", "spec.tspec", "--emit", "csv", "-o", "rows/"]).succeeds();
    assert!(scratch.path("rows/aux_2.csv").exists() && scratch.path("rows/com1_2.csv").exists());
}

#[test]
fn two_runs_into_one_folder_leave_the_work_of_exactly_one() {
    let spec = |name: &str| {
        format!(
            "action a() -> (o: Bool)\nmachine {name} {{ initial state S  S -> same on a expect o }}"
        )
    };
    for _ in 0..10 {
        let scratch = Scratch::new();
        scratch.write("a.tspec", spec("A")).write("b.tspec", spec("B"));
        let generate = |spec: &str, flags: &[&str]| {
            scratch.tspec(&[&["gen", spec, "--emit", "pytest", "-o", "out/"], flags].concat())
        };
        let runs = std::thread::scope(|scope| {
            let started = ["a.tspec", "b.tspec"].map(|it| scope.spawn(move || generate(it, &[])));
            started.map(|run| run.join().unwrap())
        });
        for run in runs.into_iter().filter(|run| run.status != 0) {
            run.exits(2).says("another `tspec gen`");
        }
        let [has_a, has_b] = ["out/test_a.py", "out/test_b.py"].map(|it| scratch.path(it).exists());
        assert!(has_a != has_b && !scratch.path("out/.tspec-busy").exists());
        generate(if has_a { "a.tspec" } else { "b.tspec" }, &["--check"]).succeeds();
    }
}

#[test]
fn a_generated_file_that_the_lock_lacks_fails_the_check_and_is_kept() {
    let scratch = Scratch::with_spec("machine M { initial state S  S -> S }");
    let generate = |flags: &[&str]| {
        scratch.tspec(&[&["gen", "spec.tspec", "--emit", "pytest", "-o", "out/"], flags].concat())
    };
    generate(&[]).succeeds();
    scratch.write("out/test_mine.py", "def test_mine(): ...");
    generate(&["--check"]).succeeds();
    scratch.write("out/test_old.py", scratch.read("out/test_m.py"));
    generate(&[]).succeeds().says("W0310");
    assert_eq!(generate(&["--check"]).exits(1).stdout, "unlisted file out/test_old.py\n");
}
