//! Fields that are records or collections. Each is JSON in the log, and its leaves in a record's row.

use std::ops::Range;
use std::sync::Arc;

use super::Decoder;
use super::cells::{Cell, Column, Content, TIME_ONLY, excerpt};
use super::decoder::Batch;
use super::extraction::{State, value_word};
use super::format::printable;
use super::lookalikes::{Lookalike, Sought, is_plain};
use super::origins::{Trail, parts};
use super::table::{Table, is_damaged};
use crate::model::json::{self, Misfit};
use crate::model::{Form, Log, Room, Type, Value};
use crate::text::words::is_missing;

pub(super) struct Structures {
    /// In the order of the log's fields.
    fields: Vec<StructureField>,
    /// How many words a record's row has, with all the leaves.
    pub record_width: usize,
}

pub(super) struct StructureField {
    /// Among the log's fields.
    index: usize,
    /// Its [`Column::Structure`].
    column: usize,
    declared: Type,
    pub form: Arc<Form>,
    /// Where its leaves lie in a record's row.
    pub words: Range<usize>,
}

impl Structures {
    /// Adds the columns that they need.
    pub fn new(log: &Log, field_columns: &[usize], columns: &mut Vec<Column>) -> Self {
        let (mut fields, mut record_width) = (Vec::new(), value_word(log.fields.len()));
        for (index, field) in log.fields.iter().enumerate() {
            let Some(declared) = field.structure.clone() else { continue };
            let whole = Column::Structure { subject: field_columns[index] };
            let column = columns.iter().position(|it| *it == whole).unwrap_or_else(|| {
                columns.push(whole);
                columns.len() - 1
            });
            let form = Form::of(&declared, Room::Exact);
            let words = record_width..record_width + form.width();
            record_width = words.end;
            fields.push(StructureField { index, column, declared, form, words });
        }
        Self { fields, record_width }
    }

    /// One of the log's fields, if it is a structure.
    pub fn get(&self, field: usize) -> Option<&StructureField> {
        self.fields.iter().find(|it| it.index == field)
    }
}

impl Decoder<'_> {
    #[inline(never)]
    pub(super) fn read_structures(
        &self,
        field: &StructureField,
        table: &Table,
        records: &mut [i64],
        batch: &mut Batch,
    ) {
        let mut trail = Trail { field: field.index, parts: Vec::new() };
        for (index, record) in records.chunks_exact_mut(table.width).enumerate() {
            let leaves = &mut record[field.words.clone()];
            leaves.fill(0);
            let state = match self.structure(field, table, index) {
                Ok(None) => State::Absent,
                Err(_) => State::Unreadable,
                Ok(Some(value)) => {
                    for (word, leaf) in leaves.iter_mut().zip(field.form.scatter(&value)) {
                        *word = batch.texts.word(&leaf);
                    }
                    let line = table.cells.lines[index] & !TIME_ONLY;
                    look_into(&value, &self.sought[field.index], &mut trail, line, batch);
                    State::Present
                }
            };
            record[value_word(field.index)..][..2].copy_from_slice(&[0, state as i64]);
        }
    }

    /// A record's value for the field, if it has one. The error says why it is unreadable, unless
    /// the cause is one that any field may have.
    pub(super) fn structure(
        &self,
        field: &StructureField,
        table: &Table,
        record: usize,
    ) -> Result<Option<Value>, Option<String>> {
        let cells = &table.cells.cells[record * table.cells.width..];
        let cell = match cells[field.column] {
            Cell::ABSENT => cells[self.field_columns[field.index]],
            whole => whole,
        };
        if let Content::Misshapen(_) = cell.content() {
            return Err(None);
        }
        let Some(text) = table.text(cell).filter(|text| !is_missing(text.trim())) else {
            return Ok(None);
        };
        let (model, name) = (self.model, || self.field_name(field.index));
        if is_damaged(&text) {
            return Err(Some(format!("`{}` is not {} text", name(), table.encoding)));
        }
        let json = serde_json::from_str(&text).map_err(|_| {
            let wanted = field.declared.spell(model);
            format!("`{}` is {}, which is no JSON for a `{wanted}`", name(), excerpt(text.trim()))
        })?;
        let value = json::read_logged(model, field.declared.scalar, &json, table.stamp.unit());
        let value = value.map_err(|Misfit { path, given, problem }| {
            let given = printable(&given, 60);
            printable(&format!("`{}{path}` is {given}, which {problem}", name()), 400)
        })?;
        if field.declared.contains(&value) {
            return Ok(Some(value));
        }
        let reason = match field.declared.breach(&value, model) {
            Some(breach) => breach.of(&name()),
            None => format!("`{}` is not in `{}`", name(), field.declared.spell(model)),
        };
        Err(Some(printable(&reason, 400)))
    }
}

/// Notes each string in a value that is nearly one that the spec looks for there.
fn look_into(value: &Value, sought: &Sought, trail: &mut Trail, line: u32, batch: &mut Batch) {
    if let Value::String(text) = value {
        let symbol = batch.texts.intern(text);
        sought.look_at(text, symbol, is_plain(text), |likeness| {
            let first = || Lookalike { line: line.into(), text: text.to_string() };
            batch.remarks.lookalikes.entry((trail.clone(), likeness)).or_insert_with(first);
        });
    }
    for (part, inner) in parts(value) {
        if let Some(sought) = sought.parts.get(&part) {
            trail.parts.push(part);
            look_into(inner, sought, trail, line, batch);
            trail.parts.pop();
        }
    }
}
