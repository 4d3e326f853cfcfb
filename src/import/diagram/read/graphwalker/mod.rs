//! GraphWalker's models, from JSON or yEd's GraphML. All of them make one machine, joined at their
//! shared states.

mod graphml;
mod json;

use std::path::Path;

use indexmap::IndexMap;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::{Document, File};
use crate::diagnostic::{Diagnostic, Sources, Span};
use crate::import::diagram::MALFORMED;
use crate::import::diagram::chart::{Chart, Edge, Kind, ROOT, Rivals, Statement, Trigger};
use crate::import::diagram::script::Script;
use crate::options::{Criterion, Options};
use crate::syntax::Text;
use crate::text::Input;

#[derive(Default)]
struct Model {
    generator: Option<Text>,
    /// The ids of the elements at which it starts.
    starts: Vec<Text>,
    actions: Vec<Text>,
    vertices: Vec<Element>,
    edges: Vec<Element>,
}

/// A vertex or an edge. A text that it lacks is empty.
#[derive(Default)]
struct Element {
    id: String,
    name: String,
    shared_state: String,
    source: String,
    target: String,
    guard: Option<Text>,
    actions: Vec<Text>,
    requirements: Vec<String>,
    notes: Vec<String>,
    is_blocked: bool,
    span: Span,
}

impl Element {
    fn add_property(&mut self, key: &str, value: &str) {
        match key {
            "blocked" => self.is_blocked |= value == "true",
            _ if value.is_empty() || matches!(key, "x" | "y") => {}
            "description" => self.notes.push(value.to_owned()),
            _ => self.notes.push(format!("{key}: {value}")),
        }
    }

    fn add_requirements(&mut self, list: &str) {
        self.requirements
            .extend(list.split(',').map(str::trim).filter(|id| !id.is_empty()).map(str::to_owned));
    }
}

fn leave_out_weight(chart: &mut Chart, weight: &str, span: Span) {
    if weight.parse().is_ok_and(|found: f64| found != 0.0) {
        let hint = "the suite is not random; `cost` makes it avoid a transition";
        chart.leave_out(span, "weights and dependencies are left out", hint);
    }
}

fn models(file: File, chart: &mut Chart) -> Result<Vec<Model>, Diagnostic> {
    match file.text.trim_start().starts_with('<') {
        true => Ok(vec![graphml::read(file, chart)?]),
        false => json::read(file, chart),
    }
}

/// The groups of two or more files that shared states lead from one to another, each in the given order.
pub(crate) fn joined<'a>(paths: &[&'a Path], options: &Options) -> Vec<Vec<&'a Path>> {
    if paths.len() < 2 {
        return Vec::new();
    }
    let (mut together, mut first_use) = (UnionFind::new(paths.len()), FxHashMap::default());
    for (index, path) in paths.iter().enumerate() {
        // What is wrong with a file is reported when it is read in earnest.
        let read = |input: &mut Input| {
            let mut chart = Chart::new(String::new(), Rivals::Free, Span::default());
            models(Document::of(input).file(), &mut chart).unwrap_or_default()
        };
        let models = Input::read(path, options, &mut Sources::default(), &mut Vec::new(), read);
        for vertex in models.into_iter().flatten().flat_map(|model| model.vertices) {
            if !vertex.shared_state.is_empty() {
                together.union(index, *first_use.entry(vertex.shared_state).or_insert(index));
            }
        }
    }
    let mut groups: IndexMap<_, Vec<_>> = IndexMap::new();
    for (index, &path) in paths.iter().enumerate() {
        groups.entry(together.find(index)).or_default().push(path);
    }
    groups.into_values().filter(|group| group.len() > 1).collect()
}

