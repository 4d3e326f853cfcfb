//! What the front end knows of one file and of those that it uses.

use std::path::{Path, PathBuf};

use lsp_types::Range;
use rustc_hash::FxHashMap;

use super::outline::{Declaration, Kind, Outline};
use super::{brackets, position};
use crate::api::Spec;
use crate::api::language::{self, Buffers, Compiled, Item, Located, LogMember, Name, Token, Use};
use crate::diagnostic::{SourceId, Span};
use crate::options::Options;

pub(super) struct Analysis {
    pub spec: Spec,
    /// The file itself.
    pub root: SourceId,
    pub outline: Outline,
    /// The file's own tokens, without comments.
    pub tokens: Vec<Located>,
    /// From each name, declared or used, to the name that declares it.
    pub definitions: FxHashMap<Span, Span>,
    /// From a declared name to its place in the outline.
    declared: FxHashMap<Span, usize>,
    /// From each name of a field that its record lacks, to the name of that record.
    pub unknown_fields: FxHashMap<Span, Span>,
    /// Where the file names other files.
    pub links: Vec<(Span, PathBuf)>,
}

impl Analysis {
    /// `None` if the file cannot be read.
    pub fn of(path: &Path, buffers: &Buffers, options: &Options) -> Option<Self> {
        let Compiled { spec, trees, mentions, unknown_fields } =
            Compiled::of(&[path.to_owned()], buffers, options);
        // A file is read before those that it uses, and finished after them.
        let (root, tree) = (SourceId::default(), trees.last()?);

        let text = &spec.sources.get(root).text;
        let mut tokens = language::tokens(text, root);
        tokens.retain(|(_, token, _)| *token != Token::Comment);

        let mut outline = Outline::default();
        trees.iter().flat_map(|tree| &tree.items).for_each(|item| outline.item(item));
        for generator in brackets::generators(&tokens) {
            let name = text[generator.name.clone()].trim_matches('`');
            let name = Name::new(name, Span::new(root, generator.name));
            outline.member(&name, Span::new(root, generator.clause));
        }
        let declared: FxHashMap<_, _> =
            outline.0.iter().map(|each| each.name.span).zip(0..).collect();
        let mut definitions: FxHashMap<_, _> = declared.keys().map(|&span| (span, span)).collect();
        // The parts of `order.gift` have mentions of their own.
        let is_one_token = |span: Span| {
            let at = tokens.partition_point(|token| token.0 < span.start as usize);
            span.source != root || tokens.get(at).is_some_and(|token| token.2 == span.end as usize)
        };
        for mention in mentions.iter().filter(|mention| is_one_token(mention.span)) {
            definitions.entry(mention.definition).or_insert(mention.definition);
            definitions.insert(mention.span, mention.definition);
        }

        // The checker leaves the ids after `refines` alone, as they may live in another document.
        let requirements = outline.0.iter().filter(|each| each.kind == Kind::Requirement);
        let ids: FxHashMap<_, _> =
            requirements.map(|each| (each.name.text.as_str(), each.name.span)).collect();
        for &(start, _, end) in tokens.iter().filter(|(_, token, _)| *token == Token::Id) {
            if let Some(&definition) = ids.get(&text[start + 1..end]) {
                definitions.entry(Span::new(root, start..end)).or_insert(definition);
            }
        }

        let mut links = Vec::new();
        for item in &tree.items {
            match &item.kind {
                Item::Use(Use::File(file)) => links.push(file),
                Item::Log { members, .. } => {
                    links.extend(members.iter().filter_map(|member| match &member.kind {
                        LogMember::Dbc { path, .. } => Some(path),
                        _ => None,
                    }))
                }
                _ => {}
            }
        }
        let folder = path.parent().unwrap_or(path);
        let links = links
            .iter()
            .map(|file| (file.span, position::canonical(&folder.join(&file.text))))
            .collect();
        let unknown_fields = unknown_fields.iter().map(|it| (it.span, it.definition)).collect();
        Some(Self { spec, root, outline, tokens, definitions, declared, unknown_fields, links })
    }

    pub fn text(&self) -> &str {
        &self.spec.sources.get(self.root).text
    }

    pub fn written(&self, span: Span) -> &str {
        self.spec.sources.get(span.source).text.get(span.range()).unwrap_or_default()
    }

    pub fn word(&self, &(start, _, end): &Located) -> &str {
        &self.text()[start..end]
    }

    pub fn range(&self, span: Span) -> Range {
        position::range(&self.spec.sources, span)
    }

    pub fn path(&self, source: SourceId) -> PathBuf {
        position::canonical(Path::new(&self.spec.sources.get(source).name))
    }

    /// The tokens that start before the cursor.
    pub fn before(&self, cursor: u32) -> &[Located] {
        &self.tokens[..self.tokens.partition_point(|&(start, ..)| start < cursor as usize)]
    }

    /// The known name that the cursor touches, and its definition.
    pub fn name_at(&self, cursor: u32) -> Option<(Span, Span)> {
        let near = self.before(cursor + 1).iter().rev().take(2);
        near.filter(|&&(.., end)| end >= cursor as usize).find_map(|&(start, _, end)| {
            let span = Span::new(self.root, start..end);
            Some((span, *self.definitions.get(&span)?))
        })
    }

    /// A factor that stands for an action's input is declared twice; this is the first time.
    pub fn origin(&self, definition: Span) -> Span {
        self.definitions.get(&definition).copied().unwrap_or(definition)
    }

    pub fn declaration(&self, name: Span) -> Option<&Declaration> {
        self.declared.get(&name).map(|&index| &self.outline.0[index])
    }

    /// The file's own declarations, each with its place in the outline. What a `for` names is left out.
    pub fn own(&self) -> impl Iterator<Item = (usize, &Declaration)> {
        let all = self.outline.0.iter().enumerate();
        all.filter(|(_, each)| each.name.span.source == self.root && each.kind != Kind::Member)
    }

    /// A declaration as written, without its block.
    pub fn heading(&self, declaration: &Declaration) -> &str {
        let written = self.written(declaration.extent);
        if !declaration.kind.has_block() {
            return written;
        }
        let mut tokens = language::tokens(written, self.root);
        tokens.retain(|(_, token, _)| *token != Token::Comment);
        let block = (0..tokens.len()).find(|&index| brackets::opens_block(&tokens[..=index]));
        written[..block.map_or(written.len(), |index| tokens[index].0)].trim_end()
    }
}
