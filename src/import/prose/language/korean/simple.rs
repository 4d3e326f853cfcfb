//! One Korean clause as a simple sentence: positive, and with its verb in the dictionary form.

use super::super::words::{Word, join, span_of, trimmed};
use super::super::{Analysis, Clause, Force, LISTED_ELSEWHERE, Side, Tree};
use super::comparison::{comparison, deadline};
use super::morphemes::{Particle, Predicate, Role, noun};
use super::voice;

#[derive(Clone, Debug)]
pub(super) struct Simple {
    pub words: Vec<Word>,
    /// The stem.
    pub verb: Option<Word>,
    pub is_negated: bool,
}

impl Simple {
    /// Takes off the auxiliaries of obligation and negation, from the outside in.
    pub fn of(words: Vec<Word>, verb: Option<Word>, side: Side) -> Self {
        let mut simple = Self { words: trimmed(&words).to_vec(), verb, is_negated: false };
        while simple.peel(side).is_some() {}
        simple
    }

    fn peel(&mut self, side: Side) -> Option<()> {
        let verb = self.verb.clone()?;
        if let Some(root) = verb.text.strip_suffix('없') {
            self.verb = Some(verb.respelt(&format!("{root}있")));
            self.is_negated ^= true;
            return Some(());
        }
        let last = self.words.len().checked_sub(1)?;
        let before = &self.words[last];
        let inner = Predicate::at(&self.words, last);
        let role = inner.as_ref().map(|inner| inner.role);
        let is_denial = before.is("안 못 아니");
        let forbidden = Predicate::at(&self.words, last.saturating_sub(1)).filter(|found| {
            is_denial && verb.is("되") && matches!(found.ending, "면" | "서는" | "도")
        });
        let (stem, length, negates) = match verb.text.as_str() {
            _ if forbidden.is_some() => (forbidden?.stem, 2, true),
            stem if is_denial => (stem.to_owned(), 1, true),
            "않" | "못하" | "아니하" | "말" if role == Some(Role::Negating) => {
                (inner?.stem, 1, true)
            }
            "아니" => (format!("{}이", noun(before)), 1, true),
            "하" | "되"
                if side == Side::Result && role == Some(Role::Condition(Force::Necessary)) =>
            {
                (inner?.stem, 1, false)
            }
            // 표시하도록 한다 is a way of saying "shall", and 않도록 one of "shall not".
            "하" if inner.as_ref().is_some_and(|inner| inner.ending == "도록")
                && voice::causee(&self.words).is_none()
                || inner.as_ref().is_some_and(|inner| inner.is("않") && verb.is("하")) =>
            {
                (inner?.stem, 1, false)
            }
            "상태이" if role == Some(Role::Adnominal) && Particle::of(before).is_none() => {
                (inner?.stem, 1, false)
            }
            _ => return None,
        };
        let first = self.words.len() - length;
        self.verb = Some(Word::new(&stem, self.words[first].span.start..verb.span.end));
        self.words.truncate(first);
        self.is_negated ^= negates;
        Some(())
    }

    pub fn text(&self) -> String {
        let verb = self.verb.iter().map(|verb| verb.respelt(&format!("{}다", verb.text)));
        join(&self.words.iter().cloned().chain(verb).collect::<Vec<_>>())
    }

    pub fn clause(self, analysis: &mut Analysis) -> Tree {
        let span = span_of(&self.words.iter().chain(&self.verb).cloned().collect::<Vec<_>>());
        if self.words.iter().any(|word| word.is("다음 다음의 아래 아래의 다음과"))
            && self
                .words
                .iter()
                .any(|word| word.text.starts_with("조건") || word.is("중 같이 같은"))
        {
            analysis.guess(span.clone(), LISTED_ELSEWHERE);
        }
        let agentive = voice::without_passive(&self);
        let plain = agentive.as_ref().unwrap_or(&self);
        let statement = plain.text();
        let active = voice::without_causative(plain)
            .map_or_else(|| statement.clone(), |active| active.text());
        let timed = deadline(plain);
        let meaning = voice::meaning(timed.as_ref().map_or(plain, |(_, untimed)| untimed));
        let (comparison, deadline) = (comparison(&self), timed.map(|(deadline, _)| deadline));
        Tree::Clause(Box::new(Clause {
            span,
            statement,
            active,
            is_negated: self.is_negated,
            meaning,
            comparison,
            deadline,
        }))
    }
}
