//! Runs the IR: natively through Cranelift, or in the interpreter that is the JIT's oracle.

#[cfg(all(test, feature = "jit"))]
mod agreement;
mod interpreter;
#[cfg(feature = "jit")]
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
    #[cfg(feature = "jit")]
    Native(Box<jit::Expressions>),
}

impl Program {
    pub fn compile(nodes: Vec<Node>, engine: Engine) -> Result<Self, Diagnostic> {
        Ok(match engine {
            #[cfg(feature = "jit")]
            Engine::Jit => Self::Native(Box::new(jit::Expressions::compile(&nodes)?)),
            _ => Self::Interpreted(nodes),
        })
    }

    /// The value of the node at `index`. `slots` must hold every slot that it reads.
    #[inline]
    pub fn evaluate(&self, index: usize, slots: &[i64], texts: &Texts) -> Result<i64, Fault> {
        match self {
            Self::Interpreted(nodes) => interpret(&nodes[index], slots, texts),
            #[cfg(feature = "jit")]
            Self::Native(expressions) => expressions.evaluate(index, slots, texts),
        }
    }
}
