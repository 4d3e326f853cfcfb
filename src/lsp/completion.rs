//! Completion. What is being typed seldom parses, so the context comes from the tokens before it.

use serde_json::{Value, json};

use super::analysis::Analysis;
use super::brackets;
use super::hover::open_call;
use super::outline::{Declaration, Kind};
use super::workspace::Workspace;
use crate::api::language::{COLLECTIONS, KEYWORDS, Located, SIGNATURES, Token};
use crate::diagnostic::Span;
use crate::options::{Criterion, Word};

#[derive(Default)]
struct Choices<'a> {
    declared: Vec<&'a Declaration>,
    words: Vec<&'static str>,
}

pub(super) fn complete(workspace: &Workspace, analysis: &Analysis, cursor: u32) -> Value {
    let mut before = analysis.before(cursor);
    let mut start = cursor as usize;
    if let [earlier @ .., last] = before
        && last.2 >= start
    {
        if matches!(last.1, Token::String | Token::Bytes) {
            return json!([]);
        }
        if analysis
            .word(last)
            .starts_with(|first: char| first.is_alphanumeric() || "_#`".contains(first))
        {
            (before, start) = (earlier, last.0);
        }
    }
    let gap = &analysis.text()[before.last().map_or(0, |last| last.2.min(start))..start];
    if gap.rsplit(['\n', '\r']).next().is_some_and(|line| line.contains("//"))
        || gap.rfind("/*") > gap.rfind("*/")
    {
        return json!([]);
    }
    start -= usize::from(gap.ends_with('#'));

    let item = analysis
        .own()
        .filter(|(_, each)| each.parent.is_none() && each.extent.start < cursor)
        .last();
    let context =
        Context { workspace, analysis, before, start, item: item.map(|(index, _)| index) };
    let choices = if analysis.text()[start..].starts_with('#') {
        context.all(&[Kind::Requirement])
    } else {
        context.choices()
    };
    let range = analysis.range(Span::new(analysis.root, start..cursor as usize));
    let mut seen = rustc_hash::FxHashSet::default();
    let declared = choices.declared.iter().map(|each| {
        let label = match each.kind {
            Kind::Requirement => format!("#{}", each.name.text),
            _ => crate::api::language::spell_name(&each.name.text, each.kind.role()).into_owned(),
        };
        (label, each.kind.looks().1, analysis.heading(each), each.prose.join("\n\n"))
    });
    let words = choices
        .words
        .iter()
        .map(|&word| (word.to_owned(), lsp_types::CompletionItemKind::KEYWORD, "", String::new()));
    let items = declared.chain(words).filter(|(label, ..)| seen.insert(label.clone()));
    items.map(|(label, kind, detail, prose)| {
        json!({"label": label, "kind": kind, "detail": detail, "documentation": prose, "textEdit": {"range": range, "newText": label}})
    }).collect()
}

struct Context<'a> {
    workspace: &'a Workspace,
    analysis: &'a Analysis,
    before: &'a [Located],
    /// Where the word that is being typed starts.
    start: usize,
    /// The item that the cursor is in, or follows.
    item: Option<usize>,
}

