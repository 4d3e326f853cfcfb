//! One English clause as a simple sentence: positive, and active where it names who acts.

use super::super::words::{Word, is_among, join, phrase_length, span_of, trimmed};
use super::super::{Analysis, Clause, LISTED_ELSEWHERE, Meaning, Tree};
use super::classes::*;
use super::comparison::{comparison, deadline};
use super::verbs::{past_forms, third_person};

const MASS_NOUNS: &str =
    "data information power fuel water traffic input output access feedback pressure
    voltage current memory space time action equipment software hardware content activity";
/// After their passives, "by" gives an amount or a means.
const MEASURED: &str =
    "increase decrease reduce multiply divide delay extend limit follow precede replace sort
    order identify define determine represent indicate exceed";

#[derive(Clone, Debug, Default)]
pub(super) struct Parts {
    pub subject: Vec<Word>,
    /// Auxiliaries, the main verb, and the adverbs among them. Empty if no verb was found.
    pub verbs: Vec<Word>,
    pub rest: Vec<Word>,
}

impl Parts {
    pub fn of(words: &[Word]) -> Self {
        let verb = if is_imperative(words) {
            words.iter().position(|word| !word.is_adverb() && !word.is("please"))
        } else {
            main_verb(words).map(|(at, _)| at)
        };
        let Some(verb) = verb.filter(|&verb| !is_elliptical(words) || words[verb].is_auxiliary())
        else {
            return Self { rest: words.to_vec(), ..Self::default() };
        };
        Self::around(words, verb)
    }

    /// `verb` is the place of the finite one.
    pub fn around(words: &[Word], verb: usize) -> Self {
        let is_before_verb =
            |word: &&Word| word.is_adverb() && !word.is("either both") || word.is("no longer");
        let start = verb - words[..verb].iter().rev().take_while(is_before_verb).count();
        let end = group_end(words, verb);
        Self {
            subject: trimmed(&words[..start]).to_vec(),
            verbs: words[start..end].to_vec(),
            rest: words[end..].to_vec(),
        }
    }

    fn words(&self) -> Vec<Word> {
        [&self.subject[..], &self.verbs, &self.rest].concat()
    }

    /// With its verb in agreement.
    pub fn with_subject(&self, subject: Vec<Word>) -> Self {
        let mut parts = Self { subject, ..self.clone() };
        if !is_plural(&parts.subject) {
            let verb = &mut parts.verbs[0];
            match verb.lower.as_str() {
                "are" => *verb = verb.respelt("is"),
                "were" => *verb = verb.respelt("was"),
                "have" | "do" => *verb = verb.respelt(&third_person(&verb.lower)),
                base if verb.verb().is_some_and(|verb| verb.is_base) => {
                    *verb = verb.respelt(&third_person(base))
                }
                _ => {}
            }
        }
        parts
    }

    pub fn is_passive(&self) -> bool {
        self.verbs.iter().any(|word| word.is(BE))
            && self.verbs.last().is_some_and(Word::is_participle)
    }

    /// Whether it ends where no noun can be added to a list.
    pub fn is_closed(&self) -> bool {
        let is_copula = self.verbs.iter().any(|word| word.is(BE));
        match &self.rest[..] {
            [] => {
                is_copula
                    || self
                        .verbs
                        .last()
                        .and_then(Word::verb)
                        .is_some_and(|verb| verb.is_intransitive())
            }
            [only] => only.is_adjective() || only.is_adverb(),
            _ => false,
        }
    }

    /// Where the verbs are negated.
    pub fn negation(&self) -> Option<usize> {
        let is_negation = |at: &usize| {
            self.verbs[*at].is("not never neither no")
                && !self.verbs.get(at + 1).is_some_and(|next| next.is("only"))
        };
        (0..self.verbs.len()).find(is_negation)
    }

