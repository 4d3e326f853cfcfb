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
