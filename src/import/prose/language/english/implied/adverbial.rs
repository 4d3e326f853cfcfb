//! Where a phrase of time, means or dependence starts and ends, before its clause or after it.

use super::super::super::words::{Word, any_phrase, trimmed};
use super::super::boundary::{self, has_obligation};
use super::super::classes::*;
use super::super::clause::Parts;
use super::super::comparison::deadline;
use super::super::cues::is_time;
use super::Halves;
use super::links::{Link, halves, link_at};
use super::roles::*;

/// "By pressing the button, the user mutes the call."
pub(super) fn leading(words: &[Word], is_wanted: impl Fn(Link) -> bool) -> Option<Halves> {
    let (only, words) = words.split_at(usize::from(words.first()?.is("only")));
    let (link, length) = link_at(words, true).filter(|&(link, _)| is_wanted(link))?;
    let (cue, rest) = words.split_at(length);
    let start = match link {
        Link::Before if main_verb(rest.split(Word::is_comma).next()?).is_some() => {
            boundary::find(rest)?.at
        }
        _ => start_of_clause(rest)?,
    };
    let (phrase, main) = (trimmed(&rest[..start]), &rest[start..]);
    if has_obligation(phrase)
        || behaviour(main).is_none() && super::super::leading_cue(main).is_none()
    {
        return None;
    }
    halves(link, cue, phrase, &[main, only].concat())
}

/// Where the main clause starts, after a phrase that has no finite verb.
fn start_of_clause(words: &[Word]) -> Option<usize> {
    let follows_comma = |&at: &usize| {
        let piece = words[at..].split(Word::is_comma).next().unwrap_or_default();
        words[at - 1].is_comma()
            && !words[at].is(CONJUNCTIONS)
            && !words[at].is(RELATIVES)
            && !words[at].is_modal()
            && super::super::has_predicate(piece)
    };
    (2..words.len()).find(follows_comma).or_else(|| boundary::after_noun(words))
}

/// "The door shall not open until the train stops."
pub(super) fn trailing(words: &[Word], is_wanted: impl Fn(&Halves) -> bool) -> Option<Halves> {
    // Each try reads the whole clause again, and a later phrase is seldom the main verb's.
    const MOST_TRIED: usize = 4;
    let links = (1..words.len()).filter_map(|at| Some((at, link_at(&words[at..], false)?)));
    links.take(MOST_TRIED).find_map(|(at, (link, length))| {
        within_subject(words, at, link)
            .or_else(|| after_verb(words, at, link, length))
            .filter(&is_wanted)
    })
}

/// "The error rate during a download shall be below 1%."
fn within_subject(words: &[Word], at: usize, link: Link) -> Option<Halves> {
    if link != Link::During || !words[at].is("during") {
        return None;
    }
    let (verb, _) =
        main_verb(words).filter(|&(verb, _)| verb > at && words[verb].is(OBLIGATIONS))?;
    let is_plain = words[..at].iter().all(|word| !word.is_punctuation() && !word.is(RELATIVES))
        && !words[at..verb].iter().any(Word::is_punctuation)
        && is_content(&words[at - 1])
        && !words[at - 1].text.ends_with(|last: char| last.is_ascii_digit());
    let main = [&words[..at], &words[verb..]].concat();
    halves(link, &words[at..=at], trimmed(&words[at + 1..verb]), &main).filter(|_| is_plain)
}

fn after_verb(words: &[Word], at: usize, link: Link, length: usize) -> Option<Halves> {
    let (cue, rest) = words[at..].split_at(length);
    let is_filler = |word: &&Word| word.is("just right shortly directly");
    let main = trimmed(&words[..at - words[..at].iter().rev().take_while(is_filler).count()]);
    let before = main.last()?;
    let is_modified = before.is(CONJUNCTIONS)
        || before
            .is("even except not than especially particularly e.g. i.e. both either least most")
        || before.is("of for as from with the a an up based agreed called")
        || is_verb_among(before, "depend rely act build put")
        || rest.first()?.is(CONJUNCTIONS)
        || rest[0].is_punctuation();
    let parts = behaviour(main).filter(|parts| !is_modified && !has_further_clause(parts))?;
    // In "shall ship orders placed before noon" the phrase narrows the object.
    let narrows_object = parts.rest.len() > 1
        && before.is_participle()
        && is_content(&main[main.len() - 2])
        && !main[main.len() - 2].is("be")
        && !parts.verbs.iter().any(|word| is_verb_among(word, "keep hold leave"));
    let starts_clock = link == Link::After
        && main.iter().rfind(|word| !word.is_aside()).is_some_and(is_time)
        && deadline(main).is_some();
    if narrows_object || starts_clock || has_purpose(&parts) {
        return None;
    }
    let Extent { phrase, remark, sequel } = extent(rest, cue, &parts.verbs)?;
    let takes_clause = matches!(link, Link::After | Link::Before | Link::Until | Link::Dependence);
    let has_verb = main_verb(&phrase).is_some_and(|(_, found)| found == Evidence::Strong);
    if has_verb && !takes_clause || cue[0].is("once") && !boundary::is_complete(&phrase) {
        return None;
    }
    // "Shall close 5 s after the train stops": the delay is part of the cause.
    let delay = (main.len().saturating_sub(2)..main.len()).find(|&start| {
        main[start].is_number() && is_time(before) && start > 0 && !main[start - 1].is("for")
    });
    let found = match (delay, link) {
        (Some(start), Link::After) if is_content(&main[start - 1]) => {
            let cause = [&main[start..], cue, &phrase].concat();
            halves(link, cue, &cause, &[&main[..start], remark].concat())
        }
        (Some(_), Link::After | Link::Before) => None,
        _ if remark.is_empty() => halves(link, cue, &phrase, main),
        _ => halves(link, cue, &phrase, main).map(|mut found| {
            found.effect.extend_from_slice(remark);
            found
        }),
    };
    let repeated = rest.iter().filter(|word| word.lower == cue[0].lower && !phrase.contains(word));
    let mut found = Halves { sequel: sequel.to_vec(), ..found? };
    found.cues.extend(
        repeated
            .filter(|word| !remark.contains(word) && !sequel.contains(word))
            .map(|word| word.span.clone()),
    );
    Some(found)
}

