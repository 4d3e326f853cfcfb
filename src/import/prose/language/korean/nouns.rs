//! Korean clauses with coordinated nouns: A와 B가 입력되다 is two.
//!
//! Where the words leave the coordination's extent open, the clause stays whole.

use super::super::precedence::{Joint, Level, combine};
use super::super::words::Word;
use super::super::{Analysis, Junction, Side, Tree};
use super::jamo::is_syllable;
use super::lexicon::{COLLECTIVE, MODIFIERS};
use super::morphemes::{Particle, Predicate, Role, noun};
use super::simple::Simple;
use super::voice::phrase_start;

struct List {
    start: usize,
    end: usize,
    /// Without particles.
    members: Vec<Vec<Word>>,
    joints: Vec<Joint>,
    /// That of the last member. Without one the list runs into the verb: A 또는 B이다.
    case: Option<Particle>,
}

fn junction(word: &Word) -> Option<Junction> {
    match Particle::of(word) {
        _ if word.is("또는 혹은 아니면") => Some(Junction::Or),
        _ if word.is("및 그리고") => Some(Junction::And),
        Some(Particle::Or) if !word.text.ends_with("거나") => Some(Junction::Or),
        Some(Particle::And) => Some(Junction::And),
        _ => None,
    }
}

/// The first list from `from` on. `words` end with the verb's stem.
fn list(words: &[Word], from: usize) -> Option<List> {
    const MOST_MEMBERS: usize = 12;
    let first = (from..words.len() - 1).find(|&at| junction(&words[at]).is_some())?;
    let start = phrase_start(words, first);
    let (mut members, mut joints) = (vec![Vec::new()], Vec::<Joint>::new());
    let mut end = start;
    let case = loop {
        let word = words.get(end)?;
        end += 1;
        let is_verb = end == words.len();
        let is_adverbial = ["의", "에", "에서", "로", "에게", "부터", "보다"]
            .iter()
            .any(|end| word.text.ends_with(end))
            && end > first + 1;
        let is_clause = Predicate::at(words, end - 1)
            .is_some_and(|found| found.role != Role::Adnominal && !found.ending.is_empty());
        if !is_verb
            && (is_adverbial
                || is_clause
                || word.is("간 사이 중 등 함께 같이 같은 달리 동일한 다른"))
        {
            return None;
        }
        let joins = junction(word).filter(|_| !is_verb);
        let member = members.last_mut()?;
        if !word.is_comma() && (joins.is_none() || Particle::of(word).is_some()) {
            member.push(if is_verb { word.clone() } else { word.respelt(noun(word)) });
        }
        if joins.is_none() && !word.is_comma() {
            match Particle::of(word) {
                _ if is_verb => break None,
                Some(case) => break Some(case),
                None => {}
            }
        } else if member.is_empty() {
            joints.last_mut()?.junction = joins.or(joints.last()?.junction);
        } else {
            joints.push(Joint { junction: joins, level: Level::Clause });
            members.push(Vec::new());
        }
    };
    // 서버와 통신하다 has a partner and no list.
    let is_whole =
        case.is_some() || members.last()?.len() > 1 || words[end - 1].text.ends_with('이');
    (is_whole && (2..=MOST_MEMBERS).contains(&members.len()) && start >= from).then_some(List {
        start,
        end,
        members,
        joints,
        case,
    })
}

pub(super) fn distribute(clause: Simple, side: Side, analysis: &mut Analysis) -> Tree {
    distribute_from(clause, 0, side, analysis)
}

fn distribute_from(clause: Simple, from: usize, side: Side, analysis: &mut Analysis) -> Tree {
    let Some(verb) = clause.verb.clone().filter(|verb| !verb.is(COLLECTIVE)) else {
        return clause.clause(analysis);
    };
    let words = [&clause.words[..], &[verb]].concat();
    let is_choice =
        |list: &List| list.joints.iter().any(|joint| joint.junction == Some(Junction::Or));
    let is_qualifier = |list: &List| {
        (list.end..clause.words.len()).any(|at| {
            Predicate::at(&words, at)
                .is_some_and(|found| found.role == Role::Adnominal && !found.stem.ends_with('이'))
                && Particle::of(&words[at]).is_none()
        })
    };
    let Some(list) = list(&words, from).filter(|list| {
        !is_qualifier(list) && (side == Side::Condition || is_choice(list) && clause.is_negated)
    }) else {
        return clause.clause(analysis);
    };
    let last = &list.members[list.members.len() - 1];
    let mut trees = Vec::new();
    for (index, member) in list.members.iter().enumerate() {
        let mut member = member.clone();
        let is_last = index + 1 == list.members.len();
        let is_modifier = matches!(&member[..], [word] if word.is(MODIFIERS) || !word.text.contains(is_syllable) && !last[0].text.contains(is_syllable));
        if !is_last && is_modifier {
            member.extend_from_slice(&last[1..]);
        }
        let (Some(head), Some(last_head)) = (member.pop(), last.last()) else { continue };
        let mut verb = clause.verb.clone();
        match list.case {
            Some(case) => member.push(head.respelt(&case.after(&head.text))),
            None if head == *last_head => {}
            None if last.len() == 1 => verb = Some(head.respelt(&format!("{}이", head.text))),
            None => member.push(head),
        }
        let done = list.start + member.len();
        let tail = clause
            .words
            .get(list.end..)
            .unwrap_or_default()
            .iter()
            .filter(|word| !word.is("모두 둘 다"));
        let words = clause.words[..list.start].iter().chain(&member).chain(tail).cloned().collect();
        let part = Simple { words, verb, is_negated: false };
        // Two lists in a clause multiply, so a third is left whole.
        trees.push(if from == 0 && done > 0 && list.case.is_some() {
            distribute_from(part, done, side, analysis)
        } else {
            part.clause(analysis)
        });
    }
    let tree = combine(&trees, &list.joints, analysis);
    if !clause.is_negated {
        return tree;
    }
    // 문과 창이 열리지 않다 says it of each, and A 또는 B가 아니다 of both.
    let (each, all) = (tree.rejoined().negated(), tree.negated());
    let is_subject = matches!(list.case, Some(Particle::Subject | Particle::Topic));
    let (taken, other) = if side == Side::Condition && (is_subject || !is_choice(&list)) {
        (each, all)
    } else {
        (all, each)
    };
    if side == Side::Condition && list.case.is_some() {
        analysis.readings(&taken, &other);
    }
    taken
}
