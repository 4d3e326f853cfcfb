//! A drawing in Mermaid: a state diagram if it has a start, and otherwise a flowchart.

use std::collections::BTreeMap;

use super::text::{NARROW, WIDE, with_meaning, wrap};
use super::{Direction, Drawing, Edge, Head, Mark, Node, Part, Shape};

pub(super) fn render(drawing: &Drawing) -> String {
    let direction = if drawing.direction == Direction::Down { "TB" } else { "LR" };
    let mut lines = if drawing.nodes.iter().any(|node| node.shape == Shape::Start) {
        state_diagram(drawing, direction)
    } else {
        flowchart(drawing, direction)
    };
    let mut marked: BTreeMap<Mark, Vec<String>> = BTreeMap::new();
    let is_marked = |node: &Node| node.mark != Mark::Plain && node.shape != Shape::Bar;
    for (index, node) in drawing.nodes.iter().enumerate().filter(|(_, node)| is_marked(node)) {
        marked.entry(node.mark).or_default().push(format!("n{index}"));
    }
    for (mark, nodes) in marked {
        let (style, class) = (mark.style(), format!("{mark:?}").to_lowercase());
        let looks = format!("fill:{},stroke:{},color:{}", style.fill, style.line, style.text);
        lines.push(format!("    classDef {class} {looks}"));
        lines.push(format!("    class {} {class}", nodes.join(",")));
    }
    lines.join("\n") + "\n"
}

/// Any sign that Mermaid, Markdown or HTML could read becomes an entity.
fn escaped(label: &str, mark: Mark, columns: usize) -> String {
    let escape = |line: &String| {
        let mut escaped = String::new();
        for (offset, character) in line.char_indices() {
            let (before, after) = (&line[..offset], &line[offset + character.len_utf8()..]);
            let is_markup = match character {
                '[' => before.ends_with('['),
                '(' => before.ends_with(']'),
                '_' => {
                    !(before.ends_with(char::is_alphanumeric)
                        && after.starts_with(char::is_alphanumeric))
                }
                '-' | '+' => before.is_empty(),
                '.' | ')' => {
                    after.starts_with(' ') && before.bytes().all(|byte| byte.is_ascii_digit())
                }
                _ => "\"#$%&*:;<>`{|}~\\".contains(character),
            };
            if is_markup {
                escaped += &format!("#{};", u32::from(character));
            } else {
                escaped.push(character);
            }
        }
        // Anywhere in a line, these words would set the diagram's direction.
        escaped.replace("direction ", "direction#32;")
    };
    wrap(&with_meaning(label, mark), columns).iter().map(escape).collect::<Vec<_>>().join("<br>")
}

/// Mermaid has arrows to and from a state with regions, so there a bar is its cluster.
fn name(drawing: &Drawing, node: usize) -> String {
    match drawing.nodes[node] {
        Node { shape: Shape::Bar, cluster: Some(cluster), .. } => format!("c{cluster}"),
        _ => format!("n{node}"),
    }
}

fn source(drawing: &Drawing, edge: &Edge) -> String {
    edge.from_cluster.map_or_else(|| name(drawing, edge.from), |cluster| format!("c{cluster}"))
}

fn is_start(drawing: &Drawing, edge: &Edge) -> bool {
    edge.starts.is_some() || drawing.nodes[edge.from].shape == Shape::Start
}

/// `[*]` belongs to the block that it is written in, so each block on the way to a first state has one.
fn starts(drawing: &Drawing) -> BTreeMap<Option<usize>, String> {
    let mut starts = BTreeMap::new();
    for edge in drawing.edges.iter().filter(|edge| is_start(drawing, edge)) {
        let (node, mut target) = (&drawing.nodes[edge.to], name(drawing, edge.to));
        for block in drawing.around(node.cluster).map(Some).chain([None]) {
            if node.shape != Shape::Bar || block != node.cluster {
                starts.insert(block, target.clone());
            }
            let Some(cluster) = block.filter(|_| block != edge.starts) else { break };
            target = format!("c{cluster}");
        }
    }
    starts
}

