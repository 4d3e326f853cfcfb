//! One side of an English conditional as clauses joined by "and" and "or". A clause that lacks its
//! subject or its auxiliaries is given those of the clause before.

use super::super::precedence::{Joint, Level, combine};
use super::super::words::{Word, any_phrase, span_of, split, trimmed};
use super::super::*;
use super::classes::*;
use super::clause::Parts;
use super::comparison::{continues_comparison, starts_comparison};
use super::cues::cue_at;
use super::phrases::distribute;

/// Some words, and the comma or conjunction before them.
#[derive(Clone, Debug)]
pub(super) struct Piece {
    pub joint: Vec<Word>,
    pub words: Vec<Word>,
}

impl Piece {
    pub fn junction(&self) -> Option<Junction> {
        let conjunction =
            self.joint.iter().find(|word| word.is(CONJUNCTIONS) || word.is("well"))?;
        Some(if conjunction.is("or and/or nor") { Junction::Or } else { Junction::And })
    }

    pub fn has(&self, words: &str) -> bool {
        self.joint.iter().any(|word| word.is(words))
    }
}

/// Cuts at every comma and conjunction but those of "between 1 and 5" and "5 or more".
pub(super) fn pieces(words: &[Word]) -> Vec<Piece> {
    let mut pieces = vec![Piece { joint: Vec::new(), words: Vec::new() }];
    let (mut index, mut awaited) = (0, "");
    while let Some(word) = words.get(index) {
        let is_bound = word.is(awaited) || word.is("or and") && continues_comparison(words, index);
        let is_joint = (word.is(CONJUNCTIONS) || word.is(", ;")) && !is_bound;
        awaited = match word.lower.as_str() {
            "between" => "and",
            "whether" => "or",
            _ if is_bound => "",
            _ => awaited,
        };
        let last = pieces.len() - 1;
        let length = any_phrase(&words[index..], "as well as")
            .or(is_joint.then_some(1))
            .filter(|_| index > 0);
        let is_fresh = last > 0 && pieces[last].words.is_empty();
        let cue = cue_at(words, index, false).filter(|cue| {
            is_fresh && cue.sense == super::Sense::If && pieces[last].junction().is_some()
        });
        let extra =
            cue.map(|cue| cue.end - index).or((is_fresh && word.is("then also")).then_some(1));
        match length.or(extra) {
            Some(length) if is_fresh => {
                pieces[last].joint.extend_from_slice(&words[index..index + length])
            }
            Some(length) => pieces
                .push(Piece { joint: words[index..index + length].to_vec(), words: Vec::new() }),
            None => pieces[last].words.push(word.clone()),
        }
        index += length.or(extra).unwrap_or(1);
    }
    pieces.retain(|piece| !piece.words.is_empty());
    pieces
}

/// A clause, whole again.
struct Draft {
    piece: Piece,
    level: Level,
    /// It lies under the "not" of the clause before.
    shares_negation: bool,
}

