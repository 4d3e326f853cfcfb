//! What the state diagrams of Mermaid and PlantUML share: markers, regions and UML's labels. Each
//! has its own syntax, and its own rule for which state a name means.

mod behaviour;
mod markup;
pub(super) mod mermaid;
pub(super) mod plantuml;
mod preprocessor;

use indexmap::IndexMap;
use regex::Captures;
use rustc_hash::{FxHashMap, FxHashSet};

use super::File;
use crate::diagnostic::{Diagnostic, Span};
use crate::import::diagram::MALFORMED;
use crate::import::diagram::chart::{Chart, Edge, Kind, ROOT, Rivals};

/// A diagram that is being read. Its texts are plain, and have their line breaks.
struct Drawing {
    chart: Chart,
    /// The start, the end and the histories of each state or region.
    markers: FxHashMap<(usize, Kind), usize>,
    /// The regions of each state that has dividers. The first gets all that lies in none of the others.
    regions: IndexMap<usize, Vec<usize>>,
    /// The histories that are named from outside, and so belong to no one region.
    of_whole: FxHashSet<usize>,
    /// Labels wait until it is known which states are choices.
    arrows: Vec<(Edge, String)>,
    descriptions: Vec<(usize, String, Span)>,
}

impl Drawing {
    fn new(file: File) -> Self {
        let chart = Chart::new(file.stem.to_owned(), Rivals::Otherwise, file.line(1));
        let (markers, regions, of_whole, arrows, descriptions) = Default::default();
        Self { chart, markers, regions, of_whole, arrows, descriptions }
    }

    fn marker(&mut self, parent: usize, kind: Kind, span: Span) -> usize {
        let outer = &self.chart.states[parent].name;
        let name = match kind {
            Kind::Initial => "Start".to_owned(),
            Kind::Final if parent == ROOT => "End".to_owned(),
            Kind::Final => format!("{outer}_end"),
            _ => format!("{outer}_history"),
        };
        *self
            .markers
            .entry((parent, kind))
            .or_insert_with(|| self.chart.add(name, kind, parent, span))
    }

    /// The history that `Name[H]` stands for.
    fn history_of(&mut self, state: usize, kind: Kind, span: Span) -> usize {
        let history = self.marker(state, kind, span);
        self.of_whole.insert(history);
        history
    }

    /// The region that a divider opens.
    fn add_region(&mut self, state: usize, span: Span) -> usize {
        let regions = self.regions.entry(state).or_default();
        loop {
            let name = format!("{}_{}", self.chart.states[state].name, regions.len() + 1);
            regions.push(self.chart.add(name, Kind::Normal, state, span));
            if let [_, .., last] = regions[..] {
                return last;
            }
        }
    }

    /// Gives a state the kind that a stereotype names, if it names one.
    fn mark(&mut self, state: usize, stereotype: &str) {
        self.chart.states[state].kind = match &*stereotype.trim().to_lowercase() {
            "choice" | "junction" | "entrypoint" | "exitpoint" | "inputpin" | "outputpin"
            | "expansioninput" | "expansionoutput" => Kind::Choice,
            "fork" => Kind::Fork,
            "join" => Kind::Join,
            "start" => Kind::Initial,
            "end" => Kind::Final,
            "history" => Kind::History { is_deep: false },
            "history*" => Kind::History { is_deep: true },
            _ => return,
        };
    }

    fn note(&mut self, state: usize, text: String) {
        let state = &mut self.chart.states[state];
        state.notes.extend(Some(text).filter(|text| !text.is_empty() && *text != state.name));
    }

    /// `has_ranks` says whether a number before an event gives the order in which arrows are tried.
    fn finish(mut self, has_ranks: bool) -> Chart {
        self.chart.qualify_namesakes();
        let children = self.chart.children();
        for (&state, regions) in &self.regions {
            self.chart.states[state].kind = Kind::Parallel;
            for &child in children[state]
                .iter()
                .filter(|it| !regions.contains(it) && !self.of_whole.contains(it))
            {
                self.chart.states[child].parent = regions[0];
            }
        }
        behaviour::add(&mut self.chart, self.descriptions, self.arrows, has_ranks);
        self.chart
    }
}

fn part<'a>(found: &Captures<'a>, group: usize) -> Option<&'a str> {
    found.get(group).map(|it| it.as_str())
}

/// The kind of `[H]` or `[H*]`.
fn history(mark: &str) -> Option<Kind> {
    let is_deep = mark.eq_ignore_ascii_case("[H*]");
    (is_deep || mark.eq_ignore_ascii_case("[H]")).then_some(Kind::History { is_deep })
}

/// The file's first diagram, from the line that `opens` it. None if no line does.
fn first_diagram<'a>(
    file: File<'a>,
    opens: impl Fn(&str) -> bool,
    chart: &mut Chart,
) -> Option<&'a str> {
    let mut lines = file.text.lines().map(str::trim);
    let start = file.span_of(lines.find(|line| opens(line))?).start as usize;
    let ends = |line: &str| {
        ["@enduml", "```", "~~~", ":::", "</pre", "</div"].iter().any(|end| line.starts_with(end))
    };
    let last = lines.clone().find(|line| ends(line) || opens(line));
    for other in lines.filter(|line| opens(line)) {
        chart.leave_out(
            file.span_of(other),
            "only a file's first diagram is read",
            "give each diagram its own file",
        );
    }
    Some(&file.text[start..last.map_or(file.text.len(), |line| file.span_of(line).start as usize)])
}

fn unclosed(span: Span, end: &str) -> Diagnostic {
    MALFORMED
        .at(span, "this is never closed, and hides all below it")
        .hint(format!("end it with `{end}`"))
}

fn unclosed_state(span: Span) -> Diagnostic {
    MALFORMED.at(span, "this state is never closed").hint("end its block with `}`")
}

fn no_open_state(span: Span) -> Diagnostic {
    MALFORMED
        .at(span, "no state is open here")
        .hint("remove this line, or put `state Name {` above it")
}

fn not_understood(span: Span) -> Diagnostic {
    let problem = MALFORMED.at(span, "this line is not part of a state diagram");
    problem.hint("write a transition as `A --> B : event`, and a state as `state A`")
}
