//! yEd's GraphML, with the labels of GraphWalker's `YEdVertexParser` and `YEdEdgeParser`.

use std::sync::LazyLock;

use regex::Regex;
use roxmltree::Node;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Element, Model, leave_out_weight};
use crate::diagnostic::Diagnostic;
use crate::import::diagram::MALFORMED;
use crate::import::diagram::chart::{Chart, ROOT};
use crate::import::diagram::read::File;
use crate::import::diagram::script::{enclosed, split_outside_brackets};
use crate::syntax::Text;

/// The start of a part of a label that is not a name, a guard or an edge's actions.
const KEYWORD: &str = r"(?:BLOCKED\b|(?:SHARED|INIT)\s*:|REQTAG\s*[:=]|(?i:weight|dependency)\s*=)";

pub(super) fn read(file: File, chart: &mut Chart) -> Result<Model, Diagnostic> {
    let document = file.xml()?;
    let root = document.root_element();
    if !root.has_tag_name("graphml") {
        let problem =
            MALFORMED.at(file.span_of(file.first_line(root)), "this is not a GraphML document");
        return Err(problem.hint("in yEd, save the model as GraphML"));
    }
    let keys = root.children().filter(|child| child.has_tag_name("key"));
    let properties =
        keys.filter_map(|key| Some((key.attribute("id")?, key.attribute("attr.name")?))).collect();
    let reader = Reader { file, properties };
    let (mut model, mut starts, mut notes) =
        (Model::default(), FxHashSet::default(), FxHashSet::default());
    for node in root.descendants().filter(|node| node.has_tag_name("node")) {
        let (mut vertex, label) = reader.element(node, "NodeLabel");
        if graphics(node).any(|part| part.has_tag_name("UMLNoteNode")) {
            chart.states[ROOT].notes.push(label);
            notes.insert(vertex.id);
        } else if label.trim().eq_ignore_ascii_case("start") {
            starts.insert(vertex.id);
        } else if !node.children().any(|child| child.has_tag_name("graph")) {
            fill(&mut vertex, &label, false, chart);
            // `INIT` is run once, when the model starts.
            model.actions.append(&mut vertex.actions);
            model.vertices.push(vertex);
        }
    }
    for (index, node) in root.descendants().filter(|node| node.has_tag_name("edge")).enumerate() {
        let (mut edge, label) = reader.element(node, "EdgeLabel");
        if notes.contains(&edge.source) || notes.contains(&edge.target) {
            continue;
        }
        fill(&mut edge, &label, true, chart);
        edge.id = format!("edge {index}");
        if starts.contains(&edge.source) {
            model.starts.push(Text::new(&edge.id, edge.span));
        }
        model.edges.push(edge);
    }
    for node in root.descendants().filter(|node| node.has_tag_name("hyperedge")) {
        chart.leave_out(
            file.span_of(file.first_line(node)),
            "a hyperedge is left out",
            "draw an edge for each pair of vertices",
        );
    }
    Ok(model)
}

/// All that lies in an element's own `<data>`, and so not in a graph inside it.
fn graphics<'a, 'text>(node: Node<'a, 'text>) -> impl Iterator<Item = Node<'a, 'text>> {
    node.children().filter(|child| child.has_tag_name("data")).flat_map(|data| data.descendants())
}

fn own_text(node: Node) -> String {
    node.children().filter(Node::is_text).filter_map(|part| part.text()).collect()
}

struct Reader<'a> {
    file: File<'a>,
    /// The name of each key that is a property.
    properties: FxHashMap<&'a str, &'a str>,
}

