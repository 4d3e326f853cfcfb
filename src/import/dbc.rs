//! A DBC file's messages as events.

use super::Input;
use crate::syntax::{Event, Node};

pub(crate) fn events(_input: &mut Input) -> Vec<Node<Event>> {
    todo!()
}
