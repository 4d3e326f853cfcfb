//! What another runner's report says of a test that did not pass.
//!
//! A runner passes on nothing but text, so generated code puts locators (`[tspec 3.2]`) and tags
//! (`[tspec manual]`) in its messages. Code of format 1 had neither, and is read by its wording.

use crate::options::Word;
use crate::suite::{Blame, Ending, Locator, Mishap, Outcome, marks};

/// The texts that a runner keeps of one failure or skip.
#[derive(Default)]
pub(super) struct Said<'a> {
    /// The message, then longer accounts of it.
    pub accounts: Vec<&'a str>,
    /// The step that failed, in a runner that lists the steps.
    pub failed_step: Option<&'a str>,
    /// All that the test printed.
    pub output: Vec<&'a str>,
}

impl Said<'_> {
    pub fn ending(&self, reported: Outcome) -> Ending {
        let message = self.accounts.first().map(|message| message.trim().to_owned());
        let own = || self.accounts.iter().copied().chain(self.failed_step);
        let mut texts = own().chain(self.output.iter().copied());
        let blame = texts.find_map(|text| Blame::located(Locator::all_in(text)));
        let tag = own().find(|text| marks(text).next().is_some()).and_then(tag);
        if !reported.is_failure() {
            let outcome = tag.or_else(|| worded_skip(message.as_ref()?)).unwrap_or(reported);
            let blame = Blame { mishap: None, ..blame.unwrap_or_default() };
            return Ending { outcome, message, blame };
        }
        let blame = message.as_deref().and_then(fixture).map(Blame::outside).or(blame);
        // Where a runner quotes code that has locators, it also quotes the titles of steps that passed.
        let is_marked = own().any(|text| marks(text).next().is_some());
        let blame =
            blame.or_else(|| self.worded_blame().filter(|_| !is_marked)).unwrap_or_default();
        let reported = if blame.mishap.is_some() { Outcome::Error } else { reported };
        // A runner with no way to skip a test once it has begun reports what is undecided as failed.
        let has_failed = blame.check.is_some() || !blame.rules.is_empty();
        match tag.filter(|_| !has_failed) {
            Some(outcome) => Ending { outcome, message, blame: Blame { mishap: None, ..blame } },
            None => Ending { outcome: reported, message, blame },
        }
    }

    /// From the first text that names a step or a requirement, as "step 3: close: ok (#A)" does.
    fn worded_blame(&self) -> Option<Blame> {
        let mut texts = self.failed_step.into_iter().chain(self.accounts.iter().copied());
        texts.find_map(|text| {
            let blame = Blame {
                step: worded_step(text),
                requirements: requirements(text),
                ..Blame::default()
            };
            (blame != Blame::default()).then_some(blame)
        })
    }
}

/// pytest itself says when it was a fixture that failed.
fn fixture(message: &str) -> Option<Mishap> {
    let phases = [("failed on setup", Mishap::SetUp), ("failed on teardown", Mishap::TearDown)];
    phases.into_iter().find(|(words, _)| message.starts_with(words)).map(|(_, mishap)| mishap)
}

fn undecided(word: &str) -> Option<Outcome> {
    Outcome::from_word(word).filter(|&outcome| !outcome.is_failure() && outcome != Outcome::Passed)
}

fn tag(text: &str) -> Option<Outcome> {
    marks(text).filter_map(undecided).min()
}

/// tspec's own reason for a skip opens with the outcome. JUnit 5 puts its own words before that.
fn worded_skip(message: &str) -> Option<Outcome> {
    message.lines().next()?.split(": ").find_map(|part| undecided(part.trim_end_matches(':')))
}

fn worded_step(text: &str) -> Option<usize> {
    text.split("step ")
        .skip(1)
        .find_map(|rest| rest.split_once([':', ','])?.0.parse::<usize>().ok()?.checked_sub(1))
}

/// The ids that a text names as `#ID`.
pub(super) fn requirements(text: &str) -> Vec<String> {
    let ids = text.split('#').skip(1).filter_map(|rest| {
        rest.split(|next: char| !next.is_alphanumeric() && !"_-.".contains(next)).next()
    });
    let ids = ids.map(|id| id.trim_end_matches(['-', '.'])).filter(|id| !id.is_empty());
    ids.map(str::to_owned).collect()
}
