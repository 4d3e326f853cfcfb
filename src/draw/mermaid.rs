//! A drawing in Mermaid: a state diagram if it has a start, and otherwise a flowchart.

use std::collections::BTreeMap;

use super::text::{NARROW, WIDE, with_meaning, wrap};
use super::{Direction, Drawing, Edge, Head, Mark, Part, Shape};

pub(super) fn render(drawing: &Drawing) -> String {
    let direction = if drawing.direction == Direction::Down { "TB" } else { "LR" };
    let mut lines = if drawing.nodes.iter().any(|node| node.shape == Shape::Start) {
        state_diagram(drawing, direction)
    } else {
        flowchart(drawing, direction)
    };
    let mut marked: BTreeMap<Mark, Vec<String>> = BTreeMap::new();
    for (index, node) in
        drawing.nodes.iter().enumerate().filter(|(_, node)| node.mark != Mark::Plain)
    {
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

fn source(edge: &Edge) -> String {
    edge.from_cluster.map_or_else(|| format!("n{}", edge.from), |cluster| format!("c{cluster}"))
}

fn state_diagram(drawing: &Drawing, direction: &str) -> Vec<String> {
    let mut lines = vec!["stateDiagram-v2".to_owned(), format!("    direction {direction}")];
    // `[*]` belongs to the block that it is written in.
    let starts_in = |cluster: Option<usize>, depth: usize| {
        let is_start = move |edge: &&Edge| {
            let from = &drawing.nodes[edge.from];
            from.shape == Shape::Start && from.cluster == cluster
        };
        let line = move |edge: &Edge| {
            let around = drawing.around(drawing.nodes[edge.to].cluster);
            let outermost = around.take_while(|&outer| Some(outer) != cluster).last();
            let target = outermost.map_or(format!("n{}", edge.to), |outer| format!("c{outer}"));
            format!("{}[*] --> {target}", "    ".repeat(depth))
        };
        drawing.edges.iter().filter(is_start).map(line)
    };
    let mut open = Vec::new();
    for (depth, part) in drawing.outline() {
        let line = match part {
            Part::Node(index) if drawing.nodes[index].shape == Shape::Start => continue,
            Part::Node(index) => {
                let node = &drawing.nodes[index];
                format!("state \"{}\" as n{index}", escaped(&node.label, node.mark, NARROW))
            }
            Part::Open(index) => {
                open.push(index);
                let cluster = &drawing.clusters[index];
                format!("state \"{}\" as c{index} {{", escaped(&cluster.label, cluster.mark, WIDE))
            }
            Part::Close => {
                lines.extend(starts_in(open.pop(), depth + 1));
                "}".to_owned()
            }
        };
        lines.push("    ".repeat(depth) + &line);
    }
    lines.extend(starts_in(None, 1));
    for edge in drawing.edges.iter().filter(|edge| drawing.nodes[edge.from].shape != Shape::Start) {
        let label = escaped(&edge.label, edge.mark, NARROW);
        let colon = if label.is_empty() { "" } else { " : " };
        lines.push(format!("    {} --> n{}{colon}{label}", source(edge), edge.to));
    }
    let ends = drawing.nodes.iter().enumerate().filter(|(_, node)| node.shape == Shape::Final);
    lines.extend(ends.map(|(index, _)| format!("    n{index} --> [*]")));
    lines
}

fn flowchart(drawing: &Drawing, direction: &str) -> Vec<String> {
    let mut lines = vec![format!("flowchart {direction}")];
    for (depth, part) in drawing.outline() {
        let line = match part {
            Part::Node(index) => {
                let node = &drawing.nodes[index];
                let (open, close) = match node.shape {
                    Shape::Box => ("[", "]"),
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
        lines.push(format!("    {} {shaft}{head}{label} n{}", source(edge), edge.to));
    }
    lines
}
