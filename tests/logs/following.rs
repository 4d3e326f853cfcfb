//! `--follow`

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use crate::support::{Scratch, binary, tspec_in};
use crate::{LINK, counts};

fn follow(scratch: &Scratch, log: &str) -> (Child, impl Iterator<Item = String> + use<>) {
    let mut command = Command::new(binary());
    command.args(["validate", "spec.tspec", log, "--follow"]).current_dir(scratch.path(""));
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    (child, lines)
}

#[test]
fn a_failure_is_told_before_the_pipe_closes() {
    let scratch = Scratch::with_spec(LINK);
    let (mut child, mut lines) = follow(&scratch, "-");
    let mut input = child.stdin.take().unwrap();
    input.write_all(b"ts,type,id\n0,req,1\n60,req,2\n70,re").unwrap();
    assert_eq!(
        lines.next().unwrap(),
        "<stdin>:2: answered failed: no Response with id 1 within 50ms"
    );
    input.write_all(b"sp,2\n").unwrap();
    drop(input);
    assert_eq!(lines.next().unwrap(), "answered: failed (1 passed, 1 failed)");
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[cfg(unix)]
#[test]
fn a_growing_file_is_read_until_an_interrupt() {
    let scratch = Scratch::with_spec(LINK);
    scratch.write("run.csv", "ts,type,id\n0,req,1\n60,req,2\n");
    let (mut child, mut lines) = follow(&scratch, "run.csv");
    assert!(lines.next().unwrap().starts_with("run.csv:2: answered failed"));
    let mut file = std::fs::File::options().append(true).open(scratch.path("run.csv")).unwrap();
    file.write_all(b"200,req,3\n").unwrap();
    assert!(lines.next().unwrap().starts_with("run.csv:3: answered failed"));
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(lines.next().unwrap(), "answered: failed (2 failed, 1 pending)");
    assert!(lines.any(|line| line.ends_with("3 | 60,req,2")));
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn reorder_is_as_far_as_a_followed_log_may_step_back() {
    let scratch = Scratch::with_spec(&LINK.replace("time ts", "reorder 10ms time ts"));
    let run = |log: &str| {
        tspec_in(
            &scratch.path(""),
            &["validate", "spec.tspec", "-", "--follow", "--emit", "json"],
            log.as_bytes(),
        )
    };
    assert_eq!(counts(&run("ts,type,id\n10,resp,1\n0,req,1\n").succeeds().json()), [[1, 0, 0]]);
    run("ts,type,id\n11,resp,1\n0,req,1\n")
        .exits(1)
        .says("<stdin>:3: malformed record: it steps back 11ms");
}

/// Each line holds the number after that of the line before, so none can be lost or judged twice.
#[cfg(unix)]
mod rotation {
    use std::fs::{self, File};

    use super::*;

    const COUNTED: &str = "log L { time ts in ms  event Line(n: Int, seen: Bool) }
        rule next { when l: Line where has(last(Line)) then check l.n == last(Line).n + 1 }
        rule told { when l: Line where l.seen then check false }";

    struct Writer {
        file: File,
        count: u64,
    }

    impl Writer {
        fn open(scratch: &Scratch) -> File {
            File::options().append(true).create(true).open(scratch.path("run.csv")).unwrap()
        }

        /// The last is told of as soon as it is read, if it `is_seen`.
        fn write(&mut self, count: u64, is_seen: bool) {
            let (first, end) = (self.count, self.count + count);
            let lines = (first..end).map(|n| format!("{n},{n},{}\n", is_seen && n + 1 == end));
            self.file.write_all(lines.collect::<String>().as_bytes()).unwrap();
            self.count = end;
        }
    }

    /// Rotates three times at once and then twice singly, and returns the count of lines and what tspec said.
    fn across(rotate: impl Fn(&Scratch, &mut Writer)) -> (u64, String) {
        let scratch = Scratch::with_spec(COUNTED);
        scratch.write("run.csv", "ts,n,seen\n").write("run.csv.1", "ts,n,seen\n0,77,false\n");
        let mut writer = Writer { file: Writer::open(&scratch), count: 0 };
        let mut command =
            scratch.script(r#"exec "$TSPEC" validate spec.tspec run.csv --follow 2>said"#);
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        for rotations in [0, 3, 1, 1] {
            for _ in 0..rotations {
                writer.write(5, false);
                for age in (1..9).rev() {
                    let name = |age| scratch.path(&format!("run.csv.{age}"));
                    let _ = fs::rename(name(age), name(age + 1));
                }
                scratch.write("run-other.csv", format!("ts,n,seen\n0,{},false\n", writer.count));
                rotate(&scratch, &mut writer);
            }
            // It grows past where it was read to before.
            writer.write(2 * writer.count + 3, true);
            assert!(lines.any(|line| line.contains("told failed")));
        }
        scratch.shell(&format!("kill -INT {}", child.id()));
        lines.for_each(drop);
        child.wait().unwrap();
        (writer.count, scratch.read("said"))
    }

    #[track_caller]
    fn loses_nothing(rotate: impl Fn(&Scratch, &mut Writer)) {
        let (count, said) = across(rotate);
        assert!(
            said.contains(&format!("2 rules on {count} records: 1 passed, 1 failed\n")),
            "{count} {said}"
        );
        assert!(!said.contains("warning"), "{said}");
    }

    #[test]
    fn a_file_is_followed_when_it_is_renamed_and_made_again() {
        loses_nothing(|scratch, writer| {
            fs::rename(scratch.path("run.csv"), scratch.path("run.csv.1")).unwrap();
            let file = Writer::open(scratch);
            // The program is told of the new file a little later.
            std::thread::sleep(std::time::Duration::from_millis(writer.count % 2 * 100));
            writer.write(1, false);
            writer.file = file;
            writer.file.write_all(b"ts,n,seen\n").unwrap();
        });
    }

    #[test]
    fn a_file_is_followed_when_it_is_copied_and_emptied() {
        loses_nothing(|scratch, writer| {
            fs::copy(scratch.path("run.csv"), scratch.path("run.csv.1")).unwrap();
            writer.file.set_len(0).unwrap();
        });
    }

    #[test]
    fn a_file_that_is_emptied_with_no_copy_is_undecided() {
        let (_, said) = across(|_, writer| writer.file.set_len(0).unwrap());
        assert!(said.contains("W0738") && said.contains("was emptied"), "{said}");
    }
}
