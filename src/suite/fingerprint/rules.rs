//! A rule's fingerprint takes in its events, how their log is read, and the rules that it depends on.

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::{Digest, Fingerprints, Scope};
use crate::model::{
    Ages, Binding, Consequence, ConsequenceKind, CountBound, Event, EventField, Follow, Log,
    Lookback, LookbackFunction, Model, Opener, Pattern, Per, Reorder, Rule, Statistic, Time,
    TimeFormat, Window,
};

pub(super) fn hashes(fingerprints: &Fingerprints) -> Vec<u64> {
    let model = fingerprints.model;
    let logs: Vec<_> = model.logs.iter().map(|each| log(fingerprints.digest(), each)).collect();
    let events: Vec<_> =
        model.events.iter().map(|each| event(fingerprints.digest(), model, each, &logs)).collect();
    let own = model.rules.iter().map(|rule| {
        let writer =
            RuleWriter { model, fingerprints, events: &events, scope: Scope::Rule(rule, &events) };
        writer.rule(fingerprints.digest(), rule)
    });
    let own: Vec<_> = own.collect();
    let join = |first, second| {
        let mut digest = fingerprints.digest();
        digest.hash(first).hash(second);
        digest.finish()
    };
    // In the order written, since that settles a tie within a group.
    let (sets, mut of_sets) = (linked_rules(model), vec![0; own.len()]);
    for (&set, &own) in sets.iter().zip(&own) {
        of_sets[set] = join(of_sets[set], own);
    }
    sets.iter().zip(own).map(|(&set, own)| join(own, of_sets[set])).collect()
}

/// For each rule, the index of one that stands for all those that change together: they open one
/// another, share an emitted event or compete in a group.
pub(super) fn linked_rules(model: &Model) -> Vec<usize> {
    let mut linked = UnionFind::new(model.rules.len());
    let (mut by_group, mut by_event) = (FxHashMap::default(), FxHashMap::default());
    for (index, rule) in model.rules.iter().enumerate() {
        if let Opener::Rule(opener) = rule.opener {
            linked.union(index, opener.0);
        }
        if let Some(group) = &rule.group {
            linked.union(index, *by_group.entry(group).or_insert(index));
        }
        let emitted = rule.consequences.iter().filter_map(|line| match line.kind {
            ConsequenceKind::Emit { event, .. } => Some(event),
            _ => None,
        });
        for event in emitted.chain(rule.events_read()).filter(|&id| model[id].log.is_none()) {
            linked.union(index, *by_event.entry(event).or_insert(index));
        }
    }
    linked.into_labeling()
}

/// Its fields and events count only for the rules that read them.
fn log(mut digest: Digest, log: &Log) -> u64 {
    let Log {
        header,
        from,
        time,
        line,
        columns,
        has_dbc,
        reorder,
        restarts,
        encoding,
        fields: _,
        events: _,
    } = log;
    digest.text(&header.name).flag(*has_dbc).texts(from);
    digest.each(time, |digest, Time { path, format, span: _ }| {
        digest.texts(path);
        match format {
            TimeFormat::Rfc3339 => digest.text("rfc3339"),
            TimeFormat::Unit(nanoseconds) => digest.text("unit").number(*nanoseconds),
            TimeFormat::Strftime(format) => digest.text("strftime").text(format),
        };
    });
    digest.each(line, |digest, pattern| _ = digest.text(pattern.0.as_str()));
    digest.texts(columns);
    digest.each(reorder, |digest, reorder| match reorder {
        Reorder::Within(nanoseconds) => _ = digest.number(*nanoseconds),
        Reorder::All => _ = digest.text("all"),
    });
    if *restarts {
        digest.text("restarts");
    }
    if let Some(encoding) = encoding {
        digest.text("encoding").text(encoding.0.name());
    }
    digest.finish()
}

fn event(mut digest: Digest, model: &Model, event: &Event, logs: &[u64]) -> u64 {
    let Event { header, log, is_message, fields, condition } = event;
    if *is_message {
        digest.text("message");
    }
    let scope = log.map_or(Scope::None, |log| Scope::Log(&model[log]));
    digest.text(&header.name).each(log, |digest, log| _ = digest.hash(logs[log.0]));
    digest.each(fields, |digest, EventField { header, declared, optional, value }| {
        digest.text(&header.name).flag(*optional).declared(declared);
        digest.expression_if_any(value.as_ref(), scope);
    });
    digest.expression_if_any(condition.as_ref(), scope);
    digest.finish()
}

struct RuleWriter<'a, 'm> {
    model: &'a Model,
    fingerprints: &'a Fingerprints<'m>,
    events: &'a [u64],
    scope: Scope<'a>,
}

