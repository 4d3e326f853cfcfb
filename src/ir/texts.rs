//! Strings as words: equal strings have equal symbols, so that only rare operations read the text.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::model::{Scalar, Value};

#[derive(Clone, Debug, Default)]
pub(crate) struct Texts {
    texts: Vec<Arc<str>>,
    symbols: FxHashMap<Arc<str>, i64>,
}

impl Texts {
    pub fn intern(&mut self, text: &str) -> i64 {
        if let Some(&symbol) = self.symbols.get(text) {
            return symbol;
        }
        let (text, symbol) = (Arc::<str>::from(text), self.texts.len() as i64);
        self.texts.push(text.clone());
        self.symbols.insert(text, symbol);
        symbol
    }

    /// A word that is no symbol reads as the empty string: an absent field may hold any word.
    pub fn get(&self, symbol: i64) -> &str {
        self.texts.get(symbol as usize).map_or("", |text| text)
    }

    pub fn word(&mut self, value: &Value) -> i64 {
        match value {
            Value::String(text) => self.intern(text),
            _ => value.word().unwrap_or_default(),
        }
    }

    pub fn value(&self, scalar: Scalar, word: i64) -> Value {
        match scalar {
            Scalar::String => Value::String(self.get(word).into()),
            _ => Value::from_word(scalar, word),
        }
    }
}
