//! The tree of one sentence. Its leaves are simple positive sentences.

use std::ops::Range;

use super::{Comparison, Language};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Tree {
    Clause(Box<Clause>),
    /// Two or more parts.
    Joined(Junction, Vec<Tree>),
    Conditional(Box<Conditional>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Junction {
    And,
    Or,
}

impl Junction {
    pub fn dual(self) -> Self {
        if self == Self::And { Self::Or } else { Self::And }
    }

    pub fn word(self) -> &'static str {
        if self == Self::And { "and" } else { "or" }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Clause {
    pub span: Range<usize>,
    /// The clause as a whole, positive sentence.
    pub statement: String,
    /// The same in the active voice.
    pub active: String,
    pub is_negated: bool,
    pub meaning: Meaning,
    pub comparison: Option<Comparison>,
    pub deadline: Option<Deadline>,
}

/// What is left of a clause without its articles, particles, tense, mood and voice.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Meaning {
    /// Who acts, where the clause has an object or is a passive that says so.
    pub agent: String,
    pub core: String,
    /// It leans on its sentence ("it is reset", "if needed"), so it equals no clause of another.
    pub is_local: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Deadline {
    pub nanoseconds: i64,
    /// The statement without its deadline.
    pub event: String,
    /// What the time is counted from, where the clause says.
    pub start: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Conditional {
    pub cause: Tree,
    /// May be a further conditional.
    pub effect: Tree,
    pub otherwise: Option<Tree>,
    /// "Unless": the paper's COND-N.
    pub is_negative: bool,
    pub force: Force,
    /// Where the condition, with its cue, and the result are written.
    pub condition: Range<usize>,
    pub result: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Force {
    /// "Even if".
    Concessive,
    /// "If".
    Sufficient,
    /// "Only if".
    Necessary,
}

impl Tree {
    /// `parts` is not empty.
    pub(super) fn joined(junction: Junction, parts: Vec<Self>) -> Self {
        let mut flat = Vec::new();
        for part in parts {
            match part {
                Self::Joined(inner, parts) if inner == junction => flat.extend(parts),
                other => flat.push(other),
            }
        }
        if flat.len() == 1 { flat.remove(0) } else { Self::Joined(junction, flat) }
    }

    /// By De Morgan's laws. A conditional is never negated.
    pub(super) fn negated(self) -> Self {
        match self {
            Self::Clause(clause) => {
                Self::Clause(Box::new(Clause { is_negated: !clause.is_negated, ..*clause }))
            }
            Self::Joined(junction, parts) => {
                Self::Joined(junction.dual(), parts.into_iter().map(Self::negated).collect())
            }
            conditional => conditional,
        }
    }

    /// The same parts under the other junction.
    pub(super) fn rejoined(&self) -> Self {
        match self {
            Self::Joined(junction, parts) => Self::Joined(junction.dual(), parts.clone()),
            other => other.clone(),
        }
    }

    /// What it states side by side.
    pub fn parts(&self) -> &[Self] {
        match self {
            Self::Joined(Junction::And, parts) => parts,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn clauses(&self) -> Vec<&Clause> {
        match self {
            Self::Clause(clause) => vec![clause],
            Self::Joined(_, parts) => parts.iter().flat_map(Self::clauses).collect(),
            Self::Conditional(conditional) => [&conditional.cause, &conditional.effect]
                .into_iter()
                .chain(&conditional.otherwise)
                .flat_map(Self::clauses)
                .collect(),
        }
    }

    pub fn span(&self) -> Range<usize> {
        let spans = self.clauses().into_iter().map(|clause| clause.span.clone());
        spans.reduce(|all, span| all.start.min(span.start)..all.end.max(span.end)).unwrap_or(0..0)
    }

    /// With brackets, so that it has one reading.
    pub fn formula(&self) -> String {
        let operand = |part: &Self| match part {
            Self::Clause(_) => part.formula(),
            _ => format!("({})", part.formula()),
        };
        match self {
            Self::Clause(clause) if clause.is_negated => format!("not \"{}\"", clause.statement),
            Self::Clause(clause) => format!("\"{}\"", clause.statement),
            Self::Joined(junction, parts) => parts
                .iter()
                .map(operand)
                .collect::<Vec<_>>()
                .join(&format!(" {} ", junction.word())),
            Self::Conditional(conditional) => {
                format!("if {} then {}", operand(&conditional.cause), operand(&conditional.effect))
            }
        }
    }

    /// As one sentence of restored clauses, without its full stop.
    pub fn restored(&self, language: Language) -> String {
        let linked = |left: String, english: &str, korean: &str, right: String| match language {
            Language::English => format!("{left} {english} {right}"),
            Language::Korean => {
                format!("{}{korean} {right}", left.strip_suffix('다').unwrap_or(&left))
            }
        };
        match self {
            Self::Clause(clause) if !clause.is_negated => clause.active.clone(),
            Self::Clause(clause) => match language {
                Language::English => format!("not ({})", clause.active),
                Language::Korean => linked(clause.active.clone(), "", "지", "않다".to_owned()),
            },
            Self::Joined(junction, parts) => {
                let ending = if *junction == Junction::And { "고" } else { "거나" };
                let parts = parts.iter().map(|part| part.restored(language));
                parts
                    .reduce(|all, part| linked(all, junction.word(), ending, part))
                    .unwrap_or_default()
            }
            Self::Conditional(conditional) => {
                let cause = conditional.cause.restored(language);
                let effect = conditional.effect.restored(language);
                match (language, conditional.is_negative) {
                    (Language::English, false) => format!("if {cause}, {effect}"),
                    (Language::English, true) => format!("unless {cause}, {effect}"),
                    (Language::Korean, false) => linked(cause, "", "거든", effect),
                    (Language::Korean, true) => linked(cause, "", "지 않으면", effect),
                }
            }
        }
    }
}