impl<'a> Context<'a> {
    fn choices(&self) -> Choices<'a> {
        use Token::*;
        let outline = &self.analysis.outline;
        let block = self.item.map(|item| outline.0[item].kind);
        let (in_machine, in_rule) = (block == Some(Kind::Machine), block == Some(Kind::Rule));
        let with = |words: &[&'static str], choices| Choices { words: words.to_vec(), ..choices };
        let call = open_call(self.analysis, self.before).filter(|call| call.argument.is_empty());
        let callee = call.map(|call| call.callee);
        let owner = |kind| outline.find(kind, callee?);
        if callee == Some("raised") && owner(Kind::Function).is_none() {
            return self.within(self.action(), &[Kind::Exception]);
        }
        if callee == Some("active") && owner(Kind::Function).is_none() {
            return self.within(self.item, &[Kind::State]);
        }
        // After `on` and `call` it is the action, and elsewhere a record of the same name.
        let is_called = matches!(self.before, [.., (_, On | Call, _), _, _]);
        let record = owner(Kind::Record).filter(|_| !is_called);
        if let Some(callee) = record.or(owner(Kind::Action)).or(owner(Kind::Event)) {
            return self.within(Some(callee), &[Kind::Input, Kind::Field]);
        }
        match self.before {
            [.., (_, Covers | Refines, _)] | [.., (_, Id, _), (_, Comma, _)] => {
                self.all(&[Kind::Requirement])
            }
            [.., (_, Arrow, _)] if in_machine => {
                with(&["same"], self.within(self.item, &[Kind::State]))
            }
            [.., (_, On, _)] => with(&["wait"], self.all(&[Kind::Action])),
            [.., (_, Do, _)] => self.within(self.item, &[Kind::Variable]),
            [.., (_, Strength, _), _, (_, For, _)] => self.within(self.item, &[Kind::Factor]),
            [.., (_, For, _)] if brackets::is_in_value(self.before) => Choices::default(),
            [.., (_, Raises, _)] => self.all(&[Kind::Exception]),
            [.., (_, Call | Needs | For, _)] => self.all(&[Kind::Action]),
            [.., (_, Is, _)] if !in_machine => self.all(&[Kind::Tag]),
            [.., (_, Parallel, _)] => with(&["state", "machine"], Choices::default()),
            [.., (_, Walk | Limit, _), _] if in_machine => with(&["steps"], Choices::default()),
            _ if self.lists_criteria() => {
                Choices { words: Criterion::words().collect(), ..Choices::default() }
            }
            [.., (_, Design, _)] => {
                Choices { words: crate::options::Design::words().collect(), ..Choices::default() }
            }
            [.., (_, Dot, _)] if let Some(record) = self.record() => {
                self.within(Some(record), &[Kind::Field])
            }
            [.., name, (_, Dot, _)] => self.members(name),
            [.., (_, When | Expect | Forbid | Earlier | Until | Of | Emit | Colon, _)]
                if in_rule =>
            {
                self.all(&[Kind::Event])
            }
            [.., name, (_, Equal | NotEqual | Colon | Assign, _)]
                if let Some(found) = self.enum_of(name) =>
            {
                self.within(Some(found), &[Kind::Variant])
            }
            _ => self.anything(),
        }
    }

    /// Whether the cursor follows `cover`, or `cover a, b,`.
    fn lists_criteria(&self) -> bool {
        let mut before = self.before;
        while let [earlier @ .., _, (_, Token::Comma, _)] = before {
            before = earlier;
        }
        matches!(before, [.., (_, Token::Cover, _)])
    }