pub(super) fn side(words: &[Word], side: Side, analysis: &mut Analysis) -> Parsed {
    let mut drafts = drafts(&pieces(trimmed(words)), side);
    if drafts.is_empty() {
        return Err(if side == Side::Condition { NO_CONDITION } else { NO_RESULT });
    }
    // One of two results cannot be expected of a test, so the choice is one effect.
    let is_choice = |draft: &Draft| {
        draft.piece.junction() == Some(Junction::Or)
            && !draft.shares_negation
            && !draft.piece.has("nor")
    };
    if side == Side::Result && drafts.iter().any(is_choice) {
        analysis.guess(span_of(words), "a choice of results is kept as one effect");
        return Ok(Parts::of(trimmed(words)).clause(analysis));
    }
    share_objects(&mut drafts);
    let (mut trees, mut joints, mut pairing) = (Vec::<Tree>::new(), Vec::new(), None);
    for draft in &drafts {
        let Piece { joint, words } = &draft.piece;
        let mut junction = draft.piece.junction();
        let is_negated = |tree: &Tree| tree.clauses().iter().all(|clause| clause.is_negated);
        let mut tree = match &words[..] {
            [group] if group.is_aside() => bracketed(group, side, analysis)?,
            _ => distribute(Parts::of(words), side, analysis),
        };
        if draft.shares_negation && junction == Some(Junction::And) {
            analysis.guess(span_of(words), "the `not` before this is taken to apply here too");
        } else if draft.shares_negation || draft.piece.has("nor") {
            junction = junction.map(|_| Junction::And);
            tree = if is_negated(&tree) { tree } else { tree.negated() };
        }
        analysis.read_cues.extend(joint.iter().map(|word| word.span.clone()));
        if draft.piece.has("but") {
            analysis.note(CONTRAST);
        }
        if !trees.is_empty() {
            let level = match () {
                _ if (0..joint.len()).any(|at| cue_at(joint, at, false).is_some()) => Level::Cue,
                _ if pairing.is_some() && pairing == draft.piece.junction() => Level::Paired,
                _ if joint.iter().any(Word::is_punctuation) => Level::Comma,
                _ => draft.level,
            };
            pairing = pairing.filter(|_| level == Level::Paired || junction.is_none());
            joints.push(Joint { junction, level });
        }
        if matches!(tree, Tree::Clause(_)) {
            let opener = words.iter().find(|word| word.is("either neither both"));
            pairing = opener
                .map(|word| if word.is("both") { Junction::And } else { Junction::Or })
                .or(pairing);
        }
        trees.push(tree);
    }
    if side == Side::Condition
        && !joints.is_empty()
        && joints.iter().all(|joint| joint.junction.is_none())
    {
        analysis.guess(span_of(words), "clauses with only commas between them are read as `and`");
    }
    let has_deadline = |tree: &Tree| tree.clauses().iter().any(|clause| clause.deadline.is_some());
    if let [others @ .., last] = &trees[..]
        && side == Side::Result
        && has_deadline(last)
        && !others.iter().all(has_deadline)
    {
        analysis.guess(last.span(), "the deadline is taken to apply to this result alone");
    }
    Ok(combine(&trees, &joints, analysis))
}

/// "(A or B) and C"
fn bracketed(group: &Word, side: Side, analysis: &mut Analysis) -> Parsed {
    let mut inner = split(&group.text[1..group.text.len() - 1]);
    let place = |offset: usize| (group.span.start + 1 + offset).min(group.span.end);
    inner.iter_mut().for_each(|word| word.span = place(word.span.start)..place(word.span.end));
    self::side(&inner, side, analysis)
}

fn drafts(pieces: &[Piece], side: Side) -> Vec<Draft> {
    let has_verb =
        |words: &[Word]| main_verb(words).is_some() || is_imperative(words) && side == Side::Result;
    let is_list_of_nouns = side == Side::Condition
        && !pieces.iter().any(|piece| has_verb(&piece.words) || is_elliptical(&piece.words));
    let mut drafts: Vec<Draft> = Vec::new();
    for (index, piece) in pieces.iter().enumerate() {
        let whole = Draft { piece: piece.clone(), level: Level::Clause, shares_negation: false };
        let Some(current) = drafts.last_mut() else {
            drafts.push(whole);
            continue;
        };
        let so_far = &current.piece.words;
        let is_listed = pieces[index..].iter().any(|piece| piece.junction().is_some());
        let is_bracketed = |words: &[Word]| matches!(words, [group] if group.is_aside());
        let is_whole = has_verb(so_far)
            || is_elliptical(so_far)
            || is_bracketed(so_far)
            || Comparison::of_symbols(&words::join(so_far)).is_some();
        let parts = Parts::of(so_far);
        let repeats_cue =
            (0..piece.joint.len()).any(|at| cue_at(&piece.joint, at, false).is_some());
        let is_separate_noun = is_list_of_nouns
            && is_listed
            && (piece.words[0].is_determiner() || !so_far.iter().any(Word::is_preposition));
        if is_whole
            && is_listed
            && let Some(words) = inherit(piece, &parts)
        {
            let shares_negation = parts.negation().is_some()
                && Parts::of(&words)
                    .verbs
                    .iter()
                    .any(|word| parts.verbs.contains(word) && word.is("not never neither"));
            drafts.push(Draft {
                piece: Piece { joint: piece.joint.clone(), words },
                level: Level::Predicate,
                shares_negation,
            });
        } else if repeats_cue
            || is_separate_noun
            || is_whole
                && (is_bracketed(&piece.words) && is_listed
                    || starts_clause(&pieces[index..], &parts))
        {
            drafts.push(whole);
        } else {
            current.piece.words.extend(piece.joint.iter().chain(&piece.words).cloned());
        }
    }
    drafts
}

