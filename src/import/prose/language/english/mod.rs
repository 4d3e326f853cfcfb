//! English sentences: their conditions and results. The clauses of each are `coordination`'s business.

mod boundary;
mod classes;
mod clause;
mod comparison;
mod coordination;
mod cues;
mod implied;
mod phrases;
mod unread;
mod verbs;

use super::words::{Word, any_phrase, span_of, trimmed};
use super::*;
use classes::{CONJUNCTIONS, Evidence, is_imperative, main_verb};
use cues::{Cue, Sense, cue_at, next_cue};
pub(super) use unread::cues as possible_cues;

pub(super) fn sentence(words: &[Word], analysis: &mut Analysis) -> Parsed {
    let words = expand_contractions(words);
    let is_alternative = |&at: &usize| {
        let follows_break =
            at == 0 || words[at - 1].is_punctuation() || words[at - 1].is("and or but");
        let has_clause = || {
            main_verb(&words[at + 1..]).is_some_and(|(verb, _)| verb > 0)
                && !words[at - 1].is("unless not is if as")
        };
        alternative_length(&words[at..]).is_some() && (follows_break || has_clause())
    };
    let Some(at) = (0..words.len()).find(is_alternative) else {
        return statements(&words, &[], analysis);
    };
    let main = trimmed(&words[..at]);
    let main = main
        .split_last()
        .filter(|(last, _)| last.is(CONJUNCTIONS))
        .map_or(main, |(_, rest)| trimmed(rest));
    let (cue, rest) = words[at..].split_at(alternative_length(&words[at..]).unwrap_or(1));
    analysis.read_cues.push(span_of(cue));
    let rest = trimmed(rest);
    match statements(main, &[], analysis) {
        Ok(Tree::Conditional(mut conditional)) if !rest.is_empty() => {
            let result: Vec<_> = main
                .iter()
                .filter(|word| conditional.result.contains(&word.span.start))
                .cloned()
                .collect();
            let rest = coordination::completed(rest, &result);
            conditional.otherwise = Some(sentence(&rest, analysis)?);
            Ok(Tree::Conditional(conditional))
        }
        _ => Err(STRAY_ALTERNATIVE),
    }
}

pub(super) fn alternative_length(words: &[Word]) -> Option<usize> {
    any_phrase(words, "otherwise | else | if not , | in all other cases | in any other case")
}

pub(super) fn is_unfinished(line: &[Word], next: &[Word]) -> bool {
    const WRAPPED_WIDTH: usize = 60;
    let (Some(last), Some(first)) = (line.last(), next.first()) else { return false };
    let starts_sentence = cue_at(next, 0, true).is_some() || first.is_determiner();
    let has_result =
        || boundary::has_obligation(line) && (starts_sentence && boundary::has_obligation(next));
    last.needs_more()
        || last.is_auxiliary()
        || first.is("then and or")
        || first.text.starts_with(char::is_lowercase) && !has_result()
        || last.span.end >= WRAPPED_WIDTH && !starts_sentence && !boundary::has_obligation(next)
}

fn expand_contractions(words: &[Word]) -> Vec<Word> {
    let expand = |word: &Word| {
        let verb = match word.lower.as_str() {
            "cannot" | "can't" => Some("can"),
            "won't" => Some("will"),
            "shan't" => Some("shall"),
            other => other.strip_suffix("n't"),
        };
        match verb {
            Some(verb) if !verb.is_empty() => vec![word.respelt(verb), word.respelt("not")],
            _ if word.is("it's there's") => {
                vec![word.respelt(word.lower.trim_end_matches("'s")), word.respelt("is")]
            }
            _ if word.is("!= ≠") => {
                ["is", "not", "equal", "to"].map(|text| word.respelt(text)).into()
            }
            _ => vec![word.clone()],
        }
    };
    words.iter().flat_map(expand).collect()
}

