//! English and Korean sentences to a spec that compiles, with a warning for every guess.
//!
//! A document becomes sentences, each sentence a tree of clauses, the trees one cause-effect graph,
//! and the graph actions, requirements and rules.

mod conflicts;
mod deadlines;
mod document;
mod graph;
mod implication;
pub(crate) mod language;
mod layout;
mod passage;
mod spec;
mod variables;

use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

pub(crate) use graph::Graph;
pub(crate) use implication::{Effect, Formula, Implication};

use super::names::requirement_id;
use super::{Format, build, requirements};
use crate::diagnostic::{Code, Diagnostic, SourceId, Span, counted};
use crate::options::words;
use crate::syntax::{Clause, Item, Module, Name, Node, Requirement, Text};
use crate::text::Input;
use crate::text::names::Names;
use language::{Analysis, Doubt};
use passage::Passage;

const AMBIGUOUS: Code = Code::warning("W1001");
const GUESSED: Code = Code::warning("W1002");
const NOT_UNDERSTOOD: Code = Code::warning("W1003");
const UNREAD_CUE: Code = Code::warning("W1006");

/// Every demand for an effect is compared with every prohibition of it, so there are at most these.
const MOST_MENTIONS: usize = 200;

words! {
    pub(crate) enum Kind {
        Conditional = "conditional",
        /// It has a deadline, and no condition.
        Timed = "timed",
        Unconditional = "unconditional",
        NotUnderstood = "not-understood",
    }
}

pub(crate) struct Sentence {
    /// That of its requirement.
    pub id: String,
    pub passage: Passage,
    pub span: Span,
    pub analysis: Analysis,
    pub implications: Vec<Implication>,
    /// The graph's node for each clause that is a cause or an effect.
    pub nodes: Vec<Option<usize>>,
    pub warnings: Vec<Diagnostic>,
    /// Its requirement's place in the module of texts.
    item: usize,
}

impl Sentence {
    pub fn clauses(&self) -> Vec<&language::Clause> {
        self.analysis.tree.as_ref().map(language::Tree::clauses).unwrap_or_default()
    }

    /// Where a part of it stands in the file.
    pub fn place(&self, part: Range<usize>) -> Span {
        Span::new(self.span.source, self.passage.origin(part))
    }

    pub fn kind(&self) -> Kind {
        match self.analysis.tree {
            None => Kind::NotUnderstood,
            _ if !self.implications.is_empty() => Kind::Conditional,
            _ if self.clauses().iter().any(|clause| clause.deadline.is_some()) => Kind::Timed,
            _ => Kind::Unconditional,
        }
    }

    /// The words that may state a condition, and gave no part of the graph.
    pub fn unread_cues(&self) -> impl Iterator<Item = &str> {
        self.analysis.unread_cues.iter().map(|cue| &self.passage.text[cue.clone()])
    }

    fn all_warnings(&self) -> Vec<Diagnostic> {
        let mut warnings: Vec<_> =
            self.analysis.doubts.iter().map(|doubt| self.warning(doubt)).collect();
        let Some(first) = self.analysis.unread_cues.first() else { return warnings };
        let cues: IndexSet<_> = self.unread_cues().map(|cue| format!("`{cue}`")).collect();
        let cues = Vec::from_iter(cues).join(", ");
        match &mut warnings[..] {
            [only] if self.analysis.tree.is_none() => only.notes.push(format!("not read: {cues}")),
            _ => warnings.push(
                UNREAD_CUE
                    .at(self.place(first.clone()), format!("a condition may be lost at {cues}"))
                    .here("no cause was made of this")
                    .hint("if it states a condition, reword the sentence as \"if …, then …\""),
            ),
        }
        warnings
    }

