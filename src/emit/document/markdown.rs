//! A document as GitHub-flavoured Markdown, in which a user's text is never markup.

use super::page::{Block, Grid, one_line, pad};

pub(super) fn render(blocks: &[Block]) -> String {
    let parts = blocks.iter().map(|block| match block {
        Block::Heading(level, text) => {
            format!("{} {}\n", "#".repeat(*level), escape(text).replace(" #", " \\#"))
        }
        Block::Paragraph(text) => format!("{}\n", escape_line(text)),
        Block::Fields(fields) => fields.iter().map(|(label, lines)| field(label, lines)).collect(),
        Block::Table(grid) => table(grid),
    });
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

fn field(label: &str, lines: &[String]) -> String {
    let label = escape(label);
    match lines {
        [only] => format!("- **{label}:** {}\n", escape(only)),
        // A step's number is kept as text: a list would renumber steps that do not follow on.
        _ => lines.iter().fold(format!("- **{label}:**\n"), |list, line| {
            list + "  - " + &escape_line(line) + "\n"
        }),
    }
}

fn table(grid: &Grid) -> String {
    let widths: Vec<_> = grid.columns.iter().map(|column| column.width().max(3)).collect();
    let row = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let mut lines: Vec<_> = grid
        .lines()
        .map(|cells| {
            let cells = cells.zip(&grid.columns).zip(&widths);
            row(cells
                .map(|((cell, column), &width)| pad(&escape(cell), width, column.is_numeric))
                .collect())
        })
        .collect();
    let rules =
        grid.columns.iter().zip(&widths).map(|(column, width)| {
            "-".repeat(width - 1) + if column.is_numeric { ":" } else { "-" }
        });
    lines.insert(1, row(rules.collect()));
    lines.concat()
}

fn escape(text: &str) -> String {
    let characters: Vec<_> = one_line(text.trim()).chars().collect();
    let is_letter = |index: usize| characters.get(index).is_some_and(|near| near.is_alphanumeric());
    let mut escaped = String::new();
    for (index, &character) in characters.iter().enumerate() {
        let is_markup = match character {
            '_' => !(is_letter(index.wrapping_sub(1)) && is_letter(index + 1)),
            '#' => !is_letter(index + 1) && characters.len() > 1,
            _ => "\\`*[]<>|&~$".contains(character),
        };
        escaped.extend(is_markup.then_some('\\').into_iter().chain([character]));
    }
    escaped
}

/// At the start of a line, a few more characters open a list, a rule or a heading.
fn escape_line(text: &str) -> String {
    let mut escaped = escape(text);
    let digits = escaped.bytes().take_while(u8::is_ascii_digit).count();
    let openers: &[char] = if digits > 0 { &['.', ')'] } else { &['-', '+', '=', '#'] };
    if escaped[digits..].starts_with(openers) {
        escaped.insert(digits, '\\');
    }
    escaped
}
