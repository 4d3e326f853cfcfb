//! Makes each timeout run out once, and those that run together run out in their order.
//!
//! A machine has no clock: a `wait` is offered whenever its source is active. That is right for a
//! lone timeout that leaves its state. One that does not gets a flag. Those that race get a counter
//! for each state, and one `wait` of their greatest common divisor moves all the counters. Calls are
//! taken to last no time.

use indexmap::IndexMap;
use petgraph::unionfind::UnionFind;

use super::variables::{Sort, Variable, Variables};
use crate::diagnostic::Span;
use crate::import::diagram::chart::{Chart, Edge, Effect, Kind, ROOT, Statement, Timer, Trigger};
use crate::import::diagram::script::SCOPE_END;
use crate::import::diagram::term::Term;
use crate::syntax::{Arithmetic, Comparison};

/// A race is not followed if its longest timeout takes more waits, or one wait can end in more ways.
const MOST_WAITS: i64 = 1000;
const MOST_WAYS: usize = 2000;

struct Timeout {
    owner: usize,
    delay: i64,
    edges: Vec<usize>,
}

pub(super) fn settle(chart: &mut Chart, variables: &mut Variables) {
    let mut found: IndexMap<_, Vec<usize>> = IndexMap::new();
    for index in 0..chart.edges.len() {
        let Edge { trigger: Trigger::After(delay), source, ref mut timer, .. } = chart.edges[index]
        else {
            continue;
        };
        let timer = timer.get_or_insert(Timer { owner: source, name: String::new() }).clone();
        if !chart.holds(timer.owner, source) {
            chart.edges[index].require(Term::In(timer.owner));
        }
        found.entry((timer, delay)).or_default().push(index);
    }
    let owners: Vec<_> = found.keys().map(|(timer, _)| timer.owner).collect();
    let mut together = UnionFind::new(owners.len());
    for (index, &owner) in owners.iter().enumerate() {
        for other in (0..index).filter(|&other| chart.are_compatible(owner, owners[other])) {
            together.union(index, other);
        }
    }
    let mut races: IndexMap<_, Vec<_>> = IndexMap::new();
    for (index, ((timer, delay), edges)) in found.into_iter().enumerate() {
        races.entry(together.find(index)).or_default().push(Timeout {
            owner: timer.owner,
            delay,
            edges,
        });
    }
    for race in races.into_values() {
        if is_plain(chart, &race) || !add_clock(chart, variables, &race) {
            race.iter().for_each(|timeout| add_flag(chart, variables, timeout));
        }
    }
}

/// Whether one `wait` is right for all: there is one, or they run out together, each in its own region.
fn is_plain(chart: &Chart, race: &[Timeout]) -> bool {
    let is_sure = |timeout: &Timeout| {
        let mut edges = timeout.edges.iter().map(|&edge| &chart.edges[edge]);
        timeout.delay == race[0].delay
            && edges.any(|edge| edge.source == timeout.owner && !edge.is_guarded())
    };
    let is_apart = |(index, timeout): (usize, &Timeout)| {
        race[..index].iter().all(|other| {
            !chart.holds(other.owner, timeout.owner) && !chart.holds(timeout.owner, other.owner)
        })
    };
    race.len() == 1 || race.iter().all(is_sure) && race.iter().enumerate().all(is_apart)
}

fn statement(effect: Effect, span: Span) -> Statement {
    Statement { effect, text: String::new(), span }
}

/// Declares a variable that has its first value whenever `owner` is not active.
fn declare(
    chart: &mut Chart,
    variables: &mut Variables,
    owner: usize,
    noun: &str,
    variable: Variable,
) -> String {
    let state = &mut chart.states[owner];
    let name =
        format!("timer {}{SCOPE_END}{} {noun}", variables.0.len(), state.name.replace('.', " "));
    state.exit.push(statement(Effect::Assign(name.clone(), variable.first_value()), state.span));
    variables.0.insert(name.clone(), Variable { is_tracked: true, span: state.span, ..variable });
    name
}