/// Whether the first of `pieces` has, or starts, a subject of its own.
fn starts_clause(pieces: &[Piece], before: &Parts) -> bool {
    let Piece { words, .. } = &pieces[0];
    let first = &words[0];
    let is_remark = first.is(RELATIVES)
        || first.is("e.g. i.e. such so where because")
        || first.is_preposition()
        || first.is_gerund();
    if is_remark && pieces[0].junction().is_none() || first.is("which who") {
        return false;
    }
    if before.verbs.is_empty() && is_elliptical(words)
        || Comparison::of_symbols(&words::join(words)).is_some()
    {
        return pieces[0].junction().is_some();
    }
    let is_named = first.is_determiner() || first.is(SUBJECT_PRONOUNS) || first.is_capitalised();
    match main_verb(words) {
        Some((0, _)) => false,
        Some((_, Evidence::Strong)) => true,
        Some((_, Evidence::Weak)) => {
            before.is_closed() || is_named && !before.verbs.iter().any(Word::is_modal)
        }
        // "The heat may be reduced and the time extended."
        Some((verb, Evidence::Slight)) => {
            is_named && (before.is_closed() || verb + 1 == words.len() && before.is_passive())
        }
        None => {
            let next =
                pieces.iter().skip(1).find_map(|piece| Some((piece, main_verb(&piece.words)?)));
            next.is_some_and(|(next, (verb, found))| {
                let needs_two = verb > 0
                    && next.words[verb].is("are were have")
                    && !next.words[verb - 1].is_plural();
                let is_set_off =
                    pieces[0].has(",") && pieces[0].junction().is_some() && !next.has(",");
                let ends_intransitive = before.rest.is_empty() && !first.is_adjective();
                verb > 0
                    && found == Evidence::Strong
                    && next.junction().is_some()
                    && pieces[0].junction().is_some()
                    && (needs_two
                        || is_set_off
                        || ends_intransitive
                        || before.is_closed() && first.is_determiner()
                        || first.is("either neither both"))
            })
        }
    }
}

