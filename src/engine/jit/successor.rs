//! A machine as one native successor function: every guard, assignment, range check and invariant,
//! in a loop over a batch of packed configurations. Its `auto` transitions make a second function.
//!
//! The code explains nothing. At a fault, a clash or a broken check it stops and says how far it
//! came, and the interpreter takes that configuration from there.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Value, types};
use cranelift_frontend::{Switch, Variable};

use super::calls::{Answer, Call, Change, Facts};
use super::code::{Code, Compiler, Context};
use super::translate::Translator;
use crate::diagnostic::Diagnostic;
use crate::engine::machine::{
    Automaton, Breach, Candidates, Field, Input, Label, Layout, Offer, RangeCheck, Update,
};
use crate::ir::{Node, Texts};
use crate::model::StateId;

/// Past this many offers that only change the state, they are looked up rather than compiled: a
/// learned protocol machine has tens of thousands.
const MOST_INLINE_JUMPS: usize = 64;
/// What a function returns when it has no room for another record.
const FULL: i64 = 1;

#[derive(Clone, Copy)]
pub(crate) enum Table {
    Steps,
    Autos,
}

/// Where the next configuration and the next record are. Only whole configurations move it.
#[repr(C)]
struct Cursor {
    source: *const u64,
    record: *mut u64,
}

pub(crate) struct Progress {
    /// Configurations whose records are all written.
    pub done: usize,
    /// Words of those records.
    pub written: usize,
    pub is_full: bool,
}

pub(crate) struct Successors {
    code: Code,
    width: usize,
    labels: usize,
    /// The code reads these by their addresses.
    _tables: Vec<Vec<i64>>,
}

impl Successors {
    pub fn compile(automaton: &Automaton) -> Result<Self, Diagnostic> {
        let (mut compiler, mut tables) = (Compiler::new()?, Vec::new());
        let facts = Facts::new(automaton);
        let mut functions = vec![(&automaton.steps, &automaton.invariants[..])];
        functions.extend(automaton.has_autos().then_some((&automaton.autos, &[][..])));
        for (offers, invariants) in functions {
            compiler.function(4, |translator, arguments| {
                let [stuck, full] = [(); 2].map(|()| translator.builder.create_block());
                let record = translator.builder.declare_var(types::I64);
                let (layout, tables, words) = (&automaton.layout, &mut tables, Vec::new());
                let [records_end, taken] = [arguments[2], arguments[3]];
                Function {
                    code: translator,
                    layout,
                    facts: &facts,
                    taken,
                    tables,
                    words,
                    state: StateId(0),
                    record,
                    records_end,
                    stuck,
                    full,
                }
                .batch(arguments[0], arguments[1], offers, invariants);
            })?;
        }
        let (width, labels) = (automaton.layout.width, automaton.label_count());
        Ok(Self { code: compiler.finish()?, width, labels, _tables: tables })
    }

    /// Writes a record for each step from each configuration: the target, and then the label.
    /// A step back to its own source may be omitted if its label is `taken`.
    #[inline]
    pub fn run(
        &self,
        table: Table,
        sources: &[u64],
        records: &mut [u64],
        taken: &[bool],
        texts: &Texts,
    ) -> Progress {
        type Native =
            extern "C" fn(&mut Context, &mut Cursor, *const u64, *const u64, *const bool) -> i64;
        let taken = taken[..self.labels].as_ptr();
        let sources = sources[..sources.len() - sources.len() % self.width].as_ptr_range();
        let room = records.len() - records.len() % (self.width + 1);
        let records = records[..room].as_mut_ptr_range();
        // SAFETY: `compile` gave the function this signature, and `self` keeps it and its tables
        // alive. Both ranges hold whole entries, and the code tests for their ends before each.
        // The table of jumps has a row for every value that the state's bits can take, and
        // `taken` has one for every label.
        let function =
            unsafe { std::mem::transmute::<*const u8, Native>(self.code.address(table as usize)) };
        let mut cursor = Cursor { source: sources.start, record: records.start };
        let returned =
            function(&mut Context::new(texts), &mut cursor, sources.end, records.end, taken);
        Progress {
            done: (cursor.source.addr() - sources.start.addr()) / (8 * self.width),
            written: (cursor.record.addr() - records.start.addr()) / 8,
            is_full: returned == FULL,
        }
    }
}

struct Function<'f, 'a> {
    code: &'f mut Translator<'a>,
    layout: &'f Layout,
    facts: &'f Facts,
    tables: &'f mut Vec<Vec<i64>>,
    /// The configuration at hand.
    words: Vec<Value>,
    /// Its state, while an offer is compiled.
    state: StateId,
    record: Variable,
    records_end: Value,
    /// The address of a byte for each label.
    taken: Value,
    stuck: Block,
    full: Block,
}

