//! XState's machines as JSON, of versions 4 and 5: a config, or what `JSON.stringify` makes of a machine.

mod code;
mod events;
mod transition;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::json::{Json, Value};
use super::{DEEPEST, File, too_deep};
use crate::diagnostic::{Diagnostic, nearest};
use crate::import::diagram::MALFORMED;
use crate::import::diagram::chart::{Chart, Edge, Kind, ROOT, Rivals, Trigger};

const STATE_KEYS: &[&str] = &[
    "id",
    "key",
    "type",
    "initial",
    "states",
    "on",
    "always",
    "after",
    "invoke",
    "onDone",
    "entry",
    "exit",
    "history",
    "target",
    "description",
    "meta",
    "tags",
    "context",
    "output",
    "data",
    "version",
    "types",
    "order",
    "transitions",
    "$schema",
    "schemas",
];
const STATE_KEYS_OF_4: &[&str] = &[
    "predictableActionArguments",
    "preserveActionOrder",
    "schema",
    "tsTypes",
    "strict",
    "onEntry",
    "onExit",
    "activities",
    "parallel",
];

struct Reader<'a> {
    chart: Chart,
    /// Each state with its config, in the order written.
    nodes: IndexMap<usize, &'a Json<'a>>,
    /// The state that XState calls the root. A parallel one lies inside the chart's own.
    top: usize,
    ids: FxHashMap<String, usize>,
    children: FxHashMap<(usize, &'a str), usize>,
    /// Whether it is of version 4, if anything shows that.
    is_of_4: Option<bool>,
    context: Vec<String>,
    events: events::Events,
}

pub(super) fn read<'a>(file: File, machine: &'a Json<'a>) -> Result<Chart, Diagnostic> {
    let id = machine.first(&["id", "key"]).map(Json::text);
    let name = id.filter(|&id| id != "(machine)").unwrap_or(file.stem);
    let mut chart = Chart::new(name.to_owned(), Rivals::InOrder, machine.span);
    (chart.is_program, chart.is_xstate) = (true, true);
    let top = match kind(machine)? {
        Kind::Parallel => chart.add(format!("{name} regions"), Kind::Parallel, ROOT, machine.span),
        _ => ROOT,
    };
    let (nodes, ids, children, context, events) = Default::default();
    let mut reader =
        Reader { chart, nodes, top, ids, children, is_of_4: version(machine), context, events };
    reader.declare(top, machine, id.unwrap_or("(machine)"))?;
    reader.chart.qualify_namesakes();
    if let Some(context) = machine.get("context") {
        reader.set_context(context);
    }
    if machine.get("initial").is_some_and(|initial| initial.get("source").is_some()) {
        let message = "`JSON.stringify(machine)` leaves out the context and every `always`, so they are missing here";
        reader.chart.assume(machine.span, message, "save `JSON.stringify(machine.config)` instead");
    }
    for (state, node) in reader.nodes.clone() {
        reader.fill(state, node)?;
    }
    reader.add_transitions()?;
    reader.stop_when_done();
    Ok(reader.chart)
}

fn kind(node: &Json) -> Result<Kind, Diagnostic> {
    let is_deep = node.text_of("history") == "deep";
    Ok(match node.text_of("type") {
        _ if !node.is_object() => {
            return Err(MALFORMED
                .at(node.span, "this is not a state")
                .hint("a state is an object, such as `{}`"));
        }
        "" if node.text_of("parallel") == "true" => Kind::Parallel,
        "" if !matches!(node.text_of("history"), "" | "false") => Kind::History { is_deep },
        "" | "atomic" | "compound" => Kind::Normal,
        "parallel" => Kind::Parallel,
        "final" => Kind::Final,
        "history" => Kind::History { is_deep },
        other => {
            let problem = MALFORMED.at(
                node.get("type").unwrap_or(node).span,
                format!("no state is of the type `{other}`"),
            );
            return Err(problem.hint("write `parallel`, `final` or `history`, or leave it out"));
        }
    })
}

/// Whether some key shows that a state is of version 4, or that it is not.
fn version(value: &Json) -> Option<bool> {
    if let Value::List(items) = &value.value {
        return items.iter().find_map(version);
    }
    let inner = |value: &Json| value.members().find_map(|(_, inner)| version(inner));
    value.members().find_map(|(key, member)| match key.as_str() {
        "cond" | "in" | "internal" => Some(true),
        "guard" | "reenter" | "types" | "output" => Some(false),
        "on" if member.get("").is_some() || matches!(member.value, Value::List(_)) => Some(true),
        "states" | "on" | "after" => inner(member),
        "always" | "invoke" | "onDone" | "onError" => version(member),
        key => STATE_KEYS_OF_4.contains(&key).then_some(true),
    })
}

impl<'a> Reader<'a> {
    /// `path` is its id unless it has its own.
    fn declare(&mut self, state: usize, node: &'a Json<'a>, path: &str) -> Result<(), Diagnostic> {
        if self.chart.lineage(state).count() > DEEPEST {
            return Err(too_deep(node.span));
        }
        self.nodes.insert(state, node);
        self.ids.insert(node.get("id").map_or(path, Json::text).to_owned(), state);
        for (key, inner) in node.get("states").into_iter().flat_map(Json::members) {
            let child = self.chart.add(key, kind(inner)?, state, inner.span);
            self.children.insert((state, key), child);
            self.declare(child, inner, &format!("{path}.{key}"))?;
        }
        Ok(())
    }

