//! The prepositions that may state a condition, and the graph that each gives.

use super::super::super::Force;
use super::super::super::words::{Word, any_phrase};
use super::super::classes::*;
use super::super::clause::{Parts, is_plural};
use super::Halves;
use super::restriction::{floating_only, fulfilled};
use super::roles::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Link {
    After,
    Before,
    Until,
    During,
    Except,
    Without,
    Means,
    Dependence,
    /// "In maintenance mode", "for guests".
    Scope,
}

const LINKS: [(Link, &str); 7] = [
    (Link::After, "after | once | upon | in response to"),
    (Link::Before, "before | prior to"),
    (Link::Until, "until | till | up until | until after | until such time as"),
    (Link::During, "during | in the presence of"),
    (Link::Except, "except during | except after | except upon | in the absence of"),
    (Link::Without, "without | without first"),
    (
        Link::Dependence,
        "depending on | depending upon | dependent on | dependent upon | conditional on | contingent on",
    ),
];
const SITUATIONS: &str = "mode state situation condition circumstance emergency";
const CONTROLS: &str = "button toggle switch link slider checkbox menu icon key shortcut";
/// "For" and "with" before these open a remark.
const REMARKS: &str = "example instance reason purpose sake convenience simplicity clarity detail
    information reference completeness comparison now respect regard exception this that these";

/// The link that `words` start with, and its length. Some are links only where they open a statement.
pub(super) fn link_at(words: &[Word], is_leading: bool) -> Option<(Link, usize)> {
    let listed = LINKS.iter().filter_map(|&(link, cues)| Some((link, any_phrase(words, cues)?)));
    if let Some(found) = listed.max_by_key(|&(_, length)| length) {
        return Some(found);
    }
    let (first, rest) =
        words.split_first().filter(|(first, _)| first.is_preposition() || is_leading)?;
    let length = rest
        .iter()
        .take_while(|word| is_content(word) || word.is_determiner() || word.is("first"))
        .count();
    // With no comma, the subject follows at once: "on first launch the app …".
    let length = (1..length).find(|&at| rest[at].is_determiner()).unwrap_or(length);
    let (noun, next) = (&rest[..length], rest.iter().find(|word| !word.is_adverb())?);
    let names = |nouns| noun.last().is_some_and(|last| is_noun_among(last, nouns));
    let is_general = next.is("all any each every most many some both this these that such");
    let link = match first.lower.as_str() {
        "by" if next.is_gerund() => Link::Means,
        "by" | "with" | "via" | "through" if names("click double-click tap press swipe") => {
            Link::Means
        }
        "on" if next.is_gerund() && (is_leading || is_input(next)) => Link::After,
        "on" | "at"
            if is_event(noun) && (is_leading || !next.is("the a an") && !is_plural(noun)) =>
        {
            Link::After
        }
        "in" | "under"
            if names(SITUATIONS)
                && noun.len() > 1
                && !is_general
                && (is_leading || names("mode")) =>
        {
            Link::Scope
        }
        _ if !is_leading => return None,
        "in" if rest.get(length).is_some_and(|word| word.is("where")) => Link::Scope,
        "following" if !next.is_auxiliary() && !next.is_preposition() => Link::After,
        "outside" => return Some((Link::Except, 1 + usize::from(next.is("of")))),
        "subject" if next.is("to") => return Some((Link::Dependence, 2)),
        "for" | "with" if !is_general && !noun.is_empty() && !names(REMARKS) => Link::Scope,
        _ => return None,
    };
    Some((link, 1))
}

/// The graph of `main` under the `phrase` that follows the words of `cue`.
pub(super) fn halves(link: Link, cue: &[Word], phrase: &[Word], main: &[Word]) -> Option<Halves> {
    let only = floating_only(main);
    let effect: Vec<_> =
        (0..main.len()).filter(|&at| Some(at) != only).map(|at| main[at].clone()).collect();
    let parts = Parts::of(&effect);
    let first = phrase.first()?;
    let is_denied = is_denial(&effect);
    let new = |cause: &[Word], guess| Halves::new(cause, &effect, cue, guess);
    let negative = |halves| Halves { is_negative: true, ..halves };
    let mut halves = match link {
        Link::After if cue[0].is("once") && first.is("per every more again") => return None,
        Link::After => new(&as_clause(phrase), "an earlier event is read as a condition")?,
        // "From launch until landing" is a span, of which this is only the end.
        Link::Until if parts.rest.iter().any(|word| word.is("from")) && !is_denied => return None,
        Link::Until => negative(new(&as_clause(phrase), NOT_YET)?),
        Link::Before if only.is_some() => negative(new(&as_clause(phrase), NOT_YET)?),
        Link::Before => before(cue, phrase, &effect, &parts)?,
        // What holds at all times has no condition.
        Link::During
            if phrase.iter().take(2).any(|word| word.is("all any entire whole complete")) =>
        {
            return None;
        }
        Link::During => new(&alternatives(phrase), "a period is read as a condition")?,
        Link::Except => negative(new(&alternatives(phrase), ABSENCE)?),
        // In "shall restart without losing data" the phrase is part of the result.
        Link::Without if !is_denied && cue[0].span.start > main[0].span.start => return None,
        Link::Without => negative(new(&as_clause(phrase), ABSENCE)?),
        Link::Means if !is_outside_act(phrase, &effect, &parts) => return None,
        Link::Means => {
            let halves = new(&as_clause(phrase), "a means is read as a condition")?;
            // That one means fails does not say that all others work.
            halves.with_force(if is_denied { Force::Concessive } else { Force::Sufficient })
        }
        Link::Dependence => dependence(phrase, &effect, cue)?,
        Link::Scope if cue[0].is("for with") && !is_rule(phrase, &parts) => return None,
        Link::Scope => {
            let mut halves =
                new(&alternatives(phrase), "the case that this names is read as a condition")?;
            halves.cues.extend(
                phrase.iter().filter(|word| word.is("where")).map(|word| word.span.clone()),
            );
            halves
        }
    };
    if let Some(at) = only {
        halves.cues.push(main[at].span.clone());
        halves.force = Force::Necessary;
    }
    Some(halves)
}

