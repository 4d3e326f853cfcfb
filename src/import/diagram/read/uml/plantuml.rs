//! PlantUML's state diagrams, after its `StateDiagram` and `quarkInContext`.
//!
//! It reads the lines three times: declarations and descriptions, then arrows, then notes. A plain
//! name means the one state that has it, or else a state of the open block. `A.X` is `X` in `A`.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::preprocessor::Preprocessor;
use super::{
    Drawing, history, markup, no_open_state, not_understood, part, unclosed, unclosed_state,
};
use crate::diagnostic::{Diagnostic, Span};
use crate::import::diagram::chart::{Chart, Edge, Kind, ROOT};
use crate::import::diagram::read::{DEEPEST, File, Includes, too_deep};
use crate::syntax::Text;

/// A state's name or a pseudo-state, and after it any stereotype.
const END: &str =
    r#"("[^"]+"|[^\s\[\]<>:"{}-]*\[[*Hh]+\]|[^\s\[\]<>:"{}-]+(?:-[\w.]+)*?)(?:\s*<<[^>]*>>)?"#;
const SHAFT: &str = r"-+(?:\[[^\]]*\])?(?i:up|down|left|right|do|le|ri|[udlr])?(?:\[[^\]]*\])?-*";

static ARROW: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(
        r"^{END}\s*((?:o\s*)??<{SHAFT}|x?{SHAFT}>)(?:[ox]\s)?\s*{END}\s*(?::(.*))?$"
    ))
    .unwrap()
});
static DESCRIPTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!(r"^{END}\s*(?::(.*))?$")).unwrap());
static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    let name = r#"("[^"]*"|[^\s"{}:<#\[]+)"#;
    let looks = r"(?:\s*(?:#[^\s{]+|\$\w+|<<[^>]*>>|\[\[[^\]]*\]\]))*";
    let ending = r"(?:(\{\s*\}|\{|(?i:begin))|:(.*))?";
    Regex::new(&format!(
        r"^(?i:(state|frame))\s+{name}(?:\s+(?i:as)\s+{name})?({looks})\s*{ending}$"
    ))
    .unwrap()
});

/// Commands about the look of the picture.
const LOOKS: &[&str] = &[
    "hide",
    "show",
    "skinparam",
    "skinparamlocked",
    "skin",
    "scale",
    "left",
    "right",
    "center",
    "top",
    "header",
    "footer",
    "set",
    "allowmixing",
    "allow_mixing",
    "url",
    "sprite",
    "page",
    "rotate",
    "minwidth",
    "restore",
];

