//! A file, its items, and the blocks that hold their members.

use std::mem::discriminant;

use unicode_width::UnicodeWidthStr;

use super::expressions::CLAUSE;
use super::layout::{Break, WIDTH, When};
use super::members::Member;
use super::writer::Writer;
use crate::syntax::{
    Action, Clause, Event, Function, Item, Module, NameRole, Node, Requirement, Rule, RuleMember,
    Use,
};

impl<'a> Writer<'a> {
    pub fn module(&mut self, module: &'a Module) {
        self.doc(module.doc.as_deref(), Break::level(When::Paragraph));
        self.members(&module.items, Break::level(When::Always));
    }

    fn members<T: Member>(&mut self, members: &'a [Node<T>], line: Break) {
        for (index, member) in members.iter().enumerate() {
            if index > 0 {
                let is_apart = self.is_imported() && T::stand_apart(&members[index - 1], member);
                self.split_members(if is_apart {
                    Break { when: When::Paragraph, ..line }
                } else {
                    line
                });
            } else if line.is_indented || !self.is_imported() {
                self.split(line);
            }
            self.doc(member.doc.as_deref(), Break { when: When::Always, ..line });
            self.group(|writer| member.kind.write(writer));
        }
    }

    pub fn block<T: Member>(&mut self, members: &'a [Node<T>]) {
        self.block_breaking(members, When::Always);
    }

    fn block_breaking<T: Member>(&mut self, members: &'a [Node<T>], when: When) {
        self.space().open_bracket("{");
        self.members(members, Break::indented(when));
        self.close_bracket("}", (!members.is_empty()).then_some(Break::level(when)));
    }

    pub fn optional_block<T: Member>(&mut self, members: &'a [Node<T>]) {
        if !members.is_empty() || !self.leave_out(&["{", "}"]) {
            self.block(members);
        }
    }

    fn function(&mut self, function: &'a Function) {
        self.keyword("fn").name(&function.name).fields(&function.parameters);
        self.space().keyword("->").declared(&function.result);
        self.space().words("=");
        self.split(Break::indented(When::Needed)).expression(&function.body);
    }

    fn action(&mut self, action: &'a Action) {
        const LINE: Break = Break::indented(When::Always);
        self.keyword("action").name(&action.name).fields(&action.inputs);
        if !action.outputs.is_empty() || !self.leave_out(&["->", "(", ")"]) {
            self.split(Break::indented(When::Helpful)).keyword("->").fields(&action.outputs);
        }
        self.listed(Break::indented(When::Needed), "raises", &action.raises, Self::name);
        if let Some(period) = &action.period {
            self.space().keyword("every").expression(period);
        }
        self.listed(LINE, "is", &action.tags, Self::name);
        self.listed(LINE, "needs", &action.needs, Self::name);
        for condition in &action.requires {
            self.split(LINE).keyword("require").expression(condition);
        }
    }

    fn requirement(&mut self, requirement: &'a Requirement) {
        const PART: Break = Break::indented(When::Needed);
        self.group(|writer| {
            writer.keyword("requirement").id(&requirement.id);
            writer.listed(PART, "for", requirement.action.as_slice(), Self::name);
            writer.listed(PART, "is", &requirement.tags, Self::name);
            writer.listed(PART, "refines", &requirement.refines, Self::id);
        });
        match &requirement.clauses[..] {
            [Node { kind: Clause::Text(_), .. }] => {
                self.block_breaking(&requirement.clauses, When::Together);
            }
            clauses => self.optional_block(clauses),
        }
    }

    pub fn event(&mut self, event: &'a Event) {
        self.keyword("event").name_as(&event.name, NameRole::Event).fields(&event.fields);
        if let Some(condition) = &event.condition {
            self.split(Break::indented(When::Needed)).keyword("when").expression(condition);
        }
    }

