//! GraphWalker's own format.

use super::{Element, Model, leave_out_weight};
use crate::diagnostic::Diagnostic;
use crate::import::diagram::MALFORMED;
use crate::import::diagram::chart::Chart;
use crate::import::diagram::read::File;
use crate::import::diagram::read::json::{Json, parse};
use crate::syntax::Text;

const MODEL_KEYS: &[&str] = &[
    "id",
    "name",
    "generator",
    "startElementId",
    "actions",
    "requirements",
    "properties",
    "vertices",
    "edges",
    "predefinedPathEdgeIds",
    "editor",
];
const ELEMENT_KEYS: &[&str] = &[
    "id",
    "name",
    "sharedState",
    "sourceVertexId",
    "targetVertexId",
    "guard",
    "actions",
    "requirements",
    "properties",
    "weight",
    "dependency",
];

pub(super) fn read(file: File, chart: &mut Chart) -> Result<Vec<Model>, Diagnostic> {
    let document = parse(file)?;
    // Early versions wrote one model, with nothing around it.
    let models = document.get("models").or(document.get("vertices").and(Some(&document)));
    let models = models.ok_or_else(|| {
        malformed(&document, "this is neither a GraphWalker model nor an XState machine")
    })?;
    models.items().iter().map(|written| model(written, chart)).collect()
}

fn malformed(value: &Json, message: &str) -> Diagnostic {
    let hint = r#"GraphWalker's is {"models": [{"vertices": […], "edges": […]}]}, and XState's has "states""#;
    MALFORMED.at(value.span, message).hint(hint)
}

fn text(value: &Json) -> Text {
    Text::new(value.text().trim(), value.span)
}

fn model(written: &Json, chart: &mut Chart) -> Result<Model, Diagnostic> {
    if !written.is_object() {
        return Err(malformed(written, "this is not a GraphWalker model"));
    }
    written.check_keys(MODEL_KEYS, "GraphWalker", chart);
    if let [first, ..] = written.items_of("requirements") {
        let hint = "put it on the vertices or edges that meet it";
        chart.leave_out(first.span, "a requirement of a whole model is left out", hint);
    }
    if let [first, ..] = written.items_of("predefinedPathEdgeIds") {
        chart.leave_out(
            first.span,
            "this path is left out",
            "write it as a `test` in a `suite` block",
        );
    }
    let mut elements =
        |key| written.items_of(key).iter().map(|it| element(it, chart)).collect::<Result<_, _>>();
    Ok(Model {
        generator: written.get("generator").map(text),
        starts: Vec::from_iter(
            written.get("startElementId").map(text).filter(|id| !id.text.is_empty()),
        ),
        actions: written.items_of("actions").iter().map(text).collect(),
        vertices: elements("vertices")?,
        edges: elements("edges")?,
    })
}

fn element(written: &Json, chart: &mut Chart) -> Result<Element, Diagnostic> {
    if !written.is_object() {
        return Err(malformed(written, "this is not a vertex or an edge"));
    }
    written.check_keys(ELEMENT_KEYS, "GraphWalker", chart);
    for weight in ["weight", "dependency"].iter().filter_map(|key| written.get(key)) {
        leave_out_weight(chart, weight.text(), weight.span);
    }
    let [id, name, shared_state, source, target] =
        ["id", "name", "sharedState", "sourceVertexId", "targetVertexId"]
            .map(|key| written.text_of(key).trim().to_owned());
    let mut element = Element {
        id,
        name,
        shared_state,
        source,
        target,
        guard: written.get("guard").map(text),
        actions: written.items_of("actions").iter().map(text).collect(),
        span: written.first(&["name", "id"]).unwrap_or(written).span,
        ..Element::default()
    };
    written.items_of("requirements").iter().for_each(|list| element.add_requirements(list.text()));
    for (key, value) in written.get("properties").into_iter().flat_map(Json::members) {
        element.add_property(key, value.text());
    }
    Ok(element)
}