    fn warning(&self, doubt: &Doubt) -> Diagnostic {
        match doubt.clone() {
            Doubt::Readings { span, taken, other } => AMBIGUOUS
                .at(self.place(span), "this can be read in two ways")
                .note(format!("read as: {taken}"))
                .note(format!("it may also mean: {other}"))
                .hint("group the clauses with brackets or \"either\", or write two sentences"),
            Doubt::Guess { span, what } => GUESSED
                .at(self.place(span), what)
                .hint("check the requirement, or reword the sentence as \"if …, then …\""),
            Doubt::NotUnderstood { span, why } => NOT_UNDERSTOOD
                .at(self.place(span), "this sentence stays text only")
                .here(why)
                .hint("reword it as \"if …, then …\", or write its `when` and `then` by hand"),
        }
    }
}

/// What was made of a document.
pub(crate) struct Reading {
    pub module: Module,
    pub sentences: Vec<Sentence>,
    pub graph: Graph,
}

impl Reading {
    pub fn count(&self, kind: Kind) -> usize {
        self.sentences.iter().filter(|sentence| sentence.kind() == kind).count()
    }

    pub fn with_unread_cues(&self) -> usize {
        self.sentences.iter().filter(|sentence| !sentence.analysis.unread_cues.is_empty()).count()
    }

    pub fn summary(&self) -> String {
        let analyses = self.sentences.iter().map(|sentence| &sentence.analysis);
        let warned = analyses.filter(|found| found.tree.is_some() && !found.doubts.is_empty());
        format!(
            "{}: {} conditional, {} timed, {} not conditional, {} not understood; {} ambiguous or guessed, {} with a cue that was not read",
            counted(self.sentences.len(), "sentence"),
            self.count(Kind::Conditional),
            self.count(Kind::Timed),
            self.count(Kind::Unconditional),
            self.count(Kind::NotUnderstood),
            warned.count(),
            self.with_unread_cues(),
        )
    }
}

pub(crate) fn import(input: &mut Input) -> Module {
    read(input).module
}

pub(crate) fn read(input: &mut Input) -> Reading {
    let (mut module, texts) = match Format::of(input.path) {
        Some(format @ (Format::Reqif | Format::Table)) => from_requirements(format, input),
        _ => from_document(input),
    };
    let analyse = |Unread { item, id, source, passage }| {
        let span = Span::new(source, Passage::origin(&passage, 0..0));
        let analysis = Analysis::of(&passage.text);
        let implications = analysis.tree.as_ref().map(Implication::all_of).unwrap_or_default();
        Sentence {
            id,
            passage,
            span,
            analysis,
            implications,
            nodes: Vec::new(),
            warnings: Vec::new(),
            item,
        }
    };
    let mut sentences = input.options.in_parallel(texts, analyse);
    limit_mentions(&mut sentences);
    for sentence in &mut sentences {
        sentence.warnings = sentence.all_warnings();
        input.diagnostics.extend(sentence.warnings.iter().cloned());
        let doc = &mut module.items[sentence.item].doc;
        for note in sentence.analysis.notes.iter().filter(|_| !sentence.implications.is_empty()) {
            *doc = Some(format!(
                "{}Note: {note}.",
                doc.take().map_or_else(String::new, |doc| doc + "\n")
            ));
        }
    }
    let graph = Graph::of(&mut sentences, input.diagnostics);
    spec::complete(&mut module, &input.stem(), &sentences, &graph, input.diagnostics);
    Reading { module, sentences, graph }
}

fn limit_mentions(sentences: &mut [Sentence]) {
    let mut mentions = FxHashMap::<_, usize>::default();
    for sentence in sentences {
        let (clauses, mut most) = (sentence.clauses(), 0);
        let meanings = sentence
            .implications
            .iter()
            .flat_map(Implication::effects)
            .map(|effect| &clauses[effect.leaf].meaning);
        for meaning in meanings.filter(|meaning| !meaning.is_local) {
            most = most
                .max(*mentions.entry(meaning.clone()).and_modify(|count| *count += 1).or_insert(1));
        }
        if most > MOST_MENTIONS {
            let (span, why) =
                (0..sentence.passage.text.len(), "200 earlier sentences have the same effect");
            (sentence.analysis.tree, sentence.analysis.doubts) =
                (None, vec![Doubt::NotUnderstood { span, why }]);
            sentence.implications.clear();
        }
    }
}

