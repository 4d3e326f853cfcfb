//! Logs, their events, and the rules that judge them.

use std::sync::Arc;

use super::{
    DataOperation, EventId, Expression, Header, LogId, Logic, Lookback, Place, Regex,
    RequirementId, RuleId, Scalar, Term, Type,
};
use crate::diagnostic::Span;
use crate::options::Encoding;
pub(crate) use crate::syntax::CountBound;
use crate::syntax::Name;

#[derive(Clone, Debug, Default)]
pub(crate) struct Log {
    pub header: Header,
    /// Glob patterns for file names.
    pub from: Vec<String>,
    pub time: Option<Time>,
    pub line: Option<Regex>,
    pub columns: Vec<String>,
    pub has_dbc: bool,
    pub reorder: Option<Reorder>,
    /// Whether a longer step back than `reorder` allows means that the clock began again.
    pub restarts: bool,
    pub encoding: Option<Encoding>,
    /// What the events read from a record, as `Place::Record`. One name may be read as several scalars.
    pub fields: Vec<RecordField>,
    pub events: Vec<EventId>,
}

/// How far a log's time may step back.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reorder {
    /// Nanoseconds.
    Within(i64),
    All,
}

#[derive(Clone, Debug)]
pub(crate) struct Time {
    /// The parts of `a.b`.
    pub path: Vec<String>,
    pub format: TimeFormat,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum TimeFormat {
    Rfc3339,
    /// A number of units, each this many nanoseconds.
    Unit(i64),
    Strftime(String),
}

#[derive(Clone, Debug)]
pub(crate) struct RecordField {
    pub origin: Origin,
    pub scalar: Scalar,
    /// If it is a record or a collection, its type, which has a bound.
    pub structure: Option<Type>,
    /// Whether it is read by `hex(…)`.
    pub is_hexadecimal: bool,
    /// Whether a file need not have it, since only a call's `raised` or an observation comes from it.
    pub is_dispensable: bool,
    /// Its first use.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Origin {
    /// A column, a key, a group of the `line` pattern, or `id`, `dlc` or `bus`; the parts of `a.b`.
    Named(Vec<String>),
    /// `byte(n)` of a CAN frame.
    Byte(usize),
    /// It never has a value: a multiplexed signal reads it in the frames that lack the signal.
    Nothing,
    /// A named group of `subject matches pattern`, where `subject` is an earlier field, a string.
    Capture { subject: usize, pattern: Regex, group: String },
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Event {
    pub header: Header,
    /// `None` for an event that rules emit.
    pub log: Option<LogId>,
    /// Whether it is a message of a DBC file.
    pub is_message: bool,
    /// Field 0 is `time`, a duration with no `value`.
    pub fields: Vec<EventField>,
    pub condition: Option<Expression>,
}

#[derive(Clone, Debug)]
pub(crate) struct EventField {
    pub header: Header,
    pub declared: Type,
    pub optional: bool,
    /// In a log, how it is computed from the record: by default, the record's field of its name.
    pub value: Option<Expression>,
}

impl Log {
    /// Whether it reads the data of CAN frames, and so can read no other kind of file.
    pub fn reads_bytes(&self) -> bool {
        self.has_dbc || self.fields.iter().any(|field| matches!(field.origin, Origin::Byte(_)))
    }
}

impl EventField {
    /// The condition under which `value` gives this field one, or `None` if it always does. A field
    /// that may be absent is so where it is given `none`.
    pub fn presence(&self, value: &Expression) -> Option<Expression> {
        let is_filled = value.optional_presence().filter(|_| self.optional);
        let conditions = value.presence().into_iter().chain(is_filled);
        conditions.reduce(|left, right| Expression::logic(Logic::And, left, right))
    }
}

impl Expression {
    /// If it is what an optional holds, the condition that the optional is not `none`.
    pub fn optional_presence(&self) -> Option<Self> {
        match &self.term {
            Term::Convert(inner) => inner.optional_presence(),
            Term::Data(DataOperation::Unwrap, optional) => {
                Some(Self::data(DataOperation::IsPresent, optional.clone(), Scalar::Bool))
            }
            _ => None,
        }
    }
}

/// No rule can trigger itself, through `when` or `emit`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rule {
    pub header: Header,
    /// It need not be triggered.
    pub is_optional: bool,
    pub family: Option<Arc<Family>>,
    pub per: Option<Per>,
    pub group: Option<String>,
    pub priority: i64,
    pub covers: Vec<RequirementId>,
    pub opener: Opener,
    /// One for each pattern, as `Place::Bound`. With `when other_rule`, that rule's come first.
    /// Only those of `when` and of a plain `expect` (later or earlier) are read outside their own pattern.
    pub bindings: Vec<Binding>,
    /// At least one. A periodic one is the last.
    pub consequences: Vec<Consequence>,
    /// Its calls of the functions that look back, as `Place::Lookback`.
    pub lookbacks: Vec<Lookback>,
    /// In place of all of the above from `opener` on.
    pub follow: Option<super::Follow>,
}

/// The rules that one `rule name for x in …` stands for. They are neighbours in the model.
#[derive(Debug)]
pub(crate) struct Family {
    pub name: String,
    /// The messages that have no rule, since they have no cycle time for it to check.
    pub acyclic: Vec<String>,
}

/// The field whose values a rule keeps apart. Its patterns already hold the equalities.
#[derive(Clone, Debug)]
pub(crate) struct Per {
    pub name: Name,
    /// The binding that holds an obligation's value. With no `when`, it is no pattern's.
    pub binding: usize,
    /// Each event that the rule sees the field in, and its index there. They are sorted.
    pub fields: Vec<(EventId, usize)>,
}

impl Per {
    pub fn field_of(&self, event: EventId) -> Option<usize> {
        self.fields.iter().find(|(own, _)| *own == event).map(|&(_, field)| field)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) enum Opener {
    /// Just before the log's first record, or with `per`, before the first event of each value.
    #[default]
    Start,
    Event(Pattern),
    /// Each time an obligation of that rule passes.
    Rule(RuleId),
}

#[derive(Clone, Debug)]
pub(crate) struct Binding {
    pub name: Option<String>,
    pub event: EventId,
    /// Whether its event is read later even if it has no name: for its key, or for its windows.
    pub is_needed: bool,
}

impl Binding {
    /// Whether an obligation has room for its event.
    pub fn is_stored(&self) -> bool {
        self.is_needed || self.name.is_some()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    /// The binding that holds the candidate while `condition` is tested.
    pub binding: usize,
    pub event: EventId,
    pub condition: Option<Expression>,
}

#[derive(Clone, Debug)]
pub(crate) struct Consequence {
    pub kind: ConsequenceKind,
    pub span: Span,
}

/// Bounds and counts are expressions over the earlier bindings. An expression that may be absent
/// says so through [`Expression::presence`].
#[derive(Clone, Debug)]
pub(crate) enum ConsequenceKind {
    Expect {
        pattern: Pattern,
        window: Window,
    },
    Forbid {
        pattern: Pattern,
        window: Window,
    },
    Count {
        bound: CountBound,
        count: Expression,
        pattern: Pattern,
        within: Expression,
    },
    Periodic {
        pattern: Pattern,
        period: Expression,
        tolerance: Expression,
        until: Option<Box<Pattern>>,
    },
    Check(Expression),
    /// A value for each field of the event; `None` for `time` and for an optional field left out.
    Emit {
        event: EventId,
        fields: Vec<Option<Expression>>,
    },
}

#[derive(Clone, Debug)]
pub(crate) enum Window {
    Later,
    Within(Expression),
    Between(Expression, Expression),
    Until(Pattern),
    After { start: Expression, until: Option<Pattern> },
    Earlier { within: Option<Expression> },
}

impl ConsequenceKind {
    /// What the line looks for, and what ends its search.
    pub fn patterns(&self) -> [Option<&Pattern>; 2] {
        match self {
            Self::Expect { pattern, window } | Self::Forbid { pattern, window } => match window {
                Window::Until(until) => [Some(pattern), Some(until)],
                Window::After { until, .. } => [Some(pattern), until.as_ref()],
                _ => [Some(pattern), None],
            },
            Self::Count { pattern, .. } => [Some(pattern), None],
            Self::Periodic { pattern, until, .. } => [Some(pattern), until.as_deref()],
            Self::Check(_) | Self::Emit { .. } => [None, None],
        }
    }

