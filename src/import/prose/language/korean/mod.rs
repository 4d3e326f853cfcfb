//! Korean sentences, by the paper's method: endings cut a sentence into clauses, and their order
//! (its Table 7) gives the tree.

mod comparison;
mod conjugation;
mod jamo;
mod lexicon;
mod morphemes;
mod nouns;
mod segments;
mod simple;
mod subjects;
mod unread;
mod voice;

pub(super) use jamo::is_syllable;
pub(crate) use morphemes::Morpheme;

use super::precedence::{Joint, combine};
use super::words::{Word, any_phrase, span_of, trimmed};
use super::*;
use morphemes::{Particle, Predicate, Role};
use segments::Segment;
pub(super) use unread::cues as possible_cues;

pub(super) fn sentence(words: &[Word], analysis: &mut Analysis) -> Parsed {
    let words = segments::spaced(words);
    analysis.morphemes = morphemes::morphemes(&words);
    alternatives(&words, &mut Vec::new(), analysis)
}

pub(super) fn alternative_length(words: &[Word]) -> Option<usize> {
    any_phrase(
        words,
        "그렇지 않으면 | 그렇지 않다면 | 그렇지 않은 경우 | 그렇지 않은 경우에는 | 그렇지 않을 경우 | 그렇지 않을 경우에는
        | 그렇지 않을 때는 | 그렇지 않을 때에는 | 그 외에는 | 그 외의 경우 | 그 외의 경우에는 | 그 외 경우 | 그 밖의 경우에는 | 그외에는 | 아니면",
    )
}

pub(super) fn is_unfinished(line: &[Word]) -> bool {
    let last = line.len() - 1;
    let role = Predicate::at(line, last).map(|found| found.role);
    role.is_some_and(|role| role != Role::Final)
        || Particle::of(&line[last]).is_some()
        || line[last].is("경우 때 시 동안 및 또는 수")
        || line[last].text.ends_with(['에', '로', '의', '는', '서'])
}

/// `topic` is the latest one, which later results share.
fn alternatives(words: &[Word], topic: &mut Vec<Word>, analysis: &mut Analysis) -> Parsed {
    let is_alternative = |&at: &usize| {
        let ends_result = |before: &[Word]| {
            let role = before
                .len()
                .checked_sub(1)
                .and_then(|last| Predicate::at(before, last))
                .map(|found| found.role);
            matches!(role, Some(Role::Final | Role::Conjunction(Junction::And) | Role::Contrast))
        };
        alternative_length(&words[at..]).is_some()
            && (at == 0 || !words[at].is("아니면") || ends_result(trimmed(&words[..at])))
    };
    let at = (0..words.len()).find(is_alternative);
    let mut segments = segments::segments(trimmed(&words[..at.unwrap_or(words.len())]));
    if at.is_some()
        && let Some(last) = segments.last_mut()
    {
        last.role = Role::Final;
    }
    settle_roles(&mut segments, analysis);
    subjects::share(&mut segments, topic);
    let Some(at) = at else { return statements(&segments, analysis) };
    let (cue, rest) = words[at..].split_at(alternative_length(&words[at..]).unwrap_or(1));
    analysis.read_cues.push(span_of(cue));
    let rest = trimmed(rest);
    match statements(&segments, analysis) {
        Ok(Tree::Conditional(mut conditional)) => {
            conditional.otherwise = Some(alternatives(rest, topic, analysis)?);
            Ok(Tree::Conditional(conditional))
        }
        _ => Err(STRAY_ALTERNATIVE),
    }
}

/// Some endings are a condition only where no other condition follows.
fn settle_roles(segments: &mut Vec<Segment>, analysis: &mut Analysis) {
    for index in (0..segments.len()).rev() {
        let has_later = segments[index + 1..].iter().any(Segment::is_condition);
        let has_earlier = segments[..index].iter().any(Segment::is_condition);
        let segment = &mut segments[index];
        match segment.role {
            Role::Either(junction) if has_later || has_earlier => {
                segment.role = Role::Conjunction(junction)
            }
            Role::Either(_) => segment.role = Role::Condition(Force::Sufficient),
            Role::Condition(Force::Concessive) if has_later => {
                analysis.guess(
                    segment.span.clone(),
                    "the result holds with or without this, so it is no cause",
                );
                segments.remove(index);
            }
            Role::Condition(Force::Concessive) => analysis.note(HOLDS_ANYWAY),
            Role::Contrast => analysis.note(CONTRAST),
            _ => {}
        }
    }
}

