//! PICT's model files: parameters, then sub-models, then constraints.

use super::parameter::{Level, Parameters, plain_kind};
use super::{CHANGED, Draft, MALFORMED, Piece, pict_constraint};
use crate::diagnostic::{Diagnostic, Span, counted};

pub(super) const EXAMPLE: &str = "a parameter is a line such as `Browser: Edge, Firefox, Chrome`";

/// What the file uses that does not carry over as it is. Each kind is reported once.
#[derive(Default)]
struct Changes {
    weights: Vec<Span>,
    results: Vec<Span>,
    submodels: Vec<Span>,
    orders: Vec<(usize, Span)>,
}

pub(super) fn read(file: Piece, diagnostics: &mut Vec<Diagnostic>) -> Draft {
    let (mut draft, mut changes) = (Draft::default(), Changes::default());
    let (mut comments, mut submodels, mut constraints) = (Vec::new(), Vec::new(), None);
    for line in file.split('\n').flat_map(Piece::lines) {
        if line.text.starts_with('#') {
            comments.push(line.text.trim_start_matches('#').trim());
            continue;
        }
        let doc = std::mem::take(&mut comments).join("\n").trim().to_owned();
        if starts_constraints(line.text) {
            constraints = Some(file.narrow(&file.text[line.start..]));
            break;
        } else if line.text.starts_with('{') {
            submodels.push(line);
        } else if !line.is_empty() {
            let doc = Some(doc).filter(|doc| !doc.is_empty());
            parameter(line, doc, &mut draft.parameters, &mut changes, diagnostics);
        }
    }
    if let Some(&(order, span)) = changes.orders.iter().max().filter(|(order, _)| *order > 2) {
        draft.add_strength(order, Vec::new(), span);
    }
    for line in submodels {
        changes.submodels.push(line.span());
        diagnostics.extend(submodel(line, &mut draft).err());
    }
    if let Some(text) = constraints {
        draft.members.extend(pict_constraint::read(text, &draft.parameters, diagnostics));
    }
    diagnostics.extend(changes.warnings());
    draft
}

/// Past any `IF`, `NOT` and `(`, a constraint begins with a parameter or a function; `if: a, b` is a parameter.
fn starts_constraints(line: &str) -> bool {
    let mut rest = line;
    loop {
        rest = rest
            .trim_start_matches(|character: char| character == '(' || character.is_whitespace());
        let (word, after) =
            rest.split_at(rest.find(|of: char| !of.is_alphanumeric()).unwrap_or(rest.len()));
        match word.to_ascii_uppercase().as_str() {
            "IF" | "NOT" => rest = after,
            "ISNEGATIVE" | "ISPOSITIVE" => return !after.trim_start().starts_with([':', ',']),
            _ => return rest.starts_with('[') || rest.is_empty() && !line.is_empty(),
        }
    }
}

fn parameter(
    line: Piece,
    doc: Option<String>,
    parameters: &mut Parameters,
    changes: &mut Changes,
    diagnostics: &mut Vec<Diagnostic>,
) {
    // Only a line with neither a colon nor a comma is taken to be split by tabs.
    let mut splits = [(':', ','), (',', ','), ('\t', '\t')].into_iter();
    let Some(((mut name, values), separator)) =
        splits.find_map(|(after_name, between)| Some((line.split_once(after_name)?, between)))
    else {
        let problem =
            MALFORMED.at(line.span(), "this line is not a parameter, a sub-model or a constraint");
        return diagnostics.push(problem.hint(EXAMPLE));
    };
    if let Some((bare, order)) = name.split_once('@')
        && let Ok(count) = order.text.parse()
    {
        changes.orders.push((count, order.span()));
        name = bare;
    }
    if name.text.starts_with('$') {
        changes.results.push(name.span());
    }
    let mut levels = Vec::new();
    for mut value in values.split(separator) {
        if let Some(other) = value.between('<', '>').and_then(|name| parameters.find(name.text)) {
            levels.extend_from_slice(&parameters.all[other].levels);
            continue;
        }
        if let Some((bare, weight)) = value.strip_suffix(')').and_then(|of| of.rsplit_once('('))
            && weight.text.parse::<f64>().is_ok_and(|weight| weight >= 1.0 && weight.is_finite())
        {
            changes.weights.push(weight.span());
            value = bare;
        }
        let negative = value.strip_prefix('~');
        let spellings = negative.unwrap_or(value).split('|').map(Piece::name).collect();
        levels.push(Level { spellings, is_invalid: negative.is_some() });
    }
    let kind = plain_kind(&levels);
    parameters.add(name.name(), (levels, kind), doc, line.span(), diagnostics);
}

fn submodel(line: Piece, draft: &mut Draft) -> Result<(), Diagnostic> {
    let malformed = |span, message| {
        MALFORMED.at(span, message).hint("a sub-model is written `{ A, B, C } @ 3`")
    };
    let (names, rest) = (line.strip_prefix('{').and_then(|inner| inner.split_once('}')))
        .ok_or_else(|| malformed(line.span(), "this sub-model has no closing `}`"))?;
    let members = names.split(',').map(|name| draft.parameters.resolve(&name.name()));
    let members = members.collect::<Result<_, _>>()?;
    if !rest.is_empty() {
        let order = (rest.strip_prefix('@').and_then(Piece::count))
            .ok_or_else(|| malformed(rest.span(), "expected `@` and an order of at least 1"))?;
        draft.add_strength(order, members, line.span());
    }
    Ok(())
}

impl Changes {
    fn warnings(self) -> impl Iterator<Item = Diagnostic> {
        let orders = self.orders.iter().map(|order| order.1).collect();
        let kinds = [
            (
                self.weights,
                "weight",
                "weights are dropped",
                "to have a value in particular rows, `include` them",
            ),
            (
                self.results,
                "result parameter",
                "a result parameter becomes an ordinary factor, with any value that the constraints allow",
                "state expected results as requirements on an action",
            ),
            (
                self.submodels,
                "sub-model",
                "a sub-model only raises the strength among its parameters; its rows are not combined as wholes with the others",
                "for that, name the other factors too: `strength 3 for a, b, c, d`",
            ),
            (
                orders,
                "order",
                "a parameter has no order of its own; the highest, and at least 2, holds for all",
                "for some factors only, write `strength 3 for a, b, c, d`",
            ),
        ];
        kinds.into_iter().filter_map(|(spans, noun, message, hint)| {
            let label = if spans.len() > 1 {
                format!("the first of {}", counted(spans.len(), noun))
            } else {
                String::new()
            };
            Some(CHANGED.at(*spans.first()?, message).here(label).hint(hint))
        })
    }
}
