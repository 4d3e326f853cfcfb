//! One run of a machine on the system, of which each step is settled only once its reply has come.

use super::Execution;
use super::execute::{Halt, Run};
use super::protocol::Driver;
use crate::generate::machine::{Guide, Replay};
use crate::model::{Expression, Job, Place, RequirementId};
use crate::space::machine::Reach;
use crate::space::machine::simulation::{Call, Plan};
use crate::suite::{Fingerprints, Step, Test};

/// What all the runs of one machine share.
pub(super) struct Stage<'a> {
    pub job: Job<'a>,
    /// It is compiled for simulation.
    pub reach: &'a Reach<'a>,
    pub fingerprints: Fingerprints<'a>,
    /// All that may ask for an observation from before a step. Which of it applies turns on the reply.
    look_backs: Vec<&'a Expression>,
}

pub(super) struct Session<'s, 'a, 'd> {
    stage: &'s Stage<'a>,
    run: Run<'s, 'd>,
    replay: Replay<'a>,
    /// The steps as they were checked.
    checked: Test,
}

/// A run that has ended.
pub(super) struct Conducted<'a> {
    pub execution: Execution,
    /// The requirements that its failure counts against, and those that it has checked.
    pub blamed: Vec<RequirementId>,
    pub covers: Vec<RequirementId>,
    /// It ends with the step that went wrong, if one did.
    pub replay: Replay<'a>,
}

impl<'a> Stage<'a> {
    pub fn new(job: Job<'a>, reach: &'a Reach<'a>) -> Self {
        let actions = reach.machine.transitions.iter().filter_map(|it| it.action());
        let all =
            reach.machine.expressions().chain(actions.flat_map(|it| job.model.demands_on(it)));
        let is_old = |it: &&Expression| matches!(it.place(), Some(Place::OldObservation(_)));
        let look_backs = all.flat_map(Expression::walk).filter(is_old).collect();
        Self { job, reach, fingerprints: Fingerprints::new(job.model), look_backs }
    }

    /// Starts a fresh system, under the id and the name that the driver is told, and lets `steer` drive it.
    pub fn conduct(
        &self,
        [id, name]: [&str; 2],
        driver: &mut Driver,
        steer: impl FnOnce(&mut Session) -> Result<(), Halt>,
    ) -> Conducted<'a> {
        let replay = Replay::new(self.reach).expect("the machine has been checked");
        let mut checked = replay.opening();
        checked.finish(self.job.model, &self.fingerprints);
        let mut session = Session { stage: self, run: Run::new(self.job, driver), replay, checked };
        let started = session.run.start(id, name, &session.checked.start);
        let ran = started.and_then(|()| steer(&mut session));
        let Session { run, replay, mut checked, .. } = session;
        checked.gather_covers();
        let execution = run.end(ran, &checked);
        let blamed = Vec::from_iter(checked.blamed(self.job.model, &execution.ending));
        Conducted { execution, blamed, covers: checked.covers, replay }
    }

    /// The steps of a run that has ended, as a test.
    pub fn test_of(&self, replay: Replay, name: &str) -> Test {
        let mut test = replay.finish(name.to_owned());
        test.finish(self.job.model, &self.fingerprints);
        test
    }
}

impl Session<'_, '_, '_> {
    /// Takes the guide's steps until it ends the run, or `may_go_on` does.
    pub fn follow(
        &mut self,
        guide: &mut Guide,
        mut may_go_on: impl FnMut(&Guide) -> bool,
    ) -> Result<(), Halt> {
        guide.restart();
        if !self.checked.start.is_empty() {
            guide.confirm();
        }
        while let Some(call) = guide.next_call()
            && may_go_on(guide)
            && let Some(real) = self.take(&call)?
        {
            guide.took(&real);
            if self.checked.steps.last().is_some_and(Step::is_checked) {
                guide.confirm();
            }
        }
        Ok(())
    }

    /// Takes those of a plan's steps that the machine has, whichever way the system goes.
    pub fn attempt(&mut self, plan: &Plan) -> Result<(), Halt> {
        plan.calls().try_for_each(|call| self.take(call).map(drop))
    }

    /// Gives the call with its real reply, or nothing if the machine cannot follow it.
    fn take(&mut self, call: &Call) -> Result<Option<Call>, Halt> {
        let mark = self.replay.has_replies(call).then(|| self.replay.mark());
        let Some(planned) = self.replay.follow_somehow(call)? else { return Ok(None) };
        let last = self.replay.steps().len() - 1;
        for index in self.checked.steps.len()..last + usize::from(mark.is_none()) {
            let step = self.finished(index);
            self.run.take(index, self.checked.steps.push_mut(step))?;
        }
        let Some(mark) = mark else { return Ok(Some(planned)) };

        let (model, step) = (self.stage.job.model, self.finished(last));
        let step = self.checked.steps.push_mut(step);
        let title = step.title(last, model);
        self.run.perform(last, step, &self.stage.look_backs).map_err(|halt| halt.at(&title))?;
        let real = self.replay.with_reply(&planned, |output| self.run.output(output));
        if real.as_ref() != Some(&planned) {
            self.replay.rewind(&mark);
            match &real {
                Some(real) if self.replay.follow(real)? => {}
                Some(real) if self.replay.is_past_the_spec(real)? => {
                    self.checked.steps.pop();
                    return Ok(None);
                }
                _ => return Err(self.refuse(&planned, last)),
            }
            if self.replay.steps().len() != last + 1 {
                let problem = "what is checked after this reply needs another call before it";
                return Err(Halt::error(format!("{problem}; name that call in `needs`")).at(&title));
            }
            self.checked.steps[last] = self.finished(last);
        }
        let step = &self.checked.steps[last];
        self.run.check_step(last, step).map_err(|halt| halt.at(&step.title(last, model)))?;
        Ok(real)
    }

    fn finished(&self, index: usize) -> Step {
        let mut step = self.replay.steps()[index].clone();
        step.add_implied_checks(self.stage.job.model, &self.stage.fingerprints);
        step
    }

    /// Says what is wrong with a reply that no transition takes.
    fn refuse(&mut self, planned: &Call, index: usize) -> Halt {
        if let Err(problem) = self.replay.follow(planned) {
            return problem.into();
        }
        let step = &mut self.checked.steps[index];
        (step.expect, step.held) = (self.replay.demands_on_reply(), Vec::new());
        let halt = self.run.check_step(index, step).err();
        let halt =
            halt.unwrap_or_else(|| Halt::failure("no transition takes the reply".to_owned()));
        halt.at(&step.title(index, self.stage.job.model))
    }
}
