//! What all JSON output shares: its version, its layout, and how values and ids are written.

pub(crate) mod strength;
mod suites;

use std::io::{Result, Write};

use serde::Serialize;
use serde_json::Value as Json;

pub(crate) use crate::model::json::value;
pub(crate) use suites::suites;

use crate::model::{Model, RequirementId};

pub(crate) const FORMAT: u32 = 1;

/// Indented, with a final line end.
pub(crate) fn pretty(json: &impl Serialize) -> String {
    let mut bytes = Vec::new();
    let layout = Indented { line_start: b",\n".to_vec(), has_members: false };
    json.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, layout))
        .expect("every key is a string");
    bytes.push(b'\n');
    String::from_utf8(bytes).expect("JSON is text")
}

pub(crate) fn ids(model: &Model, requirements: &[RequirementId]) -> Json {
    requirements.iter().map(|&id| model[id].header.name.as_str()).collect()
}

/// The layout of serde_json's `PrettyFormatter`, which is slow on deep trees: it indents a level at a time.
struct Indented {
    /// A comma, a line end and the indentation.
    line_start: Vec<u8>,
    has_members: bool,
}

impl Indented {
    fn open(&mut self, out: &mut (impl Write + ?Sized), bracket: &[u8]) -> Result<()> {
        self.line_start.extend_from_slice(b"  ");
        self.has_members = false;
        out.write_all(bracket)
    }

    fn close(&mut self, out: &mut (impl Write + ?Sized), bracket: &[u8]) -> Result<()> {
        self.line_start.truncate(self.line_start.len() - 2);
        if std::mem::replace(&mut self.has_members, true) {
            out.write_all(&self.line_start[1..])?;
        }
        out.write_all(bracket)
    }

    fn member(&mut self, out: &mut (impl Write + ?Sized), is_first: bool) -> Result<()> {
        self.has_members = true;
        out.write_all(&self.line_start[usize::from(is_first)..])
    }
}

impl serde_json::ser::Formatter for Indented {
    fn begin_array<W: Write + ?Sized>(&mut self, out: &mut W) -> Result<()> {
        self.open(out, b"[")
    }

    fn begin_array_value<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> Result<()> {
        self.member(out, first)
    }

    fn end_array<W: Write + ?Sized>(&mut self, out: &mut W) -> Result<()> {
        self.close(out, b"]")
    }

    fn begin_object<W: Write + ?Sized>(&mut self, out: &mut W) -> Result<()> {
        self.open(out, b"{")
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> Result<()> {
        self.member(out, first)
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> Result<()> {
        out.write_all(b": ")
    }

    fn end_object<W: Write + ?Sized>(&mut self, out: &mut W) -> Result<()> {
        self.close(out, b"}")
    }
}
