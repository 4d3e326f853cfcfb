//! Conditions that are necessary: "only an owner may delete it", "it is shown only to admins",
//! "to post, a user must be signed in".

use super::super::super::Force;
use super::super::super::words::{Word, any_phrase, trimmed};
use super::super::classes::*;
use super::super::clause::{Parts, finite, is_plural};
use super::Halves;
use super::adverbial::{Extent, extent};
use super::roles::*;
use super::subjects::{Narrowed, narrowed};

const RESTRICTION: &str = "what `only` picks out is read as a necessary condition";

/// An "only" that belongs to a later condition: "shall only open if", "opens only after".
pub(crate) fn floating_only(result: &[Word]) -> Option<usize> {
    (1..result.len()).find(|&at| {
        let before = &result[at - 1];
        let floats = result.get(at + 1).is_none_or(|next| {
            before.is_auxiliary()
                || before.is("be")
                || is_content(before)
                    && next.verb().is_some_and(|verb| {
                        verb.is_third
                            && before
                                .verb()
                                .is_none_or(|before| before.is_also_noun && before.is_base)
                    })
        });
        result[at].is("only") && floats && !before.is("not read")
    })
}

/// "Only one session" gives a number, and no condition.
fn is_quantity(phrase: &[Word]) -> bool {
    phrase.iter().take(2).any(|word| {
        word.is_number()
            || word
                .is("one two three four five once twice single few some part half subset portion")
    })
}

/// The cause that a restricted noun phrase states, and what then stands in its place.
fn picked(phrase: &[Word], pronouns: [&str; 2]) -> Narrowed {
    narrowed(phrase, true).unwrap_or_else(|| Narrowed {
        cause: alternatives(phrase),
        noun: vec![phrase[0].respelt(pronouns[usize::from(is_plural(phrase))])],
        is_negative: false,
    })
}

/// "Only an owner may delete a project."
pub(super) fn only_subject(words: &[Word]) -> Option<Halves> {
    let (cue, clause) = words.split_at(any_phrase(
        words,
        "only | no one but | nobody but | no one except | nobody except | no one other than",
    )?);
    let Parts { subject, verbs, rest } = behaviour(clause)?;
    if subject.first()?.is_preposition()
        || is_quantity(&subject)
        || is_denial(&verbs)
        || rest.is_empty() && !verbs[0].is_auxiliary()
    {
        return None;
    }
    let Narrowed { cause, mut noun, is_negative } = picked(&subject, ["it", "they"]);
    // Who acts is the cause, so the effect is the same whoever it is.
    if noun[0].is("it they") && head(&subject).is_some_and(is_person) && verbs[0].is_modal() {
        noun.clear();
    }
    let halves = Halves::new(&cause, &[noun, verbs, rest].concat(), cue, RESTRICTION)?;
    Some(Halves { is_negative, ..halves.with_force(Force::Necessary) })
}

/// "It can only be deleted by an owner", "the loader accepts only signed images".
pub(super) fn only_phrase(words: &[Word]) -> Option<Halves> {
    const PREPOSITIONS: &str = "by to for in with from on at via through within inside under over";
    let only =
        (1..words.len()).find(|&at| words[at].is("only") && !words[at - 1].is("not the read"))?;
    let plain = [&words[..only], &words[only + 1..]].concat();
    let parts =
        behaviour(&plain).filter(|parts| !is_denial(&parts.verbs) && !is_denial(&parts.subject))?;
    let (object, verb) = (plain.len() - parts.rest.len(), parts.verbs.last()?);
    let is_preposition = |&at: &usize| {
        let is_infinitive = plain[at].is("to")
            && plain.get(at + 1).is_some_and(|next| {
                next.is("be") || next.is_adverb() || next.verb().is_some_and(|verb| verb.is_base)
            });
        plain[at].is(PREPOSITIONS) && !is_infinitive
    };
    // An "only" among the verbs picks out the agent, or else what follows them.
    let start = match only {
        _ if only < parts.subject.len() => return None,
        _ if only >= object
            && only < plain.len()
            && (!plain[only - 1].is(BE) || is_preposition(&only)) =>
        {
            only
        }
        _ if only == plain.len() => (object..plain.len()).rfind(is_preposition)?,
        _ => (object..plain.len())
            .find(|&at| plain[at].is("by") && parts.is_passive())
            .or((object..plain.len()).take(2).find(is_preposition))
            .unwrap_or(object),
    };
    let (main, first) = (&plain[..start], plain.get(start)?);
    let has_preposition = is_preposition(&start);
    let takes_object = start == object
        && !first.is_preposition()
        && !parts.verbs.iter().any(|word| word.is(BE) || word.is("has have"))
        && !is_verb_among(verb, "take need require contain include consist provide use cover");
    if has_further_clause(&Parts::of(main)) || !has_preposition && !takes_object {
        return None;
    }
    let cue = &words[only..=only];
    let Extent { phrase, remark, sequel } =
        extent(&plain[start + usize::from(has_preposition)..], cue, &parts.verbs)?;
    if phrase.is_empty()
        || is_quantity(&phrase)
        || phrase.iter().any(|word| word.is("purpose purposes"))
    {
        return None;
    }
    let Narrowed { cause, noun, is_negative } = match has_preposition {
        false => picked(&phrase, ["it", "them"]),
        true => {
            let kept = usize::from(!first.is("by to for"));
            let cause = [&plain[start..start + kept], &alternatives(&phrase)].concat();
            Narrowed { cause, noun: Vec::new(), is_negative: false }
        }
    };
    let halves = Halves::new(&cause, &[main, &noun, remark].concat(), cue, RESTRICTION)?;
    Some(Halves { is_negative, sequel: sequel.to_vec(), ..halves.with_force(Force::Necessary) })
}

