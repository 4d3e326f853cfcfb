//! IR nodes to Cranelift instructions, inside a function that the caller lays out.

use std::mem::offset_of;
use std::sync::Arc;

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{AbiParam, Block, InstBuilder, MemFlagsData, Signature, Value, types};
use cranelift_frontend::{FunctionBuilder, Switch};

use super::code::{Context, Referents};
use crate::ir::{Node, TextOperation};
use crate::model::{Comparison, Operation, Site};

pub(super) struct Translator<'a> {
    pub builder: FunctionBuilder<'a>,
    /// The address of a row of words, from which each slot that is not bound is loaded.
    pub row: Option<Value>,
    bound: Vec<Option<Value>>,
    /// The words of the sequence at hand, so far.
    locals: Vec<Value>,
    context: Value,
    referents: &'a mut Referents,
    fault_exit: Option<Block>,
}

impl<'a> Translator<'a> {
    pub fn new(builder: FunctionBuilder<'a>, context: Value, referents: &'a mut Referents) -> Self {
        Self {
            builder,
            row: None,
            bound: Vec::new(),
            locals: Vec::new(),
            context,
            referents,
            fault_exit: None,
        }
    }

    /// From now on `slot` reads as `value`, a word that must dominate each use.
    pub fn bind(&mut self, slot: usize, value: Value) {
        if self.bound.len() <= slot {
            self.bound.resize(slot + 1, None);
        }
        self.bound[slot] = Some(value);
    }

    pub fn constant(&mut self, word: i64) -> Value {
        self.builder.ins().iconst(types::I64, word)
    }

    /// The word of each step of a sequence.
    pub fn steps(&mut self, steps: &[Node]) -> Vec<Value> {
        for step in steps {
            let word = self.word(step);
            self.locals.push(word);
        }
        std::mem::take(&mut self.locals)
    }

    /// The node's word.
    pub fn word(&mut self, node: &Node) -> Value {
        match node {
            Node::Constant(word) => self.constant(*word),
            Node::Slot(slot) => self.bound.get(*slot).copied().flatten().unwrap_or_else(|| {
                let row = self.row.expect("a slot is bound, or there is a row");
                self.builder.ins().load(types::I64, MemFlagsData::trusted(), row, *slot as i32 * 8)
            }),
            Node::Sequence(steps) => self.steps(steps).pop().expect("no sequence is empty"),
            Node::Local(step) => self.locals[*step],
            Node::If(condition, then, otherwise) if then.is_at_hand() && otherwise.is_at_hand() => {
                let (flag, then, otherwise) =
                    (self.flag(condition), self.word(then), self.word(otherwise));
                self.builder.ins().select(flag, then, otherwise)
            }
            Node::If(condition, then, otherwise) => {
                let join = self.builder.create_block();
                let blocks = [(); 2].map(|()| self.builder.create_block());
                self.branch(condition, blocks[0], blocks[1]);
                for (block, side) in blocks.into_iter().zip([then, otherwise]) {
                    self.builder.switch_to_block(block);
                    let word = self.word(side);
                    self.builder.ins().jump(join, &[word.into()]);
                }
                let result = self.builder.append_block_param(join, types::I64);
                self.builder.switch_to_block(join);
                result
            }
            Node::Apply(operation, left, right, site) => {
                let operands = [self.word(left), self.word(right)];
                let known = if let Node::Constant(word) = **right { Some(word) } else { None };
                self.apply(*operation, operands, known, *site)
            }
            Node::Text(operation, left, right) => {
                let operation = Arc::new(operation.clone());
                let address = self.constant(Arc::as_ptr(&operation).expose_provenance() as i64);
                self.referents.text_operations.push(operation);
                let arguments = [self.context, address, self.word(left), self.word(right)];
                self.call_back(apply_to_texts as *const u8, &arguments)
            }
            _ => {
                let flag = self.flag(node);
                self.builder.ins().uextend(types::I64, flag)
            }
        }
    }

    /// A condition as a byte that is 0 or 1, without branches where nothing need be skipped.
    pub fn flag(&mut self, node: &Node) -> Value {
        match node {
            Node::Not(operand) => {
                let flag = self.flag(operand);
                self.builder.ins().bxor_imm_u(flag, 1)
            }
            Node::And(left, right) if is_cheap(right) => {
                let (left, right) = (self.flag(left), self.flag(right));
                self.builder.ins().band(left, right)
            }
            Node::Or(left, right) if is_cheap(right) => {
                let (left, right) = (self.flag(left), self.flag(right));
                self.builder.ins().bor(left, right)
            }
            Node::Compare(comparison, left, right) => {
                let (left, right) = (self.word(left), self.word(right));
                self.builder.ins().icmp(conditions(*comparison).0, left, right)
            }
            Node::CompareFloats(comparison, left, right) => {
                let words = [self.word(left), self.word(right)];
                let [left, right] = words.map(|word| self.as_float(word));
                self.builder.ins().fcmp(conditions(*comparison).1, left, right)
            }
            Node::Member(value, words) if let Some((least, mask)) = as_mask(words) => {
                let (value, mask) = (self.word(value), self.constant(mask));
                let offset = self.builder.ins().iadd_imm_s(value, least.wrapping_neg());
                let is_near = self.builder.ins().icmp_imm_u(IntCC::UnsignedLessThan, offset, 64);
                let shifted = self.builder.ins().ushr(mask, offset);
                let low_byte = self.builder.ins().ireduce(types::I8, shifted);
                self.builder.ins().band(is_near, low_byte)
            }
            Node::And(..) | Node::Or(..) | Node::Member(..) => {
                let [yes, no, join] = [(); 3].map(|()| self.builder.create_block());
                self.branch(node, yes, no);
                for (block, truth) in [(yes, 1), (no, 0)] {
                    self.builder.switch_to_block(block);
                    let flag = self.builder.ins().iconst(types::I8, truth);
                    self.builder.ins().jump(join, &[flag.into()]);
                }
                let result = self.builder.append_block_param(join, types::I8);
                self.builder.switch_to_block(join);
                result
            }
            _ => {
                let word = self.word(node);
                self.builder.ins().icmp_imm_s(IntCC::NotEqual, word, 0)
            }
        }
    }

