//! Where a condition that comes first ends, and its result starts.

use super::super::words::Word;
use super::classes::*;
use super::cues::cue_at;

/// The result starts at this word.
pub(super) struct Boundary {
    pub at: usize,
    pub is_sure: bool,
}

/// `words` follow the cue.
pub(super) fn find(words: &[Word]) -> Option<Boundary> {
    let is_then = |&index: &usize| {
        words[index].is("then")
            && !words[index - 1].is("and but or")
            && !words[index - 1].is_auxiliary()
    };
    let then = (1..words.len()).find(is_then);
    let further = further_cue(&words[..then.unwrap_or(words.len())]);
    let comma = at_comma(words).filter(|comma| {
        // In "if A, do B, then do C" the word "then" is one of time.
        then.is_none_or(|then| {
            comma.at < then
                && (has_obligation(&words[comma.at..then]) || is_imperative(&words[comma.at..then]))
        })
    });
    let first = [further, comma.as_ref().map(|comma| comma.at), then].into_iter().flatten().min();
    match first {
        Some(at) if Some(at) == then || Some(at) == further => Some(Boundary { at, is_sure: true }),
        // A comma further on may belong to the result: "if A the system shall do B, C shall stop".
        Some(at) if has_obligation(&words[1..at]) => unmarked(&words[..at]).or(comma),
        Some(_) => comma,
        None => unmarked(words).or_else(|| last_resort(words)),
    }
}

pub(super) fn has_obligation(words: &[Word]) -> bool {
    words.iter().any(|word| word.is(OBLIGATIONS))
}

/// "While A, when B, …"
fn further_cue(words: &[Word]) -> Option<usize> {
    let comma = (1..words.len())
        .find(|&index| words[index - 1].is_comma() && cue_at(words, index, true).is_some())?;
    let is_result_before = at_comma(&words[..comma]).is_some() || has_obligation(&words[..comma]);
    (!is_result_before && find(&words[comma + 1..]).is_some()).then_some(comma)
}

pub(super) fn is_complete(words: &[Word]) -> bool {
    main_verb(words).is_some() || is_elliptical(words)
}

fn at_comma(words: &[Word]) -> Option<Boundary> {
    let is_candidate = |&at: &usize| words[at - 1].is_punctuation() && starts_clause(&words[at..]);
    let candidates: Vec<_> = (2..words.len()).filter(is_candidate).collect();
    let first = candidates.iter().position(|&at| is_complete(&words[..at - 1])).unwrap_or(0);
    let mut boundary = Boundary { at: *candidates.get(first)?, is_sure: true };
    // A list of conditions ends with a conjunction, and then a bare comma follows it.
    for pair in candidates[first..].windows(2) {
        let (between, last) = (&words[boundary.at..pair[1]], &words[pair[0]..pair[1]]);
        if has_obligation(between)
            || between.iter().any(|word| word.is("will"))
            || is_imperative(between)
        {
            break;
        }
        let closes_list = last.iter().any(|word| word.is(CONJUNCTIONS))
            && main_verb(last)
                .is_some_and(|(verb, _)| last[verb..].iter().any(|word| word.is(CONJUNCTIONS)));
        let next = words[pair[1]..].split(Word::is_comma).next().unwrap_or_default();
        if closes_list || has_obligation(next) {
            boundary = Boundary { at: pair[1], is_sure: closes_list && has_obligation(next) };
        }
    }
    Some(boundary)
}

fn starts_clause(words: &[Word]) -> bool {
    let first = &words[0];
    let is_demonstrative = first.is("that")
        && words.get(1).is_some_and(|next| is_content(next) && next.verb().is_none());
    let is_dependent = first.is(CONJUNCTIONS)
        || first.is(RELATIVES) && !is_demonstrative
        || first.is("e.g. i.e. such not where");
    if is_dependent && !(first.is("such") && words.get(1).is_some_and(|next| !next.is("as that"))) {
        return false;
    }
    let piece = words.split(Word::is_comma).next().unwrap_or_default();
    if is_imperative(piece) && piece.len() > 1 {
        return true;
    }
    let is_predicate = first.verb().is_some_and(|verb| verb.is_third)
        && words.get(1).is_some_and(Word::starts_object);
    if is_predicate || first.is_auxiliary() {
        return false;
    }
    if let Some((_, found)) = main_verb(piece) {
        return found > Evidence::Slight || piece.len() == words.len() && !first.is_preposition();
    }
    // The subject has commas of its own: it is a list, or has a remark.
    let Some((verb, Evidence::Strong)) = main_verb(words).filter(|_| !first.is_preposition())
    else {
        return false;
    };
    let last_comma = words[..verb].iter().rposition(Word::is_comma).unwrap_or(0);
    let has_conjunction = |words: &[Word]| words.iter().any(|word| word.is(CONJUNCTIONS));
    last_comma + 1 == verb
        || has_conjunction(&words[last_comma..verb]) && !has_conjunction(&words[..last_comma])
}

