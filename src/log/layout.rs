//! How an event is held: a row of words, which starts with its time.

use crate::model::{Event, Scalar};

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub width: usize,
    /// The word of each field that a rule reads. After an optional one comes whether it is present.
    pub words: Vec<Option<usize>>,
    /// The words that are symbols.
    pub strings: Vec<usize>,
}

impl Layout {
    pub fn new(event: &Event, is_read: impl Fn(usize) -> bool) -> Self {
        let mut layout = Self::of_time();
        for (index, field) in event.fields.iter().enumerate().skip(1) {
            layout.words.push(is_read(index).then_some(layout.width));
            if is_read(index) {
                if field.declared.scalar == Scalar::String {
                    layout.strings.push(layout.width);
                }
                layout.width += 1 + usize::from(field.optional);
            }
        }
        layout
    }

    /// The row of a record that yields no event, and only tells the time.
    pub fn of_time() -> Self {
        Self { width: 1, words: vec![Some(0)], strings: Vec::new() }
    }
}