    /// Ends the current block by going to `yes` or `no`, which take no parameters.
    pub fn branch(&mut self, condition: &Node, yes: Block, no: Block) {
        match condition {
            Node::Not(operand) => self.branch(operand, no, yes),
            Node::And(left, right) | Node::Or(left, right) => {
                let undecided = self.builder.create_block();
                match condition {
                    Node::And(..) => self.branch(left, undecided, no),
                    _ => self.branch(left, yes, undecided),
                }
                self.builder.switch_to_block(undecided);
                self.branch(right, yes, no);
            }
            Node::Member(value, words) if as_mask(words).is_none() => {
                let value = self.word(value);
                let mut switch = Switch::new();
                words.iter().for_each(|&word| switch.set_entry(u128::from(word as u64), yes));
                switch.emit(&mut self.builder, value, no);
            }
            _ => {
                let flag = self.flag(condition);
                self.builder.ins().brif(flag, yes, &[], no, &[]);
            }
        }
    }

    /// Calls an `extern "C"` function of words that returns a word.
    pub fn call_back(&mut self, function: *const u8, arguments: &[Value]) -> Value {
        let mut signature = Signature::new(self.builder.func.signature.call_conv);
        signature.params = vec![AbiParam::new(types::I64); arguments.len()];
        signature.returns = vec![AbiParam::new(types::I64)];
        let signature = self.builder.import_signature(signature);
        let address = self.constant(function.expose_provenance() as i64);
        let call = self.builder.ins().call_indirect(signature, address, arguments);
        self.builder.inst_results(call)[0]
    }

    /// Leaves the function with a fault if the flag is set.
    pub fn fault_if(&mut self, flag: Value, site: (Operation, Site), operands: [Value; 2]) {
        self.referents.sites.push(site);
        let exit = *self.fault_exit.get_or_insert_with(|| {
            let exit = self.builder.create_block();
            for _ in 0..3 {
                self.builder.append_block_param(exit, types::I64);
            }
            exit
        });
        let [failed, onward] = [(); 2].map(|()| self.builder.create_block());
        self.builder.ins().brif(flag, failed, &[], onward, &[]);
        self.builder.set_cold_block(failed);
        self.builder.switch_to_block(failed);
        let site = self.constant(self.referents.sites.len() as i64);
        self.builder.ins().jump(exit, &[site.into(), operands[0].into(), operands[1].into()]);
        self.builder.switch_to_block(onward);
    }

    pub(super) fn finish(mut self) -> FunctionBuilder<'a> {
        if let Some(exit) = self.fault_exit {
            self.builder.set_cold_block(exit);
            self.builder.switch_to_block(exit);
            let offsets =
                [offset_of!(Context, site), offset_of!(Context, left), offset_of!(Context, right)];
            for (word, offset) in self.builder.block_params(exit).to_vec().into_iter().zip(offsets)
            {
                self.builder.ins().store(
                    MemFlagsData::trusted(),
                    word,
                    self.context,
                    offset as i32,
                );
            }
            let zero = self.constant(0);
            self.builder.ins().return_(&[zero]);
        }
        self.builder.seal_all_blocks();
        self.builder
    }
}

extern "C" fn apply_to_texts(
    context: &Context,
    operation: &TextOperation,
    left: i64,
    right: i64,
) -> i64 {
    operation.apply(left, right, context.texts)
}

/// Whether a node cannot fault, and costs less to evaluate than a branch around it might.
fn is_cheap(node: &Node) -> bool {
    const FEW: usize = 12;
    let is_plain = |node: &Node| !matches!(node, Node::Apply(..) | Node::Text(..) | Node::If(..));
    node.walk()
        .take(FEW + 1)
        .try_fold(0, |count, node| is_plain(node).then_some(count + 1))
        .is_some_and(|count| count <= FEW)
}

/// Sorted words that lie within 64 of the least, as that word and a bit for each.
fn as_mask(words: &[i64]) -> Option<(i64, i64)> {
    let least = words.first().copied().unwrap_or(0);
    let bit = |word: &i64| (word.abs_diff(least) < 64).then(|| 1_i64 << word.abs_diff(least));
    words.iter().try_fold(0, |mask, word| Some(mask | bit(word)?)).map(|mask| (least, mask))
}

fn conditions(comparison: Comparison) -> (IntCC, FloatCC) {
    match comparison {
        Comparison::Equal => (IntCC::Equal, FloatCC::Equal),
        Comparison::NotEqual => (IntCC::NotEqual, FloatCC::NotEqual),
        Comparison::Less => (IntCC::SignedLessThan, FloatCC::LessThan),
        Comparison::LessOrEqual => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
        Comparison::Greater => (IntCC::SignedGreaterThan, FloatCC::GreaterThan),
        Comparison::GreaterOrEqual => {
            (IntCC::SignedGreaterThanOrEqual, FloatCC::GreaterThanOrEqual)
        }
    }
}