fn state_diagram(drawing: &Drawing, direction: &str) -> Vec<String> {
    let mut lines = vec!["stateDiagram-v2".to_owned(), format!("    direction {direction}")];
    let starts = starts(drawing);
    let start_in = |block: Option<usize>, depth: usize| {
        starts.get(&block).map(|target| format!("{}[*] --> {target}", "    ".repeat(depth)))
    };
    // A final state ends the region that it lies in, or else the whole.
    let end_of = |node: usize| {
        let Node { shape, cluster, .. } = drawing.nodes[node];
        let is_region = |outer: &usize| drawing.clusters[*outer].is_region;
        (shape == Shape::Final).then(|| drawing.around(cluster).find(is_region).and(cluster))
    };
    let (mut open, mut follows_cluster) = (Vec::new(), false);
    for (depth, part) in drawing.outline() {
        let indent = "    ".repeat(depth);
        let line = match part {
            Part::Node(index) => match &drawing.nodes[index] {
                Node { shape: Shape::Start | Shape::Bar, .. } => continue,
                node => {
                    let label = escaped(&node.label, node.mark, NARROW);
                    let end =
                        end_of(index).flatten().map(|_| format!("\n{indent}n{index} --> [*]"));
                    format!("state \"{label}\" as n{index}{}", end.unwrap_or_default())
                }
            },
            Part::Open(index) => {
                open.push(index);
                let cluster = &drawing.clusters[index];
                if cluster.is_region {
                    lines.extend(follows_cluster.then(|| format!("{indent}--")));
                }
                format!("state \"{}\" as c{index} {{", escaped(&cluster.label, cluster.mark, WIDE))
            }
            Part::Close => {
                let closed = open.pop();
                lines.extend(start_in(closed, depth + 1));
                lines.push(format!("{indent}}}"));
                let region = closed.filter(|&cluster| drawing.clusters[cluster].is_region);
                lines.extend(region.map(|cluster| format!("{indent}[*] --> c{cluster}")));
                follows_cluster = true;
                continue;
            }
        };
        follows_cluster = false;
        lines.push(indent + &line);
    }
    lines.extend(start_in(None, 1));
    for edge in drawing.edges.iter().filter(|edge| !is_start(drawing, edge)) {
        let label = escaped(&edge.label, edge.mark, NARROW);
        let colon = if label.is_empty() { "" } else { " : " };
        let (from, to) = (source(drawing, edge), name(drawing, edge.to));
        lines.push(format!("    {from} --> {to}{colon}{label}"));
    }
    let ends = (0..drawing.nodes.len()).filter(|&node| end_of(node) == Some(None));
    lines.extend(ends.map(|node| format!("    n{node} --> [*]")));
    lines
}

fn flowchart(drawing: &Drawing, direction: &str) -> Vec<String> {
    let mut lines = vec![format!("flowchart {direction}")];
    for (depth, part) in drawing.outline() {
        let line = match part {
            Part::Node(index) => {
                let node = &drawing.nodes[index];
                let (open, close) = match node.shape {
                    Shape::Box | Shape::Bar => ("[", "]"),
                    Shape::Rounded => ("(", ")"),
                    Shape::Circle | Shape::Start => ("((", "))"),
                    Shape::Final => ("(((", ")))"),
                };
                format!("n{index}{open}\"{:1}\"{close}", escaped(&node.label, node.mark, NARROW))
            }
            Part::Open(index) => {
                let cluster = &drawing.clusters[index];
                format!("subgraph c{index}[\"{:1}\"]", escaped(&cluster.label, cluster.mark, WIDE))
            }
            Part::Close => "end".to_owned(),
        };
        lines.push("    ".repeat(depth) + &line);
    }
    for edge in &drawing.edges {
        let shaft = if edge.dashed || edge.mark.style().is_dashed { "-.-" } else { "--" };
        let head = match edge.head {
            Head::Arrow => ">",
            Head::Negation => "o",
            Head::None if shaft == "--" => "-",
            Head::None => "",
        };
        let label = escaped(&edge.label, edge.mark, NARROW);
        let label = if label.is_empty() { label } else { format!("|\"{label}\"|") };
        lines.push(format!("    {} {shaft}{head}{label} n{}", source(drawing, edge), edge.to));
    }
    lines
}
