//! What sets off each transition of an XState machine.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::Reader;
use super::code::type_of;
use crate::diagnostic::Diagnostic;
use crate::import::diagram::chart::{DONE, Edge, Effect, Kind, Statement, Timer, Trigger};
use crate::import::diagram::label::duration;
use crate::import::diagram::read::json::{Json, Value};
use crate::text::names::Names;

const INVOKE_KEYS: &[&str] = &[
    "id",
    "src",
    "type",
    "input",
    "data",
    "onDone",
    "onError",
    "onSnapshot",
    "systemId",
    "autoForward",
    "forward",
    "meta",
];
/// The key of each transition of an `invoke`, the word in its event's name here, and how that name starts in XState.
const OUTCOMES: [(&str, &str, [&str; 2]); 3] = [
    ("onDone", "done", ["done.invoke.", "xstate.done.actor."]),
    ("onError", "error", ["error.platform.", "xstate.error.actor."]),
    ("onSnapshot", "snapshot", ["xstate.snapshot.", "xstate.snapshot."]),
];

#[derive(Default)]
pub(super) struct Events {
    raised: IndexSet<String>,
    /// What each invoked actor is called, by its id.
    actors: FxHashMap<String, String>,
    actor_names: Names,
}

impl Events {
    pub fn raise(&mut self, event: &str) -> String {
        self.raised.insert(event.to_owned());
        event.to_owned()
    }
}

/// What a transition waits for.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Cause {
    Nothing,
    Event(String),
    Timeout {
        owner: usize,
        delay: i64,
    },
    /// Any event whose name starts so.
    Wildcard(String),
}

type Written<'a> = Vec<(Cause, &'a Json<'a>)>;

impl<'a> Reader<'a> {
    pub(super) fn add_transitions(&mut self) -> Result<(), Diagnostic> {
        let mut written: IndexMap<usize, Written> = IndexMap::new();
        for (state, node) in self.nodes.clone() {
            written.insert(state, self.invocations(node));
            if self.chart.states[state].kind == Kind::Final {
                let parent = self.chart.states[state].parent;
                // Version 4 announces the final state's own end too, which a `*` answers.
                if self.is_of_4 == Some(true) && parent != self.top {
                    let effect = Effect::Raise(self.events.raise(&self.chart.done_event(state)));
                    let announcement = Statement { effect, text: String::new(), span: node.span };
                    self.chart.states[state].entry.push(announcement);
                }
                let around = self
                    .chart
                    .lineage(parent)
                    .skip(1)
                    .take_while(|&it| self.chart.states[it].kind == Kind::Parallel);
                self.events
                    .raised
                    .extend(around.chain([parent]).map(|outer| self.chart.done_event(outer)));
            }
        }
        for (state, node) in self.nodes.clone() {
            let own = self.written(state, node);
            written[&state].extend(own);
        }
        let mut edges = Vec::new();
        for (&source, own) in &written {
            for (index, (cause, transition)) in own.iter().enumerate() {
                let mut edge = self.edge(source, transition)?;
                if edge.guard.is_none() && own.get(index + 1).is_some_and(|(next, _)| next == cause)
                {
                    let message = "this would hide the transitions after it, so it is taken to have a guard that JSON could not hold";
                    self.chart.assume(edge.span, message, "give the guard a name");
                    edge.guard = Some(self.nameless_guard(&edge));
                }
                edges.push((cause, edge));
            }
        }
        let named = edges.iter().map(|(cause, _)| match cause {
            Cause::Wildcard(start) if start.is_empty() => Cause::Event("other_event".to_owned()),
            Cause::Wildcard(start) => Cause::Event(format!("{start}other")),
            cause => (*cause).clone(),
        });
        let known: IndexSet<_> =
            named.chain(self.events.raised.iter().cloned().map(Cause::Event)).collect();
        for (cause, edge) in edges {
            let causes = match cause {
                Cause::Wildcard(start) => {
                    known.iter().filter(|other| matches(start, other)).collect()
                }
                cause => vec![cause],
            };
            let triggered: Vec<_> = causes
                .into_iter()
                .filter_map(|cause| self.triggered(edge.clone(), cause))
                .collect();
            self.chart.edges.extend(triggered);
        }
        Ok(())
    }

    fn triggered(&self, edge: Edge, cause: &Cause) -> Option<Edge> {
        let trigger = match cause {
            Cause::Event(event)
                if self.events.raised.contains(event) || event.starts_with(DONE) =>
            {
                Trigger::Raised(event.clone())
            }
            Cause::Event(event) => Trigger::Event(event.clone()),
            &Cause::Timeout { owner, delay } => {
                let timer = Some(Timer { owner, name: String::new() });
                return self.chart.are_compatible(owner, edge.source).then_some(Edge {
                    trigger: Trigger::After(delay),
                    timer,
                    ..edge
                });
            }
            Cause::Nothing | Cause::Wildcard(_) => Trigger::Auto,
        };
        Some(Edge { trigger, ..edge })
    }