impl Reader<'_> {
    /// The element without what its label says, and that label.
    fn element(&self, node: Node, label_tag: &str) -> (Element, String) {
        let is_label =
            |part: &Node| part.has_tag_name(label_tag) && !own_text(*part).trim().is_empty();
        let labels: Vec<_> = graphics(node).filter(is_label).collect();
        let [id, source, target] = ["id", "source", "target"]
            .map(|key| node.attribute(key).unwrap_or_default().to_owned());
        // The label's own text begins where its long tag ends.
        let place = labels.first().and_then(Node::first_child).unwrap_or(node);
        let mut element = Element {
            id,
            source,
            target,
            span: self.file.span_of(self.file.first_line(place)),
            ..Element::default()
        };
        let mut label = Vec::from_iter(labels.into_iter().map(own_text)).join("\n");
        for data in node.children().filter(|child| child.has_tag_name("data")) {
            match data.attribute("key").and_then(|key| self.properties.get(key)) {
                // That is how tools other than yEd write a label.
                Some(&("label" | "name")) if label.is_empty() => label = own_text(data),
                Some(name) => element.add_property(name, own_text(data).trim()),
                None => {}
            }
        }
        (element, label)
    }
}

/// Reads the parts of a label, which may come in any order.
fn fill(element: &mut Element, label: &str, is_edge: bool, chart: &mut Chart) {
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"("[^"\n]*"|'[^'\n]*')|(?s:/\*.*?\*/)|(?m:(?:^|[ \t])//.*)"#).unwrap()
    });
    static FIELD: LazyLock<Regex> = LazyLock::new(|| {
        let fields = [
            r"BLOCKED\b",
            r"SHARED\s*:\s*(?<shared>\S+)",
            r"REQTAG\s*[:=]\s*(?<requirements>(?:.*,\s*\n)*.*)",
            r"(?i:weight|dependency)\s*=\s*(?<weight>[\d.]+)",
        ];
        Regex::new(&format!("^(?:{})", fields.join("|"))).unwrap()
    });
    static CODE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^(?:INIT\s*:|/)").unwrap());
    static AFTER_CODE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(
            r"[;\n]\s*(?<next>{KEYWORD}[^;]*$|\[[^;]*$|[A-Z]+\b\s*:|REQTAG\b|BLOCKED\b)"
        ))
        .unwrap()
    });
    static AFTER_WORDS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!(r"[\[/\n]|\s{KEYWORD}")).unwrap());
    let (label, span) = (COMMENT.replace_all(label, "$1"), element.span);
    let mut rest = label.trim();
    while !rest.is_empty() {
        let length = if let Some(field) = FIELD.captures(rest) {
            let part = |name| field.name(name).map(|found| found.as_str());
            match (part("shared"), part("requirements"), part("weight")) {
                (Some(name), ..) => name.clone_into(&mut element.shared_state),
                (_, Some(list), _) => element.add_requirements(list),
                (.., Some(weight)) => leave_out_weight(chart, weight, span),
                _ => element.is_blocked = true,
            }
            field[0].len()
        } else if let Some((guard, after)) =
            enclosed(rest, '[').filter(|_| is_edge && element.guard.is_none())
        {
            element.guard = Some(Text::new(guard, span));
            rest.len() - after.len()
        } else if let Some(opening) =
            CODE.find(rest).filter(|found| (found.as_str() == "/") == is_edge)
        {
            let next = AFTER_CODE.captures(rest).and_then(|found| found.name("next"));
            let end = next.map_or(rest.len(), |next| next.start()).max(opening.end());
            let actions = split_outside_brackets(&rest[opening.end()..end], ';');
            // An `else` belongs to the statement before it.
            for action in actions {
                match element.actions.last_mut().filter(|_| action.trim_start().starts_with("else"))
                {
                    Some(last) => last.text = format!("{};{action}", last.text),
                    None => element.actions.push(Text::new(action, span)),
                }
            }
            end
        } else {
            let first = rest.chars().next().map_or(1, char::len_utf8);
            let end = AFTER_WORDS.find_at(rest, first).map_or(rest.len(), |found| found.start());
            let words = rest[..end].trim();
            if element.name.is_empty() && !words.starts_with(['[', '/']) {
                words.clone_into(&mut element.name);
            } else {
                let hint = "a label has a name, and may have `[guard]`, `/ actions;`, `INIT:`, `SHARED:`, `REQTAG:` and `BLOCKED`";
                chart.leave_out(span, format!("`{words}` in this label is left out"), hint);
            }
            end
        };
        rest = rest[length..].trim_start();
    }
}
