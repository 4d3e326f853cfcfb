//! Mermaid's state diagrams, after its `stateDiagram.jison` and `dataFetcher`.
//!
//! A name means one state in the whole diagram, which lies in the last block that mentions it.
//! A statement need not have a line of its own, and a label runs to the end of its line.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use rustc_hash::FxHashMap;

use super::{
    Drawing, first_diagram, history, markup, no_open_state, not_understood, part, unclosed,
    unclosed_state,
};
use crate::diagnostic::{Diagnostic, Span};
use crate::import::diagram::MALFORMED;
use crate::import::diagram::chart::{Chart, Edge, Kind, ROOT};
use crate::import::diagram::read::{DEEPEST, File, too_deep};

/// A state's name, and after it any style class. `%%` ends a name, and `@{` too.
const NAME: &str = r#"("[^"\n]+"|(?:[^\s:;{}<>%@-]|%[^\s%]|@[^\s{]|-\w)+)(?::::\w+(?:-\w+)*)?"#;

/// Declares a pattern for the start of what is left to read.
macro_rules! pattern {
    ($name:ident = $source:literal) => {
        static $name: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(&format!("^(?:{})", $source.replace("NAME", NAME))).unwrap()
        });
    };
}

pattern!(BLANK = r"(?:[\s;]+|(?s:%%\{.*?\}%%)|%%.*|#.*)*");
pattern!(HEADER = r"(?i:stateDiagram(?:-v2)?)");
pattern!(
    LOOKS = r"(?i:direction[ \t]+(?:tb|td|bt|rl|lr)|hide empty|(?:classDef|class|style|click|scale)[ \t]+[^\s:-]).*|NAME@\{[^}\n]*\}"
);
pattern!(CAPTION = r"(?i:acc(?:Title|Descr)\s*:|title[ \t]+\b)(.*)|(?i:accDescr)\s*\{([^}]*)\}");
pattern!(NOTE = r#"(?i:note\s+(?:left|right) of)\s+NAME[ \t]*(?::(.*))?"#);
pattern!(NOTE_END = r"(?is)(.*?)\n\s*end note\b");
pattern!(LOOSE_NOTE = r#"(?i:note)\s+"([^"]*)".*"#);
pattern!(
    STATE = r#"(?i:state)[ \t]+(?:"([^"]*)"\s*(?i:as)\s+)?NAME(?:[ \t]+as[ \t]+"([^"\n]*)")?[ \t]*(?:<<([^<>\n]*)>>|\[\[(\w+)\]\])?(\s*\{)?"#
);
pattern!(EMBEDDED = r"mermaid[ \t]+([^\s\[{]+).*\{[ \t\r]*\n");
pattern!(MENTION = r"NAME(?:\s*-+>\s*NAME)?");
pattern!(LABEL = r"[ \t]*:(.*)");
pattern!(DIVIDER = r"--+|\|\|");

struct Block {
    state: usize,
    /// The state itself, or the region that is being read.
    scope: usize,
    /// A divider that no statement has followed yet.
    divider: Option<Span>,
}

struct Reader<'a> {
    file: File<'a>,
    rest: &'a str,
    drawing: Drawing,
    ids: FxHashMap<&'a str, usize>,
    open: Vec<Block>,
    /// Each `state Name` that says nothing more, with its block. Mermaid passes over these.
    bare: Vec<(&'a str, usize, Span)>,
}

pub(in super::super) fn read(file: File) -> Result<Chart, Diagnostic> {
    let mut drawing = Drawing::new(file);
    let Some(rest) = first_diagram(file, |line| HEADER.is_match(line), &mut drawing.chart) else {
        let problem = MALFORMED.at(file.line(1), "this holds no Mermaid state diagram");
        return Err(problem.hint("one starts with `stateDiagram-v2`; other kinds are not read"));
    };
    let front_matter = file.text[..file.span_of(rest).start as usize].lines();
    for title in front_matter.filter_map(|line| line.strip_prefix("title:")) {
        drawing.note(ROOT, markup::mermaid(title));
    }
    let mut reader = Reader {
        file,
        rest,
        drawing,
        ids: FxHashMap::default(),
        open: Vec::new(),
        bare: Vec::new(),
    };
    reader.take(&HEADER);
    while reader.take(&BLANK).is_some() && !reader.rest.is_empty() {
        reader.statement()?;
    }
    if let Some(block) = reader.open.last() {
        return Err(unclosed_state(reader.drawing.chart.states[block.state].span));
    }
    reader.report_bare();
    Ok(reader.drawing.finish(false))
}

impl<'a> Reader<'a> {
    fn take(&mut self, pattern: &Regex) -> Option<Captures<'a>> {
        pattern.captures(self.rest).inspect(|found| self.rest = &self.rest[found[0].len()..])
    }

    fn line(&self) -> &'a str {
        self.rest.lines().next().unwrap_or(self.rest).trim_end()
    }

    fn scope(&mut self) -> usize {
        let Some(block) = self.open.last_mut() else { return ROOT };
        if let Some(span) = block.divider.take() {
            block.scope = self.drawing.add_region(block.state, span);
        }
        block.scope
    }

    fn statement(&mut self) -> Result<(), Diagnostic> {
        let span = self.file.span_of(self.line());
        if let Some(rest) = self.rest.strip_prefix('}') {
            self.rest = rest;
            self.open.pop().ok_or_else(|| no_open_state(span))?;
        } else if self.take(&LOOKS).is_some() {
        } else if let Some(found) = self.take(&CAPTION).or_else(|| self.take(&LOOSE_NOTE)) {
            self.drawing.note(
                ROOT,
                markup::mermaid(part(&found, 1).or(part(&found, 2)).unwrap_or_default()),
            );
        } else if let Some(found) = self.take(&NOTE) {
            let state = self.mention(part(&found, 1).unwrap_or_default(), Kind::Initial, span);
            let text = part(&found, 2).or_else(|| part(&self.take(&NOTE_END)?, 1));
            self.drawing
                .note(state, markup::mermaid(text.ok_or_else(|| unclosed(span, "end note"))?));
        } else if let Some(found) = self.take(&STATE) {
            self.declare(&found, span)?;
        } else if let Some(found) = self.take(&EMBEDDED) {
            self.mention(part(&found, 1).unwrap_or_default(), Kind::Initial, span);
            self.skip_block(span)?;
        } else if let Some(divider) =
            DIVIDER.find(self.rest).filter(|it| !self.rest[it.end()..].starts_with('>'))
        {
            self.rest = &self.rest[divider.end()..];
            self.open.last_mut().ok_or_else(|| no_open_state(span))?.divider = Some(span);
        } else {
            let found = self.take(&MENTION).ok_or_else(|| not_understood(span))?;
            let source = self.mention(part(&found, 1).unwrap_or_default(), Kind::Initial, span);
            let target = part(&found, 2).map(|name| self.mention(name, Kind::Final, span));
            match (target, self.label(span)) {
                (Some(target), label) => self
                    .drawing
                    .arrows
                    .push((Edge::new(source, target, span), label.unwrap_or_default())),
                (None, Some(text)) => self.drawing.descriptions.push((source, text, span)),
                (None, None) => {}
            }
        }
        Ok(())
    }

    /// The text after a colon. In Mermaid a `;` ends it, but people mean that only if an arrow follows.
    fn label(&mut self, span: Span) -> Option<String> {
        static NEXT_ARROW: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r";\s*[^\s;]+\s*-->").unwrap());
        let Some(text) = LABEL.captures(self.rest).and_then(|found| found.get(1)) else {
            if self.line().trim_start().starts_with(char::is_alphanumeric) {
                let hint = "write a name with no spaces, as in `state \"Long name\" as Name`, and a label after `:`";
                self.drawing.chart.assume(
                    span,
                    "Mermaid reads each word here as a state of its own",
                    hint,
                );
            }
            return None;
        };
        let length = NEXT_ARROW.find(text.as_str()).map_or(text.len(), |next| next.start());
        self.rest = &self.rest[text.start() + length..];
        Some(markup::mermaid(&text.as_str()[..length]).trim_end_matches(';').to_owned())
    }

    /// The state that a name means, which moves into the open block. `[*]` is of the kind `star`.
    fn mention(&mut self, name: &'a str, star: Kind, span: Span) -> usize {
        let scope = self.scope();
        let (owner, mark) = name.split_at(name.rfind('[').unwrap_or(name.len()));
        match (owner, history(mark).or((mark == "[*]").then_some(star))) {
            ("", Some(kind)) => return self.drawing.marker(scope, kind, span),
            (_, Some(kind @ Kind::History { .. })) => {
                let state = self.named(owner, scope, span);
                return self.drawing.history_of(state, kind, span);
            }
            _ => {}
        }
        let state = self.named(name, scope, span);
        if scope != ROOT && !self.drawing.chart.holds(state, scope) {
            self.drawing.chart.states[state].parent = scope;
        }
        state
    }

    fn named(&mut self, name: &'a str, scope: usize, span: Span) -> usize {
        let name = name.trim_matches('"');
        *self
            .ids
            .entry(name)
            .or_insert_with(|| self.drawing.chart.add(name, Kind::Normal, scope, span))
    }

    fn declare(&mut self, found: &Captures<'a>, span: Span) -> Result<(), Diagnostic> {
        let name = part(found, 2).unwrap_or_default();
        let (title, stereotype) =
            (part(found, 1).or(part(found, 3)), part(found, 4).or(part(found, 5)));
        let opens = found.get(6).is_some();
        let description = if opens { None } else { self.label(span) };
        if !opens && title.is_none() && stereotype.is_none() && description.is_none() {
            let scope = self.open.last().map_or(ROOT, |block| block.state);
            self.bare.push((name.trim_matches('"'), scope, span));
            return Ok(());
        }
        let state = self.mention(name, Kind::Initial, span);
        self.drawing.chart.states[state].span = span;
        self.drawing.note(state, markup::mermaid(title.unwrap_or_default()));
        self.drawing.mark(state, stereotype.unwrap_or_default());
        self.drawing.descriptions.extend(description.map(|text| (state, text, span)));
        self.open.extend(opens.then_some(Block { state, scope: state, divider: None }));
        if self.open.len() > DEEPEST { Err(too_deep(span)) } else { Ok(()) }
    }

    /// Passes over a diagram of any kind that is drawn inside a state.
    fn skip_block(&mut self, span: Span) -> Result<(), Diagnostic> {
        let mut depth = 1;
        let last = self.rest.lines().map(str::trim).find(|line| {
            depth += i32::from(line.ends_with('{')) - i32::from(line.starts_with('}'));
            depth == 0
        });
        let end = self.file.span_of(last.ok_or_else(|| unclosed(span, "}"))?).end
            - self.file.span_of(self.rest).start;
        self.rest = &self.rest[end as usize..];
        self.drawing.chart.leave_out(
            span,
            "the diagram inside this state is left out",
            "import it from a file of its own",
        );
        Ok(())
    }

    fn report_bare(&mut self) {
        let chart = &mut self.drawing.chart;
        for &(name, block, span) in &self.bare {
            let hint = format!("write `{name}` without `state`");
            match self.ids.get(name) {
                None => chart.leave_out(
                    span,
                    "Mermaid draws no state for this line alone, so it is left out",
                    &hint,
                ),
                Some(&state) if !chart.holds(block, state) => {
                    chart.assume(
                        span,
                        format!("for Mermaid, this line does not put `{name}` into the block"),
                        &hint,
                    );
                }
                Some(_) => {}
            }
        }
    }
}
