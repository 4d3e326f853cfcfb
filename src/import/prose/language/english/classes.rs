//! English word classes, and the search for the verb of a clause.

use super::super::quantity::Amount;
use super::super::words::Word;
use super::verbs::Verb;

pub(super) const ARTICLES: &str = "the a an";
pub(super) const BE: &str = "is are was were am be been being";
pub(super) const OBLIGATIONS: &str = "shall must should";
pub(super) const CONJUNCTIONS: &str = "and or but nor and/or &";
pub(super) const RELATIVES: &str = "that which who whom whose";
pub(super) const SUBJECT_PRONOUNS: &str = "i you he she it we they there";
const MODALS: &str = "shall will must should may might can could would";
const DETERMINERS: &str =
    "the a an this these those each every any all no some its their his her our
    your my another both either neither such several";
const PREPOSITIONS: &str = "about above across after against along among around as at before behind below
    beneath beside between beyond by despite during except for from in including inside into like near
    of on onto outside over per than through throughout to toward towards under until upon via with
    within without";
const SUBORDINATORS: &str =
    "which who whom whose where whether because although though if when while
    unless whereas how what why";
const ADVERBS: &str =
    "not never also always already still just then now again only first ever yet even
    neither either both instead thereafter otherwise very too";
const STATES: &str =
    "on off up down out open closed active inactive idle busy empty full ready valid
    invalid true false high low present absent necessary possible appropriate correct incorrect
    complete safe unsafe online offline ok successful unsuccessful relevant";

impl Word {
    pub(super) fn verb(&self) -> Option<Verb> {
        Verb::of(&self.lower)
    }

    /// "CAN" is a bus.
    pub(super) fn is_modal(&self) -> bool {
        self.is(MODALS) && self.text != "CAN"
    }

    pub(super) fn is_auxiliary(&self) -> bool {
        self.is_modal() || self.is("is are was were am has have had does do did")
    }

    /// A capital "A" is a name, as in "the input A", unless the sentence starts with it.
    pub(super) fn is_determiner(&self) -> bool {
        self.is(DETERMINERS) && (self.text != "A" || self.span.start == 0)
    }

    pub(super) fn is_preposition(&self) -> bool {
        self.is(PREPOSITIONS)
    }

    pub(super) fn is_adverb(&self) -> bool {
        let is_noun_or_verb =
            self.is("supply apply reply comply multiply fly assembly anomaly family");
        self.is(ADVERBS) || self.lower.ends_with("ly") && !is_noun_or_verb
    }

    pub(super) fn is_number(&self) -> bool {
        Amount::parse(&self.text).is_some()
    }

    pub(super) fn is_participle(&self) -> bool {
        let by_ending =
            self.lower.len() > 4 && self.lower.ends_with("ed") && !self.lower.ends_with("eed");
        self.verb().map_or(by_ending || self.is("done had"), |verb| verb.is_participle)
    }

    pub(super) fn is_gerund(&self) -> bool {
        let by_ending =
            self.lower.len() > 5 && self.lower.ends_with("ing") && !self.lower.ends_with("thing");
        self.verb().map_or(by_ending && !self.is("during string"), |verb| verb.is_gerund)
    }

    pub(super) fn is_adjective(&self) -> bool {
        let endings = ["able", "ible", "ful", "less", "ous", "ive"];
        self.is(STATES)
            || self.lower.len() > 5 && endings.iter().any(|end| self.lower.ends_with(end))
    }

    pub(super) fn is_plural(&self) -> bool {
        let is_singular = ["ss", "us", "is", "'s"].iter().any(|end| self.lower.ends_with(end));
        self.is("i you we they these those people children")
            || self.text.ends_with('s') && !is_singular
    }

    pub(super) fn is_capitalised(&self) -> bool {
        self.text.starts_with(char::is_uppercase)
    }

    pub(super) fn starts_object(&self) -> bool {
        self.is_determiner()
            || self.is("it them him us me itself")
            || self.is_group() && !self.is_aside()
    }

    /// No phrase can end with it.
    pub(super) fn needs_more(&self) -> bool {
        self.is_determiner() && !self.is("this these those both all")
            || self.is_preposition() && !self.is("on in above below over")
            || self.is(CONJUNCTIONS)
            || self.lower.ends_with("'s")
    }
}

/// How sure it is that a word is a finite verb.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Evidence {
    /// A past form, which may as well qualify the noun before it.
    Slight,
    /// It may as well be the last noun of a compound.
    Weak,
    Strong,
}

fn evidence(words: &[Word], index: usize) -> Option<Evidence> {
    let word = &words[index];
    let before = words[..index].iter().rfind(|word| !word.is_adverb() && !word.is_aside());
    if word.is_auxiliary() {
        let is_governed = before.is_some_and(|before| before.is("to the") || before.is_auxiliary());
        return (!is_governed).then_some(Evidence::Strong);
    }
    let before = before?;
    let next = words.get(index + 1);
    let is_named = word.is_capitalised() && !before.text.chars().all(char::is_uppercase);
    if before.needs_more()
        || before.is_preposition()
        || before.is_auxiliary()
        || before.is(BE)
        || is_named
    {
        return None;
    }
    let has_object =
        next.is_some_and(|next| next.starts_object() || next.is_number() || next.is("that"));
    let is_pronoun = before.is(SUBJECT_PRONOUNS) || before.is(RELATIVES);
    let Some(verb) = word.verb() else {
        let is_inflected = word.is_plural() && !word.is_determiner() || word.is_participle();
        return (is_inflected
            && !word.is_preposition()
            && (is_pronoun || next.is_some_and(Word::is_determiner)))
        .then_some(Evidence::Weak);
    };
    if next.is_some_and(|next| next.is_auxiliary() || next.is("of") && verb.is_also_noun)
        && !is_pronoun
    {
        return None;
    }
    let has_two_subjects = words[..index].iter().any(|word| word.is("and"));
    if verb.is_third || verb.is_base && !verb.is_past && (before.is_plural() || is_pronoun) {
        let is_sure = !verb.is_also_noun
            || has_object && !next.is_some_and(|next| next.is("that"))
            || is_pronoun;
        Some(if is_sure { Evidence::Strong } else { Evidence::Weak })
    } else if verb.is_past {
        Some(if has_object || is_pronoun { Evidence::Weak } else { Evidence::Slight })
    } else {
        (verb.is_base && (has_two_subjects || !verb.is_also_noun && next.is_none()))
            .then_some(Evidence::Slight)
    }
}

