//! Judging logs from a program.

use std::path::{Path, PathBuf};

use super::{Problems, Spec};
use crate::api::validate::{Request, judge};
use crate::emit::verdicts;
use crate::log::Source;
use crate::monitor::{self, Verdict};
use crate::options::{Options, Undecided};

/// Judges logs against a spec's rules, as `tspec validate` does.
///
/// ```
/// use tspec::{Monitor, Options, Spec, Verdict};
///
/// let text = r#"
///     log Link {
///         time ms in ms
///         event Ping() when type == "ping"
///         event Pong() when type == "pong"
///     }
///     rule answered { when Ping then expect Pong within 50ms }
/// "#;
/// let options = Options::default();
/// let spec = Spec::parse("link.tspec", text, &options)?;
/// let log = "ms,type\n0,ping\n75,pong\n";
/// let verdicts = Monitor::new(&spec).bytes("run.csv", log).judge(&options)?;
/// assert_eq!(verdicts.verdict, Verdict::Failed);
/// assert_eq!(verdicts.rules[0].failures[0].line, 2);
/// # Ok::<(), tspec::Problems>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Monitor<'a> {
    spec: &'a Spec,
    logs: Vec<Log>,
    max_failures: usize,
    skip_malformed: bool,
}

#[derive(Clone, Debug)]
enum Log {
    File(PathBuf),
    InMemory(Source),
}

impl<'a> Monitor<'a> {
    /// A monitor with no logs yet.
    pub fn new(spec: &'a Spec) -> Self {
        let Request { max_failures, skip_malformed, .. } = Request::default();
        Self { spec, logs: Vec::new(), max_failures, skip_malformed }
    }

    /// Adds a log file. Logs are merged by time.
    pub fn file(mut self, path: impl AsRef<Path>) -> Self {
        self.logs.push(Log::File(path.as_ref().to_owned()));
        self
    }

    /// Adds a log that is in memory. `name` stands for its file's, in `from` and in failures.
    pub fn bytes(mut self, name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        self.logs.push(Log::InMemory(Source::bytes(name, bytes.into())));
        self
    }

    /// How many of each rule's failures are explained, instead of 20. All are counted.
    pub fn max_failures(self, max_failures: usize) -> Self {
        Self { max_failures, ..self }
    }

    /// Whether a log with malformed records may pass.
    pub fn skip_malformed(self, skip_malformed: bool) -> Self {
        Self { skip_malformed, ..self }
    }

    /// Reads the logs, and judges them by the rules that [`Options::only`] picks. A failed rule is
    /// `Ok`; an unreadable file, a misspelt column or a fault in an expression is not.
    pub fn judge(&self, options: &Options) -> Result<Verdicts, Problems> {
        let (job, &Self { max_failures, skip_malformed, .. }) = (self.spec.job(options), self);
        let source = |log: &Log| match log {
            Log::File(path) => Source::path(path, &options.world),
            Log::InMemory(source) => source.clone(),
        };
        let sources: Vec<_> = self.logs.iter().map(source).collect();
        let request = Request { max_failures, skip_malformed, ..Request::default() };
        let judged = options.install(|| judge(self.spec, &sources, &request, options));
        let found = judged.flatten().map_err(|problem| Problems::new(&[problem], job.sources))?;
        let failure = |failure: &monitor::Failure| Failure {
            file: failure.opened.file.clone(),
            line: failure.opened.line,
            nanoseconds: failure.opened.time.nanoseconds,
            message: failure.message.clone(),
        };
        let rule = |rule: &monitor::RuleVerdict| RuleVerdict {
            name: job.model[rule.rule].header.name.clone(),
            verdict: rule.verdict(),
            passed: rule.passed,
            failed: rule.failed,
            pending: rule.pending,
            failures: rule.failures.iter().map(failure).collect(),
        };
        let mut tally = found.tally();
        found.diagnostics.iter().for_each(|diagnostic| tally.add_diagnostic(diagnostic));
        let undecided = tally.only(|kind| !options.allow.contains(&kind)).by_kind();
        Ok(Verdicts {
            undecided: undecided.into_keys().collect(),
            verdict: found.verdict(),
            records: found.records,
            rules: found.rules.iter().map(rule).collect(),
            problems: Problems::new(&found.diagnostics, job.sources),
            json: verdicts::json(job, &found),
        })
    }
}

/// What judging logs found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verdicts {
    /// The worst of the rules' verdicts, leaving out each `optional rule` that was not triggered. It is
    /// `Failed` if there is an error among `problems`, and at best `Pending` if it rests on a guess.
    pub verdict: Verdict,
    /// What is undecided, and is not among [`Options::allow`].
    pub undecided: Vec<Undecided>,
    /// How many records were read.
    pub records: u64,
    /// In the order in which they were written.
    pub rules: Vec<RuleVerdict>,
    /// What was wrong with the logs, such as malformed records, or none at all.
    pub problems: Problems,
    /// Everything, in the format of `tspec validate --emit json`.
    pub json: String,
}

impl Verdicts {
    /// Whether `tspec validate` would exit with 0: nothing failed, and nothing is undecided.
    pub fn is_pass(&self) -> bool {
        self.verdict != Verdict::Failed && self.undecided.is_empty()
    }
}

/// How one rule came out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RuleVerdict {
    /// The rule's name.
    pub name: String,
    /// The worst of its obligations' verdicts.
    pub verdict: Verdict,
    /// How many obligations passed.
    pub passed: u64,
    /// How many failed.
    pub failed: u64,
    /// How many the log ended too soon to decide.
    pub pending: u64,
    /// The first few that failed.
    pub failures: Vec<Failure>,
}

/// An obligation that failed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// The log that holds the record that opened it.
    pub file: String,
    /// That record's line, counted from 1.
    pub line: u64,
    /// That record's time.
    pub nanoseconds: i64,
    /// What went wrong, with the nearest miss.
    pub message: String,
}
