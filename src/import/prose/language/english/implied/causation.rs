//! Statements of cause: "A leads to B", "clicking the link opens the editor", "A, and therefore B".

use super::super::super::Force;
use super::super::super::words::{Word, any_phrase, trimmed};
use super::super::boundary::has_obligation;
use super::super::classes::*;
use super::super::clause::{Parts, finite, is_plural};
use super::super::coordination::completed;
use super::Halves;
use super::links::dependence;
use super::roles::*;
use super::subjects::SELECTIVE;

const CAUSE: &str = "a statement of cause is read as a condition";
const THEREFORE: &str = "therefore | thus | hence | consequently | as a result | as a consequence
    | for this reason | for that reason | that is why | which is why | so that | in order that | so";
const WITH_THE_RESULT: &str = "causing | triggering | leading to | resulting in | which causes
    | which triggers | which leads to | which results in";
const LEADS_TO: &str =
    "cause | causes | trigger | triggers | lead to | leads to | result in | results in
    | give rise to | gives rise to | bring about | brings about";
const COMES_FROM: &str = "caused by | triggered by | results from | result from | is the result of
    | has to do with | has something to do with | has a lot to do with | has much to do with
    | have something to do with | have a lot to do with";
const DEPENDS_ON: &str = "depend on | depends on | depend upon | depends upon";

/// "A timeout causes a retry", "a retry is caused by a timeout", "the fee depends on the weight".
pub(super) fn by_verb(words: &[Word]) -> Option<Halves> {
    (1..words.len()).find_map(|at| {
        let (phrases, length) = [LEADS_TO, COMES_FROM, DEPENDS_ON]
            .into_iter()
            .find_map(|phrases| Some((phrases, any_phrase(&words[at..], phrases)?)))?;
        let is_helper = |word: &&Word| word.is_auxiliary() || word.is("be") || word.is_adverb();
        let start = at - words[..at].iter().rev().take_while(is_helper).count();
        let (subject, helpers) = (trimmed(&words[..start]), &words[start..at]);
        let (cue, object) = words[at..].split_at(length);
        let (last, first) = (subject.last()?, object.first()?);
        let is_passive = helpers.iter().any(|word| word.is(BE));
        let agrees = match cue[0].verb() {
            Some(verb) if verb.is_participle => is_passive,
            Some(verb) if verb.is_base => {
                !is_passive
                    && (is_plural(subject)
                        || helpers.iter().any(Word::is_auxiliary)
                        || subject.iter().any(|word| word.is("and")))
            }
            _ => true,
        };
        let has_verb =
            |words: &[Word]| main_verb(words).is_some_and(|(_, found)| found == Evidence::Strong);
        let is_verb = agrees
            && !subject[0].is_preposition()
            && !last.needs_more()
            && !last.is(RELATIVES)
            && !has_verb(subject)
            && !first.is("of")
            && !first.is_auxiliary()
            && !has_obligation(object);
        // What may follow need not.
        if !is_verb
            || helpers.iter().any(|word| {
                word.is("may might could would was were") || word.is("can") && !is_passive
            })
        {
            return None;
        }
        let (cause, effect) =
            if phrases == LEADS_TO { (subject, object) } else { (object, subject) };
        let is_denied = is_denial(helpers) || subject[0].is("no");
        let (cause, effect) = (
            &cause[usize::from(cause[0].is("no"))..],
            &effect[usize::from(phrases != LEADS_TO && effect[0].is("no"))..],
        );
        let is_act = cause.first()?.is_gerund();
        if !is_act && head(cause).is_some_and(is_actor) && phrases != DEPENDS_ON {
            return None;
        }
        if phrases == DEPENDS_ON {
            return dependence(cause, effect, cue)
                .filter(|_| !is_denied && !head(effect).is_some_and(is_actor));
        }
        let mut halves = Halves::new(&as_clause(cause), &outcome(effect), cue, CAUSE)?;
        if let Some(only) =
            helpers.iter().find(|word| word.is("only")).filter(|_| phrases == COMES_FROM)
        {
            halves.cues.push(only.span.clone());
            halves.force = Force::Necessary;
        }
        if is_denied {
            // That A does not cause B never asks for B.
            if halves.effect.iter().any(|word| word.is(CONJUNCTIONS)) && has_verb(&halves.effect)
                || is_denial(&halves.effect)
            {
                return None;
            }
            halves.effect.insert(0, cue[0].respelt("not"));
            halves.force = Force::Concessive;
        }
        Some(halves)
    })
}

