//! State diagrams. Each format is read into one kind of [`chart::Chart`], which is then lowered to
//! a machine, so choices, history and regions mean the same in all of them.

mod chart;
mod expression;
mod label;
mod lower;
mod read;
mod script;
mod term;

use std::path::Path;

pub(crate) use read::joined;

use super::Format;
use crate::diagnostic::Code;
use crate::syntax::Module;
use crate::text::Input;

const MALFORMED: Code = Code::error("E0801");
const TOO_INTRICATE: Code = Code::failure("E0802");
const LEFT_OUT: Code = Code::warning("W0801");
const ASSUMED: Code = Code::warning("W0802");
const BECOMES_INPUT: Code = Code::warning("W0803");

/// `others` are the further files of a group that is [`joined`].
pub(crate) fn import(format: Format, input: &mut Input, others: &[&Path]) -> Module {
    let module = read::read(format, input, others).and_then(|mut chart| {
        let module = lower::lower(&mut chart, input.options);
        input.diagnostics.append(&mut chart.warnings);
        module
    });
    module.unwrap_or_else(|problem| {
        input.diagnostics.push(problem);
        Module::default()
    })
}
