//! Runs one test, step by step, and judges what the system gives back.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, json};

use super::Execution;
use super::protocol::{Driver, Trouble};
use super::reading::{Readings, Unknown};
use super::reply;
use crate::diagnostic::{Diagnostic, listed};
use crate::log::Source;
use crate::model::{ActionId, Expression, Job, Opener, Place, RuleId, Value, json};
use crate::monitor::{self, Verdict, Verdicts};
use crate::suite::{
    Blame, Check, CheckOrigin, Ending, Mishap, Outcome, Step, StepKind, Subject, Test, Vouch,
    spell_ids, with_ids,
};

/// Why a test stops before its end.
pub(super) struct Halt {
    outcome: Outcome,
    message: String,
}

impl Halt {
    pub fn failure(message: String) -> Self {
        Self { outcome: Outcome::Failed, message }
    }

    pub fn error(message: String) -> Self {
        Self { outcome: Outcome::Error, message }
    }

    pub fn at(self, place: &str) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }
}

impl From<Trouble> for Halt {
    fn from(trouble: Trouble) -> Self {
        let outcome =
            if matches!(trouble, Trouble::NoConsent(_)) { Outcome::Manual } else { Outcome::Error };
        Self { outcome, message: trouble.to_string() }
    }
}

impl From<Diagnostic> for Halt {
    fn from(problem: Diagnostic) -> Self {
        let details = problem
            .labels
            .iter()
            .map(|label| &label.message)
            .chain(&problem.notes)
            .filter(|text| !text.is_empty());
        Self::error(
            details.fold(problem.message.clone(), |message, detail| format!("{message}; {detail}")),
        )
    }
}

pub(super) fn execute(job: Job, test: &Test, driver: &mut Driver) -> Execution {
    if test.is_idle() {
        let ending = Ending::new(Outcome::Skipped, "it makes no call and no check".to_owned());
        return Execution { ending, logs: Vec::new(), lacks_log: false };
    }
    let mut run = Run::new(job, driver);
    let ran = run.start(&test.id, &test.name, &test.start).and_then(|()| {
        test.steps.iter().enumerate().try_for_each(|(index, step)| run.take(index, step))
    });
    run.end(ran, test)
}

/// What a driver gives as a test's log.
enum Logs {
    Missing,
    Empty,
    /// The files that have anything in them.
    Written(Vec<Source>),
}

pub(super) struct Run<'a, 'd> {
    job: Job<'a>,
    driver: &'a mut Driver<'d>,
    readings: Readings<'a>,
    /// Where the test is, and so where it stopped if it does.
    blame: Blame,
    logs: Vec<Verdicts>,
    lacks_log: bool,
    /// What is worth saying of a pass.
    remark: Option<String>,
}

impl<'a, 'd> Run<'a, 'd> {
    pub fn new(job: Job<'a>, driver: &'a mut Driver<'d>) -> Self {
        let (readings, blame, logs) =
            (Readings::new(job.model), Blame::outside(Mishap::SetUp), Vec::new());
        Self { job, driver, readings, blame, logs, lacks_log: false, remark: None }
    }

    /// Has the driver make a fresh system, and checks that.
    pub fn start(&mut self, id: &str, name: &str, checks: &[Check]) -> Result<(), Halt> {
        self.driver.start(id, name)?;
        self.check_all(checks).map_err(|halt| halt.at("at the start"))?;
        self.blame.mishap = None;
        Ok(())
    }

    /// Judges the log if the steps of `test` went well, and stops the system.
    pub fn end(mut self, ran: Result<(), Halt>, test: &Test) -> Execution {
        let ran = ran.and_then(|()| self.judge_at_end(test));
        let interruption = self.driver.has_broken_off.then_some(Mishap::Interrupted);
        let stopped = self.driver.stop().map_err(Halt::from);
        let Self { job, mut blame, logs, lacks_log, remark, .. } = self;
        blame.mishap = match (&ran, &stopped) {
            (Err(halt), _) | (Ok(()), Err(halt)) if halt.outcome != Outcome::Error => None,
            (Ok(()), _) => Some(Mishap::TearDown),
            (Err(_), _) => blame.mishap.or(interruption),
        };
        let ending = match ran.and(stopped) {
            Ok(()) => Ending::new(Outcome::Passed, remark),
            Err(Halt { outcome, message }) => Ending { outcome, message: Some(message), blame },
        };
        let judged = logs.iter().flat_map(|log| {
            let rules = log.rules.iter();
            rules.map(|rule| (rule.rule, Outcome::from(rule.verdict()).on_log(log.rests_on_guess)))
        });
        let judged: Vec<_> = judged.collect();
        let ending =
            ending.credited(job.model, Vouch::Sure, Subject::Test { test, judged: &judged });
        Execution { ending, logs, lacks_log }
    }

