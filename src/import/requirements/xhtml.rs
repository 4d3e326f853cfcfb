//! ReqIF's rich text as plain text: a line to a paragraph, list item or table row.

use roxmltree::{Node, NodeId};
use rustc_hash::FxHashMap;

use super::squeeze;
use crate::text::table::{DELETED, superscript};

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
    let (mut item_start, mut numbers) = (None, FxHashMap::default());
    while let Some(visit) = pending.pop() {
        match visit {
            Visit::Leave(closing) => text.push_str(closing),
            Visit::Enter(node) if node.is_text() => {
                text.push_str(&node.text().unwrap_or_default().replace('\n', " "));
            }
            Visit::Enter(node) => {
                let [opening, closing] = marks(node, item_start == Some(text.len()));
                text.push_str(opening);
                if node.has_tag_name("li") {
                    text.push_str(&bullet(node, &mut numbers));
                    item_start = Some(text.len());
                }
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
fn marks(element: Node, opens_item: bool) -> [&'static str; 2] {
    let style = element.attribute("style").unwrap_or_default().to_lowercase().replace(' ', "");
    let name = element.tag_name().name();
    match name {
        _ if matches!(name, "del" | "s" | "strike") || style.contains("line-through") => DELETED,
        _ if name == "sup" || style.contains("vertical-align:super") => {
            superscript(element.text().unwrap_or_default())
        }
        _ if name == "sub" || style.contains("vertical-align:sub") => ["_", ""],
        // In that font `m` is µ.
        _ if style.replace(['"', '\''], "").contains("font-family:symbol") => ["[in Symbol: ", "]"],
        "li" => ["\n", "\n"],
        "td" | "th" if element.prev_sibling_element().is_some() => [" | ", ""],
        "img" | "object"
            if !element.parent_element().is_some_and(|outer| outer.has_tag_name("object")) =>
        {
            [" [picture] ", " "]
        }
        _ if BLOCKS.contains(&name) => [if opens_item { "" } else { "\n" }, "\n"],
        _ => ["", ""],
    }
}

/// Other sentences may name an item by its number. `numbers` has the next one of each list.
fn bullet(item: Node, numbers: &mut FxHashMap<NodeId, i64>) -> String {
    let Some(list) = item.parent_element().filter(|list| list.has_tag_name("ol")) else {
        return "- ".to_owned();
    };
    let start = list.attribute("start").and_then(|start| start.parse::<i32>().ok()).unwrap_or(1);
    let next = numbers.entry(list.id()).or_insert(start.into());
    format!("{}. ", std::mem::replace(next, *next + 1))
}
