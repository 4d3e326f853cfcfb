//! The routines of logs and rules as native functions.
//!
//! Each takes the addresses of its four areas and of its output. It returns how many words it
//! pushed, or the complement of its reason for rejecting.

use std::slice::ChunksExact;

use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Value, types};
use cranelift_frontend::{Switch, Variable};

use super::code::{Code, Compiler, Context};
use super::translate::Translator;
use crate::diagnostic::Diagnostic;
use crate::engine::rules::{
    Area, Areas, Halt, KEY_MULTIPLIER, KEY_ROTATION, Statement, most_pushed, visit_nodes,
};
use crate::ir::{Node, Texts};

type Function =
    extern "C" fn(&mut Context, *const i64, *const i64, *const i64, *const i64, *mut i64) -> i64;

pub(crate) struct Matchers {
    code: Code,
    entries: Vec<Entry>,
}

struct Entry {
    function: Function,
    /// How many words of each area it may read.
    widths: [usize; 4],
    most_pushed: usize,
}

impl Matchers {
    pub fn compile(bodies: &[Vec<Statement>]) -> Result<Self, Diagnostic> {
        let mut compiler = Compiler::new()?;
        for body in bodies {
            compiler.function(5, |translator, arguments| {
                let cursor = translator.builder.declare_var(types::I64);
                translator.builder.def_var(cursor, arguments[4]);
                Routine { translator, areas: &arguments[..4], cursor }.body(body);
                let end = translator.builder.use_var(cursor);
                let bytes = translator.builder.ins().isub(end, arguments[4]);
                let words = translator.builder.ins().ushr_imm_u(bytes, 3);
                translator.builder.ins().return_(&[words]);
            })?;
        }
        let code = compiler.finish()?;
        let entry = |(index, body): (usize, &Vec<Statement>)| {
            let mut widths = [0; 4];
            visit_nodes(body, &mut |node| {
                if let Node::Slot(slot) = node {
                    let (area, index) = Area::locate(*slot);
                    widths[area] = widths[area].max(index + 1);
                }
            });
            // SAFETY: the function was given this signature above, and `code` is kept beside it.
            let function =
                unsafe { std::mem::transmute::<*const u8, Function>(code.address(index)) };
            Entry { function, widths, most_pushed: most_pushed(body) }
        };
        Ok(Self { entries: bodies.iter().enumerate().map(entry).collect(), code })
    }

    #[inline(always)]
    pub fn run(
        &self,
        routine: usize,
        areas: Areas,
        texts: &Texts,
        output: &mut [i64],
    ) -> Result<usize, Halt> {
        let Entry { function, widths, most_pushed } = &self.entries[routine];
        // The slicing proves that the function stays within each area and the output.
        let area = |index: usize| areas[index][..widths[index]].as_ptr();
        let output = output[..*most_pushed].as_mut_ptr();
        let mut context = Context::new(texts);
        let returned = function(&mut context, area(0), area(1), area(2), area(3), output);
        match self.code.outcome(returned, &context) {
            Ok(pushed @ 0..) => Ok(pushed as usize),
            Ok(reason) => Err(Halt::Rejected(!reason as usize)),
            Err(fault) => Err(Halt::Fault(fault)),
        }
    }

    #[inline(never)]
    pub fn run_while_plain(
        &self,
        routine: usize,
        rows: ChunksExact<i64>,
        texts: &Texts,
        output: &mut [i64],
    ) -> (usize, usize) {
        let Entry { function, widths: [width, 0, 0, 0], most_pushed } = self.entries[routine]
        else {
            return (0, 0);
        };
        let (mut context, none) = (Context::new(texts), std::ptr::null());
        let (mut done, mut pushed) = (0, 0);
        for row in rows {
            if row.len() < width || row[0] < 0 || output.len() < pushed + most_pushed {
                break;
            }
            let room = output.as_mut_ptr().wrapping_add(pushed);
            // A fault returns 0, so it too is left for `run` to meet again.
            let count @ 1.. = function(&mut context, row.as_ptr(), none, none, none, room) else {
                break;
            };
            (done, pushed) = (done + 1, pushed + count as usize);
        }
        (done, pushed)
    }
}