pub(super) fn read(file: File, others: &[Document]) -> Result<Chart, Diagnostic> {
    let mut chart = Chart::new(file.stem.to_owned(), Rivals::Free, file.line(1));
    chart.is_program = true;
    let mut all = Vec::new();
    for file in [file].into_iter().chain(others.iter().map(Document::file)) {
        all.extend(models(file, &mut chart)?);
    }
    let wants_states = |model: &Model| {
        let generator = model.generator.as_ref().map_or("", |generator| &generator.text);
        generator.contains("vertex_coverage") && !generator.contains("edge_coverage")
    };
    chart.criterion = all.iter().all(wants_states).then_some(Criterion::States);
    let mut builder =
        Builder { chart, states: FxHashMap::default(), met_on_arrival: FxHashMap::default() };
    builder.add_vertices(&all)?;
    let first = starting_model(&all)?;
    for (index, model) in all.iter().enumerate() {
        builder.add_model(index, model, first == Some(index));
    }
    let Builder { mut chart, met_on_arrival, .. } = builder;
    for edge in &mut chart.edges {
        edge.covers.extend(met_on_arrival.get(&edge.targets[0]).into_iter().flatten().cloned());
    }
    Ok(chart)
}

/// The first that has the element at which it starts. An editor may write one id into every model.
fn starting_model(models: &[Model]) -> Result<Option<usize>, Diagnostic> {
    let has_start = |model: &Model| {
        let mut elements = model.vertices.iter().chain(&model.edges).filter(|it| !it.is_blocked);
        elements.any(|element| model.starts.iter().any(|start| start.text == element.id))
    };
    match (models.iter().position(has_start), models.iter().flat_map(|model| &model.starts).next())
    {
        (None, Some(Text { text, span })) => Err(MALFORMED
            .at(*span, format!("the model cannot start at `{text}`"))
            .hint("give the id of one of its vertices or edges that is not blocked")),
        (first, _) => Ok(first),
    }
}

/// GraphWalker runs a script that names `global.` with the variables that all models share.
fn script(model: usize, code: &Text) -> Script<'static> {
    Script { scope: (!code.text.contains("global.")).then_some(model), ..Script::default() }
}

fn statements(model: usize, actions: &[Text]) -> Vec<Statement> {
    actions.iter().flat_map(|code| script(model, code).statements(&code.text, code.span)).collect()
}

struct Builder<'a> {
    chart: Chart,
    /// By model and id; none for a vertex that is blocked.
    states: FxHashMap<(usize, &'a str), Option<usize>>,
    /// The requirements of each vertex, which the edges into it cover.
    met_on_arrival: FxHashMap<usize, Vec<String>>,
}

impl<'a> Builder<'a> {
    /// At a shared vertex a walk may go over to one of that name in another model. They are one
    /// state, unless a model has two of them or one has actions: then plain edges lead across.
    fn add_vertices(&mut self, models: &'a [Model]) -> Result<(), Diagnostic> {
        let all = || {
            models
                .iter()
                .enumerate()
                .flat_map(|(index, it)| it.vertices.iter().map(move |vertex| (index, vertex)))
        };
        let mut shared: IndexMap<_, Vec<_>> = IndexMap::new();
        for (model, vertex) in all().filter(|(_, it)| !it.shared_state.is_empty() && !it.is_blocked)
        {
            shared.entry(&vertex.shared_state).or_default().push((model, vertex));
        }
        shared.retain(|_, group| {
            group.windows(2).any(|two| two[0].0 == two[1].0)
                || group.iter().any(|(_, it)| !it.actions.is_empty())
        });
        let (apart, mut merged) = (shared, FxHashMap::default());
        for (model, vertex) in all() {
            let mut add = || {
                let name = if vertex.name.is_empty() { &vertex.id } else { &vertex.name };
                self.chart.add(name, Kind::Normal, ROOT, vertex.span)
            };
            let state = match &vertex.shared_state {
                _ if vertex.is_blocked => None,
                name if name.is_empty() || apart.contains_key(name) => Some(add()),
                name => Some(*merged.entry(name).or_insert_with(add)),
            };
            match state {
                Some(state) => self.describe(state, model, vertex),
                None => {
                    self.leave_out_blocked(vertex.span, "this vertex is blocked, and is left out")
                }
            }
            if self.states.insert((model, &vertex.id), state).is_some() {
                let problem =
                    MALFORMED.at(vertex.span, format!("two vertices have the id `{}`", vertex.id));
                return Err(problem.hint("give each vertex of a model its own id"));
            }
        }
        for group in apart.values() {
            for &(model, from) in group {
                for &(other, to) in group.iter().filter(|(other, _)| *other != model) {
                    let ends = self.states[&(model, &*from.id)].zip(self.states[&(other, &*to.id)]);
                    self.chart
                        .edges
                        .extend(ends.map(|(source, target)| Edge::new(source, target, from.span)));
                }
            }
        }
        Ok(())
    }

