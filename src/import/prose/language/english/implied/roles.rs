//! What the readers of implied conditions ask of a phrase: whether it names a person, an event or
//! a behaviour, and how it reads as a clause.

use super::super::super::words::{Word, any_phrase, is_among, trimmed};
use super::super::classes::*;
use super::super::clause::{Parts, is_plural};
use super::super::verbs::past_forms;

const PEOPLE: &str = "i you we he she they user customer client admin administrator operator driver
    owner member visitor guest manager employee student teacher person people staff player buyer
    seller author editor moderator patient passenger pilot applicant subscriber anyone";
const MACHINES: &str = "it this that these which system subsystem software application app device
    controller server service platform module unit component tool product program function";
const EVENTS: &str = "click double-click tap press keypress swipe failure timeout time-out loss
    attempt expiry expiration receipt reception detection activation deactivation violation
    completion submission cancellation confirmation deletion removal insertion arrival launch
    start startup start-up restart reboot reset shutdown power-up power-on boot login log-in logon
    logout log-out sign-in sign-up registration installation error fault success exit entry
    overflow interruption outage inactivity update change selection approval rejection request demand";
const TEXTS: &str = "requirement specification section chapter table figure standard";
/// Only a person does these.
const GESTURES: &str = "click tap press swipe drag scroll hover touch type tick dial";
/// A person does these, but so may the system.
const INPUTS: &str = "push select choose enter hold scan submit toggle check pull turn confirm
    insert upload pick fill accept activate";

/// The noun that a phrase is about.
pub(super) fn head(phrase: &[Word]) -> Option<&Word> {
    let is_end = |word: &Word| word.is_preposition() || word.is("who which whose");
    phrase.split(is_end).next()?.iter().rfind(|word| !word.is_aside())
}

pub(super) fn is_noun_among(word: &Word, nouns: &str) -> bool {
    let is_plural_of =
        |ending| word.lower.strip_suffix(ending).is_some_and(|one| is_among(one, nouns));
    word.is(nouns) || is_plural_of("s") || is_plural_of("es")
}

pub(super) fn is_person(word: &Word) -> bool {
    is_noun_among(word, PEOPLE)
}

/// It acts of itself, so what it brings about has no condition.
pub(crate) fn is_actor(word: &Word) -> bool {
    is_person(word) || is_noun_among(word, MACHINES)
}

pub(super) fn is_event(phrase: &[Word]) -> bool {
    head(phrase).is_some_and(|head| is_noun_among(head, EVENTS))
}

pub(super) fn is_verb_among(word: &Word, bases: &str) -> bool {
    word.verb().is_some_and(|verb| is_among(verb.base, bases))
}

/// Also "double-clicking" and "long-pressing".
pub(super) fn is_gesture(word: &Word) -> bool {
    is_verb_among(&word.respelt(word.lower.rsplit('-').next().unwrap_or_default()), GESTURES)
}

pub(super) fn is_input(word: &Word) -> bool {
    is_gesture(word) || is_verb_among(word, INPUTS)
}

pub(crate) fn is_denial(words: &[Word]) -> bool {
    words.iter().any(|word| {
        word.is("not no never nothing nobody none neither unable impossible")
            || is_verb_among(word, "prevent prohibit forbid refuse reject deny inhibit")
    })
}

pub(super) fn is_permission(words: &[Word]) -> bool {
    words.iter().any(|word| {
        word.is_modal() && word.is("can may")
            || word.is("able possible allowed permitted allow allows let lets")
    })
}

/// The parts of a single clause that says what happens or shall, and not what did or might.
pub(super) fn behaviour(words: &[Word]) -> Option<Parts> {
    let parts = match main_verb(words) {
        Some((verb, _)) if words[0].is_gerund() || words[0].is_preposition() => {
            Parts::around(words, verb)
        }
        _ => Parts::of(words),
    };
    let finite = parts.verbs.iter().find(|word| !word.is_adverb() && !word.is("no longer"))?;
    let is_past = finite.is("was were had did could might would")
        || finite.is("has have") && parts.verbs.last().is_some_and(Word::is_participle)
        || finite.verb().is_some_and(|verb| verb.is_past && !verb.is_base);
    let defines = finite.is(BE)
        && parts.verbs.len() == 1
        && parts.rest.first().is_some_and(|first| first.is(ARTICLES) || first.is("to that"))
        && !parts.subject.iter().any(|word| word.is("there"));
    let is_guessed = main_verb(words).is_some_and(|(_, found)| found == Evidence::Slight)
        && !is_imperative(words);
    let is_about_text = parts
        .subject
        .windows(2)
        .any(|pair| pair[0].is("this these") && is_noun_among(&pair[1], TEXTS));
    (!is_past && !defines && !is_guessed && !is_about_text).then_some(parts)
}

