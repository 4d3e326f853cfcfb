//! A subject that holds its own condition: "a frame that fails the check", "files larger than
//! 10 MB", "users without a licence", "an expired token".

use super::super::super::words::{Word, trimmed};
use super::super::classes::*;
use super::super::clause::{Parts, finite, is_plural};
use super::super::comparison::starts_comparison;
use super::Halves;
use super::roles::*;

/// They pick out some of a kind, where other adjectives name the kind.
pub(super) const SELECTIVE: &str =
    "invalid valid incorrect wrong failed successful unsuccessful expired
    missing duplicate malformed corrupt corrupted unauthorised unauthorized unauthenticated
    authenticated unregistered logged-in logged-out signed-in blocked banned suspended overdue";

pub(super) struct Narrowed {
    /// What must be true of the noun.
    pub cause: Vec<Word>,
    /// The phrase without it.
    pub noun: Vec<Word>,
    pub is_negative: bool,
}

/// After "only", any adjective or participle narrows: that is `is_restricted`.
pub(super) fn narrowed(phrase: &[Word], is_restricted: bool) -> Option<Narrowed> {
    let is_qualifier = |&at: &usize| {
        let counts = phrase[at - 1].is_plural() || !phrase[at].is_preposition();
        phrase[at].is("that which who where with without")
            || counts && starts_comparison(&phrase[at..])
    };
    let (noun, predicate, is_negative) = match (1..phrase.len()).find(is_qualifier) {
        Some(at) => {
            let (noun, word, rest) = (&phrase[..at], &phrase[at], trimmed(&phrase[at + 1..]));
            let first = rest.first()?;
            let has_verb = first.is_auxiliary()
                || first.verb().is_some_and(|verb| verb.is_third || verb.is_base);
            let predicate = match word.lower.as_str() {
                "that" | "which" | "who" => has_verb.then(|| rest.to_vec())?,
                "where" => {
                    let is_clause =
                        main_verb(rest).is_some() && !noun.iter().any(Word::is_punctuation);
                    return is_clause.then(|| Narrowed {
                        cause: rest.to_vec(),
                        noun: noun.to_vec(),
                        is_negative: false,
                    });
                }
                // In "the data associated with it" the preposition belongs to the word before.
                "with"
                    if noun[at - 1].is_participle()
                        || noun[at - 1].is_adjective()
                        || !is_restricted
                            && !noun[at - 1].is_plural()
                            && !noun[0].is("a an any each every") =>
                {
                    return None;
                }
                "with" | "without" => agreeing(noun, &word.respelt("have"), rest),
                _ => agreeing(noun, &word.respelt("be"), &phrase[at..]),
            };
            (noun.to_vec(), predicate, word.is("without"))
        }
        None => {
            let (determiner, rest) = phrase.split_at(usize::from(phrase.first()?.is_determiner()));
            let (adjective, rest) = rest.split_first().filter(|(_, rest)| !rest.is_empty())?;
            let is_adjective = adjective.is_participle() || adjective.is_adjective();
            if !(adjective.is(SELECTIVE) || is_restricted && is_adjective)
                || !rest.iter().all(is_content)
            {
                return None;
            }
            let definite =
                |word: &Word| if word.is("a an") { word.respelt("the") } else { word.clone() };
            let noun: Vec<_> =
                determiner.iter().map(definite).chain(rest.iter().cloned()).collect();
            let predicate =
                agreeing(&noun, &adjective.respelt("be"), &[adjective.respelt(&adjective.lower)]);
            (noun, predicate, false)
        }
    };
    let is_plain = !noun.iter().any(|word| {
        word.is_punctuation() || word.is_preposition() || is_restricted && word.is(CONJUNCTIONS)
    });
    // In "no user who is banned" the "no" belongs to the result.
    let any = |word: &Word| {
        if word.is("no") {
            word.respelt(if is_plural(&noun) { "the" } else { "a" })
        } else {
            word.clone()
        }
    };
    let cause = noun.iter().map(any).chain(predicate).collect();
    is_plain.then_some(Narrowed { cause, noun, is_negative })
}

fn agreeing(noun: &[Word], verb: &Word, rest: &[Word]) -> Vec<Word> {
    finite(noun, &[std::slice::from_ref(verb), rest].concat()).split_off(noun.len())
}

/// "A frame that fails the check is dropped."
pub(crate) fn relative_subject(words: &[Word]) -> Option<Halves> {
    let (verb, Evidence::Strong) = main_verb(words)? else { return None };
    let parts = Parts::around(words, verb);
    let has_relative = parts.subject.iter().any(|word| word.is("that which who where"));
    let is_past =
        words[verb].is("was were had did") || parts.subject.iter().any(|word| word.is("was were"));
    let is_plain = !parts.subject.iter().any(|word| word.is(": ;"));
    halves(parts).filter(|_| has_relative && is_plain && !is_past)
}

/// "Expired tokens shall be rejected."
pub(super) fn qualified_subject(words: &[Word]) -> Option<Halves> {
    let parts = behaviour(words)?;
    let is_rule = head(&parts.subject).is_some_and(is_person)
        || parts.verbs[0].is(OBLIGATIONS)
        || !parts.verbs[0].is("may") && !parts.subject.iter().any(|word| word.is("with"));
    halves(parts).filter(|_| is_rule)
}

fn halves(Parts { subject, verbs, rest }: Parts) -> Option<Halves> {
    if subject.first()?.is("only") {
        return None;
    }
    let Narrowed { cause, noun, is_negative } = narrowed(&subject, false)?;
    let cue: Vec<_> =
        subject.into_iter().filter(|word| !cause.contains(word) && !noun.contains(word)).collect();
    let guess = "what narrows the subject is read as a condition";
    Some(Halves { is_negative, ..Halves::new(&cause, &[noun, verbs, rest].concat(), &cue, guess)? })
}
