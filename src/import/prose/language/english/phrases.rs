//! Clauses with coordinated subjects or objects: "the left and right sensors are covered" is two.
//!
//! Where the words leave the coordination's extent open, the clause stays whole. That is coarser, but
//! never untrue.

use super::super::precedence::{Joint, Level, combine};
use super::super::words::{Word, span_of};
use super::super::{Analysis, Junction, Side, Tree};
use super::classes::*;
use super::clause::Parts;
use super::coordination::{Piece, pieces};

/// They relate their subjects or objects, and say nothing of each alone.
const COLLECTIVE: &str =
    "match matches differ differs equal equals agree agrees disagree overlap collide
    same different identical together simultaneously compared compares combined combines swapped";
const MODIFIERS: &str =
    "left right front rear upper lower inner outer first second third primary secondary
    main backup red green blue yellow local remote internal external minimum maximum input output";

pub(super) fn distribute(parts: Parts, side: Side, analysis: &mut Analysis) -> Tree {
    if parts.verbs.is_empty()
        || parts.verbs.iter().chain(&parts.rest).any(|word| word.is(COLLECTIVE))
            && !is_choice(&parts)
    {
        return parts.clause(analysis);
    }
    let is_singular = parts.verbs[0].is("is was has does")
        || parts.verbs[0].verb().is_some_and(|verb| verb.is_third);
    // "The command and control unit is ready" has one subject.
    let is_compound = |list: &[Piece]| {
        is_singular
            && list.iter().all(|piece| piece.junction() != Some(Junction::Or))
            && !list[1].words[0].is_determiner()
    };
    match conjuncts(&parts.subject, side, true).filter(|list| !is_compound(list)) {
        Some(list) => {
            let is_negated = parts.subject[0].is("no neither");
            let clause = |words: Vec<Word>| objects(parts.with_subject(words), side, analysis);
            let trees: Vec<_> = shared_out(&list, true).into_iter().map(clause).collect();
            let tree = join(&trees, &list, analysis);
            if is_negated { tree.negated() } else { tree }
        }
        None => objects(parts, side, analysis),
    }
}

fn is_choice(parts: &Parts) -> bool {
    parts.rest.iter().any(|word| word.is("or nor"))
        && !parts.subject.iter().any(|word| word.is(CONJUNCTIONS))
}

fn objects(mut parts: Parts, side: Side, analysis: &mut Analysis) -> Tree {
    // In "is in P or N" and "is set to A or B" the preposition belongs to the verb.
    let lead = usize::from(
        parts.rest.first().is_some_and(|first| first.is_preposition() && !first.is("between"))
            && side == Side::Condition,
    );
    let is_denied = parts.rest.first().is_some_and(|first| first.is("no neither"));
    let is_negated = is_denied || parts.negation().is_some();
    let Some(list) =
        conjuncts(&parts.rest[lead..], if is_negated { Side::Condition } else { side }, false)
    else {
        return parts.clause(analysis);
    };
    let is_conjunction = list.iter().any(|piece| piece.junction() == Some(Junction::And));
    if side == Side::Result && is_negated && is_conjunction {
        return parts.clause(analysis);
    }
    parts.remove_negation();
    let clause = |words: Vec<Word>| {
        let lead = if words[0].is_preposition() { 0 } else { lead };
        Parts { rest: [&parts.rest[..lead], &words].concat(), ..parts.clone() }.clause(analysis)
    };
    let trees: Vec<_> = shared_out(&list, false).into_iter().map(clause).collect();
    let tree = join(&trees, &list, analysis);
    if !is_negated {
        return tree;
    }
    if is_conjunction && !parts.rest.iter().chain(&parts.verbs).any(|word| word.is("both")) {
        analysis.readings(&tree.clone().negated(), &tree.rejoined().negated());
    }
    tree.negated()
}