fn add_flag(chart: &mut Chart, variables: &mut Variables, timeout: &Timeout) {
    let stays = |&edge: &usize| match chart.domain(edge) {
        Some(domain) if domain == timeout.owner => !chart.edges[edge].reenters,
        Some(domain) => {
            chart.holds(timeout.owner, domain) || chart.are_concurrent(timeout.owner, domain)
        }
        None => true,
    };
    let staying: Vec<_> = timeout.edges.iter().copied().filter(stays).collect();
    if staying.is_empty() {
        return;
    }
    let variable = Variable { sort: Some(Sort::Bool), ..Variable::default() };
    let flag = declare(chart, variables, timeout.owner, "has timed out", variable);
    for &index in &timeout.edges {
        let edge = &mut chart.edges[index];
        edge.require(Term::Variable(flag.clone()).negated());
        if staying.contains(&index) {
            edge.effects
                .insert(0, statement(Effect::Assign(flag.clone(), Term::Bool(true)), edge.span));
        }
    }
}

/// In how many ways a wait can end inside a state.
fn ways(chart: &Chart, children: &[Vec<usize>], race: &[Timeout], state: usize) -> usize {
    let inner = children[state].iter().map(|&child| ways(chart, children, race, child));
    let inner = match chart.states[state].kind {
        Kind::Parallel => inner.fold(1, usize::saturating_mul),
        _ => inner.fold(0, usize::saturating_add).max(1),
    };
    inner.saturating_mul(1 + race.iter().filter(|timeout| timeout.owner == state).count())
}

/// Says whether it could.
fn add_clock(chart: &mut Chart, variables: &mut Variables, race: &[Timeout]) -> bool {
    fn divisor(first: i64, second: i64) -> i64 {
        if second == 0 { first } else { divisor(second, first % second) }
    }
    let tick = race.iter().map(|timeout| timeout.delay).fold(0, divisor);
    let holds_all = |&outer: &usize| race.iter().all(|timeout| chart.holds(outer, timeout.owner));
    let outer = chart.lineage(race[0].owner).find(holds_all).unwrap_or(ROOT);
    if race.iter().any(|timeout| timeout.delay / tick > MOST_WAITS)
        || ways(chart, &chart.children(), race, outer) > MOST_WAYS
    {
        for timeout in &race[1..] {
            let message =
                "another timeout runs beside this one, and each is tested as if it ran alone";
            let hint = "in the imported spec, keep the waits that can run out first";
            chart.assume(chart.edges[timeout.edges[0]].span, message, hint);
        }
        return false;
    }
    let span = chart.edges[race[0].edges[0]].span;
    let mut longest: IndexMap<_, i64> = IndexMap::new();
    for timeout in race {
        let waits = longest.entry(timeout.owner).or_default();
        *waits = (timeout.delay / tick).max(*waits);
    }
    let (mut counters, mut counting) = (IndexMap::new(), Vec::new());
    for (owner, high) in longest {
        let variable = Variable { sort: Some(Sort::Int), high, ..Variable::default() };
        let name = declare(chart, variables, owner, "waits", variable);
        let count = Term::Variable(name.clone());
        let is_running = Term::compare(Comparison::Less, count.clone(), Term::Int(high));
        let next = Term::arithmetic(Arithmetic::Add, count.clone(), Term::Int(1));
        let next = Term::If(Box::new(is_running), Box::new(next), Box::new(Term::Int(high)));
        counting.push(Effect::InState(owner, vec![statement(Effect::Assign(name, next), span)]));
        counters.insert(owner, count);
    }
    // Of those that run out together, the longer was started first.
    let mut by_start: Vec<_> = race.iter().collect();
    by_start.sort_by_key(|timeout| {
        (-timeout.delay, chart.lineage(timeout.owner).count(), timeout.owner)
    });
    let mut effects = Vec::new();
    for Timeout { owner, delay, edges } in by_start {
        let event = format!("{SCOPE_END}timeout {}", edges[0]);
        edges.iter().for_each(|&edge| chart.edges[edge].trigger = Trigger::Raised(event.clone()));
        chart.states[*owner].exit.push(statement(Effect::Cancel(event.clone()), span));
        let is_due =
            Term::compare(Comparison::Equal, counters[owner].clone(), Term::Int(delay / tick - 1));
        let send = Effect::If(is_due, vec![statement(Effect::Send(event), span)], Vec::new());
        effects.push(Effect::InState(*owner, vec![statement(send, span)]));
    }
    let effects =
        effects.into_iter().chain(counting).map(|effect| statement(effect, span)).collect();
    let span = chart.states[outer].span;
    chart.edges.push(Edge {
        source: outer,
        trigger: Trigger::After(tick),
        effects,
        span,
        ..Edge::default()
    });
    true
}
