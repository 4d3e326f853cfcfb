//! A driver's process, which ends with all that it started, however tspec does.

use std::io;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

pub(super) struct Process {
    driver: Child,
    /// Kills the driver's group when its input ends, as it does if tspec is killed.
    watchman: Option<Child>,
}

impl Process {
    pub fn start(words: &[String]) -> io::Result<(Self, ChildStdout, ChildStdin)> {
        let mut command = Command::new(&words[0]);
        let (mut driver, watchman) =
            spawn(command.args(&words[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let (output, input) =
            driver.stdout.take().zip(driver.stdin.take()).expect("both are piped");
        Ok((Self { driver, watchman }, output, input))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        kill_descendants(&self.driver);
        for child in self.watchman.iter_mut().chain([&mut self.driver]) {
            _ = child.kill();
            _ = child.wait();
        }
    }
}

#[cfg(unix)]
fn spawn(command: &mut Command) -> io::Result<(Child, Option<Child>)> {
    use std::os::unix::process::CommandExt;

    let driver = command.process_group(0).spawn()?;
    let watchman = Command::new("/bin/sh")
        .args(["-c", "trap '' HUP INT TERM; read line; kill -s KILL 0"])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(driver.id() as i32)
        .spawn();
    // A host with no shell does without one.
    Ok((driver, watchman.ok()))
}

#[cfg(not(unix))]
fn spawn(command: &mut Command) -> io::Result<(Child, Option<Child>)> {
    Ok((command.spawn()?, None))
}

#[cfg(unix)]
fn kill_descendants(driver: &Child) {
    use nix::sys::signal::{Signal, killpg};

    _ = killpg(nix::unistd::Pid::from_raw(driver.id() as i32), Signal::SIGKILL);
}

#[cfg(not(unix))]
fn kill_descendants(driver: &Child) {
    _ = Command::new("taskkill").args(["/T", "/F", "/PID", &driver.id().to_string()]).output();
}