    pub fn patterns_mut(&mut self) -> [Option<&mut Pattern>; 2] {
        match self {
            Self::Expect { pattern, window } | Self::Forbid { pattern, window } => match window {
                Window::Until(until) => [Some(pattern), Some(until)],
                Window::After { until, .. } => [Some(pattern), until.as_mut()],
                _ => [Some(pattern), None],
            },
            Self::Count { pattern, .. } => [Some(pattern), None],
            Self::Periodic { pattern, until, .. } => [Some(pattern), until.as_deref_mut()],
            Self::Check(_) | Self::Emit { .. } => [None, None],
        }
    }

    /// Those outside its patterns.
    pub fn operands(&self) -> Vec<&Expression> {
        match self {
            Self::Check(condition) => vec![condition],
            Self::Emit { fields, .. } => fields.iter().flatten().collect(),
            _ => self.bounds().into_iter().flatten().collect(),
        }
    }

    /// The two numbers that steer the search: a window's start and end, a count and its window's
    /// end, or a period and its tolerance.
    pub fn bounds(&self) -> [Option<&Expression>; 2] {
        match self {
            Self::Expect { window, .. } | Self::Forbid { window, .. } => match window {
                Window::Later | Window::Until(_) => [None, None],
                Window::Within(end) => [None, Some(end)],
                Window::Between(start, end) => [Some(start), Some(end)],
                Window::After { start, .. } => [Some(start), None],
                Window::Earlier { within } => [None, within.as_ref()],
            },
            Self::Count { count, within, .. } => [Some(count), Some(within)],
            Self::Periodic { period, tolerance, .. } => [Some(period), Some(tolerance)],
            Self::Check(_) | Self::Emit { .. } => [None, None],
        }
    }
}

impl Rule {
    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        let opener = if let Opener::Event(pattern) = &self.opener { Some(pattern) } else { None };
        opener
            .into_iter()
            .chain(self.consequences.iter().flat_map(|it| it.kind.patterns()).flatten())
    }

