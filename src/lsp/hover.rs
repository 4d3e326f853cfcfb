//! Hover and signature help.

use serde_json::{Value, json};

use super::analysis::Analysis;
use super::brackets::{is_closing, is_opening, opens_block};
use super::outline::Kind;
use crate::api::language::{Located, SIGNATURES, Token};

pub(super) fn hover(analysis: &Analysis, cursor: u32) -> Option<Value> {
    let (span, definition) = analysis.name_at(cursor)?;
    let declaration = analysis.declaration(definition)?;
    let mut heading = analysis.heading(declaration).to_owned();
    match declaration.parent.map(|parent| &analysis.outline.0[parent]) {
        Some(owner) if matches!(owner.kind, Kind::Enum | Kind::Record) => {
            heading = format!("{}.{heading}", owner.name.text);
        }
        _ if declaration.kind == Kind::Exception => heading = format!("raises {heading}"),
        _ => {}
    }
    let value = format!("````tspec\n{heading}\n````\n\n{}", declaration.prose.join("\n\n"));
    Some(
        json!({"range": analysis.range(span), "contents": {"kind": "markdown", "value": value.trim_end()}}),
    )
}

/// The innermost call that is still open after `tokens`.
pub(super) struct OpenCall<'a> {
    pub callee: &'a str,
    pub commas: usize,
    /// The tokens of the argument being written.
    pub argument: &'a [Located],
}

pub(super) fn open_call<'a>(analysis: &'a Analysis, tokens: &'a [Located]) -> Option<OpenCall<'a>> {
    let (mut depth, mut commas, mut argument) = (0, 0, None);
    for (index, (_, token, _)) in tokens.iter().enumerate().rev() {
        match token {
            _ if is_closing(*token) => depth += 1,
            _ if is_opening(*token) && depth > 0 => depth -= 1,
            _ if opens_block(&tokens[..=index]) => return None,
            Token::OpenBracket | Token::OpenBrace => (commas, argument) = (0, None),
            Token::Comma if depth == 0 => {
                commas += 1;
                argument.get_or_insert(&tokens[index + 1..]);
            }
            Token::OpenParenthesis => {
                let callee = analysis.word(tokens[..index].last()?).trim_matches('`');
                return Some(OpenCall {
                    callee,
                    commas,
                    argument: argument.unwrap_or(&tokens[index + 1..]),
                });
            }
            _ => {}
        }
    }
    None
}

pub(super) fn signature(analysis: &Analysis, cursor: u32) -> Option<Value> {
    let OpenCall { callee, commas, argument } = open_call(analysis, analysis.before(cursor))?;
    let outline = &analysis.outline;
    let declared = [Kind::Function, Kind::Action, Kind::Event, Kind::Record]
        .into_iter()
        .find_map(|kind| outline.find(kind, callee));
    let (parameters, active, prose) = match declared {
        Some(index) => {
            let inputs = outline
                .inside(index)
                .map(|(_, each)| each)
                .filter(|each| matches!(each.kind, Kind::Input | Kind::Field));
            let inputs: Vec<_> = inputs.collect();
            let named = match argument {
                [name, (_, Token::Colon, _), ..] => {
                    inputs.iter().position(|input| input.name.text == analysis.word(name))
                }
                _ => None,
            };
            let written = inputs.iter().map(|input| analysis.heading(input)).collect();
            (written, named.unwrap_or(commas), outline.0[index].prose.join("\n\n"))
        }
        None => {
            (SIGNATURES.iter().find(|(name, _)| *name == callee)?.1.to_vec(), commas, String::new())
        }
    };
    // By offsets, since one parameter's text may occur within another's or in the callee.
    let mut start = callee.encode_utf16().count() + 1;
    let labels = parameters.iter().map(|parameter| {
        let label = [start, start + parameter.encode_utf16().count()];
        start = label[1] + ", ".len();
        json!({"label": label})
    });
    let labels: Value = labels.collect();
    let label = format!("{callee}({})", parameters.join(", "));
    Some(json!({
        "signatures": [{"label": label, "documentation": prose, "parameters": labels}],
        "activeSignature": 0,
        "activeParameter": active,
    }))
}