/// Conditionals side by side. Table 7's patterns differ in whether a conjunction lies inside a
/// condition, inside a result, or between two conditionals.
fn statements(segments: &[Segment], analysis: &mut Analysis) -> Parsed {
    let Some(first) = segments.iter().position(Segment::is_condition) else {
        return side(segments, Side::Result, analysis);
    };
    let unconditional = segments[..first].iter().rposition(Segment::is_demand);
    let end = unconditional.or_else(|| end_of_result(segments, first, analysis));
    // Conditionals side by side repeat their cue. Under another cue the second lies within the first.
    let nested = end.filter(|&end| {
        let second = segments[end + 1..].iter().find(|segment| segment.is_condition());
        !segments[end].is_demand() && second.is_some_and(|second| second.cue != segments[first].cue)
    });
    if let Some(end) = end.filter(|_| nested.is_none()) {
        let parts = vec![
            statements(&segments[..=end], analysis)?,
            statements(&segments[end + 1..], analysis)?,
        ];
        return Ok(Tree::joined(Junction::And, parts));
    }
    let (conditions, results) = segments.split_at(first + 1);
    let extent =
        |segments: &[Segment]| Some(segments.first()?.span.start..segments.last()?.span.end);
    let (condition, result) =
        (extent(conditions).ok_or(NO_CONDITION)?, extent(results).ok_or(NO_RESULT)?);
    analysis.read_cues.extend(conditions.iter().map(|segment| segment.cue_span.clone()));
    let cause = side(conditions, Side::Condition, analysis)?;
    let effect = match nested {
        Some(end) => {
            let plain = side(&segments[first + 1..=end], Side::Result, analysis)?;
            Tree::joined(Junction::And, vec![plain, statements(&segments[end + 1..], analysis)?])
        }
        None => statements(results, analysis)?,
    };
    let (force, is_negative) = match segments[first].role {
        Role::Condition(force) => (force, false),
        _ => (Force::Sufficient, true),
    };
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

/// Where the result of the condition at `first` ends, if another conditional follows it.
fn end_of_result(segments: &[Segment], first: usize, analysis: &mut Analysis) -> Option<usize> {
    let second = (first + 1..segments.len()).find(|&at| segments[at].is_condition())?;
    let between = first + 1..second;
    if between.is_empty() {
        return None;
    }
    if let Some(demand) = between.clone().rfind(|&at| segments[at].is_demand()) {
        return Some(demand);
    }
    let is_parallel = segments[first].cue == segments[second].cue;
    let has_own_subject =
        segments[first + 1].words.iter().any(|word| Particle::of(word) == Some(Particle::Subject));
    if !is_parallel && has_own_subject {
        analysis.guess(
            segments[first + 1].span.clone(),
            "this is read as a further condition, not as a result",
        );
        return None;
    }
    let mut commas = between.clone().filter(|&at| segments[at].level == precedence::Level::Comma);
    let comma = commas.next().filter(|_| commas.next().is_none());
    let end = comma.unwrap_or(first + 1);
    if !is_parallel || comma.is_none() && between.len() > 1 {
        analysis
            .guess(segments[end + 1].span.clone(), "a second conditional is taken to start here");
    }
    Some(end)
}

fn side(segments: &[Segment], side: Side, analysis: &mut Analysis) -> Parsed {
    let (mut trees, mut joints) = (Vec::new(), Vec::new());
    let mut choice: Vec<Word> = Vec::new();
    for segment in segments {
        let junction = if segment.role == Role::Conjunction(Junction::Or) {
            Junction::Or
        } else {
            Junction::And
        };
        // One of two results cannot be expected of a test, so the choice is one effect.
        if side == Side::Result
            && junction == Junction::Or
            && let Some(verb) = &segment.verb
        {
            analysis.guess(segment.span.clone(), "a choice of results is kept as one effect");
            choice.extend(
                segment
                    .words
                    .iter()
                    .filter(|word| !choice.contains(word))
                    .cloned()
                    .collect::<Vec<_>>(),
            );
            choice.push(verb.respelt(&format!("{}거나", verb.text)));
            continue;
        }
        let own = segment.words.iter().filter(|word| !choice.contains(word));
        let words = choice.iter().chain(own).cloned().collect();
        choice.clear();
        trees.push(nouns::distribute(
            simple::Simple::of(words, segment.verb.clone(), side),
            side,
            analysis,
        ));
        joints.push(Joint { junction: Some(junction), level: segment.level });
    }
    joints.pop().ok_or(NO_RESULT)?;
    Ok(combine(&trees, &joints, analysis))
}
