//! PICT and ACTS models.

use super::{Format, Input};
use crate::syntax::Module;

pub(crate) fn import(_format: Format, _input: &mut Input) -> Module {
    todo!()
}
