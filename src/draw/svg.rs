//! A drawing as SVG. It has no ids and no style sheet, so several can stand in one page.

use std::collections::BTreeSet;

use html_escape::encode_text;
use indexmap::IndexMap;

use super::layout::{self, Area, Point, Route, Sizes};
use super::text::{FONT_SIZE, LINE_HEIGHT, NARROW, WIDE, measure, wrap};
use super::{Drawing, Edge, Head, Mark, Node, Shape};
use crate::diagnostic::Diagnostic;

const MARGIN: f64 = 16.0;
const HEADING: f64 = 32.0;
const HEAD_LENGTH: f64 = 9.0;
/// Edges with the same ends share a line, and this many of their labels are shown beside it.
const MOST_LABELS: usize = 8;

pub(super) fn render(written: &Drawing) -> Result<String, Diagnostic> {
    let (drawing, tooltips) = with_parallel_edges_joined(written);
    let nodes: Vec<_> = drawing.nodes.iter().map(|node| wrap(&node.label, NARROW)).collect();
    let edges: Vec<_> = drawing.edges.iter().map(|edge| wrap(&edge.label, NARROW)).collect();
    let clusters: Vec<_> = drawing.clusters.iter().map(|found| wrap(&found.label, WIDE)).collect();
    let sizes = Sizes {
        nodes: drawing
            .nodes
            .iter()
            .zip(&nodes)
            .map(|(node, lines)| size(node.shape, lines))
            .collect(),
        labels: edges.iter().map(|lines| measure(lines)).collect(),
        titles: clusters.iter().map(|lines| measure(lines)).collect(),
    };
    let placed = layout::lay_out(&drawing, &sizes)?;

    let mut body = Vec::new();
    for ((cluster, lines), area) in drawing.clusters.iter().zip(&clusters).zip(&placed.clusters) {
        let Some(area) = area else { continue };
        let looks =
            stroke(cluster.mark, cluster.is_region).replace(Mark::Plain.style().line, "#94a3b8");
        let frame =
            rectangle(*area, 10.0, &format!(r##"fill="#64748b" fill-opacity="0.06" {looks}"##));
        let title =
            text(lines, [area.corner[0] + 10.0, area.corner[1] + 6.0], "start", cluster.mark);
        let class = if cluster.is_region { "cluster region" } else { "cluster" };
        body.push(format!(r#"<g class="{class}">{frame}{title}</g>"#));
    }
    for (index, route) in placed.edges.iter().enumerate() {
        body.push(edge(&drawing.edges[index], route, &edges[index], &tooltips[index]));
    }
    for (index, &area) in placed.nodes.iter().enumerate() {
        body.push(node(&drawing.nodes[index], area, &nodes[index]));
    }

    let title = wrap(&drawing.title, WIDE).join(" ");
    let title_width = measure(std::slice::from_ref(&title))[0] * 1.3;
    let (legend, heading_width) = legend(&drawing, title_width + 24.0);
    let width = (placed.size[0].max(heading_width) + 2.0 * MARGIN).ceil();
    let height = (placed.size[1] + HEADING + 2.0 * MARGIN).ceil();
    let (title, body) = (encode_text(&title), body.join("\n"));
    Ok(format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img" font-family="Helvetica, Arial, 'Liberation Sans', 'DejaVu Sans', sans-serif" font-size="{FONT_SIZE}">
<title>{title}</title>
<rect width="{width}" height="{height}" fill="#fff"/>
<g transform="translate({MARGIN} {MARGIN})"><text y="13" font-size="15" font-weight="bold" fill="#0f172a">{title}</text>{legend}</g>
<g transform="translate({MARGIN} {})">
{body}
</g>
</svg>
"##,
        MARGIN + HEADING
    ))
}

/// Also gives each edge's labels in full.
fn with_parallel_edges_joined(drawing: &Drawing) -> (Drawing, Vec<String>) {
    let mut joined: IndexMap<Edge, Vec<&str>> = IndexMap::new();
    for edge in &drawing.edges {
        // An edge with no label would vanish among labelled ones.
        let kind = if edge.label.is_empty() { "" } else { "labelled" };
        joined.entry(Edge { label: kind.to_owned(), ..*edge }).or_default().push(&edge.label);
    }
    let shown = |(edge, labels): (&Edge, &Vec<&str>)| {
        let mut label = labels[..labels.len().min(MOST_LABELS)].join("\n").trim().to_owned();
        if labels.len() > MOST_LABELS {
            label += &format!("\n… and {} more", labels.len() - MOST_LABELS);
        }
        Edge { label, ..*edge }
    };
    let edges = joined.iter().map(shown).collect();
    (
        Drawing { edges, ..drawing.clone() },
        joined.values().map(|labels| labels.join("\n")).collect(),
    )
}

fn size(shape: Shape, lines: &[String]) -> Point {
    let [width, height] = measure(lines);
    match shape {
        Shape::Start => [12.0, 12.0],
        Shape::Bar => [72.0, 8.0],
        Shape::Circle => [libm::hypot(width, height).max(22.0) + 8.0; 2],
        Shape::Final => [width.max(28.0) + 32.0, height + 24.0],
        Shape::Box | Shape::Rounded => [width.max(28.0) + 24.0, height + 16.0],
    }
}

fn stroke(mark: Mark, is_dashed: bool) -> String {
    let style = mark.style();
    let dashes = match mark {
        Mark::Unreachable => r#" stroke-dasharray="2 3""#,
        _ if is_dashed || style.is_dashed => r#" stroke-dasharray="6 4""#,
        _ => "",
    };
    let width = if style.meaning.is_some() { 1.8 } else { 1.2 };
    format!(r#"stroke="{}" stroke-width="{width}"{dashes}"#, style.line)
}

fn rectangle(area: Area, radius: f64, looks: &str) -> String {
    let Area { corner: [x, y], size: [width, height] } = area;
    format!(
        r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" rx="{radius}" {looks}/>"#
    )
}

/// `y` is the top of the first line.
fn text(lines: &[String], [x, y]: Point, anchor: &str, mark: Mark) -> String {
    let line = |(index, line): (usize, &String)| {
        let baseline = y + (index as f64 + 0.77) * LINE_HEIGHT;
        let looks = format!(r#"text-anchor="{anchor}" fill="{}""#, mark.style().text);
        format!(r#"<text x="{x:.1}" y="{baseline:.1}" {looks}>{}</text>"#, encode_text(line))
    };
    lines.iter().enumerate().map(line).collect()
}

fn group(kind: &str, mark: Mark, tooltip: &str, content: &str) -> String {
    let class =
        mark.style().meaning.map_or_else(|| kind.to_owned(), |meaning| format!("{kind} {meaning}"));
    match wrap(tooltip, WIDE).join("\n").trim() {
        "" => format!(r#"<g class="{class}">{content}</g>"#),
        tooltip => {
            format!(r#"<g class="{class}"><title>{}</title>{content}</g>"#, encode_text(tooltip))
        }
    }
}

fn node(node: &Node, area: Area, lines: &[String]) -> String {
    let style = node.mark.style();
    let fill =
        if matches!(node.shape, Shape::Start | Shape::Bar) { style.line } else { style.fill };
    let looks = format!(r#"fill="{fill}" {}"#, stroke(node.mark, false));
    let [x, y] = area.centre();
    let outline = match node.shape {
        Shape::Box | Shape::Bar => rectangle(area, 2.0, &looks),
        Shape::Rounded => rectangle(area, 10.0, &looks),
        Shape::Final => rectangle(area, 12.0, &looks) + &rectangle(area.grown(-4.0), 8.0, &looks),
        Shape::Circle | Shape::Start => {
            let [across, down] = area.size.map(|length| length / 2.0);
            format!(r#"<ellipse cx="{x:.1}" cy="{y:.1}" rx="{across:.1}" ry="{down:.1}" {looks}/>"#)
        }
    };
    let label = text(lines, [x, y - measure(lines)[1] / 2.0], "middle", node.mark);
    group("node", node.mark, &node.tooltip, &(outline + &label))
}

fn edge(edge: &Edge, route: &Route, lines: &[String], tooltip: &str) -> String {
    let mut points = route.points.clone();
    let tip = points[points.len() - 1];
    let distance = |point: &Point| libm::hypot(tip[0] - point[0], tip[1] - point[1]);
    let behind = points
        .iter()
        .rev()
        .find(|point| distance(point) > 0.5)
        .copied()
        .unwrap_or([tip[0], tip[1] - 1.0]);
    let [along_x, along_y] = [0, 1].map(|axis| (tip[axis] - behind[axis]) / distance(&behind));
    let back = |length: f64, aside: f64| {
        [tip[0] - along_x * length - along_y * aside, tip[1] - along_y * length + along_x * aside]
    };
    let spell = |[x, y]: Point| format!("{x:.1},{y:.1}");
    let colour = edge.mark.style().line;
    let head = match edge.head {
        Head::None => String::new(),
        Head::Arrow => {
            let corners =
                [tip, back(HEAD_LENGTH, 3.8), back(HEAD_LENGTH, -3.8)].map(spell).join(" ");
            format!(r#"<polygon points="{corners}" fill="{colour}"/>"#)
        }
        Head::Negation => {
            let [x, y] = back(HEAD_LENGTH / 2.0, 0.0);
            format!(
                r##"<circle cx="{x:.1}" cy="{y:.1}" r="4.2" fill="#fff" stroke="{colour}" stroke-width="1.4"/>"##
            )
        }
    };
    if edge.head != Head::None {
        // The line ends under its head, not at its tip.
        let end = back(HEAD_LENGTH - 2.0, 0.0);
        let near =
            points.iter_mut().skip(1).rev().take_while(|point| distance(point) < HEAD_LENGTH - 2.0);
        near.for_each(|point| *point = end);
    }
    let curves: Vec<_> = points[1..].iter().copied().map(spell).collect();
    let looks = stroke(edge.mark, edge.dashed);
    let line =
        format!(r#"<path d="M{}C{}" fill="none" {looks}/>"#, spell(points[0]), curves.join(" "));
    group(
        "edge",
        edge.mark,
        tooltip,
        &(line + &head + &text(lines, route.label, "start", edge.mark)),
    )
}

/// A sample of each mark in use, from `x` on, and where the last one ends.
fn legend(drawing: &Drawing, mut x: f64) -> (String, f64) {
    let of_nodes = drawing.nodes.iter().map(|node| node.mark);
    let marks: BTreeSet<_> = of_nodes.chain(drawing.edges.iter().map(|edge| edge.mark)).collect();
    let mut legend = String::new();
    for mark in marks {
        let Some(meaning) = mark.style().meaning else { continue };
        let lines = [meaning.to_owned()];
        legend += &format!(r#"<path d="M{x:.1},9h24" {}/>"#, stroke(mark, false));
        legend += &text(&lines, [x + 30.0, 1.0], "start", mark);
        x += measure(&lines)[0] + 46.0;
    }
    (legend, x)
}
