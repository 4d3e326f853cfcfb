//! The lines of a PlantUML diagram without comments, and after the simple part of its preprocessor:
//! included files, constants, and conditions on those.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{first_diagram, unclosed};
use crate::diagnostic::{Diagnostic, Span};
use crate::import::diagram::chart::Chart;
use crate::import::diagram::read::{File, Includes};
use crate::syntax::Text;

const HINT: &str = "import the output of `plantuml -preproc` instead";
/// A constant may be made of others, so its length is bounded.
const LONGEST_CONSTANT: usize = 1000;

#[derive(Default)]
pub(super) struct Preprocessor {
    pub lines: Vec<Text>,
    constants: FxHashMap<String, String>,
    /// The procedures, functions and macros that have been passed over.
    routines: FxHashSet<String>,
    /// For each open `!if`, whether its present branch is read, and whether any has been.
    conditions: Vec<(bool, bool)>,
}

impl Preprocessor {
    pub fn read(
        &mut self,
        file: File,
        includes: &mut Includes,
        chart: &mut Chart,
    ) -> Result<(), Diagnostic> {
        let diagram = first_diagram(file, |line| line.starts_with("@startuml"), chart);
        let mut lines = whole_lines(file, diagram.unwrap_or(file.text))?
            .into_iter()
            .filter(|it| !it.text.starts_with('@'));
        while let Some(Text { text, span }) = lines.next() {
            let Some(order) = text.strip_prefix('!') else {
                self.statement(&text, span, chart);
                continue;
            };
            let (word, rest) = order.split_at(
                order
                    .find(|it: char| !it.is_ascii_alphabetic() && it != '_')
                    .unwrap_or(order.len()),
            );
            let rest = rest.trim();
            match word {
                "if" | "ifdef" | "ifndef" | "elseif" | "else" | "endif" => {
                    self.branch(word, rest, span, chart)
                }
                "theme" | "pragma" | "option" | "startsub" | "endsub" | "log" | "assert" => {}
                _ if !self.is_reading() => {}
                "include" | "include_once" | "include_many" => {
                    match includes.read(file, rest.trim_matches('"'), span)? {
                        Some(document) => self.read(document.file(), includes, chart)?,
                        None => chart.leave_out(
                            span,
                            format!("there is no file `{rest}` beside this one, so it is left out"),
                            HINT,
                        ),
                    }
                }
                "procedure" | "function" | "unquoted" | "definelong" | "while" | "foreach" => {
                    self.routines.extend(routine(rest));
                    let is_end = |line: &Text| {
                        ["!endprocedure", "!endfunction", "!enddefinelong", "!endwhile", "!endfor"]
                            .contains(&&*line.text.replace(' ', ""))
                    };
                    if !rest.contains("!return") && !lines.any(|line| is_end(&line)) {
                        return Err(unclosed(span, &format!("!end{word}")));
                    }
                    chart.leave_out(span, format!("`!{word}` is not run, so it is left out"), HINT);
                }
                "undef" => _ = self.constants.remove(rest),
                _ if self.define(order) => {}
                _ => {
                    self.routines.extend(routine(rest));
                    chart.leave_out(span, "this line of the preprocessor is not run", HINT);
                }
            }
        }
        Ok(())
    }

    fn is_reading(&self) -> bool {
        self.conditions.iter().all(|&(is_read, _)| is_read)
    }

    fn statement(&mut self, text: &str, span: Span, chart: &mut Chart) {
        static CALL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^([$\w]+)\(.*\)$").unwrap());
        match CALL.captures(text) {
            _ if !self.is_reading() => {}
            Some(call) if self.routines.contains(&call[1]) || call[1].starts_with('$') => {
                chart.leave_out(
                    span,
                    format!("`{}` is not run, so what it draws is left out", &call[1]),
                    HINT,
                );
            }
            _ => self.lines.push(Text::new(self.expanded(text), span)),
        }
    }

