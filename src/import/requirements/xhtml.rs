//! ReqIF's rich text as plain text: a line to a paragraph, list item or table row.

use roxmltree::Node;

use super::squeeze;

const BLOCKS: &[&str] = &[
    "p",
    "div",
    "br",
    "hr",
    "li",
    "ul",
    "ol",
    "dl",
    "dt",
    "dd",
    "tr",
    "table",
    "caption",
    "pre",
    "blockquote",
    "address",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
];

pub(super) fn plain_text(root: Node) -> String {
    enum Visit<'a, 'text> {
        Enter(Node<'a, 'text>),
        Leave(&'static str),
    }
    let (mut text, mut pending) = (String::new(), vec![Visit::Enter(root)]);
    while let Some(visit) = pending.pop() {
        match visit {
            Visit::Leave(closing) => text.push_str(closing),
            Visit::Enter(node) if node.is_text() => {
                text.push_str(&node.text().unwrap_or_default().replace('\n', " "));
            }
            Visit::Enter(node) => {
                let (opening, closing) = marks(node, text.ends_with("\n- "));
                text.push_str(opening);
                pending.push(Visit::Leave(closing));
                pending.extend(node.children().rev().map(Visit::Enter));
            }
        }
    }
    let lines: Vec<_> = text.lines().map(squeeze).filter(|line| !line.is_empty()).collect();
    lines.join("\n")
}

/// What stands for an element before and after its content. Whatever changes the meaning leaves a
/// mark: 10<sup>3</sup> must not read as 103, nor struck-out words as if they stood.
fn marks(element: Node, opens_item: bool) -> (&'static str, &'static str) {
    let is_struck = element.attribute("style").is_some_and(|style| style.contains("line-through"));
    match element.tag_name().name() {
        "del" | "s" | "strike" => ("[deleted: ", "]"),
        _ if is_struck => ("[deleted: ", "]"),
        "sup" => ("^", ""),
        "sub" => ("_", ""),
        "li" => ("\n- ", "\n"),
        "td" | "th" if element.prev_sibling_element().is_some() => (" | ", ""),
        "img" | "object"
            if !element.parent_element().is_some_and(|outer| outer.has_tag_name("object")) =>
        {
            (" [picture] ", " ")
        }
        name if BLOCKS.contains(&name) => (if opens_item { "" } else { "\n" }, "\n"),
        _ => ("", ""),
    }
}
