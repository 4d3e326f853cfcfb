//! However tspec is stopped, it leaves no driver and no temporary file.

use std::io::{Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::Scratch;
use crate::{COMMANDS, contents, project};

/// Turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(60);

const RUN: &str =
    r#""$TSPEC" run spec.tspec --only F --driver 'sh driver.sh' --emit json -o results.json"#;

#[track_caller]
fn wait_until(mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < PATIENCE, "waited in vain");
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn send(signal: Signal, child: &Child) {
    kill(Pid::from_raw(child.id() as i32), signal).unwrap();
}

/// Starts tspec, and waits until the driver has made the file `called`.
fn start_run(scratch: &Scratch, script: &str, on_call: &str) -> Child {
    let mut command = scratch.script(script);
    let child = command.env("ON_CALL", on_call).stderr(Stdio::piped()).spawn().unwrap();
    wait_until(|| scratch.path("called").exists());
    child
}

#[test]
fn a_driver_and_its_children_end_with_tspec() {
    for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP, Signal::SIGKILL] {
        let scratch = project();
        let stalls = "trap '' HUP INT TERM; sleep 90 & : > called; wait";
        let mut child = start_run(&scratch, &format!("exec {RUN}"), stalls);
        let start = Instant::now();
        // Under `nohup` the tests inherit a SIGHUP that is ignored, and the SIGTERM ends the run.
        send(signal, &child);
        send(Signal::SIGTERM, &child);
        // They all share standard error, so it ends only when the last of them does.
        child.stderr.take().unwrap().read_to_end(&mut Vec::new()).unwrap();
        assert!(start.elapsed() < PATIENCE, "{signal} left a process behind");
        let status = child.wait().unwrap();
        if signal != Signal::SIGKILL {
            assert_eq!(status.code(), Some(1));
            assert!(scratch.read("results.json").contains("interrupted"));
        }
    }
}

#[test]
fn a_run_under_nohup_outlasts_a_hangup() {
    let scratch = project();
    let waits = ": > called; until test -e onward; do sleep 0.1; done";
    let child = start_run(
        &scratch,
        &format!("trap '' HUP; exec {RUN} --allow untested,untriggered"),
        waits,
    );
    send(Signal::SIGHUP, &child);
    scratch.write("onward", "");
    assert!(child.wait_with_output().unwrap().status.success());
}

#[test]
fn an_interruption_lets_the_writing_of_a_folder_end() {
    let blocks: String = (0..300).map(|n| format!("factors F{n} {{ factor a: Bool }}\n")).collect();
    let scratch = Scratch::with_spec(&blocks);
    let mut command = scratch.script(r#"exec "$TSPEC" gen spec.tspec --emit csv -o rows/"#);
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| scratch.path("rows").exists());
    send(Signal::SIGTERM, &child);
    assert!(child.wait().unwrap().success());
    assert_eq!(scratch.path("rows").read_dir().unwrap().count(), 301);
}

#[test]
fn an_interruption_leaves_no_copy_of_a_piped_log() {
    let scratch = project();
    let before = contents(&scratch);
    let mut command = scratch.script(r#"TMPDIR=. exec "$TSPEC" validate spec.tspec - -o out.txt"#);
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    // More than a pipe holds, so tspec has begun to copy it.
    let mut log = child.stdin.take().unwrap();
    log.write_all("ts,type\n".repeat(200_000).as_bytes()).unwrap();
    send(Signal::SIGTERM, &child);
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::SIGTERM as i32));
    assert_eq!(contents(&scratch), before);
}

#[test]
fn a_closed_pipe_ends_every_command_quietly() {
    let scratch = project();
    let endless = r#"(echo ts,type; yes 1,reset) | "$TSPEC" validate spec.tspec - --follow"#;
    let others = ["--help", "man", "completions bash", "explain E0006", "fmt - < spec.tspec"];
    let scripts = COMMANDS.iter().chain(&others).map(|command| format!(r#""$TSPEC" {command}"#));
    for script in scripts.chain([endless.to_owned()]) {
        let mut command = scratch.script(&format!("ulimit -t 60; {script}"));
        let (_, unread) = std::io::pipe().unwrap();
        let output = command.stdout(unread).output().unwrap();
        assert!(matches!(output.status.code(), Some(0 | 1 | 3)), "{script}: {output:?}");
    }
}

#[test]
fn a_driver_that_floods_or_nests_is_dropped() {
    let scratch = project();
    scratch.write("deep.json", "[".repeat(200_000) + "\n");
    for (driver, reason) in
        [("cat deep.json -", "answered"), (r#"yes '{"id": 0, "method": "?"}'"#, "in time")]
    {
        scratch
            .capped(&["run", "spec.tspec", "--driver", driver, "--timeout=1"])
            .exits(2)
            .says(reason);
    }
}