    /// The end of an invoked actor is an event that a test sends.
    fn invocations(&mut self, node: &'a Json<'a>) -> Written<'a> {
        let mut written = Vec::new();
        for invoke in node.items_of("invoke") {
            invoke.check_keys(INVOKE_KEYS, "XState", &mut self.chart);
            let (id, source) = (invoke.text_of("id"), invoke.get("src").unwrap_or(invoke));
            let is_made_up = id.is_empty()
                || id.contains(":invocation[")
                || id.starts_with(|first: char| first.is_ascii_digit());
            let name = if !is_made_up {
                id
            } else if source.is_object() && source.get("type").is_none() {
                "actor"
            } else {
                type_of(source)
            };
            let name = self.events.actor_names.fresh(name);
            let message = format!(
                "`{name}` is not run, so a test says how it ends, with a call such as `{name}_done`"
            );
            self.chart.assume(invoke.span, message, "have the driver end the actor in that way");
            for (key, word, _) in OUTCOMES {
                written.extend(
                    invoke
                        .items_of(key)
                        .iter()
                        .map(|it| (Cause::Event(format!("{name}.{word}")), it)),
                );
            }
            self.events.actors.insert(id.to_owned(), name);
        }
        written
    }

    /// A state's transitions, in the order in which they are tried.
    fn written(&mut self, state: usize, node: &'a Json<'a>) -> Written<'a> {
        let done = Cause::Event(self.chart.done_event(state));
        let mut written: Written =
            node.items_of("onDone").iter().map(|it| (done.clone(), it)).collect();
        let is_list = node.get("on").is_some_and(|on| matches!(on.value, Value::List(_)));
        for transition in node.items_of("on").iter().filter(|_| is_list) {
            written.push((self.cause(state, transition.text_of("event"), transition), transition));
        }
        for (key, transitions) in node.get("on").into_iter().flat_map(Json::members) {
            written.extend(transitions.items().iter().map(|it| (self.cause(state, key, it), it)));
        }
        written.extend(node.items_of("always").iter().map(|it| (Cause::Nothing, it)));
        for transition in node.items_of("after").iter().filter(|it| it.get("delay").is_some()) {
            written
                .push((self.timeout(state, transition.text_of("delay"), transition), transition));
        }
        for (delay, transitions) in node
            .get("after")
            .filter(|it| it.get("delay").is_none())
            .into_iter()
            .flat_map(Json::members)
        {
            let cause = self.timeout(state, delay, transitions);
            written.extend(transitions.items().iter().map(|it| (cause.clone(), it)));
        }
        let is_of_4 = self.is_of_4 == Some(true);
        // The longer wildcard comes first, and in version 4 it comes before the timeouts.
        written.sort_by_key(|(cause, _)| match cause {
            Cause::Wildcard(start) if !is_list => usize::MAX - 1 - start.len(),
            Cause::Timeout { .. } if is_of_4 => usize::MAX,
            _ => 0,
        });
        written
    }

    fn timeout(&mut self, owner: usize, delay: &str, transition: &Json) -> Cause {
        match duration(&format!("{delay}ms")).or_else(|| duration(delay)) {
            Some(delay) => Cause::Timeout { owner, delay },
            // It runs out before any event can come.
            None if delay == "0" => Cause::Nothing,
            None => {
                let message =
                    format!("the file does not say how long `{delay}` is, so a call lets it pass");
                self.chart.assume(
                    transition.span,
                    message,
                    "write the milliseconds, or have the driver wait",
                );
                Cause::Event(format!("after {delay}"))
            }
        }
    }

    /// What a key of `on` waits for.
    fn cause(&mut self, state: usize, key: &str, transition: &Json) -> Cause {
        let after = |starts: &[&str]| starts.iter().find_map(|start| key.strip_prefix(start));
        if key.starts_with("xstate.after") && transition.get("delay").is_some() {
            return self.timeout(state, transition.text_of("delay"), transition);
        }
        if let Some(&ended) = after(&[DONE, "xstate.done.state."]).and_then(|id| self.ids.get(id)) {
            return Cause::Event(self.chart.done_event(ended));
        }
        for (_, word, starts) in OUTCOMES {
            if let Some(actor) = after(&starts).and_then(|id| self.events.actors.get(id)) {
                return Cause::Event(format!("{actor}.{word}"));
            }
        }
        match key.strip_suffix('*').filter(|start| start.is_empty() || start.ends_with('.')) {
            Some(start) => Cause::Wildcard(start.to_owned()),
            None if key.is_empty() => Cause::Nothing,
            None => Cause::Event(key.to_owned()),
        }
    }
}

/// `mouse.*` matches `mouse` too, and `*` even a timeout.
fn matches(start: &str, cause: &Cause) -> bool {
    match cause {
        Cause::Event(event) => event.starts_with(start) || start.strip_suffix('.') == Some(event),
        Cause::Timeout { .. } => start.is_empty(),
        Cause::Nothing | Cause::Wildcard(_) => false,
    }
}
