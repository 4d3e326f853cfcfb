//! Syntax trees to a model: names and types.
//!
//! Checking goes on after an error. What is wrong becomes an error node or the error type, which
//! agree with everything, so each mistake is reported once.

mod action;
mod bound;
mod builtin;
mod choice;
mod collection;
mod comprehension;
mod definition;
mod environment;
mod expression;
mod factors;
mod family;
mod frames;
mod levels;
mod literal;
mod log;
mod lookback;
mod machine;
mod operator;
mod order;
mod per;
mod raises;
mod requirement;
mod rule;
mod scope;
mod signal;
mod standing;
mod states;
mod step;
mod strategy;
mod structure;
mod temporal;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostic::{Diagnostic, Span};
use crate::load::Loaded;
use crate::model::{ActionId, EventId, Header, Model, RecordId, RequirementId};
use crate::options::Options;
use crate::syntax::{Item, Name, NamedValue, Node};

pub(crate) use builtin::SIGNATURES;
use definition::Definition;
use scope::{Declaration, Scope, Symbol};
pub(crate) use structure::COLLECTIONS;

/// A name where it is used, and where it is declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Mention {
    pub span: Span,
    pub definition: Span,
}

pub(crate) struct Checked {
    pub model: Model,
    pub mentions: Vec<Mention>,
    /// Each name that was sought among a record's fields in vain.
    pub unknown_fields: Vec<(Span, RecordId)>,
}

struct Checker<'a> {
    loaded: &'a Loaded,
    options: &'a Options,
    model: Model,
    diagnostics: Vec<Diagnostic>,
    mentions: Vec<Mention>,
    unknown_fields: Vec<(Span, RecordId)>,
    /// The module whose names are in scope.
    module: usize,
    scopes: Vec<Scope<'a>>,
    /// Every item but `use` and `cover`, in order.
    declarations: Vec<Declaration<'a>>,
    /// Types, constants and functions, each checked when first needed.
    definitions: Vec<Definition<'a>>,
    /// For each rule as written, the indices of the model's rules that it stands for.
    rule_ids: Vec<std::ops::Range<usize>>,
    /// For a DBC message and one of its fields, the names of that signal's values.
    value_tables: FxHashMap<(EventId, usize), Arc<[NamedValue]>>,
    /// Ids are shared by all modules, as they are in a traceability matrix.
    requirement_ids: FxHashMap<&'a str, RequirementId>,
    /// The inputs of which some requirement asks `valid`.
    probed_inputs: FxHashSet<(ActionId, usize)>,
    call_lines: Vec<log::CallLine>,
    /// For each machine so far.
    choices: Vec<choice::Choices>,
    /// How deep the checking of expressions has recursed, through definitions too.
    depth: u32,
    /// Operations that inlining has added.
    inlined: u64,
}

pub(crate) fn check(
    loaded: &Loaded,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Checked {
    let mut checker = Checker {
        loaded,
        options,
        model: Model::default(),
        diagnostics: Vec::new(),
        mentions: Vec::new(),
        unknown_fields: Vec::new(),
        module: 0,
        scopes: Vec::new(),
        declarations: Vec::new(),
        definitions: Vec::new(),
        rule_ids: Vec::new(),
        value_tables: FxHashMap::default(),
        requirement_ids: FxHashMap::default(),
        probed_inputs: FxHashSet::default(),
        call_lines: Vec::new(),
        choices: Vec::new(),
        depth: 0,
        inlined: 0,
    };
    checker.declare_all();
    checker.check_covers();
    checker.check_definitions();
    checker.check_vocabulary();
    checker.check_signals();
    checker.check_events();
    checker.check_rules();
    checker.check_requirements();
    checker.apply_strategies();
    checker.each(|checker, item, _| match &item.kind {
        Item::Machine { name, is_parallel, members } => {
            checker.check_machine(header(name, item), *is_parallel, members)
        }
        Item::Factors { name, action, members } => {
            checker.check_factors(header(name, item), action.as_ref(), members)
        }
        Item::Suite { name, tests } => checker.check_suite(header(name, item), tests),
        _ => {}
    });
    checker.finish_signals();
    checker.finish_choices();
    checker.check_follows();

    // What was parsed around a syntax error is a guess, and its mistakes are echoes.
    let line = |span: Span| (span.source, loaded.sources.line(span));
    let skipped = loaded.modules.iter().flat_map(|module| &module.tree.skipped);
    let broken: FxHashSet<_> =
        skipped.flat_map(|&span| [line(span), line(Span { start: span.end, ..span })]).collect();
    let is_echo = |found: &Diagnostic| {
        !broken.is_empty() && found.span().is_some_and(|span| broken.contains(&line(span)))
    };
    diagnostics.extend(checker.diagnostics.into_iter().filter(|found| !is_echo(found)));
    Checked {
        model: checker.model,
        mentions: checker.mentions,
        unknown_fields: checker.unknown_fields,
    }
}

fn header<T>(name: &Name, node: &Node<T>) -> Header {
    Header { name: name.text.clone(), span: name.span, doc: node.doc.clone() }
}

impl<'a> Checker<'a> {
    fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    fn mention(&mut self, span: Span, definition: Span) {
        self.mentions.push(Mention { span, definition });
    }

    /// Visits every item, with its module's names in scope.
    fn each(&mut self, mut visit: impl FnMut(&mut Self, &'a Node<Item>, Symbol)) {
        for index in 0..self.declarations.len() {
            let Declaration { module, item, symbol } = self.declarations[index];
            self.module = module;
            visit(self, item, symbol);
        }
    }
}
