//! What the labels of arrows and the descriptions of states say, in UML's notation and StateSmith's.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use crate::diagnostic::Span;
use crate::import::diagram::chart::{Chart, Edge, Effect, Kind, Statement, Trigger};
use crate::import::diagram::label::{Label, is_word};
use crate::import::diagram::script::{Script, outside_brackets};

/// The event of one round of the program's loop.
const ROUND: &str = "do";

/// An edge, and the number that says how early it is tried.
type Ranked = (Option<f64>, Edge);

pub(super) fn add(
    chart: &mut Chart,
    descriptions: Vec<(usize, String, Span)>,
    arrows: Vec<(Edge, String)>,
    has_ranks: bool,
) {
    let mut edges = Vec::new();
    for (state, text, span) in behaviours(descriptions) {
        let (rank, rest) = ranked(&text, has_ranks);
        match describe(chart, state, rest, span) {
            Some(own) => edges.extend(own.into_iter().map(|edge| (rank, edge))),
            None => chart.states[state].notes.push(text),
        }
    }
    for (edge, text) in arrows {
        let (rank, rest) = ranked(&text, has_ranks);
        edges.extend(label(chart, edge, rest).into_iter().map(|edge| (rank, edge)));
    }
    report_sequences(chart, &edges);
    edges.sort_by(|first, second| {
        first.0.unwrap_or(f64::MAX).total_cmp(&second.0.unwrap_or(f64::MAX))
    });
    chart.edges.extend(edges.into_iter().map(|(_, edge)| edge));
}

/// Parts the number from such as `2. PUSH [n > 1]`. In `2. Pay the bill` it belongs to the name.
fn ranked(text: &str, has_ranks: bool) -> (Option<f64>, &str) {
    static RANK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^([0-9]+(?:\.[0-9]+)?)\.\s*((?:\([^()]*\)|\w*)\s*(?:[\[/](?s:.*))?)$").unwrap()
    });
    match RANK.captures(text).filter(|_| has_ranks).map(|found| found.extract()) {
        Some((_, [rank, rest])) if !rest.is_empty() => (rank.parse().ok(), rest),
        _ => (None, text),
    }
}

/// StateSmith goes on to the next numbered line after one that leaves no state.
fn report_sequences(chart: &mut Chart, edges: &[Ranked]) {
    let arrows = edges.iter().filter(|(_, edge)| !edge.targets.is_empty());
    let arrows: FxHashSet<_> = arrows.map(|(_, edge)| (edge.source, &edge.trigger)).collect();
    for (_, edge) in edges.iter().filter(|(rank, edge)| rank.is_some() && edge.targets.is_empty()) {
        if arrows.contains(&(edge.source, &edge.trigger)) {
            let message = "this is taken to run only if no arrow on its event is taken";
            chart.assume(
                edge.span,
                message,
                "if it is to run first, repeat its code in the arrow's guard and effect",
            );
        }
    }
}

/// The descriptions, with each behaviour in one piece, however many lines it takes.
fn behaviours(descriptions: Vec<(usize, String, Span)>) -> Vec<(usize, String, Span)> {
    static HEAD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:[0-9.]+\s*)?(?:(?:\w+(?: \w+)?(?:\([^()]*\))?|\([^()]*\))\s*(?:\[(?s:.*)\]\s*)?/|(?i:entry|enter|exit|do|internal)\s*:)").unwrap()
    });
    let is_open = |text: &str| {
        let last = outside_brackets(text).last().map(|(_, character)| character);
        HEAD.is_match(text) && matches!(last, Some('/' | '(' | '{'))
    };
    let mut pieces: Vec<(usize, String, Span)> = Vec::new();
    for (state, text, span) in descriptions {
        for (index, line) in text.lines().enumerate() {
            let goes_on = |last: &str| is_open(last) || index > 0 && !HEAD.is_match(line);
            match pieces.last_mut().filter(|(owner, last, _)| *owner == state && goes_on(last)) {
                Some((_, last, _)) => *last += &format!("\n{line}"),
                None => pieces.push((state, line.to_owned(), span)),
            }
        }
    }
    pieces
}

/// Adds an entry or an exit action, or returns an internal transition. None for mere words.
fn describe(chart: &mut Chart, state: usize, text: &str, span: Span) -> Option<Vec<Edge>> {
    let (script, stay) = (Script::default(), Edge { source: state, span, ..Edge::default() });
    let keyword = |head: &str| head.to_lowercase().replace([' ', '_'], "");
    let label = match text.split_once(':') {
        Some((head, body)) if keyword(head) == "internal" => {
            return Some(Label::split(body).edges(stay));
        }
        Some((head, body))
            if ["entry", "enter", "onentry", "onenter", "exit", "onexit", ROUND]
                .contains(&&*keyword(head)) =>
        {
            Label { event: head, guard: None, effect: Some(body) }
        }
        _ => Label::split(text),
    };
    let effect = label.effect?;
    let mut code = script.statements(effect, span);
    let assigns = code.iter().any(|statement| !statement.assigned().is_empty());
    if let Some(guard) = label.guard.and_then(|guard| script.guard(guard, span)).filter(|_| assigns)
    {
        code = vec![Statement {
            effect: Effect::If(guard.term, code, Vec::new()),
            text: guard.text,
            span,
        }];
    }
    let is_code =
        assigns || label.guard.is_some() || effect.contains(['(', '=']) || text.contains(" / ");
    let mut events =
        label.event.split(['(', ')', ',']).map(str::trim).filter(|word| !word.is_empty());
    let described = &mut chart.states[state];
    match &*keyword(label.event) {
        "entry" | "enter" | "onentry" | "onenter" => described.entry.extend(code),
        "exit" | "onexit" => described.exit.extend(code),
        "internal" => return Some(Label::split(effect).edges(stay)),
        // What only goes on while the state lasts is no step of a test.
        ROUND if !assigns => described.entry.push(script.opaque(effect.trim(), span)),
        "" if label.guard.is_none() => return None,
        ROUND | "" => return Some(Label { event: ROUND, ..label }.edges(stay)),
        name if is_code && (events.all(is_word) || name.starts_with("after")) => {
            return Some(label.edges(stay));
        }
        _ => return None,
    }
    Some(Vec::new())
}

/// The words on a choice's branch are its condition, with or without brackets.
fn label(chart: &Chart, edge: Edge, text: &str) -> Vec<Edge> {
    let mut label = Label::split(text);
    let choice = &chart.states[edge.source];
    if choice.kind != Kind::Choice {
        return label.edges(edge);
    }
    let words = label.guard.unwrap_or_else(|| std::mem::take(&mut label.event));
    let condition = match &*words.trim().to_lowercase() {
        "yes" | "true" => format!("{}()", choice.name),
        "no" | "false" => format!("!{}()", choice.name),
        _ => words.strip_prefix("if ").unwrap_or(words).to_owned(),
    };
    label.guard = Some(&condition);
    let mut edges = label.edges(edge);
    for edge in edges.iter_mut().filter(|edge| edge.trigger == Trigger::Auto) {
        edge.trigger = Trigger::Plain;
    }
    edges
}
