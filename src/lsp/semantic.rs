//! Semantic tokens: each name, coloured by what it names. The editors' grammars colour the rest.

use lsp_types::Position;

use super::analysis::Analysis;
use super::outline::Kind;
use crate::diagnostic::Span;

pub(super) const TYPES: [&str; 12] = [
    "variable",
    "type",
    "enum",
    "enumMember",
    "function",
    "method",
    "parameter",
    "property",
    "interface",
    "macro",
    "event",
    "namespace",
];

/// Five numbers a token, each position relative to the one before.
pub(super) fn tokens(analysis: &Analysis) -> Vec<u32> {
    let (mut data, mut last) = (Vec::new(), Position::default());
    for &(start, _, end) in &analysis.tokens {
        let span = Span::new(analysis.root, start..end);
        let Some(&definition) = analysis.definitions.get(&span) else { continue };
        let kind = analysis.declaration(definition).map_or(Kind::Variable, |found| found.kind);
        if matches!(kind, Kind::Suite | Kind::Test) {
            continue;
        }
        let start = analysis.range(span).start;
        let column = start.character - if start.line == last.line { last.character } else { 0 };
        let length = analysis.written(span).encode_utf16().count() as u32;
        let look = TYPES.iter().position(|&name| name == kind.looks().2).unwrap_or_default();
        data.extend([
            start.line - last.line,
            column,
            length,
            look as u32,
            (span == definition).into(),
        ]);
        last = start;
    }
    data
}