/// "The pump to stop" as "the pump stops".
fn outcome(words: &[Word]) -> Vec<Word> {
    let is_infinitive = |&at: &usize| {
        words[at].is("to")
            && (words[at + 1].is("be") || words[at + 1].verb().is_some_and(|verb| verb.is_base))
    };
    let is_caused = |&at: &usize| {
        words[at + 1].is("be")
            || !words[..at].iter().any(|word| word.is("attempt request failure prompt"))
    };
    match (1..words.len().saturating_sub(1)).find(is_infinitive).filter(is_caused) {
        Some(at) if at > 1 && words[at - 1].is("not") => {
            finite(&words[..at - 1], &[&words[at - 1..at], &words[at + 1..]].concat())
        }
        Some(at) => finite(&words[..at], &words[at + 1..]),
        None => words.to_vec(),
    }
}

/// "Clicking the link opens the editor", "three failed attempts shall lock the account".
pub(super) fn event_subject(words: &[Word]) -> Option<Halves> {
    const STATIVE: &str = "require need mean involve include consist contain depend remain seem
        represent describe define refer occur happen cause lead result trigger";
    let parts = behaviour(words)?;
    let Parts { subject, verbs, rest } = &parts;
    let (first, verb, object) = (subject.first()?, verbs.last()?, rest.first()?);
    let is_act = first.is_gerund()
        && !object.is("to")
        && match subject.get(1) {
            Some(next) => {
                next.starts_object()
                    || next.is_capitalised()
                    || next.is("on in out off up down")
                    || is_gesture(first)
            }
            None => object.starts_object(),
        };
    let is_selected = subject.iter().take(2).any(|word| word.is(SELECTIVE))
        && !head(subject).is_some_and(is_actor);
    let is_happening = (is_event(subject) || is_selected)
        && !first.is("the this these that no")
        && !head(subject)?.is("request requests entry change changes selection error errors");
    // In "using the list, the user picks one" the gerund is no subject.
    let is_one_phrase =
        !subject.iter().any(|word| word.is_punctuation() || word.is("i you we he she they"));
    let is_lasting = verbs.iter().any(|word| word.is(BE) || word.is("has have may can only"))
        || is_verb_among(verb, STATIVE)
        || is_verb_among(verb, "take")
            && !rest.iter().take(2).any(|word| is_person(word) || word.is("me them us"));
    if is_lasting || !is_one_phrase || !(is_act || is_happening && !object.is_preposition()) {
        return None;
    }
    let effect = passive(verbs, rest).unwrap_or_else(|| [&verbs[..], rest].concat());
    let halves = Halves::new(&as_clause(subject), &effect, &[], CAUSE)?;
    Some(halves.with_force(if parts.negation().is_some() {
        Force::Concessive
    } else {
        Force::Sufficient
    }))
}

/// Two clauses, of which the second follows from the first.
pub(super) fn connected(words: &[Word]) -> Option<Halves> {
    // In "shall log it so that it can be traced", what follows is a purpose, as in a user story.
    if has_obligation(words)
        || (0..words.len())
            .any(|at| any_phrase(&words[at..], "i want | i would like | i need").is_some())
    {
        return None;
    }
    (1..words.len()).find_map(|at| {
        let left = trimmed(&words[..at]);
        let left = trimmed(
            left.split_last().filter(|(last, _)| last.is("and")).map_or(left, |(_, rest)| rest),
        );
        let has_clause = |words: &[Word]| main_verb(words).is_some_and(|(verb, _)| verb > 0);
        let follows_break =
            left.len() < at || words.get(at + 1).is_some_and(|next| next.is("that order"));
        let split =
            |phrases| any_phrase(&words[at..], phrases).map(|length| words[at..].split_at(length));
        let (cue, effect) = match (split(THEREFORE), split(WITH_THE_RESULT)) {
            (Some((cue, right)), _) => {
                let right = trimmed(right);
                let has_predicate = right.first()?.is_auxiliary()
                    || right[0].verb().is_some_and(|verb| verb.is_third);
                let right = if has_predicate { completed(right, left) } else { right.to_vec() };
                (cue, Some(right).filter(|right| has_clause(right))?)
            }
            (_, Some((cue, right))) if words[at - 1].is_comma() => (cue, outcome(right)),
            _ => return None,
        };
        Halves::new(left, &effect, cue, CAUSE).filter(|_| follows_break && has_clause(left))
    })
}