/// One or more conditionals side by side: "if A, B, and if C, D". `earlier` is the result before.
fn statements(words: &[Word], earlier: &[Word], analysis: &mut Analysis) -> Parsed {
    let words = trimmed(words);
    let is_break = |&at: &usize| {
        let (left, right) = (trimmed(&words[..at]), trimmed(&words[at + 1..]));
        let right = right
            .split_first()
            .filter(|(first, _)| first.is("and but"))
            .map_or(right, |(_, rest)| rest);
        let has_leading = |words: &[Word]| {
            leading_cue(words).is_some_and(|cue| boundary::find(&words[cue.end..]).is_some())
        };
        let has_trailing = |words: &[Word]| {
            next_cue(words).is_some_and(|cue| {
                let result = trimmed(&words[..cue.start]);
                !result.last().is_none_or(|last| last.is(CONJUNCTIONS))
                    && (has_predicate(result) || result[0].is_auxiliary())
            })
        };
        let starts_result = || {
            let first = right
                .split(|word| word.is_comma() || word.is(CONJUNCTIONS))
                .next()
                .unwrap_or_default();
            let first = &first[..next_cue(first).map_or(first.len(), |cue| cue.start)];
            boundary::has_obligation(first)
                || is_imperative(first) && boundary::has_obligation(left)
                || words[at - 1].is_comma() && has_predicate(first) && has_trailing(right)
        };
        match words[at].lower.as_str() {
            ";" | "." => {
                !has_leading(left) && leading_cue(left).is_none() && has_predicate(right)
                    || has_leading(right)
                    || has_trailing(right)
            }
            "and" | "but" | "," | "whereas" => {
                let is_whole = || {
                    has_leading(left)
                        || leading_cue(left).is_none()
                            && (has_trailing(left)
                                || boundary::has_obligation(left) && !words[at].is_comma())
                };
                // The cheapest test comes first: a list may have hundreds of commas.
                cue_at(right, 0, true).is_some() && is_whole() && has_leading(right)
                    || !words[at].is_comma()
                        && leading_cue(left).is_none()
                        && has_trailing(left)
                        && starts_result()
            }
            _ => false,
        }
    };
    let Some(at) = (1..words.len().saturating_sub(1)).find(is_break) else {
        return statement(words, earlier, analysis);
    };
    let left = trimmed(&words[..at]);
    let right = trimmed(&words[at + 1..]);
    let right = right
        .split_first()
        .filter(|(first, _)| first.is("and but"))
        .map_or(right, |(_, rest)| rest);
    let first = statement(left, earlier, analysis)?;
    let result = match &first {
        Tree::Conditional(conditional) => conditional.result.clone(),
        other => other.span(),
    };
    let result: Vec<_> =
        left.iter().filter(|word| result.contains(&word.span.start)).cloned().collect();
    let second = statements(right, if result.is_empty() { earlier } else { &result }, analysis)?;
    Ok(Tree::joined(Junction::And, vec![first, second]))
}

fn has_predicate(words: &[Word]) -> bool {
    main_verb(words).is_some() || is_imperative(words)
}

/// A cue with nothing before it but "for example,", "note that" or a label.
fn leading_cue(words: &[Word]) -> Option<Cue> {
    if words.first()?.is("should") && words.len() > 3 {
        return Some(Cue { start: 0, end: 1, sense: Sense::If });
    }
    let cue = (0..words.len())
        .find_map(|start| cue_at(words, start, start == 0 || words[start - 1].is_punctuation()))?;
    let before = &words[..cue.start];
    let is_opening = match trimmed(before) {
        [] => true,
        [.., last] if last.is("that") => !boundary::has_obligation(before),
        _ if before.last().is_some_and(|last| last.text == ":") => true,
        opening @ [first, ..] => {
            let is_linking = first.is_adverb()
                || first.is(
                    "however therefore thus hence so furthermore moreover note next and but or",
                );
            (first.is_preposition() || is_linking)
                && main_verb(opening).is_none_or(|(_, found)| found < Evidence::Strong)
                && !is_imperative(opening)
        }
    };
    is_opening.then_some(cue)
}