const NOT_YET: &str = "the result is taken to hold as long as this has not happened";
const ABSENCE: &str = "the result is taken to hold where this does not";

/// "Before" has three senses, and the verbs tell them apart.
fn before(cue: &[Word], phrase: &[Word], main: &[Word], parts: &Parts) -> Option<Halves> {
    const STATES: &str = "disabled hidden inactive unavailable invisible inaccessible greyed grayed
        empty blank read-only editable available visible";
    // A length of time says when, and not whether: "shall wait 5 s before it retries".
    if main.iter().any(|word| word.is("than") || is_verb_among(word, "wait")) {
        return None;
    }
    let is_later_allowed = is_permission(phrase);
    let is_demanded = parts.verbs.iter().any(|word| word.is(OBLIGATIONS));
    let is_state = main
        .iter()
        .skip(parts.subject.len())
        .take(parts.verbs.len() + 1)
        .any(|word| word.is(STATES));
    let lasts = parts.verbs.iter().any(|word| is_verb_among(word, "remain stay keep"));
    if is_later_allowed {
        // "The user must sign in before she can post."
        let cause =
            fulfilled(parts).or_else(|| Some(main.to_vec())).filter(|_| !is_denial(main))?;
        let halves =
            Halves::new(&cause, phrase, cue, "what must come first is read as a condition")?;
        Some(halves.with_force(Force::Necessary))
    } else if is_denial(main) || is_permission(main) || lasts || is_state && !is_demanded {
        // "The pump shall not start before the valve opens."
        Some(Halves { is_negative: true, ..Halves::new(&as_clause(phrase), main, cue, NOT_YET)? })
    } else if is_state {
        // "Shall be disabled before X" may say what X needs, or what X ends.
        None
    } else {
        // "The editor shall ask before it deletes a file."
        Halves::new(
            &as_clause(phrase),
            main,
            cue,
            "the later event is read as the occasion for the result",
        )
    }
}

/// In "shall protect the data by encrypting it" the means is the system's own duty, and no input.
fn is_outside_act(phrase: &[Word], main: &[Word], parts: &Parts) -> bool {
    let Some(act) = phrase.iter().find(|word| !word.is_adverb()) else { return false };
    let is_by_person = head(&parts.subject).is_some_and(is_person);
    let is_offered = is_permission(main) && main.iter().any(is_person);
    !act.is_gerund()
        || is_gesture(act)
        || is_offered
        || act.is("using")
            && is_permission(main)
            && phrase.iter().any(|word| is_noun_among(word, CONTROLS))
        || is_input(act) && (is_by_person || is_permission(main) || parts.is_passive())
}

pub(super) fn dependence(phrase: &[Word], effect: &[Word], cue: &[Word]) -> Option<Halves> {
    let phrase = &phrase[any_phrase(phrase, "whether | whether or not | if").unwrap_or(0)..];
    let phrase = match phrase {
        [rest @ .., or, not] if or.is("or") && not.is("not") => rest,
        _ => phrase,
    };
    let guess = "the result depends on this, and is taken to hold when this does";
    Halves::new(phrase, effect, cue, guess)
}

/// "For" and "with" open many a remark, so they count only before a demand or of a person.
fn is_rule(phrase: &[Word], parts: &Parts) -> bool {
    let is_demand = parts.verbs.iter().any(|word| word.is(OBLIGATIONS));
    let is_purpose = phrase
        .windows(2)
        .any(|pair| pair[0].is("to") && pair[1].verb().is_some_and(|verb| verb.is_base));
    let is_state = phrase.last().is_some_and(|last| last.is_participle() || last.is_adjective());
    !is_purpose && (is_demand || is_state || head(phrase).is_some_and(is_person))
}