/// If `piece` is a second predicate of `before`'s subject, the clause that it makes with that.
fn inherit(piece: &Piece, before: &Parts) -> Option<Vec<Word>> {
    let words = &piece.words;
    let start = words.iter().take_while(|word| word.is_adverb()).count();
    let (first, next) = (words.get(start)?, words.get(start + 1));
    let finite = before.verbs.iter().find(|word| !word.is_adverb())?;
    let is_embedded = (0..before.rest.len()).any(|at| {
        before.rest[at].is("which who whose") || before.rest[at].is("that") && !first.is_modal()
    });
    let has_infinitive = before.rest.windows(2).any(|pair| {
        pair[0].is("to") && pair[1].verb().is_some_and(|verb| verb.is_base && !verb.is_also_noun)
    });
    let with = |verbs: &[Word]| {
        let is_own = |word: &&Word| {
            !(word.is("not never") && (piece.has("but") || words[0].is("not never")))
                && !word.is("either both")
        };
        let verbs = verbs
            .iter()
            .filter(is_own)
            .filter(|word| !word.is_adverb() || word.is("not never neither"));
        Some(before.subject.iter().chain(verbs).chain(words).cloned().collect())
    };
    if first.is_auxiliary() && !(first.is("have") && finite.is_modal()) {
        let is_inverted = piece.has("nor")
            && next.is_some_and(|next| next.is_determiner() || next.is(SUBJECT_PRONOUNS));
        return if is_inverted
            || is_embedded
                && !first.is_modal()
                && !piece.has("but")
                && before.rest.iter().any(|word| word.is("which who"))
        {
            None
        } else {
            with(&[])
        };
    }
    if is_embedded
        || main_verb(&words[start..]).is_some_and(|(_, found)| found == Evidence::Strong)
            && !next.is_some_and(Word::starts_object)
    {
        return None;
    }
    let verb = first.verb().unwrap_or_default();
    let follows_verb = before.rest.is_empty();
    let is_verbal = next.is_some_and(|next| {
        next.starts_object() || next.is_number() || next.is_adverb() || next.is_adjective()
    }) || start > 0
        || piece.has("then")
        || follows_verb
        || before.is_closed()
        || !verb.is_also_noun && !verb.base.is_empty()
        || next.is_some_and(|next| next.is_preposition() && !next.is("of"))
            && verb.is_intransitive();
    let is_unlisted = verb.base.is_empty()
        && is_content(first)
        && next.is_some_and(Word::is_determiner)
        && !first.is_gerund();
    let auxiliaries = |list: &str| {
        before.verbs.iter().rposition(|word| {
            word.is(list) || list.is_empty() && (word.is_modal() || word.is("do does did"))
        })
    };
    let up_to = |at: usize| {
        &before.verbs
            [..at + 1 + before.verbs[at + 1..].iter().take_while(|word| word.is_adverb()).count()]
    };
    if let Some(be) = auxiliaries(BE) {
        let is_complement = (first.is_participle()
            || first.is_gerund() && follows_verb
            || first.is_adjective() && (before.is_closed() || start > 0))
            && (next.is_none_or(|next| !is_content(next)) || start > 0);
        if is_complement && !has_infinitive
            || starts_comparison(&words[start..])
            || words[0].is("not") && piece.junction().is_some()
        {
            return with(up_to(be));
        }
    }
    if starts_comparison(&words[start..]) && starts_comparison(&before.rest) && !verb.is_third {
        return with(&before.verbs);
    }
    if let Some(have) = auxiliaries("has have had").filter(|&at| at + 1 < before.verbs.len())
        && first.is_participle()
        && is_verbal
    {
        return with(up_to(have));
    }
    let is_base = first.is("be have")
        || verb.is_base && is_verbal
        || is_unlisted && !first.is_plural() && !first.is_participle();
    let is_inflected = (verb.is_third
        || verb.is_past && finite.verb().is_some_and(|verb| verb.is_past))
        && is_verbal
        || is_unlisted && first.is_plural();
    match auxiliaries("") {
        Some(modal) if is_base && !has_infinitive => with(up_to(modal)),
        None if is_base
            && !has_infinitive
            && (finite.is("are have") || finite.verb().is_some_and(|verb| verb.is_base)) =>
        {
            with(&[])
        }
        _ if is_inflected && !finite.is("shall must should will") => with(&[]),
        _ => None,
    }
}

/// "Opens or closes the door": the object is the first verb's too.
fn share_objects(drafts: &mut [Draft]) {
    for index in (1..drafts.len()).rev() {
        let (first, second) =
            (Parts::of(&drafts[index - 1].piece.words), Parts::of(&drafts[index].piece.words));
        let is_active = |parts: &Parts| !parts.verbs.iter().any(|word| word.is(BE));
        let needs_object =
            first.verbs.last().and_then(Word::verb).is_some_and(|verb| !verb.is_intransitive());
        let has_object =
            second.rest.first().is_some_and(|word| word.starts_object() || is_content(word));
        if drafts[index].level == Level::Predicate
            && first.rest.is_empty()
            && needs_object
            && has_object
            && is_active(&first)
            && is_active(&second)
        {
            drafts[index - 1].piece.words.extend(second.rest);
        }
    }
}

/// A result that lacks its subject, with that of the `earlier` result.
pub(super) fn completed(words: &[Word], earlier: &[Word]) -> Vec<Word> {
    let words = trimmed(words);
    let end = super::next_cue(words).map_or(words.len(), |cue| cue.start);
    let piece = Piece {
        joint: vec![Word::new("but", 0..0), Word::new("then", 0..0)],
        words: words[..end].to_vec(),
    };
    let inherited = inherit(&piece, &Parts { rest: Vec::new(), ..Parts::of(earlier) })
        .filter(|_| super::leading_cue(words).is_none());
    inherited.map_or_else(|| words.to_vec(), |start| [&start, &words[end..]].concat())
}
