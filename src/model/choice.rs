//! Outputs that the system chooses.
//!
//! To a machine, a reply that a guard reads is one more input of the call: one that the system
//! supplies. So a machine with such replies has a model of its own, in which they follow their action's
//! inputs, and every search treats them as it treats those. Only a test tells the two apart.

use std::ops::Range;

use super::{Action, Expression, Job, Machine, Place, Port};

/// The outputs that stand as an action's last inputs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Replies {
    /// The input that the first stands as.
    pub first: usize,
    pub outputs: Vec<usize>,
}

impl Replies {
    pub fn inputs(&self) -> Range<usize> {
        self.first..self.first + self.outputs.len()
    }

    /// The output that an input stands for, if it does.
    pub fn output_of(&self, input: usize) -> Option<usize> {
        self.outputs.get(input.checked_sub(self.first)?).copied()
    }

    pub fn input_of(&self, output: usize) -> Option<usize> {
        Some(self.first + self.outputs.iter().position(|&own| own == output)?)
    }

    /// Whether an expression reads one of them as an input.
    pub fn are_read_by(&self, expression: &Expression) -> bool {
        expression.places().any(|it| matches!(it, Place::Input(at) if self.inputs().contains(&at)))
    }

    /// A copy that reads them as the outputs that they are.
    pub fn as_outputs(&self, expression: &Expression) -> Expression {
        expression.with_places(&|place| match place {
            Place::Input(input) => self.output_of(input).map(Place::Output),
            _ => None,
        })
    }

    pub fn as_inputs(&self, expression: &Expression) -> Expression {
        expression.with_places(&|place| match place {
            Place::Output(output) => self.input_of(output).map(Place::Input),
            _ => None,
        })
    }
}

impl Action {
    /// Makes these outputs stand as its last inputs, in place of any that did.
    pub fn take_replies(&mut self, outputs: Vec<usize>) {
        let first = self.passed().len();
        self.inputs.truncate(first);
        let ports = outputs.iter().map(|&at| Port { default: None, ..self.outputs[at].clone() });
        self.inputs.extend(ports);
        self.replies = Replies { first, outputs };
    }

    /// The inputs that a test passes.
    pub fn passed(&self) -> &[Port] {
        if self.replies.outputs.is_empty() {
            &self.inputs
        } else {
            &self.inputs[..self.replies.first]
        }
    }

    /// Whether an input, or a leaf of one in a flat model, stands for an output.
    pub fn is_reply(&self, input: usize) -> bool {
        self.replies.inputs().contains(&self.input_spread.written(input))
    }
}

impl<'a> Job<'a> {
    /// The job with the model that a machine's expressions belong to.
    pub fn of_machine(self, machine: &'a Machine) -> Self {
        Self { model: machine.choosing.as_deref().unwrap_or(self.model), ..self }
    }
}
