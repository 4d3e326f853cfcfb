//! Values in Gherkin's sentences: how each is written, and the code that reads it back.
//!
//! A structure is written as in a spec, between backticks.

use serde::Serialize;

use super::gherkin::Glossary;
use super::language::utf16_escape;
use super::layout::{Kind, Layout};
use crate::model::{Data, RecordId, Scalar, Shape, Value, spell_literal};
use crate::text::is_invisible;

/// The parser of a record's literals.
#[derive(Serialize)]
pub(super) struct Parser {
    name: String,
    code: String,
}

impl Glossary<'_> {
    /// A pattern for a value, and the code that parses the text `$`.
    pub(super) fn capture(&mut self, scalar: Scalar) -> (String, String) {
        const NUMBER: &str = r"(-?\d[\d.e+-]*)";
        let vocabulary = self.vocabulary;
        let (capture, parser) = match scalar {
            Scalar::Bool => ("(true|false)", r#"$ === "true""#),
            Scalar::Int | Scalar::Error => (NUMBER, "int(BigInt($))"),
            Scalar::Decimal(_) | Scalar::Float => (NUMBER, "Number($)"),
            Scalar::String => (r#"("(?:[^"\\]|\\.)*")"#, "JSON.parse($) as string"),
            Scalar::Duration => (r"(-?[\d.]+[a-z]+)", "duration($)"),
            Scalar::Enum(id) => {
                let declared = &vocabulary.enums[id.0];
                let variants: Vec<_> =
                    declared.variants.iter().map(|variant| variant.name.as_str()).collect();
                return (
                    format!(r"({}|code -?\d+)", variants.join("|")),
                    format!("variant({0}, $) as {0}", declared.name),
                );
            }
            Scalar::Data(_) => {
                let name = vocabulary.type_name(&vocabulary.natural(scalar), false);
                let parser =
                    format!("literal($, {}) as {name}", self.parser(&vocabulary.natural(scalar)));
                return ("`([^`]*)`".to_owned(), parser);
            }
        };
        (capture.to_owned(), parser.to_owned())
    }

    /// One of the parsers in the steps' file.
    fn parser(&mut self, layout: &Layout) -> String {
        let parts = match layout.kind {
            Kind::Record(id) => return self.record_parser(id),
            Kind::Plain(Scalar::Enum(id)) => vec![self.vocabulary.enums[id.0].name.clone()],
            Kind::Plain(_) | Kind::Bytes => return format!("parse.{}", layout.kind.word()),
            _ => layout.parts.iter().map(|part| self.parser(part)).collect(),
        };
        format!("parse.{}({})", layout.kind.word(), parts.join(", "))
    }

    fn record_parser(&mut self, id: RecordId) -> String {
        let record = &self.vocabulary.records[id.0];
        let name = format!("parse_{}", record.name);
        if !self.parsers.contains_key(&id) {
            let fields = record.fields.iter();
            let fields =
                fields.map(|field| format!("{}: {}", field.name, self.parser(&field.layout)));
            let fields = fields.collect::<Vec<_>>().join(", ");
            let code = format!("parse.record({}, {{ {fields} }})", quoted(&record.name));
            self.parsers.insert(id, Parser { name: name.clone(), code });
        }
        name
    }

    pub(super) fn value(&self, value: &Value) -> String {
        match value.data() {
            Some(_) => format!("`{}`", self.bare(value).replace('`', &utf16_escape('`'))),
            None => self.bare(value),
        }
    }

    fn bare(&self, value: &Value) -> String {
        match *value {
            Value::String(ref text) => quoted(text),
            Value::Variant(id, code) => {
                let variant = self.vocabulary.enums[id.0]
                    .variants
                    .iter()
                    .find(|variant| variant.code == code);
                variant.map_or(format!("code {code}"), |variant| variant.name.clone())
            }
            Value::Data(ref data) => self.structure(data),
            _ => value.spell(self.vocabulary.model),
        }
    }

    fn structure(&self, data: &Data) -> String {
        let contents: Vec<_> = data.contents().iter().map(|part| self.bare(part)).collect();
        match (data.shape, &data.items[..]) {
            (Shape::Record(id), _) => {
                let record = &self.vocabulary.records[id.0];
                let fields = record.fields.iter().zip(contents);
                let fields: Vec<_> =
                    fields.map(|(it, value)| format!("{}: {value}", it.name)).collect();
                format!("{}({})", record.name, fields.join(", "))
            }
            (Shape::Optional(_), [Value::Variant(_, code)]) if contents[0] == "none" => {
                format!("code {code}")
            }
            (shape, _) => spell_literal(self.vocabulary.model, shape, &contents),
        }
    }
}

/// A JSON string in which nothing can be taken for an outline's `<column>` or a line's end.
pub(super) fn quoted(text: &str) -> String {
    let json = serde_json::Value::from(text).to_string();
    json.chars()
        .map(|character| {
            if character == '<' || is_invisible(character) {
                utf16_escape(character)
            } else {
                character.into()
            }
        })
        .collect()
}