/// Whether a subordinate clause starts here, whose verb is not the main one.
pub(super) fn subordinates(words: &[Word], index: usize) -> bool {
    let is_after_noun = index > 0 && !words[index - 1].needs_more();
    let has_subject = words.get(index + 1).is_some_and(|next| next.is(SUBJECT_PRONOUNS));
    words[index].is(SUBORDINATORS)
        || words[index].is("that") && is_after_noun
        || words[index].is("as before after until since") && has_subject
}

/// The finite verb of the main clause that `words` start with.
pub(super) fn main_verb(words: &[Word]) -> Option<(usize, Evidence)> {
    let mut best: Option<(usize, Evidence)> = None;
    let (mut is_subordinate, mut index) = (false, 0);
    while index < words.len() {
        if subordinates(words, index) {
            is_subordinate = true;
        } else if let Some(found) = evidence(words, index) {
            if is_subordinate {
                is_subordinate = found == Evidence::Slight;
                index = group_end(words, index);
                continue;
            }
            if found == Evidence::Strong {
                // After "the alarm sounds and", a verb is another clause's.
                let is_beyond = |&(at, found): &(usize, Evidence)| {
                    found == Evidence::Weak
                        && words[at..index]
                            .iter()
                            .any(|word| word.is_comma() || word.is(CONJUNCTIONS))
                        && !words[at + 1..index].iter().all(|word| !word.is_determiner())
                        && !words[index].is("are were have")
                };
                return best.filter(is_beyond).or(Some((index, found)));
            }
            best = best.filter(|&(_, so_far)| so_far >= found).or(Some((index, found)));
        }
        index += 1;
    }
    best
}

/// The end of the verbs and adverbs that start with the finite verb at `start`.
pub(super) fn group_end(words: &[Word], start: usize) -> usize {
    let mut last = start;
    loop {
        let is_between = |word: &&Word| {
            word.is_adverb()
                || word.is("no") && words.iter().any(|word| word.is("longer"))
                || word.is("longer")
        };
        let next = last + 1 + words[last + 1..].iter().take_while(is_between).count();
        let continues = words.get(next).is_some_and(|word| match &words[last] {
            verb if verb.is_modal() => !word.is_punctuation(),
            verb if verb.is("do does did") => {
                next > last + 1 || word.verb().is_some_and(|verb| verb.is_base)
            }
            verb if verb.is(BE) => word.is_participle() || word.is_gerund() || word.is("being"),
            verb if verb.is("has have had") => {
                word.is("been") || word.is_participle() && !qualifies_noun(words, next)
            }
            _ => false,
        });
        if !continues {
            let takes_adverbs = words[last].is_auxiliary() || words[last].is(BE);
            return if takes_adverbs { next } else { last + 1 };
        }
        last = next;
    }
}

/// As "unsaved" does in "has unsaved changes".
pub(super) fn qualifies_noun(words: &[Word], index: usize) -> bool {
    words[index].verb().is_none() && words.get(index + 1).is_some_and(is_content)
}

/// A noun or an adjective, as far as closed classes can tell.
pub(super) fn is_content(word: &Word) -> bool {
    !(word.is_punctuation()
        || word.is_aside()
        || word.is_determiner()
        || word.is_preposition()
        || word.is_adverb()
        || word.is_auxiliary()
        || word.is(CONJUNCTIONS)
        || word.is(SUBORDINATORS)
        || word.is("that"))
}

/// "Reject the frame", "do not open it".
pub(super) fn is_imperative(words: &[Word]) -> bool {
    let words =
        &words[words.iter().take_while(|word| word.is_adverb() || word.is("please")).count()..];
    let Some(first) = words.first() else { return false };
    let has_object = words.get(1).is_some_and(Word::starts_object);
    let clause =
        words.split(|word| word.is_comma() || word.is(CONJUNCTIONS)).next().unwrap_or(words);
    let has_no_verb = main_verb(clause).is_none_or(|(_, found)| found < Evidence::Strong);
    match first.verb() {
        Some(verb) => {
            verb.is_base
                && (has_object
                    || has_no_verb && (!verb.is_also_noun || main_verb(clause).is_none()))
        }
        None => {
            first.is("do")
                || has_object
                    && has_no_verb
                    && is_content(first)
                    && !first.is_gerund()
                    && !first.is_plural()
        }
    }
}

/// A clause without its subject and "is": "if needed", "when opening a window".
pub(super) fn is_elliptical(words: &[Word]) -> bool {
    let words = &words[words.iter().take_while(|word| word.is_adverb()).count()..];
    words.first().is_some_and(|first| {
        let is_predicate = first.is_participle() || first.is_gerund() || first.is_adjective();
        is_predicate
            && words
                .get(1)
                .is_none_or(|next| !is_content(next) && !next.is_auxiliary() && !next.is("of"))
            || first.is("in at under")
    })
}