impl Function<'_, '_> {
    fn batch(&mut self, cursor: Value, end: Value, offers: &[Vec<Offer>], invariants: &[Node]) {
        let offsets = [offset_of!(Cursor, source), offset_of!(Cursor, record)];
        let [first, record] = offsets.map(|offset| self.load(cursor, offset));
        self.code.builder.def_var(self.record, record);
        let (head, source) = self.begin_loop(first);
        let record = self.code.builder.use_var(self.record);
        self.store(source, cursor, offsets[0]);
        self.store(record, cursor, offsets[1]);
        let finished = self.block();
        self.while_below(source, end, finished);

        self.words = (0..self.layout.width).map(|word| self.load(source, 8 * word)).collect();
        self.bind_variables();
        invariants
            .iter()
            .for_each(|invariant| self.unless(&self.facts.simplify(invariant), self.stuck));
        let state = self.read(self.layout.state);
        let jumps = offers.iter().flatten().filter_map(Offer::jump).count();
        let are_looked_up = jumps > MOST_INLINE_JUMPS;
        if are_looked_up {
            self.look_up_jumps(state, offers);
        }
        let compiled = offers.iter().enumerate().filter_map(|(state, offers)| {
            let skipped = offers.partition_point(|each| are_looked_up && each.jump().is_some());
            (skipped < offers.len()).then_some((state, (StateId(state), &offers[skipped..])))
        });
        let next = self.block();
        for (block, (state, offers)) in self.switch(state, compiled, next) {
            self.state = state;
            self.code.builder.switch_to_block(block);
            offers.iter().for_each(|offer| self.offer(offer));
            self.jump(next);
        }
        self.code.builder.switch_to_block(next);
        self.repeat(head, source, 8 * self.layout.width);

        for (exit, returned) in [(finished, 0), (self.stuck, 0), (self.full, FULL)] {
            self.code.builder.set_cold_block(exit);
            self.code.builder.switch_to_block(exit);
            let returned = self.code.constant(returned);
            self.code.builder.ins().return_(&[returned]);
        }
    }

    fn look_up_jumps(&mut self, state: Value, offers: &[Vec<Offer>]) {
        let (mut starts, mut jumps) = (vec![0], Vec::new());
        for state in 0..=self.layout.state.mask() as usize {
            let each = offers.get(state).into_iter().flatten().map_while(Offer::jump);
            jumps.extend(each.flat_map(|(label, target)| [label.into(), target.0 as i64]));
            starts.push(jumps.len() as i64);
        }
        let (row, done) = (self.entry(starts, state), self.block());
        let [first, end] = [0, 8].map(|offset| self.load(row, offset));
        let (head, index) = self.begin_loop(first);
        self.while_below(index, end, done);
        let jump = self.entry(jumps, index);
        let [label, target] = [0, 8].map(|offset| self.load(jump, offset));
        let mut words = self.words.clone();
        self.write(self.layout.state, &mut words, target);
        self.emit(&words, label, None);
        self.repeat(head, index, 2);
        self.code.builder.switch_to_block(done);
    }

    fn offer(&mut self, offer: &Offer) {
        let (done, first_input) = (self.block(), self.layout.variables.len());
        self.bind_variables();
        offer.precondition.iter().for_each(|condition| self.unless(condition, done));
        for (position, input) in offer.inputs.iter().enumerate() {
            if let Input::Given(node) = input {
                let word = self.code.word(node);
                self.code.bind(first_input + position, word);
            }
        }
        for call in self.facts.calls(offer) {
            let (exhausted, mut chosen) = (self.block(), offer.chosen());
            for (&word, (position, _)) in call.picked.iter().zip(&mut chosen) {
                let word = self.code.constant(word);
                self.code.bind(first_input + position, word);
            }
            let next = chosen.fold(exhausted, |outer, (position, each)| {
                self.choose(first_input + position, each, outer)
            });
            self.call(offer, &call, next);
            self.code.builder.switch_to_block(exhausted);
        }
        match offer.learnt.is_empty() {
            true => self.jump(done),
            false => self.learnt_calls(offer, done),
        }
        self.code.builder.switch_to_block(done);
    }

    fn call(&mut self, offer: &Offer, call: &Call, next: Block) {
        let first_free = self.layout.variables.len() + offer.inputs.len();
        call.requires.iter().for_each(|condition| self.unless(condition, next));
        call.levels.iter().for_each(|level| self.compete(level, first_free, next));
        self.jump(next);
    }

