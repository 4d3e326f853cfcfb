//! The XMI of the paper's Tables 9 and 11, with each node's place in the file.

use super::View;
use super::models::{Circuit, Trees};
use crate::diagnostic::Sources;
use crate::import::prose::Reading;
use crate::text::xml::escape;

/// Both models, unless one is asked for.
pub(crate) fn xmi(reading: &Reading, sources: &Sources, view: Option<View>) -> String {
    let trees = Trees::of(reading);
    let place = |node: usize| {
        let sentence = &reading.sentences[trees.nodes[node].sentence];
        let span = sentence.place(trees.nodes[node].span.clone());
        format!(
            r#"requirement="{}" line="{}" start="{}" end="{}""#,
            escape(&sentence.id),
            sources.line(span),
            span.start,
            span.end
        )
    };
    let mut lines = vec![
        r#"<?xml version="1.0" encoding="UTF-8"?>"#.to_owned(),
        r#"<xmi:XMI xmi:version="2.0" xmlns:xmi="http://www.omg.org/XMI">"#.to_owned(),
    ];
    let mut model = |name: &str, elements: Vec<String>| {
        lines.push(format!("  <{name}>"));
        lines.extend(elements.into_iter().map(|element| format!("    <{element}/>")));
        lines.push(format!("  </{name}>"));
    };
    if view != Some(View::Graph) {
        let nodes = trees.nodes.iter().enumerate().map(|(index, node)| {
            let negated = if node.is_negated { r#" negated="true""# } else { "" };
            format!(
                r#"node ctid="{}" type="{}" string="{}"{negated} {}"#,
                index + 1,
                node.kind,
                escape(&node.text),
                place(index)
            )
        });
        let links = trees.links.iter().map(|link| {
            let ends = ["left", "right", "otherwise"]
                .iter()
                .zip(&link.children)
                .map(|(end, child)| format!(r#" {end}="{}""#, child + 1));
            format!(
                r#"link type="{}" parent="{}"{}"#,
                link.kind,
                link.parent + 1,
                ends.collect::<String>()
            )
        });
        model("C3Tree", nodes.chain(links).collect());
    }
    if view != Some(View::Tree) {
        let circuit = Circuit::of(reading, &trees);
        let list = |indices: &[usize]| {
            indices.iter().map(|index| format!("{};", index + 1)).collect::<String>()
        };
        let nodes = circuit.texts.iter().zip(&circuit.clauses).enumerate().map(
            |(index, (text, clauses))| {
                let place = clauses
                    .first()
                    .map_or_else(|| r#"type="intermediate""#.to_owned(), |&first| place(first));
                format!(
                    r#"node ctid="{}" ceid="{}" string="{}" {place}"#,
                    list(clauses),
                    index + 1,
                    escape(text)
                )
            },
        );
        let links = circuit.gates.iter().map(|gate| {
            format!(
                r#"link type="{}" cause="{}" effect="{}""#,
                gate.kind,
                list(&gate.causes),
                gate.effect + 1
            )
        });
        model("CauseEffectGraph", nodes.chain(links).collect());
    }
    lines.join("\n") + "\n</xmi:XMI>\n"
}
