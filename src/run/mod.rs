//! Suites to results, by remote control of a live system (Accili et al. 2007, section 4.2).
//!
//! The driver only exchanges values; every verdict is reached here. A driver that hangs, dies or
//! talks nonsense costs the test at hand, and is started or reached again for the next.

mod connection;
mod execute;
mod protocol;
mod reading;
mod reply;
mod shrink;

use std::time::Duration;

pub(crate) use crate::host::Endpoint;

use crate::diagnostic::{Code, Diagnostic, listed, nearest};
use crate::model::{Job, Model};
use crate::monitor::Verdicts;
use crate::suite::{Ending, Outcome, StepKind, Suite, Test};
use protocol::{Driver, Trouble};

const NO_DRIVER: Code = Code::failure("E1301");
const NO_SUCH_CONFIGURATION: Code = Code::failure("E1302");

pub(crate) struct Settings {
    pub endpoint: Endpoint,
    /// How long the driver may take over an answer, besides any time that it was asked to wait.
    pub timeout: Duration,
    pub configuration: Option<String>,
    /// Which part to run, counted from 1, and of how many.
    pub shard: Option<(usize, usize)>,
    /// How many further runs may be spent on shortening each failing machine test.
    pub shrink_runs: usize,
}

/// The person at the terminal. An answer is `None` if nobody is there.
pub(crate) trait Operator {
    fn confirm(&mut self, question: &str) -> Option<bool>;
    fn consent(&mut self, question: &str) -> Option<bool>;
    /// The system says how it is getting on.
    fn progress(&mut self, text: &str);
    fn finished(&mut self, result: &TestResult);
}

pub(crate) struct TestResult<'a> {
    pub suite: &'a Suite,
    pub test: &'a Test,
    pub execution: Execution,
    pub shrunk: Option<Shrunk>,
}

/// One run of a test.
pub(crate) struct Execution {
    pub ending: Ending,
    /// One for each time that its log was judged.
    pub logs: Vec<Verdicts>,
    /// A rule might have had something to say of this test, but there was no log to judge it on.
    pub lacks_log: bool,
}

/// A shorter run that also fails.
pub(crate) struct Shrunk {
    pub test: Test,
    pub message: String,
    /// Every shorter run made of the suite's calls was tried, and passed.
    pub is_shortest: bool,
}

impl Shrunk {
    /// A line for each.
    pub fn steps(&self, model: &Model) -> Vec<String> {
        let steps = self.test.steps.iter().enumerate().map(|(index, step)| match &step.kind {
            StepKind::Call { action, arguments } => {
                format!("step {}: {}", index + 1, model[*action].spell_call(arguments, model))
            }
            _ => step.title(index, model),
        });
        steps.collect()
    }
}

/// The configurations that the system offers.
pub(crate) fn configurations(
    job: Job,
    settings: &Settings,
    operator: &mut dyn Operator,
) -> Result<Vec<String>, Diagnostic> {
    Driver::new(settings, job.options, operator)
        .configurations()
        .map_err(|trouble| no_driver(&settings.endpoint, &trouble))
}

fn no_driver(endpoint: &Endpoint, trouble: &Trouble) -> Diagnostic {
    NO_DRIVER.message(format!("cannot use the driver: {trouble}")).hint(match endpoint {
        Endpoint::Command(_) => "try the command on its own; it reads requests on standard input and answers on standard output",
        Endpoint::Address(_) => "start the driver first, listening at that address",
    })
}

/// A result for every test of the shard, whatever happens after the driver has first answered.
pub(crate) fn run<'a>(
    job: Job,
    suites: &'a [Suite],
    settings: &Settings,
    operator: &mut dyn Operator,
) -> Result<Vec<TestResult<'a>>, Diagnostic> {
    let mut driver = Driver::new(settings, job.options, operator);
    let offered =
        driver.configurations().map_err(|trouble| no_driver(&settings.endpoint, &trouble))?;
    driver.configuration = choose(settings.configuration.as_deref(), &offered)?;

    let (part, parts) = settings.shard.unwrap_or((1, 1));
    let tests = suites.iter().flat_map(|suite| suite.tests.iter().map(move |test| (suite, test)));
    let tests: Vec<_> = tests.skip(part - 1).step_by(parts).collect();
    let mut results = Vec::new();
    for &(suite, test) in &tests {
        job.options.report_progress("running", results.len() as u64, Some(tests.len() as u64));
        let execution = execute::execute(job, test, &mut driver);
        let mut result = TestResult { suite, test, execution, shrunk: None };
        if !test.is_idle() {
            driver.send_verdict(&test.id, &result.execution.ending);
        }
        if result.execution.ending.outcome == Outcome::Failed {
            result.shrunk = shrink::shrink(job, &result, settings.shrink_runs, &mut driver);
        }
        driver.operator.finished(&result);
        results.push(result);
    }
    Ok(results)
}

/// With several on offer, running in whichever is the default could test the wrong system.
fn choose(wanted: Option<&str>, offered: &[String]) -> Result<Option<String>, Diagnostic> {
    let choices = format!("pass `--configuration` with {}", listed(offered, "or"));
    match (wanted, offered) {
        (None, [] | [_]) => Ok(offered.first().cloned()),
        (None, _) => Err(NO_SUCH_CONFIGURATION
            .message("the system has several configurations")
            .hint(choices)),
        (Some(wanted), _) if offered.iter().any(|name| name == wanted) => {
            Ok(Some(wanted.to_owned()))
        }
        (Some(wanted), _) => {
            let hint = match nearest(wanted, offered.iter().map(String::as_str)) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None if offered.is_empty() => {
                    "it offers none: leave `--configuration` out".to_owned()
                }
                None => choices,
            };
            Err(NO_SUCH_CONFIGURATION
                .message(format!("the system has no configuration `{wanted}`"))
                .hint(hint))
        }
    }
}