/// The members of a list, if that is what `words` are.
fn conjuncts(words: &[Word], side: Side, is_subject: bool) -> Option<Vec<Piece>> {
    let list = pieces(words);
    let (last, others) =
        list.split_last().filter(|(_, others)| !others.is_empty() && others.len() < 12)?;
    last.junction()?;
    let has_phrase = |piece: &Piece| {
        (0..piece.words.len()).any(|at| {
            at > 0 && (piece.words[at].is_preposition() || piece.words[at].is_gerund() && at > 1)
                || piece.words[at].is("that")
                || subordinates(&piece.words, at)
        })
    };
    let is_marked = |piece: &Piece| piece.words[0].is_determiner();
    let is_remark = |piece: &Piece| {
        piece.words[0].is("e.g. i.e. such etc etc. so then")
            || piece.words[0].is_adverb() && !piece.words[0].is("not either neither both")
            || piece.has("but") && !piece.words[0].is("not")
    };
    let is_clear = !others.iter().any(has_phrase)
        && !list.iter().any(is_remark)
        && !list[0].words[0].is_preposition();
    let is_wanted = match side {
        Side::Condition => true,
        Side::Result => {
            let is_denied = words[0].is("no neither");
            let are_whole = list.iter().all(is_marked) && !has_phrase(last)
                || is_subject && list[0].words.last().is_some_and(|word| word.is(MODIFIERS));
            list.iter().all(|piece| piece.junction() != Some(Junction::Or)) != is_denied
                && (are_whole || is_denied)
        }
    };
    (is_clear && is_wanted).then_some(list)
}

/// Each member with the determiner of the first and, if it is a mere modifier, the noun of the last.
fn shared_out(list: &[Piece], is_subject: bool) -> Vec<Vec<Word>> {
    let bare = |piece: &'_ Piece| {
        let is_opener = |word: &&Word| {
            word.is("either neither both") || word.is("no") && piece.joint.is_empty()
        };
        let words: Vec<_> = piece.words.iter().skip_while(is_opener).cloned().collect();
        if words.is_empty() { piece.words.clone() } else { words }
    };
    let (first, last) = (bare(&list[0]), bare(&list[list.len() - 1]));
    let determiner = first.first().filter(|word| word.is_determiner() && first.len() > 1);
    let head = &last[(usize::from(last[0].is_determiner()) + 1).min(last.len())..];
    let share = |(index, piece): (usize, &Piece)| {
        let mut words = bare(piece);
        let own = &words[usize::from(words[0].is_determiner() && words.len() > 1)..];
        let is_modifier = matches!(own, [word] if word.is(MODIFIERS) || word.is_adjective() || word.is_participle() || word.is_number() || word.is_capitalised() && head.first().is_some_and(|head| !head.is_capitalised()));
        let is_label = matches!(own, [word] if word.is_number() || word.text.len() == 1);
        if index + 1 < list.len() && is_modifier && head.first().is_some_and(is_content) {
            let agrees = |word: &Word| {
                if is_subject && list.iter().any(|piece| piece.junction() == Some(Junction::And)) {
                    singular(word)
                } else {
                    word.clone()
                }
            };
            words.extend(head.iter().map(agrees));
        } else if index + 1 == list.len()
            && is_subject
            && !head.is_empty()
            && list[0].words.last().is_some_and(|word| word.is(MODIFIERS))
            && piece.junction() == Some(Junction::And)
        {
            words = words.iter().map(singular).collect();
        }
        // "Button A or B"
        let ends_in_label = first.len() > 1
            && first.last().is_some_and(|word| word.is_number() || word.text.len() == 1);
        if index > 0 && is_label && ends_in_label {
            words.splice(0..0, first[..first.len() - 1].iter().cloned());
        } else if index > 0
            && !words[0].is_determiner()
            && !words[0].is("not")
            && !words[0].is_preposition()
        {
            words.splice(0..0, determiner.cloned());
        }
        words
    };
    list.iter().enumerate().map(share).collect()
}

fn singular(word: &Word) -> Word {
    let text = word.text.as_str();
    let hisses = ["ches", "shes", "sses", "xes"].iter().any(|end| text.ends_with(end));
    match text.strip_suffix("ies") {
        _ if !word.is_plural() || !text.ends_with('s') => word.clone(),
        Some(stem) => word.respelt(&format!("{stem}y")),
        None => word.respelt(&text[..text.len() - 1 - usize::from(hisses)]),
    }
}

fn join(trees: &[Tree], list: &[Piece], analysis: &mut Analysis) -> Tree {
    let joint = |piece: &Piece| Joint {
        junction: piece.junction(),
        level: if piece.has(",") { Level::Comma } else { Level::Clause },
    };
    let last = &list[list.len() - 1].words;
    if last.iter().skip(1).any(|word| word.is_preposition() || word.is(RELATIVES)) {
        analysis.guess(
            span_of(last),
            "the words after this list are taken to belong to its last member",
        );
    }
    combine(trees, &list[1..].iter().map(joint).collect::<Vec<_>>(), analysis)
}
