//! One sentence to its tree of conditions, conjunctions and clauses: the C3Tree of "Automatic
//! Generation Mechanism of Cause-Effect Graph with Informal Requirement Specification Based on the
//! Korean Language".
//!
//! Nothing here knows of files or specs. Spans are byte ranges of the sentence.

mod english;
mod korean;
mod precedence;
mod quantity;
mod tree;
mod words;

use std::ops::Range;

pub(crate) use korean::Morpheme;
pub(crate) use quantity::{Amount, Comparison, Relation};
pub(crate) use tree::{Clause, Conditional, Force, Junction, Meaning, Tree};
pub(crate) use words::group_end;

/// The grammars backtrack, so they are given no more than this many bytes, and a sentence has no
/// more than this many clauses or cues.
const LONGEST_SENTENCE: usize = 2000;
const MOST_CLAUSES: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    English,
    Korean,
}

impl Language {
    /// Korean is known by its last word, which holds its verb; its nouns are often English.
    pub fn of(sentence: &str) -> Self {
        let words = words::split(sentence);
        let mut plain = words.iter().filter(|word| !word.is_group() && !word.is_punctuation());
        let is_korean = |word: &words::Word| word.text.chars().any(korean::is_syllable);
        let korean_words = plain.clone().filter(|word| is_korean(word)).count();
        let ends_in_korean = plain.next_back().is_some_and(is_korean);
        if korean_words > usize::from(!ends_in_korean) * words.len() / 3 {
            Self::Korean
        } else {
            Self::English
        }
    }

    /// Whether a sentence that starts so gives the other case of the sentence before.
    pub fn starts_alternative(sentence: &str) -> bool {
        let words = words::split(sentence);
        english::alternative_length(&words).or(korean::alternative_length(&words)).is_some()
    }

    /// Whether `next` is the rest of a sentence that a line break cut after `line`.
    pub fn is_wrapped(line: &str, next: &str) -> bool {
        let (line, next) = (words::split(line), words::split(next));
        match line.last() {
            Some(last) if last.is_punctuation() => last.text != ":",
            Some(last) if last.text.ends_with(korean::is_syllable) => korean::is_unfinished(&line),
            Some(_) => english::is_unfinished(&line, &next),
            None => false,
        }
    }
}

/// Something that the author should confirm.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Doubt {
    /// The words allow two formulas, and the first was taken.
    Readings { span: Range<usize>, taken: String, other: String },
    /// A guess, and what it was.
    Guess { span: Range<usize>, what: &'static str },
    /// Why nothing was made of the sentence.
    NotUnderstood { span: Range<usize>, why: &'static str },
}

#[derive(Clone, Debug)]
pub(crate) struct Analysis {
    pub language: Language,
    /// `None` if the sentence was not understood.
    pub tree: Option<Tree>,
    pub doubts: Vec<Doubt>,
    /// Choices that follow a fixed convention.
    pub notes: Vec<&'static str>,
    /// Korean only.
    pub morphemes: Vec<Morpheme>,
    /// Words that may state a condition, and that gave no part of the tree.
    pub unread_cues: Vec<Range<usize>>,
    read_cues: Vec<Range<usize>>,
}

impl Analysis {
    pub fn of(sentence: &str) -> Self {
        let is_too_long = sentence.len() > LONGEST_SENTENCE;
        let language = Language::of(&sentence[..sentence.floor_char_boundary(LONGEST_SENTENCE)]);
        let (doubts, notes, morphemes, unread_cues, read_cues) = Default::default();
        let mut analysis =
            Self { language, tree: None, doubts, notes, morphemes, unread_cues, read_cues };
        let tree = if is_too_long {
            Err("it is longer than 2,000 bytes")
        } else {
            let words = words::split(sentence);
            analysis.unread_cues = match language {
                Language::English => english::possible_cues(&words),
                Language::Korean => korean::possible_cues(&words),
            };
            match language {
                _ if analysis.unread_cues.len() > MOST_CLAUSES => Err("it has more than 40 cues"),
                Language::English => english::sentence(&words, &mut analysis),
                Language::Korean => korean::sentence(&words, &mut analysis),
            }
        };
        let bounded = |tree: Tree| match tree.clauses().len() {
            _ if has_open_result(&tree) => Err("it leaves open which of its results holds"),
            ..=MOST_CLAUSES => Ok(tree),
            _ => Err("it has more than 40 clauses"),
        };
        match tree.and_then(bounded) {
            Ok(tree) => analysis.accept(tree),
            Err(why) => {
                analysis.doubts = vec![Doubt::NotUnderstood { span: 0..sentence.len(), why }]
            }
        }
        analysis
    }

    fn accept(&mut self, tree: Tree) {
        let parts = tree.parts();
        if parts.iter().any(|part| matches!(part, Tree::Conditional(_))) {
            for part in parts.iter().filter(|part| !matches!(part, Tree::Conditional(_))) {
                self.guess(part.span(), "this part has no condition, so it stays text only");
            }
        } else if tree.clauses().iter().all(|clause| clause.deadline.is_none()) {
            // Nothing is made of such a sentence, so nothing can be wrong.
            self.doubts.clear();
        }
        let overlap = |a: &Range<usize>, b: &Range<usize>| a.start < b.end && b.start < a.end;
        self.unread_cues.retain(|cue| !self.read_cues.iter().any(|read| overlap(read, cue)));
        self.tree = Some(tree);
    }

    fn guess(&mut self, span: Range<usize>, what: &'static str) {
        self.doubts.push(Doubt::Guess { span, what });
    }

    fn readings(&mut self, taken: &Tree, other: &Tree) {
        let (span, taken, other) = (taken.span(), taken.formula(), other.formula());
        self.doubts.push(Doubt::Readings { span, taken, other });
    }

    fn note(&mut self, note: &'static str) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }
}

fn has_open_result(tree: &Tree) -> bool {
    let is_open = |result: &Tree| {
        result.parts().iter().any(|part| matches!(part, Tree::Joined(..)))
            || has_open_result(result)
    };
    tree.parts().iter().any(|part| match part {
        Tree::Conditional(conditional) => {
            conditional.otherwise.iter().chain([&conditional.effect]).any(is_open)
        }
        _ => false,
    })
}

/// A tree, or why there is none.
type Parsed = Result<Tree, &'static str>;

/// Which half of a conditional some words are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Side {
    Condition,
    Result,
}

const NO_RESULT: &str = "it has a condition, but no result was found";
const NO_CONDITION: &str = "it announces a condition, but none was found";
const STRAY_ALTERNATIVE: &str = "it gives the other case of a condition that was not found";
const CONTRAST: &str = "a contrast is read as `and`: both clauses hold";
const HOLDS_ANYWAY: &str = "a concession is read as no limit: the result holds without it too";
const LISTED_ELSEWHERE: &str = "this refers to a list, whose items were not read into it";
