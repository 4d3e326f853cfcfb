//! Running the tests against a live system.

use std::path::{Path, PathBuf};

use super::folder::locked_suites;
use super::{Audience, Conclusion, Outcome, ResultFormat, Spec};
use crate::diagnostic::{Code, Diagnostic, listed};
use crate::emit::{json, report, results};
use crate::host::FileDigest;
use crate::lock::Lock;
use crate::model::Job;
use crate::options::{Options, Undecided};
use crate::results::{Evidence, Extent, Trace};
use crate::run;
pub(crate) use crate::run::{Endpoint, Operator, Settings, TestResult};
use crate::suite::{self, Suite};
pub(crate) use crate::text::is_invisible;

const NOTHING_SHOWN: Code = Code::error("E1303");

/// The names of the system's configurations, a line each.
pub(crate) fn configurations(
    spec: &Spec,
    settings: &Settings,
    options: &Options,
    operator: &mut dyn Operator,
) -> Result<String, Diagnostic> {
    let names = run::configurations(spec.selection(options)?, settings, operator)?;
    Ok(names.iter().map(|name| format!("{name}\n")).collect())
}

/// One test's result, as the text format has it.
pub(crate) fn describe(spec: &Spec, options: &Options, result: &TestResult) -> String {
    results::text(spec.job(options), result)
}

/// A line on the rules that nothing triggered, and one on those that had no log.
pub(super) fn unjudged_rules(job: Job, trace: &Trace) -> Vec<String> {
    let kinds = [
        (suite::Outcome::NotTriggered, "no test triggered"),
        (suite::Outcome::NotRun, "no test's log was judged by"),
    ];
    let lines = kinds.into_iter().filter_map(|(outcome, words)| {
        let rules = trace.required_rules(job.model, outcome);
        (!rules.is_empty()).then(|| format!("{words} {}", listed(rules, "or")))
    });
    lines.collect()
}

/// Tests that are ready to run.
pub(crate) struct Tests<'a> {
    job: Job<'a>,
    suites: Vec<Suite>,
    lock: Lock,
    specs: Vec<FileDigest>,
}

impl<'a> Tests<'a> {
    /// Those that the lock file in `folder` keeps, or by default one beside the first of `specs`.
    pub fn of(
        spec: &'a Spec,
        specs: &[PathBuf],
        folder: Option<&Path>,
        options: &'a Options,
        audience: &mut impl Audience,
    ) -> Outcome<Self> {
        let job = spec.selection(options)?;
        let (suites, lock) = locked_suites(folder, specs, job, audience)?;
        Ok(Self { job, suites, lock, specs: spec.digests(options) })
    }

    /// With no `format` there are no contents, for an operator who has shown each result as it came.
    pub fn run(
        &self,
        settings: &Settings,
        format: Option<ResultFormat>,
        operator: &mut dyn Operator,
    ) -> Result<Conclusion, Diagnostic> {
        let (job, suites, is_shard) = (self.job, &self.suites, settings.shard.is_some());
        let started = job.options.world.date();
        let results = run::run(job, suites, settings, operator)?;
        let evidence = [Evidence::of_run(job, &results, settings, started)];
        let provenance = &evidence[0].provenance;
        let extent = if is_shard { Extent::Shard } else { Extent::Run };
        let trace = Trace::of(job, suites, &self.lock, &evidence, extent);
        let contents = match format {
            None => String::new(),
            Some(ResultFormat::Text) => results.iter().map(|it| results::text(job, it)).collect(),
            Some(ResultFormat::Json) => {
                json::pretty(&results::document(job, &results, settings, provenance))
            }
            Some(ResultFormat::Junit) => results::junit(job, &results, provenance),
            Some(ResultFormat::Html) => report::html(job, &trace, &self.specs),
        };

        let mut summary = vec![results::summary(&results)];
        if suites.iter().any(|suite| !suite.coverage.open.is_empty()) {
            summary
                .push("some goals are open, so no test covers them; `tspec gen` lists them".into());
        }
        if !is_shard {
            summary.extend(unjudged_rules(job, &trace));
        }
        let outcomes = || results.iter().map(|result| result.execution.ending.outcome);
        let is_idle = |outcome| matches!(outcome, suite::Outcome::Skipped | suite::Outcome::Manual);
        let useless = (outcomes().all(is_idle) && (!is_shard || suites.is_empty())).then(|| {
            NOTHING_SHOWN
                .message("no test ran to its end, so nothing was shown")
                .hint("a test needs calls or checks, and a `confirm` step needs a terminal")
        });
        let mut undecided = trace.tally();
        // Where no test has a log, the rules themselves are counted, or left to the report.
        if results.iter().any(|result| !result.execution.logs.is_empty()) {
            let unjudged = results.iter().filter(|result| result.execution.lacks_log).count();
            undecided.add_as(Undecided::Untriggered, "unjudged log", unjudged);
        }
        Ok(Conclusion {
            contents,
            diagnostics: useless.into_iter().collect(),
            summary,
            has_failure: outcomes().any(|outcome| outcome.is_failure()),
            undecided,
            has_doubt: results.iter().any(|result| result.execution.lacks_log),
        })
    }
}
