//! Runs the real `tspec` binary for the tests.
#![allow(dead_code, reason = "each test binary uses a part")]

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The project's root folder.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The folder of reference data, for the tests that are ignored without it.
pub fn data() -> PathBuf {
    let folder = std::env::var_os("TSPEC_DATA").expect("TSPEC_DATA names the reference data");
    root().join(folder)
}

/// The binary under test: `TSPEC_BIN` if set, so that large inputs can use an optimised build.
pub fn binary() -> PathBuf {
    std::env::var_os("TSPEC_BIN")
        .map_or(env!("CARGO_BIN_EXE_tspec").into(), |path| root().join(path))
}

/// How a run of the binary ended.
#[derive(Debug, PartialEq)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "stderr:\n{}\nstdout:\n{:.4000}", self.stderr, self.stdout);
        self
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    /// Asserts that standard error holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "expected {text:?} in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

/// Runs the binary in `folder`. A panic or a signal fails the test.
#[track_caller]
pub fn tspec_in(folder: &Path, arguments: &[impl AsRef<OsStr>], input: &[u8]) -> Run {
    finish(Command::new(binary()).args(arguments).current_dir(folder), input)
}

#[track_caller]
fn finish(command: &mut Command, input: &[u8]) -> Run {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let status = output.status.code().filter(|code| (0..=3).contains(code));
    Run {
        status: status
            .unwrap_or_else(|| panic!("{command:?} crashed: {}\n{stderr}", output.status)),
        stdout,
        stderr,
    }
}

/// Runs the binary in the project's root.
#[track_caller]
pub fn tspec(arguments: &[impl AsRef<OsStr>]) -> Run {
    tspec_in(root(), arguments, b"")
}

/// A temporary folder to put files in and run the binary in.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder that holds `spec.tspec`.
    pub fn with_spec(text: &str) -> Self {
        let scratch = Self::new();
        scratch.write("spec.tspec", text);
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn tspec(&self, arguments: &[impl AsRef<OsStr>]) -> Run {
        tspec_in(self.0.path(), arguments, b"")
    }

    /// A shell script in which `"$TSPEC"` is the binary.
    #[cfg(unix)]
    pub fn script(&self, script: &str) -> Command {
        let mut shell = Command::new("sh");
        shell.args(["-c", script]).env("TSPEC", binary()).current_dir(self.0.path());
        shell
    }

    #[cfg(unix)]
    #[track_caller]
    pub fn shell(&self, script: &str) -> Run {
        finish(&mut self.script(script), b"")
    }

    /// Runs the binary with 1 GB of memory and five minutes of processor time, where a host has such caps.
    #[track_caller]
    pub fn capped(&self, arguments: &[&str]) -> Run {
        #[cfg(unix)]
        let mut command = self.script(r#"ulimit -d 1000000; ulimit -t 300; exec "$TSPEC" "$@""#);
        #[cfg(unix)]
        command.arg("sh");
        #[cfg(not(unix))]
        let mut command = Command::new(binary());
        // Each thread's stack counts as memory.
        finish(command.args(arguments).arg("--jobs=1").current_dir(self.0.path()), b"")
    }
}

/// The suites that `gen --emit json` makes of a spec's text.
#[track_caller]
pub fn generate(text: &str, flags: &[&str]) -> serde_json::Value {
    let arguments = [&["gen", "spec.tspec", "--emit", "json"], flags].concat();
    Scratch::with_spec(text).tspec(&arguments).succeeds().json()["suites"].take()
}

/// Every file below `folder` with this extension, sorted, leaving out what builds and installers make.
pub fn files(folder: impl AsRef<Path>, extension: &str) -> Vec<PathBuf> {
    let is_source = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || name == "target" || name == "node_modules")
    };
    let entries = walkdir::WalkDir::new(root().join(folder))
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_source);
    let paths = entries.map(|entry| entry.unwrap().into_path());
    paths
        .filter(|path| path.is_file() && path.extension().is_some_and(|found| found == extension))
        .collect()
}

/// The seeds of a property test. `TSPEC_SEEDS` asks for more.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("TSPEC_SEEDS").map_or(usual, |count| count.parse().unwrap())
}