    fn judge_at_end(&mut self, test: &Test) -> Result<(), Halt> {
        self.blame.step = None;
        let chooses_rules = test.steps.iter().any(|step| matches!(step.kind, StepKind::Check(_)));
        if chooses_rules || self.job.model.rules.is_empty() {
            return Ok(());
        }
        // No step asks for the log, so a test that left none does not fail for that.
        match self.fetch_logs() {
            Ok(Logs::Written(sources)) => return self.judge(&sources, None),
            Ok(Logs::Empty) => self.note_silence(),
            Ok(Logs::Missing) | Err(Trouble::Unsupported(_)) => {
                self.lacks_log = true;
                self.remark = Some("the driver gave no log, so no rule was judged".to_owned());
            }
            Err(trouble) => return Err(trouble.into()),
        }
        Ok(())
    }

    /// Silence triggers no rule that has a `when`, but one without it speaks of every log.
    fn note_silence(&mut self) {
        let mut rules = self.job.model.rules.iter();
        self.lacks_log =
            rules.any(|rule| !rule.is_optional && matches!(rule.opener, Opener::Start));
        self.remark = Some("the log holds no event, so no rule was judged".to_owned());
    }

    pub fn take(&mut self, index: usize, step: &Step) -> Result<(), Halt> {
        let taken = self.perform(index, step, &[]).and_then(|()| self.check_step(index, step));
        taken.map_err(|halt| halt.at(&step.title(index, self.job.model)))
    }

    /// An output of the step at hand, unless its call raised.
    pub fn output(&self, output: usize) -> Option<Value> {
        self.readings.known.get(&Place::Output(output)).cloned()
    }

    /// Does what a step says. First it reads the old observations of its checks, and those of `others`.
    pub fn perform(
        &mut self,
        index: usize,
        step: &Step,
        others: &[&Expression],
    ) -> Result<(), Halt> {
        self.blame.step = Some(index);
        self.readings.begin_step(step.action());
        for condition in step.expect.iter().map(|it| &it.condition).chain(others.iter().copied()) {
            self.observe(condition, true)?;
        }
        match &step.kind {
            StepKind::Call { action, arguments } => self.call(index, *action, arguments)?,
            StepKind::Edge => {}
            StepKind::Wait(nanoseconds) => {
                let duration = Duration::from_nanos(nanoseconds.unsigned_abs());
                self.driver.slow_request("wait", json!({"nanoseconds": nanoseconds}), duration)?;
            }
            StepKind::Confirm(question) => match self.driver.operator.confirm(question) {
                Some(true) => {}
                Some(false) => {
                    return Err(Halt::failure(format!("not confirmed: {question}")));
                }
                None => {
                    let message = format!("there is no terminal to ask on: {question}");
                    return Err(Halt { outcome: Outcome::Manual, message });
                }
            },
            StepKind::Check(rules) => {
                let Logs::Written(sources) = self.fetch_logs()? else {
                    return Err(Halt::error("the driver gave no log".to_owned()));
                };
                self.judge(&sources, Some(rules))?;
            }
        }
        Ok(())
    }

    pub fn check_step(&mut self, index: usize, step: &Step) -> Result<(), Halt> {
        for (position, held) in step.held.iter().enumerate() {
            let value = self.evaluate(&held.value)?;
            self.readings.known.insert(Place::Held { step: index, index: position }, value);
        }
        self.check_all(&step.expect)
    }

    fn call(
        &mut self,
        step: usize,
        action: ActionId,
        arguments: &[Expression],
    ) -> Result<(), Halt> {
        let (model, mut inputs) = (self.job.model, Map::new());
        for (input, argument) in model[action].inputs.iter().zip(arguments) {
            self.observe(argument, false)?;
            inputs.insert(input.header.name.clone(), json::value(model, &self.evaluate(argument)?));
        }
        let result = self
            .driver
            .request("call", json!({"action": model[action].header.name, "inputs": inputs}))?;
        for (output, value) in reply::outputs(model, &model[action], &result)? {
            self.readings.known.insert(Place::Output(output), value.clone());
            self.readings.known.insert(Place::StepOutput { step, action, output }, value);
        }
        Ok(())
    }