    fn learnt_calls(&mut self, offer: &Offer, done: Block) {
        let (words, next) = (offer.learnt.concat(), self.block());
        let [zero, end] = [0, words.len() as i64].map(|word| self.code.constant(word));
        let (head, index) = self.begin_loop(zero);
        self.while_below(index, end, done);
        let inputs = self.entry(words, index);
        for (position, _) in offer.chosen() {
            let word = self.load(inputs, 8 * position);
            self.code.bind(self.layout.variables.len() + position, word);
        }
        self.call(offer, &self.facts.call(offer, Vec::new()), next);
        self.code.builder.switch_to_block(next);
        self.repeat(head, index, offer.inputs.len());
    }

    /// Opens a loop that binds `slot` to each candidate, and returns the block that takes the next.
    fn choose(&mut self, slot: usize, candidates: &Candidates, exhausted: Block) -> Block {
        let Candidates { computed, constants, allowed, .. } = candidates;
        let zero = self.code.constant(0);
        let (head, index) = self.begin_loop(zero);
        let count = self.code.constant((computed.len() + constants.len()) as i64);
        self.while_below(index, count, exhausted);
        let [listed, body, next] = [(); 3].map(|()| self.block());
        let picked = self.code.builder.append_block_param(body, types::I64);
        for (block, node) in self.switch(index, computed.iter().enumerate(), listed) {
            self.code.builder.switch_to_block(block);
            let word = self.code.word(node);
            self.code.bind(slot, word);
            self.unless(allowed, next);
            self.code.builder.ins().jump(body, &[word.into()]);
        }
        self.code.builder.switch_to_block(listed);
        let position = self.code.builder.ins().iadd_imm_s(index, -(computed.len() as i64));
        let address = self.entry(constants.clone(), position);
        let word = self.load(address, 0);
        self.code.builder.ins().jump(body, &[word.into()]);
        self.code.builder.switch_to_block(next);
        self.repeat(head, index, 1);
        self.code.builder.switch_to_block(body);
        self.code.bind(slot, picked);
        next
    }

    /// Fires the one contender that is enabled and goes to `next`, or goes on if none is.
    fn compete(&mut self, level: &[Answer], first_free: usize, next: Block) {
        let undecided = self.block();
        let branches = if let [only] = level {
            let enabled = self.block();
            self.code.branch(&only.condition, enabled, undecided);
            vec![(enabled, only)]
        } else {
            let [mut enabled, mut winner] = [self.code.constant(0); 2];
            for (index, contender) in level.iter().enumerate() {
                let (holds, number) = (self.code.word(&contender.condition), index as i64 + 1);
                let number = self.code.constant(number);
                enabled = self.code.builder.ins().iadd(enabled, holds);
                winner = self.code.builder.ins().select(holds, number, winner);
            }
            let two = self.code.constant(2);
            self.while_below(enabled, two, self.stuck);
            self.switch(winner, (1..).zip(level), undecided)
        };
        for (block, contender) in branches {
            self.code.builder.switch_to_block(block);
            if let Some(change) = &contender.change {
                self.fire(contender.label, change, first_free, next);
            }
            self.jump(next);
        }
        self.code.builder.switch_to_block(undecided);
    }

    fn fire(&mut self, label: Label, change: &Change, first_free: usize, next: Block) {
        for (slot, step) in (first_free..).zip(&change.steps) {
            let word = self.code.word(step);
            self.code.bind(slot, word);
        }
        for RangeCheck { condition, breach } in &change.checks {
            let Breach::LeftOut(label) = *breach else {
                self.unless(condition, self.stuck);
                continue;
            };
            let [within, beyond] = [(); 2].map(|()| self.block());
            self.code.branch(condition, within, beyond);
            self.code.builder.switch_to_block(beyond);
            self.emit_unless_idle(&self.words.clone(), label);
            self.jump(next);
            self.code.builder.switch_to_block(within);
        }
        let mut words = self.words.clone();
        for Update { variable, value } in &change.writes {
            let new = self.code.word(value);
            self.layout.variables[*variable].iter().for_each(|&it| self.write(it, &mut words, new));
        }
        if change.target == self.state {
            return self.emit_unless_idle(&words, label);
        }
        let [target, label] =
            [change.target.0 as i64, label.into()].map(|it| self.code.constant(it));
        self.write(self.layout.state, &mut words, target);
        self.emit(&words, label, None);
    }

    /// Often half the steps lead back to their source, and they teach nothing once their label is taken.
    fn emit_unless_idle(&mut self, words: &[Value], label: Label) {
        let builder = &mut self.code.builder;
        let is_taken =
            builder.ins().uload8(types::I64, MemFlagsData::trusted(), self.taken, label as i32);
        let mut news = builder.ins().bxor_imm_u(is_taken, 1);
        for (&new, &old) in words.iter().zip(&self.words).filter(|(new, old)| new != old) {
            let difference = builder.ins().bxor(new, old);
            news = builder.ins().bor(news, difference);
        }
        let label = self.code.constant(label.into());
        self.emit(words, label, Some(news));
    }

