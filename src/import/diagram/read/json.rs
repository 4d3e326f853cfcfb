//! JSON whose values know their places. It may have the comments, bare keys and trailing commas
//! that GraphWalker's reader and JavaScript allow.

use indexmap::IndexMap;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast, parse_to_ast};

use super::File;
use crate::diagnostic::{Diagnostic, Span};
use crate::import::diagram::MALFORMED;
use crate::import::diagram::chart::Chart;

pub(super) struct Json<'a> {
    pub value: Value<'a>,
    /// As it is written.
    pub written: &'a str,
    /// Of its key, or else of its first line.
    pub span: Span,
}

pub(super) enum Value<'a> {
    Null,
    /// A number, `true` or `false`.
    Plain,
    Text(String),
    List(Vec<Json<'a>>),
    Object(IndexMap<String, Json<'a>>),
}

pub(super) fn parse<'a>(file: File<'a>) -> Result<Json<'a>, Diagnostic> {
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    let problem = |line: usize, cause: String| {
        let problem = MALFORMED.at(file.line(line), format!("this is not JSON: {cause}"));
        problem.hint(
            "mend it here; a machine in JavaScript is saved with `JSON.stringify(machine.config)`",
        )
    };
    let parsed = parse_to_ast(file.text, &CollectOptions::default(), &options);
    let parsed = parsed
        .map_err(|error| problem(error.line_display(), error.kind().to_string().to_lowercase()))?;
    convert(file, parsed.value.ok_or_else(|| problem(1, "it is empty".to_owned()))?)
}

fn convert<'a>(file: File<'a>, value: ast::Value) -> Result<Json<'a>, Diagnostic> {
    let written = &file.text[value.start()..value.end()];
    let value = match value {
        ast::Value::NullKeyword(_) => Value::Null,
        ast::Value::NumberLit(_) | ast::Value::BooleanLit(_) => Value::Plain,
        ast::Value::StringLit(text) => Value::Text(text.value.into_owned()),
        ast::Value::Array(list) => Value::List(
            list.elements.into_iter().map(|it| convert(file, it)).collect::<Result<_, _>>()?,
        ),
        ast::Value::Object(object) => {
            let mut members = IndexMap::new();
            for ast::ObjectProp { name, value, .. } in object.properties {
                let span = file.span(name.start()..name.end());
                if let Some(Json { span: first, .. }) =
                    members.insert(name.into_string(), Json { span, ..convert(file, value)? })
                {
                    let problem = MALFORMED.at(span, "this key stands twice in one object");
                    return Err(problem
                        .label(first, "first here")
                        .hint("merge the two, or rename one"));
                }
            }
            Value::Object(members)
        }
    };
    Ok(Json { value, written, span: file.span_of(written.lines().next().unwrap_or(written)) })
}

impl Json<'_> {
    /// The member with this key, unless it is `null`.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Value::Object(members) = &self.value else { return None };
        members.get(key).filter(|member| !matches!(member.value, Value::Null))
    }

    /// The first that it has of some members.
    pub fn first(&self, keys: &[&str]) -> Option<&Self> {
        keys.iter().find_map(|key| self.get(key))
    }

    pub fn members(&self) -> impl Iterator<Item = (&String, &Self)> {
        let members = if let Value::Object(members) = &self.value { Some(members) } else { None };
        members.into_iter().flatten()
    }

    /// The items of a list, or else the value alone.
    pub fn items(&self) -> &[Self] {
        if let Value::List(items) = &self.value { items } else { std::slice::from_ref(self) }
    }

    pub fn items_of(&self, key: &str) -> &[Self] {
        self.get(key).map_or(&[], Self::items)
    }

    /// A string's content, or anything else as it is written.
    pub fn text(&self) -> &str {
        if let Value::Text(text) = &self.value { text } else { self.written }
    }

    /// Empty if there is no such member.
    pub fn text_of(&self, key: &str) -> &str {
        self.get(key).map_or("", Self::text)
    }

    pub fn is_object(&self) -> bool {
        matches!(self.value, Value::Object(_))
    }

    /// Warns of each member that `tool` does not know, since a misspelt one would change the model.
    pub fn check_keys(&self, known: &[&str], tool: &str, chart: &mut Chart) {
        for (key, member) in self.members().filter(|(key, _)| !known.contains(&key.as_str())) {
            let hint = match crate::diagnostic::nearest(key, known.iter().copied()) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => "add what it means to the imported spec".to_owned(),
            };
            chart.leave_out(
                member.span,
                format!("{tool} has no `{key}` here, so it is left out"),
                &hint,
            );
        }
    }
}
