//! A run of steps as one native function, which writes each step's word to its slot in a row.

use cranelift_codegen::ir::{InstBuilder, MemFlagsData};

use super::code::{Code, Compiler, Context};
use crate::diagnostic::Diagnostic;
use crate::ir::{Node, Texts};
use crate::model::Fault;

pub(crate) struct Steps {
    code: Code,
    /// How many slots the function may read or write.
    width: usize,
}

impl Steps {
    /// The steps have the slots from `first` on.
    pub fn compile(first: usize, steps: &[Node]) -> Result<Self, Diagnostic> {
        let mut compiler = Compiler::new()?;
        compiler.function(1, |translator, arguments| {
            translator.row = Some(arguments[0]);
            for (slot, step) in (first..).zip(steps) {
                let word = translator.word(step);
                let (flags, offset) = (MemFlagsData::trusted(), slot as i32 * 8);
                translator.builder.ins().store(flags, word, arguments[0], offset);
            }
            let zero = translator.constant(0);
            translator.builder.ins().return_(&[zero]);
        })?;
        let end = |node: &Node| if let Node::Slot(slot) = node { slot + 1 } else { 0 };
        let read = steps.iter().flat_map(Node::walk).map(end);
        Ok(Self { code: compiler.finish()?, width: read.fold(first + steps.len(), usize::max) })
    }

    #[inline]
    pub fn run(&self, slots: &mut [i64], texts: &Texts) -> Result<(), Fault> {
        type Function = extern "C" fn(&mut Context, *mut i64) -> i64;
        let row = &mut slots[..self.width];
        // SAFETY: `compile` gave the function this signature, `self.code` keeps it alive, and it
        // touches no slot beyond `row`.
        let function = unsafe { std::mem::transmute::<*const u8, Function>(self.code.address(0)) };
        let mut context = Context::new(texts);
        let returned = function(&mut context, row.as_mut_ptr());
        self.code.outcome(returned, &context).map(drop)
    }
}
