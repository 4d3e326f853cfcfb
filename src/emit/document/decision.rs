//! An action's decision table: its conditions and effects down the side, and a column to a test.

use super::page::Grid;
use crate::model::Model;
use crate::suite::Suite;

pub(super) fn table(_model: &Model, _suite: &Suite) -> Option<Grid> {
    None
}
