//! What each module's names stand for.
//!
//! Each kind of thing has a namespace of its own. `use` passes on all that the used module sees,
//! and a module's own declaration hides one that it brings in.

use rustc_hash::{FxHashMap, FxHashSet};

use super::definition::Definition;
use super::{Checker, header};
use crate::diagnostic::{Code, Diagnostic, Span, listed, nearest};
use crate::model::{
    Action, ActionId, Enum, EnumId, Event, EventId, Log, LogId, Observation, ObservationId,
    Requirement, RequirementId, StrategyId, Tag, TagId, Type,
};
use crate::syntax::{self, Item, LogMember, Name, Node};

pub(super) const UNKNOWN_NAME: Code = Code::error("E0201");
pub(super) const DUPLICATE: Code = Code::error("E0202");
pub(super) const AMBIGUOUS: Code = Code::error("E0203");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Symbol {
    /// A type, an enum, a constant or a function: an index into the definitions.
    Definition(usize),
    Observation(ObservationId),
    Signal(crate::model::SignalId),
    Action(ActionId),
    Tag(TagId),
    Requirement(RequirementId),
    Strategy(StrategyId),
    Log(LogId),
    Event(EventId),
    /// A rule as written: an index into `rule_ids`.
    Rule(usize),
    Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Namespace {
    Type,
    /// Constants, observations and signals.
    Value,
    Function,
    Action,
    Tag,
    Strategy,
    Log,
    Event,
    Rule,
    /// Machines, factors and suites.
    Block,
}

impl Namespace {
    const ALL: [Self; 10] = [
        Self::Type,
        Self::Value,
        Self::Function,
        Self::Action,
        Self::Tag,
        Self::Strategy,
        Self::Log,
        Self::Event,
        Self::Rule,
        Self::Block,
    ];

    /// Its noun, and how one is declared.
    fn describe(self) -> (&'static str, &'static str) {
        match self {
            Self::Type => ("type", "type NAME = 0..=9"),
            Self::Value => ("value", "const NAME = 1"),
            Self::Function => ("function", "fn NAME(x: Int) -> Int = x"),
            Self::Action => ("action", "action NAME()"),
            Self::Tag => ("tag", "tag NAME"),
            Self::Strategy => ("strategy", "strategy NAME { … }"),
            Self::Log => ("log", "log NAME { … }"),
            Self::Event => ("event", "event NAME()"),
            Self::Rule => ("rule", "rule NAME { … }"),
            Self::Block => ("block", "machine NAME { … }"),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Declaration<'a> {
    pub module: usize,
    pub item: &'a Node<Item>,
    pub symbol: Symbol,
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub symbol: Symbol,
    pub span: Span,
    module: usize,
    /// Another declaration that a `use` brought in under the same name.
    rival: Option<Span>,
}

#[derive(Default)]
pub(super) struct Scope<'a> {
    names: [FxHashMap<&'a str, Entry>; Namespace::ALL.len()],
    /// This module, and those that it uses whole.
    pub modules: FxHashSet<usize>,
    /// The words that the parser skipped, any of which may have been declared there.
    skipped_words: FxHashSet<&'a str>,
    is_incomplete: bool,
}

impl<'a> Scope<'a> {
    pub fn get(&self, namespace: Namespace, name: &str) -> Option<Entry> {
        self.names[namespace as usize].get(name).copied()
    }

    pub fn names(&self, namespace: Namespace) -> impl Iterator<Item = &'a str> {
        self.names[namespace as usize].keys().copied()
    }

    pub fn symbols(&self, namespace: Namespace) -> impl Iterator<Item = Symbol> {
        self.names[namespace as usize].values().map(|entry| entry.symbol)
    }

    fn bring_in(&mut self, namespace: Namespace, name: &'a str, entry: Entry) {
        let known = self.names[namespace as usize].entry(name).or_insert(entry);
        if known.span != entry.span {
            known.rival = Some(entry.span);
        }
    }
}

pub(super) fn duplicate(noun: &str, name: &Name, first: Span) -> Diagnostic {
    let problem = DUPLICATE.at(name.span, format!("{noun} `{}` is given twice", name.text));
    problem.here("again here").label(first, "first here").hint("rename or remove one")
}

/// The events of a log, with those of its DBC files.
pub(super) fn log_events(
    members: &[Node<LogMember>],
) -> impl Iterator<Item = (&syntax::Event, &Option<String>)> {
    members.iter().flat_map(|member| match &member.kind {
        LogMember::Event(event) => vec![(event, &member.doc)],
        LogMember::Dbc { events, .. } => {
            events.iter().map(|event| (&event.kind, &event.doc)).collect()
        }
        _ => Vec::new(),
    })
}

impl<'a> Checker<'a> {
    /// Gives every item its id, so that the order of declarations is free.
    pub(super) fn declare_all(&mut self) {
        for (index, module) in self.loaded.modules.iter().enumerate() {
            self.module = index;
            self.open_scope();
            for item in &module.tree.items {
                if let Some(symbol) = self.declare_item(item) {
                    self.declarations.push(Declaration { module: index, item, symbol });
                }
            }
        }
    }

    fn open_scope(&mut self) {
        let module = &self.loaded.modules[self.module];
        let mut scope = Scope { is_incomplete: module.is_incomplete, ..Scope::default() };
        scope.modules.insert(self.module);
        for span in &module.tree.skipped {
            let text = &self.loaded.sources.get(span.source).text[span.range()];
            scope.skipped_words.extend(text.split(|next| !unicode_ident::is_xid_continue(next)));
            scope
                .skipped_words
                .extend(text.split(|next: char| next.is_whitespace() || "#`{},".contains(next)));
        }
        for import in &module.imports {
            let used = &self.scopes[import.module];
            scope.is_incomplete |= used.is_incomplete;
            scope.skipped_words.extend(&used.skipped_words);
            let mut found = None;
            for namespace in Namespace::ALL {
                for (&name, &entry) in &used.names[namespace as usize] {
                    if import.only.as_ref().is_none_or(|only| only.text == name) {
                        scope.bring_in(namespace, name, entry);
                        found = Some(entry.span);
                    }
                }
            }
            match (&import.only, found) {
                (None, _) => scope.modules.extend(&used.modules),
                (Some(only), Some(definition)) => self.mention(only.span, definition),
                (Some(only), None) => {
                    let names =
                        Namespace::ALL.into_iter().flat_map(|namespace| used.names(namespace));
                    let problem = unknown("name", only, names.collect(), None);
                    self.report(problem);
                    scope.is_incomplete = true;
                }
            }
        }
        self.scopes.push(scope);
    }

    fn declare_item(&mut self, item: &'a Node<Item>) -> Option<Symbol> {
        /// Adds a placeholder to one of the model's tables, and yields its index.
        fn add<T>(table: &mut Vec<T>, entry: T) -> usize {
            table.push(entry);
            table.len() - 1
        }
        let model = &mut self.model;
        let mut define = |id| {
            Symbol::Definition(add(&mut self.definitions, Definition::new(self.module, item, id)))
        };
        let (namespace, name, symbol) = match &item.kind {
            Item::Use(_) | Item::Cover(_) => return None,
            Item::Type { name, .. } | Item::Record { name, .. } => {
                (Namespace::Type, name, define(None))
            }
            Item::Constant { name, .. } => (Namespace::Value, name, define(None)),
            Item::Function(function) => (Namespace::Function, &function.name, define(None)),
            Item::Enum { name, .. } => {
                let id = add(
                    &mut model.enums,
                    Enum { header: header(name, item), variants: Vec::new() },
                );
                (Namespace::Type, name, define(Some(EnumId(id))))
            }
            Item::Action(syntax::Action { name, .. }) => {
                let id = add(
                    &mut model.actions,
                    Action { header: header(name, item), ..Action::default() },
                );
                (Namespace::Action, name, Symbol::Action(ActionId(id)))
            }
            Item::Observation { name, .. } => {
                let observation = Observation { header: header(name, item), declared: Type::ERROR };
                (
                    Namespace::Value,
                    name,
                    Symbol::Observation(ObservationId(add(&mut model.observations, observation))),
                )
            }
            Item::Signal(syntax::Signal { name, .. }) => {
                let id = add(&mut model.signals, super::signal::placeholder(header(name, item)));
                (Namespace::Value, name, Symbol::Signal(crate::model::SignalId(id)))
            }
            Item::Tag { name, .. } => {
                let id =
                    add(&mut model.tags, Tag { header: header(name, item), parents: Vec::new() });
                (Namespace::Tag, name, Symbol::Tag(TagId(id)))
            }
            Item::Requirement(syntax::Requirement { id: name, .. }) => {
                let requirement =
                    Requirement { header: header(name, item), ..Requirement::default() };
                let id = RequirementId(add(&mut model.requirements, requirement));
                let first = *self.requirement_ids.entry(&name.text).or_insert(id);
                if first != id {
                    self.report(duplicate("the id", name, self.model[first].header.span));
                }
                return Some(Symbol::Requirement(id));
            }
            Item::Strategy { name, .. } => (
                Namespace::Strategy,
                name,
                Symbol::Strategy(StrategyId(add(&mut model.strategies, header(name, item)))),
            ),
            Item::Machine { name, .. } | Item::Factors { name, .. } | Item::Suite { name, .. } => {
                (Namespace::Block, name, Symbol::Block)
            }
            Item::Log { name, members } => {
                let log = LogId(add(
                    &mut model.logs,
                    Log { header: header(name, item), ..Log::default() },
                ));
                for (event, doc) in log_events(members) {
                    let id = self.add_event(event, doc, Some(log));
                    self.model[log].events.push(id);
                    self.declare(Namespace::Event, &event.name, Symbol::Event(id));
                }
                (Namespace::Log, name, Symbol::Log(log))
            }
            Item::Event(event) => (
                Namespace::Event,
                &event.name,
                Symbol::Event(self.add_event(event, &item.doc, None)),
            ),
            Item::Rule(syntax::Rule { name, .. }) => {
                (Namespace::Rule, name, Symbol::Rule(add(&mut self.rule_ids, 0..0)))
            }
        };
        self.declare(namespace, name, symbol);
        Some(symbol)
    }

    fn add_event(
        &mut self,
        event: &syntax::Event,
        doc: &Option<String>,
        log: Option<LogId>,
    ) -> EventId {
        let header = crate::model::Header {
            name: event.name.text.clone(),
            span: event.name.span,
            doc: doc.clone(),
        };
        self.model.events.push(Event { header, log, ..Event::default() });
        EventId(self.model.events.len() - 1)
    }

    fn declare(&mut self, namespace: Namespace, name: &'a Name, symbol: Symbol) {
        match self.scope().get(namespace, &name.text) {
            Some(first) if first.module == self.module => {
                self.report(duplicate("the name", name, first.span))
            }
            _ => {
                let entry = Entry { symbol, span: name.span, module: self.module, rival: None };
                self.scopes[self.module].names[namespace as usize].insert(&name.text, entry);
            }
        }
    }

    pub(super) fn scope(&self) -> &Scope<'a> {
        &self.scopes[self.module]
    }

    /// Looks a name up as a use of it, and says nothing if it is not there.
    pub(super) fn find(&mut self, namespace: Namespace, name: &Name) -> Option<Symbol> {
        let entry = self.scope().get(namespace, &name.text)?;
        if let Some(rival) = entry.rival {
            let problem =
                AMBIGUOUS.at(name.span, format!("two used files declare `{}`", name.text));
            self.report(
                problem.label(entry.span, "one").label(rival, "the other").hint("rename one"),
            );
        }
        self.mention(name.span, entry.span);
        Some(entry.symbol)
    }

    pub(super) fn resolve(&mut self, namespace: Namespace, name: &Name) -> Option<Symbol> {
        let found = self.find(namespace, name);
        if found.is_none() {
            self.report_unknown_in(namespace, name, &[]);
        }
        found
    }

    /// Reports a name that is neither in a namespace nor among `others`.
    pub(super) fn report_unknown_in(&mut self, namespace: Namespace, name: &Name, others: &[&str]) {
        if self.may_be_lost(&name.text) {
            return;
        }
        let (noun, declaration) = namespace.describe();
        let candidates =
            self.affordable(self.scope().names(namespace).chain(others.iter().copied()));
        let elsewhere =
            Namespace::ALL.into_iter().find(|other| self.scope().get(*other, &name.text).is_some());
        let hint = match elsewhere {
            Some(other) => format!(
                "there is a{} {} of that name, but it cannot stand here",
                if matches!(other, Namespace::Action | Namespace::Event) { "n" } else { "" },
                other.describe().0
            ),
            None => format!("declare it, as in `{}`", declaration.replace("NAME", &name.text)),
        };
        let problem = unknown(noun, name, candidates, Some(hint));
        self.report(problem);
    }

    /// Reports a name that is not among `candidates`: states, inputs, fields and the like.
    pub(super) fn report_unknown<'c>(
        &mut self,
        noun: &str,
        name: &Name,
        candidates: impl Iterator<Item = &'c str>,
    ) {
        if !self.may_be_lost(&name.text) {
            self.report(unknown(noun, name, self.affordable(candidates), None));
        }
    }

    /// Suggestions cost names times mistakes, so they stop when both are many.
    pub(super) fn affordable<'c>(&self, candidates: impl Iterator<Item = &'c str>) -> Vec<&'c str> {
        candidates.take(if self.diagnostics.len() < 100 { usize::MAX } else { 0 }).collect()
    }

    /// Whether a word may have been declared in text that could not be parsed or loaded.
    pub(super) fn may_be_lost(&self, word: &str) -> bool {
        self.scope().is_incomplete || self.scope().skipped_words.contains(word)
    }

    pub(super) fn resolve_action(&mut self, name: &Name) -> Option<ActionId> {
        let Symbol::Action(id) = self.resolve(Namespace::Action, name)? else { return None };
        Some(id)
    }

    pub(super) fn resolve_tag(&mut self, name: &Name) -> Option<TagId> {
        let Symbol::Tag(id) = self.resolve(Namespace::Tag, name)? else { return None };
        Some(id)
    }

    pub(super) fn resolve_event(&mut self, name: &Name) -> Option<EventId> {
        let Symbol::Event(id) = self.resolve(Namespace::Event, name)? else { return None };
        Some(id)
    }

    pub(super) fn resolve_tags(&mut self, names: &[Name]) -> Vec<TagId> {
        names.iter().filter_map(|name| self.resolve_tag(name)).collect()
    }

    pub(super) fn find_requirement(&mut self, id: &Name) -> Option<RequirementId> {
        let found = *self.requirement_ids.get(id.text.as_str())?;
        self.mention(id.span, self.model[found].header.span);
        Some(found)
    }

    pub(super) fn unknown_requirement(&self, code: Code, id: &Name) -> Diagnostic {
        let problem = code.at(id.span, format!("there is no requirement `#{}`", id.text));
        match nearest(&id.text, self.affordable(self.requirement_ids.keys().copied())) {
            Some(meant) => {
                problem.fix(format!("did you mean `#{meant}`?"), id.span, format!("#{meant}"))
            }
            None => {
                problem.hint(format!("declare it: `requirement #{} {{ \"Its text.\" }}`", id.text))
            }
        }
    }

    pub(super) fn resolve_covers(&mut self, ids: &[Name]) -> Vec<RequirementId> {
        let mut covers = Vec::new();
        for id in ids {
            match self.find_requirement(id) {
                Some(found) if covers.contains(&found) => {}
                Some(found) => covers.push(found),
                None if self.may_be_lost(&id.text) => {}
                None => self.report(self.unknown_requirement(UNKNOWN_NAME, id)),
            }
        }
        covers
    }

    /// Reports each name that repeats an earlier one.
    pub(super) fn require_distinct<'n>(
        &mut self,
        noun: &str,
        names: impl IntoIterator<Item = &'n Name>,
    ) {
        let mut seen = FxHashMap::default();
        for name in names {
            if let Some(first) = seen.insert(name.text.as_str(), name.span) {
                self.report(duplicate(noun, name, first));
            }
        }
    }

    /// Reports a line that a block may hold once. `seen` holds those met so far.
    pub(super) fn require_once(
        &mut self,
        keyword: &'static str,
        span: Span,
        seen: &mut Vec<(&'static str, Span)>,
    ) {
        match seen.iter().find(|(earlier, _)| *earlier == keyword) {
            Some(&(_, first)) => {
                let problem =
                    DUPLICATE.at(span, format!("`{keyword}` is given twice")).here("again here");
                self.report(problem.label(first, "first here").hint("keep one, or join them"));
            }
            None => seen.push((keyword, span)),
        }
    }
}

fn unknown(noun: &str, name: &Name, mut candidates: Vec<&str>, hint: Option<String>) -> Diagnostic {
    candidates.sort_unstable();
    candidates.dedup();
    let hint = hint.unwrap_or_else(|| match candidates.len() {
        0 => "declare it first, or remove it".to_owned(),
        _ => format!("expected {}", listed(&candidates, "or")),
    });
    let problem = UNKNOWN_NAME.at(name.span, format!("unknown {noun} `{}`", name.text));
    problem.here("not found").suggest(name.span, &name.text, candidates, hint)
}