/// With no comma, the result starts with the first subject that follows a whole clause directly.
fn unmarked(words: &[Word]) -> Option<Boundary> {
    let may_start = |at: usize| {
        let (before, word) = (&words[at - 1], &words[at]);
        let is_name = word.is_capitalised() && !before.is_capitalised();
        let follows_predicate =
            at > 1 && words[at - 2].is(BE) && (before.is_participle() || before.is_adjective())
                || before.verb().is_some_and(|verb| verb.is_intransitive() && !verb.is_also_noun);
        let is_open = before.needs_more() || before.is_auxiliary() || subordinates(words, at - 1);
        let is_particle = before.is("on in over above below")
            && !word.is("i we he she they")
            && !words[at.saturating_sub(2)].is(BE)
            && !words[at.saturating_sub(2)].is_participle();
        !is_open
            && !is_particle
            && (word.is_determiner()
                || word.is(SUBJECT_PRONOUNS)
                || is_name
                || follows_predicate && is_content(word))
    };
    let is_boundary = |&at: &usize| {
        let piece = words[at..]
            .split(|word| word.is_comma() || word.is(CONJUNCTIONS))
            .next()
            .unwrap_or_default();
        let last_piece =
            words[..at].rsplit(|word| word.is(CONJUNCTIONS)).next().unwrap_or_default();
        let is_whole = is_complete(&words[..at]) && !last_piece.is_empty();
        let has_own_verb = |(verb, found): (usize, Evidence)| {
            let is_nearest = |inner: usize| {
                may_start(inner)
                    && (words[inner].is_determiner()
                        || words[inner].is(SUBJECT_PRONOUNS)
                        || !words[at].is_determiner())
            };
            verb > 0 && found > Evidence::Slight && !(at + 1..at + verb).any(is_nearest)
        };
        is_whole && (may_start(at) && main_verb(piece).is_some_and(has_own_verb))
    };
    let mut found = (1..words.len()).filter(is_boundary);
    let at = found.next()?;
    let is_marked = words[at].is_determiner() || words[at].is(SUBJECT_PRONOUNS);
    Some(Boundary { at, is_sure: is_marked && found.next().is_none() })
}

/// Where the subject starts in "a timeout the request is repeated".
pub(super) fn after_noun(words: &[Word]) -> Option<usize> {
    let (verb, _) = main_verb(words)?;
    (1..verb).rfind(|&at| {
        (words[at].is_determiner() || words[at].is(SUBJECT_PRONOUNS))
            && is_content(&words[at - 1])
            && !words[at - 1].is_gerund()
    })
}

/// Before an imperative, or the word before a modal, or at the only comma.
fn last_resort(words: &[Word]) -> Option<Boundary> {
    let is_command = |&at: &usize| {
        is_complete(&words[..at])
            && !words[at - 1].needs_more()
            && !words[at - 1].is_auxiliary()
            && !words[at - 1].is("not")
            && words[at].verb().is_some_and(|verb| verb.is_base)
            && words.get(at + 1).is_some_and(Word::starts_object)
    };
    let comma = || {
        (1..words.len()).find(|&at| {
            words[at - 1].is_comma() && !words[at].is(CONJUNCTIONS) && !words[at].is(RELATIVES)
        })
    };
    let subject = || {
        (2..words.len()).find(|&at| words[at].is(OBLIGATIONS) || words[at].is("will")).map(
            |modal| {
                let start = words[..modal]
                    .iter()
                    .rposition(Word::is_determiner)
                    .filter(|&start| start > 0 && modal - start <= 3);
                start.unwrap_or(modal - 1)
            },
        )
    };
    let at = comma()
        .or_else(subject)
        .or_else(|| (2..words.len()).find(is_command))
        .or_else(|| after_noun(words))?;
    Some(Boundary { at, is_sure: false })
}
