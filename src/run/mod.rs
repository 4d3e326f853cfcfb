//! Suites to results, by remote control of a live system (Accili et al. 2007, section 4.2).
//!
//! The driver only exchanges values; every verdict is reached here. A driver that hangs, dies or
//! talks nonsense costs the test at hand, and is started or reached again for the next.

mod connection;
mod execute;
mod explore;
mod protocol;
mod pursuit;
mod reading;
mod reply;
mod session;
mod shrink;

use std::cell::LazyCell;
use std::time::Duration;

pub(crate) use crate::host::Endpoint;
pub(crate) use explore::{Exploration, spell_progress};

use crate::diagnostic::{Code, Diagnostic, listed, nearest};
use crate::generate::machine::{Course, Guide, Replay, Task};
use crate::model::{Job, Model};
use crate::monitor::Verdicts;
use crate::options::Criterion;
use crate::space::machine::Reach;
use crate::suite::{Ending, Outcome, StepKind, Suite, SuiteKind, Test};
use crate::verify::machine::reach;
use protocol::{Driver, Trouble};
use session::Stage;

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
    /// How many further steps a test may take when the system chooses other replies than it planned.
    pub budget: u64,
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
    let mut driver = configured(job, settings, operator)?;
    let (part, parts) = settings.shard.unwrap_or((1, 1));
    let tests = suites.iter().flat_map(|suite| suite.tests.iter().map(move |test| (suite, test)));
    let tests: Vec<_> = tests.skip(part - 1).step_by(parts).collect();
    let mut results = Vec::new();
    for own in tests.chunk_by(|one, next| std::ptr::eq(one.0, next.0)) {
        // Most suites pass as they were planned, and need none of these.
        let reach = LazyCell::new(|| reach_of(job, own[0].0));
        let stage = LazyCell::new(|| Some(Stage::new(job, reach.as_ref()?)));
        let course =
            LazyCell::new(|| Some(Course::new(reach.as_ref()?, Task::Cover(Criterion::Faults))));
        let mut guide = None;
        for &(suite, test) in own {
            job.options.report_progress("running", results.len() as u64, Some(tests.len() as u64));
            let pursued = test.depends_on_choice().then(|| {
                let guide =
                    guide.get_or_insert_with(|| Guide::new(course.as_ref()?).ok()).as_mut()?;
                pursuit::pursue(stage.as_ref()?, guide, test, settings.budget, &mut driver)
            });
            let (execution, failed) = pursued
                .flatten()
                .unwrap_or_else(|| (execute::execute(job, test, &mut driver), None));
            if !test.is_idle() {
                driver.send_verdict(&test.id, &execution.ending);
            }
            let mut result = TestResult { suite, test, execution, shrunk: None };
            if result.execution.ending.outcome == Outcome::Failed
                && (settings.shrink_runs > 0 || failed.is_some())
                && let Some(stage) = &*stage
            {
                result.shrunk = shortened(stage, &result, failed, settings, &mut driver);
            }
            driver.operator.finished(&result);
            results.push(result);
        }
    }
    Ok(results)
}

/// Explores each machine for so many steps. They are compiled for simulation.
pub(crate) fn explore(
    job: Job,
    machines: &[Reach],
    steps: u64,
    settings: &Settings,
    operator: &mut dyn Operator,
) -> Result<Vec<Exploration>, Vec<Diagnostic>> {
    let mut driver = configured(job, settings, operator).map_err(|problem| vec![problem])?;
    machines
        .iter()
        .map(|reach| explore::explore(job, reach, steps, settings, &mut driver))
        .collect()
}

fn configured<'a>(
    job: Job<'a>,
    settings: &'a Settings,
    operator: &'a mut dyn Operator,
) -> Result<Driver<'a>, Diagnostic> {
    let mut driver = Driver::new(settings, job.options, operator);
    let offered =
        driver.configurations().map_err(|trouble| no_driver(&settings.endpoint, &trouble))?;
    driver.configuration = choose(settings.configuration.as_deref(), &offered)?;
    Ok(driver)
}

fn reach_of<'a>(job: Job<'a>, suite: &Suite) -> Option<Reach<'a>> {
    let mut machines = job.model.machines.iter().filter(|_| suite.kind == SuiteKind::Machine);
    reach(job, machines.find(|machine| machine.header.name == suite.header.name)?, &mut Vec::new())
}

/// `failed` is the run that was really made, if that was not the test's own.
fn shortened<'a>(
    stage: &Stage<'a>,
    TestResult { suite, test, execution, .. }: &TestResult,
    failed: Option<Replay<'a>>,
    settings: &Settings,
    driver: &mut Driver,
) -> Option<Shrunk> {
    let ending = &execution.ending;
    let failed = failed.or_else(|| Replay::of(stage.reach, &test.steps[..=ending.blame.step?]))?;
    let replays = suite.tests.iter().filter_map(|test| Replay::of(stage.reach, &test.steps));
    let calls: Vec<_> = replays.flat_map(|it| Vec::from_iter(it.plan.calls().cloned())).collect();
    let title = [&*test.id, &test.name];
    Some(shrink::shrink(stage, title, failed, ending, &calls, settings.shrink_runs, driver).0)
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