    fn describe(&mut self, index: usize, model: usize, vertex: &Element) {
        let state = &mut self.chart.states[index];
        state.entry.extend(statements(model, &vertex.actions));
        state.notes.extend_from_slice(&vertex.notes);
        if !vertex.name.is_empty() && !state.checks.contains(&vertex.name) {
            state.checks.push(vertex.name.clone());
        }
        self.met_on_arrival.entry(index).or_default().extend_from_slice(&vertex.requirements);
    }

    fn leave_out_blocked(&mut self, span: Span, message: &str) {
        self.chart.leave_out(span, message, "unblock it to have it tested");
    }

    fn add_model(&mut self, index: usize, model: &'a Model, is_first: bool) {
        self.chart.setup.extend(statements(index, &model.actions));
        if let Some(Text { text, span }) = &model.generator {
            let generator = text.replace(' ', "");
            if !generator.is_empty()
                && (!generator.ends_with("_coverage(100))") || generator.contains("requirement"))
            {
                let hint = "the suite covers the whole machine; `cover` and `limit` steer it";
                self.chart.leave_out(*span, "this stop condition is left out", hint);
            }
        }
        let mut starts = if is_first { &model.starts[..] } else { &[] };
        if let [Text { text, span }] = starts
            && let Some(&Some(state)) = self.states.get(&(index, text))
        {
            self.chart.start_in(ROOT, vec![state], *span);
            starts = &[];
        }
        for edge in &model.edges {
            self.add_edge(index, edge, starts.iter().any(|start| start.text == edge.id));
        }
    }

    fn add_edge(&mut self, model: usize, element: &'a Element, is_start: bool) {
        let span = element.span;
        let [source, target] =
            [&element.source, &element.target].map(|id| self.states.get(&(model, id)).copied());
        let Some(target) = target else {
            let hint = "make it end at a vertex of its own model";
            return self.chart.leave_out(
                span,
                "this edge leads to no vertex, and is left out",
                hint,
            );
        };
        let Some(target) = target.filter(|_| !element.is_blocked && source != Some(None)) else {
            return self.leave_out_blocked(
                span,
                "this edge or one of its ends is blocked, so it is left out",
            );
        };
        let name = element.name.clone();
        let edge = Edge {
            trigger: if name.is_empty() { Trigger::Plain } else { Trigger::Event(name) },
            guard: element
                .guard
                .as_ref()
                .and_then(|code| script(model, code).guard(&code.text, code.span)),
            effects: statements(model, &element.actions),
            covers: element.requirements.clone(),
            notes: element.notes.clone(),
            ..Edge::new(ROOT, target, span)
        };
        if is_start {
            let source = self.chart.add("Start", Kind::Initial, ROOT, span);
            self.chart.edges.push(Edge { source, ..edge.clone() });
        }
        match source.flatten() {
            Some(source) => self.chart.edges.push(Edge { source, ..edge }),
            None if is_start => {}
            None => {
                let hint = "make it start at a vertex of its own model; of several models, only the first with a start is started";
                self.chart.leave_out(span, "this edge starts nowhere, and is left out", hint);
            }
        }
    }
}