struct Routine<'a, 'b> {
    translator: &'a mut Translator<'b>,
    areas: &'a [Value],
    /// The address of the next word of the output.
    cursor: Variable,
}

impl Routine<'_, '_> {
    fn body(&mut self, body: &[Statement]) {
        for statement in body {
            statement.nodes().iter().for_each(|node| self.load_slots(node));
            match statement {
                Statement::Push(_) | Statement::PushKey(_) => self.push_key(statement.nodes()),
                Statement::PushLast { steps, count } => {
                    let words = self.translator.steps(steps);
                    words[words.len() - count..].iter().for_each(|&word| self.push(word));
                }
                Statement::If(condition, then, otherwise) => {
                    let [yes, no, join] = [(); 3].map(|()| self.translator.builder.create_block());
                    self.translator.branch(condition, yes, no);
                    if let [Statement::Reject(_)] = then[..] {
                        self.translator.builder.set_cold_block(yes);
                    }
                    self.branches([(yes, &then[..]), (no, otherwise)], join);
                }
                Statement::Switch(value, cases) => {
                    let value = self.translator.word(value);
                    let (join, mut switch) =
                        (self.translator.builder.create_block(), Switch::new());
                    let mut blocks = Vec::new();
                    for (word, body) in cases {
                        let block = self.translator.builder.create_block();
                        switch.set_entry(u128::from(*word as u64), block);
                        blocks.push((block, &body[..]));
                    }
                    switch.emit(&mut self.translator.builder, value, join);
                    self.branches(blocks, join);
                }
                Statement::Reject(reason) => {
                    let returned = self.translator.constant(!(*reason as i64));
                    self.translator.builder.ins().return_(&[returned]);
                    let unreachable = self.translator.builder.create_block();
                    self.translator.builder.switch_to_block(unreachable);
                }
            }
        }
    }

    fn branches<'s>(
        &mut self,
        branches: impl IntoIterator<Item = (Block, &'s [Statement])>,
        join: Block,
    ) {
        for (block, body) in branches {
            self.translator.builder.switch_to_block(block);
            self.body(body);
            self.translator.builder.ins().jump(join, &[]);
        }
        self.translator.builder.switch_to_block(join);
    }

    fn load_slots(&mut self, node: &Node) {
        let flags = MemFlagsData::trusted().with_readonly().with_can_move();
        for node in node.walk() {
            if let Node::Slot(slot) = *node {
                let (area, index) = Area::locate(slot);
                let instruction = self.translator.builder.ins();
                let word = instruction.load(types::I64, flags, self.areas[area], index as i32 * 8);
                self.translator.bind(slot, word);
            }
        }
    }

    fn push_key(&mut self, nodes: &[Node]) {
        let words: Vec<_> = nodes.iter().map(|node| self.translator.word(node)).collect();
        let builder = &mut self.translator.builder;
        let key = words.into_iter().reduce(|key, word| {
            let product = builder.ins().imul_imm_s(key, KEY_MULTIPLIER);
            let rotated = builder.ins().rotl_imm_u(product, i64::from(KEY_ROTATION));
            builder.ins().bxor(rotated, word)
        });
        let key = key.unwrap_or_else(|| builder.ins().iconst(types::I64, 0));
        self.push(key);
    }

    fn push(&mut self, word: Value) {
        let builder = &mut self.translator.builder;
        let address = builder.use_var(self.cursor);
        builder.ins().store(MemFlagsData::trusted(), word, address, 0);
        let next = builder.ins().iadd_imm_s(address, 8);
        builder.def_var(self.cursor, next);
    }
}