enum Line<'a> {
    Declaration(Captures<'a>),
    Arrow(Captures<'a>),
    Description(Captures<'a>),
    /// With the name of the state that it is attached to.
    Note(Option<&'a str>, String),
    Divider,
    Close,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    States,
    Arrows,
    Notes,
}

struct Reader<'a> {
    drawing: Drawing,
    /// Each state by its block and its name, and all the states of each name.
    children: FxHashMap<(usize, &'a str), usize>,
    namesakes: FxHashMap<&'a str, Vec<usize>>,
    /// The names of notes and other things that are no states.
    remarks: FxHashSet<&'a str>,
    has_paths: bool,
    /// The region that each divider opens.
    regions: FxHashMap<usize, usize>,
    /// Each open block, and the state or region that its lines belong to.
    open: Vec<(usize, usize)>,
}

pub(in super::super) fn read(file: File, includes: &mut Includes) -> Result<Chart, Diagnostic> {
    let (mut drawing, mut text) = (Drawing::new(file), Preprocessor::default());
    text.read(file, includes, &mut drawing.chart)?;
    let (children, namesakes, remarks, regions, open) = Default::default();
    let mut reader =
        Reader { drawing, children, namesakes, remarks, has_paths: true, regions, open };
    let (mut lines, mut rest) = (Vec::new(), text.lines.iter());
    while let Some(line) = rest.next() {
        lines.extend(reader.classify(line, &mut rest)?.map(|kind| (kind, line.span)));
    }
    for pass in [Pass::States, Pass::Arrows, Pass::Notes] {
        for (number, (line, span)) in lines.iter().enumerate() {
            reader.follow(line, number, pass, *span)?;
        }
        if let Some(&(state, _)) = reader.open.last() {
            return Err(unclosed_state(reader.drawing.chart.states[state].span));
        }
    }
    Ok(reader.drawing.finish(true))
}

/// The lines up to one that is `end`, whatever its spaces.
fn until(rest: &mut std::slice::Iter<Text>, end: &str, span: Span) -> Result<String, Diagnostic> {
    let is_end =
        |line: &Text| line.text.replace(' ', "").eq_ignore_ascii_case(&end.replace(' ', ""));
    let count = rest.clone().position(is_end).ok_or_else(|| unclosed(span, end))?;
    let inside: Vec<_> = rest.take(count + 1).map(|line| line.text.as_str()).collect();
    Ok(inside[..count].join("\n"))
}

/// Passes over the block that a line opens, if it opens one.
fn skip_block(first: &Text, rest: &mut std::slice::Iter<Text>) -> Result<(), Diagnostic> {
    let nesting =
        |line: &Text| line.text.matches('{').count() as i64 - line.text.matches('}').count() as i64;
    let mut depth = if first.text.ends_with('{') { nesting(first) } else { 0 };
    while depth > 0 {
        depth += nesting(rest.next().ok_or_else(|| unclosed(first.span, "}"))?);
    }
    Ok(())
}

impl<'a> Reader<'a> {
    /// None for a line that says nothing of the states. The rest of a block is taken from `rest`.
    fn classify(
        &mut self,
        line: &'a Text,
        rest: &mut std::slice::Iter<'a, Text>,
    ) -> Result<Option<Line<'a>>, Diagnostic> {
        let (text, span) = (line.text.as_str(), line.span);
        let word = text
            .split(|it: char| it.is_whitespace() || matches!(it, ':' | '{'))
            .next()
            .unwrap_or_default();
        let (keyword, after) = (word.to_lowercase(), text[word.len()..].trim_start());
        let is_divider =
            text.len() > 1 && ['-', '|'].iter().any(|&sign| text.trim_matches(sign).is_empty());
        let chart = &mut self.drawing.chart;
        Ok(Some(match &*keyword {
            _ if is_divider => Line::Divider,
            _ if text == "}" || text.replace(' ', "").eq_ignore_ascii_case("endstate") => {
                Line::Close
            }
            _ if let Some(found) = ARROW.captures(text) => Line::Arrow(found),
            _ if let Some(found) = DECLARATION.captures(text) => Line::Declaration(found),
            // A state may have any of the words below as its name.
            _ if after.starts_with(':')
                && keyword != "title"
                && let Some(found) = DESCRIPTION.captures(text) =>
            {
                Line::Description(found)
            }
            "note" => self.note(after, span, rest)?,
            "title" | "caption" | "mainframe" if !after.is_empty() => {
                Line::Note(None, after.trim_start_matches(':').to_owned())
            }
            "title" | "caption" | "legend" => {
                Line::Note(None, until(rest, &format!("end {keyword}"), span)?)
            }
            "<style>" => return until(rest, "</style>", span).map(|_| None),
            "newpage" => {
                chart.leave_out(
                    span,
                    "only a diagram's first page is read",
                    "give each diagram its own file",
                );
                *rest = Default::default();
                return Ok(None);
            }
            "remove" => {
                chart.assume(
                    span,
                    "what this takes out of the picture stays in the machine",
                    "delete its lines instead",
                );
                return Ok(None);
            }
            "json" | "map" => {
                self.remarks.extend(after.trim_end_matches('{').split_whitespace().last());
                chart.leave_out(
                    span,
                    format!("this `{keyword}` block is left out"),
                    "give variables their first values on the start arrow",
                );
                return skip_block(line, rest).map(|()| None);
            }
            _ if LOOKS.contains(&&*keyword) => {
                let words: Vec<_> = text.split_whitespace().collect();
                self.has_paths &= !matches!(words[..], ["set", "separator" | "namespaceSeparator", sign] if sign != ".");
                if let [part @ ("header" | "footer")]
                | ["left" | "right" | "center", part @ ("header" | "footer")] = words[..]
                {
                    until(rest, &format!("end {part}"), span)?;
                }
                return skip_block(line, rest).map(|()| None);
            }
            _ if let Some(found) = DESCRIPTION.captures(text) => Line::Description(found),
            // A line without a head ties a note to a state.
            _ if text.split_whitespace().any(|word| self.remarks.contains(word))
                || text.contains(" .. ") =>
            {
                return Ok(None);
            }
            _ => return Err(not_understood(span)),
        }))
    }

    fn note(
        &mut self,
        after: &'a str,
        span: Span,
        rest: &mut std::slice::Iter<Text>,
    ) -> Result<Line<'a>, Diagnostic> {
        let (place, text) = match (
            after.strip_prefix('"').and_then(|it| it.rsplit_once('"')),
            after.split_once(':'),
        ) {
            (Some((text, place)), _) | (None, Some((place, text))) => (place, text.to_owned()),
            _ => (after, until(rest, if after.ends_with('{') { "}" } else { "end note" }, span)?),
        };
        let word_after =
            |mark: &str| place.split_whitespace().skip_while(|&word| word != mark).nth(1);
        self.remarks.extend(word_after("as"));
        Ok(Line::Note(word_after("of"), text))
    }

    fn scope(&self) -> usize {
        self.open.last().map_or(ROOT, |&(_, region)| region)
    }

    fn follow(
        &mut self,
        line: &Line<'a>,
        number: usize,
        pass: Pass,
        span: Span,
    ) -> Result<(), Diagnostic> {
        match (line, pass) {
            (Line::Close, _) => _ = self.open.pop().ok_or_else(|| no_open_state(span))?,
            (Line::Divider, _) => {
                let (state, _) = self
                    .open
                    .pop()
                    .filter(|&(state, _)| state != ROOT)
                    .ok_or_else(|| no_open_state(span))?;
                let region = *self
                    .regions
                    .entry(number)
                    .or_insert_with(|| self.drawing.add_region(state, span));
                self.open.push((state, region));
            }
            (Line::Declaration(found), _) => self.declare(found, pass, span)?,
            (Line::Description(found), Pass::States) => {
                let state = self.end(part(found, 1).unwrap_or_default(), Kind::Initial, span);
                self.drawing
                    .descriptions
                    .extend(part(found, 2).map(|text| (state, markup::plantuml(text), span)));
            }
            (Line::Arrow(found), Pass::Arrows) => self.arrow(found, span),
            (Line::Note(name, text), Pass::Notes) => {
                let state = name.and_then(|name| self.find(name.trim_matches('"'))).unwrap_or(ROOT);
                self.drawing.note(state, markup::plantuml(text));
            }
            _ => {}
        }
        Ok(())
    }

    fn declare(&mut self, found: &Captures<'a>, pass: Pass, span: Span) -> Result<(), Diagnostic> {
        let opens = part(found, 5).is_some_and(|opening| !opening.ends_with('}'));
        if found[1].eq_ignore_ascii_case("frame") {
            // A frame is only drawn around its states.
            self.open.extend(opens.then(|| self.open.last().copied().unwrap_or((ROOT, ROOT))));
            return Ok(());
        }
        let (name, title) = match (part(found, 2).unwrap_or_default(), part(found, 3)) {
            (name, Some(title)) if title.starts_with('"') => (name, title),
            (title, Some(name)) => (name, title),
            (name, None) => (name, ""),
        };
        let state = self.named(name, true, span);
        if pass == Pass::States {
            self.drawing.chart.states[state].span = span;
            self.drawing.note(state, markup::plantuml(title.trim_matches('"')));
            found[4].split(['<', '>']).for_each(|stereotype| self.drawing.mark(state, stereotype));
            self.drawing
                .descriptions
                .extend(part(found, 6).map(|text| (state, markup::plantuml(text), span)));
        } else if pass == Pass::Notes && !name.contains('.') {
            self.report_stranger(state, span);
        }
        self.open.extend(opens.then_some((state, state)));
        if self.open.len() > DEEPEST { Err(too_deep(span)) } else { Ok(()) }
    }

    /// Warns if a state that seems to be of the open block is not.
    fn report_stranger(&mut self, state: usize, span: Span) {
        let (scope, chart) = (self.scope(), &mut self.drawing.chart);
        if !chart.holds(scope, state) && chart.states[state].kind.is_real() {
            let name = &chart.states[state].name;
            let message = format!("for PlantUML, this `{name}` is the one outside the block");
            let hint = format!(
                "to have one inside, declare it as `state {}.{name}`",
                chart.states[scope].name
            );
            chart.assume(span, message, &hint);
        }
    }

    fn arrow(&mut self, found: &Captures<'a>, span: Span) {
        let ends = if found[2].ends_with('>') { [1, 3] } else { [3, 1] };
        let [source, target] = ends.map(|group| part(found, group).unwrap_or_default());
        if self.remarks.contains(source) || self.remarks.contains(target) {
            return;
        }
        let (source, target) =
            (self.end(source, Kind::Initial, span), self.end(target, Kind::Final, span));
        if self.drawing.chart.states[source].kind == Kind::Initial {
            self.report_stranger(target, span);
        }
        if !found[2].contains("hidden") {
            let label = markup::plantuml(part(found, 4).unwrap_or_default());
            self.drawing.arrows.push((Edge::new(source, target, span), label));
        }
    }

    /// The state at one end of an arrow. `[*]` is of the kind `star`.
    fn end(&mut self, written: &'a str, star: Kind, span: Span) -> usize {
        let scope = self.scope();
        let (owner, mark) = written.split_at(
            written.rfind('[').filter(|_| written.ends_with(']')).unwrap_or(written.len()),
        );
        match (owner, history(mark).or((mark == "[*]").then_some(star))) {
            ("", Some(kind)) => self.drawing.marker(scope, kind, span),
            (_, Some(kind)) => {
                let state = self.named(owner, false, span);
                self.drawing.history_of(state, kind, span)
            }
            _ if written.starts_with("==") => {
                let bar = self.named(written.trim_matches('='), false, span);
                self.drawing.mark(bar, "fork");
                bar
            }
            _ if scope != ROOT && self.drawing.chart.states[scope].name == written => scope,
            _ => self.named(written, false, span),
        }
    }

    /// The state that a plain name means, if there is one.
    fn find(&self, name: &str) -> Option<usize> {
        match self.namesakes.get(name).map(Vec::as_slice) {
            Some(&[only]) if only != self.scope() => Some(only),
            _ => self.children.get(&(self.scope(), name)).copied(),
        }
    }

    /// The state that a name means, made if need be. Only a declaration makes the states around it too.
    fn named(&mut self, written: &'a str, is_declared: bool, span: Span) -> usize {
        let (scope, name) = (self.scope(), written.trim_matches('"'));
        let path = name
            .split_once('.')
            .filter(|_| self.has_paths && name == written && name.matches('.').count() < DEEPEST);
        let outer = path.and_then(|(first, _)| match first {
            "" => Some(ROOT),
            _ => (self
                .children
                .get(&(ROOT, first))
                .or(self.children.get(&(scope, first)))
                .copied())
            .or_else(|| {
                if is_declared { Some(self.child(scope, first, span)) } else { self.find(first) }
            }),
        });
        match outer.zip(path) {
            Some((outer, (_, rest))) => {
                rest.split('.').fold(outer, |outer, part| self.child(outer, part, span))
            }
            None => self.find(name).unwrap_or_else(|| self.child(scope, name, span)),
        }
    }

    fn child(&mut self, outer: usize, name: &'a str, span: Span) -> usize {
        *self.children.entry((outer, name)).or_insert_with(|| {
            let state = self.drawing.chart.add(name, Kind::Normal, outer, span);
            self.namesakes.entry(name).or_default().push(state);
            state
        })
    }
}