    pub fn remove_negation(&mut self) -> bool {
        let Some(at) = self.negation() else { return false };
        self.verbs.remove(at);
        self.verbs.retain(|word| !word.is("longer yet"));
        // "Does not exist" is "exists".
        if let [auxiliary, .., verb] = &mut self.verbs[..]
            && auxiliary.is("do does did")
        {
            match auxiliary.lower.as_str() {
                "does" => *verb = verb.respelt(&third_person(&verb.lower)),
                "did" => *verb = verb.respelt(&past_forms(&verb.lower).0),
                _ => {}
            }
            self.verbs.remove(0);
        }
        true
    }

    pub fn clause(mut self, analysis: &mut Analysis) -> Tree {
        let span = span_of(&self.words());
        let written = self.words();
        self.verbs.retain(|word| !word.is("either"));
        if self.subject.len() > 1 && self.subject[0].is("either") && !self.subject[1].is("of") {
            self.subject.remove(0);
        }
        let is_universal = self.subject.first().is_some_and(|first| first.is("all every both"));
        let is_existential = self.subject.first().is_some_and(|first| first.is("any some either"))
            || phrase_length(&self.subject, "one of").is_some();
        let mut is_negated = self.remove_negation();
        if is_negated && (is_universal || is_existential) {
            analysis.guess(
                span.clone(),
                "`not` is taken to deny the whole clause, with its `all` or `any`",
            );
        }
        is_negated ^= affirm(&mut self.subject) ^ affirm(&mut self.rest);
        if self.words().is_empty() {
            self.rest = written;
        }
        let words = self.words();
        if words.last().is_some_and(|last| last.is("following follows"))
            || (0..words.len()).any(|at| phrase_length(&words[at..], "of the following").is_some())
        {
            analysis.guess(span.clone(), LISTED_ELSEWHERE);
        } else if self.subject.iter().any(|word| word.is("not")) {
            analysis
                .guess(span.clone(), "the `not` in this subject is kept as part of the statement");
        } else if words
            .windows(2)
            .any(|pair| pair[1].is(": where") || pair[0].is(", such") && pair[1].is("which that"))
        {
            analysis
                .guess(span.clone(), "a further clause in here is kept as part of the statement");
        }
        let statement = join(&words);
        let comparison = comparison(&words);
        let active =
            self.active().map_or_else(|| statement.clone(), |active| join(&active.words()));
        let deadline = deadline(&words).map(|(deadline, untimed)| {
            let timing = words.iter().filter(|word| !untimed.contains(word));
            analysis.read_cues.extend(timing.map(|word| word.span.clone()));
            self = Self::of(&untimed);
            deadline
        });
        let meaning = self.active().unwrap_or(self).meaning();
        Tree::Clause(Box::new(Clause {
            span,
            statement,
            active,
            is_negated,
            meaning,
            comparison,
            deadline,
        }))
    }

    /// "Negotiations are broken by them" is "they break negotiations".
    fn active(&self) -> Option<Self> {
        let participle = self.verbs.last().filter(|_| self.is_passive())?;
        let base = participle.verb().filter(|verb| !is_among(verb.base, MEASURED))?.base;
        let by = self.rest.iter().position(|word| word.is("by"))?;
        let after = &self.rest[by + 1..];
        let length = after.iter().position(|word| {
            word.is_preposition() && !word.is("of") || word.is_punctuation() || word.is_adverb()
        });
        let (agent, tail) = after.split_at(length.unwrap_or(after.len()));
        let first = agent.first().filter(|first| {
            !first.is_number() && !first.is_gerund() && !first.is("default means")
        })?;
        if self.subject.is_empty()
            || self.rest[..by].iter().any(|word| word.is_participle() || word.is(RELATIVES))
        {
            return None;
        }
        let recased = |words: &[Word], from: [&str; 5], to: [&str; 5]| -> Vec<Word> {
            let recase = |word: &Word| {
                from.iter()
                    .position(|pronoun| word.lower == *pronoun)
                    .map_or(word.clone(), |at| word.respelt(to[at]))
            };
            words.iter().map(recase).collect()
        };
        let (subjects, objects) =
            (["I", "he", "she", "we", "they"], ["me", "him", "her", "us", "them"]);
        let subject =
            if agent.len() == 1 { recased(agent, objects, subjects) } else { agent.to_vec() };
        let mut object = recased(&self.subject, subjects, objects);
        if object[0].span.start == 0
            && object[0].text.chars().skip(1).all(char::is_lowercase)
            && (object[0].is_determiner() || object[0].is_plural())
        {
            object[0] = object[0].respelt(&object[0].lower);
        }
        let finite = &self.verbs[0];
        let verb = match () {
            _ if finite.is_modal() => base.to_owned(),
            _ if finite.is("was were has have had") => past_forms(base).0,
            _ if is_plural(&subject) => base.to_owned(),
            _ => third_person(base),
        };
        let kept = self.verbs.iter().filter(|word| word.is_modal() || word.is_adverb()).cloned();
        let verbs = kept.chain([first.respelt(&verb)]).collect();
        Some(Self { subject, verbs, rest: [&object, &self.rest[..by], tail].concat() })
    }

