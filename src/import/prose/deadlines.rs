//! "Within 10 ms" as rules, over a log whose records name their events.

use heck::ToUpperCamelCase;
use indexmap::IndexMap;

use super::graph::Graph;
use super::language::Junction;
use super::variables::name_of;
use super::{Formula, GUESSED, Sentence};
use crate::diagnostic::{Diagnostic, Span};
use crate::import::build;
use crate::syntax::{
    Event, Expression, Item, Literal, LogMember, Name, Node, Pattern, Rule, RuleMember, Window,
    identifier,
};
use crate::text::names::Names;

/// The log and its rules, or nothing if no sentence has a deadline.
pub(super) fn items(
    sentences: &[Sentence],
    graph: &Graph,
    names: &mut Names,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Node<Item>> {
    let mut events: IndexMap<String, Name> = IndexMap::new();
    let mut rules = Vec::new();
    for sentence in sentences {
        for (index, clause) in sentence.clauses().into_iter().enumerate() {
            let Some(deadline) = &clause.deadline else { continue };
            let span = sentence.place(clause.span.clone());
            let mut conditions = sentence.implications.iter().filter_map(|implication| {
                let condition =
                    implication.condition.map(&|clause| sentence.nodes[clause].unwrap_or_default());
                let has =
                    |effects: &[super::Effect]| effects.iter().any(|effect| effect.leaf == index);
                if has(&implication.then) {
                    Some(condition)
                } else {
                    has(&implication.otherwise).then(|| condition.negated())
                }
            });
            let triggers = match (&deadline.start, conditions.next()) {
                // A deadline inside a condition is part of that cause.
                (_, None) if sentence.nodes[index].is_some() => continue,
                (Some(start), None) => vec![start.clone()],
                (Some(start), Some(condition)) => {
                    vec![format!("{start} with {}", describe(&condition, graph))]
                }
                (None, Some(Formula::Joined(Junction::Or, parts))) => {
                    parts.iter().map(|part| describe(part, graph)).collect()
                }
                (None, Some(condition)) => vec![describe(&condition, graph)],
                (None, None) => {
                    let warning = GUESSED
                        .at(span, "the sentence does not say when this time starts")
                        .here("counted from a request event");
                    diagnostics
                        .push(warning.hint("name the start, as in \"within 10 ms of a request\""));
                    vec![format!("request that {}", deadline.event)]
                }
            };
            let awaited =
                sentence.nodes[index].map_or(&deadline.event, |node| &graph.nodes[node].statement);
            for trigger in triggers {
                let mut pattern = |text: &String| {
                    let name = || {
                        Name::new(
                            names.fresh(identifier(&name_of(text).to_upper_camel_case(), "Event")),
                            span,
                        )
                    };
                    Pattern {
                        name: None,
                        event: events.entry(text.clone()).or_insert_with(name).clone(),
                        condition: None,
                    }
                };
                let (when, pattern) = (RuleMember::When(pattern(&trigger)), pattern(awaited));
                let window = Window::Within(Expression::literal(
                    Literal::Duration(deadline.nanoseconds),
                    span,
                ));
                let then = if clause.is_negated {
                    RuleMember::Forbid { pattern, window }
                } else {
                    RuleMember::Expect { pattern, window }
                };
                let name = Name::new(names.fresh(name_of(awaited) + "_in_time"), span);
                let members = vec![Node::new(when, span), Node::new(then, span)];
                let rule = Rule {
                    is_optional: false,
                    name,
                    each: None,
                    per: None,
                    group: None,
                    priority: None,
                    covers: vec![Name::new(&sentence.id, span)],
                    members,
                };
                rules.push(Node::new(Item::Rule(rule), span));
            }
        }
    }
    let log = rules
        .first()
        .map(|first| log(events, Name::new(names.fresh("Trace"), first.span), first.span));
    log.into_iter().chain(rules).collect()
}

fn log(events: IndexMap<String, Name>, name: Name, span: Span) -> Node<Item> {
    let time = LogMember::Time {
        field: vec![Name::new("time", span)],
        format: Some(build::name("ms", span)),
    };
    let event = |(text, name): (String, Name)| {
        let span = name.span;
        let condition =
            Some(build::equals(build::name("event", span), build::string(&name.text, span)));
        build::documented(
            LogMember::Event(Event { name, fields: Vec::new(), condition, message: None }),
            Some(text),
            span,
        )
    };
    let members =
        [Node::new(time, span)].into_iter().chain(events.into_iter().map(event)).collect();
    let doc = "A draft: say how each event shows in the real log.".to_owned();
    build::documented(Item::Log { name, members }, Some(doc), span)
}

/// The moment at which a whole condition comes to hold is one event.
fn describe(condition: &Formula, graph: &Graph) -> String {
    let operand = |part: &Formula| match part {
        Formula::Joined(..) => format!("({})", describe(part, graph)),
        _ => describe(part, graph),
    };
    match condition {
        Formula::Leaf(node) => graph.nodes[*node].statement.clone(),
        Formula::Not(inner) => format!("not {}", operand(inner)),
        Formula::Joined(junction, parts) => {
            parts.iter().map(operand).collect::<Vec<_>>().join(&format!(" {} ", junction.word()))
        }
    }
}
