//! The UML label of an arrow: `event [guard] / effect`.

use super::chart::{Edge, Trigger};
use super::script::{Script, split_outside_brackets};

pub(super) struct Label<'a> {
    pub event: &'a str,
    pub guard: Option<&'a str>,
    pub effect: Option<&'a str>,
}

impl<'a> Label<'a> {
    pub fn split(text: &'a str) -> Self {
        let before = split_outside_brackets(text, '/')[0];
        let effect = text.get(before.len() + 1..).map(str::trim);
        let before = before.trim();
        match before.strip_suffix(']').and_then(|rest| rest.split_once('[')) {
            Some((event, guard)) => Self { event: event.trim(), guard: Some(guard), effect },
            // UML's change event.
            None if let Some(change) = before.strip_prefix("when").map(str::trim_start)
                && change.starts_with('(')
                && change.ends_with(')') =>
            {
                Self { event: "", guard: Some(change), effect }
            }
            None => Self { event: before, guard: None, effect },
        }
    }

    /// The edge with this label, once for each event of a list.
    pub fn edges(&self, edge: Edge) -> Vec<Edge> {
        let script = Script::default();
        let guard = self.guard.and_then(|guard| script.guard(&guard.replace('\n', " "), edge.span));
        let effects = script.statements(self.effect.unwrap_or_default(), edge.span);
        let written = Vec::from_iter(self.event.lines().map(str::trim)).join(" ");
        let list = written.strip_prefix('(').and_then(|list| list.strip_suffix(')'));
        let mut events: Vec<_> = list.unwrap_or(&written).split(',').map(str::trim).collect();
        if !events.iter().all(|event| is_word(event)) {
            events = vec![&written];
        }
        let with_event = |event: &str| Edge {
            trigger: self.trigger(event),
            guard: guard.clone(),
            effects: effects.clone(),
            ..edge.clone()
        };
        events.into_iter().map(with_event).collect()
    }

    fn trigger(&self, event: &str) -> Trigger {
        if event.is_empty() {
            return if self.guard.is_some() { Trigger::Auto } else { Trigger::Plain };
        }
        let timed = event.get(..5).filter(|word| word.eq_ignore_ascii_case("after"));
        let delay = timed.and_then(|_| duration(event[5..].trim_matches([' ', '(', ')'])));
        // `deposit(amount) [amount > 0]` is the event `deposit`, but `press(A)` is not `press(B)`.
        let is_read = |name: &str| {
            let mut words = self.guard.unwrap_or_default().split(|found| !is_word_part(found));
            name.is_empty() || words.any(|word| word == name)
        };
        let call = event.strip_suffix(')').and_then(|call| call.split_once('('));
        let call = call.filter(|(_, names)| names.split(',').map(str::trim).all(is_read));
        let name = call.map_or(event, |(name, _)| name.trim());
        delay.map_or_else(|| Trigger::Event(name.to_owned()), Trigger::After)
    }
}

fn is_word_part(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

pub(super) fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(is_word_part)
}

/// Nanoseconds, from such as `500ms` or `2 seconds`.
pub(super) fn duration(text: &str) -> Option<i64> {
    crate::text::duration::read(text.trim(), None).filter(|&nanoseconds| nanoseconds > 0)
}