/// In "is used to protect parts during transport" the phrase belongs to the purpose.
fn has_purpose(parts: &Parts) -> bool {
    let is_infinitive = |pair: &[Word]| {
        pair[0].is("to") && pair[1].verb().is_some_and(|verb| verb.is_base && !verb.is_also_noun)
    };
    let verb = &parts.verbs[parts.verbs.len() - 1];
    let takes_infinitive =
        is_permission(&[&parts.verbs[parts.verbs.len() - 1..], &parts.rest].concat())
            || verb.is("has have unable")
            || is_verb_among(
                verb,
                "ask prompt require need continue enable try attempt remind force",
            );
    !takes_infinitive && parts.rest.windows(2).any(is_infinitive)
}

/// What follows a cue.
pub(super) struct Extent<'a> {
    pub phrase: Vec<Word>,
    /// A purpose or the like, which belongs to the main clause.
    pub remark: &'a [Word],
    /// A further statement.
    pub sequel: &'a [Word],
}

/// `verbs` are those of the main clause. There is no extent if another limit or a choice follows.
pub(super) fn extent<'a>(words: &'a [Word], cue: &[Word], verbs: &[Word]) -> Option<Extent<'a>> {
    const PURPOSES: &str = "in order to | so that | so as to | such that | to ensure | to prevent
        | to avoid | to allow | to enable | to protect | to reduce | to minimize | to minimise";
    let mut extent = Extent { phrase: Vec::new(), remark: &[], sequel: &[] };
    for (at, word) in words.iter().enumerate() {
        let (next, follows_conjunction) =
            (&words[at + 1..], at > 0 && words[at - 1].is(CONJUNCTIONS));
        if follows_conjunction && word.lower == cue[0].lower && cue.len() == 1 {
            continue;
        }
        let link = link_at(&words[at..], false).map(|(link, _)| link);
        let is_limit = word.is("only except") || matches!(link, Some(Link::Until | Link::Without));
        if is_limit || word.is(OBLIGATIONS) || follows_conjunction && link.is_some() {
            return None;
        }
        if word.is("; but") || word.is("and or") && starts_statement(next, &extent.phrase, verbs) {
            extent.sequel =
                &next[usize::from(next.first().is_some_and(|first| first.is("then")))..];
            if word.is("or") {
                return None;
            }
            break;
        }
        let is_in_list = next.iter().any(|word| word.is(CONJUNCTIONS))
            && !next[0].is(RELATIVES)
            && !next[0].is_preposition()
            && !next[0].is("e.g. i.e. such so")
            && (!next[0].is_gerund() || words[0].is_gerund());
        if word.is_comma() && !is_in_list || any_phrase(&words[at..], PURPOSES).is_some() {
            extent.remark = &words[at..];
            break;
        }
        extent.phrase.push(word.clone());
    }
    extent.phrase = trimmed(&extent.phrase).to_vec();
    Some(extent)
}

/// Whether the words after "and" go on with the main clause, and not with the phrase.
fn starts_statement(words: &[Word], phrase: &[Word], verbs: &[Word]) -> bool {
    let Some(first) = words.first() else { return false };
    let piece =
        words.split(|word| word.is_comma() || word.is(CONJUNCTIONS)).next().unwrap_or(words);
    let has_modal = verbs.iter().any(Word::is_modal);
    let is_predicate = first.is("be")
        || first.verb().is_some_and(|verb| {
            (if has_modal { verb.is_base } else { verb.is_third })
                && (!verb.is_also_noun || words.get(1).is_some_and(Word::starts_object))
        });
    let is_clause = main_verb(piece).is_some_and(|(_, found)| found == Evidence::Strong);
    let has_own_verb = main_verb(phrase).is_some();
    first.is("then")
        || piece.iter().any(|word| word.is(OBLIGATIONS) || word.is("will"))
        || is_predicate && (has_modal || !has_own_verb)
        || is_clause && !has_own_verb
}
