//! Moves the strings of an event from its batch's symbols to the judge's own.
//!
//! A field such as a car's name has few values, so the latest translations are kept, and most events
//! need no string hashed or compared.

use super::judge::Judge;
use crate::diagnostic::{Code, Diagnostic, Undecided};
use crate::ir::{Epoch, Texts};
use crate::model::{EventId, RuleId};

const BLANK_KEY: Code = Code::undecided("W0741", Undecided::Guessed);

const KEPT: usize = 256;

#[derive(Clone, Copy)]
struct Translation {
    epoch: Epoch,
    foreign: i64,
    own: i64,
}

pub(super) struct Adoptions {
    recent: Box<[Option<Translation>; KEPT]>,
    /// Each word of a kind of event that has been empty, with the first place where it was.
    blanks: Vec<((usize, usize), String)>,
}

impl Adoptions {
    pub fn new() -> Self {
        Self { recent: Box::new([None; KEPT]), blanks: Vec::new() }
    }

    /// The judge's own symbols have been swept.
    pub fn forget(&mut self) {
        self.recent.fill(None);
    }
}

impl Judge<'_> {
    #[inline(always)]
    pub(super) fn adopt_strings(&mut self, kind: usize, row: &mut [i64], texts: &Texts) {
        if self.texts.size() > self.sweep_size {
            self.sweep();
        }
        let plan = self.plan;
        for &word in &plan.layouts[kind].strings {
            let foreign = row[word];
            row[word] = match self.adoptions.recent[foreign as usize % KEPT] {
                Some(known) if (known.epoch, known.foreign) == (texts.epoch(), foreign) => {
                    known.own
                }
                _ => self.adopt_anew((kind, word), foreign, texts),
            };
        }
    }

    #[inline(never)]
    fn adopt_anew(&mut self, field: (usize, usize), foreign: i64, texts: &Texts) -> i64 {
        let own = self.texts.adopt(foreign, texts);
        // An absent field's word reads as empty too, and may yet become a symbol.
        if !texts.get(foreign).is_empty() {
            let translation = Translation { epoch: texts.epoch(), foreign, own };
            self.adoptions.recent[foreign as usize % KEPT] = Some(translation);
        } else if self.adoptions.blanks.iter().all(|(known, _)| *known != field) {
            self.adoptions.blanks.push((field, self.place()));
        }
        own
    }

    /// Events whose `per` field is blank are judged as of one value, though they may be of many.
    pub(super) fn blank_key(&self, rules: &[RuleId]) -> Option<Diagnostic> {
        let (model, blanks) = (self.job.model, &self.adoptions.blanks);
        rules.iter().filter_map(|&rule| model[rule].per.as_ref()).find_map(|per| {
            let ((kind, _), place) = blanks.iter().find(|&&((kind, word), _)| {
                let field = per.field_of(EventId(kind));
                field.is_some_and(|field| self.plan.layouts[kind].words[field] == Some(word))
            })?;
            let (event, name) = (&model.events[*kind].header.name, &per.name.text);
            let problem = BLANK_KEY
                .at(per.name.span, format!("{place}: this `{event}` has a blank `{name}`"));
            let problem = problem.here("all such events were taken to be of one value");
            Some(problem.hint(format!("fill it in, or add `{name} != \"\"` to the event's `when`")))
        })
    }
}
