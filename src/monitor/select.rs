//! Which rules are reported, which must run for their sake, and which fields those read.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostic::{Code, Diagnostic, listed, nearest};
use crate::log::Layout;
use crate::model::{
    ConsequenceKind, EventId, Expression, Job, Model, Opener, Place, Rule, RuleId, StepKind,
    WrittenTest,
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

    /// On the messages that a reported family has no rule for.
    pub fn notes(&self, model: &Model) -> Vec<String> {
        let mut families: Vec<_> =
            self.reported.iter().filter_map(|&it| model[it].family.as_ref()).collect();
        families.dedup_by(|one, other| Arc::ptr_eq(one, other));
        let notes =
            families.into_iter().filter(|family| !family.acyclic.is_empty()).map(|family| {
                let messages = listed(&family.acyclic, "and");
                format!("`{}` leaves out the messages with no cycle time: {messages}", family.name)
            });
        notes.collect()
    }

    /// One for each event, and then that of a record with none.
    pub fn layouts(&self, model: &Model) -> Vec<Layout> {
        let mut read = FxHashSet::default();
        for rule in self.needed.iter().map(|&rule| &model[rule]) {
            read.extend(
                rule.per.iter().flat_map(|per| &per.fields).map(|&(event, field)| (event.0, field)),
            );
            for call in rule.follow.iter().flat_map(|follow| &follow.calls) {
                read.extend(call.fields.iter().map(|&(_, field)| (call.event.0, field)));
            }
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

/// The rules that a name picks: a rule, a family, a group, a suite, one of its tests, or a requirement.
fn named(model: &Model, name: &str) -> Result<Vec<RuleId>, Diagnostic> {
    let is_picked = |&rule: &RuleId| {
        let Rule { header, family, group, covers, .. } = &model[rule];
        let id = name.trim_start_matches('#');
        header.name == name
            || family.as_ref().is_some_and(|family| family.name == name)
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
