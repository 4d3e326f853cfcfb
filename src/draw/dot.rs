//! A drawing in Graphviz's DOT.

use super::text::{NARROW, WIDE, with_meaning, wrap};
use super::{Direction, Drawing, Edge, Head, Mark, Node, Part, Shape};

pub(super) fn render(drawing: &Drawing) -> String {
    let direction = if drawing.direction == Direction::Down { "TB" } else { "LR" };
    let font = r#"fontname="Helvetica", fontsize=11"#;
    let mut lines = vec![
        format!("digraph {} {{", quoted(&drawing.title, WIDE)),
        format!("    graph [rankdir={direction}, compound=true, {font}];"),
        format!("    node [{font}];"),
        format!("    edge [{font}];"),
    ];
    for (depth, part) in drawing.outline() {
        let line = match part {
            Part::Node(index) => format!("n{index} [{}];", node(&drawing.nodes[index])),
            Part::Open(index) => {
                let cluster = &drawing.clusters[index];
                let label = quoted(&with_meaning(&cluster.label, cluster.mark), WIDE);
                let style = if cluster.is_region { "dashed" } else { "rounded" };
                let looks = format!("style={style}, color=\"{}\"", cluster.mark.style().line);
                format!("subgraph cluster_{index} {{ graph [label={label}, {looks}];")
            }
            Part::Close => "}".to_owned(),
        };
        lines.push("    ".repeat(depth) + &line);
    }
    lines.extend(drawing.edges.iter().map(edge));
    lines.join("\n") + "\n}\n"
}

/// Graphviz reads entities in labels, as well as backslashes.
fn quoted(label: &str, columns: usize) -> String {
    let escape =
        |line: &String| line.replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", wrap(label, columns).iter().map(escape).collect::<Vec<_>>().join(r"\n"))
}

fn node(node: &Node) -> String {
    let (shape, corners) = match node.shape {
        Shape::Start => return "shape=point, width=0.15".to_owned(),
        Shape::Bar => {
            let looks = format!("style=filled, color=\"{}\"", node.mark.style().line);
            return format!("label=\"\", shape=box, width=0.9, height=0.08, {looks}");
        }
        Shape::Box => ("box", ""),
        Shape::Rounded => ("box", ",rounded"),
        Shape::Final => ("box, peripheries=2", ",rounded"),
        Shape::Circle => ("circle", ""),
    };
    let style = node.mark.style();
    let dashes = if style.is_dashed { ",dashed" } else { "" };
    let label = quoted(&with_meaning(&node.label, node.mark), NARROW);
    let mut attributes = format!("label={label}, shape={shape}, style=\"filled{corners}{dashes}\"");
    attributes += &format!(", color=\"{}\", fillcolor=\"{}\"", style.line, style.fill);
    if !node.tooltip.is_empty() {
        attributes += &format!(", tooltip={}", quoted(&node.tooltip, WIDE));
    }
    attributes
}

fn edge(edge: &Edge) -> String {
    let style = edge.mark.style();
    let label = with_meaning(&edge.label, edge.mark);
    let attributes = [
        (!label.is_empty()).then(|| format!("label={}", quoted(&label, NARROW))),
        (edge.mark != Mark::Plain)
            .then(|| format!("color=\"{}\", fontcolor=\"{}\"", style.line, style.text)),
        (edge.dashed || style.is_dashed).then(|| "style=dashed".to_owned()),
        (edge.head == Head::None).then(|| "arrowhead=none".to_owned()),
        (edge.head == Head::Negation).then(|| "arrowhead=odot".to_owned()),
        edge.from_cluster.map(|cluster| format!("ltail=cluster_{cluster}")),
    ];
    let attributes = attributes.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let attributes = if attributes.is_empty() { attributes } else { format!(" [{attributes}]") };
    format!("    n{} -> n{}{attributes};", edge.from, edge.to)
}