    /// The state that a path of keys leads to. `\.` is a dot within a key.
    fn below(&self, state: usize, path: &str) -> Option<usize> {
        let path = path.replace(r"\.", "\0");
        let child = |outer: usize, key: &str| {
            self.children.get(&(outer, &*key.replace('\0', "."))).copied()
        };
        child(state, &path)
            .or_else(|| path.split('.').take_while(|key| !key.is_empty()).try_fold(state, child))
    }

    /// `id` or `id.path`, without the `#`.
    fn by_id(&self, name: &str) -> Option<usize> {
        let mut ends = [name.len()].into_iter().chain(name.rmatch_indices('.').map(|(end, _)| end));
        ends.find_map(|end| {
            self.below(*self.ids.get(&name[..end])?, name.get(end + 1..).unwrap_or_default())
        })
    }

    /// The state that a target names: by its id, inside `source`, or else inside `outer`.
    fn target(&self, written: &Json, source: usize, outer: usize) -> Result<usize, Diagnostic> {
        let name = written.text();
        let found = match (name.strip_prefix('#'), name.strip_prefix('.')) {
            (Some(id), _) => self.by_id(id),
            (_, Some(path)) => self.below(source, path),
            _ => self.below(outer, name),
        };
        found.ok_or_else(|| {
            let siblings =
                self.children.keys().filter(|(parent, _)| *parent == outer).map(|&(_, key)| key);
            let mut siblings: Vec<_> = siblings.collect();
            siblings.sort_unstable();
            MALFORMED.at(written.span, format!("there is no state `{name}` here")).hint(
                match nearest(name, siblings) {
                    Some(meant) => format!("did you mean `{meant}`?"),
                    None => "name a sibling, a child as `.child`, or any state as `#id`".to_owned(),
                },
            )
        })
    }

    fn fill(&mut self, state: usize, node: &'a Json<'a>) -> Result<(), Diagnostic> {
        node.check_keys(&[STATE_KEYS, STATE_KEYS_OF_4].concat(), "XState", &mut self.chart);
        if let Some(output) = node.first(&["output", "data"]) {
            self.chart.leave_out(
                output.span,
                "the output of a final state is left out",
                "to test it, add an `expect` to the imported spec",
            );
        }
        let entry = ["entry", "onEntry", "activities"].iter().flat_map(|key| node.items_of(key));
        self.chart.states[state].entry = self.actions(entry);
        self.chart.states[state].exit =
            self.actions(["exit", "onExit"].iter().flat_map(|key| node.items_of(key)));
        self.chart.states[state].notes = notes(node);

        let (kind, parent) = (self.chart.states[state].kind, self.chart.states[state].parent);
        let is_compound = kind == Kind::Normal
            && node.get("states").is_some_and(|states| states.members().next().is_some());
        match (kind, node.get("initial"), node.get("target")) {
            (Kind::History { .. }, _, Some(default)) => {
                let targets = default
                    .items()
                    .iter()
                    .map(|it| self.target(it, parent, parent))
                    .collect::<Result<_, _>>()?;
                self.chart.edges.push(Edge {
                    source: state,
                    targets,
                    span: default.span,
                    ..Edge::default()
                });
            }
            (_, Some(initial), _) if is_compound => {
                let written = initial.get("target").unwrap_or(initial).items().iter();
                let targets =
                    written.map(|it| self.target(it, state, state)).collect::<Result<_, _>>()?;
                let source = self.chart.add("Start", Kind::Initial, state, initial.span);
                let effects = self.actions(initial.items_of("actions"));
                self.chart.edges.push(Edge {
                    source,
                    targets,
                    effects,
                    span: initial.span,
                    ..Edge::default()
                });
            }
            _ if is_compound => {
                self.chart.assume(
                    node.span,
                    "this state has no `initial`, so it starts in its first state",
                    "add `initial`",
                );
            }
            _ => {}
        }
        Ok(())
    }

    /// A parallel machine stops when all its regions have ended, and then answers no event.
    fn stop_when_done(&mut self) {
        let (chart, children) = (&self.chart, self.chart.children());
        fn can_end(chart: &Chart, children: &[Vec<usize>], state: usize) -> bool {
            let mut real =
                children[state].iter().filter(|&&child| chart.states[child].kind.is_real());
            match chart.states[state].kind {
                Kind::Final => true,
                Kind::Parallel => real.all(|&region| can_end(chart, children, region)),
                _ => real.any(|&child| chart.states[child].kind == Kind::Final),
            }
        }
        if self.top != ROOT && can_end(chart, &children, self.top) {
            let (span, trigger) =
                (chart.states[self.top].span, Trigger::Raised(chart.done_event(self.top)));
            let end = self.chart.add("Done", Kind::Final, ROOT, span);
            self.chart.edges.insert(0, Edge { trigger, ..Edge::new(self.top, end, span) });
        }
    }
}

/// What a state or a transition says for its readers.
fn notes(node: &Json) -> Vec<String> {
    let filled =
        |key: &str| node.get(key).filter(|value| !["", "[]", "{}"].contains(&value.text()));
    let on_one_line = |value: &Json| Vec::from_iter(value.text().split_whitespace()).join(" ");
    let others = ["tags", "meta"]
        .into_iter()
        .filter_map(|key| Some(format!("{key}: {}", on_one_line(filled(key)?))));
    filled("description").map(|text| text.text().to_owned()).into_iter().chain(others).collect()
}
