//! A chart to a machine.
//!
//! The chart is run for one step from each state, on each event, splitting into cases wherever it
//! needs a variable's value (`step`). That resolves choices, entry and exit actions, history and raised
//! events. Cases with one outcome are merged into transitions (`rules`), and those are written as a
//! syntax tree (`write`). Regions stay regions. Where a machine would run them in another order than
//! the chart does (`interplay`), or one step moves several (`route`), `auto` transitions bridge that (`orders`).

mod forks;
mod interplay;
mod orders;
mod regions;
mod route;
mod rules;
mod step;
mod tidy;
mod variables;
mod write;

use super::chart::{Chart, Kind, ROOT};
use crate::diagnostic::Diagnostic;
use crate::options::Options;
use crate::syntax::Module;
use regions::Regions;

pub(super) fn lower(chart: &mut Chart, options: &Options) -> Result<Module, Diagnostic> {
    tidy::tidy(chart)?;
    let variables = variables::settle(chart);
    let mut budget = rules::Budget::new(options);
    let mut regions = Regions::of(chart);
    let mut start = rules::start(chart, &regions, &variables, &mut budget)?;
    if start.is_none() {
        // Where the chart starts depends on its surroundings, so starting is a step of each test.
        if let Some(marker) = regions.initial[ROOT] {
            chart.states[marker].kind = Kind::Normal;
            chart.start_in(ROOT, vec![marker], chart.states[marker].span);
        }
        regions = Regions::of(chart);
        start = rules::start(chart, &regions, &variables, &mut budget)?;
    }
    let Some(start) = start else {
        let problem =
            super::MALFORMED.at(chart.states[ROOT].span, "the diagram has no way to start");
        return Err(problem.hint("draw an arrow from the start marker to a state"));
    };
    let router = route::Router { chart, regions: &regions, start: &start.moves };
    let rules = rules::all(&router, &variables, &mut budget)?;
    rules::report_untaken(chart, &start, &rules);
    rules::report_races(chart, &rules);
    Ok(write::module(chart, &regions, &variables, &start, &rules))
}
