//! Shortens a machine's failing run, by trying shorter and plainer ones on the system.
//!
//! First stretches of it are left out, as in delta debugging (Zeller and Hildebrandt 2002), and inputs
//! are moved towards their nominal values, for as long as either helps. Then, if they are few enough,
//! all shorter runs are tried, which shows the result to be a shortest one.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::Shrunk;
use super::protocol::Driver;
use super::session::Stage;
use crate::engine::machine::Input;
use crate::generate::machine::Replay;
use crate::model::{Domain, Port, RequirementId, Scalar, Value};
use crate::space::machine::simulation::{Call, Plan};
use crate::suite::{Ending, Outcome};

/// Steps that may be replayed on the model, in finding runs that it allows.
const MODEL_STEPS: usize = 500_000;

/// `failed` ends with the step that failed, and `others` are calls that a shorter run might have. Gives
/// the requirements that the shorter run blames, if it found one.
pub(super) fn shrink<'a>(
    stage: &Stage<'a>,
    title: [&str; 2],
    failed: Replay<'a>,
    ending: &Ending,
    others: &[Call],
    runs: usize,
    driver: &mut Driver,
) -> (Shrunk, Option<Vec<RequirementId>>) {
    driver.is_unattended = true;
    let mut search = Search {
        stage,
        title,
        driver,
        runs,
        model_steps: MODEL_STEPS,
        calls: failed.plan.calls().cloned().collect(),
        best: failed,
        message: ending.message.clone().unwrap_or_default(),
        blamed: None,
        tried: FxHashSet::default(),
    };
    let alphabet = others.iter().chain(&search.calls).cloned().collect();
    _ = search.reduce();
    // Where the system chooses, a run that passed once might fail another time.
    let is_shortest = search.try_all(&alphabet).is_some() && stage.reach.machine.choosing.is_none();
    search.driver.is_unattended = false;
    let test = stage.test_of(search.best, title[1]);
    (Shrunk { test, message: search.message, is_shortest }, search.blamed)
}

struct Search<'s, 'a, 'd> {
    stage: &'s Stage<'a>,
    title: [&'s str; 2],
    driver: &'s mut Driver<'d>,
    runs: usize,
    model_steps: usize,
    /// These four are of the best failing run so far.
    best: Replay<'a>,
    calls: Vec<Call>,
    message: String,
    blamed: Option<Vec<RequirementId>>,
    /// The runs that have passed.
    tried: FxHashSet<Vec<Call>>,
}

/// Each method gives `None` once the allowance is spent, or a run ends in neither a pass nor a failure.
impl<'a> Search<'_, 'a, '_> {
    /// Those of the calls that the machine allows, one after another.
    fn allowed(&mut self, calls: &[Call]) -> Option<Vec<Call>> {
        self.model_steps = self.model_steps.checked_sub(calls.len() + 1)?;
        let mut replay = Replay::new(self.stage.reach).ok()?;
        let each = calls.iter().filter_map(|call| replay.follow_somehow(call).transpose());
        each.collect::<Result<_, _>>().ok()
    }

    /// Whether the run fails at one of its steps, in which case it is the best so far.
    fn fails(&mut self, calls: &[Call]) -> Option<bool> {
        let calls = self.allowed(calls)?;
        if calls.is_empty() || calls == self.calls || self.tried.contains(&calls) {
            return Some(false);
        }
        self.runs = self.runs.checked_sub(1)?;
        let plan = Plan::from_iter(calls.iter().cloned());
        let run = self.stage.conduct(self.title, self.driver, |session| session.attempt(&plan));
        let ending = run.execution.ending;
        match (ending.outcome, ending.blame.step) {
            (Outcome::Failed, Some(_)) => {
                self.tried.insert(std::mem::replace(
                    &mut self.calls,
                    run.replay.plan.calls().cloned().collect(),
                ));
                (self.best, self.message, self.blamed) =
                    (run.replay, ending.message?, Some(run.blamed));
                Some(true)
            }
            (Outcome::Manual | Outcome::Error, _) => None,
            _ => Some(!self.tried.insert(calls)),
        }
    }

    fn reduce(&mut self) -> Option<()> {
        loop {
            let before = self.calls.clone();
            self.leave_out()?;
            self.simplify()?;
            self.leave_out_pairs()?;
            if self.calls == before {
                return Some(());
            }
        }
    }

    /// The last step stays, since it is the one that fails.
    fn leave_out(&mut self) -> Option<()> {
        // The end of a long run often fails by itself.
        let mut length = 1;
        while length < self.calls.len() / 2 {
            let end = self.calls[self.calls.len() - length..].to_vec();
            if self.fails(&end)? {
                break;
            }
            length *= 2;
        }
        let mut length = self.calls.len() / 2;
        while length > 0 {
            let mut start = 0;
            while start + length < self.calls.len() {
                if !self.fails(&[&self.calls[..start], &self.calls[start + length..]].concat())? {
                    start += length;
                }
            }
            length = (length / 2).min(self.calls.len() / 2);
        }
        Some(())
    }

