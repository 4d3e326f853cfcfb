//! SCXML, as in the W3C recommendation of 2015.

mod content;
mod element;
mod events;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{DEEPEST, File, Includes, too_deep};
use crate::diagnostic::Diagnostic;
use crate::import::diagram::MALFORMED;
use crate::import::diagram::chart::{Chart, Edge, Kind, ROOT, Rivals, Trigger};
use element::{Attribute, Element};

struct Reader<'a> {
    chart: Chart,
    ids: FxHashMap<&'a str, usize>,
    /// The events that the chart sends to itself at once.
    raised: FxHashSet<&'a str>,
    /// Each event that a state sends to itself on entry, with the delay and the `<send>`.
    timers: IndexMap<(usize, &'a str), (i64, &'a Element)>,
    /// Those of them that the state cancels on exit.
    cancelled: FxHashSet<(usize, &'a str)>,
    is_python: bool,
    binds_late: bool,
}

pub(super) fn read(file: File, includes: &mut Includes) -> Result<Chart, Diagnostic> {
    let mut chart = Chart::new(file.stem.to_owned(), Rivals::InOrder, file.line(1));
    let root = Element::read(file, 0, includes, &mut chart)?;
    if root.name != "scxml" {
        let problem = MALFORMED.at(root.span, "this is not an SCXML document");
        return Err(problem.hint("its outermost element must be `<scxml>`"));
    }
    chart.is_program = true;
    chart.states[ROOT].name = root.attribute("name").unwrap_or(file.stem).to_owned();
    chart.states[ROOT].span = root.span;
    let mut reader = Reader {
        chart,
        ids: FxHashMap::default(),
        raised: FxHashSet::default(),
        timers: IndexMap::new(),
        cancelled: FxHashSet::default(),
        is_python: root.attribute("datamodel").is_some_and(|it| it.eq_ignore_ascii_case("python")),
        binds_late: root.attribute("binding") == Some("late"),
    };
    let mut states = vec![&root];
    reader.declare(&root, ROOT, &mut states)?;
    for (state, element) in states.into_iter().enumerate() {
        reader.fill(state, element)?;
    }
    reader.match_events();
    Ok(reader.chart)
}

fn kind(element: &Element) -> Option<Kind> {
    Some(match &*element.name {
        _ if element.is_foreign => return None,
        "state" => Kind::Normal,
        "parallel" => Kind::Parallel,
        "final" => Kind::Final,
        "initial" => Kind::Initial,
        "history" => Kind::History { is_deep: element.attribute("type") == Some("deep") },
        _ => return None,
    })
}

impl<'a> Reader<'a> {
    fn declare(
        &mut self,
        parent: &'a Element,
        outer: usize,
        states: &mut Vec<&'a Element>,
    ) -> Result<(), Diagnostic> {
        for element in &parent.children {
            let (Some(kind), span) = (kind(element), element.span) else { continue };
            if self.chart.lineage(outer).count() > DEEPEST {
                return Err(too_deep(span));
            }
            let id = element.attribute("id");
            let state = self.chart.add(id.unwrap_or(&element.name), kind, outer, span);
            if let Some(earlier) = id.and_then(|id| self.ids.insert(id, state)) {
                let problem = MALFORMED.at(span, "two states have this id");
                let problem = problem.label(self.chart.states[earlier].span, "the other");
                return Err(problem.hint("give each state its own id"));
            }
            states.push(element);
            self.declare(element, state, states)?;
        }
        Ok(())
    }

    fn targets(&self, element: &Element, attribute: &str) -> Result<Vec<usize>, Diagnostic> {
        let find = |id: &str| {
            self.ids.get(id).copied().ok_or_else(|| {
                let problem = MALFORMED.at(element.span, format!("no state has the id `{id}`"));
                problem.hint(match crate::diagnostic::nearest(id, self.ids.keys().copied()) {
                    Some(meant) => format!("did you mean `{meant}`?"),
                    None => "add that state, or name another".to_owned(),
                })
            })
        };
        element.attribute(attribute).unwrap_or_default().split_whitespace().map(find).collect()
    }

    fn fill(&mut self, state: usize, element: &'a Element) -> Result<(), Diagnostic> {
        self.check_attributes(element);
        let mut initial = self.targets(element, "initial")?;
        initial.extend(self.targets(element, "initialstate")?);
        if !initial.is_empty() {
            self.chart.start_in(state, initial, element.span);
        }
        let inside = |name: &'static str| {
            element.children.iter().filter(move |it| it.name == name).flat_map(|it| &it.children)
        };
        let entry: Vec<_> =
            inside("onentry").filter(|part| !self.start_timer(state, element, part)).collect();
        self.chart.states[state].entry = self.content(entry)?;
        let exit: Vec<_> = inside("onexit").filter(|part| !self.stop_timer(state, part)).collect();
        self.chart.states[state].exit = self.content(exit)?;
        for child in element.children.iter().filter(|child| kind(child).is_none()) {
            let setup = match &*child.name {
                "onentry" | "onexit" => continue,
                "transition" => {
                    self.transition(state, child)?;
                    continue;
                }
                "datamodel" => {
                    if state != ROOT && self.binds_late {
                        let message =
                            "late binding is not followed, so this data is set at the start";
                        self.chart.assume(child.span, message, "assign the values in `<onentry>`");
                    }
                    self.content(&child.children)?
                }
                "script" => self.content([child])?,
                _ if child.is_layout() => continue,
                name => {
                    self.chart.leave_out(
                        child.span,
                        format!("`<{name}>` is left out"),
                        "what it does belongs in the driver",
                    );
                    continue;
                }
            };
            self.chart.setup.extend(setup);
        }
        Ok(())
    }

    /// A misspelt `event` or `cond` would otherwise change when a transition is taken.
    fn check_attributes(&mut self, element: &Element) {
        let (names, types): (&[&str], &[&str]) = match &*element.name {
            "scxml" => (
                &[
                    "initial",
                    "initialstate",
                    "name",
                    "id",
                    "version",
                    "datamodel",
                    "binding",
                    "profile",
                    "exmode",
                ],
                &[],
            ),
            "transition" => (&["event", "cond", "target"], &["internal", "external"]),
            "history" => (&["id"], &["deep", "shallow"]),
            _ => (&["id", "initial", "initialstate"], &[]),
        };
        for Attribute { name, value, span } in &element.attributes {
            if !(names.contains(&&**name) || name == "type" && types.contains(&&**value)) {
                let message = format!("SCXML has no `{name}=\"{value}\"` here, so it is left out");
                self.chart.leave_out(*span, message, "check its spelling");
            }
        }
    }

    fn transition(&mut self, source: usize, element: &'a Element) -> Result<(), Diagnostic> {
        self.check_attributes(element);
        let (span, targets) = (element.span, self.targets(element, "target")?);
        let is_internal = element.attribute("type") == Some("internal")
            && self.chart.states[source].kind != Kind::Parallel
            && targets.iter().all(|&target| target != source && self.chart.holds(source, target));
        let edge = Edge {
            source,
            targets,
            within: is_internal.then_some(source),
            trigger: match element.attribute("event").map(str::trim).unwrap_or_default() {
                "" if self.chart.states[source].kind.is_real() => Trigger::Auto,
                "" => Trigger::Plain,
                descriptors => Trigger::Event(descriptors.to_owned()),
            },
            guard: self.with_script(|script| script.guard(element.attribute("cond")?, span)),
            effects: self.content(element.children.iter().filter(|it| !it.is_layout()))?,
            span,
            ..Edge::default()
        };
        self.chart.edges.push(edge);
        Ok(())
    }
}