    /// The record is written over by the next if `is_kept` is zero, which takes no branch.
    fn emit(&mut self, words: &[Value], label: Value, is_kept: Option<Value>) {
        let record = self.code.builder.use_var(self.record);
        self.while_below(record, self.records_end, self.full);
        for (index, &word) in words.iter().chain([&label]).enumerate() {
            self.store(word, record, 8 * index);
        }
        let builder = &mut self.code.builder;
        let past = builder.ins().iadd_imm_s(record, 8 * (words.len() as i64 + 1));
        let next = is_kept.map_or(past, |is_kept| builder.ins().select(is_kept, past, record));
        builder.def_var(self.record, next);
    }

    /// Cranelift drops what an offer does not read, and computes the rest where it is first used.
    fn bind_variables(&mut self) {
        for (slot, field) in self.layout.fields() {
            let word = self.read(field);
            self.code.bind(slot, word);
        }
    }

    fn read(&mut self, field: Field) -> Value {
        let builder = &mut self.code.builder;
        let shifted = builder.ins().ushr_imm_u(self.words[field.word], i64::from(field.shift));
        let index = builder.ins().band_imm_s(shifted, field.mask() as i64);
        let offset = builder.ins().imul_imm_s(index, field.step as i64);
        builder.ins().iadd_imm_s(offset, field.low)
    }

    fn write(&mut self, field: Field, words: &mut [Value], value: Value) {
        let step = self.code.constant(field.step as i64);
        let builder = &mut self.code.builder;
        let mut index = builder.ins().iadd_imm_s(value, field.low.wrapping_neg());
        if field.step > 1 {
            index = builder.ins().udiv(index, step);
        }
        let shifted = builder.ins().ishl_imm_u(index, i64::from(field.shift));
        let rest =
            builder.ins().band_imm_s(words[field.word], !(field.mask() << field.shift) as i64);
        words[field.word] = builder.ins().bor(rest, shifted);
    }

    /// The address of a word in a table, which from now on lives as long as the code.
    fn entry(&mut self, table: Vec<i64>, index: Value) -> Value {
        let base = self.code.constant(table.as_ptr().expose_provenance() as i64);
        self.tables.push(table);
        let offset = self.code.builder.ins().imul_imm_s(index, 8);
        self.code.builder.ins().iadd(base, offset)
    }

    /// Ends the block by going to a new block for each case, and returns those.
    fn switch<T>(
        &mut self,
        key: Value,
        cases: impl Iterator<Item = (usize, T)>,
        otherwise: Block,
    ) -> Vec<(Block, T)> {
        let (mut switch, mut blocks) = (Switch::new(), Vec::new());
        for (number, case) in cases {
            let block = self.block();
            switch.set_entry(number as u128, block);
            blocks.push((block, case));
        }
        switch.emit(&mut self.code.builder, key, otherwise);
        blocks
    }

    /// Returns the loop's head and its counter.
    fn begin_loop(&mut self, first: Value) -> (Block, Value) {
        let head = self.block();
        let counter = self.code.builder.append_block_param(head, types::I64);
        self.code.builder.ins().jump(head, &[first.into()]);
        self.code.builder.switch_to_block(head);
        (head, counter)
    }

    fn repeat(&mut self, head: Block, counter: Value, stride: usize) {
        let next = self.code.builder.ins().iadd_imm_s(counter, stride as i64);
        self.code.builder.ins().jump(head, &[next.into()]);
    }

    fn while_below(&mut self, value: Value, end: Value, otherwise: Block) {
        let onward = self.block();
        let is_below = self.code.builder.ins().icmp(IntCC::UnsignedLessThan, value, end);
        self.code.builder.ins().brif(is_below, onward, &[], otherwise, &[]);
        self.code.builder.switch_to_block(onward);
    }

    fn unless(&mut self, condition: &Node, otherwise: Block) {
        let onward = self.block();
        self.code.branch(condition, onward, otherwise);
        self.code.builder.switch_to_block(onward);
    }

    fn block(&mut self) -> Block {
        self.code.builder.create_block()
    }

    fn jump(&mut self, to: Block) {
        self.code.builder.ins().jump(to, &[]);
    }

    fn load(&mut self, base: Value, offset: usize) -> Value {
        self.code.builder.ins().load(types::I64, MemFlagsData::trusted(), base, offset as i32)
    }

    fn store(&mut self, word: Value, base: Value, offset: usize) {
        self.code.builder.ins().store(MemFlagsData::trusted(), word, base, offset as i32);
    }
}
