//! Judging logs against a spec's rules.

use std::path::{Path, PathBuf};

use super::{Conclusion, ResultFormat, Spec};
use crate::diagnostic::Diagnostic;
use crate::emit::report;
use crate::emit::verdicts::{headline, json, junit, summary, text};
use crate::lock::Lock;
use crate::log::Source;
use crate::monitor::{self, Failure, Settings, Verdict, Verdicts};
use crate::options::Options;
use crate::results::{Evidence, Extent, Trace};

pub(crate) struct Request<'a> {
    /// How many of a rule's failures are explained. All are counted.
    pub max_failures: usize,
    pub skip_malformed: bool,
    /// Whether each log's digest is taken, however large it is.
    pub digests: bool,
    /// Given this, logs are read on as they grow, and it gets a line for each failure at once.
    pub follow: Option<&'a (dyn Fn(String) + Sync)>,
}

impl Default for Request<'_> {
    fn default() -> Self {
        let Settings { max_failures, skip_malformed, .. } = Settings::default();
        Self { max_failures, skip_malformed, digests: false, follow: None }
    }
}

pub(super) fn judge(
    spec: &Spec,
    logs: &[Source],
    request: &Request,
    options: &Options,
) -> Result<Verdicts, Diagnostic> {
    let (job, &Request { max_failures, skip_malformed, digests, follow }) =
        (spec.job(options), request);
    let announce = |rule, failure: &Failure| {
        follow.into_iter().for_each(|listener| listener(headline(job, rule, failure)));
    };
    let follow = follow.map(|_| &announce as _);
    let settings = Settings { max_failures, skip_malformed, follow, ..Settings::default() };
    let largest_digested = if digests { u64::MAX } else { settings.largest_digested };
    monitor::validate(job, logs, &Settings { largest_digested, ..settings })
}

/// Among `logs`, `-` is standard input. An error may point into the spec's sources.
pub(crate) fn validate(
    spec: &Spec,
    logs: &[PathBuf],
    request: &Request,
    format: ResultFormat,
    options: &Options,
) -> Result<Conclusion, Diagnostic> {
    let source = |path: &PathBuf| match path == Path::new("-") {
        true => Source::standard_input(&options.world),
        false => Source::path(path, &options.world),
    };
    let is_page = format == ResultFormat::Html;
    let specs = if is_page { spec.digests(options) } else { Vec::new() };
    let request = Request { digests: request.digests || is_page, ..*request };
    let verdicts = judge(spec, &Vec::from_iter(logs.iter().map(source)), &request, options)?;
    let job = spec.job(options);
    let contents = match format {
        ResultFormat::Text => text(job, &verdicts),
        ResultFormat::Json => json(job, &verdicts),
        ResultFormat::Junit => junit(job, &verdicts),
        ResultFormat::Html => {
            let evidence = [Evidence::of_verdicts(job, &verdicts)];
            let lock = Lock::default();
            report::html(job, &Trace::of(job, &[], &lock, &evidence, Extent::Logs), &specs)
        }
    };
    let notes = verdicts.notes.iter().map(|note| format!("note: {note}"));
    Ok(Conclusion {
        contents,
        summary: notes.chain([summary(&verdicts)]).collect(),
        has_failure: verdicts.verdict() == Verdict::Failed,
        undecided: verdicts.tally(),
        has_doubt: false,
        diagnostics: verdicts.diagnostics,
    })
}