    pub fn expressions(&self) -> Vec<&Expression> {
        let mut found: Vec<_> = self.patterns().filter_map(|it| it.condition.as_ref()).collect();
        found.extend(self.consequences.iter().flat_map(|line| line.kind.operands()));
        found.extend(self.lookbacks.iter().flat_map(|lookback| &lookback.operands));
        found
    }

    /// The places that one of its expressions reads, with those that its lookbacks read in turn.
    pub fn places_behind(&self, expression: &Expression) -> Vec<Place> {
        let (mut found, mut next): (Vec<_>, _) = (expression.places().collect(), 0);
        while let Some(&place) = found.get(next) {
            if let Place::Lookback { index, .. } = place {
                found.extend(self.lookbacks[index].operands.iter().flat_map(Expression::places));
            }
            next += 1;
        }
        found
    }

    /// The field by which it keeps the events of a kind apart, if it does.
    pub fn key_of(&self, event: EventId) -> Option<usize> {
        self.per.as_ref()?.field_of(event)
    }

    /// Those that its lookbacks take their samples from, with repeats.
    pub fn sampled_events(&self) -> impl Iterator<Item = EventId> {
        self.lookbacks.iter().map(|lookback| self.bindings[lookback.binding].event)
    }

    /// Those that `last` asks for, with repeats.
    pub fn last_events(&self) -> impl Iterator<Item = EventId> {
        self.expressions().into_iter().flat_map(Expression::places).filter_map(
            |place| match place {
                Place::Last { event, .. } => Some(event),
                _ => None,
            },
        )
    }

    /// With repeats.
    pub fn events_read(&self) -> Vec<EventId> {
        let keyed = self.per.iter().flat_map(|per| &per.fields).map(|&(event, _)| event);
        let sought = self.patterns().map(|pattern| pattern.event);
        let calls = self.follow.iter().flat_map(|follow| &follow.calls).map(|call| call.event);
        sought
            .chain(self.last_events())
            .chain(self.sampled_events())
            .chain(keyed)
            .chain(calls)
            .collect()
    }
}