    fn all(&self, kinds: &[Kind]) -> Choices<'a> {
        let declared = self.analysis.outline.0.iter().filter(|each| kinds.contains(&each.kind));
        Choices { declared: declared.collect(), words: Vec::new() }
    }

    fn within(&self, parent: Option<usize>, kinds: &[Kind]) -> Choices<'a> {
        let inside = parent.into_iter().flat_map(|parent| self.analysis.outline.inside(parent));
        let declared = inside.map(|(_, each)| each).filter(|each| kinds.contains(&each.kind));
        Choices { declared: declared.collect(), words: Vec::new() }
    }

    /// The record before the `.` at hand. The checker is asked, by giving it a field that no record has.
    fn record(&self) -> Option<usize> {
        const STRANGER: &str = "`?`";
        let Self { workspace, analysis, start, .. } = *self;
        analysis.outline.0.iter().find(|each| each.kind == Kind::Record)?;
        let (path, text) = (analysis.path(analysis.root), analysis.text());
        let rest = &text[start..];
        let after = rest.trim_start_matches(|next: char| next.is_alphanumeric() || next == '_');
        // What is typed may lack its closing brackets, or be the start of an assignment or a factor.
        let unclosed = brackets::closers(&analysis.tokens).replace('}', "");
        let closers = brackets::closers(self.before);
        let rests = ["", " = 0 ", ": Bool "];
        let endings = [after, &closers].map(|end| rests.map(|rest| format!("{rest}{end}")));
        let endings: Vec<_> = endings.into_iter().flatten().chain([unclosed + after]).collect();
        let name = endings.iter().find_map(|ending| {
            let mut buffers = workspace.buffers.clone();
            buffers.insert(path.clone(), format!("{}{STRANGER}{ending}", &text[..start]));
            let mended = Analysis::of(&path, &buffers, &workspace.options)?;
            let stranger = Span::new(mended.root, start..start + STRANGER.len());
            Some(mended.declaration(*mended.unknown_fields.get(&stranger)?)?.name.text.clone())
        })?;
        analysis.outline.find(Kind::Record, &name)
    }

    /// What else may follow `name.`
    fn members(&self, name: &Located) -> Choices<'a> {
        let (outline, name) = (&self.analysis.outline, self.analysis.word(name).trim_matches('`'));
        let bindings = self.within(self.item, &[Kind::Binding]).declared;
        let bound = bindings
            .iter()
            .find(|each| each.name.text == name)
            .and_then(|each| each.subject.as_deref());
        // The member that binds the name may be the very one that does not parse yet.
        let typed = self
            .before
            .windows(3)
            .rev()
            .find(|three| three[1].1 == Token::Colon && self.analysis.word(&three[0]) == name);
        let event = bound.or(typed.map(|three| self.analysis.word(&three[2])));
        let owner = event.and_then(|event| outline.find(Kind::Event, event));
        let owner = owner.or(outline.find(Kind::Enum, name)).or(outline.find(Kind::Action, name));
        self.within(owner, &[Kind::Field, Kind::Variant, Kind::Output])
    }

    /// The enum that `name` is declared with, if all that go by this name agree.
    fn enum_of(&self, name: &Located) -> Option<usize> {
        let (analysis, name) = (self.analysis, self.analysis.word(name));
        let namesakes = analysis.outline.0.iter().filter(|each| each.name.text == name);
        let mut enums = namesakes.map(|each| {
            let declared = analysis.heading(each).split_once(':')?.1.split(['=', '?']).next()?;
            analysis.outline.find(Kind::Enum, declared.trim())
        });
        let first = enums.next()?;
        enums.all(|other| other == first).then_some(first)?
    }

    /// The action whose call is in scope.
    fn action(&self) -> Option<usize> {
        let outline = &self.analysis.outline;
        let subject = self.item.and_then(|item| outline.0[item].subject.as_deref());
        let start = self.item.map_or(0, |item| outline.0[item].extent.start as usize);
        let pairs = self.before.windows(2).rev().take_while(|pair| pair[0].0 >= start);
        let called = pairs.into_iter().find(|pair| matches!(pair[0].1, Token::On | Token::Call));
        outline.find(Kind::Action, called.map(|pair| self.analysis.word(&pair[1])).or(subject)?)
    }

    /// What the `for` of each comprehension around the cursor names.
    fn generated(&self) -> Choices<'a> {
        let analysis = self.analysis;
        let around = brackets::generators(&analysis.tokens).into_iter().filter(|it| {
            it.scope.contains(&self.start)
                && !(it.clause.start..=it.clause.end).contains(&self.start)
        });
        let declared =
            around.filter_map(|it| analysis.declaration(Span::new(analysis.root, it.name)));
        Choices { declared: declared.collect(), words: Vec::new() }
    }

    fn anything(&self) -> Choices<'a> {
        use Kind::*;
        let groups = [
            self.generated(),
            self.within(self.item, &[Input, Output, State, Variable, Factor, Binding]),
            self.within(self.action(), &[Input, Output]),
            self.all(&[Type, Enum, Variant, Record, Constant, Function, Observation, Signal]),
        ];
        let builtins = SIGNATURES.iter().map(|(name, _)| *name);
        Choices {
            declared: groups.into_iter().flat_map(|group| group.declared).collect(),
            words: ["Bool", "Int", "Float", "String", "Duration", "none"]
                .into_iter()
                .chain(COLLECTIONS.iter().map(|collection| collection.name))
                .chain(builtins)
                .chain(KEYWORDS.iter().copied())
                .collect(),
        }
    }
}
