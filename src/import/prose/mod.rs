//! English and Korean sentences.

use super::Input;
use crate::syntax::Module;

pub(crate) fn import(_input: &mut Input) -> Module {
    todo!()
}
