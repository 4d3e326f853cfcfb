//! Which rules are reported, which must run for their sake, and which fields those read.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostic::{Code, Diagnostic, listed, nearest};
use crate::log::Layout;
use crate::model::{
    ConsequenceKind, EventId, Expression, Job, Model, Opener, Pattern, Place, Rule, RuleId,
    StepKind, Window, WrittenTest,
};

const NO_RULES: Code = Code::failure("E0727");

pub(super) struct Selection {
    /// Both are sorted.
    pub reported: Vec<RuleId>,
    pub needed: Vec<RuleId>,
}

impl Selection {
    pub fn new(job: Job, chosen: Option<&[RuleId]>) -> Result<Self, Diagnostic> {
        let model = job.model;
        let mut reported = match (chosen, &job.options.only[..]) {
            (Some(chosen), _) => chosen.to_vec(),
            (None, []) => (0..model.rules.len()).map(RuleId).collect(),
            (None, names) => {
                let each = names.iter().map(|name| named(model, name));
                each.collect::<Result<Vec<_>, _>>()?.concat()
            }
        };
        reported.sort_unstable();
        reported.dedup();
        if reported.is_empty() {
            let problem = NO_RULES.message("there are no rules to judge the log by");
            return Err(problem.hint("add a `rule` to the spec"));
        }
        Ok(Self { needed: with_causes(model, &reported), reported })
    }

    pub fn reports(&self, rule: RuleId) -> bool {
        self.reported.binary_search(&rule).is_ok()
    }

    /// One for each event, and then that of a record with none.
    pub fn layouts(&self, model: &Model) -> Vec<Layout> {
        let mut read = FxHashSet::default();
        for rule in self.needed.iter().map(|&rule| &model[rule]) {
            for place in rule.expressions().into_iter().flat_map(Expression::places) {
                match place {
                    Place::Bound { binding, field, .. } => {
                        read.insert((rule.bindings[binding].event.0, field))
                    }
                    Place::Last { event, field } => read.insert((event.0, field)),
                    _ => false,
                };
            }
        }
        let events = model.events.iter().enumerate();
        let layouts = events.map(|(id, it)| Layout::new(it, |field| read.contains(&(id, field))));
        layouts.chain([Layout::of_time()]).collect()
    }
}

/// The rules that a name picks: a rule, a group, a suite, one of its tests, or a requirement.
fn named(model: &Model, name: &str) -> Result<Vec<RuleId>, Diagnostic> {
    let is_picked = |&rule: &RuleId| {
        let Rule { header, group, covers, .. } = &model[rule];
        let id = name.trim_start_matches('#');
        header.name == name
            || group.as_deref() == Some(name)
            || covers.iter().any(|&requirement| model[requirement].header.name == id)
    };
    let mut rules: Vec<_> = (0..model.rules.len()).map(RuleId).filter(is_picked).collect();
    for suite in &model.suites {
        let is_picked = |test: &&WrittenTest| suite.header.name == name || test.header.name == name;
        for step in suite.tests.iter().filter(is_picked).flat_map(|test| &test.steps) {
            if let StepKind::Check(checked) = &step.kind {
                rules.extend(checked);
            }
        }
    }
    if !rules.is_empty() {
        return Ok(rules);
    }
    let headers = || {
        (model.rules.iter().map(|it| &it.header)).chain(model.suites.iter().map(|it| &it.header))
    };
    let names = || headers().map(|header| header.name.as_str());
    Err(NO_RULES.message(format!("`--only {name}` picks no rule")).hint(
        match nearest(name, names()) {
            Some(name) => format!("did you mean `{name}`?"),
            None => format!("the rules and suites are {}", listed(names(), "and")),
        },
    ))
}

/// The rules, with those that open them, emit what they read, or can shut them out of a group.
fn with_causes(model: &Model, rules: &[RuleId]) -> Vec<RuleId> {
    let mut emitters = FxHashMap::<EventId, Vec<RuleId>>::default();
    let mut groups = FxHashMap::<&str, Vec<RuleId>>::default();
    for (rule, id) in model.rules.iter().zip((0..).map(RuleId)) {
        for consequence in &rule.consequences {
            if let ConsequenceKind::Emit { event, .. } = consequence.kind {
                emitters.entry(event).or_default().push(id);
            }
        }
        if let Some(group) = &rule.group {
            groups.entry(group).or_default().push(id);
        }
    }
    let (mut is_needed, mut pending) = (vec![false; model.rules.len()], rules.to_vec());
    while let Some(id) = pending.pop() {
        if std::mem::replace(&mut is_needed[id.0], true) {
            continue;
        }
        let rule = &model[id];
        if let Opener::Rule(parent) = rule.opener {
            pending.push(parent);
        }
        pending.extend(rule.group.as_deref().and_then(|it| groups.remove(it)).unwrap_or_default());
        pending.extend(rule.events_read().iter().filter_map(|it| emitters.remove(it)).flatten());
    }
    (0..model.rules.len()).filter(|&rule| is_needed[rule]).map(RuleId).collect()
}

impl ConsequenceKind {
    /// What the line looks for, and what ends its search.
    pub fn patterns(&self) -> [Option<&Pattern>; 2] {
        match self {
            Self::Expect { pattern, window } | Self::Forbid { pattern, window } => match window {
                Window::Until(until) => [Some(pattern), Some(until)],
                _ => [Some(pattern), None],
            },
            Self::Count { pattern, .. } => [Some(pattern), None],
            Self::Periodic { pattern, until, .. } => [Some(pattern), until.as_deref()],
            Self::Check(_) | Self::Emit { .. } => [None, None],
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
        for consequence in &self.consequences {
            match &consequence.kind {
                ConsequenceKind::Check(condition) => found.push(condition),
                ConsequenceKind::Emit { fields, .. } => found.extend(fields.iter().flatten()),
                kind => found.extend(kind.bounds().into_iter().flatten()),
            }
        }
        found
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
        self.patterns().map(|pattern| pattern.event).chain(self.last_events()).collect()
    }
}