/// Whether a phrase at the end of `parts` might belong to another verb than theirs.
pub(super) fn has_further_clause(parts: &Parts) -> bool {
    let rest = &parts.rest;
    (0..rest.len()).any(|at| {
        let has_verb =
            || main_verb(&rest[at + 1..]).is_some_and(|(_, found)| found == Evidence::Strong);
        subordinates(rest, at)
            || rest[at].is("that : ;")
            || any_phrase(&rest[at..], "in order to").is_some()
            || (rest[at].is(CONJUNCTIONS) || rest[at].is_comma()) && has_verb()
    })
}

/// Without "Note:", "However," or "In addition,".
pub(super) fn without_preamble(words: &[Word]) -> &[Word] {
    const LINKING: &str = "in addition | in general | as a result | for example | for instance | however | furthermore
        | moreover | also | additionally | similarly | finally | therefore | thus | hence";
    let label = words.iter().take(4).position(|word| word.text == ":");
    let label = label.filter(|&at| !words[..at].iter().any(Word::is_auxiliary));
    let words = &words[label.map_or(0, |at| at + 1)..];
    trimmed(&words[any_phrase(words, LINKING).unwrap_or(0)..])
}

/// "During start-up and shutdown" and "only owners and admins" ask for one of the two.
pub(crate) fn alternatives(phrase: &[Word]) -> Vec<Word> {
    let is_list = main_verb(phrase).is_none_or(|(_, found)| found < Evidence::Strong)
        && !phrase.iter().any(|word| word.is("between with") || word.is(RELATIVES));
    let either =
        |word: &Word| if is_list && word.is("and") { word.respelt("or") } else { word.clone() };
    phrase.iter().filter(|word| !(is_list && word.is("both"))).map(either).collect()
}

/// "Opens the editor" as "the editor is opened", if its object is plain. `verbs` end with the main one.
pub(super) fn passive(verbs: &[Word], object: &[Word]) -> Option<Vec<Word>> {
    let (verb, auxiliaries) = verbs.split_last()?;
    let object = &object[usize::from(object.first()?.is("on") && is_gesture(verb))..];
    let is_end = |word: &Word| {
        word.is_preposition() || word.is_adverb() || word.is("twice once up down out off back")
    };
    let (noun, rest) = object.split_at(object.iter().position(is_end).unwrap_or(object.len()));
    let first = noun.first()?;
    let is_plain =
        (first.is_determiner() || first.is_group() && !first.is_aside() || first.is_capitalised())
            && !noun[1..]
                .iter()
                .any(|word| word.is_determiner() || word.is(SUBJECT_PRONOUNS) || word.is("times"))
            && !object
                .iter()
                .any(|word| word.is(CONJUNCTIONS) || word.is(RELATIVES) || word.is_punctuation());
    let mut group: Vec<_> =
        auxiliaries.iter().filter(|word| !word.is("do does")).cloned().collect();
    match group.iter().any(Word::is_modal) {
        true => group.push(verb.respelt("be")),
        false => group.insert(0, verb.respelt(if is_plural(noun) { "are" } else { "is" })),
    }
    group.push(verb.respelt(&past_forms(verb.verb()?.base).1));
    is_plain.then(|| [noun, &group, rest].concat())
}

/// "Pressing the button" as "the button is pressed", so that the two are one cause.
pub(super) fn as_clause(phrase: &[Word]) -> Vec<Word> {
    let clause = |act: &[Word]| {
        let joint = usize::from(act.last()?.is("and or"));
        let (act, joint) = act.split_at(act.len() - joint);
        let (verb, object) = act.split_first().filter(|(verb, _)| verb.is_gerund())?;
        Some([&passive(std::slice::from_ref(verb), object)?, joint].concat())
    };
    let clauses: Option<Vec<_>> =
        phrase.split_inclusive(|word| word.is("and or")).map(clause).collect();
    clauses.map_or_else(|| phrase.to_vec(), |clauses| clauses.concat())
}

/// Without the comma of "in this case, …", which would make an effect of the words before it.
pub(super) fn as_one_clause(words: &[Word]) -> Vec<Word> {
    let mut words = words.to_vec();
    if let Some(comma) = words.iter().position(Word::is_comma)
        && (words[0].is_preposition() || words[0].is_gerund())
        && main_verb(&words[..comma]).is_none()
        && super::super::leading_cue(&words).is_none()
    {
        words.remove(comma);
    }
    words
}
