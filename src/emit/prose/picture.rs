//! The C3Tree and the cause-effect graph as drawings.

use super::View;
use super::models::{Circuit, Trees};
use crate::draw::{Direction, Drawing, Head, Mark, Shape};
use crate::import::prose::Reading;

pub(crate) fn drawing(reading: &Reading, view: View) -> Drawing {
    let trees = Trees::of(reading);
    match view {
        View::Tree => tree(reading, &trees),
        View::Graph => graph(reading, &Circuit::of(reading, &trees)),
    }
}

fn tree(reading: &Reading, trees: &Trees) -> Drawing {
    let mut drawing = Drawing::new("C3Tree", Direction::Down);
    let mut nodes = Vec::new();
    for node in &trees.nodes {
        let (heading, shape) = match node.kind {
            "sentence" => (format!("#{}\n", reading.sentences[node.sentence].id), Shape::Box),
            _ if node.is_negated => ("NOT\n".to_owned(), Shape::Rounded),
            "clause" => (String::new(), Shape::Rounded),
            _ => (String::new(), Shape::Box),
        };
        nodes.push(drawing.node(heading + &node.text, shape));
    }
    for link in &trees.links {
        let labels = match link.kind {
            "condp" => ["if", "then", "otherwise"],
            "condn" => ["unless", "then", "otherwise"],
            kind => [kind.strip_prefix("conj").unwrap_or_default(); 3],
        };
        for (&child, label) in link.children.iter().zip(labels) {
            drawing.edge(nodes[link.parent], nodes[child], label).head = Head::None;
        }
    }
    drawing
}

fn graph(reading: &Reading, circuit: &Circuit) -> Drawing {
    let mut drawing = Drawing::new("Cause-effect graph", Direction::Right);
    let mut nodes = Vec::new();
    for (node, text) in reading.graph.nodes.iter().zip(&circuit.texts) {
        let drawn = drawing.node(text.clone(), Shape::Rounded);
        drawing.nodes[drawn].mark = if node.default.is_some() { Mark::Accent } else { Mark::Plain };
        nodes.push(drawn);
    }
    // An inner node is drawn as the gate that feeds it, and a lone NOT as its edge's head.
    let mut outlets: Vec<_> = nodes.iter().map(|&node| Some((node, false))).collect();
    outlets.resize(circuit.texts.len(), None);
    let head = |is_negated| if is_negated { Head::Negation } else { Head::Arrow };
    for gate in &circuit.gates {
        let inlets: Vec<_> = gate.causes.iter().filter_map(|&cause| outlets[cause]).collect();
        let (from, is_negated) = match inlets[..] {
            [(from, is_negated)] => (from, is_negated != (gate.kind == "not")),
            _ => {
                let joint = drawing.node(gate.kind.to_uppercase(), Shape::Circle);
                inlets.into_iter().for_each(|(from, is_negated)| {
                    drawing.edge(from, joint, "").head = head(is_negated)
                });
                (joint, false)
            }
        };
        match nodes.get(gate.effect) {
            Some(&effect) => {
                drawing
                    .edge(from, effect, format!("#{}", reading.sentences[gate.sentence].id))
                    .head = head(is_negated)
            }
            None => outlets[gate.effect] = Some((from, is_negated)),
        }
    }
    drawing
}
