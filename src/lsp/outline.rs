//! What the syntax trees declare, as one flat list with parents.

use lsp_types::{CompletionItemKind, SymbolKind};

use crate::api::language::{
    Clause, Event, FactorsMember, Field, Item, LogMember, MachineMember, Name, NameRole, Node,
    Pattern, RuleMember, StrategyMember, Window,
};
use crate::diagnostic::Span;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Type,
    Constant,
    Function,
    Enum,
    Variant,
    Record,
    Action,
    Input,
    Output,
    Exception,
    /// What a `for` names.
    Member,
    Observation,
    Signal,
    Tag,
    Requirement,
    Strategy,
    Machine,
    State,
    Variable,
    Factors,
    Factor,
    Log,
    Event,
    Field,
    Rule,
    Binding,
    Suite,
    Test,
}

impl Kind {
    /// Which keywords its name may not be.
    pub fn role(self) -> NameRole {
        match self {
            Self::State => NameRole::State,
            Self::Event | Self::Rule | Self::Binding => NameRole::Event,
            Self::Action => NameRole::Trigger,
            _ => NameRole::Other,
        }
    }

    /// Whether it may end in a block of members.
    pub fn has_block(self) -> bool {
        use Kind::*;
        matches!(
            self,
            Requirement | Strategy | Machine | State | Factors | Log | Rule | Suite | Test
        )
    }

    /// How editors picture it: in outlines, among completions, and as a semantic token.
    pub fn looks(self) -> (SymbolKind, CompletionItemKind, &'static str) {
        use {CompletionItemKind as Item, SymbolKind as Symbol};
        match self {
            Self::Type | Self::Record => (Symbol::STRUCT, Item::STRUCT, "type"),
            Self::Exception => (Symbol::CLASS, Item::CLASS, "type"),
            Self::Enum => (Symbol::ENUM, Item::ENUM, "enum"),
            Self::Variant | Self::State => (Symbol::ENUM_MEMBER, Item::ENUM_MEMBER, "enumMember"),
            Self::Constant => (Symbol::CONSTANT, Item::CONSTANT, "variable"),
            Self::Function | Self::Rule | Self::Strategy => {
                (Symbol::FUNCTION, Item::FUNCTION, "function")
            }
            Self::Action | Self::Test => (Symbol::METHOD, Item::METHOD, "method"),
            Self::Input | Self::Binding | Self::Member => {
                (Symbol::VARIABLE, Item::VARIABLE, "parameter")
            }
            Self::Output | Self::Field | Self::Observation | Self::Signal => {
                (Symbol::FIELD, Item::FIELD, "property")
            }
            Self::Variable | Self::Factor => (Symbol::VARIABLE, Item::VARIABLE, "variable"),
            Self::Tag => (Symbol::INTERFACE, Item::INTERFACE, "interface"),
            Self::Requirement => (Symbol::KEY, Item::REFERENCE, "macro"),
            Self::Event => (Symbol::EVENT, Item::EVENT, "event"),
            Self::Machine | Self::Factors | Self::Log | Self::Suite => {
                (Symbol::MODULE, Item::MODULE, "namespace")
            }
        }
    }
}

pub(super) struct Declaration {
    pub name: Name,
    pub kind: Kind,
    pub extent: Span,
    /// Its doc comment and, of a requirement, its text.
    pub prose: Vec<String>,
    pub parent: Option<usize>,
    /// A binding's event, or the action that a requirement, a signal or a `factors` block is for.
    pub subject: Option<String>,
    /// Of a rule: the ids that it covers.
    pub covers: Vec<String>,
}

/// Each declaration is followed by those inside it.
#[derive(Default)]
pub(super) struct Outline(pub Vec<Declaration>);

impl Outline {
    /// The declarations inside one, at any depth.
    pub fn inside(&self, index: usize) -> impl Iterator<Item = (usize, &Declaration)> {
        let later = self.0[index + 1..].iter().zip(index + 1..).map(|(each, at)| (at, each));
        later.take_while(move |(_, each)| each.parent >= Some(index))
    }

    pub fn find(&self, kind: Kind, name: &str) -> Option<usize> {
        self.0.iter().rposition(|each| each.kind == kind && each.name.text == name)
    }

    fn add<T>(&mut self, name: &Name, kind: Kind, node: &Node<T>, parent: Option<usize>) -> usize {
        let index = self.0.len();
        self.0.push(Declaration {
            name: name.clone(),
            kind,
            extent: node.span.to(name.span),
            prose: node.doc.iter().cloned().collect(),
            parent,
            subject: None,
            covers: Vec::new(),
        });
        index
    }

    /// `clause` is `for name in source`.
    pub fn member(&mut self, name: &Name, clause: Span) {
        self.add(name, Kind::Member, &Node::new((), clause), None);
    }