    fn expanded(&self, text: &str) -> String {
        static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$?\w+").unwrap());
        WORD.replace_all(text, |word: &Captures| {
            self.constants.get(&word[0]).map_or(&word[0], String::as_str).to_owned()
        })
        .into_owned()
    }

    /// `!define NAME text` or `!$name = "text"`. Says whether it was one.
    fn define(&mut self, order: &str) -> bool {
        static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"^(?:define\s+(\w+)(?:\s+(.*))?|(?:global\s+)?(\$?\w+)\s*(\?)?=\s*(?:"([^"]*)"|'([^']*)'|(\$?[\w.]+)))$"#).unwrap()
        });
        let Some(found) = DEFINITION.captures(order) else { return false };
        let first = |groups: &[usize]| {
            groups.iter().find_map(|&group| found.get(group)).map_or("", |it| it.as_str())
        };
        let (name, value) = (first(&[1, 3]), self.expanded(first(&[2, 5, 6, 7])));
        let is_short = value.len() <= LONGEST_CONSTANT;
        if is_short && (found.get(4).is_none() || !self.constants.contains_key(name)) {
            self.constants.insert(name.to_owned(), value);
        }
        is_short
    }

    fn branch(&mut self, word: &str, condition: &str, span: Span, chart: &mut Chart) {
        let was_taken =
            !word.starts_with("if") && self.conditions.pop().is_some_and(|(_, any)| any);
        let holds = match word {
            "endif" => return,
            _ if was_taken || !self.is_reading() => false,
            "else" => true,
            "ifdef" | "ifndef" => self.constants.contains_key(condition) == (word == "ifdef"),
            _ => self.holds(condition).unwrap_or_else(|| {
                chart.assume(span, "this condition is taken to hold", HINT);
                true
            }),
        };
        self.conditions.push((holds, holds || was_taken));
    }

    /// For `A == B`, `A != B` and `A`, of constants.
    fn holds(&self, condition: &str) -> Option<bool> {
        static TEST: LazyLock<Regex> = LazyLock::new(|| {
            let operand = r#"(\$\w+|"[^"]*"|[0-9]+)"#;
            Regex::new(&format!(r"^\(?\s*{operand}\s*(?:([=!])=\s*{operand})?\s*\)?$")).unwrap()
        });
        let found = TEST.captures(condition)?;
        let value = |group: usize| match &found[group] {
            name if name.starts_with('$') => self.constants.get(name).map(String::as_str),
            literal => Some(literal.trim_matches('"')),
        };
        Some(match found.get(2) {
            Some(sign) => (value(1)? == value(3)?) == (sign.as_str() == "="),
            None => !matches!(value(1)?, "" | "0"),
        })
    }
}

/// The name before the brackets of a definition.
fn routine(head: &str) -> Option<String> {
    Some(head.split_once('(')?.0.split_whitespace().last()?.to_owned())
}

/// The lines that are not blank, without comments. One that ends in `\` goes on in the next.
fn whole_lines(file: File, text: &str) -> Result<Vec<Text>, Diagnostic> {
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"/'.*?'/").unwrap());
    let (mut lines, mut rest) = (Vec::new(), text.lines());
    while let Some(first) = rest.next() {
        let (mut line, span) = (first.trim().to_owned(), file.span_of(first.trim()));
        while line.ends_with('\\')
            && !line.ends_with(r"\\")
            && !line.starts_with('\'')
            && let Some(next) = rest.next()
        {
            line.pop();
            line += next.trim_end();
        }
        line = COMMENT.replace_all(&line, " ").into_owned();
        let opening = line.find("/'").filter(|&start| start == 0 || line[..start].ends_with(' '));
        if let Some(start) = opening.filter(|_| !line.starts_with('\'')) {
            let (_, after) =
                rest.find_map(|line| line.split_once("'/")).ok_or_else(|| unclosed(span, "'/"))?;
            line.replace_range(start.., after);
        }
        let line = line.trim();
        lines.extend((!line.is_empty() && !line.starts_with('\'')).then(|| Text::new(line, span)));
    }
    Ok(lines)
}
