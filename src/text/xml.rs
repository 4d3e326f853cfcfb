//! XML documents, with their mistakes as diagnostics, and users' text inside them.

use roxmltree::{Document, Error, Node};

use super::is_invisible;
use crate::diagnostic::{Code, Diagnostic, SourceId, Sources, Span};

/// A document type declaration is refused: its entities could expand without bound.
pub(crate) fn parse(
    sources: &Sources,
    source: SourceId,
    code: Code,
) -> Result<Document<'_>, Diagnostic> {
    let text = &sources.get(source).text;
    Document::parse(text).map_err(|error| {
        let position = error.pos();
        let line = sources.get(source).line_range(position.row as usize).start;
        let mut characters = text[line..].char_indices().skip(position.col as usize - 1);
        let range = match error {
            Error::UnexpectedEndOfStream | Error::UnclosedRootNode => {
                text.trim_end().char_indices().next_back()
            }
            _ => characters.next().map(|(offset, character)| (line + offset, character)),
        };
        let range = range.map_or(0..0, |(start, character)| start..start + character.len_utf8());
        let reason = error.to_string().replace(&format!(" at {position}"), "");
        let hint = match error {
            Error::DtdDetected => "remove the `<!DOCTYPE …>` declaration",
            Error::UnexpectedDeclaration(_) => "remove whatever stands before `<?xml`",
            _ => "the file may be cut short or damaged: export it again",
        };
        code.at(Span::new(source, range), "this is not well-formed XML").here(reason).hint(hint)
    })
}

/// An element's opening tag.
pub(crate) fn tag_span(source: SourceId, element: Node) -> Span {
    let range = element.range();
    let length =
        element.document().input_text()[range.clone()].find('>').map_or(range.len(), |end| end + 1);
    Span::new(source, range.start..range.start + length)
}

pub(crate) fn child<'a, 'text>(node: Node<'a, 'text>, name: &str) -> Option<Node<'a, 'text>> {
    node.children().find(|child| child.has_tag_name(name))
}

/// For an element's content. XML has no way at all to write most control characters.
pub(crate) fn escape(text: &str) -> String {
    let is_banned = |character| {
        is_invisible(character) && !matches!(character, '\n' | '\t')
            || matches!(character, '\u{fffe}' | '\u{ffff}')
    };
    let text = text.replace("\r\n", "\n").replace(is_banned, "\u{fffd}");
    html_escape::encode_double_quoted_attribute(&text).into_owned()
}

/// For a value in double quotes, where a parser turns a bare line end or tab into a space.
pub(crate) fn attribute(text: &str) -> String {
    escape(text).replace('\n', "&#10;").replace('\t', "&#9;")
}