/// A sentence, and the requirement that it is of.
struct Unread {
    item: usize,
    id: String,
    source: SourceId,
    passage: Passage,
}

fn from_requirements(format: Format, input: &mut Input) -> (Module, Vec<Unread>) {
    let (module, mut texts) = (requirements::import(format, input), Vec::new());
    for (item, node) in module.items.iter().enumerate() {
        let Item::Requirement(Requirement { id, clauses, .. }) = &node.kind else { continue };
        let [Node { kind: Clause::Text(text), .. }] = &clauses[..] else { continue };
        // The text is not spelt in the file as it is here, so all of it has the place of the whole.
        for paragraph in document::paragraphs(layout::plain(&crate::text::uncoloured(&text.text))) {
            texts.extend(paragraph.passage.sentences().into_iter().map(|sentence| Unread {
                item,
                id: id.text.clone(),
                source: text.span.source,
                passage: sentence.placed_at(text.span.range()),
            }));
        }
    }
    (module, texts)
}

fn from_document(input: &mut Input) -> (Module, Vec<Unread>) {
    let (source, text) = input.text_after(|text| crate::text::uncoloured(text).into_owned());
    let is_markdown = input.path.extension().is_some_and(|found| {
        found.eq_ignore_ascii_case("md") || found.eq_ignore_ascii_case("markdown")
    });
    let paragraphs = document::paragraphs(if is_markdown {
        layout::markdown(&text)
    } else {
        layout::plain(&text)
    });
    for (start, format) in [("stateDiagram", "mermaid"), ("@startuml", "plantuml")] {
        if let Some(offset) = text.find(&format!("\n{start}")).map(|end| end + 1) {
            let span = Span::new(source, offset..offset + start.len());
            let problem = NOT_UNDERSTOOD.at(span, "this diagram is not prose, and is not read");
            input.diagnostics.push(problem.hint(format!("import it with `--from {format}`")));
        }
    }
    if paragraphs.is_empty() {
        let problem = requirements::no_requirements(input);
        input.diagnostics.push(problem.hint("write a sentence for each, outside any code block"));
    }
    let (mut module, mut texts, mut ids) = (Module::default(), Vec::new(), Names::default());
    let mut own_id = |id: &Passage| {
        let (wanted, span) = (requirement_id(&id.text), Span::new(source, id.origin(0..0)));
        let id = ids.fresh(&wanted);
        if id != wanted {
            input.diagnostics.push(
                GUESSED
                    .at(span, format!("this id is taken, so it becomes `#{id}`"))
                    .hint("give each requirement an id of its own"),
            );
        }
        id
    };
    let given: Vec<_> =
        paragraphs.iter().map(|paragraph| paragraph.id.as_ref().map(&mut own_id)).collect();
    let (mut unnamed, mut section) = (0, None);
    for (paragraph, given) in paragraphs.iter().zip(given) {
        let sentences = paragraph.passage.sentences();
        for group in sentences.chunks(if given.is_some() { sentences.len().max(1) } else { 1 }) {
            unnamed += usize::from(given.is_none());
            let id = given.clone().unwrap_or_else(|| ids.fresh(format!("R{unnamed}")));
            let whole = if given.is_some() { &paragraph.passage } else { &group[0] };
            let (item, span) = (module.items.len(), Span::new(source, whole.origin(0..0)));
            texts.extend(group.iter().map(|sentence| Unread {
                item,
                id: id.clone(),
                source,
                passage: sentence.clone(),
            }));
            let clauses = vec![Node::new(Clause::Text(Text::new(&whole.text, span)), span)];
            let requirement = Requirement {
                id: Name::new(id, span),
                action: None,
                tags: Vec::new(),
                refines: Vec::new(),
                clauses,
            };
            let doc = paragraph
                .section
                .clone()
                .filter(|title| section.replace(title.clone()).as_ref() != Some(title));
            module.items.push(build::documented(Item::Requirement(requirement), doc, span));
        }
    }
    (module, texts)
}