impl RuleWriter<'_, '_> {
    fn rule(&self, mut digest: Digest, rule: &Rule) -> u64 {
        let Rule {
            header,
            group,
            priority,
            is_optional,
            opener,
            bindings,
            consequences,
            per,
            lookbacks,
            follow,
            covers: _,
            family: _,
        } = rule;
        digest.text(&header.name).number(*priority).flag(*is_optional);
        digest.each(group, |digest, group| _ = digest.text(group));
        match opener {
            Opener::Start => _ = digest.text("start"),
            Opener::Event(pattern) => self.pattern(digest.text("event"), pattern),
            Opener::Rule(other) => _ = digest.text("rule").text(&self.model[*other].header.name),
        }
        digest.each(bindings, |digest, Binding { event, name: _, is_needed: _ }| {
            digest.hash(self.events[event.0]);
        });
        digest.each(consequences, |digest, Consequence { kind, span: _ }| self.line(digest, kind));
        // A rule that has neither keeps the fingerprint that it was released with.
        if let Some(Per { name, binding, fields }) = per {
            digest.text("per").text(&name.text).index(*binding);
            digest.each(fields, |digest, (event, _)| _ = digest.hash(self.events[event.0]));
        }
        lookbacks.iter().for_each(|lookback| self.lookback(&mut digest, lookback));
        if let Some(Follow { written, calls, per, followed: _, span: _ }) = follow {
            digest.text("follow").hash(self.fingerprints.machine_hash(written)).flag(per.is_some());
            digest.each(calls, |digest, call| {
                _ = digest.hash(self.events[call.event.0]).flag(call.names_raised)
            });
        }
        digest.finish()
    }

    fn lookback(&self, digest: &mut Digest, lookback: &Lookback) {
        let Lookback { binding, function, operands, name: _, span: _ } = lookback;
        let ages = |Ages { least, most }| std::iter::once(least).chain(most).collect();
        let (word, lengths) = match *function {
            LookbackFunction::Old => ("old", Vec::new()),
            LookbackFunction::Rose => ("rose", Vec::new()),
            LookbackFunction::Fell => ("fell", Vec::new()),
            LookbackFunction::LastedFor(length) => ("lasted for", vec![length]),
            LookbackFunction::LastedSamples(count) => ("lasted samples", vec![count]),
            LookbackFunction::Occurred(within) => ("occurred", ages(within)),
            LookbackFunction::Since(within) => ("since", ages(within)),
            LookbackFunction::Window(Statistic::Mean, length) => ("mean", vec![length]),
            LookbackFunction::Window(Statistic::Total, length) => ("total", vec![length]),
            LookbackFunction::Window(Statistic::Lowest, length) => ("lowest", vec![length]),
            LookbackFunction::Window(Statistic::Highest, length) => ("highest", vec![length]),
            LookbackFunction::Window(Statistic::Deviation, length) => ("deviation", vec![length]),
        };
        digest.text(word).index(*binding);
        digest.each(lengths, |digest, length| _ = digest.number(length));
        digest.each(operands, |digest, operand| digest.expression(operand, self.scope));
    }

    fn line(&self, digest: &mut Digest, kind: &ConsequenceKind) {
        match kind {
            ConsequenceKind::Expect { pattern, window } => {
                self.pattern(digest.text("expect"), pattern);
                self.window(digest, window);
            }
            ConsequenceKind::Forbid { pattern, window } => {
                self.pattern(digest.text("forbid"), pattern);
                self.window(digest, window);
            }
            ConsequenceKind::Count { bound, count, pattern, within } => {
                digest.text(match bound {
                    CountBound::AtLeast => "at least",
                    CountBound::AtMost => "at most",
                    CountBound::Exactly => "exactly",
                });
                self.pattern(digest, pattern);
                digest.expression(count, self.scope);
                digest.expression(within, self.scope);
            }
            ConsequenceKind::Periodic { pattern, period, tolerance, until } => {
                self.pattern(digest.text("every"), pattern);
                digest.expression(period, self.scope);
                digest.expression(tolerance, self.scope);
                digest.each(until, |digest, until| self.pattern(digest, until));
            }
            ConsequenceKind::Check(condition) => {
                digest.text("check").expression(condition, self.scope);
            }
            ConsequenceKind::Emit { event, fields } => {
                digest.text("emit").hash(self.events[event.0]).each(fields, |digest, field| {
                    digest.expression_if_any(field.as_ref(), self.scope);
                });
            }
        }
    }

    fn window(&self, digest: &mut Digest, window: &Window) {
        match window {
            Window::Later => _ = digest.text("later"),
            Window::Within(end) => digest.text("within").expression(end, self.scope),
            Window::Between(start, end) => {
                digest.text("between").expression(start, self.scope);
                digest.expression(end, self.scope);
            }
            Window::Until(pattern) => self.pattern(digest.text("until"), pattern),
            Window::After { start, until } => {
                digest.text("after").expression(start, self.scope);
                digest.each(until, |digest, until| self.pattern(digest, until));
            }
            Window::Earlier { within } => {
                digest.text("earlier").expression_if_any(within.as_ref(), self.scope);
            }
        }
    }

    fn pattern(&self, digest: &mut Digest, Pattern { binding, event, condition }: &Pattern) {
        digest.index(*binding).hash(self.events[event.0]);
        digest.expression_if_any(condition.as_ref(), self.scope);
    }
}
