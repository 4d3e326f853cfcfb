//! A chart to a machine.
//!
//! The chart is run for one step from each state, on each event, splitting into cases wherever it
//! needs a variable's value (`step`). That resolves choices, entry and exit actions, history and raised
//! events. Cases with one outcome are merged into transitions (`rules`), and those are written as a
//! syntax tree (`write`). Regions stay regions. Where a machine would run them in another order than
//! the chart does (`interplay`), or one step moves several (`route`), `auto` transitions bridge that (`orders`).

mod data;
mod endings;
mod eventless;
mod forks;
mod interplay;
mod lists;
mod orders;
mod ranges;
mod regions;
mod route;
mod rules;
mod step;
mod stuck;
mod tidy;
mod timers;
mod variables;
mod write;

use super::chart::{Chart, ROOT};
use crate::diagnostic::Diagnostic;
use crate::options::Options;
use crate::syntax::Module;
use regions::Regions;
use variables::Variables;

pub(super) fn lower(chart: &mut Chart, options: &Options) -> Result<Module, Diagnostic> {
    tidy::tidy(chart)?;
    let mut variables = variables::settle(chart);
    eventless::open_circles(chart, &variables);
    timers::settle(chart, &mut variables);
    if let Some((mut settling, span)) = eventless::settling(chart, &variables) {
        if let Ok(module) = machine(&mut settling, &variables, options) {
            *chart = settling;
            return Ok(module);
        }
        let message =
            "this guard is tried only by a call of its own, and not at the end of each step";
        chart.assume(span, message, "have the driver keep it false until that call");
    }
    machine(chart, &variables, options)
}

fn machine(
    chart: &mut Chart,
    variables: &Variables,
    options: &Options,
) -> Result<Module, Diagnostic> {
    let mut budget = rules::Budget::new(options, chart);
    let mut regions = Regions::of(chart);
    let mut start = rules::start(chart, &regions, variables, &mut budget)?;
    if start.is_none() {
        // Where the chart starts depends on its surroundings.
        if let Some(marker) = regions.initial[ROOT] {
            chart.start_by_step(marker, chart.states[marker].span);
        }
        regions = Regions::of(chart);
        start = rules::start(chart, &regions, variables, &mut budget)?;
    }
    let Some(start) = start else {
        let problem =
            super::MALFORMED.at(chart.states[ROOT].span, "the diagram has no way to start");
        return Err(problem.hint("draw an arrow from the start marker to a state"));
    };
    let mut find_rules = |chart: &Chart, regions: &Regions| {
        rules::all(&route::Router { chart, regions, start: &start.moves }, variables, &mut budget)
    };
    let mut rules = find_rules(chart, &regions)?;
    if eventless::offer_raised(chart, &rules, &start.edges) {
        regions = Regions::of(chart);
        rules = find_rules(chart, &regions)?;
    }
    let passed = eventless::passed_states(
        &route::Router { chart, regions: &regions, start: &start.moves },
        &rules,
    );
    if !passed.is_empty() {
        regions.pass_through(passed);
        rules = find_rules(chart, &regions)?;
    }
    rules::report_untaken(chart, &start, &rules);
    Ok(write::module(chart, &regions, variables, &start, &rules))
}
