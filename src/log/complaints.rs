//! Why a record is malformed, in words.

use super::Decoder;
use super::cells::{Cell, Content, Remarks, excerpt};
use super::extraction::{Complaint, record_fields};
use super::table::{Table, is_damaged, remark_on_comma};
use crate::model::{Origin, Scalar};
use crate::text::number::{float, is_bare_hexadecimal};
use crate::text::words::is_missing;

/// One record of a chunk, which a routine has rejected.
pub(super) struct Rejected<'a> {
    pub decoder: &'a Decoder<'a>,
    pub table: &'a Table<'a>,
    pub record: usize,
}

impl Rejected<'_> {
    #[cold]
    pub fn report(&self, complaint: Complaint, line: u32, remarks: &mut Remarks) {
        let model = self.decoder.model;
        let reason = match complaint {
            Complaint::Unreadable(field) => self.unreadable(field),
            Complaint::Absent(event, field) => {
                let (event, field) = (&model[event], &model[event].fields[field]);
                let sources = || field.value.iter().flat_map(record_fields);
                let is_absent = |&source: &usize| {
                    self.table.text(self.cell(source)).is_none_or(|text| is_missing(text.trim()))
                };
                let absent = sources().find(is_absent).or_else(|| sources().next());
                if let Some(source) = absent.filter(|&source| self.cell(source) == Cell::ABSENT) {
                    remarks.missed_columns.insert(self.decoder.field_columns[source]);
                }
                let absent = absent.map_or("a field".to_owned(), |source| self.describe(source));
                format!("{absent}, but `{}.{}` needs a value", event.header.name, field.header.name)
            }
            Complaint::Invalid(event, field) => {
                let (event, field) = (&model[event], &model[event].fields[field]);
                let sources = field.value.iter().flat_map(record_fields);
                let values: Vec<_> = sources.map(|source| self.describe(source)).collect();
                let (name, declared) = (&field.header.name, field.declared.spell(model));
                format!(
                    "`{}.{name}` is not in {declared}: {}",
                    event.header.name,
                    values.join(", ")
                )
            }
        };
        remarks.malformed.push((line, reason));
    }

    fn cell(&self, field: usize) -> Cell {
        let cells = self.table.cells;
        cells.cells[self.record * cells.width + self.decoder.field_columns[field]]
    }

    /// "`id` is missing"
    fn describe(&self, field: usize) -> String {
        let cell = self.cell(field);
        let value = match (cell.content(), self.table.text(cell)) {
            (Content::Misshapen(shape), _) => shape.noun().to_owned(),
            (_, Some(text)) => excerpt(text.trim()),
            (_, None) => "missing".to_owned(),
        };
        format!("`{}` is {value}", self.decoder.field_name(field))
    }

    fn unreadable(&self, field: usize) -> String {
        let (value, written) = (self.describe(field), &self.decoder.log.fields[field]);
        let text = self.table.text(self.cell(field)).unwrap_or_default();
        if let Origin::Byte(index) = written.origin {
            return format!(
                "the frame ends before `byte({index})`; if it may, write `dlc > {index} and …`"
            );
        }
        if is_damaged(&text) {
            return format!("{value}, which is not {} text", self.table.encoding);
        }
        if let Some(structure) = self.decoder.structures.get(field)
            && let Err(Some(reason)) = self.decoder.structure(structure, self.table, self.record)
        {
            return reason;
        }
        if written.is_hexadecimal {
            return format!("{value}, which is no hexadecimal number");
        }
        let reason = format!("{value}, which is no `{}`", written.scalar.name(self.decoder.model));
        match written.scalar == Scalar::Int && is_bare_hexadecimal(text.trim()) {
            true => {
                format!("{reason}; `hex({})` reads hexadecimal", self.decoder.field_name(field))
            }
            false if written.scalar == Scalar::Int && is_fraction(text.trim()) => {
                format!(
                    "{reason}; to read fractions, declare it `Float` or write `100.0` for `100`"
                )
            }
            false => reason + remark_on_comma(text.trim()),
        }
    }
}

fn is_fraction(text: &str) -> bool {
    float(text).is_some_and(|value| value.fract() != 0.0)
}
