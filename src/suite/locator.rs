//! Where in a test a failure is, in a form that survives any runner's report: `[tspec 3.2]`.
//!
//! Positions are enough, since the fingerprint beside them vouches for the test's steps and checks.
//! Users' stored results hold these texts, so they must stay as they are.

use std::fmt;

use crate::options::{Word, words};

words! {
    /// What stopped a test, when it was nothing that the system was found to do. It is an error of the run.
    pub(crate) enum Mishap {
        SetUp = "set-up",
        TearDown = "tear-down",
        /// The driver of a live run hung, died or lacked a method, or the user ended the run.
        Interrupted = "interrupted",
    }
}

/// Steps and checks count from 0 here, and from 1 in the text, where step 0 is the start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Locator<'a> {
    /// `[tspec 3]`. With no step, the start.
    Step { step: Option<usize> },
    /// `[tspec 3.2]`. With no step, a check at the start.
    Check { step: Option<usize>, check: usize },
    /// `[tspec 3 rule NAME]`, or `[tspec rule NAME]` where the step is not known.
    Rule { step: Option<usize>, name: &'a str },
    /// `[tspec set-up]`
    Outside(Mishap),
    /// `[tspec #ID]`, where the run that failed had other steps than the test.
    Requirement(&'a str),
}

/// What follows `tspec` in each `[tspec …]` of a text.
pub(crate) fn marks(text: &str) -> impl Iterator<Item = &str> {
    text.split("[tspec ").skip(1).filter_map(|rest| Some(rest.split_once(']')?.0))
}

impl<'a> Locator<'a> {
    pub fn all_in(text: &'a str) -> impl Iterator<Item = Self> {
        marks(text).filter_map(Self::parse)
    }

    /// The texts before and after the step's number, for code that knows it only as it runs.
    pub fn around_step(check: Option<usize>) -> [String; 2] {
        ["[tspec ".to_owned(), check.map_or("]".to_owned(), |check| format!(".{}]", check + 1))]
    }

    fn parse(mark: &'a str) -> Option<Self> {
        let position = |number: &str| number.parse::<usize>().ok().map(|it| it.checked_sub(1));
        Some(if let Some(mishap) = Mishap::from_word(mark) {
            Self::Outside(mishap)
        } else if let Some(id) = mark.strip_prefix('#') {
            Self::Requirement(id)
        } else if let Some(name) = mark.strip_prefix("rule ") {
            Self::Rule { step: None, name }
        } else if let Some((step, name)) = mark.split_once(" rule ") {
            Self::Rule { step: position(step)?, name }
        } else if let Some((step, check)) = mark.split_once('.') {
            Self::Check { step: position(step)?, check: position(check)?? }
        } else {
            Self::Step { step: position(mark)? }
        })
    }
}

impl fmt::Display for Locator<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let number = |step: Option<usize>| step.map_or(0, |step| step + 1);
        match *self {
            Self::Step { step } => write!(formatter, "[tspec {}]", number(step)),
            Self::Check { step, check } => {
                write!(formatter, "[tspec {}.{}]", number(step), check + 1)
            }
            Self::Requirement(id) => write!(formatter, "[tspec #{id}]"),
            Self::Outside(mishap) => write!(formatter, "[tspec {}]", mishap.word()),
            Self::Rule { step: None, name } => write!(formatter, "[tspec rule {name}]"),
            Self::Rule { step, name } => write!(formatter, "[tspec {} rule {name}]", number(step)),
        }
    }
}