    pub fn item(&mut self, item: &Node<Item>) {
        let mut add = |name, kind| self.add(name, kind, item, None);
        match &item.kind {
            Item::Use(_) | Item::Cover(_) => {}
            Item::Type { name, .. } => _ = add(name, Kind::Type),
            Item::Constant { name, .. } => _ = add(name, Kind::Constant),
            Item::Observation { name, .. } => _ = add(name, Kind::Observation),
            Item::Tag { name, .. } => _ = add(name, Kind::Tag),
            Item::Event(event) => self.event(event, item, None),
            Item::Function(function) => {
                let index = add(&function.name, Kind::Function);
                self.fields(&function.parameters, Kind::Input, index);
            }
            Item::Enum { name, variants } => {
                let index = add(name, Kind::Enum);
                for variant in variants {
                    self.add(&variant.kind.name, Kind::Variant, variant, Some(index));
                }
            }
            Item::Record { name, fields } => {
                let index = add(name, Kind::Record);
                self.fields(fields, Kind::Field, index);
            }
            Item::Action(action) => {
                let index = add(&action.name, Kind::Action);
                self.fields(&action.inputs, Kind::Input, index);
                self.fields(&action.outputs, Kind::Output, index);
                for name in &action.raises {
                    self.add(name, Kind::Exception, &Node::new((), name.span), Some(index));
                }
            }
            Item::Requirement(requirement) => {
                let index = add(&requirement.id, Kind::Requirement);
                self.0[index].subject = requirement.action.as_ref().map(|name| name.text.clone());
                for clause in &requirement.clauses {
                    if let Clause::Text(text) = &clause.kind {
                        self.0[index].prose.push(text.text.clone());
                    }
                }
            }
            Item::Strategy { name, members } => {
                let index = add(name, Kind::Strategy);
                for member in members {
                    if let StrategyMember::When { name, .. } = &member.kind {
                        self.add(name, Kind::Binding, member, Some(index));
                    }
                }
            }
            Item::Signal(signal) => {
                let index = add(&signal.name, Kind::Signal);
                self.0[index].subject = Some(signal.action.text.clone());
            }
            Item::Machine { name, members, .. } => {
                let index = add(name, Kind::Machine);
                self.machine(members, index);
            }
            Item::Factors { name, action, members } => {
                let index = add(name, Kind::Factors);
                self.0[index].subject = action.as_ref().map(|name| name.text.clone());
                for member in members {
                    if let FactorsMember::Factor { name, .. } = &member.kind {
                        self.add(name, Kind::Factor, member, Some(index));
                    }
                }
            }
            Item::Log { name, members } => {
                let index = Some(add(name, Kind::Log));
                for member in members {
                    match &member.kind {
                        LogMember::Event(event) => self.event(event, member, index),
                        LogMember::Dbc { events, .. } => {
                            events.iter().for_each(|event| self.event(&event.kind, event, index));
                        }
                        _ => {}
                    }
                }
            }
            Item::Rule(rule) => {
                let index = add(&rule.name, Kind::Rule);
                self.0[index].covers = rule.covers.iter().map(|id| id.text.clone()).collect();
                if let Some(each) = &rule.each {
                    self.add(
                        &each.name,
                        Kind::Binding,
                        &Node::new((), each.source.span),
                        Some(index),
                    );
                }
                rule.members.iter().for_each(|member| self.bindings(member, index));
            }
            Item::Suite { name, tests } => {
                let suite = add(name, Kind::Suite);
                for test in tests {
                    self.add(&test.kind.name, Kind::Test, test, Some(suite));
                }
            }
        }
    }

    fn fields(&mut self, fields: &[Node<Field>], kind: Kind, parent: usize) {
        for field in fields {
            self.add(&field.kind.name, kind, field, Some(parent));
        }
    }

    fn event<T>(&mut self, event: &Event, node: &Node<T>, parent: Option<usize>) {
        let index = self.add(&event.name, Kind::Event, node, parent);
        self.fields(&event.fields, Kind::Field, index);
    }

    fn machine(&mut self, members: &[Node<MachineMember>], parent: usize) {
        for member in members {
            match &member.kind {
                MachineMember::Variable { name, .. } => {
                    _ = self.add(name, Kind::Variable, member, Some(parent))
                }
                MachineMember::State(state) => {
                    let index = self.add(&state.name, Kind::State, member, Some(parent));
                    self.machine(&state.members, index);
                }
                _ => {}
            }
        }
    }

    fn bindings(&mut self, member: &Node<RuleMember>, rule: usize) {
        use RuleMember::*;
        let (pattern, until) = match &member.kind {
            Expect { pattern, window: Window::Until(end) }
            | Forbid { pattern, window: Window::Until(end) } => (pattern, Some(end)),
            Periodic { pattern, until, .. }
            | Expect { pattern, window: Window::After { until, .. } }
            | Forbid { pattern, window: Window::After { until, .. } } => {
                (pattern, until.as_deref())
            }
            When(pattern)
            | Expect { pattern, .. }
            | Forbid { pattern, .. }
            | Count { pattern, .. } => (pattern, None),
            Check(_) | Emit { .. } | Follow(_) => return,
        };
        for Pattern { name, event, .. } in std::iter::once(pattern).chain(until) {
            let Some(name) = name else { continue };
            let index = self.add(name, Kind::Binding, &Node::new((), event.span), Some(rule));
            self.0[index].subject = Some(event.text.clone());
        }
    }
}