    fn meaning(&self) -> Meaning {
        let key = |words: &[Word]| {
            let is_kept = |word: &&Word| {
                !(word.is_punctuation()
                    || word.is("immediately automatically then")
                    || word.is_determiner() && word.is(ARTICLES))
            };
            words
                .iter()
                .filter(is_kept)
                .map(|word| word.lower.as_str())
                .collect::<Vec<_>>()
                .join(" ")
        };
        let main = self.verbs.iter().rfind(|word| !word.is_adverb());
        let verb = main.map_or("", |word| match word.verb() {
            _ if word.is(BE) => "be",
            _ if word.is("has have had") => "have",
            Some(verb) => verb.base,
            None => &word.lower,
        });
        // What may happen is not what does.
        let mood =
            if self.verbs.iter().any(|word| word.is("can could may might")) { "can" } else { "" };
        let adverbs: Vec<_> = self
            .verbs
            .iter()
            .filter(|word| word.is_adverb() && !word.is("only also"))
            .cloned()
            .collect();
        let has_object = !self.is_passive()
            && verb != "be"
            && self.rest.first().is_some_and(|first| {
                first.starts_object() || is_content(first) && !first.is_adjective()
            });
        let (agent, patient) = if has_object {
            (key(&self.subject), String::new())
        } else {
            (String::new(), key(&self.subject))
        };
        let core = [mood, verb, &patient, &key(&self.rest), &key(&adverbs)]
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join(" ");
        let is_local = self.verbs.is_empty() && is_elliptical(&self.rest)
            || self
                .subject
                .iter()
                .chain(&self.rest)
                .any(|word| word.is("it they them this these those its their he she so"));
        Meaning { agent, core, is_local }
    }
}

pub(super) fn is_plural(subject: &[Word]) -> bool {
    let head = subject.split(Word::is_preposition).next().unwrap_or_default();
    head.iter().rfind(|word| !word.is_aside()).is_some_and(Word::is_plural)
        || head.iter().any(|word| word.is("and"))
}

/// Takes the negation off the start of a phrase, and says whether there was one.
fn affirm(phrase: &mut Vec<Word>) -> bool {
    let Some(first) = phrase.first().cloned() else { return false };
    let next = phrase.get(1);
    let positive = match first.lower.as_str() {
        "no" if next.is_some_and(|next| next.is("one")) => {
            phrase.remove(1);
            "someone"
        }
        "no" if next.is_none() => return false,
        "no" => {
            let noun = phrase[1..].iter().take_while(|word| is_content(word)).last();
            let is_comparative = phrase.get(2).is_some_and(|word| word.is("than"));
            match noun.filter(|noun| {
                !is_comparative && !noun.is_plural() && !noun.is(MASS_NOUNS) && !noun.is_gerund()
            }) {
                Some(_) if phrase[1].is("further other more such") => "",
                Some(_)
                    if phrase[1].lower.starts_with(['a', 'e', 'i', 'o'])
                        || phrase[1].lower.starts_with("un") =>
                {
                    "an"
                }
                Some(_) => "a",
                None => "",
            }
        }
        "not" if next.is_some_and(|next| !next.is("only")) => "",
        "none" if next.is_some_and(|next| next.is("of")) => "any",
        "neither" if next.is_some_and(|next| next.is("of") || is_content(next)) => "either",
        "neither" => "",
        "nothing" => "something",
        "nobody" => "somebody",
        _ => return false,
    };
    phrase.splice(..1, (!positive.is_empty()).then(|| first.respelt(positive)));
    true
}

