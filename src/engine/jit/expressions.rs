//! Expressions as native functions over a row of words: the predicates that the searches call.

use cranelift_codegen::ir::InstBuilder;

use super::code::{Code, Compiler, Context};
use crate::diagnostic::Diagnostic;
use crate::ir::{Node, Texts};
use crate::model::Fault;

pub(crate) struct Expressions {
    code: Code,
    /// How many slots each function may read.
    widths: Vec<usize>,
}

impl Expressions {
    pub fn compile(nodes: &[Node]) -> Result<Self, Diagnostic> {
        let mut compiler = Compiler::new()?;
        for node in nodes {
            compiler.function(1, |translator, arguments| {
                translator.row = Some(arguments[0]);
                let word = translator.word(node);
                translator.builder.ins().return_(&[word]);
            })?;
        }
        let end = |node: &Node| if let Node::Slot(slot) = node { slot + 1 } else { 0 };
        let widths = nodes.iter().map(|node| node.walk().map(end).max().unwrap_or(0)).collect();
        Ok(Self { code: compiler.finish()?, widths })
    }

    #[inline]
    pub fn evaluate(&self, index: usize, slots: &[i64], texts: &Texts) -> Result<i64, Fault> {
        type Function = extern "C" fn(&mut Context, *const i64) -> i64;
        let row = &slots[..self.widths[index]];
        // SAFETY: `compile` gave the function this signature, `self.code` keeps it alive, and it
        // reads no slot beyond `row`.
        let function =
            unsafe { std::mem::transmute::<*const u8, Function>(self.code.address(index)) };
        let mut context = Context::new(texts);
        let returned = function(&mut context, row.as_ptr());
        self.code.outcome(returned, &context)
    }
}