    /// Reads, once for the step, the old or else the present observations that an expression needs.
    fn observe(&mut self, expression: &Expression, is_before: bool) -> Result<(), Halt> {
        for place in expression.places() {
            let id = match place {
                _ if self.readings.known.contains_key(&place) => continue,
                Place::OldObservation(id) if is_before => id,
                Place::Observation(id) if !is_before => id,
                _ => continue,
            };
            let observation = &self.job.model[id];
            let given = self.driver.request("observe", json!({"name": observation.header.name}))?;
            let (name, declared) = (&observation.header.name, &observation.declared);
            self.readings
                .known
                .insert(place, reply::value(self.job.model, name, declared, &given)?);
        }
        Ok(())
    }

    fn evaluate(&self, expression: &Expression) -> Result<Value, Halt> {
        let model = self.job.model;
        self.readings.evaluate(expression).map_err(|unknown| match unknown {
            Unknown::Missing(what) => {
                Halt::failure(format!("`{}` has no value: {what}", expression.spell(model)))
            }
            Unknown::Fault(fault) => fault.diagnostic(model).into(),
        })
    }

    fn check_all(&mut self, checks: &[Check]) -> Result<(), Halt> {
        let model = self.job.model;
        for (index, check @ Check { condition, covers, .. }) in checks.iter().enumerate() {
            self.blame.check = Some(index);
            self.observe(condition, false)?;
            let missing = match self.readings.evaluate(condition) {
                Ok(Value::Bool(true)) => continue,
                Ok(_) => None,
                Err(Unknown::Missing(what)) => Some(what),
                Err(Unknown::Fault(fault)) => return Err(fault.diagnostic(model).into()),
            };
            if check.origin == CheckOrigin::Choice {
                let message =
                    format!("the system chose another reply than {}", condition.spell(model));
                return Err(Halt { outcome: Outcome::Inconclusive, message });
            }
            let expected =
                with_ids(format!("expected {}", condition.spell(model)), &spell_ids(covers, model));
            let account = self.readings.account(check).into_iter().chain(missing);
            return Err(Halt::failure(
                account.fold(expected, |message, part| message + "; " + &part),
            ));
        }
        self.blame.check = None;
        Ok(())
    }

    fn fetch_logs(&mut self) -> Result<Logs, Trouble> {
        #[derive(Deserialize)]
        struct Log {
            name: String,
            text: String,
        }
        let logs: Vec<Log> = serde_json::from_value(self.driver.request("logs", json!({}))?)
            .map_err(|_| {
                Trouble::Refused("`logs` did not give a list of names and texts".to_owned())
            })?;
        if logs.is_empty() {
            return Ok(Logs::Missing);
        }
        let written = logs.into_iter().filter(|log| !log.text.trim().is_empty());
        let sources: Vec<_> = written.map(|log| Source::text(log.name, log.text)).collect();
        Ok(if sources.is_empty() { Logs::Empty } else { Logs::Written(sources) })
    }

    /// By the rules that a step names, or else by all.
    fn judge(&mut self, sources: &[Source], named: Option<&[RuleId]>) -> Result<(), Halt> {
        let model = self.job.model;
        let rules = named.map_or_else(|| (0..model.rules.len()).map(RuleId).collect(), Vec::from);
        let settings = monitor::Settings { rules: Some(rules), ..monitor::Settings::default() };
        let verdicts = monitor::validate(self.job, sources, &settings)?;
        // A test that never comes near the rules' subject rightly logs nothing of it.
        if named.is_none() && verdicts.records == verdicts.skipped && verdicts.malformed == 0 {
            self.note_silence();
            return Ok(());
        }
        let verdicts = &*self.logs.push_mut(verdicts);
        let with = |verdict| verdicts.rules.iter().filter(move |rule| rule.verdict() == verdict);
        let names = |verdict| with(verdict).map(|rule| model[rule.rule].header.name.clone());
        if let Some(failed) = with(Verdict::Failed).next() {
            self.blame.rules = names(Verdict::Failed).collect();
            let rule = &model[failed.rule];
            let name = with_ids(
                format!("rule `{}` failed", rule.header.name),
                &spell_ids(&rule.covers, model),
            );
            let reasons = failed.failures.iter().take(1).map(|first| {
                format!(": {}:{}: {}", first.opened.file, first.opened.line, first.message)
            });
            return Err(Halt::failure(name + &reasons.collect::<String>()));
        }
        if let Some(problem) = verdicts.diagnostics.iter().find(|problem| !problem.is_warning()) {
            return Err(problem.clone().into());
        }
        // A rule that no step names takes nothing from the test. It is undecided for the run.
        if named.is_none() && with(Verdict::Pending).next().is_some() {
            self.remark = Some(format!("pending: {}", listed(names(Verdict::Pending), "and")));
        }
        Ok(())
    }
}