/// "Should the pump fail" is "the pump fails".
pub(super) fn uninverted(words: &[Word]) -> Vec<Word> {
    let is_verb = |&at: &usize| {
        !words[at - 1].needs_more()
            && (words[at].is("be have not") || words[at].verb().is_some_and(|verb| verb.is_base))
    };
    let is_sure = |&at: &usize| words[at].verb().is_none_or(|verb| !verb.is_also_noun);
    let candidates = (1..words.len()).filter(is_verb);
    let Some(at) = candidates.clone().find(is_sure).or(candidates.clone().next_back()) else {
        return words.to_vec();
    };
    finite(&words[..at], &words[at..])
}

/// The present tense of a predicate that starts with an infinitive, or with "not" and one.
pub(super) fn finite(subject: &[Word], predicate: &[Word]) -> Vec<Word> {
    let (verb, is_many) = (&predicate[0], is_plural(subject));
    let negation = usize::from(verb.is("not"));
    let finite = match predicate.get(negation) {
        Some(next) if next.is("be") => {
            let be = match subject {
                [only] if only.is("i") => "am",
                _ if is_many => "are",
                _ => "is",
            };
            return [
                subject,
                &[verb.respelt(be)],
                &predicate[..negation],
                &predicate[negation + 1..],
            ]
            .concat();
        }
        _ if negation == 1 => vec![verb.respelt(if is_many { "do" } else { "does" }), verb.clone()],
        _ if is_many => vec![verb.clone()],
        _ => vec![verb.respelt(&third_person(&verb.lower))],
    };
    [subject, &finite, &predicate[1..]].concat()
}

/// "Only after X can the user post" and "not until X can …" are "only after X, the user can post".
pub(super) fn after_only(words: &[Word]) -> Vec<Word> {
    let is_inverted = |&at: &usize| {
        (words[at].is_modal() || words[at].is("does do is are"))
            && (words[at + 1].is_determiner() || words[at + 1].is(SUBJECT_PRONOUNS))
    };
    let restored = || {
        let cue = match words {
            [not, until, ..] if not.is("not") && until.is("until") => {
                [not.respelt("only"), until.respelt("after")]
            }
            [only, next, ..] if only.is("only") && next.is("if when after once while upon") => {
                [only.clone(), next.clone()]
            }
            _ => return None,
        };
        // Nothing is inverted in "only if it is the last one, the file is kept".
        let modal = (3..words.len() - 1).rfind(is_inverted).filter(|&at| {
            !words[at].is(BE)
                || !words[at..].iter().any(Word::is_comma)
                    && main_verb(&words[at + 1..]).is_none_or(|(_, found)| found < Evidence::Strong)
        })?;
        let is_passive = words[modal].is(BE);
        let is_verb = |&at: &usize| {
            let is_base = words[at].is("be") || words[at].verb().is_some_and(|verb| verb.is_base);
            !words[at - 1].needs_more()
                && if is_passive { words[at].is_participle() } else { is_base }
        };
        let verb = (modal + 2..words.len()).find(is_verb)?;
        let (subject, predicate) = (&words[modal + 1..verb], &words[verb..]);
        let result = match words[modal].is_modal() || is_passive {
            true => [subject, &words[modal..=modal], predicate].concat(),
            false => finite(subject, predicate),
        };
        Some([&cue, trimmed(&words[2..modal]), &[words[modal].respelt(",")], &result].concat())
    };
    restored().unwrap_or_else(|| words.to_vec())
}
