//! A problem as data: a stable code, a message, labelled spans, notes and hints.
//!
//! Each stage declares its codes beside the check that raises them. Messages are short and
//! lower-case, and a hint proposes the repair.

mod render;
mod source;
mod suggest;
mod undecided;

pub(crate) use render::{describe, render_json, render_text};
pub(crate) use source::{Origin, SourceId, Sources, Span};
pub(crate) use suggest::{counted, listed, nearest, reason};
pub(crate) use undecided::Tally;
pub use undecided::Undecided;

/// How much a diagnostic matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// Worth a look; the job was done.
    Warning,
    /// A mistake in the input.
    Error,
    /// The job could not be done: an unreadable file, wrong usage or a limit.
    Failure,
}

/// The stable identity of a kind of problem, such as `E0201`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Code {
    pub name: &'static str,
    pub severity: Severity,
    /// Set for a warning that keeps a job from passing until its kind is allowed.
    pub undecided: Option<Undecided>,
}

impl Code {
    pub const fn warning(name: &'static str) -> Self {
        Self { name, severity: Severity::Warning, undecided: None }
    }

    /// A warning that something is neither shown to hold nor shown to fail.
    pub const fn undecided(name: &'static str, kind: Undecided) -> Self {
        Self { undecided: Some(kind), ..Self::warning(name) }
    }

    pub const fn error(name: &'static str) -> Self {
        Self { name, severity: Severity::Error, undecided: None }
    }

    pub const fn failure(name: &'static str) -> Self {
        Self { name, severity: Severity::Failure, undecided: None }
    }

    /// Starts a diagnostic that has no place in a source.
    pub fn message(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic {
            code: self,
            message: message.into(),
            labels: Vec::new(),
            notes: Vec::new(),
            hints: Vec::new(),
        }
    }

    /// Starts a diagnostic whose primary label is `span`.
    pub fn at(self, span: Span, message: impl Into<String>) -> Diagnostic {
        self.message(message).label(span, "")
    }
}

/// One problem. The first label is the primary one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Diagnostic {
    pub code: Code,
    pub message: String,
    pub labels: Vec<Label>,
    pub notes: Vec<String>,
    pub hints: Vec<Hint>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Label {
    pub span: Span,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Hint {
    pub message: String,
    /// The span to replace and its new text, where the repair is mechanical.
    pub edit: Option<(Span, String)>,
}

impl Diagnostic {
    /// Words the primary label.
    pub fn here(mut self, message: impl Into<String>) -> Self {
        if let Some(primary) = self.labels.first_mut() {
            primary.message = message.into();
        }
        self
    }

    pub fn label(mut self, span: Span, message: impl Into<String>) -> Self {
        self.labels.push(Label { span, message: message.into() });
        self
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn hint(mut self, message: impl Into<String>) -> Self {
        self.hints.push(Hint { message: message.into(), edit: None });
        self
    }

    /// A hint that an editor can apply.
    pub fn fix(mut self, message: impl Into<String>, span: Span, text: impl Into<String>) -> Self {
        self.hints.push(Hint { message: message.into(), edit: Some((span, text.into())) });
        self
    }

    /// Adds "did you mean" for the candidate nearest to `written`, or else the hint `otherwise`.
    pub fn suggest<'a>(
        self,
        span: Span,
        written: &str,
        candidates: impl IntoIterator<Item = &'a str>,
        otherwise: impl Into<String>,
    ) -> Self {
        match nearest(written, candidates) {
            Some(name) => self.fix(format!("did you mean `{name}`?"), span, name),
            None => self.hint(otherwise),
        }
    }

    pub fn span(&self) -> Option<Span> {
        self.labels.first().map(|label| label.span)
    }

    pub fn severity_name(&self) -> &'static str {
        if self.is_warning() { "warning" } else { "error" }
    }

    pub fn is_warning(&self) -> bool {
        self.code.severity == Severity::Warning
    }
}

/// Whether anything worse than a warning is among `diagnostics`.
pub(crate) fn has_errors(diagnostics: &[Diagnostic]) -> bool {
    !diagnostics.iter().all(Diagnostic::is_warning)
}

/// Puts diagnostics in source order and drops repeats of one message at one place.
pub(crate) fn tidy(diagnostics: &mut Vec<Diagnostic>) {
    let mut seen = rustc_hash::FxHashSet::default();
    diagnostics.retain(|found| seen.insert((found.code, found.span(), found.message.clone())));
    diagnostics.sort_by_key(|found| found.span().map(|span| (span.source, span.start)));
}