    fn rule(&mut self, rule: &'a Rule) {
        self.group(|writer| {
            writer.keyword(if rule.is_optional { "optional rule" } else { "rule" });
            writer.name_as(&rule.name, NameRole::Event);
            if let Some(each) = &rule.each {
                writer.split(CLAUSE).keyword("for").name(&each.name);
                writer.space().keyword("in").expression(&each.source);
                writer.clause("where", each.filter.as_ref());
            }
            writer.listed(CLAUSE, "per", rule.per.as_slice(), Self::name);
            writer.listed(CLAUSE, "group", rule.group.as_slice(), Self::name);
            writer.clause("priority", rule.priority.as_ref());
            writer.listed(CLAUSE, "covers", &rule.covers, Self::id);
        });
        match &rule.members[..] {
            [Node { kind: RuleMember::Follow(_), .. }] => {
                self.block_breaking(&rule.members, When::Together)
            }
            members => self.block(members),
        }
    }
}

impl Member for Item {
    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        match self {
            Self::Use(Use::Path(path)) => writer.keyword("use").path(path),
            Self::Use(Use::File(path)) => _ = writer.keyword("use").string(path),
            Self::Cover(criteria) => writer.keyword("cover").separated(criteria, Writer::name),
            Self::Type { name, definition } => {
                writer.keyword("type").name(name).space().keyword("=").declared(definition);
            }
            Self::Constant { name, declared, value } => {
                writer.keyword("const").name(name);
                if let Some(declared) = declared {
                    writer.keyword(":").declared(declared);
                }
                writer.assigned(Some(value));
            }
            Self::Function(function) => writer.function(function),
            Self::Enum { name, variants } => {
                writer.keyword("enum").name(name).space();
                writer.bracketed(["{", "}"], variants, When::Together, |writer, variant| {
                    writer.doc(variant.doc.as_deref(), Break::indented(When::Always));
                    writer.name(&variant.kind.name).assigned(variant.kind.code.as_ref());
                });
            }
            Self::Record { name, fields } => {
                writer.keyword("record").name(name).space().fields_in(["{", "}"], fields);
            }
            Self::Action(action) => writer.action(action),
            Self::Observation { name, declared } => writer.keyword("observe").typed(name, declared),
            Self::Tag { name, parents } => {
                writer.keyword("tag").name(name).listed(CLAUSE, "is", parents, Writer::name);
            }
            Self::Requirement(requirement) => writer.requirement(requirement),
            Self::Strategy { name, members } => {
                writer.keyword("strategy").name(name).block(members)
            }
            Self::Signal(signal) => {
                writer.keyword("signal").typed(&signal.name, &signal.declared);
                writer.space().keyword("for").name(&signal.action).space().words("=");
                writer.split(Break::indented(When::Needed)).expression(&signal.value);
            }
            Self::Machine { name, is_parallel, members } => {
                let keyword = if *is_parallel { "parallel machine" } else { "machine" };
                writer.keyword(keyword).name(name).block(members);
            }
            Self::Factors { name, action, members } => {
                writer.keyword("factors").name(name);
                if let Some(action) = action {
                    writer.space().keyword("for").name(action);
                }
                writer.block(members);
            }
            Self::Log { name, members } => writer.keyword("log").name(name).block(members),
            Self::Event(event) => writer.event(event),
            Self::Rule(rule) => writer.rule(rule),
            Self::Suite { name, tests } => writer.keyword("suite").string(name).block(tests),
        }
    }

    fn stand_apart(first: &Node<Self>, second: &Node<Self>) -> bool {
        discriminant(&first.kind) != discriminant(&second.kind) || is_tall(first) || is_tall(second)
    }
}

fn is_tall(item: &Node<Item>) -> bool {
    match &item.kind {
        Item::Requirement(requirement) => item.doc.is_some() || !is_one_line(requirement),
        Item::Strategy { .. }
        | Item::Machine { .. }
        | Item::Factors { .. }
        | Item::Log { .. }
        | Item::Rule(_)
        | Item::Suite { .. } => true,
        _ => false,
    }
}

fn is_one_line(requirement: &Requirement) -> bool {
    let Requirement { id, action, tags, refines, clauses } = requirement;
    match &clauses[..] {
        [] => true,
        [Node { kind: Clause::Text(text), .. }] => {
            let width = "requirement # { \"\" }".len() + id.text.width() + text.text.width();
            width <= WIDTH && action.is_none() && tags.is_empty() && refines.is_empty()
        }
        _ => false,
    }
}