fn statement(words: &[Word], earlier: &[Word], analysis: &mut Analysis) -> Parsed {
    let words = trimmed(words);
    if words.is_empty() {
        return Err(NO_RESULT);
    }
    let words = &clause::after_only(words)[..];
    let leading = leading_cue(words);
    let opening = match leading {
        Some(cue) if cue.sense == Sense::Before => implied::opening(&words[cue.start..]),
        Some(Cue { start: 0, .. }) => None,
        _ => implied::opening(words),
    };
    if let Some(halves) = opening {
        return halves.tree(analysis);
    }
    if let Some(cue) = leading.filter(|cue| cue.sense != Sense::Before) {
        let rest = &words[cue.end..];
        match boundary::find(rest) {
            Some(boundary) => {
                let result = &rest[boundary.at + usize::from(rest[boundary.at].is("then"))..];
                if !boundary.is_sure {
                    analysis
                        .guess(rest[boundary.at].span.clone(), "the result is taken to start here");
                }
                let effect = self::result(result, earlier, analysis)?;
                return conditional(&words[..cue.end + boundary.at], cue, result, effect, analysis);
            }
            None if matches!(cue.sense, Sense::If | Sense::OnlyIf | Sense::Unless)
                && !words[cue.start].is("during given provided where") =>
            {
                return Err(NO_RESULT);
            }
            None => {}
        }
    }
    let words = &coordination::completed(words, earlier)[..];
    let Some(cue) = next_cue(words) else {
        return match implied::anywhere(words) {
            Some(halves) => halves.tree(analysis),
            None => coordination::side(words, Side::Result, analysis),
        };
    };
    // "The pump shall, if it is dry, stop": the condition interrupts its result.
    let before = trimmed(&words[..cue.start]);
    let is_interrupted = before.last().is_some_and(Word::is_modal) || !has_predicate(before);
    let resumes = |&at: &usize| {
        words[at].is_comma() && words.get(at + 1).is_some_and(|next| !next.is(CONJUNCTIONS))
    };
    let is_parenthetic =
        words[cue.start - 1].is_comma() && classes::is_elliptical(&words[cue.end..]);
    let end = (cue.end..words.len()).find(resumes).filter(|_| is_interrupted || is_parenthetic);
    // "A if B unless C": the last cue is the outermost.
    let is_own = |later: &Cue| !words[later.start - 1].is(CONJUNCTIONS);
    let mut cue = cue;
    while let Some(later) = (cue.end + 1..words.len())
        .filter_map(|at| cue_at(words, at, false))
        .find(is_own)
        .filter(|_| end.is_none())
    {
        cue = later;
    }
    let mut result =
        [trimmed(&words[..cue.start]), end.map_or(&[], |end| &words[end + 1..])].concat();
    if result.last().is_some_and(|last| last.is(CONJUNCTIONS)) {
        result.pop();
    }
    // "Shall only open if" is "shall open only if".
    if let Some(only) = implied::floating_only(&result)
        && matches!(cue.sense, Sense::If | Sense::After)
    {
        cue.sense = Sense::OnlyIf;
        // The effect is the same as that of "shall open if".
        analysis.read_cues.push(result.remove(only).span);
    }
    if result.last().is_some_and(|last| last.is("time times moment date case cases period periods"))
        && words[cue.start].is("when")
    {
        analysis.guess(
            words[cue.start].span.clone(),
            "this may describe the noun before it, but is read as a condition",
        );
    }
    let effect = match implied::relative_subject(&result).filter(|_| next_cue(&result).is_none()) {
        Some(halves) => halves.tree(analysis)?,
        None => self::result(&result, &[], analysis)?,
    };
    conditional(&words[..end.unwrap_or(words.len())], cue, &result, effect, analysis)
}

/// What a condition governs, which may have conditions of its own.
fn result(words: &[Word], earlier: &[Word], analysis: &mut Analysis) -> Parsed {
    if next_cue(words).or(leading_cue(words)).is_some() {
        return statement(words, earlier, analysis);
    }
    let words = coordination::completed(words, earlier);
    match implied::limit(&words) {
        Some(halves) => halves.tree(analysis),
        None => coordination::side(&words, Side::Result, analysis),
    }
}

/// `words` end with the condition.
fn conditional(
    words: &[Word],
    cue: Cue,
    result: &[Word],
    effect: Tree,
    analysis: &mut Analysis,
) -> Parsed {
    let mut condition = trimmed(&words[cue.end..]).to_vec();
    if condition.is_empty() {
        return Err(NO_CONDITION);
    }
    let cue_span = span_of(&words[cue.start..cue.end]);
    analysis.read_cues.push(cue_span.clone());
    match &words[cue.start..cue.end] {
        [first] if first.is("should") => condition = clause::uninverted(&condition),
        [first] if first.is("during") => condition = implied::alternatives(&condition),
        // The first start is another cause than any start.
        [the, ordinal, time, ..] | [_, the, ordinal, time, ..] if ordinal.is("first") => condition
            .extend([the.respelt("for"), the.respelt("the"), ordinal.clone(), time.clone()]),
        _ => {}
    }
    let cause = coordination::side(&condition, Side::Condition, analysis)?;
    let is_negative = matches!(cue.sense, Sense::Unless | Sense::Until);
    match cue.sense {
        Sense::Unless if matches!(cause, Tree::Joined(Junction::And, _)) => {
            analysis.readings(&cause.clone().negated(), &cause.rejoined().negated());
        }
        Sense::EvenIf => analysis.note(HOLDS_ANYWAY),
        Sense::Because => analysis.note("a reason is read as a condition"),
        Sense::After => analysis.note("an earlier event is read as a condition"),
        Sense::Until => analysis.note("the result holds as long as the event has not happened"),
        _ => {}
    }
    if let Tree::Joined(_, parts) = &effect
        && parts.len() > 1
        && span_of(result).start < cue_span.start
        && result.iter().filter(|word| word.is_modal()).count() > 1
    {
        analysis
            .guess(cue_span.clone(), "this condition is taken to govern every result before it");
    }
    let result = trimmed(result);
    let result = span_of(
        result.split_first().filter(|(first, _)| first.is("then")).map_or(result, |(_, rest)| rest),
    );
    let condition = cue_span.start..span_of(trimmed(words)).end;
    let force = cue.sense.force();
    Ok(Tree::Conditional(Box::new(Conditional {
        cause,
        effect,
        otherwise: None,
        is_negative,
        force,
        condition,
        result,
    })))
}
