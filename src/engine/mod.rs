//! Runs the IR: natively through Cranelift, or in the interpreter that is the JIT's oracle.

#[cfg(test)]
mod agreement;
mod interpreter;
pub(crate) mod jit;
pub(crate) mod machine;
pub(crate) mod rules;

pub(crate) use interpreter::interpret;

use crate::diagnostic::Diagnostic;
use crate::ir::{Node, Texts};
use crate::model::Fault;
use crate::options::Engine;

/// Expressions over one row of slots, ready to run on either engine.
pub(crate) enum Program {
    Interpreted(Vec<Node>),
    Native(Box<jit::Expressions>),
}

impl Program {
    pub fn compile(nodes: Vec<Node>, engine: Engine) -> Result<Self, Diagnostic> {
        Ok(match engine {
            Engine::Interpreter => Self::Interpreted(nodes),
            Engine::Jit => Self::Native(Box::new(jit::Expressions::compile(&nodes)?)),
        })
    }

    /// The value of the node at `index`. `slots` must hold every slot that it reads.
    #[inline]
    pub fn evaluate(&self, index: usize, slots: &[i64], texts: &Texts) -> Result<i64, Fault> {
        match self {
            Self::Interpreted(nodes) => interpret(&nodes[index], slots, texts),
            Self::Native(expressions) => expressions.evaluate(index, slots, texts),
        }
    }
}