/// "The user must sign in" as "the user signs in".
pub(super) fn fulfilled(parts: &Parts) -> Option<Vec<Word>> {
    let predicate = [&parts.verbs[..], &parts.rest].concat();
    let length = any_phrase(
        &predicate,
        "must | shall | should | has to | have to | needs to | need to | is required to | are required to",
    )?;
    let predicate = &predicate[length..];
    let predicate = &predicate[usize::from(predicate.first()?.is("first"))..];
    (!predicate.is_empty() && !parts.subject.is_empty()).then(|| finite(&parts.subject, predicate))
}

/// "To post, a user must be signed in", "deleting an account requires a password".
pub(super) fn prerequisite(words: &[Word]) -> Option<Halves> {
    let halves = named_as_needed(words)
        .or_else(|| needed_by_act(words))
        .or_else(|| needed_of_person(words))?;
    Some(halves.with_force(Force::Necessary))
}

const NEEDED: &str = "what is needed is read as a necessary condition";

/// "Consent is a precondition for tracking."
fn named_as_needed(words: &[Word]) -> Option<Halves> {
    const NAMES: &str = "is a prerequisite for | is a precondition for | is a condition for";
    (1..words.len()).find_map(|at| {
        let (cue, aim) = words[at..].split_at(any_phrase(&words[at..], NAMES)?);
        Halves::new(&as_clause(&words[..at]), &as_clause(aim), cue, NEEDED)
    })
}

fn needed_by_act(words: &[Word]) -> Option<Halves> {
    let Parts { subject, verbs, rest } = behaviour(words)?;
    let is_act = subject.first()?.is_gerund() && subject.get(1).is_some_and(Word::starts_object)
        || head(&subject)?.is("access use usage")
        || is_event(&subject);
    let is_needed = is_verb_among(verbs.last()?, "require")
        && !verbs.iter().any(|word| word.is(BE) || word.is("only may can"))
        && !is_denial(words);
    let rest = &rest[usize::from(rest.first()?.is("that"))..];
    Halves::new(rest, &subject, &verbs, NEEDED).filter(|_| is_act && is_needed)
}

/// Of anything but a person, "must … in order to …" is a duty and its reason.
fn needed_of_person(words: &[Word]) -> Option<Halves> {
    let is_aim = |at: usize| {
        let length = any_phrase(&words[at..], "in order to | to")?;
        let verb = words.get(at + length)?;
        (verb.is("be") || verb.verb()?.is_base).then_some(length)
    };
    let (demand, aim) = match is_aim(0) {
        Some(length) => {
            let comma = words.iter().position(Word::is_comma)?;
            (&words[comma + 1..], words.get(length..comma)?)
        }
        None => (2..words.len()).find_map(|at| {
            let (length, before) = (is_aim(at)?, &words[at - 1]);
            let is_state = before.is("in authenticated authorised authorized registered verified")
                || is_person(before) && words[..at].iter().any(|word| word.is("be"));
            (length > 1 || is_state).then(|| (trimmed(&words[..at]), &words[at + length..]))
        })?,
    };
    let parts = behaviour(demand)
        .filter(|parts| head(&parts.subject).is_some_and(is_person) && !is_denial(demand))?;
    let aim = &aim[any_phrase(aim, "be able to").unwrap_or(0)..];
    let effect = [&parts.subject[..], &[aim.first()?.respelt("can")], aim].concat();
    Halves::new(&fulfilled(&parts)?, &effect, &[], NEEDED)
}