    /// Two steps may undo each other, and then neither can go alone.
    fn leave_out_pairs(&mut self) -> Option<()> {
        const LONGEST: usize = 12;
        let last = self.calls.len().saturating_sub(1);
        for (first, second) in (0..last)
            .flat_map(|it| (0..it).map(move |first| (first, it)))
            .filter(|_| last < LONGEST)
        {
            let mut calls = self.calls.clone();
            [second, first].into_iter().for_each(|at| _ = calls.remove(at));
            if self.fails(&calls)? {
                break;
            }
        }
        Some(())
    }

    /// The inputs of a call that a test is free to pick, by their positions.
    fn free_inputs(&self, call: &Call) -> Vec<(usize, &'a Port)> {
        let reach = self.stage.reach;
        let mut offers = reach.automaton.steps.iter().flatten().filter_map(|offer| {
            let recipe = Some(&offer.routine.as_ref()?.recipe).filter(|it| it.cue == call.cue)?;
            Some((offer, &reach.job.model.flat()[recipe.action?]))
        });
        let Some((offer, action)) = offers.next() else { return Vec::new() };
        let is_free = |&(at, _): &(usize, _)| {
            matches!(offer.inputs[at], Input::Chosen(_)) && !action.is_reply(at)
        };
        action.inputs.iter().enumerate().filter(is_free).collect()
    }

    /// Gives each input a plainer value: wherever its value stands, since a key must stay the same
    /// throughout, and else in its own step alone.
    fn simplify(&mut self) -> Option<()> {
        for step in 0.. {
            let Some(call) = self.calls.get(step) else { break };
            for (input, port) in self.free_inputs(call) {
                while self.simplify_input(step, input, port)? {}
            }
        }
        Some(())
    }

    fn simplify_input(&mut self, step: usize, input: usize, port: &Port) -> Option<bool> {
        let (calls, texts) = (self.calls.clone(), &self.stage.reach.automaton.texts);
        let Some(&word) = calls.get(step).and_then(|call| call.inputs.get(input)) else {
            return Some(false);
        };
        let nominal = match port.nominal().value().cloned().unwrap_or_else(|| port.declared.first())
        {
            Value::String(text) => texts.make(&text),
            other => other.word().unwrap_or_default(),
        };
        for plainer in plainer_words(port, word, nominal) {
            let (mut everywhere, mut alone) = (calls.clone(), calls.clone());
            for call in &mut everywhere {
                for (at, _) in
                    self.free_inputs(call).into_iter().filter(|it| it.1.declared == port.declared)
                {
                    call.inputs[at] =
                        if call.inputs[at] == word { plainer } else { call.inputs[at] };
                }
            }
            alone[step].inputs[input] = plainer;
            for changed in [everywhere, alone] {
                // A change that takes a step away is for `leave_out` to find.
                if self.allowed(&changed)?.len() == changed.len() && self.fails(&changed)? {
                    return Some(self.calls.get(step).is_some_and(|it| {
                        it.cue == calls[step].cue && it.inputs[input] == plainer
                    }));
                }
            }
        }
        Some(false)
    }

    /// Breadth first, so the first run that fails is a shortest one.
    fn try_all(&mut self, alphabet: &IndexSet<Call>) -> Option<()> {
        let mut level: Vec<Vec<Call>> = vec![Vec::new()];
        for _ in 1..self.calls.len() {
            let mut longer = IndexSet::new();
            for (prefix, call) in
                level.iter().flat_map(|it| alphabet.iter().map(move |call| (it, call)))
            {
                let calls = self.allowed(&[prefix, std::slice::from_ref(call)].concat())?;
                if calls.len() > prefix.len() {
                    if self.fails(&calls)? {
                        return Some(());
                    }
                    longer.insert(calls);
                }
            }
            level = Vec::from_iter(longer);
        }
        Some(())
    }
}

/// The nominal word and, in a range, those between it and this one that halve the distance.
fn plainer_words(port: &Port, word: i64, nominal: i64) -> Vec<i64> {
    let step = match port.declared.domain {
        _ if word == nominal => return Vec::new(),
        Domain::Range { step, .. } => step,
        Domain::All if port.declared.scalar == Scalar::Int => 1,
        _ => return vec![nominal],
    };
    let steps = (i128::from(word) - i128::from(nominal)) / i128::from(step);
    let ways = std::iter::successors(Some(steps), |&way| Some(way / 2).filter(|&way| way != 0));
    ways.map(|way| (i128::from(word) - way * i128::from(step)) as i64).collect()
}
