//! How an event is held: a row of words, which starts with its time.

use std::sync::Arc;

use crate::model::{Event, Form, Room, Scalar};

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub width: usize,
    /// The first word of each field that a rule reads. After an optional one comes whether it is present.
    pub words: Vec<Option<usize>>,
    /// Of each field that is a structure, how it lies in its words. Any other has one word.
    pub forms: Vec<Option<Arc<Form>>>,
    /// The words that are symbols.
    pub strings: Vec<usize>,
}

impl Layout {
    pub fn new(event: &Event, is_read: impl Fn(usize) -> bool) -> Self {
        let mut layout = Self::of_time();
        for (index, field) in event.fields.iter().enumerate().skip(1) {
            let form = Form::of(&field.declared, Room::Exact);
            layout.words.push(is_read(index).then_some(layout.width));
            if is_read(index) {
                for leaf in form.scatter(&field.declared.first()) {
                    layout
                        .strings
                        .extend((leaf.scalar() == Scalar::String).then_some(layout.width));
                    layout.width += 1;
                }
                layout.width += usize::from(field.optional);
            }
            layout.forms.push(field.declared.scalar.shape().map(|_| form));
        }
        layout
    }

    /// The row of a record that yields no event, and only tells the time.
    pub fn of_time() -> Self {
        Self { width: 1, words: vec![Some(0)], forms: vec![None], strings: Vec::new() }
    }

    /// How many words a field's value takes.
    pub fn width_of(&self, field: usize) -> usize {
        self.forms[field].as_ref().map_or(1, |form| form.width())
    }
}
